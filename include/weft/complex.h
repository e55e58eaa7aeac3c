/* Complex vectors and matrices: the calls that real ones do not need. See docs/complex.md.
 *
 * The calls of weft/vector.h take WEFT_C128 and WEFT_C64, except those that need an order or whole
 * numbers. Where an operand is complex, the others may be of any type, and the result's type is
 * NumPy's. A real value may be assigned to a complex destination that is as wide. */
#ifndef WEFT_COMPLEX_H
#define WEFT_COMPLEX_H

#include <weft/matrix.h>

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

/* ---- Matrices. One is complex if weft_arrays.value_type or the options' type is. It has the
 * precision of the options' type. ---- */

/* The two parts, borrowed: real matrices with the same pattern, which follow the matrix's updates.
 * Retaining one retains the matrix. A real matrix gives itself, and NULL with no failure. */
WEFT_API weft_matrix *weft_matrix_real(weft_matrix *matrix);
WEFT_API weft_matrix *weft_matrix_imag(weft_matrix *matrix);

/* weft_matrix_from_csr for two parts with the same pattern. `im` may be NULL. */
WEFT_API weft_matrix *weft_matrix_from_parts(weft_context *context, const weft_csr *re,
                                             const weft_csr *im,
                                             const weft_matrix_options *options);

/* weft_matrix_to_csr for any matrix. *im becomes NULL for a real one. */
WEFT_API weft_status weft_matrix_to_parts(weft_matrix *matrix, weft_csr **re, weft_csr **im);

/* weft_spmv_transposed and weft_matrix_transpose with the values conjugated. */
WEFT_API weft_vec *weft_spmv_adjoint(weft_matrix *matrix, weft_vec *x);
WEFT_API weft_status weft_matrix_adjoint(weft_matrix *a, weft_matrix **result);

/* weft_matrix_add with complex factors, as for K - (w^2 + i c) M. The result is always complex. */
WEFT_API weft_status weft_matrix_add_complex(weft_c128 alpha, weft_matrix *a, weft_c128 beta,
                                             weft_matrix *b, weft_matrix **result);

/* ---- Files. The calls of weft/csr.h refuse complex values, and these take both kinds. `im` is
 * NULL for what is real. ---- */

/* weft_csr_load and weft_csr_write, with two parts that have the same pattern. */
WEFT_API weft_status weft_csr_load_parts(const char *source, weft_csr **re, weft_csr **im);
WEFT_API weft_status weft_csr_write_parts(const char *path, const weft_csr *re, const weft_csr *im);

/* weft_csr_scan_file, whose runs have WEFT_C128 values if the file is complex. */
WEFT_API weft_status weft_csr_scan_complex(const char *path, weft_entry_sink sink, void *user);

/* weft_numbers_read_at_most. Release both parts with weft_numbers_release. */
WEFT_API weft_status weft_numbers_read_parts(const char *path, int64_t most, double **re,
                                             double **im, int64_t *count);

/* The same for 1 to 256 vectors of at most `most` elements, which it holds row after row. They are
 * the file's columns. Lines of numbers with only blanks between them and no heading are one list,
 * unless that would be too long. Without `im`, it refuses complex values. */
WEFT_API weft_status weft_table_read(const char *path, int64_t most, double **re, double **im,
                                     int64_t *rows, int32_t *columns);

/* weft_numbers_write for a table that is held row after row. A vector has one column. */
WEFT_API weft_status weft_table_write(const char *path, const double *re, const double *im,
                                      int64_t rows, int64_t columns);

#ifndef WEFT_NO_OPERAND_MACROS
#define weft_complex(re, im) weft_complex(WEFT_OPERAND(re), WEFT_OPERAND(im))
#endif

#endif
