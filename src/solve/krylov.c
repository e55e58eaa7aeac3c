/* A method's state, and the pieces from which its steps are written. */
#include "solve/krylov.h"

#include <stdlib.h>

#include "base/status.h"

/* ---- The state ---- */

weft_type wf_coefficient_type(const weft_solver *solver) {
    return weft_type_is_complex(solver->type) ? weft_type_complex(solver->scalar_type)
                                              : solver->scalar_type;
}

static weft_status make_scalars(wf_krylov *self) {
    const weft_solver *solver = self->solver;
    self->scalar = wf_calloc((size_t)self->method->scalars, sizeof *self->scalar);
    if (!self->scalar)
        return WEFT_NO_MEMORY;
    int complex_count = weft_type_is_complex(solver->type) ? self->method->coefficients : 0;
    self->state = weft_block_zeros(solver->context, solver->scalar_type, self->method->scalars,
                                   solver->columns);
    if (complex_count > 0)
        self->coefficients = weft_block_zeros(solver->context, wf_coefficient_type(solver),
                                              complex_count, solver->columns);
    for (int i = 0; i < self->method->scalars; i++)
        if (!(self->scalar[i] =
                  weft_vec_row(i < complex_count ? self->coefficients : self->state, i)))
            return weft_error_status();
    return WEFT_OK;
}

wf_krylov *wf_krylov_create(weft_solver *solver, const wf_method *method, wf_form form) {
    wf_krylov *self = wf_malloc(1, sizeof *self);
    if (!self)
        return NULL;
    *self = (wf_krylov){.method = method, .solver = solver, .form = form};
    if (make_scalars(self) == WEFT_OK && method->create(self) == WEFT_OK)
        return self;
    wf_krylov_release(self);
    return NULL;
}

weft_status wf_krylov_make_vectors(wf_krylov *self, int count) {
    self->vector = wf_calloc((size_t)count, sizeof *self->vector);
    if (!self->vector)
        return WEFT_NO_MEMORY;
    for (; self->vector_count < count; self->vector_count++)
        WF_TRY(wf_reserve_vector(self->solver, &self->vector[self->vector_count]));
    return WEFT_OK;
}

void wf_krylov_forget_recordings(wf_krylov *self) {
    for (int i = 0; i < self->step_count; i++) {
        weft_recording_release(self->steps[i]);
        self->steps[i] = NULL;
    }
    weft_recording_release(self->round);
    weft_recording_release(self->shared);
    self->round = self->shared = NULL;
    self->revision++;
}

void wf_krylov_set_form(wf_krylov *self, wf_form form) {
    if (form.divisor != self->form.divisor || form.row_scale != self->form.row_scale ||
        form.is_equilibrated != self->form.is_equilibrated || form.sign != self->form.sign ||
        form.rounding != self->form.rounding || form.weight != self->form.weight)
        wf_krylov_forget_recordings(self);
    self->form = form;
}

void wf_krylov_release(wf_krylov *self) {
    if (!self)
        return;
    wf_krylov_forget_recordings(self);
    free(self->steps);
    if (self->own)
        self->method->release(self->own);
    for (int i = 0; i < self->vector_count; i++)
        weft_vec_release(self->vector[i]);
    free(self->vector);
    for (int i = 0; self->scalar && i < self->method->scalars; i++)
        weft_vec_release(self->scalar[i]);
    free(self->scalar);
    weft_vec_release(self->state);
    weft_vec_release(self->coefficients);
    free(self);
}

/* ---- Vectors ---- */

weft_vec *wf_divided(const wf_krylov *self, weft_vec *r) {
    if (self->form.calls_preconditioner)
        return r;
    return self->form.divisor ? weft_div(r, self->form.divisor)
                              : weft_mul(r, self->solver->uniform_inverse);
}

weft_vec *wf_plain(const wf_krylov *self, weft_vec *z) {
    if (self->form.calls_preconditioner)
        return z;
    return weft_mul(z, self->form.divisor ? self->form.divisor : self->solver->uniform);
}

weft_vec *wf_equilibrated(const wf_krylov *self, weft_vec *z) {
    if (self->form.divisor && self->form.divisor == self->form.row_scale)
        return z;
    return wf_equilibrate(self->solver, wf_plain(self, z));
}

weft_vec *wf_in_norm(const wf_krylov *self, weft_vec *z) {
    return self->form.is_equilibrated ? wf_equilibrated(self, z) : wf_plain(self, z);
}

weft_status wf_apply_divided(wf_krylov *self, weft_vec *in, weft_vec *out) {
    weft_solver *solver = self->solver;
    if (solver->matrix)
        return weft_assign(out, wf_divided(self, weft_spmv(solver->matrix, in)));
    WF_TRY(wf_apply_operator(solver, in, out));
    return self->form.calls_preconditioner ? WEFT_OK : weft_assign(out, wf_divided(self, out));
}

weft_vec *wf_times(const wf_krylov *self, weft_vec *scalar, weft_vec *v) {
    const weft_solver *solver = self->solver;
    if (solver->real_type == solver->scalar_type || !scalar)
        return weft_mul(scalar, v);
    bool is_complex = weft_type_is_complex(weft_vec_type(scalar));
    return weft_mul(weft_cast(scalar, is_complex ? solver->type : solver->real_type), v);
}

weft_vec *wf_times_guarded(const wf_krylov *self, weft_vec *scalar, weft_vec *v) {
    return weft_select(scalar, wf_times(self, scalar, v), 0);
}

/* ---- The gain from the residual to the error ---- */

/* The trace sums over all Ritz values, and is some ten times the reciprocal of the least. */
static const double TRACE_SHARE = 0.25;

/* The sum over all roots is well over the reciprocal of the least, unless they are few. */
static const double SLOPE_SHARE = 0.1;

bool wf_divides_by_scale(const wf_krylov *self) {
    return !self->form.calls_preconditioner && self->form.divisor == self->form.row_scale;
}

void wf_note_stretch(const wf_krylov *self, weft_vec *z, weft_vec *norm) {
    weft_vec *most = self->solver->scalar[WF_STRETCH];
    weft_vec *stretch =
        weft_keep(weft_div(weft_cast(wf_square(z), self->solver->scalar_type), norm));
    weft_assign(most, weft_select(weft_gt(stretch, most), stretch, most));
    weft_vec_release(stretch);
}

void wf_note_inverse(const wf_krylov *self, weft_vec *square) {
    weft_vec *const *s = self->solver->scalar;
    weft_assign(s[WF_GAIN], weft_select(s[WF_HALT], s[WF_GAIN], weft_mul(s[WF_STRETCH], square)));
}

void wf_follow_slope(const wf_krylov *self, weft_vec *slope, weft_vec *size) {
    weft_assign(slope, weft_add(slope, weft_mul(size, SLOPE_SHARE)));
    wf_note_inverse(self, weft_mul(slope, slope));
}

/* Gauss-Radau quadrature bounds the error by that of the least residual in the same space, whose
 * square is r.z over p.p/M of CG's own. */
weft_vec *wf_inverse_for_cg(weft_vec *trace, weft_vec *rz, weft_vec *pp) {
    weft_vec *share = weft_mul(weft_select(pp, weft_div(rz, pp), 1), TRACE_SHARE * TRACE_SHARE);
    return weft_mul(weft_mul(trace, trace), share);
}

/* ---- The stopping tests ---- */

void wf_halt_if(const wf_krylov *self, weft_vec *condition, wf_halt reason) {
    weft_vec *halt = self->solver->scalar[WF_HALT];
    weft_assign(halt, weft_select(halt, halt, weft_mul(condition, (int)reason)));
}

weft_vec *wf_while_running(const wf_krylov *self, weft_vec *value) {
    return weft_select(self->solver->scalar[WF_HALT], 0, value);
}

void wf_count_step(const wf_krylov *self) {
    weft_vec *const *s = self->solver->scalar;
    weft_assign(s[WF_STEPS], weft_add(s[WF_STEPS], weft_not(s[WF_HALT])));
}

weft_vec *wf_equilibrated_norm(const wf_krylov *self) {
    return self->solver->scalar[self->form.row_scale ? WF_EQUILIBRATED : WF_PLAIN];
}

weft_vec *wf_merit(const wf_krylov *self) {
    weft_vec *const *s = self->solver->scalar;
    weft_vec *plain = weft_mul(s[WF_PLAIN], s[WF_PLAIN_WEIGHT]);
    if (!self->form.row_scale)
        return plain;
    return weft_maximum(plain, weft_mul(s[WF_EQUILIBRATED], s[WF_EQUILIBRATED_WEIGHT]));
}

/* Notes the step if it is the best so far. */
static void rank_step(const wf_krylov *self, weft_vec *merit, bool knows_size) {
    weft_vec *const *s = self->solver->scalar;
    double rounding = WF_ROUNDING_MARGIN * self->form.rounding;
    weft_vec *shown = merit;
    if (knows_size) {
        weft_vec *noise =
            weft_mul(weft_mul(s[WF_SIZE], s[WF_EQUILIBRATED_WEIGHT]), rounding * rounding);
        shown = weft_keep(weft_maximum(merit, noise));
    }
    weft_vec *is_best = weft_keep(wf_while_running(self, weft_lt(shown, s[WF_BEST])));
    weft_assign(s[WF_BEST], weft_select(is_best, shown, s[WF_BEST]));
    weft_assign(s[WF_BEST_STEP], weft_select(is_best, s[WF_STEPS], s[WF_BEST_STEP]));
    if (knows_size) {
        weft_assign(s[WF_BEST_SIZE], weft_select(is_best, s[WF_SIZE], s[WF_BEST_SIZE]));
        weft_vec_release(shown);
    }
    weft_vec_release(is_best);
}

static weft_vec *error_is_large(const wf_krylov *self, weft_vec *size) {
    weft_vec *const *s = self->solver->scalar;
    return weft_gt(weft_mul(wf_equilibrated_norm(self), weft_minimum(s[WF_GAIN], s[WF_MOST_GAIN])),
                   weft_mul(weft_add(size, s[WF_START_SIZE]), s[WF_ERROR_TARGET]));
}

void wf_test_residual(const wf_krylov *self, weft_vec *size) {
    weft_vec *const *s = self->solver->scalar;
    weft_vec *merit = weft_keep(wf_merit(self)), *norm = wf_equilibrated_norm(self);
    double epsilon = self->solver->epsilon;
    rank_step(self, merit, size == s[WF_SIZE]);
    if (!self->method->minimises_error)
        weft_assign(s[WF_LEAST], weft_select(weft_lt(norm, s[WF_LEAST]), norm, s[WF_LEAST]));
    /* Past epsilon, a method's own residual says nothing of the true one. */
    weft_vec *is_spent = weft_le(norm, weft_mul(s[WF_FIRST], epsilon * epsilon));
    weft_vec *is_met = weft_le(merit, s[WF_TARGET]);
    if (size)
        is_met = weft_and(is_met, weft_not(error_is_large(self, size)));
    wf_halt_if(self, weft_or(is_met, is_spent), WF_TARGET_MET);
    weft_vec_release(merit);
}

void wf_test_growth(const wf_krylov *self) {
    double growth = 0.01 / self->solver->epsilon;
    weft_vec *most = weft_mul(self->solver->scalar[WF_FIRST], growth * growth);
    wf_halt_if(self, weft_gt(wf_equilibrated_norm(self), most), WF_DIVERGED);
}

/* When b is not in the range of a singular A, p tends to a null vector. */
void wf_test_curvature(const wf_krylov *self, weft_vec *curvature, weft_vec *typical) {
    wf_halt_if(
        self,
        weft_le(weft_abs(curvature), weft_mul(weft_abs(typical), wf_null_bound(self->solver))),
        WF_NULL_DIRECTION);
    wf_halt_if(self, weft_lt(weft_mul(curvature, self->form.sign), 0), WF_INDEFINITE);
}
