#include "vector/schedule/kernel.h"

#include <stdlib.h>

#include "base/util.h"

/* What a call of a user's operator, or of a maths routine, is guessed to cost. */
enum { CALL_WEIGHT = 12, DRAW_WEIGHT = 48 };

int wf_kernel_argument(const wf_kernel *kernel, int slot) {
    for (int i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].slot == slot)
            return i;
    return -1;
}

static void use(wf_kernel *kernel, const wf_program *program, int slot, unsigned uses) {
    int at = wf_kernel_argument(kernel, slot);
    if (at < 0) {
        at = kernel->argument_count++;
        kernel->arguments[at] = (wf_argument){(uint16_t)slot, 0};
        if (wf_slot_has_step(program->slots[slot]))
            kernel->arguments[kernel->argument_count++] =
                (wf_argument){(uint16_t)slot, WF_ITS_STEP};
    }
    kernel->arguments[at].uses |= (uint16_t)uses;
}

static void mark_what_feeds_the_loop(wf_kernel *kernel, const wf_schedule *schedule) {
    for (int i = schedule->program->step_count - 1; i >= 0; i--) {
        const wf_step *step = &schedule->program->steps[i];
        if (schedule->places[i].kernel != kernel->index)
            continue;
        kernel->feeds_loop[i] |= step->loop != WF_SCALAR_STEP;
        for (int k = step->result_count; k < step->count && kernel->feeds_loop[i]; k++)
            if (wf_forwarder(schedule, i, k) != WF_NO_STEP)
                kernel->feeds_loop[wf_forwarder(schedule, i, k)] = true;
    }
}

static void add_arguments(wf_kernel *kernel, const wf_schedule *schedule, int i) {
    const wf_step *step = &schedule->program->steps[i];
    for (int k = step->result_count; k < step->count; k++) {
        wf_slot slot = schedule->program->slots[step->slots[k]];
        if (slot.kind == WF_SLOT_INDEX || wf_forwarder(schedule, i, k) != WF_NO_STEP)
            continue;
        bool loaded = slot.kind != WF_SLOT_LITERAL && !wf_step_is_whole(step, k);
        bool early = slot.kind != WF_SLOT_LITERAL && slot.scalar && kernel->feeds_loop[i];
        use(kernel, schedule->program, step->slots[k],
            (loaded ? WF_LOADED : 0) | (early ? WF_BEFORE_LOOP : 0));
    }
    for (int k = 0; k < step->result_count; k++)
        if (schedule->places[i].stores[k])
            use(kernel, schedule->program, step->slots[k],
                wf_step_is_whole(step, k) ? WF_FILLED : WF_STORED);
}

/* Neighbours share the generator's output, so they go in packs as if they were loaded. */
static void add_draw(wf_kernel *kernel, const wf_program *program, const wf_step *step) {
    kernel->weight += DRAW_WEIGHT;
    if (step->op != WF_RANDOM_INTEGER)
        kernel->widest = (int)wf_max(kernel->widest,
                                     (int64_t)weft_type_size(program->slots[step->slots[0]].type));
}

static void add_loop_step(wf_kernel *kernel, const wf_program *program, int i) {
    const wf_step *step = &program->steps[i];
    kernel->loop_step = i;
    if (step->op == WF_PRODUCE)
        kernel->product_step = i;
    kernel->totals += wf_step_totals(program, step);
    kernel->in_order |= wf_op_has(step->op, WF_IN_ORDER);
    bool calls = wf_step_operator(step) || wf_op_has(step->op, WF_FLOATING_ONLY);
    kernel->weight += calls ? CALL_WEIGHT : 1;
    if (wf_op_has(step->op, WF_DRAWS))
        add_draw(kernel, program, step);
    for (int k = 0; k < step->count; k++) {
        weft_type type = program->slots[step->slots[k]].type;
        int size = (int)weft_type_size(type);
        kernel->narrowest = (int)wf_min(kernel->narrowest, (int)weft_type_size(wf_real_type(type)));
        if (wf_step_is_whole(step, k))
            kernel->element_bytes += size;
    }
}

static bool is_used_after(const wf_schedule *schedule, int slot, int kernel) {
    for (int i = 0; i < schedule->program->step_count; i++)
        for (int k = 0; k < schedule->program->steps[i].count; k++)
            if (schedule->program->steps[i].slots[k] == slot && schedule->places[i].kernel > kernel)
                return true;
    return false;
}

static void weigh_argument(wf_kernel *kernel, const wf_schedule *schedule, wf_argument *argument) {
    wf_slot slot = schedule->program->slots[argument->slot];
    bool loaded = argument->uses & WF_LOADED;
    bool stored = argument->uses & WF_STORED;
    if (slot.kind == WF_SLOT_TEMPORARY && !is_used_after(schedule, argument->slot, kernel->index))
        argument->uses |= WF_LAST_USE;
    if (slot.scalar) {
        kernel->concludes |= stored;
        kernel->ticketed |= stored && argument->uses & WF_BEFORE_LOOP;
    } else if (loaded || stored) {
        int size = (int)weft_type_size(slot.type);
        kernel->loads += loaded;
        kernel->stores += stored;
        kernel->element_bytes += (loaded + stored) * size;
        if (!wf_slot_has_step(slot))
            kernel->widest = (int)wf_max(kernel->widest, size);
    }
}

weft_status wf_kernel_outline(wf_kernel *kernel, const wf_schedule *schedule, int index) {
    const wf_program *program = schedule->program;
    *kernel = (wf_kernel){.index = index,
                          .loop_step = WF_NO_STEP,
                          .product_step = WF_NO_STEP,
                          .narrowest = 8,
                          .columns = 1};
    if (!(kernel->feeds_loop = wf_calloc((size_t)program->step_count, sizeof(bool))))
        return WEFT_NO_MEMORY;
    mark_what_feeds_the_loop(kernel, schedule);
    for (int i = 0; i < program->step_count; i++) {
        if (schedule->places[i].kernel != index)
            continue;
        add_arguments(kernel, schedule, i);
        kernel->columns = (int)wf_max(kernel->columns, program->steps[i].columns);
        if (program->steps[i].loop != WF_SCALAR_STEP)
            add_loop_step(kernel, program, i);
    }
    for (int i = 0; i < kernel->argument_count; i++)
        weigh_argument(kernel, schedule, &kernel->arguments[i]);
    kernel->ticketed |= kernel->totals > 0;
    return WEFT_OK;
}

void wf_kernel_free(wf_kernel *kernel) {
    free(kernel->feeds_loop);
}
