/* Slices of rows of like length, stored column by column so that all lanes load together.
 *
 * A lane stores each column as the step from its last one, which fits 16 bits far more often than
 * the column does; a step of 0 is padding. With blocks, one step serves a whole block. Element e of
 * the block in column k of lane l is slot ((first + k) * side^2 + e) * lanes + l.
 *
 * A block's holes are stored as zeros. That is exact unless x is not finite there, and then the sum
 * is NaN: only in that case do the kernels read which elements are filled, and sum again. */
#include <math.h>

#include "base/status.h"
#include "base/util.h"
#include "sparse/layouts/registry.h"
#include "sparse/layouts/sliced_rules.h"

extern const char wf_sliced_common[], wf_sliced_simd[], wf_sliced_complex_simd[], wf_sliced_simt[];

enum { HEADER_WORDS = sizeof(slice_header) / sizeof(uint32_t) };

static void estimate(const wf_part *part, wf_tally slices, wf_row_window *window) {
    int side = wf_part_block(part);
    int64_t lanes = part->tuning.slice_lanes;
    int64_t steps = slices.size * lanes;
    window->units = (int32_t)slices.count;
    window->slots = steps * side * side;
    window->cost = (double)steps * wf_dense_block_cost(&part->tuning, side,
                                                       weft_type_size(part->variant->step_type)) +
                   window->units * (double)(sizeof(slice_header) + lanes * sizeof(uint16_t));
    if (slices.count < 0 || window->rows % side != 0)
        window->cost = INFINITY;
}

static int64_t slots_a_column(const wf_part *part) {
    return (int64_t)part->tuning.slice_lanes * wf_part_block(part) * wf_part_block(part);
}

static weft_status pack(wf_part *part, const wf_source *source) {
    int64_t lanes = part->tuning.slice_lanes;
    int64_t columns = part->slots / slots_a_column(part);
    if (columns > UINT32_MAX)
        return weft_fail(WEFT_UNSUPPORTED, "the matrix needs more than %lld slots in one layout",
                         (long long)(UINT32_MAX * slots_a_column(part)));
    WF_TRY(wf_part_make_index(part, source, SLICED_HEADERS, WEFT_U32, part->units * HEADER_WORDS));
    WF_TRY(wf_part_make_index(part, source, SLICED_ROWS, WEFT_U16, part->units * lanes));
    WF_TRY(
        wf_part_make_index(part, source, SLICED_STEPS, part->variant->step_type, columns * lanes));
    if (part->variant->needs_blocks) {
        WF_TRY(wf_part_make_index(part, source, SLICED_FILLED, WEFT_U8,
                                  part->slots / part->structure.block));
        part->unread_bytes = wf_array_bytes(&part->index[SLICED_FILLED]);
    }
    return wf_part_fill(part, source, &pack_slices, NULL);
}

/* SIMT: the columns whose loads a lane issues before it uses the first. */
static int columns_in_flight(const wf_part *part) {
    int block = wf_part_block(part);
    if (block == 1)
        return part->tuning.lane_entries < 8 || part->is_for_complex ? 4 : 8;
    return block == 2 && !part->is_for_complex ? 2 : 1;
}

static void emit(const wf_part *part, wf_text *source) {
    wf_text_printf(source, "#define PART_STEP %s\n#define PART_BLOCK %d\n#define PART_DEPTH %d\n",
                   weft_type_name(part->variant->step_type), wf_part_block(part),
                   columns_in_flight(part));
    wf_text_append(source, wf_sliced_common);
    const char *simd = part->is_for_complex ? wf_sliced_complex_simd : wf_sliced_simd;
    wf_text_append(source, part->tuning.simt ? wf_sliced_simt : simd);
}

static bool has_uneven_windows(const wf_part *part) {
    for (int64_t w = 0; w < part->window_count; w++)
        if (part->windows[w].slots * part->window_count > 2 * part->slots)
            return true;
    return false;
}

static wf_simt_needs simt_needs(const wf_part *part) {
    return (wf_simt_needs){.units_a_group = WF_GROUP_LANES / part->tuning.slice_lanes,
                           .is_uneven = has_uneven_windows(part),
                           .needs_registers = wf_part_block(part) > (part->is_for_complex ? 2 : 3)};
}

static void explain(const wf_part *part, wf_text *text) {
    int block = wf_part_block(part);
    if (part->variant->strays)
        wf_text_append(text, "rows that leave those diagonals, with ");
    else if (block > 1)
        wf_text_printf(text, "dense %d by %d blocks, with ", block, block);
    else
        wf_text_append(text, "rows sorted by length into slices, with ");
    wf_text_printf(text, "%zu-bit columns", 8 * weft_type_size(part->variant->step_type));
    double lanes_a_row =
        (double)(part->units * part->tuning.slice_lanes * block) / (double)part->rows;
    if (lanes_a_row >= 1.5)
        wf_text_printf(text, " and about %.0f lanes a row", lanes_a_row);
}

static const char *why_unfit(const wf_part *part) {
    return part->variant->needs_blocks ? "they do not consist of dense blocks"
                                       : "they are too long";
}

static const wf_layout layout = {.packs_on_device = true,
                                 .takes_complex = true,
                                 .count = &count_slices,
                                 .estimate = estimate,
                                 .pack = pack,
                                 .decode = &decode_slices,
                                 .emit = emit,
                                 .simt_needs = simt_needs,
                                 .explain = explain,
                                 .why_unfit = why_unfit};

const wf_variant wf_blocks_variant = {
    .name = "blocks", .layout = &layout, .needs_blocks = true, .step_type = WEFT_U16};
const wf_variant wf_blocks32_variant = {.name = "blocks32",
                                        .layout = &layout,
                                        .stands_in_for = &wf_blocks_variant,
                                        .needs_blocks = true,
                                        .step_type = WEFT_U32};
const wf_variant wf_sliced_variant = {.name = "sliced", .layout = &layout, .step_type = WEFT_U16};
const wf_variant wf_sliced32_variant = {.name = "sliced32",
                                        .layout = &layout,
                                        .stands_in_for = &wf_sliced_variant,
                                        .step_type = WEFT_U32};
const wf_variant wf_strays_variant = {
    .name = "strays", .layout = &layout, .step_type = WEFT_U32, .strays = true};
