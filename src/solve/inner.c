/* A solver as an operator: the preconditioner of another solver, a smoother, or a coarse solve. */
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/fpenv.h"
#include "base/status.h"
#include "solve/krylov.h"

/* Each step is queued by itself. */
enum { MOST_STEPS = 1000 };

/* What the queued steps depend on. */
typedef struct inner_code {
    wf_krylov *krylov;
    uint64_t epoch, revision;
    double tolerance;
} inner_code;

typedef struct inner {
    weft_solver *solver;
    int steps;
    inner_code code;
} inner;

/* ---- A whole solve ---- */

static weft_status solve(void *user, weft_vec *in, weft_vec *out) {
    weft_solver *solver = ((inner *)user)->solver;
    WF_TRY(wf_check_idle(solver));
    bool start_from_x = solver->options.start_from_x;
    solver->options.start_from_x = false;
    wf_failure earlier = wf_failure_set_aside();
    weft_status status = weft_solve(solver, in, out, NULL);
    solver->options.start_from_x = start_from_x;
    if (status != WEFT_OK && status != WEFT_NOT_CONVERGED) {
        wf_failure_clear(&earlier);
        return status;
    }
    wf_failure_put_back(&earlier);
    return WEFT_OK;
}

/* ---- A fixed number of steps ---- */

static weft_status update(void *user, bool *rebuilt) {
    WF_DEFAULT_FPENV;
    inner *self = user;
    weft_solver *solver = self->solver;
    WF_TRY(wf_check_idle(solver));
    if (solver->length == 0)
        return WEFT_OK;
    wf_krylov *krylov = NULL;
    weft_status status = wf_use_type(solver, solver->matrix_type);
    if (status == WEFT_OK)
        status = wf_prepare(solver);
    if (status == WEFT_OK)
        status = wf_choose(solver, wf_first_method(solver), &krylov);
    solver->failed |= status != WEFT_OK;
    WF_TRY(status);
    if (!krylov->method->phases)
        return weft_fail(WEFT_UNSUPPORTED,
                         "%s needs the host, so it cannot take a fixed number of steps as an "
                         "operator: give 0 steps, or choose another method",
                         weft_method_name(krylov->method->name));
    inner_code was = self->code;
    self->code =
        (inner_code){krylov, solver->epoch, krylov->revision, fmax(solver->options.tolerance, 0)};
    *rebuilt = was.krylov != krylov || was.epoch != solver->epoch ||
               was.revision != krylov->revision || was.tolerance != self->code.tolerance;
    return WEFT_OK;
}

static weft_status queue_steps(const inner *self, weft_vec *in, weft_vec *out) {
    weft_solver *solver = self->solver;
    wf_krylov *krylov = self->code.krylov;
    weft_assign(solver->r, in);
    wf_normalise_residual(solver);
    WF_TRY(weft_flush(solver->context));
    WF_TRY(wf_cycle_begin(krylov,
                          (wf_aim){.plain = 1, .equilibrated = 1, .target = self->code.tolerance}));
    for (int step = 0; step < self->steps; step++) {
        WF_TRY(weft_flush(solver->context));
        WF_TRY(krylov->method->step(krylov, step % krylov->method->phases));
    }
    WF_TRY(wf_cycle_finish(krylov));
    return weft_assign(out, wf_times(krylov, solver->scalar[WF_UNIT], solver->y));
}

static weft_status take_steps(void *user, weft_vec *in, weft_vec *out) {
    WF_DEFAULT_FPENV;
    const inner *self = user;
    weft_solver *solver = self->solver;
    WF_TRY(wf_check_idle(solver));
    if (solver->length == 0)
        return WEFT_OK;
    if (self->code.epoch != solver->epoch || self->code.revision != self->code.krylov->revision)
        return weft_fail(WEFT_INVALID, "the solver's system has changed: call weft_linop_update");
    solver->solving = true;
    weft_status status = queue_steps(self, in, out);
    solver->solving = false;
    solver->failed |= status != WEFT_OK;
    return status;
}

static void release(void *user) {
    inner *self = user;
    weft_solver_release(self->solver);
    free(self);
}

weft_linop *weft_linop_from_solver(weft_solver *solver, int32_t steps) {
    if (!solver) {
        wf_fail_null("the solver");
        return NULL;
    }
    if (steps < 0 || steps > MOST_STEPS) {
        weft_fail(steps < 0 ? WEFT_INVALID : WEFT_UNSUPPORTED, "steps must be from 0 to %d",
                  MOST_STEPS);
        return NULL;
    }
    if (steps > 0 && !solver->solving && wf_return_to_jacobi(solver) != WEFT_OK)
        return NULL;
    if (solver->options.method == WEFT_METHOD_DIRECT && steps > 1)
        steps = 1;
    inner *self = wf_malloc(1, sizeof *self);
    if (!self)
        return NULL;
    *self = (inner){.solver = solver, .steps = steps};
    atomic_fetch_add(&solver->owners, 1);
    return weft_linop_create(&(weft_linop_spec){
        WEFT_INIT(weft_linop_spec), .matrix = solver->given_matrix, .always_updates = true,
        .context = solver->context, .space = solver->space, .length = solver->length,
        .type = solver->matrix_type, .recordable = steps > 0 && solver->is_recordable, .user = self,
        .update = steps > 0 ? update : NULL, .apply = steps > 0 ? take_steps : solve,
        .release = release});
}
