/* Making and releasing matrices, and their products. */
#include "sparse/matrix.h"

#include <stdlib.h>

#include <weft/complex.h>

#include "base/fpenv.h"
#include "base/parallel.h"
#include "base/sized.h"
#include "base/status.h"
#include "base/types.h"
#include "base/util.h"
#include "sparse/block/product.h"
#include "sparse/complex/matrix.h"
#include "sparse/csr/check.h"
#include "sparse/distributed/split.h"
#include "sparse/narrow.h"
#include "sparse/ops/symbolic.h"
#include "sparse/upgrade.h"

enum { DIAGONAL_ROWS_A_PIECE = 1 << 14 };

weft_matrix *weft_matrix_retain(weft_matrix *matrix) {
    if (matrix)
        atomic_fetch_add(&(matrix->whole ? matrix->whole : matrix)->owners, 1);
    return matrix;
}

static void free_transposed(weft_matrix *matrix) {
    if (matrix->transposed)
        wf_packed_free(matrix->transposed);
    free(matrix->transposed);
    matrix->transposed = NULL;
}

void weft_matrix_release(weft_matrix *matrix) {
    matrix = matrix && matrix->whole ? matrix->whole : matrix;
    if (!matrix || atomic_fetch_sub(&matrix->owners, 1) != 1)
        return;
    wf_complex_free(matrix->parts);
    wf_split_free(matrix->split);
    wf_symbolic_free(matrix->symbolic);
    wf_renumbering_free(&matrix->renumbering);
    wf_block_products_free(matrix->block_products[0]);
    wf_block_products_free(matrix->block_products[1]);
    free_transposed(matrix);
    if (matrix->lender)
        wf_device_csr_disown_pattern(&matrix->forward.plain.csr);
    weft_matrix_release(matrix->lender);
    wf_packed_free(&matrix->forward);
    wf_updater_free(&matrix->updater);
    wf_origin_free(&matrix->origin);
    weft_vec_release(matrix->diagonal);
    wf_text_free(&matrix->layout);
    wf_text_free(&matrix->explanation);
    wf_text_free(&matrix->plain_explanation);
    pthread_mutex_destroy(&matrix->lock);
    wf_context_release(matrix->context);
    free(matrix);
}

weft_status wf_matrix_lock(weft_matrix *matrix) {
    if (wf_context_inherited(matrix->context))
        return wf_context_check(matrix->context);
    pthread_mutex_lock(&matrix->lock);
    return WEFT_OK;
}

static void retain_owner(wf_producer *producer) {
    weft_matrix_retain(((wf_packed *)producer)->owner);
}

static void release_owner(wf_producer *producer) {
    weft_matrix_release(((wf_packed *)producer)->owner);
}

static weft_status foresee_products(wf_producer *producer, int64_t runs) {
    return wf_upgrade_before(((wf_packed *)producer)->owner, runs);
}

void wf_matrix_own(weft_matrix *matrix, wf_packed *packed) {
    packed->owner = matrix;
    packed->producer.leader =
        &(matrix->whole ? matrix->whole->parts->real : matrix)->forward.producer;
    packed->producer.retain = retain_owner;
    packed->producer.release = release_owner;
    packed->producer.foresee = foresee_products;
}

static weft_status build_operator(weft_matrix *matrix, wf_packed *packed, const weft_csr *csr,
                                  const wf_request *request) {
    wf_matrix_own(matrix, packed);
    wf_source source = wf_source_on_host(matrix->context, csr);
    return wf_packed_build(packed, &source, matrix->type, request);
}

typedef struct diagonal_search {
    const weft_csr *csr;
    weft_type type;
    void *elements;
} diagonal_search;

static void find_diagonal(void *state, int64_t first, int64_t last) {
    const diagonal_search *search = state;
    const weft_csr *csr = search->csr;
    for (int64_t row = first; row < last; row++) {
        int64_t e = csr->row_start[row];
        while (e < csr->row_start[row + 1] && csr->col[e] < row)
            e++;
        double value = e < csr->row_start[row + 1] && csr->col[e] == row ? csr->values[e] : 0;
        if (search->type == WEFT_F32)
            ((float *)search->elements)[row] = (float)value;
        else
            ((double *)search->elements)[row] = value;
    }
}

static weft_status make_diagonal(weft_matrix *matrix, const weft_csr *csr) {
    int64_t length = wf_min(csr->rows, csr->cols);
    diagonal_search search = {csr, matrix->type,
                              wf_malloc((size_t)length, weft_type_size(matrix->type))};
    if (!search.elements)
        return WEFT_NO_MEMORY;
    wf_parallel_for(length, DIAGONAL_ROWS_A_PIECE, find_diagonal, &search);
    matrix->diagonal = weft_vec_from(matrix->context, matrix->type, length, search.elements);
    free(search.elements);
    return matrix->diagonal ? WEFT_OK : weft_error_status();
}

static weft_status check_not_recording(weft_context *context, const char *action) {
    WF_TRY(wf_context_check(context));
    weft_stream *stream = weft_current_stream(context);
    if (!weft_stream_is_recording(stream))
        return WEFT_OK;
    weft_fail(WEFT_INVALID, "%s cannot be recorded: do it before weft_record_begin", action);
    wf_recording_invalidate(stream);
    return WEFT_INVALID;
}

weft_status wf_matrix_check_live(weft_matrix *matrix, const char *action) {
    return matrix ? check_not_recording(matrix->context, action) : wf_fail_null("the matrix");
}

weft_status wf_matrix_check_one_type(const weft_matrix *matrix) {
    if (matrix->parts)
        return weft_fail(WEFT_UNSUPPORTED, "this needs a real matrix; weft_matrix_real and "
                                           "weft_matrix_imag give a complex one's parts");
    if (matrix->type == matrix->product_type)
        return WEFT_OK;
    return weft_fail(WEFT_UNSUPPORTED, "a matrix that stores float for products in double cannot "
                                       "be packed, distributed or used in algebra");
}

static weft_status read_options(weft_matrix *matrix, const weft_matrix_options *given_options) {
    weft_matrix_options options;
    WF_TRY(wf_sized_read(&options, sizeof options, given_options, "weft_matrix_options"));
    if (options.type != WEFT_F64 && options.type != WEFT_F32)
        return weft_fail(WEFT_INVALID,
                         "a matrix holds double or float, or their complex types, not %s",
                         weft_type_name(options.type));
    const weft_device_info *device = weft_context_device(matrix->context);
    if (options.type == WEFT_F64 && !(device->capabilities & WEFT_CAN_FP64))
        return weft_fail(WEFT_UNSUPPORTED, "%s has no fp64: give the matrix the type float",
                         device->name);
    matrix->product_type = options.type;
    matrix->type = options.stores_float ? WEFT_F32 : options.type;
    matrix->values_change = options.values_change;
    wf_request *request = &matrix->request;
    WF_TRY(wf_request_read(&options, request));
    request->is_for_complex = matrix->is_part;
    return request->is_plain || request->is_auto ? WEFT_OK : wf_matrix_check_one_type(matrix);
}

static weft_status build_planned(weft_matrix *matrix, const weft_arrays *arrays) {
    wf_assembled assembled;
    WF_TRY(wf_assemble(arrays, &assembled));
    matrix->origin = assembled.origin;
    assembled.origin = (wf_origin){0};
    const weft_csr *csr = &assembled.csr;
    weft_status status = WEFT_OK;
    if (matrix->type == WEFT_F32)
        status = wf_check_float_rows(csr->rows, csr->row_start, &(wf_origin){0}, csr->values);
    if (status == WEFT_OK)
        status = build_operator(matrix, &matrix->forward, csr, &matrix->request);
    if (status == WEFT_OK)
        status = make_diagonal(matrix, csr);
    wf_assembled_free(&assembled);
    return status;
}

static weft_status build_matrix(weft_matrix *matrix, const weft_arrays *given_arrays,
                                const weft_matrix_options *options) {
    weft_arrays arrays;
    WF_TRY(read_options(matrix, options));
    WF_TRY(wf_arrays_read(&arrays, given_arrays));
    matrix->given_type = arrays.value_type;
    bool is_plain = arrays.on_device || matrix->is_part || matrix->request.is_plain ||
                    matrix->request.is_auto || wf_packs_on_device(matrix->context);
    WF_TRY((is_plain ? wf_matrix_build_plain : build_planned)(matrix, &arrays));
    return matrix->values_change ? wf_matrix_prepare_updates(matrix) : WEFT_OK;
}

weft_matrix *wf_matrix_new(weft_context *context) {
    if (check_not_recording(context, "making a matrix") != WEFT_OK)
        return NULL;
    weft_matrix *matrix = wf_calloc(1, sizeof *matrix);
    if (!matrix)
        return NULL;
    matrix->owners = 1;
    matrix->context = context;
    wf_context_retain(context);
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&matrix->lock, &kind);
    pthread_mutexattr_destroy(&kind);
    return matrix;
}

weft_matrix *wf_matrix_if_built(weft_matrix *matrix, weft_status status, double start) {
    if (status != WEFT_OK) {
        weft_matrix_release(matrix);
        return NULL;
    }
    matrix->plan_seconds = wf_seconds() - start;
    return matrix;
}

static weft_matrix *create_real(weft_context *context, const weft_arrays *arrays,
                                const weft_matrix_options *options, bool is_part) {
    double start = wf_seconds();
    weft_matrix *matrix = wf_matrix_new(context);
    if (!matrix)
        return NULL;
    matrix->is_part = matrix->needs_plain = is_part;
    return wf_matrix_if_built(matrix, build_matrix(matrix, arrays, options), start);
}

weft_matrix *wf_matrix_create_part(weft_context *context, const weft_arrays *arrays,
                                   const weft_matrix_options *options) {
    return create_real(context, arrays, options, true);
}

weft_matrix *weft_matrix_create(weft_context *context, const weft_arrays *arrays,
                                const weft_matrix_options *options) {
    WF_DEFAULT_FPENV;
    weft_arrays own;
    weft_matrix_options chosen;
    if (check_not_recording(context, "making a matrix") != WEFT_OK ||
        wf_sized_read(&chosen, sizeof chosen, options, "weft_matrix_options") != WEFT_OK ||
        wf_arrays_read(&own, arrays) != WEFT_OK)
        return NULL;
    if (wf_type_is_complex(own.value_type) || wf_type_is_complex(chosen.type))
        return wf_complex_create(context, &own, &chosen);
    return create_real(context, arrays, options, false);
}

weft_matrix *weft_matrix_from_csr(weft_context *context, const weft_csr *csr,
                                  const weft_matrix_options *options) {
    if (!csr) {
        wf_fail_null("the CSR matrix");
        return NULL;
    }
    weft_arrays arrays = wf_arrays_of_csr(csr);
    return weft_matrix_create(context, &arrays, options);
}

weft_csr *weft_matrix_to_csr(weft_matrix *matrix) {
    WF_DEFAULT_FPENV;
    if (wf_matrix_check_live(matrix, "unpacking a matrix") != WEFT_OK)
        return NULL;
    if (matrix->parts) {
        weft_fail(WEFT_INVALID, "the matrix is complex: weft_matrix_to_parts unpacks it");
        return NULL;
    }
    if (matrix->split) {
        weft_fail(WEFT_UNSUPPORTED, "a distributed matrix cannot be unpacked");
        return NULL;
    }
    pthread_mutex_lock(&matrix->lock);
    bool is_sound = wf_producer_check(&matrix->forward.producer) == WEFT_OK;
    weft_csr *csr = is_sound ? wf_matrix_unpack(matrix) : NULL;
    pthread_mutex_unlock(&matrix->lock);
    return csr;
}

weft_status wf_matrix_follow_updates(weft_matrix *matrix) {
    WF_TRY(wf_producer_begin_change(&matrix->forward.producer));
    wf_producer_end_change(&matrix->forward.producer, false);
    return WEFT_OK;
}

weft_csr *wf_matrix_unpack(weft_matrix *matrix) {
    if (wf_matrix_follow_updates(matrix) != WEFT_OK)
        return NULL;
    const wf_device_csr *plain = &matrix->forward.plain.csr;
    return plain->values ? wf_device_csr_download(plain) : wf_packed_to_csr(&matrix->forward);
}

weft_vec *weft_spmv(weft_matrix *matrix, weft_vec *x) {
    if (matrix && wf_vec_is_block(x))
        return wf_block_spmv(matrix, x, false);
    if (wf_is_complex_product(matrix, x))
        return wf_complex_spmv(matrix, x, false);
    if (!matrix)
        wf_fail_null("the matrix");
    bool ready = matrix && (!x || wf_upgrade_before_statement(matrix) == WEFT_OK);
    return wf_produce(ready ? &matrix->forward.producer : NULL, x);
}

static weft_status plan_transposed(weft_matrix *matrix, const wf_request *request) {
    if (wf_packed_unpacks_on_device(&matrix->forward))
        return wf_matrix_pack_operator(matrix, matrix->transposed, request);
    weft_csr *csr = wf_matrix_unpack(matrix);
    weft_csr *transposed = csr ? weft_csr_transpose(csr) : NULL;
    weft_csr_release(csr);
    if (!transposed)
        return weft_error_status();
    weft_status status = build_operator(matrix, matrix->transposed, transposed, request);
    weft_csr_release(transposed);
    return status;
}

static weft_status build_transposed(weft_matrix *matrix) {
    WF_TRY(wf_matrix_check_live(matrix, "a matrix's first transposed product"));
    WF_TRY(wf_producer_check(&matrix->forward.producer));
    /* A layout that was forced for the matrix need not fit its transpose. */
    wf_request request = matrix->request;
    request.may_not_fit = true;
    matrix->transposed = wf_calloc(1, sizeof *matrix->transposed);
    if (!matrix->transposed)
        return WEFT_NO_MEMORY;
    weft_status status = matrix->is_plain_first ? wf_matrix_build_plain_transposed(matrix, &request)
                                                : plan_transposed(matrix, &request);
    if (status != WEFT_OK)
        free_transposed(matrix);
    return status;
}

weft_status wf_matrix_make_transposed(weft_matrix *matrix) {
    return matrix->transposed ? WEFT_OK : build_transposed(matrix);
}

weft_vec *wf_own_spmv_transposed(weft_matrix *matrix, weft_vec *x) {
    if ((x && wf_upgrade_before_statement(matrix) != WEFT_OK) || wf_matrix_lock(matrix) != WEFT_OK)
        return wf_produce(NULL, x);
    bool ready = wf_matrix_make_transposed(matrix) == WEFT_OK;
    pthread_mutex_unlock(&matrix->lock);
    return wf_produce(ready ? &matrix->transposed->producer : NULL, x);
}

weft_vec *weft_spmv_transposed(weft_matrix *matrix, weft_vec *x) {
    WF_DEFAULT_FPENV;
    if (!matrix)
        return weft_spmv(NULL, x);
    if (wf_vec_is_block(x))
        return wf_block_spmv(matrix, x, true);
    if (wf_is_complex_product(matrix, x))
        return wf_complex_spmv(matrix, x, true);
    return matrix->split ? wf_split_spmv_transposed(matrix, x) : wf_own_spmv_transposed(matrix, x);
}

weft_status weft_matvec(double alpha, weft_matrix *matrix, weft_vec *x, double beta, weft_vec *y) {
    WF_DEFAULT_FPENV;
    weft_vec *scaled = weft_mul(alpha, weft_spmv(matrix, x));
    return weft_assign(y, beta == 0 ? scaled : weft_add(scaled, weft_mul(beta, y)));
}

weft_vec *weft_diagonal(weft_matrix *matrix) {
    if (!matrix) {
        wf_fail_null("the matrix");
        return NULL;
    }
    if (matrix->parts)
        return weft_complex(weft_diagonal(matrix->parts->real),
                            weft_diagonal(matrix->parts->imaginary));
    if (matrix->split && !weft_vec_space(matrix->diagonal)) {
        weft_fail(WEFT_UNSUPPORTED, "weft_diagonal: the rows and the columns are distributed over "
                                    "the ranks in different ways");
        return NULL;
    }
    return weft_cast(matrix->diagonal, matrix->product_type);
}
