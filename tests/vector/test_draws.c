/* Random numbers, against the generator's published vectors and a plain reference. */
#include <math.h>

#include "support.h"

enum { N = 1003 };
static const uint64_t seed = 0x299f31d0a4093822;

static void philox(uint32_t c[4], uint64_t key) {
    uint32_t k[] = {(uint32_t)key, (uint32_t)(key >> 32)};
    for (int round = 0; round < 10; round++, k[0] += 0x9e3779b9, k[1] += 0xbb67ae85) {
        uint64_t low = 0xd2511f53ULL * c[0], high = 0xcd9e8d57ULL * c[2];
        uint32_t next[] = {(uint32_t)(high >> 32) ^ c[1] ^ k[0], (uint32_t)high,
                           (uint32_t)(low >> 32) ^ c[3] ^ k[1], (uint32_t)low};
        for (int j = 0; j < 4; j++)
            c[j] = next[j];
    }
}

static uint64_t half_of(uint64_t block, uint32_t distribution, uint64_t half) {
    uint32_t c[] = {(uint32_t)block, (uint32_t)(block >> 32), distribution, 0};
    philox(c, seed);
    return (uint64_t)c[2 * half + 1] << 32 | c[2 * half];
}

static double fraction(uint64_t bits) {
    return ldexp((double)(bits >> 11), -53);
}

static weft_vec *first(int64_t count) {
    return weft_index(test_context, WEFT_I64, count);
}

/* The three of Random123's kat_vectors, and the 10000th number, which C++26 fixes. */
static void the_generator_gives_its_published_vectors(void **state) {
    (void)state;
    uint32_t counters[3][4] = {
        {0}, {~0U, ~0U, ~0U, ~0U}, {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}};
    const uint64_t keys[] = {0, UINT64_MAX, seed};
    const uint32_t published[3][4] = {{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
                                      {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
                                      {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}};
    for (int k = 0; k < 3; k++) {
        philox(counters[k], keys[k]);
        assert_memory_equal(counters[k], published[k], sizeof published[k]);
    }
    assert_elements(weft_random_bits(first(4), 0, WEFT_U32), published[0], 4);
    assert_near(element_of(weft_random_bits(first(10000), 20111115, WEFT_U32), 9999), 1955073260,
                0);
}

/* From the start, and across the carry into the counter's second word. */
static void each_distribution_follows_from_the_generator(void **state) {
    (void)state;
    static uint64_t bits[N];
    static double uniform[N], normal[N];
    static float narrow[N], narrow_normal[N];
    static int64_t wide[N];
    static int8_t dice[N];
    for (uint64_t start = 0; start < UINT64_C(1) << 33; start += (UINT64_C(1) << 33) - 501) {
        for (uint64_t k = 0, i = start; k < N; k++, i++) {
            bits[k] = half_of(i / 2, 0, i % 2);
            uniform[k] = fraction(bits[k]);
            narrow[k] =
                ldexpf((float)((uint32_t)(half_of(i / 4, 0, i / 2 % 2) >> i % 2 * 32) >> 8), -24);
            unsigned __int128 count = UINT64_MAX - 2;
            wide[k] = (int64_t)((uint64_t)((half_of(i, 2, 0) * count +
                                            (half_of(i, 2, 1) * count >> 64)) >>
                                           64) +
                                (uint64_t)INT64_MIN);
            dice[k] = (int8_t)((int)(6 * fraction(half_of(i, 2, 0))) - 2);
        }
        weft_vec *at = own(weft_keep(weft_add(first(N), start)));
        weft_vec *drawn[] = {
            own(weft_vec_copy(weft_random_bits(at, seed, WEFT_U64))),
            own(weft_vec_copy(weft_random_uniform(at, seed, WEFT_F64))),
            own(weft_vec_copy(weft_random_uniform(at, seed, WEFT_F32))),
            own(weft_vec_copy(weft_random_integers(at, seed, WEFT_I64, INT64_MIN, INT64_MAX - 2))),
            own(weft_vec_copy(weft_random_integers(at, seed, WEFT_I8, -2, 4))),
            own(weft_vec_copy(weft_random_normal(at, seed, WEFT_F64))),
            own(weft_vec_copy(weft_random_normal(at, seed, WEFT_F32))),
        };
        assert_elements(drawn[0], bits, N);
        assert_elements(drawn[1], uniform, N);
        assert_elements(drawn[2], narrow, N);
        assert_elements(drawn[3], wide, N);
        assert_elements(drawn[4], dice, N);
        assert_ok(weft_read(drawn[5], normal));
        assert_ok(weft_read(drawn[6], narrow_normal));
        for (uint64_t k = 0, i = start; k < N; k++, i++) {
            double radius = sqrt(-2 * log(fraction(half_of(i / 2, 1, 0)) + 0x1p-53));
            double angle = 2 * acos(-1) * fraction(half_of(i / 2, 1, 1));
            double expected = radius * (i % 2 ? cos(angle) : -sin(angle));
            assert_near(normal[k], expected, 1e-14);
            assert_near(narrow_normal[k], expected, 1e-5);
        }
    }
}

/* A CPU draws consecutive numbers in batches, and those at stored indices one by one. */
static void numbers_do_not_depend_on_how_their_index_is_given(void **state) {
    (void)state;
    enum { LONG = 20011 };
    static int64_t places[LONG];
    for (int64_t start = -3; start <= 2; start++) {
        for (int64_t k = 0; k < LONG; k++)
            places[k] = start + k;
        weft_vec *stored = own(weft_vec_from(test_context, WEFT_I64, LONG, places));
        weft_vec *misses = own(weft_scalar(test_context, WEFT_F64, 0));
        for (int k = 0; k < 4; k++) {
            weft_vec *at[] = {stored, weft_add(first(LONG), start)};
            weft_type type = k % 2 ? WEFT_F32 : WEFT_F64;
            for (int way = 0; way < 2; way++)
                at[way] = k < 2 ? weft_random_uniform(at[way], seed, type)
                                : weft_random_normal(at[way], seed, type);
            assert_ok(weft_assign(misses, weft_add(misses, weft_sum(weft_ne(at[0], at[1])))));
        }
        assert_near(value_of(misses), 0, 0);
    }
}

static void normal_doubles_have_the_bits_of_the_host(void **state) {
    (void)state;
    static double expected[N];
    weft_context *host = weft_open("host");
    assert_ok(weft_read(weft_random_normal(weft_index(host, WEFT_I64, N), 1, WEFT_F64), expected));
    weft_close(host);
    assert_elements(weft_random_normal(first(N), 1, WEFT_F64), expected, N);
}

static void kept_numbers_take_no_memory(void **state) {
    (void)state;
    weft_vec *x = own(weft_keep(weft_random(test_context, WEFT_F64, N, seed)));
    watch_kernels();
    assert_near(value_of(weft_variance(x, 0)), 1.0 / 12, 0.01);
    assert_int_equal(kernels_seen()->stores + kernels_seen()->loads, 0);

    const int64_t far = INT64_C(1) << 50;
    weft_vec *endless = own(weft_keep(weft_random(test_context, WEFT_F64, far + 1, seed)));
    assert_holds(weft_gather(endless, vector_of(WEFT_I64, int64_t, far, 1)), double,
                 fraction(half_of(far / 2, 0, 0)), fraction(half_of(0, 0, 1)));
}

static void a_replay_draws_with_the_seed_as_it_is_then(void **state) {
    (void)state;
    weft_stream *stream = weft_current_stream(test_context);
    weft_vec *key = own(weft_scalar(test_context, WEFT_U64, seed - 2)), *x = zeros(2);
    assert_ok(weft_record_begin(stream));
    assert_ok(weft_assign(key, weft_add(key, 1)));
    assert_ok(weft_assign(x, weft_random_uniform(first(2), key, WEFT_F64)));
    weft_recording *recording = weft_record_end(stream);
    for (int round = 0; round < 2; round++)
        assert_ok(weft_replay(recording, stream));
    assert_holds(x, double, fraction(half_of(0, 0, 0)), fraction(half_of(0, 0, 1)));
    weft_recording_release(recording);
}

static void mistakes_are_named(void **state) {
    (void)state;
    assert_not_made(weft_random(test_context, WEFT_I32, 3, 1), WEFT_INVALID, "float or double");
    assert_not_made(weft_random(test_context, WEFT_F64, -1, 1), WEFT_INVALID, "-1 elements");
    assert_not_made(weft_random_normal(zeros(3), 1, WEFT_F64), WEFT_INVALID, "index must hold");
    assert_not_made(weft_random_normal(first(3), scalar(1), WEFT_F64), WEFT_INVALID, "seed must");
    assert_not_made(weft_random_normal(first(3), 0.5, WEFT_F64), WEFT_INVALID, "0.5");
    assert_not_made(weft_random_bits(first(3), 1, WEFT_U8), WEFT_INVALID, "uint32_t or");
    assert_not_made(weft_random_integers(first(3), 1, WEFT_I32, 2, 2), WEFT_INVALID, "no integer");
    assert_not_made(weft_random_integers(first(3), 1, WEFT_U8, 0, 257), WEFT_INVALID, "256");
    assert_not_made(weft_random_integers(first(3), 1, WEFT_U8, -1, 2), WEFT_INVALID, "-1");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        vector_test(the_generator_gives_its_published_vectors),
        vector_test(each_distribution_follows_from_the_generator),
        vector_test(numbers_do_not_depend_on_how_their_index_is_given),
        vector_test(normal_doubles_have_the_bits_of_the_host),
        vector_test(kept_numbers_take_no_memory),
        vector_test(a_replay_draws_with_the_seed_as_it_is_then),
        vector_test(mistakes_are_named),
    };
    return run_on_device(argc, argv, tests);
}
