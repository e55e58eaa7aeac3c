/* Running fixed kernels, whose text does not depend on the call, and their scratch memory.
 * kernels/fixed.kernel has the macros that declare them. */
#ifndef WEFT_PRIMITIVES_FIXED_H
#define WEFT_PRIMITIVES_FIXED_H

#include "base/text.h"
#include "base/util.h"
#include "runtime/layer.h"

/* The lanes of every fixed kernel's group on a SIMT device. */
enum { WF_FIXED_LANES = 256 };

/* A module's source is `definitions`, fixed.kernel and `text`. The struct must be static, since a
 * context knows the module by its address. */
typedef struct wf_fixed_module {
    const char *name, *definitions, *text;
} wf_fixed_module;

/* Appends that source. */
weft_status wf_fixed_source(const wf_fixed_module *fixed, wf_text *source);

/* Gather, scatter, segments and scan. */
extern const wf_fixed_module wf_index_module;

/* wf_sort's on a CPU or a large GPU. `item_size` is that of the order's elements, or 0. */
const wf_fixed_module *wf_sort_module(bool has_wide_keys, size_t item_size);

/* The last two arguments of the calls below. */
#define WF_ARGS(...) (const weft_arg[]){__VA_ARGS__}, (int)WF_COUNT(((weft_arg[]){__VA_ARGS__}))

/* Queues a GROUP_KERNEL. `bytes` is about what it moves, by which a CPU judges how many threads
 * pay. */
weft_status wf_run_groups(weft_stream *stream, const wf_fixed_module *module, const char *kernel,
                          int64_t groups, int64_t bytes, const weft_arg *args, int arg_count);

/* Queues an EACH_KERNEL, whose first argument is its count. */
weft_status wf_run_each(weft_stream *stream, const wf_fixed_module *module, const char *kernel,
                        const weft_arg *args, int arg_count);

static inline const weft_device_info *wf_stream_device(const weft_stream *stream) {
    return weft_context_device(wf_stream_context(stream));
}

static inline bool wf_stream_is_simt(const weft_stream *stream) {
    return wf_stream_device(stream)->device_class == WEFT_SIMT;
}

/* The length of the chunks, a multiple of `unit`, that cut `count` elements into enough groups to
 * fill the device, and at most 1024. */
int64_t wf_chunk_length(const weft_stream *stream, int64_t count, int64_t unit);

/* Copies to the host, and waits. */
weft_status wf_fetch(weft_stream *stream, void *host, const void *from, size_t bytes);

/* Temporary device arrays that are freed together. Start it as {.stream = stream}. A failure
 * sticks, so one look at `status` after several arrays is enough. */
typedef struct wf_scratch {
    weft_stream *stream;
    weft_status status;
    int count;
    void *arrays[16];
} wf_scratch;

void *wf_scratch_take(wf_scratch *scratch, int64_t count, size_t element_size);

/* For an array that only saves time. Gives NULL, and no failure, if the device is short of memory.
 */
void *wf_scratch_if_spare(wf_scratch *scratch, int64_t count, size_t element_size);

/* Frees one of the arrays early, in stream order. NULL is no error. */
void wf_scratch_give_back(wf_scratch *scratch, void *array);

/* Frees the arrays in stream order, and passes `status` on. */
weft_status wf_scratch_finish(wf_scratch *scratch, weft_status status);

#endif
