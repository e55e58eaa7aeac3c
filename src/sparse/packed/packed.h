/* One operator on the device, a matrix or its transpose: its plain form, its packed parts, or both,
 * and its product's loop. */
#ifndef WEFT_SPARSE_PACKED_PACKED_H
#define WEFT_SPARSE_PACKED_PACKED_H

#include <weft/matrix.h>

#include "sparse/plain/product.h"
#include "sparse/plan/plan.h"
#include "vector/producer.h"

struct wf_packed;

/* How a whole operator is cut into parts, and how their product runs. */
typedef struct wf_packer {
    /* Makes the parts, with their windows numbered and ready to pack. */
    weft_status (*plan)(struct wf_packed *packed, wf_source *source, const wf_request *request);

    /* After the parts are packed: makes the order of work. May be NULL. */
    weft_status (*schedule)(struct wf_packed *packed);

    /* As wf_packed_loop. */
    weft_status (*make_loop)(const struct wf_packed *packed, wf_producer_loop *loop);

    /* Frees what `plan` made beyond the parts, also after its failure. May be NULL. */
    void (*release)(struct wf_packed *packed);
} wf_packer;

typedef struct wf_packed {
    wf_producer producer; /* first, so that the vector layer's pointer is ours */
    weft_matrix *owner;
    int64_t entries;
    wf_plain plain;   /* all zeros without a plain form */
    wf_tiling tiling; /* while the product runs on that */
    wf_plain dropped; /* what is left of it after packing: any row starts and origin that the host
                         fetches only if it needs them */

    const wf_packer *packer; /* NULL while the operator is not packed */
    int64_t *row_start; /* of the CSR form, which numbers the entries; see wf_packed_fetch_starts */
    wf_part parts[WF_MOST_PARTS];
    int part_count;
    wf_tuning tuning;

    /* SIMD: the order of work. Group g runs steps group_starts[g] to group_starts[g + 1] - 1. */
    wf_array steps, group_starts;

    /* Once the values can change: all parts' slots in plain coding, and where each is filled from.
     */
    wf_array slots, sources;

    /* Those that run on its arrays, or NULL: by itself, and as a part of a complex matrix. */
    struct wf_complex_product *complex_products[2];
} wf_packed;

/* Plans and packs into zeroed memory, and waits. A device that packs values which will change also
 * makes `slots`, with `sources` that name entries. Call wf_packed_free also after a failure. */
weft_status wf_packed_build(wf_packed *packed, wf_source *source, weft_type type,
                            const wf_request *request);
void wf_packed_free(wf_packed *packed);

/* Gives an operator the parts and the loop of one that was just built, in place of any it has. */
void wf_packed_move_parts(wf_packed *to, wf_packed *from);

weft_status wf_packed_keep_row_starts(wf_packed *packed, const weft_csr *csr);

/* Makes sure of packed->row_start, which packing on a device leaves there. */
weft_status wf_packed_fetch_starts(wf_packed *packed);

/* The loop for the operator's present arrays. After a failure `loop` holds nothing to free. */
weft_status wf_packed_loop(const wf_packed *packed, wf_producer_loop *loop);

/* Where a part's slots start in `slots`; for part_count, where they end. */
int64_t wf_packed_first_slot(const wf_packed *packed, int part);

/* A part's values on the device. */
const void *wf_packed_values(const wf_packed *packed, int part);

/* Passes the place of every entry to `drain`, on several threads at once. `values` is the part's
 * values on the host when they were asked for. */
typedef struct wf_unpacking {
    const wf_part *part;
    int64_t first_slot;
    const void *values;
    void *state;
} wf_unpacking;

weft_status wf_packed_decode(wf_packed *packed, bool with_values,
                             void (*drain)(void *unpacking, const wf_place *places, int count),
                             void *state);

weft_csr *wf_packed_to_csr(wf_packed *packed);

/* Whether the device packed all of it, and so can make its dropped CSR arrays again. */
bool wf_packed_unpacks_on_device(const wf_packed *packed);

/* Does so, into `csr`, whose context and type are set and whose arrays are NULL. Waits. Call
 * wf_device_csr_free also after a failure. */
weft_status wf_packed_unpack_on_device(wf_packed *packed, wf_device_csr *csr);

#endif
