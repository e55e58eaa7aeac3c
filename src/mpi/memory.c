#include "mpi/memory.h"

#include <string.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include "base/setting.h"

typedef enum cuda_support { ABSENT, POSSIBLE, CERTAIN } cuda_support;

#ifdef MPIX_GPU_SUPPORT_CUDA
/* MPICH and its relatives stage a GPU's memory themselves where the network cannot take it. Only
 * UCX is handed it as it is, and may have no CUDA transport. */
static cuda_support ask_mpi(void) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int is_supported = 0, length = 0;
    MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &is_supported);
    MPI_Get_library_version(version, &length);
    return !is_supported ? ABSENT : strstr(version, "ch4:ucx") ? POSSIBLE : CERTAIN;
}
#elif defined(MPIX_CUDA_AWARE_SUPPORT)
/* Open MPI says yes for how it was built, or from version 5 for having found a GPU, while the
 * transport beneath it may still take the memory for the host's. */
static cuda_support ask_mpi(void) {
    return MPIX_Query_cuda_support() == 1 ? POSSIBLE : ABSENT;
}
#else
static cuda_support ask_mpi(void) {
    return POSSIBLE;
}
#endif

bool wf_mpi_takes_memory(const weft_device_info *device) {
    if (wf_setting_is_on("WEFT_MPI_STAGE", false))
        return false;
    if (!wf_is_cuda(device))
        return device->capabilities & WEFT_CAN_HOST_ACCESS;
    cuda_support support = ask_mpi();
    return support != ABSENT && wf_setting_is_on("WEFT_MPI_CUDA_AWARE", support == CERTAIN);
}

bool wf_kernels_reach_pinned(const weft_device_info *device) {
    return wf_is_cuda(device) || device->capabilities & WEFT_CAN_HOST_ACCESS;
}
