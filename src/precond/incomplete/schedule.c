/* The order in which a device solves for the unknowns.
 *
 * An unknown's level is one more than that of any earlier one which either triangle ties it to. So
 * one numbering makes each level a run of rows, both forward and back. The groups of a kernel
 * cannot wait for each other, since no device promises that they run at the same time. A level
 * therefore ends either with its launch, or, where one group does all of it, with a barrier.
 *
 * Most levels are in the separators, and have few rows but long ones: too much for one group, and
 * too little for a launch. Blocks of such levels leave one group only the entries between them. */
#include <stdlib.h>

#include "base/status.h"
#include "precond/incomplete/sweeps.h"
#include "primitives/fixed.h"

/* Costs count the times that a lane waits for memory, and a launch is about so many. */
enum { LAUNCH_WAITS = 6, LEAST_WAITS = 2 };

static void raise_levels(const wf_triangle *t, int32_t step, int32_t *level) {
    for (int64_t e = t->start[step]; e < t->start[step + 1]; e++)
        level[t->index.items[e]] = (int32_t)wf_max(level[t->index.items[e]], level[step] + 1);
}

/* Turns each step's level in `place` into its place. */
static weft_status sort_by_level(wf_sweep_schedule *self, int32_t rows) {
    int32_t *ends = self->widths = wf_calloc((size_t)self->depth + 1, sizeof *ends);
    if (!ends)
        return WEFT_NO_MEMORY;
    for (int32_t k = 0; k < rows; k++)
        ends[self->place[k] + 1]++;
    for (int32_t level = 1; level < self->depth; level++)
        ends[level] += ends[level - 1];
    for (int32_t k = 0; k < rows; k++)
        self->place[k] = ends[self->place[k]]++;
    for (int32_t level = self->depth - 1; level > 0; level--)
        self->widths[level] = ends[level] - ends[level - 1];
    return WEFT_OK;
}

weft_status wf_place_unknowns(const wf_ldu *ldu, bool by_level, wf_sweep_schedule *schedule) {
    int32_t *level = schedule->place = wf_calloc((size_t)ldu->rows, sizeof *level);
    if (!level)
        return WEFT_NO_MEMORY;
    for (int32_t k = 0; k < ldu->rows; k++) {
        schedule->depth = (int32_t)wf_max(schedule->depth, level[k] + 1);
        raise_levels(&ldu->upper, k, level);
        if (ldu->rules.kind == WF_LU)
            raise_levels(&ldu->lower, k, level);
    }
    if (by_level)
        return sort_by_level(schedule, ldu->rows);
    for (int32_t k = 0; k < ldu->rows; k++)
        schedule->place[k] = k;
    return WEFT_OK;
}

typedef struct level_size {
    int64_t rows, entries, longest;
} level_size;

typedef struct teaming {
    int32_t team;
    int64_t waits;
} teaming;

static level_size measure(const int64_t *starts, const int64_t *ends, int64_t first, int64_t rows) {
    level_size size = {rows, 0, 0};
    for (int64_t t = first; t < first + rows; t++) {
        size.entries += ends[t] - starts[t];
        size.longest = wf_max(size.longest, ends[t] - starts[t]);
    }
    return size;
}

/* A round of the lanes waits once for its rows, and then once for each batch of entries. The
 * longest row holds up one round. */
static teaming best_team(level_size size, int64_t lanes) {
    teaming best = {0, INT64_MAX};
    for (int32_t team = 1; team <= WF_FIXED_LANES; team *= 2) {
        int64_t batch = (int64_t)team * WF_SWEEP_BATCH;
        int64_t rounds = wf_ceil_div(size.rows * team, lanes);
        int64_t waits = rounds +
                        (rounds - 1) * wf_ceil_div(size.entries, wf_max(size.rows * batch, 1)) +
                        wf_ceil_div(size.longest, batch);
        if (waits < best.waits)
            best = (teaming){team, waits};
    }
    return best;
}

typedef struct planner {
    const wf_sweep_rows *rows;
    wf_sweep_schedule *schedule;
    int64_t lanes;
    int64_t level, row; /* the next; levels count through both sweeps */
} planner;

static int32_t next_width(const planner *p) {
    int64_t depth = p->schedule->depth;
    return p->schedule->widths[p->level < depth ? p->level : 2 * depth - 1 - p->level];
}

/* Moves to the end of row t its entries whose unknowns are solved from row `first` on. */
static void split_row(const wf_sweep_rows *rows, int64_t t, int64_t first) {
    int64_t middle = rows->start[t + 1];
    for (int64_t e = middle - 1; e >= rows->start[t]; e--) {
        int32_t col = rows->col[e];
        if ((t < rows->unknowns ? col : 2 * rows->unknowns - 1 - col) < first)
            continue;
        rows->col[e] = rows->col[--middle];
        rows->col[middle] = col;
        for (int k = 0; k < rows->parts; k++) {
            float value = rows->values[e * rows->parts + k];
            rows->values[e * rows->parts + k] = rows->values[middle * rows->parts + k];
            rows->values[middle * rows->parts + k] = value;
        }
    }
    rows->middle[t] = middle;
}

/* The inner entries grow as a block goes on. It ends when they have cost what a new block does. */
static void add_inner_levels(planner *p, int64_t first, int64_t end_level) {
    const wf_sweep_rows *rows = p->rows;
    for (int64_t lost = 0; p->level < end_level; p->level++) {
        int32_t width = next_width(p);
        if (width > LAUNCH_WAITS * WF_FIXED_LANES)
            return;
        for (int64_t t = p->row; t < p->row + width; t++)
            split_row(rows, t, first);
        teaming inner =
            best_team(measure(rows->middle, rows->start + 1, p->row, width), WF_FIXED_LANES);
        lost += inner.waits - LEAST_WAITS;
        if (inner.waits > LAUNCH_WAITS + LEAST_WAITS || lost > 2 * LAUNCH_WAITS + LEAST_WAITS)
            return;
        p->schedule->levels.items[p->schedule->levels.count++] =
            (wf_sweep_level){p->row, width, inner.team};
        p->row += width;
    }
}

static weft_status add_block(planner *p, int64_t end_level) {
    wf_sweep_schedule *self = p->schedule;
    const wf_sweep_rows *rows = p->rows;
    int64_t first = p->row, outer = (int64_t)self->levels.count++;
    for (; p->row < first + next_width(p); p->row++)
        rows->middle[p->row] = rows->start[p->row + 1];
    p->level++;
    add_inner_levels(p, first, end_level);

    int64_t count = p->row - first, end = (int64_t)self->levels.count;
    int32_t team = best_team(measure(rows->start, rows->middle, first, count), p->lanes).team;
    self->levels.items[outer] = (wf_sweep_level){first, (int32_t)count, team};
    WF_TRY(WF_LIST_RESERVE(self->launches, 2));
    self->launches.items[self->launches.count++] =
        (wf_sweep_launch){outer, outer + 1, wf_ceil_div(count * team, WF_FIXED_LANES), false};
    if (end > outer + 1)
        self->launches.items[self->launches.count++] = (wf_sweep_launch){outer + 1, end, 1, true};
    return WEFT_OK;
}

/* The first level has nothing to subtract on the way forward. */
weft_status wf_plan_launches(const wf_sweep_rows *rows, int64_t lanes,
                             wf_sweep_schedule *schedule) {
    int64_t depth = schedule->depth;
    planner p = {rows, schedule, lanes, .level = 1, .row = schedule->widths[0]};
    schedule->levels.count = schedule->launches.count = 0;
    WF_TRY(WF_LIST_RESERVE(schedule->levels, 2 * (size_t)depth));
    while (p.level < 2 * depth)
        WF_TRY(add_block(&p, p.level < depth ? depth : 2 * depth));
    return WEFT_OK;
}

void wf_sweep_schedule_free(wf_sweep_schedule *schedule) {
    free(schedule->place);
    free(schedule->widths);
    free(schedule->levels.items);
    free(schedule->launches.items);
    *schedule = (wf_sweep_schedule){0};
}
