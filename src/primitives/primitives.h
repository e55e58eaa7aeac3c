/* Scan, sort, gather, scatter and segmented reduction, on device memory.
 *
 * Each call queues its work on the stream and does not wait. It takes its scratch from the pool,
 * and does not start the stream's pending vector statements. The result has the same bits on every
 * run and every device. Arguments are the library's own, and are not checked. Arrays do not overlap
 * unless a call says that they may. */
#ifndef WEFT_PRIMITIVES_PRIMITIVES_H
#define WEFT_PRIMITIVES_PRIMITIVES_H

#include <weft/stream.h>

#include "base/types.h"

/* An array of integers of 32 or 64 bits. All zeros is no array. */
typedef struct wf_indices {
    void *data;
    bool is_wide;
} wf_indices;

static inline wf_indices wf_indices32(const void *data) {
    return (wf_indices){(void *)data, false};
}

static inline wf_indices wf_indices64(const void *data) {
    return (wf_indices){(void *)data, true};
}

static inline size_t wf_index_size(wf_indices indices) {
    return indices.is_wide ? sizeof(int64_t) : sizeof(int32_t);
}

/* The bits that hold every number below `bound`. */
static inline int wf_bits_below(int64_t bound) {
    return bound > 1 ? 64 - __builtin_clzll((uint64_t)bound - 1) : 0;
}

/* sums[i] = terms[0] + ... + terms[i - 1], for i from 0 to `count`: the last of the count + 1 sums
 * is the total. They may be the same array. */
weft_status wf_exclusive_scan(weft_stream *stream, wf_indices sums, wf_indices terms,
                              int64_t count);

typedef struct wf_sorting {
    int64_t count;
    wf_indices keys;        /* read as unsigned */
    int first_bit, end_bit; /* only bits first_bit to end_bit - 1 are compared */
    void *sorted;           /* receives the whole keys in order; may be NULL, or the keys */
    wf_indices order;       /* receives where each sorted key came from; may be none */
    const void *carried;    /* unless NULL, `order` receives its elements in place of positions */
    bool is_indirect;       /* only `order` moves, with no `sorted` and nothing `carried` */
} wf_sorting;

/* A stable radix sort. Its scratch is one more copy of the order, and one or two of the keys. An
 * indirect sort has none of the keys, but reads them out of order. */
weft_status wf_sort(weft_stream *stream, const wf_sorting *sorting);

/* A signed key has its sign in the highest bit that is compared. A real one compares all its bits:
 * the two zeros are equal, and so are all NaNs, which are greater than any number. */
typedef struct wf_key_order {
    wf_type_kind kind;
    bool is_descending;
} wf_key_order;

/* The same for keys that are not read as unsigned, or are to fall. */
weft_status wf_sort_by(weft_stream *stream, const wf_sorting *sorting, wf_key_order by);

/* to[i] = from[index[i]], or zero where the index is negative. Elements have 4 or 8 bytes. */
weft_status wf_gather(weft_stream *stream, void *to, const void *from, size_t element_size,
                      wf_indices index, int64_t count);

/* to[index[i]] = from[i], but for negative indices. The others are distinct: where they may repeat,
 * sort them and reduce the segments. */
weft_status wf_scatter(weft_stream *stream, void *to, const void *from, size_t element_size,
                       wf_indices index, int64_t count);

/* Segment s holds the elements from starts[s] to starts[s + 1] - 1, and may be empty. The first
 * start is 0, and the last of the count + 1 is `elements`. */
typedef struct wf_segments {
    int64_t count, elements;
    wf_indices starts;
} wf_segments;

/* Fills `ids` with each element's segment: from CSR's starts to COO's rows. */
weft_status wf_segment_ids(weft_stream *stream, int32_t *ids, wf_segments segments);

/* The reverse: fills segments.starts from ids that never fall. */
weft_status wf_segment_starts(weft_stream *stream, wf_segments segments, const int32_t *ids);

typedef enum wf_reducer {
    WF_REDUCE_SUM,
    WF_REDUCE_MIN,
    WF_REDUCE_MAX,
    WF_REDUCE_LAST /* only in pairs.h */
} wf_reducer;

/* results[s] = the sum, least or greatest of segment s, whose element i is values[order[i]], or
 * values[i] without an order. `type` is WEFT_F64, WEFT_F32, WEFT_I64 or WEFT_I32.
 *
 * Up to 32 elements combine from left to right, and more as a tree that depends only on where the
 * segment lies, so no segment holds up the others. A NaN wins. An empty segment gives 0, the type's
 * highest value or its lowest. */
weft_status wf_segmented_reduce(weft_stream *stream, wf_reducer reducer, weft_type type,
                                void *results, const void *values, wf_indices order,
                                wf_segments segments);

#endif
