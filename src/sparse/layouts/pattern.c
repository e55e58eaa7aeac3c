/* Rows that share a pattern: their entries lie on a few diagonals, whose offsets are compiled into
 * the kernel. No column is stored, only a mask for each row, so boundary rows fit too.
 *
 * Slice s holds consecutive rows, one a lane; diagonal k of lane l is slot (s * diagonals + k) *
 * lanes + l. A mask has a bit for each diagonal, and above them one that says the row is here. */
#include <math.h>

#include "base/status.h"
#include "base/util.h"
#include "sparse/layouts/pattern_rules.h"
#include "sparse/layouts/registry.h"

extern const char wf_pattern_values_simd[], wf_pattern_simd[], wf_pattern_complex_simd[],
    wf_pattern_simt[];

/* A stray row is fetched out of order, and shares its slice with few others. */
enum { STRAY_ENTRY_COST = 32, STRAY_ROW_COST = 64 };

static weft_type mask_type(const wf_part *part) {
    int bytes = pattern_mask_bytes(part->structure.diagonals);
    return bytes == 1 ? WEFT_U8 : bytes == 2 ? WEFT_U16 : WEFT_U32;
}

static void estimate(const wf_part *part, wf_tally strays, wf_row_window *window) {
    int lanes = part->tuning.slice_lanes;
    window->units = (int32_t)wf_ceil_div(window->rows, lanes);
    window->slots = (int64_t)window->units * lanes * part->structure.diagonals;
    window->cost = (double)window->slots * part->tuning.value_bytes +
                   window->rows * (double)weft_type_size(mask_type(part)) +
                   (double)(STRAY_ROW_COST * strays.count + STRAY_ENTRY_COST * strays.size);
    window->has_strays = strays.count > 0;
    if (part->structure.diagonals == 0 || strays.count == window->rows)
        window->cost = INFINITY;
}

static weft_status pack(wf_part *part, const wf_source *source) {
    int64_t lanes = part->units * part->tuning.slice_lanes;
    WF_TRY(wf_part_make_index(part, source, PATTERN_MASKS, mask_type(part), lanes));
    if (part->tuning.simt) /* a SIMD loop is told its window */
        WF_TRY(wf_part_make_index(part, source, PATTERN_FIRST_ROWS, WEFT_U32, part->units));
    return wf_part_fill(part, source, &pack_pattern, NULL);
}

/* A row finds its twins by arithmetic alone, so slice s must start at row s * lanes. */
static int64_t mirrored_slots(const wf_part *part, const wf_source *source) {
    const wf_structure *structure = &part->structure;
    if (source->rows != source->cols || structure->diagonals < 2)
        return 0;
    for (int k = 0; k < structure->diagonals; k++)
        if (structure->offsets[k] != -structure->offsets[structure->diagonals - 1 - k])
            return 0;
    for (const wf_row_window *window = part->windows; window < part->windows + part->window_count;
         window++)
        if (window->first_row != (int64_t)window->first_unit * part->tuning.slice_lanes)
            return 0;
    return part->slots / structure->diagonals * ((structure->diagonals + 1) / 2);
}

static wf_mirrored_slot mirror(const wf_part *part, const wf_place *place) {
    int64_t slot = pattern_mirrored_slot(part->tuning.slice_lanes, part->structure.diagonals,
                                         place->diagonal, wf_min(place->row, place->col));
    return (wf_mirrored_slot){slot, place->col < place->row};
}

/* Short rows go several to a lane, so that enough loads are in flight. */
static int rows_a_lane(const wf_part *part) {
    int most = part->structure.diagonals < 8 ? 3 : part->structure.diagonals < 16 ? 2 : 1;
    most -= most > 1 && part->is_for_complex;
    int64_t lanes = part->tuning.most_groups * WF_GROUP_LANES;
    while (most > 1 && part->rows < lanes * most * 3 / 4) /* but not so many that lanes stay idle */
        most--;
    return most;
}

static void emit(const wf_part *part, wf_text *source) {
    wf_text_printf(source, "#define PART_MASK %s\n#define PART_DIAGONALS %d\n#define PART_OFFSETS",
                   weft_type_name(mask_type(part)), part->structure.diagonals);
    for (int k = 0; k < part->structure.diagonals; k++)
        wf_text_printf(source, " %d,", part->structure.offsets[k]);
    wf_text_printf(source, "\n#define PART_DEPTH %d\n", part->tuning.simt ? rows_a_lane(part) : 1);
    wf_text_append(source, part->tuning.simt ? wf_pattern_simt : wf_pattern_values_simd);
    if (!part->tuning.simt)
        wf_text_append(source, part->is_for_complex ? wf_pattern_complex_simd : wf_pattern_simd);
}

static wf_simt_needs simt_needs(const wf_part *part) {
    int slices = WF_GROUP_LANES / part->tuning.slice_lanes;
    return (wf_simt_needs){.units_a_group = slices * rows_a_lane(part),
                           .needs_registers =
                               part->is_for_complex && part->structure.diagonals >= 16};
}

static void explain(const wf_part *part, wf_text *text) {
    wf_text_printf(text, "the rows share %d diagonal%s, so no column is stored",
                   part->structure.diagonals, part->structure.diagonals == 1 ? "" : "s");
}

static const char *why_unfit(const wf_part *part) {
    (void)part;
    return "they share no pattern of up to 31 diagonals";
}

static const wf_layout layout = {.packs_on_device = true,
                                 .takes_complex = true,
                                 .has_diagonals = true,
                                 .count = &count_strays,
                                 .estimate = estimate,
                                 .pack = pack,
                                 .decode = &decode_pattern,
                                 .emit = emit,
                                 .simt_needs = simt_needs,
                                 .explain = explain,
                                 .why_unfit = why_unfit,
                                 .mirrored_slots = mirrored_slots,
                                 .mirror = mirror};

const wf_variant wf_pattern_variant = {.name = "pattern", .layout = &layout};
