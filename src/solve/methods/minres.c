/* MINRES, for a Hermitian A that may be indefinite, and a definite preconditioner M. Lanczos's
 * method makes a tridiagonal T, with delta on its diagonal and gamma beside it, and rotations
 * (c, s) make that triangular, with a column (far, near, pivot). From v = r, z = M v and
 * eta = gamma = sqrt(v.z), and with primes for the next step's:
 *
 *     q      = A z
 *     delta  = z.q / gamma^2
 *     v'     = (q - delta v) / gamma - (gamma / last gamma) last v
 *     w'     = z / gamma - (near / pivot) w - (far / last pivot) last w
 *     z'     = M v'
 *     gamma' = sqrt(v'.z')
 *     y     += (c' eta / pivot') w'
 *     r      = s'^2 r - (c' eta / pivot') v'
 *     eta'   = -s' eta
 *
 * It minimises the residual in the norm of M, which is |eta|. Only the stopping test needs r. No
 * vector is normalised, so a step takes three kernels where M is a division. */
#include "base/status.h"
#include "solve/krylov.h"

enum {
    SIGN, /* of M, which may be negative definite */
    GAMMA,
    LAST_GAMMA,
    DELTA,
    COSINE,
    LAST_COSINE,
    SINE,
    LAST_SINE,
    PIVOT,
    LAST_PIVOT,
    ETA,
    VZ,
    NORM, /* of T: that of its longest column */
    LENGTH,
    SHRINK,
    COLUMNS, /* the sum of |w / pivot|^2 */
    SCALARS
};

/* The present v and w and the last ones change places at each step. */
enum { V, W = V + 2, Z = W + 2, Q, INVERSE_DIVISOR };

static weft_status create(wf_krylov *self) {
    return wf_krylov_make_vectors(self,
                                  1 + (self->form.calls_preconditioner ? Q : INVERSE_DIVISOR));
}

/* z = M v, and v.z */
static weft_status precondition(const wf_krylov *self, weft_vec *v) {
    weft_vec *z = self->vector[Z];
    if (self->form.calls_preconditioner) {
        WF_TRY(wf_apply_preconditioner(self->solver, v, z));
        WF_TRY(weft_flush(self->solver->context)); /* so that the kernels suit any M */
    } else {
        weft_assign(z, weft_mul(v, weft_real(self->vector[INVERSE_DIVISOR])));
    }
    weft_assign(self->scalar[VZ], wf_real_dot(v, z));
    wf_halt_if(self, weft_not(weft_isfinite(self->scalar[VZ])), WF_NOT_FINITE);
    return WEFT_OK;
}

static weft_status begin(wf_krylov *self) {
    weft_solver *solver = self->solver;
    weft_vec *const *s = self->scalar, *const *vector = self->vector;
    weft_vec *divisor = self->form.divisor ? self->form.divisor : solver->uniform;
    if (!self->form.calls_preconditioner)
        weft_assign(vector[INVERSE_DIVISOR], weft_div(1, weft_abs(divisor)));
    weft_assign(vector[V], solver->r);
    weft_assign(vector[V + 1], 0);
    weft_assign(vector[W], 0);
    weft_assign(vector[W + 1], 0);
    WF_TRY(weft_flush(solver->context));
    WF_TRY(precondition(self, vector[V]));
    wf_halt_if(self, weft_eq(s[VZ], 0), WF_PRECONDITIONER_INDEFINITE);
    weft_assign(s[SIGN], weft_div(s[VZ], weft_abs(s[VZ])));
    weft_assign(s[GAMMA], weft_sqrt(weft_abs(s[VZ])));
    weft_assign(s[ETA], s[GAMMA]);
    weft_assign(s[LAST_GAMMA], s[GAMMA]);
    for (int last = 0; last < 2; last++) {
        weft_assign(s[COSINE + last], 1);
        weft_assign(s[SINE + last], 0);
        weft_assign(s[PIVOT + last], 1);
    }
    weft_assign(s[NORM], 0);
    weft_assign(s[COLUMNS], 0);
    return weft_flush(solver->context);
}

/* The next v and w, over the last ones. A negative M is taken as -M, by the sign of z. */
static void recur(const wf_krylov *self, int now) {
    weft_vec *const *s = self->scalar, *const *vector = self->vector;
    weft_vec *v = vector[V + !now], *w = vector[W + !now];
    weft_vec *q = wf_times(self, weft_div(s[SIGN], s[GAMMA]), vector[Q]);
    weft_vec *along_v = weft_add(wf_times(self, weft_div(s[DELTA], s[GAMMA]), vector[V + now]),
                                 wf_times(self, weft_div(s[GAMMA], s[LAST_GAMMA]), v));
    weft_assign(v, weft_sub(q, along_v));

    weft_vec *near = weft_add(weft_mul(s[SINE], s[DELTA]),
                              weft_mul(weft_mul(s[LAST_COSINE], s[COSINE]), s[GAMMA]));
    weft_vec *far = weft_mul(s[LAST_SINE], s[GAMMA]);
    weft_vec *along_w = weft_add(wf_times(self, weft_div(near, s[PIVOT]), vector[W + now]),
                                 wf_times(self, weft_div(far, s[LAST_PIVOT]), w));
    weft_assign(w, weft_sub(wf_times(self, weft_div(s[SIGN], s[GAMMA]), vector[Z]), along_w));
}

static weft_vec *length_of(weft_vec *a, weft_vec *b) {
    return weft_sqrt(weft_add(weft_mul(a, a), weft_mul(b, b)));
}

/* Where M is only semidefinite, rounding can leave v.z a little under zero. */
static void find_gamma(const wf_krylov *self) {
    weft_vec *const *s = self->scalar;
    weft_assign(s[LAST_GAMMA], s[GAMMA]);
    weft_assign(s[VZ], weft_mul(s[VZ], s[SIGN]));
    weft_assign(s[GAMMA], weft_sqrt(weft_maximum(s[VZ], 0)));
    weft_assign(s[NORM], weft_maximum(s[NORM], length_of(s[DELTA], s[GAMMA])));
    weft_vec *rounding = weft_mul(weft_mul(s[NORM], s[NORM]), self->solver->epsilon);
    wf_halt_if(self, weft_lt(s[VZ], weft_neg(rounding)), WF_PRECONDITIONER_INDEFINITE);
}

/* The rotation that takes the new gamma out of T, and the step that follows from it. */
static void rotate(const wf_krylov *self) {
    weft_vec *const *s = self->scalar;
    weft_vec *diagonal = weft_keep(weft_sub(
        weft_mul(s[COSINE], s[DELTA]), weft_mul(weft_mul(s[LAST_COSINE], s[SINE]), s[LAST_GAMMA])));
    weft_assign(s[LAST_COSINE], s[COSINE]);
    weft_assign(s[LAST_SINE], s[SINE]);
    weft_assign(s[LAST_PIVOT], s[PIVOT]);
    weft_assign(s[PIVOT], length_of(diagonal, s[GAMMA]));
    weft_assign(s[COSINE], weft_div(diagonal, s[PIVOT]));
    weft_assign(s[SINE], weft_div(s[GAMMA], s[PIVOT]));
    weft_vec_release(diagonal);
    wf_halt_if(self, weft_le(s[PIVOT], weft_mul(s[NORM], wf_null_bound(self->solver))),
               WF_NULL_DIRECTION);

    weft_assign(s[LENGTH], wf_while_running(self, weft_div(weft_mul(s[COSINE], s[ETA]), s[PIVOT])));
    weft_assign(s[SHRINK],
                weft_select(self->solver->scalar[WF_HALT], 1, weft_mul(s[SINE], s[SINE])));
    weft_assign(s[ETA], weft_neg(weft_mul(s[SINE], s[ETA])));
    wf_count_step(self);
}

/* Each w / pivot is a column of the inverse of A, for residuals in the norm of M. */
static void find_gain(const wf_krylov *self, weft_vec *w) {
    weft_vec *const *s = self->scalar, *norm = wf_equilibrated_norm(self);
    weft_assign(s[COLUMNS],
                weft_add(s[COLUMNS], weft_div(wf_square(w), weft_mul(s[PIVOT], s[PIVOT]))));
    weft_assign(self->solver->scalar[WF_STRETCH], weft_div(weft_mul(s[ETA], s[ETA]), norm));
    wf_note_inverse(self, s[COLUMNS]);
}

static void test(const wf_krylov *self, weft_vec *w) {
    const weft_solver *solver = self->solver;
    weft_assign(solver->scalar[WF_PLAIN], wf_square(solver->r));
    if (self->form.row_scale)
        weft_assign(solver->scalar[WF_EQUILIBRATED], wf_square(wf_equilibrate(solver, solver->r)));
    weft_assign(solver->scalar[WF_SIZE], wf_square(solver->y));
    find_gain(self, w);
    wf_test_residual(self, solver->scalar[WF_SIZE]);
    wf_halt_if(self, weft_eq(self->scalar[GAMMA], 0), WF_ZERO_DIVISOR);
}

static weft_status step(wf_krylov *self, int index) {
    int now = index % 2;
    weft_solver *solver = self->solver;
    weft_vec *const *s = self->scalar;
    weft_vec *z = self->vector[Z], *q = self->vector[Q];
    weft_vec *v = self->vector[V + !now], *w = self->vector[W + !now];
    WF_TRY(wf_apply_operator(solver, z, q));
    weft_assign(s[DELTA], weft_div(weft_div(wf_real_dot(z, q), s[GAMMA]), s[GAMMA]));
    WF_TRY(weft_flush(solver->context)); /* or parts of what follows would join the product */
    recur(self, now);
    WF_TRY(self->form.calls_preconditioner ? weft_flush(solver->context) : WEFT_OK);
    WF_TRY(precondition(self, v));
    find_gamma(self);
    rotate(self);

    weft_assign(solver->y, weft_add(solver->y, wf_times_guarded(self, s[LENGTH], w)));
    weft_assign(solver->r, weft_sub(wf_times(self, s[SHRINK], solver->r),
                                    wf_times_guarded(self, s[LENGTH], v)));
    test(self, w);
    return WEFT_OK;
}

const wf_method wf_minres = {.name = WEFT_METHOD_MINRES,
                             .scalars = SCALARS,
                             .phases = 2,
                             .create = create,
                             .begin = begin,
                             .step = step};
