/* Operands whose elements do not lie side by side in memory: recipes, and views with a step. */
#include "vector/api/call.h"
#include "vector/graph/poison.h"

/* ---- Recipes ---- */

wf_buffer *wf_call_compute_at_each_use(wf_call *call, wf_instruction *instruction, weft_type type) {
    if (call->status != WEFT_OK)
        return NULL;
    for (int k = 1; k < instruction->count; k++) {
        const wf_buffer *operand = instruction->buffers[k];
        if ((operand->kind != WF_LITERAL && operand->kind != WF_INDEX) || operand->space)
            return wf_call_compute(call, instruction, type);
    }
    int64_t length = wf_call_length(call, instruction->buffers + 1, instruction->count - 1, 0);
    int columns = wf_call_columns(call, instruction->buffers + 1, instruction->count - 1, 0);
    wf_buffer *buffer = wf_call_make_block(call, WF_RECIPE, type, length, columns);
    if (!buffer)
        return NULL;
    if (!(buffer->recipe = wf_malloc(1, sizeof *buffer->recipe))) {
        wf_call_ok(call, WEFT_NO_MEMORY);
        return NULL;
    }
    *buffer->recipe = *instruction;
    buffer->recipe->buffers[0] = buffer;
    for (int k = 1; k < instruction->count; k++)
        wf_buffer_retain(instruction->buffers[k]);
    return buffer;
}

/* Uses in one kernel name the same operands, so its compiler computes the value once. */
wf_buffer *wf_call_follow_recipe(wf_call *call, const wf_buffer *buffer) {
    wf_instruction instruction = *buffer->recipe;
    return wf_call_compute(call, &instruction, buffer->type);
}

/* ---- Views with a step ---- */

static bool is_readable(wf_call *call, wf_buffer *view) {
    wf_failure earlier = wf_failure_set_aside();
    bool sound = !wf_may_be_poisoned(view) || wf_poison_check(call->window, view) == WEFT_OK;
    wf_failure_put_back(&earlier);
    return sound;
}

wf_buffer *wf_call_stand_in(wf_call *call, wf_buffer *view, weft_access access) {
    if (!view || !view->step || call->status != WEFT_OK)
        return view;
    if (!view->stand_in) {
        wf_buffer *made = wf_call_make(call, WF_VARIABLE, view->type, view->length);
        if (!made || !wf_call_ok(call, wf_buffer_allocate(made, call->window)))
            return NULL;
        view->stand_in = wf_buffer_retain(made);
    }

    /* A writer may leave some elements as they were. */
    if (access & WEFT_READ || (access && is_readable(call, view)))
        wf_call_assign(call, view->stand_in, view);
    return view->stand_in;
}

bool wf_call_append_indirect(wf_call *call, const wf_instruction *instruction) {
    wf_instruction direct = *instruction;
    for (int k = 0; k < direct.count && call->status == WEFT_OK; k++) {
        if (!wf_is_indirect(instruction, k))
            continue;
        if (k < direct.result_count)
            wf_call_refuse(call, "cannot write to a view with a step");
        direct.buffers[k] = wf_call_real(call, direct.buffers[k]);
    }
    return wf_call_append(call, &direct);
}
