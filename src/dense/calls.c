/* The public calls: their checks, and their operands' memory. */
#include <inttypes.h>

#include <weft/dense.h>

#include "base/fpenv.h"
#include "base/status.h"
#include "base/types.h"
#include "dense/loans.h"
#include "dense/tall.h"
#include "linop/operands.h"
#include "vector/api/raw.h"

typedef struct call {
    const char *name;
    weft_vec *in[2], *out;
    weft_vec *copies[2]; /* of those that are expressions, or share memory with the result */
    wf_tall_shape shape;
    wf_loans loans;
} call;

/* ---- Checks ---- */

static weft_status check_alike(const call *self, weft_vec *vector, weft_context *context) {
    if (!vector)
        return wf_fail_null("an operand");
    if (!weft_vec_context(vector))
        return weft_error_status();
    if (weft_vec_context(vector) != context)
        return weft_fail(WEFT_INVALID, "%s: the blocks belong to different contexts", self->name);
    if (weft_vec_type(vector) != self->shape.type)
        return weft_fail(WEFT_INVALID, "%s: the types differ, %s and %s", self->name,
                         weft_type_name(self->shape.type), weft_type_name(weft_vec_type(vector)));
    return WEFT_OK;
}

/* `small` is to have the columns of `x` as its rows, and those of `y`. */
static weft_status check(call *self, weft_vec *x, weft_vec *y, weft_vec *small) {
    weft_context *context = x ? weft_vec_context(x) : NULL;
    if (!context)
        return x ? weft_error_status() : wf_fail_null("an operand");
    self->shape = (wf_tall_shape){weft_current_stream(context), weft_vec_space(x), weft_vec_type(x),
                                  weft_vec_rows(x)};
    WF_TRY(check_alike(self, y, context));
    WF_TRY(check_alike(self, small, context));
    if (!wf_type_is_floating(self->shape.type))
        return weft_fail(WEFT_INVALID, "%s needs real or complex numbers, not %s", self->name,
                         weft_type_name(self->shape.type));
    weft_space *other = weft_vec_space(y);
    if (other && self->shape.space && !weft_space_matches(other, self->shape.space))
        return weft_fail(WEFT_INVALID, "%s: the blocks are not distributed alike", self->name);
    self->shape.space = other ? other : self->shape.space;
    if (weft_vec_rows(y) != self->shape.rows)
        return weft_fail(WEFT_INVALID, "%s: the rows differ, %" PRId64 " and %" PRId64, self->name,
                         self->shape.rows, weft_vec_rows(y));
    if (weft_vec_space(small))
        return weft_fail(WEFT_INVALID, "%s: the small matrix must not be distributed", self->name);
    if (weft_vec_rows(small) != weft_vec_columns(x) ||
        weft_vec_columns(small) != weft_vec_columns(y))
        return weft_fail(WEFT_INVALID, "%s: the small matrix is %" PRId64 " by %d, not %d by %d",
                         self->name, weft_vec_rows(small), weft_vec_columns(small),
                         weft_vec_columns(x), weft_vec_columns(y));
    return self->shape.stream ? WEFT_OK : weft_error_status();
}

/* ---- Memory ---- */

static weft_status store_operands(call *self) {
    for (int i = 0; i < 2; i++) {
        weft_vec *given = self->in[i];
        if (given == self->copies[0] || wf_vec_lies_apart(given, self->out))
            continue;
        self->in[i] = self->copies[i] = weft_vec_copy(given);
        if (self->in[1] == given)
            self->in[1] = self->copies[i];
        if (!self->copies[i])
            return weft_error_status();
    }
    return WEFT_OK;
}

static wf_tall borrow(call *self, weft_vec *block, weft_access access) {
    int32_t columns = weft_vec_columns(block);
    return (wf_tall){1, {wf_borrow(&self->loans, block, access)}, {columns}};
}

static weft_status finish(call *self, weft_status status) {
    self->loans.status = status;
    status = wf_give_back(&self->loans);
    for (int i = 0; i < 2; i++) {
        if (status != WEFT_OK && self->in[i])
            wf_use_up(self->in[i]);
        weft_vec_release(self->copies[i]);
    }
    if (status != WEFT_OK) {
        wf_vec_poison(self->name, self->out);
        weft_space_fail(self->shape.space);
    }
    return status;
}

/* ---- The calls ---- */

static weft_status gram(call *self) {
    WF_TRY(check(self, self->in[0], self->in[1], self->out));
    if (self->shape.space && weft_stream_is_recording(self->shape.stream)) {
        weft_stream_wait(self->shape.stream); /* fails the recording, which would else lack this */
        return weft_fail(WEFT_INVALID, "weft_gram waits for the ranks, so it cannot be recorded");
    }
    WF_TRY(store_operands(self));
    wf_tall x = borrow(self, self->in[0], WEFT_READ), y = borrow(self, self->in[1], WEFT_READ);
    wf_tall result = borrow(self, self->out, WEFT_WRITE);
    WF_TRY(self->loans.status);
    return wf_tall_gram(&self->shape, &x, &y, result.memory[0]);
}

weft_status weft_gram(weft_vec *x, weft_vec *y, weft_vec *result) {
    WF_DEFAULT_FPENV;
    call self = {.name = __func__, .in = {x, y}, .out = result};
    return finish(&self, gram(&self));
}

static weft_status matmul(call *self, double alpha, double beta) {
    WF_TRY(check(self, self->in[0], self->out, self->in[1]));
    WF_TRY(store_operands(self));
    wf_tall x = borrow(self, self->in[0], WEFT_READ), c = borrow(self, self->in[1], WEFT_READ);
    wf_tall y = borrow(self, self->out, beta == 0 ? WEFT_WRITE : WEFT_READ_WRITE);
    WF_TRY(self->loans.status);
    return wf_tall_combine(&self->shape, alpha, &x, c.memory[0], beta, &y);
}

weft_status weft_matmul(double alpha, weft_vec *x, weft_vec *c, double beta, weft_vec *y) {
    WF_DEFAULT_FPENV;
    call self = {.name = __func__, .in = {x, c}, .out = y};
    return finish(&self, matmul(&self, alpha, beta));
}
