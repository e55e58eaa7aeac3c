#include "io/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "base/util.h"
#include "io/decimal.h"

enum { MOST_HEADINGS = 16 };

/* ---- Headings ---- */

/* What stands for a number that is missing or wrong must not be passed over as a name. */
static bool is_name(wf_cell cell) {
    static const char *const missing[] = {"na", "n/a", "#n/a", "null", "none", "true", "false"};
    for (size_t k = 0; k < WF_COUNT(missing); k++)
        if (wf_cell_is(cell, missing[k]))
            return false;
    if (*cell.text == '#' && strchr("!?", cell.text[cell.length - 1]))
        return false;
    bool is_foreign = false;
    for (size_t k = 0; k < cell.length; k++) {
        bool is_full_width = k + 2 < cell.length && memcmp(cell.text + k, "\xef\xbc", 2) == 0 &&
                             (cell.text[k + 2] & 0xf0) == 0x90;
        if (wf_is_digit(cell.text[k]) || is_full_width)
            return false;
        if ((cell.text[k] | ' ') >= 'a' && (cell.text[k] | ' ') <= 'z')
            return true;
        is_foreign |= (unsigned char)cell.text[k] > '~';
    }
    return is_foreign;
}

/* It starts with a name, and has at most one number or more words than numbers. */
static bool is_heading(char *line) {
    wf_cells cells;
    wf_cells_split(line, wf_separator_of(line), &cells);
    int numbers = 0, words = 0;
    for (int k = 0; k < cells.count; k++) {
        if (cells.items[k].length == 0)
            continue;
        bool is_number = wf_cell_is_numeric(cells.items[k]);
        if (words == 0 && (is_number || !is_name(cells.items[k])))
            return false;
        numbers += is_number;
        words += !is_number;
    }
    return numbers < 2 || words > numbers;
}

/* Such as "about 1.5": more likely a value with a remark than a column's name. */
static bool ends_in_fraction(char *line) {
    wf_cells words;
    wf_cells_split(line, ' ', &words);
    double value = 0;
    return words.count > 1 && wf_cell_number(words.items[words.count - 1], &value) &&
           value != trunc(value);
}

static bool has_several_cells(char *line) {
    wf_cells cells;
    wf_cells_split(line, wf_separator_of(line), &cells);
    return wf_cells_filled(&cells) > 1;
}

static bool is_underline(const char *line) {
    return line[strspn(line, "-= \t\r")] == '\n' && strspn(line + strspn(line, " \t"), "-=") > 2;
}

/* pandas numbers the columns that have no names, and leaves the cell above its index empty. */
static bool heads_an_index(char *first, char *second) {
    char separator = wf_separator_of(second);
    wf_cells above, below;
    wf_cells_split(first, separator, &above);
    wf_cells_split(second, separator, &below);
    bool heads = separator != ' ' && above.count > 1 && above.count == below.count &&
                 above.items[0].length == 0 && below.items[0].length > 0;
    for (int k = 1; heads && k < above.count; k++) {
        double name = 0;
        heads = wf_cell_number(above.items[k], &name) &&
                strspn(above.items[k].text, "0123456789") == above.items[k].length &&
                (above.count == 2 || name == k - 1);
    }
    return heads;
}

/* ---- Lines ---- */

static weft_status keep_line(const wf_lines *lines, wf_text *kept) {
    static const char padding[WF_SCAN_PADDING];
    wf_text_free(kept);
    wf_text_append_bytes(kept, lines->line, (size_t)(lines->next - lines->line));
    wf_text_append_bytes(kept, padding, sizeof padding);
    return wf_text_status(kept);
}

/* pandas writes a NaN that is alone on its row as "". */
static bool is_empty(const wf_table *t, const char *line) {
    bool is_nan = t->first_line && strncmp(line, "\"\"", 2) == 0 && wf_ends_word(line[2]);
    return !is_nan && wf_ends_line(line + strspn(line, " \t\r,;\""));
}

static weft_status skip_empty(wf_table *t) {
    while (t->lines->line && is_empty(t, t->lines->line))
        WF_TRY(wf_lines_next(t->lines));
    return WEFT_OK;
}

static weft_status skip_headings(wf_table *t) {
    for (wf_lines *lines = t->lines;;) {
        WF_TRY(skip_empty(t));
        if (!lines->line)
            return WEFT_OK;
        if (is_heading(lines->line)) {
            if (++t->heading_count > MOST_HEADINGS)
                return weft_fail(WEFT_BAD_FILE, "no numbers have come after %d lines of words",
                                 MOST_HEADINGS);
            t->heading_line = lines->input->lines;
            WF_TRY(keep_line(lines, &t->heading));
        } else if (!t->heading_count || !is_underline(lines->line)) {
            return WEFT_OK;
        }
        WF_TRY(wf_lines_next(lines));
    }
}

/* Keeps the current line as the first row, and moves to the second. */
static weft_status keep_first(wf_table *t) {
    t->first_line = t->lines->input->lines;
    WF_TRY(keep_line(t->lines, &t->first));
    WF_TRY(wf_lines_next(t->lines));
    return skip_empty(t);
}

weft_status wf_table_begin(wf_table *t) {
    wf_lines *lines = t->lines;
    int64_t start = lines->input->lines;
    WF_TRY(skip_headings(t));
    if (!lines->line) {
        t->first_line = lines->input->lines = start;
        return WEFT_OK;
    }
    WF_TRY(keep_first(t));
    if (lines->line && heads_an_index(t->first.data, lines->line)) {
        wf_text_free(&t->heading);
        t->heading = t->first;
        t->first = (wf_text){0};
        WF_TRY(keep_first(t));
    }
    t->row = t->first.data;
    if (t->heading.data && ends_in_fraction(t->heading.data) && !has_several_cells(t->row)) {
        lines->input->lines = t->heading_line;
        return weft_fail(WEFT_BAD_FILE, "this line may be a heading, or a number with words before "
                                        "it: remove the words, or the number");
    }
    t->separator = wf_separator_of(t->row);
    t->has_semicolon = strchr(t->row, ';') != NULL;
    t->is_one_row = !lines->line;
    t->second_line = lines->input->lines;
    lines->input->lines = t->first_line;
    return WEFT_OK;
}

weft_status wf_table_next(wf_table *t) {
    t->lines->entries++;
    if (t->row == t->first.data)
        t->lines->input->lines = t->second_line;
    else
        WF_TRY(wf_lines_next(t->lines));
    WF_TRY(skip_empty(t));
    t->row = t->lines->line;
    return WEFT_OK;
}

void wf_table_free(wf_table *t) {
    wf_text_free(&t->heading);
    wf_text_free(&t->first);
    free(t->imag.items);
}

void wf_table_names(const wf_table *t, wf_cells *names) {
    names->count = 0;
    if (t->heading.data)
        wf_cells_split(t->heading.data, t->separator, names);
}

/* ---- Numbers ---- */

/* Such as 1,234 or -12,345. */
static bool may_be_thousands(wf_cell cell, const char *comma) {
    const char *first = cell.text + (*cell.text == '-' || *cell.text == '+');
    return *first != '0' && comma > first && comma - first <= 3 &&
           cell.text + cell.length - comma == 4;
}

weft_status wf_table_number(wf_table *t, wf_cell cell, double *value) {
    if (cell.length == 0)
        return weft_fail(WEFT_BAD_FILE, "a cell is empty where a number should be");
    if (!wf_cell_number(cell, value))
        return weft_fail(WEFT_BAD_FILE, "%s is not a number",
                         wf_quote_bytes(cell.text, cell.length).text);
    const char *comma = memchr(cell.text, ',', cell.length);
    t->has_point |= memchr(cell.text, '.', cell.length) != NULL;
    t->has_comma |= comma != NULL;
    t->has_fraction |= comma && (t->has_semicolon || !may_be_thousands(cell, comma));
    if (t->has_point && t->has_comma)
        return weft_fail(WEFT_BAD_FILE, "the numbers have both points and commas: write one "
                                        "decimal mark, and nothing between thousands");
    return WEFT_OK;
}

static weft_status pad_imaginary(wf_table *t, int64_t count) {
    WF_TRY(WF_LIST_RESERVE(t->imag, (size_t)count - t->imag.count));
    while (t->imag.count < (size_t)count)
        t->imag.items[t->imag.count++] = 0;
    return WEFT_OK;
}

weft_status wf_table_value(wf_table *t, wf_cell cell, int64_t index, double *re) {
    double im = 0;
    if (!wf_cell_complex(cell, re, &im))
        return wf_table_number(t, cell, re);
    WF_TRY(pad_imaginary(t, index + 1));
    t->imag.items[index] = im;
    return WEFT_OK;
}

weft_status wf_table_pass_imaginary(wf_table *t, int64_t count, wf_contents *contents) {
    if (t->imag.count == 0)
        return WEFT_OK;
    WF_TRY(wf_contents_set_complex(contents));
    WF_TRY(pad_imaginary(t, count));
    contents->triplets.imag = t->imag.items;
    t->imag.items = NULL;
    return WEFT_OK;
}

weft_status wf_table_end(const wf_table *t) {
    t->lines->input->lines = t->first_line;
    if (t->has_comma && !t->has_fraction)
        return weft_fail(WEFT_BAD_FILE, "commas as in 1,234 may mark decimals or thousands: write "
                                        "a decimal point, and nothing between thousands");
    return WEFT_OK;
}
