/* weft-bench-multigrid DEVICE SYSTEM: weft's time to a solution with its defaults, as JSON.
 * weft-bench-multigrid-mpi is the same under mpirun. */
#include <stdlib.h>

#include "common/record.h"
#include "multigrid/placement.h"
#include "multigrid/trial.h"

typedef struct contest {
    linear_system system;
    placement placement;
    weft_vec *values, *new_values, *points, *b, *x;
    weft_matrix *matrix;
    weft_solver *solver;
    double *solution;
    trial trial;
    char preconditioner[16]; /* that ended the whole, as are the next two */
    weft_linop_summary summary;
    double setup_seconds;
} contest;

static weft_status upload(contest *c) {
    const linear_system *system = &c->system;
    const placement *p = &c->placement;
    const double *values = system->a.values + system->a.row_start[p->first];
    TRY(status_of(c->values = weft_vec_from(p->context, WEFT_F64, p->arrays.entries, values)));
    TRY(status_of(c->new_values = weft_vec_zeros(p->context, WEFT_F64, p->arrays.entries)));
    TRY(status_of(c->b = placement_vector(p, system->b)));
    TRY(status_of(c->x = placement_vector(p, system->b)));
    if (system->nodes > 0 && system->nodes < system->a.rows) /* three rows a node */
        TRY(status_of(c->points = weft_vec_from(p->context, WEFT_F64, p->count,
                                                system->points + p->first / 3)));
    c->solution = host_alloc(doubles(system->a.rows));
    return weft_error_status();
}

static weft_status make_solver(contest *c) {
    weft_hints hints = {WEFT_INIT(weft_hints), .dimensions = 3, .coordinates = c->points};
    weft_solver_options options = {WEFT_INIT(weft_solver_options), .tolerance = TOLERANCE,
                                   .hints = c->points ? &hints : NULL};
    c->matrix = placement_matrix(&c->placement);
    return status_of(c->solver = weft_solver_create(c->matrix, &options));
}

static void drop_solver(contest *c) {
    weft_solver_release(c->solver);
    weft_matrix_release(c->matrix);
    c->solver = NULL;
    c->matrix = NULL;
}

static weft_status note_choice(contest *c, int64_t steps) {
    weft_solver_info info = {WEFT_INIT(weft_solver_info)};
    TRY(weft_solver_describe(c->solver, &info));
    snprintf(c->preconditioner, sizeof c->preconditioner, "%s", info.preconditioner);
    c->summary = info.summary;
    c->setup_seconds = info.setup_seconds;
    c->trial.steps = steps;
    c->trial.bytes = (double)info.summary.bytes;
    return WEFT_OK;
}

/* The matrix then has `factor` times the system's values. */
static weft_status time_work(contest *c, work which, double factor) {
    weft_solve_result result = {WEFT_INIT(weft_solve_result)};
    TRY(which == NEW_VALUES ? weft_assign(c->new_values, weft_mul(c->values, factor)) : WEFT_OK);
    TRY(poison_vec(c->x));
    TRY(weft_flush(c->placement.context));
    TRY(weft_synchronize(c->placement.context));
    double start = placement_seconds();
    if (which == WHOLE)
        TRY(make_solver(c));
    if (which == NEW_VALUES)
        TRY(weft_matrix_update(c->matrix, c->new_values));
    TRY(weft_solve(c->solver, c->b, c->x, &result));
    c->trial.seconds[which][c->trial.rounds] = placement_seconds() - start;
    TRY(which == WHOLE ? note_choice(c, result.iterations) : WEFT_OK);
    TRY(placement_read(&c->placement, c->x, c->solution));
    return trial_check(&c->trial, &c->system, factor, c->solution);
}

static weft_status prepare_for_new_values(contest *c) {
    drop_solver(c);
    c->placement.values_change = true;
    TRY(make_solver(c));
    return weft_solve(c->solver, c->b, c->x, NULL);
}

/* The second of each repeated work counts, as the first may still prepare for those to come. */
static weft_status run_round(contest *c) {
    drop_solver(c);
    c->placement.values_change = false;
    TRY(time_work(c, WHOLE, 1));
    TRY(time_work(c, SOLVE_ALONE, 1));
    TRY(time_work(c, SOLVE_ALONE, 1));
    TRY(c->placement.space ? prepare_for_new_values(c) : WEFT_OK);
    TRY(time_work(c, NEW_VALUES, 1.1));
    return time_work(c, NEW_VALUES, 1.2);
}

static weft_status record(const contest *c) {
    weft_device_info host = {WEFT_INIT(weft_device_info)};
    TRY(weft_device_describe("host", 0, &host));
    trial_record(&c->trial, "weft", &c->system);
    record_text(stdout, "device", weft_context_device(c->placement.context)->name);
    record_text(stdout, "model", weft_context_device(c->placement.context)->model);
    record_number(stdout, "threads", host.subs * host.clusters * host.cores);
    record_number(stdout, "ranks", c->placement.ranks);
    record_text(stdout, "precond", c->preconditioner);
    record_number(stdout, "setup", c->setup_seconds);
    record_number(stdout, "levels", c->summary.levels);
    record_number(stdout, "operator_complexity", c->summary.operator_complexity);
    record_end(stdout);
    return WEFT_OK;
}

static weft_status run(contest *c, const char *device, const char *name) {
    TRY(placement_open(&c->placement, device, &c->system, name));
    TRY(upload(c));
    TRY(run_round(c)); /* which compiles, and fills the memory pool */
    for (; c->trial.rounds < ROUNDS; c->trial.rounds++)
        TRY(run_round(c));
    return c->placement.rank == 0 ? record(c) : WEFT_OK;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: weft-bench-multigrid DEVICE SYSTEM\n", stderr);
        return 2;
    }
    contest c = {.trial.name = "defaults"};
    weft_status status = run(&c, argv[1], argv[2]);
    if (status != WEFT_OK)
        fprintf(stderr, "%s\n", weft_error());
    drop_solver(&c);
    weft_vec *vectors[] = {c.values, c.new_values, c.points, c.b, c.x};
    for (size_t k = 0; k < COUNT_OF(vectors); k++)
        weft_vec_release(vectors[k]);
    placement_close(&c.placement);
    system_release(&c.system);
    free(c.solution);
    return status != WEFT_OK;
}
