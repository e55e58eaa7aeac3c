/* Solves with a matrix's renumbered copy. Each x is random, so any mistake in an order shows. */
#include <math.h>
#include <string.h>

#include "renumber/shuffled.h"
#include "solve/system.h"

/* No solve's products reach the first, and the second pay for anything. */
static const int64_t NEVER = INT64_C(1) << 40, PLENTY = INT64_MAX;

static const shuffled SMALL = {{50, 40}, .seed = 1};

static weft_matrix_info describe(weft_matrix *matrix) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    assert_ok(weft_matrix_describe(matrix, &info));
    return info;
}

static bool is_plain(weft_matrix *matrix) {
    return strcmp(describe(matrix).layout, "csr") == 0;
}

static weft_renumbered copy_for(int64_t products, weft_matrix *matrix) {
    weft_renumbered found = {WEFT_INIT(weft_renumbered)};
    assert_ok(weft_matrix_renumber(matrix, products, &found));
    assert_ptr_equal(found.matrix, describe(matrix).renumbered);
    return found;
}

typedef struct known_system {
    test_system system;
    double *x;
} known_system;

static void choose_solution(known_system *k, uint64_t seed) {
    for (int64_t i = 0; i < k->system.csr->rows; i++)
        k->x[i] = random_signed(&seed);
    system_set_solution(&k->system, k->x);
}

static known_system known_of(shuffled shape, weft_type type) {
    known_system k = {.system = system_of(shuffled_grid(shape), type)};
    k.x = test_calloc((size_t)k.system.csr->rows, sizeof *k.x);
    choose_solution(&k, 1);
    return k;
}

static void release(known_system *k) {
    system_release(&k->system);
    test_free(k->x);
}

static void assert_is_known(const known_system *k) {
    bool is_double = weft_vec_type(k->system.x) == WEFT_F64;
    assert_near(distance_from(k->system.x, k->x), 0, is_double ? 1e-5 : 0.1);
}

/* ---- The copy ---- */

static void assert_is_permuted(const weft_csr *a, const weft_renumbered *copy) {
    int32_t *order = test_calloc(2 * (size_t)a->rows, sizeof *order), *place = order + a->rows;
    assert_ok(weft_read(copy->order, order));
    assert_ok(weft_read(copy->place, place));
    weft_csr *got = weft_matrix_to_csr(copy->matrix);
    assert_made(got);
    assert_int_equal(got->entries, a->entries);
    double *dense_row = test_calloc((size_t)a->rows, sizeof *dense_row);
    for (int32_t row = 0; row < a->rows; row++) {
        assert_int_equal(place[order[row]], row);
        for (int64_t e = a->row_start[order[row]]; e < a->row_start[order[row] + 1]; e++)
            dense_row[place[a->col[e]]] = a->values[e];
        for (int64_t e = got->row_start[row]; e < got->row_start[row + 1]; e++) {
            assert_true(e == got->row_start[row] || got->col[e - 1] < got->col[e]);
            assert_near(got->values[e], dense_row[got->col[e]], 0);
            dense_row[got->col[e]] = NAN;
        }
    }
    test_free(dense_row);
    weft_csr_release(got);
    test_free(order);
}

static void change_values(known_system *k, uint64_t seed) {
    weft_csr *csr = k->system.csr;
    for (int64_t row = 0; row < csr->rows; row++)
        csr->values[diagonal_at(csr, row)] += 0.1 * fabs(random_signed(&seed));
    system_update(&k->system);
    choose_solution(k, seed);
}

static void the_copy_is_the_permuted_matrix_and_follows_it(void **state) {
    (void)state;
    const shuffled shapes[] = {{{50, 40}, .wind = 0.3, .held_rows = true, .dense_row = true},
                               {{40, 30}, 2, .has_holes = true, .wind = 0.3}};
    for (int i = 0; i < 2; i++) {
        known_system k = known_of(shapes[i], WEFT_F64);
        weft_renumbered copy = copy_for(PLENTY, renumbering_after(NEVER, k.system.matrix));
        assert_is_permuted(k.system.csr, &copy);
        for (int packs = 0; packs < 2; packs++) {
            assert_ok(packs ? weft_matrix_pack(copy.matrix, i ? "blocks" : NULL) : WEFT_OK);
            change_values(&k, 2);
            assert_ptr_equal(copy_for(0, k.system.matrix).matrix, copy.matrix);
            assert_is_permuted(k.system.csr, &copy);
        }
        release(&k);
    }
}

/* ---- The decision ---- */

static bool is_renumbered(weft_csr *csr, const char *layout, int64_t products) {
    assert_made(csr);
    weft_matrix *matrix = weft_matrix_from_csr(
        test_context, csr,
        &(weft_matrix_options){WEFT_INIT(weft_matrix_options), .layout = layout});
    weft_csr_release(csr);
    bool has_copy = copy_for(products, matrix).matrix;
    weft_matrix_release(matrix);
    return has_copy;
}

static void the_model_renumbers_only_where_it_pays(void **state) {
    (void)state;
    if (test_device_is_emulated())
        skip();
    const shuffled large = {{80, 60, 50}, .seed = 1};
    assert_true(is_renumbered(shuffled_grid(large), NULL, 1000));
    assert_false(is_renumbered(shuffled_grid(large), NULL, 10));
    assert_false(is_renumbered(shuffled_grid(large), "csr", PLENTY));
    assert_false(is_renumbered(shuffled_grid(SMALL), NULL, PLENTY));
    assert_false(is_renumbered(weft_csr_generate("poisson7:64"), NULL, PLENTY));
    assert_false(is_renumbered(weft_csr_generate("mesh:150000"), NULL, PLENTY));
    assert_false(is_renumbered(weft_csr_generate("uniform:17"), NULL, PLENTY));
}

static uint64_t launches_to_decide(weft_csr *csr) {
    weft_matrix *matrix = renumbering_after(NEVER, weft_matrix_from_csr(test_context, csr, NULL));
    weft_csr_release(csr);
    assert_ok(weft_synchronize(test_context));
    uint64_t before = test_counters().launches;
    weft_error_clear();
    for (int again = 0; again < 3; again++)
        assert_null(copy_for(PLENTY, matrix).matrix);
    assert_int_equal(weft_error_status(), WEFT_OK);
    weft_matrix_release(matrix);
    return test_counters().launches - before;
}

static void a_grid_costs_no_kernel_and_a_random_graph_few(void **state) {
    (void)state;
    assert_int_equal(launches_to_decide(weft_csr_generate("poisson7:20")), 0);
    assert_in_range(launches_to_decide(weft_csr_generate("uniform:16")), 1, 24);
}

/* ---- Solves ---- */

/* CG and GMRES go on where they were, so they take the steps of a solve in the given order. */
static void solve_midway(weft_method method, int variant) {
    shuffled shape = SMALL;
    shape.wind = method == WEFT_METHOD_CG ? 0 : 0.05;
    weft_type type = variant == 3 ? WEFT_F32 : WEFT_F64;
    const weft_solver_options *options =
        OPTIONS(.method = method, .start_from_x = variant & 1, .restart = 24,
                .tolerance = type == WEFT_F32 ? 1e-5 : 1e-9,
                .precond = variant == 2 ? WEFT_PRECOND_NONE : WEFT_PRECOND_JACOBI);
    int64_t steps[2];
    for (int renumbers = 0; renumbers < 2; renumbers++) {
        known_system k = known_of(shape, type);
        if (renumbers)
            renumbering_midway(k.system.matrix);
        assert_ok(weft_assign(k.system.x, k.system.b));
        assert_ok(solve_once(&k.system, options));
        assert_int_equal(describe(k.system.matrix).renumbered != NULL, renumbers);
        assert_is_known(&k);
        steps[renumbers] = k.system.result.iterations;
        release(&k);
    }
    assert_near((double)steps[1], (double)steps[0], method == WEFT_METHOD_BICGSTAB ? 40 : 2);
}

static void each_method_changes_order_in_the_middle_of_a_solve(void **state) {
    (void)state;
    for (int m = 0; m < METHOD_COUNT; m++)
        for (int variant = 0; variant < 4; variant++)
            if (!test_device_is_emulated() || variant == (m + 1) % 2)
                solve_midway(METHODS[m], variant);
}

static void only_the_copy_is_packed_and_later_solvers_share_it(void **state) {
    (void)state;
    known_system k = known_of(SMALL, WEFT_F64);
    renumbering_after(40, k.system.matrix);
    assert_ok(solve_once(&k.system, OPTIONS(.precond = WEFT_PRECOND_JACOBI)));
    assert_is_known(&k);
    weft_matrix *copy = describe(k.system.matrix).renumbered;
    assert_false(is_plain(copy));
    for (uint64_t seed = 2; seed < 4; seed++) {
        choose_solution(&k, seed);
        assert_ok(solve_once(&k.system, OPTIONS(.precond = WEFT_PRECOND_JACOBI)));
        assert_is_known(&k);
    }
    assert_ptr_equal(describe(k.system.matrix).renumbered, copy);
    assert_true(is_plain(k.system.matrix));
    release(&k);
}

static void packing_the_matrix_packs_its_copy(void **state) {
    (void)state;
    known_system k = known_of(SMALL, WEFT_F64);
    weft_matrix *copy = copy_for(PLENTY, renumbering_after(NEVER, k.system.matrix)).matrix;
    assert_ok(weft_matrix_pack(k.system.matrix, NULL));
    change_values(&k, 2);
    assert_ok(solve_once(&k.system, NULL));
    assert_is_known(&k);
    assert_false(is_plain(copy));
    release(&k);
}

static void a_solver_follows_updates_and_then_allocates_nothing(void **state) {
    (void)state;
    known_system k = known_of(SMALL, WEFT_F64);
    renumbering_midway(k.system.matrix);
    weft_solver *solver = weft_solver_create(k.system.matrix, WITH_JACOBI(.start_from_x = true));
    weft_counters before = {0};
    for (uint64_t step = 0; step < 4; step++) {
        before = test_counters();
        assert_ok(weft_assign(k.system.x, k.system.b));
        assert_ok(weft_solve(solver, k.system.x, k.system.x, NULL));
        assert_is_known(&k);
        change_values(&k, step);
    }
    assert_int_equal(describe(describe(k.system.matrix).renumbered).updates, 3);
    assert_int_equal(test_counters().compiles, before.compiles);
    assert_int_equal(test_counters().allocations, before.allocations);
    weft_solver_release(solver);
    release(&k);
}

static bool stop_at(void *limit, int64_t iteration, double residual) {
    (void)residual;
    return iteration < *(int64_t *)limit;
}

/* The solve is stopped before it is done, so x shows whether all steps were the same. */
static void a_monitor_changes_no_bit(void **state) {
    (void)state;
    int64_t limit = 50;
    known_system watched = known_of(SMALL, WEFT_F64), k = known_of(SMALL, WEFT_F64);
    renumbering_midway(watched.system.matrix);
    renumbering_midway(k.system.matrix);
    assert_fails(solve_once(&watched.system,
                            OPTIONS(.tolerance = -1, .monitor = stop_at, .monitor_user = &limit)),
                 WEFT_STOPPED, "");
    assert_fails(solve_once(&k.system, OPTIONS(.tolerance = -1, .max_iterations = limit)),
                 WEFT_NOT_CONVERGED, "");
    assert_non_null(describe(k.system.matrix).renumbered);
    assert_unsolved(&k.system);
    double *x = numbers_of(k.system.x);
    assert_same_bits(watched.system.x, x);
    test_free(x);
    release(&watched);
    release(&k);
}

static void messages_name_the_user_s_row(void **state) {
    (void)state;
    known_system k = known_of(SMALL, WEFT_F64);
    assert_non_null(copy_for(PLENTY, renumbering_after(NEVER, k.system.matrix)).matrix);
    weft_solver *solver = weft_solver_create(k.system.matrix, OPTIONS(.method = WEFT_METHOD_CG));
    double *diagonal = &k.system.csr->values[diagonal_at(k.system.csr, 1233)], right = *diagonal;
    const char *const words[] = {"zero in row 1234 ", "negative in row 1234 "};
    for (int fault = 0; fault < 2; fault++) {
        *diagonal = -fault;
        system_update(&k.system);
        assert_fails(solve_with(solver, &k.system), WEFT_INVALID, words[fault]);
        *diagonal = right;
        system_update(&k.system);
        assert_ok(solve_with(solver, &k.system));
        assert_is_known(&k);
    }
    weft_solver_release(solver);
    release(&k);
}

static weft_status check_and_divide(void *user, weft_vec *in, weft_vec *out) {
    known_system *k = user;
    double cosine = 0;
    weft_vec *sizes = weft_mul(weft_norm(in), weft_norm(k->system.b));
    assert_ok(weft_get(weft_div(weft_dot(in, k->system.b), sizes), 0, &cosine));
    if (k->system.result.iterations++ == 0)
        assert_near(cosine, 1, 1e-12);
    return weft_assign(out, weft_div(in, weft_diagonal(k->system.matrix)));
}

/* The first vector that a preconditioner gets is b, scaled. */
static void a_user_s_preconditioner_sees_the_user_s_order(void **state) {
    (void)state;
    known_system k = known_of(SMALL, WEFT_F64);
    assert_non_null(copy_for(PLENTY, renumbering_after(NEVER, k.system.matrix)).matrix);
    weft_solver *solver = weft_solver_create(
        k.system.matrix, OPTIONS(.method = WEFT_METHOD_CG,
                                 .preconditioner = {.apply = check_and_divide, .user = &k}));
    assert_ok(weft_solve(solver, k.system.b, k.system.x, NULL));
    assert_true(k.system.result.iterations > 0);
    assert_is_known(&k);
    weft_solver_release(solver);
    release(&k);
}

static void a_solver_returns_to_the_user_s_order_as_an_operator(void **state) {
    (void)state;
    known_system k = known_of(SMALL, WEFT_F64);
    assert_non_null(copy_for(PLENTY, renumbering_after(NEVER, k.system.matrix)).matrix);
    weft_solver *solver = weft_solver_create(k.system.matrix, NULL);
    assert_ok(solve_with(solver, &k.system));
    weft_linop *inverse = weft_linop_from_solver(solver, 200);
    for (uint64_t seed = 2; seed < 4; seed++) {
        change_values(&k, seed);
        assert_ok(weft_linop_apply(inverse, k.system.b, k.system.x));
        assert_is_known(&k);
    }
    weft_linop_release(inverse);
    choose_solution(&k, 4);
    assert_ok(solve_with(solver, &k.system));
    assert_is_known(&k);
    weft_solver_release(solver);
    release(&k);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_copy_is_the_permuted_matrix_and_follows_it),
        cmocka_unit_test(the_model_renumbers_only_where_it_pays),
        cmocka_unit_test(a_grid_costs_no_kernel_and_a_random_graph_few),
        cmocka_unit_test(each_method_changes_order_in_the_middle_of_a_solve),
        cmocka_unit_test(only_the_copy_is_packed_and_later_solvers_share_it),
        cmocka_unit_test(packing_the_matrix_packs_its_copy),
        cmocka_unit_test(a_solver_follows_updates_and_then_allocates_nothing),
        cmocka_unit_test(a_monitor_changes_no_bit),
        cmocka_unit_test(messages_name_the_user_s_row),
        cmocka_unit_test(a_user_s_preconditioner_sees_the_user_s_order),
        cmocka_unit_test(a_solver_returns_to_the_user_s_order_as_an_operator),
    };
    return run_on_device(argc, argv, tests);
}
