/* The error of x: its estimate, and the residual that would make it small.
 *
 * The error is the inverse of A times the residual. A method's steps approximate that inverse, so
 * they show how much it magnifies: the gain. They cannot show an eigenvalue that lies so far under
 * the others that its share of the residual is under the tolerance. */
#include <float.h>
#include <math.h>

#include "base/status.h"
#include "solve/run.h"

/* Under the default tolerance, a solve aims at the first, and speaks up over the second. */
static const double GOAL_F64 = 1e-6, TOO_LARGE_F64 = 1e-3;
static const double GOAL_F32 = 1e-3, TOO_LARGE_F32 = 0.1;

/* A stiff part that floats in a soft one has such an eigenvalue, as far under the others as the
 * rows' scales lie apart. So the gain is doubted by what that spread has over a mesh's usual one.
 * Multigrid's coarse levels hold such parts, as far as the float of its cycle can tell. */
static const double USUAL_SPREAD = 32, MULTIGRID_SPREAD = 1e4, MOST_DOUBT = 1e4;

/* No trait shows how near a shift is to an eigenvalue, or one part of several that is weakly held.
 * So the first solve with new values goes on to rounding, which proves the gain for later ones. */
static const double DOUBT_OF_NEW_VALUES = 1e12;

/* A loop is steady once so many updates in a row have each left the gain within this factor. Its
 * solves then follow the gain as it drifts, with no further proof, until an update is JUMP times as
 * large as those were. */
enum { STEADY_UPDATES = 2 };
static const double STEADY_FACTOR = 30, JUMP = 8;

/* What unstable pivots leave in the residual is no noise, and a step of refinement is cheap. */
static const double DOUBT_OF_FACTORS = 1e3;

/* The estimate that the user sees leaves out this much of the doubt, which is seldom borne out. */
static const double UNTOLD_DOUBT = 100;

/* In units of eps |x|: the residual past which no cycle goes for the error's sake, and the one
 * under which nothing hides. */
static const double FLOOR = 16, NOTHING_HIDES = 256;

static const double MOST_ROWS = 0.6; /* rounded digits make half of the sums negative */

/* In diffusion, a row's sum over its scale lies between 0 and 1, or at most this far outside. */
static const double ODD_SUM = 0.1;

/* For a draw that misses the worst direction. */
static const double NOISE_MARGIN = 8;

/* The error of a slow solve is this many times its goal when the tolerance is met. */
static const double USUAL_EXCESS = 30;

/* What a solve keeps of the gain that the last one found, where A may have changed. */
static const double MEMORY = 0.9;

bool wf_seeks_error(const weft_solver *solver) {
    return solver->has_default_tolerance && solver->options.absolute_tolerance == 0;
}

static double error_goal(const weft_solver *solver) {
    return solver->real_type == WEFT_F64 ? GOAL_F64 : GOAL_F32;
}

static double doubt_of(const weft_solver *solver) {
    if (solver->precond == WF_PRECOND_FACTORS)
        return DOUBT_OF_FACTORS;
    double usual = solver->precond == WEFT_PRECOND_AMG ? MULTIGRID_SPREAD : USUAL_SPREAD;
    return fmin(fmax(solver->traits.spread / usual, 1), MOST_DOUBT);
}

/* Coarse levels hold a part that is weakly held, in diffusion or by the hints, so only a shift
 * hides from them there. Auto does not lean on that, since it may yet take another choice. */
static bool leans_on_coarse_levels(const weft_solver *solver) {
    return !solver->choice.is_open &&
           (solver->precond == WEFT_PRECOND_AMG || solver->precond == WEFT_PRECOND_SCHUR);
}

/* A singular system has no digits to spare. An operator of the user's may be a new one each time,
 * and its calls are the user's to count. */
static bool may_prove_gain(const wf_run *run) {
    const weft_solver *solver = run->solver;
    return wf_seeks_error(solver) && solver->matrix && !wf_has_users_preconditioner(solver) &&
           !solver->traits.is_singular && solver->precond != WF_PRECOND_FACTORS &&
           (solver->traits.is_shifted || !leans_on_coarse_levels(solver) ||
            (solver->traits.has_odd_sums && !solver->hinted));
}

static double change_of_values(const weft_solver *solver) {
    return fabs(solver->traits.fingerprint - solver->proof.fingerprint);
}

static bool is_steady(const weft_solver *solver) {
    return solver->proof.steady_updates >= STEADY_UPDATES &&
           change_of_values(solver) <=
               JUMP * solver->proof.usual_change + wf_symmetry_bound(solver);
}

/* 0 if none holds for this solve. */
static double proven_gain(const wf_run *run) {
    const weft_solver *solver = run->solver;
    bool holds = solver->traits.gain_is_proven || (is_steady(solver) && may_prove_gain(run));
    return holds && solver->precond != WF_PRECOND_FACTORS ? solver->proof.gain : 0;
}

bool wf_has_gain_to_prove(const wf_run *run) {
    return may_prove_gain(run) && proven_gain(run) == 0;
}

/* Auto proves it with b, which also gives x all its digits. A preconditioner by name takes only the
 * steps that the error calls for, and leaves the proof to noise. */
static bool proves_with_b(const wf_run *run) {
    return run->solver->choice.is_open && wf_has_gain_to_prove(run);
}

/* The doubt that a solve acts on. */
static double caution_of(const wf_run *run) {
    return proves_with_b(run) ? DOUBT_OF_NEW_VALUES : doubt_of(run->solver);
}

bool wf_is_only_proving(const wf_run *run) {
    return proves_with_b(run) && wf_error_seems_small(run);
}

/* A shift may lie near any eigenvalue, and only the lowest has a vector of one sign. */
static bool may_resonate(const wf_run *run) {
    return run->solver->traits.is_shifted && run->result.method != WEFT_METHOD_CG;
}

/* Incomplete factors hold a small block exactly, so their gain for noise has shown it. */
weft_status wf_prove_with_noise(wf_run *run, bool *has_found_more) {
    weft_solver *solver = run->solver;
    bool is_brief =
        proves_with_b(run) || (leans_on_coarse_levels(solver) && !solver->traits.is_shifted);
    *has_found_more = false;
    if (!wf_has_gain_to_prove(run) || run->has_solved_noise || run->stopped ||
        !solver->has_default_limit || wf_serves_as_operator(solver) ||
        (is_brief && wf_incomplete_facts_of(solver->preconditioner)))
        return WEFT_OK;
    double gain = 0, enough = STEADY_FACTOR * fmax(run->gain, run->best.gain);
    bool has_diverged = false; /* more steps would then find no more of x either */
    run->has_solved_noise = true;
    WF_TRY(wf_find_hidden_gain(run, is_brief && !may_resonate(run), enough, &gain, &has_diverged));
    if (isinf(gain))
        solver->traits.is_singular = solver->traits.has_other_null_vector = true;
    else if (gain > enough)
        run->gain = run->best.gain = gain;
    *has_found_more = gain > enough && isfinite(gain) && !has_diverged;
    return WEFT_OK;
}

static void note_proof(const wf_run *run) {
    weft_solver *solver = run->solver;
    wf_proof *proof = &solver->proof;
    double gain = solver->last_gain, before = proof->gain;
    if (!may_prove_gain(run) || solver->traits.gain_is_proven || run->stopped || gain == 0 ||
        run->result.iterations == 0)
        return;
    bool is_alike = gain <= STEADY_FACTOR * before && before <= STEADY_FACTOR * gain;
    bool was_steady = is_steady(solver);
    proof->gain = was_steady ? fmax(gain, MEMORY * before) : gain;
    proof->steady_updates = is_alike ? proof->steady_updates + 1 : 0;
    proof->usual_change = is_alike ? fmax(proof->usual_change, change_of_values(solver)) : 0;
    proof->fingerprint = solver->traits.fingerprint;
    solver->traits.gain_is_proven = is_alike || !was_steady;
}

/* A body that is only weakly held has such an eigenvalue too, and the constant shows it. */
static weft_status probe_constant(weft_solver *solver) {
    wf_measurement found = {0};
    WF_TRY(weft_assign(solver->y, 1));
    WF_TRY(weft_flush(solver->context));
    WF_TRY(wf_measure(solver, solver->y, 0, 0, &found));
    double image = found.unit * found.equilibrated / found.size;
    solver->traits.constant_is_null = image <= WF_NULL_IMAGE * solver->epsilon;
    solver->traits.constant_gain = solver->traits.constant_is_null ? 1 : 1 / image;
    solver->traits.is_shifted = solver->traits.has_odd_sums = false;
    if (solver->traits.constant_is_null)
        return WEFT_OK;
    double negative_sums = 0, farthest = 0;
    weft_vec *sums = weft_keep(weft_mul(weft_real(wf_equilibrate(solver, solver->r)), -found.unit));
    weft_vec *negative = weft_keep(weft_sum(weft_lt(sums, -WF_NULL_IMAGE * solver->epsilon)));
    weft_vec *from_half = weft_max(weft_abs(weft_sub(sums, 0.5)));
    weft_vec_release(sums);
    weft_status status = weft_get(from_half, 0, &farthest);
    status = status == WEFT_OK ? weft_get(negative, 0, &negative_sums) : status;
    weft_vec_release(negative);
    solver->traits.is_shifted = negative_sums > MOST_ROWS * (double)solver->length;
    solver->traits.has_odd_sums = farthest > 0.5 + ODD_SUM;
    return status;
}

/* Rounding is noise, and so is all that factors leave of the residual. A strong preconditioner
 * shows the gain for that, which its steps need never meet. The noise has the sizes of the
 * expression. */
static weft_status probe_noise(weft_solver *solver, weft_vec *sizes, double *gain) {
    weft_assign(solver->r, weft_mul(sizes, wf_noise(solver, 1)));
    WF_TRY(weft_flush(solver->context));
    WF_TRY(wf_precondition_r(solver));
    WF_TRY(weft_get(weft_div(weft_norm(solver->y), weft_norm(wf_equilibrate(solver, solver->r))), 0,
                    gain));
    *gain = isnan(*gain) ? DBL_MAX : NOISE_MARGIN * *gain;
    return WEFT_OK;
}

weft_status wf_probe_gains(weft_solver *solver) {
    wf_traits *traits = &solver->traits;
    bool has_factors = solver->precond == WF_PRECOND_FACTORS;
    if (!solver->matrix || !(has_factors || wf_seeks_error(solver)))
        return WEFT_OK;
    WF_TRY(traits->constant_gain == 0 ? probe_constant(solver) : WEFT_OK);
    if (!traits->calls_preconditioner || solver->precond == WEFT_PRECOND_NONE ||
        traits->noise_gain > 0)
        return WEFT_OK;
    return probe_noise(solver, traits->row_scale ? traits->row_scale : solver->uniform,
                       &traits->noise_gain);
}

/* |x| in the unit of the equilibrated relative residual. */
static double relative_size(const wf_run *run, const wf_iterate *x) {
    return x->size / run->b.unit / run->b.equilibrated;
}

static double rounding_of(const wf_run *run, const wf_iterate *x) {
    return run->rounding.equilibrated > 0 ? run->rounding.equilibrated
                                          : run->solver->epsilon * relative_size(run, x);
}

static bool is_doubted(const wf_run *run, const wf_iterate *x) {
    double least = run->solver->precond == WF_PRECOND_FACTORS ? FLOOR : NOTHING_HIDES;
    return x->residual.equilibrated > least * rounding_of(run, x);
}

/* With no step to go by, the gain is that of a plane grid. */
static double error_of(const wf_run *run, const wf_iterate *x, double doubt) {
    double gain = fmax(run->gain, x->gain), rounding = rounding_of(run, x);
    if (gain == 0)
        gain = (double)run->solver->length;
    if (is_doubted(run, x))
        gain = fmax(gain * fmax(doubt, 1), run->solver->traits.constant_gain);
    double error = fmax(gain, proven_gain(run)) * fmax(x->residual.equilibrated, rounding);
    if (run->solver->precond != WF_PRECOND_FACTORS)
        error = fmax(error, run->solver->traits.noise_gain * rounding);
    return x->size > 0 ? error / relative_size(run, x) : 1;
}

/* It draws twice, as the first gain is then given up. */
weft_status wf_sharpen_gain(wf_run *run) {
    weft_solver *solver = run->solver;
    if (solver->precond != WF_PRECOND_FACTORS || run->rounding.equilibrated == 0 ||
        error_of(run, &run->best, 1) <= error_goal(solver))
        return WEFT_OK;
    double first = 0, second = 0;
    WF_TRY(probe_noise(solver, solver->r, &first));
    WF_TRY(probe_noise(solver, solver->r, &second));
    run->best.gain = run->gain = fmax(first, second);
    return WEFT_OK;
}

void wf_recall_gain(wf_run *run) {
    run->gain = run->start.x ? MEMORY * run->solver->last_gain : 0;
}

double wf_gain_of_cycle(const wf_run *run) {
    double gain = sqrt(run->solver->seen[WF_GAIN]);
    return run->solver->traits.row_scale ? gain : gain * (run->b.plain / run->b.equilibrated);
}

/* Near rounding, what is left of the residual lies along the constant. The steps then show the
 * inverse of its zero eigenvalue, which is no part of the error. */
static bool has_met_known_null_vector(const wf_run *run) {
    return run->halt == WF_NULL_DIRECTION && run->solver->traits.constant_is_null;
}

/* No cycle's gain is less than its step in x shows. The polynomials of cycles that were cut short
 * multiply, so their gains add. */
void wf_add_gain(wf_run *run, const wf_cycle *cycle, wf_iterate *to) {
    const weft_solver *solver = run->solver;
    const wf_iterate *from = &cycle->from;
    double own = has_met_known_null_vector(run) ? 0 : wf_gain_of_cycle(run);
    double step = fabs(relative_size(run, to) - relative_size(run, from));
    double gain = fmax(own, step / from->residual.equilibrated);
    if (solver->precond == WF_PRECOND_FACTORS)
        run->gain = solver->traits.noise_gain;
    else if (isfinite(gain))
        run->gain = fmax(run->gain, run->restarted_gain + gain);
    if (isfinite(gain) && run->halt == WF_RUNNING)
        run->restarted_gain += gain;
    to->gain = run->gain;
}

void wf_aim_at_error(const wf_run *run, wf_aim *aim) {
    const weft_solver *solver = run->solver;
    if (!wf_seeks_error(solver))
        return;
    /* Only CG halts before it drifts along a null vector. The others first secure an x. */
    bool goes_through = run->krylov->method->minimises_error || run->finer_goal > 0;
    aim->error = error_goal(solver) / (goes_through ? caution_of(run) : doubt_of(solver));
    aim->floor = FLOOR * solver->epsilon;
    aim->size = run->current.size / run->unit;
}

bool wf_error_is_small(const wf_run *run) {
    const weft_solver *solver = run->solver;
    return !wf_seeks_error(solver) ||
           error_of(run, &run->best, caution_of(run)) <= error_goal(solver);
}

bool wf_error_seems_small(const wf_run *run) {
    return error_of(run, &run->best, doubt_of(run->solver)) <= error_goal(run->solver);
}

double wf_residual_for_error(const wf_run *run) {
    const wf_iterate *x = &run->best;
    double wanted =
        x->residual.equilibrated * error_goal(run->solver) / error_of(run, x, caution_of(run));
    return is_doubted(run, x) ? fmax(wanted, FLOOR * rounding_of(run, x)) : wanted;
}

/* A later solve is one of a loop, whose choice should suit those that need no proof. */
double wf_goal_expected(const wf_run *run) {
    const weft_solver *solver = run->solver;
    bool is_first = solver->last.reason == WEFT_REASON_NONE;
    double finer = run->goal / USUAL_EXCESS / (is_first ? caution_of(run) : doubt_of(solver));
    return wf_seeks_error(solver) ? fmax(finer, FLOOR * solver->epsilon) : run->goal;
}

void wf_state_error(wf_run *run) {
    weft_solver *solver = run->solver;
    weft_solve_result *result = &run->result;
    bool is_measured = fmax(run->gain, run->best.gain) > 0;
    solver->last_gain = fmax(run->gain, run->best.gain);
    result->error = error_of(run, &run->best, doubt_of(solver) / UNTOLD_DOUBT);
    if (result->converged)
        note_proof(run);
    else if (result->reason == WEFT_REASON_SINGULAR || wf_factors_are_singular(solver))
        result->error = fmax(result->error, 1);
    else
        result->error = fmax(result->error, fmin(run->best.residual.equilibrated, 1));
    if (result->converged && (wf_factors_are_singular(solver) || solver->traits.is_singular)) {
        result->reason = WEFT_REASON_SINGULAR;
        if (!solver->traits.constant_is_null || solver->traits.has_other_null_vector ||
            wf_null_pivots(solver) > 1)
            result->error = INFINITY;
    } else if (result->converged && wf_seeks_error(solver) && is_measured &&
               result->error > (solver->real_type == WEFT_F64 ? TOO_LARGE_F64 : TOO_LARGE_F32)) {
        result->reason = WEFT_REASON_ILL_CONDITIONED;
    }
}
