#include "vector/schedule/schedule.h"

#include <stdlib.h>
#include <string.h>

#include "vector/producer.h"

/* In a kernel that keeps the order, every lane's accumulators take local memory. */
enum { MOST_TOTALS_IN_ORDER = 6 };

/* Room for the fixed arguments, a product's, and temporaries that cross between kernels. */
enum { UNCOUNTED_ARGUMENTS = 40 };

/* Weights of memory traffic. A temporary also needs an allocation. */
enum { VECTOR_ACCESS = 16, VECTOR_TEMPORARY = 8, SCALAR_TEMPORARY = 1 };

typedef struct scheduler {
    wf_schedule *schedule;
    const wf_program *program;
    wf_step_placement *places;
    int most_arguments; /* the device's, or 0 */
    int *seen;          /* for each slot, the last count in which it was met */
    int counts;
    int moved[WF_WINDOW_CAPACITY];
} scheduler;

/* What a kernel holds. */
typedef struct kernel_contents {
    int loop, slots, arguments, totals, producers;
    bool mixed_loops, mixed_helpers, in_order, has_ending;
    const char *helpers;
    uint32_t columns; /* 0 unless a step has some */
    bool mixed_columns, has_wide_loop, has_narrow_loop;
} kernel_contents;

/* Two texts of helpers may define the same name, so a kernel takes only one. */
static void count_helpers(kernel_contents *found, const wf_operator *user) {
    if (!user || !user->helpers[0])
        return;
    found->mixed_helpers |= found->helpers && strcmp(found->helpers, user->helpers) != 0;
    found->helpers = user->helpers;
}

/* Each column of a block's loop can compute a vector's temporary for itself. Other steps on vectors
 * would race there, or count their terms many times. */
static void count_columns(kernel_contents *found, const wf_program *program, const wf_step *step) {
    if (step->columns) {
        found->mixed_columns |= found->columns && found->columns != step->columns;
        found->columns = step->columns;
        found->has_wide_loop |= step->loop != WF_SCALAR_STEP;
    } else if (step->loop != WF_SCALAR_STEP) {
        found->has_narrow_loop |=
            !wf_op_is_plain(step->op) || program->slots[step->slots[0]].kind == WF_SLOT_MEMORY;
    }
}

static bool columns_agree(const kernel_contents *found) {
    bool loops_apart = found->has_narrow_loop || (found->loop && !found->has_wide_loop);
    return !found->mixed_columns && !(found->columns && loops_apart);
}

static bool meet(scheduler *s, int slot) {
    bool first = s->seen[slot] != s->counts;
    s->seen[slot] = s->counts;
    return first;
}

static kernel_contents contents_of(scheduler *s, int kernel) {
    kernel_contents found = {.loop = WF_SCALAR_STEP};
    s->counts++;
    for (int i = 0; i < s->program->step_count; i++) {
        const wf_step *step = &s->program->steps[i];
        if (s->places[i].kernel != kernel)
            continue;
        if (step->loop != WF_SCALAR_STEP) {
            found.mixed_loops |= found.loop != WF_SCALAR_STEP && found.loop != step->loop;
            found.loop = step->loop;
        }
        for (int k = 0; k < step->count; k++) {
            wf_slot slot = s->program->slots[step->slots[k]];
            int added = meet(s, step->slots[k]) ? 1 + wf_slot_has_step(slot) : 0;
            found.slots += added;
            found.arguments += slot.kind != WF_SLOT_TEMPORARY ? added : 0;
        }
        found.totals += wf_step_totals(s->program, step);
        found.producers += step->op == WF_PRODUCE;
        found.in_order |= wf_op_has(step->op, WF_IN_ORDER);
        count_helpers(&found, wf_step_operator(step));
        count_columns(&found, s->program, step);
        found.has_ending |= s->places[i].late;
    }
    return found;
}

/* Why the steps now placed in the kernel cannot all be there, or WF_FREE. */
static wf_tie conflict(scheduler *s, int kernel) {
    kernel_contents found = contents_of(s, kernel);
    if (found.mixed_loops)
        return WF_OTHER_LENGTH;
    if (!columns_agree(&found))
        return WF_OTHER_COLUMNS;
    if (found.producers + found.in_order > 1)
        return WF_LOOP_TAKEN;
    if (found.mixed_helpers)
        return WF_OTHER_HELPERS;
    if (s->most_arguments && found.arguments > s->most_arguments - UNCOUNTED_ARGUMENTS)
        return WF_KERNEL_FULL;
    int most_totals = found.in_order ? MOST_TOTALS_IN_ORDER : WF_MOST_TOTALS;
    return found.slots > WF_MOST_KERNEL_SLOTS || found.totals > most_totals ? WF_KERNEL_FULL
                                                                            : WF_FREE;
}

static wf_tie tie_of(const scheduler *s, int earlier, int later) {
    wf_tie tie = wf_flow_tie(&s->schedule->flow, earlier, later);
    bool loops = s->program->steps[later].loop != WF_SCALAR_STEP;
    return tie == WF_USES && loops && s->places[earlier].late ? WF_AFTER_REDUCTION : tie;
}

/* The first kernel that `later` may take, as far as `earlier` is concerned. */
static int bound_from(const scheduler *s, int earlier, int later) {
    wf_tie tie = tie_of(s, earlier, later);
    return tie == WF_FREE ? 0 : s->places[earlier].kernel + (tie > WF_USES);
}

static int lowest_kernel(const scheduler *s, int step) {
    int lowest = 0;
    for (int i = 0; i < step; i++)
        if (bound_from(s, i, step) > lowest)
            lowest = bound_from(s, i, step);
    return lowest;
}

static wf_tie conflict_with(scheduler *s, int step, int kernel) {
    int own = s->places[step].kernel;
    s->places[step].kernel = kernel;
    wf_tie tie = conflict(s, kernel);
    s->places[step].kernel = own;
    return tie;
}

/* A loop joins the latest kernel that can have it. A scalar prefers the first that must finish in
 * one group anyway, so that others need not. */
static int choose_kernel(scheduler *s, int step) {
    int lowest = lowest_kernel(s, step);
    int count = s->schedule->kernel_count;
    if (s->program->steps[step].loop == WF_SCALAR_STEP)
        for (int kernel = lowest; kernel < count; kernel++)
            if (contents_of(s, kernel).has_ending && conflict_with(s, step, kernel) == WF_FREE)
                return kernel;
    for (int kernel = count - 1; kernel >= lowest; kernel--) {
        wf_tie tie = conflict_with(s, step, kernel);
        if (tie == WF_FREE)
            return kernel;
        if (tie == WF_KERNEL_FULL)
            break;
    }
    return s->schedule->kernel_count++;
}

static void place(scheduler *s, int i) {
    const wf_step *step = &s->program->steps[i];
    s->places[i].kernel = choose_kernel(s, i);
    s->places[i].late = wf_op_has(step->op, WF_ACCUMULATES);
    for (int k = step->result_count; k < step->count; k++) {
        int writer = wf_forwarder(s->schedule, i, k);
        s->places[i].late |= writer != WF_NO_STEP && s->places[writer].late;
    }
}

/* ---- Stores, and moving steps to where they cause less traffic ---- */

static void mark_stores(scheduler *s) {
    for (int i = 0; i < s->program->step_count; i++) {
        const wf_step *step = &s->program->steps[i];
        const wf_flow_step *flow = &s->schedule->flow.steps[i];
        if (!flow->needed)
            continue;
        for (int k = 0; k < step->result_count; k++) {
            bool replaced = flow->links[k] != WF_NO_STEP &&
                            s->places[flow->links[k]].kernel == s->places[i].kernel;
            s->places[i].stores[k] = (flow->lasts[k] && !replaced) || wf_step_is_whole(step, k);
        }
        for (int k = step->result_count; k < step->count; k++) {
            int writer = flow->links[k];
            if (writer != WF_NO_STEP && wf_forwarder(s->schedule, i, k) == WF_NO_STEP)
                s->places[writer]
                    .stores[wf_step_result(&s->program->steps[writer], step->slots[k])] = true;
        }
    }
}

static int store_cost(wf_slot slot) {
    bool temporary = slot.kind == WF_SLOT_TEMPORARY;
    return slot.scalar ? temporary * SCALAR_TEMPORARY
                       : VECTOR_ACCESS + temporary * VECTOR_TEMPORARY;
}

static int load_cost(scheduler *s, int kernel) {
    int cost = 0;
    s->counts++;
    for (int i = 0; i < s->program->step_count; i++) {
        const wf_step *step = &s->program->steps[i];
        for (int k = step->result_count; k < step->count && s->places[i].kernel == kernel; k++) {
            wf_slot slot = s->program->slots[step->slots[k]];
            if (slot.kind <= WF_SLOT_TEMPORARY && !slot.scalar &&
                wf_forwarder(s->schedule, i, k) == WF_NO_STEP && meet(s, step->slots[k]))
                cost += VECTOR_ACCESS;
        }
    }
    return cost;
}

/* The part of the traffic that a move between two kernels can change. */
static int traffic(scheduler *s, int from, int to) {
    int cost = load_cost(s, from) + load_cost(s, to);
    mark_stores(s);
    for (int i = 0; i < s->program->step_count; i++)
        for (int k = 0; k < s->program->steps[i].result_count; k++)
            if (s->places[i].stores[k])
                cost += store_cost(s->program->slots[s->program->steps[i].slots[k]]);
    return cost;
}

static bool can_move(const scheduler *s, int i) {
    return s->places[i].kernel != WF_NO_KERNEL && !s->places[i].late &&
           wf_op_is_plain(s->program->steps[i].op);
}

static bool is_temporary(const scheduler *s, int i) {
    return s->program->slots[s->program->steps[i].slots[0]].kind == WF_SLOT_TEMPORARY;
}

/* The first kernel that uses the step's results; past the last for none. */
static int first_use(const scheduler *s, int i) {
    int first = s->schedule->kernel_count;
    for (int j = i + 1; j < s->program->step_count; j++)
        if (wf_flow_tie(&s->schedule->flow, i, j) >= WF_USES && s->places[j].kernel < first)
            first = s->places[j].kernel;
    return first;
}

static bool order_holds(const scheduler *s, int moved_count) {
    for (int m = 0; m < moved_count; m++)
        for (int j = s->moved[m] + 1; j < s->program->step_count; j++)
            if (s->places[j].kernel != WF_NO_KERNEL &&
                s->places[j].kernel < bound_from(s, s->moved[m], j))
                return false;
    return true;
}

/* Moves a step to a later kernel, with the temporaries that only it needs, if that pays. */
static void try_move(scheduler *s, int step, int to) {
    int from = s->places[step].kernel;
    int before = traffic(s, from, to);
    int count = 0;
    for (int i = step; i >= 0; i--) {
        bool feeds = false;
        for (int m = 0; m < count; m++)
            feeds |= wf_flow_tie(&s->schedule->flow, i, s->moved[m]) == WF_USES;
        if (i == step || (feeds && s->places[i].kernel == from && can_move(s, i) &&
                          is_temporary(s, i) && first_use(s, i) >= to)) {
            s->places[i].kernel = to;
            s->moved[count++] = i;
        }
    }
    if (order_holds(s, count) && conflict(s, to) == WF_FREE && traffic(s, from, to) < before)
        return;
    for (int m = 0; m < count; m++)
        s->places[s->moved[m]].kernel = from;
}

/* A temporary tries the kernel that uses it, and a store the next kernel of its length. */
static void sink(scheduler *s, int i) {
    int to = s->places[i].kernel + 1;
    if (is_temporary(s, i))
        to = first_use(s, i);
    else
        while (to < s->schedule->kernel_count && conflict_with(s, i, to) == WF_OTHER_LENGTH)
            to++;
    if (to > s->places[i].kernel && to < s->schedule->kernel_count)
        try_move(s, i, to);
}

static void drop_empty_kernels(scheduler *s) {
    for (int kernel = s->schedule->kernel_count - 1; kernel >= 0; kernel--) {
        if (contents_of(s, kernel).slots > 0)
            continue;
        for (int i = 0; i < s->program->step_count; i++)
            s->places[i].kernel -= s->places[i].kernel > kernel;
        s->schedule->kernel_count--;
    }
}

static void find_reason(scheduler *s, int step) {
    wf_step_placement *own = &s->places[step];
    own->cause = WF_NO_STEP;
    if (own->kernel < 1)
        return;
    for (int i = 0; i < step; i++) {
        if (bound_from(s, i, step) == own->kernel && tie_of(s, i, step) > own->reason) {
            own->reason = tie_of(s, i, step);
            own->cause = i;
        }
    }
    if (own->reason == WF_FREE)
        own->reason = conflict_with(s, step, own->kernel - 1);
}

static void arrange(scheduler *s) {
    int count = s->program->step_count;
    for (int i = 0; i < count; i++)
        s->places[i].kernel = WF_NO_KERNEL;
    for (int i = 0; i < count; i++)
        if (s->schedule->flow.steps[i].needed)
            place(s, i);
    for (int i = count - 1; i >= 0; i--)
        if (can_move(s, i))
            sink(s, i);
    drop_empty_kernels(s);
    mark_stores(s);
    for (int i = 0; i < count; i++)
        find_reason(s, i);
}

weft_status wf_schedule_make(wf_schedule *schedule, const wf_program *program, int most_arguments) {
    *schedule = (wf_schedule){.program = program};
    WF_TRY(wf_flow_analyse(&schedule->flow, program));
    schedule->places = wf_calloc((size_t)program->step_count, sizeof *schedule->places);
    int *seen = wf_calloc((size_t)program->slot_count, sizeof *seen);
    bool ready = schedule->places && seen;
    if (ready)
        arrange(&(scheduler){schedule, program, schedule->places, most_arguments, seen, 0, {0}});
    free(seen);

    /* The square of ties is large, and a plan lives long. */
    free(schedule->flow.ties);
    schedule->flow.ties = NULL;
    return ready ? WEFT_OK : WEFT_NO_MEMORY;
}

void wf_schedule_free(wf_schedule *schedule) {
    wf_flow_free(&schedule->flow);
    free(schedule->places);
}
