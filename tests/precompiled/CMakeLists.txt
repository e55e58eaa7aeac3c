if(NOT WEFT_PRECOMPILE)
  return()
endif()
weft_test(precompiled SOURCES test_precompiled.c ../multigrid/models.c ../renumber/shuffled.c
          ../saddle/flows.c ../solve/complex_system.c ../solve/system.c
          DEVICES host cuda)

set(runs precompiled.simt)
add_test(NAME precompiled.simt CONFIGURATIONS whole COMMAND test_precompiled simt)
set(isas avx2 sse2)
weft_host_architecture(architecture)
if(NOT architecture STREQUAL "x86_64" OR WEFT_PRECOMPILE_CPU STREQUAL "native")
  set(isas)
endif()
foreach(isa IN LISTS isas)
  add_test(NAME precompiled.host.${isa}
           COMMAND ${CMAKE_COMMAND} -E env WEFT_HOST_ISA=${isa} $<TARGET_FILE:test_precompiled> host *no_compiler)
  list(APPEND runs precompiled.host.${isa})
endforeach()
set_tests_properties(${runs} PROPERTIES
  SKIP_RETURN_CODE ${WEFT_TEST_SKIPPED} TIMEOUT 600 ENVIRONMENT "${WEFT_TEST_ENVIRONMENT}")
