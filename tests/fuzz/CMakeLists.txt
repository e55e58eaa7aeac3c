set(harnesses fuzz.c command.c files.c forms.c reading.c matrices.c modules.c names.c settings.c system.c
    ../csr/compare.c ../../cli/escape.c ../../cli/options.c)
# The parsers that harnesses call, and do not compile in.
set(parsers
  src/base/declarations.c src/base/outline.c src/base/setting.c src/base/tables.c src/base/text.c
  src/base/token.c src/runtime/module/dialects.c src/runtime/module/refusals.c
  src/runtime/module/portable.c src/runtime/module/cache.c src/runtime/device/loader.c
  src/runtime/module/signature.c src/runtime/module/source.c src/runtime/device/targets.c
  src/vector/api/operator_text.c src/sparse/plan/request.c targets/emu/topology.c
  targets/host/compile/cc.c targets/host/compile/isa.c)
foreach(part assemble check group rows)
  list(APPEND parsers src/sparse/csr/${part}.c)
endforeach()
foreach(part cells contents decimal generate gzip input lines list_shape market_entries market_header
             market_parse points read scan table triangles forms/archive forms/binary forms/boeing
             forms/choice forms/fortran forms/mat forms/npy forms/npz forms/petsc forms/recognise
             forms/petsc_scalars forms/triplets forms/vector_table)
  list(APPEND parsers src/io/${part}.c)
endforeach()
if("opencl" IN_LIST WEFT_COMPILERS)
  list(APPEND harnesses opencl.c)
  list(APPEND parsers targets/opencl/choice.c targets/opencl/compile/constants.c
       targets/opencl/compile/nvidia.c targets/opencl/compile/wide.c)
endif()
if("cuda" IN_LIST WEFT_COMPILERS)
  list(APPEND harnesses cuda.c)
  list(APPEND parsers targets/cuda/respell.c)
endif()

find_package(ZLIB REQUIRED)
weft_test(fuzz SOURCES replay.c ${harnesses})
target_link_libraries(test_fuzz PRIVATE ZLIB::ZLIB)
target_include_directories(test_fuzz PRIVATE $<TARGET_PROPERTY:weft,INCLUDE_DIRECTORIES>)
target_compile_definitions(test_fuzz PRIVATE $<TARGET_PROPERTY:weft,COMPILE_DEFINITIONS>)

# The target `fuzzer`, for scripts/fuzz. clang instruments the harnesses and the parsers, and the
# rest comes from the library as it is built already. The depth of the stack varies from run to run.
set(clang clang -std=c11 -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined
    -fno-sanitize-coverage=stack-depth -fno-sanitize-recover=all -DWF_BLOCK_BYTES=64)
list(TRANSFORM parsers PREPEND ../../)
set(objects "")
foreach(source IN LISTS harnesses parsers ITEMS fuzzer.c ../support/check.c)
  string(MAKE_C_IDENTIFIER ${source} object)
  list(APPEND objects ${object}.o)
  add_custom_command(OUTPUT ${object}.o
    COMMAND ${clang} -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object}.o -MD -MF ${object}.d
            "-I$<JOIN:$<TARGET_PROPERTY:test_fuzz,INCLUDE_DIRECTORIES>,;-I>"
            "-D$<JOIN:$<TARGET_PROPERTY:test_fuzz,COMPILE_DEFINITIONS>,;-D>"
    DEPENDS ${source} DEPFILE ${object}.d COMMAND_EXPAND_LISTS VERBATIM)
endforeach()
add_custom_command(OUTPUT weft-fuzzer
  COMMAND ${clang} ${objects} $<TARGET_FILE:weft> ${CMOCKA_LINK_LIBRARIES} -lhwloc
          ${ZLIB_LIBRARIES} -o weft-fuzzer
  DEPENDS ${objects} weft COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(fuzzer DEPENDS weft-fuzzer)
