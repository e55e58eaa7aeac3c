#include "sparse/plan/plan.h"

#include <math.h>
#include <stdlib.h>

#include "base/parallel.h"
#include "base/status.h"
#include "base/util.h"
#include "sparse/layouts/registry.h"
#include "sparse/packed/distinct.h"

/* A bit for each variant, by its place in the registry. */
typedef uint64_t variant_set;

_Static_assert(WF_VARIANTS <= 8 * sizeof(variant_set), "a set has a bit for each variant");

enum { ENTRIES_A_PIECE = 1 << 15, MOST_ROUNDS = 32 };

/* Each part adds to the kernel's size and to its compile time, so it must save this share. */
static const double LEAST_SAVING = 0.03;

/* One window, as each candidate would store it. */
typedef struct choice {
    double costs[WF_VARIANTS];
    wf_tally tallies[WF_VARIANTS];
    int chosen; /* -1 until then */
    bool has_strays;
} choice;

typedef struct planner {
    wf_source *source;
    const wf_variant *forced;
    bool must_fit, is_for_complex;
    wf_part blank; /* the tuning and the structure */
    wf_row_window *windows;
    choice *choices;
    int64_t count;
} planner;

static variant_set only(int v) {
    return (variant_set)1 << v;
}

/* ---- Windows ---- */

/* Windows start at multiples of their size, and a long row gets one to itself. Counts them, and
 * also describes them once there is room. */
static void cut_windows(planner *plan, const wf_ranges *long_rows) {
    int64_t block = plan->blank.structure.block;
    int64_t size = block * plan->blank.tuning.window_rows;
    int64_t rows = plan->source->rows;
    /* Last rows that fill no block must rule out only a short window, which starts with a slice. */
    int64_t tail = rows % block ? rows - rows % (block * plan->blank.tuning.slice_lanes) : rows;
    size_t next = 0;
    plan->count = 0;
    for (int64_t first = 0, end = 0; first < rows; plan->count++, first = end) {
        int64_t next_long = next < long_rows->count ? long_rows->items[next].first : rows + block;
        end = wf_min(first < tail ? tail : rows, (first / size + 1) * size);
        end = wf_min(end, wf_max(next_long - next_long % block, first + block));
        int64_t longest = 0;
        for (; next < long_rows->count && long_rows->items[next].first < end; next++)
            longest = wf_max(longest, long_rows->items[next].count);
        if (plan->windows)
            plan->windows[plan->count] = (wf_row_window){.first_row = (int32_t)first,
                                                         .rows = (int32_t)(end - first),
                                                         .long_row = (int32_t)longest};
    }
}

static weft_status measure_windows(const planner *plan) {
    wf_range *firsts = wf_malloc((size_t)plan->count, sizeof *firsts);
    if (!firsts)
        return WEFT_NO_MEMORY;
    for (int64_t w = 0; w < plan->count; w++)
        firsts[w] = (wf_range){plan->windows[w].first_row, 1};
    wf_excerpt starts;
    weft_status status = wf_source_starts(plan->source, firsts, plan->count, &starts);
    for (int64_t w = plan->count - 1, end = plan->source->entries; status == WEFT_OK && w >= 0;
         w--) {
        plan->windows[w].entries = end - ((const int64_t *)starts.data)[firsts[w].first];
        end -= plan->windows[w].entries;
    }
    free(starts.copy);
    free(firsts);
    return status;
}

static weft_status make_windows(planner *plan) {
    wf_ranges long_rows = {0};
    weft_status status = wf_source_long_rows(plan->source, plan->blank.tuning.long_row, &long_rows);
    if (status == WEFT_OK) {
        cut_windows(plan, &long_rows);
        plan->windows = wf_malloc((size_t)plan->count, sizeof *plan->windows);
        plan->choices = wf_malloc((size_t)plan->count, sizeof *plan->choices);
        status = plan->windows && plan->choices ? WEFT_OK : WEFT_NO_MEMORY;
    }
    if (status == WEFT_OK)
        cut_windows(plan, &long_rows);
    free(long_rows.items);
    return status == WEFT_OK ? measure_windows(plan) : status;
}

/* ---- Estimates ---- */

static bool is_forced(const planner *plan, int v) {
    return plan->forced &&
           (wf_variants[v] == plan->forced || wf_variants[v]->stands_in_for == plan->forced);
}

/* The variants of stray rows, or else the others that the structure allows. */
static variant_set variants_for(const planner *plan, bool strays) {
    const wf_structure *structure = &plan->blank.structure;
    variant_set set = 0;
    for (int v = 0; v < WF_VARIANTS; v++) {
        const wf_variant *variant = wf_variants[v];
        if (plan->is_for_complex && !is_forced(plan, v) && !variant->layout->takes_complex)
            continue;
        if (variant->strays == strays && !variant->packer &&
            (!variant->needs_blocks || structure->block > 1) &&
            (!variant->needs_symmetry || structure->symmetric_share > 0))
            set |= only(v);
    }
    return set;
}

static bool is_candidate(const planner *plan, int64_t w, int v) {
    if (wf_variants[v]->strays)
        return plan->choices[w].has_strays;
    /* In most layouts a long row would keep one thread busy while the rest wait. */
    return !plan->windows[w].long_row || wf_variants[v]->takes_long_rows || is_forced(plan, v);
}

/* `part` has room for all windows, and so has `tallies`. */
static weft_status count_candidates(const planner *plan, int v, wf_part *part, wf_tally *tallies) {
    part->variant = wf_variants[v];
    part->window_count = 0;
    for (int64_t w = 0; w < plan->count; w++)
        if (is_candidate(plan, w, v))
            part->windows[part->window_count++] = plan->windows[w];
    WF_TRY(wf_part_run(part, plan->source, part->variant->layout->count, NULL, tallies));
    for (int64_t w = 0; w < plan->count; w++)
        if (is_candidate(plan, w, v))
            plan->choices[w].tallies[v] = *tallies++;
    return WEFT_OK;
}

static weft_status count_on_device(const planner *plan, int v) {
    wf_part part = plan->blank;
    part.windows = wf_malloc((size_t)plan->count, sizeof *part.windows);
    wf_tally *tallies = wf_malloc((size_t)plan->count, sizeof *tallies);
    weft_status status =
        part.windows && tallies ? count_candidates(plan, v, &part, tallies) : WEFT_NO_MEMORY;
    free(part.windows);
    free(tallies);
    return status;
}

typedef struct estimation {
    const planner *plan;
    variant_set variants, counted_on_host;
    wf_source on_host;
    wf_format formats[WF_VARIANTS];
} estimation;

/* The host takes a window through all variants while its rows are in the cache. */
static void estimate_windows(void *state, int64_t first, int64_t last) {
    const estimation *job = state;
    wf_part part = job->plan->blank;
    for (int64_t w = first; w < last; w++) {
        choice *own = &job->plan->choices[w];
        for (int v = 0; v < WF_VARIANTS; v++) {
            if (!(job->variants >> v & 1) || !is_candidate(job->plan, w, v))
                continue;
            wf_row_window window = job->plan->windows[w];
            part.variant = wf_variants[v];
            if (job->counted_on_host >> v & 1)
                part.variant->layout->count->on_host(&(wf_rule_args){
                    *job->on_host.host, &job->formats[v], &window, .tally = &own->tallies[v]});
            part.variant->layout->estimate(&part, own->tallies[v], &window);
            own->costs[v] = window.cost;
        }
    }
}

static weft_status estimate(const planner *plan, variant_set variants) {
    estimation job = {plan, .variants = variants};
    wf_part part = plan->blank;
    for (int v = 0; v < WF_VARIANTS; v++) {
        part.variant = wf_variants[v];
        if (!(variants >> v & 1) || !part.variant->layout->count)
            continue;
        if (plan->source->device && part.variant->layout->packs_on_device) {
            WF_TRY(count_on_device(plan, v));
            continue;
        }
        WF_TRY(wf_source_for_host(plan->source, &job.on_host));
        job.formats[v] = wf_part_format(&part);
        job.counted_on_host |= only(v);
    }
    int64_t pieces = job.counted_on_host ? 1 + plan->source->entries / ENTRIES_A_PIECE : 1;
    wf_parallel_for(plan->count, wf_ceil_div(plan->count, pieces), estimate_windows, &job);
    return WEFT_OK;
}

/* The window as variant v stores it. */
static wf_row_window window_as(const planner *plan, int64_t w, const wf_part *part, int v) {
    wf_row_window window = plan->windows[w];
    part->variant->layout->estimate(part, plan->choices[w].tallies[v], &window);
    return window;
}

/* ---- Choosing ---- */

/* Of the candidates in the set `allowed`; -1 when none fits. */
static int cheapest(const choice *window, variant_set allowed) {
    int best = -1;
    for (int v = 0; v < WF_VARIANTS; v++)
        if (allowed >> v & 1 && window->costs[v] < (best < 0 ? INFINITY : window->costs[best]))
            best = v;
    return best;
}

static variant_set forced_set(const planner *plan) {
    variant_set forced = 0;
    for (int v = 0; v < WF_VARIANTS; v++)
        forced |= (variant_set)is_forced(plan, v) << v;
    return forced;
}

/* Chooses for each window, and gives the whole cost. Notes which candidates were used. */
static double choose_among(planner *plan, variant_set allowed, variant_set *used) {
    variant_set forced = forced_set(plan);
    double cost = 0;
    *used = 0;
    for (choice *window = plan->choices; window < plan->choices + plan->count; window++) {
        window->chosen = forced ? cheapest(window, forced) : -1;
        if (window->chosen < 0)
            window->chosen = cheapest(window, allowed);
        if (window->chosen < 0)
            return INFINITY;
        cost += window->costs[window->chosen];
        *used |= only(window->chosen);
    }
    return cost;
}

/* The set of candidates in use, after dropping each that saves less than this share. */
static variant_set choose_saving(planner *plan, double least_saving) {
    variant_set used = 0;
    double budget = choose_among(plan, ~(variant_set)0, &used) * (1 + least_saving);
    for (int v = 0; v < WF_VARIANTS; v++) {
        variant_set fewer = 0;
        if (used >> v & 1 && choose_among(plan, used & ~only(v), &fewer) <= budget)
            used = fewer;
    }
    choose_among(plan, used, &used);
    return used;
}

/* Asks more of each part while there are too many. One is kept for stray rows. */
static variant_set choose(planner *plan) {
    variant_set used = choose_saving(plan, LEAST_SAVING);
    for (int round = 1; round < MOST_ROUNDS && __builtin_popcountll(used) >= WF_MOST_PARTS; round++)
        used = choose_saving(plan, ldexp(LEAST_SAVING, round));
    return used;
}

/* ---- Parts ---- */

static bool belongs_to(const choice *window, int v) {
    return wf_variants[v]->strays ? window->has_strays : window->chosen == v;
}

static void find_runner_up(const planner *plan, int v, wf_part *part) {
    double costs[WF_VARIANTS] = {0};
    for (const choice *window = plan->choices; window < plan->choices + plan->count; window++)
        for (int other = 0; window->chosen == v && other < WF_VARIANTS; other++)
            costs[other] += window->costs[other];
    part->cost = costs[v];
    part->runner_up_cost = INFINITY;
    for (int other = 0; !wf_variants[v]->strays && other < WF_VARIANTS; other++) {
        if (other != v && !wf_variants[other]->strays && costs[other] < part->runner_up_cost) {
            part->runner_up = wf_variants[other];
            part->runner_up_cost = costs[other];
        }
    }
}

static void add_window(const planner *plan, int64_t w, int v, wf_part *part) {
    const choice *own = &plan->choices[w];
    const wf_row_window *added = &plan->windows[w];
    wf_tally strays = own->has_strays ? own->tallies[own->chosen] : (wf_tally){0};
    part->windows[part->window_count++] = window_as(plan, w, part, v);
    part->rows += part->variant->strays ? strays.count : added->rows - strays.count;
    part->entries += part->variant->strays ? strays.size : added->entries - strays.size;
}

static weft_status gather_part(const planner *plan, int v, wf_part *parts, int *count) {
    size_t windows = 0;
    for (int64_t w = 0; w < plan->count; w++)
        windows += belongs_to(&plan->choices[w], v);
    if (windows == 0)
        return WEFT_OK;
    if (*count == WF_MOST_PARTS)
        return weft_fail(WEFT_UNSUPPORTED, "the matrix needs more than %d layouts", WF_MOST_PARTS);
    wf_part *part = &parts[(*count)++];
    *part = plan->blank;
    part->variant = wf_variants[v];
    part->windows = wf_malloc(windows, sizeof *part->windows);
    if (!part->windows)
        return WEFT_NO_MEMORY;
    for (int64_t w = 0; w < plan->count; w++)
        if (belongs_to(&plan->choices[w], v))
            add_window(plan, w, v, part);
    wf_part_number(part);
    find_runner_up(plan, v, part);
    return WEFT_OK;
}

static const char *why_unfit(const planner *plan) {
    wf_part part = plan->blank;
    part.variant = plan->forced;
    const wf_layout *layout = part.variant->layout;
    return layout->why_unfit ? layout->why_unfit(&part) : "they are too long";
}

static weft_status estimate_strays(const planner *plan) {
    wf_part part = plan->blank;
    bool any = false;
    for (int64_t w = 0; w < plan->count; w++) {
        part.variant = wf_variants[plan->choices[w].chosen];
        any |= plan->choices[w].has_strays =
            window_as(plan, w, &part, plan->choices[w].chosen).has_strays;
    }
    return any ? estimate(plan, variants_for(plan, true)) : WEFT_OK;
}

static weft_status choose_parts(planner *plan, wf_part *parts, int *count) {
    WF_TRY(make_windows(plan));
    choice none = {.chosen = -1};
    for (int v = 0; v < WF_VARIANTS; v++)
        none.costs[v] = INFINITY;
    for (int64_t w = 0; w < plan->count; w++)
        plan->choices[w] = none;
    WF_TRY(estimate(plan, variants_for(plan, false)));
    variant_set used = choose(plan);
    if (plan->must_fit && !(used & forced_set(plan)))
        return weft_fail(WEFT_UNSUPPORTED, "the layout \"%s\" fits no rows of this matrix: %s",
                         plan->forced->name, why_unfit(plan));
    WF_TRY(estimate_strays(plan));
    for (int v = 0; v < WF_VARIANTS; v++)
        WF_TRY(gather_part(plan, v, parts, count));
    return WEFT_OK;
}

/* Only a device that keeps blocks in its cache gains by symmetry. */
static weft_status find_symmetry(planner *plan, const wf_request *request) {
    wf_structure *structure = &plan->blank.structure;
    int64_t reach = plan->blank.tuning.reuse_entries;
    bool is_needed = plan->forced && plan->forced->needs_symmetry;
    if (!is_needed &&
        (request->forces_coding || request->is_for_complex || structure->block == 1 || reach == 0))
        return WEFT_OK;
    wf_source on_host;
    WF_TRY(wf_source_for_host(plan->source, &on_host));
    structure->symmetric_share = is_needed
                                     ? wf_symmetric_share(on_host.host, INT64_MAX, 0)
                                     : wf_symmetric_share(on_host.host, reach, WF_DICTIONARY_SIZE);
    return WEFT_OK;
}

weft_status wf_plan_layouts(wf_source *source, const wf_tuning *tuning, const wf_request *request,
                            wf_part parts[WF_MOST_PARTS], int *count) {
    planner plan = {.source = source, .forced = request->variant, .blank.tuning = *tuning};
    plan.must_fit = plan.forced && !request->may_not_fit && source->entries > 0;
    plan.is_for_complex = request->is_for_complex;
    *count = 0;
    bool with_blocks = tuning->takes_blocks || (plan.forced && plan.forced->needs_blocks);
    WF_TRY(wf_structure_find(source, tuning, with_blocks, &plan.blank.structure));
    WF_TRY(find_symmetry(&plan, request));
    plan.blank.tuning.gather_cost += plan.blank.structure.scatter_cost;
    weft_status status = choose_parts(&plan, parts, count);
    free(plan.windows);
    free(plan.choices);
    return status;
}
