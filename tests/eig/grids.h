/* Eigenproblems on a square grid, whose eigenvalues have a closed form and mostly come in pairs. */
#ifndef WEFT_TESTS_EIG_GRIDS_H
#define WEFT_TESTS_EIG_GRIDS_H

#include <complex.h>

#include "support/check.h"

/* A = S^H (L + shift I) S and B = S^H (I - mass L) S, for the 5-point Laplacian L and a diagonal S.
 */
typedef struct grid {
    int side;
    bool is_free; /* with no flow through the walls, L is singular */
    double shift, mass;
    double decades;  /* over which the sizes of S spread */
    bool is_complex; /* S has phases */
} grid;

/* Whether B is not the identity. */
static inline bool has_b(grid g) {
    return g.mass != 0 || g.decades != 0;
}

typedef struct entries {
    weft_arrays arrays;
    int32_t *row, *col;
    double complex *values;
    double *reals;
} entries;

entries entries_of(grid g, bool is_b);
void free_entries(entries e);

/* Asserts that the values are the first or the last, to within `bound`, and that the vectors, which
 * hold all rows, belong to them and are orthonormal. */
void assert_eigenpairs(grid g, int count, bool largest, const double *values,
                       const double complex *vectors, double bound);

/* Widens `count` numbers of a type in place. */
void widen(double complex *numbers, weft_type type, int64_t count);

#endif
