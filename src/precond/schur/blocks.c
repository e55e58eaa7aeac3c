/* The blocks of the matrix, and the matrices that multigrid gets in place of A and S. New values
 * take the same way, on the patterns that are there. */
#include <stdlib.h>
#include <string.h>
#include <weft/algebra.h>

#include "base/util.h"
#include "precond/schur/schur.h"

/* A product with more terms than this for each entry of the matrix is not formed. */
static const double MOST_TERMS_IN_A = 1, MOST_TERMS_IN_L = 8;

/* ---- Vectors ---- */

static weft_status make_vector(const wf_schur *self, wf_schur_vector v) {
    for (int field = 0; field < WF_FIELDS; field++) {
        v[field] = self->space ? weft_vec_zeros_in(self->spaces[field], self->type)
                               : weft_vec_zeros(self->context, self->type, self->sizes[field]);
        if (!v[field])
            return weft_error_status();
        WF_TRY(weft_flush(self->context));
    }
    return WEFT_OK;
}

static void release_vector(wf_schur_vector v) {
    for (int field = 0; field < WF_FIELDS; field++) {
        weft_vec_release(v[field]);
        v[field] = NULL;
    }
}

static weft_status sort_rows(wf_schur *self, const uint8_t *fields, int32_t *order,
                             int32_t *place) {
    int64_t *count = self->sizes;
    for (int32_t row = 0; row < self->rows; row++)
        count[fields[row]]++;
    int64_t next[WF_FIELDS] = {0, count[0], count[0] + count[1]};
    for (int32_t row = 0; row < self->rows; row++) {
        place[row] = (int32_t)next[fields[row]]++;
        order[place[row]] = row;
    }
    for (int field = 0; field < WF_FIELDS; order += count[field++])
        if (!(self->order[field] = weft_vec_from(self->context, WEFT_I32, count[field], order)))
            return weft_error_status();
    self->place = weft_vec_from(self->context, WEFT_I32, self->rows, place);
    return self->place ? WEFT_OK : weft_error_status();
}

static weft_status make_vectors(wf_schur *self, const wf_schur_survey *survey) {
    int32_t *lists = wf_malloc(2 * (size_t)self->rows, sizeof *lists);
    weft_status status =
        lists ? sort_rows(self, survey->fields, lists, lists + self->rows) : WEFT_NO_MEMORY;
    free(lists);
    WF_TRY(status);
    for (int field = 0; self->space && field < WF_FIELDS; field++)
        if (!(self->spaces[field] = self->overlap.comm->make_space(
                  self->context, survey->count[field], self->sizes[field])))
            return weft_error_status();
    weft_vec **reals[] = {self->r,     self->z,       self->smooth, self->pivots,
                          self->signs, self->weights, self->scales};
    for (size_t i = 0; i < WF_COUNT(reals); i++)
        WF_TRY(make_vector(self, reals[i]));
    return WEFT_OK;
}

/* ---- Matrices ---- */

/* Where the algebra is done. */
static wf_schur *former_of(wf_schur *self) {
    return self->wide ? self->wide : self;
}

static weft_status select_block(wf_schur *self, int block, int row_field, int col_field) {
    wf_schur *on = former_of(self);
    return weft_matrix_select(on->matrix, on->order[row_field], on->order[col_field],
                              &on->matrices[block]);
}

static weft_status take_block(wf_schur *self, int block, int row_field, int col_field) {
    WF_TRY(select_block(self, block, row_field, col_field));
    return wf_schur_distribute(self, block, row_field, col_field);
}

/* Until the gains are found, r holds 1 / pivots, z holds ones, and `signs` the pivots' signs. */
static weft_status take_pivots(const wf_schur *self, int field, weft_vec *all) {
    weft_vec *pivots = self->pivots[field];
    wf_schur_assign(self, pivots, wf_schur_pick(all, self->order[field]));
    wf_schur_assign(self, self->r[field], weft_div(1, pivots));
    wf_schur_assign(self, self->signs[field], weft_div(pivots, weft_abs(pivots)));
    return wf_schur_fill(self, self->z[field], 1);
}

/* A - U inverse(pivots) V holds each constraint as a spring about as stiff as A's own. It is
 * regular where only the constraints hold A in place, and its Schur complement is near to the
 * pivots. */
static weft_status augment(wf_schur *self) {
    weft_matrix **m = self->matrices;
    WF_TRY(weft_matrix_scale(self->z[WF_FIRST_FIELD], m[WF_BLOCK_U], self->r[WF_SECOND_FIELD],
                             &m[WF_SCALED_U]));
    WF_TRY(weft_matrix_multiply(m[WF_SCALED_U], m[WF_BLOCK_V], &m[WF_PRODUCT_UV]));
    return weft_matrix_add(1, m[WF_BLOCK_A], -1, m[WF_PRODUCT_UV], &m[WF_AUGMENTED_A]);
}

/* C takes the sign of its own diagonal. A small one of the wrong sign, as often stands in for a
 * constraint on the mean pressure, would else make L indefinite. */
static weft_vec *signs_of_c(const wf_schur *self) {
    weft_vec *signs = self->smooth[WF_SECOND_FIELD];
    wf_schur_assign(self, signs, weft_diagonal(self->matrices[WF_BLOCK_C]));
    wf_schur_assign(
        self, signs,
        weft_select(signs, weft_div(signs, weft_abs(signs)), self->signs[WF_SECOND_FIELD]));
    return signs;
}

static weft_status form_sparse_complement(wf_schur *self) {
    weft_matrix **m = self->matrices;
    weft_vec *signs = self->signs[WF_SECOND_FIELD];
    WF_TRY(weft_matrix_scale(signs_of_c(self), m[WF_BLOCK_C], self->z[WF_SECOND_FIELD],
                             &m[WF_SCALED_C]));
    WF_TRY(weft_matrix_scale(signs, m[WF_BLOCK_V], self->r[WF_FIRST_FIELD], &m[WF_SCALED_V]));
    WF_TRY(weft_matrix_multiply(m[WF_SCALED_V], m[WF_BLOCK_U], &m[WF_PRODUCT_VU]));
    return weft_matrix_add(1, m[WF_SCALED_C], -1, m[WF_PRODUCT_VU], &m[WF_SPARSE_COMPLEMENT]);
}

static weft_status form_skew_part(wf_schur *self) {
    weft_matrix **m = self->matrices;
    WF_TRY(weft_matrix_transpose(m[WF_BLOCK_A], &m[WF_TRANSPOSED_A]));
    return weft_matrix_add(0.5, m[WF_BLOCK_A], -0.5, m[WF_TRANSPOSED_A], &m[WF_SKEW_A]);
}

static double entries_of(const wf_schur *self) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    weft_matrix_describe(self->matrix, &info);
    return (double)info.entries;
}

/* Constraints on a whole field, such as its divergence, would leave multigrid a far harder matrix.
 */
static bool suits_augmenting(const wf_schur *self) {
    const wf_schur_survey *survey = &self->survey;
    return survey->constrained > 0 && 2 * survey->constrained <= survey->count[WF_FIRST_FIELD] &&
           survey->terms[0] <= MOST_TERMS_IN_A * entries_of(self);
}

static bool suits_sparse_complement(const wf_schur *self) {
    const wf_schur_survey *survey = &self->survey;
    return wf_schur_has_constraints(self) && survey->indefinite[WF_SECOND_FIELD] == 0 &&
           survey->terms[1] <= MOST_TERMS_IN_L * entries_of(self);
}

static weft_status build_first_block(wf_schur *self) {
    WF_TRY(select_block(self, WF_BLOCK_A, WF_FIRST_FIELD, WF_FIRST_FIELD));
    if (wf_schur_has_constraints(self)) {
        WF_TRY(take_block(self, WF_BLOCK_U, WF_FIRST_FIELD, WF_SECOND_FIELD));
        WF_TRY(take_block(self, WF_BLOCK_V, WF_SECOND_FIELD, WF_FIRST_FIELD));
        WF_TRY(take_block(self, WF_BLOCK_C, WF_SECOND_FIELD, WF_SECOND_FIELD));
    }
    WF_TRY(self->is_augmented ? augment(former_of(self)) : WEFT_OK);
    int block = self->is_augmented ? WF_AUGMENTED_A : WF_BLOCK_A;
    WF_TRY(wf_schur_distribute(self, block, WF_FIRST_FIELD, WF_FIRST_FIELD));
    if (!self->cycle_a && !(self->cycle_a = wf_schur_hinted_cycle(self, self->matrices[block])))
        return weft_error_status();
    return weft_linop_update(self->cycle_a);
}

static weft_status build_complement(wf_schur *self) {
    WF_TRY(form_sparse_complement(former_of(self)));
    WF_TRY(wf_schur_distribute(self, WF_SPARSE_COMPLEMENT, WF_SECOND_FIELD, WF_SECOND_FIELD));
    weft_hints scalar = {WEFT_INIT(weft_hints), .block_size = 1,
                         .full_precision = self->hints.full_precision};
    if (!self->cycle_l &&
        !(self->cycle_l = wf_amg_for_many_steps(self->matrices[WF_SPARSE_COMPLEMENT], &scalar)))
        return weft_error_status();
    return weft_linop_update(self->cycle_l);
}

/* ---- The whole ---- */

static weft_status check_fields(const wf_schur_survey *survey) {
    if (survey->count[WF_SECOND_FIELD] > 0 || survey->count[WF_THIRD_FIELD] == 0)
        return WEFT_OK;
    return weft_fail(WEFT_INVALID, "the matrix is no saddle point: no row with a zero on the "
                                   "diagonal is coupled both ways with one that has none");
}

static weft_status make_all_vectors(wf_schur *self) {
    WF_TRY(make_vectors(self, &self->survey));
    if (!self->wide)
        return WEFT_OK;
    *self->wide =
        (wf_schur){self->overlap.matrix, self->context, self->type, .rows = self->overlap.rows};
    WF_TRY(make_vectors(self->wide, &self->survey));
    return wf_schur_number_fields(self);
}

static weft_status compare_fields(const wf_schur *self, const uint8_t *fields, bool *is_new) {
    int64_t changes = !self->survey.fields ||
                      memcmp(fields, self->survey.fields, (size_t)self->overlap.rows) != 0;
    WF_TRY(wf_ranks_total(self->overlap.comm, &changes, 1));
    *is_new = changes > 0;
    return WEFT_OK;
}

static weft_status take_survey(wf_schur *self, weft_vec *pivots, bool *is_new) {
    wf_schur_survey survey;
    weft_status status =
        wf_schur_take_survey(&self->overlap, self->given_fields, &self->survey, &survey, pivots);
    *is_new = true;
    if (status == WEFT_OK)
        status = compare_fields(self, survey.fields, is_new);
    if (*is_new)
        wf_schur_drop_blocks(self);
    free(self->survey.fields);
    self->survey = survey;
    WF_TRY(status);
    WF_TRY(check_fields(&survey));
    self->is_augmented = suits_augmenting(self);
    WF_TRY(*is_new ? make_all_vectors(self) : WEFT_OK);
    for (int field = 0; field < WF_FIELDS; field++) {
        WF_TRY(take_pivots(self, field, pivots));
        WF_TRY(self->wide ? take_pivots(self->wide, field, pivots) : WEFT_OK);
    }
    return WEFT_OK;
}

weft_status wf_schur_build(wf_schur *self, bool *is_new) {
    WF_TRY(weft_flush(self->context));
    WF_TRY(self->space ? wf_schur_overlap_update(&self->overlap, self->matrix) : WEFT_OK);
    weft_vec *pivots = weft_vec_zeros(self->context, self->type, self->overlap.rows);
    weft_status status = pivots ? take_survey(self, pivots, is_new) : weft_error_status();
    weft_vec_release(pivots);
    WF_TRY(status);
    WF_TRY(build_first_block(self));
    self->uses_l = suits_sparse_complement(self);
    self->is_triangular = self->form == WF_SCHUR_TRIANGULAR ||
                          (self->form == WF_SCHUR_BY_MATRIX && !self->survey.is_symmetric);
    self->uses_skew =
        self->uses_l && self->is_triangular && self->survey.is_convective && !self->is_augmented;
    if (self->uses_skew) {
        WF_TRY(form_skew_part(former_of(self)));
        WF_TRY(wf_schur_distribute(self, WF_SKEW_A, WF_FIRST_FIELD, WF_FIRST_FIELD));
    }
    return self->uses_l ? build_complement(self) : WEFT_OK;
}

void wf_schur_drop_blocks(wf_schur *self) {
    weft_linop_release(self->cycle_a);
    weft_linop_release(self->cycle_l);
    self->cycle_a = self->cycle_l = NULL;
    for (int i = 0; i < WF_SCHUR_MATRICES; i++) {
        weft_matrix_release(self->matrices[i]);
        self->matrices[i] = NULL;
    }
    weft_vec **vectors[] = {self->order,  self->r,     self->z,       self->smooth,
                            self->pivots, self->signs, self->weights, self->scales};
    for (size_t i = 0; i < WF_COUNT(vectors); i++)
        release_vector(vectors[i]);
    for (int field = 0; field < WF_FIELDS; field++) {
        weft_space_release(self->spaces[field]);
        free(self->numbers[field]);
        self->spaces[field] = NULL;
        self->numbers[field] = NULL;
        self->sizes[field] = 0;
    }
    if (self->wide)
        wf_schur_drop_blocks(self->wide);
    weft_vec_release(self->place);
    self->place = NULL;
    free(self->survey.fields);
    self->survey = (wf_schur_survey){0};
}
