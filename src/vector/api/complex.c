#include "vector/api/complex.h"

#include <weft/complex.h>

/* ---- Types ---- */

static weft_type promoted(weft_type a, weft_type b) {
    return weft_type_complex(a) == WEFT_C64 ? weft_type_complex(b) : WEFT_C128;
}

/* Literals have no say, unless there is nothing else from `first` on. */
static weft_type common_type(const wf_call *call, int first) {
    weft_type type = WEFT_C64;
    bool found = false;
    for (int i = first; i < call->count; i++) {
        if (call->entries[i]->layer) {
            type = promoted(type, call->entries[i]->buffer->type);
            found = true;
        }
    }
    return found ? type : weft_type_complex(call->entries[0]->buffer->type);
}

static bool is_complex(const wf_call *call, int operand) {
    const wf_handle *entry = call->entries[operand];
    return wf_type_is_complex(entry->layer ? entry->buffer->type : entry->number.type);
}

static wf_buffer *converted(wf_call *call, int operand, weft_type type) {
    const wf_handle *entry = call->entries[operand];
    return entry->layer ? wf_call_cast(call, entry->buffer, type)
                        : wf_call_literal(call, entry->number, type);
}

wf_buffer *wf_call_widened(wf_call *call, int operand, weft_type type) {
    bool widens = call->status == WEFT_OK && wf_type_is_complex(type) &&
                  call->entries[operand]->layer &&
                  promoted(type, call->entries[operand]->buffer->type) == type;
    return widens ? converted(call, operand, type) : wf_call_operand(call, operand, type);
}

/* ---- Element by element ---- */

static bool gives_real(wf_op op) {
    return op == WF_ABS || op == WF_EQ || op == WF_NE || op == WF_AND || op == WF_OR ||
           op == WF_NOT || op == WF_ISFINITE;
}

/* With a real factor or divisor there is half the work, and an infinite part leaves the other. */
static wf_buffer *scaled(wf_call *call, wf_op op, int by, weft_type type) {
    wf_buffer *number = converted(call, 1 - by, type);
    return wf_apply(call, op, type, number, converted(call, by, wf_real_type(type)));
}

static wf_buffer *chosen(wf_call *call) {
    wf_buffer *condition = wf_call_buffer(call, 0);
    if (!condition)
        return NULL;
    weft_type type = common_type(call, 1);
    if (!is_complex(call, 1) && !is_complex(call, 2)) {
        const wf_handle *typed = call->entries[call->entries[1]->layer ? 1 : 2];
        type = typed->layer ? typed->buffer->type : condition->type;
    }
    if (wf_type_is_complex(condition->type))
        condition = wf_apply(call, WF_AND, wf_real_type(condition->type), condition, condition);
    wf_buffer *first = wf_call_widened(call, 1, type);
    return wf_apply(call, WF_SELECT, type, condition, first, wf_call_widened(call, 2, type));
}

wf_buffer *wf_complex_elementwise(wf_call *call, wf_op op) {
    if (!wf_complex_spellings[op]) {
        wf_call_refuse(call, "takes no complex numbers; see weft_real, weft_imag and weft_abs");
        return NULL;
    }
    if (op == WF_SELECT)
        return chosen(call);
    weft_type type = common_type(call, 0);
    if (op == WF_MUL && is_complex(call, 0) != is_complex(call, 1))
        return scaled(call, WF_MUL_BY_REAL, is_complex(call, 0), type);
    if (op == WF_DIV && !is_complex(call, 1))
        return scaled(call, WF_DIV_BY_REAL, 1, type);
    wf_buffer *operands[3];
    for (int i = 0; i < call->count; i++)
        operands[i] = converted(call, i, type);
    return wf_call_apply(call, op, gives_real(op) ? wf_real_type(type) : type, operands,
                         call->count);
}

weft_vec *(weft_complex)(weft_vec *re, weft_vec *im) {
    wf_call call;
    weft_vec *operands[] = {re, im};
    if (!wf_call_begin(&call, __func__, NULL, operands, 2))
        return wf_call_return(&call, NULL);
    weft_type type = call.entries[!call.entries[0]->layer]->buffer->type;
    if (!wf_type_is_real(type))
        wf_call_refuse(&call, "needs float or double, not %s", weft_type_name(type));
    wf_buffer *first = wf_call_operand(&call, 0, type);
    return wf_call_return(&call, wf_apply(&call, WF_COMPLEX, weft_type_complex(type), first,
                                          wf_call_operand(&call, 1, type)));
}

static wf_buffer *real_part(wf_call *call, wf_buffer *a) {
    if (wf_type_is_complex(a->type))
        return wf_apply(call, WF_REAL_PART, wf_real_type(a->type), a);
    return a->kind == WF_VARIABLE ? wf_apply(call, WF_COPY, a->type, a) : a;
}

static wf_buffer *imaginary_part(wf_call *call, wf_buffer *a) {
    if (wf_type_is_complex(a->type))
        return wf_apply(call, WF_IMAG_PART, wf_real_type(a->type), a);
    /* Zeros of the operand's shape, and over its ranks. */
    wf_buffer *zero = wf_call_literal(call, wf_integer(0), a->type);
    return wf_apply(call, WF_SELECT, a->type, a, zero, zero);
}

static wf_buffer *conjugate(wf_call *call, wf_buffer *a) {
    return wf_type_is_complex(a->type) ? wf_apply(call, WF_CONJ, a->type, a) : real_part(call, a);
}

static wf_buffer *angle(wf_call *call, wf_buffer *a) {
    if (!wf_type_is_floating(a->type))
        wf_call_refuse(call, "needs a complex type, float or double, not %s; weft_cast converts",
                       weft_type_name(a->type));
    wf_buffer *im = imaginary_part(call, a);
    return wf_apply(call, WF_ATAN2, wf_real_type(a->type), im, real_part(call, a));
}

static weft_vec *unary(const char *name, weft_vec *a, wf_buffer *(*make)(wf_call *, wf_buffer *)) {
    wf_call call;
    wf_call_begin(&call, name, NULL, &a, 1);
    wf_buffer *operand = wf_call_buffer(&call, 0);
    return wf_call_return(&call, operand ? make(&call, operand) : NULL);
}

weft_vec *weft_real(weft_vec *a) {
    return unary(__func__, a, real_part);
}

weft_vec *weft_imag(weft_vec *a) {
    return unary(__func__, a, imaginary_part);
}

weft_vec *weft_conj(weft_vec *a) {
    return unary(__func__, a, conjugate);
}

weft_vec *weft_angle(weft_vec *a) {
    return unary(__func__, a, angle);
}

/* ---- Sums ---- */

wf_buffer *wf_complex_sum(wf_call *call, wf_buffer *terms) {
    if (!terms)
        return NULL;
    weft_type wide = wf_call_widest(call);
    wf_buffer *re = wf_apply(call, WF_SUM, wide, real_part(call, terms));
    wf_buffer *im = wf_apply(call, WF_SUM, wide, imaginary_part(call, terms));
    return wf_apply(call, WF_COMPLEX, weft_type_complex(wide), re, im);
}

wf_buffer *wf_complex_dot(wf_call *call, bool conjugates) {
    weft_type type = weft_type_complex(wf_call_widest(call));
    wf_buffer *left = wf_call_cast(call, wf_call_buffer(call, 0), type);
    if (left && conjugates)
        left = conjugate(call, left);
    return wf_complex_sum(call, wf_apply(call, WF_MUL, type, left, converted(call, 1, type)));
}

/* ---- For matrices ---- */

weft_vec *wf_vec_hold(weft_vec *operand) {
    wf_call call;
    wf_call_begin(&call, "a call on a complex matrix", NULL, &operand, 1);
    return wf_call_return_owned(&call, wf_call_buffer(&call, 0));
}

bool wf_vec_is_complex(weft_vec *vector) {
    const wf_handle *entry = wf_handle_find(vector);
    return entry && entry->layer && wf_type_is_complex(entry->buffer->type);
}
