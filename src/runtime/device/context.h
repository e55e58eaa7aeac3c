/* An open device, and all that its objects share.
 *
 * Locks are taken in this order: `replay_lock`, a job or a map, recordings (by serial number), a
 * stream's order lock or its callbacks, a stream, then any one of the pool, the module table and
 * the context. The context's lock is also held while a stream's is tried, which cannot block. */
#ifndef WEFT_RUNTIME_DEVICE_CONTEXT_H
#define WEFT_RUNTIME_DEVICE_CONTEXT_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "base/status.h"
#include "runtime/device/targets.h"
#include "runtime/layer.h"
#include "runtime/memory/pool.h"
#include "runtime/module/module.h"
#include "runtime/profile/profile.h"
#include "runtime/stream/progress.h"

typedef struct wf_counters {
    _Atomic uint64_t compiles, cache_loads, launches, replays, allocations, uploads, downloads,
        waits, compile_nanoseconds;
} wf_counters;

struct weft_context {
    wf_device device;
    const weft_runtime_table *table; /* the device's */
    atomic_long references;
    atomic_uint state;   /* 0 while it can be used */
    unsigned generation; /* of the process that opened it */
    weft_stream *default_stream;

    pthread_mutex_t lock; /* for the next group, and for `progress` */
    LIST_HEAD(, weft_stream) streams;
    uint64_t reserved_subs;
    wf_failure lost;

    /* Each thread's value is the serial number of the stream that it chose. */
    pthread_key_t chosen_stream;
    atomic_bool has_chosen_stream;
    _Atomic uint64_t streams_released;

    pthread_rwlock_t replay_lock; /* shared while a replay is queued; see wf_replays_pause */

    pthread_mutex_t layer_lock;
    const wf_hooks *hooks; /* valid once `layer` is set */
    void *_Atomic layer;

    wf_progress progress;
    wf_memory_pool pool;
    wf_module_table modules;
    struct wf_task_log *_Atomic task_logs; /* the list only grows */
    wf_counters counters;
    wf_profile *profile; /* NULL unless the environment asks for one */
};

/* Passes on the status of a call to the target. WEFT_DEVICE_LOST sticks to the context. */
weft_status wf_context_track_loss(weft_context *context, weft_status status);

/* While a thread is barred, it finds every context as wf_context_inherited says. */
void wf_contexts_bar(bool barred);

/* A number, never 0, that no other object of the process has. */
uint64_t wf_next_serial(void);

static inline bool wf_context_can(const weft_context *context, weft_capability capability) {
    return context->device.info.capabilities & capability;
}

static inline void wf_count(_Atomic uint64_t *counter, uint64_t amount) {
    atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

#endif
