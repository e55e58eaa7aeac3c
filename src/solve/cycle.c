/* Running a method's steps: recorded once, and repeated on the device. */
#include "base/status.h"
#include "base/util.h"
#include "solve/krylov.h"

/* The steps between two looks from the host, where each has its own code. None is recorded that the
 * cycle does not come near. */
enum { STEPS_AHEAD = 10 };

/* Where the rows are all alike, the methods follow the plain norm, and `scale` converts it. */
static void aim_at_error(const wf_krylov *self, wf_aim_squares aim) {
    weft_vec *const *s = self->solver->scalar;
    weft_vec *scale = weft_keep(weft_div(s[WF_EQUILIBRATED], s[WF_FIRST]));
    weft_assign(s[WF_STRETCH], weft_mul(scale, (double)wf_divides_by_scale(self)));
    weft_assign(s[WF_MOST_GAIN], weft_mul(scale, aim.most_gain));
    weft_assign(s[WF_ERROR_TARGET], aim.error);
    weft_assign(s[WF_START_SIZE], aim.size);
    weft_vec_release(scale);
}

weft_status wf_cycle_begin_with(wf_krylov *self, wf_aim_squares aim) {
    weft_solver *solver = self->solver;
    weft_vec *const *s = solver->scalar;
    const int zeroed[] = {WF_HALT, WF_STEPS, WF_SIZE, WF_BEST_STEP, WF_BEST_SIZE, WF_GAIN};
    for (size_t i = 0; i < WF_COUNT(zeroed); i++)
        weft_assign(s[zeroed[i]], 0);
    weft_assign(s[WF_PLAIN_WEIGHT], weft_div(aim.plain, s[WF_PLAIN]));
    weft_assign(s[WF_EQUILIBRATED_WEIGHT], weft_div(aim.equilibrated, s[WF_EQUILIBRATED]));
    weft_assign(s[WF_TARGET], aim.target);
    weft_assign(s[WF_FIRST], wf_equilibrated_norm(self));
    weft_assign(s[WF_LEAST], s[WF_FIRST]);
    weft_assign(s[WF_BEST], 1);
    aim_at_error(self, aim);
    weft_assign(solver->y, 0);
    solver->seen[WF_HALT] = solver->seen[WF_STEPS] = 0;
    return self->method->begin(self);
}

static weft_vec *square(double number) {
    return weft_literal(number * number);
}

weft_status wf_cycle_begin(wf_krylov *self, wf_aim aim) {
    return wf_cycle_begin_with(self, (wf_aim_squares){square(aim.plain), square(aim.equilibrated),
                                                      square(aim.target), square(wf_most_gain(aim)),
                                                      square(aim.error), square(aim.size)});
}

static weft_status step(void *krylov, int index) {
    wf_krylov *self = krylov;
    return self->method->step(self, index);
}

static weft_status queue_single_steps(wf_krylov *self, int64_t first, int64_t count) {
    weft_solver *solver = self->solver;
    int phases = self->method->phases ? self->method->phases : solver->options.restart;
    if (!self->steps) {
        self->steps = wf_calloc(2 * (size_t)phases, sizeof *self->steps);
        if (!self->steps)
            return WEFT_NO_MEMORY;
        self->step_count = 2 * phases;
    }
    for (int64_t index = first; index < first + count; index++) {
        int phase = (int)(index % phases);
        weft_recording **recording = &self->steps[2 * phase + self->is_safe];
        WF_TRY(wf_record(solver->context, step, self, phase, 1, recording));
        WF_TRY(weft_repeat_until(*recording, solver->scalar[WF_HALT], 1, NULL));
    }
    return WEFT_OK;
}

/* Once one of the steps halts the cycle, the rest do nothing. */
static weft_status queue_steps(wf_krylov *self, int64_t done, int64_t most) {
    weft_solver *solver = self->solver;
    int phases = self->method->phases, phase = (int)(phases ? done % phases : done);
    if (!solver->is_recordable)
        return step(self, phase);
    if (!phases)
        return queue_single_steps(self, done, wf_min(most, STEPS_AHEAD));

    int round = (int)wf_round_up(solver->round_steps, phases);
    if (most < round)
        return queue_single_steps(self, done, most);
    if (phase != 0)
        return queue_single_steps(self, done, phases - phase);
    WF_TRY(wf_record(solver->context, step, self, 0, round, &self->round));
    return weft_repeat_until(self->round, solver->scalar[WF_HALT], most / round, NULL);
}

weft_status wf_cycle_advance(wf_krylov *self, int64_t done, int64_t most) {
    WF_TRY(queue_steps(self, done, most));
    return wf_read_state(self->solver);
}

int64_t wf_cycle_room(const wf_krylov *self, int64_t done, int64_t most) {
    return self->method->phases ? most : wf_min(most, self->solver->options.restart - done);
}

weft_status wf_cycle_finish(wf_krylov *self) {
    WF_TRY(self->method->finish ? self->method->finish(self) : WEFT_OK);
    return weft_flush(self->solver->context);
}

weft_status wf_cycle_run(wf_krylov *self, wf_aim aim, int64_t steps) {
    const double *seen = self->solver->seen;
    WF_TRY(wf_cycle_begin(self, aim));
    for (int64_t done = 0; !seen[WF_HALT] && wf_cycle_room(self, done, steps - done) > 0;
         done = (int64_t)seen[WF_STEPS])
        WF_TRY(wf_cycle_advance(self, done, wf_cycle_room(self, done, steps - done)));
    return wf_cycle_finish(self);
}
