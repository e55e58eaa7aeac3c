/* Between cycles: whether to go on, to try another way, or to end, and why. */
#include <inttypes.h>
#include <math.h>

#include "base/log.h"
#include "base/status.h"
#include "solve/run.h"

/* A cycle that leaves more of the residual than GAINED has gained nothing that counts, and one that
 * leaves more than STAGNANT would do no better again. */
static const double GAINED = 0.9, STAGNANT = 1 - 1e-6;
enum { MOST_MISSES = 3, MOST_NORM_CHANGES = 4 };

/* A true residual this far above the method's own calls for the safe form of its steps. */
static const double LOST_TRACK = 1.05;

/* A residual is down to rounding within these multiples of what rounding x causes: at once, and
 * after a cycle that gained nothing. */
static const double NEAR_ROUNDING = 2, STUCK_AT_ROUNDING = 16;

/* Such an x is a solution only if rounding is well under b. */
static const double MOST_ROUNDING = 0.1;

/* Rounding above this share of b calls for a closer look, where only the plain norm shows it. */
static const double DOUBTFUL = 0.01;

/* Factors that magnify rounding to this many times x are those of a singular matrix. */
static const double HOPELESS = 100;

static void begin_attempt(wf_run *run) {
    wf_set_limit(run);
    run->misses = 0;
    wf_watch_progress(run);
}

weft_status wf_use_method(wf_run *run, weft_method name) {
    WF_TRY(wf_choose(run->solver, name, &run->krylov));
    run->result.method = name;
    run->margin = 1;
    run->norm_changes = 0;
    run->has_failed_in[false] = run->has_failed_in[true] = false;
    run->has_tried_cg |= name == WEFT_METHOD_CG;
    begin_attempt(run);
    return WEFT_OK;
}

weft_status wf_cg_could_take_over(wf_run *run, bool *could) {
    /* A matrix that was not one before its update is not worth a search until all else fails. */
    if (run->is_thorough || !run->solver->traits.was_unsymmetric)
        WF_TRY(wf_seek_scaled_symmetry(run->solver));
    *could = !run->has_tried_cg && run->solver->traits.scaled_symmetry >= WF_SYMMETRY_FOUND;
    return WEFT_OK;
}

static void end(wf_run *run, weft_reason reason, bool converged) {
    run->result.reason = reason;
    run->result.converged = converged;
}

static bool is_within(const wf_run *run, double residual, double rounding, double factor) {
    return residual <= fmax(run->goal, factor * rounding);
}

static bool is_doubtful(const wf_run *run) {
    double plain = fmax(run->rounding.plain, run->current.residual.plain);
    return plain > DOUBTFUL && plain > 10 * run->rounding.equilibrated;
}

/* Where rounding is near b, it can hide an error as large as x, unless that comes from the scales
 * of the rows alone. The difference is whether A is regular. A search that finds neither answer
 * counts against a system on which a method has already failed. */
static weft_status check_determined(wf_run *run, bool *is_determined, bool *is_singular) {
    const weft_solve_result *result = &run->result;
    bool is_regular = false;
    WF_TRY(wf_check_regularity(run, &is_regular, is_singular));
    *is_determined = is_regular || (result->method == result->first_method &&
                                    result->iterations <= run->solver->options.max_iterations);
    return WEFT_OK;
}

/* Sets run->rounding, for the current x. */
static weft_status measure_rounding(wf_run *run) {
    wf_measurement found = {0};
    WF_TRY(wf_measure_rounding(run->solver, run->current.x, &found));
    run->r_is_stale = true;
    run->rounding = isfinite(found.unit) ? wf_relative(run, &found) : (wf_norms){0, 0};
    return WEFT_OK;
}

/* Ends the solve if the residual is down to rounding. A tolerance that the user gave stays a bound
 * on the plain residual, so then the cycles go on for as long as they gain. */
static weft_status check_rounding(wf_run *run, bool is_stuck) {
    const wf_iterate *now = &run->current;
    if (!now->x)
        return WEFT_OK;
    WF_TRY(measure_rounding(run));
    double factor = is_stuck ? STUCK_AT_ROUNDING : NEAR_ROUNDING;
    bool suffices = run->solver->has_default_tolerance || now->residual.plain <= run->goal;
    if (!is_within(run, now->residual.plain, run->rounding.plain, factor) ||
        !is_within(run, now->residual.equilibrated, run->rounding.equilibrated, factor) ||
        now->residual.equilibrated > MOST_ROUNDING || !(suffices || is_stuck))
        return WEFT_OK;
    if (suffices)
        run->best = *now;
    /* Any residual is down to rounding once x has drifted far enough. */
    bool is_singular = false;
    if (now->residual.equilibrated > run->goal)
        WF_TRY(wf_check_drift(run, &is_singular));
    if (suffices && !is_singular && is_doubtful(run))
        WF_TRY(check_determined(run, &suffices, &is_singular));
    end(run, is_singular ? WEFT_REASON_SINGULAR : WEFT_REASON_ROUNDING, suffices && !is_singular);
    return WEFT_OK;
}

/* Whether the method should start another cycle. */
static bool goes_on(wf_run *run, const wf_cycle *c) {
    wf_krylov *krylov = run->krylov;
    run->misses = c->left > GAINED ? run->misses + 1 : 0;
    if (run->halt == WF_TARGET_MET)
        run->margin *= run->misses ? 0.1 : 0.5;
    if (krylov->method->starts_safe && !krylov->is_safe && run->halt != WF_NOT_FINITE &&
        run->halt != WF_STAGNATED &&
        (c->left > STAGNANT ||
         wf_in_own_norm(run, run->current.residual) > LOST_TRACK * c->own_norm)) {
        krylov->is_safe = true;
        return true;
    }
    if (run->halt == WF_TARGET_MET)
        return run->misses < MOST_MISSES;
    if (run->halt == WF_ZERO_DIVISOR)
        return c->steps > 0 && run->misses < MOST_MISSES;
    return run->halt == WF_RUNNING && c->left <= STAGNANT;
}

/* A method's inner product favours one of the two norms. The other is tried when the first is met
 * and the cycles hardly gain, or when the method has failed. A norm in which it has failed comes
 * again only when the other is met and can do no more. */
static bool changes_norm(wf_run *run, bool has_failed) {
    if (!run->solver->traits.row_scale || run->krylov->method->minimises_error ||
        run->halt == WF_NOT_FINITE)
        return false;
    bool own = run->krylov->form.is_equilibrated;
    bool is_met = run->norm_changes < MOST_NORM_CHANGES &&
                  is_within(run, wf_in_own_norm(run, run->current.residual),
                            wf_in_own_norm(run, run->rounding), STUCK_AT_ROUNDING);
    run->has_failed_in[own] |= has_failed;
    bool is_open = !run->has_failed_in[!own];
    if (is_met ? !is_open && !has_failed
               : !is_open || !has_failed || !wf_other_norm_is_worth_trying(run))
        return false;
    wf_change_norm(run->krylov);
    run->norm_changes++;
    begin_attempt(run);
    return true;
}

static weft_reason reason_of(wf_halt halt) {
    static const weft_reason reasons[] = {[WF_RUNNING] = WEFT_REASON_STAGNATION,
                                          [WF_TARGET_MET] = WEFT_REASON_ROUNDING,
                                          [WF_NOT_FINITE] = WEFT_REASON_NOT_FINITE,
                                          [WF_INDEFINITE] = WEFT_REASON_INDEFINITE,
                                          [WF_PRECONDITIONER_INDEFINITE] = WEFT_REASON_INDEFINITE,
                                          [WF_ZERO_DIVISOR] = WEFT_REASON_BREAKDOWN,
                                          [WF_DIVERGED] = WEFT_REASON_DIVERGENCE,
                                          [WF_NULL_DIRECTION] = WEFT_REASON_BREAKDOWN,
                                          [WF_STAGNATED] = WEFT_REASON_STAGNATION,
                                          [WF_DRIFTED] = WEFT_REASON_DIVERGENCE};
    return reasons[halt];
}

/* The search for a null vector takes a method that converges on this matrix. It is made where there
 * are signs of one, by the first method that has gained, or else by the last. */
static weft_status seek_cause(wf_run *run, bool is_last_method, weft_reason *reason) {
    const weft_solver *solver = run->solver;
    if (wf_factors_are_singular(solver) ||
        (solver->precond == WF_PRECOND_FACTORS &&
         solver->traits.noise_gain * solver->epsilon > HOPELESS)) {
        *reason = WEFT_REASON_SINGULAR;
        return WEFT_OK;
    }
    bool has_gained =
        wf_merit_of(run, run->best.residual) < 0.5 * wf_merit_of(run, run->start.residual);
    bool suggests_null = run->halt == WF_NULL_DIRECTION || run->halt == WF_DRIFTED;
    if (*reason == WEFT_REASON_NOT_FINITE || *reason == WEFT_REASON_INDEFINITE ||
        run->has_sought_null_vector || !(has_gained || suggests_null || is_last_method))
        return WEFT_OK;
    run->has_sought_null_vector = has_gained;
    run->r_is_stale = true;
    bool is_singular = false;
    WF_TRY(wf_diagnose_singular(run, &is_singular));
    if (is_singular)
        *reason = WEFT_REASON_SINGULAR;
    return WEFT_OK;
}

static bool best_is_better(const wf_run *run) {
    return wf_in_own_norm(run, run->best.residual) < wf_in_own_norm(run, run->current.residual);
}

static void resume_from_best(wf_run *run) {
    if (best_is_better(run)) {
        run->current = run->best;
        run->r_is_stale = true;
    }
}

static weft_status hand_over(wf_run *run, weft_reason reason, weft_method next) {
    wf_log(WF_LOG_CHOICES, "%s ended with %s after %" PRId64 " iterations, and %s goes on",
           weft_method_name(run->result.method), weft_reason_name(reason), run->result.iterations,
           weft_method_name(next));
    resume_from_best(run);
    return wf_use_method(run, next);
}

static weft_status move_on(wf_run *run, weft_reason reason, bool *has_moved) {
    resume_from_best(run);
    return run->solver->precond == WF_PRECOND_FACTORS
               ? wf_move_on_from_factors(run, reason, has_moved)
               : wf_move_on(run, has_moved);
}

/* Whether the method that has failed starts again, as it is or in the other norm. */
static bool tries_again(wf_run *run, const wf_cycle *c, bool was_hasty) {
    bool went_astray = (run->halt == WF_DIVERGED || run->halt == WF_DRIFTED) && c->left <= 0.5 &&
                       !best_is_better(run);
    resume_from_best(run);
    if (wf_is_spent(run) || !(was_hasty || went_astray))
        return changes_norm(run, true);
    if (was_hasty)
        wf_watch_progress(run);
    return true;
}

/* The method to go on with, or WEFT_METHOD_AUTO. */
static weft_method successor(wf_run *run, weft_reason reason) {
    const weft_solver *solver = run->solver;
    bool is_hopeless = reason == WEFT_REASON_NOT_FINITE ||
                       (reason == WEFT_REASON_ROUNDING && !solver->has_default_tolerance);
    /* The weight of a scaled symmetry can fail where the system does not. */
    if (reason == WEFT_REASON_SINGULAR || (is_hopeless && !run->krylov->form.weight))
        return WEFT_METHOD_AUTO;
    weft_method next = wf_next_method(solver, run->result.method);
    if (next == WEFT_METHOD_AUTO && solver->options.method == WEFT_METHOD_AUTO &&
        wf_begins_another_pass(run))
        return WEFT_METHOD_BICGSTAB;
    return next;
}

/* The one attempt after them has failed too. The search takes from x what it has drifted. */
static weft_status end_as_factors_did(wf_run *run) {
    weft_reason reason = run->factors_verdict;
    if (!wf_is_spent(run) || run->solver->has_default_limit)
        WF_TRY(seek_cause(run, true, &reason));
    end(run, reason, false);
    return WEFT_OK;
}

/* The method has failed as it ran: tries it another way, goes on with the next, or ends. */
static weft_status recover(wf_run *run, const wf_cycle *c) {
    bool is_cut_short = wf_is_spent(run) && run->halt != WF_NOT_FINITE;
    weft_reason reason = is_cut_short ? WEFT_REASON_MAX_ITERATIONS : reason_of(run->halt);
    if (run->factors_verdict != WEFT_REASON_NONE)
        return end_as_factors_did(run);
    bool is_out = wf_is_spent(run) && wf_has_fixed_limit(run), cg_takes_over = false;
    WF_TRY(is_out ? WEFT_OK : wf_cg_could_take_over(run, &cg_takes_over));
    if (cg_takes_over)
        return hand_over(run, reason, WEFT_METHOD_CG);
    bool was_hasty =
        run->halt == WF_STAGNATED && wf_may_be_on_plateau(run) && !run->has_sought_null_vector;
    bool is_last = is_out || wf_next_method(run->solver, run->result.method) == WEFT_METHOD_AUTO;
    if (!wf_is_spent(run) || run->solver->has_default_limit)
        WF_TRY(seek_cause(run, is_last, &reason));
    bool is_final = is_out || (reason == WEFT_REASON_SINGULAR && !wf_jacobi_may_pass_singular(run));
    bool is_done_with = is_last || reason == WEFT_REASON_SINGULAR ||
                        reason == WEFT_REASON_NOT_FINITE ||
                        (reason != WEFT_REASON_ROUNDING && wf_may_leave_multigrid(run->solver));
    bool has_moved = false;
    WF_TRY(!is_final && is_done_with ? move_on(run, reason, &has_moved) : WEFT_OK);
    if (has_moved || (!is_final && tries_again(run, c, was_hasty)))
        return WEFT_OK;
    weft_method next = is_final ? WEFT_METHOD_AUTO : successor(run, reason);
    if (next != WEFT_METHOD_AUTO)
        return hand_over(run, reason, next);
    end(run, reason, false);
    return WEFT_OK;
}

/* Whether more cycles may lower the error of an x that meets the tolerance. */
static weft_status may_gain_digits(wf_run *run, bool *may) {
    *may = !wf_error_is_small(run) && !run->stopped && !wf_is_spent(run);
    if (!*may)
        return WEFT_OK;
    WF_TRY(wf_set_best_aside(run));
    WF_TRY(measure_rounding(run));
    WF_TRY(wf_sharpen_gain(run));
    *may = !wf_error_is_small(run) &&
           run->best.residual.equilibrated > NEAR_ROUNDING * run->rounding.equilibrated;
    return WEFT_OK;
}

static bool has_lowered_error(const wf_run *run, const wf_cycle *c) {
    double left = run->best.residual.equilibrated / c->from.residual.equilibrated;
    if (run->halt == WF_TARGET_MET || run->halt == WF_ZERO_DIVISOR)
        return run->finer_goal == 0 || left <= GAINED;
    return run->halt == WF_RUNNING ? left <= STAGNANT
                                   : run->halt == WF_REPACKED || run->halt == WF_OUTPACED;
}

/* In the norm that is nearer to the error, or with another candidate. A singular system has no
 * digits to spare, and only GMRES may find those that factors have lost. */
static weft_status seek_digits_another_way(wf_run *run, bool *continues) {
    const wf_traits *traits = &run->solver->traits;
    wf_krylov *krylov = run->krylov;
    bool is_beyond_cg = wf_is_beyond_cg(run, run->halt);
    *continues = !traits->constant_is_null && !traits->is_singular &&
                 (is_beyond_cg || !wf_error_seems_small(run)) &&
                 run->best.residual.equilibrated > STUCK_AT_ROUNDING * run->rounding.equilibrated;
    if (!*continues)
        return WEFT_OK;
    if (run->solver->precond == WF_PRECOND_FACTORS) {
        *continues =
            run->result.method == WEFT_METHOD_DIRECT && !wf_factors_are_singular(run->solver);
        return *continues ? wf_use_method(run, WEFT_METHOD_GMRES) : WEFT_OK;
    }
    if (is_beyond_cg) {
        bool has_moved = false;
        WF_TRY(wf_move_on(run, &has_moved));
        return has_moved ? WEFT_OK
                         : wf_use_method(run, wf_next_method(run->solver, WEFT_METHOD_CG));
    }
    if (!traits->row_scale || krylov->method->minimises_error || krylov->form.is_equilibrated)
        return wf_move_on(run, continues);
    wf_change_norm(krylov);
    return WEFT_OK;
}

/* The solve has succeeded, whatever comes of the cycles that it goes on with. */
static weft_status judge_error(wf_run *run, const wf_cycle *c) {
    bool continues = false, is_stuck = !has_lowered_error(run, c);
    bool has_found_more = false;
    WF_TRY(may_gain_digits(run, &continues));
    WF_TRY(continues ? WEFT_OK : wf_prove_with_noise(run, &has_found_more));
    WF_TRY(has_found_more ? may_gain_digits(run, &continues) : WEFT_OK);
    if (continues) {
        if (run->secured_size == 0 && wf_is_only_proving(run))
            run->secured_size = run->best.size;
        bool was_first_goal = run->finer_goal == 0;
        run->finer_goal = fmin(wf_residual_for_error(run) / 2, run->goal);
        /* A strong preconditioner that gains no digit soon has met the floor of a singular system.
         */
        if (was_first_goal && run->solver->traits.calls_preconditioner)
            wf_set_limit(run);
        WF_TRY(is_stuck                   ? seek_digits_another_way(run, &continues)
               : run->halt == WF_OUTPACED ? wf_follow_look(run)
                                          : WEFT_OK);
        /* A proof with b that has stalled is none. */
        WF_TRY(continues ? WEFT_OK : wf_prove_with_noise(run, &has_found_more));
    }
    bool is_met = fmax(run->best.residual.plain, run->best.residual.equilibrated) <= run->goal;
    weft_reason reason = is_met ? WEFT_REASON_TOLERANCE : WEFT_REASON_ROUNDING;
    end(run, continues ? WEFT_REASON_NONE : reason, !continues);
    return WEFT_OK;
}

static weft_status judge(wf_run *run, const wf_cycle *c) {
    if (run->finer_goal > 0 || wf_meets_goal(run, run->current.residual))
        return judge_error(run, c);
    if (run->stopped || wf_keeps_last(run)) {
        end(run, run->stopped ? WEFT_REASON_MONITOR : WEFT_REASON_MAX_ITERATIONS, false);
        return WEFT_OK;
    }
    if (run->halt == WF_REPACKED)
        return WEFT_OK;
    if (run->halt == WF_OUTPACED) {
        resume_from_best(run);
        return wf_follow_look(run);
    }
    /* A limit that the user gave is one on all work. */
    bool has_halted = run->halt == WF_STAGNATED || run->halt == WF_NULL_DIRECTION;
    bool is_stuck =
        wf_is_spent(run) ? run->solver->has_default_limit : c->left > GAINED || has_halted;
    if (run->halt == WF_TARGET_MET || is_stuck)
        WF_TRY(check_rounding(run, is_stuck));
    if (run->result.reason != WEFT_REASON_NONE)
        return run->result.converged ? judge_error(run, c) : WEFT_OK;
    if (wf_is_spent(run) || !goes_on(run, c))
        return recover(run, c);
    if (wf_merit_of(run, run->current.residual) > 0.5 * wf_merit_of(run, c->from.residual))
        changes_norm(run, false);
    return WEFT_OK;
}

weft_status wf_iterate_to_verdict(wf_run *run) {
    wf_begin_first_pass(run);
    wf_recall_gain(run);
    if (wf_meets_goal(run, run->current.residual))
        end(run, WEFT_REASON_TOLERANCE, true);
    else if (is_within(run, run->start.residual.equilibrated,
                       wf_hidden_by_rounding(run, &run->start), STUCK_AT_ROUNDING))
        WF_TRY(check_rounding(run, false));
    if (run->result.reason == WEFT_REASON_NONE)
        WF_TRY(wf_choose_at_start(run));
    while (run->result.reason == WEFT_REASON_NONE) {
        wf_cycle c;
        WF_TRY(wf_improve(run, &c));
        wf_log(WF_LOG_DETAIL,
               "%s: a cycle of %" PRId64 " steps halted with %d, at residuals of %.2e and %.2e "
               "equilibrated, and |x| = %.2e",
               weft_method_name(run->result.method), c.steps, (int)run->halt,
               run->current.residual.plain, run->current.residual.equilibrated, run->current.size);
        WF_TRY(judge(run, &c));
    }
    if (run->result.converged && run->krylov->form.weight)
        run->solver->traits.scaled_symmetry = WF_SYMMETRY_PROVEN;
    if (run->result.converged && run->result.iterations > 0)
        wf_learn_from_solve(run);
    wf_state_error(run);
    return WEFT_OK;
}
