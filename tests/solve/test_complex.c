/* Complex systems, each against its known solution. CI runs the cases that start with "basic". */
#include <math.h>
#include <string.h>
#include <weft/lstsq.h>

#include "solve/complex_system.h"
#include "solve/system.h"

typedef struct fixture {
    complex_system host;
    weft_matrix *matrix;
    weft_vec *b, *x;
    weft_solve_result result;
} fixture;

/* `type` is that of the parts. */
static fixture start(complex_kind kind, int side, weft_type type) {
    fixture f = {complex_system_of(kind, side), .result = {WEFT_INIT(weft_solve_result)}};
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .type = type, .layout = "csr"};
    assert_made(f.matrix = weft_matrix_create(test_context, &f.host.arrays, &options));
    f.b = weft_vec_zeros(test_context, weft_type_complex(type), f.host.arrays.rows);
    f.x = weft_vec_zeros(test_context, weft_type_complex(type), f.host.arrays.rows);
    write_complex(f.b, f.host.b);
    return f;
}

static void finish(fixture *f) {
    weft_vec_release(f->b);
    weft_vec_release(f->x);
    weft_matrix_release(f->matrix);
    complex_system_free(&f->host);
}

static void assert_finds_x(fixture *f, weft_solver *solver) {
    assert_ok(weft_solve(solver, f->b, f->x, &f->result));
    double error = complex_error(&f->host, f->x, 0);
    assert_near(error, 0, weft_vec_type(f->x) == WEFT_C128 ? 1e-5 : 1e-2);
    assert_near(error, 0, 100 * f->result.error);
}

static weft_solve_result solved(complex_kind kind, int side, weft_type type,
                                const weft_solver_options *options) {
    fixture f = start(kind, side, type);
    weft_solver *solver = weft_solver_create(f.matrix, options);
    assert_finds_x(&f, solver);
    weft_solver_release(solver);
    finish(&f);
    return f.result;
}

static int64_t steps_for(complex_kind kind, int side, weft_precond precond) {
    return solved(kind, side, WEFT_F64, OPTIONS(.precond = precond)).iterations;
}

static void assert_takes(complex_kind kind, weft_type type, weft_precond precond,
                         weft_method method) {
    weft_solve_result result = solved(kind, SIDE, type, OPTIONS(.precond = precond));
    assert_int_equal(result.first_method, method);
    assert_int_equal(result.method, method);
}

static void basic_auto_takes_the_method_that_suits(void **state) {
    (void)state;
    assert_takes(MAGNETIC, WEFT_F64, WEFT_PRECOND_JACOBI, WEFT_METHOD_CG);
    assert_takes(DAMPED, WEFT_F64, WEFT_PRECOND_JACOBI, WEFT_METHOD_COCG);
    assert_takes(WAVES, WEFT_F64, WEFT_PRECOND_JACOBI, WEFT_METHOD_COCG);
    assert_takes(GENERAL, WEFT_F64, WEFT_PRECOND_JACOBI, WEFT_METHOD_BICGSTAB);
    assert_takes(TURNED, WEFT_F64, WEFT_PRECOND_JACOBI, WEFT_METHOD_BICGSTAB);
}

static void basic_the_direct_method_takes_each_kind(void **state) {
    (void)state;
    for (complex_kind kind = MAGNETIC; kind <= SADDLE; kind++) {
        weft_solve_result result = solved(kind, SIDE, WEFT_F64, NULL);
        assert_int_equal(result.method, WEFT_METHOD_DIRECT);
        assert_int_equal(result.iterations, 1);
        assert_near(result.error, 0, 1e-9);
    }
}

static void basic_incomplete_factors_take_few_steps(void **state) {
    (void)state;
    for (complex_kind kind = MAGNETIC; kind <= SADDLE; kind++)
        assert_in_range(steps_for(kind, SIDE, WEFT_PRECOND_ILU), 1, 6);
    assert_in_range(steps_for(DAMPED, SIDE, WEFT_PRECOND_IC), 1, 6);
    assert_in_range(steps_for(WAVES, SIDE, WEFT_PRECOND_IC), 1, 8);
    assert_in_range(steps_for(MAGNETIC, SIDE, WEFT_PRECOND_IC), 1, 6);
}

static void assert_refused(fixture *f, const weft_solver_options *options, const char *words) {
    weft_solver *solver = weft_solver_create(f->matrix, options);
    assert_fails(weft_solve(solver, f->b, f->x, NULL), WEFT_INVALID, words);
    weft_solver_release(solver);
}

static void basic_a_wrong_call_is_refused(void **state) {
    (void)state;
    fixture f = start(GENERAL, SIDE, WEFT_F64);
    assert_refused(&f, OPTIONS(.method = WEFT_METHOD_CG), "not Hermitian");
    assert_refused(&f, OPTIONS(.method = WEFT_METHOD_COCG), "its transpose");
    assert_refused(&f, OPTIONS(.precond = WEFT_PRECOND_IC), "not symmetric");
    weft_vec_release(f.x);
    f.x = weft_vec_zeros(test_context, WEFT_F64, ROWS);
    assert_refused(&f, NULL, "A is complex, so x must be too");
    assert_fails(weft_lstsq(f.matrix, f.b, f.x, NULL, NULL), WEFT_INVALID, "x must be too");
    finish(&f);
}

static void each_method_works_by_name_in_each_precision(void **state) {
    (void)state;
    static const struct {
        weft_method method;
        complex_kind kind;
    } cases[] = {{WEFT_METHOD_CG, MAGNETIC},  {WEFT_METHOD_MINRES, SHIFTED},
                 {WEFT_METHOD_COCG, WAVES},   {WEFT_METHOD_BICGSTAB, TURNED},
                 {WEFT_METHOD_GMRES, TURNED}, {WEFT_METHOD_DIRECT, SADDLE}};
    for (int i = 0; i < 12; i++) {
        weft_method method = cases[i / 2].method;
        weft_solve_result result =
            solved(cases[i / 2].kind, SIDE, i % 2 ? WEFT_F32 : WEFT_F64,
                   OPTIONS(.method = method, .precond = method == WEFT_METHOD_DIRECT
                                                            ? WEFT_PRECOND_AUTO
                                                            : WEFT_PRECOND_JACOBI));
        assert_int_equal(result.method, method);
    }
    assert_in_range(
        solved(GENERAL, SIDE, WEFT_F32, OPTIONS(.precond = WEFT_PRECOND_ILU)).iterations, 1, 4);
}

/* With real coefficients it would take twice as many. */
static void full_gmres_ends_within_the_rows(void **state) {
    (void)state;
    weft_solve_result result =
        solved(TURNED, 4, WEFT_F64, WITH_JACOBI(.method = WEFT_METHOD_GMRES));
    assert_in_range(result.iterations, 1, 16);
}

static void multigrid_s_steps_hardly_grow_with_the_mesh(void **state) {
    (void)state;
    const complex_kind kinds[] = {MAGNETIC, DAMPED, GENERAL, WAVES, SADDLE};
    for (int i = 0; i < (test_device_is_emulated() ? 2 : 5); i++) {
        weft_precond precond = kinds[i] == SADDLE ? WEFT_PRECOND_SCHUR : WEFT_PRECOND_AMG;
        int64_t coarse = steps_for(kinds[i], 24, precond);
        assert_in_range(coarse, 1, kinds[i] == WAVES || kinds[i] == SADDLE ? 100 : 30);
        if (!test_device_is_emulated())
            assert_in_range(steps_for(kinds[i], 96, precond), 1, 3 * coarse / 2 + 10);
    }
}

static void new_values_may_have_another_phase(void **state) {
    (void)state;
    const weft_precond preconds[] = {WEFT_PRECOND_AUTO, WEFT_PRECOND_AMG, WEFT_PRECOND_IC};
    for (int i = 0; i < 3; i++) {
        fixture f = start(DAMPED, 24, WEFT_F64);
        weft_solver *solver = weft_solver_create(f.matrix, OPTIONS(.precond = preconds[i]));
        for (int round = 0; round < 4; round++) {
            assert_finds_x(&f, solver);
            assert_in_range(f.result.iterations, 1, i == 0 ? 200 : 30);
            complex_system_scale(&f.host, 3 * I);
            assert_ok(weft_matrix_update_from(f.matrix, f.host.arrays.values));
            write_complex(f.b, f.host.b);
        }
        weft_solver_release(solver);
        finish(&f);
    }
}

static void a_real_matrix_takes_real_and_complex_b_in_turn(void **state) {
    (void)state;
    fixture f = start(REAL_VALUED, 24, WEFT_F64);
    weft_vec *part = weft_vec_zeros(test_context, WEFT_F64, f.host.arrays.rows);
    for (weft_precond precond = WEFT_PRECOND_AUTO; precond <= WEFT_PRECOND_IC; precond++) {
        weft_solver *solver = weft_solver_create(f.matrix, OPTIONS(.precond = precond));
        assert_finds_x(&f, solver);
        assert_ok(weft_solve(solver, weft_imag(f.b), part, NULL));
        double last = 0;
        assert_ok(weft_get(part, f.host.arrays.rows - 1, &last));
        assert_near(last, cimag(f.host.known[f.host.arrays.rows - 1]), 1e-5);
        assert_finds_x(&f, solver);
        weft_solver_release(solver);
    }
    weft_vec_release(part);
    finish(&f);
}

static void operators_may_be_complex_or_real(void **state) {
    (void)state;
    fixture f = start(DAMPED, SIDE, WEFT_F64);
    weft_linop *real_inverse = weft_linop_direct(weft_matrix_real(f.matrix));
    weft_solver *solver = weft_solver_create_operator(
        test_context, WEFT_C128, ROWS, &(weft_operator){multiply_by, f.matrix, true},
        OPTIONS(.preconditioner_linop = real_inverse));
    assert_finds_x(&f, solver);
    assert_in_range(f.result.iterations, 1, 15);
    weft_solver_release(solver);
    weft_linop_release(real_inverse);
    finish(&f);
}

/* b.b is zero without the conjugate. */
static void auto_goes_on_where_cocg_breaks_down(void **state) {
    (void)state;
    fixture f = start(DAMPED, SIDE, WEFT_F64);
    weft_solver *solver = weft_solver_create(f.matrix, OPTIONS(.precond = WEFT_PRECOND_NONE));
    for (int i = 0; i < ROWS; i++)
        f.host.b[i] = i % 2 ? I : 1;
    write_complex(f.b, f.host.b);
    assert_ok(weft_solve(solver, f.b, f.x, &f.result));
    assert_int_equal(f.result.first_method, WEFT_METHOD_COCG);
    assert_int_equal(f.result.method, WEFT_METHOD_BICGSTAB);
    weft_solver_release(solver);
    finish(&f);
}

static void a_singular_system_is_told_from_an_inconsistent_one(void **state) {
    (void)state;
    for (weft_precond precond = WEFT_PRECOND_AUTO; precond <= WEFT_PRECOND_AMG; precond++) {
        fixture f = start(FLOATING, SIDE, WEFT_F64);
        weft_solver *solver = weft_solver_create(f.matrix, OPTIONS(.precond = precond));
        assert_ok(weft_solve(solver, f.b, f.x, &f.result));
        weft_solver_release(solver);
        solver = weft_solver_create(f.matrix, OPTIONS(.precond = precond));
        assert_fails(weft_solve(solver, weft_add(f.b, ((weft_c128){1e-3, 2e-3})), f.x, &f.result),
                     WEFT_BREAKDOWN, "singular");
        weft_solver_release(solver);
        finish(&f);
    }
}

/* K less its least eigenvalue, which leaves only the damping there. */
static void a_faint_damping_at_resonance_is_not_taken_for_rounding(void **state) {
    (void)state;
    enum { WIDTH = 70 };
    fixture f = start(DAMPED, WIDTH, WEFT_F64);
    const int32_t *row = f.host.arrays.row, *col = f.host.arrays.col;
    double complex *values = (double complex *)f.host.arrays.values;
    double least = 4 - 4 * cos(acos(-1) / (WIDTH + 1));
    memset(f.host.b, 0, (size_t)f.host.arrays.rows * sizeof *f.host.b);
    for (int64_t e = 0; e < f.host.arrays.entries; e++) {
        values[e] = row[e] == col[e] ? 4 - least * (1 + 1e-8 * I) : values[e];
        f.host.b[row[e]] += values[e] * f.host.known[col[e]];
    }
    assert_ok(weft_matrix_update_from(f.matrix, values));
    write_complex(f.b, f.host.b);
    weft_solver *solver = weft_solver_create(f.matrix, NULL);
    assert_finds_x(&f, solver);
    weft_solver_release(solver);
    finish(&f);
}

/* The shortest solution of the singular system is the known one less its mean. */
static void least_squares_conjugates(void **state) {
    (void)state;
    const complex_kind kinds[] = {TURNED, REAL_VALUED, FLOATING};
    for (int i = 0; i < 3; i++) {
        fixture f = start(kinds[i], 8, WEFT_F64);
        double complex mean = 0;
        for (int row = 0; row < 64 && kinds[i] == FLOATING; row++)
            mean += f.host.known[row] / 64;
        for (int row = 0; row < 64; row++)
            f.host.known[row] -= mean;
        weft_c128 outside = {0, kinds[i] == FLOATING};
        assert_ok(weft_lstsq(f.matrix, weft_add(f.b, outside), f.x, NULL, &f.result));
        assert_near(complex_error(&f.host, f.x, 0), 0, 1e-9);
        finish(&f);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(basic_auto_takes_the_method_that_suits),
        cmocka_unit_test(basic_the_direct_method_takes_each_kind),
        cmocka_unit_test(basic_incomplete_factors_take_few_steps),
        cmocka_unit_test(basic_a_wrong_call_is_refused),
        cmocka_unit_test(each_method_works_by_name_in_each_precision),
        cmocka_unit_test(full_gmres_ends_within_the_rows),
        cmocka_unit_test(multigrid_s_steps_hardly_grow_with_the_mesh),
        cmocka_unit_test(new_values_may_have_another_phase),
        cmocka_unit_test(a_real_matrix_takes_real_and_complex_b_in_turn),
        cmocka_unit_test(operators_may_be_complex_or_real),
        cmocka_unit_test(auto_goes_on_where_cocg_breaks_down),
        cmocka_unit_test(a_singular_system_is_told_from_an_inconsistent_one),
        cmocka_unit_test(a_faint_damping_at_resonance_is_not_taken_for_rounding),
        cmocka_unit_test(least_squares_conjugates),
    };
    return run_on_device(argc, argv, tests);
}
