/* The loop of a product of CSR arrays with a block. */
#ifndef WEFT_SPARSE_BLOCK_LOOP_H
#define WEFT_SPARSE_BLOCK_LOOP_H

#include "sparse/block/survey.h"
#include "vector/producer.h"

/* For a block of `type`, which may be complex or wider than the values. After a failure too, the
 * caller frees the loop's source. */
weft_status wf_block_loop_make(const wf_device_csr *csr, const wf_block_survey *survey,
                               weft_type type, int columns, wf_producer_loop *loop);

#endif
