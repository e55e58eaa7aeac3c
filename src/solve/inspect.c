/* What a solver learns of its system before it iterates: symmetry, and the scale of each row. It
 * takes only products with noise, so it serves an operator as well as a matrix. */
#include <math.h>

#include "base/status.h"
#include "solve/solver.h"

enum {
    CROSS = WF_SCRATCH, /* v.Au, and then u.Av */
    TERM_SUM = CROSS + 2,
    TERM_MOST,
    CURVATURE,
    LEAST,
    GREATEST,
    LEAST_SCALE,
    GREATEST_SCALE,
    DIFFERENCE,
    RECIPROCAL_SUM = DIFFERENCE,
    RIGHT_GAIN,

    /* The imaginary parts, which stay 0 for a real A. */
    CROSS_IMAG,
    LEAST_IMAG = CROSS_IMAG + 2,
    GREATEST_IMAG
};

/* A diagonal entry under this share of its row does not give the row's scale. */
static const double NEGLIGIBLE = 1.0 / 32;

/* Where some are, no scale is under this share of its row's size. */
static const double LEAST_SHARE = 0.25;

/* With its diagonal scaled to 1, a definite matrix multiplies noise by no more than this, unless it
 * has long rows. */
static const double DEFINITE_GAIN = 8;

/* Rows whose scales spread further are badly scaled. Scales that come from noise scatter by
 * themselves, and less with each further probe. */
static const double WELL_SCALED = 32, WELL_SCALED_BY_NOISE = 1e3;
/* Rows of one scale give sizes whose largest is under this many times their harmonic mean. */
static const double SCATTER = 10;
enum { MOST_PROBES = 8 };

/* A preconditioner is linear where its asymmetry is this many times what it lacks of that. */
static const double LINEAR = 100;

static const double FAR_MORE = 16; /* of one asymmetry than of the other */

/* A faint damping is told from rounding by being symmetric. */
bool wf_is_hermitian(const weft_solver *solver) {
    const wf_traits *traits = &solver->traits;
    bool is_damped = traits->asymmetry > wf_null_bound(solver) &&
                     traits->asymmetry > FAR_MORE * traits->plain_asymmetry;
    return traits->asymmetry <= wf_symmetry_bound(solver) && !is_damped;
}

bool wf_is_symmetric(const weft_solver *solver) {
    return solver->traits.plain_asymmetry <= wf_symmetry_bound(solver);
}

bool wf_is_complex_symmetric(const weft_solver *solver) {
    return wf_is_symmetric(solver) && !wf_is_hermitian(solver);
}

bool wf_may_be_definite(const weft_solver *solver) {
    return solver->traits.sign != 0 && wf_is_hermitian(solver);
}

bool wf_has_no_diagonal(const weft_solver *solver) {
    const wf_traits *traits = &solver->traits;
    return traits->sign == 0 && !traits->scale_is_diagonal && !traits->columns_are_scaled;
}

static void set(weft_solver *solver, int scalar, weft_vec *value) {
    weft_assign(solver->scalar[scalar], weft_cast(value, solver->scalar_type));
}

static void set_parts(weft_solver *solver, int real, int imaginary, weft_vec *value) {
    if (!weft_type_is_complex(solver->type)) {
        set(solver, real, value);
        return;
    }
    weft_keep(value);
    set(solver, real, weft_real(value));
    set(solver, imaginary, weft_imag(value));
    weft_vec_release(value);
}

/* Of an imaginary part. */
static double seen_imag(const weft_solver *solver, int scalar) {
    return weft_type_is_complex(solver->type) ? solver->seen[scalar] : 0;
}

/* Sets LEAST and GREATEST, for each part of a vector or a kept expression. */
static void find_range(weft_solver *solver, weft_vec *v) {
    set(solver, LEAST, weft_min(weft_real(v)));
    set(solver, GREATEST, weft_max(weft_real(v)));
    if (!weft_type_is_complex(solver->type))
        return;
    set(solver, LEAST_IMAG, weft_min(weft_imag(v)));
    set(solver, GREATEST_IMAG, weft_max(weft_imag(v)));
}

/* ---- Symmetry ---- */

/* Noise over the root of `scale`, which keeps a few huge rows from hiding the others. */
static weft_vec *balanced_noise(const weft_solver *solver, int seed, weft_vec *scale) {
    if (!scale)
        return wf_noise(solver, seed);
    return weft_div(wf_noise(solver, seed), weft_sqrt(weft_select(scale, weft_abs(scale), 1)));
}

/* One side of the comparison of v.Au with u.Av. For real u and v, the two are equal if A is
 * symmetric, and conjugate if it is Hermitian. It leaves the product in r. */
static weft_status probe_side(weft_solver *solver, int side, weft_vec *scale) {
    weft_assign(solver->y, balanced_noise(solver, side, scale));
    WF_TRY(wf_multiply(solver));
    weft_vec *terms = weft_keep(weft_mul(balanced_noise(solver, 1 - side, scale), solver->r));
    set_parts(solver, CROSS + side, CROSS_IMAG + side, weft_sum(terms));
    set(solver, TERM_SUM, weft_sum(weft_abs(terms)));
    set(solver, TERM_MOST, weft_max(weft_abs(terms)));
    set(solver, CURVATURE, wf_real_dot(solver->y, solver->r));
    weft_vec_release(terms);
    return WEFT_OK;
}

/* A NaN or an Inf anywhere in A shows here too. */
static weft_status judge_symmetry(weft_solver *solver) {
    const double *seen = solver->seen;
    double real = seen[CROSS] - seen[CROSS + 1];
    double first = seen_imag(solver, CROSS_IMAG), second = seen_imag(solver, CROSS_IMAG + 1);
    double difference = hypot(real, first + second);
    if (!isfinite(difference))
        return weft_fail(WEFT_INVALID,
                         solver->matrix
                             ? "the matrix holds a NaN or an Inf, or its product overflows"
                             : "the operator gave a NaN or an Inf");
    /* Near the 2-norm of the terms, with no square that could overflow. */
    double size = seen[TERM_SUM] / sqrt((double)solver->length) + seen[TERM_MOST];
    solver->traits.asymmetry = size > 0 ? difference / size : 0;
    solver->traits.plain_asymmetry = size > 0 ? hypot(real, first - second) / size : 0;
    solver->traits.fingerprint = size > 0 ? (seen[CROSS] + first) / size : 0;
    return WEFT_OK;
}

static weft_status probe_symmetry(weft_solver *solver, weft_vec *scale) {
    for (int side = 0; side < 2; side++) {
        WF_TRY(probe_side(solver, side, scale));
        if (solver->matrix)
            find_range(solver, scale);
        WF_TRY(weft_flush(solver->context));
    }
    WF_TRY(wf_read_state(solver));
    return judge_symmetry(solver);
}

/* ---- The scales of the rows ---- */

static weft_status multiply_noise(weft_solver *solver, int seed) {
    weft_assign(solver->y, wf_noise(solver, seed));
    return wf_multiply(solver);
}

/* They are found in the vector that becomes W. */
static weft_vec *sizes(const weft_solver *solver) {
    return weft_real(solver->own_row_scale);
}

/* A row's size is the largest of its products with noise, of which r holds another. */
static weft_status grow_sizes(weft_solver *solver) {
    weft_assign(solver->own_row_scale, weft_maximum(sizes(solver), weft_abs(solver->r)));
    set(solver, LEAST_SCALE, weft_min(weft_select(sizes(solver), sizes(solver), INFINITY)));
    set(solver, GREATEST_SCALE, weft_max(sizes(solver)));
    set(solver, RECIPROCAL_SUM, weft_sum(weft_div(1, sizes(solver))));
    return weft_flush(solver->context);
}

static weft_status clear_sizes(weft_solver *solver) {
    WF_TRY(wf_reserve_scale(solver, &solver->own_row_scale));
    weft_assign(solver->own_row_scale, 0);
    return weft_flush(solver->context);
}

/* The sizes, where an empty row takes the largest. */
static weft_vec *whole_sizes(const weft_solver *solver) {
    weft_vec *largest = solver->scalar[GREATEST_SCALE];
    return weft_select(sizes(solver), sizes(solver),
                       weft_cast(weft_select(largest, largest, 1), solver->real_type));
}

static weft_status set_uniform(weft_solver *solver, double size, bool is_negative) {
    double uniform = ldexp(is_negative ? -1 : 1, ilogb(size));
    WF_TRY(weft_set(solver->uniform, 0, uniform));
    WF_TRY(weft_set(solver->uniform_inverse, 0, 1 / uniform));
    return weft_flush(
        solver->context); /* or the first solve's kernels would differ from the rest */
}

/* Makes `scale` the rows' scale. A vector that the preconditioner holds serves if it is equal. */
static weft_status adopt_scale(weft_solver *solver, weft_vec *scale, double well_scaled) {
    wf_traits *traits = &solver->traits;
    weft_vec *divisor = wf_preconditioner_info(solver).divisor;
    const double *seen = solver->seen;
    set(solver, LEAST_SCALE, weft_min(weft_abs(scale)));
    set(solver, GREATEST_SCALE, weft_max(weft_abs(scale)));
    if (divisor) {
        find_range(solver, divisor);
        set(solver, DIFFERENCE, weft_max(weft_ne(scale, divisor)));
    }
    WF_TRY(wf_read_state(solver));
    if (!isfinite(seen[GREATEST_SCALE]) || seen[LEAST_SCALE] == 0)
        return weft_fail(WEFT_INVALID, "a product with A overflows or underflows");
    traits->spread = seen[GREATEST_SCALE] / seen[LEAST_SCALE];
    traits->is_badly_scaled = traits->spread > well_scaled;
    bool varies = seen[LEAST] != seen[GREATEST] ||
                  seen_imag(solver, LEAST_IMAG) != seen_imag(solver, GREATEST_IMAG);
    traits->divisor = divisor && varies ? divisor : NULL;
    traits->row_scale = traits->spread == 1 ? NULL : traits->divisor;
    if (traits->spread != 1 && (!traits->divisor || seen[DIFFERENCE] != 0)) {
        WF_TRY(wf_reserve_scale(solver, &solver->own_row_scale));
        traits->row_scale = solver->own_row_scale;
        if (scale != traits->row_scale)
            WF_TRY(wf_copy_vector(solver, traits->row_scale, scale));
    }
    return set_uniform(solver, seen[GREATEST_SCALE], traits->sign < 0);
}

static bool sizes_are_far_apart(const weft_solver *solver) {
    return solver->seen[GREATEST_SCALE] > WELL_SCALED_BY_NOISE * solver->seen[LEAST_SCALE];
}

static weft_status probe_sizes(weft_solver *solver, int seed) {
    WF_TRY(multiply_noise(solver, seed));
    WF_TRY(grow_sizes(solver));
    return wf_read_state(solver);
}

/* The same probes for any matrix, so that scaling a row changes nothing but its own size. */
static weft_status find_sizes(weft_solver *solver) {
    for (int seed = 0; seed < MOST_PROBES; seed++)
        WF_TRY(probe_sizes(solver, seed));
    return weft_assign(solver->own_row_scale, whole_sizes(solver));
}

/* Goes on from the first `probes` until the sizes are known well enough. If they differ only as
 * noise does, it makes them equal. */
static weft_status finish_sizes(weft_solver *solver, int probes) {
    for (int seed = probes; seed < MOST_PROBES && (seed < 2 || sizes_are_far_apart(solver)); seed++)
        WF_TRY(probe_sizes(solver, seed));
    double largest = solver->seen[GREATEST_SCALE];
    bool are_alike = !sizes_are_far_apart(solver) &&
                     largest * solver->seen[RECIPROCAL_SUM] <= SCATTER * (double)solver->length;
    return weft_assign(solver->own_row_scale,
                       weft_maximum(whole_sizes(solver), are_alike ? largest : 0));
}

/* ---- Matrices ---- */

static weft_vec *is_negligible(weft_vec *diagonal, weft_vec *size) {
    return weft_le(weft_abs(diagonal), weft_mul(weft_abs(size), NEGLIGIBLE));
}

/* Each scale has its diagonal entry's sign or phase, so dividing by it can stand in for Jacobi. */
static weft_status scale_by_sizes(weft_solver *solver, weft_vec *diagonal) {
    WF_TRY(clear_sizes(solver));
    WF_TRY(solver->preconditioner ? find_sizes(solver) : finish_sizes(solver, 0));
    weft_vec *scale = solver->own_row_scale;
    weft_assign(scale, weft_maximum(weft_abs(diagonal), weft_mul(sizes(solver), LEAST_SHARE)));
    weft_assign(scale, weft_select(diagonal,
                                   weft_mul(scale, weft_div(diagonal, weft_abs(diagonal))), scale));
    WF_TRY(weft_flush(solver->context));
    solver->traits.scale_is_diagonal = false;
    solver->traits.rounding = 0;
    return adopt_scale(solver, scale, WELL_SCALED_BY_NOISE);
}

/* Where no diagonal entry is negligible in its column, it is the units of x that have made some so
 * in their rows. */
static weft_status probe_columns(weft_solver *solver, weft_vec *diagonal) {
    weft_assign(solver->y, weft_div(wf_noise(solver, 0), diagonal));
    WF_TRY(wf_multiply(solver));
    set(solver, RIGHT_GAIN, weft_max(weft_abs(solver->r)));
    set(solver, LEAST_SCALE, weft_min(weft_abs(diagonal)));
    WF_TRY(wf_read_state(solver));
    solver->traits.columns_are_scaled =
        solver->seen[LEAST_SCALE] > 0 && solver->seen[RIGHT_GAIN] * NEGLIGIBLE < 1;
    return WEFT_OK;
}

static weft_status inspect_with_diagonal(weft_solver *solver, weft_vec *diagonal) {
    const double *seen = solver->seen;
    WF_TRY(probe_symmetry(solver, diagonal));
    solver->traits.least_diagonal = seen[LEAST];
    solver->traits.sign = (seen[LEAST] > 0) - (seen[GREATEST] < 0);
    if (solver->traits.sign == 0 && !wf_is_hermitian(solver))
        solver->traits.sign =
            (seen_imag(solver, LEAST_IMAG) > 0) - (seen_imag(solver, GREATEST_IMAG) < 0);
    if (weft_type_is_complex(solver->matrix_type) && !wf_is_hermitian(solver))
        WF_TRY(wf_find_negative_shift(solver->matrix, &solver->traits.negative_shift));
    solver->traits.columns_are_scaled = false;
    solver->traits.scale_is_diagonal = true;
    solver->traits.rounding = solver->epsilon;
    /* The diagonal of a definite matrix follows the units of x, as no row's size does. */
    if (wf_may_be_definite(solver) && seen[TERM_MOST] <= DEFINITE_GAIN)
        return adopt_scale(solver, diagonal, WELL_SCALED);
    WF_TRY(multiply_noise(solver, 0));
    set(solver, DIFFERENCE, weft_max(is_negligible(diagonal, solver->r)));
    WF_TRY(wf_read_state(solver));
    if (seen[DIFFERENCE] == 0)
        return adopt_scale(solver, diagonal, WELL_SCALED);
    WF_TRY(solver->preconditioner ? probe_columns(solver, diagonal) : WEFT_OK);
    return scale_by_sizes(solver, diagonal);
}

/* Only auto can change to CG, and the scale follows from the entries, which one rank must have. */
static bool could_use_scaled_symmetry(const weft_solver *solver) {
    return solver->options.method == WEFT_METHOD_AUTO && !solver->space &&
           !solver->traits.calls_preconditioner && !wf_may_be_definite(solver) &&
           !weft_type_is_complex(solver->matrix_type);
}

static weft_status inspect_matrix(weft_solver *solver) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    WF_TRY(weft_matrix_describe(solver->matrix, &info));
    weft_linop_info preconditioner = wf_preconditioner_info(solver);
    uint64_t updates = info.updates + (preconditioner.divisor ? preconditioner.updates : 0);
    if (solver->traits.known && solver->traits.updates == updates)
        return WEFT_OK;
    solver->traits.updates = updates;
    solver->traits.gain_is_proven = solver->traits.is_singular = false;
    solver->traits.has_other_null_vector = false;
    solver->traits.constant_gain = solver->traits.noise_gain = solver->traits.negative_shift = 0;
    weft_vec *diagonal = weft_keep(weft_diagonal(solver->matrix));
    weft_status status = inspect_with_diagonal(solver, diagonal);
    weft_vec_release(diagonal);
    solver->traits.scaled_symmetry =
        could_use_scaled_symmetry(solver) ? WF_SYMMETRY_UNKNOWN : WF_SYMMETRY_ABSENT;
    solver->traits.known = status == WEFT_OK;
    return status;
}

weft_status wf_detach_traits(weft_solver *solver) {
    wf_traits *traits = &solver->traits;
    weft_linop_info present = wf_preconditioner_info(solver);
    if (!traits->known)
        return WEFT_OK;
    if (traits->row_scale && traits->row_scale != solver->own_row_scale) {
        WF_TRY(wf_reserve_scale(solver, &solver->own_row_scale));
        WF_TRY(wf_copy_vector(solver, solver->own_row_scale, traits->row_scale));
        traits->row_scale = solver->own_row_scale;
    }
    traits->updates -= present.divisor ? present.updates : 0;
    traits->divisor = NULL;
    traits->noise_gain = 0;
    traits->scaled_symmetry = WF_SYMMETRY_ABSENT;
    return WEFT_OK;
}

/* ---- Operators, which have no diagonal. Nothing tells when one has changed. ---- */

static weft_status inspect_operator(weft_solver *solver) {
    WF_TRY(clear_sizes(solver));
    for (int side = 0; side < 2; side++) {
        WF_TRY(probe_side(solver, side, NULL));
        WF_TRY(grow_sizes(solver));
    }
    WF_TRY(wf_read_state(solver));
    WF_TRY(judge_symmetry(solver));
    solver->traits.sign = (solver->seen[CURVATURE] > 0) - (solver->seen[CURVATURE] < 0);
    WF_TRY(finish_sizes(solver, 2));
    weft_vec *scale = solver->own_row_scale;
    weft_assign(scale, weft_mul(scale, solver->traits.sign < 0 ? -1 : 1));
    WF_TRY(adopt_scale(solver, scale, WELL_SCALED_BY_NOISE));
    solver->traits.rounding = solver->traits.row_scale ? 0 : solver->epsilon;
    return solver->traits.is_badly_scaled ? probe_symmetry(solver, scale) : WEFT_OK;
}

/* ---- The preconditioner ---- */

/* The dots of M (a u + b v) with the noise u and with the noise v, and its length. */
typedef struct image {
    weft_c128 dot[2];
    double length;
} image;

static weft_status probe_preconditioner(weft_solver *solver, double a, double b, image *found) {
    weft_assign(solver->r,
                weft_add(weft_mul(wf_noise(solver, 0), a), weft_mul(wf_noise(solver, 1), b)));
    WF_TRY(weft_flush(solver->context));
    WF_TRY(wf_apply_preconditioner(solver, solver->r, solver->y));
    WF_TRY(weft_flush(solver->context));
    for (int side = 0; side < 2; side++)
        set_parts(solver, CROSS + side, CROSS_IMAG + side,
                  weft_dot(wf_noise(solver, side), solver->y));
    set(solver, TERM_SUM, weft_norm(solver->y));
    WF_TRY(wf_read_state(solver));
    for (int side = 0; side < 2; side++)
        found->dot[side] =
            weft_cmake(solver->seen[CROSS + side], seen_imag(solver, CROSS_IMAG + side));
    found->length = solver->seen[TERM_SUM];
    return WEFT_OK;
}

static double lack_of_linearity(const image *sum, const image *u, const image *v, int side) {
    return weft_cabs(weft_csub(sum->dot[side], weft_cadd(u->dot[side], v->dot[side])));
}

/* One that is not linear, such as an inner solve, is for flexible CG to cope with. Rounding in a
 * narrower type shows as that too. */
static weft_status inspect_preconditioner(weft_solver *solver) {
    wf_traits *traits = &solver->traits;
    bool is_own = traits->calls_preconditioner && solver->precond == WEFT_PRECOND_NONE;
    if (!is_own || solver->options.method != WEFT_METHOD_AUTO || !wf_may_be_definite(solver)) {
        traits->preconditioner_is_unsymmetric = solver->precond == WEFT_PRECOND_ILU;
        traits->probed_revision = 0;
        return WEFT_OK;
    }
    uint64_t revision = wf_preconditioner_info(solver).revision;
    if (traits->probed_revision == revision)
        return WEFT_OK;
    image of_u, of_v, of_sum;
    WF_TRY(probe_preconditioner(solver, 1, 0, &of_u));
    WF_TRY(probe_preconditioner(solver, 0, 1, &of_v));
    double difference = weft_cabs(weft_csub(of_u.dot[1], weft_cconj(of_v.dot[0])));
    double nonlinear = INFINITY;
    if (difference > 10 * sqrt(solver->epsilon) * fmax(of_u.length, of_v.length)) {
        WF_TRY(probe_preconditioner(solver, 1, 1, &of_sum));
        nonlinear = hypot(lack_of_linearity(&of_sum, &of_u, &of_v, 0),
                          lack_of_linearity(&of_sum, &of_u, &of_v, 1));
    }
    traits->preconditioner_is_unsymmetric = difference > LINEAR * nonlinear;
    traits->probed_revision = revision;
    return WEFT_OK;
}

weft_status wf_inspect(weft_solver *solver) {
    WF_TRY(solver->matrix ? inspect_matrix(solver) : inspect_operator(solver));
    return inspect_preconditioner(solver);
}
