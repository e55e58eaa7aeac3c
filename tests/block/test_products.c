/* Sparse products with blocks, against loops on the host. */
#include <stdlib.h>

#include "numbers.h"

enum { ROWS = 1200, MOST_ENTRIES = 40 * ROWS };

typedef struct entries {
    int64_t count;
    int32_t row[MOST_ENTRIES], col[MOST_ENTRIES];
    double values[MOST_ENTRIES];
    uint64_t seed;
} entries;

static void put(entries *a, int row, int col, double value) {
    a->row[a->count] = row;
    a->col[a->count] = col;
    a->values[a->count++] = (float)value;
}

static int random_column(entries *a) {
    return (int)((random_signed(&a->seed) + 1) / 2 * ROWS);
}

/* Runs of rows with the same values. */
static void fill_stencil(entries *a, int i) {
    for (int j = i - 40; j <= i + 40; j += 20)
        if (j >= 0 && j < ROWS)
            put(a, i, j, j == i ? 4 : j < i ? -1 : -0.5);
}

/* Runs with values of their own. */
static void fill_band(entries *a, int i) {
    int64_t first = a->count;
    fill_stencil(a, i);
    for (int64_t e = first; e < a->count; e++)
        a->values[e] = (float)random_signed(&a->seed);
}

/* Three unknowns a node, of which some are held by a row of the identity. */
static void fill_nodes(entries *a, int i) {
    if (i % 50 == 1) {
        put(a, i, i, 1);
        return;
    }
    for (int k = 0; k < 9 + i / 3 % 20; k++)
        put(a, i, (i / 3 * 7 + k * k) % ROWS, random_signed(&a->seed));
}

/* Empty rows, and two that are full. */
static void fill_uneven(entries *a, int i) {
    bool is_full = i == 77 || i == ROWS - 1;
    for (int k = 0; k < (is_full ? ROWS : i % 7); k++)
        put(a, i, is_full ? k : random_column(a), random_signed(&a->seed));
}

static entries *entries_new(void (*fill)(entries *, int)) {
    entries *a = calloc(1, sizeof *a);
    for (int i = 0; i < ROWS; i++)
        fill(a, i);
    return a;
}

static weft_matrix *matrix_of(const entries *a, weft_type type, const char *layout) {
    weft_arrays arrays = {WEFT_INIT(weft_arrays), .format = WEFT_COO,  .rows = ROWS,
                          .cols = ROWS,           .entries = a->count, .row = a->row,
                          .row_type = WEFT_I32,   .col = a->col,       .col_type = WEFT_I32,
                          .values = a->values};
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .type = type, .layout = layout};
    weft_matrix *matrix = weft_matrix_create(test_context, &arrays, &options);
    assert_made(matrix);
    return matrix;
}

static double *product_of(const entries *a, const double *x, int columns, bool transposed) {
    double *y = calloc((size_t)ROWS * columns, sizeof *y);
    const int32_t *row = transposed ? a->col : a->row, *col = transposed ? a->row : a->col;
    for (int64_t e = 0; e < a->count; e++)
        for (int j = 0; j < columns; j++)
            y[row[e] * columns + j] += a->values[e] * x[col[e] * columns + j];
    return y;
}

/* Y = A X with each column's Y.X, in one kernel, or two where long rows are summed first. */
static void check_product(void (*fill)(entries *, int), weft_type type, int columns) {
    entries *a = entries_new(fill);
    double *x = numbers_new((int64_t)ROWS * columns, 1), *y = product_of(a, x, columns, false);
    double dots[WEFT_MAX_COLUMNS] = {0};
    for (int i = 0; i < ROWS * columns; i++)
        dots[i % columns] += x[i] * y[i];
    weft_matrix *A = matrix_of(a, type, NULL);
    weft_vec *X = block_of(x, type, ROWS, columns);
    weft_vec *Y = weft_block_zeros(test_context, type, ROWS, columns);
    weft_vec *row = weft_row(test_context, WEFT_F64, columns, NULL);
    weft_assign(Y, weft_spmv(A, X));
    uint64_t launches = test_counters().launches;
    weft_assign(row, weft_dot(X, Y));
    assert_ok(weft_flush(test_context));
    assert_in_range(test_counters().launches - launches, 1, fill == fill_uneven ? 2 : 1);
    assert_elements(Y, y, ROWS, columns, type == WEFT_F64 ? 1e-12 : 1e-4);
    assert_elements(row, dots, 1, columns, type == WEFT_F64 ? 1e-10 : 1e-2);
    weft_vec_release(X), weft_vec_release(Y), weft_vec_release(row);
    weft_matrix_release(A);
    free(a), free(x), free(y);
}

static void each_kind_of_rows_gives_the_product(void **state) {
    (void)state;
    check_product(fill_stencil, WEFT_F64, 8);
    check_product(fill_band, WEFT_F64, 11);
    check_product(fill_nodes, WEFT_F32, 6);
    check_product(fill_uneven, WEFT_F64, 3);
    check_product(fill_nodes, WEFT_F64, 75);
}

static void recorded_products_follow_updates(void **state) {
    (void)state;
    const char *layouts[] = {"csr", "packed"};
    for (int k = 0; k < 4; k++) {
        bool transposed = k % 2;
        entries *a = entries_new(k == 0 ? fill_uneven : fill_stencil);
        weft_matrix *A = matrix_of(a, WEFT_F64, layouts[k / 2]);
        weft_vec *(*times)(weft_matrix *, weft_vec *) =
            transposed ? weft_spmv_transposed : weft_spmv;
        double *x = numbers_new((int64_t)ROWS * 2, 1);
        weft_vec *X = block_of(x, WEFT_F64, ROWS, 2), *Y = weft_vec_copy(times(A, X));
        weft_stream *stream = weft_current_stream(test_context);
        assert_ok(weft_record_begin(stream));
        weft_assign(Y, times(A, X));
        weft_recording *product = weft_record_end(stream);
        for (int64_t e = 0; e < a->count; e++)
            a->values[e] = random_signed(&a->seed);
        assert_ok(weft_matrix_update_from(A, a->values));
        assert_ok(weft_replay(product, stream));
        double *y = product_of(a, x, 2, transposed);
        assert_elements(Y, y, ROWS, 2, 1e-12);
        weft_recording_release(product);
        weft_vec_release(X), weft_vec_release(Y);
        weft_matrix_release(A);
        free(a), free(x), free(y);
    }
}

/* (A + i A) X, where the host's X has a real and an imaginary column for each. */
static void complex_blocks_are_multiplied(void **state) {
    (void)state;
    enum { COLUMNS = 3, COUNT = ROWS * COLUMNS };
    entries *a = entries_new(fill_nodes);
    double *x = numbers_new((int64_t)2 * COUNT, 1), *y = product_of(a, x, 2 * COLUMNS, false);
    double *values = calloc(2 * (size_t)a->count, sizeof *values);
    for (int64_t e = 0; e < 2 * a->count; e++)
        values[e] = a->values[e / 2];
    weft_arrays arrays = {WEFT_INIT(weft_arrays), .format = WEFT_COO,     .rows = ROWS,
                          .cols = ROWS,           .entries = a->count,    .row = a->row,
                          .row_type = WEFT_I32,   .col = a->col,          .col_type = WEFT_I32,
                          .values = values,       .value_type = WEFT_C128};
    weft_matrix *A = weft_matrix_create(test_context, &arrays, NULL);
    weft_vec *X = weft_block_from(test_context, WEFT_C128, ROWS, COLUMNS, x);
    assert_ok(weft_read(weft_spmv(A, X), x));
    for (int i = 0; i < 2 * COUNT; i += 2) {
        assert_near(x[i], y[i] - y[i + 1], 1e-12);
        assert_near(x[i + 1], y[i] + y[i + 1], 1e-12);
    }
    weft_vec_release(X);
    weft_matrix_release(A);
    free(a), free(x), free(y), free(values);
}

static void a_block_that_does_not_fit_is_refused(void **state) {
    (void)state;
    entries *a = entries_new(fill_stencil);
    weft_matrix *A = matrix_of(a, WEFT_F64, NULL);
    weft_vec *short_block = weft_block_zeros(test_context, WEFT_F64, ROWS / 2, 2);
    weft_vec *floats = weft_block_zeros(test_context, WEFT_F32, ROWS, 2);
    assert_not_made(weft_spmv(A, short_block), WEFT_INVALID, "length is 600");
    assert_not_made(weft_spmv(A, floats), WEFT_INVALID, "weft_cast converts");
    weft_vec_release(short_block), weft_vec_release(floats);
    weft_matrix_release(A);
    free(a);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_rows_gives_the_product),
        cmocka_unit_test(recorded_products_follow_updates),
        cmocka_unit_test(complex_blocks_are_multiplied),
        cmocka_unit_test(a_block_that_does_not_fit_is_refused),
    };
    return run_on_device(argc, argv, tests);
}
