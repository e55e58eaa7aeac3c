add_executable(weft_cli
  main.c multigrid.c options.c usage.c escape.c json.c progress.c problem.c range.c report.c
  algebra.c compile.c devices.c info.c lstsq.c solve.c spelling.c spmv.c svg.c plot_convergence.c plot_pattern.c)
target_sources(weft_cli PRIVATE channels.c eig.c plot_channels.c)
add_subdirectory(check)
target_link_libraries(weft_cli PRIVATE weft_check weft::weft Threads::Threads m)
if(TARGET weft_mpi)
  target_sources(weft_cli PRIVATE ranks.c)
  target_link_libraries(weft_cli PRIVATE weft::mpi)
else()
  target_sources(weft_cli PRIVATE ranks_absent.c)
endif()
set_target_properties(weft_cli PROPERTIES
  OUTPUT_NAME weft RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
