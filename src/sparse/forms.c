/* A matrix's two forms. One that is made in its plain form may be packed later, and then drops it
 * unless algebra uses it. A packed one gets a plain form again in borrow.c. */
#include "base/fpenv.h"
#include "base/status.h"
#include "sparse/complex/matrix.h"
#include "sparse/complex/product.h"
#include "sparse/csr/check.h"
#include "sparse/csr/storage.h"
#include "sparse/distributed/split.h"
#include "sparse/matrix.h"
#include "sparse/narrow.h"
#include "sparse/upgrade.h"

static weft_status pack_new(weft_matrix *matrix);

/* ---- Making a plain matrix ---- */

static void start_operator(weft_matrix *matrix, wf_packed *packed, const wf_device_csr *csr) {
    wf_matrix_own(matrix, packed);
    packed->producer.context = csr->context;
    packed->producer.type = matrix->product_type;
    packed->producer.rows = csr->rows;
    packed->producer.cols = csr->cols;
    packed->entries = csr->entries;
}

static weft_status start_product(weft_matrix *matrix, wf_packed *packed) {
    start_operator(matrix, packed, &packed->plain.csr);
    return wf_plain_product(&packed->plain, matrix->product_type, &packed->tiling,
                            &packed->producer.loop);
}

static weft_status make_diagonal(weft_matrix *matrix) {
    const wf_plain *plain = &matrix->forward.plain;
    int64_t length = matrix->only_multiplies ? 0 : wf_min(plain->csr.rows, plain->csr.cols);
    matrix->diagonal = weft_vec_zeros(matrix->context, matrix->type, length);
    void *diagonal = NULL;
    WF_TRY(weft_acquire(matrix->diagonal, WEFT_WRITE, &diagonal, NULL));
    weft_status status = wf_plain_write_diagonal(plain, diagonal, length);
    weft_status restored = weft_restore(matrix->diagonal);
    return status == WEFT_OK ? restored : status;
}

/* The product comes last, since it waits: other streams may then use the matrix. */
static weft_status finish_plain(weft_matrix *matrix) {
    matrix->is_plain_first = true;
    wf_renumbering_start(matrix);
    WF_TRY(make_diagonal(matrix));
    WF_TRY(start_product(matrix, &matrix->forward));
    if (matrix->request.is_auto && matrix->type == matrix->product_type)
        wf_upgrade_start(matrix);
    return WEFT_OK;
}

static weft_status upload_assembled(weft_matrix *matrix, wf_assembled *assembled) {
    const weft_csr *csr = &assembled->csr;
    if (matrix->type == WEFT_F32 && (matrix->given_type == WEFT_F64 || assembled->origin.start))
        WF_TRY(wf_check_float_rows(csr->rows, csr->row_start, &(wf_origin){0}, csr->values));
    WF_TRY(wf_plain_upload(&matrix->forward.plain, csr, &assembled->origin));
    if (weft_context_device(matrix->context)->capabilities & WEFT_CAN_FP64)
        return WEFT_OK;
    /* Without fp64, only the host can add and check doubles. It keeps what later ones need. */
    matrix->origin = assembled->origin;
    assembled->origin = (wf_origin){0};
    return wf_packed_keep_row_starts(&matrix->forward, csr);
}

static weft_status assemble_on_host(weft_matrix *matrix, const weft_arrays *arrays) {
    wf_assembled assembled;
    WF_TRY(wf_assemble(arrays, &assembled));
    weft_status status = upload_assembled(matrix, &assembled);
    wf_assembled_free(&assembled);
    return status;
}

/* On a CPU, the host's counting sort takes far less work than the device's general one. */
static bool sorts_on_host(const weft_matrix *matrix) {
    const weft_device_info *device = weft_context_device(matrix->context);
    return device->device_class == WEFT_SIMD && device->capabilities & WEFT_CAN_FP64;
}

static weft_status fill_plain(weft_matrix *matrix, const weft_arrays *arrays) {
    const weft_device_info *device = weft_context_device(matrix->context);
    /* The host works in double, a detour for floats that are likely to need no sort. */
    bool is_detour = matrix->type == WEFT_F32 && arrays->format == WEFT_CSR;
    if (sorts_on_host(matrix) && !arrays->on_device && !is_detour)
        return assemble_on_host(matrix, arrays);
    if (arrays->value_type == WEFT_F32 || device->capabilities & WEFT_CAN_FP64)
        return wf_plain_assemble(&matrix->forward.plain, arrays);
    if (arrays->on_device)
        return weft_fail(WEFT_UNSUPPORTED, "%s has no fp64: give the values as float",
                         device->name);
    return assemble_on_host(matrix, arrays);
}

weft_status wf_matrix_build_plain(weft_matrix *matrix, const weft_arrays *arrays) {
    WF_TRY(wf_check_fields(arrays));
    if (!arrays->on_device)
        WF_TRY(wf_check_memory("the matrix", 8 * (double)arrays->rows));
    matrix->origin.given = arrays->entries;
    WF_TRY(wf_plain_start(&matrix->forward.plain, matrix->context, matrix->type));
    WF_TRY(fill_plain(matrix, arrays));
    WF_TRY(finish_plain(matrix));
    const wf_request *request = &matrix->request;
    return request->is_plain || request->is_auto ? WEFT_OK : pack_new(matrix);
}

static weft_status adopt(weft_matrix *matrix, wf_device_csr *csr) {
    wf_plain *plain = &matrix->forward.plain;
    matrix->type = matrix->given_type = matrix->product_type = csr->type;
    matrix->origin.given = csr->entries;
    matrix->request.is_auto = matrix->needs_plain = true;
    plain->csr = *csr;
    csr->row_start = NULL;
    csr->col = NULL;
    csr->values = NULL;
    WF_TRY(wf_plain_start(plain, csr->context, csr->type));
    return finish_plain(matrix);
}

static weft_matrix *new_owner(wf_device_csr *csr, weft_matrix *lender, bool only_multiplies) {
    WF_DEFAULT_FPENV;
    double start = wf_seconds();
    weft_matrix *matrix = wf_matrix_new(csr->context);
    if (!matrix) {
        if (lender)
            wf_device_csr_disown_pattern(csr);
        wf_device_csr_free(csr);
        return NULL;
    }
    matrix->lender = weft_matrix_retain(lender);
    matrix->only_multiplies = only_multiplies;
    return wf_matrix_if_built(matrix, adopt(matrix, csr), start);
}

weft_matrix *wf_matrix_adopt_csr(wf_device_csr *csr) {
    return new_owner(csr, NULL, false);
}

weft_matrix *wf_matrix_adopt_values(wf_device_csr *csr, weft_matrix *lender) {
    return new_owner(csr, lender, false);
}

weft_matrix *wf_matrix_adopt_for_products(wf_device_csr *csr, weft_matrix *lender) {
    return new_owner(csr, lender, true);
}

/* The arrays for the host to read: in place where it can, and else in *copy, which the caller
 * releases. Waits. */
static weft_status view_on_host(const wf_plain *plain, weft_csr *view, weft_csr **copy) {
    const wf_device_csr *csr = &plain->csr;
    *view = (weft_csr){csr->rows, csr->cols, csr->entries, csr->row_start, csr->col, csr->values};
    if (csr->type == WEFT_F64 &&
        weft_context_device(csr->context)->capabilities & WEFT_CAN_HOST_ACCESS)
        return wf_wait(wf_plain_stream(plain));
    if (!(*copy = wf_device_csr_download(csr)))
        return weft_error_status();
    *view = **copy;
    return WEFT_OK;
}

static weft_status transpose_on_host(wf_plain *transposed, const wf_plain *plain) {
    weft_csr view, *copy = NULL;
    WF_TRY(view_on_host(plain, &view, &copy));
    wf_origin origin = {.given = view.entries};
    weft_csr *csr = wf_csr_transpose(&view, &origin.source);
    weft_csr_release(copy);
    weft_status status = csr ? wf_plain_upload(transposed, csr, &origin) : weft_error_status();
    weft_csr_release(csr);
    wf_origin_free(&origin);
    return status;
}

weft_status wf_matrix_build_plain_transposed(weft_matrix *matrix, const wf_request *request) {
    wf_packed *transposed = matrix->transposed;
    WF_TRY(wf_matrix_follow_updates(matrix));
    WF_TRY(wf_plain_start(&transposed->plain, matrix->context, matrix->type));
    const wf_plain *plain = &matrix->forward.plain;
    WF_TRY(sorts_on_host(matrix) ? transpose_on_host(&transposed->plain, plain)
                                 : wf_plain_transpose(&transposed->plain, &plain->csr));
    WF_TRY(start_product(matrix, transposed));
    return matrix->forward.packer ? wf_matrix_pack_operator(matrix, transposed, request) : WEFT_OK;
}

/* ---- Packing a plain matrix ---- */

/* Statements and recordings hold the operator's producer, so only its loop is replaced. */
static weft_status adopt_packing(wf_packed *packed, wf_packed *fresh) {
    WF_TRY(wf_producer_begin_change(&packed->producer));
    wf_packed_move_parts(packed, fresh);
    wf_tiling_free(&packed->tiling, packed->producer.context);
    wf_complex_products_follow(packed);
    wf_producer_end_change(&packed->producer, true);
    return WEFT_OK;
}

/* Call wf_packed_free on `fresh` also after a failure. */
static weft_status plan_packing(weft_matrix *matrix, const wf_plain *plain,
                                const wf_request *request, wf_packed *fresh) {
    const wf_device_csr *on_device = &plain->csr;
    wf_source source = wf_source_on_device(on_device);
    weft_csr view, *copy = NULL;
    if (!wf_packs_on_device(on_device->context)) {
        WF_TRY(view_on_host(plain, &view, &copy));
        source = wf_source_on_host(on_device->context, &view);
    }
    fresh->owner = matrix;
    weft_status status = wf_packed_build(fresh, &source, on_device->type, request);
    wf_source_free(&source);
    weft_csr_release(copy);
    return status;
}

/* Slots that updates already fill from the plain form keep it. */
static bool drops_plain(const weft_matrix *matrix) {
    return !matrix->needs_plain && !matrix->updater.module;
}

/* One operator's share of a packing; all zeros where there is nothing to do. */
typedef struct repacking {
    wf_packed fresh;
    wf_array sources; /* of its slots, once the plain form is gone */
} repacking;

static void free_repacking(repacking *job) {
    wf_packed_free(&job->fresh);
    wf_array_free(&job->sources);
}

/* Frees `plain`, which the operator was packed from, and keeps what it needs of that. */
static void drop_operator(wf_packed *packed, wf_plain *plain, repacking *job) {
    wf_plain *kept = &packed->dropped;
    kept->csr = (wf_device_csr){plain->csr.context, .rows = plain->csr.rows,
                                .entries = plain->csr.entries, .row_start = kept->csr.row_start};
    if (!packed->row_start && !kept->csr.row_start) {
        kept->csr.row_start = plain->csr.row_start;
        plain->csr.row_start = NULL;
    }
    if (plain == &packed->owner->forward.plain) {
        kept->source = plain->source;
        kept->start = plain->start;
        plain->source = plain->start = (wf_indices){0};
    }
    wf_plain_free(plain);
    wf_array_free(&packed->sources);
    packed->sources = job->sources;
    job->sources = (wf_array){0};
}

/* Makes the operator's dropped plain form again, in `plain`. */
static weft_status unpack_operator(weft_matrix *matrix, const wf_packed *packed, wf_plain *plain) {
    WF_TRY(wf_matrix_follow_updates(matrix));
    WF_TRY(wf_plain_start(plain, matrix->context, matrix->type));
    if (packed == &matrix->forward)
        return wf_packed_unpack_on_device(&matrix->forward, &plain->csr);
    wf_device_csr forward = {matrix->context, .type = matrix->type};
    weft_status status = wf_packed_unpack_on_device(&matrix->forward, &forward);
    if (status == WEFT_OK)
        status = wf_plain_transpose(plain, &forward);
    wf_device_csr_free(&forward);
    return status;
}

static weft_status repack(weft_matrix *matrix, wf_packed *packed, const wf_request *request,
                          wf_plain *unpacked, repacking *job) {
    if (matrix->is_plain_first) {
        WF_TRY(plan_packing(matrix, &packed->plain, request, &job->fresh));
        return adopt_packing(packed, &job->fresh);
    }
    WF_TRY(unpack_operator(matrix, packed, unpacked));
    if (!packed->owner)
        start_operator(matrix, packed, &unpacked->csr);
    WF_TRY(plan_packing(matrix, unpacked, request, &job->fresh));
    WF_TRY(wf_matrix_redirect_slots(packed, &job->fresh, unpacked, &job->sources));
    WF_TRY(adopt_packing(packed, &job->fresh));
    drop_operator(packed, unpacked, job);
    return WEFT_OK;
}

weft_status wf_matrix_pack_operator(weft_matrix *matrix, wf_packed *packed,
                                    const wf_request *request) {
    wf_plain unpacked = {0};
    repacking job = {0};
    weft_status status = repack(matrix, packed, request, &unpacked, &job);
    free_repacking(&job);
    wf_plain_free(&unpacked);
    return status;
}

weft_status wf_matrix_fetch_origin(weft_matrix *matrix) {
    bool has_it = matrix->origin.source || matrix->origin.start;
    return has_it ? WEFT_OK : wf_plain_fetch_origin(&matrix->forward.dropped, &matrix->origin);
}

/* All that is planned, allocated and compiled before the matrix changes: a plain matrix needs no
 * compiler, and must go on working where there is none, or no memory. */
typedef struct packing {
    wf_request request;
    bool compiles;
    repacking forward, transposed;
    weft_module *updater; /* held so that it stays loaded */
    double plan_seconds;
} packing;

static weft_status prepare_operator(packing *job, const wf_packed *packed,
                                    const wf_request *request, repacking *own) {
    if (!packed->packer) {
        double start = wf_seconds();
        WF_TRY(plan_packing(packed->owner, &packed->plain, request, &own->fresh));
        job->plan_seconds += own == &job->forward ? wf_seconds() - start : 0;
        /* A part is seldom multiplied by itself. */
        bool compiles = job->compiles && !packed->owner->is_part;
        WF_TRY(compiles ? wf_producer_compile(&own->fresh.producer) : WEFT_OK);
    }
    const wf_packed *result = packed->packer ? packed : &own->fresh;
    return drops_plain(packed->owner)
               ? wf_matrix_redirect_slots(packed, result, &packed->plain, &own->sources)
               : WEFT_OK;
}

static weft_status prepare_packing(weft_matrix *matrix, packing *job) {
    WF_TRY(prepare_operator(job, &matrix->forward, &job->request, &job->forward));
    wf_request request = job->request;
    request.may_not_fit = true;
    if (matrix->transposed)
        WF_TRY(prepare_operator(job, matrix->transposed, &request, &job->transposed));
    if (job->compiles && request.values_change && !(job->updater = wf_updater_compile(matrix)))
        return weft_error_status();
    return WEFT_OK;
}

/* Each step leaves a matrix that works. */
static weft_status commit_packing(weft_matrix *matrix, packing *job) {
    if (job->forward.fresh.packer) {
        WF_TRY(adopt_packing(&matrix->forward, &job->forward.fresh));
        matrix->plan_seconds += job->plan_seconds;
        matrix->may_upgrade = false;
        matrix->request = job->request;
    }
    if (job->transposed.fresh.packer)
        WF_TRY(adopt_packing(matrix->transposed, &job->transposed.fresh));
    if (drops_plain(matrix)) {
        drop_operator(&matrix->forward, &matrix->forward.plain, &job->forward);
        if (matrix->transposed)
            drop_operator(matrix->transposed, &matrix->transposed->plain, &job->transposed);
        matrix->is_plain_first = false;
    }
    return job->request.values_change ? wf_matrix_prepare_updates(matrix) : WEFT_OK;
}

static weft_status pack(weft_matrix *matrix, packing *job) {
    weft_status status = prepare_packing(matrix, job);
    if (status == WEFT_OK)
        status = commit_packing(matrix, job);
    free_repacking(&job->forward);
    free_repacking(&job->transposed);
    weft_module_release(job->updater);
    return status;
}

/* A new matrix has nothing to lose, and its first product may be a fused one. */
static weft_status pack_new(weft_matrix *matrix) {
    return pack(matrix, &(packing){.request = matrix->request});
}

weft_status wf_matrix_pack_locked(weft_matrix *matrix, const char *layout) {
    weft_matrix_options options = {.type = matrix->type,
                                   .layout = layout,
                                   .values_change = matrix->values_change || matrix->updates > 0};
    wf_request request;
    WF_TRY(wf_request_read(&options, &request));
    request.is_for_complex = matrix->is_part;
    WF_TRY(wf_producer_check(&matrix->forward.producer));
    if (request.is_plain || !matrix->is_plain_first)
        return WEFT_OK;
    WF_TRY(wf_matrix_check_one_type(matrix));
    WF_TRY(wf_matrix_follow_updates(matrix));
    packing job = {.request = matrix->forward.packer ? matrix->request : request, .compiles = true};
    WF_TRY(pack(matrix, &job));
    return matrix->split ? wf_split_pack(matrix->split) : WEFT_OK;
}

weft_status weft_matrix_pack(weft_matrix *matrix, const char *layout) {
    WF_DEFAULT_FPENV;
    WF_TRY(wf_matrix_check_live(matrix, "packing a matrix"));
    if (matrix->parts)
        return wf_complex_pack(matrix, layout);
    WF_TRY(wf_matrix_lock(matrix));
    weft_status status = wf_matrix_pack_locked(matrix, layout);
    pthread_mutex_unlock(&matrix->lock);
    return status;
}
