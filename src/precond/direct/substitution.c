#include "precond/direct/substitution.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <weft/complex.h>

#include "base/status.h"

/* ---- The order. A column with one entry is solved last, by that entry's row. ---- */

typedef struct column {
    int32_t entries; /* in the rows that are left */
    int32_t rows;    /* those rows, by exclusive or */
} column;

typedef struct peeling {
    int64_t rows;
    const int64_t *row_start;
    const int32_t *col;
    int32_t base;      /* of `col` */
    column *columns;   /* which end with the row of each pivot */
    int32_t *sequence; /* the columns, from the last to be solved */
} peeling;

static bool peel(const peeling *p) {
    int64_t found = 0;
    for (int32_t i = 0; i < p->rows; i++)
        for (int64_t e = p->row_start[i]; e < p->row_start[i + 1]; e++) {
            p->columns[p->col[e] - p->base].entries++;
            p->columns[p->col[e] - p->base].rows ^= i;
        }
    for (int32_t j = 0; j < p->rows; j++)
        if (p->columns[j].entries == 1)
            p->sequence[found++] = j;
    for (int64_t next = 0; next < found; next++) {
        int32_t pivot = p->sequence[next], row = p->columns[pivot].rows;
        for (int64_t e = p->row_start[row]; e < p->row_start[row + 1]; e++) {
            int32_t j = p->col[e] - p->base;
            if (j == pivot)
                continue;
            p->columns[j].rows ^= row;
            if (--p->columns[j].entries == 0) /* two columns depend on one row */
                return false;
            if (p->columns[j].entries == 1)
                p->sequence[found++] = j;
        }
    }
    return found == p->rows;
}

static bool allocate(peeling *p) {
    p->columns = wf_calloc((size_t)p->rows + 1, sizeof *p->columns);
    p->sequence = wf_calloc((size_t)p->rows + 1, sizeof *p->sequence);
    return p->columns && p->sequence;
}

weft_status wf_is_triangular(int64_t rows, const int64_t *row_start, const int32_t *col,
                             bool *is_triangular) {
    peeling p = {rows, row_start, col, .base = 0};
    bool has_room = allocate(&p);
    *is_triangular = has_room && peel(&p);
    free(p.columns);
    free(p.sequence);
    return has_room ? WEFT_OK : WEFT_NO_MEMORY;
}

/* ---- As a library ---- */

typedef struct substitution {
    peeling order;
    int64_t *row_start;
    double *b;
} substitution;

/* Of a symmetric matrix, the lower triangle is all only if it is the diagonal. */
static bool is_whole(const wf_triplets *matrix) {
    for (int64_t e = 0; matrix->is_symmetric && e < matrix->entries; e++)
        if (matrix->row[e] != matrix->col[e])
            return false;
    return true;
}

static wf_verdict analyse(wf_factors *factors, int64_t (*available)(void)) {
    (void)available;
    const wf_triplets *matrix = factors->matrix;
    if (!is_whole(matrix))
        return WF_LIBRARY_FAILED;
    substitution *self = factors->state = wf_calloc(1, sizeof *self);
    if (!self)
        return WF_NEEDS_MEMORY;
    size_t rows = (size_t)matrix->rows;
    self->row_start = wf_calloc(rows + 1, sizeof *self->row_start);
    self->b = wf_calloc(rows * (size_t)matrix->parts + 1, sizeof *self->b);
    self->order = (peeling){matrix->rows, self->row_start, matrix->col, .base = 1};
    if (!allocate(&self->order) || !self->row_start || !self->b)
        return WF_NEEDS_MEMORY;
    for (int64_t e = 0; e < matrix->entries; e++)
        self->row_start[matrix->row[e]]++;
    for (size_t i = 0; i < rows; i++)
        self->row_start[i + 1] += self->row_start[i];
    factors->entries = (double)matrix->entries;
    return peel(&self->order) ? WF_DONE : WF_LIBRARY_FAILED;
}

static weft_c128 number_at(const double *numbers, int parts, int64_t index) {
    return weft_cmake(numbers[parts * index], parts == 2 ? numbers[2 * index + 1] : 0);
}

static wf_verdict factor(wf_factors *factors) {
    const wf_triplets *matrix = factors->matrix;
    const column *columns = ((const substitution *)factors->state)->order.columns;
    double least = INFINITY;
    for (int64_t e = 0; e < matrix->entries; e++) {
        double square = weft_cabs2(number_at(matrix->values, matrix->parts, e));
        if (columns[matrix->col[e] - 1].rows == matrix->row[e] - 1 && square < least)
            least = square;
    }
    factors->least_pivot = sqrt(least);
    return factors->least_pivot > factors->null_threshold ? WF_DONE : WF_LIBRARY_FAILED;
}

static void substitute(const wf_factors *factors, double *b_then_x) {
    const wf_triplets *matrix = factors->matrix;
    const substitution *self = factors->state;
    int64_t parts = matrix->parts;
    double *x = b_then_x;
    memcpy(self->b, b_then_x, (size_t)(matrix->rows * parts) * sizeof *self->b);
    for (int64_t k = matrix->rows - 1; k >= 0; k--) {
        int32_t unknown = self->order.sequence[k], row = self->order.columns[unknown].rows;
        weft_c128 rest = number_at(self->b, matrix->parts, row), pivot = {1, 0};
        for (int64_t e = self->row_start[row]; e < self->row_start[row + 1]; e++) {
            weft_c128 value = number_at(matrix->values, matrix->parts, e);
            int32_t j = matrix->col[e] - 1;
            if (j == unknown)
                pivot = value;
            else
                rest = weft_csub(rest, weft_cmul(value, number_at(x, matrix->parts, j)));
        }
        rest = parts == 2 ? weft_cdiv(rest, pivot) : weft_cmake(rest.re / pivot.re, 0);
        memcpy(x + unknown * parts, &rest, (size_t)parts * sizeof *x);
    }
}

static wf_verdict solve(wf_factors *factors, double *b_then_x, int columns) {
    for (int64_t j = 0; j < columns; j++)
        substitute(factors, b_then_x + j * factors->matrix->rows * factors->matrix->parts);
    return WF_DONE;
}

static void release(wf_factors *factors) {
    substitution *self = factors->state;
    if (!self)
        return;
    free(self->order.columns);
    free(self->order.sequence);
    free(self->row_start);
    free(self->b);
    free(self);
    factors->state = NULL;
}

const wf_direct_library wf_substitution = {"substitution", analyse, factor, solve, release};
