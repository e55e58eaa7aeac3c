/* Blocks over ranks: reductions, products and several right-hand sides. */
#include <math.h>

#include "ranks.h"

enum { COLUMNS = 4 };

static weft_vec *block_in(weft_space *space, const double *whole) {
    weft_vec *block = own_vec(weft_block_zeros_in(space, WEFT_F64, COLUMNS));
    assert_ok(weft_mpi_write(block, 0, whole));
    return block;
}

static double *column_of(const double *whole, int64_t rows, int column) {
    double *numbers = own_array(rows, sizeof *numbers);
    for (int64_t i = 0; i < rows; i++)
        numbers[i] = whole[i * COLUMNS + column];
    return numbers;
}

static void blocks_are_reduced(void **state) {
    (void)state;
    enum { ROWS = 1001 };
    double *numbers = random_numbers(1, (int64_t)ROWS * COLUMNS), means[COLUMNS];
    weft_vec *X = block_in(uneven_space(ROWS), numbers);
    int64_t places[COLUMNS];
    assert_ok(weft_read(weft_mean(X), means));
    assert_ok(weft_read(weft_argmax(X), places));
    for (int j = 0; j < COLUMNS; j++) {
        double *x = column_of(numbers, ROWS, j), sum = 0;
        for (int i = 0; i < ROWS; i++) {
            sum += x[i];
            assert_true(x[i] <= x[places[j]]);
        }
        assert_near(means[j], sum / ROWS, 1e-14);
    }
}

static void blocks_are_multiplied(void **state) {
    (void)state;
    weft_csr *a = own_csr(weft_csr_generate("rmat:10"));
    weft_matrix *A = own_matrix(weft_mpi_matrix_load(context, "rmat:10", NULL));
    weft_space *space = matrix_info(A).row_space;
    double *numbers = random_numbers(2, a->rows * COLUMNS);
    weft_vec *X = block_in(space, numbers);
    for (int transposed = 0; transposed < 2; transposed++) {
        uint64_t before = sent().halo_messages;
        weft_vec *Y = own_vec(weft_vec_copy((transposed ? weft_spmv_transposed : weft_spmv)(A, X)));
        assert_in_range(sent().halo_messages - before, 0, ranks - 1);
        for (int j = 0; j < COLUMNS; j++)
            assert_part(weft_columns(Y, j, 1),
                        plain_product(a, column_of(numbers, a->rows, j), transposed), 1e-11);
    }
}

static void blocks_are_solved_for(void **state) {
    (void)state;
    weft_csr *a = own_csr(weft_csr_generate("poisson7:12"));
    weft_matrix *A = own_matrix(weft_mpi_matrix_load(context, "poisson7:12", NULL));
    double *wanted = random_numbers(3, a->rows * COLUMNS),
           *b = random_numbers(4, a->rows * COLUMNS);
    for (int j = 0; j < COLUMNS; j++) {
        double *product = plain_product(a, column_of(wanted, a->rows, j), false);
        for (int64_t i = 0; i < a->rows; i++)
            b[i * COLUMNS + j] = product[i];
    }
    weft_vec *B = block_in(matrix_info(A).row_space, b), *X = own_vec(weft_vec_copy(B));
    weft_solver_options options = {WEFT_INIT(weft_solver_options), .precond = WEFT_PRECOND_AMG};
    weft_solver *solver = weft_solver_create(A, &options);
    weft_solve_result result = {WEFT_INIT(weft_solve_result)};
    assert_ok(weft_solve(solver, B, X, NULL));
    uint64_t before = sent().all_reduces;
    assert_ok(weft_solve(solver, B, X, &result));
    assert_in_range(sent().all_reduces - before, 0, 6 * (uint64_t)result.iterations + 16);
    weft_solver_release(solver);
    for (int j = 0; j < COLUMNS; j++)
        assert_part(weft_columns(X, j, 1), column_of(wanted, a->rows, j), 1e-6);
}

int run_block_tests(void) {
    const struct CMUnitTest tests[] = {ranks_test(blocks_are_reduced),
                                       ranks_test(blocks_are_multiplied),
                                       ranks_test(blocks_are_solved_for)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
