/* Scatter, and the histograms that are a scatter of ones. */
#include <math.h>
#include <stdio.h>

#include "base/fpenv.h"
#include "vector/api/operator.h"
#include "vector/sorting/frame.h"
#include "vector/sorting/fusion.h"

/* ---- On buffers ---- */

/* Places that are known to be in range, and their values. */
typedef struct scattering {
    wf_buffer *places, *values;
    wf_reducer reducer;
    int64_t extent;
    bool is_sorted;
} scattering;

/* Gives the pairs in an order that the device can combine, with the same bits on every run. */
static wf_fusion *fuse(wf_call *call, scattering *s, const wf_buffer *written) {
    if (call->status != WEFT_OK)
        return NULL;
    wf_pairs pairs = wf_pairs_of(call, s->places, s->values);
    s->is_sorted = !wf_can_scatter_unsorted(&pairs, s->reducer, s->extent);
    if (!s->is_sorted)
        return wf_fusion_make(call, s->places, s->values, written);
    weft_type type = s->extent <= UINT32_MAX ? WEFT_U32 : WEFT_U64;
    wf_sort_request request = {wf_call_cast(call, s->places, type), s->values,
                               .bits = (int)wf_max(wf_bits_below(s->extent), 1)};
    wf_call_sort(call, &request);
    return wf_fusion_make(call, request.keys, request.values, written);
}

static weft_status combine_into(void *elements, wf_pairs *pairs, const scattering *s) {
    if (pairs->count == 0)
        return WEFT_OK;
    return s->is_sorted ? wf_scatter_sorted_pairs(pairs, s->reducer, elements)
                        : wf_scatter_pairs(pairs, s->reducer, elements, s->extent);
}

static void scatter_into(wf_call *call, wf_buffer *destination, scattering s) {
    wf_fusion *fusion = fuse(call, &s, destination);
    if (!fusion)
        return;
    uint64_t unchecked = fusion->unchecked | wf_call_will_read(call, destination);
    if (call->status == WEFT_OK)
        wf_call_ok(call, combine_into(destination->memory, &fusion->pairs, &s));
    wf_call_has_written(call, destination, unchecked);
    wf_fusion_free(fusion);
}

/* The first `bins` of `extent` counts. */
static wf_buffer *count(wf_call *call, wf_buffer *places, int64_t bins, int64_t extent) {
    scattering s = {places, wf_call_literal(call, wf_integer(1), WEFT_I64), WF_REDUCE_SUM, extent,
                    false};
    wf_fusion *fusion = fuse(call, &s, NULL);
    if (!fusion)
        return NULL;
    wf_buffer *counts = wf_call_blank(call, WEFT_I64, extent);
    if (counts && extent > 0 &&
        wf_call_ok(call,
                   wf_memset(call->window->stream, counts->memory, 0, wf_buffer_bytes(counts))))
        wf_call_ok(call, combine_into(counts->memory, &fusion->pairs, &s));
    if (counts)
        counts->length = bins;
    counts = wf_call_has_written(call, counts, fusion->unchecked);
    wf_fusion_free(fusion);
    return counts;
}

/* ---- Scatter ---- */

/* The two parts are the even and the odd elements of a real vector. */
static void scatter_complex(wf_call *call, wf_buffer *destination, scattering s) {
    weft_type type = wf_real_type(destination->type);
    if (s.reducer == WF_REDUCE_MIN || s.reducer == WF_REDUCE_MAX)
        wf_call_refuse(call, "complex numbers have no order");
    wf_buffer *even = wf_apply(call, WF_ADD, WEFT_I64, s.places, s.places);
    wf_buffer *one = wf_call_literal(call, wf_integer(1), WEFT_I64);
    wf_buffer *odd = wf_apply(call, WF_ADD, WEFT_I64, even, one);
    wf_buffer *re = wf_apply(call, WF_REAL_PART, type, s.values);
    wf_buffer *im = wf_apply(call, WF_IMAG_PART, type, s.values);
    if (call->status != WEFT_OK)
        return;

    /* Held, they are computed before the real parts are written. */
    wf_buffer_retain(odd);
    wf_buffer_retain(im);
    scatter_into(call, destination, (scattering){even, re, s.reducer, 2 * s.extent, false});
    scatter_into(call, destination, (scattering){odd, im, s.reducer, 2 * s.extent, false});
    wf_buffer_release(call->layer, odd);
    wf_buffer_release(call->layer, im);
}

static weft_status scatter(const char *name, wf_reducer reducer, weft_vec *destination,
                           weft_vec *indices, weft_vec *values) {
    wf_call call;
    weft_vec *operands[] = {destination, indices, values};
    wf_call_begin(&call, name, NULL, operands, 3);
    wf_buffer *variable = wf_call_variable(&call, 0);
    if (!variable)
        return wf_call_end(&call);
    wf_call_local(&call, wf_call_vector(&call, 0));
    scattering s = {.reducer = reducer, .extent = variable->length};
    s.places = wf_call_local(&call, wf_call_vector(&call, 1));
    s.values = wf_call_local(&call, wf_call_operand(&call, 2, variable->type));
    wf_call_length(&call, (wf_buffer *[]){s.places, s.values}, 2, 0);
    wf_buffer *contiguous = wf_call_stand_in(&call, variable, WEFT_READ_WRITE);
    s.places = wf_call_positions(&call, s.places, s.extent);
    if (call.status == WEFT_OK)
        (wf_type_is_complex(variable->type) ? scatter_complex : scatter_into)(&call, contiguous, s);
    if (call.status == WEFT_OK && contiguous != variable)
        wf_call_assign(&call, variable, contiguous);
    wf_call_poison(&call, variable);
    return wf_call_end(&call);
}

weft_status(weft_scatter)(weft_vec *destination, weft_vec *indices, weft_vec *values) {
    return scatter(__func__, WF_REDUCE_LAST, destination, indices, values);
}

weft_status(weft_scatter_add)(weft_vec *destination, weft_vec *indices, weft_vec *values) {
    return scatter(__func__, WF_REDUCE_SUM, destination, indices, values);
}

weft_status(weft_scatter_min)(weft_vec *destination, weft_vec *indices, weft_vec *values) {
    return scatter(__func__, WF_REDUCE_MIN, destination, indices, values);
}

weft_status(weft_scatter_max)(weft_vec *destination, weft_vec *indices, weft_vec *values) {
    return scatter(__func__, WF_REDUCE_MAX, destination, indices, values);
}

/* ---- Histograms ---- */

weft_vec *weft_bincount(weft_vec *indices, int64_t bins) {
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &indices, 1);
    wf_call_check_shape(&call, WEFT_I64, bins);
    wf_buffer *places = wf_call_local(&call, wf_call_vector(&call, 0));
    return wf_call_return(&call, count(&call, wf_call_positions(&call, places, bins), bins, bins));
}

/* What lies outside goes to one more bin. The scale is rounded, so it only finds the nearest edge,
 * and that decides. A second choice by `is_inside` would keep gcc from vectorising. */
static const char bin_body[] =
    "{ const bool is_inside = (x >= low) & (x <= high);\n"
    "  const int32_t edge = (int32_t)(is_inside ? (x - low) * scale + 0.5f : 0);\n"
    "  const int32_t bin = edge - (x < edge * step + low);\n"
    "  const int32_t inner = bin < bins - 1 ? bin : bins - 1;\n"
    "  return inner + ((bins - inner) & (is_inside - 1)); }";

static wf_buffer *bins_of(wf_call *call, wf_buffer *a, int64_t bins, double low, double high) {
    WF_DEFAULT_FPENV;
    weft_type type = wf_type_is_real(a->type) ? a->type : wf_call_widest(call);
    double width = type == WEFT_F32 ? (float)high - (float)low : high - low;
    double scale = type == WEFT_F32 ? (float)((double)bins / width) : (double)bins / width;
    if (!(width > 0 && isfinite(width) && isfinite(scale)))
        wf_call_refuse(call, "from %g to %g is no range for bins of %s", low, high,
                       weft_type_name(type));
    char parameters[128];
    const char *name = weft_type_name(type);
    snprintf(parameters, sizeof parameters,
             "(%s x, %s low, %s high, %s scale, %s step, int32_t bins)", name, name, name, name,
             name);
    wf_instruction map = {.op = WF_MAP, .count = 7, .buffers = {NULL, wf_call_cast(call, a, type)}};
    map.buffers[2] = wf_call_literal(call, wf_real(low), type);
    map.buffers[3] = wf_call_literal(call, wf_real(high), type);
    map.buffers[4] = wf_call_literal(call, wf_real(scale), type);
    map.buffers[5] = wf_call_literal(call, wf_real(width / (double)bins), type);
    map.buffers[6] = wf_call_literal(call, wf_integer(bins), WEFT_I32);
    map.user = wf_call_operator(
        call, &(weft_op){WEFT_INIT(weft_op), .name = "bin", "int32_t", parameters, bin_body});
    return wf_call_compute(call, &map, WEFT_I32);
}

weft_vec *weft_histogram(weft_vec *a, int64_t bins, double low, double high) {
    enum { MOST_BINS = 1 << 30 };
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &a, 1);
    if (bins < 1 || bins > MOST_BINS)
        wf_call_refuse(&call, "takes 1 to %d bins, not %" PRId64, MOST_BINS, bins);
    wf_buffer *elements = wf_call_keys(&call, 0);
    wf_buffer *places = elements ? bins_of(&call, elements, bins, low, high) : NULL;
    return wf_call_return(&call, places ? count(&call, places, bins, bins + 1) : NULL);
}
