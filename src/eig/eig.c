/* The eigensolver as its caller sees it: the checks, the size of its blocks, and the verdict. */
#include "eig/eig.h"

#include <inttypes.h>
#include <math.h>

#include "base/fpenv.h"
#include "base/sized.h"
#include "linop/operands.h"

/* Up to so many rows, or for a larger share of all eigenvalues, dense algebra is sooner. */
enum { DENSE_ROWS = 100, DENSE_SHARE = 5, DENSE_WIDTH = 8 };

/* ---- The checks ---- */

static weft_status check_square(const weft_matrix_info *info, const char *name) {
    if (info->rows != info->cols)
        return weft_fail(WEFT_INVALID,
                         "%s has %" PRId64 " rows and %" PRId64
                         " columns, but only a square matrix "
                         "has eigenvalues",
                         name, info->rows, info->cols);
    if (info->row_space && !weft_space_matches(info->row_space, info->col_space))
        return weft_fail(WEFT_INVALID, "the rows and columns of %s are not distributed alike",
                         name);
    return WEFT_OK;
}

static weft_status take_a(wf_eig *self) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    WF_TRY(weft_matrix_describe(self->a, &info));
    weft_space_info part = {WEFT_INIT(weft_space_info), .count = info.rows, .ranks = 1};
    WF_TRY(info.row_space ? weft_space_describe(info.row_space, &part) : WEFT_OK);
    self->context = info.context;
    self->shape =
        (wf_tall_shape){weft_current_stream(info.context), info.row_space, info.type, part.count};
    self->real_type = weft_type_real(info.type);
    self->epsilon = wf_eig_is_double(self) ? DBL_EPSILON : FLT_EPSILON;
    self->length = info.rows;
    self->first = part.first;
    self->rank = part.rank;
    self->ranks = part.ranks;
    self->entries = info.entries;
    if (!self->shape.stream)
        return weft_error_status();
    if (weft_stream_is_recording(self->shape.stream)) {
        weft_stream_wait(self->shape.stream); /* fails the recording, which would else lack this */
        return weft_fail(WEFT_INVALID, "weft_eigsh waits for the device, so it cannot be recorded");
    }
    return check_square(&info, "A");
}

static weft_status take_b(wf_eig *self) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    WF_TRY(weft_matrix_describe(self->b, &info));
    if (info.cols == 1 && info.rows > 1)
        return weft_fail(WEFT_INVALID, "B is one column: give lumped masses as a diagonal matrix");
    WF_TRY(check_square(&info, "B"));
    if (info.context != self->context)
        return weft_fail(WEFT_INVALID, "B belongs to another context than A");
    if (info.rows != self->length)
        return weft_fail(WEFT_INVALID, "B has %" PRId64 " rows, but A has %" PRId64, info.rows,
                         self->length);
    if (weft_type_real(info.type) != self->real_type)
        return weft_fail(WEFT_INVALID, "the type of B is %s, but A's is %s",
                         weft_type_name(info.type), weft_type_name(self->shape.type));
    if ((info.row_space || self->shape.space) &&
        !weft_space_matches(info.row_space, self->shape.space))
        return weft_fail(WEFT_INVALID, "B is not distributed over the ranks as A is");
    if (weft_type_is_complex(info.type))
        self->shape.type = info.type;
    self->entries += info.entries;
    return WEFT_OK;
}

static weft_status take_options(wf_eig *self, const weft_eig_options *given) {
    weft_eig_options *options = &self->options;
    weft_space *space = self->shape.space;
    WF_TRY(wf_sized_read(options, sizeof *options, given, "weft_eig_options"));
    if (self->count < 1 || self->count > self->length)
        return weft_fail(WEFT_INVALID,
                         "the count of eigenvalues is %" PRId64 ", but must be from 1 to the "
                         "matrix's %" PRId64 " rows",
                         self->count, self->length);
    if (!weft_precond_name(options->precond) || options->precond == WEFT_PRECOND_ILU ||
        options->precond == WEFT_PRECOND_SCHUR)
        return weft_fail(WEFT_INVALID,
                         "for eigenvalues, `precond` is auto, none, jacobi, amg or ic");
    WF_TRY(wf_check_option(space, "count", (double)self->count));
    WF_TRY(wf_check_option(space, "b", options->b != NULL));
    WF_TRY(wf_check_option(space, "largest", options->largest));
    WF_TRY(wf_check_option(space, "tolerance", options->tolerance));
    WF_TRY(wf_check_option(space, "max_iterations", (double)options->max_iterations));
    WF_TRY(wf_check_option(space, "precond", options->precond));
    WF_TRY(wf_check_option(space, "monitor", options->monitor != NULL));
    self->sign = options->largest ? -1 : 1;
    self->b = options->b;
    return self->b ? take_b(self) : WEFT_OK;
}

static weft_status check_vectors(const wf_eig *self, weft_vec *vectors) {
    int32_t columns = weft_vec_columns(vectors);
    weft_space *space = weft_vec_space(vectors);
    if (columns < 0)
        return weft_fail(WEFT_INVALID, "`vectors` was released or consumed");
    if (weft_vec_context(vectors) != self->context)
        return weft_fail(WEFT_INVALID, "`vectors` belongs to another context than A");
    if (weft_vec_type(vectors) != self->shape.type)
        return weft_fail(WEFT_INVALID, "the type of `vectors` is %s, but must be %s",
                         weft_type_name(weft_vec_type(vectors)), weft_type_name(self->shape.type));
    if (space && columns == self->count && !weft_space_matches(space, self->shape.space))
        return weft_fail(WEFT_INVALID, "`vectors` is not distributed over the ranks as A is");
    if (weft_vec_length(vectors) != self->shape.rows * self->count ||
        (columns != 1 && columns != self->count))
        return weft_fail(WEFT_INVALID,
                         "`vectors` is %" PRId64 " by %d, but must be %" PRId64 " by %" PRId64 "%s",
                         weft_vec_rows(vectors), columns, self->shape.rows, self->count,
                         self->shape.space ? " on this rank" : "");
    return wf_check_stored(vectors, "`vectors`");
}

/* ---- The solve ---- */

/* Columns beyond those wanted speed up the last of them. The widths are few, since each has its own
 * kernels, and fill whole vector registers. */
static void choose_width(wf_eig *self) {
    static const struct {
        int32_t width, batch;
    } sizes[] = {{4, 2}, {8, 5}, {16, 12}, {24, 19}, {32, 26}, {WF_EIG_MOST_WIDTH, 40}};
    size_t choice = 0;
    int64_t batches = wf_ceil_div(self->count, sizes[WF_COUNT(sizes) - 1].batch);
    while (sizes[choice].batch * batches < self->count)
        choice++;
    self->width = sizes[choice].width;
    self->batch = sizes[choice].batch;
    self->is_dense =
        self->length <= wf_max(DENSE_ROWS, DENSE_SHARE * wf_max(self->count, self->width));
    if (self->is_dense)
        self->width = self->batch = DENSE_WIDTH;
}

static weft_status solve(wf_eig *self, double *values, weft_vec *vectors) {
    choose_width(self);
    WF_TRY(weft_flush(self->context));
    WF_TRY(wf_eig_equip(self));
    WF_TRY(wf_eig_inspect(self));
    WF_TRY(self->is_dense ? wf_eig_solve_dense(self) : wf_eig_iterate(self));
    return wf_eig_deliver(self, values, vectors);
}

static weft_status check_and_solve(wf_eig *self, double *values, weft_vec *vectors,
                                   const weft_eig_options *options) {
    WF_TRY(take_a(self));
    WF_TRY(take_options(self, options));
    WF_TRY(vectors ? check_vectors(self, vectors) : WEFT_OK);
    return values ? solve(self, values, vectors) : weft_fail(WEFT_INVALID, "`values` is NULL");
}

static weft_status state_verdict(const weft_eig_result *result) {
    if (result->converged)
        return WEFT_OK;
    bool is_stopped = result->reason == WEFT_REASON_MONITOR;
    return weft_fail(is_stopped ? WEFT_STOPPED : WEFT_NOT_CONVERGED,
                     "lobpcg %s after %" PRId64 " iterations, at a backward error of %.2e: %s",
                     is_stopped ? "was stopped" : "did not converge", result->iterations,
                     result->residual,
                     is_stopped ? "the monitor asked for it"
                     : result->reason == WEFT_REASON_STAGNATION
                         ? "it has stopped gaining; try a greater `tolerance`"
                         : "that is the limit on iterations, `max_iterations`");
}

static weft_status write_result(weft_eig_result *result, const weft_eig_result *own) {
    return result ? wf_sized_write(result, own, sizeof *own, "weft_eig_result") : WEFT_OK;
}

weft_status weft_eigsh(weft_matrix *a, double *values, int64_t count, weft_vec *vectors,
                       const weft_eig_options *options, weft_eig_result *result) {
    WF_DEFAULT_FPENV;
    double began = wf_seconds();
    wf_eig self = {.a = a, .count = count};
    weft_eig_result own = {WEFT_INIT(weft_eig_result), .residual = 1, .preconditioner = "none"};
    weft_status status = write_result(result, &own);
    if (status == WEFT_OK)
        status = check_and_solve(&self, values, vectors, options);
    if (status == WEFT_OK) {
        own.converged = wf_eig_has_converged(&self);
        own.reason = self.reason;
        own.residual = self.found.error;
        own.preconditioner = wf_eig_preconditioner_name(&self);
        own.shift = self.sign * self.preconditioner.shift + 0.0;
    } else {
        weft_space_fail(self.shape.space);
    }
    wf_eig_drop_preconditioner(&self);
    wf_eig_drop_found(&self);
    wf_eig_drop_blocks(&self);
    own.iterations = self.iterations;
    own.seconds = wf_seconds() - began;
    write_result(result, &own);
    return status == WEFT_OK ? state_verdict(&own) : status;
}
