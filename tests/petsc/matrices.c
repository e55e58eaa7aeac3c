/* Formats, changes, hints, and the places where a KSP or a PC may stand. */
#include "program.h"

static const char *const MULTIGRID[] = {"-ksp_type weft -pc_weft_type amg", "-pc_type weft"};

static void every_format_is_read(void **state) {
    (void)state;
    const MatType types[] = {MATAIJ, MATBAIJ, MATSBAIJ, MATDENSE};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        Mat a = laplacian((grid){.type = types[i], .components = 2});
        for (int way = 0; way < WAYS; way++) {
            KSP ksp = solver(a, a, ways[way]);
            assert_solves(ksp);
            assert_shows(ksp, way == KSP_WAY ? "A: a copy" : "a node has 2 rows");
        }
    }
}

static void a_nest_is_followed_when_only_a_block_changes(void **state) {
    (void)state;
    Mat coupling = laplacian((grid){.wind = 1}), transposed = NULL, nest = NULL;
    ok(MatScale(coupling, 0.1));
    ok(MatCreateTranspose(coupling, &transposed));
    Mat blocks[] = {laplacian((grid){0}), coupling, own(transposed), laplacian((grid){0})};
    ok(MatCreateNest(PETSC_COMM_WORLD, 2, NULL, 2, NULL, blocks, &nest));
    own(nest);
    for (int way = 0; way < WAYS; way++) {
        KSP ksp = solver(nest, nest, ways[way]);
        assert_solves(ksp);
        ok(MatScale(coupling, 0.5));
        assert_solves(ksp);
    }
}

static void new_values_are_an_update_and_a_new_pattern_is_not(void **state) {
    (void)state;
    const char *const counts[][3] = {{"updates: 0", "updates: 1", "updates: 2"},
                                     {"updates: 1", "updates: 2", "updates: 3"}};
    for (int i = 0; i < 2; i++) {
        Mat a = laplacian((grid){0}), other = laplacian((grid){.wind = 0.5});
        KSP ksp = solver(a, a, MULTIGRID[i]);
        assert_solves(ksp);
        ok(MatShift(a, 0.1));
        assert_solves(ksp);
        assert_shows(ksp, counts[i][1]);
        ok(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY)); /* the same values */
        ok(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
        assert_solves(ksp);
        assert_shows(ksp, counts[i][1]);
        ok(KSPSetOperators(ksp, other, other));
        assert_solves(ksp);
        assert_shows(ksp, counts[i][2]);

        ok(MatSetOption(other, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
        if (rank == ranks - 1) /* no other rank's rows change */
            ok(MatSetValue(other, SIDE * SIDE - 1, 0, -0.5, INSERT_VALUES));
        ok(MatAssemblyBegin(other, MAT_FINAL_ASSEMBLY));
        ok(MatAssemblyEnd(other, MAT_FINAL_ASSEMBLY));
        assert_solves(ksp);
        assert_shows(ksp, counts[i][0]);

        Mat larger = laplacian((grid){.components = 2});
        ok(KSPReset(ksp));
        ok(KSPSetOperators(ksp, larger, larger));
        assert_solves(ksp);
    }
}

static void multigrid_keeps_up_with_a_growing_time_step(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++) {
        Mat a = laplacian((grid){0});
        PetscInt fresh = assert_solves(solver(a, a, MULTIGRID[i]));
        KSP ksp = solver(a, a, MULTIGRID[i]);
        ok(MatShift(a, 1024));
        assert_solves(ksp);
        ok(MatShift(a, -1024));
        assert_solves(ksp);
        assert_int_equal(assert_solves(ksp), fresh);
    }
}

static void a_reused_preconditioner_still_solves_the_new_system(void **state) {
    (void)state;
    for (int way = 0; way < WAYS; way++) {
        Mat a = laplacian((grid){0});
        KSP ksp = solver(a, a, ways[way]);
        ok(KSPSetReusePreconditioner(ksp, PETSC_TRUE));
        assert_solves(ksp);
        ok(MatShift(a, 0.05));
        assert_solves(ksp);
        assert_shows(ksp, "updates: 1");
    }
}

static PetscErrorCode multiply_inner(Mat shell, Vec x, Vec y) {
    Mat inner = NULL;
    PetscCall(MatShellGetContext(shell, &inner));
    return MatMult(inner, x, y);
}

static Mat shell_of(Mat inner) {
    Mat shell = NULL;
    PetscInt rows = 0;
    ok(MatGetLocalSize(inner, &rows, NULL));
    ok(MatCreateShell(PETSC_COMM_WORLD, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE, inner,
                      &shell));
    ok(MatShellSetOperation(shell, MATOP_MULT, (void (*)(void))multiply_inner));
    return own(shell);
}

static void amat_is_solved_and_pmat_preconditions(void **state) {
    (void)state;
    Mat a = laplacian((grid){0}), near = laplacian((grid){0}), shell = shell_of(a);
    ok(MatShift(near, 0.01));
    for (int way = 0; way < WAYS; way++) {
        assert_true(assert_solves(solver(a, near, ways[way])) < 30);
        KSP ksp = solver(shell, near, ways[way]);
        assert_true(assert_solves(ksp) < 30);
        ok(MatScale(near, 2));
        assert_solves(ksp);
        assert_shows(ksp, "updates: 2");
    }
    KSP bare = solver(shell, shell, "-ksp_type weft");
    assert_true(assert_solves(bare) > 30);
    assert_shows(bare, "A: calls to MatMult");
    assert_refuses(solver(shell, shell, "-pc_type weft"), problem_of(a, false), "type shell");
}

static void a_pc_that_was_chosen_is_kept(void **state) {
    (void)state;
    Mat a = laplacian((grid){0});
    KSP named = solver(a, a, "-ksp_type weft -pc_type bjacobi");
    PetscInt steps = assert_solves(named);
    assert_shows(named, "preconditioner: own");
    assert_true(steps < assert_solves(solver(a, a, "-ksp_type weft -pc_type none")));

    KSP coded = solver(a, a, "-ksp_type weft");
    PC pc = NULL;
    ok(KSPGetPC(coded, &pc));
    ok(PCSetType(pc, PCSOR));
    assert_solves(coded);
    assert_shows(coded, "type: sor");
}

static void transposed_solves_follow_new_values(void **state) {
    (void)state;
    for (int way = 0; way < WAYS; way++) {
        Mat a = laplacian((grid){.wind = 2});
        KSP ksp = solver(a, a, ways[way]);
        for (int round = 0; round < 2; round++) {
            problem p = problem_of(a, true);
            ok(KSPSolveTranspose(ksp, p.b, p.x));
            assert_true(reason_of(ksp) > 0 && error_of(p) < ERROR);
            assert_solves(ksp);
            ok(MatShift(a, 0.1));
        }
    }
}

static void bicg_gets_an_exact_transpose_or_a_refusal(void **state) {
    (void)state;
    Mat still = laplacian((grid){0}), windy = laplacian((grid){.wind = 2});
    assert_solves(solver(still, still, "-ksp_type bicg -pc_type weft"));
    assert_solves(solver(windy, windy, "-ksp_type bicg -pc_type weft -pc_weft_type jacobi"));
    Mat large = laplacian((grid){.wind = 2, .components = 8}); /* more than one level */
    assert_refuses(solver(large, large, "-ksp_type bicg -pc_type weft"), problem_of(large, false),
                   "exact transpose");
}

static void a_null_space_stays_out_of_x_and_is_taken_from_b(void **state) {
    (void)state;
    Mat a = laplacian((grid){.is_closed = true});
    MatNullSpace constant = NULL;
    ok(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constant));
    ok(MatSetNullSpace(a, own(constant)));
    assert_solves(solver(a, a, "-pc_type weft"));
    KSP ksp = solver(a, a, "-ksp_type weft");
    assert_solves(ksp);
    assert_shows(ksp, "since a null space was given");
    problem p = problem_of(a, false);
    ok(VecShift(p.b, 1e-3));
    ok(KSPSolve(ksp, p.b, p.x));
    assert_true(reason_of(ksp) > 0 && error_of(p) < ERROR);

    /* Here the range is not orthogonal to the constant, so b must keep its mean. */
    Mat windy = laplacian((grid){.is_closed = true, .wind = 0.2});
    ok(MatSetNullSpace(windy, constant));
    assert_solves(solver(windy, windy, "-ksp_type weft"));
}

static void modes_and_coordinates_reach_multigrid(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++) {
        Mat a = laplacian((grid){.components = 2, .skips_a_rank = true});
        PetscInt first = 0, end = 0;
        PetscScalar *xy = NULL;
        Vec points = NULL;
        PC pc = NULL;
        KSP ksp = solver(a, a, MULTIGRID[i]);
        ok(KSPGetPC(ksp, &pc));
        ok(MatCreateVecs(a, &points, NULL));
        ok(VecGetOwnershipRange(own(points), &first, &end));
        ok(VecGetArray(points, &xy));
        for (PetscInt row = first; row < end; row++) {
            PetscInt place = row % 2 ? row / 2 / SIDE : row / 2 % SIDE;
            xy[row - first] = (PetscScalar)place;
        }
        ok(PCSetCoordinates(pc, 2, (end - first) / 2, xy));
        ok(VecRestoreArray(points, &xy));
        assert_solves(ksp);
        assert_shows(ksp, "the rigid-body modes");

        MatNullSpace modes = NULL;
        ok(MatNullSpaceCreateRigidBody(points, &modes));
        ok(MatSetNearNullSpace(a, own(modes)));
        ok(MatScale(a, 2));
        assert_solves(ksp);
        assert_shows(ksp, "the given vectors");
    }
}

static void a_rank_may_have_no_rows(void **state) {
    (void)state;
    Mat a = laplacian((grid){.skips_a_rank = true});
    for (int way = 0; way < WAYS; way++) {
        KSP ksp = solver(a, a, ways[way]);
        assert_solves(ksp);
        ok(MatShift(a, 0.1));
        assert_solves(ksp);
        assert_solves(solver(shell_of(a), a, ways[way]));
    }
    assert_solves(solver(a, a, "-pc_type bjacobi -sub_pc_type weft"));
    assert_solves(solver(a, a, "-ksp_type fgmres -pc_type bjacobi -sub_ksp_type weft"));
}

/* As a split with no rows, or a variational inequality with every bound active. */
static void an_empty_system_is_solved(void **state) {
    (void)state;
    Mat a = NULL;
    Vec b = NULL, x = NULL;
    ok(MatCreateAIJ(PETSC_COMM_WORLD, 0, 0, 0, 0, 0, NULL, 0, NULL, &a));
    ok(MatAssemblyBegin(own(a), MAT_FINAL_ASSEMBLY));
    ok(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
    ok(MatCreateVecs(a, &x, &b));
    own(x), own(b);
    for (int way = 0; way < WAYS; way++) {
        KSP ksp = solver(a, a, ways[way]);
        ok(KSPSolve(ksp, b, x));
        assert_true(reason_of(ksp) > 0);
    }
}

static void groups_of_ranks_solve_apart(void **state) {
    MPI_Comm group;
    MPI_Comm_split(PETSC_COMM_WORLD, rank == 0, 0, &group);
    Mat a = laplacian((grid){.comm = &group}), whole = laplacian((grid){0});
    KSP all = solver(whole, whole, "-ksp_type weft");
    for (int way = 0; way < WAYS; way++) {
        KSP part = solver(a, a, ways[way]);
        for (int round = 0; round < (rank == 0 ? 1 : 2); round++)
            assert_solves(part);
        assert_solves(all);
    }
    destroy_all(state);
    MPI_Comm_free(&group);
}

/* Under GMRES, a cycle in float would leave an error of 1e-7. */
static void it_serves_inside_other_preconditioners(void **state) {
    (void)state;
    const char *const nestings[] = {
        "-pc_type fieldsplit -fieldsplit_pc_type weft",
        "-ksp_type weft -pc_type fieldsplit -fieldsplit_ksp_type weft",
        "-ksp_type fgmres -pc_type fieldsplit -pc_fieldsplit_type schur -fieldsplit_ksp_type weft",
        "-pc_type asm -sub_pc_type weft -sub_pc_weft_type ilu",
        "-pc_type bjacobi -sub_pc_type weft"};
    Mat a = laplacian((grid){.components = 2});
    for (size_t i = 0; i < sizeof nestings / sizeof *nestings; i++) {
        KSP ksp = solver(a, a, nestings[i]);
        assert_solves(ksp);
        if (i < 3) /* a view leaves out the blocks of the others */
            assert_shows(ksp, "type: weft");
    }
}

int run_matrix_tests(void) {
    const struct CMUnitTest tests[] = {CASE(every_format_is_read),
                                       CASE(a_nest_is_followed_when_only_a_block_changes),
                                       CASE(new_values_are_an_update_and_a_new_pattern_is_not),
                                       CASE(multigrid_keeps_up_with_a_growing_time_step),
                                       CASE(a_reused_preconditioner_still_solves_the_new_system),
                                       CASE(amat_is_solved_and_pmat_preconditions),
                                       CASE(a_pc_that_was_chosen_is_kept),
                                       CASE(transposed_solves_follow_new_values),
                                       CASE(bicg_gets_an_exact_transpose_or_a_refusal),
                                       CASE(a_null_space_stays_out_of_x_and_is_taken_from_b),
                                       CASE(modes_and_coordinates_reach_multigrid),
                                       CASE(a_rank_may_have_no_rows),
                                       CASE(an_empty_system_is_solved),
                                       CASE(groups_of_ranks_solve_apart),
                                       CASE(it_serves_inside_other_preconditioners)};
    return cmocka_run_group_tests_name("matrices", tests, NULL, NULL);
}
