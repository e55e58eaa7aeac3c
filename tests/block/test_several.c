/* Solves with several right-hand sides, judged by the error of each column of x. */
#include <math.h>
#include <stdlib.h>

#include <weft/target.h>

#include "numbers.h"

enum { COLUMNS = 6 };

#define OPTIONS(...) (&(weft_solver_options){WEFT_INIT(weft_solver_options), __VA_ARGS__})

/* Column 3 equals column 1. */
static const double sizes[COLUMNS] = {1, 1e-150, 0, 1e-150, 1e150, -3};

typedef struct problem {
    weft_csr *csr;
    weft_matrix *matrix;
    double *solution;
    weft_vec *b, *x;
    weft_solve_result result;
} problem;

static void set_right_hand_sides(const problem *p) {
    const weft_csr *a = p->csr;
    double *b = calloc((size_t)a->rows * COLUMNS, sizeof *b);
    for (int64_t i = 0; i < a->rows * COLUMNS; i++)
        for (int64_t e = a->row_start[i / COLUMNS]; e < a->row_start[i / COLUMNS + 1]; e++)
            b[i] += a->values[e] * p->solution[a->col[e] * COLUMNS + i % COLUMNS];
    assert_ok(weft_write(p->b, b));
    free(b);
}

/* `wind` makes the matrix unsymmetric. */
static problem problem_of(const char *name, double wind) {
    problem p = {weft_csr_generate(name), .result = {WEFT_INIT(weft_solve_result)}};
    int64_t rows = p.csr->rows;
    for (int64_t i = 0; i < rows; i++)
        for (int64_t e = p.csr->row_start[i]; e < p.csr->row_start[i + 1]; e++)
            p.csr->values[e] *= 1 + wind * ((p.csr->col[e] > i) - (p.csr->col[e] < i));
    p.matrix = weft_matrix_from_csr(test_context, p.csr, NULL);
    p.solution = numbers_new(rows * COLUMNS, 1);
    for (int64_t i = 0; i < rows * COLUMNS; i++)
        p.solution[i] = i % COLUMNS == 3 ? p.solution[i - 2] : p.solution[i] * sizes[i % COLUMNS];
    p.b = weft_block_zeros(test_context, WEFT_F64, rows, COLUMNS);
    p.x = weft_block_zeros(test_context, WEFT_F64, rows, COLUMNS);
    set_right_hand_sides(&p);
    return p;
}

static void release(problem *p) {
    weft_vec_release(p->b);
    weft_vec_release(p->x);
    weft_matrix_release(p->matrix);
    weft_csr_release(p->csr);
    free(p->solution);
}

static weft_solve_result result_of(weft_solver *solver, int column) {
    weft_solve_result result = {WEFT_INIT(weft_solve_result)};
    assert_ok(weft_solver_get_result(solver, column, &result));
    return result;
}

static void assert_solved(const problem *p, weft_solver *solver, weft_vec *found) {
    double *x = numbers_new(p->csr->rows * COLUMNS, 0);
    assert_ok(weft_read(found, x));
    for (int j = 0; j < COLUMNS; j++) {
        double error = 0, size = 0;
        for (int64_t i = j; i < p->csr->rows * COLUMNS; i += COLUMNS) {
            error = hypot(error, x[i] - p->solution[i]);
            size = hypot(size, p->solution[i]);
        }
        weft_solve_result result = result_of(solver, j);
        assert_true(result.converged && result.residual <= p->result.residual);
        assert_true(error <= 1e-6 * size && error <= (10 * result.error + 1e-15) * size);
    }
    assert_true(p->result.converged && p->result.residual <= 1e-8);
    free(x);
}

/* The second solve has nothing to find out, so it takes about the launches of one column. */
static void check_together(const char *name, double wind, const weft_solver_options *options) {
    problem p = problem_of(name, wind);
    weft_solver *solver = weft_solver_create(p.matrix, options);
    assert_ok(weft_solve(solver, p.b, p.x, &p.result));
    assert_solved(&p, solver, p.x);
    assert_int_equal(result_of(solver, 2).iterations, 0);

    weft_vec *one = weft_vec_copy(weft_columns(p.b, 0, 1));
    uint64_t start = test_counters().launches;
    assert_ok(weft_solve(solver, one, one, NULL));
    uint64_t alone = test_counters().launches - start;
    assert_ok(weft_solve(solver, p.b, p.b, &p.result));
    assert_in_range(test_counters().launches - start - alone, 1, 2 * alone);
    assert_solved(&p, solver, p.b);
    weft_vec_release(one);
    weft_solver_release(solver);
    release(&p);
}

static void columns_take_the_steps_of_cg_together(void **state) {
    (void)state;
    check_together("fem3:4", 0, OPTIONS(.precond = WEFT_PRECOND_JACOBI));
}

static void so_they_do_with_multigrid_and_bicgstab(void **state) {
    (void)state;
    check_together("poisson7:10", 0, OPTIONS(.precond = WEFT_PRECOND_AMG));
    check_together("poisson7:10", 0.1, OPTIONS(.precond = WEFT_PRECOND_AMG));
}

/* The first cycle meets the tolerance, and leaves the error in doubt. */
static void columns_take_a_second_cycle_where_rows_are_scaled(void **state) {
    (void)state;
    problem p = problem_of("fem3:4", 0);
    double *exponents = numbers_new(p.csr->rows, 3);
    for (int64_t i = 0; i < p.csr->rows; i++)
        for (int64_t e = p.csr->row_start[i]; e < p.csr->row_start[i + 1]; e++)
            p.csr->values[e] *= pow(30, exponents[i] + exponents[p.csr->col[e]]);
    assert_ok(weft_matrix_update_from(p.matrix, p.csr->values));
    set_right_hand_sides(&p);
    weft_solver *solver = weft_solver_create(p.matrix, OPTIONS(.precond = WEFT_PRECOND_JACOBI));
    assert_ok(weft_solve(solver, p.b, p.x, &p.result));
    assert_solved(&p, solver, p.x);
    weft_solver_release(solver);
    release(&p);
    free(exponents);
}

static void a_start_and_new_values_are_followed(void **state) {
    (void)state;
    problem p = problem_of("fem3:4", 0);
    weft_solver *solver =
        weft_solver_create(p.matrix, OPTIONS(.precond = WEFT_PRECOND_JACOBI, .start_from_x = true));
    assert_ok(weft_solve(solver, p.b, p.x, &p.result));
    for (int64_t e = 0; e < p.csr->entries; e++)
        p.csr->values[e] *= 3;
    assert_ok(weft_matrix_update_from(p.matrix, p.csr->values));
    for (int64_t i = 0; i < p.csr->rows * COLUMNS; i++)
        p.solution[i] *= i % COLUMNS == 5 ? 1 : 2;
    set_right_hand_sides(&p);
    assert_ok(weft_solve(solver, p.b, p.x, &p.result));
    assert_solved(&p, solver, p.x);
    assert_int_equal(result_of(solver, 5).iterations, 0);
    weft_solver_release(solver);
    release(&p);
}

static void other_methods_take_one_column_at_a_time(void **state) {
    (void)state;
    problem p = problem_of("poisson7:4", 0.1);
    const weft_method methods[] = {WEFT_METHOD_AUTO, WEFT_METHOD_GMRES};
    for (int k = 0; k < 2; k++) {
        weft_solver *solver = weft_solver_create(p.matrix, OPTIONS(.method = methods[k]));
        assert_ok(weft_solve(solver, p.b, p.x, &p.result));
        assert_solved(&p, solver, p.x);
        weft_solver_release(solver);
    }
    release(&p);
}

static void each_column_has_its_own_verdict(void **state) {
    (void)state;
    problem p = problem_of("fem3:4", 0);
    weft_solver *solver =
        weft_solver_create(p.matrix, OPTIONS(.precond = WEFT_PRECOND_JACOBI, .max_iterations = 2));
    assert_fails(weft_solve(solver, p.b, p.x, &p.result), WEFT_NOT_CONVERGED, "right-hand side 1 ");
    assert_int_equal(p.result.reason, WEFT_REASON_MAX_ITERATIONS);
    for (int j = 0; j < COLUMNS; j++)
        assert_int_equal(result_of(solver, j).converged, j == 2);

    double before = 0, after = 0;
    assert_ok(weft_get(p.x, 0, &before));
    assert_ok(weft_set(p.b, 4, NAN));
    assert_fails(weft_solve(solver, p.b, p.x, NULL), WEFT_INVALID, "right-hand side 5 ");
    assert_ok(weft_get(p.x, 0, &after));
    assert_true(before == after);
    assert_fails(weft_solve(solver, weft_columns(p.b, 0, 2), p.x, NULL), WEFT_INVALID, "columns");
    weft_solver_release(solver);
    release(&p);
}

/* A complex column is two real ones to the host. */
static void check_other(weft_type type, int columns, weft_method method) {
    problem p = problem_of("fem3:4", 0);
    const weft_csr *a = p.csr;
    int64_t width = (int64_t)columns * (type == WEFT_C128 ? 2 : 1);
    double *x = numbers_new(a->rows * width, 2), *b = calloc((size_t)(a->rows * width), sizeof *b);
    for (int64_t i = 0; i < a->rows * width; i++)
        for (int64_t e = a->row_start[i / width]; e < a->row_start[i / width + 1]; e++)
            b[i] += a->values[e] * x[a->col[e] * width + i % width];
    weft_vec *block = weft_block_from(test_context, type, a->rows, columns, b);
    weft_solver *solver =
        weft_solver_create(p.matrix, OPTIONS(.method = method, .precond = WEFT_PRECOND_JACOBI));
    assert_ok(weft_solve(solver, block, block, NULL));
    assert_ok(weft_read(block, b));
    for (int64_t i = 0; i < a->rows * width; i++)
        assert_near(b[i], x[i], 1e-6);
    weft_solver_release(solver);
    weft_vec_release(block);
    release(&p);
    free(x), free(b);
}

static void batches_overlap_and_columns_may_be_complex(void **state) {
    (void)state;
    check_other(WEFT_F64, 17, WEFT_METHOD_MINRES);
    check_other(WEFT_C128, 4, WEFT_METHOD_CG);
}

/* Once *calls is not 0, it counts them and stops at the fifth step. */
static bool watch(void *calls, int64_t iteration, double residual) {
    (void)residual;
    return *(int *)calls == 0 || (++*(int *)calls, iteration < 5);
}

static void a_monitor_stops_all_columns(void **state) {
    (void)state;
    problem p = problem_of("fem3:4", 0);
    int calls = 0;
    weft_solver *solver =
        weft_solver_create(p.matrix, OPTIONS(.precond = WEFT_PRECOND_JACOBI, .monitor = watch,
                                             .monitor_user = &calls));
    assert_ok(weft_solve(solver, p.b, p.x, NULL));
    calls = 1;
    assert_fails(weft_solve(solver, p.b, p.x, &p.result), WEFT_STOPPED, "monitor");
    assert_int_equal(calls, 1 + 5);
    double residuals[COLUMNS];
    assert_ok(weft_read(
        weft_div(weft_norm(weft_sub(p.b, weft_spmv(p.matrix, p.x))), weft_norm(p.b)), residuals));
    for (int j = 3; j < COLUMNS; j++) {
        weft_solve_result result = result_of(solver, j);
        assert_true(result.reason == WEFT_REASON_MONITOR && result.iterations == 5);
        assert_true(residuals[j] < 0.5);
        assert_near(result.residual, residuals[j], 1e-12);
    }
    weft_solver_release(solver);
    release(&p);
}

/* The host, with memory for so many more blocks. */
static int blocks_left = INT32_MAX, refusals;
static size_t block_bytes = SIZE_MAX;

static weft_status alloc_if_left(weft_target_device *device, size_t bytes, void **memory) {
    if (bytes < block_bytes || blocks_left-- > 0)
        return weft_target_find("host")->runtime->alloc(device, bytes, memory);
    refusals++;
    return weft_fail(WEFT_NO_MEMORY, "no room for another block");
}

static weft_context *open_scarce_host(void) {
    static weft_runtime_table runtime;
    const weft_target *host = weft_target_find("host");
    runtime = *host->runtime;
    runtime.alloc = alloc_if_left;
    assert_ok(weft_target_register(
        &(weft_target){WEFT_TARGET_VERSION, "scarce", &runtime, host->compiler}));
    return weft_open("scarce");
}

/* The first block is the copy of b, without which the call fails. */
static void columns_take_turns_where_blocks_do_not_fit(void **state) {
    (void)state;
    weft_context *given = test_context;
    test_context = open_scarce_host();
    problem p = problem_of("fem3:10", 0); /* whose blocks are too large to share the pool's slabs */
    weft_solver *solver = weft_solver_create(p.matrix, OPTIONS(.precond = WEFT_PRECOND_JACOBI));
    block_bytes = (size_t)p.csr->rows * COLUMNS * sizeof(double);
    int blocks = 0;
    do {
        assert_ok(weft_assign(p.x, NAN));
        assert_ok(weft_trim(test_context));
        blocks_left = ++blocks;
        refusals = 0;
        assert_ok(weft_solve(solver, p.b, p.x, &p.result));
        assert_solved(&p, solver, p.x);
    } while (refusals > 0);
    assert_in_range(blocks, 4, 16);
    weft_solver_release(solver);
    release(&p);
    weft_close(test_context);
    test_context = given;
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_take_the_steps_of_cg_together),
        cmocka_unit_test(columns_take_a_second_cycle_where_rows_are_scaled),
        cmocka_unit_test(columns_take_turns_where_blocks_do_not_fit),
        cmocka_unit_test(so_they_do_with_multigrid_and_bicgstab),
        cmocka_unit_test(a_start_and_new_values_are_followed),
        cmocka_unit_test(other_methods_take_one_column_at_a_time),
        cmocka_unit_test(batches_overlap_and_columns_may_be_complex),
        cmocka_unit_test(a_monitor_stops_all_columns),
        cmocka_unit_test(each_column_has_its_own_verdict),
    };
    return run_on_device(argc, argv, tests);
}
