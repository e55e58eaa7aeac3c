function(fortran_test name)
  add_test(NAME fortran.${name} COMMAND ${ARGN})
  set_tests_properties(fortran.${name} PROPERTIES SKIP_RETURN_CODE ${WEFT_TEST_SKIPPED} TIMEOUT 600
                       ENVIRONMENT "${WEFT_TEST_QUICK_ENVIRONMENT}")
endfunction()

function(fortran_skip name reason)
  fortran_test(${name} sh -c "echo 'skipped: ${reason}' && exit ${WEFT_TEST_SKIPPED}")
endfunction()

if(NOT TARGET weft_fortran)
  fortran_skip(all "weft is built without Fortran")
  return()
endif()

enable_language(Fortran)
get_directory_property(warnings DIRECTORY ../../bindings/fortran DEFINITION warnings)
if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
  add_compile_options(${warnings} -fcheck=bounds,pointer)
endif()
set(CMAKE_Fortran_PREPROCESS OFF)

add_library(fortran_checks STATIC checks.f90)
target_link_libraries(fortran_checks PUBLIC weft::fortran)

add_executable(test_fortran main.f90 blocks.f90 kernels.f90 multigrid.f90 operators.f90 solves.f90
               sorting.f90 strings.f90 vectors.f90)
target_sources(test_fortran PRIVATE complex_numbers.f90)
target_link_libraries(test_fortran PRIVATE fortran_checks)
foreach(device host cuda)
  fortran_test(${device} test_fortran ${device})
endforeach()

add_executable(example_rod ${PROJECT_SOURCE_DIR}/examples/fortran/rod.f90)
target_link_libraries(example_rod PRIVATE weft::fortran)
fortran_test(example example_rod)

set(libraries $<TARGET_FILE:weft>)
if(TARGET weft_fortran_mpi)
  string(APPEND libraries :$<TARGET_FILE:weft_mpi>)
  find_package(MPI QUIET COMPONENTS C Fortran)
endif()
if(TARGET weft_fortran_mpi AND MPI_Fortran_HAVE_F08_MODULE)
  add_executable(test_fortran_mpi ranks.f90)
  target_link_libraries(test_fortran_mpi PRIVATE fortran_checks weft::fortran_mpi MPI::MPI_Fortran)
  fortran_test(mpi ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:test_fortran_mpi>)
  get_directory_property(environment DIRECTORY ../mpi DEFINITION environment)
  set_tests_properties(fortran.mpi PROPERTIES RESOURCE_LOCK mpi ENVIRONMENT "${environment}")
else()
  fortran_skip(mpi "there is no MPI with the module mpi_f08")
endif()

# A program outside this build would lack the sanitizers' libraries.
if(NOT WEFT_SANITIZE)
  list(JOIN MPI_C_INCLUDE_DIRS : mpi_headers)
  fortran_test(outside ${CMAKE_COMMAND} -E env WEFT_PROGRAM=$<TARGET_FILE:weft_cli>
               WEFT_LIBRARIES=${libraries} FC=${CMAKE_Fortran_COMPILER} CC=${CMAKE_C_COMPILER}
               CPATH=${mpi_headers} ${CMAKE_CURRENT_SOURCE_DIR}/run)
endif()
