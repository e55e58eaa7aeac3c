#include "blocks/peers.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "common/threads.h"

void block_problem_make(block_problem *task, const problem *matrix, int columns) {
    const weft_csr *a = matrix->csr;
    int64_t count = a->rows * columns;
    *task = (block_problem){matrix,
                            columns,
                            random_doubles(a->cols * columns, 2),
                            {count, host_alloc(doubles(count)), host_alloc(doubles(count)), 0}};
#pragma omp parallel for schedule(dynamic, 2048)
    for (int64_t i = 0; i < count; i++) {
        int64_t first = a->row_start[i / columns], end = a->row_start[i / columns + 1];
        const double *x = task->x + i % columns;
        double sum = 0, magnitude = 0;
        for (int64_t e = first; e < end; e++) {
            double term = a->values[e] * x[(int64_t)a->col[e] * columns];
            sum += term;
            magnitude += fabs(term);
        }
        task->product.values[i] = sum;
        task->product.each_slack[i] = (double)(end - first + 2) * DBL_EPSILON * magnitude;
    }
}

void block_problem_release(block_problem *task) {
    free(task->x);
    expectation_release(&task->product);
}

static double *transposed(const double *from, int64_t rows, int64_t columns) {
    double *to = host_alloc(doubles(rows * columns));
#pragma omp parallel for
    for (int64_t i = 0; i < rows * columns; i++)
        to[i] = from[i % rows * columns + i / rows];
    return to;
}

static weft_status run_products(void *state, int64_t count) {
    const peer_spmm *self = state;
    for (int64_t i = 0; i < count; i++)
        TRY(self->peer->multiply(self));
    return self->on->wait();
}

static weft_status check_product(void *state) {
    const peer_spmm *self = state;
    const expectation *product = &self->task->product;
    TRY(platform_poison(self->on, self->y, product->count));
    TRY(run_products(state, 1));
    if (!self->variant->by_columns)
        return platform_expect(self->on, product, self->y);
    int64_t columns = self->task->columns, rows = product->count / columns;
    expectation turned = {product->count, transposed(product->values, rows, columns),
                          transposed(product->each_slack, rows, columns), 0};
    weft_status status = platform_expect(self->on, &turned, self->y);
    expectation_release(&turned);
    return status;
}

static void release_product(void *state) {
    peer_spmm *self = state;
    if (self->handle)
        self->peer->release(self->handle);
    packed_release(&self->matrix);
    self->on->release(self->x);
    self->on->release(self->y);
}

static weft_status prepare(peer_spmm *self) {
    const block_problem *task = self->task;
    int64_t cols = task->matrix->csr->cols;
    TRY(self->variant->pack(task->matrix, &self->matrix));
    double *turned = self->variant->by_columns ? transposed(task->x, cols, task->columns) : NULL;
    self->x = platform_upload(self->on, turned ? turned : task->x, doubles(cols * task->columns));
    free(turned);
    self->y = self->on->alloc(doubles(task->product.count));
    TRY(status_of(self->x ? self->y : NULL));
    TRY(platform_poison(self->on, self->y, task->product.count));
    TRY(self->peer->prepare(self));
    return self->on->wait();
}

void enter_rival_spmms(race *field, const session *run, const block_problem *task) {
    static const contender_calls calls = {run_products, check_product, release_product};
    const spmm_peer *peer = NULL;
#ifdef BENCH_MKL
    peer = run->on_host ? &mkl_spmm : peer;
#endif
#ifdef BENCH_CUDA
    peer = run->on_host ? peer : &cusparse_spmm;
#endif
    if (!run->peers || !peer)
        return;
    threads_to_peers();
    for (const spmm_variant *variant = peer->variants; variant->name; variant++) {
        peer_spmm state = {peer, variant, run->peers, .task = task};
        contender *entry = race_add(field, SIDE_PEER, variant->name, &calls, &state, sizeof state);
        contender_survives(entry, prepare(entry->state));
    }
}
