/* What tasks share: atomics, and the log of printf and assert. */
#include <stdio.h>
#include <stdlib.h>

#include "../buffer.h"

extern const char check_atomics_source[];

enum { TASKS = 3001, WORDS = 8 };

/* The task called `type` and `ending`. False where the dialect has left it out. */
static bool launch(fixture *t, const char *type, const char *ending, const weft_arg *args,
                   int count) {
    char name[32];
    snprintf(name, sizeof name, "%s%s", type, ending);
    weft_module *module = compile(t, check_atomics_source, "atomics.kernel");
    weft_function *function = weft_module_function(module, name);
    if (function)
        must(weft_launch(t->stream, function, TASKS, args, count));
    weft_module_release(module);
    return function;
}

static buffer *cleared(fixture *t, const char *name, weft_type type, size_t count) {
    buffer *made = new_array(t, name, ON_DEVICE, type, count);
    memset(made->model, 0, made->bytes);
    store(t, made);
    return made;
}

/* The values that the tasks found, and the one that they left, are 0 to TASKS in some order. */
static void expect_chain(fixture *t, buffer *before, double last) {
    bool *seen = zeros(TASKS + 1, sizeof *seen);
    fetch(t, before);
    for (size_t i = 0; i <= TASKS; i++) {
        double value = i < TASKS ? model_get(before, i) : last;
        require(value >= 0 && value <= TASKS && !seen[(int)value],
                "an atomic gave %g as the old value, which it was not, or not twice", value);
        seen[(int)value] = true;
    }
    free(seen);
}

/* The words of a type of `bits` bits, with the rest of each cleared. */
static void model_words(uint64_t *words, int bits, bool has_sign, int64_t scale) {
    uint64_t mask = UINT64_MAX >> (64 - bits), sign = (uint64_t)has_sign << (bits - 1);
    for (int64_t i = 0; i < TASKS; i++) {
        uint64_t own = (uint64_t)((i - TASKS / 2) * scale) & mask;
        words[0] = (words[0] + own) & mask;
        words[1] = (own ^ sign) < (words[1] ^ sign) ? own : words[1];
        words[2] = (own ^ sign) > (words[2] ^ sign) ? own : words[2];
        words[3] &= own | 0x30;
        words[4] |= own & 0x7f0f0f0f0f0f0f0f;
        words[5] ^= own;
        words[6] += 2;
    }
}

static bool check_words(fixture *t, weft_type type) {
    static const char *const calls[] = {"add", "min", "max", "and", "or", "xor", "compare_swap"};
    uint64_t expected[WORDS] = {5, 7, 7, 0xf1, 0x40, 9};
    size_t size = weft_type_size(type);
    int64_t scale = size == 8 ? 1234567890123 : 1234567;
    weft_type stored = size == 8 ? WEFT_I64 : WEFT_I32;
    buffer *words = new_array(t, "the shared words", ON_DEVICE, stored, WORDS);
    buffer *before = cleared(t, "the old values", stored, TASKS);
    for (size_t k = 0; k < WORDS; k++)
        model_set(words, k, (double)expected[k]);
    store(t, words);
    weft_arg args[] = {weft_arg_pointer(words->data), weft_arg_pointer(before->data),
                       weft_arg_i64(scale)};
    if (!launch(t, weft_type_name(type), "_words", args, COUNT(args)))
        return false;
    model_words(expected, 8 * (int)size, type == WEFT_I32 || type == WEFT_I64, scale);
    fetch(t, words);
    for (size_t k = 0; k < COUNT(calls); k++)
        require(memcmp((char *)words->model + k * size, &expected[k], size) == 0,
                "weft_atomic_%s of %s leaves a wrong value", calls[k], weft_type_name(type));
    expect_chain(t, before, model_get(words, WORDS - 1));
    return true;
}

static bool check_count(fixture *t, weft_type type) {
    in_case("weft_atomic_add of %s", weft_type_name(type));
    buffer *sum = cleared(t, "the sum", type, 1), *before = cleared(t, "the old sums", type, TASKS);
    weft_arg args[] = {weft_arg_pointer(sum->data), weft_arg_pointer(before->data)};
    if (!launch(t, weft_type_name(type), "_count", args, COUNT(args)))
        return false;
    fetch(t, sum);
    require(model_get(sum, 0) == TASKS, "%d tasks counted to %g", TASKS, model_get(sum, 0));
    expect_chain(t, before, TASKS);
    return true;
}

static void narrow(fixture *t) {
    require(check_words(t, WEFT_I32) && check_words(t, WEFT_U32) && check_count(t, WEFT_I32) &&
                check_count(t, WEFT_F32),
            "%s", weft_error());
}

static void wide(fixture *t) {
    if (!check_words(t, WEFT_I64))
        lacks("atomics of 64 bits");
    else
        require(check_words(t, WEFT_U64) && (!can(t, WEFT_CAN_FP64) || check_count(t, WEFT_F64)),
                "%s", weft_error());
}

static void assertion(fixture *t) {
    buffer *marks = cleared(t, "the tasks' marks", WEFT_I32, TASKS);
    weft_arg args[] = {weft_arg_pointer(marks->data), weft_arg_i64(1234)};
    require(launch(t, "", "guarded", args, COUNT(args)), "%s", weft_error());
    refused(weft_stream_wait(t->stream), WEFT_DEVICE_ERROR);
    error_mentions("task 1234 failed assert(index != forbidden) at atomics.kernel:");
    fetch(t, marks);
    for (size_t i = 0; i <= 1234; i++) /* later tasks need not run */
        require(model_get(marks, i) == (i < 1234), "task %zu %s", i,
                i < 1234 ? "did not run" : "went on past its failed assert");
}

const rule atomic_rules[] = {
    {"prelude.atomics", narrow, WEFT_CAN_COMPILE,
     "Atomics of 32 bits lose no task's change, and give the value before it."},
    {"prelude.wide-atomics", wide, WEFT_CAN_COMPILE, "So do those of 64 bits."},
    {"prelude.assert", assertion, WEFT_CAN_COMPILE,
     "printf and assert compile, and a failed assert ends its task and fails the next wait."},
    {0}};
