/* A file of any form, opened for what the caller wants from it. Every form is described by the
 * header that its Matrix Market file would have. */
#ifndef WEFT_IO_CONTENTS_H
#define WEFT_IO_CONTENTS_H

#include "io/market.h"

typedef enum wf_purpose { WF_FOR_MATRIX, WF_FOR_VECTOR, WF_FOR_POINTS } wf_purpose;

enum { WF_MOST_DIMENSIONS = 3 }; /* of a point */

/* The caller sets the first four, and the rest is zero. */
typedef struct wf_contents {
    wf_purpose purpose;
    int64_t most; /* elements of a vector, or points */
    bool takes_complex;
    bool takes_columns; /* several vectors; `most` then counts rows */

    char *path;       /* without the part */
    const char *part; /* NAME, of the path FILE:NAME; else NULL */
    wf_input input;
    wf_lines lines;
    wf_market_header header;
    wf_triplets triplets;
    bool is_by_rows; /* an array's values, which else go down the columns */
    bool is_read; /* else the entries are still to come: Matrix Market, a list, or points' table */
} wf_contents;

/* Close the contents also when this fails. A failure names the file, and in text the line. */
weft_status wf_contents_open(wf_contents *contents, const char *path);
weft_status wf_contents_read_rest(wf_contents *contents);
void wf_contents_close(wf_contents *contents);

/* ---- For the readers of forms. Their messages name no place ---- */

/* Notes that the values are complex, before their sizes are set, or refuses them. */
weft_status wf_contents_set_complex(wf_contents *contents);

/* Takes the sizes of a WF_COORDINATE or WF_ARRAY file, whose `entries` are then ignored. It refuses
 * those that are past a limit, or do not suit the purpose. */
weft_status wf_contents_set_size(wf_contents *contents, wf_market_format format, int64_t rows,
                                 int64_t cols, int64_t entries);

/* Makes the triplets' arrays for those sizes, not filled. */
weft_status wf_contents_allocate(wf_contents *contents);

/* Gives each entry the row or column, of `count`, whose start from 0 is the last not past it. */
weft_status wf_expand_starts(const int64_t *starts, int64_t count, int64_t entries, int32_t *index);

weft_status wf_refuse_points(int64_t most);

/* Refuses a NAME after the path of a file that has no named parts. */
weft_status wf_contents_check_whole(const wf_contents *contents);

#endif
