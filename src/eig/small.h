/* Small dense matrices on the host, real or complex. Rows are contiguous and the two parts lie
 * apart, so one source serves both kinds, and a real matrix costs only real arithmetic. */
#ifndef WEFT_EIG_SMALL_H
#define WEFT_EIG_SMALL_H

#include <complex.h>

#include <weft/base.h>

typedef struct wf_small {
    int64_t rows, cols, stride;
    double *re, *im; /* the second is NULL in a real one */
} wf_small;

/* Room for `count` matrices of up to side x side. They are taken as from a stack: a function that
 * gets the room by value gives back what it took by returning. */
typedef struct wf_room {
    double *memory;
    size_t used, size;
    bool is_complex;
} wf_room;

weft_status wf_room_open(wf_room *room, int64_t side, int count, bool is_complex);
void wf_room_close(wf_room *room);

/* Zeros. Taking more than the room has is a fault of the caller. */
double *wf_room_take(wf_room *room, int64_t count);
wf_small wf_small_zeros(wf_room *room, int64_t rows, int64_t cols);
wf_small wf_small_identity(wf_room *room, int64_t rows, int64_t cols);

static inline double complex wf_at(wf_small a, int64_t i, int64_t j) {
    return __builtin_complex(a.re[i * a.stride + j], a.im ? a.im[i * a.stride + j] : 0.0);
}

static inline void wf_put(wf_small a, int64_t i, int64_t j, double complex value) {
    a.re[i * a.stride + j] = creal(value);
    if (a.im)
        a.im[i * a.stride + j] = cimag(value);
}

/* Puts the value, and its conjugate across the diagonal. */
static inline void wf_put_both(wf_small a, int64_t i, int64_t j, double complex value) {
    wf_put(a, j, i, conj(value));
    wf_put(a, i, j, i == j ? creal(value) : value);
}

/* Views. */
static inline wf_small wf_part(wf_small a, int64_t i, int64_t j, int64_t rows, int64_t cols) {
    int64_t first = i * a.stride + j;
    return (wf_small){rows, cols, a.stride, a.re + first, a.im ? a.im + first : NULL};
}

static inline wf_small wf_row(wf_small a, int64_t i) {
    return wf_part(a, i, 0, 1, a.cols);
}

/* ---- On single rows ---- */

void wf_row_add(wf_small y, double complex factor, wf_small x);
void wf_row_scale(wf_small x, double complex factor);

/* (x, y) = (c x - s y, s x + c y) */
void wf_row_rotate(wf_small x, wf_small y, double c, double s);

/* It conjugates x. */
double complex wf_row_dot(wf_small x, wf_small y);
double wf_row_norm(wf_small x);

/* ---- On matrices ---- */

/* to += factor from */
void wf_small_add(wf_small to, double complex factor, wf_small from);
wf_small wf_small_adjoint(wf_room *room, wf_small a);
wf_small wf_small_product(wf_room *room, wf_small a, wf_small b);
bool wf_small_is_finite(wf_small a);

/* To and from row-major arrays, in which the parts of a number are adjacent. */
void wf_small_load(wf_small a, const double *numbers);
void wf_small_store(wf_small a, double *numbers);

/* For the Hermitian Gram matrix G of some vectors, the lower triangular F with F G F^H = I. A
 * vector whose pivot is not above `least` times its diagonal entry is left out: F has no row for
 * it. */
wf_small wf_small_orthonormaliser(wf_room *room, wf_small gram, double least);

/* The eigenvalues of a Hermitian matrix, rising, and as rows their conjugated vectors. It destroys
 * the matrix, and takes room for two more. For one that `is_graded`, it spends several times as
 * long to find the small eigenvalues to their own precision. */
wf_small wf_small_eigenpairs(wf_room *room, wf_small a, bool is_graded, double *values);

#endif
