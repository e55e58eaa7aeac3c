/* How values flow through a program, and what that asks of the order of its kernels. */
#ifndef WEFT_VECTOR_SCHEDULE_FLOW_H
#define WEFT_VECTOR_SCHEDULE_FLOW_H

#include "vector/schedule/program.h"

/* What ties a step to an earlier one, or keeps it out of a kernel. */
typedef enum wf_tie {
    WF_FREE,
    WF_NOT_BEFORE, /* it may share the earlier step's kernel */
    WF_USES,       /* the same, unless a loop uses what only exists once the loop is over */
    /* The rest keep it out. */
    WF_AFTER_REDUCTION,
    WF_READS_WHOLE,
    WF_WRITES_WHAT_IS_READ_WHOLE,
    WF_OVERLAPS,
    WF_OTHER_LENGTH,
    WF_OTHER_COLUMNS,
    WF_LOOP_TAKEN,
    WF_OTHER_HELPERS,
    WF_KERNEL_FULL
} wf_tie;

enum { WF_NO_STEP = -1 };

typedef struct wf_flow_step {
    bool needed;
    bool lasts[WF_MAX_RESULTS]; /* whether each result must reach memory, whoever reads it here */

    /* For an operand, the step that wrote it. For a result, the next step that writes it. */
    int16_t links[WF_MAX_SLOTS];
} wf_flow_step;

typedef struct wf_flow {
    const wf_program *program;
    wf_flow_step *steps;
    uint8_t *ties; /* a square of wf_tie */
} wf_flow;

weft_status wf_flow_analyse(wf_flow *flow, const wf_program *program);
void wf_flow_free(wf_flow *flow);

static inline wf_tie wf_flow_tie(const wf_flow *flow, int earlier, int later) {
    return (wf_tie)flow->ties[later * flow->program->step_count + earlier];
}

#endif
