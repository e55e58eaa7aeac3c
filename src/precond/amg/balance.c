/* Where the unknowns have units of their own, as in a matrix that was scaled to a unit diagonal,
 * the smooth error is not constant. A few steps of Jacobi on A v = 0 find its shape nearby, and the
 * level goes on with V A V, whose smooth error is. Each level mends what is wrong at its own scale.
 */
#include "precond/amg/ranks/ranks.h"

enum { PAIRS_OF_STEPS = 8 };

/* With no `from`, the first guess. */
static weft_status relax(const wf_amg *amg, const wf_amg_level *level, void *from, void *to) {
    const wf_device_csr *a = &level->a.csr;
    WF_TRY(wf_amg_run(amg, from ? "relax_units" : "guess_units",
                      WF_ARGS(weft_arg_i64(a->rows), WF_AMG_CSR(a), weft_arg_pointer(from),
                              weft_arg_pointer(to), weft_arg_i32(level == amg->levels))));
    return wf_amg_fill_ghosts(amg, level->a.part, to, weft_type_size(amg->type));
}

static weft_status find_units(const wf_amg *amg, wf_amg_level *level, wf_scratch *scratch) {
    size_t real = weft_type_size(amg->type);
    void *other = wf_scratch_take(scratch, level->a.csr.cols, real);
    WF_TRY(scratch->status);
    WF_TRY(wf_amg_reserve(amg, &level->units, level->a.csr.cols, real));
    WF_TRY(relax(amg, level, NULL, level->units));
    for (int i = 0; i < PAIRS_OF_STEPS; i++) {
        WF_TRY(relax(amg, level, level->units, other));
        WF_TRY(relax(amg, level, other, level->units));
    }
    return WEFT_OK;
}

weft_status wf_amg_balance(const wf_amg *amg, wf_amg_level *level) {
    wf_scratch scratch = {.stream = wf_amg_stream(amg)};
    WF_TRY(wf_scratch_finish(&scratch, find_units(amg, level, &scratch)));
    wf_device_csr *a = &level->a.csr, given = *a;
    if (level->borrows_values) {
        a->values = NULL;
        level->borrows_values = false;
        WF_TRY(wf_amg_reserve(amg, &a->values, a->entries, weft_type_size(amg->type)));
    }
    return wf_amg_run(amg, "change_units",
                      WF_ARGS(weft_arg_i64(a->rows), WF_AMG_CSR(&given),
                              weft_arg_pointer(level->units), weft_arg_pointer(a->values),
                              weft_arg_pointer(level->mass)));
}

weft_status wf_amg_outer_scale(const wf_amg *amg, const wf_amg_level *level, wf_scratch *scratch,
                               const void **scale) {
    *scale = level->scale;
    if (!level->units)
        return WEFT_OK;
    *scale = wf_scratch_take(scratch, level->rows.count, weft_type_size(amg->type));
    WF_TRY(scratch->status);
    return wf_amg_run(amg, "scale_by_units",
                      WF_ARGS(weft_arg_i64(level->rows.count), weft_arg_pointer(level->scale),
                              weft_arg_pointer(level->units), weft_arg_pointer(*scale)));
}
