/* What must work with no compiler. Whatever kernels these need are built into the library. */
#ifndef WEFT_PRECOMPILE_WORKLOADS_H
#define WEFT_PRECOMPILE_WORKLOADS_H

#include <weft/weft.h>

/* For each of two types: the matrices' own work, multigrid's, that on saddle points, and each
 * weft_method's solves. The last two are least squares and complex systems, in double alone. */
enum { WORKLOADS = 2 * (4 + WEFT_METHOD_DIRECT) + 2 };

weft_status run_workload(weft_context *context, int index);

#endif
