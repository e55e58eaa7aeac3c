#include "vector/sorting/frame.h"

#include "vector/graph/access_sets.h"

wf_buffer *wf_call_local(wf_call *call, wf_buffer *buffer) {
    if (buffer && buffer->columns > 1)
        wf_call_refuse(call, "takes no block or row; weft_columns gives one of its columns");
    if (buffer && buffer->space && call->status == WEFT_OK)
        call->status = weft_fail(WEFT_UNSUPPORTED,
                                 "%s: cannot take a vector that is distributed over ranks; "
                                 "weft_vec_local gives this rank's part",
                                 call->name);
    return call->status == WEFT_OK ? buffer : NULL;
}

void wf_call_refuse_complex(wf_call *call, const wf_buffer *buffer) {
    if (buffer && wf_type_is_complex(buffer->type))
        wf_call_refuse(call, "complex numbers have no order; weft_abs or weft_real gives keys");
}

wf_buffer *wf_call_keys(wf_call *call, int operand) {
    wf_buffer *keys = wf_call_vector(call, operand);
    wf_call_refuse_complex(call, keys);
    return wf_call_local(call, keys);
}

static bool is_recording(const wf_call *call) {
    return weft_stream_is_recording(call->window->stream);
}

uint64_t wf_call_will_read(wf_call *call, wf_buffer *buffer) {
    if (call->status != WEFT_OK || wf_buffer_is_virtual(buffer) ||
        !wf_call_ok(call, wf_window_prepare(call->window, buffer, WEFT_READ, call->name)))
        return 0;
    if (is_recording(call))
        wf_call_ok(call, wf_access_sets_add(call->window, buffer, WEFT_READ));
    return buffer->root->unchecked;
}

wf_buffer *wf_call_blank(wf_call *call, weft_type type, int64_t length) {
    wf_buffer *result = wf_call_make(call, WF_RESULT, type, length);
    return result && wf_call_ok(call, wf_buffer_allocate(result, call->window)) ? result : NULL;
}

/* A recorded result has no value before a replay, which only an instruction's result can show. */
wf_buffer *wf_call_has_written(wf_call *call, wf_buffer *buffer, uint64_t unchecked) {
    if (call->status != WEFT_OK || !buffer)
        return NULL;
    wf_window_overwrite(call->window, buffer, unchecked);
    if (!is_recording(call))
        return buffer;
    wf_call_ok(call, wf_access_sets_add(call->window, buffer, WEFT_WRITE));
    return buffer->kind == WF_RESULT ? wf_apply(call, WF_COPY, buffer->type, buffer) : buffer;
}

static weft_vec *handle_to(wf_call *call, wf_buffer *result) {
    wf_handle *entry = NULL;
    weft_vec *handle = call->status == WEFT_OK ? wf_handle_new(&entry) : NULL;
    if (!handle) {
        wf_call_ok(call, weft_error_status());
        return NULL;
    }
    wf_buffer_retain(result)->root->handles++;
    if (call->layer->handles++ == 0)
        wf_context_retain(call->layer->context);
    entry->floating = false;
    entry->layer = call->layer;
    entry->buffer = result;
    return handle;
}

weft_status wf_call_return_both(wf_call *call, wf_buffer *first, weft_vec **first_handle,
                                wf_buffer *second, weft_vec **second_handle) {
    weft_vec *one = first_handle ? handle_to(call, first) : NULL;
    weft_vec *other = second_handle ? handle_to(call, second) : NULL;
    weft_status status = wf_call_end(call);
    if (status != WEFT_OK)
        weft_vec_release(one);
    if (first_handle)
        *first_handle = status == WEFT_OK ? one : NULL;
    if (second_handle)
        *second_handle = other;
    return status;
}
