add_library(weft_vector_support STATIC support.c tridiagonal.c)
target_link_libraries(weft_vector_support PUBLIC weft_test_support)
weft_embed(weft_vector_support tridiagonal_source tridiagonal.kernel)

foreach(suite fusion meaning numbers operators positions errors streams random loops draws
              slices)
  weft_test(vector_${suite} SOURCES test_${suite}.c DEVICES host simt cuda)
  target_link_libraries(test_vector_${suite} PRIVATE weft_vector_support)
endforeach()
weft_test(vector_compiles SOURCES test_compiles.c)

# Few machines have a locale with a decimal comma installed, so the tests bring their own.
execute_process(
  COMMAND localedef --force --quiet -i ${CMAKE_CURRENT_SOURCE_DIR}/comma.locale
          ${CMAKE_CURRENT_BINARY_DIR}/comma
  OUTPUT_QUIET ERROR_QUIET)
target_compile_definitions(test_vector_meaning PRIVATE
  COMMA_LOCALE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
