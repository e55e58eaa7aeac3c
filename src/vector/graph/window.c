#include "vector/graph/window.h"

#include <string.h>

#include "vector/distributed/combine.h"
#include "vector/graph/buffer.h"
#include "vector/graph/poison.h"
#include "vector/schedule/launch.h"

enum { MOST_ORPHAN_BYTES = 256 << 20, ORPHANS_DEVICE_SHARE = 32 };

static void remove_first(wf_window *window, int count) {
    /* Releasing a producer may call back, so the window is made whole first. */
    wf_producer *producers[WF_WINDOW_CAPACITY];
    int producer_count = 0;
    wf_instruction *end = window->instructions + count;
    for (const wf_instruction *instruction = window->instructions; instruction < end;
         instruction++) {
        for (int k = instruction->count - 1; k >= 0; k--)
            wf_buffer_release(window->layer, instruction->buffers[k]);
        if (instruction->producer)
            producers[producer_count++] = instruction->producer;
    }
    window->count -= count;
    window->flushes++;
    if (window->count > 0)
        memmove(window->instructions, end, (size_t)window->count * sizeof *end);
    window->statement_count = window->statements_end = 0;
    window->orphan_bytes = 0;
    for (int i = 0; i < producer_count; i++)
        producers[i]->release(producers[i]);
}

/* Later instructions may depend on those that failed, so they all go. */
static void abandon(wf_window *window) {
    bool recording = weft_stream_is_recording(window->stream);
    wf_communicator_fail(window->layer);
    if (recording)
        wf_recording_invalidate(window->stream);
    else
        wf_failure_capture(&window->failure);
    for (int i = 0; i < window->count; i++) {
        wf_instruction *instruction = &window->instructions[i];
        for (int k = 0; k < instruction->result_count; k++)
            if (!recording || instruction->buffers[k]->kind == WF_RESULT)
                wf_poison(window->layer, instruction->buffers[k]);
    }
    remove_first(window, window->count);
}

static void flush_first(wf_window *window, int count) {
    if (count == 0)
        return;
    if (wf_launch_instructions(window, count, NULL) == WEFT_OK)
        remove_first(window, count);
    else
        abandon(window);
}

/* If another thread has used the window meanwhile, `count` means nothing, and all of it starts. */
static void flush_first_unlocking(wf_window *window, int count) {
    if (count == 0)
        return;
    int pending = window->count;
    uint64_t flushes = window->flushes;
    bool unlocked = false;
    weft_status status = wf_launch_instructions(window, count, &unlocked);
    if (unlocked && (window->count != pending || window->flushes != flushes))
        wf_window_flush(window);
    else if (status != WEFT_OK)
        abandon(window);
    else if (unlocked)
        flush_first(window, count);
    else
        remove_first(window, count);
}

static void forget_cuts(wf_window *window) {
    wf_cuts_forget(&window->cuts, ++window->layer->serial);
}

void wf_window_flush(wf_window *window) {
    forget_cuts(window);
    flush_first(window, window->count);
}

void wf_window_flush_unlocking(wf_window *window) {
    forget_cuts(window);
    flush_first_unlocking(window, window->count);
}

static bool concerns(const wf_instruction *instruction, const wf_buffer *written,
                     const wf_buffer *named) {
    for (int k = 0; k < instruction->count; k++)
        if (instruction->buffers[k] == named ||
            (k < instruction->result_count && wf_buffers_meet(instruction->buffers[k], written)))
            return true;
    return false;
}

void wf_window_flush_for(wf_window *window, const wf_buffer *written, const wf_buffer *named) {
    int count = window->count;
    while (count > window->statements_end &&
           !concerns(&window->instructions[count - 1], written, named))
        count--;
    forget_cuts(window);
    flush_first(window, count);
}

void wf_window_flush_last(wf_window *window) {
    wf_instruction *all = window->instructions;
    wf_instruction last = all[window->count - 1];
    memmove(all + 1, all, (size_t)(window->count - 1) * sizeof *all);
    all[0] = last;
    flush_first(window, 1);
}

weft_status wf_window_collect(wf_window *window) {
    if (window->failure.status == WEFT_OK)
        return WEFT_OK;
    weft_status status = wf_failure_raise(&window->failure);
    wf_failure_clear(&window->failure);
    return status;
}

weft_status wf_window_follow(wf_window *window, wf_window *other) {
    if (other == window || !other->stream)
        return WEFT_OK;
    wf_window_flush(other);
    return wf_order_after(window->stream, other->stream);
}

static void cut_after_statements(wf_window *window) {
    if (window->statements_end >= WF_CUTS_FROM)
        wf_cuts_remember(&window->cuts, window->after_statements);
    flush_first_unlocking(window, window->statements_end);
}

void wf_window_make_room(wf_window *window) {
    if (!window->cuts.is_due) {
        cut_after_statements(window);
        if (window->count + WF_CALL_ROOM <= WF_WINDOW_CAPACITY)
            return;
        wf_cuts_remember(&window->cuts, window->cuts.here);
    }
    window->cuts.is_due = false;
    flush_first_unlocking(window, window->count);
}

/* Out of line, since most windows are too short to need it. */
__attribute__((noinline)) static void pass_instruction(wf_window *window, wf_op op,
                                                       const wf_operator *user,
                                                       wf_buffer *const *buffers, int count) {
    uint64_t hash = user ? user->body_hash : op;
    for (int k = 0; k < count; k++) {
        wf_buffer *buffer = buffers[k];
        hash = hash * 1021 + (buffer->kind << 8 | buffer->type << 1 | buffer->scalar);
        hash = wf_cuts_operand(&window->cuts, hash, &buffer->last_use);
    }
    wf_cuts_advance(&window->cuts, hash, window->count);
}

bool wf_window_holds_too_much(const wf_window *window) {
    return window->orphan_bytes > MOST_ORPHAN_BYTES ||
           window->orphan_bytes > window->layer->device->memory_bytes / ORPHANS_DEVICE_SHARE;
}

/* An assignment that repeats a pending one marks the start of a loop's next round. Cutting there
 * gives every round the same window, and so the same plan. */
void wf_window_begin_statement(wf_window *window, uint64_t lineage) {
    if (window->statements_end >= WF_WINDOW_TARGET)
        cut_after_statements(window);
    bool cut = wf_window_holds_too_much(window);
    for (int i = 0; i < window->statement_count; i++)
        cut |= window->statements[i] == lineage;
    if (cut)
        flush_first_unlocking(window, window->statements_end);
}

void wf_window_end_statement(wf_window *window, uint64_t lineage) {
    window->statements[window->statement_count++] = lineage;
    window->statements_end = window->count;
    window->after_statements = window->cuts.here;
}

static bool needs_preparing(const wf_window *window, const wf_buffer *buffer) {
    const wf_buffer *root = buffer->root;
    return (root->window != window || root->exposed || wf_may_be_poisoned(root)) &&
           !wf_buffer_is_virtual(buffer);
}

static weft_status prepare(wf_window *window, wf_buffer *buffer, weft_access access,
                           const char *caller) {
    wf_buffer *root = buffer->root;
    if (root->loans)
        WF_TRY(wf_buffer_check_loans(buffer, caller));
    if (root->window != window || root->exposed)
        WF_TRY(wf_buffer_claim(buffer, window));

    /* A recording looks for poison when it is replayed, but a result that was never computed has
     * no memory to record. */
    if (access & WEFT_READ && wf_may_be_poisoned(root) &&
        (!root->memory || !weft_stream_is_recording(window->stream)))
        return wf_poison_check(window, buffer);
    return WEFT_OK;
}

weft_status wf_window_prepare_local(wf_window *window, wf_buffer *buffer, weft_access access,
                                    const char *caller) {
    return needs_preparing(window, buffer) ? prepare(window, buffer, access, caller) : WEFT_OK;
}

weft_status wf_window_prepare(wf_window *window, wf_buffer *buffer, weft_access access,
                              const char *caller) {
    if (window->layer->comm && wf_combine_concerns(window->layer->comm, buffer, access))
        WF_TRY(wf_combine_and_flush(window->layer));
    return wf_window_prepare_local(window, buffer, access, caller);
}

void wf_window_overwrite(wf_window *window, wf_buffer *buffer, uint64_t unchecked) {
    wf_buffer *root = buffer->root;
    bool has_state = unchecked || wf_may_be_poisoned(root) || root->mirror;
    if (has_state && weft_stream_is_recording(window->stream))
        return;
    wf_buffer_changed(window->layer, buffer);
    if (wf_may_be_poisoned(root))
        wf_poison_clear(window->layer, buffer);
    if (unchecked)
        wf_mark_unchecked(window, buffer, unchecked);
}

/* Operands come first, and pass their unchecked gathers on to the results. */
static weft_status prepare_all(wf_window *window, const wf_instruction *instruction,
                               const char *caller, uint64_t *unchecked) {
    for (int k = instruction->count - 1; k >= 0; k--) {
        wf_buffer *buffer = instruction->buffers[k];
        bool is_read = k >= instruction->result_count;
        if (!needs_preparing(window, buffer))
            continue;
        WF_TRY(prepare(window, buffer, is_read ? WEFT_READ : WEFT_WRITE, caller));
        if (is_read)
            *unchecked |= buffer->root->unchecked;
    }
    return WEFT_OK;
}

weft_status wf_window_append_local(wf_window *window, const wf_instruction *instruction,
                                   const char *caller) {
    uint64_t unchecked = 0;
    WF_TRY(prepare_all(window, instruction, caller, &unchecked));

    /* Field by field: a wide copy would stall on the narrow stores that have just built it. */
    wf_instruction *copy = &window->instructions[window->count++];
    int count = copy->count = instruction->count;
    int result_count = copy->result_count = instruction->result_count;
    copy->op = instruction->op;
    copy->whole = instruction->whole;
    copy->length = instruction->length;
    copy->producer = instruction->producer;
    copy->user = instruction->user;
    uint64_t lineage = wf_mix(copy->op + 1, (uintptr_t)copy->producer | (uintptr_t)copy->user);
    for (int k = result_count; k < count; k++) {
        copy->buffers[k] = wf_buffer_retain(instruction->buffers[k]);
        lineage = wf_mix(lineage, copy->buffers[k]->lineage);
    }
    for (int k = 0; k < result_count; k++) {
        wf_buffer *result = copy->buffers[k] = wf_buffer_retain(instruction->buffers[k]);
        if (result->kind == WF_RESULT)
            result->lineage = lineage + (uint64_t)k;
        if (result->kind != WF_RESULT || unchecked)
            wf_window_overwrite(window, result, unchecked);
    }
    if (copy->producer) {
        copy->producer->retain(copy->producer);
        wf_window_uses(window, copy->producer);
    }
    if (wf_cuts_follow(&window->cuts, window->count))
        pass_instruction(window, copy->op, copy->user, copy->buffers, count);
    return WEFT_OK;
}

weft_status wf_window_append(wf_window *window, const wf_instruction *instruction,
                             const char *caller) {
    return window->layer->comm ? wf_combine_append(window, instruction, caller)
                               : wf_window_append_local(window, instruction, caller);
}

bool wf_window_redirect(wf_window *window, wf_buffer *value, wf_buffer *destination) {
    if (window->count == 0 || value->kind != WF_RESULT || value->references != 2 ||
        value->scalar != destination->scalar || value->columns != destination->columns ||
        destination->root->viewed || needs_preparing(window, destination))
        return false;
    const wf_communicator *comm = window->layer->comm;
    if (comm &&
        (value->space != destination->space || wf_combine_concerns(comm, destination, WEFT_WRITE)))
        return false;
    wf_instruction *last = &window->instructions[window->count - 1];
    if (last->buffers[0] != value || last->result_count != 1 || last->whole ||
        !wf_op_is_plain(last->op) || wf_may_be_poisoned(value))
        return false;
    if (wf_cuts_follow(&window->cuts, window->count)) /* as the copy would, after a cut here */
        pass_instruction(window, WF_COPY, NULL, (wf_buffer *[]){destination, value}, 2);
    last->buffers[0] = wf_buffer_retain(destination);
    wf_buffer_release(window->layer, value);
    wf_window_overwrite(window, destination, 0);
    return true;
}
