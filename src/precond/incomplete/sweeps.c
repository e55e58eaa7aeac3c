#include "precond/incomplete/sweeps.h"

#include <stdlib.h>
#include <weft/complex.h>

#include "base/status.h"
#include "primitives/fixed.h"
#include "vector/api/raw.h"

extern const char wf_sweep_kernels[];

/* The kernels have the same names for these. */
enum { START, COL, VALUES, INVERSE_PIVOT, SOURCE, IN_SCALE, TARGET, OUT_SCALE, MIDDLE, LEVELS };

_Static_assert(LEVELS + 1 == WF_SWEEP_ARRAYS, "the sweeps have a slot for each array");

static bool is_simt(const wf_sweeps *self) {
    return weft_context_device(self->context)->device_class == WEFT_SIMT;
}

/* Ends a loan, and gives the earlier failure of the two. */
static weft_status restore(weft_vec *vector, weft_status status) {
    if (status == WEFT_OK)
        return weft_restore(vector);
    wf_failure first = wf_failure_set_aside();
    weft_restore(vector);
    wf_failure_put_back(&first);
    return status;
}

/* ---- Loading ---- */

static weft_status reserve(wf_sweeps *self, int array, size_t bytes) {
    if (self->arrays[array])
        return WEFT_OK;
    self->bytes += (int64_t)bytes;
    self->arrays[array] = weft_alloc(self->context, bytes > 0 ? bytes : 1);
    return self->arrays[array] ? WEFT_OK : weft_error_status();
}

static weft_status upload(wf_sweeps *self, int array, const void *host, int64_t count,
                          size_t size) {
    size_t bytes = (size_t)count * size;
    WF_TRY(reserve(self, array, bytes));
    weft_stream *stream = weft_current_stream(self->context);
    return wf_wait_after(stream, wf_upload_staged(stream, self->arrays[array], host, bytes));
}

static int64_t backward_row(const wf_sweeps *self, int32_t step) {
    return 2 * self->rows - 1 - self->schedule.place[step];
}

/* `start` is zeroed, and has one more element than it will need. It leaves the start of row t in
 * element t + 1, which filling the row moves on to its end. */
static void count_rows(const wf_sweeps *self, const wf_ldu *ldu, int64_t *start) {
    const wf_triangle *lower = wf_lower_of(ldu);
    for (size_t e = 0; e < lower->index.count; e++)
        start[(int64_t)self->schedule.place[lower->index.items[e]] + 2]++;
    for (int32_t k = 0; k < ldu->rows; k++)
        start[backward_row(self, k) + 2] = ldu->upper.start[k + 1] - ldu->upper.start[k];
    for (int64_t t = 2; t <= 2 * self->rows; t++)
        start[t] += start[t - 1];
}

static void append(const wf_sweep_rows *to, int64_t row, int32_t col, const double *value,
                   bool conjugates) {
    int64_t at = to->start[row + 1]++;
    to->col[at] = col;
    to->values[at * to->parts] = (float)value[0];
    if (to->parts == 2)
        to->values[2 * at + 1] = (float)(conjugates ? -value[1] : value[1]);
}

static void fill_rows(const wf_sweeps *self, const wf_ldu *ldu, const wf_sweep_rows *to) {
    const wf_triangle *lower = wf_lower_of(ldu), *upper = &ldu->upper;
    const int32_t *place = self->schedule.place;
    for (int32_t k = 0; k < ldu->rows; k++) {
        for (int64_t e = lower->start[k]; e < lower->start[k + 1]; e++)
            append(to, place[lower->index.items[e]], place[k], lower->value.items + e * ldu->parts,
                   ldu->rules.kind == WF_CHOLESKY);
        for (int64_t e = upper->start[k]; e < upper->start[k + 1]; e++)
            append(to, backward_row(self, k), place[upper->index.items[e]],
                   upper->value.items + e * ldu->parts, false);
    }
}

static weft_status load_levels(wf_sweeps *self, wf_sweep_rows *host) {
    const weft_device_info *device = weft_context_device(self->context);
    wf_sweep_schedule *schedule = &self->schedule;
    int64_t lanes = wf_max((int64_t)device->all_clusters * device->cores, WF_FIXED_LANES);
    if (!(host->middle = wf_calloc(2 * (size_t)self->rows, sizeof *host->middle)))
        return WEFT_NO_MEMORY;
    WF_TRY(wf_plan_launches(host, lanes, schedule));
    WF_TRY(upload(self, MIDDLE, host->middle, 2 * self->rows, sizeof *host->middle));
    return upload(self, LEVELS, schedule->levels.items, (int64_t)schedule->levels.count,
                  sizeof *schedule->levels.items);
}

static weft_status load_rows(wf_sweeps *self, const wf_ldu *ldu, wf_sweep_rows *host) {
    int64_t entries = wf_ldu_entries(ldu) - ldu->rows;
    if (!(host->start = wf_calloc(2 * (size_t)self->rows + 2, sizeof *host->start)) ||
        !(host->col = wf_malloc((size_t)entries, sizeof *host->col)) ||
        !(host->values = wf_malloc((size_t)(entries * ldu->parts), sizeof *host->values)))
        return WEFT_NO_MEMORY;
    count_rows(self, ldu, host->start);
    fill_rows(self, ldu, host);
    WF_TRY(is_simt(self) ? load_levels(self, host) : WEFT_OK);
    WF_TRY(upload(self, START, host->start, 2 * self->rows + 1, sizeof *host->start));
    WF_TRY(upload(self, COL, host->col, entries, sizeof *host->col));
    return upload(self, VALUES, host->values, entries * ldu->parts, sizeof *host->values);
}

static weft_status load_triangles(wf_sweeps *self, const wf_ldu *ldu) {
    wf_sweep_rows host = {.unknowns = self->rows, .parts = ldu->parts};
    weft_status status = load_rows(self, ldu, &host);
    free(host.start);
    free(host.middle);
    free(host.col);
    free(host.values);
    return status;
}

static void put_real(const wf_sweeps *self, void *host, int64_t at, double value) {
    if (weft_type_real(self->type) == WEFT_F64)
        ((double *)host)[at] = value;
    else
        ((float *)host)[at] = (float)value;
}

static void put_inverse_pivot(const wf_sweeps *self, void *host, const wf_ldu *ldu, int64_t step) {
    int64_t at = self->schedule.place[step];
    if (ldu->parts == 1) {
        put_real(self, host, at, 1 / ldu->pivots[step]);
        return;
    }
    weft_c128 inverse =
        weft_cdiv(weft_cmake(1, 0), weft_cmake(ldu->pivots[2 * step], ldu->pivots[2 * step + 1]));
    put_real(self, host, 2 * at, inverse.re);
    put_real(self, host, 2 * at + 1, inverse.im);
}

/* One of the arrays with an element for each unknown. */
static weft_status load_by_unknown(wf_sweeps *self, const wf_factors *factors, int array,
                                   void *host) {
    const wf_arrangement *arrangement = &factors->arrangement;
    bool is_index = array == SOURCE || array == TARGET;
    for (int32_t k = 0; k < self->rows; k++) {
        int32_t row = arrangement->row_of[k], col = arrangement->col_of[factors->ldu.pivot_col[k]];
        int32_t at = self->schedule.place[k];
        if (is_index)
            ((int32_t *)host)[at] = array == SOURCE ? row : col;
        else if (array == INVERSE_PIVOT)
            put_inverse_pivot(self, host, &factors->ldu, k);
        else
            put_real(self, host, at,
                     array == IN_SCALE ? arrangement->row_scale[row] : arrangement->col_scale[col]);
    }
    weft_type type = array == INVERSE_PIVOT ? self->type : weft_type_real(self->type);
    return upload(self, array, host, self->rows, weft_type_size(is_index ? WEFT_I32 : type));
}

static weft_status load(wf_sweeps *self, const wf_factors *factors) {
    static const int by_unknown[] = {INVERSE_PIVOT, SOURCE, IN_SCALE, TARGET, OUT_SCALE};
    WF_TRY(load_triangles(self, &factors->ldu));
    void *host = wf_malloc((size_t)self->rows, sizeof(weft_c128));
    weft_status status = host ? WEFT_OK : WEFT_NO_MEMORY;
    for (size_t i = 0; i < WF_COUNT(by_unknown) && status == WEFT_OK; i++)
        status = load_by_unknown(self, factors, by_unknown[i], host);
    free(host);
    return status;
}

static weft_status start_unknowns(wf_sweeps *self, const wf_ldu *ldu) {
    self->rows = ldu->rows;
    self->bytes = self->rows * (int64_t)weft_type_size(self->type);
    WF_TRY(wf_place_unknowns(ldu, is_simt(self), &self->schedule));
    self->y = weft_vec_zeros(self->context, self->type, self->rows);
    return self->y ? WEFT_OK : weft_error_status();
}

weft_status wf_sweeps_load(wf_sweeps *sweeps, const wf_factors *factors) {
    void *memory = NULL;
    WF_TRY(sweeps->y ? WEFT_OK : start_unknowns(sweeps, &factors->ldu));
    WF_TRY(wf_vec_lend(sweeps->y, WEFT_WRITE, &memory));
    return restore(sweeps->y, load(sweeps, factors));
}

void wf_sweeps_clear(wf_sweeps *sweeps) {
    for (int i = 0; i < WF_SWEEP_ARRAYS; i++)
        if (sweeps->arrays[i])
            weft_free(sweeps->context, sweeps->arrays[i]);
    weft_vec_release(sweeps->y);
    wf_sweep_schedule_free(&sweeps->schedule);
    *sweeps = (wf_sweeps){sweeps->context, .type = sweeps->type};
}

/* ---- Applying ---- */

enum { IN, Y, OUT, LOANS };

#define ARRAY(name) weft_arg_pointer(self->arrays[name])
#define FACTORS                                                                                    \
    ARRAY(START), ARRAY(COL), ARRAY(VALUES), ARRAY(INVERSE_PIVOT), weft_arg_pointer(loans[Y])
#define INPUT weft_arg_pointer(loans[IN]), ARRAY(SOURCE), ARRAY(IN_SCALE)
#define OUTPUT weft_arg_pointer(loans[OUT]), ARRAY(TARGET), ARRAY(OUT_SCALE)

static const wf_fixed_module *module_for(weft_type type) {
    static const wf_fixed_module modules[] = {
        {"triangular solves in double", "typedef double real;", wf_sweep_kernels},
        {"triangular solves in float", "typedef float real;", wf_sweep_kernels},
        {"triangular solves in complex double",
         "typedef double real; typedef weft_c128 number;\n#define COMPLEX(op) weft_c##op\n",
         wf_sweep_kernels},
        {"triangular solves in complex float",
         "typedef float real; typedef weft_c64 number;\n#define COMPLEX(op) weft_c##op##f\n",
         wf_sweep_kernels}};
    return &modules[2 * weft_type_is_complex(type) + (weft_type_real(type) == WEFT_F32)];
}

static weft_status launch(const wf_sweeps *self, weft_stream *stream, void *const *loans) {
    const wf_fixed_module *module = module_for(self->type);
    weft_arg count = weft_arg_i64(self->rows);
    if (!is_simt(self))
        return wf_run_groups(stream, module, "sweep", 1, self->bytes,
                             WF_ARGS(count, FACTORS, INPUT, OUTPUT));
    WF_TRY(wf_run_each(stream, module, "gather_input",
                       WF_ARGS(count, weft_arg_pointer(loans[Y]), INPUT)));
    for (size_t i = 0; i < self->schedule.launches.count; i++) {
        const wf_sweep_launch *next = &self->schedule.launches.items[i];
        WF_TRY(wf_run_groups(stream, module, "sweep_levels", next->groups, 0,
                             WF_ARGS(count, FACTORS, ARRAY(MIDDLE), ARRAY(LEVELS),
                                     weft_arg_i32(next->is_inner), weft_arg_i64(next->first_level),
                                     weft_arg_i64(next->end_level))));
    }
    return wf_run_each(stream, module, "scatter_output",
                       WF_ARGS(count, weft_arg_pointer(loans[Y]), OUTPUT));
}

weft_status wf_sweeps_apply(const wf_sweeps *sweeps, weft_vec *in, weft_vec *out) {
    weft_vec *const vectors[LOANS] = {[IN] = in, [Y] = sweeps->y, [OUT] = out};
    void *loans[LOANS] = {NULL};
    bool is_lent[LOANS] = {false};
    weft_status status = weft_flush(sweeps->context);
    for (int i = 0; i < LOANS && status == WEFT_OK; i++) {
        if (!vectors[i])
            continue;
        status = wf_vec_lend(vectors[i], i == IN ? WEFT_READ : WEFT_WRITE, &loans[i]);
        is_lent[i] = status == WEFT_OK;
    }
    if (status == WEFT_OK && sweeps->rows > 0)
        status = launch(sweeps, weft_current_stream(sweeps->context), loans);
    for (int i = 0; i < LOANS; i++)
        status = is_lent[i] ? restore(vectors[i], status) : status;
    return status;
}

int64_t wf_sweeps_launches(const wf_sweeps *sweeps) {
    return is_simt(sweeps) ? (int64_t)sweeps->schedule.launches.count + 2 : 1;
}
