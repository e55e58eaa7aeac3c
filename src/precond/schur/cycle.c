/* Applying the preconditioner. With r and z split into the fields, and with multigrid's cycles
 * for the inverses of A and L:
 *
 *     smooth = inverse(L) r2
 *     z2     = weights r2 + gain smooth
 *     z2    += inverse(L) scales2 V scales1 N scales1 U smooth
 *     z1     = inverse(A) r1                   block diagonal
 *     z1     = inverse(A) (r1 - U z2)          block triangular
 *
 * The third line is the least-squares commutator for N, the skew part of A, which is its
 * convection. First r takes signs: those that make the diagonal form positive definite, or those
 * that give the triangular form the sign of S. */
#include "precond/schur/schur.h"

WEFT_OP(pick_double, double, (const WEFT_GLOBAL double *from, int32_t at), { return from[at]; })
WEFT_OP(pick_float, float, (const WEFT_GLOBAL float *from, int32_t at), { return from[at]; })

/* The element at a place among the three fields, of which the later two start at these places. */
#define MERGE_OP(name, real)                                                                       \
    WEFT_OP(name, real,                                                                            \
            (const WEFT_GLOBAL real *a, const WEFT_GLOBAL real *b, const WEFT_GLOBAL real *c,      \
             int32_t at, int32_t b_start, int32_t c_start),                                        \
            { return at < b_start   ? a[at]                                                        \
                     : at < c_start ? b[at - b_start]                                              \
                                    : c[at - c_start]; })
MERGE_OP(merge_doubles, double)
MERGE_OP(merge_floats, float)

/* This rank's part of a distributed vector, as a new one. NULL for a plain vector, which needs no
 * view, and would take other kernels once it had one. */
static weft_vec *part_of(weft_vec *vector) {
    return weft_vec_space(vector) ? weft_vec_local(vector) : NULL;
}

weft_vec *wf_schur_pick(weft_vec *from, weft_vec *indices) {
    weft_vec *part = part_of(from), *own = part ? part : from;
    weft_vec *picked = weft_vec_type(from) == WEFT_F64 ? weft_map(pick_double, own, indices)
                                                       : weft_map(pick_float, own, indices);
    weft_vec_release(part);
    return picked;
}

weft_status wf_schur_assign(const wf_schur *self, weft_vec *to, weft_vec *value) {
    WF_TRY(weft_assign(to, value));
    return weft_flush(self->context);
}

weft_status wf_schur_fill(const wf_schur *self, weft_vec *to, double value) {
    WF_TRY(weft_assign(to, value));
    return weft_flush(self->context);
}

/* z in the matrix's own order, as an expression. */
static weft_vec *merged(const wf_schur *self) {
    wf_schur_vector parts, z;
    for (int field = 0; field < WF_FIELDS; field++) {
        parts[field] = part_of(self->z[field]);
        z[field] = parts[field] ? parts[field] : self->z[field];
    }
    int32_t second = (int32_t)self->sizes[WF_FIRST_FIELD];
    int32_t third = second + (int32_t)self->sizes[WF_SECOND_FIELD];
    weft_vec *all = self->type == WEFT_F64
                        ? weft_map(merge_doubles, z[0], z[1], z[2], self->place, second, third)
                        : weft_map(merge_floats, z[0], z[1], z[2], self->place, second, third);
    for (int field = 0; field < WF_FIELDS; field++)
        weft_vec_release(parts[field]);
    return all;
}

static void multiply_scaled(const wf_schur *self, int matrix, weft_vec *in, weft_vec *scales,
                            weft_vec *out) {
    wf_schur_assign(self, out, weft_mul(weft_spmv(self->matrices[matrix], in), scales));
}

weft_status wf_schur_commute(const wf_schur *self) {
    weft_vec *z1 = self->z[WF_FIRST_FIELD], *r2 = self->r[WF_SECOND_FIELD];
    weft_vec *smooth1 = self->smooth[WF_FIRST_FIELD], *smooth2 = self->smooth[WF_SECOND_FIELD];
    multiply_scaled(self, WF_BLOCK_U, smooth2, self->scales[WF_FIRST_FIELD], z1);
    multiply_scaled(self, WF_SKEW_A, z1, self->scales[WF_FIRST_FIELD], smooth1);
    multiply_scaled(self, WF_BLOCK_V, smooth1, self->scales[WF_SECOND_FIELD], r2);
    return weft_linop_apply(self->cycle_l, r2, smooth2);
}

static weft_vec *weighted(const wf_schur *self, int field) {
    return weft_mul(self->r[field], self->weights[field]);
}

static weft_status solve_second(const wf_schur *self) {
    weft_vec *z = self->z[WF_SECOND_FIELD], *smooth = self->smooth[WF_SECOND_FIELD];
    if (!self->uses_l)
        return wf_schur_assign(self, z, weighted(self, WF_SECOND_FIELD));
    WF_TRY(weft_linop_apply(self->cycle_l, self->r[WF_SECOND_FIELD], smooth));
    wf_schur_assign(self, z,
                    weft_add(weighted(self, WF_SECOND_FIELD), weft_mul(self->gain, smooth)));
    if (!self->uses_skew)
        return WEFT_OK;
    WF_TRY(wf_schur_commute(self));
    return wf_schur_assign(self, z, weft_add(z, smooth));
}

static weft_status solve_first(const wf_schur *self) {
    weft_vec *r = self->r[WF_FIRST_FIELD];
    if (self->is_triangular && wf_schur_has_constraints(self))
        wf_schur_assign(
            self, r, weft_sub(r, weft_spmv(self->matrices[WF_BLOCK_U], self->z[WF_SECOND_FIELD])));
    return weft_linop_apply(self->cycle_a, r, self->z[WF_FIRST_FIELD]);
}

weft_status wf_schur_apply(const wf_schur *self, weft_vec *in, weft_vec *out) {
    const int64_t *count = self->survey.count;
    WF_TRY(weft_flush(self->context));
    if (self->null.count > 0 && self->survey.is_symmetric) {
        WF_TRY(wf_null_space_set_aside(&self->null, self->null.shares, in, out));
        in = out;
    }
    for (int field = 0; field < WF_FIELDS && count[field] > 0; field++)
        wf_schur_assign(self, self->r[field],
                        weft_mul(wf_schur_pick(in, self->order[field]), self->signs[field]));
    if (count[WF_THIRD_FIELD] > 0)
        wf_schur_assign(self, self->z[WF_THIRD_FIELD], weighted(self, WF_THIRD_FIELD));
    WF_TRY(wf_schur_has_constraints(self) ? solve_second(self) : WEFT_OK);
    WF_TRY(solve_first(self));
    wf_schur_assign(self, out, merged(self));
    WF_TRY(wf_null_space_put_back(&self->null, self->null.shares, out));
    return weft_flush(self->context);
}
