/* The banner and the size line. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/setting.h"
#include "base/status.h"
#include "base/util.h"
#include "io/decimal.h"
#include "io/market.h"

/* A place costs memory even when it is empty: 8 bytes in a vector, and as a row or a column about
 * 64, for its start and its elements of a solver's vectors. */
enum { ELEMENT_BYTES = 8, ROW_BYTES = 64, PLACES_AN_ENTRY = 16, EMPTY_BYTES = 64 << 20 };

/* What a word of the banner may be. */
typedef struct choice {
    const char *word;
    int meaning;
} choice;

static const choice objects[] = {{"matrix", false}, {"vector", true}, {NULL, 0}};
static const choice formats[] = {{"coordinate", WF_COORDINATE}, {"array", WF_ARRAY}, {NULL, 0}};
static const choice fields[] = {{"real", WF_REAL},
                                {"double", WF_REAL},
                                {"integer", WF_INTEGER},
                                {"unsigned-integer", WF_INTEGER},
                                {"pattern", WF_PATTERN},
                                {"complex", WF_COMPLEX},
                                {NULL, 0}};
static const choice symmetries[] = {{"general", WF_GENERAL},
                                    {"symmetric", WF_SYMMETRIC},
                                    {"skew-symmetric", WF_SKEW},
                                    {"hermitian", WF_HERMITIAN},
                                    {NULL, 0}};

/* Moves past the word at *text if it is `word`, in any letter case. */
static bool take_word(char **text, const char *word) {
    size_t length = strlen(word);
    if (wf_word_length(*text) != length ||
        strncasecmp_l(*text, word, length, wf_decimal_locale()) != 0)
        return false;
    *text = wf_skip_blanks(*text + length);
    return true;
}

/* What follows %%MatrixMarket; NULL when the line is no banner. */
static char *banner_words(char *line) {
    char *text = wf_skip_blanks(line + strspn(line, "%"));
    size_t length = strlen("MatrixMarket");
    bool is_banner = strncasecmp_l(text, "MatrixMarket", length, wf_decimal_locale()) == 0;
    return is_banner ? wf_skip_blanks(text + length) : NULL;
}

static weft_status take_choice(char **text, const choice *choices, int *meaning) {
    wf_text known = {0};
    for (const choice *c = choices; c->word; c++)
        if (take_word(text, c->word)) {
            *meaning = c->meaning;
            return WEFT_OK;
        }
    for (const choice *c = choices; c->word; c++)
        wf_text_printf(&known, "%s%s", c == choices ? "" : c[1].word ? ", " : " or ", c->word);
    weft_fail(WEFT_BAD_FILE, "the banner has %s where %s should be",
              **text == '\n' ? "nothing" : wf_quote(*text).text, wf_text_string(&known));
    wf_text_free(&known);
    return WEFT_BAD_FILE;
}

static weft_status parse_banner(char *text, wf_market_header *header) {
    int is_vector = false;
    int format = WF_COORDINATE;
    int field = WF_REAL;
    int symmetry = WF_GENERAL;
    WF_TRY(take_choice(&text, objects, &is_vector));
    WF_TRY(take_choice(&text, formats, &format));
    WF_TRY(take_choice(&text, fields, &field));
    if (!is_vector || !wf_ends_line(text))
        WF_TRY(take_choice(&text, symmetries, &symmetry));
    if (!wf_ends_line(text))
        return weft_fail(WEFT_BAD_FILE, "the banner has a word too many: %s", wf_quote(text).text);
    if (format == WF_ARRAY && field == WF_PATTERN)
        return weft_fail(WEFT_BAD_FILE, "an array needs values, so it cannot be a pattern");
    *header = (wf_market_header){
        .format = format, .field = field, .symmetry = symmetry, .one_index = is_vector};
    return WEFT_OK;
}

static weft_status take_size(char **text, const char *what, int64_t most, int64_t *size) {
    if (wf_ends_line(*text))
        return weft_fail(WEFT_BAD_FILE, "the size line lacks the number of %s", what);
    double value = 0;
    char *end = wf_scan_number(*text, &value);
    if (!wf_is_digit((*text)[**text == '+']) || !end || !wf_ends_word(*end) ||
        value != trunc(value))
        return weft_fail(WEFT_BAD_FILE, "the size line has %s where the number of %s should be",
                         wf_quote(*text).text, what);
    if (value > (double)most)
        return weft_fail(WEFT_UNSUPPORTED, "the number of %s, %s, is past the limit of %" PRId64,
                         what, wf_quote(*text).text, most);
    WF_TRY(wf_check_float_index(*text, (size_t)(end - *text), value, "size"));
    *size = (int64_t)value;
    *text = wf_skip_blanks(end);
    return WEFT_OK;
}

static int count_words(char *text) {
    int count = 0;
    for (; !wf_ends_line(text); count++)
        text = wf_skip_blanks(text + wf_word_length(text));
    return count;
}

/* Readers spend nothing on rows or columns until the promised entries have all come, so this holds
 * the cost of a file in proportion to what it really has. */
weft_status wf_market_check_proportion(const wf_market_header *h, bool is_vector) {
    int64_t place_bytes = is_vector ? ELEMENT_BYTES : ROW_BYTES;
    int64_t side = wf_max(h->rows, h->cols);
    int64_t excess = side - PLACES_AN_ENTRY * wf_min(h->entries, side);
    int64_t allowed = (int64_t)wf_setting_megabytes("WEFT_EMPTY_MB", EMPTY_BYTES) / place_bytes;
    if (excess <= allowed)
        return WEFT_OK;
    return weft_fail(WEFT_UNSUPPORTED,
                     "%" PRId64 " %s are past the limit of %" PRId64
                     " and %d for each entry, of which the file promises %" PRId64
                     ": if the size is right, set WEFT_EMPTY_MB=%" PRId64,
                     side, side == h->rows ? "rows" : "columns", allowed, PLACES_AN_ENTRY,
                     h->entries, wf_ceil_div(excess * place_bytes, 1 << 20));
}

const char *wf_market_symmetry_name(wf_market_symmetry symmetry) {
    return symmetry == WF_SKEW        ? "skew-symmetric"
           : symmetry == WF_HERMITIAN ? "Hermitian"
                                      : "symmetric";
}

weft_status wf_market_check_square(wf_market_symmetry symmetry, int64_t rows, int64_t cols) {
    if (symmetry == WF_GENERAL || rows == cols)
        return WEFT_OK;
    return weft_fail(WEFT_BAD_FILE, "a %s matrix must be square, not %" PRId64 " x %" PRId64,
                     wf_market_symmetry_name(symmetry), rows, cols);
}

static weft_status parse_sizes(char *text, wf_market_header *h) {
    /* Some write a `vector` as a matrix of one column. */
    h->one_index &= count_words(text) < (h->format == WF_COORDINATE ? 3 : 2);
    h->cols = 1;
    WF_TRY(take_size(&text, "rows", WEFT_MAX_DIMENSION, &h->rows));
    if (!h->one_index)
        WF_TRY(take_size(&text, "columns", WEFT_MAX_DIMENSION, &h->cols));
    if (h->format == WF_COORDINATE)
        WF_TRY(take_size(&text, "entries", INT64_MAX / 4, &h->entries));
    else if (h->symmetry == WF_GENERAL)
        h->entries = h->rows * h->cols;
    else
        h->entries = h->rows * (h->symmetry == WF_SKEW ? h->rows - 1 : h->rows + 1) / 2;
    if (!wf_ends_line(text))
        return weft_fail(WEFT_BAD_FILE, "the size line of %s has a word too many: %s",
                         h->format == WF_ARRAY ? "an array" : "a coordinate file",
                         wf_quote(text).text);
    return wf_market_check_square(h->symmetry, h->rows, h->cols);
}

/* With these words, the entries are followed by more, or are not the whole matrix. */
static weft_status check_amgx(char *line) {
    char *text = wf_skip_blanks(line + strspn(line, "%"));
    if (!take_word(&text, "AMGX") && !take_word(&text, "NVAMG"))
        return WEFT_OK;
    for (; *text != '\n'; text = wf_skip_blanks(text + wf_word_length(text)))
        if (take_word(&text, "rhs") || take_word(&text, "solution") || take_word(&text, "diagonal"))
            return weft_fail(WEFT_UNSUPPORTED,
                             "this is AMGX's form, with a right-hand side, a solution or a "
                             "diagonal after the entries: give the matrix and b a file each");
    return WEFT_OK;
}

static void keep_comment(wf_lines *lines, const char *text) {
    text += strspn(text, "%#-= \t\r");
    size_t length = (size_t)(lines->next - text);
    if (length <= 1)
        return;
    length = length < WF_COMMENT_BYTES ? length : 0;
    memcpy(lines->comment, text, length);
    lines->comment[length] = '\0';
}

/* Moves to the next line that is no comment, or is the banner if `to_banner`. *text is its first
 * word, or NULL at the end of the file. */
static weft_status skip_comments(wf_lines *lines, bool to_banner, char **text) {
    for (;;) {
        WF_TRY(wf_lines_next(lines));
        *text = lines->line ? wf_skip_blanks(lines->line) : NULL;
        if (!*text || !wf_ends_line(*text) || (to_banner && banner_words(*text)))
            return WEFT_OK;
        WF_TRY(check_amgx(*text));
        keep_comment(lines, *text);
    }
}

weft_status wf_market_read_header(wf_lines *lines, wf_market_header *header) {
    char *text = NULL;
    WF_TRY(skip_comments(lines, true, &text));
    if (!text)
        return weft_fail(WEFT_BAD_FILE, "the file is empty%s",
                         lines->input->lines > 1 ? " but for comments and blank lines" : "");
    char *banner = banner_words(text);
    *header = (wf_market_header){.format = WF_PLAIN_LIST, .cols = 1};
    WF_TRY(banner ? parse_banner(banner, header) : WEFT_OK);
    header->banner_line = lines->input->lines;
    if (!banner)
        return WEFT_OK;
    WF_TRY(skip_comments(lines, false, &text));
    if (!text)
        return weft_fail(WEFT_BAD_FILE, "the file ends before its size line");
    return parse_sizes(text, header);
}
