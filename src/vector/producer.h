/* A producer owns a kernel's loop, and hands each row's value to the fused code that follows.
 * This is all that the vector layer knows of a sparse product.
 *
 * The vector layer emits `weft_fused` (an opaque struct of the kernel's pointers, scalars and
 * accumulators) and the hand-over function, then the producer's text, then the kernel. With T the
 * producer's type, the two sides define:
 *
 * SIMT
 *   layer     WEFT_FUNCTION void weft_take_row(weft_fused *fused, int64_t row, T value);
 *   producer  WEFT_FUNCTION void product_rows(weft_fused *fused, WEFT_LOCAL T *local_memory,
 *                 WEFT_GLOBAL T *scratch, const WEFT_GLOBAL T *x, <params>);
 *   Every lane of every group calls product_rows once; it may hold barriers.
 *
 * SIMD
 *   layer     WEFT_FUNCTION void weft_take_rows(weft_fused *fused, int64_t first, int64_t count,
 *                 const T *values);
 *   producer  WEFT_FUNCTION void product_rows(weft_fused *fused, int64_t group, T *scratch,
 *                 const T *x, <params>);
 *   It is called once for each group. `count` may be anything from 1 up.
 *
 * With `finishes`, the producer also defines product_finish, with the same parameters (SIMD: less
 * `group`). It runs once, in the group that ends last, after every product_rows and seeing their
 * writes to `scratch`. What it hands over goes into fresh accumulators, which join the reductions
 * after all groups' results, so the bits do not depend on which group it was. Over both functions,
 * each row is handed over exactly once, in any order that is the same on every run. The producer's
 * own names start with product_ or PRODUCT_.
 *
 * With `columns`, x is a block. product_rows then gets `weft_states` in place of `weft_fused`, and
 * no local memory. It hands rows over as codegen/kernels/wide_simd.kernel and wide_simt.kernel say.
 */
#ifndef WEFT_VECTOR_PRODUCER_H
#define WEFT_VECTOR_PRODUCER_H

#include <stdatomic.h>

#include <weft/space.h>

#include "base/hash.h"
#include "base/status.h"
#include "base/text.h"
#include "runtime/layer.h"

enum { WF_PRODUCER_MAX_PARAMS = 64 };

/* SIMT: a kernel has at most this many totals of 8 bytes. Up to 32 lanes keep theirs in local
 * memory, beside a ticket and the producer's own array. */
enum { WF_MOST_TOTALS = 48, WF_FUSED_LOCAL_BYTES = 32 * WF_MOST_TOTALS * 8 + 256 };

struct wf_producer;

/* The part of a producer that may be replaced, between wf_producer_begin_change and its end. */
typedef struct wf_producer_loop {
    wf_text source;
    wf_digest digest; /* set by wf_producer_loop_seal */
    wf_grid grid;
    int resident_groups;      /* SIMT: how many should fit one multiprocessor; 0 for any number */
    int local_elements;       /* SIMT: of `local_memory` */
    int64_t scratch_elements; /* of `scratch`, which is the launch's own and starts undefined */
    bool finishes;
    int columns;         /* of x, if that is a block; else 0 */
    int pack, row_lanes; /* SIMT, for a block: as in kernels/wide_simt.kernel */
    int param_count;
    const char *param_types[WF_PRODUCER_MAX_PARAMS]; /* "const WEFT_GLOBAL int32_t *", "int64_t" */
    weft_arg args[WF_PRODUCER_MAX_PARAMS];

    /* NULL, or queues work before each launch of the kernel, with the calls of runtime/layer.h. */
    weft_status (*precede)(const struct wf_producer *producer, weft_stream *stream, const void *x,
                           void *scratch);
} wf_producer_loop;

/* SIMT: how many neighbouring columns of a block a lane moves in one access. */
int wf_columns_in_a_pack(int columns, int element_bytes);

/* The last step in making a loop: digests all of it that goes into a kernel's text. */
void wf_producer_loop_seal(wf_producer_loop *loop);

typedef struct wf_producer {
    weft_context *context;
    weft_type type; /* of x and of the result */
    int64_t rows, cols;
    wf_producer_loop loop;
    const struct wf_distributed_product *distributed; /* NULL in one process */
    struct wf_producer *leader; /* NULL, or the one with which it changes: a transpose's matrix */
    const struct wf_producer
        *sources[2]; /* any whose memory it reads, and so whose poison it has */

    /* Pending statements and recordings hold the producer through these. */
    void (*retain)(struct wf_producer *producer);
    void (*release)(struct wf_producer *producer);

    /* NULL, or hears of replays that will run the loop at most this often. No lock is held, so it
     * may make a change. */
    weft_status (*foresee)(struct wf_producer *producer, int64_t runs);

    /* The vector layer's own; they start as zero. */
    _Atomic uint64_t version;
    uint64_t users;            /* in a leader: the bits of the windows that have used it */
    struct wf_layer *changing; /* locked, between the two ends of a change */
    wf_failure poison;         /* the owner clears it when the producer goes */
} wf_producer;

static inline wf_producer *wf_producer_leader(wf_producer *producer) {
    return producer->leader ? producer->leader : producer;
}

/* Compiles the product by itself, and runs nothing: a trial of a loop before it replaces another.
 */
weft_status wf_producer_compile(wf_producer *producer);

/* Whether a change would have to follow another stream than the current one. */
bool wf_producer_is_shared(wf_producer *producer);

/* The expression whose elements the producer makes from x, which it consumes like any operand. It
 * checks x's context, type and length. A NULL producer passes the thread's failure on. With no
 * rows, the loop is never used. */
weft_vec *wf_produce(wf_producer *producer, weft_vec *x);

/* Which of its kernels a product is in. A distributed one may have two: distributed/product.h. */
typedef enum wf_phase { WF_ONLY_PHASE, WF_DIAG_PHASE, WF_OFFDIAG_PHASE, WF_PHASES } wf_phase;

/* Starts every pending use of the producer and of those with its leader, and orders the current
 * stream after the streams that have used them. The caller may then queue writes to the producer's
 * memory on that stream. After WEFT_OK, other threads' statements and replays wait until the change
 * ends. */
weft_status wf_producer_begin_change(wf_producer *producer);

/* Orders later uses, on any stream, after those writes. With `new_loop`, `loop` was replaced and
 * recordings make their kernels again. */
void wf_producer_end_change(wf_producer *producer, bool new_loop);

/* For a producer whose memory a failed change may have written in part: its products fail with the
 * thread's last failure until the poison is cleared, recorded ones too, and `companion` is
 * poisoned. */
void wf_producer_poison(wf_producer *producer, weft_vec *companion);

/* Within a change that has written all of the memory. */
void wf_producer_clear_poison(wf_producer *producer);

/* Grows whenever recordings have to make their products again. */
uint64_t wf_producer_version(const wf_producer *producer);

/* Fails for a poisoned producer. The caller keeps out the two calls above. */
weft_status wf_producer_check(const wf_producer *producer);

/* Releases `operand` if it is floating, and keeps the thread's failure: for calls that fail early.
 */
void wf_vec_consume(weft_vec *operand);

/* A handle to the same value for the caller to use many times and release. It consumes `operand`.
 */
weft_vec *wf_vec_hold(weft_vec *operand);

/* The same, where the handle can have views: an expression is copied. */
weft_vec *wf_vec_hold_in_memory(weft_vec *operand);

/* False, with no failure, for a bad handle. */
bool wf_vec_is_complex(weft_vec *vector);
bool wf_vec_is_block(weft_vec *vector);

/* The elements of a vector or expression in device memory, ready for work that the caller queues on
 * the current stream before calling wf_vec_consume. Fails for a poisoned one. */
weft_status wf_vec_materialise(weft_vec *operand, const void **memory);

#endif
