#include "precond/direct/cudss.h"

#include <dlfcn.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/cuda_scope.h"
#include "base/file.h"
#include "base/status.h"
#include "primitives/fixed.h"
#include "runtime/device/slot.h"
#include "runtime/layer.h"

/* ---- The library. It is often installed after weft, so its header is not needed. ---- */

enum { PHASE_ANALYSIS = 3, PHASE_FACTORIZATION = 4, PHASE_SOLVE = 0x3f0 };
enum { CONFIG_MATCHING_ALG = 3, CONFIG_IR_N_STEPS = 5, CONFIG_DETERMINISTIC_MODE = 24 };
enum { R_64F = 1, C_64F = 5, R_32I = 10, MTYPE_GENERAL = 0, MTYPE_SYMMETRIC = 1 };
enum { MVIEW_FULL = 0, MVIEW_LOWER = 1, BASE_ONE = 1, LAYOUT_COL_MAJOR = 0 };

#define CUDSS_CALLS(X)                                                                             \
    X(Create, void **handle)                                                                       \
    X(Destroy, void *handle)                                                                       \
    X(SetStream, void *handle, struct CUstream_st *stream)                                         \
    X(ConfigCreate, void **config)                                                                 \
    X(ConfigSet, void *config, int name, const void *value, size_t bytes)                          \
    X(ConfigDestroy, void *config)                                                                 \
    X(DataCreate, void *handle, void **data)                                                       \
    X(DataDestroy, void *handle, void *data)                                                       \
    X(MatrixCreateDn, void **matrix, int64_t rows, int64_t cols, int64_t stride,                   \
      const void *values, int type, int layout)                                                    \
    X(MatrixCreateCsr, void **matrix, int64_t rows, int64_t cols, int64_t entries,                 \
      const void *row_start, const void *row_end, const void *col, const void *values,             \
      int start_type, int col_type, int value_type, int kind, int view, int base)                  \
    X(MatrixDestroy, void *matrix)                                                                 \
    X(Execute, void *handle, int phase, void *config, void *data, void *matrix, void *x, void *b)

#define DECLARE(name, ...) int (*name)(__VA_ARGS__);
static struct {
    bool is_present;
    CUDSS_CALLS(DECLARE)
} cudss;

/* pip puts it beside the Python package weft, where the loader does not look. */
static void *open_beside_package(void) {
    char folder[PATH_MAX], path[2 * PATH_MAX];
    if (!wf_own_folder(folder))
        return NULL;
    snprintf(path, sizeof path, "%s/../nvidia/cu13/lib/libcudss.so.1", folder);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

#define RESOLVE(name, ...) &&(*(void **)&cudss.name = dlsym(library, "cudss" #name))
static void open_cudss(void) {
    void *library = dlopen("libcudss.so.1", RTLD_NOW | RTLD_LOCAL);
    library = library ? library : open_beside_package();
    cudss.is_present = library CUDSS_CALLS(RESOLVE);
}

bool wf_cudss_is_present(weft_context *context) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!wf_is_cuda(weft_context_device(context)))
        return false;
    pthread_once(&once, open_cudss);
    return cudss.is_present;
}

/* ---- The factors ---- */

struct wf_cudss {
    weft_context *context;
    wf_cuda_scope cuda;
    size_t vector_bytes;
    int32_t *row_start, *col; /* these five are on the device */
    double *values, *x_values, *b_values;
    void *handle, *config, *data, *matrix, *x, *b;
};

static weft_status check(int status) {
    return status == 0 ? WEFT_OK
                       : weft_fail(WEFT_DEVICE_ERROR, "cuDSS gives the status %d", status);
}

static weft_status upload(const wf_cudss *self, void *to, const void *host, size_t bytes) {
    weft_stream *stream = weft_current_stream(self->context);
    return wf_wait_after(stream, wf_upload_staged(stream, to, host, bytes));
}

static weft_status execute(const wf_cudss *self, int phase) {
    struct CUstream_st *queue = weft_cuda_stream(weft_current_stream(self->context));
    if (!queue)
        return weft_error_status();
    WF_IN_SLOT("cudssExecute");
    wf_cuda_scope_enter(&self->cuda);
    int status = cudss.SetStream(self->handle, queue);
    if (status == 0)
        status = cudss.Execute(self->handle, phase, self->config, self->data, self->matrix, self->x,
                               self->b);
    wf_cuda_scope_leave(&self->cuda);
    return check(status);
}

static size_t value_bytes(const wf_triplets *matrix) {
    return (size_t)matrix->parts * sizeof(double);
}

static weft_status upload_pattern(wf_cudss *self, const wf_triplets *matrix) {
    size_t starts = (size_t)matrix->rows + 1, entries = (size_t)matrix->entries;
    self->vector_bytes = (size_t)matrix->rows * value_bytes(matrix);
    self->row_start = weft_alloc(self->context, starts * sizeof(int32_t));
    self->col = weft_alloc(self->context, entries * sizeof(int32_t));
    self->values = weft_alloc(self->context, entries * value_bytes(matrix));
    self->x_values = weft_alloc(self->context, self->vector_bytes);
    self->b_values = weft_alloc(self->context, self->vector_bytes);
    if (!self->row_start || !self->col || !self->values || !self->x_values || !self->b_values)
        return weft_error_status();
    int32_t *row_start = wf_calloc(starts, sizeof *row_start);
    if (!row_start)
        return WEFT_NO_MEMORY;
    for (size_t e = 0; e < entries; e++)
        row_start[matrix->row[e]]++;
    row_start[0] = 1;
    for (size_t i = 1; i < starts; i++)
        row_start[i] += row_start[i - 1];
    weft_status status = upload(self, self->row_start, row_start, starts * sizeof *row_start);
    free(row_start);
    return status == WEFT_OK ? upload(self, self->col, matrix->col, entries * sizeof(int32_t))
                             : status;
}

static weft_status set(const wf_cudss *self, int name, int value) {
    return check(cudss.ConfigSet(self->config, name, &value, sizeof value));
}

static weft_status create_objects(wf_cudss *self, const wf_triplets *matrix) {
    int64_t n = matrix->rows;
    int type = matrix->parts == 2 ? C_64F : R_64F;
    WF_TRY(check(cudss.Create(&self->handle)));
    WF_TRY(check(cudss.ConfigCreate(&self->config)));
    WF_TRY(set(self, CONFIG_MATCHING_ALG, 0));
    WF_TRY(set(self, CONFIG_IR_N_STEPS, 0));
    WF_TRY(set(self, CONFIG_DETERMINISTIC_MODE, 1));
    WF_TRY(check(cudss.DataCreate(self->handle, &self->data)));
    WF_TRY(check(cudss.MatrixCreateDn(&self->x, n, 1, n, self->x_values, type, LAYOUT_COL_MAJOR)));
    WF_TRY(check(cudss.MatrixCreateDn(&self->b, n, 1, n, self->b_values, type, LAYOUT_COL_MAJOR)));
    return check(cudss.MatrixCreateCsr(&self->matrix, n, n, matrix->entries, self->row_start, NULL,
                                       self->col, self->values, R_32I, R_32I, type,
                                       matrix->is_symmetric ? MTYPE_SYMMETRIC : MTYPE_GENERAL,
                                       matrix->is_symmetric ? MVIEW_LOWER : MVIEW_FULL, BASE_ONE));
}

static weft_status factor(wf_cudss *self, const wf_triplets *matrix) {
    bool is_new = !self->handle;
    WF_TRY(is_new ? upload_pattern(self, matrix) : WEFT_OK);
    WF_TRY(
        upload(self, self->values, matrix->values, (size_t)matrix->entries * value_bytes(matrix)));
    if (is_new) {
        WF_TRY(wf_cuda_scope_find(&self->cuda, self->context));
        wf_cuda_scope_enter(&self->cuda);
        weft_status created = create_objects(self, matrix);
        wf_cuda_scope_leave(&self->cuda);
        WF_TRY(created);
        WF_TRY(execute(self, PHASE_ANALYSIS));
    }
    return execute(self, PHASE_FACTORIZATION);
}

weft_status wf_cudss_solve(wf_cudss *self, double *b_then_x) {
    WF_TRY(upload(self, self->b_values, b_then_x, self->vector_bytes));
    WF_TRY(execute(self, PHASE_SOLVE));
    return wf_fetch(weft_current_stream(self->context), b_then_x, self->x_values,
                    self->vector_bytes);
}

static double known_x(int32_t index) {
    return 1 + (double)((uint32_t)index * 2654435769U) / 4294967296.0;
}

static bool recovers_known_x(wf_cudss *self, const wf_triplets *matrix) {
    int64_t parts = matrix->parts;
    double *x = wf_calloc((size_t)matrix->rows, value_bytes(matrix));
    for (int64_t at = 0; x && at < parts * matrix->entries; at++) {
        int32_t i = matrix->row[at / parts] - 1, j = matrix->col[at / parts] - 1;
        x[i * parts + at % parts] += matrix->values[at] * known_x(j);
        if (matrix->is_symmetric && i != j)
            x[j * parts + at % parts] += matrix->values[at] * known_x(i);
    }
    bool is_right = x && wf_cudss_solve(self, x) == WEFT_OK;
    for (int64_t at = 0; is_right && at < parts * matrix->rows; at++)
        is_right = fabs(x[at] - (at % parts ? 0 : known_x((int32_t)(at / parts)))) < 1e-5;
    free(x);
    return is_right;
}

void wf_cudss_factor(wf_cudss **factors, weft_context *context, const wf_triplets *matrix) {
    wf_failure earlier = wf_failure_set_aside();
    wf_cudss *self = *factors ? *factors : wf_calloc(1, sizeof *self);
    if (self)
        self->context = context;
    bool is_sound = self && matrix->entries < INT32_MAX && factor(self, matrix) == WEFT_OK &&
                    recovers_known_x(self, matrix);
    if (!is_sound)
        wf_cudss_release(self);
    *factors = is_sound ? self : NULL;
    wf_failure_put_back(&earlier);
}

static void destroy_objects(const wf_cudss *self) {
    void *matrices[] = {self->matrix, self->x, self->b};
    for (int k = 0; k < 3; k++)
        if (matrices[k])
            cudss.MatrixDestroy(matrices[k]);
    if (self->data)
        cudss.DataDestroy(self->handle, self->data);
    if (self->config)
        cudss.ConfigDestroy(self->config);
    cudss.Destroy(self->handle);
}

void wf_cudss_release(wf_cudss *self) {
    if (!self)
        return;
    if (self->handle) {
        wf_cuda_scope_enter(&self->cuda);
        destroy_objects(self);
        wf_cuda_scope_leave(&self->cuda);
    }
    void *arrays[] = {self->row_start, self->col, self->values, self->x_values, self->b_values};
    for (int k = 0; k < 5; k++)
        if (arrays[k])
            weft_free(self->context, arrays[k]);
    free(self);
}
