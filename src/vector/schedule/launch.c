#include "vector/schedule/launch.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "vector/codegen/emit.h"
#include "vector/distributed/product.h"
#include "vector/graph/access_sets.h"
#include "vector/graph/buffer.h"
#include "vector/schedule/explain.h"

enum { SMALLEST_SCRATCH = 64 << 10 };

/* A stage with its arguments. The fixed ones and the producer's are filled in when it starts. */
typedef struct launch {
    wf_layer *layer;
    wf_plan *plan;
    const wf_stage *stage;
    wf_producer *producer;
    wf_phase phase;
    wf_window *window; /* these two hold only until the stage is queued */
    bool recording;
    int64_t length;
    weft_arg args[WEFT_MAX_ARGS];
} launch;

static weft_arg pointer_arg(const void *pointer) {
    return (weft_arg){.as.pointer = pointer, .bytes = sizeof pointer, .is_pointer = true};
}

static weft_arg number_arg(uint64_t bits, uint32_t bytes) {
    return (weft_arg){.as.bits = bits, .bytes = bytes};
}

static void *scratch_new(weft_stream *stream, size_t bytes) {
    void *scratch = wf_allocate(stream, bytes);
    if (scratch && wf_memset_unrecorded(stream, scratch, 0, WF_SCRATCH_HEADER) != WEFT_OK) {
        wf_free_on(stream, scratch);
        return NULL;
    }
    return scratch;
}

static void *window_scratch(wf_window *window, size_t bytes) {
    if (bytes > window->scratch_bytes) {
        bytes = (size_t)wf_max((int64_t)bytes, SMALLEST_SCRATCH);
        void *scratch = scratch_new(window->stream, bytes);
        if (!scratch)
            return NULL;
        if (window->scratch)
            wf_free_on(window->stream, window->scratch);
        window->scratch = scratch;
        window->scratch_bytes = bytes;
    }
    return window->scratch;
}

static weft_status precede(const launch *l, weft_stream *stream, void *scratch) {
    const wf_kernel *kernel = &l->stage->kernel;
    int x = wf_kernel_argument(kernel, l->plan->program.steps[kernel->product_step].slots[1]);
    return l->producer->loop.precede(l->producer, stream,
                                     l->args[WF_FIXED_ARGUMENTS + x].as.pointer, scratch);
}

/* Without a window the kernel is being recorded, and may run beside the stream's own kernels. It
 * then gets scratch of its own, which the recording keeps. */
static weft_status start(launch *l, const wf_binary *binary, weft_stream *stream,
                         wf_window *window) {
    const wf_kernel *kernel = &l->stage->kernel;
    const wf_producer_loop *loop =
        l->producer ? &wf_phase_producer(l->producer, l->phase)->loop : NULL;
    int64_t chunk = 0;
    wf_grid grid = wf_kernel_grid(kernel, l->stage->tiling, l->layer->device, l->length, &chunk);
    if (loop)
        grid = (wf_grid){loop->grid.groups, loop->grid.lanes,
                         loop->grid.work ? loop->grid.work + grid.work : 0};
    size_t own_bytes =
        (size_t)wf_round_up(WF_SCRATCH_HEADER + (int64_t)grid.groups * kernel->columns *
                                                    kernel->totals * (int)sizeof(double),
                            256);
    size_t bytes = own_bytes + 1;
    if (loop)
        bytes += (size_t)loop->scratch_elements * weft_type_size(l->producer->type);
    char *scratch = window ? window_scratch(window, bytes) : scratch_new(stream, bytes);
    if (!scratch)
        return weft_error_status();

    int count = WF_FIXED_ARGUMENTS + kernel->argument_count;
    l->args[0] = number_arg((uint64_t)l->length, sizeof(int64_t));
    l->args[1] = number_arg((uint64_t)chunk, sizeof(int64_t));
    l->args[2] = pointer_arg(scratch);
    if (loop) {
        l->args[count++] = pointer_arg(scratch + own_bytes);
        memcpy(l->args + count, loop->args, (size_t)loop->param_count * sizeof(weft_arg));
        count += loop->param_count;
        count += wf_phase_args(l->producer, l->phase, l->args + count);
    }
    weft_status status = loop && loop->precede ? precede(l, stream, scratch + own_bytes) : WEFT_OK;
    if (status == WEFT_OK)
        status = wf_launch(stream, binary->function, grid, l->args, count);
    if (!window)
        wf_free_on(stream, scratch);
    return status;
}

/* ---- Recorded products, which are made again when their producer changes ---- */

/* The kernel for the producer as it is now, retained. */
static wf_binary *present_binary(launch *l, bool *unlocked) {
    if (!wf_digests_equal(wf_producer_digest(l->producer),
                          l->plan->program.steps[l->stage->kernel.product_step].producer))
        return wf_stage_compile(l->layer, l->plan, l->stage, l->producer, l->phase, unlocked);
    l->stage->binaries[l->phase]->references++;
    return l->stage->binaries[l->phase];
}

static weft_status emit_locked(launch *l, weft_stream *stream) {
    WF_TRY(wf_producer_check(l->producer));
    bool unlocked = false;
    wf_binary *binary = present_binary(l, &unlocked);
    if (binary && unlocked) { /* the producer may have changed again */
        wf_binary *earlier = binary;
        binary = wf_producer_check(l->producer) == WEFT_OK ? present_binary(l, NULL) : NULL;
        wf_binary_release(earlier);
    }
    weft_status status = binary ? start(l, binary, stream, NULL) : weft_error_status();
    wf_binary_release(binary);
    return status;
}

static weft_status emit_product(void *state, weft_stream *stream) {
    launch *l = state;
    wf_lock(l->layer);
    weft_status status = emit_locked(l, stream);
    wf_unlock(l->layer);
    return status;
}

static uint64_t product_version(void *state) {
    const launch *l = state;
    return wf_producer_version(wf_phase_producer(l->producer, l->phase));
}

static weft_status foresee_products(void *state, int64_t runs) {
    const launch *l = state;
    return l->producer->foresee ? l->producer->foresee(l->producer, runs) : WEFT_OK;
}

static void release_product(void *state) {
    launch *l = state;
    wf_lock(l->layer);
    wf_plan_release(l->plan);
    wf_unlock(l->layer);
    l->producer->release(l->producer);
    free(l);
}

/* The recording's read and write sets keep the buffers that the arguments point into. */
static weft_status record_product(const launch *l, weft_stream *stream) {
    static const wf_deferred product = {emit_product, product_version, release_product,
                                        foresee_products};
    launch *copy = wf_malloc(1, sizeof *copy);
    if (!copy)
        return WEFT_NO_MEMORY;
    *copy = *l;
    l->plan->references++;
    l->producer->retain(l->producer);
    return wf_record_deferred(stream, &product, copy);
}

/* ---- Stages ---- */

static weft_status bind_arguments(launch *l, wf_window *window) {
    const wf_kernel *kernel = &l->stage->kernel;
    for (int i = 0; i < kernel->argument_count; i++) {
        wf_buffer *buffer = l->layer->builder->buffers[kernel->arguments[i].slot];
        weft_arg *arg = &l->args[WF_FIXED_ARGUMENTS + i];
        if (kernel->arguments[i].uses & WF_ITS_STEP) {
            *arg = number_arg((uint64_t)buffer->step, sizeof(int64_t));
            continue;
        }
        if (buffer->kind == WF_LITERAL) {
            bool widens = wf_type_is_integer(buffer->type);
            size_t size = wf_traits_of(wf_real_type(buffer->type))->size;
            *arg = number_arg(buffer->bits, widens ? 8 : (uint32_t)size);
            continue;
        }
        if (!buffer->memory)
            WF_TRY(wf_buffer_allocate(buffer, window));
        *arg = pointer_arg(buffer->memory);
    }
    return WEFT_OK;
}

static weft_status queue(void *state, wf_phase phase) {
    launch *l = state;
    wf_window *window = l->window;
    l->phase = phase;
    if (l->recording && l->producer)
        return record_product(l, window->stream);
    return start(l, l->stage->binaries[phase], window->stream, l->recording ? NULL : window);
}

static weft_status run_stage(wf_window *window, wf_plan *plan, const wf_stage *stage,
                             bool recording) {
    const wf_kernel *kernel = &stage->kernel;
    const wf_instruction *instructions = window->instructions;
    launch l; /* too large to clear for every kernel */
    l.layer = window->layer;
    l.plan = plan;
    l.stage = stage;
    l.window = window;
    l.recording = recording;
    l.producer =
        kernel->product_step == WF_NO_STEP ? NULL : instructions[kernel->product_step].producer;
    l.length = kernel->loop_step == WF_NO_STEP ? 0 : instructions[kernel->loop_step].length;
    WF_TRY(bind_arguments(&l, window));
    if (l.length == 0 && !kernel->concludes)
        return WEFT_OK;
    if (l.layer->explainer)
        WF_TRY(wf_explain_to_user(l.layer, plan, stage, l.producer, l.length));
    if (l.producer && l.producer->distributed)
        return wf_distributed_launch(l.producer, window->stream, queue, &l);
    return queue(&l, WF_ONLY_PHASE);
}

static void free_temporaries(wf_layer *layer, const wf_kernel *kernel) {
    for (int i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].uses & WF_LAST_USE)
            wf_buffer_free_memory(layer, layer->builder->buffers[kernel->arguments[i].slot]);
}

weft_status wf_launch_instructions(wf_window *window, int count, bool *unlocked) {
    WF_TRY(wf_program_build(window, count));
    wf_plan *plan = wf_plan_for_program(window, unlocked);
    if (!plan)
        return weft_error_status();
    if (unlocked && *unlocked)
        return WEFT_OK;
    bool recording = weft_stream_is_recording(window->stream);
    for (int i = 0; i < plan->stage_count; i++) {
        WF_TRY(run_stage(window, plan, &plan->stages[i], recording));
        if (!recording)
            free_temporaries(window->layer, &plan->stages[i].kernel);
    }
    return recording ? wf_access_sets_add_instructions(window, count) : WEFT_OK;
}

weft_status wf_launch_consumer(wf_window *window, const struct wf_fixed_module *module,
                               const char *kernel, wf_grid grid, const weft_arg *args,
                               int arg_count) {
    wf_layer *layer = window->layer;
    WF_TRY(wf_program_build(window, window->count));
    layer->builder->program.consumer = module;
    wf_plan *plan = wf_plan_for_program(window, NULL);
    if (!plan)
        return weft_error_status();
    const wf_binary *binary = plan->stages->binaries[WF_ONLY_PHASE];
    if (strcmp(kernel, WF_KERNEL_NAME) != 0)
        return wf_launch(window->stream, weft_module_function(binary->module, kernel), grid, args,
                         arg_count);
    launch l = {.layer = layer, .stage = plan->stages, .length = window->instructions->length};
    WF_TRY(bind_arguments(&l, window));
    l.args[0] = l.args[1] = number_arg((uint64_t)l.length, sizeof(int64_t));
    l.args[2] = pointer_arg(NULL);
    int count = WF_FIXED_ARGUMENTS;
    for (int i = 0; i < l.stage->kernel.argument_count; i++, count++)
        if (l.stage->kernel.arguments[i].uses & WF_STORED)
            l.args[count] = pointer_arg(NULL);
    memcpy(l.args + count, args, (size_t)arg_count * sizeof *args);
    if (layer->explainer)
        WF_TRY(wf_explain_to_user(layer, plan, l.stage, NULL, l.length));
    return wf_launch(window->stream, binary->function, grid, l.args, count + arg_count);
}
