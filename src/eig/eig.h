/* What the parts of the eigensolver share. docs/eigenvalues.md describes the method.
 *
 * It always seeks the smallest eigenvalues of sign * A, and `theta` and shifts are in those terms.
 * Every rank has the same small matrices, and so makes the same choices. */
#ifndef WEFT_EIG_EIG_H
#define WEFT_EIG_EIG_H

#include <float.h>

#include <weft/block.h>
#include <weft/complex.h>
#include <weft/eig.h>

#include "base/status.h"
#include "dense/tall.h"
#include "eig/small.h"
#include "precond/precond.h"

enum { WF_EIG_MOST_WIDTH = 48 };

/* D is a diagonal of positive numbers with the size of A's rows, mostly its own diagonal. */
typedef struct wf_eig_traits {
    weft_vec *a_root, *b_root; /* of D and of B's diagonal */
    double least_quotient;     /* of sign * A's diagonal and B's: a bound on the first eigenvalue */
    double least_size, most_size; /* of D over B's diagonal */
    bool may_be_definite;         /* sign * A, or semidefinite */
} wf_eig_traits;

/* Of each column x of a block, with r = A x - lambda B x and S = max(D, |lambda| diag B). */
typedef struct wf_eig_pair {
    double theta;
    double residual; /* |r|, weighted by the inverse of B's diagonal */
    double size;     /* x^H S x: the eigenvalue, if nothing cancelled */
    double error; /* the backward error: |r| weighted by the inverse of S, over the root of that */
} wf_eig_pair;

/* Blocks whose first columns are eigenvectors, and whose others are zero. */
typedef struct wf_eig_found {
    weft_vec **blocks;
    int block_count;
    int64_t count; /* of the pairs; each block but the last has `batch` of them */
    double *thetas;
    double error;
} wf_eig_found;

typedef enum wf_eig_kind { WF_EIG_JACOBI, WF_EIG_OPERATOR, WF_EIG_FACTORS } wf_eig_kind;

/* An approximate inverse of sign * A - shift * B. */
typedef struct wf_eig_preconditioner {
    wf_eig_kind kind;
    weft_precond precond; /* of an operator that is not the user's */
    double shift;
    weft_linop *op;
    weft_vec *parts[2]; /* for an operator of the real form: its input and output */
    weft_vec *divisor;  /* Jacobi's */
    wf_signs signs;     /* multigrid's */
} wf_eig_preconditioner;

/* What shift.c keeps. Costs are a model's seconds. */
typedef struct wf_eig_policy {
    int64_t changed_at; /* the iteration */
    wf_direct_forecast forecast;
    double guessed_for; /* the budget */
    int changes;        /* in this batch */

    /* The lowest shift that has proved to lie inside the spectrum, and how many eigenvalues below
     * it were known then. */
    double ceiling;
    int64_t known_below_ceiling;

    /* 0 until the block is stuck on one eigenvalue. Then it is the least margin of a shift, and
     * what Rayleigh-Ritz holds against a new direction. */
    double damping;
    bool is_analysed;
    bool shuns_factors, shuns_multigrid;
} wf_eig_policy;

/* How the present batch is getting on. */
typedef struct wf_eig_progress {
    double digits_left; /* summed over the pairs */
    double least_digits_left, least_trace;
    int64_t gained_at;
    int32_t settled;         /* the first pairs that need no more work, short of the last wanted */
    double digits_before[8]; /* at the last iterations, by their number */
} wf_eig_progress;

typedef struct wf_eig {
    weft_matrix *a, *b;
    weft_eig_options options;
    weft_context *context;
    wf_tall_shape shape;
    weft_type real_type;
    int64_t length, first; /* the rows of all ranks, and where this one's start */
    int32_t rank, ranks;
    int64_t entries;
    double sign, epsilon;
    int64_t count;
    int32_t width, batch; /* the columns of a block, and the most that it is to find */
    bool is_dense;        /* the matrices are taken to the host whole */
    wf_eig_traits traits;

    /* The iterates, the last steps, the new directions, and their products. */
    weft_vec *x, *p, *w, *aw, *bw, *r;
    weft_vec *lambdas, *roots; /* rows; the second has those of their sizes */
    weft_vec *norms;           /* three rows */
    wf_room room;
    wf_small pap; /* P^H sign A P, with as many rows as P has columns that are not zero */
    wf_eig_pair pairs[WF_EIG_MOST_WIDTH];
    int32_t wanted; /* of those */
    uint64_t seed;

    wf_eig_found found;
    wf_eig_preconditioner preconditioner;
    wf_eig_policy policy;
    wf_eig_progress progress;
    int64_t iterations;
    weft_reason reason;
} wf_eig;

/* A block that goes into a dense product, with up to two more beside it. */
typedef struct wf_blocks {
    weft_vec *of[WF_MOST_SIDE_BY_SIDE];
} wf_blocks;
#define WF_BLOCKS(...) ((wf_blocks){{__VA_ARGS__}})

static inline bool wf_eig_is_double(const wf_eig *self) {
    return self->real_type == WEFT_F64;
}

static inline bool wf_eig_has_converged(const wf_eig *self) {
    return self->reason == WEFT_REASON_TOLERANCE || self->reason == WEFT_REASON_ROUNDING;
}

/* Whether the rows differ so much in size that rounding at the size of the greatest would show. */
static inline bool wf_eig_is_graded(const wf_eig *self) {
    return self->traits.most_size > 1e4 * self->traits.least_size;
}

/* ---- blocks.c ---- */

weft_vec *wf_eig_new_block(const wf_eig *self);
weft_vec *wf_eig_new_vector(const wf_eig *self);
weft_status wf_eig_equip(wf_eig *self);
void wf_eig_drop_blocks(wf_eig *self);

/* One statement by itself, so that it fuses with no other and its kernel is always the same. */
weft_status wf_eig_set(const wf_eig *self, weft_vec *to, weft_vec *value);

/* Numbers from -1 to 1, new each time, and the same at any count of ranks. */
weft_status wf_eig_fill_noise(wf_eig *self, weft_vec *block);

/* Gives B times the block in *product, which is `bw` or without a B the block itself. */
weft_status wf_eig_times_b(const wf_eig *self, weft_vec *block, weft_vec **product);

/* *gram = left^H right. It takes room for two. */
weft_status wf_eig_gram(const wf_eig *self, wf_room *room, wf_blocks left, wf_blocks right,
                        wf_small *gram);

/* to = from c + beta to. It takes room for one. */
weft_status wf_eig_combine(const wf_eig *self, wf_room room, wf_blocks from, wf_small c,
                           double beta, wf_blocks to);

static inline void wf_eig_swap(weft_vec **a, weft_vec **b) {
    weft_vec *first = *a;
    *a = *b;
    *b = first;
}

/* ---- inspect.c ---- */

/* Finds the traits, and refuses matrices that are not finite, not Hermitian, or as B not definite.
 */
weft_status wf_eig_inspect(wf_eig *self);
weft_status wf_eig_refuse_indefinite_b(void);

/* The real part of the diagonal of sign * A, and of B, as expressions. */
weft_vec *wf_eig_diagonal_of_a(const wf_eig *self);
weft_vec *wf_eig_diagonal_of_b(const wf_eig *self);

/* ---- lobpcg.c and dense.c, either of which fills `found` ---- */

weft_status wf_eig_iterate(wf_eig *self);
weft_status wf_eig_solve_dense(wf_eig *self);

/* ---- ritz.c: the algebra of the small matrices. Each takes room for 12. ---- */

/* From gram = [X P W]^H B W, the C for which [X P W] C is orthonormal and orthogonal to X and P, as
 * far as rounding allows. Rounding errors grow by the root of *gain. */
weft_status wf_eig_orthonormaliser(const wf_eig *self, wf_room *room, wf_small gram, wf_small *c,
                                   double *gain);

/* From gram = [X P W]^H [AW BW R], the C for which [X P W] C is the next [X P]. It sets the thetas
 * and `pap`. The first `x_count` columns of X count: all, or at the start none. */
weft_status wf_eig_rayleigh_ritz(wf_eig *self, wf_room *room, wf_small gram, int32_t x_count,
                                 wf_small *c);

/* The same for any H and M, of which it destroys the first: as rows, the conjugated vectors. There
 * are fewer where M is not definite. It takes room for 7. */
wf_small wf_eig_solve_pencil(const wf_eig *self, wf_room *room, wf_small h, wf_small m,
                             double *thetas);

/* ---- judge.c ---- */

/* Fills R and the pairs, for X and their thetas. Eigenvectors that were found before are deflated.
 */
weft_status wf_eig_measure(wf_eig *self, bool deflates);
double wf_eig_worst_error(const wf_eig *self);
void wf_eig_reset_progress(wf_eig *self);

/* Whether the block is one eigenvalue, from that column on. */
bool wf_eig_is_flat(const wf_eig *self, int32_t from);

/* Notes the progress, and says why the batch should end, or WEFT_REASON_NONE. */
weft_reason wf_eig_judge(wf_eig *self);

/* At the recent rate; it may be infinite. */
double wf_eig_steps_left(const wf_eig *self);

/* ---- found.c ---- */

/* Adds the wanted columns of X. */
weft_status wf_eig_lock(wf_eig *self);

/* Takes from a block its part along those found: block -= Q Q^H B block, or for a residual
 * B Q Q^H block. The second uses `w`. */
weft_status wf_eig_deflate(const wf_eig *self, weft_vec *block, bool is_residual);

/* Writes the caller's results. */
weft_status wf_eig_deliver(wf_eig *self, double *values, weft_vec *vectors);
void wf_eig_drop_found(wf_eig *self);

/* ---- shifted.c ---- */

/* A - sign * shift * B as a real symmetric matrix, for the caller to release. Of a complex one that
 * is its real part or, if it `keeps_phases`, its real form, with a 2 x 2 block for each entry. */
weft_matrix *wf_eig_shifted(const wf_eig *self, double shift, bool keeps_phases);

/* ---- preconditioner.c ---- */

/* Replaces the preconditioner. *is_definite is false, and Jacobi stands in, where the shift proves
 * to lie above an eigenvalue that is still sought. */
weft_status wf_eig_make_preconditioner(wf_eig *self, wf_eig_kind kind, double shift,
                                       bool *is_definite);

/* Of the pairs that are found or settled. W is kept orthogonal to them. */
int64_t wf_eig_count_known_below(const wf_eig *self, double shift);
weft_status wf_eig_precondition(const wf_eig *self, weft_vec *in, weft_vec *out);
const char *wf_eig_preconditioner_name(const wf_eig *self);
void wf_eig_drop_preconditioner(wf_eig *self);

/* ---- shift.c: which preconditioner, and for which shift ---- */

weft_status wf_eig_choose_first(wf_eig *self);

/* After each judgement, with its reason, which it takes back where a change is due. */
weft_status wf_eig_reconsider(wf_eig *self, weft_reason *reason);

#endif
