/* Multigrid where the smoothest error is not the constant, or has next to no energy. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <weft/block.h>

#include "multigrid/checks.h"

static model with_unit_diagonal(model m) {
    double *diagonal = calloc((size_t)m.rows, sizeof *diagonal);
    for (int64_t e = 0; e < m.count; e++)
        diagonal[m.row[e]] += m.row[e] == m.col[e] ? m.value[e] : 0;
    for (int64_t e = 0; e < m.count; e++)
        m.value[e] /= sqrt(diagonal[m.row[e]] * diagonal[m.col[e]]);
    free(diagonal);
    return m;
}

static void unknowns_may_have_units_of_their_own(void **state) {
    (void)state;
    assert_non_null(strstr(check(in_units(grid_model(PLANE), 1), 30).words, "rescales"));
    check(scaled(in_units(grid_model(CUBE), 1), -1), 28);
    check(in_units(grid_model((diffusion){.sides = {90, 80}, .wind = 3}), 0.5), 28);
    check(with_unit_diagonal(grid_model((diffusion){.sides = {90, 80}, .jump = 100})), 40);
    assert_null(strstr(check(grid_model(PLANE), 28).words, "rescales"));
}

/* Its null vector is not the constant, and the cycle has it only nearly. */
static void a_scaled_singular_system_ends_soon(void **state) {
    (void)state;
    for (int side = 70; side < 74; side++) {
        model m = with_unit_diagonal(
            grid_model((diffusion){.sides = {70, side}, .jump = 100, .is_floating = true}));
        double *known = NULL;
        test_system system = model_system(&m, WEFT_F64, &known);
        assert_ok(solve_once(&system, AMG()));
        assert_in_range(system.result.iterations, 1, 700);
        assert_true(system.result.residual <= 1e-8);
        test_free(known);
        system_release(&system);
    }
}

static void units_follow_new_values(void **state) {
    (void)state;
    model first = in_units(grid_model(PLANE), 0.3), second = in_units(grid_model(PLANE), -1);
    double *known = NULL, *other = NULL;
    test_system system = model_system(&first, WEFT_F64, &known);
    test_system next = model_system(&second, WEFT_F64, &other);
    weft_linop *amg = weft_linop_amg(system.matrix, NULL);
    const weft_solver_options *options =
        OPTIONS(.preconditioner_linop = amg, .tolerance = TOLERANCE);
    assert_ok(solve_once(&system, options));
    assert_ok(weft_matrix_update_from(system.matrix, next.csr->values));
    assert_ok(weft_assign(system.b, next.b));
    assert_ok(solve_once(&system, options));
    assert_in_range(system.result.iterations, 1, 30);
    assert_near(distance_from(system.x, other), 0, MOST_ERROR);
    weft_linop_release(amg);
    test_free(known);
    test_free(other);
    system_release(&system);
    system_release(&next);
}

static void a_cheap_level_is_visited_twice(void **state) {
    (void)state;
    int side = weft_context_device(test_context)->device_class == WEFT_SIMD ? 250 : 1200;
    model m = grid_model((diffusion){.sides = {side, side}});
    double *known = NULL, gap = 0;
    test_system system = model_system(&m, WEFT_F64, &known);
    assert_non_null(strstr(solve(&system, NULL, 24).words, "visited twice"));
    assert_near(distance_from(system.x, known), 0, MOST_ERROR);

    weft_linop *amg = weft_linop_amg(system.matrix, NULL);
    weft_vec *both = weft_block_zeros(test_context, WEFT_F64, m.rows, 2);
    weft_vec *images = weft_vec_copy(both);
    assert_ok(weft_assign_columns(both, 1, system.b));
    assert_ok(weft_linop_apply(amg, both, images));
    assert_ok(weft_linop_apply(amg, system.b, system.x));
    weft_vec *difference = weft_sub(weft_columns(images, 1, 1), system.x);
    assert_ok(weft_get(weft_div(weft_norm(difference), weft_norm(system.x)), 0, &gap));
    assert_near(gap, 0, 1e-4);
    weft_vec_release(images);
    weft_vec_release(both);
    weft_linop_release(amg);
    test_free(known);
    system_release(&system);
}

static model shifted(model m, double shift) {
    for (int64_t i = 0; i < m.rows; i++)
        model_add(&m, i, i, shift);
    return m;
}

/* A second visit would magnify float's rounding until the cycle is indefinite. */
static void a_nearly_singular_plane_is_visited_once(void **state) {
    (void)state;
    const diffusion shape = {.sides = {250, 250}, .is_floating = true};
    model first = shifted(grid_model(shape), 1e-4), second = shifted(grid_model(shape), 1e-11);
    double *known = NULL, *other = NULL;
    test_system system = model_system(&first, WEFT_F64, &known);
    test_system next = model_system(&second, WEFT_F64, &other);
    weft_solver *solver = weft_solver_create(system.matrix, AMG(.method = WEFT_METHOD_CG));
    assert_ok(solve_with(solver, &system));
    assert_ok(weft_matrix_update_from(system.matrix, next.csr->values));
    assert_ok(weft_assign(system.b, next.b));
    assert_ok(solve_with(solver, &system));
    assert_in_range(system.result.iterations, 1, 60);
    assert_near(distance_from(system.x, other), 0, 1e-4);
    weft_solver_release(solver);
    test_free(known);
    test_free(other);
    system_release(&system);
    system_release(&next);
}

/* Its rows sum to 20 epsilons, so the constant is no null vector, and x has a mean. */
static void a_small_shift_in_float_is_not_taken_for_none(void **state) {
    (void)state;
    model m = shifted(grid_model((diffusion){.sides = {60, 60}, .is_floating = true}), 0x1p-17);
    test_system system = system_of(model_csr(&m), WEFT_F32); /* whose x is all ones */
    assert_ok(solve_once(&system, AMG()));
    assert_near(distance_from(system.x, NULL), 0, 0.05);
    system_release(&system);
}

/* Their sizes and patterns are the same, and only one has units. */
static void two_hierarchies_keep_apart(void **state) {
    (void)state;
    const diffusion shape = {.sides = {250, 250}};
    model models[] = {grid_model(shape), in_units(grid_model(shape), 0.5)};
    double *known[2];
    test_system systems[2];
    weft_solver *solvers[2];
    for (int i = 0; i < 2; i++) {
        systems[i] = model_system(&models[i], WEFT_F64, &known[i]);
        solvers[i] = weft_solver_create(systems[i].matrix, AMG(.tolerance = TOLERANCE));
    }
    for (int turn = 0; turn < 4; turn++) {
        test_system *system = &systems[turn % 2];
        assert_ok(solve_with(solvers[turn % 2], system));
        assert_in_range(system->result.iterations, 1, 32);
        assert_near(distance_from(system->x, known[turn % 2]), 0, MOST_ERROR);
    }
    for (int i = 0; i < 2; i++) {
        weft_solver_release(solvers[i]);
        test_free(known[i]);
        system_release(&systems[i]);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unknowns_may_have_units_of_their_own),
        cmocka_unit_test(a_scaled_singular_system_ends_soon),
        cmocka_unit_test(units_follow_new_values),
        cmocka_unit_test(a_cheap_level_is_visited_twice),
        cmocka_unit_test(a_nearly_singular_plane_is_visited_once),
        cmocka_unit_test(a_small_shift_in_float_is_not_taken_for_none),
        cmocka_unit_test(two_hierarchies_keep_apart),
    };
    return run_on_device(argc, argv, tests);
}
