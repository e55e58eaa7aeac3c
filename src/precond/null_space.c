/* The null space that a preconditioner goes round. */
#include "base/status.h"
#include "precond/hints.h"

/* A null vector that the ones before it leave less of than this is one of theirs. */
static const double LEAST_INDEPENDENT = 1e-5;

/* A plain vector may stand for this rank's part. */
static weft_vec *mean_of(const wf_hinted_rows *rows, weft_vec *vector) {
    if (rows->space && !weft_vec_space(vector))
        vector = weft_add(vector, weft_mul(weft_index_in(rows->space, rows->type), 0));
    return weft_mul(weft_sum(vector), 1 / (double)rows->length);
}

/* Of null vector `index` in `vector`. */
static weft_vec *share_of(const wf_null_space *null, int index, weft_vec *vector) {
    return weft_cast(null->is_constant ? mean_of(&null->rows, vector)
                                       : weft_dot(vector, null->vectors[index]),
                     null->rows.type);
}

static weft_status subtract(const wf_null_space *null, int index, weft_vec *share, weft_vec *from,
                            weft_vec *to) {
    weft_vec *part = null->is_constant ? share : weft_mul(share, null->vectors[index]);
    WF_TRY(weft_assign(to, weft_sub(from, part)));
    return weft_flush(null->rows.context);
}

weft_status wf_null_space_set_aside(const wf_null_space *null, weft_vec *const *shares,
                                    weft_vec *from, weft_vec *to) {
    for (int i = 0; i < wf_null_space_dimension(null); i++, from = to)
        WF_TRY(subtract(null, i, weft_store(shares[i], share_of(null, i, from)), from, to));
    return WEFT_OK;
}

weft_status wf_null_space_put_back(const wf_null_space *null, weft_vec *const *shares,
                                   weft_vec *vector) {
    for (int i = 0; i < wf_null_space_dimension(null); i++) {
        weft_vec *kept = weft_mul(shares[i], null->gain);
        WF_TRY(subtract(null, i, weft_sub(share_of(null, i, vector), kept), vector, vector));
    }
    return WEFT_OK;
}

weft_status wf_null_space_weigh(wf_null_space *null, double gain) {
    for (int i = 0; i <= wf_null_space_dimension(null); i++) {
        weft_vec **scalar = i == 0 ? &null->gain : &null->shares[i - 1];
        if (!*scalar && !(*scalar = weft_scalar(null->rows.context, null->rows.type, 0)))
            return weft_error_status();
        WF_TRY(weft_set(*scalar, 0, i == 0 ? gain : 0));
        WF_TRY(weft_flush(null->rows.context));
    }
    return WEFT_OK;
}

/* Over ranks it is a copy, so that its dot products are over all. */
static weft_vec *vector_at(const wf_hinted_rows *rows, weft_vec *all, int index) {
    weft_vec *view = weft_vec_view(all, index * rows->count, rows->count);
    if (!rows->space)
        return view;
    weft_vec *whole = weft_vec_zeros_in(rows->space, rows->type);
    weft_assign(whole, view);
    weft_vec_release(view);
    return whole;
}

static weft_status make_orthonormal(const wf_null_space *null, int index) {
    weft_vec *vector = null->vectors[index];
    double before = 0, after = 0;
    WF_TRY(weft_get(weft_norm(vector), 0, &before));
    for (int i = 0; i < 2 * index; i++) /* twice, for the rounding of the first time */
        WF_TRY(subtract(null, i % index, share_of(null, i % index, vector), vector, vector));
    WF_TRY(weft_get(weft_norm(vector), 0, &after));
    if (!(after > LEAST_INDEPENDENT * before))
        return weft_fail(WEFT_INVALID,
                         "vector %d of nullspace (counting from 1) is zero, or a combination of "
                         "those before it",
                         index + 1);
    weft_assign(vector, weft_mul(vector, 1 / after));
    return weft_flush(null->rows.context);
}

weft_status wf_null_space_take(wf_null_space *null, weft_vec *all, int count) {
    for (; null->count < count; null->count++) {
        null->vectors[null->count] = vector_at(&null->rows, all, null->count);
        WF_TRY(make_orthonormal(null, null->count));
    }
    return WEFT_OK;
}
