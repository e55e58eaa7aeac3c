#include "sparse/peers.h"

#include "common/threads.h"
#include "sparse/product.h"

static weft_status run_products(void *state, int64_t count) {
    peer_product *self = state;
    for (int64_t i = 0; i < count; i++)
        TRY(self->peer->multiply(self->handle, self->x, self->y));
    return self->on->wait();
}

static weft_status check_product(void *state) {
    peer_product *self = state;
    TRY(platform_poison(self->on, self->y, self->task->product.count));
    TRY(run_products(self, 1));
    return platform_expect(self->on, &self->task->product, self->y);
}

static void release_product(void *state) {
    peer_product *self = state;
    if (self->handle)
        self->peer->release(self->handle);
    packed_release(&self->matrix);
    self->on->release(self->x);
    self->on->release(self->y);
}

static const contender_calls product_calls = {run_products, check_product, release_product};

/* The clock covers what a user with CSR arrays would have to do, as it does for weft's plan. */
static weft_status prepare_product(peer_product *self, const peer_variant *variant,
                                   double *seconds) {
    const weft_csr *csr = self->task->csr;
    double start = seconds_now();
    TRY(pack_parts(variant->pack, self->task, &self->matrix));
    *seconds = variant->pack == pack_csr ? 0 : seconds_now() - start;

    self->x =
        platform_upload(self->on, self->task->x, doubles(problem_parts(self->task) * csr->cols));
    self->y = self->on->alloc(doubles(self->task->product.count));
    TRY(status_of(self->x ? self->y : NULL));
    TRY(platform_poison(self->on, self->y, self->task->product.count));

    start = seconds_now();
    TRY(self->peer->prepare(csr, &self->matrix, variant->method, self->x, self->y, &self->handle));
    TRY(self->on->wait());
    *seconds += seconds_now() - start;
    return WEFT_OK;
}

void enter_peer_products(race *field, const sparse_peer *peer, const platform *on,
                         const problem *task) {
    for (const peer_variant *variant = peer->variants; variant->name; variant++) {
        peer_product state = {.peer = peer, .on = on, .task = task};
        contender *entry =
            race_add(field, peer->side, variant->name, &product_calls, &state, sizeof state);
        contender_survives(entry, prepare_product(entry->state, variant, &entry->prepare_seconds));
    }
}

void enter_rival_products(race *field, const session *run, const problem *task) {
    if (!run->peers)
        return;
    threads_to_peers();
    if (run->on_host) {
#ifdef BENCH_MKL
        enter_peer_products(field, &mkl_peer, run->peers, task);
#endif
        if (!task->imaginary)
            enter_peer_products(field, &openmp_peer, run->peers, task);
        return;
    }
#ifdef BENCH_CUDA
    enter_peer_products(field, &cusparse_peer, run->peers, task);
#endif
}
