/* ILU and incomplete Cholesky as operators. Over ranks, each factors its own diagonal block. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <weft/complex.h>

#include "base/fpenv.h"
#include "base/status.h"
#include "base/text.h"
#include "linop/linop.h"
#include "precond/incomplete/sweeps.h"
#include "precond/precond.h"
#include "sparse/csr/storage.h"
#include "sparse/matrix.h"

/* Of the root of the two diagonal entries. A file's rounded digits leave less. */
static const double MOST_ASYMMETRY = 1e-5;

typedef struct incomplete {
    weft_matrix *matrix;
    weft_space *space; /* NULL in one process */
    int64_t first_row; /* of this rank */
    bool is_cholesky;
    wf_factors factors; /* between updates, without the values of their triangles */
    wf_sweeps sweeps;
    wf_incomplete_facts facts;
    double fill;
    wf_text explanation;
} incomplete;

/* ---- What the matrix must be ---- */

static int64_t row_name(const incomplete *self, int64_t row) {
    return self->first_row + row + 1;
}

static double value_at(const weft_csr *a, int32_t row, int32_t col) {
    int64_t e = wf_find_entry(a, row, col);
    return e < 0 ? 0 : a->values[e];
}

static weft_status check_finite(const incomplete *self, const weft_csr *a) {
    for (int64_t e = 0; e < a->entries; e++)
        if (!isfinite(a->values[e]))
            return weft_fail(WEFT_INVALID,
                             "the matrix has an infinity or a NaN in row %" PRId64
                             " (counting from 1)",
                             row_name(self, wf_row_of_entry(a, e)));
    return WEFT_OK;
}

/* The first entry of a part that is not `sign` times its mirror image, or -1. */
static int64_t find_asymmetry(const wf_host_matrix *matrix, int part, double sign) {
    const weft_csr *a = matrix->part[part], *sizes = &matrix->sizes;
    for (int32_t i = 0; i < a->rows; i++)
        for (int64_t e = a->row_start[i]; e < a->row_start[i + 1]; e++) {
            int32_t j = a->col[e];
            double difference = fabs(sign * value_at(a, j, i) - a->values[e]);
            if (difference > 0 && difference > MOST_ASYMMETRY * sqrt(fabs(value_at(sizes, i, i))) *
                                                   sqrt(fabs(value_at(sizes, j, j))))
                return e;
        }
    return -1;
}

static weft_status check_real_symmetry(const incomplete *self, const wf_host_matrix *matrix) {
    const weft_csr *a = matrix->part[0];
    int64_t e = find_asymmetry(matrix, 0, 1);
    if (e < 0)
        return WEFT_OK;
    int32_t i = (int32_t)wf_row_of_entry(a, e), j = a->col[e];
    return weft_fail(WEFT_INVALID,
                     "the matrix is not symmetric: %sentry (%" PRId64 ", %" PRId64
                     ") is %.7g, but its mirror image is %.7g (counting from 1). Incomplete "
                     "Cholesky needs a symmetric one, so choose WEFT_PRECOND_ILU",
                     matrix->parts == 2 ? "the real part of " : "", row_name(self, i),
                     row_name(self, j), a->values[e], value_at(a, j, i));
}

static weft_status range_over_ranks(const incomplete *self, double value, double *least,
                                    double *greatest) {
    *least = *greatest = value;
    return self->space ? weft_space_range(self->space, value, least, greatest) : WEFT_OK;
}

/* The matrix counts as positive if the first row of any rank is. */
static weft_status check_signs(const incomplete *self, const weft_csr *a) {
    double least = 0, sign = 0;
    WF_TRY(range_over_ranks(self, a->rows > 0 && value_at(a, 0, 0) > 0 ? 1 : -1, &least, &sign));
    for (int32_t i = 0; i < a->rows; i++) {
        double diagonal = value_at(a, i, i);
        if (sign * diagonal <= 0)
            return weft_fail(
                WEFT_INVALID,
                "the diagonal %s in row %" PRId64 " (counting from 1): the matrix is "
                "not definite, which incomplete Cholesky needs, so choose WEFT_PRECOND_ILU",
                diagonal == 0 ? "is zero" : "changes its sign", row_name(self, i));
    }
    return WEFT_OK;
}

static weft_status check_nonzero_diagonal(const incomplete *self, const weft_csr *sizes) {
    for (int32_t i = 0; i < sizes->rows; i++)
        if (value_at(sizes, i, i) == 0)
            return weft_fail(WEFT_INVALID,
                             "the diagonal is zero in row %" PRId64
                             " (counting from 1): incomplete "
                             "Cholesky divides by it, so choose WEFT_PRECOND_ILU",
                             row_name(self, i));
    return WEFT_OK;
}

/* A rank's block may be real, and so of both kinds. */
static weft_status find_complex_kind(const incomplete *self, const wf_host_matrix *a,
                                     wf_factor_kind *kind) {
    double all_hermitian = 0, any_hermitian = 0;
    WF_TRY(range_over_ranks(self, find_asymmetry(a, 1, -1) < 0, &all_hermitian, &any_hermitian));
    *kind = all_hermitian != 0 ? WF_CHOLESKY : WF_COMPLEX_SYMMETRIC;
    if (*kind == WF_CHOLESKY || find_asymmetry(a, 1, 1) < 0)
        return WEFT_OK;
    return weft_fail(WEFT_INVALID, "the matrix is neither Hermitian nor symmetric. Incomplete "
                                   "Cholesky needs one of those, so choose WEFT_PRECOND_ILU");
}

static weft_status check(const incomplete *self, const wf_host_matrix *a, wf_factor_kind *kind) {
    *kind = self->is_cholesky ? WF_CHOLESKY : WF_LU;
    WF_TRY(check_finite(self, &a->sizes));
    if (*kind == WF_LU)
        return WEFT_OK;
    WF_TRY(check_real_symmetry(self, a));
    WF_TRY(a->parts == 2 ? find_complex_kind(self, a, kind) : WEFT_OK);
    return *kind == WF_CHOLESKY ? check_signs(self, a->part[0])
                                : check_nonzero_diagonal(self, &a->sizes);
}

/* ---- What was built ---- */

static void explain_pivots(const wf_factors *factors, wf_text *text) {
    const wf_arrangement *arrangement = &factors->arrangement;
    const wf_ldu *ldu = &factors->ldu;
    if (arrangement->moved > 0)
        wf_text_printf(text, "rows that a matching took off the diagonal: %" PRId64 "\n",
                       arrangement->moved);
    if (ldu->exchanges > 0)
        wf_text_printf(text, "small pivots that gave way to another column: %" PRId64 "\n",
                       ldu->exchanges);
    if (ldu->replaced_pivots > 0)
        wf_text_printf(text, "rows that vanished, as in a singular matrix: %" PRId64 "\n",
                       ldu->replaced_pivots);
    if (ldu->rules.shift > 0)
        wf_text_printf(text, "the scaled diagonal is shifted by %g, to keep the factors %s\n",
                       ldu->rules.shift, ldu->rules.kind == WF_CHOLESKY ? "definite" : "stable");
}

static weft_status explain(incomplete *self) {
    const wf_incomplete_facts *facts = &self->facts;
    wf_text *text = &self->explanation;
    wf_text_free(text);
    wf_text_printf(text, "incomplete %s%s in minimum degree order, with a drop tolerance of %g\n",
                   self->is_cholesky ? "Cholesky" : "LU",
                   self->space ? " of this rank's diagonal block," : "",
                   self->factors.ldu.rules.drop);
    explain_pivots(&self->factors, text);
    wf_text_printf(text, "fill %.2f: %" PRId64 " entries in %.1f MB, solved in %" PRId64 " level%s",
                   self->fill, facts->entries, (double)self->sweeps.bytes / 1e6, facts->levels,
                   facts->levels == 1 ? "" : "s");
    if (facts->launches > 1)
        wf_text_printf(text, " by %" PRId64 " kernels", facts->launches);
    wf_text_append(text, "\n");
    return wf_text_status(text);
}

static void summarise(void *user, weft_linop_summary *summary) {
    const incomplete *self = user;
    *summary = (weft_linop_summary){.operator_complexity = self->fill,
                                    .bytes = self->sweeps.bytes,
                                    .explanation = wf_text_string(&self->explanation)};
}

/* ---- The phases ---- */

/* The pattern of the factors depends on the values, so all is left to `update`. */
static weft_status setup(void *user) {
    incomplete *self = user;
    wf_factors_free(&self->factors);
    wf_sweeps_clear(&self->sweeps);
    return WEFT_OK;
}

static weft_status factor(incomplete *self, const wf_host_matrix *matrix, bool *is_like) {
    const weft_csr *a = &matrix->sizes;
    wf_factors *factors = &self->factors;
    wf_factor_kind kind = WF_LU;
    WF_TRY(check(self, matrix, &kind));
    if (a->rows == 0)
        return WEFT_OK;
    WF_TRY(wf_factor(matrix, weft_type_real(self->sweeps.type), kind, factors, is_like));
    if (!*is_like)
        wf_sweeps_clear(&self->sweeps);
    WF_TRY(wf_sweeps_load(&self->sweeps, factors));
    wf_ldu_drop_values(&factors->ldu);
    self->facts = (wf_incomplete_facts){.entries = wf_ldu_entries(&factors->ldu),
                                        .levels = self->sweeps.schedule.depth,
                                        .launches = wf_sweeps_launches(&self->sweeps),
                                        .attempts = factors->attempts,
                                        .work = factors->work,
                                        .shift = factors->ldu.rules.shift,
                                        .error_left = factors->error_left};
    self->fill = (double)self->facts.entries / fmax((double)a->entries, 1);
    return explain(self);
}

static weft_csr *download_own_block(weft_matrix *part) {
    wf_device_csr on_device;
    return wf_own_borrow_csr(part, &on_device) == WEFT_OK ? wf_device_csr_download(&on_device)
                                                          : NULL;
}

static weft_status fetch_and_factor(incomplete *self, bool *is_like) {
    wf_host_matrix a = {0};
    WF_TRY(weft_flush(self->sweeps.context));
    weft_status status = wf_host_matrix_read(&a, self->matrix, download_own_block);
    if (status == WEFT_OK)
        status = factor(self, &a, is_like);
    wf_host_matrix_free(&a);
    return status;
}

/* The ranks end together, which tells each of another's failure, and all record anew or none. */
static weft_status update(void *user, bool *rebuilt) {
    WF_DEFAULT_FPENV;
    incomplete *self = user;
    bool is_like = true;
    double all_are_like = 0, any_is_like = 0;
    weft_status status = fetch_and_factor(self, &is_like);
    if (status == WEFT_OK)
        status = range_over_ranks(self, is_like, &all_are_like, &any_is_like);
    if (status != WEFT_OK)
        setup(self);
    *rebuilt = all_are_like == 0;
    return status;
}

static weft_status apply(void *user, weft_vec *in, weft_vec *out) {
    const incomplete *self = user;
    return wf_sweeps_apply(&self->sweeps, in, out);
}

static void release(void *user) {
    incomplete *self = user;
    setup(self);
    wf_text_free(&self->explanation);
    free(self);
}

static weft_linop *create(weft_matrix *matrix, const weft_matrix_info *info, bool is_cholesky) {
    weft_space_info rows = {WEFT_INIT(weft_space_info)};
    if (info->row_space && weft_space_describe(info->row_space, &rows) != WEFT_OK)
        return NULL;
    if (info->row_space && !weft_space_matches(info->row_space, info->col_space)) {
        weft_fail(WEFT_INVALID, "incomplete factors need a square matrix, whose rows and columns "
                                "are distributed over the ranks in the same way");
        return NULL;
    }
    incomplete *self = wf_malloc(1, sizeof *self);
    if (!self)
        return NULL;
    *self = (incomplete){matrix, info->row_space, rows.first, is_cholesky,
                         .sweeps = {info->context, .type = info->type}};
    return weft_linop_create(&(weft_linop_spec){WEFT_INIT(weft_linop_spec), .matrix = matrix,
                                                .recordable = true, .user = self, .setup = setup,
                                                .update = update, .apply = apply,
                                                .release = release, .summarise = summarise});
}

static weft_linop *make(weft_matrix *matrix, bool is_cholesky) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    if (weft_matrix_describe(matrix, &info) != WEFT_OK)
        return NULL;
    weft_linop *op = create(matrix, &info, is_cholesky);
    if (!op)
        weft_space_fail(info.row_space);
    return op;
}

weft_linop *wf_make_ilu(weft_matrix *matrix) {
    return make(matrix, false);
}

weft_linop *wf_make_ic(weft_matrix *matrix) {
    return make(matrix, true);
}

const wf_incomplete_facts *wf_incomplete_facts_of(const weft_linop *op) {
    const incomplete *self = wf_linop_state(op, apply);
    return self ? &self->facts : NULL;
}
