/* One line of a table, as programs and spreadsheets write it, cut into cells. */
#ifndef WEFT_IO_CELLS_H
#define WEFT_IO_CELLS_H

#include <weft/base.h>

enum { WF_MOST_CELLS = 64 };

/* Without the blanks and quotes around it. */
typedef struct wf_cell {
    char *text;
    size_t length;
} wf_cell;

typedef struct wf_cells {
    int count; /* up to the last one that is not empty, and at most WF_MOST_CELLS */
    wf_cell items[WF_MOST_CELLS];
} wf_cells;

/* What stands between the numbers of a line: ';', ',', '\t', or ' ' for any run of blanks. */
char wf_separator_of(char *line);

/* The line ends at '\n', or at a comment. */
void wf_cells_split(char *line, char separator, wf_cells *cells);

/* For lines of any length: the cell at *at, which moves to the next one, or to NULL. */
wf_cell wf_cell_take(const char *line, char **at, char separator);

int wf_cells_filled(const wf_cells *cells);

/* Whether the cell is `word`, in any letter case. */
bool wf_cell_is(wf_cell cell, const char *word);

/* Whether the cell is one number, whose decimal mark may be a comma. */
bool wf_cell_number(wf_cell cell, double *value);

/* Whether it is a complex number as NumPy, pandas, R and MATLAB write one: (1+2j), 1.5-2i or 3j. */
bool wf_cell_complex(wf_cell cell, double *re, double *im);

/* Whether it is either. */
bool wf_cell_is_numeric(wf_cell cell);

#endif
