/* A solver's options: their checks, their defaults, and changes between solves. */
#include <math.h>

#include "base/fpenv.h"
#include "base/hash.h"
#include "base/status.h"
#include "base/util.h"
#include "solve/solver.h"

enum { DEFAULT_RESTART = 30, DEFAULT_ITERATIONS_A_ROW = 10 };
static const double DEFAULT_TOLERANCE_F64 = 1e-8, DEFAULT_TOLERANCE_F32 = 1e-4;

static weft_status take_tolerances(weft_solver *solver, double tolerance, double absolute_tolerance,
                                   int64_t max_iterations) {
    if (!isfinite(tolerance))
        return weft_fail(WEFT_INVALID, "`tolerance` is not a finite number");
    if (!isfinite(absolute_tolerance) || absolute_tolerance < 0)
        return weft_fail(WEFT_INVALID, "`absolute_tolerance` must be finite and not negative");
    if (max_iterations < 0)
        return weft_fail(WEFT_INVALID, "`max_iterations` is negative");
    solver->has_default_tolerance = tolerance == 0;
    solver->has_default_limit = max_iterations == 0;
    if (tolerance == 0)
        tolerance = solver->real_type == WEFT_F64 ? DEFAULT_TOLERANCE_F64 : DEFAULT_TOLERANCE_F32;
    if (max_iterations == 0)
        max_iterations =
            DEFAULT_ITERATIONS_A_ROW * wf_min(solver->length, INT64_MAX / DEFAULT_ITERATIONS_A_ROW);
    solver->options.tolerance = tolerance;
    solver->options.absolute_tolerance = absolute_tolerance;
    solver->options.max_iterations = max_iterations;
    return WEFT_OK;
}

static weft_status check_options(const weft_solver_options *options) {
    if (!weft_method_name(options->method))
        return weft_fail(WEFT_INVALID, "%d is not a weft_method", (int)options->method);
    if (!weft_precond_name(options->precond))
        return weft_fail(WEFT_INVALID, "%d is not a weft_precond", (int)options->precond);
    if (options->preconditioner.apply && options->preconditioner_linop)
        return weft_fail(WEFT_INVALID, "set `preconditioner` or `preconditioner_linop`, not both");
    if (options->restart < 0)
        return weft_fail(WEFT_INVALID, "`restart` is negative");
    if (options->monitor_every < 0)
        return weft_fail(WEFT_INVALID, "`monitor_every` is negative");
    return WEFT_OK;
}

weft_status wf_take_options(weft_solver *solver, const weft_solver_options *options) {
    WF_TRY(check_options(options));
    weft_solver_options *own = &solver->options;
    *own = *options;
    own->monitor_every = own->monitor_every ? own->monitor_every : 1;
    own->restart = (int32_t)wf_min(own->restart ? own->restart : DEFAULT_RESTART, solver->length);
    if (own->restart > WF_LONGEST_RESTART)
        return weft_fail(WEFT_UNSUPPORTED, "`restart` is at most %d", WF_LONGEST_RESTART);
    return take_tolerances(solver, own->tolerance, own->absolute_tolerance, own->max_iterations);
}

/* Ranks with other options would take other steps. */
weft_status wf_compare_options(const weft_solver *solver) {
    if (!solver->space)
        return WEFT_OK;
    const weft_solver_options *o = &solver->options;
    double values[] = {solver->matrix_type,
                       o->method,
                       o->precond,
                       o->preconditioner.apply != NULL,
                       solver->traits.calls_preconditioner,
                       o->preconditioner_linop != NULL,
                       solver->is_recordable,
                       o->tolerance,
                       solver->has_default_tolerance,
                       solver->has_default_limit,
                       o->absolute_tolerance,
                       (double)o->max_iterations,
                       o->restart,
                       o->start_from_x,
                       o->monitor != NULL,
                       (double)o->monitor_every};
    double least = 0, greatest = 0;
    WF_TRY(weft_space_range(solver->space, (double)(wf_hash(values, sizeof values, 0) >> 12),
                            &least, &greatest));
    return least == greatest ? WEFT_OK
                             : weft_fail(WEFT_INVALID, "the ranks give a solver different options");
}

static weft_status check_idle(const weft_solver *solver) {
    return solver->solving
               ? weft_fail(WEFT_INVALID, "a solver's options cannot change during its solve")
               : WEFT_OK;
}

static weft_status end_change(const weft_solver *solver, weft_status status) {
    if (status == WEFT_OK)
        status = wf_compare_options(solver);
    return status == WEFT_OK ? status : weft_space_fail(solver->space);
}

weft_status weft_solver_set_tolerances(weft_solver *solver, double tolerance,
                                       double absolute_tolerance, int64_t max_iterations) {
    WF_DEFAULT_FPENV;
    if (!solver)
        return wf_fail_null("the solver");
    WF_TRY(check_idle(solver));
    return end_change(solver,
                      take_tolerances(solver, tolerance, absolute_tolerance, max_iterations));
}

weft_status weft_solver_set_start_from_x(weft_solver *solver, bool start_from_x) {
    WF_DEFAULT_FPENV;
    if (!solver)
        return wf_fail_null("the solver");
    WF_TRY(check_idle(solver));
    solver->options.start_from_x = start_from_x;
    return end_change(solver, WEFT_OK);
}
