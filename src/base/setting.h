/* Numbers and switches from the environment. */
#ifndef WEFT_BASE_SETTING_H
#define WEFT_BASE_SETTING_H

#include <stdbool.h>
#include <stdint.h>

/* The bytes in a variable that counts whole MiB. `otherwise` when it is unset or not a count. */
uint64_t wf_setting_megabytes(const char *variable, uint64_t otherwise);

/* A switch: "0" is off, any other text on, and none `usually`. */
bool wf_setting_is_on(const char *variable, bool usually);

#endif
