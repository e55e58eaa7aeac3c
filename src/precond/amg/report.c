/* The hierarchy in numbers and in words. */
#include <inttypes.h>

#include "precond/amg/hierarchy.h"

static void explain_choices(const wf_amg *amg, wf_text *text) {
    static const char *const modes[] = {[WF_AMG_CONSTANT] = "the constant",
                                        [WF_AMG_TRANSLATIONS] = "a constant for each component",
                                        [WF_AMG_RIGID_BODY] = "the rigid-body modes",
                                        [WF_AMG_GIVEN] = "the given vectors"};
    const wf_amg_survey *survey = &amg->survey;
    wf_text_printf(text, "smoothed aggregation for %s, in a V-cycle of %s\n", modes[amg->modes],
                   weft_type_name(amg->cycle_type));
    if (survey->nodes.block > 1)
        wf_text_printf(text, "a node has %d rows%s\n", survey->nodes.block,
                       survey->is_by_component ? ", numbered by component" : "");
    if (amg->modes == WF_AMG_TRANSLATIONS)
        wf_text_append(text, "for elasticity, coordinates would save most of the steps\n");
    if (!survey->is_symmetric)
        wf_text_append(text, "it is not symmetric, so the restriction follows its transpose\n");
    if (survey->has_flipped_signs)
        wf_text_append(text, "its rows are dominant, so positive off-diagonals are links too\n");
    if (survey->is_unbalanced && amg->modes == WF_AMG_CONSTANT)
        wf_text_append(text,
                       "its rows' sums have both signs, so each level rescales its unknowns\n");
    if (amg->null_pivots > 0 && amg->modes == WF_AMG_CONSTANT)
        wf_text_printf(text, "it is singular: the last level has %d null vector%s\n",
                       amg->null_pivots, amg->null_pivots > 1 ? "s" : "");
}

static int ranks_with_rows(const wf_amg *amg, const wf_amg_layout *rows) {
    int count = 0;
    for (int rank = 0; rank < amg->comm->ranks; rank++)
        count += rows->starts[rank + 1] > rows->starts[rank];
    return count;
}

static void explain_level(const wf_amg *amg, int index, wf_text *text) {
    const wf_amg_level *level = &amg->levels[index];
    wf_text_printf(text, "%5d %12" PRId64 " %13" PRId64 "  ", index, level->rows.length,
                   level->entries);
    if (amg->comm)
        wf_text_printf(text, "%5d  ", ranks_with_rows(amg, &level->rows));
    if (level->inverse)
        wf_text_append(text, "dense inverse");
    else if (level->weight > 0)
        wf_text_printf(text, "Jacobi, weight %.2f", level->weight);
    else
        wf_text_append(text, "l1-Jacobi");
    if (index > 0 && index == amg->revisited)
        wf_text_append(text, "; visited twice");
    bool is_plain = index + 1 < amg->level_count && !level->is_smoothed;
    wf_text_append(text, is_plain ? "; plain aggregates, as smoothed ones would fill in\n" : "\n");
}

weft_status wf_amg_explain(wf_amg *amg) {
    wf_text *text = &amg->explanation;
    wf_text_free(text);
    explain_choices(amg, text);
    wf_text_printf(text, "%5s %12s %13s  %ssmoother\n", "level", "rows", "entries",
                   amg->comm ? "ranks  " : "");
    for (int i = 0; i < amg->level_count; i++)
        explain_level(amg, i, text);
    return wf_text_status(text);
}

void wf_amg_summarise(const wf_amg *amg, weft_linop_summary *summary) {
    *summary = (weft_linop_summary){.levels = amg->level_count,
                                    .bytes = amg->bytes,
                                    .explanation = wf_text_string(&amg->explanation)};
    for (int i = 0; i < amg->level_count; i++)
        summary->operator_complexity +=
            (double)amg->levels[i].entries / (double)amg->levels->entries;
}
