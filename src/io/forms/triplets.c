/* A matrix as a table of row, column and value, with no sizes: what MATLAB's spconvert takes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "base/util.h"
#include "io/forms/forms.h"
#include "io/table.h"
#include "sparse/csr/storage.h"

#define BANNER "\"%%%%MatrixMarket matrix coordinate real general\""

enum { ROW, COL, VALUE, FIELDS };

typedef struct reading {
    wf_table table;
    wf_triplets *to;
    int columns[FIELDS];
    int named_width;        /* of the heading */
    bool is_named;          /* the heading has chosen them */
    int width, filled;      /* cells up to the last one, and those that are not empty */
    int32_t least, last[2]; /* of the indices, as they are written */
} reading;

/* ---- Columns ---- */

static bool starts_with(wf_cell name, const char *start) {
    size_t length = strlen(start);
    return name.length >= length && wf_cell_is((wf_cell){name.text, length}, start);
}

static bool names_values(wf_cell name) {
    return wf_cell_is(name, "data") || starts_with(name, "val");
}

/* In place of a heading, the last comment gives names if it has one for each column. Three words
 * with blanks between them may be prose, unless one is short or names the values. */
static void find_names(const reading *r, wf_cells *names) {
    char *comment = r->table.lines->comment;
    wf_table_names(&r->table, names);
    if (names->count > 0 && names->items[0].length > 1 && *names->items[0].text == '#')
        names->items[0] = (wf_cell){names->items[0].text + 1, names->items[0].length - 1};
    if (r->table.heading.data || !*comment)
        return;
    const char *mark = strpbrk(comment, ",;");
    wf_cells_split(comment, *(mark ? mark : " "), names);
    bool is_list = mark != NULL;
    for (int k = 0; k < names->count; k++)
        is_list |= names->items[k].length == 1 || names_values(names->items[k]);
    names->count = is_list && names->count == r->width ? names->count : 0;
}

/* Names that tell the row from the column give the order, and let other columns be. The value's
 * column is the one with such a name, or else the only other that has a name. */
static bool follow_names(reading *r) {
    wf_cells names;
    find_names(r, &names);
    int found[FIELDS + 1] = {0}, counts[FIELDS + 1] = {0};
    for (int k = 0; k < names.count; k++) {
        wf_cell name = names.items[k];
        int field = wf_cell_is(name, "i") || starts_with(name, "row")   ? ROW
                    : wf_cell_is(name, "j") || starts_with(name, "col") ? COL
                    : names_values(name)                                ? VALUE
                                                                        : FIELDS;
        found[field] = name.length > 0 ? k : found[field];
        counts[field] += name.length > 0;
    }
    int value = counts[VALUE] > 0 ? VALUE : FIELDS;
    /* R's write.table has no name above its first column, which numbers the lines. */
    int shift = r->table.separator == ' ' && names.count == FIELDS && r->width == FIELDS + 1 &&
                *wf_skip_blanks(r->table.row) == '"';
    bool fits =
        names.count + shift == r->width || (r->table.separator != ' ' && names.count > r->width);
    if (!fits || counts[ROW] != 1 || counts[COL] != 1 || counts[value] != 1)
        return false;
    r->named_width = names.count;
    r->columns[ROW] = found[ROW] + shift;
    r->columns[COL] = found[COL] + shift;
    r->columns[VALUE] = found[value] + shift;
    return true;
}

static weft_status choose_columns(reading *r) {
    wf_table *t = &r->table;
    if (t->separator == '\t' && !t->heading.data)
        t->separator = ' ';
    wf_cells cells, names;
    wf_cells_split(t->row, t->separator, &cells);
    r->width = cells.count;
    r->filled = wf_cells_filled(&cells);
    r->is_named = follow_names(r);
    if (r->is_named)
        return WEFT_OK;
    wf_table_names(t, &names);
    bool has_index = names.count == FIELDS + 1 && names.items[0].length == 0 && r->filled > FIELDS;
    if (r->filled - has_index != FIELDS)
        return weft_fail(WEFT_BAD_FILE,
                         "this line has %d%s cell%s, and not a row, a column and a value: any "
                         "other form of text needs a banner such as " BANNER,
                         r->filled, r->filled == WF_MOST_CELLS ? " or more" : "",
                         r->filled == 1 ? "" : "s");
    for (int k = cells.count - 1, field = VALUE; field >= ROW; k--)
        if (cells.items[k].length > 0)
            r->columns[field--] = k;
    return WEFT_OK;
}

/* ---- Rows ---- */

static weft_status make_room(wf_triplets *t) {
    if (t->count < t->capacity)
        return WEFT_OK;
    WF_TRY(wf_check_memory("the list of triplets", 32 * (double)t->count));
    size_t capacity = 2 * (size_t)t->count + 64;
    int32_t *row = reallocarray(t->row, capacity, sizeof *row);
    t->row = row ? row : t->row;
    int32_t *col = reallocarray(t->col, capacity, sizeof *col);
    t->col = col ? col : t->col;
    double *values = reallocarray(t->values, capacity, sizeof *values);
    t->values = values ? values : t->values;
    if (!row || !col || !values)
        return weft_fail(WEFT_NO_MEMORY, "out of host memory for %zu triplets", capacity);
    t->capacity = (int64_t)capacity;
    return WEFT_OK;
}

static weft_status take_index(reading *r, wf_cell cell, int field, int32_t *index) {
    const char *what = field == ROW ? "row" : "column";
    double value = 0;
    WF_TRY(wf_table_number(&r->table, cell, &value));
    WF_TRY(wf_check_float_index(cell.text, cell.length, value, what));
    if (value < 0 || value > WEFT_MAX_DIMENSION)
        return weft_fail(value < 0 ? WEFT_BAD_FILE : WEFT_UNSUPPORTED,
                         "the %s %s is out of range: triplets count from 0 or 1, up to %d", what,
                         wf_quote_bytes(cell.text, cell.length).text, WEFT_MAX_DIMENSION);
    *index = (int32_t)value;
    r->least = (int32_t)wf_min(r->least, *index);
    r->last[field] = (int32_t)wf_max(r->last[field], *index);
    return WEFT_OK;
}

static weft_status take_row(reading *r) {
    wf_cells cells;
    wf_cells_split(r->table.row, r->table.separator, &cells);
    /* Beside named columns, others may be empty. Only blanks would then shift the rest. */
    bool may_differ = r->is_named && r->table.separator != ' ';
    int filled = wf_cells_filled(&cells);
    if (may_differ ? cells.count > r->named_width
                   : (cells.count != r->width || filled != r->filled))
        return weft_fail(WEFT_BAD_FILE, "this line has %d cell%s, and the first triplet has %d",
                         filled, filled == 1 ? "" : "s", r->filled);
    for (int field = 0; field < FIELDS; field++)
        if (r->columns[field] >= cells.count)
            cells.items[r->columns[field]] = (wf_cell){0};
    wf_triplets *t = r->to;
    WF_TRY(make_room(t));
    WF_TRY(take_index(r, cells.items[r->columns[ROW]], ROW, &t->row[t->count]));
    WF_TRY(take_index(r, cells.items[r->columns[COL]], COL, &t->col[t->count]));
    int64_t e = t->count++;
    return wf_table_value(&r->table, cells.items[r->columns[VALUE]], e, &t->values[e]);
}

/* ---- What only looks like triplets ---- */

/* Its count may be wrong, where the file is cut short or holds one triangle. */
static bool starts_with_sizes(const reading *r) {
    const wf_triplets *t = r->to;
    double entries = t->values[0];
    if (t->row[0] < r->last[ROW] || t->col[0] < r->last[COL] || t->count < 2 || entries < 1 ||
        entries != trunc(entries))
        return false;
    bool repeats = false, is_past_all = true;
    for (int64_t e = 1; e < t->count; e++) {
        repeats |= t->row[e] == t->row[0] && t->col[e] == t->col[0];
        is_past_all &= t->row[e] < t->row[0] && t->col[e] < t->col[0];
    }
    double rest = (double)(t->count - 1);
    return entries == rest || repeats || (is_past_all && entries > rest);
}

/* Three triplets that leave a row or a column empty are more likely a 3 x 3 table. */
static bool may_be_dense(const reading *r) {
    const wf_triplets *t = r->to;
    if (t->count != 3)
        return false;
    for (int64_t k = r->least == 0 ? 0 : 1; k <= wf_max(r->last[ROW], r->last[COL]); k++)
        if ((t->row[0] != k && t->row[1] != k && t->row[2] != k) ||
            (t->col[0] != k && t->col[1] != k && t->col[2] != k))
            return true;
    return false;
}

static weft_status check_meaning(const reading *r) {
    const wf_triplets *t = r->to;
    bool starts_complex = r->table.imag.count > 0 && r->table.imag.items[0] != 0;
    if (!starts_complex && starts_with_sizes(r))
        return weft_fail(WEFT_BAD_FILE, "this looks like a size line: remove it, or put a banner "
                                        "such as " BANNER " before it");
    if (r->table.heading.data)
        return WEFT_OK;
    if (may_be_dense(r))
        return weft_fail(WEFT_BAD_FILE, "these three lines may be triplets or a dense matrix: put "
                                        "\"row column value\" above them, or use Matrix Market");
    if (!strchr(r->table.first.data, '.') && t->row[0] == 0 && t->col[0] == 1 && t->values[0] == 2)
        return weft_fail(WEFT_BAD_FILE, "0,1,2 may be an entry, or pandas' names for the columns: "
                                        "put \"row,column,value\" in its place, or above it");
    return WEFT_OK;
}

static weft_status read_table(wf_contents *c, reading *r) {
    wf_quoted first_word = wf_quote(wf_skip_blanks(c->lines.line));
    WF_TRY(wf_table_begin(&r->table));
    if (!r->table.row)
        return weft_fail(WEFT_BAD_FILE,
                         "found %s where triplets, or a banner such as " BANNER ", should be",
                         first_word.text);
    WF_TRY(choose_columns(r));
    while (r->table.row) {
        WF_TRY(take_row(r));
        WF_TRY(wf_table_next(&r->table));
    }
    WF_TRY(wf_table_end(&r->table));
    WF_TRY(check_meaning(r));
    WF_TRY(wf_table_pass_imaginary(&r->table, r->to->count, c));
    int32_t base = r->least > 0;
    for (int64_t e = 0; e < r->to->count; e++) {
        r->to->row[e] -= base;
        r->to->col[e] -= base;
    }
    return wf_contents_set_size(c, WF_COORDINATE, (int64_t)r->last[ROW] + 1 - base,
                                (int64_t)r->last[COL] + 1 - base, r->to->count);
}

weft_status wf_read_triplets(wf_contents *c) {
    reading r = {.table.lines = &c->lines, .to = &c->triplets, .least = INT32_MAX};
    weft_status status = read_table(c, &r);
    wf_table_free(&r.table);
    return status;
}
