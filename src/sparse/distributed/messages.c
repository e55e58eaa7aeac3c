#include "sparse/distributed/messages.h"

#include <string.h>

#include "base/status.h"

enum { MOST_SUMMED = WEFT_ALLREDUCE_WORDS(0) };

static const uint64_t SUM_KEY = 0x73756d;

static void add_doubles(const void *count, uint64_t *low, const uint64_t *high) {
    for (int k = 0; k < *(const int *)count; k++) {
        double sum, term;
        memcpy(&sum, &low[k], sizeof sum);
        memcpy(&term, &high[k], sizeof term);
        sum += term;
        memcpy(&low[k], &sum, sizeof sum);
    }
}

static void add_integers(const void *count, uint64_t *low, const uint64_t *high) {
    for (int k = 0; k < *(const int *)count; k++)
        low[k] += high[k];
}

static weft_status combine(const weft_communicator *comm, uint64_t *words, int count,
                           weft_combiner combiner) {
    return comm ? comm->combine(comm->state, SUM_KEY, words, count, combiner, &count) : WEFT_OK;
}

weft_status wf_ranks_sum(const weft_communicator *comm, double *numbers, int count) {
    uint64_t words[MOST_SUMMED];
    memcpy(words, numbers, (size_t)count * sizeof *words);
    WF_TRY(combine(comm, words, count, add_doubles));
    memcpy(numbers, words, (size_t)count * sizeof *words);
    return WEFT_OK;
}

weft_status wf_ranks_total(const weft_communicator *comm, int64_t *numbers, int count) {
    return combine(comm, (uint64_t *)numbers, count, add_integers);
}

int64_t *wf_ranks_new_starts(const weft_communicator *comm) {
    return wf_calloc((size_t)comm->ranks + 1, sizeof(int64_t));
}

weft_status wf_ranks_lay_out(const weft_communicator *comm, int64_t count, int64_t **starts) {
    if (!(*starts = wf_ranks_new_starts(comm)))
        return WEFT_NO_MEMORY;
    for (int later = comm->rank + 1; later <= comm->ranks; later++)
        (*starts)[later] = count;
    return wf_ranks_total(comm, *starts, comm->ranks + 1);
}

int64_t *wf_ranks_runs(const weft_communicator *comm, const int64_t *starts, const int64_t *indices,
                       int64_t count) {
    int64_t *runs = wf_ranks_new_starts(comm), k = 0;
    for (int rank = 1; runs && rank <= comm->ranks; rank++) {
        while (k < count && indices[k] < starts[rank])
            k++;
        runs[rank] = k;
    }
    return runs;
}

weft_status wf_ranks_ask(const weft_communicator *comm, const int64_t *starts,
                         const int64_t *indices, int64_t count, wf_rank_items *asked) {
    int64_t *places = wf_malloc((size_t)count, sizeof *places);
    int64_t *runs = wf_ranks_runs(comm, starts, indices, count);
    for (int rank = 0; places && runs && rank < comm->ranks; rank++)
        for (int64_t k = runs[rank]; k < runs[rank + 1]; k++)
            places[k] = indices[k] - starts[rank];
    return comm->exchange(comm->state, (wf_rank_items){places, runs}, sizeof *places, asked);
}

weft_status wf_ranks_answer(const weft_communicator *comm, const wf_rank_items *asked,
                            const void *from, size_t size, void *to) {
    const int64_t *places = asked->items;
    size_t count = (size_t)asked->starts[comm->ranks];
    wf_rank_items in, out = {wf_malloc(count, size), wf_ranks_new_starts(comm)};
    if (out.items && out.starts) {
        memcpy(out.starts, asked->starts, ((size_t)comm->ranks + 1) * sizeof *out.starts);
        for (size_t k = 0; k < count; k++)
            memcpy((char *)out.items + k * size, (const char *)from + (size_t)places[k] * size,
                   size);
    }
    weft_status status = comm->exchange(comm->state, out, size, &in);
    if (status == WEFT_OK)
        memcpy(to, in.items, (size_t)in.starts[comm->ranks] * size);
    wf_rank_items_free(&in);
    return status;
}

weft_halo *wf_ranks_halo(weft_context *context, int64_t length, int64_t count, weft_type type,
                         int columns, int64_t ghost_count, const int64_t *ghosts) {
    const weft_communicator *comm = weft_communicator_of(context);
    int64_t *indices = comm ? wf_malloc((size_t)(ghost_count * columns), sizeof *indices) : NULL;
    if (!indices)
        return NULL;
    for (int64_t k = 0; k < ghost_count; k++)
        for (int column = 0; column < columns; column++)
            indices[k * columns + column] = ghosts[k] * columns + column;
    weft_space *space = comm->make_space(context, length * columns, count * columns);
    weft_halo *halo = space ? comm->make_halo(space, type, ghost_count * columns, indices) : NULL;
    weft_space_release(space);
    free(indices);
    return halo;
}
