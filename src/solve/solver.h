/* What the parts of a solver share.
 *
 * A solve is a series of cycles. Each starts from the true residual r, scaled to suit the range of
 * the type, and has a Krylov method find a correction y with A y = r. The method's scalars and its
 * stopping test live on the device. The host then adds y to x and computes the residual anew.
 *
 * A residual is measured in two norms: the plain |r|, and the equilibrated |r / W|, where W holds
 * the scale of each row. Both must meet the tolerance.
 *
 * Statements here go unchecked: a failure spoils the recording, or poisons the next read. */
#ifndef WEFT_SOLVE_SOLVER_H
#define WEFT_SOLVE_SOLVER_H

#include <weft/block.h>
#include <weft/solve.h>

#include "base/text.h"
#include "precond/precond.h"

/* The scalars on the device that all methods share. They are elements of one vector, so one read
 * fetches them all. Norms are kept as squares. */
enum {
    WF_HALT,  /* a wf_halt */
    WF_STEPS, /* taken in this cycle */
    WF_PLAIN,
    WF_EQUILIBRATED,
    WF_SIZE, /* of y, where the method follows it */

    /* The merit is the larger of the two norms times its weight, and is 1 as a cycle starts. */
    WF_PLAIN_WEIGHT,
    WF_EQUILIBRATED_WEIGHT,
    WF_TARGET, /* the merit that ends the cycle */
    WF_FIRST,  /* the equilibrated norm at the start of the cycle */
    WF_LEAST,  /* the least equilibrated norm since, unless the method minimises the error */
    WF_BEST,   /* the least merit since, with its step and the size of y there */
    WF_BEST_STEP,
    WF_BEST_SIZE,

    /* A cycle may also have to go on until norm x gain <= WF_ERROR_TARGET |x|^2, where the norm is
     * that of wf_equilibrated_norm. */
    WF_STRETCH, /* the largest |M r|^2 over the norm of r, for the preconditioner M */
    WF_GAIN,    /* the method's estimate of |error|^2 over the norm */
    WF_MOST_GAIN,
    WF_ERROR_TARGET,
    WF_START_SIZE, /* of the x that y is added to */

    WF_UNIT,    /* by which r was divided */
    WF_SCRATCH, /* the first of those that a file outside a cycle names for itself */
    WF_SCALARS = WF_SCRATCH + 16
};

/* Whether A, unsymmetric as it stands, is a symmetric matrix with scaled rows. */
typedef enum wf_scaled_symmetry {
    WF_SYMMETRY_ABSENT, /* or of no use to this solver */
    WF_SYMMETRY_UNKNOWN,
    WF_SYMMETRY_FOUND,
    WF_SYMMETRY_PROVEN /* CG has converged by it */
} wf_scaled_symmetry;

/* What wf_inspect found. */
typedef struct wf_traits {
    bool known;
    uint64_t updates;         /* of the matrix and the divisor, at that time */
    uint64_t probed_revision; /* of the preconditioner, when its symmetry was probed */
    double asymmetry;         /* about |A - adjoint(A)| / |A| */
    double plain_asymmetry;   /* the same with the transpose */
    double negative_shift;    /* wf_find_negative_shift's, of a complex matrix; else 0 */

    /* 1 or -1 when the diagonal has only that sign, else 0. A complex one has that of its real
     * part, or unless A is Hermitian that of its imaginary part. */
    int sign;
    double least_diagonal;   /* of a matrix */
    double spread;           /* the largest scale of a row over the smallest */
    bool is_badly_scaled;    /* the spread is enough to stall a method */
    bool columns_are_scaled; /* and it comes from the units of x, not from those of the rows */
    bool scale_is_diagonal;  /* and not a size that comes from noise */
    double rounding;         /* |x| times this is under what rounding x does to r / W; may be 0 */
    double constant_gain;    /* |1| / |A 1 / W|; 0 until wf_probe_gains, as is the next */
    double noise_gain;       /* |M r| / |r / W| for a built-in M that is applied, and noise */
    double fingerprint;      /* a random sum of the scaled entries, which tells a change's size */
    bool gain_is_proven;     /* wf_proof's, for these values */
    bool is_singular;        /* by factors that auto has left, by noise, or by a drift of x */
    bool has_other_null_vector; /* than the constant, which noise has met */
    weft_vec *row_scale;        /* W, borrowed; NULL when all rows have the scale `uniform` */
    weft_vec *divisor; /* the preconditioner's, borrowed; NULL when it is constant, or none */
    bool calls_preconditioner; /* it is no division, so it has to be applied */
    bool preconditioner_is_unsymmetric, constant_is_null;
    bool is_shifted;   /* most rows' sums oppose their scales */
    bool has_odd_sums; /* some are not those of diffusion */
    wf_scaled_symmetry scaled_symmetry;
    bool was_unsymmetric; /* the last search for that found none; an update keeps this */
} wf_traits;

/* What accuracy.c keeps from one set of values to the next. */
typedef struct wf_proof {
    double gain;            /* of a solve that went on to rounding, or has followed one that did */
    double fingerprint;     /* of its values */
    int64_t steady_updates; /* in a row that have left the gain much as it was */
    double usual_change;    /* the most that one of those did to the fingerprint */
} wf_proof;

/* What renumber.c keeps. */
typedef struct wf_new_order {
    weft_vec *order, *place;         /* as in weft_renumbered; NULL while the given order holds */
    weft_linop *idle_preconditioner; /* that of the order which does not hold */
    weft_vec *start;                 /* the caller's x in the new order */
} wf_new_order;

/* What several.c keeps. */
typedef struct wf_several {
    uint64_t version; /* of the system, when a column last went alone */
    int to_come;      /* columns that will use the choice which the present solve makes */
    int columns;      /* of the last solve, with a result for each; 0 for a vector */
    weft_solve_result *results;
} wf_several;

/* The direct method's factors stand where a preconditioner would. */
#define WF_PRECOND_FACTORS ((weft_precond)15)

/* Why auto has left a candidate. */
typedef enum wf_cause { WF_TOO_SLOW, WF_FAILED, WF_SMALL, WF_NO_DIAGONAL } wf_cause;

/* What policy.c and weigh.c keep from solve to solve. */
typedef struct wf_choice {
    bool is_open;    /* the solver may change among the candidates */
    const char *why; /* it has the built-in preconditioner that it has; NULL for the next two */
    weft_precond left;
    wf_cause cause;
    bool is_ruled_out[WF_PRECOND_FACTORS + 1], was_slow[WF_PRECOND_FACTORS + 1];
    bool has_gpu; /* on any rank */
    int ranks;
    bool has_sampled_graph, is_planar;

    double jacobi_steps; /* that a solve was last expected to take */
    double lost;         /* what solves with Jacobi have cost beyond multigrid's */

    double direct_costs_over; /* by the graph's width */
    bool has_forecast;        /* from an ordering */
    wf_direct_forecast forecast;
    weft_linop *analysed; /* has that ordering, between the choice and the change */

    bool has_new_values;    /* the preconditioner was updated for this solve */
    bool has_old_structure; /* multigrid's is for other values than the present ones */
    bool has_drifted;       /* and is to be built anew */
    double steps_a_digit;   /* with that structure, when it was new; 0 until known */
} wf_choice;

/* Collective. Opens the choice, with figures that all ranks share. */
weft_status wf_open_choice(weft_solver *solver);

/* Both leave factors that auto chose: the first always, and the second before they would be made
 * anew for a system that was only small. */
weft_status wf_return_to_jacobi(weft_solver *solver);
weft_status wf_review_choice(weft_solver *solver);

/* Multigrid's set-up and a solve gain as much from a better order as this many products. */
int64_t wf_multigrid_products(const weft_solver *solver);

enum { WF_MOST_METHODS = 8, WF_LONGEST_RESTART = 1000 };

struct weft_solver {
    _Atomic int owners;
    weft_linop *op, *preconditioner; /* the second may be NULL */
    weft_context *context;
    weft_type matrix_type; /* of A and of W */
    weft_type type;        /* of the vectors: that, or complex while a real A has a complex b */
    weft_type real_type;   /* of their parts */
    weft_type scalar_type; /* double, unless the device has no fp64 */
    int64_t length;        /* of the system */
    weft_space *space;     /* NULL unless that is distributed over ranks */
    int64_t count;         /* the rows that this rank has */
    int columns;           /* of the vectors: 1, except in together.c */
    weft_matrix *matrix;   /* if `op` is one: the given matrix, or its renumbered copy */
    int64_t entries;       /* of that */
    double epsilon;        /* of the type */
    bool op_is_recordable, is_recordable;
    int round_steps; /* the steps that one recording should hold */

    weft_precond precond; /* the built-in one in use; none beside one of the user's */
    weft_linop *hinted;   /* from the start: schur, or multigrid where the user has given hints */
    weft_precond hinted_precond;
    wf_choice choice;
    wf_proof proof;
    wf_several several;

    double last_gain; /* for a solve that starts from x */

    weft_solve_result last; /* for weft_solver_describe, as are the next two */
    double setup_seconds;
    wf_text explanation;

    weft_solver_options options; /* with the defaults filled in */
    bool has_default_tolerance, has_default_limit;
    const struct wf_run *monitored; /* while its monitor runs */
    bool solving;
    bool nothing_to_pack; /* a solve has found no matrix that may yet pack itself */
    bool failed;          /* a call in the last solve, which may have left poison behind */

    weft_vec *b, *r, *y;
    weft_vec *spare[2]; /* for iterates between cycles; made when first needed */
    weft_vec *state, *scalar[WF_SCALARS];
    double seen[WF_SCALARS]; /* at the last wf_read_state */

    wf_traits traits;
    weft_vec *own_row_scale;               /* made when first needed */
    weft_vec *uniform, *uniform_inverse;   /* a power of two, which costs no pass over memory */
    weft_vec *diagonal, *symmetric_weight; /* made when a scaled symmetry is found */

    uint64_t revisions; /* the sum of the operators' */
    uint64_t epoch;     /* counts the times that the methods' states were dropped */
    weft_recording *product;
    weft_matrix *given_matrix;
    wf_new_order new_order;
    struct wf_krylov *krylov[WF_MOST_METHODS]; /* each made when its method is first used */
};

/* ---- solver.c ---- */

/* Makes a vector of the system's shape in *slot, unless one is there. */
weft_status wf_reserve_vector(weft_solver *solver, weft_vec **slot);

/* The same in the type of A. */
weft_status wf_reserve_scale(weft_solver *solver, weft_vec **slot);

/* Sets solver->type. Another than before costs the vectors and the methods' states, but neither the
 * traits nor the preconditioner. */
weft_status wf_use_type(weft_solver *solver, weft_type type);

/* 2 for complex values, and else 1. */
static inline int wf_parts_of(weft_type type) {
    return weft_type_is_complex(type) ? 2 : 1;
}

/* Those that the solver has itself, beside its methods'; the rest of the list is NULL. Each has an
 * element for each row, and renumbering permutes it. */
enum { WF_MOST_SYSTEM_VECTORS = 12 };
typedef struct wf_vector_list {
    weft_vec *vectors[WF_MOST_SYSTEM_VECTORS];
} wf_vector_list;
wf_vector_list wf_system_vectors(const weft_solver *solver);

/* Whether an operator from weft_linop_from_solver holds it. */
bool wf_serves_as_operator(const weft_solver *solver);

void wf_forget_recordings(weft_solver *solver);
void wf_release_methods(weft_solver *solver);

/* Refuses a solver whose own solve is under way. */
weft_status wf_check_idle(const weft_solver *solver);

/* Brings the operators and the traits up to date, and refuses a system that the options cannot
 * solve. */
weft_status wf_prepare(weft_solver *solver);

/* out = A in, and out = M in for the preconditioner M. */
weft_status wf_apply_operator(weft_solver *solver, weft_vec *in, weft_vec *out);
weft_status wf_apply_preconditioner(weft_solver *solver, weft_vec *in, weft_vec *out);

/* Records `count` calls of `body`, with indices from `first`, unless *recording is there. */
weft_status wf_record(weft_context *context, weft_status (*body)(void *user, int index), void *user,
                      int first, int count, weft_recording **recording);

/* r = A y, in a kernel of its own: each kernel with a product in it is compiled for each matrix. */
weft_status wf_multiply(weft_solver *solver);

/* ---- preconditioner.c ---- */

/* Makes the one that the options ask for. */
weft_status wf_take_preconditioner(weft_solver *solver);

bool wf_has_users_preconditioner(const weft_solver *solver);

/* Releases choice.analysed. */
void wf_drop_analysis(weft_solver *solver);

/* weft_precond_name, or "direct" for the factors. */
const char *wf_choice_name(weft_precond precond);

/* Subtracts the mean, if the constant is a null vector. */
weft_status wf_remove_null_constant(weft_solver *solver, weft_vec *v);

/* y = M r, for an M that is applied, less its part along such a vector. */
weft_status wf_precondition_r(weft_solver *solver);

/* How many null pivots the solver's factors have met, if it has factors, and whether they are those
 * of a singular matrix. */
int64_t wf_null_pivots(const weft_solver *solver);
bool wf_factors_are_singular(const weft_solver *solver);

/* All zeros where there is none. */
weft_linop_info wf_preconditioner_info(const weft_solver *solver);

/* A built-in one for the solver's matrix, in either order. */
weft_linop *wf_make_preconditioner(const weft_solver *solver, weft_matrix *matrix,
                                   weft_precond precond);
weft_status wf_update_preconditioner(weft_solver *solver);

/* Sets another built-in one up, and drops the methods' states. Call wf_prepare next. After a
 * failure the solver is as it was. */
weft_status wf_replace_preconditioner(weft_solver *solver, weft_precond precond);

/* ---- renumber.c ---- */

/* wf_prepare for a solve, with the matrix's renumbered copy if there is one that the solver can
 * use. It takes solver->b to that order. */
weft_status wf_prepare_in_best_order(weft_solver *solver);
void wf_use_given_order(weft_solver *solver);

/* Replaces *x, the caller's, with a vector that holds it in the solver's order. */
weft_status wf_take_start(weft_solver *solver, weft_vec **x);

/* The way back, as an expression or `x` itself. */
weft_vec *wf_in_given_order(const weft_solver *solver, weft_vec *x);

/* ---- options.c ---- */

/* Checks the options, fills in their defaults, and makes them the solver's. */
weft_status wf_take_options(weft_solver *solver, const weft_solver_options *options);

/* Collective. Fails unless all ranks have the same options. */
weft_status wf_compare_options(const weft_solver *solver);

/* ---- inspect.c ---- */

/* Fills solver->traits, unless they are those of the present matrix. */
weft_status wf_inspect(weft_solver *solver);

/* Before a built-in preconditioner that is applied takes the present one's place. The traits of the
 * matrix still hold then. */
weft_status wf_detach_traits(weft_solver *solver);

/* A vector whose image is under this share of |A| |v| is a null vector. Rounding the entries of a
 * singular matrix moves its zero eigenvalue by an epsilon or two, and a method's directions stay a
 * few times above that. Float has less room, as its ordinary systems come near. */
static inline double wf_null_bound(const weft_solver *solver) {
    return solver->real_type == WEFT_F64 ? 1e-14 : 1e-6;
}

/* The asymmetry that rounding leaves in a symmetric matrix, and in a test of it. */
static inline double wf_symmetry_bound(const weft_solver *solver) {
    return solver->real_type == WEFT_F64 ? 1e-11 : 4e-6;
}

/* Whether A is Hermitian within rounding, as a real symmetric one is, and that with a diagonal of
 * one sign. */
bool wf_is_hermitian(const weft_solver *solver);
bool wf_may_be_definite(const weft_solver *solver);

/* Whether A equals its transpose within rounding, and that without being Hermitian. */
bool wf_is_symmetric(const weft_solver *solver);
bool wf_is_complex_symmetric(const weft_solver *solver);

/* Whether its diagonal has zeros or both signs, and entries that are negligible in their rows. */
bool wf_has_no_diagonal(const weft_solver *solver);

/* ---- accuracy.c ---- */

/* Whether the user has left the tolerances alone, so that a solve goes on until the error is small.
 */
bool wf_seeks_error(const weft_solver *solver);

/* After wf_inspect: finds the gains in the traits, where they count. It overwrites y and r. */
weft_status wf_probe_gains(weft_solver *solver);

/* ---- symmetrise.c ---- */

/* Settles traits.scaled_symmetry if it is unknown, which takes a copy of the matrix on the host. */
weft_status wf_seek_scaled_symmetry(weft_solver *solver);

/* ---- residual.c ---- */

/* to = from, apart from the statements that follow, so that one compiled kernel does all copies. */
weft_status wf_copy_vector(weft_solver *solver, weft_vec *to, weft_vec *from);

/* Each row's index over all ranks, as an expression. */
weft_vec *wf_row_index(const weft_solver *solver);

/* The real scalars Re(a.b), with a conjugated, and v.v. */
weft_vec *wf_real_dot(weft_vec *a, weft_vec *b);
weft_vec *wf_square(weft_vec *v);

/* An expression of seeded real numbers between 1/2 and 1 in size, of either sign. None is small, so
 * every entry of a matrix shows in its product with them. */
weft_vec *wf_noise(const weft_solver *solver, int seed);

/* The expression v / W. It consumes a floating `v`. */
weft_vec *wf_equilibrate(const weft_solver *solver, weft_vec *v);

/* Divides r by WF_UNIT, which it chooses so that r and r / W lie equally far from 1, and sets the
 * two norms. It does not wait. */
void wf_normalise_residual(weft_solver *solver);

/* The norms of a residual are `unit` times these, so that none overflows or underflows. */
typedef struct wf_measurement {
    double unit, plain, equilibrated;
    double size; /* |x| of the x whose residual it is */

} wf_measurement;

/* Sets y to x = base + step y, and r to the normalised b_factor b - A x. A NULL base is zero. With
 * a step of 0, y is not read. */
weft_status wf_measure(weft_solver *solver, weft_vec *base, double step, double b_factor,
                       wf_measurement *found);

/* Sets r to the normalised b_factor b - r. */
weft_status wf_subtract_from_b(weft_solver *solver, double b_factor, wf_measurement *found);

/* Sets r to the normalised b, without a product. */
weft_status wf_measure_right_hand_side(weft_solver *solver, wf_measurement *found);

/* Measures by how much rounding x changes its residual. It overwrites y and r. */
weft_status wf_measure_rounding(weft_solver *solver, weft_vec *x, wf_measurement *found);

/* weft_read and weft_write for a vector of any floating type, with doubles on the host: two for a
 * complex element. */
weft_status wf_read_scalars(weft_vec *scalars, double *host);
weft_status wf_write_scalars(weft_vec *scalars, const double *host);

/* Waits, and fills solver->seen. */
weft_status wf_read_state(weft_solver *solver);

/* Collective. Sets *holds on each rank if it is set on one. */
weft_status wf_holds_on_any_rank(const weft_solver *solver, bool *holds);

#endif
