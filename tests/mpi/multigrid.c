/* Multigrid over ranks. x is held against the one that b was made from, and the steps and the
 * complexity against those of one process. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "sparse/matrix.h" /* first, as it has a `context` of its own */
#include "sparse/renumber/renumber.h"

#include "multigrid/models.h"
#include "ranks.h"

#define HINTS(...) (&(weft_hints){WEFT_INIT(weft_hints), __VA_ARGS__})

static const diffusion CUBE = {.sides = {20, 18, 24}};

/* The hints are those of all rows. */
typedef struct problem {
    model model;
    weft_type type;
    int block, dimensions, vectors;
    double *points, *near_null;
    bool is_singular, gives_nullspace, is_auto, is_packed;
    bool is_shuffled; /* so no rank has room for aggressive aggregates */
} problem;

typedef struct attempt {
    weft_matrix *matrix;
    weft_solver *solver;
    weft_vec *b, *x;
    int64_t first, count, steps;
    weft_solver_info info;
} attempt;

static double known(const problem *p, int64_t row) {
    uint64_t seed = (uint64_t)row;
    return random_signed(&seed) / 2 + sin(5 * (double)row / (double)p->model.rows);
}

static weft_arrays arrays_of(const model *m, bool gives) {
    return (weft_arrays){WEFT_INIT(weft_arrays),
                         .format = WEFT_COO,
                         .rows = m->rows,
                         .cols = m->rows,
                         .entries = gives ? m->count : 0,
                         .row = m->row,
                         .row_type = WEFT_I64,
                         .col = m->col,
                         .col_type = WEFT_I64,
                         .values = m->value};
}

/* This rank's run of each of the vectors that lie one after another. */
static weft_vec *runs_of(const attempt *t, const double *all, int vectors, int64_t rows) {
    double *own = own_array(vectors * t->count, sizeof *own);
    for (int64_t k = 0; k < vectors * t->count; k++)
        own[k] = all ? all[k / t->count * rows + t->first + k % t->count] : 1;
    return own_vec(weft_vec_from(weft_vec_context(t->b), WEFT_F64, vectors * t->count, own));
}

static void make_solver(const problem *p, attempt *t) {
    weft_hints hints = {WEFT_INIT(weft_hints), .dimensions = p->dimensions};
    if (p->points)
        hints.coordinates = own_vec(
            weft_vec_from(weft_vec_context(t->b), WEFT_F64, t->count, p->points + t->first));
    if (p->near_null)
        hints.near_nullspace = runs_of(t, p->near_null, p->vectors, p->model.rows);
    if (p->gives_nullspace)
        hints.nullspace = runs_of(t, NULL, 1, p->model.rows);
    t->solver = weft_solver_create(
        t->matrix, OPTIONS(.precond = p->is_auto ? WEFT_PRECOND_AUTO : WEFT_PRECOND_AMG,
                           .tolerance = p->type == WEFT_F64 ? 1e-10 : 1e-6, .hints = &hints));
    assert_made(t->solver);
}

/* Of three ranks, the second has none. */
static int64_t first_node(int64_t nodes, int of_rank) {
    return nodes * (ranks == 3 && of_rank == 2 ? 1 : of_rank) / ranks;
}

static attempt start(const problem *p, weft_context *alone) {
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .type = p->type,
                                   .layout = p->is_packed ? "packed" : "csr",
                                   .values_change = true};
    weft_arrays arrays = arrays_of(&p->model, alone || rank == ranks - 1);
    attempt t = {.count = p->model.rows, .info = {WEFT_INIT(weft_solver_info)}};
    if (alone) {
        t.matrix = own_matrix(weft_matrix_create(alone, &arrays, &options));
        t.b = own_vec(weft_vec_zeros(alone, p->type, t.count));
    } else {
        int64_t block = wf_max(p->block, 1), nodes = t.count / block;
        int64_t count = block * (first_node(nodes, rank + 1) - first_node(nodes, rank));
        weft_space *space = own_space(weft_mpi_space(context, t.count, count));
        t.matrix = own_matrix(weft_mpi_matrix(space, space, &arrays, &options));
        t.b = own_vec(weft_vec_zeros_in(space, p->type));
        t.first = info_of(space).first;
        t.count = info_of(space).count;
    }
    t.x = own_vec(weft_vec_copy(t.b));
    make_solver(p, &t);
    return t;
}

static double *values_of(weft_vec *vector) {
    double *values = own_array(weft_vec_length(vector), sizeof *values);
    assert_ok(weft_read(weft_cast(vector, WEFT_F64), values));
    return values;
}

static void solve(const problem *p, attempt *t) {
    const model *m = &p->model;
    double *b = own_array(m->rows, sizeof *b);
    for (int64_t e = 0; e < m->count; e++)
        b[m->row[e]] += m->value[e] * known(p, m->col[e]);
    weft_vec *own =
        own_vec(weft_vec_from(weft_vec_context(t->b), WEFT_F64, t->count, b + t->first));
    assert_ok(weft_assign(t->b, weft_cast(own, p->type)));
    weft_solve_result result = {WEFT_INIT(weft_solve_result)};
    assert_ok(weft_solve(t->solver, t->b, t->x, &result));
    assert_ok(weft_solver_describe(t->solver, &t->info));
    t->steps = result.iterations;
}

/* A singular system leaves a constant open, unless its null space is given. */
static void assert_right(const problem *p, const attempt *t) {
    double *x = values_of(t->x), mean = 0;
    for (int64_t row = 0; p->is_singular && row < p->model.rows; row++)
        mean += known(p, row) / (double)p->model.rows;
    if (p->is_singular && !p->gives_nullspace)
        mean -= value_of(weft_sum(t->x)) / (double)p->model.rows;
    for (int64_t k = 0; k < t->count; k++)
        assert_near(x[k], known(p, t->first + k) - mean, p->type == WEFT_F64 ? 1e-6 : 1e-3);
}

typedef struct outcome {
    int64_t steps;
    double complexity;
} outcome;

static outcome solve_alone(const problem *p) {
    outcome found = {0};
    if (rank == 0) {
        weft_context *alone = weft_open(device_name);
        attempt t = start(p, alone);
        solve(p, &t);
        found = (outcome){t.steps, t.info.summary.operator_complexity};
        weft_solver_release(t.solver);
        weft_close(alone);
    }
    MPI_Bcast(&found, sizeof found, MPI_BYTE, 0, MPI_COMM_WORLD);
    return found;
}

static void assert_few_steps(const attempt *t, int64_t alone) {
    print_message("%d steps, beside %d\n", (int)t->steps, (int)alone);
    assert_in_range(t->steps, 1, alone + alone / 4 + 1);
    assert_string_equal(t->info.preconditioner, "amg");
}

static void finish(const problem *p, const attempt *t) {
    weft_solver_release(t->solver);
    test_free(p->model.row);
    test_free(p->model.col);
    test_free(p->model.value);
}

/* `words` are some of the explanation's. */
static void check_beside(problem p, outcome alone, const char *words) {
    attempt t = start(&p, NULL);
    solve(&p, &t);
    assert_right(&p, &t);
    assert_few_steps(&t, alone.steps);
    assert_true(t.info.summary.operator_complexity <=
                (p.is_shuffled ? 1.4 : 1.15) * alone.complexity);
    assert_non_null(strstr(t.info.explanation, words));
    finish(&p, &t);
}

static void check(problem p, const char *words) {
    check_beside(p, solve_alone(&p), words);
}

static void multigrid_solves_diffusion(void **state) {
    (void)state;
    check((problem){.model = grid_model(CUBE)}, "the constant");
    check((problem){.model = grid_model((diffusion){.sides = {90, 100}, .jump = 1e4})}, "");
    check((problem){.model = grid_model((diffusion){.sides = {16, 16, 32}, .stretch = 1e3})}, "");
    /* On two ranks, all of its strong links lie between them. */
    check((problem){.model = grid_model(
                        (diffusion){.sides = {30, 30, 2}, .stretch = 1e3, .is_floating = true}),
                    .is_singular = true},
          "");
}

/* Nearly every aggregate then has rows of several ranks. */
static problem shuffled(problem p) {
    int64_t block = wf_max(p.block, 1), nodes = p.model.rows / block;
    int64_t *place = own_array(p.model.rows, sizeof *place);
    double *points = p.points ? own_array(p.model.rows, sizeof *points) : NULL;
    int64_t *order = own_array(nodes, sizeof *order);
    uint64_t seed = 1;
    for (int64_t node = 0; node < nodes; node++) {
        int64_t other = (int64_t)(fabs(random_signed(&seed)) * (double)(node + 1)) % (node + 1);
        order[node] = order[other];
        order[other] = node;
    }
    for (int64_t row = 0; row < p.model.rows; row++) {
        place[row] = order[row / block] * block + row % block;
        if (points)
            points[place[row]] = p.points[row];
    }
    model_renumber(&p.model, place);
    p.points = points;
    p.is_shuffled = true;
    return p;
}

static void multigrid_aggregates_across_ranks(void **state) {
    (void)state;
    check(shuffled((problem){.model = grid_model(CUBE)}), "");
    check(shuffled((problem){.model = grid_model((diffusion){.sides = {50, 60}, .wind = 3})}), "");
    problem flipped = {.model = grid_model((diffusion){.sides = {50, 60}})};
    for (int64_t e = 0; e < flipped.model.count; e++)
        flipped.model.value[e] = fabs(flipped.model.value[e]);
    check(shuffled(flipped), "positive off-diagonals");
    double *points = NULL;
    model truss = truss_model(3, (int[]){8, 9, 10}, &points);
    check(shuffled((problem){truss, .block = 3, .dimensions = 3, .points = points}), "rigid-body");
    free(points);
}

/* Two layers of a grid with 27 points a row look like the components of nodes. */
static void multigrid_sees_no_nodes_in_thin_slabs(void **state) {
    (void)state;
    enum { WIDTH = 16, PLANE = WIDTH * WIDTH };
    problem p = {.block = 2 * PLANE};
    int layers = ranks == 1 ? 4 : 2 * ranks;
    for (int row = 0; row < layers * PLANE; row++)
        for (int k = 0; k < 27; k++) {
            int x = row % WIDTH + k % 3 - 1, y = row / WIDTH % WIDTH + k / 3 % 3 - 1;
            int z = row / PLANE + k / 9 - 1;
            if (x >= 0 && x < WIDTH && y >= 0 && y < WIDTH && z >= 0 && z < layers)
                model_add(&p.model, row, x + WIDTH * y + PLANE * z, k == 13 ? 26 : -1);
        }
    check(p, "for the constant");
}

static void multigrid_solves_convection(void **state) {
    (void)state;
    problem p = {.model = grid_model((diffusion){.sides = {80, 90}, .wind = 3})};
    for (int64_t row = 0; row < 40; row++) { /* these have no mirror images */
        model_add(&p.model, row, p.model.rows - 1 - 3 * row, -0.5);
        model_add(&p.model, row, row, 0.5);
    }
    check(p, "not symmetric");
}

static void multigrid_solves_in_float(void **state) {
    (void)state;
    check((problem){.model = grid_model(CUBE), .type = WEFT_F32}, "");
}

static void multigrid_solves_singular_systems(void **state) {
    (void)state;
    diffusion floating = {.sides = {60, 70}, .is_floating = true};
    check((problem){.model = grid_model(floating), .is_singular = true}, "1 null vector");
    check((problem){.model = grid_model(floating),
                    .is_singular = true,
                    .gives_nullspace = true,
                    .is_auto = true},
          "");
    check((problem){.model = grid_model((diffusion){.sides = {8, 9}, .is_floating = true}),
                    .is_singular = true},
          "1 null vector");
}

static void multigrid_takes_a_plain_vector_for_a_part(void **state) {
    (void)state;
    problem p = {.model = grid_model((diffusion){.sides = {20, 30}, .is_floating = true})};
    attempt t = start(&p, NULL);
    weft_linop *amg = weft_linop_amg(t.matrix, NULL);
    assert_ok(weft_write(t.b, random_numbers(1, p.model.rows) + t.first));
    assert_ok(weft_linop_apply(amg, t.b, t.x));
    const double *expected = values_of(t.x);
    weft_vec *out = own_vec(weft_vec_zeros(context, WEFT_F64, t.count));
    assert_ok(weft_linop_apply(amg, own_vec(weft_vec_local(t.b)), out));
    const double *got = values_of(out);
    for (int64_t k = 0; k < t.count; k++)
        assert_near(got[k], expected[k], 1e-4);
    weft_linop_release(amg);
    finish(&p, &t);
}

static void multigrid_finds_nodes_that_each_rank_numbers_by_component(void **state) {
    (void)state;
    double *points = NULL;
    problem p = {truss_model(2, (int[]){16, 24, 1}, &points), .block = 2};
    free(points);
    outcome alone = solve_alone(&p);
    int64_t nodes = p.model.rows / 2;
    int64_t *place = own_array(p.model.rows, sizeof *place);
    for (int r = 0; r < ranks; r++) {
        int64_t first = first_node(nodes, r), count = first_node(nodes, r + 1) - first;
        for (int64_t k = 0; k < 2 * count; k++)
            place[2 * first + k] = 2 * first + k % 2 * count + k / 2;
    }
    model_renumber(&p.model, place);
    check_beside(p, alone, "2 rows, numbered by component");
}

static void multigrid_takes_each_ranks_hints(void **state) {
    (void)state;
    const int sides[] = {6, 6, 28};
    double *points = NULL, *again = NULL;
    model truss = truss_model(3, sides, &points);
    check((problem){truss, .block = 3, .dimensions = 3, .points = points}, "rigid-body");
    check((problem){truss_model(3, sides, &again), .block = 3}, "a node has 3 rows");
    free(points);
    free(again);

    problem p = {grid_model((diffusion){.sides = {50, 60}}), .vectors = 2};
    p.near_null = own_array(2 * p.model.rows, sizeof *p.near_null);
    for (int64_t row = 0; row < p.model.rows; row++) {
        p.near_null[row] = 1;
        p.near_null[p.model.rows + row] = (double)(row % 50);
    }
    check(p, "the given vectors");
}

static void multigrid_solves_odd_matrices(void **state) {
    (void)state;
    problem one = {0}, diagonal = {0}, hub = {.model = grid_model((diffusion){.sides = {50, 60}})};
    model_add(&one.model, 0, 0, 2);
    check(one, "dense inverse");
    for (int row = 0; row < 500; row++)
        model_add(&diagonal.model, row, row, 1 + row % 17);
    check(diagonal, "");
    for (int row = 0; row < 3000; row++)
        model_link(&hub.model, 3000, row, 0.01);
    check(hub, "");
    problem flipped = {.model = grid_model((diffusion){.sides = {50, 60}})};
    for (int64_t e = 0; e < flipped.model.count; e++)
        flipped.model.value[e] = fabs(flipped.model.value[e]);
    check(flipped, "positive off-diagonals");
    problem scaled = {.model = grid_model((diffusion){.sides = {50, 60}})};
    const double *units = random_numbers(5, scaled.model.rows);
    for (int64_t e = 0; e < scaled.model.count; e++)
        scaled.model.value[e] *= exp(units[scaled.model.row[e]] + units[scaled.model.col[e]]);
    check(scaled, "rescales its unknowns");
}

/* With the old values again, it must give the bits that it gave, and so must a new solver. Of a
 * matrix that does not seem to change, it keeps no plans at first. */
static void multigrid_follows_new_values(void **state) {
    (void)state;
    for (int kind = 0; kind < 4; kind++) {
        problem p = {.model = grid_model((diffusion){.sides = {70, 80}, .wind = kind % 2}),
                     .is_packed = kind == 0};
        attempt t = start(&p, NULL);
        t.matrix->values_change = kind < 2;
        solve(&p, &t);
        double *first = values_of(t.x);
        int64_t steps = t.steps;
        for (int round = 0; round < 2; round++) {
            for (int64_t e = 0; e < p.model.count; e++) {
                int exponent = 10 + (p.model.row[e] == p.model.col[e] && p.model.row[e] % 997 == 0);
                p.model.value[e] = ldexp(p.model.value[e], round ? -exponent : exponent);
            }
            assert_ok(weft_matrix_update_from(t.matrix, p.model.value));
            solve(&p, &t);
            assert_right(&p, &t);
            assert_few_steps(&t, steps);
        }
        assert_memory_equal(values_of(t.x), first, (size_t)t.count * sizeof *first);
        weft_solver_release(t.solver);
        make_solver(&p, &t);
        solve(&p, &t);
        assert_memory_equal(values_of(t.x), first, (size_t)t.count * sizeof *first);
        finish(&p, &t);
    }
}

static void multigrid_is_chosen_where_it_pays(void **state) {
    (void)state;
    problem p = {.model = grid_model((diffusion){.sides = {2, 8000}, .stretch = 1e9}),
                 .is_auto = true};
    attempt t = start(&p, NULL);
    solve(&p, &t);
    assert_string_equal(t.info.preconditioner, "amg");
    assert_in_range(t.steps, 1, 1000); /* Jacobi alone needs a step for each cell of the length */
    assert_right(&p, &t);
    finish(&p, &t);
}

/* The second is a solid whose slabs have one layer each. */
static void multigrid_is_weighed_for_a_plane_where_all_ranks_see_one(void **state) {
    (void)state;
    const diffusion shapes[] = {{.sides = {60, 200}}, {.sides = {40, 40, ranks > 1 ? ranks : 9}}};
    for (int k = 0; k < 2; k++) {
        problem p = {.model = grid_model(shapes[k]), .block = k ? 40 * 40 : 1};
        attempt t = start(&p, NULL);
        bool is_planar = k;
        assert_ok(wf_matrix_is_planar(t.matrix, &is_planar));
        assert_int_equal(is_planar, k == 0);
        finish(&p, &t);
    }
}

/* Rows that follow each other go to different ranks. */
static void multigrid_is_not_chosen_for_scattered_rows(void **state) {
    (void)state;
    enum { LENGTH = 3000 };
    problem p = {.model = grid_model((diffusion){.sides = {LENGTH}}), .is_auto = true};
    int64_t *place = own_array(LENGTH, sizeof *place);
    for (int row = 0; row < LENGTH; row++)
        place[row] = row % 3 * (LENGTH / 3) + row / 3;
    model_renumber(&p.model, place);
    attempt t = start(&p, NULL);
    solve(&p, &t);
    assert_true(ranks == 1 || strstr(t.info.explanation, "jacobi, since too many entries"));
    assert_right(&p, &t);
    finish(&p, &t);
}

static void multigrid_refuses_hints_that_differ(void **state) {
    (void)state;
    if (ranks == 1)
        skip();
    weft_matrix *a = own_matrix(weft_mpi_matrix_load(context, "poisson7:6", NULL));
    weft_vec *ones = own_vec(weft_vec_zeros_in(matrix_info(a).row_space, WEFT_F64));
    assert_ok(weft_assign(ones, 1));
    assert_null(weft_linop_amg(a, HINTS(.near_nullspace = rank == 0 ? ones : NULL)));
    assert_fails(weft_error_status(), WEFT_INVALID, "hints differ");
}

int run_multigrid_tests(void) {
    const struct CMUnitTest tests[] = {
        ranks_test(multigrid_solves_diffusion),
        ranks_test(multigrid_aggregates_across_ranks),
        ranks_test(multigrid_sees_no_nodes_in_thin_slabs),
        ranks_test(multigrid_solves_convection),
        ranks_test(multigrid_solves_in_float),
        ranks_test(multigrid_solves_singular_systems),
        ranks_test(multigrid_takes_a_plain_vector_for_a_part),
        ranks_test(multigrid_finds_nodes_that_each_rank_numbers_by_component),
        ranks_test(multigrid_takes_each_ranks_hints),
        ranks_test(multigrid_solves_odd_matrices),
        ranks_test(multigrid_follows_new_values),
        ranks_test(multigrid_is_chosen_where_it_pays),
        ranks_test(multigrid_is_weighed_for_a_plane_where_all_ranks_see_one),
        ranks_test(multigrid_is_not_chosen_for_scattered_rows),
        ranks_test(multigrid_refuses_hints_that_differ),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
