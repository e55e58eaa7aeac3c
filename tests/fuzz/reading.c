#include "reading.h"

#include <string.h>

#include <weft/complex.h>

#include "base/list.h"
#include "csr/compare.h"

static bool is_printable(const char *text) {
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

bool was_read(weft_status status) {
    if (succeeded(status))
        return true;
    assert_memory_equal(weft_error(), "/proc/self/fd/", strlen("/proc/self/fd/"));
    assert_true(is_printable(weft_error()));
    return false;
}

/* For a file that was refused as complex. */
static void read_parts(const char *path) {
    weft_csr *re = NULL, *im = NULL;
    if (!was_read(weft_csr_load_parts(path, &re, &im)))
        return;
    assert_well_formed(re);
    assert_well_formed(im);
    assert_int_equal(re->entries, im->entries);
    weft_csr_release(re);
    weft_csr_release(im);
}

weft_csr *read_matrix(const char *path) {
    weft_csr *csr = weft_csr_read(path);
    if (!csr && strstr(weft_error(), "complex values stand"))
        read_parts(path);
    else if (was_read(csr ? WEFT_OK : weft_error_status()))
        assert_well_formed(csr);
    return csr;
}

typedef struct scanned {
    weft_arrays all;
    WF_LIST(int32_t) row, col;
    WF_LIST(double) values;
} scanned;

static weft_status collect(void *user, const weft_arrays *run) {
    scanned *s = user;
    size_t more = (size_t)run->entries + 1;
    assert_ok(WF_LIST_RESERVE(s->row, more));
    assert_ok(WF_LIST_RESERVE(s->col, more));
    assert_ok(WF_LIST_RESERVE(s->values, more));
    for (int64_t e = 0; e < run->entries; e++) {
        s->row.items[s->row.count++] = ((const int32_t *)run->row)[e];
        s->col.items[s->col.count++] = ((const int32_t *)run->col)[e];
        s->values.items[s->values.count++] = ((const double *)run->values)[e];
    }
    s->all = *run;
    s->all.entries = (int64_t)s->row.count;
    s->all.row = s->row.items;
    s->all.col = s->col.items;
    s->all.values = s->values.items;
    return WEFT_OK;
}

static void check_scan(const char *path, const weft_csr *csr) {
    scanned s = {0};
    assert_int_equal(was_read(weft_csr_scan_file(path, collect, &s)), csr != NULL);
    if (csr) {
        weft_csr *gathered = weft_csr_from_arrays(&s.all);
        assert_same_csr(gathered, csr);
        weft_csr_release(gathered);
    }
    free(s.row.items);
    free(s.col.items);
    free(s.values.items);
}

weft_csr *read_and_scan(const char *path) {
    weft_csr *csr = read_matrix(path);
    check_scan(path, csr);
    return csr;
}
