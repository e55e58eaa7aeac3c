#include "io/forms/npy.h"

#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "io/decimal.h"
#include "io/forms/forms.h"

/* NumPy itself reads no longer header unless it is told to. */
enum { MOST_HEADER_BYTES = 10000 };

static weft_status refuse_header(void) {
    return weft_fail(WEFT_BAD_FILE, "the header of NumPy's array is damaged");
}

/* The header is a Python dictionary of three keys. This gives "" where one is missing. */
static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool parse_type(const char *text, wf_element *type) {
    *type = (wf_element){.kind = 'V'};
    if (*text == '[')
        return true;
    if (!*text || !strchr("<>|", *text) || !text[1])
        return false;
    long size = strtol(text + 2, NULL, 10);
    *type =
        (wf_element){text[1], (int16_t)(size > 0 && size <= INT16_MAX ? size : 0), *text == '>'};
    if (type->kind == 'b')
        type->kind = 'u';
    return true;
}

static bool parse_shape(const char *text, wf_npy *array) {
    if (*text++ != '(')
        return false;
    for (text += strspn(text, " "); wf_is_digit(*text); array->rank++) {
        char *end = NULL;
        int64_t side = strtoll(text, &end, 10);
        if (__builtin_mul_overflow(array->count, side, &array->count))
            return false;
        if (array->rank < WF_NPY_RANK)
            array->shape[array->rank] = side;
        text = end + strspn(end, "L, "); /* Python 2 wrote 6L */
    }
    return *text == ')';
}

weft_status wf_npy_read_header(wf_source from, wf_npy *array) {
    *array = (wf_npy){.shape = {1, 1, 1}, .count = 1};
    char start[8], header[MOST_HEADER_BYTES + 1];
    WF_TRY(from.read(from.state, start, sizeof start));
    if (memcmp(start, "\x93NUMPY", 6) != 0)
        return refuse_header();
    if (start[6] < 1 || start[6] > 3)
        return weft_fail(WEFT_UNSUPPORTED, "version %d of the .npy format is not supported",
                         (unsigned char)start[6]);
    wf_element length_type = {'u', start[6] == 1 ? 2 : 4, false};
    int64_t length = 0;
    WF_TRY(wf_read_integers(from, length_type, 1, &length));
    if (length > MOST_HEADER_BYTES)
        return refuse_header();
    WF_TRY(from.read(from.state, header, (size_t)length));
    header[length] = '\0';
    array->header_bytes = (int64_t)sizeof start + length_type.size + length;
    const char *order = value_of(header, "fortran_order");
    array->is_fortran_order = strncmp(order, "True", 4) == 0;
    if (!parse_type(value_of(header, "descr"), &array->type) ||
        (!array->is_fortran_order && strncmp(order, "False", 5) != 0) ||
        !parse_shape(value_of(header, "shape"), array))
        return refuse_header();
    return WEFT_OK;
}

static bool is_real(wf_element type) {
    if (type.kind != 'f' && type.kind != 'i' && type.kind != 'u')
        return false;
    return type.size == 4 || type.size == 8 ||
           (type.kind != 'f' && (type.size == 1 || type.size == 2));
}

weft_status wf_npy_check_type(const wf_npy *array) {
    wf_element type = array->type;
    if (is_real(type) || (type.kind == 'c' && (type.size == 8 || type.size == 16)))
        return WEFT_OK;
    switch (type.kind) {
    case 'c':
        return weft_fail(WEFT_UNSUPPORTED,
                         "complex%d is not supported: save the array as complex128", 8 * type.size);
    case 'f':
        return weft_fail(WEFT_UNSUPPORTED, "float%d is not supported: save the array as float64",
                         8 * type.size);
    case 'O':
        return weft_fail(WEFT_BAD_FILE, "the array holds pickled Python objects: save a sparse "
                                        "matrix with scipy.sparse.save_npz");
    case 'V':
        return weft_fail(WEFT_BAD_FILE, "the array holds records: save just one of their fields");
    default:
        return weft_fail(WEFT_BAD_FILE, "the array holds text or times, and no numbers");
    }
}

static weft_status check_length(const wf_npy *array, int64_t bytes) {
    WF_TRY(wf_check_held(array->count, array->type.size, bytes - array->header_bytes));
    if (array->header_bytes + array->count * array->type.size < bytes)
        return weft_fail(WEFT_BAD_FILE, "more data follows NumPy's array: the file is damaged, or "
                                        "several arrays were saved to it");
    return WEFT_OK;
}

weft_status wf_npy_set_size(wf_contents *c, const wf_npy *array) {
    if (array->rank > 2)
        return weft_fail(WEFT_BAD_FILE, "the array has %d dimensions, and not 1 or 2", array->rank);
    WF_TRY(array->type.kind == 'c' ? wf_contents_set_complex(c) : WEFT_OK);
    return wf_contents_set_size(c, WF_ARRAY, array->shape[0], array->shape[1], 0);
}

static weft_status read_file(wf_contents *c, wf_binary *binary) {
    wf_npy array;
    WF_TRY(wf_npy_read_header(wf_binary_source(binary), &array));
    WF_TRY(wf_npy_check_type(&array));
    WF_TRY(check_length(&array, binary->size));
    WF_TRY(wf_npy_set_size(c, &array));
    return wf_read_array(c, wf_binary_source(binary), array.type, !array.is_fortran_order);
}

weft_status wf_read_npy(wf_contents *c) {
    WF_TRY(wf_contents_check_whole(c));
    return wf_with_binary(c, read_file);
}
