#include "grids.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double complex scale_of(grid g, int node) {
    uint64_t seed = (uint64_t)node;
    double size = pow(10, g.decades / 2 * random_signed(&seed));
    return g.is_complex ? size * cexp(3 * I * random_signed(&seed)) : size;
}

static void add(entries *e, grid g, int row, int col, double value) {
    int64_t k = e->arrays.entries++;
    e->row[k] = row;
    e->col[k] = col;
    e->values[k] = conj(scale_of(g, row)) * scale_of(g, col) * value;
    e->reals[k] = creal(e->values[k]);
}

entries entries_of(grid g, bool is_b) {
    int n = g.side * g.side;
    size_t most = 5 * (size_t)n;
    entries e = {.row = calloc(most, sizeof *e.row),
                 .col = calloc(most, sizeof *e.col),
                 .values = calloc(most, sizeof *e.values),
                 .reals = calloc(most, sizeof *e.reals)};
    e.arrays = (weft_arrays){WEFT_INIT(weft_arrays),
                             .format = WEFT_COO,
                             .rows = n,
                             .cols = n,
                             .row = e.row,
                             .col = e.col,
                             .row_type = WEFT_I32,
                             .col_type = WEFT_I32,
                             .values = g.is_complex ? (void *)e.values : e.reals,
                             .value_type = g.is_complex ? WEFT_C128 : WEFT_F64};
    double weight = is_b ? -g.mass : 1;
    for (int node = 0; node < n; node++) {
        int links = 0;
        for (int way = 0; way < 4; way++) {
            int step = way % 2 ? 1 : -1, place = (way < 2 ? node % g.side : node / g.side) + step;
            if (place < 0 || place == g.side)
                continue;
            add(&e, g, node, node + step * (way < 2 ? 1 : g.side), -weight);
            links++;
        }
        add(&e, g, node, node, weight * (g.is_free ? links : 4) + (is_b ? 1 : g.shift));
    }
    return e;
}

void free_entries(entries e) {
    free(e.row);
    free(e.col);
    free(e.values);
    free(e.reals);
}

static int rising(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double along_a_line(grid g, int mode) {
    return 2 - 2 * cos(g.is_free ? M_PI * mode / g.side : M_PI * (mode + 1) / (g.side + 1));
}

static void assert_values(grid g, int count, bool largest, const double *values, double bound) {
    int n = g.side * g.side;
    double *all = calloc((size_t)n, sizeof *all);
    for (int i = 0; i < n; i++) {
        double l = along_a_line(g, i % g.side) + along_a_line(g, i / g.side);
        all[i] = (l + g.shift) / (1 - g.mass * l);
    }
    qsort(all, (size_t)n, sizeof *all, rising);
    for (int j = 0; j < count; j++)
        assert_near(values[j], all[largest ? n - count + j : j], bound * (1 + fabs(g.shift)));
    free(all);
}

static double complex *product(grid g, bool is_b, const double complex *x, int64_t count) {
    entries e = entries_of(g, is_b);
    double complex *y = calloc((size_t)(e.arrays.rows * count), sizeof *y);
    for (int64_t k = 0; k < e.arrays.entries; k++)
        for (int64_t j = 0; j < count; j++)
            y[e.row[k] * count + j] += e.values[k] * x[e.col[k] * count + j];
    free_entries(e);
    return y;
}

void assert_eigenpairs(grid g, int count, bool largest, const double *values,
                       const double complex *vectors, double bound) {
    assert_values(g, count, largest, values, bound);
    double complex *ax = product(g, false, vectors, count), *bx = product(g, true, vectors, count);
    int64_t n = (int64_t)g.side * g.side;
    for (int64_t e = 0; e < n * count; e++)
        assert_near(cabs((ax[e] - values[e % count] * bx[e]) / scale_of(g, (int)(e / count))), 0,
                    fmax(bound, 1e-8) * (1 + fabs(g.shift)));
    for (int64_t e = 0; e < (int64_t)count * count; e++) {
        double complex sum = e / count == e % count ? -1 : 0;
        for (int64_t i = 0; i < n; i++)
            sum += conj(vectors[i * count + e / count]) * bx[i * count + e % count];
        assert_near(cabs(sum), 0, bound);
    }
    free(ax);
    free(bx);
}

void widen(double complex *numbers, weft_type type, int64_t count) {
    size_t size = weft_type_size(type);
    for (int64_t i = count - 1; i >= 0; i--) {
        double wide[2] = {0};
        float narrow[2] = {0};
        memcpy(weft_type_real(type) == WEFT_F64 ? (void *)wide : narrow,
               (char *)numbers + (size_t)i * size, size);
        numbers[i] = wide[0] + narrow[0] + I * (wide[1] + narrow[1]);
    }
}
