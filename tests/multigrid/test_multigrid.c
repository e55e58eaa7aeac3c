/* Multigrid, asked for by name. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "multigrid/checks.h"

/* ---- Diffusion and convection ---- */

static void each_kind_on_a_small_system(void **state) {
    (void)state;
    check(grid_model((diffusion){.sides = {31, 30}, .jump = 100}), 30);
    check(grid_model((diffusion){.sides = {21, 20}, .wind = 10}), 20);
    check(in_units(grid_model((diffusion){.sides = {21, 20}}), 1), 24);
    check_truss(2, (const int[]){14, 8, 1}, POINTS, true, 30);
}

static void diffusion_takes_few_steps(void **state) {
    (void)state;
    check(grid_model(CUBE), 22);
    check(grid_model((diffusion){.sides = {90, 80}, .jump = 1e4}), 36);
    check(grid_model((diffusion){.sides = {18, 16, 17}, .jump = 1e4}), 36);
    check(grid_model((diffusion){.sides = {90, 80}, .stretch = 1e3}), 32);
    check(grid_model((diffusion){.sides = {18, 16, 17}, .stretch = 1e-3, .jump = 100}), 36);
}

static void steps_hardly_grow_with_the_size(void **state) {
    (void)state;
    outcome small = check(grid_model(PLANE), 28);
    outcome large = check(grid_model((diffusion){.sides = {220, 190}}), small.steps * 3 / 2);
    assert_true(large.levels > small.levels);
}

static void convection_takes_few_steps(void **state) {
    (void)state;
    assert_non_null(strstr(check(grid_model((diffusion){.sides = {90, 80}, .wind = 3}), 20).words,
                           "not symmetric"));
    check(grid_model((diffusion){.sides = {90, 80}, .wind = 100}), 36);
    check(grid_model((diffusion){.sides = {18, 16, 17}, .wind = 30}), 24);
}

static void float_matrices_are_solved(void **state) {
    (void)state;
    for (int wind = 0; wind < 2; wind++) {
        model m = grid_model((diffusion){.sides = {18, 16, 17}, .wind = wind});
        double *known = NULL;
        test_system system = model_system(&m, WEFT_F32, &known);
        solve(&system, NULL, 16);
        assert_near(distance_from(system.x, known), 0, 1e-3);
        test_free(known);
        system_release(&system);
    }
}

/* ---- Matrices that are hard to coarsen ---- */

static void a_large_diagonal_matrix(void **state) {
    (void)state;
    model m = {0};
    for (int i = 0; i < 100000; i++)
        model_add(&m, i, i, 1 + i % 17);
    assert_int_equal(check(m, 3).levels, 1);
}

static void only_weak_links(void **state) {
    (void)state;
    model m = scaled(grid_model(PLANE), 1e-3);
    for (int64_t i = 0; i < m.rows; i++)
        model_add(&m, i, i, 1);
    assert_int_equal(check(m, 6).levels, 1);
}

static void islands_and_lone_rows(void **state) {
    (void)state;
    model m = grid_model(PLANE);
    for (int k = 0; k < 3000; k++) {
        model_add_grid(&m, (diffusion){.sides = {2 + k % 5, 1 + k % 3}});
        model_add(&m, m.rows, m.rows, 1 + k);
    }
    check(m, 30);
}

static void a_negative_definite_matrix(void **state) {
    (void)state;
    assert_int_equal(check(scaled(grid_model(PLANE), -1), 28).steps,
                     check(grid_model(PLANE), 28).steps);
}

/* All of them, and those that changing the signs of some unknowns gives. */
static void positive_off_diagonals(void **state) {
    (void)state;
    for (int is_random = 0; is_random < 2; is_random++) {
        model m = grid_model(PLANE);
        for (int64_t e = 0; e < m.count; e++) {
            uint64_t row = (uint64_t)m.row[e], col = (uint64_t)m.col[e];
            bool flips = is_random ? random_below(&row, 2) != random_below(&col, 2) : row != col;
            m.value[e] *= flips ? -1 : 1;
        }
        check(m, 48);
    }
}

static void one_to_eight_rows(void **state) {
    (void)state;
    for (int rows = 1; rows <= 8; rows++) {
        model m = {0};
        model_add(&m, 0, 0, 1);
        for (int i = 1; i < rows; i++)
            model_link(&m, i - 1, i, i);
        check(m, 2);
    }
}

static void one_row_tied_to_all(void **state) {
    (void)state;
    static const double ties[] = {1e-3, 0.5, 100};
    for (size_t k = 0; k < WF_COUNT(ties); k++) {
        model m = grid_model(PLANE);
        for (int64_t i = 0, hub = m.rows; i < hub; i++)
            model_link(&m, i, hub, ties[k]);
        check(m, 30);
    }
}

static void a_graph_with_no_locality_does_not_fill_in(void **state) {
    (void)state;
    model m = {0};
    uint64_t seed = 1;
    for (int i = 0; i < 60000; i++) {
        model_add(&m, i, i, 1e-3);
        for (int k = 0; k < 5; k++)
            model_link(&m, i, random_below(&seed, 60000), 1);
    }
    check(m, 24);
}

static void penalty_rows_and_identity_rows(void **state) {
    (void)state;
    for (int way = 0; way < 3; way++) {
        model m =
            scaled(grid_model((diffusion){.sides = {70, 60}, .is_floating = true}), way ? 1e9 : 1);
        for (int64_t e = 0; way && e < m.count; e++)
            m.value[e] *= m.row[e] % 70 == 0 ? 0 : way == 1 ? 1 : 1e-18;
        for (int64_t i = 0; i < m.rows; i += 70)
            model_add(&m, i, i, way ? 1 : 1e30);
        check(m, 30);
    }
}

static void shuffled_numbering(void **state) {
    (void)state;
    model m = grid_model(CUBE);
    int64_t *place = calloc((size_t)m.rows, sizeof *place);
    uint64_t seed = 1;
    for (int64_t i = 0; i < m.rows; i++) {
        int64_t other = random_below(&seed, i + 1);
        place[i] = place[other];
        place[other] = i;
    }
    model_renumber(&m, place);
    free(place);
    check(m, 22);
}

static void values_that_float_cannot_hold(void **state) {
    (void)state;
    static const double factors[] = {1e-60, 1e60, 1e-140};
    for (size_t k = 0; k < WF_COUNT(factors); k++)
        check(scaled(grid_model(PLANE), factors[k]), 28);
}

/* ---- Singular systems ---- */

/* x - known must be constant from row `first` to `end`. Gives the mean of x there. */
static double assert_right_but_for_a_constant(weft_vec *vector, const double *known, int64_t first,
                                              int64_t end) {
    double *x = numbers_of(vector), sum = 0;
    for (int64_t i = first; i < end; i++) {
        assert_near(x[i] - known[i], x[first] - known[first], MOST_ERROR);
        assert_true(fabs(x[i]) < 100);
        sum += x[i];
    }
    test_free(x);
    return sum / (double)(end - first);
}

static void separate_singular_parts(void **state) {
    (void)state;
    static const int64_t ends[] = {0, 4200, 4200 + 4896, 4200 + 4896 + 6};
    model m = grid_model((diffusion){.sides = {70, 60}, .is_floating = true});
    model_add_grid(&m, (diffusion){.sides = {18, 16, 17}, .jump = 1e3, .is_floating = true});
    model_add_grid(&m, (diffusion){.sides = {3, 2}, .is_floating = true});
    double *known = NULL, *parts = calloc(3 * (size_t)m.rows, sizeof *parts);
    test_system system = model_system(&m, WEFT_F64, &known);
    for (int k = 0; k < 3; k++)
        for (int64_t i = 0; i < ends[k + 1]; i++) /* they need not be orthogonal */
            parts[k * m.rows + i] = 1;
    weft_vec *nullspace = weft_vec_from(test_context, WEFT_F64, 3 * m.rows, parts);
    for (int is_given = 0; is_given < 2; is_given++) {
        outcome seen = solve(&system, is_given ? HINTS(.nullspace = nullspace) : NULL, 36);
        assert_non_null(strstr(seen.words, "it is singular"));
        for (int k = 0; k < 3; k++) {
            double mean = assert_right_but_for_a_constant(system.x, known, ends[k], ends[k + 1]);
            assert_near(is_given ? mean : 0, 0, 1e-12);
        }
    }
    assert_ok(weft_set(system.b, 7, 100));
    assert_fails(solve_once(&system, AMG()), WEFT_BREAKDOWN, "singular");
    assert_in_range(system.result.iterations, 1, 200);
    weft_vec_release(nullspace);
    free(parts);
    test_free(known);
    system_release(&system);
}

/* Multigrid knows the null space of the first alone, so for the others auto must find the way. */
static void b_may_be_out_of_the_range_by_less_than_the_tolerance(void **state) {
    (void)state;
    for (int kind = 0; kind < 3; kind++) {
        model m = grid_model(
            (diffusion){.sides = {160, 100}, .wind = kind == 1 ? 0.01 : 0, .is_floating = true});
        if (kind == 2)
            model_add_grid(&m, (diffusion){.sides = {9, 9}});
        double *known = NULL, norm = 0;
        test_system system = model_system(&m, WEFT_F64, &known);
        assert_ok(weft_get(weft_norm(system.b), 0, &norm));
        assert_ok(weft_assign(system.b, weft_add(system.b, 0.3 * TOLERANCE * norm / sqrt(16000))));
        if (kind == 0)
            solve(&system, NULL, 30);
        else
            assert_ok(solve_once(&system, OPTIONS(.tolerance = TOLERANCE)));
        assert_right_but_for_a_constant(system.x, known, 0, 16000);
        test_free(known);
        system_release(&system);
    }
}

static void an_inconsistent_system_is_soon_called_that(void **state) {
    (void)state;
    static const diffusion shapes[] = {
        {.sides = {50}}, {.sides = {200}}, {.sides = {160, 100}, .jump = 100}};
    for (size_t k = 0; k < WF_COUNT(shapes); k++) {
        diffusion shape = shapes[k];
        shape.is_floating = true;
        model m = grid_model(shape);
        double *known = NULL;
        test_system system = model_system(&m, WEFT_F64, &known);
        assert_ok(weft_assign(system.b, weft_add(system.b, 1e-3)));
        assert_fails(solve_once(&system, AMG()), WEFT_BREAKDOWN, "inconsistent");
        assert_in_range(system.result.iterations, 1, 100);
        assert_true(distance_from(system.x, known) < 100);
        test_free(known);
        system_release(&system);
    }
}

/* ---- The operator ---- */

static void wrong_hints_are_refused(void **state) {
    (void)state;
    test_system system = system_of(grid_matrix(SIDE, 0, 1), WEFT_F64);
    weft_matrix *a = system.matrix;
    weft_vec *odd = weft_vec_full(test_context, WEFT_I32, 10, 1);
    weft_vec *twice = weft_vec_full(test_context, WEFT_F32, 2 * (int64_t)ROWS, 1);
    assert_not_made(weft_linop_amg(a, HINTS(.block_size = 5)), WEFT_INVALID, "divide 144");
    assert_not_made(weft_linop_amg(a, HINTS(.coordinates = twice)), WEFT_INVALID, "dimensions");
    assert_not_made(weft_linop_amg(a, HINTS(.dimensions = 2, .coordinates = odd)), WEFT_INVALID,
                    "do not fit 144 rows");
    assert_not_made(weft_linop_amg(a, HINTS(.near_nullspace = odd)), WEFT_INVALID, "10 elements");
    assert_not_made(weft_linop_amg(a, HINTS(.nullspace = twice)), WEFT_INVALID, "vector 2 of");
    assert_ok(weft_set(twice, 3, NAN));
    assert_not_made(weft_solver_create(a, OPTIONS(.hints = HINTS(.near_nullspace = twice))),
                    WEFT_INVALID, "NaN");

    /* A vector that is no null vector only costs steps. */
    assert_ok(solve_once(&system, OPTIONS(.hints = HINTS(.nullspace = system.b))));
    assert_near(distance_from(system.x, NULL), 0, 1e-6);
    system.csr->values[diagonal_at(system.csr, 6)] = 0;
    system_update(&system);
    assert_fails(solve_once(&system, AMG()), WEFT_INVALID, "zero in row 7");
    weft_vec_release(odd);
    weft_vec_release(twice);
    system_release(&system);
}

/* CG needs that of it: u.Mv = v.Mu > 0, at any size of u and v. */
static void the_cycle_is_symmetric_and_linear(void **state) {
    (void)state;
    model m = grid_model((diffusion){.sides = {40, 30}, .jump = 100});
    double *known = NULL, uv = 0, vu = 0, vv = 0;
    test_system system = model_system(&m, WEFT_F64, &known);
    weft_linop *amg = weft_linop_preconditioner(system.matrix, WEFT_PRECOND_AMG);
    weft_vec *u = weft_vec_copy(weft_mul(system.b, 1e-100));
    weft_vec *v = weft_vec_from(test_context, WEFT_F64, m.rows, known);
    assert_ok(weft_linop_apply(amg, u, system.x));
    assert_ok(weft_get(weft_dot(v, system.x), 0, &vu));
    assert_ok(weft_linop_apply(amg, v, system.x));
    assert_ok(weft_get(weft_dot(u, system.x), 0, &uv));
    assert_ok(weft_get(weft_dot(v, system.x), 0, &vv));
    assert_near(uv / vu, 1, 1e-4);
    assert_true(vv > 0);
    assert_ok(weft_assign(u, 0));
    assert_ok(weft_linop_apply(amg, u, system.x));
    assert_all_equal(system.x, 0);
    weft_linop_release(amg);
    weft_vec_release(u);
    weft_vec_release(v);
    test_free(known);
    system_release(&system);
}

/* M (u + v) = M u + M v to double's rounding, and M is the cycle in float, also after new values.
 */
static void the_cycle_in_full_precision_is_linear_to_rounding(void **state) {
    (void)state;
    model m = grid_model((diffusion){.sides = {40, 30}, .jump = 100});
    double *known = NULL, size = 0, gap = 0;
    test_system system = model_system(&m, WEFT_F64, &known);
    weft_linop *full = weft_linop_amg(system.matrix, HINTS(.full_precision = true));
    weft_linop *usual = weft_linop_amg(system.matrix, NULL);
    weft_vec *u = system.b, *v = weft_vec_from(test_context, WEFT_F64, m.rows, known);
    weft_vec *sum = weft_vec_copy(weft_add(u, v)), *of_sum = weft_vec_copy(u);
    weft_vec *of_u = weft_vec_copy(u), *of_v = system.x;
    for (int round = 0; round < 2; round++) {
        assert_ok(weft_linop_apply(full, u, of_u));
        assert_ok(weft_linop_apply(full, v, of_v));
        assert_ok(weft_linop_apply(full, sum, of_sum));
        assert_ok(weft_get(weft_norm(of_sum), 0, &size));
        assert_ok(weft_get(weft_norm(weft_sub(weft_add(of_u, of_v), of_sum)), 0, &gap));
        assert_true(gap < 1e-13 * size);
        assert_ok(weft_linop_apply(usual, sum, of_u));
        assert_ok(weft_get(weft_norm(weft_sub(of_u, of_sum)), 0, &gap));
        assert_true(gap < 1e-4 * size);
        for (int64_t e = 0; e < system.csr->entries; e++)
            system.csr->values[e] *= 3;
        assert_ok(weft_matrix_update_from(system.matrix, system.csr->values));
    }
    weft_linop_release(full);
    weft_linop_release(usual);
    weft_vec *made[] = {v, sum, of_sum, of_u};
    for (size_t i = 0; i < WF_COUNT(made); i++)
        weft_vec_release(made[i]);
    test_free(known);
    system_release(&system);
}

static double *solution_on_threads(const char *threads) {
    weft_context *shared = test_context;
    assert_int_equal(setenv("WEFT_THREADS", threads, 1), 0);
    assert_made(test_context = weft_open(weft_context_device(shared)->name));
    model m = grid_model((diffusion){.sides = {48, 40, 36}, .jump = 100});
    double *known = NULL;
    test_system system = model_system(&m, WEFT_F64, &known);
    solve(&system, NULL, 36);
    double *x = numbers_of(system.x);
    test_free(known);
    system_release(&system);
    weft_close(test_context);
    test_context = shared;
    unsetenv("WEFT_THREADS");
    return x;
}

static void the_bits_do_not_depend_on_the_threads(void **state) {
    (void)state;
    double *one = solution_on_threads("1"), *three = solution_on_threads("3");
    assert_memory_equal(one, three, sizeof *one * 48 * 40 * 36);
    test_free(one);
    test_free(three);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_on_a_small_system),
        cmocka_unit_test(diffusion_takes_few_steps),
        cmocka_unit_test(steps_hardly_grow_with_the_size),
        cmocka_unit_test(convection_takes_few_steps),
        cmocka_unit_test(float_matrices_are_solved),
        cmocka_unit_test(a_large_diagonal_matrix),
        cmocka_unit_test(only_weak_links),
        cmocka_unit_test(islands_and_lone_rows),
        cmocka_unit_test(a_negative_definite_matrix),
        cmocka_unit_test(positive_off_diagonals),
        cmocka_unit_test(one_to_eight_rows),
        cmocka_unit_test(one_row_tied_to_all),
        cmocka_unit_test(a_graph_with_no_locality_does_not_fill_in),
        cmocka_unit_test(penalty_rows_and_identity_rows),
        cmocka_unit_test(shuffled_numbering),
        cmocka_unit_test(values_that_float_cannot_hold),
        cmocka_unit_test(separate_singular_parts),
        cmocka_unit_test(b_may_be_out_of_the_range_by_less_than_the_tolerance),
        cmocka_unit_test(an_inconsistent_system_is_soon_called_that),
        cmocka_unit_test(wrong_hints_are_refused),
        cmocka_unit_test(the_cycle_is_symmetric_and_linear),
        cmocka_unit_test(the_cycle_in_full_precision_is_linear_to_rounding),
        cmocka_unit_test(the_bits_do_not_depend_on_the_threads),
    };
    return run_on_device(argc, argv, tests);
}
