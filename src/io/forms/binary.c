#include "io/forms/binary.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/status.h"
#include "base/util.h"
#include "sparse/csr/storage.h"

enum { PIECE_BYTES = 1 << 14, PIECE_ELEMENTS = PIECE_BYTES / 8 };

/* gzip data may be a thousandth of what it holds, and all that is copied before it is judged. */
enum { ALLOWANCE_MIB = 8, MOST_RATIO = 64 };
enum { ALLOWANCE_ENTRIES = 1 << 20, ENTRIES_A_BYTE = 16 };

/* ---- The file ---- */

static weft_status fail_copy(void) {
    return weft_fail(WEFT_IO_ERROR, "cannot copy it to memory: %s", strerror(errno));
}

static weft_status check_copy(const wf_input *input, int64_t size) {
    const wf_gzip_position *now = wf_gzip_now(&input->bytes);
    if (now->inflated > ((int64_t)ALLOWANCE_MIB << 20) + MOST_RATIO * now->deflated)
        return weft_fail(WEFT_UNSUPPORTED,
                         "the data is past the limit for gzip of %d MiB and %d bytes for each byte "
                         "of the file: unpack the file first",
                         ALLOWANCE_MIB, MOST_RATIO);
    /* The memory's limit is slow to find, so it is asked at each 64 MiB. */
    return size % (64 << 20) == 0 ? wf_check_memory("a copy of it", 2 * (double)size) : WEFT_OK;
}

static weft_status copy_to_memory(wf_input *input, wf_binary *copy) {
    char piece[PIECE_BYTES];
    for (size_t count = sizeof piece; count == sizeof piece; copy->size += (int64_t)count) {
        WF_TRY(check_copy(input, copy->size));
        WF_TRY(wf_input_read(input, piece, sizeof piece, &count));
        if (!wf_write_at(copy->file, piece, count, copy->size))
            return fail_copy();
    }
    return WEFT_OK;
}

weft_status wf_with_binary(wf_contents *c, weft_status (*read)(wf_contents *, wf_binary *)) {
    struct stat about;
    int file = c->input.bytes.file;
    if (!c->input.is_standard && !c->input.bytes.is_gzip && fstat(file, &about) == 0 &&
        S_ISREG(about.st_mode))
        return read(c, &(wf_binary){.file = file, .size = about.st_size});
    wf_binary copy = {.file = memfd_create("weft", MFD_CLOEXEC), .is_copy = true};
    if (copy.file < 0)
        return fail_copy();
    weft_status status = copy_to_memory(&c->input, &copy);
    if (status == WEFT_OK)
        status = read(c, &copy);
    close(copy.file);
    return status;
}

weft_status wf_refuse_cut(void) {
    return weft_fail(WEFT_BAD_FILE,
                     "the file is cut short: it holds less than its header promises");
}

weft_status wf_binary_read(wf_binary *binary, void *to, size_t count) {
    for (size_t done = 0; done < count;) {
        ssize_t got = pread(binary->file, (char *)to + done, count - done, binary->place);
        if (got == 0)
            return wf_refuse_cut();
        if (got < 0 && errno != EINTR)
            return weft_fail(WEFT_IO_ERROR, "cannot read: %s", strerror(errno));
        done += (size_t)wf_max(got, 0);
        binary->place += wf_max(got, 0);
    }
    return WEFT_OK;
}

static weft_status read_binary(void *binary, void *to, size_t count) {
    return wf_binary_read(binary, to, count);
}

wf_source wf_binary_source(wf_binary *binary) {
    return (wf_source){read_binary, binary};
}

weft_status wf_check_held(int64_t count, int size, int64_t room) {
    return count >= 0 && count <= room / size ? WEFT_OK : wf_refuse_cut();
}

int64_t wf_most_packed_entries(int64_t file_bytes) {
    return ALLOWANCE_ENTRIES + ENTRIES_A_BYTE * file_bytes;
}

weft_status wf_check_packed_entries(int64_t entries, int64_t file_bytes) {
    if (entries <= wf_most_packed_entries(file_bytes))
        return WEFT_OK;
    return weft_fail(WEFT_UNSUPPORTED,
                     "%" PRId64 " entries are past the limit of %d and %d for each byte of the "
                     "file: save it without compression",
                     entries, ALLOWANCE_ENTRIES, ENTRIES_A_BYTE);
}

/* ---- Numbers ---- */

/* An element's bits, at the top of the word. The eight bytes from `at` on must be readable. */
static uint64_t high_bits(const char *at, wf_element type) {
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
    return type.is_big_endian ? be64toh(word) : le64toh(word) << (64 - 8 * type.size);
}

static double value_of(uint64_t high, wf_element type) {
    int spare = 64 - 8 * type.size;
    if (type.kind != 'f')
        return type.kind == 'u' ? (double)(high >> spare) : (double)((int64_t)high >> spare);
    uint32_t half = (uint32_t)(high >> 32);
    float narrow = 0;
    double wide = 0;
    memcpy(&narrow, &half, sizeof narrow);
    memcpy(&wide, &high, sizeof wide);
    return type.size == 4 ? narrow : wide;
}

weft_status wf_read_values(wf_source from, wf_element type, int64_t count, double *to) {
    if (type.kind == 'c')
        return weft_fail(WEFT_BAD_FILE, "a size or an index is complex");
    char piece[PIECE_BYTES + 8] = {0};
    for (int64_t first = 0; first < count; first += PIECE_ELEMENTS) {
        int64_t length = wf_min(PIECE_ELEMENTS, count - first);
        WF_TRY(from.read(from.state, piece, (size_t)(length * type.size)));
        for (int64_t k = 0; k < length; k++)
            to[first + k] = value_of(high_bits(piece + k * type.size, type), type);
    }
    return WEFT_OK;
}

/* No size or index that can be read is past the whole numbers that a double holds. */
weft_status wf_read_integers(wf_source from, wf_element type, int64_t count, int64_t *to) {
    double piece[PIECE_ELEMENTS];
    for (int64_t first = 0; first < count; first += PIECE_ELEMENTS) {
        int64_t length = wf_min(PIECE_ELEMENTS, count - first);
        WF_TRY(wf_read_values(from, type, length, piece));
        for (int64_t k = 0; k < length; k++) {
            if (!(fabs(piece[k]) <= 0x1p53) || (double)(int64_t)piece[k] != piece[k])
                return weft_fail(WEFT_BAD_FILE, "a size or an index is huge, or no whole number");
            to[first + k] = (int64_t)piece[k];
        }
    }
    return WEFT_OK;
}

weft_status wf_read_indices(wf_source from, wf_element type, int64_t count, const char *what,
                            int64_t limit, int32_t *to) {
    int64_t piece[PIECE_ELEMENTS];
    for (int64_t first = 0; first < count; first += PIECE_ELEMENTS) {
        int64_t length = wf_min(PIECE_ELEMENTS, count - first);
        WF_TRY(wf_read_integers(from, type, length, piece));
        for (int64_t k = 0; k < length; k++) {
            if (piece[k] < 0 || piece[k] >= limit)
                return weft_fail(WEFT_BAD_FILE,
                                 "the %s %" PRId64 " of entry %" PRId64
                                 " is out of range: there are %" PRId64 ", numbered from 0",
                                 what, piece[k], first + k, limit);
            to[first + k] = (int32_t)piece[k];
        }
    }
    return WEFT_OK;
}

weft_status wf_read_starts(wf_source from, wf_element type, int64_t count, int64_t entries,
                           int32_t *index) {
    int64_t *starts = wf_large_array(count + 1, sizeof *starts);
    weft_status status = starts ? wf_read_integers(from, type, count + 1, starts) : WEFT_NO_MEMORY;
    if (status == WEFT_OK)
        status = wf_expand_starts(starts, count, entries, index);
    free(starts);
    return status;
}

weft_status wf_read_entries(wf_source from, wf_element type, const wf_triplets *to) {
    if (type.kind != 'c')
        return wf_read_values(from, type, to->count, to->values);
    wf_element part = {'f', (int16_t)(type.size / 2), type.is_big_endian};
    double piece[2 * PIECE_ELEMENTS] = {0};
    for (int64_t first = 0; first < to->count; first += PIECE_ELEMENTS) {
        int64_t length = wf_min(PIECE_ELEMENTS, to->count - first);
        WF_TRY(wf_read_values(from, part, 2 * length, piece));
        for (int64_t k = 0; k < length; k++) {
            to->values[first + k] = piece[2 * k];
            to->imag[first + k] = piece[2 * k + 1];
        }
    }
    return WEFT_OK;
}

static weft_status order_by_columns(double **values, int64_t rows, int64_t cols) {
    double *columns = wf_large_array(rows * cols, sizeof *columns);
    if (!columns)
        return WEFT_NO_MEMORY;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t col = 0; col < cols; col++)
            columns[col * rows + row] = (*values)[row * cols + col];
    free(*values);
    *values = columns;
    return WEFT_OK;
}

weft_status wf_read_array(wf_contents *c, wf_source from, wf_element type, bool by_rows) {
    wf_triplets *t = &c->triplets;
    int64_t rows = c->header.rows, cols = c->header.cols;
    WF_TRY(wf_contents_allocate(c));
    WF_TRY(wf_read_entries(from, type, t));
    if (!by_rows || rows <= 1 || cols <= 1)
        return WEFT_OK;
    WF_TRY(order_by_columns(&t->values, rows, cols));
    return t->imag ? order_by_columns(&t->imag, rows, cols) : WEFT_OK;
}
