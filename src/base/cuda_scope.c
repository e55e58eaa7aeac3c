#include "base/cuda_scope.h"

#include <dlfcn.h>
#include <string.h>

bool wf_is_cuda(const weft_device_info *device) {
    return strncmp(device->name, "cuda:", strlen("cuda:")) == 0;
}

static weft_status refuse(void) {
    return weft_fail(WEFT_DEVICE_ERROR, "cannot make the CUDA context current");
}

#define RESOLVE(field, name) (*(void **)&found.field = dlsym(driver, name))

/* The cuda target has the driver open for good. */
weft_status wf_cuda_scope_find(wf_cuda_scope *scope, weft_context *context) {
    if (!wf_is_cuda(weft_context_device(context)))
        return WEFT_OK;
    wf_cuda_scope found = {.context = weft_cuda_context(context)};
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!found.context || !driver || !RESOLVE(push, "cuCtxPushCurrent_v2") ||
        !RESOLVE(pop, "cuCtxPopCurrent_v2") || !RESOLVE(get_current, "cuCtxGetCurrent") ||
        !RESOLVE(set_current, "cuCtxSetCurrent"))
        return refuse();
    *scope = found;
    return WEFT_OK;
}

weft_status wf_cuda_scope_open(wf_cuda_scope *scope, weft_context *context) {
    wf_cuda_scope found = {0};
    struct CUctx_st *current = NULL;
    weft_status status = wf_cuda_scope_find(&found, context);
    if (!found.context)
        return status;
    if (found.get_current(&current) != 0 || (!current && found.set_current(found.context) != 0))
        return refuse();
    found.is_lent = !current;
    *scope = found;
    return WEFT_OK;
}

void wf_cuda_scope_close(wf_cuda_scope *scope) {
    struct CUctx_st *current = NULL;
    if (scope->is_lent && scope->get_current(&current) == 0 && current == scope->context)
        scope->set_current(NULL);
    *scope = (wf_cuda_scope){0};
}

void wf_cuda_scope_enter(const wf_cuda_scope *scope) {
    if (scope->context)
        scope->push(scope->context);
}

void wf_cuda_scope_leave(const wf_cuda_scope *scope) {
    struct CUctx_st *ours = NULL;
    if (scope->context)
        scope->pop(&ours);
}
