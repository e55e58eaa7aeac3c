/* The built-in operations and reductions on every type, at their edges. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

/* Keeping results until all are made puts them in one kernel, which keeps the compiler's time low.
 */
#define kept(expression) own(weft_keep(expression))

enum { EDGES = 9, PAIRS = EDGES * EDGES, INTEGER_RESULTS = 10 };

typedef __int128 wide;

typedef struct integer_case {
    wide a[PAIRS], b[PAIRS];
    weft_vec *results[INTEGER_RESULTS], *sum, *least, *where;
} integer_case;

static weft_vec *vector_from_wide(weft_type type, const wide *values) {
    size_t size = weft_type_size(type);
    char bytes[PAIRS * sizeof(int64_t)];
    for (int i = 0; i < PAIRS; i++)
        memcpy(bytes + i * size, &values[i], size);
    return own(weft_vec_from(test_context, type, PAIRS, bytes));
}

static void compute_integers(integer_case *c, weft_type type) {
    bool is_signed = type < WEFT_U8;
    wide high = ((wide)1 << (8 * weft_type_size(type) - is_signed)) - 1;
    wide edges[EDGES] = {0, 1, 2, 7, high, high - 1, high / 2 + 1, 100, 3};
    if (is_signed)
        memcpy(edges + 6, (wide[]){-high - 1, -1, -7}, 3 * sizeof(wide));
    for (int i = 0; i < PAIRS; i++) {
        c->a[i] = edges[i / EDGES];
        c->b[i] = edges[i % EDGES];
    }
    weft_vec *a = vector_from_wide(type, c->a), *b = vector_from_wide(type, c->b);
    weft_vec *results[INTEGER_RESULTS] = {weft_add(a, b),      weft_sub(a, b), weft_fma(a, b, 3),
                                          weft_div(a, b),      weft_mod(a, b), weft_neg(a),
                                          weft_abs(a),         weft_lt(a, b),  weft_maximum(a, b),
                                          weft_select(a, b, 5)};
    for (int k = 0; k < INTEGER_RESULTS; k++)
        c->results[k] = kept(results[k]);
    c->sum = kept(weft_dot(a, b));
    c->least = kept(weft_min(b));
    c->where = kept(weft_argmax(a));
}

static void check_integers(const integer_case *c, weft_type type) {
    size_t size = weft_type_size(type);
    char got[INTEGER_RESULTS][PAIRS * sizeof(int64_t)];
    for (int k = 0; k < INTEGER_RESULTS; k++)
        assert_ok(weft_read(c->results[k], got[k]));
    uint64_t dot = 0;
    wide least = 0;
    for (int i = 0; i < PAIRS; i++) {
        wide a = c->a[i], b = c->b[i];
        uint64_t product = (uint64_t)a * (uint64_t)b;
        wide expected[INTEGER_RESULTS] = {a + b,         a - b, product + 3,    b ? a / b : 0,
                                          b ? a % b : a, -a,    a < 0 ? -a : a, a<b, a> b ? a : b,
                                          a ? b : 5};
        for (int k = 0; k < INTEGER_RESULTS; k++)
            if (memcmp(got[k] + i * size, &expected[k], size) != 0)
                fail_msg("%s: result %d of pair %d is wrong", weft_type_name(type), k, i);
        dot += product;
        least = b < least ? b : least;
    }
    assert_int_equal(weft_vec_type(c->sum), type < WEFT_U8 ? WEFT_I64 : WEFT_U64);
    assert_holds(c->sum, uint64_t, dot);
    assert_near(value_of(c->least), (double)least, 0);
    assert_holds(c->where, int64_t, 4 * EDGES);
}

static void integers_wrap_and_never_trap(void **state) {
    (void)state;
    for (weft_type type = WEFT_I8; type <= WEFT_U64; type++) {
        integer_case c;
        compute_integers(&c, type);
        check_integers(&c, type);
    }
}

static void comparisons_and_logic_know_nan(void **state) {
    (void)state;
    weft_vec *a = doubles(1, 2, 0, NAN, 3, INFINITY), *b = doubles(2, 2, -1, 1, NAN, 0);
    weft_vec *results[] = {
        kept(weft_lt(a, b)),           kept(weft_le(a, b)),      kept(weft_gt(a, b)),
        kept(weft_ge(a, b)),           kept(weft_eq(a, b)),      kept(weft_ne(a, b)),
        kept(weft_and(a, b)),          kept(weft_or(a, 0)),      kept(weft_not(a)),
        kept(weft_isfinite(a)),        kept(weft_minimum(a, b)), kept(weft_maximum(a, b)),
        kept(weft_mod(weft_neg(a), b))};
    static const double expected[][6] = {{1, 0, 0, 0, 0, 0},
                                         {1, 1, 0, 0, 0, 0},
                                         {0, 0, 1, 0, 0, 1},
                                         {0, 1, 1, 0, 0, 1},
                                         {0, 1, 0, 0, 0, 0},
                                         {1, 0, 1, 1, 1, 1},
                                         {1, 1, 0, 1, 1, 0},
                                         {1, 1, 0, 1, 1, 1},
                                         {0, 0, 1, 0, 0, 0},
                                         {1, 1, 1, 0, 1, 0},
                                         {1, 2, -1, NAN, NAN, 0},
                                         {2, 2, 0, NAN, NAN, INFINITY},
                                         {-1, -0.0, -0.0, NAN, NAN, NAN}};
    for (size_t k = 0; k < sizeof results / sizeof *results; k++)
        assert_elements(results[k], expected[k], 6);
}

static void casts_saturate_from_floats_and_wrap_from_integers(void **state) {
    (void)state;
    weft_vec *x = doubles(-1e300, -2.9, NAN, 200.7, 0x1p63, INFINITY);
    weft_vec *wrapped = vector_of(WEFT_I32, int32_t, -1, 256, 257, 0, INT32_MIN, 16777217);
    weft_vec *results[] = {kept(weft_cast(x, WEFT_I8)),       kept(weft_cast(x, WEFT_U32)),
                           kept(weft_cast(x, WEFT_I64)),      kept(weft_cast(x, WEFT_U64)),
                           kept(weft_cast(x, WEFT_F32)),      kept(weft_cast(wrapped, WEFT_U8)),
                           kept(weft_cast(wrapped, WEFT_F32))};
    assert_holds(results[0], int8_t, -128, -2, 0, 127, 127, 127);
    assert_holds(results[1], uint32_t, 0, 0, 0, 200, UINT32_MAX, UINT32_MAX);
    assert_holds(results[2], int64_t, INT64_MIN, -2, 0, 200, INT64_MAX, INT64_MAX);
    assert_holds(results[3], uint64_t, 0, 0, 0, 200, UINT64_C(1) << 63, UINT64_MAX);
    assert_holds(results[4], float, -INFINITY, -2.9F, NAN, 200.7F, 0x1p63F, INFINITY);
    assert_holds(results[5], uint8_t, 255, 0, 1, 0, 0, 1);
    assert_holds(results[6], float, -1, 256, 257, 0, -0x1p31F, 16777216);
}

static void literals_keep_all_their_bits(void **state) {
    (void)state;
    weft_vec *zero = vector_of(WEFT_I64, int64_t, 0),
             *unsigned_zero = vector_of(WEFT_U64, uint64_t, 0);
    weft_vec *results[] = {kept(weft_add(zero, INT64_MAX - 1)), kept(weft_add(zero, INT64_MIN)),
                           kept(weft_add(unsigned_zero, UINT64_MAX)),
                           kept(weft_mul(vector_of(WEFT_F32, float, 3), 0.1))};
    assert_holds(results[0], int64_t, INT64_MAX - 1);
    assert_holds(results[1], int64_t, INT64_MIN);
    assert_holds(results[2], uint64_t, UINT64_MAX);
    assert_holds(results[3], float, 3 * 0.1F);
}

static void integers_of_64_bits_go_in_and_out_exactly(void **state) {
    (void)state;
    const int64_t odd = (INT64_C(1) << 53) + 1;
    weft_vec *x = own(weft_vec_full(test_context, WEFT_I64, 3, odd));
    assert_ok(weft_set(x, 0, INT64_MAX));
    assert_ok(weft_set(x, 2, INT64_MIN + 1));
    assert_holds(x, int64_t, INT64_MAX, odd, INT64_MIN + 1);
    assert_holds(own(weft_scalar(test_context, WEFT_U64, UINT64_MAX - 2)), uint64_t,
                 UINT64_MAX - 2);
    assert_holds(weft_constant(test_context, WEFT_I64, 2, -odd), int64_t, -odd, -odd);

    int64_t whole = 0;
    uint64_t positive = 0;
    assert_ok(weft_get(x, 2, &whole));
    assert_true(whole == INT64_MIN + 1);
    assert_ok(weft_get(weft_sum(x), 0, &whole));
    assert_true(whole == odd);
    assert_ok(weft_get(weft_cast(weft_neg(x), WEFT_U64), 0, &positive));
    assert_true(positive == (UINT64_C(1) << 63) + 1);
    assert_ok(weft_get(doubles(-3), 0, &whole));
    assert_true(whole == -3);
    assert_fails(weft_get(x, 2, &positive), WEFT_INVALID, "-9223372036854775807 does not fit");
    assert_fails(weft_get(doubles(0.5), 0, &whole), WEFT_INVALID, "0.5 does not fit");
    assert_true(whole == -3);
    assert_fails(weft_set_literal(x, 0, weft_neg(x)), WEFT_INVALID, "literal");
    assert_not_made(weft_vec_full(test_context, WEFT_I64, 3, UINT64_MAX), WEFT_INVALID, "not fit");
}

static void integer_sequences_reach_the_ends_of_their_type(void **state) {
    (void)state;
    weft_vec *x = own(weft_vec_zeros(test_context, WEFT_I64, 3));
    weft_vec *u = own(weft_vec_zeros(test_context, WEFT_U64, 3));
    assert_ok(weft_fill_sequence(x, INT64_MAX - 2, 1));
    assert_holds(x, int64_t, INT64_MAX - 2, INT64_MAX - 1, INT64_MAX);
    assert_ok(weft_fill_sequence(x, INT64_MIN, INT64_MAX));
    assert_holds(x, int64_t, INT64_MIN, -1, INT64_MAX - 1);
    assert_ok(weft_fill_sequence(u, UINT64_MAX, -INT64_MAX));
    assert_holds(u, uint64_t, UINT64_MAX, UINT64_C(1) << 63, 1);
    assert_fails(weft_fill_sequence(x, INT64_MAX - 1, 1), WEFT_INVALID, "9223372036854775808 does");
    assert_fails(weft_fill_sequence(x, INT64_MIN + 1, -1), WEFT_INVALID, "does not fit");
    assert_fails(weft_fill_sequence(u, UINT64_MAX - 1, 1), WEFT_INVALID, "does not fit");
}

static void only_fma_contracts(void **state) {
    (void)state;
    weft_vec *a = doubles(1 + 0x1p-30), *c = doubles(-1 - 0x1p-29);
    weft_vec *apart = kept(weft_add(weft_mul(a, a), c)), *fused = kept(weft_fma(a, a, c));
    assert_holds(apart, double, 0);
    assert_holds(fused, double, 0x1p-60);
}

static void check_maths(weft_type type, double epsilon) {
    enum { N = 203, PERIOD = 29 };
    weft_vec *(*const calls[])(weft_vec *) = {weft_sqrt,  weft_exp, weft_log,  weft_sin,
                                              weft_cos,   weft_tan, weft_tanh, weft_erf,
                                              weft_floor, weft_ceil};
    long double (*const references[])(long double) = {sqrtl, expl,  logl, sinl,   cosl,
                                                      tanl,  tanhl, erfl, floorl, ceill};
    enum { UNARY = sizeof calls / sizeof *calls };
    weft_vec *x = own(weft_vec_zeros(test_context, type, N)), *results[UNARY + 2];
    for (int i = 0; i < N; i++)
        assert_ok(weft_set(x, i, 0.05 + 0.37 * (i % PERIOD)));
    for (int k = 0; k < UNARY; k++)
        results[k] = kept(calls[k](x));
    results[UNARY] = kept(weft_pow(x, 1.75));
    results[UNARY + 1] = kept(weft_atan2(x, -2));
    for (int k = 0; k < UNARY + 2; k++) {
        for (int i = 0; i < N; i++) {
            long double at = element_of(x, i);
            double expected = (double)(k < UNARY    ? references[k](at)
                                       : k == UNARY ? powl(at, 1.75L)
                                                    : atan2l(at, -2));
            assert_near(element_of(results[k], i), expected, 4 * epsilon * fabs(expected));
            assert_near(element_of(results[k], i), element_of(results[k], i % PERIOD), 0);
        }
    }
}

static void maths_is_within_4_ulp_and_the_same_in_the_tail(void **state) {
    (void)state;
    check_maths(WEFT_F64, DBL_EPSILON);
    check_maths(WEFT_F32, FLT_EPSILON);
}

/* ---- Reductions ---- */

enum { SUM, DOT, NORM, MIN, MAX, ARGMIN, ARGMAX, REDUCTIONS };

static void reduce_all(weft_vec *x, double results[REDUCTIONS]) {
    weft_vec *all[] = {weft_sum(x), weft_dot(x, x), weft_norm(x),  weft_min(x),
                       weft_max(x), weft_argmin(x), weft_argmax(x)};
    for (int k = 0; k < REDUCTIONS; k++)
        results[k] = value_of(all[k]);
}

static void assert_reductions(weft_vec *x, const double *expected) {
    double got[REDUCTIONS];
    reduce_all(x, got);
    for (int k = 0; k < REDUCTIONS; k++)
        assert_near(got[k], expected[k], k <= NORM ? 1e-12 * fmax(fabs(expected[k]), 1) : 0);
}

static void reductions_match_plain_loops_at_every_length(void **state) {
    (void)state;
    static const int64_t lengths[] = {0, 1, 2, 31, 32, 33, 511, 513, 2047, 2049, 4096, 70001};
    for (size_t round = 0; round < sizeof lengths / sizeof *lengths; round++) {
        double *host;
        weft_vec *x = random_vector(lengths[round], round, &host);
        long double sum = 0, squares = 0;
        double e[REDUCTIONS] = {0, 0, 0, INFINITY, -INFINITY, -1, -1};
        for (int64_t i = 0; i < lengths[round]; i++) {
            sum += host[i];
            squares += (long double)host[i] * host[i];
            e[ARGMIN] = host[i] < e[MIN] ? (double)i : e[ARGMIN];
            e[ARGMAX] = host[i] > e[MAX] ? (double)i : e[ARGMAX];
            e[MIN] = fmin(e[MIN], host[i]);
            e[MAX] = fmax(e[MAX], host[i]);
        }
        e[SUM] = (double)sum;
        e[DOT] = (double)squares;
        e[NORM] = (double)sqrtl(squares);
        assert_reductions(x, e);
    }
}

static void nan_passes_on_and_ties_take_the_lowest_index(void **state) {
    (void)state;
    weft_vec *x = zeros(9000);
    for (int i = 0; i < 4; i++)
        assert_ok(weft_set(x, 8999 - 2011 * i, i % 2 ? 1 : -1));
    assert_reductions(x, (double[]){0, 4, 2, -1, 1, 4977, 2966});
    assert_ok(weft_set(x, 8000, NAN));
    assert_ok(weft_set(x, 3333, NAN));
    assert_reductions(x, (double[]){NAN, NAN, NAN, NAN, NAN, 3333, 3333});
    assert_reductions(doubles(INFINITY, INFINITY),
                      (double[]){INFINITY, INFINITY, INFINITY, INFINITY, INFINITY, 0, 0});
}

static void the_norm_neither_overflows_nor_underflows(void **state) {
    (void)state;
    for (int exponent = -1074; exponent <= 1020;
         exponent += exponent < -540 || exponent > 490 ? 53 : 1) {
        weft_vec *x =
            weft_vec_from(test_context, WEFT_F64, 3,
                          (double[]){ldexp(3, exponent), ldexp(-4, exponent), ldexp(12, exponent)});
        assert_near(value_of(weft_norm(x)), ldexp(13, exponent), ldexp(13, exponent - 51));
        weft_vec_release(x);
    }
    assert_near(value_of(weft_norm(doubles(1e-300, 1e300, 1))), 1e300, 1e285);
    assert_near(value_of(weft_norm(doubles(1e300, NAN, 1e-300))), NAN, 0);
    assert_near(value_of(weft_norm(vector_of(WEFT_F32, float, 0x3p120F, 0x4p120F))), 0x5p120, 0);
}

static void a_float_sum_of_1e8_terms_keeps_its_digits(void **state) {
    (void)state;
    int64_t count = test_device_is_emulated() ? 20000000 : 100000000;
    double expected = (double)count * 0.1F;
    assert_near(value_of(weft_sum(weft_constant(test_context, WEFT_F32, count, 0.1))), expected,
                1e-12 * expected);
}

static void lengths_past_32_bits_through_the_index(void **state) {
    (void)state;
    if (test_device_is_emulated())
        skip();
    static const int64_t lengths[] = {INT32_MAX, (INT64_C(1) << 32) + 3};
    for (int round = 0; round < 2; round++) {
        int64_t n = lengths[round];
        uint64_t wrapped = (uint64_t)((n - 1) / 2) * (uint64_t)n;
        assert_holds(weft_sum(weft_index(test_context, WEFT_I64, n)), uint64_t, wrapped);
    }
}

static void lengths_past_32_bits_in_memory(void **state) {
    (void)state;
    const int64_t n = (INT64_C(1) << 32) + 3;
    if (test_device_is_emulated() ||
        weft_context_device(test_context)->memory_bytes < 4 * (uint64_t)n) {
        print_message("skipped: needs a real device with 16 GiB\n");
        skip();
    }
    weft_vec *bytes = weft_vec_full(test_context, WEFT_U8, n, 1);
    weft_vec *front = weft_vec_view(bytes, 0, INT32_MAX);
    assert_ok(weft_assign(front, 2));
    assert_ok(weft_set(bytes, n - 2, 9));
    assert_near(value_of(weft_sum(bytes)), (double)n + INT32_MAX + 8, 0);
    assert_near(element_of(bytes, n - 2), 9, 0);
    weft_vec_release(front);
    weft_vec_release(bytes);
    assert_ok(weft_trim(test_context));
}

static double sum_with_threads(const char *threads, const double *host, int64_t count) {
    setenv("WEFT_THREADS", threads, 1);
    weft_context *context = weft_open(weft_context_device(test_context)->name);
    weft_vec *x = weft_vec_from(context, WEFT_F64, count, host);
    double results[REDUCTIONS];
    reduce_all(x, results);
    weft_vec_release(x);
    weft_close(context);
    unsetenv("WEFT_THREADS");
    return results[SUM];
}

static void sums_have_the_same_bits_at_any_thread_count(void **state) {
    (void)state;
    enum { N = 300007 };
    double *host;
    random_vector(N, 5, &host);
    double first = sum_with_threads("1", host, N);
    assert_near(sum_with_threads("2", host, N), first, 0);
    assert_near(sum_with_threads("7", host, N), first, 0);
}

static void bits_move_within_their_type(void **state) {
    (void)state;
    weft_vec *a = vector_of(WEFT_I8, int8_t, -128, -3, 5, 127, -1);
    weft_vec *by = vector_of(WEFT_I8, int8_t, 7, 8, 1, -1, 64);
    weft_vec *word = vector_of(WEFT_U64, uint64_t, UINT64_MAX, 1, 6, UINT64_MAX, 0);
    weft_vec *word_by = vector_of(WEFT_U64, uint64_t, 63, 63, 1, 64, 0);
    weft_vec *results[] = {weft_bit_and(a, by),
                           weft_bit_or(a, 2),
                           weft_bit_xor(a, by),
                           weft_bit_not(a),
                           weft_left_shift(a, by),
                           weft_right_shift(a, by),
                           weft_popcount(a),
                           weft_left_shift(word, word_by),
                           weft_right_shift(word, word_by),
                           weft_popcount(word)};
    assert_holds(results[0], int8_t, 0, 8, 1, 127, 64);
    assert_holds(results[1], int8_t, -126, -1, 7, 127, -1);
    assert_holds(results[2], int8_t, -121, -11, 4, -128, -65);
    assert_holds(results[3], int8_t, 127, 2, -6, -128, 0);
    assert_holds(results[4], int8_t, 0, 0, 10, 0, 0);
    assert_holds(results[5], int8_t, -1, -1, 2, 0, -1);
    assert_holds(results[6], int8_t, 1, 7, 2, 7, 8);
    assert_holds(results[7], uint64_t, UINT64_C(1) << 63, UINT64_C(1) << 63, 12, 0, 0);
    assert_holds(results[8], uint64_t, 1, 0, 3, 0, 0);
    assert_holds(results[9], uint64_t, 64, 1, 2, 64, 0);
    assert_not_made(weft_bit_not(zeros(2)), WEFT_INVALID, "needs integers");
}

static void a_variance_survives_a_large_mean(void **state) {
    (void)state;
    weft_vec *x = doubles(0x1p52 + 4, 0x1p52 + 7, 0x1p52 + 13, 0x1p52 + 17);
    assert_near(value_of(weft_variance(x, 0)), 25.6875, 0);
    assert_near(value_of(weft_variance(x, 1)), 34.25, 0);
    assert_near(value_of(weft_variance(x, 9)), INFINITY, 0);
    assert_near(value_of(weft_variance(doubles(1e200, -3e200, 7e199), 0)), INFINITY, 0);
    assert_near(value_of(weft_variance(doubles(1, INFINITY), 0)), NAN, 0);
    assert_near(value_of(weft_variance(zeros(0), 0)), NAN, 0);
    assert_near(value_of(weft_mean(vector_of(WEFT_I64, int64_t, INT64_MAX, INT64_MAX))), 0x1p63, 0);
    weft_vec *z = own(weft_vec_copy(weft_complex(doubles(1, 3), doubles(-2, 4))));
    assert_near(value_of(weft_add(weft_variance(z, 0), weft_imag(weft_mean(z)))), 10 + 1, 0);
    assert_not_made(weft_variance(x, -1), WEFT_INVALID, "negative");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        vector_test(integers_wrap_and_never_trap),
        vector_test(comparisons_and_logic_know_nan),
        vector_test(casts_saturate_from_floats_and_wrap_from_integers),
        vector_test(literals_keep_all_their_bits),
        vector_test(integers_of_64_bits_go_in_and_out_exactly),
        vector_test(integer_sequences_reach_the_ends_of_their_type),
        vector_test(only_fma_contracts),
        vector_test(maths_is_within_4_ulp_and_the_same_in_the_tail),
        vector_test(reductions_match_plain_loops_at_every_length),
        vector_test(nan_passes_on_and_ties_take_the_lowest_index),
        vector_test(the_norm_neither_overflows_nor_underflows),
        vector_test(a_float_sum_of_1e8_terms_keeps_its_digits),
        vector_test(lengths_past_32_bits_through_the_index),
        vector_test(lengths_past_32_bits_in_memory),
        vector_test(sums_have_the_same_bits_at_any_thread_count),
        vector_test(bits_move_within_their_type),
        vector_test(a_variance_survives_a_large_mean),
    };
    return run_on_device(argc, argv, tests);
}
