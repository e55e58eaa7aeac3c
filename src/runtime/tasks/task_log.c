#include "runtime/tasks/task_log.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/record/recording.h"
#include "runtime/tasks/log_format.h"

/* A read waits for the device, so it holds no lock. */
struct wf_task_log {
    wf_task_log *next;
    void *memory;
    atomic_bool is_owned;
    _Atomic uint64_t writer; /* the serial number of the stream that must read it, or 0 */
    atomic_int readers;
};

enum { COUNT_BYTES = offsetof(wf_log_contents, task) };

/* ---- Finding one. The stream is locked. ---- */

static weft_status clear(weft_stream *stream, const wf_task_log *log) {
    return wf_stream_submit(
        stream, &(weft_command){WEFT_COMMAND_MEMSET, .to = log->memory, .bytes = COUNT_BYTES});
}

static wf_task_log *add_log(weft_context *context) {
    wf_task_log *log = wf_calloc(1, sizeof *log);
    if (!log ||
        wf_context_track_loss(context, wf_target_alloc(context->table, context->device.handle,
                                                       WF_LOG_BYTES, &log->memory)) != WEFT_OK) {
        free(log);
        return NULL;
    }
    log->is_owned = true;
    log->next = context->task_logs;
    while (!atomic_compare_exchange_weak(&context->task_logs, &log->next, log))
        continue;
    return log;
}

static bool take_if_idle(wf_task_log *log) {
    if (atomic_exchange(&log->is_owned, true))
        return false;
    bool is_idle = !log->writer && !log->readers;
    log->is_owned = is_idle;
    return is_idle;
}

static weft_status provide(weft_stream *stream, wf_task_log **own) {
    if (*own)
        return WEFT_OK;
    wf_task_log *log = stream->context->task_logs;
    while (log && !take_if_idle(log))
        log = log->next;
    if (!log && !(log = add_log(stream->context)))
        return weft_error_status();

    if (clear(stream, log) != WEFT_OK) {
        wf_task_log_release(log);
        return weft_error_status();
    }
    wf_task_log_expect(log, stream); /* so that no other takes it before it is cleared */
    *own = log;
    return WEFT_OK;
}

/* ---- Writing ---- */

static weft_status record(weft_stream *stream, wf_recorder *recorder, const weft_command *command,
                          weft_module *module) {
    WF_TRY(wf_recorder_add(stream->context, recorder, command, module));
    wf_command_list *list = recorder->list;
    WF_TRY(provide(stream, &list->log));
    const weft_kernel_command *kept = &list->commands.items[list->commands.count - 1].kernel;
    ((weft_arg *)kept->args)[kept->arg_count - 1] = weft_arg_pointer(list->log->memory);
    return WEFT_OK;
}

static weft_status submit(weft_stream *stream, weft_command command) {
    WF_TRY(provide(stream, &stream->task_log));
    weft_arg words[WEFT_MAX_ARGS];
    memcpy(words, command.kernel.args, (size_t)command.kernel.arg_count * sizeof *words);
    words[command.kernel.arg_count - 1] = weft_arg_pointer(stream->task_log->memory);
    command.kernel.args = words;
    wf_count(&stream->context->counters.launches, 1);
    weft_status status = wf_stream_submit(stream, &command);
    wf_task_log_expect(stream->task_log, stream);
    return status;
}

weft_status wf_task_log_launch(weft_stream *stream, weft_function *function,
                               const weft_kernel_command *kernel) {
    weft_command command = {.kind = WEFT_COMMAND_KERNEL, .kernel = *kernel};
    pthread_mutex_lock(&stream->lock);
    wf_recorder *recorder = wf_recorder_of(stream);
    weft_status status =
        recorder ? record(stream, recorder, &command, function->module) : submit(stream, command);
    pthread_mutex_unlock(&stream->lock);
    return status;
}

void wf_task_log_expect(wf_task_log *log, const weft_stream *stream) {
    if (log)
        log->writer = stream->serial;
}

void wf_task_log_release(wf_task_log *log) {
    if (log)
        log->is_owned = false;
}

/* ---- Reading ---- */

/* Nothing comes between a whole log's download and its clearing. */
static weft_status fetch(weft_stream *stream, const wf_task_log *log, void *host, size_t bytes) {
    weft_command download = {WEFT_COMMAND_DOWNLOAD, .to = host, .from = log->memory,
                             .bytes = bytes};
    pthread_mutex_lock(&stream->lock);
    weft_status status = wf_stream_submit(stream, &download);
    if (status == WEFT_OK && bytes == WF_LOG_BYTES)
        status = clear(stream, log);
    pthread_mutex_unlock(&stream->lock);
    wf_stream_drain_work(stream);
    return status;
}

static weft_status print(weft_stream *stream, const wf_task_log *log) {
    uint64_t counts = 0;
    WF_TRY(fetch(stream, log, &counts, COUNT_BYTES));
    if (!counts)
        return WEFT_OK;
    wf_log_contents *contents = wf_calloc(1, WF_LOG_BYTES);
    wf_text lines = {0};
    weft_status status = contents ? fetch(stream, log, contents, WF_LOG_BYTES) : WEFT_NO_MEMORY;
    if (status == WEFT_OK)
        status = wf_log_format(&lines, contents);
    bool written = fwrite(wf_text_string(&lines), 1, lines.length, stdout) == lines.length &&
                   fflush(stdout) == 0;
    if (!written && status == WEFT_OK)
        status = weft_fail(WEFT_IO_ERROR, "what the tasks printed cannot be written");
    wf_text_free(&lines);
    free(contents);
    return status;
}

void wf_task_logs_read(weft_stream *stream) {
    wf_failure earlier = wf_failure_set_aside();
    for (wf_task_log *log = stream->context->task_logs; log; log = log->next) {
        uint64_t own = stream->serial;
        log->readers++;
        if (atomic_compare_exchange_strong(&log->writer, &own, 0) && print(stream, log) != WEFT_OK)
            wf_stream_keep_failure(stream);
        log->readers--;
    }
    wf_failure_put_back(&earlier);
}

void wf_task_logs_destroy(weft_context *context) {
    for (wf_task_log *log = NULL; (log = context->task_logs);) {
        context->task_logs = log->next;
        wf_target_free(context->table, context->device.handle, log->memory, WF_LOG_BYTES);
        free(log);
    }
}
