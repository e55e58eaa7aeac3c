/* cuSPARSE's generic product with a dense matrix. */
#include <stdlib.h>

#include <cusparse.h>

#include "blocks/peers.h"
#include "common/gpu.h"

#define CUSPARSE(call) cusparse_status(call, #call)

static const double one = 1, zero = 0;

typedef struct product {
    cusparseHandle_t library;
    cusparseSpMatDescr_t matrix;
    cusparseDnMatDescr_t x, y;
    void *start, *col, *values, *buffer;
} product;

/* What each of its calls takes before the buffer. */
#define OPERANDS(own, self)                                                                        \
    (own)->library, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &one,      \
        (own)->matrix, (own)->x, &zero, (own)->y, CUDA_R_64F,                                      \
        (cusparseSpMMAlg_t)(self)->variant->method

static weft_status cusparse_status(cusparseStatus_t status, const char *call) {
    if (status == CUSPARSE_STATUS_SUCCESS)
        return WEFT_OK;
    cudaGetLastError();
    return weft_fail(status == CUSPARSE_STATUS_NOT_SUPPORTED ? WEFT_UNSUPPORTED : WEFT_DEVICE_ERROR,
                     "%s: %s", cusparseGetErrorString(status), call);
}

static weft_status upload_matrix(product *own, const weft_csr *shape, const packed *from) {
    const platform *gpu = &cuda_platform;
    int64_t indices = (int64_t)packed_indices(from);
    own->start = platform_upload(gpu, from->start, ((size_t)from->groups + 1) * sizeof(int32_t));
    own->col = platform_upload(gpu, from->col, (size_t)indices * sizeof(int32_t));
    own->values = platform_upload(gpu, from->values, packed_values(from) * sizeof(double));
    TRY(status_of(own->start && own->col ? own->values : NULL));
    if (from->block > 1)
        return CUSPARSE(cusparseCreateBsr(
            &own->matrix, from->groups, shape->cols / from->block, indices, from->block,
            from->block, own->start, own->col, own->values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
            CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F, CUSPARSE_ORDER_ROW));
    return CUSPARSE(cusparseCreateCsr(&own->matrix, shape->rows, shape->cols, indices, own->start,
                                      own->col, own->values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                      CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
}

static weft_status describe_block(const peer_spmm *self, int64_t rows, double *block,
                                  cusparseDnMatDescr_t *made) {
    bool by_columns = self->variant->by_columns;
    int columns = self->task->columns;
    return CUSPARSE(cusparseCreateDnMat(made, rows, columns, by_columns ? rows : columns, block,
                                        CUDA_R_64F,
                                        by_columns ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW));
}

static weft_status prepare(peer_spmm *self) {
    const weft_csr *shape = self->task->matrix->csr;
    product *own = self->handle = host_clone(&(product){0}, sizeof *own);
    TRY(CUSPARSE(cusparseCreate(&own->library)));
    TRY(CUSPARSE(cusparseSetStream(own->library, cuda_stream)));
    TRY(upload_matrix(own, shape, &self->matrix));
    TRY(describe_block(self, shape->cols, self->x, &own->x));
    TRY(describe_block(self, shape->rows, self->y, &own->y));
    size_t bytes = 0;
    TRY(CUSPARSE(cusparseSpMM_bufferSize(OPERANDS(own, self), &bytes)));
    own->buffer = cuda_platform.alloc(bytes);
    TRY(status_of(own->buffer));
    return CUSPARSE(cusparseSpMM_preprocess(OPERANDS(own, self), own->buffer));
}

static weft_status multiply(const peer_spmm *self) {
    const product *own = self->handle;
    return CUSPARSE(cusparseSpMM(OPERANDS(own, self), own->buffer));
}

static void release(void *handle) {
    product *own = handle;
    if (own->matrix)
        cusparseDestroySpMat(own->matrix);
    if (own->x)
        cusparseDestroyDnMat(own->x);
    if (own->y)
        cusparseDestroyDnMat(own->y);
    if (own->library)
        cusparseDestroy(own->library);
    cudaFree(own->start);
    cudaFree(own->col);
    cudaFree(own->values);
    cudaFree(own->buffer);
    free(own);
}

static const spmm_variant variants[] = {
    {"cuSPARSE CSR 1 by columns", pack_csr, true, CUSPARSE_SPMM_CSR_ALG1},
    {"cuSPARSE CSR 2", pack_csr, false, CUSPARSE_SPMM_CSR_ALG2},
    {"cuSPARSE CSR 3", pack_csr, false, CUSPARSE_SPMM_CSR_ALG3},
    {"cuSPARSE BSR by columns", pack_bsr, true, CUSPARSE_SPMM_BSR_ALG1},
    {0}};

const spmm_peer cusparse_spmm = {variants, prepare, multiply, release};
