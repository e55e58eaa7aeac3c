/* Literals, and the built-in operations on elements. */
#include "vector/api/complex.h"

static weft_vec *literal(wf_number number) {
    wf_handle *entry = NULL;
    weft_vec *handle = wf_handle_new(&entry);
    if (handle) {
        entry->floating = true;
        entry->layer = NULL;
        entry->buffer = NULL;
        entry->number = number;
    }
    return handle;
}

weft_vec *weft_literal(double value) {
    return literal(wf_real(value));
}

weft_vec *weft_literal_int(int64_t value) {
    return literal(wf_integer(value));
}

weft_vec *weft_literal_uint(uint64_t value) {
    return literal(wf_unsigned(value));
}

weft_vec *weft_literal_complex(double re, double im) {
    return literal((wf_number){.type = WEFT_C128, .f64 = re, .imaginary = im});
}

weft_vec *weft_index(weft_context *context, weft_type type, int64_t length) {
    wf_call call;
    uint64_t last;
    if (wf_call_begin_in(&call, __func__, context) && wf_call_check_shape(&call, type, length))
        wf_call_ok(&call,
                   wf_number_encode(wf_integer(length - (length > 0)), type, __func__, &last));
    return wf_call_return(&call, wf_call_make(&call, WF_INDEX, type, length));
}

static weft_vec *make_constant(weft_context *context, weft_type type, int64_t length,
                               weft_status taken, wf_number value) {
    wf_call call;
    wf_call_begin_in(&call, "weft_constant", context);
    wf_call_ok(&call, taken);
    wf_call_check_shape(&call, type, length);
    wf_buffer *constant = wf_call_make(&call, WF_LITERAL, type, length);
    if (constant)
        wf_call_ok(&call, wf_number_encode(value, type, call.name, &constant->bits));
    if (constant && wf_number_has_imaginary(value)) {
        constant->type = wf_real_type(type);
        constant = wf_apply(&call, WF_COMPLEX, type, constant,
                            wf_call_literal(&call, wf_real(value.imaginary), constant->type));
    }
    return wf_call_return(&call, constant);
}

weft_vec *(weft_constant)(weft_context *context, weft_type type, int64_t length, double value) {
    return make_constant(context, type, length, WEFT_OK, wf_real(value));
}

weft_vec *weft_constant_literal(weft_context *context, weft_type type, int64_t length,
                                weft_vec *value) {
    wf_number number;
    weft_status taken = wf_literal_take(value, __func__, &number);
    return make_constant(context, type, length, taken, number);
}

/* The type of the first operand from `from` on that has one, or else of the first operand. */
static weft_type common_type(const wf_call *call, int from) {
    for (int i = from; i < call->count; i++)
        if (call->entries[i]->layer)
            return call->entries[i]->buffer->type;
    return call->entries[0]->buffer->type;
}

static weft_vec *elementwise(const char *name, wf_op op, weft_vec *const *operands, int count) {
    wf_call call;
    if (!wf_call_begin(&call, name, NULL, operands, count))
        return wf_call_return(&call, NULL);
    if (wf_call_is_complex(&call))
        return wf_call_return(&call, wf_complex_elementwise(&call, op));
    int first_value = op == WF_SELECT;
    weft_type type = common_type(&call, first_value);
    if (wf_op_has(op, WF_FLOATING_ONLY) && !wf_type_is_real(type))
        wf_call_refuse(&call, "needs float or double, not %s; weft_cast converts",
                       weft_type_name(type));
    if (wf_op_has(op, WF_INTEGER_ONLY) && !wf_type_is_integer(type))
        wf_call_refuse(&call, "needs integers, not %s", weft_type_name(type));
    wf_buffer *buffers[3];
    for (int i = 0; i < count; i++)
        buffers[i] = i < first_value ? wf_call_buffer(&call, i) : wf_call_operand(&call, i, type);
    return wf_call_return(&call, wf_call_apply(&call, op, type, buffers, count));
}

/* The parentheses keep the operand macros of the same names away. */
#define UNARY(name, op)                                                                            \
    weft_vec *(name)(weft_vec * a) {                                                               \
        return elementwise(#name, op, &a, 1);                                                      \
    }
#define BINARY(name, op)                                                                           \
    weft_vec *(name)(weft_vec * a, weft_vec * b) {                                                 \
        return elementwise(#name, op, (weft_vec *[]){a, b}, 2);                                    \
    }

BINARY(weft_add, WF_ADD)
BINARY(weft_sub, WF_SUB)
BINARY(weft_mul, WF_MUL)
BINARY(weft_div, WF_DIV)
BINARY(weft_mod, WF_MOD)
BINARY(weft_minimum, WF_MINIMUM)
BINARY(weft_maximum, WF_MAXIMUM)
BINARY(weft_lt, WF_LT)
BINARY(weft_le, WF_LE)
BINARY(weft_gt, WF_GT)
BINARY(weft_ge, WF_GE)
BINARY(weft_eq, WF_EQ)
BINARY(weft_ne, WF_NE)
BINARY(weft_and, WF_AND)
BINARY(weft_or, WF_OR)
BINARY(weft_pow, WF_POW)
BINARY(weft_atan2, WF_ATAN2)
BINARY(weft_bit_and, WF_BIT_AND)
BINARY(weft_bit_or, WF_BIT_OR)
BINARY(weft_bit_xor, WF_BIT_XOR)
BINARY(weft_left_shift, WF_LEFT_SHIFT)
BINARY(weft_right_shift, WF_RIGHT_SHIFT)
UNARY(weft_bit_not, WF_BIT_NOT)
UNARY(weft_popcount, WF_POPCOUNT)
UNARY(weft_neg, WF_NEG)
UNARY(weft_abs, WF_ABS)
UNARY(weft_not, WF_NOT)
UNARY(weft_isfinite, WF_ISFINITE)
UNARY(weft_sqrt, WF_SQRT)
UNARY(weft_exp, WF_EXP)
UNARY(weft_log, WF_LOG)
UNARY(weft_sin, WF_SIN)
UNARY(weft_cos, WF_COS)
UNARY(weft_tan, WF_TAN)
UNARY(weft_tanh, WF_TANH)
UNARY(weft_erf, WF_ERF)
UNARY(weft_floor, WF_FLOOR)
UNARY(weft_ceil, WF_CEIL)

weft_vec *(weft_fma)(weft_vec *a, weft_vec *b, weft_vec *c) {
    return elementwise(__func__, WF_FMA, (weft_vec *[]){a, b, c}, 3);
}

weft_vec *(weft_select)(weft_vec *condition, weft_vec *a, weft_vec *b) {
    return elementwise(__func__, WF_SELECT, (weft_vec *[]){condition, a, b}, 3);
}

weft_vec *weft_cast(weft_vec *a, weft_type type) {
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &a, 1);
    wf_call_check_shape(&call, type, 0);
    wf_buffer *buffer = wf_call_buffer(&call, 0);
    if (buffer && wf_type_is_complex(buffer->type) && !wf_type_is_complex(type))
        wf_call_refuse(&call, "would drop the imaginary part; see weft_real and weft_abs");
    wf_op op = buffer && buffer->type == type ? WF_COPY : WF_CAST;
    return wf_call_return(&call, wf_apply(&call, op, type, buffer));
}
