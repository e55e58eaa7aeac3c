/* What scipy.sparse.save_npz writes, in any of its formats, and the arrays of numpy.savez. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "base/util.h"
#include "io/forms/archive.h"
#include "io/forms/choice.h"
#include "io/forms/forms.h"
#include "sparse/csr/storage.h"

typedef struct member {
    int64_t index;
    wf_npy array;
} member;

typedef struct sparse_file {
    wf_contents *contents;
    wf_archive *archive;
    int64_t rows, cols;
    member data;
    int64_t *offsets; /* of diagonals */
    wf_triplets blocks;
} sparse_file;

/* ---- Members ---- */

static weft_status refuse_member(const char *name) {
    return weft_fail(WEFT_BAD_FILE, "the sparse matrix's %s is missing, or has the wrong shape",
                     name);
}

/* A `count` below 0 is any. */
static weft_status find(const sparse_file *f, const char *name, int64_t count, member *found) {
    if ((found->index = wf_archive_find(f->archive, name)) < 0)
        return refuse_member(name);
    WF_TRY(wf_archive_vet(f->archive, found->index, &found->array));
    return count < 0 || found->array.count == count ? WEFT_OK : refuse_member(name);
}

static weft_status read_integers(wf_archive *a, const member *m, int64_t *to) {
    WF_TRY(wf_archive_enter(a, m->index));
    WF_TRY(wf_read_integers(a->source, m->array.type, m->array.count, to));
    return wf_archive_leave(a);
}

static weft_status read_data(const sparse_file *f) {
    WF_TRY(wf_archive_enter(f->archive, f->data.index));
    WF_TRY(wf_read_entries(f->archive->source, f->data.array.type, &f->contents->triplets));
    return wf_archive_leave(f->archive);
}

static weft_status read_indices(wf_archive *a, const member *m, const char *what, int64_t limit,
                                int32_t *to) {
    WF_TRY(wf_archive_enter(a, m->index));
    WF_TRY(wf_read_indices(a->source, m->array.type, m->array.count, what, limit, to));
    return wf_archive_leave(a);
}

static weft_status read_starts(wf_archive *a, const member *m, int64_t entries, int32_t *to) {
    WF_TRY(wf_archive_enter(a, m->index));
    WF_TRY(wf_read_starts(a->source, m->array.type, m->array.count - 1, entries, to));
    return wf_archive_leave(a);
}

/* ---- SciPy's formats ---- */

static weft_status set_size(const sparse_file *f, int64_t entries) {
    return wf_contents_set_size(f->contents, WF_COORDINATE, f->rows, f->cols, entries);
}

/* For the formats that give each entry an index. */
static weft_status allocate_entries(const sparse_file *f) {
    if (f->data.array.rank != 1)
        return refuse_member("data.npy");
    WF_TRY(wf_check_packed_entries(f->data.array.count, f->archive->bytes));
    WF_TRY(set_size(f, f->data.array.count));
    return wf_contents_allocate(f->contents);
}

static weft_status read_compressed(sparse_file *f, bool by_rows) {
    wf_triplets *t = &f->contents->triplets;
    member indices = {0}, starts = {0};
    WF_TRY(allocate_entries(f));
    WF_TRY(find(f, "indices.npy", t->count, &indices));
    WF_TRY(find(f, "indptr.npy", (by_rows ? f->rows : f->cols) + 1, &starts));
    WF_TRY(read_indices(f->archive, &indices, by_rows ? "column" : "row",
                        by_rows ? f->cols : f->rows, by_rows ? t->col : t->row));
    WF_TRY(read_starts(f->archive, &starts, t->count, by_rows ? t->row : t->col));
    return read_data(f);
}

static weft_status read_coo(sparse_file *f) {
    wf_triplets *t = &f->contents->triplets;
    member row = {0}, col = {0};
    WF_TRY(allocate_entries(f));
    WF_TRY(find(f, "row.npy", t->count, &row));
    WF_TRY(find(f, "col.npy", t->count, &col));
    WF_TRY(read_indices(f->archive, &row, "row", f->rows, t->row));
    WF_TRY(read_indices(f->archive, &col, "column", f->cols, t->col));
    return read_data(f);
}

static void place_blocks(const sparse_file *f) {
    const wf_npy *data = &f->data.array;
    const wf_triplets *t = &f->contents->triplets;
    int64_t blocks = data->shape[0], height = data->shape[1], width = data->shape[2];
    for (int64_t block = 0; block < blocks; block++)
        for (int64_t i = 0; i < height; i++)
            for (int64_t j = 0; j < width; j++) {
                int64_t e = data->is_fortran_order ? block + blocks * (i + height * j)
                                                   : j + width * (i + height * block);
                t->row[e] = (int32_t)(f->blocks.row[block] * height + i);
                t->col[e] = (int32_t)(f->blocks.col[block] * width + j);
            }
}

static weft_status read_bsr(sparse_file *f) {
    const wf_npy *data = &f->data.array;
    int64_t blocks = data->shape[0], height = data->shape[1], width = data->shape[2];
    if (data->rank != 3 || height == 0 || width == 0 || f->rows % height || f->cols % width)
        return refuse_member("data.npy");
    member indices = {0}, starts = {0};
    WF_TRY(wf_check_packed_entries(blocks, f->archive->bytes));
    WF_TRY(set_size(f, data->count));
    WF_TRY(find(f, "indices.npy", blocks, &indices));
    WF_TRY(find(f, "indptr.npy", f->rows / height + 1, &starts));
    WF_TRY(wf_triplets_reserve(&f->blocks, blocks, &(wf_market_header){.format = WF_COORDINATE}));
    WF_TRY(read_indices(f->archive, &indices, "block column", f->cols / width, f->blocks.col));
    WF_TRY(read_starts(f->archive, &starts, blocks, f->blocks.row));
    WF_TRY(wf_contents_allocate(f->contents));
    WF_TRY(read_data(f));
    place_blocks(f);
    return WEFT_OK;
}

/* Element j of a diagonal lies in column j. Its zeros are padding, as they are to SciPy. */
static void place_diagonals(const sparse_file *f) {
    const wf_npy *data = &f->data.array;
    wf_triplets *t = &f->contents->triplets;
    int64_t stored = t->count, inner = data->shape[data->is_fortran_order ? 0 : 1];
    t->count = 0;
    for (int64_t e = 0; e < stored; e++) {
        int64_t col = data->is_fortran_order ? e / inner : e % inner;
        int64_t row = col - f->offsets[data->is_fortran_order ? e % inner : e / inner];
        bool is_zero = t->values[e] == 0 && (!t->imag || t->imag[e] == 0);
        if (is_zero || row < 0 || row >= f->rows || col >= f->cols)
            continue;
        t->row[t->count] = (int32_t)row;
        t->col[t->count] = (int32_t)col;
        wf_triplets_move_value(t, t->count++, e);
    }
}

static weft_status read_dia(sparse_file *f) {
    const wf_npy *data = &f->data.array;
    member offsets = {0};
    if (data->rank != 2)
        return refuse_member("data.npy");
    WF_TRY(wf_check_packed_entries(data->shape[0], f->archive->bytes));
    WF_TRY(set_size(f, data->count));
    WF_TRY(find(f, "offsets.npy", data->shape[0], &offsets));
    if (!(f->offsets = wf_large_array(data->shape[0], sizeof *f->offsets)))
        return WEFT_NO_MEMORY;
    WF_TRY(read_integers(f->archive, &offsets, f->offsets));
    WF_TRY(wf_contents_allocate(f->contents));
    WF_TRY(read_data(f));
    place_diagonals(f);
    return set_size(f, f->contents->triplets.count);
}

/* Three letters, as bytes or as UTF-32. */
static weft_status read_format(wf_archive *a, int64_t index, char format[4]) {
    WF_TRY(wf_archive_enter(a, index));
    wf_element type = a->array.type;
    if ((type.kind != 'S' && type.kind != 'U') || type.size != 3 || a->array.count != 1)
        return refuse_member("format.npy");
    int64_t letters[3];
    type = (wf_element){'u', type.kind == 'S' ? 1 : 4, type.is_big_endian};
    WF_TRY(wf_read_integers(a->source, type, 3, letters));
    for (int k = 0; k < 3; k++)
        format[k] = (char)letters[k];
    return wf_archive_leave(a);
}

static weft_status read_shape(sparse_file *f) {
    member shape = {0};
    int64_t sides[2];
    WF_TRY(find(f, "shape.npy", -1, &shape));
    if (shape.array.count != 2)
        return weft_fail(WEFT_UNSUPPORTED, "a sparse array must have two dimensions: reshape it, "
                                           "or save a vector with numpy.save");
    WF_TRY(read_integers(f->archive, &shape, sides));
    f->rows = sides[0];
    f->cols = sides[1];
    return WEFT_OK;
}

static weft_status read_sparse(sparse_file *f, int64_t format_index) {
    char format[4] = "";
    WF_TRY(read_format(f->archive, format_index, format));
    WF_TRY(read_shape(f));
    WF_TRY(find(f, "data.npy", -1, &f->data));
    WF_TRY(f->data.array.type.kind == 'c' ? wf_contents_set_complex(f->contents) : WEFT_OK);
    if (strcmp(format, "csr") == 0 || strcmp(format, "csc") == 0)
        return read_compressed(f, format[2] == 'r');
    if (strcmp(format, "coo") == 0)
        return read_coo(f);
    if (strcmp(format, "bsr") == 0)
        return read_bsr(f);
    if (strcmp(format, "dia") == 0)
        return read_dia(f);
    return weft_fail(WEFT_UNSUPPORTED, "the sparse format %s is not supported",
                     wf_quote_string(format).text);
}

/* ---- Dense arrays ---- */

/* Leaves `name` empty for a member that is no array. */
static void array_name(const wf_archive *a, int64_t index, char *name, size_t size) {
    const char *whole = a->library->zip_get_name(a->zip, (uint64_t)index, 0);
    const char *suffix = whole ? strrchr(whole, '.') : NULL;
    bool is_array = suffix && strcmp(suffix, ".npy") == 0;
    snprintf(name, size, "%.*s", is_array ? (int)(suffix - whole) : 0, is_array ? whole : "");
}

static weft_status refuse_other_archive(const wf_archive *a) {
    if (wf_archive_find(a, "xl/workbook.xml") >= 0 || wf_archive_find(a, "content.xml") >= 0)
        return weft_fail(WEFT_BAD_FILE, "this is a spreadsheet's workbook: save the sheet as CSV");
    return weft_fail(WEFT_BAD_FILE, "this is a zip archive without NumPy's arrays: unpack it, and "
                                    "name the file inside");
}

static weft_status choose_array(wf_archive *a, wf_choice *choice, int64_t *chosen) {
    int64_t members = a->library->zip_get_num_entries(a->zip, 0);
    for (int64_t index = 0; index < members; index++) {
        char name[256];
        array_name(a, index, name, sizeof name);
        if (!*name)
            continue;
        WF_TRY(wf_archive_enter(a, index));
        const wf_npy *array = &a->array;
        /* Pickled matrices take part, to be refused by name. */
        wf_variable variable = {name, .is_numeric = strchr("fiucO", array->type.kind) != NULL,
                                .rank = array->rank, .rows = array->shape[0],
                                .cols = array->shape[1]};
        if (wf_choice_offer(choice, &variable))
            *chosen = index;
    }
    return choice->all.length ? wf_choice_check(choice) : refuse_other_archive(a);
}

static weft_status read_dense(wf_contents *c, wf_archive *a) {
    if (!c->part && c->purpose == WF_FOR_MATRIX &&
        (wf_archive_find(a, "indptr.npy") >= 0 || wf_archive_find(a, "row.npy") >= 0))
        return weft_fail(WEFT_BAD_FILE, "these seem to be a sparse matrix's arrays, but none says "
                                        "their format: use scipy.sparse.save_npz");
    wf_choice choice = {.contents = c};
    int64_t index = 0;
    weft_status status = choose_array(a, &choice, &index);
    wf_choice_free(&choice);
    WF_TRY(status);
    wf_npy array;
    WF_TRY(wf_archive_enter(a, index));
    WF_TRY(wf_npy_set_size(c, &a->array));
    WF_TRY(wf_archive_vet(a, index, &array));
    WF_TRY(wf_archive_enter(a, index));
    WF_TRY(wf_read_array(c, a->source, array.type, !array.is_fortran_order));
    return wf_archive_leave(a);
}

static weft_status read_archive(wf_contents *c, wf_archive *a) {
    int64_t format = wf_archive_find(a, "format.npy");
    if (format < 0 || c->part)
        return read_dense(c, a);
    sparse_file f = {.contents = c, .archive = a};
    weft_status status = read_sparse(&f, format);
    free(f.offsets);
    wf_triplets_free(&f.blocks);
    return status;
}

static weft_status read_file(wf_contents *c, wf_binary *binary) {
    wf_archive archive;
    weft_status status = wf_archive_open(&archive, binary);
    if (status == WEFT_OK)
        status = read_archive(c, &archive);
    wf_archive_close(&archive);
    return status;
}

weft_status wf_read_npz(wf_contents *c) {
    return wf_with_binary(c, read_file);
}
