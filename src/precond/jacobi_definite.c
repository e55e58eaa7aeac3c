/* Jacobi for a symmetric indefinite matrix, positive definite as MINRES needs it: z = r /
 * |diag(A)|.
 *
 * A row with a zero on the diagonal takes the sum of a_ij^2 / |a_jj|, which is the diagonal of the
 * Schur complement that eliminating the others would leave. Products with noise estimate that, so
 * it works over ranks too. */
#include <stdlib.h>

#include "base/fpenv.h"
#include "base/status.h"
#include "precond/precond.h"

enum { PROBES = 16 };
static const double NOISE_MEAN_SQUARE = 7.0 / 12;

typedef struct definite_jacobi {
    weft_matrix *matrix;
    weft_matrix_info info;
    weft_vec *divisor;
    bool keeps_signs; /* where there is no zero */
} definite_jacobi;

static weft_vec *zeros_for(const weft_matrix_info *info) {
    return info->row_space ? weft_vec_zeros_in(info->row_space, info->type)
                           : weft_vec_zeros(info->context, info->type, info->rows);
}

static weft_vec *noise_for(const weft_matrix_info *info, int seed) {
    weft_vec *index = info->row_space ? weft_index_in(info->row_space, WEFT_U64)
                                      : weft_index(info->context, WEFT_U64, info->rows);
    return wf_noise_at(index, seed, weft_type_real(info->type));
}

/* Each statement runs alone, so that the product takes the kernel that every solve has. */
static weft_status assign_alone(const definite_jacobi *self, weft_vec *to, weft_vec *value) {
    WF_TRY(weft_assign(to, value));
    return weft_flush(self->info.context);
}

/* Fills the zeros of the divisor with their rows' sums, in which a column that has no divisor yet
 * is weighted by `weight`. */
static weft_status fill_zeros(const definite_jacobi *self, double weight, weft_vec *const work[3]) {
    weft_vec *d = self->divisor, *x = work[0], *y = work[1], *sum = work[2];
    weft_assign(sum, 0);
    for (int seed = 0; seed < PROBES; seed++) {
        weft_vec *weights = weft_select(d, weft_div(1, weft_sqrt(d)), weight);
        WF_TRY(assign_alone(self, x, weft_mul(noise_for(&self->info, seed), weights)));
        WF_TRY(assign_alone(self, y, weft_spmv(self->matrix, x)));
        WF_TRY(assign_alone(self, sum, weft_add(sum, weft_real(weft_mul(weft_conj(y), y)))));
    }
    weft_vec *mean = weft_div(sum, PROBES * NOISE_MEAN_SQUARE);
    if (weight == 0)
        return assign_alone(self, d, weft_select(d, d, mean));
    return assign_alone(self, d, weft_select(d, d, weft_select(sum, weft_sqrt(mean), 1)));
}

static weft_status find_zero(const definite_jacobi *self, bool *has_zero) {
    double least = 0;
    WF_TRY(weft_get(weft_min(weft_abs(self->divisor)), 0, &least));
    *has_zero = least == 0;
    return WEFT_OK;
}

/* A row that meets no diagonal entry at all takes its own length. */
static weft_status replace_zeros(const definite_jacobi *self, weft_vec *const work[3]) {
    bool has_zero = false;
    WF_TRY(fill_zeros(self, 0, work));
    WF_TRY(find_zero(self, &has_zero));
    return has_zero ? fill_zeros(self, 1, work) : WEFT_OK;
}

static weft_status update(void *user, bool *rebuilt) {
    WF_DEFAULT_FPENV;
    const definite_jacobi *self = user;
    *rebuilt = false;
    bool has_zero = false;
    if (self->keeps_signs) {
        weft_assign(self->divisor, weft_diagonal(self->matrix));
        WF_TRY(find_zero(self, &has_zero));
        if (!has_zero)
            return WEFT_OK;
    }
    WF_TRY(assign_alone(self, self->divisor, weft_abs(weft_diagonal(self->matrix))));
    WF_TRY(find_zero(self, &has_zero));
    if (!has_zero)
        return WEFT_OK;
    weft_vec *work[3] = {zeros_for(&self->info), zeros_for(&self->info), zeros_for(&self->info)};
    weft_status status =
        work[0] && work[1] && work[2] ? replace_zeros(self, work) : weft_error_status();
    for (int i = 0; i < 3; i++)
        weft_vec_release(work[i]);
    return status;
}

static weft_status apply(void *user, weft_vec *in, weft_vec *out) {
    const definite_jacobi *self = user;
    return weft_assign(out, weft_div(in, self->divisor));
}

static void release(void *user) {
    definite_jacobi *self = user;
    weft_vec_release(self->divisor);
    free(self);
}

static weft_linop *make(weft_matrix *matrix, bool keeps_signs) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    definite_jacobi *self =
        weft_matrix_describe(matrix, &info) == WEFT_OK ? wf_malloc(1, sizeof *self) : NULL;
    if (!self)
        return NULL;
    *self = (definite_jacobi){matrix, info, zeros_for(&info), keeps_signs};
    if (!self->divisor) {
        release(self);
        return NULL;
    }
    return weft_linop_create(&(weft_linop_spec){WEFT_INIT(weft_linop_spec), .matrix = matrix,
                                                .recordable = true, .user = self, .update = update,
                                                .apply = apply, .release = release,
                                                .divisor = self->divisor, .takes_blocks = true});
}

weft_linop *wf_make_definite_jacobi(weft_matrix *matrix) {
    return make(matrix, false);
}

weft_linop *wf_make_lenient_jacobi(weft_matrix *matrix) {
    return make(matrix, true);
}
