/* Telling a method that has stopped gaining from one that is slow, and how long each may try.
 *
 * The host looks at checkpoints, each twice as far from the method's start as the last. Ending too
 * early loses a solution and ending too late only time, so each test favours the method. */
#include <math.h>

#include "base/status.h"
#include "base/util.h"
#include "solve/run.h"

/* The first checkpoint lies as many steps ahead as there are rows, within these. */
enum { SHORTEST_WAIT = 64, LONGEST_WAIT = 512 };

/* While the error falls, the residual says little: a small beam takes CG many times its rows. */
enum { WAIT_FOR_ERROR = 4096 };

/* A residual may stand still until the steps have crossed the matrix's graph this many times. */
enum { CROSSINGS = 8 };
enum { PRODUCTS_A_LOOK = 16 };

/* BiCGSTAB and its like have been seen to converge after steps with no gain that number half of
 * this times the root of the rows. */
enum { PLATEAU = 100 };

/* A method may yet come to gain this many times as fast as it does. */
enum { SPEED_UP = 8 };

/* The steps in which a brief attempt has to gain a digit: with factors, and else at the least. */
enum { DIGIT_BY_FACTORS = 16, DIGIT_BY_OTHERS = 256 };

/* A span of steps that leaves more than this of the residual is slow. */
static const double SLOW = 0.1;

enum { REACHED = WF_SCRATCH };

static wf_checkpoint present(const wf_run *run) {
    return (wf_checkpoint){run->result.iterations, wf_merit_of(run, run->current.residual),
                           run->current.residual.equilibrated};
}

static wf_checkpoint least_of(wf_checkpoint then, wf_checkpoint now) {
    return (wf_checkpoint){now.iteration, fmin(then.merit, now.merit),
                           fmin(then.equilibrated, now.equilibrated)};
}

/* The share of the residual that is left since the checkpoint `then`. */
static double left_since(wf_checkpoint then, wf_checkpoint now) {
    return fmin(now.merit / then.merit, now.equilibrated / then.equilibrated);
}

/* ---- The limit on iterations ---- */

bool wf_has_fixed_limit(const wf_run *run) {
    return !run->solver->has_default_limit || run->goal < run->solver->epsilon;
}

/* An attempt is brief once the tolerance is met, and after factors have failed. */
static double steps_for_a_digit(const wf_run *run, int64_t iteration) {
    const weft_solver *solver = run->solver;
    if (run->finer_goal == 0 && run->factors_verdict == WEFT_REASON_NONE)
        return INFINITY;
    if (solver->precond == WF_PRECOND_FACTORS)
        return DIGIT_BY_FACTORS;
    return DIGIT_BY_OTHERS +
           (solver->precond == WEFT_PRECOND_JACOBI ? wf_steps_for_size(solver) : (double)iteration);
}

static int64_t limit_from(const wf_run *run, int64_t iteration) {
    int64_t most = run->solver->options.max_iterations;
    if (wf_has_fixed_limit(run))
        return most;
    return iteration + (int64_t)fmin((double)most, steps_for_a_digit(run, iteration));
}

void wf_set_limit(wf_run *run) {
    run->granted = present(run);
    run->limit = limit_from(run, run->granted.iteration);
}

void wf_extend_limit(wf_run *run, wf_checkpoint now) {
    if (!(left_since(run->granted, now) <= SLOW))
        return;
    run->granted = least_of(run->granted, now);
    run->limit = limit_from(run, now.iteration);
}

/* ---- Passes through the methods ---- */

static double plateau_of(const wf_run *run) {
    double rows = (double)run->solver->length, longest = PLATEAU * sqrt(rows);
    return run->is_thorough ? longest : fmin(rows, longest);
}

bool wf_other_norm_is_worth_trying(const wf_run *run) {
    const wf_traits *traits = &run->solver->traits;
    return traits->row_scale && (traits->is_badly_scaled || run->is_thorough);
}

void wf_begin_first_pass(wf_run *run) {
    run->pass = present(run);
    run->is_thorough = run->solver->options.method != WEFT_METHOD_AUTO;
}

bool wf_begins_another_pass(wf_run *run) {
    const wf_norms best = run->best.residual;
    wf_checkpoint now = {run->result.iterations, wf_merit_of(run, best), best.equilibrated};
    bool has_gained = left_since(run->pass, now) <= SLOW;
    bool tried_both_norms = wf_other_norm_is_worth_trying(run);
    bool has_put_off_search =
        !run->is_thorough && run->solver->traits.scaled_symmetry == WF_SYMMETRY_UNKNOWN;
    double plateau = plateau_of(run);
    run->pass = least_of(run->pass, now);
    run->is_thorough = true;
    return has_gained || plateau_of(run) > 2 * plateau || has_put_off_search ||
           wf_other_norm_is_worth_trying(run) != tried_both_norms;
}

/* ---- Checkpoints ---- */

void wf_watch_progress(wf_run *run) {
    int64_t rows = run->solver->length;
    int64_t wait = wf_max(wf_min(wf_max(rows, SHORTEST_WAIT), LONGEST_WAIT),
                          run->krylov->method->patience * wf_min(rows, INT64_MAX / 64));
    if (run->krylov->method->minimises_error)
        wait = wf_max(wait, WAIT_FOR_ERROR);
    run->method_began = run->result.iterations;
    run->next_checkpoint = run->method_began + wait;
    run->checkpoint = present(run);
}

/* A breadth-first search by products, from the row where r is largest. It overwrites y and r. */
static weft_status search_graph(weft_solver *solver, int64_t depth, bool *is_deeper) {
    weft_vec *y = solver->y, *reached = solver->scalar[REACHED];
    weft_vec *source = weft_cast(weft_argmax(weft_abs(solver->r)), WEFT_U64);
    weft_assign(y, weft_cast(weft_eq(wf_row_index(solver), source), solver->real_type));
    double rows_before = 1;
    *is_deeper = true;
    for (int64_t level = 1; level <= depth && *is_deeper; level++) {
        WF_TRY(wf_multiply(solver));
        weft_assign(y, weft_mul(weft_or(y, solver->r), wf_noise(solver, 0)));
        weft_assign(reached, weft_sum(weft_ne(y, 0)));
        if (level % PRODUCTS_A_LOOK > 1 && level < depth - 1)
            continue;
        WF_TRY(wf_read_state(solver));
        *is_deeper = solver->seen[REACHED] > rows_before;
        rows_before = solver->seen[REACHED];
    }
    return WEFT_OK;
}

/* Whether a path of more than `depth` edges is needed to cross the graph. The cycle goes on
 * afterwards, so its y and r are put back. */
static weft_status graph_is_deeper(weft_solver *solver, int64_t depth, bool *is_deeper) {
    weft_vec *y = weft_vec_copy(solver->y), *r = weft_vec_copy(solver->r);
    weft_status status = y && r ? search_graph(solver, depth, is_deeper) : weft_error_status();
    if (status == WEFT_OK)
        status = wf_copy_vector(solver, solver->y, y);
    if (status == WEFT_OK)
        status = wf_copy_vector(solver, solver->r, r);
    weft_vec_release(y);
    weft_vec_release(r);
    return status;
}

/* Whether the residual, at SPEED_UP times its rate since `then`, would meet the goal within the
 * limit on iterations. */
static bool is_on_course(const wf_run *run, wf_checkpoint then, wf_checkpoint now) {
    double spans = (double)(run->limit - now.iteration) / (double)(now.iteration - then.iteration);
    return now.merit * pow(left_since(then, now), SPEED_UP * spans) <=
           fmax(run->goal, run->solver->epsilon);
}

bool wf_may_be_on_plateau(const wf_run *run) {
    const wf_method *method = run->krylov->method;
    return !method->minimises_error && !method->minimises_residual &&
           (double)(run->result.iterations - run->method_began) < plateau_of(run);
}

/* A stop after good gains is the mark of a singular system, which need not be waited out. */
static bool suggests_singular(const wf_run *run, wf_checkpoint now) {
    return !run->has_sought_null_vector && now.merit < 0.1 * wf_merit_of(run, run->start.residual);
}

weft_status wf_check_progress(wf_run *run, wf_checkpoint now, bool *has_stagnated) {
    wf_checkpoint then = run->checkpoint;
    now = least_of(then, now);
    int64_t steps = now.iteration - run->method_began;
    run->checkpoint = now;
    run->next_checkpoint = now.iteration + steps;
    if (wf_is_spent(run))
        return WEFT_OK;
    if (left_since(then, now) > SLOW) /* the work ahead pays for the search */
        WF_TRY(wf_cg_could_take_over(run, has_stagnated));
    if (*has_stagnated || left_since(then, now) <= 0.5 || is_on_course(run, then, now) ||
        (wf_may_be_on_plateau(run) && !suggests_singular(run, now)))
        return WEFT_OK;
    bool may_go_on = true;
    WF_TRY(graph_is_deeper(run->solver, steps / CROSSINGS, &may_go_on));
    *has_stagnated = !may_go_on;
    return WEFT_OK;
}
