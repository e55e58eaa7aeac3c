/* Measuring true residuals, and bringing scalars to the host. */
#include <math.h>
#include <stdlib.h>

#include "base/status.h"
#include "precond/precond.h"
#include "solve/solver.h"

enum { SIZE = WF_SCRATCH };

weft_vec *wf_row_index(const weft_solver *solver) {
    return solver->space ? weft_index_in(solver->space, WEFT_U64)
                         : weft_index(solver->context, WEFT_U64, solver->length);
}

weft_vec *wf_noise(const weft_solver *solver, int seed) {
    return wf_noise_at(wf_row_index(solver), seed, solver->real_type);
}

weft_vec *wf_real_dot(weft_vec *a, weft_vec *b) {
    return weft_real(weft_dot(a, b));
}

weft_vec *wf_square(weft_vec *v) {
    return wf_real_dot(v, v);
}

weft_status wf_copy_vector(weft_solver *solver, weft_vec *to, weft_vec *from) {
    WF_TRY(weft_assign(to, from));
    return weft_flush(solver->context);
}

weft_vec *wf_equilibrate(const weft_solver *solver, weft_vec *v) {
    return solver->traits.row_scale ? weft_div(v, solver->traits.row_scale)
                                    : weft_mul(v, solver->uniform_inverse);
}

/* Dividing by it rounds nothing. It keeps a zero, an Inf or a NaN. */
static weft_vec *power_of_two_near(weft_vec *size) {
    return weft_pow(2, weft_floor(weft_div(weft_log(size), log(2))));
}

void wf_normalise_residual(weft_solver *solver) {
    weft_vec *const *s = solver->scalar;
    weft_vec *r = solver->r;
    weft_vec *plain = weft_keep(weft_sqrt(weft_max(weft_abs(r))));
    weft_vec *equilibrated = weft_keep(weft_sqrt(weft_max(weft_abs(wf_equilibrate(solver, r)))));
    weft_vec *unit = weft_mul(plain, weft_select(equilibrated, equilibrated, plain));
    weft_assign(s[WF_UNIT], power_of_two_near(weft_cast(unit, solver->scalar_type)));
    weft_vec_release(plain);
    weft_vec_release(equilibrated);

    weft_assign(r,
                weft_div(r, weft_cast(weft_select(s[WF_UNIT], s[WF_UNIT], 1), solver->real_type)));
    weft_assign(s[WF_PLAIN], wf_square(r));
    weft_assign(s[WF_EQUILIBRATED], wf_square(wf_equilibrate(solver, r)));
}

weft_status wf_subtract_from_b(weft_solver *solver, double b_factor, wf_measurement *found) {
    weft_assign(solver->r, weft_sub(weft_mul(solver->b, b_factor), solver->r));
    wf_normalise_residual(solver);
    WF_TRY(wf_read_state(solver));
    const double *seen = solver->seen;
    *found = (wf_measurement){.unit = seen[WF_UNIT],
                              .plain = sqrt(seen[WF_PLAIN]),
                              .equilibrated = sqrt(seen[WF_EQUILIBRATED]),
                              .size = seen[SIZE]};
    return WEFT_OK;
}

weft_status wf_measure(weft_solver *solver, weft_vec *base, double step, double b_factor,
                       wf_measurement *found) {
    weft_vec *y = solver->y;
    /* b stands in for a base of zero, so that one kernel serves every case. */
    weft_vec *from = weft_mul(base ? base : solver->b, base ? 1 : 0);
    weft_vec *factor =
        weft_keep(weft_constant(solver->context, solver->real_type, solver->count, step));
    weft_assign(y, weft_add(from, weft_select(factor, weft_mul(y, factor), 0)));
    weft_vec_release(factor);
    weft_assign(solver->scalar[SIZE], weft_norm(y));
    WF_TRY(wf_multiply(solver));
    return wf_subtract_from_b(solver, b_factor, found);
}

weft_status wf_measure_right_hand_side(weft_solver *solver, wf_measurement *found) {
    weft_assign(solver->r, 0);
    WF_TRY(weft_flush(solver->context));
    return wf_subtract_from_b(solver, 1, found);
}

weft_status wf_measure_rounding(weft_solver *solver, weft_vec *x, wf_measurement *found) {
    weft_assign(solver->y, weft_mul(weft_mul(x, solver->epsilon), wf_noise(solver, 0)));
    WF_TRY(wf_multiply(solver));
    return wf_subtract_from_b(solver, 0, found);
}

weft_status wf_holds_on_any_rank(const weft_solver *solver, bool *holds) {
    double most = *holds;
    WF_TRY(solver->space ? weft_space_range(solver->space, most, NULL, &most) : WEFT_OK);
    *holds = most != 0;
    return WEFT_OK;
}

weft_status wf_read_scalars(weft_vec *scalars, double *host) {
    if (weft_type_real(weft_vec_type(scalars)) == WEFT_F64)
        return weft_read(scalars, host);
    int64_t length = weft_vec_length(scalars) * wf_parts_of(weft_vec_type(scalars));
    float *narrow = wf_malloc((size_t)length, sizeof *narrow);
    weft_status status = narrow ? weft_read(scalars, narrow) : WEFT_NO_MEMORY;
    for (int64_t i = 0; status == WEFT_OK && i < length; i++)
        host[i] = narrow[i];
    free(narrow);
    return status;
}

weft_status wf_write_scalars(weft_vec *scalars, const double *host) {
    if (weft_type_real(weft_vec_type(scalars)) == WEFT_F64)
        return weft_write(scalars, host);
    int64_t length = weft_vec_length(scalars) * wf_parts_of(weft_vec_type(scalars));
    float *narrow = wf_malloc((size_t)length, sizeof *narrow);
    if (!narrow)
        return WEFT_NO_MEMORY;
    for (int64_t i = 0; i < length; i++)
        narrow[i] = (float)host[i];
    weft_status status = weft_write(scalars, narrow);
    free(narrow);
    return status;
}

weft_status wf_read_state(weft_solver *solver) {
    return wf_read_scalars(solver->state, solver->seen);
}
