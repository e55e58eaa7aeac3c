/* LSMR, of Fong and Saunders: MINRES on the normal equations, without forming them. Golub and
 * Kahan's process makes a bidiagonal matrix of alphas and betas. With primes for the next step's:
 *
 *     u'    = K v / alpha - (alpha / beta) u         beta'  = |u'|
 *     v'    = K'u' / beta' - (beta' / alpha) v       alpha' = |v'|
 *     hbar' = h - (thetabar rho' / (rho rhobar)) hbar
 *     y    += (zeta / (rho' rhobar')) hbar'
 *     h'    = v' / alpha' - (theta / rho') h
 *
 * Two series of rotations give the rhos, thetas and zetas, and a third gives |r|. No vector is
 * normalised, so a step takes three kernels, and damping adds one. */
#include <math.h>

#include "base/fpenv.h"
#include "base/status.h"
#include "base/util.h"
#include "lstsq/workspace.h"
#include "solve/solver.h"

enum {
    ALPHA,
    BETA,
    ALPHABAR,
    RHO,
    RHOBAR,
    COSINE,
    SINE,
    CBAR,
    SBAR,
    THETABAR,
    ZETA,
    ZETABAR, /* |K'r|, apart from its sign */

    /* The factors of hbar, y and h. */
    KEEP_HBAR,
    LENGTH,
    KEEP_H,

    /* For |r|. */
    BETADD,
    BETAD,
    RHOD,
    THETATILDE,
    TAUTILDE,
    RESIDUAL,

    NORM, /* of the bidiagonal: that of its longest column */
    H_SQUARE,
    INVERSE, /* the sum of |h / rho|^2, the squared Frobenius norm of its pseudoinverse */

    GOAL,
    TOLERANCE,
    START_SIZE, /* of the z that y is added to */
    STEPS,
    IS_CONSISTENT,
    HALT,
    SCALARS
};
_Static_assert((int)SCALARS <= (int)WF_LSTSQ_SCALARS, "the workspace has room for the scalars");

/* The steps after which the matrix first hears of its products. Each later report is twice as far.
 */
enum { FIRST_REPORT = 32, PRODUCTS_A_STEP = 2 };

static weft_vec *times(const wf_lstsq *self, weft_vec *scalar, weft_vec *vector) {
    return weft_mul(weft_cast(scalar, self->real_type), vector);
}

static weft_vec *square(const wf_lstsq *self, weft_vec *vector) {
    return weft_cast(wf_square(vector), self->scalar_type);
}

static weft_vec *length_of(weft_vec *a, weft_vec *b) {
    return weft_sqrt(weft_add(weft_mul(a, a), weft_mul(b, b)));
}

/* A zero alpha or beta ends the process, with the exact solution. */
static weft_vec *reciprocal(weft_vec *scalar) {
    return weft_select(scalar, weft_div(1, scalar), 0);
}

/* vector = product / last - (last / own) vector, where `own` is the vector's norm. */
static void recur(const wf_lstsq *self, weft_vec *vector, weft_vec *product, int last, int own) {
    weft_vec *const *s = self->scalar;
    weft_assign(vector, weft_sub(times(self, reciprocal(s[last]), product),
                                 times(self, weft_div(s[last], s[own]), vector)));
}

static weft_status next_u(const wf_lstsq *self) {
    weft_vec *const *s = self->scalar, *product = weft_spmv(self->matrix, self->p);
    recur(self, self->u, self->scales_rows ? weft_mul(product, self->row_scale) : product, ALPHA,
          BETA);
    if (self->scales_rows)
        weft_assign(self->weighted, weft_mul(self->u, self->row_scale));
    weft_vec *sum = square(self, self->u);
    if (self->w) {
        recur(self, self->w, weft_mul(self->p, self->options.damping), ALPHA, BETA);
        sum = weft_add(sum, square(self, self->w));
    }
    weft_assign(s[BETA], weft_sqrt(sum));
    weft_assign(s[NORM], weft_maximum(s[NORM], length_of(s[ALPHA], s[BETA])));
    return weft_flush(self->info.context);
}

static weft_status next_v(const wf_lstsq *self) {
    weft_vec *product = wf_lstsq_adjoint(self, self->scales_rows ? self->weighted : self->u);
    if (self->w)
        product = weft_add(product, weft_mul(self->w, self->options.damping));
    recur(self, self->v, weft_mul(product, self->col_scale), BETA, ALPHA);
    weft_assign(self->scalar[ALPHA], weft_sqrt(square(self, self->v)));
    return weft_flush(self->info.context);
}

/* The first rotation takes beta out of the bidiagonal, and the second takes theta out of the
 * transpose of what results. */
static void rotate(const wf_lstsq *self) {
    weft_vec *const *s = self->scalar;
    weft_vec *last_rhos = weft_mul(s[RHO], s[RHOBAR]);
    weft_assign(s[RHO], length_of(s[ALPHABAR], s[BETA]));
    weft_assign(s[COSINE], weft_div(s[ALPHABAR], s[RHO]));
    weft_assign(s[SINE], weft_div(s[BETA], s[RHO]));
    weft_assign(s[ALPHABAR], weft_mul(s[COSINE], s[ALPHA]));

    weft_vec *theta = weft_keep(weft_mul(s[SINE], s[ALPHA]));
    weft_vec *diagonal = weft_keep(weft_mul(s[CBAR], s[RHO]));
    weft_assign(s[THETABAR], weft_mul(s[SBAR], s[RHO]));
    weft_assign(s[RHOBAR], length_of(diagonal, theta));
    weft_assign(s[CBAR], weft_div(diagonal, s[RHOBAR]));
    weft_assign(s[SBAR], weft_div(theta, s[RHOBAR]));
    weft_assign(s[ZETA], weft_mul(s[CBAR], s[ZETABAR]));
    weft_assign(s[ZETABAR], weft_neg(weft_mul(s[SBAR], s[ZETABAR])));

    weft_assign(s[KEEP_HBAR], weft_div(weft_mul(s[THETABAR], s[RHO]), last_rhos));
    weft_assign(s[LENGTH], weft_div(s[ZETA], weft_mul(s[RHO], s[RHOBAR])));
    weft_assign(s[KEEP_H], weft_div(theta, s[RHO]));
    weft_vec_release(theta);
    weft_vec_release(diagonal);
}

/* `last_side` is the last step's zeta - thetatilde tautilde. */
static void estimate_residual(const wf_lstsq *self, weft_vec *last_side) {
    weft_vec *const *s = self->scalar;
    weft_vec *rhotilde = weft_keep(length_of(s[RHOD], s[THETABAR]));
    weft_vec *cosine = weft_keep(weft_div(s[RHOD], rhotilde));
    weft_vec *sine = weft_keep(weft_div(s[THETABAR], rhotilde));
    weft_assign(s[BETAD], weft_sub(weft_mul(cosine, weft_mul(s[COSINE], s[BETADD])),
                                   weft_mul(sine, s[BETAD])));
    weft_assign(s[BETADD], weft_neg(weft_mul(s[SINE], s[BETADD])));
    weft_assign(s[THETATILDE], weft_mul(sine, s[RHOBAR]));
    weft_assign(s[RHOD], weft_mul(cosine, s[RHOBAR]));
    weft_assign(s[TAUTILDE], weft_div(last_side, rhotilde));
    weft_vec *taud = weft_div(weft_sub(s[ZETA], weft_mul(s[THETATILDE], s[TAUTILDE])), s[RHOD]);
    weft_assign(s[RESIDUAL], length_of(weft_sub(s[BETAD], taud), s[BETADD]));
    weft_vec_release(rhotilde);
    weft_vec_release(cosine);
    weft_vec_release(sine);
}

static void estimate_inverse(const wf_lstsq *self) {
    weft_vec *const *s = self->scalar;
    weft_assign(s[INVERSE], weft_add(s[INVERSE], weft_div(s[H_SQUARE], weft_mul(s[RHO], s[RHO]))));
    weft_assign(s[H_SQUARE], weft_add(weft_mul(weft_mul(s[KEEP_H], s[KEEP_H]), s[H_SQUARE]), 1));
}

static void next_y(const wf_lstsq *self) {
    weft_vec *const *s = self->scalar;
    weft_assign(self->hbar, weft_sub(self->h, times(self, s[KEEP_HBAR], self->hbar)));
    weft_assign(self->y, weft_add(self->y, times(self, s[LENGTH], self->hbar)));
    weft_assign(self->h, weft_sub(times(self, reciprocal(s[ALPHA]), self->v),
                                  times(self, s[KEEP_H], self->h)));
    weft_assign(self->p, weft_mul(self->v, self->col_scale));
}

/* A NaN fails the comparison of the gradient, and so halts too. */
static void test(const wf_lstsq *self) {
    weft_vec *const *s = self->scalar;
    weft_vec *size = weft_add(weft_sqrt(square(self, self->y)), s[START_SIZE]);
    weft_vec *rounding = weft_mul(weft_mul(s[NORM], size), self->epsilon);
    weft_vec *can_gain =
        weft_gt(weft_abs(s[ZETABAR]), weft_mul(s[TOLERANCE], weft_mul(s[NORM], s[RESIDUAL])));
    weft_assign(s[IS_CONSISTENT], weft_le(s[RESIDUAL], weft_maximum(s[GOAL], rounding)));
    weft_assign(s[HALT], weft_or(s[IS_CONSISTENT], weft_not(can_gain)));
    weft_assign(s[STEPS], weft_add(s[STEPS], 1));
}

static weft_status step(void *workspace, int index) {
    (void)index;
    const wf_lstsq *self = workspace;
    weft_vec *const *s = self->scalar;
    WF_TRY(next_u(self));
    WF_TRY(next_v(self));
    weft_vec *last_side = weft_sub(s[ZETA], weft_mul(s[THETATILDE], s[TAUTILDE]));
    rotate(self);
    estimate_residual(self, last_side);
    estimate_inverse(self);
    next_y(self);
    test(self);
    return WEFT_OK;
}

/* The cycle's unit is the residual that it starts from. */
static weft_status begin(wf_lstsq *self, const wf_lstsq_pass *pass, double goal, double tolerance) {
    double alpha = pass->gradient / pass->residual;
    const double start[WF_LSTSQ_SCALARS] = {[ALPHA] = alpha,
                                            [BETA] = 1,
                                            [ALPHABAR] = alpha,
                                            [RHO] = 1,
                                            [RHOBAR] = 1,
                                            [CBAR] = 1,
                                            [ZETABAR] = alpha,
                                            [BETADD] = 1,
                                            [RHOD] = 1,
                                            [NORM] = pass->norm,
                                            [H_SQUARE] = 1,
                                            [GOAL] = goal / pass->residual,
                                            [TOLERANCE] = fmax(tolerance, self->null_bound),
                                            [START_SIZE] = pass->size / pass->residual};
    WF_TRY(wf_lstsq_fill(self, self->y, 0));
    WF_TRY(wf_lstsq_fill(self, self->hbar, 0));
    WF_TRY(wf_lstsq_set(self, self->h, weft_div(self->v, alpha)));
    WF_TRY(wf_lstsq_set(self, self->p, weft_mul(self->v, self->col_scale)));
    return wf_write_scalars(self->state, start);
}

/* The matrix packs itself where that pays, if as many steps are to come as have been. Ranks must
 * stay in step and their own matrices may differ, so they never stop reporting. */
static weft_status report_steps(wf_lstsq *self) {
    if (self->iterations < self->next_report)
        return WEFT_OK;
    bool may_pack = false;
    WF_TRY(weft_steps_count(PRODUCTS_A_STEP * (self->iterations - self->counted),
                            PRODUCTS_A_STEP * self->iterations, &may_pack));
    self->counted = self->iterations;
    self->next_report = may_pack || self->info.row_space ? 2 * self->iterations : INT64_MAX;
    return WEFT_OK;
}

/* The steps until the host has something to do. A float counts exactly only so far. */
static int64_t steps_ahead(const wf_lstsq *self, const wf_lstsq_pass *pass) {
    int64_t every = self->options.monitor_every;
    int64_t most = wf_min(wf_min(pass->limit, self->next_report) - self->iterations, 1 << 20);
    return self->options.monitor ? wf_min(most, every - self->iterations % every) : most;
}

static bool call_monitor(const wf_lstsq *self, double residual) {
    WF_PROGRAM_FPENV;
    return self->options.monitor(self->options.monitor_user, self->iterations, residual);
}

/* A monitor that stops one rank stops all. */
static weft_status tell_monitor(wf_lstsq *self, wf_lstsq_pass *pass, double residual) {
    if (!self->options.monitor || self->iterations % self->options.monitor_every != 0)
        return WEFT_OK;
    double goes_on = call_monitor(self, residual);
    if (self->info.row_space)
        WF_TRY(weft_space_range(self->info.row_space, goes_on, &goes_on, NULL));
    self->is_stopped = goes_on == 0;
    if (self->is_stopped)
        pass->limit = self->options.max_iterations = self->iterations;
    return WEFT_OK;
}

weft_status wf_lsmr_cycle(wf_lstsq *self, wf_lstsq_pass *pass, double goal, double tolerance) {
    weft_recording **recording = &self->step[self->scales_rows];
    double seen[WF_LSTSQ_SCALARS] = {0};
    self->next_report = wf_max(self->next_report, FIRST_REPORT);
    WF_TRY(begin(self, pass, goal, tolerance));
    WF_TRY(wf_record(self->info.context, step, self, 0, 1, recording));
    while (seen[HALT] == 0 && self->iterations < pass->limit) {
        WF_TRY(weft_repeat_until(*recording, self->scalar[HALT], steps_ahead(self, pass), NULL));
        WF_TRY(wf_read_scalars(self->state, seen));
        self->iterations += (int64_t)seen[STEPS];
        seen[STEPS] = 0;
        WF_TRY(wf_write_scalars(self->state, seen));
        WF_TRY(report_steps(self));
        WF_TRY(tell_monitor(self, pass, seen[RESIDUAL] * pass->residual / pass->first));
    }
    pass->own_gradient = fabs(seen[ZETABAR]) * pass->residual;
    pass->norm = seen[NORM];
    pass->inverse = fmax(pass->inverse, sqrt(seen[INVERSE]));
    pass->is_consistent = seen[IS_CONSISTENT] != 0;
    pass->reason = seen[HALT] == 0 ? WEFT_REASON_MAX_ITERATIONS : WEFT_REASON_NONE;
    return wf_lstsq_combine(self, 1, self->z, pass->residual, self->y);
}
