/* The two phases of one product C = A B, for each class of device. */
#ifndef WEFT_SPARSE_OPS_SPGEMM_H
#define WEFT_SPARSE_OPS_SPGEMM_H

#include "sparse/ops/operation.h"

typedef struct wf_product {
    weft_stream *stream;
    const wf_device_csr *a, *b, *c;
} wf_product;

static inline bool wf_product_is_wide(const wf_product *p) {
    return wf_max(wf_max(p->a->entries, p->b->entries), p->c->entries) > INT32_MAX;
}

/* How a product's rows are shared out, which the symbolic phase leaves for the numeric one. */
typedef struct wf_simd_schedule {
    int64_t *work_before; /* of each row */
    int64_t work, threads;
    int32_t block; /* each row of B is whole blocks of so many columns; or 0 */
    uint64_t *map; /* of terms to their places; may be NULL */
} wf_simd_schedule;

/* The parts of one allocation, as spgemm_simt.kernel lays them out. There may be no tiles. */
typedef struct wf_simt_tiles {
    int64_t tile_count;
    char *places, *steps, *tiles, *b_shifts;
} wf_simt_tiles;

/* The entries of C in a tile of the map, or half of them where a team's rows are longer. */
enum { WF_NARROW_TILE = 256 };

typedef struct wf_simt_schedule {
    int32_t lanes;             /* of a team */
    int32_t longest, capacity; /* the most entries that a team takes in a row of A, and of C */
    int32_t *slices;           /* of the rows that the teams leave: a row and a number for each */
    uint32_t slice_count;
    bool outruns_teams;  /* many rows of B are longer than a team */
    uint32_t *map;       /* of the teams' terms to their places; may be NULL */
    wf_simt_tiles tiles; /* the other kind of map */
} wf_simt_schedule;

typedef union wf_schedule {
    wf_simd_schedule simd;
    wf_simt_schedule simt;
} wf_schedule;

/* `c` is the product's, with its sizes and room for its row starts. It gets its other arrays and
 * its pattern, and on SIMD its values too. */
weft_status wf_simd_product(const wf_product *p, wf_simd_schedule *plan, wf_symbolic *kept,
                            wf_scratch *scratch, wf_device_csr *c);
weft_status wf_simt_pattern(const wf_product *p, wf_simt_schedule *plan, wf_symbolic *kept,
                            wf_scratch *scratch, wf_device_csr *c);

weft_status wf_simd_values(const wf_product *p, const wf_simd_schedule *plan, void *workspace);
weft_status wf_simt_values(const wf_product *p, const wf_simt_schedule *plan);

/* For the rows that teams would take. */
weft_status wf_simt_make_tiles(const wf_product *p, wf_simt_schedule *plan, wf_symbolic *kept);
weft_status wf_simt_values_by_tiles(const wf_product *p, const wf_simt_schedule *plan);

/* Make the map, where that is possible and memory can be spared. */
weft_status wf_simd_map_terms(const wf_product *p, wf_simd_schedule *plan, wf_symbolic *kept,
                              void *workspace);
weft_status wf_simt_map_terms(const wf_product *p, wf_simt_schedule *plan, wf_symbolic *kept);

/* The arguments that follow the count, and the last three of the numeric phase. */
#define WF_PRODUCT_ARGS(p)                                                                         \
    WF_PATTERN_ARGS((p)->a), WF_PATTERN_ARGS((p)->b), WF_PATTERN_ARGS((p)->c),                     \
        weft_arg_i64((p)->c->cols)
#define WF_VALUE_ARGS(p)                                                                           \
    weft_arg_pointer((p)->a->values), weft_arg_pointer((p)->b->values),                            \
        weft_arg_pointer((p)->c->values)

#endif
