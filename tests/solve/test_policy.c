/* The direct method in a solver, and what auto chooses. */
#include <math.h>
#include <string.h>

#include "system.h"

static weft_solver_info described(weft_solver *solver) {
    weft_solver_info info = {WEFT_INIT(weft_solver_info)};
    assert_ok(weft_solver_describe(solver, &info));
    return info;
}

static void assert_says(weft_solver *solver, const char *words) {
    const char *explanation = described(solver).explanation;
    if (!strstr(explanation, words))
        fail_msg("\"%s\" is not in:\n%s", words, explanation);
}

static void assert_finds_by(weft_solver *solver, test_system *system, weft_method method) {
    double *x = random_solution(system);
    assert_ok(solve_with(solver, system));
    assert_error_is_under(system, x, weft_vec_type(system->x) == WEFT_F64 ? 1e-6 : 1e-4);
    assert_int_equal(system->result.method, method);
    test_free(x);
}

static void add_to_diagonal(test_system *system, double shift) {
    for (int64_t row = 0; row < system->csr->rows; row++)
        system->csr->values[diagonal_at(system->csr, row)] += shift;
    system_update(system);
}

static void the_direct_method_keeps_its_factors(void **state) {
    (void)state;
    for (int in_float = 0; in_float < 2; in_float++) {
        test_system system = system_of(grid_matrix(SIDE, 30, 0), in_float ? WEFT_F32 : WEFT_F64);
        weft_solver *solver =
            weft_solver_create(system.matrix, OPTIONS(.method = WEFT_METHOD_DIRECT));
        assert_finds_by(solver, &system, WEFT_METHOD_DIRECT);
        assert_says(solver, "method: direct, as asked\npreconditioner: none\nLU");
        assert_true(described(solver).setup_seconds > 0);
        assert_finds_by(solver, &system, WEFT_METHOD_DIRECT);
        assert_true(described(solver).setup_seconds == 0);
        add_to_diagonal(&system, -4);
        assert_finds_by(solver, &system, WEFT_METHOD_DIRECT);
        assert_in_range(system.result.iterations, 1, 2);
        weft_solver_release(solver);
        system_release(&system);
    }
}

static void the_direct_method_needs_a_matrix_and_no_preconditioner(void **state) {
    (void)state;
    test_system system = system_of(grid_matrix(SIDE, 0, 0), WEFT_F64);
    weft_operator product = {multiply_by, system.matrix, true};
    assert_not_made(weft_solver_create(system.matrix, WITH_JACOBI(.method = WEFT_METHOD_DIRECT)),
                    WEFT_INVALID, "takes no preconditioner");
    assert_not_made(weft_solver_create_operator(test_context, WEFT_F64, ROWS, &product,
                                                OPTIONS(.method = WEFT_METHOD_DIRECT)),
                    WEFT_INVALID, "needs a matrix");
    system_release(&system);
}

static void a_small_system_is_factored_once_and_then_iterated_on(void **state) {
    (void)state;
    test_system system = system_of(grid_matrix(SIDE, 0, 1), WEFT_F64);
    weft_solver *solver = weft_solver_create(system.matrix, NULL);
    assert_finds_by(solver, &system, WEFT_METHOD_DIRECT);
    assert_int_equal(system.result.first_method, WEFT_METHOD_DIRECT);
    assert_says(solver, "since the system is small");
    add_to_diagonal(&system, 1);
    /* A GPU's steps cost more than factoring again. */
    bool is_cpu = weft_context_device(test_context)->device_class == WEFT_SIMD;
    assert_finds_by(solver, &system, is_cpu ? WEFT_METHOD_CG : WEFT_METHOD_DIRECT);
    weft_solver_release(solver);
    system_release(&system);
}

static void a_user_s_steps_stay_steps(void **state) {
    (void)state;
    test_system system = system_of(grid_matrix(SIDE, 0, 1), WEFT_F64);
    assert_fails(solve_once(&system, OPTIONS(.max_iterations = 3)), WEFT_NOT_CONVERGED, "after 3");
    assert_fails(solve_once(&system, OPTIONS(.tolerance = -1, .max_iterations = 20)),
                 WEFT_NOT_CONVERGED, "cg did not converge after 20");
    assert_ok(solve_once(&system, OPTIONS(.method = WEFT_METHOD_GMRES)));
    assert_int_equal(system.result.method, WEFT_METHOD_GMRES);

    weft_solver *solver = weft_solver_create(system.matrix, NULL);
    assert_finds_by(solver, &system, WEFT_METHOD_DIRECT);
    weft_linop *steps = weft_linop_from_solver(solver, 60);
    weft_linop_info info = {WEFT_INIT(weft_linop_info)};
    assert_ok(weft_linop_describe(steps, &info));
    assert_true(info.recordable);
    double *x = random_solution(&system);
    assert_ok(weft_linop_apply(steps, system.b, system.x));
    assert_near(distance_from(system.x, x), 0, 1e-6);
    test_free(x);
    weft_linop_release(steps);
    weft_solver_release(solver);
    system_release(&system);
}

static void a_zero_on_the_diagonal_is_no_refusal(void **state) {
    (void)state;
    test_system system = system_of(grid_matrix(SIDE, 3, 0), WEFT_F64);
    add_to_diagonal(&system, -4);
    weft_solver *solver = weft_solver_create(system.matrix, OPTIONS(.method = WEFT_METHOD_GMRES));
    assert_finds_by(solver, &system, WEFT_METHOD_GMRES);
    assert_says(solver, "preconditioner: ilu, since the diagonal has zeros");
    weft_solver_release(solver);
    system_release(&system);
}

/* Helmholtz's equation, with some forty negative eigenvalues. */
static void a_slow_solve_moves_on_to_factors(void **state) {
    (void)state;
    test_system system = system_of(grid_matrix(90, 0, 0), WEFT_F64);
    add_to_diagonal(&system, -0.15);
    weft_solver *solver = weft_solver_create(system.matrix, OPTIONS(.tolerance = 1e-11));
    assert_finds_by(solver, &system, WEFT_METHOD_DIRECT);
    assert_int_equal(system.result.first_method, WEFT_METHOD_CG);
    assert_says(solver, "Jacobi would have taken longer");
    assert_finds_by(solver, &system, WEFT_METHOD_DIRECT);
    assert_int_equal(system.result.iterations, 1);
    weft_solver_release(solver);
    system_release(&system);
}

/* It is triangular, and its inverse has entries of 1e70. */
static void a_hopeless_system_ends_soon(void **state) {
    (void)state;
    weft_csr *csr = grid_matrix(SIDE, 0, 0);
    for (int row = 0; row < ROWS; row++)
        for (int64_t at = csr->row_start[row]; at < csr->row_start[row + 1]; at++)
            csr->values[at] = csr->col[at] == row ? (row % 2 ? 1e-3 : -1e-3) : csr->col[at] < row;
    test_system system = system_of(csr, WEFT_F64);
    assert_ok(weft_assign(system.b, 1));
    assert_fails(solve_once(&system, NULL), WEFT_BREAKDOWN, "singular");
    assert_in_range(system.result.iterations, 1, 4);
    assert_true(system.result.error >= 0.1);
    system_release(&system);
}

/* A Jacobi step that follows the links to one side, or to both. */
static weft_status half_of_a_step(void *is_symmetric, weft_vec *in, weft_vec *out) {
    weft_vec *links =
        weft_add(weft_shift(in, 1, 0), weft_mul(weft_shift(in, -1, 0), *(double *)is_symmetric));
    return weft_assign(out, weft_add(in, weft_mul(links, 0.25)));
}

static void cg_is_not_kept_with_an_unsymmetric_preconditioner(void **state) {
    (void)state;
    test_system system = system_of(grid_matrix(SIDE, 0, 0.1), WEFT_F64);
    for (int i = 0; i < 2; i++) {
        double is_symmetric = i;
        weft_solver *solver = weft_solver_create(
            system.matrix, OPTIONS(.preconditioner = {half_of_a_step, &is_symmetric, true}));
        assert_finds_by(solver, &system, i ? WEFT_METHOD_CG : WEFT_METHOD_BICGSTAB);
        assert_says(solver, i ? "A is symmetric" : "the preconditioner is not symmetric");
        weft_solver_release(solver);
    }
    assert_ok(solve_once(&system, OPTIONS(.precond = WEFT_PRECOND_ILU)));
    assert_int_equal(system.result.first_method, WEFT_METHOD_BICGSTAB);
    system_release(&system);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_direct_method_keeps_its_factors),
        cmocka_unit_test(the_direct_method_needs_a_matrix_and_no_preconditioner),
        cmocka_unit_test(a_small_system_is_factored_once_and_then_iterated_on),
        cmocka_unit_test(a_user_s_steps_stay_steps),
        cmocka_unit_test(a_zero_on_the_diagonal_is_no_refusal),
        cmocka_unit_test(a_slow_solve_moves_on_to_factors),
        cmocka_unit_test(a_hopeless_system_ends_soon),
        cmocka_unit_test(cg_is_not_kept_with_an_unsymmetric_preconditioner),
    };
    return run_on_device(argc, argv, tests);
}
