/* The null space that the cycle keeps out of its input and its output: the user's vectors, or the
 * constant. Each level magnifies a null vector, so the little of one that rounding leaves in b
 * would else keep the residual far above it. That part goes round the cycle with a small gain, by
 * which a solver still meets the null vector where b is inconsistent. */
#include <float.h>
#include <math.h>

#include "precond/amg/hierarchy.h"

/* Of a row's sum over its diagonal, in epsilons. */
enum { MOST_ROUNDING = 64 };

/* As a share of the diagonal. */
static weft_status largest_row_sum(const wf_amg *amg, weft_vec *ones, weft_vec *sums,
                                   double *largest) {
    weft_assign(ones, 1);
    WF_TRY(weft_flush(amg->context));
    weft_assign(sums, weft_spmv(amg->matrix, ones));
    WF_TRY(weft_flush(amg->context));
    return weft_get(weft_max(weft_abs(weft_div(sums, weft_diagonal(amg->matrix)))), 0, largest);
}

weft_status wf_amg_find_constant_null(const wf_amg *amg, bool *is_null) {
    *is_null = false;
    if (amg->hints.nullspace || !amg->survey.is_symmetric)
        return WEFT_OK;
    weft_vec *ones = weft_vec_copy(amg->scale);
    weft_status status = weft_flush(amg->context);
    weft_vec *sums = weft_vec_copy(amg->scale);
    double largest = INFINITY;
    if (status == WEFT_OK && (status = weft_flush(amg->context)) == WEFT_OK)
        status = ones && sums ? largest_row_sum(amg, ones, sums, &largest) : weft_error_status();
    weft_vec_release(ones);
    weft_vec_release(sums);
    *is_null = largest <= MOST_ROUNDING * (amg->type == WEFT_F64 ? DBL_EPSILON : FLT_EPSILON);
    return status;
}

/* A plain vector may stand for this rank's part. */
static weft_vec *sum_of(const wf_amg *amg, weft_vec *vector) {
    bool is_part = amg->space && !weft_vec_space(vector);
    return weft_sum(is_part ? weft_add(vector, weft_mul(amg->scale, 0)) : vector);
}

static int null_count(const wf_amg *amg) {
    return amg->has_constant_null ? 1 : amg->null_count;
}

/* The gain is the least that Jacobi gives any row. */
weft_status wf_amg_weigh_null(wf_amg *amg) {
    if (null_count(amg) == 0)
        return WEFT_OK;
    double least = 0, greatest = 0;
    WF_TRY(weft_get(weft_min(weft_diagonal(amg->matrix)), 0, &least));
    WF_TRY(weft_get(weft_max(weft_diagonal(amg->matrix)), 0, &greatest));
    for (int i = 0; i <= null_count(amg); i++) {
        weft_vec **scalar = i == 0 ? &amg->null_gain : &amg->null_shares[i - 1];
        if (!*scalar && !(*scalar = weft_scalar(amg->context, amg->type, 0)))
            return weft_error_status();
        WF_TRY(weft_set(*scalar, 0, i > 0 ? 0 : 1 / (greatest > -least ? greatest : least)));
        WF_TRY(weft_flush(amg->context));
    }
    return WEFT_OK;
}

/* Of null vector `index` in `vector`. */
static weft_vec *share_of(const wf_amg *amg, int index, weft_vec *vector) {
    return weft_cast(amg->has_constant_null ? weft_mul(sum_of(amg, vector), 1 / (double)amg->length)
                                            : weft_dot(vector, amg->null_vectors[index]),
                     amg->type);
}

static weft_status subtract(const wf_amg *amg, int index, weft_vec *share, weft_vec *from,
                            weft_vec *to) {
    weft_vec *part = amg->has_constant_null ? share : weft_mul(share, amg->null_vectors[index]);
    WF_TRY(weft_assign(to, weft_sub(from, part)));
    return weft_flush(amg->context);
}

weft_status wf_amg_set_null_aside(const wf_amg *amg, const wf_amg_work *work, weft_vec *from,
                                  weft_vec *to) {
    for (int i = 0; i < null_count(amg); i++, from = to)
        WF_TRY(
            subtract(amg, i, weft_store(work->null_shares[i], share_of(amg, i, from)), from, to));
    return WEFT_OK;
}

weft_status wf_amg_put_null_back(const wf_amg *amg, const wf_amg_work *work, weft_vec *vector) {
    for (int i = 0; i < null_count(amg); i++) {
        weft_vec *kept = weft_mul(work->null_shares[i], amg->null_gain);
        WF_TRY(subtract(amg, i, weft_sub(share_of(amg, i, vector), kept), vector, vector));
    }
    return WEFT_OK;
}
