/* The steps on the host, each against a dense or exhaustive reference. */
#include <math.h>

#include "precond/incomplete/sweeps.h"
#include "problems.h"

/* ---- Matching ---- */

static double largest_product(const double *a, int n, int row, unsigned taken) {
    double best = row == n;
    for (int j = 0; j < n && row < n; j++)
        if (!(taken >> j & 1) && a[row * n + j] != 0)
            best =
                fmax(best, fabs(a[row * n + j]) * largest_product(a, n, row + 1, taken | 1U << j));
    return best;
}

static void the_matching_has_the_largest_product(void **state) {
    (void)state;
    int singular = 0;
    for (int round = 0; round < 400; round++) {
        int n = 1 + round % 9;
        weft_csr *csr = scrambled(random_matrix((uint64_t)round, n, 3, round % 2), 3);
        double *a = dense_of(csr), best = largest_product(a, n, 0, 0), product = 1;
        wf_arrangement found = {0};
        assert_ok(wf_scale_and_pair(ON_HOST(csr), WF_LU, WEFT_F64, &found));
        unsigned taken = 0;
        for (int i = 0; i < n; i++) {
            taken |= 1U << found.col_of[i];
            product *= fabs(a[i * n + found.col_of[i]]);
            for (int j = 0; j < n; j++) {
                double scaled = fabs(found.row_scale[i] * a[i * n + j] * found.col_scale[j]);
                assert_true(scaled < 1 + 1e-9);
                assert_true(best == 0 || j != found.col_of[i] || scaled > 1 - 1e-9);
            }
        }
        assert_int_equal(taken, (1U << n) - 1);
        assert_near(product, best, 1e-9 * best);
        singular += best == 0;
        wf_arrangement_free(&found);
        test_free(a);
        weft_csr_release(csr);
    }
    assert_in_range(singular, 5, 200);
}

/* ---- Ordering ---- */

/* The entries of the complete lower factor, from a dense graph. */
static int fill_of(const weft_csr *csr, const int32_t *order) {
    int n = (int)csr->rows, fill = 0;
    double *a = dense_of(csr);
    for (int k = 0; k < n; k++)
        for (int i = k + 1; i < n; i++) {
            fill += a[order[i] * n + order[k]] != 0;
            for (int j = k + 1; j < n && a[order[i] * n + order[k]] != 0; j++)
                if (a[order[k] * n + order[j]] != 0)
                    a[order[i] * n + order[j]] = 1;
        }
    test_free(a);
    return fill;
}

static int32_t *order_of(const weft_csr *csr) {
    int32_t *same = test_calloc((size_t)csr->rows, sizeof *same);
    int32_t *order = test_calloc((size_t)csr->rows, sizeof *order);
    for (int32_t i = 0; i < csr->rows; i++)
        same[i] = i;
    assert_ok(wf_minimum_degree(csr, same, order));
    for (int32_t k = 0; k < csr->rows; k++) {
        assert_int_equal(same[order[k]], order[k]);
        same[order[k]] = -1;
    }
    test_free(same);
    return order;
}

/* The grid's own order fills its band. */
static void the_order_halves_a_grid_s_fill(void **state) {
    (void)state;
    weft_csr *csr = plane_matrix(24, 0, 0);
    int32_t *order = order_of(csr);
    assert_in_range(fill_of(csr, order), 1, 24 * 24 * 24 / 2);
    test_free(order);
    weft_csr_release(csr);
}

/* The last is too tangled to be ordered to its end. */
static void any_graph_gets_an_order(void **state) {
    (void)state;
    for (int round = 0; round <= 200; round++) {
        weft_csr *csr = round < 200 ? random_matrix((uint64_t)round, 1 + round, round % 7, 1)
                                    : random_matrix(1, 6000, 3, 1);
        test_free(order_of(csr));
        weft_csr_release(csr);
    }
}

static void a_band_with_a_hub_has_few_levels_and_little_fill(void **state) {
    (void)state;
    model m = grid_model((diffusion){.sides = {20000}});
    for (int i = 1; i < m.rows; i++)
        model_link(&m, 0, i, 1e-3);
    weft_csr *csr = model_csr(&m);
    wf_factors factors = {0};
    wf_sweep_schedule schedule = {0};
    assert_ok(wf_factor(ON_HOST(csr), WEFT_F64, WF_CHOLESKY, &factors, &(bool){false}));
    assert_ok(wf_place_unknowns(&factors.ldu, true, &schedule));
    assert_in_range(schedule.depth, 2, 100);
    assert_in_range(wf_ldu_entries(&factors.ldu), 1, 3 * csr->entries / 2);
    wf_sweep_schedule_free(&schedule);
    wf_factors_free(&factors);
    weft_csr_release(csr);
}

/* ---- Factoring ---- */

enum { N = 64 };

/* Gaussian elimination in place, which drops from a row and a column before it uses them. */
typedef struct reference {
    double a[N][N];
    bool has[N][N];
    int col_of[N];
    int mean_row;
} reference;

static void exchange(reference *r, int k, int other) {
    int col = r->col_of[k];
    r->col_of[k] = r->col_of[other];
    r->col_of[other] = col;
}

static double *at(reference *r, int row, int step) {
    return &r->a[row][r->col_of[step]];
}

static bool *has(reference *r, int row, int step) {
    return &r->has[row][r->col_of[step]];
}

static void drop_line(reference *r, int k, bool is_row, double threshold) {
    int count = 0;
    for (int j = k + 1; j < N; j++)
        count += *has(r, is_row ? k : j, is_row ? j : k);
    for (int j = k + 1; j < N && count > r->mean_row; j++) {
        int row = is_row ? k : j, step = is_row ? j : k;
        if (fabs(*at(r, row, step)) <= threshold) {
            *at(r, row, step) = 0;
            *has(r, row, step) = false;
        }
    }
}

static void eliminate_densely(reference *r, wf_crout_rules rules) {
    for (int k = 0; k < N; k++) {
        int largest = k;
        for (int j = k; j < N; j++)
            largest = fabs(*at(r, k, j)) > fabs(*at(r, k, largest)) ? j : largest;
        if (rules.kind == WF_LU &&
            fabs(*at(r, k, k)) + rules.shift < fabs(*at(r, k, largest)) / 100)
            exchange(r, k, largest);
        double pivot = *at(r, k, k) += copysign(rules.shift, *at(r, k, k));
        drop_line(r, k, true, rules.drop * sqrt(fabs(pivot)));
        drop_line(r, k, false, rules.drop * sqrt(fabs(pivot)));
        for (int i = k + 1; i < N; i++)
            for (int j = k + 1; j < N; j++) {
                *at(r, i, j) -= *at(r, i, k) * *at(r, k, j) / pivot;
                *has(r, i, j) |= *has(r, i, k) && *has(r, k, j);
            }
    }
}

static void assert_line(reference *r, const wf_triangle *t, int k, bool is_row) {
    double line[N] = {0};
    for (int64_t e = t->start[k]; e < t->start[k + 1]; e++)
        line[t->index.items[e]] = t->value.items[e];
    for (int j = 0; j < N; j++) {
        double expected = j > k ? *at(r, is_row ? k : j, is_row ? j : k) / *at(r, k, k) : 0;
        assert_near(line[j], expected, 1e-8 * (1 + fabs(expected)));
    }
}

static void assert_factors(reference *r, const wf_ldu *ldu) {
    assert_int_equal(ldu->end, WF_CROUT_DONE);
    for (int k = 0; k < N; k++) {
        assert_int_equal(ldu->pivot_col[k], r->col_of[k]);
        assert_near(ldu->pivots[k], *at(r, k, k), 1e-8 * fabs(*at(r, k, k)));
        assert_line(r, &ldu->upper, k, true);
        assert_line(r, wf_lower_of(ldu), k, false);
    }
}

static void the_factors_are_those_of_dense_elimination(void **state) {
    (void)state;
    int64_t exchanges = 0;
    for (int round = 0; round < 24; round++) {
        wf_crout_rules rules = {.kind = round % 4 == 0 ? WF_CHOLESKY : WF_LU,
                                .drop = round % 3 * 0.0123,
                                .most_fill = 1e4,
                                .shift = round < 16 ? 0 : 0.003,
                                .most_work = INFINITY};
        weft_csr *b = rules.kind == WF_CHOLESKY ? grid_matrix(8, 0, 0.5)
                                                : random_matrix((uint64_t)round, N, 5, 1);
        reference r = {.mean_row = (int)((b->entries + N - 1) / N)};
        for (int i = 0; i < N; i++) {
            r.col_of[i] = i;
            for (int64_t e = b->row_start[i]; e < b->row_start[i + 1]; e++) {
                r.a[i][b->col[e]] = b->values[e];
                r.has[i][b->col[e]] = true;
            }
        }
        eliminate_densely(&r, rules);
        wf_ldu ldu = {.rules = rules}, again = {.rules = rules};
        assert_ok(wf_crout_real(ON_HOST(b), NULL, &ldu));
        assert_factors(&r, &ldu);
        again.rules.drop = 1; /* a given pattern overrules it */
        assert_ok(wf_crout_real(ON_HOST(b), &ldu, &again));
        assert_factors(&r, &again);
        exchanges += ldu.exchanges;
        wf_ldu_free(&ldu);
        wf_ldu_free(&again);
        weft_csr_release(b);
    }
    assert_true(exchanges > 10);
}

/* With no room for fill, Kershaw's matrix has the pivots 3, 5/3, 3/5 and -5 on its own pattern. */
static void a_negative_pivot_ends_cholesky(void **state) {
    (void)state;
    static const double kershaw[] = {3, -2, 0, 2, -2, 3, -2, 0, 0, -2, 3, -2, 2, 0, -2, 3};
    weft_csr *b = dense_matrix(4, kershaw);
    wf_ldu own = {.upper = {(int64_t[]){0, 2, 3, 4, 4}, .index.items = (int32_t[]){1, 3, 2, 3}},
                  .pivot_col = (int32_t[]){0, 1, 2, 3}};
    wf_ldu ldu = {.rules = {.kind = WF_CHOLESKY, .most_work = INFINITY}};
    assert_ok(wf_crout_real(ON_HOST(b), &own, &ldu));
    assert_int_equal(ldu.end, WF_CROUT_NOT_DEFINITE);
    for (int k = 0; k < 4; k++)
        assert_near(ldu.pivots[k], ((double[]){3, 5. / 3, 0.6, -5})[k], 1e-12);
    wf_ldu_free(&ldu);
    weft_csr_release(b);
}

/* The first row is B's own, and the second gains as much again, of which the larger half fits. */
static void a_full_line_keeps_its_largest_entries(void **state) {
    (void)state;
    enum { WIDE = 20 };
    for (uint64_t round = 0; round < 50; round++) {
        model m = {.rows = 2 + 2 * WIDE};
        double sizes[2 + 2 * WIDE] = {0};
        uint64_t seed = round;
        for (int j = 0; j < m.rows; j++) {
            model_add(&m, j, j, 1);
            sizes[j] = 1 + (double)random_below(&seed, 30); /* with ties */
            if (j >= 2)
                model_add(&m, j % 2, j, sizes[j]);
        }
        model_add(&m, 1, 0, 1);
        weft_csr *b = model_csr(&m);
        wf_ldu ldu = {.rules = {.most_fill = 1, .most_work = INFINITY}};
        assert_ok(wf_crout_real(ON_HOST(b), NULL, &ldu));
        assert_int_equal(ldu.upper.start[2] - ldu.upper.start[1], WIDE);
        double least_kept = INFINITY;
        for (int64_t e = ldu.upper.start[1]; e < ldu.upper.start[2]; e++) {
            least_kept = fmin(least_kept, sizes[ldu.upper.index.items[e]]);
            sizes[ldu.upper.index.items[e]] = 0;
        }
        for (int j = 2; j < b->rows; j++)
            assert_true(sizes[j] <= least_kept);
        wf_ldu_free(&ldu);
        weft_csr_release(b);
    }
}

static void fill_and_work_are_bounded(void **state) {
    (void)state;
    weft_csr *b = random_matrix(3, 1000, 4, 1);
    wf_ldu whole = {.rules = {.most_fill = 3, .most_work = INFINITY}};
    wf_ldu cut = {.rules = {.most_fill = 3, .most_work = 2}};
    assert_ok(wf_crout_real(ON_HOST(b), NULL, &whole));
    assert_in_range(wf_ldu_entries(&whole), 5 * b->entries / 2, 3 * b->entries + b->rows);
    assert_ok(wf_crout_real(ON_HOST(b), NULL, &cut));
    assert_int_equal(cut.end, WF_CROUT_TOO_LONG);
    assert_in_range(cut.work, 2 * b->entries, 3 * b->entries);
    wf_ldu_free(&whole);
    wf_ldu_free(&cut);
    weft_csr_release(b);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_matching_has_the_largest_product),
        cmocka_unit_test(the_order_halves_a_grid_s_fill),
        cmocka_unit_test(any_graph_gets_an_order),
        cmocka_unit_test(a_band_with_a_hub_has_few_levels_and_little_fill),
        cmocka_unit_test(the_factors_are_those_of_dense_elimination),
        cmocka_unit_test(a_negative_pivot_ends_cholesky),
        cmocka_unit_test(a_full_line_keeps_its_largest_entries),
        cmocka_unit_test(fill_and_work_are_bounded),
    };
    return run_group("incomplete factors", tests, sizeof tests / sizeof *tests);
}
