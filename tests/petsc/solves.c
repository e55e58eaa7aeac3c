/* Tolerances, guesses, monitors, reasons and failures. */
#include <math.h>

#include "program.h"

static double residual_of(Mat a, problem p) {
    Vec r = NULL;
    PetscReal norm = 0;
    ok(VecDuplicate(p.b, &r));
    ok(MatResidual(a, p.b, p.x, own(r)));
    ok(VecNorm(r, NORM_2, &norm));
    return norm;
}

static KSPConvergedReason outcome(KSP ksp, problem p) {
    ok(KSPSolve(ksp, p.b, p.x));
    return reason_of(ksp);
}

static KSPConvergedReason outcome_with(Mat a, problem p, const char *options) {
    return outcome(solver(a, a, options), p);
}

static void a_solve_ends_at_its_tolerance(void **state) {
    (void)state;
    Mat a = laplacian((grid){0});
    problem p = problem_of(a, false);
    double whole = residual_of(a, p);
    KSP ksp = solver(a, a, "-ksp_type weft -ksp_rtol 1e-3");
    assert_int_equal(outcome(ksp, p), KSP_CONVERGED_RTOL);
    PetscReal told = 0;
    ok(KSPGetResidualNorm(ksp, &told));
    assert_true(fabs(told / residual_of(a, p) - 1) < 1e-3);
    assert_true(told <= 1e-3 * whole && told > 1e-4 * whole);
    ok(KSPSetTolerances(ksp, 0, 1e-3, PETSC_DEFAULT, PETSC_DEFAULT));
    assert_int_equal(outcome(ksp, p), KSP_CONVERGED_ATOL);
    assert_true(residual_of(a, p) <= 1e-3 && residual_of(a, p) > 1e-4);

    assert_true(outcome_with(a, p, "-ksp_type weft -ksp_rtol 1e-20") > 0);
    assert_true(error_of(p) < ERROR);
    ok(VecSet(p.b, 0));
    assert_int_equal(outcome(ksp, p), KSP_CONVERGED_ATOL);
    assert_true(residual_of(a, p) == 0 && iterations_of(ksp) == 0);
}

static void a_solve_ends_at_its_limit(void **state) {
    (void)state;
    const struct {
        const char *options;
        KSPConvergedReason reason;
        PetscInt iterations;
    } limits[] = {{"-ksp_type weft -ksp_max_it 3", KSP_DIVERGED_ITS, 3},
                  {"-ksp_type weft -ksp_max_it 0", KSP_DIVERGED_ITS, 0},
                  {"-ksp_type weft -ksp_max_it 3 -ksp_converged_maxits", KSP_CONVERGED_ITS, 3},
                  {"-ksp_type weft -ksp_max_it 4 -ksp_norm_type none", KSP_CONVERGED_ITS, 4}};
    Mat a = laplacian((grid){0});
    problem p = problem_of(a, false);
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        KSP ksp = solver(a, a, limits[i].options);
        assert_int_equal(outcome(ksp, p), limits[i].reason);
        assert_int_equal(iterations_of(ksp), limits[i].iterations);
    }
    /* Those four steps are the ones of PETSc's CG. */
    ok(VecCopy(p.x, p.solution));
    outcome_with(a, p, "-ksp_type cg -pc_type jacobi -ksp_max_it 4");
    assert_true(error_of(p) < ERROR);
}

static void a_guess_is_a_start(void **state) {
    (void)state;
    Mat a = laplacian((grid){0});
    problem p = problem_of(a, false);
    KSP ksp = solver(a, a, "-ksp_type weft -ksp_rtol 1e-3 -ksp_initial_guess_nonzero");
    assert_true(outcome(ksp, p) > 0 && iterations_of(ksp) > 0);
    assert_true(outcome(ksp, p) > 0 && iterations_of(ksp) == 0);
    double before = residual_of(a, p);
    ok(KSPConvergedDefaultSetUIRNorm(ksp));
    ok(KSPSetTolerances(ksp, 1e-2, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
    assert_true(outcome(ksp, p) > 0 && residual_of(a, p) <= 1e-2 * before);
}

/* Such a guess has a plain residual that is nothing beside b. */
static void a_guess_that_meets_only_a_penalty_is_not_a_solution(void **state) {
    (void)state;
    Mat a = laplacian((grid){0});
    if (rank == 0)
        ok(MatSetValue(a, 0, 0, 0x1p50, INSERT_VALUES));
    ok(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
    ok(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
    problem p = problem_of(a, false);
    Vec diagonal = NULL;
    ok(VecDuplicate(p.b, &diagonal));
    ok(MatGetDiagonal(a, own(diagonal)));
    ok(VecPointwiseDivide(p.x, p.b, diagonal));
    assert_true(outcome_with(a, p, "-ksp_type weft -ksp_initial_guess_nonzero") > 0);
    assert_true(error_of(p) < ERROR);
}

static void the_history_is_that_of_petscs_cg(void **state) {
    (void)state;
    Mat a = laplacian((grid){0});
    problem p = problem_of(a, false);
    KSP ksps[] = {
        solver(a, a, "-ksp_type weft -pc_weft_type jacobi -ksp_rtol 1e-4"),
        solver(a, a,
               "-ksp_type cg -pc_type jacobi -ksp_rtol 1e-4 -ksp_norm_type unpreconditioned")};
    const PetscReal *norms[2];
    PetscInt counts[2];
    for (int i = 0; i < 2; i++) {
        assert_true(outcome(ksps[i], p) > 0); /* a monitor may come later */
        ok(KSPSetResidualHistory(ksps[i], NULL, 100, PETSC_TRUE));
        assert_true(outcome(ksps[i], p) > 0);
        ok(KSPGetResidualHistory(ksps[i], &norms[i], &counts[i]));
    }
    assert_int_equal(counts[0], counts[1]);
    assert_int_equal(counts[0], iterations_of(ksps[0]) + 1);
    for (PetscInt k = 0; k < counts[0]; k++)
        assert_true(fabs(norms[0][k] / norms[1][k] - 1) < 1e-2);
}

static PetscErrorCode stop_at_five(KSP ksp, PetscInt iteration, PetscReal norm,
                                   KSPConvergedReason *reason, void *calls) {
    (void)ksp, (void)norm;
    ++*(int *)calls;
    *reason = iteration == 5 ? KSP_CONVERGED_STEP_LENGTH : KSP_CONVERGED_ITERATING;
    return 0;
}

static void the_programs_own_test_decides(void **state) {
    (void)state;
    Mat a = laplacian((grid){0});
    problem p = problem_of(a, false);
    KSP ksp = solver(a, a, "-ksp_type weft -ksp_rtol 0.5");
    int calls = 0;
    ok(KSPSetConvergenceTest(ksp, stop_at_five, &calls, NULL));
    assert_int_equal(outcome(ksp, p), KSP_CONVERGED_STEP_LENGTH);
    assert_true(iterations_of(ksp) == 5 && calls == 6);
    ok(VecCopy(p.x, p.solution));
    outcome_with(a, p, "-ksp_type cg -pc_type jacobi -ksp_max_it 5");
    assert_true(error_of(p) < ERROR);
}

static PetscErrorCode check_true_residual(KSP ksp, PetscInt iteration, PetscReal norm,
                                          void *calls) {
    Vec r = NULL;
    PetscReal true_norm = 0;
    PetscCall(KSPBuildResidual(ksp, NULL, NULL, &r));
    PetscCall(VecNorm(r, NORM_2, &true_norm));
    *(int *)calls += iteration == *(int *)calls && fabs(true_norm / norm - 1) < 1e-6;
    return VecDestroy(&r);
}

static void a_monitor_can_have_each_iterate(void **state) {
    (void)state;
    Mat a = laplacian((grid){0});
    problem p = problem_of(a, false);
    KSP ksp = solver(a, a, "-ksp_type weft -ksp_rtol 1e-4 -ksp_initial_guess_nonzero");
    int right_calls = 0;
    ok(KSPMonitorSet(ksp, check_true_residual, &right_calls, NULL));
    ok(VecSet(p.x, 1));
    assert_true(outcome(ksp, p) > 0);
    assert_int_equal(right_calls, iterations_of(ksp) + 1);
}

static void set_corner(Mat a, PetscScalar value) {
    if (rank == 0)
        ok(MatSetValue(a, 0, 0, value, INSERT_VALUES));
    ok(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
    ok(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
}

static PetscErrorCode copy_unless_spoilt(PC pc, Vec in, Vec out) {
    const bool *is_spoilt = NULL;
    PetscCall(PCShellGetContext(pc, &is_spoilt));
    PetscCall(VecCopy(in, out));
    return *is_spoilt ? VecShift(out, NAN) : 0;
}

/* A time step that is too long gives one, and is then taken again. */
static void a_nan_is_a_reason_and_the_next_solve_works(void **state) {
    (void)state;
    Mat a = laplacian((grid){0});
    for (int way = 0; way < WAYS; way++) {
        problem p = problem_of(a, false);
        KSP ksp = solver(a, a, ways[way]);
        set_corner(a, NAN);
        assert_int_equal(outcome(ksp, p),
                         way == KSP_WAY ? KSP_DIVERGED_NANORINF : KSP_DIVERGED_PC_FAILED);
        set_corner(a, 4);
        ok(KSPSetOperators(ksp, a, a));
        assert_solves(ksp);
        ok(VecShift(p.b, NAN));
        assert_int_equal(outcome(ksp, p), KSP_DIVERGED_NANORINF);
        assert_solves(ksp);
    }
    KSP ksp = solver(a, a, "-ksp_type weft -pc_type shell");
    PC pc = NULL;
    bool is_spoilt = true;
    ok(KSPGetPC(ksp, &pc));
    ok(PCShellSetContext(pc, &is_spoilt));
    ok(PCShellSetApply(pc, copy_unless_spoilt));
    assert_int_equal(outcome(ksp, problem_of(a, false)), KSP_DIVERGED_NANORINF);
    is_spoilt = false;
    assert_solves(ksp);
}

static void an_error_names_its_cause_and_spares_other_solvers(void **state) {
    (void)state;
    Mat a = laplacian((grid){0}), hollow = laplacian((grid){0});
    set_corner(hollow, 0);
    KSP bystanders[] = {solver(a, a, ways[0]), solver(a, a, ways[1])};
    const char *const refusals[][2] = {
        {"-ksp_type weft -pc_weft_type amg", "the diagonal is zero in row 1"},
        {"-pc_type weft -pc_weft_type jacobi", "the diagonal is zero in row 1"}};
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        assert_solves(bystanders[i % 2]);
        assert_refuses(solver(hollow, hollow, refusals[i][0]), problem_of(a, false),
                       refusals[i][1]);
        assert_solves(bystanders[i % 2]);
    }
    for (int way = 0; way < WAYS; way++)
        assert_solves(solver(hollow, hollow, ways[way]));
}

static void the_direct_method_works_on_any_ranks(void **state) {
    (void)state;
    Mat a = laplacian((grid){.wind = 1});
    const char *const direct[] = {"-ksp_type preonly -pc_type weft -pc_weft_type direct",
                                  "-ksp_type weft -ksp_weft_method direct"};
    for (int i = 0; i < 2; i++)
        assert_true(assert_solves(solver(a, a, direct[i])) <= 2);
}

int run_solve_tests(void) {
    const struct CMUnitTest tests[] = {CASE(a_solve_ends_at_its_tolerance),
                                       CASE(a_solve_ends_at_its_limit),
                                       CASE(a_guess_is_a_start),
                                       CASE(a_guess_that_meets_only_a_penalty_is_not_a_solution),
                                       CASE(the_history_is_that_of_petscs_cg),
                                       CASE(the_programs_own_test_decides),
                                       CASE(a_monitor_can_have_each_iterate),
                                       CASE(a_nan_is_a_reason_and_the_next_solve_works),
                                       CASE(an_error_names_its_cause_and_spares_other_solvers),
                                       CASE(the_direct_method_works_on_any_ranks)};
    return cmocka_run_group_tests_name("solves", tests, NULL, NULL);
}
