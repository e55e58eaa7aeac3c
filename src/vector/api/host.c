/* Moving elements between vectors and the host. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "vector/api/call.h"
#include "vector/graph/poison.h"

/* Reading one element fetches a piece of the vector: all of a small one, else at least a page. */
enum { SMALL_BYTES = 128 << 10, PAGE_BYTES = 4 << 10, LARGE_BYTES = 256 << 20, READ_AHEAD = 16 };

bool wf_call_check_index(wf_call *call, const wf_buffer *buffer, int64_t index) {
    if (buffer && (index < 0 || index >= buffer->length))
        wf_call_refuse(call, "index %" PRId64 " is out of range for %" PRId64 " elements", index,
                       buffer->length);
    return call->status == WEFT_OK;
}

static bool check_host_side(wf_call *call, const wf_buffer *buffer, const void *host) {
    if (call->status == WEFT_OK && weft_stream_is_recording(call->window->stream))
        wf_call_refuse(call, "cannot copy to or from the host while the stream is recording");
    if (buffer && buffer->length > 0 && !host)
        wf_call_refuse(call, "the host memory is NULL");
    return call->status == WEFT_OK;
}

/* Other threads go on meanwhile. */
static bool wait_unlocked(wf_call *call) {
    weft_stream *stream = call->window->stream;
    wf_unlock(call->layer);
    weft_status status = wf_wait(stream);
    wf_lock(call->layer);
    return wf_call_ok(call, status);
}

/* After a wait: reports faults in the work that has run, and what they did to the buffer. */
static bool verify(wf_call *call, wf_buffer *buffer) {
    wf_window *window = call->window;
    return wf_call_ok(call, wf_bounds_check_finish(window, window)) &&
           wf_call_ok(call, wf_window_collect(window)) &&
           (!wf_may_be_poisoned(buffer) || wf_call_ok(call, wf_poison_check(window, buffer)));
}

bool wf_call_rule_out_faults(wf_call *call, wf_buffer *buffer) {
    return !buffer->root->bounds_check || verify(call, buffer);
}

static bool download(wf_call *call, void *host, const void *from, size_t bytes) {
    return bytes == 0 || wf_call_ok(call, wf_download(call->window->stream, host, from, bytes));
}

void wf_call_upload(wf_call *call, wf_buffer *buffer, const void *host, bool wait) {
    if (!check_host_side(call, buffer, host))
        return;
    size_t bytes = wf_buffer_bytes(buffer);
    weft_stream *stream = call->window->stream;
    if (bytes && !wf_call_ok(call, (wait ? wf_upload_staged : wf_upload)(stream, buffer->memory,
                                                                         host, bytes)))
        return;
    wf_window_overwrite(call->window, buffer, 0);
    if (wait && bytes)
        wait_unlocked(call);
}

/* ---- Single elements ---- */

/* The root's mirror, unless the caller may have written behind it. */
static wf_mirror *sound_mirror(const wf_layer *layer, const wf_buffer *root) {
    wf_mirror *mirror = root->mirror;
    return mirror && (!root->exposed || mirror->raw_writes == layer->raw_writes) ? mirror : NULL;
}

static char *mirrored(const wf_layer *layer, const wf_buffer *root, int64_t index) {
    wf_mirror *mirror = sound_mirror(layer, root);
    if (!mirror || index < mirror->first || index >= mirror->first + mirror->length)
        return NULL;
    return mirror->elements + (size_t)(index - mirror->first) * weft_type_size(root->type);
}

/* Room for the piece to fetch for an element. A loop in order earns longer and longer pieces
 * by reading them, and one in any other order earns a large piece by the pages that it has cost. */
static wf_mirror *next_piece(const wf_layer *layer, const wf_buffer *root, int64_t index) {
    const wf_mirror *last = sound_mirror(layer, root);
    int64_t size = (int64_t)weft_type_size(root->type);
    int64_t large = LARGE_BYTES / size;
    int64_t fetched = last ? last->fetched : 0;
    int64_t piece = PAGE_BYTES / size;
    if (root->length * size <= SMALL_BYTES || fetched * READ_AHEAD >= wf_min(root->length, large))
        piece = large;
    while (last && piece < large && 2 * piece <= READ_AHEAD * wf_min(last->reads, last->length))
        piece *= 2;
    int64_t first = index - index % piece;
    int64_t length = wf_min(piece, root->length - first);
    wf_mirror *mirror = wf_malloc(1, sizeof *mirror + (size_t)(length * size));
    if (mirror)
        *mirror = (wf_mirror){first, length, layer->raw_writes, .reads = 1,
                              .fetched = piece < large ? fetched + piece : 0};
    return mirror;
}

static bool get_through_mirror(wf_call *call, wf_buffer *buffer, int64_t index, wf_number *number) {
    wf_buffer *root = buffer->root;
    wf_mirror *mirror = next_piece(call->layer, root, index);
    if (!mirror)
        return wf_call_ok(call, WEFT_NO_MEMORY);
    int64_t size = (int64_t)weft_type_size(root->type);
    int64_t first = mirror->first, length = mirror->length;
    uint64_t writes = root->writes;
    bool good = download(call, mirror->elements, root->memory + first * size, length * size) &&
                wait_unlocked(call) && verify(call, buffer);
    if (good)
        *number = wf_number_decode(mirror->elements + (index - first) * size, root->type);

    /* While a part of the root is lent, that part can change unseen. */
    if (good && root->writes == writes && !root->loans) {
        free(root->mirror);
        root->mirror = mirror;
    } else {
        free(mirror);
    }
    return good;
}

bool wf_call_get(wf_call *call, wf_buffer *buffer, int64_t index, wf_number *number) {
    if (!check_host_side(call, NULL, NULL) || !wf_call_check_index(call, buffer, index))
        return false;
    if (buffer->step) {
        buffer = wf_call_view(call, buffer, index, WF_NO_LOOP);
        index = 0;
    }
    if (!(buffer = wf_call_materialise(call, buffer, WEFT_READ)))
        return false;
    wf_buffer *root = buffer->root;
    index += buffer->first;
    const char *element = mirrored(call->layer, root, index);
    if (!element && !(call->layer->device->capabilities & WEFT_CAN_HOST_ACCESS))
        return get_through_mirror(call, buffer, index, number);
    if (element) {
        root->mirror->reads++;
    } else {
        if (!wait_unlocked(call))
            return false;
        element = root->memory + (size_t)index * weft_type_size(root->type);
    }
    *number = wf_number_decode(element, root->type);
    return verify(call, buffer);
}

/* `type` is that of *value. */
static weft_status get(weft_vec *vector, int64_t index, weft_type type, void *value) {
    wf_call call;
    wf_number number;
    wf_call_begin(&call, "weft_get", NULL, &vector, 1);
    if (!value)
        wf_call_refuse(&call, "`value` is NULL");
    else if (wf_call_get(&call, wf_call_buffer(&call, 0), index, &number))
        wf_call_ok(&call, wf_number_store(number, type, call.name, value));
    return wf_call_end(&call);
}

weft_status(weft_get)(weft_vec *vector, int64_t index, double *value) {
    return get(vector, index, WEFT_F64, value);
}

weft_status weft_get_int(weft_vec *vector, int64_t index, int64_t *value) {
    return get(vector, index, WEFT_I64, value);
}

weft_status weft_get_uint(weft_vec *vector, int64_t index, uint64_t *value) {
    return get(vector, index, WEFT_U64, value);
}

weft_status weft_get_complex(weft_vec *vector, int64_t index, weft_c128 *value) {
    return get(vector, index, WEFT_C128, value);
}

/* Keeps the host's copy, so that a loop which reads and writes downloads only once. */
static void upload_element(wf_call *call, wf_buffer *element, const uint64_t *bits) {
    wf_buffer *root = element->root;
    if (!wf_call_materialise(call, element, WEFT_WRITE))
        return;
    char *copy = mirrored(call->layer, root, element->first);
    bool is_sound = sound_mirror(call->layer, root);
    wf_mirror *mirror = root->mirror;
    root->mirror = NULL;
    wf_call_upload(call, element, bits, false);
    if (is_sound && call->status == WEFT_OK) {
        if (copy)
            memcpy(copy, bits, weft_type_size(root->type));
        mirror->raw_writes = call->layer->raw_writes;
        root->mirror = mirror;
    } else {
        free(mirror);
    }
    if (call->status == WEFT_OK)
        wait_unlocked(call);
}

static weft_status set(weft_vec *vector, int64_t index, weft_status taken, wf_number value) {
    wf_call call;
    wf_call_begin(&call, "weft_set", NULL, &vector, 1);
    wf_call_ok(&call, taken);
    wf_buffer *whole = wf_call_variable(&call, 0);
    wf_call_check_index(&call, whole, index);
    if (!whole || index < 0 || index >= whole->length)
        return wf_call_end(&call);
    bool is_all = whole->scalar && whole->length == 1;
    wf_buffer *element = is_all ? whole : wf_call_view(&call, whole, index, WF_NO_LOOP);
    uint64_t bits[2];
    bool fits = call.status == WEFT_OK &&
                wf_call_ok(&call, wf_number_store(value, whole->type, call.name, bits));
    if (fits && (whole->scalar || weft_stream_is_recording(call.window->stream)))
        wf_call_assign(&call, element, wf_call_literal(&call, value, whole->type));
    else if (fits)
        upload_element(&call, element, bits);
    if (call.status != WEFT_OK) /* there may have been no memory for `element` */
        wf_call_poison(&call, &(wf_buffer){.root = whole->root,
                                           .first = whole->first + wf_buffer_offset(whole, index),
                                           .length = 1});
    return wf_call_end(&call);
}

weft_status(weft_set)(weft_vec *vector, int64_t index, double value) {
    return set(vector, index, WEFT_OK, wf_real(value));
}

weft_status weft_set_literal(weft_vec *vector, int64_t index, weft_vec *value) {
    wf_number number;
    weft_status taken = wf_literal_take(value, __func__, &number);
    return set(vector, index, taken, number);
}

/* ---- Whole vectors ---- */

static weft_status read_all(const char *name, weft_vec *vector, void *host, bool wait) {
    wf_call call;
    wf_call_begin(&call, name, NULL, &vector, 1);
    wf_buffer *buffer = wf_call_buffer(&call, 0);
    check_host_side(&call, buffer, host);
    buffer = wf_call_materialise(&call, buffer, WEFT_READ);
    if (buffer && download(&call, host, buffer->memory, wf_buffer_bytes(buffer)) && wait &&
        wait_unlocked(&call))
        verify(&call, buffer);
    return wf_call_end(&call);
}

static weft_status write_all(const char *name, weft_vec *vector, const void *host, bool wait) {
    wf_call call;
    wf_call_begin(&call, name, NULL, &vector, 1);
    wf_buffer *buffer = wf_call_variable(&call, 0);
    wf_buffer *plain = wf_call_stand_in(&call, buffer, 0);
    wf_call_upload(&call, wf_call_materialise(&call, plain, WEFT_WRITE), host, wait);
    if (plain != buffer)
        wf_call_assign(&call, buffer, plain);
    wf_call_poison(&call, buffer);
    return wf_call_end(&call);
}

weft_status weft_read(weft_vec *vector, void *host) {
    return read_all(__func__, vector, host, true);
}

weft_status weft_read_queued(weft_vec *vector, void *host) {
    return read_all(__func__, vector, host, false);
}

weft_status weft_write(weft_vec *vector, const void *host) {
    return write_all(__func__, vector, host, true);
}

weft_status weft_write_queued(weft_vec *vector, const void *host) {
    return write_all(__func__, vector, host, false);
}
