/* Conjugate gradients for a matrix and a diagonal preconditioner D, in two kernels and one
 * reduction a step. From z = r / D and p = z, the recurrence is
 *
 *     q     = A p / D
 *     alpha = <z, z> / <p, q>              where <a, b> = a.D b
 *     y    += alpha p
 *     z'    = z - alpha q
 *     beta  = <z', z'> / <z, z>
 *     p     = z' + beta p
 *
 * For a symmetric matrix with scaled rows, the diagonal that it had before takes the place of D in
 * the inner product.
 *
 * Three things save passes over memory:
 *
 * - <z', z'> = alpha^2 <q, q> - <z, z> comes from dots in the product's kernel, so beta is known
 *   along with alpha. That serves for beta alone, and the next step computes <z, z>
 *   afresh, which keeps the convergence of the usual form ("predict and recompute").
 * - z is not stored. It follows from the last two directions, and each new direction overwrites the
 *   older one.
 * - With two directions at hand, y takes two steps' worth in every second step. */
#include "base/status.h"
#include "base/util.h"
#include "solve/krylov.h"

enum { ALPHA, BETA, LAST_BETA, OWED, ZZ, PQ, QQ, PP, TRACE, YY, YP, Y_UNIT, SCALARS };
enum { ODD_DIRECTION, Q, VECTORS };

static weft_status create(wf_krylov *self) {
    return wf_krylov_make_vectors(self, VECTORS);
}

static weft_vec *direction(const wf_krylov *self, int index) {
    return index % 2 ? self->vector[ODD_DIRECTION] : self->solver->r;
}

/* The z from which direction `index` was made, with the scalar `beta`. */
static weft_vec *z_behind(const wf_krylov *self, int index, int beta) {
    return weft_sub(direction(self, index),
                    wf_times(self, self->scalar[beta], direction(self, index + 1)));
}

static weft_vec *inner_product(const wf_krylov *self, weft_vec *a, weft_vec *b) {
    return wf_real_dot(a, self->form.weight ? weft_mul(b, self->form.weight) : wf_plain(self, b));
}

/* q and the dots of direction `index`, in one kernel. */
static weft_status multiply(wf_krylov *self, int index) {
    weft_vec *const *s = self->scalar, *const *shared = self->solver->scalar;
    weft_vec *p = direction(self, index), *q = self->vector[Q];
    WF_TRY(wf_apply_divided(self, p, q));
    weft_vec *z = weft_keep(z_behind(self, index, BETA));
    weft_assign(s[PQ], inner_product(self, p, q));
    weft_assign(s[QQ], inner_product(self, q, q));
    weft_assign(s[ZZ], inner_product(self, z, z));
    if (self->form.divisor)
        weft_assign(shared[WF_PLAIN], wf_square(wf_plain(self, z)));
    if (self->form.row_scale)
        weft_assign(shared[WF_EQUILIBRATED], wf_square(wf_equilibrated(self, z)));
    if (!wf_divides_by_scale(self))
        wf_note_stretch(self, z, wf_equilibrated_norm(self));
    weft_vec_release(z);
    if (self->form.divisor)
        return WEFT_OK;
    weft_vec *uniform = weft_cast(self->solver->uniform, self->solver->scalar_type);
    return weft_assign(shared[WF_PLAIN], weft_mul(s[ZZ], uniform));
}

/* <y, y> and <y, p> follow from the last step's scalars, since z is orthogonal to y and to the
 * earlier p. Y_UNIT takes them from that inner product to the 2-norm, as it does the first z. */
static void follow_size(const wf_krylov *self) {
    weft_vec *const *s = self->scalar;
    weft_vec *next = weft_keep(weft_add(s[YP], weft_mul(weft_mul(s[ALPHA], s[PP]), s[Y_UNIT])));
    weft_assign(s[YY], weft_add(s[YY], weft_mul(s[ALPHA], weft_add(s[YP], next))));
    weft_assign(s[YP], weft_mul(s[BETA], next));
    weft_vec_release(next);
}

/* The product with direction `index`, the stopping test, and the scalars of that step. */
static weft_status look_ahead(wf_krylov *self, int index) {
    weft_vec *const *s = self->scalar;
    WF_TRY(multiply(self, index));
    wf_count_step(self);
    weft_assign(s[OWED], weft_mul(s[ALPHA], index % 2));
    follow_size(self);
    weft_assign(s[PP], weft_add(s[ZZ], weft_mul(weft_mul(s[BETA], s[BETA]), s[PP])));
    weft_assign(s[LAST_BETA], s[BETA]);
    weft_assign(s[ALPHA], weft_div(s[ZZ], s[PQ]));
    weft_assign(s[BETA], weft_sub(weft_mul(s[ALPHA], weft_div(s[QQ], s[PQ])), 1));
    wf_note_inverse(self, wf_inverse_for_cg(s[TRACE], s[ZZ], s[PP]));
    weft_assign(s[TRACE], weft_add(s[TRACE], weft_div(s[PP], s[PQ])));
    wf_test_residual(self, s[YY]);
    wf_test_curvature(self, s[PQ], s[PP]);
    wf_halt_if(self, weft_not(weft_isfinite(s[BETA])), WF_NOT_FINITE);
    weft_assign(s[ALPHA], wf_while_running(self, s[ALPHA]));
    return weft_assign(s[BETA], wf_while_running(self, weft_maximum(s[BETA], 0)));
}

static weft_status begin(wf_krylov *self) {
    weft_solver *solver = self->solver;
    weft_assign(direction(self, 0), wf_divided(self, solver->r));
    weft_assign(direction(self, 1), 0);
    const int zeroed[] = {ALPHA, BETA, PP, TRACE, YY, YP, Y_UNIT};
    for (size_t i = 0; i < WF_COUNT(zeroed); i++)
        weft_assign(self->scalar[zeroed[i]], 0);
    /* Looking ahead counts the step before it. */
    weft_assign(solver->scalar[WF_STEPS], -1);
    WF_TRY(weft_flush(solver->context));
    WF_TRY(look_ahead(self, 0));
    weft_vec *first = weft_mul(solver->scalar[WF_FIRST], solver->scalar[WF_STRETCH]);
    return weft_assign(self->scalar[Y_UNIT], weft_div(first, self->scalar[ZZ]));
}

static weft_status step(wf_krylov *self, int index) {
    weft_vec *const *s = self->scalar;
    weft_vec *y = self->solver->y, *p = direction(self, index), *older = direction(self, index + 1);
    if (index % 2) {
        weft_vec *caught_up = weft_add(y, wf_times(self, s[OWED], older));
        weft_assign(y, weft_add(caught_up, wf_times(self, s[ALPHA], p)));
    }
    weft_vec *z = weft_sub(z_behind(self, index, LAST_BETA),
                           wf_times_guarded(self, s[ALPHA], self->vector[Q]));
    weft_assign(older, weft_add(z, wf_times(self, s[BETA], p)));
    return look_ahead(self, index + 1);
}

static weft_vec *correction(const wf_krylov *self) {
    return weft_add(self->solver->y,
                    wf_times_guarded(self, self->scalar[OWED], direction(self, 0)));
}

static weft_status finish(wf_krylov *self) {
    return weft_assign(self->solver->y, correction(self));
}

/* Its own residual always comes to the target, or it meets a direction that it cannot take. */
const wf_method wf_cg_fused = {.name = WEFT_METHOD_CG,
                               .scalars = SCALARS,
                               .phases = 2,
                               .minimises_error = true,
                               .patience = 10,
                               .create = create,
                               .begin = begin,
                               .step = step,
                               .finish = finish,
                               .correction = correction};
