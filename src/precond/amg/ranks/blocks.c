/* Between a part of the set-up, and the diagonal and off-diagonal blocks of a distributed
 * weft_matrix. The second has only those runs of rows that name a ghost. */
#include <string.h>

#include "precond/amg/ranks/ranks.h"
#include "sparse/distributed/split.h"
#include "sparse/matrix.h"

enum { RUN = WEFT_OFFDIAG_ROWS };

/* ---- Joining ---- */

/* Gives the off-diagonal block a start for every row, as those of part->received. */
static weft_status spread_starts(const wf_amg *amg, const wf_device_csr *offdiag,
                                 const int32_t *blocks, wf_amg_part *part) {
    int64_t *start = wf_calloc((size_t)amg->rows + 1, sizeof *start);
    int64_t *packed = wf_amg_download(amg, offdiag->row_start, offdiag->rows + (offdiag->rows > 0),
                                      sizeof *packed);
    weft_status status = start && packed ? WEFT_OK : weft_error_status();
    if (start && packed) {
        for (int64_t row = 0; row < offdiag->rows; row++)
            start[(int64_t)blocks[row / RUN] * RUN + row % RUN + 1] = packed[row + 1];
        for (int64_t row = 0; row < amg->rows; row++)
            start[row + 1] = wf_max(start[row + 1], start[row]);
        status = wf_amg_upload(amg, &part->received.row_start, start, amg->rows + 1, sizeof *start);
    }
    free(start);
    free(packed);
    return status;
}

static weft_status start_joined(const wf_amg *amg, const weft_split_parts *parts,
                                const wf_device_csr *offdiag, wf_amg_level *level) {
    int64_t *ghosts = wf_malloc((size_t)offdiag->cols, sizeof *ghosts);
    if (!ghosts)
        return WEFT_NO_MEMORY;
    for (int64_t k = 0; k < offdiag->cols; k++)
        ghosts[k] = parts->ghosts[k];
    weft_status status =
        wf_amg_part_start(amg, &level->a, &level->rows, &level->rows, ghosts, offdiag->cols);
    free(ghosts);
    WF_TRY(status);
    return spread_starts(amg, offdiag, parts->blocks, level->a.part);
}

weft_status wf_amg_join_blocks(const wf_amg *amg, const wf_device_csr *diag, wf_amg_level *level) {
    const weft_split_parts *parts = wf_split_parts(amg->matrix->split);
    wf_device_csr offdiag = {0};
    WF_TRY(parts->offdiag ? wf_matrix_borrow_csr(parts->offdiag, &offdiag) : WEFT_OK);
    WF_TRY(level->a.part ? WEFT_OK : start_joined(amg, parts, &offdiag, level));
    offdiag.rows = diag->rows;
    offdiag.row_start = level->a.part->received.row_start;
    return wf_amg_join_rows(amg, diag, &offdiag, diag->cols, &level->a.csr);
}

/* ---- Splitting ---- */

typedef struct splitting {
    const wf_amg *amg;
    wf_amg_part *part;
    const wf_device_csr *whole;
    bool is_offdiag; /* the block that is being written */

    /* The first time. */
    wf_device_csr diag, offdiag;
    int64_t *start, *diag_start, *ghosts;
    int32_t *blocks, *col, *places;
    weft_split_parts parts;
} splitting;

/* The kernels' BLOCKS. */
#define BLOCKS(s)                                                                                  \
    weft_arg_i64((s)->whole->rows), WF_PATTERN_ARGS((s)->whole),                                   \
        weft_arg_pointer((s)->part->diag_start),                                                   \
        weft_arg_i32((int32_t)(s)->part->cols.layout->count)

static weft_status take_block(const splitting *s, int32_t *col, void *values) {
    return wf_amg_run(s->amg, "take_block",
                      WF_ARGS(BLOCKS(s), weft_arg_i32(s->is_offdiag),
                              weft_arg_pointer(s->whole->values),
                              weft_arg_i32(s->whole->type == WEFT_F64), weft_arg_pointer(col),
                              weft_arg_pointer(values)));
}

static weft_status write_block(void *state, weft_stream *stream, const wf_device_csr *block) {
    (void)stream;
    return take_block(state, NULL, block->values);
}

static weft_status fill_diag(splitting *s) {
    wf_device_csr *diag = &s->diag;
    *diag = (wf_device_csr){s->amg->context, s->whole->type, s->whole->rows,
                            .cols = s->part->cols.layout->count};
    WF_TRY(wf_amg_reserve(s->amg, &diag->row_start, diag->rows + 1, sizeof *diag->row_start));
    s->part->diag_start = diag->row_start;
    WF_TRY(wf_amg_run(s->amg, "count_own_columns", WF_ARGS(BLOCKS(s))));
    WF_TRY(
        wf_lengths_to_starts(wf_amg_stream(s->amg), diag->row_start, diag->rows, &diag->entries));
    WF_TRY(wf_device_csr_allocate(diag));
    return take_block(s, diag->col, diag->values);
}

static weft_status find_runs(splitting *s) {
    int64_t rows = s->whole->rows, kept = 0;
    int64_t *start = s->start =
        wf_amg_download(s->amg, s->whole->row_start, rows + 1, sizeof *start);
    s->diag_start = wf_amg_download(s->amg, s->diag.row_start, rows + 1, sizeof *start);
    s->blocks = wf_malloc((size_t)wf_ceil_div(rows, RUN), sizeof *s->blocks);
    if (!start || !s->diag_start || !s->blocks)
        return weft_error_status();
    for (int64_t row = 0; row <= rows; row++)
        start[row] -= s->diag_start[row];
    for (int64_t first = 0; first < rows; first += RUN) {
        int64_t count = wf_min(RUN, rows - first);
        if (start[first + count] == start[first])
            continue;
        s->blocks[kept / RUN] = (int32_t)(first / RUN);
        memmove(start + kept, start + first, (size_t)(count + 1) * sizeof *start);
        kept += count;
    }
    s->offdiag.rows = kept;
    return wf_amg_upload(s->amg, &s->offdiag.row_start, start, kept + 1, sizeof *start);
}

/* A ghost that no entry names would cost a message in every cycle. */
static weft_status keep_named_ghosts(splitting *s) {
    const wf_amg_numbering *cols = &s->part->cols;
    wf_device_csr *offdiag = &s->offdiag;
    s->col = wf_amg_download(s->amg, offdiag->col, offdiag->entries, sizeof *s->col);
    s->places = wf_calloc((size_t)cols->ghost_count, sizeof *s->places);
    s->ghosts = wf_malloc((size_t)cols->ghost_count, sizeof *s->ghosts);
    if (!s->col || !s->places || !s->ghosts)
        return weft_error_status();
    for (int64_t e = 0; e < offdiag->entries; e++)
        s->places[s->col[e]] = 1;
    for (int64_t k = 0; k < cols->ghost_count; k++)
        if (s->places[k]) {
            s->places[k] = (int32_t)offdiag->cols;
            s->ghosts[offdiag->cols++] = cols->ghosts[k];
        }
    for (int64_t e = 0; e < offdiag->entries; e++)
        s->col[e] = s->places[s->col[e]];
    return wf_amg_upload(s->amg, &offdiag->col, s->col, offdiag->entries, sizeof *s->col);
}

static weft_status fill_offdiag(splitting *s) {
    s->is_offdiag = true;
    WF_TRY(find_runs(s));
    WF_TRY(wf_device_csr_allocate(&s->offdiag));
    WF_TRY(take_block(s, s->offdiag.col, s->offdiag.values));
    return keep_named_ghosts(s);
}

/* It stays plain: packed later, it would hold all ranks up. */
static weft_status adopt(wf_device_csr *block, weft_matrix **matrix, weft_split_parts *parts) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    if (!(*matrix = wf_matrix_adopt_csr(block)))
        return weft_error_status();
    (*matrix)->may_upgrade = false;
    WF_TRY(weft_matrix_describe(*matrix, &info));
    parts->entries += info.entries;
    parts->bytes += info.bytes;
    return WEFT_OK;
}

static weft_status make_blocks(splitting *s, weft_matrix **matrix) {
    const wf_amg *amg = s->amg;
    weft_split_parts *parts = &s->parts;
    *parts = (weft_split_parts){WEFT_INIT(weft_split_parts), .rows = s->part->rows->space,
                                .cols = s->part->cols.layout->space};
    WF_TRY(fill_diag(s));
    s->offdiag = (wf_device_csr){amg->context, s->whole->type,
                                 .entries = s->whole->entries - s->diag.entries};
    if (s->offdiag.entries > 0) {
        WF_TRY(fill_offdiag(s));
        WF_TRY(adopt(&s->offdiag, &parts->offdiag, parts));
    }
    WF_TRY(adopt(&s->diag, matrix, parts));
    WF_TRY(wf_amg_total(amg, &parts->entries));
    WF_TRY(wf_amg_total(amg, &parts->bytes));
    if (!(parts->halo =
              amg->comm->make_halo(parts->cols, s->whole->type, s->offdiag.cols, s->ghosts)))
        return weft_error_status();
    parts->slots = parts->entries;
    parts->ghosts = s->ghosts;
    parts->blocks = s->blocks;
    s->part->offdiag = parts->offdiag;
    weft_status status = weft_matrix_split(*matrix, parts);
    parts->offdiag = NULL;
    return status;
}

weft_status wf_amg_split_blocks(const wf_amg *amg, wf_amg_matrix *matrix,
                                const wf_device_csr *whole) {
    splitting s = {amg, matrix->part, .whole = whole};
    if (matrix->narrow) {
        WF_TRY(wf_matrix_rewrite_values(matrix->narrow, write_block, &s));
        s.is_offdiag = true;
        return s.part->offdiag ? wf_matrix_rewrite_values(s.part->offdiag, write_block, &s)
                               : WEFT_OK;
    }
    weft_status status = make_blocks(&s, &matrix->narrow);
    weft_matrix_release(s.parts.offdiag);
    wf_device_csr_free(&s.diag);
    wf_device_csr_free(&s.offdiag);
    void *arrays[] = {s.start, s.diag_start, s.ghosts, s.blocks, s.col, s.places};
    for (size_t i = 0; i < WF_COUNT(arrays); i++)
        free(arrays[i]);
    return status;
}
