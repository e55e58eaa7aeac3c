/* weft_gram and weft_matmul, against plain loops. The numbers are small integers, so that every sum
 * is exact in any order and type. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/device.h"

typedef struct block {
    int64_t rows;
    int32_t columns;
    double complex *values;
    weft_vec *vector;
} block;

static block random_block(uint64_t *seed, weft_type type, int64_t rows, int32_t columns) {
    size_t count = (size_t)(rows * columns), parts = weft_type_is_complex(type) ? 2 : 1;
    block b = {rows, columns, calloc(count + 1, sizeof *b.values), NULL};
    void *host = calloc(count + 1, weft_type_size(type));
    for (size_t i = 0; i < count * parts; i++) {
        double value = (double)random_below(seed, 9) - 4;
        b.values[i / parts] += i % parts ? value * I : value;
        if (weft_type_real(type) == WEFT_F64)
            ((double *)host)[i] = value;
        else
            ((float *)host)[i] = (float)value;
    }
    assert_made(b.vector = weft_block_from(test_context, type, rows, columns, host));
    free(host);
    return b;
}

static void release(block b) {
    free(b.values);
    weft_vec_release(b.vector);
}

static void assert_holds(block b) {
    weft_type type = weft_vec_type(b.vector);
    size_t count = (size_t)(b.rows * b.columns), parts = weft_type_is_complex(type) ? 2 : 1;
    void *host = calloc(count + 1, weft_type_size(type));
    assert_ok(weft_read(b.vector, host));
    for (size_t i = 0; i < count * parts; i++)
        assert_near(weft_type_real(type) == WEFT_F64 ? ((double *)host)[i] : ((float *)host)[i],
                    i % parts ? cimag(b.values[i / parts]) : creal(b.values[i / parts]), 0);
    free(host);
}

static void expect_gram(block x, block y, block g) {
    for (int64_t e = 0; e < g.rows * g.columns; e++) {
        g.values[e] = 0;
        for (int64_t r = 0; r < x.rows; r++)
            g.values[e] += conj(x.values[r * x.columns + e / g.columns]) *
                           y.values[r * y.columns + e % g.columns];
    }
}

static void expect_matmul(double alpha, block x, block c, double beta, block y) {
    for (int64_t e = 0; e < y.rows * y.columns; e++) {
        y.values[e] *= beta;
        for (int64_t k = 0; k < c.rows; k++)
            y.values[e] += alpha * x.values[e / y.columns * x.columns + k] *
                           c.values[k * c.columns + e % y.columns];
    }
}

static void check_shape(weft_type type, int64_t rows, int32_t left, int32_t right) {
    uint64_t seed = (uint64_t)(rows + left);
    block x = random_block(&seed, type, rows, left), y = random_block(&seed, type, rows, right);
    block c = random_block(&seed, type, left, right);
    for (int beta = 3; beta >= 0; beta -= 3) {
        assert_ok(weft_matmul(-2, x.vector, c.vector, beta, y.vector));
        expect_matmul(-2, x, c, beta, y);
        assert_holds(y);
    }
    release(y);
    y = random_block(&seed, type, rows, right);
    assert_ok(weft_gram(x.vector, y.vector, c.vector));
    expect_gram(x, y, c);
    assert_holds(c);
    release(x);
    release(y);
    release(c);
}

static void brief_shapes(void **state) {
    (void)state;
    const int shapes[][3] = {{0, 2, 3}, {1, 1, 1}, {333, 3, 5}, {150, 16, 16}, {141, 50, 19}};
    for (int i = 0; i < 5; i++)
        check_shape(WEFT_F64, shapes[i][0], shapes[i][1], shapes[i][2]);
    check_shape(WEFT_C128, 70, 9, 2);
}

static void every_type_and_width(void **state) {
    (void)state;
    const weft_type types[] = {WEFT_F64, WEFT_F32, WEFT_C128, WEFT_C64};
    uint64_t seed = 1;
    for (int i = 0; i < 24; i++) {
        int64_t most = i % 3 ? 9 : 60;
        check_shape(types[i % 4], 1 + random_below(&seed, i % 3 ? 5000 : 100),
                    1 + (int32_t)random_below(&seed, most), 1 + (int32_t)random_below(&seed, most));
    }
    check_shape(WEFT_C128, 19, WEFT_MAX_COLUMNS, 7);
    check_shape(WEFT_F32, 4200, 17, 4);
}

static void operands_may_be_expressions_or_the_result(void **state) {
    (void)state;
    uint64_t seed = 2;
    block x = random_block(&seed, WEFT_F64, 99, 4), c = random_block(&seed, WEFT_F64, 4, 4);
    uint64_t same = 2;
    block product = random_block(&same, WEFT_F64, 99, 4);
    expect_matmul(1, x, c, 1, product);
    assert_ok(weft_matmul(1, x.vector, c.vector, 1, x.vector));
    memcpy(x.values, product.values, sizeof *x.values * 99 * 4);
    assert_holds(x);
    weft_vec *negated = weft_neg(x.vector);
    assert_ok(weft_gram(negated, negated, c.vector));
    expect_gram(x, x, c);
    assert_holds(c);
    release(x);
    release(c);
    release(product);
}

static void a_recording_replays_both(void **state) {
    (void)state;
    uint64_t seed = 3;
    block x = random_block(&seed, WEFT_F64, 40, 4), y = random_block(&seed, WEFT_F64, 40, 4);
    block c = random_block(&seed, WEFT_F64, 4, 4);
    weft_stream *stream = weft_current_stream(test_context);
    assert_ok(weft_record_begin(stream));
    assert_ok(weft_gram(x.vector, y.vector, c.vector));
    assert_ok(weft_matmul(-1, x.vector, c.vector, 1, y.vector));
    weft_recording *recording = weft_record_end(stream);
    assert_made(recording);
    for (int round = 0; round < 2; round++) {
        assert_ok(weft_replay(recording, stream));
        expect_gram(x, y, c);
        expect_matmul(-1, x, c, 1, y);
        assert_holds(y);
    }
    weft_recording_release(recording);
    release(x);
    release(y);
    release(c);
}

static void brief_nan_stays_in_its_row_and_column(void **state) {
    (void)state;
    uint64_t seed = 4;
    block x = random_block(&seed, WEFT_F64, 200, 3), y = random_block(&seed, WEFT_F64, 200, 3);
    block c = random_block(&seed, WEFT_F64, 3, 3);
    assert_ok(weft_write(y.vector, (double[600]){[7] = NAN}));
    assert_ok(weft_matmul(1, x.vector, c.vector, 0, y.vector));
    expect_matmul(1, x, c, 0, y);
    assert_holds(y);
    assert_ok(weft_set(x.vector, 30, NAN));
    assert_ok(weft_gram(x.vector, y.vector, c.vector));
    expect_gram(x, y, c);
    c.values[0] = c.values[1] = c.values[2] = NAN;
    assert_holds(c);
    release(x);
    release(y);
    release(c);
}

static void wrong_operands_are_refused(void **state) {
    (void)state;
    weft_vec *x = weft_block_zeros(test_context, WEFT_F64, 9, 2);
    weft_vec *c = weft_block_zeros(test_context, WEFT_F64, 2, 2);
    weft_vec *narrow = weft_block_zeros(test_context, WEFT_F32, 9, 2);
    weft_vec *whole = weft_vec_zeros(test_context, WEFT_I32, 1);
    double value = 0;
    assert_fails(weft_gram(x, c, c), WEFT_INVALID, "the rows differ, 9 and 2");
    assert_int_not_equal(weft_get(c, 0, &value), WEFT_OK);
    assert_fails(weft_gram(x, narrow, c), WEFT_INVALID, "the types differ");
    assert_fails(weft_matmul(1, x, weft_neg(x), 0, x), WEFT_INVALID, "is 9 by 2, not 2 by 2");
    assert_fails(weft_gram(whole, whole, whole), WEFT_INVALID, "real or complex");
    weft_vec *all[] = {x, c, narrow, whole};
    for (int i = 0; i < 4; i++)
        weft_vec_release(all[i]);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(brief_shapes),
                                       cmocka_unit_test(every_type_and_width),
                                       cmocka_unit_test(operands_may_be_expressions_or_the_result),
                                       cmocka_unit_test(a_recording_replays_both),
                                       cmocka_unit_test(brief_nan_stays_in_its_row_and_column),
                                       cmocka_unit_test(wrong_operands_are_refused)};
    return run_on_device(argc, argv, tests);
}
