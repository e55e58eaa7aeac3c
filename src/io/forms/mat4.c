/* MAT-files of version 4: variables one after another, each a header, a name and a table by
 * columns. They do not go through matio, which scrambles a sparse matrix unless its entries come by
 * column, as SciPy's do not. */
#include <endian.h>
#include <inttypes.h>
#include <string.h>

#include "base/status.h"
#include "base/util.h"
#include "io/forms/binary.h"
#include "io/forms/choice.h"
#include "io/forms/forms.h"

enum { DENSE, TEXT, SPARSE };
enum { HEADER_BYTES = 20, MOST_NAME_BYTES = 256, PIECE = 2048 };

/* A sparse matrix's table has the rows from 1, the columns, the values and any imaginary parts. Its
 * last line holds the sizes. */
typedef struct variable {
    int kind;
    wf_element type;
    bool is_complex;
    int64_t lines, columns; /* of the table */
    int64_t name_bytes, start;
    int64_t rows, cols;
} variable;

/* The first word's decimal digits are the byte order, 0, the type and the kind. */
static bool decode(const char *header, bool is_big_endian, variable *v) {
    uint32_t words[HEADER_BYTES / 4];
    memcpy(words, header, sizeof words);
    for (size_t k = 0; k < WF_COUNT(words); k++)
        words[k] = is_big_endian ? be32toh(words[k]) : le32toh(words[k]);
    static const int16_t sizes[] = {8, 4, 4, 2, 2, 1};
    uint32_t code = words[0] - (is_big_endian ? 1000 : 0), type = code / 10;
    if (type >= WF_COUNT(sizes) || code % 10 > SPARSE || words[3] > 1 || words[4] < 2 ||
        words[4] > MOST_NAME_BYTES)
        return false;
    *v = (variable){.kind = (int)(code % 10),
                    .type = {"ffiiuu"[type], sizes[type], is_big_endian},
                    .is_complex = words[3],
                    .lines = words[1],
                    .columns = words[2],
                    .name_bytes = words[4]};
    return true;
}

static bool is_header(const char *header, variable *v) {
    return decode(header, false, v) || decode(header, true, v);
}

bool wf_is_mat4(const char *start, size_t length) {
    variable v;
    return length > HEADER_BYTES && is_header(start, &v) &&
           HEADER_BYTES + (size_t)v.name_bytes <= length &&
           strlen(start + HEADER_BYTES) == (size_t)v.name_bytes - 1;
}

static wf_source table_from(wf_binary *binary, const variable *v, int64_t line, int64_t column) {
    binary->place = v->start + (column * v->lines + line) * v->type.size;
    return wf_binary_source(binary);
}

static weft_status find_sparse_sizes(wf_binary binary, variable *v) {
    if (v->lines == 0 || (v->columns != 3 && v->columns != 4))
        return weft_fail(WEFT_BAD_FILE, "a sparse variable of the MAT-file is damaged");
    v->is_complex = v->columns == 4;
    WF_TRY(wf_read_integers(table_from(&binary, v, v->lines - 1, 0), v->type, 1, &v->rows));
    return wf_read_integers(table_from(&binary, v, v->lines - 1, 1), v->type, 1, &v->cols);
}

/* Leaves the file at the next variable. */
static weft_status pass_variable(wf_binary *binary, variable *v, char name[MOST_NAME_BYTES]) {
    char header[HEADER_BYTES];
    WF_TRY(wf_binary_read(binary, header, sizeof header));
    if (!is_header(header, v))
        return weft_fail(WEFT_BAD_FILE, "a variable's header in the MAT-file is damaged");
    WF_TRY(wf_binary_read(binary, name, (size_t)v->name_bytes));
    name[v->name_bytes - 1] = '\0';
    int size = v->type.size * (v->is_complex && v->kind != SPARSE ? 2 : 1);
    int64_t count = 0;
    if (__builtin_mul_overflow(v->lines, v->columns, &count))
        return wf_refuse_cut();
    WF_TRY(wf_check_held(count, size, binary->size - binary->place));
    v->start = binary->place;
    binary->place += count * size;
    v->rows = v->lines;
    v->cols = v->columns;
    return v->kind == SPARSE ? find_sparse_sizes(*binary, v) : WEFT_OK;
}

static weft_status choose(wf_binary *binary, wf_choice *choice, variable *chosen) {
    while (binary->place < binary->size) {
        variable v = {0};
        char name[MOST_NAME_BYTES];
        WF_TRY(pass_variable(binary, &v, name));
        wf_variable offered = {name, v.kind != TEXT, v.kind == SPARSE, 2, v.rows, v.cols};
        if (wf_choice_offer(choice, &offered))
            *chosen = v;
    }
    return wf_choice_check(choice);
}

static weft_status read_indices(wf_source from, const variable *v, const char *what, int64_t limit,
                                int32_t *to) {
    int64_t piece[PIECE];
    for (int64_t first = 0; first < v->lines - 1; first += PIECE) {
        int64_t length = wf_min(PIECE, v->lines - 1 - first);
        WF_TRY(wf_read_integers(from, v->type, length, piece));
        for (int64_t k = 0; k < length; k++) {
            if (piece[k] < 1 || piece[k] > limit)
                return weft_fail(WEFT_BAD_FILE,
                                 "the %s %" PRId64 " of entry %" PRId64
                                 " is out of range: there are %" PRId64 ", numbered from 1",
                                 what, piece[k], first + k + 1, limit);
            to[first + k] = (int32_t)(piece[k] - 1);
        }
    }
    return WEFT_OK;
}

static weft_status read_variable(wf_contents *c, wf_binary *binary, const variable *v) {
    wf_triplets *t = &c->triplets;
    bool is_sparse = v->kind == SPARSE;
    WF_TRY(v->is_complex ? wf_contents_set_complex(c) : WEFT_OK);
    WF_TRY(wf_contents_set_size(c, is_sparse ? WF_COORDINATE : WF_ARRAY, v->rows, v->cols,
                                is_sparse ? v->lines - 1 : 0));
    WF_TRY(wf_contents_allocate(c));
    if (is_sparse) {
        WF_TRY(read_indices(table_from(binary, v, 0, 0), v, "row", v->rows, t->row));
        WF_TRY(read_indices(table_from(binary, v, 0, 1), v, "column", v->cols, t->col));
    }
    int64_t real = is_sparse ? 2 : 0, imag = is_sparse ? 3 : v->columns;
    WF_TRY(wf_read_values(table_from(binary, v, 0, real), v->type, t->count, t->values));
    return t->imag ? wf_read_values(table_from(binary, v, 0, imag), v->type, t->count, t->imag)
                   : WEFT_OK;
}

static weft_status read_file(wf_contents *c, wf_binary *binary) {
    wf_choice choice = {.contents = c};
    variable v = {0};
    weft_status status = choose(binary, &choice, &v);
    wf_choice_free(&choice);
    WF_TRY(status);
    if (v.kind == TEXT)
        return weft_fail(WEFT_BAD_FILE, "the variable is text, not numbers");
    return read_variable(c, binary, &v);
}

weft_status wf_read_mat4(wf_contents *c) {
    return wf_with_binary(c, read_file);
}
