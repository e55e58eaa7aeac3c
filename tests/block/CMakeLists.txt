weft_test(blocks SOURCES test_blocks.c numbers.c DEVICES host simt cuda)
weft_test(block_products SOURCES test_products.c numbers.c DEVICES host cuda)
weft_test(block_operators SOURCES test_operators.c numbers.c DEVICES cuda)
weft_test(several SOURCES test_several.c numbers.c DEVICES cuda)

# Blocks compile many kernels, so only a few cases run unasked.
add_test(NAME block_products.kinds COMMAND test_block_products simt "each_kind*")
add_test(NAME several.cg COMMAND test_several host "columns_take*")
set(runs block_products.kinds several.cg)
foreach(run blocks.opencl block_products.simt block_products.opencl block_operators.host
            block_operators.simt several.host several.simt)
  string(REPLACE "." ";" command test_${run})
  add_test(NAME ${run} COMMAND ${command} CONFIGURATIONS whole)
  list(APPEND runs ${run})
endforeach()
set_tests_properties(${runs} PROPERTIES
  SKIP_RETURN_CODE ${WEFT_TEST_SKIPPED} TIMEOUT 900 ENVIRONMENT "${WEFT_TEST_ENVIRONMENT}")
