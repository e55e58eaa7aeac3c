/* The layout "csr": a product straight from the plain form. Its kernel's text depends only on the
 * types and on the device's class, so one kernel serves every matrix. */
#ifndef WEFT_SPARSE_PLAIN_PRODUCT_H
#define WEFT_SPARSE_PLAIN_PRODUCT_H

#include "sparse/plain/runs.h"
#include "vector/producer.h"

/* How the product's work is cut. */
typedef struct wf_tiling {
    int64_t *tiles;      /* on the device, as are the next two, in the same allocation */
    int32_t *piece_rows; /* the row that each piece is of, or -1 */
    uint16_t *low;       /* the low bits of each row start */
    int64_t tile_count, piece_count;
    int piece_shift;
    int row_lanes; /* that each row takes; 0 where the product goes by tiles */
    wf_runs runs;
} wf_tiling;

/* Cuts the work on the device, makes the loop, and waits. After a failure too, the caller frees the
 * tiling and the loop's source. `type` is that of x and the sums, and may be wider than the
 * values'. */
weft_status wf_plain_product(const wf_plain *plain, weft_type type, wf_tiling *tiling,
                             wf_producer_loop *loop);

/* The same for a complex `type`. `imaginary` is NULL, or has the values' other plane. */
weft_status wf_plain_complex_product(const wf_plain *plain, const wf_plain *imaginary,
                                     weft_type type, wf_tiling *tiling, wf_producer_loop *loop);

/* Whether the device has the local memory for that, with parts of this real type. */
bool wf_plain_fits_complex(const weft_device_info *device, weft_type type);

void wf_tiling_free(wf_tiling *tiling, weft_context *context);

/* Of the matrix, that one product reads. */
int64_t wf_plain_bytes(const wf_device_csr *csr, const wf_tiling *tiling);

#endif
