/* weft's own devices pass `weft check`. */
#include <stdio.h>

#include "check/program.h"
#include "support/device.h"

static const char *device = "host";

static void no_rule_breaks_and_each_layout_has_one(void **state) {
    (void)state;
    const char *output = weft_check(0, "--device %s", device);
    assert_says(output, " 0 failed");
    assert_says(output, "passed    solve.cg\n");
    for (int i = 0; weft_layout_name(i); i++) {
        char name[64];
        snprintf(name, sizeof name, " products.%s", weft_layout_name(i));
        assert_says(output, name);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_rule_breaks_and_each_layout_has_one)};
    device = argc > 1 ? argv[1] : device;
    int absence = try_device_in_a_child(device);
    return absence ? absence : cmocka_run_group_tests(tests, NULL, NULL);
}
