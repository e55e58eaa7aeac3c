/* Which factors to make. The cheap ones come first, and dearer ones only while the probe finds the
 * best so far wanting. Every choice is made by counts, so it is the same on each run. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/quota.h"
#include "base/status.h"
#include "base/util.h"
#include "precond/incomplete/factor.h"
#include "precond/precond.h"
#include "sparse/csr/storage.h"

static const wf_crout_rules LOOSE = {.drop = 1e-3, .most_fill = 5, .most_work = INFINITY};
static const wf_crout_rules TIGHT = {.drop = 1e-5, .most_fill = 10, .most_work = 2000};

/* Where loose factors have more fill, tight ones would spend their room on the early lines' tiny
 * entries, so they drop ten times as much. */
static const double AMPLE_FILL = 4;

/* Shares of the probe's error. Factors that leave the first are good, and without a shift those
 * that leave the second. A shift hides from the probe the few smooth errors that it slows down.
 * Factors that leave the third are unstable. */
static const double GOOD = 0.03, FAIR = 0.1, UNSTABLE = 0.5;

/* Later factors must leave at most this share of what the best leave. */
static const double WORTHWHILE = 0.9;

/* With so many of its entries mirrored, a matrix factors best on its own diagonal, even where that
 * is weak: a matching would break up a structure that keeps the fill low and the pivots sound. It
 * still takes the matching's scales. */
static const double MIRRORED_SHARE = 0.9;

typedef struct search {
    const wf_host_matrix *matrix;
    const weft_csr *a; /* its sizes */
    weft_type type;
    wf_factor_kind kind;
    const wf_factors *earlier;
    wf_arrangement arrangement;
    wf_host_matrix b;
    wf_factors best;
    /* Of the last attempt. */
    wf_crout_end end;
    double fill;
} search;

static void drop_values(wf_triangle *triangle) {
    free(triangle->value.items);
    memset(&triangle->value, 0, sizeof triangle->value);
}

void wf_ldu_drop_values(wf_ldu *ldu) {
    drop_values(&ldu->upper);
    drop_values(&ldu->lower);
}

static void free_triangle(wf_triangle *triangle) {
    free(triangle->start);
    free(triangle->index.items);
    free(triangle->value.items);
}

void wf_ldu_free(wf_ldu *ldu) {
    free_triangle(&ldu->upper);
    free_triangle(&ldu->lower);
    free(ldu->pivots);
    free(ldu->pivot_col);
    *ldu = (wf_ldu){0};
}

/* A, B and its transpose; the triangles, and their links or their copy for the device; and vectors,
 * most of which are the probe's. */
static double bytes_for(int64_t rows, int64_t entries, int parts, bool is_cholesky, double fill) {
    double stored = (is_cholesky ? 0.5 : 1) * fill;
    return parts * ((36 + 28 * stored) * (double)entries + 200 * (double)rows);
}

double wf_incomplete_bytes(int64_t rows, int64_t entries, int parts, bool is_cholesky) {
    return bytes_for(rows, entries, parts, is_cholesky, LOOSE.most_fill);
}

static bool has_room_for_tight(const search *s) {
    double fill = LOOSE.most_fill + TIGHT.most_fill;
    return bytes_for(s->a->rows, s->a->entries, s->matrix->parts, s->kind != WF_LU, fill) <=
           (double)wf_memory_limit();
}

static bool has_factors(const wf_factors *factors) {
    return factors->ldu.pivots != NULL;
}

static bool is_within(const search *s, double error_left) {
    return has_factors(&s->best) && s->best.error_left <= error_left;
}

static bool wants_tight(const search *s) {
    return !is_within(s, s->best.ldu.rules.shift > 0 ? GOOD : FAIR) && has_room_for_tight(s);
}

static wf_crout_rules tight_rules(const search *s) {
    wf_crout_rules rules = TIGHT;
    rules.drop *= s->fill > AMPLE_FILL ? 10 : 1;
    return rules;
}

static weft_status keep(search *s, wf_ldu *ldu, double error_left) {
    wf_arrangement_free(&s->best.arrangement);
    wf_ldu old = s->best.ldu;
    s->best.ldu = *ldu;
    *ldu = old;
    s->best.error_left = error_left;
    return wf_arrangement_copy(&s->arrangement, s->a->rows, &s->best.arrangement);
}

/* Factors B, and keeps the result if it leaves at most `most_left`. */
static weft_status factor_and_probe(search *s, wf_crout_rules rules, const wf_ldu *like,
                                    double most_left) {
    double epsilon = s->type == WEFT_F64 ? DBL_EPSILON : FLT_EPSILON, left = INFINITY;
    rules.kind = s->kind;
    rules.rounding = 4 * sqrt((double)s->a->rows) * epsilon;
    wf_ldu ldu = {.rules = rules};
    bool is_real = s->b.parts == 1;
    weft_status status = (is_real ? wf_crout_real : wf_crout_complex)(&s->b, like, &ldu);
    s->end = ldu.end;
    s->fill = (double)wf_ldu_entries(&ldu) / fmax((double)s->a->entries, 1);
    s->best.attempts++;
    s->best.work += ldu.work;
    if (status == WEFT_OK && ldu.end == WF_CROUT_DONE)
        status = (is_real ? wf_probe_real : wf_probe_complex)(&s->b, &ldu, GOOD, &left);
    if (status == WEFT_OK && left <= most_left)
        status = keep(s, &ldu, left);
    wf_ldu_free(&ldu);
    return status;
}

static weft_status attempt(search *s, wf_crout_rules rules, double shift) {
    rules.shift = shift;
    return factor_and_probe(s, rules, NULL,
                            has_factors(&s->best) ? WORTHWHILE * s->best.error_left : DBL_MAX);
}

static weft_status form_b(search *s) {
    wf_host_matrix_free(&s->b);
    return wf_arrange(s->matrix, &s->arrangement, &s->b);
}

static weft_status take_arrangement(search *s, const wf_arrangement *arrangement) {
    wf_arrangement_free(&s->arrangement);
    WF_TRY(wf_arrangement_copy(arrangement, s->a->rows, &s->arrangement));
    if (s->kind != WF_LU)
        wf_scale_by_diagonal(s->matrix, s->kind, &s->arrangement);
    return form_b(s);
}

static weft_status scale_and_pair(search *s) {
    wf_arrangement_free(&s->arrangement);
    return wf_scale_and_pair(s->matrix, s->kind, s->type, &s->arrangement);
}

static weft_status order(search *s) {
    WF_TRY(wf_order_pairs(s->a, &s->earlier->arrangement, &s->arrangement));
    return form_b(s);
}

/* ---- Cholesky ---- */

/* The shift that makes B dominant, with which no pivot can turn negative. */
static double dominant_shift(const weft_csr *b) {
    double most = 0;
    for (int32_t i = 0; i < b->rows; i++) {
        double sum = 0;
        for (int64_t e = b->row_start[i]; e < b->row_start[i + 1]; e++)
            sum += fabs(b->values[e]);
        most = fmax(most, sum);
    }
    return most;
}

static weft_status attempt_until_definite(search *s) {
    static const double shifts[] = {0, 1e-3, 4e-3, 0.016, 0.064, 0.25, 1};
    for (size_t i = 0; i < WF_COUNT(shifts) && !has_factors(&s->best); i++)
        WF_TRY(attempt(s, LOOSE, shifts[i]));
    WF_TRY(has_factors(&s->best) ? WEFT_OK : attempt(s, LOOSE, dominant_shift(&s->b.sizes)));
    if (has_factors(&s->best) && isfinite(s->best.ldu.rules.shift))
        return WEFT_OK;
    return weft_fail(WEFT_INVALID, "the matrix is far from definite, which incomplete Cholesky "
                                   "needs, so choose WEFT_PRECOND_ILU");
}

/* A pivot turns negative where the dropped entries outweigh the least eigenvalue. A shift of about
 * their size mends that, so tight factors need far less of one. */
static weft_status search_cholesky(search *s) {
    WF_TRY(scale_and_pair(s));
    WF_TRY(order(s));
    WF_TRY(attempt_until_definite(s));
    static const double shifts_by_drop[] = {0, 2, 20};
    wf_crout_rules tight = tight_rules(s);
    for (size_t i = 0; i < WF_COUNT(shifts_by_drop) && wants_tight(s); i++) {
        WF_TRY(attempt(s, tight, shifts_by_drop[i] * tight.drop));
        if (s->end != WF_CROUT_NOT_DEFINITE)
            break;
    }
    return WEFT_OK;
}

/* ---- LU, and the factors of a complex symmetric matrix, whose pairs stay on the diagonal ---- */

static bool is_mostly_mirrored(const weft_csr *a) {
    int64_t off_diagonal = 0, mirrored = 0;
    for (int32_t i = 0; i < a->rows; i++)
        for (int64_t e = a->row_start[i]; e < a->row_start[i + 1]; e++) {
            off_diagonal += a->col[e] != i;
            mirrored += a->col[e] != i && wf_find_entry(a, a->col[e], i) >= 0;
        }
    return (double)mirrored >= MIRRORED_SHARE * (double)off_diagonal;
}

static weft_status attempt_loose_and_tight(search *s) {
    WF_TRY(order(s));
    WF_TRY(attempt(s, LOOSE, 0));
    return wants_tight(s) ? attempt(s, tight_rules(s), 0) : WEFT_OK;
}

static weft_status search_lu(search *s) {
    WF_TRY(scale_and_pair(s));
    bool keeps_diagonal = s->arrangement.moved > 0 && is_mostly_mirrored(s->a);
    if (keeps_diagonal)
        wf_pair_on_diagonal(s->a->rows, &s->arrangement);
    WF_TRY(attempt_loose_and_tight(s));
    if (keeps_diagonal && !is_within(s, UNSTABLE)) {
        WF_TRY(scale_and_pair(s));
        WF_TRY(attempt_loose_and_tight(s));
        WF_TRY(take_arrangement(s, &s->best.arrangement));
    }
    static const double shifts[] = {0.01, 0.1, 1};
    for (size_t i = 0; i < WF_COUNT(shifts) && !is_within(s, UNSTABLE); i++)
        WF_TRY(attempt(s, LOOSE, shifts[i]));
    return WEFT_OK;
}

/* ---- New values ---- */

/* The earlier pattern stays while it does about as well as it did at first. One that needed a shift
 * does not, since the new values may need none. */
static weft_status attempt_like_earlier(search *s) {
    const wf_factors *earlier = s->earlier;
    if (!has_factors(earlier) || earlier->ldu.rules.kind != s->kind ||
        earlier->ldu.rules.shift > 0 || earlier->error_left > UNSTABLE)
        return WEFT_OK;
    WF_TRY(take_arrangement(s, &earlier->arrangement));
    WF_TRY(factor_and_probe(s, earlier->ldu.rules, &earlier->ldu,
                            fmax(GOOD, 1.5 * earlier->error_left)));
    s->best.error_left = earlier->error_left;
    return WEFT_OK;
}

weft_status wf_factor(const wf_host_matrix *matrix, weft_type type, wf_factor_kind kind,
                      wf_factors *factors, bool *is_like) {
    const weft_csr *a = &matrix->sizes;
    WF_TRY(wf_check_memory("factoring the matrix incompletely",
                           wf_incomplete_bytes(a->rows, a->entries, matrix->parts, kind != WF_LU)));
    search s = {matrix, a, type, kind, .earlier = factors};
    weft_status status = attempt_like_earlier(&s);
    *is_like = has_factors(&s.best);
    if (status == WEFT_OK && !*is_like)
        status = kind == WF_CHOLESKY ? search_cholesky(&s) : search_lu(&s);
    wf_host_matrix_free(&s.b);
    wf_arrangement_free(&s.arrangement);
    wf_factors_free(status == WEFT_OK ? factors : &s.best);
    if (status == WEFT_OK)
        *factors = s.best;
    return status;
}

void wf_factors_free(wf_factors *factors) {
    wf_arrangement_free(&factors->arrangement);
    wf_ldu_free(&factors->ldu);
    *factors = (wf_factors){0};
}
