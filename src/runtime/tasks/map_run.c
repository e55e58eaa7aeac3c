/* Running maps, and learning how their runs end.
 *
 * An event behind each run would cost half a launch on a GPU, and keep the next kernel from
 * starting early. So a plain run is marked only when someone asks about it. */
#include "runtime/record/recording.h"
#include "runtime/stream/launch.h"
#include "runtime/tasks/map.h"

/* ---- In a recording ---- */

static weft_status emit(void *state, weft_stream *stream) {
    weft_task_map *map = state;
    pthread_mutex_lock(&map->lock);
    weft_status status = wf_launch_kernel(stream, map->function, &map->kernel);
    pthread_mutex_unlock(&map->lock);
    return status;
}

static uint64_t version(void *state) {
    return ((weft_task_map *)state)->version;
}

static void release(void *state) {
    weft_task_map_release(state);
}

static weft_status record(weft_task_map *map, weft_stream *stream) {
    static const wf_deferred deferred = {emit, version, release, NULL};
    map->references++;
    return wf_record_deferred(stream, &deferred, map);
}

/* ---- Running. These two need the lock. ---- */

static weft_status mark_end(weft_task_map *map) {
    if (!map->end && !(map->end = wf_event_create(map->context, false)))
        return weft_error_status();
    WF_TRY(wf_event_record(map->end, map->last.stream));
    map->last.is_marked = true;
    return WEFT_OK;
}

static weft_status submit(weft_task_map *map, weft_stream *stream) {
    const weft_task_map_options *options = &map->options;
    WF_TRY(options->statistics ? wf_map_stats_launch(map, stream)
                               : wf_launch_kernel(stream, map->function, &map->kernel));
    if (map->last.stream != stream) {
        stream->references++;
        wf_stream_release(map->last.stream);
    }
    map->runs++;
    map->last =
        (wf_run){stream, stream->progress.submitted, .tasks = map->words[WEFT_TASK_COUNT].as.i64,
                 .batch = map->words[WEFT_TASK_BATCH].as.i64, .is_measured = options->statistics};
    /* Where a run can fail alone, only its event remembers that once the stream was waited for. */
    if (options->statistics || wf_context_can(map->context, WEFT_CAN_ISOLATE))
        WF_TRY(mark_end(map));
    if (!options->on_complete && !options->on_error)
        return WEFT_OK;
    WF_TRY(wf_callbacks_add(stream, options->on_complete, options->on_error, options->user));
    map->last.callbacks = stream->callbacks.queued;
    return WEFT_OK;
}

static weft_status run_on(weft_task_map *map, weft_stream *stream) {
    if (stream->closed)
        return weft_fail(WEFT_INVALID, "the map's stream was released: bind it to another");
    WF_TRY(wf_stream_flush_pending(stream, true));
    if (wf_recorder_of(stream))
        return record(map, stream);
    pthread_mutex_lock(&map->lock);
    atomic_store_explicit(&map->is_submitting, true, memory_order_relaxed);
    weft_status status = submit(map, stream);
    atomic_store_explicit(&map->is_submitting, false, memory_order_relaxed);
    pthread_mutex_unlock(&map->lock);
    return status;
}

weft_status weft_task_map_run(weft_task_map *map) {
    WF_TRY(wf_map_check(map));
    pthread_mutex_lock(&map->lock);
    weft_stream *stream =
        map->options.stream ? map->options.stream : weft_current_stream(map->context);
    if (stream)
        stream->references++;
    map->references++; /* its callback may release it before this call returns */
    pthread_mutex_unlock(&map->lock);
    weft_status status =
        stream ? wf_stream_result(stream, run_on(map, stream)) : weft_error_status();
    wf_stream_release(stream);
    weft_task_map_release(map);
    return status;
}

/* ---- The last run ---- */

/* With the lock held. */
static weft_status query(weft_task_map *map, bool *complete) {
    weft_stream *stream = map->last.stream;
    if (!map->last.is_marked) {
        *complete = stream->progress.completed >= map->last.sequence;
        if (*complete)
            return wf_stream_failure(stream);
        WF_TRY(mark_end(map));
    }
    return weft_event_query(map->end, complete);
}

weft_task_map_state weft_task_map_query(weft_task_map *map) {
    if (wf_map_check(map) != WEFT_OK)
        return WEFT_MAP_FAILED;
    if (map->is_submitting)
        return WEFT_MAP_RUNNING;
    bool complete = false;
    pthread_mutex_lock(&map->lock);
    bool has_run = map->last.stream != NULL;
    weft_status status = has_run ? query(map, &complete) : WEFT_OK;
    pthread_mutex_unlock(&map->lock);
    if (status != WEFT_OK)
        return WEFT_MAP_FAILED;
    return complete ? WEFT_MAP_COMPLETE : has_run ? WEFT_MAP_RUNNING : WEFT_MAP_IDLE;
}

static weft_status await_run(weft_task_map *map, const wf_run *run) {
    weft_context *context = map->context;
    WF_TRY(wf_context_check(context));
    bool has_log = map->function->signature->has_log; /* which only a stream's wait reads */
    if (run->is_marked && !has_log)
        return weft_event_wait(map->end);
    wf_count(&context->counters.waits, 1);
    if (has_log || run->stream->progress.completed < run->sequence)
        wf_stream_drain(run->stream);
    WF_TRY(wf_stream_failure(run->stream));
    return run->is_marked ? weft_event_wait(map->end) : WEFT_OK;
}

/* On a lost device it still waits for the callback, whose data the caller may go on to free. */
weft_status weft_task_map_wait(weft_task_map *map) {
    weft_status status = wf_map_check(map);
    if (!map || (status != WEFT_OK && status != WEFT_DEVICE_LOST))
        return status;
    pthread_mutex_lock(&map->lock);
    wf_run run = map->last;
    if (run.stream)
        run.stream->references++;
    pthread_mutex_unlock(&map->lock);
    if (!run.stream)
        return status;
    status = await_run(map, &run);
    wf_callbacks_await(run.stream, run.callbacks);
    wf_stream_release(run.stream);
    return status;
}
