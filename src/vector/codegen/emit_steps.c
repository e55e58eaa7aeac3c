/* A kernel's steps as the functions that kernels/common.kernel describes. */
#include <stdio.h>
#include <string.h>

#include "vector/codegen/emit.h"

typedef enum place { BEFORE_LOOP, IN_LOOP, AFTER_LOOP } place;

/* The operands of one operation, as text. */
typedef struct operands {
    int count;
    weft_type first_type, result_type;
    char names[WF_MAX_SLOTS][48];
} operands;

int wf_emit_number(const wf_emitter *emitter, int step) {
    int number = 0;
    for (int i = 0; i < step; i++)
        number += emitter->schedule->places[i].kernel == emitter->kernel->index;
    return number;
}

static weft_type type_of(const wf_program *program, const wf_step *step, int k) {
    return program->slots[step->slots[k]].type;
}

weft_type wf_term_type(const wf_program *program, const wf_step *step) {
    return type_of(program, step, wf_op_has(step->op, WF_RANKS) ? step->result_count : 0);
}

bool wf_is_compensated(const wf_program *program, const wf_step *step) {
    bool is_sum = step->op == WF_SUM || step->op == WF_DOT ||
                  (step->op >= WF_SMALL_SQUARES && step->op <= WF_LARGE_SQUARES);
    return is_sum && wf_term_type(program, step) == WEFT_F32;
}

static const wf_step *own_step(const wf_emitter *e, int i) {
    return e->schedule->places[i].kernel == e->kernel->index ? &e->program->steps[i] : NULL;
}

/* ---- Spelling ---- */

static const char *placeholder(char letter, const operands *given) {
    switch (letter) {
    case 'T':
        return weft_type_name(given->result_type);
    case 'U':
        return weft_type_size(given->result_type) == 8 ? "uint64_t" : "uint32_t";
    case 'F':
        return wf_real_type(given->result_type) == WEFT_F32 ? "f" : "";
    case 'L':
        return wf_traits_of(given->result_type)->lowest;
    case 'H':
        return wf_traits_of(given->result_type)->highest;
    default:
        return given->names[letter - '0'];
    }
}

static void spell(wf_text *text, const char *spelling, const operands *given) {
    if (!wf_type_is_complex(given->result_type))
        wf_text_printf(text, "(%s)", weft_type_name(given->result_type));
    wf_text_append(text, "(");
    for (const char *mark; (mark = strchr(spelling, '$')); spelling = mark + 2) {
        wf_text_append_bytes(text, spelling, (size_t)(mark - spelling));
        wf_text_append(text, placeholder(mark[1], given));
    }
    wf_text_printf(text, "%s);\n", spelling);
}

static void spell_op(wf_text *text, wf_op op, const operands *given) {
    const wf_op_info *info = &wf_ops[op];
    bool integer = wf_type_is_integer(given->first_type) ||
                   (op == WF_CAST && wf_type_is_real(given->result_type));
    const char *spelling =
        integer && info->integer_spelling ? info->integer_spelling : info->spelling;
    if (wf_type_is_complex(given->first_type) && wf_complex_spellings[op])
        spelling = wf_complex_spellings[op];
    else if (op == WF_CAST && wf_type_is_complex(given->result_type))
        spelling = "weft_cmake$F($0, 0)";
    spell(text, spelling, given);
}

/* The index, or a literal argument, as a complex number. */
static void name_as_complex(wf_slot slot, int argument, char name[static 48]) {
    const char *precision = slot.type == WEFT_C64 ? "f" : "";
    if (slot.kind == WF_SLOT_INDEX)
        snprintf(name, 48, "weft_cmake%s(i, 0)", precision);
    else
        snprintf(name, 48, "weft_cmake%s(f->a%d, 0)", precision, argument);
}

static void name_operand(const wf_emitter *e, int i, int k, place where, char name[static 48]) {
    const wf_step *step = &e->program->steps[i];
    wf_slot slot = e->program->slots[step->slots[k]];
    int writer = wf_forwarder(e->schedule, i, k);
    int argument = wf_kernel_argument(e->kernel, step->slots[k]);
    if (writer != WF_NO_STEP)
        snprintf(name, 48, "%s%c%d", slot.scalar && where == IN_LOOP ? "f->" : "",
                 wf_result_letter(wf_step_result(&e->program->steps[writer], step->slots[k])),
                 wf_emit_number(e, writer));
    else if (wf_type_is_complex(slot.type) &&
             (slot.kind == WF_SLOT_INDEX || slot.kind == WF_SLOT_LITERAL))
        name_as_complex(slot, argument, name);
    else if (slot.kind == WF_SLOT_INDEX && slot.wide)
        snprintf(name, 48, "f->column");
    else if (slot.kind == WF_SLOT_INDEX)
        snprintf(name, 48, "((%s)i)", weft_type_name(slot.type));
    else if (slot.kind == WF_SLOT_LITERAL)
        snprintf(name, 48, "((%s)f->a%d)", weft_type_name(slot.type), argument);
    else if (wf_step_is_whole(step, k))
        snprintf(name, 48, "f->a%d", argument);
    else if (wf_slot_has_step(slot))
        snprintf(name, 48, "WEFT_STEPPED(a%d, a%d)", argument, argument + 1);
    else if (slot.scalar)
        snprintf(name, 48, "%sa%d", where == AFTER_LOOP ? "scalars->" : "f->scalars.", argument);
    else
        snprintf(name, 48, "in->a%d", argument);
}

void wf_emit_name(const wf_emitter *emitter, int step, int k, char name[static WF_NAME_BYTES]) {
    name_operand(emitter, step, k, IN_LOOP, name);
}

static operands operands_of(const wf_emitter *e, int i, place where) {
    const wf_step *step = &e->program->steps[i];
    operands given = {.count = step->count - step->result_count,
                      .first_type = type_of(e->program, step, step->result_count),
                      .result_type = wf_term_type(e->program, step)};
    for (int k = 0; k < given.count; k++)
        name_operand(e, i, step->result_count + k, where, given.names[k]);
    return given;
}

/* ---- Users' operators ---- */

void wf_emit_operator(wf_text *text, const wf_operator *user, int number) {
    wf_text_printf(text, "%sWEFT_FUNCTION %s weft_operator_%d%s %s\n", user->position, user->result,
                   number, user->parameter_list, user->body);
}

/* The first step of the kernel with this step's operator, or with the same helpers. */
static int first_with(const wf_emitter *e, int step, bool helpers_only) {
    const wf_operator *user = wf_step_operator(&e->program->steps[step]);
    for (int i = 0; i < step; i++) {
        const wf_operator *other = own_step(e, i) ? wf_step_operator(own_step(e, i)) : NULL;
        if (other == user || (other && helpers_only && !strcmp(other->helpers, user->helpers)))
            return i;
    }
    return step;
}

static void write_operators(const wf_emitter *e) {
    for (int i = 0; i < e->program->step_count; i++) {
        const wf_operator *user = own_step(e, i) ? wf_step_operator(own_step(e, i)) : NULL;
        if (!user || first_with(e, i, false) != i)
            continue;
        if (first_with(e, i, true) == i)
            wf_text_printf(e->text, "%s\n", user->helpers);
        wf_emit_operator(e->text, user, wf_emit_number(e, i));
    }
    wf_text_append(e->text, "#line 1 \"fused kernel\"\n");
}

static void call_operator(const wf_emitter *e, int i, const operands *given) {
    const wf_operator *user = wf_step_operator(&e->program->steps[i]);
    wf_text_printf(e->text, "weft_operator_%d(", wf_emit_number(e, first_with(e, i, false)));
    for (int p = 0, operand = 0, result = 0; p < user->parameter_count; p++) {
        wf_text_append(e->text, p ? ", " : "");
        if (user->parameters[p].role == WF_AS_RESULT)
            wf_text_printf(e->text, "&%c%d", wf_result_letter(result++), wf_emit_number(e, i));
        else
            wf_text_append(e->text, given->names[operand++]);
    }
    wf_text_append(e->text, ");\n");
}

/* ---- Steps ---- */

static bool is_plain_shift(const wf_emitter *e, const wf_step *step) {
    return (step->op == WF_SHIFTED || step->op == WF_WITHIN) &&
           e->program->slots[step->slots[1]].kind == WF_SLOT_INDEX;
}

/* The loop of a reduction along a row, up to its declaration of `term`. */
static void open_row_loop(const wf_emitter *e, const operands *given) {
    operands element = {.count = 1, .first_type = given->first_type, given->result_type};
    snprintf(element.names[0], sizeof element.names[0], "row[c]");
    wf_text_printf(e->text,
                   "    for (int64_t c = 0; c < %s; c++) {\n"
                   "        const WEFT_GLOBAL %s *row = %s + %s * %s;\n"
                   "        const %s term = ",
                   given->names[2], weft_type_name(given->first_type), given->names[0],
                   given->names[1], given->names[2], weft_type_name(given->result_type));
    spell_op(e->text, given->first_type == given->result_type ? WF_COPY : WF_CAST, &element);
}

static void write_norm_across(const wf_emitter *e, int number, const operands *given) {
    const char *type = weft_type_name(given->result_type);
    wf_text_printf(e->text, "    %s v%d;\n    {\n    %s low = 0, middle = 0, high = 0;\n", type,
                   number, type);
    open_row_loop(e, given);
    wf_text_printf(e->text,
                   "        low += weft_small_square(term);\n"
                   "        middle += weft_middling_square(term);\n"
                   "        high += weft_large_square(term);\n"
                   "    }\n    v%d = weft_norm_of(low, middle, high);\n    }\n",
                   number);
}

static void write_across(const wf_emitter *e, int i, place where) {
    wf_op combiner = wf_ops[e->program->steps[i].op].combiner;
    operands given = operands_of(e, i, where);
    int number = wf_emit_number(e, i);
    if (combiner == WF_NORM_OF) {
        write_norm_across(e, number, &given);
        return;
    }
    operands pair = {.count = 2, .first_type = given.result_type, given.result_type};
    snprintf(pair.names[0], sizeof pair.names[0], "v%d", number);
    snprintf(pair.names[1], sizeof pair.names[1], "term");
    wf_text_printf(e->text, "    %s v%d;\n", weft_type_name(given.result_type), number);
    open_row_loop(e, &given);
    wf_text_printf(e->text, "        v%d = c == 0 ? term : ", number);
    spell_op(e->text, combiner, &pair);
    wf_text_append(e->text, "    }\n");
}

static void write_value(const wf_emitter *e, int i, place where) {
    const wf_step *step = &e->program->steps[i];
    if (wf_op_has(step->op, WF_WITHIN_ROWS) && step->op != WF_PICK) {
        write_across(e, i, where);
        return;
    }
    const wf_operator *user = wf_step_operator(step);
    operands given = operands_of(e, i, where);
    int number = wf_emit_number(e, i);
    if (user && !user->returns) {
        for (int k = 0; k < step->result_count; k++)
            wf_text_printf(e->text, "    %s %c%d = %s;\n", weft_type_name(user->results[k]),
                           wf_result_letter(k), number,
                           wf_type_is_complex(user->results[k]) ? "{0, 0}" : "0");
        wf_text_append(e->text, "    ");
    } else {
        wf_text_printf(e->text, "    const %s v%d = ", weft_type_name(given.result_type), number);
    }
    if (user)
        call_operator(e, i, &given);
    else if (is_plain_shift(e, step))
        spell(e->text,
              step->op == WF_SHIFTED ? "inside || WEFT_WITHIN($0, $1, $2) ? $0 + $1 : 0"
                                     : "inside || WEFT_WITHIN($0, $1, $2)",
              &given);
    else if (!wf_emit_batched(e, i))
        spell_op(e->text, step->op, &given);
}

static void write_stores(const wf_emitter *e, int i, const char *before, const char *after) {
    const wf_step *step = &e->program->steps[i];
    for (int k = 0; k < step->result_count; k++) {
        if (!e->schedule->places[i].stores[k] || wf_step_is_whole(step, k))
            continue;
        int argument = wf_kernel_argument(e->kernel, step->slots[k]);
        if (wf_slot_has_step(e->program->slots[step->slots[k]]))
            wf_text_printf(e->text, "    WEFT_STEPPED(a%d, a%d)", argument, argument + 1);
        else
            wf_text_printf(e->text, "    %sa%d%s", before, argument, after);
        wf_text_printf(e->text, " = %c%d;\n", wf_result_letter(k), wf_emit_number(e, i));
    }
}

static void write_prepare(const wf_emitter *e) {
    wf_text_append(e->text, "WEFT_FUNCTION void weft_prepare(weft_fused *f) {\n");
    for (int i = 0; i < e->kernel->argument_count; i++) {
        unsigned uses = e->kernel->arguments[i].uses;
        if (uses & WF_BEFORE_LOOP && uses & WF_LOADED)
            wf_text_printf(e->text, "    f->scalars.a%d = f->a%d[%s];\n", i, i,
                           e->program->slots[e->kernel->arguments[i].slot].wide ? "f->column"
                                                                                : "0");
    }
    wf_text_append(e->text, "    f->low = 0;\n    f->high = INT64_MAX;\n");
    for (int i = 0; i < e->program->step_count; i++) {
        const wf_step *step = &e->program->steps[i];
        if (!e->kernel->feeds_loop[i])
            continue;
        if (is_plain_shift(e, step)) {
            operands given = operands_of(e, i, BEFORE_LOOP);
            wf_text_printf(e->text, "    weft_keep_inside(f, %s, %s);\n", given.names[1],
                           given.names[2]);
        }
        if (step->loop != WF_SCALAR_STEP)
            continue;
        write_value(e, i, BEFORE_LOOP);
        for (int k = 0; k < step->result_count; k++)
            wf_text_printf(e->text, "    f->%c%d = %c%d;\n", wf_result_letter(k),
                           wf_emit_number(e, i), wf_result_letter(k), wf_emit_number(e, i));
    }
    wf_text_append(e->text, "}\n");
}

static void write_loop_step(const wf_emitter *e, int i) {
    const wf_step *step = &e->program->steps[i];
    operands given = operands_of(e, i, IN_LOOP);
    if (step->op == WF_SCATTER) {
        wf_text_printf(e->text, "    if (%s != 0)\n        f->a%d[%s - 1] = %s;\n", given.names[1],
                       wf_kernel_argument(e->kernel, step->slots[0]), given.names[2],
                       given.names[0]);
    } else if (wf_op_has(step->op, WF_ACCUMULATES)) {
        wf_text_printf(e->text, "    term->t%d = ", wf_emit_number(e, i));
        spell_op(e->text, step->op, &given);
        if (wf_op_has(step->op, WF_RANKS))
            wf_text_printf(e->text, "    term->at%d = i;\n", wf_emit_number(e, i));
        if (wf_is_compensated(e->program, step)) {
            wf_text_printf(e->text, "    term->lost%d = ", wf_emit_number(e, i));
            spell(e->text, step->op == WF_DOT ? "fma($0, $1, -($0 * $1))" : "0", &given);
        }
    } else {
        write_value(e, i, IN_LOOP);
        write_stores(e, i, "out->", "");
    }
}

static void write_identity(const wf_emitter *e, int i) {
    const wf_step *step = &e->program->steps[i];
    operands given = operands_of(e, i, IN_LOOP);
    wf_text_printf(e->text, "    a->t%d = ", wf_emit_number(e, i));
    spell(e->text, wf_ops[step->op].identity, &given);
    if (wf_op_has(step->op, WF_RANKS))
        wf_text_printf(e->text, "    a->at%d = INT64_MAX;\n", wf_emit_number(e, i));
    if (wf_is_compensated(e->program, step))
        wf_text_printf(e->text, "    a->lost%d = 0;\n", wf_emit_number(e, i));
}

static void write_combination(const wf_emitter *e, int i) {
    const wf_step *step = &e->program->steps[i];
    int number = wf_emit_number(e, i);
    if (wf_op_has(step->op, WF_RANKS)) {
        wf_text_printf(e->text, "    WEFT_RANK(t%d, at%d, %s)\n", number, number,
                       wf_ops[step->op].combiner == WF_LT ? "<" : ">");
        return;
    }
    if (wf_is_compensated(e->program, step)) {
        wf_text_printf(e->text, "    WEFT_ADD_PAIRS(t%d, lost%d)\n", number, number);
        return;
    }
    weft_type type = wf_term_type(e->program, step);
    operands given = {.count = 2, .first_type = type, .result_type = type};
    for (int k = 0; k < 2; k++)
        snprintf(given.names[k], sizeof given.names[k], "%c->t%d", "ab"[k], number);
    wf_text_printf(e->text, "    a->t%d = ", number);
    if (wf_step_operator(step))
        call_operator(e, i, &given);
    else
        spell_op(e->text, wf_ops[step->op].combiner, &given);
}

static void write_conclusion(const wf_emitter *e, int i) {
    const wf_step *step = &e->program->steps[i];
    int number = wf_emit_number(e, i);
    if (step->loop == WF_SCALAR_STEP)
        write_value(e, i, AFTER_LOOP);
    else if (wf_op_has(step->op, WF_RANKS))
        wf_text_printf(e->text, "    const int64_t v%d = WEFT_WINNER(totals->at%d);\n", number,
                       number);
    else
        wf_text_printf(e->text, "    const %s v%d = totals->t%d;\n",
                       weft_type_name(wf_term_type(e->program, step)), number, number);
    write_stores(e, i, "f->", step->columns ? "[f->column]" : "[0]");
}

static bool loops(const wf_step *step) {
    return step->loop != WF_SCALAR_STEP;
}

static bool accumulates(const wf_step *step) {
    return wf_op_has(step->op, WF_ACCUMULATES);
}

static bool gives_scalar(const wf_step *step) {
    return !loops(step) || (accumulates(step) && step->op != WF_SCAN);
}

static void write_function(const wf_emitter *e, const char *head, bool (*takes)(const wf_step *),
                           void (*write)(const wf_emitter *, int)) {
    wf_text_printf(e->text, "%s {\n", head);
    for (int i = 0; i < e->program->step_count; i++)
        if (own_step(e, i) && takes(own_step(e, i)))
            write(e, i);
    wf_text_append(e->text, "}\n");
}

void wf_emit_functions(const wf_emitter *emitter) {
    write_operators(emitter);
    write_prepare(emitter);
    write_function(emitter, "WEFT_ELEMENT", loops, write_loop_step);
    write_function(emitter, "WEFT_IDENTITY", accumulates, write_identity);
    write_function(emitter, "WEFT_COMBINE", accumulates, write_combination);
    write_function(emitter, "WEFT_CONCLUDE", gives_scalar, write_conclusion);
}
