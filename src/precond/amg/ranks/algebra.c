/* Transposes and products over ranks. Each is a local one, and rows that other ranks send: those of
 * a local transpose go to their owners, and those of a right factor to the ranks that name them. No
 * two entries meet, so new values only have to take the same way. */
#include <string.h>

#include "precond/amg/ranks/ranks.h"

/* ---- Sending rows ---- */

typedef struct entry {
    int64_t row, col;
} entry;

/* The symbolic phase. */
typedef struct shipment {
    const wf_amg *amg;
    const wf_device_csr *from;
    const wf_amg_numbering *rows, *cols; /* of `from` */
    wf_rank_items sent_rows, places, arrived;
    int64_t arrived_count;
    int64_t *row_start, *indices, *starts;
    int32_t *sent_col, *keys, *map;
    wf_amg_route route;
} shipment;

static void free_shipment(shipment *s) {
    wf_rank_items_free(&s->sent_rows);
    wf_rank_items_free(&s->places);
    wf_rank_items_free(&s->arrived);
    void *arrays[] = {s->row_start, s->indices, s->starts, s->sent_col, s->keys, s->map};
    for (size_t i = 0; i < WF_COUNT(arrays); i++)
        free(arrays[i]);
    wf_amg_route_free(s->amg, &s->route);
}

/* From the rows that go to each rank, the places of their entries. */
static weft_status route_entries(shipment *s) {
    int ranks = s->amg->comm->ranks;
    const int64_t *rows = s->sent_rows.items, *runs = s->sent_rows.starts;
    const int64_t *start = s->row_start =
        wf_amg_download(s->amg, s->from->row_start, s->from->rows + 1, sizeof *start);
    if (!start)
        return weft_error_status();
    int64_t count = 0, at = 0;
    for (int64_t k = 0; k < runs[ranks]; k++)
        count += start[rows[k] + 1] - start[rows[k]];
    int64_t *places = s->places.items = wf_malloc((size_t)count, sizeof *places);
    if (!places || !(s->places.starts = wf_calloc((size_t)ranks + 1, sizeof *places)))
        return WEFT_NO_MEMORY;
    for (int rank = 0; rank < ranks; rank++) {
        for (int64_t k = runs[rank]; k < runs[rank + 1]; k++)
            for (int64_t e = start[rows[k]]; e < start[rows[k] + 1]; e++)
                places[at++] = e;
        s->places.starts[rank + 1] = at;
    }
    return wf_amg_route_from(s->amg, &s->places, &s->route);
}

static weft_status send_pattern(shipment *s) {
    int ranks = s->amg->comm->ranks;
    WF_TRY(route_entries(s));
    if (!(s->sent_col = wf_amg_pick(s->amg, &s->route, s->from->col, sizeof *s->sent_col)))
        return weft_error_status();
    const int64_t *rows = s->sent_rows.items;
    entry *entries = wf_malloc((size_t)s->route.starts[ranks], sizeof *entries);
    for (int64_t k = 0, at = 0; entries && k < s->sent_rows.starts[ranks]; k++)
        for (int64_t e = s->row_start[rows[k]]; e < s->row_start[rows[k] + 1]; e++, at++)
            entries[at] = (entry){wf_amg_global(s->rows, rows[k]),
                                  .col = wf_amg_global(s->cols, s->sent_col[at])};
    WF_TRY(wf_amg_send(s->amg, &s->route, entries, sizeof *entries, &s->arrived));
    s->arrived_count = s->arrived.starts[ranks];
    return WEFT_OK;
}

/* The result's ghosts are the sender's own, and those that have arrived. */
static weft_status start_result(shipment *s, const wf_amg_layout *rows, wf_amg_matrix *result) {
    const entry *entries = s->arrived.items;
    int64_t count = s->arrived_count + s->cols->ghost_count;
    if (!(s->indices = wf_malloc((size_t)count, sizeof *s->indices)))
        return WEFT_NO_MEMORY;
    for (int64_t k = 0; k < count; k++)
        s->indices[k] =
            k < s->arrived_count ? entries[k].col : s->cols->ghosts[k - s->arrived_count];
    WF_TRY(wf_amg_part_start(s->amg, result, rows, s->cols->layout, s->indices, count));
    result->part->entry_route = s->route;
    s->route = (wf_amg_route){0};
    return WEFT_OK;
}

/* A stable counting sort of the items in `from`, or for NULL of all in their order, by their keys.
 * `start` has two places more than there are keys, all zero, and is left with each key's start. */
static void sort_by(const int32_t *key, int64_t keys, const int64_t *from, int64_t count,
                    int64_t *start, int64_t *to) {
    for (int64_t k = 0; k < count; k++)
        start[key[k] + 2]++;
    for (int64_t k = 0; k < keys; k++)
        start[k + 2] += start[k + 1];
    for (int64_t k = 0; k < count; k++) {
        int64_t item = from ? from[k] : k;
        to[start[key[item] + 1]++] = item;
    }
}

/* Makes the pattern of part->received, whose rows have this numbering. */
static weft_status receive_pattern(shipment *s, const wf_amg_numbering *rows, wf_amg_part *part) {
    wf_device_csr *csr = &part->received;
    const int64_t *positions = s->arrived.items;
    int64_t count = csr->entries = s->arrived_count;
    csr->rows = rows->layout->count + rows->ghost_count;
    csr->cols = part->cols.layout->count + part->cols.ghost_count;
    int64_t *start = s->starts = wf_calloc((size_t)(csr->rows + csr->cols) + 4, sizeof *start);
    int32_t *row = s->keys = wf_malloc((size_t)count, 2 * sizeof *row);
    part->order = wf_malloc((size_t)count, sizeof *part->order);
    if (!start || !row || !part->order)
        return WEFT_NO_MEMORY;
    int32_t *col = row + count, *sorted_col = row;
    wf_amg_localise(rows, positions, 2, count, row);
    wf_amg_localise(&part->cols, positions + 1, 2, count, col);
    int64_t *by_col = s->indices; /* which has served */
    sort_by(col, csr->cols, NULL, count, start + csr->rows + 2, by_col);
    sort_by(row, csr->rows, by_col, count, start, part->order);
    for (int64_t k = 0; k < count; k++)
        sorted_col[k] = col[part->order[k]];
    WF_TRY(wf_amg_upload(s->amg, &csr->row_start, start, csr->rows + 1, sizeof *start));
    return wf_amg_upload(s->amg, &csr->col, sorted_col, count, sizeof *csr->col);
}

static weft_status receive_values(const wf_amg *amg, const char *arrived, wf_amg_part *part) {
    size_t size = weft_type_size(amg->type);
    int64_t count = part->received.entries;
    char *values = wf_malloc((size_t)count, size);
    if (!values)
        return WEFT_NO_MEMORY;
    for (int64_t k = 0; k < count; k++)
        memcpy(values + (size_t)k * size, arrived + (size_t)part->order[k] * size, size);
    weft_status status = wf_amg_upload(amg, &part->received.values, values, count, size);
    free(values);
    return status;
}

static weft_status send_values(const wf_amg *amg, const wf_device_csr *from, wf_amg_part *part) {
    size_t size = weft_type_size(amg->type);
    const wf_amg_route *route = &part->entry_route;
    wf_rank_items in;
    weft_status status =
        wf_amg_send(amg, route, wf_amg_pick(amg, route, from->values, size), size, &in);
    if (status == WEFT_OK)
        status = receive_values(amg, in.items, part);
    wf_rank_items_free(&in);
    return status;
}

static weft_status make_room(const wf_amg *amg, const wf_device_csr *first,
                             const wf_device_csr *second, int64_t shift, wf_device_csr *result) {
    result->context = amg->context;
    result->type = amg->type;
    result->rows = second->rows;
    result->cols = second->cols + shift;
    result->entries = first->entries + second->entries;
    return wf_device_csr_allocate(result);
}

static weft_status run_join(const wf_amg *amg, const wf_device_csr *first,
                            const wf_device_csr *second, int64_t shift,
                            const wf_device_csr *result) {
    return wf_amg_run(amg, "join_rows",
                      WF_ARGS(weft_arg_i64(result->rows + 1), WF_AMG_CSR(first),
                              weft_arg_i64(first->rows), WF_AMG_CSR(second),
                              weft_arg_i32((int32_t)shift), WF_AMG_CSR(result)));
}

weft_status wf_amg_join_rows(const wf_amg *amg, const wf_device_csr *first,
                             const wf_device_csr *second, int64_t shift, wf_device_csr *result) {
    WF_TRY(make_room(amg, first, second, shift, result));
    return run_join(amg, first, second, shift, result);
}

/* The same where the second has entries only past the rows of the first, so that whole arrays move.
 * The first's columns go through `map`. */
static weft_status append_rows(const wf_amg *amg, const wf_device_csr *first, const int32_t *map,
                               const wf_device_csr *second, wf_device_csr *result) {
    weft_stream *stream = wf_amg_stream(amg);
    size_t size = weft_type_size(amg->type), own = (size_t)first->entries,
           more = (size_t)second->entries;
    WF_TRY(make_room(amg, first, second, 0, result));
    WF_TRY(run_join(amg, first, second, 0,
                    &(wf_device_csr){.rows = result->rows, .row_start = result->row_start}));
    WF_TRY(
        wf_gather(stream, result->col, map, sizeof *map, wf_indices32(first->col), first->entries));
    WF_TRY(wf_copy(stream, result->values, first->values, own * size));
    WF_TRY(wf_copy(stream, result->col + own, second->col, more * sizeof *second->col));
    return wf_copy(stream, (char *)result->values + own * size, second->values, more * size);
}

/* ---- Transposes ---- */

static weft_status plan_transpose(shipment *s, wf_amg_matrix *result) {
    const wf_amg_numbering *rows = s->rows;
    int64_t *sent = s->sent_rows.items = wf_malloc((size_t)rows->ghost_count, sizeof *sent);
    s->sent_rows.starts =
        wf_ranks_runs(s->amg->comm, rows->layout->starts, rows->ghosts, rows->ghost_count);
    if (!sent || !s->sent_rows.starts)
        return WEFT_NO_MEMORY;
    for (int64_t k = 0; k < rows->ghost_count; k++)
        sent[k] = rows->layout->count + k;
    WF_TRY(send_pattern(s));
    WF_TRY(start_result(s, rows->layout, result));
    result->part->own_entries = s->row_start[rows->layout->count];
    return receive_pattern(s, &(wf_amg_numbering){.layout = rows->layout}, result->part);
}

static weft_status start_transpose(const wf_amg *amg, const wf_amg_matrix *a,
                                   wf_amg_matrix *result) {
    wf_amg_matrix local = {0};
    const wf_amg_numbering cols = {.layout = a->part->rows};
    shipment s = {amg, &local.csr, &a->part->cols, .cols = &cols};
    weft_status status = wf_amg_operate(amg, &wf_transpose_operation, &a->csr, NULL, &local);
    if (status == WEFT_OK)
        status = plan_transpose(&s, result);
    free_shipment(&s);
    if (status == WEFT_OK)
        result->part->local = local;
    else
        wf_amg_matrix_free(amg, &local, false);
    return status;
}

wf_device_csr wf_amg_own_columns(const wf_amg_matrix *transposed) {
    const wf_amg_part *part = transposed->part;
    if (!part)
        return transposed->csr;
    wf_device_csr own = part->local.csr;
    own.rows = part->rows->count;
    own.entries = part->own_entries;
    return own;
}

weft_status wf_amg_transpose_parts(const wf_amg *amg, const wf_amg_matrix *a,
                                   wf_amg_matrix *result) {
    WF_TRY(result->part
               ? wf_amg_operate(amg, &wf_transpose_operation, &a->csr, NULL, &result->part->local)
               : start_transpose(amg, a, result));
    wf_amg_part *part = result->part;
    WF_TRY(send_values(amg, &part->local.csr, part));
    wf_device_csr own = wf_amg_own_columns(result);
    return wf_amg_join_rows(amg, &own, &part->received, 0, &result->csr);
}

/* ---- Products ---- */

static weft_status plan_factor(shipment *s, const wf_amg_part *left, wf_amg_matrix *product) {
    const wf_amg_numbering *named = &left->cols;
    WF_TRY(wf_ranks_ask(s->amg->comm, named->layout->starts, named->ghosts, named->ghost_count,
                        &s->sent_rows));
    WF_TRY(send_pattern(s));
    WF_TRY(start_result(s, left->rows, product));
    wf_amg_part *part = product->part;
    if (!(s->map = wf_malloc((size_t)s->from->cols, sizeof *s->map)))
        return WEFT_NO_MEMORY;
    for (int64_t col = 0; col < s->from->cols; col++)
        s->map[col] = wf_amg_local(&part->cols, wf_amg_global(s->cols, col));
    WF_TRY(wf_amg_upload(s->amg, &part->map, s->map, s->from->cols, sizeof *s->map));
    return receive_pattern(s, named, part);
}

weft_status wf_amg_fetch_factor(const wf_amg *amg, const wf_amg_matrix *a, const wf_amg_matrix *b,
                                wf_amg_matrix *product) {
    if (!product->part) {
        shipment s = {amg, &b->csr, &a->part->cols, .cols = &b->part->cols};
        weft_status status = plan_factor(&s, a->part, product);
        free_shipment(&s);
        WF_TRY(status);
    }
    wf_amg_part *part = product->part;
    WF_TRY(send_values(amg, &b->csr, part));
    return append_rows(amg, &b->csr, part->map, &part->received, &part->local.csr);
}
