#include "sparse/cg_reference.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Enough steps to time, and no more: a step of a large matrix is long. */
enum { SMALL_STEPS = 96, LARGE_UNITS = 6, LARGE_ENTRIES = 2000000 };
static const double least_residual = 1e-11;

/* Rounding errors grow from step to step of an ill-conditioned solve, so the short solve shows that
 * the steps are the same, and the long one that nothing goes astray later. */
static const double few_steps_tolerance = 1e-10;
static const double many_steps_tolerance = 1e-2;

typedef struct iterate {
    double *x, *r, *p, *q;
    double rz, rr;
} iterate;

static bool invert_diagonal(const weft_csr *csr, double *inverse) {
    bool positive = true;
#pragma omp parallel for reduction(&& : positive)
    for (int64_t row = 0; row < csr->rows; row++) {
        double diagonal = 0;
        for (int64_t k = csr->row_start[row]; k < csr->row_start[row + 1]; k++)
            diagonal += csr->col[k] == row ? csr->values[k] : 0;
        positive = positive && diagonal > 0;
        inverse[row] = 1 / diagonal;
    }
    return positive;
}

static double *zeros(int n) {
    return memset(host_alloc(doubles(n)), 0, doubles(n));
}

/* Measures the new residual, and turns p to the next direction. */
static void turn(const cg_reference *reference, iterate *it) {
    const double *inverse = reference->inverse_diagonal;
    double rz = 0;
    double rr = 0;
#pragma omp parallel for reduction(+ : rz, rr)
    for (int i = 0; i < reference->n; i++) {
        rz += it->r[i] * inverse[i] * it->r[i];
        rr += it->r[i] * it->r[i];
    }
    double beta = it->rz > 0 ? rz / it->rz : 0;
#pragma omp parallel for
    for (int i = 0; i < reference->n; i++)
        it->p[i] = inverse[i] * it->r[i] + beta * it->p[i];
    it->rz = rz;
    it->rr = rr;
}

static bool step(const cg_reference *reference, const weft_csr *csr, iterate *it) {
    reference_multiply(csr, it->p, it->q);
    double pq = 0;
#pragma omp parallel for reduction(+ : pq)
    for (int i = 0; i < reference->n; i++)
        pq += it->p[i] * it->q[i];
    double alpha = it->rz / pq;
#pragma omp parallel for
    for (int i = 0; i < reference->n; i++) {
        it->x[i] += alpha * it->p[i];
        it->r[i] -= alpha * it->q[i];
    }
    turn(reference, it);
    return pq > 0;
}

static bool iterate_to_counts(cg_reference *reference, const weft_csr *csr, iterate *it) {
    int64_t unit = reference->few_steps;
    int64_t most = csr->entries > LARGE_ENTRIES ? LARGE_UNITS * unit : SMALL_STEPS;
    turn(reference, it);
    double least_rr = it->rr * least_residual * least_residual;
    for (int64_t steps = 1; steps <= most; steps++) {
        if (!step(reference, csr, it))
            return false;
        if (it->rr < least_rr)
            break;
        if (steps % unit == 0) {
            double *kept = steps == unit ? reference->after_few : reference->after_many;
            memcpy(kept, it->x, doubles(reference->n));
            reference->many_steps = steps;
        }
    }
    return reference->many_steps > reference->few_steps;
}

bool cg_reference_solve(cg_reference *reference, const problem *task, int64_t unit) {
    int n = (int)task->csr->rows;
    *reference = (cg_reference){.n = n,
                                .b = task->product.values,
                                .inverse_diagonal = host_alloc(doubles(n)),
                                .few_steps = unit,
                                .after_few = host_alloc(doubles(n)),
                                .after_many = host_alloc(doubles(n))};
    if (!task->symmetric || !invert_diagonal(task->csr, reference->inverse_diagonal))
        return false;
    iterate it = {
        .x = zeros(n), .r = host_clone(reference->b, doubles(n)), .p = zeros(n), .q = zeros(n)};
    bool usable = iterate_to_counts(reference, task->csr, &it);
    free(it.x);
    free(it.r);
    free(it.p);
    free(it.q);
    return usable;
}

void cg_reference_release(cg_reference *reference) {
    free(reference->inverse_diagonal);
    free(reference->after_few);
    free(reference->after_many);
}

weft_status cg_expect(const cg_reference *reference, int64_t steps, const double *x) {
    bool few = steps == reference->few_steps;
    const double *expected = few ? reference->after_few : reference->after_many;
    double error = 0;
    double size = 0;
#pragma omp parallel for reduction(+ : error, size)
    for (int i = 0; i < reference->n; i++) {
        error += (x[i] - expected[i]) * (x[i] - expected[i]);
        size += expected[i] * expected[i];
    }
    double relative = sqrt(error / size);
    if (relative <= (few ? few_steps_tolerance : many_steps_tolerance))
        return WEFT_OK;
    return weft_fail(WEFT_INVALID, "after %" PRId64 " steps, x is off by %.2g of its norm", steps,
                     relative);
}
