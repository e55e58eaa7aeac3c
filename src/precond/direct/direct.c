/* The direct method as an operator. */
#include "precond/direct/direct.h"

#include <inttypes.h>
#include <stdlib.h>
#include <weft/block.h>
#include <weft/complex.h>

#include "base/fpenv.h"
#include "base/status.h"
#include "base/util.h"
#include "linop/linop.h"

/* An analysis that a forecast has just made is as good as another. */
static weft_status setup(void *user) {
    WF_DEFAULT_FPENV;
    wf_direct *self = user;
    if (!self->is_analysis_new)
        wf_direct_drop_analysis(self);
    WF_TRY(wf_direct_gather_matrix(self));
    return self->rows > 0 ? wf_direct_ensure_analysis(self) : WEFT_OK;
}

static weft_status explain(wf_direct *self) {
    static const char *const orderings[] = {[WF_MINIMUM_FILL] = "minimum fill",
                                            [WF_MINIMUM_DEGREE] = "minimum degree",
                                            [WF_NESTED_DISSECTION] = "nested dissection"};
    const wf_factors *factors = &self->factors;
    wf_text *text = &self->explanation;
    wf_text_free(text);
    wf_text_append(text, self->comm ? "the first rank has the factors\n" : "");
    if (self->rows == 0)
        return wf_text_status(text);
    if (self->library == &wf_substitution) {
        wf_text_append(text, "substitution, since the matrix is triangular in some order\n");
        return wf_text_status(text);
    }
    if (self->on_gpu) {
        wf_text_printf(text, "%s by cuDSS\n", factors->matrix->is_symmetric ? "LDL^T" : "LU");
        return wf_text_status(text);
    }
    wf_text_printf(text, "%s by %s, ordered by %s%s\n",
                   factors->matrix->is_symmetric ? "LDL^T" : "LU", self->library->name,
                   orderings[factors->ordering], factors->is_matched ? " after a matching" : "");
    wf_text_printf(text, "%.0f entries in the factors, %.0f flops, %" PRId64 " MB on the host\n",
                   factors->entries, factors->flops, factors->bytes / 1000000);
    if (factors->null_pivots > 0)
        wf_text_printf(text, "null pivots: %" PRId64 ", so the matrix is singular\n",
                       factors->null_pivots);
    return wf_text_status(text);
}

static weft_status make_room(wf_direct *self, int columns) {
    if (columns <= self->columns)
        return WEFT_OK;
    size_t count = (size_t)(wf_max(self->rows, self->own_rows) * self->parts * columns);
    double *room = wf_malloc(count, 2 * sizeof *room);
    if (!room)
        return WEFT_NO_MEMORY;
    free(self->vector);
    self->vector = room;
    self->columns = columns;
    return WEFT_OK;
}

static weft_status update(void *user, bool *rebuilt) {
    WF_DEFAULT_FPENV;
    wf_direct *self = user;
    *rebuilt = false;
    WF_TRY(make_room(self, 1));
    WF_TRY(wf_direct_gather_matrix(self));
    WF_TRY(self->rows > 0 ? wf_direct_factor(self) : WEFT_OK);
    double null_pivots = (double)self->factors.null_pivots;
    WF_TRY(wf_direct_tell_ranks(self, &null_pivots, 1));
    self->factors.null_pivots = (int64_t)null_pivots;
    return explain(self);
}

static weft_status solve_scaled(wf_direct *self, double *b_then_x, int columns) {
    if (!self->on_gpu)
        return wf_direct_status(self, self->library->solve(&self->factors, b_then_x, columns));
    for (int64_t j = 0; j < columns; j++)
        WF_TRY(wf_cudss_solve(self->on_gpu, b_then_x + j * self->rows * self->parts));
    return WEFT_OK;
}

/* A = R^-1 S C^-1, so x = C S^-1 R b. The libraries take one column after another. */
weft_status wf_direct_solve(wf_direct *self, double *b_then_x, int columns) {
    if (self->rows == 0)
        return WEFT_OK;
    int64_t count = self->rows * self->parts, width = (int64_t)columns * self->parts;
    int shift = self->parts - 1; /* from a part's index to its element */
    double *x = b_then_x, *scaled = self->vector + count * columns;
    for (int64_t i = 0; i < self->rows; i++)
        for (int64_t j = 0; j < width; j++)
            scaled[(j >> shift) * count + (i << shift) + (j & shift)] =
                x[i * width + j] * self->system.row_scale[i];
    WF_TRY(solve_scaled(self, scaled, columns));
    for (int64_t i = 0; i < self->rows; i++)
        for (int64_t j = 0; j < width; j++)
            x[i * width + j] = scaled[(j >> shift) * count + (i << shift) + (j & shift)] *
                               self->system.col_scale[i];
    return WEFT_OK;
}

static weft_status apply(void *user, weft_vec *in, weft_vec *out) {
    WF_DEFAULT_FPENV;
    wf_direct *self = user;
    int columns = weft_vec_columns(in);
    WF_TRY(make_room(self, columns));
    double *x = self->vector;
    int64_t count = self->own_rows * self->parts * columns;
    float *narrow = weft_type_real(self->type) == WEFT_F32 ? (float *)(x + count) : NULL;
    void *given = narrow ? (void *)narrow : x;
    WF_TRY(weft_read(in, given));
    for (int64_t i = 0; narrow && i < count; i++)
        x[i] = narrow[i];
    WF_TRY(self->comm ? wf_direct_solve_over_ranks(self, x, columns)
                      : wf_direct_solve(self, x, columns));
    for (int64_t i = 0; narrow && i < count; i++)
        narrow[i] = (float)x[i];
    return weft_write(out, given);
}

static void summarise(void *user, weft_linop_summary *summary) {
    const wf_direct *self = user;
    summary->explanation = wf_text_string(&self->explanation);
}

static void release(void *user) {
    WF_DEFAULT_FPENV;
    wf_direct *self = user;
    wf_direct_drop_analysis(self);
    wf_scaled_system_free(&self->system);
    wf_host_matrix_free(&self->gathered);
    wf_text_free(&self->explanation);
    free(self->vector);
    free(self);
}

weft_linop *wf_direct_create(weft_matrix *matrix, wf_direct **state) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    *state = NULL;
    if (weft_matrix_describe(matrix, &info) != WEFT_OK)
        return NULL;
    wf_direct own = {.matrix = matrix,
                     .context = info.context,
                     .type = info.type,
                     .rows = info.rows,
                     .own_rows = info.rows,
                     .parts = weft_type_is_complex(info.type) ? 2 : 1};
    bool is_valid = !info.row_space || wf_direct_join_ranks(&own, &info) == WEFT_OK;
    wf_direct *self = is_valid ? wf_malloc(1, sizeof *self) : NULL;
    if (!self) {
        weft_space_fail(info.row_space);
        return NULL;
    }
    *self = own;
    weft_linop *op = weft_linop_create(
        &(weft_linop_spec){WEFT_INIT(weft_linop_spec), .matrix = matrix, .takes_blocks = true,
                           .user = self, .setup = setup, .update = update, .apply = apply,
                           .release = release, .summarise = summarise});
    *state = op ? self : NULL;
    return op;
}

weft_linop *weft_linop_direct(weft_matrix *matrix) {
    wf_direct *state = NULL;
    return wf_direct_create(matrix, &state);
}

wf_direct *wf_direct_state_of(const weft_linop *op) {
    return wf_linop_state(op, apply);
}

void wf_direct_want_inertia(wf_direct *self) {
    self->wants_inertia = true;
}

wf_direct_facts wf_direct_facts_of(const wf_direct *self) {
    const wf_factors *factors = &self->factors;
    return (wf_direct_facts){.is_symmetric = self->system.triplets.is_symmetric,
                             .null_pivots = factors->null_pivots,
                             .negative_pivots = factors->negative_pivots,
                             .analyses = self->analyses};
}
