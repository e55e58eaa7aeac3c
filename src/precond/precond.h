/* The built-in preconditioners. Each turns a square matrix into an operator that approximates its
 * inverse, through the public API alone. registry.c lists them. */
#ifndef WEFT_PRECOND_PRECOND_H
#define WEFT_PRECOND_PRECOND_H

#include <weft/complex.h>
#include <weft/linop.h>

/* Makes the operator, and leaves the work to its `setup` and `update`. */
typedef weft_linop *wf_precond_maker(weft_matrix *matrix);

wf_precond_maker wf_make_amg, wf_make_jacobi, wf_make_none;

/* ILU and incomplete Cholesky. They factor on one host thread, and over ranks are block Jacobi. The
 * factors depend on the order of the unknowns, so a renumbered copy gets another operator. */
wf_precond_maker wf_make_ilu, wf_make_ic;

/* What they cost on this rank. An application moves 8 bytes for each entry and about 80 for each
 * row. A CPU does that on one thread. On a GPU it also waits for 2 * levels levels, each about a
 * microsecond, and for its launches. */
typedef struct wf_incomplete_facts {
    int64_t entries; /* of both triangles and the diagonal: mostly 1 to 5 times the matrix's */
    int64_t levels;  /* of one triangle: some hundreds, or about 1,000 */
    int64_t launches;
    int64_t attempts, work; /* the last update's factorisations, and their multiply-adds */
    double shift;           /* of the diagonal, which is scaled to 1 */

    /* The share of a random error that 8 steps left: good to 0.1, and unstable from 0.5. */
    double error_left;
} wf_incomplete_facts;

/* Borrowed, and as of the last update. NULL for any other operator. */
const wf_incomplete_facts *wf_incomplete_facts_of(const weft_linop *op);

/* A bound on the host memory of their first attempt. Later ones are made only where they fit.
 * `parts` is 2 for a complex matrix, and else 1. */
double wf_incomplete_bytes(int64_t rows, int64_t entries, int parts, bool is_cholesky);

/* Jacobi by the size of the diagonal, for MINRES. It takes a zero there too. */
wf_precond_maker wf_make_definite_jacobi;

/* Jacobi itself while the diagonal has no zero, and else that. */
wf_precond_maker wf_make_lenient_jacobi;

/* The block preconditioner for saddle points. Its diagonal form is positive definite, as MINRES
 * needs, and its triangular form saves other methods half of their steps. weft_linop_schur takes
 * the first for a symmetric matrix. */
typedef enum wf_schur_form {
    WF_SCHUR_BY_MATRIX,
    WF_SCHUR_DIAGONAL,
    WF_SCHUR_TRIANGULAR
} wf_schur_form;
wf_precond_maker wf_make_schur;
weft_linop *wf_make_schur_as(weft_matrix *matrix, const weft_hints *hints, wf_schur_form form);

/* Whether that would find its fields in a square matrix, with blocks that look definite and no more
 * constraints than other unknowns. Where the diagonal has one sign, a sample of the rows mostly
 * settles it. Else it costs about 30 products. It is collective. */
weft_status wf_is_saddle_point(weft_matrix *matrix, bool *is_saddle);

/* An expression of numbers between 1/2 and 1 in size, of either sign, for indices of WEFT_U64 and a
 * seed under 16. */
weft_vec *wf_noise_at(weft_vec *index, int seed, weft_type type);

/* In epsilons: the most that A may leave of a null vector, as the root mean square of the rows over
 * their scales. Multigrid and the solvers must agree, or a solver would trust an x that lacks its
 * constant. */
enum { WF_NULL_IMAGE = 8 };

/* Refuses a zero on the matrix's diagonal, which is given as an expression, for the preconditioner
 * of that name. */
weft_status wf_check_diagonal(weft_matrix *matrix, weft_vec *diagonal, const char *name);

/* Collective, for a distributed matrix. *obstacle is NULL, or says why multigrid should not be
 * tried unasked. */
weft_status wf_amg_find_obstacle(weft_matrix *matrix, bool is_symmetric, const char **obstacle);

/* ---- Multigrid and schur for a complex matrix ---- */

/* The preconditioner that `make` gives for a real matrix which stands in for the complex one. It is
 * Hermitian for a Hermitian matrix, and symmetric for a symmetric one, if `make`'s is symmetric. */
typedef weft_linop *wf_hinted_maker(weft_matrix *matrix, const weft_hints *hints);
weft_linop *wf_make_by_stand_in(weft_matrix *matrix, const weft_hints *hints,
                                wf_hinted_maker *make);

/* That real matrix, for the present values. NULL after a failure. */
weft_matrix *wf_make_stand_in(weft_matrix *matrix);

/* Collective. Where most rows have a sum that opposes their diagonal entry, as in a Helmholtz
 * problem, *shift is the mean ratio of the two. Else it is 0. */
weft_status wf_find_negative_shift(weft_matrix *matrix, double *shift);

/* Of the diagonals of multigrid's levels and the last one's pivots, on this rank. The cycle of a
 * symmetric matrix is definite if all ranks have only one. */
typedef struct wf_signs {
    bool has_negative, has_positive;
} wf_signs;

/* weft_linop_amg, with more spent on the set-up to save steps. */
weft_linop *wf_amg_for_many_steps(weft_matrix *matrix, const weft_hints *hints);

/* Has each later set-up of a real matrix's multigrid add to `signs`, which outlives the operator.
 * It also spends more on the set-up to save steps, since each has many columns. */
void wf_amg_serve_eigensolver(weft_linop *op, wf_signs *signs);

/* For gathering the kernels that come with the library: has a small hierarchy, once it is built,
 * visit a level twice, as only large ones do. */
weft_status wf_amg_rehearse_revisit(weft_linop *op);

/* ---- The direct method ---- */

typedef struct wf_direct wf_direct;

/* The seconds are a model's, for one core, and depend on the counts alone. */
typedef struct wf_direct_forecast {
    double entries, flops;   /* of the factors, and to find them */
    int64_t bytes;           /* of host memory, while it factors */
    double analysis_seconds; /* that are still to be spent */
    double factor_seconds, solve_seconds;
} wf_direct_forecast;

/* What the last update has found. */
typedef struct wf_direct_facts {
    bool is_symmetric;
    int64_t null_pivots; /* the matrix is singular, with about so many null vectors */
    int64_t analyses;    /* in the operator's life */

    /* The eigenvalues below zero of a real symmetric matrix, after wf_direct_want_inertia. */
    int64_t negative_pivots;
} wf_direct_facts;

/* Whether its library can be opened. The first call opens it, in about a millisecond. */
bool wf_direct_is_present(void);

/* Whether the host has so much memory left, within the process's limits. */
bool wf_direct_fits(int64_t bytes);

/* A forecast with no ordering, for the price of a few products. On a mesh it is right within a
 * small factor. On a graph with hubs, such as a circuit's, it can be far too high. It stops as soon
 * as analysis and factors together are seen to take over `most_seconds`, and is then too low,
 * as it is for a distributed matrix. */
weft_status wf_direct_guess(weft_matrix *matrix, bool is_symmetric, double most_seconds,
                            wf_direct_forecast *forecast);

/* weft_linop_direct, with its state for the calls below, which lasts as long as the operator. */
weft_linop *wf_direct_create(weft_matrix *matrix, wf_direct **state);

/* Collective. The forecast of the analysis, which the operator's next update goes on from. */
weft_status wf_direct_analyse(wf_direct *self, wf_direct_forecast *forecast);

/* Borrowed; NULL for any other operator. */
wf_direct *wf_direct_state_of(const weft_linop *op);

/* Before the first update: keeps to factors whose pivots can be counted. */
void wf_direct_want_inertia(wf_direct *self);

/* For an operator that is up to date. */
wf_direct_facts wf_direct_facts_of(const wf_direct *self);

#endif
