/* Small programs on weft, for faults to strike.
 *
 * A program makes only those objects that its scene lacks. So when it runs again after a failure,
 * it goes on with all that the failed run left. It checks its own results, and a wrong one gives
 * WEFT_BREAKDOWN, which no fault causes. */
#ifndef WEFT_TESTS_SCENE_H
#define WEFT_TESTS_SCENE_H

#include <weft/weft.h>

#include "base/status.h"

typedef struct scene scene;

typedef struct program {
    weft_status (*run)(scene *s);

    /* For a solve. */
    const char *source; /* a generator's name or a file; NULL for the caller's arrays */
    weft_matrix_options matrix;
    weft_solver_options solver;
} program;

struct scene {
    const program *program;
    const char *device;
    int runs; /* it goes into the data, so that what an earlier run left is wrong */

    weft_context *context;
    weft_csr *csr, *other_csr;
    weft_matrix *matrix, *results[6];
    weft_solver *solver;
    weft_vec *b, *x, *y, *z, *scalar;
    weft_module *module;
    weft_job *job;
    weft_stream *stream, *streams[8];
    int stream_count;
    weft_event *event;
    weft_task_map *map;
    weft_recording *recording;
    weft_query_pool *queries;
    weft_pipe *pipe;
    double *memory;
    double *host; /* pinned */
};

/* Fills an empty slot of the scene, or returns the failure. */
#define HAVE(slot, call)                                                                           \
    do {                                                                                           \
        if (!(slot) && !((slot) = (call)))                                                         \
            return weft_error_status();                                                            \
    } while (0)

/* Opens the device if need be, and runs the program. */
weft_status scene_run(scene *s);
void scene_release(scene *s);

/* Both, in a new scene. */
weft_status scene_run_once(const program *chosen, const char *device);

weft_status expect_near(double got, double expected, double tolerance);

/* solves.c. The first serves any method, layout and source. */
weft_status solve(scene *s);
weft_status solve_after_an_update(scene *s);
weft_status solve_with_callbacks(scene *s);
weft_status update_duplicates_in_float(scene *s);
weft_status multiply_and_unpack(scene *s);
weft_status pack_a_plain_matrix(scene *s);
weft_status write_and_read_files(scene *s);

/* algebra.c */
weft_status combine_matrices(scene *s);

/* complex.c */
weft_status multiply_complex_matrices(scene *s);

/* lstsq.c */
weft_status fit_dependent_columns(scene *s);
weft_status find_largest_eigenvalues(scene *s);

/* multigrid.c */
weft_status solve_by_multigrid(scene *s);
weft_status solve_convection_by_multigrid(scene *s);
weft_status solve_with_hints(scene *s);
weft_status solve_a_saddle_point(scene *s);
weft_status solve_with_a_change(scene *s);
weft_status find_scaled_symmetry(scene *s);
weft_status solve_with_scaled_rows(scene *s);

/* renumbering.c */
weft_status solve_renumbered(scene *s);

/* statements.c */
weft_status fuse_statements(scene *s);
weft_status move_elements(scene *s);
weft_status upload_a_large_vector(scene *s);
weft_status record_statements(scene *s);
weft_status write_on_new_streams(scene *s);
weft_status lend_and_explain(scene *s);

/* tasks.c */
weft_status launch_a_task(scene *s);
weft_status map_on_streams(scene *s);
weft_status record_a_map(scene *s);
weft_status join_stages(scene *s);
weft_status make_modules_in_other_ways(scene *s);

#endif
