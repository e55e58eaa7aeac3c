/* Sums of matrices over ranks: of the ranks' terms, of two matrices, and of the user's blocks. */
#include <string.h>

#include "precond/amg/ranks/ranks.h"
#include "sparse/distributed/split.h"
#include "sparse/matrix.h"

/* ---- The ranks' terms. The matrix of ones has a column for each, and a row for each sum. ---- */

typedef struct term {
    int64_t row, index; /* over all ranks */
} term;

/* Tells each owner of this rank's terms of its rows. Free `in` in any case. */
static weft_status announce(const wf_amg *amg, const wf_amg_numbering *rows,
                            const wf_amg_layout *terms, wf_rank_items *in) {
    const weft_communicator *comm = amg->comm;
    term *out = wf_malloc((size_t)rows->ghost_count, sizeof *out);
    for (int64_t k = 0; out && k < rows->ghost_count; k++)
        out[k] = (term){rows->ghosts[k], terms->first + rows->layout->count + k};
    int64_t *runs = wf_ranks_runs(comm, rows->layout->starts, rows->ghosts, rows->ghost_count);
    return comm->exchange(comm->state, (wf_rank_items){out, runs}, sizeof *out, in);
}

/* A row's own term comes first, and the others in the order of their ranks. */
static void fill_pattern(const wf_amg_layout *rows, const term *others, const wf_device_csr *ones,
                         int64_t *start, int32_t *col) {
    int64_t count = ones->entries - rows->count;
    for (int64_t k = 0; k < count; k++)
        start[others[k].row - rows->first + 2]++;
    for (int64_t row = 0; row < rows->count; row++) {
        start[row + 2] += start[row + 1] + 1;
        col[start[row + 1]++] = (int32_t)row;
    }
    for (int64_t k = 0; k < count; k++)
        col[start[others[k].row - rows->first + 1]++] = (int32_t)(ones->cols - count + k);
}

static weft_status upload_pattern(const wf_amg *amg, const wf_amg_layout *rows, const term *others,
                                  wf_device_csr *ones) {
    int64_t *start = wf_calloc((size_t)rows->count + 2, sizeof *start);
    int32_t *col = wf_malloc((size_t)ones->entries, sizeof *col);
    weft_status status = WEFT_NO_MEMORY;
    if (start && col) {
        fill_pattern(rows, others, ones, start, col);
        status = wf_amg_upload(amg, &ones->row_start, start, ones->rows + 1, sizeof *start);
    }
    if (status == WEFT_OK)
        status = wf_amg_upload(amg, &ones->col, col, ones->entries, sizeof *col);
    free(start);
    free(col);
    return status;
}

static weft_status list_terms(const wf_amg *amg, const wf_amg_layout *rows, const wf_rank_items *in,
                              wf_amg_matrix *ones) {
    const term *others = in->items;
    wf_amg_numbering *cols = &ones->part->cols;
    *cols =
        (wf_amg_numbering){&ones->part->own_layout, .ghost_count = in->starts[amg->comm->ranks]};
    WF_TRY(wf_amg_check_extent(cols));
    if (!(cols->ghosts = wf_malloc((size_t)cols->ghost_count, sizeof *cols->ghosts)))
        return WEFT_NO_MEMORY;
    for (int64_t k = 0; k < cols->ghost_count; k++)
        cols->ghosts[k] = others[k].index;
    ones->csr = (wf_device_csr){amg->context, amg->type, rows->count, wf_amg_extent(cols),
                                .entries = rows->count + cols->ghost_count};
    return upload_pattern(amg, rows, others, &ones->csr);
}

static weft_status start_ones(const wf_amg *amg, const wf_amg_numbering *rows,
                              wf_amg_matrix *ones) {
    if (!wf_amg_part_of(ones))
        return WEFT_NO_MEMORY;
    WF_TRY(wf_amg_lay_out(amg, wf_amg_extent(rows), &ones->part->own_layout));
    wf_rank_items in;
    weft_status status = announce(amg, rows, &ones->part->own_layout, &in);
    if (status == WEFT_OK)
        status = list_terms(amg, rows->layout, &in, ones);
    wf_rank_items_free(&in);
    return status;
}

weft_status wf_amg_add_terms(const wf_amg *amg, wf_amg_summation *sum, const wf_amg_numbering *rows,
                             const wf_amg_numbering *cols, wf_amg_matrix *result) {
    wf_device_csr *ones = &sum->ones.csr;
    WF_TRY(sum->ones.part ? WEFT_OK : start_ones(amg, rows, &sum->ones));
    WF_TRY(wf_device_csr_allocate(ones));
    WF_TRY(wf_amg_run(amg, "fill_ones",
                      WF_ARGS(weft_arg_i64(ones->entries), weft_arg_pointer(ones->values))));
    WF_TRY(wf_amg_fetch_factor(amg, sum->ones.part, ones->rows, &sum->terms.csr, cols, result));
    wf_amg_free(amg, &sum->terms.csr.values);
    WF_TRY(wf_amg_operate(amg, &wf_multiply_operation, ones, &result->part->factor, result));
    wf_amg_free(amg, &result->part->factor.values);
    return WEFT_OK;
}

/* ---- Two matrices ---- */

static weft_status unite_ghosts(const wf_amg_numbering *a, const wf_amg_numbering *b,
                                wf_amg_numbering *both) {
    int64_t count = a->ghost_count + b->ghost_count, *all = wf_malloc((size_t)count, sizeof *all);
    if (!all)
        return WEFT_NO_MEMORY;
    memcpy(all, a->ghosts, (size_t)a->ghost_count * sizeof *all);
    memcpy(all + a->ghost_count, b->ghosts, (size_t)b->ghost_count * sizeof *all);
    weft_status status = wf_amg_number(a->layout, all, count, both);
    free(all);
    return status;
}

/* `view` is the matrix with these columns, which include its own. */
static weft_status renumber(const wf_amg *amg, const wf_amg_matrix *matrix,
                            const wf_amg_numbering *cols, wf_scratch *scratch,
                            wf_device_csr *view) {
    const wf_amg_numbering *old = &matrix->part->cols;
    if (old->ghost_count == cols->ghost_count)
        return WEFT_OK;
    int32_t *on_device = wf_scratch_take(scratch, view->cols, sizeof *on_device);
    view->col = wf_scratch_take(scratch, view->entries, sizeof *view->col);
    WF_TRY(scratch->status);
    int32_t *map = wf_malloc((size_t)view->cols, sizeof *map);
    if (!map)
        return WEFT_NO_MEMORY;
    for (int32_t col = 0; col < view->rows; col++)
        map[col] = col;
    wf_amg_localise(cols, old->ghosts, old->ghost_count, map + view->rows);
    weft_status status = wf_amg_upload_to(amg, on_device, map, (size_t)view->cols * sizeof *map);
    free(map);
    WF_TRY(status);
    view->cols = wf_amg_extent(cols);
    return wf_gather(scratch->stream, view->col, on_device, sizeof *on_device,
                     wf_indices32(matrix->csr.col), view->entries);
}

static weft_status add(const wf_amg *amg, const wf_amg_matrix *a, const wf_amg_matrix *b,
                       wf_scratch *scratch, wf_amg_matrix *result) {
    wf_device_csr first = a->csr, second = b->csr;
    if (a->part) {
        if (!wf_amg_part_of(result))
            return WEFT_NO_MEMORY;
        WF_TRY(unite_ghosts(&a->part->cols, &b->part->cols, &result->part->cols));
        WF_TRY(renumber(amg, a, &result->part->cols, scratch, &first));
        WF_TRY(renumber(amg, b, &result->part->cols, scratch, &second));
    }
    return wf_amg_operate(amg, &wf_add_operation, &first, &second, result);
}

weft_status wf_amg_add(const wf_amg *amg, const wf_amg_matrix *a, const wf_amg_matrix *b,
                       wf_amg_matrix *result) {
    wf_scratch scratch = {.stream = wf_amg_stream(amg)};
    return wf_scratch_finish(&scratch, add(amg, a, b, &scratch, result));
}

/* ---- The user's blocks ---- */

/* The off-diagonal block has only those runs of rows that name a ghost. This gives it all. */
static weft_status spread_starts(const wf_amg *amg, const int32_t *blocks, wf_scratch *scratch,
                                 wf_device_csr *offdiag) {
    enum { RUN = WEFT_OFFDIAG_ROWS };
    int64_t *on_device = wf_scratch_take(scratch, amg->rows + 1, sizeof *on_device);
    WF_TRY(scratch->status);
    int64_t *start = wf_calloc((size_t)amg->rows + 1, sizeof *start);
    int64_t *packed = wf_amg_download(amg, offdiag->row_start, offdiag->rows + (offdiag->rows > 0),
                                      sizeof *packed);
    weft_status status = start && packed ? WEFT_OK : weft_error_status();
    if (start && packed) {
        for (int64_t row = 0; row < offdiag->rows; row++)
            start[(int64_t)blocks[row / RUN] * RUN + row % RUN + 1] = packed[row + 1];
        for (int64_t row = 0; row < amg->rows; row++)
            start[row + 1] = wf_max(start[row + 1], start[row]);
        status = wf_amg_upload_to(amg, on_device, start, ((size_t)amg->rows + 1) * sizeof *start);
    }
    free(start);
    free(packed);
    offdiag->row_start = on_device;
    return status;
}

static weft_status start_joined(const wf_amg *amg, const int64_t *ghosts, int64_t count,
                                int64_t entries, wf_amg_level *level) {
    wf_amg_matrix *a = &level->a;
    if (!wf_amg_part_of(a))
        return WEFT_NO_MEMORY;
    a->csr =
        (wf_device_csr){amg->context, amg->type, amg->rows, amg->rows + count, .entries = entries};
    return wf_amg_number(&level->rows, ghosts, count, &a->part->cols);
}

static weft_status join(const wf_amg *amg, const wf_device_csr *diag, wf_scratch *scratch,
                        wf_amg_level *level) {
    const weft_split_parts *parts = wf_split_parts(amg->matrix->split);
    wf_device_csr offdiag = {0}, *joined = &level->a.csr;
    WF_TRY(parts->offdiag ? wf_matrix_borrow_csr(parts->offdiag, &offdiag) : WEFT_OK);
    if (!level->a.part)
        WF_TRY(
            start_joined(amg, parts->ghosts, offdiag.cols, diag->entries + offdiag.entries, level));
    WF_TRY(spread_starts(amg, parts->blocks, scratch, &offdiag));
    WF_TRY(wf_device_csr_allocate(joined));
    return wf_amg_run(amg, "join_rows",
                      WF_ARGS(weft_arg_i64(diag->rows + 1), WF_AMG_CSR(diag), WF_AMG_CSR(&offdiag),
                              weft_arg_i32((int32_t)diag->cols), WF_AMG_CSR(joined)));
}

weft_status wf_amg_join_blocks(const wf_amg *amg, const wf_device_csr *diag, wf_amg_level *level) {
    wf_scratch scratch = {.stream = wf_amg_stream(amg)};
    return wf_scratch_finish(&scratch, join(amg, diag, &scratch, level));
}
