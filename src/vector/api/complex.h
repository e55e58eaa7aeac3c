/* What the calls on vectors do when an operand is complex. */
#ifndef WEFT_VECTOR_API_COMPLEX_H
#define WEFT_VECTOR_API_COMPLEX_H

#include "vector/api/call.h"

/* Whether an operand of a call that is well so far, a literal too, is complex. */
static inline bool wf_call_is_complex(const wf_call *call) {
    for (int i = 0; i < call->count && call->status == WEFT_OK; i++) {
        const wf_handle *entry = call->entries[i];
        if (wf_type_is_complex(entry->layer ? entry->buffer->type : entry->number.type))
            return true;
    }
    return false;
}

/* wf_call_operand, but a complex `type` also takes any that is no wider. */
wf_buffer *wf_call_widened(wf_call *call, int operand, weft_type type);

/* The operation on all of the call's operands, element by element. */
wf_buffer *wf_complex_elementwise(wf_call *call, wf_op op);

/* A sum is two real ones, which every device and all ranks know how to take. */
wf_buffer *wf_complex_sum(wf_call *call, wf_buffer *terms);
wf_buffer *wf_complex_dot(wf_call *call, bool conjugates);

#endif
