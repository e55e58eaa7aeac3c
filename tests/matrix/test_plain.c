/* The layout "csr": its product, its updates, packing it, and the plain form of any matrix. */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "matrix/entries.h"
#include "runtime/layer.h"
#include "sparse/csr/device.h"

static weft_counters counters(void) {
    weft_counters now = {WEFT_INIT(weft_counters)};
    assert_ok(weft_context_counters(test_context, &now));
    return now;
}

static void check_product(entries list, weft_type type) {
    weft_matrix *matrix = make_matrix(&list, "csr", type);
    assert_string_equal(describe(matrix).layout, "csr");
    assert_multiplies(matrix, &list);
    weft_matrix_release(matrix);
    entries_free(&list);
}

static void short_rows_of_each_length(void **state) {
    (void)state;
    check_product(random_rows(3000, 2000, 9, 1), WEFT_F64);
    check_product(random_rows(700, 900, 100, 2), WEFT_F32);
    check_product(random_rows(30000, 2000, 19, 3), WEFT_F64); /* too many for a branch predictor */
    check_product(random_rows(9000, 2000, 70, 4), WEFT_F32);
    for (int k = 0; k < 2;
         k++) /* about as many terms as four registers hold, for a vector of rows */
        check_product(random_rows(40000, 2000, 8, k), k ? WEFT_F32 : WEFT_F64);
    entries list = entries_new(1400, 300, 3);
    for (int64_t row = 0; row < list.rows; row++)
        entries_add_row(&list, row, row / 40);
    check_product(list, WEFT_F64);
    for (int64_t length = 3; length < 600;
         length *= 2) /* a GPU's lanes a row, from 1 to too many */
        check_product(random_rows(333, 900, length, length), WEFT_F64);
}

static void empty_matrices_and_runs_of_empty_rows(void **state) {
    (void)state;
    for (int k = 0; k < 4; k++)
        check_product(entries_new(k % 2 ? 5 : 0, k / 2 ? 3 : 0, 1), WEFT_F64);
    entries list = entries_new(9000, 50, 1);
    entries_add_row(&list, 4500, 50);
    check_product(list, WEFT_F64);
}

/* A tile has 2,048 entries, and a piece here 4,096. */
static void rows_round_the_sizes_of_tiles_and_pieces(void **state) {
    (void)state;
    static const int64_t lengths[] = {4097, 0,    1,    2047, 2048,  2049, 17,   4095,
                                      4096, 4097, 8192, 8193, 45000, 3,    1000, 12288};
    for (uint64_t seed = 0; seed < 3; seed++) {
        entries list = entries_new(40, 45000, seed);
        for (int64_t row = 0; row < list.rows; row++) {
            int64_t pick = seed ? random_below(&list.seed, WF_COUNT(lengths)) : row;
            entries_add_row(&list, row, pick < (int64_t)WF_COUNT(lengths) ? lengths[pick] : 0);
        }
        check_product(list, seed == 2 ? WEFT_F32 : WEFT_F64);
    }
}

static entries uneven(int64_t n, uint64_t seed) {
    entries list = entries_new(n, n, seed);
    for (int64_t row = 0; row < n; row++)
        entries_add_row(&list, row, row == 7 ? n : n / (1 + random_below(&list.seed, n)));
    return list;
}

/* Each row must pass through the fused code once, wherever its sum was made. */
static void a_fused_dot_takes_each_row_once(void **state) {
    (void)state;
    entries list = uneven(6000, 1);
    double expected = 0;
    for (int64_t e = 0; e < list.count; e++) {
        list.value[e] = (double)(e % 5);
        expected += list.value[e];
    }
    weft_matrix *matrix = make_matrix(&list, "csr", WEFT_F64);
    weft_vec *ones = weft_vec_full(test_context, WEFT_F64, list.cols, 1);
    assert_ok(weft_synchronize(test_context));
    uint64_t launches = counters().launches;
    double got = 0;
    assert_ok(weft_get(weft_dot(ones, weft_spmv(matrix, ones)), 0, &got));
    assert_near(got, expected, 0);
    assert_int_equal(counters().launches - launches, 1);
    weft_vec_release(ones);
    weft_matrix_release(matrix);
    entries_free(&list);
}

static void another_matrix_needs_no_other_kernel(void **state) {
    (void)state;
    check_product(random_rows(50, 50, 5, 1), WEFT_F64);
    weft_counters before = counters();
    check_product(uneven(5000, 2), WEFT_F64);
    check_product(banded(900, 800, 30, 3), WEFT_F64);
    weft_counters after = counters();
    assert_int_equal(after.compiles + after.cache_loads, before.compiles + before.cache_loads);
}

static void update(weft_matrix *matrix, entries *list) {
    entries_redraw(list, 0);
    assert_ok(weft_matrix_update_from(matrix, list->value));
}

static void assert_is(weft_matrix *matrix, const entries *list) {
    assert_multiplies_finite(matrix, list);
    assert_diagonal(weft_diagonal(matrix), list);
    assert_transposes(matrix, list);
}

static entries with_duplicates(entries list) {
    for (int64_t e = 0, count = list.count; e < count; e += 3)
        entries_add(&list, list.row[e], list.col[e]);
    entries_shuffle(&list);
    return list;
}

static void an_update_is_one_gather_and_the_diagonal(void **state) {
    (void)state;
    entries list = with_duplicates(random_rows(500, 400, 20, 1));
    weft_matrix *matrix = make_matrix(&list, "csr", WEFT_F64);
    entries_redraw(&list, 0);
    weft_vec *values = make_vector(list.value, list.count, WEFT_F64);
    weft_counters before = counters();
    assert_ok(weft_matrix_update(matrix, values));
    weft_counters after = counters();
    assert_int_equal(after.launches - before.launches, 2);
    assert_int_equal(after.uploads + after.downloads, before.uploads + before.downloads);
    assert_is(matrix, &list);
    update(matrix, &list);
    assert_is(matrix, &list);
    assert_int_equal(describe(matrix).updates, 2);
    weft_vec_release(values);
    weft_matrix_release(matrix);
    entries_free(&list);
}

/* The transpose is made before packing in even rounds, and after it in the others. In the last two,
 * the matrix keeps its plain form. */
static void recordings_and_updates_follow_packing(void **state) {
    (void)state;
    for (int round = 0; round < 4; round++) {
        entries list = with_duplicates(random_rows(300, 300, 9, 2));
        weft_matrix *matrix = make_matrix(&list, "csr", WEFT_F64);
        wf_device_csr borrowed;
        if (round >= 2)
            assert_ok(wf_matrix_borrow_csr(matrix, &borrowed));
        if (round % 2 == 0)
            assert_transposes(matrix, &list);
        double *numbers = random_numbers(list.cols, 1);
        weft_vec *x = make_vector(numbers, list.cols, WEFT_F64), *y = weft_vec_copy(x);
        weft_stream *stream = weft_current_stream(test_context);
        assert_ok(weft_record_begin(stream));
        assert_ok(weft_assign(y, weft_spmv(matrix, x)));
        weft_recording *recording = weft_record_end(stream);
        weft_vec *pending = weft_keep(weft_spmv(matrix, x));
        assert_int_equal(weft_matrix_pack(matrix, "no such"), WEFT_INVALID);
        assert_string_equal(describe(matrix).layout, "csr");
        assert_ok(weft_matrix_pack(matrix, "sliced"));
        assert_string_equal(describe(matrix).layout, "sliced");
        assert_is_product(pending, &list, numbers);
        for (int turn = 0; turn < 2; turn++) {
            assert_ok(weft_replay(recording, stream));
            assert_is_product(y, &list, numbers);
            assert_is(matrix, &list);
            update(matrix, &list);
        }
        weft_recording_release(recording);
        weft_vec_release(pending);
        weft_vec_release(x);
        weft_vec_release(y);
        free(numbers);
        weft_matrix_release(matrix);
        entries_free(&list);
    }
}

static void a_solver_follows_packing(void **state) {
    (void)state;
    weft_csr *csr = weft_csr_generate("poisson7:5");
    weft_matrix *matrix = weft_matrix_from_csr(
        test_context, csr, &(weft_matrix_options){WEFT_INIT(weft_matrix_options), .layout = "csr"});
    weft_solver *solver = weft_solver_create(
        matrix, &(weft_solver_options){WEFT_INIT(weft_solver_options), .tolerance = 1e-10});
    double *known = random_numbers(csr->rows, 1), got[125];
    for (int round = 0; round < 2; round++) {
        weft_vec *x = make_vector(known, csr->rows, WEFT_F64);
        assert_ok(weft_solve(solver, weft_spmv(matrix, x), x, NULL));
        assert_ok(weft_read(x, got));
        for (int64_t i = 0; i < csr->rows; i++)
            assert_near(got[i], known[i], 1e-8);
        assert_ok(weft_matrix_pack(matrix, NULL));
        weft_vec_release(x);
    }
    assert_string_not_equal(describe(matrix).layout, "csr");
    free(known);
    weft_solver_release(solver);
    weft_matrix_release(matrix);
    weft_csr_release(csr);
}

static void borrowed_arrays_follow_updates(void **state) {
    (void)state;
    for (int k = 0; k < 4; k++) {
        entries list = random_rows(200, 150, 9, 3);
        entries_shuffle(&list);
        if (k % 2)
            list = with_duplicates(list);
        weft_matrix *matrix = make_matrix(&list, k / 2 ? "csr" : "sliced", WEFT_F64);
        wf_device_csr borrowed;
        assert_ok(wf_matrix_borrow_csr(matrix, &borrowed));
        update(matrix, &list);
        assert_csr_is(wf_device_csr_download(&borrowed), &list, WEFT_F64);
        assert_multiplies_finite(matrix, &list);
        weft_matrix_release(matrix);
        entries_free(&list);
    }
}

static weft_status upload_values(void *values, weft_stream *stream, const wf_device_csr *csr) {
    if (!values)
        return weft_fail(WEFT_INVALID, "no values");
    return wf_upload(stream, csr->values, values, (size_t)csr->entries * sizeof(double));
}

static void adopted_arrays_are_rewritten_in_place(void **state) {
    (void)state;
    weft_csr *csr = weft_csr_generate("rmat:7");
    entries list = entries_of_csr(csr), old = entries_of_csr(csr);
    wf_device_csr arrays = {.context = test_context, .type = WEFT_F64};
    assert_ok(wf_device_csr_upload(&arrays, csr));
    weft_matrix *matrix = wf_matrix_adopt_csr(&arrays);
    assert_null(arrays.values);
    assert_is(matrix, &list);

    double *numbers = random_numbers(list.cols, 1);
    weft_vec *x = make_vector(numbers, list.cols, WEFT_F64);
    weft_vec *earlier = weft_spmv(matrix, x);
    entries_redraw(&list, 0);
    assert_ok(wf_matrix_rewrite_values(matrix, upload_values, list.value));
    assert_is_product(earlier, &old, numbers);
    assert_is(matrix, &list);
    assert_int_equal(describe(matrix).updates, 1);

    assert_int_equal(wf_matrix_rewrite_values(matrix, upload_values, NULL), WEFT_INVALID);
    assert_not_made(weft_matrix_to_csr(matrix), WEFT_INVALID, "poisoned");
    assert_int_equal(wf_matrix_borrow_csr(matrix, &arrays), WEFT_INVALID);
    update(matrix, &list);
    assert_is(matrix, &list);
    weft_vec_release(x);
    free(numbers);
    weft_matrix_release(matrix);
    entries_free(&list);
    entries_free(&old);
    weft_csr_release(csr);
}

static weft_matrix *storing_float(const entries *list, const char *layout) {
    weft_arrays arrays = entries_arrays(list);
    return weft_matrix_create(test_context, &arrays,
                              &(weft_matrix_options){WEFT_INIT(weft_matrix_options),
                                                     .layout = layout, .stores_float = true});
}

/* ---- Runs of rows ---- */

/* Lines of any length up to `longest`, each with its own diagonals, and values that change after
 * `period` rows. Some lines are empty. A GPU looks for runs only in more rows than it has lanes. */
static entries lines(int64_t longest, int64_t diagonals, int64_t period, uint64_t seed) {
    const weft_device_info *device = weft_context_device(test_context);
    int64_t rows = 3001 + (device->device_class == WEFT_SIMT ? 1024 * device->all_clusters : 0);
    entries list = entries_new(rows, rows + 8 * diagonals, seed);
    for (int64_t row = 0; row < rows;) {
        int64_t end = wf_min(row + 1 + random_below(&list.seed, longest), rows);
        int64_t count = random_below(&list.seed, diagonals + 1);
        int64_t gap = 1 + random_below(&list.seed, 8);
        for (; row < end; row++)
            for (int64_t k = 0; k < count; k++)
                entries_put(&list, row, row + k * gap, (double)((row / period + k) % 11 - 5));
    }
    return list;
}

static void rows_that_repeat_are_read_once(void **state) {
    (void)state;
    static const int64_t longest[] = {60, 90, 700}, periods[] = {1, 23, 1000};
    for (int k = 0; k < 9; k++) {
        entries list = lines(longest[k / 3], k % 3 == 0 ? 19 : k % 2 ? 9 : 5, periods[k % 3], k);
        weft_matrix *matrix =
            k == 7 ? storing_float(&list, "csr")
                   : make_matrix(&list, "csr", k == 3 || k == 4 || k == 8 ? WEFT_F32 : WEFT_F64);
        weft_matrix_info info = describe(matrix);
        assert_non_null(strstr(info.explanation, k % 3 ? "and the values" : "the columns of"));
        assert_multiplies(matrix, &list);
        weft_matrix_release(matrix);
        entries_free(&list);
    }
}

static void runs_follow_new_values(void **state) {
    (void)state;
    entries list = lines(400, 4, 1000, 1);
    weft_matrix *matrix = make_matrix(&list, "csr", WEFT_F64);
    assert_transposes(matrix, &list);
    for (int round = 0; round < 3; round++) {
        for (int64_t e = 0; e < list.count; e++)
            list.value[e] = round == 1 || e % 97 == 0 ? (double)(e % 13) : round - 1;
        assert_ok(weft_matrix_update_from(matrix, list.value));
        assert_multiplies(matrix, &list);
        assert_transposes(matrix, &list);
    }
    weft_matrix_release(matrix);
    entries_free(&list);
}

/* ---- Floats that multiply doubles ---- */

/* Rounds the list, which has no duplicates. Float cannot hold this x. */
static void assert_is_rounded(weft_matrix *matrix, entries *list) {
    double *numbers = random_numbers(list->cols, 1);
    for (int64_t i = 0; i < list->cols; i++)
        numbers[i] *= 1e60 / 3;
    for (int64_t e = 0; e < list->count; e++)
        list->value[e] = (float)list->value[e];
    weft_vec *x = make_vector(numbers, list->cols, WEFT_F64);
    assert_is_product(weft_spmv(matrix, x), list, numbers);
    assert_is(matrix, list);
    weft_vec_release(x);
    free(numbers);
}

static void draw_thirds(entries *list) {
    for (int64_t e = 0; e < list->count; e++)
        list->value[e] = random_signed(&list->seed) / 3;
}

static void stored_floats_multiply_in_double(void **state) {
    (void)state;
    entries lists[] = {random_rows(300, 200, 20, 1), entries_new(4, 9000, 2)};
    for (int64_t row = 0; row < 4; row++) /* a tile's rows, a tail and pieces */
        entries_add_row(&lists[1], row, 5 + row * 2900);
    for (entries *list = lists; list < lists + WF_COUNT(lists); list++) {
        entries_shuffle(list);
        draw_thirds(list);
        weft_matrix *matrix = storing_float(list, NULL),
                    *narrow = make_matrix(list, "csr", WEFT_F32);
        weft_matrix_info info = describe(matrix);
        assert_true(info.type == WEFT_F64 && info.stored_type == WEFT_F32);
        assert_int_equal(info.bytes, describe(narrow).bytes);
        assert_null(strstr(info.explanation, "packing"));
        assert_csr_is(weft_matrix_to_csr(matrix), list, WEFT_F32);
        assert_is_rounded(matrix, list);
        for (int way = 0; way < 3; way++) {
            draw_thirds(list);
            weft_vec *values = make_vector(list->value, list->count, way ? WEFT_F64 : WEFT_F32);
            assert_ok(way < 2 ? weft_matrix_update(matrix, values)
                              : weft_matrix_update_from(matrix, list->value));
            assert_is_rounded(matrix, list);
            weft_vec_release(values);
        }
        weft_matrix_release(matrix);
        weft_matrix_release(narrow);
        entries_free(list);
    }
}

static void refusals_leave_stored_floats_as_they_were(void **state) {
    (void)state;
    entries list = random_rows(30, 30, 5, 1);
    assert_not_made(storing_float(&list, "packed"), WEFT_UNSUPPORTED, "cannot be packed");
    weft_matrix *matrix = storing_float(&list, "csr"), *result = NULL;
    assert_int_equal(weft_matrix_pack(matrix, NULL), WEFT_UNSUPPORTED);
    assert_int_equal(weft_matrix_transpose(matrix, &result), WEFT_UNSUPPORTED);
    weft_vec *huge = weft_vec_full(test_context, WEFT_F64, list.count, 1e39);
    assert_int_equal(weft_matrix_update(matrix, huge), WEFT_INVALID);
    weft_error_clear();
    assert_is_rounded(matrix, &list);
    weft_vec_release(huge);
    weft_matrix_release(matrix);
    entries_free(&list);
}

/* Large enough for staging, and no multiple of its blocks. */
static void a_large_upload_arrives_whole(void **state) {
    (void)state;
    enum { COUNT = (17 << 20) / sizeof(int32_t) + 5 };
    int32_t *sent = malloc(COUNT * sizeof *sent), *got = malloc(COUNT * sizeof *got);
    for (int32_t i = 0; i < (int32_t)COUNT; i++)
        sent[i] = i;
    uint64_t uploads = counters().uploads;
    assert_int_equal(setenv("WEFT_THREADS", "3", 1), 0);
    weft_vec *vector = weft_vec_from(test_context, WEFT_I32, COUNT, sent);
    unsetenv("WEFT_THREADS");
    bool is_direct = weft_context_device(test_context)->capabilities & WEFT_CAN_HOST_ACCESS;
    assert_int_equal(counters().uploads - uploads, is_direct ? 1 : 18);
    assert_ok(weft_read(vector, got));
    assert_true(memcmp(sent, got, COUNT * sizeof *got) == 0);
    weft_vec_release(vector);
    free(sent);
    free(got);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_rows_of_each_length),
        cmocka_unit_test(empty_matrices_and_runs_of_empty_rows),
        cmocka_unit_test(rows_round_the_sizes_of_tiles_and_pieces),
        cmocka_unit_test(a_fused_dot_takes_each_row_once),
        cmocka_unit_test(another_matrix_needs_no_other_kernel),
        cmocka_unit_test(an_update_is_one_gather_and_the_diagonal),
        cmocka_unit_test(recordings_and_updates_follow_packing),
        cmocka_unit_test(a_solver_follows_packing),
        cmocka_unit_test(borrowed_arrays_follow_updates),
        cmocka_unit_test(adopted_arrays_are_rewritten_in_place),
        cmocka_unit_test(rows_that_repeat_are_read_once),
        cmocka_unit_test(runs_follow_new_values),
        cmocka_unit_test(stored_floats_multiply_in_double),
        cmocka_unit_test(refusals_leave_stored_floats_as_they_were),
        cmocka_unit_test(a_large_upload_arrives_whole),
    };
    return run_on_device(argc, argv, tests);
}
