/* Turning pending instructions into launches. */
#ifndef WEFT_VECTOR_SCHEDULE_LAUNCH_H
#define WEFT_VECTOR_SCHEDULE_LAUNCH_H

#include "vector/state.h"

/* Queues, or records, the window's first `count` instructions, and leaves them in it.
 * `unlocked` is as for wf_batch_compile. When that is set, their kernels are compiled and nothing
 * is queued, since the window may have changed. */
weft_status wf_launch_instructions(wf_window *window, int count, bool *unlocked);

/* Queues a kernel of a module that takes pairs (primitives/pairs.h). The window is not a stream's
 * own, and holds only maps. Its two last instructions store the key and the value. */
struct wf_fixed_module;
weft_status wf_launch_consumer(wf_window *window, const struct wf_fixed_module *module,
                               const char *kernel, wf_grid grid, const weft_arg *args,
                               int arg_count);

#endif
