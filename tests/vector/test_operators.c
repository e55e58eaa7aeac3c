/* Users' operators in maps, reductions and scans. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support.h"

WEFT_OP(relu, double, (double x), { return x > 0 ? x : 0; })
WEFT_OP(blend, double, (double a, float b, const double t, int8_t sign),
        { return sign * (a + t * (b - a)); })
WEFT_OP(split, void, (double x, int32_t *whole, double *rest), {
    *whole = (int32_t)floor(x);
    *rest = x - floor(x);
})

WEFT_HELPERS(
    collatz, WEFT_FUNCTION int64_t next_term(int64_t n) { return n % 2 ? 3 * n + 1 : n / 2; })
WEFT_OP_WITH(collatz, one_step, int64_t, (int64_t n), { return next_term(n); })
WEFT_OP_WITH(collatz, steps_to_one, int, (int64_t n), {
    int steps = 0;
    for (; n != 1; steps++)
        n = next_term(n);
    return steps;
})

/* As from another source file, whose helper happens to have the same name. */
static const weft_op doubled = {WEFT_INIT(weft_op), .result = "int64_t",
                                .parameters = "(int64_t n)", .body = "{ return next_term(n); }",
                                .helpers =
                                    "WEFT_FUNCTION int64_t next_term(int64_t n) { return 2 * n; }"};

WEFT_OP(mirror, double, (int64_t i, const WEFT_GLOBAL double *table, int64_t length),
        { return table[length - 1 - i]; })

/* A map x -> a x + b on 32 bits, as a * 2^32 + b. Composing them is associative, and no more. */
WEFT_OP(compose, uint64_t, (uint64_t f, uint64_t g), {
    uint32_t a = (uint32_t)(g >> 32) * (uint32_t)(f >> 32);
    uint32_t b = (uint32_t)(g >> 32) * (uint32_t)f + (uint32_t)g;
    return (uint64_t)a << 32 | b;
})
WEFT_OP(both_bits, uint8_t, (uint8_t a, uint8_t b), { return a & b; })

static void a_chain_with_two_stores_is_one_kernel(void **state) {
    (void)state;
    weft_vec *x = doubles(-1, 2, 3), *first = zeros(3), *second = zeros(3);
    weft_vec *b = vector_of(WEFT_F32, float, 4, 4, -5), *half = scalar(0.5);
    watch_kernels();
    weft_vec *chain = weft_store(first, weft_map(relu, x));
    assert_ok(weft_assign(second, weft_map(relu, weft_map(blend, chain, b, half, -1))));
    assert_int_equal(kernels_seen()->kernels, 1);
    assert_int_equal(kernels_seen()->stores, 2);
    assert_non_null(strstr(kernels_seen()->steps, "map(blend, "));
    assert_holds(first, double, 0, 2, 3);
    assert_holds(second, double, 0, 0, 1);
}

static void two_results_go_to_two_outputs(void **state) {
    (void)state;
    weft_vec *x = doubles(2.5, -0.25), *whole = own(weft_vec_zeros(test_context, WEFT_I32, 2));
    weft_vec *s = scalar(7.75), *count = own(weft_scalar(test_context, WEFT_I32, 0));
    watch_kernels();
    assert_ok(weft_map_pair(split, count, s, s));
    assert_ok(weft_map_pair(split, whole, x, weft_add(x, s)));
    assert_int_equal(kernels_seen()->kernels, 1);
    assert_holds(count, int32_t, 7);
    assert_holds(whole, int32_t, 3, 0);
    assert_holds(x, double, 0.25, 0.5);
    assert_fails(weft_map_pair(split, x, whole, x), WEFT_INVALID, "types differ");
    assert_poisoned(x, "types differ");
    assert_poisoned(whole, "types differ");
    assert_fails(weft_map_pair(split, whole, x, count), WEFT_INVALID,
                 "operator split takes double as operand 1, not int32_t");
}

static void operators_loop_and_share_helpers(void **state) {
    (void)state;
    weft_vec *starts = vector_of(WEFT_I64, int64_t, 2, 6, 27, 97);
    assert_holds(weft_map(steps_to_one, weft_map(one_step, starts)), int32_t, 0, 7, 110, 117);
}

static void helpers_of_the_same_name_stay_apart(void **state) {
    (void)state;
    weft_vec *starts = vector_of(WEFT_I64, int64_t, 3, 10);
    assert_holds(weft_map(&doubled, weft_map(one_step, starts)), int64_t, 20, 10);
    assert_holds(weft_map(&doubled, weft_map(one_step, weft_sum(starts))), int64_t, 80);
}

static void an_operator_may_read_the_whole_of_its_output(void **state) {
    (void)state;
    enum { N = 9001 };
    double *host, *reversed = host_array(N, sizeof *reversed);
    weft_vec *x = random_vector(N, 1, &host);
    assert_ok(weft_assign(x, weft_neg(x)));
    assert_ok(weft_assign(x, weft_map(mirror, weft_index(test_context, WEFT_I64, N), x, N)));
    for (int i = 0; i < N; i++)
        reversed[i] = -host[N - 1 - i];
    assert_elements(x, reversed, N);
}

static void an_operator_from_a_string_is_known_by_its_text(void **state) {
    (void)state;
    char body[64];
    weft_op op = {WEFT_INIT(weft_op), .result = "double", .parameters = "(double x)", .body = body};
    weft_vec *x = doubles(3), *results[2];
    for (int k = 0; k < 2; k++) {
        snprintf(body, sizeof body, "{ return x * %d; } // ends in a comment", k + 2);
        results[k] = weft_map(&op, x);
    }
    assert_holds(results[0], double, 6);
    assert_holds(results[1], double, 9);
}

static void a_mistake_in_an_operator_fails_only_its_own_line(void **state) {
    (void)state;
    weft_op op = {WEFT_INIT(weft_op),       .result = "double",     .parameters = "(double x)",
                  .body = "{\nreturn y; }", .file = "my \"model.c", .line = 41};
    weft_vec *x = doubles(-3), *good = zeros(1);
    assert_ok(weft_assign(good, weft_neg(x)));
    assert_null(weft_map(&op, x));
    assert_non_null(strstr(weft_error(), "42"));
    assert_non_null(strstr(weft_error(), "none of the program's macros"));
    assert_fails(weft_error_status(), WEFT_COMPILE_ERROR, "model.c");
    assert_holds(good, double, 3);
}

static void wrong_signatures_are_refused(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"long", "(double x)", "its result"},
        {"double", "double x", "a list of parameters"},
        {"double", "(unsigned int x)", "each parameter"},
        {"double", "(double x, size_t n)", "parameter 2"},
        {"double", "(double x)\n#define x", "a list of parameters"},
        {"double", "(double x[3])", "a list of parameters"},
        {"double", "(const double *x)", "WEFT_GLOBAL"},
        {"double", "(double x, double *y)", "either returns"},
        {"void", "(double x)", "needs a result"},
    };
    weft_vec *x = doubles(1);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        weft_op op = {WEFT_INIT(weft_op), .result = cases[i][0], .parameters = cases[i][1],
                      .body = "{}"};
        assert_not_made(weft_map(&op, x), WEFT_INVALID, cases[i][2]);
    }
    assert_not_made(weft_map(NULL, x), WEFT_INVALID, "needs `result`");
    assert_not_made(weft_map(relu, x, x), WEFT_INVALID, "takes 1 operands, not 2");
    assert_not_made(weft_map_list(relu, &x, 0), WEFT_INVALID, "1 to 12");
    assert_not_made(weft_map(one_step, x), WEFT_INVALID, "int64_t as operand 1, not double");
    assert_not_made(weft_map(split, x), WEFT_INVALID, "weft_map_pair");
    assert_not_made(weft_reduce(relu, 0, x), WEFT_INVALID, "two values");
}

static void directives_stay_inside_their_operator(void **state) {
    (void)state;
    static const char *const leaks[] = {
        "#define sqrt(x) 0",    "\t# undef INFINITY",     "/* a */ #define i 0",
        "\r%:define i 0",       "?\?=define i 0",         "#def\\\nine i 0",
        "#/**/define i 0",      "#include \"/dev/zero\"", "#pragma STDC FP_CONTRACT ON",
        "_Pragma(\"pack(1)\")", "#pragma unrolled"};
    weft_vec *x = doubles(4);
    char body[64];
    weft_op op = {WEFT_INIT(weft_op), .result = "double", .parameters = "(double x)", .body = body};
    for (size_t i = 0; i < sizeof leaks / sizeof *leaks; i++) {
        for (int in_helpers = 0; in_helpers < 2; in_helpers++) {
            op.helpers = in_helpers ? leaks[i] : NULL;
            snprintf(body, sizeof body, "{\n%s\nreturn x; }", in_helpers ? "" : leaks[i]);
            assert_not_made(weft_map(&op, x), WEFT_INVALID, "would reach the rest of the kernel");
        }
    }
    op.helpers = "enum { STEP = 1 }; // number #1";
    op.body = "{ return x; } \\ ";
    assert_not_made(weft_map(&op, x), WEFT_INVALID, "ends in a backslash");
    op.body = "{\n#ifdef ABSENT\n#error no\n#else\n#pragma unroll\n"
              "for (int k = 0; k < 5; k++) x += STEP;\n#endif\nreturn x; }";
    assert_holds(weft_sqrt(weft_map(&op, x)), double, 3);
}

static void an_operators_name_stays_text(void **state) {
    (void)state;
    weft_op op = {WEFT_INIT(weft_op), "*/\"\n#error\r?\?/%s\033\xff\\", "double", "(double x)",
                  .body = "{ return x + 1; }"};
    const char *shown = "*/\"\\x0a#error\\x0d?\?/%s\\x1b\\xff\\";
    watch_kernels();
    assert_holds(weft_map(&op, doubles(4)), double, 5);
    assert_non_null(strstr(kernels_seen()->steps, shown));
    op.body = "{ return y; }";
    assert_not_made(weft_map(&op, doubles(4)), WEFT_COMPILE_ERROR, shown);
}

static void reduce_and_scan_keep_the_order(void **state) {
    (void)state;
    static const int64_t lengths[] = {0, 1, 9, 2047, 2048, 2049, 30011, 2100001};
    const uint64_t identity = UINT64_C(1) << 32;
    for (int round = 0; round < 8 - test_device_is_emulated(); round++) {
        int64_t n = lengths[round];
        uint64_t seed = 1, total = identity;
        uint64_t *maps = host_array(n, sizeof *maps), *running = host_array(n, sizeof *running);
        for (int64_t i = 0; i < n; i++) {
            maps[i] = random_bits(&seed) | identity;
            running[i] = total = compose_on_host(total, maps[i]);
        }
        weft_vec *x = own(weft_vec_from(test_context, WEFT_U64, n, maps));
        weft_vec *reduced = weft_reduce(compose, identity, x);
        assert_elements(weft_scan(compose, identity, x), running, n);
        assert_holds(reduced, uint64_t, total);
    }
}

static void a_commutative_reduction_starts_from_its_identity(void **state) {
    (void)state;
    weft_vec *x = own(weft_vec_full(test_context, WEFT_U8, 40001, 0xfe));
    assert_ok(weft_set(x, 40000, 0x7f));
    assert_ok(weft_set(x, 12345, 0xef));
    assert_holds(weft_reduce_commutative(both_bits, 0xff, x), uint8_t, 0x6e);
    assert_holds(weft_reduce_commutative(both_bits, 0xff, own(weft_vec_view(x, 16, 0))), uint8_t,
                 0xff);
    assert_not_made(weft_reduce_commutative(both_bits, x, x), WEFT_INVALID, "identity");
}

WEFT_OP(powers, void,
        (double x, double shift, double *a, double *b, double *c, double *d, double *e, double *f,
         double *g, int32_t *h),
        {
            *a = x + shift;
            *b = x * x;
            *c = *b * x;
            *d = *c * x;
            *e = *d * x;
            *f = *e * x;
            *g = *f * x;
            *h = (int32_t)(*g * x);
        })

static void an_operator_has_up_to_eight_results(void **state) {
    (void)state;
    weft_vec *x = doubles(2, -3), *y[6], *last = vector_of(WEFT_I32, int32_t, 0, 0);
    for (int k = 0; k < 6; k++)
        y[k] = zeros(2);
    watch_kernels();
    assert_ok(weft_map_into(powers, (x, y[0], y[1], y[2], y[3], y[4], y[5], last), x, 0.5));
    assert_int_equal(kernels_seen()->kernels, 1);
    assert_holds(x, double, 2.5, -2.5);
    for (int k = 0; k < 6; k++)
        assert_holds(y[k], double, pow(2, k + 2), pow(-3, k + 2));
    assert_holds(last, int32_t, 256, 6561);
    assert_fails(weft_map_into(powers, (y[0], y[1], y[2]), x, 0.5), WEFT_INVALID, "8 results");
    assert_poisoned(y[2], "8 results");
    assert_fails(weft_map_into(powers, (x, x, x, x, x, x, x, x, x), weft_neg(x), 0.5), WEFT_INVALID,
                 "1 to 8 destinations");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        vector_test(a_chain_with_two_stores_is_one_kernel),
        vector_test(two_results_go_to_two_outputs),
        vector_test(operators_loop_and_share_helpers),
        vector_test(helpers_of_the_same_name_stay_apart),
        vector_test(an_operator_may_read_the_whole_of_its_output),
        vector_test(an_operator_from_a_string_is_known_by_its_text),
        vector_test(a_mistake_in_an_operator_fails_only_its_own_line),
        vector_test(wrong_signatures_are_refused),
        vector_test(directives_stay_inside_their_operator),
        vector_test(an_operators_name_stays_text),
        vector_test(reduce_and_scan_keep_the_order),
        vector_test(a_commutative_reduction_starts_from_its_identity),
        vector_test(an_operator_has_up_to_eight_results),
    };
    return run_on_device(argc, argv, tests);
}
