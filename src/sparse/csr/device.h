/* The plain form of a matrix: CSR arrays on its device. All work here is queued on the context's
 * current stream, and none of it can be recorded. */
#ifndef WEFT_SPARSE_CSR_DEVICE_H
#define WEFT_SPARSE_CSR_DEVICE_H

#include <weft/matrix.h>

/* Indices count from 0, and the columns of a row rise strictly. Row starts always have 64 bits, so
 * that one set of kernels serves every size; the product reads a 16-bit copy of them. */
typedef struct wf_device_csr {
    weft_context *context;
    weft_type type; /* of the values: WEFT_F64 or WEFT_F32 */
    int64_t rows, cols, entries;
    int64_t *row_start; /* rows + 1 */
    int32_t *col;
    void *values;
} wf_device_csr;

/* Allocates those of the three arrays that are NULL, unfilled, for the sizes that `csr` has. Call
 * wf_device_csr_free also after a failure. */
weft_status wf_device_csr_allocate(wf_device_csr *csr);

/* Frees the arrays, which may be any memory of the context's pool, or NULL. Queued work keeps them.
 */
void wf_device_csr_free(wf_device_csr *csr);

/* Leaves the row starts and the columns to whoever else has them. */
static inline void wf_device_csr_disown_pattern(wf_device_csr *csr) {
    csr->row_start = NULL;
    csr->col = NULL;
}

/* Allocates and fills `csr`, whose context and type are set and whose arrays are NULL. Waits. Call
 * wf_device_csr_free also after a failure. */
weft_status wf_device_csr_upload(wf_device_csr *csr, const weft_csr *host);

/* A copy in host memory. Waits. */
weft_csr *wf_device_csr_download(const wf_device_csr *csr);

/* ---- Matrices and their plain form ---- */

/* The matrix's own arrays, to be read by work that is queued next. They last as long as the matrix,
 * and their values follow its updates. A packed matrix that has dropped them makes them again at
 * the first call. Fails for a poisoned matrix, a distributed one, and one of two types. */
weft_status wf_matrix_borrow_csr(weft_matrix *matrix, wf_device_csr *csr);

/* A matrix of the layout "csr" that owns the arrays, which earlier work of the current stream may
 * still be filling. They are not checked. It takes them also when it fails, and sets them to NULL
 * in `csr`. weft_matrix_update takes its values in CSR order. */
weft_matrix *wf_matrix_adopt_csr(wf_device_csr *csr);

/* The same, where the pattern is borrowed from `lender`, which it keeps alive. NULL is no lender.
 */
weft_matrix *wf_matrix_adopt_values(wf_device_csr *csr, weft_matrix *lender);

/* The same, for one that only multiplies: its diagonal is empty. */
weft_matrix *wf_matrix_adopt_for_products(wf_device_csr *csr, weft_matrix *lender);

/* Queues work that writes every element of csr->values. It runs with the matrix locked and other
 * threads' statements held back, so it must call nothing of any matrix: borrow operands before. */
typedef weft_status (*wf_value_writer)(void *state, weft_stream *stream, const wf_device_csr *csr);

/* An update in place, of a matrix that was made by wf_matrix_adopt_csr, with all that
 * weft_matrix_update promises: earlier expressions keep the old values, and the diagonal, the
 * transposed product, recordings and solvers follow. A failure of `write` poisons the matrix. */
weft_status wf_matrix_rewrite_values(weft_matrix *matrix, wf_value_writer write, void *state);

#endif
