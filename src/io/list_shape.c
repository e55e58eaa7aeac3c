#include "io/list_shape.h"

#include <math.h>
#include <string.h>

#include "base/util.h"

#define DIGITS "0123456789"

bool wf_line_is_grouped(const char *line) {
    line += strspn(line, " \t");
    line += *line == '-' || *line == '+';
    size_t leading = strspn(line, DIGITS);
    if (leading < 1 || leading > 3)
        return false;
    const char *rest = line + leading;
    while (*rest == ' ' && strspn(rest + 1, DIGITS) == 3)
        rest += 4;
    if (*rest == '.')
        rest += 1 + strspn(rest + 1, DIGITS);
    return rest[strspn(rest, " \t\r")] == '\n';
}

void wf_list_shape_add(wf_list_shape *shape, const wf_list_shape *more) {
    shape->single_lines += more->single_lines;
    shape->wide_lines += more->wide_lines;
    shape->grouped_lines += more->grouped_lines;
    shape->widest = wf_max(shape->widest, more->widest);
}

typedef struct column {
    bool is_index;   /* whole numbers from 0 on, not all the same */
    bool counts_up;  /* by one, from 0 or 1 */
    bool is_all_one; /* the other index of a matrix that is one row or one column */
} column;

static column inspect_column(const double *first, int64_t lines, int64_t width) {
    column seen = {true, *first == 0 || *first == 1, true};
    bool varies = false;
    for (int64_t line = 0; line < lines && seen.is_index; line++) {
        double value = first[line * width];
        seen.is_index = value >= 0 && value <= INT32_MAX && value == trunc(value);
        seen.counts_up &= value == *first + (double)line;
        seen.is_all_one &= value == 1;
        varies |= value != *first;
    }
    seen.is_index &= varies;
    return seen;
}

/* A long vector is often wrapped at three or more numbers a line, so that takes more evidence. */
static bool has_indices(const double *table, int64_t lines, int64_t width) {
    column first = inspect_column(table, lines, width);
    if (width == 2)
        return first.is_index;
    column second = inspect_column(table + 1, lines, width);
    return first.counts_up || (width == 3 && first.is_index && second.is_all_one) ||
           (width == 3 && first.is_all_one && second.is_index);
}

/* The table may follow a line with its length. */
static bool is_indexed_table(const wf_list_shape *shape, const double *values, int64_t count) {
    int64_t lines = shape->wide_lines;
    if (lines < 2 || count != shape->single_lines + lines * shape->widest)
        return false;
    bool has_length = shape->single_lines == 1 && values[0] == (double)lines;
    return (has_length || shape->single_lines == 0) &&
           has_indices(values + has_length, lines, shape->widest);
}

static bool starts_with_sizes(const wf_list_shape *shape, const double *values, int64_t count) {
    double rest = (double)(count - 2);
    return shape->wide_lines == 1 && shape->widest == 2 && shape->single_lines > 1 &&
           ((values[0] == rest && values[1] == 1) || (values[0] == 1 && values[1] == rest));
}

weft_status wf_list_shape_check(const wf_list_shape *shape, const double *values, int64_t count) {
    if (is_indexed_table(shape, values, count))
        return weft_fail(WEFT_BAD_FILE,
                         "this looks like a table of index and value: give only the values, one on "
                         "each line, or a Matrix Market coordinate file");
    if (starts_with_sizes(shape, values, count))
        return weft_fail(WEFT_BAD_FILE,
                         "the first two numbers look like a size line: remove it, or put "
                         "\"%%%%MatrixMarket matrix array real general\" before it");
    if (shape->single_lines > 1 && shape->wide_lines > 0 &&
        shape->grouped_lines == shape->wide_lines)
        return weft_fail(WEFT_BAD_FILE,
                         "some numbers seem to have a space between their thousands, as in "
                         "\"1 234.5\": write one number on each line, with no spaces in it");
    return WEFT_OK;
}

weft_status wf_check_unnumbered(const double *table, int64_t rows, int64_t width) {
    double least = INFINITY, greatest = -1, sum = 0;
    bool rises = true;
    for (int64_t row = 0; row < rows; row++) {
        rises &= table[row * width] > greatest;
        least = fmin(least, table[row * width]);
        greatest = fmax(greatest, table[row * width]);
        sum += table[row * width];
    }
    bool is_shuffled = least <= 1 && greatest == least + (double)rows - 1 &&
                       2 * sum == (least + greatest) * (double)rows;
    if (!inspect_column(table, rows, width).is_index || !(rises || is_shuffled))
        return WEFT_OK;
    return weft_fail(WEFT_BAD_FILE, "the first column may be an index or a vector: remove it, or "
                                    "save the vectors as .npy or Matrix Market");
}
