/* The other calls that take a vector or a matrix either suit complex ones or refuse them. */
#include <math.h>

#include "numbers.h"

#define assert_all(vector, ...)                                                                    \
    assert_close(vector, ((number[]){__VA_ARGS__}),                                                \
                 sizeof((number[]){__VA_ARGS__}) / sizeof(number), 1e-15)

static void what_needs_an_order_or_whole_numbers_is_refused(void **state) {
    (void)state;
    weft_vec *(*const unary[])(weft_vec *) = {weft_floor,    weft_ceil,  weft_erf, weft_bit_not,
                                              weft_popcount, weft_min,   weft_max, weft_argmin,
                                              weft_argmax,   weft_unique};
    weft_vec *(*const binary[])(weft_vec *, weft_vec *) = {
        weft_mod,        weft_minimum, weft_maximum, weft_atan2,       weft_bit_and,
        weft_left_shift, weft_le,      weft_gather,  weft_lower_bound, weft_complex};
    weft_vec *z = numbers(1 + I, 2), *at = vector_of(WEFT_I32, int32_t, 1, 0);
    for (size_t k = 0; k < sizeof unary / sizeof *unary; k++)
        assert_not_made(unary[k](z), WEFT_INVALID, "");
    for (size_t k = 0; k < sizeof binary / sizeof *binary; k++)
        assert_not_made(binary[k](z, z), WEFT_INVALID, "");
    assert_not_made(weft_sort(z, WEFT_ASCENDING), WEFT_INVALID, "");
    assert_not_made(weft_histogram(z, 2, 0, 1), WEFT_INVALID, "");
    assert_not_made(weft_bincount(z, 2), WEFT_INVALID, "");
    assert_not_made(weft_max_across(own(weft_vec_reshape(z, 2))), WEFT_INVALID, "");
    assert_not_made(weft_random(test_context, WEFT_C128, 2, 1), WEFT_INVALID, "");
    assert_not_made(weft_random_normal(at, 1, WEFT_C64), WEFT_INVALID, "");
    assert_not_made(weft_random_uniform(z, 1, WEFT_F64), WEFT_INVALID, "");
    assert_fails(weft_top_k(z, 1, WEFT_ASCENDING, NULL, NULL), WEFT_INVALID, "");
    assert_fails(weft_reduce_by_key(at, z, WEFT_REDUCE_SUM, NULL, NULL), WEFT_INVALID, "");
    assert_fails(weft_get_int(z, 1, &(int64_t){0}), WEFT_INVALID, "");
    assert_fails(weft_scatter_min(z, at, 1), WEFT_INVALID, "");
}

static void statistics_and_views_keep_both_parts(void **state) {
    (void)state;
    weft_vec *z = own(weft_vec_zeros(test_context, WEFT_C128, 4));
    assert_ok(weft_fill_sequence(z, 1, 2 * I));
    weft_vec *mean = weft_mean(z), *variance = weft_variance(z, 1);
    assert_number(mean, 1 + 3 * I, 0);
    assert_number(variance, 20.0 / 3, 1e-15);
    weft_vec *odd = own(weft_vec_slice(z, 3, 2, -2));
    assert_ok(weft_assign(odd, weft_add(weft_conj(odd), weft_index(test_context, WEFT_C128, 2))));
    assert_all(z, 1, 2 - 2 * I, 1 + 4 * I, 1 - 6 * I);
}

static void complex_values_follow_real_keys(void **state) {
    (void)state;
    weft_vec *z = numbers(I, 2 + I, 3 - I), *at = vector_of(WEFT_I32, int32_t, 2, 2, 0);
    weft_vec *into = numbers(1, 1, I), *moved = NULL;
    assert_ok(weft_sort_by_key(at, z, WEFT_ASCENDING, NULL, &moved));
    assert_all(own(moved), 3 - I, I, 2 + I);
    assert_ok(weft_scatter_add(into, at, z));
    assert_all(into, 4 - I, 1, 2 + 3 * I);
    assert_ok(weft_scatter(into, at, z));
    assert_all(into, 3 - I, 1, 2 + I);
}

static void blocks_reduce_along_either_axis(void **state) {
    (void)state;
    weft_vec *z = own(weft_vec_reshape(numbers(3 * I, 4, 1 + I, 1 - I), 2));
    assert_all(weft_dot(z, weft_mul(z, I)), 11 * I, 18 * I);
    assert_all(weft_sum_across(z), 4 + 3 * I, 2);
    assert_all(weft_norm_across(z), 5, 2);
    assert_all(weft_columns(z, 1, 1), 4, 1 - I);
}

/* [1 + i, 2 i; 0, 3] */
static weft_matrix *small_matrix(void) {
    weft_arrays arrays = {WEFT_INIT(weft_arrays),
                          .format = WEFT_CSC,
                          .rows = 2,
                          .cols = 2,
                          .entries = 3,
                          .row = (int32_t[]){0, 0, 1},
                          .col = (int32_t[]){0, 1, 3},
                          .values = (number[]){1 + I, 2 * I, 3},
                          .row_type = WEFT_I32,
                          .col_type = WEFT_I32,
                          .value_type = WEFT_C128};
    return weft_matrix_create(test_context, &arrays, NULL);
}

static void a_complex_matrix_takes_the_other_calls(void **state) {
    (void)state;
    weft_matrix *a = small_matrix();
    weft_vec *y = numbers(1, I), *block = own(weft_vec_reshape(numbers(1, I, 0, 1), 2));
    assert_ok(weft_matvec(2, a, doubles(1, 1), -1, y));
    assert_all(y, 1 + 6 * I, 6 - I);
    assert_all(weft_spmv(a, block), 1 + I, -1 + 3 * I, 0, 3);
    assert_all(weft_spmv_adjoint(a, block), 1 - I, 1 + I, -2 * I, 5);
    assert_number(weft_cast(weft_sum(own(weft_matrix_ordering(a))), WEFT_F64), 1, 0);
    weft_renumbered found = {WEFT_INIT(weft_renumbered)};
    assert_ok(weft_matrix_renumber(a, 1000000, &found));
    assert_null(found.matrix);
    assert_fails(
        weft_channels_describe(a, false, &(weft_channels_info){WEFT_INIT(weft_channels_info)}),
        WEFT_INVALID, "");
    assert_fails(weft_matvec(1, a, y, 0, doubles(0, 0)), WEFT_INVALID, "weft_real");
    assert_fails(weft_matrix_update(weft_matrix_imag(a), doubles(0, 0, 0)), WEFT_INVALID, "part");
    weft_matrix_release(a);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        vector_test(what_needs_an_order_or_whole_numbers_is_refused),
        vector_test(statistics_and_views_keep_both_parts),
        vector_test(complex_values_follow_real_keys),
        vector_test(blocks_reduce_along_either_axis),
        vector_test(a_complex_matrix_takes_the_other_calls),
    };
    return run_on_device(argc, argv, tests);
}
