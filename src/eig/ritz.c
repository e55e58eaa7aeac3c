/* The algebra on the host. The basis [X P W] is kept orthonormal in B's inner product, after
 * Hetmaniuk and Lehoucq, so nothing degenerates as the steps get small. */
#include <math.h>

#include "eig/eig.h"

/* A vector of the basis is left out when less than this share of its square is new. */
static const double LEAST_NEW = 0.01;

/* ---- Making W orthonormal ---- */

static double *unit_scales(wf_room *room, wf_small gram) {
    double *scales = wf_room_take(room, gram.rows);
    for (int64_t j = 0; j < gram.rows; j++) {
        double square = creal(wf_at(gram, j, j));
        scales[j] = square > DBL_MIN ? 1 / sqrt(square) : square < 0 ? NAN : 0;
    }
    return scales;
}

/* Shifted Cholesky QR. The shift covers the Gram matrix's rounding, so where the columns depend on
 * each other it only magnifies what is left of them, for another round to finish. */
static wf_small shifted_inverse_root(wf_room *room, wf_small gram, double shift) {
    wf_small f = {0};
    for (int tries = 0; f.rows < gram.rows && shift < 0.1; tries++, shift *= 16) {
        wf_room spare = *room;
        for (int64_t j = 0; j < gram.rows; j++)
            wf_put(gram, j, j, wf_at(gram, j, j) + shift);
        f = wf_small_orthonormaliser(&spare, gram, 0);
        if (f.rows == gram.rows)
            *room = spare;
    }
    return f;
}

weft_status wf_eig_orthonormaliser(const wf_eig *self, wf_room *room, wf_small gram, wf_small *c,
                                   double *gain) {
    int64_t m = self->width;
    wf_small along = wf_part(gram, 0, 0, 2 * m, m), own = wf_part(gram, 2 * m, 0, m, m);
    const double *scales = unit_scales(room, own);
    for (int64_t i = 0; i < 3 * m; i++)
        for (int64_t j = 0; j < m; j++)
            wf_put(gram, i, j, wf_at(gram, i, j) * scales[j] * (i < 2 * m ? 1 : scales[i - 2 * m]));
    wf_small_add(own, -1, wf_small_product(room, wf_small_adjoint(room, along), along));
    for (int64_t j = 0; j < m; j++)
        if (scales[j] == 0)
            wf_put(own, j, j, 1);
    wf_small f = shifted_inverse_root(room, own, 4 * (double)m * self->epsilon);
    if (f.rows < m)
        return self->b ? wf_eig_refuse_indefinite_b()
                       : weft_fail(WEFT_BREAKDOWN, "the eigensolver broke down: its basis is lost");
    *gain = 0;
    for (int64_t j = 0; j < m; j++)
        *gain = fmax(*gain, creal(wf_row_dot(wf_row(f, j), wf_row(f, j))));

    wf_small root = wf_small_adjoint(room, f);
    *c = wf_small_zeros(room, 3 * m, m);
    wf_small_add(wf_part(*c, 0, 0, 2 * m, m), -1, wf_small_product(room, along, root));
    for (int64_t j = 0; j < m; j++)
        wf_row_add(wf_row(*c, 2 * m + j), scales[j], wf_row(root, j));
    return WEFT_OK;
}

/* ---- Rayleigh-Ritz ---- */

/* F H F^H, for a Hermitian H. F is triangular, and products skip its zeros on the left. */
static wf_small transformed(wf_room *room, wf_small f, wf_small h) {
    return wf_small_product(room, f, wf_small_adjoint(room, wf_small_product(room, f, h)));
}

static double stiffness_of(wf_small h, wf_small m, int64_t i) {
    return fabs(creal(wf_at(h, i, i)) / creal(wf_at(m, i, i)));
}

/* Each row of a triangular F mixes in those before it, so the stiffest must come last, or they
 * would drown the others (Davies, Higham and Tisseur). */
static wf_small graded_orthonormaliser(wf_room *room, wf_small h, wf_small m) {
    int64_t n = m.rows;
    double *places = wf_room_take(room, n);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < i; j++)
            places[stiffness_of(h, m, j) > stiffness_of(h, m, i) ? j : i]++;
    wf_small f = wf_small_zeros(room, n, n);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            wf_put(f, (int64_t)places[i], (int64_t)places[j], wf_at(m, i, j));
    wf_room spare = *room;
    wf_small sorted = wf_small_orthonormaliser(&spare, f, DBL_EPSILON * (double)n);
    f.rows = sorted.rows;
    for (int64_t i = 0; i < f.rows; i++)
        for (int64_t j = 0; j < n; j++)
            wf_put(f, i, j, wf_at(sorted, i, (int64_t)places[j]));
    return f;
}

wf_small wf_eig_solve_pencil(const wf_eig *self, wf_room *room, wf_small h, wf_small m,
                             double *thetas) {
    wf_small f = graded_orthonormaliser(room, h, m);
    wf_small v = wf_small_eigenpairs(room, transformed(room, f, h), wf_eig_is_graded(self), thetas);
    return wf_small_product(room, v, f);
}

/* H = S^H sign A S and M = S^H B S for S = [X P W]. X's columns come from the true residuals, so no
 * error builds up in them. Of two such entries, the one for the smaller eigenvalue is the finer. */
static void fill_pencil(const wf_eig *self, wf_small gram, int64_t x_count, wf_small h,
                        wf_small m) {
    int64_t width = self->width, w = 2 * width;
    for (int64_t j = 0; j < x_count; j++)
        wf_put(m, j, j, 1);
    for (int64_t j = 0; j < self->pap.rows; j++)
        wf_put(m, width + j, width + j, 1);
    wf_small_add(wf_part(h, width, width, self->pap.rows, self->pap.rows), 1, self->pap);
    for (int64_t j = 0; j < width; j++)
        for (int64_t i = 0; i <= w + j; i++) {
            wf_put_both(h, i, w + j, self->sign * wf_at(gram, i, j));
            wf_put_both(m, i, w + j, wf_at(gram, i, width + j));
        }
    for (int64_t j = w; j < w + width; j++)
        wf_put(h, j, j, wf_at(h, j, j) + self->policy.damping * wf_at(m, j, j));
    for (int64_t j = 0; j < x_count; j++) {
        double theta = self->pairs[j].theta;
        for (int64_t i = 0; i < 3 * width; i++)
            if (i >= width || fabs(self->pairs[i].theta) >= fabs(theta))
                wf_put_both(h, i, j, self->sign * wf_at(gram, i, w + j) + theta * wf_at(m, i, j));
    }
}

/* Gram-Schmidt, twice over. It moves the rows that are not lost to the top, and counts only those.
 */
static wf_small orthonormal_rows(wf_small a) {
    int64_t kept = 0;
    for (int64_t i = 0; i < a.rows; i++) {
        wf_small row = wf_row(a, i);
        double left = 1;
        for (int round = 0; round < 3 && left > 0; round++) {
            for (int64_t k = 0; round > 0 && k < kept; k++)
                wf_row_add(row, -wf_row_dot(wf_row(a, k), row), wf_row(a, k));
            left = wf_row_norm(row);
            left = left > (round == 2 ? 0.5 : 1e-100) ? left : 0;
            wf_row_scale(row, left > 0 ? 1 / left : 0);
        }
        if (left > 0 && kept < i)
            wf_row_rotate(wf_row(a, kept), row, 0, 1);
        kept += left > 0;
    }
    a.rows = kept;
    return a;
}

/* P spans the part of the old X that lies in the other Ritz vectors (Duersch, Shao, Yang and Gu).
 * Gives it in terms of those, as rows. */
static wf_small find_steps(wf_eig *self, wf_room *room, wf_small others, const double *thetas,
                           int64_t x_count) {
    wf_small steps =
        orthonormal_rows(wf_small_adjoint(room, wf_part(others, 0, 0, others.rows, x_count)));
    wf_room spare = *room;
    wf_small weighted = wf_small_adjoint(&spare, steps);
    for (int64_t i = 0; i < weighted.rows; i++)
        wf_row_scale(wf_row(weighted, i), thetas[i]);
    self->pap.rows = self->pap.cols = steps.rows;
    for (int64_t i = 0; i < steps.rows; i++)
        wf_row_scale(wf_row(self->pap, i), 0);
    wf_small_add(self->pap, 1, wf_small_product(&spare, steps, weighted));
    return steps;
}

weft_status wf_eig_rayleigh_ritz(wf_eig *self, wf_room *room, wf_small gram, int32_t x_count,
                                 wf_small *c) {
    int64_t width = self->width, side = 3 * width;
    wf_small h = wf_small_zeros(room, side, side), m = wf_small_zeros(room, side, side);
    double thetas[3 * WF_EIG_MOST_WIDTH];
    fill_pencil(self, gram, x_count, h, m);
    for (int64_t j = 2 * width; j < side; j++)
        if (creal(wf_at(m, j, j)) < LEAST_NEW)
            wf_put(m, j, j, 0);
    wf_small f = wf_small_orthonormaliser(room, m, LEAST_NEW);
    if (f.rows < width)
        return weft_fail(WEFT_BREAKDOWN, "the eigensolver broke down: its start has no full rank");
    wf_small v = wf_small_eigenpairs(room, transformed(room, f, h), wf_eig_is_graded(self), thetas);
    for (int64_t j = 0; j < width; j++)
        self->pairs[j].theta = thetas[j];

    wf_small others = wf_part(v, width, 0, v.rows - width, v.cols);
    wf_small steps = find_steps(self, room, others, thetas + width, x_count);
    wf_small next = wf_small_zeros(room, 2 * width, v.cols);
    wf_small_add(wf_part(next, 0, 0, width, v.cols), 1, v);
    wf_small_add(wf_part(next, width, 0, steps.rows, v.cols), 1,
                 wf_small_product(room, steps, others));
    *c = wf_small_adjoint(room, wf_small_product(room, next, f));
    return WEFT_OK;
}
