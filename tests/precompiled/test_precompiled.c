/* What must need no compiler, on other systems than those from which the kernels were gathered.
 * When a case finds a kernel missing, add what needs it to precompile/workloads.c. Set
 * WEFT_TEST_EXPLAIN to see its steps.
 *
 * simt stands in for a GPU: it compiles, but each source must be among those for cuda. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <weft/algebra.h>

#include "base/util.h"
#include "multigrid/models.h"
#include "renumber/shuffled.h"
#include "runtime/device/context.h"
#include "saddle/flows.h"
#include "solve/complex_system.h"
#include "solve/system.h"

static const weft_type types[] = {WEFT_F64, WEFT_F32};
static const wf_precompiled_set *expected_in;
static atomic_int missing;

static void look_up(const char *source, const char *name) {
    if (!wf_precompiled_find(expected_in, wf_digest_of(source, strlen(source)))) {
        print_error("a %s is not precompiled\n", name);
        missing++;
    }
}

/* A flush compiles its kernels before it explains any, so the missing one is among these. */
static void show_if_missing(void *user, const weft_kernel_report *report) {
    static int shown;
    (void)user;
    if (shown == missing)
        return;
    print_error("kernel %d of %d:\n%s", report->index + 1, report->count, report->steps);
    if (report->index + 1 == report->count)
        shown = missing;
}

static void watch_for_missing_kernels(void) {
    assert_non_null(wf_module_architecture(test_context));
    expected_in = test_context->modules.precompiled;
    for (int i = 0; test_device_is("simt") && wf_precompiled_sets[i]; i++)
        if (strcmp(wf_precompiled_sets[i]->target, "cuda") == 0)
            expected_in = wf_precompiled_sets[i];
    if (!expected_in && !test_device_is("host")) {
        print_message("skipped: this build has no kernels for the GPU\n");
        skip();
    }
    missing = 0;
    if (getenv("WEFT_TEST_EXPLAIN"))
        assert_ok(weft_explain(test_context, show_if_missing, NULL));
    test_context->modules.observer = look_up;
}

static void assert_none_was_missing(void) {
    test_context->modules.observer = NULL;
    assert_int_equal(missing, 0);
    if (!test_device_is("simt"))
        assert_int_equal(test_counters().compiles, 0);
}

static weft_matrix *plain_matrix(weft_context *context, const weft_csr *csr, weft_type type) {
    weft_matrix *matrix = weft_matrix_from_csr(
        context, csr,
        &(weft_matrix_options){WEFT_INIT(weft_matrix_options), .type = type, .layout = "csr"});
    assert_made(matrix);
    return matrix;
}

/* As system_of, in the plain form. x's first value is still pending when the solve starts. */
static test_system plain_system(weft_context *context, weft_csr *csr, weft_type type) {
    test_system system = {csr, .matrix = plain_matrix(context, csr, type),
                          .result = {WEFT_INIT(weft_solve_result)}};
    weft_vec *ones = weft_vec_full(context, type, csr->rows, 1);
    assert_made(system.b = weft_vec_copy(weft_spmv(system.matrix, ones)));
    assert_ok(weft_flush(context));
    weft_vec_release(ones);
    assert_made(system.x = weft_vec_full(context, type, csr->rows, 0.5));
    return system;
}

static void assert_is_ones(weft_vec *x) {
    assert_near(distance_from(x, NULL), 0, weft_vec_type(x) == WEFT_F64 ? 1e-5 : 2e-2);
}

/* ---- Solves ---- */

/* `variant` has a bit for each of the type, the preconditioner and the start. */
static void solve_variant(weft_csr *csr, weft_method method, int variant) {
    test_system system = plain_system(test_context, csr, types[variant & 1]);
    assert_ok(solve_once(
        &system, OPTIONS(.method = method, .start_from_x = variant & 4,
                         .precond = variant & 2 ? WEFT_PRECOND_NONE : WEFT_PRECOND_JACOBI)));
    assert_is_ones(system.x);
    system_release(&system);
}

static void solves_need_no_compiler(void **state) {
    (void)state;
    watch_for_missing_kernels();
    for (int m = 0; m < METHOD_COUNT; m++) {
        double wind = METHODS[m] == WEFT_METHOD_CG ? 0 : 0.3;
        for (int variant = 0; variant < 8; variant++) {
            solve_variant(grid_matrix(5 + variant, wind, 0), METHODS[m], variant);
            solve_variant(grid_matrix(5 + variant, wind, 1), METHODS[m], variant);
        }
    }
    assert_none_was_missing();
}

static weft_csr *with_scaled_rows(weft_csr *csr, double odd_rows, double even_rows) {
    for (int64_t row = 0; row < csr->rows; row++)
        for (int64_t e = csr->row_start[row]; e < csr->row_start[row + 1]; e++)
            csr->values[e] *= row % 2 ? odd_rows : even_rows;
    return csr;
}

static void scaled_rows_need_no_compiler(void **state) {
    (void)state;
    watch_for_missing_kernels();
    for (int variant = 0; variant < 4; variant++) {
        solve_variant(with_scaled_rows(grid_matrix(7, 0, 1), -1, -1), WEFT_METHOD_AUTO, variant);
        solve_variant(with_scaled_rows(grid_matrix(7, 0.3, 1), 1e6, 1), WEFT_METHOD_AUTO, variant);
        solve_variant(with_scaled_rows(grid_matrix(7, 0.3, 1), 1e6, 1), WEFT_METHOD_GMRES, variant);
    }
    assert_none_was_missing();
}

/* Every row adds up to zero. */
static weft_csr *floating_grid(void) {
    weft_csr *csr = grid_matrix(7, 0, 0);
    for (int64_t row = 0; row < csr->rows; row++) {
        double sum = 0;
        for (int64_t e = csr->row_start[row]; e < csr->row_start[row + 1]; e++)
            sum += csr->values[e];
        csr->values[diagonal_at(csr, row)] -= sum;
    }
    return csr;
}

static void a_singular_verdict_needs_no_compiler(void **state) {
    (void)state;
    watch_for_missing_kernels();
    for (size_t t = 0; t < WF_COUNT(types); t++) {
        test_system system = plain_system(test_context, floating_grid(), types[t]);
        assert_ok(weft_set(system.b, 3, 1));
        assert_fails(solve_once(&system, NULL), WEFT_BREAKDOWN, "singular");
        system_release(&system);
    }
    assert_none_was_missing();
}

static void solve_and_update(model m, weft_type type, const weft_solver_options *options) {
    test_system system = plain_system(test_context, model_csr(&m), type);
    weft_solver *solver = weft_solver_create(system.matrix, options);
    for (int solves = 0; solves < 2; solves++) {
        assert_ok(solve_with(solver, &system));
        assert_is_ones(system.x);
        system_update(&system);
    }
    weft_solver_release(solver);

    system_release(&system);
}

static void multigrid_needs_no_compiler(void **state) {
    (void)state;
    watch_for_missing_kernels();
    for (int variant = 0; variant < 4 * METHOD_COUNT; variant++) {
        weft_method method = METHODS[variant / 4];
        diffusion shape = {.sides = {variant & 2 ? 10 : 100, 6, 5},
                           .jump = variant & 2 ? 9 : 0,
                           .wind = method == WEFT_METHOD_GMRES};
        solve_and_update(grid_model(shape), types[variant & 1],
                         OPTIONS(.method = method, .precond = WEFT_PRECOND_AMG));
    }
    for (size_t t = 0; t < WF_COUNT(types); t++) {
        double *points = NULL;
        model m = truss_model(2, (const int[]){9, 8, 1}, &points);
        weft_hints hints = {WEFT_INIT(weft_hints), .dimensions = 2,
                            .coordinates = weft_vec_from(test_context, WEFT_F64, m.rows, points)};
        solve_and_update(m, types[t], OPTIONS(.precond = WEFT_PRECOND_AMG, .hints = &hints));
        weft_vec_release(hints.coordinates);
        free(points);
    }
    model floating = grid_model((diffusion){.sides = {20, 20}, .is_floating = true});
    test_system system = plain_system(test_context, model_csr(&floating), WEFT_F64);
    assert_ok(weft_set(system.b, 0, 1));
    assert_ok(weft_set(system.b, 1, -1));
    assert_ok(solve_once(&system, OPTIONS(.precond = WEFT_PRECOND_AMG)));
    system_release(&system);
    if (!test_device_is(
            "simt")) { /* which takes long for a change, and for a level visited twice */
        solve_and_update(grid_model((diffusion){.sides = {3000}, .jump = 9}), WEFT_F64, NULL);
        solve_and_update(grid_model((diffusion){.sides = {250, 250}}), WEFT_F64,
                         OPTIONS(.precond = WEFT_PRECOND_AMG));
    }
    assert_none_was_missing();
}

/* Small systems, so these go to the direct method, and to Jacobi after the update. */
static void the_defaults_need_no_compiler(void **state) {
    (void)state;
    watch_for_missing_kernels();
    for (int variant = 0; variant < 8; variant++) {
        diffusion shape = {.sides = {7, 6}, .jump = variant & 2 ? 9 : 0, .wind = variant >= 4};
        solve_and_update(grid_model(shape), types[variant & 1], NULL);
    }
    assert_none_was_missing();
}

/* By the direct method, and with a start by Jacobi. */
static void complex_defaults_need_no_compiler(void **state) {
    (void)state;
    watch_for_missing_kernels();
    const complex_kind kinds[] = {MAGNETIC, DAMPED, WAVES, GENERAL};
    for (size_t variant = 0; variant < 2 * WF_COUNT(kinds); variant++) {
        complex_system host = complex_system_of(kinds[variant % 4], 8);
        weft_matrix *matrix = weft_matrix_create(
            test_context, &host.arrays,
            &(weft_matrix_options){WEFT_INIT(weft_matrix_options), .layout = "csr"});
        weft_vec *b = weft_vec_from(test_context, WEFT_C128, host.arrays.rows, host.b);
        weft_vec *x = weft_vec_zeros(test_context, WEFT_C128, host.arrays.rows);
        weft_solver *solver = weft_solver_create(matrix, OPTIONS(.start_from_x = variant >= 4));
        assert_ok(weft_solve(solver, b, x, NULL));
        assert_near(complex_error(&host, x, 0), 0, 1e-5);
        weft_solver_release(solver);
        weft_vec_release(b);
        weft_vec_release(x);
        weft_matrix_release(matrix);
        complex_system_free(&host);
    }
    assert_none_was_missing();
}

static void incomplete_factors_need_no_compiler(void **state) {
    (void)state;
    watch_for_missing_kernels();
    for (int variant = 0; variant < 2 * METHOD_COUNT; variant++) {
        weft_method method = METHODS[variant / 2];
        bool is_cg = method == WEFT_METHOD_CG;
        solve_and_update(
            grid_model((diffusion){.sides = {7, 6, 5}, .wind = !is_cg}), types[variant & 1],
            OPTIONS(.method = method, .precond = is_cg ? WEFT_PRECOND_IC : WEFT_PRECOND_ILU));
    }
    assert_none_was_missing();
}

static void saddle_points_need_no_compiler(void **state) {
    (void)state;
    watch_for_missing_kernels();
    const flow flows[] = {
        {SIDE, .viscosity = 1}, {SIDE, .drag = 1}, {SIDE, .viscosity = 1, .wind = 30}};
    for (size_t variant = 0; variant < 2 * WF_COUNT(flows); variant++) {
        test_system system =
            plain_system(test_context, flow_matrix(flows[variant / 2]), types[variant & 1]);
        double tolerance = variant & 1 ? 1e-5 : 1e-10;
        assert_ok(
            solve_once(&system, OPTIONS(.precond = WEFT_PRECOND_SCHUR, .tolerance = tolerance)));
        assert_near(distance_from(system.x, NULL), 0, 1e4 * tolerance);
        if (variant < 2)
            assert_ok(solve_once(
                &system, OPTIONS(.method = WEFT_METHOD_MINRES, .precond = WEFT_PRECOND_JACOBI)));
        system_release(&system);
    }
    assert_none_was_missing();
}

/* The order changes in the first solve. The second starts in it, with new values. */
static void renumbering_needs_no_compiler(void **state) {
    (void)state;
    watch_for_missing_kernels();
    for (int variant = 0; variant < 4; variant++) {
        shuffled shape = {{50, 40}, .wind = variant & 2 ? 0.05 : 0};
        test_system system = plain_system(test_context, shuffled_grid(shape), types[variant & 1]);
        renumbering_midway(system.matrix);
        weft_solver *solver = weft_solver_create(
            system.matrix, OPTIONS(.start_from_x = true,
                                   .method = variant & 2 ? WEFT_METHOD_BICGSTAB : WEFT_METHOD_CG));
        assert_ok(weft_set(system.x, 0, 1e3));
        for (int solves = 0; solves < 2; solves++) {
            assert_ok(solve_with(solver, &system));
            system_update(&system);
        }
        weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
        assert_ok(weft_matrix_describe(system.matrix, &info));
        assert_non_null(info.renumbered);
        assert_is_ones(system.x);
        weft_solver_release(solver);
        system_release(&system);
    }
    assert_none_was_missing();
}

/* ---- Matrices ---- */

/* Reading floats casts them, which must not fuse with the product. */
static void assert_pair(weft_vec *vector, double first, double second) {
    assert_ok(weft_flush(test_context));
    assert_near(distance_from(vector, (double[]){first, second}), 0, 0);
}

static void assert_row_sums(weft_matrix *matrix, weft_type type, double first, double second) {
    weft_vec *ones = weft_vec_full(test_context, type, 2, 1);
    weft_vec *sums = weft_keep(weft_spmv(matrix, ones));
    assert_pair(sums, first, second);
    weft_vec_release(sums);
    weft_vec_release(ones);
}

/* [1 2; 0 3], out of order and with a duplicate. */
static weft_matrix *from_device_arrays(weft_type type) {
    static const struct {
        double values[4];
        int32_t row[4], col[4];
    } host = {{3, 1.5, 1, 0.5}, {1, 0, 0, 0}, {1, 1, 0, 1}};
    __typeof__(&host) device = weft_alloc(test_context, sizeof host);
    assert_made(device);
    assert_ok(weft_upload(weft_current_stream(test_context), (void *)device, &host, sizeof host));
    weft_arrays arrays = {WEFT_INIT(weft_arrays),
                          .format = WEFT_COO,
                          .rows = 2,
                          .cols = 2,
                          .entries = 4,
                          .row = device->row,
                          .col = device->col,
                          .values = device->values,
                          .row_type = WEFT_I32,
                          .col_type = WEFT_I32,
                          .value_type = WEFT_F64,
                          .on_device = true};
    weft_matrix *matrix = weft_matrix_create(
        test_context, &arrays,
        &(weft_matrix_options){WEFT_INIT(weft_matrix_options), .type = type, .layout = "csr"});
    assert_made(matrix);
    assert_ok(weft_free(test_context, (void *)device));
    return matrix;
}

static void check_algebra(weft_matrix *a, weft_type type) {
    static const double sums[][2] = {{9, 9}, {9, 9}, {27, 27}, {1, 5}, {12, 12}, {3, 3}};
    weft_vec *swap = weft_vec_from(test_context, WEFT_I64, 2, (int64_t[]){1, 0});
    weft_vec *twos = weft_vec_full(test_context, type, 2, 2);
    weft_matrix *made[WF_COUNT(sums)] = {NULL};
    assert_ok(weft_matrix_add(1, a, 2, a, &made[0]));
    assert_ok(weft_matrix_multiply(a, a, &made[1]));
    assert_ok(weft_matrix_galerkin(a, a, a, &made[2]));
    assert_ok(weft_matrix_transpose(a, &made[3]));
    assert_ok(weft_matrix_scale(twos, a, twos, &made[4]));
    assert_ok(weft_matrix_select(a, swap, swap, &made[5]));
    assert_ok(weft_matrix_galerkin(a, a, a, &made[2]));
    for (size_t i = 0; i < WF_COUNT(sums); i++) {
        assert_row_sums(made[i], type, sums[i][0], sums[i][1]);
        weft_matrix_release(made[i]);
    }
    weft_vec_release(twos);
    weft_vec_release(swap);
}

static void matrices_need_no_compiler(void **state) {
    (void)state;
    watch_for_missing_kernels();
    for (size_t t = 0; t < WF_COUNT(types); t++) {
        weft_matrix *a = from_device_arrays(types[t]);
        assert_row_sums(a, types[t], 3, 3);
        check_algebra(a, types[t]);
        assert_ok(weft_matrix_update_from(a, (double[]){5, 1, 4, 1}));
        assert_row_sums(a, types[t], 6, 5);

        weft_vec *x = weft_vec_full(test_context, types[t], 2, 1);
        weft_vec *y = weft_vec_copy(weft_spmv_transposed(a, x));
        assert_pair(y, 4, 7);
        assert_ok(weft_matvec(2, a, x, -1, y));
        assert_pair(y, 8, 3);
        weft_vec_release(x);
        weft_vec_release(y);
        weft_matrix_release(a);
    }
    assert_none_was_missing();
}

/* Only its products are compiled. */
static void packing_needs_no_compiler(void **state) {
    (void)state;
    static const char *const layouts[] = {"pattern", "sliced", "balanced", "sweep"};
    watch_for_missing_kernels();
    weft_csr *csr = grid_matrix(6, 0.3, 1);
    for (size_t i = 0; i < WF_COUNT(layouts); i++) {
        weft_matrix *matrix = weft_matrix_from_csr(
            test_context, csr,
            &(weft_matrix_options){WEFT_INIT(weft_matrix_options), .layout = layouts[i]});
        weft_csr *unpacked = weft_matrix_to_csr(matrix);
        assert_made(unpacked);
        assert_memory_equal(unpacked->values, csr->values, csr->entries * sizeof(double));
        weft_csr_release(unpacked);
        weft_matrix_release(matrix);
    }
    weft_csr_release(csr);
    assert_none_was_missing();
}

/* ---- Bits ---- */

static double *solution_on(weft_context *context, weft_method method, weft_type type) {
    test_system system = plain_system(context, grid_for(method), type);
    assert_ok(solve_once(&system, OPTIONS(.method = method)));
    assert_is_ones(system.x);
    double *x = numbers_of(system.x);
    system_release(&system);
    return x;
}

/* The second context finds in the cache what the first has compiled. */
static void the_bits_are_those_of_compiled_kernels(void **state) {
    (void)state;
    if (test_device_is("simt"))
        skip();
    watch_for_missing_kernels();
    setenv("WEFT_PRECOMPILED", "0", 1);
    for (int round = 0; round < 2; round++) {
        weft_context *compiling = weft_open(weft_context_device(test_context)->name);
        assert_made(compiling);
        for (int m = 0; m < METHOD_COUNT; m++) {
            double *expected = solution_on(compiling, METHODS[m], types[m % 2]);
            double *got = solution_on(test_context, METHODS[m], types[m % 2]);
            assert_memory_equal(got, expected, ROWS * sizeof *got);
            test_free(expected);
            test_free(got);
        }
        assert_null(compiling->modules.precompiled);
        weft_close(compiling);
    }
    unsetenv("WEFT_PRECOMPILED");
    assert_none_was_missing();
}

/* Bit 0 of the variant scales the rows, and bit 1 the columns. */
static void least_squares_need_no_compiler(void **state) {
    (void)state;
    watch_for_missing_kernels();
    for (int variant = 0; variant < 3; variant++) {
        weft_csr *csr = grid_matrix(5, 0.3, 1);
        for (int64_t row = 0; row < csr->rows; row++)
            for (int64_t e = csr->row_start[row]; e < csr->row_start[row + 1]; e++)
                if ((variant & 1 && row % 2) || (variant & 2 && csr->col[e] < 12))
                    csr->values[e] *= 1e4;
        test_system system = plain_system(test_context, csr, WEFT_F64);
        assert_ok(weft_lstsq(system.matrix, system.b, system.x, NULL, NULL));
        assert_is_ones(system.x);
        system_release(&system);
    }
    assert_none_was_missing();
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(solves_need_no_compiler),
        cmocka_unit_test(scaled_rows_need_no_compiler),
        cmocka_unit_test(a_singular_verdict_needs_no_compiler),
        cmocka_unit_test(multigrid_needs_no_compiler),
        cmocka_unit_test(the_defaults_need_no_compiler),
        cmocka_unit_test(complex_defaults_need_no_compiler),
        cmocka_unit_test(incomplete_factors_need_no_compiler),
        cmocka_unit_test(saddle_points_need_no_compiler),
        cmocka_unit_test(least_squares_need_no_compiler),
        cmocka_unit_test(renumbering_needs_no_compiler),
        cmocka_unit_test(matrices_need_no_compiler),
        cmocka_unit_test(packing_needs_no_compiler),
        cmocka_unit_test(the_bits_are_those_of_compiled_kernels),
    };
    return run_on_device(argc, argv, tests);
}
