/* Queues of work, and the way by which commands reach a target. */
#ifndef WEFT_RUNTIME_STREAM_STREAM_H
#define WEFT_RUNTIME_STREAM_STREAM_H

#include "runtime/device/context.h"
#include "runtime/profile/stream_profiler.h"
#include "runtime/stream/callbacks.h"
#include "runtime/stream/host_work.h"
#include "runtime/stream/throttle.h"

typedef enum wf_stream_kind {
    WF_DEFAULT_STREAM,
    WF_THREAD_STREAM,
    WF_JOB_STREAM,
    WF_USER_STREAM
} wf_stream_kind;

struct weft_stream {
    weft_context *context; /* retained, except by its own default stream */
    weft_target_stream *handle;
    wf_stream_kind kind;
    uint64_t serial;
    uint64_t maker;              /* the thread, by wf_thread_serial; 0 for a default stream */
    _Atomic pid_t owner;         /* of an open WF_THREAD_STREAM, as the kernel names it; else 0 */
    const weft_job *_Atomic job; /* whose Subs it runs on, or NULL */
    atomic_long references;
    atomic_bool closed;           /* its owner has released it */
    LIST_ENTRY(weft_stream) link; /* in the context's list, the newest first */

    pthread_mutex_t lock; /* for calls to the target, the fence, `failure` and the recorder */
    wf_stream_progress progress;
    wf_failure failure; /* of queued work, until it is collected */
    atomic_bool has_failure;
    struct wf_recorder *_Atomic recorder;

    pthread_mutex_t order_lock;
    weft_target_event *order_event; /* recorded on other streams, for this one to wait for */

    wf_stream_profiler *profiler; /* NULL unless the context has a profile */
    wf_throttle throttle;
    wf_callbacks callbacks;
    wf_host_work host_work;
    struct wf_task_log *task_log; /* NULL until a task needs it */
    char name[];
};

/* A number, never 0, that no other thread has had. */
uint64_t wf_thread_serial(void);

/* Closes a stream from weft_thread_stream, once, and does nothing to any other. */
void wf_thread_stream_close(weft_stream *stream);

/* `options` are checked, or NULL. `subs` as in weft_stream_traits. */
weft_stream *wf_stream_create(weft_context *context, wf_stream_kind kind,
                              const weft_stream_options *options, uint64_t subs);

/* As weft_target_adopt_stream. */
weft_stream *wf_stream_adopt(weft_context *context, weft_target_stream *handle, const char *name);

/* Waits for the stream's work, and gives it other Subs. */
weft_status wf_stream_move(weft_stream *stream, uint64_t subs);

/* For a stream on the Subs of options->job. */
weft_stream *wf_job_add_stream(weft_context *context, const weft_stream_options *options);

/* Drops any recording, starts pending statements and waits, for its callbacks too. Failures are
 * only logged. */
void wf_stream_finish(weft_stream *stream);

/* For the owner: finishes the stream, takes it out of its context and releases it. */
void wf_stream_close(weft_stream *stream);
void wf_stream_release(weft_stream *stream);

/* The open stream with this serial number, retained, or NULL. */
weft_stream *wf_stream_find(weft_context *context, uint64_t serial);

/* Walks the open streams with no lock held in between: releases `previous` (NULL to start), and
 * retains the next, or gives NULL at the end. */
weft_stream *wf_stream_next(weft_context *context, weft_stream *previous);

/* Fails for NULL, and for a stream whose context cannot be used. */
weft_status wf_stream_check(weft_stream *stream);

/* Fails when `what`, which belongs to `context`, does not suit the stream. */
weft_status wf_stream_check_owner(weft_stream *stream, const weft_context *context,
                                  const char *what);

/* Fails while the stream records. `what` names the call: "a wait". */
weft_status wf_stream_check_not_recording(weft_stream *stream, const char *what);

/* The failure that waits on the stream, which stays there. */
weft_status wf_stream_failure(weft_stream *stream);

/* Leaves the thread's failure on the stream, unless one is there. It takes the stream's lock. */
void wf_stream_keep_failure(weft_stream *stream);

/* Copies it, if there is one. The target gave it to an earlier wait, such as a resize's, and so no
 * longer gives it to events: whatever marks a point in the stream must carry it instead. */
void wf_stream_copy_failure(weft_stream *stream, wf_failure *copy);

/* Calls the vector layer's `flush`. */
weft_status wf_stream_flush_pending(weft_stream *stream, bool may_write);

/* Passes on the result of a call on `stream`, which may be NULL. A failure invalidates its
 * recording. */
weft_status wf_stream_result(weft_stream *stream, weft_status status);

/* With the stream's lock held: gives the command to the target, also while the stream records. */
weft_status wf_stream_submit(weft_stream *stream, const weft_command *command);

/* Holds the stream's later work back until the event is complete. */
weft_status wf_stream_hold(weft_stream *stream, weft_target_event *event);

/* Counts whatever native code may have queued so far as one piece of work. */
static inline void wf_stream_count_native_work(weft_stream *stream) {
    if (!stream->progress.has_native_work)
        return;
    pthread_mutex_lock(&stream->lock);
    wf_stream_progress_add(&stream->progress);
    pthread_mutex_unlock(&stream->lock);
}

/* Records the event at the stream's present end. */
weft_status wf_stream_mark(weft_stream *stream, weft_target_event *event);

/* An untimed event costs a GPU less. */
weft_event *wf_event_create(weft_context *context, bool timed);

/* weft_event_record without its checks, and with pending statements left as they are. */
weft_status wf_event_record(weft_event *event, weft_stream *stream);

#endif
