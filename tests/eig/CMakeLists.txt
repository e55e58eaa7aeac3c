weft_test(dense SOURCES test_dense.c DEVICES host cuda)
weft_test(eig SOURCES test_eig.c grids.c DEVICES cuda)

# Each type and each width of block has its own kernels, so CI takes only some of the cases.
function(eig_test name suite device pattern)
  add_test(NAME ${name} COMMAND test_${suite} ${device} ${pattern} ${ARGN})
  set_tests_properties(${name} PROPERTIES
    SKIP_RETURN_CODE ${WEFT_TEST_SKIPPED} TIMEOUT 900 ENVIRONMENT "${WEFT_TEST_ENVIRONMENT}")
endfunction()
eig_test(dense.simt dense simt "brief_*")
eig_test(eig.host eig host "?????_*")
eig_test(eig.host.all eig host "*" CONFIGURATIONS whole)
eig_test(eig.simt eig simt "brief_*" CONFIGURATIONS whole)
foreach(device opencl emu)
  eig_test(dense.${device} dense ${device} "*" CONFIGURATIONS whole)
  eig_test(eig.${device} eig ${device} "brief_*" CONFIGURATIONS whole)
endforeach()
