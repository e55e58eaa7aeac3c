/* When auto changes from one of weigh.c's candidates to another, and multigrid is built anew.
 *
 * A solve starts with Jacobi, which costs nothing to set up, unless the system is small or Jacobi
 * has no diagonal to work with. It looks at its progress after 8 steps or more, and at each
 * doubling, and changes where the steps that it expects would cost more than another candidate. It
 * also changes when one fails, and may then go back to one that was only slow. */
#include <inttypes.h>
#include <math.h>

#include "base/log.h"
#include "base/status.h"
#include "base/util.h"
#include "solve/run.h"

enum { FIRST_LOOK = 8, FIRST_LOOK_AFTER_SETUP = 32 };

/* A residual falls fastest at first, and says little when it stands still. So the steps to come are
 * what its rate says, or early on twice that, but no more than the size of the matrix or the steps
 * so far suggest. */
static const double SLOWING = 2, MOST_FORESEEN = 3;

/* Once the tolerance is met, a smaller error is worth this many times what the solve has cost. */
static const double MOST_FOR_DIGITS = 30;

/* A small system whose factors show less gain than this takes Jacobi fewer steps than they cost. */
static const double EASY_GAIN = 100;

/* Steps for a digit may grow by this before multigrid is built anew. */
static const double MOST_DRIFT = 1.5;

/* What counts as its steps for a digit where a new structure was never measured, and at the most.
 */
static const double USUAL_STEPS_A_DIGIT = 4, MOST_STEPS_A_DIGIT = 20;

weft_status wf_open_choice(weft_solver *solver) {
    bool has_gpu = weft_context_device(solver->context)->device_class == WEFT_SIMT;
    weft_space_info rows = {WEFT_INIT(weft_space_info), .ranks = 1};
    WF_TRY(solver->space ? weft_space_describe(solver->space, &rows) : WEFT_OK);
    WF_TRY(wf_holds_on_any_rank(solver, &has_gpu));
    solver->choice.has_gpu = has_gpu;
    solver->choice.ranks = rows.ranks;
    solver->choice.is_open = true;
    return WEFT_OK;
}

/* Without a tolerance, the user wants just those steps; and an operator's recordings would not
 * follow a change. */
static bool may_change(const wf_run *run) {
    const weft_solver *solver = run->solver;
    return solver->choice.is_open && run->goal >= solver->epsilon && !wf_serves_as_operator(solver);
}

/* ---- Changing ---- */

weft_status wf_excuse(const weft_solver *solver, weft_status status, wf_failure *earlier) {
    if (status == WEFT_DEVICE_ERROR || status == WEFT_DEVICE_LOST ||
        (solver->space && status != WEFT_OK)) {
        wf_failure_clear(earlier);
        return status;
    }
    if (status != WEFT_OK)
        wf_log(WF_LOG_CHOICES, "a choice is ruled out: %s", weft_error());
    wf_failure_put_back(earlier);
    return WEFT_OK;
}

static weft_status start_again(wf_run *run) {
    WF_TRY(wf_prepare(run->solver));
    WF_TRY(wf_probe_gains(run->solver));
    wf_log(WF_LOG_CHOICES, "after %" PRId64 " iterations, the solve goes on with %s",
           run->result.iterations, wf_choice_name(run->solver->precond));
    run->r_is_stale = true;
    run->has_tried_cg = run->has_sought_null_vector = false;
    run->gain = run->restarted_gain = 0;
    wf_begin_first_pass(run);
    WF_TRY(wf_use_method(run, wf_first_method(run->solver)));
    if (run->result.iterations == 0)
        run->result.first_method = run->result.method;
    wf_plan_looks(run);
    return WEFT_OK;
}

/* A candidate that cannot be set up is ruled out, and leaves the solve as it was. */
static weft_status take(wf_run *run, weft_precond precond, wf_cause cause, bool *is_taken) {
    weft_solver *solver = run->solver;
    wf_choice *choice = &solver->choice;
    weft_precond left = solver->precond;
    wf_failure earlier = wf_failure_set_aside();
    weft_status status = wf_replace_preconditioner(solver, precond);
    WF_TRY(wf_excuse(solver, status, &earlier));
    *is_taken = status == WEFT_OK;
    if (!*is_taken) {
        choice->is_ruled_out[precond] = true;
        run->jacobi_has_failed |= precond == WEFT_PRECOND_JACOBI;
        choice->why = "since a faster choice could not be set up";
        return WEFT_OK;
    }
    choice->why = NULL;
    choice->left = left;
    choice->is_ruled_out[left] = cause == WF_FAILED;
    choice->was_slow[left] = true;
    choice->cause = cause;
    choice->has_old_structure = false;
    run->jacobi_has_failed |= left == WEFT_PRECOND_JACOBI && cause == WF_FAILED;
    return start_again(run);
}

static weft_status take_cheapest(wf_run *run, double budget, wf_cause cause, bool *is_taken) {
    bool may_go_back = cause == WF_FAILED && run->finer_goal == 0;
    *is_taken = false;
    while (!*is_taken) {
        weft_precond found = WEFT_PRECOND_AUTO;
        WF_TRY(wf_find_cheapest(run, budget, may_go_back, &found));
        if (found == WEFT_PRECOND_AUTO)
            break;
        WF_TRY(take(run, found, cause, is_taken));
    }
    return WEFT_OK;
}

static weft_status build_anew(wf_run *run) {
    run->solver->choice.has_drifted = true;
    return start_again(run);
}

static bool has_old_multigrid(const weft_solver *solver) {
    return solver->precond == WEFT_PRECOND_AMG && solver->choice.has_old_structure;
}

bool wf_may_leave_multigrid(const weft_solver *solver) {
    return has_old_multigrid(solver) ||
           (solver->precond == WEFT_PRECOND_AMG && solver->choice.is_open);
}

weft_status wf_move_on(wf_run *run, bool *has_moved) {
    *has_moved = has_old_multigrid(run->solver);
    if (*has_moved)
        return build_anew(run);
    bool has_left_factors =
        run->factors_verdict != WEFT_REASON_NONE && run->solver->precond != WF_PRECOND_FACTORS;
    if (!may_change(run) || has_left_factors)
        return WEFT_OK;
    double spent = (double)run->result.iterations * wf_step_cost(run);
    return take_cheapest(run, run->finer_goal > 0 ? MOST_FOR_DIGITS * spent : INFINITY, WF_FAILED,
                         has_moved);
}

weft_status wf_move_on_from_factors(wf_run *run, weft_reason reason, bool *has_moved) {
    run->factors_verdict = reason;
    weft_status status = reason == WEFT_REASON_SINGULAR
                             ? take(run, WEFT_PRECOND_JACOBI, WF_FAILED, has_moved)
                             : wf_move_on(run, has_moved);
    if (!*has_moved)
        run->factors_verdict = WEFT_REASON_NONE;
    run->solver->traits.is_singular = *has_moved && reason == WEFT_REASON_SINGULAR;
    /* They may well serve the next b. */
    run->solver->choice.is_ruled_out[WF_PRECOND_FACTORS] = false;
    run->solver->choice.was_slow[WF_PRECOND_FACTORS] = false;
    return status;
}

weft_status wf_follow_look(wf_run *run) {
    bool is_taken = false;
    run->r_is_stale = true;
    if (run->next_choice == WEFT_PRECOND_AUTO)
        return build_anew(run);
    return take(run, run->next_choice, WF_TOO_SLOW, &is_taken);
}

bool wf_jacobi_may_pass_singular(const wf_run *run) {
    const weft_solver *solver = run->solver;
    if (solver->precond == WF_PRECOND_FACTORS && may_change(run) && solver->traits.sign != 0 &&
        solver->traits.scale_is_diagonal)
        return true;
    bool has_other = wf_may_leave_multigrid(solver) ||
                     (may_change(run) && solver->precond != WEFT_PRECOND_JACOBI);
    return has_other &&
           wf_merit_of(run, run->best.residual) <= sqrt((double)solver->length) * run->goal;
}

/* ---- The start of a solve ---- */

weft_status wf_return_to_jacobi(weft_solver *solver) {
    if (!solver->choice.is_open || solver->precond != WF_PRECOND_FACTORS)
        return WEFT_OK;
    WF_TRY(wf_replace_preconditioner(solver, WEFT_PRECOND_JACOBI));
    solver->choice.why = "since nothing has promised to be sooner";
    return WEFT_OK;
}

weft_status wf_review_choice(weft_solver *solver) {
    if (solver->precond != WF_PRECOND_FACTORS || solver->choice.cause != WF_SMALL)
        return WEFT_OK;
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    WF_TRY(weft_matrix_describe(solver->matrix, &info));
    bool is_easy = solver->traits.noise_gain < EASY_GAIN && !wf_has_no_diagonal(solver);
    return is_easy && info.updates != solver->traits.updates ? wf_return_to_jacobi(solver)
                                                             : WEFT_OK;
}

/* Only factors leave no doubt about a small system's error. A user who gives a tolerance, a limit
 * or a start has iterations in mind. */
static bool wants_certainty(const wf_run *run) {
    const weft_solver *solver = run->solver;
    return wf_seeks_error(solver) && solver->has_default_limit && !run->start.x &&
           solver->last.reason == WEFT_REASON_NONE;
}

weft_status wf_choose_at_start(wf_run *run) {
    bool is_small = false, is_paid = false, is_taken = false;
    bool may_leave_jacobi = may_change(run) && run->solver->precond == WEFT_PRECOND_JACOBI;
    WF_TRY(may_leave_jacobi ? wf_sample_graph(run) : WEFT_OK);
    wf_plan_looks(run);
    if (!may_leave_jacobi)
        return WEFT_OK;
    WF_TRY(wants_certainty(run) ? wf_is_small(run, &is_small) : WEFT_OK);
    if (is_small)
        return take(run, WF_PRECOND_FACTORS, WF_SMALL, &is_taken);
    if (wf_has_no_diagonal(run->solver))
        return take_cheapest(run, INFINITY, WF_NO_DIAGONAL, &is_taken);
    WF_TRY(wf_is_multigrid_paid_for(run, &is_paid));
    return is_paid ? take(run, WEFT_PRECOND_AMG, WF_TOO_SLOW, &is_taken) : WEFT_OK;
}

/* ---- Looking ---- */

static double most_steps_after(const wf_run *run, int64_t iteration) {
    double done = (double)(iteration - run->choice_began), most = MOST_FORESEEN * done;
    if (run->solver->precond == WEFT_PRECOND_JACOBI)
        most = fmax(most, wf_steps_for_size(run->solver) - done);
    return wf_has_fixed_limit(run) ? fmin(most, (double)(run->limit - iteration)) : most;
}

/* To the goal, at the rate between two looks. Past that, two digits more are assumed. */
static double steps_at_rate(const wf_run *run, wf_checkpoint then, wf_checkpoint now) {
    double gained = log(then.merit / now.merit);
    double goal = wf_goal_expected(run), ahead = log(now.merit > goal ? now.merit / goal : 100);
    return gained > 0 ? ahead / gained * (double)(now.iteration - then.iteration) : INFINITY;
}

static double steps_expected(const wf_run *run, wf_checkpoint then, wf_checkpoint now) {
    bool is_early = run->solver->precond == WEFT_PRECOND_JACOBI &&
                    4 * (double)now.iteration < wf_steps_for_size(run->solver);
    return fmin((is_early ? SLOWING : 1) * steps_at_rate(run, then, now),
                most_steps_after(run, now.iteration));
}

/* Each look waits for the device, so the first is the last one before any could change the choice.
 */
void wf_plan_looks(wf_run *run) {
    const weft_solver *solver = run->solver;
    int64_t now = run->result.iterations, wait = FIRST_LOOK_AFTER_SETUP;
    run->choice_began = now;
    run->first_merit = wf_merit_of(run, run->current.residual);
    run->last_look = (wf_checkpoint){now, run->first_merit, 0};
    run->next_look = INT64_MAX;
    if (solver->precond == WF_PRECOND_FACTORS || run->factors_verdict != WEFT_REASON_NONE)
        return;
    double steps = may_change(run) ? wf_least_cost(run) / wf_step_cost(run) : INFINITY;
    if (isinf(steps) && !wf_may_leave_multigrid(solver))
        return;
    if (solver->precond == WEFT_PRECOND_JACOBI)
        for (wait = FIRST_LOOK; most_steps_after(run, now + 2 * wait) < steps && wait < run->limit;)
            wait *= 2;
    run->next_look = now + wait;
}

static double steps_before_drift(const wf_choice *choice, double digits) {
    double usual = choice->steps_a_digit > 0 ? choice->steps_a_digit : USUAL_STEPS_A_DIGIT;
    return MOST_DRIFT * fmin(usual, MOST_STEPS_A_DIGIT) * digits;
}

/* The user's limit may have been chosen for Jacobi, so most of it is left to that unless multigrid
 * is on course. */
static bool uses_up_limit(const wf_run *run, wf_checkpoint then, wf_checkpoint now) {
    double limit = (double)run->limit;
    return wf_has_fixed_limit(run) && (double)run->next_look > limit / 3 &&
           (double)now.iteration + steps_at_rate(run, then, now) > limit / 2;
}

/* CG lowers the error at each step, whatever its residual does. */
static bool multigrid_lags(const wf_run *run, wf_checkpoint then, wf_checkpoint now) {
    const wf_choice *choice = &run->solver->choice;
    if (choice->has_old_structure)
        return (double)(now.iteration - run->choice_began) >
               steps_before_drift(choice, log10(run->first_merit / fmin(run->goal, now.merit)));
    return uses_up_limit(run, then, now) ||
           (!run->krylov->method->minimises_error && now.merit > 0.1 * then.merit);
}

static weft_status look_for_cheaper(wf_run *run, wf_cycle *cycle, wf_checkpoint then,
                                    wf_checkpoint now) {
    weft_solver *solver = run->solver;
    double steps = steps_expected(run, then, now);
    if (solver->precond == WEFT_PRECOND_JACOBI) {
        if (then.iteration == run->choice_began)
            return WEFT_OK;
        solver->choice.jacobi_steps = (double)(now.iteration - run->choice_began) + steps;
    }
    WF_TRY(wf_find_cheapest(run, steps * wf_step_cost(run), false, &run->next_choice));
    if (run->next_choice == WEFT_PRECOND_AUTO)
        return WEFT_OK;
    run->halt = WF_OUTPACED;
    bool renumbered = false;
    return run->next_choice == WEFT_PRECOND_AMG
               ? wf_renumber_midway(run, cycle, wf_multigrid_products(solver), &renumbered)
               : WEFT_OK;
}

weft_status wf_look_at_choice(wf_run *run, wf_cycle *cycle) {
    wf_checkpoint then = run->last_look;
    wf_checkpoint now = {run->result.iterations, fmin(cycle->best_merit, then.merit), 0};
    if (now.iteration < run->next_look)
        return WEFT_OK;
    run->last_look = now;
    run->next_look = 2 * now.iteration - run->choice_began;
    run->next_choice = WEFT_PRECOND_AUTO;
    if (run->halt != WF_RUNNING || run->stopped || wf_is_spent(run))
        return WEFT_OK;
    /* Where its structure is not to blame, the cause may be a singular system, which is sought. */
    if (wf_may_leave_multigrid(run->solver) && multigrid_lags(run, then, now))
        run->halt = run->solver->choice.has_old_structure ? WF_OUTPACED : WF_STAGNATED;
    return run->halt == WF_RUNNING && may_change(run) ? look_for_cheaper(run, cycle, then, now)
                                                      : WEFT_OK;
}

/* ---- After a solve ---- */

static void note_drift(wf_choice *choice, double steps, double digits) {
    enum { LEAST_DIGITS = 2, SPARE_STEPS = 3 };
    if (digits < LEAST_DIGITS)
        return;
    if (choice->has_old_structure)
        choice->has_drifted = steps > steps_before_drift(choice, digits) + SPARE_STEPS;
    else if (choice->steps_a_digit == 0)
        choice->steps_a_digit = steps / digits;
}

void wf_learn_from_solve(const wf_run *run) {
    weft_solver *solver = run->solver;
    int64_t steps = run->result.iterations - run->choice_began;
    if (solver->precond == WEFT_PRECOND_AMG)
        note_drift(&solver->choice, (double)steps,
                   log10(run->first_merit / wf_merit_of(run, run->best.residual)));
    else if (solver->precond == WEFT_PRECOND_JACOBI && may_change(run))
        wf_note_loss(run, steps);
}
