#include "sparse/packed/values.h"

#include <math.h>
#include <stdatomic.h>

#include "base/status.h"
#include "base/util.h"
#include "sparse/packed/distinct.h"
#include "sparse/packed/values_device.h"

extern const char wf_values_simd[], wf_values_simt[];

enum { PICKING_VECTOR_BYTES = 64 }; /* AVX-512 */

const char *wf_coding_name(wf_coding coding) {
    static const char *const names[] = {"plain", "dictionary", "constant", "mirrored"};
    return names[coding];
}

static double get_real(const void *values, weft_type type, int64_t index) {
    return type == WEFT_F32 ? ((const float *)values)[index] : ((const double *)values)[index];
}

/* A dictionary's codes follow its table. */
static uint8_t *codes_of(const wf_part *part, const void *values) {
    return (uint8_t *)values + WF_DICTIONARY_SIZE * part->tuning.value_bytes;
}

double wf_values_get(const wf_part *part, const void *values, const wf_place *place) {
    int64_t index = place->slot;
    if (part->coding == WF_DICTIONARY)
        index = codes_of(part, values)[place->slot];
    else if (part->coding == WF_CONSTANT)
        index = place->diagonal;
    else if (part->coding == WF_MIRRORED)
        index = part->variant->layout->mirror(part, place).slot;
    return get_real(values, part->tuning.type, index);
}

typedef struct filling {
    wf_part *part;
    const wf_source *source;
    const weft_csr *csr; /* NULL where the source lies on the device */
    wf_distinct distinct;
    atomic_bool differs;
} filling;

static void fill_plain(void *state, const wf_place *places, int count) {
    const filling *fill = state;
    for (int i = 0; i < count; i++)
        wf_array_put_real(&fill->part->values, places[i].slot, fill->csr->values[places[i].entry]);
}

static double rounded_value(const filling *fill, const wf_place *place) {
    return wf_rounded(fill->csr->values[place->entry], fill->part->tuning.type);
}

static void fill_codes(void *state, const wf_place *places, int count) {
    const filling *fill = state;
    uint8_t *codes = codes_of(fill->part, fill->part->values.host);
    for (int i = 0; i < count; i++)
        codes[places[i].slot] =
            (uint8_t)wf_distinct_code(&fill->distinct, rounded_value(fill, &places[i]));
}

static void fill_upper(void *state, const wf_place *places, int count) {
    const filling *fill = state;
    for (const wf_place *place = places; place < places + count; place++) {
        wf_mirrored_slot at = fill->part->variant->layout->mirror(fill->part, place);
        if (!at.is_transposed)
            wf_array_put_real(&fill->part->values, at.slot, fill->csr->values[place->entry]);
    }
}

static void compare_mirrored(void *state, const wf_place *places, int count) {
    filling *fill = state;
    for (const wf_place *place = places; place < places + count; place++) {
        double stored = wf_values_get(fill->part, fill->part->values.host, place);
        if (!isfinite(stored) || wf_bits_of(stored) != wf_bits_of(rounded_value(fill, place))) {
            fill->differs = true;
            return;
        }
    }
}

static weft_status make_values(filling *fill, wf_coding coding, int64_t count) {
    wf_part *part = fill->part;
    weft_context *context = fill->source->context;
    part->coding = coding;
    return fill->csr || coding == WF_CONSTANT
               ? wf_array_make(&part->values, context, part->tuning.type, count)
               : wf_array_make_on_device(&part->values, context, part->tuning.type, count, 0);
}

static weft_status pack_plain(filling *fill) {
    wf_part *part = fill->part;
    part->coding = WF_PLAIN;
    if (!fill->csr)
        return wf_device_gather_values(&part->values, &part->sources, fill->source->device);
    WF_TRY(make_values(fill, WF_PLAIN, part->slots));
    wf_part_decode_all(part, fill->csr->row_start, fill_plain, fill);
    return WEFT_OK;
}

static weft_status pack_constant(filling *fill) {
    WF_TRY(make_values(fill, WF_CONSTANT, WF_MOST_DIAGONALS));
    fill->part->table_size = fill->distinct.count;
    for (int k = 0; k < WF_MOST_DIAGONALS; k++)
        wf_array_put_real(&fill->part->values, k, fill->distinct.constants[k]);
    return WEFT_OK;
}

static weft_status pack_dictionary(filling *fill) {
    wf_part *part = fill->part;
    WF_TRY(make_values(fill, WF_DICTIONARY,
                       WF_DICTIONARY_SIZE + wf_ceil_div(part->slots, part->tuning.value_bytes)));
    part->table_size = fill->distinct.count;
    double room[WF_DICTIONARY_SIZE];
    wf_array table = {.type = part->tuning.type, .host = fill->csr ? part->values.host : room};
    for (int i = 0; i < fill->distinct.count; i++)
        wf_array_put_real(&table, i, fill->distinct.values[i]);
    if (!fill->csr)
        return wf_device_encode_values(part, fill->source->device, room,
                                       codes_of(part, part->values.device));
    wf_part_decode_all(part, fill->csr->row_start, fill_codes, fill);
    return WEFT_OK;
}

static weft_status fill_mirrored(filling *fill, bool *differs) {
    if (!fill->csr)
        return wf_device_mirror_values(fill->part, fill->source->device, differs);
    wf_part_decode_all(fill->part, fill->csr->row_start, fill_upper, fill);
    wf_part_decode_all(fill->part, fill->csr->row_start, compare_mirrored, fill);
    *differs = fill->differs;
    return WEFT_OK;
}

static weft_status pack_mirrored_or_plain(filling *fill) {
    wf_part *part = fill->part;
    const wf_layout *layout = part->variant->layout;
    bool mirrors = layout->mirror && (fill->csr || layout->has_diagonals), differs = false;
    int64_t slots = mirrors ? layout->mirrored_slots(part, fill->source) : 0;
    if (slots == 0)
        return pack_plain(fill);
    WF_TRY(make_values(fill, WF_MIRRORED, slots));
    WF_TRY(fill_mirrored(fill, &differs));
    if (!differs)
        return WEFT_OK;
    wf_array_free(&part->values);
    return pack_plain(fill);
}

/* A dictionary and a mirror trade work for bytes, which pays only outside the cache. Twins are
 * there to be mirrored, and know no other coding. */
static bool is_wanted(const wf_part *part, const wf_request *request, wf_coding coding) {
    if (part->variant->needs_symmetry)
        return coding == WF_MIRRORED && (!request->forces_coding || coding == request->coding);
    if (request->forces_coding)
        return coding == request->coding;
    return coding == WF_CONSTANT || !part->tuning.is_cached;
}

weft_status wf_values_pack(wf_part *part, const wf_source *source, const wf_request *request) {
    filling fill = {.part = part, .source = source, .csr = source->host};
    bool constant = is_wanted(part, request, WF_CONSTANT);
    bool dictionary = is_wanted(part, request, WF_DICTIONARY);
    if (constant || dictionary)
        WF_TRY(wf_distinct_find(&fill.distinct, part, source));
    if (constant && fill.distinct.is_constant)
        return pack_constant(&fill);
    if (dictionary && fill.distinct.is_few)
        return pack_dictionary(&fill);
    if (is_wanted(part, request, WF_MIRRORED))
        return pack_mirrored_or_plain(&fill);
    return pack_plain(&fill);
}

/* Whether the dictionary fits two vectors that one instruction can pick from. Where that is of no
 * use, dictionaries of all sizes share a kernel. */
static bool has_small_table(const wf_part *part) {
    const wf_tuning *tuning = &part->tuning;
    return part->coding == WF_DICTIONARY && !part->variant->loads_singly && !tuning->simt &&
           tuning->slice_lanes * tuning->value_bytes == PICKING_VECTOR_BYTES &&
           part->table_size <= 2 * tuning->slice_lanes;
}

static bool has_large_table(const wf_part *part) {
    return part->coding == WF_DICTIONARY && !has_small_table(part);
}

void wf_values_emit(const wf_part *part, const wf_part *imaginary, wf_text *source) {
    static const char *const names[] = {"PLAIN", "DICTIONARY", "CONSTANT", "MIRRORED"};
    wf_text_printf(source, "#define PART_CODING PRODUCT_%s\n", names[part->coding]);
    if (imaginary)
        wf_text_printf(source, "#define PART_IMAG_CODING PRODUCT_%s\n", names[imaginary->coding]);
    wf_text_printf(source, "#define PART_SMALL_TABLE %d\n",
                   !has_large_table(part) && !(imaginary && has_large_table(imaginary)));
    wf_text_append(source, part->tuning.simt ? wf_values_simt : wf_values_simd);
}

void wf_values_explain(const wf_part *part, wf_text *text) {
    if (part->coding == WF_DICTIONARY)
        wf_text_printf(text, "a byte names each of %d distinct values", part->table_size);
    else if (part->coding == WF_MIRRORED)
        wf_text_append(text, "the values are symmetric, so one triangle is stored");
    else if (part->coding == WF_CONSTANT && part->table_size > 1)
        wf_text_append(text, "each diagonal has one value");
    else if (part->coding == WF_CONSTANT)
        wf_text_append(text, "all values are the same");
    else
        wf_text_append(text, "each value is stored");
}
