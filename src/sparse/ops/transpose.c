/* The transpose: a stable sort of the entries by column, whose order then gathers the values. */
#include "sparse/ops/operation.h"

static weft_status sort_by_radix(weft_stream *stream, const wf_device_csr *a,
                                 const wf_device_csr *result, wf_indices source) {
    int32_t *ids = result->values; /* free until the numeric phase, and at least as large */
    WF_TRY(wf_sort(stream, &(wf_sorting){a->entries, wf_indices32(a->col), 0,
                                         wf_bits_below(a->cols), ids, .order = source}));
    WF_TRY(wf_segment_starts(stream, wf_rows_of(result), ids));
    WF_TRY(wf_segment_ids(stream, ids, wf_rows_of(a)));
    return wf_gather(stream, result->col, ids, sizeof *ids, source, a->entries);
}

/* A CPU moves each entry just once. Its threads' counts take no more room than the entries. */
static weft_status sort_by_counting(wf_scratch *scratch, const wf_device_csr *a,
                                    const wf_device_csr *result, wf_indices source) {
    weft_stream *stream = scratch->stream;
    const wf_fixed_module *module = &wf_symbolic_module;
    const weft_device_info *device = wf_stream_device(stream);
    int64_t most = wf_max(a->entries / wf_max(a->cols, 1), 1);
    int64_t shares = wf_min(wf_max((int64_t)device->all_clusters * device->cores, 1), most),
            bytes = 16 * a->entries;
    int32_t *counts = wf_scratch_take(scratch, shares * a->cols, sizeof *counts);
    WF_TRY(scratch->status);
    weft_arg args[] = {weft_arg_i64(a->cols),   weft_arg_i64(a->rows),   WF_PATTERN_ARGS(a),
                       WF_PATTERN_ARGS(result), WF_INDICES_ARGS(source), weft_arg_pointer(counts),
                       weft_arg_i64(shares)};
    int count = (int)WF_COUNT(args);
    wf_indices starts = wf_indices64(result->row_start);
    WF_TRY(wf_run_groups(stream, module, "count_in_columns", shares, bytes, args, count));
    WF_TRY(wf_run_each(stream, module, "add_column_counts", args, count));
    WF_TRY(wf_exclusive_scan(stream, starts, starts, a->cols));
    return wf_run_groups(stream, module, "place_in_columns", shares, bytes, args, count);
}

static weft_status symbolic(wf_symbolic *kept, wf_scratch *scratch, const wf_operands *operands,
                            wf_device_csr *result) {
    const wf_device_csr *a = &operands->matrices[0];
    result->rows = a->cols;
    result->cols = a->rows;
    WF_TRY(wf_allocate_entries(result, a->entries));
    wf_indices *source = kept->state;
    *source = wf_symbolic_keep_positions(kept, a->entries, a->entries);
    if (!source->data)
        return weft_error_status();
    return wf_stream_is_simt(scratch->stream) ? sort_by_radix(scratch->stream, a, result, *source)
                                              : sort_by_counting(scratch, a, result, *source);
}

static weft_status numeric(const wf_symbolic *kept, weft_stream *stream,
                           const wf_operands *operands, const wf_device_csr *result,
                           void *workspace) {
    (void)workspace;
    const wf_indices *source = kept->state;
    return wf_gather(stream, result->values, operands->matrices[0].values,
                     weft_type_size(result->type), *source, result->entries);
}

const wf_operation wf_transpose_operation = {.name = "weft_matrix_transpose",
                                             .matrix_count = 1,
                                             .state_size = sizeof(wf_indices),
                                             .symbolic = symbolic,
                                             .numeric = numeric};
