/* Algebraic multigrid as an operator. */
#include <stdlib.h>

#include "base/fpenv.h"
#include "linop/linop.h"
#include "precond/amg/ranks/ranks.h"
#include "precond/precond.h"

static int64_t bytes_in_use(const wf_amg *amg) {
    weft_counters counters = {WEFT_INIT(weft_counters)};
    weft_context_counters(amg->context, &counters);
    return (int64_t)counters.bytes_in_use;
}

/* Patterns and values are found level by level, so both are left to `update`. */
static weft_status setup(void *user) {
    wf_amg_drop_levels(user);
    return WEFT_OK;
}

static weft_status update(void *user, bool *rebuilt) {
    WF_DEFAULT_FPENV;
    wf_amg *amg = user;
    wf_amg_drop_block_work(amg);
    *rebuilt = amg->level_count == 0;
    if (amg->length == 0)
        return WEFT_OK;
    WF_TRY(wf_check_diagonal(amg->matrix, weft_diagonal(amg->matrix), "multigrid"));
    int64_t before = bytes_in_use(amg);
    bool grows = *rebuilt || !amg->has_plans;
    WF_TRY(wf_amg_build(amg));
    if (grows) {
        int64_t added = wf_max(bytes_in_use(amg) - before, 0);
        WF_TRY(wf_amg_total(amg, &added));
        amg->bytes = *rebuilt ? added : amg->bytes + added;
    }
    bool had_constant_null = amg->null.is_constant;
    WF_TRY(wf_amg_find_constant_null(amg, &amg->null.is_constant));
    WF_TRY(wf_amg_weigh_null(amg));
    bool is_alike = amg->null.is_constant == had_constant_null;
    if (!*rebuilt && is_alike && amg->revisited)
        WF_TRY(wf_amg_may_revisit(amg, amg->revisited, &is_alike));
    if (*rebuilt || is_alike)
        return wf_amg_explain(amg);
    /* The cycle's statements change, and a solver takes that for a new structure. */
    wf_amg_drop_levels(amg);
    return update(user, rebuilt);
}

static weft_status apply(void *user, weft_vec *in, weft_vec *out) {
    wf_amg *amg = user;
    return amg->length > 0 ? wf_amg_apply(amg, in, out) : WEFT_OK;
}

static void summarise(void *user, weft_linop_summary *summary) {
    WF_DEFAULT_FPENV;
    wf_amg_summarise(user, summary);
}

static void release(void *user) {
    wf_amg *amg = user;
    wf_amg_drop_levels(amg);
    wf_drop_hints(&amg->hints, &amg->null);
    wf_amg_drop_block_work(amg);
    weft_vec_release(amg->scale);
    weft_vec_release(amg->unit);
    wf_text_free(&amg->explanation);
    free(amg);
}

static weft_status join_ranks(wf_amg *amg, const weft_matrix_info *info) {
    weft_space_info rows = {WEFT_INIT(weft_space_info)};
    amg->space = info->row_space;
    WF_TRY(weft_space_describe(amg->space, &rows));
    amg->rows = rows.count;
    amg->comm = weft_communicator_of(amg->context);
    if (weft_space_matches(info->row_space, info->col_space))
        return WEFT_OK;
    return weft_fail(WEFT_INVALID, "multigrid needs a square matrix, whose rows and columns are "
                                   "distributed over the ranks in the same way");
}

static weft_status equip(wf_amg *amg, const weft_matrix_info *info, const weft_hints *hints) {
    amg->context = info->context;
    amg->type = info->type;
    amg->rows = amg->length = info->rows;
    WF_TRY(info->row_space ? join_ranks(amg, info) : WEFT_OK);
    if (!(amg->unit = weft_scalar(info->context, info->type, 1)))
        return weft_error_status();
    return wf_amg_take_hints(amg, hints);
}

static weft_linop *create(weft_matrix *matrix, const weft_matrix_info *info,
                          const weft_hints *hints) {
    wf_amg *amg = wf_calloc(1, sizeof *amg);
    if (!amg)
        return NULL;
    amg->matrix = matrix;
    if (equip(amg, info, hints) != WEFT_OK) {
        release(amg);
        return NULL;
    }
    return weft_linop_create(
        &(weft_linop_spec){WEFT_INIT(weft_linop_spec), .matrix = matrix, .recordable = true,
                           .user = amg, .setup = setup, .update = update, .apply = apply,
                           .release = release, .summarise = summarise, .takes_blocks = true});
}

weft_linop *weft_linop_amg(weft_matrix *matrix, const weft_hints *hints) {
    WF_DEFAULT_FPENV;
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    if (weft_matrix_describe(matrix, &info) != WEFT_OK)
        return NULL;
    if (weft_type_is_complex(info.type))
        return wf_make_by_stand_in(matrix, hints, weft_linop_amg);
    weft_linop *op = create(matrix, &info, hints);
    if (!op)
        weft_space_fail(info.row_space);
    return op;
}

weft_linop *wf_amg_for_many_steps(weft_matrix *matrix, const weft_hints *hints) {
    weft_linop *op = weft_linop_amg(matrix, hints);
    wf_amg *amg = op ? wf_linop_state(op, apply) : NULL;
    if (amg)
        amg->has_dear_steps = true;
    return op;
}

void wf_amg_serve_eigensolver(weft_linop *op, wf_signs *signs) {
    wf_amg *amg = wf_linop_state(op, apply);
    if (!amg)
        return;
    amg->signs = signs;
    amg->has_dear_steps = true;
}

weft_status wf_amg_rehearse_revisit(weft_linop *op) {
    wf_amg *amg = wf_linop_state(op, apply);
    bool may = amg->level_count > 2 && !amg->revisited;
    WF_TRY(may ? wf_amg_may_revisit(amg, 1, &may) : WEFT_OK);
    return may ? wf_amg_revisit(amg, 1) : WEFT_OK;
}

weft_linop *wf_make_amg(weft_matrix *matrix) {
    return weft_linop_amg(matrix, NULL);
}
