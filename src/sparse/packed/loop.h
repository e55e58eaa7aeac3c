/* The product's loop over all parts of a matrix, as the vector layer takes it. */
#ifndef WEFT_SPARSE_PACKED_LOOP_H
#define WEFT_SPARSE_PACKED_LOOP_H

#include "sparse/packed/packed.h"

/* Writes the text, the arguments and the grid. After a failure `loop` holds nothing to free. */
weft_status wf_loop_make(const wf_packed *packed, wf_producer_loop *loop);

/* The same for a complex x. `imaginary` is NULL, or has the same parts with the values' other
 * plane.
 */
weft_status wf_complex_loop_make(const wf_packed *packed, const wf_packed *imaginary,
                                 wf_producer_loop *loop);

/* The bytes of a part that one product reads, and those of them that are values. */
int64_t wf_part_bytes(const wf_part *part);
int64_t wf_part_value_bytes(const wf_part *part);

#endif
