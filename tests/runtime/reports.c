/* printf and assert in tasks, and the types that atomics refuse. `weft check` has the rest. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/device.h"

extern const char reports_source[];

static weft_module *module;
static weft_stream *stream;
static char printed[1 << 20];

static int set_up(void **state) {
    (void)state;
    assert_made(module = weft_module_compile(test_context, reports_source, "reports.kernel"));
    assert_made(stream = weft_stream_create(test_context, NULL));
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    weft_stream_release(stream);
    weft_module_release(module);
    return 0;
}

/* Leaves in `printed` what goes to standard output meanwhile. */
static weft_status wait_and_listen(weft_stream *on) {
    FILE *file = tmpfile();
    assert_non_null(file);
    assert_int_equal(fflush(stdout), 0);
    int original = dup(STDOUT_FILENO);
    dup2(fileno(file), STDOUT_FILENO);
    weft_status status = weft_stream_wait(on);
    dup2(original, STDOUT_FILENO);
    close(original);
    rewind(file);
    printed[fread(printed, 1, sizeof printed - 1, file)] = '\0';
    assert_int_equal(fclose(file), 0);
    return status;
}

static void launch(const char *name, int64_t tasks, const weft_arg *args, int count) {
    assert_ok(weft_launch(stream, weft_module_function(module, name), tasks, args, count));
}

static void printf_formats_as_c_does(void **state) {
    (void)state;
    weft_arg many[16];
    for (int k = 0; k < 16; k++)
        many[k] = weft_arg_i32(k + 1);
    launch("formats", 1, (weft_arg[]){weft_arg_i64(INT64_MIN), weft_arg_f32(-0.625F)}, 2);
    launch("sixteen", 1, many, 16);
    assert_ok(wait_and_listen(stream));
    assert_string_equal(printed, "hello\n-9223372036854775808|-7  |005|ff|w|100%|-0.62|-1.25|"
                                 "18446744073709551615\n0 1\n1 16\n");
    assert_ok(wait_and_listen(stream));
    assert_string_equal(printed, "");
    launch("chatter", 1, (weft_arg[]){weft_arg_i32(1)}, 1);
    assert_fails(wait_and_listen(stream), WEFT_INVALID, "\"%d and %d\"");
}

static void every_line_arrives_until_the_log_is_full(void **state) {
    (void)state;
    enum { FEW = 1000, TOO_MANY = 40000 };
    launch("chatter", FEW, (weft_arg[]){weft_arg_i32(0)}, 1);
    assert_ok(wait_and_listen(stream));
    int seen[FEW] = {0};
    for (char *at = printed; *at; at++)
        seen[strtol(at + strlen("task "), &at, 10) % FEW]++;
    for (int k = 0; k < FEW; k++)
        assert_int_equal(seen[k], 1);
    launch("chatter", TOO_MANY, (weft_arg[]){weft_arg_i32(0)}, 1);
    assert_ok(wait_and_listen(stream));
    assert_non_null(strstr(printed, "\n[the tasks printed more"));
}

static void a_failed_assert_ends_its_task_and_fails_one_wait(void **state) {
    (void)state;
    weft_vec *x = weft_vec_from(test_context, WEFT_I32, 3, (int32_t[]){1, 300, -5});
    weft_vec_arg arg = {.vector = x, .access = WEFT_READ_WRITE};
    weft_function *twice = weft_module_function(module, "twice");
    int32_t got[3];
    assert_ok(weft_vec_launch(test_context, twice, 3, &arg, 1));
    assert_ok(weft_stream_wait(stream));
    assert_fails(weft_read(x, got), WEFT_DEVICE_ERROR,
                 "task 2 failed assert(x[i] >= 0 && \"no debts\") at reports.kernel:20");
    assert_ok(weft_read(x, got));
    assert_memory_equal(got, ((int32_t[]){2, 600, -5}), sizeof got);

    assert_ok(weft_set(x, 2, 0));
    assert_ok(weft_vec_launch(test_context, twice, 3, &arg, 1));
    assert_fails(weft_synchronize(test_context), WEFT_DEVICE_ERROR,
                 "task 1 failed assert(result < 1000)");
    weft_vec_release(x);
}

static void maps_and_replays_report_too(void **state) {
    (void)state;
    int32_t *x = weft_alloc(test_context, sizeof *x);
    assert_ok(weft_memset(stream, x, 0xff, sizeof *x));
    weft_task_map_options options = {WEFT_INIT(weft_task_map_options), .stream = stream,
                                     .statistics = true};
    weft_task_map *map = weft_task_map_create(weft_module_function(module, "twice"), 1,
                                              (weft_arg[]){weft_arg_pointer(x)}, 1, &options);
    assert_ok(weft_task_map_run(map));
    assert_fails(weft_task_map_wait(map), WEFT_DEVICE_ERROR, "no debts");
    assert_fails(weft_stream_wait(stream), WEFT_DEVICE_ERROR, "no debts");

    assert_ok(weft_record_begin(stream));
    launch("chatter", 1, (weft_arg[]){weft_arg_i32(0)}, 1);
    assert_ok(weft_task_map_run(map));
    weft_recording *recording = weft_record_end(stream);
    weft_stream *other = weft_current_stream(test_context);
    for (int round = 0; round < 2; round++)
        assert_ok(weft_replay(recording, other));
    weft_recording_release(recording);
    weft_task_map_release(map);
    assert_fails(wait_and_listen(other), WEFT_DEVICE_ERROR, "no debts");
    assert_string_equal(printed, "task 0\ntask 0\n");
    weft_free(test_context, x);
}

static void a_place_without_a_log_is_named(void **state) {
    (void)state;
    static const char source[] = "#define DEFINE(f) static void f(int a) { assert(a); }\n"
                                 "DEFINE(check) WEFT_TASK(t, (int, a)) { assert(a); check(a); }";
    assert_not_made(weft_module_compile(test_context, source, "made"), WEFT_COMPILE_ERROR,
                    "a function that a macro defines");
}

#define reports_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static void atomics_refuse_other_types(void **state) {
    (void)state;
    const char *sources[] = {"WEFT_TASK(t, (WEFT_GLOBAL float *, x)) { weft_atomic_max(x, 1); }",
                             "WEFT_TASK(t, (WEFT_GLOBAL int16_t *, x)) { weft_atomic_add(x, 1); }"};
    for (int k = 0; k < 2; k++)
        assert_not_made(weft_module_compile(test_context, sources[k], "wrong.kernel"),
                        WEFT_COMPILE_ERROR, k ? "atomic" : "atomics take integers of 32 or 64");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        reports_test(printf_formats_as_c_does),
        reports_test(every_line_arrives_until_the_log_is_full),
        reports_test(a_failed_assert_ends_its_task_and_fails_one_wait),
        reports_test(maps_and_replays_report_too),
        cmocka_unit_test(atomics_refuse_other_types),
        cmocka_unit_test(a_place_without_a_log_is_named),
    };
    return run_on_device(argc, argv, tests);
}
