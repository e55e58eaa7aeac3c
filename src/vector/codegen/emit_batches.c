/* Which of a kernel's random numbers are drawn in batches: see kernels/batches.kernel. */
#include <stdio.h>
#include <string.h>

#include "vector/codegen/emit.h"

/* Each batch takes some 4 KiB of the stack and of the first cache. */
enum { MOST_BATCHES = 16 };

typedef struct batch {
    int step;
    char draw[32], start[WF_NAME_BYTES], seed[WF_NAME_BYTES];
} batch;

typedef struct batches {
    int count;
    batch at[MOST_BATCHES];
} batches;

static wf_slot slot_of(const wf_emitter *e, int step, int k) {
    return e->program->slots[e->program->steps[step].slots[k]];
}

static bool is_uniform(wf_slot slot) {
    return slot.kind == WF_SLOT_LITERAL || slot.scalar;
}

/* Whether a draw's index is the element's own plus a start. A narrow sum could wrap round. */
static bool find_start(const wf_emitter *e, int draw, char start[static WF_NAME_BYTES]) {
    snprintf(start, WF_NAME_BYTES, "0");
    if (slot_of(e, draw, 1).kind == WF_SLOT_INDEX)
        return true;
    int sum = wf_forwarder(e->schedule, draw, 1);
    if (sum == WF_NO_STEP || e->program->steps[sum].op != WF_ADD ||
        weft_type_size(slot_of(e, sum, 0).type) != 8)
        return false;
    int other = slot_of(e, sum, 1).kind == WF_SLOT_INDEX ? 2 : 1;
    if (slot_of(e, sum, 3 - other).kind != WF_SLOT_INDEX || !is_uniform(slot_of(e, sum, other)))
        return false;
    wf_emit_name(e, sum, other, start);
    return true;
}

static bool describe(const wf_emitter *e, int i, batch *b) {
    const wf_step *step = &e->program->steps[i];
    if (e->schedule->places[i].kernel != e->kernel->index || !wf_op_has(step->op, WF_DRAWS) ||
        step->op == WF_RANDOM_INTEGER || step->loop == WF_SCALAR_STEP ||
        !is_uniform(slot_of(e, i, 2)) || !find_start(e, i, b->start))
        return false;
    const char *spelling = wf_ops[step->op].spelling;
    snprintf(b->draw, sizeof b->draw, "%.*s%s", (int)strcspn(spelling, "$"), spelling,
             weft_type_name(slot_of(e, i, 0).type));
    wf_emit_name(e, i, 2, b->seed);
    b->step = i;
    return true;
}

static const batch *find(const batches *all, const batch *b) {
    for (const batch *other = all->at; other < all->at + all->count; other++)
        if (!strcmp(other->draw, b->draw) && !strcmp(other->start, b->start) &&
            !strcmp(other->seed, b->seed))
            return other;
    return NULL;
}

/* Only the plain loop of a CPU draws batches. */
static batches batches_of(const wf_emitter *e) {
    batches all = {0};
    if (e->device->device_class != WEFT_SIMD || e->producer || e->program->consumer ||
        e->kernel->columns > 1)
        return all;
    for (int i = 0; i < e->program->step_count && all.count < MOST_BATCHES; i++)
        if (describe(e, i, &all.at[all.count]) && !find(&all, &all.at[all.count]))
            all.count++;
    return all;
}

bool wf_emit_batched(const wf_emitter *emitter, int step) {
    batch b;
    if (!describe(emitter, step, &b))
        return false;
    batches all = batches_of(emitter);
    const batch *found = find(&all, &b);
    if (found)
        wf_text_printf(emitter->text, "f->batch%d[i - f->batch_first];\n", (int)(found - all.at));
    return found != NULL;
}

void wf_emit_batch_fields(const wf_emitter *emitter) {
    batches all = batches_of(emitter);
    for (int k = 0; k < all.count; k++)
        wf_text_printf(emitter->text, " X(const %s *, batch%d)",
                       weft_type_name(slot_of(emitter, all.at[k].step, 0).type), k);
    wf_text_append(emitter->text, all.count ? " X(int64_t, batch_first)" : "");
}

void wf_emit_batches(const wf_emitter *emitter) {
    extern const char wf_fused_batches[];
    batches all = batches_of(emitter);
    if (all.count == 0)
        return;
    wf_text_append(emitter->text, "#define WEFT_BATCHES(X)");
    for (int k = 0; k < all.count; k++)
        wf_text_printf(emitter->text, " X(%s_batch, %s, batch%d, %s, %s)", all.at[k].draw,
                       weft_type_name(slot_of(emitter, all.at[k].step, 0).type), k, all.at[k].start,
                       all.at[k].seed);
    wf_text_append(emitter->text, "\n#define WEFT_BATCH_KINDS(X)");
    for (const batch *b = all.at; b < all.at + all.count; b++) {
        const batch *first = all.at;
        while (strcmp(first->draw, b->draw) != 0)
            first++;
        weft_type type = slot_of(emitter, b->step, 0).type;
        bool is_normal = emitter->program->steps[b->step].op == WF_RANDOM_NORMAL;
        if (first == b)
            wf_text_printf(emitter->text, " X(%s_batch, %s, %s, %d)", b->draw, b->draw,
                           weft_type_name(type), is_normal || weft_type_size(type) == 8 ? 2 : 4);
    }
    wf_text_printf(emitter->text, "\n%s", wf_fused_batches);
}
