/* Aggregation. A link is strong when it is near the strongest of both of its ends. Roots lie more
 * than two strong links apart, and the other vertices then join them. Over ranks, an aggregate
 * stays within one.
 *
 * A GPU elects the roots by hashed priorities, so every round is parallel and gives the same set on
 * every run. A CPU sweeps through the vertices for them, in a twentieth of the work. On a grid its
 * aggregates then repeat, which lets it predict the branches of all later kernels. */
#include "precond/amg/ranks/ranks.h"

enum { FIRST_ROUNDS = 6, LATER_ROUNDS = 2 }; /* of the election, between two looks */

/* The seams between a sweep's stretches leave smaller aggregates, so they are few. Their count does
 * not depend on the threads. */
enum { MOST_STRETCHES = 16, LEAST_STRETCH = 16384 };

/* The first is above the 1/4 that the corners of stretched bilinear elements reach. Coarse rows
 * have more links to choose from, but a sweep packs its roots so tightly that it needs them. A
 * node's block has strong entries that its trace does not show. */
static const double FINE_THRESHOLD = 0.35, COARSE_THRESHOLD = 0.5, SWEPT_THRESHOLD = 0.3;
static const double FINE_NODE_THRESHOLD = 0.1, COARSE_NODE_THRESHOLD = 0.2;

typedef struct graph {
    const wf_amg *amg;
    wf_scratch scratch;
    wf_device_csr csr;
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

static weft_status link_nodes(const graph *g, const wf_amg_level *level) {
    int32_t traced = (int32_t)wf_min(level->nodes.block, g->amg->survey.nodes.block);
    return wf_amg_run(g->amg, "link_nodes",
                      WF_ARGS(weft_arg_i64(g->csr.rows), WF_AMG_CSR(&level->a.csr),
                              WF_AMG_NODES(level->nodes), weft_arg_i32(traced),
                              weft_arg_pointer(level->scale), weft_arg_pointer(level->kinds),
                              weft_arg_pointer(g->kinds), WF_AMG_CSR(&g->csr)));
}

static weft_status make_node_graph(graph *g, const wf_amg_level *level) {
    wf_device_csr *csr = &g->csr;
    *csr = (wf_device_csr){.rows = level->a.csr.rows / level->nodes.block};
    csr->row_start = wf_scratch_take(&g->scratch, csr->rows + 1, sizeof *csr->row_start);
    g->kinds = wf_scratch_take(&g->scratch, csr->rows, sizeof *level->kinds);
    g->scale = NULL;
    g->threshold = g->is_fine ? FINE_NODE_THRESHOLD : COARSE_NODE_THRESHOLD;
    WF_TRY(g->scratch.status);
    WF_TRY(link_nodes(g, level));
    WF_TRY(wf_lengths_to_starts(g->scratch.stream, csr->row_start, csr->rows, &csr->entries));
    csr->col = wf_scratch_take(&g->scratch, csr->entries, sizeof *csr->col);
    csr->values = wf_scratch_take(&g->scratch, csr->entries, weft_type_size(g->amg->type));
    WF_TRY(g->scratch.status);
    return link_nodes(g, level);
}

static weft_status find_links(graph *g) {
    int64_t own = g->csr.rows, count = wf_max(own, g->csr.cols);
    size_t real = weft_type_size(g->amg->type);
    char *strongest = wf_scratch_take(&g->scratch, count, real);
    g->links = wf_scratch_take(&g->scratch, g->csr.entries, sizeof *g->links);
    g->degrees = wf_scratch_take(&g->scratch, count + 1, sizeof *g->degrees);
    g->one = wf_scratch_take(&g->scratch, count, sizeof *g->one);
    g->other = wf_scratch_take(&g->scratch, count, sizeof *g->other);
    WF_TRY(g->scratch.status);
    if (count > own) { /* ghosts count for what is strong, but have no links and no labels */
        size_t ghosts = (size_t)(count - own);
        WF_TRY(wf_memset(g->scratch.stream, strongest + (size_t)own * real, 0, ghosts * real));
        WF_TRY(wf_memset(g->scratch.stream, g->one + own, 0xff, ghosts * sizeof *g->one));
        WF_TRY(wf_memset(g->scratch.stream, g->other + own, 0xff, ghosts * sizeof *g->other));
    }
    WF_TRY(wf_amg_run(g->amg, "find_strongest", WF_ARGS(GRAPH(g), weft_arg_pointer(strongest))));
    return wf_amg_run(g->amg, "list_links",
                      WF_ARGS(GRAPH(g), weft_arg_pointer(strongest),
                              weft_arg_f32((float)g->threshold), weft_arg_pointer(g->links),
                              weft_arg_pointer(g->degrees), weft_arg_pointer(g->one),
                              weft_arg_pointer(g->other)));
}

/* `far` is g->other, or the highest states a link further off. */
static weft_status run_round(const graph *g, uint32_t *far, int32_t *is_open) {
    WF_TRY(wf_amg_run(g->amg, "spread_states", WF_ARGS(LINKS(g, g->one, g->other))));
    if (far != g->other)
        WF_TRY(wf_amg_run(g->amg, "spread_states", WF_ARGS(LINKS(g, g->other, far))));
    return wf_amg_run(g->amg, "elect_roots",
                      WF_ARGS(LINKS(g, far, g->one), weft_arg_pointer(is_open)));
}

/* The undecided vertex of the highest priority is decided in each round, and most others too. */
static weft_status elect_roots(graph *g) {
    weft_stream *stream = g->scratch.stream;
    int32_t *flag = g->degrees + g->csr.rows, is_open = 1;
    uint32_t *far = g->other;
    if (g->is_aggressive) {
        far = wf_scratch_take(&g->scratch, g->csr.rows, sizeof *far);
        WF_TRY(g->scratch.status);
        WF_TRY(wf_copy(stream, far, g->other, (size_t)g->csr.rows * sizeof *far));
    }
    for (int rounds = FIRST_ROUNDS; is_open; rounds = LATER_ROUNDS) {
        WF_TRY(wf_memset(stream, flag, 0, sizeof *flag));
        for (int left = rounds; left > 0; left--)
            WF_TRY(run_round(g, far, left == 1 ? flag : NULL));
        WF_TRY(wf_fetch(stream, &is_open, flag, sizeof is_open));
    }
    return wf_amg_run(g->amg, "join_roots",
                      WF_ARGS(LINKS(g, g->one, g->other), weft_arg_pointer(g->kinds)));
}

static weft_status sweep_for_roots(graph *g) {
    int64_t rows = g->csr.rows, stretch = wf_max(wf_ceil_div(rows, MOST_STRETCHES), LEAST_STRETCH);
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
    return WEFT_OK;
}

/* From the labels of the roots and their neighbours in g->other. Leaves the labels in g->one, and
 * in g->degrees which vertices are roots. */
static weft_status join(graph *g) {
    WF_TRY(wf_amg_run(g->amg, "join_most_linked",
                      WF_ARGS(LINKS(g, g->other, g->one),
                              weft_arg_i32(g->is_swept && g->amg->survey.is_symmetric))));
    for (int is_last = 0; is_last < 2; is_last++)
        WF_TRY(wf_amg_run(g->amg, "join_strongest",
                          WF_ARGS(GRAPH(g), weft_arg_pointer(is_last ? g->other : g->one),
                                  weft_arg_pointer(is_last ? g->one : g->other),
                                  weft_arg_i32(is_last), weft_arg_pointer(g->degrees))));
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
    WF_TRY(wf_amg_run(amg, "number_aggregates",
                      WF_ARGS(weft_arg_i64(rows), WF_AMG_NODES(level->nodes),
                              weft_arg_pointer(level->kinds), weft_arg_pointer(g->one),
                              weft_arg_pointer(g->degrees), weft_arg_pointer(level->aggregates),
                              weft_arg_pointer(has_signs ? level->modes : NULL))));
    int32_t count = 0;
    WF_TRY(wf_fetch(g->scratch.stream, &count, g->degrees + g->csr.rows, sizeof count));
    level->aggregate_count = count;
    return WEFT_OK;
}

/* `sum` is for A and its transpose, since convection pulls one way only. */
static weft_status aggregate(graph *g, wf_amg_level *level, wf_amg_matrix *sum) {
    WF_TRY(wf_amg_add_ghosts(g->amg, &level->a, &g->scratch, &g->kinds, sizeof *level->kinds));
    if (level->nodes.block > 1) {
        WF_TRY(make_node_graph(g, level));
    } else if (!g->amg->survey.is_symmetric) {
        wf_device_csr transposed = wf_amg_own_columns(&level->a_transposed);
        transposed.cols = level->a.csr.cols;
        WF_TRY(wf_amg_operate(g->amg, &wf_add_operation, &level->a.csr, &transposed, sum));
        g->csr = sum->csr;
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
               level->scale,
               level->kinds,
               .by_size = amg->survey.has_flipped_signs || amg->modes == WF_AMG_GIVEN,
               .is_fine = is_fine,
               .is_swept = is_swept,
               .is_aggressive = is_fine && (is_swept || has_many_modes),
               .threshold = is_fine ? FINE_THRESHOLD : coarse_threshold};
    wf_amg_matrix sum = {0};
    weft_status status = aggregate(&g, level, &sum);
    wf_amg_matrix_free(amg, &sum, false);
    return wf_scratch_finish(&g.scratch, status);
}
