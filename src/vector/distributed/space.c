/* Spaces, and making vectors in them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/fpenv.h"
#include "base/sized.h"
#include "vector/distributed/communicator.h"
#include "vector/distributed/product.h"

weft_space *weft_space_create(weft_context *context, int64_t length, int64_t first, int64_t count,
                              uint64_t key) {
    wf_call call;
    if (wf_call_begin_in(&call, __func__, context) && !call.layer->comm)
        wf_call_refuse(&call, "the context has no communicator");
    if (wf_call_check_shape(&call, WEFT_F64, length) &&
        (first < 0 || count < 0 || first > length - count))
        wf_call_refuse(&call, "this rank's part lies outside the space");
    weft_space *space = call.status == WEFT_OK ? wf_calloc(1, sizeof *space) : NULL;
    if (wf_call_ok(&call, space ? WEFT_OK : WEFT_NO_MEMORY) && space) {
        const weft_communicator *comm = &call.layer->comm->hooks;
        space->owners = 1;
        space->info = (weft_space_info){WEFT_INIT(weft_space_info),
                                        context,
                                        length,
                                        first,
                                        count,
                                        comm->rank,
                                        comm->ranks,
                                        key};
        space->layer = call.layer;
        wf_context_retain(context);
    }
    wf_call_end(&call);
    return space;
}

weft_space *weft_space_retain(weft_space *space) {
    if (space)
        atomic_fetch_add_explicit(&space->owners, 1, memory_order_relaxed);
    return space;
}

void weft_space_release(weft_space *space) {
    if (!space || --space->owners > 0)
        return;
    wf_context_release(space->info.context);
    free(space);
}

weft_status weft_space_describe(const weft_space *space, weft_space_info *info) {
    return space ? wf_sized_write(info, &space->info, sizeof space->info, "weft_space_info")
                 : wf_fail_null("the space");
}

/* The key gives all ranks the same answer. The rest is all that this rank relies on. */
bool weft_space_matches(const weft_space *a, const weft_space *b) {
    return a && b && a->layer == b->layer && a->info.key == b->info.key &&
           a->info.length == b->info.length && a->info.first == b->info.first &&
           a->info.count == b->info.count;
}

weft_status weft_space_fail(weft_space *space) {
    weft_status status = wf_fail_null("something on this rank");
    if (space)
        wf_communicator_fail(space->layer);
    return status;
}

static void widen_range(const void *how, uint64_t *low, const uint64_t *high) {
    WF_DEFAULT_FPENV;
    (void)how;
    double range[2], other[2];
    memcpy(range, low, sizeof range);
    memcpy(other, high, sizeof other);
    range[0] = other[0] < range[0] || isnan(other[0]) ? other[0] : range[0];
    range[1] = other[1] > range[1] || isnan(other[1]) ? other[1] : range[1];
    memcpy(low, range, sizeof range);
}

weft_status weft_space_range(weft_space *space, double value, double *least, double *greatest) {
    if (!space)
        return wf_fail_null("the space");
    const weft_communicator *comm = &space->layer->comm->hooks;
    uint64_t words[2];
    memcpy(&words[0], &value, sizeof value);
    words[1] = words[0];
    WF_TRY(comm->combine(comm->state, space->info.key, words, 2, widen_range, NULL));
    if (least)
        memcpy(least, &words[0], sizeof *least);
    if (greatest)
        memcpy(greatest, &words[1], sizeof *greatest);
    return WEFT_OK;
}

/* ---- Vectors ---- */

void wf_vec_join(weft_vec *vector, weft_space *space) {
    wf_handle_find(vector)->buffer->space = weft_space_retain(space);
}

weft_vec *weft_vec_zeros_in(weft_space *space, weft_type type) {
    if (!space) {
        wf_fail_null("the space");
        return NULL;
    }
    weft_vec *vector = weft_vec_zeros(space->info.context, type, space->info.count);
    if (vector)
        wf_vec_join(vector, space);
    return vector;
}

wf_buffer *wf_call_index_in(wf_call *call, weft_space *space, weft_type type) {
    wf_buffer *local = wf_call_make(call, WF_INDEX, WEFT_I64, space->info.count);
    if (local)
        local->space = weft_space_retain(space);
    wf_buffer *first = wf_call_literal(call, wf_integer(space->info.first), WEFT_I64);
    return wf_call_cast(call, wf_apply(call, WF_ADD, WEFT_I64, local, first), type);
}

weft_vec *weft_index_in(weft_space *space, weft_type type) {
    if (!space) {
        wf_fail_null("the space");
        return NULL;
    }
    wf_call call;
    int64_t length = space->info.length;
    wf_call_begin_in(&call, __func__, space->info.context);
    if (wf_call_check_shape(&call, type, length))
        wf_call_literal(&call, wf_integer(length - (length > 0)), type); /* must fit */
    return wf_call_return(&call, wf_call_index_in(&call, space, type));
}

weft_space *weft_vec_space(weft_vec *vector) {
    const wf_handle *entry = wf_handle_find(vector);
    return entry && entry->layer ? entry->buffer->space : NULL;
}

weft_vec *weft_vec_local(weft_vec *vector) {
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &vector, 1);
    wf_buffer *whole = wf_call_variable(&call, 0);
    return wf_call_return_owned(
        &call, whole ? wf_call_view_rows(&call, whole, 0, wf_buffer_extent(whole)) : NULL);
}
