/* Systems whose residual hides the error, and what it costs auto to find that. All are too large to
 * be factored at once. */
#include <math.h>

#include "multigrid/models.h"

enum { EDGE = 16 };
static const diffusion CUBE = {.sides = {EDGE, EDGE, EDGE}};

typedef enum hidden_kind { SHIFTED, WEAKLY_HELD, WEAKLY_TIED, HIDDEN_KINDS } hidden_kind;

/* One eigenvalue is tiny, in proportion to `gap`. The pattern does not depend on that. */
static model hidden_model(hidden_kind kind, double gap) {
    model m = grid_model(CUBE);
    int64_t rows = m.rows;
    if (kind == SHIFTED) {
        double least = 6 - 6 * cos(acos(-1) / (EDGE + 1));
        for (int64_t row = 0; row < rows; row++)
            model_add(&m, row, row, -least * (1 - gap));
        return m;
    }
    model_add_grid(&m, (diffusion){.sides = {EDGE, EDGE, EDGE}, .is_floating = true});
    if (kind == WEAKLY_HELD)
        model_add(&m, rows, rows, 100 * gap);
    else
        model_link(&m, 0, rows, 100 * gap);
    return m;
}

static int64_t steps_to_find(weft_solver *solver, test_system *system, double most_error) {
    double *x = random_solution(system);
    assert_ok(solve_with(solver, system));
    assert_error_is_under(system, x, most_error);
    test_free(x);
    return system->result.iterations;
}

static void take_values(test_system *system, model m) {
    weft_csr_release(system->csr);
    system->csr = model_csr(&m);
    system_update(system);
}

static void a_tiny_eigenvalue_is_found_in_each_solve(void **state) {
    (void)state;
    for (hidden_kind kind = 0; kind < HIDDEN_KINDS; kind++) {
        double *x = NULL;
        model m = hidden_model(kind, 1e-7);
        test_system system = model_system(&m, WEFT_F64, &x);
        assert_ok(solve_once(&system, OPTIONS(.tolerance = 1e-8)));
        assert_true(distance_from(system.x, x) > 1e-4);
        weft_solver *solver = weft_solver_create(system.matrix, NULL);
        for (int i = 0; i < 3; i++)
            steps_to_find(solver, &system, 1e-6);
        weft_solver_release(solver);
        test_free(x);
        system_release(&system);
    }
}

static void neither_a_name_nor_a_start_hides_it(void **state) {
    (void)state;
    const weft_precond preconds[] = {WEFT_PRECOND_AUTO, WEFT_PRECOND_JACOBI, WEFT_PRECOND_AMG,
                                     WEFT_PRECOND_IC};
    for (int i = 0; i < 4 * HIDDEN_KINDS; i++) {
        model m = hidden_model(i / 4, 1e-7);
        test_system system = system_of(model_csr(&m), WEFT_F64);
        assert_ok(weft_assign(system.x, 1));
        weft_solver *solver = weft_solver_create(
            system.matrix, OPTIONS(.precond = preconds[i % 4], .start_from_x = i % 4 == 0));
        steps_to_find(solver, &system, 1e-5);
        weft_solver_release(solver);
        system_release(&system);
    }
}

/* CG halts there, long after it has met the tolerance. */
static void a_negative_one_is_found_too(void **state) {
    (void)state;
    for (weft_precond precond = WEFT_PRECOND_AUTO; precond <= WEFT_PRECOND_JACOBI; precond++) {
        model m = hidden_model(SHIFTED, -1e-7);
        test_system system = system_of(model_csr(&m), WEFT_F64);
        weft_solver *solver = weft_solver_create(system.matrix, OPTIONS(.precond = precond));
        steps_to_find(solver, &system, 1e-5);
        weft_solver_release(solver);
        system_release(&system);
    }
}

static void a_constant_null_vector_does_not_hide_it(void **state) {
    (void)state;
    for (weft_precond precond = 0; precond <= WEFT_PRECOND_JACOBI; precond += WEFT_PRECOND_JACOBI) {
        diffusion floating = {.sides = {EDGE, EDGE, EDGE}, .is_floating = true};
        model m = grid_model(floating);
        model_add_grid(&m, floating);
        model_link(&m, 0, m.rows / 2, 1e-5);
        double *x = NULL;
        test_system system = model_system(&m, WEFT_F64, &x);
        assert_ok(solve_once(&system, OPTIONS(.precond = precond)));
        double *found = numbers_of(system.x);
        int64_t last = system.csr->rows - 1;
        assert_near(found[last] - found[0], x[last] - x[0], 1e-5);
        test_free(found);
        test_free(x);
        system_release(&system);
    }
}

static void a_second_null_vector_leaves_the_error_unknown(void **state) {
    (void)state;
    for (int edge = 4; edge <= EDGE; edge *= 4) { /* factored, and not */
        diffusion floating = {.sides = {edge, edge, edge}, .is_floating = true};
        model m = grid_model(floating);
        model_add_grid(&m, floating);
        double *x = NULL;
        test_system system = model_system(&m, WEFT_F64, &x);
        assert_ok(solve_once(&system, NULL));
        assert_true(system.result.reason == WEFT_REASON_SINGULAR && isinf(system.result.error));
        test_free(x);
        system_release(&system);
    }
}

/* Its share of b is under rounding. */
static void a_nearly_singular_block_shows_in_the_estimate(void **state) {
    (void)state;
    model m = grid_model(CUBE);
    int64_t first = m.rows;
    for (int k = 0; k < 4; k++)
        model_add(&m, first + k / 2, first + k % 2, k == 3 ? 1 + 0x1p-44 : 1);
    test_system system = system_of(model_csr(&m), WEFT_F64);
    weft_solver *solver = weft_solver_create(system.matrix, NULL);
    steps_to_find(solver, &system, 1e-3);
    weft_solver_release(solver);
    system_release(&system);
}

/* Rounding has taken x's share along it from b, so only the estimate can be right. */
static void assert_estimate_holds(model m, weft_precond precond) {
    double *x = NULL;
    test_system system = model_system(&m, WEFT_F64, &x);
    assert_ok(solve_once(&system, OPTIONS(.precond = precond)));
    assert_near(distance_from(system.x, x), 0, system.result.error);
    if (isinf(system.result.error))
        assert_int_equal(system.result.reason, WEFT_REASON_SINGULAR);
    test_free(x);
    system_release(&system);
}

static void one_at_rounding_shows_in_the_estimate(void **state) {
    (void)state;
    const double gaps[] = {1e-12, -1e-12, -1e-13, 0};
    for (int i = 0; i < 4 * HIDDEN_KINDS; i++) {
        assert_estimate_holds(hidden_model(i / 4, gaps[i % 4]), WEFT_PRECOND_AUTO);
        assert_estimate_holds(hidden_model(i / 4, gaps[i % 4]), WEFT_PRECOND_JACOBI);
    }
}

/* Its vector is not the constant, which is all that the coarse levels hold. */
static void scaled_unknowns_do_not_hide_it_from_multigrid(void **state) {
    (void)state;
    model m = hidden_model(WEAKLY_TIED, 1e-9);
    for (int64_t e = 0; e < m.count; e++)
        m.value[e] *= (1.5 + 0.5 * sin((double)m.row[e])) * (1.5 + 0.5 * sin((double)m.col[e]));
    assert_estimate_holds(m, WEFT_PRECOND_AMG);
}

/* BiCGSTAB with multigrid solves for this b, and diverges on noise. */
static void a_proof_that_fails_is_no_proof(void **state) {
    (void)state;
    model m = grid_model((diffusion){.sides = {EDGE, EDGE, EDGE}, .is_floating = true});
    model_add(&m, 0, 0, 1e-10);
    for (int64_t e = 0; e < m.count; e++)
        m.value[e] *= (1.5 + 0.5 * sin((double)m.row[e])) * (1.5 + 0.5 * cos((double)m.col[e]));
    double *x = NULL;
    test_system system = model_system(&m, WEFT_F64, &x);
    assert_ok(solve_once(&system, OPTIONS(.precond = WEFT_PRECOND_AMG)));
    assert_true(system.result.error > 1e-3 || distance_from(system.x, x) <= system.result.error);
    assert_in_range(system.result.iterations, 1, 1000);
    test_free(x);
    system_release(&system);
}

static void a_vector_on_many_rows_is_found(void **state) {
    (void)state;
    enum { WIDE = 50 };
    model m = grid_model((diffusion){.sides = {WIDE, WIDE, WIDE}, .is_floating = true});
    int64_t rows = m.rows;
    model_add_grid(&m, CUBE);
    model_link(&m, 0, rows, 1e-9);
    assert_estimate_holds(m, WEFT_PRECOND_AUTO);
}

static void new_values_may_bring_one_by_degrees_or_at_once(void **state) {
    (void)state;
    const double gaps[] = {1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 0};
    const double jump[] = {0.1, 0.1001, 0.1002, 0.1003, 0.1004, 1e-7, 0};
    for (int i = 0; i < 2 * HIDDEN_KINDS; i++) {
        model m = hidden_model(i / 2, 0.1);
        test_system system = system_of(model_csr(&m), WEFT_F64);
        weft_solver *solver = weft_solver_create(system.matrix, NULL);
        for (const double *gap = i % 2 ? jump : gaps; *gap > 0; gap++) {
            take_values(&system, hidden_model(i / 2, *gap));
            steps_to_find(solver, &system, 1e-5);
        }
        weft_solver_release(solver);
        system_release(&system);
    }
}

static void a_steady_loop_takes_only_the_steps_of_the_tolerance(void **state) {
    (void)state;
    test_system system = system_of(grid_matrix(100, 0, 1), WEFT_F64);
    weft_solver *solver = weft_solver_create(system.matrix, NULL);
    weft_solver *plain = weft_solver_create(system.matrix, OPTIONS(.tolerance = 1e-8));
    int64_t steps = steps_to_find(plain, &system, 1e-6);
    assert_in_range(steps_to_find(solver, &system, 1e-12), steps + 1, 2 * steps);
    assert_int_equal(steps_to_find(solver, &system, 1e-6), steps);
    for (int update = 0; update < 6; update++) {
        for (int64_t row = 0; row < system.csr->rows; row++)
            system.csr->values[diagonal_at(system.csr, row)] *= 1.01;
        system_update(&system);
        steps = steps_to_find(solver, &system, 1e-6);
        assert_true(update < 2 || steps == steps_to_find(plain, &system, 1e-6));
    }
    weft_solver_release(plain);
    weft_solver_release(solver);
    system_release(&system);
}

/* Its columns are scaled, so the null vector is not the constant, and b is a little out of range.
 */
static void x_does_not_drift_on_a_singular_system(void **state) {
    (void)state;
    model m = grid_model((diffusion){.sides = {18, 18, 18}, .is_floating = true});
    for (int64_t e = 0; e < m.count; e++)
        m.value[e] *= 1.5 + 0.5 * sin((double)m.col[e]);
    double *x = NULL;
    test_system system = model_system(&m, WEFT_F64, &x);
    for (int power = -15; power <= -11; power++) {
        assert_ok(weft_assign(system.b, weft_add(system.b, pow(10, power))));
        assert_ok(solve_once(&system, NULL));
        assert_solved(&system, 1e-8);
        assert_near(distance_from(system.x, x), 0, 100);
    }
    test_free(x);
    system_release(&system);
}

static void float_has_three_digits(void **state) {
    (void)state;
    test_system system = system_of(grid_matrix(100, 0, 0), WEFT_F32);
    weft_solver *solver = weft_solver_create(system.matrix, NULL);
    for (int i = 0; i < 2; i++)
        steps_to_find(solver, &system, 1e-3);
    weft_solver_release(solver);
    system_release(&system);
}

/* A flow on a grid's edges, late in an interior-point method: each edge has a weight near mu or
 * 1 / mu, and each node but the first a constraint. */
static model interior_point_model(int side, double mu) {
    model m = {0};
    uint64_t seed = 1;
    int64_t nodes = (int64_t)side * side, edge = nodes - 1;
    for (int64_t i = 0; i < 2 * nodes; i++) {
        int64_t ends[2] = {i / 2, i / 2 + (i % 2 ? side : 1)};
        if (i % 2 ? ends[1] >= nodes : ends[1] % side == 0)
            continue;
        double weight = random_below(&seed, 5) < 3 ? mu : 1 / mu;
        model_add(&m, edge, edge, weight * pow(10, (double)random_below(&seed, 200) / 100 - 1));
        for (int k = ends[0] == 0; k < 2; k++) {
            model_add(&m, edge, ends[k] - 1, k ? -1 : 1);
            model_add(&m, ends[k] - 1, edge, k ? -1 : 1);
        }
        edge++;
    }
    return m;
}

static void an_interior_point_system_is_not_called_singular(void **state) {
    (void)state;
    for (int is_symmetric = 0; is_symmetric < 2; is_symmetric++) {
        model m = interior_point_model(100, 1e-8);
        for (int64_t e = 0; !is_symmetric && e < m.count; e++)
            m.value[e] *= 1.5 + 0.5 * sin((double)m.row[e]);
        test_system system = system_of(model_csr(&m), WEFT_F64);
        weft_solver *solver = weft_solver_create(system.matrix, NULL);
        assert_in_range(steps_to_find(solver, &system, 1e-5), 1, 1000);
        assert_int_not_equal(system.result.reason, WEFT_REASON_SINGULAR);
        weft_solver_release(solver);
        system_release(&system);
    }
}

/* Good conductors in an insulator, with a contrast at which their pivots are null. */
static void a_system_at_the_limit_ends_soon(void **state) {
    (void)state;
    enum { WIDTH = 120, CELL = 24 };
    model m = grid_model((diffusion){.sides = {WIDTH, WIDTH}});
    for (int64_t row = 0; row < (int64_t)WIDTH * WIDTH; row++) {
        int64_t i = row % CELL, j = row / WIDTH % CELL;
        if (i < 6 || i > 17 || j < 6 || j > 17)
            continue;
        model_link(&m, row, row + 1, 1e13);
        model_link(&m, row, row + WIDTH, 1e13);
    }
    double *x = NULL;
    test_system system = model_system(&m, WEFT_F64, &x);
    assert_ok(solve_once(&system, NULL));
    assert_error_is_under(&system, x, 10);
    assert_in_range(system.result.iterations, 1, 1000);
    assert_ok(weft_assign(system.b, 1));
    assert_true(solve_once(&system, NULL) == WEFT_OK || system.result.error >= 1);
    assert_in_range(system.result.iterations, 1, 1000);
    test_free(x);
    system_release(&system);
}

static void a_long_chain_is_factored(void **state) {
    (void)state;
    model m = grid_model((diffusion){.sides = {50000}});
    test_system system = system_of(model_csr(&m), WEFT_F64);
    weft_solver *solver = weft_solver_create(system.matrix, NULL);
    steps_to_find(solver, &system, 1e-6);
    if (weft_context_device(test_context)->device_class != WEFT_SIMT)
        assert_int_equal(system.result.method, WEFT_METHOD_DIRECT);
    weft_solver_release(solver);
    system_release(&system);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tiny_eigenvalue_is_found_in_each_solve),
        cmocka_unit_test(neither_a_name_nor_a_start_hides_it),
        cmocka_unit_test(a_negative_one_is_found_too),
        cmocka_unit_test(a_constant_null_vector_does_not_hide_it),
        cmocka_unit_test(a_second_null_vector_leaves_the_error_unknown),
        cmocka_unit_test(a_nearly_singular_block_shows_in_the_estimate),
        cmocka_unit_test(one_at_rounding_shows_in_the_estimate),
        cmocka_unit_test(scaled_unknowns_do_not_hide_it_from_multigrid),
        cmocka_unit_test(a_proof_that_fails_is_no_proof),
        cmocka_unit_test(a_vector_on_many_rows_is_found),
        cmocka_unit_test(new_values_may_bring_one_by_degrees_or_at_once),
        cmocka_unit_test(a_steady_loop_takes_only_the_steps_of_the_tolerance),
        cmocka_unit_test(x_does_not_drift_on_a_singular_system),
        cmocka_unit_test(float_has_three_digits),
        cmocka_unit_test(an_interior_point_system_is_not_called_singular),
        cmocka_unit_test(a_system_at_the_limit_ends_soon),
        cmocka_unit_test(a_long_chain_is_factored),
    };
    return run_on_device(argc, argv, tests);
}
