#include "vector/sorting/fusion.h"

#include <stdlib.h>
#include <string.h>

#include "vector/schedule/launch.h"
#include "vector/sorting/frame.h"

/* Of a device that limits a kernel's arguments: those that the scheduler keeps free, and two. */
enum { RESERVED_ARGUMENTS = 42 };

wf_pairs wf_pairs_of(const wf_call *call, const wf_buffer *key, const wf_buffer *value) {
    bool is_literal = value->kind == WF_LITERAL;
    return (wf_pairs){.stream = call->window->stream,
                      .count = key->length,
                      .key_type = key->type,
                      .value_type = value->type,
                      .has_one_value = value->scalar || is_literal,
                      .has_ones =
                          is_literal && wf_type_is_integer(value->type) && value->bits == 1};
}

/* ---- Copying the maps ---- */

/* An operator's helpers could take the names of the primitive's own functions. */
static const wf_instruction *map_to_copy(wf_fusion *fusion, const wf_buffer *result) {
    const wf_instruction *map =
        result->scalar || result->handles > 0 ? NULL : wf_call_pending_map(fusion->call, result);
    if (!map || (map->user && map->user->helpers[0]))
        return NULL;
    int cost = 0;
    for (int k = 1; k < map->count; k++) {
        if (fusion->written && wf_buffers_overlap(map->buffers[k], fusion->written))
            return NULL;
        cost += 1 + (map->buffers[k]->step != 0);
    }
    if (cost > fusion->budget)
        return NULL;
    fusion->budget -= cost;
    return map;
}

/* What stands for the buffer in the fusion's window. */
static wf_buffer *take(wf_fusion *fusion, wf_buffer *buffer) {
    for (int i = 0; i < fusion->result_count; i++)
        if (fusion->originals[i] == buffer)
            return &fusion->results[i];
    const wf_instruction *map = map_to_copy(fusion, buffer);
    if (!map)
        return fusion->inputs[fusion->input_count++] = wf_buffer_retain(buffer);
    wf_instruction copy = *map;
    for (int k = 1; k < copy.count; k++) {
        bool is_whole = copy.whole >> k & 1;
        if (is_whole)
            fusion->inputs[fusion->input_count++] = wf_buffer_retain(copy.buffers[k]);
        else
            copy.buffers[k] = take(fusion, copy.buffers[k]);
    }
    fusion->originals[fusion->result_count] = buffer;
    wf_buffer *result = copy.buffers[0] = &fusion->results[fusion->result_count++];
    *result = (wf_buffer){.root = result,
                          .length = buffer->length,
                          .columns = 1,
                          .kind = WF_RESULT,
                          .type = buffer->type};
    fusion->window->instructions[fusion->window->count++] = copy;
    return result;
}

static void store(wf_fusion *fusion, wf_buffer *output, wf_buffer *value) {
    static _Alignas(16) char nowhere[16];
    int64_t length = fusion->pairs.count;
    *output = (wf_buffer){
        .root = output, .memory = nowhere, .columns = 1, .length = length, .type = value->type};
    fusion->window->instructions[fusion->window->count++] = (wf_instruction){
        .op = WF_COPY, .result_count = 1, .count = 2, .length = length, .buffers = {output, value}};
}

/* ---- Running ---- */

static weft_status run(wf_pairs *pairs, const wf_fixed_module *module, const char *kernel,
                       int64_t groups, int64_t bytes, const weft_arg *args, int arg_count) {
    uint32_t lanes = wf_stream_is_simt(pairs->stream) ? WF_FIXED_LANES : 1;
    wf_grid grid = {(uint32_t)groups, lanes, (uint64_t)bytes + 1};
    return wf_launch_consumer(((wf_fusion *)pairs)->window, module, kernel, grid, args, arg_count);
}

/* A buffer that can be an input: no recipe, and a copy of what the primitive may overwrite. */
static wf_buffer *readable(wf_call *call, wf_buffer *buffer, const wf_buffer *written) {
    if (call->status != WEFT_OK)
        return NULL;
    if (buffer->recipe || (written && wf_buffers_overlap(buffer, written)))
        buffer = wf_apply(call, WF_COPY, buffer->type, buffer);
    return buffer &&
                   wf_call_ok(call, wf_window_prepare(call->window, buffer, WEFT_READ, call->name))
               ? buffer
               : NULL;
}

static wf_fusion *allocate(wf_call *call) {
    wf_fusion *fusion = call->status == WEFT_OK ? wf_malloc(1, sizeof *fusion) : NULL;
    wf_window *window = fusion ? wf_malloc(1, sizeof *window) : NULL;
    if (!window) {
        free(fusion);
        wf_call_ok(call, WEFT_NO_MEMORY);
        return NULL;
    }
    window->layer = call->layer;
    window->stream = call->window->stream;
    window->count = 0;
    int most = call->layer->device->most_arguments;
    fusion->budget =
        (int)wf_min(most ? most - RESERVED_ARGUMENTS : INT32_MAX, WF_MOST_FUSED_OPERANDS);
    fusion->call = call;
    fusion->window = window;
    fusion->input_count = fusion->result_count = 0;
    return fusion;
}

wf_fusion *wf_fusion_make(wf_call *call, wf_buffer *key, wf_buffer *value,
                          const wf_buffer *written) {
    key = readable(call, key, written);
    value = readable(call, value, written);
    wf_call_keep_only(call, key, value);
    wf_fusion *fusion = allocate(call);
    if (!fusion)
        return NULL;
    fusion->pairs = wf_pairs_of(call, key, value);
    fusion->pairs.run = run;
    fusion->written = written;
    fusion->unchecked = key->root->unchecked | value->root->unchecked;
    wf_buffer *taken[] = {take(fusion, key), NULL};
    taken[1] = take(fusion, value);
    for (int k = 0; k < 2; k++)
        store(fusion, &fusion->outputs[k], taken[k]);

    /* Nothing holds the maps that were copied now, so they drop out of the pending work. */
    wf_call_keep_only(call, fusion->inputs[0], fusion->inputs[0]);
    wf_window_flush(call->window);
    for (int i = 0; i < fusion->input_count; i++)
        wf_call_will_read(call, fusion->inputs[i]);
    if (call->status == WEFT_OK)
        return fusion;
    wf_fusion_free(fusion);
    return NULL;
}

void wf_fusion_free(wf_fusion *fusion) {
    if (!fusion)
        return;
    for (int i = 0; i < fusion->input_count; i++)
        wf_buffer_release(fusion->call->layer, fusion->inputs[i]);
    free(fusion->window);
    free(fusion);
}
