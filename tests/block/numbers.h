/* Blocks of seeded numbers on the host, and comparing a device's with them. */
#ifndef WEFT_TESTS_BLOCK_NUMBERS_H
#define WEFT_TESTS_BLOCK_NUMBERS_H

#include "support/device.h"

/* In [-1, 1), and exact in float. The caller frees them. */
double *numbers_new(int64_t count, uint64_t seed);

/* A block of test_context with those numbers, in any real type. */
weft_vec *block_of(const double *numbers, weft_type type, int64_t rows, int columns);

/* Consumes a floating `got`, whose elements must be within `tolerance` of the expected ones. */
void assert_elements(weft_vec *got, const double *expected, int64_t rows, int columns,
                     double tolerance);

#endif
