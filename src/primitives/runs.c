/* Reducing runs of equal keys. kernels/runs.kernel has the method. */
#include "base/status.h"
#include "primitives/pairs.h"

extern const char wf_run_kernels[];

enum {
    MOST_CHUNKS = 1024,
    SIMD_CHUNK_UNIT = 8192,
    SUMMARY_BYTES = 32,
    SIMT_WAYS = 4 * WF_FIXED_LANES
};

#define RUNS_MODULE(reducer)                                                                       \
    { "runs by " #reducer, "#define REDUCER " #reducer, wf_run_kernels }

static const wf_fixed_module modules[] = {[WF_REDUCE_SUM] = RUNS_MODULE(SUM),
                                          [WF_REDUCE_MIN] = RUNS_MODULE(LEAST),
                                          [WF_REDUCE_MAX] = RUNS_MODULE(GREATEST),
                                          [WF_REDUCE_LAST] = RUNS_MODULE(LAST)};

/* With `ways` lanes for each chunk. */
static weft_status join(const wf_key_runs *runs, const char *kernel, int64_t ways, void *keys,
                        void *results) {
    wf_pairs *pairs = runs->pairs;
    int64_t count = runs->chunks * ways;
    int64_t groups = wf_stream_is_simt(pairs->stream) ? wf_ceil_div(count, WF_FIXED_LANES) : count;
    return pairs->run(pairs, runs->module, kernel, groups, results ? 4 * pairs->count : count,
                      WF_ARGS(weft_arg_i64(count), weft_arg_i64(runs->chunks),
                              weft_arg_i64(runs->chunk), weft_arg_pointer(runs->keys),
                              weft_arg_pointer(runs->totals), weft_arg_pointer(runs->summaries),
                              weft_arg_pointer(runs->starts), weft_arg_pointer(keys),
                              weft_arg_pointer(results), weft_arg_i32(!keys)));
}

/* With `keys`, it takes only the chunks that were deferred. */
static weft_status run_chunks(const wf_key_runs *runs, void *keys, void *results) {
    wf_pairs *pairs = runs->pairs;
    return pairs->run(pairs, runs->module, WF_PAIRS_KERNEL, runs->chunks, 24 * pairs->count,
                      WF_ARGS(weft_arg_i64(runs->chunk), weft_arg_pointer(runs->keys),
                              weft_arg_pointer(runs->totals), weft_arg_pointer(runs->summaries),
                              weft_arg_i32(runs->may_defer),
                              weft_arg_pointer(keys ? runs->starts : NULL), weft_arg_pointer(keys),
                              weft_arg_pointer(results)));
}

/* The chunks decide the order of a sum, so they depend on the count alone. */
static weft_status find(wf_key_runs *runs, wf_pairs *pairs, wf_reducer reducer, bool to_list) {
    int64_t count = pairs->count;
    int64_t unit = wf_stream_is_simt(pairs->stream) ? WF_PAIRS_TILE : SIMD_CHUNK_UNIT;
    *runs = (wf_key_runs){.scratch.stream = pairs->stream,
                          .pairs = pairs,
                          .module = &modules[reducer],
                          .chunk = wf_round_up(wf_ceil_div(count, MOST_CHUNKS), unit)};
    runs->chunks = wf_ceil_div(count, runs->chunk);
    bool widens = reducer == WF_REDUCE_SUM && wf_type_is_real(pairs->value_type);
    runs->may_defer =
        to_list && wf_stream_is_simt(pairs->stream) && (!widens || pairs->value_type == WEFT_F64);
    runs->keys = wf_scratch_take(&runs->scratch, count + 1, weft_type_size(pairs->key_type));
    runs->totals = wf_scratch_take(&runs->scratch, count,
                                   widens ? sizeof(double) : weft_type_size(pairs->value_type));
    runs->summaries = wf_scratch_take(&runs->scratch, runs->chunks, SUMMARY_BYTES);
    runs->starts = wf_scratch_take(&runs->scratch, runs->chunks + 1, sizeof *runs->starts);
    WF_TRY(runs->scratch.status);
    WF_TRY(run_chunks(runs, NULL, NULL));
    WF_TRY(join(runs, "count_runs", 1, NULL, NULL));
    wf_indices starts = wf_indices64(runs->starts);
    return wf_exclusive_scan(pairs->stream, starts, starts, runs->chunks);
}

static weft_status place(const wf_key_runs *runs, void *keys, void *results) {
    int64_t ways = wf_stream_is_simt(runs->pairs->stream) ? SIMT_WAYS : 1;
    return join(runs, "place_runs", ways, keys, results);
}

weft_status wf_key_runs_find(wf_key_runs *runs, wf_pairs *pairs, wf_reducer reducer) {
    return find(runs, pairs, reducer, true);
}

weft_status wf_key_runs_list(const wf_key_runs *runs, void *keys, void *results) {
    WF_TRY(runs->may_defer ? run_chunks(runs, keys, results) : WEFT_OK);
    return place(runs, keys, results);
}

weft_status wf_scatter_sorted_pairs(wf_pairs *pairs, wf_reducer reducer, void *elements) {
    wf_key_runs runs;
    weft_status status = find(&runs, pairs, reducer, false);
    return wf_scratch_finish(&runs.scratch,
                             status == WEFT_OK ? place(&runs, NULL, elements) : status);
}
