#include "mpi/collective.h"

#include <stdlib.h>
#include <string.h>

/* ---- All-reduce, by recursive doubling ---- */

typedef struct reduction {
    wf_group *group;
    uint64_t *own, *other; /* each starts with its rank's history */
    size_t bytes;
    weft_combiner combiner;
    const void *how;
} reduction;

typedef enum direction { GIVE = 1, TAKE = 2, SWAP = GIVE | TAKE } direction;

static weft_status send_receive(const reduction *r, int peer, direction way) {
    wf_group *group = r->group;
    if (way & TAKE)
        wf_receive(group, &group->flight, peer, WF_COMBINE_TAG, r->other,
                   wf_group_message_words(group->ranks) * sizeof *r->other);
    if (way & GIVE)
        wf_send(group, &group->flight, peer, WF_COMBINE_TAG, r->own, r->bytes);
    WF_TRY(wf_flight_wait(group, &group->flight));
    bool differs = way & TAKE && r->other[0] != r->own[0];
    return differs ? wf_group_result(group, wf_fail_mismatch(group, peer)) : WEFT_OK;
}

static void adopt_other(reduction *r) {
    uint64_t *other = r->other;
    r->other = r->own;
    r->own = other;
}

static weft_status merge_with(reduction *r, int peer, direction way) {
    WF_TRY(send_receive(r, peer, way));
    if (peer < r->group->rank)
        adopt_other(r);
    r->combiner(r->how, r->own + 1, r->other + 1);
    return WEFT_OK;
}

/* The first ranks pair up, so that a power of two is left. Those are the *core ranks*. */
static weft_status reduce(reduction *r) {
    int rank = r->group->rank, core_ranks = 1 << (31 - __builtin_clz((unsigned)r->group->ranks));
    int pairs = r->group->ranks - core_ranks;
    bool paired = rank < 2 * pairs;
    if (paired && rank % 2) {
        WF_TRY(send_receive(r, rank - 1, SWAP));
        adopt_other(r);
        return WEFT_OK;
    }
    if (paired)
        WF_TRY(merge_with(r, rank + 1, TAKE));
    int core_rank = paired ? rank / 2 : rank - pairs;
    for (int bit = 1; bit < core_ranks; bit *= 2) {
        int other = core_rank ^ bit;
        WF_TRY(merge_with(r, other < pairs ? 2 * other : other + pairs, SWAP));
    }
    return paired ? send_receive(r, rank + 1, GIVE) : WEFT_OK;
}

weft_status wf_combine(wf_group *group, uint64_t key, uint64_t *words, int count,
                       weft_combiner combiner, const void *how) {
    WF_TRY(wf_group_begin(group, wf_hash_next(key, (uint64_t)count)));
    size_t bytes = (size_t)count * sizeof *words;
    uint64_t *other = group->words + wf_group_message_words(group->ranks);
    reduction r = {group, group->words, other, sizeof *words + bytes, combiner, how};
    r.own[0] = wf_group_history(group);
    memcpy(r.own + 1, words, bytes);
    WF_TRY(reduce(&r));
    memcpy(words, r.own + 1, bytes);
    group->counters.all_reduces++;
    return WEFT_OK;
}

static void add_words(const void *count, uint64_t *low, const uint64_t *high) {
    for (int k = 0; k < *(const int *)count; k++)
        low[k] += high[k];
}

weft_status wf_sum(wf_group *group, int64_t *numbers, int count) {
    return wf_combine(group, WF_SUM_KEY, (uint64_t *)numbers, count, add_words, &count);
}

/* From a count for each rank, which follows a zero. */
static void accumulate(const wf_group *group, int64_t *starts) {
    for (int rank = 0; rank < group->ranks; rank++)
        starts[rank + 1] += starts[rank];
}

int64_t *wf_gather_starts(wf_group *group, int64_t count) {
    int64_t *starts = wf_new_array(group->ranks + 1, sizeof *starts);
    if (!starts)
        return NULL;
    starts[group->rank + 1] = count;
    if (wf_sum(group, starts, group->ranks + 1) != WEFT_OK) {
        free(starts);
        return NULL;
    }
    accumulate(group, starts);
    return starts;
}

int wf_owner(const wf_group *group, const int64_t *starts, int64_t index) {
    int low = 0, high = group->ranks;
    while (high - low > 1) {
        int middle = low + (high - low) / 2;
        if (starts[middle] <= index)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* ---- Exchanges. Only ranks that have items for each other send messages ---- */

typedef struct label {
    int64_t rank, count;
} label;

static int64_t count_for(const wf_rank_items *list, int rank) {
    return list->starts[rank + 1] - list->starts[rank];
}

/* The sum tells how many labels to expect. It also keeps them apart from the next exchange's. */
static weft_status swap_labels(wf_group *group, const wf_rank_items *out, label *labels,
                               int64_t *in_starts) {
    for (int rank = 0; rank < group->ranks; rank++)
        in_starts[rank] = count_for(out, rank) > 0;
    WF_TRY(wf_sum(group, in_starts, group->ranks));
    int64_t senders = in_starts[group->rank];
    label *received = labels + group->ranks;
    for (int64_t k = 0; k < senders; k++)
        wf_receive(group, &group->flight, MPI_ANY_SOURCE, WF_SIZE_TAG, received + k, sizeof(label));
    for (int rank = 0; rank < group->ranks; rank++) {
        labels[rank] = (label){group->rank, count_for(out, rank)};
        if (labels[rank].count > 0)
            wf_send(group, &group->flight, rank, WF_SIZE_TAG, labels + rank, sizeof(label));
        in_starts[rank] = 0;
    }
    WF_TRY(wf_flight_wait(group, &group->flight));
    for (int64_t k = 0; k < senders; k++)
        in_starts[received[k].rank + 1] = received[k].count;
    accumulate(group, in_starts);
    return WEFT_OK;
}

static weft_status swap_runs(wf_group *group, const char *out, const int64_t *out_starts,
                             size_t size, char *in, const int64_t *in_starts) {
    for (int rank = 0; rank < group->ranks; rank++)
        if (in_starts[rank + 1] > in_starts[rank])
            wf_receive(group, &group->flight, rank, WF_ITEMS_TAG, in + in_starts[rank] * size,
                       (in_starts[rank + 1] - in_starts[rank]) * size);
    for (int rank = 0; rank < group->ranks; rank++)
        if (out_starts[rank + 1] > out_starts[rank])
            wf_send(group, &group->flight, rank, WF_ITEMS_TAG, out + out_starts[rank] * size,
                    (out_starts[rank + 1] - out_starts[rank]) * size);
    return wf_flight_wait(group, &group->flight);
}

static weft_status swap_items(wf_group *group, const wf_rank_items *out, size_t size,
                              wf_rank_items *in) {
    if (!(in->items = wf_new_array(in->starts[group->ranks], size)))
        return WEFT_NO_MEMORY;
    return swap_runs(group, out->items, out->starts, size, in->items, in->starts);
}

weft_status wf_swap(wf_group *group, void *out, bool frees, const int64_t *out_starts, size_t size,
                    void *in, const int64_t *in_starts) {
    weft_status status = wf_group_begin(group, wf_hash_next(WF_SWAP_KEY, size));
    if (status == WEFT_OK)
        status = swap_runs(group, out, out_starts, size, in, in_starts);
    if (frees)
        wf_group_free(group, out);
    return status;
}

weft_status wf_exchange(wf_group *group, wf_rank_items out, size_t size, wf_rank_items *in) {
    *in = (wf_rank_items){.starts = wf_new_array(group->ranks + 1, sizeof *in->starts)};
    label *labels = wf_new_array(2 * (int64_t)group->ranks, sizeof *labels);
    weft_status status = WEFT_NO_MEMORY;
    if (out.items && out.starts && in->starts && labels &&
        (status = swap_labels(group, &out, labels, in->starts)) == WEFT_OK)
        status = swap_items(group, &out, size, in);
    wf_group_free(group, labels);
    wf_group_free(group, out.items);
    free(out.starts);
    return status;
}

weft_status wf_deal(wf_group *group, const void *items, int64_t count, size_t size,
                    wf_addresser rank_of, const void *state, wf_rank_items *in) {
    wf_rank_items out = {wf_new_array(count, size),
                         wf_new_array(group->ranks + 2, sizeof(int64_t))};
    if (out.items && out.starts) {
        /* Counted one place late, each start has moved to its own place when all are dealt. */
        int64_t *next = out.starts + 1;
        for (int64_t k = 0; k < count; k++)
            next[rank_of(state, (const char *)items + k * size) + 1]++;
        accumulate(group, next);
        for (int64_t k = 0; k < count; k++) {
            const char *item = (const char *)items + k * size;
            memcpy((char *)out.items + next[rank_of(state, item)]++ * size, item, size);
        }
    }
    return wf_exchange(group, out, size, in);
}
