/* weft eig */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "multigrid.h"
#include "progress.h"
#include "ranks.h"
#include "report.h"
#include "spelling.h"

enum { DEFAULT_COUNT = 6 };

typedef struct search {
    problem *problem;
    int64_t count;
    weft_matrix *mass;
    weft_hints hints;
    double *values;
    weft_eig_result result;
    double seconds;
    char message[4096]; /* of the verdict, unless it has converged */
} search;

static bool show_progress(void *user, int64_t iteration, double residual) {
    (void)user;
    progress_say("iteration %s, backward error %.1e", count_phrase(iteration).text, residual);
    return true;
}

/* A plain vector holds any number of columns. */
static weft_status make_vectors(search *s) {
    problem *p = s->problem;
    weft_matrix_info mass = {WEFT_INIT(weft_matrix_info)};
    weft_space_info own = {WEFT_INIT(weft_space_info), .count = p->info.rows};
    TRY(s->mass ? weft_matrix_describe(s->mass, &mass) : WEFT_OK);
    TRY(p->ranks > 1 ? weft_space_describe(p->info.row_space, &own) : WEFT_OK);
    p->type = weft_type_is_complex(mass.type) ? mass.type : p->type;
    p->result = p->ranks > 1 ? ranks_zeros(p->context, p->type, own.count * s->count)
                             : weft_vec_zeros(p->context, p->type, own.count * s->count);
    return p->result ? WEFT_OK : weft_error_status();
}

static weft_status prepare(search *s) {
    problem *p = s->problem;
    const options *o = p->options;
    s->count = o->count > 0                   ? o->count
               : p->info.rows < DEFAULT_COUNT ? p->info.rows
                                              : DEFAULT_COUNT;
    if (s->count > p->info.rows)
        return weft_fail(WEFT_INVALID,
                         "--count is %" PRId64 ", but the matrix has %" PRId64 " rows", s->count,
                         p->info.rows);
    if (!(s->values = calloc((size_t)s->count + 1, sizeof *s->values)))
        return weft_fail(WEFT_NO_MEMORY, "out of host memory for the eigenvalues");
    TRY(o->mass ? load_another_matrix(p, o->mass, &s->mass) : WEFT_OK);
    TRY(make_hints(p, &s->hints));
    return o->output ? make_vectors(s) : WEFT_OK;
}

static weft_status find(search *s) {
    problem *p = s->problem;
    const options *o = p->options;
    TRY(prepare(s));
    weft_eig_options how = {WEFT_INIT(weft_eig_options),
                            .b = s->mass,
                            .largest = o->largest,
                            .tolerance = o->has_tolerance ? o->tolerance : 0,
                            .max_iterations = o->max_iterations,
                            .precond = o->precond,
                            .hints = o->coordinates ? &s->hints : NULL,
                            .monitor = progress_is_shown() && p->ranks == 1 ? show_progress : NULL};
    progress_say("compiling and solving");
    double set_up_before = compile_seconds(p) + p->info.plan_seconds;
    weft_status status = weft_eigsh(p->matrix, s->values, s->count, p->result, &how, &s->result);
    snprintf(s->message, sizeof s->message, "%s", weft_error());
    TRY(weft_matrix_describe(p->matrix, &p->info)); /* it may have packed itself */
    double set_up = compile_seconds(p) + p->info.plan_seconds - set_up_before;
    s->seconds = fmax(0, s->result.seconds - set_up);
    return status;
}

static void report_as_json(const search *s) {
    const weft_eig_result *r = &s->result;
    json out = start_json_report(s->problem);
    json_open(&out, "values", '[');
    for (int64_t j = 0; j < s->count; j++)
        json_number(&out, NULL, s->values[j]);
    json_close(&out, ']');
    json_text(&out, "precond", r->preconditioner);
    json_number(&out, "shift", r->shift);
    json_flag(&out, "converged", r->converged);
    json_count(&out, "iterations", r->iterations);
    json_number(&out, "residual", r->residual);
    json_text(&out, "reason", weft_reason_name(r->reason));
    json_number(&out, "solve_seconds", s->seconds);
    if (!r->converged) {
        char spelt[sizeof s->message];
        spell_as_flags(spelt, sizeof spelt, s->message);
        json_text(&out, "message", spelt);
    }
    json_close(&out, '}');
}

static void report_for_people(const search *s) {
    const problem *p = s->problem;
    const weft_eig_result *r = &s->result;
    start_report(p);
    if (r->iterations == 0) {
        report_line(p, "result", "solved as a dense matrix, backward error %.2e", r->residual);
    } else {
        report_line(p, "method", "lobpcg, preconditioner %s, shift %g", r->preconditioner,
                    r->shift);
        report_line(p, "solve", "%s, %s an iteration", time_phrase(s->seconds).text,
                    time_phrase(s->seconds / (double)r->iterations).text);
        report_line(p, "result", "%s %s iteration%s, backward error %.2e",
                    r->converged ? "converged in" : "not converged after",
                    count_phrase(r->iterations).text, r->iterations == 1 ? "" : "s", r->residual);
    }
    for (int64_t j = 0; j < s->count; j++)
        report_line(p, j == 0 ? "values" : "", "%.*g", p->options->type == WEFT_F64 ? 12 : 6,
                    s->values[j]);
}

static weft_status find_and_report(search *s) {
    weft_status status = find(s);
    if (status != WEFT_OK && status != WEFT_NOT_CONVERGED)
        return status;
    progress_end();
    TRY(save_columns(s->problem, s->count));
    if (ranks_is_first())
        (s->problem->options->json ? report_as_json : report_for_people)(s);
    return status == WEFT_OK ? WEFT_OK : weft_fail(status, "%s", s->message);
}

weft_status run_eig(problem *p) {
    search s = {
        .problem = p, .hints = {WEFT_INIT(weft_hints)}, .result = {WEFT_INIT(weft_eig_result)}};
    weft_status status = find_and_report(&s);
    weft_vec_release(s.hints.coordinates);
    weft_matrix_release(s.mass);
    free(s.values);
    return status;
}
