/* For libraries that work in the calling thread's current CUDA context, as UCX and cuDSS do. */
#ifndef WEFT_BASE_CUDA_SCOPE_H
#define WEFT_BASE_CUDA_SCOPE_H

#include <weft/cuda.h>

bool wf_is_cuda(const weft_device_info *device);

/* All zeros is none, for which these calls do nothing. */
typedef struct wf_cuda_scope {
    struct CUctx_st *context;
    int (*push)(struct CUctx_st *context);
    int (*pop)(struct CUctx_st **context);
    int (*get_current)(struct CUctx_st **context);
    int (*set_current)(struct CUctx_st *context);
    bool is_lent; /* to a thread that had none */
} wf_cuda_scope;

/* It leaves none for a device that is not CUDA's, and needs no close. */
weft_status wf_cuda_scope_find(wf_cuda_scope *scope, weft_context *context);

/* The same, and a thread that has no current context gets this one until the close. UCX may move a
 * halo on in any call, and so in the program's own. */
weft_status wf_cuda_scope_open(wf_cuda_scope *scope, weft_context *context);
void wf_cuda_scope_close(wf_cuda_scope *scope);

/* The context is current in between. They nest. */
void wf_cuda_scope_enter(const wf_cuda_scope *scope);
void wf_cuda_scope_leave(const wf_cuda_scope *scope);

#endif
