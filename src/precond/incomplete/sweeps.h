/* The two triangular solves, on the device.
 *
 * Both triangles are one CSR matrix of 2 n rows, in the order of their use: row t belongs to
 * unknown t on the way forward, and to unknown 2 n - 1 - t on the way back. Its values are floats,
 * or pairs of them. The vectors, scales and pivots have the matrix's precision, so the operator is
 * linear to that. */
#ifndef WEFT_PRECOND_INCOMPLETE_SWEEPS_H
#define WEFT_PRECOND_INCOMPLETE_SWEEPS_H

#include <weft/vector.h>

#include "precond/incomplete/factor.h"

/* The entries that a lane loads at once, which is BATCH in the kernel. */
enum { WF_SWEEP_BATCH = 4 };

/* Rows that depend on none of each other, and the lanes that share each. The kernel has its twin.
 */
typedef struct wf_sweep_level {
    int64_t first;
    int32_t rows, team;
} wf_sweep_level;

/* A block of levels takes two launches. The first has all its rows, as one level over many groups,
 * and their outer entries: those whose unknowns were solved before the block. In the second, one
 * group loops over the levels and their few inner entries. */
typedef struct wf_sweep_launch {
    int64_t first_level, end_level, groups;
    bool is_inner;
} wf_sweep_launch;

/* The 2 n rows, on the host. On a SIMT device, a row's inner entries start at its `middle`. */
typedef struct wf_sweep_rows {
    int64_t unknowns;
    int parts; /* of a value */
    int64_t *start, *middle;
    int32_t *col;
    float *values;
} wf_sweep_rows;

typedef struct wf_sweep_schedule {
    int32_t depth;  /* the levels of one triangle */
    int32_t *place; /* of each step of the factorisation, among the unknowns */

    /* For a SIMT device. */
    int32_t *widths;
    WF_LIST(wf_sweep_level) levels;
    WF_LIST(wf_sweep_launch) launches;
} wf_sweep_schedule;

/* ---- schedule.c ---- */

/* Fills depth, place and widths in a zeroed schedule. Free it also after a failure. */
weft_status wf_place_unknowns(const wf_ldu *ldu, bool by_level, wf_sweep_schedule *schedule);

/* Then fills the rest anew, for a device of so many resident lanes, and splits each row at its
 * middle. The plan depends on the pattern alone. */
weft_status wf_plan_launches(const wf_sweep_rows *rows, int64_t lanes, wf_sweep_schedule *schedule);
void wf_sweep_schedule_free(wf_sweep_schedule *schedule);

/* ---- sweeps.c ---- */

enum { WF_SWEEP_ARRAYS = 10 };

/* Start it with the context and the type. */
typedef struct wf_sweeps {
    weft_context *context;
    weft_type type;
    int64_t rows, bytes;
    wf_sweep_schedule schedule;
    void *arrays[WF_SWEEP_ARRAYS];
    weft_vec
        *y; /* the unknowns. Every use of the arrays holds it, which orders those across streams */
} wf_sweeps;

/* Puts the factors on the device, and waits. Unless the sweeps are new or cleared, the factors must
 * be like the last, and recordings of the sweeps still hold. Clear them after a failure. */
weft_status wf_sweeps_load(wf_sweeps *sweeps, const wf_factors *factors);
void wf_sweeps_clear(wf_sweeps *sweeps);

/* Queues out = M in, on this rank's parts. */
weft_status wf_sweeps_apply(const wf_sweeps *sweeps, weft_vec *in, weft_vec *out);

/* The kernels that this launches. */
int64_t wf_sweeps_launches(const wf_sweeps *sweeps);

#endif
