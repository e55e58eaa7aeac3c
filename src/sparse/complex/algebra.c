/* Sparse algebra on complex matrices, as a recipe of real calls on their parts. The result keeps
 * each step's matrix, so a second run of the recipe is the numeric phase of each. */
#include <weft/algebra.h>
#include <weft/complex.h>

#include "private/communicator.h"
#include "sparse/complex/matrix.h"

/* A failure sticks, and the steps after it give NULL. */
typedef struct recipe {
    const char *call;
    weft_status status;
    bool repeats;
    int count;
    weft_matrix *steps[WF_MOST_COMPLEX_STEPS];
} recipe;

/* `im` is NULL in what is real. */
typedef struct pair {
    weft_matrix *re, *im;
} pair;

static pair parts_of(weft_matrix *matrix) {
    return (pair){weft_matrix_real(matrix), weft_matrix_imag(matrix)};
}

static recipe begin(const char *call, weft_matrix *const *result) {
    recipe job = {call, .repeats = result && *result};
    const wf_complex_parts *earlier = job.repeats ? (*result)->parts : NULL;
    if (!result)
        job.status = weft_fail(WEFT_INVALID, "%s: `result` is NULL", call);
    else if (job.repeats && (!earlier || earlier->call != call))
        job.status = weft_fail(WEFT_INVALID,
                               "%s: the result was not made by this call from these matrices; set "
                               "it to NULL for a new one",
                               call);
    for (int i = 0; earlier && i < earlier->step_count; i++)
        job.steps[i] = earlier->steps[i];
    return job;
}

/* Where the next step's result goes; NULL after a failure. */
static weft_matrix **next(recipe *job) {
    if (job->status == WEFT_OK && job->repeats && !job->steps[job->count])
        job->status = weft_fail(WEFT_INVALID,
                                "%s: the result was made from real operands where "
                                "these are complex",
                                job->call);
    return job->status == WEFT_OK ? &job->steps[job->count++] : NULL;
}

static weft_matrix *done(recipe *job, weft_status status) {
    job->status = status;
    return status == WEFT_OK ? job->steps[job->count - 1] : NULL;
}

#define STEP(job, function, ...)                                                                   \
    (next(job) ? done(job, function(__VA_ARGS__, &(job)->steps[(job)->count - 1])) : NULL)

/* A repeat that fails after one part was written leaves old and new values mixed. */
static void poison_if_mixed(const recipe *job, const wf_complex_parts *parts) {
    for (int i = 0; i < job->count - 1; i++) {
        weft_matrix *step = job->steps[i];
        if ((step == parts->real || step == parts->imaginary) && wf_matrix_lock(step) == WEFT_OK) {
            wf_matrix_poison(step);
            pthread_mutex_unlock(&step->lock);
        }
    }
}

static weft_status finish(recipe *job, pair made, weft_matrix **result) {
    if (job->repeats) {
        const wf_complex_parts *parts = (*result)->parts;
        if (job->status == WEFT_OK && (made.re != parts->real || made.im != parts->imaginary))
            return weft_fail(WEFT_INVALID,
                             "%s: the result was made from complex operands where "
                             "these are real",
                             job->call);
        if (job->status != WEFT_OK && job->count > 0)
            poison_if_mixed(job, parts);
        return job->status;
    }
    bool is_good = job->status == WEFT_OK;
    weft_matrix *whole =
        is_good ? weft_matrix_join(made.re, made.im, weft_type_complex(made.re->type)) : NULL;
    for (int i = 0; i < job->count; i++) {
        if (whole)
            whole->parts->steps[whole->parts->step_count++] = job->steps[i];
        else if (!is_good || (job->steps[i] != made.re && job->steps[i] != made.im))
            weft_matrix_release(job->steps[i]);
    }
    if (!whole)
        return weft_error_status();
    whole->parts->call = job->call;
    *result = whole;
    return WEFT_OK;
}

/* ---- Sums ---- */

/* Both parts must get the same pattern, so a real operand stands in for its missing part. */
static pair sum(recipe *job, double alpha, pair a, double beta, pair b) {
    pair made = {STEP(job, weft_matrix_add, alpha, a.re, beta, b.re), NULL};
    made.im = STEP(job, weft_matrix_add, a.im ? alpha : 0, a.im ? a.im : a.re, b.im ? beta : 0,
                   b.im ? b.im : b.re);
    return made;
}

weft_status wf_complex_add(double alpha, weft_matrix *a, double beta, weft_matrix *b,
                           weft_matrix **result) {
    recipe job = begin("weft_matrix_add", result);
    return finish(&job, sum(&job, alpha, parts_of(a), beta, parts_of(b)), result);
}

/* factor.re times the first of these is the term's real part, and factor.im times the second its
 * imaginary part. */
static pair term(recipe *job, weft_c128 *factor, pair a) {
    if (!a.im)
        return (pair){a.re, a.re};
    pair made = {STEP(job, weft_matrix_add, factor->re, a.re, -factor->im, a.im), NULL};
    made.im = STEP(job, weft_matrix_add, factor->im, a.re, factor->re, a.im);
    *factor = (weft_c128){1, 1};
    return made;
}

weft_status weft_matrix_add_complex(weft_c128 alpha, weft_matrix *a, weft_c128 beta, weft_matrix *b,
                                    weft_matrix **result) {
    recipe job = begin(__func__, result);
    pair first = term(&job, &alpha, parts_of(a)), second = term(&job, &beta, parts_of(b));
    pair made = {STEP(&job, weft_matrix_add, alpha.re, first.re, beta.re, second.re), NULL};
    made.im = STEP(&job, weft_matrix_add, alpha.im, first.im, beta.im, second.im);
    return finish(&job, made, result);
}

/* ---- Products ---- */

/* From the products of parts: terms[i][j] is of the left's part i and the right's j, or NULL. */
static pair gathered(recipe *job, weft_matrix *terms[2][2]) {
    if (!terms[1][1])
        return (pair){terms[0][0], terms[0][1] ? terms[0][1] : terms[1][0]};
    pair made = {STEP(job, weft_matrix_add, 1, terms[0][0], -1, terms[1][1]), NULL};
    made.im = STEP(job, weft_matrix_add, 1, terms[0][1], 1, terms[1][0]);
    return made;
}

static pair product(recipe *job, pair a, pair b) {
    weft_matrix *left[] = {a.re, a.im}, *right[] = {b.re, b.im}, *terms[2][2] = {{NULL}};
    for (int i = 0; i <= (a.im != NULL); i++)
        for (int j = 0; j <= (b.im != NULL); j++)
            terms[i][j] = STEP(job, weft_matrix_multiply, left[i], right[j]);
    return gathered(job, terms);
}

weft_status wf_complex_multiply(weft_matrix *a, weft_matrix *b, weft_matrix **result) {
    recipe job = begin("weft_matrix_multiply", result);
    return finish(&job, product(&job, parts_of(a), parts_of(b)), result);
}

weft_status wf_complex_galerkin(weft_matrix *r, weft_matrix *a, weft_matrix *p,
                                weft_matrix **result) {
    recipe job = begin("weft_matrix_galerkin", result);
    pair middle = parts_of(a);
    if (wf_matrix_is_complex(r) || wf_matrix_is_complex(p))
        return finish(&job, product(&job, parts_of(r), product(&job, middle, parts_of(p))), result);
    pair made = {STEP(&job, weft_matrix_galerkin, r, middle.re, p), NULL};
    made.im = STEP(&job, weft_matrix_galerkin, r, middle.im, p);
    return finish(&job, made, result);
}

/* ---- Scaling ---- */

static weft_vec *constant(const weft_matrix *a, bool is_left, double value) {
    const wf_producer *shape = &a->forward.producer;
    return weft_constant(a->context, a->type, is_left ? shape->rows : shape->cols, value);
}

static weft_status scale_side(weft_matrix *a, weft_vec *by, int part, bool is_left,
                              weft_matrix **result) {
    weft_vec *factors = part == 0 ? weft_real(by) : weft_imag(by), *ones = constant(a, !is_left, 1);
    return weft_matrix_scale(is_left ? factors : ones, a, is_left ? ones : factors, result);
}

static pair scaled(recipe *job, pair a, weft_vec *by, bool is_left) {
    weft_matrix *parts[] = {a.re, a.im}, *terms[2][2] = {{NULL}};
    for (int i = 0; i <= (a.im != NULL); i++)
        for (int j = 0; j <= wf_vec_is_complex(by); j++)
            terms[i][j] = STEP(job, scale_side, parts[i], by, j, is_left);
    return gathered(job, terms);
}

/* The steps use each vector several times, and the two may be one expression. */
static void hold_both(weft_vec **first, weft_vec **second) {
    bool are_one = *first == *second;
    *first = wf_vec_hold(*first);
    *second = wf_vec_hold(are_one ? *first : *second);
}

weft_status wf_complex_scale(weft_vec *left, weft_matrix *a, weft_vec *right,
                             weft_matrix **result) {
    hold_both(&left, &right);
    recipe job = begin("weft_matrix_scale", result);
    pair made = parts_of(a);
    if (job.status == WEFT_OK && !a)
        job.status = wf_fail_null("the matrix");
    if (wf_vec_is_complex(left) || wf_vec_is_complex(right)) {
        made = scaled(&job, scaled(&job, made, left, true), right, false);
    } else {
        made.re = STEP(&job, weft_matrix_scale, left, made.re, right);
        made.im = STEP(&job, weft_matrix_scale, left, made.im, right);
    }
    weft_vec_release(left);
    weft_vec_release(right);
    return finish(&job, made, result);
}

/* ---- Moving entries ---- */

static pair transposed(recipe *job, pair a) {
    pair made = {STEP(job, weft_matrix_transpose, a.re), NULL};
    made.im = STEP(job, weft_matrix_transpose, a.im);
    return made;
}

weft_status wf_complex_transpose(weft_matrix *a, weft_matrix **result) {
    recipe job = begin("weft_matrix_transpose", result);
    return finish(&job, transposed(&job, parts_of(a)), result);
}

static weft_status negate(weft_matrix *a, weft_matrix **result) {
    return weft_matrix_scale(constant(a, true, -1), a, constant(a, false, 1), result);
}

weft_status weft_matrix_adjoint(weft_matrix *a, weft_matrix **result) {
    if (!wf_matrix_is_complex(a))
        return weft_matrix_transpose(a, result);
    recipe job = begin(__func__, result);
    pair made = transposed(&job, parts_of(a));
    made.im = STEP(&job, negate, made.im);
    return finish(&job, made, result);
}

weft_status wf_complex_select(weft_matrix *a, weft_vec *rows, weft_vec *cols,
                              weft_matrix **result) {
    hold_both(&rows, &cols);
    recipe job = begin("weft_matrix_select", result);
    pair made = parts_of(a);
    made.re = STEP(&job, weft_matrix_select, made.re, rows, cols);
    made.im = STEP(&job, weft_matrix_select, made.im, rows, cols);
    weft_vec_release(rows);
    weft_vec_release(cols);
    return finish(&job, made, result);
}
