/* What a Krylov method provides, and the pieces from which its steps are written. */
#ifndef WEFT_SOLVE_KRYLOV_H
#define WEFT_SOLVE_KRYLOV_H

#include "solve/solver.h"

/* Why a cycle has ended. */
typedef enum wf_halt {
    WF_RUNNING = 0,
    WF_TARGET_MET,
    WF_NOT_FINITE,
    WF_INDEFINITE,
    WF_PRECONDITIONER_INDEFINITE,
    WF_ZERO_DIVISOR,
    WF_DIVERGED,
    WF_NULL_DIRECTION, /* the method has met a vector that A maps to zero, within rounding */

    /* Only the host finds these. */
    WF_REPACKED, /* the matrix was packed, so the steps so far would not come out the same again */
    WF_OUTPACED, /* another preconditioner promises to be sooner */
    WF_STAGNATED,
    WF_DRIFTED /* x grew until its rounding hid the residual */
} wf_halt;

/* An x with eps |x| times this above its equilibrated residual has nothing more to gain. */
enum { WF_ROUNDING_MARGIN = 4 };

/* An x that has grown by this factor for no such gain is drifting along a null vector. */
enum { WF_DRIFT_GROWTH = 100 };

typedef struct wf_krylov wf_krylov;

typedef struct wf_method {
    weft_method name;
    int scalars;      /* that it needs beside the solver's */
    int coefficients; /* the first so many of those are complex where the vectors are */

    /* The code of a step repeats after this many. With 0, each step has its own code, a cycle ends
     * after options.restart of them, and `finish` waits for the device. */
    int phases;

    /* Its iterates do not depend on the norm of the residual, and each has a smaller error than the
     * last, whatever the residual does. */
    bool minimises_error;
    bool minimises_residual;

    /* Times the rows: the steps before which a residual that does not fall means nothing. */
    int patience;

    /* Makes its vectors and `own`. It is called once, and never while recording. */
    weft_status (*create)(wf_krylov *self);
    void (*release)(void *own); /* may be NULL */

    /* Starts a cycle from r and y = 0. */
    weft_status (*begin)(wf_krylov *self);

    /* A step after the halt leaves y, WF_STEPS and WF_HALT as they are, so that one recording can
     * hold several. */
    weft_status (*step)(wf_krylov *self, int index);

    /* Completes y. NULL when the steps keep it whole. */
    weft_status (*finish)(wf_krylov *self);

    /* What `finish` would make of y, as an expression. NULL where that would disturb the cycle. */
    weft_vec *(*correction)(const wf_krylov *self);

    /* Whether it has a slower and safer form of its step, for which self->is_safe asks, and whether
     * a solve should start with that. NULL when it has one form. */
    bool (*starts_safe)(const weft_solver *solver);
} wf_method;

/* The choices that a method's recorded code depends on. */
typedef struct wf_form {
    weft_vec *divisor;   /* D, by which the method divides; NULL for solver->uniform, or for none */
    weft_vec *row_scale; /* as in wf_traits */
    weft_vec *weight;    /* of CG's inner product, where that is not D */
    bool calls_preconditioner; /* and then there is no D */
    bool is_equilibrated;      /* the method's inner product is that of the equilibrated norm */
    int sign;                  /* that a definite A has */
    double rounding;           /* as in wf_traits */
} wf_form;

/* A method with its state, in one solver. */
struct wf_krylov {
    const wf_method *method;
    weft_solver *solver;
    wf_form form;
    uint64_t revision; /* counts changes to the code of its steps */
    bool is_safe;

    weft_vec **vector;
    int vector_count;
    weft_vec *state, *coefficients, **scalar;
    void *own;

    /* Each made when it is first needed. */
    weft_recording *round;  /* a whole number of phases */
    weft_recording **steps; /* one for each phase, without `is_safe` and with it */
    int step_count;
    weft_recording *shared; /* for the method to use: what its steps have in common */
};

/* ---- choice.c: the only file that knows the methods ---- */

/* Refuses a system that the method in the options cannot solve. */
weft_status wf_check_method(weft_solver *solver);

/* The method to start with, and the one to go on with after `failed`, or WEFT_METHOD_AUTO. */
weft_method wf_first_method(const weft_solver *solver);
weft_method wf_next_method(const weft_solver *solver, weft_method failed);

/* The solver's state for a method, in the form that suits the present system. */
weft_status wf_choose(weft_solver *solver, weft_method name, wf_krylov **chosen);

/* Changes the method's inner product to the other norm. Without a preconditioner, the division by W
 * comes and goes with it. */
void wf_change_norm(wf_krylov *krylov);

/* ---- krylov.c ---- */

wf_krylov *wf_krylov_create(weft_solver *solver, const wf_method *method, wf_form form);
void wf_krylov_release(wf_krylov *self);
void wf_krylov_forget_recordings(wf_krylov *self);

/* Drops the recordings if the form is another. `calls_preconditioner` never changes. */
void wf_krylov_set_form(wf_krylov *self, wf_form form);

/* Makes self->vector[0] to [count - 1]. */
weft_status wf_krylov_make_vectors(wf_krylov *self, int count);

/* A method may keep its residuals divided by D, which spares a diagonal preconditioner vectors and
 * kernels of its own. These expressions consume a floating operand:
 *   wf_divided        r / D
 *   wf_plain          r, from z = r / D
 *   wf_equilibrated   r / W, from z
 *   wf_in_norm        whichever of those two the method's inner product takes */
weft_vec *wf_divided(const wf_krylov *self, weft_vec *r);
weft_vec *wf_plain(const wf_krylov *self, weft_vec *z);
weft_vec *wf_equilibrated(const wf_krylov *self, weft_vec *z);
weft_vec *wf_in_norm(const wf_krylov *self, weft_vec *z);

/* out = A in / D. */
weft_status wf_apply_divided(wf_krylov *self, weft_vec *in, weft_vec *out);

/* scalar_type, or its complex form where the vectors are complex. */
weft_type wf_coefficient_type(const weft_solver *solver);

/* A scalar of either of those types times a vector. The guarded one is 0 when the scalar is,
 * whatever `v` holds. */
weft_vec *wf_times(const wf_krylov *self, weft_vec *scalar, weft_vec *v);
weft_vec *wf_times_guarded(const wf_krylov *self, weft_vec *scalar, weft_vec *v);

/* Halts for `reason` if the scalar `condition` holds, unless the cycle has halted already. */
void wf_halt_if(const wf_krylov *self, weft_vec *condition, wf_halt reason);

/* `value` while the cycle runs, and 0 after the halt. */
weft_vec *wf_while_running(const wf_krylov *self, weft_vec *value);

/* Adds a step to WF_STEPS while the cycle runs. */
void wf_count_step(const wf_krylov *self);

/* The scalar that holds the equilibrated norm, or the plain one where the rows are all alike. */
weft_vec *wf_equilibrated_norm(const wf_krylov *self);

/* The merit of the present norms, as a scalar expression. */
weft_vec *wf_merit(const wf_krylov *self);

/* Whether M is the division by W, which stretches all residuals alike. */
bool wf_divides_by_scale(const wf_krylov *self);

/* For any other M: raises WF_STRETCH to |z|^2 / norm, for z = M r and the norm of that r. */
void wf_note_stretch(const wf_krylov *self, weft_vec *z, weft_vec *norm);

/* Sets WF_GAIN while the cycle runs, from the squared norm of the inverse of A M. */
void wf_note_inverse(const wf_krylov *self, weft_vec *square);

/* y is a polynomial in A M, times r. Its value at zero is the sum of the reciprocals of the roots
 * of the residual's polynomial, and so shows the least. This adds the size of a step's share in
 * that to the scalar `slope`, since roots of both signs would cancel, and notes the inverse. */
void wf_follow_slope(const wf_krylov *self, weft_vec *slope, weft_vec *size);

/* The square for CG, from the scalars r.z and p.p/M and the trace of the inverse of its Lanczos
 * matrix, which is the sum of p.p/M over p.Ap. */
weft_vec *wf_inverse_for_cg(weft_vec *trace, weft_vec *rz, weft_vec *pp);

/* The stopping test, once the method has set WF_PLAIN, WF_EQUILIBRATED if there is a W, and
 * WF_GAIN. `size` is a scalar near |y|^2, or NULL to leave the error to the host. If it is WF_SIZE,
 * a step whose progress is lost in rounding is not the best. */
void wf_test_residual(const wf_krylov *self, weft_vec *size);

/* Halts once the residual has grown so far that y has no correct digits. */
void wf_test_growth(const wf_krylov *self);

/* CG's test of a direction p: its curvature p.Ap, beside that of a typical vector of its length. */
void wf_test_curvature(const wf_krylov *self, weft_vec *curvature, weft_vec *typical);

/* ---- cycle.c ---- */

/* A cycle ends once max(plain p, equilibrated e) <= target, where p and e are the factors by which
 * the two norms have shrunk. The larger of `plain` and `equilibrated` is 1. With an `error`, it
 * goes on until the estimated error is under that share of |x|, or r / W under the share `floor`.
 */
typedef struct wf_aim {
    double plain, equilibrated, target;
    double error, floor;
    double size; /* of the x that y is added to, in the unit of r */
} wf_aim;

/* Starts a cycle from the normalised r. It does not wait. */
weft_status wf_cycle_begin(wf_krylov *self, wf_aim aim);

/* The most that the gain is taken to be. */
static inline double wf_most_gain(wf_aim aim) {
    return aim.error > 0 ? aim.error / aim.floor : 0;
}

/* The same from the squares of the aim's numbers, as literals or as rows. */
typedef struct wf_aim_squares {
    weft_vec *plain, *equilibrated, *target, *most_gain, *error, *size;
} wf_aim_squares;
weft_status wf_cycle_begin_with(wf_krylov *self, wf_aim_squares aim);

/* Takes from 1 to `most` steps after the `done` that the cycle has taken, fewer if it halts, and
 * reads the state. */
weft_status wf_cycle_advance(wf_krylov *self, int64_t done, int64_t most);

/* The steps that the cycle has room for after `done`, up to `most`. */
int64_t wf_cycle_room(const wf_krylov *self, int64_t done, int64_t most);

/* Leaves the correction in y. */
weft_status wf_cycle_finish(wf_krylov *self);

/* A whole cycle of at most `steps` steps, which no monitor sees. */
weft_status wf_cycle_run(wf_krylov *self, wf_aim aim, int64_t steps);

#endif
