/* Each level loses a little of the smoothest error. So one that costs next to nothing is visited
 * twice, as in a W-cycle. That is definite if one visit is and converges, which only a symmetric
 * matrix promises. */
#include <float.h>

#include "precond/amg/ranks/ranks.h"

/* In bytes: a step's work for each entry of the first level and of another, and a level's launches.
 */
enum { FINE_ENTRY = 40, COARSE_ENTRY = 20, CPU_LEVEL = 100000, GPU_LEVEL = 8000000 };
enum { FACTOR_FOR_MESSAGES = 4, LEAST_RATIO = 10, FIRST_CANDIDATE = 2 };

/* The residual between the visits has the rounding of the first one's result, which the second
 * magnifies as much again. So a visit's gain must stay this far under 1 / epsilon. */
static const double GAIN_MARGIN = 100;

weft_status wf_amg_revisit(wf_amg *amg, int level) {
    amg->revisited = level;
    amg->residual = weft_vec_zeros(amg->context, amg->cycle_type, amg->levels[level].rows.count);
    return amg->residual ? WEFT_OK : weft_error_status();
}

/* Noise has about 1 along each eigenvector. */
weft_status wf_amg_may_revisit(wf_amg *amg, int level, bool *may) {
    wf_amg_work work;
    double gain = 0;
    WF_TRY(wf_amg_find_work(amg, 1, &work));
    WF_TRY(wf_amg_fill_noise(amg, &amg->levels[level]));
    wf_amg_visit(amg, &work, level);
    WF_TRY(wf_amg_norm_of_b(amg, &amg->levels[level], &gain));
    *may = gain * GAIN_MARGIN * (amg->cycle_type == WEFT_F64 ? DBL_EPSILON : FLT_EPSILON) < 1;
    return WEFT_OK;
}

weft_status wf_amg_choose_revisit(wf_amg *amg) {
    int64_t a_level = wf_stream_is_simt(wf_amg_stream(amg)) ? GPU_LEVEL : CPU_LEVEL, below = 0;
    WF_TRY(wf_amg_total(amg, &a_level));
    a_level *= amg->comm ? FACTOR_FOR_MESSAGES : 1;
    int chosen = 0, last = amg->level_count - 1;
    for (int i = last; i >= FIRST_CANDIDATE; i--) {
        below += COARSE_ENTRY * amg->levels[i].entries + a_level;
        chosen = i < last && LEAST_RATIO * below <= FINE_ENTRY * amg->levels->entries ? i : chosen;
    }
    bool may = chosen > 0 && amg->survey.is_symmetric && !amg->signs;
    WF_TRY(may ? wf_amg_may_revisit(amg, chosen, &may) : WEFT_OK);
    return may ? wf_amg_revisit(amg, chosen) : WEFT_OK;
}
