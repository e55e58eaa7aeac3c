add_subdirectory(channels)
add_subdirectory(csr)
add_subdirectory(ops)
add_subdirectory(renumber)

target_sources(weft PRIVATE borrow.c describe.c forms.c matrix.c narrow.c slots.c update.c upgrade.c)
target_sources(weft PRIVATE plain/assemble.c plain/plain.c plain/product.c plain/runs.c
  plain/sort.c)
target_sources(weft PRIVATE plan/plan.c plan/request.c plan/source.c plan/structure.c plan/tuning.c)
target_sources(weft PRIVATE packed/array.c packed/device.c packed/distinct.c packed/loop.c
  packed/packed.c packed/part.c packed/schedule.c packed/values.c packed/values_device.c)
target_sources(weft PRIVATE complex/algebra.c complex/matrix.c complex/product.c complex/spmv.c)
target_sources(weft PRIVATE block/loop.c block/product.c block/survey.c)
target_sources(weft PRIVATE distributed/block.c distributed/complex.c distributed/messages.c
  distributed/rows.c distributed/split.c)

# A new layout needs no line here. kernels/NAME.kernel becomes the string wf_NAME.
file(GLOB layouts CONFIGURE_DEPENDS layouts/*.c)
target_sources(weft PRIVATE ${layouts})
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.kernel)
foreach(kernel IN LISTS kernels)
  get_filename_component(name ${kernel} NAME_WE)
  weft_embed(weft wf_${name} ${kernel})
endforeach()

# The layouts' rules are the library's own C, and also the text of the kernels that pack.
file(GLOB rules CONFIGURE_DEPENDS layouts/*_rules.h)
file(GLOB packing CONFIGURE_DEPENDS layouts/*.kernel packed/*.kernel)
weft_embed(weft wf_packing_kernels layouts/rule.h layouts/cover.h ${rules} ${packing})
