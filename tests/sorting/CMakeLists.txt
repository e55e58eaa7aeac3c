add_executable(test_sorting test_sorting.c grouping.c ordering.c samples.c)
target_link_libraries(test_sorting PRIVATE weft_vector_support)
set_target_properties(test_sorting PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# Each type and each way to combine has kernels of its own, so CI takes only a few.
add_test(NAME sorting.host COMMAND test_sorting host briefly*)
add_test(NAME sorting.simt COMMAND test_sorting simt briefly_each*)
add_test(NAME sorting.cuda COMMAND test_sorting cuda)
set(runs sorting.host sorting.simt sorting.cuda)
foreach(device host simt emu opencl)
  add_test(NAME sorting.${device}.all CONFIGURATIONS whole COMMAND test_sorting ${device})
  list(APPEND runs sorting.${device}.all)
endforeach()
set_tests_properties(${runs} PROPERTIES
  SKIP_RETURN_CODE ${WEFT_TEST_SKIPPED} TIMEOUT 600 ENVIRONMENT "${WEFT_TEST_ENVIRONMENT}")
weft_sanitizer_tests(sorting)
