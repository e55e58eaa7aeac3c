/* Harwell-Boeing and Rutherford-Boeing files: a header of four or five lines, and then a matrix's
 * compressed columns and any right-hand sides, each in a Fortran format of its own. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "base/util.h"
#include "io/decimal.h"
#include "io/forms/forms.h"
#include "io/forms/fortran.h"
#include "sparse/csr/storage.h"

enum { POINTERS, INDICES, VALUES, RIGHT_SIDE, SECTIONS };

typedef struct boeing {
    wf_contents *contents;
    wf_lines *lines;
    char type[4]; /* in lower case */
    int64_t rows, cols, entries;
    bool has_right_side;
    wf_fortran_format formats[SECTIONS];
    int64_t *starts;
} boeing;

/* Takes a line's numbers, the first of which is the section's number `first`. */
typedef weft_status (*line_taker)(boeing *b, int64_t first, const double *numbers, int count);

static const char *line_after(const char *line) {
    const char *end = strchrnul(line, '\n');
    return end + (*end == '\n');
}

/* The title is free, but the third line starts with the type, and the fourth with a format. */
bool wf_is_boeing(const char *start) {
    const char *counts = line_after(start), *type = line_after(counts);
    const char *formats = line_after(type);
    type += strspn(type, " \t");
    return wf_is_digit(counts[strspn(counts, " \t")]) && strspn(type, "RCPIQrcpiq") >= 1 &&
           strspn(type + 1, "SUHZRsuhzr") >= 1 && strspn(type + 2, "AEae") == 1 &&
           formats[strspn(formats, " \t")] == '(';
}

/* ---- The header ---- */

static weft_status next_line(boeing *b) {
    WF_TRY(wf_lines_next(b->lines));
    return b->lines->line ? WEFT_OK
                          : weft_fail(WEFT_BAD_FILE, "the file ends before all that its "
                                                     "Harwell-Boeing header promises");
}

/* Reads up to `most` counts, and leaves the rest as they are. */
static weft_status take_counts(char *text, int least, int most, int64_t *counts) {
    for (int k = 0; k < most && (*(text = wf_skip_blanks(text)) != '\n' || k < least); k++) {
        size_t digits = strspn(text, "0123456789");
        if (digits == 0 || digits > 18 || !wf_ends_word(text[digits]))
            return weft_fail(WEFT_BAD_FILE, "the Harwell-Boeing header has %s for a count",
                             *text == '\n' ? "nothing" : wf_quote(text).text);
        counts[k] = strtoll(text, &text, 10);
    }
    return WEFT_OK;
}

static weft_status take_type(boeing *b, char *line) {
    line = wf_skip_blanks(line);
    for (int k = 0; k < 3; k++)
        b->type[k] = (char)(line[k] | ' ');
    WF_TRY(b->type[0] == 'c' ? wf_contents_set_complex(b->contents) : WEFT_OK);
    if (b->type[0] == 'q')
        return weft_fail(WEFT_UNSUPPORTED, "the type Q, whose values are in another file, is not "
                                           "supported");
    if (b->type[2] == 'e')
        return weft_fail(WEFT_UNSUPPORTED, "the matrix is in the elemental form, as finite "
                                           "elements that are not added up: assemble it first");
    int64_t sizes[3] = {0};
    WF_TRY(take_counts(line + 3, 3, 3, sizes));
    b->rows = sizes[0];
    b->cols = sizes[1];
    b->entries = sizes[2];
    return WEFT_OK;
}

static weft_status set_matrix_size(boeing *b) {
    wf_market_header *h = &b->contents->header;
    char shape = b->type[1];
    h->symmetry = shape == 'z'   ? WF_SKEW
                  : shape == 'h' ? WF_HERMITIAN
                  : shape == 's' ? WF_SYMMETRIC
                                 : WF_GENERAL;
    h->banner_line = b->lines->input->lines;
    h->is_boeing = true;
    WF_TRY(wf_market_check_square(h->symmetry, b->rows, b->cols));
    return wf_contents_set_size(b->contents, WF_COORDINATE, b->rows, b->cols, b->entries);
}

static weft_status take_formats(boeing *b, bool wants_right_side) {
    char *text = b->lines->line;
    bool has_values = b->type[0] != 'p' && b->entries > 0;
    for (int section = POINTERS; section < VALUES + has_values; section++)
        WF_TRY(wf_fortran_parse_format(&text, &b->formats[section]));
    if (!wants_right_side)
        return WEFT_OK;
    /* Without values, their format may be there or not. */
    do
        WF_TRY(wf_fortran_parse_format(&text, &b->formats[RIGHT_SIDE]));
    while (*wf_skip_blanks(text) == '(');
    return WEFT_OK;
}

static weft_status set_right_side_size(boeing *b) {
    char *line = wf_skip_blanks(b->lines->line);
    int64_t count = 0;
    if ((*line | ' ') != 'f')
        return weft_fail(WEFT_UNSUPPORTED, "only a right-hand side of type F, in full, is read");
    WF_TRY(take_counts(line + strcspn(line, "0123456789\n"), 1, 1, &count));
    if (count != 1)
        return weft_fail(WEFT_BAD_FILE, "the file has %" PRId64 " right-hand sides, and not one",
                         count);
    return wf_contents_set_size(b->contents, WF_ARRAY, b->rows, 1, 0);
}

static weft_status read_header(boeing *b) {
    int64_t line_counts[5] = {0};
    WF_TRY(next_line(b));
    WF_TRY(next_line(b));
    WF_TRY(take_counts(b->lines->line, 3, 5, line_counts));
    bool is_for_vector = b->contents->purpose == WF_FOR_VECTOR;
    b->has_right_side = line_counts[4] > 0;
    WF_TRY(next_line(b));
    WF_TRY(take_type(b, b->lines->line));
    if (is_for_vector && !b->has_right_side && b->rows != 1 && b->cols != 1)
        return weft_fail(WEFT_BAD_FILE, "the Harwell-Boeing file has no right-hand side");
    bool wants_right_side = is_for_vector && b->has_right_side;
    WF_TRY(wants_right_side ? WEFT_OK : set_matrix_size(b));
    WF_TRY(next_line(b));
    WF_TRY(take_formats(b, wants_right_side));
    WF_TRY(b->has_right_side ? next_line(b) : WEFT_OK);
    return wants_right_side ? set_right_side_size(b) : WEFT_OK;
}

/* ---- The sections ---- */

static weft_status read_section(boeing *b, int section, int64_t count, line_taker take) {
    const wf_fortran_format *format = &b->formats[section];
    double numbers[WF_MOST_FIELDS];
    for (int64_t first = 0; first < count; first += format->count) {
        int length = (int)wf_min(format->count, count - first);
        do
            WF_TRY(next_line(b));
        while (*wf_skip_blanks(b->lines->line) == '\n');
        WF_TRY(wf_fortran_read_line(format, b->lines->line, length, numbers));
        WF_TRY(take ? take(b, first, numbers, length) : WEFT_OK);
        b->lines->entries += section == VALUES ? 0 : length;
    }
    return WEFT_OK;
}

static weft_status check_index(double index, const char *what, int64_t least, int64_t most) {
    if (index >= (double)least && index <= (double)most && index == trunc(index))
        return WEFT_OK;
    return weft_fail(WEFT_BAD_FILE,
                     "the %s %.0f is out of range: it must be from %" PRId64 " to %" PRId64, what,
                     index, least, most);
}

static weft_status take_pointers(boeing *b, int64_t first, const double *numbers, int count) {
    for (int64_t k = first; k < first + count; k++) {
        int64_t least = k == b->cols ? b->entries : k > 0 ? b->starts[k - 1] : 0;
        WF_TRY(check_index(*numbers, "column pointer", least + 1, k > 0 ? b->entries + 1 : 1));
        b->starts[k] = (int64_t)*numbers++ - 1;
    }
    return WEFT_OK;
}

static weft_status take_indices(boeing *b, int64_t first, const double *numbers, int count) {
    for (int k = 0; k < count; k++) {
        WF_TRY(check_index(numbers[k], "row", 1, b->rows));
        b->contents->triplets.row[first + k] = (int32_t)numbers[k] - 1;
    }
    return WEFT_OK;
}

static weft_status take_values(boeing *b, int64_t first, const double *numbers, int count) {
    const wf_triplets *t = &b->contents->triplets;
    for (int64_t k = first; k < first + count; k++)
        *(!t->imag ? &t->values[k] : k % 2 ? &t->imag[k / 2] : &t->values[k / 2]) = *numbers++;
    return WEFT_OK;
}

/* A complex value takes two fields. */
static int64_t fields_of(const boeing *b, int64_t values) {
    return b->type[0] == 'c' ? 2 * values : values;
}

static weft_status read_right_side(boeing *b) {
    WF_TRY(read_section(b, POINTERS, b->cols + 1, NULL));
    WF_TRY(read_section(b, INDICES, b->entries, NULL));
    WF_TRY(read_section(b, VALUES, b->type[0] == 'p' ? 0 : fields_of(b, b->entries), NULL));
    return read_section(b, RIGHT_SIDE, fields_of(b, b->rows), take_values);
}

/* Reading on finds a damaged gzip's checksum, and a header that promises too little. */
static weft_status read_to_end(boeing *b) {
    for (;;) {
        WF_TRY(wf_lines_next(b->lines));
        if (!b->lines->line)
            return WEFT_OK;
        if (b->has_right_side)
            b->lines->entries++;
        else if (!wf_ends_line(wf_skip_blanks(b->lines->line)))
            return weft_fail(WEFT_BAD_FILE, "more follows the matrix that the Harwell-Boeing "
                                            "header promises: give each matrix a file of its own");
    }
}

static weft_status read_matrix(boeing *b) {
    const wf_triplets *t = &b->contents->triplets;
    if (!(b->starts = wf_large_array(b->cols + 1, sizeof *b->starts)))
        return WEFT_NO_MEMORY;
    WF_TRY(read_section(b, POINTERS, b->cols + 1, take_pointers));
    WF_TRY(read_section(b, INDICES, b->entries, take_indices));
    WF_TRY(read_section(b, VALUES, b->type[0] == 'p' ? 0 : fields_of(b, b->entries), take_values));
    WF_TRY(wf_expand_starts(b->starts, b->cols, b->entries, t->col));
    for (int64_t e = 0; e < b->entries; e++) {
        if (b->type[0] == 'p')
            t->values[e] = 1;
        if (t->row[e] == t->col[e])
            WF_TRY(wf_market_check_diagonal(&b->contents->header, t->values[e],
                                            t->imag ? &t->imag[e] : NULL));
    }
    return WEFT_OK;
}

weft_status wf_read_boeing(wf_contents *c) {
    boeing b = {.contents = c, .lines = &c->lines};
    WF_TRY(wf_contents_check_whole(c));
    WF_TRY(read_header(&b));
    WF_TRY(wf_contents_allocate(c));
    weft_status status = c->header.format == WF_ARRAY ? read_right_side(&b) : read_matrix(&b);
    free(b.starts);
    WF_TRY(status);
    return read_to_end(&b);
}
