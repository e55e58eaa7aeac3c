/* The block preconditioner over ranks. Each forms the blocks as one process would, from its own
 * rows and those within two steps of them, which is as far as a product of blocks reaches. Its own
 * rows of each block are then its part of a distributed one. */
#include <string.h>

#include "precond/schur/schur.h"
#include "sparse/distributed/rows.h"

enum { STEPS = 2 };

typedef struct fetch {
    wf_schur_overlap *overlap;
    wf_own_rows own;
    wf_rank_items arrived;
    int32_t *row, *col;
    double *values;
    int64_t count;
} fetch;

static int by_value(const void *a, const void *b) {
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

/* -1 for a row that is not among this rank's. */
static int64_t local_of(const wf_schur_overlap *o, int64_t global) {
    int64_t own = global - o->starts[o->comm->rank];
    if (own >= 0 && own < o->own)
        return own;
    const int64_t *other =
        o->others ? bsearch(&global, o->others, (size_t)(o->rows - o->own), sizeof global, by_value)
                  : NULL;
    return other ? o->own + (other - o->others) : -1;
}

/* ---- The rows ---- */

/* Adds the rows that the entries' columns name, and asks their owners for all. */
static weft_status widen(wf_schur_overlap *o, const wf_global_entry *entries, int64_t count) {
    int64_t known = o->rows - o->own, found = known, distinct = 0;
    for (int64_t e = 0; e < count; e++)
        found += local_of(o, entries[e].col) < 0;
    int64_t *others = wf_malloc((size_t)found, sizeof *others);
    if (!others)
        return WEFT_NO_MEMORY;
    for (int64_t k = 0; k < known; k++)
        others[k] = o->others[k];
    for (int64_t e = 0; e < count; e++)
        if (local_of(o, entries[e].col) < 0)
            others[known++] = entries[e].col;
    qsort(others, (size_t)found, sizeof *others, by_value);
    for (int64_t k = 0; k < found; k++)
        if (distinct == 0 || others[k] != others[distinct - 1])
            others[distinct++] = others[k];
    free(o->others);
    o->others = others;
    o->rows = o->own + distinct;
    wf_rank_items_free(&o->asked);
    return wf_ranks_ask(o->comm, o->starts, others, distinct, &o->asked);
}

static weft_status fetch_others(fetch *f) {
    wf_rank_items_free(&f->arrived);
    return wf_own_rows_answer(f->overlap->comm, &f->own, &f->overlap->asked, &f->arrived);
}

static int64_t count_arrived(const fetch *f) {
    return f->arrived.starts[f->overlap->comm->ranks];
}

static weft_status find_others(fetch *f) {
    wf_schur_overlap *o = f->overlap;
    o->rows = o->own = f->own.count;
    WF_TRY(wf_ranks_lay_out(o->comm, o->own, &o->starts));
    WF_TRY(widen(o, f->own.entries, f->own.start[o->own]));
    for (int step = 1; step < STEPS; step++) {
        WF_TRY(fetch_others(f));
        WF_TRY(widen(o, f->arrived.items, count_arrived(f)));
    }
    return o->rows <= WEFT_MAX_DIMENSION
               ? WEFT_OK
               : weft_fail(WEFT_UNSUPPORTED, "schur takes at most %d rows and ghosts on a rank",
                           WEFT_MAX_DIMENSION);
}

/* The outermost rows lose their entries in further columns. */
static void list_entries(fetch *f, const wf_global_entry *entries, int64_t count) {
    for (const wf_global_entry *e = entries; e < entries + count; e++) {
        int64_t col = local_of(f->overlap, e->col);
        if (col < 0)
            continue;
        f->row[f->count] = (int32_t)local_of(f->overlap, e->row);
        f->col[f->count] = (int32_t)col;
        f->values[f->count++] = e->value;
    }
}

static weft_status make_matrix(const fetch *f, const weft_matrix_info *info) {
    wf_schur_overlap *o = f->overlap;
    weft_arrays arrays = {WEFT_INIT(weft_arrays), .format = WEFT_COO,    .rows = o->rows,
                          .cols = o->rows,        .entries = f->count,   .row = f->row,
                          .col = f->col,          .values = f->values,   .row_type = WEFT_I32,
                          .col_type = WEFT_I32,   .value_type = WEFT_F64};
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .type = info->type,
                                   .layout = "csr", .values_change = true};
    o->matrix = weft_matrix_create(info->context, &arrays, &options);
    return o->matrix ? WEFT_OK : weft_error_status();
}

static weft_status take_values(fetch *f, weft_matrix *whole) {
    wf_schur_overlap *o = f->overlap;
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    WF_TRY(weft_matrix_describe(whole, &info));
    o->comm = weft_communicator_of(info.context);
    WF_TRY(wf_own_rows_read(&f->own, whole));
    WF_TRY(o->starts ? WEFT_OK : find_others(f));
    WF_TRY(fetch_others(f));
    size_t room = (size_t)(f->own.start[o->own] + count_arrived(f));
    if (!(f->row = wf_malloc(room, sizeof *f->row)) ||
        !(f->col = wf_malloc(room, sizeof *f->col)) ||
        !(f->values = wf_malloc(room, sizeof *f->values)))
        return WEFT_NO_MEMORY;
    list_entries(f, f->own.entries, f->own.start[o->own]);
    list_entries(f, f->arrived.items, count_arrived(f));
    return o->matrix ? weft_matrix_update_from(o->matrix, f->values) : make_matrix(f, &info);
}

weft_status wf_schur_overlap_update(wf_schur_overlap *overlap, weft_matrix *whole) {
    fetch f = {.overlap = overlap};
    weft_status status = take_values(&f, whole);
    wf_own_rows_free(&f.own);
    wf_rank_items_free(&f.arrived);
    free(f.row);
    free(f.col);
    free(f.values);
    return status;
}

void wf_schur_overlap_free(wf_schur_overlap *overlap) {
    weft_matrix_release(overlap->matrix);
    wf_rank_items_free(&overlap->asked);
    free(overlap->starts);
    free(overlap->others);
}

weft_status wf_schur_overlap_share(const wf_schur_overlap *overlap, void *by_row, size_t size) {
    if (!overlap->comm)
        return WEFT_OK;
    return wf_ranks_answer(overlap->comm, &overlap->asked, by_row, size,
                           (char *)by_row + (size_t)overlap->own * size);
}

/* ---- The blocks ---- */

static weft_status number_rows(wf_schur *self, int64_t *by_row) {
    const uint8_t *fields = self->survey.fields;
    int64_t next[WF_FIELDS];
    for (int field = 0; field < WF_FIELDS; field++) {
        weft_space_info part = {WEFT_INIT(weft_space_info)};
        WF_TRY(weft_space_describe(self->spaces[field], &part));
        next[field] = part.first;
        if (!(self->numbers[field] = wf_malloc((size_t)self->wide->sizes[field], sizeof *by_row)))
            return WEFT_NO_MEMORY;
    }
    for (int64_t row = 0; row < self->rows; row++)
        by_row[row] = next[fields[row]]++;
    WF_TRY(wf_schur_overlap_share(&self->overlap, by_row, sizeof *by_row));
    memset(next, 0, sizeof next);
    for (int64_t row = 0; row < self->overlap.rows; row++)
        self->numbers[fields[row]][next[fields[row]]++] = by_row[row];
    return WEFT_OK;
}

weft_status wf_schur_number_fields(wf_schur *self) {
    int64_t *by_row = wf_malloc((size_t)self->overlap.rows, sizeof *by_row);
    weft_status status = by_row ? number_rows(self, by_row) : WEFT_NO_MEMORY;
    free(by_row);
    return status;
}

static weft_matrix *distributed(const wf_schur *self, const weft_csr *wide, int row_field,
                                int col_field) {
    int64_t rows = self->sizes[row_field], entries = wide->row_start[rows];
    int64_t *col = wf_malloc((size_t)entries, sizeof *col);
    if (!col)
        return NULL;
    for (int64_t e = 0; e < entries; e++)
        col[e] = self->numbers[col_field][wide->col[e]];
    weft_arrays arrays = {WEFT_INIT(weft_arrays),
                          .format = WEFT_CSR,
                          .rows = rows,
                          .cols = self->survey.count[col_field],
                          .entries = entries,
                          .row = wide->row_start,
                          .col = col,
                          .values = wide->values,
                          .row_type = WEFT_I64,
                          .col_type = WEFT_I64,
                          .value_type = WEFT_F64};
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .type = self->type,
                                   .layout = "csr", .values_change = true};
    weft_matrix *made = self->overlap.comm->make_matrix(self->spaces[row_field],
                                                        self->spaces[col_field], &arrays, &options);
    free(col);
    return made;
}

weft_status wf_schur_distribute(wf_schur *self, int block, int row_field, int col_field) {
    if (!self->wide)
        return WEFT_OK;
    weft_csr *wide = weft_matrix_to_csr(self->wide->matrices[block]);
    weft_matrix **matrix = &self->matrices[block];
    weft_status status = wide ? WEFT_OK : weft_error_status();
    if (wide && *matrix)
        status = weft_matrix_update_from(*matrix, wide->values);
    else if (wide && !(*matrix = distributed(self, wide, row_field, col_field)))
        status = weft_error_status();
    weft_csr_release(wide);
    return status;
}
