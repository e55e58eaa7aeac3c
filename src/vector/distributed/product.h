/* One rank's part of a distributed product. The producer's own loop multiplies the diagonal block
 * by the rank's part of x, while the ghosts of x are on their way. A second kernel then adds the
 * off-diagonal block's terms: see product.kernel. */
#ifndef WEFT_VECTOR_DISTRIBUTED_PRODUCT_H
#define WEFT_VECTOR_DISTRIBUTED_PRODUCT_H

#include "vector/producer.h"

struct wf_buffer;
struct wf_call;

enum { WF_PARTIAL_HEADER = 512 };

/* Rows go in blocks of WEFT_OFFDIAG_ROWS, and `offdiag` has only the blocks that name a ghost. */
typedef struct wf_distributed_product {
    weft_space *rows;
    weft_halo *halo;
    wf_producer *offdiag; /* NULL without ghosts */

    /* These are on the device. */
    const int32_t *places; /* each block's place in `offdiag`, or -1 */
    const int32_t *blocks; /* the block at each place */
    void *partial_sums;    /* WF_PARTIAL_HEADER bytes, and an element for each row of `offdiag` */
} wf_distributed_product;

/* ---- Phases. A product in one process has only one, and so has a NULL producer. ---- */

static inline wf_phase wf_first_phase(const wf_producer *producer) {
    bool has_two = producer && producer->distributed && producer->distributed->offdiag;
    return has_two ? WF_DIAG_PHASE : WF_ONLY_PHASE;
}

static inline wf_phase wf_last_phase(const wf_producer *producer) {
    return wf_first_phase(producer) == WF_ONLY_PHASE ? WF_ONLY_PHASE : WF_OFFDIAG_PHASE;
}

static inline const wf_producer *wf_phase_producer(const wf_producer *producer, wf_phase phase) {
    return phase == WF_OFFDIAG_PHASE ? producer->distributed->offdiag : producer;
}

/* The slot of the product's instruction that the phase multiplies by: x, or its ghosts. */
static inline int wf_phase_operand(wf_phase phase) {
    return phase == WF_OFFDIAG_PHASE ? 2 : 1;
}

/* The pointers that the phase's kernel takes after the producer's parameters. */
static inline int wf_phase_param_count(wf_phase phase) {
    return phase == WF_ONLY_PHASE ? 0 : 2;
}

/* Fills those in, and gives their count. */
int wf_phase_args(const wf_producer *producer, wf_phase phase, weft_arg *args);

/* Equal for producers of one type whose kernels have the same text, in every phase. */
wf_digest wf_producer_digest(const wf_producer *producer);

/* ---- Hooks for a distributed producer ---- */

/* Starts the messages that carry the boundary of x, and appends the product, which reads the
 * ghosts too. Gives its result. */
struct wf_buffer *wf_distributed_produce(struct wf_call *call, wf_producer *producer,
                                         struct wf_buffer *x);

/* Appends the text of one of two phases, whose own parameters start at `first_param`. */
void wf_distributed_emit(wf_text *text, const wf_producer *producer, wf_phase phase,
                         int first_param);

/* Has `queue` queue each phase, and waits for the ghosts after the first. */
weft_status wf_distributed_launch(const wf_producer *producer, weft_stream *stream,
                                  weft_status (*queue)(void *state, wf_phase phase), void *state);

/* ---- For distributed matrices ---- */

/* 1 for a context that has no others. */
int wf_ranks_of(weft_context *context);

/* Makes a new plain vector this rank's part of a vector in `space`. */
void wf_vec_join(weft_vec *vector, weft_space *space);

/* The space whose elements the halo copies, borrowed, and the count of its ghosts. */
weft_space *wf_halo_space(const weft_halo *halo);
int64_t wf_halo_ghost_count(const weft_halo *halo);

/* weft_halo_add in two steps, so that other statements can run while the ghosts are on their way.
 */
weft_status wf_halo_begin_add(weft_halo *halo, weft_vec *ghosts);
weft_status wf_halo_end_add(weft_halo *halo, weft_vec *x);

#endif
