/* C = A B row by row (Gustavson's method), and R (A P) as two of those. */
#include "sparse/ops/spgemm.h"

#include <inttypes.h>

/* ---- One product ---- */

static weft_status find_pattern(wf_schedule *plan, wf_symbolic *kept, wf_scratch *scratch,
                                const wf_device_csr *a, const wf_device_csr *b, wf_device_csr *c) {
    c->rows = a->rows;
    c->cols = b->cols;
    c->row_start = weft_alloc(c->context, ((size_t)c->rows + 1) * sizeof *c->row_start);
    if (!c->row_start)
        return weft_error_status();
    const wf_product p = {scratch->stream, a, b, c};
    return wf_scratch_finish(scratch, wf_stream_is_simt(p.stream)
                                          ? wf_simt_pattern(&p, &plan->simt, kept, scratch, c)
                                          : wf_simd_product(&p, &plan->simd, kept, scratch, c));
}

static weft_status find_values(const wf_schedule *plan, weft_stream *stream, const wf_device_csr *a,
                               const wf_device_csr *b, const wf_device_csr *c, void *workspace) {
    const wf_product p = {stream, a, b, c};
    return wf_stream_is_simt(stream) ? wf_simt_values(&p, &plan->simt)
                                     : wf_simd_values(&p, &plan->simd, workspace);
}

static weft_status expect_reuse(wf_schedule *plan, wf_symbolic *kept, wf_product p,
                                void *workspace) {
    return wf_stream_is_simt(p.stream) ? wf_simt_map_terms(&p, &plan->simt, kept)
                                       : wf_simd_map_terms(&p, &plan->simd, kept, workspace);
}

static weft_status check_pair(const wf_device_csr *a, const wf_device_csr *b) {
    if (a->cols == b->rows)
        return WEFT_OK;
    return weft_fail(WEFT_INVALID,
                     "cannot multiply a %" PRId64 " x %" PRId64 " by a %" PRId64 " x %" PRId64
                     " matrix",
                     a->rows, a->cols, b->rows, b->cols);
}

/* ---- A B ---- */

static weft_status multiply_check(const wf_operands *operands) {
    return check_pair(&operands->matrices[0], &operands->matrices[1]);
}

static weft_status multiply_symbolic(wf_symbolic *kept, wf_scratch *scratch,
                                     const wf_operands *operands, wf_device_csr *result) {
    return find_pattern(kept->state, kept, scratch, &operands->matrices[0], &operands->matrices[1],
                        result);
}

static weft_status multiply_numeric(const wf_symbolic *kept, weft_stream *stream,
                                    const wf_operands *operands, const wf_device_csr *result,
                                    void *workspace) {
    return find_values(kept->state, stream, &operands->matrices[0], &operands->matrices[1], result,
                       workspace);
}

static weft_status multiply_expect_reuse(wf_symbolic *kept, weft_stream *stream,
                                         const wf_operands *operands, const wf_device_csr *result,
                                         void *workspace) {
    const wf_device_csr *m = operands->matrices;
    return expect_reuse(kept->state, kept, (wf_product){stream, &m[0], &m[1], result}, workspace);
}

const wf_operation wf_multiply_operation = {.name = "weft_matrix_multiply",
                                            .matrix_count = 2,
                                            .state_size = sizeof(wf_schedule),
                                            .check = multiply_check,
                                            .symbolic = multiply_symbolic,
                                            .expect_reuse = multiply_expect_reuse,
                                            .numeric = multiply_numeric};

/* ---- R (A P) ---- */

enum { R, A, P };

typedef struct galerkin_state {
    wf_schedule inner, outer;
} galerkin_state;

static weft_status galerkin_check(const wf_operands *operands) {
    const wf_device_csr *m = operands->matrices;
    WF_TRY(check_pair(&m[R], &m[A]));
    return check_pair(&m[A], &m[P]);
}

static weft_status galerkin_symbolic(wf_symbolic *kept, wf_scratch *scratch,
                                     const wf_operands *operands, wf_device_csr *result) {
    const wf_device_csr *m = operands->matrices;
    galerkin_state *state = kept->state;
    kept->intermediate = *result;
    WF_TRY(find_pattern(&state->inner, kept, scratch, &m[A], &m[P], &kept->intermediate));
    return find_pattern(&state->outer, kept, scratch, &m[R], &kept->intermediate, result);
}

static weft_status galerkin_numeric(const wf_symbolic *kept, weft_stream *stream,
                                    const wf_operands *operands, const wf_device_csr *result,
                                    void *workspace) {
    const wf_device_csr *m = operands->matrices;
    const galerkin_state *state = kept->state;
    WF_TRY(find_values(&state->inner, stream, &m[A], &m[P], &kept->intermediate, workspace));
    return find_values(&state->outer, stream, &m[R], &kept->intermediate, result, workspace);
}

static weft_status galerkin_expect_reuse(wf_symbolic *kept, weft_stream *stream,
                                         const wf_operands *operands, const wf_device_csr *result,
                                         void *workspace) {
    const wf_device_csr *m = operands->matrices, *ap = &kept->intermediate;
    galerkin_state *state = kept->state;
    WF_TRY(expect_reuse(&state->inner, kept, (wf_product){stream, &m[A], &m[P], ap}, workspace));
    return expect_reuse(&state->outer, kept, (wf_product){stream, &m[R], ap, result}, workspace);
}

const wf_operation wf_galerkin_operation = {.name = "weft_matrix_galerkin",
                                            .matrix_count = 3,
                                            .state_size = sizeof(galerkin_state),
                                            .check = galerkin_check,
                                            .symbolic = galerkin_symbolic,
                                            .expect_reuse = galerkin_expect_reuse,
                                            .numeric = galerkin_numeric};
