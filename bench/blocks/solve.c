/* Several right-hand sides in one call, beside one solve after another. Both have default options.
 */
#include <math.h>
#include <stdlib.h>

#include "blocks/peers.h"
#include "common/threads.h"

static const double MOST_RESIDUAL = 2e-8;

typedef struct solves {
    const problem *task;
    weft_matrix *matrix;
    weft_solver *solver;
    int count; /* of calls, each with a block or with a vector */
    weft_vec *b[WEFT_MAX_COLUMNS], *x[WEFT_MAX_COLUMNS];
} solves;

/* Each column has no mean, which puts it in a singular system's range. */
static weft_status equip(solves *self, weft_context *context, int columns) {
    const weft_csr *a = self->task->csr;
    double *numbers = random_doubles(a->rows * columns, 7);
    weft_vec *all = weft_block_from(context, WEFT_F64, a->rows, columns, numbers);
    free(numbers);
    weft_assign(all, weft_sub(all, weft_mul(weft_sum(all), 1 / (double)a->rows)));
    int width = columns / self->count;
    for (int j = 0; j < self->count; j++) {
        self->b[j] = weft_vec_copy(weft_columns(all, j * width, width));
        self->x[j] = weft_block_zeros(context, WEFT_F64, a->rows, width);
    }
    weft_vec_release(all);
    TRY(status_of(self->matrix = weft_matrix_from_csr(context, a, NULL)));
    return weft_synchronize(context);
}

static weft_status make_solver(solves *self) {
    const linear_system *system = &self->task->system;
    weft_hints hints = {WEFT_INIT(weft_hints), .dimensions = 3};
    weft_solver_options options = {WEFT_INIT(weft_solver_options)};
    if (system->nodes > 0 && system->nodes < system->a.rows) {
        hints.coordinates = weft_vec_from(weft_vec_context(self->b[0]), WEFT_F64, 3 * system->nodes,
                                          system->points);
        options.hints = &hints;
    }
    weft_solver_release(self->solver);
    self->solver = weft_solver_create(self->matrix, &options);
    weft_vec_release(hints.coordinates);
    return status_of(self->solver);
}

static weft_status solve_all(solves *self, bool is_new, double *seconds) {
    double start = seconds_now();
    TRY(is_new ? make_solver(self) : WEFT_OK);
    for (int j = 0; j < self->count; j++)
        TRY(weft_solve(self->solver, self->b[j], self->x[j], NULL));
    *seconds = fmin(*seconds, seconds_now() - start);
    return WEFT_OK;
}

static weft_status check_column(const weft_csr *a, weft_vec *b, weft_vec *x, double *room) {
    double *product = room + a->rows, left = 0, size = 0;
    TRY(weft_read(x, room));
    reference_multiply(a, room, product);
    TRY(weft_read(b, room));
    for (int64_t i = 0; i < a->rows; i++) {
        left += (room[i] - product[i]) * (room[i] - product[i]);
        size += room[i] * room[i];
    }
    return sqrt(left / size) <= MOST_RESIDUAL
               ? WEFT_OK
               : weft_fail(WEFT_INVALID, "a residual is %.1e", sqrt(left / size));
}

static weft_status check(const solves *self) {
    double *room = host_alloc(doubles(2 * self->task->csr->rows));
    weft_status status = WEFT_OK;
    for (int j = 0; j < self->count; j++) {
        for (int k = 0; k < weft_vec_columns(self->b[j]) && status == WEFT_OK; k++) {
            weft_vec *b = weft_keep(weft_columns(self->b[j], k, 1));
            status = check_column(self->task->csr, b, weft_columns(self->x[j], k, 1), room);
            weft_vec_release(b);
        }
    }
    free(room);
    return status;
}

/* The better of two runs with a new solver, of which the first may compile, and of two more with
 * that solver. */
static weft_status time_solves(solves *self, contender *fresh, contender *again) {
    fresh->seconds = again->seconds = INFINITY;
    for (int i = 0; i < 4; i++)
        TRY(solve_all(self, i < 2, i < 2 ? &fresh->seconds : &again->seconds));
    return check(self);
}

static void release(solves *self) {
    weft_solver_release(self->solver);
    weft_matrix_release(self->matrix);
    for (int j = 0; j < self->count; j++) {
        weft_vec_release(self->b[j]);
        weft_vec_release(self->x[j]);
    }
}

void bench_solves(session *run, const problem *task, int columns) {
    race fresh = {.count = 2,
                  .contenders = {{"weft", .side = SIDE_WEFT}, {"one by one", .side = SIDE_PLAIN}}};
    race again = fresh;
    threads_to_weft();
    for (int k = 0; k < 2; k++) {
        solves self = {task, .count = k == 0 ? 1 : columns};
        weft_status status = equip(&self, run->context, columns);
        if (status == WEFT_OK)
            status = time_solves(&self, &fresh.contenders[k], &again.contenders[k]);
        release(&self);
        if (!session_succeeds(run, task->name, status))
            return;
    }
    char kind[48];
    snprintf(kind, sizeof kind, "%d solves with set-up", columns);
    session_publish(run, kind, task->name, &fresh);
    snprintf(kind, sizeof kind, "%d solves again", columns);
    session_publish(run, kind, task->name, &again);
}
