/* weft_eigsh, against closed forms. tests/python/test_eigsh.py has other matrices, against LAPACK.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "grids.h"
#include "support/device.h"

#define OPTIONS(...) ((weft_eig_options){WEFT_INIT(weft_eig_options), __VA_ARGS__})
#define DEFAULTS OPTIONS(.largest = false)

enum { COUNT = 5, MOST = 200 };

static weft_matrix *matrix_from(entries e, weft_type type) {
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .type = type};
    weft_matrix *matrix = weft_matrix_create(test_context, &e.arrays, &options);
    assert_made(matrix);
    free_entries(e);
    return matrix;
}

static weft_eig_result check_in(weft_type precision, grid g, int count, weft_eig_options options) {
    weft_type type = g.is_complex ? weft_type_complex(precision) : precision;
    int64_t n = (int64_t)g.side * g.side;
    weft_matrix *a = matrix_from(entries_of(g, false), type);
    options.b = has_b(g) ? matrix_from(entries_of(g, true), type) : NULL;
    weft_vec *x = weft_block_zeros(test_context, type, n, count);
    weft_eig_result result = {WEFT_INIT(weft_eig_result)};
    double values[MOST];
    assert_ok(weft_eigsh(a, values, count, x, &options, &result));
    assert_true(result.converged);
    double complex *vectors = calloc((size_t)(n * count), sizeof *vectors);
    assert_ok(weft_read(x, vectors));
    widen(vectors, type, n * count);
    assert_eigenpairs(g, count, options.largest, values, vectors,
                      precision == WEFT_F64 ? 1e-12 : 1e-4);
    free(vectors);
    weft_vec_release(x);
    weft_matrix_release(a);
    weft_matrix_release(options.b);
    return result;
}

static weft_eig_result check(grid g, int count, weft_eig_options options) {
    return check_in(WEFT_F64, g, count, options);
}

static void brief_repeated_and_zero_eigenvalues(void **state) {
    (void)state;
    assert_in_range(check((grid){11, .is_free = true}, COUNT, DEFAULTS).iterations, 1, 90);
}

static void brief_tiny_matrices_give_all_their_eigenvalues(void **state) {
    (void)state;
    assert_int_equal(check((grid){2, .shift = -4}, 4, DEFAULTS).iterations, 0);
    check((grid){3, .mass = 0.1}, COUNT, OPTIONS(.largest = true));
}

static void quick_shifts_follow_the_spectrum(void **state) {
    (void)state;
    const double shifts[] = {-4, -0.3, 1000};
    for (int i = 0; i < 6; i++) {
        grid g = {16, .shift = shifts[i / 2]};
        assert_in_range(check(g, COUNT, OPTIONS(.largest = i % 2)).iterations, 1, 150);
    }
}

static void quick_badly_scaled_pencil(void **state) {
    (void)state;
    check((grid){12, .is_free = true, .mass = 0.1, .decades = 20}, COUNT, DEFAULTS);
    check((grid){12, .mass = 0.1, .decades = 20}, COUNT, OPTIONS(.largest = true));
}

static void all_preconditioners_find_the_same(void **state) {
    (void)state;
    for (weft_precond p = WEFT_PRECOND_NONE; p <= WEFT_PRECOND_IC; p++)
        for (int i = 0; i < 3 && p != WEFT_PRECOND_ILU; i++) {
            grid g = {30, .is_free = i == 1, .shift = i == 2 ? -1 : 0};
            weft_eig_result result = check(g, COUNT, OPTIONS(.precond = p));
            assert_string_equal(result.preconditioner, weft_precond_name(p));
            assert_in_range(result.iterations, 1, p >= WEFT_PRECOND_AMG ? 90 : 600);
        }
}

static void many_eigenvalues_come_in_batches(void **state) {
    (void)state;
    assert_int_not_equal(check((grid){23, .is_free = true}, 100, DEFAULTS).iterations, 0);
    check((grid){18, .mass = 0.1}, 45, OPTIONS(.largest = true, .precond = WEFT_PRECOND_JACOBI));
    check((grid){11, .mass = 0.1}, 120, DEFAULTS);
}

static void floats_and_complex_values(void **state) {
    (void)state;
    check_in(WEFT_F32, (grid){20, .is_free = true, .mass = 0.1}, COUNT, DEFAULTS);
    check_in(WEFT_F32, (grid){14, .is_complex = true}, COUNT, OPTIONS(.largest = true));
    check((grid){14, .is_free = true, .mass = 0.1, .decades = 4, .is_complex = true}, COUNT,
          DEFAULTS);
    check((grid){3, .mass = 0.1, .is_complex = true}, COUNT, DEFAULTS);
}

static void quick_runs_give_the_same_bits(void **state) {
    (void)state;
    weft_matrix *a = matrix_from(entries_of((grid){.side = 12}, false), WEFT_F64);
    double first[COUNT], second[COUNT];
    assert_ok(weft_eigsh(a, first, COUNT, NULL, NULL, NULL));
    assert_ok(weft_eigsh(a, second, COUNT, NULL, NULL, NULL));
    assert_memory_equal(first, second, sizeof first);
    weft_matrix_release(a);
}

static bool stop_at_two(void *calls, int64_t iteration, double residual) {
    assert_int_equal(++*(int *)calls, iteration);
    return iteration < 2 && residual > 0;
}

static void quick_limits_end_with_bounds_from_above(void **state) {
    (void)state;
    weft_matrix *a = matrix_from(entries_of((grid){12, .is_free = true}, false), WEFT_F64);
    weft_eig_result result = {WEFT_INIT(weft_eig_result)};
    double values[COUNT];
    int calls = 0;
    assert_fails(weft_eigsh(a, values, COUNT, NULL, &OPTIONS(.max_iterations = 1), &result),
                 WEFT_NOT_CONVERGED, "`max_iterations`");
    assert_true(!result.converged && values[1] > 2 - 2 * cos(M_PI / 12));
    assert_fails(weft_eigsh(a, values, COUNT, NULL,
                            &OPTIONS(.monitor = stop_at_two, .monitor_user = &calls), &result),
                 WEFT_STOPPED, "after 2 iterations");
    weft_matrix_release(a);
}

static void assert_refused(entries a, entries *b, int64_t count, const char *words) {
    weft_matrix *matrix = matrix_from(a, WEFT_F64);
    weft_eig_options options = OPTIONS(.b = b ? matrix_from(*b, WEFT_F64) : NULL);
    double values[COUNT] = {7};
    assert_fails(weft_eigsh(matrix, values, count, NULL, &options, NULL), WEFT_INVALID, words);
    assert_near(values[0], 7, 0);
    weft_matrix_release(matrix);
    weft_matrix_release(options.b);
}

static void quick_unfit_matrices_are_refused(void **state) {
    (void)state;
    for (int side = 3; side <= 12; side += 9) {
        grid g = {side, .mass = side == 3 ? 0.16 : 0.128}; /* B has a few negative eigenvalues */
        entries a = entries_of(g, false), b = entries_of(g, true);
        assert_refused(a, &b, COUNT, "B is not positive definite");
        a = entries_of(g, false);
        a.reals[0] *= 1 + 1e-7;
        assert_refused(a, NULL, COUNT, "A is not symmetric");
        a = entries_of(g, false);
        a.reals[0] = NAN;
        assert_refused(a, NULL, COUNT, "A holds a NaN");
    }
    entries b = entries_of((grid){12, .is_free = true}, false);
    assert_refused(entries_of((grid){.side = 12}, false), &b, COUNT, "B is not positive definite");
    b = entries_of((grid){.side = 4}, true);
    assert_refused(entries_of((grid){.side = 3}, false), &b, COUNT, "B has 16 rows");
    assert_refused(entries_of((grid){.side = 2}, false), NULL, COUNT, "from 1 to the matrix's 4");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(brief_repeated_and_zero_eigenvalues),
        cmocka_unit_test(brief_tiny_matrices_give_all_their_eigenvalues),
        cmocka_unit_test(quick_shifts_follow_the_spectrum),
        cmocka_unit_test(quick_badly_scaled_pencil),
        cmocka_unit_test(quick_runs_give_the_same_bits),
        cmocka_unit_test(quick_limits_end_with_bounds_from_above),
        cmocka_unit_test(quick_unfit_matrices_are_refused),
        cmocka_unit_test(all_preconditioners_find_the_same),
        cmocka_unit_test(many_eigenvalues_come_in_batches),
        cmocka_unit_test(floats_and_complex_values)};
    return run_on_device(argc, argv, tests);
}
