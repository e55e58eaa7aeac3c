/* Mean and variance. */
#include "vector/api/complex.h"
#include "vector/distributed/communicator.h"

static int64_t count_of(const wf_buffer *terms) {
    return terms->space ? terms->space->info.length : wf_buffer_rows(terms);
}

static wf_buffer *divided(wf_call *call, wf_buffer *total, int64_t count) {
    wf_buffer *by = wf_call_literal(call, wf_integer(count), wf_call_widest(call));
    if (!total)
        return NULL;
    return wf_apply(call, wf_type_is_complex(total->type) ? WF_DIV_BY_REAL : WF_DIV, total->type,
                    total, by);
}

/* Integers are converted first, since their sum may wrap round. */
static wf_buffer *mean(wf_call *call, wf_buffer *terms) {
    if (wf_type_is_complex(terms->type))
        return divided(call, wf_complex_sum(call, terms), count_of(terms));
    weft_type type = wf_call_widest(call);
    return divided(call, wf_apply(call, WF_SUM, type, wf_call_cast(call, terms, type)),
                   count_of(terms));
}

/* Chan, Golub and LeVeque's corrected two-pass algorithm. The deviations would add up to 0 but for
 * the mean's rounding, so their sum measures it. */
static wf_buffer *squared_deviations(wf_call *call, wf_buffer *terms) {
    if (!terms)
        return NULL;
    weft_type type = wf_call_widest(call);
    wf_buffer *centre = mean(call, terms);
    wf_buffer *deviations = wf_apply(call, WF_SUB, type, wf_call_cast(call, terms, type), centre);
    wf_buffer *squares = wf_apply(call, WF_DOT, type, deviations, deviations);
    wf_buffer *drift = wf_apply(call, WF_SUM, type, deviations);
    wf_buffer *excess = wf_apply(call, WF_MUL, type, drift, divided(call, drift, count_of(terms)));
    wf_buffer *corrected = wf_apply(call, WF_SUB, type, squares, excess);
    corrected =
        wf_apply(call, WF_MAXIMUM, type, corrected, wf_call_literal(call, wf_real(0), type));
    wf_buffer *is_finite = wf_apply(call, WF_ISFINITE, type, squares);
    return wf_apply(call, WF_SELECT, type, is_finite, corrected, squares);
}

static wf_buffer *of_both_parts(wf_call *call, wf_buffer *terms) {
    weft_type part = wf_real_type(terms->type);
    wf_buffer *re = squared_deviations(call, wf_apply(call, WF_REAL_PART, part, terms));
    wf_buffer *im = squared_deviations(call, wf_apply(call, WF_IMAG_PART, part, terms));
    return wf_apply(call, WF_ADD, wf_call_widest(call), re, im);
}

weft_vec *weft_mean(weft_vec *a) {
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &a, 1);
    wf_buffer *terms = wf_call_buffer(&call, 0);
    return wf_call_return(&call, terms ? mean(&call, terms) : NULL);
}

weft_vec *weft_variance(weft_vec *a, int64_t ddof) {
    wf_call call;
    wf_call_begin(&call, __func__, NULL, &a, 1);
    if (ddof < 0)
        wf_call_refuse(&call, "`ddof` must not be negative");
    wf_buffer *terms = wf_call_buffer(&call, 0);
    if (!terms)
        return wf_call_return(&call, NULL);
    int64_t freedom = count_of(terms) > ddof ? count_of(terms) - ddof : 0;
    wf_buffer *squares = wf_type_is_complex(terms->type) ? of_both_parts(&call, terms)
                                                         : squared_deviations(&call, terms);
    return wf_call_return(&call, divided(&call, squares, freedom));
}
