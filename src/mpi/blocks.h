/* A rank's entries as two matrices: the diagonal block (`diag`) has those in its own columns, and
 * the off-diagonal block (`offdiag`) has the rest, with its ghosts for columns. */
#ifndef WEFT_MPI_BLOCKS_H
#define WEFT_MPI_BLOCKS_H

#include "mpi/entries.h"

typedef struct wf_block {
    int64_t rows, cols, count;
    void *memory;       /* of all the arrays */
    int64_t *row_start; /* NULL, or in place of `row` */
    int32_t *row, *col;
    double *values;
    int64_t *sources; /* only for a matrix whose values change */
} wf_block;

typedef struct wf_blocks {
    WF_LIST(int64_t) ghosts;
    int32_t *places; /* of each run of WEFT_OFFDIAG_ROWS rows, in the off-diagonal block */
    int32_t *runs;   /* the run at each place */
    wf_block diag, offdiag;
} wf_blocks;

/* Fills zeroed blocks, and checks the columns. Free them also after a failure. */
weft_status wf_blocks_separate(wf_blocks *blocks, const wf_rank_entries *entries,
                               bool with_sources);
void wf_blocks_free(const wf_blocks *blocks);

/* Borrowed. */
weft_arrays wf_block_arrays(const wf_block *block);

#endif
