target_sources(weft PRIVATE add.c algebra.c operation.c scale.c select.c spgemm.c
  spgemm_simd.c spgemm_simt.c spgemm_tiles_simt.c transpose.c)

weft_embed(weft wf_symbolic_kernels kernels/symbolic.kernel kernels/spgemm_simd.kernel
  kernels/symbolic_spgemm_simd.kernel kernels/spgemm_simt.kernel
  kernels/symbolic_spgemm_simt.kernel kernels/symbolic_tiles_simt.kernel
  kernels/transpose_simd.kernel)
weft_embed(weft wf_numeric_kernels kernels/numeric.kernel kernels/spgemm_simd.kernel
  kernels/terms_spgemm_simd.kernel kernels/short_spgemm_simd.kernel
  kernels/numeric_spgemm_simd.kernel kernels/both_spgemm_simd.kernel
  kernels/spgemm_simt.kernel kernels/numeric_spgemm_simt.kernel kernels/numeric_tiles_simt.kernel)
