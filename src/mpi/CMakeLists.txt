# A library of its own, on weft's public headers, so that weft itself needs no MPI.
if(WEFT_MPI AND NOT CMAKE_CROSSCOMPILING)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(NOT WEFT_MPI OR NOT MPI_C_FOUND)
  message(STATUS "Building without weft_mpi (it needs MPI; Debian: libopenmpi-dev)")
  return()
endif()
pkg_check_modules(WEFT_MPI_HWLOC REQUIRED hwloc)

add_library(weft_mpi blocks.c collective.c context.c entries.c group.c load.c matrix.c memory.c node.c
            route.c space.c ../base/cuda_scope.c ../base/distinct.c ../base/failure.c ../base/fpenv.c
            ../base/hash.c ../base/list.c ../base/sized.c)
add_library(weft::mpi ALIAS weft_mpi)
weft_version_library(weft_mpi)
set_target_properties(weft_mpi PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(weft_mpi PRIVATE .. ${WEFT_MPI_HWLOC_INCLUDE_DIRS} ${XXHASH_INCLUDE_DIR})
target_link_libraries(weft_mpi PUBLIC weft MPI::MPI_C
                      PRIVATE Threads::Threads ${CMAKE_DL_LIBS} ${WEFT_MPI_HWLOC_LINK_LIBRARIES})

# For a C++ project that builds weft as a part. cmake/weftMpi.cmake does this for an installed weft.
if(CMAKE_CXX_COMPILER_LOADED AND NOT PROJECT_IS_TOP_LEVEL)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    target_link_libraries(weft_mpi INTERFACE $<BUILD_INTERFACE:MPI::MPI_CXX>)
  endif()
endif()
