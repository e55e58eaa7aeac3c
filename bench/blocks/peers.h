/* A matrix with a random block, and the peers' products of the two. */
#ifndef WEFT_BENCH_BLOCKS_PEERS_H
#define WEFT_BENCH_BLOCKS_PEERS_H

#include "common/session.h"
#include "sparse/formats.h"

typedef struct block_problem {
    const problem *matrix;
    int columns;
    double *x; /* row by row, as is the product */
    expectation product;
} block_problem;

void block_problem_make(block_problem *task, const problem *matrix, int columns);
void block_problem_release(block_problem *task);

struct peer_spmm;

typedef struct spmm_variant {
    const char *name;
    packer pack;
    bool by_columns; /* it takes and gives column-major blocks */
    int method;      /* means something to the peer alone */
} spmm_variant;

typedef struct spmm_peer {
    const spmm_variant *variants; /* the last has no name */

    /* Makes self->handle, which is released even if this fails. */
    weft_status (*prepare)(struct peer_spmm *self);
    weft_status (*multiply)(const struct peer_spmm *self);
    void (*release)(void *handle);
} spmm_peer;

extern const spmm_peer mkl_spmm, cusparse_spmm;

/* One variant, prepared for one problem. The blocks are in the platform's memory. */
typedef struct peer_spmm {
    const spmm_peer *peer;
    const spmm_variant *variant;
    const platform *on;
    const block_problem *task;
    packed matrix;
    void *handle;
    double *x, *y;
} peer_spmm;

/* Adds each variant of the peer that the device has. */
void enter_rival_spmms(race *field, const session *run, const block_problem *task);

/* solve.c: several right-hand sides at once, beside one solve after another. */
void bench_solves(session *run, const problem *task, int columns);

#endif
