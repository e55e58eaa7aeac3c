/* Whether a system is singular and inconsistent: the search for a null vector.
 *
 * A d = 0 is a consistent system, so the method converges on it where it could not on b. It starts
 * from d = M r, for the preconditioner M and the residual r that will not fall, or from a d = x
 * that may have drifted. If A is regular, or r is in its range, d vanishes. Otherwise d is the null
 * vector along which x drifts. */
#include <float.h>
#include <math.h>

#include "base/status.h"
#include "base/util.h"
#include "solve/run.h"

/* A d that has shrunk to this share of M r is vanishing. Any solution of a singular system may hold
 * some of the null vector, so only an x that is nearly all of it has drifted. */
static const double VANISHED = 1e-3, VANISHED_FROM_X = 0.99;

/* The search is content with this many times the null bound where the solve has failed anyway. */
static const double LENIENCE_F64 = 100;

/* A round has as many steps as the solve had, but at most this many a row. It has to gain a digit.
 */
enum { SHORTEST_ROUND = 64, STEPS_A_ROW = 2, MOST_ROUNDS = 4 };

typedef struct search {
    wf_run *run;
    weft_vec *d;
    wf_measurement found; /* of d, against b = 0 */
    double terms;         /* about | |A| |d| / W | */
    double least_size;    /* of a d that has not vanished */
    double aim;           /* the defect at which the search ends */
    bool is_patient;      /* a success depends on it, so a round has twice the steps of the solve */
} search;

/* The share of the terms of A d that does not cancel. The units of x do not change it. */
static double defect(const search *s) {
    return s->found.unit * s->found.equilibrated / s->terms;
}

static bool has_vanished(const search *s) {
    return !(s->found.size > s->least_size) || !isfinite(s->found.size);
}

static bool is_open(const search *s) {
    return !has_vanished(s) && defect(s) > s->aim;
}

/* Leaves the residual of d in r. An empty column has no terms, and no image either. */
static weft_status measure(search *s) {
    weft_solver *solver = s->run->solver;
    WF_TRY(wf_measure_rounding(solver, s->d, &s->found));
    s->terms = fmax(s->found.unit * s->found.equilibrated / solver->epsilon, DBL_MIN);
    return wf_measure(solver, s->d, 0, 0, &s->found);
}

static weft_status run_round(search *s, int64_t steps) {
    weft_solver *solver = s->run->solver;
    while (steps > 0 && is_open(s)) {
        wf_aim aim = {.plain = solver->traits.row_scale ? 0 : 1,
                      .equilibrated = 1,
                      .target = 0.5 * s->aim / defect(s)};
        WF_TRY(wf_cycle_run(s->run->krylov, aim, steps));
        steps = solver->seen[WF_STEPS] > 0 ? steps - (int64_t)solver->seen[WF_STEPS] : 0;
        weft_assign(s->d, weft_add(s->d, weft_mul(solver->y, s->found.unit)));
        WF_TRY(weft_flush(solver->context));
        WF_TRY(measure(s));
    }
    return WEFT_OK;
}

static weft_status run_rounds(search *s, double aim) {
    int64_t rows = wf_min(s->run->solver->length, INT64_MAX / STEPS_A_ROW);
    int64_t steps = s->run->result.iterations;
    steps = wf_max(s->is_patient ? 2 * steps : wf_min(steps, STEPS_A_ROW * rows), SHORTEST_ROUND);
    s->aim = aim;
    for (int round = 0; round < MOST_ROUNDS && is_open(s); round++) {
        double before = defect(s);
        WF_TRY(run_round(s, steps));
        if (!(defect(s) <= 0.1 * before))
            break;
    }
    return WEFT_OK;
}

/* The expression x - start, for the best x. */
static weft_vec *change_in_x(const wf_run *run) {
    return run->start.x ? weft_sub(run->best.x, run->start.x) : run->best.x;
}

/* Makes x - start orthogonal to d. That leaves the residual as it is, but for rounding. */
static weft_status remove_drift(search *s) {
    wf_run *run = s->run;
    weft_solver *solver = run->solver;
    wf_iterate drifted = run->best;
    /* The further x has drifted, the better d has to be to take that back. */
    double residual = drifted.residual.equilibrated * run->b.unit * run->b.equilibrated;
    double terms = s->terms / s->found.size * drifted.size;
    WF_TRY(run_rounds(s, fmax(0.25 * residual / terms, solver->epsilon)));

    weft_c128 share = {0, 0};
    weft_assign(solver->y, weft_div(s->d, s->found.size));
    WF_TRY(weft_get_complex(weft_dot(solver->y, change_in_x(run)), 0, &share));
    double drift = share.im == 0 ? share.re : weft_cabs(share);
    if (share.im != 0)
        weft_assign(solver->y, weft_mul(solver->y, weft_cscale(share, 1 / drift)));
    wf_measurement found = {0};
    WF_TRY(wf_measure(solver, drifted.x, -drift, 1, &found));
    wf_iterate rest = {drifted.x, wf_relative(run, &found), found.size, drifted.gain};
    double merit = wf_merit_of(run, rest.residual);
    bool was_far = !(drifted.size <= WF_DRIFT_GROWTH * rest.size);
    if (!was_far && merit > 2 * wf_merit_of(run, drifted.residual))
        return WEFT_OK;
    if (!(merit <= wf_merit_of(run, run->start.residual))) {
        run->best = was_far ? run->start : drifted;
        return WEFT_OK;
    }
    run->best = rest;
    return wf_copy_vector(solver, rest.x, solver->y);
}

static weft_status search_from(search *s, double vanished, double bound, bool *is_singular) {
    WF_TRY(measure(s));
    s->least_size = vanished * s->found.size;
    WF_TRY(run_rounds(s, bound));
    *is_singular = !has_vanished(s) && defect(s) <= bound;
    return *is_singular && s->run->best.x != s->run->start.x ? remove_drift(s) : WEFT_OK;
}

/* For a definite A, the Rayleigh quotient of x shows at once that x is no null vector. It misses an
 * x that has only begun to drift. */
static weft_status has_curvature(weft_solver *solver, weft_vec *x, double size, bool *has) {
    double quotient = 0;
    weft_vec *scale = solver->traits.row_scale ? solver->traits.row_scale : solver->uniform;
    weft_assign(solver->y, weft_div(x, size));
    WF_TRY(wf_multiply(solver));
    WF_TRY(weft_get(weft_div(wf_real_dot(solver->y, solver->r),
                             wf_real_dot(solver->y, weft_mul(solver->y, scale))),
                    0, &quotient));
    *has = fabs(quotient) > wf_null_bound(solver);
    return WEFT_OK;
}

static weft_status search_from_x(search *s, bool *is_singular) {
    const wf_run *run = s->run;
    weft_solver *solver = run->solver;
    bool is_sound = run->best.x == run->start.x;
    bool has_run_its_course = run->halt == WF_TARGET_MET || run->krylov->method->minimises_error;
    if (!is_sound && has_run_its_course && wf_may_be_definite(solver))
        WF_TRY(has_curvature(solver, run->best.x, run->best.size, &is_sound));
    if (is_sound)
        return WEFT_OK;
    WF_TRY(wf_reserve_vector(solver, &s->d));
    WF_TRY(wf_copy_vector(solver, s->d, change_in_x(run)));
    return search_from(s, VANISHED_FROM_X, wf_null_bound(solver), is_singular);
}

static weft_status search_from_residual(search *s, double bound, bool *is_singular) {
    const wf_run *run = s->run;
    weft_solver *solver = run->solver;
    WF_TRY(wf_reserve_vector(solver, &s->d));
    WF_TRY(wf_measure(solver, run->best.x, 0, 1, &s->found));
    if (run->krylov->form.calls_preconditioner)
        WF_TRY(wf_apply_preconditioner(solver, solver->r, s->d));
    else
        WF_TRY(wf_copy_vector(solver, s->d, wf_divided(run->krylov, solver->r)));
    return search_from(s, VANISHED, bound, is_singular);
}

weft_status wf_check_drift(wf_run *run, bool *is_singular) {
    search s = {.run = run};
    weft_status status = search_from_x(&s, is_singular);
    weft_vec_release(s.d);
    return status;
}

/* x may lack the null vector, or be mostly that, so both starts have to vanish. */
static weft_status search_from_both(search *s, bool *is_singular) {
    weft_solver *solver = s->run->solver;
    WF_TRY(search_from_residual(s, wf_null_bound(solver), is_singular));
    if (*is_singular || !has_vanished(s))
        return WEFT_OK;
    WF_TRY(wf_copy_vector(solver, s->d, s->run->best.x));
    return search_from(s, VANISHED, wf_null_bound(solver), is_singular);
}

weft_status wf_check_regularity(wf_run *run, bool *is_regular, bool *is_singular) {
    search s = {.run = run, .is_patient = true};
    weft_status status = search_from_both(&s, is_singular);
    *is_regular = !*is_singular && has_vanished(&s);
    weft_vec_release(s.d);
    return status;
}

/* The residual of an x that has drifted is mostly rounding, and says little. */
weft_status wf_diagnose_singular(wf_run *run, bool *is_singular) {
    search s = {.run = run};
    double bound =
        wf_null_bound(run->solver) * (run->solver->real_type == WEFT_F64 ? LENIENCE_F64 : 1);
    weft_status status = search_from_residual(&s, bound, is_singular);
    weft_vec_release(s.d);
    bool is_large = run->best.residual.equilibrated <= WF_DRIFT_GROWTH * run->rounding.equilibrated;
    return status == WEFT_OK && !*is_singular && is_large ? wf_check_drift(run, is_singular)
                                                          : status;
}
