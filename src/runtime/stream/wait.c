/* Waiting for streams, and the failures of their work. */
#include "base/log.h"
#include "runtime/record/recording.h"

weft_status wf_stream_failure(weft_stream *stream) {
    if (!stream->has_failure)
        return WEFT_OK;
    pthread_mutex_lock(&stream->lock);
    weft_status status = wf_failure_raise(&stream->failure);
    pthread_mutex_unlock(&stream->lock);
    return status;
}

void wf_stream_keep_failure(weft_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    wf_failure_capture(&stream->failure);
    stream->has_failure = true;
    pthread_mutex_unlock(&stream->lock);
}

void wf_stream_copy_failure(weft_stream *stream, wf_failure *copy) {
    if (!stream->has_failure)
        return;
    wf_failure earlier = wf_failure_set_aside();
    wf_stream_failure(stream);
    wf_failure_capture(copy);
    wf_failure_put_back(&earlier);
}

static weft_status collect_failure(weft_stream *stream) {
    if (!stream->has_failure)
        return WEFT_OK;
    pthread_mutex_lock(&stream->lock);
    weft_status status = wf_failure_raise(&stream->failure);
    if (status != WEFT_OK && stream->kind == WF_USER_STREAM && *stream->name)
        weft_fail(status, "%s (on stream \"%s\")", weft_error(), stream->name);
    wf_failure_clear(&stream->failure);
    stream->has_failure = false;
    pthread_mutex_unlock(&stream->lock);
    return status;
}

void wf_stream_finish(weft_stream *stream) {
    wf_failure earlier = wf_failure_set_aside();
    if (stream->recorder)
        weft_recording_release(weft_record_end(stream));
    bool started =
        wf_stream_check(stream) != WEFT_OK || wf_stream_flush_pending(stream, false) == WEFT_OK;
    wf_callbacks_stop(stream);
    wf_stream_drain(stream);
    if (collect_failure(stream) != WEFT_OK || !started)
        wf_log(WF_LOG_CHOICES, "a stream ended with a failure that nobody collected: %s",
               weft_error());
    wf_failure_put_back(&earlier);
}

static weft_status check_wait(weft_stream *stream) {
    return wf_stream_result(stream, wf_stream_check_not_recording(stream, "a wait"));
}

static weft_status wait_and_collect(weft_stream *stream) {
    weft_context *context = stream->context;
    wf_count(&context->counters.waits, 1);
    wf_stream_drain(stream);
    if (context->progress.has_retired)
        wf_progress_poll(context);
    wf_memory_keep_bound(context);
    return collect_failure(stream);
}

weft_status wf_wait(weft_stream *stream) {
    WF_TRY(check_wait(stream));
    return wait_and_collect(stream);
}

weft_status wf_wait_after(weft_stream *stream, weft_status status) {
    if (status == WEFT_OK)
        return wf_wait(stream);
    wf_failure earlier = wf_failure_set_aside();
    wf_wait(stream);
    wf_failure_put_back(&earlier);
    return status;
}

static weft_status collect_from_layer(weft_stream *stream) {
    void *layer = stream->context->layer;
    return layer ? stream->context->hooks->collect(layer, stream) : WEFT_OK;
}

static void keep_first(wf_failure *first, weft_status status) {
    if (status != WEFT_OK)
        wf_failure_capture(first);
}

static weft_status raise_and_clear(wf_failure *failure) {
    weft_status status = wf_failure_raise(failure);
    wf_failure_clear(failure);
    return status;
}

/* It waits whatever fails, since the caller will go on to reuse the host memory of copies. Another
 * thread may begin a recording at any moment, and must not have it invalidated. */
static void flush_and_wait(weft_stream *stream, wf_failure *first) {
    if (!stream->recorder)
        keep_first(first, wf_stream_flush_pending(stream, false));
    uint64_t callbacks = stream->callbacks.queued;
    keep_first(first, wait_and_collect(stream));
    wf_callbacks_await(stream, callbacks);
    if (!stream->recorder)
        keep_first(first, collect_from_layer(stream));
}

/* They are still called, with that status. */
static void await_callbacks_of_lost(weft_stream *stream) {
    wf_host_work_await(&stream->host_work);
    wf_callbacks_await(stream, stream->callbacks.queued);
}

weft_status weft_stream_wait(weft_stream *stream) {
    if (!stream)
        return wf_fail_null("the stream");
    weft_status status = check_wait(stream);
    if (status == WEFT_DEVICE_LOST)
        await_callbacks_of_lost(stream);
    WF_TRY(status);
    wf_failure first = {0};
    flush_and_wait(stream, &first);
    return raise_and_clear(&first);
}

static weft_status synchronize(weft_context *context, bool only_own) {
    if (!context)
        return wf_fail_null("the context");
    weft_status status = wf_context_check(context);
    if (status == WEFT_DEVICE_LOST)
        for (weft_stream *stream = NULL; (stream = wf_stream_next(context, stream));)
            await_callbacks_of_lost(stream);
    WF_TRY(status);
    const weft_stream *current = weft_current_stream(context);
    wf_failure first = {0};
    for (weft_stream *stream = NULL; (stream = wf_stream_next(context, stream));) {
        if (only_own && stream != current && stream->maker != wf_thread_serial())
            continue;
        if (wf_recorded_by_this_thread(stream))
            keep_first(&first, check_wait(stream));
        else
            flush_and_wait(stream, &first);
    }
    return raise_and_clear(&first);
}

weft_status weft_synchronize(weft_context *context) {
    return synchronize(context, false);
}

weft_status weft_synchronize_thread(weft_context *context) {
    return synchronize(context, true);
}
