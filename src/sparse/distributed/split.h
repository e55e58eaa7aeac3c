/* One rank's part of a distributed matrix. The weft_matrix itself is the diagonal
 * block, with the entries in the rank's own columns. Its split holds the off-diagonal block. */
#ifndef WEFT_SPARSE_DISTRIBUTED_SPLIT_H
#define WEFT_SPARSE_DISTRIBUTED_SPLIT_H

#include "private/communicator.h"

struct wf_producer;
typedef struct wf_split wf_split;

void wf_split_free(wf_split *split);

/* Packs the off-diagonal block, once the diagonal one is. */
weft_status wf_split_pack(wf_split *split);

/* Replaces this rank's counts with those of all. */
void wf_split_describe(const wf_split *split, weft_matrix_info *info);

/* Borrowed, with its own copies of `ghosts` and `blocks`. */
const weft_split_parts *wf_split_parts(const wf_split *split);

/* The count of values that this rank gives in an update; 0 where it cannot be updated. */
int64_t wf_split_given(const wf_split *split);

/* The producer of the product with a complex x, or NULL if some rank cannot make it in one pass.
 * `imaginary` may be NULL. Collective the first time, which is put off while recording. */
weft_status wf_split_complex_producer(weft_matrix *real, weft_matrix *imaginary,
                                      struct wf_producer **producer);

/* The public calls, for a matrix with a split. */
weft_vec *wf_split_spmv_transposed(weft_matrix *matrix, weft_vec *x);
weft_vec *wf_split_block_spmv(weft_matrix *matrix, weft_vec *x, bool transposes);
weft_status wf_split_update(weft_matrix *matrix, weft_vec *values);
weft_status wf_split_update_from(weft_matrix *matrix, const void *values);

#endif
