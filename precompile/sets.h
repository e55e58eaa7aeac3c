/* The instruction sets to compile for, and each one's sources and binaries. */
#ifndef WEFT_PRECOMPILE_SETS_H
#define WEFT_PRECOMPILE_SETS_H

#include <weft/target.h>

#include "base/hash.h"
#include "base/list.h"
#include "host/compile/isa.h"

typedef struct compilation {
    wf_digest digest; /* of its source */
    char *input;      /* for the compiler */
    void *binary;
    size_t bytes;
} compilation;

typedef struct kernel_set {
    const weft_target *target;
    char name[32];
    char architecture[32];   /* as in wf_precompiled_set */
    const wf_isa *isa;       /* NULL for a GPU */
    weft_device_info device; /* all of it that a kernel's source depends on */
    WF_LIST(compilation) kernels;
} kernel_set;

typedef WF_LIST(kernel_set) set_list;

/* Adds the sets that `word` stands for: "host-all" for each of the CPU's, "host-native" for the
 * one that this machine takes, a name such as "sm_90", or "native" for its GPUs. Without NVRTC, a
 * GPU's is left out with a note. */
weft_status add_sets(set_list *sets, const char *word);
void free_sets(set_list *sets);

/* Does nothing for a source that the set has. Any thread may call it. */
weft_status add_kernel(kernel_set *set, const char *source, const char *name);

/* Compiles side by side, and sorts the kernels by digest. */
weft_status compile_set(kernel_set *set);

/* One binary, through the kernel cache. `isa` is NULL for the GPU that WEFT_CUDA_ARCH names. */
weft_status compile_cached(const weft_target *target, const wf_isa *isa, const char *input,
                           void **binary, size_t *bytes);

/* Calls `job` for each index below `count`, side by side, and passes on one of the failures. */
weft_status run_jobs(int64_t count, weft_status (*job)(void *state, int64_t index), void *state);

#endif
