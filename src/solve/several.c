/* Which columns go alone and which together, and the verdict on them all. */
#include "solve/several.h"

#include <math.h>
#include <stdlib.h>

#include "base/sized.h"
#include "base/status.h"
#include "base/util.h"
#include "linop/blocks.h"

/* Wider blocks gain little more from sharing the matrix, and take memory. */
enum { MOST_TOGETHER = 16 };

typedef struct several {
    weft_solver *solver;
    weft_vec *b, *x, *column;
    int columns;
    weft_solve_result *results; /* with no reason until that column is done */
    bool has_been_together[WEFT_MAX_COLUMNS];
    bool stays_alone;
    double setup_seconds;
    wf_failure verdict; /* on the first column that has not converged */
} several;

static bool is_done(const several *self, int column) {
    return self->results[column].reason != WEFT_REASON_NONE;
}

static int count_open(const several *self, int first, int count) {
    int open = 0;
    for (int j = first; j < first + count; j++)
        open += !is_done(self, j);
    return open;
}

/* What the solver's choices were made for. 0 where they cannot be known to hold. */
static uint64_t version_of_system(const weft_solver *solver) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    if (!solver->given_matrix || wf_has_users_preconditioner(solver))
        return 0;
    weft_matrix_describe(solver->given_matrix, &info);
    return info.updates + 1;
}

/* ---- One column ---- */

static weft_status store_column(several *self, int column) {
    weft_vec *place = wf_column_view(self->x, column);
    weft_status status = weft_assign(place, self->column);
    weft_vec_release(place);
    return status;
}

static weft_status solve_alone(several *self, int column) {
    weft_solver *solver = self->solver;
    weft_solve_result *result = &self->results[column];
    if (solver->options.start_from_x)
        WF_TRY(weft_assign(self->column, weft_columns(self->x, column, 1)));
    solver->several.to_come = count_open(self, 0, self->columns) - 1;
    weft_status status = weft_solve(solver, weft_columns(self->b, column, 1), self->column, result);
    solver->several.to_come = 0;
    solver->several.version = version_of_system(solver);
    self->setup_seconds += solver->setup_seconds;
    if (status == WEFT_OK)
        return store_column(self, column);
    weft_fail(status, "right-hand side %d (counting from 1): %s", column + 1, weft_error());
    if (!is_done(self, column))
        return status;
    if (status == WEFT_STOPPED)
        wf_failure_clear(&self->verdict);
    wf_failure_capture(&self->verdict);
    return store_column(self, column);
}

/* ---- Many ---- */

/* All batches have one width, and so the same kernels. The last may overlap the one before. */
static weft_status try_together(several *self, int column) {
    weft_solver *solver = self->solver;
    int width = (int)wf_ceil_div(self->columns, wf_ceil_div(self->columns, MOST_TOGETHER));
    int first = (int)wf_min(column - column % width, self->columns - width);
    int open = count_open(self, first, width);
    if (self->stays_alone || self->has_been_together[column] || 2 * open <= width ||
        !wf_can_solve_together(solver))
        return WEFT_OK;
    bool stopped = false;
    WF_TRY(wf_solve_together(solver, self->b, self->x, first, width, self->results, &stopped));
    if (stopped) {
        wf_failure_clear(&self->verdict);
        weft_fail(WEFT_STOPPED, "the solve was stopped: the monitor asked for it");
        wf_failure_capture(&self->verdict);
    }
    for (int j = first; j < first + width; j++)
        self->has_been_together[j] = true;
    self->stays_alone = 2 * count_open(self, first, width) > open;
    return WEFT_OK;
}

static weft_status solve_each(several *self) {
    const weft_solver *solver = self->solver;
    bool is_current = solver->several.version != 0 && solver->type == weft_vec_type(self->x) &&
                      solver->several.version == version_of_system(solver);
    for (int j = 0; j < self->columns; j++) {
        if (!is_done(self, j) && is_current && self->verdict.status != WEFT_STOPPED)
            WF_TRY(try_together(self, j));
        if (!is_done(self, j) && self->verdict.status == WEFT_STOPPED)
            self->results[j].reason = WEFT_REASON_MONITOR;
        if (!is_done(self, j)) {
            WF_TRY(solve_alone(self, j));
            is_current = true;
        }
    }
    WF_TRY(weft_stream_wait(weft_current_stream(solver->context)));
    return solver->space ? weft_space_range(solver->space, 0, NULL, NULL) : WEFT_OK;
}

/* ---- The call ---- */

static int gravity_of(const weft_solve_result *result) {
    if (!result->converged)
        return 3;
    return result->reason == WEFT_REASON_TOLERANCE  ? 0
           : result->reason == WEFT_REASON_ROUNDING ? 1
                                                    : 2;
}

weft_solve_result wf_worst_result(const weft_solve_result *results, int count) {
    weft_solve_result worst = results[0];
    for (const weft_solve_result *r = results + 1; r < results + count; r++) {
        if (gravity_of(r) > gravity_of(&worst)) {
            worst.reason = r->reason;
            worst.converged = r->converged;
        }
        worst.method = r->iterations > 0 ? r->method : worst.method;
        worst.iterations = wf_max(worst.iterations, r->iterations);
        worst.residual = fmax(worst.residual, r->residual);
        worst.equilibrated_residual = fmax(worst.equilibrated_residual, r->equilibrated_residual);
        worst.error = fmax(worst.error, r->error);
    }
    return worst;
}

/* Before any column of x is written. The sum with the solver's own vector spans all ranks. */
static weft_status check_finite(const several *self, weft_vec *block, const char *name) {
    double sizes[WEFT_MAX_COLUMNS] = {0};
    weft_vec *norms = weft_vec_copy(weft_norm(weft_add(block, self->column)));
    weft_status status = norms ? wf_read_scalars(norms, sizes) : weft_error_status();
    weft_vec_release(norms);
    for (int j = 0; status == WEFT_OK && j < self->columns; j++)
        if (!isfinite(sizes[j]))
            return weft_fail(WEFT_INVALID,
                             "%s %d (counting from 1) holds a NaN or an Inf, or its norm overflows",
                             name, j + 1);
    return status;
}

/* b is copied, since it may be an expression, or x itself. */
static weft_status equip(several *self, weft_vec *b) {
    weft_solver *solver = self->solver;
    weft_type type = weft_vec_type(self->x);
    self->b = weft_vec_copy(weft_cast(b, type));
    self->column = solver->space ? weft_vec_zeros_in(solver->space, type)
                                 : weft_vec_zeros(solver->context, type, solver->length);
    self->results = wf_malloc((size_t)self->columns, sizeof *self->results);
    if (!self->b || !self->column || !self->results)
        return weft_error_status();
    for (int j = 0; j < self->columns; j++)
        self->results[j] = (weft_solve_result){WEFT_INIT(weft_solve_result), .residual = 1,
                                               .equilibrated_residual = 1, .error = 1};
    WF_TRY(check_finite(self, self->b, "right-hand side"));
    return solver->options.start_from_x ? check_finite(self, self->x, "start vector") : WEFT_OK;
}

static weft_status fail(several *self, weft_status status) {
    weft_space_fail(self->solver->space);
    if (self->results && count_open(self, 0, self->columns) < self->columns)
        weft_assign(self->x, (weft_vec *)NULL); /* poisons it with this failure */
    self->solver->last = (weft_solve_result){WEFT_INIT(weft_solve_result), .residual = 1,
                                             .equilibrated_residual = 1, .error = 1};
    return status;
}

weft_status wf_solve_several(weft_solver *solver, weft_vec *b, weft_vec *x) {
    double began = wf_seconds();
    several self = {.solver = solver, .x = x, .columns = weft_vec_columns(x)};
    weft_status status = equip(&self, b);
    if (status == WEFT_OK)
        status = solve_each(&self);
    if (status == WEFT_OK) {
        solver->last = wf_worst_result(self.results, self.columns);
        free(solver->several.results);
        solver->several.results = self.results;
        solver->several.columns = self.columns;
        status = self.verdict.status == WEFT_OK ? WEFT_OK : wf_failure_raise(&self.verdict);
    } else {
        fail(&self, status);
        free(self.results);
    }
    solver->last.seconds = wf_seconds() - began;
    solver->setup_seconds = self.setup_seconds;
    wf_failure_clear(&self.verdict);
    weft_vec_release(self.b);
    weft_vec_release(self.column);
    return status;
}

weft_status weft_solver_get_result(weft_solver *solver, int32_t column, weft_solve_result *result) {
    if (!solver)
        return wf_fail_null("the solver");
    int columns = solver->several.columns;
    if (column < 0 || column >= wf_max(columns, 1))
        return weft_fail(WEFT_INVALID, "the last solve has no result for column %d", column);
    return wf_sized_write(result, columns ? &solver->several.results[column] : &solver->last,
                          sizeof solver->last, "weft_solve_result");
}
