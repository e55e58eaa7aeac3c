#include "vector/distributed/communicator.h"

#include <stdlib.h>

#include "base/sized.h"
#include "vector/graph/access_sets.h"
#include "vector/graph/poison.h"

static weft_status read_hooks(weft_communicator *hooks, const weft_communicator *given) {
    WF_TRY(wf_sized_read(hooks, sizeof *hooks, given, "weft_communicator"));
    if (!hooks->combine || !hooks->fail || !hooks->close || !hooks->release || !hooks->start ||
        !hooks->finish || !hooks->release_route || !hooks->exchange || !hooks->swap ||
        !hooks->make_space || !hooks->make_halo)
        return weft_fail(WEFT_INVALID, "the communicator leaves a function NULL");
    if (hooks->rank < 0 || hooks->rank >= hooks->ranks)
        return weft_fail(WEFT_INVALID, "there is no rank %d of %d", hooks->rank, hooks->ranks);
    return WEFT_OK;
}

static weft_status set_up(wf_call *call, wf_communicator *comm, const weft_communicator *hooks) {
    WF_TRY(read_hooks(&comm->hooks, hooks));
    wf_buffer *reduce_buffer =
        wf_call_make(call, WF_VARIABLE, WEFT_U64, WEFT_ALLREDUCE_WORDS((int64_t)comm->hooks.ranks));
    if (!reduce_buffer)
        return call->status;
    WF_TRY(wf_buffer_allocate(reduce_buffer, call->window));
    comm->allreduce.hooks = &comm->hooks;
    comm->allreduce.on_device = comm->allreduce.on_host = (uint64_t *)reduce_buffer->memory;
    if (!(call->layer->device->capabilities & WEFT_CAN_HOST_ACCESS) &&
        !(comm->allreduce.on_host =
              weft_alloc_pinned(call->layer->context, wf_buffer_bytes(reduce_buffer))))
        return weft_error_status();
    reduce_buffer->viewed = true;
    comm->reduce_buffer = wf_buffer_retain(reduce_buffer);
    return WEFT_OK;
}

weft_status weft_communicator_attach(weft_context *context, const weft_communicator *comm) {
    wf_call call;
    if (wf_call_begin_in(&call, __func__, context) && call.layer->comm)
        wf_call_refuse(&call, "the context has a communicator already");
    if (call.status == WEFT_OK) {
        wf_communicator *own = wf_calloc(1, sizeof *own);
        if (wf_call_ok(&call, own ? set_up(&call, own, comm) : WEFT_NO_MEMORY))
            call.layer->comm = own;
        else
            free(own);
    }
    return wf_call_end(&call);
}

const weft_communicator *weft_communicator_of(weft_context *context) {
    const wf_layer *layer = wf_layer_of(context);
    if (layer && !layer->comm)
        weft_fail(WEFT_INVALID, "the context has no other ranks: open it with weft_mpi_open");
    return layer && layer->comm ? &layer->comm->hooks : NULL;
}

void wf_communicator_close(wf_layer *layer) {
    wf_communicator *comm = layer->comm;
    if (!comm)
        return;
    comm->hooks.close(comm->hooks.state);
    if (comm->allreduce.on_host != comm->allreduce.on_device)
        weft_free(layer->context, comm->allreduce.on_host);
    wf_buffer_release(layer, comm->reduce_buffer);
}

void wf_communicator_destroy(wf_layer *layer) {
    if (layer->comm)
        layer->comm->hooks.release(layer->comm->hooks.state);
    free(layer->comm);
    layer->comm = NULL;
}

weft_status wf_communicator_check_outgoing(wf_window *window, wf_buffer *buffer) {
    if (weft_stream_is_recording(window->stream))
        return WEFT_OK;
    if (buffer->root->bounds_check)
        WF_TRY(wf_bounds_check_finish(window, window));
    return wf_window_collect(window);
}

weft_status wf_communicator_mark_incoming(wf_window *window, wf_buffer *buffer) {
    wf_window_overwrite(window, buffer, 0);
    return weft_stream_is_recording(window->stream) ? wf_access_sets_add(window, buffer, WEFT_WRITE)
                                                    : WEFT_OK;
}

weft_status wf_fail_distributed(const char *caller) {
    return weft_fail(WEFT_UNSUPPORTED,
                     "%s: cannot read other positions of a distributed vector; "
                     "weft_vec_local gives this rank's part, and a halo the other ranks' elements",
                     caller);
}
