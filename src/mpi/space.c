/* Splitting a length among the ranks, and moving whole vectors to and from one of them. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "mpi/collective.h"

/* Far past any memory, and such that no sum over the ranks overflows. */
static const int64_t most_count = (int64_t)1 << 40;

/* Replaces each WEFT_MPI_DECIDE. */
static weft_status agree_on_counts(const wf_group *group, int64_t *counts, int64_t *length) {
    int64_t given = 0, open = 0;
    for (int rank = 0; rank < group->ranks; rank++) {
        open += counts[rank] == WEFT_MPI_DECIDE;
        given += wf_max(counts[rank], 0);
    }
    if (*length == WEFT_MPI_DECIDE && open > 0)
        return weft_fail(WEFT_INVALID, "a space needs its length, or every rank's count");
    *length = *length == WEFT_MPI_DECIDE ? given : *length;
    int64_t rest = *length - given;
    if (rest < 0 || (rest > 0 && open == 0))
        return weft_fail(WEFT_INVALID,
                         "the ranks' counts add up to %" PRId64 ", but the length is %" PRId64,
                         given, *length);
    for (int rank = 0; rank < group->ranks && open > 0; rank++)
        if (counts[rank] == WEFT_MPI_DECIDE) {
            counts[rank] = rest / open + (rest % open > 0);
            rest -= counts[rank];
            open--;
        }
    return WEFT_OK;
}

static weft_status split(wf_group *group, int64_t length, int64_t count, int64_t *counts,
                         weft_space **space) {
    if (length < WEFT_MPI_DECIDE || count < WEFT_MPI_DECIDE || count > most_count)
        return weft_fail(WEFT_INVALID,
                         "a space cannot have the length %" PRId64 " and the count %" PRId64,
                         length, count);
    counts[group->rank] = count;
    WF_TRY(wf_group_begin(group, wf_hash_next(WF_SPACE_KEY, (uint64_t)length)));
    WF_TRY(wf_sum(group, counts, group->ranks));
    WF_TRY(agree_on_counts(group, counts, &length));
    int64_t first = 0;
    for (int rank = 0; rank < group->rank; rank++)
        first += counts[rank];
    uint64_t key = wf_hash(counts, (size_t)group->ranks * sizeof *counts, 0);
    *space = weft_space_create(group->context, length, first, counts[group->rank], key);
    return *space ? WEFT_OK : weft_error_status();
}

weft_space *weft_mpi_space(weft_context *context, int64_t length, int64_t count) {
    wf_group *group = wf_group_of(context);
    if (!group)
        return NULL;
    weft_space *space = NULL;
    int64_t *counts = wf_new_array(group->ranks, sizeof *counts);
    wf_group_result(group, counts ? split(group, length, count, counts, &space) : WEFT_NO_MEMORY);
    free(counts);
    return space;
}

/* ---- Whole vectors ---- */

typedef struct movement {
    wf_group *group;
    weft_space_info space;
    size_t size; /* of an element, or of a block's row */
    wf_rank_items in;
} movement;

static weft_status begin(movement *m, wf_key key, weft_vec *vector, int root, const void *host) {
    if (!weft_vec_space(vector))
        return weft_fail(WEFT_INVALID, "the vector is not distributed over ranks");
    wf_group_of_space(weft_vec_space(vector), &m->space);
    m->size = weft_type_size(weft_vec_type(vector)) * (size_t)weft_vec_columns(vector);
    if (root < 0 || root >= m->group->ranks)
        return weft_fail(WEFT_INVALID, "there is no rank %d of %d", root, m->group->ranks);
    if (root == m->group->rank && !host && m->space.length > 0)
        return weft_fail(WEFT_INVALID, "the root's host memory is NULL");
    uint64_t what = wf_hash_next(wf_hash_next(key + m->size, m->space.key), weft_vec_type(vector));
    return wf_group_begin(m->group, wf_hash_next(what, (uint64_t)root));
}

static weft_status end(movement *m, weft_status status) {
    wf_rank_items_free(&m->in);
    return m->group ? wf_group_result(m->group, status) : status;
}

/* Consumes an expression that will not be read, and keeps the failure. */
static weft_status give_up(weft_vec *vector) {
    weft_vec_release(weft_add(NULL, vector));
    return weft_error_status();
}

static weft_status collect(movement *m, weft_vec *vector, int root, void *host) {
    const wf_group *group = m->group;
    wf_rank_items out = {wf_new_array(m->space.count, m->size),
                         wf_new_array(group->ranks + 1, sizeof *out.starts)};
    bool has_room = out.items && out.starts;
    weft_status status = has_room ? weft_read(vector, out.items) : give_up(vector);
    if (!has_room || status != WEFT_OK) {
        wf_rank_items_free(&out);
        return status;
    }
    for (int rank = root; rank < group->ranks; rank++)
        out.starts[rank + 1] = m->space.count;
    WF_TRY(wf_exchange(m->group, out, m->size, &m->in));
    if (group->rank == root && m->space.length > 0)
        memcpy(host, m->in.items, (size_t)m->space.length * m->size);
    return WEFT_OK;
}

weft_status weft_mpi_read(weft_vec *vector, int root, void *host) {
    movement m = {.group = wf_group_of(weft_vec_context(vector))};
    bool has_begun = m.group && begin(&m, WF_READ_KEY, vector, root, host) == WEFT_OK;
    return end(&m, has_begun ? collect(&m, vector, root, host) : give_up(vector));
}

static weft_status distribute(movement *m, weft_vec *vector, int root, const void *host) {
    int64_t length = m->group->rank == root ? m->space.length : 0;
    wf_rank_items out = {.starts = wf_gather_starts(m->group, m->space.count)};
    if (!out.starts)
        return weft_error_status();
    out.items = wf_new_array(length, m->size);
    if (length == 0)
        memset(out.starts, 0, (size_t)(m->group->ranks + 1) * sizeof *out.starts);
    else if (out.items)
        memcpy(out.items, host, (size_t)length * m->size);
    WF_TRY(wf_exchange(m->group, out, m->size, &m->in));
    return weft_write(vector, m->in.items);
}

weft_status weft_mpi_write(weft_vec *vector, int root, const void *host) {
    movement m = {.group = wf_group_of(weft_vec_context(vector))};
    if (!m.group)
        return weft_error_status();
    weft_status status = begin(&m, WF_WRITE_KEY, vector, root, host);
    return end(&m, status == WEFT_OK ? distribute(&m, vector, root, host) : status);
}
