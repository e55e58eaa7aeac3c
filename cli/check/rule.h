/* A rule of the conformance suite, and what it is written with.
 *
 * Rules run in a process that ends with the first one to break. So a rule is straight-line code:
 * a failure never returns, and needs no cleaning up. */
#ifndef WEFT_CLI_CHECK_RULE_H
#define WEFT_CLI_CHECK_RULE_H

#include <inttypes.h>
#include <string.h>

#include <weft/weft.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct fixture fixture;

typedef struct rule {
    const char *name; /* "group.point" */
    void (*run)(fixture *t);
    uint32_t needs; /* weft_capability bits, without which it is skipped */
    const char *says;
} rule;

/* The suite in its order, from 0; NULL past the last. */
const rule *rule_at(int index);

/* Each list ends with a rule that has no name. */
extern const rule device_rules[], memory_rules[], copy_rules[], large_rules[], stream_rules[],
    event_rules[], query_rules[], kernel_rules[], prelude_rules[], atomic_rules[], map_rules[],
    job_rules[], recording_rules[], pipe_rules[], builtin_rules[], vector_rules[], matrix_rules[],
    closing_rules[];

struct fixture {
    const rule *rule;
    const char *device_name; /* as the user gave it */
    weft_context *context;
    const weft_device_info *device;
    weft_stream *stream; /* not the default one, so its work is really queued */
    uint64_t seed;
    struct buffer *buffers;
    weft_module *tasks;

    /* What a stall is made of; set by the first one. */
    void *filler;
    size_t filler_bytes;
    int filler_fills;
};

static inline bool can(const fixture *t, weft_capability capability) {
    return t->device->capabilities & capability;
}

/* ---- Verdicts ---- */

_Noreturn void broke(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For what a device may lack though no capability bit says so. The rule then returns. */
void lacks(const char *what);

/* Names the case at hand, for the message of any failure until the next call. */
void in_case(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define require(condition, ...) ((condition) ? (void)0 : broke(__VA_ARGS__))

/* The call gives WEFT_OK; gives an object, which is the macro's value; gives `status`. */
#define must(call) must_give(call, WEFT_OK, #call)
#define made(call) must_exist(call, #call)
#define refused(call, status) must_give(call, status, #call)

void must_give(weft_status got, weft_status expected, const char *call);
void *must_exist(const void *object, const char *call);

/* The thread's last failure has `words` in its message. */
void error_mentions(const char *words);

/* ---- Means ---- */

/* The sequence is the same whenever a rule runs. */
uint64_t pick_below(fixture *t, uint64_t bound);

/* calloc, which does not fail. */
void *zeros(size_t count, size_t size);

/* Keeps the stream busy for some milliseconds, so that whatever fails to wait for it shows. */
void stall(fixture *t, weft_stream *stream);

/* A rule that races with a stall tries this often, since the system may hold its thread up. */
enum { RACES = 3 };

/* Compiles `source`, in which HAS_FP64 is defined on a device that has it. */
weft_module *compile(fixture *t, const char *source, const char *name);

/* A task of tasks.kernel. It lives until the context closes. */
weft_function *task(fixture *t, const char *name);

#endif
