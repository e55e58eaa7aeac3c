/* The direct method's results, each against a known solution. */
#include <math.h>
#include <string.h>

#include "direct/case.h"

static const diffusion PLANE = {.sides = {30, 20}}, WINDY = {.sides = {30, 20}, .wind = 5};

static wf_direct_facts facts_after_solving(model m, double tolerance) {
    direct_case c = case_of(m, WEFT_F64);
    assert_near(case_error(&c), 0, tolerance);
    wf_direct_facts facts = wf_direct_facts_of(c.state);
    assert_int_equal(facts.null_pivots, 0);
    case_release(&c);
    return facts;
}

static void symmetry_is_used_where_it_holds_within_rounding(void **state) {
    (void)state;
    assert_true(facts_after_solving(grid_model(PLANE), 1e-13).is_symmetric);
    assert_false(facts_after_solving(grid_model(WINDY), 1e-13).is_symmetric);
    const int64_t places[][2] = {{3, 4}, {4, 3}, {0, 599}, {599, 0}, {7, 300}};
    for (int k = 0; k < 10; k++) {
        model m = grid_model(PLANE);
        model_add(&m, places[k / 2][0], places[k / 2][1], k % 2 ? 1e-9 : 1e-15);
        assert_int_equal(facts_after_solving(m, 1e-13).is_symmetric, k % 2 == 0);
    }
}

static void a_saddle_point_is_solved_whatever_its_viscosity(void **state) {
    (void)state;
    for (int power = -18; power <= 18; power += 9) {
        direct_case c = case_of(saddle_model(20, pow(10, power)), WEFT_F64);
        for (int i = 400; i < 600; i++)
            c.known[i] *= pow(10, power);
        case_update(&c);
        case_error(&c);
        double *x = numbers_of(c.system.x);
        for (int i = 0; i < 600; i++)
            assert_near(x[i], c.known[i], i < 400 ? 1e-11 : 1e-11 * pow(10, power));
        test_free(x);
        case_release(&c);
    }
}

static void shuffle(int64_t *place, int64_t count, uint64_t *seed) {
    for (int64_t i = 0; i < count; i++) {
        int64_t j = random_below(seed, i + 1);
        place[i] = i;
        place[i] = place[j];
        place[j] = i;
    }
}

/* Diagonally dominant, with a condition number below 4. */
static model dominant_model(int64_t rows, uint64_t *seed) {
    model m = {0};
    for (int64_t i = 0; i < rows; i++) {
        model_add(&m, i, i, random_below(seed, 2) ? 6 : -6);
        for (int k = 0; k < 3; k++)
            model_add(&m, i, random_below(seed, rows), random_signed(seed));
    }
    return m;
}

/* [0 A; A^T 0] */
static model symmetric_embedding(model m) {
    model both = {0};
    for (int64_t e = 0; e < m.count; e++) {
        model_add(&both, m.row[e], m.rows + m.col[e], m.value[e]);
        model_add(&both, m.rows + m.col[e], m.row[e], m.value[e]);
    }
    weft_csr_release(model_csr(&m));
    return both;
}

static void shuffled_and_scaled_rows_and_columns_change_nothing(void **state) {
    (void)state;
    enum { MOST = 300 };
    uint64_t seed = 19;
    for (int round = 0; round < 240; round++) {
        bool is_symmetric = round % 4 == 3;
        int64_t place[MOST], rows = 1 + random_below(&seed, round < 80 ? 6 : MOST);
        model m = dominant_model(rows, &seed);
        shuffle(place, rows, &seed);
        for (int64_t e = 0; round % 4 > 0 && e < m.count; e++)
            m.row[e] = place[m.row[e]];
        direct_case c = case_of(is_symmetric ? symmetric_embedding(m) : m, WEFT_F64);
        const weft_csr *a = c.system.csr;
        double unit[2 * MOST], spread = round % 3 * 30;
        for (int64_t j = 0; j < a->rows; j++) {
            unit[j] = exp2(rint(spread * random_signed(&seed)));
            c.known[j] /= unit[j];
        }
        for (int64_t i = 0; i < a->rows; i++) {
            double weight = is_symmetric ? unit[i] : exp2(spread * random_signed(&seed));
            for (int64_t e = a->row_start[i]; e < a->row_start[i + 1]; e++)
                a->values[e] *= weight * unit[a->col[e]];
        }
        case_update(&c);
        case_error(&c);
        assert_int_equal(wf_direct_facts_of(c.state).null_pivots, 0);
        double *x = numbers_of(c.system.x);
        for (int64_t j = 0; j < a->rows; j++)
            assert_near(x[j] * unit[j], c.known[j] * unit[j], 1e-6); /* with no refinement */
        test_free(x);
        case_release(&c);
    }
}

static void assert_singular(model m, int64_t nulls) {
    direct_case c = case_of(m, WEFT_F64);
    assert_near(case_error(&c), 0, 100);
    double *b = numbers_of(c.system.b), *x = numbers_of(c.system.x);
    double *product = numbers_of(c.system.x);
    csr_multiply(c.system.csr, x, product);
    for (int64_t i = 0; i < c.system.csr->rows; i++)
        assert_near(product[i], b[i], 1e-10);
    assert_int_equal(wf_direct_facts_of(c.state).null_pivots, nulls);
    test_free(product);
    test_free(x);
    test_free(b);
    case_release(&c);
}

static void a_singular_matrix_is_found_and_still_solved(void **state) {
    (void)state;
    const diffusion floating = {.sides = {30, 20}, .jump = 3, .is_floating = true};
    model m = grid_model(floating);
    model_add_grid(&m, floating);
    assert_singular(m, 2);
    assert_singular(grid_model((diffusion){.sides = {30, 20}, .wind = 2, .is_floating = true}), 1);
    for (int side = 0; side < 4; side++) { /* an empty row or column, or both */
        m = grid_model(side == 3 ? PLANE : WINDY);
        for (int64_t e = 0; e < m.count; e++)
            if ((side != 0 && m.row[e] == 77) || (side != 1 && m.col[e] == 77))
                m.value[e] = 0;
        assert_singular(m, 1);
    }
    m = saddle_model(10, 1); /* a constraint twice */
    for (int cell = 0; cell < 2; cell++) {
        model_add(&m, 150, cell, cell ? -0.3 : 0.3);
        model_add(&m, cell, 150, cell ? -0.3 : 0.3);
    }
    assert_singular(m, 1);
    m = (model){0};
    model_add(&m, 2, 2, 0);
    assert_singular(m, 3);
}

static void a_grid_whose_rows_all_round_alike_is_found_singular(void **state) {
    (void)state;
    for (int k = 0; k < 6; k++) {
        diffusion shape = {.sides = {150, 150}, .stretch = 0.1 + 0.3 * k, .is_floating = true};
        assert_singular(grid_model(shape), 1);
    }
}

/* The second has a pivot as small as those grids', but of two rows alone. */
static void an_ill_conditioned_matrix_is_not_called_singular(void **state) {
    (void)state;
    model m = grid_model((diffusion){.sides = {30, 20}, .is_floating = true});
    model_add(&m, 0, 0, 1e-10);
    facts_after_solving(m, 1e-2);
    m = grid_model((diffusion){.sides = {150, 150}});
    model_link(&m, 5000, 5001, 1e12);
    facts_after_solving(m, 1e-2);
}

static void the_analysis_is_kept_for_new_values(void **state) {
    (void)state;
    direct_case c = case_of(grid_model(WINDY), WEFT_F64);
    wf_direct_forecast forecast;
    assert_ok(wf_direct_analyse(c.state, &forecast));
    for (int round = 0; round < 3; round++) {
        assert_near(case_error(&c), 0, 1e-13);
        assert_near(case_error(&c), 0, 1e-13);
        scale_row(c.system.csr, 100 + round, 1e20);
        case_update(&c);
    }
    weft_linop_info info = {WEFT_INIT(weft_linop_info)};
    assert_ok(weft_linop_describe(c.inverse, &info));
    assert_int_equal(info.updates, 3);
    assert_non_null(strstr(info.summary.explanation, "LU by MUMPS"));
    assert_int_equal(wf_direct_facts_of(c.state).analyses, 1);
    assert_ok(weft_linop_setup(c.inverse));
    assert_int_equal(wf_direct_facts_of(c.state).analyses, 2);
    case_release(&c);
}

static void new_values_may_be_of_another_kind(void **state) {
    (void)state;
    direct_case c = case_of(grid_model(PLANE), WEFT_F64);
    weft_csr *a = c.system.csr;
    assert_near(case_error(&c), 0, 1e-13);
    for (int64_t i = 0; i < a->rows; i++) /* every pivot is delayed, or paired */
        a->values[diagonal_at(a, i)] = 0;
    case_update(&c);
    assert_near(case_error(&c), 0, 1e-10);
    scale_row(a, 9, -3);
    case_update(&c);
    assert_near(case_error(&c), 0, 1e-10);

    double kept = a->values[1];
    a->values[1] = NAN;
    system_update(&c.system);
    assert_fails(weft_linop_update(c.inverse), WEFT_INVALID, "nan in row 1, column 2");
    a->values[1] = kept;
    case_update(&c);
    assert_near(case_error(&c), 0, 1e-10);
    case_release(&c);
}

static void a_dense_row_does_not_fill_the_factors(void **state) {
    (void)state;
    model m = {0};
    for (int64_t i = 1; i < 5000; i++)
        model_link(&m, 0, i, 1);
    model_add(&m, 0, 0, 5000);
    direct_case c = case_of(m, WEFT_F64);
    wf_direct_forecast forecast;
    assert_ok(wf_direct_analyse(c.state, &forecast));
    assert_true(forecast.entries < 20000);
    assert_near(case_error(&c), 0, 1e-12);
    case_release(&c);
}

static void shuffled_equations_do_not_fill_the_factors(void **state) {
    (void)state;
    uint64_t seed = 1;
    int64_t place[600];
    shuffle(place, 600, &seed);
    double entries[2];
    for (int is_shuffled = 0; is_shuffled < 2; is_shuffled++) {
        model m = grid_model(WINDY);
        for (int64_t e = 0; is_shuffled && e < m.count; e++)
            m.row[e] = place[m.row[e]];
        direct_case c = case_of(m, WEFT_F64);
        wf_direct_forecast forecast;
        assert_ok(wf_direct_analyse(c.state, &forecast));
        entries[is_shuffled] = forecast.entries;
        case_release(&c);
    }
    assert_true(entries[1] < 1.2 * entries[0]);
}

static void the_guess_is_near_the_analysis_on_meshes(void **state) {
    (void)state;
    const diffusion shapes[] = {
        {.sides = {120, 120}}, {.sides = {22, 22, 22}, .wind = 1}, {.sides = {12, 12, 100}}};
    for (int k = 0; k < 3; k++) {
        direct_case c = case_of(grid_model(shapes[k]), WEFT_F64);
        wf_direct_forecast guess, brief, forecast;
        assert_ok(wf_direct_guess(c.system.matrix, !shapes[k].wind, INFINITY, &guess));
        assert_ok(wf_direct_analyse(c.state, &forecast));
        assert_near(log(guess.factor_seconds / forecast.factor_seconds), 0, log(3));
        double limit = (guess.analysis_seconds + guess.factor_seconds) / 2;
        assert_ok(wf_direct_guess(c.system.matrix, !shapes[k].wind, limit, &brief));
        assert_true(brief.analysis_seconds + brief.factor_seconds > limit);
        case_release(&c);
    }
}

static void a_matrix_must_be_square_and_may_be_empty(void **state) {
    (void)state;
    assert_not_made(weft_linop_direct(NULL), WEFT_INVALID, "");
    for (int cols = 0; cols < 2; cols++) {
        weft_matrix *matrix = weft_matrix_from_csr(
            test_context, &(weft_csr){.cols = cols, .row_start = (int64_t[]){0}}, NULL);
        weft_linop *inverse = weft_linop_direct(matrix);
        if (cols)
            assert_not_made(inverse, WEFT_INVALID, "not square");
        else
            assert_ok(weft_linop_update(inverse));
        weft_linop_release(inverse);
        weft_matrix_release(matrix);
    }
}

/* The last two rounds close a cycle, and clear a pivot. */
static void a_shuffled_triangle_is_solved_by_substitution(void **state) {
    (void)state;
    enum { COUNT = 300 };
    for (uint64_t round = 0; round < 8; round++) {
        int64_t row_of[COUNT], col_of[COUNT];
        uint64_t seed = round;
        model m = {0};
        shuffle(row_of, COUNT, &seed);
        shuffle(col_of, COUNT, &seed);
        for (int64_t i = 0; i < COUNT; i++) {
            model_add(&m, row_of[i], col_of[i], round == 7 && i == 9 ? 0 : 6);
            for (uint64_t k = 0; k < round % 4 && i > 0; k++)
                model_add(&m, row_of[i], col_of[k ? random_below(&seed, i) : i - 1], 1);
        }
        if (round == 6)
            model_add(&m, row_of[0], col_of[COUNT - 1], 1);
        direct_case c = case_of(m, WEFT_F64);
        double error = case_error(&c);
        weft_linop_info info = {WEFT_INIT(weft_linop_info)};
        assert_ok(weft_linop_describe(c.inverse, &info));
        assert_int_equal(strstr(info.summary.explanation, "substitution") != NULL, round < 6);
        assert_true(round == 7 ? wf_direct_facts_of(c.state).null_pivots == 1 : error < 1e-14);
        case_release(&c);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_matrix_must_be_square_and_may_be_empty),
        cmocka_unit_test(symmetry_is_used_where_it_holds_within_rounding),
        cmocka_unit_test(a_saddle_point_is_solved_whatever_its_viscosity),
        cmocka_unit_test(shuffled_and_scaled_rows_and_columns_change_nothing),
        cmocka_unit_test(a_singular_matrix_is_found_and_still_solved),
        cmocka_unit_test(a_grid_whose_rows_all_round_alike_is_found_singular),
        cmocka_unit_test(an_ill_conditioned_matrix_is_not_called_singular),
        cmocka_unit_test(the_analysis_is_kept_for_new_values),
        cmocka_unit_test(new_values_may_be_of_another_kind),
        cmocka_unit_test(a_dense_row_does_not_fill_the_factors),
        cmocka_unit_test(shuffled_equations_do_not_fill_the_factors),
        cmocka_unit_test(a_shuffled_triangle_is_solved_by_substitution),
        cmocka_unit_test(the_guess_is_near_the_analysis_on_meshes),
    };
    return run_on_device(argc, argv, tests);
}
