/* Buffers: their life, their memory, and which stream has them. The layer is locked throughout. */
#ifndef WEFT_VECTOR_GRAPH_BUFFER_H
#define WEFT_VECTOR_GRAPH_BUFFER_H

#include "vector/state.h"

/* Elements [first, first + length) of a root, as the host last saw them. */
typedef struct wf_mirror {
    int64_t first, length;
    uint64_t raw_writes; /* the layer's count at that time */
    int64_t reads;       /* of these elements */
    int64_t fetched;     /* elements, in this piece and the small ones before it */
    char elements[];
} wf_mirror;

/* Memory for work on the stream. It keeps its contents between the replays of a recording. */
void *wf_allocate(weft_stream *stream, size_t bytes);

/* A root with no memory and one reference. A `length` of WF_NO_LOOP makes a scalar. */
static inline wf_buffer *wf_buffer_new(wf_layer *layer, wf_buffer_kind kind, weft_type type,
                                       int64_t length) {
    static const wf_buffer blank;
    wf_buffer *buffer = layer->spare;
    if (buffer) {
        layer->spare = buffer->next;
        layer->spare_count--;
    } else if (!(buffer = wf_malloc(1, sizeof *buffer))) {
        return NULL;
    }
    *buffer = blank;
    buffer->root = buffer;
    buffer->references = 1;
    buffer->kind = kind;
    buffer->type = type;
    buffer->scalar = length == WF_NO_LOOP;
    buffer->length = buffer->scalar ? 1 : length;
    buffer->columns = 1;
    buffer->lineage = kind;
    return buffer;
}

weft_status wf_buffer_allocate(wf_buffer *buffer, wf_window *window);
void wf_buffer_free_memory(wf_layer *layer, wf_buffer *buffer);
void wf_buffer_destroy(wf_layer *layer, wf_buffer *buffer);

static inline wf_buffer *wf_buffer_retain(wf_buffer *buffer) {
    buffer->references++;
    return buffer;
}

static inline void wf_buffer_release(wf_layer *layer, wf_buffer *buffer) {
    if (--buffer->references == 0)
        wf_buffer_destroy(layer, buffer);
}

static inline size_t wf_buffer_bytes(const wf_buffer *buffer) {
    return (size_t)buffer->length * weft_type_size(buffer->type);
}

/* The distance between neighbours, in elements. */
static inline int64_t wf_buffer_gap(const wf_buffer *buffer) {
    return buffer->step < 0 ? -buffer->step : buffer->step + !buffer->step;
}

/* The root's elements from the buffer's lowest to its highest. */
static inline int64_t wf_buffer_span(const wf_buffer *buffer) {
    return buffer->step ? (buffer->length - 1) * wf_buffer_gap(buffer) + 1 : buffer->length;
}

/* How far above the lowest element that one lies. */
static inline int64_t wf_buffer_offset(const wf_buffer *buffer, int64_t index) {
    return (buffer->step < 0 ? buffer->length - 1 - index : index) * wf_buffer_gap(buffer);
}

static inline int64_t wf_buffer_rows(const wf_buffer *buffer) {
    return buffer->columns > 1 ? buffer->length / buffer->columns : buffer->length;
}

/* The rows, or WF_NO_LOOP for a scalar or a row. */
static inline int64_t wf_buffer_extent(const wf_buffer *buffer) {
    return buffer->scalar ? WF_NO_LOOP : wf_buffer_rows(buffer);
}

static inline bool wf_buffer_is_virtual(const wf_buffer *buffer) {
    return buffer->kind >= WF_LITERAL;
}

bool wf_buffers_overlap(const wf_buffer *a, const wf_buffer *b);

/* The same, also for buffers that have no memory yet or no elements. */
static inline bool wf_buffers_meet(const wf_buffer *a, const wf_buffer *b) {
    return a == b || wf_buffers_overlap(a, b);
}

/* Whether two buffers with memory name the same elements in the same way. */
bool wf_buffers_coincide(const wf_buffer *a, const wf_buffer *b);

/* Notes that the caller knows the root's address, and may reach the memory by other means. */
void wf_buffer_expose(wf_layer *layer, wf_buffer *root);

/* Orders the window's stream after all other streams' work on the buffer. */
weft_status wf_buffer_claim(wf_buffer *buffer, wf_window *window);

/* Fails while any of the buffer is acquired. */
weft_status wf_buffer_check_loans(const wf_buffer *buffer, const char *caller);

/* Forgets what the host knew of the contents. */
void wf_buffer_changed(wf_layer *layer, wf_buffer *buffer);

#endif
