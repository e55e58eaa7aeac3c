/* Complex vectors and matrices: the calls that real ones do not need. See docs/complex.md.
 *
 * The calls of weft/vector.h take WEFT_C128 and WEFT_C64, except those that need an order or whole
 * numbers. Where an operand is complex, the others may be of any type, and the result's type is
 * NumPy's. A real value may be assigned to a complex destination that is as wide. */
#ifndef WEFT_COMPLEX_H
#define WEFT_COMPLEX_H

#include <weft/vector.h>

#include <weft/complex_math.h>

/* ---- Types ---- */

/* Whether it is WEFT_C128 or WEFT_C64. */
WEFT_API bool weft_type_is_complex(weft_type type);

/* The type of a complex type's parts. Any other type gives itself. */
WEFT_API weft_type weft_type_real(weft_type type);

/* WEFT_C64 for float and for integers of up to 16 bits, and else WEFT_C128. A complex type gives
 * itself. */
WEFT_API weft_type weft_type_complex(weft_type type);

/* ---- Expressions ---- */

/* re + i im, for operands of float or of double. Either may be a literal. */
WEFT_API weft_vec *weft_complex(weft_vec *re, weft_vec *im);

/* The conjugate, and the two parts in their real type. These take a real operand too, so that one
 * source serves both. */
WEFT_API weft_vec *weft_conj(weft_vec *a);
WEFT_API weft_vec *weft_real(weft_vec *a);
WEFT_API weft_vec *weft_imag(weft_vec *a);

/* The argument, from -pi to pi, of complex numbers, floats or doubles. */
WEFT_API weft_vec *weft_angle(weft_vec *a);

/* The sum of a[i] b[i]. weft_dot conjugates `a`, and this does not. */
WEFT_API weft_vec *weft_dotu(weft_vec *a, weft_vec *b);

#ifndef WEFT_NO_OPERAND_MACROS
#define weft_complex(re, im) weft_complex(WEFT_OPERAND(re), WEFT_OPERAND(im))
#endif

#endif
