#include "io/forms/petsc_scalars.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Evidence is counted in bits: how much likelier the samples are as complex floats than as doubles.
 */
enum { DOUBTFUL_BITS = 8, CERTAIN_BITS = 24 };

/* The two parts of a complex float are seldom further apart than this power of two. */
enum { NEAR_EXPONENTS = 24 };

enum { ROUNDER_BITS = 2, SEVERAL = 3, COARSE_STEP = 1 };

/* What a binary digit costs: each one more also makes a short number less likely. */
static const double SHORT_DIGIT_BITS = 1.5;

static uint64_t bits_of(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

void wf_scalar_samples_add(wf_scalar_samples *s, double first, double second) {
    bool is_new = (first != 0 || second != 0) && s->count < WF_MOST_SAMPLES;
    for (int k = 0; is_new && k < s->count; k++)
        is_new = bits_of(fabs(s->items[k][0])) != bits_of(fabs(first)) ||
                 bits_of(s->items[k][1]) != bits_of(second);
    if (is_new) {
        s->items[s->count][0] = first;
        s->items[s->count++][1] = second;
    }
}

/* ---- A double, or two floats ---- */

static int exponent_of(uint32_t word) {
    return (int)(word >> 23 & 0xff);
}

/* A double's low word is noise, and so is near its high word in one case of five. One that was once
 * a float has three bits there. */
static int evidence_of_low_word(uint32_t re, uint32_t im) {
    if (re << 1 == 0) /* a subnormal double, or an imaginary number */
        return abs(exponent_of(im) - 127) <= 2 * NEAR_EXPONENTS ? DOUBTFUL_BITS : 0;
    if (abs(exponent_of(im) - exponent_of(re)) > NEAR_EXPONENTS)
        return -3;
    return __builtin_ctz(re) >= 12 || (im << 3 != 0 && __builtin_ctz(im) >= 18) ? 4
           : im << 3 != 0                                                       ? 2
                                                                                : 0;
}

/* Read as doubles, floats are eight times as far apart in their exponents. */
static bool is_isolated(const wf_scalar_samples *s, int k) {
    for (int j = 0; j < s->count; j++)
        if (j != k && fabs(logb(s->items[j][0]) - logb(s->items[k][0])) < 7)
            return false;
    return s->count > 1;
}

/* Real doubles with no low word are whole multiples of one step, and of moderate size. The floats
 * 1, 1.5, 2, 3, 4, 6 and so on become every fourth power of two. */
static int evidence_of_short(const wf_scalar_samples *s, int k, double largest) {
    double size = fabs(s->items[k][0]);
    if (!isnormal(size))
        return 0;
    int digits = 20 - __builtin_ctzll(bits_of(size) >> 32 | 1 << 20), exponent = ilogb(size);
    if (size == 0x1p-7) /* the float 1 */
        return is_isolated(s, k) ? 6 : 0;
    if (digits == 0)
        return is_isolated(s, k) && ((exponent - 1) % 4 == 0 || abs(exponent) > 16) ? 4 : 0;
    bool is_off_step = digits >= 12 && ldexp(largest, digits - exponent) > 0x1p24;
    return is_off_step || abs(exponent) > 48 ? 4 + 4 * is_isolated(s, k) : 0;
}

/* ---- Roundness ---- */

/* After the leading one. */
static int binary_digits(double value) {
    return 52 - __builtin_ctzll(bits_of(value) | UINT64_C(1) << 52);
}

/* The bits that it takes to tell a number's digits, as a short binary or decimal one if it is. */
static double length_of_digits(double size, int precision) {
    int stored = binary_digits(size) < FLT_MANT_DIG ? FLT_MANT_DIG : precision;
    double length = fmin(SHORT_DIGIT_BITS * binary_digits(size), stored + 2);
    double whole = size / pow(10, floor(log10(size)));
    for (int digits = 1; digits <= 4; digits++, whole *= 10)
        if (fabs(whole - round(whole)) < ldexp(whole, 2 - precision))
            return fmin(length, log2(10) * digits + 1);
    return length;
}

/* The same for all of it, after the number `last`: its size, and its digits or their ratio's. */
static double length_of(double value, double last, int precision) {
    if (!isnormal(value))
        return value == 0 ? 1 : 64;
    double ratio = fmax(fabs(value / last), fabs(last / value));
    double digits = length_of_digits(fabs(value), precision);
    if (isfinite(ratio))
        digits = fmin(digits, length_of_digits(ratio, precision) + 1);
    return 2 * log2(1 + fabs(logb(value) - logb(last))) + digits;
}

static double float_in(uint64_t word) {
    float value = 0;
    memcpy(&value, &(uint32_t){(uint32_t)word}, sizeof value);
    return isnormal(value) || value == 0 ? value : NAN;
}

/* The greatest power of two of which all values are multiples, as an exponent. */
static double common_step(const wf_scalar_samples *s, bool as_floats) {
    double step = INFINITY;
    for (int k = 0; k < s->count; k++) {
        double value = as_floats ? float_in(bits_of(s->items[k][0]) >> 32) : s->items[k][0];
        step = fmin(step, logb(value) - binary_digits(value));
    }
    return step;
}

/* Few values give no statistics, and real ones stored as complex have no imaginary parts to show.
 * Those that people choose are round, so they must be clearly rounder as doubles: 4 and -1 are,
 * beside the floats 2.25 and -1.875. */
static bool are_rounder_as_doubles(const wf_scalar_samples *s) {
    double margin = 0, last_double = 1, last_float = 1;
    bool differ = false, has_low_words = false;
    for (int k = 0; k < s->count; k++) {
        double value = s->items[k][0];
        double re = float_in(bits_of(value) >> 32), im = float_in(bits_of(value));
        margin +=
            length_of(re, last_float, FLT_MANT_DIG) - length_of(value, last_double, DBL_MANT_DIG);
        last_float = isnormal(re) ? re : last_float;
        last_double = isnormal(value) ? value : last_double;
        if (im != 0)
            margin += length_of(im, last_float, FLT_MANT_DIG) +
                      (fabs(logb(im) - logb(last_float)) > NEAR_EXPONENTS ? CERTAIN_BITS : 0);
        differ |= re != value || im != 0;
        has_low_words |= im != 0;
    }
    /* Whole numbers are round together, though each may be long. */
    if (differ && !has_low_words && s->count >= SEVERAL) {
        if (common_step(s, true) >= -COARSE_STEP)
            return false;
        if (fabs(common_step(s, false) - 1) <= 1)
            return true;
    }
    return !differ || margin >= ROUNDER_BITS;
}

/* Only imaginary parts make it certain, since a wrong guess would go unnoticed. */
static wf_scalar_kind judge_narrow(const wf_scalar_samples *s) {
    double largest = 0;
    for (int k = 0; k < s->count; k++)
        largest = fmax(largest, fabs(s->items[k][0]));
    int firm = 0, weak = 0;
    for (int k = 0; k < s->count; k++) {
        uint64_t bits = bits_of(s->items[k][0]);
        if ((uint32_t)bits == 0)
            weak += evidence_of_short(s, k, largest);
        else
            firm += evidence_of_low_word((uint32_t)(bits >> 32), (uint32_t)bits);
    }
    if (firm >= CERTAIN_BITS)
        return WF_SEEM_COMPLEX;
    bool is_doubtful = firm + weak >= DOUBTFUL_BITS || !are_rounder_as_doubles(s);
    return is_doubtful ? WF_SEEM_EITHER : WF_SEEM_REAL;
}

/* ---- Two doubles, or a quadruple ---- */

/* A quadruple from 1e-5 to 1e5 starts like a double from 1 to 4, and ends in zeros or noise. */
static wf_scalar_kind judge_wide(const wf_scalar_samples *s) {
    int noisy = 0, near_two = 0;
    for (int k = 0; k < s->count; k++) {
        double re = fabs(s->items[k][0]), im = s->items[k][1];
        noisy += im != 0 && re >= 0x1p-8 && re < 0x1p8 && (!isnormal(im) || abs(ilogb(im)) > 200);
        near_two += im == 0 && re > 1.25 && re < 3.5;
    }
    bool is_two = s->count == 1 && s->items[0][0] == 2; /* under both readings */
    return 2 * noisy > s->count ||
                   (s->count > 0 && 4 * (noisy + near_two) > 3 * s->count && !is_two)
               ? WF_SEEM_EITHER
               : WF_SEEM_COMPLEX;
}

wf_scalar_kind wf_judge_scalars(const wf_scalar_samples *samples, int size) {
    return size == 8 ? judge_narrow(samples) : judge_wide(samples);
}
