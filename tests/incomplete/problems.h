/* Matrices for incomplete factors. */
#ifndef WEFT_TESTS_INCOMPLETE_PROBLEMS_H
#define WEFT_TESTS_INCOMPLETE_PROBLEMS_H

#include "multigrid/models.h"

/* A real matrix as the factorisations take it. */
#define ON_HOST(csr) (&(wf_host_matrix){1, {csr}, *(csr)})

/* About `each` random entries in a row, and a diagonal of that size times a random number. */
weft_csr *random_matrix(uint64_t seed, int rows, int each, double diagonal);

/* The 5-point Laplacian less `shift`, plus a central difference times `wind`. */
weft_csr *plane_matrix(int side, double shift, double wind);

/* The Laplacian's square: definite, but its incomplete factors are not. */
weft_csr *plate_matrix(int side);

/* Frees `csr`, and gives it with its rows shuffled, and rows and columns scaled by up to 10 to the
 * power of `decades` either way. */
weft_csr *scrambled(weft_csr *csr, double decades);

/* Row by row, for test_free. */
double *dense_of(const weft_csr *csr);

#endif
