/* Fails each allocation and each call to the target in turn, through whole programs.
 *
 *   test_faults_sweep [DEVICE [PATTERN]]
 *
 * On a device other than host and simt, only allocations fail. With no pattern, the cases named
 * "wide ..." are left out, and the others fail an even sample of their calls, for all take minutes.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "fault.h"
#include "faulty.h"
#include "scene.h"
#include "support/folder.h"
#include "support/process.h"
#include "support/simt.h"
#include "vector/api/handle.h"

enum { MOST_COMPLAINTS = 20, SAMPLE = IS_SANITIZED ? 40 : 100 };

static const char *device = "faulty";
static bool has_pattern;

typedef struct sweep {
    const char *name;
    program program;
    bool is_brief;        /* with no pattern it meets BRIEF_FAULTS */
    bool is_slow;         /* and takes a quarter of the sample */
    bool is_cold;         /* the kernel cache is empty in each round */
    bool runs_compiler;   /* and host's own compiler fills it */
    bool has_threads;     /* else the host has one, since idle workers spin */
    bool has_spare_work;  /* that may run out of memory unheard, since it only saves time */
    const char *variable; /* that is set to 1 */
} sweep;

typedef struct round {
    const sweep *sweep;
    fault fault;
    int64_t nth;
    int failures, complaints; /* of all rounds so far */
} round_state;

static void complain(round_state *round, const char *what, weft_status status) {
    print_error("%s call %" PRId64 "%s with \"%s\": %s (%s: %s)\n",
                round->fault.kind == FAULT_HOST ? "host" : "target", round->nth,
                round->fault.lasts ? " and on" : "", weft_status_name(round->fault.status), what,
                weft_status_name(status), weft_error());
    fault_print_place();
    round->complaints++;
}

static bool names_the_cause(fault planted, weft_status status) {
    return weft_error_status() == status && fault_is_named(planted, status, weft_error());
}

/* A lasting fault lasts through the releases in every other round. */
static bool runs_again(const round_state *round) {
    return fault_has_struck() && round->fault.status != WEFT_DEVICE_LOST &&
           (!round->fault.lasts || round->nth % 2);
}

/* A literal has a handle and nothing else. Rounds reuse handles, so the first page has them all. */
static int64_t host_holdings(void) {
    int64_t count = host_blocks();
    for (const wf_handle *page = wf_handle_pages[0], *entry = page;
         page && entry < page + WF_HANDLES_A_PAGE; entry++)
        count += entry->generation % 2;
    return count;
}

static void run_round(round_state *round) {
    scene s = {&round->sweep->program, .device = round->sweep->runs_compiler ? "host" : device};
    if (round->sweep->is_cold)
        remove_tree("cache");
    int64_t held = host_holdings(), objects = faulty_objects(), waits = faulty_failed_waits();
    fault_plant(round->fault, round->nth);
    weft_status status = scene_run(&s);
    bool may_go_unheard = round->sweep->has_spare_work && round->fault.status == WEFT_NO_MEMORY;
    if (status == WEFT_OK && faulty_failed_waits() > waits && !may_go_unheard &&
        (status = weft_synchronize(s.context)) == WEFT_OK)
        complain(round, "nobody hears that work has failed", status);
    round->failures += status != WEFT_OK;
    if (status != WEFT_OK && !(fault_has_struck() && names_the_cause(round->fault, status)))
        complain(round, "the failure is not the fault's", status);
    if (runs_again(round)) {
        fault_lift();
        if (s.context) /* collects what is left of the failure */
            weft_synchronize(s.context);
        if ((status = scene_run(&s)) != WEFT_OK)
            complain(round, "the next run fails", status);
    }
    scene_release(&s);
    fault_lift();
    if (host_holdings() != held || faulty_objects() != objects)
        complain(round, faulty_objects() != objects ? "the target leaks" : "the host leaks",
                 status);
}

/* Also fills the cache, and makes what weft keeps for the life of the process. */
static void run_without_a_fault(const sweep *swept) {
    weft_status status = scene_run_once(&swept->program, device);
    if (status == WEFT_UNSUPPORTED) {
        print_message("skipped: %s\n", weft_error());
        skip();
    }
    assert_ok(status);
}

static int64_t stride_for(const sweep *swept, fault planted) {
    if (has_pattern)
        return 1;
    fault_plant(planted, INT64_MAX);
    scene_run_once(&swept->program, device);
    fault_lift();
    return 1 + (INT64_MAX - fault_calls_left()) / (swept->is_slow ? SAMPLE / 4 : SAMPLE);
}

static void each_call_fails_in_turn(void **state) {
    round_state round = {.sweep = *state};
    setenv("WEFT_THREADS", round.sweep->has_threads ? "3" : "1", 1);
    if (round.sweep->variable)
        setenv(round.sweep->variable, "1", 1);
    run_without_a_fault(round.sweep);
    int64_t descriptors = process_holdings().descriptors;
    size_t count = round.sweep->is_brief && !has_pattern ? BRIEF_FAULTS : FAULTS;
    for (size_t i = 0; i < count; i++) {
        round.fault = all_faults[i];
        int64_t stride = stride_for(round.sweep, round.fault);
        round.nth = -(int64_t)i % stride; /* each kind of fault strikes other calls */
        do {
            round.nth += stride;
            run_round(&round);
        } while (fault_has_struck() && round.complaints < MOST_COMPLAINTS);
        print_message("%s%" PRId64 "%s", i ? " + " : "", round.nth / stride - 1,
                      i + 1 < count ? "" : " faults\n");
    }
    assert_int_equal(round.complaints, 0);
    assert_true(round.failures > 10);
    assert_int_equal(process_holdings().descriptors, descriptors);
}

static int unset_variable(void **state) {
    const sweep *swept = *state;
    return swept->variable ? unsetenv(swept->variable) : 0;
}

static int enter_folder(void **state) {
    (void)state;
    static const char file[] = "%%MatrixMarket matrix coordinate real symmetric\n4 4 7\n"
                               "1 1 4\n2 1 -1\n2 2 5\n3 2 -1.5\n3 3 6\n4 1 -2\n4 4 7\n";
    folder_enter();
    setenv("WEFT_CACHE", "cache", 1);
    setenv("WEFT_CC", QUICK_CC, 0);
    return weft_file_write("four.mtx", file, sizeof file - 1) != WEFT_OK;
}

// clang-format off
#define LAYOUT(name, from) \
    {"wide layout " name, .program = {multiply_and_unpack, from, .matrix.layout = (name)}}

static sweep sweeps[] = {
    {"cg on a file, cold", {solve, "four.mtx", .matrix.layout = "packed",
                            .solver.method = WEFT_METHOD_CG}, .is_cold = true},
    {"bicgstab", {solve, .solver.method = WEFT_METHOD_BICGSTAB}, .is_brief = true},
    {"gmres", {solve, .solver = {.method = WEFT_METHOD_GMRES, .restart = 2}}, .is_brief = true},
    {"update", {solve_after_an_update, "poisson7:3", .matrix.layout = "packed"},
     .is_brief = true},
    {"multigrid", {solve_by_multigrid, .solver.precond = WEFT_PRECOND_AMG}, .is_brief = true,
     .is_slow = true},
    {"multigrid by choice", {.run = solve_with_a_change}, .is_brief = true, .is_slow = true,
     .has_spare_work = true},
    {"scaled symmetry", {.run = find_scaled_symmetry}, .is_brief = true},
    {"duplicates", .program = {update_duplicates_in_float, .matrix.layout = "packed"}},
    {"algebra", .program.run = combine_matrices},
    {"assembly on the device", {update_duplicates_in_float, .matrix.layout = "csr"},
     .is_brief = true},
    {"files", .program = {write_and_read_files, .source = "four.mtx"}},
    {"statements", .program.run = fuse_statements},
    {"moves", .program.run = move_elements},
    {"recorded statements", .program.run = record_statements},
    {"writes", .program.run = write_on_new_streams},
    {"raw memory", .program.run = lend_and_explain},
    {"streams", .program.run = map_on_streams, .has_threads = true},
    {"recorded map", .program.run = record_a_map},
    {"stages", .program.run = join_stages},
    {"modules", .program.run = make_modules_in_other_ways},
    {"compiler", {.run = launch_a_task}, .is_brief = true, .is_cold = true, .runs_compiler = true},
    LAYOUT("packed", "rmat:6"),
    LAYOUT("pattern", "poisson7:6"),
    LAYOUT("blocks", "fem3:3"),
    LAYOUT("sliced:dictionary", "fem3:3"),
    LAYOUT("sliced32", "mesh:5"),
    LAYOUT("balanced", "rmat:6"),
    LAYOUT("sweep", "uniform:6"),
    LAYOUT("twins", "fem3:3"),
    LAYOUT("channels", "uniform:6"),
    LAYOUT("csr", "rmat:6"),
    {"wide packing", .program = {pack_a_plain_matrix, "poisson7:3", .matrix.layout = "csr"}},
    {"wide renumbering", .program.run = solve_renumbered, .has_spare_work = true},
    {"wide multigrid with hints", .program.run = solve_with_hints},
    {"wide multigrid for convection", .program = {solve_convection_by_multigrid,
                                                  .solver.precond = WEFT_PRECOND_AMG}},
    {"wide incomplete factors", .program = {solve_after_an_update, "poisson7:3",
                                            .solver.precond = WEFT_PRECOND_ILU}},
    {"wide saddle point", .program = {solve_a_saddle_point, .solver = {
         .precond = WEFT_PRECOND_SCHUR, .tolerance = 1e-13}}},
    {"wide complex matrices", .program.run = multiply_complex_matrices, .has_spare_work = true},
    {"wide least squares", .program.run = fit_dependent_columns},
    {"wide eigenvalues", .program.run = find_largest_eigenvalues, .has_spare_work = true},
    {"wide minres", .program = {solve, .solver.method = WEFT_METHOD_MINRES}},
    {"wide scaled rows", .program = {solve_with_scaled_rows, .solver = {
         .precond = WEFT_PRECOND_JACOBI, .tolerance = 1e-13}}},
    {"wide threads", {multiply_and_unpack, .source = "poisson7:32"}, .has_threads = true},
    {"wide staging", .program.run = upload_a_large_vector, .has_threads = true},
    {"wide callbacks", .program.run = solve_with_callbacks},
    {"wide recorded callbacks", .program = {solve_with_callbacks, .solver = {
         .method = WEFT_METHOD_GMRES, .restart = 3, .preconditioner.recordable = true}}},
    {"wide trace", .program.run = solve, .variable = "WEFT_TRACE"},
    {"wide traced streams", .program.run = map_on_streams, .variable = "WEFT_TRACE"},
    {"wide sync", .program.run = solve, .variable = "WEFT_SYNC"},
    {"wide profile", .program.run = launch_a_task, .variable = "WEFT_PROFILE"},
};
// clang-format on

static bool runs_unasked(const sweep *swept) {
    return strncmp(swept->name, "wide ", 5) != 0;
}

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "host";
    bool on_simt = strcmp(name, "simt") == 0;
    if (!on_simt && strcmp(name, "host") != 0)
        device = name;
    else if (faulty_register(on_simt ? simt_target() : weft_target_find(name)) != WEFT_OK)
        return 1;
    has_pattern = argc > 2;
    if (has_pattern)
        cmocka_set_test_filter(argv[2]);
    struct CMUnitTest tests[WF_COUNT(sweeps)];
    size_t count = 0;
    for (sweep *next = sweeps; next < sweeps + WF_COUNT(sweeps); next++)
        if (has_pattern || runs_unasked(next))
            tests[count++] = (struct CMUnitTest){next->name, each_call_fails_in_turn, NULL,
                                                 unset_variable, next};
    return _cmocka_run_group_tests(name, tests, count, enter_folder, folder_teardown) != 0;
}
