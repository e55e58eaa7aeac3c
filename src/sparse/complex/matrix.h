/* A complex matrix is two real ones with the same pattern, its parts, and has no operator itself.
 * All three have one count of owners, and change as one. */
#ifndef WEFT_SPARSE_COMPLEX_MATRIX_H
#define WEFT_SPARSE_COMPLEX_MATRIX_H

#include "sparse/matrix.h"

/* Enough for a scaling of both sides by complex vectors. */
enum { WF_MOST_COMPLEX_STEPS = 12 };

typedef struct wf_complex_parts {
    weft_matrix *real, *imaginary;

    /* For a result of algebra: the call, and the real results in the order of their making. The
     * parts are among them. */
    const char *call;
    int step_count;
    weft_matrix *steps[WF_MOST_COMPLEX_STEPS];
} wf_complex_parts;

/* Once the matrix has no owner. */
void wf_complex_free(wf_complex_parts *parts);

/* The public calls, for a complex matrix or complex arrays. */
weft_matrix *wf_complex_create(weft_context *context, const weft_arrays *arrays,
                               const weft_matrix_options *options);
weft_status wf_complex_pack(weft_matrix *matrix, const char *layout);
weft_status wf_complex_describe(weft_matrix *matrix, weft_matrix_info *info);
weft_status wf_complex_update(weft_matrix *matrix, weft_vec *values);
weft_status wf_complex_update_from(weft_matrix *matrix, const void *values);

/* The product, where the matrix or x is complex. */
bool wf_is_complex_product(const weft_matrix *matrix, weft_vec *x);
weft_vec *wf_complex_spmv(weft_matrix *matrix, weft_vec *x, bool transposed);

/* The product in one pass with this rank's own operators, which is made unless it exists.
 * While recording it is not made, and may be NULL. `imaginary` may be NULL. */
weft_status wf_complex_own_producer(weft_matrix *real, weft_matrix *imaginary, bool transposed,
                                    wf_producer **producer);

/* The calls of weft/algebra.h, where an operand is complex. */
weft_status wf_complex_add(double alpha, weft_matrix *a, double beta, weft_matrix *b,
                           weft_matrix **result);
weft_status wf_complex_multiply(weft_matrix *a, weft_matrix *b, weft_matrix **result);
weft_status wf_complex_galerkin(weft_matrix *r, weft_matrix *a, weft_matrix *p,
                                weft_matrix **result);
weft_status wf_complex_transpose(weft_matrix *a, weft_matrix **result);
weft_status wf_complex_scale(weft_vec *left, weft_matrix *a, weft_vec *right, weft_matrix **result);
weft_status wf_complex_select(weft_matrix *a, weft_vec *rows, weft_vec *cols, weft_matrix **result);

/* False for NULL. */
bool wf_matrix_is_complex(const weft_matrix *matrix);

#endif
