set(shared models.c ../solve/system.c)
weft_test(multigrid SOURCES test_multigrid.c checks.c ${shared} DEVICES host cuda)
weft_test(multigrid_solids SOURCES test_solids.c checks.c ${shared} DEVICES host cuda)
weft_test(multigrid_smooth_error SOURCES test_smooth_error.c checks.c ${shared} DEVICES host cuda)
weft_test(multigrid_choice SOURCES test_choice.c ${shared} DEVICES host cuda)

# Solves are slow on simt, and this case reaches every kernel of the set-up.
add_test(NAME multigrid.simt COMMAND test_multigrid simt each_kind*)
set_tests_properties(multigrid.simt PROPERTIES TIMEOUT 600 ENVIRONMENT "${WEFT_TEST_ENVIRONMENT}")
