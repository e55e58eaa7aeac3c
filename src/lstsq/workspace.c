/* The vectors of a least-squares solve, and the statements that its parts share. */
#include "lstsq/workspace.h"

#include <float.h>

#include "base/status.h"
#include "base/util.h"

static weft_status reserve(const wf_lstsq *self, weft_type type, bool by_row, weft_vec **vector) {
    const weft_matrix_info *info = &self->info;
    weft_space *space = by_row ? info->row_space : info->col_space;
    if (!*vector)
        *vector = space ? weft_vec_zeros_in(space, type)
                        : weft_vec_zeros(info->context, type, by_row ? info->rows : info->cols);
    return *vector ? weft_flush(info->context) : weft_error_status();
}

weft_status wf_lstsq_reserve(const wf_lstsq *self, bool by_row, weft_vec **vector) {
    return reserve(self, self->type, by_row, vector);
}

weft_status wf_lstsq_reserve_real(const wf_lstsq *self, bool by_row, weft_vec **vector) {
    return reserve(self, self->real_type, by_row, vector);
}

weft_status wf_lstsq_equip(wf_lstsq *self) {
    weft_context *context = self->info.context;
    self->real_type = weft_type_real(self->type);
    bool is_double = self->real_type == WEFT_F64;
    self->epsilon = is_double ? DBL_EPSILON : FLT_EPSILON;
    self->null_bound = is_double ? 1e-14 : 1e-6;
    self->scalar_type =
        weft_context_device(context)->capabilities & WEFT_CAN_FP64 ? WEFT_F64 : WEFT_F32;
    self->state = weft_vec_zeros(context, self->scalar_type, WF_LSTSQ_SCALARS);
    for (int i = 0; i < WF_LSTSQ_SCALARS; i++)
        if (!(self->scalar[i] = weft_vec_element(self->state, i)))
            return weft_error_status();
    WF_TRY(wf_lstsq_reserve(self, true, &self->b));
    WF_TRY(wf_lstsq_reserve(self, true, &self->u));
    weft_vec **by_column[] = {&self->z, &self->y, &self->v, &self->p, &self->h, &self->hbar};
    WF_TRY(wf_lstsq_reserve_real(self, false, &self->col_scale));
    for (size_t i = 0; i < WF_COUNT(by_column); i++)
        WF_TRY(wf_lstsq_reserve(self, false, by_column[i]));
    return self->options.damping > 0 ? wf_lstsq_reserve(self, false, &self->w) : WEFT_OK;
}

void wf_lstsq_release(wf_lstsq *self) {
    weft_vec *vectors[] = {self->b, self->u,         self->row_scale, self->weighted,  self->z,
                           self->y, self->v,         self->p,         self->h,         self->hbar,
                           self->w, self->col_scale, self->rows.each, self->cols.each, self->state};
    for (size_t i = 0; i < WF_COUNT(self->step); i++)
        weft_recording_release(self->step[i]);
    for (int i = 0; i < WF_LSTSQ_SCALARS; i++)
        weft_vec_release(self->scalar[i]);
    for (size_t i = 0; i < WF_COUNT(vectors); i++)
        weft_vec_release(vectors[i]);
}

weft_vec *wf_lstsq_adjoint(const wf_lstsq *self, weft_vec *u) {
    return weft_spmv_adjoint(self->matrix, u);
}

weft_status wf_lstsq_set(const wf_lstsq *self, weft_vec *out, weft_vec *value) {
    WF_TRY(weft_assign(out, value));
    return weft_flush(self->info.context);
}

weft_status wf_lstsq_fill(const wf_lstsq *self, weft_vec *out, double value) {
    return wf_lstsq_set(self, out, weft_literal(value));
}

weft_status wf_lstsq_norm(const wf_lstsq *self, weft_vec *vector, double *norm) {
    return weft_get(weft_cast(weft_norm(vector), self->scalar_type), 0, norm);
}

weft_status wf_lstsq_combine(const wf_lstsq *self, double a, weft_vec *out, double b,
                             weft_vec *in) {
    return wf_lstsq_set(self, out, weft_add(weft_mul(out, a), weft_mul(in, b)));
}

weft_status wf_lstsq_residual(const wf_lstsq *self, weft_vec *x, double *norm) {
    WF_TRY(wf_lstsq_set(self, self->u, weft_spmv(self->matrix, x)));
    WF_TRY(wf_lstsq_combine(self, -1, self->u, 1, self->b));
    return wf_lstsq_norm(self, self->u, norm);
}
