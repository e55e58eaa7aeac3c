/* A table of numbers as programs and spreadsheets write it: lines of words, and then rows. It is
 * read on one core. No message here names a place, which input->lines has. */
#ifndef WEFT_IO_TABLE_H
#define WEFT_IO_TABLE_H

#include "base/list.h"
#include "io/cells.h"
#include "io/contents.h"

/* All zeros but for `lines` is the start. */
typedef struct wf_table {
    wf_lines *lines;
    char *row;       /* NULL after the last */
    char separator;  /* as on the first row; the caller may change it */
    wf_text heading; /* the last line before the rows */
    int heading_count;
    int64_t first_line;
    bool is_one_row;

    wf_text first; /* the first row, which is kept while the second is looked at */
    int64_t heading_line, second_line;
    bool has_semicolon, has_point, has_comma;
    bool has_fraction;    /* a comma that cannot stand before thousands */
    WF_LIST(double) imag; /* of the values up to the last one that was complex */
} wf_table;

/* Moves from the current line to the first row. */
weft_status wf_table_begin(wf_table *table);
weft_status wf_table_next(wf_table *table);
void wf_table_free(wf_table *table);

/* No cells where there is no heading. */
void wf_table_names(const wf_table *table, wf_cells *names);

/* Refuses a cell that is no number, and a mix of decimal marks. */
weft_status wf_table_number(wf_table *table, wf_cell cell, double *value);

/* The same for the table's value number `index`, which may be complex. */
weft_status wf_table_value(wf_table *table, wf_cell cell, int64_t index, double *re);

/* Gives the contents the imaginary parts of all `count` values, if any was complex. */
weft_status wf_table_pass_imaginary(wf_table *table, int64_t count, wf_contents *contents);

/* After the last row: goes back to the first's line, and refuses commas that are ambiguous. */
weft_status wf_table_end(const wf_table *table);

#endif
