#include "precond/hints.h"

#include <inttypes.h>
#include <math.h>

#include <weft/block.h>

#include "base/status.h"
#include "base/util.h"
#include "linop/operands.h"

weft_status wf_check_hint(const wf_hinted_rows *rows, weft_vec *given, const char *name) {
    WF_TRY(wf_check_stored(given, name));
    if (weft_vec_columns(given) > 1)
        return weft_fail(WEFT_INVALID, "%s is a block: give its elements as one vector", name);
    if (weft_vec_context(given) != rows->context)
        return weft_fail(WEFT_INVALID, "%s belongs to another context than the matrix", name);
    return WEFT_OK;
}

static weft_status copy(const wf_hinted_rows *rows, weft_vec *given, const char *name,
                        weft_vec **own) {
    if (!given)
        return WEFT_OK;
    WF_TRY(wf_check_hint(rows, given, name));
    weft_vec *part = weft_vec_local(given);
    *own = weft_vec_copy(weft_cast(part, rows->type));
    weft_vec_release(part);
    if (!*own)
        return weft_error_status();
    WF_TRY(weft_flush(rows->context));
    double largest = 0;
    WF_TRY(weft_get(weft_max(weft_abs(*own)), 0, &largest));
    return weft_vec_length(*own) == 0 || isfinite(largest)
               ? WEFT_OK
               : weft_fail(WEFT_INVALID, "%s holds a NaN or an Inf", name);
}

weft_status wf_agree_on_hint(const wf_hinted_rows *rows, int *number, bool is_told,
                             const char *name) {
    if (!rows->space)
        return WEFT_OK;
    double greatest = 0, least = 0;
    bool counts = rows->count > 0 || !is_told;
    WF_TRY(weft_space_range(rows->space, counts ? *number : 0, NULL, &greatest));
    WF_TRY(weft_space_range(rows->space, counts ? *number : greatest, &least, NULL));
    *number = (int)greatest;
    return least == greatest ? WEFT_OK
                             : weft_fail(WEFT_INVALID, "the ranks' hints differ in %s: %g and %g",
                                         name, least, greatest);
}

static weft_status count_vectors(const wf_hinted_rows *rows, weft_vec *vectors, const char *name,
                                 int *count) {
    int64_t length = vectors ? weft_vec_length(vectors) : 0;
    int64_t whole = rows->count > 0 ? length / rows->count : 0;
    *count = (int)wf_min(whole, WF_MOST_HINTED_VECTORS);
    if (length == *count * rows->count && (!vectors || length > 0 || rows->count == 0))
        return WEFT_OK;
    return weft_fail(WEFT_INVALID,
                     "%s has %" PRId64 " elements, which is not 1 to %d vectors of %" PRId64, name,
                     length, WF_MOST_HINTED_VECTORS, rows->count);
}

weft_status wf_take_hints(const wf_hinted_rows *rows, const weft_hints *given, weft_hints *own,
                          int *near_count, wf_null_space *null) {
    *own = (weft_hints){WEFT_INIT(weft_hints), .block_size = given->block_size,
                        .dimensions = given->dimensions, .full_precision = given->full_precision};
    null->rows = *rows;
    WF_TRY(weft_flush(rows->context));
    WF_TRY(copy(rows, given->coordinates, "coordinates", &own->coordinates));
    WF_TRY(copy(rows, given->near_nullspace, "near_nullspace", &own->near_nullspace));
    WF_TRY(copy(rows, given->nullspace, "nullspace", &own->nullspace));
    int null_count = 0;
    WF_TRY(count_vectors(rows, own->near_nullspace, "near_nullspace", near_count));
    WF_TRY(count_vectors(rows, own->nullspace, "nullspace", &null_count));
    WF_TRY(
        wf_agree_on_hint(rows, near_count, own->near_nullspace, "the vectors of near_nullspace"));
    WF_TRY(wf_agree_on_hint(rows, &null_count, own->nullspace, "the vectors of nullspace"));
    return wf_null_space_take(null, own->nullspace, null_count);
}

void wf_drop_hints(weft_hints *own, wf_null_space *null) {
    for (int i = 0; i < WF_MOST_HINTED_VECTORS; i++) {
        weft_vec_release(null->vectors[i]);
        weft_vec_release(null->shares[i]);
    }
    weft_vec_release(null->gain);
    weft_vec_release(own->coordinates);
    weft_vec_release(own->near_nullspace);
    weft_vec_release(own->nullspace);
}
