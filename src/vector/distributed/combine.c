#include "vector/distributed/combine.h"

#include "vector/distributed/product.h"
#include "vector/graph/poison.h"

/* ---- Held instructions ---- */

bool wf_combine_concerns(const wf_communicator *comm, const wf_buffer *buffer, weft_access access) {
    for (const wf_instruction *held = comm->held; held < comm->held + comm->held_count; held++)
        for (int k = 0; k < (access & WEFT_WRITE ? held->count : held->result_count); k++)
            if (wf_buffers_meet(held->buffers[k], buffer))
                return true;
    return false;
}

static bool must_follow_held(const wf_communicator *comm, const wf_instruction *instruction) {
    for (int k = 0; k < instruction->count; k++)
        if (wf_combine_concerns(comm, instruction->buffers[k],
                                k < instruction->result_count ? WEFT_WRITE : WEFT_READ))
            return true;
    return false;
}

/* The caller may touch a wrap's memory after releasing it, which is no collective call. */
static bool names_a_wrap(const wf_instruction *instruction) {
    for (int k = 0; k < instruction->count; k++)
        if (instruction->buffers[k]->root->wrapped)
            return true;
    return false;
}

static bool can_hold(const wf_window *window, const wf_instruction *instruction) {
    const wf_communicator *comm = window->layer->comm;
    return instruction->length == WF_NO_LOOP && !instruction->whole && comm->window == window &&
           comm->held_count < WF_MOST_HELD && !names_a_wrap(instruction);
}

static void hold(wf_communicator *comm, const wf_instruction *instruction) {
    wf_instruction *held = &comm->held[comm->held_count++];
    *held = (wf_instruction){.op = instruction->op,
                             .result_count = instruction->result_count,
                             .count = instruction->count,
                             .whole = instruction->whole,
                             .length = instruction->length,
                             .user = instruction->user};
    for (int k = 0; k < instruction->count; k++)
        held->buffers[k] = wf_buffer_retain(instruction->buffers[k]);
}

/* Appends the held instructions while `status` is good, and poisons the results of the rest. */
static weft_status let_in(wf_communicator *comm, weft_status status) {
    wf_window *window = comm->window;
    bool recording = weft_stream_is_recording(window->stream);
    if (window->count + comm->held_count + WF_CALL_ROOM > WF_WINDOW_CAPACITY)
        wf_window_flush(window);
    int count = comm->held_count;
    comm->held_count = 0;
    for (const wf_instruction *held = comm->held; held < comm->held + count; held++) {
        if (status == WEFT_OK)
            status = wf_window_append_local(window, held, "a statement after a reduction");
        for (int k = 0; k < held->result_count && status != WEFT_OK; k++)
            if (!recording || held->buffers[k]->kind == WF_RESULT)
                wf_poison(window->layer, held->buffers[k]);
        for (int k = 0; k < held->count; k++)
            wf_buffer_release(window->layer, held->buffers[k]);
    }
    return status;
}

/* ---- Open reductions ---- */

static weft_status combine(wf_communicator *comm) {
    wf_window *window = comm->window;
    wf_window_flush_for(window, comm->reduce_buffer, NULL);
    weft_status status = wf_communicator_check_outgoing(window, comm->reduce_buffer);
    if (status == WEFT_OK)
        status = wf_allreduce_run(&comm->allreduce, window->stream);
    comm->allreduce.count = comm->allreduce.words = 0;
    comm->allreduce.key = 0;
    weft_status received = wf_communicator_mark_incoming(window, comm->reduce_buffer);
    status = let_in(comm, status == WEFT_OK ? received : status);
    if (status != WEFT_OK) {
        wf_recording_invalidate(window->stream);
        wf_communicator_fail(window->layer);
    }
    return status;
}

weft_status wf_combine_and_flush(wf_layer *layer) {
    WF_TRY(combine(layer->comm));
    wf_window_flush(layer->comm->window);
    return wf_window_collect(layer->comm->window);
}

/* A view of the reduce buffer from `word`, less its first `skipped` elements. */
static wf_buffer *reduce_view(wf_layer *layer, int word, weft_type type, int skipped,
                              int64_t length, int columns) {
    wf_buffer *reduce_buffer = layer->comm->reduce_buffer;
    wf_buffer *view = wf_buffer_new(layer, WF_VARIABLE, type, length);
    if (view) {
        view->root = wf_buffer_retain(reduce_buffer);
        view->columns = columns;
        view->length *= columns;
        view->first = word;
        view->memory =
            reduce_buffer->memory + word * sizeof(uint64_t) + skipped * weft_type_size(type);
    }
    return view;
}

/* Appends the reduction with another operation and result. */
static weft_status reduce_into(wf_window *window, const wf_instruction *reduction, wf_op op,
                               wf_buffer *result, const char *caller) {
    if (!result)
        return WEFT_NO_MEMORY;
    wf_instruction own = {.op = op,
                          .result_count = 1,
                          .count = reduction->count,
                          .length = reduction->length,
                          .user = reduction->user,
                          .buffers = {result}};
    for (int k = 1; k < own.count; k++)
        own.buffers[k] = reduction->buffers[k];
    weft_status status = wf_window_append_local(window, &own, caller);
    wf_buffer_release(window->layer, result);
    return status;
}

/* Appends what leaves this rank's total in the term's words. */
static weft_status reduce_own(wf_window *window, const wf_instruction *reduction,
                              const wf_term *term, const char *caller) {
    wf_layer *layer = window->layer;
    bool ranks = wf_op_has(term->op, WF_RANKS);
    wf_op op = !ranks ? term->op : term->op == WF_ARGMIN ? WF_MIN : WF_MAX;
    int skipped = wf_op_is_users(op) ? layer->comm->hooks.rank : 0;
    WF_TRY(reduce_into(
        window, reduction, op,
        reduce_view(layer, term->word, term->type, skipped, WF_NO_LOOP, term->columns), caller));
    return ranks ? reduce_into(window, reduction, term->op,
                               reduce_view(layer, wf_term_index_word(term), WEFT_I64, 0, WF_NO_LOOP,
                                           term->columns),
                               caller)
                 : WEFT_OK;
}

/* Holds what takes the reduction's result from the combined words. */
static weft_status hold_result(wf_layer *layer, const wf_instruction *reduction,
                               const wf_term *term) {
    wf_buffer *result = reduction->buffers[0];
    wf_instruction take = {.op = WF_COPY,
                           .result_count = 1,
                           .count = 2,
                           .length = WF_NO_LOOP,
                           .buffers = {result, NULL, reduction->buffers[2]}};
    if (wf_op_is_users(term->op)) {
        take.op = term->op;
        take.length = layer->comm->hooks.ranks;
        take.user = reduction->user;
        take.count++; /* the identity */
    }
    int word = wf_op_has(term->op, WF_RANKS) ? wf_term_index_word(term) : term->word;
    if (!(take.buffers[1] = reduce_view(layer, word, result->type, 0, take.length, term->columns)))
        return WEFT_NO_MEMORY;
    hold(layer->comm, &take);
    wf_buffer_release(layer, take.buffers[1]);
    return WEFT_OK;
}

static weft_status open_reduction(wf_window *window, const wf_instruction *reduction,
                                  const weft_space *space, const char *caller) {
    wf_communicator *comm = window->layer->comm;
    wf_allreduce *allreduce = &comm->allreduce;
    wf_op op = reduction->op;
    weft_type type = reduction->buffers[wf_op_has(op, WF_RANKS)]->type;
    int columns = reduction->buffers[0]->columns;
    if (columns > 1 && wf_op_is_users(op))
        return weft_fail(WEFT_UNSUPPORTED, "%s: takes no block that is distributed over ranks",
                         caller);
    int words = wf_term_words(allreduce, op, type, columns);
    if (allreduce->count > 0 && (comm->window != window || allreduce->count == WF_MOST_TERMS ||
                                 comm->held_count == WF_MOST_HELD ||
                                 allreduce->words + words > comm->reduce_buffer->length))
        WF_TRY(combine(comm));
    wf_term term = {op, type, allreduce->words, words, columns, space->info.first};
    WF_TRY(reduce_own(window, reduction, &term, caller));
    WF_TRY(hold_result(window->layer, reduction, &term));
    comm->window = window;
    allreduce->terms[allreduce->count++] = term;
    allreduce->words += words;
    allreduce->key =
        wf_hash_next(wf_hash_next(allreduce->key, space->info.key), (uint64_t)op << 8 | type);
    return WEFT_OK;
}

/* ---- Appending ---- */

/* Finds the space of the instruction's loop, if it has one. */
static weft_status find_space(const wf_instruction *instruction, const char *caller,
                              weft_space **space) {
    const wf_distributed_product *distributed =
        instruction->producer ? instruction->producer->distributed : NULL;
    *space = distributed ? distributed->rows : NULL;
    for (int k = 0; k < instruction->count && !distributed; k++) {
        weft_space *own = instruction->buffers[k]->space;
        if (own && instruction->whole >> k & 1 && !wf_op_has(instruction->op, WF_WITHIN_ROWS))
            return wf_fail_distributed(caller);
        if (own && *space && !weft_space_matches(own, *space))
            return weft_fail(WEFT_INVALID,
                             "%s: the vectors are distributed over the ranks in different ways",
                             caller);
        *space = own ? own : *space;
    }
    return WEFT_OK;
}

/* Statements that end in different instructions must not look like rounds of a loop. */
static void trace_lineage(const wf_instruction *instruction) {
    uint64_t lineage = instruction->op;
    for (int k = instruction->result_count; k < instruction->count; k++)
        lineage = wf_mix(lineage, instruction->buffers[k]->lineage);
    for (int k = 0; k < instruction->result_count; k++)
        if (instruction->buffers[k]->kind == WF_RESULT)
            instruction->buffers[k]->lineage = lineage + (uint64_t)k;
}

weft_status wf_combine_append(wf_window *window, const wf_instruction *instruction,
                              const char *caller) {
    wf_communicator *comm = window->layer->comm;
    weft_space *space = NULL;
    WF_TRY(find_space(instruction, caller, &space));
    trace_lineage(instruction);
    if (must_follow_held(comm, instruction)) {
        if (can_hold(window, instruction)) {
            hold(comm, instruction);
            return WEFT_OK;
        }
        WF_TRY(combine(comm));
    }
    if (space && wf_op_has(instruction->op, WF_ACCUMULATES))
        return open_reduction(window, instruction, space, caller);
    for (int k = 0; k < instruction->result_count && space; k++)
        if (instruction->buffers[k]->kind == WF_RESULT)
            instruction->buffers[k]->space = weft_space_retain(space);
    return wf_window_append_local(window, instruction, caller);
}
