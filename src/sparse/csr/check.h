/* Checking the caller's arrays. */
#ifndef WEFT_SPARSE_CSR_CHECK_H
#define WEFT_SPARSE_CSR_CHECK_H

#include <weft/csr.h>

/* One element of an array of WEFT_I32 or WEFT_I64. */
static inline int64_t wf_index_at(const void *indices, weft_type type, int64_t position) {
    return type == WEFT_I32 ? ((const int32_t *)indices)[position]
                            : ((const int64_t *)indices)[position];
}

/* An entry's indices, as the caller numbers them. */
typedef struct wf_position {
    int64_t row, col;
} wf_position;

/* Where an entry lies, in arrays whose starts are sound. `before` is NULL, or where the entry
 * before it lies, which mostly spares a search. */
wf_position wf_position_of(const weft_arrays *arrays, int64_t entry, const wf_position *before);

/* CSC arrays as the CSR arrays of the transpose. */
weft_arrays wf_columns_as_rows(const weft_arrays *csc);

static inline weft_arrays wf_arrays_of_csr(const weft_csr *csr) {
    return (weft_arrays){WEFT_INIT(weft_arrays), .format = WEFT_CSR,      .rows = csr->rows,
                         .cols = csr->cols,      .entries = csr->entries, .row = csr->row_start,
                         .col = csr->col,        .values = csr->values,   .row_type = WEFT_I64,
                         .col_type = WEFT_I32,   .value_type = WEFT_F64};
}

/* Fails unless the two have the same pattern. */
weft_status wf_csr_check_parts(const weft_csr *re, const weft_csr *im);

/* Copies the caller's sized struct. */
weft_status wf_arrays_read(weft_arrays *arrays, const weft_arrays *given);

/* The three steps of a check. The first reads none of the arrays, and the second those of CSR's or
 * CSC's starts. */
weft_status wf_check_fields(const weft_arrays *arrays);
weft_status wf_check_starts(const weft_arrays *arrays);
weft_status wf_check_each_entry(const weft_arrays *arrays);

/* The last step, faster, for a whole matrix in any format. It also says whether the entries rise
 * strictly by row and column, or for CSC by column and row. For CSR, `shape` holds the row starts
 * from 0, and for CSC those of the transpose. */
weft_status wf_check_entries(const weft_arrays *arrays, const weft_csr *shape, bool *in_order);

#endif
