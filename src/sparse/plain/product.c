/* The work is cut along the merge path of rows and entries, at whole rows: tile t has the rows with
 * t * stride <= row + row_start[row] < (t + 1) * stride, which a search finds. So tiles cost about
 * the same whatever the lengths of their rows, and only a tile's last row can overfill it.
 *
 * That row is then summed apart, as the tile's tail. A row that would hold the whole product up is
 * cut into pieces at the multiples of 2^piece_shift, and the group that ends last adds their sums.
 *
 * Rows are even when none is far longer than the mean. A GPU then needs no tiles, and gives each
 * row the same number of lanes. Even rows may also form runs (runs.h). */
#include "sparse/plain/product.h"

#include "base/types.h"
#include "sparse/plain/loop.h"
#include "sparse/plan/tuning.h"
#include "vector/distributed/product.h"

extern const char wf_csr_tile[], wf_csr_common[], wf_csr_simd[], wf_csr_even_simd[], wf_csr_simt[],
    wf_csr_even_simt[], wf_product_numbers[];

enum {
    TILE_ENTRIES = 2048, /* as in csr_tile.kernel */
    TILE_BYTES = 16,
    CHUNK_ENTRIES = 16,
    LOCAL_ELEMENTS = TILE_ENTRIES + TILE_ENTRIES / CHUNK_ENTRIES,
    LEAST_STRIDE = 256,
    LEAST_PIECE_SHIFT = 12,
    MOST_PIECES = 2048,
    UNEVEN_WAVES = 4,
    COMPLEX_RESIDENT_GROUPS = 3, /* complex numbers take twice the registers */
    LANE_ENTRIES = 8,
    EVEN_SPREAD = 4, /* the longest of even rows, over their mean */
    CACHE_SPEEDUP = 4
};

/* It leaves room for a last row of twice the mean length. On a GPU, all groups get equally many
 * tiles, and a small matrix gets small ones, to reach every multiprocessor. */
static int64_t stride_for(const wf_device_csr *csr, const wf_tuning *tuning, int64_t groups) {
    int64_t room = wf_max(2 * csr->entries / wf_max(csr->rows, 1), CHUNK_ENTRIES);
    int64_t most = TILE_ENTRIES - wf_min(room, TILE_ENTRIES / 2);
    if (!tuning->simt)
        return most;
    int64_t share = wf_max(1, wf_ceil_div(csr->rows + csr->entries, groups));
    return wf_max(LEAST_STRIDE, wf_ceil_div(share, wf_ceil_div(share, most)));
}

/* Groups take tiles in turn, and long rows of one length leave tiles empty at a fixed period. A
 * prime count of groups does not fall in step with that. */
static int64_t prime_up_to(int64_t most) {
    for (;; most--) {
        int64_t factor = 2;
        while (factor * factor <= most && most % factor != 0)
            factor++;
        if (factor * factor > most)
            return most;
    }
}

static weft_status allocate(wf_tiling *tiling, const wf_device_csr *csr) {
    size_t tile_bytes = (size_t)tiling->tile_count * TILE_BYTES;
    size_t piece_bytes = (size_t)tiling->piece_count * sizeof *tiling->piece_rows;
    size_t low_bytes = ((size_t)csr->rows + 1) * sizeof *tiling->low;
    char *memory = weft_alloc(csr->context, tile_bytes + piece_bytes + low_bytes);
    if (!memory)
        return weft_error_status();
    tiling->tiles = (int64_t *)memory;
    tiling->piece_rows = (int32_t *)(memory + tile_bytes);
    tiling->low = (uint16_t *)(memory + tile_bytes + piece_bytes);
    return WEFT_OK;
}

/* Whether some row is longer than each of these. */
typedef struct row_lengths {
    int32_t past_tile, past_piece, past_even;
} row_lengths;

static int64_t mean_length(const wf_device_csr *csr) {
    return wf_ceil_div(csr->entries, wf_max(csr->rows, 1));
}

static weft_status cut(const wf_plain *plain, wf_tiling *tiling, int64_t stride,
                       row_lengths *has_row) {
    const wf_device_csr *csr = &plain->csr;
    tiling->piece_shift = LEAST_PIECE_SHIFT;
    while (csr->entries >> tiling->piece_shift >= MOST_PIECES)
        tiling->piece_shift++;
    int64_t piece_entries = INT64_C(1) << tiling->piece_shift;
    tiling->tile_count = wf_ceil_div(csr->rows + csr->entries, stride);
    tiling->piece_count = wf_ceil_div(csr->entries, piece_entries);
    WF_TRY(allocate(tiling, csr));

    weft_stream *stream = wf_plain_stream(plain);
    weft_arg starts = weft_arg_pointer(csr->row_start), rows = weft_arg_i64(csr->rows);
    weft_arg piece = weft_arg_i64(piece_entries);
    int64_t longest_even =
        wf_min(EVEN_SPREAD * wf_max(mean_length(csr), LANE_ENTRIES), TILE_ENTRIES);
    WF_TRY(wf_plain_clear_flags(plain));
    WF_TRY(wf_run_each(stream, &wf_plain_module, "shorten_row_starts",
                       WF_ARGS(weft_arg_i64(csr->rows + 1), starts, rows, piece,
                               weft_arg_pointer(tiling->low), weft_arg_pointer(plain->flags),
                               weft_arg_i64(longest_even))));
    WF_TRY(wf_run_each(stream, &wf_plain_module, "find_tiles",
                       WF_ARGS(weft_arg_i64(tiling->tile_count), starts, rows, piece,
                               weft_arg_pointer(tiling->tiles), weft_arg_i64(stride))));
    WF_TRY(wf_run_each(stream, &wf_plain_module, "find_pieces",
                       WF_ARGS(weft_arg_i64(tiling->piece_count), starts, rows, piece,
                               weft_arg_pointer(tiling->piece_rows))));
    WF_TRY(wf_plain_fetch(plain, has_row, plain->flags, sizeof *has_row));
    if (!has_row->past_piece)
        tiling->piece_count = 0;
    return WEFT_OK;
}

/* SIMT: 0 where the device cannot share a row among as many lanes as it needs. */
static int row_lanes_for(const wf_device_csr *csr, const wf_tuning *tuning) {
    int lanes = 1;
    while ((int64_t)lanes * LANE_ENTRIES < mean_length(csr))
        lanes *= 2;
    return lanes <= tuning->most_row_lanes ? lanes : 0;
}

/* A CPU gains only from runs. A GPU gains from them only past its first round of rows. */
static weft_status cut_evenly(const wf_plain *plain, const wf_tuning *tuning, wf_tiling *tiling) {
    if (!tuning->simt) {
        WF_TRY(wf_runs_find(&tiling->runs, plain));
        tiling->row_lanes = tiling->runs.ahead != NULL;
        return WEFT_OK;
    }
    tiling->row_lanes = row_lanes_for(&plain->csr, tuning);
    bool has_rounds = plain->csr.rows * tiling->row_lanes > tuning->most_groups * WF_GROUP_LANES;
    return has_rounds ? wf_runs_find(&tiling->runs, plain) : WEFT_OK;
}

static int64_t groups_for(const wf_device_csr *csr, const wf_tuning *tuning,
                          const wf_tiling *tiling, bool has_tails) {
    int64_t most = tuning->most_groups;
    if (tiling->row_lanes)
        return wf_min(most, wf_ceil_div(csr->rows * tiling->row_lanes, WF_GROUP_LANES));
    /* More groups, started as others end, even out the tails and the pieces. */
    if (tuning->simt)
        most = prime_up_to(has_tails ? UNEVEN_WAVES * most : most);
    return wf_min(most, tiling->tile_count);
}

static void add_array(wf_producer_loop *loop, weft_type type, const void *array) {
    loop->param_types[loop->param_count] = wf_traits_of(type)->pointer;
    loop->args[loop->param_count++] = weft_arg_pointer(array);
}

static void add_count(wf_producer_loop *loop, int64_t count) {
    loop->param_types[loop->param_count] = "int32_t";
    loop->args[loop->param_count++] = weft_arg_i32((int32_t)count);
}

/* In the order of PRODUCT_PARAMS. */
static void add_params(wf_producer_loop *loop, const wf_device_csr *csr, const wf_plain *imaginary,
                       const wf_tiling *tiling, int is_cached) {
    add_array(loop, WEFT_I64, csr->row_start);
    add_array(loop, WEFT_I32, csr->col);
    add_array(loop, csr->type, csr->values);
    if (imaginary)
        add_array(loop, csr->type, imaginary->csr.values);
    add_array(loop, WEFT_U16, tiling->low);
    add_array(loop, WEFT_I64, tiling->tiles);
    add_array(loop, WEFT_I32, tiling->piece_rows);
    add_array(loop, WEFT_U16, tiling->runs.ahead);
    add_count(loop, tiling->row_lanes ? 0 : tiling->tile_count);
    add_count(loop, tiling->piece_count);
    add_count(loop, tiling->piece_shift);
    add_count(loop, tiling->row_lanes ? csr->rows : 0);
    add_count(loop, __builtin_ctz((unsigned)wf_max(tiling->row_lanes, 1)));
    add_count(loop, is_cached);
    add_count(loop, loop->grid.groups);
}

/* What a loop's text depends on. */
typedef struct form {
    weft_type type, stored; /* of x, and of a plane of the values */
    bool has_two_planes, simt;
} form;

static weft_status write_loop(wf_producer_loop *loop, form own) {
    bool simt = own.simt, is_complex = wf_type_is_complex(own.type);
    weft_type real = wf_real_type(own.type);
    loop->grid.lanes = simt ? WF_GROUP_LANES : 1;
    loop->resident_groups = simt ? (is_complex ? COMPLEX_RESIDENT_GROUPS : WF_RESIDENT_GROUPS) : 0;
    loop->local_elements = simt ? LOCAL_ELEMENTS : 0;
    wf_text_printf(&loop->source,
                   "typedef %s product_real;\ntypedef %s product_stored;\n"
                   "typedef int%zu_t product_bits;\n"
                   "#define PRODUCT_GROUP_LANES %d\n#define PRODUCT_CHUNK %d\n"
                   "#define PRODUCT_COMPLEX %d\n#define PRODUCT_COMPLEX_VALUES %d\n",
                   weft_type_name(real), weft_type_name(own.stored), 8 * weft_type_size(real),
                   WF_GROUP_LANES, CHUNK_ENTRIES, is_complex, own.has_two_planes);
    /* Formatting these would take a third of the time to make a small matrix. */
    wf_text_append(&loop->source, wf_product_numbers);
    wf_text_append(&loop->source, wf_csr_tile);
    wf_text_append(&loop->source, wf_csr_common);
    if (simt || !is_complex)
        wf_text_append(&loop->source, simt ? wf_csr_even_simt : wf_csr_even_simd);
    wf_text_append(&loop->source, simt ? wf_csr_simt : wf_csr_simd);
    wf_producer_loop_seal(loop);
    return wf_text_status(&loop->source);
}

weft_status wf_plain_write_loop(wf_producer_loop *loop, weft_type type, bool simt) {
    return write_loop(loop, (form){type, wf_real_type(type), wf_type_is_complex(type), simt});
}

/* The kernels' `is_cached`. On a CPU it is LEARNT for so few rows that a branch predictor knows
 * them. A rank's part only seems small: the others share its cache, and prefetching costs little.
 */
static int cache_level(const wf_device_csr *csr, const wf_tuning *tuning, const wf_tiling *tiling) {
    enum { LEARNT = 2, LEARNT_TILES = 64 }; /* the first as in csr_simd.kernel */
    if (tuning->simt)
        return tuning->is_cached;
    int64_t ranks = wf_ranks_of(csr->context);
    return tiling->tile_count * ranks < LEARNT_TILES ? LEARNT : ranks == 1 && tuning->is_cached;
}

static weft_status make_product(const wf_plain *plain, const wf_plain *imaginary, weft_type type,
                                wf_tiling *tiling, wf_producer_loop *loop) {
    const wf_device_csr *csr = &plain->csr;
    bool is_complex = wf_type_is_complex(type);
    wf_tuning tuning =
        wf_tuning_for(weft_context_device(csr->context), type, csr->rows, csr->cols, csr->entries);
    if (is_complex && tuning.simt)
        tuning.most_groups = tuning.most_groups / WF_RESIDENT_GROUPS * COMPLEX_RESIDENT_GROUPS;
    int64_t groups = tuning.simt ? prime_up_to(tuning.most_groups) : tuning.most_groups;
    row_lengths has_row = {0};
    WF_TRY(cut(plain, tiling, stride_for(csr, &tuning, groups), &has_row));
    if (!has_row.past_even && (tuning.simt || !is_complex))
        WF_TRY(cut_evenly(plain, &tuning, tiling));
    if (is_complex) /* updates do not reach this tiling */
        WF_TRY(wf_runs_forget_values(&tiling->runs, plain));

    groups = groups_for(csr, &tuning, tiling, has_row.past_tile);
    int64_t work = wf_plain_bytes(csr, tiling) + 2 * csr->rows * tuning.value_bytes +
                   (imaginary ? csr->entries * (int64_t)weft_type_size(csr->type) : 0);
    *loop = (wf_producer_loop){
        .grid = {(uint32_t)groups, 1, (uint64_t)(tuning.is_cached ? work / CACHE_SPEEDUP : work)},
        .scratch_elements = wf_max(tiling->piece_count, 1),
        .finishes = true};
    add_params(loop, csr, imaginary, tiling, cache_level(csr, &tuning, tiling));
    return write_loop(loop, (form){type, csr->type, imaginary != NULL, tuning.simt});
}

weft_status wf_plain_product(const wf_plain *plain, weft_type type, wf_tiling *tiling,
                             wf_producer_loop *loop) {
    return make_product(plain, NULL, type, tiling, loop);
}

weft_status wf_plain_complex_product(const wf_plain *plain, const wf_plain *imaginary,
                                     weft_type type, wf_tiling *tiling, wf_producer_loop *loop) {
    return wf_wait_after(wf_plain_stream(plain),
                         make_product(plain, imaginary, type, tiling, loop));
}

bool wf_plain_fits_complex(const weft_device_info *device, weft_type type) {
    size_t bytes = 2 * weft_type_size(type) * LOCAL_ELEMENTS + WF_FUSED_LOCAL_BYTES;
    return device->device_class == WEFT_SIMD || !device->local_bytes ||
           device->local_bytes >= bytes;
}

void wf_tiling_free(wf_tiling *tiling, weft_context *context) {
    if (tiling->tiles)
        weft_free(context, tiling->tiles);
    wf_runs_free(&tiling->runs, context);
    *tiling = (wf_tiling){0};
}

int64_t wf_plain_bytes(const wf_device_csr *csr, const wf_tiling *tiling) {
    const wf_runs *runs = &tiling->runs;
    double an_entry = (1 - runs->columns_share) * sizeof *csr->col +
                      (1 - runs->values_share) * (double)weft_type_size(csr->type);
    bool simt = weft_context_device(csr->context)->device_class == WEFT_SIMT;
    bool reads_starts = simt && tiling->row_lanes && runs->values_share == 0;
    size_t a_row = reads_starts ? sizeof *csr->row_start : sizeof *tiling->low;
    return (int64_t)((double)csr->entries * an_entry) + csr->rows * (int64_t)a_row +
           (tiling->row_lanes ? 0 : tiling->tile_count * TILE_BYTES);
}
