#include "runtime/stream/progress.h"

#include "runtime/device/context.h"
#include "runtime/stream/stream.h"
#include "runtime/tasks/task_log.h"

void wf_progress_init(wf_progress *progress) {
    STAILQ_INIT(&progress->retired);
}

uint64_t wf_progress_mark(weft_context *context) {
    return ++context->progress.clock;
}

static void raise_to(_Atomic uint64_t *value, uint64_t least) {
    uint64_t seen = *value;
    while (seen < least && !atomic_compare_exchange_weak(value, &seen, least))
        continue;
}

/* The clock is read first, so that the count covers all that was queued before that time. */
static wf_position present_end(const weft_stream *stream) {
    wf_position end = {.time = stream->context->progress.clock};
    end.sequence = stream->progress.submitted;
    return end;
}

static void reach(weft_stream *stream, wf_position position) {
    raise_to(&stream->progress.completed, position.sequence);
    raise_to(&stream->progress.passed, position.time);
}

void wf_stream_drain_work(weft_stream *stream) {
    weft_context *context = stream->context;
    wf_failure earlier = wf_failure_set_aside();
    wf_position end = present_end(stream);
    weft_status status = stream->profiler ? wf_stream_profiler_wait(stream)
                                          : wf_target_stream_wait(context->table, stream->handle);
    if (wf_context_track_loss(context, status) != WEFT_OK) {
        wf_stream_keep_failure(stream);
        if (status == WEFT_DEVICE_LOST)
            wf_host_work_await(&stream->host_work);
    }
    reach(stream, end);
    wf_failure_put_back(&earlier);
}

void wf_stream_drain(weft_stream *stream) {
    wf_stream_drain_work(stream);
    if (stream->context->task_logs)
        wf_task_logs_read(stream);
}

/* A fence that fails proves nothing and is dropped: the next wait reports the cause. */
static void read_fence(weft_stream *stream) {
    wf_stream_progress *progress = &stream->progress;
    bool complete = false;
    if (!progress->fence_is_set)
        return;
    if (wf_target_event_query(stream->context->table, progress->fence, &complete) != WEFT_OK) {
        progress->fence_is_set = false;
    } else if (complete) {
        progress->fence_is_set = false;
        reach(stream, progress->fence_position);
    }
}

static void advance_fence(weft_stream *stream) {
    wf_stream_progress *progress = &stream->progress;
    if (progress->fence_position.sequence <= progress->completed)
        progress->fence_is_set = false; /* a wait has overtaken it */
    read_fence(stream);
    if (progress->fence_is_set || wf_stream_progress_is_idle(progress))
        return;
    progress->fence_position = present_end(stream);
    progress->fence_is_set =
        wf_target_event_record(stream->context->table, progress->fence, stream->handle) == WEFT_OK;
    read_fence(stream);
}

/* It may be busy though its counts agree, so only a fence or a wait takes it past a mark. */
static void poll_native_stream(weft_stream *stream) {
    if (pthread_mutex_trylock(&stream->lock) != 0)
        return;
    read_fence(stream);
    if (stream->progress.passed < stream->context->progress.clock)
        wf_stream_progress_add(&stream->progress);
    advance_fence(stream);
    pthread_mutex_unlock(&stream->lock);
}

static void poll_stream(weft_stream *stream) {
    wf_position end = present_end(stream);
    /* Whoever holds the lock may be running a long kernel; a later poll will do. */
    if (stream->progress.completed < end.sequence && pthread_mutex_trylock(&stream->lock) == 0) {
        advance_fence(stream);
        pthread_mutex_unlock(&stream->lock);
    }
    if (stream->progress.completed >= end.sequence)
        reach(stream, end);
}

void wf_progress_poll(weft_context *context) {
    wf_progress *progress = &context->progress;
    wf_retired_list ready = STAILQ_HEAD_INITIALIZER(ready);
    wf_failure earlier = wf_failure_set_aside();
    pthread_mutex_lock(&context->lock);
    uint64_t passed = progress->clock;
    weft_stream *stream = NULL;
    LIST_FOREACH(stream, &context->streams, link) {
        if (stream->progress.has_native_work)
            poll_native_stream(stream);
        else
            poll_stream(stream);
        uint64_t own = stream->progress.passed;
        passed = own < passed ? own : passed;
    }
    raise_to(&progress->passed, passed);
    wf_retired *retired = NULL;
    while ((retired = STAILQ_FIRST(&progress->retired)) && retired->mark <= passed) {
        STAILQ_REMOVE_HEAD(&progress->retired, link);
        STAILQ_INSERT_TAIL(&ready, retired, link);
    }
    progress->has_retired = retired != NULL;
    pthread_mutex_unlock(&context->lock);
    while ((retired = STAILQ_FIRST(&ready))) {
        STAILQ_REMOVE_HEAD(&ready, link);
        retired->destroy(context, retired->object);
    }
    wf_failure_put_back(&earlier);
}

void wf_progress_finish(weft_context *context) {
    for (weft_stream *stream = NULL; (stream = wf_stream_next(context, stream));)
        wf_stream_drain(stream);
    wf_progress_poll(context);
}

void wf_retire(weft_context *context, wf_retired *retired,
               void (*destroy)(weft_context *context, void *object), void *object) {
    pthread_mutex_lock(&context->lock);
    *retired =
        (wf_retired){.mark = wf_progress_mark(context), .destroy = destroy, .object = object};
    STAILQ_INSERT_TAIL(&context->progress.retired, retired, link);
    context->progress.has_retired = true;
    pthread_mutex_unlock(&context->lock);
    wf_progress_poll(context);
}
