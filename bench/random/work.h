/* The Monte Carlo sums that weft and its peers compute. */
#ifndef WEFT_BENCH_RANDOM_WORK_H
#define WEFT_BENCH_RANDOM_WORK_H

#include <weft/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum estimate {
    ESTIMATE_INTEGRAL, /* of u * u, for a uniform u */
    ESTIMATE_PI,       /* of x * x + y * y < 1, for two uniform numbers */
    ESTIMATE_OPTION    /* of max(exp(0.03 + 0.2 z) - 1, 0), for a normal z */
} estimate;

typedef enum curand_use { STORED_PHILOX, STORED_XORWOW, FUSED_PHILOX } curand_use;

/* The sum of `samples` terms, on the host. `numbers` has room for two doubles a sample. */
weft_status curand_sum(curand_use use, estimate what, int64_t samples, double *numbers,
                       double *sum);

#ifdef __cplusplus
}
#endif

#endif
