/* Expressions on blocks, against loops on the host. */
#include <math.h>
#include <stdlib.h>

#include "numbers.h"

enum { ROWS = 701 };

/* y = x / |d| - x * lambda, with three reductions of it and a scalar statement: one kernel. */
static void check_broadcasts(weft_type type, int columns) {
    double *x = numbers_new((int64_t)ROWS * columns, 1), *d = numbers_new(ROWS, 2);
    double *lambda = numbers_new(columns, 3), *y = numbers_new((int64_t)ROWS * columns, 0);
    double norms[WEFT_MAX_COLUMNS] = {0}, dots[WEFT_MAX_COLUMNS] = {0};
    double places[WEFT_MAX_COLUMNS] = {0};
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0, at = i * columns; j < columns; j++, at++) {
            y[at] = x[at] / (fabs(d[i]) + 1) - x[at] * lambda[j];
            norms[j] = hypot(norms[j], y[at]);
            dots[j] += y[at] * d[i];
            places[j] = x[at] > x[(int)places[j] * columns + j] ? i : places[j];
        }
    }
    weft_vec *X = block_of(x, type, ROWS, columns), *D = block_of(d, type, ROWS, 1);
    weft_vec *lambdas = block_of(lambda, type, 1, columns), *row = weft_vec_row(lambdas, 0);
    weft_vec *Y = weft_block_zeros(test_context, type, ROWS, columns);
    weft_vec *count = weft_scalar(test_context, WEFT_F64, 4);
    weft_vec *totals[3];
    for (int i = 0; i < 3; i++)
        totals[i] = weft_row(test_context, WEFT_F64, columns, NULL);

    uint64_t launches = test_counters().launches;
    weft_assign(Y, weft_sub(weft_div(X, weft_add(weft_abs(D), 1)), weft_mul(X, row)));
    weft_assign(totals[0], weft_norm(Y));
    weft_assign(totals[1], weft_dot(Y, D));
    weft_assign(totals[2], weft_cast(weft_argmax(X), WEFT_F64));
    weft_assign(count, weft_add(count, 1));
    assert_ok(weft_flush(test_context));
    assert_int_equal(test_counters().launches - launches, 1);

    double tolerance = type == WEFT_F64 ? 1e-12 : 1e-4;
    assert_elements(Y, y, ROWS, columns, tolerance);
    assert_elements(totals[0], norms, 1, columns, tolerance);
    assert_elements(totals[1], dots, 1, columns, tolerance);
    assert_elements(totals[2], places, 1, columns, 0);
    assert_elements(count, &(double){5}, 1, 1, 0);
    weft_vec *all[] = {X, D, lambdas, row, Y, count, totals[0], totals[1], totals[2]};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        weft_vec_release(all[i]);
    free(x), free(d), free(lambda), free(y);
}

static void rows_and_vectors_broadcast_in_one_kernel(void **state) {
    (void)state;
    check_broadcasts(WEFT_F64, 6);
    check_broadcasts(WEFT_F32, 8);
    check_broadcasts(WEFT_F64, WEFT_MAX_COLUMNS - 1);
}

static void rows_are_reduced_across(void **state) {
    (void)state;
    const double x[] = {3, -4, 12, 3e200, 4e200, 0};
    weft_vec *X = block_of(x, WEFT_F64, 2, 3);
    weft_vec *all[] = {weft_sum_across(X), weft_min_across(X), weft_max_across(X),
                       weft_norm_across(X), weft_max_across(weft_min(X))};
    assert_elements(all[0], (double[]){11, 3e200 + 4e200}, 2, 1, 0);
    assert_elements(all[1], (double[]){-4, 0}, 2, 1, 0);
    assert_elements(all[2], (double[]){12, 4e200}, 2, 1, 0);
    double norms[2];
    assert_ok(weft_read(all[3], norms));
    assert_near(norms[0], 13, 1e-14);
    assert_near(norms[1], 5e200, 1e186);
    assert_elements(all[4], (double[]){3}, 1, 1, 0);
    weft_vec_release(X);
}

static void columns_are_taken_and_assigned(void **state) {
    (void)state;
    weft_vec *X = block_of((double[]){1, 2, 3, 4, 5, 6, 7, 8}, WEFT_F64, 2, 4);
    assert_ok(weft_assign_columns(X, 2, weft_columns(X, 1, 2)));
    assert_ok(weft_assign_columns(X, 0, weft_neg(weft_columns(X, 3, 1))));
    assert_elements(X, (double[]){-3, 2, 2, 3, -7, 6, 6, 7}, 2, 4, 0);
    weft_vec_release(X);
}

static void gather_and_shift_move_whole_rows(void **state) {
    (void)state;
    weft_vec *X = block_of((double[]){1, 2, 3, 4, 5, 6}, WEFT_F64, 3, 2);
    weft_vec *order = weft_vec_from(test_context, WEFT_I32, 3, (int32_t[]){2, 2, 0});
    assert_elements(weft_add(weft_gather(X, order), weft_shift(X, 1, 100)),
                    (double[]){8, 10, 10, 12, 101, 102}, 3, 2, 0);
    weft_vec_release(order);
    weft_vec_release(X);
}

static void views_share_the_memory(void **state) {
    (void)state;
    weft_vec *flat = block_of((double[]){0, 1, 2, 3, 4, 5, 6}, WEFT_F64, 7, 1);
    weft_vec *unaligned = weft_vec_view(flat, 1, 6), *X = weft_vec_reshape(unaligned, 2);
    weft_vec *lower = weft_vec_view(X, 1, 2), *top = weft_vec_row(X, 0);
    assert_ok(weft_assign(lower, weft_mul(lower, top)));
    assert_ok(weft_set(top, 1, 9));
    assert_elements(flat, (double[]){0, 1, 9, 3, 8, 5, 12}, 7, 1, 0);
    weft_vec *all[] = {flat, unaligned, X, lower, top};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        weft_vec_release(all[i]);
}

static void shapes_that_do_not_fit_are_refused(void **state) {
    (void)state;
    weft_vec *X = weft_block_zeros(test_context, WEFT_F64, 4, 2);
    weft_vec *Y = weft_block_zeros(test_context, WEFT_F64, 4, 3);
    weft_vec *v = weft_vec_zeros(test_context, WEFT_F64, 4);
    assert_not_made(weft_add(X, Y), WEFT_INVALID, "columns differ, 2 and 3");
    assert_not_made(weft_columns(X, 1, 2), WEFT_INVALID, "out of range");
    assert_not_made(weft_vec_row(X, 4), WEFT_INVALID, "out of range");
    assert_not_made(weft_vec_reshape(X, 3), WEFT_INVALID, "do not fill 3 columns");
    assert_not_made(weft_prefix_sum(X), WEFT_INVALID, "not a block");
    assert_not_made(weft_block_zeros(test_context, WEFT_F64, 4, 257), WEFT_INVALID, "1 to 256");
    assert_fails(weft_assign(v, X), WEFT_INVALID, "the value has 2");
    weft_vec_release(X);
    weft_vec_release(Y);
    weft_vec_release(v);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_and_vectors_broadcast_in_one_kernel),
        cmocka_unit_test(rows_are_reduced_across),
        cmocka_unit_test(columns_are_taken_and_assigned),
        cmocka_unit_test(gather_and_shift_move_whole_rows),
        cmocka_unit_test(views_share_the_memory),
        cmocka_unit_test(shapes_that_do_not_fit_are_refused),
    };
    return run_on_device(argc, argv, tests);
}
