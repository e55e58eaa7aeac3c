/* The cuda target of a build that had no CUDA headers. */
#include <weft/cuda.h>

#include "compiler.h"
#include "weft_cuda_target.h"

static const char reason[] = "weft was built without the headers of CUDA 12.4 or later";

static weft_status count_devices(int *count) {
    *count = 0;
    return weft_fail(WEFT_NO_DEVICE, "%s", reason);
}

static const weft_runtime_table runtime = {WEFT_TABLE(weft_runtime_table),
                                           .count_devices = count_devices};

const weft_target wf_cuda_target = {WEFT_TARGET_VERSION, "cuda", &runtime, NULL};

weft_status wf_cuda_try_source(const char *source) {
    (void)source;
    return weft_fail(WEFT_NO_DEVICE, "%s", reason);
}

static void *refuse(void) {
    weft_fail(WEFT_NO_DEVICE, "%s", reason);
    return NULL;
}

struct CUctx_st *weft_cuda_context(weft_context *context) {
    (void)context;
    return refuse();
}

struct CUstream_st *weft_cuda_stream(weft_stream *stream) {
    (void)stream;
    return refuse();
}

weft_context *weft_cuda_adopt_context(struct CUctx_st *native) {
    (void)native;
    return refuse();
}

weft_stream *weft_cuda_adopt_stream(weft_context *context, struct CUstream_st *native) {
    (void)context, (void)native;
    return refuse();
}

weft_status weft_cuda_adopt_memory(weft_context *context, void *memory, size_t bytes,
                                   weft_memory_release release, void *user) {
    (void)context, (void)memory, (void)bytes, (void)release, (void)user;
    return weft_fail(WEFT_NO_DEVICE, "%s", reason);
}

weft_status weft_cuda_report(int result, const char *name, const char *meaning, const char *call,
                             const char *file, int line) {
    if (result == 0)
        return WEFT_OK;
    if (name && meaning)
        return weft_fail(WEFT_DEVICE_ERROR, "%s:%d: %s failed with %s (%s)", file, line, call, name,
                         meaning);
    return weft_fail(WEFT_DEVICE_ERROR, "%s:%d: %s failed with CUDA error %d", file, line, call,
                     result);
}
