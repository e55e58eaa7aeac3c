/* All eigenpairs of a small Hermitian matrix A. Both methods make V A V^H diagonal, by operations
 * on rows. */
#include <float.h>
#include <math.h>

#include "eig/small.h"

enum { MOST_SWEEPS = 60 };

static double complex phase_of(double complex z) {
    return z == 0 ? 1 : z / cabs(z);
}

/* ---- Householder's tridiagonal form, and the QL algorithm on that ---- */

/* Clears row k past the off-diagonal entry, which it returns. */
static double complex reflect(wf_room room, wf_small a, wf_small v, int64_t k) {
    int64_t n = a.rows - k - 1;
    wf_small u = wf_part(a, k, k + 1, 1, n);
    if (wf_row_norm(wf_part(u, 0, 1, 1, n - 1)) < DBL_MIN / DBL_EPSILON)
        return wf_at(u, 0, 0);
    double complex entry = -phase_of(wf_at(u, 0, 0)) * wf_row_norm(u);
    wf_put(u, 0, 0, wf_at(u, 0, 0) - entry);
    wf_row_scale(u, sqrt(2) / wf_row_norm(u));

    wf_small rest = wf_part(a, k + 1, k + 1, n, n), rows = wf_part(v, k + 1, 0, n, v.cols);
    wf_small w = wf_small_product(&room, u, rest), t = wf_small_product(&room, u, rows);
    wf_row_add(w, -creal(wf_row_dot(u, w)) / 2, u);
    for (int64_t i = 0; i < n; i++) {
        wf_row_add(wf_row(rest, i), -conj(wf_at(u, 0, i)), w);
        wf_row_add(wf_row(rest, i), -conj(wf_at(w, 0, i)), u);
        wf_row_add(wf_row(rows, i), -conj(wf_at(u, 0, i)), t);
    }
    return entry;
}

/* A phase for each row makes the off-diagonal real. */
static void tridiagonalise(wf_room room, wf_small a, wf_small v, double *diagonal, double *off) {
    double complex phase = 1;
    for (int64_t k = 0; k < a.rows; k++) {
        double complex entry = k + 1 < a.rows ? reflect(room, a, v, k) : 0;
        diagonal[k] = creal(wf_at(a, k, k));
        off[k] = cabs(entry);
        wf_row_scale(wf_row(v, k), phase);
        phase = phase_of(phase * phase_of(entry));
    }
}

/* One implicit step with Wilkinson's shift, on rows `first` to `last`. */
static void chase(double *d, double *e, wf_small v, int64_t first, int64_t last) {
    double half_gap = (d[first + 1] - d[first]) / (2 * e[first]);
    double shift = d[first] - e[first] / (half_gap + copysign(hypot(half_gap, 1), half_gap));
    double lead = d[last] - shift, s = 1, c = 1, moved = 0;
    for (int64_t i = last - 1; i >= first; i--) {
        double bulge = s * e[i], kept = c * e[i], length = sqrt(bulge * bulge + lead * lead);
        e[i + 1] = length;
        if (length == 0) {
            d[i + 1] -= moved;
            e[last] = 0;
            return;
        }
        s = bulge / length;
        c = lead / length;
        double lower = d[i + 1] - moved, mixed = (d[i] - lower) * s + 2 * c * kept;
        moved = s * mixed;
        d[i + 1] = lower + moved;
        lead = c * mixed - kept;
        wf_row_rotate(wf_row(v, i), wf_row(v, i + 1), c, s);
    }
    d[first] -= moved;
    e[first] = lead;
    e[last] = 0;
}

/* The matrix's greatest entry is near 1. */
static bool splits(const double *d, const double *e, int64_t i) {
    return fabs(e[i]) <= DBL_EPSILON / 2 * (fabs(d[i]) + fabs(d[i + 1]) + DBL_EPSILON);
}

static void by_ql(wf_room room, wf_small a, wf_small v, double *values) {
    double *off = wf_room_take(&room, a.rows);
    tridiagonalise(room, a, v, values, off);
    for (int64_t first = 0; first < a.rows; first++)
        for (int step = 0; step < MOST_SWEEPS; step++) {
            int64_t last = first;
            while (last + 1 < a.rows && !splits(values, off, last))
                last++;
            if (last == first)
                break;
            chase(values, off, v, first, last);
        }
}

/* ---- Jacobi's method, whose errors are small beside each row's own diagonal entry ---- */

/* Returns whether the entry was worth a rotation. */
static bool annihilate(wf_small a, wf_small v, int64_t p, int64_t q) {
    double first = creal(wf_at(a, p, p)), second = creal(wf_at(a, q, q));
    double size = cabs(wf_at(a, p, q));
    if (size <= DBL_EPSILON / 2 * sqrt(fabs(first)) * sqrt(fabs(second)) || size < DBL_MIN)
        return false;
    double complex phase = phase_of(wf_at(a, p, q));
    if (phase != 1) {
        wf_row_scale(wf_row(a, q), phase);
        wf_row_scale(wf_row(v, q), phase);
    }
    double half_gap = (second - first) / 2;
    double t = size / (half_gap + copysign(hypot(half_gap, size), half_gap));
    double c = 1 / sqrt(1 + t * t);
    wf_row_rotate(wf_row(a, p), wf_row(a, q), c, t * c);
    wf_row_rotate(wf_row(v, p), wf_row(v, q), c, t * c);
    wf_put(a, p, p, first - t * size);
    wf_put(a, q, q, second + t * size);
    wf_put_both(a, p, q, 0);
    for (int64_t j = 0; j < a.rows; j++) {
        wf_put(a, j, p, conj(wf_at(a, p, j)));
        wf_put(a, j, q, conj(wf_at(a, q, j)));
    }
    return true;
}

static void by_jacobi(wf_small a, wf_small v, double *values) {
    bool has_rotated = true;
    for (int sweep = 0; has_rotated && sweep < MOST_SWEEPS; sweep++) {
        has_rotated = false;
        for (int64_t p = 0; p < a.rows; p++)
            for (int64_t q = p + 1; q < a.rows; q++)
                has_rotated |= annihilate(a, v, p, q);
    }
    for (int64_t i = 0; i < a.rows; i++)
        values[i] = creal(wf_at(a, i, i));
}

/* ---- Both ---- */

/* Makes it exactly Hermitian, divides it by a power of two near its size, and returns that. */
static double normalise(wf_small a) {
    double most = DBL_MIN;
    for (int64_t i = 0; i < a.rows; i++)
        most = fmax(most, wf_row_norm(wf_row(a, i)));
    double unit = ldexp(1, ilogb(fmin(most, DBL_MAX)));
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j <= i; j++)
            wf_put_both(a, i, j, (wf_at(a, i, j) / unit + conj(wf_at(a, j, i)) / unit) / 2);
    return unit;
}

static void sort(wf_small v, double *values) {
    for (int64_t i = 0; i < v.rows; i++) {
        int64_t least = i;
        for (int64_t j = i + 1; j < v.rows; j++)
            least = values[j] < values[least] ? j : least;
        if (least == i)
            continue;
        double value = values[i];
        values[i] = values[least];
        values[least] = value;
        wf_row_rotate(wf_row(v, i), wf_row(v, least), 0, 1);
    }
}

wf_small wf_small_eigenpairs(wf_room *room, wf_small a, bool is_graded, double *values) {
    wf_small v = wf_small_identity(room, a.rows, a.rows);
    double unit = normalise(a);
    if (is_graded)
        by_jacobi(a, v, values);
    else
        by_ql(*room, a, v, values);
    for (int64_t i = 0; i < a.rows; i++)
        values[i] *= unit;
    sort(v, values);
    return v;
}
