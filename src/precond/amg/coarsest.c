/* The last level is small enough to invert on the host. It may be singular, or as ill-conditioned
 * as the whole system, so its inverse keeps the matrix's own type. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "precond/amg/ranks/ranks.h"
#include "precond/precond.h"

enum { N = WF_AMG_DENSE_ROWS };

typedef struct null_space {
    double vectors[N][N], weighted[N][N]; /* and the same times the masses */
} null_space;

typedef struct dense {
    int rows;
    double entries[N * N]; /* of S A S, row by row */
    double scale[N];
    double rounding;
    double noise[N]; /* the masses times that: a pivot of no more is none */
    null_space left, right;
    bool is_swept[N];
    bool has_turned_pivot; /* whose sign is not that of its diagonal entry */
    int64_t row_start[N + 1];
    int32_t col[N * N];
} dense;

static weft_status fetch_reals(const wf_amg *amg, double *host, const void *device, int count) {
    float floats[N] = {0};
    size_t bytes = (size_t)count * weft_type_size(amg->type);
    if (amg->type == WEFT_F64)
        return wf_fetch(wf_amg_stream(amg), host, device, bytes);
    WF_TRY(wf_fetch(wf_amg_stream(amg), floats, device, bytes));
    for (int i = 0; i < count; i++)
        host[i] = floats[i];
    return WEFT_OK;
}

/* This rank's rows of A, with their scale and mass. */
static weft_status fetch_rows(const wf_amg *amg, const wf_amg_level *level, dense *m) {
    int64_t first = level->rows.first, count = level->rows.count;
    WF_TRY(fetch_reals(amg, m->scale + first, level->scale, (int)count));
    WF_TRY(fetch_reals(amg, m->noise + first, level->mass, (int)count));
    weft_csr *csr = wf_device_csr_download(&level->a.csr);
    if (!csr)
        return weft_error_status();
    const wf_amg_part *part = level->a.part;
    for (int64_t i = 0; i < count; i++)
        for (int64_t e = csr->row_start[i]; e < csr->row_start[i + 1]; e++) {
            int64_t col = part ? wf_amg_global(&part->cols, csr->col[e]) : csr->col[e];
            m->entries[(first + i) * m->rows + col] = csr->values[e];
        }
    weft_csr_release(csr);
    return WEFT_OK;
}

/* Each rank that has rows inverts the whole, and the others nothing. */
static weft_status fetch(const wf_amg *amg, const wf_amg_level *level, dense *m) {
    int n = m->rows = level->rows.count > 0 ? (int)level->rows.length : 0;
    WF_TRY(n > 0 ? fetch_rows(amg, level, m) : WEFT_OK);
    WF_TRY(wf_amg_share(amg, &level->rows, m->entries, level->rows.length));
    WF_TRY(wf_amg_share(amg, &level->rows, m->scale, 1));
    WF_TRY(wf_amg_share(amg, &level->rows, m->noise, 1));
    /* A null vector's pivot gathers the rounding of all rows. */
    m->rounding = 4 * n * (amg->type == WEFT_F64 ? DBL_EPSILON : FLT_EPSILON);
    for (int i = 0; i < n; i++) {
        m->noise[i] = m->scale[i] * m->noise[i] * m->scale[i] * m->rounding;
        for (int j = 0; j < n; j++)
            m->entries[i * n + j] = m->scale[i] * m->entries[i * n + j] * fabs(m->scale[j]);
    }
    return WEFT_OK;
}

/* The largest diagonal entry that is left and is more than rounding, or -1. */
static int next_pivot(const dense *m) {
    int best = -1;
    double largest = 0;
    for (int i = 0; i < m->rows; i++) {
        double size = fabs(m->entries[i * m->rows + i]);
        if (!m->is_swept[i] && size > m->noise[i] && size > largest) {
            best = i;
            largest = size;
        }
    }
    return best;
}

/* A step of Gauss-Jordan elimination, in place. */
static void sweep(dense *m, int k) {
    int n = m->rows;
    double *pivot_row = m->entries + (ptrdiff_t)k * n, pivot = pivot_row[k];
    m->has_turned_pivot |= pivot < 0;
    pivot_row[k] = 1;
    for (int j = 0; j < n; j++)
        pivot_row[j] /= pivot;
    for (int i = 0; i < n; i++) {
        double *row = m->entries + (ptrdiff_t)i * n, factor = row[k];
        if (i == k || factor == 0)
            continue;
        row[k] = 0;
        for (int j = 0; j < n; j++)
            row[j] -= factor * pivot_row[j];
    }
    m->is_swept[k] = true;
}

/* ---- Null vectors ---- */

static double weighted_dot(const dense *m, const double *u, const double *v) {
    double sum = 0;
    for (int i = 0; i < m->rows; i++)
        sum += u[i] * m->noise[i] * v[i];
    return sum;
}

/* Takes from `v`, whose elements lie `step` apart, its part along `along`, as `by` measures it. */
static void remove_part(int n, double *v, ptrdiff_t step, const double *along, const double *by) {
    double share = 0;
    for (int i = 0; i < n; i++)
        share += v[i * step] * by[i];
    for (int i = 0; i < n; i++)
        v[i * step] -= share * along[i];
}

/* Makes it orthonormal to the `count` before it, in the inner product of the masses. */
static void add_null_vector(const dense *m, null_space *space, int count) {
    double *v = space->vectors[count];
    for (int k = 0; k < count; k++)
        remove_part(m->rows, v, 1, space->vectors[k], space->weighted[k]);
    double norm = sqrt(weighted_dot(m, v, v));
    for (int i = 0; i < m->rows; i++) {
        v[i] /= norm;
        space->weighted[count][i] = m->noise[i] * v[i];
    }
}

/* Sweeping leaves one on each side for each unknown that has no pivot. Gives their count. */
static int find_null_vectors(dense *m) {
    int n = m->rows, count = 0;
    for (int k = 0; k < n; k++) {
        if (m->is_swept[k] || !(m->noise[k] > 0))
            continue;
        for (int i = 0; i < n; i++) {
            m->right.vectors[count][i] = m->is_swept[i] ? -m->entries[i * n + k] : i == k;
            m->left.vectors[count][i] = m->is_swept[i] ? m->entries[k * n + i] : i == k;
        }
        add_null_vector(m, &m->right, count);
        add_null_vector(m, &m->left, count++);
    }
    return count;
}

/* Merely leaving the pivots out would send all of b that is out of the range to one point, and
 * magnify it by the root of the rows. Each null vector then keeps the smoother's gain, so that the
 * inverse is never singular itself. */
static void make_pseudo_inverse(dense *m, int nulls) {
    int n = m->rows;
    for (int e = 0; e < n * n; e++)
        if (!m->is_swept[e / n] || !m->is_swept[e % n])
            m->entries[e] = 0;
    for (int k = 0; k < nulls; k++) {
        for (ptrdiff_t i = 0; i < n; i++)
            remove_part(n, m->entries + i, n, m->right.vectors[k], m->right.weighted[k]);
        for (ptrdiff_t i = 0; i < n; i++)
            remove_part(n, m->entries + i * n, 1, m->left.vectors[k], m->left.weighted[k]);
    }
    for (int k = 0; k < nulls; k++)
        for (int e = 0; e < n * n; e++)
            m->entries[e] += m->rounding * m->right.vectors[k][e / n] * m->left.vectors[k][e % n];
}

/* Gives the count of unknowns that have no pivot. */
static int invert(dense *m) {
    int left = m->rows;
    for (int k = next_pivot(m); k >= 0; k = next_pivot(m), left--)
        sweep(m, k);
    if (left > 0)
        make_pseudo_inverse(m, find_null_vectors(m));
    return left;
}

static void unscale(dense *m) {
    for (int i = 0; i < m->rows; i++)
        for (int j = 0; j < m->rows; j++)
            m->entries[i * m->rows + j] *= fabs(m->scale[i]) * m->scale[j];
}

/* Leaves this rank's rows at the start of the entries, with its own columns first. */
static weft_status keep_own_rows(wf_amg *amg, wf_amg_level *level, dense *m) {
    wf_amg_matrix *own = &level->inverse_rows;
    int64_t n = m->rows, all[N];
    for (int64_t j = 0; j < n; j++)
        all[j] = j;
    if (!own->part) {
        WF_TRY(wf_amg_part_of(own) ? wf_amg_number(&level->rows, all, n, &own->part->cols)
                                   : WEFT_NO_MEMORY);
        WF_TRY(wf_amg_start_operands(amg, own->part, amg->type));
    }
    double row[N];
    for (int64_t i = 0; i < level->rows.count; i++) {
        memcpy(row, m->entries + (level->rows.first + i) * n, (size_t)n * sizeof *row);
        for (int64_t j = 0; j < n; j++)
            m->entries[i * n + j] = row[wf_amg_global(&own->part->cols, j)];
    }
    double null_pivots = 0;
    WF_TRY(weft_space_range(amg->space, amg->null_pivots, NULL, &null_pivots));
    amg->null_pivots = (int)null_pivots;
    return WEFT_OK;
}

static weft_status upload(wf_amg *amg, wf_amg_level *level, dense *m) {
    int64_t n = m->rows, own = level->rows.count;
    for (int64_t i = 0; i <= n; i++)
        m->row_start[i] = i * n;
    for (int64_t e = 0; e < n * n; e++)
        m->col[e] = (int32_t)(e % n);
    WF_TRY(amg->comm ? keep_own_rows(amg, level, m) : WEFT_OK);
    if (level->inverse)
        return weft_matrix_update_from(level->inverse, m->entries);
    level->inverse = weft_matrix_from_csr(
        amg->context, &(weft_csr){own, n, own * n, m->row_start, m->col, m->entries},
        &(weft_matrix_options){WEFT_INIT(weft_matrix_options), .type = amg->type, .layout = "csr"});
    return level->inverse ? WEFT_OK : weft_error_status();
}

weft_status wf_amg_invert(wf_amg *amg, wf_amg_level *level) {
    dense *m = wf_calloc(1, sizeof *m);
    weft_status status = m ? fetch(amg, level, m) : WEFT_NO_MEMORY;
    if (status == WEFT_OK) {
        amg->null_pivots = invert(m);
        if (amg->signs && m->has_turned_pivot)
            *amg->signs = (wf_signs){true, true};
        if (level == amg->levels) /* there is no cycle round it, to scale its vectors */
            unscale(m);
        status = upload(amg, level, m);
    }
    free(m);
    return status;
}
