/* printf and assert in tasks. They write to a log in device memory, which the host reads at a wait.
 * So they need nothing of a dialect, and a failure leaves the device usable.
 *
 * OpenCL C has no variable that all functions could reach. So a task that reports gets the log as
 * a last parameter, and hands it to each function that reports. */
#ifndef WEFT_RUNTIME_MODULE_REPORTS_H
#define WEFT_RUNTIME_MODULE_REPORTS_H

#include "base/text.h"

#define WF_LOG_PARAMETER "weft_log"

/* The source with those changes, each line in its place, for reports.kernel to go before. The text
 * stays empty if no task reports. */
weft_status wf_reports_thread(wf_text *to, const char *source);

/* Adds the likely cause to a compiler's log that stumbled on one of those changes. */
void wf_reports_explain(wf_text *log);

#endif
