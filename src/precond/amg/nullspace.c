/* The null space that the cycle goes round: the user's vectors, or the constant. */
#include <float.h>
#include <math.h>

#include "precond/amg/hierarchy.h"
#include "precond/precond.h"

/* Of a row's sum over its diagonal, in epsilons. */
enum { MOST_ROUNDING = 64 };

static weft_status rows_sum_to_zero(const wf_amg *amg, weft_vec *ones, weft_vec *sums,
                                    bool *they_do) {
    double largest = 0, norm = 0, epsilon = amg->type == WEFT_F64 ? DBL_EPSILON : FLT_EPSILON;
    weft_assign(ones, 1);
    WF_TRY(weft_flush(amg->context));
    weft_assign(sums, weft_spmv(amg->matrix, ones));
    WF_TRY(weft_flush(amg->context));
    weft_assign(sums, weft_div(sums, weft_diagonal(amg->matrix)));
    WF_TRY(weft_get(weft_max(weft_abs(sums)), 0, &largest));
    if (!(largest <= MOST_ROUNDING * epsilon))
        return WEFT_OK;
    WF_TRY(weft_get(weft_norm(sums), 0, &norm));
    *they_do = norm <= WF_NULL_IMAGE * epsilon * sqrt((double)amg->length);
    return WEFT_OK;
}

weft_status wf_amg_find_constant_null(const wf_amg *amg, bool *is_null) {
    *is_null = false;
    if (amg->hints.nullspace || !amg->survey.is_symmetric)
        return WEFT_OK;
    weft_vec *ones = weft_vec_copy(amg->scale);
    weft_status status = weft_flush(amg->context);
    weft_vec *sums = weft_vec_copy(amg->scale);
    if (status == WEFT_OK && (status = weft_flush(amg->context)) == WEFT_OK)
        status = ones && sums ? rows_sum_to_zero(amg, ones, sums, is_null) : weft_error_status();
    weft_vec_release(ones);
    weft_vec_release(sums);
    return status;
}

/* The gain is the least that Jacobi gives any row. */
weft_status wf_amg_weigh_null(wf_amg *amg) {
    if (wf_null_space_dimension(&amg->null) == 0)
        return WEFT_OK;
    double least = 0, greatest = 0;
    WF_TRY(weft_get(weft_min(weft_diagonal(amg->matrix)), 0, &least));
    WF_TRY(weft_get(weft_max(weft_diagonal(amg->matrix)), 0, &greatest));
    return wf_null_space_weigh(&amg->null, 1 / (greatest > -least ? greatest : least));
}
