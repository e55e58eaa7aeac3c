/* Vectors and matrices as Matrix Market files. Formatting costs far more than writing, so it is
 * parallel. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <weft/complex.h>

#include "base/fpenv.h"
#include "base/parallel.h"
#include "base/status.h"
#include "base/util.h"
#include "io/decimal.h"
#include "io/output.h"
#include "sparse/csr/check.h"

enum {
    LINE_BYTES = sizeof "2147483647 2147483647 -1.2345678901234567e-308 -1.2345678901234567e-308\n",
    PAGE_LINES = 4096,
    PAGES = 64
};

typedef struct page {
    size_t length;
    char text[PAGE_LINES * LINE_BYTES];
} page;

typedef struct printing {
    const weft_csr *csr; /* NULL for a table */
    const double *values, *imag;
    int64_t rows, columns; /* of a table, which is held by rows and written by columns */
    int64_t count, done;
    page *pages;
} printing;

static int64_t row_of(const weft_csr *csr, int64_t entry) {
    int64_t first = 0;
    for (int64_t last = csr->rows - 1; first < last;) {
        int64_t middle = (first + last) / 2;
        if (csr->row_start[middle + 1] > entry)
            last = middle;
        else
            first = middle + 1;
    }
    return first;
}

static void print_page(void *state, int64_t first, int64_t last) {
    const printing *job = state;
    page *own = &job->pages[first / PAGE_LINES];
    locale_t before = uselocale(wf_decimal_locale());
    char *end = own->text;
    int64_t row = -1;
    for (int64_t k = job->done + first; k < job->done + last; k++) {
        if (job->csr && (row < 0 || k == job->csr->row_start[row + 1]))
            row = row_of(job->csr, k);
        int64_t at = job->csr ? k : k % job->rows * job->columns + k / job->rows;
        end += job->csr ? snprintf(end, LINE_BYTES, "%" PRId64 " %" PRId32 " %.17g", row + 1,
                                   job->csr->col[k] + 1, job->values[k])
                        : snprintf(end, LINE_BYTES, "%.17g", job->values[at]);
        if (job->imag)
            end += snprintf(end, LINE_BYTES, " %.17g", job->imag[at]);
        *end++ = '\n';
    }
    own->length = (size_t)(end - own->text);
    uselocale(before);
}

static weft_status write_header(wf_output *output, const printing *job) {
    char *text = job->pages->text;
    const weft_csr *csr = job->csr;
    const char *field = job->imag ? "complex" : "real";
    int length =
        csr ? snprintf(text, sizeof job->pages->text,
                       "%%%%MatrixMarket matrix coordinate %s general\n%" PRId64 " %" PRId64
                       " %" PRId64 "\n",
                       field, csr->rows, csr->cols, csr->entries)
            : snprintf(text, sizeof job->pages->text,
                       "%%%%MatrixMarket matrix array %s general\n%" PRId64 " %" PRId64 "\n", field,
                       job->rows, job->columns);
    return wf_output_write(output, text, (size_t)length);
}

static weft_status write_lines(wf_output *output, printing *job) {
    WF_TRY(write_header(output, job));
    while (job->done < job->count) {
        int64_t lines = wf_min(job->count - job->done, PAGES * PAGE_LINES);
        wf_parallel_for(lines, PAGE_LINES, print_page, job);
        for (int64_t k = 0; k < wf_ceil_div(lines, PAGE_LINES); k++)
            WF_TRY(wf_output_write(output, job->pages[k].text, job->pages[k].length));
        job->done += lines;
    }
    return WEFT_OK;
}

static weft_status write_file(const char *path, printing job) {
    WF_DEFAULT_FPENV;
    WF_TRY(wf_decimal_prepare());
    job.pages = wf_malloc((size_t)wf_min(job.count / PAGE_LINES + 1, PAGES), sizeof *job.pages);
    if (!job.pages)
        return WEFT_NO_MEMORY;
    wf_output output;
    weft_status status = wf_output_open(&output, path);
    if (status == WEFT_OK)
        status = write_lines(&output, &job);
    free(job.pages);
    return wf_output_close(&output, status);
}

weft_status weft_table_write(const char *path, const double *re, const double *im, int64_t rows,
                             int64_t columns) {
    int64_t count = 0;
    if (rows < 0 || columns < 0 || __builtin_mul_overflow(rows, columns, &count))
        return weft_fail(WEFT_INVALID, "cannot write %" PRId64 " x %" PRId64 " numbers", rows,
                         columns);
    if (!re && count > 0)
        return weft_fail(WEFT_INVALID, "cannot write %" PRId64 " numbers from NULL", count);
    return write_file(path, (printing){NULL, re, im, rows, columns, .count = count});
}

weft_status weft_numbers_write(const char *path, const double *values, int64_t count) {
    return count < 0 ? weft_fail(WEFT_INVALID, "cannot write %" PRId64 " numbers", count)
                     : weft_table_write(path, values, NULL, count, 1);
}

weft_status weft_csr_write_parts(const char *path, const weft_csr *re, const weft_csr *im) {
    if (!re)
        return wf_fail_null("the matrix");
    WF_TRY(im ? wf_csr_check_parts(re, im) : WEFT_OK);
    return write_file(path,
                      (printing){re, re->values, im ? im->values : NULL, .count = re->entries});
}

weft_status weft_csr_write(const char *path, const weft_csr *csr) {
    return weft_csr_write_parts(path, csr, NULL);
}
