/* A product on SIMT. A row's columns are found in one of three ways, by its lengths in A and C:
 *
 * - Teams of a few lanes take neighbouring rows, in local memory. A sample of the rows sizes them.
 * - A row that they leave has a whole group as its team.
 * - A long row, which is too much for local memory, has groups that mark a bitmap in device memory.
 *
 * The teams hash each row once: they leave its sorted columns in a draft of fixed width, which is
 * copied when all rows are counted. They also find its values. The rows that they leave get theirs
 * in slices, one to a group. */
#include "sparse/ops/spgemm.h"

/* As in the kernels. A team has room for so many columns a lane when it hashes, and sums when it
 * multiplies. */
enum {
    WARP = 32,
    LEAST_LANES = 2,
    MOST_COLUMNS = 2048,
    COLUMNS_A_LANE = MOST_COLUMNS / WF_FIXED_LANES,
    SUMS_A_LANE = 9,
    MOST_SLICES = 64,
    ENTRIES_A_SLICE = 256, /* of A */
    PLACES_A_WORD = 4,     /* of the map */
    MAPPED_COLUMNS = 256
};

enum {
    SAMPLES = 256,
    SAMPLED_ENTRIES = 1024, /* of a row of A */
    COLUMNS_A_READER = 16,  /* of a row of B, for each lane that hashes it */
    GROUP_ACROSS = 8,       /* lanes to a row of B, where a group hashes one row */
    GROUPS_A_MULTIPROCESSOR = 8,
    BITMAP_WORDS = 32 << 20 /* for all rows that are marked at once */
};

/* Which rows a launch does, and with what teams: PRODUCT in spgemm_simt.kernel. */
typedef struct teams {
    int64_t count;
    const int32_t *rows;
    int32_t lanes, longest, capacity;
} teams;

#define TEAM_ARGS(p, t)                                                                            \
    weft_arg_i64((t).count), WF_PRODUCT_ARGS(p), weft_arg_pointer((t).rows),                       \
        weft_arg_i32((t).lanes), weft_arg_i32((t).longest), weft_arg_i32((t).capacity)

static teams for_all_rows(const wf_product *p, const wf_simt_schedule *plan, int32_t lanes) {
    return (teams){p->c->rows, NULL, lanes, plan->longest, plan->capacity};
}

typedef struct row_list {
    int32_t *rows;
    uint32_t count;
} row_list;

static teams a_group_for_each(row_list list) {
    return (teams){list.count, list.rows, WF_FIXED_LANES, INT32_MAX, MOST_COLUMNS};
}

static int32_t band_of(int32_t lanes) {
    return lanes <= WARP ? WARP : WF_FIXED_LANES;
}

static int64_t groups_for(teams t) {
    return wf_ceil_div(t.count, band_of(t.lanes) / t.lanes * (WF_FIXED_LANES / band_of(t.lanes)));
}

static int64_t resident_groups(const wf_product *p) {
    return (int64_t)GROUPS_A_MULTIPROCESSOR * wf_stream_device(p->stream)->all_clusters;
}

static const wf_fixed_module *symbolic_module(const wf_product *p) {
    return wf_product_is_wide(p) ? &wf_wide_symbolic_module : &wf_symbolic_module;
}

/* ---- The symbolic phase ---- */

/* The rest of SYMBOLIC in symbolic_spgemm_simt.kernel. */
typedef struct hashing {
    const wf_product *product;
    wf_simt_schedule *plan;
    bool is_bounded; /* check_least_size has run */
    int32_t lanes, across;
    row_list left, long_rows; /* those that the teams leave, and those of them that groups do */
    int32_t *lengths, *drafts, *left_rows;
    uint32_t *left_count, *bitmaps;
    int64_t stride;
} hashing;

static weft_status run(const hashing *h, const char *kernel, int64_t groups, teams t) {
    return wf_run_groups(h->product->stream, symbolic_module(h->product), kernel, groups, 0,
                         WF_ARGS(TEAM_ARGS(h->product, t), weft_arg_i32(wf_bits_below(t.lanes)),
                                 weft_arg_i32(wf_bits_below(h->across)),
                                 weft_arg_pointer(h->lengths), weft_arg_pointer(h->drafts),
                                 weft_arg_pointer(h->left_rows), weft_arg_pointer(h->left_count),
                                 weft_arg_pointer(h->bitmaps), weft_arg_i64(h->stride)));
}

/* The lengths of a row of A, of a row of B that it takes, and of its row of C. */
typedef struct row_sample {
    int32_t a, b, c;
} row_sample;

/* Those that are not zero, in rising order. */
typedef struct lengths {
    int count;
    int32_t at[SAMPLES];
} lengths;

static void add_length(lengths *list, int32_t length) {
    int place = list->count;
    if (length == 0)
        return;
    for (list->count++; place > 0 && list->at[place - 1] > length; place--)
        list->at[place] = list->at[place - 1];
    list->at[place] = length;
}

static int64_t percentile(const lengths *list, int percent) {
    return list->count ? list->at[(list->count - 1) * percent / 100] : 1;
}

static int32_t power_for(int64_t lanes) {
    return 1 << wf_bits_below(wf_min(lanes, WF_FIXED_LANES));
}

/* The most lanes that leave as many teams in a band. Small teams read local memory fastest in
 * powers of two. */
static int32_t fill_band(int64_t lanes) {
    int32_t least = (int32_t)wf_min(lanes, WF_FIXED_LANES);
    return least <= WARP / 4 ? power_for(least) : band_of(least) / (band_of(least) / least);
}

/* The lanes that each row may have before the device is full. */
static int64_t spare_lanes(const wf_product *p) {
    return resident_groups(p) * WF_FIXED_LANES / wf_max(p->c->rows, 1);
}

/* A team reads most rows of B in one step, but a warp that takes two beats a team that is a little
 * wider. */
static int32_t lanes_to_multiply(const wf_product *p, const lengths *b, int64_t columns) {
    int64_t readers = wf_max(percentile(b, 75), wf_min(percentile(b, 100), spare_lanes(p) / 4));
    readers = readers > WARP && readers < 2 * WARP ? WARP : readers;
    /* A team stages at least four entries of A, and without sub-groups only one a lane. */
    int64_t stagers = wf_stream_device(p->stream)->subgroup_lanes ? LEAST_LANES : PLACES_A_WORD;
    return fill_band(wf_max(wf_ceil_div(columns, SUMS_A_LANE), wf_max(readers, stagers)));
}

/* `useful` lanes would each take one row of B. They take about four, if that leaves enough teams.
 */
static int32_t lanes_to_hash(const wf_product *p, int64_t useful, int64_t columns) {
    int64_t busy = wf_max(useful / 4, wf_min(spare_lanes(p), useful));
    return power_for(wf_max(wf_max(busy, wf_ceil_div(columns, COLUMNS_A_LANE - 1)), LEAST_LANES));
}

/* The length of row to make room for that takes the fewest lanes, when each longer row takes a
 * group. */
static int64_t cheapest_length(const lengths *c) {
    int64_t best = 1, least = INT64_MAX;
    for (int i = 0; i < c->count && c->at[i] <= MOST_COLUMNS; i++) {
        int64_t cost = c->count * c->at[i] / COLUMNS_A_LANE + (c->count - 1 - i) * WF_FIXED_LANES;
        best = cost < least ? c->at[i] : best;
        least = wf_min(cost, least);
    }
    return best;
}

/* A team has room for every sample that is not far longer than most. The rows that it leaves run
 * afterwards, which takes long if they have many entries in A, so then it has a margin too. */
static int64_t columns_to_hold(const lengths *a, const lengths *c) {
    int64_t margin = percentile(a, 50) > 2 * WARP ? percentile(c, 100) - percentile(c, 90) : 0;
    int64_t usual = wf_min(percentile(c, 100) + margin, 3 * percentile(c, 50) + COLUMNS_A_LANE);
    return wf_min(wf_max(usual, cheapest_length(c)), MOST_COLUMNS);
}

static void size_teams(hashing *h, const lengths *a, const lengths *b, const lengths *c) {
    wf_simt_schedule *plan = h->plan;
    int64_t columns = columns_to_hold(a, c);
    int32_t across = power_for(wf_ceil_div(percentile(b, 75), COLUMNS_A_READER));
    plan->lanes = lanes_to_multiply(h->product, b, columns);
    plan->outruns_teams = percentile(b, 75) > plan->lanes;
    h->lanes = lanes_to_hash(h->product, across * percentile(a, 50), columns);
    h->across = (int32_t)wf_min(across, h->lanes);

    int64_t room = wf_min(SUMS_A_LANE * plan->lanes, COLUMNS_A_LANE * h->lanes);
    int64_t tile = columns <= WF_NARROW_TILE ? WF_NARROW_TILE : 2 * WF_NARROW_TILE;
    room = columns <= tile ? wf_min(room, tile) : room; /* so that a map can be made */
    plan->capacity = (int32_t)wf_min(columns * 3 / 2 + 2, room);
    plan->longest = (int32_t)wf_min(wf_max(8 * percentile(a, 50), 64 * h->lanes), INT32_MAX);
}

/* For products with long rows. A bound that takes one pass over A refuses at once the dense square
 * that a full row and column would make. */
static weft_status check_least_size(hashing *h) {
    const wf_device_csr *c = h->product->c;
    int64_t least = 0;
    h->is_bounded = true;
    WF_TRY(run(h, "bound_lengths", wf_ceil_div(c->rows, WF_FIXED_LANES),
               (teams){c->rows, .longest = SAMPLED_ENTRIES}));
    WF_TRY(wf_lengths_to_starts(h->product->stream, c->row_start, c->rows, &least));
    return wf_check_room(c, least, true);
}

static weft_status sample_rows(hashing *h, wf_scratch *scratch) {
    row_sample samples[SAMPLES];
    int64_t rows = h->product->c->rows, count = wf_min(rows, SAMPLES);
    hashing sampling = {h->product, .across = GROUP_ACROSS,
                        .lengths = wf_scratch_take(scratch, count, sizeof *samples)};
    WF_TRY(scratch->status);
    WF_TRY(run(&sampling, "sample_rows", count,
               (teams){rows, NULL, WF_FIXED_LANES, SAMPLED_ENTRIES, MOST_COLUMNS}));
    WF_TRY(wf_fetch(scratch->stream, samples, sampling.lengths, (size_t)count * sizeof *samples));
    lengths a = {0}, b = {0}, c = {0};
    for (int i = 0; i < count; i++) {
        add_length(&a, samples[i].a);
        add_length(&b, samples[i].b);
        add_length(&c, samples[i].c);
    }
    size_teams(h, &a, &b, &c);
    return percentile(&c, 100) > MOST_COLUMNS ? check_least_size(h) : WEFT_OK;
}

/* Makes C's row starts from the lengths so far, and waits for its entries and the rows left. */
static weft_status add_up(const hashing *h, int64_t *entries, uint32_t *left_count) {
    weft_stream *stream = h->product->stream;
    const wf_device_csr *c = h->product->c;
    WF_TRY(
        wf_exclusive_scan(stream, wf_indices64(c->row_start), wf_indices32(h->lengths), c->rows));
    weft_status status = wf_download(stream, entries, c->row_start + c->rows, sizeof *entries);
    if (status == WEFT_OK)
        status = wf_download(stream, left_count, h->left_count, sizeof *left_count);
    return wf_wait_after(stream, status);
}

static weft_status hash_in_teams(const hashing *h) {
    teams all = for_all_rows(h->product, h->plan, h->lanes);
    return run(h, "hash_columns", groups_for(all), all);
}

static weft_status hash_left_rows(hashing h) {
    h.across = (int32_t)wf_max(h.across, GROUP_ACROSS);
    h.drafts = NULL;
    h.left_rows = h.long_rows.rows;
    return run(&h, "hash_columns", h.left.count, a_group_for_each(h.left));
}

static int64_t marked_at_once(const hashing *h) {
    return wf_min(h->long_rows.count, wf_max(BITMAP_WORDS / h->stride, 1));
}

static weft_status mark_rows(const hashing *h, teams t) {
    enum { WAVES = 64 }; /* most of the groups end at once */
    int64_t parts =
        wf_min(wf_ceil_div(WAVES * resident_groups(h->product), t.count), 2 * MOST_SLICES);
    WF_TRY(wf_memset(h->product->stream, h->bitmaps, 0,
                     (size_t)(t.count * h->stride) * sizeof *h->bitmaps));
    return run(h, "mark_columns", t.count * parts, t);
}

/* If all rows have a bitmap at once, the marks that were counted are still there to be written. */
static weft_status find_long_rows(const hashing *h) {
    row_list all = h->long_rows;
    for (int64_t first = 0; first < all.count; first += marked_at_once(h)) {
        teams t = a_group_for_each(
            (row_list){all.rows + first, (uint32_t)wf_min(marked_at_once(h), all.count - first)});
        if (!h->product->c->col || t.count < all.count)
            WF_TRY(mark_rows(h, t));
        WF_TRY(run(h, "read_marks", t.count, t));
    }
    return WEFT_OK;
}

static weft_status count_long_rows(hashing *h, wf_scratch *scratch, int64_t *entries) {
    const wf_device_csr *c = h->product->c;
    if (!h->is_bounded) { /* the drafts must not be why a result is refused */
        wf_scratch_give_back(scratch, h->drafts);
        h->drafts = NULL;
        WF_TRY(check_least_size(h));
    }
    h->stride = 33 * wf_ceil_div(c->cols, 1024); /* a word over each 32 */
    h->bitmaps = wf_scratch_take(scratch, marked_at_once(h) * h->stride, sizeof *h->bitmaps);
    WF_TRY(scratch->status);
    WF_TRY(find_long_rows(h));
    return add_up(h, entries, &h->long_rows.count);
}

static weft_status count_columns(hashing *h, wf_scratch *scratch, int64_t *entries) {
    WF_TRY(wf_memset(scratch->stream, h->left_count, 0, sizeof *h->left_count));
    WF_TRY(hash_in_teams(h));
    WF_TRY(add_up(h, entries, &h->left.count));
    if (h->left.count == 0)
        return WEFT_OK;
    h->long_rows.rows = wf_scratch_take(scratch, h->left.count, sizeof *h->long_rows.rows);
    WF_TRY(scratch->status);
    WF_TRY(wf_memset(scratch->stream, h->left_count, 0, sizeof *h->left_count));
    WF_TRY(hash_left_rows(*h));
    WF_TRY(add_up(h, entries, &h->long_rows.count));
    return h->long_rows.count ? count_long_rows(h, scratch, entries) : WEFT_OK;
}

/* Those of heavy rows come first, since they take longest. */
static weft_status list_slices(const hashing *h, wf_symbolic *kept, int64_t entries) {
    const wf_product *p = h->product;
    wf_simt_schedule *plan = h->plan;
    int64_t most = h->left.count + entries / MOST_COLUMNS + p->a->entries / ENTRIES_A_SLICE;
    plan->slices = wf_symbolic_keep(kept, wf_min(most, (int64_t)MOST_SLICES * h->left.count),
                                    2 * sizeof *plan->slices);
    if (!plan->slices)
        return weft_error_status();
    WF_TRY(wf_memset(p->stream, h->left_count, 0, sizeof *h->left_count));
    for (int takes_heavy = 1; takes_heavy >= 0; takes_heavy--)
        WF_TRY(wf_run_each(p->stream, symbolic_module(p), "list_slices",
                           WF_ARGS(TEAM_ARGS(p, a_group_for_each(h->left)),
                                   weft_arg_pointer(plan->slices), weft_arg_pointer(h->left_count),
                                   weft_arg_i32(takes_heavy))));
    return wf_fetch(p->stream, &plan->slice_count, h->left_count, sizeof plan->slice_count);
}

static weft_status write_columns(const hashing *h) {
    if (h->drafts) {
        int32_t lanes = power_for(wf_ceil_div(h->plan->capacity, COLUMNS_A_LANE / 2));
        teams all = for_all_rows(h->product, h->plan, lanes);
        all.count *= lanes;
        WF_TRY(run(h, "copy_drafts", wf_ceil_div(all.count, WF_FIXED_LANES), all));
    } else {
        WF_TRY(hash_in_teams(h));
    }
    WF_TRY(hash_left_rows(*h));
    return find_long_rows(h);
}

weft_status wf_simt_pattern(const wf_product *p, wf_simt_schedule *plan, wf_symbolic *kept,
                            wf_scratch *scratch, wf_device_csr *c) {
    hashing h = {p, .plan = plan};
    WF_TRY(sample_rows(&h, scratch));
    h.left_rows = h.left.rows = wf_scratch_take(scratch, c->rows, sizeof *h.left_rows);
    h.lengths = wf_scratch_take(scratch, c->rows, sizeof *h.lengths);
    h.left_count = wf_scratch_take(scratch, 1, sizeof *h.left_count);
    WF_TRY(scratch->status);
    h.drafts = wf_scratch_if_spare(scratch, c->rows * plan->capacity, sizeof *h.drafts);
    int64_t entries = 0;
    WF_TRY(count_columns(&h, scratch, &entries));
    WF_TRY(wf_allocate_beside_drafts(c, entries, scratch, &h.drafts));
    WF_TRY(h.left.count ? list_slices(&h, kept, entries) : WEFT_OK);
    return write_columns(&h);
}

/* ---- The numeric phase ---- */

/* The teams' own map is smaller than one of tiles, and faster where a team takes a row of B in a
 * step. */
weft_status wf_simt_map_terms(const wf_product *p, wf_simt_schedule *plan, wf_symbolic *kept) {
    int64_t words = (p->a->entries / PLACES_A_WORD + p->a->rows) * plan->lanes;
    bool fits = plan->lanes <= WARP && plan->capacity <= MAPPED_COLUMNS && words <= INT32_MAX;
    if (!fits || plan->outruns_teams)
        WF_TRY(wf_simt_make_tiles(p, plan, kept));
    if (!fits || plan->tiles.tile_count > 0)
        return WEFT_OK;
    uint32_t *map = wf_symbolic_keep_if_spare(kept, words, sizeof *map);
    if (!map)
        return WEFT_OK;
    teams all = for_all_rows(p, plan, plan->lanes);
    all.count *= plan->lanes;
    WF_TRY(wf_run_each(p->stream, symbolic_module(p), "map_terms",
                       WF_ARGS(TEAM_ARGS(p, all), weft_arg_pointer(map))));
    plan->map = map;
    return WEFT_OK;
}

static weft_status multiply(const wf_product *p, const char *kernel, int64_t groups, teams t,
                            const uint32_t *map) {
    const wf_fixed_module *module =
        (wf_product_is_wide(p) ? wf_wide_numeric_module : wf_numeric_module)(p->c->type);
    weft_arg inverse = weft_arg_i32((int32_t)wf_ceil_div(1 << 16, t.lanes));
    return wf_run_groups(
        p->stream, module, kernel, groups, 0,
        WF_ARGS(TEAM_ARGS(p, t), inverse, weft_arg_pointer(map), WF_VALUE_ARGS(p)));
}

weft_status wf_simt_values(const wf_product *p, const wf_simt_schedule *plan) {
    if (p->c->entries == 0) /* else B has a first entry, which idle lanes read */
        return WEFT_OK;
    teams left = a_group_for_each((row_list){plan->slices, plan->slice_count});
    teams all = for_all_rows(p, plan, plan->lanes);
    WF_TRY(multiply(p, "multiply_slices", left.count, left, NULL));
    if (plan->tiles.tile_count > 0)
        return wf_simt_values_by_tiles(p, plan);
    return multiply(p, plan->map ? "multiply_by_map" : "multiply_in_teams", groups_for(all), all,
                    plan->map);
}
