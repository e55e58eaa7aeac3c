/* Lending a vector's memory to the library's own kernels. */
#ifndef WEFT_VECTOR_API_RAW_H
#define WEFT_VECTOR_API_RAW_H

#include <weft/vector.h>

/* weft_acquire, for work that is queued on the current stream before weft_restore, by a caller who
 * keeps no pointer. So the vector does not count as exposed to raw writes from then on, and
 * statements on it get the same kernels as before. */
weft_status wf_vec_lend(weft_vec *vector, weft_access access, void **memory);

/* weft_restore. With `done` false the work has failed, and a vector that it was to write is
 * poisoned. */
weft_status wf_vec_end_loan(weft_vec *vector, bool done);

/* Whether a vector can be lent as it is, and is no view of the same memory as `other`. Both handles
 * are sound. */
bool wf_vec_lies_apart(weft_vec *vector, weft_vec *other);

/* Poisons the destination of a call that has failed, if it is one. */
void wf_vec_poison(const char *caller, weft_vec *vector);

#endif
