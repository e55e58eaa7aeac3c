/* Errors, element types and the conventions that every weft header follows.
 *
 * Errors. A call that fails returns a status other than WEFT_OK, or NULL, and leaves a message for
 * the calling thread. A call given that NULL fails too and keeps the message, so one check after a
 * chain of calls is enough. A failed assignment shows at the next read of its destination. Check
 * every other status: after a refused matrix update or solve, the old values are still there. weft
 * never exits, aborts or prints unasked.
 *
 * Structs that can grow start with `size`. Set it with WEFT_INIT; a field left zero takes its
 * default, and so does every field when a pointer to options is NULL.
 *
 * What a call makes is the caller's, and goes back through the *_release call of its type; a
 * context is closed, and device memory freed. A result that is only borrowed says so. Every
 * *_release call accepts NULL. Objects may be released in any order, also with work queued.
 *
 * The headers are C11 and C++17, for GCC, Clang and compilers that follow their attributes.
 */
#ifndef WEFT_BASE_H
#define WEFT_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define WEFT_API extern "C" __attribute__((visibility("default")))
#else
#define WEFT_API __attribute__((visibility("default")))
#endif

/* weft_solver_options options = {WEFT_INIT(weft_solver_options), .max_iterations = 50};
 * Before C++20, assign the other fields afterwards. */
#if defined(__cplusplus) && __cplusplus < 202002L
#define WEFT_INIT(type) sizeof(type)
#else
#define WEFT_INIT(type) .size = sizeof(type)
#endif

typedef enum weft_status {
    WEFT_OK = 0,
    WEFT_INVALID,       /* a wrong argument, or a call that is not allowed in this state */
    WEFT_NO_MEMORY,     /* on the host or on the device */
    WEFT_NO_DEVICE,     /* the device that was asked for is not there */
    WEFT_UNSUPPORTED,   /* the device cannot do this, or the input is past a stated limit */
    WEFT_BUSY,          /* the resource is reserved, or the work has not ended yet */
    WEFT_COMPILE_ERROR, /* the message holds the compiler's log */
    WEFT_DEVICE_ERROR,  /* the driver refused, or queued work failed */
    WEFT_DEVICE_LOST,   /* a fault ended the device's context, for all who share it */
    WEFT_IO_ERROR,      /* a file could not be read or written */
    WEFT_BAD_FILE,      /* a file's contents are wrong; the message names the line */
    WEFT_NOT_CONVERGED, /* a solver used up its iterations or stopped gaining */
    WEFT_BREAKDOWN,     /* a solver's method cannot go on with this system */
    WEFT_STOPPED        /* a callback asked to stop */
} weft_status;

typedef enum weft_type {
    WEFT_F64 = 0,
    WEFT_F32,
    WEFT_I8,
    WEFT_I16,
    WEFT_I32,
    WEFT_I64,
    WEFT_U8,
    WEFT_U16,
    WEFT_U32,
    WEFT_U64,
    WEFT_C128,
    WEFT_C64
} weft_type;

/* An element of WEFT_C128 and of WEFT_C64, laid out as the complex numbers of C, C++, Fortran and
 * NumPy are. See weft/complex.h. */
typedef struct weft_c128 {
    double re, im;
} weft_c128;
typedef struct weft_c64 {
    float re, im;
} weft_c64;

/* The message of the calling thread's last failure, or "". Valid until its next weft call. */
WEFT_API const char *weft_error(void);

/* The status of the calling thread's last failure. A later success does not clear it. */
WEFT_API weft_status weft_error_status(void);

/* Forgets the calling thread's last failure. */
WEFT_API void weft_error_clear(void);

/* Records a failure as weft's own calls do, and returns `status`. For callbacks, targets and
 * algorithms built on weft. The arguments may point into weft_error(). */
WEFT_API weft_status weft_fail(weft_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The same for a message that is no format, and for languages that cannot call a variadic function.
 * NULL stands for the status's name. */
WEFT_API weft_status weft_fail_message(weft_status status, const char *message);

/* A few words for a status, such as "out of memory". */
WEFT_API const char *weft_status_name(weft_status status);

/* The bytes of one element; 0 when `type` is not a weft_type. */
WEFT_API size_t weft_type_size(weft_type type);

/* The type as C spells it, such as "uint8_t"; "?" when `type` is not a weft_type. */
WEFT_API const char *weft_type_name(weft_type type);

/* The library's version, "major.minor.patch". */
WEFT_API const char *weft_version(void);

#endif
