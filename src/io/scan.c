/* Passing a matrix's entries on in runs, so that nobody holds them all. */
#include <stdlib.h>

#include <weft/complex.h>

#include "base/fpenv.h"
#include "base/status.h"
#include "base/util.h"
#include "io/contents.h"
#include "io/generate.h"
#include "io/triangles.h"

enum { RUN_ENTRIES = 1 << 16 };

typedef struct run {
    weft_entry_sink sink;
    void *user;
    int64_t rows, cols, count;
    int32_t row[RUN_ENTRIES], col[RUN_ENTRIES];
    bool is_complex;
    double values[2 * RUN_ENTRIES];
} run;

static run *open_run(weft_entry_sink sink, void *user, int64_t rows, int64_t cols) {
    run *r = wf_malloc(1, sizeof *r);
    if (r) {
        r->sink = sink;
        r->user = user;
        r->rows = rows;
        r->cols = cols;
        r->count = 0;
        r->is_complex = false;
    }
    return r;
}

static weft_status pass_on(run *r) {
    weft_arrays arrays = {WEFT_INIT(weft_arrays),
                          .format = WEFT_COO,
                          .rows = r->rows,
                          .cols = r->cols,
                          .entries = r->count,
                          .row = r->row,
                          .col = r->col,
                          .values = r->values,
                          .row_type = WEFT_I32,
                          .col_type = WEFT_I32,
                          .value_type = r->is_complex ? WEFT_C128 : WEFT_F64};
    r->count = 0;
    WF_PROGRAM_FPENV;
    return r->sink(r->user, &arrays);
}

static weft_status add(run *r, int64_t row, int64_t col, double value) {
    if (r->count == RUN_ENTRIES)
        WF_TRY(pass_on(r));
    r->row[r->count] = (int32_t)row;
    r->col[r->count] = (int32_t)col;
    r->values[r->count++ << r->is_complex] = value;
    return WEFT_OK;
}

static weft_status add_parts(run *r, int64_t row, int64_t col, double re, double im) {
    WF_TRY(add(r, row, col, re));
    if (r->is_complex)
        r->values[2 * r->count - 1] = im;
    return WEFT_OK;
}

/* ---- Generators ---- */

static weft_status scan_rows(run *r, const weft_csr *rows, int64_t first) {
    for (int64_t row = 0; row < rows->rows; row++)
        for (int64_t e = rows->row_start[row]; e < rows->row_start[row + 1]; e++)
            WF_TRY(add(r, first + row, rows->col[e], rows->values[e]));
    return pass_on(r);
}

weft_status wf_deliver_rows(wf_order *order, weft_csr *rows, int64_t first) {
    if (!rows)
        return weft_error_status();
    if (!order->sink) {
        order->whole = rows;
        return WEFT_OK;
    }
    run *r = open_run(order->sink, order->user, rows->cols, rows->cols);
    weft_status status = r ? scan_rows(r, rows, first) : WEFT_NO_MEMORY;
    free(r);
    weft_csr_release(rows);
    return status;
}

static weft_status scan_list(run *r, const wf_order *order, const wf_entry_list *list) {
    int64_t batches = wf_ceil_div(list->positions, WF_BATCH_ENTRIES);
    wf_entry_batch batch = {0};
    for (int64_t b = wf_share_of(order, batches, false); b < wf_share_of(order, batches, true);
         b++) {
        batch.first = b * WF_BATCH_ENTRIES;
        batch.count = (int)wf_min(WF_BATCH_ENTRIES, list->positions - batch.first);
        list->fetch(list->state, &batch);
        for (int k = 0; k < batch.count; k++)
            WF_TRY(add(r, batch.row[k], batch.col[k], batch.values[k]));
    }
    return pass_on(r);
}

weft_status wf_deliver_list(wf_order *order, int64_t rows, const wf_entry_list *list) {
    if (!order->sink)
        return wf_deliver_rows(order, wf_csr_from_list(rows, rows, list), 0);
    run *r = open_run(order->sink, order->user, rows, rows);
    weft_status status = r ? scan_list(r, order, list) : WEFT_NO_MEMORY;
    free(r);
    return status;
}

/* ---- Files ---- */

typedef struct file_scan {
    wf_contents file; /* its triplets are one block's, unless they were read at once */
    wf_line_block block;
    int64_t entries;  /* in the blocks so far */
    int64_t row, col; /* of an array's next entry */
    wf_triangles triangles;
    bool is_checked; /* the rest of the file is known to be sound */
    run *run;
} file_scan;

static weft_status add_with_mirror(file_scan *scan, int64_t row, int64_t col, int64_t e) {
    const wf_market_header *h = &scan->file.header;
    const wf_triplets *t = &scan->file.triplets;
    double re = t->values[e], im = t->imag ? t->imag[e] : 0;
    if (row == col && wf_market_check_diagonal(h, re, &im) != WEFT_OK)
        return wf_input_fail_at(&scan->file.input, h->banner_line);
    /* The two stay in one run, so that duplicates add alike in both triangles. */
    if (scan->run->count + 2 > RUN_ENTRIES)
        WF_TRY(pass_on(scan->run));
    WF_TRY(add_parts(scan->run, row, col, re, im));
    if (h->symmetry == WF_GENERAL || row == col)
        return WEFT_OK;
    return add_parts(scan->run, col, row, wf_market_mirror_negates(h, 0) ? -re : re,
                     wf_market_mirror_negates(h, 1) ? -im : im);
}

static weft_status add_parsed(file_scan *scan) {
    const wf_triplets *t = &scan->file.triplets;
    for (int64_t e = 0; e < t->count; e++) {
        if (scan->file.header.format == WF_COORDINATE) {
            WF_TRY(add_with_mirror(scan, t->row[e], t->col[e], e));
            continue;
        }
        if (scan->row == scan->file.header.rows)
            scan->row = wf_market_top_row(&scan->file.header, ++scan->col);
        WF_TRY(add_with_mirror(scan, scan->row++, scan->col, e));
    }
    return WEFT_OK;
}

static weft_status parse_next(file_scan *scan) {
    const wf_market_header *header = &scan->file.header;
    WF_TRY(wf_input_next(&scan->file.input, &scan->block));
    WF_TRY(wf_triplets_fit(&scan->file.triplets, &scan->block, header));
    int64_t lines = 0;
    weft_status status = wf_market_parse(header, &scan->block, header->entries - scan->entries,
                                         &scan->file.triplets, &lines);
    scan->file.input.lines += lines;
    scan->entries += scan->file.triplets.count;
    WF_TRY(status);
    return wf_line_block_check_yield(&scan->block, scan->entries, header->format == WF_COORDINATE);
}

static weft_status scan_blocks(file_scan *scan) {
    wf_input *input = &scan->file.input;
    const wf_market_header *header = &scan->file.header;
    do {
        if (parse_next(scan) != WEFT_OK)
            return wf_input_fail_at(input, input->lines + 1);
        if (!scan->is_checked && wf_line_block_packs_tightly(&scan->block, scan->entries)) {
            WF_TRY(wf_market_check_rest(input, header, scan->entries));
            scan->is_checked = true;
        }
        WF_TRY(wf_triangles_add(&scan->triangles, header, &scan->file.triplets));
        WF_TRY(add_parsed(scan));
    } while (!input->at_end);
    WF_TRY(wf_market_check_count(input, header, scan->entries));
    return wf_triangles_check(&scan->triangles, input, header);
}

static weft_status scan_file(file_scan *scan, const char *path, weft_entry_sink sink, void *user) {
    wf_contents *file = &scan->file;
    WF_TRY(wf_contents_open(file, path));
    if (!(scan->run = open_run(sink, user, file->header.rows, file->header.cols)))
        return WEFT_NO_MEMORY;
    scan->run->is_complex = file->header.field == WF_COMPLEX;
    scan->row = wf_market_top_row(&file->header, 0);
    if (file->is_read)
        WF_TRY(wf_triangles_check_all(&file->triplets, &file->input, &file->header));
    WF_TRY(file->is_read ? add_parsed(scan) : scan_blocks(scan));
    return pass_on(scan->run);
}

static weft_status scan_path(const char *path, bool takes_complex, weft_entry_sink sink,
                             void *user) {
    WF_DEFAULT_FPENV;
    if (!sink)
        return weft_fail(WEFT_INVALID, "a scan needs a sink");
    file_scan scan = {.file = {.purpose = WF_FOR_MATRIX, .takes_complex = takes_complex}};
    weft_status status = scan_file(&scan, path, sink, user);
    wf_contents_close(&scan.file);
    wf_triangles_free(&scan.triangles);
    free(scan.block.data);
    free(scan.run);
    return status;
}

weft_status weft_csr_scan_file(const char *path, weft_entry_sink sink, void *user) {
    return scan_path(path, false, sink, user);
}

weft_status weft_csr_scan_complex(const char *path, weft_entry_sink sink, void *user) {
    return scan_path(path, true, sink, user);
}
