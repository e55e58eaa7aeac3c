/* The sizes of a matrix's rows and columns, from products with noise, and the scales they give. */
#include <math.h>

#include "base/status.h"
#include "lstsq/workspace.h"
#include "precond/precond.h"
#include "solve/solver.h"

/* The second half is taken only where scales will be made, since it narrows their scatter. */
enum { PROBES = 16 };

/* The mean size of a product with noise, over the norm of the row. */
static const double NOISE_GAIN = 0.6;

/* Noise alone spreads the sizes of many equal columns by about 10, and a few by 3. */
static const double UNEVEN = 32;

enum { LEAST, GREATEST, COUNT };

static weft_status fill_with_noise(const wf_lstsq *self, weft_vec *out, int seed) {
    weft_space *space = weft_vec_space(out);
    weft_vec *index = space ? weft_index_in(space, WEFT_U64)
                            : weft_index(self->info.context, WEFT_U64, weft_vec_length(out));
    return wf_lstsq_set(self, out, wf_noise_at(index, seed, self->real_type));
}

/* No square is taken, which could overflow or underflow. */
static weft_status add_probe(wf_lstsq *self, bool by_row, int seed) {
    weft_vec *each = by_row ? self->rows.each : self->cols.each;
    weft_vec *in = by_row ? self->v : self->u, *out = by_row ? self->u : self->v;
    WF_TRY(fill_with_noise(self, in, seed));
    WF_TRY(
        wf_lstsq_set(self, out, by_row ? weft_spmv(self->matrix, in) : wf_lstsq_adjoint(self, in)));
    return wf_lstsq_set(self, each, weft_add(each, weft_abs(out)));
}

static weft_status summarise(wf_lstsq *self, wf_lstsq_sizes *sizes, int probes) {
    weft_vec *const *s = self->scalar, *each = sizes->each;
    weft_type type = self->scalar_type;
    double seen[WF_LSTSQ_SCALARS];
    weft_assign(s[LEAST], weft_cast(weft_min(weft_select(each, each, INFINITY)), type));
    weft_assign(s[GREATEST], weft_cast(weft_max(each), type));
    weft_assign(s[COUNT], weft_cast(weft_sum(weft_ne(each, 0)), type));
    WF_TRY(wf_read_scalars(self->state, seen));
    *sizes = (wf_lstsq_sizes){each, seen[LEAST], seen[GREATEST], seen[COUNT],
                              self->options.damping * NOISE_GAIN * probes};
    if (!isfinite(sizes->greatest))
        return weft_fail(WEFT_INVALID,
                         "the matrix holds a NaN or an Inf, or its product overflows");
    return WEFT_OK;
}

static weft_status take_probes(wf_lstsq *self, bool by_row, int first, int end) {
    for (int seed = first; seed < end; seed++)
        WF_TRY(add_probe(self, by_row, seed));
    return summarise(self, by_row ? &self->rows : &self->cols, end);
}

weft_status wf_lstsq_find_sizes(wf_lstsq *self, bool by_row) {
    wf_lstsq_sizes *sizes = by_row ? &self->rows : &self->cols;
    if (sizes->each)
        return WEFT_OK;
    WF_TRY(wf_lstsq_reserve_real(self, by_row, &sizes->each));
    WF_TRY(take_probes(self, by_row, 0, PROBES / 2));
    return wf_lstsq_is_uneven(sizes) ? take_probes(self, by_row, PROBES / 2, PROBES) : WEFT_OK;
}

double wf_lstsq_spread(const wf_lstsq_sizes *sizes) {
    return fmax(sizes->greatest, sizes->floor) / fmax(sizes->least, sizes->floor);
}

bool wf_lstsq_is_uneven(const wf_lstsq_sizes *sizes) {
    return wf_lstsq_spread(sizes) > UNEVEN;
}

/* An empty row or column gets 0, and so drops out of the system. */
static weft_status invert(const wf_lstsq *self, weft_vec *scale, weft_vec *sizes, double floor) {
    return wf_lstsq_set(self, scale,
                        weft_select(sizes, weft_div(1, weft_maximum(sizes, floor)), 0));
}

static weft_status scale_columns_above(wf_lstsq *self, double size) {
    double floor = fmax(size, self->cols.floor);
    self->scales_rows = false;
    self->greatest_scale = 1 / floor;
    return invert(self, self->col_scale, self->cols.each, floor);
}

weft_status wf_lstsq_scale_evenly(wf_lstsq *self) {
    return scale_columns_above(self, self->cols.greatest);
}

weft_status wf_lstsq_scale_columns(wf_lstsq *self) {
    return scale_columns_above(self, self->cols.least);
}

weft_status wf_lstsq_scale_rows(wf_lstsq *self) {
    WF_TRY(wf_lstsq_reserve_real(self, true, &self->row_scale));
    WF_TRY(wf_lstsq_reserve(self, true, &self->weighted));
    self->scales_rows = true;
    self->greatest_scale = 1;
    WF_TRY(wf_lstsq_fill(self, self->col_scale, 1));
    return invert(self, self->row_scale, self->rows.each, 0);
}

weft_status wf_lstsq_start_from_noise(wf_lstsq *self) {
    WF_TRY(fill_with_noise(self, self->z, 0));
    return wf_lstsq_set(self, self->z, weft_select(self->col_scale, self->z, 0));
}
