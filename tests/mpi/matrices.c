#include <math.h>
#include <string.h>
#include <sys/mman.h>

#include "matrix/crowd.h"
#include "ranks.h"

static double largest(const double *values, int64_t count) {
    double most = 0;
    for (int64_t k = 0; k < count; k++)
        most = fmax(most, fabs(values[k]));
    return most;
}

static void assert_product(weft_matrix *matrix, const weft_csr *a, bool transposed) {
    weft_matrix_info info = matrix_info(matrix);
    assert_int_equal(info.rows, a->rows);
    assert_int_equal(info.cols, a->cols);
    assert_int_equal(info.entries, a->entries);
    double *numbers = random_numbers(4, transposed ? a->rows : a->cols);
    weft_vec *x = part_of(transposed ? info.row_space : info.col_space, numbers);
    assert_part(transposed ? weft_spmv_transposed(matrix, x) : weft_spmv(matrix, x),
                plain_product(a, numbers, transposed), 1e-12 * largest(a->values, a->entries));
}

static weft_matrix *load_and_multiply(const char *source, const char *layout) {
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .layout = layout};
    weft_matrix *matrix = own_matrix(weft_mpi_matrix_load(context, source, &options));
    assert_product(matrix, own_csr(weft_csr_load(source)), false);
    return matrix;
}

static void generated_matrices_multiply(void **state) {
    (void)state;
    const char *const names[] = {"poisson7:1", "fem3:6", "mesh:2000", "rmat:10"};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++)
        load_and_multiply(names[k], NULL);
}

static void real_matrices_multiply(void **state) {
    (void)state;
    load_and_multiply(data_path_or_skip("matrices/bcsstk15.mtx.gz"), NULL);
    const char *oblong = data_path_or_skip("matrices/lp_e226.mtx.gz");
    assert_product(load_and_multiply(oblong, NULL), own_csr(weft_csr_read(oblong)), true);
}

static void multiply_as(const char *layout, const char *name) {
    weft_csr *a = own_csr(weft_csr_generate(name));
    double *numbers = random_numbers(5, a->rows), *y = plain_product(a, numbers, false), dot = 0;
    for (int64_t k = 0; k < a->rows; k++)
        dot += numbers[k] * y[k];
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .layout = layout};
    weft_matrix *matrix = own_matrix(weft_mpi_matrix_load(context, name, &options));
    weft_space *space = matrix_info(matrix).row_space;
    weft_vec *x = part_of(space, numbers), *product = part_of(space, numbers);
    assert_near(value_of(weft_dot(x, weft_store(product, weft_spmv(matrix, x)))), dot, 1e-12 * dot);
    assert_part(product, y, 1e-11);
}

/* The product's rows come out in other ways, and dots are fused with both halves. */
static void every_layout_multiplies(void **state) {
    (void)state;
    bool has_pipes = weft_context_device(context)->capabilities & WEFT_CAN_PIPES;
    for (int k = 1; weft_layout_name(k); k++) {
        const char *layout = weft_layout_name(k);
        bool needs_blocks = strstr(layout, "blocks") || strcmp(layout, "twins") == 0;
        if (has_pipes || strcmp(layout, "channels") != 0)
            multiply_as(layout, needs_blocks ? "fem3:8" : "stencil27:12");
    }
}

static weft_matrix *assemble_for(const crowd_site *site, const weft_arrays *arrays,
                                 const weft_matrix_options *options) {
    return weft_mpi_matrix(site->space, site->space, arrays, options);
}

static void many_matrices_operators_and_solvers_keep_apart(void **state) {
    (void)state;
    weft_space *space = own_space(weft_mpi_space(context, WEFT_MPI_DECIDE, CROWD_FIELD_ROWS));
    assert_crowd_keeps_apart(
        &(crowd_site){context, ranks, space, info_of(space).first, CROWD_FIELD_ROWS, assemble_for});
}

static weft_arrays coo(int64_t rows, int64_t cols, int64_t entries, const int64_t *row,
                       const int64_t *col, const double *values) {
    return (weft_arrays){
        WEFT_INIT(weft_arrays), .format = WEFT_COO,  .rows = rows, .cols = cols,
        .entries = entries,     .row = row,          .col = col,   .values = values,
        .row_type = WEFT_I64,   .col_type = WEFT_I64};
}

/* From 1, with floats, and each row backwards and then its first entry again. */
static void whole_rows_multiply_and_update(void **state) {
    (void)state;
    weft_csr *a = own_csr(weft_csr_generate("rmat:9"));
    weft_space *space = uneven_space(a->rows);
    weft_space_info own = info_of(space);
    int32_t *start = own_array(own.count + 1, sizeof *start), count = 0;
    int64_t *col = own_array(2 * a->entries, sizeof *col);
    float *values = own_array(2 * a->entries, sizeof *values);
    for (int64_t e = 0; e < a->entries; e++)
        a->values[e] = (double)(e % 7 + 1);
    for (int64_t row = own.first; row < own.first + own.count; row++) {
        int64_t first = a->row_start[row], end = a->row_start[row + 1];
        start[row - own.first] = count + 1;
        for (int64_t e = end - 1; first < end && e >= first - 1; e--, count++) {
            col[count] = a->col[e < first ? first : e] + 1;
            values[count] = e < first ? 0.5F : (float)a->values[e] - (e == first ? 0.5F : 0);
        }
    }
    start[own.count] = count + 1;
    weft_arrays arrays = {
        WEFT_INIT(weft_arrays), .format = WEFT_CSR, .rows = own.count,      .cols = a->cols,
        .entries = count,       .row = start,       .row_type = WEFT_I32,   .col = col,
        .col_type = WEFT_I64,   .values = values,   .value_type = WEFT_F32, .base = 1};
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .values_change = true};
    weft_matrix *matrix = own_matrix(weft_mpi_matrix(space, space, &arrays, &options));
    double *whole = random_numbers(1, a->cols);
    weft_vec *x = part_of(space, whole);
    assert_part(weft_spmv(matrix, x), plain_product(a, whole, false), 1e-11);
    for (int32_t e = 0; e < count; e++)
        values[e] *= 2;
    assert_ok(weft_matrix_update_from(matrix, values));
    assert_part(weft_div(weft_spmv(matrix, x), 2), plain_product(a, whole, false), 1e-11);
}

/* Each rank has one entry a row: on the diagonal, or scattered over its own columns. */
static weft_matrix *permute_as_pattern(weft_space *space, bool scattered, double *from) {
    weft_space_info part = info_of(space);
    int64_t *row = own_array(part.count, sizeof *row), *col = own_array(part.count, sizeof *col);
    double *ones = own_array(part.count, sizeof *ones);
    for (int64_t k = 0; k < part.count; k++) {
        row[k] = part.first + k;
        col[k] = part.first + (scattered ? k * 37 % part.count : k);
        ones[k] = 1;
        from[row[k]] = (double)col[k];
    }
    weft_arrays arrays = coo(part.length, part.length, part.count, row, col, ones);
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .layout = "pattern"};
    weft_fail(WEFT_BAD_FILE, "an earlier failure");
    weft_matrix *matrix = weft_mpi_matrix(space, space, &arrays, &options);
    if (matrix)
        assert_fails(weft_error_status(), WEFT_BAD_FILE, "an earlier failure");
    return matrix;
}

static void a_forced_layout_must_fit_some_rank(void **state) {
    (void)state;
    weft_space *space = own_space(weft_mpi_space(context, WEFT_MPI_DECIDE, 500));
    double *from = own_array(info_of(space).length, sizeof *from);
    weft_matrix *matrix = own_matrix(permute_as_pattern(space, rank > 0, from));
    assert_part(weft_spmv(matrix, weft_index_in(space, WEFT_F64)), from, 0);
    assert_int_equal(strstr(matrix_info(matrix).layout, "pattern") != NULL, rank == 0);
    assert_ok(weft_mpi_agree(context, WEFT_OK));
    assert_not_made(permute_as_pattern(space, true, from), WEFT_UNSUPPORTED, "fits no rows");
}

static void stored_floats_are_refused_on_every_rank(void **state) {
    (void)state;
    weft_space *space = own_space(weft_mpi_space(context, WEFT_MPI_DECIDE, 10));
    int64_t n = info_of(space).length;
    weft_arrays arrays = coo(n, n, rank == 0, (int64_t[]){0}, (int64_t[]){n - 1}, (double[]){1});
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .layout = "csr",
                                   .stores_float = true};
    assert_not_made(weft_mpi_matrix(space, space, &arrays, &options), WEFT_UNSUPPORTED,
                    "stores float");
}

/* Each rank has the most columns that it may, and one row with an entry in every rank's last.
 * Only that element of x is ever touched, so x takes no memory. */
static void columns_pass_32_bits(void **state) {
    (void)state;
    if (strcmp(device_name, "host") != 0) {
        print_message("skipped: only host can wrap an x that takes no memory\n");
        skip();
    }
    int64_t each = WEFT_MAX_DIMENSION, expected = 0;
    int64_t *row = own_array(ranks, sizeof *row), *col = own_array(ranks, sizeof *col);
    double *values = own_array(ranks, sizeof *values);
    for (int owner = 0; owner < ranks; owner++) {
        row[owner] = (rank + 1) % ranks;
        col[owner] = (owner + 1) * each - 1;
        values[owner] = 1 << 4 * owner;
        expected += (owner + 1) << 4 * owner;
    }
    weft_arrays arrays = coo(ranks, ranks * each, ranks, row, col, values);
    weft_space *rows = own_space(weft_mpi_space(context, ranks, 1));
    weft_space *cols = own_space(weft_mpi_space(context, WEFT_MPI_DECIDE, each));
    weft_matrix *matrix = own_matrix(weft_mpi_matrix(rows, cols, &arrays, NULL));

    size_t bytes = (size_t)each * sizeof(double);
    double *own = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(own, MAP_FAILED);
    own[each - 1] = rank + 1;
    weft_vec *x = weft_vec_wrap(context, WEFT_F64, each, own);
    assert_near(value_of(weft_spmv(matrix, x)), (double)expected, 0);
    weft_vec_release(x);
    munmap(own, bytes);
}

/* R-MAT's first rows hold most of its entries. */
static void rows_are_balanced_by_entries(void **state) {
    (void)state;
    weft_csr *a = own_csr(weft_csr_generate("rmat:11"));
    weft_matrix *matrix = own_matrix(weft_mpi_matrix_load(context, "rmat:11", NULL));
    weft_space_info rows = info_of(matrix_info(matrix).row_space);
    double own = (double)(a->row_start[rows.first + rows.count] - a->row_start[rows.first]);
    assert_near(own * ranks / (double)a->entries, 1, 0.25);
}

/* A slab of a 7-point grid needs one plane of each neighbour. */
static void a_product_sends_only_the_boundary(void **state) {
    (void)state;
    weft_csr *a = own_csr(weft_csr_generate("poisson7:12"));
    weft_space *space = own_space(weft_mpi_space(context, a->rows, WEFT_MPI_DECIDE));
    weft_space_info part = info_of(space);
    int64_t *starts = own_array(part.count + 1, sizeof *starts), first = a->row_start[part.first];
    for (int64_t row = 0; row <= part.count; row++)
        starts[row] = a->row_start[part.first + row] - first;
    weft_arrays arrays = {
        WEFT_INIT(weft_arrays),        .rows = part.count,   .cols = a->cols,
        .entries = starts[part.count], .row = starts,        .col = a->col + first,
        .values = a->values + first,   .row_type = WEFT_I64, .col_type = WEFT_I32};
    weft_matrix *matrix = own_matrix(weft_mpi_matrix(space, space, &arrays, NULL));
    weft_mpi_counters before = sent();
    assert_product(matrix, a, false);
    int neighbours = (rank > 0) + (rank < ranks - 1);
    assert_int_equal(sent().halo_messages - before.halo_messages, neighbours);
    assert_int_equal(sent().halo_bytes - before.halo_bytes, neighbours * 12 * 12 * sizeof(double));
    assert_int_equal(sent().all_reduces, before.all_reduces);
}

/* ---- Springs between random nodes, dealt to the ranks without regard to their rows ---- */

enum { NODES = 700, SPRINGS = 2400, ENTRIES = 4 * SPRINGS };

/* Those of rank `part` of `parts`, numbered from 1. */
static weft_arrays springs(uint64_t seed, int part, int parts) {
    int64_t *row = own_array(ENTRIES, sizeof *row), *col = own_array(ENTRIES, sizeof *col), e = 0;
    double *values = own_array(ENTRIES, sizeof *values), *stiffness = random_numbers(seed, SPRINGS);
    uint64_t places = 6;
    for (int k = 0; k < SPRINGS; k++) {
        int64_t ends[2] = {random_below(&places, NODES)};
        ends[1] = (ends[0] + random_below(&places, 20)) % NODES;
        for (int corner = 0; corner < 4 && k % parts == part; corner++, e++) {
            row[e] = ends[corner / 2] + 1;
            col[e] = ends[corner % 2] + 1;
            values[e] = stiffness[k] * (corner + 1);
        }
    }
    weft_arrays arrays = coo(NODES, NODES, e, row, col, values);
    arrays.base = 1;
    return arrays;
}

static weft_csr *all_springs(uint64_t seed) {
    weft_arrays arrays = springs(seed, 0, 1);
    return own_csr(weft_csr_from_arrays(&arrays));
}

static weft_matrix *distributed_springs(uint64_t seed) {
    weft_space *space = uneven_space(NODES);
    weft_arrays arrays = springs(seed, rank, ranks);
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .values_change = true};
    return own_matrix(weft_mpi_matrix(space, space, &arrays, &options));
}

static void an_assembled_matrix_multiplies_and_updates(void **state) {
    (void)state;
    weft_matrix *matrix = distributed_springs(7);
    assert_product(matrix, all_springs(7), false);
    assert_ok(weft_matrix_update_from(matrix, springs(8, rank, ranks).values));
    assert_product(matrix, all_springs(8), false);
}

/* x = A x / |A x|, three times, and some ranks start their work early in the first round. */
static void an_assembled_power_iteration_replays(void **state) {
    (void)state;
    weft_matrix *matrix = distributed_springs(7);
    weft_csr *a = all_springs(7);
    double *expected = random_numbers(9, NODES), unused = 0;
    weft_space *space = matrix_info(matrix).row_space;
    weft_vec *x = part_of(space, expected), *y = part_of(space, expected);
    weft_vec_release(weft_spmv(matrix, x));
    assert_ok(weft_assign(y, weft_spmv(matrix, x)));
    if (rank == 0)
        assert_ok(weft_get(y, 0, &unused));
    assert_ok(weft_assign(x, weft_div(y, weft_norm(y))));

    weft_stream *stream = weft_current_stream(context);
    assert_ok(weft_record_begin(stream));
    weft_assign(y, weft_spmv(matrix, x));
    weft_assign(x, weft_div(y, weft_norm(y)));
    weft_recording *step = weft_record_end(stream);
    assert_ok(weft_replay(step, stream));
    assert_ok(weft_replay(step, stream));
    weft_recording_release(step);

    for (int round = 0; round < 3; round++) {
        expected = plain_product(a, expected, false);
        double square = 0;
        for (int k = 0; k < NODES; k++)
            square += expected[k] * expected[k];
        for (int k = 0; k < NODES; k++)
            expected[k] /= sqrt(square);
    }
    assert_part(x, expected, 1e-13);
}

int run_matrix_tests(void) {
    const struct CMUnitTest tests[] = {
        ranks_test(generated_matrices_multiply),
        ranks_test(real_matrices_multiply),
        ranks_test(whole_rows_multiply_and_update),
        ranks_test(many_matrices_operators_and_solvers_keep_apart),
        ranks_test(stored_floats_are_refused_on_every_rank),
        ranks_test(columns_pass_32_bits),
        ranks_test(rows_are_balanced_by_entries),
        ranks_test(a_product_sends_only_the_boundary),
        ranks_test(an_assembled_matrix_multiplies_and_updates),
        ranks_test(an_assembled_power_iteration_replays),
    };
    const struct CMUnitTest on_two_ranks[] = {ranks_test(every_layout_multiplies),
                                              ranks_test(a_forced_layout_must_fit_some_rank)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    return failed + (ranks == 2 ? cmocka_run_group_tests(on_two_ranks, NULL, NULL) : 0);
}
