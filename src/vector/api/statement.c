/* Assignments, and starting them. */
#include <weft/complex.h>

#include "vector/api/complex.h"
#include "vector/distributed/combine.h"
#include "vector/graph/access_sets.h"

static void append_assignment(wf_call *call, wf_buffer *destination, wf_buffer *value,
                              bool floating) {
    int64_t length = wf_call_length(call, (wf_buffer *[]){destination, value}, 2, 0);
    if (call->status != WEFT_OK)
        return;
    if (destination->scalar && length != WF_NO_LOOP) {
        wf_call_refuse(call, "a scalar cannot take a vector");
        return;
    }
    if (value->columns > 1 && value->columns != destination->columns) {
        wf_call_refuse(call, "the destination has %d columns, but the value has %d",
                       destination->columns, value->columns);
        return;
    }
    uint64_t lineage = wf_mix(destination->lineage, ~value->lineage);
    wf_window_begin_statement(call->window, lineage);
    if (floating && wf_window_redirect(call->window, value, destination)) {
        wf_window_end_statement(call->window, lineage);
        return;
    }

    /* One instruction cannot keep its own load ahead of other elements' stores. */
    if (value->memory && !wf_buffers_coincide(destination, value) &&
        wf_buffers_overlap(destination, value))
        value = wf_apply(call, WF_COPY, value->type, value);
    wf_instruction copy = {.op = WF_COPY,
                           .result_count = 1,
                           .count = 2,
                           .length = length,
                           .buffers = {destination, value}};
    if (wf_call_append(call, &copy))
        wf_window_end_statement(call->window, lineage);
}

void wf_call_assign(wf_call *call, wf_buffer *destination, wf_buffer *value) {
    append_assignment(call, destination, value, false);
}

/* Assigns operand 1 to operand 0, and gives the latter. */
static wf_buffer *assign(wf_call *call) {
    wf_buffer *destination = wf_call_variable(call, 0);
    wf_buffer *value = destination ? wf_call_widened(call, 1, destination->type) : NULL;
    if (value)
        append_assignment(call, destination, value, call->entries[1]->floating);
    wf_call_poison(call, destination);
    return destination;
}

weft_status(weft_assign)(weft_vec *destination, weft_vec *value) {
    wf_call call;
    weft_vec *operands[] = {destination, value};
    wf_call_begin(&call, __func__, NULL, operands, 2);
    assign(&call);
    return wf_call_end(&call);
}

weft_vec *(weft_store)(weft_vec *destination, weft_vec *value) {
    wf_call call;
    weft_vec *operands[] = {destination, value};
    wf_call_begin(&call, __func__, NULL, operands, 2);
    wf_buffer *stored = assign(&call);
    return wf_call_return(&call, stored ? wf_apply(&call, WF_COPY, stored->type, stored) : NULL);
}

static weft_status fill_sequence(weft_vec *vector, weft_status taken, wf_number first,
                                 wf_number step) {
    wf_call call;
    wf_call_begin(&call, "weft_fill_sequence", NULL, &vector, 1);
    wf_call_ok(&call, taken);
    wf_buffer *destination = wf_call_variable(&call, 0);
    if (!destination)
        return wf_call_end(&call);

    /* A wide type keeps the index exact, and lets an unsigned vector count down. */
    weft_type type = wf_type_is_integer(destination->type) ? WEFT_I64 : wf_call_widest(&call);
    if (wf_type_is_complex(destination->type))
        type = weft_type_complex(type);
    int64_t length =
        destination->space ? destination->space->info.length : wf_buffer_rows(destination);
    if (destination->scalar)
        step = wf_integer(0);
    if (type == WEFT_I64 && call.status == WEFT_OK)
        call.status = wf_number_fit_sequence(&first, &step, length, destination->type, call.name);
    wf_buffer *values = wf_call_literal(&call, first, type);
    if (!destination->scalar) {
        wf_buffer *index = destination->space ? wf_call_index_in(&call, destination->space, type)
                                              : wf_call_make(&call, WF_INDEX, type, length);
        wf_buffer *stride = wf_call_literal(&call, step, type);
        values =
            wf_apply(&call, WF_ADD, type, values, wf_apply(&call, WF_MUL, type, index, stride));
    }
    wf_call_assign(&call, destination, wf_call_cast(&call, values, destination->type));
    wf_call_poison(&call, destination);
    return wf_call_end(&call);
}

weft_status(weft_fill_sequence)(weft_vec *vector, double first, double step) {
    return fill_sequence(vector, WEFT_OK, wf_real(first), wf_real(step));
}

weft_status weft_fill_sequence_literal(weft_vec *vector, weft_vec *first, weft_vec *step) {
    wf_number start, stride;
    weft_status taken = wf_literal_take(first, __func__, &start);
    stride = start;
    if (step != first && taken == WEFT_OK)
        taken = wf_literal_take(step, __func__, &stride);
    wf_vec_consume(step);
    return fill_sequence(vector, taken, start, stride);
}

weft_status weft_flush(weft_context *context) {
    wf_call call;
    if (wf_call_begin_in(&call, __func__, context)) {
        if (wf_combine_is_open(call.layer))
            wf_call_ok(&call, wf_combine_and_flush(call.layer));
        wf_window_flush_unlocking(call.window);
        wf_call_ok(&call, wf_window_collect(call.window));
    }
    return wf_call_end(&call);
}

weft_status weft_explain(weft_context *context, weft_explainer explainer, void *user) {
    wf_call call;
    if (wf_call_begin_in(&call, __func__, context)) {
        call.layer->explainer = explainer;
        call.layer->explainer_user = user;
    }
    return wf_call_end(&call);
}

/* The runtime's hooks take the lock, and the loop may run on this thread for long. */
static weft_status repeat_unlocked(wf_call *call, weft_recording *recording, wf_buffer *stop,
                                   int64_t max, wf_buffer *count) {
    weft_stream *stream = call->window->stream;
    wf_unlock(call->layer);
    wf_stop_under_way = stop;
    weft_status status = weft_repeat(recording, stream, stop->memory, stop->type, max,
                                     count ? (int64_t *)count->memory : NULL);
    wf_stop_under_way = NULL;
    wf_lock(call->layer);
    return status;
}

weft_status weft_repeat_until(weft_recording *recording, weft_vec *stop, int64_t max,
                              weft_vec *count) {
    wf_call call;
    weft_vec *operands[] = {stop, count};
    wf_call_begin(&call, __func__, NULL, operands, count ? 2 : 1);
    wf_buffer *rounds = count ? wf_call_variable(&call, 1) : NULL;
    wf_buffer *flag = wf_call_buffer(&call, 0);
    if (flag && (flag->length != 1 || flag->kind != WF_VARIABLE))
        wf_call_refuse(&call, "`stop` must be a scalar that the recording assigns; an expression "
                              "would be computed only once");
    if (rounds && (rounds->length != 1 || rounds->type != WEFT_I64))
        wf_call_refuse(&call, "`count` must be a scalar of int64_t");
    if (rounds)
        wf_call_materialise(&call, rounds, WEFT_WRITE);
    bool ready = flag && wf_call_materialise(&call, flag, WEFT_WRITE);
    if (!ready && recording && call.layer && call.status != WEFT_INVALID)
        wf_replay_failed(recording);
    if (ready && wf_call_ok(&call, repeat_unlocked(&call, recording, flag, max, rounds)) &&
        wf_call_ok(&call, wf_window_prepare(call.window, flag, WEFT_READ, __func__)) && rounds)
        wf_window_overwrite(call.window, rounds, flag->root->unchecked);
    wf_call_poison(&call, rounds);
    return wf_call_end(&call);
}
