/* Entries in CSR order, cut into tiles of about equal size whatever the rows' lengths.
 *
 * A tile holds whole rows, or one row that is longer than a tile, or a piece of a row that is
 * longer still. The pieces' sums go to scratch memory, and are added in order when all groups are
 * done. */
#include <stdlib.h>

#include "base/status.h"
#include "base/util.h"
#include "sparse/layouts/balanced_rules.h"
#include "sparse/layouts/registry.h"
#include "sparse/layouts/tiles.h"

extern const char wf_balanced_simd[], wf_balanced_simt[];

enum {
    TILE_WORDS = sizeof(balanced_tile) / sizeof(uint32_t),
    TILE_ALIGNMENT = 16, /* slots: loads then start on a memory sector */
    MOST_PIECES = 256,   /* of one row: a single lane adds them up */
    SUMS_CHUNK = 16      /* SIMT: products are first summed in chunks of this many */
};

/* Beyond its bytes, an entry passes through local memory or a scalar loop, and a row's end is a
 * branch that is hard to predict. */
enum { ENTRY_COST = 4, ROW_COST = 32 };

static double cost_of(const wf_part *part, int64_t rows, int64_t entries) {
    return (double)entries *
               (wf_dense_block_cost(&part->tuning, 1, sizeof(uint32_t)) + ENTRY_COST) +
           (double)rows * ROW_COST;
}

static void estimate(const wf_part *part, wf_tally none, wf_row_window *window) {
    (void)none;
    window->slots = window->entries;
    window->cost = cost_of(part, window->rows, window->slots);
}

/* The entries in each piece of a tile's one row; 0 for a tile that stays whole. */
static int64_t piece_share(const wf_part *part, const wf_row_window *tile) {
    if (tile->entries <= part->tuning.piece_entries)
        return 0;
    int64_t pieces = wf_min(MOST_PIECES, wf_ceil_div(tile->entries, part->tuning.piece_entries));
    return wf_round_up(wf_ceil_div(tile->entries, pieces), part->tuning.tile_entries);
}

/* Makes a window of each piece, and counts the rows that were split. */
static weft_status split_rows(wf_part *part, int64_t *split) {
    const wf_row_window *tiles = part->windows, *end = tiles + part->window_count;
    for (const wf_row_window *tile = tiles; tile < end; tile++) {
        int64_t share = piece_share(part, tile);
        part->pieces += share ? wf_ceil_div(tile->entries, share) : 0;
        *split += share > 0;
    }
    int64_t count = part->window_count - *split + part->pieces;
    wf_row_window *windows = wf_malloc((size_t)count, sizeof *windows), *next = windows;
    if (!windows)
        return WEFT_NO_MEMORY;
    for (const wf_row_window *tile = tiles; tile < end; tile++) {
        int64_t share = piece_share(part, tile), left = tile->entries;
        do {
            *next = *tile;
            next->is_piece = share > 0;
            next->entries = share ? wf_min(share, left) : left;
            next->slots = wf_round_up(next->entries, TILE_ALIGNMENT);
            next->cost = cost_of(part, next->rows, next->entries);
            left -= next++->entries;
        } while (left > 0);
    }
    free(part->windows);
    part->windows = windows;
    part->window_count = count;
    return WEFT_OK;
}

/* The split rows are their count, and then each one's row, first piece and count of pieces. */
static void describe_tiles(const wf_part *part) {
    uint32_t *split_rows = part->index[BALANCED_SPLIT_ROWS].host;
    balanced_tile *tiles = part->index[BALANCED_TILES].host;
    uint32_t rows = 0, pieces = 0;
    for (int64_t t = 0; t < part->window_count; t++) {
        const wf_row_window *window = &part->windows[t];
        tiles[t] =
            (balanced_tile){window->first_slot, (uint32_t)window->entries,
                            (uint32_t)window->first_row, (uint32_t)window->rows, .first_end = rows};
        rows += tiles[t].rows;
        if (!window->is_piece)
            continue;
        tiles[t].piece = ++pieces;
        if (t > 0 && tiles[t - 1].first_row == tiles[t].first_row) {
            tiles[t].skipped = tiles[t - 1].skipped + tiles[t - 1].entries;
        } else {
            uint32_t *split = split_rows + 1 + 3 * split_rows[0]++;
            split[0] = tiles[t].first_row;
            split[1] = pieces - 1;
        }
        split_rows[3 * split_rows[0]]++;
    }
}

static weft_status pack(wf_part *part, const wf_source *source) {
    int64_t split = 0;
    WF_TRY(wf_cut_tiles(
        part, source, (wf_tile_limits){WF_MOST_WINDOW_ROWS, .entries = part->tuning.tile_entries}));
    WF_TRY(split_rows(part, &split));
    wf_part_number(part);
    wf_array *tiles = &part->index[BALANCED_TILES];
    WF_TRY(wf_array_make(tiles, source->context, WEFT_U32, part->units * TILE_WORDS));
    WF_TRY(
        wf_array_make(&part->index[BALANCED_SPLIT_ROWS], source->context, WEFT_U32, 1 + 3 * split));
    describe_tiles(part);
    if (source->device)
        WF_TRY(wf_array_send(tiles));
    WF_TRY(wf_part_make_index(part, source, BALANCED_ROW_ENDS, WEFT_U16,
                              part->rows - split + part->pieces));
    WF_TRY(wf_part_make_index(part, source, BALANCED_COLUMNS, WEFT_U32, part->slots));
    return wf_part_fill(part, source, &pack_balanced, NULL);
}

static void emit(const wf_part *part, wf_text *source) {
    wf_text_printf(source, "#define PRODUCT_TILE %d\n#define PRODUCT_CHUNK %d\n",
                   part->tuning.tile_entries, SUMS_CHUNK);
    wf_text_append(source, part->tuning.simt ? wf_balanced_simt : wf_balanced_simd);
}

static wf_simt_needs simt_needs(const wf_part *part) {
    int tile_entries = part->tuning.tile_entries;
    return (wf_simt_needs){.units_a_group = 1,
                           .is_uneven = true,
                           .local_elements = tile_entries + tile_entries / SUMS_CHUNK};
}

static void explain(const wf_part *part, wf_text *text) {
    wf_text_printf(text, "long or uneven rows, in equal shares of %d entries",
                   part->tuning.tile_entries);
    if (part->pieces)
        wf_text_printf(text, ", the longest cut into %lld pieces", (long long)part->pieces);
}

static const wf_layout layout = {.packs_on_device = true,
                                 .takes_complex = true,
                                 .estimate = estimate,
                                 .pack = pack,
                                 .decode = &decode_balanced,
                                 .emit = emit,
                                 .simt_needs = simt_needs,
                                 .explain = explain};

const wf_variant wf_balanced_variant = {
    .name = "balanced", .layout = &layout, .takes_long_rows = true};
