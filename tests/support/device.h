/* Running one list of tests on the device that the command line names. */
#ifndef WEFT_TESTS_DEVICE_H
#define WEFT_TESTS_DEVICE_H

#include "support/check.h"

/* Open while the tests run. */
extern weft_context *test_context;

/* The body of main, for `test_NAME [DEVICE [PATTERN]]`. A missing device gives TEST_SKIPPED. */
#define run_on_device(argc, argv, tests)                                                           \
    run_tests_on_device(argc, argv, tests, sizeof(tests) / sizeof *(tests))

int run_tests_on_device(int argc, char **argv, const struct CMUnitTest *tests, size_t count);

/* 0 if the device opens, else main's exit status. It is for tests that start processes: a driver
 * does not work after a fork, and OpenCL's loader can cut the environment's list of drivers short.
 */
int try_device_in_a_child(const char *device);

/* The counters of test_context. */
weft_counters test_counters(void);

/* Whether the device is one of this target's. */
bool test_device_is(const char *target);

/* Whether the device is a slow stand-in for a GPU, on which tests keep their sizes small. */
bool test_device_is_emulated(void);

#endif
