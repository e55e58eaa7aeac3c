/* A window's instructions reduced to their structure: all that scheduling and source depend on, and
 * nothing else. Its bytes are the key of the plan cache. */
#ifndef WEFT_VECTOR_SCHEDULE_PROGRAM_H
#define WEFT_VECTOR_SCHEDULE_PROGRAM_H

#include "vector/state.h"

typedef enum wf_slot_kind {
    WF_SLOT_MEMORY,    /* has memory already */
    WF_SLOT_HELD,      /* a result that someone holds, and that must get memory */
    WF_SLOT_TEMPORARY, /* a result that only these instructions use */
    WF_SLOT_LITERAL,
    WF_SLOT_INDEX
} wf_slot_kind;

/* A buffer. Those that name the same elements share a slot. */
typedef struct wf_slot {
    uint8_t kind, type;
    uint8_t scalar : 1, wide : 7; /* `wide` is 1 where it has columns */
    uint8_t alignment; /* of its address, up to 16, where that changes the kernel; 0 with a step */
} wf_slot;

static inline bool wf_slot_has_step(wf_slot slot) {
    return slot.alignment == 0;
}

enum { WF_SCALAR_STEP = 0 };

/* An instruction. */
typedef struct wf_step {
    union {
        wf_digest producer;      /* of a product */
        const wf_operator *user; /* or NULL. It lives as long as the layer */
    };
    uint16_t op;
    uint16_t result_count, count;
    uint16_t loop; /* equal for equal lengths; WF_SCALAR_STEP where there is no loop */
    uint32_t whole;
    uint32_t columns; /* of its results; 0 where they have only one */
    uint16_t slots[WF_MAX_SLOTS];
} wf_step;

/* Two slots that share some memory, one of them written. */
typedef struct wf_overlap {
    uint16_t a, b;
} wf_overlap;

typedef struct wf_program {
    int step_count, slot_count, overlap_count;
    wf_step *steps;
    wf_slot *slots;
    wf_overlap *overlaps;
    const struct wf_fixed_module *consumer; /* NULL, or what takes the place of the loop */
} wf_program;

enum { WF_MOST_SLOTS = WF_WINDOW_CAPACITY * WF_MAX_SLOTS };

/* The layer's one workspace for turning instructions into a program. */
typedef struct wf_program_builder {
    wf_program program;
    uint64_t hash; /* of the program. It only narrows the search for an equal one */
    int overlap_capacity;
    int shared_count;
    int length_count;
    wf_step steps[WF_WINDOW_CAPACITY];
    wf_slot slots[WF_MOST_SLOTS];
    wf_buffer *buffers[WF_MOST_SLOTS]; /* of each slot */
    bool written[WF_MOST_SLOTS];
    uint16_t shared[WF_MOST_SLOTS]; /* the slots whose memory others may name */
    int64_t lengths[WF_WINDOW_CAPACITY];
} wf_program_builder;

/* Builds a program in that workspace from the window's first `count` instructions. */
weft_status wf_program_build(wf_window *window, int count);

bool wf_programs_equal(const wf_program *a, const wf_program *b);
weft_status wf_program_copy(wf_program *copy, const wf_program *program);
void wf_program_free(wf_program *program);

static inline bool wf_step_is_whole(const wf_step *step, int k) {
    return step->whole >> k & 1;
}

/* The words of 8 bytes that the step's accumulators take. */
static inline int wf_step_totals(const wf_program *program, const wf_step *step) {
    bool has_two =
        wf_op_has(step->op, WF_RANKS) || program->slots[step->slots[0]].type == WEFT_C128;
    return wf_op_has(step->op, WF_ACCUMULATES) ? 1 + has_two : 0;
}

/* Which of the step's results the slot is. */
static inline int wf_step_result(const wf_step *step, int slot) {
    int k = 0;
    while (step->slots[k] != slot)
        k++;
    return k;
}

static inline const wf_operator *wf_step_operator(const wf_step *step) {
    return step->op == WF_PRODUCE ? NULL : step->user;
}

#endif
