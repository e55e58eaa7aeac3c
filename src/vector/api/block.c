/* Blocks and rows: making them, their columns, and reductions along their rows. */
#include <weft/block.h>
#include <weft/complex.h>

#include "vector/api/call.h"
#include "vector/distributed/product.h"

/* ---- Making ---- */

static void check_columns(wf_call *call, int32_t columns) {
    if (columns < 1 || columns > WEFT_MAX_COLUMNS)
        wf_call_refuse(call, "a block has 1 to %d columns, not %d", WEFT_MAX_COLUMNS, columns);
}

/* `rows` is WF_NO_LOOP for a row. NULL for `host` gives zeros. */
static weft_vec *end_with_block(wf_call *call, weft_type type, int64_t rows, int32_t columns,
                                const void *host) {
    check_columns(call, columns);
    if (call->status == WEFT_OK && rows > INT64_MAX / 16 / columns)
        wf_call_refuse(call, "a block cannot have %" PRId64 " rows", rows);
    wf_buffer *block = wf_call_allocate(call, type, rows, columns);
    if (host)
        wf_call_upload(call, block, host, true);
    else if (block && block->length > 0)
        wf_call_ok(call, wf_memset_unrecorded(call->window->stream, block->memory, 0,
                                              wf_buffer_bytes(block)));
    return wf_call_return_owned(call, block);
}

weft_vec *weft_block_zeros(weft_context *context, weft_type type, int64_t rows, int32_t columns) {
    wf_call call;
    wf_call_begin_in(&call, __func__, context);
    wf_call_check_shape(&call, type, rows);
    return end_with_block(&call, type, rows, columns, NULL);
}

weft_vec *weft_block_zeros_in(weft_space *space, weft_type type, int32_t columns) {
    weft_space_info part = {WEFT_INIT(weft_space_info)};
    if (weft_space_describe(space, &part) != WEFT_OK)
        return NULL;
    weft_vec *block = weft_block_zeros(part.context, type, part.count, columns);
    if (block)
        wf_vec_join(block, space);
    return block;
}

weft_vec *weft_block_from(weft_context *context, weft_type type, int64_t rows, int32_t columns,
                          const void *host) {
    wf_call call;
    wf_call_begin_in(&call, __func__, context);
    if (wf_call_check_shape(&call, type, rows) && rows > 0 && !host)
        wf_call_refuse(&call, "the host memory is NULL");
    return end_with_block(&call, type, rows, columns, host);
}

weft_vec *weft_row(weft_context *context, weft_type type, int32_t columns, const void *host) {
    wf_call call;
    wf_call_begin_in(&call, __func__, context);
    wf_call_check_shape(&call, type, 1);
    return end_with_block(&call, type, WF_NO_LOOP, columns, host);
}

/* ---- Views ---- */

weft_vec *weft_vec_reshape(weft_vec *vector, int32_t columns) {
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &vector, 1);
    wf_buffer *whole = wf_call_variable(&call, 0);
    check_columns(&call, columns);
    if (call.status != WEFT_OK)
        return wf_call_return_owned(&call, NULL);
    if (whole->step && columns > 1)
        wf_call_refuse(&call, "a view with a step cannot have columns");
    if (whole->length % columns != 0)
        wf_call_refuse(&call, "%" PRId64 " elements do not fill %d columns", whole->length,
                       columns);
    wf_buffer *view = wf_call_view(&call, whole, 0, whole->length);
    if (view)
        view->columns = columns;
    return wf_call_return_owned(&call, view);
}

weft_vec *weft_vec_row(weft_vec *block, int64_t index) {
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &block, 1);
    wf_buffer *whole = wf_call_variable(&call, 0);
    if (whole && (index < 0 || index >= wf_buffer_rows(whole)))
        wf_call_refuse(&call, "row %" PRId64 " is out of range for %" PRId64 " rows", index,
                       wf_buffer_rows(whole));
    return wf_call_return_owned(&call, wf_call_view_rows(&call, whole, index, WF_NO_LOOP));
}

weft_vec *wf_vec_hold_in_memory(weft_vec *operand) {
    const wf_handle *entry = wf_handle_find(operand);
    bool is_variable = entry && entry->layer && entry->buffer->kind == WF_VARIABLE;
    return is_variable ? wf_vec_hold(operand) : weft_vec_copy(operand);
}

/* ---- Queries ---- */

int32_t weft_vec_columns(weft_vec *vector) {
    if (weft_vec_length(vector) < 0)
        return -1;
    const wf_handle *entry = wf_handle_find(vector);
    return entry->layer ? entry->buffer->columns : 1;
}

bool wf_vec_is_block(weft_vec *vector) {
    const wf_handle *entry = wf_handle_find(vector);
    return entry && entry->layer && entry->buffer->columns > 1;
}

int64_t weft_vec_rows(weft_vec *vector) {
    int32_t columns = weft_vec_columns(vector);
    return columns < 0 ? -1 : weft_vec_length(vector) / columns;
}

/* ---- Columns ---- */

static wf_buffer *whole_number(wf_call *call, int64_t value) {
    return wf_call_literal(call, wf_integer(value), WEFT_I64);
}

wf_buffer *wf_call_column_index(wf_call *call, int columns) {
    return columns > 1 ? wf_call_make_block(call, WF_INDEX, WEFT_I64, WF_NO_LOOP, columns)
                       : whole_number(call, 0);
}

/* An operation that finds its way through each row of `source` by itself. */
static wf_buffer *within_rows(wf_call *call, wf_op op, weft_type type, wf_buffer *source,
                              wf_buffer *column) {
    if (call->status != WEFT_OK || !source)
        return NULL;
    wf_instruction step = {.op = op, .count = column ? 5 : 4, .whole = 1 << 1};
    step.buffers[1] = wf_call_real(call, source);
    step.buffers[2] = source->scalar
                          ? whole_number(call, 0)
                          : wf_call_make(call, WF_INDEX, WEFT_I64, wf_buffer_rows(source));
    step.buffers[3] = whole_number(call, source->columns);
    step.buffers[4] = column;
    return wf_call_compute(call, &step, type);
}

static void check_range(wf_call *call, const wf_buffer *block, int32_t first, int32_t count) {
    if (first < 0 || count < 1 || first > block->columns - count)
        wf_call_refuse(call, "%d columns from %d are out of range for %d columns", count, first,
                       block->columns);
}

weft_vec *weft_columns(weft_vec *a, int32_t first, int32_t count) {
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &a, 1);
    wf_buffer *source = wf_call_buffer(&call, 0);
    if (!source)
        return wf_call_return(&call, NULL);
    check_range(&call, source, first, count);
    if (count == source->columns)
        return wf_call_return(&call, wf_apply(&call, WF_COPY, source->type, source));
    wf_buffer *index = wf_call_column_index(&call, count);
    wf_buffer *column = wf_apply(&call, WF_ADD, WEFT_I64, index, whole_number(&call, first));
    return wf_call_return(&call, within_rows(&call, WF_PICK, source->type, source, column));
}

/* `block` with `value` in its columns from `first` on. */
static wf_buffer *merged(wf_call *call, wf_buffer *block, int32_t first, wf_buffer *value) {
    wf_buffer *index = wf_call_column_index(call, block->columns);
    wf_buffer *offset = whole_number(call, -first), *count = whole_number(call, value->columns);
    wf_buffer *column = wf_apply(call, WF_ADD, WEFT_I64, index, offset);
    wf_buffer *is_inside =
        wf_apply(call, WF_WITHIN, WEFT_I64, column, whole_number(call, 0), count);
    if (value->columns > 1)
        value = within_rows(call, WF_PICK, value->type, value,
                            wf_apply(call, WF_MUL, WEFT_I64, column, is_inside));
    return wf_apply(call, WF_SELECT, block->type, is_inside, value, block);
}

weft_status weft_assign_columns(weft_vec *destination, int32_t first, weft_vec *value) {
    wf_call call;
    weft_vec *operands[] = {destination, value};
    wf_call_begin(&call, __func__, NULL, operands, 2);
    wf_buffer *block = wf_call_variable(&call, 0);
    wf_buffer *given = block ? wf_call_operand(&call, 1, block->type) : NULL;
    if (given) {
        check_range(&call, block, first, given->columns);
        bool is_all = given->columns == block->columns;
        wf_call_assign(&call, block, is_all ? given : merged(&call, block, first, given));
    }
    wf_call_poison(&call, block);
    return wf_call_end(&call);
}

/* ---- Reductions along the rows ---- */

static weft_type sum_type(const wf_call *call, weft_type type) {
    if (wf_type_is_complex(type))
        return weft_type_complex(wf_call_widest(call));
    return wf_type_is_real(type) ? wf_call_widest(call) : wf_sum_type(type);
}

static weft_vec *across(const char *name, wf_op op, weft_vec *a) {
    wf_call call;
    wf_call_begin(&call, name, NULL, &a, 1);
    wf_buffer *terms = wf_call_buffer(&call, 0);
    if (!terms)
        return wf_call_return(&call, NULL);
    weft_type type = op == WF_SUM_ACROSS ? sum_type(&call, terms->type) : terms->type;
    if (wf_type_is_complex(type) && op != WF_SUM_ACROSS)
        wf_call_refuse(&call, "complex numbers have no order; see weft_real and weft_abs");
    return wf_call_return(&call, within_rows(&call, op, type, terms, NULL));
}

weft_vec *weft_sum_across(weft_vec *a) {
    return across(__func__, WF_SUM_ACROSS, a);
}

weft_vec *weft_min_across(weft_vec *a) {
    return across(__func__, WF_MIN_ACROSS, a);
}

weft_vec *weft_max_across(weft_vec *a) {
    return across(__func__, WF_MAX_ACROSS, a);
}

weft_vec *weft_norm_across(weft_vec *a) {
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &a, 1);
    wf_buffer *terms = wf_call_buffer(&call, 0);
    if (terms && wf_type_is_complex(terms->type))
        terms = wf_apply(&call, WF_ABS, wf_real_type(terms->type), terms);
    return wf_call_return(&call,
                          within_rows(&call, WF_NORM_ACROSS, wf_call_widest(&call), terms, NULL));
}
