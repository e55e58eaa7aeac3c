#include "runtime/device/context.h"

#include <stdlib.h>
#include <string.h>

#include "base/fpenv.h"
#include "base/log.h"
#include "base/sized.h"
#include "runtime/stream/stream.h"
#include "runtime/tasks/task_log.h"

enum { CLOSED = 1, LOST = 2 };

/* Only a new child writes this, while it has one thread. */
static unsigned process_generation;

static void count_fork(void) {
    process_generation++;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, count_fork);
}

/* The count spares all other calls the cost of thread-local storage in a shared library. */
static atomic_int barred_threads;
static _Thread_local bool is_barred;

void wf_contexts_bar(bool barred) {
    is_barred = barred;
    barred_threads += barred ? 1 : -1;
}

bool wf_context_inherited(const weft_context *context) {
    return context->generation != process_generation ||
           (atomic_load_explicit(&barred_threads, memory_order_relaxed) && is_barred);
}

uint64_t wf_next_serial(void) {
    static _Atomic uint64_t last;
    return ++last;
}

weft_status wf_context_check_open(weft_context *context) {
    if (!context)
        return wf_fail_null("the context");
    if (wf_context_inherited(context))
        return weft_fail(
            WEFT_INVALID,
            is_barred ? "a callback of weft_launch_callback cannot use a context: queue it "
                        "with weft_stream_callback"
                      : "the context was inherited through fork: open a new one in the child");
    return context->state & CLOSED ? weft_fail(WEFT_INVALID, "the context is closed") : WEFT_OK;
}

weft_status wf_context_check(weft_context *context) {
    WF_TRY(wf_context_check_open(context));
    return context->state & LOST ? wf_failure_raise(&context->lost) : WEFT_OK;
}

weft_status wf_context_track_loss(weft_context *context, weft_status status) {
    if (status != WEFT_DEVICE_LOST)
        return status;
    if (weft_error_status() != status)
        weft_fail(status, "%s was lost", context->device.info.name);
    pthread_mutex_lock(&context->lock);
    wf_failure_capture(&context->lost);
    bool is_open = !(atomic_fetch_or(&context->state, LOST) & CLOSED);
    pthread_mutex_unlock(&context->lock);
    void *layer = is_open ? context->layer : NULL;
    if (layer && context->hooks->failed)
        context->hooks->failed(layer);
    return status;
}

static void destroy(weft_context *context) {
    wf_failure earlier = wf_failure_set_aside();
    context->references = 1; /* so that a hook's retain and release do not come here again */
    void *layer = context->layer;
    if (layer) {
        context->hooks->forget_stream(layer, context->default_stream);
        context->hooks->destroy(layer);
    }
    wf_progress_finish(context);
    wf_module_table_destroy(context);
    wf_memory_destroy(context);
    if (context->default_stream)
        wf_stream_release(context->default_stream);
    wf_task_logs_destroy(context);
    wf_profile_destroy(context->profile);
    wf_target_close(context->table, context->device.handle);
    if (context->has_chosen_stream)
        pthread_key_delete(context->chosen_stream);
    wf_failure_clear(&context->lost);
    pthread_mutex_destroy(&context->lock);
    pthread_mutex_destroy(&context->layer_lock);
    pthread_rwlock_destroy(&context->replay_lock);
    free(context);
    wf_failure_put_back(&earlier);
}

void wf_context_retain(weft_context *context) {
    atomic_fetch_add_explicit(&context->references, 1, memory_order_relaxed);
}

void wf_context_release(weft_context *context) {
    if (context && !wf_context_inherited(context) && --context->references == 0)
        destroy(context);
}

/* Takes the open device over. */
static weft_context *context_for(const wf_device *device) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    weft_context *context = wf_calloc(1, sizeof *context);
    if (!context) {
        wf_target_close(device->target->runtime, device->handle);
        return NULL;
    }
    context->device = *device;
    context->table = context->device.target->runtime;
    context->references = 1;
    context->generation = process_generation;
    pthread_mutex_init(&context->lock, NULL);
    pthread_mutex_init(&context->layer_lock, NULL);
    context->replay_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    wf_progress_init(&context->progress);
    wf_memory_init(&context->pool, &context->device.info);
    wf_module_table_init(&context->modules);
    if (wf_profile_start(context) == WEFT_OK)
        context->default_stream = wf_stream_create(context, WF_DEFAULT_STREAM, NULL, 0);
    if (!context->default_stream) {
        destroy(context);
        return NULL;
    }
    wf_log(WF_LOG_CHOICES, "opened %s (%s)", context->device.info.name, context->device.info.model);
    return context;
}

weft_context *weft_open(const char *device) {
    wf_device opened;
    return wf_device_open(device, &opened) == WEFT_OK ? context_for(&opened) : NULL;
}

weft_context *weft_target_adopt_device(const weft_target *target, int index,
                                       const weft_device_info *info, weft_target_device *device) {
    if (!target || !info || !device) {
        wf_fail_null("the target, its device or the device's description");
        return NULL;
    }
    const weft_target *registered = weft_target_find(target->name);
    if (!registered) {
        wf_target_close(target->runtime, device);
        return NULL;
    }
    wf_device adopted = wf_device_adopt(registered, index, info, device);
    return context_for(&adopted);
}

void weft_close(weft_context *context) {
    if (!context || wf_context_inherited(context) || context->state & CLOSED)
        return;
    wf_failure earlier = wf_failure_set_aside();
    for (weft_stream *stream = NULL; (stream = wf_stream_next(context, stream));) {
        wf_stream_finish(stream);
        wf_thread_stream_close(stream);
    }
    void *layer = context->layer;
    if (layer)
        context->hooks->close(layer);
    context->state |= CLOSED;
    wf_memory_close(context);
    if (context->profile && context->profile->summarises)
        wf_profile_print(context->profile, &context->device.info);
    wf_failure_put_back(&earlier);
    wf_context_release(context);
}

const weft_device_info *weft_context_device(const weft_context *context) {
    if (!context) {
        wf_fail_null("the context");
        return NULL;
    }
    return &context->device.info;
}

weft_target_device *weft_target_device_of(weft_context *context, const weft_target *target) {
    if (wf_context_check(context) != WEFT_OK)
        return NULL;
    if (target && target->name && strcmp(context->device.target->name, target->name) == 0)
        return context->device.handle;
    weft_fail(WEFT_INVALID, "the context's device is %s, and this call is for %s",
              context->device.info.name, target ? target->name : "no target");
    return NULL;
}

weft_status weft_context_counters(weft_context *context, weft_counters *counters) {
    WF_DEFAULT_FPENV;
    WF_TRY(wf_context_check(context));
    const wf_counters *counted = &context->counters;
    weft_counters now = {
        .compiles = counted->compiles,
        .cache_loads = counted->cache_loads,
        .launches = counted->launches,
        .replays = counted->replays,
        .allocations = counted->allocations,
        .uploads = counted->uploads,
        .downloads = counted->downloads,
        .waits = counted->waits,
        .compile_seconds = 1e-9 * (double)counted->compile_nanoseconds,
    };
    wf_memory_usage(&context->pool, &now.bytes_in_use, &now.bytes_pooled);
    return wf_sized_write(counters, &now, sizeof now, "weft_counters");
}

void *wf_context_layer(weft_context *context, const wf_hooks *hooks,
                       void *(*create)(weft_context *context)) {
    void *layer = context->layer;
    if (layer || wf_context_check(context) != WEFT_OK)
        return layer;
    pthread_mutex_lock(&context->layer_lock);
    if (!context->layer) {
        context->hooks = hooks;
        context->layer = create(context);
    }
    pthread_mutex_unlock(&context->layer_lock);
    return context->layer;
}
