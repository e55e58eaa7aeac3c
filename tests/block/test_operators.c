/* Operators on blocks, against the same operators on each column. */
#include <stdlib.h>

#include "numbers.h"

enum { COLUMNS = 4 };

static weft_matrix *generated(const char *name, bool is_singular) {
    weft_csr *csr = weft_csr_generate(name);
    assert_made(csr);
    for (int64_t i = 0; is_singular && i < csr->rows; i++)
        for (int64_t e = csr->row_start[i]; e < csr->row_start[i + 1]; e++)
            csr->values[e] =
                csr->col[e] == i ? (double)(csr->row_start[i + 1] - csr->row_start[i] - 1) : -1;
    weft_matrix *matrix = weft_matrix_from_csr(test_context, csr, NULL);
    weft_csr_release(csr);
    return matrix;
}

/* The columns differ in size by far more than float can hold, and one is zero. */
static void check_columns_apart(weft_matrix *matrix, weft_precond precond, double tolerance) {
    static const double sizes[COLUMNS] = {1, 1e-100, 0, 1e100};
    weft_linop *op = weft_linop_preconditioner(matrix, precond);
    weft_linop_info info = {WEFT_INIT(weft_linop_info)};
    assert_ok(weft_linop_describe(op, &info));
    int64_t rows = info.rows;
    double *x = numbers_new(rows * COLUMNS, 1), *y = numbers_new(rows * COLUMNS, 0);
    double *column = numbers_new(rows, 0);
    for (int64_t i = 0; i < rows * COLUMNS; i++)
        x[i] *= sizes[i % COLUMNS];
    weft_vec *X = weft_block_from(test_context, WEFT_F64, rows, COLUMNS, x), *Y = weft_vec_copy(X);
    weft_vec *in = block_of(column, WEFT_F64, rows, 1), *out = weft_vec_copy(in);
    assert_ok(weft_linop_apply(op, X, Y));
    assert_ok(weft_read(Y, y));
    for (int j = 0; j < COLUMNS; j++) {
        assert_ok(weft_assign(in, weft_columns(X, j, 1)));
        assert_ok(weft_linop_apply(op, in, out));
        assert_ok(weft_read(out, column));
        for (int64_t i = 0; i < rows; i++)
            assert_near(y[i * COLUMNS + j], column[i], tolerance * sizes[j]);
    }
    assert_fails(weft_linop_apply(op, X, out), WEFT_INVALID, "its output has 1");
    weft_vec_release(X), weft_vec_release(Y), weft_vec_release(in), weft_vec_release(out);
    weft_linop_release(op);
    weft_matrix_release(matrix);
    free(x), free(y), free(column);
}

static void multigrid_takes_a_block(void **state) {
    (void)state;
    check_columns_apart(generated("poisson7:10", false), WEFT_PRECOND_AMG, 1e-5);
    check_columns_apart(generated("poisson7:10", true), WEFT_PRECOND_AMG, 1e-4);
}

static void other_preconditioners_take_one_too(void **state) {
    (void)state;
    check_columns_apart(generated("poisson7:5", false), WEFT_PRECOND_JACOBI, 0);
    check_columns_apart(generated("poisson7:5", false), WEFT_PRECOND_IC, 0);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(multigrid_takes_a_block),
        cmocka_unit_test(other_preconditioners_take_one_too),
    };
    return run_on_device(argc, argv, tests);
}
