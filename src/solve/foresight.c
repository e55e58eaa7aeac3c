/* Telling the matrices how much work a solve has done and expects, so that they are packed when it
 * pays. Packing changes the order of a row's sum, so the iterations at which it may happen are
 * fixed: they depend neither on the monitor nor on how many steps the device takes at once. */
#include <math.h>

#include "base/status.h"
#include "base/util.h"
#include "solve/run.h"

/* The first report comes after whole rounds of any method. Each later one is twice as far. */
enum { FIRST_REPORT = 32 };

/* A residual that stands still promises no more than this many times the steps so far. */
enum { MOST_FORESEEN = 16 };

/* The products of the inspection and of the true residual. */
enum { PRODUCTS_BESIDE_STEPS = 2 };

void wf_foresight_begin(wf_run *run) {
    const weft_solver *solver = run->solver;
    run->next_report = solver->nothing_to_pack ? INT64_MAX : FIRST_REPORT;
    weft_steps_begin();
}

/* The steps to the goal, at the mean rate so far. */
static int64_t steps_expected(const wf_run *run, double merit) {
    const weft_solver *solver = run->solver;
    int64_t done = run->result.iterations;
    double gained = log(wf_merit_of(run, run->start.residual) / merit);
    double ahead = log(merit / fmax(run->goal, solver->epsilon));
    double share = gained > 0 ? fmin(fmax(ahead / gained, 0), MOST_FORESEEN) : MOST_FORESEEN;
    return wf_min((int64_t)(share * (double)done), run->limit - done);
}

weft_status wf_foresight_report(wf_run *run, wf_cycle *cycle) {
    int64_t now = run->result.iterations;
    if (now < run->next_report)
        return WEFT_OK;
    run->next_report = 2 * now;
    if (run->halt != WF_RUNNING || run->stopped || wf_is_spent(run))
        return WEFT_OK;
    bool might_pack = false, may_pack = false, renumbered = false;
    int64_t done = now - run->steps_counted, expected = steps_expected(run, cycle->best_merit);
    run->steps_counted = now;
    WF_TRY(wf_renumber_midway(run, cycle, done + expected, &renumbered));
    WF_TRY(weft_steps_count(0, 0, &might_pack));
    WF_TRY(weft_steps_count(done, expected, &may_pack));
    /* An erratic method finds its best iterate again only by the very same bits. */
    const wf_method *method = run->krylov->method;
    bool bits_change = renumbered || (might_pack && !may_pack);
    /* Ranks must look at the same iterations, and their own matrices may differ. */
    WF_TRY(wf_holds_on_any_rank(run->solver, &bits_change));
    WF_TRY(wf_holds_on_any_rank(run->solver, &may_pack));
    if (bits_change && !method->minimises_error && !method->minimises_residual)
        run->halt = WF_REPACKED;
    run->solver->nothing_to_pack = !may_pack;
    if (!may_pack)
        run->next_report = INT64_MAX;
    return WEFT_OK;
}

void wf_foresight_end(const wf_run *run) {
    weft_steps_end(run->result.iterations - run->steps_counted + PRODUCTS_BESIDE_STEPS);
}
