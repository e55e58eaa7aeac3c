pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
add_subdirectory(support)

set(WEFT_TEST_SKIPPED 77)
set(WEFT_TEST_CACHE "${PROJECT_BINARY_DIR}/test-cache" CACHE PATH "The tests' kernel cache")
set(WEFT_TEST_DATA "${PROJECT_SOURCE_DIR}/../shared" CACHE PATH
    "A folder with matrices/ and mtx-cases/; without it, the tests on those files are skipped")
set(WEFT_TEST_ENVIRONMENT "WEFT_CACHE=${WEFT_TEST_CACHE}" "WEFT_TEST_DATA=${WEFT_TEST_DATA}")
if(NOT WEFT_PRECOMPILE)
  list(APPEND WEFT_TEST_ENVIRONMENT WEFT_PRECOMPILED=0) # the tests that need them skip
endif()
# Else PoCL writes to the home folder, and builds each kernel again for its launch.
list(APPEND WEFT_TEST_ENVIRONMENT "POCL_CACHE_DIR=${WEFT_TEST_CACHE}-pocl"
     POCL_WORK_GROUP_SPECIALIZATION=0)
list(APPEND WEFT_TEST_ENVIRONMENT
     "LSAN_OPTIONS=print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/opencl/leaks.txt")
# Else GCC 12's leak check now and then misreads a loaded library's thread-local block, and crashes.
list(APPEND WEFT_TEST_ENVIRONMENT ASAN_OPTIONS=intercept_tls_get_addr=0)

# For suites that test what lies above the kernels. Optimising those would be most of their time.
set(WEFT_TEST_QUICK_ENVIRONMENT ${WEFT_TEST_ENVIRONMENT} WEFT_CC=${CMAKE_CURRENT_SOURCE_DIR}/faults/quick-cc)

# Runs on cuda under compute-sanitizer, for `ctest -C cuda-sanitizer`. The tool has an exit status of
# its own for a program that makes no CUDA call, so a skip shows only in the output.
function(weft_sanitizer_tests name)
  foreach(tool memcheck racecheck)
    add_test(NAME ${name}.cuda.${tool} CONFIGURATIONS cuda-sanitizer COMMAND
      ${PROJECT_SOURCE_DIR}/tests/support/under-compute-sanitizer ${tool} $<TARGET_FILE:test_${name}> cuda)
    set_tests_properties(${name}.cuda.${tool} PROPERTIES
      SKIP_RETURN_CODE ${WEFT_TEST_SKIPPED} SKIP_REGULAR_EXPRESSION "COMPUTE-SANITIZER\nskipped: "
      TIMEOUT 3600 ENVIRONMENT "${WEFT_TEST_ENVIRONMENT}")
  endforeach()
endfunction()

# weft_test(NAME SOURCES ... [DEVICES ...]) builds tests/test_NAME. It runs once for each device, or
# just once when it needs none.
function(weft_test name)
  cmake_parse_arguments(TEST "" "" "SOURCES;DEVICES" ${ARGN})
  add_executable(test_${name} ${TEST_SOURCES})
  target_link_libraries(test_${name} PRIVATE weft_test_support)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  set(runs)
  foreach(device IN LISTS TEST_DEVICES)
    add_test(NAME ${name}.${device} COMMAND test_${name} ${device})
    list(APPEND runs ${name}.${device})
  endforeach()
  if(NOT runs)
    add_test(NAME ${name} COMMAND test_${name})
    set(runs ${name})
  endif()
  set_tests_properties(${runs} PROPERTIES
    SKIP_RETURN_CODE ${WEFT_TEST_SKIPPED} TIMEOUT 600 ENVIRONMENT "${WEFT_TEST_ENVIRONMENT}")
  if("cuda" IN_LIST TEST_DEVICES)
    weft_sanitizer_tests(${name})
  endif()
endfunction()

foreach(folder base runtime portable targets emu vector block complex primitives sorting csr files matrix algebra pipes solve cli
               renumber multigrid direct incomplete saddle precompiled check opencl mpi kit faults fuzz python
               fortran lstsq eig petsc)
  add_subdirectory(${folder})
endforeach()
