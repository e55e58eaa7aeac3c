/* Arithmetic on weft_c128, and with `f` after each name on weft_c64. The same text goes before a
 * kernel that names one of those types, so an operator means the same on the host and on a device.
 * A program gets it from weft/complex.h. See docs/complex.md. */
#ifndef WEFT_COMPLEX_MATH_H
#define WEFT_COMPLEX_MATH_H

/* On the host, the compiler's own routines keep the names of math.h out of the program. */
#ifdef WEFT_MATH_1
#define WEFT_OF(name, f) name##f
#else
#define WEFT_OF(name, f) __builtin_##name##f
#endif

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WEFT_COMPLEX_ARITHMETIC(C, R, f)                                                           \
    WEFT_FUNCTION C weft_cmake##f(R re, R im) {                                                    \
        C z = {re, im};                                                                            \
        return z;                                                                                  \
    }                                                                                              \
    WEFT_FUNCTION C weft_cadd##f(C a, C b) { return weft_cmake##f(a.re + b.re, a.im + b.im); }     \
    WEFT_FUNCTION C weft_csub##f(C a, C b) { return weft_cmake##f(a.re - b.re, a.im - b.im); }     \
    WEFT_FUNCTION C weft_cneg##f(C a) { return weft_cmake##f(-a.re, -a.im); }                      \
    WEFT_FUNCTION C weft_cconj##f(C a) { return weft_cmake##f(a.re, -a.im); }                      \
    WEFT_FUNCTION C weft_cscale##f(C a, R by) { return weft_cmake##f(a.re * by, a.im * by); }      \
    WEFT_FUNCTION R weft_cabs##f(C a) { return WEFT_OF(hypot, f)(a.re, a.im); }                    \
    WEFT_FUNCTION R weft_cabs2##f(C a) { return a.re * a.re + a.im * a.im; }                       \
    WEFT_FUNCTION R weft_carg##f(C a) { return WEFT_OF(atan2, f)(a.im, a.re); }                    \
    /* Nothing is contracted, so a number times its conjugate is exactly real. */                  \
    WEFT_FUNCTION C weft_cmul##f(C a, C b) {                                                       \
        return weft_cmake##f(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);                \
    }                                                                                              \
    WEFT_FUNCTION C weft_cfma##f(C a, C b, C c) {                                                  \
        return weft_cmake##f(WEFT_OF(fma, f)(-a.im, b.im, WEFT_OF(fma, f)(a.re, b.re, c.re)),      \
                             WEFT_OF(fma, f)(a.im, b.re, WEFT_OF(fma, f)(a.re, b.im, c.im)));      \
    }                                                                                              \
    /* Smith's method, which squares nothing. */                                                   \
    WEFT_FUNCTION C weft_cdiv##f(C a, C b) {                                                       \
        const bool turns = WEFT_OF(fabs, f)(b.re) < WEFT_OF(fabs, f)(b.im);                        \
        const R large = turns ? b.im : b.re, small = turns ? -b.re : b.im;                         \
        const R re = turns ? a.im : a.re, im = turns ? -a.re : a.im;                               \
        const R ratio = small / (large == 0 ? (R)1 : large), whole = large + small * ratio;        \
        return weft_cmake##f((re + im * ratio) / whole, (im - re * ratio) / whole);                \
    }

#define WEFT_COMPLEX_FUNCTIONS(C, R, f)                                                            \
    WEFT_FUNCTION C weft_csqrt##f(C a) {                                                           \
        const R x = WEFT_OF(fabs, f)(a.re), y = WEFT_OF(fabs, f)(a.im);                            \
        const R root = x + y > 1 ? (R)0.25f : (R)0x1p30f, scale = root * root;                     \
        const R radius = WEFT_OF(hypot, f)(x * scale, y * scale);                                  \
        const R large = WEFT_OF(sqrt, f)((x * scale + radius) / 2) / root;                         \
        const R small = large == 0 || y / 2 == y ? y : y / (2 * large);                            \
        return weft_cmake##f(a.re < 0 ? small : large,                                             \
                             WEFT_OF(copysign, f)(a.re < 0 ? large : small, a.im));                \
    }                                                                                              \
    WEFT_FUNCTION C weft_cexp##f(C a) {                                                            \
        const R size = WEFT_OF(exp, f)(a.re);                                                      \
        return weft_cmake##f(size * WEFT_OF(cos, f)(a.im),                                         \
                             a.im == 0 ? a.im : size * WEFT_OF(sin, f)(a.im));                     \
    }                                                                                              \
    WEFT_FUNCTION C weft_clog##f(C a) {                                                            \
        return weft_cmake##f(WEFT_OF(log, f)(weft_cabs##f(a)), weft_carg##f(a));                   \
    }                                                                                              \
    /* Small whole powers are products, so that i to the 2 is exactly -1. */                       \
    WEFT_FUNCTION C weft_cpow##f(C a, C b) {                                                       \
        const C one = {1, 0};                                                                      \
        const R count = WEFT_OF(fabs, f)(b.re);                                                    \
        if (b.im == 0 && count < 100 && count == WEFT_OF(floor, f)(count)) {                       \
            C power = one;                                                                         \
            for (int left = (int)count; left > 0; left /= 2, a = weft_cmul##f(a, a))               \
                power = left % 2 ? weft_cmul##f(power, a) : power;                                 \
            return b.re < 0 ? weft_cdiv##f(one, power) : power;                                    \
        }                                                                                          \
        if (a.re == 0 && a.im == 0 && b.re > 0)                                                    \
            return weft_cmake##f(0, 0);                                                            \
        return weft_cexp##f(weft_cmul##f(b, weft_clog##f(a)));                                     \
    }                                                                                              \
    WEFT_FUNCTION C weft_csin##f(C a) {                                                            \
        return weft_cmake##f(WEFT_OF(sin, f)(a.re) * WEFT_OF(cosh, f)(a.im),                       \
                             WEFT_OF(cos, f)(a.re) * WEFT_OF(sinh, f)(a.im));                      \
    }                                                                                              \
    WEFT_FUNCTION C weft_ccos##f(C a) {                                                            \
        return weft_cmake##f(WEFT_OF(cos, f)(a.re) * WEFT_OF(cosh, f)(a.im),                       \
                             -WEFT_OF(sin, f)(a.re) * WEFT_OF(sinh, f)(a.im));                     \
    }                                                                                              \
    /* Kahan's form, which neither cancels nor overflows. */                                       \
    WEFT_FUNCTION C weft_ctanh##f(C a) {                                                           \
        const R t = WEFT_OF(tan, f)(a.im), secant2 = 1 + t * t, x = WEFT_OF(fabs, f)(a.re);        \
        if (x > 20)                                                                                \
            return weft_cmake##f(WEFT_OF(copysign, f)((R)1, a.re),                                 \
                                 4 * t / secant2 * WEFT_OF(exp, f)(-2 * x));                       \
        const R s = WEFT_OF(sinh, f)(a.re), whole = 1 + secant2 * s * s;                           \
        return weft_cmake##f(secant2 * WEFT_OF(sqrt, f)(1 + s * s) * s / whole, t / whole);        \
    }                                                                                              \
    WEFT_FUNCTION C weft_ctan##f(C a) {                                                            \
        const C turned = weft_ctanh##f(weft_cmake##f(a.im, a.re));                                 \
        return weft_cmake##f(turned.im, turned.re);                                                \
    }
// NOLINTEND(bugprone-macro-parentheses)

#ifndef WEFT_NO_FP64
WEFT_COMPLEX_ARITHMETIC(weft_c128, double, )
WEFT_COMPLEX_FUNCTIONS(weft_c128, double, )
#endif
WEFT_COMPLEX_ARITHMETIC(weft_c64, float, f)
WEFT_COMPLEX_FUNCTIONS(weft_c64, float, f)
// clang-format on

#endif
