/* A matrix that is triangular in some order of its rows and columns is its own factor. */
#ifndef WEFT_PRECOND_DIRECT_SUBSTITUTION_H
#define WEFT_PRECOND_DIRECT_SUBSTITUTION_H

#include <weft/base.h>

#include "precond/direct/library.h"

/* Its analysis gives WF_LIBRARY_FAILED for any other matrix, and its factorisation for a pivot that
 * may be null. */
extern const wf_direct_library wf_substitution;

/* For a square pattern that counts from 0. Most others cost it one pass over their columns. */
weft_status wf_is_triangular(int64_t rows, const int64_t *row_start, const int32_t *col,
                             bool *is_triangular);

#endif
