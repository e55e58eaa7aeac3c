/* The last rank goes wrong, and all must hear of it. A hang meets the test's time limit. */
#include "ranks.h"

static bool is_culprit(void) {
    return rank == ranks - 1;
}

/* The barrier shows that no rank waits for the others to return to weft. */
static void assert_all_fail(weft_status got, weft_status expected, const char *words) {
    MPI_Barrier(MPI_COMM_WORLD);
    assert_fails(got, expected, words);
    assert_fails(weft_mpi_agree(context, WEFT_OK), expected, words);
}

/* Otherwise a failure may reach a slow rank in the call before. */
static void keep_in_step(void) {
    assert_ok(weft_mpi_agree(context, WEFT_OK));
}

static weft_status status_of(const void *made) {
    return made ? WEFT_OK : weft_error_status();
}

static weft_status sum_of(weft_vec *vector) {
    double sum = 0;
    return weft_get(weft_sum(vector), 0, &sum);
}

static void a_device_is_missing(void **state) {
    (void)state;
    weft_context *other = weft_mpi_open(MPI_COMM_WORLD, is_culprit() ? "host:7" : device_name);
    assert_not_made(other, WEFT_NO_DEVICE, "host");
}

static void a_file_is_missing(void **state) {
    (void)state;
    assert_all_fail(status_of(weft_mpi_matrix_load(context, "absent.mtx", NULL)), WEFT_IO_ERROR,
                    rank == 0 ? "absent.mtx" : "rank 0: ");
}

static void an_entry_is_out_of_range(void **state) {
    (void)state;
    weft_space *space = uneven_space(50);
    weft_arrays arrays = {WEFT_INIT(weft_arrays),
                          .format = WEFT_COO,
                          .rows = 50,
                          .cols = 50,
                          .entries = 1,
                          .row = &(int32_t){0},
                          .col = &(int32_t){is_culprit() ? 50 : 49},
                          .values = &(double){1},
                          .row_type = WEFT_I32,
                          .col_type = WEFT_I32};
    keep_in_step();
    assert_all_fail(status_of(weft_mpi_matrix(space, space, &arrays, NULL)), WEFT_INVALID,
                    "column 50) is out of range");
}

static void a_column_of_whole_rows_is_out_of_range(void **state) {
    (void)state;
    weft_space *space = own_space(weft_mpi_space(context, WEFT_MPI_DECIDE, 2));
    weft_arrays arrays = {WEFT_INIT(weft_arrays),
                          .format = WEFT_CSR,
                          .rows = 2,
                          .cols = 2 * ranks,
                          .entries = 2,
                          .row = (int32_t[]){0, 1, 2},
                          .col = (int32_t[]){0, is_culprit() ? -1 : 1},
                          .values = (double[]){1, 1},
                          .row_type = WEFT_I32,
                          .col_type = WEFT_I32};
    keep_in_step();
    assert_all_fail(status_of(weft_mpi_matrix(space, space, &arrays, NULL)), WEFT_INVALID,
                    "column -1) is out of range");
}

/* The others' messages are too long to be sent unasked, and are left on the way. */
static void memory_runs_out_before_an_exchange(void **state) {
    (void)state;
    enum { N = 100000 };
    int64_t *indices = own_array(N, sizeof *indices);
    for (int k = 0; k < N; k++)
        indices[k] = k;
    weft_space *space = uneven_space(N);
    weft_halo *halo = weft_mpi_halo(space, WEFT_F64, N, indices);
    weft_vec *x = own_vec(weft_vec_zeros_in(space, WEFT_F64));
    weft_vec *ghosts = own_vec(weft_vec_zeros(context, WEFT_F64, N));
    keep_in_step();
    weft_status status = is_culprit()
                             ? status_of(weft_vec_zeros(context, WEFT_F64, (int64_t)1 << 45))
                             : weft_halo_update(halo, x, ghosts);
    assert_all_fail(status, WEFT_NO_MEMORY, "memory");
    weft_halo_release(halo);
}

static void the_callers_own_step_fails(void **state) {
    (void)state;
    weft_status own = is_culprit() ? weft_fail(WEFT_BAD_FILE, "no such mesh") : WEFT_OK;
    assert_all_fail(weft_mpi_agree(context, own), WEFT_BAD_FILE, "no such mesh");
}

static void counts_miss_the_length(void **state) {
    (void)state;
    assert_all_fail(status_of(weft_mpi_space(context, 1000, 2)), WEFT_INVALID, "add up to");
}

static void a_distributed_vector_is_shifted(void **state) {
    (void)state;
    weft_vec *x = own_vec(weft_vec_zeros_in(uneven_space(50), WEFT_F64));
    keep_in_step();
    assert_all_fail(sum_of(weft_shift(x, 1, 0)), WEFT_UNSUPPORTED, "distributed vector");
}

/* ---- Mismatches, which take two ranks ---- */

static void lengths_differ(void **state) {
    (void)state;
    assert_all_fail(status_of(weft_mpi_space(context, 10 + is_culprit(), WEFT_MPI_DECIDE)),
                    WEFT_INVALID, "different arguments");
}

static void solver_options_differ(void **state) {
    (void)state;
    weft_matrix *matrix = own_matrix(weft_mpi_matrix_load(context, "poisson7:3", NULL));
    weft_solver_options options = {WEFT_INIT(weft_solver_options),
                                   .max_iterations = 10 + is_culprit()};
    assert_all_fail(status_of(weft_solver_create(matrix, &options)), WEFT_INVALID,
                    "different options");
}

/* Each side waits for a message that the other never sends. */
static void one_rank_skips_an_exchange(void **state) {
    (void)state;
    weft_space *space = own_space(weft_mpi_space(context, ranks, 1));
    weft_halo *halo = weft_mpi_halo(space, WEFT_F64, 1, &(int64_t){(rank + 1) % ranks});
    weft_vec *x = own_vec(weft_vec_zeros_in(space, WEFT_F64));
    weft_vec *ghost = own_vec(weft_vec_zeros(context, WEFT_F64, 1));
    keep_in_step();
    if (!is_culprit())
        weft_halo_update(halo, x, ghost);
    assert_all_fail(sum_of(x), WEFT_INVALID, "different collective calls");
    weft_halo_release(halo);
}

static void one_rank_leaves_early(void **state) {
    (void)state;
    weft_vec *x = own_vec(weft_vec_zeros_in(uneven_space(50), WEFT_F64));
    keep_in_step();
    if (!is_culprit())
        assert_fails(sum_of(x), WEFT_INVALID, "different collective calls");
}

/* Rank 0 gives all of a float matrix, whose rows have `near` on the diagonal and `far` half way
 * round. The last row's `near` and `far` are the ones given. */
enum { RING = 8 };

static const double *ring_values(double near, double far) {
    double *values = own_array(2 * RING, sizeof *values);
    for (int e = 0; e < 2 * RING; e++)
        values[e] = e < 2 * RING - 2 ? 0.5 : e % 2 ? far : near;
    return values;
}

static weft_matrix *float_ring(double near, double far) {
    int32_t row[2 * RING], col[2 * RING];
    for (int e = 0; e < 2 * RING; e++) {
        row[e] = e / 2;
        col[e] = (e / 2 + e % 2 * RING / 2) % RING;
    }
    weft_arrays arrays = {WEFT_INIT(weft_arrays),
                          WEFT_COO,
                          RING,
                          RING,
                          rank == 0 ? 2 * RING : 0,
                          row,
                          col,
                          ring_values(near, far),
                          WEFT_I32,
                          .col_type = WEFT_I32};
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .type = WEFT_F32,
                                   .values_change = true};
    weft_space *space = own_space(weft_mpi_space(context, RING, WEFT_MPI_DECIDE));
    keep_in_step();
    return weft_mpi_matrix(space, space, &arrays, &options);
}

static void float_would_lose_a_row(void **state) {
    (void)state;
    assert_all_fail(status_of(float_ring(1e-50, 1e-60)), WEFT_INVALID, "row 7 (counted from 0)");
}

static void an_update_would_lose_a_row(void **state) {
    (void)state;
    weft_matrix *matrix = own_matrix(float_ring(1e-50, 1));
    weft_vec *x = own_vec(weft_vec_zeros_in(matrix_info(matrix).col_space, WEFT_F32));
    assert_ok(weft_assign(x, 1));
    assert_near(value_of(weft_sum(weft_spmv(matrix, x))), RING, 0);
    assert_ok(weft_matrix_update_from(matrix, ring_values(3, 1e-50)));
    assert_near(value_of(weft_sum(weft_spmv(matrix, x))), RING + 2, 0);
    assert_int_equal(matrix_info(matrix).updates, 1);
    keep_in_step();
    assert_all_fail(weft_matrix_update_from(matrix, ring_values(0, 1e-50)), WEFT_INVALID,
                    "only entries below");
    float part[RING];
    assert_fails(weft_read(weft_spmv(matrix, x), part), WEFT_INVALID, "only entries below");
    assert_fails(weft_read(weft_diagonal(matrix), part), WEFT_INVALID, "only entries below");
}

int run_failure_tests(void) {
    const struct CMUnitTest tests[] = {
        ranks_test(a_device_is_missing),
        ranks_test(a_file_is_missing),
        ranks_test(an_entry_is_out_of_range),
        ranks_test(a_column_of_whole_rows_is_out_of_range),
        ranks_test(memory_runs_out_before_an_exchange),
        ranks_test(the_callers_own_step_fails),
        ranks_test(counts_miss_the_length),
        ranks_test(a_distributed_vector_is_shifted),
        ranks_test(float_would_lose_a_row),
        ranks_test(an_update_would_lose_a_row),
    };
    const struct CMUnitTest mismatches[] = {
        ranks_test(lengths_differ),
        ranks_test(solver_options_differ),
        ranks_test(one_rank_skips_an_exchange),
        ranks_test(one_rank_leaves_early),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    return failed + (ranks > 1 ? cmocka_run_group_tests(mismatches, NULL, NULL) : 0);
}
