/* Each operation against a plain loop: when it is first made, and again with new values. */
#include <math.h>
#include <stdlib.h>

#include "base/util.h"
#include "operands.h"
#include "sparse/ops/operation.h"
#include "support/simt.h"

static int64_t none(int64_t row, uint64_t *state) {
    (void)row, (void)state;
    return 0;
}

/* From none to hundreds, so that a product has rows for every team. */
static int64_t uneven(int64_t row, uint64_t *state) {
    return random_below(state, row % 40 == 7 ? 400 : 1 << row % 6);
}

static int64_t first_is_full(int64_t row, uint64_t *state) {
    return row == 0 ? INT32_MAX : few(row, state);
}

typedef struct shape {
    int64_t rows, inner, cols;
    row_length left, right;
} shape;

static const shape shapes[] = {{0, 0, 0, few, few},
                               {3, 0, 4, few, few},
                               {4, 5, 0, few, few},
                               {1, 1, 1, full, full},
                               {9, 7, 8, none, few},
                               {9, 7, 8, few, none},
                               {300, 280, 310, few, few},
                               {90, 500, 2500, uneven, uneven},
                               {5, 70, 90, full, full},
                               {40, 1500, 300, first_is_full, few},
                               {20, 30, 5000, few, first_is_full}};

/* Both types in turn, and double for the uneven rows. */
static weft_type type_for(size_t index) {
    return index % 2 ? WEFT_F64 : WEFT_F32;
}

/* The second makes a map of the terms, and the third finds it there. */
enum { PRODUCT_ROUNDS = 3 };

static void check_product(weft_type type, operand a, operand b) {
    weft_matrix *c = NULL;
    for (int round = 0; round < PRODUCT_ROUNDS; round++, renew(a), renew(b)) {
        assert_ok(weft_matrix_multiply(a.matrix, b.matrix, &c));
        assert_holds(c, reference_multiply(type, a.csr, b.csr));
    }
    weft_matrix_release(c);
    release(a), release(b);
}

static void products_match_a_plain_loop(void **state) {
    (void)state;
    seed = 1;
    for (size_t i = 0; i < WF_COUNT(shapes); i++) {
        shape s = shapes[i];
        operand a = random_operand(type_for(i), s.rows, s.inner, s.left);
        check_product(type_for(i), a, random_operand(type_for(i), s.inner, s.cols, s.right));
    }
    /* A long row from short ones, results that overflow their drafts, and a B worth compressing. */
    static const shape more[] = {
        {300, 3000, 2600, first_is_full, few}, {200, 3, 200, few, full}, {40, 3, 7000, few, full}};
    for (size_t i = 0; i < WF_COUNT(more); i++) {
        shape s = more[i];
        operand a = random_operand(WEFT_F64, s.rows, s.inner, s.left);
        check_product(WEFT_F64, a, random_operand(WEFT_F64, s.inner, s.cols, s.right));
    }
    int64_t n = test_device_is("cuda") ? 300000 : test_device_is("host") ? 20000 : 3000;
    operand a = random_operand(WEFT_F64, n, n, few);
    check_product(WEFT_F64, a, random_operand(WEFT_F64, n, n, few));
}

/* Each row has runs of `width` columns, from multiples of `unit`. The last may have a gap. */
static weft_csr *runs_of(int width, int unit, bool has_gap) {
    weft_csr *csr = random_csr(200, 24, full, &seed);
    csr->cols = 1500;
    for (int64_t e = 0; e < csr->entries; e++)
        csr->col[e] = (int32_t)(e % 24 + ((e % 24 / width) * (e / 24 % 7) + e / 24) * unit);
    csr->col[csr->entries - 1] += has_gap;
    return csr;
}

static void products_hold_for_runs_of_columns(void **state) {
    (void)state;
    seed = 8;
    for (size_t i = 0; i < 12; i++) {
        int width = i & 2 ? 6 : 3;
        operand a = random_operand(type_for(i), 400, 200, few);
        check_product(type_for(i), a,
                      operand_of(type_for(i), runs_of(width, i & 8 ? 1 : width, i & 4)));
    }
}

/* A CPU marks the columns that a row does not have yet with -0. */
static void products_keep_entries_whose_terms_are_zeros(void **state) {
    (void)state;
    seed = 9;
    for (size_t i = 0; i < 4; i++) {
        weft_csr *a = random_csr(60, 50, few, &seed),
                 *b = random_csr(50, 40, i & 2 ? full : few, &seed);
        for (int64_t e = 0; e < a->entries; e++)
            a->values[e] = e % 3 ? -0.0 : 0.0;
        check_product(type_for(i), operand_of(type_for(i), a), operand_of(type_for(i), b));
    }
}

/* In turn a stencil, blocks whose rows share their columns, and a graph with hubs. */
static void squares_of_generated_matrices_match_a_plain_loop(void **state) {
    (void)state;
    static const char *const names[][3] = {{"stencil27:5", "fem3:3", "rmat:7"},
                                           {"stencil27:24", "fem3:10", "rmat:13"}};
    for (int i = 0; i < 3; i++) {
        weft_csr *csr = weft_csr_generate(names[test_device_is("cuda")][i]);
        assert_made(csr);
        weft_matrix *a = weft_matrix_from_csr(test_context, csr, NULL), *c = NULL;
        assert_ok(weft_matrix_multiply(a, a, &c));
        assert_holds(c, reference_multiply(WEFT_F64, csr, csr));
        weft_matrix_release(a), weft_matrix_release(c);
        weft_csr_release(csr);
    }
}

/* Each row of B holds those before it, and row i of A takes row i alone or with all of those. So
 * the product's rows have these lengths, on both sides of each limit of the kernels. */
static void products_hold_at_the_limits_of_each_way_to_do_a_row(void **state) {
    (void)state;
    static const int64_t lengths[] = {8,  16,  17,  32,   33,   64,   65,   96,
                                      97, 256, 257, 1025, 2048, 2049, 4097, 9000};
    enum { ROWS = WF_COUNT(lengths), COLS = 300000 };
    seed = 2;
    weft_csr *b = random_csr(ROWS, 9000, full, &seed);
    b->cols = COLS;
    b->entries = 0;
    for (int row = 0; row < ROWS; row++) {
        for (int64_t i = 0; i < lengths[row]; i++)
            b->col[b->entries++] = (int32_t)(33 * i);
        b->row_start[row + 1] = b->entries;
    }
    weft_csr *a = random_csr(ROWS, ROWS, full, &seed); /* becomes its lower triangle */
    a->entries = 0;
    for (int row = 0; row < ROWS; row++) {
        for (int col = row % 2 ? 0 : row; col <= row; col++)
            a->col[a->entries++] = col;
        a->row_start[row + 1] = a->entries;
    }
    operand left = operand_of(WEFT_F64, a);
    check_product(WEFT_F64, left, operand_of(WEFT_F64, b));
}

/* Row i has `width` columns of its own, and the first `shared`. */
static weft_csr *stairs(int64_t rows, int64_t width, int64_t shared, int64_t step) {
    weft_csr *csr = random_csr(rows, width + shared, full, &seed);
    csr->cols = (rows * width + shared) * step;
    for (int64_t e = 0; e < csr->entries; e++)
        csr->col[e] = (int32_t)(step * (csr->col[e] +
                                        (csr->col[e] < shared ? 0 : e / (width + shared) * width)));
    return csr;
}

/* On a GPU: rows whose slices do not fit local memory, from long rows of B and from short ones; a
 * heavy row with few columns; and more long rows than have a bitmap at once. */
static void products_hold_for_very_long_rows(void **state) {
    (void)state;
    static const int64_t cases[][5] = {
        {1, 3, 44000, 500, 1}, {1, 1400, 94, 3, 2}, {2, 1100, 0, 3, 1}, {3, 2, 1100, 1, 200000}};
    seed = 12;
    for (size_t i = 0; i < WF_COUNT(cases) - !test_device_is("cuda"); i++) {
        const int64_t *c = cases[i];
        operand a = random_operand(type_for(i), c[0], c[1], full);
        check_product(type_for(i), a, operand_of(type_for(i), stairs(c[1], c[2], c[3], c[4])));
    }
}

/* A CPU does rows of up to 80 terms in registers, unless they reach B's last row. The longer
 * results overflow their drafts. */
static void products_hold_for_rows_of_few_terms(void **state) {
    (void)state;
    static const int64_t cases[][3] = {{8, 10, 0}, {9, 9, 0},  {8, 1, 9}, {16, 0, 5},
                                       {5, 5, 0},  {3, 11, 0}, {2, 3, 1}, {70, 0, 1}};
    seed = 13;
    for (size_t i = 0; i < WF_COUNT(cases); i++) {
        const int64_t *c = cases[i];
        weft_csr *a = random_csr(test_device_is("host") ? 300 : 20, c[0], full, &seed);
        a->cols++;
        check_product(type_for(i), operand_of(type_for(i), a),
                      operand_of(type_for(i), stairs(a->cols, c[1], c[2], 64)));
    }
}

/* One row of B in seven is empty, and one has a single entry. */
static int64_t mostly_long(int64_t row, uint64_t *state) {
    return row % 7 < 2 ? row % 7 : 34 + random_below(state, 12);
}

static int64_t few_or_many(int64_t row, uint64_t *state) {
    return row % 100 == 50 ? 60 : random_below(state, 4);
}

/* Rows of B that outrun a warp get a GPU's map of tiles. Some tiles end at rows that teams leave,
 * and the last product's rows of B, of one entry each, all meet in one column. */
static void products_hold_in_tiles(void **state) {
    (void)state;
    seed = 14;
    for (size_t i = 0; i < 2; i++) {
        operand a = random_operand(type_for(i), 300, 200, few_or_many);
        check_product(type_for(i), a, random_operand(type_for(i), 200, i ? 3000 : 90, mostly_long));
    }
    weft_csr *b = random_csr(200, 40, full, &seed);
    for (int64_t row = 130; row < 200; row++) {
        b->row_start[row + 1] = b->row_start[row] + 1;
        b->col[b->row_start[row]] = 7;
    }
    b->entries = b->row_start[200];
    operand a = random_operand(WEFT_F64, 12, 200, full);
    check_product(WEFT_F64, a, operand_of(WEFT_F64, b));
}

/* Row i has the columns from i on, `width` of them or at times one less. */
static weft_csr *band(int64_t rows, int64_t width) {
    weft_csr *csr = random_csr(rows, width, full, &seed);
    csr->cols = rows + width;
    csr->entries = 0;
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t i = 0; i < width - (row % 7 == 3); i++)
            csr->col[csr->entries++] = (int32_t)(row + i);
        csr->row_start[row + 1] = csr->entries;
    }
    return csr;
}

/* The rows of B set the width of a GPU's teams. An infinite factor must reach only its own terms.
 */
static void products_hold_for_teams_of_every_width(void **state) {
    (void)state;
    static const int64_t widths[] = {1, 3, 4, 5, 6, 8, 10, 16, 27, 50, 64, 81, 128, 250, 400};
    seed = 9;
    for (size_t i = 0; i < WF_COUNT(widths); i++) {
        weft_csr *left = band(45, 1 + random_below(&seed, 11));
        left->values[0] = INFINITY;
        operand a = operand_of(type_for(i), left);
        operand b = operand_of(type_for(i), band(left->cols, widths[i]));
        weft_matrix *c = NULL;
        for (int round = 0; round < PRODUCT_ROUNDS; round++, renew(b)) {
            assert_ok(weft_matrix_multiply(a.matrix, b.matrix, &c));
            assert_holds(c, reference_multiply(type_for(i), a.csr, b.csr));
        }
        weft_matrix_release(c);
        release(a), release(b);
    }
}

/* B claims entries that no row reaches, which is all that a GPU's choice of kernels sees. */
static void products_hold_with_positions_of_64_bits(void **state) {
    (void)state;
    if (weft_context_device(test_context)->device_class != WEFT_SIMT ||
        (test_device_is("opencl") && test_device_is_emulated())) /* PoCL compiles for seconds */
        skip();
    seed = 10;
    operand a = random_operand(WEFT_F64, 90, 500, uneven);
    operand b = random_operand(WEFT_F64, 500, 2500, uneven);
    wf_operands operands = {0};
    assert_ok(wf_matrix_borrow_csr(a.matrix, &operands.matrices[0]));
    assert_ok(wf_matrix_borrow_csr(b.matrix, &operands.matrices[1]));
    operands.matrices[1].entries = (int64_t)1 << 32;
    const wf_operation *multiply = &wf_multiply_operation;
    wf_symbolic *kept = wf_symbolic_new(multiply, test_context);
    wf_scratch scratch = {.stream = weft_current_stream(test_context)};
    wf_device_csr result = {test_context, .type = WEFT_F64};
    assert_ok(multiply->symbolic(kept, &scratch, &operands, &result));
    assert_ok(multiply->numeric(kept, scratch.stream, &operands, &result, NULL));
    weft_matrix *c = wf_matrix_adopt_csr(&result);
    assert_holds(c, reference_multiply(WEFT_F64, a.csr, b.csr));
    weft_matrix_release(c);
    wf_symbolic_free(kept);
    release(a), release(b);
}

/* With room for the result and a quarter more, the drafts fit only before it, and no map does. */
static void a_product_does_without_what_only_saves_time(void **state) {
    (void)state;
    if (!test_device_is("simt"))
        skip();
    seed = 11;
    operand a = operand_of(WEFT_F64, band(500, 16)), b = operand_of(WEFT_F64, band(516, 16));
    wf_device_csr borrowed;
    assert_ok(wf_matrix_borrow_csr(a.matrix, &borrowed));
    assert_ok(wf_matrix_borrow_csr(b.matrix, &borrowed));
    assert_ok(weft_trim(test_context));
    simt_limit_memory(500 * 31 * 12 * 5 / 4);
    weft_matrix *c = NULL;
    weft_status first = weft_matrix_multiply(a.matrix, b.matrix, &c);
    weft_status again = weft_matrix_multiply(a.matrix, b.matrix, &c);
    simt_limit_memory(-1);
    assert_ok(first);
    assert_ok(again);
    assert_holds(c, reference_multiply(WEFT_F64, a.csr, b.csr));
    weft_matrix_release(c);
    release(a), release(b);
}

static void galerkin_products_match_two_plain_loops(void **state) {
    (void)state;
    seed = 3;
    for (size_t i = 0; i < WF_COUNT(shapes) - 3; i++) {
        shape s = shapes[i];
        weft_type type = type_for(i);
        operand r = random_operand(type, s.rows / 2, s.rows, few);
        operand a = random_operand(type, s.rows, s.inner, s.left);
        operand p = random_operand(type, s.inner, s.cols, few);
        weft_matrix *c = NULL;
        for (int round = 0; round < PRODUCT_ROUNDS; round++, renew(r), renew(a), renew(p)) {
            assert_ok(weft_matrix_galerkin(r.matrix, a.matrix, p.matrix, &c));
            weft_csr *ap = reference_multiply(type, a.csr, p.csr);
            assert_holds(c, reference_multiply(type, r.csr, ap));
            reference_free(ap);
        }
        weft_matrix_release(c);
        release(r), release(a), release(p);
    }
}

static void sums_and_transposes_match_a_plain_loop(void **state) {
    (void)state;
    seed = 4;
    for (size_t i = 0; i < WF_COUNT(shapes); i++) {
        shape s = shapes[i];
        operand a = random_operand(type_for(i), s.rows, s.cols, s.left);
        operand b = random_operand(type_for(i), s.rows, s.cols, s.right);
        weft_matrix *sum = NULL, *twice = NULL, *transposed = NULL;
        for (int round = 0; round < 2; round++, renew(a), renew(b)) {
            double alpha = random_signed(&seed), beta = random_signed(&seed);
            assert_ok(weft_matrix_add(alpha, a.matrix, beta, b.matrix, &sum));
            assert_ok(weft_matrix_add(1, sum, -1, sum, &twice));
            assert_ok(weft_matrix_transpose(sum, &transposed));
            weft_csr *expected = reference_add(type_for(i), alpha, a.csr, beta, b.csr);
            assert_holds(twice, reference_add(type_for(i), 1, expected, -1, expected));
            assert_holds(transposed, reference_transpose(expected));
            assert_holds(sum, expected);
        }
        weft_matrix_release(sum), weft_matrix_release(twice), weft_matrix_release(transposed);
        release(a), release(b);
    }
}

enum { LONGEST_LIST = 5000 };

static weft_vec *random_scale(weft_type type, double *values, int64_t count) {
    static float narrow[LONGEST_LIST];
    for (int64_t i = 0; i < count; i++)
        values[i] = narrow[i] = (float)random_signed(&seed);
    return weft_vec_from(test_context, type, count, type == WEFT_F32 ? (void *)narrow : values);
}

static void scaling_matches_a_plain_loop(void **state) {
    (void)state;
    seed = 5;
    static double left[LONGEST_LIST], right[LONGEST_LIST];
    for (size_t i = 0; i < WF_COUNT(shapes); i++) {
        shape s = shapes[i];
        operand a = random_operand(type_for(i), s.rows, s.cols, s.right);
        weft_matrix *scaled = NULL;
        for (int round = 0; round < 2; round++, renew(a)) {
            weft_vec *l = random_scale(type_for(i), left, s.rows);
            weft_vec *r = random_scale(type_for(i), right, s.cols);
            assert_ok(weft_matrix_scale(l, a.matrix, r, &scaled));
            weft_vec_release(l), weft_vec_release(r);
            assert_holds(scaled, reference_scale(type_for(i), left, a.csr, right));
        }
        weft_matrix_release(scaled);
        release(a);
    }
}

enum { PERMUTATION, RISING, REPEATS, KINDS_OF_LIST };

static weft_vec *random_list(int kind, int64_t bound, int64_t *list, int64_t *count) {
    static int32_t narrow[LONGEST_LIST];
    *count = 0;
    for (int64_t i = 0; i < bound; i++) {
        int64_t other = random_below(&seed, i + 1);
        if (kind == PERMUTATION) {
            list[(*count)++] = list[other];
            list[other] = i;
        } else if (random_below(&seed, 3)) {
            list[(*count)++] = kind == RISING ? i - i % 2 : other;
        }
    }
    for (int64_t i = 0; i < *count; i++)
        narrow[i] = (int32_t)list[i];
    return random_below(&seed, 2) ? weft_vec_from(test_context, WEFT_I32, *count, narrow)
                                  : weft_vec_from(test_context, WEFT_I64, *count, list);
}

static void selections_match_a_plain_loop(void **state) {
    (void)state;
    seed = 6;
    static int64_t rows[LONGEST_LIST], cols[LONGEST_LIST];
    for (size_t i = 0; i < WF_COUNT(shapes); i++) {
        shape s = shapes[i];
        operand a = random_operand(type_for(i), s.rows, s.cols, s.right);
        for (int kind = 0; kind < KINDS_OF_LIST; kind++) {
            int64_t row_count, col_count;
            weft_vec *r = random_list((kind + (int)i) % KINDS_OF_LIST, s.rows, rows, &row_count);
            weft_vec *c = random_list(kind, s.cols, cols, &col_count);
            weft_matrix *part = NULL;
            for (int round = 0; round < 2; round++, renew(a)) {
                assert_ok(weft_matrix_select(a.matrix, r, c, &part));
                assert_holds(part, reference_select(a.csr, rows, row_count, cols, col_count));
            }
            weft_matrix_release(part);
            weft_vec_release(r), weft_vec_release(c);
        }
        release(a);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_match_a_plain_loop),
        cmocka_unit_test(products_hold_for_runs_of_columns),
        cmocka_unit_test(products_keep_entries_whose_terms_are_zeros),
        cmocka_unit_test(squares_of_generated_matrices_match_a_plain_loop),
        cmocka_unit_test(products_hold_at_the_limits_of_each_way_to_do_a_row),
        cmocka_unit_test(products_hold_for_very_long_rows),
        cmocka_unit_test(products_hold_for_rows_of_few_terms),
        cmocka_unit_test(products_hold_in_tiles),
        cmocka_unit_test(products_hold_for_teams_of_every_width),
        cmocka_unit_test(products_hold_with_positions_of_64_bits),
        cmocka_unit_test(a_product_does_without_what_only_saves_time),
        cmocka_unit_test(galerkin_products_match_two_plain_loops),
        cmocka_unit_test(sums_and_transposes_match_a_plain_loop),
        cmocka_unit_test(scaling_matches_a_plain_loop),
        cmocka_unit_test(selections_match_a_plain_loop),
    };
    return run_on_device(argc, argv, tests);
}
