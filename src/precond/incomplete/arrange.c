/* From A to the scaled and permuted matrix that is factored. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "precond/incomplete/factor.h"
#include "sparse/csr/assemble.h"

int64_t wf_find_entry(const weft_csr *a, int32_t row, int32_t col) {
    int64_t first = a->row_start[row], end = a->row_start[row + 1];
    while (first < end) {
        int64_t middle = (first + end) / 2;
        if (a->col[middle] < col)
            first = middle + 1;
        else
            end = middle;
    }
    return first < a->row_start[row + 1] && a->col[first] == col ? first : -1;
}

static weft_status allocate(wf_arrangement *self, int64_t rows) {
    self->row_of = wf_malloc(2 * (size_t)rows, sizeof *self->row_of);
    self->row_scale = self->row_of ? wf_malloc(2 * (size_t)rows, sizeof *self->row_scale) : NULL;
    if (!self->row_scale)
        return WEFT_NO_MEMORY;
    self->col_of = self->row_of + rows;
    self->col_scale = self->row_scale + rows;
    return WEFT_OK;
}

weft_status wf_arrangement_copy(const wf_arrangement *from, int64_t rows, wf_arrangement *to) {
    WF_TRY(allocate(to, rows));
    memcpy(to->row_of, from->row_of, 2 * (size_t)rows * sizeof *to->row_of);
    memcpy(to->row_scale, from->row_scale, 2 * (size_t)rows * sizeof *to->row_scale);
    to->moved = from->moved;

    return WEFT_OK;
}

void wf_arrangement_free(wf_arrangement *arrangement) {
    free(arrangement->row_of);
    free(arrangement->row_scale);
    *arrangement = (wf_arrangement){0};
}

void wf_scale_by_diagonal(const wf_host_matrix *matrix, wf_factor_kind kind,
                          wf_arrangement *arrangement) {
    const weft_csr *a = kind == WF_CHOLESKY ? matrix->part[0] : &matrix->sizes;
    for (int32_t i = 0; i < a->rows; i++) {
        double diagonal = a->values[wf_find_entry(a, i, i)];
        arrangement->col_scale[i] = 1 / sqrt(fabs(diagonal));
        arrangement->row_scale[i] = copysign(arrangement->col_scale[i], diagonal);
    }
}

void wf_pair_on_diagonal(int64_t rows, wf_arrangement *arrangement) {
    for (int32_t i = 0; i < rows; i++)
        arrangement->col_of[i] = i;
    arrangement->moved = 0;
}

/* The bound on the scales leaves a vector most of its type's range. */
weft_status wf_scale_and_pair(const wf_host_matrix *a, wf_factor_kind kind, weft_type type,
                              wf_arrangement *arrangement) {
    WF_TRY(allocate(arrangement, a->sizes.rows));
    if (kind == WF_LU)
        return wf_match(&a->sizes, type == WEFT_F64 ? 1e100 : 1e12, arrangement);
    wf_pair_on_diagonal(a->sizes.rows, arrangement);
    wf_scale_by_diagonal(a, kind, arrangement);
    return WEFT_OK;
}

static bool has_same_pairs(const wf_arrangement *earlier, const int32_t *col_of, int64_t rows) {
    bool is_same = earlier->row_of != NULL;
    for (int32_t k = 0; k < rows && is_same; k++)
        is_same = col_of[earlier->row_of[k]] == earlier->col_of[k];
    return is_same;
}

weft_status wf_order_pairs(const weft_csr *a, const wf_arrangement *earlier,
                           wf_arrangement *arrangement) {
    size_t bytes = (size_t)a->rows * sizeof(int32_t);
    if (has_same_pairs(earlier, arrangement->col_of, a->rows))
        memcpy(arrangement->row_of, earlier->row_of, bytes);
    else
        WF_TRY(wf_minimum_degree(a, arrangement->col_of, arrangement->row_of));
    int32_t *paired = wf_malloc(1, bytes);
    if (!paired)
        return WEFT_NO_MEMORY;
    memcpy(paired, arrangement->col_of, bytes);
    for (int32_t k = 0; k < a->rows; k++)
        arrangement->col_of[k] = paired[arrangement->row_of[k]];
    free(paired);
    return WEFT_OK;
}

static weft_csr *arranged(const weft_csr *a, const wf_arrangement *arrangement) {
    int32_t *place = wf_malloc((size_t)a->rows, sizeof *place);
    weft_csr *b = place ? wf_csr_allocate(a->rows, a->rows, a->entries) : NULL;
    for (int32_t k = 0; b && k < a->rows; k++)
        place[arrangement->col_of[k]] = k;
    int64_t to = 0;
    for (int32_t k = 0; b && k < a->rows; k++) {
        int32_t row = arrangement->row_of[k];
        b->row_start[k] = to;
        for (int64_t e = a->row_start[row]; e < a->row_start[row + 1]; e++, to++) {
            b->col[to] = place[a->col[e]];
            b->values[to] =
                arrangement->row_scale[row] * a->values[e] * arrangement->col_scale[a->col[e]];
        }
        b->row_start[k + 1] = to;
    }
    free(place);
    return b;
}

weft_status wf_arrange(const wf_host_matrix *a, const wf_arrangement *arrangement,
                       wf_host_matrix *b) {
    b->parts = a->parts;
    for (int k = 0; k < a->parts; k++)
        b->part[k] = arranged(a->part[k], arrangement);
    return wf_host_matrix_measure(b);
}
