/* What a split is made of. */
#ifndef WEFT_SPARSE_DISTRIBUTED_STATE_H
#define WEFT_SPARSE_DISTRIBUTED_STATE_H

#include "sparse/distributed/split.h"
#include "vector/distributed/product.h"

/* The halo for blocks of one shape, which it takes as plain vectors. */
typedef struct wf_block_halo {
    weft_type type;
    int columns;
    weft_halo *halo;
    struct wf_block_halo *next;
} wf_block_halo;

/* The product with a complex x. */
typedef struct wf_complex_split {
    bool is_settled;
    wf_producer *producer; /* the diagonal block's, or NULL where the ranks go by parts */
    wf_distributed_product product;
    weft_vec *partial_sums;
} wf_complex_split;

struct wf_split {
    weft_split_parts parts;
    int64_t *host_ghosts; /* the memory that `parts` points to */
    int32_t *host_blocks;
    wf_distributed_product product;
    weft_vec *places, *blocks, *partial_sums; /* the memory that `product` points to */
    wf_block_halo *block_halos;
    wf_complex_split complex_products[2]; /* of this matrix alone, and with its imaginary part */
};

static inline weft_space_info wf_space_info(const weft_space *space) {
    weft_space_info info = {WEFT_INIT(weft_space_info)};
    weft_space_describe(space, &info);
    return info;
}

/* The rows of this rank's part `x` that the off-diagonal block has. */
weft_vec *wf_split_offdiag_rows(const wf_split *split, weft_vec *x);

/* Borrowed. Collective the first time. */
weft_halo *wf_split_halo_for(weft_matrix *matrix, weft_type type, int columns);
void wf_block_halos_free(wf_block_halo *halos);

#endif
