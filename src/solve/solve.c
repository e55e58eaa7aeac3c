/* One solve as its caller sees it: the checks, the start, and the verdict in words. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/fpenv.h"
#include "base/sized.h"
#include "base/status.h"
#include "base/util.h"
#include "linop/operands.h"
#include "solve/run.h"
#include "solve/several.h"

/* ---- The verdict ---- */

static const struct {
    const char *name;
    weft_status status; /* unless the solve has converged */
    const char *cause;
} reasons[] = {
    [WEFT_REASON_NONE] = {"none", WEFT_OK, NULL},
    [WEFT_REASON_TOLERANCE] = {"tolerance", WEFT_OK, NULL},
    [WEFT_REASON_ROUNDING] = {"rounding", WEFT_NOT_CONVERGED,
                              "rounding keeps the true residual from falling to the tolerance"},
    [WEFT_REASON_MAX_ITERATIONS] = {"max_iterations", WEFT_NOT_CONVERGED,
                                    "that is the limit on iterations, `max_iterations`"},
    [WEFT_REASON_STAGNATION] = {"stagnation", WEFT_NOT_CONVERGED,
                                "the last iterations gained nothing; try a better preconditioner, "
                                "or WEFT_METHOD_GMRES with a longer `restart`"},
    [WEFT_REASON_SINGULAR] = {"singular", WEFT_BREAKDOWN,
                              "the system is singular, within rounding, and the right-hand side is "
                              "not in its range: it is inconsistent"},
    [WEFT_REASON_INDEFINITE] =
        {"indefinite", WEFT_BREAKDOWN,
         "the matrix is not positive definite; use WEFT_METHOD_BICGSTAB or WEFT_METHOD_GMRES"},
    [WEFT_REASON_BREAKDOWN] = {"breakdown", WEFT_BREAKDOWN,
                               "the method would divide by zero; use WEFT_METHOD_GMRES"},
    [WEFT_REASON_DIVERGENCE] = {"divergence", WEFT_BREAKDOWN,
                                "the residual grew without bound; use WEFT_METHOD_GMRES"},
    [WEFT_REASON_NOT_FINITE] = {"not_finite", WEFT_BREAKDOWN,
                                "the numbers overflowed or underflowed: scale the system"},
    [WEFT_REASON_MONITOR] = {"monitor", WEFT_STOPPED, "the monitor asked for it"},
    [WEFT_REASON_ILL_CONDITIONED] = {"ill_conditioned", WEFT_OK, NULL},
};

const char *weft_reason_name(weft_reason reason) {
    return (size_t)reason < WF_COUNT(reasons) ? reasons[reason].name : NULL;
}

/* The cause, with the callback that may be to blame. */
static const char *cause_of(const wf_run *run) {
    const weft_solver *solver = run->solver;
    bool calls = solver->traits.calls_preconditioner;
    if (run->result.reason == WEFT_REASON_INDEFINITE && run->halt == WF_PRECONDITIONER_INDEFINITE)
        return "the preconditioner is not positive definite; use WEFT_METHOD_BICGSTAB or "
               "WEFT_METHOD_GMRES";
    if (run->result.reason == WEFT_REASON_INDEFINITE && !solver->matrix)
        return "the operator is not positive definite; use WEFT_METHOD_BICGSTAB or "
               "WEFT_METHOD_GMRES";
    if (run->result.reason == WEFT_REASON_NOT_FINITE && !solver->matrix)
        return calls ? "the operator or the preconditioner gave a NaN or an Inf"
                     : "the operator gave a NaN or an Inf, or the numbers overflowed";
    if (run->result.reason == WEFT_REASON_NOT_FINITE && calls)
        return "the preconditioner gave a NaN or an Inf, or the numbers overflowed";
    if (run->result.reason == WEFT_REASON_BREAKDOWN && run->halt == WF_NULL_DIRECTION)
        return run->krylov->method->minimises_error
                   ? "the system is not positive definite, or nearly singular; use "
                     "WEFT_METHOD_BICGSTAB or WEFT_METHOD_GMRES"
                   : "the matrix or the preconditioner is singular";
    return reasons[run->result.reason].cause;
}

static weft_status state_verdict(const wf_run *run) {
    const weft_solve_result *result = &run->result;
    if (result->converged)
        return WEFT_OK;
    weft_status status = reasons[result->reason].status;
    char equilibrated[64] = "";
    if (result->equilibrated_residual > 10 * result->residual)
        snprintf(equilibrated, sizeof equilibrated, " (%.2e with the rows equilibrated)",
                 result->equilibrated_residual);
    return weft_fail(status, "%s %s after %" PRId64 " iterations, at a residual of %.2e%s: %s",
                     weft_method_name(result->method),
                     status == WEFT_BREAKDOWN ? "broke down"
                     : status == WEFT_STOPPED ? "was stopped"
                                              : "did not converge",
                     result->iterations, result->residual, equilibrated, cause_of(run));
}

/* ---- The start and the end ---- */

/* The caller's pending statements start first. Fused with the copy, they would need a kernel that
 * no other solve has. */
static weft_status take_right_hand_side(weft_solver *solver, weft_vec *b, weft_type type) {
    weft_status status = wf_use_type(solver, type);
    if (status == WEFT_OK)
        status = weft_flush(solver->context);
    if (status == WEFT_OK)
        return wf_copy_vector(solver, solver->b, b);
    wf_use_up(b);
    return status;
}

static weft_status start_from_x(wf_run *run, weft_vec *x) {
    wf_measurement found = {0};
    WF_TRY(wf_take_start(run->solver, &x));
    WF_TRY(wf_measure(run->solver, x, 0, 1, &found));
    if (!isfinite(found.size))
        return weft_fail(WEFT_INVALID, "the start vector holds a NaN or an Inf");
    if (!isfinite(found.unit))
        return weft_fail(WEFT_INVALID, run->solver->matrix ? "the start vector's residual overflows"
                                                           : "the operator gave a NaN or an Inf");
    run->start = (wf_iterate){.x = x, .residual = wf_relative(run, &found), .size = found.size};
    run->unit = found.unit;
    return WEFT_OK;
}

/* b, or b over the rows' scales, is out of the type's range. */
static weft_status refuse_range(wf_run *run) {
    wf_measurement found = {0};
    WF_TRY(wf_measure(run->solver, run->solver->b, 0, 0, &found));
    if (!isfinite(found.size))
        return weft_fail(WEFT_INVALID,
                         "the right-hand side holds a NaN or an Inf, or its norm overflows");
    run->result.reason = WEFT_REASON_NOT_FINITE;
    return WEFT_OK;
}

/* Leaves a verdict where there is nothing to iterate on. */
static weft_status start(wf_run *run, weft_vec *x) {
    weft_solver *solver = run->solver;
    const weft_solver_options *options = &solver->options;
    if (solver->length > 0) {
        WF_TRY(wf_review_choice(solver));
        WF_TRY(wf_prepare_in_best_order(solver));
        WF_TRY(wf_probe_gains(solver));
        WF_TRY(wf_measure_right_hand_side(solver, &run->b));
    }
    run->result.method = run->result.first_method = wf_first_method(solver);
    if (run->b.unit == 0) {
        run->result.reason = WEFT_REASON_TOLERANCE;
        run->result.converged = true;
        return WEFT_OK;
    }
    run->start = run->best = (wf_iterate){.residual = {1, 1}};
    run->result.error = 1;
    if (!isfinite(run->b.unit) || !isnormal(run->b.equilibrated) || !isnormal(run->b.plain))
        return refuse_range(run);

    run->unit = run->b.unit;
    run->goal = fmax(options->tolerance, options->absolute_tolerance / run->b.unit / run->b.plain);
    if (options->start_from_x)
        WF_TRY(start_from_x(run, x));
    run->current = run->best = run->start;
    return wf_use_method(run, run->result.method);
}

/* Only here is x written, so a call that fails before leaves it as it was. */
static weft_status deliver(wf_run *run, weft_vec *x) {
    weft_solver *solver = run->solver;
    if (run->best.x != x)
        WF_TRY(run->best.x ? weft_assign(x, wf_in_given_order(solver, run->best.x))
                           : weft_assign(x, 0));
    WF_TRY(weft_stream_wait(weft_current_stream(solver->context)));
    if (solver->space) /* fails if another rank has, however late */
        WF_TRY(weft_space_range(solver->space, 0, NULL, NULL));
    return WEFT_OK;
}

/* A status other than WEFT_OK is that of a failed call, not a verdict. */
static weft_status solve(wf_run *run, weft_vec *b, weft_vec *x) {
    WF_TRY(take_right_hand_side(run->solver, b, weft_vec_type(x)));
    WF_TRY(start(run, x));
    if (run->result.reason == WEFT_REASON_NONE)
        WF_TRY(wf_iterate_to_verdict(run));
    wf_report(run, false);
    return deliver(run, x);
}

/* ---- The call ---- */

static weft_status check_vector(const weft_solver *solver, weft_vec *vector, const char *name) {
    int64_t length = weft_vec_rows(vector);
    if (length < 0)
        return weft_fail(WEFT_INVALID, "%s was released or consumed", name);
    if (weft_vec_context(vector) != solver->context)
        return weft_fail(WEFT_INVALID, "%s belongs to another context than the solver", name);
    if (weft_type_real(weft_vec_type(vector)) != solver->real_type)
        return weft_fail(WEFT_INVALID, "the type of %s is %s, but the solver's is %s", name,
                         weft_type_name(weft_vec_type(vector)),
                         weft_type_name(solver->matrix_type));
    if (weft_vec_space(vector) && !weft_space_matches(weft_vec_space(vector), solver->space))
        return weft_fail(WEFT_INVALID, "%s is not distributed over the ranks as the system is",
                         name);
    if (length != solver->count)
        return weft_fail(WEFT_INVALID,
                         "%s has length %" PRId64 ", but the system has %" PRId64 " rows%s", name,
                         length, solver->count, solver->space ? " on this rank" : "");
    return WEFT_OK;
}

static weft_status check_kind_of_x(const weft_solver *solver, weft_vec *b, weft_vec *x) {
    const char *cause = weft_type_is_complex(solver->matrix_type) ? "A"
                        : weft_type_is_complex(weft_vec_type(b))  ? "the right-hand side"
                        : weft_type_is_complex(wf_preconditioner_info(solver).type)
                            ? "the preconditioner"
                            : NULL;
    if (cause && !weft_type_is_complex(weft_vec_type(x)))
        return weft_fail(WEFT_INVALID, "%s is complex, so x must be too", cause);
    return WEFT_OK;
}

/* The wait fails, and takes the recording with it, which would else end well without its solve. */
static weft_status refuse_recording(weft_stream *stream) {
    weft_stream_wait(stream);
    return weft_fail(WEFT_INVALID, "a solve waits for the device, so it cannot be recorded; "
                                   "weft_linop_from_solver gives one that can");
}

static weft_status check_call(const weft_solver *solver, weft_vec *b, weft_vec *x) {
    if (!solver)
        return wf_fail_null("the solver");
    if (!b || !x)
        return wf_fail_null(b ? "x" : "the right-hand side");
    weft_stream *stream = weft_current_stream(solver->context);
    if (!stream)
        return weft_error_status();
    WF_TRY(wf_check_idle(solver));
    if (weft_stream_is_recording(stream))
        return refuse_recording(stream);
    WF_TRY(check_vector(solver, b, "the right-hand side"));
    WF_TRY(check_vector(solver, x, "x"));
    if (weft_vec_columns(b) != weft_vec_columns(x))
        return weft_fail(WEFT_INVALID, "the right-hand side has %d columns, but x has %d",
                         weft_vec_columns(b), weft_vec_columns(x));
    WF_TRY(check_kind_of_x(solver, b, x));
    return wf_check_stored(x, "x");
}

static weft_status write_result(weft_solve_result *result, const wf_run *run) {
    return result ? wf_sized_write(result, &run->result, sizeof run->result, "weft_solve_result")
                  : WEFT_OK;
}

weft_status weft_solve(weft_solver *solver, weft_vec *b, weft_vec *x, weft_solve_result *result) {
    WF_DEFAULT_FPENV;
    double began = wf_seconds();
    wf_run run = {.solver = solver, .result = {WEFT_INIT(weft_solve_result)}};
    weft_status status = check_call(solver, b, x);
    if (status == WEFT_OK)
        status = write_result(result, &run);
    if (status != WEFT_OK) {
        weft_space_fail(solver ? solver->space : weft_vec_space(x));
        wf_use_up(b);
        return status;
    }
    solver->several.columns = 0;
    if (weft_vec_columns(x) > 1) {
        status = wf_solve_several(solver, b, x);
        run.result = solver->last;
        write_result(result, &run);
        return status;
    }
    solver->solving = true;
    solver->setup_seconds = 0;
    solver->choice.has_new_values = false;
    wf_foresight_begin(&run);
    status = solve(&run, b, x);
    wf_foresight_end(&run);
    wf_drop_analysis(solver);
    solver->solving = false;
    solver->failed |= status != WEFT_OK;
    if (status != WEFT_OK) {
        weft_space_fail(solver->space);
        run.result.reason = WEFT_REASON_NONE;
        run.result.converged = false;
        run.result.error = 1;
        run.best = run.start;
    }
    run.result.residual = run.best.residual.plain;
    run.result.equilibrated_residual = run.best.residual.equilibrated;
    run.result.seconds = wf_seconds() - began;
    solver->last = run.result;
    write_result(result, &run);
    return status == WEFT_OK ? state_verdict(&run) : status;
}
