/* Sorts. They read their keys twice, so the maps before them run as one kernel that stores those.
 */
#include "primitives/primitives.h"
#include "vector/sorting/frame.h"

/* ---- On buffers ---- */

static bool is_word(weft_type type) {
    return weft_type_size(type) == sizeof(uint32_t) || weft_type_size(type) == sizeof(uint64_t);
}

static wf_indices words_of(const wf_buffer *buffer) {
    return buffer ? (wf_indices){buffer->memory, weft_type_size(buffer->type) == sizeof(uint64_t)}
                  : (wf_indices){0};
}

/* The keys and values are words. Without values, `order_type` is that of the positions. */
static void sort_words(wf_call *call, wf_sort_request *words, wf_type_kind kind) {
    wf_buffer *keys = words->keys, *values = words->values;
    uint64_t unchecked = wf_call_will_read(call, keys);
    unchecked |= values ? wf_call_will_read(call, values) : 0;
    wf_buffer *sorted = words->drops_keys ? NULL : wf_call_blank(call, keys->type, keys->length);
    weft_type position = keys->length <= UINT32_MAX ? WEFT_U32 : WEFT_I64;
    wf_buffer *moved = values || words->wants_order
                           ? wf_call_blank(call, values ? values->type : position, keys->length)
                           : NULL;
    if (call->status != WEFT_OK)
        return;
    wf_sorting sorting = {.count = keys->length,
                          .keys = words_of(keys),
                          .end_bit = words->bits,
                          .sorted = words_of(sorted).data,
                          .order = words_of(moved),
                          .carried = words_of(values).data};
    wf_call_ok(call, wf_sort_by(call->window->stream, &sorting,
                                (wf_key_order){kind, words->is_descending}));
    words->keys = wf_call_has_written(call, sorted, unchecked);
    words->values = wf_call_has_written(call, moved, unchecked);
}

/* Narrow keys are widened, and values of other sizes are fetched through the order. */
void wf_call_sort(wf_call *call, wf_sort_request *request) {
    if (call->status != WEFT_OK || !request->keys)
        return;
    weft_type type = request->keys->type;
    wf_buffer *keys = is_word(type) ? request->keys : wf_call_cast(call, request->keys, WEFT_I32);
    wf_buffer *values = request->values;
    bool moves = values && !values->scalar, fetches = moves && !is_word(values->type);
    keys = wf_call_real(call, keys);
    values = moves ? wf_call_real(call, values) : values;
    wf_call_keep_only(call, keys, values ? values : keys);
    if (call->status != WEFT_OK)
        return;
    wf_window_flush_unlocking(call->window);
    wf_sort_request words = *request;
    words.keys = keys;
    words.values = moves && !fetches ? values : NULL;
    words.wants_order |= fetches;
    words.bits = request->bits ? request->bits : 8 * (int)weft_type_size(type);
    sort_words(call, &words, wf_traits_of(type)->kind);
    request->keys = request->drops_keys ? NULL : wf_call_cast(call, words.keys, type);
    if (fetches)
        request->values = wf_apply(call, WF_FETCH, values->type, values, words.values);
    else if (moves || request->wants_order)
        request->values = words.values;
}

/* ---- The calls ---- */

static wf_sort_request request_for(wf_call *call, weft_direction direction) {
    if (direction != WEFT_ASCENDING && direction != WEFT_DESCENDING)
        wf_call_refuse(call, "%d is not a weft_direction", (int)direction);
    return (wf_sort_request){wf_call_keys(call, 0), .is_descending = direction == WEFT_DESCENDING};
}

weft_vec *weft_sort(weft_vec *keys, weft_direction direction) {
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &keys, 1);
    wf_sort_request request = request_for(&call, direction);
    wf_call_sort(&call, &request);
    return wf_call_return(&call, request.keys);
}

weft_vec *weft_argsort(weft_vec *keys, weft_direction direction) {
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &keys, 1);
    wf_sort_request request = request_for(&call, direction);
    request.wants_order = request.drops_keys = true;
    wf_call_sort(&call, &request);
    return wf_call_return(&call, wf_call_cast(&call, request.values, WEFT_I64));
}

weft_status weft_sort_by_key(weft_vec *keys, weft_vec *values, weft_direction direction,
                             weft_vec **sorted_keys, weft_vec **sorted_values) {
    wf_call call;
    weft_vec *operands[] = {keys, values};
    wf_call_begin(&call, __func__, NULL, operands, 2);
    wf_sort_request request = request_for(&call, direction);
    request.values = wf_call_local(&call, wf_call_vector(&call, 1));
    request.drops_keys = !sorted_keys;
    wf_call_length(&call, (wf_buffer *[]){request.keys, request.values}, 2, 0);
    wf_call_sort(&call, &request);
    return wf_call_return_both(&call, request.keys, sorted_keys, request.values, sorted_values);
}

/* ---- The top k ---- */

enum { LEAST_TO_SIFT = 1 << 16, SIFTED_SHARE = 64 };

/* A copy, so that the rest of the memory can go. */
static wf_buffer *first_of(wf_call *call, wf_buffer *whole, int64_t count) {
    return whole ? wf_apply(call, WF_FETCH, whole->type, whole,
                            wf_call_make(call, WF_INDEX, WEFT_I64, count))
                 : NULL;
}

/* `places` is NULL, or where each of the keys came from. */
static weft_status sort_and_cut(weft_vec *keys, weft_vec *places, int64_t k,
                                weft_direction direction, weft_vec **top, weft_vec **indices) {
    wf_call call;
    weft_vec *operands[] = {keys, places};
    wf_call_begin(&call, "weft_top_k", NULL, operands, places ? 2 : 1);
    wf_sort_request request = request_for(&call, direction);
    if (request.keys && (k < 0 || k > request.keys->length))
        wf_call_refuse(&call, "cannot take %" PRId64 " of %" PRId64 " keys", k,
                       request.keys->length);
    request.values = places ? wf_call_vector(&call, 1) : NULL;
    request.wants_order = !places && indices;
    wf_call_sort(&call, &request);
    wf_buffer *order = indices ? first_of(&call, request.values, k) : NULL;
    return wf_call_return_both(&call, first_of(&call, request.keys, k), top,
                               indices ? wf_call_cast(&call, order, WEFT_I64) : NULL, indices);
}

/* The places of the keys that are no worse than the k-th of a sample, which are k at least. A
 * sample of sqrt(n k) leaves about as many. A NaN passes, and as the bar lets all pass. */
static weft_vec *sift(weft_vec *keys, int64_t k, weft_direction direction) {
    weft_context *context = weft_vec_context(keys);
    int64_t length = weft_vec_length(keys);
    int64_t stride = (int64_t)1 << wf_bits_below(length / k) / 2 | 1;
    weft_vec *spots = weft_mul(weft_index(context, WEFT_I64, length / stride), stride);
    weft_vec *sample = weft_sort(weft_gather(keys, spots), direction);
    weft_vec *place = weft_scalar(context, WEFT_I64, k - 1);
    weft_vec *bar = weft_gather(sample, place);
    weft_vec_release(place);
    weft_vec *fails = direction == WEFT_DESCENDING ? weft_lt(keys, bar) : weft_gt(keys, bar);
    return weft_keep(weft_filter(weft_index(context, WEFT_I64, length), weft_not(fails)));
}

static bool pays_to_sift(weft_vec *keys, int64_t k, weft_direction direction) {
    const wf_handle *entry = wf_handle_find(keys);
    const wf_buffer *buffer = entry && entry->layer ? entry->buffer : NULL;
    if (!buffer || buffer->space || buffer->columns > 1 || wf_type_is_complex(buffer->type) ||
        k < 1 || (direction != WEFT_ASCENDING && direction != WEFT_DESCENDING))
        return false;
    return buffer->length >= LEAST_TO_SIFT && k <= buffer->length / SIFTED_SHARE &&
           !weft_stream_is_recording(weft_current_stream(entry->layer->context));
}

weft_status weft_top_k(weft_vec *keys, int64_t k, weft_direction direction, weft_vec **top_keys,
                       weft_vec **indices) {
    if (!pays_to_sift(keys, k, direction))
        return sort_and_cut(keys, NULL, k, direction, top_keys, indices);
    bool floated = wf_handle_find(keys)->floating;
    weft_vec *places = sift(floated ? weft_keep(keys) : keys, k, direction);
    weft_vec *candidates = weft_gather(keys, places);
    if (floated)
        weft_vec_release(keys);
    weft_status status = sort_and_cut(candidates, places, k, direction, top_keys, indices);
    weft_vec_release(places);
    return status;
}
