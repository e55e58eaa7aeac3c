/* Each allocation, or each call to the target, fails in turn on one rank, from opening to closing.
 * All ranks must get the same status, or the right result, and keep nothing. A hang meets the
 * test's time limit. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "base/util.h"
#include "faults/fault.h"
#include "faults/faulty.h"
#include "ranks.h"
#include "support/folder.h"

enum { ROWS = 9, MOST_COMPLAINTS = 5 };

/* What a program has made, whether or not it came to its end. */
typedef struct holdings {
    weft_context *context;
    weft_space *space;
    weft_matrix *matrix;
    weft_solver *solver;
    weft_halo *halo;
    weft_recording *step;
    weft_vec *b, *x;
} holdings;

typedef weft_status (*program)(holdings *h);

static weft_status expect_whole(weft_vec *vector, const double *expected, int count) {
    double got[ROWS];
    WF_TRY(weft_mpi_read(vector, 0, got));
    for (int k = 0; k < count && rank == 0; k++)
        if (!(fabs(got[k] - expected[k]) < 1e-6))
            return weft_fail(WEFT_INVALID, "element %d is %g, not %g", k, got[k], expected[k]);
    return WEFT_OK;
}

/* The chain has 4 on its diagonal and -1 beside it, and b is its product with 1, 2, 3 ... */
static weft_status solve_from_a_file(holdings *h, weft_method method) {
    const double b[ROWS] = {2, 4, 6, 8, 10, 12, 14, 16, 28}, x[ROWS] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    h->matrix = weft_mpi_matrix_load(h->context, "chain.mtx", NULL);
    WF_TRY(weft_matrix_describe(h->matrix, &info));
    h->b = weft_vec_zeros_in(info.row_space, WEFT_F64);
    WF_TRY(weft_mpi_write(h->b, 0, b));
    h->x = weft_vec_zeros_in(info.row_space, WEFT_F64);
    weft_solver_options options = {WEFT_INIT(weft_solver_options), .method = method, .restart = 5};
    h->solver = weft_solver_create(h->matrix, &options);
    WF_TRY(weft_solve(h->solver, h->b, h->x, NULL));
    return expect_whole(h->x, x, ROWS);
}

static weft_status solve(holdings *h) {
    return solve_from_a_file(h, WEFT_METHOD_AUTO);
}

static weft_status solve_by_gmres(holdings *h) {
    return solve_from_a_file(h, WEFT_METHOD_GMRES);
}

/* It has two levels, of which the second is on one rank. */
static weft_status set_multigrid_up(holdings *h) {
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .layout = "csr"};
    h->matrix = weft_mpi_matrix_load(h->context, "poisson7:6", &options);
    weft_linop *amg = weft_linop_amg(h->matrix, NULL);
    weft_status status = weft_linop_setup(amg);
    weft_linop_release(amg);
    return status;
}

/* An unsymmetric chain with nodes of two rows, whose aggregates cross between the ranks. */
static weft_status update_multigrid_for_nodes(holdings *h) {
    enum { LENGTH = 120, ENTRIES = 3 * LENGTH };
    int32_t row[ENTRIES], col[ENTRIES];
    double values[ENTRIES];
    for (int e = 0; e < ENTRIES; e++) {
        row[e] = e / 3;
        col[e] = (row[e] + 2 * (e % 3 - 1) + LENGTH) % LENGTH;
        values[e] = (double[]){-2, 3.1, -1}[e % 3];
    }
    weft_arrays arrays = {WEFT_INIT(weft_arrays),
                          WEFT_COO,
                          LENGTH,
                          LENGTH,
                          rank ? 0 : ENTRIES,
                          row,
                          col,
                          values,
                          WEFT_I32,
                          .col_type = WEFT_I32};
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .values_change = true};
    h->space = weft_mpi_space(h->context, LENGTH, WEFT_MPI_DECIDE);
    h->matrix = weft_mpi_matrix(h->space, h->space, &arrays, &options);
    weft_linop *amg =
        weft_linop_amg(h->matrix, &(weft_hints){WEFT_INIT(weft_hints), .block_size = 2});
    weft_status status = weft_linop_setup(amg);
    if (status == WEFT_OK && (status = weft_matrix_update_from(h->matrix, values)) == WEFT_OK)
        status = weft_linop_update(amg);
    weft_linop_release(amg);
    return status;
}

/* Each corner of the cube has three neighbours. */
static weft_status multiply_a_generated_matrix(holdings *h) {
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .layout = "sliced"};
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    h->matrix = weft_mpi_matrix_load(h->context, "poisson7:2", &options);
    WF_TRY(weft_matrix_describe(h->matrix, &info));
    h->x = weft_vec_zeros_in(info.col_space, WEFT_F64);
    return expect_whole(weft_spmv(h->matrix, weft_add(h->x, 1)), (double[]){3, 3, 3, 3, 3, 3, 3, 3},
                        8);
}

/* Every rank gives the whole antidiagonal, so most entries travel, and all add up. */
static weft_status assemble_update_and_transpose(holdings *h) {
    int32_t row[ROWS], col[ROWS];
    double values[ROWS], expected[ROWS];
    for (int k = 0; k < ROWS; k++) {
        row[k] = k;
        col[k] = ROWS - 1 - k;
        values[k] = 1;
        expected[col[k]] = (double)ranks * (k + 2) * k;
    }
    weft_arrays arrays = {
        WEFT_INIT(weft_arrays), WEFT_COO, ROWS, ROWS, ROWS, row, col, values, WEFT_I32,
        .col_type = WEFT_I32};
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .values_change = true};
    h->space = weft_mpi_space(h->context, ROWS, WEFT_MPI_DECIDE);
    h->matrix = weft_mpi_matrix(h->space, h->space, &arrays, &options);
    for (int k = 0; k < ROWS; k++)
        values[k] = k + 2;
    WF_TRY(weft_matrix_update_from(h->matrix, values));
    return expect_whole(weft_spmv_transposed(h->matrix, weft_index_in(h->space, WEFT_F64)),
                        expected, ROWS);
}

static weft_recording *record_exchange(holdings *h, weft_stream *stream) {
    if (weft_record_begin(stream) != WEFT_OK)
        return NULL;
    weft_halo_update(h->halo, h->x, h->b);
    weft_halo_add(h->halo, h->b, h->x);
    return weft_record_end(stream);
}

/* In each step, every rank adds the first and the last element to themselves. */
static weft_status replay_an_exchange(holdings *h) {
    double growth = (1.0 + ranks) * (1.0 + ranks);
    h->space = weft_mpi_space(h->context, ROWS, WEFT_MPI_DECIDE);
    h->halo = weft_mpi_halo(h->space, WEFT_F64, 2, (int64_t[]){0, ROWS - 1});
    h->b = weft_vec_zeros(h->context, WEFT_F64, 2);
    h->x = weft_vec_zeros_in(h->space, WEFT_F64);
    WF_TRY(weft_assign(h->x, weft_add(weft_index_in(h->space, WEFT_F64), 1)));
    weft_stream *stream = weft_current_stream(h->context);
    h->step = record_exchange(h, stream);
    WF_TRY(weft_replay(h->step, stream));
    WF_TRY(weft_replay(h->step, stream));
    return expect_whole(h->x, (double[]){growth, 2, 3, 4, 5, 6, 7, 8, 9 * growth}, ROWS);
}

typedef struct sweep {
    const char *name;
    program body;
    fault_kind kind;
} sweep;

static weft_status run_to_agreement(const sweep *swept, holdings *h) {
    const char *device = swept->kind == FAULT_TARGET ? "faulty" : device_name;
    if (!(h->context = weft_mpi_open(MPI_COMM_WORLD, device)))
        return weft_error_status();
    return weft_mpi_agree(h->context, swept->body(h));
}

static void release(const holdings *h) {
    weft_recording_release(h->step);
    weft_halo_release(h->halo);
    weft_solver_release(h->solver);
    weft_vec_release(h->b);
    weft_vec_release(h->x);
    weft_matrix_release(h->matrix);
    weft_space_release(h->space);
    weft_close(h->context);
}

static int over_ranks(int value, MPI_Op how) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, how, MPI_COMM_WORLD);
    return value;
}

typedef struct round {
    const sweep *sweep;
    fault fault;
    int culprit;
    int64_t nth;
    int failures, complaints; /* of all rounds so far, and the same on every rank */
} round_state;

static const char *judge(fault planted, weft_status status, bool has_struck, const char *message) {
    int least = over_ranks((int)status, MPI_MIN), most = over_ranks((int)status, MPI_MAX);
    if (least != most)
        return "the ranks disagree";
    if (status != WEFT_OK && !(has_struck && fault_is_named(planted, status, message)))
        return "the failure is not the fault's";
    return NULL;
}

/* Says whether the program got as far as the fault. */
static bool run_round(round_state *round) {
    holdings h = {0};
    char message[256];
    bool is_culprit = rank == round->culprit;
    int64_t held = host_blocks(), objects = faulty_objects();
    weft_error_clear();
    if (is_culprit)
        fault_plant(round->fault, round->nth);
    weft_status status = run_to_agreement(round->sweep, &h);
    snprintf(message, sizeof message, "%s", weft_error());
    MPI_Barrier(MPI_COMM_WORLD); /* no rank may be left waiting for the culprit to close */
    release(&h);
    fault_lift();
    bool has_struck = over_ranks(is_culprit && fault_has_struck(), MPI_MAX);
    const char *complaint = judge(round->fault, status, has_struck, message);
    if (!complaint && (host_blocks() != held || faulty_objects() != objects))
        complaint = faulty_objects() != objects ? "the target leaks" : "the host leaks";
    if (complaint)
        print_error("rank %d, call %" PRId64 "%s of rank %d with \"%s\": %s (%s: %s)\n", rank,
                    round->nth, round->fault.lasts ? " and on" : "", round->culprit,
                    weft_status_name(round->fault.status), complaint, weft_status_name(status),
                    message);
    bool any_complains = over_ranks(complaint != NULL, MPI_MAX);
    if (any_complains && is_culprit)
        fault_print_place();
    round->complaints += any_complains;
    round->failures += status != WEFT_OK;
    return has_struck;
}

/* Also fills the cache, and makes what the process keeps. */
static void run_without_a_fault(const sweep *swept) {
    holdings h = {0};
    assert_ok(run_to_agreement(swept, &h));
    release(&h);
}

static bool has_faulty_target(void) {
    return strcmp(device_name, "host") == 0 || strcmp(device_name, "simt") == 0;
}

static void need_faulty_target(void) {
    if (has_faulty_target())
        return;
    print_message("skipped: only the calls of host and simt can be made to fail\n");
    skip();
}

static void each_call_fails_in_turn(void **state) {
    round_state round = {.sweep = *state};
    if (round.sweep->kind == FAULT_TARGET)
        need_faulty_target();
    run_without_a_fault(round.sweep);
    for (size_t i = 0; i < FAULTS; i++) {
        if (all_faults[i].kind != round.sweep->kind)
            continue;
        round.fault = all_faults[i];
        for (round.culprit = 0; round.culprit < ranks; round.culprit++)
            for (round.nth = 1; round.complaints < MOST_COMPLAINTS && run_round(&round);)
                round.nth++;
    }
    print_message("%d faults ended in an error\n", round.failures);
    assert_int_equal(round.complaints, 0);
    assert_true(round.failures > 100);
}

/* An allocation is neither collective nor on a stream, and the rank closes without a word. */
static void the_others_hear_of_a_lost_device(void **state) {
    (void)state;
    need_faulty_target();
    weft_context *own = weft_mpi_open(MPI_COMM_WORLD, "faulty");
    assert_made(own);
    if (rank == 0)
        fault_plant((fault){FAULT_TARGET, WEFT_DEVICE_LOST, .lasts = true}, 1);
    weft_status status = rank > 0                   ? weft_mpi_agree(own, WEFT_OK)
                         : weft_alloc(own, 1 << 26) ? WEFT_OK
                                                    : weft_error_status();
    weft_close(own);
    fault_lift();
    assert_fails(status, WEFT_DEVICE_LOST, "planted fault");
}

static void write_chain(void) {
    FILE *file = fopen("chain.mtx", "w");
    assert_non_null(file);
    fprintf(file, "%%%%MatrixMarket matrix coordinate real symmetric\n%d %d %d\n1 1 4\n", ROWS,
            ROWS, 2 * ROWS - 1);
    for (int row = 2; row <= ROWS; row++)
        fprintf(file, "%d %d -1\n%d %d 4\n", row, row - 1, row, row);
    assert_int_equal(fclose(file), 0);
}

/* Each rank has a cache of its own, since faulty loads only what its process has compiled. */
static int enter_folder(void **state) {
    (void)state;
    folder_enter();
    write_chain();
    setenv("WEFT_CACHE", "cache", 1);
    setenv("WEFT_CC", QUICK_CC, 0);
    return has_faulty_target() && faulty_register(weft_target_find(device_name)) != WEFT_OK;
}

// clang-format off
#define BOTH_KINDS(name, body) \
    {"sweep allocations in " name, body, FAULT_HOST}, {"sweep the target in " name, body, FAULT_TARGET}
// clang-format on

int run_sweeps(void) {
    static sweep sweeps[] = {
        BOTH_KINDS("a solve", solve),
        BOTH_KINDS("gmres", solve_by_gmres),
        BOTH_KINDS("multigrid", set_multigrid_up),
        BOTH_KINDS("nodes", update_multigrid_for_nodes),
        BOTH_KINDS("a product", multiply_a_generated_matrix),
        BOTH_KINDS("an assembly", assemble_update_and_transpose),
        BOTH_KINDS("a replay", replay_an_exchange),
    };
    struct CMUnitTest tests[WF_COUNT(sweeps) + 1] = {
        {"sweep the target in an allocation", .test_func = the_others_hear_of_a_lost_device}};
    for (size_t i = 0; i < WF_COUNT(sweeps); i++)
        tests[i + 1] = (struct CMUnitTest){sweeps[i].name, each_call_fails_in_turn,
                                           .initial_state = &sweeps[i]};
    return cmocka_run_group_tests(tests, enter_folder, folder_teardown);
}
