/* The iteration. Every product with A or B is of a vector as it stands, never carried along by
 * recurrence, so the residuals are true and badly scaled rows leave no lasting error. */
#include <math.h>

#include "base/fpenv.h"
#include "eig/eig.h"

enum { START_STEPS = 200 };
enum { MOST_ROUNDS = 6 }; /* each gains 7 digits of independence in double, and 2 in float */

/* Rayleigh-Ritz mends what a round leaves between X, P and W, but not towards those found. */
static double tolerable_gain(const wf_eig *self) {
    return self->found.count > 0 ? pow(self->epsilon, -0.3) : 1e-3 / self->epsilon / self->width;
}

static weft_status orthonormalise_once(wf_eig *self, double *gain) {
    wf_room room = self->room;
    wf_small gram, c;
    weft_vec *bw = NULL;
    wf_blocks basis = WF_BLOCKS(self->x, self->p, self->w);
    WF_TRY(wf_eig_times_b(self, self->w, &bw));
    WF_TRY(wf_eig_gram(self, &room, basis, WF_BLOCKS(bw), &gram));
    WF_TRY(wf_eig_orthonormaliser(self, &room, gram, &c, gain));
    WF_TRY(wf_eig_combine(self, room, basis, c, 0, WF_BLOCKS(self->aw)));
    wf_eig_swap(&self->w, &self->aw);
    return WEFT_OK;
}

/* A preconditioner may magnify those found beyond all else, which one deflation leaves a trace of.
 */
static weft_status orthonormalise(wf_eig *self) {
    double gain = INFINITY;
    WF_TRY(wf_eig_deflate(self, self->w, false));
    for (int round = 0; round < MOST_ROUNDS && gain > tolerable_gain(self); round++) {
        WF_TRY(wf_eig_deflate(self, self->w, false));
        WF_TRY(orthonormalise_once(self, &gain));
    }
    return WEFT_OK;
}

/* Takes the best X in the span of X, P and W. R and AW make room for the new X and P. */
static weft_status advance(wf_eig *self, int32_t x_count) {
    wf_room room = self->room;
    wf_small gram, c;
    weft_vec *bw = NULL;
    WF_TRY(orthonormalise(self));
    wf_blocks basis = WF_BLOCKS(self->x, self->p, self->w);
    WF_TRY(wf_eig_set(self, self->aw, weft_spmv(self->a, self->w)));
    WF_TRY(wf_eig_times_b(self, self->w, &bw));
    WF_TRY(wf_eig_gram(self, &room, basis, WF_BLOCKS(self->aw, bw, self->r), &gram));
    WF_TRY(wf_eig_rayleigh_ritz(self, &room, gram, x_count, &c));
    WF_TRY(wf_eig_combine(self, room, basis, c, 0, WF_BLOCKS(self->r, self->aw)));
    wf_eig_swap(&self->x, &self->r);
    wf_eig_swap(&self->p, &self->aw);
    return wf_eig_measure(self, true);
}

/* The columns that the last batch did not want start the next, and noise fills the rest. */
static weft_status carry_over(wf_eig *self) {
    wf_room room = self->room;
    int64_t width = self->width, kept = width - self->batch;
    wf_small c = wf_small_zeros(&room, 2 * width, width);
    for (int64_t j = 0; j < width; j++)
        wf_put(c, j < kept ? self->batch + j : width + j, j, 1);
    WF_TRY(wf_eig_combine(self, room, WF_BLOCKS(self->x, self->w), c, 0, WF_BLOCKS(self->aw)));
    wf_eig_swap(&self->w, &self->aw);
    return WEFT_OK;
}

/* A soft mode among stiff rows, as of a penalty that ties two unknowns, may be one that the
 * preconditioner does not know. The first steps would then erase it from the noise, whereas a solve
 * must resolve it. If that fails, the noise stays. */
static weft_status solve_for_start(wf_eig *self) {
    const wf_eig_preconditioner *made = &self->preconditioner;
    weft_solver_options options = {WEFT_INIT(weft_solver_options), .max_iterations = START_STEPS,
                                   .tolerance = sqrt(self->epsilon)};
    if (made->op && !self->room.is_complex)
        options.preconditioner_linop = made->op;
    weft_solve_result result = {WEFT_INIT(weft_solve_result)};
    WF_TRY(wf_eig_fill_noise(self, self->r));
    WF_TRY(wf_eig_set(self, self->r, weft_mul(self->r, self->traits.b_root)));
    weft_solver *solver = weft_solver_create(self->a, &options);
    if (!solver)
        return weft_error_status();
    wf_failure earlier = wf_failure_set_aside();
    weft_solve(solver, self->r, self->aw, &result);
    wf_failure_put_back(&earlier);
    weft_solver_release(solver);
    bool is_of_use = result.converged ? result.reason != WEFT_REASON_SINGULAR : result.residual < 1;
    if (result.reason == WEFT_REASON_NONE || !is_of_use)
        return WEFT_OK;
    return wf_eig_set(self, self->w, weft_div(self->aw, weft_norm(self->aw)));
}

/* The lowest modes of a definite matrix hardly move its stiff rows. */
static weft_status start_batch(wf_eig *self) {
    const wf_eig_traits *traits = &self->traits;
    bool is_stiff = traits->may_be_definite;
    self->wanted = (int32_t)wf_min(self->count - self->found.count, self->batch);
    WF_TRY(wf_eig_fill_noise(self, self->w));
    weft_vec *scaled = weft_div(self->w, is_stiff ? traits->a_root : traits->b_root);
    WF_TRY(wf_eig_set(self, self->w, weft_mul(scaled, is_stiff ? sqrt(traits->least_size) : 1)));
    if (is_stiff && wf_eig_is_graded(self) && self->preconditioner.kind != WF_EIG_FACTORS &&
        self->found.count == 0)
        WF_TRY(solve_for_start(self));
    WF_TRY(self->found.count > 0 ? carry_over(self) : WEFT_OK);
    WF_TRY(wf_eig_set(self, self->x, weft_literal(0)));
    WF_TRY(wf_eig_set(self, self->p, weft_literal(0)));
    self->pap.rows = self->pap.cols = 0;
    self->policy.damping = self->policy.changes = 0;
    self->progress.settled = 0;
    wf_eig_reset_progress(self);
    return advance(self, 0);
}

static weft_status ask_monitor(const wf_eig *self, weft_reason *reason) {
    const weft_eig_options *options = &self->options;
    if (!options->monitor)
        return WEFT_OK;
    double goes_on = 1, residual = fmax(self->found.error, wf_eig_worst_error(self));
    {
        WF_PROGRAM_FPENV;
        goes_on = options->monitor(options->monitor_user, self->iterations, residual);
    }
    WF_TRY(self->shape.space ? weft_space_range(self->shape.space, goes_on, &goes_on, NULL)
                             : WEFT_OK);
    if (goes_on == 0 && *reason == WEFT_REASON_NONE)
        *reason = WEFT_REASON_MONITOR;
    return WEFT_OK;
}

static weft_status run_batch(wf_eig *self, weft_reason *reason) {
    int64_t most = self->options.max_iterations;
    *reason = WEFT_REASON_NONE;
    while (*reason == WEFT_REASON_NONE) {
        if (most > 0 && self->iterations >= most) {
            *reason = WEFT_REASON_MAX_ITERATIONS;
            break;
        }
        WF_TRY(wf_eig_precondition(self, self->r, self->w));
        WF_TRY(advance(self, self->width));
        self->iterations++;
        *reason = wf_eig_judge(self);
        WF_TRY(wf_eig_reconsider(self, reason));
        WF_TRY(ask_monitor(self, reason));
    }
    return WEFT_OK;
}

/* After a batch has failed, the later ones get their starts, so that there is a whole answer. */
weft_status wf_eig_iterate(wf_eig *self) {
    self->reason = WEFT_REASON_TOLERANCE;
    WF_TRY(wf_eig_choose_first(self));
    while (self->found.count < self->count) {
        weft_reason reason = WEFT_REASON_TOLERANCE;
        WF_TRY(start_batch(self));
        WF_TRY(wf_eig_has_converged(self) ? run_batch(self, &reason) : WEFT_OK);
        if (reason != WEFT_REASON_TOLERANCE)
            self->reason = reason;
        WF_TRY(wf_eig_lock(self));
    }
    return WEFT_OK;
}
