#include "sparse/packed/packed.h"

#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "base/util.h"
#include "sparse/complex/product.h"
#include "sparse/csr/assemble.h"
#include "sparse/packed/device.h"
#include "sparse/packed/loop.h"
#include "sparse/packed/schedule.h"
#include "sparse/packed/values.h"
#include "sparse/packed/values_device.h"

/* Each part's slots start on a boundary that suits any device's loads. */
enum { SLOT_ALIGNMENT = 64 };

static weft_status plan_windows(wf_packed *packed, wf_source *source, const wf_request *request) {
    return wf_plan_layouts(source, &packed->tuning, request, packed->parts, &packed->part_count);
}

/* On a SIMT device, the groups share the work out themselves. */
static weft_status schedule_windows(wf_packed *packed) {
    if (packed->tuning.simt)
        return WEFT_OK;
    WF_TRY(wf_schedule_steps(packed));
    WF_TRY(wf_array_send(&packed->steps));
    return wf_array_send(&packed->group_starts);
}

/* The planner deals windows of rows to layouts, whose loops make one kernel. */
static const wf_packer window_packer = {
    .plan = plan_windows, .schedule = schedule_windows, .make_loop = wf_loop_make};

/* Without `with_values`, a part that a device packs keeps its sources. */
static weft_status pack_part(wf_part *part, wf_source *source, const wf_request *request,
                             bool with_values) {
    wf_source own = *source;
    if (!part->variant->layout->packs_on_device)
        WF_TRY(wf_source_for_host(source, &own));
    WF_TRY(part->variant->layout->pack(part, &own));
    if (with_values) {
        WF_TRY(wf_values_pack(part, &own, request));
        wf_array_free(&part->sources);
    }
    for (int i = 0; i < WF_MOST_INDEX_ARRAYS; i++)
        WF_TRY(wf_array_send(&part->index[i]));
    return wf_array_send(&part->values);
}

/* Joins the parts' sources, and fills the common slots from them. */
static weft_status make_slots(wf_packed *packed, const wf_device_csr *csr) {
    wf_array *sources = &packed->sources;
    weft_stream *stream = weft_current_stream(csr->context);
    WF_TRY(wf_array_make_on_device(sources, csr->context, wf_position_type(csr->entries),
                                   wf_packed_first_slot(packed, packed->part_count), 0xff));
    for (int p = 0; p < packed->part_count; p++) {
        wf_array *own = &packed->parts[p].sources;
        size_t offset = (size_t)wf_packed_first_slot(packed, p) * weft_type_size(own->type);
        WF_TRY(wf_wait_after(stream, wf_copy(stream, (char *)sources->device + offset, own->device,
                                             (size_t)wf_array_bytes(own))));
        wf_array_free(own);
    }
    return wf_device_gather_values(&packed->slots, sources, csr);
}

static bool all_pack_on_device(const wf_packed *packed) {
    for (int p = 0; p < packed->part_count; p++)
        if (!packed->parts[p].variant->layout->packs_on_device)
            return false;
    return true;
}

static weft_status pack_parts(wf_packed *packed, wf_source *source, const wf_request *request) {
    bool makes_slots = source->device && request->values_change && all_pack_on_device(packed);
    for (int p = 0; p < packed->part_count; p++)
        WF_TRY(pack_part(&packed->parts[p], source, request, !makes_slots));
    return makes_slots ? make_slots(packed, source->device) : WEFT_OK;
}

weft_status wf_packed_keep_row_starts(wf_packed *packed, const weft_csr *csr) {
    packed->row_start = wf_malloc((size_t)csr->rows + 1, sizeof *csr->row_start);
    if (!packed->row_start)
        return WEFT_NO_MEMORY;
    memcpy(packed->row_start, csr->row_start, ((size_t)csr->rows + 1) * sizeof *csr->row_start);
    return WEFT_OK;
}

weft_status wf_packed_fetch_starts(wf_packed *packed) {
    if (packed->row_start)
        return WEFT_OK;
    const wf_plain *plain = packed->dropped.csr.row_start ? &packed->dropped : &packed->plain;
    size_t count = (size_t)plain->csr.rows + 1;
    int64_t *starts = wf_malloc(count, sizeof *starts);
    if (!starts)
        return WEFT_NO_MEMORY;
    weft_status status =
        wf_fetch(wf_plain_stream(plain), starts, plain->csr.row_start, count * sizeof *starts);
    if (status == WEFT_OK)
        packed->row_start = starts;
    else
        free(starts);
    return status;
}

weft_status wf_packed_build(wf_packed *packed, wf_source *source, weft_type type,
                            const wf_request *request) {
    const wf_variant *forced = request->variant;
    packed->packer = forced && forced->packer ? forced->packer : &window_packer;
    packed->producer.context = source->context;
    packed->producer.type = type;
    packed->producer.rows = source->rows;
    packed->producer.cols = source->cols;
    packed->entries = source->entries;
    packed->tuning = wf_tuning_for(weft_context_device(source->context), type, source->rows,
                                   source->cols, source->entries);
    if (source->host)
        WF_TRY(wf_packed_keep_row_starts(packed, source->host));

    WF_TRY(packed->packer->plan(packed, source, request));
    WF_TRY(pack_parts(packed, source, request));
    if (packed->packer->schedule)
        WF_TRY(packed->packer->schedule(packed));
    return wf_packed_loop(packed, &packed->producer.loop);
}

static void free_parts(wf_packed *packed) {
    if (packed->packer && packed->packer->release)
        packed->packer->release(packed);
    for (int p = 0; p < packed->part_count; p++)
        wf_part_free(&packed->parts[p]);
    wf_array_free(&packed->steps);
    wf_array_free(&packed->group_starts);
    wf_array_free(&packed->slots);
    wf_array_free(&packed->sources);
    wf_text_free(&packed->producer.loop.source);
    free(packed->row_start);
}

void wf_packed_move_parts(wf_packed *to, wf_packed *from) {
    free_parts(to);
    to->producer.loop = from->producer.loop;
    to->packer = from->packer;
    to->row_start = from->row_start;
    memcpy(to->parts, from->parts, sizeof to->parts);
    to->part_count = from->part_count;
    to->tuning = from->tuning;
    to->steps = from->steps;
    to->group_starts = from->group_starts;
    to->slots = from->slots;
    to->sources = from->sources;
    *from = (wf_packed){0};
}

weft_status wf_packed_loop(const wf_packed *packed, wf_producer_loop *loop) {
    return packed->packer->make_loop(packed, loop);
}

void wf_packed_free(wf_packed *packed) {
    wf_complex_products_free(packed);
    free_parts(packed);
    wf_tiling_free(&packed->tiling, packed->plain.csr.context);
    wf_plain_free(&packed->plain);
    wf_plain_free(&packed->dropped);
    wf_failure_clear(&packed->producer.poison);
}

int64_t wf_packed_first_slot(const wf_packed *packed, int part) {
    int64_t first = 0;
    for (int p = 0; p < part; p++)
        first += wf_round_up(packed->parts[p].slots, SLOT_ALIGNMENT);
    return first;
}

const void *wf_packed_values(const wf_packed *packed, int part) {
    if (!packed->slots.device)
        return packed->parts[part].values.device;
    return (char *)packed->slots.device +
           wf_packed_first_slot(packed, part) * packed->tuning.value_bytes;
}

/* ---- Unpacking ---- */

static weft_status fetch_part(wf_part *part, bool with_values) {
    for (int i = 0; i < WF_MOST_INDEX_ARRAYS; i++)
        WF_TRY(wf_array_fetch(&part->index[i]));
    return with_values ? wf_array_fetch(&part->values) : WEFT_OK;
}

static void drop_part(wf_part *part) {
    for (int i = 0; i < WF_MOST_INDEX_ARRAYS; i++)
        wf_array_drop_copy(&part->index[i]);
    wf_array_drop_copy(&part->values);
}

weft_status wf_packed_decode(wf_packed *packed, bool with_values,
                             void (*drain)(void *unpacking, const wf_place *places, int count),
                             void *state) {
    WF_TRY(wf_packed_fetch_starts(packed));
    weft_status status = with_values ? wf_array_fetch(&packed->slots) : WEFT_OK;
    for (int p = 0; p < packed->part_count && status == WEFT_OK; p++) {
        wf_part *part = &packed->parts[p];
        status = fetch_part(part, with_values);
        wf_unpacking job = {part, wf_packed_first_slot(packed, p), part->values.host, state};
        if (packed->slots.host)
            job.values = (char *)packed->slots.host + job.first_slot * part->tuning.value_bytes;
        if (status == WEFT_OK)
            wf_part_decode_all(part, packed->row_start, drain, &job);
        drop_part(part);
    }
    wf_array_drop_copy(&packed->slots);
    return status;
}

static void copy_entries(void *unpacking, const wf_place *places, int count) {
    const wf_unpacking *job = unpacking;
    const weft_csr *csr = job->state;
    for (const wf_place *place = places; place < places + count; place++) {
        csr->col[place->entry] = place->col;
        csr->values[place->entry] = wf_values_get(job->part, job->values, place);
    }
}

weft_csr *wf_packed_to_csr(wf_packed *packed) {
    if (wf_packed_fetch_starts(packed) != WEFT_OK)
        return NULL;
    weft_csr *csr = wf_csr_allocate(packed->producer.rows, packed->producer.cols, packed->entries);
    if (!csr)
        return NULL;
    memcpy(csr->row_start, packed->row_start, ((size_t)csr->rows + 1) * sizeof *csr->row_start);
    if (wf_packed_decode(packed, true, copy_entries, csr) == WEFT_OK)
        return csr;
    weft_csr_release(csr);
    return NULL;
}

bool wf_packed_unpacks_on_device(const wf_packed *packed) {
    return packed->dropped.csr.row_start && all_pack_on_device(packed);
}

weft_status wf_packed_unpack_on_device(wf_packed *packed, wf_device_csr *csr) {
    csr->rows = packed->producer.rows;
    csr->cols = packed->producer.cols;
    csr->entries = packed->entries;
    WF_TRY(wf_device_csr_allocate(csr));
    weft_stream *stream = weft_current_stream(csr->context);
    weft_status status = wf_copy(stream, csr->row_start, packed->dropped.csr.row_start,
                                 ((size_t)csr->rows + 1) * sizeof *csr->row_start);
    wf_source source = wf_source_on_device(csr);
    for (int p = 0; p < packed->part_count && status == WEFT_OK; p++) {
        wf_part *part = &packed->parts[p];
        status = wf_part_fill(part, &source, part->variant->layout->decode, csr->col);
        if (status == WEFT_OK)
            status = wf_device_decode_values(part, csr, wf_packed_values(packed, p));
        wf_array_free(&part->sources);
    }
    return wf_wait_after(stream, status);
}
