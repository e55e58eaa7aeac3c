#include "mpi/entries.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/sized.h"

/* ---- Checking ---- */

static bool is_index_type(weft_type type) {
    return type == WEFT_I32 || type == WEFT_I64;
}

static weft_status check_fields(const wf_rank_entries *entries) {
    const weft_arrays *a = &entries->given;
    if ((a->format != WEFT_CSR && a->format != WEFT_COO) || (a->base != 0 && a->base != 1))
        return weft_fail(WEFT_INVALID, "weft_arrays needs the format WEFT_CSR or WEFT_COO, and "
                                       "the base 0 or 1");
    if (a->triangle != WEFT_WHOLE || a->on_device)
        return weft_fail(WEFT_UNSUPPORTED, "a distributed matrix needs both triangles, "
                                           "in host memory");
    if (!is_index_type(a->row_type) || !is_index_type(a->col_type) ||
        (a->value_type != WEFT_F64 && a->value_type != WEFT_F32))
        return weft_fail(WEFT_INVALID, "weft_arrays needs indices of WEFT_I32 or WEFT_I64, and "
                                       "values of WEFT_F64 or WEFT_F32");
    if (a->entries < 0 || (a->entries > 0 && (!a->row || !a->col || !a->values)) ||
        (a->format == WEFT_CSR && !a->row))
        return weft_fail(WEFT_INVALID, "weft_arrays has a negative count of entries, or a NULL");
    int64_t rows = a->format == WEFT_CSR ? entries->rows.count : entries->rows.length;
    if (a->rows != rows || a->cols != entries->cols.length)
        return weft_fail(WEFT_INVALID,
                         "weft_arrays is %" PRId64 " x %" PRId64 ", but the spaces make it %" PRId64
                         " x %" PRId64,
                         a->rows, a->cols, rows, entries->cols.length);
    if (entries->rows.count > WEFT_MAX_DIMENSION || entries->cols.count > WEFT_MAX_DIMENSION)
        return weft_fail(WEFT_UNSUPPORTED, "a rank has at most %d rows, and as many columns",
                         WEFT_MAX_DIMENSION);
    return WEFT_OK;
}

static weft_status check_row_starts(const weft_arrays *a) {
    bool rises = wf_given_row(a, 0) == 0 && wf_given_row(a, a->rows) == a->entries;
    for (int64_t row = 0; row < a->rows && rises; row++)
        rises = wf_given_row(a, row) <= wf_given_row(a, row + 1);
    return rises ? WEFT_OK
                 : weft_fail(WEFT_INVALID,
                             "the row starts must run from %d to %" PRId64 ", and never fall",
                             a->base, a->entries + a->base);
}

weft_status wf_check_entry(const wf_rank_entries *entries, const wf_entry *entry) {
    if (entry->row >= 0 && entry->row < entries->rows.length && entry->col >= 0 &&
        entry->col < entries->cols.length)
        return WEFT_OK;
    int base = entries->given.base;
    return weft_fail(WEFT_INVALID,
                     "entry %" PRId64 " (row %" PRId64 ", column %" PRId64
                     ") is out of range: the matrix is %" PRId64 " x %" PRId64 ", numbered from %d",
                     entry->source + base, entry->row + base, entry->col + base,
                     entries->rows.length, entries->cols.length, base);
}

/* ---- Sending ---- */

typedef struct posting {
    const wf_group *group;
    int64_t *row_starts;
    WF_LIST(wf_entry) foreign;
} posting;

static int owner_of_row(const void *state, const void *entry) {
    const posting *post = state;
    return wf_owner(post->group, post->row_starts, ((const wf_entry *)entry)->row);
}

static weft_status send_foreign(wf_group *group, wf_rank_entries *entries, posting *post) {
    int64_t count = entries->given.format == WEFT_CSR ? 0 : entries->given.entries;
    for (wf_cursor cursor = {0}; cursor.next < count;) {
        wf_entry entry = wf_next_given(entries, &cursor);
        WF_TRY(wf_check_entry(entries, &entry));
        if (wf_is_own(&entries->rows, entry.row))
            continue;
        WF_TRY(WF_LIST_RESERVE(post->foreign, 1));
        post->foreign.items[post->foreign.count++] = entry;
    }
    if (!(post->row_starts = wf_gather_starts(group, entries->rows.count)))
        return weft_error_status();
    WF_TRY(wf_deal(group, post->foreign.items, (int64_t)post->foreign.count, sizeof(wf_entry),
                   owner_of_row, post, &entries->received));
    entries->received_count = entries->received.starts[group->ranks];
    return WEFT_OK;
}

weft_status wf_rank_entries_gather(wf_group *group, const weft_arrays *arrays,
                                   wf_rank_entries *entries) {
    if (!arrays)
        return weft_fail(WEFT_INVALID, "the weft_arrays is NULL");
    WF_TRY(wf_sized_read(&entries->given, sizeof entries->given, arrays, "weft_arrays"));
    WF_TRY(check_fields(entries));
    if (entries->given.format == WEFT_CSR)
        WF_TRY(check_row_starts(&entries->given));
    posting post = {.group = group};
    weft_status status = send_foreign(group, entries, &post);
    free(post.row_starts);
    free(post.foreign.items);
    return status;
}
