/* Blocks: vectors with columns. A block is so many vectors that go through the same statements.
 *
 * Its memory is row-major: element (i, j) is element i * columns + j of what weft_read, weft_write,
 * weft_get, weft_set and weft_acquire see, and weft_vec_length counts all elements. A block of one
 * column is a plain vector.
 *
 * A reduction of a block gives a row: a scalar for each column. In an expression, a row pairs with
 * any number of rows, and a vector or a scalar with any number of columns. Products, operators and
 * solvers take blocks too. Kernels are compiled for each number of columns. See docs/blocks.md. */
#ifndef WEFT_BLOCK_H
#define WEFT_BLOCK_H

#include <weft/space.h>

enum { WEFT_MAX_COLUMNS = 256 };

/* ---- Making blocks and rows ---- */

/* A block of zeros, in one process or with its rows distributed as a space says. */
WEFT_API weft_vec *weft_block_zeros(weft_context *context, weft_type type, int64_t rows,
                                    int32_t columns);
WEFT_API weft_vec *weft_block_zeros_in(weft_space *space, weft_type type, int32_t columns);

/* A copy of host memory, which holds one row after another. */
WEFT_API weft_vec *weft_block_from(weft_context *context, weft_type type, int64_t rows,
                                   int32_t columns, const void *host);

/* A row on the device, with `columns` elements of host memory, or with zeros for NULL. */
WEFT_API weft_vec *weft_row(weft_context *context, weft_type type, int32_t columns,
                            const void *host);

/* ---- Views, which share the memory and keep it alive. weft_vec_view takes whole rows. ---- */

/* The same elements with another number of columns, which must divide their count. With 1 it is a
 * plain vector. Of a distributed block, it is this rank's part. */
WEFT_API weft_vec *weft_vec_reshape(weft_vec *vector, int32_t columns);

/* One of a block's rows, as a row. */
WEFT_API weft_vec *weft_vec_row(weft_vec *block, int64_t index);

/* ---- Queries. Both give 1 for a scalar, and -1 for a bad handle. ---- */

WEFT_API int64_t weft_vec_rows(weft_vec *vector);
WEFT_API int32_t weft_vec_columns(weft_vec *vector);

/* ---- Columns ---- */

/* Columns [first, first + count) of a block or a row, as an expression. */
WEFT_API weft_vec *weft_columns(weft_vec *a, int32_t first, int32_t count);

/* Assigns to as many columns, from `first` on, as `value` has. The others keep their elements. */
WEFT_API weft_status weft_assign_columns(weft_vec *destination, int32_t first, weft_vec *value);

/* Reductions along each row: a block gives a vector, and a row a scalar. The types are those of
 * weft_sum, weft_min, weft_max and weft_norm. */
WEFT_API weft_vec *weft_sum_across(weft_vec *a);
WEFT_API weft_vec *weft_min_across(weft_vec *a);
WEFT_API weft_vec *weft_max_across(weft_vec *a);
WEFT_API weft_vec *weft_norm_across(weft_vec *a);

#endif
