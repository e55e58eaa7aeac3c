/* The Cuthill-McKee ordering: a breadth-first search, in which the nodes of a level follow the
 * order of their parents, and those of one parent the order of its columns. So the result does not
 * depend on how a device shares out a level.
 *
 * Levels come one after another, and a narrow one leaves a GPU idle. So the search goes in rounds,
 * each with a limit on its levels. When a round reaches few nodes, as in a long path or among many
 * components, the next starts from more seeds at once. A last sort brings each seed's nodes
 * together. */
#include <inttypes.h>
#include <weft/algebra.h>
#include <weft/complex.h>

#include "base/fpenv.h"
#include "sparse/matrix.h"
#include "sparse/ops/operation.h"
#include "sparse/renumber/renumber.h"

extern const char wf_renumber_kernels[];

const wf_fixed_module wf_renumber_module = {"renumbering", "", wf_renumber_kernels};

enum {
    NARROW_LEVEL = 2048, /* a round has a level for each so many unseen nodes, or LEAST_LEVELS */
    LEAST_LEVELS = 256,
    LEVELS_A_LOOK = 32, /* from the host */
    GOOD_ROUND = 4,     /* one that reaches one unseen node in so many keeps its count of seeds */
    SEED_GROWTH = 8,
    NODES_A_GROUP = 4096,
    MOST_GROUPS = 512
};

/* A row is dense when it has this many times the mean of entries, and then some. */
enum { DENSE_FACTOR = 16, DENSE_MARGIN = 32 };

/* In a mesh, only the first few levels double in width. In an expander they go on to, until one
 * holds a good share of all nodes. */
enum { EARLY_LEVELS = 24, WIDE_LEVEL = 4096, WIDE_SHARE = 64 };

/* The arrays are as in kernels/order.kernel. */
typedef struct search {
    weft_stream *stream;
    const wf_device_csr *a;
    int side;
    int32_t nodes;
    int64_t *spans;
    uint32_t *parent;
    int32_t *queue, *root, *rank;
    int32_t *bounds; /* level l of the round holds the positions from bounds[l] to bounds[l + 1] */

    int32_t placed;
    bool has_mixed_roots;
    bool may_give_up, gave_up;
} search;

#define SEARCH_ARGS(s, count)                                                                      \
    weft_arg_i64(count), WF_PATTERN_ARGS((s)->a), weft_arg_i32((s)->side),                         \
        weft_arg_i32((s)->nodes), weft_arg_pointer((s)->spans), weft_arg_pointer((s)->parent),     \
        weft_arg_pointer((s)->queue), weft_arg_pointer((s)->root), weft_arg_pointer((s)->rank),    \
        weft_arg_pointer((s)->bounds)

static weft_status run(const search *s, const char *kernel, int64_t count, int32_t number) {
    return wf_run_each(s->stream, &wf_renumber_module, kernel,
                       WF_ARGS(SEARCH_ARGS(s, count), weft_arg_i32(number)));
}

/* ---- Levels ---- */

static int32_t level_limit(int32_t unseen) {
    return (int32_t)wf_max(unseen / NARROW_LEVEL, LEAST_LEVELS);
}

static weft_status queue_levels(const search *s, int32_t first, int32_t count) {
    if (!wf_stream_is_simt(s->stream))
        return wf_run_groups(s->stream, &wf_renumber_module, "expand_levels", 1, 0,
                             WF_ARGS(SEARCH_ARGS(s, count), weft_arg_i32(first)));
    static const char *const kernels[] = {"claim_children", "count_children", "list_children"};
    int64_t groups = wf_min(wf_ceil_div(s->nodes, NODES_A_GROUP), MOST_GROUPS);
    for (int32_t level = first; level < first + count; level++)
        for (size_t k = 0; k < WF_COUNT(kernels); k++)
            WF_TRY(wf_run_groups(s->stream, &wf_renumber_module, kernels[k], groups, 0,
                                 WF_ARGS(SEARCH_ARGS(s, 1), weft_arg_i32(level))));
    return WEFT_OK;
}

static bool explodes(const search *s, int32_t before, int32_t width) {
    return width >= wf_max(WIDE_LEVEL, s->nodes / WIDE_SHARE) && width / 2 >= before;
}

/* Searches from the seeds, and gives the position after the last node that it has reached. */
static weft_status expand(search *s, bool watches_growth, int32_t *end) {
    int32_t limit = level_limit(s->nodes - s->placed);
    for (int32_t level = 0; level < limit;) {
        bool watches = watches_growth && level < EARLY_LEVELS;
        int32_t count = watches ? 1 : (int32_t)wf_min(LEVELS_A_LOOK, limit - level), last[3];
        WF_TRY(queue_levels(s, level, count));
        level += count;
        WF_TRY(wf_fetch(s->stream, last, s->bounds + level - 1, sizeof last));
        *end = last[2];
        s->gave_up = watches && explodes(s, last[1] - last[0], last[2] - last[1]);
        if (s->gave_up || last[2] == last[1])
            break;
    }
    return WEFT_OK;
}

/* ---- Rounds ---- */

static weft_status mark_unseen(const search *s, bool only_seeds, int32_t *marked) {
    WF_TRY(run(s, "mark_unseen", s->nodes, only_seeds));
    WF_TRY(wf_exclusive_scan(s->stream, wf_indices32(s->rank), wf_indices32(s->rank), s->nodes));
    return wf_fetch(s->stream, marked, s->rank + s->nodes, sizeof *marked);
}

static weft_status append_marked(const search *s, int32_t stride) {
    return wf_run_each(
        s->stream, &wf_renumber_module, "append_marked",
        WF_ARGS(SEARCH_ARGS(s, s->nodes), weft_arg_i32(stride), weft_arg_i32(s->placed)));
}

/* Levels are narrowest from a peripheral node, such as the last that a first search reaches. */
static weft_status expand_from_periphery(search *s, int32_t *end) {
    WF_TRY(expand(s, s->may_give_up, end));
    if (s->gave_up)
        return WEFT_OK;
    WF_TRY(run(s, "move_seed", 1, *end - 1));
    WF_TRY(run(s, "forget_nodes", *end - s->placed - 1, s->placed + 1));
    return expand(s, false, end);
}

static weft_status run_rounds(search *s) {
    for (int64_t seeds = 1; s->placed < s->nodes;) {
        int32_t candidates = 0, end = 0, unseen = s->nodes - s->placed;
        WF_TRY(mark_unseen(s, true, &candidates));
        if (candidates == 0)
            break;
        WF_TRY(append_marked(s, (int32_t)wf_ceil_div(candidates, seeds)));
        bool is_single = seeds == 1 || candidates == 1;
        WF_TRY(is_single ? expand_from_periphery(s, &end) : expand(s, false, &end));
        bool was_good = end - s->placed >= wf_ceil_div(unseen, GOOD_ROUND);
        s->has_mixed_roots |= !is_single;
        s->placed = end;
        /* With no more seeds to be had, the rest is a chain whose numbers rise already. */
        if (s->gave_up || (!was_good && seeds >= candidates))
            break;
        seeds *= was_good ? 1 : SEED_GROWTH;
    }
    return WEFT_OK;
}

/* Nodes that no search has reached keep their order, after all others. */
static weft_status finish(search *s, int32_t *order) {
    int32_t unseen = 0;
    if (s->placed < s->nodes) {
        WF_TRY(mark_unseen(s, false, &unseen));
        WF_TRY(append_marked(s, 1));
    }
    if (s->has_mixed_roots) {
        WF_TRY(wf_sort(s->stream,
                       &(wf_sorting){s->nodes, wf_indices32(s->root), 0, wf_bits_below(s->nodes),
                                     .order = wf_indices32(s->rank), .carried = s->queue}));
        s->queue = s->rank;
    }
    return wf_run_each(s->stream, &wf_renumber_module, "write_order",
                       WF_ARGS(SEARCH_ARGS(s, s->a->rows), weft_arg_pointer(order)));
}

static weft_status find_order(search *s, wf_scratch *scratch, int32_t *order) {
    const wf_device_csr *a = s->a;
    WF_TRY(wf_sample_block(s->stream, a, &s->side));
    s->nodes = (int32_t)(a->rows / s->side);
    s->spans = wf_scratch_take(scratch, s->nodes, 2 * sizeof *s->spans);
    s->parent = wf_scratch_take(scratch, s->nodes, sizeof *s->parent);
    s->queue = wf_scratch_take(scratch, s->nodes, sizeof *s->queue);
    s->root = wf_scratch_take(scratch, s->nodes, sizeof *s->root);
    s->rank = wf_scratch_take(scratch, (int64_t)s->nodes + 1, sizeof *s->rank);
    s->bounds = wf_scratch_take(scratch, level_limit(s->nodes) + 2, sizeof *s->bounds);
    WF_TRY(scratch->status);
    int64_t longest = DENSE_FACTOR * (a->entries / a->rows) + DENSE_MARGIN;
    WF_TRY(run(s, "find_spans", s->nodes, (int32_t)wf_min(longest, a->cols)));
    WF_TRY(run_rounds(s));
    return s->gave_up ? WEFT_OK : finish(s, order);
}

weft_status wf_find_order(weft_stream *stream, const wf_device_csr *a, int32_t *order,
                          bool *is_hopeless) {
    search s = {stream, a, .may_give_up = is_hopeless != NULL};
    wf_scratch scratch = {.stream = stream};
    weft_status status = a->rows > 0 ? find_order(&s, &scratch, order) : WEFT_OK;
    if (is_hopeless)
        *is_hopeless = s.gave_up;
    return wf_wait_after(stream, wf_scratch_finish(&scratch, status));
}

/* ---- The public call ---- */

weft_vec *wf_filled_indices(weft_context *context, int64_t count,
                            weft_status (*fill)(weft_stream *stream, int32_t *indices, void *state),
                            void *state) {
    weft_vec *vector = weft_vec_zeros(context, WEFT_I32, count);
    void *memory = NULL;
    weft_stream *stream = NULL;
    if (vector && weft_acquire(vector, WEFT_WRITE, &memory, &stream) == WEFT_OK) {
        weft_status status = fill(stream, memory, state);
        if (weft_restore(vector) == WEFT_OK && status == WEFT_OK)
            return vector;
    }
    weft_vec_release(vector);
    return NULL;
}

static weft_status fill_order(weft_stream *stream, int32_t *order, void *csr) {
    return wf_find_order(stream, csr, order, NULL);
}

weft_vec *weft_matrix_ordering(weft_matrix *a) {
    WF_DEFAULT_FPENV;
    a = weft_matrix_real(a);
    if (wf_matrix_check_live(a, "weft_matrix_ordering") != WEFT_OK)
        return NULL;
    const wf_producer *shape = &a->forward.producer;
    if (!a->split && shape->rows != shape->cols) {
        weft_fail(WEFT_INVALID,
                  "weft_matrix_ordering needs a square matrix, not one of %" PRId64 " x %" PRId64,
                  shape->rows, shape->cols);
        return NULL;
    }
    wf_device_csr csr;
    if (wf_matrix_borrow_csr(a, &csr) != WEFT_OK)
        return NULL;
    return wf_filled_indices(csr.context, csr.rows, fill_order, &csr);
}
