/* weft: array and sparse computations, fused into kernels at run time.
 * This is the one header that a program needs. */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <weft/algebra.h>
#include <weft/base.h>
#include <weft/block.h>
#include <weft/channels.h>
#include <weft/complex.h>
#include <weft/csr.h>
#include <weft/dense.h>
#include <weft/eig.h>
#include <weft/linop.h>
#include <weft/lstsq.h>
#include <weft/matrix.h>
#include <weft/random.h>
#include <weft/runtime.h>
#include <weft/solve.h>
#include <weft/sorting.h>
#include <weft/space.h>
#include <weft/vector.h>

#endif
