/* What an update needs to know of the slots that slots.c has prepared. */
#ifndef WEFT_SPARSE_SLOTS_H
#define WEFT_SPARSE_SLOTS_H

#include "sparse/matrix.h"

/* Whether the caller's values are summed before they fill the slots. */
bool wf_slots_have_duplicates(const weft_matrix *matrix);

/* NULL stands for positions in order. */
static inline int64_t wf_source_of(const int64_t *positions, int64_t i) {
    return positions ? positions[i] : i;
}

#endif
