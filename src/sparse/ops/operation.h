/* An operation of sparse algebra, on plain CSR arrays, and what the operations share. */
#ifndef WEFT_SPARSE_OPS_OPERATION_H
#define WEFT_SPARSE_OPS_OPERATION_H

#include "base/status.h"
#include "primitives/fixed.h"
#include "primitives/primitives.h"
#include "sparse/csr/device.h"
#include "sparse/ops/symbolic.h"

enum { WF_MOST_MATRICES = 3, WF_MOST_VECTORS = 2 };

typedef struct wf_vector_operand {
    const void *data;
    weft_type type;
    int64_t length;
} wf_vector_operand;

/* In the order of the public call's parameters. The matrices have one context and one type. */
typedef struct wf_operands {
    wf_device_csr matrices[WF_MOST_MATRICES];
    wf_vector_operand vectors[WF_MOST_VECTORS];
    double alpha, beta;
} wf_operands;

typedef struct wf_operation {
    const char *name; /* of the public call */
    int matrix_count;
    bool takes_vectors;
    size_t state_size;

    /* Checks the shapes. May be NULL. */
    weft_status (*check)(const wf_operands *operands);

    /* Fills symbolic->state, which starts as zeros. `result` comes with its context and type, and
     * gets its sizes, its three arrays and its pattern. */
    weft_status (*symbolic)(wf_symbolic *symbolic, wf_scratch *scratch, const wf_operands *operands,
                            wf_device_csr *result);

    /* Before a numeric phase alone: fails if the vectors ask for another pattern. May be NULL. */
    weft_status (*check_again)(const wf_symbolic *symbolic, wf_scratch *scratch,
                               const wf_operands *operands);

    /* Before the first numeric phase that runs alone, with the result locked: may keep more, to
     * make later ones faster. May be NULL. */
    weft_status (*expect_reuse)(wf_symbolic *symbolic, weft_stream *stream,
                                const wf_operands *operands, const wf_device_csr *result,
                                void *workspace);

    /* Queues the writing of result->values. It allocates nothing, so that running out of memory
     * cannot leave them half written: `workspace` has symbolic->workspace_bytes. */
    weft_status (*numeric)(const wf_symbolic *symbolic, weft_stream *stream,
                           const wf_operands *operands, const wf_device_csr *result,
                           void *workspace);
} wf_operation;

extern const wf_operation wf_add_operation, wf_multiply_operation, wf_galerkin_operation,
    wf_transpose_operation, wf_scale_operation, wf_select_operation;

struct wf_symbolic {
    const wf_operation *operation;
    weft_context *context;
    uint64_t serials[WF_MOST_MATRICES]; /* of the operands */
    int64_t workspace_bytes;
    bool wrote_values; /* the symbolic phase did, so no numeric one need follow it */
    bool is_reused;    /* a numeric phase has run alone */
    int kept_count;
    void *kept[4];              /* device arrays that go with this */
    wf_device_csr intermediate; /* and a matrix on the way to the result, if there is one */
    void *state;
};

wf_symbolic *wf_symbolic_new(const wf_operation *operation, weft_context *context);

/* A device array that lasts as long as `symbolic`. NULL after a failure. */
void *wf_symbolic_keep(wf_symbolic *symbolic, int64_t count, size_t element_size);

/* The same for an array that only saves time. NULL, and no failure, if memory is short. */
void *wf_symbolic_keep_if_spare(wf_symbolic *symbolic, int64_t count, size_t element_size);

/* The same for positions below `bound`, or -1. */
wf_indices wf_symbolic_keep_positions(wf_symbolic *symbolic, int64_t count, int64_t bound);

/* Whether that many entries are too few to be worth a check. */
bool wf_surely_fits(const wf_device_csr *result, int64_t entries);

/* Refuses a matrix of that many entries, or `at_least` that many, if the device has no room. */
weft_status wf_check_room(const wf_device_csr *result, int64_t entries, bool at_least);

/* Checks for room, and allocates those of the arrays that are missing. */
weft_status wf_allocate_entries(wf_device_csr *result, int64_t entries);

/* The same, with the sizes and the pattern of another matrix. */
weft_status wf_copy_pattern(weft_stream *stream, const wf_device_csr *from, wf_device_csr *to);

/* The same, while scratch holds *drafts, which only save time. If they are in the way, they are
 * given back and become NULL. */
weft_status wf_allocate_beside_drafts(wf_device_csr *result, int64_t entries, wf_scratch *scratch,
                                      int32_t **drafts);

/* Scans `count` lengths into count + 1 starts in place, and waits for the total. */
weft_status wf_lengths_to_starts(weft_stream *stream, int64_t *array, int64_t count,
                                 int64_t *total);

static inline wf_segments wf_rows_of(const wf_device_csr *csr) {
    return (wf_segments){csr->rows, csr->entries, wf_indices64(csr->row_start)};
}

/* Two arguments of a kernel. */
#define WF_PATTERN_ARGS(csr) weft_arg_pointer((csr)->row_start), weft_arg_pointer((csr)->col)
#define WF_INDICES_ARGS(indices) weft_arg_pointer((indices).data), weft_arg_i32((indices).is_wide)

extern const wf_fixed_module wf_symbolic_module;
const wf_fixed_module *wf_numeric_module(weft_type type);

/* The same, for products on SIMT whose matrices have more than 2^31 entries. */
extern const wf_fixed_module wf_wide_symbolic_module;
const wf_fixed_module *wf_wide_numeric_module(weft_type type);

#endif
