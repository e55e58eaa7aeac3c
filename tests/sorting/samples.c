#include "samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define EACH_TYPE(X)                                                                               \
    X(WEFT_F64, double) X(WEFT_F32, float) X(WEFT_I8, int8_t) X(WEFT_I16, int16_t)                 \
    X(WEFT_I32, int32_t) X(WEFT_I64, int64_t) X(WEFT_U8, uint8_t) X(WEFT_U16, uint16_t)            \
    X(WEFT_U32, uint32_t) X(WEFT_U64, uint64_t)
/* clang-format on */

static number *decoded(const void *elements, weft_type type, int64_t count) {
    number *numbers = host_array(count, sizeof *numbers);
#define DECODE(code, name)                                                                         \
    for (int64_t i = 0; type == (code) && i < count; i++)                                          \
        numbers[i] = ((const name *)elements)[i];
    EACH_TYPE(DECODE)
    return numbers;
}

static sample sample_with(weft_type type, int64_t count, const void *elements) {
    return (sample){own(weft_vec_from(test_context, type, count, elements)), type, count,
                    decoded(elements, type, count)};
}

sample sample_of(weft_type type, int64_t count, const number *elements) {
    void *encoded = host_array(count, weft_type_size(type));
#define ENCODE(code, name)                                                                         \
    for (int64_t i = 0; type == (code) && i < count; i++)                                          \
        ((name *)encoded)[i] = (name)elements[i];
    EACH_TYPE(ENCODE)
    return sample_with(type, count, encoded);
}

sample whole_sample(weft_type type, int64_t count, int64_t low, int64_t end, uint64_t seed) {
    number *elements = host_array(count, sizeof *elements);
    for (int64_t i = 0; i < count; i++)
        elements[i] = low + random_below(&seed, end - low);
    return sample_of(type, count, elements);
}

sample random_sample(weft_type type, int64_t count, spread how, uint64_t seed) {
    static const double special[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, -NAN};
    if (how == FEW_VALUES || how == ONE_VALUE)
        return whole_sample(type, count, how == ONE_VALUE ? 6 : 0, 7, seed);
    size_t size = weft_type_size(type);
    char *elements = host_array(count, size);
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = random_bits(&seed);
        if (how == CLUSTERS)
            bits &= random_below(&seed, 1000) ? 0x4000010040000103U : UINT64_MAX;
        memcpy(elements + (size_t)i * size, &bits, size);
        int64_t which = how == ANY_BITS ? random_below(&seed, 60) : 60;
        if (which < 6 && type == WEFT_F64)
            ((double *)elements)[i] = special[which];
        if (which < 6 && type == WEFT_F32)
            ((float *)elements)[i] = (float)special[which];
    }
    return sample_with(type, count, elements);
}

number *numbers_in(weft_vec *vector, weft_type type, int64_t count) {
    assert_made(vector);
    assert_int_equal(weft_vec_type(vector), type);
    assert_int_equal(weft_vec_length(vector), count);
    void *elements = host_array(count, weft_type_size(type));
    assert_ok(weft_read(vector, elements));
    return decoded(elements, type, count);
}

void expect_numbers(weft_vec *vector, weft_type type, int64_t count, const number *expected) {
    const number *got = numbers_in(vector, type, count);
    for (int64_t i = 0; i < count; i++)
        if (isnan(expected[i]) ? !isnan(got[i])
                               : got[i] != expected[i] || !signbit(got[i]) != !signbit(expected[i]))
            fail_msg("element %lld of %lld %s is %.20Lg, not %.20Lg", (long long)i,
                     (long long)count, weft_type_name(type), got[i], expected[i]);
}

int compare_keys(number a, number b) {
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

typedef struct placed {
    number key;
    int64_t place;
    int sign;
} placed;

static int compare_placed(const void *left, const void *right) {
    const placed *a = left, *b = right;
    int by_key = a->sign * compare_keys(a->key, b->key);
    return by_key ? by_key : (a->place > b->place) - (a->place < b->place);
}

number *order_of(sample keys, weft_direction direction) {
    placed *all = host_array(keys.count, sizeof *all);
    for (int64_t i = 0; i < keys.count; i++)
        all[i] = (placed){keys.at[i], i, direction == WEFT_ASCENDING ? 1 : -1};
    qsort(all, (size_t)keys.count, sizeof *all, compare_placed);
    number *order = host_array(keys.count, sizeof *order);
    for (int64_t i = 0; i < keys.count; i++)
        order[i] = all[i].place;
    return order;
}

number *picked(const number *of, const number *order, int64_t count) {
    number *elements = host_array(count, sizeof *elements);
    for (int64_t i = 0; i < count; i++)
        elements[i] = of[(int64_t)order[i]];
    return elements;
}

int64_t long_count(void) {
    return test_device_is("simt") ? 9001 : test_device_is("cuda") ? 200003 : 70001;
}
