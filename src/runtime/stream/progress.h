/* Knowing when queued work has ended, without an event for each launch.
 *
 * A stream counts what it is given, and learns what has ended from waits and from one event, its
 * fence, which is recorded only when someone asks. For "all work queued so far, on any stream", a
 * context has a clock: a mark is a tick of it, and has passed once every stream has been seen to
 * finish all that it held at some later time. */
#ifndef WEFT_RUNTIME_STREAM_PROGRESS_H
#define WEFT_RUNTIME_STREAM_PROGRESS_H

#include <stdatomic.h>
#include <sys/queue.h>

#include <weft/target.h>

/* Part of an object that must outlive the work queued when it was released. */
typedef struct wf_retired {
    STAILQ_ENTRY(wf_retired) link;
    uint64_t mark;
    void (*destroy)(weft_context *context, void *object);
    void *object;
} wf_retired;

typedef STAILQ_HEAD(wf_retired_list, wf_retired) wf_retired_list;

typedef struct wf_progress {
    _Atomic uint64_t clock;
    _Atomic uint64_t passed; /* the latest mark that has */
    wf_retired_list retired; /* the oldest first */
    atomic_bool has_retired;
} wf_progress;

/* A stream's count of work, and the context's clock, at one moment. */
typedef struct wf_position {
    uint64_t sequence, time;
} wf_position;

typedef struct wf_stream_progress {
    _Atomic uint64_t submitted, completed;
    _Atomic uint64_t passed; /* all that was queued before this time has ended */
    weft_target_event *fence;
    wf_position fence_position;
    bool fence_is_set;
    atomic_bool has_native_work; /* the user has its queue, so the counts may miss some work */
} wf_stream_progress;

void wf_progress_init(wf_progress *progress);

/* A mark for all the work that is queued now. */
uint64_t wf_progress_mark(weft_context *context);

/* Brings the counts up to date without waiting, and destroys what was retired and has passed. */
void wf_progress_poll(weft_context *context);

/* Waits for every stream, then polls. Failures stay on their streams. */
void wf_progress_finish(weft_context *context);

/* Calls `destroy`, with no lock of the context held, once all work queued so far has ended. */
void wf_retire(weft_context *context, wf_retired *retired,
               void (*destroy)(weft_context *context, void *object), void *object);

/* Waits for the stream. A failure of its work stays on it; the thread's own does not change. */
void wf_stream_drain(weft_stream *stream);

/* The same, but it reads no task's log. */
void wf_stream_drain_work(weft_stream *stream);

static inline bool wf_stream_progress_is_idle(const wf_stream_progress *progress) {
    uint64_t submitted = progress->submitted;
    return progress->completed >= submitted;
}

/* With the stream's lock held, after the target took the work: a wait that sees the new count must
 * cover that work. */
static inline void wf_stream_progress_add(wf_stream_progress *progress) {
    uint64_t submitted = atomic_load_explicit(&progress->submitted, memory_order_relaxed);
    atomic_store_explicit(&progress->submitted, submitted + 1, memory_order_release);
}

#endif
