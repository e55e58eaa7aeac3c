#include "sparse/plain/plain.h"

#include <stdlib.h>
#include <string.h>

#include "base/narrow.h"
#include "base/status.h"
#include "sparse/csr/storage.h"

extern const char wf_csr_tile[], wf_csr_tasks[];

const wf_fixed_module wf_plain_module = {"plain matrices", wf_csr_tile, wf_csr_tasks};

weft_status wf_plain_start(wf_plain *plain, weft_context *context, weft_type type) {
    plain->csr.context = context;
    plain->csr.type = type;
    plain->flags = weft_alloc(context, WF_PLAIN_FLAGS * sizeof *plain->flags);
    return plain->flags ? WEFT_OK : weft_error_status();
}

void wf_plain_free(wf_plain *plain) {
    wf_device_csr_free(&plain->csr);
    wf_indices_free(&plain->source, plain->csr.context);
    wf_indices_free(&plain->start, plain->csr.context);
    if (plain->flags)
        weft_free(plain->csr.context, plain->flags);
    *plain = (wf_plain){0};
}

weft_status wf_indices_make(wf_indices *indices, weft_context *context, bool is_wide,
                            int64_t count) {
    indices->is_wide = is_wide;
    indices->data = weft_alloc(context, (size_t)count * wf_index_size(*indices));
    return indices->data ? WEFT_OK : weft_error_status();
}

void wf_indices_free(wf_indices *indices, weft_context *context) {
    if (indices->data)
        weft_free(context, indices->data);
    *indices = (wf_indices){0};
}

static weft_status upload_indices(wf_indices *indices, weft_context *context, const int64_t *host,
                                  bool is_wide, int64_t count) {
    if (!host)
        return WEFT_OK;
    WF_TRY(wf_indices_make(indices, context, is_wide, count));
    int32_t *narrow = NULL;
    if (!is_wide && !(narrow = wf_large_array(count, sizeof *narrow)))
        return WEFT_NO_MEMORY;
    for (int64_t i = 0; narrow && i < count; i++)
        narrow[i] = (int32_t)host[i];
    weft_stream *stream = weft_current_stream(context);
    weft_status status = wf_wait_after(
        stream, wf_upload_staged(stream, indices->data, narrow ? (const void *)narrow : host,
                                 (size_t)count * wf_index_size(*indices)));
    free(narrow);
    return status;
}

weft_status wf_plain_upload(wf_plain *plain, const weft_csr *csr, const wf_origin *origin) {
    weft_context *context = plain->csr.context;
    WF_TRY(wf_device_csr_upload(&plain->csr, csr));
    int64_t sources = wf_origin_sources(origin, csr->entries);
    bool is_wide = sources > INT32_MAX;
    WF_TRY(upload_indices(&plain->start, context, origin->start, is_wide, csr->entries + 1));
    return upload_indices(&plain->source, context, origin->source, is_wide, sources);
}

weft_status wf_plain_clear_flags(const wf_plain *plain) {
    return wf_memset(wf_plain_stream(plain), plain->flags, 0,
                     WF_PLAIN_FLAGS * sizeof *plain->flags);
}

weft_status wf_plain_fetch(const wf_plain *plain, void *host, const void *from, size_t bytes) {
    weft_stream *stream = wf_plain_stream(plain);
    WF_TRY(wf_download(stream, host, from, bytes));
    return wf_wait(stream);
}

static weft_status fetch_indices(const wf_plain *plain, wf_indices from, int64_t count,
                                 int64_t **host) {
    if (!from.data)
        return WEFT_OK;
    if (!(*host = wf_malloc((size_t)count, sizeof **host)))
        return WEFT_NO_MEMORY;
    weft_stream *stream = wf_plain_stream(plain);
    WF_TRY(wf_wait_after(
        stream, wf_download(stream, *host, from.data, (size_t)count * wf_index_size(from))));
    /* Narrow ones fill the first half, so widening starts at the end. */
    for (int64_t i = count - 1; !from.is_wide && i >= 0; i--) {
        int32_t index = 0;
        memcpy(&index, (char *)*host + i * sizeof index, sizeof index);
        (*host)[i] = index;
    }
    return WEFT_OK;
}

weft_status wf_plain_fetch_origin(const wf_plain *plain, wf_origin *origin) {
    int64_t entries = plain->csr.entries;
    wf_origin found = {.given = origin->given};
    weft_status status = fetch_indices(plain, plain->start, entries + 1, &found.start);
    if (status == WEFT_OK)
        status =
            fetch_indices(plain, plain->source, wf_origin_sources(&found, entries), &found.source);
    if (status == WEFT_OK)
        *origin = found;
    else
        wf_origin_free(&found);
    return status;
}

/* ---- Values ---- */

/* The arguments for the kernels' GIVEN. */
#define GIVEN(plain, count, given, type)                                                           \
    weft_arg_i64(count), weft_arg_pointer(given), weft_arg_i32((type) == WEFT_F64),                \
        WF_INDICES((plain)->source), WF_INDICES((plain)->start)

weft_status wf_plain_gather(const wf_plain *plain, const void *given, weft_type given_type) {
    const wf_device_csr *csr = &plain->csr;
    return wf_run_each(wf_plain_stream(plain), &wf_plain_module, "gather_values",
                       WF_ARGS(GIVEN(plain, csr->entries, given, given_type),
                               weft_arg_pointer(csr->values), weft_arg_i32(csr->type == WEFT_F64)));
}

weft_status wf_plain_write_diagonal(const wf_plain *plain, void *diagonal, int64_t length) {
    const wf_device_csr *csr = &plain->csr;
    return wf_run_each(wf_plain_stream(plain), &wf_plain_module, "find_diagonal",
                       WF_ARGS(weft_arg_i64(length), weft_arg_pointer(diagonal),
                               weft_arg_pointer(csr->row_start), weft_arg_pointer(csr->col),
                               weft_arg_pointer(csr->values), weft_arg_i32(csr->type == WEFT_F64)));
}

static weft_status find_lost_row(const wf_plain *plain, const void *given, weft_type type,
                                 uint8_t *on_device, uint8_t *fates) {
    const wf_device_csr *csr = &plain->csr;
    WF_TRY(wf_run_each(wf_plain_stream(plain), &wf_plain_module, "join_fates",
                       WF_ARGS(GIVEN(plain, csr->rows, given, type), weft_arg_pointer(on_device),
                               weft_arg_pointer(csr->row_start))));
    WF_TRY(wf_plain_fetch(plain, fates, on_device, (size_t)csr->rows));
    for (int64_t row = 0; row < csr->rows; row++)
        if (wf_float_loses_row(fates[row]))
            return wf_refuse_float_row(row, fates[row]);
    return WEFT_OK;
}

weft_status wf_plain_check_float_rows(const wf_plain *plain, const void *given, weft_type type) {
    const wf_device_csr *csr = &plain->csr;
    int32_t has_misfits = 0;
    WF_TRY(wf_plain_clear_flags(plain));
    WF_TRY(wf_run_each(
        wf_plain_stream(plain), &wf_plain_module, "find_misfits",
        WF_ARGS(GIVEN(plain, csr->entries, given, type), weft_arg_pointer(plain->flags))));
    WF_TRY(wf_plain_fetch(plain, &has_misfits, plain->flags, sizeof has_misfits));
    if (!has_misfits)
        return WEFT_OK;
    uint8_t *fates = wf_malloc((size_t)csr->rows, 1);
    uint8_t *on_device = fates ? weft_alloc(csr->context, (size_t)csr->rows) : NULL;
    weft_status status =
        on_device ? find_lost_row(plain, given, type, on_device, fates) : weft_error_status();
    if (on_device)
        weft_free(csr->context, on_device);
    free(fates);
    return status;
}
