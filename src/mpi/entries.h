/* The entries of one rank's rows: those that it gave, and those that other ranks gave for it. */
#ifndef WEFT_MPI_ENTRIES_H
#define WEFT_MPI_ENTRIES_H

#include "mpi/collective.h"

/* Indices count over all ranks, from 0. */
typedef struct wf_entry {
    int64_t row, col;
    double value;
    int64_t source; /* its place among the entries that its rank gave */
} wf_entry;

typedef struct wf_rank_entries {
    weft_space_info rows, cols;
    weft_arrays given;
    wf_rank_items received; /* of wf_entry */
    int64_t received_count;
} wf_rank_entries;

/* Collective. With `rows` and `cols` set, checks the arrays but for the columns of CSR, and sends
 * each entry of another rank's row there. Free `received` in any case. */
weft_status wf_rank_entries_gather(wf_group *group, const weft_arrays *arrays,
                                   wf_rank_entries *entries);

/* Fails for one that is out of range. */
weft_status wf_check_entry(const wf_rank_entries *entries, const wf_entry *entry);

/* All zeros is the start of a walk. */
typedef struct wf_cursor {
    int64_t next, row;
} wf_cursor;

static inline bool wf_is_own(const weft_space_info *space, int64_t index) {
    return index >= space->first && index < space->first + space->count;
}

/* ---- Walking. A call for each entry would take longer than all else that is done with it. ---- */

/* From 0. An index that is far out of range stays so. */
static inline int64_t wf_given_index(const weft_arrays *a, const void *indices, weft_type type,
                                     int64_t k) {
    int64_t index =
        type == WEFT_I32 ? ((const int32_t *)indices)[k] : ((const int64_t *)indices)[k];
    return index == INT64_MIN ? index : index - a->base;
}

static inline int64_t wf_given_row(const weft_arrays *a, int64_t k) {
    return wf_given_index(a, a->row, a->row_type, k);
}

static inline double wf_given_value(const weft_arrays *a, int64_t k) {
    return a->value_type == WEFT_F64 ? ((const double *)a->values)[k]
                                     : ((const float *)a->values)[k];
}

__attribute__((always_inline)) static inline wf_entry wf_next_given(const wf_rank_entries *entries,
                                                                    wf_cursor *cursor) {
    const weft_arrays *a = &entries->given;
    int64_t k = cursor->next++;
    while (a->format == WEFT_CSR && wf_given_row(a, cursor->row + 1) <= k)
        cursor->row++;
    return (wf_entry){.row = a->format == WEFT_CSR ? entries->rows.first + cursor->row
                                                   : wf_given_row(a, k),
                      .col = wf_given_index(a, a->col, a->col_type, k),
                      .value = wf_given_value(a, k),
                      .source = k};
}

/* False at the end. The source of a received entry counts on from the given ones. */
__attribute__((always_inline)) static inline bool
wf_rank_entries_next(const wf_rank_entries *entries, wf_cursor *cursor, wf_entry *entry) {
    while (cursor->next < entries->given.entries) {
        *entry = wf_next_given(entries, cursor);
        if (wf_is_own(&entries->rows, entry->row))
            return true;
    }
    int64_t k = cursor->next - entries->given.entries;
    if (k == entries->received_count)
        return false;
    *entry = ((const wf_entry *)entries->received.items)[k];
    entry->source = cursor->next++;
    return true;
}

#endif
