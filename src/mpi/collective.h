/* Collective operations, from a group's messages. */
#ifndef WEFT_MPI_COLLECTIVE_H
#define WEFT_MPI_COLLECTIVE_H

#include "mpi/group.h"

/* Keys of the calls here. The vector layer's are hashes. */
typedef enum wf_key {
    WF_AGREE_KEY = 1,
    WF_CLOSE_KEY,
    WF_SUM_KEY,
    WF_SPACE_KEY,
    WF_HALO_KEY,
    WF_MATRIX_KEY,
    WF_LOAD_KEY,
    WF_READ_KEY,
    WF_WRITE_KEY,
    WF_SWAP_KEY
} wf_key;

/* weft_communicator's `combine`. The order of combining depends on the count of ranks alone. */
weft_status wf_combine(wf_group *group, uint64_t key, uint64_t *words, int count,
                       weft_combiner combiner, const void *how);

/* Replaces up to WEFT_ALLREDUCE_WORDS numbers with their sums over the ranks. */
weft_status wf_sum(wf_group *group, int64_t *numbers, int count);

/* For each rank, the sum of the counts of those before it; and then the sum of all. Free it. */
int64_t *wf_gather_starts(wf_group *group, int64_t count);

/* The rank whose run holds `index`. */
int wf_owner(const wf_group *group, const int64_t *starts, int64_t index);

/* weft_communicator's `exchange`. */
weft_status wf_exchange(wf_group *group, wf_rank_items out, size_t size, wf_rank_items *in);

/* weft_communicator's `swap`. */
weft_status wf_swap(wf_group *group, void *out, bool frees, const int64_t *out_starts, size_t size,
                    void *in, const int64_t *in_starts);

/* An exchange of items in any order, where `rank_of` says where each goes. They keep their order.
 */
typedef int (*wf_addresser)(const void *state, const void *item);
weft_status wf_deal(wf_group *group, const void *items, int64_t count, size_t size,
                    wf_addresser rank_of, const void *state, wf_rank_items *in);

#endif
