/* Reduction by key, and unique. */
#include "vector/sorting/frame.h"
#include "vector/sorting/fusion.h"

typedef struct by_key {
    wf_buffer *keys, *values;
} by_key;

static void refuse_recording(wf_call *call) {
    if (call->status == WEFT_OK && weft_stream_is_recording(call->window->stream))
        wf_call_refuse(call, "must wait for its length, so it cannot be used while recording");
}

static by_key list_runs(wf_call *call, wf_pairs *pairs, wf_reducer reducer) {
    wf_key_runs runs = {.scratch.stream = pairs->stream};
    int64_t count = 0;
    if (pairs->count > 0 && wf_call_ok(call, wf_key_runs_find(&runs, pairs, reducer)))
        wf_call_ok(call, wf_fetch(pairs->stream, &count, wf_key_runs_count(&runs), sizeof count));
    by_key listed = {.keys = wf_call_blank(call, pairs->key_type, count)};
    listed.values = wf_call_blank(call, pairs->value_type, count);
    if (call->status == WEFT_OK && count > 0)
        wf_call_ok(call, wf_key_runs_list(&runs, listed.keys->memory, listed.values->memory));
    wf_scratch_finish(&runs.scratch, WEFT_OK);
    return listed;
}

static by_key reduce(wf_call *call, wf_buffer *keys, wf_buffer *values, wf_reducer reducer) {
    wf_fusion *fusion = wf_fusion_make(call, keys, values, NULL);
    if (!fusion)
        return (by_key){0};
    by_key runs = list_runs(call, &fusion->pairs, reducer);
    wf_call_has_written(call, runs.keys, fusion->unchecked);
    wf_call_has_written(call, runs.values, fusion->unchecked);
    wf_fusion_free(fusion);
    return runs;
}

static wf_reducer reducer_for(wf_call *call, weft_reducer reducer) {
    if (reducer != WEFT_REDUCE_SUM && reducer != WEFT_REDUCE_MIN && reducer != WEFT_REDUCE_MAX)
        wf_call_refuse(call, "%d is not a weft_reducer", (int)reducer);
    return reducer == WEFT_REDUCE_SUM   ? WF_REDUCE_SUM
           : reducer == WEFT_REDUCE_MIN ? WF_REDUCE_MIN
                                        : WF_REDUCE_MAX;
}

weft_status weft_reduce_by_key(weft_vec *keys, weft_vec *values, weft_reducer reducer,
                               weft_vec **run_keys, weft_vec **results) {
    wf_call call;
    weft_vec *operands[] = {keys, values};
    wf_call_begin(&call, __func__, NULL, operands, 2);
    refuse_recording(&call);
    wf_buffer *given[] = {wf_call_keys(&call, 0), NULL};
    wf_buffer *terms = given[1] = wf_call_local(&call, wf_call_buffer(&call, 1));
    wf_call_length(&call, given, 2, 0);
    if (terms && wf_type_is_complex(terms->type))
        wf_call_refuse(&call, "the values are complex; reduce weft_real and weft_imag of them");
    if (terms && reducer == WEFT_REDUCE_SUM) {
        bool is_real = wf_type_is_real(terms->type);
        terms =
            wf_call_cast(&call, terms, is_real ? wf_call_widest(&call) : wf_sum_type(terms->type));
    }
    by_key runs = reduce(&call, given[0], terms, reducer_for(&call, reducer));
    return wf_call_return_both(&call, runs.keys, run_keys, runs.values, results);
}

static by_key count_distinct(wf_call *call) {
    refuse_recording(call);
    wf_sort_request request = {.keys = wf_call_keys(call, 0)};
    wf_call_sort(call, &request);
    return reduce(call, request.keys, wf_call_literal(call, wf_integer(1), WEFT_I64),
                  WF_REDUCE_SUM);
}

weft_vec *weft_unique(weft_vec *keys) {
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &keys, 1);
    return wf_call_return(&call, count_distinct(&call).keys);
}

weft_status weft_unique_counts(weft_vec *keys, weft_vec **distinct, weft_vec **counts) {
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &keys, 1);
    by_key runs = count_distinct(&call);
    return wf_call_return_both(&call, runs.keys, distinct, runs.values, counts);
}
