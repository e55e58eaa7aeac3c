#include "sorting/work.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/data.h"

static uint64_t mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U + 1;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

static uint64_t word_at(const void *array, weft_type type, int64_t i) {
    return weft_type_size(type) == 4 ? ((const uint32_t *)array)[i] : ((const uint64_t *)array)[i];
}

static void set_word(void *array, weft_type type, int64_t i, uint64_t word) {
    memcpy((char *)array + (size_t)i * weft_type_size(type), &word, weft_type_size(type));
}

columns work_inputs(const work *w, int64_t count) {
    columns in = {count,
                  w->key_type == WEFT_F64 ? random_doubles(count, 1) : host_alloc(doubles(count)),
                  random_doubles(count, 2)};
#pragma omp parallel for
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = mix((uint64_t)i);
        if (w->kind == WORK_HISTOGRAM)
            ((float *)in.keys)[i] = (float)(bits >> 40) * 0x1p-24F;
        else if (w->key_type != WEFT_F64)
            set_word(in.keys, w->key_type, i, w->size ? bits % (uint64_t)w->size : bits);
        if (w->kind == WORK_SORT_BY_KEY)
            set_word(in.values, w->value_type, i, (uint64_t)i);
    }
    int32_t *keys = in.keys, run = 0;
    for (int64_t i = 0; w->kind == WORK_REDUCE_BY_KEY && i < count; i++)
        keys[i] = run += keys[i] == 0;
    return in;
}

static bool is_less(const work *w, const void *keys, int64_t i, int64_t j) {
    return w->key_type == WEFT_F64 ? ((const double *)keys)[i] < ((const double *)keys)[j]
                                   : word_at(keys, w->key_type, i) < word_at(keys, w->key_type, j);
}

/* The keys never fall, equal ones keep their order, and the pairs have the same sum of hashes. */
static bool is_sorted(const work *w, columns in, columns out) {
    bool has_values = w->kind == WORK_SORT_BY_KEY;
    uint64_t difference = 0;
    int64_t faults = 0;
#pragma omp parallel for reduction(+ : difference, faults)
    for (int64_t i = 0; i < in.count; i++) {
        uint64_t from = has_values ? word_at(out.values, w->value_type, i) : 0;
        difference += mix(mix(word_at(in.keys, w->key_type, i)) + (has_values ? (uint64_t)i : 0)) -
                      mix(mix(word_at(out.keys, w->key_type, i)) + from);
        if (i > 0 && !is_less(w, out.keys, i - 1, i))
            faults += is_less(w, out.keys, i, i - 1) ||
                      (has_values && word_at(out.values, w->value_type, i - 1) >= from);
    }
    return out.count == in.count && !difference && !faults;
}

/* The bins are a power of two, so every element's is exact. */
static bool is_histogram(const work *w, columns in, columns out) {
    int64_t *counts = calloc((size_t)w->size, sizeof *counts), bins = w->size;
#pragma omp parallel for reduction(+ : counts[:bins])
    for (int64_t i = 0; i < in.count; i++) {
        float x = ((const float *)in.keys)[i];
        counts[(int)((w->has_map ? x * x : x) * (float)bins)]++;
    }
    bool agrees = memcmp(counts, out.values, (size_t)bins * sizeof *counts) == 0;
    free(counts);
    return agrees;
}

/* The keys of runs count up, so both kinds of sum go by index. */
static bool are_sums(const work *w, columns in, columns out) {
    const int32_t *keys = in.keys, first = w->kind == WORK_REDUCE_BY_KEY ? keys[0] : 0;
    int64_t count = w->kind == WORK_REDUCE_BY_KEY ? keys[in.count - 1] - first + 1 : w->size;
    double *sums = calloc((size_t)count, sizeof *sums);
    for (int64_t i = 0; i < in.count; i++) {
        double x = ((const double *)in.values)[i];
        sums[keys[i] - first] += w->has_map ? x * x : x;
    }
    bool agrees = out.count == count;
    for (int64_t i = 0; i < count && agrees; i++)
        agrees = fabs(((const double *)out.values)[i] - sums[i]) <= 1e-9 * (1 + fabs(sums[i])) &&
                 (w->kind == WORK_SCATTER_ADD || ((const int32_t *)out.keys)[i] == first + i);
    free(sums);
    return agrees;
}

weft_status work_check(const work *w, columns in, columns out) {
    bool is_right = w->kind <= WORK_SORT_BY_KEY ? is_sorted(w, in, out)
                    : w->kind == WORK_HISTOGRAM ? is_histogram(w, in, out)
                                                : are_sums(w, in, out);
    return is_right ? WEFT_OK : weft_fail(WEFT_INVALID, "the result is wrong");
}
