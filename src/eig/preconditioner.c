/* Making an approximate inverse of sign * A - shift * B. An indefinite one would lead to the
 * eigenvalues nearest the shift, and hide those far below it, so each is checked. Its own sign does
 * not matter, so the matrix is A - sign * shift * B. It is real, since only real factors show their
 * inertia, and multigrid takes nothing else. */
#include <math.h>

#include "eig/eig.h"

int64_t wf_eig_count_known_below(const wf_eig *self, double shift) {
    int64_t count = 0;
    for (int64_t j = 0; j < self->found.count; j++)
        count += self->found.thetas[j] < shift;
    for (int32_t j = 0; j < self->progress.settled; j++)
        count += self->pairs[j].theta < shift;
    return count;
}

/* By Sylvester's law, the pivots count the eigenvalues below the shift. */
static weft_status check_factors(const wf_eig *self, bool *is_definite) {
    wf_direct_facts facts = wf_direct_facts_of(wf_direct_state_of(self->preconditioner.op));
    int64_t parts = wf_tall_parts(&self->shape);
    int64_t below =
        self->sign > 0 ? facts.negative_pivots : parts * self->length - facts.negative_pivots;
    double is_wrong = !facts.is_symmetric || facts.null_pivots > 0 ||
                      below > parts * wf_eig_count_known_below(self, self->preconditioner.shift);
    if (self->shape.space) /* only the first rank has the factors */
        WF_TRY(
            weft_space_range(self->shape.space, self->rank == 0 ? is_wrong : 0, NULL, &is_wrong));
    *is_definite = is_wrong == 0;
    return WEFT_OK;
}

static weft_status check_signs(const wf_eig *self, bool *is_definite) {
    wf_signs signs = self->preconditioner.signs;
    double wrong = self->sign > 0 ? signs.has_negative : signs.has_positive;
    WF_TRY(self->shape.space ? weft_space_range(self->shape.space, wrong, NULL, &wrong) : WEFT_OK);
    *is_definite = wrong == 0;
    return WEFT_OK;
}

/* The parts of a complex row lie side by side, which the real form takes as two rows. */
static weft_status make_parts(wf_eig *self, weft_matrix *matrix) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    WF_TRY(weft_matrix_describe(matrix, &info));
    int32_t columns = self->width;
    for (int i = 0; i < 2; i++)
        if (!(self->preconditioner.parts[i] =
                  info.row_space ? weft_block_zeros_in(info.row_space, info.type, columns)
                                 : weft_block_zeros(self->context, info.type, info.rows, columns)))
            return weft_error_status();
    return WEFT_OK;
}

static weft_status apply_to_parts(const wf_eig *self, weft_vec *in, weft_vec *out) {
    const wf_eig_preconditioner *made = &self->preconditioner;
    int32_t width = self->width;
    weft_vec *own_in = weft_vec_reshape(in, width), *own_out = weft_vec_reshape(out, width);
    weft_vec *from = weft_vec_reshape(made->parts[0], 2 * width);
    weft_vec *to = weft_vec_reshape(made->parts[1], 2 * width);
    weft_assign_columns(from, 0, weft_real(own_in));
    weft_assign_columns(from, width, weft_imag(own_in));
    weft_status status = weft_flush(self->context);
    if (status == WEFT_OK)
        status = weft_linop_apply(made->op, made->parts[0], made->parts[1]);
    if (status == WEFT_OK)
        status =
            wf_eig_set(self, own_out,
                       weft_complex(weft_columns(to, 0, width), weft_columns(to, width, width)));
    weft_vec *views[] = {own_in, own_out, from, to};
    for (size_t i = 0; i < WF_COUNT(views); i++)
        weft_vec_release(views[i]);
    return status;
}

static weft_status make_operator(wf_eig *self, bool *is_definite) {
    wf_eig_preconditioner *made = &self->preconditioner;
    bool is_multigrid = made->kind == WF_EIG_OPERATOR && made->precond == WEFT_PRECOND_AMG;
    weft_matrix *matrix = wf_eig_shifted(self, made->shift, !is_multigrid);
    wf_direct *factors = NULL;
    if (made->kind == WF_EIG_FACTORS)
        made->op = wf_direct_create(matrix, &factors);
    else if (is_multigrid)
        made->op = weft_linop_amg(matrix, self->options.hints);
    else
        made->op = weft_linop_preconditioner(matrix, made->precond);
    weft_status status = made->op ? WEFT_OK : weft_error_status();
    if (status == WEFT_OK && self->room.is_complex && !is_multigrid)
        status = make_parts(self, matrix);
    weft_matrix_release(matrix);
    WF_TRY(status);
    made->signs = (wf_signs){0};
    if (factors)
        wf_direct_want_inertia(factors);
    else
        wf_amg_serve_eigensolver(made->op, &made->signs);
    WF_TRY(weft_linop_update(made->op));
    return factors ? check_factors(self, is_definite) : check_signs(self, is_definite);
}

/* A row whose diagonal the shift has cancelled takes its size. None may swamp the others in one
 * step: the block would become its eigenvectors, and pass the test before a lower one could show.
 */
static weft_status make_divisor(const wf_eig *self) {
    weft_vec *divisor = self->preconditioner.divisor, *root = self->traits.a_root;
    if (self->options.precond == WEFT_PRECOND_NONE)
        return wf_eig_set(self, divisor, weft_max(weft_mul(root, root)));
    weft_vec *shift = weft_keep(weft_mul(wf_eig_diagonal_of_b(self), self->preconditioner.shift));
    weft_vec *rest = weft_keep(weft_sub(wf_eig_diagonal_of_a(self), shift));
    weft_vec *size = weft_keep(weft_maximum(weft_mul(root, root), weft_abs(shift)));
    weft_vec *floored = weft_maximum(rest, weft_mul(size, cbrt(self->epsilon)));
    weft_status status = weft_assign(divisor, weft_select(weft_gt(rest, 0), floored, size));
    weft_vec_release(shift);
    weft_vec_release(rest);
    weft_vec_release(size);
    return status == WEFT_OK ? weft_flush(self->context) : status;
}

void wf_eig_drop_preconditioner(wf_eig *self) {
    wf_eig_preconditioner *made = &self->preconditioner;
    weft_linop_release(made->op);
    weft_vec_release(made->parts[0]);
    weft_vec_release(made->parts[1]);
    made->op = NULL;
    made->parts[0] = made->parts[1] = NULL;
}

weft_status wf_eig_make_preconditioner(wf_eig *self, wf_eig_kind kind, double shift,
                                       bool *is_definite) {
    wf_eig_preconditioner *made = &self->preconditioner;
    weft_precond given = self->options.precond;
    wf_eig_drop_preconditioner(self);
    made->kind = kind;
    made->precond = given == WEFT_PRECOND_AUTO ? WEFT_PRECOND_AMG : given;
    made->shift = shift;
    *is_definite = true;
    if (self->options.preconditioner_linop)
        return weft_linop_update(made->op = weft_linop_retain(self->options.preconditioner_linop));
    WF_TRY(kind == WF_EIG_JACOBI ? WEFT_OK : make_operator(self, is_definite));
    if (kind != WF_EIG_JACOBI && *is_definite)
        return WEFT_OK;
    wf_eig_drop_preconditioner(self);
    made->kind = WF_EIG_JACOBI;
    return make_divisor(self);
}

weft_status wf_eig_precondition(const wf_eig *self, weft_vec *in, weft_vec *out) {
    const wf_eig_preconditioner *made = &self->preconditioner;
    if (made->parts[0])
        return apply_to_parts(self, in, out);
    return made->op ? weft_linop_apply(made->op, in, out)
                    : wf_eig_set(self, out, weft_div(in, made->divisor));
}

const char *wf_eig_preconditioner_name(const wf_eig *self) {
    const wf_eig_preconditioner *made = &self->preconditioner;
    if (self->is_dense || self->options.precond == WEFT_PRECOND_NONE)
        return weft_precond_name(WEFT_PRECOND_NONE);
    if (self->options.preconditioner_linop)
        return "own";
    return made->kind == WF_EIG_FACTORS
               ? "direct"
               : weft_precond_name(made->kind == WF_EIG_JACOBI ? WEFT_PRECOND_JACOBI
                                                               : made->precond);
}
