#include "io/contents.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <weft/block.h>

#include "base/status.h"
#include "base/util.h"
#include "io/forms/forms.h"
#include "sparse/csr/group.h"
#include "sparse/csr/storage.h"

/* ---- Sizes ---- */

static weft_status check_columns(const wf_contents *c) {
    const wf_market_header *h = &c->header;
    if (h->cols < 1 || h->cols > WEFT_MAX_COLUMNS || h->symmetry != WF_GENERAL)
        return weft_fail(
            WEFT_BAD_FILE,
            "vectors stand in 1 to %d columns of a general matrix, but this is %" PRId64
            " x %" PRId64 "%s",
            WEFT_MAX_COLUMNS, h->rows, h->cols,
            h->symmetry == WF_GENERAL ? "" : ", and only one triangle");
    if (h->rows > c->most)
        return weft_fail(WEFT_UNSUPPORTED,
                         "this is %" PRId64 " x %" PRId64 ", but at most %" PRId64 " rows can fit",
                         h->rows, h->cols, c->most);
    return WEFT_OK;
}

static weft_status check_vector(const wf_contents *c) {
    const wf_market_header *h = &c->header;
    if (h->rows != 1 && h->cols != 1 && c->takes_columns)
        return check_columns(c);
    if (h->rows != 1 && h->cols != 1)
        return weft_fail(WEFT_BAD_FILE,
                         "a vector has one column or one row, but this is %" PRId64 " x %" PRId64,
                         h->rows, h->cols);
    return h->rows * h->cols > c->most ? wf_market_refuse_length(c->most) : WEFT_OK;
}

weft_status wf_refuse_points(int64_t most) {
    return weft_fail(WEFT_UNSUPPORTED, "there are more points than the %" PRId64 " that can fit",
                     most);
}

static weft_status check_points(const wf_contents *c) {
    const wf_market_header *h = &c->header;
    bool is_transposed = h->cols > WF_MOST_DIMENSIONS;
    int64_t dimensions = is_transposed ? h->rows : h->cols;
    int64_t count = is_transposed ? h->cols : h->rows;
    if (h->format != WF_ARRAY || h->symmetry != WF_GENERAL)
        return weft_fail(WEFT_BAD_FILE, "points must be dense, as a Matrix Market file is whose "
                                        "banner says \"array\" and \"general\"");
    if (count == 0 || dimensions < 1 || dimensions > WF_MOST_DIMENSIONS)
        return weft_fail(WEFT_BAD_FILE,
                         "points are nodes x 1, 2 or 3 dimensions, but this is %" PRId64
                         " x %" PRId64,
                         h->rows, h->cols);
    return count > c->most ? wf_refuse_points(c->most) : WEFT_OK;
}

/* The entries must fit beside what is made of them. */
static weft_status check_memory(const wf_contents *c) {
    const wf_market_header *h = &c->header;
    double entries = (double)h->entries * (h->symmetry == WF_GENERAL ? 1 : 2);
    double result = 0;
    if (c->purpose == WF_FOR_MATRIX)
        result = wf_csr_working_bytes(h->rows, h->cols, entries) + WF_GROUPING_BYTES * entries;
    else if (h->format == WF_COORDINATE)
        result = 8 * (double)h->rows * (double)h->cols;
    char what[96];
    snprintf(what, sizeof what, "a size of %" PRId64 " x %" PRId64 " with %" PRId64 " entries",
             h->rows, h->cols, h->entries);
    return wf_check_memory(what,
                           (h->field == WF_COMPLEX ? 2 : 1) * (16 * (double)h->entries + result));
}

static weft_status check_purpose(const wf_contents *c) {
    if (c->purpose == WF_FOR_MATRIX)
        return WEFT_OK;
    return c->purpose == WF_FOR_VECTOR ? check_vector(c) : check_points(c);
}

weft_status wf_contents_set_complex(wf_contents *c) {
    c->header.field = WF_COMPLEX;
    return c->takes_complex
               ? WEFT_OK
               : weft_fail(WEFT_UNSUPPORTED, "complex values stand where real ones are needed");
}

weft_status wf_contents_set_size(wf_contents *c, wf_market_format format, int64_t rows,
                                 int64_t cols, int64_t entries) {
    if (rows < 0 || cols < 0 || entries < 0)
        return weft_fail(WEFT_BAD_FILE, "a size is negative, so the file is damaged");
    if (rows > WEFT_MAX_DIMENSION || cols > WEFT_MAX_DIMENSION)
        return weft_fail(WEFT_UNSUPPORTED,
                         "a size of %" PRId64 " x %" PRId64 " is past the limit of %d a side", rows,
                         cols, WEFT_MAX_DIMENSION);
    wf_market_header *h = &c->header;
    h->format = format;
    h->rows = rows;
    h->cols = cols;
    h->entries = format == WF_ARRAY ? rows * cols : entries;
    WF_TRY(wf_market_check_proportion(h, c->purpose != WF_FOR_MATRIX));
    WF_TRY(check_purpose(c));
    return check_memory(c);
}

weft_status wf_contents_allocate(wf_contents *c) {
    WF_TRY(wf_triplets_reserve(&c->triplets, c->header.entries, &c->header));
    c->triplets.count = c->header.entries;
    return WEFT_OK;
}

weft_status wf_expand_starts(const int64_t *starts, int64_t count, int64_t entries,
                             int32_t *index) {
    bool rises = starts[0] == 0 && starts[count] == entries;
    for (int64_t k = 0; k < count; k++)
        rises &= starts[k] <= starts[k + 1];
    if (!rises)
        return weft_fail(WEFT_BAD_FILE,
                         "the pointers to the rows or columns do not rise from the first entry to "
                         "the end of all %" PRId64,
                         entries);
    for (int64_t k = 0; k < count; k++)
        for (int64_t e = starts[k]; e < starts[k + 1]; e++)
            index[e] = (int32_t)k;
    return WEFT_OK;
}

/* ---- Opening ---- */

weft_status wf_contents_check_whole(const wf_contents *c) {
    if (!c->part)
        return WEFT_OK;
    return weft_fail(WEFT_BAD_FILE,
                     "this form has no part to call %s: only the variables of a .mat or .npz "
                     "file and the columns of a vector's table have names",
                     wf_quote_string(c->part).text);
}

/* A file that has the whole name goes first. */
static weft_status split_path(wf_contents *c, const char *path) {
    const char *colon = path ? strrchr(path, ':') : NULL;
    if (!colon || !colon[1] || access(path, F_OK) == 0 || errno != ENOENT)
        return WEFT_OK;
    if (!(c->path = wf_calloc((size_t)(colon - path) + 1, 1)))
        return WEFT_NO_MEMORY;
    memcpy(c->path, path, (size_t)(colon - path));
    if (access(c->path, F_OK) == 0)
        c->part = colon + 1;
    return WEFT_OK;
}

/* A line of more words than a block has columns is part of one list. */
static int count_columns(char *line) {
    int count = 0;
    for (char *at = wf_skip_blanks(line); !wf_ends_line(at) && count <= WEFT_MAX_COLUMNS; count++)
        at = wf_skip_blanks(at + wf_word_length(at));
    return count > 1 && count <= WEFT_MAX_COLUMNS ? count : 1;
}

/* Text without a banner, from its first line that is no comment. */
static weft_status read_bare_text(wf_contents *c) {
    if (c->purpose == WF_FOR_VECTOR && (c->part || wf_is_vector_table(&c->lines))) {
        c->is_read = true;
        return wf_read_vector_table(c);
    }
    WF_TRY(wf_contents_check_whole(c));
    if (c->purpose == WF_FOR_POINTS)
        return WEFT_OK;
    if (c->purpose == WF_FOR_MATRIX) {
        c->is_read = true;
        return wf_read_triplets(c);
    }
    int64_t width = c->takes_columns ? count_columns(c->lines.line) : 1;
    c->header.entries = wf_min(c->most, INT64_MAX / width) * width;
    c->header.starts_with_zero =
        c->lines.line[0] == '0' && *wf_skip_blanks(c->lines.line + 1) == '\n';
    c->input.lines--;
    return wf_input_put_back(&c->input, &c->lines.block, c->lines.line);
}

static weft_status read_start(wf_contents *c) {
    wf_form_reader reader = NULL;
    WF_TRY(wf_recognise(c, &reader));
    c->is_read = reader != NULL;
    if (reader)
        return reader(c);
    WF_TRY(wf_market_read_header(&c->lines, &c->header));
    if (c->header.format == WF_PLAIN_LIST)
        return read_bare_text(c);
    WF_TRY(wf_contents_check_whole(c));
    if (c->header.field == WF_COMPLEX && wf_contents_set_complex(c) != WEFT_OK) {
        c->input.lines = c->header.banner_line;
        return WEFT_UNSUPPORTED;
    }
    WF_TRY(wf_market_check_proportion(&c->header, c->purpose != WF_FOR_MATRIX));
    WF_TRY(check_purpose(c));
    return wf_input_put_back(&c->input, &c->lines.block, c->lines.next);
}

weft_status wf_contents_open(wf_contents *c, const char *path) {
    c->input.bytes.file = -1;
    c->lines.input = &c->input;
    WF_TRY(split_path(c, path));
    WF_TRY(wf_input_open(&c->input, c->part ? c->path : path));
    return read_start(c) == WEFT_OK ? WEFT_OK : wf_input_fail_at(&c->input, c->input.lines);
}

/* Lines of several numbers are a list that wraps, unless they are too many for one vector. */
static weft_status settle_list(wf_contents *c) {
    const wf_triplets *t = &c->triplets;
    bool may_be_columns = c->takes_columns && wf_list_is_table(&t->shape, t->count);
    if (t->count <= c->most) {
        weft_status status = wf_list_shape_check(&t->shape, t->values, t->count);
        /* As for any refusal that another `most` may lift. */
        return status != WEFT_OK && may_be_columns ? weft_fail(WEFT_UNSUPPORTED, "%s", weft_error())
                                                   : status;
    }
    if (!may_be_columns)
        return wf_market_refuse_length(c->most);
    WF_TRY(wf_check_unnumbered(t->values, t->shape.wide_lines, t->shape.widest));
    c->is_by_rows = true;
    return wf_contents_set_size(c, WF_ARRAY, t->shape.wide_lines, t->shape.widest, 0);
}

weft_status wf_contents_read_rest(wf_contents *c) {
    if (c->is_read)
        return WEFT_OK;
    if (c->header.format != WF_PLAIN_LIST && check_memory(c) != WEFT_OK)
        return wf_input_fail_at(&c->input, c->input.lines);
    WF_TRY(wf_market_read_entries(&c->input, &c->header, &c->triplets));
    if (c->header.format == WF_PLAIN_LIST && settle_list(c) != WEFT_OK)
        return wf_input_fail_at(&c->input, c->header.banner_line);
    return WEFT_OK;
}

void wf_contents_close(wf_contents *c) {
    wf_input_close(&c->input);
    wf_triplets_free(&c->triplets);
    free(c->lines.block.data);
    free(c->path);
}
