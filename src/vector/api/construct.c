/* Making vectors, and asking about them. */
#include <inttypes.h>
#include <string.h>

#include "vector/api/call.h"

static void identify(wf_buffer *buffer) {
    buffer->lineage = wf_mix((uintptr_t)buffer->memory,
                             (uint64_t)buffer->length + ((uint64_t)buffer->step << 32));
}

wf_buffer *wf_call_allocate(wf_call *call, weft_type type, int64_t rows, int columns) {
    wf_buffer *buffer = wf_call_make_block(call, WF_VARIABLE, type, rows, columns);
    if (!buffer || !wf_call_ok(call, wf_buffer_allocate(buffer, call->window)))
        return NULL;
    identify(buffer);
    return buffer;
}

static wf_buffer *allocate(wf_call *call, weft_type type, int64_t length) {
    return wf_call_allocate(call, type, length, 1);
}

static void set_bytes(wf_call *call, char *memory, uint8_t value, size_t count) {
    if (count && call->status == WEFT_OK)
        wf_call_ok(call, wf_memset_unrecorded(call->window->stream, memory, value, count));
}

/* Where bytes can be set, no kernel is needed, and the contents are there even while recording. */
static void fill(wf_call *call, wf_buffer *buffer, const uint8_t *bytes) {
    size_t size = weft_type_size(buffer->type);
    if (memcmp(bytes, bytes + 1, size - 1) == 0 || buffer->length == 0) {
        set_bytes(call, buffer->memory, bytes[0], wf_buffer_bytes(buffer));
    } else if (buffer->length == 1) {
        for (size_t first = 0, last = 1; first < size; first = last++) {
            while (last < size && bytes[last] == bytes[first])
                last++;
            set_bytes(call, buffer->memory + first, bytes[first], last - first);
        }
    } else {
        wf_call_refuse(call, "cannot fill a new vector while recording; make it beforehand");
    }
}

static weft_vec *make_full(const char *name, weft_context *context, weft_type type, int64_t length,
                           bool scalar, weft_status taken, wf_number value) {
    wf_call call;
    wf_call_begin_in(&call, name, context);
    wf_call_ok(&call, taken);
    uint64_t element[2] = {0};
    if (wf_call_check_shape(&call, type, length))
        wf_call_ok(&call, wf_number_store(value, type, name, element));
    bool is_zero = !element[0] && !element[1];
    wf_buffer *buffer = allocate(&call, type, scalar ? WF_NO_LOOP : length);
    if (buffer && (length <= 1 || is_zero || weft_stream_is_recording(call.window->stream)))
        fill(&call, buffer, (const uint8_t *)element);
    else
        wf_call_assign(&call, buffer, wf_call_literal(&call, value, type));
    return wf_call_return_owned(&call, buffer);
}

weft_vec *weft_vec_zeros(weft_context *context, weft_type type, int64_t length) {
    return make_full(__func__, context, type, length, false, WEFT_OK, wf_integer(0));
}

weft_vec *(weft_vec_full)(weft_context *context, weft_type type, int64_t length, double value) {
    return make_full(__func__, context, type, length, false, WEFT_OK, wf_real(value));
}

weft_vec *weft_vec_full_literal(weft_context *context, weft_type type, int64_t length,
                                weft_vec *value) {
    wf_number number;
    weft_status taken = wf_literal_take(value, __func__, &number);
    return make_full("weft_vec_full", context, type, length, false, taken, number);
}

weft_vec *(weft_scalar)(weft_context *context, weft_type type, double value) {
    return make_full(__func__, context, type, 1, true, WEFT_OK, wf_real(value));
}

weft_vec *weft_scalar_literal(weft_context *context, weft_type type, weft_vec *value) {
    wf_number number;
    weft_status taken = wf_literal_take(value, __func__, &number);
    return make_full("weft_scalar", context, type, 1, true, taken, number);
}

weft_vec *weft_vec_from(weft_context *context, weft_type type, int64_t length, const void *host) {
    wf_call call;
    wf_call_begin_in(&call, __func__, context);
    wf_call_check_shape(&call, type, length);
    wf_buffer *buffer = allocate(&call, type, length);
    wf_call_upload(&call, buffer, host, true);
    return wf_call_return_owned(&call, buffer);
}

weft_vec *weft_vec_copy(weft_vec *source) {
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &source, 1);
    wf_buffer *value = wf_call_buffer(&call, 0);
    wf_buffer *copy =
        value ? wf_call_allocate(&call, value->type, wf_buffer_extent(value), value->columns)
              : NULL;
    if (copy && value->space)
        copy->space = weft_space_retain(value->space);
    if (copy && weft_stream_is_recording(call.window->stream))
        set_bytes(&call, copy->memory, 0, wf_buffer_bytes(copy));
    wf_call_assign(&call, copy, value);
    return wf_call_return_owned(&call, copy);
}

/* A GPU loads both parts of a complex number at once. */
static size_t alignment_of(const wf_call *call, weft_type type) {
    bool is_cpu = call->layer->device->device_class == WEFT_SIMD;
    return weft_type_size(is_cpu ? wf_real_type(type) : type);
}

weft_vec *weft_vec_wrap(weft_context *context, weft_type type, int64_t length, void *memory) {
    wf_call call;
    wf_call_begin_in(&call, __func__, context);
    if (wf_call_check_shape(&call, type, length) && !memory && length > 0)
        wf_call_ok(&call, wf_fail_null("the memory to wrap"));
    if (call.status == WEFT_OK && (uintptr_t)memory % alignment_of(&call, type) != 0)
        wf_call_refuse(&call, "the memory is not aligned for %s", weft_type_name(type));
    if (length == 0)
        return wf_call_return_owned(&call, allocate(&call, type, 0));
    wf_buffer *buffer = wf_call_make(&call, WF_VARIABLE, type, length);
    if (buffer) {
        buffer->memory = memory;
        buffer->wrapped = true;
        identify(buffer);
        wf_buffer_expose(call.layer, buffer);
    }
    return wf_call_return_owned(&call, buffer);
}

static wf_buffer *slice(wf_call *call, wf_buffer *whole, int64_t first, int64_t length,
                        int64_t step) {
    wf_buffer *view = whole ? wf_call_make(call, WF_VARIABLE, whole->type, length) : NULL;
    if (!view)
        return NULL;
    view->root = wf_buffer_retain(whole->root);
    view->root->viewed |= length != 0; /* an empty view shares nothing */
    if (view->length > 1) {
        int64_t last = first + (length - 1) * step;
        int64_t combined = step * (whole->step ? whole->step : 1);
        view->step = combined == 1 ? 0 : combined;
        first = combined < 0 ? last : first;
    }
    first = view->length || !whole->step ? wf_buffer_offset(whole, first) : 0;
    view->first = whole->first + first;

    /* An empty view stays inside the allocation, where the runtime can find it. */
    view->memory = whole->memory + (view->length ? (size_t)first * weft_type_size(view->type) : 0);
    identify(view);
    return view;
}

wf_buffer *wf_call_view(wf_call *call, wf_buffer *whole, int64_t first, int64_t length) {
    return slice(call, whole, first, length, 1);
}

wf_buffer *wf_call_view_rows(wf_call *call, wf_buffer *whole, int64_t first, int64_t rows) {
    if (!whole || call->status != WEFT_OK)
        return NULL;
    if (whole->columns == 1)
        return wf_call_view(call, whole, first, rows);
    bool is_row = rows == WF_NO_LOOP;
    wf_buffer *view =
        wf_call_view(call, whole, first * whole->columns, (is_row ? 1 : rows) * whole->columns);
    if (view) {
        view->columns = whole->columns;
        view->scalar = is_row;
    }
    return view;
}

weft_vec *weft_vec_view(weft_vec *vector, int64_t first, int64_t length) {
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &vector, 1);
    wf_buffer *whole = wf_call_variable(&call, 0);
    if (whole && (first < 0 || length < 0 || first > wf_buffer_rows(whole) - length))
        wf_call_refuse(&call,
                       "%" PRId64 " elements from %" PRId64 " are out of range for %" PRId64
                       " elements",
                       length, first, wf_buffer_rows(whole));
    return wf_call_return_owned(&call, wf_call_view_rows(&call, whole, first, length));
}

static bool slice_fits(int64_t whole, int64_t first, int64_t length, int64_t step) {
    if (length <= 0)
        return length == 0 && first >= -(step < 0) && first <= whole;
    int64_t last;
    return first >= 0 && first < whole && !__builtin_mul_overflow(length - 1, step, &last) &&
           !__builtin_add_overflow(first, last, &last) && last >= 0 && last < whole;
}

weft_vec *weft_vec_slice(weft_vec *vector, int64_t first, int64_t length, int64_t step) {
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &vector, 1);
    wf_buffer *whole = wf_call_variable(&call, 0);
    if (whole && whole->columns > 1)
        wf_call_refuse(&call, "takes a vector, not a block; see weft_vec_reshape");
    if (step == 0)
        wf_call_refuse(&call, "the step must not be 0");
    if (whole && !slice_fits(whole->length, first, length, step))
        wf_call_refuse(&call,
                       "%" PRId64 " elements from %" PRId64 " in steps of %" PRId64
                       " are out of range for %" PRId64 " elements",
                       length, first, step, whole->length);
    return wf_call_return_owned(&call, slice(&call, whole, length ? first : 0, length, step));
}

weft_vec *weft_vec_element(weft_vec *vector, int64_t index) {
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &vector, 1);
    wf_buffer *whole = wf_call_variable(&call, 0);
    wf_call_check_index(&call, whole, index);
    return wf_call_return_owned(&call, wf_call_view(&call, whole, index, WF_NO_LOOP));
}

static wf_handle *find(const char *name, weft_vec *vector) {
    wf_handle *entry = wf_handle_find(vector);
    if (!vector)
        wf_fail_null("a vector");
    else if (!entry)
        weft_fail(WEFT_INVALID, "%s: the vector was consumed or released before", name);
    return entry;
}

weft_vec *weft_keep(weft_vec *expression) {
    wf_handle *entry = find(__func__, expression);
    if (!entry)
        return NULL;
    if (!entry->floating) {
        weft_fail(WEFT_INVALID, "weft_keep: this is no floating expression; it has an owner");
        return NULL;
    }
    entry->floating = false;
    return expression;
}

int64_t weft_vec_length(weft_vec *vector) {
    wf_handle *entry = find(__func__, vector);
    if (!entry)
        return -1;
    return entry->layer ? entry->buffer->length : 1;
}

weft_type weft_vec_type(weft_vec *vector) {
    wf_handle *entry = find(__func__, vector);
    if (!entry)
        return WEFT_F64;
    return entry->layer ? entry->buffer->type : entry->number.type;
}

weft_context *weft_vec_context(weft_vec *vector) {
    wf_handle *entry = find(__func__, vector);
    if (entry && !entry->layer)
        weft_fail(WEFT_INVALID, "weft_vec_context: a literal has no context");
    return entry && entry->layer ? entry->layer->context : NULL;
}
