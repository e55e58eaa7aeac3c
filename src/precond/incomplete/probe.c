/* Judging factors by what they do. What was dropped does not tell, since the triangular solves can
 * magnify it without bound. Nor does one application, whose error may be large in a few directions
 * that a Krylov method soon removes. So this solves for a known x, and takes the best combination
 * of a few steps. */
#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/status.h"
#include "precond/incomplete/factor.h"
#include "precond/incomplete/scalar.h"

enum { STEPS = 8 };

/* z = (L D U)^-1 B x, with the triangles rounded as on the device. */
static void precondition_product(const wf_host_matrix *b, const wf_ldu *ldu, const scalar *x,
                                 scalar *y, scalar *z) {
    const weft_csr *pattern = b->part[0];
    const wf_triangle *lower = wf_lower_of(ldu), *upper = &ldu->upper;
    const scalar *l = (const scalar *)lower->value.items, *u = (const scalar *)upper->value.items;
    bool conjugates = PARTS == 2 && ldu->rules.kind == WF_CHOLESKY;
    for (int32_t i = 0; i < ldu->rows; i++) {
        scalar sum = 0;
        for (int64_t e = pattern->row_start[i]; e < pattern->row_start[i + 1]; e++)
            sum += times(value_of(b, e), x[pattern->col[e]]);
        y[i] = sum;
    }
    for (int32_t k = 0; k < ldu->rows; k++)
        for (int64_t e = lower->start[k]; e < lower->start[k + 1]; e++)
            y[lower->index.items[e]] -= times(narrowed(conjugates ? conjugate(l[e]) : l[e]), y[k]);
    for (int32_t k = ldu->rows - 1; k >= 0; k--) {
        scalar sum = over(y[k], ((const scalar *)ldu->pivots)[k]);
        for (int64_t e = upper->start[k]; e < upper->start[k + 1]; e++)
            sum -= times(narrowed(u[e]), y[upper->index.items[e]]);
        z[ldu->pivot_col[k]] = y[k] = sum;
    }
}

static scalar dot(int64_t n, const scalar *u, const scalar *v) {
    scalar sum = 0;
    for (int64_t i = 0; i < n; i++)
        sum += times(conjugate(u[i]), v[i]);
    return sum;
}

static double norm_of(int64_t n, const scalar *v) {
    return sqrt(real_part(dot(n, v, v)));
}

static void remove_part(int64_t n, scalar *v, const scalar *unit) {
    scalar share = dot(n, unit, v);
    for (int64_t i = 0; i < n; i++)
        v[i] -= times(share, unit[i]);
}

static bool normalise(int64_t n, scalar *v) {
    double norm = norm_of(n, v);
    for (int64_t i = 0; i < n && isnormal(norm); i++)
        v[i] /= norm;
    return isnormal(norm);
}

static void fill_with_noise(int64_t n, scalar *v) {
    for (int64_t i = 0; i < n; i++)
        v[i] = (double)(int64_t)wf_hash_next(1, (uint64_t)i);
    normalise(n, v);
}

weft_status WF_FOR_SCALAR(wf_probe)(const wf_host_matrix *b, const wf_ldu *ldu, double enough,
                                    double *left) {
    int64_t n = ldu->rows;
    scalar *error = wf_malloc((STEPS + 2) * (size_t)n, sizeof *error);
    if (!error)
        return WEFT_NO_MEMORY;
    scalar *scratch = error + n, *basis = scratch + n;
    fill_with_noise(n, error);
    *left = 2;
    for (int step = 0; (step < STEPS) && (*left > enough); step++) {
        scalar *z = basis + step * n;
        precondition_product(b, ldu, step ? z - n : error, scratch, z);
        for (int earlier = 0; earlier < step; earlier++)
            remove_part(n, z, basis + earlier * n);
        if (!normalise(n, z))
            break;
        remove_part(n, error, z);
        *left = norm_of(n, error);
    }
    free(error);
    return WEFT_OK;
}
