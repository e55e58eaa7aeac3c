/* What tasks leave in a log, and what the host makes of it. module/reports.kernel writes it.
 *
 * A log is words of 32 bits. A line is its size in words, its count of values, three words for each
 * value, and its format. A value is its bytes if it is real or else 0, and then its 64 bits. */
#ifndef WEFT_RUNTIME_TASKS_LOG_FORMAT_H
#define WEFT_RUNTIME_TASKS_LOG_FORMAT_H

#include "base/text.h"

enum { WF_LOG_BYTES = 1 << 20 };

typedef struct wf_log_contents {
    uint32_t used;     /* words of lines, with some that found no room */
    uint32_t failures; /* not 0 once an assertion has failed */
    int64_t task;      /* the first that failed */
    char assertion[1024];
    uint32_t lines[];
} wf_log_contents;

/* Appends the lines as printf would. Fails for an assertion, and else for a wrong format. A task
 * may have written anything there. */
weft_status wf_log_format(wf_text *out, wf_log_contents *log);

#endif
