/* The text of the plain product's loop, which depends on no matrix. */
#ifndef WEFT_SPARSE_PLAIN_LOOP_H
#define WEFT_SPARSE_PLAIN_LOOP_H

#include "vector/producer.h"

/* For a loop that has its parameters: writes all that depends on the class of device, and seals it.
 * A complex type is that of the matrix too. */
weft_status wf_plain_write_loop(wf_producer_loop *loop, weft_type type, bool simt);

#endif
