#include "runtime/pipes/pipe.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/sized.h"
#include "base/types.h"
#include "base/util.h"
#include "runtime/stream/stream.h"

enum { DEFAULT_DEPTH = 32 };

weft_status wf_check_pipes(weft_context *context, const char *what) {
    WF_TRY(wf_context_check(context));
    if (wf_context_can(context, WEFT_CAN_PIPES))
        return WEFT_OK;
    return weft_fail(WEFT_UNSUPPORTED, "%s needs a device with pipes, and %s has none", what,
                     context->device.info.name);
}

static weft_status check_range(const char *what, int32_t value, int32_t most) {
    if (value >= 0 && value <= most)
        return WEFT_OK;
    return weft_fail(WEFT_INVALID, "a pipe's %s is %d, and must be from 0 to %d", what, value,
                     most);
}

static weft_status read_options(weft_pipe_options *own, const weft_pipe_options *given) {
    WF_TRY(wf_sized_read(own, sizeof *own, given, "weft_pipe_options"));
    if (weft_type_size(own->type) == 0)
        return weft_fail(WEFT_INVALID, "a pipe's type, %d, is not a weft_type", own->type);
    if (wf_type_is_complex(own->type))
        return weft_fail(WEFT_INVALID, "a pipe carries complex numbers as structs: give their "
                                       "size in struct_bytes");
    WF_TRY(check_range("struct_bytes", own->struct_bytes, WEFT_MAX_PIPE_BYTES));
    WF_TRY(check_range("depth", own->depth, WEFT_MAX_PIPE_DEPTH));
    return check_range("count", own->count, WEFT_MAX_STAGES);
}

static void name_pipes(wf_pipe_row *row, const char *name, bool numbered) {
    snprintf(row->whole.name, WF_NAME_BYTES, "%s", name);
    for (int i = 0; i < row->whole.count; i++) {
        weft_pipe *member = &row->members[i];
        *member = (weft_pipe){row, i, .count = 1};
        int length = snprintf(member->name, sizeof member->name, "%.*s", WF_NAME_BYTES - 1, name);
        if (numbered)
            snprintf(member->name + length, sizeof member->name - (size_t)length, "[%d]", i);
    }
}

weft_pipe *weft_pipe_create(weft_context *context, const weft_pipe_options *options) {
    weft_pipe_options own;
    if (wf_check_pipes(context, "weft_pipe_create") != WEFT_OK ||
        read_options(&own, options) != WEFT_OK)
        return NULL;
    int count = own.count ? own.count : 1;
    wf_pipe_row *row = wf_calloc(1, sizeof *row + (size_t)count * sizeof *row->members);
    if (!row || !(row->counts = weft_alloc_zeroed(context, (size_t)count * sizeof *row->counts))) {
        free(row);
        return NULL;
    }
    wf_context_retain(context);
    row->context = context;
    row->references = 1;
    row->holds_structs = own.struct_bytes > 0;
    row->type = own.type;
    row->element_bytes = own.struct_bytes ? (uint32_t)own.struct_bytes : weft_type_size(own.type);
    row->depth = own.depth ? (uint32_t)own.depth : DEFAULT_DEPTH;
    row->whole = (weft_pipe){row, .count = count};
    name_pipes(row, own.name ? own.name : "pipe", own.count > 0);
    return &row->whole;
}

void weft_pipe_release(weft_pipe *pipe) {
    wf_pipe_row *row = pipe ? pipe->row : NULL;
    if (!row || pipe != &row->whole || wf_context_inherited(row->context) || --row->references > 0)
        return;
    weft_free(row->context, row->counts);
    wf_context_release(row->context);
    free(row);
}

weft_pipe *weft_pipe_at(weft_pipe *row, int index) {
    if (row && index >= 0 && index < row->count)
        return &row->row->members[row->first + index];
    if (row)
        weft_fail(WEFT_INVALID, "there is no pipe %d in '%s', which has %d", index, row->name,
                  row->count);
    else
        wf_fail_null("the row of pipes");
    return NULL;
}

weft_arg weft_arg_pipe(weft_pipe *pipe) {
    return (weft_arg){.as.pointer = pipe, .bytes = sizeof pipe, .kind = WEFT_ARG_PIPE};
}

static weft_status add_up(const weft_pipe *pipe, weft_stream *stream, weft_pipe_counts *counts,
                          weft_pipe_traffic *sum) {
    WF_TRY(weft_download(stream, counts, pipe->row->counts + pipe->first,
                         (size_t)pipe->count * sizeof *counts));
    WF_TRY(weft_stream_wait(stream));
    for (int i = 0; i < pipe->count; i++) {
        sum->written += counts[i].written;
        sum->read += counts[i].read;
        sum->write_stalls += counts[i].write_stalls;
        sum->read_stalls += counts[i].read_stalls;
        sum->cycles = wf_max(sum->cycles, counts[i].cycles);
    }
    return WEFT_OK;
}

weft_status weft_pipe_measure(weft_pipe *pipe, weft_stream *stream, weft_pipe_traffic *traffic) {
    if (!pipe)
        return wf_fail_null("the pipe");
    const wf_pipe_row *row = pipe->row;
    WF_TRY(wf_stream_check_owner(stream, row->context, "the pipe"));
    weft_pipe_traffic sum = {.name = pipe->name,
                             .count = pipe->count,
                             .depth = (int32_t)row->depth,
                             .element_bytes = (int32_t)row->element_bytes};
    weft_pipe_counts *counts = wf_malloc((size_t)pipe->count, sizeof *counts);
    weft_status status = counts ? add_up(pipe, stream, counts, &sum) : WEFT_NO_MEMORY;
    free(counts);
    WF_TRY(status);
    return wf_sized_write(traffic, &sum, sizeof sum, "weft_pipe_traffic");
}
