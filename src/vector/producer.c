#include "vector/producer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "vector/api/call.h"
#include "vector/distributed/product.h"
#include "vector/graph/poison.h"
#include "vector/schedule/plan.h"

void wf_producer_loop_seal(wf_producer_loop *loop) {
    struct {
        int64_t numbers[4];
        wf_digest source, param_types[WF_PRODUCER_MAX_PARAMS];
    } key = {{loop->grid.lanes, loop->resident_groups, loop->local_elements, loop->finishes},
             .source = wf_digest_of(wf_text_string(&loop->source), loop->source.length)};
    for (int i = 0; i < loop->param_count; i++)
        key.param_types[i] = wf_digest_of(loop->param_types[i], strlen(loop->param_types[i]));
    loop->digest = wf_digest_of(&key, sizeof key);
}

static int columns_of(const wf_producer *producer) {
    return producer->loop.columns ? producer->loop.columns : 1;
}

wf_buffer *wf_call_product(wf_call *call, wf_producer *producer, wf_buffer *x, wf_buffer *also) {
    wf_instruction product = {
        .op = WF_PRODUCE,
        .result_count = 1,
        .count = also ? 3 : 2,
        .whole = also ? 3 << 1 : 1 << 1,
        .length = producer->rows,
        .producer = producer,
        .buffers = {wf_call_make_block(call, WF_RESULT, producer->type, producer->rows,
                                       columns_of(producer)),
                    wf_call_real(call, x), also},
    };
    wf_call_append(call, &product);
    return product.buffers[0];
}

weft_vec *wf_produce(wf_producer *producer, weft_vec *x) {
    wf_call call;
    weft_vec *operands[] = {x, NULL};
    if (!wf_call_begin(&call, "a product", producer ? producer->context : NULL, operands,
                       producer ? 1 : 2) ||
        !producer)
        return wf_call_return(&call, NULL);
    wf_call_ok(&call, wf_producer_check(producer));
    wf_buffer *input = wf_call_buffer(&call, 0);
    if (input && input->type != producer->type)
        wf_call_refuse(&call, "the matrix is of %s but the vector of %s; weft_cast converts",
                       weft_type_name(producer->type), weft_type_name(input->type));
    if (input && input->columns != columns_of(producer))
        wf_call_refuse(&call, "takes a vector, not a block");
    if (input && wf_buffer_rows(input) != producer->cols)
        wf_call_refuse(&call,
                       "the matrix has %" PRId64 " columns but the vector's length is %" PRId64,
                       producer->cols, wf_buffer_rows(input));
    if (producer->distributed)
        return wf_call_return(&call, wf_distributed_produce(&call, producer, input));
    if (producer->rows == 0)
        return wf_call_return(
            &call, wf_call_make_block(&call, WF_LITERAL, producer->type, 0, columns_of(producer)));
    return wf_call_return(&call, wf_call_product(&call, producer, input, NULL));
}

/* The window is that of y = A x, so that the kernel serves that statement. */
static weft_status plan_product(wf_window *window, wf_producer *producer) {
    _Alignas(16) char memory[2][16]; /* for its addresses */
    wf_buffer x = {.root = &x,
                   .columns = 1,
                   .memory = memory[0],
                   .length = producer->cols,
                   .type = producer->type};
    wf_buffer y = {.root = &y,
                   .columns = 1,
                   .memory = memory[1],
                   .length = producer->rows,
                   .type = producer->type};
    wf_buffer product = {.root = &product,
                         .columns = 1,
                         .length = producer->rows,
                         .references = 2,
                         .kind = WF_RESULT,
                         .type = producer->type};
    window->instructions[0] = (wf_instruction){.op = WF_PRODUCE,
                                               .result_count = 1,
                                               .count = 2,
                                               .whole = 1 << 1,
                                               .length = producer->rows,
                                               .producer = producer,
                                               .buffers = {&product, &x}};
    window->instructions[1] = (wf_instruction){.op = WF_COPY,
                                               .result_count = 1,
                                               .count = 2,
                                               .length = producer->rows,
                                               .buffers = {&y, &product}};
    window->count = 2;
    WF_TRY(wf_program_build(window, window->count));
    bool unlocked = false;
    return wf_plan_for_program(window, &unlocked) ? WEFT_OK : weft_error_status();
}

weft_status wf_producer_compile(wf_producer *producer) {
    if (producer->rows == 0)
        return WEFT_OK;
    wf_layer *layer = wf_layer_of(producer->context);
    wf_window *window = layer ? wf_calloc(1, sizeof *window) : NULL;
    if (!window)
        return weft_error_status();
    wf_lock(window->layer = layer);
    weft_status status = plan_product(window, producer);
    wf_unlock(layer);
    free(window);
    return status;
}

/* ---- Changes ---- */

/* A distributed product also runs a producer that no instruction names, so all windows count. */
static bool has_used(const wf_window *window, wf_producer *producer) {
    return window->stream &&
           (window->layer->comm || wf_producer_leader(producer)->users & window->bit);
}

static bool has_pending_use(const wf_window *window, wf_producer *producer) {
    for (int i = 0; i < window->count; i++) {
        wf_producer *used = window->instructions[i].producer;
        if (used &&
            (window->layer->comm || wf_producer_leader(used) == wf_producer_leader(producer)))
            return true;
    }
    return false;
}

/* A needless flush would cut another thread's kernels at a place that depends on timing. */
static weft_status follow_uses(wf_window *window, wf_window *other, wf_producer *producer) {
    if (has_pending_use(other, producer))
        wf_window_flush(other);
    return wf_order_after(window->stream, other->stream);
}

bool wf_producer_is_shared(wf_producer *producer) {
    wf_call call;
    bool is_shared = false;
    if (wf_call_begin_in(&call, "packing a matrix", producer->context))
        for (const wf_window *other = call.layer->windows; other; other = other->next)
            is_shared |= other != call.window && has_used(other, producer);
    wf_call_end(&call);
    return is_shared;
}

weft_status wf_producer_begin_change(wf_producer *producer) {
    WF_TRY(wf_context_check_open(producer->context));
    wf_replays_pause(producer->context);
    wf_call call;
    if (wf_call_begin_in(&call, "a matrix update", producer->context)) {
        wf_window_flush(call.window);
        wf_window_uses(call.window, producer);
        for (wf_window *other = call.layer->windows; other; other = other->next)
            if (other != call.window && has_used(other, producer))
                wf_call_ok(&call, follow_uses(call.window, other, producer));
    }
    if (call.status == WEFT_OK)
        wf_lock(producer->changing = call.layer);
    else
        wf_replays_resume(producer->context);
    return wf_call_end(&call);
}

void wf_producer_end_change(wf_producer *producer, bool new_loop) {
    producer->version += new_loop;
    wf_call call;
    if (wf_call_begin_in(&call, "a matrix update", producer->context)) {
        call.layer->last_change = call.window;
        for (wf_window *other = call.layer->windows; other; other = other->next)
            if (other->stream && wf_window_follow(other, call.window) != WEFT_OK)
                wf_failure_capture(&other->failure);
    }
    wf_call_end(&call);
    wf_unlock(producer->changing);
    wf_replays_resume(producer->context);
}

/* The new version has recordings make their products again, which is where they look for poison. */
void wf_producer_poison(wf_producer *producer, weft_vec *companion) {
    const wf_handle *entry = wf_handle_find(companion);
    wf_lock(entry->layer);
    wf_failure_capture(&producer->poison);
    producer->version++;
    wf_poison(entry->layer, entry->buffer);
    wf_unlock(entry->layer);
}

void wf_producer_clear_poison(wf_producer *producer) {
    wf_failure_clear(&producer->poison);
}

uint64_t wf_producer_version(const wf_producer *producer) {
    uint64_t version = producer->version;
    for (size_t k = 0; k < WF_COUNT(producer->sources) && producer->sources[k]; k++)
        version += producer->sources[k]->version;
    return version;
}

weft_status wf_producer_check(const wf_producer *producer) {
    for (size_t k = 0; k < WF_COUNT(producer->sources) && producer->sources[k]; k++)
        WF_TRY(wf_producer_check(producer->sources[k]));
    if (producer->poison.status == WEFT_OK)
        return WEFT_OK;
    weft_status status = wf_failure_raise(&producer->poison);
    return weft_fail(status, "the matrix is poisoned by an update that failed: %s", weft_error());
}

weft_status wf_vec_materialise(weft_vec *operand, const void **memory) {
    wf_handle *entry = wf_handle_find(operand);
    bool floating = entry && entry->floating;
    if (floating)
        entry->floating = false;
    wf_call call;
    wf_call_begin(&call, "a matrix update", NULL, &operand, 1);
    wf_buffer *given = wf_call_stand_in(&call, wf_call_buffer(&call, 0), WEFT_READ);
    wf_buffer *buffer = wf_call_materialise(&call, given, WEFT_READ);
    if (buffer && wf_call_rule_out_faults(&call, buffer)) {
        *memory = buffer->memory;
        if (buffer != given) { /* The handle has to keep the elements of a virtual operand. */
            entry->buffer = wf_buffer_retain(buffer);
            buffer->handles++;
            wf_buffer_release(call.layer, given);
        }
    }
    weft_status status = wf_call_end(&call);
    if (floating)
        entry->floating = true;
    return status;
}
