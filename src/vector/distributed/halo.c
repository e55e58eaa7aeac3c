#include "vector/distributed/halo.h"

#include <stdlib.h>
#include <string.h>

#include "base/sized.h"
#include "vector/distributed/product.h"

static const weft_communicator *communicator_of(const weft_halo *halo) {
    return &halo->space->layer->comm->hooks;
}

/* ---- Making and releasing ---- */

/* With NULL for `memory`, the buffer gets its own. */
static wf_buffer *keep_buffer(wf_call *call, weft_type type, int64_t length, void *memory) {
    wf_buffer *buffer = wf_call_make(call, WF_VARIABLE, type, length);
    if (!buffer || (!memory && !wf_call_ok(call, wf_buffer_allocate(buffer, call->window))))
        return NULL;
    buffer->wrapped = memory != NULL;
    buffer->memory = memory ? memory : buffer->memory;
    return wf_buffer_retain(buffer);
}

static wf_buffer *share(wf_buffer *buffer) {
    return buffer ? wf_buffer_retain(buffer) : NULL;
}

static weft_status set_up(weft_halo *halo, const weft_halo_parts *parts) {
    halo->reader_count = parts->reader_count;
    size_t starts = (size_t)parts->reader_count + 1;
    if (!(halo->reader_starts = wf_malloc(starts, sizeof *halo->reader_starts)))
        return WEFT_NO_MEMORY;
    memcpy(halo->reader_starts, parts->reader_starts, starts * sizeof *halo->reader_starts);
    int64_t boundary_count = parts->reader_starts[parts->reader_count];

    wf_call call;
    wf_call_begin_in(&call, "weft_halo_create", halo->space->info.context);
    wf_call_check_shape(&call, parts->type, parts->ghost_count);
    halo->boundary_buffer = keep_buffer(&call, parts->type, boundary_count, parts->boundary_buffer);
    halo->ghost_buffer = keep_buffer(&call, parts->type, parts->ghost_count, parts->ghost_buffer);
    halo->ghosts = parts->staged ? keep_buffer(&call, parts->type, parts->ghost_count, NULL)
                                 : share(halo->ghost_buffer);
    halo->boundary_operand = parts->copies_only
                                 ? keep_buffer(&call, parts->type, boundary_count, NULL)
                                 : share(halo->boundary_buffer);
    halo->ghost_operand = share(parts->copies_only ? halo->ghosts : halo->ghost_buffer);
    halo->boundary = keep_buffer(&call, WEFT_I32, boundary_count, NULL);
    wf_call_upload(&call, halo->boundary, parts->boundary, true);
    return wf_call_end(&call);
}

weft_halo *weft_halo_create(const weft_halo_parts *parts) {
    weft_halo_parts own;
    if (wf_sized_read(&own, sizeof own, parts, "weft_halo_parts") != WEFT_OK)
        return NULL;
    if (!own.space) {
        wf_fail_null("the space");
        return NULL;
    }
    weft_halo *halo = wf_calloc(1, sizeof *halo);
    if (!halo) {
        own.space->layer->comm->hooks.release_route(own.route);
        return NULL;
    }
    halo->owners = 1;
    halo->space = weft_space_retain(own.space);
    halo->route = own.route;
    if (set_up(halo, &own) == WEFT_OK)
        return halo;
    weft_halo_release(halo);
    return NULL;
}

/* No pending instruction names the message buffers, but for a product's, which keeps its halo. */
void weft_halo_release(weft_halo *halo) {
    if (!halo || wf_context_inherited(halo->space->info.context) || --halo->owners > 0)
        return;
    wf_layer *layer = halo->space->layer;
    wf_buffer *buffers[] = {halo->boundary,         halo->boundary_buffer, halo->ghost_buffer,
                            halo->boundary_operand, halo->ghost_operand,   halo->ghosts};
    wf_lock(layer);
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        if (buffers[i])
            wf_buffer_release(layer, buffers[i]);
    wf_unlock(layer);
    communicator_of(halo)->release_route(halo->route);
    weft_space_release(halo->space);
    free(halo->reader_starts);
    free(halo);
}

weft_space *wf_halo_space(const weft_halo *halo) {
    return halo->space;
}

int64_t wf_halo_ghost_count(const weft_halo *halo) {
    return halo->ghosts->length;
}

/* ---- The host's steps ---- */

/* The wait covers the kernel that fills one message buffer, and those that last read the other. */
static weft_status start(weft_halo *halo, weft_stream *stream, bool reverse) {
    WF_TRY(wf_wait(stream));
    return communicator_of(halo)->start(halo->route, reverse);
}

static weft_status start_forward(void *halo, weft_stream *stream) {
    return start(halo, stream, false);
}

static weft_status start_reverse(void *halo, weft_stream *stream) {
    return start(halo, stream, true);
}

static weft_status finish(void *halo, weft_stream *stream) {
    (void)stream;
    return communicator_of(halo)->finish(((weft_halo *)halo)->route);
}

static void release(void *halo) {
    weft_halo_release(halo);
}

static weft_status run_or_record(weft_status (*step)(void *, weft_stream *), weft_halo *halo,
                                 weft_stream *stream) {
    if (!weft_stream_is_recording(stream))
        return step(halo, stream);
    halo->owners++;
    return wf_record_host_step(stream, step, release, halo);
}

weft_status wf_halo_finish(weft_halo *halo, weft_stream *stream) {
    return run_or_record(finish, halo, stream);
}

static weft_status carry(weft_stream *stream, const wf_buffer *to, const wf_buffer *from) {
    if (to == from || to->length == 0)
        return WEFT_OK;
    return wf_copy(stream, to->memory, from->memory, wf_buffer_bytes(to));
}

weft_status wf_halo_land(weft_halo *halo, weft_stream *stream) {
    return carry(stream, halo->ghosts, halo->ghost_buffer);
}

/* Waits for the messages, and brings them where kernels read them. */
static weft_status receive(weft_halo *halo, weft_stream *stream, bool reverse) {
    WF_TRY(wf_halo_finish(halo, stream));
    return reverse ? carry(stream, halo->boundary_operand, halo->boundary_buffer)
                   : carry(stream, halo->ghost_operand, halo->ghost_buffer);
}

/* ---- Sending ---- */

static void check_part(wf_call *call, const weft_halo *halo, const wf_buffer *x) {
    if (x->columns > 1)
        wf_call_refuse(call, "takes a vector, not a block");
    if (x->space && !weft_space_matches(x->space, halo->space))
        wf_call_refuse(call, "the vector is distributed over the ranks in another way");
    if (x->scalar || x->length != halo->space->info.count)
        wf_call_refuse(call, "this rank's part has %" PRId64 " elements, and must have %" PRId64,
                       x->length, halo->space->info.count);
}

static void check_ghosts(wf_call *call, const weft_halo *halo, const wf_buffer *ghosts) {
    if (ghosts->space || ghosts->scalar || ghosts->columns > 1 ||
        ghosts->length != halo->ghosts->length)
        wf_call_refuse(call, "the ghosts must be a plain vector of %" PRId64 " elements",
                       halo->ghosts->length);
}

static weft_status send(wf_window *window, weft_halo *halo, const wf_instruction *pack,
                        const char *caller) {
    bool reverse = pack->buffers[0] == halo->ghost_operand;
    WF_TRY(wf_window_prepare(window, pack->buffers[1], WEFT_READ, caller));
    WF_TRY(wf_window_prepare(window, halo->ghosts, WEFT_WRITE, caller));
    wf_window_flush_for(window, pack->buffers[1], halo->ghosts);
    WF_TRY(wf_halo_finish(halo, window->stream)); /* for a product that was dropped */
    WF_TRY(wf_window_append_local(window, pack, caller));
    wf_window_flush_last(window);
    WF_TRY(wf_communicator_check_outgoing(window, pack->buffers[0]));
    WF_TRY(carry(window->stream, reverse ? halo->ghost_buffer : halo->boundary_buffer,
                 pack->buffers[0]));
    WF_TRY(run_or_record(reverse ? start_reverse : start_forward, halo, window->stream));
    if (!reverse)
        WF_TRY(wf_communicator_mark_incoming(window, halo->ghosts));
    return wf_communicator_mark_incoming(window,
                                         reverse ? halo->boundary_operand : halo->ghost_operand);
}

void wf_call_send(wf_call *call, weft_halo *halo, wf_buffer *x) {
    if (x)
        check_part(call, halo, x);
    wf_instruction pack = {.op = WF_FETCH,
                           .result_count = 1,
                           .count = 3,
                           .whole = 1 << 1,
                           .length = halo->boundary->length,
                           .buffers = {halo->boundary_operand, x, halo->boundary}};
    if (x && call->status == WEFT_OK)
        wf_call_ok(call, send(call->window, halo, &pack, call->name));
}

/* ---- The calls ---- */

/* Begins a call on the first `count` of `operands`, which end with a NULL. */
static bool begin(wf_call *call, const char *name, const weft_halo *halo, weft_vec *const *operands,
                  int count) {
    if (!halo)
        wf_fail_null("the halo");
    return wf_call_begin(call, name, halo ? halo->space->info.context : NULL, operands,
                         count + !halo) &&
           halo;
}

static wf_buffer *typed_operand(wf_call *call, const weft_halo *halo, int operand) {
    return wf_call_buffer(call, operand) ? wf_call_operand(call, operand, halo->ghosts->type)
                                         : NULL;
}

weft_status weft_halo_update(weft_halo *halo, weft_vec *x, weft_vec *ghosts) {
    wf_call call;
    weft_vec *operands[] = {x, ghosts, NULL};
    bool begun = begin(&call, __func__, halo, operands, 2);
    wf_buffer *to = wf_call_variable(&call, 1);
    if (begun && typed_operand(&call, halo, 1)) {
        check_ghosts(&call, halo, to);
        wf_call_send(&call, halo, wf_call_real(&call, typed_operand(&call, halo, 0)));
    }
    if (begun && call.status == WEFT_OK &&
        wf_call_ok(&call, receive(halo, call.window->stream, false))) {
        wf_call_assign(&call, to, halo->ghost_operand);
        wf_window_flush(call.window);
    }
    wf_call_poison(&call, to);
    return wf_call_end(&call);
}

weft_status wf_halo_begin_add(weft_halo *halo, weft_vec *ghosts) {
    wf_call call;
    weft_vec *operands[] = {ghosts, NULL};
    wf_buffer *from =
        begin(&call, "weft_halo_add", halo, operands, 1) ? typed_operand(&call, halo, 0) : NULL;
    if (!from)
        return wf_call_end(&call);
    check_ghosts(&call, halo, from);
    wf_instruction pack = {
        .op = WF_COPY,
        .result_count = 1,
        .count = 2,
        .length = from->length,
        .buffers = {halo->ghost_operand, from->recipe ? wf_call_real(&call, from) : from}};
    if (call.status == WEFT_OK)
        wf_call_ok(&call, send(call.window, halo, &pack, call.name));
    return wf_call_end(&call);
}

/* x[boundary] += what one reader sent. Its places are distinct, so no two elements race. */
static void add_from(wf_call *call, const weft_halo *halo, int reader, wf_buffer *part) {
    int64_t first = halo->reader_starts[reader], count = halo->reader_starts[reader + 1] - first;
    int made_before = call->made_count;
    wf_buffer *places = wf_call_view(call, halo->boundary, first, count);
    wf_buffer *sums =
        wf_apply(call, WF_ADD, part->type, wf_apply(call, WF_FETCH, part->type, part, places),
                 wf_call_view(call, halo->boundary_operand, first, count));
    wf_buffer *one = wf_call_literal(call, wf_integer(1), WEFT_I32);
    wf_buffer *from_one = wf_apply(call, WF_ADD, WEFT_I32, places, one);
    wf_call_append(call, &(wf_instruction){.op = WF_SCATTER,
                                           .result_count = 1,
                                           .count = 4,
                                           .whole = 1 << 0,
                                           .length = count,
                                           .buffers = {part, sums, one, from_one}});
    while (call->made_count > made_before)
        wf_buffer_release(call->layer, call->made[--call->made_count]);
    wf_window_flush(call->window);
}

weft_status wf_halo_end_add(weft_halo *halo, weft_vec *x) {
    wf_call call;
    weft_vec *operands[] = {x, NULL};
    bool begun = begin(&call, "weft_halo_add", halo, operands, 1);
    wf_buffer *to = wf_call_variable(&call, 0);
    if (begun && typed_operand(&call, halo, 0))
        check_part(&call, halo, to);
    if (begun && wf_call_materialise(&call, to, WEFT_READ_WRITE) &&
        wf_call_ok(&call, receive(halo, call.window->stream, true))) {
        wf_buffer *part = wf_call_view(&call, to, 0, to->length);
        for (int reader = 0; reader < halo->reader_count && call.status == WEFT_OK; reader++)
            add_from(&call, halo, reader, part);
    }
    wf_call_poison(&call, to);
    return wf_call_end(&call);
}

weft_status weft_halo_add(weft_halo *halo, weft_vec *ghosts, weft_vec *x) {
    /* Without a halo, the second step passes the failure on, and poisons x. */
    return wf_halo_end_add(wf_halo_begin_add(halo, ghosts) == WEFT_OK ? halo : NULL, x);
}
