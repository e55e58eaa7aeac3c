#include "support/check.h"

#include <fnmatch.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void check_status(weft_status got, weft_status expected, const char *words, const char *file,
                  int line) {
    if (got == expected && (got == WEFT_OK || strstr(weft_error(), words))) {
        weft_error_clear();
        return;
    }
    print_error("expected %s \"%s\", got %s \"%s\"\n", weft_status_name(expected), words,
                weft_status_name(got), got == WEFT_OK ? "" : weft_error());
    _fail(file, line);
}

void check_made(const void *object, const char *file, int line) {
    if (object)
        return;
    print_error("got NULL: %s\n", weft_error());
    _fail(file, line);
}

bool is_near(double got, double expected, double tolerance) {
    if (!isfinite(expected))
        return isnan(expected) ? isnan(got) : got == expected;
    return fabs(got - expected) <= tolerance;
}

void check_near(double got, double expected, double tolerance, const char *file, int line) {
    if (is_near(got, expected, tolerance))
        return;
    print_error("%.17g is not within %g of %.17g\n", got, tolerance, expected);
    _fail(file, line);
}

/* SplitMix64. */
uint64_t random_bits(uint64_t *seed) {
    *seed += 0x9e3779b97f4a7c15U;
    uint64_t bits = (*seed ^ (*seed >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

int64_t random_below(uint64_t *seed, int64_t bound) {
    return (int64_t)(random_bits(seed) % (uint64_t)bound);
}

double random_signed(uint64_t *seed) {
    return (double)(random_bits(seed) >> 11) * 0x1p-52 - 1;
}

const char *data_path_or_skip(const char *relative) {
    static char path[PATH_MAX];
    const char *folder = getenv("WEFT_TEST_DATA");
    snprintf(path, sizeof path, "%s/%s", folder ? folder : "$WEFT_TEST_DATA", relative);
    if (access(path, R_OK) != 0) {
        print_message("skipped: %s is not there\n", path);
        skip();
    }
    return path;
}

int report_unopened(weft_status status) {
    bool missing = status == WEFT_NO_DEVICE;
    printf("%s: %s\n", missing ? "skipped" : "failed", weft_error());
    fflush(stdout);
    return missing ? TEST_SKIPPED : 1;
}

static void skip_as_told(void **state) {
    (void)state;
    print_message("skipped: WEFT_TEST_SKIP names this case\n");
    skip();
}

int run_group(const char *name, const struct CMUnitTest *tests, size_t count) {
    const char *unwanted = getenv("WEFT_TEST_SKIP");
    struct CMUnitTest *chosen = calloc(count, sizeof *chosen);
    assert_non_null(chosen);
    for (size_t i = 0; i < count; i++) {
        bool skips = unwanted && fnmatch(unwanted, tests[i].name, FNM_EXTMATCH) == 0;
        chosen[i] =
            skips ? (struct CMUnitTest){tests[i].name, .test_func = skip_as_told} : tests[i];
    }
    int failed = _cmocka_run_group_tests(name, chosen, count, NULL, NULL);
    free(chosen);
    return failed != 0;
}
