#include "precond/direct/system.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"

enum { MOST_SWEEPS = 24 };

static const double STRONG = 0.1; /* a scaled entry of this size is near enough to 1 */
static const double MOST_COLUMN_SCALE = 1e5;

/* Assembly leaves a symmetric form's two triangles this far apart, and refinement makes it good. */
static const double ROUNDING = 64 * DBL_EPSILON;

/* As fmax, but inlined: no number here is NaN. */
static double larger(double a, double b) {
    return a > b ? a : b;
}

static double reciprocal(double size) {
    return size > 0 ? fmin(1 / larger(size, DBL_MIN), DBL_MAX) : 1;
}

static weft_status find_diagonal(const weft_csr *a, double *diagonal) {
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t e = a->row_start[i]; e < a->row_start[i + 1]; e++) {
            if (!isfinite(a->values[e]))
                return weft_fail(WEFT_INVALID,
                                 "the matrix has %g in row %" PRId64 ", column %" PRId32
                                 " (counting from 1)",
                                 a->values[e], i + 1, a->col[e] + 1);
            if (a->col[e] == i)
                diagonal[i] = fabs(a->values[e]);
        }
    return WEFT_OK;
}

/* ---- One scale for rows and columns ---- */

/* A row is scaled by its diagonal, unless its entry towards a row with a larger diagonal would then
 * be above 1. So a definite matrix gets a unit diagonal, and a saddle point's constraints take
 * their scale from the unknowns that they bind. `root` holds the diagonal's square roots. */
static void scale_by_diagonal(const weft_csr *a, const double *root, double *scale) {
    for (int64_t i = 0; i < a->rows; i++) {
        double size = root[i];
        for (int64_t e = a->row_start[i]; e < a->row_start[i + 1]; e++) {
            double other = root[a->col[e]], entry = fabs(a->values[e]);
            if (other == root[i])
                size = entry > size * size ? sqrt(entry) : size;
            else if (entry > size * other && other > root[i])
                size = entry / other;
        }
        scale[i] = reciprocal(fmin(size, DBL_MAX));
    }
}

/* Ruiz's iteration, which brings each row's largest entry near 1. */
static void equilibrate(const weft_csr *a, double *scale, double *largest) {
    for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
        bool is_done = true;
        for (int64_t i = 0; i < a->rows; i++) {
            double size = 0;
            for (int64_t e = a->row_start[i]; e < a->row_start[i + 1]; e++)
                size = larger(size, scale[i] * fabs(a->values[e]) * scale[a->col[e]]);
            largest[i] = size > 0 ? size : 1;
            is_done &= largest[i] > 0.25 && largest[i] < 2;
        }
        if (is_done)
            return;
        for (int64_t i = 0; i < a->rows; i++)
            scale[i] = fmin(scale[i] / sqrt(largest[i]), DBL_MAX);
    }
}

/* Many scalings equilibrate a matrix with a weak diagonal. The one that starts from the user's own
 * units gives the best x in those, unless it leaves the entries smaller by half on average, as when
 * a saddle point's blocks differ in size. `scale` comes in as the diagonal's, and `own` is room. */
static void choose_scale(const weft_csr *a, double *scale, double *own, double *room) {
    for (int64_t i = 0; i < a->rows; i++)
        own[i] = 1;
    equilibrate(a, own, room);
    equilibrate(a, scale, room);
    double gain = 0;
    for (int64_t i = 0; i < a->rows; i++)
        gain += 2 * (double)(a->row_start[i + 1] - a->row_start[i]) * log2(scale[i] / own[i]);
    if (!(gain > (double)a->entries))
        memcpy(scale, own, (size_t)a->rows * sizeof *scale);
}

static bool mirrors(const double *scale, int64_t i, int64_t j, double entry, double mirror) {
    return scale[i] * fabs(entry - mirror) * scale[j] <= ROUNDING;
}

/* Passes the entries of row i before column `end`, which have no mirror. */
static bool pass_lone(const weft_csr *a, const double *scale, int64_t *next, int64_t i,
                      int64_t end) {
    for (; next[i] < a->row_start[i + 1] && a->col[next[i]] < end; next[i]++)
        if (!mirrors(scale, i, a->col[next[i]], a->values[next[i]], 0))
            return false;
    return true;
}

/* `next` follows each row's upper part, as the rows below it ask for their mirrors in turn. */
static bool is_symmetric(const weft_csr *a, const double *scale, int64_t *next) {
    for (int64_t i = 0; i < a->rows; i++) {
        int64_t e = a->row_start[i];
        for (; e < a->row_start[i + 1] && a->col[e] < i; e++) {
            int64_t j = a->col[e];
            if (!pass_lone(a, scale, next, j, i))
                return false;
            bool has_mirror = next[j] < a->row_start[j + 1] && a->col[next[j]] == i;
            if (!mirrors(scale, i, j, a->values[e], has_mirror ? a->values[next[j]++] : 0))
                return false;
        }
        next[i] = e + (e < a->row_start[i + 1] && a->col[e] == i);
    }
    for (int64_t i = 0; i < a->rows; i++)
        if (!pass_lone(a, scale, next, i, a->rows))
            return false;
    return true;
}

static bool parts_are_symmetric(const wf_host_matrix *matrix, const double *scale, int64_t *next) {
    return is_symmetric(matrix->part[0], scale, next) &&
           (matrix->parts == 1 || is_symmetric(matrix->part[1], scale, next));
}

static bool has_strong_diagonal(const wf_scaled_system *s, const double *diagonal) {
    for (int64_t i = 0; i < s->triplets.rows; i++)
        if (s->row_scale[i] * diagonal[i] * s->col_scale[i] < STRONG)
            return false;
    return true;
}

/* False if the matrix is not symmetric. */
static bool scale_symmetrically(wf_scaled_system *s, const wf_host_matrix *matrix,
                                const double *diagonal, void *scratch) {
    const weft_csr *a = &matrix->sizes;
    size_t bytes = (size_t)a->rows * sizeof(double);
    for (int64_t i = 0; i < a->rows; i++)
        s->col_scale[i] = sqrt(diagonal[i]);
    scale_by_diagonal(a, s->col_scale, s->row_scale);
    memcpy(s->col_scale, s->row_scale, bytes);
    if (!parts_are_symmetric(matrix, s->row_scale, scratch))
        return false;
    if (has_strong_diagonal(s, diagonal))
        return true;
    choose_scale(a, s->row_scale, s->col_scale, scratch);
    memcpy(s->col_scale, s->row_scale, bytes);
    return parts_are_symmetric(matrix, s->row_scale, scratch);
}

/* ---- A scale for each ---- */

static void scale_rows_then_columns(wf_scaled_system *s, const weft_csr *a) {
    memset(s->col_scale, 0, (size_t)a->rows * sizeof(double));
    for (int64_t i = 0; i < a->rows; i++) {
        double largest = 0;
        for (int64_t e = a->row_start[i]; e < a->row_start[i + 1]; e++)
            largest = larger(largest, fabs(a->values[e]));
        s->row_scale[i] = reciprocal(largest);
        for (int64_t e = a->row_start[i]; e < a->row_start[i + 1]; e++)
            s->col_scale[a->col[e]] =
                larger(s->col_scale[a->col[e]], s->row_scale[i] * fabs(a->values[e]));
    }
    for (int64_t j = 0; j < a->rows; j++)
        s->col_scale[j] = reciprocal(s->col_scale[j]);
}

static bool has_nonzero(const weft_csr *a, int64_t row, int64_t col) {
    int64_t low = a->row_start[row], high = a->row_start[row + 1];
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (a->col[middle] == col)
            return a->values[middle] != 0;
        if (a->col[middle] < col)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

/* A row with a weak diagonal finds a pivot nearby if one of its larger entries has a mirror, as in
 * a saddle point. Without one, it is delayed all the way up the tree. */
static bool is_stranded(const wf_scaled_system *s, const weft_csr *a, int64_t row, double large) {
    for (int64_t e = a->row_start[row]; e < a->row_start[row + 1]; e++)
        if (s->row_scale[row] * fabs(a->values[e]) * s->col_scale[a->col[e]] >= large &&
            has_nonzero(a, a->col[e], row))
            return false;
    return true;
}

/* Columns of very different sizes also need one: they have misled the scaling of the rows. */
static bool needs_matching(const wf_scaled_system *s, const weft_csr *a, const double *diagonal) {
    if (s->has_strong_diagonal || s->triplets.is_symmetric)
        return false;
    int64_t stranded = 0;
    for (int64_t i = 0; i < a->rows; i++) {
        if (s->col_scale[i] > MOST_COLUMN_SCALE)
            return true;
        if (s->row_scale[i] * diagonal[i] * s->col_scale[i] < STRONG)
            stranded += is_stranded(s, a, i, STRONG);
    }
    return stranded > a->rows / 100;
}

static bool is_shuffled(const wf_scaled_system *s, const weft_csr *a) {
    int64_t stranded = 0;
    for (int64_t i = 0; s->needs_matching && i < a->rows && stranded <= a->rows / 100; i++)
        stranded += is_stranded(s, a, i, 0);
    return stranded > a->rows / 100;
}

/* ---- The entries ---- */

static bool has_dense_rows(const weft_csr *a, int64_t *degree) {
    for (int64_t i = 0; i < a->rows; i++)
        degree[i] = a->row_start[i + 1] - a->row_start[i];
    for (int64_t e = 0; e < a->entries; e++)
        degree[a->col[e]]++;
    int64_t dense = 200 + 20 * a->entries / a->rows;
    for (int64_t i = 0; i < a->rows; i++)
        if (degree[i] > dense)
            return true;
    return false;
}

/* Gives the place of its value. */
static double *add_entry(wf_triplets *t, int32_t row, int32_t col) {
    t->row[t->entries] = row + 1;
    t->col[t->entries] = col + 1;
    return t->values + t->parts * t->entries++;
}

/* Stored zeros stay, since new values may fill them. */
static weft_status list_entries(wf_scaled_system *s, const wf_host_matrix *matrix) {
    const weft_csr *a = &matrix->sizes;
    wf_triplets *t = &s->triplets;
    size_t room = (size_t)a->entries + 1;
    t->row = wf_malloc(room, sizeof *t->row);
    t->col = wf_malloc(room, sizeof *t->col);
    t->values = wf_calloc(room, (size_t)t->parts * sizeof *t->values);
    if (!t->row || !t->col || !t->values)
        return WEFT_NO_MEMORY;
    for (int32_t i = 0; i < t->rows; i++)
        for (int64_t e = a->row_start[i]; e < a->row_start[i + 1]; e++) {
            int32_t j = a->col[e];
            if (j > i && t->is_symmetric)
                break;
            double *value = add_entry(t, i, j);
            for (int k = 0; k < t->parts; k++)
                value[k] = s->row_scale[i] * matrix->part[k]->values[e] * s->col_scale[j];
        }
    if (t->entries == 0) /* which the library refuses */
        add_entry(t, 0, 0);
    return WEFT_OK;
}

static weft_status fill(wf_scaled_system *s, const wf_host_matrix *matrix, double *diagonal,
                        void *scratch) {
    const weft_csr *a = &matrix->sizes;
    s->triplets.parts = matrix->parts;
    s->triplets.rows = (int32_t)a->rows;
    s->row_scale = wf_malloc((size_t)a->rows, sizeof(double));
    s->col_scale = wf_malloc((size_t)a->rows, sizeof(double));
    if (!diagonal || !scratch || !s->row_scale || !s->col_scale)
        return WEFT_NO_MEMORY;
    WF_TRY(find_diagonal(a, diagonal));
    s->triplets.is_symmetric = scale_symmetrically(s, matrix, diagonal, scratch);
    if (!s->triplets.is_symmetric)
        scale_rows_then_columns(s, a);
    s->has_strong_diagonal = has_strong_diagonal(s, diagonal);
    s->needs_matching = needs_matching(s, a, diagonal);
    s->is_shuffled = is_shuffled(s, a);
    s->has_dense_rows = has_dense_rows(a, scratch);
    return list_entries(s, matrix);
}

weft_status wf_scaled_system_read(wf_scaled_system *system, const wf_host_matrix *host) {
    size_t rows = (size_t)host->sizes.rows;
    double *diagonal = wf_calloc(rows, sizeof *diagonal);
    void *scratch = wf_malloc(rows, 8); /* a double or an int64_t for each row */
    weft_status status = fill(system, host, diagonal, scratch);
    free(scratch);
    free(diagonal);
    return status;
}

void wf_scaled_system_free(wf_scaled_system *system) {
    free(system->triplets.row);
    free(system->triplets.col);
    free(system->triplets.values);
    free(system->row_scale);
    free(system->col_scale);
    *system = (wf_scaled_system){0};
}
