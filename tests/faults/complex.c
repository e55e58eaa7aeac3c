/* A complex matrix: through a file, updated, packed, multiplied and squared. */
#include <unistd.h>

#include "scene.h"

/* A = [1 + i, 2; 0, 3 i] */
static weft_status load(scene *s) {
    weft_csr re = {2, 2, 3, (int64_t[]){0, 2, 3}, (int32_t[]){0, 1, 1}, (double[]){1, 2, 0}},
             im = re;
    im.values = (double[]){1, 0, 3};
    if (s->csr)
        return WEFT_OK;
    if (access("complex.mtx", F_OK) != 0) /* once, since writing waits for the disk */
        WF_TRY(weft_csr_write_parts("complex.mtx", &re, &im));
    return weft_csr_load_parts("complex.mtx", &s->csr, &s->other_csr);
}

static weft_status expect_sum(weft_vec *product, double re, double im) {
    weft_c128 sum;
    WF_TRY(weft_get(weft_sum(product), 0, &sum));
    WF_TRY(expect_near(sum.re, re, 0));
    return expect_near(sum.im, im, 0);
}

weft_status multiply_complex_matrices(scene *s) {
    double v = s->runs;
    WF_TRY(load(s));
    HAVE(s->matrix, weft_matrix_from_parts(s->context, s->csr, s->other_csr, NULL));
    WF_TRY(weft_matrix_update_from(s->matrix, (weft_c128[]){{v, v}, {2 * v, 0}, {0, 3 * v}}));
    HAVE(s->x, weft_vec_from(s->context, WEFT_C128, 2, ((weft_c128[]){{1, 0}, {0, 1}})));
    WF_TRY(expect_sum(weft_spmv(s->matrix, s->x), -2 * v, 3 * v));
    WF_TRY(expect_sum(weft_spmv_adjoint(s->matrix, s->x), 6 * v, -v));
    WF_TRY(weft_matrix_multiply(s->matrix, s->matrix, &s->results[0]));
    WF_TRY(expect_sum(weft_spmv(s->results[0], s->x), -8 * v * v, -5 * v * v));
    WF_TRY(weft_matrix_pack(s->matrix, NULL));
    return expect_sum(weft_spmv(s->matrix, s->x), -2 * v, 3 * v);
}
