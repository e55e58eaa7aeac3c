#include "vector/schedule/program.h"

#include <stdlib.h>
#include <string.h>

#include "vector/distributed/product.h"
#include "vector/graph/buffer.h"
#include "vector/graph/window.h"

_Static_assert(sizeof(wf_step) == 72, "padding would make equal steps differ");
_Static_assert(sizeof(wf_slot) == sizeof(uint32_t), "a slot is hashed as one word");

static wf_slot slot_for(const wf_layer *layer, const wf_buffer *buffer) {
    wf_slot slot = {WF_SLOT_MEMORY, (uint8_t)buffer->type, buffer->scalar, buffer->columns > 1, 16};
    if (buffer->step) {
        slot.alignment = 0;
    } else if (buffer->memory) {
        if ((uintptr_t)buffer->memory % 16 != 0 && !buffer->scalar &&
            layer->device->device_class == WEFT_SIMT)
            slot.alignment = (uint8_t)weft_type_size(wf_real_type(buffer->type));
    } else if (buffer->kind == WF_RESULT) {
        slot.kind = buffer->references > buffer->uses ? WF_SLOT_HELD : WF_SLOT_TEMPORARY;
    } else {
        slot.kind = buffer->kind == WF_LITERAL ? WF_SLOT_LITERAL : WF_SLOT_INDEX;
    }
    return slot;
}

static int number_slot(wf_program_builder *builder, wf_buffer *buffer) {
    if (buffer->root->viewed || buffer->root->exposed) {
        for (int i = 0; i < builder->shared_count; i++)
            if (wf_buffers_coincide(builder->buffers[builder->shared[i]], buffer))
                return builder->shared[i];
        builder->shared[builder->shared_count++] = (uint16_t)builder->program.slot_count;
    }
    builder->buffers[builder->program.slot_count] = buffer;
    return builder->program.slot_count++;
}

static uint16_t number_loop(wf_program_builder *builder, int64_t length) {
    if (length == WF_NO_LOOP)
        return WF_SCALAR_STEP;
    int i = 0;
    while (i < builder->length_count && builder->lengths[i] != length)
        i++;
    if (i == builder->length_count)
        builder->lengths[builder->length_count++] = length;
    return (uint16_t)(i + 1);
}

/* Gives the step's hash. */
static uint64_t fill_step(wf_program_builder *builder, uint64_t serial, wf_step *step,
                          const wf_instruction *instruction) {
    int count = instruction->count;
    memset(step, 0, sizeof *step);
    if (instruction->producer)
        step->producer = wf_producer_digest(instruction->producer);
    else
        step->user = instruction->user;
    step->op = (uint16_t)instruction->op;
    step->result_count = (uint16_t)instruction->result_count;
    step->count = (uint16_t)count;
    step->whole = instruction->whole;
    step->loop = number_loop(builder, instruction->length);
    int columns = instruction->buffers[0]->columns;
    step->columns = columns > 1 ? (uint32_t)columns : 0;
    uint64_t hash = step->producer.low + ((uint64_t)instruction->op << 16) + step->loop;
    for (int k = 0; k < count; k++) {
        wf_buffer *buffer = instruction->buffers[k];
        if (buffer->numbered_in != serial) {
            buffer->numbered_in = serial;
            buffer->slot = number_slot(builder, buffer);
            buffer->uses = 0;
        }
        buffer->uses++;
        step->slots[k] = (uint16_t)buffer->slot;
        hash = hash * 1021 + (uint64_t)buffer->slot;
    }
    return hash;
}

static weft_status add_overlap(wf_program_builder *builder, uint16_t a, uint16_t b) {
    wf_program *program = &builder->program;
    if (program->overlap_count == builder->overlap_capacity) {
        int capacity = 2 * builder->overlap_capacity + 64;
        wf_overlap *overlaps = reallocarray(program->overlaps, capacity, sizeof *overlaps);
        if (!overlaps)
            return weft_fail(WEFT_NO_MEMORY, "out of host memory for overlapping views");
        program->overlaps = overlaps;
        builder->overlap_capacity = capacity;
    }
    program->overlaps[program->overlap_count++] = (wf_overlap){a, b};
    builder->hash = wf_mix(builder->hash, (uint64_t)a << 16 | b);
    return WEFT_OK;
}

static weft_status find_overlaps(wf_program_builder *builder) {
    memset(builder->written, 0, (size_t)builder->program.slot_count * sizeof *builder->written);
    for (int i = 0; i < builder->program.step_count; i++)
        for (int k = 0; k < builder->steps[i].result_count; k++)
            builder->written[builder->steps[i].slots[k]] = true;
    for (int i = 0; i < builder->shared_count; i++) {
        for (int j = 0; j < i; j++) {
            uint16_t a = builder->shared[i];
            uint16_t b = builder->shared[j];
            if ((builder->written[a] || builder->written[b]) &&
                wf_buffers_overlap(builder->buffers[a], builder->buffers[b]))
                WF_TRY(add_overlap(builder, a, b));
        }
    }
    return WEFT_OK;
}

weft_status wf_program_build(wf_window *window, int count) {
    wf_layer *layer = window->layer;
    if (!layer->builder && !(layer->builder = wf_calloc(1, sizeof *layer->builder)))
        return WEFT_NO_MEMORY;
    wf_program_builder *builder = layer->builder;
    builder->program = (wf_program){.step_count = count,
                                    .steps = builder->steps,
                                    .slots = builder->slots,
                                    .overlaps = builder->program.overlaps};
    builder->shared_count = builder->length_count = 0;
    uint64_t serial = ++layer->serial;
    uint64_t hash = 0;
    for (int i = 0; i < count; i++)
        hash =
            wf_mix(hash, fill_step(builder, serial, &builder->steps[i], &window->instructions[i]));
    for (int i = 0, slot_count = builder->program.slot_count; i < slot_count; i++) {
        wf_slot slot = builder->slots[i] = slot_for(layer, builder->buffers[i]);
        uint32_t bits;
        memcpy(&bits, &slot, sizeof bits);
        hash = hash * 4099 + bits;
    }
    builder->hash = hash;
    return builder->shared_count > 1 ? find_overlaps(builder) : WEFT_OK;
}

static bool same_bytes(const void *a, const void *b, size_t count) {
    return count == 0 || memcmp(a, b, count) == 0;
}

bool wf_programs_equal(const wf_program *a, const wf_program *b) {
    return a->step_count == b->step_count && a->slot_count == b->slot_count &&
           a->overlap_count == b->overlap_count && a->consumer == b->consumer &&
           same_bytes(a->steps, b->steps, a->step_count * sizeof(wf_step)) &&
           same_bytes(a->slots, b->slots, a->slot_count * sizeof(wf_slot)) &&
           same_bytes(a->overlaps, b->overlaps, a->overlap_count * sizeof(wf_overlap));
}

static void *duplicate(const void *items, int count, size_t size) {
    void *copy = wf_malloc((size_t)count, size);
    if (copy && count)
        memcpy(copy, items, (size_t)count * size);
    return copy;
}

weft_status wf_program_copy(wf_program *copy, const wf_program *program) {
    *copy = *program;
    copy->steps = duplicate(program->steps, program->step_count, sizeof(wf_step));
    copy->slots = duplicate(program->slots, program->slot_count, sizeof(wf_slot));
    copy->overlaps = duplicate(program->overlaps, program->overlap_count, sizeof(wf_overlap));
    return copy->steps && copy->slots && copy->overlaps ? WEFT_OK : WEFT_NO_MEMORY;
}

void wf_program_free(wf_program *program) {
    free(program->steps);
    free(program->slots);
    free(program->overlaps);
}
