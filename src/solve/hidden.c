/* The search for an eigenvalue that b hides.
 *
 * b is A x, so its share along an eigenvector is in proportion to the eigenvalue, and may be under
 * any tolerance. Noise has about the same share along each. So a method that takes noise well under
 * that share has met them all. An eigenvector on a few rows shows much sooner: they keep their
 * residual while the others lose theirs. */
#include <math.h>

#include "base/log.h"
#include "base/status.h"
#include "base/util.h"
#include "solve/run.h"

/* Near the chance that the noise has less than this along an eigenvector. */
static const double LEAST_SHARE = 3e-3;

/* A brief search ends where the mean row has the first left, unless one has kept the second. */
static const double BRIEF_SHARE = 5e-3, KEPT = 0.05;

/* Noise has less than that in each row of an eigenvector on many. Such a one mostly has one sign,
 * so the noise gets a bias. That doubles over the rows, so that some outlasts taking the mean. */
static const double BIAS = 0.04;

/* All but the bias is gone from noise that has fallen to this share. */
static const double FALLEN = 0.25;

/* It may take so many times the steps of the solve, and a few. It gets them again, a few times,
 * while it has shown far more gain than the solve, or its residual has grown. */
enum { PATIENCE = 3, SPARE_STEPS = 64, MOST_GRANTS = 4 };

typedef struct search {
    wf_run *run;
    weft_vec *before;    /* r, as the cycle began */
    double unit;         /* by which r is divided */
    double left;         /* |r / W| */
    double first, least; /* the same at the start, and at the best step */
    double gain, restarted_gain;
    double enough; /* a gain over this is a find */
    int64_t steps; /* that it may still take */
    int64_t grant;
    int grants;
    bool is_beyond_cg, is_singular;
} search;

bool wf_is_beyond_cg(const wf_run *run, wf_halt halt) {
    const weft_solver *solver = run->solver;
    bool is_skew = halt == WF_NULL_DIRECTION && solver->traits.asymmetry > wf_null_bound(solver);
    return run->result.method == WEFT_METHOD_CG && solver->options.method == WEFT_METHOD_AUTO &&
           !solver->traits.constant_is_null && (halt == WF_INDEFINITE || is_skew);
}

/* Negates r. */
static weft_status measure(search *s) {
    wf_measurement found = {0};
    WF_TRY(weft_flush(s->run->solver->context));
    WF_TRY(wf_subtract_from_b(s->run->solver, 0, &found));
    s->unit *= found.unit;
    s->left = s->unit * found.equilibrated;
    return WEFT_OK;
}

/* The range of a Hermitian matrix is orthogonal to its null vector. */
static weft_status start(search *s) {
    weft_solver *solver = s->run->solver;
    weft_vec *r = solver->r, *scale = solver->traits.row_scale;
    weft_vec *place = weft_cast(wf_row_index(solver), solver->real_type);
    weft_vec *bias = weft_fma(place, BIAS / (double)solver->length, BIAS);
    weft_assign(r, weft_mul(scale ? scale : solver->uniform, weft_add(wf_noise(solver, 1), bias)));
    WF_TRY(weft_flush(solver->context));
    WF_TRY(wf_remove_null_constant(solver, r));
    return measure(s);
}

/* As wf_cycle_run, with the steps that are granted on the way. */
static weft_status run_cycle(search *s, wf_aim aim) {
    wf_krylov *krylov = s->run->krylov;
    const double *seen = s->run->solver->seen;
    int64_t done = 0;
    WF_TRY(wf_cycle_begin(krylov, aim));
    while (!seen[WF_HALT] && wf_cycle_room(krylov, done, s->steps - done) > 0) {
        WF_TRY(wf_cycle_advance(krylov, done, wf_cycle_room(krylov, done, s->steps - done)));
        done = (int64_t)seen[WF_STEPS];
        double gain = s->restarted_gain + wf_gain_of_cycle(s->run);
        bool is_growing = seen[WF_EQUILIBRATED] * s->unit * s->unit > s->first * s->first;
        if (done >= s->steps && (gain > s->enough || is_growing) &&
            gain * s->run->solver->epsilon < 1 && ++s->grants <= MOST_GRANTS)
            s->steps += s->grant;
    }
    s->steps -= wf_max(done, 1);
    WF_TRY(wf_cycle_finish(krylov));
    return wf_read_state(s->run->solver);
}

/* BiCGSTAB's gain explodes wherever it diverges. That points to an eigenvalue only if the rest of
 * the noise has gone before. */
static double sure_gain(const search *s) {
    bool has_fallen = s->least < FALLEN * s->first;
    return has_fallen || s->run->krylov->method->minimises_error ? s->gain : 0;
}

/* Each cycle ends with the true residual, which a drift along a null vector would not lower. */
static weft_status descend(search *s, double goal) {
    weft_solver *solver = s->run->solver;
    while (s->left > goal && s->steps > 0 && !s->is_singular) {
        wf_aim aim = {.plain = solver->traits.row_scale ? 0 : 1,
                      .equilibrated = 1,
                      .target = 0.5 * goal / s->left};
        double before = s->left;
        WF_TRY(wf_copy_vector(solver, s->before, solver->r));
        WF_TRY(run_cycle(s, aim));
        double gain = wf_gain_of_cycle(s->run);
        wf_halt halt = (wf_halt)solver->seen[WF_HALT];
        s->gain = fmax(s->gain, s->restarted_gain + gain);
        s->restarted_gain += halt == WF_RUNNING ? gain : 0;
        s->least = fmin(s->least, before * sqrt(solver->seen[WF_BEST]));
        WF_TRY(wf_multiply(solver));
        weft_assign(solver->r, weft_sub(s->before, solver->r));
        WF_TRY(measure(s));
        wf_log(WF_LOG_DETAIL,
               "noise: a cycle of %.0f steps halted with %d, at %.2e and a gain of %.2e",
               solver->seen[WF_STEPS], (int)halt, s->left, gain);
        if (wf_is_beyond_cg(s->run, halt)) {
            WF_TRY(wf_use_method(s->run, wf_next_method(solver, WEFT_METHOD_CG)));
            s->is_beyond_cg = true;
            s->steps += s->run->result.iterations * PATIENCE;
            continue;
        }
        s->is_singular = halt == WF_NULL_DIRECTION || sure_gain(s) * solver->epsilon >= 1;
        if (!(s->left < before))
            break;
    }
    return WEFT_OK;
}

static weft_status find(search *s, bool is_brief, bool *has_converged) {
    weft_solver *solver = s->run->solver;
    WF_TRY(wf_reserve_vector(solver, &s->before));
    WF_TRY(start(s));
    s->first = s->least = s->left;
    if (is_brief) {
        double most = 0;
        WF_TRY(descend(s, BRIEF_SHARE * s->left));
        WF_TRY(weft_get(weft_max(weft_abs(wf_equilibrate(solver, solver->r))), 0, &most));
        *has_converged = s->unit * most < KEPT;
        if (*has_converged)
            return WEFT_OK;
    }
    /* A float's rounding leaves more than that share of a long vector. */
    double rounding = WF_ROUNDING_MARGIN * solver->epsilon * sqrt((double)solver->length);
    WF_TRY(descend(s, fmax(LEAST_SHARE, rounding)));
    *has_converged = s->left < KEPT;
    return WEFT_OK;
}

weft_status wf_find_hidden_gain(wf_run *run, bool is_brief, double enough, double *gain,
                                bool *has_diverged) {
    const weft_solver *solver = run->solver;
    *gain = 0;
    if (solver->traits.constant_is_null && !wf_is_hermitian(solver))
        return WEFT_OK;
    int64_t steps = PATIENCE * (run->result.iterations - run->choice_began) + SPARE_STEPS;
    search s = {run, .unit = 1, .enough = enough, .steps = steps, .grant = steps};
    bool has_converged = false;
    WF_TRY(wf_set_best_aside(run));
    run->r_is_stale = true;
    weft_status status = find(&s, is_brief, &has_converged);
    weft_vec_release(s.before);
    *has_diverged = !has_converged && !(s.left <= s.first);
    *gain = s.is_singular ? INFINITY : has_converged ? s.gain : sure_gain(&s);
    /* An eigenvalue is there, however small, or the method solves only for a b that lacks it. */
    if (!has_converged && (s.is_beyond_cg || *has_diverged))
        *gain = fmax(*gain, 1 / wf_null_bound(solver));
    return status;
}
