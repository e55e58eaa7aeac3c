# The tests run the program under pytest, with SciPy as the reference.
set(script ${CMAKE_CURRENT_SOURCE_DIR}/run)
add_test(NAME cli COMMAND ${script} -m "not on_device and not on_ranks")
foreach(device host cuda)
  add_test(NAME cli.${device} COMMAND ${script} -m on_device --device ${device})
endforeach()
set_tests_properties(cli cli.host cli.cuda PROPERTIES
  SKIP_RETURN_CODE ${WEFT_TEST_SKIPPED} TIMEOUT 900
  ENVIRONMENT "${WEFT_TEST_QUICK_ENVIRONMENT};WEFT_PROGRAM=$<TARGET_FILE:weft_cli>")

add_executable(traced traced.c)
target_link_libraries(traced PRIVATE weft_test_support weft_test_tasks)
set_target_properties(traced PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
