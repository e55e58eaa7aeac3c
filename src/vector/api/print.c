/* Printing vectors. */
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>

#include "base/fpenv.h"
#include "vector/api/call.h"

/* A longer vector shows only its ends. */
enum { MOST_SHOWN = 100, SHOWN_AT_EACH_END = 8 };

static bool reads_back(const char *digits, double value, weft_type type) {
    return type == WEFT_F32 ? strtof(digits, NULL) == value : strtod(digits, NULL) == value;
}

static void write_number(wf_text *text, wf_number number, weft_type type) {
    WF_DEFAULT_FPENV;
    if (number.type == WEFT_C128) {
        write_number(text, wf_real(number.f64), wf_real_type(type));
        wf_text_append(text, __builtin_signbit(number.imaginary) ? "" : "+");
        write_number(text, wf_real(number.imaginary), wf_real_type(type));
        wf_text_append(text, "i");
    } else if (number.type == WEFT_I64) {
        wf_text_printf(text, "%" PRId64, number.i64);
    } else if (number.type == WEFT_U64) {
        wf_text_printf(text, "%" PRIu64, number.u64);
    } else {
        char digits[32];
        int precision = wf_traits_of(type)->digits;
        do
            snprintf(digits, sizeof digits, "%.*g", precision, number.f64);
        while (precision++ < 17 && !reads_back(digits, number.f64, type));
        wf_text_append(text, digits);
    }
}

static void write_elements(wf_call *call, wf_text *text, wf_buffer *buffer) {
    wf_text_append(text, buffer->scalar && buffer->length == 1 ? "" : "[");
    for (int64_t i = 0; i < buffer->length; i++) {
        if (buffer->length > MOST_SHOWN && i == SHOWN_AT_EACH_END) {
            i = buffer->length - SHOWN_AT_EACH_END;
            wf_text_append(text, ", ...");
        }
        wf_number number;
        if (!wf_call_get(call, buffer, i, &number))
            return;
        wf_text_append(text, !i                                                ? ""
                             : buffer->columns > 1 && i % buffer->columns == 0 ? "; "
                                                                               : ", ");
        write_number(text, number, buffer->type);
    }
    wf_text_append(text, buffer->scalar && buffer->length == 1 ? "" : "]");
    if (buffer->length > MOST_SHOWN)
        wf_text_printf(text, " (%" PRId64 " elements)", buffer->length);
}

weft_status weft_print(FILE *file, const char *message, weft_vec *vector) {
    wf_call call;
    wf_text text = {0};
    wf_call_begin(&call, __func__, NULL, &vector, 1);
    wf_buffer *buffer = wf_call_materialise(&call, wf_call_buffer(&call, 0), WEFT_READ);
    /* A decimal comma would run into the commas between elements. */
    locale_t plain = buffer ? newlocale(LC_ALL_MASK, "C", (locale_t)0) : (locale_t)0;
    text.failed = buffer && !plain;
    if (plain) {
        locale_t previous = uselocale(plain);
        write_elements(&call, &text, buffer);
        uselocale(previous);
        freelocale(plain);
    }
    wf_call_ok(&call, wf_text_status(&text));
    weft_status status = wf_call_end(&call);
    if (status == WEFT_OK && fprintf(file ? file : stdout, "%s%s%s\n", message ? message : "",
                                     message && *message ? " " : "", wf_text_string(&text)) < 0)
        status = weft_fail(WEFT_IO_ERROR, "weft_print: cannot write to the file");
    wf_text_free(&text);
    return status;
}
