/* MKL's inspector-executor sparse BLAS, with its BLAS and VML for the vectors. */
#include <stdlib.h>

#include <mkl_cblas.h>
#include <mkl_spblas.h>
#include <mkl_vml.h>

#include "sparse/peers.h"

#define MKL(call) mkl_status(call, #call)

/* So many that MKL takes its costliest preparation. */
enum { EXPECTED_PRODUCTS = 1000000 };

typedef struct mkl_product {
    sparse_matrix_t matrix;
    struct matrix_descr kind;
    bool is_complex;
} mkl_product;

static weft_status mkl_status(sparse_status_t status, const char *call) {
    if (status == SPARSE_STATUS_SUCCESS)
        return WEFT_OK;
    return weft_fail(status == SPARSE_STATUS_NOT_SUPPORTED ? WEFT_UNSUPPORTED : WEFT_DEVICE_ERROR,
                     "status %d from %s", (int)status, call);
}

static weft_status create_complex(sparse_matrix_t *made, int cols, const packed *from) {
    MKL_Complex16 *values = (MKL_Complex16 *)from->values;
    if (from->block == 1)
        return MKL(mkl_sparse_z_create_csr(made, SPARSE_INDEX_BASE_ZERO, from->groups, cols,
                                           from->start, from->start + 1, from->col, values));
    return MKL(mkl_sparse_z_create_bsr(made, SPARSE_INDEX_BASE_ZERO, SPARSE_LAYOUT_ROW_MAJOR,
                                       from->groups, cols / from->block, from->block, from->start,
                                       from->start + 1, from->col, values));
}

static weft_status create(sparse_matrix_t *made, int cols, const packed *from) {
    if (from->is_complex)
        return create_complex(made, cols, from);
    if (from->block == 1)
        return MKL(mkl_sparse_d_create_csr(made, SPARSE_INDEX_BASE_ZERO, from->groups, cols,
                                           from->start, from->start + 1, from->col, from->values));
    return MKL(mkl_sparse_d_create_bsr(made, SPARSE_INDEX_BASE_ZERO, SPARSE_LAYOUT_ROW_MAJOR,
                                       from->groups, cols / from->block, from->block, from->start,
                                       from->start + 1, from->col, from->values));
}

static weft_status prepare(const weft_csr *shape, const packed *matrix, int method, double *x,
                           double *y, void **handle) {
    (void)x, (void)y;
    mkl_product blank = {
        .kind = {(sparse_matrix_type_t)method, SPARSE_FILL_MODE_UPPER, SPARSE_DIAG_NON_UNIT},
        .is_complex = matrix->is_complex};
    mkl_product *self = *handle = host_clone(&blank, sizeof blank);
    TRY(create(&self->matrix, (int)shape->cols, matrix));
    TRY(MKL(mkl_sparse_set_mv_hint(self->matrix, SPARSE_OPERATION_NON_TRANSPOSE, self->kind,
                                   EXPECTED_PRODUCTS)));
    return MKL(mkl_sparse_optimize(self->matrix));
}

static weft_status multiply(void *handle, double *x, double *y) {
    mkl_product *self = handle;
    if (self->is_complex)
        return MKL(mkl_sparse_z_mv(SPARSE_OPERATION_NON_TRANSPOSE, (MKL_Complex16){1, 0},
                                   self->matrix, self->kind, (MKL_Complex16 *)x,
                                   (MKL_Complex16){0, 0}, (MKL_Complex16 *)y));
    return MKL(
        mkl_sparse_d_mv(SPARSE_OPERATION_NON_TRANSPOSE, 1, self->matrix, self->kind, x, 0, y));
}

static void release(void *handle) {
    mkl_product *self = handle;
    if (self->matrix)
        mkl_sparse_destroy(self->matrix);
    free(self);
}

static weft_status dot(int n, const double *x, const double *y, double *result) {
    *result = cblas_ddot(n, x, 1, y, 1);
    return WEFT_OK;
}

static weft_status axpy(int n, double a, const double *x, double *y) {
    cblas_daxpy(n, a, x, 1, y, 1);
    return WEFT_OK;
}

static weft_status scale(int n, const double *x, const double *y, double *out) {
    vdMul(n, x, y, out);
    return WEFT_OK;
}

static const peer_variant variants[] = {
    {"MKL CSR", pack_csr, SPARSE_MATRIX_TYPE_GENERAL},
    {"MKL symmetric", pack_triangle, SPARSE_MATRIX_TYPE_SYMMETRIC},
    {"MKL BSR", pack_bsr, SPARSE_MATRIX_TYPE_GENERAL},
    {0}};

const sparse_peer mkl_peer = {.cg_name = "MKL calls",
                              .side = SIDE_PEER,
                              .variants = variants,
                              .prepare = prepare,
                              .multiply = multiply,
                              .release = release,
                              .dot = dot,
                              .axpy = axpy,
                              .scale = scale};
