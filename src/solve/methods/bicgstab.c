/* BiCGSTAB, preconditioned on the right by M, in four kernels a step. From p = shadow = r:
 *
 *     v     = A M p
 *     alpha = <shadow, r> / <shadow, v>
 *     s     = r - alpha v
 *     t     = A M s
 *     omega = <t, s> / <t, t>
 *     y    += alpha M p + omega M s
 *     r'    = s - omega t
 *     beta  = <shadow, r'> / <shadow, v> / omega
 *     p     = r' + beta (p - omega v)
 *
 * The inner product is that of the plain norm or of the equilibrated one. The vectors are kept
 * divided by D, so a diagonal M needs none of its own. <shadow, r'> comes from dots in the second
 * product's kernel, so one kernel updates y, r and p. */
#include "base/status.h"
#include "solve/krylov.h"

enum {
    ALPHA,
    OMEGA,
    BETA,
    RHO,
    LAST_RHO,
    SHADOW_V,
    SHADOW_S,
    SHADOW_T,
    TS,
    P_AT_ZERO,
    TT, /* from here they are real */
    SLOPE,
    SCALARS
};
enum { SHADOW, P, V, T, P_PRECONDITIONED, S_PRECONDITIONED };

/* A rho that falls to this many epsilons of the last one is only rounding. Boundary values on rows
 * of the identity do that in the first step. */
static const double LOST_RHO = 64;

static weft_status create(wf_krylov *self) {
    return wf_krylov_make_vectors(self,
                                  1 + (self->form.calls_preconditioner ? S_PRECONDITIONED : T));
}

/* The shadow takes both factors of the inner product's weight, and has length 1 to stay in range.
 */
static weft_status begin(wf_krylov *self) {
    weft_vec *r = self->solver->r, *rho = self->scalar[RHO];
    weft_assign(
        rho,
        weft_sqrt(self->solver->scalar[self->form.is_equilibrated ? WF_EQUILIBRATED : WF_PLAIN]));
    weft_assign(self->scalar[P_AT_ZERO], 1);
    weft_assign(self->scalar[SLOPE], self->form.calls_preconditioner ? 1.0 : 0.0);
    weft_assign(r, wf_divided(self, r));
    weft_vec *shadow = wf_times(self, weft_div(1, rho), wf_in_norm(self, r));
    weft_assign(self->vector[SHADOW], weft_conj(wf_in_norm(self, weft_conj(shadow))));
    return weft_assign(self->vector[P], r);
}

static weft_status apply(wf_krylov *self, weft_vec *in, weft_vec *preconditioned, weft_vec *out) {
    if (preconditioned != in)
        WF_TRY(wf_apply_preconditioner(self->solver, in, preconditioned));
    return wf_apply_divided(self, preconditioned, out);
}

static void find_alpha(const wf_krylov *self) {
    weft_vec *const *s = self->scalar;
    weft_assign(s[SHADOW_V], weft_dot(self->vector[SHADOW], self->vector[V]));
    weft_assign(s[ALPHA], weft_div(s[RHO], s[SHADOW_V]));
    wf_halt_if(self, weft_not(weft_isfinite(s[SHADOW_V])), WF_NOT_FINITE);
    wf_halt_if(self, weft_not(weft_isfinite(s[ALPHA])), WF_ZERO_DIVISOR);
    weft_assign(s[ALPHA], wf_while_running(self, s[ALPHA]));
    wf_count_step(self);
}

/* A halt here leaves omega = 0, so that the first half of the step still counts. That is also how a
 * step ends whose first half has solved the system. */
static void find_omega_and_beta(const wf_krylov *self) {
    weft_vec *const *s = self->scalar;
    weft_vec *half = self->solver->r, *t = self->vector[T];
    weft_assign(s[TS], weft_dot(wf_in_norm(self, t), wf_in_norm(self, half)));
    weft_assign(s[TT], wf_square(wf_in_norm(self, t)));
    weft_assign(s[SHADOW_T], weft_dot(self->vector[SHADOW], t));
    weft_assign(s[SHADOW_S], weft_dot(self->vector[SHADOW], half));
    wf_halt_if(self, weft_not(weft_isfinite(s[TT])), WF_NOT_FINITE);

    weft_assign(s[OMEGA], weft_div(s[TS], s[TT]));
    weft_assign(s[LAST_RHO], s[RHO]);
    weft_assign(s[RHO], weft_sub(s[SHADOW_S], weft_mul(s[OMEGA], s[SHADOW_T])));
    weft_assign(s[BETA], weft_div(weft_div(s[RHO], s[SHADOW_V]), s[OMEGA]));
    wf_halt_if(self, weft_not(weft_isfinite(s[BETA])), WF_ZERO_DIVISOR);
    weft_assign(s[OMEGA], wf_while_running(self, s[OMEGA]));
}

static void follow_slope(const wf_krylov *self) {
    weft_vec *const *s = self->scalar;
    wf_follow_slope(self, s[SLOPE],
                    weft_add(weft_abs(weft_mul(s[ALPHA], s[P_AT_ZERO])), weft_abs(s[OMEGA])));
    weft_assign(s[P_AT_ZERO], weft_add(weft_mul(s[BETA], s[P_AT_ZERO]), 1));
}

static void test(const wf_krylov *self) {
    const weft_solver *solver = self->solver;
    weft_vec *const *s = self->scalar, *const *shared = solver->scalar;
    weft_assign(shared[WF_PLAIN], wf_square(wf_plain(self, solver->r)));
    if (self->form.row_scale)
        weft_assign(shared[WF_EQUILIBRATED], wf_square(wf_equilibrated(self, solver->r)));
    weft_assign(shared[WF_SIZE], wf_square(solver->y));
    follow_slope(self);
    wf_test_residual(self, shared[WF_SIZE]);

    wf_test_growth(self);
    weft_vec *rounding = weft_mul(weft_abs(s[LAST_RHO]), LOST_RHO * solver->epsilon);
    wf_halt_if(self, weft_le(weft_abs(s[RHO]), rounding), WF_ZERO_DIVISOR);
}

static weft_status step(wf_krylov *self, int index) {
    (void)index;
    weft_vec *const *s = self->scalar;
    weft_vec *y = self->solver->y, *r = self->solver->r;
    weft_vec *p = self->vector[P], *v = self->vector[V], *t = self->vector[T];
    weft_vec *p_hat = self->form.calls_preconditioner ? self->vector[P_PRECONDITIONED] : p;
    weft_vec *s_hat = self->form.calls_preconditioner ? self->vector[S_PRECONDITIONED] : r;

    WF_TRY(apply(self, p, p_hat, v));
    find_alpha(self);
    weft_assign(r, weft_sub(r, wf_times_guarded(self, s[ALPHA], v)));
    WF_TRY(apply(self, r, s_hat, t));
    find_omega_and_beta(self);

    weft_vec *change =
        weft_add(wf_times_guarded(self, s[ALPHA], p_hat), wf_times_guarded(self, s[OMEGA], s_hat));
    weft_assign(y, weft_add(y, change));
    if (!wf_divides_by_scale(self))
        wf_note_stretch(
            self, s_hat,
            wf_square(self->form.row_scale ? wf_equilibrated(self, r) : wf_plain(self, r)));
    weft_assign(r, weft_sub(r, wf_times_guarded(self, s[OMEGA], t)));
    weft_assign(p, weft_add(r, wf_times(self, s[BETA], weft_sub(p, wf_times(self, s[OMEGA], v)))));
    test(self);
    return WEFT_OK;
}

const wf_method wf_bicgstab = {.name = WEFT_METHOD_BICGSTAB,
                               .scalars = SCALARS,
                               .coefficients = TT,
                               .phases = 1,
                               .create = create,
                               .begin = begin,
                               .step = step};
