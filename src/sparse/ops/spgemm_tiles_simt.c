/* A product's map of tiles on SIMT, for the rows that its teams take. spgemm_simt.kernel
 * describes it. */
#include "sparse/ops/spgemm.h"

/* As in the kernels. */
enum {
    WARP = 32,
    ROWS_A_RUN = 256,
    TILE_BYTES = 16,
    STEP_BYTES = 32,
    PLACE_BYTES = 8 * WARP, /* of a step */
    /* Terms and owners are counted in 32 bits. */
    MOST_STEPS = (1 << 25) - 1,
    LONGEST_ROW = 1 << 22
};

/* TILES in spgemm_simt.kernel. */
#define MAP_ARGS(p, plan, map, count, lanes)                                                       \
    weft_arg_i64(count), WF_PRODUCT_ARGS(p), weft_arg_pointer(NULL), weft_arg_i32(lanes),          \
        weft_arg_i32((plan)->longest), weft_arg_i32((plan)->capacity),                             \
        weft_arg_pointer((map).tiles), weft_arg_pointer((map).steps),                              \
        weft_arg_pointer((map).places), weft_arg_pointer((map).b_shifts)

/* MAPPING in symbolic_tiles_simt.kernel. */
typedef struct mapping {
    const wf_product *product;
    const wf_simt_schedule *plan;
    wf_simt_tiles map;
    int64_t runs, step_count;
    uint32_t *row_terms, *row_tile;
    int64_t *run_tiles, *run_steps;
} mapping;

static weft_status run(const mapping *m, const char *kernel, int64_t count, int64_t lanes) {
    return wf_run_each(m->product->stream, &wf_symbolic_module, kernel,
                       WF_ARGS(MAP_ARGS(m->product, m->plan, m->map, count, (int32_t)lanes),
                               weft_arg_pointer(m->row_terms), weft_arg_pointer(m->row_tile),
                               weft_arg_pointer(m->run_tiles), weft_arg_pointer(m->run_steps)));
}

static weft_status count_tiles(mapping *m, wf_scratch *scratch) {
    int64_t rows = m->product->c->rows;
    m->runs = wf_ceil_div(rows, ROWS_A_RUN);
    m->row_terms = wf_scratch_if_spare(scratch, 2 * rows, sizeof *m->row_terms);
    m->run_tiles = wf_scratch_if_spare(scratch, 2 * (m->runs + 1), sizeof *m->run_tiles);
    if (!m->row_terms || !m->run_tiles)
        return WEFT_OK;
    m->row_tile = m->row_terms + rows;
    m->run_steps = m->run_tiles + m->runs + 1;
    WF_TRY(run(m, "count_terms", rows, 0));
    WF_TRY(run(m, "cut_tiles", m->runs, rows));
    WF_TRY(wf_lengths_to_starts(scratch->stream, m->run_tiles, m->runs, &m->map.tile_count));
    return wf_lengths_to_starts(scratch->stream, m->run_steps, m->runs, &m->step_count);
}

static bool take_room(mapping *m, wf_symbolic *kept) {
    wf_simt_tiles *map = &m->map;
    int64_t tile_bytes = (map->tile_count + 1) * TILE_BYTES;
    int64_t bytes = m->step_count * (PLACE_BYTES + STEP_BYTES) + tile_bytes +
                    m->product->a->entries * (int64_t)sizeof(uint32_t);
    if (m->step_count == 0 || m->step_count > MOST_STEPS ||
        !(map->places = wf_symbolic_keep_if_spare(kept, bytes, 1)))
        return false;
    map->steps = map->places + m->step_count * PLACE_BYTES;
    map->tiles = map->steps + m->step_count * STEP_BYTES;
    map->b_shifts = map->tiles + tile_bytes;
    return true;
}

static weft_status make_map(mapping *m, wf_simt_schedule *plan, wf_symbolic *kept,
                            wf_scratch *scratch) {
    int64_t rows = m->product->c->rows;
    WF_TRY(count_tiles(m, scratch));
    if (!take_room(m, kept))
        return WEFT_OK;
    WF_TRY(wf_memset(scratch->stream, m->map.places, 0xff, (size_t)m->step_count * PLACE_BYTES));
    WF_TRY(wf_memset(scratch->stream, m->map.steps, 0, (size_t)m->step_count * STEP_BYTES));
    WF_TRY(run(m, "cut_tiles", m->runs, rows));
    WF_TRY(run(m, "place_terms", rows * plan->lanes, plan->lanes));
    WF_TRY(run(m, "rank_terms", m->step_count * WARP, 0));
    plan->tiles = m->map;
    return WEFT_OK;
}

weft_status wf_simt_make_tiles(const wf_product *p, wf_simt_schedule *plan, wf_symbolic *kept) {
    if (p->c->entries == 0 || wf_product_is_wide(p) || plan->capacity > 2 * WF_NARROW_TILE ||
        plan->longest > LONGEST_ROW)
        return WEFT_OK;
    wf_scratch scratch = {.stream = p->stream};
    return wf_scratch_finish(&scratch, make_map(&(mapping){p, .plan = plan}, plan, kept, &scratch));
}

weft_status wf_simt_values_by_tiles(const wf_product *p, const wf_simt_schedule *plan) {
    int64_t tiles = plan->tiles.tile_count;
    return wf_run_groups(p->stream, wf_numeric_module(p->c->type),
                         plan->capacity <= WF_NARROW_TILE ? "multiply_narrow_tiles"
                                                          : "multiply_wide_tiles",
                         wf_ceil_div(tiles, WF_FIXED_LANES / WARP), 0,
                         WF_ARGS(MAP_ARGS(p, plan, plan->tiles, tiles, 0), WF_VALUE_ARGS(p)));
}
