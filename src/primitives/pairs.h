/* Reduction by key and scatter, on pairs of a key and a value that the kernels compute as they go.
 *
 * The calls are like those of primitives.h. Sums of real numbers have the same bits on every run
 * and at any count of threads, but may differ between devices. */
#ifndef WEFT_PRIMITIVES_PAIRS_H
#define WEFT_PRIMITIVES_PAIRS_H

#include "primitives/fixed.h"
#include "primitives/primitives.h"

/* The kernel of a module that takes the pairs. Its parameters start with WEFT_PARAMETERS. */
#define WF_PAIRS_KERNEL "fused"

/* The vector layer compiles a module behind the maps that give the pairs. Beside what every fused
 * kernel has, it defines:
 *   weft_key, weft_value                   the two types
 *   WEFT_KEY, WEFT_VALUE                   their fields in weft_outputs
 *   WEFT_VALUE_IS_REAL, _LOWEST, _HIGHEST  of weft_value
 *   WEFT_ARGUMENTS                         how many WEFT_PARAMETERS there are
 *   WEFT_CHECKS                            whether a map checks an index
 * A pair may be computed any number of times. */
typedef struct wf_pairs {
    weft_stream *stream;
    int64_t count; /* at least 1 */
    weft_type key_type, value_type;
    bool has_one_value; /* all pairs have the same */
    bool has_ones;      /* and that is the integer 1 */

    /* As wf_run_groups. WF_PAIRS_KERNEL gets the maps' arguments before `args`. */
    weft_status (*run)(struct wf_pairs *pairs, const wf_fixed_module *module, const char *kernel,
                       int64_t groups, int64_t bytes, const weft_arg *args, int arg_count);
} wf_pairs;

/* The pairs of a tile, which a group takes at a time on a SIMT device. */
enum { WF_PAIRS_TILE = 7 * WF_FIXED_LANES };

/* The runs of neighbours with equal keys, each with its values reduced. All NaNs are equal. */
typedef struct wf_key_runs {
    wf_scratch scratch; /* for wf_scratch_finish, whatever the outcome */
    wf_pairs *pairs;
    const wf_fixed_module *module;
    int64_t chunks, chunk;
    void *keys, *totals, *summaries;
    int64_t *starts;
    bool may_defer; /* chunks of short runs, until their places are known */
} wf_key_runs;

weft_status wf_key_runs_find(wf_key_runs *runs, wf_pairs *pairs, wf_reducer reducer);

/* Where the count of the runs lies on the device. */
static inline const int64_t *wf_key_runs_count(const wf_key_runs *runs) {
    return runs->starts + runs->chunks;
}

/* Lists each run's first key and its result. */
weft_status wf_key_runs_list(const wf_key_runs *runs, void *keys, void *results);

/* Combines each value into elements[key]. Equal keys are neighbours. */
weft_status wf_scatter_sorted_pairs(wf_pairs *pairs, wf_reducer reducer, void *elements);

/* Whether wf_scatter_pairs can do without an order. If not, sort the pairs for the call above.
 * The pairs need no `run` yet. */
bool wf_can_scatter_unsorted(const wf_pairs *pairs, wf_reducer reducer, int64_t extent);

/* Combines each value into elements[key], of which there are `extent`. The keys are in range. */
weft_status wf_scatter_pairs(wf_pairs *pairs, wf_reducer reducer, void *elements, int64_t extent);

#endif
