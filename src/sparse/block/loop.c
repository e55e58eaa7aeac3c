#include "sparse/block/loop.h"

#include "base/types.h"
#include "sparse/plan/tuning.h"

extern const char wf_block_common[], wf_block_simd[], wf_block_simt[];

enum {
    SHARE_ENTRIES = 8, /* SIMT: of a row, about */
    FLIGHT_ENTRIES = 4,
    MOST_ROUNDS = 8,
    PREFETCH_ENTRIES = 32, /* SIMD */
    RUN_VECTORS = 8,
    MOST_RUN_ROWS = 8,
    MOST_BAND_ROWS = 4,
    LEAST_GROUP_BYTES = 32 << 10
};

typedef struct job {
    const wf_device_csr *csr;
    const wf_block_survey *survey;
    const weft_device_info *device;
    weft_type type;
    int row_bytes; /* of the block */
    int64_t bundles;
    wf_tuning tuning;
    wf_producer_loop *loop;
} job;

static void define(const job *j, const char *name, int value) {
    wf_text_printf(&j->loop->source, "#define PRODUCT_%s %d\n", name, value);
}

static int power_of_two_from(int least) {
    int power = 1;
    while (power < least)
        power *= 2;
    return power;
}

/* Lanes that share a row read neighbouring entries together, and help few rows to fill the chip. */
static int shares_for(const job *j, int share_lanes) {
    int64_t mean = j->csr->entries / wf_max(j->csr->rows, 1);
    int shares = 1;
    while (2 * shares * share_lanes <= j->tuning.most_row_lanes &&
           (int64_t)shares * SHARE_ENTRIES < mean)
        shares *= 2;
    return shares;
}

static void tune_simt(const job *j) {
    wf_producer_loop *loop = j->loop;
    loop->pack = wf_columns_in_a_pack(loop->columns, (int)weft_type_size(j->type));
    int packs = loop->columns / loop->pack, shares = shares_for(j, power_of_two_from(packs));
    loop->row_lanes = shares > 1 ? shares * power_of_two_from(packs) : packs;
    loop->resident_groups = j->survey->bundle > 1 ? 3 : WF_RESIDENT_GROUPS;

    int64_t steps = wf_ceil_div(j->bundles, WF_GROUP_LANES / loop->row_lanes);
    int64_t most = (int64_t)j->device->all_clusters * loop->resident_groups;
    int rounds = steps >= 8 * most * MOST_ROUNDS ? MOST_ROUNDS : 1;
    loop->grid = (wf_grid){.groups = (uint32_t)wf_min(most, steps), .lanes = WF_GROUP_LANES};
    define(j, "SHARES", shares);
    define(j, "ROUNDS", rounds);
    define(j, "FLIGHT", FLIGHT_ENTRIES);
    define(j, "PIECE", WF_BLOCK_PIECE_ENTRIES);
    define(j, "PIECES", j->survey->in_long_row != NULL);
    if (j->survey->in_long_row)
        loop->scratch_elements = j->csr->entries / WF_BLOCK_PIECE_ENTRIES * loop->columns;
}

/* As many as fill RUN_VECTORS whole vectors, or 1. */
static int run_rows_for(const job *j) {
    int vector_bytes = j->device->vector_bytes,
        rows = (int)wf_min(RUN_VECTORS * vector_bytes / j->row_bytes, MOST_RUN_ROWS);
    while (rows > 1 && rows * j->row_bytes % vector_bytes != 0)
        rows--;
    return j->survey->runs.values_share > 0 ? (int)wf_max(rows, 1) : 1;
}

static void tune_simd(const job *j, int64_t work) {
    int vector_bytes = j->device->vector_bytes;
    int registers = vector_bytes == 64 ? 24 : 12; /* that can be spared for sums */
    while (vector_bytes > j->row_bytes)
        vector_bytes /= 2;
    int64_t vectors = wf_ceil_div(j->row_bytes, vector_bytes);
    int64_t panels = wf_ceil_div(vectors, wf_min(registers / j->survey->bundle, 8));
    bool x_is_near = j->csr->cols * j->row_bytes <= 1 << 20 || j->survey->runs.ahead;
    define(j, "LANES", vector_bytes / j->tuning.value_bytes);
    define(j, "RUN_ROWS", run_rows_for(j));
    bool has_bands = j->survey->runs.ahead && j->survey->runs.values_share == 0;
    define(j, "BAND_ROWS", has_bands ? (int)wf_min(RUN_VECTORS / vectors, MOST_BAND_ROWS) : 0);
    define(j, "PANEL", (int)wf_ceil_div(vectors, panels));
    define(j, "REACH", x_is_near ? 0 : PREFETCH_ENTRIES);
    int64_t groups = wf_min(j->tuning.most_groups, wf_ceil_div(work, LEAST_GROUP_BYTES));
    j->loop->grid = (wf_grid){.groups = (uint32_t)wf_max(groups, 1), .lanes = 1};
}

static void add_param(wf_producer_loop *loop, const char *type, weft_arg arg) {
    loop->param_types[loop->param_count] = type;
    loop->args[loop->param_count++] = arg;
}

static void add_array(wf_producer_loop *loop, weft_type type, const void *array) {
    add_param(loop, wf_traits_of(type)->pointer, weft_arg_pointer(array));
}

static void add_count(wf_producer_loop *loop, int64_t count) {
    add_param(loop, "int32_t", weft_arg_i32((int32_t)wf_min(count, INT32_MAX)));
}

/* In the order of PRODUCT_PARAMS. */
static void add_params(const job *j) {
    add_array(j->loop, WEFT_I64, j->csr->row_start);
    add_array(j->loop, WEFT_I32, j->csr->col);
    add_array(j->loop, j->csr->type, j->csr->values);
    add_array(j->loop, WEFT_U16, j->survey->runs.ahead);
    add_array(j->loop, WEFT_U8, j->survey->alike);
    add_count(j->loop, j->bundles);
    add_count(j->loop, j->loop->grid.groups);
    add_count(j->loop, j->survey->longest);
}

weft_status wf_block_loop_make(const wf_device_csr *csr, const wf_block_survey *survey,
                               weft_type type, int columns, wf_producer_loop *loop) {
    const weft_device_info *device = weft_context_device(csr->context);
    job j = {.csr = csr,
             .survey = survey,
             .device = device,
             .type = type,
             .row_bytes = columns * (int)weft_type_size(type),
             .bundles = csr->rows / survey->bundle,
             .tuning =
                 wf_tuning_for(device, wf_real_type(type), csr->rows, csr->cols, csr->entries),
             .loop = loop};
    int64_t work = csr->entries * (12 + j.row_bytes / 8) + 2 * csr->rows * j.row_bytes;
    *loop = (wf_producer_loop){.columns = columns};
    wf_text_printf(&loop->source, "typedef %s product_real;\ntypedef %s product_stored;\n",
                   weft_type_name(wf_real_type(type)), weft_type_name(csr->type));
    define(&j, "PARTS", wf_type_is_complex(type) ? 2 : 1);
    define(&j, "BUNDLE", survey->bundle);
    define(&j, "RUNS", survey->runs.ahead != NULL);
    if (j.tuning.simt)
        tune_simt(&j);
    else
        tune_simd(&j, work);
    loop->grid.work = (uint64_t)work + 1;
    add_params(&j);
    wf_text_append(&loop->source, wf_block_common);
    wf_text_append(&loop->source, j.tuning.simt ? wf_block_simt : wf_block_simd);
    wf_producer_loop_seal(loop);
    return wf_text_status(&loop->source);
}
