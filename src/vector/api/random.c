/* Random numbers. codegen/kernels/random.kernel holds the generator. */
#include <weft/random.h>

#include "vector/api/call.h"

static wf_buffer *integers(wf_call *call, wf_buffer *given, const char *role) {
    if (given && !wf_type_is_integer(given->type))
        wf_call_refuse(call, "the %s must hold integers, not %s", role,
                       weft_type_name(given->type));
    return given;
}

/* The kernel takes any integer as the uint64_t that C converts it to. */
static wf_buffer *seed_of(wf_call *call) {
    if (call->status != WEFT_OK)
        return NULL;
    const wf_handle *entry = call->entries[1];
    if (entry->layer)
        return integers(call, entry->buffer, "seed");
    wf_number seed = entry->number;
    return wf_call_literal(call, seed.type == WEFT_I64 ? wf_unsigned(seed.u64) : seed, WEFT_U64);
}

static void check_type(wf_call *call, wf_op op, weft_type type) {
    if (!wf_call_check_shape(call, type, 0))
        return;
    const char *needed = NULL;
    if (op == WF_RANDOM_BITS)
        needed = type == WEFT_U32 || type == WEFT_U64 ? NULL : "uint32_t or uint64_t";
    else if (op == WF_RANDOM_INTEGER)
        needed = wf_type_is_integer(type) ? NULL : "integers";
    else
        needed = wf_type_is_real(type) ? NULL : "float or double";
    if (needed)
        wf_call_refuse(call, "gives %s, not %s", needed, weft_type_name(type));
}

/* Begins a call on an index and a seed, and gives the instruction that draws with them. */
static wf_instruction begin(wf_call *call, const char *name, wf_op op, weft_vec *const *operands,
                            weft_type type) {
    wf_call_begin(call, name, NULL, operands, 2);
    check_type(call, op, type);
    wf_buffer *index = integers(call, wf_call_buffer(call, 0), "index");
    return (wf_instruction){.op = op, .count = 3, .buffers = {NULL, index, seed_of(call)}};
}

static weft_vec *draw(const char *name, wf_op op, weft_vec *index, weft_vec *seed, weft_type type) {
    wf_call call;
    weft_vec *operands[] = {index, seed};
    wf_instruction step = begin(&call, name, op, operands, type);
    return wf_call_return(&call, wf_call_compute_at_each_use(&call, &step, type));
}

weft_vec *weft_random(weft_context *context, weft_type type, int64_t length, uint64_t seed) {
    return draw(__func__, WF_RANDOM_UNIFORM, weft_index(context, WEFT_I64, length),
                weft_literal_uint(seed), type);
}

weft_vec *(weft_random_uniform)(weft_vec *index, weft_vec *seed, weft_type type) {
    return draw(__func__, WF_RANDOM_UNIFORM, index, seed, type);
}

weft_vec *(weft_random_normal)(weft_vec *index, weft_vec *seed, weft_type type) {
    return draw(__func__, WF_RANDOM_NORMAL, index, seed, type);
}

weft_vec *(weft_random_bits)(weft_vec *index, weft_vec *seed, weft_type type) {
    return draw(__func__, WF_RANDOM_BITS, index, seed, type);
}

weft_vec *(weft_random_integers)(weft_vec *index, weft_vec *seed, weft_type type, int64_t low,
                                 int64_t high) {
    wf_call call;
    weft_vec *operands[] = {index, seed};
    wf_instruction step = begin(&call, __func__, WF_RANDOM_INTEGER, operands, type);
    if (low >= high)
        wf_call_refuse(&call, "no integer is at least %" PRId64 " and below %" PRId64, low, high);
    else
        wf_call_literal(&call, wf_integer(high - 1), type); /* must fit */
    step.buffers[step.count++] = wf_call_literal(&call, wf_integer(low), type);
    step.buffers[step.count++] =
        wf_call_literal(&call, wf_unsigned((uint64_t)high - (uint64_t)low), WEFT_U64);
    return wf_call_return(&call, wf_call_compute_at_each_use(&call, &step, type));
}
