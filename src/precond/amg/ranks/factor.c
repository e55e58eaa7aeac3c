/* The right factor of a product over ranks: a rank's own rows, and then a row for each ghost of the
 * left one. The sender puts each row's entries in the order that the receiver's numbering will give
 * them, and names their columns by a list that goes along. So no entry is sorted or searched for,
 * and new values only have to take the same way. */
#include <string.h>

#include "precond/amg/ranks/ranks.h"

/* ---- The receiver's order ---- */

enum { SPANS = 5 };

/* b's columns fall into spans: the own, and the ghosts cut at the receiver's and at this rank's
 * place among them. The receiver wants its own first, and the rest rising. */
typedef struct spans {
    int32_t cuts[SPANS + 1];
    int order[SPANS];
} spans;

typedef struct shipment {
    const wf_amg *amg;
    const wf_device_csr *b;
    const wf_amg_numbering *cols; /* of b */
    const wf_amg_route *row_route;
    wf_amg_route *entry_route;
    int64_t *runs; /* of b's ghosts, for each rank */

    /* The rest is for the plan. */
    wf_scratch scratch;
    int64_t named, own_entries; /* of the own rows that the product needs */
    int64_t *rows, *row_start;  /* those that are sent, and the starts of all */
    int32_t *lengths;           /* of the rows that arrive */
    int32_t *listed;            /* the columns of the entries that are sent, and then that arrive */
    uint8_t *marks;             /* for each column of b */
    int32_t *map;               /* from a column to its place in a list, or to the product's */
    wf_rank_items lists, arrived;
    int64_t *indices;
} shipment;

static void free_shipment(shipment *s) {
    void *arrays[] = {s->runs,   s->rows,  s->row_start, s->lengths,
                      s->listed, s->marks, s->map,       s->indices};
    for (size_t i = 0; i < WF_COUNT(arrays); i++)
        free(arrays[i]);
    wf_rank_items_free(&s->lists);
    wf_rank_items_free(&s->arrived);
}

static spans spans_for(const shipment *s, int rank) {
    int32_t own = (int32_t)s->cols->layout->count, end = (int32_t)s->b->cols;
    int32_t here = own + (int32_t)s->runs[s->amg->comm->rank];
    int32_t from = own + (int32_t)s->runs[rank], to = own + (int32_t)s->runs[rank + 1];
    return rank < s->amg->comm->rank ? (spans){{0, own, from, to, here, end}, {2, 1, 3, 0, 4}}
                                     : (spans){{0, own, here, from, to, end}, {3, 1, 0, 2, 4}};
}

static weft_status pick_for(const shipment *s, int rank, const void *from, size_t size, void *to) {
    int64_t first = s->row_route->starts[rank], count = s->row_route->starts[rank + 1] - first;
    spans by = spans_for(s, rank);
    return wf_amg_run(s->amg, "pick_rows",
                      WF_ARGS(weft_arg_i64(count), WF_PATTERN_ARGS(s->b), weft_arg_pointer(from),
                              weft_arg_i32(size == sizeof(int64_t)), weft_arg_pointer(to),
                              weft_arg_pointer(s->row_route->places + first),
                              weft_arg_pointer(s->entry_route->places + first),
                              weft_arg_i32(by.cuts[1]), weft_arg_i32(by.cuts[2]),
                              weft_arg_i32(by.cuts[3]), weft_arg_i32(by.cuts[4]),
                              weft_arg_i32(rank < s->amg->comm->rank)));
}

/* Those of b's columns or values that are sent, on the device. NULL after a failure. */
static void *pick_entries(const shipment *s, const void *from, size_t size) {
    const int64_t *starts = s->entry_route->starts;
    void *picked = NULL;
    wf_amg_reserve(s->amg, &picked, starts[s->amg->comm->ranks], size);
    for (int rank = 0; picked && rank < s->amg->comm->ranks; rank++)
        if (starts[rank + 1] > starts[rank] && pick_for(s, rank, from, size, picked) != WEFT_OK)
            wf_amg_free(s->amg, &picked);
    return picked;
}

/* ---- Sending the pattern ---- */

/* From the starts of each rank's rows, those of their entries. */
static int64_t *starts_of_entries(const shipment *s, const int64_t *starts,
                                  const int32_t *lengths) {
    int64_t *sums = wf_ranks_new_starts(s->amg->comm), sum = 0;
    for (int rank = 0; sums && rank < s->amg->comm->ranks; sums[++rank] = sum)
        for (int64_t k = starts[rank]; k < starts[rank + 1]; k++)
            sum += lengths[k];
    return sums;
}

static weft_status send_lengths(shipment *s) {
    const wf_amg_route *rows = s->row_route;
    wf_amg_route *entries = s->entry_route;
    int64_t count = rows->starts[s->amg->comm->ranks];
    if (!(s->rows = wf_amg_download(s->amg, rows->places, count, sizeof *s->rows)) ||
        !(s->row_start =
              wf_amg_download(s->amg, s->b->row_start, s->b->rows + 1, sizeof *s->row_start)))
        return weft_error_status();
    s->own_entries = s->row_start[s->named];
    int32_t *lengths = wf_malloc((size_t)count, sizeof *lengths);
    if (!lengths)
        return WEFT_NO_MEMORY;
    for (int64_t k = 0, at = 0; k < count; at += lengths[k++]) {
        lengths[k] = (int32_t)(s->row_start[s->rows[k] + 1] - s->row_start[s->rows[k]]);
        s->rows[k] = at; /* which has served */
    }
    entries->starts = starts_of_entries(s, rows->starts, lengths);
    if (!(s->lengths = wf_amg_send(s->amg, rows, lengths, sizeof *lengths)))
        return weft_error_status();
    if (!entries->starts || !(entries->arrivals = starts_of_entries(s, rows->arrivals, s->lengths)))
        return WEFT_NO_MEMORY;
    return wf_amg_upload(s->amg, &entries->places, s->rows, count, sizeof *s->rows);
}

/* Appends the columns that the rank's entries name to the lists, and gives the entries their places
 * there instead. */
static void list_columns(shipment *s, int rank) {
    int32_t *first = s->listed + s->entry_route->starts[rank], *map = s->map, count = 0;
    const int32_t *last = s->listed + s->entry_route->starts[rank + 1];
    uint8_t *marks = s->marks;
    for (const int32_t *col = first; col < last; col++)
        marks[*col] = 1;
    int64_t *list = (int64_t *)s->lists.items + s->lists.starts[rank];
    const spans by = spans_for(s, rank);
    for (const int *span = by.order; first < last && span < by.order + SPANS; span++)
        for (uint8_t *at = marks + by.cuts[*span], *end = marks + by.cuts[*span + 1];
             at < end && (*at || (at = memchr(at, 1, (size_t)(end - at)))); *at++ = 0) {
            list[count] = wf_amg_global(s->cols, at - marks);
            map[at - marks] = count++;
        }
    for (int32_t *col = first; col < last; col++)
        *col = map[*col];
    s->lists.starts[rank + 1] = s->lists.starts[rank] + count;
}

/* Each list is no longer than its entries, or than b is wide. */
static weft_status make_room(shipment *s) {
    const weft_communicator *comm = s->amg->comm;
    const int64_t *starts = s->entry_route->starts;
    int64_t most = 0;
    for (int rank = 0; rank < comm->ranks; rank++)
        most += wf_min(starts[rank + 1] - starts[rank], s->b->cols);
    s->lists = (wf_rank_items){wf_malloc((size_t)most, sizeof(int64_t)), wf_ranks_new_starts(comm)};
    s->marks = wf_calloc((size_t)s->b->cols, sizeof *s->marks);
    s->map = wf_malloc((size_t)s->b->cols, sizeof *s->map);
    return s->lists.items && s->lists.starts && s->marks && s->map ? WEFT_OK : WEFT_NO_MEMORY;
}

static weft_status send_columns(shipment *s) {
    const weft_communicator *comm = s->amg->comm;
    size_t size = sizeof *s->listed;
    WF_TRY(make_room(s));
    if (!(s->listed =
              wf_amg_take_out(s->amg, s->entry_route, pick_entries(s, s->b->col, size), size)))
        return weft_error_status();
    for (int rank = 0; rank < comm->ranks; rank++)
        list_columns(s, rank);
    if (!(s->listed = wf_amg_send(s->amg, s->entry_route, s->listed, size)))
        return weft_error_status();
    wf_rank_items lists = s->lists;
    s->lists = (wf_rank_items){0};
    return comm->exchange(comm->state, lists, sizeof(int64_t), &s->arrived);
}

/* ---- The factor ---- */

/* The indices become those of b's columns, or -1 for a ghost that the needed rows do not name. The
 * lists that have arrived follow. */
static weft_status collect_indices(shipment *s, int64_t *count) {
    int64_t own = s->cols->layout->count, ghosts = s->cols->ghost_count;
    int64_t arrived = s->arrived.starts[s->amg->comm->ranks];
    uint8_t *is_named = wf_scratch_take(&s->scratch, ghosts, sizeof *is_named);
    WF_TRY(s->scratch.status);
    if (ghosts > 0) {
        WF_TRY(wf_memset(s->scratch.stream, is_named, 0, (size_t)ghosts));
        WF_TRY(wf_amg_run(s->amg, "mark_ghosts",
                          WF_ARGS(weft_arg_i64(s->own_entries), weft_arg_pointer(s->b->col),
                                  weft_arg_i32((int32_t)own), weft_arg_pointer(is_named))));
        WF_TRY(wf_fetch(s->scratch.stream, s->marks, is_named, (size_t)ghosts));
    }
    *count = own + ghosts + arrived;
    if (!(s->indices = wf_malloc((size_t)*count, sizeof *s->indices)))
        return WEFT_NO_MEMORY;
    for (int64_t k = 0; k < own + ghosts; k++)
        s->indices[k] = k < own || s->marks[k - own] ? wf_amg_global(s->cols, k) : -1;
    memcpy(s->indices + own + ghosts, s->arrived.items, (size_t)arrived * sizeof *s->indices);
    return WEFT_OK;
}

/* The map then takes the indices to the product's columns. */
static weft_status number_columns(shipment *s, wf_amg_numbering *cols) {
    int64_t count = 0;
    WF_TRY(collect_indices(s, &count));
    WF_TRY(cols->ghosts ? WEFT_OK : wf_amg_number(s->cols->layout, s->indices, count, cols));
    free(s->map);
    if (!(s->map = wf_malloc((size_t)count, sizeof *s->map)))
        return WEFT_NO_MEMORY;
    wf_amg_localise(cols, s->indices, count, s->map);
    return WEFT_OK;
}

static weft_status write_starts(const shipment *s, const wf_device_csr *factor) {
    int64_t *start = wf_malloc((size_t)factor->rows + 1, sizeof *start), own = s->b->rows;
    if (!start)
        return WEFT_NO_MEMORY;
    for (int64_t row = 0; row <= own; row++)
        start[row] = s->row_start[wf_min(row, s->named)];
    for (int64_t row = own; row < factor->rows; row++)
        start[row + 1] = start[row] + s->lengths[row - own];
    weft_status status = wf_amg_upload_to(s->amg, factor->row_start, start,
                                          ((size_t)factor->rows + 1) * sizeof *start);
    free(start);
    return status;
}

static weft_status write_columns(shipment *s, const wf_device_csr *factor) {
    const int64_t *arrivals = s->entry_route->arrivals;
    int ranks = s->amg->comm->ranks;
    for (int rank = 0; rank < ranks; rank++) {
        const int32_t *list = s->map + s->b->cols + s->arrived.starts[rank];
        for (int32_t *at = s->listed + arrivals[rank]; at < s->listed + arrivals[rank + 1]; at++)
            *at = list[*at];
    }
    int32_t *map = wf_scratch_take(&s->scratch, s->b->cols, sizeof *map);
    WF_TRY(s->scratch.status);
    WF_TRY(wf_amg_upload_to(s->amg, map, s->map, (size_t)s->b->cols * sizeof *map));
    WF_TRY(wf_gather(s->scratch.stream, factor->col, map, sizeof *map, wf_indices32(s->b->col),
                     s->own_entries));
    return wf_amg_upload_to(s->amg, factor->col + s->own_entries, s->listed,
                            (size_t)arrivals[ranks] * sizeof *s->listed);
}

static weft_status plan(shipment *s, const wf_amg_part *a, wf_amg_part *product) {
    WF_TRY(send_lengths(s));
    WF_TRY(send_columns(s));
    if (!s->arrived.starts)
        return WEFT_NO_MEMORY;
    WF_TRY(number_columns(s, &product->cols));
    wf_device_csr *factor = &product->factor;
    *factor = (wf_device_csr){
        s->amg->context, s->amg->type, wf_amg_extent(&a->cols), wf_amg_extent(&product->cols),
        .entries = s->own_entries + s->entry_route->arrivals[s->amg->comm->ranks]};
    WF_TRY(wf_device_csr_allocate(factor));
    WF_TRY(write_starts(s, factor));
    return write_columns(s, factor);
}

static weft_status fetch(shipment *s, wf_amg_part *a, wf_amg_part *product) {
    const wf_amg *amg = s->amg;
    wf_device_csr *factor = &product->factor;
    s->entry_route = &product->entry_route;
    if (!(s->row_route = wf_amg_ghost_route(amg, a)) ||
        !(s->runs = wf_ranks_runs(amg->comm, s->cols->layout->starts, s->cols->ghosts,
                                  s->cols->ghost_count)))
        return weft_error_status();
    WF_TRY(factor->col ? wf_device_csr_allocate(factor) : plan(s, a, product));
    size_t size = weft_type_size(amg->type);
    size_t own = (size_t)(factor->entries - s->entry_route->arrivals[amg->comm->ranks]) * size;
    WF_TRY(wf_copy(s->scratch.stream, factor->values, s->b->values, own));
    return wf_amg_pass(amg, s->entry_route, pick_entries(s, s->b->values, size), size,
                       (char *)factor->values + own);
}

weft_status wf_amg_fetch_factor(const wf_amg *amg, wf_amg_part *a, int64_t named,
                                const wf_device_csr *b, const wf_amg_numbering *b_cols,
                                wf_amg_matrix *product) {
    shipment s = {amg, b, b_cols, .scratch = {.stream = wf_amg_stream(amg)}, .named = named};
    weft_status status = wf_amg_part_of(product) ? fetch(&s, a, product->part) : WEFT_NO_MEMORY;
    free_shipment(&s);
    return wf_scratch_finish(&s.scratch, status);
}
