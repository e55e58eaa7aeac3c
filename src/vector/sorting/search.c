/* Binary search, as a map that reads the sorted vector whole. */
#include <stdio.h>

#include "vector/api/operator.h"
#include "vector/sorting/frame.h"

/* The steps depend on the count alone, so lanes stay together and a CPU mispredicts nothing. */
#define SEARCH(passes)                                                                             \
    "{ int64_t first = 0;\n"                                                                       \
    "  for (; count > 0; count /= 2) {\n"                                                          \
    "      const int64_t at = first + count / 2;\n"                                                \
    "      first += (" passes ") ? count - count / 2 : 0;\n"                                       \
    "  }\n"                                                                                        \
    "  return first; }"
#define LESS(a, b) "(" a " < " b ") | ((" b " != " b ") & (" a " == " a "))"

static weft_vec *search(const char *name, const char *body, weft_vec *sorted, weft_vec *keys) {
    wf_call call;
    weft_vec *operands[] = {sorted, keys};
    wf_call_begin(&call, name, NULL, operands, 2);
    wf_buffer *table = wf_call_real(&call, wf_call_keys(&call, 0));
    if (!table)
        return wf_call_return(&call, NULL);
    char parameters[96];
    const char *type = weft_type_name(table->type);
    snprintf(parameters, sizeof parameters, "(const WEFT_GLOBAL %s *sorted, int64_t count, %s key)",
             type, type);
    wf_instruction map = {.op = WF_MAP, .count = 4, .whole = 1 << 1, .buffers = {NULL, table}};
    map.buffers[2] = wf_call_literal(&call, wf_integer(table->length), WEFT_I64);
    map.buffers[3] = wf_call_operand(&call, 1, table->type);
    map.user = wf_call_operator(&call, &(weft_op){WEFT_INIT(weft_op), .name = name + sizeof "weft",
                                                  "int64_t", parameters, body});
    return wf_call_return(&call, wf_call_compute(&call, &map, WEFT_I64));
}

weft_vec *(weft_lower_bound)(weft_vec *sorted, weft_vec *keys) {
    return search(__func__, SEARCH(LESS("sorted[at]", "key")), sorted, keys);
}

weft_vec *(weft_upper_bound)(weft_vec *sorted, weft_vec *keys) {
    return search(__func__, SEARCH("!(" LESS("key", "sorted[at]") ")"), sorted, keys);
}
