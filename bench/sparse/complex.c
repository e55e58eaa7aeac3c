/* Products with complex values, on the pattern of a real matrix. Both kinds keep its symmetry. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "common/threads.h"
#include "sparse/parts.h"

typedef enum complex_kind {
    SHIFTED, /* A + i diag(A) / 2, as in a damped wave equation */
    TURNED   /* each entry has a phase of its own, so no value repeats */
} complex_kind;

static double phase_of(int64_t row, int64_t col) {
    uint64_t bits = (uint64_t)((row + 1) * (col + 1)) * 0x9e3779b97f4a7c15U + (uint64_t)(row + col);
    return (double)((bits ^ bits >> 29) * 0xbf58476d1ce4e5b9U >> 11) * 0x1p-53;
}

static void fill_parts(const weft_csr *a, complex_kind kind, double *re, double *im) {
#pragma omp parallel for schedule(dynamic, 2048)
    for (int64_t row = 0; row < a->rows; row++) {
        for (int64_t e = a->row_start[row]; e < a->row_start[row + 1]; e++) {
            double t = kind == TURNED ? phase_of(row, a->col[e]) : 0,
                   scale = a->values[e] / (1 + t * t);
            re[e] = scale * (1 - t * t);
            im[e] = scale * (kind == TURNED ? 2 * t : a->col[e] == row ? 0.5 : 0);
        }
    }
}

static expectation complex_product(const problem *task) {
    const weft_csr *a = task->csr;
    int64_t count = 2 * a->rows;
    expectation y = {count, host_alloc(doubles(count)), host_alloc(doubles(count)), 0};
#pragma omp parallel for schedule(dynamic, 2048)
    for (int64_t row = 0; row < a->rows; row++) {
        double re = 0, im = 0, size = 0;
        for (int64_t e = a->row_start[row]; e < a->row_start[row + 1]; e++) {
            const double p = a->values[e], q = task->imaginary->values[e],
                         *x = task->x + 2 * (int64_t)a->col[e];
            re += p * x[0] - q * x[1];
            im += p * x[1] + q * x[0];
            size += (fabs(p) + fabs(q)) * (fabs(x[0]) + fabs(x[1]));
        }
        int64_t terms = 2 * (a->row_start[row + 1] - a->row_start[row]);
        y.values[2 * row] = re;
        y.values[2 * row + 1] = im;
        y.each_slack[2 * row] = y.each_slack[2 * row + 1] =
            (double)(terms + 2) * DBL_EPSILON * size;
    }
    return y;
}

void bench_complex(session *run, weft_context *context, const problem *task,
                   const char *const *layouts, int layout_count) {
    weft_csr re = *task->csr, im = re;
    re.values = host_alloc(doubles(re.entries));
    im.values = host_alloc(doubles(re.entries));
    problem both = {.csr = &re,
                    .imaginary = &im,
                    .symmetric = task->symmetric,
                    .x = random_doubles(2 * re.cols, 2)};
    for (complex_kind kind = SHIFTED; kind <= TURNED; kind++) {
        threads_to_peers();
        fill_parts(task->csr, kind, re.values, im.values);
        both.product = complex_product(&both);
        race field = {.on_host = run->on_host, .brief = true};
        for (int i = 0; i < layout_count; i++)
            enter_weft_product(&field, context, &both, layouts[i], false);
        enter_rival_products(&field, run, &both);
        race_run(&field);
        session_publish(run, kind == SHIFTED ? "complex shifted" : "complex turned", task->name,
                        &field);
        race_release(&field);
        expectation_release(&both.product);
    }
    free(both.x);
    free(re.values);
    free(im.values);
}
