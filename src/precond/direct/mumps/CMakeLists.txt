# libweft-direct.so holds private copies of MUMPS and all that it calls, and exports one name. So it
# meets neither a program's MPI, nor its MUMPS, nor its BLAS and the threads of that.
include(Archives.cmake)
weft_find_direct_archives()

set(sources confine.c mumps.c mumps_complex.c)
list(TRANSFORM sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
set(libraries -Wl,--start-group ${archives} -Wl,--end-group Threads::Threads m)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS confine.c)
file(READ confine.c text)
string(REGEX MATCHALL "(\nENDS_THE_CALL\\(|\nDOES_NOTHING\\(|__wrap_)[A-Za-z0-9_]+" options "${text}")
list(TRANSFORM options REPLACE "^(\n[A-Z_]+\\(|__wrap_)(.+)" "LINKER:--wrap=\\2")
list(APPEND options -fno-sanitize=all -s LINKER:--exclude-libs,ALL,--gc-sections,--no-undefined)

# Archives that were built in another way must not fail the rest of weft's build.
if(archives AND NOT archives STREQUAL WEFT_DIRECT_LINKED)
  try_compile(WEFT_DIRECT_LINKS "${CMAKE_CURRENT_BINARY_DIR}/trial" SOURCES ${sources}
    CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${PROJECT_SOURCE_DIR}/src;${headers}"
    COMPILE_DEFINITIONS -D_GNU_SOURCE -fPIC LINK_OPTIONS -shared ${options}
    LINK_LIBRARIES ${libraries} OUTPUT_VARIABLE log)
  if(WEFT_DIRECT_LINKS)
    set(WEFT_DIRECT_LINKED "${archives}" CACHE INTERNAL "The archives that are known to link")
  endif()
endif()
if(NOT archives OR NOT archives STREQUAL WEFT_DIRECT_LINKED)
  list(JOIN WEFT_DIRECT_PACKAGES " " names)
  message(WARNING "weft will have no direct method. It needs the static libraries of these Debian "
                  "packages: ${names} gfortran. -DWEFT_DIRECT=OFF goes without it.\n${log}")
  return()
endif()

add_library(weft_direct MODULE ${sources})
set_target_properties(weft_direct PROPERTIES
  OUTPUT_NAME weft-direct LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_include_directories(weft_direct PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_include_directories(weft_direct SYSTEM PRIVATE "${headers}")
target_compile_options(weft_direct PRIVATE -fno-sanitize=all)
target_link_libraries(weft_direct PRIVATE ${libraries})
target_link_options(weft_direct PRIVATE ${options})
add_dependencies(weft weft_direct)

weft_write_direct_notice("${CMAKE_CURRENT_BINARY_DIR}/NOTICE")
set_target_properties(weft_direct PROPERTIES WEFT_NOTICE "${CMAKE_CURRENT_BINARY_DIR}/NOTICE")
