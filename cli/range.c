#include "range.h"

#include <float.h>
#include <math.h>

/* Leaves room for a few terms below float's largest exponent. */
enum { RAISED_EXPONENT = 120 };

static weft_status get_largest(weft_vec *vector, double *largest) {
    return weft_get(weft_max(weft_abs(vector)), 0, largest);
}

/* With zeros for the finite elements of x, a row is finite unless an input of its own is not. */
static weft_status check_overflow(const problem *p, weft_vec *x, weft_vec *y, const char *name) {
    weft_vec *from_inputs = product_with(p, weft_select(weft_isfinite(x), 0, x));
    double overflows = 0;
    TRY(weft_get(weft_max(weft_gt(weft_isfinite(from_inputs), weft_isfinite(y))), 0, &overflows));
    if (overflows == 0)
        return WEFT_OK;
    return weft_fail(WEFT_UNSUPPORTED, "%s overflows %s", name,
                     p->options->type == WEFT_F32
                         ? "float's range of 3.4e+38: scale the matrix, or use --type f64"
                         : "double's range of 1.8e+308: scale the matrix");
}

/* Tells a y that is truly tiny from one that underflowed: only the first grows with x exactly. A
 * row that overflows on the way has large terms that cancel, and so no underflow of note. */
static weft_status check_underflow(const problem *p, weft_vec *x, weft_vec *y, const char *name) {
    double largest = 0;
    TRY(get_largest(x, &largest));
    if (largest == 0 || !isfinite(largest))
        return WEFT_OK;
    double factor = ldexp(1, RAISED_EXPONENT - ilogb(fmin(fmax(largest, 1), 0x1p120)));
    weft_vec *raised = weft_keep(product_with(p, weft_mul(x, factor)));
    weft_vec *size = weft_max(weft_select(weft_isfinite(raised), weft_abs(raised), 0));
    weft_vec *errors = weft_abs(weft_sub(raised, weft_mul(y, factor)));
    weft_vec *error = weft_max(weft_select(weft_isfinite(raised), errors, 0));
    double underflows = 0;
    weft_status status = weft_get(weft_gt(error, weft_mul(size, FLT_EPSILON)), 0, &underflows);
    weft_vec_release(raised);
    if (status != WEFT_OK || underflows == 0)
        return status;
    return weft_fail(WEFT_UNSUPPORTED,
                     "%s lies wholly below float's range of 1.2e-38: scale the matrix, or use "
                     "--type f64",
                     name);
}

static weft_status judge_loss(const problem *p, double lost, double kept, const char *result) {
    if (!(lost / LOST_SCALE > FLT_EPSILON * kept))
        return WEFT_OK;
    return weft_fail(WEFT_UNSUPPORTED,
                     "%s: an element is below float's range of 1.2e-38, and the matrix is scaled "
                     "so that %s depends on it: scale the vector, or use --type f64",
                     p->options->vector, result);
}

weft_status check_product_range(const problem *p, weft_vec *x, weft_vec *y, const char *name) {
    double largest = 0;
    if (p->info.entries == 0)
        return WEFT_OK;
    TRY(get_largest(y, &largest));
    if (!isfinite(largest))
        return check_overflow(p, x, y, name);
    if (p->options->type == WEFT_F32 && largest < FLT_MIN)
        TRY(check_underflow(p, x, y, name));
    if (!p->lost)
        return WEFT_OK;
    double lost = 0;
    TRY(get_largest(product_with(p, p->lost), &lost));
    return judge_loss(p, lost, largest, name);
}

/* Its magnitudes. Least squares gives the diagonal no part. */
static weft_vec *diagonal_of(const problem *p) {
    return p->options->command == LSTSQ
               ? weft_constant(p->context, WEFT_F32, weft_vec_length(p->given), 0)
               : weft_abs(weft_diagonal(p->matrix));
}

/* The larger of the diagonal entry and the row's product with an irregular vector. */
static weft_vec *row_sizes(const problem *p) {
    weft_vec *index = p->ranks > 1 ? weft_index_in(p->info.col_space, WEFT_I32)
                                   : weft_index(p->context, WEFT_I32, p->info.cols);
    weft_vec *probe = product_with(p, weft_cos(weft_cast(index, WEFT_F32)));
    return weft_maximum(weft_abs(probe), diagonal_of(p));
}

/* A small diagonal entry may be its row's scale or not. To be safe, it counts as that for what was
 * lost, and not for what was kept. */
static weft_status check_column_range(const problem *p, int column) {
    weft_vec *sizes = weft_keep(row_sizes(p));
    weft_vec *large = weft_keep(weft_select(sizes, sizes, INFINITY));
    weft_vec *small = weft_select(diagonal_of(p), diagonal_of(p), large);
    double lost = 0;
    double kept = 0;
    weft_status status = get_largest(weft_div(weft_columns(p->lost, column, 1), small), &lost);
    if (status == WEFT_OK)
        status = get_largest(weft_div(weft_columns(p->given, column, 1), large), &kept);
    weft_vec_release(large);
    weft_vec_release(sizes);
    return status == WEFT_OK ? judge_loss(p, lost, kept, "x") : status;
}

weft_status check_rhs_range(const problem *p) {
    for (int column = 0; p->lost && column < p->columns; column++)
        TRY(check_column_range(p, column));
    return WEFT_OK;
}
