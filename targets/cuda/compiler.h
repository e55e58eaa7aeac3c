#ifndef WEFT_CUDA_COMPILER_H
#define WEFT_CUDA_COMPILER_H

#include <weft/target.h>

extern const weft_compiler_table wf_cuda_compiler;

/* Whether it would compile, found in a fraction of the time by not optimising. */
weft_status wf_cuda_try_source(const char *source);

#endif
