/* alpha A + beta B. A CPU merges row by row. On SIMT, each entry finds its own place in the merged
 * row by a search in the other matrix's, so a long row is shared out like any other. */
#include <inttypes.h>

#include "sparse/ops/operation.h"

/* For each entry of the sum, its entry in each operand, or -1. Neither is there where the patterns
 * are the same. */
typedef struct sum_state {
    wf_indices from_a, from_b;
} sum_state;

static weft_status check(const wf_operands *operands) {
    const wf_device_csr *a = &operands->matrices[0], *b = a + 1;
    if (a->rows == b->rows && a->cols == b->cols)
        return WEFT_OK;
    return weft_fail(WEFT_INVALID,
                     "cannot add a %" PRId64 " x %" PRId64 " and a %" PRId64 " x %" PRId64
                     " matrix",
                     a->rows, a->cols, b->rows, b->cols);
}

static weft_status compare_patterns(wf_scratch *scratch, const wf_device_csr *a,
                                    const wf_device_csr *b, int32_t *differs) {
    *differs = a->entries != b->entries;
    if (*differs)
        return WEFT_OK;
    int32_t *flag = wf_scratch_take(scratch, 1, sizeof *flag);
    WF_TRY(scratch->status);
    WF_TRY(wf_memset(scratch->stream, flag, 0, sizeof *flag));
    WF_TRY(wf_run_each(scratch->stream, &wf_symbolic_module, "compare_patterns",
                       WF_ARGS(weft_arg_i64(wf_max(a->entries, a->rows)), WF_PATTERN_ARGS(a),
                               WF_PATTERN_ARGS(b), weft_arg_i64(a->rows), weft_arg_i64(a->entries),
                               weft_arg_pointer(flag))));
    return wf_fetch(scratch->stream, differs, flag, sizeof *differs);
}

static weft_status make_room(wf_symbolic *kept, wf_device_csr *sum, int64_t entries) {
    sum_state *state = kept->state;
    WF_TRY(wf_allocate_entries(sum, entries));
    state->from_a = wf_symbolic_keep_positions(kept, entries, entries);
    if (state->from_a.data)
        state->from_b = wf_symbolic_keep_positions(kept, entries, entries);
    return state->from_b.data ? WEFT_OK : weft_error_status();
}

/* The kernels' MERGE. */
#define MERGE(count, a, b, row, new_before, sum, state)                                            \
    weft_arg_i64(count), WF_PATTERN_ARGS(a), WF_PATTERN_ARGS(b), weft_arg_pointer(row),            \
        weft_arg_pointer(new_before), WF_PATTERN_ARGS(sum),                                        \
        weft_arg_pointer((state)->from_a.data), WF_INDICES_ARGS((state)->from_b)

static weft_status merge_rows(wf_symbolic *kept, weft_stream *stream, const wf_device_csr *a,
                              const wf_device_csr *b, wf_device_csr *sum) {
    const sum_state *state = kept->state;
    int64_t entries = 0;
    if (!(sum->row_start =
              weft_alloc(sum->context, ((size_t)sum->rows + 1) * sizeof *sum->row_start)))
        return weft_error_status();
    WF_TRY(wf_run_each(stream, &wf_symbolic_module, "count_merged_rows",
                       WF_ARGS(MERGE(sum->rows, a, b, NULL, NULL, sum, state))));
    WF_TRY(wf_lengths_to_starts(stream, sum->row_start, sum->rows, &entries));
    WF_TRY(make_room(kept, sum, entries));
    return wf_run_each(stream, &wf_symbolic_module, "merge_rows",
                       WF_ARGS(MERGE(sum->rows, a, b, NULL, NULL, sum, state)));
}

static weft_status merge_entries(wf_symbolic *kept, wf_scratch *scratch, const wf_device_csr *a,
                                 const wf_device_csr *b, wf_device_csr *sum) {
    weft_stream *stream = scratch->stream;
    int32_t *row = wf_scratch_take(scratch, wf_max(a->entries, b->entries), sizeof *row);
    int64_t *new_before = wf_scratch_take(scratch, b->entries + 1, sizeof *new_before), added = 0;
    WF_TRY(scratch->status);
    WF_TRY(wf_segment_ids(stream, row, wf_rows_of(b)));
    WF_TRY(wf_run_each(stream, &wf_symbolic_module, "mark_new_entries",
                       WF_ARGS(weft_arg_i64(b->entries), WF_PATTERN_ARGS(a), WF_PATTERN_ARGS(b),
                               weft_arg_pointer(row), weft_arg_pointer(new_before))));
    WF_TRY(wf_lengths_to_starts(stream, new_before, b->entries, &added));

    WF_TRY(make_room(kept, sum, a->entries + added));
    const sum_state *state = kept->state;
    weft_arg args[] = {MERGE(sum->rows + 1, a, b, row, new_before, sum, state)};
    WF_TRY(wf_run_each(stream, &wf_symbolic_module, "merge_starts", args, WF_COUNT(args)));
    args[0] = weft_arg_i64(added ? b->entries : 0);
    WF_TRY(wf_run_each(stream, &wf_symbolic_module, "merge_new_entries", args, WF_COUNT(args)));
    WF_TRY(wf_segment_ids(stream, row, wf_rows_of(a)));
    args[0] = weft_arg_i64(a->entries);
    return wf_run_each(stream, &wf_symbolic_module, "merge_old_entries", args, WF_COUNT(args));
}

static weft_status symbolic(wf_symbolic *kept, wf_scratch *scratch, const wf_operands *operands,
                            wf_device_csr *sum) {
    const wf_device_csr *a = &operands->matrices[0], *b = a + 1;
    int32_t differs = 0;
    WF_TRY(compare_patterns(scratch, a, b, &differs));
    if (!differs)
        return wf_copy_pattern(scratch->stream, a, sum);
    sum->rows = a->rows;
    sum->cols = a->cols;
    return wf_stream_is_simt(scratch->stream) ? merge_entries(kept, scratch, a, b, sum)
                                              : merge_rows(kept, scratch->stream, a, b, sum);
}

static weft_arg real_arg(weft_type type, double value) {
    return type == WEFT_F64 ? weft_arg_f64(value) : weft_arg_f32((float)value);
}

static weft_status numeric(const wf_symbolic *kept, weft_stream *stream,
                           const wf_operands *operands, const wf_device_csr *sum, void *workspace) {
    (void)workspace;
    const sum_state *state = kept->state;
    return wf_run_each(
        stream, wf_numeric_module(sum->type), state->from_a.data ? "add_values" : "add_alike",
        WF_ARGS(weft_arg_i64(sum->entries), weft_arg_pointer(sum->values),
                real_arg(sum->type, operands->alpha),
                weft_arg_pointer(operands->matrices[0].values), real_arg(sum->type, operands->beta),
                weft_arg_pointer(operands->matrices[1].values),
                weft_arg_pointer(state->from_a.data), WF_INDICES_ARGS(state->from_b)));
}

const wf_operation wf_add_operation = {.name = "weft_matrix_add",
                                       .matrix_count = 2,
                                       .state_size = sizeof(sum_state),
                                       .check = check,
                                       .symbolic = symbolic,
                                       .numeric = numeric};
