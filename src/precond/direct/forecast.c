/* What the direct method will cost: from its analysis, or as a guess from the graph's width. */
#include <math.h>
#include <stdlib.h>
#include <weft/complex.h>

#include "base/fpenv.h"
#include "base/status.h"
#include "base/util.h"
#include "precond/direct/direct.h"
#include "primitives/fixed.h"
#include "sparse/csr/device.h"

/* On one core of an AMD EPYC (Zen 5). A front costs the same however small it is. */
static const double FLOP_SECONDS = 1 / 50e9;
static const double FRONT_SECONDS = 1.8e-6, FRONT_SOLVE_SECONDS = 0.8e-6;
static const double ENTRY_SECONDS = 11e-9, ENTRY_SOLVE_SECONDS = 1.5e-9; /* of the factors */
static const double ROW_ANALYSIS_SECONDS = 0.35e-6, ENTRY_ANALYSIS_SECONDS = 20e-9;
static const double ROWS_PER_FRONT = 12;

/* A complex entry is two real ones, and a complex flop four. */
static void price(wf_direct_forecast *forecast, double fronts, int parts) {
    double flops = parts * parts * forecast->flops, entries = parts * forecast->entries;
    forecast->factor_seconds =
        flops * FLOP_SECONDS + entries * ENTRY_SECONDS + fronts * FRONT_SECONDS;
    forecast->solve_seconds = entries * ENTRY_SOLVE_SECONDS + fronts * FRONT_SOLVE_SECONDS;
}

/* cuDSS starts, and orders the matrix again on the host, before the GPU has any work. */
static const double GPU_START_SECONDS = 0.1, GPU_ROW_SECONDS = 5e-6, GPU_FLOP_SECONDS = 1 / 1e12;

static double gpu_factor_seconds(const wf_direct *self) {
    return GPU_START_SECONDS + (double)self->rows * GPU_ROW_SECONDS +
           self->parts * self->parts * self->factors.flops * GPU_FLOP_SECONDS;
}

static wf_direct_forecast forecast_on_host(const wf_direct *self) {
    const wf_factors *factors = &self->factors;
    wf_direct_forecast forecast = {
        .entries = factors->entries, .flops = factors->flops, .bytes = factors->bytes};
    price(&forecast, (double)factors->fronts, self->parts);
    return forecast;
}

/* cuDSS cannot delay a pivot, so it gets only matrices that should need none. */
bool wf_direct_suits_gpu(const wf_direct *self) {
    return self->system.has_strong_diagonal && !self->has_gpu_failed && !self->wants_inertia &&
           gpu_factor_seconds(self) < forecast_on_host(self).factor_seconds &&
           wf_cudss_is_present(self->context);
}

weft_status wf_direct_analyse(wf_direct *self, wf_direct_forecast *forecast) {
    WF_DEFAULT_FPENV;
    *forecast = (wf_direct_forecast){0};
    WF_TRY(wf_direct_gather_matrix(self));
    WF_TRY(self->rows > 0 ? wf_direct_ensure_analysis(self) : WEFT_OK);
    wf_direct_forecast own = forecast_on_host(self);
    if (wf_direct_suits_gpu(self))
        own.factor_seconds = gpu_factor_seconds(self);
    double told[] = {own.entries, own.flops, (double)own.bytes, own.factor_seconds,
                     own.solve_seconds};
    WF_TRY(wf_direct_tell_ranks(self, told, WF_COUNT(told)));
    *forecast = (wf_direct_forecast){told[0], told[1], (int64_t)told[2], 0, told[3], told[4]};
    return WEFT_OK;
}

/* ---- The guess. Each level of a breadth-first search separates the graph, so on a mesh the widest
 * one stands for the largest front. ---- */

typedef struct search {
    int64_t rows, dense; /* a longer row is not followed, as an ordering sets it aside */
    const int64_t *row_start;
    const int32_t *col;
    int32_t *queue;
    bool *is_seen;
    int64_t seen, widest, most_width;
    bool may_be_triangular, is_triangular;
} search;

static void visit_neighbours(search *s, int32_t row) {
    if (s->row_start[row + 1] - s->row_start[row] > s->dense)
        return;
    for (int64_t e = s->row_start[row]; e < s->row_start[row + 1]; e++)
        if (!s->is_seen[s->col[e]]) {
            s->is_seen[s->col[e]] = true;
            s->queue[s->seen++] = s->col[e];
        }
}

static void search_from(search *s, int32_t root) {
    int64_t next = s->seen;
    s->is_seen[root] = true;
    s->queue[s->seen++] = root;
    while (next < s->seen && s->widest <= s->most_width) {
        int64_t end = s->seen;
        s->widest = end - next > s->widest ? end - next : s->widest;
        while (next < end)
            visit_neighbours(s, s->queue[next++]);
    }
}

static weft_status find_width(search *s) {
    if (s->may_be_triangular)
        WF_TRY(wf_is_triangular(s->rows, s->row_start, s->col, &s->is_triangular));
    if (s->is_triangular)
        return WEFT_OK;
    s->queue = wf_malloc((size_t)s->rows, sizeof *s->queue);
    s->is_seen = wf_calloc((size_t)s->rows, sizeof *s->is_seen);
    weft_status status = s->queue && s->is_seen ? WEFT_OK : WEFT_NO_MEMORY;
    for (int32_t i = 0; status == WEFT_OK && i < s->rows && s->widest <= s->most_width; i++)
        if (!s->is_seen[i])
            search_from(s, i);
    free(s->queue);
    free(s->is_seen);
    return status;
}

static weft_status search_copy(search *s, const wf_device_csr *csr, int64_t *row_start,
                               int32_t *col) {
    weft_stream *stream = weft_current_stream(csr->context);
    if (!row_start || !col)
        return WEFT_NO_MEMORY;
    WF_TRY(wf_fetch(stream, row_start, csr->row_start, (size_t)(csr->rows + 1) * sizeof(int64_t)));
    WF_TRY(wf_fetch(stream, col, csr->col, (size_t)csr->entries * sizeof *col));
    s->row_start = row_start;
    s->col = col;
    return find_width(s);
}

static weft_status search_pattern(search *s, const wf_device_csr *csr) {
    if (weft_context_device(csr->context)->capabilities & WEFT_CAN_HOST_ACCESS) {
        s->row_start = csr->row_start;
        s->col = csr->col;
        WF_TRY(weft_stream_wait(weft_current_stream(csr->context)));
        return find_width(s);
    }
    int64_t *row_start = wf_malloc((size_t)csr->rows + 1, sizeof *row_start);
    int32_t *col = wf_malloc((size_t)csr->entries, sizeof *col);
    weft_status status = search_copy(s, csr, row_start, col);
    free(row_start);
    free(col);
    return status;
}

weft_status wf_direct_guess(weft_matrix *matrix, bool is_symmetric, double most_seconds,
                            wf_direct_forecast *forecast) {
    WF_DEFAULT_FPENV;
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    WF_TRY(weft_matrix_describe(matrix, &info));
    double rows = (double)info.rows, entries = (double)info.entries, sides = is_symmetric ? 1 : 2;
    int parts = weft_type_is_complex(info.type) ? 2 : 1;
    *forecast = (wf_direct_forecast){.entries = entries,
                                     .bytes = 24 * info.entries,
                                     .analysis_seconds = rows * ROW_ANALYSIS_SECONDS +
                                                         entries * ENTRY_ANALYSIS_SECONDS};
    price(forecast, rows / ROWS_PER_FRONT, parts);
    if (info.rows == 0 || info.row_space ||
        forecast->analysis_seconds + forecast->factor_seconds > most_seconds)
        return WEFT_OK;

    /* The more neighbours a row has, the thicker are the levels beside a true separator. */
    double flops_per_cube = sides * fmin(fmax(50 * rows / fmax(entries, 1), 1), 8);
    search s = {.rows = info.rows,
                .dense = 100 + 10 * info.entries / info.rows,
                .may_be_triangular = !is_symmetric};
    s.most_width = (int64_t)fmin(cbrt(most_seconds / FLOP_SECONDS / flops_per_cube), rows);
    wf_device_csr csr;
    WF_TRY(wf_matrix_borrow_csr(weft_matrix_real(matrix), &csr));
    WF_TRY(search_pattern(&s, &csr));
    if (s.is_triangular) {
        forecast->analysis_seconds = entries * ENTRY_ANALYSIS_SECONDS;
        price(forecast, 0, parts);
        return WEFT_OK;
    }
    double width = (double)s.widest;
    forecast->flops = fmin(flops_per_cube * width * width * width, sides * rows * rows * rows / 3);
    forecast->entries = sides * fmin(4 * (entries + rows) + 2 * width * width, rows * (width + 6));
    forecast->bytes = (int64_t)fmin(parts * (12 * forecast->entries + 24 * entries), 1e18);
    price(forecast, rows / ROWS_PER_FRONT, parts);
    return WEFT_OK;
}
