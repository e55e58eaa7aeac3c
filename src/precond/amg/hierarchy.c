/* Building the levels, one from another. New values take the same way, on the patterns that are
 * there. */
#include "precond/amg/ranks/ranks.h"
#include "sparse/matrix.h"

/* A level that keeps more than this share of the rows is not worth its work. */
static const double MOST_KEPT = 0.85;

static bool is_dense(const wf_amg_level *level) {
    return level->rows.length <= WF_AMG_DENSE_ROWS;
}

/* All that the cycle needs of the level itself. */
static weft_status make_level(wf_amg *amg, wf_amg_level *level) {
    level->entries = level->a.csr.entries;
    WF_TRY(wf_amg_total(amg, &level->entries));
    if (amg->survey.is_unbalanced && amg->modes == WF_AMG_CONSTANT && !is_dense(level))
        WF_TRY(wf_amg_balance(amg, level));
    WF_TRY(wf_amg_weigh(amg, level));
    WF_TRY(wf_amg_note_signs(amg, level));
    WF_TRY(wf_amg_make_vectors(amg, level, is_dense(level) ? amg->type : amg->cycle_type));
    return is_dense(level) ? wf_amg_invert(amg, level) : wf_amg_make_smoother(amg, level);
}

static weft_status transpose(const wf_amg *amg, wf_amg_level *level) {
    if (amg->survey.is_symmetric)
        return WEFT_OK;
    wf_amg_summation *sum = &level->transposed_sum;
    WF_TRY(wf_amg_operate(amg, &wf_transpose_operation, &level->a.csr, NULL,
                          amg->comm ? &sum->terms : &level->a_transposed));
    const wf_amg_numbering rows = {.layout = &level->rows};
    return amg->comm ? wf_amg_add_terms(amg, sum, &level->a.part->cols, &rows, &level->a_transposed)
                     : WEFT_OK;
}

/* Adds a level after this one, which is the last, if that is of use. */
static weft_status extend(wf_amg *amg, wf_amg_level *level) {
    if (is_dense(level) || amg->level_count == WF_AMG_MOST_LEVELS)
        return WEFT_OK;
    WF_TRY(transpose(amg, level));
    WF_TRY(wf_amg_aggregate(amg, level));
    int64_t rows = level->found.length * amg->mode_count;
    if (rows == 0 || (double)rows > MOST_KEPT * (double)level->rows.length)
        return WEFT_OK;
    amg->level_count++;
    WF_TRY(wf_amg_lay_out_next(amg, level));
    return wf_amg_restrict_modes(amg, level);
}

/* Over ranks, the first level's A is a copy of the matrix's two blocks. */
static bool borrows_a(const wf_amg *amg, const wf_amg_level *level) {
    return level == amg->levels && !amg->comm;
}

/* The matrices that the set-up makes from a level's A. */
#define MADE(level)                                                                                \
    &(level)->p, &(level)->r, &(level)->ap, &(level)->a_transposed, &(level)->r_transposed,        \
        &(level)->coarse_sum.terms, &(level)->coarse_sum.ones, &(level)->transposed_sum.terms,     \
        &(level)->transposed_sum.ones

static void drop_values(const wf_amg *amg, wf_amg_level *level) {
    wf_amg_free(amg, &level->scale);
    wf_amg_free(amg, &level->mass);
    wf_amg_free(amg, &level->units);
    wf_amg_matrix *made[] = {MADE(level)};
    for (size_t i = 0; i < WF_COUNT(made); i++)
        wf_amg_matrix_drop_values(amg, made[i]);
    if (!level->borrows_values)
        wf_amg_matrix_drop_values(amg, &level->a);
}

/* Modes follow from the hints and the aggregates, but signs do not. */
static void drop_plans(const wf_amg *amg, wf_amg_level *level) {
    wf_amg_matrix *made[] = {&level->a, MADE(level)};
    for (size_t i = 0; i < WF_COUNT(made); i++)
        wf_amg_matrix_drop_plan(amg, made[i]);
    wf_amg_drop_prolongator(amg, level);
    if (amg->modes != WF_AMG_CONSTANT)
        wf_amg_free(amg, &level->modes);
}

static weft_status recover_modes(wf_amg *amg) {
    WF_TRY(wf_amg_start_modes(amg));
    for (int i = 0; i + 1 < amg->level_count; i++)
        WF_TRY(wf_amg_restrict_modes(amg, &amg->levels[i]));
    return WEFT_OK;
}

static weft_status expects_new_values(const wf_amg *amg, bool *expects) {
    int64_t ranks = amg->matrix->values_change || amg->matrix->updates > 0;
    WF_TRY(wf_amg_total(amg, &ranks));
    *expects = ranks > 0;
    return WEFT_OK;
}

static weft_status keep_scale(wf_amg *amg, wf_scratch *scratch) {
    const void *scale = NULL;
    WF_TRY(wf_amg_outer_scale(amg, amg->levels, scratch, &scale));
    if (!amg->scale)
        amg->scale = amg->space ? weft_vec_zeros_in(amg->space, amg->type)
                                : weft_vec_zeros(amg->context, amg->type, amg->rows);
    if (!amg->scale)
        return weft_error_status();
    void *memory = NULL;
    WF_TRY(weft_acquire(amg->scale, WEFT_WRITE, &memory, NULL));
    weft_status status =
        wf_copy(wf_amg_stream(amg), memory, scale, (size_t)amg->rows * weft_type_size(amg->type));
    weft_status restored = weft_restore(amg->scale);
    return status == WEFT_OK ? restored : status;
}

static weft_status take_matrix(wf_amg *amg) {
    wf_device_csr own_block;
    WF_TRY(wf_own_borrow_csr(amg->matrix, &own_block));
    if (amg->comm)
        return wf_amg_join_blocks(amg, &own_block, amg->levels);
    amg->levels->a.csr = own_block;
    amg->levels->borrows_values = true;
    return WEFT_OK;
}

static weft_status start(wf_amg *amg) {
    amg->level_count = amg->levels->spacing = 1;
    WF_TRY(wf_amg_lay_out(amg, amg->rows, &amg->levels->rows));
    WF_TRY(take_matrix(amg));
    WF_TRY(wf_amg_take_survey(amg, &amg->levels->a.csr));
    amg->levels->nodes = amg->survey.nodes;
    return wf_amg_start_modes(amg);
}

static weft_status build(wf_amg *amg) {
    bool is_new = amg->level_count == 0;
    WF_TRY(weft_flush(amg->context));
    WF_TRY(is_new ? start(amg) : take_matrix(amg));
    if (!is_new && !amg->has_plans)
        WF_TRY(recover_modes(amg));
    amg->has_plans = !is_new;
    WF_TRY(is_new ? expects_new_values(amg, &amg->has_plans) : WEFT_OK);
    WF_TRY(make_level(amg, amg->levels));
    wf_scratch scratch = {.stream = wf_amg_stream(amg)};
    WF_TRY(wf_scratch_finish(&scratch, keep_scale(amg, &scratch)));
    for (int i = 0; i < amg->level_count; i++) {
        wf_amg_level *level = &amg->levels[i];
        if (is_new)
            WF_TRY(extend(amg, level));
        if (i + 1 < amg->level_count) {
            WF_TRY(is_new ? WEFT_OK : transpose(amg, level));
            WF_TRY(wf_amg_coarsen(amg, level));
            WF_TRY(make_level(amg, level + 1));
            WF_TRY(wf_amg_make_transfers(amg, level));
        }
        drop_values(amg, level);
        if (!amg->has_plans)
            drop_plans(amg, level);
    }
    WF_TRY(is_new ? wf_amg_choose_revisit(amg) : WEFT_OK);
    return wf_wait(wf_amg_stream(amg));
}

weft_status wf_amg_build(wf_amg *amg) {
    weft_status status = build(amg);
    if (status != WEFT_OK)
        wf_amg_drop_levels(amg);
    return status;
}

void wf_amg_drop_levels(wf_amg *amg) {
    for (wf_amg_level *level = amg->levels; level < amg->levels + amg->level_count; level++) {
        drop_values(amg, level);
        wf_amg_free(amg, &level->kinds);
        wf_amg_free(amg, &level->aggregates);
        wf_amg_free(amg, &level->modes);
        wf_amg_matrix *made[] = {MADE(level), &level->inverse_rows};
        for (size_t i = 0; i < WF_COUNT(made); i++)
            wf_amg_matrix_free(amg, made[i], false);
        wf_amg_matrix_free(amg, &level->a, borrows_a(amg, level));
        wf_amg_layout_free(&level->rows);
        wf_amg_layout_free(&level->found);
        free(level->known.ghosts);
        weft_matrix_release(level->inverse);
        weft_vec_release(level->b);
        weft_vec_release(level->spare);
        *level = (wf_amg_level){0};
    }
    weft_vec_release(amg->residual);
    amg->residual = NULL;
    amg->level_count = amg->revisited = amg->null_pivots = 0;
}
