# Builds the kernels of plain matrices and solvers into the library. The program in precompile/ runs
# weft's own workloads, compiles what they ask for, and writes the binaries as a C file.
# Include this when the target weft has all of its sources.
set(gpus native)
if(DEFINED ENV{WEFT_PRECOMPILE_CUDA})
  set(gpus "$ENV{WEFT_PRECOMPILE_CUDA}")
endif()
set(WEFT_PRECOMPILE_CUDA "${gpus}" CACHE STRING
    "GPU architectures to precompile for, such as sm_80;sm_90. native is this machine's, else sm_90")
set(cpus all)
if(DEFINED ENV{WEFT_PRECOMPILE_CPU})
  set(cpus "$ENV{WEFT_PRECOMPILE_CPU}")
endif()
set(WEFT_PRECOMPILE_CPU "${cpus}" CACHE STRING "CPU instruction sets to precompile for: all or native")
if(NOT WEFT_PRECOMPILE_CPU MATCHES "^(all|native)$")
  message(FATAL_ERROR "WEFT_PRECOMPILE_CPU is all or native, not '${WEFT_PRECOMPILE_CPU}'")
endif()
set(precompile_cache "${PROJECT_BINARY_DIR}/precompile-cache")
if(DEFINED ENV{WEFT_PRECOMPILE_CACHE})
  set(precompile_cache "$ENV{WEFT_PRECOMPILE_CACHE}")
endif()

add_executable(weft_precompile EXCLUDE_FROM_ALL precompile/gather.c precompile/main.c
  precompile/sets.c precompile/table.c precompile/workloads.c)
target_include_directories(weft_precompile PRIVATE targets $<TARGET_PROPERTY:weft,INCLUDE_DIRECTORIES>)
get_target_property(headers weft MANUALLY_ADDED_DEPENDENCIES)
add_dependencies(weft_precompile ${headers})

# The program has to run here.
if(NOT WEFT_PRECOMPILE OR CMAKE_CROSSCOMPILING)
  set(WEFT_PRECOMPILE OFF)
  target_sources(weft PRIVATE src/runtime/module/precompiled_none.c)
  return()
endif()

# It needs all of the library but the table, so the two share their objects.
get_target_property(sources weft SOURCES)
get_target_property(libraries weft LINK_LIBRARIES)
set(objects ${sources})
list(FILTER objects INCLUDE REGEX "^\\$<TARGET_OBJECTS:")
list(REMOVE_ITEM sources ${objects})
list(APPEND objects $<TARGET_OBJECTS:weft_objects>)
add_library(weft_objects OBJECT ${sources})
foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS)
  get_property(value TARGET weft PROPERTY ${property})
  set_property(TARGET weft_objects PROPERTY ${property} ${value})
endforeach()
foreach(folder WEFT_CUDA_INCLUDE_DIR WEFT_OPENCL_INCLUDE_DIR WEFT_PAPI_INCLUDE_DIR)
  if(${folder})
    target_include_directories(weft_objects SYSTEM PRIVATE "${${folder}}")
  endif()
endforeach()
target_link_libraries(weft_objects PRIVATE ${libraries})
add_dependencies(weft_objects ${headers})
target_sources(weft_precompile PRIVATE ${objects} src/runtime/module/precompiled_none.c)
target_link_libraries(weft_precompile PRIVATE ${libraries})

set(sets)
if(NOT WEFT_ENABLED_TARGETS OR "host" IN_LIST WEFT_ENABLED_TARGETS)
  list(APPEND sets host-${WEFT_PRECOMPILE_CPU})
endif()
if("cuda" IN_LIST WEFT_COMPILERS AND (NOT WEFT_ENABLED_TARGETS OR "cuda" IN_LIST WEFT_ENABLED_TARGETS))
  list(APPEND sets ${WEFT_PRECOMPILE_CUDA})
endif()
set(environment "WEFT_CACHE=${precompile_cache}")
if(NOT CMAKE_C_COMPILER_ARG1) # WEFT_CC takes no arguments
  list(APPEND environment "WEFT_CC=${CMAKE_C_COMPILER}")
endif()
set(table "${PROJECT_BINARY_DIR}/generated/precompiled_table.c")
add_custom_command(
  OUTPUT "${table}"
  COMMAND "${CMAKE_COMMAND}" -E env ${environment} $<TARGET_FILE:weft_precompile> "${table}" ${sets}
  DEPENDS weft_precompile
  COMMENT "Precompiling kernels"
  VERBATIM)
set_property(TARGET weft PROPERTY SOURCES ${objects} "${table}")
