#include "sparse/block/survey.h"

#include "base/status.h"

extern const char wf_block_tasks[];

static const wf_fixed_module block_module = {"products with blocks", "", wf_block_tasks};

enum {
    SAMPLES = 64,
    LEAST_ALIKE = 48, /* of those */
    LARGEST_BUNDLE = 3,
    LONG_ROW_PIECES = 4,
    LONG_ROW_MEANS = 8
};

static int64_t count_pieces(const wf_device_csr *csr) {
    return csr->entries / WF_BLOCK_PIECE_ENTRIES;
}

static weft_status find_long_rows(wf_block_survey *survey, const wf_plain *plain) {
    const wf_device_csr *csr = &plain->csr;
    survey->longest = wf_max((int64_t)LONG_ROW_PIECES * WF_BLOCK_PIECE_ENTRIES,
                             LONG_ROW_MEANS * csr->entries / wf_max(csr->rows, 1));
    if (wf_min(csr->entries, csr->cols) <= survey->longest)
        return WEFT_OK;
    if (!(survey->in_long_row = weft_alloc(csr->context, (size_t)count_pieces(csr))))
        return weft_error_status();
    int32_t any = 0;
    WF_TRY(wf_plain_clear_flags(plain));
    WF_TRY(
        wf_run_each(wf_plain_stream(plain), &block_module, "mark_pieces",
                    WF_ARGS(weft_arg_i64(count_pieces(csr)), weft_arg_pointer(survey->in_long_row),
                            weft_arg_pointer(csr->row_start), weft_arg_i64(csr->rows),
                            weft_arg_i64(WF_BLOCK_PIECE_ENTRIES), weft_arg_i64(survey->longest),
                            weft_arg_pointer(plain->flags))));
    WF_TRY(wf_plain_fetch(plain, &any, plain->flags, sizeof any));
    if (!any) {
        weft_free(csr->context, survey->in_long_row);
        survey->in_long_row = NULL;
    }
    return WEFT_OK;
}

/* Marks `count` bundles that are spread evenly over the matrix. */
static weft_status mark_bundles(const wf_plain *plain, int size, int64_t count, uint8_t *alike) {
    const wf_device_csr *csr = &plain->csr;
    return wf_run_each(wf_plain_stream(plain), &block_module, "mark_bundles",
                       WF_ARGS(weft_arg_i64(count), weft_arg_pointer(alike),
                               weft_arg_pointer(csr->row_start), weft_arg_pointer(csr->col),
                               weft_arg_i64(size), weft_arg_i64(csr->rows / size / count)));
}

static weft_status try_bundles(wf_block_survey *survey, const wf_plain *plain, int size) {
    int64_t bundles = plain->csr.rows / size;
    if (plain->csr.rows % size != 0 || bundles < SAMPLES)
        return WEFT_OK;
    if (!(survey->alike = weft_alloc(plain->csr.context, (size_t)bundles)))
        return weft_error_status();
    uint8_t samples[SAMPLES];
    WF_TRY(mark_bundles(plain, size, SAMPLES, survey->alike));
    WF_TRY(wf_plain_fetch(plain, samples, survey->alike, sizeof samples));
    int alike = 0;
    for (int i = 0; i < SAMPLES; i++)
        alike += samples[i];
    if (alike < LEAST_ALIKE) {
        weft_free(plain->csr.context, survey->alike);
        survey->alike = NULL;
        return WEFT_OK;
    }
    survey->bundle = size;
    return wf_wait_after(wf_plain_stream(plain), mark_bundles(plain, size, bundles, survey->alike));
}

weft_status wf_block_survey_make(wf_block_survey *survey, const wf_plain *plain) {
    survey->bundle = 1;
    if (wf_stream_is_simt(wf_plain_stream(plain)))
        WF_TRY(find_long_rows(survey, plain));
    if (survey->in_long_row)
        return WEFT_OK;
    for (int size = LARGEST_BUNDLE; size > 1 && !survey->alike; size--)
        WF_TRY(try_bundles(survey, plain, size));
    return survey->alike ? WEFT_OK : wf_runs_find(&survey->runs, plain);
}

void wf_block_survey_free(wf_block_survey *survey, weft_context *context) {
    if (survey->in_long_row)
        weft_free(context, survey->in_long_row);
    if (survey->alike)
        weft_free(context, survey->alike);
    wf_runs_free(&survey->runs, context);
}

weft_status wf_block_sum_pieces(const wf_block_survey *survey, const wf_device_csr *csr,
                                weft_stream *stream, weft_type type, int width, const void *x,
                                void *sums) {
    return wf_run_each(stream, &block_module, "sum_pieces",
                       WF_ARGS(weft_arg_i64(count_pieces(csr) * width), weft_arg_pointer(sums),
                               weft_arg_pointer(x), weft_arg_i32(type == WEFT_F64),
                               weft_arg_i64(width), weft_arg_pointer(survey->in_long_row),
                               weft_arg_i64(WF_BLOCK_PIECE_ENTRIES), weft_arg_pointer(csr->col),
                               weft_arg_pointer(csr->values), weft_arg_i32(csr->type == WEFT_F64)));
}
