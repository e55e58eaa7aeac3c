#include "runtime/stream/stream.h"

#include <stdlib.h>
#include <string.h>

#include "base/sized.h"
#include "runtime/record/recording.h"
#include "runtime/tasks/task_log.h"

/* ---- Lifetime ---- */

void wf_stream_release(weft_stream *stream) {
    if (!stream || --stream->references > 0)
        return;
    weft_context *context = stream->context;
    wf_stream_profiler_destroy(stream);
    if (stream->progress.fence)
        wf_target_event_destroy(context->table, stream->progress.fence);
    if (stream->order_event)
        wf_target_event_destroy(context->table, stream->order_event);
    wf_task_log_release(stream->task_log);
    wf_throttle_destroy(stream);
    wf_callbacks_destroy(&stream->callbacks);
    wf_host_work_destroy(&stream->host_work);
    if (stream->handle)
        wf_target_stream_destroy(context->table, stream->handle);
    wf_failure_clear(&stream->failure);
    pthread_mutex_destroy(&stream->lock);
    pthread_mutex_destroy(&stream->order_lock);
    bool holds_context = stream->kind != WF_DEFAULT_STREAM;
    free(stream);
    if (holds_context)
        wf_context_release(context);
}

static weft_status create_handles(weft_stream *stream, const weft_stream_options *options,
                                  uint64_t subs) {
    const weft_runtime_table *table = stream->context->table;
    weft_target_device *device = stream->context->device.handle;
    weft_stream_traits traits = {.subs = subs,
                                 .may_run_inline = stream->kind == WF_DEFAULT_STREAM,
                                 .priority = options->priority};
    if (!stream->handle)
        WF_TRY(wf_target_stream_create(table, device, &traits, &stream->handle));
    WF_TRY(wf_target_event_create(table, device, false, &stream->progress.fence));
    WF_TRY(wf_target_event_create(table, device, false, &stream->order_event));
    WF_TRY(wf_stream_profiler_create(stream));
    return wf_throttle_init(stream, options->queue_length);
}

/* Takes `adopted` over, or for NULL has the target make a handle. */
static weft_stream *create(weft_context *context, wf_stream_kind kind,
                           const weft_stream_options *options, uint64_t subs,
                           weft_target_stream *adopted) {
    static const weft_stream_options defaults;
    static const char *const names[] = {[WF_DEFAULT_STREAM] = "default",
                                        [WF_THREAD_STREAM] = "thread",
                                        [WF_JOB_STREAM] = "job",
                                        [WF_USER_STREAM] = ""};
    options = options ? options : &defaults;
    const char *name = options->name ? options->name : names[kind];
    size_t name_bytes = strlen(name) + 1;
    weft_stream *stream = wf_calloc(1, sizeof *stream + name_bytes);
    if (!stream) {
        if (adopted)
            wf_target_stream_destroy(context->table, adopted);
        return NULL;
    }
    memcpy(stream->name, name, name_bytes);
    stream->handle = adopted;
    stream->progress.has_native_work = adopted != NULL;
    stream->job = options->job;
    wf_callbacks_init(&stream->callbacks);
    wf_host_work_init(&stream->host_work);
    stream->context = context;
    stream->kind = kind;
    stream->maker = kind == WF_DEFAULT_STREAM ? 0 : wf_thread_serial();
    stream->references = 1;
    pthread_mutex_init(&stream->lock, NULL);
    pthread_mutex_init(&stream->order_lock, NULL);
    if (kind != WF_DEFAULT_STREAM)
        wf_context_retain(context);
    if (wf_context_track_loss(context, create_handles(stream, options, subs)) != WEFT_OK) {
        wf_stream_release(stream);
        return NULL;
    }
    pthread_mutex_lock(&context->lock);
    stream->serial = wf_next_serial();
    stream->progress.passed = context->progress.clock;
    LIST_INSERT_HEAD(&context->streams, stream, link);
    pthread_mutex_unlock(&context->lock);
    return stream;
}

weft_stream *wf_stream_create(weft_context *context, wf_stream_kind kind,
                              const weft_stream_options *options, uint64_t subs) {
    return create(context, kind, options, subs, NULL);
}

weft_stream *wf_stream_adopt(weft_context *context, weft_target_stream *handle, const char *name) {
    return create(context, WF_USER_STREAM, &(weft_stream_options){.name = name}, 0, handle);
}

static weft_status read_options(weft_stream_options *own, const weft_stream_options *given) {
    WF_TRY(wf_sized_read(own, sizeof *own, given, "weft_stream_options"));
    if (own->priority < 0)
        return weft_fail(WEFT_INVALID, "a stream's priority is %d, and the lowest is 0",
                         own->priority);
    if (own->queue_length < 0 || own->queue_length > WF_LONGEST_QUEUE)
        return weft_fail(WEFT_INVALID, "a stream's queue length is %d, and must be from 0 to %d",
                         own->queue_length, WF_LONGEST_QUEUE);
    return WEFT_OK;
}

weft_stream *weft_stream_create(weft_context *context, const weft_stream_options *options) {
    weft_stream_options own;
    if (wf_context_check(context) != WEFT_OK || read_options(&own, options) != WEFT_OK)
        return NULL;
    return own.job ? wf_job_add_stream(context, &own)
                   : wf_stream_create(context, WF_USER_STREAM, &own, 0);
}

const char *weft_stream_name(const weft_stream *stream) {
    return stream ? stream->name : "";
}

/* The lock keeps other threads from queueing between the wait and the move. */
weft_status wf_stream_move(weft_stream *stream, uint64_t subs) {
    const weft_runtime_table *table = stream->context->table;
    pthread_mutex_lock(&stream->lock);
    wf_failure earlier = wf_failure_set_aside();
    if (wf_context_track_loss(stream->context, wf_target_stream_wait(table, stream->handle)) !=
        WEFT_OK) {
        wf_failure_capture(&stream->failure);
        stream->has_failure = true;
    }
    wf_failure_put_back(&earlier);
    weft_status status = wf_target_stream_move(table, stream->handle, subs);
    pthread_mutex_unlock(&stream->lock);
    return wf_context_track_loss(stream->context, status);
}

void wf_stream_close(weft_stream *stream) {
    weft_context *context = stream->context;
    wf_stream_finish(stream);
    stream->closed = true;
    void *layer = context->layer;
    if (layer) {
        context->hooks->forget_stream(layer, stream);
        /* Another thread may have queued on it until the layer forgot it. */
        wf_stream_drain(stream);
    }
    wf_memory_forget_stream(&context->pool, stream);
    pthread_mutex_lock(&context->lock);
    LIST_REMOVE(stream, link);
    context->streams_released++;
    pthread_mutex_unlock(&context->lock);
    wf_progress_poll(context);
    wf_stream_release(stream);
}

void weft_stream_release(weft_stream *stream) {
    if (stream && stream->kind == WF_USER_STREAM && !wf_context_inherited(stream->context))
        wf_stream_close(stream);
}

/* The newest open stream with a serial number in [least, most], retained. */
static weft_stream *retain_newest(weft_context *context, uint64_t least, uint64_t most) {
    pthread_mutex_lock(&context->lock);
    weft_stream *stream = LIST_FIRST(&context->streams);
    while (stream && (stream->serial > most || stream->serial < least))
        stream = LIST_NEXT(stream, link);
    if (stream)
        stream->references++;
    pthread_mutex_unlock(&context->lock);
    return stream;
}

weft_stream *wf_stream_find(weft_context *context, uint64_t serial) {
    return retain_newest(context, serial, serial);
}

weft_stream *wf_stream_next(weft_context *context, weft_stream *previous) {
    weft_stream *next = retain_newest(context, 0, previous ? previous->serial - 1 : UINT64_MAX);
    wf_stream_release(previous);
    return next;
}

/* ---- Checks ---- */

weft_context *wf_stream_context(const weft_stream *stream) {
    return stream ? stream->context : NULL;
}

weft_status wf_stream_check(weft_stream *stream) {
    return stream ? wf_context_check(stream->context) : wf_fail_null("the stream");
}

weft_status wf_stream_check_owner(weft_stream *stream, const weft_context *context,
                                  const char *what) {
    WF_TRY(wf_stream_check(stream));
    if (stream->context != context)
        return weft_fail(WEFT_INVALID, "%s and the stream belong to different contexts", what);
    return WEFT_OK;
}

weft_status wf_stream_check_not_recording(weft_stream *stream, const char *what) {
    WF_TRY(wf_stream_check(stream));
    if (wf_recorder_of(stream))
        return weft_fail(WEFT_INVALID, "%s is not allowed while the stream is recording", what);
    return WEFT_OK;
}

weft_status wf_stream_flush_pending(weft_stream *stream, bool may_write) {
    void *layer = stream->context->layer;
    return layer ? stream->context->hooks->flush(layer, stream, may_write) : WEFT_OK;
}

weft_status wf_stream_result(weft_stream *stream, weft_status status) {
    if (status == WEFT_OK)
        return status;
    wf_recording_invalidate(stream);
    void *layer = stream ? stream->context->layer : NULL;
    if (layer && stream->context->hooks->failed && !wf_context_inherited(stream->context))
        stream->context->hooks->failed(layer);
    return status;
}

/* ---- Queueing and ordering ---- */

weft_status wf_stream_submit(weft_stream *stream, const weft_command *command) {
    if (stream->throttle.length)
        wf_throttle_make_room(stream);
    weft_status status = stream->profiler
                             ? wf_stream_profiler_submit(stream, command)
                             : wf_target_submit(stream->context->table, stream->handle, command);
    wf_stream_progress_add(&stream->progress);
    if (stream->throttle.length)
        wf_throttle_add(stream);
    return status == WEFT_OK ? status : wf_context_track_loss(stream->context, status);
}

weft_status wf_stream_hold(weft_stream *stream, weft_target_event *event) {
    pthread_mutex_lock(&stream->lock);
    weft_status status = wf_target_stream_after(stream->context->table, stream->handle, event);
    /* Counted as work, since memory freed on this stream may be in use before the event. */
    wf_stream_progress_add(&stream->progress);
    pthread_mutex_unlock(&stream->lock);
    return wf_context_track_loss(stream->context, status);
}

weft_status wf_stream_mark(weft_stream *stream, weft_target_event *event) {
    pthread_mutex_lock(&stream->lock);
    weft_status status = wf_target_event_record(stream->context->table, event, stream->handle);
    pthread_mutex_unlock(&stream->lock);
    return wf_context_track_loss(stream->context, status);
}

weft_status wf_order_after(weft_stream *stream, weft_stream *other) {
    WF_TRY(wf_stream_check(stream));
    if (!other || other == stream)
        return WEFT_OK;
    wf_stream_count_native_work(other);
    if (wf_stream_progress_is_idle(&other->progress))
        return WEFT_OK;
    pthread_mutex_lock(&stream->order_lock);
    weft_status status = wf_stream_mark(other, stream->order_event);
    if (status == WEFT_OK)
        status = wf_stream_hold(stream, stream->order_event);
    pthread_mutex_unlock(&stream->order_lock);
    return status;
}
