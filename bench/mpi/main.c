/* mpirun -n N weft-bench-mpi [--device D] [--no-peers] [MATRIX]...: a step of CG on all ranks. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/data.h"
#include "mpi/entrant.h"

static const char *const default_sources[] = {"poisson7:128", "fem3:48", "mesh:500000"};

typedef struct request {
    weft_context *context;
    bool peers, reports;
    double log_ratios;
    int ratios;
} request;

/* ---- weft ---- */

typedef struct weft_cg {
    weft_matrix *matrix;
    weft_solver *few, *many;
    weft_vec *b, *x;
    weft_solve_result result;
} weft_cg;

static weft_status solve(void *state, int steps) {
    weft_cg *cg = state;
    weft_status status =
        weft_solve(steps == FEW_STEPS ? cg->few : cg->many, cg->b, cg->x, &cg->result);
    if (status != WEFT_OK && status != WEFT_NOT_CONVERGED)
        return status;
    return cg->result.iterations == steps
               ? WEFT_OK
               : weft_fail(WEFT_INVALID, "CG ends before %d steps: take a larger matrix", steps);
}

static weft_status read_x(void *state, double *x) {
    return weft_read(((weft_cg *)state)->x, x);
}

static void release(void *state) {
    weft_cg *cg = state;
    weft_solver_release(cg->few);
    weft_solver_release(cg->many);
    weft_vec_release(cg->b);
    weft_vec_release(cg->x);
    weft_matrix_release(cg->matrix);
}

static weft_solver *solver_of_steps(weft_matrix *matrix, int steps) {
    weft_solver_options options = {WEFT_INIT(weft_solver_options), .method = WEFT_METHOD_CG,
                                   .tolerance = -1, .max_iterations = steps};
    return weft_solver_create(matrix, &options);
}

/* b is the same on any count of ranks. */
static weft_status prepare(weft_cg *cg, weft_space *space) {
    cg->few = solver_of_steps(cg->matrix, FEW_STEPS);
    cg->many = solver_of_steps(cg->matrix, MANY_STEPS);
    cg->b = weft_vec_zeros_in(space, WEFT_F64);
    cg->x = weft_vec_zeros_in(space, WEFT_F64);
    weft_vec *index = weft_index_in(space, WEFT_F64);
    TRY(weft_assign(cg->x, weft_sin(weft_mod(weft_mul(index, index), 1009))));
    return weft_assign(cg->b, weft_spmv(cg->matrix, cg->x));
}

/* ---- Timing and checking ---- */

static double greatest(double value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return value;
}

static weft_status time_solve(const entrant *e, int steps, double *seconds) {
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    TRY(e->solve(e->state, steps));
    *seconds = greatest(MPI_Wtime() - start);
    return WEFT_OK;
}

static int by_size(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The entrants take turns. A first round compiles, and is not kept. */
static weft_status race(entrant *field, int count) {
    for (int round = -1; round < ROUNDS; round++)
        for (entrant *e = field; e < field + count; e++) {
            double few = 0, many = 0;
            TRY(time_solve(e, FEW_STEPS, &few));
            TRY(time_solve(e, MANY_STEPS, &many));
            e->seconds[round < 0 ? 0 : round] = (many - few) / (MANY_STEPS - FEW_STEPS);
        }
    for (entrant *e = field; e < field + count; e++)
        qsort(e->seconds, ROUNDS, sizeof *e->seconds, by_size);
    return WEFT_OK;
}

/* After the long solve, each peer's x must be weft's. Its elements are about 1 in size. */
static weft_status compare(const entrant *field, int count, int64_t rows) {
    expectation expected = {.count = rows, .values = host_alloc(doubles(rows)), .slack = 1e-9};
    double *x = host_alloc(doubles(rows));
    weft_status status = field->read(field->state, expected.values);
    for (const entrant *e = field + 1; e < field + count && status == WEFT_OK; e++)
        if ((status = e->read(e->state, x)) == WEFT_OK &&
            (status = expect(&expected, x)) != WEFT_OK)
            weft_fail(status, "%s and weft differ: %s", e->name, weft_error());
    expectation_release(&expected);
    free(x);
    return status;
}

/* The all-reduces, messages and bytes of a step, on the rank that has the most of each. */
static weft_status count_traffic(weft_context *context, weft_cg *cg, double traffic[3]) {
    weft_mpi_counters seen[3];
    for (int k = 0; k < 3; k++) {
        TRY(k == 0 ? WEFT_OK : solve(cg, k == 1 ? FEW_STEPS : MANY_STEPS));
        seen[k].size = sizeof *seen;
        TRY(weft_mpi_context_counters(context, &seen[k]));
    }
    uint64_t extra[] = {seen[2].all_reduces + seen[0].all_reduces - 2 * seen[1].all_reduces,
                        seen[2].halo_messages + seen[0].halo_messages - 2 * seen[1].halo_messages,
                        seen[2].halo_bytes + seen[0].halo_bytes - 2 * seen[1].halo_bytes};
    for (int k = 0; k < 3; k++)
        traffic[k] = greatest((double)extra[k] / (MANY_STEPS - FEW_STEPS));
    return WEFT_OK;
}

static void report_times(request *run, const entrant *field, int count) {
    double best_peer = INFINITY;
    for (const entrant *e = field; e < field + count; e++) {
        double median = e->seconds[ROUNDS / 2];
        double spread = (e->seconds[ROUNDS - 1 - ROUNDS / 4] - e->seconds[ROUNDS / 4]) / 2;
        printf("  %-24s %10.1f us a step +-%.0f%%\n", e->name, 1e6 * median, 100 * spread / median);
        best_peer = e == field ? best_peer : fmin(best_peer, median);
    }
    if (count == 1)
        return;
    printf("  weft is %.2f times as fast as the best peer\n",
           best_peer / field->seconds[ROUNDS / 2]);
    run->log_ratios += log(best_peer / field->seconds[ROUNDS / 2]);
    run->ratios++;
}

static weft_status enter_peers(const char *source, const weft_space_info *rows, entrant *field,
                               int *count) {
#ifdef BENCH_PETSC
    double *b = host_alloc(doubles(rows->count));
    weft_status status = weft_read(((weft_cg *)field->state)->b, b);
    if (status == WEFT_OK)
        status = enter_petsc(source, rows, b, field, count);
    free(b);
    return status;
#else
    (void)field, (void)count;
    if (rows->rank == 0)
        printf("%s runs without PETSc, which this build lacks\n", source);
    return WEFT_OK;
#endif
}

static weft_status contest(request *run, const char *source, entrant *field, int *count) {
    weft_cg *cg = field->state;
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    weft_space_info rows = {WEFT_INIT(weft_space_info)};
    cg->matrix = weft_mpi_matrix_load(
        run->context, source,
        &(weft_matrix_options){WEFT_INIT(weft_matrix_options), .layout = "packed"});
    TRY(weft_matrix_describe(cg->matrix, &info));
    TRY(weft_space_describe(info.row_space, &rows));
    snprintf(field->name, sizeof field->name, "weft %s", info.layout);
    TRY(prepare(cg, info.row_space));
    if (run->peers)
        TRY(enter_peers(source, &rows, field, count));
    TRY(race(field, *count));
    TRY(compare(field, *count, rows.count));
    double traffic[3];
    TRY(count_traffic(run->context, cg, traffic));
    if (!run->reports)
        return WEFT_OK;
    const weft_device_info *device = weft_context_device(run->context);
    printf("%s: %" PRId64 " entries, %d ranks, each on %s with %d Subs; residual %.8e\n", source,
           info.entries, rows.ranks, device->name, device->subs, cg->result.residual);
    printf("  a step: %g all-reduces; at most %g messages and %.0f bytes from a rank\n", traffic[0],
           traffic[1], traffic[2]);
    report_times(run, field, *count);
    fflush(stdout);
    return WEFT_OK;
}

static weft_status bench(request *run, const char *source) {
    weft_cg cg = {.result = {WEFT_INIT(weft_solve_result)}};
    entrant field[MOST_ENTRANTS] = {
        {.state = &cg, .solve = solve, .read = read_x, .release = release}};
    int count = 1;
    TRY(contest(run, source, field, &count));
    for (int k = 0; k < count; k++)
        field[k].release(field[k].state);
    return WEFT_OK;
}

static weft_status bench_all(request *run, int count, char **words) {
    const char *device = "host";
    for (; count > 0 && words[0][0] == '-'; count--, words++)
        if (strcmp(*words, "--no-peers") == 0)
            run->peers = false;
        else if (strcmp(*words, "--device") == 0 && --count > 0)
            device = *++words;
        else
            return weft_fail(WEFT_INVALID, "the options are --device D and --no-peers");
    TRY(status_of(run->context = weft_mpi_open(MPI_COMM_WORLD, device)));
    for (int k = 0; k < (count ? count : (int)COUNT_OF(default_sources)); k++)
        TRY(bench(run, count ? words[k] : default_sources[k]));
    if (run->ratios > 1)
        printf("geometric mean: %.2f\n", exp(run->log_ratios / run->ratios));
    weft_close(run->context);
    return WEFT_OK;
}

int main(int argc, char **argv) {
    int provided = 0, rank = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (bench_all(&(request){.peers = true, .reports = rank == 0}, argc - 1, argv + 1) != WEFT_OK) {
        fprintf(stderr, "FAILED: %s\n", weft_error());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
#ifdef BENCH_PETSC
    end_petsc();
#endif
    MPI_Finalize();
    return 0;
}
