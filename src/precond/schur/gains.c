/* How much of each of two inverses makes up that of the Schur complement S.
 *
 * Where A is stiff, as for Stokes, S is like a mass matrix, and so like the pivots. Where A is like
 * a mass matrix itself, as for Darcy, S is like L. A time step or a narrow channel gives the first
 * on fine scales and the second on coarse ones. So the two inverses are added, each with the
 * greatest gain at which it nowhere exceeds that of S. A few steps of the power method find those.
 *
 * The probe q is z2, and its image S q is r2. */
#include <math.h>

#include "precond/schur/schur.h"

enum { POWER_STEPS = 3 };

/* The pivots serve alone if they give a smooth vector this share of its due, and L's gain is under
 * this share of theirs. */
static const double ENOUGH = 0.1, LITTLE = 0.25;

/* The commutator takes a second cycle on L. That pays once its term for a smooth vector is this
 * many times the pivots'. */
static const double WORTH_COMMUTING = 0.75;

/* The second field's vectors. */
typedef struct probe {
    wf_schur *self;
    weft_vec *q, *image, *spare, *pivots;
    weft_vec *signs; /* of the pivots, by which S becomes positive */
} probe;

/* Of M S, for one of the two inverses M. */
typedef struct spectrum {
    double largest; /* eigenvalue, from below */
    double first;   /* Rayleigh quotient of S and the pivots, for M times noise */
} spectrum;

static weft_status dot(weft_vec *u, weft_vec *v, double *result) {
    return weft_get(weft_dot(u, v), 0, result);
}

/* to = |pivots| v */
static weft_status weigh_by_pivots(const probe *p, weft_vec *v, weft_vec *to) {
    return wf_schur_assign(p->self, to, weft_mul(v, weft_abs(p->pivots)));
}

static weft_status norm_by_pivots(const probe *p, weft_vec *v, double *norm) {
    WF_TRY(weigh_by_pivots(p, v, p->image));
    WF_TRY(dot(v, p->image, norm));
    *norm = sqrt(*norm);
    return WEFT_OK;
}

static weft_status normalise(const probe *p) {
    double norm = 0;
    WF_TRY(norm_by_pivots(p, p->q, &norm));
    return wf_schur_assign(p->self, p->q, weft_mul(p->q, norm > 0 ? 1 / norm : 0));
}

static weft_status multiply(const wf_schur *self, int matrix, weft_vec *in, weft_vec *out) {
    return wf_schur_assign(self, out, weft_spmv(self->matrices[matrix], in));
}

/* Multigrid's cycle stands for the inverse of A, here as in the preconditioner. */
static weft_status find_image(const probe *p) {
    const wf_schur *self = p->self;
    weft_vec *r1 = self->r[WF_FIRST_FIELD], *z1 = self->z[WF_FIRST_FIELD];
    multiply(self, WF_BLOCK_U, p->q, r1);
    WF_TRY(weft_linop_apply(self->cycle_a, r1, z1));
    multiply(self, WF_BLOCK_V, z1, p->spare);
    multiply(self, WF_BLOCK_C, p->q, p->image);
    return wf_schur_assign(self, p->image, weft_mul(weft_sub(p->image, p->spare), p->signs));
}

/* q = M image */
static weft_status invert(const probe *p, bool by_l) {
    return by_l ? weft_linop_apply(p->self->cycle_l, p->image, p->q)
                : wf_schur_assign(p->self, p->q, weft_div(p->image, weft_abs(p->pivots)));
}

/* q = M times noise, of length 1. */
static weft_status start(const probe *p, bool by_l) {
    const wf_schur *self = p->self;
    weft_vec *index = self->space
                          ? weft_index_in(self->spaces[WF_SECOND_FIELD], WEFT_U64)
                          : weft_index(self->context, WEFT_U64, self->sizes[WF_SECOND_FIELD]);
    wf_schur_assign(self, p->image,
                    weft_mul(wf_noise_at(index, 0, self->type), weft_sqrt(weft_abs(p->pivots))));
    WF_TRY(invert(p, by_l));
    return normalise(p);
}

static weft_status find_spectrum(const probe *p, bool by_l, spectrum *found) {
    WF_TRY(start(p, by_l));
    for (int step = 0; step < POWER_STEPS; step++) {
        double energy = 0, next = 0;
        WF_TRY(find_image(p));
        WF_TRY(dot(p->q, p->image, &energy));
        WF_TRY(invert(p, by_l));
        WF_TRY(dot(p->q, p->image, &next));
        WF_TRY(normalise(p));
        *found = (spectrum){next / energy, step == 0 ? energy : found->first};
    }
    return WEFT_OK;
}

/* 0 where the estimate is of no use. */
static double gain_for(spectrum found) {
    return isnormal(found.largest) && found.largest > 0 ? 1 / found.largest : 0;
}

/* ---- The commutator ---- */

/* Rows of A that no constraint moves, such as lone ones, have no part in it. */
static weft_status find_scales(const probe *p) {
    const wf_schur *self = p->self;
    weft_vec *moved = self->r[WF_FIRST_FIELD];
    multiply(self, WF_BLOCK_U, p->q, moved);
    wf_schur_assign(self, self->scales[WF_FIRST_FIELD],
                    weft_select(moved, weft_div(1, self->pivots[WF_FIRST_FIELD]), 0));
    return wf_schur_assign(self, self->scales[WF_SECOND_FIELD], weft_neg(p->signs));
}

/* The size of its term for |pivots| q, where q is smooth, and the pivots' own term is q. */
static weft_status weigh_commutator(const probe *p, double *size) {
    weft_vec *smooth = p->self->smooth[WF_SECOND_FIELD];
    WF_TRY(start(p, true));
    WF_TRY(find_scales(p));
    WF_TRY(weigh_by_pivots(p, p->q, p->image));
    WF_TRY(weft_linop_apply(p->self->cycle_l, p->image, smooth));
    WF_TRY(wf_schur_commute(p->self));
    return norm_by_pivots(p, smooth, size);
}

/* ---- The whole ---- */

static weft_status find_gains(const probe *p, double *of_pivots, double *of_l) {
    wf_schur *self = p->self;
    spectrum by_pivots = {0}, by_l = {0};
    double commutator = 0;
    WF_TRY(find_spectrum(p, false, &by_pivots));
    WF_TRY(self->uses_l ? find_spectrum(p, true, &by_l) : WEFT_OK);
    WF_TRY(self->uses_skew ? weigh_commutator(p, &commutator) : WEFT_OK);
    *of_pivots = gain_for(by_pivots) > 0 ? gain_for(by_pivots) : 1;
    *of_l = gain_for(by_l);
    self->uses_skew = commutator > WORTH_COMMUTING * *of_pivots;
    self->uses_l = self->uses_skew || *of_l > LITTLE * *of_pivots ||
                   (*of_l > 0 && by_l.first * *of_pivots < ENOUGH);
    return WEFT_OK;
}

weft_status wf_schur_find_gains(wf_schur *self) {
    enum { F = WF_SECOND_FIELD };
    probe p = {self, self->z[F], self->r[F], self->smooth[F], self->pivots[F], self->signs[F]};
    double of_pivots = 1, of_l = 0;
    WF_TRY(wf_schur_has_constraints(self) ? find_gains(&p, &of_pivots, &of_l) : WEFT_OK);
    for (int field = 0; field < WF_FIELDS; field++) {
        wf_schur_assign(self, self->weights[field],
                        weft_div(of_pivots, weft_abs(self->pivots[field])));
        if (self->is_triangular == (field == WF_FIRST_FIELD))
            wf_schur_fill(self, self->signs[field], 1);
    }
    WF_TRY(weft_set(self->gain, 0, of_l));
    return weft_stream_wait(weft_current_stream(self->context));
}
