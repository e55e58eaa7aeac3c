/* A least-squares solve as its caller sees it: the checks, the unit of b, and the verdict. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include <weft/block.h>

#include "base/fpenv.h"
#include "base/sized.h"
#include "base/status.h"
#include "base/util.h"
#include "linop/operands.h"
#include "lstsq/workspace.h"

typedef struct call {
    wf_lstsq work;
    wf_lstsq_answer answer; /* for b / unit */
    weft_vec *b;            /* the caller's, as a vector */
    double unit;            /* a power of two near |b| */
    double b_size;          /* |b| / unit */
    weft_solve_result result;
} call;

/* ---- The checks ---- */

static weft_status check_vector(const weft_matrix_info *info, weft_vec *vector, bool by_row) {
    const char *name = by_row ? "the right-hand side" : "x", *side = by_row ? "rows" : "columns";
    weft_space *space = by_row ? info->row_space : info->col_space;
    weft_space_info part = {WEFT_INIT(weft_space_info), .count = by_row ? info->rows : info->cols};
    if (!vector)
        return wf_fail_null(name);
    int64_t length = weft_vec_rows(vector);
    if (length < 0)
        return weft_fail(WEFT_INVALID, "%s was released or consumed", name);
    if (weft_vec_context(vector) != info->context)
        return weft_fail(WEFT_INVALID, "%s belongs to another context than the matrix", name);
    if (weft_type_real(weft_vec_type(vector)) != weft_type_real(info->type))
        return weft_fail(WEFT_INVALID, "the type of %s is %s, but the matrix's is %s", name,
                         weft_type_name(weft_vec_type(vector)), weft_type_name(info->type));
    if (weft_vec_space(vector) && !weft_space_matches(weft_vec_space(vector), space))
        return weft_fail(WEFT_INVALID, "%s is not distributed over the ranks as the %s are", name,
                         side);
    WF_TRY(space ? weft_space_describe(space, &part) : WEFT_OK);
    if (length != part.count)
        return weft_fail(WEFT_INVALID,
                         "%s has length %" PRId64 ", but the matrix has %" PRId64 " %s%s", name,
                         length, part.count, side, space ? " on this rank" : "");
    return WEFT_OK;
}

static weft_status read_options(wf_lstsq *work, const weft_lstsq_options *given) {
    weft_lstsq_options *options = &work->options;
    weft_space *space = work->info.row_space;
    WF_TRY(wf_sized_read(options, sizeof *options, given, "weft_lstsq_options"));
    WF_TRY(wf_check_option(space, "tolerance", options->tolerance));
    WF_TRY(wf_check_option(space, "max_iterations", (double)options->max_iterations));
    WF_TRY(wf_check_option(space, "monitor", options->monitor != NULL));
    WF_TRY(wf_check_option(space, "monitor_every", (double)options->monitor_every));
    options->monitor_every = wf_max(options->monitor_every, 1);
    return wf_check_option(space, "damping", options->damping);
}

static weft_status check_call(wf_lstsq *work, weft_vec *b, weft_vec *x,
                              const weft_lstsq_options *options) {
    WF_TRY(weft_matrix_describe(work->matrix, &work->info));
    weft_stream *stream = weft_current_stream(work->info.context);
    if (!stream)
        return weft_error_status();
    if (weft_stream_is_recording(stream)) {
        weft_stream_wait(stream); /* fails the recording, which would else lack its solve */
        return weft_fail(WEFT_INVALID, "weft_lstsq waits for the device, so it cannot be recorded");
    }
    WF_TRY(check_vector(&work->info, b, true));
    WF_TRY(check_vector(&work->info, x, false));
    if (weft_vec_columns(b) != weft_vec_columns(x))
        return weft_fail(WEFT_INVALID, "the right-hand side has %d columns, but x has %d",
                         weft_vec_columns(b), weft_vec_columns(x));
    WF_TRY(wf_check_stored(x, "x"));
    work->type = weft_vec_type(x);
    bool has_complex_a = weft_type_is_complex(work->info.type);
    if (!weft_type_is_complex(work->type) &&
        (has_complex_a || weft_type_is_complex(weft_vec_type(b))))
        return weft_fail(WEFT_INVALID, "%s is complex, so x must be too",
                         has_complex_a ? "A" : "the right-hand side");
    return read_options(work, options);
}

/* ---- The solve ---- */

static bool is_double(const call *self) {
    return self->work.real_type == WEFT_F64;
}

static weft_status normalise_b(call *self) {
    return wf_lstsq_set(&self->work, self->work.b, weft_div(self->b, self->unit));
}

static weft_status find_unit(call *self) {
    double size = 0;
    WF_TRY(wf_lstsq_norm(&self->work, self->b, &size));
    if (!isfinite(size))
        return weft_fail(WEFT_INVALID,
                         "the right-hand side holds a NaN or an Inf, or its norm overflows");
    self->unit = size > 0 ? ldexp(1, ilogb(is_double(self) ? size : fmin(size, FLT_MAX))) : 1;
    self->b_size = size / self->unit;
    return normalise_b(self);
}

/* An x that is small only because b is nearly orthogonal to the range is no sign of a bad matrix.
 */
static bool is_ill_conditioned(const call *self) {
    const wf_lstsq_sizes *cols = &self->work.cols;
    double natural_size = self->b_size / fmax(cols->greatest, cols->floor);
    double bound = is_double(self) ? 1e-3 : 1e-1;
    return self->answer.error > bound * fmax(self->answer.size, natural_size);
}

static void judge(call *self) {
    const wf_lstsq_answer *answer = &self->answer;
    weft_solve_result *result = &self->result;
    double size = answer->size * self->unit;
    bool fits = size <= (is_double(self) ? DBL_MAX : FLT_MAX) &&
                (answer->size == 0 || size >= (is_double(self) ? DBL_MIN : FLT_MIN));
    result->reason = fits ? answer->reason : WEFT_REASON_NOT_FINITE;
    if (self->work.is_stopped && result->reason == WEFT_REASON_MAX_ITERATIONS)
        result->reason = WEFT_REASON_MONITOR;
    result->converged =
        wf_lstsq_has_converged(result->reason) || result->reason == WEFT_REASON_SINGULAR;
    result->error = answer->error > 0 ? answer->error / answer->size : 0;
    /* The least singular values are the last to show, so only a converged estimate counts. */
    if (!result->converged)
        result->error = fmax(result->error, 1);
    else if (result->reason != WEFT_REASON_SINGULAR && self->work.options.tolerance == 0 &&
             is_ill_conditioned(self))
        result->reason = WEFT_REASON_ILL_CONDITIONED;
}

static weft_status find_answer(call *self) {
    wf_lstsq *work = &self->work;
    WF_TRY(find_unit(self));
    if (work->info.rows > 0 && work->info.cols > 0)
        WF_TRY(wf_lstsq_find_sizes(work, false));
    if (self->b_size > 0 && work->cols.count > 0)
        return wf_lstsq_solve(work, &self->answer);
    self->answer.reason = WEFT_REASON_TOLERANCE;
    return wf_lstsq_reserve(work, false, &self->answer.x);
}

/* Only here is x written, so a call that fails before leaves it as it was. */
static weft_status deliver(call *self, weft_vec *x) {
    wf_lstsq *work = &self->work;
    double residual = 0;
    WF_TRY(normalise_b(self));
    WF_TRY(wf_lstsq_residual(work, self->answer.x, &residual));
    self->result.residual = self->b_size > 0 ? residual / self->b_size : 0;
    WF_TRY(weft_assign(x, weft_mul(self->answer.x, self->unit)));
    WF_TRY(weft_stream_wait(weft_current_stream(work->info.context)));
    /* This fails if another rank has, however late. */
    return work->info.row_space ? weft_space_range(work->info.row_space, 0, NULL, NULL) : WEFT_OK;
}

/* The caller's pending statements start first, so that they join no kernel of the solve. */
static weft_status prepare(call *self) {
    WF_TRY(weft_flush(self->work.info.context));
    WF_TRY(wf_lstsq_equip(&self->work));
    return wf_lstsq_reserve(&self->work, true, &self->b);
}

/* A status other than WEFT_OK is that of a failed call, not a verdict. */
static weft_status solve(call *self, weft_vec *b, weft_vec *x) {
    WF_TRY(wf_lstsq_set(&self->work, self->b, b));
    WF_TRY(find_answer(self));
    judge(self);
    return self->result.reason == WEFT_REASON_NOT_FINITE ? WEFT_OK : deliver(self, x);
}

/* ---- The call ---- */

static const char *limit_in_words(const wf_lstsq *work) {
    if (work->options.max_iterations > 0)
        return "that is the limit on iterations, `max_iterations`";
    return work->info.rows == work->info.cols
               ? "the matrix is too ill-conditioned for it; it is square, so try solve, or else "
                 "give a greater `max_iterations`, a `tolerance` or some `damping`"
               : "the matrix is too ill-conditioned for it; give a greater `max_iterations`, a "
                 "`tolerance` or some `damping`";
}

static weft_status state_verdict(const call *self) {
    const weft_solve_result *result = &self->result;
    if (result->converged)
        return WEFT_OK;
    if (result->reason == WEFT_REASON_NOT_FINITE)
        return weft_fail(WEFT_BREAKDOWN,
                         "lsmr broke down: x, or a number on the way to it, is outside the range "
                         "of %s: scale the system",
                         weft_type_name(self->work.info.type));
    bool is_stopped = result->reason == WEFT_REASON_MONITOR;
    return weft_fail(is_stopped ? WEFT_STOPPED : WEFT_NOT_CONVERGED,
                     "lsmr %s after %" PRId64 " iterations, at a residual of %.2e: %s%s",
                     is_stopped ? "was stopped" : "did not converge", result->iterations,
                     result->residual,
                     isinf(self->answer.error)
                         ? "x minimises it, but is not yet known to be the shortest that does; "
                         : "",
                     is_stopped ? "the monitor asked for it" : limit_in_words(&self->work));
}

static weft_status write_result(weft_solve_result *result, const call *self) {
    return result ? wf_sized_write(result, &self->result, sizeof self->result, "weft_solve_result")
                  : WEFT_OK;
}

weft_status weft_lstsq(weft_matrix *matrix, weft_vec *b, weft_vec *x,
                       const weft_lstsq_options *options, weft_solve_result *result) {
    WF_DEFAULT_FPENV;
    double began = wf_seconds();
    call self = {.work = {.matrix = matrix, .info = {WEFT_INIT(weft_matrix_info)}},
                 .result = {WEFT_INIT(weft_solve_result), .residual = 1, .error = 1}};
    weft_status status = write_result(result, &self);
    if (status == WEFT_OK)
        status = check_call(&self.work, b, x, options);
    if (status == WEFT_OK && weft_vec_columns(x) > 1) {
        status = wf_lstsq_several(&self.work, b, x, &self.result);
        self.result.seconds = wf_seconds() - began;
        write_result(result, &self);
        return status;
    }
    if (status == WEFT_OK)
        status = prepare(&self);
    if (status == WEFT_OK) {
        weft_steps_begin();
        status = solve(&self, b, x);
        weft_steps_end(2 * (self.work.iterations - self.work.counted));
    } else {
        wf_use_up(b);
    }
    if (status != WEFT_OK) {
        weft_space_fail(self.work.info.row_space ? self.work.info.row_space
                        : x                      ? weft_vec_space(x)
                                                 : NULL);
        self.result.reason = WEFT_REASON_NONE;
        self.result.converged = false;
    }
    weft_vec_release(self.b);
    weft_vec_release(self.answer.x);
    wf_lstsq_release(&self.work);
    self.result.iterations = self.work.iterations;
    self.result.equilibrated_residual = self.result.residual;
    self.result.seconds = wf_seconds() - began;
    write_result(result, &self);
    return status == WEFT_OK ? state_verdict(&self) : status;
}
