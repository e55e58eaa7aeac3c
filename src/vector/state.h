/* What the vector layer keeps: buffers, a window of pending instructions for each stream, and the
 * layer itself, whose one lock guards them all. */
#ifndef WEFT_VECTOR_STATE_H
#define WEFT_VECTOR_STATE_H

#include <pthread.h>

#include "base/status.h"
#include "vector/graph/cuts.h"
#include "vector/graph/ops.h"
#include "vector/producer.h"

typedef struct wf_layer wf_layer;
typedef struct wf_window wf_window;
struct wf_emitter;

typedef enum wf_buffer_kind {
    WF_VARIABLE, /* has memory for life, and can be assigned to */
    WF_RESULT,   /* written once; gets memory only if it must outlive a kernel */
    WF_LITERAL,  /* the same number in every element */
    WF_INDEX,    /* 0, 1, 2, ... */
    WF_RECIPE    /* an operation on those two kinds, which each use computes again */
} wf_buffer_kind;

/* Elements of one type. A view shares the memory, and the state of that memory, with its root. */
typedef struct wf_buffer {
    struct wf_buffer *root; /* itself, unless it is a view */
    char *memory;
    int64_t first, length; /* within the root */
    uint64_t bits;         /* a literal's value, in its type; a complex one's real part */
    weft_space *space;     /* retained; NULL unless these are one rank's part of a vector */
    uint64_t lineage;      /* a hash of the operations and variables that it comes from */
    int references;
    wf_buffer_kind kind;
    weft_type type;
    bool scalar;
    int columns; /* of a block, or with `scalar` of a row; else 1. `length` counts all elements */

    uint64_t numbered_in; /* the flush in which `slot` holds */
    int slot;
    int uses;          /* in that flush */
    uint64_t last_use; /* on the clock of a window's cuts */
    uint64_t listed_in;
    int access_index;

    /* In a view whose elements are not neighbours in order; else 0. `memory` and `first` are then
     * those of the lowest, which is the last if the step is negative. */
    int64_t step;
    struct wf_buffer *stand_in;    /* retained; NULL until that view has had to be contiguous */
    struct wf_instruction *recipe; /* owned, with a reference to each operand */

    weft_access lent;       /* between weft_acquire and weft_restore */
    struct wf_buffer *next; /* among its root's loans, or among the spare buffers */

    /* The rest counts only in a root. */
    wf_window *window; /* of the stream that touched it last */
    int handles;       /* to it and to its views */
    bool wrapped;      /* the memory is the caller's */
    bool exposed;      /* the caller knows the address */
    bool viewed;
    struct wf_buffer *loans;
    struct wf_buffer *next_exposed, **exposed_link;
    struct wf_poisoned_range *poisoned;
    struct wf_bounds_check *bounds_check;
    uint64_t unchecked; /* the entries of the bounds check's fault tables that it depends on */
    uint64_t writes;
    struct wf_mirror *mirror;
} wf_buffer;

/* results = op(operands). It holds a reference to each buffer, and to its producer. */
typedef struct wf_instruction {
    wf_op op;
    int result_count, count;
    unsigned whole; /* a bit for each buffer that is not accessed element by element */
    int64_t length; /* the rows of its loop; WF_NO_LOOP where all is scalar */
    wf_producer *producer;
    const wf_operator *user;
    wf_buffer *buffers[WF_MAX_SLOTS]; /* results first */
} wf_instruction;

enum { WF_NO_LOOP = -1, WF_WINDOW_CAPACITY = 512 };

struct wf_window {
    wf_window *next;
    wf_layer *layer;
    weft_stream *stream; /* NULL once the stream has gone; another may then take the window */
    uint64_t bit;        /* in a producer's `users`. Past 64 windows, several have the same */
    int count;
    uint64_t flushes;
    int statement_count;
    int statements_end;    /* the instructions up to the last assignment */
    uint64_t orphan_bytes; /* of released vectors that only pending work may still hold */
    bool touches_exposed;
    wf_failure failure; /* of statements that no caller has heard of yet */
    void *scratch;
    size_t scratch_bytes;
    wf_buffer *faults;
    unsigned gathers;
    struct wf_bounds_check *bounds_check;
    struct wf_access_sets *access_sets;      /* of the recording under way */
    uint64_t statements[WF_WINDOW_CAPACITY]; /* the lineage of each pending assignment */
    wf_instruction instructions[WF_WINDOW_CAPACITY];
    wf_cut_point after_statements; /* where statements_end is */
    wf_cuts cuts;
};

struct wf_layer {
    pthread_mutex_t lock; /* recursive, since the runtime and producers call back */
    int lock_depth;
    weft_context *context;
    const weft_device_info *device;
    _Atomic bool closed;
    int64_t handles; /* together they hold one reference to the context */
    wf_window *windows;
    wf_window *last_change; /* where a producer's memory was last written */
    wf_buffer *spare;
    int spare_count;
    wf_buffer *exposed;
    uint64_t raw_writes; /* counts what may have changed exposed memory */
    uint64_t serial;     /* numbers flushes, recordings and the epochs of cuts */
    wf_operator *operators;
    struct wf_communicator *comm; /* NULL unless the context is one of several ranks */
    struct wf_program_builder *builder;
    struct wf_plan_cache *plans;
    struct wf_binary *binaries; /* recordings may hold some after the plans have gone */
    weft_explainer explainer;
    void *explainer_user;
    void (*observer)(const struct wf_emitter *emitter); /* NULL, or is shown each kernel written */
};

/* The layer of an open context, also of a lost one: its rank must still meet the others. */
wf_layer *wf_layer_of(weft_context *context);

static inline void wf_lock(wf_layer *layer) {
    pthread_mutex_lock(&layer->lock);
    layer->lock_depth++;
}

static inline void wf_unlock(wf_layer *layer) {
    layer->lock_depth--;
    pthread_mutex_unlock(&layer->lock);
}

/* Whether a call may let other threads in while it compiles. One inside another call may not, nor
 * one that is a step in the ranks' common order. */
static inline bool wf_may_unlock(const wf_layer *layer) {
    return layer->lock_depth == 1 && !layer->comm;
}

static inline void wf_window_uses(const wf_window *window, wf_producer *producer) {
    wf_producer_leader(producer)->users |= window->bit;
}

/* The stream's window, which the first call makes. */
wf_window *wf_window_of(wf_layer *layer, weft_stream *stream);

#endif
