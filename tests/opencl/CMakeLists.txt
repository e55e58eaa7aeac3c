weft_test(opencl_nvidia SOURCES nvidia.c ../../targets/opencl/compile/nvidia.c)

find_package(OpenCL QUIET)
if(NOT "opencl" IN_LIST WEFT_COMPILERS OR NOT OpenCL_FOUND)
  add_test(NAME opencl COMMAND sh -c "echo 'skipped: no OpenCL headers and loader'; exit ${WEFT_TEST_SKIPPED}")
  set_tests_properties(opencl PROPERTIES SKIP_RETURN_CODE ${WEFT_TEST_SKIPPED})
  return()
endif()

add_library(weft_opencl_layer MODULE layer.c)
target_link_libraries(weft_opencl_layer PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
set_target_properties(weft_opencl_layer PROPERTIES C_VISIBILITY_PRESET default)
set(layer $<TARGET_FILE:weft_opencl_layer>)

foreach(name programs interop floats least small table)
  add_executable(test_opencl_${name} ${name}.c)
  target_link_libraries(test_opencl_${name} PRIVATE weft_test_support)
  set_target_properties(test_opencl_${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()
target_link_libraries(test_opencl_interop PRIVATE OpenCL::OpenCL)
target_compile_definitions(test_opencl_table PRIVATE LAYER="${layer}")

# opencl_test(TEST VARIANT [VARIABLE=VALUE ...]) runs test_TEST on opencl. With `only` set, it runs
# only under `ctest -C whole`. Variants follow the first, whose kernels they find in the cache.
function(opencl_test test variant)
  add_test(NAME ${test}.${variant} ${only} COMMAND test_${test} opencl)
  set_tests_properties(${test}.${variant} PROPERTIES
    SKIP_RETURN_CODE ${WEFT_TEST_SKIPPED} TIMEOUT 1800 RESOURCE_LOCK opencl_${test}
    ENVIRONMENT "${WEFT_TEST_ENVIRONMENT};${ARGN}")
endfunction()

function(opencl_test_with_pointers test)
  opencl_test(${test} opencl.usm WEFT_OPENCL_USM=1 WEFT_OPENCL_LOADER=${layer}
              WEFT_OPENCL_TYPE=cpu) # the layer needs fine-grain SVM, which most GPUs lack
  opencl_test(${test} opencl.coarse WEFT_OPENCL_USM=2)
  opencl_test(${test} opencl.svm WEFT_OPENCL_USM=3)
endfunction()

function(opencl_test_at_each_level test)
  opencl_test(${test} opencl WEFT_OPENCL_USM=0)
  opencl_test_with_pointers(${test})
endfunction()

set(only "")
foreach(test opencl_programs opencl_interop target_queue target_prelude target_lanes
        runtime_basics runtime_replay runtime_threads runtime_jobs runtime_maps runtime_modules
        runtime_queries runtime_streams vector_errors)
  opencl_test_at_each_level(${test})
endforeach()
opencl_test(opencl_interop opencl.staged WEFT_OPENCL_STAGE=1)
foreach(test opencl_interop runtime_maps runtime_streams)
  opencl_test(${test} opencl.mapped WEFT_OPENCL_LOADER=${layer} LAYER_HIDES_SVM=1)
endforeach()
opencl_test(opencl_floats opencl WEFT_OPENCL_FP64=0)
opencl_test(opencl_small opencl WEFT_OPENCL_USM=0)
opencl_test(opencl_table opencl)
opencl_test(runtime_reports opencl WEFT_OPENCL_USM=0)
opencl_test(portable opencl)
opencl_test(portable_refusals opencl)

# In the rest, sanitizers would see the same code of weft's as in the suites above and on simt.
if(WEFT_SANITIZE)
  set(only CONFIGURATIONS whole)
endif()
opencl_test(opencl_least opencl WEFT_OPENCL_LOADER=${layer} LAYER_HAS_LEAST=1 WEFT_OPENCL_TYPE=cpu)
opencl_test(primitives opencl WEFT_OPENCL_USM=0)

find_library(WEFT_OCLGRIND oclgrind-rt PATH_SUFFIXES oclgrind)
opencl_test(opencl_small oclgrind WEFT_OPENCL_LOADER=${WEFT_OCLGRIND} OCLGRIND_DATA_RACES=1
            OCLGRIND_UNIFORM_WRITES=1)
# Each of Oclgrind's findings names the kernel on a line of its own.
set_tests_properties(opencl_small.oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION "\tKernel: ")

opencl_test(vector_streams opencl WEFT_OPENCL_USM=0)

# PoCL compiles for minutes for these suites' hundreds of kernels.
set(only CONFIGURATIONS whole)
foreach(test vector_streams opencl_small)
  opencl_test_with_pointers(${test})
endforeach()
foreach(test solve matrix_products matrix_plain vector_positions algebra algebra_calls ordering
        matrix_packing vector_fusion vector_meaning vector_numbers vector_operators vector_random matrix_crowd
        complex_calls complex_matrices complex_vectors
        vector_draws vector_slices
        matrix_assembly matrix_layouts matrix_updates matrix_upgrade multigrid multigrid_choice
        renumbering solve_callbacks solve_failures solve_linop solve_real solve_scaling solve_verdicts)
  opencl_test_at_each_level(${test})
endforeach()
opencl_test(runtime_fpenv opencl)
opencl_test(check opencl) # CI runs it on Intel's runtime
opencl_test(check opencl.mapped WEFT_OPENCL_LOADER=${layer} LAYER_HIDES_SVM=1)
add_test(NAME cli.opencl ${only} COMMAND ${PROJECT_SOURCE_DIR}/tests/cli/run -m on_device --device opencl)
set_tests_properties(cli.opencl PROPERTIES SKIP_RETURN_CODE ${WEFT_TEST_SKIPPED}
  ENVIRONMENT "${WEFT_TEST_ENVIRONMENT};WEFT_PROGRAM=$<TARGET_FILE:weft_cli>")
