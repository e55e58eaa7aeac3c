/* Which ranks have a coarse level's rows. Aggregates are numbered in the order of the ranks that
 * found them. Ranks form groups, and the first of each takes the rows of all. Nothing else has to
 * move: for the others, their own aggregates are ghosts among the columns of P. */
#include <string.h>

#include "precond/amg/ranks/ranks.h"

/* With fewer rows, a rank would mostly wait for messages. */
enum { LEAST_ROWS = 64 };

weft_status wf_amg_lay_out_next(const wf_amg *amg, wf_amg_level *level) {
    wf_amg_level *next = level + 1;
    if (!amg->comm)
        return wf_amg_lay_out(amg, level->aggregate_count * amg->mode_count, &next->rows);
    int64_t rank = amg->comm->rank, ranks = amg->comm->ranks;
    int64_t groups = wf_max(level->found.length * amg->mode_count / LEAST_ROWS, 1);
    int64_t group = wf_ceil_div(wf_ceil_div(ranks, level->spacing), groups);
    next->spacing = (int)wf_min(group * level->spacing, ranks);
    const int64_t *starts = level->found.starts;
    int64_t end = rank % next->spacing ? rank : wf_min(rank + next->spacing, ranks);
    return wf_amg_lay_out(amg, (starts[end] - starts[rank]) * amg->mode_count, &next->rows);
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
    wf_scratch scratch;
    int64_t known, ghosts;    /* the aggregates that own rows may have, and the ghosts of A */
    int64_t *global;          /* the first of those, and then each ghost's aggregate, or -1 */
    int32_t *local, *picked;  /* the first is the same among the columns of P */
    wf_amg_layout next_nodes; /* with no starts */
    wf_amg_numbering nodes;
} numbering;

static weft_status find_globals(numbering *n, const wf_amg_route *route) {
    const wf_amg_numbering *known = &n->level->known;
    int64_t count = route->starts[n->amg->comm->ranks];
    if (!(n->global = wf_malloc((size_t)(n->known + n->ghosts), sizeof *n->global)) ||
        !(n->picked = wf_amg_pick(n->amg, route, n->level->aggregates, sizeof *n->picked)))
        return weft_error_status();
    for (int64_t k = 0; k < n->known; k++)
        n->global[k] = wf_amg_global(known, k);
    int64_t *out = wf_malloc((size_t)count, sizeof *out);
    for (int64_t k = 0; out && k < count; k++)
        out[k] = n->picked[k] < 0 ? -1 : n->global[n->picked[k]];
    int64_t *in = wf_amg_send(n->amg, route, out, sizeof *out);
    if (!in)
        return weft_error_status();
    memcpy(n->global + n->known, in, (size_t)n->ghosts * sizeof *in);
    free(in);
    return WEFT_OK;
}

/* Each aggregate is a node of the next level. */
static weft_status number_columns(numbering *n, wf_amg_numbering *cols) {
    const wf_amg_layout *next = &n->level[1].rows;
    int64_t width = n->amg->mode_count;
    n->next_nodes = (wf_amg_layout){.first = next->first / width, .count = next->count / width};
    WF_TRY(wf_amg_number(&n->next_nodes, n->global, n->known + n->ghosts, &n->nodes));
    if (cols->ghosts)
        return WEFT_OK;
    *cols = (wf_amg_numbering){next, .ghost_count = n->nodes.ghost_count * width};
    if (!(cols->ghosts = wf_malloc((size_t)cols->ghost_count, sizeof *cols->ghosts)))
        return WEFT_NO_MEMORY;
    for (int64_t k = 0; k < cols->ghost_count; k++)
        cols->ghosts[k] = n->nodes.ghosts[k / width] * width + k % width;
    return wf_amg_check_extent(cols);
}

static weft_status renumber(numbering *n, wf_amg_part *part) {
    const wf_amg *amg = n->amg;
    int64_t rows = n->level->rows.count;
    int32_t *map = wf_scratch_take(&n->scratch, n->known, sizeof *map);
    WF_TRY(n->scratch.status);
    if (!(n->local = wf_malloc((size_t)(n->known + n->ghosts), sizeof *n->local)))
        return WEFT_NO_MEMORY;
    wf_amg_localise(&n->nodes, n->global, n->known + n->ghosts, n->local);
    WF_TRY(wf_amg_reserve(amg, &part->aggregates, rows + n->ghosts, sizeof *part->aggregates));
    WF_TRY(wf_amg_upload_to(amg, map, n->local, (size_t)n->known * sizeof *map));
    WF_TRY(wf_amg_upload_to(amg, part->aggregates + rows, n->local + n->known,
                            (size_t)n->ghosts * sizeof *n->local));
    return wf_amg_run(amg, "renumber_aggregates",
                      WF_ARGS(weft_arg_i64(rows), weft_arg_pointer(n->level->aggregates),
                              weft_arg_pointer(part->aggregates), weft_arg_pointer(map)));
}

static weft_status number(numbering *n, const wf_amg_matrix *a, wf_amg_matrix *p) {
    const wf_amg_route *route = wf_amg_ghost_route(n->amg, a->part);
    if (!route || !wf_amg_part_of(p))
        return weft_error_status();
    WF_TRY(find_globals(n, route));
    WF_TRY(number_columns(n, &p->part->cols));
    return renumber(n, p->part);
}

weft_status wf_amg_number_aggregates(const wf_amg *amg, const wf_amg_level *level,
                                     const wf_amg_matrix *a, wf_amg_matrix *p) {
    numbering n = {amg,
                   level,
                   {.stream = wf_amg_stream(amg)},
                   wf_amg_extent(&level->known),
                   .ghosts = a->part->cols.ghost_count};
    weft_status status = number(&n, a, p);
    free(n.global);
    free(n.local);
    free(n.picked);
    free(n.nodes.ghosts);
    return wf_scratch_finish(&n.scratch, status);
}
