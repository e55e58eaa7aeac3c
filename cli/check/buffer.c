#include "buffer.h"

#include <stdio.h>
#include <stdlib.h>

/* On each side of the data lies a margin, whose inner part is the guard. The suite's own copies end
 * in the outer part, so a target whose copies are a little off breaks only the rules on copies. */
enum { MARGIN = 512, MOVED = 384, GUARD = 256 };

static bool host_addresses(const buffer *b) {
    return b->place != ON_DEVICE;
}

static void *allocate(fixture *t, place where, size_t bytes) {
    return where == ON_HOST  ? zeros(bytes, 1)
           : where == PINNED ? weft_alloc_pinned(t->context, bytes)
           : where == SHARED ? weft_alloc_shared(t->context, bytes)
                             : weft_alloc(t->context, bytes);
}

bool has_memory(fixture *t, place where) {
    void *memory = allocate(t, where, 1);
    if (!memory && weft_error_status() == WEFT_UNSUPPORTED && !can(t, WEFT_CAN_HOST_ACCESS))
        return false;
    must(weft_free(t->context, must_exist(memory, "an allocation")));
    return true;
}

void store(fixture *t, buffer *b) {
    const uint8_t *model = (uint8_t *)b->model - MOVED;
    weft_stream *stream = weft_current_stream(t->context);
    if (host_addresses(b)) {
        memcpy(b->data - MOVED, model, b->bytes + 2 * MOVED);
        return;
    }
    must(weft_upload(stream, b->data - MOVED, model, b->bytes + 2 * MOVED));
    must(weft_stream_wait(stream));
}

buffer *new_array(fixture *t, const char *name, place where, weft_type type, size_t count) {
    if (where == VISIBLE)
        where = has_memory(t, PINNED) ? PINNED : ON_HOST;
    size_t bytes = count * weft_type_size(type);
    size_t words = (bytes + 2 * MARGIN + 7) / 8;
    uint64_t *model = zeros(words, sizeof *model);
    for (size_t i = 0; i < words; i++)
        model[i] = pick_below(t, UINT64_MAX);
    uint8_t *memory = must_exist(allocate(t, where, bytes + 2 * MARGIN), "an allocation");
    buffer *b = zeros(1, sizeof *b);
    *b = (buffer){name,      where, type, count, bytes, memory + MARGIN, (uint8_t *)model + MARGIN,
                  t->buffers};
    t->buffers = b;
    store(t, b);
    return b;
}

buffer *new_bytes(fixture *t, const char *name, place where, size_t bytes) {
    return new_array(t, name, where, WEFT_U8, bytes);
}

/* ---- Elements ---- */

static double element(weft_type type, const void *elements, size_t index) {
    switch (type) {
    case WEFT_F64:
        return ((const double *)elements)[index];
    case WEFT_F32:
        return ((const float *)elements)[index];
    case WEFT_I32:
        return ((const int32_t *)elements)[index];
    case WEFT_I64:
        return (double)((const int64_t *)elements)[index];
    default:
        return ((const uint8_t *)elements)[index];
    }
}

double model_get(const buffer *b, size_t index) {
    return element(b->type, b->model, index);
}

void model_set(buffer *b, size_t index, double value) {
    if (b->type == WEFT_F64)
        ((double *)b->model)[index] = value;
    else if (b->type == WEFT_F32)
        ((float *)b->model)[index] = (float)value;
    else if (b->type == WEFT_I32)
        ((int32_t *)b->model)[index] = (int32_t)value;
    else if (b->type == WEFT_I64)
        ((int64_t *)b->model)[index] = (int64_t)value;
    else
        ((uint8_t *)b->model)[index] = (uint8_t)value;
}

/* ---- Checking ---- */

static void check_guards(const buffer *b, const uint8_t *seen) {
    const uint8_t *model = b->model;
    for (size_t i = 0; i < GUARD; i++) {
        require(seen[b->bytes + i] == model[b->bytes + i],
                "guard byte %zu past the end of %s was overwritten", i + 1, b->name);
        require(*(seen - 1 - i) == *(model - 1 - i),
                "guard byte %zu before the start of %s was overwritten", i + 1, b->name);
    }
}

/* What the buffer holds now, with its guards checked. The caller frees it, less the margin. */
static uint8_t *look(fixture *t, const buffer *b) {
    uint8_t *seen = (uint8_t *)zeros(b->bytes + 2 * MARGIN, 1) + MARGIN;
    weft_stream *stream = weft_current_stream(t->context);
    if (host_addresses(b)) {
        memcpy(seen - MOVED, b->data - MOVED, b->bytes + 2 * MOVED);
    } else {
        must(weft_download(stream, seen - MOVED, b->data - MOVED, b->bytes + 2 * MOVED));
        must(weft_stream_wait(stream));
    }
    check_guards(b, seen);
    return seen;
}

static _Noreturn void report_difference(const buffer *b, const uint8_t *seen) {
    size_t size = weft_type_size(b->type);
    size_t first = 0;
    size_t wrong = 0;
    for (size_t i = b->count; i-- > 0;) {
        if (memcmp(seen + i * size, (uint8_t *)b->model + i * size, size) != 0) {
            first = i;
            wrong++;
        }
    }
    broke("%s %zu of %s is %.17g, and should be %.17g (%zu wrong of %zu)",
          size == 1 ? "byte" : "element", first, b->name, element(b->type, seen, first),
          model_get(b, first), wrong, b->count);
}

void expect_now(fixture *t, const buffer *b) {
    uint8_t *seen = look(t, b);
    if (memcmp(seen, b->model, b->bytes) != 0)
        report_difference(b, seen);
    free(seen - MARGIN);
}

void fetch(fixture *t, buffer *b) {
    must(weft_stream_wait(t->stream));
    uint8_t *seen = look(t, b);
    memcpy(b->model, seen, b->bytes);
    free(seen - MARGIN);
}

void check_buffers(fixture *t) {
    must(weft_synchronize(t->context));
    while (t->buffers) {
        buffer *b = t->buffers;
        t->buffers = b->next;
        expect_now(t, b);
        if (b->place == ON_HOST)
            free(b->data - MARGIN);
        else
            must(weft_free(t->context, b->data - MARGIN));
        free((uint8_t *)b->model - MARGIN);
        free(b);
    }
}

/* ---- Work ---- */

void fill(weft_stream *stream, buffer *to, size_t offset, uint8_t value, size_t bytes) {
    must(weft_memset(stream, to->data + offset, value, bytes));
    memset((uint8_t *)to->model + offset, value, bytes);
}

static bool is_host_end(const buffer *b) {
    return b->place == ON_HOST || b->place == PINNED;
}

void copy(weft_stream *stream, buffer *to, size_t to_offset, const buffer *from, size_t from_offset,
          size_t bytes) {
    if (is_host_end(from))
        must(weft_upload(stream, to->data + to_offset, from->data + from_offset, bytes));
    else if (is_host_end(to))
        must(weft_download(stream, to->data + to_offset, from->data + from_offset, bytes));
    else
        must(weft_copy(stream, to->data + to_offset, from->data + from_offset, bytes));
    memcpy((uint8_t *)to->model + to_offset, (uint8_t *)from->model + from_offset, bytes);
}

buffer *download_late(fixture *t, weft_stream *stream) {
    enum { BYTES = 1000 }; /* a target may finish a tiny download before it returns */
    buffer *from = new_bytes(t, "the source", ON_DEVICE, BYTES);
    buffer *to = new_bytes(t, "a download that should have ended", VISIBLE, BYTES);
    stall(t, stream);
    copy(stream, to, 0, from, 0, BYTES);
    return to;
}
