#include "eig/small.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"

/* ---- Room ---- */

weft_status wf_room_open(wf_room *room, int64_t side, int count, bool is_complex) {
    size_t size = (size_t)((side + 2) * (side + 2)) * (size_t)count * (is_complex ? 2 : 1);
    *room = (wf_room){wf_malloc(size, sizeof(double)), 0, size, is_complex};
    return room->memory ? WEFT_OK : WEFT_NO_MEMORY;
}

void wf_room_close(wf_room *room) {
    free(room->memory);
    *room = (wf_room){0};
}

double *wf_room_take(wf_room *room, int64_t count) {
    double *numbers = room->memory + room->used;
    room->used += (size_t)count;
    if (room->used > room->size)
        __builtin_trap();
    return memset(numbers, 0, (size_t)count * sizeof *numbers);
}

wf_small wf_small_zeros(wf_room *room, int64_t rows, int64_t cols) {
    double *re = wf_room_take(room, rows * cols);
    return (wf_small){rows, cols, cols, re,
                      room->is_complex ? wf_room_take(room, rows * cols) : NULL};
}

wf_small wf_small_identity(wf_room *room, int64_t rows, int64_t cols) {
    wf_small a = wf_small_zeros(room, rows, cols);
    for (int64_t i = 0; i < rows && i < cols; i++)
        wf_put(a, i, i, 1);
    return a;
}

/* ---- Rows ---- */

static void add(double *restrict y, double factor, const double *restrict x, int64_t count) {
    for (int64_t j = 0; j < count; j++)
        y[j] += factor * x[j];
}

static void rotate(double *restrict x, double *restrict y, double c, double s, int64_t count) {
    for (int64_t j = 0; j < count; j++) {
        double first = x[j];
        x[j] = c * first - s * y[j];
        y[j] = s * first + c * y[j];
    }
}

void wf_row_add(wf_small y, double complex factor, wf_small x) {
    if (factor == 0)
        return;
    add(y.re, creal(factor), x.re, y.cols);
    if (y.im && x.im) {
        add(y.re, -cimag(factor), x.im, y.cols);
        add(y.im, creal(factor), x.im, y.cols);
        add(y.im, cimag(factor), x.re, y.cols);
    }
}

void wf_row_scale(wf_small x, double complex factor) {
    for (int64_t j = 0; j < x.cols; j++)
        if (x.im)
            wf_put(x, 0, j, factor * wf_at(x, 0, j));
        else
            x.re[j] *= creal(factor);
}

void wf_row_rotate(wf_small x, wf_small y, double c, double s) {
    rotate(x.re, y.re, c, s, x.cols);
    if (x.im && y.im)
        rotate(x.im, y.im, c, s, x.cols);
}

double complex wf_row_dot(wf_small x, wf_small y) {
    double re = 0, im = 0;
    for (int64_t j = 0; j < x.cols; j++)
        re += x.re[j] * y.re[j];
    for (int64_t j = 0; x.im && y.im && j < x.cols; j++) {
        re += x.im[j] * y.im[j];
        im += x.re[j] * y.im[j] - x.im[j] * y.re[j];
    }
    return __builtin_complex(re, im);
}

double wf_row_norm(wf_small x) {
    double norm = sqrt(creal(wf_row_dot(x, x)));
    if (norm > 1e-140 && norm < 1e140)
        return norm;
    norm = 0;
    for (int64_t j = 0; j < x.cols; j++)
        norm = hypot(norm, cabs(wf_at(x, 0, j)));
    return norm;
}

/* ---- Matrices ---- */

void wf_small_add(wf_small to, double complex factor, wf_small from) {
    for (int64_t i = 0; i < to.rows; i++)
        wf_row_add(wf_row(to, i), factor, wf_row(from, i));
}

wf_small wf_small_adjoint(wf_room *room, wf_small a) {
    wf_small adjoint = wf_small_zeros(room, a.cols, a.rows);
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++)
            wf_put(adjoint, j, i, conj(wf_at(a, i, j)));
    return adjoint;
}

wf_small wf_small_product(wf_room *room, wf_small a, wf_small b) {
    wf_small product = wf_small_zeros(room, a.rows, b.cols);
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t k = 0; k < a.cols; k++)
            wf_row_add(wf_row(product, i), wf_at(a, i, k), wf_row(b, k));
    return product;
}

bool wf_small_is_finite(wf_small a) {
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++)
            if (!isfinite(creal(wf_at(a, i, j))) || !isfinite(cimag(wf_at(a, i, j))))
                return false;
    return true;
}

void wf_small_load(wf_small a, const double *numbers) {
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++) {
            a.re[i * a.stride + j] = *numbers++;
            if (a.im)
                a.im[i * a.stride + j] = *numbers++;
        }
}

void wf_small_store(wf_small a, double *numbers) {
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++) {
            *numbers++ = a.re[i * a.stride + j];
            if (a.im)
                *numbers++ = a.im[i * a.stride + j];
        }
}

/* Cholesky's elimination on a copy of G, and the same row operations on the identity. */
wf_small wf_small_orthonormaliser(wf_room *room, wf_small gram, double least) {
    int64_t n = gram.rows, kept = 0;
    wf_small result = wf_small_zeros(room, n, n);
    wf_room spare = *room;
    wf_small g = wf_small_zeros(&spare, n, n), f = wf_small_identity(&spare, n, n);
    wf_small_add(g, 1, gram);
    for (int64_t k = 0; k < n; k++) {
        double pivot = creal(wf_at(g, k, k));
        if (!(pivot > least * creal(wf_at(gram, k, k)) && pivot > 0))
            continue;
        for (int64_t i = k + 1; i < n; i++) {
            double complex factor = -conj(wf_at(g, k, i)) / pivot;
            wf_row_add(wf_part(g, i, i, 1, n - i), factor, wf_part(g, k, i, 1, n - i));
            wf_row_add(wf_part(f, i, 0, 1, k + 1), factor, wf_row(f, k));
        }
        wf_row_add(wf_row(result, kept++), 1 / sqrt(pivot), wf_row(f, k));
    }
    result.rows = kept;
    return result;
}
