/* What operators, preconditioners and solvers do alike with the caller's vectors. */
#ifndef WEFT_LINOP_OPERANDS_H
#define WEFT_LINOP_OPERANDS_H

#include <math.h>

#include <weft/space.h>

#include "base/status.h"

/* Refuses an expression, with `name` before the message. */
static inline weft_status wf_check_stored(weft_vec *vector, const char *name) {
    weft_vec *view = weft_vec_view(vector, 0, 0);
    weft_vec_release(view);
    return view ? WEFT_OK : weft_fail(weft_error_status(), "%s: %s", name, weft_error());
}

/* Uses `operand` up if it is floating, and keeps the thread's failure. */
static inline void wf_use_up(weft_vec *operand) {
    wf_failure failure = wf_failure_set_aside();
    weft_vec_release(weft_neg(operand));
    wf_failure_put_back(&failure);
}

/* Refuses an option that is negative or not finite, or that differs between the ranks. */
static inline weft_status wf_check_option(weft_space *space, const char *name, double value) {
    double least = value, greatest = value;
    if (!(value >= 0) || isinf(value))
        return weft_fail(WEFT_INVALID, "`%s` must be finite and not negative, not %g", name, value);
    WF_TRY(space ? weft_space_range(space, value, &least, &greatest) : WEFT_OK);
    if (least != greatest)
        return weft_fail(WEFT_INVALID, "the ranks differ in `%s`", name);
    return WEFT_OK;
}

#endif
