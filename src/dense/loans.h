/* Vectors whose memory is lent to a kernel, and given back together. Start it as {0}. A failure
 * sticks in `status`, where the kernel's own belongs too. */
#ifndef WEFT_DENSE_LOANS_H
#define WEFT_DENSE_LOANS_H

#include <weft/vector.h>

typedef struct wf_loans {
    weft_status status;
    int count;
    weft_vec *vectors[6];
    void *memory[6];
} wf_loans;

/* A vector that is borrowed twice keeps the first access. */
void *wf_borrow(wf_loans *loans, weft_vec *vector, weft_access access);

/* Returns the status. After a failure, what was to be written is poisoned. */
weft_status wf_give_back(wf_loans *loans);

#endif
