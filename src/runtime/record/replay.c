/* Running recordings: as graphs or plain commands, once or until a flag says stop. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "base/types.h"
#include "runtime/record/recording.h"
#include "runtime/tasks/task_log.h"

struct wf_graph {
    wf_graph *next;
    weft_target_graph *handle;
    uint64_t stream;  /* the serial number of the one it serves */
    uint64_t edition; /* of the recording, when it was made */
    wf_retired retired;
};

/* What a recording holds at present. */
typedef struct contents {
    size_t commands;
    int kernels, host_steps;
    uint64_t edition; /* grows whenever a piece changes */
} contents;

static void lock_members(weft_recording *recording) {
    for (size_t i = 0; i < recording->members.count; i++)
        pthread_mutex_lock(&recording->members.items[i]->lock);
}

static void unlock_members(weft_recording *recording) {
    for (size_t i = 0; i < recording->members.count; i++)
        pthread_mutex_unlock(&recording->members.items[i]->lock);
}

static contents locked_contents(const weft_recording *recording) {
    contents sum = {0};
    for (size_t i = 0; i < recording->pieces.count; i++) {
        const wf_piece *piece = recording->pieces.items[i];
        sum.commands += piece->list.commands.count;
        sum.kernels += piece->list.kernels;
        sum.host_steps += piece->perform != NULL;
        sum.edition += piece->edition;
    }
    return sum;
}

static contents contents_of(weft_recording *recording) {
    lock_members(recording);
    contents sum = locked_contents(recording);
    unlock_members(recording);
    return sum;
}

/* Whether the target can have all of it at once. */
static bool suits_graph(contents now) {
    return now.commands > 0 && now.host_steps == 0;
}

int weft_recording_kernels(weft_recording *recording) {
    if (!recording || wf_context_inherited(recording->context))
        return 0;
    return contents_of(recording).kernels;
}

/* With the recording's lock held: puts `stream` behind the last user of its temporaries. */
static weft_status claim(weft_recording *recording, weft_stream *stream) {
    if (recording->last_stream == stream->serial)
        return WEFT_OK;
    weft_stream *last = wf_stream_find(recording->context, recording->last_stream);
    weft_status status = wf_order_after(stream, last);
    wf_stream_release(last);
    if (status == WEFT_OK)
        recording->last_stream = stream->serial;
    return status;
}

/* ---- Deferred work ---- */

/* The new command list pins its memory before the old one lets go, since they share much of it. */
static weft_status emit_again(wf_piece *piece, weft_stream *stream, uint64_t version) {
    wf_command_list fresh = {0};
    weft_status status = wf_piece_emit(piece, stream, &fresh);
    pthread_mutex_lock(&piece->owner->lock);
    if (status == WEFT_OK)
        status = claim(piece->owner, stream);
    if (status == WEFT_OK) {
        wf_command_list stale = piece->list;
        piece->list = fresh;
        fresh = stale;
        piece->version = version;
        piece->edition++;
    }
    pthread_mutex_unlock(&piece->owner->lock);
    wf_command_list_release(stream->context, &fresh);
    return status;
}

static weft_status refresh(weft_recording *recording, weft_stream *stream) {
    for (size_t i = 0; i < recording->pieces.count; i++) {
        wf_piece *piece = recording->pieces.items[i];
        if (!piece->deferred.emit)
            continue;
        uint64_t version = piece->deferred.version(piece->state);
        if (version != piece->version)
            WF_TRY(emit_again(piece, stream, version));
    }
    return WEFT_OK;
}

static weft_status foresee(const weft_recording *recording, int64_t runs) {
    for (size_t i = 0; i < recording->pieces.count; i++) {
        const wf_piece *piece = recording->pieces.items[i];
        if (piece->deferred.foresee)
            WF_TRY(piece->deferred.foresee(piece->state, runs));
    }
    return WEFT_OK;
}

void wf_replays_pause(weft_context *context) {
    pthread_rwlock_wrlock(&context->replay_lock);
}

void wf_replays_resume(weft_context *context) {
    pthread_rwlock_unlock(&context->replay_lock);
}

/* ---- Graphs. The caller holds the members' locks. ---- */

static void destroy_graph(weft_context *context, void *object) {
    wf_graph *graph = object;
    wf_target_graph_destroy(context->table, graph->handle);
    free(graph);
}

void wf_graphs_retire(weft_context *context, wf_graph *graphs) {
    while (graphs) {
        wf_graph *graph = graphs;
        graphs = graph->next;
        wf_retire(context, &graph->retired, destroy_graph, graph);
    }
}

/* Retires the graphs of other editions, and those whose streams are gone. */
static void prune_graphs(weft_recording *recording, uint64_t edition) {
    for (wf_graph **link = &recording->graphs; *link;) {
        wf_graph *graph = *link;
        weft_stream *served = wf_stream_find(recording->context, graph->stream);
        bool useful = served && graph->edition == edition;
        wf_stream_release(served);
        if (useful) {
            link = &graph->next;
        } else {
            *link = graph->next;
            wf_retire(recording->context, &graph->retired, destroy_graph, graph);
        }
    }
}

static weft_status create_graph(weft_recording *recording, size_t count,
                                weft_target_graph **handle) {
    if (count > INT_MAX)
        return weft_fail(WEFT_UNSUPPORTED, "a recording holds at most %d commands", INT_MAX);
    weft_command *commands = wf_malloc(count, sizeof *commands);
    if (!commands)
        return WEFT_NO_MEMORY;
    weft_command *next = commands;
    for (size_t i = 0; i < recording->pieces.count; i++) {
        const wf_command_list *list = &recording->pieces.items[i]->list;
        for (size_t k = 0; k < list->commands.count; k++)
            *next++ = list->commands.items[k];
    }
    weft_context *context = recording->context;
    weft_status status = wf_target_graph_create(context->table, context->device.handle, commands,
                                                (int)count, handle);
    free(commands);
    return wf_context_track_loss(context, status);
}

static wf_graph *graph_for(weft_recording *recording, const weft_stream *stream, contents now) {
    for (wf_graph *graph = recording->graphs; graph; graph = graph->next)
        if (graph->stream == stream->serial && graph->edition == now.edition)
            return graph;
    prune_graphs(recording, now.edition);
    wf_graph *graph = wf_calloc(1, sizeof *graph);
    if (!graph || create_graph(recording, now.commands, &graph->handle) != WEFT_OK) {
        free(graph);
        return NULL;
    }
    graph->stream = stream->serial;
    graph->edition = now.edition;
    graph->next = recording->graphs;
    recording->graphs = graph;
    return graph;
}

static weft_status launch_graph(weft_recording *recording, weft_stream *stream, contents now,
                                const weft_loop *loop) {
    wf_graph *graph = graph_for(recording, stream, now);
    if (!graph)
        return weft_error_status();
    pthread_mutex_lock(&stream->lock);
    wf_throttle_make_room(stream);
    weft_status status =
        wf_target_graph_launch(stream->context->table, graph->handle, stream->handle, loop);
    wf_stream_progress_add(&stream->progress);
    wf_throttle_add(stream);
    pthread_mutex_unlock(&stream->lock);
    return wf_context_track_loss(stream->context, status);
}

/* ---- Replaying ---- */

static weft_status perform_unlocked(const wf_piece *piece, weft_stream *stream) {
    pthread_mutex_unlock(&stream->lock);
    weft_status status = piece->perform(piece->state, stream);
    pthread_mutex_lock(&stream->lock);
    return status;
}

static weft_status submit_commands(const weft_recording *recording, weft_stream *stream) {
    weft_status status = WEFT_OK;
    pthread_mutex_lock(&stream->lock);
    for (size_t i = 0; i < recording->pieces.count && status == WEFT_OK; i++) {
        const wf_command_list *list = &recording->pieces.items[i]->list;
        if (recording->pieces.items[i]->perform)
            status = perform_unlocked(recording->pieces.items[i], stream);
        for (size_t k = 0; k < list->commands.count && status == WEFT_OK; k++)
            status = wf_stream_submit(stream, &list->commands.items[k]);
    }
    pthread_mutex_unlock(&stream->lock);
    return status;
}

static weft_status locked_run(weft_recording *recording, weft_stream *stream,
                              const weft_loop *loop) {
    for (size_t i = 0; i < recording->members.count; i++)
        WF_TRY(claim(recording->members.items[i], stream));
    contents now = locked_contents(recording);
    if (suits_graph(now) && wf_context_can(stream->context, WEFT_CAN_GRAPHS))
        return launch_graph(recording, stream, now, loop);
    return submit_commands(recording, stream);
}

/* Queues one replay, or with `loop` the target's own repeat. */
static weft_status run(weft_recording *recording, weft_stream *stream, const weft_loop *loop) {
    lock_members(recording);
    weft_status status = locked_run(recording, stream, loop);
    for (size_t i = 0; i < recording->pieces.count; i++)
        wf_task_log_expect(recording->pieces.items[i]->list.log, stream);
    unlock_members(recording);
    return status;
}

static weft_status run_once(weft_recording *recording, weft_stream *stream) {
    if (!stream->profiler)
        return run(recording, stream, NULL);
    wf_stream_profiler_begin(stream, WF_REPLAY);
    return wf_stream_profiler_end(stream, WF_REPLAY, run(recording, stream, NULL));
}

static weft_status check_pair(const weft_recording *recording, weft_stream *stream) {
    if (!recording)
        return wf_fail_null("the recording");
    return wf_stream_check_owner(stream, recording->context, "the recording");
}

static weft_status tell_layer(const weft_recording *recording, weft_stream *stream,
                              const weft_loop *loop) {
    weft_context *context = recording->context;
    WF_TRY(wf_stream_flush_pending(stream, true));
    if (!recording->access_sets)
        return WEFT_OK;
    return context->hooks->before_replay(context->layer, stream, recording->access_sets, loop);
}

/* Brings the recording up to date, and counts the replay. */
static weft_status prepare(weft_recording *recording, weft_stream *stream, contents *now) {
    WF_TRY(refresh(recording, stream));
    *now = contents_of(recording);
    wf_count(&recording->context->counters.replays, 1);
    wf_count(&recording->context->counters.launches, (uint64_t)now->kernels);
    return WEFT_OK;
}

static weft_status nest(weft_recording *recording, weft_stream *stream) {
    WF_TRY(tell_layer(recording, stream, NULL));
    pthread_mutex_lock(&stream->lock);
    weft_status status = wf_recorder_nest(wf_recorder_of(stream), recording);
    pthread_mutex_unlock(&stream->lock);
    return status;
}

void wf_replay_failed(const weft_recording *recording) {
    weft_context *context = recording->context;
    if (recording->access_sets && context->hooks->replay_failed)
        context->hooks->replay_failed(context->layer, recording->access_sets);
}

static weft_status outcome(const weft_recording *recording, weft_status status) {
    if (status != WEFT_OK)
        wf_replay_failed(recording);
    return status;
}

static weft_status start_replay(weft_recording *recording, weft_stream *stream) {
    WF_TRY(tell_layer(recording, stream, NULL));
    contents now;
    WF_TRY(prepare(recording, stream, &now));
    return run_once(recording, stream);
}

static weft_status replay(weft_recording *recording, weft_stream *stream) {
    WF_TRY(check_pair(recording, stream));
    if (wf_recorder_of(stream))
        return nest(recording, stream);
    WF_TRY(outcome(recording, foresee(recording, 1)));
    pthread_rwlock_rdlock(&recording->context->replay_lock);
    weft_status status = start_replay(recording, stream);
    pthread_rwlock_unlock(&recording->context->replay_lock);
    return outcome(recording, status);
}

weft_status weft_replay(weft_recording *recording, weft_stream *stream) {
    return wf_stream_result(stream, replay(recording, stream));
}

/* ---- Repeating ---- */

weft_status wf_loop_would_run(weft_stream *stream, const weft_loop *loop, bool *runs) {
    uint64_t bits = 0; /* every device, and its host, puts the low bytes first */
    WF_TRY(wf_download(stream, &bits, loop->stop, loop->stop_bytes));
    WF_TRY(wf_wait(stream));
    *runs = loop->max > 0 && (bits & loop->stop_mask) == 0;
    return WEFT_OK;
}

static weft_status loop_on_host(weft_recording *recording, weft_stream *stream,
                                const weft_loop *loop, bool is_empty) {
    int64_t rounds = 0;
    while (rounds < loop->max) {
        bool runs = false;
        WF_TRY(wf_loop_would_run(stream, loop, &runs));
        if (!runs)
            break;
        WF_TRY(run_once(recording, stream));
        rounds = is_empty ? loop->max : rounds + 1; /* with no work, nothing can set the flag */
    }
    if (!loop->count)
        return WEFT_OK;
    WF_TRY(wf_upload(stream, loop->count, &rounds, sizeof rounds));
    return wf_wait(stream);
}

static weft_status run_loop(weft_recording *recording, weft_stream *stream, const weft_loop *loop,
                            contents now) {
    if (loop->max == 0)
        return loop->count ? wf_memset(stream, loop->count, 0, sizeof *loop->count) : WEFT_OK;
    if (suits_graph(now) && wf_context_can(stream->context, WEFT_CAN_LOOP))
        return run(recording, stream, loop);
    return loop_on_host(recording, stream, loop, now.commands == 0 && now.host_steps == 0);
}

static weft_status check_element(weft_stream *stream, const void *element, size_t bytes,
                                 const char *what) {
    if ((uintptr_t)element % bytes != 0)
        return weft_fail(WEFT_INVALID, "%s is not aligned to its %zu bytes", what, bytes);
    return wf_memory_check_range(&stream->context->pool, element, bytes, what);
}

/* Checks the loop's fields, and adds those that follow from the flag's type. */
static weft_status complete_loop(weft_stream *stream, weft_loop *loop, weft_type stop_type) {
    size_t bytes = weft_type_size(stop_type);
    if (!loop->stop)
        return wf_fail_null("the stop flag");
    if (bytes == 0)
        return weft_fail(WEFT_INVALID, "the stop flag's type, %d, is not a weft_type", stop_type);
    if (wf_type_is_complex(stop_type))
        return weft_fail(WEFT_INVALID, "the stop flag cannot be complex");
    if (loop->max < 0)
        return weft_fail(WEFT_INVALID, "cannot repeat at most %" PRId64 " times", loop->max);
    WF_TRY(check_element(stream, loop->stop, bytes, "the stop flag"));
    if (loop->count)
        WF_TRY(check_element(stream, loop->count, sizeof *loop->count, "the count"));
    /* A float's sign is left out, since -0.0 is zero too. */
    bool is_float = wf_type_is_real(stop_type);
    loop->stop_bytes = (uint32_t)bytes;
    loop->stop_mask = UINT64_MAX >> (64 - 8 * bytes + is_float);
    return WEFT_OK;
}

static weft_status start_loop(weft_recording *recording, weft_stream *stream,
                              const weft_loop *loop) {
    WF_TRY(tell_layer(recording, stream, loop));
    contents now;
    WF_TRY(prepare(recording, stream, &now));
    if (!stream->profiler)
        return run_loop(recording, stream, loop, now);
    wf_stream_profiler_begin(stream, WF_REPEAT);
    return wf_stream_profiler_end(stream, WF_REPEAT, run_loop(recording, stream, loop, now));
}

static weft_status repeat(weft_recording *recording, weft_stream *stream, weft_loop *loop,
                          weft_type stop_type) {
    WF_TRY(check_pair(recording, stream));
    WF_TRY(wf_stream_check_not_recording(stream, "a repeat"));
    WF_TRY(complete_loop(stream, loop, stop_type));
    WF_TRY(outcome(recording, foresee(recording, loop->max)));
    pthread_rwlock_rdlock(&recording->context->replay_lock);
    weft_status status = start_loop(recording, stream, loop);
    pthread_rwlock_unlock(&recording->context->replay_lock);
    return outcome(recording, status);
}

weft_status weft_repeat(weft_recording *recording, weft_stream *stream, const void *stop,
                        weft_type stop_type, int64_t max, int64_t *count) {
    weft_loop loop = {.stop = stop, .max = max, .count = count};
    return wf_stream_result(stream, repeat(recording, stream, &loop, stop_type));
}
