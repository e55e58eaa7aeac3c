#include "sparse/distributed/split.h"

#include <stdlib.h>
#include <string.h>

#include "base/fpenv.h"
#include "base/narrow.h"
#include "base/sized.h"
#include "base/status.h"
#include "base/util.h"
#include "sparse/distributed/state.h"
#include "sparse/matrix.h"
#include "sparse/narrow.h"
#include "sparse/upgrade.h"

/* ---- Making and releasing ---- */

static void release_parts(const weft_split_parts *parts) {
    weft_halo_release(parts->halo);
    weft_halo_release(parts->values_halo);
    weft_matrix_release(parts->offdiag);
    weft_vec_release(parts->diag_sources);
    weft_vec_release(parts->offdiag_sources);
}

void wf_split_free(wf_split *split) {
    if (!split)
        return;
    release_parts(&split->parts);
    wf_block_halos_free(split->block_halos);
    weft_space_release(split->parts.rows);
    weft_space_release(split->parts.cols);
    weft_vec_release(split->places);
    weft_vec_release(split->blocks);
    weft_vec_release(split->partial_sums);
    weft_vec_release(split->complex_products[0].partial_sums);
    weft_vec_release(split->complex_products[1].partial_sums);
    free(split->host_ghosts);
    free(split->host_blocks);
    free(split);
}

static weft_vec *upload_places(const weft_matrix *diag, const int32_t *blocks, int64_t count) {
    int64_t all = wf_ceil_div(diag->forward.producer.rows, WEFT_OFFDIAG_ROWS);
    int32_t *places = wf_malloc((size_t)all, sizeof *places);
    if (!places)
        return NULL;
    memset(places, 0xff, (size_t)all * sizeof *places);
    for (int32_t place = 0; place < count; place++)
        places[blocks[place]] = place;
    weft_vec *vector = weft_vec_from(diag->context, WEFT_I32, all, places);
    free(places);
    return vector;
}

static void *copy_of(const void *items, int64_t count, size_t size) {
    void *copy = wf_malloc((size_t)count, size);
    return copy ? memcpy(copy, items, (size_t)count * size) : NULL;
}

static weft_status make_product(wf_split *split, const weft_matrix *diag) {
    wf_distributed_product *product = &split->product;
    *product = (wf_distributed_product){.rows = split->parts.rows, .halo = split->parts.halo};
    if (!split->parts.offdiag)
        return WEFT_OK;
    product->offdiag = &split->parts.offdiag->forward.producer;
    int64_t rows = product->offdiag->rows, count = wf_ceil_div(rows, WEFT_OFFDIAG_ROWS);
    split->host_ghosts = copy_of(split->parts.ghosts, product->offdiag->cols, sizeof(int64_t));
    split->host_blocks = copy_of(split->parts.blocks, count, sizeof(int32_t));
    if (!split->host_ghosts || !split->host_blocks)
        return WEFT_NO_MEMORY;
    split->partial_sums = weft_vec_zeros(
        diag->context, WEFT_U8, WF_PARTIAL_HEADER + rows * (int64_t)weft_type_size(diag->type));
    split->blocks = weft_vec_from(diag->context, WEFT_I32, count, split->parts.blocks);
    split->places = upload_places(diag, split->parts.blocks, count);
    const void *memory[3];
    WF_TRY(wf_vec_materialise(split->partial_sums, &memory[0]));
    WF_TRY(wf_vec_materialise(split->blocks, &memory[1]));
    WF_TRY(wf_vec_materialise(split->places, &memory[2]));
    product->partial_sums = (void *)memory[0];
    product->blocks = memory[1];
    product->places = memory[2];
    return WEFT_OK;
}

static weft_status check_parts(const weft_matrix *diag, const weft_split_parts *parts) {
    if (!diag || !parts->rows || !parts->cols || !parts->halo)
        return wf_fail_null("a part of the matrix");
    WF_TRY(wf_matrix_check_one_type(diag));
    const wf_producer *own = &diag->forward.producer;
    int64_t ghosts = parts->offdiag ? parts->offdiag->forward.producer.cols : 0;
    if (diag->split || own->rows != wf_space_info(parts->rows).count ||
        own->cols != wf_space_info(parts->cols).count || ghosts != wf_halo_ghost_count(parts->halo))
        return weft_fail(WEFT_INVALID, "weft_matrix_split: the parts do not fit together");
    return WEFT_OK;
}

/* Each goes by the ranks' mean, so that all pack at the same product and wait for that once. */
static void agree_on_packing(weft_matrix *diag, const weft_split_parts *parts) {
    weft_space_info rows = wf_space_info(parts->rows);
    diag->renumbering.may_pay = false;
    if (diag->request.is_auto && !diag->forward.packer)
        wf_upgrade_start_as(diag, rows.length / rows.ranks, parts->entries / rows.ranks,
                            parts->bytes / rows.ranks);
    if (parts->offdiag)
        parts->offdiag->may_upgrade = false;
}

weft_status wf_split_pack(wf_split *split) {
    weft_matrix *offdiag = split->parts.offdiag;
    return offdiag ? weft_matrix_pack(offdiag, NULL) : WEFT_OK;
}

weft_status weft_matrix_split(weft_matrix *diag, const weft_split_parts *parts) {
    WF_DEFAULT_FPENV;
    weft_split_parts own;
    WF_TRY(wf_sized_read(&own, sizeof own, parts, "weft_split_parts"));
    wf_split *split = check_parts(diag, &own) == WEFT_OK ? wf_calloc(1, sizeof *split) : NULL;
    if (!split) {
        release_parts(&own);
        return weft_error_status();
    }
    split->parts = own;
    weft_space_retain(own.rows);
    weft_space_retain(own.cols);
    if (make_product(split, diag) != WEFT_OK) {
        wf_split_free(split);
        return weft_error_status();
    }
    split->parts.ghosts = split->host_ghosts;
    split->parts.blocks = split->host_blocks;
    diag->split = split;
    agree_on_packing(diag, &own);
    diag->forward.producer.distributed = &split->product;
    if (weft_space_matches(own.rows, own.cols))
        wf_vec_join(diag->diagonal, own.rows);
    return WEFT_OK;
}

const weft_split_parts *wf_split_parts(const wf_split *split) {
    return &split->parts;
}

void wf_split_describe(const wf_split *split, weft_matrix_info *info) {
    const weft_split_parts *parts = &split->parts;
    info->row_space = parts->rows;
    info->col_space = parts->cols;
    info->rows = wf_space_info(parts->rows).length;
    info->cols = wf_space_info(parts->cols).length;
    info->entries = parts->entries;
    info->slots = parts->slots;
    info->bytes = parts->bytes;
    info->plan_seconds += parts->offdiag ? parts->offdiag->plan_seconds : 0;
}

/* ---- The transpose: the ghosts' sums go to their owners, while the own columns are summed ---- */

weft_vec *wf_split_offdiag_rows(const wf_split *split, weft_vec *x) {
    const wf_producer *offdiag = split->product.offdiag;
    weft_vec *row = weft_keep(weft_index(offdiag->context, WEFT_I32, offdiag->rows));
    weft_vec *block = weft_gather(split->blocks, weft_div(row, WEFT_OFFDIAG_ROWS));
    weft_vec *own_row =
        weft_add(weft_mul(block, WEFT_OFFDIAG_ROWS), weft_mod(row, WEFT_OFFDIAG_ROWS));
    weft_vec_release(row);
    return weft_gather(x, own_row);
}

static weft_vec *ghost_sums(const weft_matrix *matrix, weft_vec *x) {
    const wf_split *split = matrix->split;
    if (!split->parts.offdiag)
        return weft_constant(matrix->context, matrix->type, 0, 0);
    return weft_spmv_transposed(split->parts.offdiag, wf_split_offdiag_rows(split, x));
}

weft_vec *wf_split_spmv_transposed(weft_matrix *matrix, weft_vec *x) {
    const weft_split_parts *parts = &matrix->split->parts;
    weft_vec *input = weft_vec_zeros_in(parts->rows, matrix->type);
    weft_vec *sums = weft_vec_zeros_in(parts->cols, matrix->type);
    weft_vec *part = weft_assign(input, x) == WEFT_OK ? weft_vec_local(input) : NULL;
    bool done = part && wf_halo_begin_add(parts->halo, ghost_sums(matrix, part)) == WEFT_OK &&
                weft_assign(sums, wf_own_spmv_transposed(matrix, part)) == WEFT_OK &&
                wf_halo_end_add(parts->halo, sums) == WEFT_OK;
    weft_vec *result = done ? weft_cast(sums, matrix->type) : NULL;
    weft_vec_release(part);
    weft_vec_release(input);
    weft_vec_release(sums);
    return result;
}

/* ---- Updates ---- */

int64_t wf_split_given(const wf_split *split) {
    const weft_halo *halo = split->parts.values_halo;
    return halo ? wf_space_info(wf_halo_space(halo)).count : 0;
}

static weft_status check_update(weft_matrix *matrix) {
    WF_TRY(wf_matrix_check_live(matrix, "updating a matrix"));
    if (!matrix->split->parts.values_halo)
        return weft_fail(WEFT_INVALID, "a distributed matrix can be updated only if "
                                       "it was made with values_change");
    return WEFT_OK;
}

static weft_status poison_if_failed(weft_matrix *matrix, weft_status status) {
    if (status != WEFT_OK && wf_matrix_lock(matrix) == WEFT_OK) {
        wf_matrix_poison(matrix);
        pthread_mutex_unlock(&matrix->lock);
    }
    return status;
}

/* `all` has room for the values that this rank gives, and then for those that it receives. */
static weft_status deliver(weft_matrix *matrix, weft_vec *values, weft_vec *all) {
    const weft_split_parts *parts = &matrix->split->parts;
    int64_t given = wf_space_info(wf_halo_space(parts->values_halo)).count;
    weft_vec *own = weft_vec_view(all, 0, given);
    weft_vec *received = weft_vec_view(all, given, wf_halo_ghost_count(parts->values_halo));
    bool done = weft_assign(own, values) == WEFT_OK &&
                weft_halo_update(parts->values_halo, own, received) == WEFT_OK;
    weft_vec_release(own);
    weft_vec_release(received);
    if (!done)
        return weft_error_status();
    if (parts->offdiag)
        WF_TRY(wf_own_update(parts->offdiag, weft_gather(all, parts->offdiag_sources)));
    return wf_own_update(matrix, weft_gather(all, parts->diag_sources));
}

weft_status wf_split_update(weft_matrix *matrix, weft_vec *values) {
    const weft_split_parts *parts = &matrix->split->parts;
    weft_status status = check_update(matrix);
    if (status == WEFT_OK) {
        int64_t count = wf_space_info(wf_halo_space(parts->values_halo)).count +
                        wf_halo_ghost_count(parts->values_halo);
        weft_vec *all = weft_vec_zeros(matrix->context, matrix->type, count);
        /* The off-diagonal block or other ranks may have the new values already. */
        status = poison_if_failed(matrix, deliver(matrix, values, all));
        weft_vec_release(all);
    }
    wf_vec_consume(values);
    return status == WEFT_OK ? status : weft_space_fail(parts->rows);
}

/* 1 for a value that underflows, and for one that fits, a weight that no row of ones makes up for.
 */
static weft_vec *underflow_marks(weft_context *context, int64_t count, const void *values,
                                 weft_type type) {
    float *marks = wf_malloc((size_t)count, sizeof *marks);
    if (!marks)
        return NULL;
    for (int64_t i = 0; i < count; i++) {
        unsigned fate = wf_float_fate(type == WEFT_F64 ? ((const double *)values)[i]
                                                       : ((const float *)values)[i]);
        marks[i] = fate == WF_FLOAT_FITS ? -0x1p40F : (float)(fate == WF_FLOAT_UNDERFLOWS);
    }
    weft_vec *vector = weft_vec_from(context, WEFT_F32, count, marks);
    free(marks);
    return vector;
}

/* Collective. Any rank may give values for a row, and only the matrix knows where they go. So it
 * takes their marks for a moment, and a product sums those by row. */
static weft_status find_lost_row(weft_matrix *matrix, const void *values, int64_t count) {
    const weft_split_parts *parts = &matrix->split->parts;
    weft_vec *marks = underflow_marks(matrix->context, count, values, parts->given_type);
    weft_status status = wf_split_update(matrix, marks);
    weft_vec_release(marks);
    WF_TRY(status);
    pthread_mutex_lock(&matrix->lock);
    matrix->updates--;
    pthread_mutex_unlock(&matrix->lock);
    weft_vec *zeros = weft_vec_zeros_in(parts->cols, WEFT_F32);
    double greatest = 0;
    status = weft_get(weft_max(weft_spmv(matrix, weft_add(zeros, 1))), 0, &greatest);
    weft_vec_release(zeros);
    WF_TRY(status);
    return greatest > 0 ? wf_refuse_float_row(-1, WF_FLOAT_UNDERFLOWS) : WEFT_OK;
}

/* Collective. After WEFT_OK the matrix must be updated, and after a failure poisoned. */
static weft_status check_float_rows(weft_matrix *matrix, const void *values, int64_t count) {
    const weft_split_parts *parts = &matrix->split->parts;
    if (!values && count > 0)
        return weft_fail(WEFT_INVALID, "the new values are NULL");
    double worst = parts->given_type == WEFT_F64 ? wf_float_misfits(values, count) : 0;
    WF_TRY(weft_space_range(parts->rows, worst, NULL, &worst));
    if (worst >= WF_FLOAT_OVERFLOWS)
        return wf_refuse_float_row(-1, WF_FLOAT_OVERFLOWS);
    return worst > 0 ? find_lost_row(matrix, values, count) : WEFT_OK;
}

weft_status wf_split_update_from(weft_matrix *matrix, const void *values) {
    const weft_split_parts *parts = &matrix->split->parts;
    if (check_update(matrix) != WEFT_OK)
        return weft_space_fail(parts->rows);
    int64_t count = wf_space_info(wf_halo_space(parts->values_halo)).count;
    if (matrix->type == WEFT_F32 &&
        poison_if_failed(matrix, check_float_rows(matrix, values, count)) != WEFT_OK)
        return weft_space_fail(parts->rows);
    bool narrows = parts->given_type == WEFT_F64 && matrix->type == WEFT_F32 && values;
    weft_vec *given = narrows ? wf_rounded_values(matrix->context, count, values)
                              : weft_vec_from(matrix->context, parts->given_type, count, values);
    weft_status status = wf_split_update(matrix, weft_cast(given, matrix->type));
    weft_vec_release(given);
    return status;
}
