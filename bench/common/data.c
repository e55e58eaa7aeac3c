#include "common/data.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, CACHE_LINE = 64 };

void *host_alloc(size_t bytes) {
    size_t alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;
    size_t rounded = (bytes / alignment + 1) * alignment;
    void *memory = aligned_alloc(alignment, rounded);
    if (!memory) {
        fprintf(stderr, "out of memory: the benchmark needs another %zu bytes\n", bytes);
        exit(EXIT_FAILURE);
    }
    if (alignment == HUGE_PAGE)
        madvise(memory, rounded, MADV_HUGEPAGE);
    return memory;
}

void *host_clone(const void *object, size_t bytes) {
    return memcpy(host_alloc(bytes), object, bytes);
}

/* SplitMix64's finaliser: element i needs no other, so threads can share the filling. */
static uint64_t scramble(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

double *random_doubles(int64_t count, uint64_t seed) {
    double *values = host_alloc(doubles(count));
    uint64_t start = scramble(seed);
#pragma omp parallel for
    for (int64_t i = 0; i < count; i++)
        values[i] =
            (double)(scramble(start + (uint64_t)i * 0x9e3779b97f4a7c15U) >> 11) * 0x1p-52 - 1;
    return values;
}

weft_status expect(const expectation *expected, const double *got) {
    int64_t first = expected->count;
    int64_t wrong = 0;
#pragma omp parallel for reduction(min : first) reduction(+ : wrong)
    for (int64_t i = 0; i < expected->count; i++) {
        double slack = expected->slack + (expected->each_slack ? expected->each_slack[i] : 0);
        if (!(fabs(got[i] - expected->values[i]) <= slack)) {
            first = i < first ? i : first;
            wrong++;
        }
    }
    if (wrong == 0)
        return WEFT_OK;
    return weft_fail(WEFT_INVALID,
                     "wrong in %" PRId64 " of %" PRId64 " elements: [%" PRId64
                     "] is %.17g, not %.17g",
                     wrong, expected->count, first, got[first], expected->values[first]);
}

weft_status expect_vec(const expectation *expected, weft_vec *got) {
    double *values = host_alloc(doubles(expected->count));
    weft_status status = weft_read(got, values);
    if (status == WEFT_OK)
        status = expect(expected, values);
    free(values);
    return status;
}

void expectation_release(expectation *expected) {
    free(expected->values);
    free(expected->each_slack);
}

weft_status poison_vec(weft_vec *vector) {
    void *memory = NULL;
    weft_stream *stream = NULL;
    size_t bytes = (size_t)weft_vec_length(vector) * weft_type_size(weft_vec_type(vector));
    TRY(weft_acquire(vector, WEFT_WRITE, &memory, &stream));
    weft_status status = weft_memset(stream, memory, 0xff, bytes);
    TRY(weft_restore(vector));
    return status;
}
