/* Whether the cycle is definite. For a symmetric matrix it is, if all levels' diagonals and the
 * last one's pivots have one sign. Only a caller who asks pays for the waits. */
#include "precond/amg/hierarchy.h"
#include "precond/precond.h"

static weft_status find_range(const wf_amg *amg, const wf_amg_level *level, double *least,
                              double *most) {
    weft_vec *scale = weft_vec_wrap(amg->context, amg->type, level->rows.count, level->scale);
    weft_vec *greatest = weft_keep(weft_max(scale));
    weft_status status = weft_get(weft_min(scale), 0, least);
    if (status == WEFT_OK)
        status = weft_get(greatest, 0, most);
    weft_vec_release(greatest);
    weft_vec_release(scale);
    return status;
}

weft_status wf_amg_note_signs(wf_amg *amg, const wf_amg_level *level) {
    double least = 0, most = 0;
    if (!amg->signs)
        return WEFT_OK;
    WF_TRY(level->rows.count > 0 ? find_range(amg, level, &least, &most) : WEFT_OK);
    amg->signs->has_negative |= least < 0;
    amg->signs->has_positive |= most > 0;
    return WEFT_OK;
}
