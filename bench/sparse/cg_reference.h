/* Jacobi-preconditioned CG in plain loops: it chooses the counts of steps and says what x is. */
#ifndef WEFT_BENCH_CG_REFERENCE_H
#define WEFT_BENCH_CG_REFERENCE_H

#include "sparse/problem.h"

/* Both counts of steps are multiples of a unit. On a GPU it is what one graph holds, a peer's or
 * weft's: a short solve that took a slower path than the long one would make the steps look cheap.
 */
enum { HOST_STEP_UNIT = 4, GPU_STEP_UNIT = 8 };

typedef struct cg_reference {
    int n;
    const double *b; /* A times the problem's random x */
    double *inverse_diagonal;
    int64_t few_steps, many_steps; /* both short of convergence */
    double *after_few, *after_many;
} cg_reference;

/* False when the matrix shows itself not to be positive definite, or converges too soon to be
 * timed. Release the reference either way. */
bool cg_reference_solve(cg_reference *reference, const problem *task, int64_t unit);
void cg_reference_release(cg_reference *reference);

/* Compares the x, in host memory, of a solve of one of the two counts of steps. */
weft_status cg_expect(const cg_reference *reference, int64_t steps, const double *x);

#endif
