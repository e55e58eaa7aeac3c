/* New values on the same pattern. Each slot knows which of the caller's values it holds, so an
 * update is one gather on the device, with no new plan. In a matrix that was made plain, the gather
 * fills the plain form, and packed slots are filled from that. */
#include <stdlib.h>
#include <string.h>

#include "base/fpenv.h"
#include "base/status.h"
#include "base/util.h"
#include "sparse/block/product.h"
#include "sparse/complex/matrix.h"
#include "sparse/complex/product.h"
#include "sparse/distributed/split.h"
#include "sparse/matrix.h"
#include "sparse/narrow.h"
#include "sparse/slots.h"

static weft_status fill_operator(wf_packed *packed, weft_stream *stream, const void *given,
                                 void *diagonal) {
    /* A result of algebra is mostly an operand of more, and is seldom multiplied by. */
    if (!packed->packer)
        return (packed->owner->symbolic ? wf_runs_forget_values : wf_runs_follow_values)(
            &packed->tiling.runs, &packed->plain);
    weft_arg args[] = {weft_arg_pointer(packed->slots.device), weft_arg_pointer(diagonal),
                       weft_arg_i64(packed->slots.count), weft_arg_pointer(given),
                       weft_arg_pointer(packed->sources.device)};
    return weft_launch(stream, packed->owner->updater.fill_slots, packed->sources.count, args,
                       WF_COUNT(args));
}

void wf_matrix_poison(weft_matrix *matrix) {
    wf_producer_poison(&matrix->forward.producer, matrix->diagonal);
    if (matrix->transposed)
        wf_producer_poison(&matrix->transposed->producer, matrix->diagonal);
}

/* New values on the device, or the means to write them. */
typedef struct new_values {
    const void *given;
    weft_type type;
    wf_value_writer write; /* when it is not NULL, it fills the plain form in place of a gather */
    void *state;
} new_values;

static weft_status fill_planned(weft_matrix *matrix, weft_stream *stream, const void *given,
                                void *diagonal) {
    const wf_plain *plain = &matrix->forward.plain;
    WF_TRY(fill_operator(&matrix->forward, stream, given, diagonal));
    if (matrix->transposed)
        WF_TRY(fill_operator(matrix->transposed, stream, given, diagonal));
    return plain->csr.values ? wf_plain_gather(plain, given, matrix->type) : WEFT_OK;
}

static weft_status fill_plain_first(weft_matrix *matrix, weft_stream *stream,
                                    const new_values *values, void *diagonal) {
    const wf_plain *plain = &matrix->forward.plain;
    WF_TRY(values->write ? values->write(values->state, stream, &plain->csr)
                         : wf_plain_gather(plain, values->given, values->type));
    WF_TRY(wf_plain_write_diagonal(plain, diagonal, weft_vec_length(matrix->diagonal)));
    WF_TRY(fill_operator(&matrix->forward, stream, plain->csr.values, NULL));
    wf_packed *transposed = matrix->transposed;
    if (!transposed)
        return WEFT_OK;
    WF_TRY(wf_plain_gather(&transposed->plain, plain->csr.values, matrix->type));
    return fill_operator(transposed, stream, transposed->plain.csr.values, NULL);
}

/* A launch that fails may have run, and a later one has the first before it. */
static weft_status overwrite_values(weft_matrix *matrix, weft_stream *stream,
                                    const new_values *values) {
    void *diagonal = NULL;
    WF_TRY(weft_acquire(matrix->diagonal, WEFT_WRITE, &diagonal, NULL));
    weft_status status = matrix->is_plain_first
                             ? fill_plain_first(matrix, stream, values, diagonal)
                             : fill_planned(matrix, stream, values->given, diagonal);
    if (status == WEFT_OK)
        status = wf_block_products_follow(matrix);
    weft_status restored = weft_restore(matrix->diagonal);
    if (status != WEFT_OK || restored != WEFT_OK) {
        wf_matrix_poison(matrix);
        return weft_error_status();
    }
    wf_producer_clear_poison(&matrix->forward.producer);
    if (matrix->transposed)
        wf_producer_clear_poison(&matrix->transposed->producer);
    return WEFT_OK;
}

/* One change covers the matrix, its transpose and its diagonal, so that another thread finds all of
 * them old or all new. */
static weft_status fill_operators(weft_matrix *matrix, weft_stream *stream,
                                  const new_values *values) {
    WF_TRY(wf_producer_begin_change(&matrix->forward.producer));
    weft_status status = overwrite_values(matrix, stream, values);
    wf_producer_end_change(&matrix->forward.producer, false);
    return status;
}

static weft_status queue_update(weft_matrix *matrix, const new_values *values) {
    weft_stream *stream = weft_current_stream(matrix->context);
    if (!wf_slots_have_duplicates(matrix))
        return fill_operators(matrix, stream, values);
    int64_t entries = matrix->forward.entries;
    void *sums = wf_alloc_on(stream, (size_t)entries * weft_type_size(matrix->type));
    if (!sums)
        return weft_error_status();
    const wf_updater *updater = &matrix->updater;
    const wf_plain *dropped = &matrix->forward.dropped;
    bool has_own = updater->sources.device;
    weft_arg args[] = {weft_arg_pointer(sums), weft_arg_pointer(values->given),
                       weft_arg_pointer(has_own ? updater->sources.device : dropped->source.data),
                       weft_arg_pointer(has_own ? updater->starts.device : dropped->start.data)};
    weft_status status =
        weft_launch(stream, updater->add_duplicates, entries, args, WF_COUNT(args));
    if (status == WEFT_OK)
        status = fill_operators(matrix, stream, &(new_values){.given = sums});
    wf_free_on(stream, sums);
    return status;
}

static weft_status check_values(weft_matrix *matrix, weft_vec *values, bool takes_doubles) {
    WF_TRY(wf_matrix_check_live(matrix, "updating a matrix"));
    int64_t length = weft_vec_length(values);
    if (length < 0)
        return wf_fail_null("the vector of new values");
    if (weft_vec_context(values) != matrix->context)
        return weft_fail(WEFT_INVALID, "the new values belong to another context than the matrix");
    if (!takes_doubles && weft_vec_type(values) != matrix->type &&
        weft_vec_type(values) != matrix->product_type)
        return weft_fail(WEFT_INVALID, "the new values are %s, but the matrix holds %s",
                         weft_type_name(weft_vec_type(values)), weft_type_name(matrix->type));
    if (length != matrix->origin.given)
        return weft_fail(WEFT_INVALID,
                         "there are %lld new values, but the matrix was made from %lld entries",
                         (long long)length, (long long)matrix->origin.given);
    return WEFT_OK;
}

static weft_status replace_values(weft_matrix *matrix, const new_values *values) {
    WF_TRY(wf_matrix_prepare_updates(matrix));
    if (matrix->origin.given > 0)
        WF_TRY(queue_update(matrix, values));
    matrix->updates++;
    return WEFT_OK;
}

/* Only a matrix that was made plain takes doubles for its floats. */
static weft_status find_values(weft_matrix *matrix, weft_vec *vector, new_values *values) {
    *values = (new_values){.type = weft_vec_type(vector)};
    WF_TRY(wf_vec_materialise(vector, &values->given));
    if (values->type == matrix->type)
        return WEFT_OK;
    return wf_plain_check_float_rows(&matrix->forward.plain, values->given, values->type);
}

static weft_status update_locked(weft_matrix *matrix, weft_vec *vector) {
    new_values values;
    WF_TRY(find_values(matrix, vector, &values));
    return replace_values(matrix, &values);
}

/* Parts are plain first, so their own gathers add any duplicates. */
static weft_status update_pair_locked(weft_matrix *const matrices[2], weft_vec *const vectors[2]) {
    new_values values[2];
    for (int k = 0; k < 2; k++) {
        WF_TRY(find_values(matrices[k], vectors[k], &values[k]));
        WF_TRY(wf_matrix_prepare_updates(matrices[k]));
    }
    weft_stream *stream = weft_current_stream(matrices[0]->context);
    WF_TRY(wf_producer_begin_change(&matrices[0]->forward.producer));
    weft_status status = WEFT_OK;
    for (int k = 0; k < 2 && status == WEFT_OK && matrices[k]->origin.given > 0; k++)
        status = overwrite_values(matrices[k], stream, &values[k]);
    wf_producer_end_change(&matrices[0]->forward.producer, false);
    for (int k = 0; k < 2; k++)
        matrices[k]->updates += status == WEFT_OK;
    return status;
}

weft_status wf_matrix_update_pair(weft_matrix *const matrices[2], weft_vec *const values[2]) {
    for (int k = 0; k < 2; k++) {
        WF_TRY(wf_matrix_check_live(matrices[k], "updating a matrix"));
        bool narrows = values[k] && weft_vec_type(values[k]) == WEFT_F64;
        WF_TRY(check_values(matrices[k], values[k], narrows));
    }
    pthread_mutex_lock(&matrices[0]->lock);
    pthread_mutex_lock(&matrices[1]->lock);
    weft_status status = update_pair_locked(matrices, values);
    pthread_mutex_unlock(&matrices[1]->lock);
    pthread_mutex_unlock(&matrices[0]->lock);
    return status;
}

int64_t wf_matrix_given(const weft_matrix *matrix) {
    return matrix->split ? wf_split_given(matrix->split) : matrix->origin.given;
}

weft_status wf_matrix_rewrite_values(weft_matrix *matrix, wf_value_writer write, void *state) {
    WF_TRY(wf_matrix_check_live(matrix, "updating a matrix"));
    if (!matrix->is_plain_first)
        return weft_fail(WEFT_INVALID, "a matrix that was planned cannot be rewritten in place");
    pthread_mutex_lock(&matrix->lock);
    weft_status status = replace_values(matrix, &(new_values){.write = write, .state = state});
    pthread_mutex_unlock(&matrix->lock);
    return status;
}

weft_status wf_own_update(weft_matrix *matrix, weft_vec *values) {
    weft_status status = check_values(matrix, values, false);
    if (status == WEFT_OK) {
        pthread_mutex_lock(&matrix->lock);
        status = update_locked(matrix, values);
        pthread_mutex_unlock(&matrix->lock);
    }
    wf_vec_consume(values);
    return status;
}

/* What follows the whole would not see it. */
static weft_status refuse_part(const weft_matrix *part) {
    weft_fail(WEFT_INVALID, "this is one part of a complex matrix: update the whole");
    return part->split ? weft_space_fail(wf_split_parts(part->split)->rows) : WEFT_INVALID;
}

weft_status weft_matrix_update(weft_matrix *matrix, weft_vec *values) {
    WF_DEFAULT_FPENV;
    if (matrix && matrix->whole) {
        wf_vec_consume(values);
        return refuse_part(matrix);
    }
    if (wf_matrix_is_complex(matrix))
        return wf_complex_update(matrix, values);
    return matrix && matrix->split ? wf_split_update(matrix, values)
                                   : wf_own_update(matrix, values);
}

/* Duplicates add before they are rounded, as when the matrix was made. The first of them takes the
 * sum, and the others -0, which changes no sum. */
static weft_vec *rounded_sums(const weft_matrix *matrix, const double *values) {
    const wf_origin *origin = &matrix->origin;
    float *rounded = wf_malloc((size_t)origin->given, sizeof *rounded);
    if (!rounded)
        return NULL;
    for (int64_t entry = 0; entry < matrix->forward.entries; entry++) {
        double sum = -0.0;
        for (int64_t i = origin->start[entry]; i < origin->start[entry + 1]; i++) {
            sum += values[wf_source_of(origin->source, i)];
            rounded[wf_source_of(origin->source, i)] = -0.0F;
        }
        rounded[wf_source_of(origin->source, origin->start[entry])] = (float)sum;
    }
    weft_vec *vector = weft_vec_from(matrix->context, WEFT_F32, origin->given, rounded);
    free(rounded);
    return vector;
}

weft_vec *wf_rounded_values(weft_context *context, int64_t count, const double *values) {
    float *rounded = wf_malloc((size_t)count, sizeof *rounded);
    if (!rounded)
        return NULL;
    for (int64_t i = 0; i < count; i++)
        rounded[i] = (float)values[i];
    weft_vec *vector = weft_vec_from(context, WEFT_F32, count, rounded);
    free(rounded);
    return vector;
}

static weft_vec *vector_of(const weft_matrix *matrix, const void *values, bool narrows) {
    if (narrows && matrix->origin.start)
        return rounded_sums(matrix, values);
    if (narrows && !(weft_context_device(matrix->context)->capabilities & WEFT_CAN_FP64))
        return wf_rounded_values(matrix->context, matrix->origin.given, values);
    return weft_vec_from(matrix->context, matrix->given_type, matrix->origin.given, values);
}

static weft_status narrow_on_device(weft_matrix *matrix, const double *values) {
    weft_vec *given = weft_vec_from(matrix->context, WEFT_F64, matrix->origin.given, values);
    if (!given)
        return weft_error_status();
    weft_status status = update_locked(matrix, given);
    weft_vec_release(given);
    return status;
}

static weft_status update_from_locked(weft_matrix *matrix, const void *values) {
    bool narrows = matrix->given_type == WEFT_F64 && matrix->type == WEFT_F32 && values;
    if (narrows && matrix->is_plain_first &&
        weft_context_device(matrix->context)->capabilities & WEFT_CAN_FP64)
        return narrow_on_device(matrix, values);
    if (narrows) {
        WF_TRY(wf_packed_fetch_starts(&matrix->forward));
        WF_TRY(wf_matrix_fetch_origin(matrix));
        WF_TRY(wf_check_float_rows(matrix->forward.producer.rows, matrix->forward.row_start,
                                   &matrix->origin, values));
    }
    weft_vec *given = vector_of(matrix, values, narrows);
    bool converts = given && weft_vec_type(given) != matrix->type;
    weft_status status =
        weft_matrix_update(matrix, converts ? weft_cast(given, matrix->type) : given);
    weft_vec_release(given);
    return status;
}

weft_status weft_matrix_update_from(weft_matrix *matrix, const void *values) {
    WF_DEFAULT_FPENV;
    if (!matrix)
        return wf_fail_null("the matrix");
    if (matrix->whole)
        return refuse_part(matrix);
    if (matrix->parts)
        return wf_complex_update_from(matrix, values);
    if (matrix->split)
        return wf_split_update_from(matrix, values);
    WF_TRY(wf_matrix_check_live(matrix, "updating a matrix"));
    pthread_mutex_lock(&matrix->lock); /* packing changes the way that the values take */
    weft_status status = update_from_locked(matrix, values);
    pthread_mutex_unlock(&matrix->lock);
    return status;
}
