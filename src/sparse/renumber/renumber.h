/* Renumbering a square matrix for locality, on its plain CSR arrays. Each call queues its work on
 * the stream, and waits. */
#ifndef WEFT_SPARSE_RENUMBER_RENUMBER_H
#define WEFT_SPARSE_RENUMBER_RENUMBER_H

#include "base/status.h"
#include "primitives/fixed.h"
#include "primitives/primitives.h"
#include "sparse/csr/device.h"

extern const wf_fixed_module wf_renumber_module;

/* The lanes that share a row, which is TEAM in the kernels. */
static inline int64_t wf_row_team(const weft_stream *stream) {
    return wf_stream_is_simt(stream) ? 8 : 1;
}

/* ---- sample.c ---- */

/* The cache lines of x that a product reads for each entry, and how many of them it would not need
 * if all elements of the others were used. */
typedef struct wf_locality {
    double lines, wasted;
} wf_locality;

/* From a few stretches of so many entries. */
weft_status wf_sample_locality(weft_stream *stream, const wf_device_csr *a, int64_t stretch,
                               wf_locality *found);

/* The unknowns of a node: the side of the dense blocks that the rows seem to consist of, or 1. */
weft_status wf_sample_block(weft_stream *stream, const wf_device_csr *a, int *side);

/* Whether a square matrix's graph seems to be that of a mesh in a plane. False where that cannot be
 * told: for long rows, thin parts, and a matrix that has dropped its CSR arrays. It is collective.
 */
weft_status wf_matrix_is_planar(weft_matrix *matrix, bool *is_planar);

/* ---- order.c ---- */

/* Fills `order` as weft_matrix_ordering does. Unless `is_hopeless` is NULL, it gives up at the
 * first sign of a graph that no order makes local, and says so there. */
weft_status wf_find_order(weft_stream *stream, const wf_device_csr *a, int32_t *order,
                          bool *is_hopeless);

/* A vector of WEFT_I32 that `fill` writes, as work of the current stream. NULL after a failure. */
weft_vec *wf_filled_indices(weft_context *context, int64_t count,
                            weft_status (*fill)(weft_stream *stream, int32_t *indices, void *state),
                            void *state);

/* ---- permute.c ---- */

typedef struct wf_permuted {
    wf_device_csr csr; /* entry (i, j) is A's (order[i], order[j]) */
    wf_indices source; /* where in A each entry is */
} wf_permuted;

/* Allocates and fills a zeroed `result`, and writes the inverse of `order` to `place`. The caller
 * frees the result's arrays, also after a failure. Unlike a selection, this sorts within the rows,
 * and takes no scratch for each entry. */
weft_status wf_permute(weft_stream *stream, const wf_device_csr *a, const int32_t *order,
                       int32_t *place, wf_permuted *result);

#endif
