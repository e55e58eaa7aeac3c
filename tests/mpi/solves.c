/* b is A times ones. The counts of iterations are SciPy 1.10's, with the Jacobi preconditioner. */
#include <math.h>
#include <string.h>

#include "sparse/matrix.h" /* first, as it has a `context` of its own */

#include "ranks.h"

#define OPTIONS(...) (&(weft_solver_options){WEFT_INIT(weft_solver_options), __VA_ARGS__})

typedef struct test_system {
    weft_csr *csr;
    weft_matrix *matrix;
    double *rhs;
    weft_vec *b, *x;
    weft_solve_result result;
} test_system;

static test_system load(const char *source) {
    test_system s = {.csr = own_csr(weft_csr_load(source)),
                     .matrix = own_matrix(weft_mpi_matrix_load(context, source, NULL)),
                     .result = {WEFT_INIT(weft_solve_result)}};
    double *ones = own_array(s.csr->rows, sizeof *ones);
    for (int64_t k = 0; k < s.csr->rows; k++)
        ones[k] = 1;
    s.rhs = plain_product(s.csr, ones, false);
    s.b = part_of(matrix_info(s.matrix).row_space, s.rhs);
    s.x = part_of(matrix_info(s.matrix).row_space, s.rhs);
    return s;
}

static weft_status solve_with(test_system *s, weft_solver *solver) {
    weft_status status = weft_solve(solver, s->b, s->x, &s->result);
    weft_solver_release(solver);
    return status;
}

static weft_status solve(test_system *s, const weft_solver_options *options) {
    return solve_with(s, weft_solver_create(s->matrix, options));
}

static void assert_solved(const test_system *s) {
    double *x = own_array(s->csr->rows, sizeof *x), left = 0, all = 0;
    for (int root = 0; root < ranks; root++)
        assert_ok(weft_mpi_read(s->x, root, x));
    const double *ax = plain_product(s->csr, x, false);
    for (int64_t k = 0; k < s->csr->rows; k++) {
        left += (s->rhs[k] - ax[k]) * (s->rhs[k] - ax[k]);
        all += s->rhs[k] * s->rhs[k];
    }
    assert_true(sqrt(left / all) <= 1.001e-8);
    assert_near(s->result.residual, sqrt(left / all), 1e-11);
}

static void cg_solves_a_real_matrix(void **state) {
    (void)state;
    test_system s = load(data_path_or_skip("matrices/nos3.mtx.gz"));
    weft_mpi_counters before = sent();
    assert_ok(solve(&s, OPTIONS(.precond = WEFT_PRECOND_JACOBI, .tolerance = 1e-8)));
    assert_int_equal(s.result.method, WEFT_METHOD_CG);
    assert_near((double)s.result.iterations, 220, 7);
    assert_in_range(sent().all_reduces - before.all_reduces, s.result.iterations,
                    s.result.iterations + 20);
    assert_solved(&s);
}

static void bicgstab_and_gmres_solve_a_real_matrix(void **state) {
    (void)state;
    test_system s = load(data_path_or_skip("matrices/cage9.mtx.gz"));
    assert_ok(solve(&s, OPTIONS(.tolerance = 1e-8)));
    assert_int_equal(s.result.method, WEFT_METHOD_BICGSTAB);
    assert_in_range(s.result.iterations, 8, 11);
    assert_solved(&s);
    assert_ok(solve(&s, OPTIONS(.method = WEFT_METHOD_GMRES, .restart = 2)));
    assert_solved(&s);
}

/* The last rank's model is made to differ, as that of another device would. */
static void ranks_pack_in_the_middle_of_a_solve(void **state) {
    (void)state;
    const weft_method methods[] = {WEFT_METHOD_CG, WEFT_METHOD_BICGSTAB};
    for (size_t k = 0; k < 2; k++) {
        test_system s = load(data_path_or_skip("matrices/nos3.mtx.gz"));
        assert_string_equal(matrix_info(s.matrix).layout, "csr");
        s.matrix->may_upgrade = rank < ranks - 1 || ranks == 1;
        s.matrix->break_even = 20;
        assert_ok(solve(
            &s, OPTIONS(.method = methods[k], .precond = WEFT_PRECOND_JACOBI, .tolerance = 1e-8)));
        assert_int_equal(strcmp(matrix_info(s.matrix).layout, "csr") != 0,
                         rank < ranks - 1 || ranks == 1);
        assert_solved(&s);
    }
}

static void ranks_expect_to_pack_at_the_same_product(void **state) {
    (void)state;
    weft_matrix *a = own_matrix(weft_mpi_matrix_load(context, "rmat:14", NULL));
    double least = 0, most = 0;
    assert_ok(weft_space_range(matrix_info(a).row_space, (double)a->break_even, &least, &most));
    assert_true(least == most);
    assert_true(least > 0 || weft_context_device(context)->device_class == WEFT_SIMT);
}

static weft_status multiply(void *matrix, weft_vec *in, weft_vec *out) {
    return weft_assign(out, weft_spmv(matrix, in));
}

static bool stop_on_last_rank(void *user, int64_t iteration, double residual) {
    (void)user, (void)residual;
    return rank < ranks - 1 || iteration < 3;
}

/* There is one row in all. */
static void ranks_without_rows_take_part(void **state) {
    (void)state;
    test_system s = load("poisson7:1");
    weft_operator op = {multiply, s.matrix, false};
    weft_space *space = matrix_info(s.matrix).row_space;
    assert_ok(solve_with(&s, weft_solver_create_operator_in(space, WEFT_F64, &op, NULL)));
    assert_solved(&s);
}

static void verdicts_are_shared_and_are_no_failures(void **state) {
    (void)state;
    test_system s = load(data_path_or_skip("matrices/nos3.mtx.gz"));
    assert_fails(solve(&s, OPTIONS(.monitor = stop_on_last_rank)), WEFT_STOPPED, "");
    assert_int_equal(s.result.iterations, 3);
    assert_fails(solve(&s, OPTIONS(.max_iterations = 4)), WEFT_NOT_CONVERGED, "limit");
    assert_ok(weft_mpi_agree(context, WEFT_OK));
}

static void an_inner_solve_is_recorded_over_ranks(void **state) {
    (void)state;
    test_system s = load("poisson7:8");
    weft_solver *inner = weft_solver_create(s.matrix, NULL);
    weft_linop *steps = weft_linop_from_solver(inner, 4);
    weft_solver_release(inner);
    weft_solver *outer = weft_solver_create(
        s.matrix, OPTIONS(.method = WEFT_METHOD_GMRES, .preconditioner_linop = steps));
    weft_linop_release(steps);
    assert_ok(weft_solver_set_tolerances(outer, 0, 0, 10));
    assert_ok(solve_with(&s, outer));
    assert_solved(&s);
}

static void a_penalty_on_one_rank_hides_no_other(void **state) {
    (void)state;
    test_system s = load(data_path_or_skip("solves/aft01.mtx.gz"));
    assert_ok(solve(&s, NULL));
    double error = 1;
    assert_ok(weft_get(weft_max(weft_abs(weft_sub(s.x, 1))), 0, &error));
    assert_near(error, 0, 1e-6);
}

/* A band is factored exactly, so each rank's part must solve its own diagonal block. Then one rank
 * alone finds its block unsymmetric. */
static void incomplete_factors_are_block_jacobi(void **state) {
    (void)state;
    enum { ROWS = 60, ENTRIES = 3 * ROWS - 2 };
    int32_t row[ENTRIES], col[ENTRIES];
    double values[ENTRIES], b[ROWS] = {0};
    const double *x = random_numbers(5, ROWS);
    weft_space *space = uneven_space(ROWS);
    int64_t first = info_of(space).first, end = first + info_of(space).count;
    for (int e = 0; e < ENTRIES; e++) {
        row[e] = (e + 1) / 3;
        col[e] = row[e] + (e + 1) % 3 - 1;
        values[e] = row[e] == col[e] ? -2.5 : 1;
        b[row[e]] += col[e] >= first && col[e] < end ? values[e] * x[col[e]] : 0;
    }
    weft_arrays arrays = {WEFT_INIT(weft_arrays),
                          WEFT_COO,
                          ROWS,
                          ROWS,
                          rank == 0 ? ENTRIES : 0,
                          row,
                          col,
                          values,
                          WEFT_I32,
                          WEFT_I32,
                          .value_type = WEFT_F64};
    weft_matrix *matrix =
        own_matrix(weft_mpi_matrix(space, space, &arrays,
                                   &(weft_matrix_options){WEFT_INIT(weft_matrix_options),
                                                          .layout = "csr", .values_change = true}));
    weft_vec *in = part_of(space, b), *out = part_of(space, b);
    weft_linop *op = weft_linop_preconditioner(matrix, WEFT_PRECOND_IC);
    assert_ok(weft_linop_apply(op, in, out));
    assert_part(out, x, 1e-6);

    weft_solver *solver =
        weft_solver_create(matrix, OPTIONS(.preconditioner_linop = op, .tolerance = 1e-10));
    weft_linop_release(op);
    assert_ok(weft_solve(solver, weft_spmv(matrix, part_of(space, x)), out, NULL));
    assert_part(out, x, 1e-8);

    values[ENTRIES - 2] = 0.5;
    assert_ok(weft_matrix_update_from(matrix, values));
    assert_ok(weft_mpi_agree(context, WEFT_OK));
    weft_status status = weft_solve(solver, in, out, NULL);
    weft_solver_release(solver);
    assert_fails(status, WEFT_INVALID, "not symmetric: entry (59, 60)");
}

/* MUMPS's stand-ins for MPI must not meet the real one. */
static void each_rank_may_factor_a_matrix_of_its_own(void **state) {
    (void)state;
    test_system s = load("poisson7:4");
    weft_linop *inverse = weft_linop_direct(own_matrix(weft_matrix_from_csr(context, s.csr, NULL)));
    weft_vec *b = own_vec(weft_vec_zeros(context, WEFT_F64, 64)), *x = own_vec(weft_vec_copy(b));
    assert_ok(weft_write(b, s.rhs));
    assert_ok(weft_linop_apply(inverse, b, x));
    weft_linop_release(inverse);
    double got[64];
    assert_ok(weft_read(x, got));
    for (int i = 0; i < 64; i++)
        assert_near(got[i], 1, 1e-14);
}

int run_solve_tests(void) {
    const struct CMUnitTest tests[] = {
        ranks_test(cg_solves_a_real_matrix),
        ranks_test(bicgstab_and_gmres_solve_a_real_matrix),
        ranks_test(ranks_pack_in_the_middle_of_a_solve),
        ranks_test(ranks_expect_to_pack_at_the_same_product),
        ranks_test(an_inner_solve_is_recorded_over_ranks),
        ranks_test(a_penalty_on_one_rank_hides_no_other),
        ranks_test(each_rank_may_factor_a_matrix_of_its_own),
        ranks_test(ranks_without_rows_take_part),
        ranks_test(incomplete_factors_are_block_jacobi),
        ranks_test(verdicts_are_shared_and_are_no_failures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
