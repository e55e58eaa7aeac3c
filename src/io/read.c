/* From a file's entries to a matrix or a vector. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <weft/complex.h>

#include "base/fpenv.h"
#include "base/status.h"
#include "io/contents.h"
#include "io/triangles.h"
#include "sparse/csr/group.h"
#include "sparse/csr/storage.h"

static weft_status place_array(const wf_market_header *header, wf_triplets *t) {
    t->row = wf_large_array(t->count, sizeof *t->row);
    t->col = wf_large_array(t->count, sizeof *t->col);
    if (!t->row || !t->col)
        return WEFT_NO_MEMORY;
    int64_t e = 0;
    for (int32_t col = 0; e < t->count; col++) {
        int32_t top = (int32_t)wf_market_top_row(header, col);
        for (int32_t row = top; row < header->rows; row++, e++) {
            t->row[e] = row;
            t->col[e] = col;
        }
        if (t->imag && top == col && header->symmetry == WF_HERMITIAN) {
            int64_t diagonal = e - (header->rows - top);
            WF_TRY(wf_market_check_diagonal(header, t->values[diagonal], &t->imag[diagonal]));
        }
    }
    return WEFT_OK;
}

/* The real or the imaginary part of a file's entries. */
typedef struct plane {
    const wf_triplets *triplets;
    const double *values;
    bool negates; /* in a mirror image */
} plane;

static void fetch_general(const void *state, wf_entry_batch *batch) {
    const plane *from = state;
    const wf_triplets *t = from->triplets;
    size_t count = (size_t)batch->count;
    memcpy(batch->row, t->row + batch->first, count * sizeof *t->row);
    if (batch->rows_only)
        return;
    memcpy(batch->col, t->col + batch->first, count * sizeof *t->col);
    memcpy(batch->values, from->values + batch->first, count * sizeof *from->values);
}

/* Each entry is followed by its mirror image, so duplicates add alike in both triangles. */
static void fetch_with_mirrors(const void *state, wf_entry_batch *batch) {
    const plane *from = state;
    const wf_triplets *t = from->triplets;
    int64_t e = batch->first / 2;
    for (int k = 0; k < batch->count; k += 2, e++) {
        batch->row[k] = batch->col[k + 1] = t->row[e];
        batch->col[k] = t->col[e];
        batch->row[k + 1] = t->row[e] == t->col[e] ? WF_NO_ROW : t->col[e];
        if (batch->rows_only)
            continue;
        batch->values[k] = from->values[e];
        batch->values[k + 1] = from->negates ? -from->values[e] : from->values[e];
    }
}

static weft_status make_part(const wf_contents *file, int part, weft_csr **csr) {
    const wf_market_header *h = &file->header;
    const wf_triplets *t = &file->triplets;
    plane from = {t, part ? t->imag : t->values, wf_market_mirror_negates(h, part)};
    wf_entry_list list = h->symmetry == WF_GENERAL
                             ? (wf_entry_list){h->entries, fetch_general, &from}
                             : (wf_entry_list){2 * h->entries, fetch_with_mirrors, &from};
    return (*csr = wf_csr_from_list(h->rows, h->cols, &list)) ? WEFT_OK : weft_error_status();
}

static weft_status read_matrix(wf_contents *file, const char *path, weft_csr *parts[2]) {
    const wf_market_header *h = &file->header;
    WF_TRY(wf_contents_open(file, path));
    WF_TRY(wf_contents_read_rest(file));
    WF_TRY(wf_triangles_check_all(&file->triplets, &file->input, h));
    if (h->format == WF_ARRAY && place_array(h, &file->triplets) != WEFT_OK)
        return wf_input_fail_at(&file->input, h->banner_line);
    WF_TRY(make_part(file, 0, &parts[0]));
    return h->field == WF_COMPLEX ? make_part(file, 1, &parts[1]) : WEFT_OK;
}

/* Without `im`, complex values are refused. */
static weft_csr *read_parts(const char *path, weft_csr **im) {
    WF_DEFAULT_FPENV;
    wf_contents file = {.purpose = WF_FOR_MATRIX, .takes_complex = im != NULL};
    weft_csr *parts[2] = {NULL, NULL};
    weft_status status = read_matrix(&file, path, parts);
    wf_contents_close(&file);
    if (im)
        *im = parts[1];
    return parts[0] ? wf_csr_if_ok(parts[0], status) : NULL;
}

weft_csr *weft_csr_read(const char *path) {
    return read_parts(path, NULL);
}

weft_csr *weft_csr_load(const char *source) {
    return weft_csr_names_generator(source) ? weft_csr_generate(source) : weft_csr_read(source);
}

weft_status weft_csr_load_parts(const char *source, weft_csr **re, weft_csr **im) {
    if (!re || !im)
        return weft_fail(WEFT_INVALID, "weft_csr_load_parts has nowhere to put its result");
    *im = NULL;
    *re = weft_csr_names_generator(source) ? weft_csr_generate(source) : read_parts(source, im);
    return *re ? WEFT_OK : weft_error_status();
}

static bool has_columns(const wf_market_header *h) {
    return h->format != WF_PLAIN_LIST && h->rows > 1 && h->cols > 1;
}

/* Turns one part of the entries into that of the vector, or of a table that is held by rows. */
static weft_status spread_part(const wf_contents *file, double **part) {
    const wf_market_header *h = &file->header;
    const wf_triplets *t = &file->triplets;
    if (file->is_by_rows ||
        (h->format != WF_COORDINATE && h->symmetry != WF_SKEW && !has_columns(h))) {
        *part = wf_shrink_array(*part, t->count, sizeof **part);
        return WEFT_OK;
    }
    double *whole = wf_calloc((size_t)(h->rows * h->cols), sizeof *whole);
    if (!whole)
        return WEFT_NO_MEMORY;
    for (int64_t e = 0; e < t->count; e++) {
        if (h->format == WF_COORDINATE)
            whole[t->row[e] * h->cols + t->col[e]] += (*part)[e];
        else
            whole[e % h->rows * h->cols + e / h->rows] = (*part)[e];
    }
    free(*part);
    *part = whole;
    return WEFT_OK;
}

static weft_status read_vector(wf_contents *file, const char *path, int64_t *count) {
    const wf_market_header *h = &file->header;
    wf_triplets *t = &file->triplets;
    WF_TRY(wf_contents_open(file, path));
    WF_TRY(wf_contents_read_rest(file));
    WF_TRY(spread_part(file, &t->values));
    WF_TRY(t->imag ? spread_part(file, &t->imag) : WEFT_OK);
    *count = h->format == WF_PLAIN_LIST ? t->count : h->rows * h->cols;
    return WEFT_OK;
}

/* Without `im`, complex values are refused, and so are several columns without `columns`. */
static weft_status read_numbers(const char *path, int64_t most, double **re, double **im,
                                int64_t *count, int32_t *columns) {
    WF_DEFAULT_FPENV;
    if (!re || !count)
        return weft_fail(WEFT_INVALID, "weft_numbers_read has nowhere to put its result");
    *re = NULL;
    *count = 0;
    if (most < 0)
        return weft_fail(WEFT_INVALID, "cannot read at most %" PRId64 " numbers", most);
    wf_contents file = {.purpose = WF_FOR_VECTOR,
                        .most = most,
                        .takes_complex = im != NULL,
                        .takes_columns = columns != NULL};
    weft_status status = read_vector(&file, path, count);
    if (status == WEFT_OK) {
        *re = file.triplets.values;
        if (im)
            *im = file.triplets.imag;
        file.triplets.values = file.triplets.imag = NULL;
        if (columns && has_columns(&file.header)) {
            *count = file.header.rows;
            *columns = (int32_t)file.header.cols;
        }
    }
    wf_contents_close(&file);
    return status;
}

weft_status weft_numbers_read_parts(const char *path, int64_t most, double **re, double **im,
                                    int64_t *count) {
    if (!im)
        return weft_fail(WEFT_INVALID, "weft_numbers_read_parts has nowhere to put its result");
    *im = NULL;
    return read_numbers(path, most, re, im, count, NULL);
}

weft_status weft_table_read(const char *path, int64_t most, double **re, double **im, int64_t *rows,
                            int32_t *columns) {
    if (!columns)
        return weft_fail(WEFT_INVALID, "weft_table_read has nowhere to put its result");
    if (im)
        *im = NULL;
    *columns = 1;
    return read_numbers(path, most, re, im, rows, columns);
}

weft_status weft_numbers_read_at_most(const char *path, int64_t most, double **values,
                                      int64_t *count) {
    return read_numbers(path, most, values, NULL, count, NULL);
}

weft_status weft_numbers_read(const char *path, double **values, int64_t *count) {
    return read_numbers(path, INT64_MAX, values, NULL, count, NULL);
}

void weft_numbers_release(double *values) {
    free(values);
}
