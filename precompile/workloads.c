/* The systems here are chosen for the paths on which they send a solver, and many cannot be solved.
 * Numbers and lengths are arguments of the kernels, so one small system of each kind is enough. */
#include "workloads.h"

#include <math.h>
#include <weft/algebra.h>
#include <weft/complex.h>
#include <weft/lstsq.h>

#include "base/status.h"
#include "base/util.h"
#include "precond/precond.h"
#include "primitives/primitives.h"
#include "runtime/layer.h"

/* Multigrid inverts the first outright, and has several levels for the second. */
enum { ROWS = 96, ENTRIES = 3 * ROWS, LONG_ROWS = 1536 };

/* A ring, in which row i is scale(i) (-1 - skew, diagonal + wobble (i mod 3), -1 + skew). */
typedef struct ring {
    double diagonal, wobble, skew;
    double spread;    /* of scale(i); 0 for none */
    bool scales_both; /* the columns like the rows, which keeps symmetry */
    bool is_similar;  /* the columns are scaled by the inverse */
    bool is_weak;     /* some diagonal entries are negligible */
    bool is_grid;     /* each row has four more neighbours, as in space */
    bool is_saddle;   /* every fifth diagonal entry is zero */
    double damping,
        turn; /* of a complex one: i damping on the diagonal, and i side turn beside it */
} ring;

static const ring systems[] = {
    {.diagonal = 2.1},
    {.diagonal = 2.1, .wobble = 0.1},
    {.diagonal = 2.1, .skew = 0.3},
    {.diagonal = 2.1, .wobble = 0.1, .skew = 0.3},
    {.diagonal = 2.1, .spread = 1e3},
    {.diagonal = 2.1, .spread = 1e9},
    {.diagonal = 2.1, .spread = 1e3, .scales_both = true},
    {.diagonal = 2.1, .spread = 1e9, .scales_both = true},
    {.diagonal = 2.1, .is_weak = true},
    {.diagonal = 2.1, .is_weak = true, .spread = 1e6},
    {.diagonal = 2}, /* singular, as are the next three */
    {.diagonal = 2, .spread = 4},
    {.diagonal = 2, .spread = 4, .is_similar = true},
    {.diagonal = 2, .spread = 4, .scales_both = true},
    {.diagonal = 1}, /* indefinite */
    {.diagonal = 0, .wobble = 1},
    {.diagonal = -2.1},
};

static double scale_of(const ring *s, int i) {
    return s->spread ? pow(s->spread, (double)(i % 7) / 6) : 1;
}

static double entry_of(const ring *s, int row, int side, int col) {
    double diagonal = s->is_weak && row % 16 == 0 ? 1e-3 : s->diagonal + s->wobble * (row % 3);
    diagonal = s->is_saddle && row % 5 == 0 ? 0 : diagonal;
    double scale = s->scales_both ? sqrt(scale_of(s, row) * scale_of(s, col)) : scale_of(s, row);
    scale /= s->is_similar ? scale_of(s, col) : 1;
    return scale * (side ? side * s->skew - 1 : diagonal);
}

static weft_matrix *make_matrix(weft_context *context, weft_type type, const ring *s, int rows) {
    static const int offsets[] = {-1, 0, 1, -12, 12, -144, 144};
    int32_t row[WF_COUNT(offsets) * LONG_ROWS], col[WF_COUNT(offsets) * LONG_ROWS];
    double values[2 * WF_COUNT(offsets) * LONG_ROWS];
    int64_t parts = weft_type_is_complex(type) ? 2 : 1;
    int length = s->is_grid ? (int)WF_COUNT(offsets) : 3;
    for (int e = 0; e < length * rows; e++) {
        int offset = offsets[e % length];
        row[e] = e / length;
        col[e] = (row[e] + offset + rows) % rows;
        int side = (offset > 0) - (offset < 0);
        values[parts * e] = entry_of(s, row[e], side, col[e]);
        if (parts == 2)
            values[parts * e + 1] = side ? side * s->turn : s->damping;
    }
    weft_arrays arrays = {WEFT_INIT(weft_arrays),
                          .format = WEFT_COO,
                          .rows = rows,
                          .cols = rows,
                          .entries = (int64_t)length * rows,
                          .row = row,
                          .col = col,
                          .values = values,
                          .row_type = WEFT_I32,
                          .col_type = WEFT_I32,
                          .value_type = parts == 2 ? WEFT_C128 : WEFT_F64};
    return weft_matrix_create(
        context, &arrays,
        &(weft_matrix_options){WEFT_INIT(weft_matrix_options), .type = type, .layout = "csr"});
}

/* What a workload is given. Each step leaves no statement pending, to fuse with the next one's. */
typedef struct problem {
    weft_context *context;
    weft_type type;
    weft_matrix *a;
    weft_vec *b, *x;
} problem;

/* ---- Solves ---- */

typedef struct watcher {
    weft_solver *solver;
    weft_vec *iterate;
} watcher;

static bool take_iterate(void *user, int64_t iteration, double residual) {
    const watcher *self = user;
    (void)iteration, (void)residual;
    return weft_solver_get_iterate(self->solver, self->iterate) == WEFT_OK;
}

static weft_status solve_with(const problem *p, weft_solver_options options) {
    watcher watching = {.iterate =
                            options.monitor ? weft_vec_zeros(p->context, p->type, ROWS) : NULL};
    options.monitor_user = &watching;
    weft_solver *solver = watching.solver = weft_solver_create(p->a, &options);
    weft_status status = weft_solve(solver, p->b, p->x, NULL);
    weft_solver_release(solver);
    weft_vec_release(watching.iterate);
    bool is_verdict = status == WEFT_NOT_CONVERGED || status == WEFT_BREAKDOWN;
    bool is_refusal = solver && status == WEFT_INVALID;
    return is_verdict || is_refusal ? weft_flush(p->context) : status;
}

static weft_status solve_every_way(const problem *p, weft_method method) {
    static const weft_solver_options ways[] = {
        {.max_iterations = 3},
        {.start_from_x = true},
        {.tolerance = -1},
        {.restart = 2},
        {.restart = ROWS},
        {.max_iterations = 3, .monitor = take_iterate},
        {.max_iterations = 3, .monitor = take_iterate, .start_from_x = true},
    };
    static const weft_precond preconds[] = {WEFT_PRECOND_AUTO, WEFT_PRECOND_JACOBI,
                                            WEFT_PRECOND_NONE, WEFT_PRECOND_AMG};
    bool is_direct = method == WEFT_METHOD_DIRECT;
    if (is_direct && !wf_direct_is_present())
        return WEFT_OK;
    for (size_t i = 0; i < (is_direct ? 1 : WF_COUNT(preconds)) * WF_COUNT(ways); i++) {
        weft_solver_options options = ways[i % WF_COUNT(ways)];
        options.size = sizeof options;
        options.method = method;
        options.precond = preconds[i / WF_COUNT(ways)];
        WF_TRY(solve_with(p, options));
    }
    return WEFT_OK;
}

/* ---- Matrices ---- */

static weft_status assign_now(const problem *p, weft_vec *to, weft_vec *value) {
    WF_TRY(weft_assign(to, value));
    return weft_flush(p->context);
}

static weft_status multiply(const problem *p) {
    WF_TRY(assign_now(p, p->x, weft_spmv(p->a, p->b)));
    for (int beta = 0; beta < 2; beta++) {
        WF_TRY(weft_matvec(2, p->a, p->b, beta, p->x));
        WF_TRY(weft_flush(p->context));
        WF_TRY(weft_matvec(2, p->a, p->x, beta, p->x));
        WF_TRY(weft_flush(p->context));
    }
    WF_TRY(assign_now(p, p->x, weft_spmv_transposed(p->a, p->b)));
    WF_TRY(assign_now(p, p->x, weft_diagonal(p->a)));

    double read[ROWS];
    WF_TRY(weft_read(weft_spmv(p->a, p->b), read));
    WF_TRY(weft_read(weft_cast(p->b, p->type == WEFT_F64 ? WEFT_F32 : WEFT_F64), read));

    /* A program may start with b filled and copied to x, and end with the residual. */
    double residual = 0;
    WF_TRY(weft_assign(p->b, 1));
    WF_TRY(assign_now(p, p->x, p->b));
    WF_TRY(weft_get(weft_norm(weft_sub(p->b, weft_spmv(p->a, p->x))), 0, &residual));

    /* The command makes b in this way, and checks its range. */
    double largest = 0;
    WF_TRY(weft_assign(p->x, weft_spmv(p->a, p->b)));
    return weft_get(weft_max(weft_abs(p->x)), 0, &largest);
}

static weft_status update(const problem *p) {
    static const double values[ENTRIES] = {1};
    WF_TRY(weft_matrix_update_from(p->a, values));
    return weft_flush(p->context);
}

/* A CPU assembles host arrays with no kernel. These are the one entry 0 at (0, 0). */
static weft_status assemble_on_device(const problem *p) {
    void *zeros = weft_alloc_zeroed(p->context, sizeof(double));
    if (!zeros)
        return weft_error_status();
    weft_arrays arrays = {
        WEFT_INIT(weft_arrays), .format = WEFT_COO,   .rows = 1,        .cols = 1,
        .entries = 1,           .row = zeros,         .col = zeros,     .values = zeros,
        .row_type = WEFT_I32,   .col_type = WEFT_I32, .on_device = true};
    weft_matrix *matrix = weft_matrix_create(p->context, &arrays, NULL);
    weft_status status = matrix ? WEFT_OK : weft_error_status();
    weft_matrix_release(matrix);
    weft_free(p->context, zeros);
    return status;
}

/* Python's 2 * A fills the scales of both sides in one kernel. */
static weft_status fill_both(const problem *p) {
    WF_TRY(weft_assign(p->b, 2));
    WF_TRY(weft_assign(p->x, 1));
    return weft_flush(p->context);
}

static weft_status use_algebra(const problem *p) {
    static const int32_t first = 0;
    weft_vec *list = weft_vec_from(p->context, WEFT_I32, 1, &first);
    weft_vec *all = weft_keep(weft_index(p->context, WEFT_I64, ROWS)); /* as Python's None */
    weft_matrix *made[8] = {NULL};
    bool ok = list && all && weft_matrix_add(1, p->a, 1, p->a, &made[0]) == WEFT_OK &&
              weft_matrix_multiply(p->a, p->a, &made[1]) == WEFT_OK &&
              weft_matrix_galerkin(p->a, p->a, p->a, &made[2]) == WEFT_OK &&
              weft_matrix_transpose(p->a, &made[3]) == WEFT_OK &&
              weft_matrix_scale(p->b, p->a, p->b, &made[4]) == WEFT_OK &&
              weft_matrix_select(p->a, list, list, &made[5]) == WEFT_OK &&
              weft_matrix_select(p->a, list, all, &made[6]) == WEFT_OK &&
              weft_matrix_add(1, p->a, 1, made[1], &made[7]) == WEFT_OK;
    for (size_t i = 0; i < WF_COUNT(made); i++)
        weft_matrix_release(made[i]);
    weft_vec_release(list);
    weft_vec_release(all);
    return ok ? WEFT_OK : weft_error_status();
}

/* The ordering's module also makes a renumbered copy, with which a solver gathers its vectors. */
static weft_status renumber(const problem *p) {
    weft_vec *order = weft_matrix_ordering(p->a);
    weft_status status =
        order ? assign_now(p, p->x, weft_gather(p->b, order)) : weft_error_status();
    weft_vec_release(order);
    return status;
}

/* The one primitive with a module for each type. Its only segment is empty. */
static weft_status reduce_segments(const problem *p) {
    weft_stream *stream = weft_current_stream(p->context);
    int64_t *memory = weft_alloc(p->context, 3 * sizeof *memory);
    if (!memory)
        return weft_error_status();
    wf_segments segments = {.count = 1, .starts = wf_indices64(memory)};
    weft_type types[] = {p->type, p->type == WEFT_F64 ? WEFT_I64 : WEFT_I32};
    weft_status status = wf_memset(stream, memory, 0, 3 * sizeof *memory);
    for (size_t i = 0; i < WF_COUNT(types) && status == WEFT_OK; i++)
        status = wf_segmented_reduce(stream, WF_REDUCE_SUM, types[i], memory + 2, memory,
                                     (wf_indices){0}, segments);
    wf_free_on(stream, memory);
    return status;
}

/* The solvers' kernels round incomplete factors are those round multigrid. */
static weft_status apply_factors(const problem *p) {
    weft_linop *factors = weft_linop_preconditioner(p->a, WEFT_PRECOND_ILU);
    weft_status status = weft_linop_apply(factors, p->b, p->x);
    weft_linop_release(factors);
    return status;
}

static weft_status use_matrix(const problem *p) {
    WF_TRY(multiply(p));
    WF_TRY(fill_both(p));
    WF_TRY(use_algebra(p));
    WF_TRY(renumber(p));
    WF_TRY(apply_factors(p));
    WF_TRY(assemble_on_device(p));
    WF_TRY(reduce_segments(p));
    return update(p);
}

/* ---- Multigrid ---- */

/* Its first level keeps P, keeps G P, is the last before one that is only smoothed, is the only
 * one, has its spectrum estimated, and is singular. */
static const ring hierarchies[] = {
    {.diagonal = 6.01, .is_grid = true},
    {.diagonal = 2.01, .wobble = 0.01, .skew = 0.1},
    {.diagonal = 9, .wobble = 0.1},
    {.diagonal = 20},
    {.diagonal = 1.2},
    {.diagonal = 2},
};

static weft_status revisit_a_level(const problem *p) {
    weft_linop *amg = weft_linop_amg(p->a, NULL);
    weft_linop_apply(amg, p->b, p->x);
    weft_status status = amg ? wf_amg_rehearse_revisit(amg) : weft_error_status();
    if (status == WEFT_OK)
        status = weft_linop_apply(amg, p->b, p->x);
    weft_linop_release(amg);
    return status;
}

static weft_status use_multigrid(const problem *p) {
    WF_TRY(revisit_a_level(p));
    for (int method = WEFT_METHOD_CG; method <= WEFT_METHOD_MINRES; method++)
        WF_TRY(solve_with(p, (weft_solver_options){WEFT_INIT(weft_solver_options), .method = method,
                                                   .precond = WEFT_PRECOND_AMG,
                                                   .max_iterations = 40}));
    weft_vec *points = weft_vec_zeros(p->context, WEFT_F64, LONG_ROWS);
    weft_vec *two = weft_vec_full(p->context, p->type, INT64_C(2) * LONG_ROWS, 1);
    weft_set(two, 0, 2);
    weft_hints hints = {WEFT_INIT(weft_hints), .dimensions = 2, .coordinates = points,
                        .nullspace = two};
    weft_status status = solve_with(p, (weft_solver_options){WEFT_INIT(weft_solver_options),
                                                             .max_iterations = 2, .hints = &hints});
    weft_vec_release(points);
    weft_vec_release(two);
    return status;
}

/* ---- Saddle points ---- */

/* The second takes the commutator. */
static const ring saddles[] = {
    {.diagonal = 6.01, .is_grid = true, .is_saddle = true},
    {.diagonal = 6.01, .skew = 20, .is_grid = true, .is_saddle = true},
};

static weft_status use_schur(const problem *p) {
    bool is_saddle = false;
    WF_TRY(wf_is_saddle_point(p->a, &is_saddle));
    int32_t numbers[LONG_ROWS];
    for (int row = 0; row < LONG_ROWS; row++)
        numbers[row] = row % 5 == 0;
    weft_vec *fields = weft_vec_from(p->context, WEFT_I32, LONG_ROWS, numbers);
    weft_hints hints = {WEFT_INIT(weft_hints), .near_nullspace = p->b, .nullspace = p->b,
                        .fields = fields};
    weft_status status = fields ? WEFT_OK : weft_error_status();
    for (int run = 0; run < 4 && status == WEFT_OK; run++)
        status =
            solve_with(p, (weft_solver_options){WEFT_INIT(weft_solver_options),
                                                .method = run % 2 ? WEFT_METHOD_GMRES : 0,
                                                .precond = WEFT_PRECOND_SCHUR, .max_iterations = 2,
                                                .hints = run / 2 ? &hints : NULL});
    weft_vec_release(fields);
    return status;
}

/* ---- Least squares, in double and without damping ---- */

/* With no scales, with those of the rows, and with those of the columns. */
static const ring fits[] = {
    {.diagonal = 3},
    {.diagonal = 3, .spread = 1e6},
    {.diagonal = 2, .spread = 1e3, .is_similar = true},
    {.diagonal = 2, .spread = 1e4, .scales_both = true},
};

static weft_status fit(const problem *p) {
    weft_status status = weft_lstsq(p->a, p->b, p->x, NULL, NULL);
    return status == WEFT_NOT_CONVERGED ? WEFT_OK : status;
}

/* ---- Complex systems, in double and with no options: by the direct method, and by Jacobi ---- */

/* Hermitian, symmetric and neither, with a diagonal that varies and one that does not. Then a
 * wave's negative shift, badly scaled rows, and two that Jacobi finishes itself. */
static const ring complex_systems[] = {
    {.diagonal = 2.1, .turn = 0.1, .wobble = 0.1},
    {.diagonal = 2.1, .turn = 0.1},
    {.diagonal = 2.1, .damping = 0.1, .wobble = 0.1},
    {.diagonal = 2.1, .damping = 0.1},
    {.diagonal = 2.1, .damping = 0.1, .skew = 0.3, .wobble = 0.1},
    {.diagonal = 2.1, .damping = 0.1, .skew = 0.3},
    {.diagonal = 1.9, .damping = 0.1, .wobble = 0.01},
    {.diagonal = 2.1, .damping = 0.1, .spread = 1e9},
    {.diagonal = 200, .damping = 0.1},
    {.diagonal = 200, .damping = 0.1, .wobble = 0.1},
};

static weft_status solve_complex(const problem *p) {
    WF_TRY(weft_flush(p->context));
    WF_TRY(assign_now(p, p->x, weft_spmv(p->a, p->b)));
    weft_solver_options options = {WEFT_INIT(weft_solver_options), .start_from_x = true};
    WF_TRY(solve_with(p, options)); /* a start keeps a small system from the direct method */
    options.start_from_x = false;
    return solve_with(p, options);
}

/* ---- The list ---- */

enum { MATRICES, MULTIGRID, SADDLES, FIRST_METHOD, FITS = WORKLOADS / 2 - 1 };

static weft_status run_on(weft_context *context, weft_type type, const ring *s, int task) {
    int rows = task == MULTIGRID || task == SADDLES ? LONG_ROWS : ROWS;
    problem p = {context, type, make_matrix(context, type, s, rows),
                 weft_vec_full(context, type, rows, 1), weft_vec_zeros(context, type, rows)};
    weft_status status = p.a && p.b && p.x ? weft_set(p.b, 0, ROWS) : weft_error_status();
    if (status == WEFT_OK && weft_type_is_complex(type))
        status = solve_complex(&p);
    else if (status == WEFT_OK && task == FITS)
        status = fit(&p);
    else if (status == WEFT_OK && task >= FIRST_METHOD)
        status = solve_every_way(&p, (weft_method)(task - FIRST_METHOD));
    else if (status == WEFT_OK && task == SADDLES)
        status = use_schur(&p);
    else if (status == WEFT_OK)
        status = task == MULTIGRID ? use_multigrid(&p) : use_matrix(&p);
    weft_vec_release(p.x);
    weft_vec_release(p.b);
    weft_matrix_release(p.a);
    return status;
}

weft_status run_workload(weft_context *context, int index) {
    int task = index / 2;
    if (index == WORKLOADS - 1) {
        for (size_t i = 0; i < WF_COUNT(complex_systems); i++)
            WF_TRY(run_on(context, WEFT_C128, &complex_systems[i], task));
        return WEFT_OK;
    }
    const ring *rings = task == MULTIGRID ? hierarchies
                        : task == SADDLES ? saddles
                        : task == FITS    ? fits
                                          : systems;
    size_t count = task == MATRICES    ? 1
                   : task == MULTIGRID ? WF_COUNT(hierarchies)
                   : task == SADDLES   ? WF_COUNT(saddles)
                   : task == FITS      ? WF_COUNT(fits)
                                       : WF_COUNT(systems);
    for (size_t i = 0; i < count; i++)
        WF_TRY(run_on(context, index % 2 ? WEFT_F32 : WEFT_F64, &rings[i], task));
    return WEFT_OK;
}
