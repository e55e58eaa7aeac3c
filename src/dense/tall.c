#include "dense/tall.h"

#include <stdlib.h>

#include "base/status.h"
#include "base/types.h"

extern const char wf_dense_kernels[];

static const wf_fixed_module doubles = {"dense products of double", "typedef double real;",
                                        wf_dense_kernels},
                             floats = {"dense products of float", "typedef float real;",
                                       wf_dense_kernels};

int32_t wf_tall_columns(const wf_tall *tall) {
    int32_t columns = 0;
    for (int i = 0; i < tall->count; i++)
        columns += tall->columns[i];
    return columns;
}

int wf_tall_parts(const wf_tall_shape *shape) {
    return wf_type_is_complex(shape->type) ? 2 : 1;
}

weft_type wf_tall_sum_type(const wf_tall_shape *shape) {
    return wf_stream_device(shape->stream)->capabilities & WEFT_CAN_FP64 ? WEFT_F64 : WEFT_F32;
}

const wf_fixed_module *wf_tall_module(const wf_tall_shape *shape) {
    return wf_real_type(shape->type) == WEFT_F64 ? &doubles : &floats;
}

weft_status wf_upload_reals(weft_stream *stream, weft_type type, void *to, const double *from,
                            int64_t count) {
    if (type == WEFT_F64)
        return wf_wait_after(stream, wf_upload(stream, to, from, (size_t)count * sizeof *from));
    float *narrow = wf_malloc((size_t)count, sizeof *narrow);
    if (!narrow)
        return WEFT_NO_MEMORY;
    for (int64_t i = 0; i < count; i++)
        narrow[i] = (float)from[i];
    weft_status status =
        wf_wait_after(stream, wf_upload(stream, to, narrow, (size_t)count * sizeof *narrow));
    free(narrow);
    return status;
}

weft_status wf_download_reals(weft_stream *stream, weft_type type, double *to, const void *from,
                              int64_t count) {
    if (type == WEFT_F64)
        return wf_fetch(stream, to, from, (size_t)count * sizeof *to);
    float *narrow = wf_malloc((size_t)count, sizeof *narrow);
    if (!narrow)
        return WEFT_NO_MEMORY;
    weft_status status = wf_fetch(stream, narrow, from, (size_t)count * sizeof *narrow);
    for (int64_t i = 0; status == WEFT_OK && i < count; i++)
        to[i] = narrow[i];
    free(narrow);
    return status;
}
