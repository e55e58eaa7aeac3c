/* Lazy vectors. Write the mathematics line by line; weft fuses the lines into kernels.
 *
 * A weft_vec is a vector, a scalar (one number on the device, which pairs with any length) or an
 * expression. What a constructor makes belongs to the caller, and calls only borrow it. An
 * expression is born floating: the first call that computes with it or reads it consumes it, also
 * when that call fails. Queries never consume. Using a consumed handle is an error. Handles are
 * never const.
 *
 * Results are as if each line ran where it stands. Statements run on weft_current_stream.
 * See docs/vectors.md. */
#ifndef WEFT_VECTOR_H
#define WEFT_VECTOR_H

#include <stdio.h>

#include <weft/runtime.h>

typedef struct weft_vec weft_vec;

/* ---- Making and releasing ---- */

/* A vector of zeros. */
WEFT_API weft_vec *weft_vec_zeros(weft_context *context, weft_type type, int64_t length);

/* A vector with `value` in every element. While recording, only zeros can be made. */
WEFT_API weft_vec *weft_vec_full(weft_context *context, weft_type type, int64_t length,
                                 double value);

/* A copy of `length` elements of host memory. */
WEFT_API weft_vec *weft_vec_from(weft_context *context, weft_type type, int64_t length,
                                 const void *host);

/* A new vector or scalar with the value of `source`, which may be an expression. */
WEFT_API weft_vec *weft_vec_copy(weft_vec *source);

/* A vector over the caller's own device memory, which must outlive it. Touch that memory directly
 * only between weft_acquire and weft_restore, or after releasing the vector. */
WEFT_API weft_vec *weft_vec_wrap(weft_context *context, weft_type type, int64_t length,
                                 void *memory);

/* Elements [first, first + length) of a vector, sharing its memory and keeping it alive. */
WEFT_API weft_vec *weft_vec_view(weft_vec *vector, int64_t first, int64_t length);

/* Elements first, first + step, ... of a vector, `length` of them, sharing its memory and keeping
 * it alive. A negative step goes backwards. */
WEFT_API weft_vec *weft_vec_slice(weft_vec *vector, int64_t first, int64_t length, int64_t step);

/* One element of a vector as a scalar, sharing its memory and keeping it alive. */
WEFT_API weft_vec *weft_vec_element(weft_vec *vector, int64_t index);

/* A scalar on the device. One made while recording is set once, and not by each replay. */
WEFT_API weft_vec *weft_scalar(weft_context *context, weft_type type, double value);

/* Makes a floating expression the caller's, to use many times and then release. Returns it. It
 * adds no owner to what is the caller's already. */
WEFT_API weft_vec *weft_keep(weft_vec *expression);

/* Releases a vector, a scalar or an expression. Pending statements keep what they need. Releasing
 * a wrap waits for the work on it. */
WEFT_API void weft_vec_release(weft_vec *vector);

/* ---- Queries ---- */

/* The length (1 for a scalar), or -1 for a bad handle. */
WEFT_API int64_t weft_vec_length(weft_vec *vector);

/* The type of the elements. A bad handle is a failure, and gives WEFT_F64. */
WEFT_API weft_type weft_vec_type(weft_vec *vector);

/* The context, borrowed. A literal has none, which is a failure. */
WEFT_API weft_context *weft_vec_context(weft_vec *vector);

/* ---- Expressions ---- */

/* Host numbers as floating operands. The macros below make these for you. A literal takes the type
 * of the vector beside it, and one that does not fit an integer type is an error. */
WEFT_API weft_vec *weft_literal(double value);
WEFT_API weft_vec *weft_literal_int(int64_t value);
WEFT_API weft_vec *weft_literal_uint(uint64_t value);
WEFT_API weft_vec *weft_literal_complex(double re, double im);

/* The vector 0, 1, 2, ... and a vector of one value, as expressions that take no memory. */
WEFT_API weft_vec *weft_index(weft_context *context, weft_type type, int64_t length);
WEFT_API weft_vec *weft_constant(weft_context *context, weft_type type, int64_t length,
                                 double value);

/* Element by element. Operands agree in context, type and length. Integers wrap round; a / 0 is 0
 * and a mod 0 is a. The remainder has the sign of `a`. Minimum and maximum pass NaN on. */
WEFT_API weft_vec *weft_add(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_sub(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_mul(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_div(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_mod(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_fma(weft_vec *a, weft_vec *b, weft_vec *c);
WEFT_API weft_vec *weft_minimum(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_maximum(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_neg(weft_vec *a);
WEFT_API weft_vec *weft_abs(weft_vec *a);
WEFT_API weft_vec *weft_floor(weft_vec *a);
WEFT_API weft_vec *weft_ceil(weft_vec *a);

/* These need float or double. */
WEFT_API weft_vec *weft_sqrt(weft_vec *a);
WEFT_API weft_vec *weft_exp(weft_vec *a);
WEFT_API weft_vec *weft_log(weft_vec *a);
WEFT_API weft_vec *weft_sin(weft_vec *a);
WEFT_API weft_vec *weft_cos(weft_vec *a);
WEFT_API weft_vec *weft_tan(weft_vec *a);
WEFT_API weft_vec *weft_tanh(weft_vec *a);
WEFT_API weft_vec *weft_erf(weft_vec *a);
WEFT_API weft_vec *weft_pow(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_atan2(weft_vec *a, weft_vec *b);

/* These need integers. A shift by the type's width or more, or by a negative count, shifts all bits
 * out; a signed integer keeps its sign on the way right. weft_popcount counts the bits that are
 * set. */
WEFT_API weft_vec *weft_bit_and(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_bit_or(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_bit_xor(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_bit_not(weft_vec *a);
WEFT_API weft_vec *weft_left_shift(weft_vec *a, weft_vec *count);
WEFT_API weft_vec *weft_right_shift(weft_vec *a, weft_vec *count);
WEFT_API weft_vec *weft_popcount(weft_vec *a);

/* As in C, but float or double past an integer type's range gives the nearest end, and NaN 0. */
WEFT_API weft_vec *weft_cast(weft_vec *a, weft_type type);

/* Comparisons and logic give 1 or 0, in the operands' type. */
WEFT_API weft_vec *weft_lt(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_le(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_gt(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_ge(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_eq(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_ne(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_and(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_or(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_not(weft_vec *a);
WEFT_API weft_vec *weft_isfinite(weft_vec *a);

/* `a` where `condition`, of any type, is not zero, and `b` elsewhere. Two literals take the
 * condition's type. */
WEFT_API weft_vec *weft_select(weft_vec *condition, weft_vec *a, weft_vec *b);

/* Reductions give a scalar, with the same bits on every run. Sums and dots give a double, an
 * int64_t or a uint64_t, and norms a double. The index of the least or greatest is an int64_t: that
 * of the first NaN, else the lowest of a tie, and -1 for no elements. Sums and dots of complex
 * numbers give a weft_c128, and weft_dot conjugates `a`. */
WEFT_API weft_vec *weft_sum(weft_vec *a);
WEFT_API weft_vec *weft_dot(weft_vec *a, weft_vec *b);
WEFT_API weft_vec *weft_norm(weft_vec *a);
WEFT_API weft_vec *weft_min(weft_vec *a);
WEFT_API weft_vec *weft_max(weft_vec *a);
WEFT_API weft_vec *weft_argmin(weft_vec *a);
WEFT_API weft_vec *weft_argmax(weft_vec *a);

/* Doubles, but the mean of complex numbers is complex; NaN for no elements. The variance is the sum
 * of the squared deviations over length - `ddof`, so 1 estimates it from a sample. It takes two
 * passes, and stays accurate where the mean is far larger than the deviations. */
WEFT_API weft_vec *weft_mean(weft_vec *a);
WEFT_API weft_vec *weft_variance(weft_vec *a, int64_t ddof);

/* ---- Elements from other positions ---- */

/* a[indices[i]]. An index out of range fails the next read or wait, and poisons the result. */
WEFT_API weft_vec *weft_gather(weft_vec *a, weft_vec *indices);

/* a[i + offset], and `fill`, which may be a vector too, where that lies outside. */
WEFT_API weft_vec *weft_shift(weft_vec *a, int64_t offset, weft_vec *fill);

/* a[0] + ... + a[i], in the type of weft_sum. Shift it by -1 for the exclusive form. */
WEFT_API weft_vec *weft_prefix_sum(weft_vec *a);

/* The elements of `a`, in order, where `keep` is not zero. The call waits for the device, so that
 * the length is known on return; it cannot be recorded. */
WEFT_API weft_vec *weft_filter(weft_vec *a, weft_vec *keep);

/* ---- Your own operators ---- */

enum { WEFT_MAX_OPERANDS = 12, WEFT_MAX_RESULTS = 8 };

/* A function in portable C (docs/kernels.md), as text. WEFT_OP makes one, or fill it in yourself;
 * calls copy what they need. A parameter is one of:
 *   type name                      an element of a vector, a scalar or a literal
 *   const WEFT_GLOBAL type *name   a whole vector, to index at will and unchecked
 *   type *name                     a result, if the function is void; it may have up to 8 */
typedef struct weft_op {
    size_t size;
    const char *name;       /* for messages; may be NULL */
    const char *result;     /* "double" */
    const char *parameters; /* "(double x, double y)" */
    const char *body;       /* "{ return x * y; }" */
    const char *helpers;    /* source that goes before it, once in a kernel; may be NULL */
    const char *file;       /* where the compiler's messages point; may be NULL */
    int line;
} weft_op;

/* The operator on each element. Operands have the types of its parameters. */
WEFT_API weft_vec *weft_map_list(const weft_op *op, weft_vec *const *operands, int count);

/* Assigns each result of an operator to its destination, after all operands have been read. */
WEFT_API weft_status weft_map_into_list(const weft_op *op, weft_vec *const *destinations,
                                        int destination_count, weft_vec *const *operands,
                                        int count);

/* Assigns the two results of an operator to `first` and `second`. */
WEFT_API weft_status weft_map_pair_list(const weft_op *op, weft_vec *first, weft_vec *second,
                                        weft_vec *const *operands, int count);

/* a[0] op a[1] op ..., or `identity` for no elements. The operator must be associative.
 * `identity` is no starting value: it may be applied any number of times, so it must change
 * nothing. */
WEFT_API weft_vec *weft_reduce(const weft_op *op, weft_vec *identity, weft_vec *a);

/* The same, faster, for an operator whose operands may also be swapped. */
WEFT_API weft_vec *weft_reduce_commutative(const weft_op *op, weft_vec *identity, weft_vec *a);

/* a[0] op ... op a[i], for an associative operator. */
WEFT_API weft_vec *weft_scan(const weft_op *op, weft_vec *identity, weft_vec *a);

/* ---- Statements ---- */

/* destination = value. A scalar or a literal fills a vector. A failure poisons the destination, and
 * all that is computed from it, until it is overwritten. */
WEFT_API weft_status weft_assign(weft_vec *destination, weft_vec *value);

/* weft_assign in the middle of a chain: gives the stored value as an expression. */
WEFT_API weft_vec *weft_store(weft_vec *destination, weft_vec *value);

/* Assigns first, first + step, first + 2 step, ... All of them must fit an integer type. */
WEFT_API weft_status weft_fill_sequence(weft_vec *vector, double first, double step);

/* Starts the pending statements of the current stream, without waiting for them. */
WEFT_API weft_status weft_flush(weft_context *context);

/* weft_repeat on the current stream: replays while `stop` is zero, so a NaN stops it too. `stop` is
 * tested first, and is a scalar that the recording assigns, not an expression. Reaching `max`
 * rounds is no failure. The WEFT_I64 scalar `count` receives the number of rounds, unless it is
 * NULL. */
WEFT_API weft_status weft_repeat_until(weft_recording *recording, weft_vec *stop, int64_t max,
                                       weft_vec *count);

/* ---- The host's side ---- */

/* One element, converted to or from double. A read evaluates an expression, and waits. */
WEFT_API weft_status weft_get(weft_vec *vector, int64_t index, double *value);
WEFT_API weft_status weft_set(weft_vec *vector, int64_t index, double value);

/* weft_get refuses a complex vector, and this takes any. The macro weft_get chooses it by the type
 * of its pointer. */
WEFT_API weft_status weft_get_complex(weft_vec *vector, int64_t index, weft_c128 *value);

/* All elements, in the vector's own type. The host memory is not used after return. */
WEFT_API weft_status weft_read(weft_vec *vector, void *host);
WEFT_API weft_status weft_write(weft_vec *vector, const void *host);

/* The same, queued on the current stream. The host memory is in use until a wait for it. */
WEFT_API weft_status weft_read_queued(weft_vec *vector, void *host);
WEFT_API weft_status weft_write_queued(weft_vec *vector, const void *host);

/* Prints a line with the message and the elements; of more than 100, only those at the ends. A NULL
 * file is standard output. */
WEFT_API weft_status weft_print(FILE *file, const char *message, weft_vec *vector);

/* ---- Exact integers ---- */

/* A double holds only 53 bits of an integer. These are the calls of the same stem with each number
 * as a literal, which they consume. The macros below send weft_set and the others here. */
WEFT_API weft_vec *weft_vec_full_literal(weft_context *context, weft_type type, int64_t length,
                                         weft_vec *value);
WEFT_API weft_vec *weft_scalar_literal(weft_context *context, weft_type type, weft_vec *value);
WEFT_API weft_vec *weft_constant_literal(weft_context *context, weft_type type, int64_t length,
                                         weft_vec *value);
WEFT_API weft_status weft_fill_sequence_literal(weft_vec *vector, weft_vec *first, weft_vec *step);
WEFT_API weft_status weft_set_literal(weft_vec *vector, int64_t index, weft_vec *value);

/* weft_get without rounding: an element that `value` cannot hold exactly is an error. The macro
 * weft_get chooses these by the type of its pointer. */
WEFT_API weft_status weft_get_int(weft_vec *vector, int64_t index, int64_t *value);
WEFT_API weft_status weft_get_uint(weft_vec *vector, int64_t index, uint64_t *value);

/* ---- Raw memory ---- */

typedef enum weft_access { WEFT_READ = 1, WEFT_WRITE = 2, WEFT_READ_WRITE = 3 } weft_access;

/* Starts the pending work that touches the vector, and gives its device memory and the stream on
 * which that work is queued (`stream` may be NULL). Queue your own work on that stream, or wait for
 * it first. Statements cannot use the vector until weft_restore. A view with a step gives a
 * copy without gaps, which weft_restore copies back. */
WEFT_API weft_status weft_acquire(weft_vec *vector, weft_access access, void **memory,
                                  weft_stream **stream);
WEFT_API weft_status weft_restore(weft_vec *vector);

/* A task's argument: a vector's memory, or with no `access` a plain `value`. */
typedef struct weft_vec_arg {
    weft_vec *vector;
    weft_access access;
    weft_arg value;
} weft_vec_arg;

/* weft_launch on the current stream, in order with the statements on its vectors. For an NDArray
 * parameter, such as a built-in kernel's, a vector is cut into `tasks` equal slices of rank 1. */
WEFT_API weft_status weft_vec_launch(weft_context *context, weft_function *function, int64_t tasks,
                                     const weft_vec_arg *args, int arg_count);

/* ---- Seeing what happened ---- */

typedef struct weft_kernel_report {
    size_t size;
    int index, count;    /* its place among the kernels of the statements that start together */
    int64_t length;      /* of its loop; 0 when all is scalar */
    int loads, stores;   /* vectors that it reads element by element, and that it writes */
    int temporaries;     /* stores that only carry an expression to a later kernel */
    const char *steps;   /* a line for each operation that it fuses */
    const char *reasons; /* a line for each that could not join the kernel before, and why */
    const char *source;
} weft_kernel_report;

/* The report lasts for the call, which must not call weft. */
typedef void (*weft_explainer)(void *user, const weft_kernel_report *report);

/* Has `explainer` called for each fused kernel that the context starts or records. NULL ends that.
 */
WEFT_API weft_status weft_explain(weft_context *context, weft_explainer explainer, void *user);

/* ---- Operators from source that your own compiler checks ---- */

#ifndef WEFT_GLOBAL
#define WEFT_GLOBAL
#define WEFT_RESTRICT __restrict__
#define WEFT_FUNCTION static inline __attribute__((unused))
#define WEFT_UNROLL
#endif

/* At file scope: WEFT_OP(relu, double, (double x), { return x > 0 ? x : 0; })
 * The text is kept as it is written, so it cannot use your macros, variables or functions.
 * relu_on_host is the same function for your own code. */
#define WEFT_OP(name, result, parameters, ...)                                                     \
    WEFT_FUNCTION result name##_on_host parameters __VA_ARGS__ static const weft_op name[1] = {    \
        {sizeof(weft_op), #name, #result, #parameters, #__VA_ARGS__, NULL, __FILE__, __LINE__}};

/* Functions, each after WEFT_FUNCTION, that the operators of WEFT_OP_WITH may call. */
#define WEFT_HELPERS(name, ...) __VA_ARGS__ static const char name[] = #__VA_ARGS__;
#define WEFT_OP_WITH(helpers, name, result, parameters, ...)                                       \
    WEFT_FUNCTION result name##_on_host parameters __VA_ARGS__ static const weft_op name[1] = {    \
        {sizeof(weft_op), #name, #result, #parameters, #__VA_ARGS__, helpers, __FILE__,            \
         __LINE__}};

/* ---- Numbers as operands: weft_mul(x, 2.0) ---- */

/* Define WEFT_NO_OPERAND_MACROS to call the plain functions, with weft_literal on each number. */
#ifndef WEFT_NO_OPERAND_MACROS
static inline weft_vec *weft_same_operand(weft_vec *vector) {
    return vector;
}

static inline weft_vec *weft_c128_operand(weft_c128 value) {
    return weft_literal_complex(value.re, value.im);
}

static inline weft_vec *weft_c64_operand(weft_c64 value) {
    return weft_literal_complex((double)value.re, (double)value.im);
}

// clang-format off
#ifdef __cplusplus
extern "C++" {
#include <array>
#include <type_traits>

template <typename Complex> static inline weft_vec *weft_any_complex(const Complex &a) {
    if constexpr (std::is_same_v<Complex, weft_c128> || std::is_same_v<Complex, weft_c64>)
        return weft_literal_complex(static_cast<double>(a.re), static_cast<double>(a.im));
    else /* std::complex */
        return weft_literal_complex(static_cast<double>(a.real()), static_cast<double>(a.imag()));
}

template <typename Operand> static inline weft_vec *weft_any_operand(Operand a) {
    if constexpr (std::is_class_v<Operand> && !std::is_convertible_v<Operand &, weft_vec *>)
        return weft_any_complex(a);
    else if constexpr (std::is_floating_point_v<Operand>)
        return weft_literal(static_cast<double>(a));
    else if constexpr (std::is_unsigned_v<Operand> && sizeof a == sizeof(uint64_t))
        return weft_literal_uint(a);
    else if constexpr (std::is_integral_v<Operand> || std::is_enum_v<Operand>)
        return weft_literal_int(static_cast<int64_t>(a));
    else
        return weft_same_operand(a);
}

template <typename Number> static inline weft_vec *weft_any_number(const Number &a) {
    if constexpr (std::is_integral_v<Number> && sizeof a == sizeof(uint64_t))
        return weft_any_operand(a);
    else if constexpr (!std::is_constructible_v<double, const Number &> && std::is_class_v<Number>)
        return weft_any_complex(a);
    else
        return weft_literal(static_cast<double>(a));
}

template <typename Pointer>
static inline weft_status weft_any_get(weft_vec *vector, int64_t index, Pointer value) {
    if constexpr (std::is_same_v<Pointer, int64_t *>)
        return weft_get_int(vector, index, value);
    else if constexpr (std::is_same_v<Pointer, uint64_t *>)
        return weft_get_uint(vector, index, value);
    else if constexpr (std::is_same_v<Pointer, weft_c128 *>)
        return weft_get_complex(vector, index, value);
    else if constexpr (std::is_integral_v<Pointer>) /* NULL */
        return weft_get(vector, index, nullptr);
    else
        return weft_get(vector, index, value);
}
}
#define WEFT_OPERAND(a) weft_any_operand(a)
#define WEFT_NUMBER(...) weft_any_number(__VA_ARGS__)
#define WEFT_GETTER(...) weft_any_get
#define WEFT_ARRAY_OF(count, ...) std::array<weft_vec *, count>{{__VA_ARGS__}}.data()
#else
static inline weft_vec *weft_c99_operand(double _Complex value) {
    return weft_literal_complex(__real__ value, __imag__ value);
}
#define WEFT_COMPLEX_OPERANDS                                                     \
    weft_c128: weft_c128_operand, weft_c64: weft_c64_operand,                     \
    double _Complex: weft_c99_operand, float _Complex: weft_c99_operand

/* The operand is spelled once, or the text of nested calls would double at each level. Each copy
 * of it has a name of its own, so that none shadows another. With no default, any other pointer is
 * refused by the compiler, and not taken for a number. */
#define WEFT_OPERAND(a) WEFT_OPERAND_NUMBERED(a, __COUNTER__)
#define WEFT_OPERAND_NUMBERED(a, number) WEFT_OPERAND_NAMED(a, number)
#define WEFT_OPERAND_NAMED(a, number) __extension__({                             \
    __auto_type weft_operand_##number = (a);                                      \
    _Generic(weft_operand_##number, WEFT_COMPLEX_OPERANDS,                        \
        weft_vec *: weft_same_operand, void *: weft_same_operand,                 \
        float: weft_literal, double: weft_literal, long double: weft_literal,     \
        unsigned long: weft_literal_uint, unsigned long long: weft_literal_uint,  \
        bool: weft_literal_int, char: weft_literal_int,                           \
        signed char: weft_literal_int, unsigned char: weft_literal_int,           \
        short: weft_literal_int, unsigned short: weft_literal_int,                \
        int: weft_literal_int, unsigned: weft_literal_int,                        \
        long: weft_literal_int, long long: weft_literal_int)(weft_operand_##number); })
#define WEFT_NUMBER(...) _Generic((__VA_ARGS__), WEFT_COMPLEX_OPERANDS,           \
    long: weft_literal_int, long long: weft_literal_int,                          \
    unsigned long: weft_literal_uint, unsigned long long: weft_literal_uint,      \
    default: weft_literal)(__VA_ARGS__)
#define WEFT_GETTER(...) _Generic((__VA_ARGS__), weft_c128 *: weft_get_complex,   \
    int64_t *: weft_get_int, uint64_t *: weft_get_uint, default: weft_get)
#define WEFT_ARRAY_OF(count, ...) ((weft_vec *const[]){__VA_ARGS__})
#endif
// clang-format on
#define weft_add(a, b) weft_add(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_sub(a, b) weft_sub(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_mul(a, b) weft_mul(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_div(a, b) weft_div(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_mod(a, b) weft_mod(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_pow(a, b) weft_pow(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_atan2(a, b) weft_atan2(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_minimum(a, b) weft_minimum(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_maximum(a, b) weft_maximum(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_lt(a, b) weft_lt(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_le(a, b) weft_le(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_gt(a, b) weft_gt(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_ge(a, b) weft_ge(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_eq(a, b) weft_eq(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_ne(a, b) weft_ne(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_and(a, b) weft_and(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_or(a, b) weft_or(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_bit_and(a, b) weft_bit_and(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_bit_or(a, b) weft_bit_or(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_bit_xor(a, b) weft_bit_xor(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_left_shift(a, b) weft_left_shift(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_right_shift(a, b) weft_right_shift(WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_fma(a, b, c) weft_fma(WEFT_OPERAND(a), WEFT_OPERAND(b), WEFT_OPERAND(c))
#define weft_select(condition, a, b) weft_select(condition, WEFT_OPERAND(a), WEFT_OPERAND(b))
#define weft_assign(destination, value) weft_assign(destination, WEFT_OPERAND(value))
#define weft_store(destination, value) weft_store(destination, WEFT_OPERAND(value))
#define weft_shift(a, offset, fill) weft_shift(a, offset, WEFT_OPERAND(fill))
#define weft_reduce(op, identity, a) weft_reduce(op, WEFT_OPERAND(identity), a)
#define weft_reduce_commutative(op, identity, a)                                                   \
    weft_reduce_commutative(op, WEFT_OPERAND(identity), a)
#define weft_scan(op, identity, a) weft_scan(op, WEFT_OPERAND(identity), a)

/* A 64-bit integer keeps all its bits on its way in and out. */
#define weft_vec_full(context, type, length, ...)                                                  \
    weft_vec_full_literal(context, type, length, WEFT_NUMBER(__VA_ARGS__))
#define weft_scalar(context, type, ...) weft_scalar_literal(context, type, WEFT_NUMBER(__VA_ARGS__))
#define weft_constant(context, type, length, ...)                                                  \
    weft_constant_literal(context, type, length, WEFT_NUMBER(__VA_ARGS__))
#define weft_fill_sequence(vector, first, ...)                                                     \
    weft_fill_sequence_literal(vector, WEFT_NUMBER(first), WEFT_NUMBER(__VA_ARGS__))
#define weft_set(vector, index, ...) weft_set_literal(vector, index, WEFT_NUMBER(__VA_ARGS__))
#define weft_get(vector, index, ...) WEFT_GETTER(__VA_ARGS__)(vector, index, __VA_ARGS__)

/* weft_map(op, x, y, 2.0), weft_map_pair(op, first, second, x, y, 2.0) and
 * weft_map_into(op, (first, second, third), x, y, 2.0). */
#define weft_map(op, ...) weft_map_list(op, WEFT_LIST(__VA_ARGS__))
#define weft_map_pair(op, first, second, ...)                                                      \
    weft_map_pair_list(op, first, second, WEFT_LIST(__VA_ARGS__))
#define weft_map_into(op, destinations, ...)                                                       \
    weft_map_into_list(op, WEFT_LIST destinations, WEFT_LIST(__VA_ARGS__))

#define WEFT_LIST(...)                                                                             \
    WEFT_LIST_OF(WEFT_13TH(__VA_ARGS__, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0), __VA_ARGS__)
#define WEFT_13TH(a, b, c, d, e, f, g, h, i, j, k, l, m, ...) m
#define WEFT_LIST_OF(count, ...) WEFT_LIST_OF_N(count, __VA_ARGS__)
#define WEFT_LIST_OF_N(count, ...) WEFT_ARRAY_OF(count, WEFT_OPERANDS_##count(__VA_ARGS__)), count
#define WEFT_OPERANDS_1(a) WEFT_OPERAND(a)
#define WEFT_OPERANDS_2(a, ...) WEFT_OPERAND(a), WEFT_OPERANDS_1(__VA_ARGS__)
#define WEFT_OPERANDS_3(a, ...) WEFT_OPERAND(a), WEFT_OPERANDS_2(__VA_ARGS__)
#define WEFT_OPERANDS_4(a, ...) WEFT_OPERAND(a), WEFT_OPERANDS_3(__VA_ARGS__)
#define WEFT_OPERANDS_5(a, ...) WEFT_OPERAND(a), WEFT_OPERANDS_4(__VA_ARGS__)
#define WEFT_OPERANDS_6(a, ...) WEFT_OPERAND(a), WEFT_OPERANDS_5(__VA_ARGS__)
#define WEFT_OPERANDS_7(a, ...) WEFT_OPERAND(a), WEFT_OPERANDS_6(__VA_ARGS__)
#define WEFT_OPERANDS_8(a, ...) WEFT_OPERAND(a), WEFT_OPERANDS_7(__VA_ARGS__)
#define WEFT_OPERANDS_9(a, ...) WEFT_OPERAND(a), WEFT_OPERANDS_8(__VA_ARGS__)
#define WEFT_OPERANDS_10(a, ...) WEFT_OPERAND(a), WEFT_OPERANDS_9(__VA_ARGS__)
#define WEFT_OPERANDS_11(a, ...) WEFT_OPERAND(a), WEFT_OPERANDS_10(__VA_ARGS__)
#define WEFT_OPERANDS_12(a, ...) WEFT_OPERAND(a), WEFT_OPERANDS_11(__VA_ARGS__)
#endif

#endif
