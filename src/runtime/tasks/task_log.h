/* The device memory to which tasks print, and report failed assertions. A stream has a log, and so
 * has each stretch of a recording, once it needs one. The context keeps them all until it goes. */
#ifndef WEFT_RUNTIME_TASKS_TASK_LOG_H
#define WEFT_RUNTIME_TASKS_TASK_LOG_H

#include <weft/target.h>

typedef struct wf_task_log wf_task_log;

/* Queues or records a task whose last argument is for a log. */
weft_status wf_task_log_launch(weft_stream *stream, weft_function *function,
                               const weft_kernel_command *kernel);

/* After work that writes to the log has been queued on the stream. These two take NULL. */
void wf_task_log_expect(wf_task_log *log, const weft_stream *stream);

/* Another may have it once it has been read. */
void wf_task_log_release(wf_task_log *log);

/* After a wait: prints what the stream's tasks have left. A failure stays on the stream. */
void wf_task_logs_read(weft_stream *stream);

void wf_task_logs_destroy(weft_context *context);

#endif
