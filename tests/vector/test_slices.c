/* Views with a step. */
#include <string.h>

#include "support.h"

static weft_vec *slice(weft_vec *vector, int64_t first, int64_t length, int64_t step) {
    return own(weft_vec_slice(vector, first, length, step));
}

static void a_vector_reverses_in_place(void **state) {
    (void)state;
    enum { N = 20001 }; /* several groups, which would race */
    double *host = NULL, *expected = host_array(N, sizeof *expected);
    weft_vec *x = random_vector(N, 1, &host), *backwards = slice(x, N - 1, N, -1);
    for (int i = 0; i < N; i++)
        expected[i] = host[N - 1 - i];
    assert_ok(weft_assign(backwards, x));
    assert_elements(x, expected, N);
    assert_ok(weft_assign(x, backwards));
    assert_elements(x, host, N);
    assert_ok(weft_assign(x, weft_add(x, backwards)));
    for (int i = 0; i < N; i++)
        expected[i] += host[i];
    assert_elements(x, expected, N);
}

static void odd_and_even_elements_share_a_kernel(void **state) {
    (void)state;
    weft_vec *x = doubles(1, 2, 3, 4, 5, 6), *even = slice(x, 0, 3, 2), *odd = slice(x, 5, 3, -2);
    watch_kernels();
    assert_ok(weft_assign(even, weft_add(even, odd)));
    assert_ok(weft_assign(odd, weft_neg(even)));
    assert_int_equal(kernels_seen()->kernels, 1);
    assert_holds(x, double, 7, -7, 7, -7, 7, -7);
}

enum { LENGTH = 24, PART = 5 };

typedef struct part {
    weft_vec *view;
    int64_t first, step;
} part;

/* A slice of a slice, so that the steps combine. */
static part any_part(weft_vec *x, uint64_t *seed) {
    int64_t outer = (int64_t[]){1, -1, 2, -2}[random_below(seed, 4)];
    int64_t inner = (int64_t[]){1, -1, 2, -2}[random_below(seed, 4)];
    int64_t base = outer < 0 ? LENGTH - 1 - random_below(seed, 2) : random_below(seed, 2);
    int64_t from = random_below(seed, 4) + (inner < 0 ? (1 - PART) * inner : 0);
    weft_vec *half = weft_vec_slice(x, base, LENGTH / 2, outer);
    weft_vec *view = weft_vec_slice(half, from, PART, inner);
    weft_vec_release(half);
    return (part){view, base + from * outer, outer * inner};
}

static void any_two_slices_are_read_before_they_are_written(void **state) {
    (void)state;
    uint64_t seed = 7;
    double *host = NULL;
    weft_vec *x = random_vector(LENGTH, 2, &host);
    for (int round = 0; round < 200; round++) {
        part to = any_part(x, &seed), from = any_part(x, &seed);
        double before[LENGTH];
        memcpy(before, host, sizeof before);
        for (int i = 0; i < PART; i++)
            host[to.first + i * to.step] = before[from.first + i * from.step] + 1;
        assert_ok(weft_assign(to.view, weft_add(from.view, 1)));
        assert_elements(x, host, LENGTH);
        assert_near(element_of(to.view, 1), host[to.first + to.step], 0);
        weft_vec_release(to.view);
        weft_vec_release(from.view);
    }
}

static void every_kind_of_call_takes_one(void **state) {
    (void)state;
    weft_vec *x = doubles(0, 1, 2, 3, 4, 5, 6), *view = slice(x, 6, 3, -3);
    assert_holds(view, double, 6, 3, 0);
    assert_holds(weft_shift(view, 1, 9), double, 3, 0, 9);
    assert_ok(weft_write(view, (double[]){10, 20, 30}));
    assert_ok(weft_set(view, 0, 11));
    assert_holds(x, double, 30, 1, 2, 20, 4, 5, 11);

    void *memory = NULL;
    weft_stream *stream = NULL;
    assert_ok(weft_acquire(view, WEFT_WRITE, &memory, &stream));
    assert_not_made(weft_neg(x), WEFT_BUSY, "acquired");
    assert_ok(weft_memset(stream, memory, 0, 2 * sizeof(double)));
    assert_ok(weft_restore(view));
    assert_holds(x, double, 30, 1, 2, 0, 4, 5, 0);
}

static void poison_lasts_until_the_slice_is_overwritten(void **state) {
    (void)state;
    weft_vec *x = doubles(1, 2, 3, 4, 5), *even = slice(x, 0, 3, 2), *odd = slice(x, 1, 2, 2);
    assert_fails(weft_assign(even, odd), WEFT_INVALID, "lengths differ");
    assert_ok(weft_assign(odd, 0));
    assert_poisoned(even, "lengths differ");
    assert_ok(weft_assign(even, 7));
    assert_holds(x, double, 7, 0, 7, 0, 7);

    assert_fails(weft_assign(x, odd), WEFT_INVALID, "lengths differ");
    assert_ok(weft_assign(even, 7));
    assert_poisoned(odd, "lengths differ");
}

static void a_slice_lies_inside_its_vector(void **state) {
    (void)state;
    weft_vec *x = doubles(1, 2, 3);
    assert_not_made(weft_vec_slice(x, 0, 2, 0), WEFT_INVALID, "must not be 0");
    assert_not_made(weft_vec_slice(x, 1, 2, 2), WEFT_INVALID, "out of range");
    assert_not_made(weft_vec_slice(x, 1, 3, -1), WEFT_INVALID, "out of range");
    assert_not_made(weft_vec_slice(x, 0, 5, INT64_C(1) << 62), WEFT_INVALID, "out of range");
    assert_int_equal(weft_vec_length(slice(x, -1, 0, -1)), 0);
    assert_holds(slice(x, 2, 1, INT64_MIN), double, 3);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        vector_test(a_vector_reverses_in_place),
        vector_test(odd_and_even_elements_share_a_kernel),
        vector_test(any_two_slices_are_read_before_they_are_written),
        vector_test(every_kind_of_call_takes_one),
        vector_test(poison_lasts_until_the_slice_is_overwritten),
        vector_test(a_slice_lies_inside_its_vector),
    };
    return run_on_device(argc, argv, tests);
}
