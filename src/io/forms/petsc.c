/* What PETSc's binary viewer writes: big-endian objects one after another, each of which starts
 * with its class. The file does not say how wide its integers or its scalars are. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "base/util.h"
#include "io/forms/binary.h"
#include "io/forms/forms.h"
#include "io/forms/petsc_scalars.h"
#include "sparse/csr/storage.h"

enum { FIRST_CLASS = 1211211, VEC = 1211214, MAT = 1211216, IS = 1211218, LAST_CLASS = 1211230 };
enum { DENSE = -1 }; /* in place of a matrix's count of entries */

enum { SAMPLED_RUNS = 16, SAMPLED_RUN = 256 }; /* of an object's scalars */

static const wf_element real = {'f', 8, true};

typedef struct viewer {
    wf_binary *binary;
    wf_element integer;
    int scalar_bytes; /* 0 until an object has had some */
    wf_scalar_samples samples;
} viewer;

typedef struct object {
    int64_t class, rows, cols;
    bool is_sparse;
    int64_t integers, scalars; /* after the header */
    int64_t end;
} object;

static weft_status read_integers(const viewer *v, int64_t count, int64_t *to) {
    return wf_read_integers(wf_binary_source(v->binary), v->integer, count, to);
}

/* Whether the file ends, or another object starts, after `count` scalars from `first` on. */
static bool ends_after(const viewer *v, int64_t first, int64_t count, int size) {
    wf_binary there = *v->binary;
    if (count > (there.size - first) / size)
        return false;
    there.place = first + count * size;
    double class = 0;
    return there.place == there.size ||
           (there.size - there.place >= v->integer.size &&
            wf_read_values(wf_binary_source(&there), v->integer, 1, &class) == WEFT_OK &&
            class >= FIRST_CLASS && class <= LAST_CLASS);
}

static weft_status sample_scalars(viewer *v, int64_t first, int64_t count) {
    int words = v->scalar_bytes / real.size;
    double run[2 * SAMPLED_RUN] = {0};
    wf_binary there = *v->binary;
    for (int64_t k = 0; k < count; k += wf_max(SAMPLED_RUN, count / SAMPLED_RUNS)) {
        int64_t length = wf_min(SAMPLED_RUN, count - k);
        there.place = first + k * v->scalar_bytes;
        WF_TRY(wf_read_values(wf_binary_source(&there), real, words * length, run));
        for (int64_t e = 0; e < length; e++)
            wf_scalar_samples_add(&v->samples, run[words * e], words > 1 ? run[2 * e + 1] : 0);
    }
    return WEFT_OK;
}

static weft_status find_end(viewer *v, object *o) {
    const wf_binary *binary = v->binary;
    WF_TRY(wf_check_held(o->integers, v->integer.size, binary->size - binary->place));
    int64_t first = binary->place + o->integers * v->integer.size;
    for (int size = real.size; size <= 2 * real.size; size *= 2) {
        if ((v->scalar_bytes && size != v->scalar_bytes) || !ends_after(v, first, o->scalars, size))
            continue;
        o->end = first + o->scalars * size;
        v->scalar_bytes = o->scalars > 0 ? size : v->scalar_bytes;
        return sample_scalars(v, first, o->scalars);
    }
    if (ends_after(v, first, o->scalars, 4))
        return weft_fail(WEFT_UNSUPPORTED, "each value has 4 bytes: the file is cut short, or from "
                                           "a PETSc of single precision, which is not supported");
    WF_TRY(wf_check_held(o->scalars, v->scalar_bytes ? v->scalar_bytes : real.size,
                         binary->size - first));
    return weft_fail(WEFT_BAD_FILE, "what follows PETSc's object is no other object, so the file "
                                    "is damaged or cut short");
}

static weft_status read_header(viewer *v, object *o) {
    int64_t class = 0, sizes[3] = {0, 1, DENSE};
    WF_TRY(read_integers(v, 1, &class));
    if (class != VEC && class != MAT && class != IS)
        return weft_fail(WEFT_BAD_FILE,
                         "PETSc's file has an object of class %" PRId64 ", which is no Mat or Vec",
                         class);
    WF_TRY(read_integers(v, class == MAT ? 3 : 1, sizes));
    if (sizes[0] < 0 || sizes[1] < 0 || sizes[2] < DENSE)
        return weft_fail(WEFT_BAD_FILE, "a size is negative, so the file is damaged");
    *o = (object){class, sizes[0], sizes[1], .is_sparse = sizes[2] != DENSE};
    if (class == IS) {
        o->integers = o->rows;
    } else if (o->is_sparse) {
        o->integers = o->rows + sizes[2];
        o->scalars = sizes[2];
    } else if (__builtin_mul_overflow(o->rows, o->cols, &o->scalars)) {
        return wf_refuse_cut();
    }
    return find_end(v, o);
}

static weft_status read_rows(const viewer *v, const object *o, int64_t *starts, int32_t *row) {
    starts[0] = 0;
    WF_TRY(read_integers(v, o->rows, starts + 1));
    for (int64_t k = 0; k < o->rows; k++) {
        if (starts[k + 1] < 0 || starts[k + 1] > o->scalars - starts[k])
            return weft_fail(WEFT_BAD_FILE,
                             "the length of row %" PRId64 " does not fit the %" PRId64 " entries",
                             k, o->scalars);
        starts[k + 1] += starts[k];
    }
    return wf_expand_starts(starts, o->rows, o->scalars, row);
}

/* Whether entries lie above the diagonal's blocks, and none below them. */
static bool is_upper_triangle(const wf_triplets *t, int64_t side) {
    int64_t block = 1;
    for (int64_t e = 0; e < t->count; e++)
        block = wf_max(block, (int64_t)t->row[e] - t->col[e] + 1);
    if (side % block != 0 || t->count % (block * block) != 0)
        return false;
    bool has_upper = false;
    for (int64_t e = 0; e < t->count; e++) {
        if (t->col[e] / block < t->row[e] / block)
            return false;
        has_upper |= t->col[e] / block > t->row[e] / block;
    }
    return has_upper;
}

static bool is_called(const wf_contents *c, const char *word) {
    for (const char *at = c->part; at && *at; at += *at == ',') {
        size_t length = strcspn(at, ",");
        if (length == strlen(word) && strncmp(at, word, length) == 0)
            return true;
        at += length;
    }
    return false;
}

static weft_status settle_scalars(wf_contents *c, const viewer *v, wf_element *scalar) {
    int size = v->scalar_bytes ? v->scalar_bytes : real.size;
    wf_scalar_kind kind = is_called(c, "complex") ? WF_SEEM_COMPLEX
                          : is_called(c, "real")  ? WF_SEEM_REAL
                                                  : wf_judge_scalars(&v->samples, size);
    *scalar = (wf_element){kind == WF_SEEM_COMPLEX ? 'c' : 'f', (int16_t)size, true};
    if (kind == WF_SEEM_COMPLEX)
        return wf_contents_set_complex(c);
    if (size > real.size)
        return weft_fail(WEFT_UNSUPPORTED,
                         "the values seem to be of quadruple precision, which is not supported: if "
                         "they are complex, write FILE:complex");
    return kind == WF_SEEM_REAL
               ? WEFT_OK
               : weft_fail(WEFT_BAD_FILE,
                           "the values may be doubles, or complex ones of single precision: say "
                           "which by writing FILE:real or FILE:complex");
}

/* A symmetric SBAIJ matrix may be written as just the triangle that it stores, with no mark. */
static weft_status settle_triangle(wf_contents *c) {
    wf_market_header *h = &c->header;
    wf_triplets *t = &c->triplets;
    if (is_called(c, "general") || h->rows != h->cols || !is_upper_triangle(t, h->rows))
        return WEFT_OK;
    bool is_hermitian = is_called(c, "hermitian");
    if (!is_hermitian && !is_called(c, "symmetric"))
        return weft_fail(WEFT_BAD_FILE,
                         "the matrix has only an upper triangle, as PETSc writes a symmetric SBAIJ "
                         "one: say which it is by writing FILE:symmetric%s or FILE:general",
                         t->imag ? ", FILE:hermitian" : "");
    int64_t kept = 0;
    for (int64_t e = 0; e < t->count; e++)
        if (t->col[e] >= t->row[e]) {
            t->row[kept] = t->row[e];
            t->col[kept] = t->col[e];
            wf_triplets_move_value(t, kept++, e);
        }
    t->count = kept;
    h->symmetry = is_hermitian ? WF_HERMITIAN : WF_SYMMETRIC;
    for (int64_t e = 0; t->imag && e < kept; e++)
        if (t->row[e] == t->col[e])
            WF_TRY(wf_market_check_diagonal(h, t->values[e], &t->imag[e]));
    return wf_contents_set_size(c, WF_COORDINATE, h->rows, h->cols, kept);
}

static weft_status read_object(wf_contents *c, const viewer *v, const object *o) {
    wf_source source = wf_binary_source(v->binary);
    wf_element scalar;
    WF_TRY(settle_scalars(c, v, &scalar));
    WF_TRY(wf_contents_set_size(c, o->is_sparse ? WF_COORDINATE : WF_ARRAY, o->rows, o->cols,
                                o->scalars));
    if (!o->is_sparse)
        return wf_read_array(c, source, scalar, true);
    WF_TRY(wf_contents_allocate(c));
    int64_t *starts = wf_large_array(o->rows + 1, sizeof *starts);
    weft_status status = starts ? read_rows(v, o, starts, c->triplets.row) : WEFT_NO_MEMORY;
    free(starts);
    WF_TRY(status);
    WF_TRY(wf_read_indices(source, v->integer, o->scalars, "column", o->cols, c->triplets.col));
    WF_TRY(wf_read_entries(source, scalar, &c->triplets));
    return settle_triangle(c);
}

/* It takes the first object of the class, as MatLoad and VecLoad do. */
static weft_status read_file(wf_contents *c, wf_binary *binary) {
    viewer v = {binary, .integer = {'i', c->input.start[1] ? 4 : 8, true}};
    int64_t wanted = c->purpose == WF_FOR_VECTOR ? VEC : MAT;
    while (binary->place < binary->size) {
        object o = {0};
        WF_TRY(read_header(&v, &o));
        if (o.class == wanted)
            return read_object(c, &v, &o);
        binary->place = o.end;
    }
    return weft_fail(WEFT_BAD_FILE, "PETSc's file holds no %s", wanted == VEC ? "Vec" : "Mat");
}

weft_status wf_read_petsc(wf_contents *c) {
    int shapes = is_called(c, "symmetric") + is_called(c, "hermitian") + is_called(c, "general");
    int kinds = is_called(c, "real") + is_called(c, "complex");
    if (shapes > 1 || kinds > 1 || shapes + kinds != 1 + (c->part && strchr(c->part, ',')))
        WF_TRY(wf_contents_check_whole(c));
    return wf_with_binary(c, read_file);
}
