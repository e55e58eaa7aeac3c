/* The search for an eigenvalue that b hides.
 *
 * b is A x, so its share along an eigenvector is in proportion to the eigenvalue, and may be under
 * any tolerance. Noise has about the same share along each. So a method that takes noise well under
 * that share has met them all. An eigenvector on a few rows shows much sooner: they keep their
 * residual while the others lose theirs. */
#include <math.h>

#include "base/status.h"
#include "base/util.h"
#include "solve/run.h"

/* Near the chance that the noise has less than this along an eigenvector. */
static const double LEAST_SHARE = 3e-3;

/* A brief search ends where the mean row has that much left, unless one has kept this. */
static const double KEPT = 0.05;

/* It may take so many times the steps of the solve, and a few. */
enum { PATIENCE = 3, SPARE_STEPS = 64 };

typedef struct search {
    wf_run *run;
    weft_vec *before; /* r, as the cycle began */
    double unit;      /* by which r is divided */
    double left;      /* |r / W| */
    double gain, restarted_gain;
    int64_t steps; /* that it may still take */
    bool is_beyond_cg;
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
    weft_assign(r, weft_mul(scale ? scale : solver->uniform, wf_noise(solver, 1)));
    WF_TRY(weft_flush(solver->context));
    WF_TRY(wf_remove_null_constant(solver, r));
    return measure(s);
}

/* Each cycle ends with the true residual, which a drift along a null vector would not lower. */
static weft_status descend(search *s, double goal) {
    weft_solver *solver = s->run->solver;
    while (s->left > goal && s->steps > 0) {
        wf_aim aim = {.plain = solver->traits.row_scale ? 0 : 1,
                      .equilibrated = 1,
                      .target = 0.5 * goal / s->left};
        double before = s->left;
        WF_TRY(wf_copy_vector(solver, s->before, solver->r));
        WF_TRY(wf_cycle_run(s->run->krylov, aim, s->steps));
        WF_TRY(wf_read_state(solver));
        double gain = wf_gain_of_cycle(s->run);
        wf_halt halt = (wf_halt)solver->seen[WF_HALT];
        s->gain = fmax(s->gain, s->restarted_gain + gain);
        s->restarted_gain += halt == WF_RUNNING ? gain : 0;
        s->steps -= wf_max((int64_t)solver->seen[WF_STEPS], 1);
        WF_TRY(wf_multiply(solver));
        weft_assign(solver->r, weft_sub(s->before, solver->r));
        WF_TRY(measure(s));
        if (wf_is_beyond_cg(s->run, halt)) {
            WF_TRY(wf_use_method(s->run, wf_next_method(solver, WEFT_METHOD_CG)));
            s->is_beyond_cg = true;
            s->steps += s->run->result.iterations * PATIENCE;
        } else if (!(s->left < before)) {
            break;
        }
    }
    return WEFT_OK;
}

static weft_status find(search *s, bool is_brief, double *gain) {
    weft_solver *solver = s->run->solver;
    WF_TRY(wf_reserve_vector(solver, &s->before));
    WF_TRY(start(s));
    if (is_brief) {
        double most = 0;
        WF_TRY(descend(s, LEAST_SHARE * s->left));
        WF_TRY(weft_get(weft_max(weft_abs(wf_equilibrate(solver, solver->r))), 0, &most));
        *gain = s->unit * most < KEPT ? s->gain : 0;
        if (s->unit * most < KEPT)
            return WEFT_OK;
    }
    /* A float's rounding leaves more than that share of a long vector. */
    double rounding = WF_ROUNDING_MARGIN * solver->epsilon * sqrt((double)solver->length);
    WF_TRY(descend(s, fmax(LEAST_SHARE, rounding)));
    *gain = s->left < KEPT ? s->gain : 0;
    return WEFT_OK;
}

weft_status wf_find_hidden_gain(wf_run *run, bool is_brief, double *gain) {
    const weft_solver *solver = run->solver;
    *gain = 0;
    if (solver->traits.constant_is_null && !wf_is_hermitian(solver))
        return WEFT_OK;
    int64_t steps = run->result.iterations - run->choice_began;
    search s = {run, .unit = 1, .steps = PATIENCE * steps + SPARE_STEPS};
    WF_TRY(wf_set_best_aside(run));
    run->r_is_stale = true;
    weft_status status = find(&s, is_brief, gain);
    weft_vec_release(s.before);
    if (!(*gain * wf_null_bound(solver) < 1))
        *gain = 0;
    if (*gain == 0 && s.is_beyond_cg) /* an eigenvalue is there, however small */
        *gain = 1 / wf_null_bound(solver);
    return status;
}
