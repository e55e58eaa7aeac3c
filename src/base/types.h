/* All that the library knows of each weft_type. Ask here, and never infer from the enum's order. */
#ifndef WEFT_BASE_TYPES_H
#define WEFT_BASE_TYPES_H

#include <weft/base.h>

typedef enum wf_type_kind {
    WF_KIND_NONE, /* not a weft_type */
    WF_KIND_REAL,
    WF_KIND_SIGNED,
    WF_KIND_UNSIGNED,
    WF_KIND_COMPLEX
} wf_type_kind;

typedef struct wf_type_traits {
    const char *name;    /* in C, and in kernels */
    const char *pointer; /* the type of a kernel's parameter that points to constant elements */
    size_t size;
    wf_type_kind kind;
    weft_type sum;                /* the type in which elements are summed */
    const char *lowest, *highest; /* as a kernel spells them */
    int digits;                   /* of a floating type: the decimal digits that it always keeps */
} wf_type_traits;

/* A row for each of the types, which are numbered from 0. */
extern const wf_type_traits wf_types[], wf_no_type;
extern const unsigned wf_type_count;

static inline const wf_type_traits *wf_traits_of(weft_type type) {
    return (unsigned)type < wf_type_count ? &wf_types[type] : &wf_no_type;
}

static inline bool wf_type_is_real(weft_type type) {
    return wf_traits_of(type)->kind == WF_KIND_REAL;
}

static inline bool wf_type_is_complex(weft_type type) {
    return type == WEFT_C128 || type == WEFT_C64;
}

static inline bool wf_type_is_floating(weft_type type) {
    return wf_type_is_real(type) || wf_type_is_complex(type);
}

/* The type of a complex type's parts; any other type itself. */
static inline weft_type wf_real_type(weft_type type) {
    return type == WEFT_C128 ? WEFT_F64 : type == WEFT_C64 ? WEFT_F32 : type;
}

static inline bool wf_type_is_signed(weft_type type) {
    return wf_traits_of(type)->kind == WF_KIND_SIGNED;
}

static inline bool wf_type_is_integer(weft_type type) {
    wf_type_kind kind = wf_traits_of(type)->kind;
    return kind == WF_KIND_SIGNED || kind == WF_KIND_UNSIGNED;
}

static inline weft_type wf_sum_type(weft_type type) {
    return wf_traits_of(type)->sum;
}

#endif
