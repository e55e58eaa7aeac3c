/* Sorts, the top k and binary search. */
#include <math.h>

#include "cases.h"
#include "samples.h"

static void check_by_key(sample keys, sample values, weft_direction direction) {
    const number *order = order_of(keys, direction);
    weft_vec *sorted = NULL, *moved = NULL;
    assert_ok(weft_sort_by_key(keys.vector, values.vector, direction, &sorted, &moved));
    expect_numbers(own(sorted), keys.type, keys.count, picked(keys.at, order, keys.count));
    expect_numbers(own(moved), values.type, keys.count, picked(values.at, order, keys.count));
    expect_numbers(keys.vector, keys.type, keys.count, keys.at);
}

void briefly_each_sort_is_stable_with_nan_last(void **state) {
    const int64_t counts[] = {0, 1, 30, long_count()};
    for (int i = 0; i < 4; i++) {
        for (spread how = 0; how < SPREADS; how++) {
            check_by_key(random_sample(WEFT_F64, counts[i], how, 1),
                         random_sample(WEFT_I32, counts[i], ANY_BITS, 2),
                         (i + how) % 2 ? WEFT_ASCENDING : WEFT_DESCENDING);
            release_owned(state);
        }
    }
}

void every_type_sorts(void **state) {
    static const weft_type types[] = {WEFT_F64, WEFT_F32, WEFT_I8,  WEFT_I16, WEFT_I32,
                                      WEFT_I64, WEFT_U8,  WEFT_U16, WEFT_U32, WEFT_U64};
    for (int t = 0; t < 10; t++) {
        for (spread how = 0; how < ONE_VALUE; how++) {
            sample keys = random_sample(types[t], long_count() + t, how, 3);
            weft_direction direction = (t + how) % 2 ? WEFT_ASCENDING : WEFT_DESCENDING;
            const number *order = order_of(keys, direction);
            expect_numbers(weft_sort(keys.vector, direction), keys.type, keys.count,
                           picked(keys.at, order, keys.count));
            expect_numbers(weft_argsort(keys.vector, direction), WEFT_I64, keys.count, order);
            release_owned(state);
        }
    }
}

void values_of_any_type_follow_their_keys(void **state) {
    static const weft_type pairs[][2] = {
        {WEFT_U32, WEFT_F64}, {WEFT_I64, WEFT_I64}, {WEFT_F32, WEFT_U8}, {WEFT_I16, WEFT_F32}};
    for (int i = 0; i < 4; i++) {
        check_by_key(random_sample(pairs[i][0], long_count(), CLUSTERS, 4),
                     random_sample(pairs[i][1], long_count(), ANY_BITS, 5), WEFT_ASCENDING);
        release_owned(state);
    }
    weft_vec *keys = doubles(3, 1, 2), *moved = NULL;
    assert_ok(weft_sort_by_key(weft_neg(keys), weft_complex(keys, weft_mul(keys, 10)),
                               WEFT_ASCENDING, NULL, &moved));
    assert_holds(weft_imag(own(moved)), double, 30, 20, 10);
    assert_holds(weft_sort(own(weft_vec_slice(keys, 2, 3, -1)), WEFT_DESCENDING), double, 3, 2, 1);
    assert_holds(weft_sort(weft_index(test_context, WEFT_F64, 2), WEFT_DESCENDING), double, 1, 0);
}

void the_top_k_are_the_start_of_the_sort(void **state) {
    static const int64_t ks[] = {0, 1, 700, 70000};
    for (int i = 0; i < 8; i++) {
        if (test_device_is("simt") && i % 4 != 2)
            continue;
        sample keys = random_sample(WEFT_F64, 70000, (spread)(i % 3), 6);
        weft_direction direction = i < 4 ? WEFT_ASCENDING : WEFT_DESCENDING;
        const number *order = order_of(keys, direction);
        int64_t k = ks[i % 4];
        weft_vec *top = NULL, *places = NULL;
        weft_vec *operand = i % 3 ? keys.vector : weft_mul(keys.vector, 1);
        assert_ok(weft_top_k(operand, k, direction, &top, &places));
        expect_numbers(own(top), WEFT_F64, k, picked(keys.at, order, k));
        expect_numbers(own(places), WEFT_I64, k, order);
        release_owned(state);
    }
}

void briefly_a_search_counts_what_is_less(void **state) {
    (void)state;
    sample keys = random_sample(WEFT_F64, 200, ANY_BITS, 7);
    for (int64_t count = 0; count < 150; count += 1 + count / 4) {
        sample unsorted = random_sample(WEFT_F64, count, ANY_BITS, 7);
        sample sorted = sample_of(WEFT_F64, count,
                                  picked(unsorted.at, order_of(unsorted, WEFT_ASCENDING), count));
        number less[200] = {0}, at_most[200] = {0};
        for (int64_t i = 0; i < 200 * count; i++) {
            less[i % 200] += compare_keys(sorted.at[i / 200], keys.at[i % 200]) < 0;
            at_most[i % 200] += compare_keys(sorted.at[i / 200], keys.at[i % 200]) <= 0;
        }
        expect_numbers(weft_lower_bound(sorted.vector, keys.vector), WEFT_I64, 200, less);
        expect_numbers(weft_upper_bound(sorted.vector, keys.vector), WEFT_I64, 200, at_most);
        release_owned(state);
        keys = random_sample(WEFT_F64, 200, ANY_BITS, 7);
    }
}

void briefly_a_block_is_refused(void **state) {
    (void)state;
    const char *words = "block";
    weft_vec *block = own(weft_block_zeros(test_context, WEFT_I32, 3, 2)), *out = NULL;
    weft_vec *x = vector_of(WEFT_I32, int32_t, 0, 1, 2);
    assert_not_made(weft_sort(block, WEFT_ASCENDING), WEFT_INVALID, words);
    assert_not_made(weft_argsort(block, WEFT_ASCENDING), WEFT_INVALID, words);
    assert_fails(weft_sort_by_key(x, block, WEFT_ASCENDING, NULL, &out), WEFT_INVALID, words);
    assert_fails(weft_top_k(block, 1, WEFT_ASCENDING, &out, NULL), WEFT_INVALID, words);
    assert_not_made(weft_lower_bound(block, x), WEFT_INVALID, words);
    assert_fails(weft_reduce_by_key(x, block, WEFT_REDUCE_SUM, NULL, &out), WEFT_INVALID, words);
    assert_not_made(weft_unique(block), WEFT_INVALID, words);
    assert_not_made(weft_bincount(block, 1), WEFT_INVALID, words);
    assert_not_made(weft_histogram(block, 1, 0, 1), WEFT_INVALID, words);
    assert_fails(weft_scatter(own(weft_vec_copy(x)), block, 1), WEFT_INVALID, words);
    assert_fails(weft_scatter_add(block, x, 1), WEFT_INVALID, words);
    assert_null(out);
}

void briefly_bad_arguments_are_refused(void **state) {
    (void)state;
    weft_vec *x = doubles(1, 2, 3), *two = doubles(1, 2), *keys = x, *values = x;
    weft_vec *z = own(weft_vec_zeros(test_context, WEFT_C128, 3));
    weft_vec *at = vector_of(WEFT_I32, int32_t, 0, 1);
    assert_not_made(weft_sort(x, (weft_direction)2), WEFT_INVALID, "not a weft_direction");
    assert_not_made(weft_sort(scalar(1), WEFT_ASCENDING), WEFT_INVALID, "not a scalar");
    assert_not_made(weft_argsort(z, WEFT_ASCENDING), WEFT_INVALID, "no order");
    assert_fails(weft_sort_by_key(x, two, WEFT_ASCENDING, &keys, &values), WEFT_INVALID, "lengths");
    assert_true(!keys && !values);
    assert_fails(weft_top_k(x, 4, WEFT_ASCENDING, &keys, NULL), WEFT_INVALID, "4 of 3 keys");
    assert_fails(weft_reduce_by_key(x, x, (weft_reducer)3, &keys, NULL), WEFT_INVALID, "reducer");
    assert_not_made(weft_lower_bound(x, at), WEFT_INVALID, "the types differ");
    assert_not_made(weft_bincount(x, 4), WEFT_INVALID, "must be integers");
    assert_not_made(weft_bincount(at, 0), WEFT_INVALID, "out of range");
    assert_not_made(weft_histogram(x, 0, 0, 1), WEFT_INVALID, "bins");
    assert_not_made(weft_histogram(x, 4, 1, 1), WEFT_INVALID, "no range");
    assert_not_made(weft_histogram(x, 4, 0, INFINITY), WEFT_INVALID, "no range");
    assert_fails(weft_scatter_max(z, at, 1), WEFT_INVALID, "no order");
    assert_fails(weft_scatter(two, at, x), WEFT_INVALID, "lengths");
    assert_poisoned(two, "lengths");
    assert_holds(x, double, 1, 2, 3);
}

void a_block_is_sorted_by_one_column(void **state) {
    (void)state;
    weft_vec *table = own(weft_vec_reshape(doubles(2, 20, 0, 10, 1, 30), 2)), *sums = zeros(3);
    weft_vec *order = weft_argsort(weft_columns(table, 0, 1), WEFT_ASCENDING);
    assert_holds(weft_gather(table, order), double, 0, 10, 1, 30, 2, 20);
    assert_holds(weft_lower_bound(doubles(1, 15), table), int64_t, 1, 2, 0, 1, 0, 2);
    weft_vec *at = own(weft_keep(weft_cast(weft_columns(table, 0, 1), WEFT_I32)));
    assert_ok(weft_scatter_add(sums, at, weft_sum_across(weft_mul(table, 2))));
    assert_holds(sums, double, 20, 62, 44);
    assert_not_made(weft_sort(table, WEFT_ASCENDING), WEFT_INVALID, "block");
    assert_fails(weft_reduce_by_key(at, table, WEFT_REDUCE_SUM, NULL, NULL), WEFT_INVALID, "block");
    assert_fails(weft_scatter(sums, at, weft_sum(table)), WEFT_INVALID, "block");
    assert_fails(weft_scatter(table, at, 1), WEFT_INVALID, "block");
}

void a_sort_and_a_scatter_can_be_recorded(void **state) {
    (void)state;
    weft_stream *stream = weft_current_stream(test_context);
    weft_vec *x = doubles(3, 1, 2), *y = zeros(3), *sums = zeros(300);
    weft_vec *at = vector_of(WEFT_I32, int32_t, 0, 1, 1);
    assert_ok(weft_record_begin(stream));
    assert_ok(weft_assign(y, weft_sort(weft_neg(x), WEFT_ASCENDING)));
    assert_ok(weft_scatter_add(sums, at, weft_mul(y, 2)));
    weft_vec *counts = own(weft_keep(weft_bincount(at, 2)));
    weft_recording *recording = weft_record_end(stream);
    assert_made(recording);
    assert_poisoned(counts, "replay");
    assert_ok(weft_replay(recording, stream));
    assert_ok(weft_assign(x, weft_mul(x, -10)));
    assert_ok(weft_replay(recording, stream));
    assert_holds(y, double, 10, 20, 30);
    assert_holds(own(weft_vec_view(sums, 0, 3)), double, -6 + 20, -6 + 100, 0);
    assert_holds(counts, int64_t, 1, 2);
    assert_ok(weft_set(at, 0, 300));
    assert_ok(weft_replay(recording, stream));
    assert_fails(weft_synchronize(test_context), WEFT_INVALID, "index 300");
    assert_poisoned(sums, "index 300");
    weft_recording_release(recording);

    assert_ok(weft_record_begin(stream));
    assert_not_made(weft_unique(x), WEFT_INVALID, "while recording");
    assert_null(weft_record_end(stream));
}
