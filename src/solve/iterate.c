/* One cycle of a solve as the host sees it: its aim, its steps, and the iterate that it leaves. */
#include <float.h>
#include <math.h>

#include "base/status.h"
#include "base/util.h"
#include "solve/run.h"

/* Cycles aim at this share of what rounding x does to the residual. */
static const double UNDER_ROUNDING = 0.2;

/* ---- Comparing residuals ---- */

wf_norms wf_relative(const wf_run *run, const wf_measurement *found) {
    double units = found->unit / run->b.unit;
    return (wf_norms){units * (found->plain / run->b.plain),
                      units * (found->equilibrated / run->b.equilibrated)};
}

static double equilibrated_goal(const wf_run *run) {
    return run->finer_goal > 0 ? run->finer_goal : run->goal;
}

/* The relative residuals that cycles can hope for. */
static wf_norms hopes(const wf_run *run) {
    return (wf_norms){
        fmax(fmax(run->goal, DBL_MIN), UNDER_ROUNDING * run->rounding.plain),
        fmax(fmax(equilibrated_goal(run), DBL_MIN), UNDER_ROUNDING * run->rounding.equilibrated)};
}

static wf_norms weighted(const wf_run *run, wf_norms residual) {
    wf_norms hope = hopes(run);
    double least = fmin(hope.plain, hope.equilibrated);
    return (wf_norms){residual.plain * (least / hope.plain),
                      residual.equilibrated * (least / hope.equilibrated)};
}

double wf_merit_of(const wf_run *run, wf_norms residual) {
    wf_norms both = weighted(run, residual);
    return fmax(both.plain, both.equilibrated);
}

double wf_in_own_norm(const wf_run *run, wf_norms residual) {
    const wf_krylov *krylov = run->krylov;
    return krylov->form.is_equilibrated || krylov->method->minimises_error ? residual.equilibrated
                                                                           : residual.plain;
}

bool wf_meets_goal(const wf_run *run, wf_norms residual) {
    return residual.plain <= run->goal && residual.equilibrated <= equilibrated_goal(run);
}

/* ---- A cycle ---- */

static weft_status ask_monitor(wf_run *run) {
    const weft_solver *solver = run->solver;
    if (!solver->options.monitor || run->result.iterations % solver->options.monitor_every != 0)
        return WEFT_OK;
    bool stops = !wf_report(run, true);
    WF_TRY(wf_holds_on_any_rank(solver, &stops));
    run->stopped = stops;
    return WEFT_OK;
}

bool wf_is_spent(const wf_run *run) {
    return run->result.iterations >= run->limit;
}

/* The steps that may run before the host has to look. */
static int64_t steps_allowed(const wf_run *run, int64_t done) {
    const weft_solver_options *options = &run->solver->options;
    int64_t iterations = run->result.iterations;
    int64_t most = wf_min(run->limit, run->next_checkpoint) - iterations;
    most = wf_min(most, wf_min(run->next_report, run->next_look) - iterations);
    if (options->monitor)
        most = wf_min(most, options->monitor_every - iterations % options->monitor_every);
    return wf_cycle_room(run->krylov, done, most);
}

static weft_status load_current(wf_run *run) {
    if (!run->r_is_stale)
        return WEFT_OK;
    wf_measurement found = {0};
    WF_TRY(run->current.x ? wf_measure(run->solver, run->current.x, 0, 1, &found)
                          : wf_measure_right_hand_side(run->solver, &found));
    run->unit = found.unit;
    run->r_is_stale = false;
    return WEFT_OK;
}

wf_aim wf_aim_of(const wf_run *run) {
    wf_norms both = weighted(run, run->current.residual), hope = hopes(run);
    double merit = fmax(both.plain, both.equilibrated);
    double target = run->margin * fmin(hope.plain, hope.equilibrated) / merit;
    bool has_two_norms = run->solver->traits.row_scale != NULL;
    wf_aim aim = {.plain = has_two_norms ? both.plain / merit : 1,
                  .equilibrated = has_two_norms ? both.equilibrated / merit : 1,
                  .target = target};
    wf_aim_at_error(run, &aim);
    return aim;
}

/* Takes in the state that the host has just read. */
static weft_status look(wf_run *run, wf_cycle *c) {
    const double *seen = run->solver->seen;
    run->halt = (wf_halt)seen[WF_HALT];
    run->result.iterations += (int64_t)seen[WF_STEPS] - c->steps;
    c->steps = (int64_t)seen[WF_STEPS];
    c->best_step = (int64_t)seen[WF_BEST_STEP];
    c->best_merit = wf_merit_of(run, c->from.residual) * sqrt(seen[WF_BEST]);
    wf_norms own = wf_relative(run, &(wf_measurement){.unit = run->unit,
                                                      .plain = sqrt(seen[WF_PLAIN]),
                                                      .equilibrated = sqrt(seen[WF_EQUILIBRATED])});
    run->estimate = own.plain;
    c->own_norm = wf_in_own_norm(run, own);
    WF_TRY(ask_monitor(run));
    WF_TRY(wf_look_at_choice(run, c));
    WF_TRY(wf_foresight_report(run, c));

    wf_checkpoint now = {run->result.iterations, c->best_merit,
                         c->from.residual.equilibrated * sqrt(seen[WF_LEAST] / seen[WF_FIRST])};
    if (wf_is_spent(run))
        wf_extend_limit(run, now);
    if (run->result.iterations < run->next_checkpoint)
        return WEFT_OK;
    bool has_stagnated = false;
    WF_TRY(wf_check_progress(run, now, &has_stagnated));
    if (has_stagnated && run->halt == WF_RUNNING)
        run->halt = WF_STAGNATED;
    return WEFT_OK;
}

/* Leaves the correction in y. */
static weft_status run_cycle(wf_run *run, wf_cycle *c) {
    WF_TRY(load_current(run));
    *c = (wf_cycle){.aim = wf_aim_of(run), .from = run->current};
    run->r_is_stale = true;
    run->halt = WF_RUNNING;
    WF_TRY(wf_cycle_begin(run->krylov, c->aim));
    while (run->halt == WF_RUNNING && !run->stopped && steps_allowed(run, c->steps) > 0) {
        WF_TRY(wf_cycle_advance(run->krylov, c->steps, steps_allowed(run, c->steps)));
        WF_TRY(look(run, c));
    }
    const double *seen = run->solver->seen;
    double before = fmax(sqrt(seen[WF_BEST_SIZE]), c->from.size / run->unit);
    if (run->halt == WF_TARGET_MET && sqrt(seen[WF_SIZE]) > WF_DRIFT_GROWTH * before)
        run->halt = WF_DRIFTED;
    return wf_cycle_finish(run->krylov);
}

/* ---- The next iterate ---- */

/* Adds the correction to the current x, in y. */
static weft_status measure_candidate(wf_run *run, wf_iterate *candidate) {
    wf_measurement found = {0};
    WF_TRY(wf_measure(run->solver, run->current.x, run->unit, 1, &found));
    *candidate =
        (wf_iterate){.x = run->solver->y, .residual = wf_relative(run, &found), .size = found.size};
    run->unit = found.unit;
    if (isfinite(found.size) && isfinite(found.unit))
        return WEFT_OK;
    candidate->residual = (wf_norms){INFINITY, INFINITY};
    if (run->halt == WF_RUNNING || run->halt == WF_TARGET_MET)
        run->halt = WF_NOT_FINITE;
    return WEFT_OK;
}

bool wf_keeps_last(const wf_run *run) {
    return run->stopped || (run->halt == WF_RUNNING && run->krylov->method->minimises_error &&
                            run->goal < run->solver->epsilon);
}

/* Whether an earlier step of the cycle is worth computing again. */
static bool best_lies_behind(const wf_run *run, const wf_cycle *c, wf_norms residual) {
    const wf_method *method = run->krylov->method;
    double merit = wf_merit_of(run, residual);
    if (method->minimises_residual || c->best_step >= c->steps || c->best_step == 0 ||
        run->halt == WF_TARGET_MET || run->halt == WF_REPACKED ||
        (run->halt == WF_OUTPACED && method->minimises_error) || wf_meets_goal(run, residual))
        return false;
    if (run->halt == WF_DRIFTED || merit > wf_merit_of(run, c->from.residual))
        return true;
    /* A later step has the smaller error, or is the better one to start again from. */
    bool prefers_last =
        run->halt == WF_ZERO_DIVISOR || (method->minimises_error && run->halt == WF_RUNNING);
    return merit > (prefers_last ? 2 : 1) * c->best_merit;
}

/* No step stores its iterate, which would slow every solve. The same steps give the same bits. */
static weft_status rewind_to_best(wf_run *run, const wf_cycle *c, wf_iterate *candidate) {
    WF_TRY(load_current(run));
    run->r_is_stale = true;
    WF_TRY(wf_cycle_run(run->krylov, c->aim, c->best_step));
    return measure_candidate(run, candidate);
}

double wf_hidden_by_rounding(const wf_run *run, const wf_iterate *iterate) {
    return WF_ROUNDING_MARGIN * run->solver->traits.rounding * iterate->size / run->b.unit /
           run->b.equilibrated;
}

static bool has_drifted(const wf_run *run, const wf_iterate *candidate) {
    return candidate->size > WF_DRIFT_GROWTH * run->current.size &&
           wf_hidden_by_rounding(run, candidate) >= run->current.residual.equilibrated;
}

static bool is_still_a_success(const wf_run *run, wf_norms now) {
    wf_norms best = run->best.residual;
    double slack =
        fmax(best.plain, best.equilibrated) > run->goal ? 4 : 1; /* for one at rounding */
    return now.plain <= fmax(run->goal, slack * best.plain) &&
           now.equilibrated <= fmax(run->goal, best.equilibrated);
}

static bool is_accepted(wf_run *run, const wf_cycle *c, const wf_iterate *candidate) {
    wf_norms now = candidate->residual, before = run->current.residual;
    if (!isfinite(now.plain) || (run->finer_goal > 0 && !is_still_a_success(run, now)))
        return false;
    if (run->secured_size > 0 && candidate->size > WF_DRIFT_GROWTH * run->secured_size) {
        run->solver->traits.is_singular = true;
        return false;
    }
    if (wf_keeps_last(run) || wf_meets_goal(run, now))
        return true;
    if (has_drifted(run, candidate)) {
        run->halt = run->halt == WF_NULL_DIRECTION ? run->halt : WF_DRIFTED;
        return false;
    }
    /* After a breakdown, any other residual gives the method another chance. */
    return wf_merit_of(run, now) < wf_merit_of(run, before) ||
           wf_in_own_norm(run, now) < wf_in_own_norm(run, before) ||
           (run->halt == WF_ZERO_DIVISOR && c->steps > 0) || run->halt == WF_REPACKED;
}

/* The candidate that ends the solve stays in y. Any other moves to a vector that no cycle uses. */
static weft_status accept(wf_run *run, wf_iterate candidate) {
    weft_solver *solver = run->solver;
    bool is_last = wf_keeps_last(run) || wf_meets_goal(run, candidate.residual);
    bool is_best =
        is_last || wf_merit_of(run, candidate.residual) < wf_merit_of(run, run->best.residual);
    if (!is_last) {
        weft_vec **spare =
            &solver->spare[!is_best && run->best.x == solver->spare[0] && run->best.x];
        WF_TRY(wf_reserve_vector(solver, spare));
        WF_TRY(wf_copy_vector(solver, *spare, candidate.x));
        candidate.x = *spare;
    }
    run->current = candidate;
    run->r_is_stale = false;
    if (is_best)
        run->best = candidate;
    return WEFT_OK;
}

weft_status wf_set_best_aside(wf_run *run) {
    weft_solver *solver = run->solver;
    if (run->best.x == solver->y) {
        WF_TRY(wf_reserve_vector(solver, &solver->spare[0]));
        WF_TRY(wf_copy_vector(solver, solver->spare[0], solver->y));
        run->best.x = solver->spare[0];
    }
    run->current = run->best;
    return WEFT_OK;
}

static weft_status take_correction(wf_run *run, wf_cycle *c) {
    wf_iterate candidate = {0};
    double unit = run->unit;
    WF_TRY(measure_candidate(run, &candidate));
    if (!wf_keeps_last(run) && best_lies_behind(run, c, candidate.residual)) {
        run->unit = unit;
        WF_TRY(rewind_to_best(run, c, &candidate));
    }
    if (is_accepted(run, c, &candidate)) {
        wf_add_gain(run, c, &candidate);
        WF_TRY(accept(run, candidate));
    }
    wf_norms now = run->current.residual, before = c->from.residual;
    c->left = fmin(wf_merit_of(run, now) / wf_merit_of(run, before),
                   wf_in_own_norm(run, now) / wf_in_own_norm(run, before));
    return WEFT_OK;
}

weft_status wf_improve(wf_run *run, wf_cycle *c) {
    WF_TRY(run_cycle(run, c));
    return take_correction(run, c);
}
