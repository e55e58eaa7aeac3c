/* Complex matrices against sums over their entries in C's own arithmetic. */
#include <math.h>
#include <string.h>

#include <weft/algebra.h>

#include "numbers.h"

/* Entries in any order, with duplicates. */
typedef struct entries {
    int64_t rows, cols, count;
    int32_t *row, *col;
    number *values;
} entries;

static weft_matrix *owned[32];
static int owned_count;

static weft_matrix *own_matrix(weft_matrix *matrix) {
    assert_made(matrix);
    return owned[owned_count++] = matrix;
}

static int release_all(void **state) {
    while (owned_count > 0)
        weft_matrix_release(owned[--owned_count]);
    return release_owned(state);
}

static entries blank(int64_t rows, int64_t cols, int64_t count, uint64_t seed) {
    return (entries){rows,
                     cols,
                     count,
                     host_array(count, sizeof(int32_t)),
                     host_array(count, sizeof(int32_t)),
                     random_numbers(count, seed)};
}

/* With `long_row` entries more in row 1. */
static entries scattered(int64_t rows, int64_t cols, int64_t long_row, uint64_t seed) {
    entries a = blank(rows, cols, 5 * rows + long_row, seed);
    for (int64_t e = 0; e < a.count; e++) {
        a.row[e] = e < long_row ? 1 : (int32_t)random_below(&seed, rows);
        a.col[e] = (int32_t)(e < long_row ? e : random_below(&seed, cols));
    }
    return a;
}

/* A generated pattern. Without `keeps_real`, the real parts are random too; with it, the imaginary
 * ones are a shift of the diagonal. */
static entries generated(const char *name, bool keeps_real) {
    weft_csr *csr = weft_csr_generate(name);
    assert_made(csr);
    entries a = blank(csr->rows, csr->cols, csr->entries, 7);
    for (int32_t i = 0; i < csr->rows; i++) {
        for (int64_t e = csr->row_start[i]; e < csr->row_start[i + 1]; e++) {
            a.row[e] = i;
            a.col[e] = csr->col[e];
            a.values[e] = keeps_real ? CMPLX(csr->values[e], 0.5 * (a.col[e] == i)) : a.values[e];
        }
    }
    weft_csr_release(csr);
    return a;
}

static weft_arrays arrays_of(const entries *a) {
    return (weft_arrays){WEFT_INIT(weft_arrays), .format = WEFT_COO,     .rows = a->rows,
                         .cols = a->cols,        .entries = a->count,    .row = a->row,
                         .col = a->col,          .values = a->values,    .row_type = WEFT_I32,
                         .col_type = WEFT_I32,   .value_type = WEFT_C128};
}

static weft_matrix *matrix_of(const entries *a, weft_type type, const char *layout) {
    weft_arrays arrays = arrays_of(a);
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .type = type, .layout = layout};
    return own_matrix(weft_matrix_create(test_context, &arrays, &options));
}

/* Drops the entries' imaginary parts. */
static weft_matrix *real_matrix_of(entries *a, const char *layout) {
    double *values = host_array(a->count, sizeof *values);
    for (int64_t e = 0; e < a->count; e++)
        a->values[e] = values[e] = creal(a->values[e]);
    weft_arrays arrays = arrays_of(a);
    arrays.values = values;
    arrays.value_type = WEFT_F64;
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .layout = layout};
    return own_matrix(weft_matrix_create(test_context, &arrays, &options));
}

static number *times(const entries *a, const number *x) {
    number *y = host_array(a->rows, sizeof *y);
    for (int64_t e = 0; e < a->count; e++)
        y[a->row[e]] += a->values[e] * x[a->col[e]];
    return y;
}

static entries transposed(const entries *a, bool conjugates) {
    entries t = {a->cols, a->rows, a->count, a->col, a->row, host_array(a->count, sizeof(number))};
    for (int64_t e = 0; e < a->count; e++)
        t.values[e] = conjugates ? conj(a->values[e]) : a->values[e];
    return t;
}

static weft_matrix_info info_of(weft_matrix *matrix) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    assert_ok(weft_matrix_describe(matrix, &info));
    return info;
}

/* Gives the kernels that it took. */
static int check_product(weft_matrix *matrix, const entries *a) {
    weft_type type = weft_type_complex(info_of(matrix).type);
    number *x = random_numbers(a->cols, 11);
    weft_vec *given = vector_with(type, a->cols, x);
    watch_kernels();
    weft_vec *y = weft_spmv(matrix, given);
    int kernels = kernels_seen()->kernels;
    assert_close(y, times(a, x), a->rows, type == WEFT_C64 ? 1e-4 : 1e-13);
    return kernels;
}

static void plain_products_take_one_pass(void **state) {
    (void)state;
    entries cases[] = {scattered(300, 9000, 9000, 1),
                       scattered(40, 3000, 2500, 2),
                       generated("poisson7:14", false),
                       generated("stencil27:5", false),
                       blank(3, 2, 0, 0),
                       blank(0, 2, 0, 0)};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
        assert_true(check_product(matrix_of(&cases[k], WEFT_C128, NULL), &cases[k]) <= 1);
}

static void a_real_matrix_stays_real_beside_complex_vectors(void **state) {
    (void)state;
    entries a = generated("poisson7:9", true);
    weft_matrix *matrix = real_matrix_of(&a, NULL);
    assert_int_equal(check_product(matrix, &a), 1);
    assert_int_equal(info_of(matrix).stored_type, WEFT_F64);
    assert_null(weft_matrix_imag(matrix));
    assert_ok(weft_matrix_pack(matrix, "pattern"));
    assert_int_equal(check_product(matrix, &a), 1);
}

static void each_layout_and_coding_takes_complex_values(void **state) {
    (void)state;
    static const struct {
        const char *matrix, *layout;
        bool keeps_real, is_one_pass;
    } cases[] = {{"poisson7:11", "pattern", false, true},
                 {"poisson7:11", "pattern", true, true},
                 {"stencil27:6", "pattern:mirrored", true, true},
                 {"poisson7:11", "sliced:dictionary", true, true},
                 {"mesh:700", "sliced", false, true},
                 {"fem3:5", "blocks", false, true},
                 {"rmat:9", "balanced", false, true},
                 {"rmat:9", "packed", false, true},
                 {"uniform:9", "sweep", false, false},
                 {"fem3:4", "twins", true, false}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        entries a = generated(cases[k].matrix, cases[k].keeps_real);
        int kernels = check_product(matrix_of(&a, WEFT_C128, cases[k].layout), &a);
        assert_int_equal(kernels == 1, cases[k].is_one_pass);
        if (!cases[k].keeps_real)
            check_product(matrix_of(&a, WEFT_C64, cases[k].layout), &a);
        check_product(real_matrix_of(&a, cases[k].layout), &a);
    }
}

static void padding_and_holes_keep_an_infinity_in_its_rows(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"poisson7:11", "pattern"}, {"mesh:700", "sliced"}, {"fem3:5", "blocks"}};
    for (int k = 0; k < 3; k++) {
        entries a = generated(cases[k][0], false);
        int64_t kept = 0;
        for (int64_t e = 0; e < a.count; e++) { /* a hole in each block of column 30 */
            a.row[kept] = a.row[e];
            a.col[kept] = a.col[e];
            kept += a.col[e] != 30 || a.row[e] % 3 != 1;
        }
        a.count = kept;
        number *x = random_numbers(a.cols, 3), *got = host_array(a.rows, sizeof *got);
        x[30] = INFINITY;
        number *expected = times(&a, x);
        weft_vec *y =
            weft_spmv(matrix_of(&a, WEFT_C128, cases[k][1]), vector_with(WEFT_C128, a.cols, x));
        assert_ok(weft_read(y, got));
        for (int64_t i = 0; i < a.rows; i++)
            assert_true(isfinite(cabs(expected[i])) ? cabs(got[i] - expected[i]) < 1e-12
                                                    : !isfinite(cabs(got[i])));
    }
}

static void transposes_and_the_diagonal_follow_updates(void **state) {
    (void)state;
    entries a = scattered(50, 70, 0, 3);
    weft_matrix *matrix = matrix_of(&a, WEFT_C128, NULL);
    number *x = random_numbers(a.rows, 4);
    weft_vec *given = vector_with(WEFT_C128, a.rows, x);
    for (int round = 0; round < 3; round++) {
        entries plain = transposed(&a, false), adjoint = transposed(&a, true);
        number *diagonal = host_array(a.rows, sizeof *diagonal);
        for (int64_t e = 0; e < a.count; e++)
            diagonal[a.row[e]] += a.row[e] == a.col[e] ? a.values[e] : 0;
        check_product(matrix, &a);
        assert_close(weft_spmv_transposed(matrix, given), times(&plain, x), a.cols, 1e-14);
        assert_close(weft_spmv_adjoint(matrix, given), times(&adjoint, x), a.cols, 1e-14);
        assert_close(weft_diagonal(matrix), diagonal, a.rows, 0);

        weft_vec *earlier = weft_spmv_transposed(matrix, given);
        a.values = random_numbers(a.count, 20 + (uint64_t)round);
        assert_ok(round ? weft_matrix_update_from(matrix, a.values)
                        : weft_matrix_update(matrix, vector_with(WEFT_C128, a.count, a.values)));
        assert_close(earlier, times(&plain, x), a.cols, 1e-14);
    }
    assert_int_equal(info_of(matrix).updates, 3);
}

static void a_recording_follows_packing_and_updates(void **state) {
    (void)state;
    entries a = generated("poisson7:11", true);
    weft_matrix *matrix = matrix_of(&a, WEFT_C128, NULL);
    number *x = random_numbers(a.cols, 5);
    weft_vec *given = vector_with(WEFT_C128, a.cols, x), *y = own(weft_vec_copy(given));
    check_product(matrix, &a);
    weft_stream *stream = weft_current_stream(test_context);
    assert_ok(weft_record_begin(stream));
    assert_ok(weft_assign(y, weft_spmv(matrix, given)));
    weft_recording *recording = weft_record_end(stream);
    for (int round = 0; round < 3; round++) {
        assert_ok(weft_assign(y, 0));
        assert_ok(weft_replay(recording, stream));
        assert_close(y, times(&a, x), a.rows, 1e-14);
        if (round > 0)
            a.values = random_numbers(a.count, 6);
        assert_ok(round ? weft_matrix_update_from(matrix, a.values)
                        : weft_matrix_pack(matrix, "pattern"));
    }
    assert_string_equal(info_of(matrix).layout, "pattern");
    weft_recording_release(recording);
}

static void values_come_from_the_device_and_from_parts(void **state) {
    (void)state;
    entries a = scattered(30, 30, 0, 8);
    weft_vec *held[] = {own(weft_vec_from(test_context, WEFT_I32, a.count, a.row)),
                        own(weft_vec_from(test_context, WEFT_I32, a.count, a.col)),
                        vector_with(WEFT_C128, a.count, a.values)};
    void *memory[3];
    for (int k = 0; k < 3; k++)
        assert_ok(weft_acquire(held[k], WEFT_READ, &memory[k], NULL));
    weft_arrays arrays = arrays_of(&a);
    arrays.row = memory[0], arrays.col = memory[1], arrays.values = memory[2];
    arrays.on_device = true;
    weft_matrix *matrix = own_matrix(weft_matrix_create(test_context, &arrays, NULL));
    for (int k = 0; k < 3; k++)
        assert_ok(weft_restore(held[k]));
    assert_int_equal(info_of(matrix).type, WEFT_C128);
    weft_csr *re, *im;
    assert_not_made(weft_matrix_to_csr(matrix), WEFT_INVALID, "weft_matrix_to_parts");
    assert_ok(weft_matrix_to_parts(matrix, &re, &im));
    check_product(own_matrix(weft_matrix_from_parts(test_context, re, im, NULL)), &a);
    im->col[0]++;
    assert_not_made(weft_matrix_from_parts(test_context, re, im, NULL), WEFT_INVALID, "pattern");
    weft_csr_release(re);
    weft_csr_release(im);
}

/* ---- Algebra, judged by the result's product with a random vector ---- */

enum { SIDE = 24 };

static void check_result(weft_matrix *result, const number *x, const number *expected) {
    assert_close(weft_spmv(result, vector_with(WEFT_C128, SIDE, x)), expected, SIDE, 1e-12);
}

static number *combined(number alpha, const number *u, number beta, const number *v) {
    number *sum = host_array(SIDE, sizeof *sum);
    for (int i = 0; i < SIDE; i++)
        sum[i] = alpha * u[i] + beta * v[i];
    return sum;
}

static number *scaled(const number *by, const number *v) {
    number *product = host_array(SIDE, sizeof *product);
    for (int i = 0; i < SIDE; i++)
        product[i] = by[i] * v[i];
    return product;
}

static number *reversed(const number *v) {
    number *back = host_array(SIDE, sizeof *back);
    for (int i = 0; i < SIDE; i++)
        back[i] = v[SIDE - 1 - i];
    return back;
}

static void algebra_mixes_real_and_complex_in_both_phases(void **state) {
    (void)state;
    entries a = scattered(SIDE, SIDE, 0, 1), b = scattered(SIDE, SIDE, 0, 2);
    entries r = scattered(SIDE, SIDE, 0, 3);
    weft_matrix *ma = matrix_of(&a, WEFT_C128, NULL), *mb = matrix_of(&b, WEFT_C128, NULL);
    weft_matrix *mr = real_matrix_of(&r, NULL), *made[11] = {NULL};
    number *x = random_numbers(SIDE, 4), *d = random_numbers(SIDE, 5);
    weft_vec *by = vector_with(WEFT_C128, SIDE, d);
    for (int phase = 0; phase < 2; phase++) {
        weft_vec *order = weft_sub(SIDE - 1, weft_index(test_context, WEFT_I32, SIDE));
        assert_ok(weft_matrix_select(ma, order, order, &made[0]));
        assert_ok(weft_matrix_add(2, ma, -1, mb, &made[1]));
        assert_ok(weft_matrix_add(3, mr, 1, ma, &made[2]));
        assert_ok(weft_matrix_add_complex((weft_c128){1, 2}, ma, (weft_c128){3, -1}, mr, &made[3]));
        assert_ok(weft_matrix_multiply(ma, mb, &made[4]));
        assert_ok(weft_matrix_multiply(mr, ma, &made[5]));
        assert_ok(weft_matrix_galerkin(mr, ma, mr, &made[6]));
        assert_ok(weft_matrix_galerkin(mb, ma, mb, &made[7]));
        assert_ok(weft_matrix_transpose(ma, &made[8]));
        assert_ok(weft_matrix_adjoint(ma, &made[9]));
        assert_ok(weft_matrix_scale(by, ma, by, &made[10]));
        entries plain = transposed(&a, false), adjoint = transposed(&a, true);
        const number *ax = times(&a, x), *bx = times(&b, x), *rx = times(&r, x);
        const number *expected[] = {reversed(times(&a, reversed(x))),
                                    combined(2, ax, -1, bx),
                                    combined(3, rx, 1, ax),
                                    combined(1 + 2 * I, ax, 3 - I, rx),
                                    times(&a, bx),
                                    times(&r, ax),
                                    times(&r, times(&a, rx)),
                                    times(&b, times(&a, bx)),
                                    times(&plain, x),
                                    times(&adjoint, x),
                                    scaled(d, times(&a, scaled(d, x)))};
        for (int k = 0; k < 11; k++)
            check_result(phase ? made[k] : own_matrix(made[k]), x, expected[k]);
        a.values = random_numbers(a.count, 9);
        assert_ok(weft_matrix_update_from(ma, a.values));
    }
    assert_fails(weft_matrix_multiply(ma, mb, &made[1]), WEFT_INVALID, "not made by this call");
    assert_fails(weft_matrix_multiply(mb, ma, &made[4]), WEFT_INVALID, "not made by this call");
    assert_fails(weft_matrix_add(1, mr, 1, mr, &made[1]), WEFT_INVALID, "not made by this call");
}

#define matrix_test(test) cmocka_unit_test_teardown(test, release_all)

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        matrix_test(plain_products_take_one_pass),
        matrix_test(a_real_matrix_stays_real_beside_complex_vectors),
        matrix_test(each_layout_and_coding_takes_complex_values),
        matrix_test(padding_and_holes_keep_an_infinity_in_its_rows),
        matrix_test(transposes_and_the_diagonal_follow_updates),
        matrix_test(a_recording_follows_packing_and_updates),
        matrix_test(values_come_from_the_device_and_from_parts),
        matrix_test(algebra_mixes_real_and_complex_in_both_phases),
    };
    return run_on_device(argc, argv, tests);
}
