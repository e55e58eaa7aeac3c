target_sources(weft PRIVATE calls.c combine.c gram.c loans.c ranks.c tall.c)

weft_embed(weft wf_dense_kernels kernels/common.kernel kernels/simd.kernel kernels/simt.kernel)
