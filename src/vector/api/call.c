#include "vector/api/call.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "vector/distributed/communicator.h"
#include "vector/graph/poison.h"

void wf_call_refuse(wf_call *call, const char *format, ...) {
    if (call->status != WEFT_OK)
        return;
    char message[512];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    call->status = weft_fail(WEFT_INVALID, "%s: %s", call->name, message);
}

/* ---- Beginning and end ---- */

void wf_call_enter(wf_call *call, wf_layer *layer) {
    weft_stream *stream = weft_current_stream(layer->context);
    wf_window *window = NULL;
    if (stream) {
        wf_lock(call->layer = layer);
        window = layer->windows;
        if (!window || window->stream != stream)
            window = wf_window_of(layer, stream);
    }
    call->window = window;
    if (!window)
        wf_call_ok(call, weft_error_status());
    else if (window->count + WF_CALL_ROOM > WF_WINDOW_CAPACITY || window->cuts.is_due)
        wf_window_make_room(window);
}

void wf_call_enter_failing(wf_call *call, wf_layer *layer) {
    for (int i = 0; i < call->count; i++)
        if (!call->operands[i] && call->status == WEFT_OK)
            call->status = wf_fail_null("a vector");
    for (int i = 0; i < call->count; i++) {
        if (!call->entries[i])
            wf_call_refuse(call, "an operand was consumed or released before; weft_keep an "
                                 "expression to use it twice");
        else if (call->entries[i]->layer && call->entries[i]->layer != layer)
            wf_call_refuse(call, "the operands belong to different contexts");
    }
    wf_call_refuse(call, "needs a vector or a scalar, not only literals");
    if (layer && !layer->closed)
        wf_call_enter(call, layer);
}

bool wf_call_begin_in(wf_call *call, const char *name, weft_context *context) {
    if (context)
        return wf_call_begin(call, name, context, NULL, 0);
    *call = (wf_call){.name = name, .status = wf_fail_null("the context")};
    return false;
}

void wf_loan_end(wf_buffer *buffer) {
    wf_buffer **link = &buffer->root->loans;
    while (*link != buffer)
        link = &(*link)->next;
    *link = buffer->next;
    buffer->lent = 0;
}

/* Lets go of a handle's buffer under its layer's lock. Says whether that was the layer's last. */
static inline bool detach(wf_layer *layer, wf_buffer *buffer) {
    wf_buffer *root = buffer->root;
    if (buffer->lent)
        wf_loan_end(buffer);
    bool outlives = root->references > 1 || buffer->references > 1;
    if (--root->handles == 0 && outlives && root->memory && root->window && root->window->count)
        root->window->orphan_bytes += wf_buffer_bytes(root);
    wf_buffer_release(layer, buffer);
    return --layer->handles == 0;
}

/* The caller may touch a wrap's memory once it is released, so all work on it has to end. */
static void hand_back(wf_layer *layer, wf_window *window) {
    weft_stream *stream = window ? window->stream : NULL;
    if (!stream || weft_stream_is_recording(stream))
        return;
    wf_window_flush(window);

    /* Only the lock keeps another thread's stream alive. */
    bool own = stream == weft_current_stream(layer->context);
    if (own)
        wf_unlock(layer);
    weft_status status = wf_wait(stream);
    if (own)
        wf_lock(layer);
    if (status != WEFT_OK)
        wf_failure_capture(&window->failure);
}

void weft_vec_release(weft_vec *vector) {
    wf_handle *entry = wf_handle_find(vector);
    if (!entry)
        return;
    wf_layer *layer = entry->layer;
    wf_buffer *buffer = entry->buffer;
    wf_handle_free(vector);

    /* After a fork the lock may belong to a thread that is gone. */
    if (!layer || wf_context_inherited(layer->context))
        return;
    wf_lock(layer);
    wf_window *window = buffer->root->window;
    if (buffer->root->wrapped && buffer->root->handles == 1)
        hand_back(layer, window);
    bool last = detach(layer, buffer);
    if (window && wf_window_holds_too_much(window))
        wf_window_flush(window);
    weft_context *context = layer->context;
    wf_unlock(layer);
    if (last)
        wf_context_release(context);
}

void wf_vec_consume(weft_vec *operand) {
    wf_handle *entry = wf_handle_find(operand);
    if (entry && entry->floating)
        weft_vec_release(operand);
}

/* Lets go of what the call made, and consumes the floating operands but for the handles in
 * `spared`. */
static inline void let_go(wf_call *call, unsigned spared) {
    wf_layer *layer = call->layer;
    while (call->made_count > 0)
        wf_buffer_release(layer, call->made[--call->made_count]);
    for (unsigned left = call->floating; left; left &= left - 1) {
        int i = __builtin_ctz(left);

        /* The context was found open, so this is not its last reference. */
        if (call->entries[i]->layer && detach(layer, call->entries[i]->buffer))
            wf_context_release(layer->context);
        if (!(spared >> i & 1))
            wf_handle_free(call->operands[i]);
    }
    call->floating = 0;
}

void wf_call_keep_only(wf_call *call, wf_buffer *first, wf_buffer *second) {
    if (call->status != WEFT_OK)
        return;
    wf_buffer_retain(first);
    wf_buffer_retain(second);
    let_go(call, 0);
    call->made[call->made_count++] = first;
    call->made[call->made_count++] = second;
}

/* The call may have failed for want of a window. NULL once the stream or the device has gone. */
static weft_stream *stream_of(const wf_call *call) {
    return call->window ? call->window->stream : weft_current_stream(call->layer->context);
}

static void spread_failure(const wf_call *call) {
    weft_stream *stream = stream_of(call);
    if (stream)
        wf_recording_invalidate(stream);
    wf_communicator_fail(call->layer);
}

weft_status wf_call_end(wf_call *call) {
    if (call->layer) {
        if (call->status != WEFT_OK)
            spread_failure(call);
        let_go(call, 0);
        wf_unlock(call->layer);
    }
    for (int i = 0; call->status != WEFT_OK && i < call->count; i++)
        wf_vec_consume(call->operands[i]);
    return call->status;
}

static weft_vec *end_with(wf_call *call, wf_buffer *result, bool floating) {
    if (call->status != WEFT_OK) {
        wf_call_end(call);
        return NULL;
    }
    wf_layer *layer = call->layer;
    wf_buffer_retain(result)->root->handles++;
    if (layer->handles++ == 0)
        wf_context_retain(layer->context);

    /* Taking over an operand's entry saves two atomic operations. */
    unsigned spared = call->floating & -call->floating;
    let_go(call, spared);
    wf_handle *entry = spared ? call->entries[__builtin_ctz(spared)] : NULL;
    weft_vec *handle = spared ? wf_handle_renew(call->operands[__builtin_ctz(spared)], entry)
                              : wf_handle_new(&entry);
    if (handle) {
        entry->floating = floating;
        entry->layer = layer;
        entry->buffer = result;
    } else {
        spread_failure(call);
        if (detach(layer, result))
            wf_context_release(layer->context);
    }
    wf_unlock(layer);
    return handle;
}

weft_vec *wf_call_return(wf_call *call, wf_buffer *result) {
    return end_with(call, result, true);
}

weft_vec *wf_call_return_owned(wf_call *call, wf_buffer *result) {
    return end_with(call, result, false);
}

/* ---- Operands ---- */

bool wf_call_check_shape(wf_call *call, weft_type type, int64_t length) {
    if (weft_type_size(type) == 0)
        wf_call_refuse(call, "%d is not a weft_type", (int)type);
    if (length < 0 || length > INT64_MAX / 16)
        wf_call_refuse(call, "a vector cannot have %" PRId64 " elements", length);
    return call->status == WEFT_OK;
}

wf_buffer *wf_call_buffer(wf_call *call, int operand) {
    if (call->status == WEFT_OK && !call->entries[operand]->layer)
        wf_call_refuse(call, "operand %d must be a vector or a scalar, not a literal", operand + 1);
    return call->status == WEFT_OK ? call->entries[operand]->buffer : NULL;
}

weft_status wf_literal_take(weft_vec *literal, const char *caller, wf_number *number) {
    const wf_handle *entry = wf_handle_find(literal);
    bool is_literal = entry && !entry->layer;
    *number = is_literal ? entry->number : wf_integer(0);
    wf_vec_consume(literal);
    if (is_literal)
        return WEFT_OK;
    return literal ? weft_fail(WEFT_INVALID, "%s: needs an unconsumed literal", caller)
                   : wf_fail_null("a literal");
}

wf_buffer *wf_call_block(wf_call *call, int operand) {
    if (call->status == WEFT_OK && !call->entries[operand]->layer)
        wf_call_refuse(call, "operand %d must be a vector, not a literal", operand + 1);
    wf_buffer *buffer = wf_call_buffer(call, operand);
    if (buffer && buffer->scalar)
        wf_call_refuse(call, "operand %d must be a vector, not a scalar", operand + 1);
    return call->status == WEFT_OK ? buffer : NULL;
}

wf_buffer *wf_call_vector(wf_call *call, int operand) {
    wf_buffer *buffer = wf_call_block(call, operand);
    if (buffer && buffer->columns > 1)
        wf_call_refuse(call, "operand %d must be a vector, not a block", operand + 1);
    return call->status == WEFT_OK ? buffer : NULL;
}

void wf_call_check_plain(wf_call *call, const wf_buffer *buffer) {
    if (buffer && buffer->space && call->status == WEFT_OK)
        call->status = wf_fail_distributed(call->name);
}

/* It is found also when the call has failed, so that it can be poisoned. */
wf_buffer *wf_call_variable(wf_call *call, int operand) {
    const wf_handle *entry = call->layer ? call->entries[operand] : NULL;
    if (entry && entry->layer == call->layer && entry->buffer->kind == WF_VARIABLE)
        return entry->buffer;
    wf_call_refuse(call, "needs a vector or a scalar, not an expression; see weft_vec_copy");
    return NULL;
}

void wf_call_refuse_type(wf_call *call, weft_type wanted, weft_type given) {
    bool loses = wf_type_is_complex(given) && !wf_type_is_complex(wanted);
    wf_call_refuse(call, "the types differ, %s and %s; %s", weft_type_name(wanted),
                   weft_type_name(given), loses ? "weft_real takes a part" : "weft_cast converts");
}

wf_buffer *wf_call_scalar(wf_call *call, int operand, weft_type type) {
    wf_buffer *buffer = wf_call_operand(call, operand, type);
    if (buffer && !buffer->scalar)
        wf_call_refuse(call, "the identity must be a number or a scalar, not a vector");
    return buffer;
}

/* ---- Building ---- */

weft_type wf_call_widest(const wf_call *call) {
    return !call->layer || call->layer->device->capabilities & WEFT_CAN_FP64 ? WEFT_F64 : WEFT_F32;
}

wf_buffer *wf_call_make(wf_call *call, wf_buffer_kind kind, weft_type type, int64_t length) {
    if (call->status != WEFT_OK)
        return NULL;
    if (wf_real_type(type) == WEFT_F64 && wf_call_widest(call) != WEFT_F64) {
        call->status = weft_fail(WEFT_UNSUPPORTED, "%s: %s has no fp64: use float", call->name,
                                 call->layer->device->name);
        return NULL;
    }
    wf_buffer *buffer = wf_buffer_new(call->layer, kind, type, length);
    if (!buffer) {
        call->status = WEFT_NO_MEMORY;
        return NULL;
    }
    if (kind == WF_RESULT)
        buffer->window = call->window;
    return call->made[call->made_count++] = buffer;
}

wf_buffer *wf_call_literal(wf_call *call, wf_number number, weft_type type) {
    if (wf_type_is_complex(type) && wf_number_has_imaginary(number)) {
        wf_buffer *re = wf_call_literal(call, wf_real(number.f64), wf_real_type(type));
        wf_buffer *im = wf_call_literal(call, wf_real(number.imaginary), wf_real_type(type));
        return wf_apply(call, WF_COMPLEX, type, re, im);
    }
    wf_buffer *buffer = wf_call_make(call, WF_LITERAL, type, WF_NO_LOOP);
    return buffer && wf_call_ok(call, wf_number_encode(number, type, call->name, &buffer->bits))
               ? buffer
               : NULL;
}

bool wf_call_append(wf_call *call, const wf_instruction *instruction) {
    for (int k = 0; k < instruction->count && call->status == WEFT_OK; k++)
        if (wf_is_indirect(instruction, k))
            return wf_call_append_indirect(call, instruction);
    return call->status == WEFT_OK &&
           wf_call_ok(call, wf_window_append(call->window, instruction, call->name));
}

wf_buffer *wf_call_compute(wf_call *call, wf_instruction *instruction, weft_type type) {
    if (call->status != WEFT_OK)
        return NULL;
    int64_t length = wf_call_length(call, instruction->buffers + 1, instruction->count - 1,
                                    instruction->whole >> 1);
    bool reduces = wf_op_has(instruction->op, WF_ACCUMULATES);
    instruction->result_count = 1;
    instruction->length = reduces && length == WF_NO_LOOP ? 1 : length;
    int columns = wf_call_columns(call, instruction->buffers + 1, instruction->count - 1,
                                  instruction->whole >> 1);
    if (columns > 1 && wf_op_has(instruction->op, WF_IN_ORDER))
        wf_call_refuse(call, "takes no block; weft_reduce_commutative does");
    instruction->buffers[0] =
        wf_call_make_block(call, WF_RESULT, type, reduces ? WF_NO_LOOP : length, columns);
    return wf_call_append(call, instruction) ? instruction->buffers[0] : NULL;
}

wf_buffer *wf_call_cast(wf_call *call, wf_buffer *buffer, weft_type type) {
    return buffer && buffer->type == type ? buffer : wf_apply(call, WF_CAST, type, buffer);
}

wf_buffer *wf_call_real(wf_call *call, wf_buffer *buffer) {
    if (buffer && buffer->recipe)
        return wf_call_follow_recipe(call, buffer);
    return buffer && (wf_buffer_is_virtual(buffer) || buffer->step)
               ? wf_apply(call, WF_COPY, buffer->type, buffer)
               : buffer;
}

void wf_call_poison(wf_call *call, wf_buffer *destination) {
    if (call->status != WEFT_OK && destination && !weft_stream_is_recording(stream_of(call)))
        wf_poison(call->layer, destination);
}

wf_buffer *wf_call_materialise(wf_call *call, wf_buffer *buffer, weft_access access) {
    if (buffer && buffer->step && access & WEFT_WRITE)
        wf_call_refuse(call, "cannot write to a view with a step");
    buffer = wf_call_real(call, buffer);
    if (call->status != WEFT_OK)
        return NULL;
    wf_window_flush_unlocking(call->window);
    if (access & WEFT_READ)
        wf_call_ok(call, wf_window_collect(call->window));
    return call->status == WEFT_OK &&
                   wf_call_ok(call, wf_window_prepare(call->window, buffer, access, call->name))
               ? buffer
               : NULL;
}
