/* What the user says of the problem: checked, and copied. */
#include <inttypes.h>

#include "base/sized.h"
#include "precond/amg/hierarchy.h"

/* The coordinates also tell the block size. */
static weft_status check_nodes(wf_amg *amg) {
    weft_hints *hints = &amg->hints;
    if (hints->coordinates) {
        if (hints->dimensions < 1 || hints->dimensions > 3)
            return weft_fail(WEFT_INVALID, "coordinates have 1, 2 or 3 dimensions, not %d",
                             hints->dimensions);
        int64_t length = weft_vec_length(hints->coordinates), nodes = length / hints->dimensions;
        if (length == 0 && amg->rows == 0)
            return WEFT_OK;
        if (nodes == 0 || amg->rows == 0 || length % hints->dimensions != 0 ||
            amg->rows % nodes != 0 || (hints->block_size && hints->block_size != amg->rows / nodes))
            return weft_fail(WEFT_INVALID,
                             "%" PRId64 " coordinates in %d dimensions do not fit %" PRId64
                             " rows: each node needs a point, and equally many rows%s",
                             length, hints->dimensions, amg->rows,
                             hints->block_size ? ", as block_size says" : "");
        hints->block_size = (int32_t)(amg->rows / nodes);
    }
    int32_t block = hints->block_size;
    if (block < 0 || block > WF_AMG_MOST_MODES || (block > 0 && amg->rows % block != 0))
        return weft_fail(WEFT_INVALID,
                         "a node cannot have %d rows: that must be 1 to %d, and divide %" PRId64,
                         block, WF_AMG_MOST_MODES, amg->rows);
    return WEFT_OK;
}

static weft_status agree_on_nodes(wf_amg *amg, const wf_hinted_rows *rows) {
    weft_hints *hints = &amg->hints;
    int dimensions = hints->coordinates ? hints->dimensions : 0;
    int is_wide = amg->cycle_type != WEFT_F32;
    WF_TRY(wf_agree_on_hint(rows, &is_wide, false, "full_precision"));
    WF_TRY(wf_agree_on_hint(rows, &dimensions, false, "the dimensions of the coordinates"));
    return wf_agree_on_hint(rows, &hints->block_size, true, "the rows that a node has");
}

weft_status wf_amg_take_hints(wf_amg *amg, const weft_hints *hints) {
    weft_hints given;
    WF_TRY(wf_sized_read(&given, sizeof given, hints, "weft_hints"));
    amg->cycle_type = given.full_precision ? amg->type : WEFT_F32;
    if (amg->length == 0)
        return WEFT_OK;
    wf_hinted_rows rows = {amg->context, amg->type, amg->rows, amg->length, amg->space};
    WF_TRY(wf_take_hints(&rows, &given, &amg->hints, &amg->near_count, &amg->null));
    WF_TRY(check_nodes(amg));
    return agree_on_nodes(amg, &rows);
}
