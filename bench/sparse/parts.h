/* The parts of the sparse benchmark that follow the race of products. */
#ifndef WEFT_BENCH_PARTS_H
#define WEFT_BENCH_PARTS_H

#include <limits.h>

#include "sparse/product.h"

/* A step of CG with each of weft's layouts, and with each peer's fastest product. */
void bench_cg(session *run, const problem *task, const race *products);

/* New values from device memory, beside a product of the same matrix. */
void bench_update(session *run, weft_context *context, const problem *task, const char *layout);

/* From arrays, in pageable host memory or on the device, to the end of the first product. */
void bench_ready(session *run, weft_context *context, const problem *task);

/* Whole solves, and then the product inside them beside the peers'. */
void bench_solve(session *run, weft_context *context, const problem *task);

/* What a user waits for before the first product. */
typedef struct waits {
    char cache[PATH_MAX]; /* a kernel cache that starts empty */
    double cold_compile_seconds;
    double warm_compile_seconds;
    double peak_bytes; /* of resident memory while planning, above what was there before */
} waits;

/* Points weft at an empty kernel cache, then plans and multiplies once in a context of its own. The
 * next context finds the cache warm. Call waits_end whatever this returns. */
weft_status waits_begin(waits *measured, const session *run, const problem *task,
                        const char *layout);

/* Runs the first product of the next context. */
void waits_warm_start(waits *measured, contender *product);

/* The product race must have been run, with weft's contender first. */
void waits_publish(const waits *measured, session *run, const problem *task, const race *products);
void waits_end(waits *measured);

/* Products of complex matrices that are made from the real one. */
void bench_complex(session *run, weft_context *context, const problem *task,
                   const char *const *layouts, int layout_count);

#endif
