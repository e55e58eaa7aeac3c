/* weft lstsq */
#include <math.h>

#include "progress.h"
#include "range.h"
#include "ranks.h"
#include "report.h"
#include "spelling.h"

typedef struct fitting {
    problem *problem;
    weft_solve_result result;
    double seconds;
    char message[4096]; /* of the verdict, unless it has converged */
} fitting;

static bool show_progress(void *user, int64_t iteration, double residual) {
    (void)user;
    progress_say("iteration %s, residual %.1e", count_phrase(iteration).text, residual);
    return true;
}

static weft_status fit(fitting *f) {
    problem *p = f->problem;
    const options *o = p->options;
    weft_lstsq_options how = {WEFT_INIT(weft_lstsq_options),
                              .tolerance = o->has_tolerance ? o->tolerance : 0,
                              .max_iterations = o->max_iterations, .damping = o->damping};
    if (progress_is_shown() && p->ranks == 1) {
        /* Each call waits for the device, so leave so much work between them that it does not show.
         */
        how.monitor = show_progress;
        how.monitor_every = (int64_t)fmin(5 + 5e8 / ((double)p->info.entries + 1), 1000);
    }
    TRY(p->given ? check_rhs_range(p) : make_default_rhs(p));
    TRY(weft_flush(p->context));
    TRY(weft_synchronize(p->context));
    double set_up_before = compile_seconds(p) + p->info.plan_seconds;
    weft_status status = weft_lstsq(p->matrix, p->given, p->result, &how, &f->result);
    snprintf(f->message, sizeof f->message, "%s", weft_error());
    TRY(weft_matrix_describe(p->matrix, &p->info)); /* it may have packed itself */
    double set_up = compile_seconds(p) + p->info.plan_seconds - set_up_before;
    f->seconds = fmax(0, f->result.seconds - set_up);
    return status;
}

static void report_as_json(const fitting *f) {
    const weft_solve_result *r = &f->result;
    json out = start_json_report(f->problem);
    json_text(&out, "method", "lsmr");
    json_number(&out, "damping", f->problem->options->damping);
    json_flag(&out, "converged", r->converged);
    json_count(&out, "iterations", r->iterations);
    json_number(&out, "residual", r->residual);
    json_number(&out, "error", r->error);
    json_text(&out, "reason", weft_reason_name(r->reason));
    json_number(&out, "solve_seconds", f->seconds);
    if (!r->converged) {
        char spelt[sizeof f->message];
        spell_as_flags(spelt, sizeof spelt, f->message);
        json_text(&out, "message", spelt);
    }
    json_close(&out, '}');
}

static void report_for_people(const fitting *f) {
    const problem *p = f->problem;
    const weft_solve_result *r = &f->result;
    start_report(p);
    report_line(p, "method", "lsmr");
    if (r->iterations > 0)
        report_line(p, "solve", "%s, %s an iteration", time_phrase(f->seconds).text,
                    time_phrase(f->seconds / (double)r->iterations).text);
    report_line(p, "result", "%s %s iteration%s, residual %.2e",
                r->converged ? "converged in" : "not converged after",
                count_phrase(r->iterations).text, r->iterations == 1 ? "" : "s", r->residual);
    if (r->reason == WEFT_REASON_SINGULAR)
        report_line(p, "error",
                    "unknown: the matrix is rank-deficient and badly scaled, so x is a minimiser, "
                    "not the shortest");
    else
        report_line(p, "error", "an estimated %.0e of x%s", r->error,
                    r->reason == WEFT_REASON_ILL_CONDITIONED
                        ? ": the matrix is ill-conditioned, so few digits of x can be trusted"
                        : "");
}

weft_status run_lstsq(problem *p) {
    fitting f = {.problem = p, .result = {WEFT_INIT(weft_solve_result)}};
    progress_say("compiling and solving");
    weft_status status = fit(&f);
    if (status != WEFT_OK && status != WEFT_NOT_CONVERGED)
        return status;
    progress_end();
    TRY(save_result(p, NULL));
    if (ranks_is_first())
        (p->options->json ? report_as_json : report_for_people)(&f);
    return status == WEFT_OK ? WEFT_OK : weft_fail(status, "%s", f.message);
}
