/* Complex systems, with their rows split unevenly. */
#include "../solve/complex_system.h"
#include "ranks.h"

enum { SIDE = 48 };

typedef struct distributed {
    complex_system host;
    int64_t first;
    weft_matrix *matrix;
    weft_vec *b, *x;
} distributed;

/* The first rank gives all entries. */
static distributed distribute(complex_kind kind, int side) {
    distributed d = {.host = complex_system_of(kind, side)};
    weft_space *rows = uneven_space(d.host.arrays.rows);
    weft_arrays arrays = d.host.arrays;
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .values_change = true};
    arrays.entries = rank == 0 ? arrays.entries : 0;
    d.matrix = own_matrix(weft_mpi_matrix(rows, rows, &arrays, &options));
    d.first = info_of(rows).first;
    d.b = own_vec(weft_vec_zeros_in(rows, WEFT_C128));
    d.x = own_vec(weft_vec_zeros_in(rows, WEFT_C128));
    write_complex(d.b, d.host.b + d.first);
    return d;
}

/* Where the matrix is symmetric, it goes on with new values. */
static void check(complex_kind kind, weft_method method, weft_precond precond, int64_t most_steps) {
    distributed d = distribute(kind, SIDE);
    weft_solver_options options = {WEFT_INIT(weft_solver_options), .method = method,
                                   .precond = precond};
    weft_solver *solver = weft_solver_create(d.matrix, &options);
    for (int round = 0; round < (kind == DAMPED ? 2 : 1); round++) {
        weft_solve_result result = {WEFT_INIT(weft_solve_result)};
        if (round > 0) {
            complex_system_scale(&d.host, 2 * I);
            assert_ok(weft_matrix_update_from(d.matrix, d.host.arrays.values));
            write_complex(d.b, d.host.b + d.first);
        }
        assert_ok(weft_solve(solver, d.b, d.x, &result));
        assert_near(complex_error(&d.host, d.x, d.first), 0, 1e-5);
        assert_in_range(result.iterations, 1, most_steps);
    }
    weft_solver_release(solver);
    complex_system_free(&d.host);
}

static void complex_solves_with_no_options(void **state) {
    (void)state;
    for (complex_kind kind = MAGNETIC; kind <= SADDLE; kind++)
        check(kind, WEFT_METHOD_AUTO, WEFT_PRECOND_AUTO, 20000);
    check(REAL_VALUED, WEFT_METHOD_AUTO, WEFT_PRECOND_AUTO, 500);
}

static void complex_solves_with_each_preconditioner(void **state) {
    (void)state;
    check(MAGNETIC, WEFT_METHOD_CG, WEFT_PRECOND_AMG, 40);
    check(DAMPED, WEFT_METHOD_COCG, WEFT_PRECOND_AMG, 40);
    check(REAL_VALUED, WEFT_METHOD_CG, WEFT_PRECOND_AMG, 30);
    check(MAGNETIC, WEFT_METHOD_MINRES, WEFT_PRECOND_IC, 80);
    check(DAMPED, WEFT_METHOD_COCG, WEFT_PRECOND_IC, 80);
    check(TURNED, WEFT_METHOD_GMRES, WEFT_PRECOND_ILU, 100);
    check(SADDLE, WEFT_METHOD_AUTO, WEFT_PRECOND_SCHUR, 150);
    check(DAMPED, WEFT_METHOD_DIRECT, WEFT_PRECOND_AUTO, 2);
}

static void complex_solves_by_least_squares(void **state) {
    (void)state;
    distributed d = distribute(GENERAL, 8);
    assert_ok(weft_lstsq(d.matrix, d.b, d.x, NULL, NULL));
    assert_near(complex_error(&d.host, d.x, d.first), 0, 1e-10);
    complex_system_free(&d.host);
}

int run_complex_solve_tests(void) {
    const struct CMUnitTest tests[] = {ranks_test(complex_solves_with_no_options),
                                       ranks_test(complex_solves_with_each_preconditioner),
                                       ranks_test(complex_solves_by_least_squares)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
