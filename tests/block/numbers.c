#include "numbers.h"

#include <stdlib.h>

double *numbers_new(int64_t count, uint64_t seed) {
    double *numbers = calloc((size_t)count + 1, sizeof *numbers);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = (float)random_signed(&seed);
    return numbers;
}

weft_vec *block_of(const double *numbers, weft_type type, int64_t rows, int columns) {
    float *narrow = calloc((size_t)(rows * columns) + 1, sizeof *narrow);
    for (int64_t i = 0; i < rows * columns; i++)
        narrow[i] = (float)numbers[i];
    const void *host = type == WEFT_F32 ? (const void *)narrow : numbers;
    weft_vec *block = weft_block_from(test_context, type, rows, columns, host);
    free(narrow);
    assert_made(block);
    return block;
}

void assert_elements(weft_vec *got, const double *expected, int64_t rows, int columns,
                     double tolerance) {
    assert_made(got);
    assert_int_equal(weft_vec_rows(got), rows);
    assert_int_equal(weft_vec_columns(got), columns);
    double *host = calloc((size_t)(rows * columns) + 1, sizeof *host);
    assert_ok(weft_read(weft_vec_type(got) == WEFT_F64 ? got : weft_cast(got, WEFT_F64), host));
    for (int64_t i = 0; i < rows * columns; i++)
        assert_near(host[i], expected[i], tolerance);
    free(host);
}
