#include "vector/graph/buffer.h"

#include <stdlib.h>

#include "vector/graph/poison.h"
#include "vector/graph/window.h"

/* Enough for a full window, so that a steady loop does not call malloc. */
enum { MOST_SPARE = 2 * WF_WINDOW_CAPACITY };

void *wf_allocate(weft_stream *stream, size_t bytes) {
    return weft_stream_is_recording(stream) ? weft_alloc(wf_stream_context(stream), bytes)
                                            : wf_alloc_on(stream, bytes);
}

weft_status wf_buffer_allocate(wf_buffer *buffer, wf_window *window) {
    /* An empty vector gets an address too, so that having memory is one test. */
    buffer->memory = wf_allocate(window->stream, buffer->length ? wf_buffer_bytes(buffer) : 1);
    buffer->window = window;
    return buffer->memory ? WEFT_OK : weft_error_status();
}

void wf_buffer_free_memory(wf_layer *layer, wf_buffer *buffer) {
    if (buffer->memory && !buffer->wrapped) {
        if (buffer->window->stream)
            wf_free_on(buffer->window->stream, buffer->memory);
        else
            weft_free(layer->context, buffer->memory);
    }
    buffer->memory = NULL;
}

static void destroy_root(wf_layer *layer, wf_buffer *root) {
    wf_buffer_free_memory(layer, root);
    if (wf_may_be_poisoned(root))
        wf_poison_clear(layer, root);
    if (root->mirror)
        free(root->mirror);
    if (root->exposed) {
        *root->exposed_link = root->next_exposed;
        if (root->next_exposed)
            root->next_exposed->exposed_link = root->exposed_link;
    }
}

static void destroy_recipe(wf_layer *layer, wf_instruction *recipe) {
    for (int k = 1; k < recipe->count; k++)
        wf_buffer_release(layer, recipe->buffers[k]);
    free(recipe);
}

void wf_buffer_destroy(wf_layer *layer, wf_buffer *buffer) {
    if (buffer->recipe)
        destroy_recipe(layer, buffer->recipe);
    if (buffer->stand_in)
        wf_buffer_release(layer, buffer->stand_in);
    if (buffer->space)
        weft_space_release(buffer->space);
    if (buffer->root == buffer)
        destroy_root(layer, buffer);
    else
        wf_buffer_release(layer, buffer->root);
    if (layer->spare_count == MOST_SPARE) {
        free(buffer);
        return;
    }
    buffer->next = layer->spare;
    layer->spare = buffer;
    layer->spare_count++;
}

static uintptr_t end_of(const wf_buffer *buffer) {
    return (uintptr_t)buffer->memory +
           (size_t)wf_buffer_span(buffer) * weft_type_size(buffer->type);
}

/* As the odd and the even elements do. */
static bool interleave(const wf_buffer *a, const wf_buffer *b) {
    return a->step && a->root == b->root && wf_buffer_gap(a) == wf_buffer_gap(b) &&
           (a->first - b->first) % a->step != 0;
}

bool wf_buffers_overlap(const wf_buffer *a, const wf_buffer *b) {
    uintptr_t a_start = (uintptr_t)a->memory;
    uintptr_t b_start = (uintptr_t)b->memory;
    return a_start && b_start && a->length && b->length && a_start < end_of(b) &&
           b_start < end_of(a) && !interleave(a, b);
}

bool wf_buffers_coincide(const wf_buffer *a, const wf_buffer *b) {
    return a->memory == b->memory && a->length == b->length && a->type == b->type &&
           a->scalar == b->scalar && a->step == b->step && a->columns == b->columns;
}

void wf_buffer_expose(wf_layer *layer, wf_buffer *root) {
    if (root->exposed)
        return;
    root->exposed = true;
    root->next_exposed = layer->exposed;
    root->exposed_link = &layer->exposed;
    if (layer->exposed)
        layer->exposed->exposed_link = &root->next_exposed;
    layer->exposed = root;
}

static weft_status claim_root(wf_buffer *root, wf_window *window) {
    if (root->window && root->window != window)
        WF_TRY(wf_window_follow(window, root->window));
    root->window = window;
    return WEFT_OK;
}

weft_status wf_buffer_claim(wf_buffer *buffer, wf_window *window) {
    wf_buffer *root = buffer->root;
    if (!root->exposed)
        return claim_root(root, window);
    window->touches_exposed = true;

    /* Wraps may share memory without sharing a root. Flushing can free roots, so it comes first. */
    wf_layer *layer = window->layer;
    for (wf_window *other = layer->windows; other; other = other->next) {
        bool shares = false;
        for (wf_buffer *peer = layer->exposed; peer && other != window; peer = peer->next_exposed)
            shares |= peer != root && peer->window == other && wf_buffers_overlap(peer, buffer);
        if (shares)
            WF_TRY(wf_window_follow(window, other));
    }
    return claim_root(root, window);
}

weft_status wf_buffer_check_loans(const wf_buffer *buffer, const char *caller) {
    for (const wf_buffer *loan = buffer->root->loans; loan; loan = loan->next)
        if (loan == buffer || wf_buffers_overlap(loan, buffer))
            return weft_fail(WEFT_BUSY, "%s: the vector is acquired; call weft_restore first",
                             caller);
    return WEFT_OK;
}

void wf_buffer_changed(wf_layer *layer, wf_buffer *buffer) {
    wf_buffer *root = buffer->root;
    root->writes++;
    layer->raw_writes += root->exposed;
    if (root->mirror) {
        free(root->mirror);
        root->mirror = NULL;
    }
}
