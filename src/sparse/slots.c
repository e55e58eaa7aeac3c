/* Making a packed matrix ready for new values: its slots, and which of the caller's values each
 * holds. update.c fills them. */
#include "sparse/slots.h"

#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "base/util.h"
#include "sparse/complex/product.h"
#include "sparse/packed/device.h"
#include "sparse/packed/values.h"

extern const char wf_update_tasks[];

/* Where the values that fill the slots lie. */
static const wf_origin *slot_origin(const weft_matrix *matrix) {
    static const wf_origin in_order;
    return matrix->is_plain_first ? &in_order : &matrix->origin;
}

bool wf_slots_have_duplicates(const weft_matrix *matrix) {
    return slot_origin(matrix)->start || matrix->forward.dropped.start.data;
}

static bool has_wide_origin(const wf_plain *plain) {
    return plain->source.is_wide || plain->start.is_wide;
}

static weft_type position_type(const weft_matrix *matrix) {
    int64_t most = wf_origin_sources(slot_origin(matrix), matrix->forward.entries);
    return has_wide_origin(&matrix->forward.dropped) ? WEFT_I64 : wf_position_type(most);
}

static int64_t diagonal_slots(const wf_packed *packed) {
    bool has_diagonal = packed == &packed->owner->forward && !packed->owner->is_plain_first;
    return has_diagonal ? wf_min(packed->producer.rows, packed->producer.cols) : 0;
}

void wf_updater_free(wf_updater *updater) {
    weft_module_release(updater->module);
    wf_array_free(&updater->sources);
    wf_array_free(&updater->starts);
    *updater = (wf_updater){0};
}

static weft_status send_positions(weft_matrix *matrix, wf_array *array, const int64_t *positions,
                                  int64_t count) {
    WF_TRY(wf_array_make(array, matrix->context, position_type(matrix), count));
    for (int64_t i = 0; i < count; i++)
        wf_array_put(array, i, wf_source_of(positions, i));
    return wf_array_send(array);
}

weft_module *wf_updater_compile(const weft_matrix *matrix) {
    wf_text source = {0};
    wf_text_printf(&source, "typedef %s real;\ntypedef %s real_bits;\ntypedef %s position;\n%s",
                   weft_type_name(matrix->type),
                   weft_type_name(matrix->type == WEFT_F64 ? WEFT_I64 : WEFT_I32),
                   weft_type_name(position_type(matrix)), wf_update_tasks);
    weft_module *module = NULL;
    if (wf_text_status(&source) == WEFT_OK)
        module = weft_module_compile(matrix->context, source.data, "matrix update");
    wf_text_free(&source);
    return module;
}

static weft_status make_updater(weft_matrix *matrix, wf_updater *updater) {
    updater->module = wf_updater_compile(matrix);
    updater->add_duplicates = weft_module_function(updater->module, "add_duplicates");
    updater->fill_slots = weft_module_function(updater->module, "fill_slots");
    if (!updater->add_duplicates || !updater->fill_slots)
        return weft_error_status();
    const wf_origin *origin = slot_origin(matrix);
    if (!wf_slots_have_duplicates(matrix) || matrix->forward.dropped.source.data)
        return WEFT_OK;
    WF_TRY(wf_matrix_fetch_origin(matrix));
    WF_TRY(send_positions(matrix, &updater->sources, origin->source,
                          wf_origin_sources(origin, matrix->forward.entries)));
    return send_positions(matrix, &updater->starts, origin->start, matrix->forward.entries + 1);
}

weft_status wf_matrix_redirect_slots(const wf_packed *packed, const wf_packed *result,
                                     const wf_plain *plain, wf_array *sources) {
    if (!result->slots.device)
        return WEFT_OK;
    const weft_matrix *matrix = packed->owner;
    const wf_plain *origin =
        matrix->is_plain_first ? &matrix->forward.plain : &matrix->forward.dropped;
    const wf_device_csr *csr = &plain->csr;
    const wf_indices none = {0};
    bool is_forward = packed == &matrix->forward;
    wf_indices to_forward = is_forward ? none : plain->source;
    wf_indices to_given = origin->start.data ? none : origin->source;
    int64_t count = result->slots.count + (is_forward ? wf_min(csr->rows, csr->cols) : 0);
    WF_TRY(wf_array_reserve(sources, matrix->context,
                            has_wide_origin(origin) ? WEFT_I64 : result->sources.type, count));
    weft_stream *stream = weft_current_stream(matrix->context);
    return wf_wait_after(
        stream,
        wf_run_each(stream, &wf_packing_module, "redirect_slots",
                    WF_ARGS(weft_arg_i64(count), WF_POSITIONS(sources),
                            weft_arg_i64(result->slots.count), WF_POSITIONS(&result->sources),
                            WF_INDICES(to_forward), WF_INDICES(to_given),
                            weft_arg_pointer(csr->row_start), weft_arg_pointer(csr->col))));
}

typedef struct mapping {
    const wf_packed *packed;
    const int64_t *forward_entry; /* for each entry of a transpose; NULL for the matrix itself */
    wf_array slots, sources;
} mapping;

static void map_places(void *unpacking, const wf_place *places, int count) {
    const wf_unpacking *job = unpacking;
    const mapping *map = job->state;
    const wf_origin *origin = slot_origin(map->packed->owner);
    bool has_diagonal = diagonal_slots(map->packed) > 0;
    for (const wf_place *place = places; place < places + count; place++) {
        int64_t slot = job->first_slot + place->slot;
        int64_t source = map->forward_entry ? map->forward_entry[place->entry] : place->entry;
        if (origin->source && !origin->start) /* duplicates are first summed into CSR order */
            source = origin->source[source];
        wf_array_put(&map->sources, slot, source);
        if (place->row == place->col && has_diagonal)
            wf_array_put(&map->sources, map->slots.count + place->row, source);
        wf_array_put_real(&map->slots, slot, wf_values_get(job->part, job->values, place));
    }
}

static weft_status map_slots(wf_packed *packed, mapping *map) {
    weft_matrix *matrix = packed->owner;
    int64_t slots = wf_packed_first_slot(packed, packed->part_count);
    WF_TRY(wf_matrix_fetch_origin(matrix));
    WF_TRY(wf_array_make(&map->slots, matrix->context, matrix->type, slots));
    WF_TRY(wf_array_make(&map->sources, matrix->context, position_type(matrix),
                         slots + diagonal_slots(packed)));
    memset(map->sources.host, 0xff, (size_t)wf_array_bytes(&map->sources));
    WF_TRY(wf_packed_decode(packed, true, map_places, map));
    WF_TRY(wf_array_send(&map->slots));
    return wf_array_send(&map->sources);
}

/* Moves the operator to the plain slots of `map`. After a failure it is as it was. */
static weft_status adopt_slots(wf_packed *packed, mapping *map) {
    wf_packed plain = *packed;
    plain.slots = map->slots;
    for (int p = 0; p < plain.part_count; p++)
        plain.parts[p].coding = WF_PLAIN;
    wf_producer_loop loop;
    WF_TRY(wf_packed_loop(&plain, &loop));
    weft_status status = wf_producer_begin_change(&packed->producer);
    if (status != WEFT_OK) {
        wf_text_free(&loop.source);
        return status;
    }
    for (int p = 0; p < packed->part_count; p++) {
        packed->parts[p].coding = WF_PLAIN;
        wf_array_free(&packed->parts[p].values);
    }
    wf_text_free(&packed->producer.loop.source);
    packed->producer.loop = loop;
    packed->slots = map->slots;
    packed->sources = map->sources;
    *map = (mapping){0};
    wf_complex_products_follow(packed);
    wf_producer_end_change(&packed->producer, true);
    return WEFT_OK;
}

static weft_status map_on_host(wf_packed *packed, const int64_t *forward_entry) {
    mapping map = {.packed = packed, .forward_entry = forward_entry};
    weft_status status = map_slots(packed, &map);
    if (status == WEFT_OK)
        status = adopt_slots(packed, &map);
    wf_array_free(&map.slots);
    wf_array_free(&map.sources);
    return status;
}

static weft_status map_transposed_on_host(weft_matrix *matrix) {
    int64_t *forward_entry = NULL;
    weft_csr *csr = wf_matrix_unpack(matrix);
    weft_csr *transposed = csr ? wf_csr_transpose(csr, &forward_entry) : NULL;
    weft_status status = transposed ? WEFT_OK : weft_error_status();
    weft_csr_release(csr);
    weft_csr_release(transposed);
    if (status == WEFT_OK)
        status = map_on_host(matrix->transposed, forward_entry);
    free(forward_entry);
    return status;
}

/* A device packs the operator again, to the same plan. That gives it slots unless some part needs
 * the host. */
static weft_status prepare_operator(weft_matrix *matrix, wf_packed *packed) {
    if (matrix->is_plain_first ? wf_packs_on_device(matrix->context)
                               : wf_packed_unpacks_on_device(&matrix->forward)) {
        wf_request request = wf_request_for_updates(matrix->request);
        request.may_not_fit = true;
        WF_TRY(wf_matrix_pack_operator(matrix, packed, &request));
        if (packed->slots.device)
            return WEFT_OK;
    }
    return packed == &matrix->forward || matrix->is_plain_first ? map_on_host(packed, NULL)
                                                                : map_transposed_on_host(matrix);
}

weft_status wf_matrix_prepare_updates(weft_matrix *matrix) {
    if (!matrix->forward.packer)
        return WEFT_OK;
    if (!matrix->updater.module) {
        weft_status status = make_updater(matrix, &matrix->updater);
        if (status != WEFT_OK) {
            wf_updater_free(&matrix->updater);
            return status;
        }
    }
    if (!matrix->forward.slots.device) {
        WF_TRY(prepare_operator(matrix, &matrix->forward));
        matrix->request = wf_request_for_updates(matrix->request);
        wf_text_free(&matrix->explanation);
    }
    wf_packed *transposed = matrix->transposed;
    return transposed && transposed->packer && !transposed->slots.device
               ? prepare_operator(matrix, transposed)
               : WEFT_OK;
}
