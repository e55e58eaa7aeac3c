/* One kernel of a schedule: its arguments, its shape, and the grid that it runs on. */
#ifndef WEFT_VECTOR_SCHEDULE_KERNEL_H
#define WEFT_VECTOR_SCHEDULE_KERNEL_H

#include "vector/schedule/schedule.h"

typedef enum wf_argument_use {
    WF_LOADED = 1 << 0,      /* element by element, or as a scalar */
    WF_STORED = 1 << 1,      /* the same */
    WF_FILLED = 1 << 2,      /* written whole */
    WF_BEFORE_LOOP = 1 << 3, /* a scalar that the loop needs */
    WF_LAST_USE = 1 << 4,    /* a temporary that no later kernel reads */
    WF_ITS_STEP = 1 << 8     /* the step of the view that is the argument before */
} wf_argument_use;

typedef struct wf_argument {
    uint16_t slot, uses;
} wf_argument;

/* It takes the length, the chunk and its scratch, then `arguments`, then a producer's scratch and
 * parameters. */
enum { WF_FIXED_ARGUMENTS = 3 };

typedef struct wf_kernel {
    int index;
    int loop_step;         /* any step of its loop; WF_NO_STEP without one */
    int product_step;      /* or WF_NO_STEP */
    int columns;           /* of the blocks and rows that it computes; else 1 */
    int totals;            /* accumulators */
    int loads, stores;     /* vectors that the loop moves element by element */
    int element_bytes;     /* that it moves for each element */
    int narrowest, widest; /* of the loop's types; `widest` counts only those in memory */
    int weight;            /* about the arithmetic for each element */
    bool in_order;
    bool concludes;   /* it stores scalars */
    bool ticketed;    /* which must wait until all groups are done */
    bool *feeds_loop; /* for each step of the program */
    int argument_count;
    wf_argument arguments[WF_MOST_KERNEL_SLOTS];
} wf_kernel;

weft_status wf_kernel_outline(wf_kernel *kernel, const wf_schedule *schedule, int index);
void wf_kernel_free(wf_kernel *kernel);

/* The place of a slot among the arguments, or -1. */
int wf_kernel_argument(const wf_kernel *kernel, int slot);

/* Scratch holds the ticket, each group's totals, and then a producer's part. */
enum { WF_SCRATCH_HEADER = 256 };

/* SIMT: each of `lanes` lanes takes `pack` neighbours at once, `unroll` times a round.
 * SIMD: a block of `lanes` elements is `unroll` pieces of `pack`. */
typedef struct wf_tiling {
    int lanes, pack, unroll, resident;
    int row_lanes; /* SIMT, with columns: the lanes that share a row */
} wf_tiling;

wf_tiling wf_kernel_tiling(const wf_kernel *kernel, const weft_device_info *device);

/* The grid of a kernel without a producer. *chunk is the consecutive elements that a group takes
 * at a time. With reductions, both depend on nothing that changes from run to run. */
wf_grid wf_kernel_grid(const wf_kernel *kernel, wf_tiling tiling, const weft_device_info *device,
                       int64_t length, int64_t *chunk);

/* A kernel that keeps the order gives each group 2^this elements. */
int wf_chunk_shift(int64_t length);

#endif
