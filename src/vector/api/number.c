#include "vector/api/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/fpenv.h"
#include "base/status.h"
#include "base/types.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "narrow integers start their word");

static double as_double(wf_number number) {
    if (number.type == WEFT_F64)
        return number.f64;
    return number.type == WEFT_I64 ? (double)number.i64 : (double)number.u64;
}

static float as_float(wf_number number) {
    if (number.type == WEFT_F64)
        return (float)number.f64;
    return number.type == WEFT_I64 ? (float)number.i64 : (float)number.u64;
}

/* Leaves a number that is not whole, or is past 64 bits, as it is. */
static wf_number as_whole(wf_number number) {
    if (number.type != WEFT_F64 || number.f64 != trunc(number.f64))
        return number;
    if (number.f64 >= 0 && number.f64 < 0x1p64)
        return wf_unsigned((uint64_t)number.f64);
    return number.f64 < 0 && number.f64 >= -0x1p63 ? wf_integer((int64_t)number.f64) : number;
}

static bool fits(wf_number whole, weft_type type) {
    if (!wf_type_is_integer(type))
        return false;
    bool is_signed = wf_type_is_signed(type);
    uint64_t highest = UINT64_MAX >> (64 - 8 * weft_type_size(type) + is_signed);
    if (whole.type == WEFT_I64 && whole.i64 < 0)
        return is_signed && ~whole.u64 <= highest;
    return whole.type != WEFT_F64 && whole.u64 <= highest;
}

static weft_status fail_to_fit(wf_number number, weft_type type, const char *caller) {
    char text[32];
    if (number.type == WEFT_F64)
        snprintf(text, sizeof text, fabs(number.f64) < 0x1p53 ? "%.15g" : "%.20g", number.f64);
    else if (number.type == WEFT_I64)
        snprintf(text, sizeof text, "%" PRId64, number.i64);
    else
        snprintf(text, sizeof text, "%" PRIu64, number.u64);
    return weft_fail(WEFT_INVALID, "%s: %s does not fit %s", caller, text, weft_type_name(type));
}

/* Never inlined, so that none of its arithmetic can move out of the default environment. */
__attribute__((noinline)) static weft_status convert(wf_number number, weft_type type,
                                                     const char *caller, uint64_t *bits) {
    WF_DEFAULT_FPENV;
    *bits = 0;
    if (type == WEFT_F64) {
        double value = as_double(number);
        memcpy(bits, &value, sizeof value);
    } else if (type == WEFT_F32) {
        float value = as_float(number);
        memcpy(bits, &value, sizeof value);
    } else {
        number = as_whole(number);
        if (!fits(number, type))
            return fail_to_fit(number, type, caller);
        *bits = number.u64;
    }
    return WEFT_OK;
}

/* The usual literals need no rounding, which spares a statement the change of environment. */
weft_status wf_number_encode(wf_number number, weft_type type, const char *caller, uint64_t *bits) {
    if (number.type == WEFT_C128 && !wf_type_is_complex(type))
        return weft_fail(WEFT_INVALID, "%s: a complex number does not fit %s; see weft_real",
                         caller, weft_type_name(type));
    number.type = wf_real_type(number.type);
    type = wf_real_type(type);
    if (type == WEFT_F64 && number.type == WEFT_I64 && number.i64 == (int32_t)number.i64)
        number = wf_real((int32_t)number.i64);
    bool is_ready = number.type == WEFT_F64 ? type == WEFT_F64 : fits(number, type);
    if (!is_ready)
        return convert(number, type, caller, bits);
    *bits = number.u64;
    return WEFT_OK;
}

weft_status wf_number_store(wf_number number, weft_type type, const char *caller, void *element) {
    uint64_t bits = 0;
    size_t size = weft_type_size(wf_real_type(type));
    WF_TRY(wf_number_encode(number, type, caller, &bits));
    memcpy(element, &bits, size);
    if (!wf_type_is_complex(type))
        return WEFT_OK;
    return wf_number_store(wf_real(number.imaginary), wf_real_type(type), caller,
                           (char *)element + size);
}

__extension__ typedef __int128 wide_integer;

static wide_integer widen(wf_number whole) {
    return whole.type == WEFT_I64 ? (wide_integer)whole.i64 : (wide_integer)whole.u64;
}

weft_status wf_number_fit_sequence(wf_number *first, wf_number *step, int64_t length,
                                   weft_type type, const char *caller) {
    WF_DEFAULT_FPENV;
    if (first->type == WEFT_C128 || step->type == WEFT_C128)
        return weft_fail(WEFT_INVALID, "%s: a complex number does not fit %s", caller,
                         weft_type_name(type));
    *first = as_whole(*first);
    *step = as_whole(*step);
    if (!fits(*first, type))
        return fail_to_fit(*first, type, caller);
    if (step->type == WEFT_F64)
        return fail_to_fit(*step, type, caller);
    wide_integer last = widen(*first) + widen(*step) * (length - (length > 0));
    if (last < INT64_MIN || last > UINT64_MAX)
        return weft_fail(WEFT_INVALID, "%s: the last term does not fit %s", caller,
                         weft_type_name(type));
    wf_number end = last < 0 ? wf_integer((int64_t)last) : wf_unsigned((uint64_t)last);
    if (!fits(end, type))
        return fail_to_fit(end, type, caller);
    first->type = step->type = WEFT_I64;
    return WEFT_OK;
}

wf_number wf_number_decode(const void *element, weft_type type) {
    if (wf_type_is_complex(type)) {
        weft_type part = wf_real_type(type);
        const char *second = (const char *)element + weft_type_size(part);
        return (wf_number){.type = WEFT_C128,
                           .f64 = wf_number_decode(element, part).f64,
                           .imaginary = wf_number_decode(second, part).f64};
    }
    if (type == WEFT_F32) {
        WF_DEFAULT_FPENV;
        float value;
        memcpy(&value, element, sizeof value);
        return wf_real(value);
    }
    wf_number number = {.type = wf_sum_type(type), .u64 = 0};
    size_t size = weft_type_size(type);
    memcpy(&number.u64, element, size);
    if (number.type == WEFT_I64) {
        uint64_t sign = (uint64_t)1 << (8 * size - 1);
        number.u64 = (number.u64 ^ sign) - sign;
    }
    return number;
}
