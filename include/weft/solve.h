/* Solvers for A x = b. See docs/solvers.md. */
#ifndef WEFT_SOLVE_H
#define WEFT_SOLVE_H

#include <weft/linop.h>

typedef struct weft_solver weft_solver;

typedef enum weft_method {
    WEFT_METHOD_AUTO = 0, /* with the preconditioner auto, it may also pick the direct method */
    WEFT_METHOD_CG,
    WEFT_METHOD_BICGSTAB,
    WEFT_METHOD_GMRES,
    WEFT_METHOD_MINRES, /* for a Hermitian A, with a definite preconditioner */
    WEFT_METHOD_DIRECT, /* weft_linop_direct with iterative refinement, and no preconditioner */
    WEFT_METHOD_COCG    /* for a complex A that equals its transpose, as its preconditioner does */
} weft_method;

/* Why a solve ended. */
typedef enum weft_reason {
    WEFT_REASON_NONE = 0,       /* it was refused, or a call inside it failed */
    WEFT_REASON_TOLERANCE,      /* the tolerance is met */
    WEFT_REASON_ROUNDING,       /* the residual is down to rounding; see `converged` */
    WEFT_REASON_MAX_ITERATIONS, /* the limit on iterations is reached */
    WEFT_REASON_STAGNATION,     /* the residual stopped falling */
    WEFT_REASON_SINGULAR,   /* A is singular: x is one of many if `converged`, else none exists */
    WEFT_REASON_INDEFINITE, /* CG found A or the preconditioner indefinite */
    WEFT_REASON_BREAKDOWN,  /* the method would divide by zero */
    WEFT_REASON_DIVERGENCE, /* the residual grew without bound */
    WEFT_REASON_NOT_FINITE, /* an overflow, or a NaN or an Inf from a callback */
    WEFT_REASON_MONITOR,    /* the monitor returned false */
    WEFT_REASON_ILL_CONDITIONED /* converged, but x has few correct digits; see `error` */
} weft_reason;

/* Called on the solving thread with the method's own relative residual, at each multiple of
 * `monitor_every` and after the last iteration. False stops the solve. */
typedef bool (*weft_monitor)(void *user, int64_t iteration, double residual);

/* A solve ends when |b - A x| <= max(tolerance |b|, absolute_tolerance), and the system with its
 * rows equilibrated has come to the same relative residual. With both tolerances at their defaults,
 * it goes on until the estimated error is under 1e-6 (float: 1e-3), or no longer falls. */
typedef struct weft_solver_options {
    size_t size;
    weft_method method;
    weft_precond precond;
    weft_operator preconditioner; /* when its `apply` is set, it stands in for `precond` */
    double tolerance; /* default 1e-8 (float: 1e-4), or what rounding allows; negative for none */
    double absolute_tolerance;
    int64_t max_iterations; /* default 10 times the rows for each method, and more while it gains */
    int32_t restart;        /* GMRES; default 30, at most 1000 */
    bool start_from_x;      /* otherwise a solve starts from zero */
    weft_monitor monitor;
    void *monitor_user;
    int64_t monitor_every; /* iterations between calls, each of which costs a wait; default 1 */
    weft_linop *preconditioner_linop; /* stands in for `precond`; the solver keeps it alive */

    /* For multigrid and schur; may be NULL. Auto takes schur from the start with `fields`, and else
     * multigrid with a `nullspace`. */
    const weft_hints *hints;
} weft_solver_options;

typedef struct weft_solve_result {
    size_t size;
    weft_method method;
    bool converged;
    int64_t iterations;
    double residual; /* |b - A x| / |b|, recomputed from x; 0 when b is 0 */
    double seconds;
    weft_method first_method;     /* differs from `method` when `auto` had to go on with another */
    double equilibrated_residual; /* `residual`, with each row divided by its scale */
    weft_reason reason;
    double error; /* an estimate of |x - solution| / |x|, which errs on the high side; may be Inf */
} weft_solve_result;

/* A reusable solver for a square matrix, which it keeps alive and whose updates it sees. */
WEFT_API weft_solver *weft_solver_create(weft_matrix *matrix, const weft_solver_options *options);

/* The same for any square operator. One that is not a matrix has no diagonal, so `precond` is
 * ignored. Over ranks, every rank gives the same options, and a monitor that stops one stops all.
 */
WEFT_API weft_solver *weft_solver_create_linop(weft_linop *op, const weft_solver_options *options);

/* The same for a callback on vectors of `length` elements, or on vectors distributed over ranks. */
WEFT_API weft_solver *weft_solver_create_operator(weft_context *context, weft_type type,
                                                  int64_t length, const weft_operator *op,
                                                  const weft_solver_options *options);
WEFT_API weft_solver *weft_solver_create_operator_in(weft_space *space, weft_type type,
                                                     const weft_operator *op,
                                                     const weft_solver_options *options);
WEFT_API void weft_solver_release(weft_solver *solver);

/* Replace these options for later solves, which compile and record nothing anew. Zero takes the
 * default. Over ranks, both are collective. */
WEFT_API weft_status weft_solver_set_tolerances(weft_solver *solver, double tolerance,
                                                double absolute_tolerance, int64_t max_iterations);
WEFT_API weft_status weft_solver_set_start_from_x(weft_solver *solver, bool start_from_x);

/* Solves A x = b and waits. `b` may be an expression, or x itself. Both have the precision of A,
 * and x is complex if A, b or the preconditioner is; a real A stays real in memory. WEFT_OK means
 * that the residual, recomputed from x, meets the tolerance, or under the default tolerance that it
 * is down to rounding. The result's `error` and `reason` tell how far x can be trusted. After
 * WEFT_NOT_CONVERGED or WEFT_BREAKDOWN, x is the best iterate, and after a monitor's WEFT_STOPPED
 * the last; `result` describes it. Any other failure, such as WEFT_INVALID or a callback's, leaves
 * x as it was or poisoned. `result` may be NULL; otherwise set its size first. A solver runs one
 * solve at a time. */
WEFT_API weft_status weft_solve(weft_solver *solver, weft_vec *b, weft_vec *x,
                                weft_solve_result *result);

/* b and x may be blocks. Each column then has a stopping test and a result of its own, which this
 * gives for the last solve; set result->size first. That solve's `result` has the worst of each
 * field, and its status is that of the first column that has not converged. */
WEFT_API weft_status weft_solver_get_result(weft_solver *solver, int32_t column,
                                            weft_solve_result *result);

/* For a solver's monitor alone: writes the present iterate to `x`, which is a vector like the
 * solve's own x but not that one. It changes no bit of the solve. GMRES forms its iterate only at
 * the end of a cycle, and so gives that of the last restart. */
WEFT_API weft_status weft_solver_get_iterate(weft_solver *solver, weft_vec *x);

typedef struct weft_solver_info {
    size_t size;
    weft_method method;         /* that ended the last solve; auto before the first */
    const char *preconditioner; /* in use: a weft_precond_name other than "auto", or "own" */

    /* Of the last solve: setting the preconditioner up or updating it, and all the rest. */
    double setup_seconds, solve_seconds;
    weft_linop_summary summary; /* the preconditioner's */
    const char *explanation;    /* lines of text: all of the above, and the reasons */
} weft_solver_info;

/* Fills `info`; set info->size first. Its strings last until the solver's next call. */
WEFT_API weft_status weft_solver_describe(weft_solver *solver, weft_solver_info *info);

/* The solver as an approximate inverse of its A, which keeps the solver alive. With `steps` of 0,
 * applying it is a whole solve from zero, for which WEFT_NOT_CONVERGED is no failure. Otherwise it
 * queues that many steps of any method but GMRES, which fall idle once their own residual meets the
 * tolerance. That does not wait, and is recordable if the solver's operators are. */
WEFT_API weft_linop *weft_linop_from_solver(weft_solver *solver, int32_t steps);

/* "auto", "cg", "bicgstab", "gmres", "minres", "direct" or "cocg"; NULL for any other value. */
WEFT_API const char *weft_method_name(weft_method method);

/* The constant's last words in lower case, such as "max_iterations"; NULL for any other value. */
WEFT_API const char *weft_reason_name(weft_reason reason);

#endif
