#include "vector/schedule/explain.h"

#include <string.h>

#include "base/fpenv.h"
#include "base/log.h"
#include "primitives/fixed.h"
#include "vector/distributed/product.h"

/* Vectors are v1, v2, ..., scalars s1, ..., results t1, ... and literals c1, ..., each in the order
 * in which the program meets them. */
static char letter_of(wf_slot slot) {
    if (slot.kind == WF_SLOT_MEMORY)
        return slot.scalar ? 's' : 'v';
    if (slot.kind == WF_SLOT_INDEX)
        return 'i';
    return slot.kind == WF_SLOT_LITERAL ? 'c' : 't';
}

static void write_slots(wf_text *text, const wf_program *program, const uint16_t *slots,
                        int count) {
    for (int k = 0; k < count; k++) {
        char letter = letter_of(program->slots[slots[k]]);
        int number = 1;
        for (int slot = 0; slot < slots[k]; slot++)
            number += letter_of(program->slots[slot]) == letter;
        wf_text_printf(text, "%s%c%d", k ? ", " : "", letter, number);
    }
}

static void write_step(wf_text *text, const wf_program *program, int i) {
    const wf_step *step = &program->steps[i];
    const wf_operator *user = wf_step_operator(step);
    bool copies = step->op == WF_COPY;
    write_slots(text, program, step->slots, step->result_count);
    wf_text_append(text, " = ");
    if (!copies)
        wf_text_printf(text, "%s(", wf_ops[step->op].name);
    if (user) {
        wf_text_append_visible(text, user->name, "");
        wf_text_append(text, ", ");
    }
    write_slots(text, program, step->slots + step->result_count, step->count - step->result_count);
    wf_text_append(text, copies ? "" : ")");
}

static void write_reason(wf_text *text, const wf_plan *plan, int i) {
    static const char *const reasons[] = {
        [WF_AFTER_REDUCTION] = "needs the finished reduction behind",
        [WF_READS_WHOLE] = "needs all elements of",
        [WF_WRITES_WHAT_IS_READ_WHOLE] = "overwrites a vector that is read whole by",
        [WF_OVERLAPS] = "uses memory that partly overlaps that of",
        [WF_OTHER_LENGTH] = "has another length than the kernel before",
        [WF_OTHER_COLUMNS] = "has another number of columns than the kernel before",
        [WF_LOOP_TAKEN] = "needs a loop of its own kind, as a product or a scan does",
        [WF_OTHER_HELPERS] = "has other helpers than an operator of the kernel before",
        [WF_KERNEL_FULL] = "would pass the limit on a kernel's arguments or accumulators",
    };
    const wf_step_placement *place = &plan->schedule.places[i];
    write_step(text, &plan->program, i);
    wf_text_printf(text, " %s", reasons[place->reason]);
    if (place->cause != WF_NO_STEP) {
        wf_text_append(text, " ");
        write_step(text, &plan->program, place->cause);
    }
    wf_text_append(text, "\n");
}

static void describe(const wf_plan *plan, const wf_stage *stage, wf_text *steps, wf_text *reasons) {
    for (int i = 0; i < plan->program.step_count; i++) {
        const wf_step_placement *place = &plan->schedule.places[i];
        if (place->kernel != stage->kernel.index)
            continue;
        write_step(steps, &plan->program, i);
        if (plan->program.consumer && place->stores[0])
            wf_text_printf(steps, ", taken by %s\n", plan->program.consumer->name);
        else
            wf_text_append(steps,
                           memchr(place->stores, true, sizeof place->stores) ? ", stored\n" : "\n");
        if (place->reason > WF_USES)
            write_reason(reasons, plan, i);
    }
}

void wf_explain_to_log(const wf_plan *plan, const wf_stage *stage) {
    if (!wf_log_enabled(WF_LOG_DETAIL))
        return;
    wf_text steps = {0};
    wf_text reasons = {0};
    describe(plan, stage, &steps, &reasons);
    wf_log(WF_LOG_DETAIL, "kernel %d of %d:\n%s%s%s", stage->kernel.index + 1, plan->stage_count,
           wf_text_string(&steps), reasons.length ? "apart from the kernel before, since:\n" : "",
           wf_text_string(&reasons));
    wf_text_free(&steps);
    wf_text_free(&reasons);
}

weft_status wf_explain_to_user(const wf_layer *layer, const wf_plan *plan, const wf_stage *stage,
                               const wf_producer *producer, int64_t length) {
    wf_text steps = {0};
    wf_text reasons = {0};
    wf_text source = {0};
    describe(plan, stage, &steps, &reasons);
    source.failed = steps.failed || reasons.failed;
    weft_status status =
        wf_stage_source(layer, plan, stage, producer, wf_first_phase(producer), &source);
    weft_kernel_report report = {
        WEFT_INIT(weft_kernel_report),     .index = stage->kernel.index,
        .count = plan->stage_count,        .length = length,
        .steps = wf_text_string(&steps),   .reasons = wf_text_string(&reasons),
        .source = wf_text_string(&source),
    };
    for (int i = 0; i < stage->kernel.argument_count; i++) {
        wf_argument argument = stage->kernel.arguments[i];
        wf_slot slot = plan->program.slots[argument.slot];
        bool stored =
            !slot.scalar && !plan->program.consumer && argument.uses & (WF_STORED | WF_FILLED);
        report.loads += !slot.scalar && argument.uses & WF_LOADED;
        report.stores += stored;
        report.temporaries += stored && slot.kind == WF_SLOT_TEMPORARY;
    }
    if (status == WEFT_OK) {
        WF_PROGRAM_FPENV;
        layer->explainer(layer->explainer_user, &report);
    }
    wf_text_free(&steps);
    wf_text_free(&reasons);
    wf_text_free(&source);
    return status;
}

/* ---- Labels ---- */

/* NULL for a step that says little of its kernel: a store, or a part of a norm. */
static const char *word_for(const wf_step *step) {
    const wf_operator *user = wf_step_operator(step);
    if (step->op == WF_COPY || step->op == WF_SMALL_SQUARES || step->op == WF_LARGE_SQUARES)
        return NULL;
    if (step->op == WF_MIDDLING_SQUARES)
        return wf_ops[WF_NORM_OF].name;
    return user && *user->name ? user->name : wf_ops[step->op].name;
}

void wf_label_binary(const wf_plan *plan, const wf_stage *stage, const wf_binary *binary) {
    enum { MOST_WORDS = 8, LONGEST_WORD = 64 };
    wf_text label = {0};
    const char *last = "";
    int words = 0;
    for (int i = 0; i < plan->program.step_count; i++) {
        const char *word = word_for(&plan->program.steps[i]);
        if (plan->schedule.places[i].kernel != stage->kernel.index || !word ||
            strcmp(word, last) == 0)
            continue;
        if (words++ <= MOST_WORDS)
            wf_text_printf(&label, "%.*s ", LONGEST_WORD, words > MOST_WORDS ? "..." : word);
        last = word;
    }
    if (plan->program.consumer) {
        wf_text_printf(&label, "%s ", plan->program.consumer->name);
        words++;
    }
    wf_text_printf(&label, "%s#%06x", words ? "" : "copy ", (unsigned)(binary->digest.low >> 40));
    wf_function_label(binary->function, wf_text_string(&label));
    wf_text_free(&label);
}
