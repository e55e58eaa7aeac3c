#include "solve/complex_system.h"

#include <math.h>

enum { MOST_A_ROW = 16 };

typedef struct listing {
    int64_t count;
    int32_t *row, *col;
    double complex *values;
} listing;

static void add(listing *l, int row, int col, double complex value) {
    l->row[l->count] = row;
    l->col[l->count] = col;
    l->values[l->count++] = value;
}

static void add_cell(listing *l, complex_kind kind, int side, int x, int y) {
    static const int steps[4][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    int row = y * side + x;
    double h = 1.0 / side;
    bool has_wind = kind == GENERAL || kind == TURNED;
    double complex factor = kind == GENERAL    ? cexp(0.3 * I * sin(x * h + 2 * y * h))
                            : kind == TURNED   ? cexp(I * row + 4 * sin(row * 0.7))
                            : kind == FLOATING ? 1 + I
                                               : 1;
    double complex diagonal = kind == SHIFTED ? -0.5
                              : kind == WAVES ? -100 * h * h
                              : kind == DAMPED || kind == SADDLE || has_wind
                                  ? 50 * I * h * h * (1 + x * h)
                                  : 0;
    for (int k = 0; k < 4; k++) {
        int to_x = x + steps[k][0], to_y = y + steps[k][1];
        bool is_wall = to_x < 0 || to_x == side || to_y < 0 || to_y == side;
        double complex link = kind == MAGNETIC || kind == SHIFTED
                                  ? cexp(5 * I * h * h * x * steps[k][1])
                                  : 1 + (has_wind ? 10 * h * steps[k][0] : 0);
        diagonal += !is_wall ? 1 : kind == WAVES ? -10 * I * h : kind != FLOATING;
        if (!is_wall)
            add(l, row, to_y * side + to_x, -factor * link);
    }
    add(l, row, row, factor * diagonal);
}

static void find_b(complex_system *system) {
    const weft_arrays *a = &system->arrays;
    const int32_t *row = a->row, *col = a->col;
    const double complex *values = a->values;
    for (int64_t e = 0; e < a->entries; e++)
        system->b[row[e]] += values[e] * system->known[col[e]];
}

complex_system complex_system_of(complex_kind kind, int side) {
    int cells = side * side, rows = cells + (kind == SADDLE ? cells / 2 : 0);
    size_t room = (size_t)rows * MOST_A_ROW;
    listing l = {0, test_malloc(room * sizeof *l.row), test_malloc(room * sizeof *l.col),
                 test_malloc(room * sizeof *l.values)};
    for (int cell = 0; cell < cells; cell++)
        add_cell(&l, kind, side, cell % side, cell / side);
    for (int k = 0; k < 2 * (rows - cells); k++) {
        add(&l, cells + k / 2, k, k % 2 ? -1 : 1);
        add(&l, k, cells + k / 2, k % 2 ? -1 : 1);
    }
    complex_system system = {{WEFT_INIT(weft_arrays), .format = WEFT_COO, .rows = rows,
                              .cols = rows, .entries = l.count, .row = l.row, .col = l.col,
                              .values = l.values, .row_type = WEFT_I32, .col_type = WEFT_I32,
                              .value_type = kind == REAL_VALUED ? WEFT_F64 : WEFT_C128},
                             test_malloc((size_t)rows * sizeof(double complex)),
                             test_calloc((size_t)rows, sizeof(double complex))};
    uint64_t seed = kind;
    for (int i = 0; i < rows; i++) {
        double re = random_signed(&seed);
        system.known[i] = re + I * random_signed(&seed);
    }
    find_b(&system);
    for (int64_t e = 0; kind == REAL_VALUED && e < l.count; e++)
        ((double *)l.values)[e] = creal(l.values[e]);
    return system;
}

void complex_system_free(complex_system *system) {
    test_free((void *)system->arrays.row);
    test_free((void *)system->arrays.col);
    test_free((void *)system->arrays.values);
    test_free(system->known);
    test_free(system->b);
}

void complex_system_scale(complex_system *system, double complex factor) {
    for (int64_t e = 0; e < system->arrays.entries; e++)
        ((double complex *)system->arrays.values)[e] *= factor;
    for (int64_t i = 0; i < system->arrays.rows; i++)
        system->b[i] *= factor;
}

void write_complex(weft_vec *vector, const double complex *values) {
    int64_t length = weft_vec_length(vector);
    float complex *narrow = test_calloc((size_t)length + 1, sizeof *narrow);
    for (int64_t i = 0; i < length; i++)
        narrow[i] = (float complex)values[i];
    assert_ok(
        weft_write(vector, weft_vec_type(vector) == WEFT_C64 ? (void *)narrow : (void *)values));
    test_free(narrow);
}

double complex_error(const complex_system *system, weft_vec *x, int64_t first) {
    int64_t length = weft_vec_length(x);
    double complex *wide = test_calloc((size_t)length + 1, sizeof *wide);
    const float complex *narrow = weft_vec_type(x) == WEFT_C64 ? (float complex *)wide : NULL;
    double miss = 0, size = 0;
    assert_ok(weft_read(x, wide));
    for (int64_t i = 0; i < length; i++)
        miss = hypot(miss, cabs((narrow ? narrow[i] : wide[i]) - system->known[first + i]));
    for (int64_t i = 0; i < system->arrays.rows; i++)
        size = hypot(size, cabs(system->known[i]));
    test_free(wide);
    return miss / size;
}
