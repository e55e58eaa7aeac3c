/* mpirun -n N test_mpi [DEVICE [PATTERN]]. Multigrid and the sweeps of faults run only with a
 * pattern. */
#include <stdio.h>
#include <stdlib.h>

#include "ranks.h"
#include "support/simt.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#else
static void do_nothing(void) {
}
#define __lsan_disable do_nothing       // NOLINT(bugprone-reserved-identifier)
#define __lsan_enable do_nothing        // NOLINT(bugprone-reserved-identifier)
#define __lsan_do_leak_check do_nothing // NOLINT(bugprone-reserved-identifier)
#endif

const char *device_name;
weft_context *context;
int rank, ranks;

typedef enum kind { SPACE, VECTOR, MATRIX, CSR, ARRAY } kind;

static struct {
    kind kind;
    void *object;
} owned[512];
static size_t owned_count;

static void *own(kind what, void *object) {
    assert_made(object);
    assert_true(owned_count < sizeof owned / sizeof *owned);
    owned[owned_count].kind = what;
    return owned[owned_count++].object = object;
}

weft_space *own_space(weft_space *space) {
    return own(SPACE, space);
}

weft_vec *own_vec(weft_vec *vector) {
    return own(VECTOR, vector);
}

weft_matrix *own_matrix(weft_matrix *matrix) {
    return own(MATRIX, matrix);
}

weft_csr *own_csr(weft_csr *csr) {
    return own(CSR, csr);
}

void *own_array(int64_t count, size_t size) {
    return own(ARRAY, calloc((size_t)count + 1, size));
}

int open_context(void **state) {
    (void)state;
    weft_error_clear();
    context = weft_mpi_open(MPI_COMM_WORLD, device_name);
    return context == NULL;
}

/* Half of the ranks release after closing, which is allowed too. */
int close_context(void **state) {
    (void)state;
    if (rank % 2)
        weft_close(context);
    for (; owned_count > 0; owned_count--) {
        void *object = owned[owned_count - 1].object;
        kind what = owned[owned_count - 1].kind;
        weft_space_release(what == SPACE ? object : NULL);
        weft_vec_release(what == VECTOR ? object : NULL);
        weft_matrix_release(what == MATRIX ? object : NULL);
        weft_csr_release(what == CSR ? object : NULL);
        free(what == ARRAY ? object : NULL);
    }
    if (rank % 2 == 0)
        weft_close(context);
    return 0;
}

weft_space_info info_of(const weft_space *space) {
    weft_space_info info = {WEFT_INIT(weft_space_info)};
    assert_ok(weft_space_describe(space, &info));
    return info;
}

weft_matrix_info matrix_info(weft_matrix *matrix) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    assert_ok(weft_matrix_describe(matrix, &info));
    return info;
}

weft_mpi_counters sent(void) {
    weft_mpi_counters counters = {WEFT_INIT(weft_mpi_counters)};
    assert_ok(weft_mpi_context_counters(context, &counters));
    return counters;
}

weft_space *uneven_space(int64_t length) {
    int64_t count = rank == ranks - 1 ? WEFT_MPI_DECIDE : rank == 1 ? 0 : length / (3 + rank);
    return own_space(weft_mpi_space(context, length, count));
}

double *random_numbers(uint64_t seed, int64_t count) {
    double *numbers = own_array(count, sizeof *numbers);
    for (int64_t k = 0; k < count; k++)
        numbers[k] = random_signed(&seed);
    return numbers;
}

weft_vec *part_of(weft_space *space, const double *whole) {
    weft_vec *vector = own_vec(weft_vec_zeros_in(space, WEFT_F64));
    assert_ok(weft_write(vector, whole + info_of(space).first));
    return vector;
}

void assert_part(weft_vec *vector, const double *whole, double tolerance) {
    assert_made(vector);
    weft_space_info space = info_of(weft_vec_space(vector));
    double *part = own_array(space.count, sizeof *part);
    assert_int_equal(weft_vec_length(vector), space.count);
    assert_ok(weft_read(vector, part));
    for (int64_t k = 0; k < space.count; k++)
        assert_near(part[k], whole[space.first + k], tolerance);
}

double value_of(weft_vec *scalar) {
    double value = 0;
    assert_ok(weft_get(scalar, 0, &value));
    return value;
}

double *plain_product(const weft_csr *a, const double *x, bool transposed) {
    double *y = own_array(transposed ? a->cols : a->rows, sizeof *y);
    for (int64_t row = 0; row < a->rows; row++)
        for (int64_t e = a->row_start[row]; e < a->row_start[row + 1]; e++)
            y[transposed ? a->col[e] : row] += a->values[e] * x[transposed ? row : a->col[e]];
    return y;
}

static int run_all(bool has_pattern) {
    if (open_context(NULL) != 0)
        return report_unopened(weft_error_status());
    printf("%d ranks on %s, halos %s\n", ranks, weft_context_device(context)->name,
           sent().staged ? "staged" : "direct");
    weft_context *keeper = weft_open(device_name); /* a driver takes long to start again */
    weft_close(context);
    int failed = run_vector_tests();
    failed += run_matrix_tests();
    failed += has_pattern ? run_block_tests() : 0;
    failed += has_pattern ? run_complex_number_tests() : 0;
    failed += run_memory_tests();
    failed += run_solve_tests();
    failed += has_pattern ? run_complex_solve_tests() : 0;
    failed += has_pattern ? run_multigrid_tests() : 0;
    failed += has_pattern ? run_saddle_tests() : 0;
    failed += has_pattern ? run_lstsq_tests() : 0;
    failed += has_pattern ? run_eig_tests() : 0;
    failed += run_failure_tests();
    failed += has_pattern ? run_sweeps() : 0;
    weft_close(keeper);
    return failed != 0;
}

/* MPI loses memory as it starts and ends, so leaks are looked for in between. */
int main(int argc, char **argv) {
    int provided = 0;
    __lsan_disable();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    __lsan_enable();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    device_name = argc > 1 ? argv[1] : "host";
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    if (rank > 0 && !freopen("/dev/null", "w", stdout))
        return 1;
    weft_target_register(simt_target());
    int status = run_all(argc > 2);
    fflush(stdout);
    __lsan_do_leak_check();
    MPI_Finalize();
    return status;
}
