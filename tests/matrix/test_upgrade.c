/* The layout "auto": a matrix is plain at first, and packs itself when its counted work pays. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "sparse/matrix.h"

/* After weft's own headers, which have parameters named as its type is. */
#include "matrix/entries.h"

static bool is_plain(weft_matrix *matrix) {
    return strcmp(describe(matrix).layout, "csr") == 0;
}

static weft_counters counters(void) {
    weft_counters now = {WEFT_INIT(weft_counters)};
    assert_ok(weft_synchronize(test_context));
    assert_ok(weft_context_counters(test_context, &now));
    return now;
}

/* The model would ask for far more products than a test has time for. */
static weft_matrix *paying_after(int64_t products, weft_matrix *matrix) {
    assert_made(matrix);
    matrix->break_even = products;
    matrix->may_upgrade = true;
    return matrix;
}

static weft_matrix *generated(const char *name, const char *layout) {
    weft_csr *csr = weft_csr_generate(name);
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .layout = layout};
    weft_matrix *matrix = weft_matrix_from_csr(test_context, csr, &options);
    weft_csr_release(csr);
    assert_made(matrix);
    return matrix;
}

static bool is_plain_when_expecting(int64_t steps, const char *name, const char *layout) {
    weft_matrix *matrix = generated(name, layout);
    assert_true(is_plain(matrix));
    weft_vec *x = weft_vec_zeros(test_context, WEFT_F64, describe(matrix).cols);
    weft_steps_begin();
    weft_vec_release(weft_spmv(matrix, x));
    assert_ok(weft_steps_count(1, steps, NULL));
    weft_steps_end(0);
    bool plain = is_plain(matrix);
    weft_vec_release(x);
    weft_matrix_release(matrix);
    return plain;
}

static void the_model_packs_only_where_it_pays(void **state) {
    (void)state;
    assert_true(is_plain_when_expecting(INT64_MAX, "poisson7:4", NULL));
    assert_true(is_plain_when_expecting(100, "fem3:18", "auto"));
    assert_false(is_plain_when_expecting(10000000, "fem3:18", "auto"));
    assert_true(is_plain_when_expecting(10000000, "fem3:18", "csr"));
    assert_int_equal(weft_steps_count(1, 1, NULL), WEFT_INVALID);
}

typedef enum way { STATEMENTS, TRANSPOSED, REPLAYS, REPEATS, WAYS } way;

static void multiply(way how, weft_matrix *matrix, weft_recording *recording, weft_vec *x,
                     weft_vec *y, weft_vec *stop) {
    if (how == REPEATS)
        assert_ok(weft_repeat_until(recording, stop, 2, NULL));
    for (int i = 0; i < 2 && how != REPEATS; i++)
        assert_ok(how == REPLAYS
                      ? weft_replay(recording, weft_current_stream(test_context))
                      : weft_assign(y, (how ? weft_spmv_transposed : weft_spmv)(matrix, x)));
}

static void products_count_wherever_they_run(void **state) {
    (void)state;
    entries list = banded(200, 200, 9, 1), flipped = entries_transposed(&list);
    double *numbers = random_numbers(list.cols, 1);
    weft_vec *x = make_vector(numbers, list.cols, WEFT_F64), *y = weft_vec_copy(x);
    weft_vec *stop = weft_scalar(test_context, WEFT_I32, 0);
    weft_stream *stream = weft_current_stream(test_context);
    for (way how = STATEMENTS; how < WAYS; how++) {
        weft_matrix *matrix = paying_after(4, make_matrix(&list, NULL, WEFT_F64));
        weft_matrix_info held = describe(matrix);
        assert_ok(weft_record_begin(stream));
        for (int i = 0; i < 5; i++) /* these do not count */
            weft_vec_release(weft_spmv(matrix, x));
        weft_recording_release(weft_record_end(stream));
        assert_ok(weft_record_begin(stream));
        assert_ok(weft_assign(y, weft_spmv(matrix, x)));
        weft_recording *recording = weft_record_end(stream);
        for (int round = 0; round < 3; round++) {
            assert_ok(weft_assign(y, 0));
            multiply(how, matrix, recording, x, y, stop);
            assert_is_product(y, how == TRANSPOSED ? &flipped : &list, numbers);
            assert_int_equal(is_plain(matrix), round < 2);
        }
        assert_non_null(strstr(held.explanation, "not packed"));
        weft_recording_release(recording);
        weft_matrix_release(matrix);
    }
    weft_vec_release(stop);
    weft_vec_release(x);
    weft_vec_release(y);
    free(numbers);
    entries_free(&list);
}

typedef struct worker {
    weft_matrix *matrix;
    weft_vec *x, *y;
    bool replays;
    int failures;
} worker;

static void *keep_multiplying(void *state) {
    worker *self = state;
    weft_stream *stream = weft_stream_create(test_context, NULL);
    weft_use_stream(test_context, stream);
    weft_record_begin(stream);
    weft_assign(self->y, weft_spmv(self->matrix, self->x));
    weft_recording *recording = weft_record_end(stream);
    for (int i = 0; i < 30; i++)
        self->failures +=
            WEFT_OK != (self->replays ? weft_replay(recording, stream)
                                      : weft_assign(self->y, weft_spmv(self->matrix, self->x)));
    self->failures += weft_stream_wait(stream) != WEFT_OK;
    weft_recording_release(recording);
    weft_use_stream(test_context, NULL);
    weft_stream_release(stream);
    return NULL;
}

static void threads_go_on_while_one_packs(void **state) {
    (void)state;
    entries list = banded(200, 200, 9, 1);
    double *numbers = random_numbers(list.cols, 1);
    weft_matrix *matrix = make_matrix(&list, NULL, WEFT_F64);
    worker workers[4];
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) {
        weft_vec *x = make_vector(numbers, list.cols, WEFT_F64);
        workers[i] = (worker){matrix, x, weft_vec_copy(x), .replays = i % 2};
    }
    assert_ok(weft_synchronize(test_context));
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, keep_multiplying, &workers[i]), 0);
    assert_ok(weft_matrix_pack(matrix, NULL));
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    for (int i = 0; i < 4; i++) {
        assert_int_equal(workers[i].failures, 0);
        assert_is_product(workers[i].y, &list, numbers);
        weft_vec_release(workers[i].x);
        weft_vec_release(workers[i].y);
    }
    assert_false(is_plain(matrix));
    weft_matrix_release(matrix);
    free(numbers);
    entries_free(&list);
}

static void a_packed_matrix_drops_its_plain_form(void **state) {
    (void)state;
    uint64_t before = counters().bytes_in_use;
    weft_matrix *matrix = generated("mesh:3000", "packed");
    uint64_t planned = counters().bytes_in_use - before;
    weft_matrix_release(matrix);
    before = counters().bytes_in_use;
    matrix = generated("mesh:3000", NULL);
    assert_ok(weft_matrix_pack(matrix, NULL));
    assert_in_range(counters().bytes_in_use - before, 0, planned + planned / 8);
    weft_matrix_release(matrix);
}

/* Gives the earlier value, to be freed. NULL stands for none. */
static char *replace_setting(const char *name, const char *value) {
    const char *setting = getenv(name);
    char *earlier = setting ? strdup(setting) : NULL;
    assert_int_equal(value ? setenv(name, value, 1) : unsetenv(name), 0);
    return earlier;
}

/* In a context of its own, which has loaded no packed kernel. */
static void pack_with_compiler(const char *name) {
    weft_context *shared = test_context;
    assert_made(test_context = weft_open("host"));
    entries list = banded(200, 200, 9, 1);
    weft_matrix *matrix = make_matrix(&list, NULL, WEFT_F64);
    assert_multiplies(matrix, &list);
    char *compiler = replace_setting("WEFT_CC", name);
    char *cache = replace_setting("WEFT_CACHE", "off");
    weft_error_clear();
    assert_multiplies(paying_after(0, matrix), &list);
    assert_int_equal(weft_error_status(), WEFT_OK);
    assert_int_not_equal(weft_matrix_pack(matrix, NULL), WEFT_OK);
    assert_multiplies(matrix, &list);
    assert_true(is_plain(matrix));
    free(replace_setting("WEFT_CC", compiler));
    free(replace_setting("WEFT_CACHE", cache));
    free(compiler);
    free(cache);
    weft_matrix_release(matrix);
    entries_free(&list);
    weft_close(test_context);
    test_context = shared;
}

static void without_a_working_compiler_it_stays_plain(void **state) {
    (void)state;
    if (strcmp(weft_context_device(test_context)->name, "host") != 0)
        skip();
    pack_with_compiler("no-such-compiler");
    pack_with_compiler("false");
}

static uint64_t launches_so_far(void) {
    weft_counters now = {WEFT_INIT(weft_counters)};
    assert_ok(weft_context_counters(test_context, &now));
    return now.launches;
}

/* Another stream's statement is still pending after an update and after packing. */
static void changes_leave_other_streams_alone(void **state) {
    (void)state;
    weft_matrix *matrix = generated("poisson7:4", NULL), *other = generated("poisson7:4", "csr");
    weft_csr *csr = weft_csr_generate("poisson7:4");
    weft_vec *x = weft_vec_zeros(test_context, WEFT_F64, 64), *y = weft_vec_copy(x);
    weft_vec *z = weft_vec_copy(x);
    weft_stream *stream = weft_stream_create(test_context, NULL);
    assert_ok(weft_synchronize(test_context));
    assert_ok(weft_use_stream(test_context, stream));
    assert_ok(weft_assign(z, weft_spmv(other, y)));
    assert_ok(weft_use_stream(test_context, NULL));
    assert_ok(weft_matrix_update_from(matrix, csr->values));
    weft_vec_release(weft_spmv(paying_after(0, matrix), x));
    assert_false(is_plain(matrix));
    assert_ok(weft_stream_wait(weft_current_stream(test_context)));
    uint64_t before = launches_so_far();
    assert_ok(weft_stream_wait(stream));
    assert_int_equal(launches_so_far() - before, 1);

    weft_vec_release(weft_spmv(paying_after(0, other), x)); /* which both streams have used */
    assert_true(is_plain(other));
    weft_stream_release(stream);
    weft_vec_release(x);
    weft_vec_release(y);
    weft_vec_release(z);
    weft_csr_release(csr);
    weft_matrix_release(other);
    weft_matrix_release(matrix);
}

typedef struct outcome {
    double x[512];
    int64_t packed_by; /* the first iteration at which the monitor found it packed */
    weft_matrix *matrix;
} outcome;

static bool watch(void *user, int64_t iteration, double residual) {
    (void)residual;
    outcome *seen = user;
    if (!seen->packed_by && !is_plain(seen->matrix))
        seen->packed_by = iteration;
    return true;
}

/* A chain of springs, which takes CG as many steps as it has rows. */
static entries chain(int64_t n) {
    entries list = entries_new(n, n, 1);
    for (int64_t row = 0; row < n; row++)
        for (int64_t col = row > 0 ? row - 1 : 0; col <= row + 1 && col < n; col++)
            entries_put(&list, row, col, row == col ? 2.2 + 1e-4 * (double)(row % 7) : -1.1);
    return list;
}

static void solve_chain(outcome *seen, int64_t rows, int64_t break_even, int every, int solves) {
    entries list = chain(rows);
    *seen = (outcome){.matrix = paying_after(break_even, make_matrix(&list, NULL, WEFT_F64))};
    double *known = random_numbers(rows, 1);
    weft_vec *x = make_vector(known, rows, WEFT_F64);
    weft_vec *b = weft_vec_copy(weft_spmv(seen->matrix, x));
    weft_solver_options options = {WEFT_INIT(weft_solver_options), .tolerance = 1e-12,
                                   .method = WEFT_METHOD_CG,       .monitor = every ? watch : NULL,
                                   .monitor_user = seen,           .monitor_every = every,
                                   .precond = WEFT_PRECOND_JACOBI};
    weft_solve_result result = {WEFT_INIT(weft_solve_result)};
    for (int i = 0; i < solves; i++) {
        weft_solver *solver = weft_solver_create(seen->matrix, &options);
        assert_ok(weft_solve(solver, b, x, &result));
        assert_in_range(result.iterations, 1, rows + 10); /* a restart would take more */
        weft_solver_release(solver);
    }
    assert_ok(weft_read(x, seen->x));
    for (int64_t i = 0; i < rows; i++)
        assert_near(seen->x[i], known[i], 1e-7);
    assert_false(is_plain(seen->matrix));
    weft_vec_release(x);
    weft_vec_release(b);
    weft_matrix_release(seen->matrix);
    free(known);
    entries_free(&list);
}

static void a_solve_packs_between_two_steps_whatever_its_monitor(void **state) {
    (void)state;
    outcome alone, watched;
    solve_chain(&alone, 100, 60, 0, 1);
    for (int every = 7; every > 0; every -= 6) {
        solve_chain(&watched, 100, 60, every, 1);
        assert_memory_equal(alone.x, watched.x, sizeof alone.x);
    }
    assert_int_equal(watched.packed_by, 33); /* for the steps that it expects */
}

static bool keep_least(void *least, int64_t iteration, double residual) {
    if (iteration >= 32 && residual < *(double *)least)
        *(double *)least = residual;
    return true;
}

static void a_failed_solve_that_packed_returns_its_best_x(void **state) {
    (void)state;
    entries list = chain(100);
    double *b = random_numbers(100, 1);
    for (int steps = 60; steps <= 90; steps += 10) {
        weft_matrix *matrix = paying_after(20, make_matrix(&list, NULL, WEFT_F64));
        weft_vec *x = make_vector(b, 100, WEFT_F64);
        double least = 1;
        weft_solver_options options = {WEFT_INIT(weft_solver_options),
                                       .method = WEFT_METHOD_BICGSTAB, .max_iterations = steps,
                                       .monitor = keep_least, .monitor_user = &least};
        weft_solve_result result = {WEFT_INIT(weft_solve_result)};
        weft_solver *solver = weft_solver_create(matrix, &options);
        assert_fails(weft_solve(solver, x, x, &result), WEFT_NOT_CONVERGED, "limit");
        assert_false(is_plain(matrix));
        assert_true(result.residual <= 1.001 * least);
        weft_solver_release(solver);
        weft_vec_release(x);
        weft_matrix_release(matrix);
    }
    free(b);
    entries_free(&list);
}

static void short_solves_add_up(void **state) {
    (void)state;
    outcome alone, watched;
    solve_chain(&alone, 12, 20, 0, 3);
    solve_chain(&watched, 12, 20, 1, 3);
    assert_memory_equal(alone.x, watched.x, sizeof alone.x);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_model_packs_only_where_it_pays),
        cmocka_unit_test(products_count_wherever_they_run),
        cmocka_unit_test(threads_go_on_while_one_packs),
        cmocka_unit_test(a_packed_matrix_drops_its_plain_form),
        cmocka_unit_test(without_a_working_compiler_it_stays_plain),
        cmocka_unit_test(changes_leave_other_streams_alone),
        cmocka_unit_test(a_solve_packs_between_two_steps_whatever_its_monitor),
        cmocka_unit_test(a_failed_solve_that_packed_returns_its_best_x),
        cmocka_unit_test(short_solves_add_up),
    };
    return run_on_device(argc, argv, tests);
}
