/* Sums over the ranks of more numbers than an all-reduce takes: each rank adds up a share of them,
 * in the order of the ranks, and sends that to all. */
#include <string.h>

#include "base/fpenv.h"
#include "base/status.h"
#include "dense/tall.h"
#include "private/communicator.h"

/* Frees `items`. Rank r gets those from r * count / ranks on. */
static weft_status deal(const weft_communicator *comm, double *items, int64_t count,
                        wf_rank_items *in) {
    wf_rank_items out = {items, wf_calloc((size_t)comm->ranks + 1, sizeof *out.starts)};
    for (int rank = 1; out.starts && rank <= comm->ranks; rank++)
        out.starts[rank] = rank * count / comm->ranks;
    return comm->exchange(comm->state, out, sizeof *items, in);
}

/* The sum of the ranks' terms, once for each rank. */
static double *add_up(const wf_rank_items *terms, int ranks) {
    int64_t share = terms->starts[1];
    const double *term = terms->items;
    double *sums = wf_calloc((size_t)(share * ranks), sizeof *sums);
    for (int rank = 0; sums && rank < ranks; rank++)
        for (int64_t i = 0; i < share; i++)
            sums[i] += term[rank * share + i];
    for (int rank = 1; sums && rank < ranks; rank++)
        memcpy(sums + rank * share, sums, (size_t)share * sizeof *sums);
    return sums;
}

weft_status wf_sum_over_ranks(weft_space *space, double *numbers, int64_t count) {
    WF_DEFAULT_FPENV;
    weft_space_info info = {WEFT_INIT(weft_space_info)};
    if (!space)
        return WEFT_OK;
    WF_TRY(weft_space_describe(space, &info));
    const weft_communicator *comm = weft_communicator_of(info.context);
    double *own = wf_malloc((size_t)count, sizeof *own);
    if (own)
        memcpy(own, numbers, (size_t)count * sizeof *own);
    wf_rank_items terms = {0}, sums = {0};
    weft_status status = deal(comm, own, count, &terms);
    if (status == WEFT_OK)
        status = deal(comm, add_up(&terms, comm->ranks), terms.starts[1] * comm->ranks, &sums);
    if (status == WEFT_OK && sums.starts[comm->ranks] != count)
        status = weft_fail(WEFT_INVALID, "the ranks' blocks differ in their columns");
    if (status == WEFT_OK)
        memcpy(numbers, sums.items, (size_t)count * sizeof *numbers);
    wf_rank_items_free(&terms);
    wf_rank_items_free(&sums);
    return status;
}
