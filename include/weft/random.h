/* Random numbers, as expressions.
 *
 * The generator is Philox4x32-10, which has no state: each number is a function of a seed and an
 * index. So the numbers do not depend on the thread count, the rank count or what fuses with them.
 * All but normal floats have the same bits on every device. Different seeds give independent
 * sequences, also when they are neighbours. See docs/random.md.
 *
 * `index` holds integers. weft_index gives the start of a sequence, and weft_index_in a sequence
 * over all ranks. `seed` is a literal, a scalar or a vector of integers; a recording that counts a
 * scalar up draws new numbers in each replay. */
#ifndef WEFT_RANDOM_H
#define WEFT_RANDOM_H

#include <weft/vector.h>

/* weft_random_uniform at the indices 0 to length - 1. Like any of these calls with weft_index and a
 * literal, it takes no memory even if it is kept: each use draws the numbers again. */
WEFT_API weft_vec *weft_random(weft_context *context, weft_type type, int64_t length,
                               uint64_t seed);

/* Uniform in [0, 1): a multiple of 2^-53 for double, and of 2^-24 for float. */
WEFT_API weft_vec *weft_random_uniform(weft_vec *index, weft_vec *seed, weft_type type);

/* Normal with mean 0 and variance 1, in double or, with each device's rounding, in float. */
WEFT_API weft_vec *weft_random_normal(weft_vec *index, weft_vec *seed, weft_type type);

/* Uniform from `low` to `high` - 1, both of which must fit `type`. */
WEFT_API weft_vec *weft_random_integers(weft_vec *index, weft_vec *seed, weft_type type,
                                        int64_t low, int64_t high);

/* The generator's own output, as uint32_t or uint64_t. Uniform numbers are its leading bits. */
WEFT_API weft_vec *weft_random_bits(weft_vec *index, weft_vec *seed, weft_type type);

#ifndef WEFT_NO_OPERAND_MACROS
#define weft_random_uniform(index, seed, type) weft_random_uniform(index, WEFT_OPERAND(seed), type)
#define weft_random_normal(index, seed, type) weft_random_normal(index, WEFT_OPERAND(seed), type)
#define weft_random_bits(index, seed, type) weft_random_bits(index, WEFT_OPERAND(seed), type)
#define weft_random_integers(index, seed, type, low, high)                                         \
    weft_random_integers(index, WEFT_OPERAND(seed), type, low, high)
#endif

#endif
