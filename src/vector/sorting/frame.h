/* The frame of a call that queues a primitive's kernels at once, in place of an instruction. It
 * does for them what the window does for instructions: order, poison, and a recording's sets.
 *
 * As in call.h, a failure sticks to the call. */
#ifndef WEFT_VECTOR_SORTING_FRAME_H
#define WEFT_VECTOR_SORTING_FRAME_H

#include <weft/sorting.h>

#include "vector/api/call.h"

/* An operand that must be one process's vector of integers or real numbers. */
wf_buffer *wf_call_keys(wf_call *call, int operand);

/* Refuses what is not one process's vector or scalar, of any type. */
wf_buffer *wf_call_local(wf_call *call, wf_buffer *buffer);

void wf_call_refuse_complex(wf_call *call, const wf_buffer *buffer);

/* Readies a buffer whose pending work has started, for kernels that read it. Gives its unchecked
 * gathers. */
uint64_t wf_call_will_read(wf_call *call, wf_buffer *buffer);

/* A result with memory, for kernels to fill. */
wf_buffer *wf_call_blank(wf_call *call, weft_type type, int64_t length);

/* Accounts for the kernels that have written all of a buffer. Gives the buffer to compute on. */
wf_buffer *wf_call_has_written(wf_call *call, wf_buffer *buffer, uint64_t unchecked);

/* Ends the call, and gives the caller a handle to each result that has a place for one. */
weft_status wf_call_return_both(wf_call *call, wf_buffer *first, weft_vec **first_handle,
                                wf_buffer *second, weft_vec **second_handle);

/* What a sort takes, and replaces by its results. */
typedef struct wf_sort_request {
    wf_buffer *keys;
    wf_buffer *values; /* may be NULL; a scalar stays as it is */
    bool wants_order;  /* `values` is NULL, and receives where the keys came from */
    bool drops_keys;
    bool is_descending;
    int bits; /* of unsigned keys, that may be set; 0 for all */
} wf_sort_request;

/* Consumes the call's operands, and lets go of all else that it has made. */
void wf_call_sort(wf_call *call, wf_sort_request *request);

#endif
