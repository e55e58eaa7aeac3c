/* Complex numbers in host memory, taken apart into their real and their imaginary plane. Inline, so
 * that weft_mpi has it too. */
#ifndef WEFT_BASE_PLANES_H
#define WEFT_BASE_PLANES_H

#include <stdlib.h>

#include <weft/complex.h>

#include "base/narrow.h"

static inline void wf_copy_plane_of_doubles(double *plane, const double *values, int64_t count,
                                            int part, bool narrows) {
    for (int64_t i = 0; i < count; i++) {
        double own = values[2 * i + part], other = values[2 * i + 1 - part];
        bool is_negligible = narrows && wf_float_fate(own) == WF_FLOAT_UNDERFLOWS &&
                             wf_float_fate(other) == WF_FLOAT_FITS;
        plane[i] = is_negligible ? (float)own : own;
    }
}

/* Part 0 or 1 of `count` numbers of any floating type, in its real type, for the caller to free.
 * Where the plane `narrows` to float, a part that underflows beside one that fits is rounded now:
 * alone it would look like a lost value. NULL after a failure. */
static inline void *wf_plane_of(const void *values, weft_type type, int64_t count, int part,
                                bool narrows) {
    size_t size = weft_type_size(weft_type_real(type));
    void *plane = calloc((size_t)count + 1, size ? size : 1);
    if (!plane) {
        weft_fail(WEFT_NO_MEMORY, "out of host memory for the parts of complex values");
    } else if (type == WEFT_C128) {
        wf_copy_plane_of_doubles(plane, values, count, part, narrows);
    } else if (type == WEFT_C64) {
        for (int64_t i = 0; i < count; i++)
            ((float *)plane)[i] = ((const float *)values)[2 * i + part];
    } else if (part == 0 && count > 0) {
        __builtin_memcpy(plane, values, (size_t)count * size);
    }
    return plane;
}

#endif
