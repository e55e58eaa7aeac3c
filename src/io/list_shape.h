/* How the numbers of a plain list lie on its lines, which tells a vector from what only looks like
 * one. */
#ifndef WEFT_IO_LIST_SHAPE_H
#define WEFT_IO_LIST_SHAPE_H

#include <weft/base.h>

/* All zeros is no lines. */
typedef struct wf_list_shape {
    int64_t single_lines, wide_lines; /* with one number, and with more */
    int64_t grouped_lines;            /* wide ones such as "1 234.5" */
    int64_t widest;
} wf_list_shape;

/* Whether a wide line may be one number, with spaces between its thousands. */
bool wf_line_is_grouped(const char *line);

static inline void wf_list_shape_add_line(wf_list_shape *shape, const char *line, int64_t numbers) {
    shape->single_lines += numbers == 1;
    if (numbers < 2)
        return;
    shape->wide_lines++;
    shape->grouped_lines += wf_line_is_grouped(line);
    if (numbers > shape->widest)
        shape->widest = numbers;
}

void wf_list_shape_add(wf_list_shape *shape, const wf_list_shape *more);

/* Whether there are several lines, each with the same several numbers. */
static inline bool wf_list_is_table(const wf_list_shape *shape, int64_t count) {
    return shape->single_lines == 0 && shape->wide_lines > 1 &&
           count == shape->wide_lines * shape->widest;
}

/* Refuses a table, held by rows, whose first column may be an index: the rows' numbers in any
 * order, or any whole numbers that rise. */
weft_status wf_check_unnumbered(const double *table, int64_t rows, int64_t width);

/* Refuses a list some of whose numbers are likely no elements. The message names no place. */
weft_status wf_list_shape_check(const wf_list_shape *shape, const double *values, int64_t count);

#endif
