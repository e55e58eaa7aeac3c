/* Dense products of tall blocks, the two that orthogonalising and projecting are made of. See
 * docs/eigenvalues.md.
 *
 * The blocks of a call have one context and one type, which is real or complex. A vector is a block
 * of one column. Operands may be expressions. The work is queued on the current stream, and gives
 * the same bits on every run and at any count of threads. */
#ifndef WEFT_DENSE_H
#define WEFT_DENSE_H

#include <weft/block.h>

/* result = X^H Y, the Gram matrix: element (i, j) is the dot product of column i of `x`,
 * conjugated, with column j of `y`. `result` is not distributed, and has a row for each column of
 * `x` and the columns of `y`. For distributed blocks the call is collective, waits, gives every
 * rank the same result, and cannot be recorded. */
WEFT_API weft_status weft_gram(weft_vec *x, weft_vec *y, weft_vec *result);

/* Y = alpha X C + beta Y. The small matrix `c` is not distributed, and has a row for each column of
 * `x` and the columns of `y`. With beta = 0, `y` is not read. It may be one of the operands. No
 * rank waits for another. */
WEFT_API weft_status weft_matmul(double alpha, weft_vec *x, weft_vec *c, double beta, weft_vec *y);

#endif
