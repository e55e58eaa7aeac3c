/* A block of right-hand sides, a column at a time. */
#include "solve/several.h"

#include <stdlib.h>

#include "base/status.h"
#include "base/util.h"
#include "linop/blocks.h"
#include "lstsq/workspace.h"

typedef struct several {
    const wf_lstsq *work;
    weft_vec *b, *x, *column; /* x is not the caller's, who gets it only after a verdict */
    weft_solve_result *results;
    int done;
    wf_failure verdict; /* on the first column that has not converged, or the one that stopped */
} several;

static weft_vec *unknowns(const wf_lstsq *work, int columns) {
    const weft_matrix_info *info = &work->info;
    return info->col_space ? weft_block_zeros_in(info->col_space, work->type, columns)
                           : weft_block_zeros(info->context, work->type, info->cols, columns);
}

static weft_status solve_next(several *self) {
    int j = self->done++;
    self->results[j] = (weft_solve_result){WEFT_INIT(weft_solve_result)};
    weft_status status = weft_lstsq(self->work->matrix, weft_columns(self->b, j, 1), self->column,
                                    &self->work->options, &self->results[j]);
    if (status != WEFT_OK) {
        weft_fail(status, "right-hand side %d (counting from 1): %s", j + 1, weft_error());
        if (status != WEFT_NOT_CONVERGED && self->results[j].reason != WEFT_REASON_MONITOR)
            return status;
        if (status == WEFT_STOPPED)
            wf_failure_clear(&self->verdict);
        wf_failure_capture(&self->verdict);
    }
    weft_vec *place = wf_column_view(self->x, j);
    status = weft_assign(place, self->column);
    weft_vec_release(place);
    return status;
}

static weft_status solve_each(several *self, weft_vec *x, weft_solve_result *result) {
    if (!self->b || !self->x || !self->column || !self->results)
        return weft_error_status();
    while (self->done < weft_vec_columns(x) && self->verdict.status != WEFT_STOPPED)
        WF_TRY(solve_next(self));
    WF_TRY(weft_assign(x, self->x));
    WF_TRY(weft_stream_wait(weft_current_stream(self->work->info.context)));
    weft_space *space = self->work->info.row_space;
    WF_TRY(space ? weft_space_range(space, 0, NULL, NULL) : WEFT_OK);
    *result = wf_worst_result(self->results, self->done);
    return WEFT_OK;
}

weft_status wf_lstsq_several(const wf_lstsq *work, weft_vec *b, weft_vec *x,
                             weft_solve_result *result) {
    several self = {work, .b = weft_vec_copy(b)};
    self.x = unknowns(work, weft_vec_columns(x));
    self.column = unknowns(work, 1);
    self.results = wf_malloc((size_t)weft_vec_columns(x), sizeof *self.results);
    weft_status status = solve_each(&self, x, result);
    if (status == WEFT_OK)
        status = wf_failure_raise(&self.verdict);
    else if (status == WEFT_BREAKDOWN)
        result->reason = WEFT_REASON_NOT_FINITE;
    else
        weft_space_fail(work->info.row_space);
    wf_failure_clear(&self.verdict);
    weft_vec_release(self.b);
    weft_vec_release(self.x);
    weft_vec_release(self.column);
    free(self.results);
    return status;
}
