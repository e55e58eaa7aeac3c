/* MKL's inspector-executor product with a dense matrix. */
#include <mkl_spblas.h>

#include "blocks/peers.h"

#define MKL(call) mkl_status(call, #call)

/* So many that MKL takes its costliest preparation. */
enum { EXPECTED_PRODUCTS = 1000000 };

static const struct matrix_descr general = {.type = SPARSE_MATRIX_TYPE_GENERAL};

static weft_status mkl_status(sparse_status_t status, const char *call) {
    if (status == SPARSE_STATUS_SUCCESS)
        return WEFT_OK;
    return weft_fail(status == SPARSE_STATUS_NOT_SUPPORTED ? WEFT_UNSUPPORTED : WEFT_DEVICE_ERROR,
                     "status %d from %s", (int)status, call);
}

static sparse_layout_t layout_of(const peer_spmm *self) {
    return self->variant->by_columns ? SPARSE_LAYOUT_COLUMN_MAJOR : SPARSE_LAYOUT_ROW_MAJOR;
}

static weft_status prepare(peer_spmm *self) {
    const packed *from = &self->matrix;
    int cols = (int)self->task->matrix->csr->cols;
    sparse_matrix_t made = NULL;
    if (from->block == 1)
        TRY(MKL(mkl_sparse_d_create_csr(&made, SPARSE_INDEX_BASE_ZERO, from->groups, cols,
                                        from->start, from->start + 1, from->col, from->values)));
    else
        TRY(MKL(mkl_sparse_d_create_bsr(&made, SPARSE_INDEX_BASE_ZERO, SPARSE_LAYOUT_ROW_MAJOR,
                                        from->groups, cols / from->block, from->block, from->start,
                                        from->start + 1, from->col, from->values)));
    self->handle = made;
    TRY(MKL(mkl_sparse_set_mm_hint(made, SPARSE_OPERATION_NON_TRANSPOSE, general, layout_of(self),
                                   self->task->columns, EXPECTED_PRODUCTS)));
    return MKL(mkl_sparse_optimize(made));
}

static weft_status multiply(const peer_spmm *self) {
    const weft_csr *shape = self->task->matrix->csr;
    bool by_columns = self->variant->by_columns;
    int columns = self->task->columns;
    return MKL(mkl_sparse_d_mm(SPARSE_OPERATION_NON_TRANSPOSE, 1, self->handle, general,
                               layout_of(self), self->x, columns,
                               by_columns ? (int)shape->cols : columns, 0, self->y,
                               by_columns ? (int)shape->rows : columns));
}

static void release(void *handle) {
    mkl_sparse_destroy(handle);
}

static const spmm_variant variants[] = {{"MKL CSR", pack_csr, false, 0},
                                        {"MKL CSR by columns", pack_csr, true, 0},
                                        {"MKL BSR", pack_bsr, false, 0},
                                        {0}};

const spmm_peer mkl_spmm = {variants, prepare, multiply, release};
