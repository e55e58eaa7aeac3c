#include "io/cells.h"

#include <string.h>

#include "io/decimal.h"
#include "io/input.h"

enum { MOST_PART_BYTES = 64 };

static bool separates(char c, char separator) {
    return separator == ' ' ? wf_is_blank(c) : c == separator;
}

/* A '%' that follows a number at once is a spreadsheet's percentage. */
static bool ends_cells(const char *line, const char *at) {
    return *at == '\n' || (wf_ends_line(at) && (at == line || wf_is_blank(at[-1])));
}

static wf_cell trimmed(char *first, const char *end) {
    while (first < end && (wf_is_blank(*first) || *first == '"'))
        first++;
    while (end > first && (wf_is_blank(end[-1]) || end[-1] == '"'))
        end--;
    return (wf_cell){first, (size_t)(end - first)};
}

wf_cell wf_cell_take(const char *line, char **at, char separator) {
    char *first = separator == ' ' ? wf_skip_blanks(*at) : *at, *end = first;
    bool is_quoted = false;
    for (; is_quoted ? *end != '\n' : !ends_cells(line, end) && !separates(*end, separator); end++)
        is_quoted ^= *end == '"';
    *at = separates(*end, separator) ? end + 1 : NULL;
    return trimmed(first, end);
}

void wf_cells_split(char *line, char separator, wf_cells *cells) {
    cells->count = 0;
    char *at = line;
    for (int k = 0; at && k < WF_MOST_CELLS; k++) {
        cells->items[k] = wf_cell_take(line, &at, separator);
        if (cells->items[k].length > 0)
            cells->count = k + 1;
    }
}

int wf_cells_filled(const wf_cells *cells) {
    int count = 0;
    for (int k = 0; k < cells->count; k++)
        count += cells->items[k].length > 0;
    return count;
}

bool wf_cell_is(wf_cell cell, const char *word) {
    return cell.length == strlen(word) &&
           strncasecmp_l(cell.text, word, cell.length, wf_decimal_locale()) == 0;
}

bool wf_cell_number(wf_cell cell, double *value) {
    if (cell.length == 0)
        return false;
    char *comma = memchr(cell.text, ',', cell.length);
    if (comma && (comma == cell.text || !wf_is_digit(comma[1])))
        return false;
    if (comma)
        *comma = '.';
    const char *end = wf_scan_number(cell.text, value);
    if (comma)
        *comma = ',';
    return end == cell.text + cell.length;
}

/* It reads a copy, since "1.5-100j" would pass for one number with Fortran's bare exponent. */
static bool read_part(const char *first, const char *end, double *value) {
    char text[MOST_PART_BYTES + WF_SCAN_PADDING + 1] = "";
    size_t length = (size_t)(end - first);
    if (length > MOST_PART_BYTES)
        return false;
    memcpy(text, first, length);
    return wf_scan_number(text, value) == text + length;
}

bool wf_cell_complex(wf_cell cell, double *re, double *im) {
    if (cell.length < 2)
        return false;
    const char *first = cell.text, *last = first + cell.length - 1;
    if (*first == '(' && *last == ')')
        first++, last--;
    if (first >= last || (*last != 'j' && *last != 'i'))
        return false;
    const char *sign = last - 1;
    while (sign > first && ((*sign != '+' && *sign != '-') || (sign[-1] | ' ') == 'e'))
        sign--;
    const char *end = sign > first && sign[-1] == '+' ? sign - 1 : sign; /* older NumPy: 1+-2j */
    *re = 0;
    return (sign == first || read_part(first, end, re)) && read_part(sign, last, im);
}

bool wf_cell_is_numeric(wf_cell cell) {
    double re = 0, im = 0;
    return wf_cell_number(cell, &re) || wf_cell_complex(cell, &re, &im);
}

static int count_numbers(char *line, char separator) {
    wf_cells cells;
    wf_cells_split(line, separator, &cells);
    int count = 0;
    for (int k = 0; k < cells.count; k++)
        count += wf_cell_is_numeric(cells.items[k]);
    return count;
}

/* It is the one that gives the most numbers. Commas come last, since they may be decimal. */
char wf_separator_of(char *line) {
    char best = ' ';
    int most = 0;
    for (const char *separator = ";\t ,"; *separator; separator++) {
        int count = count_numbers(line, *separator);
        if (count > most) {
            most = count;
            best = *separator;
        }
    }
    return best;
}
