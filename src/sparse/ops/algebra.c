/* The public calls: checking their operands, and running one phase or both. */
#include <weft/algebra.h>

#include "base/fpenv.h"
#include "sparse/complex/matrix.h"
#include "sparse/ops/operation.h"

typedef struct call {
    const wf_operation *operation;
    weft_matrix *matrices[WF_MOST_MATRICES];
    weft_vec *vectors[WF_MOST_VECTORS];
    wf_operands operands;
    uint64_t serials[WF_MOST_MATRICES];
    wf_symbolic *symbolic;
    void *workspace;
} call;

/* Unlike its address, a matrix's serial number is never another's. */
static uint64_t serial_of(weft_matrix *matrix) {
    static _Atomic uint64_t last;
    uint64_t none = 0;
    if (!matrix->serial)
        atomic_compare_exchange_strong(&matrix->serial, &none, ++last);
    return matrix->serial;
}

static weft_status check_matrices(const call *job) {
    const weft_matrix *first = job->matrices[0];
    for (int i = 0; i < job->operation->matrix_count; i++) {
        weft_matrix *matrix = job->matrices[i];
        if (!matrix)
            return wf_fail_null("the matrix");
        WF_TRY(wf_matrix_check_live(matrix, job->operation->name));
        if (matrix->context != first->context)
            return weft_fail(WEFT_INVALID, "%s: the matrices belong to different contexts",
                             job->operation->name);
    }
    return WEFT_OK;
}

static weft_status read_vector(const call *job, weft_vec *vector, wf_vector_operand *operand) {
    const char *name = job->operation->name;
    if (!vector)
        return wf_fail_null("a vector operand");
    operand->length = weft_vec_length(vector);
    if (operand->length < 0)
        return weft_error_status();
    if (weft_vec_context(vector) != job->matrices[0]->context)
        return weft_fail(WEFT_INVALID, "%s needs vectors of the matrix's context", name);
    if (weft_vec_space(vector))
        return weft_fail(WEFT_UNSUPPORTED, "%s takes no distributed vector", name);
    if (wf_vec_is_block(vector))
        return weft_fail(WEFT_INVALID, "%s takes a vector, not a block", name);
    operand->type = weft_vec_type(vector);
    return wf_vec_materialise(vector, &operand->data);
}

static weft_status read_operands(call *job) {
    const wf_operation *operation = job->operation;
    wf_device_csr *csr = job->operands.matrices;
    WF_TRY(check_matrices(job));
    for (int i = 0; i < operation->matrix_count; i++) {
        WF_TRY(wf_matrix_borrow_csr(job->matrices[i], &csr[i]));
        if (csr[i].type != csr[0].type)
            return weft_fail(WEFT_INVALID, "%s: one matrix holds %s and another %s",
                             operation->name, weft_type_name(csr[0].type),
                             weft_type_name(csr[i].type));
        job->serials[i] = serial_of(job->matrices[i]);
    }
    for (int i = 0; i < WF_MOST_VECTORS && operation->takes_vectors; i++)
        WF_TRY(read_vector(job, job->vectors[i], &job->operands.vectors[i]));
    return operation->check ? operation->check(&job->operands) : WEFT_OK;
}

static weft_status take_workspace(call *job, wf_scratch *scratch) {
    if (job->symbolic->workspace_bytes > 0)
        job->workspace = wf_scratch_take(scratch, job->symbolic->workspace_bytes, 1);
    return scratch->status;
}

static weft_status write_values(void *state, weft_stream *stream, const wf_device_csr *result) {
    const call *job = state;
    return job->operation->numeric(job->symbolic, stream, &job->operands, result, job->workspace);
}

static weft_status rewrite_values(void *state, weft_stream *stream, const wf_device_csr *result) {
    call *job = state;
    bool is_first = !job->symbolic->is_reused;
    job->symbolic->is_reused = true;
    if (is_first && job->operation->expect_reuse)
        WF_TRY(job->operation->expect_reuse(job->symbolic, stream, &job->operands, result,
                                            job->workspace));
    return write_values(job, stream, result);
}

static weft_status run_both_phases(call *job, wf_scratch *scratch, wf_device_csr *result) {
    WF_TRY(wf_scratch_finish(
        scratch, job->operation->symbolic(job->symbolic, scratch, &job->operands, result)));
    if (job->symbolic->wrote_values)
        return WEFT_OK;
    WF_TRY(take_workspace(job, scratch));
    return write_values(job, scratch->stream, result);
}

static weft_status make_result(call *job, wf_scratch *scratch, weft_matrix **result) {
    const wf_device_csr *first = &job->operands.matrices[0];
    job->symbolic = wf_symbolic_new(job->operation, first->context);
    if (!job->symbolic)
        return WEFT_NO_MEMORY;
    for (int i = 0; i < WF_MOST_MATRICES; i++)
        job->symbolic->serials[i] = job->serials[i];
    wf_device_csr csr = {first->context, .type = first->type};
    if (wf_scratch_finish(scratch, run_both_phases(job, scratch, &csr)) == WEFT_OK)
        *result = wf_matrix_adopt_csr(&csr);
    if (*result) {
        (*result)->symbolic = job->symbolic;
        return WEFT_OK;
    }
    weft_status status = weft_error_status();
    wf_device_csr_free(&csr);
    wf_symbolic_free(job->symbolic);
    return status;
}

static weft_status update_result(call *job, wf_scratch *scratch, weft_matrix *result) {
    const wf_operation *operation = job->operation;
    job->symbolic = result->symbolic;
    bool matches = job->symbolic && job->symbolic->operation == operation;
    for (int i = 0; matches && i < WF_MOST_MATRICES; i++)
        matches = job->symbolic->serials[i] == job->serials[i];
    if (!matches)
        return weft_fail(WEFT_INVALID,
                         "%s: the result was not made by this call from these matrices; set it to "
                         "NULL for a new one",
                         operation->name);
    if (operation->check_again)
        WF_TRY(operation->check_again(job->symbolic, scratch, &job->operands));
    WF_TRY(take_workspace(job, scratch));
    return wf_matrix_rewrite_values(result, rewrite_values, job);
}

static weft_status run_checked(call *job, weft_matrix **result) {
    if (!result)
        return weft_fail(WEFT_INVALID, "%s: `result` is NULL", job->operation->name);
    WF_TRY(read_operands(job));
    wf_scratch scratch = {.stream = weft_current_stream(job->matrices[0]->context)};
    if (!scratch.stream)
        return weft_error_status();
    return wf_scratch_finish(&scratch, *result ? update_result(job, &scratch, *result)
                                               : make_result(job, &scratch, result));
}

static weft_status run(call *job, weft_matrix **result) {
    WF_DEFAULT_FPENV;
    weft_status status = run_checked(job, result);
    if (job->vectors[0])
        wf_vec_consume(job->vectors[0]);
    if (job->vectors[1] && job->vectors[1] != job->vectors[0])
        wf_vec_consume(job->vectors[1]);
    return status;
}

weft_status weft_matrix_add(double alpha, weft_matrix *a, double beta, weft_matrix *b,
                            weft_matrix **result) {
    if (wf_matrix_is_complex(a) || wf_matrix_is_complex(b))
        return wf_complex_add(alpha, a, beta, b, result);
    return run(&(call){&wf_add_operation, {a, b}, .operands = {.alpha = alpha, .beta = beta}},
               result);
}

weft_status weft_matrix_multiply(weft_matrix *a, weft_matrix *b, weft_matrix **result) {
    if (wf_matrix_is_complex(a) || wf_matrix_is_complex(b))
        return wf_complex_multiply(a, b, result);
    return run(&(call){&wf_multiply_operation, .matrices = {a, b}}, result);
}

weft_status weft_matrix_galerkin(weft_matrix *r, weft_matrix *a, weft_matrix *p,
                                 weft_matrix **result) {
    if (wf_matrix_is_complex(r) || wf_matrix_is_complex(a) || wf_matrix_is_complex(p))
        return wf_complex_galerkin(r, a, p, result);
    return run(&(call){&wf_galerkin_operation, .matrices = {r, a, p}}, result);
}

weft_status weft_matrix_transpose(weft_matrix *a, weft_matrix **result) {
    if (wf_matrix_is_complex(a))
        return wf_complex_transpose(a, result);
    return run(&(call){&wf_transpose_operation, .matrices = {a}}, result);
}

weft_status weft_matrix_scale(weft_vec *left, weft_matrix *a, weft_vec *right,
                              weft_matrix **result) {
    if (wf_matrix_is_complex(a) || wf_vec_is_complex(left) || wf_vec_is_complex(right))
        return wf_complex_scale(left, a, right, result);
    return run(&(call){&wf_scale_operation, {a}, .vectors = {left, right}}, result);
}

weft_status weft_matrix_select(weft_matrix *a, weft_vec *rows, weft_vec *cols,
                               weft_matrix **result) {
    if (wf_matrix_is_complex(a))
        return wf_complex_select(a, rows, cols, result);
    return run(&(call){&wf_select_operation, {a}, .vectors = {rows, cols}}, result);
}
