/* Linked with the weft command, this adds the targets simt and faulty. `faulty:NAME` is the host
 * with one fault planted in it. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <weft/target.h>

#include "host/threads/pool.h"
#include "support/simt.h"

static const weft_target *host_target;
static const weft_runtime_table *host;
static char fault[32];

/* Beside all others, for events that jump their queue. */
static weft_target_stream *side;
static weft_target_device *side_owner;

static bool has(const char *name) {
    return strcmp(fault, name) == 0;
}

static weft_status describe(int index, weft_device_info *info) {
    weft_status status = host->describe(index, info);
    snprintf(info->name, sizeof info->name, "faulty");
    info->speed_rank = -1;
    return status;
}

static weft_status open_with(int index, const char *options, weft_device_info *info,
                             weft_target_device **device) {
    snprintf(fault, sizeof fault, "%s", options);
    if (has("crashing-open"))
        raise(SIGKILL);
    if (has("bare"))
        info->capabilities = 0;
    if (has("length-of-32-bits"))
        info->memory_bytes = (int64_t)1 << 36;
    if (has("no-cores"))
        info->cores = 0;
    weft_status status = host->open(index, device);
    if (status != WEFT_OK || side)
        return status;
    side_owner = *device;
    return host->stream_create(*device, &(weft_stream_traits){0}, &side);
}

static void close_device(weft_target_device *device) {
    if (has("exiting-close"))
        _exit(7);
    if (device == side_owner)
        host->stream_destroy(side);
    host->close(device);
}

static char *latest; /* allocation */

static weft_status alloc(weft_target_device *device, size_t bytes, void **memory) {
    size_t skew = has("misaligned") ? 64 : 0;
    weft_status status = host->alloc(device, bytes + skew, memory);
    *memory = latest = (char *)*memory + skew;
    return status;
}

static wf_span_kernel whole_kernel;

static void run_all_but_first(const uint64_t *args, uint32_t first, uint32_t last, uint32_t count) {
    whole_kernel(args, first ? first : 1, last, count);
}

static weft_target_function *without_first_group(weft_target_function *function) {
    whole_kernel = (wf_span_kernel)function;
    return (weft_target_function *)run_all_but_first;
}

static weft_status submit_kernel(weft_target_stream *stream, weft_command command) {
    weft_kernel_command *kernel = &command.kernel;
    weft_arg args[WEFT_MAX_ARGS];
    memcpy(args, kernel->args, (size_t)kernel->arg_count * sizeof *args);
    kernel->args = args;
    bool is_tasks = kernel->kind == WEFT_KERNEL_TASKS;
    if (has("dropped-task") && is_tasks && kernel->groups > 1)
        kernel->function = without_first_group(kernel->function);
    if (has("repeated-task") && is_tasks)
        host->submit(stream, &command);
    if (has("dropped-kernel") && !is_tasks)
        return WEFT_OK;
    for (int i = WEFT_TASK_ARGS; has("narrow-argument") && i < kernel->arg_count; i++)
        args[i].as.bits &= args[i].is_pointer ? UINT64_MAX : UINT32_MAX;
    return host->submit(stream, &command);
}

static weft_status submit_with_deeper_pipe(weft_target_stream *stream, weft_command command) {
    weft_network network = *command.kernel.network;
    weft_network_pipe pipe = network.pipes[0];
    pipe.depth++;
    network.pipes = &pipe;
    command.kernel.network = &network;
    return host->submit(stream, &command);
}

/* A fill that is held back, so that the copies after it overtake it whatever the timing. */
static weft_command held;
static weft_target_stream *held_for;

static void submit_held(void) {
    if (held_for)
        host->submit(held_for, &held);
    held_for = NULL;
}

static weft_status submit_out_of_order(weft_target_stream *stream, const weft_command *command) {
    if (command->kind != WEFT_COMMAND_COPY)
        submit_held();
    if (command->kind != WEFT_COMMAND_MEMSET)
        return host->submit(stream, command);
    held = *command;
    held_for = stream;
    return WEFT_OK;
}

static void narrow_fields(weft_command *command) {
    weft_command_kind kind = command->kind;
    if ((kind == WEFT_COMMAND_COPY && has("copy-of-24-bits")) ||
        (kind == WEFT_COMMAND_UPLOAD && has("upload-of-24-bits")) ||
        (kind == WEFT_COMMAND_DOWNLOAD && has("download-of-24-bits")) ||
        (kind == WEFT_COMMAND_MEMSET && has("memset-of-24-bits")))
        command->bytes %= 1 << 24;
    if (has("length-of-32-bits"))
        command->bytes = (uint32_t)command->bytes;
    if (kind == WEFT_COMMAND_UPLOAD && has("offset-of-32-bits"))
        command->to = latest + (uint32_t)((char *)command->to - latest);
}

static weft_status submit(weft_target_stream *stream, const weft_command *given) {
    weft_command command = *given;
    weft_command_kind kind = command.kind;
    if (has("overtaking-copy"))
        return submit_out_of_order(stream, given);
    if (kind == WEFT_COMMAND_KERNEL && command.kernel.network &&
        command.kernel.network->pipe_count == 1 && has("deep-pipe"))
        return submit_with_deeper_pipe(stream, command);
    if (kind == WEFT_COMMAND_KERNEL)
        return submit_kernel(stream, command);
    if (kind == WEFT_COMMAND_COPY && has("crashing-copy"))
        raise(SIGKILL);
    while (kind == WEFT_COMMAND_COPY && has("hanging-copy"))
        pause();
    if (kind == WEFT_COMMAND_COPY && has("chatty"))
        puts("a driver's own words");
    narrow_fields(&command);
    command.bytes -= kind == WEFT_COMMAND_COPY && has("short-copy") && command.bytes > 4096;
    command.bytes -= kind == WEFT_COMMAND_UPLOAD && has("short-upload") && command.bytes > 1;
    command.bytes += kind == WEFT_COMMAND_MEMSET && has("long-memset") && command.bytes % 4 == 3;
    if (kind == WEFT_COMMAND_DOWNLOAD && has("rounded-download"))
        command.to = (void *)((uintptr_t)command.to & ~(uintptr_t)3);
    return host->submit(stream, &command);
}

static weft_status stream_wait(weft_target_stream *stream) {
    submit_held();
    weft_status status = has("early-wait") ? WEFT_OK : host->stream_wait(stream);
    return has("lost-failure") ? WEFT_OK : status;
}

static weft_status stream_after(weft_target_stream *stream, weft_target_event *event) {
    return has("ignored-event") ? WEFT_OK : host->stream_after(stream, event);
}

static weft_status stream_call(weft_target_stream *stream, weft_callback callback, void *user) {
    return host->stream_call(has("side-callback") ? side : stream, callback, user);
}

static weft_status event_record(weft_target_event *event, weft_target_stream *stream) {
    submit_held();
    return host->event_record(event, has("early-event") ? side : stream);
}

static weft_status event_query(weft_target_event *event, bool *complete) {
    *complete = true;
    return has("early-query") ? WEFT_OK : host->event_query(event, complete);
}

static weft_status event_elapsed(weft_target_event *start, weft_target_event *end,
                                 double *seconds) {
    weft_status status = host->event_elapsed(start, end, seconds);
    *seconds *= has("milliseconds") ? 1000 : 1;
    return status;
}

static weft_status graph_create(weft_target_device *device, const weft_command *commands, int count,
                                weft_target_graph **graph) {
    return host->graph_create(device, commands, count - has("short-graph"), graph);
}

static weft_status graph_launch(weft_target_graph *graph, weft_target_stream *stream,
                                const weft_loop *loop) {
    if (!loop)
        return host->graph_launch(graph, stream, NULL);
    weft_loop changed = *loop;
    changed.max += has("long-loop");
    changed.stop_mask |= has("unmasked-stop") ? UINT64_MAX : 0;
    return host->graph_launch(graph, stream, &changed);
}

static weft_status builtin_create(weft_target_device *device, int index,
                                  weft_target_function **function) {
    return has("missing-builtin") ? weft_fail(WEFT_DEVICE_ERROR, "it was never written")
                                  : host->builtin_create(device, index, function);
}

static const char *prelude(void) {
    static char *wrong;
    const char *right = host_target->compiler->prelude();
    const char *mistake = has("wrong-rounding") ? "#undef round\n#define round rint"
                          : has("wrong-atomic") ? "#define __atomic_fetch_xor __atomic_fetch_or"
                                                : NULL;
    if (!mistake)
        return right;
    if (!wrong && asprintf(&wrong, "%s\n%s\n", right, mistake) < 0)
        abort();
    return wrong;
}

__attribute__((constructor)) static void register_targets(void) {
    static weft_runtime_table runtime;
    static weft_compiler_table compiler;
    static weft_target target;
    host_target = weft_target_find("host");
    host = host_target->runtime;
    runtime = *host;
    runtime.describe = describe;
    runtime.open_with = open_with;
    runtime.close = close_device;
    runtime.alloc = alloc;
    runtime.submit = submit;
    runtime.stream_wait = stream_wait;
    runtime.stream_after = stream_after;
    runtime.stream_call = stream_call;
    runtime.event_record = event_record;
    runtime.event_query = event_query;
    runtime.event_elapsed = event_elapsed;
    runtime.graph_create = graph_create;
    runtime.graph_launch = graph_launch;
    runtime.builtin_create = builtin_create;
    compiler = *host_target->compiler;
    compiler.prelude = prelude;
    target = *host_target;
    target.name = "faulty";
    target.runtime = &runtime;
    target.compiler = &compiler;
    weft_target_register(&target);
    weft_target_register(simt_target());
}
