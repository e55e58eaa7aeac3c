/* cuSPARSE's generic product, with cuBLAS for the vectors. */
#include <stdlib.h>

#include <cusparse.h>

#include "common/gpu.h"
#include "sparse/cg_kernels.h"
#include "sparse/peers.h"

#define CUSPARSE(call) cusparse_status(call, #call)

/* Real or complex. */
static _Alignas(16) const double one[2] = {1, 0}, zero[2] = {0, 0};

/* Each variant has its own descriptor and buffer, since preprocessing ties the two together. */
typedef struct cusparse_product {
    cusparseSpMVAlg_t algorithm;
    cudaDataType type;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t x, y;
    void *start, *col, *values, *buffer;
} cusparse_product;

static cusparseHandle_t library;

static weft_status cusparse_status(cusparseStatus_t status, const char *call) {
    if (status == CUSPARSE_STATUS_SUCCESS)
        return WEFT_OK;
    cudaGetLastError();
    return weft_fail(status == CUSPARSE_STATUS_NOT_SUPPORTED ? WEFT_UNSUPPORTED : WEFT_DEVICE_ERROR,
                     "%s: %s", cusparseGetErrorString(status), call);
}

static weft_status open_library(void) {
    if (library)
        return WEFT_OK;
    TRY(CUSPARSE(cusparseCreate(&library)));
    return CUSPARSE(cusparseSetStream(library, cuda_stream));
}

static weft_status upload(cusparse_product *self, const packed *from) {
    const platform *gpu = &cuda_platform;
    self->start = platform_upload(gpu, from->start, ((size_t)from->groups + 1) * sizeof(int32_t));
    self->col = platform_upload(gpu, from->col, packed_indices(from) * sizeof(int32_t));
    self->values = platform_upload(gpu, from->values, packed_values(from) * sizeof(double));
    return status_of(self->start && self->col ? self->values : NULL);
}

static weft_status describe(cusparse_product *self, const weft_csr *shape, const packed *from) {
    int64_t indices = (int64_t)packed_indices(from);
    if (self->algorithm == CUSPARSE_SPMV_SELL_ALG1)
        return CUSPARSE(cusparseCreateSlicedEll(
            &self->matrix, shape->rows, shape->cols, shape->entries, indices, SELL_SLICE,
            self->start, self->col, self->values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
            CUSPARSE_INDEX_BASE_ZERO, self->type));
    if (from->block > 1)
        return CUSPARSE(cusparseCreateBsr(
            &self->matrix, from->groups, shape->cols / from->block, indices, from->block,
            from->block, self->start, self->col, self->values, CUSPARSE_INDEX_32I,
            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, self->type, CUSPARSE_ORDER_ROW));
    return CUSPARSE(cusparseCreateCsr(&self->matrix, shape->rows, shape->cols, indices, self->start,
                                      self->col, self->values, CUSPARSE_INDEX_32I,
                                      CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, self->type));
}

static weft_status prepare(const weft_csr *shape, const packed *matrix, int method, double *x,
                           double *y, void **handle) {
    cusparse_product blank = {.algorithm = (cusparseSpMVAlg_t)method,
                              .type = matrix->is_complex ? CUDA_C_64F : CUDA_R_64F};
    cusparse_product *self = *handle = host_clone(&blank, sizeof blank);
    TRY(open_library());
    TRY(upload(self, matrix));
    TRY(describe(self, shape, matrix));
    TRY(CUSPARSE(cusparseCreateDnVec(&self->x, shape->cols, x, self->type)));
    TRY(CUSPARSE(cusparseCreateDnVec(&self->y, shape->rows, y, self->type)));
    size_t bytes = 0;
    TRY(CUSPARSE(cusparseSpMV_bufferSize(library, CUSPARSE_OPERATION_NON_TRANSPOSE, one,
                                         self->matrix, self->x, zero, self->y, self->type,
                                         self->algorithm, &bytes)));
    self->buffer = cuda_platform.alloc(bytes);
    TRY(status_of(self->buffer));
    if (method != CUSPARSE_SPMV_CSR_ALG1 && method != CUSPARSE_SPMV_CSR_ALG2)
        return WEFT_OK;
    return CUSPARSE(cusparseSpMV_preprocess(library, CUSPARSE_OPERATION_NON_TRANSPOSE, one,
                                            self->matrix, self->x, zero, self->y, self->type,
                                            self->algorithm, self->buffer));
}

static weft_status multiply(void *handle, double *x, double *y) {
    cusparse_product *self = handle;
    TRY(CUSPARSE(cusparseDnVecSetValues(self->x, x)));
    TRY(CUSPARSE(cusparseDnVecSetValues(self->y, y)));
    return CUSPARSE(cusparseSpMV(library, CUSPARSE_OPERATION_NON_TRANSPOSE, one, self->matrix,
                                 self->x, zero, self->y, self->type, self->algorithm,
                                 self->buffer));
}

static void release(void *handle) {
    cusparse_product *self = handle;
    if (self->matrix)
        cusparseDestroySpMat(self->matrix);
    if (self->x)
        cusparseDestroyDnVec(self->x);
    if (self->y)
        cusparseDestroyDnVec(self->y);
    cudaFree(self->start);
    cudaFree(self->col);
    cudaFree(self->values);
    cudaFree(self->buffer);
    free(self);
}

static weft_status dot(int n, const double *x, const double *y, double *result) {
    return CUBLAS(cublasDdot(cuda_blas, n, x, 1, y, 1, result));
}

static weft_status axpy(int n, double a, const double *x, double *y) {
    return CUBLAS(cublasDaxpy(cuda_blas, n, &a, x, 1, y, 1));
}

static const peer_variant variants[] = {{"cuSPARSE CSR 1", pack_csr, CUSPARSE_SPMV_CSR_ALG1},
                                        {"cuSPARSE CSR 2", pack_csr, CUSPARSE_SPMV_CSR_ALG2},
                                        {"cuSPARSE SELL", pack_sell, CUSPARSE_SPMV_SELL_ALG1},
#if CUSPARSE_VERSION >= 12603
                                        {"cuSPARSE BSR", pack_bsr, CUSPARSE_SPMV_BSR_ALG1},
#endif
                                        {0}};

const sparse_peer cusparse_peer = {.cg_name = "cuSPARSE calls",
                                   .side = SIDE_PEER,
                                   .variants = variants,
                                   .prepare = prepare,
                                   .multiply = multiply,
                                   .release = release,
                                   .dot = dot,
                                   .axpy = axpy,
                                   .scale = gpu_scale};
