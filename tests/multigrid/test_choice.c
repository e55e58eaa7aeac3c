/* The preconditioner "auto", and multigrid under new values. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "multigrid/models.h"

typedef struct trial {
    test_system system;
    double *known;
    weft_solver *solver;
} trial;

static trial start(model m, const weft_solver_options *options) {
    trial t = {0};
    t.system = model_system(&m, WEFT_F64, &t.known);
    assert_made(t.solver = weft_solver_create(t.system.matrix, options));
    return t;
}

static void finish(trial *t) {
    weft_solver_release(t->solver);
    test_free(t->known);
    system_release(&t->system);
}

static weft_solver_info described(const trial *t) {
    weft_solver_info info = {WEFT_INIT(weft_solver_info)};
    assert_ok(weft_solver_describe(t->solver, &info));
    return info;
}

static int64_t steps_with(const char *preconditioner, trial *t) {
    assert_ok(solve_with(t->solver, &t->system));
    assert_near(distance_from(t->system.x, t->known), 0, 1e-4);
    assert_string_equal(described(t).preconditioner, preconditioner);
    return t->system.result.iterations;
}

static void an_easy_system_keeps_jacobi_and_its_bits(void **state) {
    (void)state;
    trial t = start(grid_model((diffusion){.sides = {20, 20, 20}}), OPTIONS(.tolerance = 1e-8));
    steps_with("jacobi", &t);
    assert_int_equal(described(&t).summary.levels, 0);
    double *x = numbers_of(t.system.x);
    assert_ok(solve_once(&t.system, WITH_JACOBI(.tolerance = 1e-8)));
    assert_same_bits(t.system.x, x);
    test_free(x);
    finish(&t);
}

static void a_hard_system_changes_to_multigrid(void **state) {
    (void)state;
    trial t = start(grid_model((diffusion){.sides = {200, 150}, .jump = 1e3}),
                    OPTIONS(.tolerance = 1e-10));
    int64_t first = steps_with("amg", &t);
    weft_solver_info info = described(&t);
    assert_true(info.setup_seconds > 0 && info.summary.levels > 2);
    assert_non_null(strstr(info.explanation, "Jacobi would have taken longer"));
    assert_non_null(strstr(info.explanation, "30000        149300"));
    assert_in_range(first, 1, 600);

    weft_counters before = test_counters();
    assert_in_range(steps_with("amg", &t), 1, 40);
    assert_true(described(&t).setup_seconds == 0);
    assert_int_equal(test_counters().compiles, before.compiles);
    finish(&t);
}

/* Bilinear elements, whose rows are as long as a grid's in space, where Jacobi would do. */
static void a_plane_is_told_from_space_by_its_graph(void **state) {
    (void)state;
    if (weft_context_device(test_context)->device_class != WEFT_SIMD)
        skip(); /* a GPU takes multigrid only for far larger ones */
    enum { WIDTH = 400 };
    model m = {0};
    for (int64_t i = 0; i < (int64_t)WIDTH * WIDTH; i++) {
        for (int k = 0; k < 9; k++) {
            int64_t x = i % WIDTH + k % 3 - 1, y = i / WIDTH + k / 3 - 1;
            if (x >= 0 && x < WIDTH && y >= 0 && y < WIDTH)
                model_add(&m, i, x + WIDTH * y, k == 4 ? 8 : -1);
        }
    }
    trial t = start(m, OPTIONS(.tolerance = 1e-12));
    assert_in_range(steps_with("amg", &t), 1, 170);
    finish(&t);
}

static void many_solves_pay_for_multigrid(void **state) {
    (void)state;
    trial t = start(grid_model((diffusion){.sides = {3000}}), OPTIONS(.max_iterations = 100));
    assert_fails(solve_with(t.solver, &t.system), WEFT_NOT_CONVERGED, "limit");
    assert_string_equal(described(&t).preconditioner, "jacobi"); /* 100 steps cannot pay */
    finish(&t);

    bool is_cpu = weft_context_device(test_context)->device_class == WEFT_SIMD;
    int side = is_cpu ? 50 : 130;
    t = start(grid_model((diffusion){.sides = {side, side}}), OPTIONS(.tolerance = 1e-11));
    steps_with("jacobi", &t);
    for (int i = 0; i < 20; i++)
        assert_ok(solve_with(t.solver, &t.system));
    assert_in_range(steps_with("amg", &t), 1, 32);
    finish(&t);
}

static double unit_of(int64_t unknown) {
    uint64_t seed = (uint64_t)unknown;
    double size = pow(2, random_signed(&seed));
    return copysign(size, random_signed(&seed));
}

/* Jacobi is blind to the units of the unknowns. Multigrid takes the smooth error to be constant. */
static void a_failure_of_multigrid_is_not_the_end(void **state) {
    (void)state;
    model m = grid_model((diffusion){.sides = {150, 150}, .wind = 0.2});
    for (int64_t e = 0; e < m.count; e++) {
        m.value[e] *= unit_of(m.col[e]) / unit_of(m.row[e]);
    }
    trial t = start(m, OPTIONS(.method = WEFT_METHOD_BICGSTAB, .tolerance = 1e-10));
    assert_ok(solve_with(t.solver, &t.system));
    assert_near(distance_from(t.system.x, t.known), 0, 1e-4);
    assert_non_null(strstr(described(&t).explanation, "multigrid did not converge"));
    finish(&t);
}

/* Gives the system the values of another on the same grid. */
static void take_values(trial *t, diffusion shape) {
    trial other = start(grid_model(shape), NULL);
    const weft_csr *csr = other.system.csr;
    memcpy(t->system.csr->values, csr->values, (size_t)csr->entries * sizeof *csr->values);
    system_update(&t->system);
    system_set_solution(&t->system, t->known);
    finish(&other);
}

static void new_values_keep_the_structure(void **state) {
    (void)state;
    for (int wind = 0; wind < 2; wind++) {
        diffusion shape = {{70, 60}, .jump = 10, .wind = wind};
        model m = grid_model(shape);
        trial t = {0};
        t.system = model_system(&m, WEFT_F64, &t.known);
        weft_linop *amg = weft_linop_amg(t.system.matrix, NULL);
        t.solver = weft_solver_create(t.system.matrix, OPTIONS(.preconditioner_linop = amg));
        int64_t steps = steps_with("own", &t);
        double *x = numbers_of(t.system.x);
        weft_linop_info before = {WEFT_INIT(weft_linop_info)}, after = before;
        assert_ok(weft_linop_describe(amg, &before));
        take_values(&t, (diffusion){.sides = {70, 60}, .jump = 25, .wind = 1.5 * wind});
        assert_in_range(steps_with("own", &t), 1, steps + 4);
        take_values(&t, shape);
        assert_int_equal(steps_with("own", &t), steps);
        assert_same_bits(t.system.x, x);
        assert_ok(weft_linop_describe(amg, &after));
        assert_true(after.revision == before.revision && after.updates == before.updates + 2);
        weft_linop_release(amg);
        test_free(x);
        finish(&t);
    }
}

/* The first new values make again what was freed, here with the modes. */
static void plans_take_memory_only_once_values_change(void **state) {
    (void)state;
    double *points = NULL;
    model m = truss_model(3, (const int[]){14, 7, 6}, &points);
    weft_vec *coordinates = weft_vec_from(test_context, WEFT_F64, m.rows, points);
    weft_hints hints = {WEFT_INIT(weft_hints), .dimensions = 3, .coordinates = coordinates};
    trial t = start(m, OPTIONS(.precond = WEFT_PRECOND_AMG, .hints = &hints));
    int64_t steps = steps_with("amg", &t), bytes[3] = {described(&t).summary.bytes};
    double *x = numbers_of(t.system.x);
    for (int round = 1; round < 3; round++) {
        system_update(&t.system);
        assert_int_equal(steps_with("amg", &t), steps);
        assert_near(distance_from(t.system.x, x), 0, 1e-6);
        bytes[round] = described(&t).summary.bytes;
    }
    assert_true(bytes[0] < bytes[1] * 5 / 6 && bytes[1] == bytes[2]);
    weft_vec_release(coordinates);
    test_free(x);
    free(points);
    finish(&t);
}

static void multigrid_is_built_anew_when_its_steps_drift(void **state) {
    (void)state;
    trial t = start(grid_model((diffusion){.sides = {90, 80}}),
                    OPTIONS(.precond = WEFT_PRECOND_AMG, .tolerance = 1e-10));
    int64_t usual = steps_with("amg", &t);
    double complexity = described(&t).summary.operator_complexity;
    take_values(&t, (diffusion){.sides = {90, 80}, .stretch = 1e4});
    assert_in_range(steps_with("amg", &t), 3 * usual / 2, 100);
    assert_true(described(&t).summary.operator_complexity > complexity);
    assert_in_range(steps_with("amg", &t), 1, 3 * usual / 2);
    finish(&t);
}

/* A first solve that is too short to measure its steps leaves nothing to compare with. */
static void drift_is_found_after_a_rough_first_solve(void **state) {
    (void)state;
    trial t = start(grid_model((diffusion){.sides = {90, 80}}),
                    OPTIONS(.precond = WEFT_PRECOND_AMG, .tolerance = 0.1));
    assert_ok(solve_with(t.solver, &t.system));
    take_values(&t, (diffusion){.sides = {90, 80}, .stretch = 1e4});
    assert_ok(weft_solver_set_tolerances(t.solver, 1e-10, 0, 0));
    assert_in_range(steps_with("amg", &t), 1, 100);
    assert_in_range(steps_with("amg", &t), 1, 36);
    finish(&t);
}

static void a_matrix_may_become_singular_and_regular_again(void **state) {
    (void)state;
    trial t = start(grid_model((diffusion){.sides = {70, 60}}),
                    OPTIONS(.precond = WEFT_PRECOND_AMG, .tolerance = 1e-10));
    int64_t steps = steps_with("amg", &t);
    take_values(&t, (diffusion){.sides = {70, 60}, .is_floating = true});
    assert_ok(solve_with(t.solver, &t.system));
    double *x = numbers_of(t.system.x), mean = 0;
    for (int i = 0; i < 4200; i++)
        mean += t.known[i] / 4200;
    for (int i = 0; i < 4200; i++)
        assert_near(x[i], t.known[i] - mean, 1e-6);
    take_values(&t, (diffusion){.sides = {70, 60}});
    assert_int_equal(steps_with("amg", &t), steps);
    test_free(x);
    finish(&t);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_easy_system_keeps_jacobi_and_its_bits),
        cmocka_unit_test(a_hard_system_changes_to_multigrid),
        cmocka_unit_test(a_plane_is_told_from_space_by_its_graph),
        cmocka_unit_test(many_solves_pay_for_multigrid),
        cmocka_unit_test(a_failure_of_multigrid_is_not_the_end),
        cmocka_unit_test(new_values_keep_the_structure),
        cmocka_unit_test(plans_take_memory_only_once_values_change),
        cmocka_unit_test(multigrid_is_built_anew_when_its_steps_drift),
        cmocka_unit_test(drift_is_found_after_a_rough_first_solve),
        cmocka_unit_test(a_matrix_may_become_singular_and_regular_again),
    };
    return run_on_device(argc, argv, tests);
}
