/* `weft check` finds the faults of faulty.c, and names their rules. */
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "check/program.h"
#include "support/check.h"

static void assert_breaks(const char *output, const char *rule, const char *words) {
    char line[64];
    snprintf(line, sizeof line, "FAILED    %s\n          The rule: ", rule);
    assert_says(output, line);
    assert_says(strstr(output, line), words);
}

static void each_fault_breaks_its_rule(void **state) {
    (void)state;
    static const struct {
        const char *fault, *rule, *words;
    } cases[] = {
        {"no-cores", "device.description", "of 0 cores"},
        {"short-copy", "copies.device", "byte 16384 of the destination"},
        {"short-upload", "copies.upload", "byte 1 of the destination"},
        {"rounded-download", "copies.download", "to offset 1"},
        {"long-memset", "fills.byte", "guard byte 1 past the end"},
        {"copy-of-24-bits", "large.lengths", "with 33554439 bytes"},
        {"upload-of-24-bits", "large.lengths", "with 33554439 bytes"},
        {"download-of-24-bits", "large.lengths", "with 33554439 bytes"},
        {"memset-of-24-bits", "large.lengths", "of the copy's destination"},
        {"offset-of-32-bits", "large.offsets", "at offset 2^32: byte 0 is 231"},
        {"length-of-32-bits", "large.longest", "with a memset of"},
        {"misaligned", "memory.allocations", "were given at"},
        {"early-wait", "streams.wait", "a download that should have ended"},
        {"overtaking-copy", "streams.order", "should be"},
        {"side-callback", "streams.callback", "should be"},
        {"early-event", "events.wait", "a download that should have ended"},
        {"early-query", "events.query", "a download that should have ended"},
        {"ignored-event", "events.after", "the waiting stream's copy"},
        {"milliseconds", "events.elapsed", "that the host saw"},
        {"milliseconds", "queries.durations", "on the host"},
        {"dropped-task", "tasks.once", "task 0 of 2 ran 0 times"},
        {"repeated-task", "tasks.once", "task 0 of 1 ran 2 times"},
        {"narrow-argument", "kernels.numbers", "element 1 of the arguments"},
        {"wrong-rounding", "prelude.float", "round(4 * x)"},
        {"wrong-atomic", "prelude.atomics", "weft_atomic_xor of int32_t"},
        {"short-graph", "recordings.copies", "the shift register"},
        {"long-loop", "repeats.stop", "at most 5"},
        {"unmasked-stop", "repeats.stop", "a stop of float"},
        {"deep-pipe", "pipes.depth", "is 52, and should be 51"},
        {"lost-failure", "pipes.deadlock", "weft_stream_wait gave \"ok\""},
        {"dropped-kernel", "vectors.float", "element 0 of z"},
        {"crashing-copy", "copies.device", "it crashed: Killed"},
        {"exiting-close", "device.close", "with status 7"},
#ifdef WEFT_HOST_BUILTINS
        {"missing-builtin", "builtins.list", "it was never written"},
#endif
    };
    for (size_t i = 0; i < WF_COUNT(cases); i++)
        assert_breaks(
            weft_check(1, "--device faulty:%s --only %s 2>&1", cases[i].fault, cases[i].rule),
            cases[i].rule, cases[i].words);
}

static void the_suite_goes_on_after_a_hang(void **state) {
    (void)state;
    const char *output =
        weft_check(1, "--device faulty:hanging-copy --only 'copies.within' --timeout 2 2>&1");
    assert_breaks(output, "copies.within", "it hung: there was no end after 2 s");
    assert_says(output, "passed    device.close\n");
    assert_says(output, "weft: faulty broke 1 rule: copies.within\n");
}

static void a_crash_in_opening_leaves_no_report(void **state) {
    (void)state;
    assert_string_equal(weft_check(1, "--device faulty:crashing-open --json 2>&1"),
                        "weft: cannot open the device: it crashed: Killed\n");
}

static void a_device_with_no_capability_skips_by_name(void **state) {
    (void)state;
    const char *output = weft_check(0, "--device faulty:bare");
    assert_says(output, "skipped   tasks.once (needs compile)\n");
    assert_says(output, "skipped   memory.pinned (needs pinned memory)\n");
    assert_says(output, "passed    events.wait\n");
    assert_says(output, "passed    repeats.stop\n");
}

static void a_driver_cannot_write_in_the_report(void **state) {
    (void)state;
    const char *output =
        weft_check(0, "--device faulty:chatty --only copies.within --json 2>/dev/null");
    assert_null(strstr(output, "own words"));
    assert_says(output, "{\"device\": \"faulty\", \"passed\": 2, \"failed\": 0, \"skipped\": 0,");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fault_breaks_its_rule),
        cmocka_unit_test(the_suite_goes_on_after_a_hang),
        cmocka_unit_test(a_crash_in_opening_leaves_no_report),
        cmocka_unit_test(a_device_with_no_capability_skips_by_name),
        cmocka_unit_test(a_driver_cannot_write_in_the_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
