# Python's own program lacks the sanitizers' libraries.
if(WEFT_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()
add_subdirectory(${PROJECT_SOURCE_DIR}/bindings/python binding)

set(script ${CMAKE_CURRENT_SOURCE_DIR}/run)
add_test(NAME python COMMAND ${script})
add_test(NAME python.cuda COMMAND ${script} --device cuda)
set_tests_properties(python python.cuda PROPERTIES
  SKIP_RETURN_CODE ${WEFT_TEST_SKIPPED} TIMEOUT 600
  ENVIRONMENT "${WEFT_TEST_QUICK_ENVIRONMENT};PYTHONPATH=${PROJECT_BINARY_DIR}/python")
