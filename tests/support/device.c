#include "support/device.h"

#include <string.h>

#include "support/process.h"
#include "support/simt.h"

weft_context *test_context;

static const char *device_name;

/* Gives main's exit status if it cannot. */
static int open_test_context(void) {
    if (!weft_target_find("simt"))
        weft_target_register(simt_target());
    test_context = weft_open(device_name);
    return test_context ? 0 : report_unopened(weft_error_status());
}

int run_tests_on_device(int argc, char **argv, const struct CMUnitTest *tests, size_t count) {
    device_name = argc > 1 ? argv[1] : "host";
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    int status = open_test_context();
    if (status == 0) {
        status = run_group(device_name, tests, count);
        weft_close(test_context);
    }
    return status;
}

int try_device_in_a_child(const char *device) {
    device_name = device;
    return child_end(child_start(open_test_context));
}

weft_counters test_counters(void) {
    weft_counters counters = {WEFT_INIT(weft_counters)};
    assert_ok(weft_context_counters(test_context, &counters));
    return counters;
}

bool test_device_is(const char *target) {
    return strncmp(weft_context_device(test_context)->name, target, strlen(target)) == 0;
}

bool test_device_is_emulated(void) {
    const weft_device_info *device = weft_context_device(test_context);
    return device->device_class == WEFT_SIMT && device->speed_rank < 0;
}
