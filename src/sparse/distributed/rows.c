#include "sparse/distributed/rows.h"

#include <string.h>

#include "base/status.h"
#include "sparse/distributed/split.h"
#include "sparse/matrix.h"

enum { RUN = WEFT_OFFDIAG_ROWS };

typedef struct blocks {
    const weft_split_parts *parts;
    weft_csr *diag, *offdiag; /* the second may be NULL */
    int64_t first_row, first_col;
} blocks;

static int64_t first_of(const weft_space *space) {
    weft_space_info info = {WEFT_INIT(weft_space_info)};
    weft_space_describe(space, &info);
    return info.first;
}

static weft_status download(weft_matrix *block, weft_csr **host) {
    wf_device_csr csr;
    WF_TRY(wf_own_borrow_csr(block, &csr));
    return (*host = wf_device_csr_download(&csr)) ? WEFT_OK : weft_error_status();
}

/* With the entries of the off-diagonal block from `e` to `end`, which lie on both sides. */
static wf_global_entry *merge_row(const blocks *b, int64_t row, int64_t e, int64_t end,
                                  wf_global_entry *to) {
    const weft_csr *diag = b->diag, *offdiag = b->offdiag;
    const int64_t *ghosts = b->parts->ghosts, global = b->first_row + row;
    for (; e < end && ghosts[offdiag->col[e]] < b->first_col; e++)
        *to++ = (wf_global_entry){global, ghosts[offdiag->col[e]], offdiag->values[e]};
    for (int64_t k = diag->row_start[row]; k < diag->row_start[row + 1]; k++)
        *to++ = (wf_global_entry){global, b->first_col + diag->col[k], diag->values[k]};
    for (; e < end; e++)
        *to++ = (wf_global_entry){global, ghosts[offdiag->col[e]], offdiag->values[e]};
    return to;
}

static weft_status merge(blocks *b, weft_matrix *matrix, wf_own_rows *rows) {
    WF_TRY(download(matrix, &b->diag));
    WF_TRY(b->parts->offdiag ? download(b->parts->offdiag, &b->offdiag) : WEFT_OK);
    const weft_csr *offdiag = b->offdiag;
    size_t entries = (size_t)(b->diag->entries + (offdiag ? offdiag->entries : 0));
    rows->count = b->diag->rows;
    if (!(rows->start = wf_calloc((size_t)rows->count + 1, sizeof *rows->start)) ||
        !(rows->entries = wf_malloc(entries, sizeof *rows->entries)))
        return WEFT_NO_MEMORY;
    wf_global_entry *to = rows->entries;
    for (int64_t row = 0, next = 0; row < rows->count; row++) {
        if (offdiag && next < offdiag->rows && b->parts->blocks[next / RUN] == row / RUN) {
            to = merge_row(b, row, offdiag->row_start[next], offdiag->row_start[next + 1], to);
            next++;
        } else {
            to = merge_row(b, row, 0, 0, to);
        }
        rows->start[row + 1] = to - rows->entries;
    }
    return WEFT_OK;
}

weft_status wf_own_rows_read(wf_own_rows *rows, weft_matrix *matrix) {
    const weft_split_parts *parts = wf_split_parts(matrix->split);
    blocks b = {parts, .first_row = first_of(parts->rows), .first_col = first_of(parts->cols)};
    WF_TRY(weft_flush(matrix->context));
    weft_status status = merge(&b, matrix, rows);
    weft_csr_release(b.diag);
    weft_csr_release(b.offdiag);
    return status;
}

void wf_own_rows_free(wf_own_rows *rows) {
    free(rows->start);
    free(rows->entries);
    *rows = (wf_own_rows){0};
}

static size_t length_of(const wf_own_rows *rows, int64_t row) {
    return (size_t)(rows->start[row + 1] - rows->start[row]);
}

weft_status wf_own_rows_answer(const weft_communicator *comm, const wf_own_rows *rows,
                               const wf_rank_items *asked, wf_rank_items *in) {
    const int64_t *wanted = asked->items;
    size_t count = 0;
    for (int64_t k = 0; k < asked->starts[comm->ranks]; k++)
        count += length_of(rows, wanted[k]);
    wf_global_entry *entries = wf_malloc(count, sizeof *entries), *to = entries;
    int64_t *starts = wf_ranks_new_starts(comm);
    for (int rank = 0; entries && starts && rank < comm->ranks; rank++) {
        for (int64_t k = asked->starts[rank]; k < asked->starts[rank + 1]; k++) {
            memcpy(to, rows->entries + rows->start[wanted[k]],
                   length_of(rows, wanted[k]) * sizeof *to);
            to += length_of(rows, wanted[k]);
        }
        starts[rank + 1] = to - entries;
    }
    return comm->exchange(comm->state, (wf_rank_items){entries, starts}, sizeof *entries, in);
}
