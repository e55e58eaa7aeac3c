weft_add_target(cuda CAPABILITIES fp64 compile graphs loop native
                DEVICE_NAMES "NVIDIA GPU" HEADER_DIR include)

# The tests' stand-in for a GPU needs this without the toolkit too.
target_sources(weft PRIVATE respell.c)

option(WEFT_CUDA "Build the cuda target when the toolkit's headers are found" ON)
# Only headers: the driver and NVRTC are opened at run time.
find_path(WEFT_CUDA_INCLUDE_DIR nvrtc.h
  HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH
  PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES include)
set(cuda_version 0)
if(WEFT_CUDA AND EXISTS "${WEFT_CUDA_INCLUDE_DIR}/cuda.h")
  file(STRINGS "${WEFT_CUDA_INCLUDE_DIR}/cuda.h" cuda_version REGEX "^#define CUDA_VERSION ")
  string(REGEX MATCH "[0-9]+" cuda_version "${cuda_version}")
endif()
if(cuda_version LESS 12040)
  message(STATUS "weft: building without the cuda target, which needs the headers of CUDA 12.4 or later")
  target_sources(weft PRIVATE absent.c)
  return()
endif()

weft_add_compiler_target(cuda COMPILER_INFO wf_cuda_compiler HEADER_FILE compiler.h)
# Where the library looks for NVRTC and headers. A build for other machines names theirs.
if(NOT WEFT_CUDA_TOOLKIT)
  get_filename_component(WEFT_CUDA_TOOLKIT "${WEFT_CUDA_INCLUDE_DIR}" DIRECTORY)
endif()
target_compile_definitions(weft PRIVATE WEFT_CUDA_TOOLKIT="${WEFT_CUDA_TOOLKIT}")
target_include_directories(weft SYSTEM PRIVATE ${WEFT_CUDA_INCLUDE_DIR})
target_sources(weft PRIVATE compiler.c device.c driver.c graph.c graph_cache.c interop.c launch.c module.c partition.c
               stream.c toolchain.c)
weft_embed(weft wf_cuda_prelude ../prelude/common.kernel ../prelude/simt.kernel
           ../prelude/as_in_c.kernel prelude.kernel tasks.kernel)
weft_embed(weft wf_cuda_service service.ptx)
