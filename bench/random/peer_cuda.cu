/* cuRAND and then Thrust, and cuRAND's device functions fused by hand into Thrust's sum. */
#include <stdexcept>

#include <curand.h>
#include <curand_kernel.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/transform_reduce.h>

#include "common/gpu.h"
#include "random/work.h"

namespace {

/* Thrust would call cudaMalloc for each sum. */
struct scratch {
    using value_type = char;
    static constexpr std::ptrdiff_t bytes = 1 << 20;
    char *memory = nullptr;
    char *allocate(std::ptrdiff_t wanted) {
        if (wanted > bytes || (!memory && cudaMalloc(&memory, bytes) != cudaSuccess))
            throw std::runtime_error("no scratch for Thrust");
        return memory;
    }
    void deallocate(char *, size_t) {
    }
};

template <estimate what> __device__ double term(double x, double y) {
    if (what == ESTIMATE_OPTION)
        return fmax(exp(0.03 + 0.2 * x) - 1, 0.0);
    return what == ESTIMATE_PI ? x * x + y * y < 1 : x * x;
}

template <estimate what> struct stored {
    const double *x, *y;
    __device__ double operator()(int64_t i) const {
        return term<what>(x[i], what == ESTIMATE_PI ? y[i] : 0);
    }
};

/* A block of the generator gives two numbers, so each call makes two terms. */
template <estimate what> struct fused {
    __device__ double operator()(int64_t pair) const {
        curandStatePhilox4_32_10_t state;
        curand_init(1, pair, 0, &state);
        double2 x = what == ESTIMATE_OPTION ? curand_normal2_double(&state)
                                            : curand_uniform2_double(&state);
        double2 y = what == ESTIMATE_PI ? curand_uniform2_double(&state) : x;
        return term<what>(x.x, y.x) + term<what>(x.y, y.y);
    }
};

template <class Terms> double add_up(int64_t count, Terms terms) {
    static scratch kept;
    thrust::counting_iterator<int64_t> first(0);
    return thrust::transform_reduce(thrust::cuda::par(kept).on(cuda_stream), first, first + count,
                                    terms, 0.0, cuda::std::plus<double>());
}

void check(curandStatus_t status) {
    if (status != CURAND_STATUS_SUCCESS)
        throw std::runtime_error("cuRAND failed");
}

curandGenerator_t generator_for(curand_use use) {
    static curandGenerator_t made[2];
    if (!made[use]) {
        check(curandCreateGenerator(&made[use], use == STORED_PHILOX
                                                    ? CURAND_RNG_PSEUDO_PHILOX4_32_10
                                                    : CURAND_RNG_PSEUDO_XORWOW));
        check(curandSetStream(made[use], cuda_stream));
        check(curandSetGeneratorOrdering(made[use], CURAND_ORDERING_PSEUDO_DYNAMIC));
    }
    return made[use];
}

template <estimate what> double sum_of(curand_use use, int64_t samples, double *numbers) {
    if (use == FUSED_PHILOX)
        return add_up(samples / 2, fused<what>());
    curandGenerator_t generator = generator_for(use);
    size_t count = what == ESTIMATE_PI ? 2 * samples : samples;
    check(what == ESTIMATE_OPTION ? curandGenerateNormalDouble(generator, numbers, count, 0, 1)
                                  : curandGenerateUniformDouble(generator, numbers, count));
    return add_up(samples, stored<what>{numbers, numbers + samples});
}

} // namespace

weft_status curand_sum(curand_use use, estimate what, int64_t samples, double *numbers,
                       double *sum) {
    static constexpr decltype(&sum_of<ESTIMATE_PI>) sums[] = {
        sum_of<ESTIMATE_INTEGRAL>, sum_of<ESTIMATE_PI>, sum_of<ESTIMATE_OPTION>};
    try {
        *sum = sums[what](use, samples, numbers);
        return WEFT_OK;
    } catch (const std::exception &error) {
        return weft_fail(WEFT_DEVICE_ERROR, "%s", error.what());
    }
}
