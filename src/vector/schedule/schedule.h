/* Placing a program's steps in an ordered list of kernels.
 *
 * A kernel computes its early scalars, runs one loop, and then, in one group, computes its late
 * scalars and stores all scalars. Within it values pass in registers, and every load of an element
 * comes before any store of it. */
#ifndef WEFT_VECTOR_SCHEDULE_SCHEDULE_H
#define WEFT_VECTOR_SCHEDULE_SCHEDULE_H

#include "vector/schedule/flow.h"

/* What a kernel takes besides its slots: the length, the chunk, scratch, and a producer's part. */
enum { WF_MOST_KERNEL_SLOTS = WEFT_MAX_ARGS - WF_PRODUCER_MAX_PARAMS - 8, WF_NO_KERNEL = -1 };

typedef struct wf_step_placement {
    int kernel;                  /* WF_NO_KERNEL for a step that nothing needs */
    bool late;                   /* its result exists only once the kernel's loop is over */
    bool stores[WF_MAX_RESULTS]; /* for each result */
    wf_tie reason;               /* why it is not in the kernel before */
    int cause;                   /* the step that the reason is about, or WF_NO_STEP */
} wf_step_placement;

typedef struct wf_schedule {
    const wf_program *program;
    wf_flow flow;
    wf_step_placement *places;
    int kernel_count;
} wf_schedule;

weft_status wf_schedule_make(wf_schedule *schedule, const wf_program *program, int most_arguments);
void wf_schedule_free(wf_schedule *schedule);

/* The step of the same kernel whose register holds operand `k` of a step, or WF_NO_STEP. */
static inline int wf_forwarder(const wf_schedule *schedule, int step, int k) {
    int writer = schedule->flow.steps[step].links[k];
    bool near =
        writer != WF_NO_STEP && schedule->places[writer].kernel == schedule->places[step].kernel;
    return near ? writer : WF_NO_STEP;
}

#endif
