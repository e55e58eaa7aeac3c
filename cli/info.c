/* weft info */
#include <math.h>
#include <stdlib.h>

#include "channels.h"
#include "escape.h"
#include "plot.h"
#include "progress.h"
#include "report.h"

typedef struct structure {
    int64_t shortest, longest, empty; /* rows */
    double mean, deviation;           /* of their lengths */
    int64_t bandwidth;                /* the farthest that an entry lies from the diagonal */
    int64_t diagonal_zeros;           /* stored or not */
    bool symmetric, hermitian;
} structure;

static int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static int by_column(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

static double value_at(const weft_csr *csr, int64_t row, int32_t col) {
    int64_t first = csr->row_start[row], length = csr->row_start[row + 1] - first;
    const int32_t *found =
        length ? bsearch(&col, csr->col + first, (size_t)length, sizeof col, by_column) : NULL;
    return found ? csr->values[found - csr->col] : 0;
}

/* Whether the matrix equals its transpose negated. */
static bool is_skew(const weft_csr *csr) {
    for (int64_t row = 0; row < csr->rows; row++)
        for (int64_t e = csr->row_start[row]; e < csr->row_start[row + 1]; e++)
            if (csr->values[e] != -value_at(csr, csr->col[e], (int32_t)row))
                return false;
    return true;
}

/* `imaginary` may be NULL. */
static structure analyse(const weft_csr *csr, const weft_csr *imaginary) {
    double rows = (double)larger(csr->rows, 1);
    structure s = {.shortest = csr->entries,
                   .mean = (double)csr->entries / rows,
                   .symmetric = weft_csr_is_symmetric(csr)};
    s.hermitian = s.symmetric && (!imaginary || is_skew(imaginary));
    s.symmetric = s.symmetric && (!imaginary || weft_csr_is_symmetric(imaginary));
    double squares = 0;
    for (int64_t row = 0; row < csr->rows; row++) {
        const int32_t *col = csr->col + csr->row_start[row];
        int64_t length = csr->row_start[row + 1] - csr->row_start[row];
        s.shortest = length < s.shortest ? length : s.shortest;
        s.longest = larger(s.longest, length);
        s.empty += length == 0;
        squares += ((double)length - s.mean) * ((double)length - s.mean);
        if (length > 0)
            s.bandwidth = larger(s.bandwidth, larger(row - col[0], col[length - 1] - row));
        s.diagonal_zeros += row < csr->cols && value_at(csr, row, (int32_t)row) == 0 &&
                            (!imaginary || value_at(imaginary, row, (int32_t)row) == 0);
    }
    s.deviation = sqrt(squares / rows);
    return s;
}

static void report_as_json(const problem *p, const structure *s) {
    json out = start_json_report(p);
    json_text(&out, "explanation", p->info.explanation);
    json_count(&out, "row_min", s->shortest);
    json_count(&out, "row_max", s->longest);
    json_number(&out, "row_mean", s->mean);
    json_number(&out, "row_deviation", s->deviation);
    json_count(&out, "empty_rows", s->empty);
    json_count(&out, "bandwidth", s->bandwidth);
    json_count(&out, "diagonal_zeros", s->diagonal_zeros);
    json_flag(&out, "symmetric", s->symmetric);
    if (p->imaginary)
        json_flag(&out, "hermitian", s->hermitian);
    channels_as_json(p, &out);
    json_close(&out, '}');
}

static const char *symmetry_phrase(const problem *p, const structure *s) {
    if (!p->imaginary)
        return s->symmetric ? "symmetric" : "not symmetric";
    return s->hermitian   ? "Hermitian"
           : s->symmetric ? "complex symmetric"
                          : "neither Hermitian nor symmetric";
}

weft_status run_info(problem *p) {
    progress_say("analysing");
    structure s = analyse(p->csr, p->imaginary);
    TRY(analyse_channels(p));
    progress_end();
    if (p->options->plot)
        TRY(p->channels ? plot_channels(p) : plot_pattern(p->options, p->csr));
    if (p->options->json) {
        report_as_json(p, &s);
        return WEFT_OK;
    }
    start_report(p);
    fprintf(p->report, "%-*s", LABEL_WIDTH, "why");
    put_lines(p->report, p->info.explanation, LABEL_WIDTH);
    fputc('\n', p->report);
    report_line(p, "rows", "%s to %s entries, mean %.1f, deviation %.1f; %s empty",
                count_phrase(s.shortest).text, count_phrase(s.longest).text, s.mean, s.deviation,
                count_phrase(s.empty).text);
    report_line(p, "shape", "%s, bandwidth %s, %s zeros on the diagonal", symmetry_phrase(p, &s),
                count_phrase(s.bandwidth).text, count_phrase(s.diagonal_zeros).text);
    print_channels(p);
    return WEFT_OK;
}
