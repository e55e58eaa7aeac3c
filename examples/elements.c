/* Poisson's equation on linear triangles. The mesh, the matrix, the load and the solution are made
 * on the device, and only the error comes back. u = sin(pi x) sin(pi y) on the unit square. */
#include "verdict.h"

enum { SIDE = 64, NODES = (SIDE + 1) * (SIDE + 1), TRIANGLES = 2 * SIDE * SIDE };

/* ---- The mesh. The rest knows only its arrays. ---- */

typedef struct mesh {
    weft_vec *x, *y, *is_free; /* of each node; those on the boundary are held at 0 */
    weft_vec *corners;         /* three nodes for each triangle, anticlockwise */
} mesh;

WEFT_OP(place_node, void, (int32_t node, int32_t side, double *x, double *y, double *is_free), {
    const int32_t i = node % (side + 1), j = node / (side + 1);
    *is_free = i > 0 && i < side && j > 0 && j < side;
    *x = (i + *is_free * 0.2 * sin(3.0 * node)) / side;
    *y = (j + *is_free * 0.2 * cos(5.0 * node)) / side;
})

WEFT_OP(corner_node, int32_t, (int32_t corner, int32_t side), {
    const int32_t square = corner / 6, which = corner % 6;
    const bool is_right = which == 1 || which == 2 || which == 4;
    const bool is_up = which == 2 || which == 4 || which == 5;
    return square + square / side + is_right + is_up * (side + 1);
})

static mesh make_mesh(weft_context *device) {
    mesh m = {
        weft_vec_zeros(device, WEFT_F64, NODES), weft_vec_zeros(device, WEFT_F64, NODES),
        weft_vec_zeros(device, WEFT_F64, NODES),
        weft_vec_copy(weft_map(corner_node, weft_index(device, WEFT_I32, 3 * TRIANGLES), SIDE))};
    weft_map_into_list(place_node, WEFT_LIST(m.x, m.y, m.is_free),
                       WEFT_LIST(weft_index(device, WEFT_I32, NODES), SIDE));
    return m;
}

/* ---- Assembly ---- */

/* One of the nine entries of a triangle's matrix. A node that is held keeps only its diagonal. */
WEFT_OP(stiffness, void,
        (int32_t entry, const WEFT_GLOBAL int32_t *corners, const WEFT_GLOBAL double *x,
         const WEFT_GLOBAL double *y, const WEFT_GLOBAL double *is_free, int32_t *row, int32_t *col,
         double *value),
        {
            const WEFT_GLOBAL int32_t *node = corners + entry / 9 * 3;
            const int32_t i = entry / 3 % 3, j = entry % 3;
            double dx[3], dy[3]; /* of the edge across from each corner */
            for (int k = 0; k < 3; k++) {
                dx[k] = x[node[(k + 2) % 3]] - x[node[(k + 1) % 3]];
                dy[k] = y[node[(k + 2) % 3]] - y[node[(k + 1) % 3]];
            }
            const double area = (dx[0] * dy[1] - dy[0] * dx[1]) / 2;
            const double stays = i == j ? 1 : is_free[node[i]] * is_free[node[j]];
            *row = node[i];
            *col = node[j];
            *value = stays * (dx[i] * dx[j] + dy[i] * dy[j]) / (4 * area);
        })

/* Entries with the same row and column add up. */
static weft_matrix *assemble_matrix(weft_context *device, mesh m) {
    enum { ENTRIES = 9 * TRIANGLES };
    weft_vec *parts[] = {weft_vec_zeros(device, WEFT_I32, ENTRIES),
                         weft_vec_zeros(device, WEFT_I32, ENTRIES),
                         weft_vec_zeros(device, WEFT_F64, ENTRIES)};
    weft_map_into_list(
        stiffness, parts, 3,
        WEFT_LIST(weft_index(device, WEFT_I32, ENTRIES), m.corners, m.x, m.y, m.is_free));
    void *memory[3] = {NULL};
    bool is_lent = true;
    for (int k = 0; k < 3 && is_lent; k++)
        is_lent = weft_acquire(parts[k], WEFT_READ, &memory[k], NULL) == WEFT_OK;
    weft_arrays arrays = {
        WEFT_INIT(weft_arrays), .format = WEFT_COO,   .rows = NODES,     .cols = NODES,
        .entries = ENTRIES,     .row = memory[0],     .col = memory[1],  .values = memory[2],
        .row_type = WEFT_I32,   .col_type = WEFT_I32, .on_device = true,
    };
    weft_matrix *matrix = is_lent ? weft_matrix_create(device, &arrays, NULL) : NULL;
    for (int k = 0; k < 3; k++)
        weft_vec_release(parts[k]);
    return matrix;
}

/* A third of the triangle's area. */
WEFT_OP(share, double,
        (int32_t corner, const WEFT_GLOBAL int32_t *corners, const WEFT_GLOBAL double *x,
         const WEFT_GLOBAL double *y),
        {
            const int32_t a = corners[corner / 3 * 3], b = corners[corner / 3 * 3 + 1];
            const int32_t c = corners[corner / 3 * 3 + 2];
            return ((x[b] - x[a]) * (y[c] - y[a]) - (y[b] - y[a]) * (x[c] - x[a])) / 6;
        })

/* Each corner adds its share to its node, in the kernel that computes the shares. */
static weft_vec *assemble_load(weft_context *device, mesh m, weft_vec *source) {
    weft_vec *load = weft_vec_zeros(device, WEFT_F64, NODES);
    weft_vec *corner = weft_index(device, WEFT_I32, 3 * TRIANGLES);
    weft_scatter_add(load, m.corners, weft_map(share, corner, m.corners, m.x, m.y));
    weft_assign(load, weft_mul(weft_mul(load, source), m.is_free));
    return load;
}

int main(void) {
    const double pi = 3.141592653589793;
    weft_context *device = weft_open("auto");
    mesh m = make_mesh(device);
    weft_vec *exact =
        weft_vec_copy(weft_mul(weft_sin(weft_mul(pi, m.x)), weft_sin(weft_mul(pi, m.y))));
    weft_matrix *matrix = assemble_matrix(device, m);
    weft_vec *load = assemble_load(device, m, weft_mul(2 * pi * pi, exact));
    weft_vec *u = weft_vec_zeros(device, WEFT_F64, NODES);
    weft_solver *solver = weft_solver_create(matrix, NULL);
    weft_vec *error = weft_solve(solver, load, u, NULL) == WEFT_OK ? weft_sub(u, exact) : NULL;

    /* The error of linear elements falls with the square of their size. */
    int status = verdict("largest error", weft_max(weft_abs(error)), 0, 4.0 / (SIDE * SIDE));
    weft_vec *owned[] = {m.x, m.y, m.is_free, m.corners, exact, load, u};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        weft_vec_release(owned[i]);
    weft_solver_release(solver);
    weft_matrix_release(matrix);
    weft_close(device);
    return status;
}
