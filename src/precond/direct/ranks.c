/* The direct method over ranks. The first has the whole matrix and its factors. */
#include <string.h>

#include "base/status.h"
#include "precond/direct/direct.h"
#include "sparse/csr/assemble.h"
#include "sparse/distributed/rows.h"

/* Of an entry's part, as it arrives and then in CSR. */
enum { GATHERED_BYTES = sizeof(wf_global_entry) + 12 };

weft_status wf_direct_join_ranks(wf_direct *self, const weft_matrix_info *info) {
    if (info->rows != info->cols || !weft_space_matches(info->row_space, info->col_space))
        return weft_fail(WEFT_INVALID, "the matrix is not square, or its rows and columns are not "
                                       "distributed over the ranks in the same way");
    if (info->rows > WEFT_MAX_DIMENSION)
        return weft_fail(WEFT_UNSUPPORTED, "the direct method takes at most %d rows",
                         WEFT_MAX_DIMENSION);
    weft_space_info own = {WEFT_INIT(weft_space_info)};
    WF_TRY(weft_space_describe(info->row_space, &own));
    self->comm = weft_communicator_of(self->context);
    self->own_rows = own.count;
    self->rows = own.rank == 0 ? own.length : 0;
    return WEFT_OK;
}

/* Takes the items over. */
static weft_status send_to_first(const weft_communicator *comm, void *items, int64_t count,
                                 size_t size, wf_rank_items *in) {
    int64_t *starts = wf_ranks_new_starts(comm);
    for (int rank = 1; starts && rank <= comm->ranks; rank++)
        starts[rank] = count;
    return comm->exchange(comm->state, (wf_rank_items){items, starts}, size, in);
}

/* ---- The matrix ---- */

static weft_csr *csr_of(const wf_global_entry *entries, int64_t count, int64_t rows) {
    weft_csr *csr = wf_csr_allocate(rows, rows, count);
    for (int64_t row = 0, e = 0; csr && row <= rows; row++) {
        csr->row_start[row] = e;
        for (; e < count && entries[e].row == row; e++) {
            csr->col[e] = (int32_t)entries[e].col;
            csr->values[e] = entries[e].value;
        }
    }
    return csr;
}

static weft_status gather_part(const wf_direct *self, weft_matrix *part, weft_csr **whole) {
    wf_own_rows own = {0};
    wf_rank_items in = {0};
    weft_status status = wf_own_rows_read(&own, part);
    if (status == WEFT_OK) {
        status =
            send_to_first(self->comm, own.entries, own.start[own.count], sizeof *own.entries, &in);
        own.entries = NULL;
    }
    if (status == WEFT_OK && !(*whole = csr_of(in.items, in.starts[self->comm->ranks], self->rows)))
        status = weft_error_status();
    wf_own_rows_free(&own);
    wf_rank_items_free(&in);
    return status;
}

weft_status wf_direct_gather_matrix(wf_direct *self) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    WF_TRY(weft_matrix_describe(self->matrix, &info));
    if (!self->comm || (self->has_gathered && info.updates == self->gathered_updates))
        return WEFT_OK;
    if (self->rows > 0 && !wf_direct_fits(info.entries * self->parts * GATHERED_BYTES))
        return wf_direct_status(self, WF_NEEDS_MEMORY);
    wf_host_matrix *host = &self->gathered;
    wf_host_matrix_free(host);
    host->parts = self->parts;
    WF_TRY(gather_part(self, weft_matrix_real(self->matrix), &host->part[0]));
    if (self->parts == 2)
        WF_TRY(gather_part(self, weft_matrix_imag(self->matrix), &host->part[1]));
    self->has_gathered = true;
    self->gathered_updates = info.updates;
    return wf_host_matrix_measure(host);
}

/* ---- Vectors ---- */

static void *copy_of(const void *items, int64_t count, size_t size) {
    void *copy = wf_malloc((size_t)count, size);
    return copy ? memcpy(copy, items, (size_t)count * size) : NULL;
}

static weft_status solve_gathered(wf_direct *self, wf_rank_items *whole, double *own, int columns) {
    const weft_communicator *comm = self->comm;
    size_t size = (size_t)(self->parts * columns) * sizeof *own;
    WF_TRY(send_to_first(comm, copy_of(own, self->own_rows, size), self->own_rows, size, whole));
    WF_TRY(wf_direct_solve(self, whole->items, columns));
    wf_rank_items in, out = *whole; /* each rank gets back what it has sent */
    *whole = (wf_rank_items){0};
    weft_status status = comm->exchange(comm->state, out, size, &in);
    if (status == WEFT_OK)
        memcpy(own, in.items, (size_t)self->own_rows * size);
    wf_rank_items_free(&in);
    return status;
}

weft_status wf_direct_solve_over_ranks(wf_direct *self, double *b_then_x, int columns) {
    wf_rank_items whole = {0};
    weft_status status = solve_gathered(self, &whole, b_then_x, columns);
    wf_rank_items_free(&whole);
    return status;
}

weft_status wf_direct_tell_ranks(const wf_direct *self, double *numbers, int count) {
    if (self->rows == 0)
        memset(numbers, 0, (size_t)count * sizeof *numbers);
    return wf_ranks_sum(self->comm, numbers, count);
}
