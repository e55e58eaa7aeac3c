# The benchmarks. Only these targets link weft's peers, and each peer is optional.
set(WEFT_BENCH_MARCH native CACHE STRING "The -march that the CPU peers are built for")
option(WEFT_BENCH_MKL "Time MKL, if it is found" ON)
option(WEFT_BENCH_PETSC "Time PETSc, if it is found" ON)
option(WEFT_BENCH_HYPRE "Time hypre, if it is found" ON)
option(WEFT_BENCH_CUDA "Time cuSPARSE, cuBLAS and Thrust, if nvcc is found" ON)

find_package(OpenMP REQUIRED COMPONENTS C)
pkg_check_modules(BENCH_HWLOC REQUIRED IMPORTED_TARGET hwloc)

if(WEFT_BENCH_MKL)
  set(MKL_INTERFACE lp64)
  set(MKL_THREADING gnu_thread)
  find_package(MKL CONFIG QUIET HINTS "$ENV{MKLROOT}")
endif()

if(WEFT_BENCH_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(WEFT_BENCH_CUDA AND CMAKE_CUDA_COMPILER)
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE capabilities ERROR_QUIET)
    if(capabilities MATCHES "^([0-9]+)\\.([0-9])")
      set(CMAKE_CUDA_ARCHITECTURES ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
    else()
      set(CMAKE_CUDA_ARCHITECTURES 90)
    endif()
  endif()
  set(CMAKE_CUDA_STANDARD 17)
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  set(with_cuda ON)
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
set(peer_options -O3 -march=${WEFT_BENCH_MARCH} -ffp-contract=fast)

add_library(bench_common STATIC common/bandwidth.c common/data.c common/platform.c common/race.c
            common/record.c common/session.c common/threads.c ../cli/escape.c
            systems/clevis.c systems/elements.c systems/grids.c systems/mesh.c systems/stokes.c
            systems/systems.c)
target_include_directories(bench_common PUBLIC .)
target_link_libraries(bench_common PUBLIC weft::weft OpenMP::OpenMP_C Threads::Threads m
                      PRIVATE PkgConfig::BENCH_HWLOC)

add_executable(weft-bench-sparse sparse/cg.c sparse/cg_calls.c sparse/cg_reference.c sparse/complex.c
               sparse/formats.c sparse/main.c sparse/peak.c sparse/peer_openmp.c sparse/peers.c sparse/problem.c
               sparse/product.c sparse/ready.c sparse/solve.c sparse/update.c sparse/waits.c)
target_link_libraries(weft-bench-sparse PRIVATE bench_common)

add_executable(weft-bench-algebra algebra/chain.c algebra/main.c algebra/peers.c sparse/problem.c)
target_link_libraries(weft-bench-algebra PRIVATE bench_common)

add_executable(weft-bench-blocks blocks/main.c blocks/peers.c blocks/solve.c sparse/formats.c
               sparse/problem.c)
target_link_libraries(weft-bench-blocks PRIVATE bench_common)

add_executable(weft-bench-vector vector/contest.c vector/main.c vector/peer_openmp.c
               vector/reference.c vector/statements.c)
target_link_libraries(weft-bench-vector PRIVATE bench_common)

add_executable(weft-bench-sorting sorting/main.c sorting/work.c)
target_link_libraries(weft-bench-sorting PRIVATE bench_common)

add_executable(weft-bench-offload offload/main.c offload/maps.c offload/overlap.c
               offload/peer_openmp.c offload/transfers.c)
weft_embed(weft-bench-offload offload_tasks offload/tasks.kernel)
target_link_libraries(weft-bench-offload PRIVATE bench_common)

add_executable(weft-bench-opencl opencl/main.c sparse/problem.c sparse/product.c
               vector/reference.c vector/statements.c)
target_link_libraries(weft-bench-opencl PRIVATE bench_common)

add_executable(weft-bench-multigrid multigrid/trial.c multigrid/weft.c multigrid/one_process.c)
target_link_libraries(weft-bench-multigrid PRIVATE bench_common)

add_executable(weft-bench-saddle saddle/main.c)
target_link_libraries(weft-bench-saddle PRIVATE bench_common)

add_executable(weft-bench-random random/main.c)
target_link_libraries(weft-bench-random PRIVATE bench_common)

add_executable(weft-bench-read read/main.c)
target_link_libraries(weft-bench-read PRIVATE bench_common)

set_source_files_properties(vector/peer_openmp.c
                            PROPERTIES COMPILE_OPTIONS "${peer_options};-ffast-math")
set_source_files_properties(blocks/peers.c common/bandwidth.c offload/peer_openmp.c sparse/peer_openmp.c
                            PROPERTIES COMPILE_OPTIONS "${peer_options}")

if(MKL_FOUND)
  foreach(part sparse algebra blocks)
    target_sources(weft-bench-${part} PRIVATE ${part}/peer_mkl.c)
    target_compile_definitions(weft-bench-${part} PRIVATE BENCH_MKL)
    target_link_libraries(weft-bench-${part} PRIVATE MKL::MKL)
  endforeach()
else()
  message(STATUS "The benchmarks are built without MKL (MKLROOT says where it is)")
endif()

if(with_cuda)
  target_sources(bench_common PRIVATE common/gpu.c)
  target_compile_definitions(bench_common PUBLIC BENCH_CUDA)
  target_link_libraries(bench_common PUBLIC CUDA::cublas CUDA::cudart_static)
  target_sources(weft-bench-sparse PRIVATE sparse/cg_graph.c sparse/cg_kernels.cu
                 sparse/peer_cusparse.c)
  target_link_libraries(weft-bench-sparse PRIVATE CUDA::cusparse)
  target_sources(weft-bench-algebra PRIVATE algebra/peer_cusparse.c)
  target_link_libraries(weft-bench-algebra PRIVATE CUDA::cusparse)
  target_sources(weft-bench-sorting PRIVATE sorting/peer_cub.cu)
  target_sources(weft-bench-blocks PRIVATE blocks/peer_cusparse.c)
  target_link_libraries(weft-bench-blocks PRIVATE CUDA::cusparse)
  target_sources(weft-bench-vector PRIVATE vector/peer_cuda.cu)
  target_sources(weft-bench-offload PRIVATE offload/peer_cuda.cu)
  target_sources(weft-bench-random PRIVATE random/peer_cuda.cu)
  target_link_libraries(weft-bench-random PRIVATE CUDA::curand)
else()
  message(STATUS "The benchmarks are built without cuSPARSE, cuBLAS and Thrust (they need nvcc)")
endif()

add_custom_target(bench DEPENDS weft-bench-sparse weft-bench-vector weft-bench-offload
                  weft-bench-algebra weft-bench-multigrid weft-bench-opencl weft-bench-read
                  weft-bench-random weft-bench-saddle weft-bench-sorting weft-bench-blocks)

# Debian's hypre has no package file. One with CUDA needs the toolkit's libraries, and C++'s.
if(WEFT_BENCH_HYPRE)
  find_path(HYPRE_INCLUDE_DIR HYPRE.h HINTS ${HYPRE_ROOT}/include PATH_SUFFIXES hypre)
  find_library(HYPRE_LIBRARY HYPRE HINTS ${HYPRE_ROOT}/lib ${HYPRE_ROOT}/lib64)
endif()
if(WEFT_BENCH_HYPRE AND HYPRE_INCLUDE_DIR AND HYPRE_LIBRARY)
  add_executable(weft-bench-hypre multigrid/partition.c multigrid/peer_hypre.c multigrid/trial.c)
  target_include_directories(weft-bench-hypre SYSTEM PRIVATE ${HYPRE_INCLUDE_DIR})
  target_link_libraries(weft-bench-hypre PRIVATE bench_common ${HYPRE_LIBRARY})
  file(STRINGS ${HYPRE_INCLUDE_DIR}/HYPRE_config.h features REGEX "^#define HYPRE_")
  if(NOT features MATCHES "HYPRE_SEQUENTIAL")
    find_package(MPI REQUIRED COMPONENTS C)
    target_link_libraries(weft-bench-hypre PRIVATE MPI::MPI_C)
  endif()
  if(features MATCHES "HYPRE_USING_CUDA[ ;]")
    find_package(CUDAToolkit REQUIRED)
    target_link_libraries(weft-bench-hypre PRIVATE CUDA::cusparse CUDA::curand CUDA::cublas
                          CUDA::cusolver CUDA::cudart_static stdc++)
  endif()
  add_dependencies(weft-bench-multigrid weft-bench-hypre)
else()
  message(STATUS "The benchmarks are built without hypre (Debian: libhypre-dev)")
endif()

if(TARGET weft_mpi)
  add_executable(weft-bench-mpi mpi/main.c)
  target_link_libraries(weft-bench-mpi PRIVATE bench_common weft::mpi)
  add_dependencies(bench weft-bench-mpi)
  add_executable(weft-bench-multigrid-mpi multigrid/over_ranks.c multigrid/partition.c
                 multigrid/trial.c multigrid/weft.c)
  target_link_libraries(weft-bench-multigrid-mpi PRIVATE bench_common weft::mpi)
  add_dependencies(weft-bench-multigrid weft-bench-multigrid-mpi)
  if(WEFT_BENCH_PETSC)
    pkg_check_modules(BENCH_PETSC QUIET IMPORTED_TARGET PETSc)
  endif()
  if(WEFT_BENCH_PETSC AND BENCH_PETSC_FOUND)
    find_package(MPI REQUIRED COMPONENTS C)
    target_sources(weft-bench-mpi PRIVATE mpi/peer_petsc.c)
    target_compile_definitions(weft-bench-mpi PRIVATE BENCH_PETSC)
    target_link_libraries(weft-bench-mpi PRIVATE PkgConfig::BENCH_PETSC)
    add_executable(weft-bench-gamg multigrid/partition.c multigrid/peer_gamg.c multigrid/trial.c)
    target_link_libraries(weft-bench-gamg PRIVATE bench_common PkgConfig::BENCH_PETSC MPI::MPI_C)
    add_dependencies(weft-bench-multigrid weft-bench-gamg)
  else()
    message(STATUS "The benchmarks are built without PETSc (Debian: petsc-dev)")
  endif()
endif()
