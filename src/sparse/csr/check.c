#include "sparse/csr/check.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

#include "base/parallel.h"
#include "base/sized.h"
#include "base/status.h"
#include "base/util.h"
#include "sparse/csr/storage.h"

/* The parallel passes only notice a fault. One thread then finds the first, so the message is the
 * same at any thread count. */
typedef struct scan {
    const weft_arrays *arrays;
    const weft_csr *shape;
    _Atomic int64_t search_from; /* the start of the first piece with a fault, or INT64_MAX */
    atomic_bool unordered;
} scan;

static weft_status check_count(const char *field, int64_t count, int64_t most) {
    if (count < 0)
        return weft_fail(WEFT_INVALID, "weft_arrays.%s is negative: %" PRId64, field, count);
    if (count > most)
        return weft_fail(WEFT_UNSUPPORTED,
                         "weft_arrays.%s is %" PRId64 ", past the limit of %" PRId64, field, count,
                         most);
    return WEFT_OK;
}

static weft_status check_index_type(const char *field, weft_type type) {
    if (type == WEFT_I32 || type == WEFT_I64)
        return WEFT_OK;
    return weft_fail(WEFT_INVALID, "weft_arrays.%s is %s: set it to WEFT_I32 or WEFT_I64", field,
                     weft_type_name(type));
}

static weft_status check_present(const char *field, const void *array, bool needed) {
    return array || !needed ? WEFT_OK : weft_fail(WEFT_INVALID, "weft_arrays.%s is NULL", field);
}

static weft_status check_triangle(const weft_arrays *a) {
    if (a->triangle != WEFT_WHOLE && a->triangle != WEFT_LOWER && a->triangle != WEFT_UPPER)
        return weft_fail(WEFT_INVALID,
                         "weft_arrays.triangle is not WEFT_WHOLE, WEFT_LOWER or WEFT_UPPER");
    if (a->triangle != WEFT_WHOLE && a->rows != a->cols)
        return weft_fail(WEFT_INVALID,
                         "a triangle stands for a symmetric matrix, but this one is %" PRId64
                         " x %" PRId64,
                         a->rows, a->cols);
    return WEFT_OK;
}

weft_status wf_arrays_read(weft_arrays *arrays, const weft_arrays *given) {
    if (!given) {
        weft_fail(WEFT_INVALID, "the weft_arrays is NULL");
        return WEFT_INVALID;
    }
    return wf_sized_read(arrays, sizeof *arrays, given, "weft_arrays");
}

weft_status wf_csr_check_parts(const weft_csr *re, const weft_csr *im) {
    bool alike =
        re->rows == im->rows && re->cols == im->cols && re->entries == im->entries &&
        re->rows >= 0 && re->entries >= 0 &&
        !memcmp(re->row_start, im->row_start, ((size_t)re->rows + 1) * sizeof(int64_t)) &&
        (re->entries == 0 || !memcmp(re->col, im->col, (size_t)re->entries * sizeof(int32_t)));
    return alike ? WEFT_OK
                 : weft_fail(WEFT_INVALID,
                             "the two parts of a complex matrix must have the same pattern");
}

weft_status wf_check_fields(const weft_arrays *a) {
    if (a->format != WEFT_CSR && a->format != WEFT_COO && a->format != WEFT_CSC)
        return weft_fail(WEFT_INVALID, "weft_arrays.format is not WEFT_CSR, WEFT_COO or WEFT_CSC");
    WF_TRY(check_count("rows", a->rows, WEFT_MAX_DIMENSION));
    WF_TRY(check_count("cols", a->cols, WEFT_MAX_DIMENSION));
    WF_TRY(check_count("entries", a->entries, INT64_MAX / 64));
    WF_TRY(check_index_type("row_type", a->row_type));
    WF_TRY(check_index_type("col_type", a->col_type));
    if (a->value_type != WEFT_F64 && a->value_type != WEFT_F32)
        return weft_fail(WEFT_INVALID,
                         "weft_arrays.value_type is %s: set it to WEFT_F64 or WEFT_F32",
                         weft_type_name(a->value_type));
    if (a->base != 0 && a->base != 1)
        return weft_fail(WEFT_INVALID, "weft_arrays.base is %d: indices start at 0 or 1", a->base);
    WF_TRY(check_triangle(a));
    WF_TRY(check_present("row", a->row, a->format == WEFT_CSR || a->entries > 0));
    WF_TRY(check_present("col", a->col, a->format == WEFT_CSC || a->entries > 0));
    return check_present("values", a->values, a->entries > 0);
}

static int64_t row_at(const weft_arrays *a, int64_t position) {
    return wf_index_at(a->row, a->row_type, position);
}

static int64_t col_at(const weft_arrays *a, int64_t position) {
    return wf_index_at(a->col, a->col_type, position);
}

static void report(scan *s, int64_t first, bool faulty, bool unordered) {
    int64_t earliest = atomic_load(&s->search_from);
    while (faulty && first < earliest)
        faulty = !atomic_compare_exchange_weak(&s->search_from, &earliest, first);
    if (unordered)
        atomic_store(&s->unordered, true);
}

static void scan_row_starts(void *state, int64_t first, int64_t last) {
    scan *s = state;
    bool falls = false;
    for (int64_t row = first; row < last; row++)
        falls |= row_at(s->arrays, row + 1) < row_at(s->arrays, row);
    report(s, first, falls, false);
}

/* `line` is what a row of `a` is to the caller. */
static weft_status check_row_starts(const weft_arrays *a, const char *line) {
    if (row_at(a, 0) != a->base)
        return weft_fail(WEFT_INVALID, "the first %s starts at %" PRId64 ", but base is %d", line,
                         row_at(a, 0), a->base);
    scan s = {.arrays = a, .search_from = INT64_MAX};
    wf_parallel_for(a->rows, (int64_t)4 * WF_CSR_GRAIN, scan_row_starts, &s);
    for (int64_t row = atomic_load(&s.search_from); row < a->rows; row++)
        if (row_at(a, row + 1) < row_at(a, row))
            return weft_fail(WEFT_INVALID,
                             "%s %" PRId64 " starts at %" PRId64 " but ends at %" PRId64
                             ": %s starts must not fall",
                             line, row + a->base, row_at(a, row), row_at(a, row + 1), line);
    if (row_at(a, a->rows) - a->base != a->entries)
        return weft_fail(WEFT_INVALID,
                         "the %s starts hold %" PRId64
                         " entries, but weft_arrays.entries is %" PRId64,
                         line, row_at(a, a->rows) - a->base, a->entries);
    return WEFT_OK;
}

weft_arrays wf_columns_as_rows(const weft_arrays *csc) {
    weft_arrays csr = *csc;
    csr.format = WEFT_CSR;
    csr.rows = csc->cols;
    csr.cols = csc->rows;
    csr.row = csc->col;
    csr.col = csc->row;
    csr.row_type = csc->col_type;
    csr.col_type = csc->row_type;
    return csr;
}

weft_status wf_check_starts(const weft_arrays *arrays) {
    if (arrays->format != WEFT_CSC)
        return arrays->format == WEFT_CSR ? check_row_starts(arrays, "row") : WEFT_OK;
    weft_arrays transposed = wf_columns_as_rows(arrays);
    return check_row_starts(&transposed, "column");
}

/* The line, of `count`, that holds an entry. All are numbered from the base. */
static int64_t line_of(const void *starts, weft_type type, int64_t count, int base, int64_t entry,
                       const int64_t *before) {
    int64_t low = before ? *before - base : 0;
    for (int near = 0; near < 2; near++, low++)
        if (wf_index_at(starts, type, low + 1) > entry)
            return low + base;
    for (int64_t length = count - low; length > 1; length -= length / 2)
        low += wf_index_at(starts, type, low + length / 2) <= entry ? length / 2 : 0;
    return low + base;
}

wf_position wf_position_of(const weft_arrays *a, int64_t entry, const wf_position *before) {
    return (wf_position){
        a->format == WEFT_CSR ? line_of(a->row, a->row_type, a->rows, a->base, entry + a->base,
                                        before ? &before->row : NULL)
                              : row_at(a, entry),
        a->format == WEFT_CSC ? line_of(a->col, a->col_type, a->cols, a->base, entry + a->base,
                                        before ? &before->col : NULL)
                              : col_at(a, entry)};
}

static bool is_outside(int64_t index, int base, int64_t count) {
    return (uint64_t)index - (uint64_t)base >= (uint64_t)count;
}

/* Counts the entries of [first, last) whose column is not above the one before; first > 0. */
static int64_t count_drops(const weft_arrays *a, int64_t first, int64_t last, bool *outside) {
    uint32_t drops = 0;
    uint32_t bad = 0;
    if (a->col_type == WEFT_I32) {
        const int32_t *col = a->col;
        for (int64_t e = first; e < last; e++) {
            drops += col[e] <= col[e - 1];
            bad |= (uint32_t)col[e] - (uint32_t)a->base >= (uint32_t)a->cols;
        }
    } else {
        const int64_t *col = a->col;
        for (int64_t e = first; e < last; e++) {
            drops += col[e] <= col[e - 1];
            bad |= is_outside(col[e], a->base, a->cols);
        }
    }
    *outside |= bad != 0;
    return drops;
}

/* The columns are in order when each drop is at the start of a row. Counting the two separately
 * leaves the long loop without a branch. */
static void scan_csr(void *state, int64_t first, int64_t last) {
    scan *s = state;
    const weft_arrays *a = s->arrays;
    const int64_t *start = s->shape->row_start;
    bool outside = is_outside(col_at(a, first), a->base, a->cols);
    int64_t drops = count_drops(a, wf_max(first, 1), last, &outside);
    for (int64_t row = wf_row_of_entry(s->shape, first); start[row] < last; row++)
        if (start[row] >= wf_max(first, 1) && start[row] < start[row + 1])
            drops -= col_at(a, start[row]) <= col_at(a, start[row] - 1);
    report(s, first, outside, drops > 0);
}

/* As scan_coo, in a loop that vectorises. */
static void scan_narrow_coo(scan *s, int64_t first, int64_t last) {
    const weft_arrays *a = s->arrays;
    const int32_t *row = a->row, *col = a->col;
    uint32_t base = (uint32_t)a->base, rows = (uint32_t)a->rows, cols = (uint32_t)a->cols;
    int outside = is_outside(row[first], a->base, rows) || is_outside(col[first], a->base, cols);
    int unordered = 0;
    for (int64_t e = wf_max(first, 1); e < last; e++) {
        outside |= ((uint32_t)row[e] - base >= rows) | ((uint32_t)col[e] - base >= cols);
        unordered |= (row[e] < row[e - 1]) | ((row[e] == row[e - 1]) & (col[e] <= col[e - 1]));
    }
    report(s, first, outside, unordered);
}

static void scan_coo(void *state, int64_t first, int64_t last) {
    scan *s = state;
    const weft_arrays *a = s->arrays;
    if (a->row_type == WEFT_I32 && a->col_type == WEFT_I32) {
        scan_narrow_coo(s, first, last);
        return;
    }
    int64_t last_row = first > 0 ? row_at(a, first - 1) : -1;
    int64_t last_col = first > 0 ? col_at(a, first - 1) : -1;
    int outside = 0;
    int unordered = 0;
    for (int64_t e = first; e < last; e++) {
        int64_t row = row_at(a, e);
        int64_t col = col_at(a, e);
        outside |= is_outside(row, a->base, a->rows) || is_outside(col, a->base, a->cols);
        unordered |= (row < last_row) | ((row == last_row) & (col <= last_col));
        last_row = row;
        last_col = col;
    }
    report(s, first, outside, unordered);
}

static bool is_out_of_range(const weft_arrays *a, wf_position at) {
    return is_outside(at.row, a->base, a->rows) || is_outside(at.col, a->base, a->cols);
}

static bool is_misplaced(const weft_arrays *a, wf_position at) {
    return is_out_of_range(a, at) || (a->triangle == WEFT_LOWER && at.col > at.row) ||
           (a->triangle == WEFT_UPPER && at.col < at.row);
}

/* The first such entry of [first, last), or `last`. */
static int64_t find_misplaced(const weft_arrays *a, int64_t first, int64_t last) {
    wf_position at = {0};
    for (int64_t e = first; e < last; e++) {
        at = wf_position_of(a, e, e > first ? &at : NULL);
        if (is_misplaced(a, at))
            return e;
    }
    return last;
}

static void scan_any(void *state, int64_t first, int64_t last) {
    scan *s = state;
    report(s, first, find_misplaced(s->arrays, first, last) < last, false);
}

/* Entries and rows are numbered from the caller's base. */
static weft_status refuse_first_fault(const scan *s) {
    const weft_arrays *a = s->arrays;
    int64_t entry = find_misplaced(a, atomic_load(&s->search_from), a->entries);
    if (entry == a->entries)
        return WEFT_OK;
    wf_position at = wf_position_of(a, entry, NULL);
    if (!is_out_of_range(a, at))
        return weft_fail(WEFT_INVALID,
                         "entry %" PRId64 " (row %" PRId64 ", column %" PRId64
                         ") lies %s the diagonal, but the arrays are to hold the %s triangle",
                         entry + a->base, at.row, at.col, at.col > at.row ? "above" : "below",
                         at.col > at.row ? "lower" : "upper");
    bool bad_row = is_outside(at.row, a->base, a->rows);
    return weft_fail(WEFT_INVALID,
                     "entry %" PRId64 " (row %" PRId64 ", column %" PRId64
                     ") is out of range: the matrix has %" PRId64 " %s, numbered from %d",
                     entry + a->base, at.row, at.col, bad_row ? a->rows : a->cols,
                     bad_row ? "rows" : "columns", a->base);
}

weft_status wf_check_each_entry(const weft_arrays *arrays) {
    scan s = {.arrays = arrays, .search_from = INT64_MAX};
    wf_parallel_for(arrays->entries, WF_CSR_GRAIN, scan_any, &s);
    return refuse_first_fault(&s);
}

weft_status wf_check_entries(const weft_arrays *arrays, const weft_csr *shape, bool *in_order) {
    weft_arrays by_rows = arrays->format == WEFT_CSC ? wf_columns_as_rows(arrays) : *arrays;
    scan s = {.arrays = &by_rows, .shape = shape, .search_from = INT64_MAX};
    wf_parallel_for(arrays->entries, WF_CSR_GRAIN, by_rows.format == WEFT_CSR ? scan_csr : scan_coo,
                    &s);
    *in_order = !atomic_load(&s.unordered);
    s.arrays = arrays; /* a fault is worded in the caller's terms */
    return refuse_first_fault(&s);
}
