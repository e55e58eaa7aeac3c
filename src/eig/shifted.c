/* The matrix that a preconditioner is made from. The sparse algebra adds matrices on the device,
 * but only in one process, so anything else is assembled from its entries on the host. */
#include <stdlib.h>

#include <weft/algebra.h>

#include "eig/eig.h"
#include "private/communicator.h"
#include "sparse/distributed/rows.h"

/* A's two parts and B's, or the identity. */
enum { MOST_TERMS = 4 };

typedef struct term {
    weft_matrix *matrix; /* NULL for the identity */
    double factor;
    bool is_imaginary;
} term;

/* This rank's entries, among which duplicates add. */
typedef struct triplets {
    int64_t spread; /* 2 for the real form, and else 1 */
    int64_t count;
    int64_t *row, *col;
    double *values;
} triplets;

static void put(triplets *to, const term *of, int64_t row, int64_t col, double value) {
    for (int64_t part = 0; part < to->spread; part++, to->count++) {
        to->row[to->count] = to->spread * row + part;
        to->col[to->count] = to->spread * col + (of->is_imaginary ? 1 - part : part);
        to->values[to->count] = of->factor * (of->is_imaginary && part == 0 ? -value : value);
    }
}

static weft_status reserve(triplets *to, int64_t entries) {
    size_t count = (size_t)(to->count + to->spread * entries) + 1;
    int64_t *row = reallocarray(to->row, count, sizeof *row);
    to->row = row ? row : to->row;
    int64_t *col = reallocarray(to->col, count, sizeof *col);
    to->col = col ? col : to->col;
    double *values = reallocarray(to->values, count, sizeof *values);
    to->values = values ? values : to->values;
    if (row && col && values)
        return WEFT_OK;
    weft_fail(WEFT_NO_MEMORY, "out of host memory for the shifted matrix");
    return WEFT_NO_MEMORY;
}

static weft_status put_identity(const wf_eig *self, triplets *to, const term *of) {
    WF_TRY(reserve(to, self->shape.rows));
    for (int64_t i = self->first; i < self->first + self->shape.rows; i++)
        put(to, of, i, i, 1);
    return WEFT_OK;
}

static weft_status put_whole(triplets *to, const term *of) {
    weft_csr *csr = weft_matrix_to_csr(of->matrix);
    if (!csr)
        return weft_error_status();
    weft_status status = reserve(to, csr->entries);
    for (int64_t i = 0; status == WEFT_OK && i < csr->rows; i++)
        for (int64_t e = csr->row_start[i]; e < csr->row_start[i + 1]; e++)
            put(to, of, i, csr->col[e], csr->values[e]);
    weft_csr_release(csr);
    return status;
}

static weft_status put_own_rows(triplets *to, const term *of) {
    wf_own_rows rows = {0};
    weft_status status = wf_own_rows_read(&rows, of->matrix);
    if (status == WEFT_OK)
        status = reserve(to, rows.start[rows.count]);
    for (int64_t e = 0; status == WEFT_OK && e < rows.start[rows.count]; e++)
        put(to, of, rows.entries[e].row, rows.entries[e].col, rows.entries[e].value);
    wf_own_rows_free(&rows);
    return status;
}

static weft_matrix *create(const wf_eig *self, const triplets *from) {
    int64_t length = from->spread * self->length;
    weft_arrays arrays = {WEFT_INIT(weft_arrays), .format = WEFT_COO,     .rows = length,
                          .cols = length,         .entries = from->count, .row = from->row,
                          .col = from->col,       .values = from->values, .row_type = WEFT_I64,
                          .col_type = WEFT_I64};
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .type = self->real_type,
                                   .layout = "csr"};
    if (!self->shape.space)
        return weft_matrix_create(self->context, &arrays, &options);
    const weft_communicator *comm = weft_communicator_of(self->context);
    if (from->spread == 1)
        return comm->make_matrix(self->shape.space, self->shape.space, &arrays, &options);
    weft_space *space = comm->make_space(self->context, length, from->spread * self->shape.rows);
    weft_matrix *matrix = space ? comm->make_matrix(space, space, &arrays, &options) : NULL;
    weft_space_release(space);
    return matrix;
}

static weft_matrix *assemble(const wf_eig *self, const term *terms, int count, int64_t spread) {
    triplets all = {.spread = spread};
    weft_status status = WEFT_OK;
    for (const term *of = terms; of < terms + count && status == WEFT_OK; of++)
        status = !of->matrix         ? put_identity(self, &all, of)
                 : self->shape.space ? put_own_rows(&all, of)
                                     : put_whole(&all, of);
    weft_matrix *matrix = status == WEFT_OK ? create(self, &all) : NULL;
    free(all.row);
    free(all.col);
    free(all.values);
    return matrix;
}

static weft_matrix *add_on_device(const wf_eig *self, weft_matrix *a, const term *second) {
    weft_matrix *b = second->matrix ? weft_matrix_retain(second->matrix)
                                    : assemble(self, &(term){.factor = 1}, 1, 1);
    weft_matrix *sum = NULL;
    weft_matrix_add(1, a, second->factor, b, &sum);
    weft_matrix_release(b);
    return sum;
}

static int list_terms(term *terms, weft_matrix *matrix, double factor, bool keeps_phases) {
    weft_matrix *imaginary = matrix && keeps_phases ? weft_matrix_imag(matrix) : NULL;
    terms[0] = (term){matrix ? weft_matrix_real(matrix) : NULL, factor, false};
    terms[1] = (term){imaginary, factor, true};
    return imaginary ? 2 : 1;
}

weft_matrix *wf_eig_shifted(const wf_eig *self, double shift, bool keeps_phases) {
    int64_t spread = keeps_phases ? wf_tall_parts(&self->shape) : 1;
    term terms[MOST_TERMS];
    int count = list_terms(terms, self->a, 1, keeps_phases);
    if (shift != 0)
        count += list_terms(terms + count, self->b, -self->sign * shift, keeps_phases);
    if (spread == 1 && count == 1)
        return weft_matrix_retain(terms->matrix);
    if (spread == 1 && !self->shape.space)
        return add_on_device(self, terms->matrix, terms + 1);
    return assemble(self, terms, count, spread);
}
