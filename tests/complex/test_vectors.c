/* Complex expressions, reductions, scans and operators. Statements share kernels where they can. */
#include <math.h>
#include <stdlib.h>

#include "numbers.h"

enum { LENGTH = 2500, CASES = 16 };

static void check_functions(weft_type type, double tolerance) {
    number *a = random_numbers(LENGTH, 1), *b = random_numbers(LENGTH, 2);
    weft_vec *x = vector_with(type, LENGTH, a), *y = vector_with(type, LENGTH, b);
    weft_vec *results[CASES] = {weft_sub(weft_add(x, y), weft_mul(x, y)),
                                weft_div(x, y),
                                weft_fma(x, y, weft_neg(weft_conj(x))),
                                weft_sqrt(x),
                                weft_exp(x),
                                weft_log(x),
                                weft_sin(x),
                                weft_cos(x),
                                weft_tan(x),
                                weft_tanh(x),
                                weft_pow(x, y),
                                weft_pow(x, -3),
                                weft_complex(weft_abs(x), weft_angle(x)),
                                weft_div(weft_mul(weft_imag(y), x), 4),
                                weft_add(weft_real(x), 2 - 3 * I),
                                weft_select(weft_gt(weft_real(x), 0), y, I)};
    number *expected = host_array((int64_t)CASES * LENGTH, sizeof *expected);
    for (int i = 0; i < LENGTH; i++) {
        const number p = a[i], q = b[i];
        const number row[CASES] = {p + q - p * q,
                                   p / q,
                                   p * q - conj(p),
                                   csqrt(p),
                                   cexp(p),
                                   clog(p),
                                   csin(p),
                                   ccos(p),
                                   ctan(p),
                                   ctanh(p),
                                   cpow(p, q),
                                   1 / (p * p * p),
                                   CMPLX(cabs(p), carg(p)),
                                   cimag(q) * p / 4,
                                   creal(p) + 2 - 3 * I,
                                   creal(p) > 0 ? q : I};
        for (int k = 0; k < CASES; k++)
            expected[k * LENGTH + i] = row[k];
    }
    for (int k = 0; k < CASES; k++) {
        assert_int_equal(weft_vec_type(results[k]), type);
        assert_close(results[k], expected + (ptrdiff_t)k * LENGTH, LENGTH, tolerance);
    }
}

static void functions_agree_with_those_of_c(void **state) {
    (void)state;
    check_functions(WEFT_C128, 1e-14);
    check_functions(WEFT_C64, 1e-5);
}

static void nothing_overflows_on_the_way_and_cuts_follow_the_sign_of_zero(void **state) {
    (void)state;
    const number edges[] = {CMPLX(1e300, 1e300), CMPLX(3e-300, -4e-300), CMPLX(-4, 0.0),
                            CMPLX(-4, -0.0), CMPLX(1.7e308, 1e-300)};
    weft_vec *x = vector_with(WEFT_C128, 5, edges);
    weft_vec *ones = weft_div(x, x), *roots = weft_sqrt(x), *sizes = weft_abs(x);
    number expected[2][5];
    for (int i = 0; i < 5; i++) {
        expected[0][i] = csqrt(edges[i]);
        expected[1][i] = cabs(edges[i]);
    }
    weft_vec *norm = weft_norm(x);
    assert_close(ones, ((number[]){1, 1, 1, 1, 1}), 5, 1e-15);
    assert_close(roots, expected[0], 5, 1e-15);
    assert_close(sizes, expected[1], 5, 1e-15);
    assert_number(norm, 1.7e308, 1e-15);
}

static void sums_and_dots_fuse_with_what_they_read(void **state) {
    (void)state;
    number *a = random_numbers(LENGTH, 3), *b = random_numbers(LENGTH, 4);
    number sum = 0, dot = 0, dotu = 0, mixed = 0, squares = 0;
    for (int i = 0; i < LENGTH; i++) {
        number updated = b[i] + (1 + 2 * I) * a[i];
        sum += a[i];
        dot += conj(a[i]) * updated;
        dotu += a[i] * updated;
        mixed += creal(a[i]) * updated;
        squares += conj(updated) * updated;
    }
    weft_vec *x = vector_with(WEFT_C64, LENGTH, a), *y = vector_with(WEFT_C128, LENGTH, b);
    weft_vec *alpha = own(weft_scalar(test_context, WEFT_C128, 1 + 2 * I));
    watch_kernels();
    assert_ok(weft_assign(y, weft_fma(alpha, x, y)));
    weft_vec *got[] = {weft_sum(x), weft_dot(x, y), weft_dotu(x, y), weft_dot(weft_real(x), y),
                       weft_norm(y)};
    assert_int_equal(kernels_seen()->kernels, 1);
    assert_int_equal(weft_vec_type(got[0]), WEFT_C128);
    assert_int_equal(weft_vec_type(got[4]), WEFT_F64);
    const number expected[] = {sum, dot, dotu, mixed, csqrt(squares)};
    for (int k = 0; k < 5; k++)
        assert_number(got[k], expected[k], 1e-14);
}

static weft_type type_of(weft_vec *expression) {
    assert_made(expression);
    weft_type type = weft_vec_type(expression);
    weft_vec_release(expression);
    return type;
}

static void types_mix_as_in_numpy(void **state) {
    (void)state;
    static const weft_type with_c64[][2] = {
        {WEFT_F32, WEFT_C64},  {WEFT_F64, WEFT_C128}, {WEFT_I16, WEFT_C64},  {WEFT_U8, WEFT_C64},
        {WEFT_I32, WEFT_C128}, {WEFT_C64, WEFT_C64},  {WEFT_C128, WEFT_C128}};
    weft_vec *z = own(weft_vec_zeros(test_context, WEFT_C64, 2));
    for (size_t k = 0; k < sizeof with_c64 / sizeof *with_c64; k++) {
        weft_vec *other = own(weft_vec_zeros(test_context, with_c64[k][0], 2));
        assert_int_equal(type_of(weft_add(other, z)), with_c64[k][1]);
        assert_int_equal(type_of(weft_mul(I, other)), with_c64[k][1]);
    }
    assert_int_equal(type_of(weft_mul(z, 0.1)), WEFT_C64);
    assert_int_equal(type_of(weft_eq(z, z)), WEFT_F32);
    assert_int_equal(type_of(weft_conj(doubles(1))), WEFT_F64);
}

static void no_imaginary_part_is_dropped_unasked(void **state) {
    (void)state;
    weft_vec *z = numbers(1 + I, 2), *x = doubles(1, 2);
    assert_not_made(weft_cast(z, WEFT_F64), WEFT_INVALID, "imaginary part");
    assert_not_made(weft_lt(z, 1), WEFT_INVALID, "no complex numbers");
    assert_not_made(weft_max(z), WEFT_INVALID, "no order");
    assert_not_made(weft_scalar(test_context, WEFT_F64, I), WEFT_INVALID, "does not fit double");
    assert_fails(weft_get(z, 1, &(double){0}), WEFT_INVALID, "does not fit double");
    assert_fails(weft_assign(x, z), WEFT_INVALID, "weft_real");
    assert_fails(weft_assign(x, I), WEFT_INVALID, "does not fit double");
}

static void numbers_go_in_and_out(void **state) {
    (void)state;
    weft_vec *z = own(weft_vec_full(test_context, WEFT_C64, 3, ((weft_c128){1, -2})));
    weft_vec *wide = numbers(0, 0, 0), *flags = zeros(3), *real = doubles(0, 1, 2);
    assert_ok(weft_set(z, 1, 0.5 * I));
    assert_ok(weft_assign(wide, real));
    assert_ok(weft_assign(flags, weft_add(weft_not(wide), weft_ne(wide, 2))));
    assert_ok(weft_assign(wide, weft_add(wide, weft_constant(test_context, WEFT_C128, 3, I))));
    weft_c128 got;
    assert_ok(weft_get(wide, 2, &got));
    assert_true(got.re == 2 && got.im == 1);
    assert_holds(flags, double, 2, 1, 0);
    char text[64] = "";
    FILE *file = fmemopen(text, sizeof text, "w");
    assert_ok(weft_print(file, NULL, z));
    fclose(file);
    assert_string_equal(text, "[1-2i, 0+0.5i, 1-2i]\n");
}

static void elements_come_from_other_positions(void **state) {
    (void)state;
    weft_vec *z = numbers(1 + I, 0, 3 * I), *at = vector_of(WEFT_I32, int32_t, 2, 0, 0);
    weft_vec *moved = weft_add(weft_gather(weft_conj(z), at), weft_shift(z, 1, 10 * I));
    assert_close(moved, ((number[]){-3 * I, 1 + 2 * I, 1 + 9 * I}), 3, 0);
    assert_close(weft_filter(z, z), ((number[]){1 + I, 3 * I}), 2, 0);
}

WEFT_OP(times, weft_c128, (weft_c128 a, weft_c128 b), { return weft_cmul(a, b); })
WEFT_OP(polar, void, (weft_c128 z, double *size, weft_c128 *phase), {
    *size = weft_cabs(z);
    *phase = weft_cscale(z, 1 / *size);
})

static void operators_map_reduce_and_scan(void **state) {
    (void)state;
    number *a = random_numbers(LENGTH, 5), *products = host_array(LENGTH, sizeof *products);
    number *sums = host_array(LENGTH, sizeof *sums);
    for (int i = 0; i < LENGTH; i++) {
        products[i] = (i ? products[i - 1] : 1) * a[i] / cabs(a[i]);
        sums[i] = (i ? sums[i - 1] : 0) + a[i];
    }
    weft_vec *z = vector_with(WEFT_C128, LENGTH, a), *phase = own(weft_vec_copy(z));
    assert_ok(weft_map_pair(polar, zeros(LENGTH), phase, z));
    assert_number(weft_reduce_commutative(times, 1, phase), products[LENGTH - 1], 1e-12);
    weft_vec *scanned = weft_scan(times, 1, phase), *summed = weft_prefix_sum(z);
    assert_close(scanned, products, LENGTH, 1e-12);
    assert_close(summed, sums, LENGTH, 0);
    assert_near(times_on_host((weft_c128){0, 1}, (weft_c128){0, 1}).re, -1, 0);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        vector_test(functions_agree_with_those_of_c),
        vector_test(nothing_overflows_on_the_way_and_cuts_follow_the_sign_of_zero),
        vector_test(sums_and_dots_fuse_with_what_they_read),
        vector_test(types_mix_as_in_numpy),
        vector_test(no_imaginary_part_is_dropped_unasked),
        vector_test(numbers_go_in_and_out),
        vector_test(elements_come_from_other_positions),
        vector_test(operators_map_reduce_and_scan),
    };
    return run_on_device(argc, argv, tests);
}
