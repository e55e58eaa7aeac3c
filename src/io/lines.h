/* The lines of an input, one at a time and on one thread. */
#ifndef WEFT_IO_LINES_H
#define WEFT_IO_LINES_H

#include "io/decimal.h"
#include "io/input.h"

enum { WF_COMMENT_BYTES = 256 };

/* All zeros but for `input` is the start. Free block.data. */
typedef struct wf_lines {
    wf_input *input;
    wf_line_block block;
    char *line, *next; /* `line` is NULL at the end of the file */
    int64_t entries;   /* that the reader has had, by which gzip data earns its text */

    /* The last comment before a table, with its newline and without its mark; empty if it is long.
     * NumPy writes the names of columns there. */
    char comment[WF_COMMENT_BYTES + WF_SCAN_PADDING];
} wf_lines;

/* Moves to the next line, which input->lines then numbers. A failure's message names no place. */
weft_status wf_lines_next(wf_lines *lines);

#endif
