/* Complex systems with a known solution, in host memory, and their checks. */
#ifndef WEFT_TESTS_SOLVE_COMPLEX_SYSTEM_H
#define WEFT_TESTS_SOLVE_COMPLEX_SYSTEM_H

#include <complex.h>

#include "support/check.h"

/* On a square grid, with the Laplacian K. */
typedef enum complex_kind {
    MAGNETIC,   /* K with phases on its links: Hermitian and definite */
    SHIFTED,    /* that, less a multiple of the identity: Hermitian and indefinite */
    DAMPED,     /* K + i w: symmetric */
    WAVES,      /* K - k^2, with walls that absorb: symmetric and indefinite */
    GENERAL,    /* DAMPED with a wind, and each row turned a little */
    TURNED,     /* GENERAL, with each row of any phase and size */
    SADDLE,     /* DAMPED, with a real constraint on each pair of cells */
    FLOATING,   /* (1 + i) K with no wall: singular */
    REAL_VALUED /* K, which is given as real */
} complex_kind;

typedef struct complex_system {
    weft_arrays arrays;
    double complex *known, *b;
} complex_system;

complex_system complex_system_of(complex_kind kind, int side);
void complex_system_free(complex_system *system);

/* Multiplies A, and b with it. */
void complex_system_scale(complex_system *system, double complex factor);

/* For a vector of either complex type. */
void write_complex(weft_vec *vector, const double complex *values);

/* The norm of x - known, over that of the whole solution. x starts at row `first`. */
double complex_error(const complex_system *system, weft_vec *x, int64_t first);

#endif
