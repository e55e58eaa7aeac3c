#include "runtime/stream/launch.h"

#include "runtime/record/recording.h"
#include "runtime/stream/arguments.h"
#include "runtime/tasks/task.h"
#include "runtime/tasks/task_log.h"

weft_status wf_check_recordable(const weft_command *command) {
    if (command->kind != WEFT_COMMAND_UPLOAD && command->kind != WEFT_COMMAND_DOWNLOAD)
        return WEFT_OK;
    return weft_fail(WEFT_INVALID,
                     "%s is not allowed while the stream is recording, except with pinned memory",
                     command->kind == WEFT_COMMAND_UPLOAD ? "a copy from the host"
                                                          : "a read or a copy to the host");
}

static void count_command(wf_counters *counters, weft_command_kind kind) {
    if (kind == WEFT_COMMAND_KERNEL)
        wf_count(&counters->launches, 1);
    else if (kind == WEFT_COMMAND_UPLOAD)
        wf_count(&counters->uploads, 1);
    else if (kind == WEFT_COMMAND_DOWNLOAD)
        wf_count(&counters->downloads, 1);
}

/* A driver may read pageable memory at once, before a callback has filled it. */
static void await_source(weft_stream *stream, const void *host) {
    if (wf_host_work_is_pending(&stream->host_work) &&
        !wf_memory_holds(&stream->context->pool, host))
        wf_host_work_await(&stream->host_work);
}

weft_status wf_queue(weft_stream *stream, const weft_command *command, weft_module *module) {
    weft_status status = WEFT_OK;
    if (command->kind == WEFT_COMMAND_UPLOAD)
        await_source(stream, command->from);
    pthread_mutex_lock(&stream->lock);
    wf_recorder *recorder = wf_recorder_of(stream);
    if (!recorder) {
        status = wf_stream_submit(stream, command);
        count_command(&stream->context->counters, command->kind);
    } else if ((status = wf_check_recordable(command)) == WEFT_OK) {
        status = wf_recorder_add(stream->context, recorder, command, module);
    }
    pthread_mutex_unlock(&stream->lock);
    return status;
}

/* ---- Kernels ---- */

static weft_status check_function(weft_stream *stream, const weft_function *function) {
    if (!function)
        return wf_fail_null("the function");
    return wf_stream_check_owner(stream, function->context, "the function");
}

static weft_status check_list(const weft_function *function, const weft_arg *args, int arg_count) {
    if (arg_count < 0 || arg_count > WEFT_MAX_ARGS)
        return weft_fail(WEFT_INVALID, "%s was given %d arguments, and a kernel takes 0 to %d",
                         function->name, arg_count, WEFT_MAX_ARGS);
    if (arg_count > 0 && !args)
        return weft_fail(WEFT_INVALID, "the arguments of %s are NULL", function->name);
    return WEFT_OK;
}

static weft_status launch(weft_stream *stream, weft_function *function, wf_grid grid,
                          const weft_arg *args, int arg_count) {
    WF_TRY(check_function(stream, function));
    WF_TRY(check_list(function, args, arg_count));
    if (grid.groups == 0)
        return WEFT_OK;
    weft_command command = {.kind = WEFT_COMMAND_KERNEL,
                            .kernel = {function->handle, grid.groups, grid.lanes, grid.work, args,
                                       .arg_count = arg_count}};
    return wf_queue(stream, &command, function->module);
}

weft_status wf_launch(weft_stream *stream, weft_function *function, wf_grid grid,
                      const weft_arg *args, int arg_count) {
    return wf_stream_result(stream, launch(stream, function, grid, args, arg_count));
}

weft_status wf_launch_kernel(weft_stream *stream, weft_function *function,
                             const weft_kernel_command *kernel) {
    if (kernel->groups == 0)
        return WEFT_OK;
    if (function->signature && function->signature->has_log)
        return wf_task_log_launch(stream, function, kernel);
    weft_command command = {.kind = WEFT_COMMAND_KERNEL, .kernel = *kernel};
    return wf_queue(stream, &command, function->module);
}

static weft_status launch_tasks(weft_stream *stream, weft_function *function, int64_t tasks,
                                const weft_arg *args, int arg_count) {
    WF_TRY(check_function(stream, function));
    weft_arg words[WEFT_MAX_ARGS];
    weft_kernel_command kernel;
    WF_TRY(wf_task_bind(function, tasks, args, arg_count, words, &kernel));
    WF_TRY(wf_stream_flush_pending(stream, true));
    return wf_launch_kernel(stream, function, &kernel);
}

weft_status weft_launch(weft_stream *stream, weft_function *function, int64_t tasks,
                        const weft_arg *args, int arg_count) {
    return wf_stream_result(stream, launch_tasks(stream, function, tasks, args, arg_count));
}

static weft_grid without_zeros(weft_grid grid) {
    for (int axis = 1; axis < 3; axis++) {
        grid.groups[axis] += grid.groups[axis] == 0;
        grid.lanes[axis] += grid.lanes[axis] == 0;
    }
    return grid;
}

static weft_status launch_grid(weft_stream *stream, weft_function *function, const weft_grid *grid,
                               const weft_arg *args, int arg_count) {
    WF_TRY(check_function(stream, function));
    WF_TRY(check_list(function, args, arg_count));
    if (!function->is_native)
        return weft_fail(WEFT_INVALID,
                         "%s is not a native kernel: run a task with weft_launch or a map",
                         function->name);
    if (!grid)
        return weft_fail(WEFT_INVALID, "the grid of %s is NULL", function->name);
    weft_arg words[WEFT_MAX_ARGS];
    weft_kernel_command kernel = {function->handle,
                                  grid->groups[0],
                                  grid->lanes[0],
                                  .args = words,
                                  .kind = WEFT_KERNEL_NATIVE,
                                  .grid = without_zeros(*grid)};
    WF_TRY(wf_pack_native(function, args, arg_count, words, &kernel.arg_count));
    if (kernel.groups == 0)
        return WEFT_OK;
    weft_context *context = function->context;
    weft_status status = wf_target_native_check(context->table, context->device.handle, &kernel);
    if (wf_context_track_loss(context, status) != WEFT_OK)
        return weft_fail(status, "%s: %s", function->name, weft_error());
    WF_TRY(wf_stream_flush_pending(stream, true));
    return wf_launch_kernel(stream, function, &kernel);
}

weft_status weft_launch_grid(weft_stream *stream, weft_function *function, const weft_grid *grid,
                             const weft_arg *args, int arg_count) {
    return wf_stream_result(stream, launch_grid(stream, function, grid, args, arg_count));
}
