/* weft solve */
#include <math.h>
#include <string.h>

#include "multigrid.h"
#include "plot.h"
#include "progress.h"
#include "range.h"
#include "ranks.h"
#include "report.h"
#include "spelling.h"

typedef struct solving {
    problem *problem;
    history history;
    weft_solver *solver;
    weft_solve_result result;
    weft_solver_info info;
    double seconds;
    bool is_renumbered;
} solving;

static bool watch(void *user, int64_t iteration, double residual) {
    solving *s = user;
    if (progress_is_shown() && weft_solver_describe(s->solver, &s->info) == WEFT_OK)
        progress_say("iteration %s, residual %.1e, precond %s", count_phrase(iteration).text,
                     residual, s->info.preconditioner);
    history_add(&s->history, iteration, residual);
    return true;
}

/* Each call of the monitor waits for the device. For the progress line alone, leave so much work
 * between calls that the wait does not show. */
static int64_t steps_between_looks(const problem *p) {
    double work = p->options->precond == WEFT_PRECOND_AMG ? 2e8 : 1e9; /* a cycle is 5 products */
    return p->options->plot ? 1 : (int64_t)fmin(5 + work / ((double)p->info.entries + 1), 1000);
}

static weft_status make_solver(solving *s) {
    const options *o = s->problem->options;
    weft_solver_options how = {WEFT_INIT(weft_solver_options),
                               .method = o->method,
                               .precond = o->precond,
                               .tolerance = !o->has_tolerance  ? 0
                                            : o->tolerance > 0 ? o->tolerance
                                                               : -1,
                               .max_iterations = o->max_iterations,
                               .restart = (int32_t)o->restart};
    if (o->plot && s->problem->columns > 1)
        return weft_fail(WEFT_INVALID, "--plot takes one right-hand side");
    if (o->plot || (progress_is_shown() && s->problem->ranks == 1 && s->problem->columns == 1)) {
        how.monitor = watch;
        how.monitor_user = s;
        how.monitor_every = steps_between_looks(s->problem);
    }
    weft_hints hints = {WEFT_INIT(weft_hints)};
    how.hints = o->coordinates || o->fields ? &hints : NULL;
    if (!how.hints || make_hints(s->problem, &hints) == WEFT_OK)
        s->solver = weft_solver_create(s->problem->matrix, &how);
    weft_vec_release(hints.coordinates);
    weft_vec_release(hints.fields);
    return s->solver ? WEFT_OK : weft_error_status();
}

/* The solve may have packed the matrix, or gone on with a renumbered copy of it. */
static weft_status describe_last_form(solving *s) {
    weft_matrix_info *info = &s->problem->info;
    TRY(weft_matrix_describe(s->problem->matrix, info));
    s->is_renumbered = info->renumbered != NULL;
    if (!s->is_renumbered)
        return WEFT_OK;
    double given_seconds = info->plan_seconds;
    TRY(weft_matrix_describe(info->renumbered, info));
    info->plan_seconds += given_seconds;
    return WEFT_OK;
}

static weft_status solve(solving *s) {
    problem *p = s->problem;
    TRY(make_solver(s));
    TRY(p->given ? check_rhs_range(p) : make_default_rhs(p));
    TRY(weft_flush(p->context));
    TRY(weft_synchronize(p->context));
    double set_up_before = compile_seconds(p) + p->info.plan_seconds;
    weft_status status = weft_solve(s->solver, p->given, p->result, &s->result);
    if (p->ranks == 1)
        TRY(describe_last_form(s));
    TRY(weft_solver_describe(s->solver, &s->info));
    double set_up = compile_seconds(p) + p->info.plan_seconds - set_up_before;
    s->seconds = fmax(0, s->info.solve_seconds - set_up);
    return status;
}

static weft_solve_result result_of_column(const solving *s, int column) {
    weft_solve_result result = {WEFT_INIT(weft_solve_result)};
    weft_solver_get_result(s->solver, column, &result);
    return result;
}

static void list_columns_as_json(const solving *s, json *out) {
    json_open(out, "right_hand_sides", '[');
    for (int j = 0; j < s->problem->columns; j++) {
        weft_solve_result r = result_of_column(s, j);
        json_open(out, NULL, '{');
        json_flag(out, "converged", r.converged);
        json_count(out, "iterations", r.iterations);
        json_number(out, "residual", r.residual);
        json_number(out, "error", r.error);
        json_text(out, "reason", weft_reason_name(r.reason));
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void list_columns(const solving *s) {
    for (int j = 0; j < s->problem->columns; j++) {
        weft_solve_result r = result_of_column(s, j);
        char label[24];
        snprintf(label, sizeof label, "b %d", j + 1);
        report_line(s->problem, label, "%s iteration%s, residual %.2e, error %.0e%s",
                    count_phrase(r.iterations).text, r.iterations == 1 ? "" : "s", r.residual,
                    r.error, r.converged ? "" : ", not converged");
    }
}

static void report_as_json(const solving *s, const char *message) {
    const options *o = s->problem->options;
    json out = start_json_report(s->problem);
    json_text(&out, "method", weft_method_name(s->result.method));
    json_text(&out, "first_method", weft_method_name(s->result.first_method));
    json_text(&out, "precond", s->info.preconditioner);
    json_count(&out, "levels", s->info.summary.levels);
    json_number(&out, "operator_complexity", s->info.summary.operator_complexity);
    json_flag(&out, "renumbered", s->is_renumbered);
    json_number(&out, "tolerance", o->tolerance);
    json_flag(&out, "converged", s->result.converged);
    json_count(&out, "iterations", s->result.iterations);
    json_number(&out, "residual", s->result.residual);
    json_number(&out, "equilibrated_residual", s->result.equilibrated_residual);
    json_number(&out, "error", s->result.error);
    json_text(&out, "reason", weft_reason_name(s->result.reason));
    json_number(&out, "setup_seconds", s->info.setup_seconds);
    json_number(&out, "solve_seconds", s->seconds);
    if (s->problem->columns > 1)
        list_columns_as_json(s, &out);
    if (!s->result.converged) {
        char spelt[4096];
        spell_as_flags(spelt, sizeof spelt, message);
        json_text(&out, "message", spelt);
    }
    json_close(&out, '}');
}

/* A choice, and the reason that follows the comma in the explanation's line for it. */
static void report_choice(const solving *s, const char *label, const char *choice) {
    const char *line = strstr(s->info.explanation, label);
    const char *reason = line ? line + strcspn(line, ",\n") : "";
    report_line(s->problem, label, "%s%.*s", choice, (int)strcspn(reason, "\n"), reason);
}

static void report_error(const problem *p, const weft_solve_result *r) {
    if (r->converged && r->reason == WEFT_REASON_SINGULAR && isinf(r->error))
        report_line(p, "error", "unknown: the matrix is singular, so x is one of many solutions");
    else
        report_line(p, "error", "an estimated %.0e of x%s", r->error,
                    r->reason == WEFT_REASON_ILL_CONDITIONED
                        ? ": the matrix is nearly singular, so few digits of x can be trusted"
                    : r->converged && r->reason == WEFT_REASON_SINGULAR
                        ? ", apart from a constant: the matrix is singular"
                        : "");
}

static weft_status finish(const solving *s, const char *message) {
    const problem *p = s->problem;
    const weft_solve_result *r = &s->result;
    bool switched = r->first_method != r->method;
    char method[64];
    snprintf(method, sizeof method, "%s%s%s", weft_method_name(r->first_method),
             switched ? ", ending with " : "", switched ? weft_method_name(r->method) : "");
    char outcome[128];
    snprintf(outcome, sizeof outcome, "%s %s iteration%s, residual %.2e%s",
             r->converged ? "converged in" : "not converged after",
             count_phrase(r->iterations).text, r->iterations == 1 ? "" : "s", r->residual,
             r->reason == WEFT_REASON_ROUNDING ? ", as low as rounding allows" : "");

    progress_end();
    TRY(save_result(p, NULL));
    if (!ranks_is_first())
        return WEFT_OK;
    if (p->options->plot) {
        char caption[sizeof method + sizeof outcome + 32];
        snprintf(caption, sizeof caption, "%s, preconditioner %s: %s", method,
                 s->info.preconditioner, outcome);
        TRY(plot_convergence(p->options, &s->history, caption));
    }
    if (p->options->json) {
        report_as_json(s, message);
        return WEFT_OK;
    }
    start_report(p);
    if (s->is_renumbered)
        report_line(p, "order", "renumbered for locality; x is in the order given");
    report_choice(s, "method", method);
    if (r->method != WEFT_METHOD_DIRECT)
        report_choice(s, "precond", s->info.preconditioner);
    report_preconditioner(p, &s->info);
    if (p->columns > 1) {
        report_line(p, "solve", "%s for %d right-hand sides", time_phrase(s->seconds).text,
                    p->columns);
        list_columns(s);
    } else if (r->iterations > 0)
        report_line(p, "solve", "%s, %s an iteration", time_phrase(s->seconds).text,
                    time_phrase(s->seconds / (double)r->iterations).text);
    report_line(p, "result", "%s", outcome);
    report_error(p, r);
    return WEFT_OK;
}

weft_status run_solve(problem *p) {
    solving s = {.problem = p,
                 .result = {WEFT_INIT(weft_solve_result)},
                 .info = {WEFT_INIT(weft_solver_info)}};
    progress_say(p->options->precond == WEFT_PRECOND_AMG ? "setting up multigrid, and solving"
                                                         : "compiling and solving");
    weft_status status = solve(&s);
    char message[4096];
    snprintf(message, sizeof message, "%s", weft_error());
    bool has_x = status == WEFT_OK || status == WEFT_NOT_CONVERGED || status == WEFT_BREAKDOWN;
    weft_status finished = has_x ? finish(&s, message) : WEFT_OK;
    weft_solver_release(s.solver);
    TRY(finished);
    return status == WEFT_OK ? WEFT_OK : weft_fail(status, "%s", message);
}
