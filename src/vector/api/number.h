/* Host numbers, and their conversion to and from elements. */
#ifndef WEFT_VECTOR_API_NUMBER_H
#define WEFT_VECTOR_API_NUMBER_H

#include <weft/base.h>

typedef struct wf_number {
    weft_type type; /* WEFT_F64, WEFT_I64, WEFT_U64 or WEFT_C128 */
    union {
        double f64;
        int64_t i64;
        uint64_t u64;
    };
    double imaginary; /* beside f64 */
} wf_number;

static inline wf_number wf_real(double value) {
    return (wf_number){.type = WEFT_F64, .f64 = value};
}

static inline wf_number wf_integer(int64_t value) {
    return (wf_number){.type = WEFT_I64, .i64 = value};
}

static inline wf_number wf_unsigned(uint64_t value) {
    return (wf_number){.type = WEFT_U64, .u64 = value};
}

/* Whether a literal of a complex type, which holds only a real part, cannot stand for it. */
static inline bool wf_number_has_imaginary(wf_number number) {
    return number.imaginary != 0 || __builtin_signbit(number.imaginary);
}

/* The number as an element of `type`, in the first bytes of *bits; for a complex type, its real
 * part. One that an integer type cannot hold exactly is a failure of `caller`, and so is a complex
 * one for any other type. */
weft_status wf_number_encode(wf_number number, weft_type type, const char *caller, uint64_t *bits);

/* The same for a whole element, of up to 16 bytes. */
weft_status wf_number_store(wf_number number, weft_type type, const char *caller, void *element);

/* Checks that `length` terms of a sequence fit an integer type. Its first term and its step become
 * the int64_t with the same low 64 bits, whose arithmetic wraps round to the same terms. */
weft_status wf_number_fit_sequence(wf_number *first, wf_number *step, int64_t length,
                                   weft_type type, const char *caller);

wf_number wf_number_decode(const void *element, weft_type type);

#endif
