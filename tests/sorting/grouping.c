/* Reduction by key, scatter and histograms. Values are whole numbers, so that any order of a sum
 * gives the same. */
#include <math.h>
#include <string.h>

#include "cases.h"
#include "samples.h"

enum { LAST = WEFT_REDUCE_MAX + 1 };

static number combined(int reducer, number a, number b) {
    if (reducer == WEFT_REDUCE_SUM)
        return a + b;
    return reducer == LAST || isnan(b) || (reducer == WEFT_REDUCE_MIN ? b < a : b > a) ? b : a;
}

/* ---- Runs ---- */

/* Runs of about `length`, and now and then of a hundred times that. */
static sample runs_of(weft_type type, int64_t count, int64_t length, uint64_t seed) {
    number *keys = host_array(count, sizeof *keys);
    for (int64_t i = 0, run = 0; i < count; run++) {
        int64_t end = i + 1 + random_below(&seed, run % 50 == 9 ? 200 * length : 2 * length - 1);
        for (; i < end && i < count; i++)
            keys[i] = type == WEFT_F64 && run % 7 == 3 ? NAN : (number)(run % 7);
    }
    return sample_of(type, count, keys);
}

static void check_runs(sample keys, sample values, weft_reducer reducer, weft_type result_type) {
    number *heads = host_array(keys.count, sizeof *heads);
    number *totals = host_array(keys.count, sizeof *totals);
    int64_t runs = 0;
    for (int64_t i = 0; i < keys.count; i++) {
        if (i > 0 && compare_keys(keys.at[i - 1], keys.at[i]) == 0) {
            totals[runs - 1] = combined(reducer, totals[runs - 1], values.at[i]);
        } else {
            heads[runs] = keys.at[i];
            totals[runs++] = values.at[i];
        }
    }
    weft_vec *run_keys = NULL, *results = NULL;
    assert_ok(weft_reduce_by_key(keys.vector, values.vector, reducer, &run_keys, &results));
    expect_numbers(own(run_keys), keys.type, runs, heads);
    expect_numbers(own(results), result_type, runs, totals);
}

void briefly_each_run_is_reduced(void **state) {
    static const int64_t lengths[] = {1, 5, 700, 10000, 1 << 30};
    for (int i = 0; i < 8; i++) {
        int64_t count = i < 5 ? long_count() : (i - 5) * (i - 5);
        check_runs(runs_of(WEFT_F64, count, lengths[i % 5], 1),
                   whole_sample(WEFT_F32, count, -99, 99, 2), WEFT_REDUCE_SUM, WEFT_F64);
        release_owned(state);
    }
}

/* A GPU counts short runs before it lists them. The long one spans whole chunks. */
void briefly_short_runs_may_surround_a_long_one(void **state) {
    (void)state;
    int64_t count = long_count() + 7000;
    number *keys = runs_of(WEFT_F64, count, 2, 3).at;
    for (int64_t i = 1000; i < 6000; i++)
        keys[i] = 9;
    check_runs(sample_of(WEFT_F64, count, keys), whole_sample(WEFT_F32, count, -99, 99, 2),
               WEFT_REDUCE_SUM, WEFT_F64);
}

void every_reducer_reduces_runs(void **state) {
    int64_t count = long_count() * (test_device_is("cuda") ? 20 : 1); /* several tiles a chunk */
    for (int64_t length = 3; length < 10000; length *= 1000) {
        check_runs(runs_of(WEFT_I32, count, length, 3), whole_sample(WEFT_U8, count, 0, 256, 4),
                   WEFT_REDUCE_SUM, WEFT_U64);
        count = long_count();
        check_runs(runs_of(WEFT_U8, count, length, 5), random_sample(WEFT_I64, count, ANY_BITS, 6),
                   WEFT_REDUCE_MIN, WEFT_I64);
        sample values = whole_sample(WEFT_F32, count, -999, -1, 7);
        values.at[count / 3] = NAN;
        check_runs(runs_of(WEFT_I64, count, length, 8), sample_of(WEFT_F32, count, values.at),
                   WEFT_REDUCE_MAX, WEFT_F32);
        release_owned(state);
    }
}

void unique_counts_each_key_once(void **state) {
    (void)state;
    weft_vec *x = doubles(2, NAN, -0.0, 2, 0, -NAN, -1, 2), *distinct = NULL, *counts = NULL;
    assert_ok(weft_unique_counts(x, &distinct, &counts));
    assert_holds(own(distinct), double, -1, -0.0, 2, NAN);
    assert_holds(own(counts), int64_t, 1, 2, 3, 2);
    assert_holds(weft_unique(whole_sample(WEFT_I16, long_count(), -2, 2, 9).vector), int16_t, -2,
                 -1, 0, 1);
    expect_numbers(weft_unique(zeros(0)), WEFT_F64, 0, NULL);
}

/* ---- Scatter ---- */

static weft_status scatter_by(int reducer, weft_vec *to, weft_vec *indices, weft_vec *values) {
    return reducer == WEFT_REDUCE_SUM   ? weft_scatter_add(to, indices, values)
           : reducer == WEFT_REDUCE_MIN ? weft_scatter_min(to, indices, values)
           : reducer == WEFT_REDUCE_MAX ? weft_scatter_max(to, indices, values)
                                        : weft_scatter(to, indices, values);
}

static void check_scatter(int reducer, weft_type type, int64_t extent, int64_t count) {
    int64_t most = type == WEFT_I64 ? (int64_t)1 << 33 : 9; /* so that halves carry */
    sample to = whole_sample(type, extent, 1, 9, 10);
    sample values = whole_sample(type, count, -most, most, 11);
    sample indices = whole_sample(WEFT_I32, count, 0, extent, 12);
    for (int64_t i = 0; i < count; i++) {
        number *element = &to.at[(int64_t)indices.at[i]];
        *element = combined(reducer, *element, values.at[i]);
    }
    assert_ok(scatter_by(reducer, to.vector, indices.vector, values.vector));
    expect_numbers(to.vector, type, extent, to.at);
    release_owned(NULL);
}

void briefly_each_way_to_add_at_indices(void **state) {
    (void)state;
    check_scatter(WEFT_REDUCE_SUM, WEFT_F64, 7, long_count());
    check_scatter(WEFT_REDUCE_SUM, WEFT_F64, 256, long_count());
    check_scatter(WEFT_REDUCE_SUM, WEFT_F64, test_device_is("simt") ? 3000 : 300000, long_count());
    check_scatter(WEFT_REDUCE_SUM, WEFT_F64, 5, 0);
}

void every_reducer_scatters(void **state) {
    (void)state;
    static const weft_type types[] = {WEFT_I64, WEFT_F32, WEFT_I16, WEFT_I32};
    for (int reducer = 0; reducer <= LAST; reducer++) {
        check_scatter(reducer, types[reducer], 100, long_count());
        check_scatter(reducer, types[reducer], 20000, long_count());
    }
    check_scatter(WEFT_REDUCE_SUM, WEFT_I32, 1000, long_count());
    check_scatter(WEFT_REDUCE_SUM, WEFT_I16, 1000, long_count());
    sample indices = whole_sample(WEFT_U16, long_count(), 0, 60000, 13);
    number *counts = host_array(60000, sizeof *counts), *marks = host_array(60000, sizeof *marks);
    for (int64_t i = 0; i < indices.count; i++) {
        counts[(int64_t)indices.at[i]]++;
        marks[(int64_t)indices.at[i]] = 2.5;
    }
    expect_numbers(weft_bincount(indices.vector, 60000), WEFT_I64, 60000, counts);
    weft_vec *marked = zeros(60000);
    assert_ok(weft_scatter(marked, indices.vector, 2.5));
    expect_numbers(marked, WEFT_F64, 60000, marks);
}

void briefly_a_scatter_reads_before_it_writes_and_the_last_wins(void **state) {
    (void)state;
    weft_vec *x = doubles(1, 2, 3, 4), *before = zeros(4);
    weft_vec *at = vector_of(WEFT_I32, int32_t, 1, 2, 0, 2);
    assert_ok(weft_assign(before, x));
    assert_ok(weft_scatter(x, at, x));
    assert_holds(x, double, 3, 1, 4, 4);
    assert_holds(before, double, 1, 2, 3, 4);
    weft_vec *early = weft_neg(before);
    assert_ok(weft_assign(before, x));
    assert_ok(weft_scatter(x, at, early));
    assert_holds(x, double, -3, -1, -4, 4);
    assert_ok(weft_scatter(x, at, weft_neg(x)));
    assert_holds(x, double, 4, 3, -4, 4);
}

void a_scatter_takes_views_and_complex_numbers(void **state) {
    (void)state;
    weft_vec *x = doubles(1, 2, 3, 4, 5), *at = vector_of(WEFT_I32, int32_t, 0, 2, 0);
    weft_vec *backwards = own(weft_vec_slice(x, 4, 3, -2));
    assert_ok(weft_scatter_add(backwards, at, own(weft_vec_view(x, 1, 3))));
    assert_holds(x, double, 1 + 3, 2, 3, 4, 5 + 2 + 4);
    assert_ok(weft_scatter_add(x, at, own(weft_vec_element(x, 0))));
    assert_holds(x, double, 12, 2, 7, 4, 11);
    weft_vec *z = own(weft_vec_copy(weft_complex(doubles(1, 2, 3), doubles(10, 20, 30))));
    assert_ok(weft_scatter_add(z, at, weft_mul(z, z)));
    assert_holds(weft_real(z), double, 1 - 99 - 891, 2, 3 - 396);
    assert_holds(weft_imag(z), double, 10 + 20 + 180, 20, 30 + 80);
}

void briefly_a_bad_index_poisons_the_destination(void **state) {
    (void)state;
    weft_vec *x = doubles(1, 2, 3), *y = doubles(1, 2, 3), *values = doubles(7, 8);
    assert_ok(weft_scatter(x, vector_of(WEFT_I32, int32_t, 1, -1), values));
    assert_ok(weft_scatter(y, vector_of(WEFT_I32, int32_t, 1, 2), values));
    assert_ok(weft_scatter(x, vector_of(WEFT_I32, int32_t, 1, 2), values));
    assert_fails(weft_synchronize(test_context), WEFT_INVALID, "index -1 is out of range for 3");
    assert_poisoned(x, "index -1");
    assert_holds(y, double, 1, 7, 8);
    assert_fails(weft_scatter(y, vector_of(WEFT_I32, int32_t, 0, 1, 2), x), WEFT_INVALID, "-1");
    assert_not_made(weft_sort(y, WEFT_ASCENDING), WEFT_INVALID, "poisoned");
}

void real_sums_are_accurate_and_repeat_their_bits(void **state) {
    (void)state;
    int64_t count = long_count();
    double *terms = NULL;
    weft_vec *values = random_vector(count, 14, &terms);
    for (int64_t extent = 3; extent <= 3000; extent *= 1000) {
        sample indices = whole_sample(WEFT_I32, count, 0, extent, 15);
        number *exact = host_array(extent, sizeof *exact), *first = NULL;
        for (int64_t i = 0; i < count; i++)
            exact[(int64_t)indices.at[i]] += terms[i];
        for (int round = 0; round < 3; round++) {
            weft_vec *sums = zeros(extent);
            assert_ok(weft_scatter_add(sums, indices.vector, values));
            first = first ? first : numbers_in(sums, WEFT_F64, extent);
            expect_numbers(sums, WEFT_F64, extent, first);
        }
        for (int64_t i = 0; i < extent; i++)
            assert_near((double)first[i], (double)exact[i], 1e-15 * (double)count);
    }
}

/* ---- Histograms ---- */

void briefly_each_histogram_is_one_kernel_with_its_maps(void **state) {
    (void)state;
    sample x = whole_sample(WEFT_F64, long_count(), -3, 70, 16);
    x.at[5] = NAN;
    x = sample_of(WEFT_F64, x.count, x.at);
    number counts[16] = {0};
    for (int64_t i = 0; i < x.count; i++)
        if (x.at[i] >= 0 && x.at[i] <= 64)
            counts[x.at[i] == 64 ? 15 : (int)x.at[i] / 4]++;
    watch_kernels();
    weft_vec *histogram = weft_histogram(weft_add(weft_mul(x.vector, 0.25), 1), 16, 1, 17);
    assert_int_equal(kernels_seen()->kernels, 1);
    assert_int_equal(kernels_seen()->stores, 0);
    assert_non_null(strstr(kernels_seen()->steps, "mul"));
    expect_numbers(histogram, WEFT_I64, 16, counts);
}

void a_histogram_has_exact_edges_for_integers(void **state) {
    (void)state;
    assert_holds(weft_histogram(weft_index(test_context, WEFT_I32, 200), 3, 0, 147), int64_t, 49,
                 49, 50);
    assert_holds(weft_histogram(zeros(0), 2, 0, 1), int64_t, 0, 0);
    weft_vec *dice =
        weft_random_integers(weft_index(test_context, WEFT_I64, 999), 1, WEFT_I8, 0, 6);
    assert_near(value_of(weft_sum(weft_bincount(dice, 6))), 999, 0);
}
