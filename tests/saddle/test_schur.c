/* The block preconditioner. b comes from a known x by a plain loop, and each solve must find it. */
#include <math.h>
#include <string.h>

#include "precond/precond.h"
#include "saddle/flows.h"
#include "solve/system.h"

#define SCHUR(...) OPTIONS(.precond = WEFT_PRECOND_SCHUR, .tolerance = 1e-11, __VA_ARGS__)
#define HINTS(...) (&(weft_hints){WEFT_INIT(weft_hints), __VA_ARGS__})
#define STOKES(...) flow_matrix((flow){.side = SIDE, .viscosity = 1, __VA_ARGS__})

enum { LARGE_SIDE = 4 * SIDE, MOST_ROWS = 4 * LARGE_SIDE * LARGE_SIDE };

static double truth[MOST_ROWS];
static char explanation[2000]; /* of the last solve */

static test_system system_for_truth(weft_csr *csr, weft_type type) {
    uint64_t seed = 3;
    for (int64_t row = 0; row < csr->rows; row++)
        truth[row] = random_signed(&seed);
    test_system system = system_of(csr, type);
    system_set_solution(&system, truth);
    return system;
}

static int64_t solve_for_truth(weft_solver *solver, test_system *system) {
    weft_solver_info info = {WEFT_INIT(weft_solver_info)};
    assert_ok(solve_with(solver, system));
    assert_near(distance_from(system->x, truth), 0, 1e-6);
    assert_int_equal(system->result.method, system->result.first_method);
    assert_ok(weft_solver_describe(solver, &info));
    snprintf(explanation, sizeof explanation, "%s", info.explanation);
    return system->result.iterations;
}

/* Takes `csr` over. */
static int64_t steps_for(weft_csr *csr, const weft_solver_options *options) {
    test_system system = system_for_truth(csr, WEFT_F64);
    weft_solver *solver = weft_solver_create(system.matrix, options);
    int64_t steps = solve_for_truth(solver, &system);
    weft_solver_release(solver);
    system_release(&system);
    return steps;
}

static void assert_told(const char *words) {
    if (!strstr(explanation, words))
        fail_msg("\"%s\" is not in:\n%s", words, explanation);
}

static weft_csr *times(double factor, weft_csr *csr) {
    for (int64_t row = 0; row < csr->rows; row++)
        scale_row(csr, row, factor);
    return csr;
}

static bool is_saddle_point(weft_csr *csr) {
    test_system system = system_of(csr, WEFT_F64);
    bool is_saddle = false;
    assert_ok(wf_is_saddle_point(system.matrix, &is_saddle));
    system_release(&system);
    return is_saddle;
}

/* ---- All that slow devices run ---- */

/* It takes each of the fixed kernels, and hardly any other. */
static void briefly_the_fields(void **state) {
    (void)state;
    assert_true(is_saddle_point(STOKES(.negates_divergence = true, .stabilisation = 0.1)));
}

static void briefly_the_diagonal_form(void **state) {
    (void)state;
    assert_in_range(steps_for(flow_matrix((flow){4, .viscosity = 1}), SCHUR()), 1, 60);
    assert_told("block diagonal, for 28 unknowns and 16 constraints");
}

static void briefly_the_triangular_form(void **state) {
    (void)state;
    flow f = {4, .viscosity = 1, .wind = 60, .stabilisation = 0.1, .negates_divergence = true};
    assert_in_range(steps_for(flow_matrix(f), SCHUR()), 1, 60);
    assert_told("block triangular, for 28 unknowns and 16 constraints");
    assert_told("commutator");
}

/* A GPU records several of these steps at once. */
static void briefly_minres_with_jacobi(void **state) {
    (void)state;
    weft_solver_options *options =
        OPTIONS(.method = WEFT_METHOD_MINRES, .precond = WEFT_PRECOND_JACOBI, .tolerance = 1e-11);
    assert_in_range(steps_for(flow_matrix((flow){4, .viscosity = 1}), options), 9, 88);
}

/* ---- The steps, on a mesh and on one with 16 times the cells ---- */

static void assert_steps_stay(flow f, int64_t most) {
    f.side = SIDE;
    int64_t coarse = steps_for(flow_matrix(f), SCHUR());
    f.side = LARGE_SIDE;
    int64_t fine = steps_for(flow_matrix(f), SCHUR());
    assert_in_range(fine, 1, most);
    assert_in_range(fine, 1, 3 * coarse / 2);
}

static void the_steps_barely_grow_for_stokes(void **state) {
    (void)state;
    assert_steps_stay((flow){.viscosity = 1}, 110);
    assert_told("minres");
    assert_steps_stay((flow){.viscosity = 1, .stabilisation = 0.1}, 110);
}

static void nor_for_darcy_and_what_lies_between(void **state) {
    (void)state;
    assert_steps_stay((flow){.drag = 1}, 110);
    assert_told("a diagonal and multigrid");
    assert_steps_stay((flow){.viscosity = 1, .drag = 1e3}, 110);
}

static void nor_with_convection(void **state) {
    (void)state;
    assert_steps_stay((flow){.viscosity = 1, .wind = 30}, 110);
    assert_told("gmres");
    assert_told("commutator");
}

static void nor_for_multipliers_that_hold_a_singular_block(void **state) {
    (void)state;
    int64_t coarse = steps_for(multiplier_matrix(2 * SIDE), SCHUR());
    assert_in_range(steps_for(multiplier_matrix(6 * SIDE), SCHUR()), 1, 3 * coarse / 2);
    assert_told("augmented");
}

/* ---- The fields ---- */

static void the_fields_are_found_in_any_order_and_sign(void **state) {
    (void)state;
    weft_csr *forms[] = {
        STOKES(),
        times(-1e-9, STOKES()),
        STOKES(.stabilisation = 0.1),
        STOKES(.stabilisation = -1e-9),
        STOKES(.negates_divergence = true),
        STOKES(.negates_divergence = true, .stabilisation = 0.1),
        STOKES(.negates_divergence = true, .stabilisation = 0.1, .wind = 10, .has_wall_rows = true),
        STOKES(.has_wall_rows = true)};
    for (size_t i = 0; i < sizeof forms / sizeof(weft_csr *); i++) {
        assert_in_range(steps_for(in_random_order(forms[i]), SCHUR()), 1, 100);
        assert_told(" 144 constraints, found");
    }
}

static void a_multiplier_may_fix_the_mean_pressure(void **state) {
    (void)state;
    for (int negates = 0; negates < 2; negates++) {
        weft_csr *csr = STOKES(.is_enclosed = true, .fixes_mean = true,
                               .negates_divergence = negates, .stabilisation = 0.1 * negates);
        assert_in_range(steps_for(csr, SCHUR()), 1, 100);
        assert_told(" 145 constraints");
    }
}

static void or_a_small_diagonal_of_either_sign(void **state) {
    (void)state;
    for (int sign = -1; sign <= 1; sign += 2) {
        weft_csr *csr = STOKES(.is_enclosed = true, .stabilisation = 1e-30);
        for (int64_t row = csr->rows - ROWS; row < csr->rows; row++)
            csr->values[diagonal_at(csr, row)] = sign * 5e-7;
        assert_in_range(steps_for(csr, SCHUR()), 1, 110);
        assert_told("a diagonal and multigrid");
    }
}

/* 0 for velocities, and `pressure` for the last ROWS rows. */
static weft_vec *by_field(int64_t rows, double pressure) {
    static double numbers[MOST_ROWS];
    for (int64_t row = 0; row < rows; row++)
        numbers[row] = row < rows - ROWS ? 0 : pressure;
    return weft_vec_from(test_context, WEFT_F64, rows, numbers);
}

static void an_enclosed_flow_has_any_mean_pressure(void **state) {
    (void)state;
    for (int run = 0; run < 4; run++) {
        flow f = {SIDE, .viscosity = run % 2, .drag = !(run % 2), .is_enclosed = true};
        test_system system = system_for_truth(flow_matrix(f), WEFT_F64);
        int64_t rows = system.csr->rows;
        weft_vec *constant = run < 2 ? NULL : by_field(rows, 1);
        assert_ok(solve_once(&system, SCHUR(.hints = HINTS(.nullspace = constant))));
        assert_in_range(system.result.iterations, 1, 100);
        double *x = numbers_of(system.x), mean = 0, shift = x[rows - 1] - truth[rows - 1];
        for (int64_t row = rows - ROWS; row < rows; row++) {
            mean += x[row] / ROWS;
            truth[row] += shift;
        }
        assert_near(distance_from(system.x, truth), 0, 1e-6);
        assert_true(!constant || fabs(mean) < 1e-12);
        test_free(x);

        weft_vec *source = by_field(rows, 1e-3);
        assert_ok(weft_assign(system.b, weft_add(system.b, source)));
        assert_fails(solve_once(&system, SCHUR(.hints = HINTS(.nullspace = constant))),
                     WEFT_BREAKDOWN, "singular");
        weft_vec_release(source);
        weft_vec_release(constant);
        system_release(&system);
    }
}

/* Rows that are scaled as well as negated leave nothing to find. */
static void given_fields_serve_where_none_show(void **state) {
    (void)state;
    weft_csr *csr = STOKES(.stabilisation = 0.1);
    int64_t rows = csr->rows;
    for (int64_t row = rows - ROWS; row < rows; row++)
        scale_row(csr, row, -3);
    weft_vec *fields = by_field(rows, 7), *ones = weft_vec_full(test_context, WEFT_F64, rows, 1);
    weft_hints *hints = HINTS(.fields = fields, .near_nullspace = ones);
    assert_in_range(steps_for(csr, OPTIONS(.tolerance = 1e-11, .hints = hints)), 1, 50);
    assert_told("144 constraints, as given");
    assert_told("the given vectors");
    weft_vec_release(ones);
    weft_vec_release(fields);
}

static void wrong_hints_are_refused(void **state) {
    (void)state;
    test_system system = system_of(STOKES(), WEFT_F64);
    int64_t rows = system.csr->rows;
    const struct {
        weft_vec *fields;
        const char *words;
    } cases[] = {{by_field(rows - 1, 1), "419 elements, but the matrix has 420 rows"},
                 {by_field(rows, 0), "all rows have the same field"},
                 {by_field(rows, 0.5), "row 277 (counting from 1) is 0.5"},
                 {by_field(rows, NAN), "no whole number"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_not_made(weft_linop_schur(system.matrix, HINTS(.fields = cases[i].fields)),
                        WEFT_INVALID, cases[i].words);
        weft_vec_release(cases[i].fields);
    }
    weft_vec *swapped = by_field(rows, -1);
    assert_fails(solve_once(&system, SCHUR(.hints = HINTS(.fields = swapped))), WEFT_INVALID,
                 "zero in row 277");
    weft_vec_release(swapped);
    assert_fails(solve_once(&system, SCHUR(.hints = HINTS(.block_size = 5))), WEFT_INVALID,
                 "do not suit the first field");
    system_release(&system);

    system = system_of(dense_matrix(2, (double[]){0, 1, 1, 0}), WEFT_F64);
    assert_fails(solve_once(&system, SCHUR()), WEFT_INVALID, "no saddle point");
    system_release(&system);
}

static weft_csr *with_diagonal(int every, double value) {
    weft_csr *csr = grid_matrix(SIDE, 0, 0);
    for (int row = 0; row < ROWS; row += every)
        csr->values[diagonal_at(csr, row)] = value;
    return csr;
}

static void saddle_points_are_told_from_other_matrices(void **state) {
    (void)state;
    assert_true(is_saddle_point(STOKES()));
    assert_true(is_saddle_point(STOKES(.wind = 100, .has_wall_rows = true)));
    assert_true(is_saddle_point(STOKES(.is_enclosed = true, .fixes_mean = true)));
    assert_true(is_saddle_point(multiplier_matrix(SIDE)));
    assert_false(is_saddle_point(grid_matrix(SIDE, 0, 0)));
    assert_false(is_saddle_point(grid_matrix(SIDE, 3, 0)));
    assert_false(is_saddle_point(with_diagonal(1, 0)));
    assert_false(is_saddle_point(with_diagonal(3, 0))); /* the zeros are each other's neighbours */
}

/* ---- As an operator ---- */

static uint64_t revision_of(weft_linop *op) {
    weft_linop_info info = {WEFT_INIT(weft_linop_info)};
    assert_ok(weft_linop_describe(op, &info));
    assert_true(info.recordable);
    return info.revision;
}

/* Takes `csr` over, which has the system's pattern. */
static void change_values(test_system *system, weft_csr *csr) {
    assert_int_equal(csr->entries, system->csr->entries);
    memcpy(system->csr->values, csr->values, (size_t)csr->entries * sizeof *csr->values);
    weft_csr_release(csr);
    system_update(system);
    system_set_solution(system, truth);
}

static void it_follows_new_values(void **state) {
    (void)state;
    test_system system = system_for_truth(STOKES(.stabilisation = 0.1), WEFT_F64);
    weft_linop *schur = weft_linop_schur(system.matrix, NULL);
    weft_solver *solver =
        weft_solver_create(system.matrix, SCHUR(.method = WEFT_METHOD_GMRES, .restart = 100,
                                                .preconditioner_linop = schur));
    int64_t steps = solve_for_truth(solver, &system);
    uint64_t revision = revision_of(schur), compiles = test_counters().compiles;
    change_values(&system, times(-4, STOKES(.stabilisation = 0.1)));
    assert_in_range(solve_for_truth(solver, &system), steps - 5, steps + 5);
    assert_int_equal(revision_of(schur), revision);
    assert_int_equal(test_counters().compiles, compiles);

    change_values(&system, STOKES(.stabilisation = 0.1, .wind = 50));
    assert_in_range(solve_for_truth(solver, &system), 1, 150);
    assert_told("commutator");
    change_values(&system, STOKES(.stabilisation = 1e-9, .drag = 1e5));
    assert_in_range(solve_for_truth(solver, &system), 1, 100);
    assert_told("block diagonal");
    weft_solver_release(solver);
    weft_linop_release(schur);
    system_release(&system);
}

/* MINRES's count varies by a tenth with the device's rounding. */
static void gmres_takes_the_triangular_form_and_fewer_steps(void **state) {
    (void)state;
    int64_t diagonal = steps_for(STOKES(), SCHUR(.method = WEFT_METHOD_MINRES));
    assert_in_range(steps_for(STOKES(), SCHUR(.method = WEFT_METHOD_GMRES)), 1, 3 * diagonal / 4);
    assert_told("block triangular");
}

static void in_float(void **state) {
    (void)state;
    test_system system = system_for_truth(STOKES(), WEFT_F32);
    assert_ok(solve_once(&system, OPTIONS(.precond = WEFT_PRECOND_SCHUR, .tolerance = 1e-6)));
    assert_near(distance_from(system.x, truth), 0, 2e-3);
    assert_in_range(system.result.iterations, 1, 60);
    system_release(&system);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(briefly_the_fields),
        cmocka_unit_test(briefly_the_diagonal_form),
        cmocka_unit_test(briefly_the_triangular_form),
        cmocka_unit_test(briefly_minres_with_jacobi),
        cmocka_unit_test(the_steps_barely_grow_for_stokes),
        cmocka_unit_test(nor_for_darcy_and_what_lies_between),
        cmocka_unit_test(nor_with_convection),
        cmocka_unit_test(nor_for_multipliers_that_hold_a_singular_block),
        cmocka_unit_test(the_fields_are_found_in_any_order_and_sign),
        cmocka_unit_test(a_multiplier_may_fix_the_mean_pressure),
        cmocka_unit_test(or_a_small_diagonal_of_either_sign),
        cmocka_unit_test(an_enclosed_flow_has_any_mean_pressure),
        cmocka_unit_test(given_fields_serve_where_none_show),
        cmocka_unit_test(wrong_hints_are_refused),
        cmocka_unit_test(saddle_points_are_told_from_other_matrices),
        cmocka_unit_test(it_follows_new_values),
        cmocka_unit_test(gmres_takes_the_triangular_form_and_fewer_steps),
        cmocka_unit_test(in_float),
    };
    return run_on_device(argc, argv, tests);
}
