/* The lines of entries. Each take_* returns the start of the next word, or NULL after a failure. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "io/decimal.h"
#include "io/market.h"

#define COLD __attribute__((cold, noinline))

/* numpy.savetxt and MATLAB's save write indices as floats. */
static __attribute__((noinline)) char *take_odd_index(char *word, const char *what, int64_t count,
                                                      int32_t *index) {
    double value = 0;
    char *end = wf_scan_number(word, &value);
    if (wf_ends_line(word)) {
        weft_fail(WEFT_BAD_FILE, "the entry lacks its %s", what);
    } else if (!end || !wf_ends_word(*end)) {
        weft_fail(WEFT_BAD_FILE, "the %s %s is not a whole number", what, wf_quote(word).text);
    } else if (value < 1 || value > (double)count) {
        weft_fail(WEFT_BAD_FILE, "the %s %s is out of range: %ss run from 1 to %" PRId64, what,
                  wf_quote(word).text, what, count);
    } else if (wf_check_float_index(word, (size_t)(end - word), value, what) == WEFT_OK) {
        *index = (int32_t)value - 1;
        return wf_skip_blanks(end);
    }
    return NULL;
}

static inline char *take_index(char *word, const char *what, int64_t count, int32_t *index) {
    char *end = word + (*word == '+');
    uint32_t leading = 0;
    end += wf_scan_eight(end, &leading);
    int64_t number = leading;
    for (; wf_is_digit(*end) && number <= count; end++)
        number = number * 10 + (*end - '0');
    if (__builtin_expect(number < 1 || number > count || !wf_ends_word(*end), 0))
        return take_odd_index(word, what, count, index);
    *index = (int32_t)(number - 1);
    return wf_skip_blanks(end);
}

static COLD char *refuse_value(const char *word) {
    if (wf_ends_line(word))
        weft_fail(WEFT_BAD_FILE, "the entry lacks its value");
    else if (memchr(word, ',', wf_word_length(word)))
        weft_fail(WEFT_BAD_FILE,
                  "%s has a comma: write a decimal point, and spaces or new lines between numbers",
                  wf_quote(word).text);
    else
        weft_fail(WEFT_BAD_FILE, "%s is not a number", wf_quote(word).text);
    return NULL;
}

static inline char *take_value(const wf_market_header *header, char *word, double *value) {
    char *end = wf_scan_number(word, value);
    if (!end || !wf_ends_word(*end))
        return refuse_value(word);
    if (header->field == WF_INTEGER && *value != trunc(*value)) {
        weft_fail(WEFT_BAD_FILE, "%s is not a whole number, but the banner says integer",
                  wf_quote(word).text);
        return NULL;
    }
    return wf_skip_blanks(end);
}

/* Both parts of a complex value stand on one line. */
static inline char *take_parts(const wf_market_header *header, char *text, const wf_triplets *to) {
    text = take_value(header, text, to->values + to->count);
    if (!text || header->field != WF_COMPLEX)
        return text;
    if (!wf_ends_line(text))
        return take_value(header, text, to->imag + to->count);
    weft_fail(WEFT_BAD_FILE, "the entry lacks its imaginary part, and the banner says complex");
    return NULL;
}

weft_status wf_market_check_diagonal(const wf_market_header *header, double re, double *im) {
    if (header->symmetry == WF_SKEW && (re != 0 || (im && *im != 0)))
        return weft_fail(WEFT_BAD_FILE, "a skew-symmetric matrix has only zeros on its diagonal");
    if (header->symmetry != WF_HERMITIAN || !im)
        return WEFT_OK;
    if (fabs(*im) > 4 * FLT_EPSILON * fabs(re))
        return weft_fail(WEFT_BAD_FILE,
                         "a Hermitian matrix has a real diagonal, but this one has %g%+gi: it may "
                         "be complex symmetric",
                         re, *im);
    *im = isnan(*im) ? *im : 0;
    return WEFT_OK;
}

static inline char *take_entry(const wf_market_header *header, char *text, const wf_triplets *to) {
    int32_t *row = to->row + to->count;
    int32_t *col = to->col + to->count;
    double *value = to->values + to->count;
    *col = 0;
    *value = 1;
    text = take_index(text, "row", header->rows, row);
    if (text && !header->one_index)
        text = take_index(text, "column", header->cols, col);
    if (text && header->field != WF_PATTERN)
        text = take_parts(header, text, to);
    if (text && !wf_ends_line(text)) {
        weft_fail(WEFT_BAD_FILE, "%s follows a whole entry%s", wf_quote(text).text,
                  header->field == WF_PATTERN ? ": a pattern has no values" : "");
        return NULL;
    }
    bool is_bound = header->symmetry == WF_SKEW || header->symmetry == WF_HERMITIAN;
    if (text && is_bound && *row == *col &&
        wf_market_check_diagonal(header, *value, to->imag ? to->imag + to->count : NULL) != WEFT_OK)
        return NULL;
    return text;
}

weft_status wf_market_refuse_length(int64_t most) {
    return weft_fail(WEFT_UNSUPPORTED, "the vector has more numbers than the %" PRId64 " expected",
                     most);
}

static COLD weft_status refuse_surplus(const wf_market_header *header) {
    if (header->format == WF_PLAIN_LIST) {
        weft_status status = wf_market_refuse_length(header->entries);
        if (header->starts_with_zero)
            weft_fail(status, "%s: if its first line, 0, is pandas' name for the column, remove it",
                      weft_error());
        return status;
    }
    return weft_fail(WEFT_BAD_FILE, "too many entries: the size line promises %" PRId64,
                     header->entries);
}

weft_status wf_market_parse(const wf_market_header *header, const wf_line_block *block,
                            int64_t most, wf_triplets *triplets, int64_t *lines) {
    /* Copies, which the stores cannot alias. */
    const wf_market_header h = *header;
    wf_triplets to = *triplets;
    to.count = *lines = 0;
    to.shape = (wf_list_shape){0};
    const char *end = block->data + block->length;
    const char *line = block->data;
    int64_t before_line = 0;
    for (char *text = block->data; text < end;) {
        text = wf_skip_blanks(text);
        if (wf_ends_line(text)) {
            if (h.format == WF_PLAIN_LIST)
                wf_list_shape_add_line(&to.shape, line, to.count - before_line);
            line = text = (*text == '\n' ? text : (char *)rawmemchr(text, '\n')) + 1;
            before_line = to.count;
            ++*lines;
            continue;
        }
        text = h.format == WF_COORDINATE ? take_entry(&h, text, &to) : take_parts(&h, text, &to);
        if (!text || to.count == most) {
            triplets->count = to.count;
            return text ? refuse_surplus(header) : WEFT_BAD_FILE;
        }
        to.count++;
    }
    *triplets = to;
    return WEFT_OK;
}
