/* The frame of a kernel: the lists and switches that the fixed text is built from, and the entry.
 */
#include "vector/codegen/emit.h"

#include "base/util.h"
#include "primitives/fixed.h"
#include "private/communicator.h"
#include "vector/distributed/product.h"

extern const char wf_fused_common[], wf_fused_simd[], wf_fused_simd_main[], wf_fused_simt[],
    wf_fused_simt_main[], wf_fused_random[], wf_fused_normal[];

extern const char wf_fused_wide_simd[], wf_fused_wide_simd_main[], wf_fused_wide_simt[],
    wf_fused_wide_simt_main[];

static bool is_simd(const wf_emitter *e) {
    return e->device->device_class == WEFT_SIMD;
}

static wf_slot slot_of(const wf_emitter *e, int argument) {
    return e->program->slots[e->kernel->arguments[argument].slot];
}

static bool is_own(const wf_emitter *e, int step) {
    return e->schedule->places[step].kernel == e->kernel->index;
}

static wf_tiling tiling_of(const wf_emitter *e) {
    wf_tiling tiling = wf_kernel_tiling(e->kernel, e->device);
    if (e->producer && !is_simd(e)) {
        tiling.lanes = (int)e->producer->loop.grid.lanes;
        tiling.resident = (int)wf_max(e->producer->loop.resident_groups, 1);
        if (e->kernel->columns > 1) {
            tiling.pack = e->producer->loop.pack;
            tiling.row_lanes = e->producer->loop.row_lanes;
        }
    }
    return tiling;
}

static void define_switches(const wf_emitter *e) {
    const wf_kernel *kernel = e->kernel;
    wf_tiling tiling = tiling_of(e);
    bool finishes = e->producer && e->producer->loop.finishes;
    const struct {
        const char *name;
        int value;
    } switches[] = {
        {"LANES", tiling.lanes},
        {"PACK", tiling.pack},
        {"ROUNDS", tiling.unroll},
        {"LOOPS", kernel->loop_step != WF_NO_STEP},
        {"REDUCES", kernel->totals > 0},
        {"IN_ORDER", kernel->in_order},
        {"CONCLUDES", kernel->concludes},
        {"TICKETED", kernel->ticketed || finishes},
        {"PRODUCES", e->producer != NULL},
        {"FINISHES", finishes},
        {"PRODUCT_LOCAL", e->producer ? (int)wf_max(e->producer->loop.local_elements, 1) : 1},
        {"SCRATCH_HEADER", WF_SCRATCH_HEADER},
    };
    for (size_t i = 0; i < WF_COUNT(switches); i++)
        wf_text_printf(e->text, "#define WEFT_%s %d\n", switches[i].name, switches[i].value);
    wf_text_printf(e->text, "typedef %s weft_produced;\n",
                   e->producer ? weft_type_name(e->producer->type) : "int32_t");
}

static void define_columns(const wf_emitter *e) {
    wf_text_printf(e->text, "#define WEFT_COLUMNS %d\n#define WEFT_ROW_LANES %d\n",
                   e->kernel->columns, tiling_of(e).row_lanes);
    for (int i = 0; i < e->kernel->argument_count; i++)
        wf_text_printf(e->text, "#define WEFT_WIDE_a%d %d\n", i, slot_of(e, i).wide);
    if (e->producer) {
        int x = e->program->steps[e->kernel->product_step].slots[1];
        wf_text_printf(e->text, "#define WEFT_X_ALIGNMENT %d\n", e->program->slots[x].alignment);
    }
}

/* Lists X(type, name, alignment of a pack) for the arguments with this use. */
static void list_arguments(const wf_emitter *e, const char *list, bool scalar, unsigned use) {
    int pack = tiling_of(e).pack;
    wf_text_printf(e->text, "#define WEFT_%s(X)", list);
    for (int i = 0; i < e->kernel->argument_count; i++) {
        wf_slot slot = slot_of(e, i);
        if (slot.scalar == scalar && e->kernel->arguments[i].uses & use && !wf_slot_has_step(slot))
            wf_text_printf(e->text, " X(%s, a%d, %d)", weft_type_name(slot.type), i,
                           (int)wf_min(slot.alignment, pack * (int)weft_type_size(slot.type)));
    }
    wf_text_append(e->text, "\n");
}

static void list_total(const wf_emitter *e, weft_type type, int number, bool in_parts) {
    const char *part = weft_type_name(wf_real_type(type));
    if (in_parts && wf_type_is_complex(type))
        wf_text_printf(e->text, " X(%s, t%d.re) X(%s, t%d.im)", part, number, part, number);
    else
        wf_text_printf(e->text, " X(%s, t%d)", weft_type_name(type), number);
}

/* With `in_parts`, a complex total is its two numbers. */
static void list_totals(const wf_emitter *e, const char *list, bool in_parts) {
    wf_text_printf(e->text, "#define WEFT_%s(X)", list);
    for (int i = 0; i < e->program->step_count; i++) {
        const wf_step *step = &e->program->steps[i];
        if (is_own(e, i) && wf_op_has(step->op, WF_ACCUMULATES))
            list_total(e, wf_term_type(e->program, step), wf_emit_number(e, i), in_parts);
        if (is_own(e, i) && wf_op_has(step->op, WF_RANKS))
            wf_text_printf(e->text, " X(int64_t, at%d)", wf_emit_number(e, i));
        if (is_own(e, i) && wf_is_compensated(e->program, step))
            wf_text_printf(e->text, " X(float, lost%d)", wf_emit_number(e, i));
    }
    wf_text_append(e->text, "\n");
}

static void list_scans(const wf_emitter *e) {
    wf_text_append(e->text, "#define WEFT_SCANS(X)");
    for (int i = 0; i < e->program->step_count; i++) {
        const wf_step *step = &e->program->steps[i];
        if (is_own(e, i) && step->op == WF_SCAN)
            wf_text_printf(e->text, " X(t%d, a%d, a%d)", wf_emit_number(e, i),
                           wf_kernel_argument(e->kernel, step->slots[0]),
                           wf_kernel_argument(e->kernel, step->slots[1]));
    }
    wf_text_append(e->text, "\n");
}

/* The values that are the same for every element: arguments, and scalars computed from them. */
static void list_uniforms(const wf_emitter *e) {
    wf_text_append(e->text, "#define WEFT_UNIFORMS(X)");
    for (int i = 0; i < e->program->step_count; i++) {
        const wf_step *step = &e->program->steps[i];
        if (!e->kernel->feeds_loop[i] || step->loop != WF_SCALAR_STEP)
            continue;
        for (int k = 0; k < step->result_count; k++)
            wf_text_printf(e->text, " X(%s, %c%d)",
                           weft_type_name(e->program->slots[step->slots[k]].type),
                           wf_result_letter(k), wf_emit_number(e, i));
    }
    wf_emit_batch_fields(e);
    wf_text_append(e->text, "\n");
}

/* Where the producer's parameters end. Those of a product's phase follow. */
static int producer_end(const wf_emitter *e) {
    return e->kernel->argument_count + (e->producer ? 1 + e->producer->loop.param_count : 0);
}

static int parameter_count(const wf_emitter *e) {
    return producer_end(e) + wf_phase_param_count(e->phase);
}

/* A literal integer travels as 64 bits, the widths that every target can pass. */
static void write_parameter_type(const wf_emitter *e, int i) {
    int past = i - e->kernel->argument_count;
    if (i >= producer_end(e)) {
        wf_text_printf(e->text, "WEFT_GLOBAL %s *", i == producer_end(e) ? "uint8_t" : "int32_t");
    } else if (past > 0) {
        wf_text_append(e->text, e->producer->loop.param_types[past - 1]);
    } else if (past == 0) {
        wf_text_append(e->text, "WEFT_GLOBAL weft_produced *");
    } else if (e->kernel->arguments[i].uses & WF_ITS_STEP) {
        wf_text_append(e->text, "int64_t");
    } else if (slot_of(e, i).kind == WF_SLOT_LITERAL) {
        weft_type type = wf_real_type(slot_of(e, i).type);
        wf_text_append(e->text, wf_type_is_integer(type) ? "int64_t" : weft_type_name(type));
    } else {
        wf_text_printf(e->text, "WEFT_GLOBAL %s *", weft_type_name(slot_of(e, i).type));
    }
}

static void list_parameters(const wf_emitter *e) {
    wf_text_append(e->text, "#define WEFT_PARAMETERS(X) X(int64_t, length, 0) X(int64_t, chunk, 1)"
                            " X(WEFT_GLOBAL uint8_t *, scratch, 2)");
    for (int i = 0; i < parameter_count(e); i++) {
        wf_text_append(e->text, " X(");
        write_parameter_type(e, i);
        wf_text_printf(e->text, ", a%d, %d)", i, WF_FIXED_ARGUMENTS + i);
    }
    wf_text_append(e->text, "\n");
    if (!e->producer)
        return;
    int x = e->program->steps[e->kernel->product_step].slots[wf_phase_operand(e->phase)];
    wf_text_printf(e->text, "#define WEFT_PRODUCT_ARGUMENTS f->a%d, f->a%d",
                   e->kernel->argument_count, wf_kernel_argument(e->kernel, x));
    for (int i = e->kernel->argument_count + 1; i < producer_end(e); i++)
        wf_text_printf(e->text, ", f->a%d", i);
    wf_text_append(e->text, "\n");
}

static bool has_step(const wf_emitter *e, wf_op op) {
    for (int i = 0; i < e->program->step_count; i++)
        if (is_own(e, i) && e->program->steps[i].op == op)
            return true;
    return false;
}

static void write_generators(const wf_emitter *e) {
    bool draws = false;
    for (int i = 0; i < e->program->step_count; i++)
        draws |= is_own(e, i) && wf_op_has(e->program->steps[i].op, WF_DRAWS);
    wf_text_append(e->text, draws ? wf_fused_random : "");
    wf_text_append(e->text, has_step(e, WF_RANDOM_NORMAL) ? wf_fused_normal : "");
}

static void write_entry(const wf_emitter *e) {
    wf_tiling tiling = tiling_of(e);
    if (is_simd(e))
        wf_text_append(e->text,
                       "WEFT_SPAN_KERNEL(" WF_KERNEL_NAME ") {\n    WEFT_KERNEL_BODY\n}\n");
    else
        wf_text_printf(e->text,
                       "WEFT_LISTED_KERNEL(" WF_KERNEL_NAME
                       ", %d, %d, WEFT_PARAMETERS, WEFT_KERNEL_BODY)\n",
                       tiling.lanes, tiling.resident);
}

/* The fixed text before a producer's, and after it. */
static const char *element_text(const wf_emitter *e) {
    if (e->kernel->columns > 1)
        return is_simd(e) ? wf_fused_wide_simd : wf_fused_wide_simt;
    return is_simd(e) ? wf_fused_simd : wf_fused_simt;
}

static const char *main_text(const wf_emitter *e) {
    if (e->kernel->columns > 1)
        return is_simd(e) ? wf_fused_wide_simd_main : wf_fused_wide_simt_main;
    return is_simd(e) ? wf_fused_simd_main : wf_fused_simt_main;
}

/* What primitives/pairs.h lists, and the module. */
static weft_status write_consumer(const wf_emitter *e) {
    const wf_step *stores = e->program->steps + e->program->step_count - 2;
    const wf_type_traits *key = wf_traits_of(e->program->slots[stores[0].slots[0]].type);
    const wf_type_traits *value = wf_traits_of(e->program->slots[stores[1].slots[0]].type);
    wf_text_printf(e->text,
                   "typedef %s weft_key;\ntypedef %s weft_value;\n#define WEFT_KEY a%d\n"
                   "#define WEFT_VALUE a%d\n#define WEFT_VALUE_IS_REAL %d\n"
                   "#define WEFT_VALUE_LOWEST %s\n#define WEFT_VALUE_HIGHEST %s\n"
                   "#define WEFT_ARGUMENTS %d\n",
                   key->name, value->name, wf_kernel_argument(e->kernel, stores[0].slots[0]),
                   wf_kernel_argument(e->kernel, stores[1].slots[0]), value->kind == WF_KIND_REAL,
                   value->lowest, value->highest, WF_FIXED_ARGUMENTS + parameter_count(e));
    wf_text_printf(e->text, "#define WEFT_CHECKS %d\n", has_step(e, WF_CHECKED));
    return wf_fixed_source(e->program->consumer, e->text);
}

weft_status wf_emit_kernel(const wf_emitter *emitter) {
    const wf_emitter *e = emitter;
    define_switches(e);
    if (e->kernel->columns > 1)
        define_columns(e);
    list_parameters(e);
    list_arguments(e, "INPUTS", false, WF_LOADED);
    list_arguments(e, "OUTPUTS", false, WF_STORED);
    list_arguments(e, "SCALARS", true, WF_LOADED);
    list_uniforms(e);
    list_totals(e, "TOTALS", false);
    if (!is_simd(e))
        list_totals(e, "TOTAL_NUMBERS", true);
    list_scans(e);
    wf_text_append(e->text, wf_fused_common);
    write_generators(e);
    wf_emit_functions(e);
    if (e->program->consumer)
        return write_consumer(e);
    wf_text_append(e->text, element_text(e));
    wf_emit_batches(e);
    if (e->phase != WF_ONLY_PHASE)
        wf_distributed_emit(e->text, e->producer, e->phase, producer_end(e));
    if (e->producer)
        wf_text_append(e->text, wf_text_string(&e->producer->loop.source));
    wf_text_append(e->text, "\n");
    wf_text_append(e->text, main_text(e));
    write_entry(e);
    return wf_text_status(e->text);
}
