/* Schur and the direct method over ranks. x is held against the one that b was made from, and
 * schur's steps against those that one process takes. */
#include <math.h>

#include "ranks.h"
#include "saddle/flows.h"

#define HINTS(...) (&(weft_hints){WEFT_INIT(weft_hints), __VA_ARGS__})

enum { SIDE = 24 };

typedef struct saddle {
    weft_csr *csr;
    weft_space *space; /* NULL for a copy of the whole on each rank */
    weft_matrix *matrix;
    weft_vec *b, *x;
    double *known;
    weft_solve_result result;
} saddle;

static weft_vec *vector_for(const saddle *s, const double *whole) {
    return s->space ? part_of(s->space, whole)
                    : own_vec(weft_vec_from(context, WEFT_F64, s->csr->rows, whole));
}

static void find_b(saddle *s) {
    s->b = vector_for(s, plain_product(s->csr, s->known, false));
    s->x = own_vec(weft_vec_copy(s->b));
}

static saddle saddle_of(weft_csr *csr, bool is_distributed) {
    saddle s = {csr, .known = random_numbers(5, csr->rows),
                .result = {WEFT_INIT(weft_solve_result)}};
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .layout = "csr",
                                   .values_change = true};
    int64_t *row = own_array(csr->entries, sizeof *row);
    for (int64_t i = 0; i < csr->rows; i++)
        for (int64_t e = csr->row_start[i]; e < csr->row_start[i + 1]; e++)
            row[e] = i;
    weft_arrays arrays = {WEFT_INIT(weft_arrays),
                          .format = WEFT_COO,
                          .rows = csr->rows,
                          .cols = csr->rows,
                          .entries = !is_distributed || rank == 0 ? csr->entries : 0,
                          .row = row,
                          .row_type = WEFT_I64,
                          .col = csr->col,
                          .col_type = WEFT_I32,
                          .values = csr->values};
    s.space = is_distributed ? uneven_space(csr->rows) : NULL;
    s.matrix = own_matrix(s.space ? weft_mpi_matrix(s.space, s.space, &arrays, &options)
                                  : weft_matrix_create(context, &arrays, &options));
    find_b(&s);
    return s;
}

static int64_t steps_to_find(saddle *s, weft_solver *solver) {
    assert_ok(weft_solve(solver, s->b, s->x, &s->result));
    weft_vec *miss = weft_norm(weft_sub(s->x, vector_for(s, s->known)));
    assert_near(value_of(miss) / sqrt((double)s->csr->rows), 0, 1e-6);
    return s->result.iterations;
}

/* And again with new values. */
static int64_t steps_with(saddle *s, const weft_solver_options *options) {
    weft_solver *solver = weft_solver_create(s->matrix, options);
    int64_t steps = steps_to_find(s, solver);
    for (int64_t e = 0; e < s->csr->entries; e++)
        s->csr->values[e] *= 3;
    assert_ok(weft_matrix_update_from(s->matrix, s->csr->values));
    find_b(s);
    assert_in_range(steps_to_find(s, solver), 1, steps + steps / 4 + 2);
    weft_solver_release(solver);
    return steps;
}

static void assert_schur_keeps_its_steps(weft_csr *csr) {
    weft_solver_options options = {WEFT_INIT(weft_solver_options), .precond = WEFT_PRECOND_SCHUR,
                                   .tolerance = 1e-11};
    saddle alone = saddle_of(own_csr(csr), false);
    int64_t steps = steps_with(&alone, &options);
    saddle shared = saddle_of(csr, true);
    assert_in_range(steps_with(&shared, &options), 1, 3 * steps / 2);
    assert_int_equal(shared.result.method, alone.result.method);
}

static void saddles_take_schur_about_the_steps_of_one_process(void **state) {
    (void)state;
    const flow flows[] = {{SIDE, .viscosity = 1},
                          {SIDE, .drag = 1},
                          {SIDE, .viscosity = 1, .is_enclosed = true, .fixes_mean = true},
                          {SIDE, .viscosity = 1, .wind = 30},
                          {SIDE, .viscosity = 1, .stabilisation = 0.1, .negates_divergence = true}};
    for (size_t i = 0; i < sizeof flows / sizeof *flows; i++)
        assert_schur_keeps_its_steps(flow_matrix(flows[i]));
    assert_schur_keeps_its_steps(in_random_order(flow_matrix((flow){8, .viscosity = 1})));
    assert_schur_keeps_its_steps(multiplier_matrix(SIDE));
}

static void saddles_take_fields_and_a_null_space(void **state) {
    (void)state;
    saddle s =
        saddle_of(own_csr(flow_matrix((flow){SIDE, .viscosity = 1, .is_enclosed = true})), true);
    int64_t rows = s.csr->rows, pressures = (int64_t)SIDE * SIDE;
    double *is_pressure = own_array(rows, sizeof *is_pressure), mean = 0;
    for (int64_t row = rows - pressures; row < rows; row++) {
        is_pressure[row] = 1;
        mean += s.known[row] / (double)pressures;
    }
    for (int64_t row = 0; row < rows; row++)
        s.known[row] -= mean * is_pressure[row];
    weft_vec *hint = vector_for(&s, is_pressure);
    weft_solver_options options = {WEFT_INIT(weft_solver_options), .tolerance = 1e-11,
                                   .hints = HINTS(.fields = hint, .nullspace = hint)};
    assert_in_range(steps_with(&s, &options), 1, 130);
}

static void saddles_are_factored_by_the_first_rank(void **state) {
    (void)state;
    weft_solver_options options = {WEFT_INIT(weft_solver_options), .method = WEFT_METHOD_DIRECT};
    for (int wind = 0; wind <= 30; wind += 30) {
        saddle s =
            saddle_of(own_csr(flow_matrix((flow){SIDE, .viscosity = 1, .wind = wind})), true);
        assert_in_range(steps_with(&s, &options), 1, 2);
    }
    saddle s =
        saddle_of(own_csr(flow_matrix((flow){SIDE, .viscosity = 1, .is_enclosed = true})), true);
    weft_solver *solver = weft_solver_create(s.matrix, &options);
    assert_ok(weft_solve(solver, s.b, s.x, &s.result));
    assert_int_equal(s.result.reason, WEFT_REASON_SINGULAR);
    weft_solver_release(solver);
}

/* No preconditioner that is distributed suits a shuffled one. */
static void saddles_are_solved_with_no_options(void **state) {
    (void)state;
    saddle s = saddle_of(
        own_csr(in_random_order(flow_matrix((flow){SIDE, .viscosity = 1, .wind = 300}))), true);
    weft_solver *solver = weft_solver_create(s.matrix, NULL);
    steps_to_find(&s, solver);
    assert_int_equal(s.result.method, WEFT_METHOD_DIRECT);
    weft_solver_release(solver);
}

int run_saddle_tests(void) {
    const struct CMUnitTest tests[] = {
        ranks_test(saddles_take_schur_about_the_steps_of_one_process),
        ranks_test(saddles_take_fields_and_a_null_space),
        ranks_test(saddles_are_factored_by_the_first_rank),
        ranks_test(saddles_are_solved_with_no_options)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
