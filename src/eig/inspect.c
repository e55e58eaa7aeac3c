/* What is learnt of the matrices before any step, from their diagonals and products with noise. */
#include <math.h>

#include "eig/eig.h"

/* With its diagonal scaled to 1, a definite matrix has no entry above 1, and its rows multiply
 * noise by no more than this unless they are very long. */
static const double DEFINITE_GAIN = 30;

weft_vec *wf_eig_diagonal_of_a(const wf_eig *self) {
    return weft_mul(weft_real(weft_diagonal(self->a)), self->sign);
}

weft_vec *wf_eig_diagonal_of_b(const wf_eig *self) {
    return weft_mul(self->traits.b_root, self->traits.b_root);
}

weft_status wf_eig_refuse_indefinite_b(void) {
    return weft_fail(WEFT_INVALID, "B is not positive definite: it is indefinite or singular");
}

/* Of a vector or an expression, through the one that Jacobi has yet to use. */
static weft_status find_range(const wf_eig *self, weft_vec *value, double *least, double *most) {
    weft_vec *spare = self->preconditioner.divisor;
    WF_TRY(wf_eig_set(self, spare, value));
    weft_vec *greatest = weft_keep(weft_max(spare));
    weft_status status = weft_get(weft_min(spare), 0, least);
    if (status == WEFT_OK)
        status = weft_get(greatest, 0, most);
    weft_vec_release(greatest);
    return status;
}

/* ---- Products with noise ---- */

/* W is noise over `root`, and AW its product. Gives the greatest entry in each row of that. */
static weft_status probe(wf_eig *self, weft_matrix *matrix, weft_vec *root, weft_vec **sizes) {
    WF_TRY(wf_eig_fill_noise(self, self->w));
    WF_TRY(wf_eig_set(self, self->w, weft_div(self->w, root)));
    WF_TRY(wf_eig_set(self, self->aw, weft_spmv(matrix, self->w)));
    *sizes = weft_max_across(weft_abs(self->aw));
    return WEFT_OK;
}

static weft_status find_gain(wf_eig *self, weft_matrix *matrix, weft_vec *root, double *gain) {
    weft_vec *sizes = NULL;
    double least = 0;
    WF_TRY(probe(self, matrix, root, &sizes));
    return find_range(self, weft_div(sizes, root), &least, gain);
}

static weft_status refuse_not_finite(const char *name) {
    return weft_fail(WEFT_INVALID, "%s holds a NaN or an Inf, or its product overflows", name);
}

/* W^H A W is Hermitian within the rounding of its sums, which have about `gain` in each term. */
static weft_status check_hermitian(const wf_eig *self, const char *name, double gain) {
    wf_room room = self->room;
    wf_small gram;
    WF_TRY(wf_eig_gram(self, &room, WF_BLOCKS(self->w), WF_BLOCKS(self->aw), &gram));
    double worst = 0, share = wf_eig_is_double(self) ? 1e-11 : 4e-6;
    for (int64_t i = 0; i < gram.rows; i++)
        for (int64_t j = 0; j < i; j++)
            worst = fmax(worst, cabs(wf_at(gram, i, j) - conj(wf_at(gram, j, i))));
    if (worst <= share * gain * sqrt((double)self->length))
        return WEFT_OK;
    return weft_fail(WEFT_INVALID,
                     "%s is not %s, and only such a matrix's eigenvalues can be found", name,
                     room.is_complex ? "Hermitian" : "symmetric");
}

/* ---- A ---- */

/* Sets the root of D from sizes, of which those that are zero take the least of the others. */
static weft_status take_sizes(wf_eig *self, weft_vec *sizes) {
    weft_vec *root = self->traits.a_root;
    double least = 0, most = 0;
    WF_TRY(wf_eig_set(self, root, weft_sqrt(weft_abs(sizes))));
    WF_TRY(find_range(self, weft_select(root, root, INFINITY), &least, &most));
    return wf_eig_set(self, root, weft_maximum(root, isinf(least) ? 1 : least));
}

static weft_status inspect_a(wf_eig *self) {
    wf_eig_traits *traits = &self->traits;
    double gain = 0, most = 0;
    WF_TRY(find_range(self, weft_div(wf_eig_diagonal_of_a(self), wf_eig_diagonal_of_b(self)),
                      &traits->least_quotient, &most));
    WF_TRY(take_sizes(self, wf_eig_diagonal_of_a(self)));
    WF_TRY(find_gain(self, self->a, traits->a_root, &gain));
    traits->may_be_definite = traits->least_quotient >= 0 && most > 0 && gain <= DEFINITE_GAIN;
    if (!(gain <= DEFINITE_GAIN) || (traits->least_quotient == 0 && most == 0)) {
        weft_vec *sizes = NULL;
        WF_TRY(probe(self, self->a, traits->b_root, &sizes));
        WF_TRY(take_sizes(self, weft_mul(sizes, traits->b_root)));
        WF_TRY(find_gain(self, self->a, traits->a_root, &gain));
    }
    WF_TRY(find_range(self, weft_div(traits->a_root, traits->b_root), &traits->least_size, &most));
    traits->least_size *= traits->least_size;
    traits->most_size = most * most;
    if (!isfinite(gain) || !isfinite(most))
        return refuse_not_finite("A");
    return check_hermitian(self, "A", gain);
}

/* ---- B ---- */

/* CG cannot solve for noise without meeting a direction in which B is not positive, if there is
 * one.
 */
static weft_status check_definite(wf_eig *self) {
    weft_solver_options options = {WEFT_INIT(weft_solver_options), .method = WEFT_METHOD_CG,
                                   .precond = WEFT_PRECOND_JACOBI,
                                   .tolerance = wf_eig_is_double(self) ? 1e-8 : 1e-4};
    weft_solve_result result = {WEFT_INIT(weft_solve_result)};
    weft_solver *solver = weft_solver_create(self->b, &options);
    weft_vec *x = weft_vec_copy(weft_mul(weft_columns(self->w, 0, 1), wf_eig_diagonal_of_b(self)));
    wf_failure earlier = {0};
    weft_status status = solver && x ? WEFT_OK : weft_error_status();
    if (status == WEFT_OK) {
        earlier = wf_failure_set_aside();
        status = weft_solve(solver, x, x, &result);
    }
    weft_vec_release(x);
    weft_solver_release(solver);
    if (result.reason == WEFT_REASON_NONE) {
        wf_failure_clear(&earlier);
        return status;
    }
    wf_failure_put_back(&earlier);
    return result.converged && result.reason != WEFT_REASON_SINGULAR ? WEFT_OK
                                                                     : wf_eig_refuse_indefinite_b();
}

static weft_status inspect_b(wf_eig *self) {
    double least = 0, most = 0, gain = 0;
    WF_TRY(find_range(self, weft_real(weft_diagonal(self->b)), &least, &most));
    if (!isfinite(least) || !isfinite(most))
        return refuse_not_finite("B");
    if (least <= 0)
        return weft_fail(WEFT_INVALID, "B is not positive definite: its diagonal holds %g", least);
    WF_TRY(wf_eig_set(self, self->traits.b_root, weft_sqrt(self->preconditioner.divisor)));
    WF_TRY(find_gain(self, self->b, self->traits.b_root, &gain));
    if (!isfinite(gain))
        return refuse_not_finite("B");
    WF_TRY(check_hermitian(self, "B", gain));
    return self->is_dense ? WEFT_OK : check_definite(self);
}

weft_status wf_eig_inspect(wf_eig *self) {
    WF_TRY(self->b ? inspect_b(self) : wf_eig_set(self, self->traits.b_root, weft_literal(1)));
    return inspect_a(self);
}
