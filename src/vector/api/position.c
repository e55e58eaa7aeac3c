/* Operations whose elements come from other positions: gather, shift, scan and filter. */
#include <inttypes.h>

#include "base/util.h"
#include "vector/api/complex.h"
#include "vector/api/operator.h"
#include "vector/distributed/combine.h"
#include "vector/graph/access_sets.h"
#include "vector/graph/poison.h"
#include "vector/schedule/kernel.h"

/* ---- Fetching, through the maps that make the source ---- */

/* Instead of storing f(a, b) and fetching from that, a kernel computes f(fetched a, fetched b). */
typedef struct fetcher {
    wf_call *call;
    wf_buffer *position;
    bool uses_position;
    int budget; /* of operands, which bounds the recursion and the call's room */
    int count;
    wf_buffer *sources[WF_CALL_ROOM], *fetched[WF_CALL_ROOM];
} fetcher;

enum { FETCH_BUDGET = 40 };

static bool is_written_after(const wf_window *window, int at, const wf_buffer *buffer) {
    for (int i = at + 1; i < window->count; i++)
        for (int k = 0; k < window->instructions[i].result_count; k++)
            if (wf_buffers_overlap(window->instructions[i].buffers[k], buffer))
                return true;
    return false;
}

/* A view with a step is copied first, which takes an instruction more. */
static int cost_of(const wf_instruction *map) {
    int cost = map->count;
    for (int k = 1; k < map->count; k++)
        cost += map->buffers[k]->step != 0;
    return cost;
}

const wf_instruction *wf_call_pending_map(const wf_call *call, const wf_buffer *result) {
    const wf_window *window = call->window;
    if (result->memory || result->kind != WF_RESULT || wf_combine_is_open(window->layer))
        return NULL;
    int at = window->count - 1;
    while (at >= 0 && window->instructions[at].buffers[0] != result)
        at--;
    if (at < 0)
        return NULL;
    const wf_instruction *map = &window->instructions[at];
    if (!wf_op_is_plain(map->op) || map->result_count != 1)
        return NULL;
    for (int k = 1; k < map->count; k++) {
        const wf_buffer *operand = map->buffers[k];
        if (operand->root->loans || is_written_after(window, at, operand) ||
            (operand->root->window && operand->root->window != window))
            return NULL;
    }
    return map;
}

/* The map behind a result, if nothing else wants that. */
static const wf_instruction *find_map(const fetcher *f, const wf_buffer *result, bool top) {
    const wf_instruction *map =
        result->handles > 0 && !top ? NULL : wf_call_pending_map(f->call, result);

    /* A check of indices has to see all of them, not only those that are fetched. */
    if (!map || map->op == WF_CHECKED || result->unchecked || cost_of(map) > f->budget)
        return NULL;
    for (int k = 1; k < map->count; k++)
        if (wf_may_be_poisoned(map->buffers[k]))
            return NULL;
    return map;
}

static wf_buffer *fetch_from(fetcher *f, wf_buffer *source, bool may_recompute, bool top);

static wf_buffer *recompute(fetcher *f, wf_instruction map) {
    f->budget -= cost_of(&map);
    for (int k = 1; k < map.count; k++)
        if (!(map.whole >> k & 1))
            map.buffers[k] = fetch_from(f, map.buffers[k], true, false);
    return wf_call_compute(f->call, &map, map.buffers[0]->type);
}

static wf_buffer *fetch_from(fetcher *f, wf_buffer *source, bool may_recompute, bool top) {
    if (f->call->status != WEFT_OK || (source->scalar && !top))
        return source;
    for (int i = 0; i < f->count; i++)
        if (f->sources[i] == source)
            return f->fetched[i];
    const wf_instruction *map = may_recompute && !source->scalar ? find_map(f, source, top) : NULL;
    if (source->recipe && !source->scalar && cost_of(source->recipe) <= f->budget)
        map = source->recipe;
    wf_buffer *fetched;
    if (map) {
        fetched = recompute(f, *map);
    } else if (source->kind == WF_INDEX) {
        fetched = wf_call_cast(f->call, f->position, source->type);
    } else if (source->kind == WF_LITERAL) {
        fetched = wf_call_make(f->call, WF_LITERAL, source->type, wf_buffer_extent(f->position));
        if (fetched)
            fetched->bits = source->bits;
    } else {
        fetched = wf_apply(f->call, WF_FETCH, source->type, source, f->position);
    }
    f->uses_position |= !map && source->kind != WF_LITERAL;
    f->sources[f->count] = source;
    return f->fetched[f->count++] = fetched;
}

static wf_buffer *whole_number(wf_call *call, int64_t value) {
    return wf_call_literal(call, wf_integer(value), WEFT_I64);
}

static wf_buffer *fetch_rows(wf_call *call, wf_buffer *block, wf_buffer *row) {
    wf_buffer *columns = whole_number(call, block->columns);
    wf_buffer *position =
        wf_apply(call, WF_FMA, WEFT_I64, row, columns, wf_call_column_index(call, block->columns));
    return wf_apply(call, WF_FETCH, block->type, block, position);
}

/* Operand 0 at positions that are known to lie inside it. One that is kept is computed once. */
static wf_buffer *fetch(wf_call *call, wf_buffer *position) {
    if (!position || call->status != WEFT_OK)
        return NULL;
    if (call->entries[0]->buffer->columns > 1)
        return fetch_rows(call, call->entries[0]->buffer, position);
    fetcher f = {.call = call, .position = position, .budget = FETCH_BUDGET};
    wf_buffer *fetched = fetch_from(&f, call->entries[0]->buffer, call->entries[0]->floating, true);

    /* A constant needs no position, but a gather's check must not drop out with it. */
    return f.uses_position || !fetched
               ? fetched
               : wf_apply(call, WF_SELECT, fetched->type, position, fetched, fetched);
}

/* ---- Gather and shift ---- */

static wf_buffer *fault_table(wf_call *call, int *entry) {
    wf_window *window = call->window;
    if (weft_stream_is_recording(window->stream)) {
        *entry = WF_RECORDED_ENTRY;
        return wf_access_sets_fault_table(window);
    }
    *entry = (int)(window->gathers++ % WF_RECORDED_ENTRY);
    if (!window->faults)
        window->faults = wf_fault_table_new(window);
    bool watched = window->faults && wf_bounds_check_add_table(window, window->faults) == WEFT_OK;
    return watched ? window->faults : NULL;
}

wf_buffer *wf_call_positions(wf_call *call, wf_buffer *indices, int64_t length) {
    if (call->status != WEFT_OK)
        return NULL;
    if (!wf_type_is_integer(indices->type))
        wf_call_refuse(call, "indices must be integers, not %s", weft_type_name(indices->type));
    if (length == 0 && indices->length > 0)
        wf_call_refuse(call, "every index is out of range for 0 elements");
    int entry = 0;
    wf_buffer *table = call->status == WEFT_OK ? fault_table(call, &entry) : NULL;
    if (!table)
        wf_call_ok(call, weft_error_status());
    wf_buffer *positions =
        wf_apply(call, WF_CHECKED, WEFT_I64, wf_call_cast(call, indices, WEFT_I64),
                 whole_number(call, length), table, whole_number(call, entry));
    if (positions && entry != WF_RECORDED_ENTRY)
        wf_mark_unchecked(call->window, positions, (uint64_t)1 << entry);
    return positions;
}

weft_vec *weft_gather(weft_vec *a, weft_vec *indices) {
    wf_call call;
    weft_vec *operands[] = {a, indices};
    wf_call_begin(&call, __func__, NULL, operands, 2);
    wf_buffer *source = wf_call_buffer(&call, 0);
    wf_call_check_plain(&call, source);
    wf_buffer *places = wf_call_buffer(&call, 1);
    if (!source || !places)
        return wf_call_return(&call, NULL);
    wf_buffer *position = wf_call_positions(&call, places, wf_buffer_rows(source));
    return wf_call_return(&call, fetch(&call, position));
}

weft_vec *(weft_shift)(weft_vec *a, int64_t offset, weft_vec *fill) {
    wf_call call;
    weft_vec *operands[] = {a, fill};
    wf_call_begin(&call, __func__, NULL, operands, 2);
    wf_buffer *source = wf_call_block(&call, 0);
    if (!source)
        return wf_call_return(&call, NULL);
    wf_call_check_plain(&call, source);
    wf_buffer *outside = wf_call_widened(&call, 1, source->type);
    int64_t rows = wf_buffer_rows(source);
    wf_buffer *index = wf_call_make(&call, WF_INDEX, WEFT_I64, rows);
    wf_buffer *by = whole_number(&call, wf_max(-rows, wf_min(offset, rows)));
    wf_buffer *length = whole_number(&call, rows);
    wf_buffer *value = fetch(&call, wf_apply(&call, WF_SHIFTED, WEFT_I64, index, by, length));
    wf_buffer *within = wf_apply(&call, WF_WITHIN, WEFT_I64, index, by, length);
    return wf_call_return(&call, wf_apply(&call, WF_SELECT, source->type, within, value, outside));
}

/* ---- Scan and filter ---- */

/* One kernel scans within chunks and finds what each starts from. Adding that on is a map, which
 * fuses with whatever follows. Without an operator the terms are added. */
static wf_buffer *scan(wf_call *call, const wf_operator *user, wf_buffer *identity,
                       wf_buffer *terms) {
    wf_call_check_plain(call, terms);
    if (call->status != WEFT_OK)
        return NULL;
    weft_type type = terms->type;
    int shift = wf_chunk_shift(terms->length);
    wf_buffer *local = wf_call_make(call, WF_RESULT, type, terms->length);
    wf_buffer *carries = wf_call_make(call, WF_RESULT, type, (terms->length >> shift) + 1);
    wf_call_append(call, &(wf_instruction){.op = WF_SCAN,
                                           .result_count = 2,
                                           .count = 4,
                                           .whole = 1 << 0 | 1 << 1,
                                           .length = terms->length,
                                           .user = user,
                                           .buffers = {local, carries, terms, identity}});
    wf_buffer *index = wf_call_make(call, WF_INDEX, WEFT_I64, terms->length);
    wf_buffer *chunk = wf_apply(call, WF_CHUNK, WEFT_I64, index, whole_number(call, shift));
    wf_instruction join = {.op = user ? WF_MAP : WF_ADD, .count = 3, .user = user};
    join.buffers[1] = wf_apply(call, WF_FETCH, type, carries, chunk);
    join.buffers[2] = local;
    return wf_call_compute(call, &join, type);
}

static wf_buffer *running_sum(wf_call *call, wf_buffer *terms) {
    if (!terms)
        return NULL;
    weft_type type = wf_sum_type(terms->type);
    wf_buffer *zero = wf_call_literal(call, wf_integer(0), type);
    return scan(call, NULL, zero, wf_call_cast(call, terms, type));
}

weft_vec *weft_prefix_sum(weft_vec *a) {
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &a, 1);
    return wf_call_return(&call, running_sum(&call, wf_call_vector(&call, 0)));
}

weft_vec *(weft_scan)(const weft_op *op, weft_vec *identity, weft_vec *a) {
    wf_call call;
    weft_vec *operands[] = {identity, a};
    wf_call_begin(&call, __func__, NULL, operands, 2);
    wf_buffer *terms = wf_call_vector(&call, 1);
    if (!terms)
        return wf_call_return(&call, NULL);
    const wf_operator *user = wf_call_combiner(&call, op, terms->type);
    return wf_call_return(&call, scan(&call, user, wf_call_scalar(&call, 0, terms->type), terms));
}

weft_vec *weft_filter(weft_vec *a, weft_vec *keep) {
    wf_call call;
    weft_vec *operands[] = {a, keep};
    wf_call_begin(&call, __func__, NULL, operands, 2);
    wf_buffer *given[] = {wf_call_vector(&call, 0), wf_call_vector(&call, 1)};
    int64_t length = wf_call_length(&call, given, 2, 0);
    wf_call_check_plain(&call, given[0]);
    if (call.status == WEFT_OK && weft_stream_is_recording(call.window->stream))
        wf_call_refuse(&call, "must wait for its length, so it cannot be used while recording");
    if (call.status != WEFT_OK)
        return wf_call_return(&call, NULL);
    wf_buffer *flags = wf_apply(&call, WF_AND, WEFT_U8, given[1], given[1]);
    wf_buffer *counts = running_sum(&call, flags);
    wf_buffer *total = wf_apply(&call, WF_SUM, WEFT_U64, flags);

    /* The result has room for all, so that one run of the pending work does everything. */
    wf_buffer *kept = wf_call_make(&call, WF_RESULT, given[0]->type, length);
    wf_call_append(&call, &(wf_instruction){.op = WF_SCATTER,
                                            .result_count = 1,
                                            .count = 4,
                                            .whole = 1 << 0,
                                            .length = length,
                                            .buffers = {kept, given[0], flags, counts}});
    wf_call_keep_only(&call, kept, total);
    wf_number count;
    if (wf_call_get(&call, total, 0, &count))
        kept->length = count.i64;
    return wf_call_return(&call, kept);
}
