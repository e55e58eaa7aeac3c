# The Python package's one binary: all of weft, and callbacks.c. pip starts from this folder, and the
# tests add it to weft's own build. Either leaves a package that can be imported from python/ in the
# build folder.
cmake_minimum_required(VERSION 3.21)
if(NOT TARGET weft)
  project(weft_python LANGUAGES C)
  set(WEFT_MPI OFF CACHE BOOL "Whether mpi4py's communicators open contexts")
  add_subdirectory(../.. weft EXCLUDE_FROM_ALL)
  install(FILES $<TARGET_FILE:weft_python> DESTINATION weft COMPONENT python)
  if(TARGET weft_direct)
    install(FILES $<TARGET_FILE:weft_direct> $<TARGET_PROPERTY:weft_direct,WEFT_NOTICE>
            DESTINATION weft COMPONENT python)
  endif()
endif()

set(package ${PROJECT_BINARY_DIR}/python/weft)
add_library(weft_python MODULE callbacks.c)
target_link_libraries(weft_python PRIVATE -Wl,--whole-archive weft::weft -Wl,--no-whole-archive)
target_include_directories(weft_python PRIVATE ../../src)
# Another weft in the process, of any version, must not take over this one's calls to itself.
target_link_options(weft_python PRIVATE LINKER:-Bsymbolic)
set_target_properties(weft_python PROPERTIES OUTPUT_NAME weft LIBRARY_OUTPUT_DIRECTORY ${package})

# weft/mpi.h, in a module that is loaded for a communicator, and calls the package's own weft.
add_custom_target(weft_python_package DEPENDS weft_python)
if(TARGET weft_mpi)
  find_package(MPI REQUIRED COMPONENTS C)
  add_library(weft_python_mpi MODULE $<TARGET_OBJECTS:weft_mpi>)
  add_dependencies(weft_python_mpi weft_python)
  add_dependencies(weft_python_package weft_python_mpi)
  target_link_libraries(weft_python_mpi PRIVATE -L${package} -Wl,--no-as-needed -l:libweft.so MPI::MPI_C hwloc)
  set_target_properties(weft_python_mpi PROPERTIES OUTPUT_NAME weft-mpi LIBRARY_OUTPUT_DIRECTORY ${package}
                        BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
  if(PROJECT_NAME STREQUAL weft_python)
    install(FILES $<TARGET_FILE:weft_python_mpi> DESTINATION weft COMPONENT python)
  endif()
endif()

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/weft weft/*.py)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/weft/${module} ${package}/${module} SYMBOLIC)
endforeach()
