/* What the parts of a least-squares solve share.
 *
 * A pass runs LSMR on the operator K = [L A; d I] D, for diagonal scales L and D and the damping d,
 * and its iterate z stands for x = D z. All scalars are real, also for a complex A: only
 * wf_lstsq_adjoint and the squares of vectors depend on the kind of value. */
#ifndef WEFT_LSTSQ_WORKSPACE_H
#define WEFT_LSTSQ_WORKSPACE_H

#include <weft/complex.h>
#include <weft/lstsq.h>

enum { WF_LSTSQ_SCALARS = 32 };

/* The sizes of the rows, or of the columns. Empty ones do not count. */
typedef struct wf_lstsq_sizes {
    weft_vec *each;
    double least, greatest, count;
    double floor; /* the damping, in the unit of these sizes */
} wf_lstsq_sizes;

typedef struct wf_lstsq {
    weft_matrix *matrix;
    weft_matrix_info info;
    weft_lstsq_options options;
    weft_type type, real_type; /* of x, and of the scales */
    weft_type scalar_type;
    double epsilon;
    double null_bound; /* a singular value under this share of the largest counts as zero */

    /* By row. `row_scale` is L and `weighted` is L u, while `scales_rows`; else L is 1. */
    weft_vec *b, *u, *row_scale, *weighted;
    bool scales_rows;

    /* By column. `w` is the part of u in the rows d I, `col_scale` is D, and `p` is D v. */
    weft_vec *z, *y, *v, *p, *h, *hbar, *w, *col_scale;
    double greatest_scale; /* in D */

    wf_lstsq_sizes rows, cols;
    weft_vec *state, *scalar[WF_LSTSQ_SCALARS];
    weft_recording *step[2]; /* without `scales_rows`, and with it */
    int64_t iterations, counted, next_report;
    bool is_stopped; /* by the monitor, which has made `iterations` the limit */
} wf_lstsq;

/* What is known of a pass's iterate. The norms are those of the scaled system. */
typedef struct wf_lstsq_pass {
    bool is_homogeneous;             /* it takes b as zero */
    int64_t limit;                   /* on wf_lstsq's `iterations` */
    double first;                    /* the residual at the start */
    double residual, gradient, size; /* |r|, |K'r| and |z|, recomputed from z */
    double own_gradient;             /* |K'r| by the recurrences, which rounding does not hold up */
    double norm, inverse;            /* estimates of |K|, and of the norm of its pseudoinverse */
    bool is_consistent;              /* it ended because r was small */
    weft_reason reason;
} wf_lstsq_pass;

/* ---- workspace.c ---- */

/* For a `self` that has its matrix, info, type and options. Release it also after a failure. */
weft_status wf_lstsq_equip(wf_lstsq *self);
void wf_lstsq_release(wf_lstsq *self);

/* Makes *vector, with an element for each row or for each column, unless it is there. */
weft_status wf_lstsq_reserve(const wf_lstsq *self, bool by_row, weft_vec **vector);

/* The same for sizes and scales, which are real. */
weft_status wf_lstsq_reserve_real(const wf_lstsq *self, bool by_row, weft_vec **vector);

/* The expression A'u. */
weft_vec *wf_lstsq_adjoint(const wf_lstsq *self, weft_vec *u);

/* Work outside the steps is made of these, each a kernel of its own, so that few are compiled. */
weft_status wf_lstsq_set(const wf_lstsq *self, weft_vec *out, weft_vec *value);
weft_status wf_lstsq_fill(const wf_lstsq *self, weft_vec *out, double value);
weft_status wf_lstsq_norm(const wf_lstsq *self, weft_vec *vector, double *norm);

/* out = a out + b in */
weft_status wf_lstsq_combine(const wf_lstsq *self, double a, weft_vec *out, double b, weft_vec *in);

/* u = b - A x, and its norm. */
weft_status wf_lstsq_residual(const wf_lstsq *self, weft_vec *x, double *norm);

/* ---- scales.c ---- */

/* Fills self->rows or self->cols. It overwrites u and v. */
weft_status wf_lstsq_find_sizes(wf_lstsq *self, bool by_row);

/* The greatest size over the least, and whether that is enough for scaling to pay. */
double wf_lstsq_spread(const wf_lstsq_sizes *sizes);
bool wf_lstsq_is_uneven(const wf_lstsq_sizes *sizes);

/* Each sets L and D. With the first, they are multiples of the identity. */
weft_status wf_lstsq_scale_evenly(wf_lstsq *self);
weft_status wf_lstsq_scale_rows(wf_lstsq *self);
weft_status wf_lstsq_scale_columns(wf_lstsq *self);

/* Fills z with noise, except in the empty columns. */
weft_status wf_lstsq_start_from_noise(wf_lstsq *self);

/* ---- lsmr.c ---- */

/* One cycle of LSMR, from the u, w and v that the pass has measured. It ends at the pass's limit,
 * at a residual of `goal`, at a gradient of `tolerance` |K| |r|, or where rounding comes first. It
 * adds its correction to z, and updates the pass's estimates and `is_consistent`. */
weft_status wf_lsmr_cycle(wf_lstsq *self, wf_lstsq_pass *pass, double goal, double tolerance);

/* ---- pass.c ---- */

/* Minimises the residual of the scaled system from z = 0, and leaves the reason in `pass`. */
weft_status wf_lstsq_minimise(wf_lstsq *self, double tolerance, wf_lstsq_pass *pass);

/* Looks for a null vector of K, after the pass `solved`. The probe's reason is WEFT_REASON_SINGULAR
 * if there is one, and WEFT_REASON_TOLERANCE if there is none. It overwrites z. */
weft_status wf_lstsq_probe_rank(wf_lstsq *self, const wf_lstsq_pass *solved, wf_lstsq_pass *probe);

/* An estimate of the norm of the error of z. */
double wf_lstsq_error(const wf_lstsq *self, const wf_lstsq_pass *pass);

static inline bool wf_lstsq_has_converged(weft_reason reason) {
    return reason == WEFT_REASON_TOLERANCE || reason == WEFT_REASON_ROUNDING;
}

/* ---- strategy.c ---- */

typedef struct wf_lstsq_answer {
    weft_vec *x;
    double size, error; /* the norms of x and of its error */
    weft_reason reason;
} wf_lstsq_answer;

/* Solves for self->b, once the columns' sizes are known. It may overwrite b. answer->x is the
 * caller's to release, also after a failure. */
weft_status wf_lstsq_solve(wf_lstsq *self, wf_lstsq_answer *answer);

/* ---- several.c ---- */

/* weft_lstsq for a block, once `work` has the checked matrix, type and options. */
weft_status wf_lstsq_several(const wf_lstsq *work, weft_vec *b, weft_vec *x,
                             weft_solve_result *result);

#endif
