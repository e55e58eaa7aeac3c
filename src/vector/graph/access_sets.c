#include "vector/graph/access_sets.h"

#include <stdlib.h>

#include "base/list.h"
#include "vector/graph/buffer.h"
#include "vector/graph/poison.h"
#include "vector/graph/window.h"

typedef struct buffer_access {
    wf_buffer *buffer;
    bool is_input; /* read before it is written */
    bool is_written;
    bool is_fault_table;
} buffer_access;

typedef struct producer_use {
    wf_producer *producer; /* retained */
} producer_use;

struct wf_access_sets {
    uint64_t serial;
    buffer_access *items; /* in the order of first use */
    int count, capacity;
    wf_buffer *faults;
    WF_LIST(producer_use) uses;
};

_Thread_local wf_buffer *wf_stop_under_way;

static wf_access_sets *sets_of(wf_window *window) {
    if (!window->access_sets && (window->access_sets = wf_calloc(1, sizeof *window->access_sets)))
        window->access_sets->serial = ++window->layer->serial;
    return window->access_sets;
}

static weft_status add(wf_window *window, buffer_access item) {
    wf_access_sets *sets = sets_of(window);
    if (!sets)
        return WEFT_NO_MEMORY;
    if (item.buffer->listed_in == sets->serial) {
        sets->items[item.buffer->access_index].is_written |= item.is_written;
        return WEFT_OK;
    }
    if (sets->count == sets->capacity) {
        buffer_access *items = reallocarray(sets->items, 2 * sets->capacity + 32, sizeof *items);
        if (!items)
            return weft_fail(WEFT_NO_MEMORY, "out of host memory for a recording's vectors");
        sets->items = items;
        sets->capacity = 2 * sets->capacity + 32;
    }
    item.buffer->listed_in = sets->serial;
    item.buffer->access_index = sets->count;
    wf_buffer_retain(item.buffer);
    sets->items[sets->count++] = item;
    return WEFT_OK;
}

weft_status wf_access_sets_add(wf_window *window, wf_buffer *buffer, weft_access access) {
    return add(window, (buffer_access){buffer, access & WEFT_READ, access & WEFT_WRITE, false});
}

static weft_status add_producer(wf_window *window, wf_producer *producer) {
    wf_access_sets *sets = sets_of(window);
    if (!sets)
        return WEFT_NO_MEMORY;
    for (size_t i = 0; i < sets->uses.count; i++)
        if (sets->uses.items[i].producer == producer)
            return WEFT_OK;
    WF_TRY(WF_LIST_RESERVE(sets->uses, 1));
    producer->retain(producer);
    sets->uses.items[sets->uses.count++].producer = producer;
    return WEFT_OK;
}

/* The caller holds an expression that only a replay will compute. */
static void mark_unready(wf_layer *layer, wf_buffer *result) {
    wf_failure earlier = wf_failure_set_aside();
    weft_fail(WEFT_INVALID, "the expression was recorded, and has no value before a replay");
    wf_poison(layer, result);
    wf_failure_put_back(&earlier);
}

weft_status wf_access_sets_add_instructions(wf_window *window, int count) {
    for (int i = 0; i < count; i++) {
        const wf_instruction *instruction = &window->instructions[i];
        if (instruction->producer)
            WF_TRY(add_producer(window, instruction->producer));
        for (int k = instruction->count - 1; k >= 0; k--)
            if (instruction->buffers[k]->memory)
                WF_TRY(wf_access_sets_add(window, instruction->buffers[k],
                                          k < instruction->result_count ? WEFT_WRITE : WEFT_READ));
        for (int k = 0; k < instruction->result_count; k++)
            if (instruction->buffers[k]->kind == WF_RESULT && instruction->buffers[k]->handles > 0)
                mark_unready(window->layer, instruction->buffers[k]);
    }
    return WEFT_OK;
}

wf_buffer *wf_access_sets_fault_table(wf_window *window) {
    wf_access_sets *sets = sets_of(window);
    if (!sets || sets->faults)
        return sets ? sets->faults : NULL;
    wf_buffer *table = wf_fault_table_new(window);
    if (!table)
        return NULL;
    if (add(window, (buffer_access){.buffer = table, .is_fault_table = true}) == WEFT_OK)
        sets->faults = table;
    wf_buffer_release(window->layer, table);
    return sets->faults;
}

void wf_access_sets_free(wf_layer *layer, wf_access_sets *sets) {
    if (!sets)
        return;
    for (int i = 0; i < sets->count; i++)
        wf_buffer_release(layer, sets->items[i].buffer);
    for (size_t i = 0; i < sets->uses.count; i++)
        sets->uses.items[i].producer->release(sets->uses.items[i].producer);
    free(sets->uses.items);
    free(sets->items);
    free(sets);
}

/* Whether the recording has overwritten all of an input, under another name, before it reads it. */
static bool is_covered(const wf_access_sets *sets, int input) {
    const wf_buffer *inner = sets->items[input].buffer;
    for (int i = 0; i < input; i++) {
        const wf_buffer *outer = sets->items[i].buffer;
        if (!sets->items[i].is_input && outer->root == inner->root &&
            (wf_buffer_gap(outer) == 1 || wf_buffers_coincide(outer, inner)) &&
            outer->first <= inner->first &&
            outer->first + wf_buffer_span(outer) >= inner->first + wf_buffer_span(inner))
            return true;
    }
    return false;
}

static weft_status prepare_all(wf_window *window, const wf_access_sets *sets, uint64_t *unchecked) {
    for (int i = 0; i < sets->count; i++) {
        const buffer_access *item = &sets->items[i];
        bool matters = item->is_input && wf_may_be_poisoned(item->buffer) && !is_covered(sets, i);
        WF_TRY(
            wf_window_prepare(window, item->buffer, matters ? WEFT_READ : WEFT_WRITE, "a replay"));
        if (matters)
            *unchecked |= item->buffer->root->unchecked;
        if (item->is_fault_table) {
            WF_TRY(wf_bounds_check_add_table(window, item->buffer));
            *unchecked |= (uint64_t)1 << WF_RECORDED_ENTRY;
        }
    }
    return WEFT_OK;
}

static weft_status merge(wf_window *window, const wf_access_sets *sets) {
    for (int i = 0; i < sets->count; i++) {
        WF_TRY(wf_window_prepare(window, sets->items[i].buffer, WEFT_WRITE, "a replay"));
        WF_TRY(add(window, sets->items[i]));
    }
    for (size_t i = 0; i < sets->uses.count; i++)
        WF_TRY(add_producer(window, sets->uses.items[i].producer));
    return WEFT_OK;
}

static bool writes_over_poison(const wf_access_sets *sets) {
    for (int i = 0; i < sets->count; i++)
        if (sets->items[i].is_written && wf_is_poisoned(sets->items[i].buffer))
            return true;
    return false;
}

weft_status wf_access_sets_replay(wf_window *window, const wf_access_sets *sets,
                                  const weft_loop *loop) {
    static const wf_access_sets none;
    sets = sets ? sets : &none;
    if (weft_stream_is_recording(window->stream))
        return merge(window, sets);
    for (size_t i = 0; i < sets->uses.count; i++)
        wf_window_uses(window, sets->uses.items[i].producer);
    wf_buffer *stop = wf_stop_under_way;
    if (stop)
        WF_TRY(wf_window_prepare(window, stop, WEFT_READ, "weft_repeat_until"));
    uint64_t unchecked = stop ? stop->root->unchecked : 0;
    WF_TRY(prepare_all(window, sets, &unchecked));
    bool surely_runs = !loop;
    if (loop && writes_over_poison(sets))
        WF_TRY(wf_loop_would_run(window->stream, loop, &surely_runs));
    for (int i = 0; i < sets->count; i++) {
        wf_buffer *buffer = sets->items[i].buffer;
        if (!sets->items[i].is_written)
            continue;
        if (surely_runs) {
            wf_window_overwrite(window, buffer, unchecked);
        } else { /* There may be no rounds, so old poison stays. */
            wf_buffer_changed(window->layer, buffer);
            if (unchecked)
                wf_mark_unchecked(window, buffer, unchecked);
        }
    }
    return WEFT_OK;
}

void wf_access_sets_poison(wf_layer *layer, const wf_access_sets *sets) {
    for (int i = 0; i < sets->count; i++)
        if (sets->items[i].is_written)
            wf_poison(layer, sets->items[i].buffer);
}
