/* Whether A is a symmetric matrix whose rows were scaled, as a finite-volume code's are when it
 * divides by the cells' volumes.
 *
 * Scaling the rows does not change J = A / diag(A). If G J is symmetric for a positive diagonal G,
 * then G J is such a matrix, and CG with Jacobi solves it by taking G as the weight of its inner
 * product. Each pair of entries fixes a ratio, G[i] / G[j] = J[j][i] / J[i][j]. So a spanning
 * forest of A's graph gives G, and the other pairs test it. The forest is grown on the host. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/status.h"
#include "base/util.h"
#include "solve/solver.h"

/* An entry that is only the rounding of a sum gives a false ratio. So the strong pairs join first,
 * by sqrt(J[i][j] J[j][i]), which no scaling of the rows or the columns changes. */
static const double STRENGTHS[] = {1e-3, 1e-6, 1e-9, 1e-12, 0};

/* Disjoint sets of rows. */
typedef struct forest {
    int32_t *parent;
    double *weight; /* a row's G over its parent's */
} forest;

/* A's entry (i, j), or 0. */
static double entry_at(const weft_csr *a, int32_t i, int32_t j) {
    int64_t low = a->row_start[i], high = a->row_start[i + 1];
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (a->col[middle] == j)
            return a->values[middle];
        if (a->col[middle] < j)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

/* Makes A into J, unless its diagonal holds a zero. */
static bool divide_by_diagonal(weft_csr *a) {
    for (int32_t i = 0; i < a->rows; i++) {
        double diagonal = entry_at(a, i, i);
        if (diagonal == 0)
            return false;
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++)
            a->values[at] /= diagonal;
    }
    return true;
}

/* The root of a row's tree, and the row's G over the root's. It halves the path on its way. */
static int32_t find_root(const forest *f, int32_t row, double *weight) {
    for (*weight = 1; f->parent[row] != row; row = f->parent[row]) {
        int32_t parent = f->parent[row];
        f->weight[row] *= f->weight[parent];
        f->parent[row] = f->parent[parent];
        *weight *= f->weight[row];
    }
    return row;
}

/* Joins the trees of two rows, so that G[i] / G[j] = ratio. */
static void join(const forest *f, int32_t i, int32_t j, double ratio) {
    double of_i = 0, of_j = 0;
    int32_t root_i = find_root(f, i, &of_i), root_j = find_root(f, j, &of_j);
    if (root_i == root_j)
        return;
    double roots = ratio * (of_j / of_i);
    int32_t child = root_i > root_j ? root_i : root_j;
    f->parent[child] = root_i > root_j ? root_j : root_i;
    f->weight[child] = root_i > root_j ? roots : 1 / roots;
}

static void join_pairs(const forest *f, const weft_csr *jacobi, double strength) {
    for (int32_t i = 0; i < jacobi->rows; i++)
        for (int64_t at = jacobi->row_start[i]; jacobi->col[at] < i; at++) {
            double here = jacobi->values[at], mirror = entry_at(jacobi, jacobi->col[at], i);
            if (here * mirror > strength * strength)
                join(f, i, jacobi->col[at], mirror / here);
        }
}

/* Leaves G in f->weight, centred on 1. False if it does not fit within `most` of that. */
static bool find_weights(const forest *f, const weft_csr *jacobi, double most) {
    for (int32_t i = 0; i < jacobi->rows; i++) {
        f->parent[i] = i;
        f->weight[i] = 1;
    }
    for (size_t i = 0; i < WF_COUNT(STRENGTHS); i++)
        join_pairs(f, jacobi, STRENGTHS[i]);
    double least = 1, greatest = 1;
    for (int32_t i = 0; i < jacobi->rows; i++) { /* a parent comes before its children */
        f->weight[i] *= f->weight[f->parent[i]];
        if (!isnormal(f->weight[i]))
            return false;
        least = fmin(least, f->weight[i]);
        greatest = fmax(greatest, f->weight[i]);
    }
    double centre = sqrt(least) * sqrt(greatest);
    for (int32_t i = 0; i < jacobi->rows; i++)
        f->weight[i] /= centre;
    return greatest / centre < most;
}

/* Whether G J, with its diagonal scaled to 1, is symmetric and has no entry over 1, as a definite
 * matrix has none. */
static bool may_be_definite(const weft_csr *jacobi, const double *weight, double tolerance) {
    for (int32_t i = 0; i < jacobi->rows; i++)
        for (int64_t at = jacobi->row_start[i]; at < jacobi->row_start[i + 1]; at++) {
            int32_t j = jacobi->col[at];
            double root = sqrt(weight[i]) / sqrt(weight[j]), here = jacobi->values[at] * root;
            if (!(fabs(here - entry_at(jacobi, j, i) / root) <= tolerance &&
                  fabs(here) <= 1 + tolerance))
                return false;
        }
    return true;
}

static weft_status keep_weights(weft_solver *solver, const double *weight) {
    WF_TRY(wf_reserve_scale(solver, &solver->symmetric_weight));
    WF_TRY(wf_reserve_scale(solver, &solver->diagonal));
    WF_TRY(wf_write_scalars(solver->symmetric_weight, weight));
    return wf_copy_vector(solver, solver->diagonal, weft_diagonal(solver->matrix));
}

static weft_status examine(weft_solver *solver, weft_csr *a, const forest *f) {
    double most = sqrt(solver->real_type == WEFT_F64 ? DBL_MAX : FLT_MAX);
    bool is_found = divide_by_diagonal(a) && find_weights(f, a, most) &&
                    may_be_definite(a, f->weight, wf_symmetry_bound(solver));
    WF_TRY(is_found ? keep_weights(solver, f->weight) : WEFT_OK);
    solver->traits.scaled_symmetry = is_found ? WF_SYMMETRY_FOUND : WF_SYMMETRY_ABSENT;
    solver->traits.was_unsymmetric = !is_found;
    return WEFT_OK;
}

weft_status wf_seek_scaled_symmetry(weft_solver *solver) {
    if (solver->traits.scaled_symmetry != WF_SYMMETRY_UNKNOWN)
        return WEFT_OK;
    weft_csr *a = weft_matrix_to_csr(solver->matrix);
    if (!a)
        return weft_error_status();
    forest f = {wf_malloc((size_t)a->rows, sizeof *f.parent),
                wf_malloc((size_t)a->rows, sizeof *f.weight)};
    weft_status status = f.parent && f.weight ? examine(solver, a, &f) : WEFT_NO_MEMORY;
    free(f.parent);
    free(f.weight);
    weft_csr_release(a);
    return status;
}
