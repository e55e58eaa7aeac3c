/* A few eigenvalues of a Hermitian matrix or pencil. See docs/eigenvalues.md. */
#ifndef WEFT_EIG_H
#define WEFT_EIG_H

#include <weft/solve.h>

typedef struct weft_eig_options {
    size_t size;

    /* B in A x = lambda B x, such as a mass matrix: Hermitian and positive definite, with A's
     * shape, precision and distribution. NULL is the identity. */
    weft_matrix *b;
    bool largest; /* otherwise the smallest; a negative value is smaller than zero */

    /* A pair is found when |A x - lambda B x| <= tolerance |lambda| |B x|, or when that residual is
     * down to rounding. By default it is 1e-6 (float: 1e-3), also of the range of the nearest
     * eigenvalues, and the backward error must be under 1e-10 (float: 1e-5) too. */
    double tolerance;
    int64_t max_iterations; /* by default there is no limit while it gains */

    /* Auto takes factors, multigrid or Jacobi. Each is made for A less a shift times B. */
    weft_precond precond;
    const weft_hints *hints; /* for multigrid; may be NULL */

    /* Stands in for `precond`, and must be Hermitian and definite. */
    weft_linop *preconditioner_linop;

    /* Called after each iteration, with the result's `residual` so far. Over ranks, all have one or
     * none has. */
    weft_monitor monitor;
    void *monitor_user;
} weft_eig_options;

typedef struct weft_eig_result {
    size_t size;
    bool converged;
    weft_reason reason;
    int64_t iterations; /* 0 for a matrix that was small enough to be taken as dense */

    /* The greatest backward error of a pair: by what share of their size the entries of A and B
     * would have to change, for the pair to be exact. */
    double residual;
    double seconds;
    const char *preconditioner; /* the last: a weft_precond_name, "direct" or "own"; it is static */
    double shift;               /* for which that was made */
} weft_eig_result;

/* Finds the `count` smallest or largest eigenvalues of A, each as often as it is repeated, by
 * LOBPCG, and waits. `count` is from 1 to the number of rows, and `values` gets them in rising
 * order.
 *
 * `vectors` may be NULL. Else it is a block with A's rows and `count` columns, or for any count a
 * vector with as many elements, row after row. It gets eigenvectors with X^H B X = I, and has A's
 * type, or B's if only that is complex. `options` and `result` may be NULL; otherwise set their
 * sizes first. Over ranks it is collective, and every rank gets the same values.
 *
 * A matrix that is not Hermitian, or a B that is not definite, is WEFT_INVALID. After
 * WEFT_NOT_CONVERGED or a monitor's WEFT_STOPPED, the pairs are the best so far. Any other failure
 * leaves `values` as they were, and `vectors` too or poisoned. */
WEFT_API weft_status weft_eigsh(weft_matrix *a, double *values, int64_t count, weft_vec *vectors,
                                const weft_eig_options *options, weft_eig_result *result);

#endif
