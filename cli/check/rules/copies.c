/* Copies and fills. */
#include "../buffer.h"

/* Round the sizes at which a target may change its method. */
static const size_t sizes[] = {1,   2,   3,   7,    8,    15,   16,    17,    63,
                               255, 256, 257, 1000, 4095, 4096, 16385, 65539, (1 << 20) + 5};
static const struct {
    size_t to, from;
} offsets[] = {{0, 0}, {1, 0}, {0, 3}, {5, 5}, {8, 4}, {255, 130}};

/* Each range ends where its buffer's guard begins. */
static void copy_every_way(fixture *t, place to_place, place from_place) {
    for (size_t i = 0; i < COUNT(sizes); i++) {
        for (size_t k = 0; k < COUNT(offsets); k++) {
            size_t bytes = sizes[i];
            in_case("with %zu bytes from offset %zu to offset %zu", bytes, offsets[k].from,
                    offsets[k].to);
            buffer *from = new_bytes(t, "the source", from_place, offsets[k].from + bytes);
            buffer *to = new_bytes(t, "the destination", to_place, offsets[k].to + bytes);
            copy(t->stream, to, offsets[k].to, from, offsets[k].from, bytes);
            check_buffers(t);
        }
    }
}

static void uploads(fixture *t) {
    copy_every_way(t, ON_DEVICE, ON_HOST);
}

static void downloads(fixture *t) {
    copy_every_way(t, ON_HOST, ON_DEVICE);
}

static void device_copies(fixture *t) {
    copy_every_way(t, ON_DEVICE, ON_DEVICE);
}

static void copies_within(fixture *t) {
    for (size_t i = 0; i < COUNT(sizes); i++) {
        size_t bytes = sizes[i];
        in_case("with ranges of %zu bytes", bytes);
        buffer *b = new_bytes(t, "the allocation", ON_DEVICE, 3 * bytes);
        copy(t->stream, b, 0, b, bytes, bytes);
        copy(t->stream, b, bytes, b, 2 * bytes, bytes);
        copy(t->stream, b, 2 * bytes, b, 0, bytes);
        check_buffers(t);
    }
}

static void pinned_copies(fixture *t) {
    if (!has_memory(t, PINNED)) {
        lacks("pinned memory");
        return;
    }
    copy_every_way(t, ON_DEVICE, PINNED);
    copy_every_way(t, PINNED, ON_DEVICE);
}

static void memsets(fixture *t) {
    static const uint8_t values[COUNT(offsets)] = {0, 0xff, 0x80, 1, 0xa5, 0x7f};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        for (size_t k = 0; k < COUNT(offsets); k++) {
            in_case("with %zu bytes at offset %zu", sizes[i], offsets[k].to);
            buffer *to = new_bytes(t, "the destination", ON_DEVICE, offsets[k].to + sizes[i]);
            fill(t->stream, to, offsets[k].to, values[k], sizes[i]);
            check_buffers(t);
        }
    }
}

static void patterns(fixture *t) {
    static const size_t periods[COUNT(offsets)] = {2, 3, 8, 13, 1024, 1500};
    uint8_t pattern[1500];
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = (uint8_t)pick_below(t, 256);
    for (size_t i = 1; i < COUNT(sizes); i += 3) {
        for (size_t k = 0; k < COUNT(offsets); k++) {
            size_t offset = offsets[k].to;
            in_case("with a pattern of %zu bytes over %zu at offset %zu", periods[k], sizes[i],
                    offset);
            buffer *to = new_bytes(t, "the destination", ON_DEVICE, offset + sizes[i]);
            must(weft_fill_pattern(t->stream, to->data + offset, pattern, periods[k], sizes[i]));
            for (size_t at = 0; at < sizes[i]; at++)
                model_set(to, offset + at, pattern[at % periods[k]]);
            check_buffers(t);
        }
    }
}

const rule copy_rules[] = {
    {"copies.upload", uploads, 0, "An upload writes just its bytes, at any size and offset."},
    {"copies.download", downloads, 0, "A download writes just its bytes, at any size and offset."},
    {"copies.device", device_copies, 0,
     "A copy on the device writes just its bytes, at any size and offset."},
    {"copies.within", copies_within, 0, "A copy's two ranges may be neighbours in one allocation."},
    {"copies.pinned", pinned_copies, 0, "Uploads and downloads take any part of pinned memory."},
    {"fills.byte", memsets, 0, "A memset sets just its bytes, at any size and offset."},
    {"fills.pattern", patterns, WEFT_CAN_COMPILE,
     "A fill repeats a pattern of any length, and cuts the last repeat short."},
    {0}};
