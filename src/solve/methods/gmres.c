/* Flexible restarted GMRES, preconditioned on the right by M. From v[0] = r / |r|, step j is
 *
 *     z[j]     = M v[j]
 *     w        = A z[j]
 *     H[i][j]  = <v[i], w>                 for i <= j: classical Gram-Schmidt
 *     w       -= sum of H[i][j] v[i]
 *     v[j + 1] = w / |w|,  H[j + 1][j] = |w|
 *
 * and at the end y = sum of c[j] z[j], for the c that minimises | |r| e[0] - H c |. The safe form
 * reorthogonalises, with a second sweep. In the equilibrated norm, A is A / W and M is M W.
 *
 * A step passes over the basis in blocks, filled up with vectors of zeros to one of two sizes, so a
 * few kernels serve any restart length. H goes to the host once a cycle. The stopping test does
 * without it: if u H = 0 and u[0] = 1, the residual has shrunk by 1 / |u|, and each new column
 * gives the next element of u. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "base/status.h"
#include "base/util.h"
#include "solve/krylov.h"
#include "solve/methods/hessenberg.h"

enum { BLOCK = 8, GRAIN = 4 };
enum {
    U_DOT_H,
    NORM /* from here they are real */,
    FIRST_PLAIN,
    FIRST_EQUILIBRATED,
    U_SQUARE,
    SCALARS
};

/* One sweep of Gram-Schmidt serves in double for cycles this short. */
enum { ONE_SWEEP_RESTART = 32 };

/* The vectors: GRAIN - 1 of zeros, the basis V, and where M is no division, its last result and all
 * its results Z. Between steps, r is the next basis vector, not yet normalised. */
enum { BASIS = GRAIN - 1 };

static weft_vec **preconditioned(const wf_krylov *self) {
    return self->vector + BASIS + self->solver->options.restart;
}

/* The small matrix has a column for each of u and c, then two for each step: one a sweep. The
 * norm that ends a column of H waits in the last row, which no block reaches. The last row of u's
 * column holds |r|. */
enum { U_COLUMN, C_COLUMN, H_COLUMNS };

typedef struct small_matrix {
    weft_vec *device;
    double complex *host;
} small_matrix;

static int column_height(const wf_krylov *self) {
    return self->solver->options.restart + GRAIN;
}

static int64_t column_start(const wf_krylov *self, int column) {
    return (int64_t)column * column_height(self);
}

static weft_vec *entry(const wf_krylov *self, int column, int row) {
    const small_matrix *small = self->own;
    return weft_vec_element(small->device, column_start(self, column) + row);
}

static void set_entry(const wf_krylov *self, int column, int row, weft_vec *value) {
    weft_vec *element = entry(self, column, row);
    weft_assign(element, value);
    weft_vec_release(element);
}

static weft_status create(wf_krylov *self) {
    const weft_solver *solver = self->solver;
    int restart = solver->options.restart;
    WF_TRY(wf_krylov_make_vectors(self, BASIS + restart +
                                            (self->form.calls_preconditioner ? 1 + restart : 0)));
    small_matrix *small = self->own = wf_calloc(1, sizeof *small);
    if (!small)
        return WEFT_NO_MEMORY;
    int64_t elements = column_start(self, H_COLUMNS + 2 * restart);
    small->host = wf_malloc((size_t)elements, sizeof *small->host);
    if (small->host)
        small->device = weft_vec_zeros(solver->context, wf_coefficient_type(solver), elements);
    return small->device ? WEFT_OK : weft_error_status();
}

static void release(void *own) {
    small_matrix *small = own;
    weft_vec_release(small->device);
    free(small->host);
    free(small);
}

static bool starts_safe(const weft_solver *solver) {
    return solver->real_type != WEFT_F64 || solver->options.restart > ONE_SWEEP_RESTART ||
           solver->options.restart == solver->length;
}

/* ---- Gram-Schmidt ---- */

/* Vectors `first` and up of `count`, and their entries in one column of the small matrix. */
typedef struct block {
    int size;
    weft_vec *vector[BLOCK], *entry[BLOCK];
} block;

static block open_block(const wf_krylov *self, weft_vec *const *vectors, int first, int count,
                        int column) {
    block opened = {.size = (int)wf_min(BLOCK, wf_round_up(count - first, GRAIN))};
    for (int i = 0, row = first; i < opened.size; i++, row++) {
        opened.vector[i] = row < count ? vectors[row] : self->vector[row - count];
        opened.entry[i] = entry(self, column, row);
    }
    return opened;
}

static void close_block(const block *opened) {
    for (int i = 0; i < opened->size; i++)
        weft_vec_release(opened->entry[i]);
}

/* Fills the column with the dots of r and the first `count` basis vectors. */
static void project(const wf_krylov *self, int count, int column) {
    weft_vec *u_dot_h = self->scalar[U_DOT_H];
    for (int first = 0; first < count; first += BLOCK) {
        weft_flush(self->solver->context);
        block part = open_block(self, self->vector + BASIS, first, count, column);
        for (int i = 0; i < part.size; i++)
            weft_assign(part.entry[i], weft_dot(part.vector[i], self->solver->r));
        weft_vec *sum = u_dot_h;
        for (int i = 0; i < part.size; i++) {
            weft_vec *u = entry(self, U_COLUMN, first + i);
            sum = weft_add(sum, weft_mul(u, part.entry[i]));
            weft_vec_release(u);
        }
        weft_assign(u_dot_h, sum);
        close_block(&part);
    }
}

/* Takes `count` vectors, times the column, from `target`. The last block is left pending. */
static void subtract(const wf_krylov *self, weft_vec *target, weft_vec *const *vectors, int count,
                     int column) {
    for (int first = 0; first < count; first += BLOCK) {
        weft_flush(self->solver->context);
        block part = open_block(self, vectors, first, count, column);
        weft_vec *rest = target;
        for (int i = 0; i < part.size; i++)
            rest = weft_sub(rest, wf_times(self, part.entry[i], part.vector[i]));
        weft_assign(target, rest);
        close_block(&part);
    }
}

/* ---- The cycle ---- */

/* What M takes for the basis vector `v`, or M v itself where M is a division. */
static weft_vec *from_basis(const wf_krylov *self, weft_vec *v) {
    const wf_form *form = &self->form;
    if (form->is_equilibrated && form->divisor == form->row_scale)
        return v;
    return wf_divided(self, form->is_equilibrated ? weft_mul(v, form->row_scale) : v);
}

/* r = A M y. It touches the same vectors at every step, so the callbacks are recorded once. */
static weft_status expand(void *krylov, int index) {
    (void)index;
    const wf_krylov *self = krylov;
    weft_solver *solver = self->solver;
    weft_vec *z = self->form.calls_preconditioner ? preconditioned(self)[0] : solver->y;
    if (z != solver->y)
        WF_TRY(wf_apply_preconditioner(solver, solver->y, z));
    WF_TRY(wf_apply_operator(solver, z, solver->r));
    return self->form.is_equilibrated ? weft_assign(solver->r, wf_equilibrate(solver, solver->r))
                                      : WEFT_OK;
}

static weft_status begin(wf_krylov *self) {
    weft_solver *solver = self->solver;
    weft_vec *const *s = self->scalar, *const *shared = solver->scalar;
    const small_matrix *small = self->own;
    for (int i = 0; i < BASIS; i++)
        weft_assign(self->vector[i], 0);
    if (self->form.is_equilibrated)
        weft_assign(solver->r, wf_equilibrate(solver, solver->r));
    weft_assign(s[FIRST_PLAIN], shared[WF_PLAIN]);
    weft_assign(s[FIRST_EQUILIBRATED], shared[WF_EQUILIBRATED]);
    weft_assign(s[NORM],
                weft_sqrt(shared[self->form.is_equilibrated ? WF_EQUILIBRATED : WF_PLAIN]));
    weft_assign(s[U_DOT_H], 0);
    weft_assign(s[U_SQUARE], 1);
    WF_TRY(weft_flush(solver->context));
    if (solver->is_recordable)
        WF_TRY(wf_record(solver->context, expand, self, 0, 1, &self->shared));
    weft_assign(small->device, 0);
    set_entry(self, U_COLUMN, column_height(self) - 1, s[NORM]);
    return weft_set(small->device, column_start(self, U_COLUMN), 1);
}

/* Ends column `index` with the norm of r, and tests the residual that the column allows. Only one
 * of its norms is known, and the other is taken to shrink alike. */
static void end_column(const wf_krylov *self, int index) {
    weft_vec *const *s = self->scalar, *const *shared = self->solver->scalar;
    weft_vec *u = entry(self, U_COLUMN, index + 1);
    weft_assign(s[NORM], weft_sqrt(wf_square(self->solver->r)));
    set_entry(self, H_COLUMNS + 2 * index, column_height(self) - 1, s[NORM]);
    wf_halt_if(self, weft_not(weft_isfinite(s[NORM])), WF_NOT_FINITE);
    wf_count_step(self);
    wf_halt_if(self, weft_not(weft_or(s[NORM], weft_ne(s[U_DOT_H], 0))), WF_NULL_DIRECTION);

    /* A norm of 0 means that the basis holds the solution: u is infinite, and the residual 0. */
    weft_assign(u, wf_while_running(self, weft_neg(weft_div(s[U_DOT_H], s[NORM]))));
    weft_vec *size = weft_keep(wf_while_running(self, weft_div(weft_abs(s[U_DOT_H]), s[NORM])));
    weft_assign(s[U_SQUARE], weft_add(s[U_SQUARE], weft_mul(size, size)));
    weft_vec_release(size);
    weft_assign(s[U_DOT_H], 0);
    weft_assign(shared[WF_PLAIN], weft_div(s[FIRST_PLAIN], s[U_SQUARE]));
    weft_assign(shared[WF_EQUILIBRATED], weft_div(s[FIRST_EQUILIBRATED], s[U_SQUARE]));
    wf_test_residual(self, NULL);
    weft_vec_release(u);
}

static weft_status step(wf_krylov *self, int index) {
    weft_solver *solver = self->solver;
    weft_vec *const *basis = self->vector + BASIS;
    weft_assign(basis[index], wf_times(self, weft_div(1, self->scalar[NORM]), solver->r));
    weft_assign(solver->y, from_basis(self, basis[index]));
    WF_TRY(self->shared ? weft_replay(self->shared, weft_current_stream(solver->context))
                        : expand(self, 0));
    if (self->form.calls_preconditioner)
        weft_assign(preconditioned(self)[1 + index], preconditioned(self)[0]);

    for (int sweep = 0; sweep < (self->is_safe ? 2 : 1); sweep++) {
        project(self, index + 1, H_COLUMNS + 2 * index + sweep);
        subtract(self, solver->r, basis, index + 1, H_COLUMNS + 2 * index + sweep);
    }
    end_column(self, index);
    return WEFT_OK;
}

/* The host's side is complex for any system. Real numbers widen in place from the end. */
static weft_status read_small(const small_matrix *small) {
    double *parts = (double *)small->host;
    WF_TRY(wf_read_scalars(small->device, parts));
    if (!weft_type_is_complex(weft_vec_type(small->device)))
        for (int64_t i = weft_vec_length(small->device) - 1; i >= 0; i--)
            small->host[i] = parts[i];
    return WEFT_OK;
}

static weft_status write_small(const small_matrix *small) {
    double *parts = (double *)small->host;
    if (!weft_type_is_complex(weft_vec_type(small->device)))
        for (int64_t i = 0, count = weft_vec_length(small->device); i < count; i++)
            parts[i] = parts[2 * i];
    return wf_write_scalars(small->device, parts);
}

static weft_status find_coefficients(const wf_krylov *self, int steps, double *inverse) {
    const small_matrix *small = self->own;
    double complex *h = small->host + column_start(self, H_COLUMNS);
    int64_t height = column_height(self);
    WF_TRY(read_small(small));
    for (int64_t j = 0; j < steps; j++) {
        double complex *column = h + 2 * j * height;
        for (int64_t i = 0; i <= j; i++)
            column[i] += column[height + i];
        column[j + 1] = column[height - 1];
    }
    /* The right-hand side is negated, so that subtracting builds y. */
    *inverse =
        wf_hessenberg_solve(h, 2 * height, steps, -creal(small->host[height - 1]),
                            self->solver->epsilon, small->host + column_start(self, C_COLUMN));
    return write_small(small);
}

/* The last basis vector stands for the residual, which lies mostly along it. */
static void find_gain(const wf_krylov *self, int steps, double inverse) {
    const weft_solver *solver = self->solver;
    weft_vec *v = self->vector[BASIS + wf_max(steps - 1, 0)];
    if (!wf_divides_by_scale(self)) {
        weft_vec *z =
            self->form.calls_preconditioner ? preconditioned(self)[0] : from_basis(self, v);
        bool is_in_norm = self->form.is_equilibrated || !self->form.row_scale;
        wf_note_stretch(self, z, wf_square(is_in_norm ? v : wf_equilibrate(solver, v)));
    }
    weft_assign(solver->scalar[WF_GAIN], weft_mul(solver->scalar[WF_STRETCH], inverse * inverse));
}

static weft_status finish(wf_krylov *self) {
    weft_solver *solver = self->solver;
    int steps = (int)solver->seen[WF_STEPS];
    bool is_flexible = self->form.calls_preconditioner;
    double inverse = 0;
    WF_TRY(find_coefficients(self, steps, &inverse));
    find_gain(self, steps, inverse);
    weft_assign(solver->y, 0);
    subtract(self, solver->y, is_flexible ? preconditioned(self) + 1 : self->vector + BASIS, steps,
             C_COLUMN);
    WF_TRY(weft_flush(solver->context));
    return is_flexible ? WEFT_OK : weft_assign(solver->y, from_basis(self, solver->y));
}

const wf_method wf_gmres = {.name = WEFT_METHOD_GMRES,
                            .scalars = SCALARS,
                            .coefficients = NORM,
                            .minimises_residual = true,
                            .create = create,
                            .release = release,
                            .begin = begin,
                            .step = step,
                            .finish = finish,
                            .starts_safe = starts_safe};
