/* Columns that take a method's steps together. The methods are written in statements, so they run
 * unchanged in a copy of the solver whose vectors are blocks and whose scalars are rows. The host
 * keeps a wf_run for each column, and judges it as it would a solve of its own. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/fpenv.h"
#include "base/log.h"
#include "base/util.h"
#include "linop/blocks.h"
#include "solve/run.h"
#include "solve/several.h"

enum { MOST_CYCLES = 3, SPARE_STEPS = 32 };

/* Steps go on past a look only if the worst squared merit has fallen to this since the last. */
static const double PROGRESS = 0.01;

/* As in verdict.c. */
static const double NEAR_ROUNDING = 2;

/* With a division for M, a matrix of fewer bytes a row costs too little to be worth sharing. */
static const double LEAST_ROW_BYTES = 48;

/* The rows that the host writes. The first says which columns take part. */
enum { TAKES_PART, PLAIN, EQUILIBRATED, TARGET, MOST_GAIN, ERROR_TARGET, START_SIZE, ORDERS };

enum { SIZE = WF_SCRATCH };

typedef enum standing { OPEN, ENDED, LEFT_OUT } standing;

typedef struct column {
    wf_run run;
    wf_cycle cycle;
    standing standing;
} column;

typedef struct together {
    weft_solver wide; /* borrows all but its blocks, its rows and its method */
    wf_krylov *krylov;
    weft_vec *x, *orders, *order[ORDERS], *all_halted;
    int count;
    column *columns;
    double *table; /* the state as it was read last, or the orders */

    int64_t steps, reported; /* that the block has taken, and that the monitor saw last */
    double estimate;
    bool stopped;
} together;

/* ---- Whether ---- */

static bool takes_blocks(weft_linop *op) {
    weft_linop_info info = {WEFT_INIT(weft_linop_info)};
    return weft_linop_describe(op, &info) == WEFT_OK && info.takes_blocks;
}

static bool is_worth_sharing(const weft_solver *solver) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    if (solver->traits.calls_preconditioner)
        return takes_blocks(solver->preconditioner);
    if (!solver->matrix || weft_matrix_describe(solver->matrix, &info) != WEFT_OK)
        return true;
    return (double)info.bytes >= LEAST_ROW_BYTES * (double)info.rows;
}

/* GMRES and factors need the host within a cycle. */
bool wf_can_solve_together(weft_solver *solver) {
    const weft_solve_result *last = &solver->last;
    wf_run run = {.solver = solver};
    return last->reason == WEFT_REASON_TOLERANCE && last->iterations > 0 &&
           last->method != WEFT_METHOD_GMRES && last->method != WEFT_METHOD_DIRECT &&
           !wf_serves_as_operator(solver) && !wf_has_gain_to_prove(&run) &&
           takes_blocks(solver->op) && is_worth_sharing(solver);
}

/* ---- Making and releasing ---- */

static void release(together *self) {
    weft_solver *wide = &self->wide;
    wf_release_methods(wide);
    for (int i = 0; i < WF_SCALARS; i++)
        weft_vec_release(wide->scalar[i]);
    for (int i = 0; i < ORDERS; i++)
        weft_vec_release(self->order[i]);
    weft_vec *own[] = {wide->b, wide->r,      wide->y,         wide->state,
                       self->x, self->orders, self->all_halted};
    for (size_t i = 0; i < WF_COUNT(own); i++)
        weft_vec_release(own[i]);
    free(self->columns);
    free(self->table);
    free(self);
}

static weft_status make_rows(const together *self, int count, weft_vec **block, weft_vec **rows) {
    *block = weft_block_zeros(self->wide.context, self->wide.scalar_type, count, self->count);
    for (int i = 0; i < count; i++)
        if (!(rows[i] = weft_vec_row(*block, i)))
            return weft_error_status();
    return WEFT_OK;
}

static weft_status equip(together *self, const weft_solver *solver) {
    weft_solver *wide = &self->wide;
    *wide = *solver;
    wide->columns = self->count;
    wide->b = wide->r = wide->y = wide->state = NULL;
    for (int i = 0; i < WF_SCALARS; i++)
        wide->scalar[i] = NULL;
    for (int i = 0; i < WF_MOST_METHODS; i++)
        wide->krylov[i] = NULL;
    self->columns = wf_calloc((size_t)self->count, sizeof *self->columns);
    self->table = wf_calloc((size_t)self->count * WF_SCALARS, sizeof *self->table);
    self->all_halted = weft_scalar(wide->context, wide->scalar_type, 0);
    if (!self->columns || !self->table || !self->all_halted)
        return weft_error_status();
    WF_TRY(wf_use_type(wide, wide->type));
    WF_TRY(wf_reserve_vector(wide, &self->x));
    WF_TRY(make_rows(self, WF_SCALARS, &wide->state, wide->scalar));
    WF_TRY(make_rows(self, ORDERS, &self->orders, self->order));
    return wf_choose(wide, solver->last.method, &self->krylov);
}

/* ---- Between the host and the device ---- */

static double seen(const together *self, int scalar, int j) {
    return self->table[scalar * self->count + j];
}

static wf_measurement measurement_of(const together *self, int j) {
    return (wf_measurement){.unit = seen(self, WF_UNIT, j),
                            .plain = sqrt(seen(self, WF_PLAIN, j)),
                            .equilibrated = sqrt(seen(self, WF_EQUILIBRATED, j)),
                            .size = seen(self, SIZE, j)};
}

static weft_status read_state(together *self) {
    return wf_read_scalars(self->wide.state, self->table);
}

/* Sets r to the normalised value of the expression, and waits. */
static weft_status measure(together *self, weft_vec *residual) {
    weft_assign(self->wide.r, residual);
    wf_normalise_residual(&self->wide);
    return read_state(self);
}

static weft_status measure_x(together *self) {
    weft_solver *wide = &self->wide;
    weft_assign(wide->scalar[SIZE], weft_norm(self->x));
    WF_TRY(weft_flush(wide->context));
    WF_TRY(wf_apply_operator(wide, self->x, wide->r));
    return measure(self, weft_sub(wide->b, wide->r));
}

/* It overwrites y and r. */
static weft_status measure_rounding(together *self) {
    weft_solver *wide = &self->wide;
    weft_assign(wide->y, weft_mul(weft_mul(self->x, wide->epsilon), wf_noise(wide, 0)));
    WF_TRY(weft_flush(wide->context));
    WF_TRY(wf_apply_operator(wide, wide->y, wide->r));
    WF_TRY(measure(self, weft_neg(wide->r)));
    for (int j = 0; j < self->count; j++) {
        wf_run *run = &self->columns[j].run;
        wf_measurement found = measurement_of(self, j);
        if (self->columns[j].standing == OPEN && isfinite(found.unit))
            run->rounding = wf_relative(run, &found);
    }
    return WEFT_OK;
}

static weft_status give_orders(together *self, standing taking_part) {
    for (int j = 0; j < self->count; j++) {
        const column *c = &self->columns[j];
        wf_aim aim = c->cycle.aim;
        const double roots[ORDERS] = {[TAKES_PART] = c->standing == taking_part,
                                      [PLAIN] = aim.plain,
                                      [EQUILIBRATED] = aim.equilibrated,
                                      [TARGET] = aim.target,
                                      [MOST_GAIN] = wf_most_gain(aim),
                                      [ERROR_TARGET] = aim.error,
                                      [START_SIZE] = aim.size};
        for (int i = 0; i < ORDERS; i++)
            self->table[i * self->count + j] = roots[i] * roots[i];
    }
    return wf_write_scalars(self->orders, self->table);
}

/* `chosen` in the columns that take part, and `other` in the rest. */
static weft_vec *by_order(const together *self, weft_vec *chosen, weft_vec *other) {
    return weft_select(weft_cast(self->order[TAKES_PART], self->wide.real_type), chosen, other);
}

static int count_standing(const together *self, standing wanted) {
    int count = 0;
    for (int j = 0; j < self->count; j++)
        count += self->columns[j].standing == wanted;
    return count;
}

/* ---- The start ---- */

static void end(column *c, weft_reason reason) {
    c->standing = ENDED;
    c->run.result.reason = reason;
    c->run.result.converged = reason == WEFT_REASON_TOLERANCE;
}

static void take_right_hand_side(together *self, int j) {
    const weft_solver_options *options = &self->wide.options;
    column *c = &self->columns[j];
    wf_run *run = &c->run;
    weft_method method = self->krylov->method->name;
    *run = (wf_run){.solver = &self->wide,
                    .krylov = self->krylov,
                    .b = measurement_of(self, j),
                    .current = {.residual = {1, 1}},
                    .margin = 0.5,
                    .result = {WEFT_INIT(weft_solve_result), method, .first_method = method}};
    run->unit = run->b.unit;
    run->goal = fmax(options->tolerance, options->absolute_tolerance / run->b.unit / run->b.plain);
    if (c->standing == OPEN && run->b.unit == 0 && !options->start_from_x)
        end(c, WEFT_REASON_TOLERANCE);
    else if (!isfinite(run->b.unit) || !isnormal(run->b.equilibrated) || !isnormal(run->b.plain))
        c->standing = LEFT_OUT;
}

static void take_iterate(together *self, int j) {
    wf_run *run = &self->columns[j].run;
    wf_measurement found = measurement_of(self, j);
    run->current = (wf_iterate){self->x, wf_relative(run, &found), found.size, run->gain};
    run->unit = found.unit;
}

/* As in a solve of its own, a start that meets the tolerance is the answer. */
static void take_start(together *self, int j) {
    column *c = &self->columns[j];
    take_iterate(self, j);
    c->run.start = c->run.best = c->run.current;
    wf_recall_gain(&c->run);
    if (wf_meets_goal(&c->run, c->run.current.residual))
        end(c, WEFT_REASON_TOLERANCE);
}

static weft_vec *in_solvers_order(const together *self, weft_vec *block, int first) {
    weft_vec *own = weft_columns(block, first, self->count), *order = self->wide.new_order.order;
    return order ? weft_gather(own, order) : own;
}

static weft_status start(together *self, weft_vec *b, weft_vec *x, int first) {
    weft_solver *wide = &self->wide;
    WF_TRY(weft_assign(wide->b, in_solvers_order(self, b, first)));
    if (wide->options.start_from_x)
        WF_TRY(weft_assign(self->x, in_solvers_order(self, x, first)));
    WF_TRY(weft_stream_wait(weft_current_stream(wide->context)));
    WF_TRY(measure(self, wide->b));
    for (int j = 0; j < self->count; j++)
        take_right_hand_side(self, j);
    if (!wide->options.start_from_x)
        return WEFT_OK;
    WF_TRY(measure_x(self));
    for (int j = 0; j < self->count; j++)
        if (self->columns[j].standing == OPEN)
            take_start(self, j);
    return WEFT_OK;
}

/* ---- A cycle ---- */

static weft_status begin_cycle(together *self) {
    weft_vec *const *order = self->order, *halt = self->wide.scalar[WF_HALT];
    for (column *c = self->columns; c < self->columns + self->count; c++)
        c->cycle = (wf_cycle){.aim = c->standing == OPEN ? wf_aim_of(&c->run) : (wf_aim){0},
                              .from = c->run.current};
    WF_TRY(give_orders(self, OPEN));
    WF_TRY(wf_cycle_begin_with(
        self->krylov, (wf_aim_squares){order[PLAIN], order[EQUILIBRATED], order[TARGET],
                                       order[MOST_GAIN], order[ERROR_TARGET], order[START_SIZE]}));
    weft_assign(halt, weft_select(order[TAKES_PART], halt, (int)WF_TARGET_MET));
    weft_assign(self->all_halted, 0);
    return weft_flush(self->wide.context);
}

/* One step of each phase. */
static weft_status take_round(void *user, int index) {
    (void)index;
    const together *self = user;
    for (int phase = 0; phase < self->krylov->method->phases; phase++) {
        WF_TRY(self->krylov->method->step(self->krylov, phase));
        WF_TRY(weft_flush(self->wide.context));
    }
    return weft_assign(self->all_halted, weft_min_across(self->wide.scalar[WF_HALT]));
}

/* From 1 to `most` steps. The first round is not recorded, since it may hold a matrix's first
 * product with a block. */
static weft_status advance(together *self, int64_t done, int64_t most) {
    wf_krylov *krylov = self->krylov;
    int phases = krylov->method->phases;
    if (!self->wide.is_recordable || done < phases || done % phases != 0 || most < phases) {
        WF_TRY(krylov->method->step(krylov, (int)(done % phases)));
    } else {
        WF_TRY(wf_record(self->wide.context, take_round, self, 0, 1, &krylov->round));
        WF_TRY(weft_repeat_until(krylov->round, self->all_halted, most / phases, NULL));
    }
    return read_state(self);
}

/* Of the columns that are still running; 0 for none. */
static double worst_merit(const together *self) {
    double worst = 0;
    for (int j = 0; j < self->count; j++)
        if (seen(self, WF_HALT, j) == WF_RUNNING)
            worst = fmax(worst, seen(self, WF_BEST, j));
    return worst;
}

/* Tells the monitor of the worst of the method's own residuals, if that is due or `is_last`. */
static weft_status report(together *self, bool is_last) {
    const weft_solver_options *options = &self->wide.options;
    if (!options->monitor || self->reported == self->steps ||
        (!is_last && self->steps % options->monitor_every != 0))
        return WEFT_OK;
    self->reported = self->steps;
    bool stops = false;
    {
        WF_PROGRAM_FPENV;
        stops = !options->monitor(options->monitor_user, self->steps, self->estimate) && !is_last;
    }
    WF_TRY(wf_holds_on_any_rank(&self->wide, &stops));
    self->stopped |= stops;
    return WEFT_OK;
}

/* Takes in the state that was read last, in a cycle that began after `earlier` steps. */
static weft_status look(together *self, int64_t earlier) {
    self->estimate = 0;
    for (int j = 0; j < self->count; j++) {
        wf_measurement own = measurement_of(self, j);
        if (self->columns[j].standing != OPEN)
            continue;
        self->steps = wf_max(self->steps, earlier + (int64_t)seen(self, WF_STEPS, j));
        self->estimate = fmax(self->estimate, wf_relative(&self->columns[j].run, &own).plain);
    }
    return report(self, false);
}

/* Progress is first judged after twice the steps that the column before took, and then at each
 * doubling. */
static weft_status take_steps(together *self) {
    const weft_solver_options *options = &self->wide.options;
    int64_t earlier = self->steps, checkpoint = 2 * self->wide.last.iterations + SPARE_STEPS;
    WF_TRY(read_state(self));
    for (double before = 1, merit = 0; (merit = worst_merit(self)) > 0 && !self->stopped;) {
        int64_t done = self->steps - earlier;
        if (self->steps >= options->max_iterations ||
            (done >= checkpoint && merit > PROGRESS * before))
            break;
        if (done >= checkpoint) {
            before = merit;
            checkpoint *= 2;
        }
        int64_t most = wf_min(checkpoint - done, options->max_iterations - self->steps);
        if (options->monitor)
            most = wf_min(most, options->monitor_every - self->steps % options->monitor_every);
        WF_TRY(advance(self, done, most));
        WF_TRY(look(self, earlier));
    }
    return wf_cycle_finish(self->krylov);
}

/* The state still has the cycle's own scalars, beside the new measurement. */
static void take_correction(together *self, int j) {
    column *c = &self->columns[j];
    wf_run *run = &c->run;
    for (int i = 0; i < WF_SCALARS; i++)
        self->wide.seen[i] = seen(self, i, j);
    run->halt = (wf_halt)seen(self, WF_HALT, j);
    run->result.iterations += (int64_t)seen(self, WF_STEPS, j);
    take_iterate(self, j);
    wf_add_gain(run, &c->cycle, &run->current);
    run->best = run->current;
    wf_norms now = run->current.residual;
    bool has_gained = wf_merit_of(run, now) <= 0.5 * wf_merit_of(run, c->cycle.from.residual);
    bool may_resume = run->halt == WF_TARGET_MET || run->halt == WF_ZERO_DIVISOR;
    bool is_sound = isfinite(now.plain + now.equilibrated + run->current.size);
    bool meets_goal = fmax(now.plain, now.equilibrated) <= run->goal;
    if (is_sound && meets_goal && (self->stopped || (may_resume && wf_error_is_small(run))))
        end(c, WEFT_REASON_TOLERANCE);
    else if (is_sound && self->stopped)
        end(c, WEFT_REASON_MONITOR);
    else if (!is_sound || !may_resume || !has_gained)
        c->standing = LEFT_OUT;
}

/* Once rounding is measured: an x that meets the tolerance is done, or aims at a smaller error. */
static void seek_digits(column *c) {
    wf_run *run = &c->run;
    wf_norms now = run->best.residual;
    run->margin *= 0.5;
    if (fmax(now.plain, now.equilibrated) > run->goal)
        return;
    if (wf_error_is_small(run) || now.equilibrated <= NEAR_ROUNDING * run->rounding.equilibrated)
        end(c, WEFT_REASON_TOLERANCE);
    else
        run->finer_goal = fmin(wf_residual_for_error(run) / 2, run->goal);
}

static weft_status run_cycle(together *self) {
    weft_solver *wide = &self->wide;
    WF_TRY(begin_cycle(self));
    WF_TRY(take_steps(self));
    weft_vec *step = weft_mul(wide->y, weft_cast(wide->scalar[WF_UNIT], wide->real_type));
    weft_assign(self->x, by_order(self, weft_add(self->x, step), self->x));
    WF_TRY(measure_x(self));
    for (int j = 0; j < self->count; j++)
        if (self->columns[j].standing == OPEN)
            take_correction(self, j);
    if (count_standing(self, OPEN) == 0)
        return WEFT_OK;
    WF_TRY(measure_rounding(self));
    for (int j = 0; j < self->count; j++)
        if (self->columns[j].standing == OPEN)
            seek_digits(&self->columns[j]);
    return count_standing(self, OPEN) > 0 ? measure_x(self) : WEFT_OK;
}

/* ---- The end ---- */

static weft_status deliver(together *self, weft_vec *x, int first, weft_solve_result *results) {
    WF_TRY(give_orders(self, ENDED));
    weft_vec *before = weft_columns(x, first, self->count);
    WF_TRY(weft_assign_columns(x, first,
                               by_order(self, wf_in_given_order(&self->wide, self->x), before)));
    for (int j = 0; j < self->count; j++) {
        wf_run *run = &self->columns[j].run;
        if (self->columns[j].standing != ENDED)
            continue;
        if (run->b.unit != 0)
            wf_state_error(run);
        run->result.residual = run->best.residual.plain;
        run->result.equilibrated_residual = run->best.residual.equilibrated;
        results[first + j] = run->result;
    }
    return weft_flush(self->wide.context);
}

static weft_status iterate(together *self, weft_vec *b, weft_vec *x, int first,
                           const weft_solve_result *results) {
    double began = wf_seconds();
    for (int j = 0; j < self->count; j++)
        self->columns[j].standing = results[first + j].reason == WEFT_REASON_NONE ? OPEN : LEFT_OUT;
    int open = count_standing(self, OPEN), cycles = 0;
    WF_TRY(start(self, b, x, first));
    for (; cycles < MOST_CYCLES && count_standing(self, OPEN) > 0; cycles++)
        WF_TRY(run_cycle(self));
    wf_log(WF_LOG_CHOICES, "%d of %d right-hand sides are solved together, in %d cycles of %s",
           count_standing(self, ENDED), open, cycles, weft_method_name(self->krylov->method->name));
    for (int j = 0; j < self->count; j++)
        self->columns[j].run.result.seconds = wf_seconds() - began;
    return report(self, true);
}

/* Without the memory for blocks, the columns go alone. */
weft_status wf_solve_together(weft_solver *solver, weft_vec *b, weft_vec *x, int first, int count,
                              weft_solve_result *results, bool *stopped) {
    together *self = wf_calloc(1, sizeof *self);
    if (!self)
        return WEFT_NO_MEMORY;
    self->count = count;
    wf_failure earlier = wf_failure_set_aside();
    solver->solving = true;
    weft_status status = equip(self, solver);
    if (status == WEFT_OK)
        status = iterate(self, b, x, first, results);
    solver->solving = false;
    *stopped = self->stopped;
    if (status == WEFT_OK) {
        wf_failure_put_back(&earlier);
        status = deliver(self, x, first, results);
    } else if (status == WEFT_NO_MEMORY) {
        status = wf_excuse(solver, status, &earlier);
    }
    wf_failure_clear(&earlier);
    release(self);
    return status;
}
