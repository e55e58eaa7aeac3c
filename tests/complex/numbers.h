/* Making and checking complex vectors. C's own complex arithmetic is the reference. */
#ifndef WEFT_TESTS_COMPLEX_NUMBERS_H
#define WEFT_TESTS_COMPLEX_NUMBERS_H

#include <complex.h>

#include "../vector/support.h"

#ifndef CMPLX /* glibc keeps it from Clang */
#define CMPLX(re, im) __builtin_complex((double)(re), (double)(im))
#endif

typedef double complex number;

/* For the rest of the test. Floats hold both parts of each exactly. */
number *random_numbers(int64_t count, uint64_t seed);

/* An owned vector of WEFT_C128 or WEFT_C64. */
weft_vec *vector_with(weft_type type, int64_t count, const number *elements);
#define numbers(...) vector_of(WEFT_C128, number, __VA_ARGS__)

/* Each element of a vector of any floating type lies within tolerance (1 + |expected|). */
#define assert_close(vector, expected, count, tolerance)                                           \
    check_close(vector, expected, count, tolerance, __FILE__, __LINE__)
#define assert_number(vector, expected, tolerance)                                                 \
    assert_close(vector, &(number){expected}, 1, tolerance)
void check_close(weft_vec *vector, const number *expected, int64_t count, double tolerance,
                 const char *file, int line);

#endif
