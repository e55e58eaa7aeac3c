/* The messages of a preconditioner's set-up, between the hosts of the ranks. All that gives a
 * status is collective. */
#ifndef WEFT_SPARSE_DISTRIBUTED_MESSAGES_H
#define WEFT_SPARSE_DISTRIBUTED_MESSAGES_H

#include "private/communicator.h"

/* Sums over the ranks, of up to 64 numbers. With no communicator they do nothing. */
weft_status wf_ranks_sum(const weft_communicator *comm, double *numbers, int count);
weft_status wf_ranks_total(const weft_communicator *comm, int64_t *numbers, int count);

/* Zeros, one for each rank and one more. Free them. */
int64_t *wf_ranks_new_starts(const weft_communicator *comm);

/* Where each rank's run starts, from their counts. Free *starts also after a failure. */
weft_status wf_ranks_lay_out(const weft_communicator *comm, int64_t count, int64_t **starts);

/* Where each of those runs starts among rising indices. Free it. */
int64_t *wf_ranks_runs(const weft_communicator *comm, const int64_t *starts, const int64_t *indices,
                       int64_t count);

/* Tells the owners of rising indices that this rank wants them. `asked` gets the places in this
 * rank's run that the others want. Free it in any case. */
weft_status wf_ranks_ask(const weft_communicator *comm, const int64_t *starts,
                         const int64_t *indices, int64_t count, wf_rank_items *asked);

/* Sends those elements of `from`. `to` gets the ones that this rank asked for. */
weft_status wf_ranks_answer(const weft_communicator *comm, const wf_rank_items *asked,
                            const void *from, size_t size, void *to);

/* A halo for a block whose ranks have `count` of its `length` rows, taken as a plain vector. The
 * ghosts are rising rows. */
weft_halo *wf_ranks_halo(weft_context *context, int64_t length, int64_t count, weft_type type,
                         int columns, int64_t ghost_count, const int64_t *ghosts);

#endif
