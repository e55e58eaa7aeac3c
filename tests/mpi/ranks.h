/* The tests under mpirun. Each gets a new context over all ranks. Every rank computes the whole of
 * each expected result with plain loops, and checks its own part. */
#ifndef WEFT_TESTS_MPI_RANKS_H
#define WEFT_TESTS_MPI_RANKS_H

#include <weft/mpi.h>

#include "support/check.h"

extern const char *device_name;
extern weft_context *context;
extern int rank, ranks;

int open_context(void **state);
int close_context(void **state);
#define ranks_test(name) cmocka_unit_test_setup_teardown(name, open_context, close_context)

int run_vector_tests(void);
int run_matrix_tests(void);
int run_block_tests(void);
int run_complex_number_tests(void);
int run_memory_tests(void);
int run_solve_tests(void);
int run_complex_solve_tests(void);
int run_multigrid_tests(void);
int run_saddle_tests(void);
int run_lstsq_tests(void);
int run_eig_tests(void);
int run_failure_tests(void);
int run_sweeps(void);

/* Has these released when the test ends. Each asserts that it was made, and returns it. */
weft_space *own_space(weft_space *space);
weft_vec *own_vec(weft_vec *vector);
weft_matrix *own_matrix(weft_matrix *matrix);
weft_csr *own_csr(weft_csr *csr);
void *own_array(int64_t count, size_t size);

weft_space_info info_of(const weft_space *space);
weft_matrix_info matrix_info(weft_matrix *matrix);
weft_mpi_counters sent(void);

/* Unequal parts, of which rank 1's is empty when there are more than two. */
weft_space *uneven_space(int64_t length);

/* Seeded numbers, the same on every rank. */
double *random_numbers(uint64_t seed, int64_t count);

/* A vector in `space` with this rank's part of `whole`. */
weft_vec *part_of(weft_space *space, const double *whole);

/* Asserts that a vector or an expression has this rank's part of `whole`. */
void assert_part(weft_vec *vector, const double *whole, double tolerance);

double value_of(weft_vec *scalar);

/* A x, or transpose(A) x. */
double *plain_product(const weft_csr *a, const double *x, bool transposed);

#endif
