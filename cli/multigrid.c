#include "multigrid.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "progress.h"
#include "ranks.h"
#include "report.h"

enum { MOST_ROWS_A_NODE = 16 };

weft_status read_points_once(problem *p, int64_t most) {
    if (!p->options->coordinates || p->points)
        return WEFT_OK;
    double start = clock_seconds();
    progress_say("reading");
    TRY(weft_points_read(p->options->coordinates, most, &p->points, &p->point_count,
                         &p->dimensions));
    p->read_seconds += clock_seconds() - start;
    return WEFT_OK;
}

weft_status read_points_for(problem *p, int64_t rows) {
    TRY(read_points_once(p, rows));
    /* With schur they are the first field's, whose rows only the library knows. */
    if (p->points && (p->options->fields || p->options->precond == WEFT_PRECOND_SCHUR))
        return p->ranks == 1 ? WEFT_OK
                             : weft_fail(WEFT_UNSUPPORTED,
                                         "over ranks, a saddle point takes no --coordinates");
    if (!p->points || (rows % p->point_count == 0 && rows / p->point_count <= MOST_ROWS_A_NODE))
        return WEFT_OK;
    return weft_fail(WEFT_BAD_FILE,
                     "%s holds %" PRId64 " points, but the matrix has %" PRId64
                     " rows: each node needs a point, and the same 1 to %d rows",
                     p->options->coordinates, p->point_count, rows, MOST_ROWS_A_NODE);
}

weft_status read_fields_for(problem *p, int64_t rows) {
    const char *path = p->options->fields;
    int64_t count = rows;
    TRY(path ? weft_numbers_read_at_most(path, rows, &p->fields, &count) : WEFT_OK);
    if (count == rows)
        return WEFT_OK;
    return weft_fail(WEFT_BAD_FILE,
                     "%s holds %" PRId64 " numbers, but the matrix has %" PRId64
                     " rows, each of which needs its field",
                     path, count, rows);
}

/* Writes the first rank's numbers. For float they are rounded on the host, since a device may have
 * no fp64, and each has the one at its place among the first `period` taken from it, unless that is
 * 0. */
static weft_status write_hint(const problem *p, weft_vec *hint, const double *numbers,
                              int64_t count, int period) {
    weft_status (*write)(weft_vec *, const void *) = p->ranks > 1 ? ranks_write : weft_write;
    if (!hint)
        return weft_error_status();
    if (weft_vec_type(hint) == WEFT_F64)
        return write(hint, numbers);
    float *floats = calloc((size_t)count + 1, sizeof *floats);
    if (!floats)
        return weft_fail(WEFT_NO_MEMORY, "out of host memory for the hints");
    for (int64_t k = 0; k < count; k++)
        floats[k] = (float)(numbers[k] - (period ? numbers[k % period] : 0));
    weft_status status = write(hint, floats);
    free(floats);
    return status;
}

/* Room for the points of the nodes whose rows this rank has. Only the first has read the file. */
static weft_status share_points(const problem *p, weft_hints *hints) {
    weft_space *rows = p->info.row_space;
    weft_space_info own = {WEFT_INIT(weft_space_info)};
    double points = 0, dimensions = 0, cut = 0;
    TRY(weft_space_describe(rows, &own));
    TRY(weft_space_range(rows, (double)p->point_count, NULL, &points));
    TRY(weft_space_range(rows, p->dimensions, NULL, &dimensions));
    int64_t block = p->info.rows / (int64_t)points;
    TRY(weft_space_range(rows, (double)(own.count % block), NULL, &cut));
    if (cut > 0)
        return weft_fail(WEFT_UNSUPPORTED,
                         "%d ranks would cut nodes of %" PRId64
                         " rows apart: use fewer, or leave --coordinates out",
                         p->ranks, block);
    hints->dimensions = (int32_t)dimensions;
    hints->coordinates =
        ranks_zeros(p->context, p->options->type, own.count / block * hints->dimensions);
    return WEFT_OK;
}

/* Only the differences of points count, and float keeps those best around the first point. */
weft_status make_hints(const problem *p, weft_hints *hints) {
    if (p->options->fields) {
        hints->fields = p->ranks > 1 ? weft_vec_zeros_in(p->info.row_space, WEFT_F32)
                                     : weft_vec_zeros(p->context, WEFT_F32, p->info.rows);
        TRY(write_hint(p, hints->fields, p->fields, p->fields ? p->info.rows : 0, 0));
    }
    if (!p->options->coordinates)
        return WEFT_OK;
    int64_t count = p->point_count * p->dimensions;
    hints->dimensions = p->dimensions;
    if (p->ranks > 1)
        TRY(share_points(p, hints));
    else
        hints->coordinates = weft_vec_zeros(p->context, p->options->type, count);
    return write_hint(p, hints->coordinates, p->points, count, p->dimensions);
}

void report_preconditioner(const problem *p, const weft_solver_info *info) {
    const weft_linop_summary *summary = &info->summary;
    if (summary->levels > 0)
        report_line(p, "multigrid", "set up in %s; %d level%s, operator complexity %.2f, %.1f MB",
                    time_phrase(info->setup_seconds).text, summary->levels,
                    summary->levels == 1 ? "" : "s", summary->operator_complexity,
                    (double)summary->bytes / 1e6);
    else if (summary->explanation)
        report_line(p, "", "set up in %s", time_phrase(info->setup_seconds).text);
    for (const char *line = summary->explanation; line && *line;) {
        int length = (int)strcspn(line, "\n");
        report_line(p, "", "%.*s", length, line);
        line += length + (line[length] == '\n');
    }
}
