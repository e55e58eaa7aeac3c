/* The set-up's kernels, arrays and matrices. */
#include <string.h>

#include "precond/amg/ranks/ranks.h"
#include "sparse/matrix.h"

extern const char wf_amg_kernels[];

static const wf_fixed_module *module_of(const wf_amg *amg) {
    static const wf_fixed_module doubles = {"multigrid in double", "typedef double real;",
                                            wf_amg_kernels},
                                 floats = {"multigrid in float", "typedef float real;",
                                           wf_amg_kernels};
    return amg->type == WEFT_F64 ? &doubles : &floats;
}

weft_status wf_amg_run(const wf_amg *amg, const char *kernel, const weft_arg *args, int arg_count) {
    return wf_run_each(wf_amg_stream(amg), module_of(amg), kernel, args, arg_count);
}

weft_status wf_amg_run_groups(const wf_amg *amg, const char *kernel, int64_t groups,
                              const weft_arg *args, int arg_count) {
    enum { ROW_BYTES = 64 };
    return wf_run_groups(wf_amg_stream(amg), module_of(amg), kernel, groups,
                         ROW_BYTES * args[0].as.i64, args, arg_count);
}

weft_status wf_amg_reserve(const wf_amg *amg, void *slot, int64_t count, size_t element_size) {
    void *array = NULL;
    memcpy(&array, slot, sizeof array);
    if (!array && !(array = weft_alloc(amg->context, (size_t)wf_max(count, 1) * element_size)))
        return weft_error_status();
    memcpy(slot, &array, sizeof array);
    return WEFT_OK;
}

void wf_amg_free(const wf_amg *amg, void *slot) {
    void *array = NULL;
    memcpy(&array, slot, sizeof array);
    if (array)
        weft_free(amg->context, array);
    memset(slot, 0, sizeof array);
}

/* Over ranks, the first level's has the patterns of the user's blocks instead. */
static bool cycle_has_pattern(const wf_amg_matrix *matrix) {
    return matrix->narrow && !(matrix->part && matrix->narrow->lender);
}

/* A pattern that is found again is the same as before. */
static weft_status find_pattern(const wf_amg *amg, const wf_operation *operation,
                                const wf_operands *operands, wf_amg_matrix *result) {
    if (!(result->symbolic = wf_symbolic_new(operation, amg->context)))
        return WEFT_NO_MEMORY;
    wf_device_csr found = {amg->context, .type = amg->type};
    wf_scratch scratch = {.stream = wf_amg_stream(amg)};
    weft_status status = operation->symbolic(result->symbolic, &scratch, operands, &found);
    if (cycle_has_pattern(result)) {
        result->csr.values = found.values;
        found.values = NULL;
        wf_device_csr_free(&found);
    } else {
        result->csr = found;
    }
    return wf_scratch_finish(&scratch, status);
}

weft_status wf_amg_transpose_pattern(const wf_amg *amg, const wf_device_csr *a,
                                     wf_device_csr *result) {
    wf_amg_matrix made = {0};
    weft_status status =
        find_pattern(amg, &wf_transpose_operation, &(wf_operands){.matrices = {*a}}, &made);
    wf_symbolic_free(made.symbolic);
    *result = made.csr;
    return status;
}

weft_status wf_amg_operate(const wf_amg *amg, const wf_operation *operation, const wf_device_csr *a,
                           const wf_device_csr *b, wf_amg_matrix *result) {
    wf_operands operands = {.matrices = {*a, b ? *b : *a}, .alpha = 1, .beta = 1};
    bool has_plan = result->symbolic;
    WF_TRY(has_plan ? wf_device_csr_allocate(&result->csr)
                    : find_pattern(amg, operation, &operands, result));
    if (!has_plan && result->symbolic->wrote_values)
        return WEFT_OK;
    wf_scratch scratch = {.stream = wf_amg_stream(amg)};
    int64_t bytes = result->symbolic->workspace_bytes;
    void *workspace = bytes > 0 ? wf_scratch_take(&scratch, bytes, 1) : NULL;
    WF_TRY(scratch.status);
    return wf_scratch_finish(&scratch, operation->numeric(result->symbolic, scratch.stream,
                                                          &operands, &result->csr, workspace));
}

weft_status wf_amg_multiply(const wf_amg *amg, const wf_amg_matrix *a, const wf_amg_matrix *b,
                            wf_amg_matrix *result) {
    if (a->part)
        WF_TRY(wf_amg_fetch_factor(amg, a->part, b->csr.rows, &b->csr, &b->part->cols, result));
    return wf_amg_operate(amg, &wf_multiply_operation, &a->csr,
                          a->part ? &result->part->factor : &b->csr, result);
}

weft_status wf_amg_write_for_cycle(const wf_amg *amg, void *to, int64_t count,
                                   wf_amg_float_writer write, const void *state) {
    if (amg->cycle_type == WEFT_F32)
        return write(amg, state, to);
    wf_scratch scratch = {.stream = wf_amg_stream(amg)};
    float *floats = wf_scratch_take(&scratch, count, sizeof *floats);
    WF_TRY(scratch.status);
    weft_status status = write(amg, state, floats);
    if (status == WEFT_OK)
        status = wf_amg_run(
            amg, "widen",
            WF_ARGS(weft_arg_i64(count), weft_arg_pointer(floats), weft_arg_pointer(to)));
    return wf_scratch_finish(&scratch, status);
}

static weft_status write_floats(const wf_amg *amg, const void *state, float *to) {
    enum { LANE_ENTRIES = 4, MOST_LANE_SHIFT = 5, P_ARGS = 3 };
    const wf_amg_narrowing *job = state;
    const wf_device_csr *wide = &job->matrix->csr, *p = job->p ? job->p : wide;
    int shift = (int)wf_min(wf_bits_below(wide->entries / wf_max(wide->rows, 1) / LANE_ENTRIES + 1),
                            MOST_LANE_SHIFT);
    if (!wf_stream_is_simt(wf_amg_stream(amg)))
        shift = 0;
    weft_arg args[] = {weft_arg_i64(wide->rows << shift),
                       WF_AMG_CSR(wide),
                       weft_arg_pointer(to),
                       weft_arg_i32(shift),
                       weft_arg_pointer(job->row_scale),
                       weft_arg_pointer(job->col_scale),
                       WF_AMG_CSR(p)};
    return wf_amg_run(amg, job->kernel, args, (int)WF_COUNT(args) - (job->p ? 0 : P_ARGS));
}

static weft_status write_narrow(void *state, weft_stream *stream, const wf_device_csr *narrow) {
    (void)stream;
    const wf_amg_narrowing *job = state;
    return wf_amg_write_for_cycle(job->amg, narrow->values, narrow->entries, write_floats, job);
}

static weft_status narrow_own(wf_amg_narrowing *job, weft_matrix *lender) {
    wf_amg_matrix *matrix = job->matrix;
    if (matrix->narrow)
        return wf_matrix_rewrite_values(matrix->narrow, write_narrow, job);
    const wf_amg *amg = job->amg;
    wf_device_csr narrow = matrix->csr;
    narrow.type = amg->cycle_type;
    narrow.values = NULL;
    WF_TRY(wf_device_csr_allocate(&narrow));
    weft_status status = write_narrow(job, wf_amg_stream(amg), &narrow);
    if (status != WEFT_OK) {
        wf_amg_free(amg, &narrow.values);
        return status;
    }
    matrix->narrow = wf_matrix_adopt_for_products(&narrow, lender);
    if (matrix->narrow)
        return WEFT_OK;
    wf_device_csr_disown_pattern(&matrix->csr); /* which went with the failure */
    return weft_error_status();
}

/* The user's blocks have not changed their units with the joined copy. */
static weft_status narrow_blocks(wf_amg_narrowing job, wf_scratch *scratch) {
    wf_amg_matrix *joined = job.matrix, own = {.narrow = joined->narrow};
    WF_TRY(wf_amg_outer_scale(job.amg, job.amg->levels, scratch, &job.col_scale));
    WF_TRY(wf_amg_add_ghosts(job.amg, joined->part, scratch, &job.col_scale,
                             weft_type_size(job.amg->type)));
    job.row_scale = job.col_scale;
    WF_TRY(wf_own_borrow_csr(job.amg->matrix, &own.csr));
    job.matrix = &own;
    WF_TRY(narrow_own(&job, job.amg->matrix));
    joined->narrow = own.narrow;
    return wf_amg_narrow_ghost_block(job.amg, own.narrow, job.col_scale);
}

static weft_status narrow_part(wf_amg_narrowing job, wf_scratch *scratch) {
    const wf_amg *amg = job.amg;
    wf_amg_part *part = job.matrix->part;
    bool is_new = !job.matrix->narrow;
    if (job.matrix == &amg->levels->a)
        return narrow_blocks(job, scratch);
    WF_TRY(wf_amg_add_ghosts(amg, part, scratch, &job.col_scale, weft_type_size(amg->type)));
    if (job.p) /* with its columns numbered as those of A P */
        job.p = &part->factor;
    WF_TRY(narrow_own(&job, NULL));
    job.matrix->narrow->may_upgrade = false; /* packing it would hold all ranks up */
    return part && is_new ? wf_amg_start_operands(amg, part, amg->cycle_type) : WEFT_OK;
}

weft_status wf_amg_narrow(wf_amg_narrowing *job) {
    if (!job->amg->comm)
        return narrow_own(job, job->matrix == &job->amg->levels->a ? job->amg->matrix : NULL);
    wf_scratch scratch = {.stream = wf_amg_stream(job->amg)};
    return wf_scratch_finish(&scratch, narrow_part(*job, &scratch));
}

void wf_amg_matrix_drop_values(const wf_amg *amg, wf_amg_matrix *matrix) {
    wf_amg_free(amg, &matrix->csr.values);
    if (matrix->part)
        wf_amg_free(amg, &matrix->part->factor.values);
    if (matrix->narrow && !cycle_has_pattern(matrix)) /* joining the blocks writes it each time */
        wf_device_csr_free(&matrix->csr);
}

void wf_amg_matrix_drop_plan(const wf_amg *amg, wf_amg_matrix *matrix) {
    if (matrix->symbolic && !cycle_has_pattern(matrix))
        wf_device_csr_free(&matrix->csr);
    wf_symbolic_free(matrix->symbolic);
    matrix->symbolic = NULL;
    if (matrix->part)
        wf_amg_part_drop_plan(amg, matrix->part);
}

void wf_amg_matrix_free(const wf_amg *amg, wf_amg_matrix *matrix, bool is_borrowed) {
    if (cycle_has_pattern(matrix))
        wf_device_csr_disown_pattern(&matrix->csr);
    if (!is_borrowed)
        wf_device_csr_free(&matrix->csr);
    wf_symbolic_free(matrix->symbolic);
    weft_matrix_release(matrix->narrow);
    wf_amg_part_free(amg, matrix->part);
    *matrix = (wf_amg_matrix){0};
}
