/* weft algebra */
#include <math.h>
#include <string.h>

#include "progress.h"
#include "report.h"

typedef struct calculation {
    problem *problem;
    bool is_finite; /* every value of the operands */
    weft_csr *read[MOST_OPERANDS], *imaginary[MOST_OPERANDS];
    weft_matrix *operands[MOST_OPERANDS];
    double seconds;
} calculation;

static bool is_finite(const weft_csr *csr) {
    for (int64_t e = 0; csr && e < csr->entries; e++)
        if (!isfinite(csr->values[e]))
            return false;
    return true;
}

/* A name that is given twice is read once, so it may also be standard input. */
static int first_with_name(const options *o, int k) {
    int first = 0;
    while (strcmp(o->operands[first], o->operands[k]) != 0)
        first++;
    return first;
}

static weft_status read_operands(calculation *c, bool only_small_files) {
    problem *p = c->problem;
    const options *o = p->options;
    double start = clock_seconds();
    progress_say("reading");
    for (int k = 0; k < o->operand_count; k++) {
        const char *name = o->operands[k];
        if (c->read[k] || first_with_name(o, k) < k || (only_small_files && !is_small_file(name)))
            continue;
        if (weft_csr_load_parts(name, &c->read[k], &c->imaginary[k]) != WEFT_OK) {
            p->wrong_call = weft_error_status() == WEFT_INVALID && weft_csr_names_generator(name);
            return weft_error_status();
        }
        c->is_finite = c->is_finite && is_finite(c->read[k]) && is_finite(c->imaginary[k]);
    }
    p->read_seconds += clock_seconds() - start;
    return WEFT_OK;
}

static weft_status upload_operands(calculation *c) {
    const weft_matrix_options plain = {WEFT_INIT(weft_matrix_options), .layout = "csr"};
    for (int k = 0; k < MOST_OPERANDS; k++) {
        if (!c->read[k])
            continue;
        c->operands[k] =
            weft_matrix_from_parts(c->problem->context, c->read[k], c->imaginary[k], &plain);
        weft_csr_release(c->read[k]);
        weft_csr_release(c->imaginary[k]);
        c->read[k] = c->imaginary[k] = NULL;
        if (!c->operands[k])
            return weft_error_status();
    }
    return WEFT_OK;
}

static weft_status operate(const calculation *c, weft_matrix **result) {
    const options *o = c->problem->options;
    weft_matrix *m[MOST_OPERANDS] = {NULL};
    for (int k = 0; k < o->operand_count; k++)
        m[k] = c->operands[first_with_name(o, k)];
    switch (o->operation) {
    case ADD:
        return weft_matrix_add(o->alpha, m[0], o->beta, m[1], result);
    case MULTIPLY:
        return weft_matrix_multiply(m[0], m[1], result);
    case GALERKIN:
        return weft_matrix_galerkin(m[0], m[1], m[2], result);
    default:
        return weft_matrix_transpose(m[0], result);
    }
}

static weft_status compute(calculation *c) {
    problem *p = c->problem;
    progress_say("computing");
    double start = clock_seconds() - compile_seconds(p);
    TRY(operate(c, &p->matrix));
    TRY(weft_synchronize(p->context));
    c->seconds = fmax(0, clock_seconds() - compile_seconds(p) - start);
    TRY(weft_matrix_to_parts(p->matrix, &p->csr, &p->imaginary));
    if (c->is_finite && !(is_finite(p->csr) && is_finite(p->imaginary)))
        return weft_fail(WEFT_UNSUPPORTED,
                         "the result overflows double's range of 1.8e+308: scale the matrices");
    return WEFT_OK;
}

static void report(const calculation *c) {
    const problem *p = c->problem;
    progress_end();
    if (!p->options->json) {
        report_line(p, "result", "%s x %s, %s entries", count_phrase(p->csr->rows).text,
                    count_phrase(p->csr->cols).text, count_phrase(p->csr->entries).text);
        report_device(p);
        report_line(p, "time", "read %s, compile %s, %s %s", time_phrase(p->read_seconds).text,
                    time_phrase(compile_seconds(p)).text, operation_name(p->options->operation),
                    time_phrase(c->seconds).text);
        return;
    }
    json out = {.to = p->report};
    json_open(&out, NULL, '{');
    json_text(&out, "operation", operation_name(p->options->operation));
    json_count(&out, "rows", p->csr->rows);
    json_count(&out, "cols", p->csr->cols);
    json_count(&out, "entries", p->csr->entries);
    json_text(&out, "device", weft_context_device(p->context)->name);
    json_number(&out, "read_seconds", p->read_seconds);
    json_number(&out, "compile_seconds", compile_seconds(p));
    json_number(&out, "operation_seconds", c->seconds);
    json_close(&out, '}');
}

/* As for the other commands, what can fail at little cost comes first. */
static weft_status calculate(calculation *c) {
    problem *p = c->problem;
    const char *output = p->options->output;
    if (output)
        TRY(weft_file_check(output));
    TRY(read_operands(c, true));
    TRY(open_context(p));
    TRY(read_operands(c, false));
    TRY(upload_operands(c));
    TRY(compute(c));
    progress_end();
    if (output)
        TRY(weft_csr_write_parts(output, p->csr, p->imaginary));
    report(c);
    return WEFT_OK;
}

weft_status run_algebra(problem *p) {
    calculation c = {p, .is_finite = true};
    weft_status status = calculate(&c);
    for (int k = 0; k < MOST_OPERANDS; k++) {
        weft_csr_release(c.read[k]);
        weft_csr_release(c.imaginary[k]);
        weft_matrix_release(c.operands[k]);
    }
    return status;
}
