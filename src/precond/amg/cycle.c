/* The V-cycle, with one step of the smoother on the way down and one on the way up. In a level's
 * own variables such a step is x = b + G x, so from x = 0 it is x = b, and costs nothing:
 *
 *     r        = G b                  the residual after the first step
 *     coarse b = R r                  and the cycle on that gives e
 *     x        = b + G (b + P e)      or b + r + (G P) e, where G P is stored
 *
 * Each line is one kernel, or the last one two. Flushes keep those the same for any number of
 * levels, so that all of them come with the library.
 * One level may be visited twice; see revisit.c. */
#include <weft/block.h>

#include "precond/amg/hierarchy.h"

weft_status wf_amg_make_vectors(const wf_amg *amg, wf_amg_level *level, weft_type type) {
    if (!level->b)
        level->b = weft_vec_zeros(amg->context, type, level->rows.count);
    if (!level->spare)
        level->spare = weft_vec_zeros(amg->context, amg->cycle_type, level->rows.count);
    return level->b && level->spare ? WEFT_OK : weft_error_status();
}

static void assign(const wf_amg *amg, weft_vec *to, weft_vec *value) {
    weft_assign(to, weft_cast(value, weft_vec_type(to)));
    weft_flush(amg->context);
}

static weft_vec *times(const wf_amg *amg, const wf_amg_matrix *matrix, weft_vec *x) {
    return weft_spmv(matrix->narrow, wf_amg_with_ghosts(amg, matrix, x));
}

static weft_vec *times_inverse(const wf_amg *amg, const wf_amg_level *level, weft_vec *b) {
    return weft_spmv(level->inverse, wf_amg_with_ghosts(amg, &level->inverse_rows, b));
}

static weft_vec *solution_of(const wf_amg *amg, const wf_amg_work *work, int i) {
    return amg->levels[i].inverse ? work->spare[i] : work->b[i];
}

static void descend(const wf_amg *amg, const wf_amg_work *work, int i) {
    const wf_amg_level *level = &amg->levels[i];
    assign(amg, work->spare[i], times(amg, &level->a, work->b[i]));
    weft_vec *terms = times(amg, &level->r, work->spare[i]);
    assign(amg, work->b[i + 1], amg->comm ? times(amg, &level->coarse_sum.ones, terms) : terms);
}

/* The level's solution, as an expression. A last level that is not dense is only smoothed. */
static weft_vec *ascend(const wf_amg *amg, const wf_amg_work *work, int i) {
    const wf_amg_level *level = &amg->levels[i];
    weft_vec *b = work->b[i], *spare = work->spare[i];
    if (level->inverse)
        return times_inverse(amg, level, b);
    if (level->ap.narrow)
        return weft_add(weft_add(b, spare), times(amg, &level->ap, solution_of(amg, work, i + 1)));
    if (!level->p.narrow) {
        assign(amg, spare, times(amg, &level->a, b));
        return weft_add(b, spare);
    }
    assign(amg, spare, weft_add(b, times(amg, &level->p, solution_of(amg, work, i + 1))));
    return weft_add(b, times(amg, &level->a, spare));
}

static void correct(const wf_amg *amg, const wf_amg_work *work, int i);

void wf_amg_visit(const wf_amg *amg, const wf_amg_work *work, int i) {
    correct(amg, work, i);
    assign(amg, solution_of(amg, work, i), ascend(amg, work, i));
}

/* The second visit is for the residual that the first leaves. */
static void visit_twice(const wf_amg *amg, const wf_amg_work *work, int i) {
    weft_vec *x = work->b[i];
    wf_amg_work again = *work;
    again.b[i] = work->residual;
    assign(amg, again.b[i], x);
    wf_amg_visit(amg, work, i);
    assign(amg, again.b[i], weft_add(weft_sub(again.b[i], x), times(amg, &amg->levels[i].a, x)));
    wf_amg_visit(amg, &again, i);
    assign(amg, x, weft_add(x, again.b[i]));
}

/* Solves the next level, if any, for this one's residual. */
static void correct(const wf_amg *amg, const wf_amg_work *work, int i) {
    if (i + 1 == amg->level_count)
        return;
    descend(amg, work, i);
    (i + 1 == amg->revisited ? visit_twice : wf_amg_visit)(amg, work, i + 1);
}

static void cycle(const wf_amg *amg, const wf_amg_work *work, weft_vec *in, weft_vec *out) {
    weft_assign(work->unit, weft_max(weft_abs(weft_mul(in, amg->scale))));
    weft_vec *unit = weft_select(work->unit, work->unit, 1);
    assign(amg, work->b[0], weft_div(weft_mul(in, amg->scale), unit));
    correct(amg, work, 0);
    weft_vec *x = weft_cast(ascend(amg, work, 0), amg->type);
    assign(amg, out, weft_mul(weft_mul(x, work->unit), weft_abs(amg->scale)));
}

/* The null vectors of an unsymmetric matrix say nothing of its range. */
weft_status wf_amg_apply(wf_amg *amg, weft_vec *in, weft_vec *out) {
    const wf_amg_level *first = amg->levels;
    wf_amg_work work;
    WF_TRY(weft_flush(amg->context));
    WF_TRY(wf_amg_find_work(amg, weft_vec_columns(in), &work));
    if (wf_null_space_dimension(&amg->null) > 0 && amg->survey.is_symmetric) {
        weft_vec *in_range = first->inverse ? work.b[0] : out;
        WF_TRY(wf_null_space_set_aside(&amg->null, work.null_shares, in, in_range));
        in = in_range;
    } else if (first->inverse && amg->comm) { /* whose product takes no distributed vector */
        assign(amg, work.b[0], in);
        in = work.b[0];
    }
    if (first->inverse)
        assign(amg, out, times_inverse(amg, first, in));
    else
        cycle(amg, &work, in, out);
    WF_TRY(wf_null_space_put_back(&amg->null, work.null_shares, out));
    return weft_flush(amg->context);
}
