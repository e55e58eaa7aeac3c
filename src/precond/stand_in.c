/* Multigrid and schur for a complex A, through a real matrix S with the same pattern:
 *
 *     S = Re(u A) + diag(shifts),    M = u inverse(S)
 *
 * The phase u turns the diagonal towards the positive reals. What that drops matters only on smooth
 * vectors, which the rows' sums show, so the shifts give each sum its modulus back. K + i w M thus
 * becomes about K + w M, beside which its eigenvalues lie between 1 and i for any mesh and any w.
 * And K - k^2 M becomes K + k^2 M, on which multigrid works.
 *
 * The real form of A, with a 2 x 2 block for each entry, would have four times the entries, and no
 * smoother would work on its coarse levels, where w M outweighs K. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/fpenv.h"
#include "base/status.h"
#include "precond/precond.h"
#include "primitives/fixed.h"
#include "sparse/distributed/split.h"
#include "sparse/matrix.h"

extern const char wf_stand_in_kernels[];

/* In radians from the mean. A diagonal entry that lies further counts as one of the other sign. */
static const double SAME_SIGN = 1.75;

static const double MOST_ROWS = 0.6; /* rounded digits make half of the sums negative */

/* In units of eps: what rounding leaves of a sum that is zero. */
static const double ROUNDING = 16;

enum { DIAGONAL_BLOCK, OFF_DIAGONAL_BLOCK, BLOCKS };

typedef struct stand_in {
    weft_matrix *matrix;
    weft_matrix_info info;
    weft_matrix *blocks[BLOCKS]; /* the first is S, and holds the second, which may be NULL */
    weft_vec *phase, *shifts;
    weft_linop *inverse;
    bool is_current, needs_setup;
    uint64_t updates; /* of A, when S took its values */
} stand_in;

/* ---- The phase and the shifts ---- */

static weft_vec *zeros_for(const weft_matrix_info *info, weft_type type) {
    return info->row_space ? weft_vec_zeros_in(info->row_space, type)
                           : weft_vec_zeros(info->context, type, info->rows);
}

/* A new vector. */
static weft_vec *row_sums(weft_matrix *matrix, const weft_matrix_info *info) {
    weft_vec *ones = zeros_for(info, info->type), *sums = zeros_for(info, info->type);
    weft_assign(ones, 1);
    weft_flush(info->context);
    weft_assign(sums, weft_spmv(matrix, ones));
    weft_flush(info->context);
    weft_vec_release(ones);
    return sums;
}

static weft_status find_negative_shift(weft_matrix *matrix, const weft_matrix_info *info,
                                       weft_vec *sums, double *shift) {
    double epsilon = weft_type_real(info->type) == WEFT_F64 ? DBL_EPSILON : FLT_EPSILON;
    double count = 0, total = 0;
    weft_vec *quotient = weft_real(weft_div(sums, weft_diagonal(matrix)));
    weft_vec *ratio = weft_keep(weft_select(weft_diagonal(matrix), weft_neg(quotient), 0));
    weft_status status = weft_get(weft_sum(weft_gt(ratio, ROUNDING * epsilon)), 0, &count);
    if (status == WEFT_OK && count > MOST_ROWS * (double)info->rows)
        status = weft_get(weft_sum(weft_maximum(ratio, 0)), 0, &total);
    weft_vec_release(ratio);
    *shift = total > 0 ? total / count : 0;
    return status;
}

weft_status wf_find_negative_shift(weft_matrix *matrix, double *shift) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    WF_TRY(weft_matrix_describe(matrix, &info));
    weft_vec *sums = row_sums(matrix, &info);
    weft_status status = find_negative_shift(matrix, &info, sums, shift);
    weft_vec_release(sums);
    return status;
}

/* A zero counts as real, as a constraint's entries are. */
static weft_vec *diagonal_phases(weft_matrix *matrix) {
    weft_vec *phases = weft_div(weft_diagonal(matrix), weft_abs(weft_diagonal(matrix)));
    return weft_select(weft_diagonal(matrix), phases, 1);
}

/* It turns the middle of the phases' range to 1, however few rows lie at either end. */
static weft_status find_phase(const stand_in *self, weft_c128 *phase) {
    weft_c128 sum = {0, 0};
    WF_TRY(weft_get_complex(weft_sum(diagonal_phases(self->matrix)), 0, &sum));
    double size = weft_cabs(sum), least = 0, greatest = 0;
    *phase = size > 0.5 ? weft_cmake(sum.re / size, -sum.im / size) : weft_cmake(1, 0);
    weft_vec *angle = weft_keep(weft_angle(weft_mul(diagonal_phases(self->matrix), *phase)));
    weft_vec *near = weft_keep(weft_select(weft_lt(weft_abs(angle), SAME_SIGN), angle, 0));
    weft_status status = weft_get(weft_min(near), 0, &least);
    if (status == WEFT_OK)
        status = weft_get(weft_max(near), 0, &greatest);
    weft_vec_release(angle);
    weft_vec_release(near);
    double middle = (least + greatest) / 2;
    *phase = weft_cmul(*phase, weft_cmake(cos(middle), -sin(middle)));
    return status;
}

/* A few sums that oppose their diagonal entries belong to a boundary or to the units of x. */
static weft_status find_shifts(const stand_in *self, weft_vec *sums) {
    double negative_shift = 0;
    WF_TRY(find_negative_shift(self->matrix, &self->info, sums, &negative_shift));
    weft_vec *diagonal = weft_keep(weft_real(weft_mul(self->phase, weft_diagonal(self->matrix))));
    weft_vec *sign = weft_keep(weft_sub(weft_gt(diagonal, 0), weft_lt(diagonal, 0)));
    weft_vec *kept = weft_keep(weft_mul(sign, weft_real(weft_mul(self->phase, sums))));
    weft_vec *counted = weft_maximum(kept, weft_mul(kept, negative_shift > 0 ? 1 : -1));
    weft_assign(self->shifts, weft_mul(sign, weft_sub(weft_abs(sums), counted)));
    weft_vec_release(diagonal);
    weft_vec_release(sign);
    weft_vec_release(kept);
    return weft_flush(self->info.context);
}

static weft_status find_phase_and_shifts(const stand_in *self) {
    weft_c128 phase = {1, 0};
    WF_TRY(weft_flush(self->info.context));
    WF_TRY(find_phase(self, &phase));
    WF_TRY(weft_assign(self->phase, phase));
    weft_vec *sums = row_sums(self->matrix, &self->info);
    weft_status status = find_shifts(self, sums);
    weft_vec_release(sums);
    return status;
}

/* ---- The values ---- */

typedef struct combination {
    wf_device_csr re, im;
    const void *phase, *shifts;
    bool has_diagonal;
} combination;

static weft_status combine(void *state, weft_stream *stream, const wf_device_csr *to) {
    static const wf_fixed_module doubles = {"a real stand-in in double", "typedef double real;",
                                            wf_stand_in_kernels},
                                 floats = {"a real stand-in in float", "typedef float real;",
                                           wf_stand_in_kernels};
    const combination *c = state;
    return wf_run_each(stream, to->type == WEFT_F64 ? &doubles : &floats, "combine_parts",
                       WF_ARGS(weft_arg_i64(to->rows), weft_arg_pointer(to->row_start),
                               weft_arg_pointer(to->col), weft_arg_pointer(c->re.values),
                               weft_arg_pointer(c->im.values), weft_arg_pointer(c->phase),
                               weft_arg_pointer(c->shifts), weft_arg_i32(c->has_diagonal),
                               weft_arg_pointer(to->values)));
}

/* Of a real matrix. */
static weft_matrix *block_of(weft_matrix *matrix, int block) {
    if (block == DIAGONAL_BLOCK)
        return matrix;
    return matrix->split ? wf_split_parts(matrix->split)->offdiag : NULL;
}

static weft_matrix *make_block(combination *c, weft_matrix *lender) {
    wf_device_csr csr = c->re;
    csr.values = NULL;
    weft_status status = wf_device_csr_allocate(&csr);
    if (status == WEFT_OK)
        status = combine(c, weft_current_stream(csr.context), &csr);
    if (status == WEFT_OK)
        return wf_matrix_adopt_values(&csr, lender);
    wf_device_csr_disown_pattern(&csr);
    wf_device_csr_free(&csr);
    return NULL;
}

static weft_status write_blocks(stand_in *self, combination *c) {
    for (int block = 0; block < BLOCKS; block++) {
        weft_matrix *re = block_of(weft_matrix_real(self->matrix), block);
        if (!re)
            continue;
        WF_TRY(wf_own_borrow_csr(re, &c->re));
        WF_TRY(wf_own_borrow_csr(block_of(weft_matrix_imag(self->matrix), block), &c->im));
        c->has_diagonal = block == DIAGONAL_BLOCK;
        if (self->blocks[block])
            WF_TRY(wf_matrix_rewrite_values(self->blocks[block], combine, c));
        else if (!(self->blocks[block] = make_block(c, re)))
            return weft_error_status();
    }
    return WEFT_OK;
}

static weft_status take_values(stand_in *self) {
    WF_TRY(weft_matrix_describe(self->matrix, &self->info));
    if (self->is_current && self->updates == self->info.updates)
        return WEFT_OK;
    self->is_current = false;
    self->updates = self->info.updates;
    WF_TRY(find_phase_and_shifts(self));
    combination c = {0};
    WF_TRY(wf_vec_materialise(self->phase, &c.phase));
    WF_TRY(wf_vec_materialise(self->shifts, &c.shifts));
    WF_TRY(write_blocks(self, &c));
    self->is_current = true;
    return WEFT_OK;
}

/* S has A's spaces and ghosts. It stays plain: packed later, it would hold all ranks up. */
static weft_status distribute(stand_in *self) {
    const weft_split_parts *like = wf_split_parts(weft_matrix_real(self->matrix)->split);
    weft_matrix *offdiag = self->blocks[OFF_DIAGONAL_BLOCK];
    weft_halo *halo = weft_communicator_of(self->info.context)
                          ->make_halo(like->cols, weft_type_real(self->info.type),
                                      offdiag ? offdiag->forward.producer.cols : 0, like->ghosts);
    if (!halo)
        return weft_error_status();
    for (int block = 0; block < BLOCKS && self->blocks[block]; block++)
        self->blocks[block]->may_upgrade = false;
    return weft_matrix_split(
        self->blocks[DIAGONAL_BLOCK],
        &(weft_split_parts){
            WEFT_INIT(weft_split_parts), .rows = like->rows, .cols = like->cols, .halo = halo,
            .ghosts = like->ghosts, .offdiag = weft_matrix_retain(offdiag), .blocks = like->blocks,
            .entries = like->entries, .slots = like->entries, .bytes = like->bytes});
}

static weft_status equip(stand_in *self) {
    weft_matrix_info *info = &self->info;
    *info = (weft_matrix_info){WEFT_INIT(weft_matrix_info)};
    WF_TRY(weft_matrix_describe(self->matrix, info));
    if (info->rows != info->cols ||
        (info->row_space && !weft_space_matches(info->row_space, info->col_space)))
        return weft_fail(WEFT_INVALID, "the matrix is not square, or its rows and columns are not "
                                       "distributed over the ranks in the same way");
    if (!(self->phase = weft_scalar(info->context, info->type, 1)) ||
        !(self->shifts = zeros_for(info, weft_type_real(info->type))))
        return weft_error_status();
    WF_TRY(take_values(self));
    return info->row_space ? distribute(self) : WEFT_OK;
}

static void release(void *user) {
    stand_in *self = user;
    weft_linop_release(self->inverse);
    for (int block = 0; block < BLOCKS; block++)
        weft_matrix_release(self->blocks[block]);
    weft_vec_release(self->phase);
    weft_vec_release(self->shifts);
    free(self);
}

static stand_in *create(weft_matrix *matrix) {
    WF_DEFAULT_FPENV;
    stand_in *self = wf_calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->matrix = matrix;
    if (equip(self) == WEFT_OK)
        return self;
    release(self);
    return NULL;
}

weft_matrix *wf_make_stand_in(weft_matrix *matrix) {
    stand_in *self = create(matrix);
    if (!self)
        return NULL;
    weft_matrix *real = weft_matrix_retain(self->blocks[DIAGONAL_BLOCK]);
    release(self);
    return real;
}

/* ---- The operator ---- */

static weft_linop_info info_of_inverse(const stand_in *self) {
    weft_linop_info info = {WEFT_INIT(weft_linop_info)};
    weft_linop_describe(self->inverse, &info);
    return info;
}

static weft_status setup(void *user) {
    stand_in *self = user;
    self->needs_setup = true;
    return WEFT_OK;
}

static weft_status update(void *user, bool *rebuilt) {
    WF_DEFAULT_FPENV;
    stand_in *self = user;
    uint64_t revision = info_of_inverse(self).revision;
    WF_TRY(take_values(self));
    WF_TRY(self->needs_setup ? weft_linop_setup(self->inverse) : weft_linop_update(self->inverse));
    self->needs_setup = false;
    *rebuilt = info_of_inverse(self).revision != revision;
    return WEFT_OK;
}

static weft_status apply(void *user, weft_vec *in, weft_vec *out) {
    const stand_in *self = user;
    WF_TRY(weft_linop_apply(self->inverse, in, out));
    return weft_assign(out, weft_mul(self->phase, out));
}

static void summarise(void *user, weft_linop_summary *summary) {
    *summary = info_of_inverse(user).summary;
}

weft_linop *wf_make_by_stand_in(weft_matrix *matrix, const weft_hints *hints,
                                wf_hinted_maker *make) {
    stand_in *self = create(matrix);
    if (self && (self->inverse = make(self->blocks[DIAGONAL_BLOCK], hints)))
        return weft_linop_create(&(weft_linop_spec){
            WEFT_INIT(weft_linop_spec), .matrix = matrix, .recordable = true,
            .takes_blocks = info_of_inverse(self).takes_blocks, .user = self, .setup = setup,
            .update = update, .apply = apply, .release = release, .summarise = summarise});
    if (self)
        release(self);
    weft_matrix *re = weft_matrix_real(matrix);
    weft_space_fail(re->split ? wf_split_parts(re->split)->rows : NULL);
    return NULL;
}
