/* Handing a key and a value to a primitive, with the pending maps behind them fused into its
 * kernel.
 *
 * The maps are copied to a window of their own, which is planned and never started. Its two last
 * instructions store the key and the value, and the plan's kernel has the primitive's loop. */
#ifndef WEFT_VECTOR_SORTING_FUSION_H
#define WEFT_VECTOR_SORTING_FUSION_H

#include "primitives/pairs.h"
#include "vector/api/call.h"

/* The operands of all maps together, which bounds the maps and the kernel's arguments. */
enum { WF_MOST_FUSED_OPERANDS = 80 };

typedef struct wf_fusion {
    wf_pairs pairs; /* first, so that its `run` finds the rest */
    wf_call *call;
    wf_window *window;
    const wf_buffer *written;
    uint64_t unchecked; /* the gathers that the pairs depend on */
    int budget, input_count, result_count;
    wf_buffer *inputs[WF_MOST_FUSED_OPERANDS + 2]; /* retained */
    const wf_buffer *originals[WF_MOST_FUSED_OPERANDS];
    wf_buffer results[WF_MOST_FUSED_OPERANDS], outputs[2];
} wf_fusion;

/* All of the pairs but their `run`. `key` is a vector, and `value` may be a scalar. */
wf_pairs wf_pairs_of(const wf_call *call, const wf_buffer *key, const wf_buffer *value);

/* Starts all other pending work. It consumes the call's operands, and lets go of all that the call
 * has made. The primitive may write to `written`, unless that is NULL. Gives NULL after a failure.
 */
wf_fusion *wf_fusion_make(wf_call *call, wf_buffer *key, wf_buffer *value,
                          const wf_buffer *written);

/* Before the call ends. NULL is no error. */
void wf_fusion_free(wf_fusion *fusion);

#endif
