/* Seeded vectors of any real or integer type, with their elements on the host. */
#ifndef WEFT_TESTS_SORTING_SAMPLES_H
#define WEFT_TESTS_SORTING_SAMPLES_H

#include "vector/support.h"

/* It holds any element exactly. */
typedef long double number;

/* Both last as long as the test. */
typedef struct sample {
    weft_vec *vector;
    weft_type type;
    int64_t count;
    number *at;
} sample;

typedef enum spread {
    ANY_BITS,   /* of a real type, also NaNs of both signs, infinities and both zeros */
    FEW_VALUES, /* from 0 to 6 */
    CLUSTERS,   /* far apart, and each with keys that differ only in their last bits */
    ONE_VALUE,
    SPREADS
} spread;

sample sample_of(weft_type type, int64_t count, const number *elements);
sample random_sample(weft_type type, int64_t count, spread how, uint64_t seed);

/* Whole numbers from `low` to `end` - 1. */
sample whole_sample(weft_type type, int64_t count, int64_t low, int64_t end, uint64_t seed);

/* The elements of a vector or an expression, which must have this type and length. */
number *numbers_in(weft_vec *vector, weft_type type, int64_t count);

/* They match these, also in the sign of a zero. Any NaN matches any other. */
void expect_numbers(weft_vec *vector, weft_type type, int64_t count, const number *expected);

/* Negative, zero or positive, in the order of the header. */
int compare_keys(number a, number b);

/* The stable order of the keys, by qsort. */
number *order_of(sample keys, weft_direction direction);

/* of[order[i]] */
number *picked(const number *of, const number *order, int64_t count);

/* Past one tile, one chunk and one bucket, and as long as the device can afford. */
int64_t long_count(void);

#endif
