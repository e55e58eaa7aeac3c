/* The work that weft-bench-sorting times, its inputs and the check of its results. */
#ifndef WEFT_BENCH_SORTING_WORK_H
#define WEFT_BENCH_SORTING_WORK_H

#include <weft/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum work_kind {
    WORK_SORT,          /* keys with any bits, or doubles in [-1, 1) */
    WORK_SORT_BY_KEY,   /* the same, whose values are their positions */
    WORK_HISTOGRAM,     /* floats in [0, 1), into `size` bins */
    WORK_REDUCE_BY_KEY, /* sums of doubles over runs of about `size` equal int32_t */
    WORK_SCATTER_ADD    /* doubles at random int32_t indices below `size` */
} work_kind;

/* The map squares a histogram's elements, or the values that are summed. */
typedef struct work {
    const char *name;
    work_kind kind;
    weft_type key_type, value_type;
    int size;
    bool has_map;
} work;

/* Inputs or results. A histogram's counts and a scatter's sums are `values`. */
typedef struct columns {
    int64_t count;
    void *keys, *values;
} columns;

static inline bool work_takes_values(const work *w) {
    return w->kind != WORK_SORT && w->kind != WORK_HISTOGRAM;
}

/* These are in host memory. */
columns work_inputs(const work *w, int64_t count);
weft_status work_check(const work *w, columns in, columns out);

/* A peer on the GPU. Without `scratch` it only says how much of that it needs. `spare` has room for
 * as many doubles as there are keys, and 8 more bytes. A histogram counts in uint32_t. */
typedef struct peer_call {
    const work *about;
    columns in, out;
    bool stores_map; /* in a kernel of its own, and not through an iterator */
    void *spare, *scratch;
    size_t scratch_bytes;
} peer_call;

weft_status cub_queue(peer_call *call);

#ifdef __cplusplus
}
#endif

#endif
