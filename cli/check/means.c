/* What rules have in common, besides buffers. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "../progress.h"
#include "rule.h"

extern const char check_tasks_source[];

void must_give(weft_status got, weft_status expected, const char *call) {
    int length = (int)strcspn(call, "(");
    require(got == expected || expected != WEFT_OK, "%.*s failed: %s", length, call, weft_error());
    require(got == expected, "%.*s gave \"%s\", and should give \"%s\"%s%s", length, call,
            weft_status_name(got), weft_status_name(expected), got ? ": " : "",
            got ? weft_error() : "");
}

void *must_exist(const void *object, const char *call) {
    require(object, "%.*s failed: %s", (int)strcspn(call, "("), call, weft_error());
    return (void *)object;
}

void error_mentions(const char *words) {
    require(strstr(weft_error(), words), "\"%s\" is missing from the message: %s", words,
            weft_error());
}

/* SplitMix64. */
uint64_t pick_below(fixture *t, uint64_t bound) {
    uint64_t bits = t->seed += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (bits ^ bits >> 31) % bound;
}

void *zeros(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    require(memory, "the suite ran out of host memory");
    return memory;
}

/* ---- Stalls are made of fills, which need no compiler. ---- */

static const double stall_seconds = 6e-3;
static const double long_fill_seconds = 0.5e-3; /* far more than it takes to queue one */

static double time_filler(fixture *t) {
    weft_stream *stream = weft_current_stream(t->context);
    double least = INFINITY;
    for (int i = 0; i < 4; i++) {
        double start = clock_seconds();
        must(weft_memset(stream, t->filler, 1, t->filler_bytes));
        must(weft_stream_wait(stream));
        least = fmin(least, clock_seconds() - start);
    }
    return least;
}

static void size_filler(fixture *t) {
    enum { FIRST_BYTES = 16 << 20, MOST_BYTES = 1 << 30, LEAST_FILLS = 3, MOST_FILLS = 64 };
    uint64_t available = 0;
    must(weft_memory_available(t->context, &available));
    double most = fmin((double)available / 8, MOST_BYTES);
    t->filler_bytes = (size_t)fmin(FIRST_BYTES, most);
    for (;; t->filler_bytes *= 2) {
        t->filler = made(weft_alloc(t->context, t->filler_bytes));
        double seconds = time_filler(t);
        t->filler_fills = (int)fmin(fmax(stall_seconds / seconds, LEAST_FILLS), MOST_FILLS);
        if (seconds >= long_fill_seconds || 2 * (double)t->filler_bytes > most)
            return;
        must(weft_free(t->context, t->filler));
        must(weft_trim(t->context));
    }
}

void stall(fixture *t, weft_stream *stream) {
    if (!t->filler)
        size_filler(t);
    for (int i = 0; i < t->filler_fills; i++)
        must(weft_memset(stream, t->filler, (uint8_t)i, t->filler_bytes));
}

/* ---- Kernels ---- */

weft_module *compile(fixture *t, const char *source, const char *name) {
    char *text = NULL;
    int length =
        asprintf(&text, "%s#line 1\n%s", can(t, WEFT_CAN_FP64) ? "#define HAS_FP64\n" : "", source);
    require(length >= 0, "the suite ran out of host memory");
    weft_module *module = made(weft_module_compile(t->context, text, name));
    free(text);
    return module;
}

weft_function *task(fixture *t, const char *name) {
    if (!t->tasks)
        t->tasks = compile(t, check_tasks_source, "tasks.kernel");
    return made(weft_module_function(t->tasks, name));
}
