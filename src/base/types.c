#include "base/types.h"

#include <float.h>

#include <weft/complex.h>

#define ROW(type, ...)                                                                             \
    { #type, "const WEFT_GLOBAL " #type " *", sizeof(type), __VA_ARGS__ }

const wf_type_traits wf_types[] = {
    [WEFT_F64] = ROW(double, WF_KIND_REAL, WEFT_F64, "-INFINITY", "INFINITY", DBL_DIG),
    [WEFT_F32] = ROW(float, WF_KIND_REAL, WEFT_F64, "-INFINITY", "INFINITY", FLT_DIG),
    [WEFT_I8] = ROW(int8_t, WF_KIND_SIGNED, WEFT_I64, "INT8_MIN", "INT8_MAX", 0),
    [WEFT_I16] = ROW(int16_t, WF_KIND_SIGNED, WEFT_I64, "INT16_MIN", "INT16_MAX", 0),
    [WEFT_I32] = ROW(int32_t, WF_KIND_SIGNED, WEFT_I64, "INT32_MIN", "INT32_MAX", 0),
    [WEFT_I64] = ROW(int64_t, WF_KIND_SIGNED, WEFT_I64, "INT64_MIN", "INT64_MAX", 0),
    [WEFT_U8] = ROW(uint8_t, WF_KIND_UNSIGNED, WEFT_U64, "0", "UINT8_MAX", 0),
    [WEFT_U16] = ROW(uint16_t, WF_KIND_UNSIGNED, WEFT_U64, "0", "UINT16_MAX", 0),
    [WEFT_U32] = ROW(uint32_t, WF_KIND_UNSIGNED, WEFT_U64, "0", "UINT32_MAX", 0),
    [WEFT_U64] = ROW(uint64_t, WF_KIND_UNSIGNED, WEFT_U64, "0", "UINT64_MAX", 0),
    [WEFT_C128] = ROW(weft_c128, WF_KIND_COMPLEX, WEFT_C128, NULL, NULL, DBL_DIG),
    [WEFT_C64] = ROW(weft_c64, WF_KIND_COMPLEX, WEFT_C128, NULL, NULL, FLT_DIG),
};
const unsigned wf_type_count = sizeof wf_types / sizeof *wf_types;
const wf_type_traits wf_no_type = {.name = "?"};

size_t weft_type_size(weft_type type) {
    return wf_traits_of(type)->size;
}

const char *weft_type_name(weft_type type) {
    return wf_traits_of(type)->name;
}

bool weft_type_is_complex(weft_type type) {
    return wf_type_is_complex(type);
}

weft_type weft_type_real(weft_type type) {
    return wf_real_type(type);
}

weft_type weft_type_complex(weft_type type) {
    return wf_real_type(type) == WEFT_F32 || weft_type_size(type) <= 2 ? WEFT_C64 : WEFT_C128;
}

const char *weft_version(void) {
    return WEFT_VERSION;
}
