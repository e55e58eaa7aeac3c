/* A vector in a table, such as CSV: one row, or one column that may have an index beside it. Where
 * the caller takes several vectors, each column is one. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <weft/block.h>

#include "base/list.h"
#include "base/status.h"
#include "base/util.h"
#include "io/decimal.h"
#include "io/forms/forms.h"
#include "io/table.h"
#include "sparse/csr/storage.h"

enum { NO_COLUMN = -1, SAMPLE_LINES = 64, CHECK_EVERY = 1 << 23 };

typedef struct reading {
    wf_contents *contents;
    wf_table table;
    WF_LIST(double) values;
    int width, filled; /* of the first row: cells up to the last one, and those not empty */
    int index_column, value_column;
    int columns; /* that are kept */
    double first_index;
    /* Each row so far is like 1,5, which is one number or two. */
    bool is_doubtful;
    wf_quoted first_word;
} reading;

/* ---- A table or a plain list ---- */

static char *after_number(char *text, double *value) {
    char *end = wf_scan_number(wf_skip_blanks(text), value);
    return end && wf_ends_word(*end) ? wf_skip_blanks(end) : NULL;
}

/* Whether the lines at hand each hold an index that counts up, and a value. */
static bool is_counted(const wf_lines *lines) {
    const char *end = lines->block.data + lines->block.length;
    double first = 0, index = 0, value = 0;
    int rows = 0;
    for (char *line = lines->line; line < end && rows < SAMPLE_LINES;
         line = (char *)rawmemchr(line, '\n') + 1) {
        if (wf_ends_line(wf_skip_blanks(line)))
            continue;
        char *rest = after_number(line, &index);
        first = rows == 0 ? index : first;
        if (!rest || !(rest = after_number(rest, &value)) || !wf_ends_line(rest) ||
            (first != 0 && first != 1) || index != first + rows++)
            return false;
    }
    return rows > 1;
}

bool wf_is_vector_table(const wf_lines *lines) {
    double value = 0;
    char *rest = after_number(lines->line, &value);
    if (rest && !wf_ends_line(rest))
        rest = after_number(rest, &value);
    /* With tabs, pandas' heading of numbers is told only by the empty cell above its index. */
    bool has_heading = strncmp(lines->line, "\t0", 2) == 0 && wf_ends_word(lines->line[2]) &&
                       strncmp(lines->next, "0\t", 2) == 0;
    return !rest || has_heading || is_counted(lines);
}

/* ---- Values ---- */

static int64_t rows_of(const reading *r) {
    return (int64_t)r->values.count / r->columns;
}

static weft_status take_value(reading *r, wf_cell cell) {
    double value = 0;
    WF_TRY(wf_table_value(&r->table, cell, (int64_t)r->values.count, &value));
    if (rows_of(r) == r->contents->most)
        return wf_market_refuse_length(r->contents->most);
    if (r->values.count % CHECK_EVERY == 0)
        WF_TRY(wf_check_memory("the list", 16 * (double)r->values.count));
    WF_TRY(WF_LIST_RESERVE(r->values, 1));
    r->values.items[r->values.count++] = value;
    return WEFT_OK;
}

/* Empty cells may stand before the numbers and after them. */
static weft_status read_row(reading *r) {
    wf_table *t = &r->table;
    wf_cells names;
    wf_table_names(t, &names);
    bool has_index = names.count > 1 && names.items[0].length == 0, has_gap = false;
    for (char *at = t->row; at; has_index = false) {
        wf_cell cell = wf_cell_take(t->row, &at, t->separator);
        has_gap |= cell.length == 0 && r->values.count > 0;
        if (cell.length > 0 && !has_index)
            WF_TRY(take_value(r, has_gap ? (wf_cell){0} : cell));
    }
    return WEFT_OK;
}

/* ---- Columns ---- */

/* Whether the row is one number with a decimal comma, and no quotes to say so. */
static bool has_bare_comma(char *row) {
    char *at = row;
    wf_cell cell = wf_cell_take(row, &at, ';');
    double value = 0;
    return !at && wf_cell_number(cell, &value) && memchr(cell.text, ',', cell.length) &&
           *wf_skip_blanks(row) != '"';
}

static weft_status choose_named(reading *r, const wf_cells *names) {
    const char *part = r->contents->part;
    int matches = 0;
    for (int k = 0; k < names->count; k++)
        if (names->items[k].length == strlen(part) &&
            memcmp(names->items[k].text, part, strlen(part)) == 0) {
            r->value_column = k;
            matches++;
        }
    if (matches == 1 && names->count >= r->width)
        return WEFT_OK;
    return weft_fail(WEFT_BAD_FILE, "no heading names each column, and just one of them %s",
                     wf_quote_string(part).text);
}

static weft_status choose_columns(reading *r, const wf_cells *cells, const wf_cells *names) {
    if (r->filled > 2)
        return weft_fail(WEFT_BAD_FILE,
                         "a vector's table has one row, or one column and perhaps an index, but "
                         "this has %d columns: if a heading names them, choose one with FILE:NAME",
                         r->filled);
    r->value_column = cells->count > 0 ? cells->count - 1 : 0;
    /* A value that is missing must not leave its index to be taken for it. */
    if (r->filled == 1 && r->table.separator != ' ' && names->count == cells->count + 1)
        r->value_column++;
    for (int k = 0; k < r->value_column && k < cells->count; k++)
        if (cells->items[k].length > 0)
            r->index_column = k;
    return WEFT_OK;
}

static weft_status check_index(reading *r, wf_cell cell) {
    double index = 0;
    bool is_number = wf_cell_number(cell, &index);
    if (r->values.count == 0)
        r->first_index = index;
    if (is_number && (r->first_index == 0 || r->first_index == 1) &&
        index == r->first_index + (double)rows_of(r))
        return WEFT_OK;
    return weft_fail(WEFT_BAD_FILE,
                     "the first column must count up from 0 or 1, as an index, but has %s: "
                     "keep one column, or choose it by its heading with FILE:NAME",
                     wf_quote_bytes(cell.text, cell.length).text);
}

static weft_status take_row(reading *r) {
    wf_table *t = &r->table;
    wf_cells cells;
    wf_cells_split(t->row, t->separator, &cells);
    int filled = wf_cells_filled(&cells);
    bool has_value = r->value_column < cells.count && cells.items[r->value_column].length > 0;
    if (has_value && (!r->contents->part || t->separator == ' ') &&
        (cells.count != r->width || filled != r->filled))
        return weft_fail(WEFT_BAD_FILE, "this line has %d cell%s, and the first row has %d", filled,
                         filled == 1 ? "" : "s", r->filled);
    if (has_value && r->index_column != NO_COLUMN)
        WF_TRY(check_index(r, cells.items[r->index_column]));
    WF_TRY(take_value(r, has_value ? cells.items[r->value_column] : (wf_cell){0}));
    r->is_doubtful = r->is_doubtful && has_bare_comma(t->row);
    return wf_table_next(t);
}

/* ---- Several vectors ---- */

/* The cells from the first that is not empty to the last, which are at most `most`. */
static int cells_of_row(const wf_table *t, wf_cell *cells, int most) {
    int count = 0, end = 0;
    for (char *at = t->row; at && count < most;) {
        cells[count] = wf_cell_take(t->row, &at, t->separator);
        end = cells[count].length > 0 ? count + 1 : end;
        count += end > 0;
    }
    return end;
}

static weft_status take_each_column(reading *r, bool has_index) {
    wf_table *t = &r->table;
    wf_cell cells[WEFT_MAX_COLUMNS + 2];
    int width = cells_of_row(t, cells, WF_COUNT(cells));
    r->columns = (int)wf_max(width - has_index, 1);
    if (r->columns > WEFT_MAX_COLUMNS)
        return weft_fail(WEFT_BAD_FILE, "vectors stand in 1 to %d columns, and this table has more",
                         WEFT_MAX_COLUMNS);
    while (t->row) {
        int count = cells_of_row(t, cells, WF_COUNT(cells));
        if (count != width)
            return weft_fail(WEFT_BAD_FILE, "this line has %d cell%s, and the first row has %d",
                             count, count == 1 ? "" : "s", width);
        WF_TRY(has_index ? check_index(r, cells[0]) : WEFT_OK);
        for (int k = has_index; k < width; k++)
            WF_TRY(take_value(r, cells[k]));
        r->is_doubtful = r->is_doubtful && has_bare_comma(t->row);
        WF_TRY(wf_table_next(t));
    }
    return WEFT_OK;
}

/* The first of two columns is an index if it counts up, as it is for one vector. */
static bool drops_index(reading *r) {
    double *values = r->values.items, *imag = r->table.imag.items;
    size_t rows = (size_t)rows_of(r);
    for (size_t row = 0; row < rows; row++)
        if ((values[0] != 0 && values[0] != 1) || values[2 * row] != values[0] + (double)row)
            return false;
    r->values.count = rows;
    r->table.imag.count /= 2;
    for (size_t row = 0; row < rows; row++)
        values[row] = values[2 * row + 1];
    for (size_t row = 0; row < r->table.imag.count; row++)
        imag[row] = imag[2 * row + 1];
    r->columns = 1;
    r->index_column = 0;
    return true;
}

/* pandas and R leave their index without a name, or without a cell in the heading. */
static weft_status read_columns(reading *r, const wf_cells *cells, const wf_cells *names) {
    bool has_index = names->count > 1 && cells->items[0].length > 0 &&
                     (names->items[0].length == 0 ||
                      (names->count == cells->count - 1 && *wf_skip_blanks(r->table.row) == '"'));
    WF_TRY(take_each_column(r, has_index));
    r->table.lines->input->lines = r->table.first_line;
    if (has_index || (r->columns == 2 && drops_index(r)))
        return WEFT_OK;
    return wf_check_unnumbered(r->values.items, rows_of(r), r->columns);
}

/* ---- Rows ---- */

static bool counts_up(const reading *r) {
    const double *values = r->values.items;
    for (size_t k = 0; k < r->values.count; k++)
        if (floor(values[0]) > 1 || values[0] < 0 ||
            floor(values[k]) != floor(values[0]) + (double)k)
            return false;
    return r->values.count > 1;
}

static weft_status read_rows(reading *r) {
    wf_table *t = &r->table;
    wf_cells cells, names;
    wf_cells_split(t->row, t->separator, &cells);
    wf_table_names(t, &names);
    r->width = cells.count;
    r->filled = wf_cells_filled(&cells);
    double first = 2;
    bool may_be_indexed = r->filled == 2 && names.count == 2 &&
                          wf_cell_number(cells.items[0], &first) && (first == 0 || first == 1);
    if (t->is_one_row && r->filled > 1 && !may_be_indexed && !r->contents->part)
        return read_row(r);
    if (r->contents->takes_columns && r->filled > 1 && !r->contents->part)
        return read_columns(r, &cells, &names);
    WF_TRY(r->contents->part ? choose_named(r, &names) : choose_columns(r, &cells, &names));
    while (t->row)
        WF_TRY(take_row(r));
    return WEFT_OK;
}

/* ---- What is ambiguous ---- */

/* A heading tells what the comma of 1,5 is, by having one name or two. */
static weft_status read_with_commas(reading *r) {
    wf_table *t = &r->table;
    wf_cells names;
    wf_table_names(t, &names);
    r->is_doubtful = names.count < 2 && has_bare_comma(t->row);
    r->first_word = wf_quote(wf_skip_blanks(t->row));
    bool is_decimal = r->is_doubtful && names.count == 1;
    if (is_decimal)
        t->separator = ';';
    weft_status status = read_rows(r);
    /* R leaves the index without a name, and one line of words may only be a title. */
    if (!r->is_doubtful || (is_decimal && (status != WEFT_OK || !counts_up(r))) ||
        (status != WEFT_OK && status != WEFT_BAD_FILE))
        return status;
    t->lines->input->lines = t->first_line;
    return weft_fail(WEFT_BAD_FILE,
                     "%s has a comma, and may be one number or two: write a decimal point, or a "
                     "heading that names each column",
                     r->first_word.text);
}

/* Without a heading, blanks may also part a list that has two numbers on each line. Only the length
 * that the caller expects tells which it is. */
static weft_status check_is_table(const reading *r) {
    const wf_table *t = &r->table;
    if (t->heading.data || r->index_column == NO_COLUMN || !wf_is_blank(t->separator) ||
        t->has_comma || (int64_t)r->values.count == r->contents->most)
        return WEFT_OK;
    return weft_fail(WEFT_UNSUPPORTED,
                     "this looks like a table of index and value with %zu rows, but may be a list "
                     "of %zu numbers: put \"index value\" above it, or one number on each line",
                     r->values.count, 2 * r->values.count);
}

static weft_status read_table(reading *r) {
    wf_quoted first_word = wf_quote(wf_skip_blanks(r->table.lines->line));
    WF_TRY(wf_table_begin(&r->table));
    if (!r->table.row)
        return weft_fail(WEFT_BAD_FILE, "%s is not a number, and no row of numbers follows it",
                         first_word.text);
    WF_TRY(r->table.separator == ',' ? read_with_commas(r) : read_rows(r));
    WF_TRY(wf_table_end(&r->table));
    WF_TRY(check_is_table(r));
    WF_TRY(wf_table_pass_imaginary(&r->table, (int64_t)r->values.count, r->contents));
    r->contents->is_by_rows = true;
    return wf_contents_set_size(r->contents, WF_ARRAY, rows_of(r), r->columns, 0);
}

weft_status wf_read_vector_table(wf_contents *c) {
    reading r = {.contents = c, .table.lines = &c->lines, .index_column = NO_COLUMN, .columns = 1};
    weft_status status = read_table(&r);
    wf_table_free(&r.table);
    c->triplets.values = r.values.items;
    c->triplets.count = (int64_t)r.values.count;
    return status;
}
