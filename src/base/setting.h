/* Numbers and switches from the environment. */
#ifndef WEFT_BASE_SETTING_H
#define WEFT_BASE_SETTING_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The bytes in a variable that counts whole MiB. `otherwise` when it is unset or not a count. */
uint64_t wf_setting_megabytes(const char *variable, uint64_t otherwise);

/* A switch: "0" is off, any other text on, and none `usually`. */
static inline bool wf_setting_is_on(const char *variable, bool usually) {
    const char *setting = getenv(variable);
    return setting && *setting ? strcmp(setting, "0") != 0 : usually;
}

#endif
