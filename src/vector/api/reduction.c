/* The built-in reductions. */
#include <weft/complex.h>

#include "vector/api/complex.h"

static weft_type sum_type(const wf_call *call, weft_type type) {
    return wf_type_is_real(type) ? wf_call_widest(call) : wf_sum_type(type);
}

static weft_type result_type(const wf_call *call, wf_op op, weft_type type) {
    if (wf_op_has(op, WF_RANKS))
        return WEFT_I64;
    return op == WF_SUM ? sum_type(call, type) : type;
}

static weft_vec *reduce(const char *name, wf_op op, weft_vec *a) {
    wf_call call;
    wf_call_begin(&call, name, NULL, &a, 1);
    wf_buffer *terms = wf_call_buffer(&call, 0);
    if (wf_call_is_complex(&call) && op == WF_SUM)
        return wf_call_return(&call, wf_complex_sum(&call, terms));
    if (wf_call_is_complex(&call))
        wf_call_refuse(&call, "complex numbers have no order; see weft_real and weft_abs");
    return wf_call_return(
        &call, terms ? wf_apply(&call, op, result_type(&call, op, terms->type), terms) : NULL);
}

weft_vec *weft_sum(weft_vec *a) {
    return reduce(__func__, WF_SUM, a);
}

weft_vec *weft_min(weft_vec *a) {
    return reduce(__func__, WF_MIN, a);
}

weft_vec *weft_max(weft_vec *a) {
    return reduce(__func__, WF_MAX, a);
}

weft_vec *weft_argmin(weft_vec *a) {
    return reduce(__func__, WF_ARGMIN, a);
}

weft_vec *weft_argmax(weft_vec *a) {
    return reduce(__func__, WF_ARGMAX, a);
}

static weft_vec *dot(const char *name, weft_vec *a, weft_vec *b, bool conjugates) {
    wf_call call;
    weft_vec *operands[] = {a, b};
    wf_call_begin(&call, name, NULL, operands, 2);
    if (wf_call_is_complex(&call))
        return wf_call_return(&call, wf_complex_dot(&call, conjugates));
    wf_buffer *left = wf_call_buffer(&call, 0);
    if (!left)
        return wf_call_return(&call, NULL);
    wf_buffer *right = wf_call_operand(&call, 1, left->type);
    return wf_call_return(&call, wf_apply(&call, WF_DOT, sum_type(&call, left->type), left, right));
}

weft_vec *weft_dot(weft_vec *a, weft_vec *b) {
    return dot(__func__, a, b, true);
}

weft_vec *weft_dotu(weft_vec *a, weft_vec *b) {
    return dot(__func__, a, b, false);
}

weft_vec *weft_norm(weft_vec *a) {
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &a, 1);
    wf_buffer *terms = wf_call_buffer(&call, 0);
    if (!terms)
        return wf_call_return(&call, NULL);
    weft_type type = wf_call_widest(&call);
    bool is_complex = wf_type_is_complex(terms->type);
    wf_buffer *wide = wf_call_cast(&call, terms, is_complex ? weft_type_complex(type) : type);

    /* The square of any other type lies well inside the range of double. */
    if (type == WEFT_F64 && terms->type != WEFT_F64 && !is_complex) {
        wf_buffer *squares = wf_apply(&call, WF_DOT, type, wide, wide);
        return wf_call_return(&call, wf_apply(&call, WF_SQRT, type, squares));
    }
    wf_buffer *small = wf_apply(&call, WF_SMALL_SQUARES, type, wide);
    wf_buffer *middling = wf_apply(&call, WF_MIDDLING_SQUARES, type, wide);
    wf_buffer *large = wf_apply(&call, WF_LARGE_SQUARES, type, wide);
    return wf_call_return(&call, wf_apply(&call, WF_NORM_OF, type, small, middling, large));
}
