target_sources(weft PRIVATE fixed.c move.c reduce.c runs.c scan.c scatter.c sort.c)

weft_embed(weft wf_fixed_kernel_prelude kernels/fixed.kernel)
weft_embed(weft wf_index_kernels kernels/move.kernel kernels/scan_simd.kernel
  kernels/scan_simt.kernel)
weft_embed(weft wf_sort_kernels kernels/lanes.kernel kernels/sort.kernel kernels/sort_simd.kernel
  kernels/sort_simt.kernel)
weft_embed(weft wf_reduce_kernels kernels/reduce.kernel)
weft_embed(weft wf_run_kernels kernels/lanes.kernel kernels/pairs.kernel kernels/runs.kernel)
weft_embed(weft wf_scatter_kernels kernels/lanes.kernel kernels/pairs.kernel kernels/scatter.kernel)
