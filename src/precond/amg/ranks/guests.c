/* The modes are made orthonormal on each aggregate by the rank that has its root. The rows that
 * other ranks have in it go there as guests, and come back. */
#include <string.h>

#include "precond/amg/ranks/ranks.h"

static size_t row_bytes(const wf_amg *amg) {
    return (size_t)amg->mode_count * weft_type_size(amg->type);
}

typedef struct invitation {
    int32_t *aggregates; /* of the own rows */
    int64_t *next;       /* for each of other ranks' aggregates, the place of its next member */
    int64_t *places;
    wf_rank_items out, in; /* the guests' aggregates, as their hosts number them */
} invitation;

/* A counting sort of the rows by the aggregates of other ranks, and so by those ranks. */
static weft_status list_guests(const wf_amg *amg, const wf_amg_level *level, invitation *job,
                               wf_amg_route *route) {
    const wf_amg_numbering *known = &level->known;
    int64_t rows = level->rows.count, own = level->aggregate_count;
    int64_t *next = job->next = wf_calloc((size_t)known->ghost_count + 1, sizeof *next);
    const int32_t *of = job->aggregates = wf_amg_download(amg, level->aggregates, rows, sizeof *of);
    route->starts =
        wf_ranks_runs(amg->comm, level->found.starts, known->ghosts, known->ghost_count);
    if (!next || !of || !route->starts)
        return weft_error_status();
    for (int64_t row = 0; row < rows; row++)
        if (of[row] >= own)
            next[of[row] - own + 1]++;
    for (int64_t k = 0; k < known->ghost_count; k++)
        next[k + 1] += next[k];
    int64_t count = next[known->ghost_count];
    int32_t *theirs = job->out.items = wf_malloc((size_t)count, sizeof *theirs);
    job->out.starts = wf_ranks_new_starts(amg->comm);
    if (!theirs || !job->out.starts || !(job->places = wf_malloc((size_t)count, sizeof(int64_t))))
        return WEFT_NO_MEMORY;
    for (int rank = 0; rank < amg->comm->ranks; rank++) {
        for (int64_t k = route->starts[rank]; k < route->starts[rank + 1]; k++)
            for (int64_t at = next[k]; at < next[k + 1]; at++)
                theirs[at] = (int32_t)(known->ghosts[k] - level->found.starts[rank]);
        job->out.starts[rank + 1] = next[route->starts[rank + 1]];
    }
    memcpy(route->starts, job->out.starts, ((size_t)amg->comm->ranks + 1) * sizeof *route->starts);
    for (int64_t row = 0; row < rows; row++)
        if (of[row] >= own)
            job->places[next[of[row] - own]++] = row;
    return wf_amg_upload(amg, &route->places, job->places, count, sizeof *job->places);
}

static weft_status invite(const wf_amg *amg, const wf_amg_level *level, invitation *job,
                          wf_scratch *scratch, wf_amg_members *all) {
    WF_TRY(list_guests(amg, level, job, &all->route));
    wf_rank_items out = job->out;
    job->out = (wf_rank_items){0};
    WF_TRY(amg->comm->exchange(amg->comm->state, out, sizeof *all->aggregates, &job->in));
    all->route.arrivals = job->in.starts;
    job->in.starts = NULL;
    size_t rows = (size_t)level->rows.count, guests = (size_t)all->route.arrivals[amg->comm->ranks];
    all->count += (int64_t)guests;
    all->aggregates = wf_scratch_take(scratch, all->count, sizeof *all->aggregates);
    all->modes = wf_scratch_take(scratch, all->count, row_bytes(amg));
    WF_TRY(scratch->status);
    WF_TRY(wf_copy(scratch->stream, all->aggregates, level->aggregates, rows * sizeof(int32_t)));
    WF_TRY(wf_amg_upload_to(amg, all->aggregates + rows, job->in.items, guests * sizeof(int32_t)));
    WF_TRY(wf_copy(scratch->stream, all->modes, level->modes, rows * row_bytes(amg)));
    return wf_amg_carry(amg, &all->route, level->modes, row_bytes(amg),
                        (char *)all->modes + rows * row_bytes(amg));
}

weft_status wf_amg_invite_guests(const wf_amg *amg, const wf_amg_level *level, wf_scratch *scratch,
                                 wf_amg_members *members) {
    *members = (wf_amg_members){level->rows.count, level->aggregates, .modes = level->modes};
    if (!amg->comm)
        return WEFT_OK;
    invitation job = {0};
    weft_status status = invite(amg, level, &job, scratch, members);
    free(job.aggregates);
    free(job.next);
    free(job.places);
    wf_rank_items_free(&job.out);
    wf_rank_items_free(&job.in);
    return status;
}

weft_status wf_amg_return_guests(const wf_amg *amg, const wf_amg_level *level, wf_scratch *scratch,
                                 const wf_amg_members *members) {
    if (!amg->comm)
        return WEFT_OK;
    const wf_amg_route *route = &members->route;
    const wf_amg_route back = {route->arrivals, .arrivals = route->starts};
    int64_t rows = level->rows.count, count = route->starts[amg->comm->ranks];
    size_t size = row_bytes(amg);
    void *returned = wf_scratch_take(scratch, count, size);
    WF_TRY(scratch->status);
    void *guests = NULL;
    WF_TRY(wf_amg_reserve(amg, &guests, members->count - rows, size));
    if (wf_copy(scratch->stream, guests, (const char *)members->modes + (size_t)rows * size,
                (size_t)(members->count - rows) * size) != WEFT_OK)
        wf_amg_free(amg, &guests);
    WF_TRY(wf_amg_pass(amg, &back, guests, size, returned));
    WF_TRY(wf_copy(scratch->stream, level->modes, members->modes, (size_t)rows * size));
    return wf_amg_run(amg, "put_items",
                      WF_ARGS(weft_arg_i64(count), weft_arg_pointer(route->places),
                              weft_arg_pointer(returned), weft_arg_pointer(level->modes),
                              weft_arg_i32((int32_t)size)));
}
