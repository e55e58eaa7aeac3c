/* Which ranks have a coarse level's rows. Aggregates are numbered in the order of the ranks that
 * found them. Ranks form groups, and the first of each takes the rows of all. Nothing else has to
 * move: for the others, their own aggregates are ghosts among the columns of P. */
#include <math.h>

#include "precond/amg/ranks/ranks.h"

/* With fewer rows, a rank would mostly wait for messages. */
enum { LEAST_ROWS = 256 };

/* A rank may take on this many of a level's rows, however few it has of the first level's. */
enum { FEW_ROWS = 8192 };

static int ranks_of(const wf_amg *amg, const wf_amg_level *level) {
    return (int)wf_ceil_div(amg->comm->ranks, level->spacing);
}

/* The first rank of a group computes the Galerkin product for all of the group's rows. Those are to
 * be no more than it has of the user's matrix. */
static int64_t largest_group(const wf_amg *amg, const wf_amg_level *level) {
    int64_t allowed = wf_max(amg->length / amg->comm->ranks, FEW_ROWS);
    return allowed / wf_ceil_div(level->rows.length, ranks_of(amg, level));
}

bool wf_amg_may_gather(const wf_amg *amg, const wf_amg_level *level) {
    return amg->comm && ranks_of(amg, level) > 1 && largest_group(amg, level) > 1;
}

/* Aggregates need room within a rank, so parts must not get thin, as slabs soon do. They have then
 * more ghosts than rows. That share grows about as the distance between rows does. */
static weft_status choose_group(const wf_amg *amg, const wf_amg_level *level, int64_t *group) {
    int64_t ranks = ranks_of(amg, level), coarse = level->found.length * amg->mode_count;
    int64_t ghosts = level->a.part->cols.ghost_count;
    WF_TRY(wf_amg_total(amg, &ghosts));
    int64_t nodes = level->rows.length / level->nodes.block;
    double thinness = (double)ghosts / (double)level->rows.length *
                      cbrt((double)nodes / (double)level->found.length);
    int64_t for_room = level->only_gathers ? ranks : (int64_t)ceil(thinness);
    int64_t for_work = wf_ceil_div(ranks, wf_max(coarse / LEAST_ROWS, 1));
    *group = wf_min(wf_max(for_work, wf_min(for_room, largest_group(amg, level))), ranks);
    return WEFT_OK;
}

weft_status wf_amg_lay_out_next(const wf_amg *amg, wf_amg_level *level) {
    wf_amg_level *next = level + 1;
    if (!amg->comm)
        return wf_amg_lay_out(amg, level->aggregate_count * amg->mode_count, &next->rows);
    int64_t group = 1, rank = amg->comm->rank, ranks = amg->comm->ranks;
    WF_TRY(choose_group(amg, level, &group));
    next->spacing = (int)wf_min(group * level->spacing, ranks);
    const int64_t *starts = level->found.starts;
    int64_t end = rank % next->spacing ? rank : wf_min(rank + next->spacing, ranks);
    WF_TRY(wf_amg_lay_out(amg, (starts[end] - starts[rank]) * amg->mode_count, &next->rows));
    next->rows.space = amg->comm->make_space(amg->context, next->rows.length, next->rows.count);
    return next->rows.space ? WEFT_OK : weft_error_status();
}

weft_status wf_amg_gather_modes(const wf_amg *amg, wf_amg_level *level) {
    wf_amg_level *next = level + 1;
    if (next->spacing <= level->spacing)
        return WEFT_OK;
    int64_t width = amg->mode_count, count = next->rows.count / width;
    size_t size = (size_t)(width * width) * weft_type_size(amg->type);
    void *found = next->modes;
    next->modes = NULL;
    weft_status status = wf_amg_reserve(amg, &next->modes, count, size);
    if (status == WEFT_OK)
        status = wf_amg_fetch_run(amg, &level->found, next->rows.first / width, count, found, size,
                                  next->modes);
    wf_amg_free(amg, &found);
    return status;
}

/* ---- The columns of a prolongator ---- */

typedef struct numbering {
    const wf_amg *amg;
    const wf_amg_level *level;
    const wf_amg_numbering *fine; /* the columns of A */
    wf_scratch scratch;
    int32_t *of_ghosts; /* their aggregates, first as their owners number them */
    int64_t *runs, *indices;
} numbering;

/* The first row that the next level has for an aggregate of that rank. */
static int64_t row_for(const numbering *n, int rank, int64_t aggregate) {
    return (n->level->found.starts[rank] + aggregate) * n->amg->mode_count;
}

static weft_status start_prolongator(numbering *n, wf_amg_matrix *p) {
    const weft_communicator *comm = n->amg->comm;
    int64_t width = n->amg->mode_count, count = n->level->aggregate_count * width;
    n->indices = wf_malloc((size_t)(count + n->fine->ghost_count * width), sizeof *n->indices);
    if (!n->indices)
        return WEFT_NO_MEMORY;
    for (int64_t k = 0; k < count; k++)
        n->indices[k] = row_for(n, comm->rank, 0) + k;
    for (int rank = 0; rank < comm->ranks; rank++)
        for (int64_t k = n->runs[rank]; k < n->runs[rank + 1]; k++)
            for (int m = 0; m < width && n->of_ghosts[k] >= 0; m++)
                n->indices[count++] = row_for(n, rank, n->of_ghosts[k]) + m;
    return wf_amg_part_start(n->amg, p, &n->level->rows, &n->level[1].rows, n->indices, count);
}

static weft_status renumber(const numbering *n, wf_amg_part *part) {
    const wf_amg *amg = n->amg;
    int64_t rows = n->level->rows.count, ghosts = n->fine->ghost_count;
    for (int rank = 0; rank < amg->comm->ranks; rank++)
        for (int64_t k = n->runs[rank]; k < n->runs[rank + 1]; k++)
            if (n->of_ghosts[k] >= 0)
                n->of_ghosts[k] =
                    wf_amg_local(&part->cols, row_for(n, rank, n->of_ghosts[k])) / amg->mode_count;
    int32_t first = n->level->aggregate_count > 0
                        ? wf_amg_local(&part->cols, row_for(n, amg->comm->rank, 0))
                        : 0;
    WF_TRY(wf_amg_reserve(amg, &part->aggregates, rows + ghosts, sizeof *part->aggregates));
    WF_TRY(wf_amg_upload_to(amg, part->aggregates + rows, n->of_ghosts,
                            (size_t)ghosts * sizeof *n->of_ghosts));
    return wf_amg_run(amg, "shift_aggregates",
                      WF_ARGS(weft_arg_i64(rows), weft_arg_pointer(n->level->aggregates),
                              weft_arg_pointer(part->aggregates),
                              weft_arg_i32(first / amg->mode_count)));
}

static weft_status number(numbering *n, const wf_amg_matrix *a, wf_amg_matrix *p) {
    const wf_amg_numbering *fine = n->fine;
    const void *all = n->level->aggregates;
    WF_TRY(wf_amg_add_ghosts(n->amg, a, &n->scratch, &all, sizeof *n->of_ghosts));
    n->of_ghosts = wf_amg_download(n->amg, (const int32_t *)all + fine->layout->count,
                                   fine->ghost_count, sizeof *n->of_ghosts);
    n->runs = wf_ranks_runs(n->amg->comm, fine->layout->starts, fine->ghosts, fine->ghost_count);
    if (!n->of_ghosts || !n->runs)
        return weft_error_status();
    WF_TRY(start_prolongator(n, p));
    return renumber(n, p->part);
}

weft_status wf_amg_number_aggregates(const wf_amg *amg, const wf_amg_level *level,
                                     const wf_amg_matrix *a, wf_amg_matrix *p) {
    numbering n = {amg, level, &a->part->cols, .scratch = {.stream = wf_amg_stream(amg)}};
    weft_status status = number(&n, a, p);
    free(n.of_ghosts);
    free(n.runs);
    free(n.indices);
    return wf_scratch_finish(&n.scratch, status);
}
