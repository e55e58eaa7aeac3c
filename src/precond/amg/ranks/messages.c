/* The set-up's messages: sums, and elements of device arrays, which pass through the host. */
#include <string.h>

#include "precond/amg/ranks/ranks.h"

/* ---- Sums ---- */

weft_status wf_amg_sum(const wf_amg *amg, double *numbers, int count) {
    return wf_ranks_sum(amg->comm, numbers, count);
}

weft_status wf_amg_total(const wf_amg *amg, int64_t *number) {
    return wf_ranks_total(amg->comm, number, 1);
}

weft_status wf_amg_lay_out(const wf_amg *amg, int64_t count, wf_amg_layout *layout) {
    *layout = (wf_amg_layout){.length = count, .count = count};
    if (!amg->comm)
        return WEFT_OK;
    WF_TRY(wf_ranks_lay_out(amg->comm, count, &layout->starts));
    layout->first = layout->starts[amg->comm->rank];
    layout->length = layout->starts[amg->comm->ranks];
    return WEFT_OK;
}

void wf_amg_layout_free(wf_amg_layout *layout) {
    free(layout->starts);
}

/* ---- Arrays of the host ---- */

weft_status wf_amg_share(const wf_amg *amg, const wf_amg_layout *rows, double *all, int64_t width) {
    if (!amg->comm)
        return WEFT_OK;
    size_t size = (size_t)width * sizeof *all;
    wf_rank_items in, out = {wf_malloc((size_t)(rows->count * rows->length), size),
                             wf_ranks_new_starts(amg->comm)};
    for (int rank = 0; out.items && out.starts && rank < amg->comm->ranks; rank++) {
        int64_t count = rows->starts[rank + 1] > rows->starts[rank] ? rows->count : 0;
        memcpy((double *)out.items + out.starts[rank] * width, all + rows->first * width,
               (size_t)count * size);
        out.starts[rank + 1] = out.starts[rank] + count;
    }
    weft_status status = amg->comm->exchange(amg->comm->state, out, size, &in);
    if (status == WEFT_OK)
        memcpy(all, in.items, (size_t)in.starts[amg->comm->ranks] * size);
    wf_rank_items_free(&in);
    return status;
}

/* ---- Arrays of the device ---- */

weft_status wf_amg_upload_to(const wf_amg *amg, void *device, const void *host, size_t bytes) {
    weft_stream *stream = wf_amg_stream(amg);
    return bytes > 0 ? wf_wait_after(stream, wf_upload_staged(stream, device, host, bytes))
                     : WEFT_OK;
}

weft_status wf_amg_upload(const wf_amg *amg, void *slot, const void *host, int64_t count,
                          size_t size) {
    WF_TRY(wf_amg_reserve(amg, slot, count, size));
    void *device = NULL;
    memcpy(&device, slot, sizeof device);
    return wf_amg_upload_to(amg, device, host, (size_t)count * size);
}

void *wf_amg_download(const wf_amg *amg, const void *device, int64_t count, size_t size) {
    void *host = wf_malloc((size_t)count, size);
    if (!host || count == 0 ||
        wf_fetch(wf_amg_stream(amg), host, device, (size_t)count * size) == WEFT_OK)
        return host;
    free(host);
    return NULL;
}

weft_status wf_amg_route_to(const wf_amg *amg, const wf_amg_layout *layout, const int64_t *indices,
                            int64_t count, wf_amg_route *route) {
    if (!(route->arrivals = wf_ranks_runs(amg->comm, layout->starts, indices, count)))
        return WEFT_NO_MEMORY;
    wf_rank_items asked;
    weft_status status = wf_ranks_ask(amg->comm, layout->starts, indices, count, &asked);
    route->starts = asked.starts;
    if (status == WEFT_OK)
        status = wf_amg_upload(amg, &route->places, asked.items, route->starts[amg->comm->ranks],
                               sizeof *route->places);
    free(asked.items);
    return status;
}

void wf_amg_route_free(const wf_amg *amg, wf_amg_route *route) {
    free(route->starts);
    free(route->arrivals);
    wf_amg_free(amg, &route->places);
    *route = (wf_amg_route){0};
}

/* On the device; NULL after a failure. */
static void *pick(const wf_amg *amg, const wf_amg_route *route, const void *from, size_t size) {
    int64_t count = route->starts[amg->comm->ranks];
    void *picked = NULL;
    if (wf_amg_reserve(amg, &picked, count, size) != WEFT_OK ||
        wf_amg_run(amg, "pick_items",
                   WF_ARGS(weft_arg_i64(count), weft_arg_pointer(route->places),
                           weft_arg_pointer(from), weft_arg_pointer(picked),
                           weft_arg_i32((int32_t)size))) != WEFT_OK)
        wf_amg_free(amg, &picked);
    return picked;
}

void *wf_amg_take_out(const wf_amg *amg, const wf_amg_route *route, void *picked, size_t size) {
    void *host =
        picked ? wf_amg_download(amg, picked, route->starts[amg->comm->ranks], size) : NULL;
    wf_amg_free(amg, &picked);
    return host;
}

void *wf_amg_pick(const wf_amg *amg, const wf_amg_route *route, const void *from, size_t size) {
    return wf_amg_take_out(amg, route, pick(amg, route, from, size), size);
}

void *wf_amg_send(const wf_amg *amg, const wf_amg_route *route, void *items, size_t size) {
    const weft_communicator *comm = amg->comm;
    void *in = items ? wf_malloc((size_t)route->arrivals[comm->ranks], size) : NULL;
    if (in &&
        comm->swap(comm->state, items, true, route->starts, size, in, route->arrivals) == WEFT_OK)
        return in;
    free(in ? in : items);
    return NULL;
}

weft_status wf_amg_pass(const wf_amg *amg, const wf_amg_route *route, void *picked, size_t size,
                        void *to) {
    const weft_communicator *comm = amg->comm;
    if (picked && weft_context_device(amg->context)->capabilities & WEFT_CAN_HOST_ACCESS) {
        WF_TRY(wf_wait(wf_amg_stream(amg)));
        WF_TRY(comm->swap(comm->state, picked, false, route->starts, size, to, route->arrivals));
        wf_amg_free(amg, &picked);
        return WEFT_OK;
    }
    void *in = wf_amg_send(amg, route, wf_amg_take_out(amg, route, picked, size), size);
    weft_status status =
        in ? wf_amg_upload_to(amg, to, in, (size_t)route->arrivals[comm->ranks] * size)
           : weft_error_status();
    free(in);
    return status;
}

weft_status wf_amg_carry(const wf_amg *amg, const wf_amg_route *route, const void *from,
                         size_t size, void *to) {
    return wf_amg_pass(amg, route, pick(amg, route, from, size), size, to);
}

weft_status wf_amg_fetch_run(const wf_amg *amg, const wf_amg_layout *layout, int64_t first,
                             int64_t count, const void *from, size_t size, void *to) {
    int64_t *indices = wf_malloc((size_t)count, sizeof *indices);
    if (!indices)
        return WEFT_NO_MEMORY;
    for (int64_t k = 0; k < count; k++)
        indices[k] = first + k;
    wf_amg_route route = {0};
    weft_status status = wf_amg_route_to(amg, layout, indices, count, &route);
    if (status == WEFT_OK)
        status = wf_amg_carry(amg, &route, from, size, to);
    wf_amg_route_free(amg, &route);
    free(indices);
    return status;
}
