/* The launches of a stable sort. kernels/sort_simt.kernel and sort_simd.kernel have the methods. */
#include "base/status.h"
#include "primitives/fixed.h"
#include "primitives/primitives.h"

extern const char wf_sort_kernels[];

/* As in the kernels. */
enum {
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
    ROW = DIGITS + 1,
    COUNT_BITS = 27,
    COUNTING_TILE = 8 * WF_FIXED_LANES,

    BUCKET_LENGTH = 1 << 14,
    MOST_BUCKETS = 1024,
    MOST_IN_ONE_BUCKET = 2 * BUCKET_LENGTH,
    MAP_WORDS = 3 + (1 << 16) / 4,
    SAMPLE_WORDS_A_BUCKET = 4 * 16
};

/* ---- The modules ---- */

enum { ROOMY_LOCAL_BYTES = 48 << 10, CRAMPED_DEPTH = 8 };

typedef struct variant {
    wf_fixed_module module;
    int depth; /* the keys of a tile that each lane takes */
} variant;

#define VARIANT(word, infinity, item, carries, depth, resident)                                    \
    {                                                                                              \
        {"sort of " #word,                                                                         \
         "typedef " #word " word;\ntypedef " #item " item;\n" infinity "#define CARRIES " #carries \
         "\n#define DEPTH " #depth "\n#define RESIDENT " #resident "\n#define WINDOW 3\n",         \
         wf_sort_kernels},                                                                         \
            depth                                                                                  \
    }
#define DEPTHS(word, infinity, item, carries, depth, resident)                                     \
    {                                                                                              \
        VARIANT(word, infinity, item, carries, depth, resident),                                   \
            VARIANT(word, infinity, item, carries, 8, 1)                                           \
    }
#define NARROW(infinity)                                                                           \
    {                                                                                              \
        DEPTHS(uint32_t, infinity, uint32_t, 0, 28, 3),                                            \
            DEPTHS(uint32_t, infinity, uint32_t, 1, 32, 2),                                        \
            DEPTHS(uint32_t, infinity, uint64_t, 1, 16, 2)                                         \
    }
#define WIDE(infinity)                                                                             \
    {                                                                                              \
        DEPTHS(uint64_t, infinity, uint32_t, 0, 16, 3),                                            \
            DEPTHS(uint64_t, infinity, uint32_t, 1, 16, 2),                                        \
            DEPTHS(uint64_t, infinity, uint64_t, 1, 16, 2)                                         \
    }

/* By wide keys, real keys, the words of 4 bytes that they carry, and a device short of room. A deep
 * tile writes long runs, and keys that carry need the registers of only two resident groups. */
static const variant variants[2][2][3][2] = {
    {NARROW(""), NARROW("#define INFINITE_BITS 0x7f800000U\n")},
    {WIDE(""), WIDE("#define INFINITE_BITS 0x7ff0000000000000U\n")}};

const wf_fixed_module *wf_sort_module(bool has_wide_keys, size_t item_size) {
    return &variants[has_wide_keys][false][item_size / sizeof(uint32_t)][false].module;
}

static const variant *variant_for(const weft_device_info *device, const wf_sorting *sorting,
                                  wf_key_order by) {
    bool is_cramped = device->device_class == WEFT_SIMT &&
                      (!device->subgroup_lanes || device->local_bytes < ROOMY_LOCAL_BYTES);
    size_t item_words = sorting->order.data ? wf_index_size(sorting->order) / sizeof(uint32_t) : 0;
    return &variants[sorting->keys.is_wide][by.kind == WF_KIND_REAL][item_words][is_cramped];
}

/* ---- The launches ---- */

/* The sort goes from `keys` to `sorted` and the caller's order, by way of the spare side. */
typedef struct job {
    wf_scratch scratch;
    const wf_sorting *sorting;
    const variant *variant;
    int bits;
    uint64_t flip;
    const void *keys;
    void *sorted, *spare_keys, *spare_order;
    int64_t *table;
} job;

#define SORT_ARGS(j)                                                                               \
    weft_arg_i64((j)->sorting->count), weft_arg_i32((j)->bits ? (j)->sorting->first_bit : 0),      \
        weft_arg_i32((j)->bits), weft_arg_i64((int64_t)(j)->flip), weft_arg_pointer((j)->keys),    \
        weft_arg_pointer((j)->sorting->carried), weft_arg_pointer((j)->sorted),                    \
        weft_arg_pointer((j)->sorting->order.data), weft_arg_pointer((j)->spare_keys),             \
        weft_arg_pointer((j)->spare_order), weft_arg_i32((j)->sorting->is_indirect),               \
        weft_arg_pointer((j)->table)

static weft_status run(const job *j, const char *kernel, int64_t groups, const weft_arg *args,
                       int arg_count) {
    return wf_run_groups(j->scratch.stream, &j->variant->module, kernel, groups,
                         48 * j->sorting->count, args, arg_count);
}

static void *take_keys(job *j) {
    const wf_sorting *sorting = j->sorting;
    return sorting->is_indirect
               ? NULL
               : wf_scratch_take(&j->scratch, sorting->count, wf_index_size(sorting->keys));
}

static void take_spare_side(job *j) {
    const wf_sorting *sorting = j->sorting;
    j->spare_keys = take_keys(j);
    if (sorting->order.data)
        j->spare_order =
            wf_scratch_take(&j->scratch, sorting->count, wf_index_size(sorting->order));
}

/* For a sort in place whose first step writes to the caller's side. */
static weft_status start_from_copy(job *j) {
    j->keys = j->spare_keys;
    return wf_copy(j->scratch.stream, j->spare_keys, j->sorting->keys.data,
                   (size_t)j->sorting->count * wf_index_size(j->sorting->keys));
}

/* A report's count has COUNT_BITS, so a pass takes longer arrays in portions. */
static weft_status sort_by_digits(job *j) {
    weft_stream *stream = j->scratch.stream;
    int64_t count = j->sorting->count, tile = (int64_t)j->variant->depth * WF_FIXED_LANES;
    int64_t tiles = wf_ceil_div(count, tile), portion = ((1 << COUNT_BITS) - 1) / tile;
    int passes = (int)wf_max(wf_ceil_div(j->bits, DIGIT_BITS), 1);
    bool is_in_place = j->sorted == j->keys, keeps_keys = j->sorted != NULL;
    if (passes > 1 || is_in_place)
        take_spare_side(j);
    if (passes > 2 && !keeps_keys)
        j->sorted = take_keys(j);
    int64_t table_words = 1 + wf_ceil_div(tiles, portion) * passes * ROW;
    int64_t words = wf_round_up(table_words, DIGITS) + tiles * DIGITS / 2;
    j->table = wf_scratch_take(&j->scratch, words, sizeof *j->table);
    WF_TRY(j->scratch.status);
    void *reports = j->table + wf_round_up(table_words, DIGITS);
    if (is_in_place && passes % 2)
        WF_TRY(start_from_copy(j));
    WF_TRY(wf_memset(stream, j->table, 0, (size_t)words * sizeof *j->table));
    int64_t chunks = wf_ceil_div(count, wf_chunk_length(stream, count, COUNTING_TILE));
    WF_TRY(run(j, "count_digits", chunks, WF_ARGS(SORT_ARGS(j))));
    WF_TRY(run(j, "plan_passes", passes, WF_ARGS(SORT_ARGS(j))));
    for (int pass = 0; pass < passes; pass++)
        for (int64_t first = 0; first < tiles; first += portion)
            WF_TRY(run(j, "move_by_digit", wf_min(tiles - first, portion),
                       WF_ARGS(SORT_ARGS(j), weft_arg_i32(pass),
                               weft_arg_i32((int32_t)(first / portion)), weft_arg_i64(first),
                               weft_arg_pointer(reports), weft_arg_i32(is_in_place),
                               weft_arg_i32(keeps_keys))));
    return WEFT_OK;
}

static weft_status sort_by_buckets(job *j) {
    weft_stream *stream = j->scratch.stream;
    int64_t count = j->sorting->count;
    int64_t chunk = wf_chunk_length(stream, count, BUCKET_LENGTH);
    int64_t chunks = wf_ceil_div(count, chunk), *places = NULL;
    int64_t buckets = wf_min(wf_ceil_div(count, BUCKET_LENGTH), MOST_BUCKETS);
    take_spare_side(j);
    if (!j->sorted)
        j->sorted = take_keys(j);
    if (count > MOST_IN_ONE_BUCKET) {
        places = wf_scratch_take(&j->scratch, buckets * chunks + 1, sizeof *places);
        j->table = wf_scratch_take(&j->scratch, MAP_WORDS + buckets * SAMPLE_WORDS_A_BUCKET,
                                   sizeof *j->table);
    }
    WF_TRY(j->scratch.status);
    if (places && j->sorted == j->keys)
        WF_TRY(start_from_copy(j));
    const weft_arg args[] = {SORT_ARGS(j), weft_arg_i64(chunk), weft_arg_i32((int32_t)buckets),
                             weft_arg_pointer(places)};
    if (!places)
        return run(j, "sort_all", 1, args, WF_COUNT(args));
    WF_TRY(run(j, "choose_buckets", 1, args, WF_COUNT(args)));
    WF_TRY(run(j, "count_buckets", chunks, args, WF_COUNT(args)));
    WF_TRY(wf_exclusive_scan(stream, wf_indices64(places), wf_indices64(places), buckets * chunks));
    WF_TRY(run(j, "fill_buckets", chunks, args, WF_COUNT(args)));
    return run(j, "sort_buckets", chunks, args, WF_COUNT(args));
}

weft_status wf_sort_by(weft_stream *stream, const wf_sorting *sorting, wf_key_order by) {
    if (sorting->count == 0)
        return WEFT_OK;
    uint64_t sign = by.kind == WF_KIND_SIGNED ? (uint64_t)1 << (sorting->end_bit - 1) : 0;
    job j = {.scratch.stream = stream,
             .sorting = sorting,
             .variant = variant_for(wf_stream_device(stream), sorting, by),
             .bits = sorting->end_bit - sorting->first_bit,
             .flip = by.is_descending ? ~sign : sign,
             .keys = sorting->keys.data,
             .sorted = sorting->sorted};
    return wf_scratch_finish(&j.scratch,
                             wf_stream_is_simt(stream) ? sort_by_digits(&j) : sort_by_buckets(&j));
}

weft_status wf_sort(weft_stream *stream, const wf_sorting *sorting) {
    return wf_sort_by(stream, sorting, (wf_key_order){WF_KIND_UNSIGNED, false});
}
