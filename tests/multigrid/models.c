#include "multigrid/models.h"

#include <math.h>
#include <stdlib.h>

void model_add(model *m, int64_t row, int64_t col, double value) {
    if (m->count == m->capacity) {
        m->capacity = 2 * m->capacity + 64;
        m->row = test_realloc(m->row, (size_t)m->capacity * sizeof *m->row);
        m->col = test_realloc(m->col, (size_t)m->capacity * sizeof *m->col);
        m->value = test_realloc(m->value, (size_t)m->capacity * sizeof *m->value);
    }
    m->row[m->count] = row;
    m->col[m->count] = col;
    m->value[m->count++] = value;
    m->rows = row < m->rows ? m->rows : row + 1;
}

static void pull(model *m, int64_t i, int64_t j, double weight) {
    model_add(m, i, i, weight);
    model_add(m, i, j, -weight);
}

void model_link(model *m, int64_t i, int64_t j, double weight) {
    pull(m, i, j, weight);
    pull(m, j, i, weight);
}

static double conductivity(const diffusion *shape, const int at[3]) {
    uint64_t seed =
        (uint64_t)at[0] / 5 + (uint64_t)at[1] / 5 * 1000 + (uint64_t)at[2] / 5 * 1000000;
    return shape->jump && random_below(&seed, 3) == 0 ? shape->jump : 1;
}

/* The faces of one cell along one axis. */
static void add_faces(model *m, const diffusion *shape, int64_t cell, int at[3], int axis) {
    const int *sides = shape->sides;
    int64_t step = axis == 0 ? 1 : axis == 1 ? sides[0] : sides[0] * sides[1];
    bool is_last = axis == 2 || sides[axis + 1] == 1;
    double own = conductivity(shape, at), gain = is_last && shape->stretch ? shape->stretch : 1;
    if (!shape->is_floating && (at[axis] == 0 || at[axis] == sides[axis] - 1))
        model_add(m, cell, cell, gain * own);
    if (at[axis] + 1 == sides[axis])
        return;
    at[axis]++;
    double other = conductivity(shape, at);
    at[axis]--;
    model_link(m, cell, cell + step, gain * 2 * own * other / (own + other));
    if (!shape->wind || axis == 2)
        return;
    double along = M_PI * (at[axis] + 1) / sides[axis];
    double across = M_PI * (at[1 - axis] + 0.5) / sides[1 - axis];
    double speed = (axis ? -1 : 1) * shape->wind * sin(along) * cos(across);
    pull(m, speed > 0 ? cell + step : cell, speed > 0 ? cell : cell + step, fabs(speed));
}

void model_add_grid(model *m, diffusion shape) {
    int *sides = shape.sides;
    for (int axis = 0; axis < 3; axis++)
        sides[axis] += !sides[axis];
    int64_t first = m->rows;
    for (int i = 0; i < sides[0] * sides[1] * sides[2]; i++) {
        int at[3] = {i % sides[0], i / sides[0] % sides[1], i / sides[0] / sides[1]};
        for (int axis = 0; axis < 3 && sides[axis] > 1; axis++)
            add_faces(m, &shape, first + i, at, axis);
    }
}

model grid_model(diffusion shape) {
    model m = {0};
    model_add_grid(&m, shape);
    return m;
}

static void add_spring(model *m, int d, int64_t i, int64_t j, const int way[3], bool holds) {
    double square = way[0] * way[0] + way[1] * way[1] + way[2] * way[2];
    for (int k = 0; k < d * d; k++) {
        int r = k / d, c = k % d;
        double stiffness = way[r] * way[c] / (square * square);
        model_add(m, d * i + r, d * i + c, stiffness);
        if (!holds)
            model_add(m, d * i + r, d * j + c, -stiffness);
    }
}

model truss_model(int dimensions, const int sides[3], double **points) {
    model m = {0};
    int nodes = sides[0] * sides[1] * sides[2];
    *points = malloc((size_t)nodes * (size_t)dimensions * sizeof **points);
    for (int i = 0; i < nodes; i++) {
        int at[3] = {i % sides[0], i / sides[0] % sides[1], i / sides[0] / sides[1]};
        for (int axis = 0; axis < dimensions && axis < 3; axis++)
            (*points)[i * dimensions + axis] = 1000 + at[axis];
        for (int k = 0; k < 27; k++) {
            int way[3] = {k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1};
            int x = at[0] + way[0], y = at[1] + way[1], z = at[2] + way[2];
            if (k != 13 && x < sides[0] && y >= 0 && y < sides[1] && z >= 0 && z < sides[2])
                add_spring(&m, dimensions, i, x + sides[0] * (y + sides[1] * z), way, x < 0);
        }
    }
    return m;
}

/* Its corners follow the axes in this order. Both of Lamé's parameters are 1. */
static void add_tetrahedron(model *m, const int64_t nodes[4], const int axes[3]) {
    double slope[4][3] = {{0}};
    for (int k = 0; k < 3; k++) {
        slope[k][axes[k]] = -1;
        slope[k + 1][axes[k]] = 1;
    }
    for (int pair = 0; pair < 16; pair++) {
        const double *u = slope[pair / 4], *v = slope[pair % 4];
        double dot = u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
        for (int p = 0; p < 3; p++)
            for (int q = 0; q < 3; q++)
                if (u[p] * v[q] + u[q] * v[p] + (p == q) * dot != 0)
                    model_add(m, 3 * nodes[pair / 4] + p, 3 * nodes[pair % 4] + q,
                              u[p] * v[q] + u[q] * v[p] + (p == q) * dot);
    }
}

model tetrahedra_model(const int sides[3], double **points) {
    static const int orders[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                     {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    model m = {0};
    int64_t step[3] = {1, sides[0], (int64_t)sides[0] * sides[1]}, nodes = step[2] * sides[2];
    *points = malloc((size_t)nodes * 3 * sizeof **points);
    for (int64_t i = 0; i < nodes; i++) {
        bool has_cube = true;
        for (int axis = 0; axis < 3; axis++) {
            int64_t at = i / step[axis] % sides[axis];
            (*points)[3 * i + axis] = (double)at;
            has_cube &= at + 1 < sides[axis];
            if (i % sides[0] == 0)
                model_add(&m, 3 * i + axis, 3 * i + axis, 10);
        }
        for (int k = 0; has_cube && k < 6; k++) {
            int64_t corners[4] = {i};
            for (int c = 0; c < 3; c++)
                corners[c + 1] = corners[c] + step[orders[k][c]];
            add_tetrahedron(&m, corners, orders[k]);
        }
    }
    return m;
}

void model_renumber(model *m, const int64_t *place) {
    for (int64_t e = 0; e < m->count; e++) {
        m->row[e] = place[m->row[e]];
        m->col[e] = place[m->col[e]];
    }
}

weft_csr *model_csr(model *m) {
    weft_csr *csr = weft_csr_from_arrays(
        &(weft_arrays){WEFT_INIT(weft_arrays), .format = WEFT_COO, .rows = m->rows, .cols = m->rows,
                       .entries = m->count, .row = m->row, .row_type = WEFT_I64, .col = m->col,
                       .col_type = WEFT_I64, .values = m->value});
    assert_made(csr);
    test_free(m->row);
    test_free(m->col);
    test_free(m->value);
    return csr;
}

test_system model_system(model *m, weft_type type, double **known) {
    test_system system = system_of(model_csr(m), type);
    uint64_t seed = 1;
    *known = test_malloc((size_t)m->rows * sizeof **known);
    for (int64_t i = 0; i < m->rows; i++) /* rough, and smooth along the rows' order */
        (*known)[i] = random_signed(&seed) / 2 + sin(5 * (double)i / (double)m->rows);
    system_set_solution(&system, *known);
    return system;
}
