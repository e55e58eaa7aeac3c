/* The direct method as an operator. */
#include "precond/direct/direct.h"

#include <inttypes.h>
#include <stdlib.h>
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

static weft_status update(void *user, bool *rebuilt) {
    WF_DEFAULT_FPENV;
    wf_direct *self = user;
    *rebuilt = false;
    size_t room = (size_t)(wf_max(self->rows, self->own_rows) * self->parts);
    if (!self->vector && !(self->vector = wf_malloc(room, 2 * sizeof(double))))
        return WEFT_NO_MEMORY;
    WF_TRY(wf_direct_gather_matrix(self));
    WF_TRY(self->rows > 0 ? wf_direct_factor(self) : WEFT_OK);
    double null_pivots = (double)self->factors.null_pivots;
    WF_TRY(wf_direct_tell_ranks(self, &null_pivots, 1));
    self->factors.null_pivots = (int64_t)null_pivots;
    return explain(self);
}

/* A = R^-1 S C^-1, so x = C S^-1 R b. */
weft_status wf_direct_solve(wf_direct *self, double *b_then_x) {
    if (self->rows == 0)
        return WEFT_OK;
    double *x = b_then_x;
    int64_t count = self->rows * self->parts;
    int shift = self->parts - 1; /* from a part's index to its row */
    for (int64_t i = 0; i < count; i++)
        x[i] *= self->system.row_scale[i >> shift];
    WF_TRY(self->on_gpu ? wf_cudss_solve(self->on_gpu, x)
                        : wf_direct_status(self, self->library->solve(&self->factors, x)));
    for (int64_t i = 0; i < count; i++)
        x[i] *= self->system.col_scale[i >> shift];
    return WEFT_OK;
}

static weft_status apply(void *user, weft_vec *in, weft_vec *out) {
    WF_DEFAULT_FPENV;
    wf_direct *self = user;
    double *x = self->vector;
    int64_t count = self->own_rows * self->parts;
    float *narrow = weft_type_real(self->type) == WEFT_F32 ? (float *)(x + count) : NULL;
    void *given = narrow ? (void *)narrow : x;
    WF_TRY(weft_read(in, given));
    for (int64_t i = 0; narrow && i < count; i++)
        x[i] = narrow[i];
    WF_TRY(self->comm ? wf_direct_solve_over_ranks(self, x) : wf_direct_solve(self, x));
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
    weft_linop *op = weft_linop_create(&(weft_linop_spec){
        WEFT_INIT(weft_linop_spec), .matrix = matrix, .user = self, .setup = setup,
        .update = update, .apply = apply, .release = release, .summarise = summarise});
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

wf_direct_facts wf_direct_facts_of(const wf_direct *self) {
    const wf_factors *factors = &self->factors;
    return (wf_direct_facts){.is_symmetric = self->system.triplets.is_symmetric,
                             .null_pivots = factors->null_pivots,
                             .analyses = self->analyses};
}
