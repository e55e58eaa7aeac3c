if(NOT TARGET weft_petsc)
  add_test(NAME petsc COMMAND sh -c "echo 'skipped: weft is built without its PETSc plug-in'; exit ${WEFT_TEST_SKIPPED}")
  set_tests_properties(petsc PROPERTIES SKIP_RETURN_CODE ${WEFT_TEST_SKIPPED})
  return()
endif()

find_package(MPI QUIET REQUIRED COMPONENTS C)
add_executable(test_petsc matrices.c program.c solves.c)
target_link_libraries(test_petsc PRIVATE MPI::MPI_C weft_found_petsc PkgConfig::CMOCKA m)
target_compile_options(test_petsc PRIVATE -O0)
set_target_properties(test_petsc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(test_petsc weft_petsc)

# petsc_test(NAME DEVICE COMMAND...). They take turns with the tests of MPI, and share their kernels.
get_directory_property(environment DIRECTORY ../mpi DEFINITION environment)
function(petsc_test name device)
  add_test(NAME petsc.${name} COMMAND ${ARGN})
  set_tests_properties(petsc.${name} PROPERTIES SKIP_RETURN_CODE ${WEFT_TEST_SKIPPED} TIMEOUT 900
    RESOURCE_LOCK mpi ENVIRONMENT
    "${environment};WEFT_DEVICE=${device};WEFT_PETSC=$<TARGET_FILE:weft_petsc>")
endfunction()

set(launch ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
set(plugin -dll_append $<TARGET_FILE:weft_petsc>)
set(program $<TARGET_FILE:test_petsc> ${plugin})
petsc_test(host.1 host ${launch} 1 ${program})
petsc_test(ranks.3 host ${launch} 3 $<TARGET_FILE:test_petsc> "*rank*" ${plugin})
petsc_test(host.2 host ${launch} 2 ${program} CONFIGURATIONS whole)
petsc_test(host.3 host ${launch} 3 ${program} CONFIGURATIONS whole)
petsc_test(opencl.2 opencl ${launch} 2 ${program} CONFIGURATIONS whole)
petsc_test(tutorials host ${CMAKE_CURRENT_SOURCE_DIR}/run -m "not whole")
petsc_test(tutorials.whole host ${CMAKE_CURRENT_SOURCE_DIR}/run -m whole CONFIGURATIONS whole)
