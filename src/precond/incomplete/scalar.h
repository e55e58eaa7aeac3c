/* The values of crout.c and probe.c, which are compiled a second time with WF_COMPLEX. */
#ifndef WEFT_PRECOND_INCOMPLETE_SCALAR_H
#define WEFT_PRECOND_INCOMPLETE_SCALAR_H

#include <math.h>

#include "precond/host_matrix.h"

#ifdef WF_COMPLEX
#include <complex.h>

#define WF_FOR_SCALAR(name) name##_complex
typedef double complex scalar;

/* Unlike C's own, these two are inlined. The matrix is scaled, so they need no care for the range.
 */
static inline scalar times(scalar a, scalar b) {
    return __builtin_complex(creal(a) * creal(b) - cimag(a) * cimag(b),
                             creal(a) * cimag(b) + cimag(a) * creal(b));
}

static inline double size_of(scalar a) {
    return sqrt(creal(a) * creal(a) + cimag(a) * cimag(a));
}

static inline scalar over(scalar a, scalar b) {
    return times(a, conj(b)) / creal(times(b, conj(b)));
}

static inline scalar conjugate(scalar a) {
    return conj(a);
}

static inline double real_part(scalar a) {
    return creal(a);
}

static inline scalar narrowed(scalar a) {
    return (float complex)a;
}

static inline scalar value_of(const wf_host_matrix *matrix, int64_t entry) {
    return __builtin_complex(matrix->part[0]->values[entry], matrix->part[1]->values[entry]);
}

#else

#define WF_FOR_SCALAR(name) name##_real
typedef double scalar;

#define times(a, b) ((a) * (b))
#define over(a, b) ((a) / (b))
#define size_of(a) fabs(a)
#define conjugate(a) (a)
#define real_part(a) (a)
#define narrowed(a) ((float)(a))
#define value_of(matrix, entry) ((matrix)->part[0]->values[entry])

#endif

enum { PARTS = sizeof(scalar) / sizeof(double) };

#endif
