/* A rank's rows of a real distributed matrix, in host memory, for other ranks to have. */
#ifndef WEFT_SPARSE_DISTRIBUTED_ROWS_H
#define WEFT_SPARSE_DISTRIBUTED_ROWS_H

#include "sparse/distributed/messages.h"

/* The indices count over all ranks. */
typedef struct wf_global_entry {
    int64_t row, col;
    double value;
} wf_global_entry;

typedef struct wf_own_rows {
    int64_t count;
    int64_t *start;           /* count + 1 places in `entries` */
    wf_global_entry *entries; /* by rising rows, and then columns */
} wf_own_rows;

/* Fills zeroed `rows`, and waits. Free them also after a failure. */
weft_status wf_own_rows_read(wf_own_rows *rows, weft_matrix *matrix);
void wf_own_rows_free(wf_own_rows *rows);

/* Collective. Sends the rows of wf_ranks_ask. Free `in` in any case. */
weft_status wf_own_rows_answer(const weft_communicator *comm, const wf_own_rows *rows,
                               const wf_rank_items *asked, wf_rank_items *in);

#endif
