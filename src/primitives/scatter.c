/* Scatter with repeated keys, where no sort is needed. kernels/scatter.kernel has the methods. */
#include "base/status.h"
#include "primitives/pairs.h"

extern const char wf_scatter_kernels[];

typedef enum method { BY_TABLES, BY_OWNERS, DIRECTLY, BY_COUNTS, BY_SORTING } method;

enum {
    SIMT_MOST_IN_TABLE = 256,
    SIMT_MOST_COUNTS = 7936, /* as below. They fit 32 KiB of local memory */
    SIMT_GROUPS_A_MULTIPROCESSOR = 6,
    SIMT_PAIRS_A_COUNT = 4, /* that a group takes at least, to pay for handing its counts in */

    SIMD_PAIRS_AN_ELEMENT = 8, /* that pay for a table */
    SIMD_SMALLEST_CHUNK = 1 << 15,
    SIMD_MOST_TABLES = 64,
    SIMD_TABLE_UNIT = 64,      /* so that no two tables share a cache line */
    SIMD_MOST_OWNERS = 8,      /* each of which computes all pairs */
    SIMD_OWNED_BYTES = 1 << 20 /* less than this is in one core's cache anyway */
};

#define SCATTER_MODULE(method, reducer)                                                            \
    [WF_REDUCE_##reducer] = {"scatter " #method,                                                   \
                             "#define MOST_COUNTS 7936\n#define METHOD " #method                   \
                             "\n#define REDUCER " REDUCER_##reducer,                               \
                             wf_scatter_kernels}
#define REDUCER_SUM "SUM"
#define REDUCER_MIN "LEAST"
#define REDUCER_MAX "GREATEST"
#define REDUCER_LAST "LAST"

static const wf_fixed_module modules[][WF_REDUCE_LAST + 1] = {
    [BY_TABLES] = {SCATTER_MODULE(BY_TABLES, SUM), SCATTER_MODULE(BY_TABLES, MIN),
                   SCATTER_MODULE(BY_TABLES, MAX)},
    [BY_OWNERS] = {SCATTER_MODULE(BY_OWNERS, SUM), SCATTER_MODULE(BY_OWNERS, MIN),
                   SCATTER_MODULE(BY_OWNERS, MAX), SCATTER_MODULE(BY_OWNERS, LAST)},
    [DIRECTLY] = {SCATTER_MODULE(DIRECTLY, SUM), SCATTER_MODULE(DIRECTLY, LAST)},
    [BY_COUNTS] = {SCATTER_MODULE(BY_COUNTS, SUM)}};

static method choose(const wf_pairs *pairs, wf_reducer reducer, int64_t extent) {
    if (!wf_stream_is_simt(pairs->stream))
        return reducer != WF_REDUCE_LAST && pairs->count >= SIMD_PAIRS_AN_ELEMENT * extent
                   ? BY_TABLES
                   : BY_OWNERS;
    if (reducer == WF_REDUCE_LAST)
        return pairs->has_one_value ? DIRECTLY : BY_SORTING;
    bool has_atomics = reducer == WF_REDUCE_SUM && wf_type_is_integer(pairs->value_type) &&
                       weft_type_size(pairs->value_type) >= sizeof(uint32_t);
    if (has_atomics && pairs->has_ones && extent <= SIMT_MOST_COUNTS)
        return BY_COUNTS;
    return extent <= SIMT_MOST_IN_TABLE ? BY_TABLES : has_atomics ? DIRECTLY : BY_SORTING;
}

bool wf_can_scatter_unsorted(const wf_pairs *pairs, wf_reducer reducer, int64_t extent) {
    return choose(pairs, reducer, extent) != BY_SORTING;
}

/* Tables decide the order of a sum, so their count does not depend on that of the threads. */
static int64_t groups_for(const wf_pairs *pairs, method how, int64_t extent) {
    const weft_device_info *device = wf_stream_device(pairs->stream);
    int64_t count = pairs->count;
    if (how == BY_OWNERS) {
        int64_t shares = extent * (int64_t)weft_type_size(pairs->value_type) / SIMD_OWNED_BYTES;
        int64_t threads = wf_min((int64_t)device->all_clusters * device->cores, SIMD_MOST_OWNERS);
        return wf_max(wf_min(wf_min(shares, count / SIMD_SMALLEST_CHUNK), threads), 1);
    }
    if (!wf_stream_is_simt(pairs->stream)) {
        int64_t chunk = wf_max(SIMD_PAIRS_AN_ELEMENT * extent, SIMD_SMALLEST_CHUNK);
        return wf_max(wf_min(count / chunk, SIMD_MOST_TABLES), 1);
    }
    int64_t share = wf_max(WF_PAIRS_TILE, how == BY_COUNTS ? SIMT_PAIRS_A_COUNT * extent : 0);
    int64_t enough = (int64_t)device->all_clusters * SIMT_GROUPS_A_MULTIPROCESSOR;
    return wf_min(wf_ceil_div(count, share), wf_max(enough, count / INT32_MAX + 1));
}

static weft_status scatter(wf_scratch *scratch, wf_pairs *pairs, wf_reducer reducer, void *elements,
                           int64_t extent) {
    method how = choose(pairs, reducer, extent);
    const wf_fixed_module *module = &modules[how][reducer];
    int64_t groups = groups_for(pairs, how, extent), stride = wf_round_up(extent, SIMD_TABLE_UNIT);
    int64_t span = wf_ceil_div(how == BY_OWNERS ? extent : pairs->count, groups);
    void *tables = how == BY_TABLES ? wf_scratch_take(scratch, groups * stride, 8) : NULL;
    WF_TRY(scratch->status);
    WF_TRY(pairs->run(pairs, module, WF_PAIRS_KERNEL, groups, 24 * pairs->count,
                      WF_ARGS(weft_arg_i64(span), weft_arg_pointer(elements), weft_arg_i64(extent),
                              weft_arg_pointer(tables), weft_arg_i64(stride))));
    if (!tables)
        return WEFT_OK;
    return pairs->run(
        pairs, module, "merge_tables", wf_ceil_div(extent, WF_FIXED_LANES), 8 * groups * extent,
        WF_ARGS(weft_arg_i64(extent), weft_arg_pointer(elements), weft_arg_pointer(tables),
                weft_arg_i64(stride), weft_arg_i64(groups)));
}

weft_status wf_scatter_pairs(wf_pairs *pairs, wf_reducer reducer, void *elements, int64_t extent) {
    wf_scratch scratch = {.stream = pairs->stream};
    return wf_scratch_finish(&scratch, scatter(&scratch, pairs, reducer, elements, extent));
}
