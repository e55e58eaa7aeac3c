/* Eigenvalues and the Gram matrix, with the rows split unevenly. */
#include "../eig/grids.h"
#include "ranks.h"

enum { MOST = 45 };

static weft_matrix *matrix_of(weft_space *rows, grid g, bool is_b) {
    entries e = entries_of(g, is_b);
    e.arrays.entries = rank == 0 ? e.arrays.entries : 0;
    weft_matrix *matrix = own_matrix(weft_mpi_matrix(rows, rows, &e.arrays, NULL));
    free_entries(e);
    return matrix;
}

static void check(grid g, int count, bool largest, weft_precond precond) {
    int64_t n = (int64_t)g.side * g.side;
    weft_space *rows = uneven_space(n);
    weft_type type = g.is_complex ? WEFT_C128 : WEFT_F64;
    weft_matrix *a = matrix_of(rows, g, false);
    weft_eig_options options = {WEFT_INIT(weft_eig_options), .largest = largest, .precond = precond,
                                .b = has_b(g) ? matrix_of(rows, g, true) : NULL};
    weft_vec *x = own_vec(weft_block_zeros_in(rows, type, count));
    double values[MOST];
    assert_ok(weft_eigsh(a, values, count, x, &options, NULL));
    double complex *own = own_array(n * count, sizeof *own);
    double complex *whole = own_array(n * count, sizeof *whole);
    weft_space_info part = info_of(rows);
    for (int64_t i = 0; i < n * count; i++)
        own[i] = 0;
    assert_ok(weft_read(x, own + part.first * count));
    widen(own + part.first * count, type, part.count * count);
    MPI_Allreduce(own, whole, (int)(2 * n * count), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    assert_eigenpairs(g, count, largest, values, whole, 1e-12);
}

static void eig_of_a_singular_matrix(void **state) {
    (void)state;
    check((grid){14, .is_free = true}, 5, false, WEFT_PRECOND_JACOBI);
    check((grid){.side = 3}, 5, true, WEFT_PRECOND_AUTO);
}

static void every_kind_of_eig(void **state) {
    (void)state;
    check((grid){30, .is_free = true}, 5, false, WEFT_PRECOND_AUTO);
    check((grid){20, .shift = -1, .mass = 0.1, .decades = 6}, 5, false, WEFT_PRECOND_AUTO);
    check((grid){.side = 20}, 5, true, WEFT_PRECOND_AUTO);
    check((grid){.side = 18}, MOST, false, WEFT_PRECOND_AUTO);
    check((grid){14, .is_complex = true}, 5, false, WEFT_PRECOND_AUTO);
}

/* With rows (1, i), the sums are those of powers. */
static void eig_gram_matrix_is_that_of_all_ranks(void **state) {
    (void)state;
    enum { N = 100 };
    weft_space *rows = uneven_space(N);
    weft_space_info part = info_of(rows);
    weft_vec *x = own_vec(weft_block_zeros_in(rows, WEFT_F64, 2));
    weft_vec *gram = own_vec(weft_block_zeros(context, WEFT_F64, 2, 2));
    double whole[N][2], sums[4];
    for (int i = 0; i < N; i++) {
        whole[i][0] = 1;
        whole[i][1] = i;
    }
    assert_ok(weft_write(x, whole + part.first));
    assert_ok(weft_gram(x, x, gram));
    assert_ok(weft_read(gram, sums));
    assert_memory_equal(sums, ((double[]){100, 4950, 4950, 328350}), sizeof sums);
}

int run_eig_tests(void) {
    const struct CMUnitTest tests[] = {ranks_test(eig_of_a_singular_matrix),
                                       ranks_test(every_kind_of_eig),
                                       ranks_test(eig_gram_matrix_is_that_of_all_ranks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
