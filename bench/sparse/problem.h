/* A matrix, a random x, and what a plain loop says their product is. */
#ifndef WEFT_BENCH_PROBLEM_H
#define WEFT_BENCH_PROBLEM_H

#include "systems/systems.h"

typedef struct problem {
    char name[128]; /* a generator's name, or a file's without folder and extensions */
    bool generated;
    double load_seconds;
    weft_csr *csr;
    weft_csr
        *imaginary; /* or NULL. With one, each element of x and of the product is two doubles */
    linear_system system; /* which holds `csr`, if the source names one; else zeros */
    bool symmetric;
    double *x;
    expectation product;
} problem;

/* Release the problem whatever this returns. */
weft_status problem_load(problem *task, const char *source);
void problem_release(problem *task);

static inline int problem_parts(const problem *task) {
    return task->imaginary ? 2 : 1;
}

/* A right-hand side: the system's own, or else the product. */
const double *problem_b(const problem *task);

/* The bytes of the CSR arrays with 32-bit indices. */
double problem_csr_bytes(const problem *task);

void reference_multiply(const weft_csr *csr, const double *x, double *y);

/* A x, with room in each row for its terms to be rounded and added in any order. */
expectation reference_product(const weft_csr *csr, const double *x);

#endif
