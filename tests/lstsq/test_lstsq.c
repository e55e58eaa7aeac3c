/* weft_lstsq, judged by the error of x against a dense reference. */
#include <math.h>

#include "dense.h"
#include "support/device.h"

#define OPTIONS(...) (&(weft_lstsq_options){WEFT_INIT(weft_lstsq_options), __VA_ARGS__})

/* What x holds before each call. */
static const double UNTOUCHED = 7;

typedef struct outcome {
    weft_status status;
    weft_solve_result result;
    double x[MOST];
} outcome;

static weft_matrix *matrix_of(const dense *d, weft_type type) {
    weft_arrays arrays = arrays_of(d);
    weft_matrix *matrix =
        weft_matrix_create(test_context, &arrays,
                           &(weft_matrix_options){WEFT_INIT(weft_matrix_options), .type = type});
    assert_made(matrix);
    return matrix;
}

static weft_vec *vector_of(const double *values, int count, weft_type type) {
    float floats[MOST] = {0};
    for (int i = 0; type == WEFT_F32 && i < count; i++)
        floats[i] = (float)values[i];
    return weft_vec_from(test_context, type, count,
                         type == WEFT_F32 ? (const void *)floats : values);
}

static outcome solve(const dense *d, weft_type type, const weft_lstsq_options *options) {
    outcome o = {.result = {WEFT_INIT(weft_solve_result)}};
    for (int j = 0; j < d->cols; j++)
        o.x[j] = UNTOUCHED;
    weft_matrix *matrix = matrix_of(d, type);
    weft_vec *b = vector_of(d->b, d->rows, type), *x = vector_of(o.x, d->cols, type);
    o.status = weft_lstsq(matrix, b, x, options, &o.result);
    for (int j = 0; j < d->cols; j++)
        assert_int_equal(weft_get(x, j, &o.x[j]), WEFT_OK); /* assert_ok would clear the message */
    weft_vec_release(b);
    weft_vec_release(x);
    weft_matrix_release(matrix);
    return o;
}

/* x is within `bound` of the reference, and within the estimate. Returns the iterations. */
static int64_t check(const dense *d, weft_type type, double damping, double bound) {
    outcome o = solve(d, type, OPTIONS(.damping = damping));
    assert_ok(o.status);
    double error = dense_error(d, damping, o.x);
    assert_true(o.result.converged);
    assert_near(error, 0, bound);
    assert_near(error, 0, o.result.error);
    assert_near(o.result.residual, dense_residual(d, o.x), bound);
    assert_int_equal(o.result.reason, WEFT_REASON_TOLERANCE);
    return o.result.iterations;
}

static void assert_untouched(outcome o, weft_status status, const char *words) {
    assert_fails(o.status, status, words);
    assert_false(o.result.converged);
    assert_near(o.x[0], UNTOUCHED, 0);
}

static void brief_tall_system(void **state) {
    (void)state;
    dense d = random_dense(1, 9, 4);
    check(&d, WEFT_F64, 0, 1e-13);
}

static void every_shape_and_rank_gives_the_shortest_minimiser(void **state) {
    (void)state;
    const int shapes[][2] = {{40, 16}, {16, 30}, {20, 20}, {9, 1}, {1, 9}, {1, 1}};
    for (int k = 0; k < 6; k++) {
        dense d = random_dense(k, shapes[k][0], shapes[k][1]);
        check(&d, WEFT_F64, 0, 1e-12);
        check(&d, WEFT_F32, 0, 2e-4);
        if (k > 2)
            continue;
        make_columns_dependent(&d, 3);
        make_rows_dependent(&d, 5);
        check(&d, WEFT_F64, 0, 1e-12);
        check(&d, WEFT_F32, 0, 2e-4);
    }
}

static void the_scales_of_the_columns_cost_no_iterations(void **state) {
    (void)state;
    for (int bits = 8; bits <= 512; bits *= 4) {
        dense d = random_dense(bits, 48, 16);
        scale_columns(&d, bits);
        assert_in_range(check(&d, WEFT_F64, 0, 1e-12), 1, 50);
    }
}

/* With scaled columns, LSMR alone would give another minimiser. */
static void scaled_columns_still_give_the_shortest(void **state) {
    (void)state;
    for (int count = 1; count <= 7; count += 3) {
        dense tall = random_dense(count, 40, 16), wide = random_dense(count, 12, 24);
        make_columns_dependent(&tall, count);
        scale_columns(&tall, 6);
        scale_columns(&wide, 6);
        check(&tall, WEFT_F64, 0, 1e-10);
        check(&wide, WEFT_F64, 0, 1e-10);
    }
}

/* Where the system is inconsistent, scaled rows would give the minimiser of another norm. */
static void scaled_rows_keep_their_weights(void **state) {
    (void)state;
    dense plain = random_dense(2, 16, 30), d = plain;
    scale_rows(&d, 40);
    outcome o = solve(&d, WEFT_F64, NULL);
    assert_ok(o.status);
    assert_near(dense_error(&plain, 0, o.x), 0, fmin(o.result.error, 1e-13));
    assert_in_range(o.result.iterations, 1, 30);
    d = random_dense(3, 16, 30);
    make_rows_dependent(&d, 3);
    scale_rows(&d, 5);
    check(&d, WEFT_F64, 0, 1e-10);
}

static void a_minimiser_that_is_not_the_shortest_is_reported(void **state) {
    (void)state;
    dense d = random_dense(4, 40, 16);
    make_columns_dependent(&d, 1);
    double plain[MOST];
    solve_densely(&d, 0, plain);
    double least = dense_residual(&d, plain);
    scale_columns(&d, 100);
    outcome o = solve(&d, WEFT_F64, NULL);
    assert_ok(o.status);
    assert_int_equal(o.result.reason, WEFT_REASON_SINGULAR);
    assert_true(isinf(o.result.error));
    assert_near(dense_residual(&d, o.x), least, 1e-13);
}

static void empty_rows_and_columns_drop_out(void **state) {
    (void)state;
    for (int bits = 0; bits <= 10; bits += 10) {
        dense d = random_dense(5, 30, 12);
        scale_columns(&d, bits);
        d.rows = 33;
        d.cols = 40;
        d.b[31] = 1;
        assert_in_range(check(&d, WEFT_F64, 0, 1e-12), 1, 40);
    }
}

static void zero_is_exact(void **state) {
    (void)state;
    const dense systems[] = {{2, 2, {{1, 2}, {3, 4}}, {0, 0}},
                             {2, 3, {{0}}, {1, 2}},
                             {2, 1, {{1}, {1}}, {1, -1}},
                             {0, 3, {{0}}, {0}},
                             {3, 0, {{0}}, {1, 2, 3}}};
    for (int k = 0; k < 5; k++)
        assert_int_equal(check(&systems[k], WEFT_F64, 0, 0), 0);
}

static dense in_units(double of_a, double of_b) {
    dense d = random_dense(6, 24, 10);
    for (int i = 0; i < d.rows; i++) {
        d.b[i] *= of_b;
        for (int j = 0; j < d.cols; j++)
            d.a[i][j] *= of_a;
    }
    return d;
}

static void units_do_not_matter_while_x_is_in_range(void **state) {
    (void)state;
    const double units[][2] = {
        {1e-150, 1e-150}, {1e-150, 1e150}, {1e150, 1e-150}, {1e-290, 1e-290}, {1e290, 1e300}};
    for (int k = 0; k < 5; k++) {
        dense d = in_units(units[k][0], units[k][1]);
        check(&d, WEFT_F64, 0, 1e-12);
    }
    dense d = in_units(0x1p-100, 0x1p-100);
    check(&d, WEFT_F32, 0, 1e-4);
    d = in_units(1e-200, 1e200);
    assert_untouched(solve(&d, WEFT_F64, NULL), WEFT_BREAKDOWN, "outside the range of double");
    d = in_units(1e200, 1e-200);
    assert_untouched(solve(&d, WEFT_F64, NULL), WEFT_BREAKDOWN, "outside the range of double");
}

static void damping_weighs_x_in_its_own_units(void **state) {
    (void)state;
    const double dampings[] = {1e-9, 0.1, 1e3};
    for (int k = 0; k < 3; k++) {
        dense tall = random_dense(7, 30, 12), wide = random_dense(8, 10, 20);
        make_columns_dependent(&tall, 2);
        scale_columns(&tall, 6);
        check(&tall, WEFT_F64, dampings[k], 1e-9);
        check(&wide, WEFT_F64, dampings[k], 1e-9);
    }
}

static void a_nearly_dependent_column_shows_in_the_error(void **state) {
    (void)state;
    dense d = random_dense(9, 30, 12);
    make_columns_dependent(&d, 1);
    d.a[3][11] += 1e-11;
    outcome o = solve(&d, WEFT_F64, NULL);
    assert_ok(o.status);
    assert_int_equal(o.result.reason, WEFT_REASON_ILL_CONDITIONED);
    assert_near(dense_error(&d, 0, o.x), 0, o.result.error);
}

static void a_tolerance_and_a_limit_end_it_early(void **state) {
    (void)state;
    dense d = random_dense(10, 60, 30);
    outcome loose = solve(&d, WEFT_F64, OPTIONS(.tolerance = 1e-3));
    assert_ok(loose.status);
    assert_int_equal(loose.result.reason, WEFT_REASON_TOLERANCE);
    assert_in_range(loose.result.iterations, 5, solve(&d, WEFT_F64, NULL).result.iterations - 10);
    assert_near(dense_error(&d, 0, loose.x), 0, fmin(loose.result.error, 0.1));
    assert_int_equal(solve(&d, WEFT_F64, OPTIONS(.tolerance = 1e-30)).result.reason,
                     WEFT_REASON_ROUNDING);

    outcome cut = solve(&d, WEFT_F64, OPTIONS(.max_iterations = 3));
    assert_fails(cut.status, WEFT_NOT_CONVERGED, "the limit on iterations");
    assert_int_equal(cut.result.iterations, 3);
    assert_near(cut.result.residual, dense_residual(&d, cut.x), 1e-14);
    assert_true(cut.result.residual < 0.9 && cut.result.error >= dense_error(&d, 0, cut.x));
}

/* Wherever the limit falls among the passes, the call fails or x is right. */
static void no_limit_gives_a_wrong_x(void **state) {
    (void)state;
    dense d = random_dense(11, 12, 6);
    make_columns_dependent(&d, 1);
    scale_columns(&d, 6);
    int64_t enough = check(&d, WEFT_F64, 0, 1e-10);
    for (int64_t limit = 1; limit < enough; limit++) {
        outcome o = solve(&d, WEFT_F64, OPTIONS(.max_iterations = limit));
        assert_fails(o.status, WEFT_NOT_CONVERGED, "the limit on iterations");
        assert_int_equal(o.result.iterations, limit);
        assert_true(dense_residual(&d, o.x) < 1);
    }
    assert_ok(solve(&d, WEFT_F64, OPTIONS(.max_iterations = enough)).status);
}

static bool stop_at_six(void *calls, int64_t iteration, double residual) {
    ++*(int *)calls;
    assert_true(residual > 0 && residual < 1);
    return iteration < 6;
}

static void a_monitor_stops_it_as_a_limit_does(void **state) {
    (void)state;
    int calls = 0;
    dense d = random_dense(10, 60, 30);
    outcome o = solve(&d, WEFT_F64,
                      OPTIONS(.monitor = stop_at_six, .monitor_user = &calls, .monitor_every = 2));
    assert_fails(o.status, WEFT_STOPPED, "the monitor asked for it");
    assert_int_equal(o.result.reason, WEFT_REASON_MONITOR);
    assert_int_equal(calls, 3);
    outcome cut = solve(&d, WEFT_F64, OPTIONS(.max_iterations = 6));
    assert_memory_equal(o.x, cut.x, sizeof o.x);
}

static void bad_input_leaves_x_alone(void **state) {
    (void)state;
    dense d = random_dense(12, 6, 3);
    assert_untouched(solve(&d, WEFT_F64, OPTIONS(.damping = -1)), WEFT_INVALID, "`damping`");
    assert_untouched(solve(&d, WEFT_F64, OPTIONS(.tolerance = NAN)), WEFT_INVALID, "`tolerance`");

    weft_matrix *matrix = matrix_of(&d, WEFT_F64);
    weft_vec *b = vector_of(d.b, 6, WEFT_F64), *x = vector_of(d.b, 3, WEFT_F64);
    assert_fails(weft_lstsq(matrix, x, x, NULL, NULL), WEFT_INVALID, "the matrix has 6 rows");
    assert_fails(weft_lstsq(matrix, weft_neg(b), b, NULL, NULL), WEFT_INVALID, "has 3 columns");
    assert_fails(weft_lstsq(matrix, weft_cast(b, WEFT_F32), x, NULL, NULL), WEFT_INVALID, "float");
    assert_fails(weft_lstsq(NULL, b, x, NULL, NULL), WEFT_INVALID, "matrix");
    weft_vec_release(b);
    weft_vec_release(x);
    weft_matrix_release(matrix);

    d.b[2] = INFINITY;
    assert_untouched(solve(&d, WEFT_F64, NULL), WEFT_INVALID, "right-hand side holds a NaN");
    d.b[2] = 0;
    d.a[1][1] = NAN;
    assert_untouched(solve(&d, WEFT_F64, NULL), WEFT_INVALID, "matrix holds a NaN");
}

static void a_second_call_compiles_nothing_and_gives_the_same_bits(void **state) {
    (void)state;
    dense d = random_dense(13, 30, 12);
    outcome first = solve(&d, WEFT_F64, NULL);
    weft_counters before = test_counters();
    outcome second = solve(&d, WEFT_F64, NULL);
    assert_int_equal(test_counters().compiles, before.compiles);
    assert_memory_equal(first.x, second.x, sizeof first.x);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(brief_tall_system),
        cmocka_unit_test(every_shape_and_rank_gives_the_shortest_minimiser),
        cmocka_unit_test(the_scales_of_the_columns_cost_no_iterations),
        cmocka_unit_test(scaled_columns_still_give_the_shortest),
        cmocka_unit_test(scaled_rows_keep_their_weights),
        cmocka_unit_test(a_minimiser_that_is_not_the_shortest_is_reported),
        cmocka_unit_test(empty_rows_and_columns_drop_out),
        cmocka_unit_test(zero_is_exact),
        cmocka_unit_test(units_do_not_matter_while_x_is_in_range),
        cmocka_unit_test(damping_weighs_x_in_its_own_units),
        cmocka_unit_test(a_nearly_dependent_column_shows_in_the_error),
        cmocka_unit_test(a_tolerance_and_a_limit_end_it_early),
        cmocka_unit_test(no_limit_gives_a_wrong_x),
        cmocka_unit_test(a_monitor_stops_it_as_a_limit_does),
        cmocka_unit_test(bad_input_leaves_x_alone),
        cmocka_unit_test(a_second_call_compiles_nothing_and_gives_the_same_bits),
    };
    return run_on_device(argc, argv, tests);
}
