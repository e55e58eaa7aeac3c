/* Conjugate orthogonal CG, of van der Vorst and Melissen, for an A and an M that equal their
 * transposes. It is CG with dots that conjugate nothing:
 *
 *     z     = M r
 *     beta  = -z.q / p.q                   with the last p and q
 *     p     = z + beta p
 *     q     = A p
 *     alpha = r.z / p.q
 *     y    += alpha p
 *     r    -= alpha q
 *
 * So it has one product a step where BiCGSTAB has two, but minimises nothing, and r.z can vanish
 * where r does not. */
#include "base/status.h"
#include "solve/krylov.h"

enum { ALPHA, BETA, RZ, PQ, P_AT_ZERO, SLOPE /* the only real one */, SCALARS };
enum { P, Q, Z };

/* An r.z of so many epsilons of the conjugated dot is only rounding. A plane wave has such an r. */
static const double LOST_RZ = 64;

static weft_status create(wf_krylov *self) {
    return wf_krylov_make_vectors(self, 1 + (self->form.calls_preconditioner ? Z : Q));
}

static weft_vec *preconditioned(const wf_krylov *self) {
    return self->form.calls_preconditioner ? self->vector[Z] : wf_divided(self, self->solver->r);
}

/* Where M is a division, these dots join the kernel that updates r. */
static void find_beta(const wf_krylov *self) {
    weft_vec *const *s = self->scalar;
    weft_vec *r = self->solver->r, *z = preconditioned(self);
    bool is_stored = self->form.calls_preconditioner;
    z = is_stored ? z : weft_keep(z);
    if (!wf_divides_by_scale(self))
        wf_note_stretch(self, z, wf_equilibrated_norm(self));
    weft_assign(s[RZ], weft_dotu(r, z));
    weft_assign(s[BETA], weft_neg(weft_div(weft_dotu(z, self->vector[Q]), s[PQ])));
    weft_vec *rounding = weft_mul(weft_abs(weft_dot(r, z)), LOST_RZ * self->solver->epsilon);
    weft_vec_release(is_stored ? NULL : z);
    wf_halt_if(self, weft_not(weft_isfinite(s[RZ])), WF_NOT_FINITE);
    wf_halt_if(self, weft_le(weft_abs(s[RZ]), rounding), WF_ZERO_DIVISOR);
    weft_assign(s[P_AT_ZERO], weft_add(weft_mul(s[BETA], s[P_AT_ZERO]), 1));
}

static weft_status begin(wf_krylov *self) {
    weft_assign(self->vector[P], 0);
    weft_assign(self->vector[Q], 0);
    weft_assign(self->scalar[P_AT_ZERO], 0);
    weft_assign(self->scalar[SLOPE], self->form.calls_preconditioner ? 1.0 : 0.0);
    WF_TRY(weft_assign(self->scalar[PQ], 1));
    if (!self->form.calls_preconditioner)
        find_beta(self);
    return WEFT_OK;
}

static void find_alpha(const wf_krylov *self) {
    weft_vec *const *s = self->scalar;
    weft_assign(s[PQ], weft_dotu(self->vector[P], self->vector[Q]));
    weft_assign(s[ALPHA], weft_div(s[RZ], s[PQ]));
    wf_halt_if(self, weft_not(weft_isfinite(s[PQ])), WF_NOT_FINITE);
    wf_halt_if(self, weft_not(weft_isfinite(s[ALPHA])), WF_ZERO_DIVISOR);
    weft_assign(s[ALPHA], wf_while_running(self, s[ALPHA]));
    wf_count_step(self);
    wf_follow_slope(self, s[SLOPE], weft_abs(weft_mul(s[ALPHA], s[P_AT_ZERO])));
}

static weft_status step(wf_krylov *self, int index) {
    (void)index;
    weft_solver *solver = self->solver;
    weft_vec *const *s = self->scalar, *const *shared = solver->scalar;
    weft_vec *r = solver->r, *p = self->vector[P], *q = self->vector[Q];
    if (self->form.calls_preconditioner) {
        WF_TRY(wf_apply_preconditioner(solver, r, self->vector[Z]));
        find_beta(self);
    }
    weft_assign(p, weft_add(preconditioned(self), wf_times(self, s[BETA], p)));
    WF_TRY(wf_apply_operator(solver, p, q));
    find_alpha(self);

    weft_assign(solver->y, weft_add(solver->y, wf_times_guarded(self, s[ALPHA], p)));
    weft_assign(r, weft_sub(r, wf_times_guarded(self, s[ALPHA], q)));
    weft_assign(shared[WF_SIZE], wf_square(solver->y));
    weft_assign(shared[WF_PLAIN], wf_square(r));
    if (self->form.row_scale)
        weft_assign(shared[WF_EQUILIBRATED], wf_square(wf_equilibrate(solver, r)));
    wf_test_residual(self, shared[WF_SIZE]);
    wf_test_growth(self);
    if (!self->form.calls_preconditioner)
        find_beta(self);
    return WEFT_OK;
}

const wf_method wf_cocg = {.name = WEFT_METHOD_COCG,
                           .scalars = SCALARS,
                           .coefficients = SLOPE,
                           .phases = 1,
                           .create = create,
                           .begin = begin,
                           .step = step};
