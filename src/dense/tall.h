/* Products of tall row-major blocks in device memory. Several blocks side by side count as one, so
 * that a launch reads each of them once.
 *
 * The kernels are real. A complex block is a real one with twice the columns, which costs no more
 * arithmetic, and only the small matrices are converted. */
#ifndef WEFT_DENSE_TALL_H
#define WEFT_DENSE_TALL_H

#include <weft/space.h>

#include "primitives/fixed.h"

enum {
    WF_MOST_SIDE_BY_SIDE = 3,
    WF_PANEL = 16 /* the real columns of a panel, as in common.kernel */
};

typedef struct wf_tall {
    int count;
    void *memory[WF_MOST_SIDE_BY_SIDE];
    int32_t columns[WF_MOST_SIDE_BY_SIDE];
} wf_tall;

/* What the blocks of a product have in common. */
typedef struct wf_tall_shape {
    weft_stream *stream;
    weft_space *space; /* NULL in one process */
    weft_type type;
    int64_t rows; /* this rank's */
} wf_tall_shape;

int32_t wf_tall_columns(const wf_tall *tall);

/* 2 for a complex type, and else 1. */
int wf_tall_parts(const wf_tall_shape *shape);

/* Of the sums over rows: double, or float on a device without it. */
weft_type wf_tall_sum_type(const wf_tall_shape *shape);
const wf_fixed_module *wf_tall_module(const wf_tall_shape *shape);

/* left^H right over all ranks, row by row, to device memory of the blocks' type. */
weft_status wf_tall_gram(const wf_tall_shape *shape, const wf_tall *left, const wf_tall *right,
                         void *result);

/* The same to the host, unrounded, with the parts of a complex number adjacent. Waits. */
weft_status wf_tall_gram_to_host(const wf_tall_shape *shape, const wf_tall *left,
                                 const wf_tall *right, double *result);

/* to = alpha from C + beta to, where `to` has one or two blocks that overlap no operand. `c` holds
 * C row by row in device memory, in the blocks' type. */
weft_status wf_tall_combine(const wf_tall_shape *shape, double alpha, const wf_tall *from,
                            const void *c, double beta, const wf_tall *to);

/* Collective. Replaces host numbers with their sums over the ranks, which all get the same bits.
 * With no space it does nothing. */
weft_status wf_sum_over_ranks(weft_space *space, double *numbers, int64_t count);

/* Between doubles on the host and numbers of a real type on the device. Both wait. */
weft_status wf_upload_reals(weft_stream *stream, weft_type type, void *to, const double *from,
                            int64_t count);
weft_status wf_download_reals(weft_stream *stream, weft_type type, double *to, const void *from,
                              int64_t count);

#endif
