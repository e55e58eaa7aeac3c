/* The vectors that a cycle works in. */
#include <stdlib.h>
#include <string.h>

#include "linop/blocks.h"
#include "precond/amg/hierarchy.h"

void wf_amg_drop_block_work(wf_amg *amg) {
    wf_amg_work *work = amg->block_work;
    if (!work)
        return;
    for (int i = 0; i < WF_AMG_MOST_LEVELS; i++) {
        weft_vec_release(work->b[i]);
        weft_vec_release(work->spare[i]);
    }
    for (int i = 0; i < WF_AMG_MOST_MODES; i++)
        weft_vec_release(work->null_shares[i]);
    weft_vec_release(work->residual);
    weft_vec_release(work->unit);
    free(work);
    amg->block_work = NULL;
}

static wf_amg_work work_for_vector(const wf_amg *amg) {
    wf_amg_work work = {.residual = amg->residual, .unit = amg->unit};
    for (int i = 0; i < amg->level_count; i++) {
        work.b[i] = amg->levels[i].b;
        work.spare[i] = amg->levels[i].spare;
    }
    memcpy(work.null_shares, amg->null.shares, sizeof work.null_shares);
    return work;
}

/* Each leaves NULL for NULL. */
static weft_status widen_vector(weft_vec *one, int columns, weft_vec **block) {
    *block = one ? wf_zeros_like(one, weft_vec_type(one), columns) : NULL;
    return *block || !one ? WEFT_OK : weft_error_status();
}

static weft_status widen_scalar(weft_vec *one, int columns, weft_vec **row) {
    *row = one ? weft_row(weft_vec_context(one), weft_vec_type(one), columns, NULL) : NULL;
    return *row || !one ? WEFT_OK : weft_error_status();
}

static weft_status widen(const wf_amg_work *one, int columns, wf_amg_work *work) {
    for (int i = 0; i < WF_AMG_MOST_LEVELS; i++) {
        WF_TRY(widen_vector(one->b[i], columns, &work->b[i]));
        WF_TRY(widen_vector(one->spare[i], columns, &work->spare[i]));
    }
    for (int i = 0; i < WF_AMG_MOST_MODES; i++)
        WF_TRY(widen_scalar(one->null_shares[i], columns, &work->null_shares[i]));
    WF_TRY(widen_vector(one->residual, columns, &work->residual));
    return widen_scalar(one->unit, columns, &work->unit);
}

weft_status wf_amg_find_work(wf_amg *amg, int columns, wf_amg_work *work) {
    *work = work_for_vector(amg);
    if (columns == 1)
        return WEFT_OK;
    if (!amg->block_work || weft_vec_columns(amg->block_work->unit) != columns) {
        wf_amg_drop_block_work(amg);
        amg->block_work = wf_calloc(1, sizeof *amg->block_work);
        if (!amg->block_work || widen(work, columns, amg->block_work) != WEFT_OK) {
            wf_amg_drop_block_work(amg);
            return weft_error_status();
        }
    }
    *work = *amg->block_work;
    return WEFT_OK;
}
