/* Which memory MPI is given. */
#ifndef WEFT_MPI_MEMORY_H
#define WEFT_MPI_MEMORY_H

#include <weft/mpi.h>

#include "base/cuda_scope.h"

/* Whether MPI is known to send from the device's own memory, and to receive into it. */
bool wf_mpi_takes_memory(const weft_device_info *device);

/* Whether a kernel works in pinned memory at no more cost than a copy. */
bool wf_kernels_reach_pinned(const weft_device_info *device);

#endif
