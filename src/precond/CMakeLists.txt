add_subdirectory(amg)
add_subdirectory(direct)
add_subdirectory(incomplete)
add_subdirectory(schur)

target_sources(weft PRIVATE hints.c host_matrix.c jacobi.c jacobi_definite.c noise.c none.c
  null_space.c registry.c stand_in.c)

weft_embed(weft wf_stand_in_kernels stand_in.kernel)
