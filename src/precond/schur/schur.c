/* The block preconditioner for saddle points, as an operator. */
#include "precond/schur/schur.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/fpenv.h"
#include "base/util.h"

static weft_linop_info info_of(weft_linop *op) {
    weft_linop_info info = {WEFT_INIT(weft_linop_info)};
    if (op)
        weft_linop_describe(op, &info);
    return info;
}

/* ---- In words ---- */

static void explain_blocks(wf_schur *self) {
    static const char *const sources[] = {[WF_FIELDS_BY_DIAGONAL] = "found by their diagonal",
                                          [WF_FIELDS_BY_SKEW] = "found by their opposite sign",
                                          [WF_FIELDS_GIVEN] = "as given"};
    wf_text *text = &self->explanation;
    int64_t first = self->survey.count[WF_FIRST_FIELD];
    wf_text_printf(text, "block %s, for %" PRId64 " unknowns and %" PRId64 " constraints, %s\n",
                   self->is_triangular ? "triangular" : "diagonal", first, self->length - first,
                   sources[self->survey.source]);
    wf_text_printf(text, "the Schur complement takes %s\n",
                   self->uses_skew ? "a diagonal and multigrid, with a commutator for convection"
                   : self->uses_l  ? "a diagonal and multigrid"
                                   : "a diagonal");
    wf_text_printf(text, "multigrid has the first block%s\n",
                   self->is_augmented ? ", augmented by the constraints" : "");
}

static weft_status explain(wf_schur *self) {
    wf_text *text = &self->explanation;
    wf_text_free(text);
    if (wf_schur_has_constraints(self))
        explain_blocks(self);
    else
        wf_text_append(text, "no row looks like a constraint, so multigrid has the whole matrix\n");
    wf_text_append(text, info_of(self->cycle_a).summary.explanation);
    return wf_text_status(text);
}

static void summarise(void *user, weft_linop_summary *summary) {
    const wf_schur *self = user;
    *summary = info_of(self->cycle_a).summary;
    summary->bytes = self->bytes;
    summary->explanation = wf_text_string(&self->explanation);
}

/* ---- The phases ---- */

static int64_t bytes_in_use(const wf_schur *self) {
    weft_counters counters = {WEFT_INIT(weft_counters)};
    weft_context_counters(self->context, &counters);
    return (int64_t)counters.bytes_in_use;
}

/* The fields depend on the values, so patterns and values are both left to `update`. */
static weft_status setup(void *user) {
    wf_schur_drop_blocks(user);
    return WEFT_OK;
}

/* It changes whenever the statements of `apply` do, for the same fields. */
static uint64_t code_of(const wf_schur *self) {
    uint64_t revisions = info_of(self->cycle_a).revision + info_of(self->cycle_l).revision;
    return revisions << 4 | (uint64_t)(self->survey.is_symmetric << 3 | self->uses_skew << 2 |
                                       self->uses_l << 1 | self->is_triangular);
}

static weft_status build(wf_schur *self, bool *rebuilt) {
    uint64_t code = code_of(self);
    int64_t others = bytes_in_use(self) - (self->cycle_a ? self->own_bytes : 0);
    WF_TRY(wf_schur_build(self, rebuilt));
    WF_TRY(wf_schur_find_gains(self));
    WF_TRY(wf_schur_weigh_null(self));
    if (*rebuilt) {
        self->bytes = self->own_bytes = wf_max(bytes_in_use(self) - others, 0);
        WF_TRY(wf_ranks_total(self->overlap.comm, &self->bytes, 1));
    }
    *rebuilt |= code != code_of(self);
    return explain(self);
}

static weft_status update(void *user, bool *rebuilt) {
    WF_DEFAULT_FPENV;
    wf_schur *self = user;
    weft_status status = self->length > 0 ? build(self, rebuilt) : WEFT_OK;
    if (status != WEFT_OK)
        wf_schur_drop_blocks(self);
    return status;
}

static weft_status apply(void *user, weft_vec *in, weft_vec *out) {
    const wf_schur *self = user;
    return self->length > 0 ? wf_schur_apply(self, in, out) : WEFT_OK;
}

/* ---- Making and releasing ---- */

static void release(void *user) {
    wf_schur *self = user;
    wf_schur_drop_blocks(self);
    wf_schur_drop_hints(self);
    if (self->space)
        wf_schur_overlap_free(&self->overlap);
    free(self->wide);
    weft_vec_release(self->gain);
    wf_text_free(&self->explanation);
    free(self);
}

static weft_status join_ranks(wf_schur *self, const weft_matrix_info *info) {
    weft_space_info own = {WEFT_INIT(weft_space_info)};
    WF_TRY(weft_space_describe(info->row_space, &own));
    if (!weft_space_matches(info->row_space, info->col_space))
        return weft_fail(WEFT_INVALID, "the matrix is not square, or its rows and columns are not "
                                       "distributed over the ranks in the same way");
    self->rows = own.count;
    return (self->wide = wf_calloc(1, sizeof *self->wide)) ? WEFT_OK : WEFT_NO_MEMORY;
}

static weft_status equip(wf_schur *self, const weft_matrix_info *info, const weft_hints *hints) {
    if (self->space)
        WF_TRY(join_ranks(self, info));
    else
        self->overlap = (wf_schur_overlap){self->matrix, self->rows, .rows = self->rows};
    if (!(self->gain = weft_scalar(self->context, self->type, 0)))
        return weft_error_status();
    return wf_schur_take_hints(self, hints);
}

static weft_linop *make_diagonal(weft_matrix *matrix, const weft_hints *hints) {
    return wf_make_schur_as(matrix, hints, WF_SCHUR_DIAGONAL);
}

static weft_linop *make_triangular(weft_matrix *matrix, const weft_hints *hints) {
    return wf_make_schur_as(matrix, hints, WF_SCHUR_TRIANGULAR);
}

weft_linop *wf_make_schur_as(weft_matrix *matrix, const weft_hints *hints, wf_schur_form form) {
    WF_DEFAULT_FPENV;
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    if (weft_matrix_describe(matrix, &info) != WEFT_OK)
        return NULL;
    static wf_hinted_maker *const makers[] = {[WF_SCHUR_BY_MATRIX] = weft_linop_schur,
                                              [WF_SCHUR_DIAGONAL] = make_diagonal,
                                              [WF_SCHUR_TRIANGULAR] = make_triangular};
    if (weft_type_is_complex(info.type))
        return wf_make_by_stand_in(matrix, hints, makers[form]);
    wf_schur *self = wf_malloc(1, sizeof *self);
    if (self) {
        *self = (wf_schur){matrix,    info.context,   info.type,   info.rows,
                           info.rows, info.row_space, .form = form};
        if (equip(self, &info, hints) == WEFT_OK)
            return weft_linop_create(
                &(weft_linop_spec){WEFT_INIT(weft_linop_spec), .matrix = matrix, .recordable = true,
                                   .user = self, .setup = setup, .update = update, .apply = apply,
                                   .release = release, .summarise = summarise});
        release(self);
    }
    weft_space_fail(info.row_space);
    return NULL;
}

weft_linop *weft_linop_schur(weft_matrix *matrix, const weft_hints *hints) {
    return wf_make_schur_as(matrix, hints, WF_SCHUR_BY_MATRIX);
}

weft_linop *wf_make_schur(weft_matrix *matrix) {
    return weft_linop_schur(matrix, NULL);
}
