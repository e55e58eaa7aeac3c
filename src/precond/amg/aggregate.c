/* Aggregation. A link is strong when it is near the strongest of both of its ends. Roots lie more
 * than two strong links apart, and the other vertices then join them.
 *
 * A GPU elects the roots by hashed priorities, so every round is parallel and gives the same set on
 * every run. A CPU sweeps through the vertices for them, in a twentieth of the work. On a grid its
 * aggregates then repeat, which lets it predict the branches of all later kernels.
 *
 * Over ranks, aggregates cross between them, so that thin parts coarsen as the whole would. A sweep
 * leaves the vertices that have links to ghosts, and an election decides those. */
#include "precond/amg/ranks/ranks.h"

enum { FIRST_ROUNDS = 6, LATER_ROUNDS = 2 }; /* of the election, between two looks */

/* The seams between a sweep's stretches leave smaller aggregates, so they are few. Their count does
 * not depend on the threads. */
enum { MOST_STRETCHES = 16, LEAST_STRETCH = 16384 };

/* The first is above the 1/4 that the corners of stretched bilinear elements reach. Coarse rows
 * have more links to choose from, but a sweep packs its roots so tightly that it needs them. A
 * node's block has strong entries that its trace does not show. */
static const double FINE_THRESHOLD = 0.35, COARSE_THRESHOLD = 0.5, SWEPT_THRESHOLD = 0.3;
static const double FINE_NODE_THRESHOLD = 0.1, COARSE_NODE_THRESHOLD = 0.35;

typedef struct graph {
    const wf_amg *amg;
    wf_scratch scratch;
    wf_device_csr csr;
    wf_amg_matrix made; /* where it is not the level's A */
    wf_amg_part *part;  /* NULL in one process */
    wf_amg_labels labels;
    int32_t *ghost_places, *ghost_rows; /* as wf_amg_number_nodes gives them */
    const void *scale; /* for the signs of the diagonal; NULL where all are positive */
    const void *kinds;
    bool by_size; /* links pull whatever their signs */
    bool is_fine, is_swept;
    bool is_aggressive; /* roots keep a link further apart */
    double threshold;

    uint32_t *links;
    int32_t *degrees;
    uint32_t *one, *other; /* states and the highest near them; then labels, in turn */
} graph;

/* The kernels' GRAPH and LINKS. */
#define GRAPH(g)                                                                                   \
    weft_arg_i64((g)->csr.rows), WF_AMG_CSR(&(g)->csr), weft_arg_pointer((g)->scale),              \
        weft_arg_pointer((g)->kinds), weft_arg_i32((g)->by_size)
#define LINKS(g, from, to)                                                                         \
    weft_arg_i64((g)->csr.rows), weft_arg_pointer((g)->csr.row_start),                             \
        weft_arg_pointer((g)->links), weft_arg_pointer((g)->degrees), weft_arg_pointer(from),      \
        weft_arg_pointer(to)

static weft_status link_nodes(const graph *g, const wf_amg_level *level, const void *scale) {
    int32_t traced = (int32_t)wf_min(level->nodes.block, g->amg->survey.nodes.block);
    return wf_amg_run(g->amg, "link_nodes",
                      WF_ARGS(weft_arg_i64(g->csr.rows), WF_AMG_CSR(&level->a.csr),
                              WF_AMG_NODES(level->nodes), weft_arg_i32(traced),
                              weft_arg_pointer(scale), weft_arg_pointer(level->kinds),
                              weft_arg_pointer(g->kinds), WF_AMG_CSR(&g->csr),
                              weft_arg_pointer(g->ghost_places), weft_arg_pointer(g->ghost_rows)));
}

static weft_status make_node_graph(graph *g, const wf_amg_level *level) {
    const wf_amg *amg = g->amg;
    const void *scale = level->scale;
    wf_device_csr *csr = &g->csr;
    *csr = (wf_device_csr){.rows = level->a.csr.rows / level->nodes.block};
    WF_TRY(wf_amg_add_ghosts(amg, g->part, &g->scratch, &scale, weft_type_size(amg->type)));
    if (g->part)
        WF_TRY(wf_amg_number_nodes(amg, level, &g->scratch, &g->made, &g->ghost_places,
                                   &g->ghost_rows));
    g->part = g->made.part;
    csr->cols = g->part ? wf_amg_extent(&g->part->cols) : csr->rows;
    csr->row_start = wf_scratch_take(&g->scratch, csr->rows + 1, sizeof *csr->row_start);
    g->kinds = wf_scratch_take(&g->scratch, csr->rows, sizeof *level->kinds);
    g->scale = NULL;
    g->threshold = g->is_fine ? FINE_NODE_THRESHOLD : COARSE_NODE_THRESHOLD;
    WF_TRY(g->scratch.status);
    WF_TRY(link_nodes(g, level, scale));
    WF_TRY(wf_lengths_to_starts(g->scratch.stream, csr->row_start, csr->rows, &csr->entries));
    csr->col = wf_scratch_take(&g->scratch, csr->entries, sizeof *csr->col);
    csr->values = wf_scratch_take(&g->scratch, csr->entries, weft_type_size(amg->type));
    WF_TRY(g->scratch.status);
    return link_nodes(g, level, scale);
}

static weft_status find_links(graph *g) {
    int64_t count = g->csr.cols, first = g->part ? g->part->cols.layout->first : 0;
    size_t real = weft_type_size(g->amg->type);
    char *strongest = wf_scratch_take(&g->scratch, count, real);
    g->links = wf_scratch_take(&g->scratch, g->csr.entries, sizeof *g->links);
    g->degrees = wf_scratch_take(&g->scratch, count + 1, sizeof *g->degrees);
    g->one = wf_scratch_take(&g->scratch, count, sizeof *g->one);
    g->other = wf_scratch_take(&g->scratch, count, sizeof *g->other);
    WF_TRY(g->scratch.status);
    WF_TRY(wf_amg_add_ghosts(g->amg, g->part, &g->scratch, &g->kinds, sizeof(uint8_t)));
    WF_TRY(wf_amg_run(g->amg, "find_strongest", WF_ARGS(GRAPH(g), weft_arg_pointer(strongest))));
    WF_TRY(wf_amg_fill_ghosts(g->amg, g->part, strongest, real));
    return wf_amg_run(g->amg, "list_links",
                      WF_ARGS(GRAPH(g), weft_arg_pointer(strongest),
                              weft_arg_f32((float)g->threshold), weft_arg_pointer(g->links),
                              weft_arg_pointer(g->degrees), weft_arg_pointer(g->one),
                              weft_arg_pointer(g->other), weft_arg_i64(first)));
}

static weft_status share_states(const graph *g, uint32_t *states) {
    return wf_amg_fill_ghosts(g->amg, g->part, states, sizeof *states);
}

static weft_status spread(const graph *g, uint32_t *from, uint32_t *to) {
    WF_TRY(share_states(g, from));
    return wf_amg_run(g->amg, "spread_states", WF_ARGS(LINKS(g, from, to)));
}

/* `far` is g->other, or the highest states a link further off. */
static weft_status run_round(const graph *g, uint32_t *far, int32_t *is_open) {
    WF_TRY(spread(g, g->one, g->other));
    WF_TRY(far != g->other ? spread(g, g->other, far) : WEFT_OK);
    WF_TRY(share_states(g, far));
    return wf_amg_run(g->amg, "elect_roots",
                      WF_ARGS(LINKS(g, far, g->one), weft_arg_pointer(is_open)));
}

/* The undecided vertex of the highest priority is decided in each round, and most others too. */
static weft_status elect_roots(graph *g) {
    weft_stream *stream = g->scratch.stream;
    int32_t *flag = g->degrees + g->csr.rows;
    uint32_t *far = g->other;
    if (g->is_aggressive) {
        far = wf_scratch_take(&g->scratch, g->csr.cols, sizeof *far);
        WF_TRY(g->scratch.status);
        WF_TRY(wf_copy(stream, far, g->other, (size_t)g->csr.rows * sizeof *far));
    }
    for (int64_t rounds = FIRST_ROUNDS, open_ranks = 1; open_ranks; rounds = LATER_ROUNDS) {
        int32_t is_open = 0;
        WF_TRY(wf_memset(stream, flag, 0, sizeof *flag));
        for (int64_t left = rounds; left > 0; left--)
            WF_TRY(run_round(g, far, left == 1 ? flag : NULL));
        WF_TRY(wf_fetch(stream, &is_open, flag, sizeof is_open));
        open_ranks = is_open;
        WF_TRY(wf_amg_total(g->amg, &open_ranks));
    }
    WF_TRY(share_states(g, g->one));
    return wf_amg_run(g->amg, "join_roots",
                      WF_ARGS(LINKS(g, g->one, g->other), weft_arg_pointer(g->kinds)));
}

/* The marks of a sweep's aggressive roots keep the elected ones far enough from them. An aggressive
 * election would cost more in steps than it saves. */
static weft_status elect_the_rest(graph *g) {
    g->is_aggressive = false;
    WF_TRY(wf_amg_run(g->amg, "resume_election",
                      WF_ARGS(LINKS(g, NULL, g->other), weft_arg_pointer(g->one))));
    return elect_roots(g);
}

/* All ranks together have no more seams than one process, or than they have between them. */
static int64_t stretch_for(const graph *g) {
    int64_t rows = g->csr.rows, all = g->part ? g->part->cols.layout->length : rows;
    int64_t stretch = wf_max(wf_ceil_div(all, MOST_STRETCHES), LEAST_STRETCH);
    return g->part ? wf_max(wf_ceil_div(rows, wf_max(rows / stretch, 1)), 1) : stretch;
}

static weft_status sweep_for_roots(graph *g) {
    int64_t rows = g->csr.rows, stretch = stretch_for(g);
    int64_t stretches = wf_ceil_div(rows, stretch);
    uint8_t *is_swept = wf_scratch_take(&g->scratch, stretches, sizeof *is_swept);
    WF_TRY(g->scratch.status);
    WF_TRY(wf_memset(g->scratch.stream, g->other, 0xff, (size_t)rows * sizeof *g->other));
    for (int pass = 0; pass < 3; pass++)
        WF_TRY(wf_amg_run_groups(g->amg, pass < 2 ? "sweep_stretches" : "sweep_the_rest",
                                 pass < 2 ? (stretches + 1 - pass) / 2 : 1,
                                 WF_ARGS(LINKS(g, NULL, g->other), weft_arg_pointer(g->kinds),
                                         weft_arg_i32(g->is_aggressive), weft_arg_i64(stretch),
                                         weft_arg_i32(pass), weft_arg_pointer(is_swept))));
    return g->part ? elect_the_rest(g) : WEFT_OK;
}

static weft_status share_labels(graph *g, uint32_t *labels) {
    g->labels.part = g->part;
    return g->part ? wf_amg_share_labels(g->amg, &g->labels, labels) : WEFT_OK;
}

/* From the labels of the roots and their neighbours in g->other. Leaves the labels in g->one, and
 * in g->degrees which vertices are roots. */
static weft_status join(graph *g) {
    WF_TRY(share_labels(g, g->other));
    WF_TRY(wf_amg_run(g->amg, "join_most_linked",
                      WF_ARGS(LINKS(g, g->other, g->one),
                              weft_arg_i32(g->is_swept && g->amg->survey.is_symmetric))));
    for (int is_last = 0; is_last < 2; is_last++) {
        WF_TRY(share_labels(g, is_last ? g->other : g->one));
        WF_TRY(wf_amg_run(g->amg, "join_strongest",
                          WF_ARGS(GRAPH(g), weft_arg_pointer(is_last ? g->other : g->one),
                                  weft_arg_pointer(is_last ? g->one : g->other),
                                  weft_arg_i32(is_last), weft_arg_pointer(g->degrees))));
    }
    return WEFT_OK;
}

static weft_status number(const graph *g, wf_amg_level *level) {
    const wf_amg *amg = g->amg;
    int64_t rows = level->a.csr.rows;
    bool has_signs = amg->modes == WF_AMG_CONSTANT && g->by_size;
    WF_TRY(wf_amg_reserve(amg, &level->aggregates, rows, sizeof *level->aggregates));
    WF_TRY(has_signs ? wf_amg_reserve(amg, &level->modes, rows, weft_type_size(amg->type))
                     : WEFT_OK);
    wf_indices numbers = wf_indices32(g->degrees);
    WF_TRY(wf_exclusive_scan(g->scratch.stream, numbers, numbers, g->csr.rows));
    int32_t count = 0;
    WF_TRY(wf_fetch(g->scratch.stream, &count, g->degrees + g->csr.rows, sizeof count));
    level->aggregate_count = count;
    WF_TRY(wf_amg_lay_out(amg, count, &level->found));
    WF_TRY(g->part ? wf_amg_number_labels(amg, &g->labels, g->degrees, level) : WEFT_OK);
    return wf_amg_run(amg, "number_aggregates",
                      WF_ARGS(weft_arg_i64(rows), WF_AMG_NODES(level->nodes),
                              weft_arg_pointer(level->kinds), weft_arg_pointer(g->one),
                              weft_arg_pointer(g->degrees), weft_arg_pointer(level->aggregates),
                              weft_arg_pointer(has_signs ? level->modes : NULL)));
}

/* Convection pulls one way only, so its graph is that of A and its transpose. */
static weft_status aggregate(graph *g, wf_amg_level *level) {
    if (level->nodes.block > 1) {
        WF_TRY(make_node_graph(g, level));
    } else if (!g->amg->survey.is_symmetric) {
        WF_TRY(wf_amg_add(g->amg, &level->a, &level->a_transposed, &g->made));
        g->csr = g->made.csr;
        g->part = g->made.part;
    }
    WF_TRY(find_links(g));
    WF_TRY(g->is_swept ? sweep_for_roots(g) : elect_roots(g));
    WF_TRY(join(g));
    return number(g, level);
}

/* The first level holds most of the memory and the work, so a sweep coarsens it aggressively. An
 * election packs its roots more loosely, and does so only where an aggregate has many unknowns. */
weft_status wf_amg_aggregate(const wf_amg *amg, wf_amg_level *level) {
    enum { SOLID_MODES = 6 };
    bool is_fine = level == amg->levels;
    bool is_swept = !wf_stream_is_simt(wf_amg_stream(amg)) && !amg->has_dear_steps;
    bool has_many_modes = amg->mode_count >= SOLID_MODES && !amg->has_dear_steps;
    double coarse_threshold = is_swept ? SWEPT_THRESHOLD : COARSE_THRESHOLD;
    graph g = {amg,
               {.stream = wf_amg_stream(amg)},
               level->a.csr,
               .part = level->a.part,
               .scale = level->scale,
               .kinds = level->kinds,
               .by_size = amg->survey.has_flipped_signs || amg->modes == WF_AMG_GIVEN,
               .is_fine = is_fine,
               .is_swept = is_swept,
               .is_aggressive = is_fine && (is_swept || has_many_modes),
               .threshold = is_fine ? FINE_THRESHOLD : coarse_threshold};
    weft_status status = aggregate(&g, level);
    wf_amg_labels_free(&g.labels);
    wf_amg_matrix_free(amg, &g.made, false);
    return wf_scratch_finish(&g.scratch, status);
}
