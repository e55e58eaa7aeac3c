/* What aggregation needs to cross between ranks: labels that all of them understand, and the nodes
 * that ghosts belong to. */
#include <string.h>

#include "precond/amg/ranks/ranks.h"

/* ---- Labels. In a message, their vertices count over all ranks, and none is -1. ---- */

static const uint32_t NO_LABEL = UINT32_MAX;

static weft_status start_labels(wf_amg_labels *s) {
    size_t count = (size_t)s->part->cols.ghost_count;
    s->slot_bits = wf_bits_below(2 * (int64_t)count + 2);
    s->of_ghosts = wf_malloc(count, sizeof *s->of_ghosts);
    s->roots = wf_malloc(count, sizeof *s->roots);
    s->slots = wf_malloc((size_t)1 << s->slot_bits, sizeof *s->slots);
    if (!s->of_ghosts || !s->roots || !s->slots)
        return WEFT_NO_MEMORY;
    memset(s->of_ghosts, 0xff, count * sizeof *s->of_ghosts);
    memcpy(s->roots, s->part->cols.ghosts, count * sizeof *s->roots);
    memset(s->slots, 0xff, sizeof *s->slots << s->slot_bits);
    return WEFT_OK;
}

void wf_amg_labels_free(wf_amg_labels *state) {
    free(state->of_ghosts);
    free(state->roots);
    free(state->slots);
}

static int64_t *labels_for_all(const wf_amg_labels *s, const uint32_t *labels, int64_t count) {
    const wf_amg_numbering roots = {s->part->cols.layout, .ghosts = s->roots};
    int64_t *out = labels ? wf_malloc((size_t)count, sizeof *out) : NULL;
    for (int64_t k = 0; out && k < count; k++)
        out[k] =
            labels[k] == NO_LABEL ? -1 : 2 * wf_amg_global(&roots, labels[k] / 2) + labels[k] % 2;
    return out;
}

/* The ghost that stands for this root. If none does yet, `member` will. */
static int32_t stand_in_for(wf_amg_labels *s, int64_t root, int32_t member) {
    size_t slot = (uint64_t)root * UINT64_C(0x9E3779B97F4A7C15) >> (64 - s->slot_bits);
    while (s->slots[slot] >= 0 && s->roots[s->slots[slot]] != root)
        slot = (slot + 1) & (((size_t)1 << s->slot_bits) - 1);
    if (s->slots[slot] < 0) {
        s->slots[slot] = member;
        s->roots[member] = root;
    }
    return s->slots[slot];
}

/* A ghost that is a root stands for itself, since own vertices have that label already. */
static void take_labels(wf_amg_labels *s, const int64_t *in) {
    const wf_amg_numbering *cols = &s->part->cols;
    int64_t first = cols->layout->first, own = cols->layout->count;
    for (int32_t k = 0; k < cols->ghost_count; k++)
        if (in[k] == 2 * cols->ghosts[k])
            stand_in_for(s, cols->ghosts[k], k);
    for (int32_t k = 0; k < cols->ghost_count; k++) {
        if (in[k] < 0 || s->of_ghosts[k] != NO_LABEL)
            continue;
        int64_t root = in[k] / 2;
        bool is_own = root >= first && root < first + own;
        s->of_ghosts[k] =
            (uint32_t)(2 * (is_own ? root - first : own + stand_in_for(s, root, k)) + in[k] % 2);
    }
}

weft_status wf_amg_share_labels(const wf_amg *amg, wf_amg_labels *state, uint32_t *labels) {
    const wf_amg_numbering *cols = &state->part->cols;
    const wf_amg_route *route = wf_amg_ghost_route(amg, state->part);
    if (!route)
        return weft_error_status();
    WF_TRY(state->slots ? WEFT_OK : start_labels(state));
    uint32_t *picked = wf_amg_pick(amg, route, labels, sizeof *labels);
    int64_t *in = wf_amg_send(
        amg, route, labels_for_all(state, picked, route->starts[amg->comm->ranks]), sizeof *in);
    free(picked);
    if (!in)
        return weft_error_status();
    take_labels(state, in);
    free(in);
    return wf_amg_upload_to(amg, labels + cols->layout->count, state->of_ghosts,
                            (size_t)cols->ghost_count * sizeof *labels);
}

/* ---- The numbers of other ranks' aggregates, which rise as their roots do ---- */

typedef struct inquiry {
    int64_t *roots; /* for each ghost, or -1 where it stands for none */
    int32_t *local, *answers;
    wf_amg_layout none_own;
    wf_amg_numbering asked;
    wf_amg_route route;
} inquiry;

static weft_status inquire(const wf_amg *amg, const wf_amg_labels *s, inquiry *q, int32_t *numbers,
                           wf_amg_level *level) {
    const wf_amg_layout *vertices = s->part->cols.layout;
    int64_t ghosts = s->part->cols.ghost_count;
    if (!(q->roots = wf_malloc((size_t)ghosts, sizeof *q->roots)) ||
        !(q->local = wf_malloc((size_t)ghosts, sizeof *q->local)))
        return WEFT_NO_MEMORY;
    for (int64_t k = 0; k < ghosts; k++)
        q->roots[k] = s->of_ghosts[k] / 2 == vertices->count + k ? s->roots[k] : -1;
    WF_TRY(wf_amg_number(&q->none_own, q->roots, ghosts, &q->asked));
    wf_amg_localise(&q->asked, q->roots, ghosts, q->local);
    for (int64_t k = 0; k < ghosts; k++)
        q->local[k] += (int32_t)level->aggregate_count;
    WF_TRY(wf_amg_route_to(amg, vertices, q->asked.ghosts, q->asked.ghost_count, &q->route));
    if (!(q->answers =
              wf_amg_send(amg, &q->route, wf_amg_pick(amg, &q->route, numbers, sizeof *numbers),
                          sizeof *numbers)))
        return weft_error_status();
    level->known = (wf_amg_numbering){&level->found, q->asked.ghost_count, q->asked.ghosts};
    q->asked.ghosts = NULL;
    for (int rank = 0; rank < amg->comm->ranks; rank++)
        for (int64_t k = q->route.arrivals[rank]; k < q->route.arrivals[rank + 1]; k++)
            level->known.ghosts[k] = level->found.starts[rank] + q->answers[k];
    return wf_amg_upload_to(amg, numbers + vertices->count, q->local,
                            (size_t)ghosts * sizeof *numbers);
}

weft_status wf_amg_number_labels(const wf_amg *amg, const wf_amg_labels *state, int32_t *numbers,
                                 wf_amg_level *level) {
    inquiry q = {0};
    weft_status status = inquire(amg, state, &q, numbers, level);
    void *arrays[] = {q.roots, q.local, q.answers, q.asked.ghosts};
    for (size_t i = 0; i < WF_COUNT(arrays); i++)
        free(arrays[i]);
    wf_amg_route_free(amg, &q.route);
    return status;
}

/* ---- Nodes. Each rank has whole ones, but may have only some rows of one as ghosts. ---- */

typedef struct ghost_nodes {
    int64_t *nodes;
    int32_t *components, *places, *rows;
} ghost_nodes;

static void find_nodes(const wf_amg *amg, const wf_amg_level *level, const ghost_nodes *g) {
    const wf_amg_numbering *cols = &level->a.part->cols;
    const int64_t *start = level->rows.starts, block = level->nodes.block;
    bool is_by_component = level == amg->levels && amg->survey.is_by_component;
    for (int64_t k = 0; k < cols->ghost_count; k++) {
        while (cols->ghosts[k] >= start[1])
            start++;
        int64_t row = cols->ghosts[k] - start[0], stride = (start[1] - start[0]) / block;
        g->nodes[k] = start[0] / block + (is_by_component ? row % stride : row / block);
        g->components[k] = (int32_t)(is_by_component ? row / stride : row % block);
    }
}

static weft_status number_nodes(const wf_amg *amg, const wf_amg_level *level, wf_amg_part *graph,
                                ghost_nodes *g) {
    int64_t ghosts = level->a.part->cols.ghost_count, block = level->nodes.block;
    WF_TRY(wf_amg_lay_out(amg, level->rows.count / block, &graph->own_layout));
    if (!(g->nodes = wf_malloc((size_t)ghosts, sizeof *g->nodes)) ||
        !(g->components = wf_malloc((size_t)ghosts, sizeof *g->components)) ||
        !(g->places = wf_malloc((size_t)ghosts, sizeof *g->places)))
        return WEFT_NO_MEMORY;
    find_nodes(amg, level, g);
    WF_TRY(wf_amg_number(&graph->own_layout, g->nodes, ghosts, &graph->cols));
    size_t count = (size_t)(graph->cols.ghost_count * block);
    WF_TRY(wf_amg_check_extent(&(wf_amg_numbering){&level->rows, .ghost_count = (int64_t)count}));
    if (!(g->rows = wf_malloc(count, sizeof *g->rows)))
        return WEFT_NO_MEMORY;
    memset(g->rows, 0xff, count * sizeof *g->rows);
    wf_amg_localise(&graph->cols, g->nodes, ghosts, g->places);
    for (int64_t k = 0; k < ghosts; k++) {
        g->places[k] =
            (int32_t)((g->places[k] - graph->own_layout.count) * block + g->components[k]);
        g->rows[g->places[k]] = (int32_t)(level->rows.count + k);
    }
    return WEFT_OK;
}

static weft_status upload_nodes(const wf_amg *amg, const ghost_nodes *g, int64_t ghosts,
                                int64_t count, wf_scratch *scratch, int32_t **places) {
    *places = wf_scratch_take(scratch, ghosts + count, sizeof **places);
    WF_TRY(scratch->status);
    WF_TRY(wf_amg_upload_to(amg, *places, g->places, (size_t)ghosts * sizeof *g->places));
    return wf_amg_upload_to(amg, *places + ghosts, g->rows, (size_t)count * sizeof *g->rows);
}

weft_status wf_amg_number_nodes(const wf_amg *amg, const wf_amg_level *level, wf_scratch *scratch,
                                wf_amg_matrix *graph, int32_t **places, int32_t **rows) {
    if (!wf_amg_part_of(graph))
        return WEFT_NO_MEMORY;
    int64_t ghosts = level->a.part->cols.ghost_count;
    ghost_nodes g = {0};
    weft_status status = number_nodes(amg, level, graph->part, &g);
    if (status == WEFT_OK)
        status = upload_nodes(amg, &g, ghosts, graph->part->cols.ghost_count * level->nodes.block,
                              scratch, places);
    *rows = status == WEFT_OK ? *places + ghosts : NULL;
    void *arrays[] = {g.nodes, g.components, g.places, g.rows};
    for (size_t i = 0; i < WF_COUNT(arrays); i++)
        free(arrays[i]);
    return status;
}
