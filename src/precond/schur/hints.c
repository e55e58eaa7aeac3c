/* What the user says of the problem: checked, copied, and passed on to the first block. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/sized.h"
#include "precond/schur/schur.h"

/* Fields are read as floats, which every device has. */
static const double HIGHEST_FIELD = 1e6;

/* ---- The fields ---- */

static weft_status take_highest(wf_schur *self, const float *numbers) {
    weft_space_info own = {WEFT_INIT(weft_space_info)};
    WF_TRY(self->space ? weft_space_describe(self->space, &own) : WEFT_OK);
    double least = INFINITY, highest = -INFINITY;
    for (int64_t row = 0; row < self->rows; row++) {
        if (numbers[row] != floorf(numbers[row]) || !(fabsf(numbers[row]) <= HIGHEST_FIELD))
            return weft_fail(WEFT_INVALID,
                             "the field of row %" PRId64 " (counting from 1) is %g, which is no "
                             "whole number between -%g and %g",
                             own.first + row + 1, numbers[row], HIGHEST_FIELD, HIGHEST_FIELD);
        least = fmin(least, numbers[row]);
        highest = fmax(highest, numbers[row]);
    }
    if (self->space) {
        WF_TRY(weft_space_range(self->space, least, &least, NULL));
        WF_TRY(weft_space_range(self->space, highest, NULL, &highest));
    }
    if (least == highest)
        return weft_fail(WEFT_INVALID, "all rows have the same field: give the constraints, such "
                                       "as the pressures, a higher number than the rest");
    for (int64_t row = 0; row < self->rows; row++)
        self->given_fields[row] = numbers[row] == highest ? WF_SECOND_FIELD : WF_FIRST_FIELD;
    return WEFT_OK;
}

static weft_status take_fields(wf_schur *self, weft_vec *given) {
    WF_TRY(wf_check_hint(&self->null.rows, given, "fields"));
    if (weft_vec_length(given) != self->rows)
        return weft_fail(WEFT_INVALID,
                         "fields has %" PRId64 " elements, but the matrix has %" PRId64 " rows",
                         weft_vec_length(given), self->rows);
    float *numbers = wf_malloc((size_t)self->rows, sizeof *numbers);
    self->given_fields = numbers ? wf_malloc((size_t)self->rows, 1) : NULL;
    weft_status status =
        self->given_fields ? weft_read(weft_cast(given, WEFT_F32), numbers) : WEFT_NO_MEMORY;
    if (status == WEFT_OK)
        status = take_highest(self, numbers);
    free(numbers);
    return status;
}

/* ---- The null space ---- */

/* The gain is that of the pivots for the first vector. Those of an unsymmetric matrix say nothing
 * of its range, so nothing is set aside. */
weft_status wf_schur_weigh_null(wf_schur *self) {
    if (self->null.count == 0)
        return WEFT_OK;
    double gain = 0;
    for (int field = 0; field < WF_FIELDS; field++) {
        weft_vec *part = self->r[field];
        double term = 0;
        wf_schur_assign(self, part, wf_schur_pick(self->null.vectors[0], self->order[field]));
        wf_schur_assign(self, self->z[field], weft_mul(part, self->weights[field]));
        WF_TRY(weft_get(weft_dot(part, self->z[field]), 0, &term));
        gain += term;
    }
    return wf_null_space_weigh(&self->null, self->survey.is_symmetric ? gain : 0);
}

/* ---- The whole ---- */

weft_status wf_schur_take_hints(wf_schur *self, const weft_hints *hints) {
    weft_hints given;
    WF_TRY(wf_sized_read(&given, sizeof given, hints, "weft_hints"));
    if (self->length == 0)
        return WEFT_OK;
    wf_hinted_rows rows = {self->context, self->type, self->rows, self->length, self->space};
    WF_TRY(wf_take_hints(&rows, &given, &self->hints, &self->near_count, &self->null));
    int has_fields = given.fields != NULL;
    WF_TRY(wf_agree_on_hint(&rows, &has_fields, false, "whether fields are given"));
    return given.fields ? take_fields(self, given.fields) : WEFT_OK;
}

void wf_schur_drop_hints(wf_schur *self) {
    wf_drop_hints(&self->hints, &self->null);
    free(self->given_fields);
}

/* Each vector's rows of the first field. */
static weft_vec *cut_near_nullspace(const wf_schur *self) {
    int64_t count = self->sizes[WF_FIRST_FIELD];
    weft_vec *parts = weft_vec_zeros(self->context, self->type, self->near_count * count);
    weft_flush(self->context);
    for (int i = 0; parts && i < self->near_count; i++) {
        weft_vec *whole = weft_vec_view(self->hints.near_nullspace, i * self->rows, self->rows);
        weft_vec *part = weft_vec_view(parts, i * count, count);
        if (!whole || !part ||
            wf_schur_assign(self, part, wf_schur_pick(whole, self->order[WF_FIRST_FIELD]))) {
            weft_vec_release(parts);
            parts = NULL;
        }
        weft_vec_release(whole);
        weft_vec_release(part);
    }
    return parts;
}

weft_linop *wf_schur_hinted_cycle(const wf_schur *self, weft_matrix *block) {
    weft_hints hints = self->hints;
    hints.nullspace = NULL;
    if (hints.near_nullspace && !(hints.near_nullspace = cut_near_nullspace(self)))
        return NULL;
    weft_linop *cycle = wf_amg_for_many_steps(block, &hints);
    weft_vec_release(hints.near_nullspace);
    if (!cycle && weft_error_status() == WEFT_INVALID)
        weft_fail(WEFT_INVALID, "the hints do not suit the first field: %s", weft_error());
    return cycle;
}
