# Each example checks its own result, and so is a test too.
foreach(example saxpy norm normalise black_scholes monte_carlo heat pagerank conduction k_means
                group_by elements)
  add_executable(example_${example} ${example}.c)
  target_link_libraries(example_${example} PRIVATE weft::weft m)
  set_target_properties(example_${example} PROPERTIES OUTPUT_NAME ${example})
  if(WEFT_TESTS)
    add_test(NAME example.${example} COMMAND example_${example})
    set_tests_properties(example.${example} PROPERTIES
      ENVIRONMENT "WEFT_CACHE=${PROJECT_BINARY_DIR}/test-cache")
  endif()
endforeach()
add_subdirectory(offload)
if(NOT "toy" IN_LIST WEFT_TARGETS)
  add_subdirectory(target)
endif()
