target_sources(weft PRIVATE layer.c producer.c)
target_sources(weft PRIVATE api/block.c)
target_sources(weft PRIVATE api/call.c api/construct.c api/expression.c api/handle.c api/host.c
  api/map.c api/number.c api/operator.c api/operator_text.c api/position.c api/print.c api/raw.c
  api/reduction.c api/statement.c)
target_sources(weft PRIVATE api/complex.c graph/complex_ops.c)
target_sources(weft PRIVATE api/indirect.c api/random.c api/statistics.c)
target_sources(weft PRIVATE graph/access_sets.c graph/buffer.c graph/cuts.c graph/ops.c
  graph/poison.c graph/window.c)
target_sources(weft PRIVATE schedule/binary.c schedule/explain.c schedule/flow.c schedule/grid.c
  schedule/kernel.c schedule/launch.c schedule/plan.c schedule/program.c schedule/schedule.c)
target_sources(weft PRIVATE sorting/by_key.c sorting/frame.c sorting/fusion.c sorting/scatter.c
  sorting/search.c sorting/sort.c)
target_sources(weft PRIVATE codegen/emit.c codegen/emit_batches.c codegen/emit_steps.c)
target_sources(weft PRIVATE distributed/allreduce.c distributed/combine.c distributed/communicator.c
  distributed/halo.c distributed/product.c distributed/space.c)

weft_embed(weft wf_fused_common codegen/kernels/numbers.kernel codegen/kernels/common.kernel)
weft_embed(weft wf_fused_random codegen/kernels/random.kernel)
weft_embed(weft wf_fused_normal codegen/kernels/normal.kernel)
weft_embed(weft wf_fused_batches codegen/kernels/batches.kernel)
weft_embed(weft wf_fused_phases distributed/product.kernel)
weft_embed(weft wf_fused_simd codegen/kernels/simd_common.kernel codegen/kernels/simd.kernel)
weft_embed(weft wf_fused_simd_main codegen/kernels/simd_main.kernel)
weft_embed(weft wf_fused_simt codegen/kernels/simt.kernel)
weft_embed(weft wf_fused_simt_main codegen/kernels/simt_group.kernel
  codegen/kernels/simt_loop.kernel codegen/kernels/simt_main.kernel)
weft_embed(weft wf_fused_wide_simd codegen/kernels/simd_common.kernel
  codegen/kernels/wide_simd.kernel)
weft_embed(weft wf_fused_wide_simd_main codegen/kernels/wide_simd_main.kernel)
weft_embed(weft wf_fused_wide_simt codegen/kernels/wide_simt.kernel)
weft_embed(weft wf_fused_wide_simt_main codegen/kernels/wide_simt_main.kernel)
