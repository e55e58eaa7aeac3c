if(NOT TARGET weft_mpi)
  add_test(NAME mpi COMMAND sh -c "echo 'skipped: weft is built without MPI'; exit ${WEFT_TEST_SKIPPED}")
  set_tests_properties(mpi PROPERTIES SKIP_RETURN_CODE ${WEFT_TEST_SKIPPED})
  return()
endif()

find_package(MPI QUIET REQUIRED COMPONENTS C)
add_executable(test_mpi blocks.c failures.c main.c matrices.c memory.c multigrid.c solves.c sweep.c vectors.c
               ../matrix/crowd.c ../multigrid/models.c ../solve/system.c)
target_sources(test_mpi PRIVATE complex_solves.c ../solve/complex_system.c)
target_sources(test_mpi PRIVATE saddles.c ../saddle/flows.c)
target_sources(test_mpi PRIVATE lstsq.c ../lstsq/dense.c)
target_sources(test_mpi PRIVATE eig.c ../eig/grids.c)
target_link_libraries(test_mpi PRIVATE weft_test_faults weft::mpi)
target_sources(test_mpi PRIVATE complex_numbers.c)
set_target_properties(test_mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

weft_test(mpi_mpich SOURCES mpich.c)
target_link_libraries(test_mpi_mpich PRIVATE MPI::MPI_C)

# Open MPI's settings for a container with few cores and no network.
set(environment ${WEFT_TEST_QUICK_ENVIRONMENT} OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_pml=ob1
    OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
    OMPI_MCA_odls_base_sigkill_timeout=0 OMPI_MCA_mpi_yield_when_idle=1
    HWLOC_COMPONENTS=-opencl # else mpirun may hide OpenCL drivers from the ranks: see docs/mpi.md
    LSAN_OPTIONS=print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.txt)

# mpi_test(NAME COMMAND...). They take turns, so that later ones find the kernels in the cache.
function(mpi_test name)
  add_test(NAME mpi.${name} COMMAND ${ARGN})
  set_tests_properties(mpi.${name} PROPERTIES SKIP_RETURN_CODE ${WEFT_TEST_SKIPPED} TIMEOUT 600
                       RESOURCE_LOCK mpi ENVIRONMENT "${environment}")
endfunction()

set(launch ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
if(WEFT_SANITIZE)
  set(unless_sanitized CONFIGURATIONS whole)
endif()
mpi_test(host.1 ${launch} 1 $<TARGET_FILE:test_mpi> host CONFIGURATIONS whole)
mpi_test(host.2 ${launch} 2 $<TARGET_FILE:test_mpi> host CONFIGURATIONS whole)
mpi_test(host.3 ${launch} 3 $<TARGET_FILE:test_mpi> host)
mpi_test(host.4 ${launch} 4 $<TARGET_FILE:test_mpi> host CONFIGURATIONS whole)
mpi_test(complex_solves.3 ${launch} 3 $<TARGET_FILE:test_mpi> host "complex_solves*" CONFIGURATIONS whole)
mpi_test(complex_solves.cuda.2 ${launch} 2 $<TARGET_FILE:test_mpi> cuda "complex_solves*")
mpi_test(saddles.3 ${launch} 3 $<TARGET_FILE:test_mpi> host "saddles*" CONFIGURATIONS whole)
mpi_test(saddles.cuda.2 ${launch} 2 $<TARGET_FILE:test_mpi> cuda "saddles*")
mpi_test(multigrid.2 ${launch} 2 $<TARGET_FILE:test_mpi> host "multigrid*" CONFIGURATIONS whole)
mpi_test(multigrid.3 ${launch} 3 $<TARGET_FILE:test_mpi> host "multigrid*")
mpi_test(multigrid.simt.2 ${launch} 2 $<TARGET_FILE:test_mpi> simt "multigrid*odd*" CONFIGURATIONS whole)
mpi_test(multigrid.cuda.2 ${launch} 2 $<TARGET_FILE:test_mpi> cuda "multigrid*")
mpi_test(lstsq.2 ${launch} 2 $<TARGET_FILE:test_mpi> host "lstsq*" ${unless_sanitized})
mpi_test(lstsq.3 ${launch} 3 $<TARGET_FILE:test_mpi> host "*lstsq*" CONFIGURATIONS whole)
mpi_test(lstsq.cuda.2 ${launch} 2 $<TARGET_FILE:test_mpi> cuda "*lstsq*")
mpi_test(blocks.2 ${launch} 2 $<TARGET_FILE:test_mpi> host "blocks_are_multiplied" ${unless_sanitized})
mpi_test(blocks.3 ${launch} 3 $<TARGET_FILE:test_mpi> host "blocks_are*" CONFIGURATIONS whole)
mpi_test(blocks.cuda.2 ${launch} 2 $<TARGET_FILE:test_mpi> cuda "blocks_are*")
mpi_test(eig.2 ${launch} 2 $<TARGET_FILE:test_mpi> host "eig*" CONFIGURATIONS whole)
mpi_test(eig.3 ${launch} 3 $<TARGET_FILE:test_mpi> host "*eig*" CONFIGURATIONS whole)
mpi_test(eig.cuda.2 ${launch} 2 $<TARGET_FILE:test_mpi> cuda "*eig*")
mpi_test(complex_numbers.2 ${launch} 2 $<TARGET_FILE:test_mpi> host "complex_numbers_are*" ${unless_sanitized})
mpi_test(complex_numbers.3 ${launch} 3 $<TARGET_FILE:test_mpi> host "complex_numbers*" CONFIGURATIONS whole)
mpi_test(complex_numbers.cuda.2 ${launch} 2 $<TARGET_FILE:test_mpi> cuda "complex_numbers*")
# Each of a sweep's thousands of rounds opens a context, so none runs unasked.
mpi_test(sweep.host.3 ${launch} 3 $<TARGET_FILE:test_mpi> host "sweep*" CONFIGURATIONS whole)
mpi_test(sweep.simt.2 ${launch} 2 $<TARGET_FILE:test_mpi> simt "sweep*" CONFIGURATIONS whole)
set_tests_properties(mpi.sweep.host.3 mpi.sweep.simt.2 PROPERTIES TIMEOUT 3600)
mpi_test(staged.2 ${CMAKE_COMMAND} -E env WEFT_MPI_STAGE=yes
         ${launch} 2 $<TARGET_FILE:test_mpi> host "*assembled*")
set_tests_properties(mpi.staged.2 PROPERTIES FAIL_REGULAR_EXPRESSION direct)
mpi_test(simt.2 ${CMAKE_COMMAND} -E env --unset=WEFT_CC # it shares the other simt tests' kernels
         ${launch} 2 $<TARGET_FILE:test_mpi> simt "*assembled*")
mpi_test(crowd.simt.3 ${launch} 3 $<TARGET_FILE:test_mpi> simt "*keep_apart" CONFIGURATIONS whole)
mpi_test(cuda.2 ${launch} 2 $<TARGET_FILE:test_mpi> cuda)
mpi_test(opencl.2 ${launch} 2 $<TARGET_FILE:test_mpi> opencl CONFIGURATIONS whole)
# Through a layer that hides SVM, and refuses any use of a mapped buffer.
if(TARGET weft_opencl_layer)
  mpi_test(opencl.mapped.2 ${CMAKE_COMMAND} -E env WEFT_OPENCL_LOADER=$<TARGET_FILE:weft_opencl_layer>
           LAYER_HIDES_SVM=1 ${launch} 2 $<TARGET_FILE:test_mpi> opencl "halos_update*")
endif()
# PoCL offers two devices.
mpi_test(devices.3 ${launch} 3 $<TARGET_FILE:test_mpi> opencl "*the_devices")
set_property(TEST mpi.devices.3 APPEND PROPERTY ENVIRONMENT "POCL_DEVICES=pthread pthread" WEFT_OPENCL_TYPE=cpu
             "MPI_TEST_DEVICES=opencl:0 opencl:1 opencl:0")
mpi_test(cli ${CMAKE_COMMAND} -E env WEFT_PROGRAM=$<TARGET_FILE:weft_cli> WEFT_MPIEXEC=${MPIEXEC_EXECUTABLE}
         ${PROJECT_SOURCE_DIR}/tests/cli/run -m on_ranks)
