/* Maps and reductions with users' operators. */
#include "vector/api/operator.h"

_Static_assert(WEFT_MAX_OPERANDS + WEFT_MAX_RESULTS <= WF_MAX_SLOTS &&
                   (int)WEFT_MAX_RESULTS <= (int)WF_MAX_RESULTS,
               "an instruction holds any operator");

/* wf_call_operand would refuse it too, without saying which of many it is. */
static void check_type(wf_call *call, const wf_operator *user, int operand, int place,
                       weft_type wanted) {
    const wf_handle *entry = call->entries[operand];
    if (entry->layer && entry->buffer->type != wanted)
        wf_call_refuse(call, "operator %s takes %s as operand %d, not %s; weft_cast converts",
                       user->name, weft_type_name(wanted), place + 1,
                       weft_type_name(entry->buffer->type));
}

/* Appends the operator on the call's operands from `first` on, and gives its results. */
static bool map(wf_call *call, const weft_op *op, int first, int result_count,
                wf_buffer **results) {
    const wf_operator *user = wf_call_operator(call, op);
    if (user && user->operand_count != call->count - first)
        wf_call_refuse(call, "operator %s takes %d operands, not %d", user->name,
                       user->operand_count, call->count - first);
    if (user && user->result_count != result_count)
        wf_call_refuse(call, "operator %s is for %s, as it has %d result%s, not %d", user->name,
                       user->result_count == 1   ? "weft_map"
                       : user->result_count == 2 ? "weft_map_pair"
                                                 : "weft_map_into",
                       user->result_count, user->result_count == 1 ? "" : "s", result_count);
    if (!user || call->status != WEFT_OK)
        return false;
    wf_instruction step; /* the buffers past `count` stay unset */
    step.op = WF_MAP;
    step.result_count = step.count = result_count;
    step.whole = 0;
    step.producer = NULL;
    step.user = user;
    for (int p = 0, operand = first; p < user->parameter_count; p++) {
        if (user->parameters[p].role == WF_AS_RESULT)
            continue;
        check_type(call, user, operand, operand - first, user->parameters[p].type);
        wf_buffer *buffer = wf_call_operand(call, operand, user->parameters[p].type);
        if (user->parameters[p].role == WF_AS_TABLE) {
            buffer = wf_call_real(call, wf_call_buffer(call, operand));
            step.whole |= 1U << step.count;
        }
        step.buffers[step.count++] = buffer;
        operand++;
    }
    step.length = wf_call_length(call, step.buffers + result_count, step.count - result_count,
                                 step.whole >> result_count);
    int columns = wf_call_columns(call, step.buffers + result_count, step.count - result_count,
                                  step.whole >> result_count);
    for (int k = 0; k < result_count; k++)
        results[k] = step.buffers[k] =
            wf_call_make_block(call, WF_RESULT, user->results[k], step.length, columns);
    return wf_call_append(call, &step);
}

/* Begins a call on `outputs` destinations, already in `all`, and a list of operands. */
static void begin(wf_call *call, const char *name, weft_vec **all, int outputs,
                  weft_vec *const *operands, int count) {
    bool fits = operands && count >= 1 && count <= WEFT_MAX_OPERANDS;
    if (!fits)
        weft_fail(WEFT_INVALID, "%s: needs 1 to %d operands", name, WEFT_MAX_OPERANDS);
    all[outputs] = NULL;
    for (int i = 0; operands && i < count; i++) {
        if (fits)
            all[outputs + i] = operands[i];
        else
            wf_vec_consume(operands[i]);
    }

    /* A NULL operand passes the failure above on. */
    wf_call_begin(call, name, NULL, all, outputs + (fits ? count : 1));
}

weft_vec *weft_map_list(const weft_op *op, weft_vec *const *operands, int count) {
    wf_call call;
    weft_vec *all[WF_MAX_SLOTS];
    wf_buffer *result = NULL;
    begin(&call, "weft_map", all, 0, operands, count);
    map(&call, op, 0, 1, &result);
    return wf_call_return(&call, result);
}

static weft_status map_into(const char *name, const weft_op *op, weft_vec *const *destinations,
                            int outputs, weft_vec *const *operands, int count) {
    wf_call call;
    weft_vec *all[WF_MAX_SLOTS];
    wf_buffer *results[WF_MAX_RESULTS], *written[WF_MAX_RESULTS];
    for (int k = 0; k < outputs; k++)
        all[k] = destinations[k];
    begin(&call, name, all, outputs, operands, count);
    for (int k = 0; k < outputs; k++)
        written[k] = wf_call_variable(&call, k);
    if (map(&call, op, outputs, outputs, results))
        for (int k = 0; k < outputs && results[k]; k++)
            wf_call_assign(&call, wf_call_operand(&call, k, results[k]->type), results[k]);
    for (int k = 0; k < outputs; k++)
        wf_call_poison(&call, written[k]);
    return wf_call_end(&call);
}

weft_status weft_map_into_list(const weft_op *op, weft_vec *const *destinations,
                               int destination_count, weft_vec *const *operands, int count) {
    if (destinations && destination_count >= 1 && destination_count <= WEFT_MAX_RESULTS)
        return map_into("weft_map_into", op, destinations, destination_count, operands, count);
    weft_fail(WEFT_INVALID, "weft_map_into: needs 1 to %d destinations", WEFT_MAX_RESULTS);

    /* A NULL destination passes that failure on. */
    return map_into("weft_map_into", op, (weft_vec *[]){NULL}, 1, operands, count);
}

weft_status weft_map_pair_list(const weft_op *op, weft_vec *first, weft_vec *second,
                               weft_vec *const *operands, int count) {
    return map_into("weft_map_pair", op, (weft_vec *[]){first, second}, 2, operands, count);
}

static weft_vec *reduce(const char *name, wf_op kind, const weft_op *op, weft_vec *identity,
                        weft_vec *a) {
    wf_call call;
    weft_vec *operands[] = {identity, a};
    wf_call_begin(&call, name, NULL, operands, 2);
    wf_buffer *terms = wf_call_buffer(&call, 1);
    if (!terms)
        return wf_call_return(&call, NULL);
    wf_instruction step = {.op = kind, .count = 3, .buffers = {NULL, terms}};
    step.user = wf_call_combiner(&call, op, terms->type);
    step.buffers[2] = wf_call_scalar(&call, 0, terms->type);
    return wf_call_return(&call, wf_call_compute(&call, &step, terms->type));
}

weft_vec *(weft_reduce)(const weft_op *op, weft_vec *identity, weft_vec *a) {
    return reduce(__func__, WF_REDUCE_IN_ORDER, op, identity, a);
}

weft_vec *(weft_reduce_commutative)(const weft_op *op, weft_vec *identity, weft_vec *a) {
    return reduce(__func__, WF_REDUCE, op, identity, a);
}
