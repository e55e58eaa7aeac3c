#include "base/setting.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/util.h"

uint64_t wf_setting_megabytes(const char *variable, uint64_t otherwise) {
    const char *setting = getenv(variable);
    if (!setting || !*setting)
        return otherwise;
    char *end = NULL;
    long long megabytes = strtoll(setting, &end, 10);
    if (*end == '\0' && megabytes >= 0)
        return (uint64_t)wf_min(megabytes, INT64_MAX >> 20) << 20;
    wf_log(WF_LOG_CHOICES, "%s=%s is ignored: it is not a whole number of MiB", variable, setting);
    return otherwise;
}
