/* Conjugate gradients for any operator A and preconditioner M, each applied once a step:
 *
 *     z     = M r
 *     beta  = -z.q / p.q                   with the last p and q
 *     p     = z + beta p
 *     q     = A p
 *     alpha = r.z / p.q
 *     y    += alpha p
 *     r    -= alpha q
 *
 * This beta makes each direction conjugate to the last one, also when M varies or is not quite
 * symmetric. */
#include "base/status.h"
#include "solve/krylov.h"

enum { ALPHA, BETA, RZ, LAST_RZ, PQ, PP, STIFFEST, TRACE, YY, SCALARS };
enum { P, Q, Z };

static weft_status create(wf_krylov *self) {
    return wf_krylov_make_vectors(self, 1 + (self->form.calls_preconditioner ? Z : Q));
}

static weft_vec *preconditioned(const wf_krylov *self) {
    return self->form.calls_preconditioner ? self->vector[Z] : wf_divided(self, self->solver->r);
}

/* Where M is a division, these dots join the kernel that updates r. What a step leaves after it
 * has gained half of the digits, as on penalty rows, may be its own rounding. That lies along p,
 * and beta would cancel it, so the directions start anew. */
static weft_status find_beta(const wf_krylov *self) {
    weft_vec *const *s = self->scalar;
    if (!wf_divides_by_scale(self))
        wf_note_stretch(self, preconditioned(self), wf_equilibrated_norm(self));
    weft_assign(s[LAST_RZ], s[RZ]);
    weft_assign(s[RZ], wf_real_dot(self->solver->r, preconditioned(self)));
    weft_vec *beta = weft_neg(weft_div(wf_real_dot(preconditioned(self), self->vector[Q]), s[PQ]));
    weft_vec *starts_anew = weft_lt(weft_div(s[RZ], s[LAST_RZ]), self->solver->epsilon);
    return weft_assign(s[BETA], weft_select(starts_anew, 0, beta));
}

static weft_status begin(wf_krylov *self) {
    weft_assign(self->vector[P], 0);
    weft_assign(self->vector[Q], 0);
    weft_assign(self->scalar[RZ], 1);
    weft_assign(self->scalar[PP], 0);
    weft_assign(self->scalar[STIFFEST], 0);
    weft_assign(self->scalar[TRACE], 0);
    WF_TRY(weft_assign(self->scalar[PQ], 1));
    return self->form.calls_preconditioner ? WEFT_OK : find_beta(self);
}

static weft_status precondition(wf_krylov *self) {
    weft_vec *rz = self->scalar[RZ];
    WF_TRY(wf_apply_preconditioner(self->solver, self->solver->r, self->vector[Z]));
    WF_TRY(find_beta(self));
    wf_halt_if(self, weft_not(weft_isfinite(rz)), WF_NOT_FINITE);
    wf_halt_if(self, weft_le(weft_mul(rz, self->form.sign), 0), WF_PRECONDITIONER_INDEFINITE);
    return WEFT_OK;
}

/* PP is p.p/M, by its recurrence. M has any scale, so the curvature is held against the largest so
 * far. */
static void find_alpha(const wf_krylov *self) {
    weft_vec *const *s = self->scalar;
    weft_assign(s[PQ], wf_real_dot(self->vector[P], self->vector[Q]));
    weft_assign(s[PP], weft_add(s[RZ], weft_mul(weft_mul(s[BETA], s[BETA]), s[PP])));
    wf_halt_if(self, weft_not(weft_isfinite(s[PQ])), WF_NOT_FINITE);
    wf_test_curvature(self, s[PQ], weft_mul(s[PP], s[STIFFEST]));
    weft_assign(s[STIFFEST], weft_maximum(s[STIFFEST], weft_div(s[PQ], s[PP])));
    weft_assign(s[TRACE], weft_add(s[TRACE], weft_div(s[PP], s[PQ])));
    wf_note_inverse(self, wf_inverse_for_cg(s[TRACE], s[RZ], s[PP]));
    weft_assign(s[ALPHA], wf_while_running(self, weft_div(s[RZ], s[PQ])));
    wf_count_step(self);
}

static weft_status step(wf_krylov *self, int index) {
    (void)index;
    weft_solver *solver = self->solver;
    weft_vec *const *s = self->scalar;
    weft_vec *r = solver->r, *p = self->vector[P], *q = self->vector[Q];
    WF_TRY(self->form.calls_preconditioner ? precondition(self) : WEFT_OK);
    weft_assign(p, weft_add(preconditioned(self), wf_times(self, s[BETA], p)));
    WF_TRY(wf_apply_operator(solver, p, q));
    find_alpha(self);

    weft_assign(solver->y, weft_add(solver->y, wf_times_guarded(self, s[ALPHA], p)));
    weft_assign(r, weft_sub(r, wf_times_guarded(self, s[ALPHA], q)));
    weft_assign(s[YY], wf_square(solver->y));
    weft_assign(solver->scalar[WF_PLAIN], wf_square(r));
    if (self->form.row_scale)
        weft_assign(solver->scalar[WF_EQUILIBRATED], wf_square(wf_equilibrate(solver, r)));
    WF_TRY(self->form.calls_preconditioner ? WEFT_OK : find_beta(self));
    wf_test_residual(self, s[YY]);
    return WEFT_OK;
}

const wf_method wf_cg_flexible = {.name = WEFT_METHOD_CG,
                                  .scalars = SCALARS,
                                  .phases = 1,
                                  .minimises_error = true,
                                  .patience = 2,
                                  .create = create,
                                  .begin = begin,
                                  .step = step};
