/* CUB's radix sort, histogram and reduction by key, and a scatter-add by atomics. */
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>
#include <thrust/iterator/transform_iterator.h>

#include "common/gpu.h"
#include "sorting/work.h"

namespace {

struct square {
    template <class T> __host__ __device__ T operator()(T x) const {
        return x * x;
    }
};

template <class Key> cudaError_t sort(peer_call *c) {
    return cub::DeviceRadixSort::SortKeys(c->scratch, c->scratch_bytes, (const Key *)c->in.keys,
                                          (Key *)c->out.keys, (int)c->in.count, 0, 8 * sizeof(Key),
                                          cuda_stream);
}

template <class Key, class Value> cudaError_t sort_by_key(peer_call *c) {
    return cub::DeviceRadixSort::SortPairs(c->scratch, c->scratch_bytes, (const Key *)c->in.keys,
                                           (Key *)c->out.keys, (const Value *)c->in.values,
                                           (Value *)c->out.values, (int)c->in.count, 0,
                                           8 * sizeof(Key), cuda_stream);
}

/* Gives `use` the elements, with the work's map if it has one. */
template <class T, class Use> cudaError_t with_map(peer_call *c, const T *elements, Use use) {
    if (!c->about->has_map)
        return use(elements);
    if (!c->stores_map)
        return use(thrust::make_transform_iterator(elements, square{}));
    T *stored = (T *)c->spare + 4;
    cudaError_t error = c->scratch ? cub::DeviceTransform::Transform(elements, stored, c->in.count,
                                                                     square{}, cuda_stream)
                                   : cudaSuccess;
    return error ? error : use((const T *)stored);
}

cudaError_t histogram(peer_call *c) {
    return with_map(c, (const float *)c->in.keys, [c](auto elements) {
        return cub::DeviceHistogram::HistogramEven(c->scratch, c->scratch_bytes, elements,
                                                   (uint32_t *)c->out.values, c->about->size + 1,
                                                   0.0f, 1.0f, (int)c->in.count, cuda_stream);
    });
}

/* It waits for the count of the runs, as weft's call does. */
cudaError_t reduce_by_key(peer_call *c) {
    cudaError_t error = with_map(c, (const double *)c->in.values, [c](auto values) {
        return cub::DeviceReduce::ReduceByKey(c->scratch, c->scratch_bytes,
                                              (const int32_t *)c->in.keys, (int32_t *)c->out.keys,
                                              values, (double *)c->out.values, (int64_t *)c->spare,
                                              cuda::std::plus<>{}, (int)c->in.count, cuda_stream);
    });
    if (error || !c->scratch)
        return error;
    error = cudaMemcpyAsync(&c->out.count, c->spare, sizeof c->out.count, cudaMemcpyDeviceToHost,
                            cuda_stream);
    return error ? error : cudaStreamSynchronize(cuda_stream);
}

__global__ void add_atomically(double *sums, const int32_t *at, const double *values, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        atomicAdd(sums + at[i], values[i]);
}

cudaError_t scatter_add(peer_call *c) {
    if (!c->scratch)
        return cudaSuccess;
    cudaMemsetAsync(c->out.values, 0, c->about->size * sizeof(double), cuda_stream);
    add_atomically<<<(c->in.count + 255) / 256, 256, 0, cuda_stream>>>(
        (double *)c->out.values, (const int32_t *)c->in.keys, (const double *)c->in.values,
        (int)c->in.count);
    return cudaGetLastError();
}

cudaError_t queue(peer_call *c) {
    bool is_wide = c->about->key_type == WEFT_F64;
    switch (c->about->kind) {
    case WORK_SORT:
        return is_wide ? sort<double>(c) : sort<uint32_t>(c);
    case WORK_SORT_BY_KEY:
        return is_wide ? sort_by_key<double, int64_t>(c) : sort_by_key<uint32_t, uint32_t>(c);
    case WORK_HISTOGRAM:
        return histogram(c);
    case WORK_REDUCE_BY_KEY:
        return reduce_by_key(c);
    default:
        return scatter_add(c);
    }
}

} // namespace

weft_status cub_queue(peer_call *call) {
    return CUDA(queue(call));
}
