/* The frame of every public call: finding the operands and their layer, appending instructions,
 * and consuming what floats, whatever the outcome.
 *
 * A failure sticks to the call. The builders below then do nothing and give NULL, so that a
 * sequence of them needs no checks. */
#ifndef WEFT_VECTOR_API_CALL_H
#define WEFT_VECTOR_API_CALL_H

#include <inttypes.h>

#include "vector/api/handle.h"
#include "vector/graph/buffer.h"
#include "vector/graph/window.h"

typedef struct wf_call {
    const char *name;
    weft_status status;
    wf_layer *layer; /* locked, unless it is NULL */
    wf_window *window;
    int count;
    weft_vec *const *operands;
    wf_handle *entries[WF_MAX_SLOTS];
    unsigned floating; /* a bit for each operand to consume under this layer's lock */
    int made_count;
    wf_buffer *made[3 * WF_CALL_ROOM];
} wf_call;

/* Takes the status of a step, and says whether all is still well. */
static inline bool wf_call_ok(wf_call *call, weft_status status) {
    if (call->status == WEFT_OK)
        call->status = status;
    return call->status == WEFT_OK;
}

/* The second half of wf_call_begin: locks the layer and finds the window. */
void wf_call_enter(wf_call *call, wf_layer *layer);

/* The same where the operands are not all alive and of one layer. The call fails, but still enters
 * a layer that is open, so that it can poison and consume there. */
void wf_call_enter_failing(wf_call *call, wf_layer *layer) __attribute__((cold));

static inline bool wf_is_first_mention(weft_vec *const *operands, int i, unsigned among) {
    for (; among; among &= among - 1)
        if (operands[__builtin_ctz(among)] == operands[i])
            return false;
    return true;
}

/* Starts a call with up to WF_MAX_SLOTS operands, and says whether all is well. `context` may be
 * NULL where the operands have one. One of the ends below must follow in any case. It is inline so
 * that the loop unrolls. */
static inline bool wf_call_begin(wf_call *call, const char *name, weft_context *context,
                                 weft_vec *const *operands, int count) {
    call->name = name;
    call->status = WEFT_OK;
    call->layer = NULL;
    call->window = NULL;
    call->operands = operands;
    call->count = count;
    call->made_count = 0;
    wf_layer *layer = context ? wf_layer_of(context) : NULL;
    bool sound = layer || !context || wf_call_ok(call, weft_error_status());
    unsigned floating = 0;
    for (int i = 0; i < count; i++) {
        wf_handle *entry = call->entries[i] = wf_handle_find(operands[i]);
        if (entry && !layer)
            layer = entry->layer;
        if (!entry || (entry->layer && entry->layer != layer))
            sound = false;
        else if (entry->floating && wf_is_first_mention(operands, i, floating))
            floating |= 1U << i;
    }
    call->floating = floating;
    if (sound && layer)
        wf_call_enter(call, layer);
    else
        wf_call_enter_failing(call, layer);
    return call->status == WEFT_OK;
}

/* For a call whose context is an argument of its own, and must not be NULL. */
bool wf_call_begin_in(wf_call *call, const char *name, weft_context *context);

/* The number in a literal, before the call begins. What floats is consumed, even if it is none. */
weft_status wf_literal_take(weft_vec *literal, const char *caller, wf_number *number);

weft_status wf_call_end(wf_call *call);

/* These end the call, and give a floating handle or one that the caller owns. */
weft_vec *wf_call_return(wf_call *call, wf_buffer *result);
weft_vec *wf_call_return_owned(wf_call *call, wf_buffer *result);

/* Fails with WEFT_INVALID and the call's name before the message, unless it has failed already. */
void wf_call_refuse(wf_call *call, const char *format, ...)
    __attribute__((cold, format(printf, 2, 3)));

/* Refuses a type or a length that no vector can have. */
bool wf_call_check_shape(wf_call *call, weft_type type, int64_t length);

/* The buffer of an operand that must not be a literal. */
wf_buffer *wf_call_buffer(wf_call *call, int operand);

/* The same for one that must not be a scalar either. The second refuses columns too. */
wf_buffer *wf_call_block(wf_call *call, int operand);
wf_buffer *wf_call_vector(wf_call *call, int operand);

/* The same for one that can be written: a vector or a scalar, not an expression. */
wf_buffer *wf_call_variable(wf_call *call, int operand);

/* Refuses a distributed vector, for a call that reads it at other positions. */
void wf_call_check_plain(wf_call *call, const wf_buffer *buffer);

wf_buffer *wf_call_literal(wf_call *call, wf_number number, weft_type type);
void wf_call_refuse_type(wf_call *call, weft_type wanted, weft_type given) __attribute__((cold));

/* The buffer of an operand that must have this type, which a literal takes. */
static inline wf_buffer *wf_call_operand(wf_call *call, int operand, weft_type type) {
    if (call->status != WEFT_OK)
        return NULL;
    const wf_handle *entry = call->entries[operand];
    if (!entry->layer)
        return wf_call_literal(call, entry->number, type);
    if (entry->buffer->type == type)
        return entry->buffer;
    wf_call_refuse_type(call, type, entry->buffer->type);
    return NULL;
}

/* The same for one that must not be a vector. */
wf_buffer *wf_call_scalar(wf_call *call, int operand, weft_type type);

/* Consumes the floating operands now, and lets go of all that the call made but two buffers, so
 * that a flush within the call need not store them. */
void wf_call_keep_only(wf_call *call, wf_buffer *first, wf_buffer *second);

/* Double, or float on a device without fp64. */
weft_type wf_call_widest(const wf_call *call);

/* A buffer that lives at least until the call ends. */
wf_buffer *wf_call_make(wf_call *call, wf_buffer_kind kind, weft_type type, int64_t length);

/* The same with columns. `rows` of WF_NO_LOOP make a row. */
static inline wf_buffer *wf_call_make_block(wf_call *call, wf_buffer_kind kind, weft_type type,
                                            int64_t rows, int columns) {
    wf_buffer *buffer = wf_call_make(call, kind, type, rows);
    if (buffer && columns > 1) {
        buffer->columns = columns;
        buffer->length *= columns;
    }
    return buffer;
}

/* The same for a variable, with memory that is not filled. */
wf_buffer *wf_call_allocate(wf_call *call, weft_type type, int64_t rows, int columns);

/* The row 0, 1, 2, ... of WEFT_I64, which takes no memory. */
wf_buffer *wf_call_column_index(wf_call *call, int columns);

/* The columns of the buffers whose bit in `skipped` is clear. Each has as many, or one. */
static inline int wf_call_columns(wf_call *call, wf_buffer *const *buffers, int count,
                                  unsigned skipped) {
    int columns = 1;
    for (int k = 0; k < count && call->status == WEFT_OK; k++) {
        if (!buffers[k] || buffers[k]->columns == 1 || skipped >> k & 1)
            continue;
        if (columns != buffers[k]->columns && columns != 1)
            wf_call_refuse(call, "the numbers of columns differ, %d and %d", columns,
                           buffers[k]->columns);
        columns = buffers[k]->columns;
    }
    return columns;
}

/* The rows that those buffers have in common, or WF_NO_LOOP. */
static inline int64_t wf_call_length(wf_call *call, wf_buffer *const *buffers, int count,
                                     unsigned skipped) {
    int64_t length = WF_NO_LOOP;
    if (call->status != WEFT_OK)
        return length;
    for (int k = 0; k < count; k++) {
        if (!buffers[k] || buffers[k]->scalar || skipped >> k & 1)
            continue;
        int64_t rows = wf_buffer_rows(buffers[k]);
        if (length != rows && length != WF_NO_LOOP)
            wf_call_refuse(call, "the lengths differ, %" PRId64 " and %" PRId64, length, rows);
        length = rows;
    }
    return length;
}

/* Appends an instruction. */
bool wf_call_append(wf_call *call, const wf_instruction *instruction);

/* Whether a kernel cannot take buffer `k` as it is, and how wf_call_append then goes on. */
static inline bool wf_is_indirect(const wf_instruction *instruction, int k) {
    const wf_buffer *buffer = instruction->buffers[k];
    return buffer && (buffer->recipe || (buffer->step && instruction->whole >> k & 1));
}
bool wf_call_append_indirect(wf_call *call, const wf_instruction *instruction);

/* Completes an instruction with one result from its operands, appends it, and gives the result. */
wf_buffer *wf_call_compute(wf_call *call, wf_instruction *instruction, weft_type type);

/* The same, but of indices and literals alone it gives a recipe, which never has memory. */
wf_buffer *wf_call_compute_at_each_use(wf_call *call, wf_instruction *instruction, weft_type type);
wf_buffer *wf_call_follow_recipe(wf_call *call, const wf_buffer *buffer);

/* The result of an operation on up to four operands. */
#define wf_apply(call, operation, type, ...)                                                       \
    wf_call_apply(call, operation, type, (wf_buffer *const[]){__VA_ARGS__},                        \
                  sizeof((wf_buffer *const[]){__VA_ARGS__}) / sizeof(wf_buffer *))
static inline wf_buffer *wf_call_apply(wf_call *call, wf_op op, weft_type type,
                                       wf_buffer *const *operands, int count) {
    wf_instruction instruction; /* the buffers past `count` stay unset */
    instruction.op = op;
    instruction.count = 1 + count;
    instruction.whole = (op == WF_FETCH) << 1 | (op == WF_CHECKED) << 3;
    instruction.producer = NULL;
    instruction.user = NULL;
    for (int k = 0; k < count; k++)
        instruction.buffers[1 + k] = operands[k];
    return wf_call_compute(call, &instruction, type);
}

/* The buffer itself if it has that type. */
wf_buffer *wf_call_cast(wf_call *call, wf_buffer *buffer, weft_type type);

/* The buffer, or for a virtual one or a view with a step, a result with its elements. */
wf_buffer *wf_call_real(wf_call *call, wf_buffer *buffer);

/* The buffer, or for a view with a step a contiguous variable with its elements, which lasts as
 * long as the view. After writing to that, assign it to the view. An `access` of 0 promises that
 * all of it will be overwritten. */
wf_buffer *wf_call_stand_in(wf_call *call, wf_buffer *view, weft_access access);

/* The indices as int64_t, each checked against `length` where it is computed. */
wf_buffer *wf_call_positions(wf_call *call, wf_buffer *indices, int64_t length);

/* The pending map behind a result, if it would give the same when computed again now; or NULL. */
const wf_instruction *wf_call_pending_map(const wf_call *call, const wf_buffer *result);

/* destination = value, as a statement. */
void wf_call_assign(wf_call *call, wf_buffer *destination, wf_buffer *value);

/* If the call has failed, poisons the destination, which may be NULL. */
void wf_call_poison(wf_call *call, wf_buffer *destination);

/* Appends the product with x, and gives its result. Its kernels also read `also`, unless NULL. */
wf_buffer *wf_call_product(wf_call *call, wf_producer *producer, wf_buffer *x, wf_buffer *also);

/* Starts the work behind a buffer, and gives a buffer with its elements in memory. To write
 * to a view with a step, materialise its stand-in. */
wf_buffer *wf_call_materialise(wf_call *call, wf_buffer *buffer, weft_access access);

/* For a materialised buffer that other code will read, where no bounds check can follow it. It may
 * wait. */
bool wf_call_rule_out_faults(wf_call *call, wf_buffer *buffer);

/* Elements of a variable. A `length` of WF_NO_LOOP gives one as a scalar. */
wf_buffer *wf_call_view(wf_call *call, wf_buffer *whole, int64_t first, int64_t length);

/* The same for whole rows, which keep their columns. */
wf_buffer *wf_call_view_rows(wf_call *call, wf_buffer *whole, int64_t first, int64_t rows);
bool wf_call_check_index(wf_call *call, const wf_buffer *buffer, int64_t index);

/* Overwrites a buffer that is ready for it with host memory. */
void wf_call_upload(wf_call *call, wf_buffer *buffer, const void *host, bool wait);

/* Reads one element, and waits. */
bool wf_call_get(wf_call *call, wf_buffer *buffer, int64_t index, wf_number *number);

/* Takes a buffer off its root's list of acquired ones. */
void wf_loan_end(wf_buffer *buffer);

#endif
