#include "numbers.h"

number *random_numbers(int64_t count, uint64_t seed) {
    number *made = host_array(count, sizeof *made);
    for (int64_t i = 0; i < count; i++) {
        double re = (double)(random_below(&seed, 8192) - 4096) / 2048;
        made[i] = CMPLX(re, (double)(random_below(&seed, 8192) - 4096) / 2048);
    }
    return made;
}

weft_vec *vector_with(weft_type type, int64_t count, const number *elements) {
    if (type == WEFT_C128)
        return own(weft_vec_from(test_context, type, count, elements));
    float complex *narrow = host_array(count, sizeof *narrow);
    for (int64_t i = 0; i < count; i++)
        narrow[i] = (float complex)elements[i];
    return own(weft_vec_from(test_context, type, count, narrow));
}

static number element(const void *elements, weft_type type, int64_t i) {
    if (weft_type_is_complex(type))
        return type == WEFT_C128 ? ((const number *)elements)[i]
                                 : ((const float complex *)elements)[i];
    return type == WEFT_F64 ? ((const double *)elements)[i] : ((const float *)elements)[i];
}

void check_close(weft_vec *vector, const number *expected, int64_t count, double tolerance,
                 const char *file, int line) {
    check_made(vector, file, line);
    check_near((double)weft_vec_length(vector), (double)count, 0, file, line);
    weft_type type = weft_vec_type(vector);
    void *elements = host_array(count, sizeof(number));
    check_status(weft_read(vector, elements), WEFT_OK, "", file, line);
    for (int64_t i = 0; i < count; i++) {
        number got = element(elements, type, i);
        double room = tolerance ? tolerance * (1 + cabs(expected[i])) : 0;
        check_near(creal(got), creal(expected[i]), room, file, line);
        check_near(cimag(got), cimag(expected[i]), room, file, line);
    }
}
