/* Matrix Market files, lists of numbers, tables and gzip. */
#include <math.h>
#include <stdio.h>
#include <zlib.h>

#include "csr/compare.h"
#include "io/decimal.h"
#include "reading.h"

#define BANNER "%%MatrixMarket matrix "
#define NUMBER_WORDS                                                                               \
    "e308|e-324|D+|-100|+308|inf|infinity|nan|.|-|00000000|99999999|9007199254740993"
#define MARKET_WORDS                                                                               \
    NUMBER_WORDS "|%%MatrixMarket|matrix|vector|coordinate|array|real|integer|pattern|complex|"    \
                 "general|symmetric|skew-symmetric|hermitian|\r\n|\n%|# |2147483647|\xef\xbb\xbf"

static void check_vector(const char *path, const weft_csr *csr) {
    double *values = NULL;
    int64_t count = 0;
    bool is_vector = was_read(weft_numbers_read(path, &values, &count));
    assert_int_equal(is_vector, csr->rows == 1 || csr->cols == 1);
    assert_int_equal(count, is_vector ? csr->rows * csr->cols : 0);
    for (int64_t k = 0; k < count && k < 99; k++)
        assert_near(values[k], entry_at(csr, k / csr->cols, k % csr->cols), 0);
    weft_numbers_release(values);
}

FUZZ(market, MARKET_WORDS,
     SEED(BANNER "coordinate real general\n% note\n2 3 3\n2 3 1.5\n1 1 -2e3\n2 3 nan\n"),
     SEED(BANNER "coordinate pattern symmetric\r\n3 3 2\r\n3 1\r\n2 2 % end"),
     SEED(BANNER "coordinate integer skew-symmetric\n3 3 2\n3 1 5\n2 2 0\n"),
     SEED(BANNER "array real general\n2 2\n1 2\n3\n4\n"),
     SEED(BANNER "array real skew-symmetric\n3 3\n1\n2\n3\n"),
     SEED(BANNER "coordinate complex hermitian\n2 2 2\n1 1 1 0\n2 1 3 -4\n"),
     SEED(BANNER "array complex hermitian\n2 2\n1 0\n2 1\n3 0\n"),
     SEED(BANNER "array real symmetric\n2 2\n1\n2\n3\n"),
     SEED("%%MatrixMarket vector coordinate real\n4 2\n2 8\n2 .5\n"),
     SEED(BANNER "coordinate real general\n%%AMGX sorted\n2e0 2 1\n1.0 2.e0 0.1-100\n"),
     SEED(BANNER "coordinate real general\n2000000000 1 1\n1 1 1\n")) {
    const char *path = file_holding(text, count);
    weft_csr *csr = read_and_scan(path);
    if (csr && strncmp(text, BANNER, strlen(BANNER)) == 0 && !strchr(text, '('))
        check_vector(path, csr);
    weft_csr_release(csr);
}

/* strtod, with Fortran's exponents: D for E, or no letter before three digits. */
static double reference_number(char *text, char **end) {
    for (char *at = text; *at > ' '; at++)
        if (*at == 'd' || *at == 'D')
            *at = 'e';
    double value = strtod(text, end);
    char *sign = *end, *whole = NULL;
    int length = (int)(sign - text);
    if (!memchr(text, '.', (size_t)length) || strspn(text, "+-.0123456789") < (size_t)length ||
        (*sign != '+' && *sign != '-') || strspn(sign + 1, "0123456789.") != 3 ||
        strspn(sign + 1, "0123456789") != 3 || sign[1] == '0')
        return value;
    assert_true(asprintf(&whole, "%.*se%.4s", length, text, sign) > 0);
    value = strtod(whole, NULL);
    free(whole);
    *end += 4;
    return value;
}

FUZZ(numbers, MARKET_WORDS "|,|;|\t|\"|NA|---", SEED(",0\n0,1.5\n1,-2\n"),
     SEED("Last\r\n1,5\r\n\"7\"\r\n"), SEED("a;b;c\n1;2,5;3"), SEED("\t0\n0\t5\n1\t6\n"),
     SEED("0 5\n1 6\n"), SEED("1 -2.5\t3e2\r\n\n4D-1 inf\n"), SEED("% list\n1,5\n"),
     SEED(BANNER "array real general\n1 2\n7 8\n")) {
    double *values = NULL;
    int64_t length = 0;
    if (!was_read(weft_numbers_read(file_holding(text, count), &values, &length))) {
        assert_true(!values && length == 0);
        return;
    }
    bool is_bare_list = strspn(text, "0123456789+-.eEdDinfatyINFATY \t\r\n") == count;
    char *first = text + strspn(text, " \t\r\n"), *after = first;
    if (is_bare_list)
        reference_number(first, &after);
    is_bare_list &= after > first && *after <= ' ' && !strstr(text, "\t0"); /* else a heading */
    for (int64_t k = 0; is_bare_list && k < length; k++) {
        text += strspn(text, " \t\r\n");
        assert_true(*text);
        assert_near(values[k], reference_number(text, &text), 0);
    }
    assert_true(!is_bare_list || !text[strspn(text, " \t\r\n")]);
    weft_numbers_release(values);
}

FUZZ(points, MARKET_WORDS "|,|;|\t|\"|x|y|z|1,234", SEED("0 1.5 2\n# note\n3 4e1 5\n"),
     SEED("Mesh\r\nid;Y (m);x\r\n1;\"1,5\";2\r\n;;\r\n"), SEED(",1.5,2,\n,3,4"),
     SEED(BANNER "array real general\n2 2\n1 2 3 4\n")) {
    enum { MOST = 40 };
    double *values = NULL;
    int64_t points = 0;
    int32_t dimensions = 0;
    const char *path = file_holding(text, count);
    if (!was_read(weft_points_read(path, MOST, &values, &points, &dimensions))) {
        assert_true(!values && points == 0);
        return;
    }
    assert_in_range(points, 1, MOST);
    assert_in_range(dimensions, 1, 3);
    for (int64_t k = 0; k < points * dimensions; k++)
        assert_true(isfinite(values[k]));
    weft_numbers_release(values);
}

FUZZ(decimal, NUMBER_WORDS, SEED("-1.5e10"), SEED("2.2250738585072011e-308"),
     SEED("1.7976931348623158D+308"), SEED("9007199254740993.00000000000000000001"),
     SEED("0.000000000000000000000000000012345678901234567890123"), SEED("+Infinity"),
     SEED("0.25-310")) {
    char *padded = calloc(count + 1 + WF_SCAN_PADDING, 1);
    assert_non_null(padded);
    memcpy(padded, text, count);
    assert_ok(wf_decimal_prepare());
    double value = 0;
    const char *end = wf_scan_number(padded, &value);
    ptrdiff_t length = end ? end - padded : 0;
    assert_memory_equal(padded, text, count);
    free(padded);

    /* strtod also takes leading spaces, hexadecimal and nan(...). */
    text[strcspn(text, " \t\n\v\f\rxX(")] = '\0';
    char *expected_end = NULL;
    double expected = reference_number(text, &expected_end);
    assert_int_equal(length, expected_end - text);
    if (length > 0)
        assert_int_equal(bits_of(value), bits_of(expected));
}

/* The first two bytes say where and how to damage the compressed form of the rest. */
FUZZ(gzip, MARKET_WORDS, SEED("\0\0" BANNER "array real general\n2 1\n1.25\n2\n"),
     SEED("\x30\x04" BANNER "coordinate real symmetric\n2 2 2\n1 1 1\n2 1 7")) {
    if (count < 2 || text[2] == '\x1f')
        return;
    weft_csr *plain = read_matrix(file_holding(text + 2, count - 2));
    z_stream stream = {.next_in = (Bytef *)text + 2, .avail_in = (uInt)count - 2};
    assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, 16 + 9, 1, Z_DEFAULT_STRATEGY), Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, count);
    Bytef *packed = stream.next_out = malloc(stream.avail_out);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    packed[(uint8_t)text[0] % stream.total_out] ^= (uint8_t)text[1];
    weft_csr *inflated = read_matrix(file_holding(packed, stream.total_out));
    if (inflated || (plain && !text[1]))
        assert_same_csr(inflated, plain);
    deflateEnd(&stream);
    free(packed);
    weft_csr_release(inflated);
    weft_csr_release(plain);
}
