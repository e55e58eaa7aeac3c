/* cmocka, with assertions for weft's statuses and numbers, seeded random numbers and outside data.
 */
#ifndef WEFT_TESTS_CHECK_H
#define WEFT_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <weft/weft.h>

/* The exit status by which a test program reports a skip. */
enum { TEST_SKIPPED = 77 };

/* After a failure to open a device: prints it, and gives main's exit status. Absence is a skip. */
int report_unopened(weft_status status);

/* Runs the tests and gives main's exit status. Those that WEFT_TEST_SKIP names are skipped. */
int run_group(const char *name, const struct CMUnitTest *tests, size_t count);

/* These print weft's message when they fail. */
#define assert_ok(call) check_status((call), WEFT_OK, "", __FILE__, __LINE__)
#define assert_made(object) check_made((object), __FILE__, __LINE__)

/* The call gives `status`, or NULL and that status, with `words` in its message. */
#define assert_fails(call, status, words) check_status((call), status, words, __FILE__, __LINE__)
#define assert_not_made(call, status, words)                                                       \
    check_status((call) ? WEFT_OK : weft_error_status(), status, words, __FILE__, __LINE__)

/* |got - expected| <= tolerance. NaN matches only NaN, and an infinity only itself. */
#define assert_near(got, expected, tolerance)                                                      \
    check_near(got, expected, tolerance, __FILE__, __LINE__)

void check_status(weft_status got, weft_status expected, const char *words, const char *file,
                  int line);
void check_made(const void *object, const char *file, int line);
void check_near(double got, double expected, double tolerance, const char *file, int line);
bool is_near(double got, double expected, double tolerance);

/* A seeded sequence: any bits, an integer in [0, bound), a number in [-1, 1). */
uint64_t random_bits(uint64_t *seed);
int64_t random_below(uint64_t *seed, int64_t bound);
double random_signed(uint64_t *seed);

/* The path of a file under $WEFT_TEST_DATA, valid until the next call. When the file is not there,
 * says so and skips the running test. */
const char *data_path_or_skip(const char *relative);

#endif
