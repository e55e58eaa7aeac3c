/* Making and releasing a solver, and the use of its operators. */
#include <float.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/fpenv.h"
#include "base/sized.h"
#include "base/status.h"
#include "base/util.h"
#include "solve/krylov.h"

/* ---- Making and releasing ---- */

static weft_status made(weft_vec **slot, weft_vec *vector) {
    *slot = vector;
    return vector ? WEFT_OK : wf_fail_null("a solver's vector");
}

static weft_status reserve(const weft_solver *solver, weft_type type, weft_vec **slot) {
    if (*slot)
        return WEFT_OK;
    return made(slot, solver->space ? weft_block_zeros_in(solver->space, type, solver->columns)
                                    : weft_block_zeros(solver->context, type, solver->length,
                                                       solver->columns));
}

weft_status wf_reserve_vector(weft_solver *solver, weft_vec **slot) {
    return reserve(solver, solver->type, slot);
}

weft_status wf_reserve_scale(weft_solver *solver, weft_vec **slot) {
    return reserve(solver, solver->matrix_type, slot);
}

weft_status wf_use_type(weft_solver *solver, weft_type type) {
    if (type != solver->type) {
        weft_vec **slots[] = {&solver->b,        &solver->r,        &solver->y,
                              &solver->spare[0], &solver->spare[1], &solver->new_order.start};
        wf_release_methods(solver);
        wf_forget_recordings(solver);
        for (size_t i = 0; i < WF_COUNT(slots); i++) {
            weft_vec_release(*slots[i]);
            *slots[i] = NULL;
        }
        solver->type = type;
    }
    WF_TRY(wf_reserve_vector(solver, &solver->b));
    WF_TRY(wf_reserve_vector(solver, &solver->r));
    return wf_reserve_vector(solver, &solver->y);
}

wf_vector_list wf_system_vectors(const weft_solver *solver) {
    return (wf_vector_list){{solver->b, solver->r, solver->y, solver->spare[0], solver->spare[1],
                             solver->own_row_scale, solver->diagonal, solver->symmetric_weight}};
}

static weft_status make_vectors(weft_solver *solver) {
    WF_TRY(wf_use_type(solver, solver->matrix_type));
    WF_TRY(made(&solver->state, weft_vec_zeros(solver->context, solver->scalar_type, WF_SCALARS)));
    for (int i = 0; i < WF_SCALARS; i++)
        WF_TRY(made(&solver->scalar[i], weft_vec_element(solver->state, i)));
    WF_TRY(made(&solver->uniform, weft_scalar(solver->context, solver->real_type, 1)));
    return made(&solver->uniform_inverse, weft_scalar(solver->context, solver->real_type, 1));
}

static weft_status check_matrix(weft_solver *solver) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    WF_TRY(weft_matrix_describe(solver->matrix, &info));
    if (info.rows != info.cols)
        return weft_fail(WEFT_INVALID,
                         "the matrix is not square: it has %" PRId64 " rows and %" PRId64
                         " columns",
                         info.rows, info.cols);
    if (info.row_space && !weft_space_matches(info.row_space, info.col_space))
        return weft_fail(
            WEFT_INVALID,
            "a solver needs the rows and the columns distributed over the ranks alike");
    solver->entries = info.entries;
    return WEFT_OK;
}

static weft_status take_operator(weft_solver *solver, weft_linop *op) {
    weft_linop_info info = {WEFT_INIT(weft_linop_info)};
    WF_TRY(weft_linop_describe(op, &info));
    weft_space_info part = {WEFT_INIT(weft_space_info), .count = info.rows};
    WF_TRY(info.space ? weft_space_describe(info.space, &part) : WEFT_OK);
    bool has_fp64 = weft_context_device(info.context)->capabilities & WEFT_CAN_FP64;
    *solver =
        (weft_solver){.owners = 1,
                      .op = weft_linop_retain(op),
                      .context = info.context,
                      .matrix_type = info.type,
                      .type = info.type,
                      .real_type = weft_type_real(info.type),
                      .scalar_type = has_fp64 ? WEFT_F64 : WEFT_F32,
                      .length = info.rows,
                      .space = info.space,
                      .count = part.count,
                      .columns = 1,
                      .matrix = info.matrix,
                      .given_matrix = info.matrix,
                      .epsilon = weft_type_real(info.type) == WEFT_F64 ? DBL_EPSILON : FLT_EPSILON,
                      .op_is_recordable = info.recordable};
    return solver->matrix ? check_matrix(solver) : WEFT_OK;
}

static weft_linop *wrap(weft_linop_spec shape, const weft_operator *callback) {
    shape.size = sizeof shape;
    if (callback) {
        shape.apply = callback->apply;
        shape.user = callback->user;
        shape.recordable = callback->recordable;
    }
    return weft_linop_create(&shape);
}

static weft_status equip(weft_solver *solver, weft_linop *op, const weft_solver_options *given) {
    weft_solver_options options;
    WF_TRY(take_operator(solver, op));
    WF_TRY(wf_sized_read(&options, sizeof options, given, "weft_solver_options"));
    WF_TRY(wf_take_options(solver, &options));
    WF_TRY(wf_take_preconditioner(solver));
    WF_TRY(make_vectors(solver));
    return wf_compare_options(solver);
}

weft_solver *weft_solver_create_linop(weft_linop *op, const weft_solver_options *options) {
    WF_DEFAULT_FPENV;
    weft_linop_info info = {WEFT_INIT(weft_linop_info)};
    if (weft_linop_describe(op, &info) != WEFT_OK)
        return NULL;
    weft_solver *solver = wf_calloc(1, sizeof *solver);
    if (solver) {
        solver->owners = 1;
        if (equip(solver, op, options) == WEFT_OK)
            return solver;
    }
    weft_solver_release(solver);
    weft_space_fail(info.space);
    return NULL;
}

/* Takes `op` over. The other ranks hear of it if it could not be made. */
static weft_solver *create_from(weft_linop *op, weft_space *space,
                                const weft_solver_options *options) {
    if (!op)
        weft_space_fail(space);
    weft_solver *solver = weft_solver_create_linop(op, options);
    weft_linop_release(op);
    return solver;
}

weft_solver *weft_solver_create(weft_matrix *matrix, const weft_solver_options *options) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    if (weft_matrix_describe(matrix, &info) != WEFT_OK)
        return NULL;
    return create_from(weft_linop_from_matrix(matrix), info.row_space, options);
}

weft_solver *weft_solver_create_operator(weft_context *context, weft_type type, int64_t length,
                                         const weft_operator *op,
                                         const weft_solver_options *options) {
    weft_linop_spec shape = {.context = context, .type = type, .length = length};
    return create_from(wrap(shape, op), NULL, options);
}

weft_solver *weft_solver_create_operator_in(weft_space *space, weft_type type,
                                            const weft_operator *op,
                                            const weft_solver_options *options) {
    if (!space) {
        wf_fail_null("the space");
        return NULL;
    }
    return create_from(wrap((weft_linop_spec){.space = space, .type = type}, op), space, options);
}

void wf_release_methods(weft_solver *solver) {
    solver->epoch++;
    for (int i = 0; i < WF_MOST_METHODS; i++) {
        wf_krylov_release(solver->krylov[i]);
        solver->krylov[i] = NULL;
    }
}

void weft_solver_release(weft_solver *solver) {
    if (!solver || atomic_fetch_sub(&solver->owners, 1) != 1)
        return;
    wf_release_methods(solver);
    weft_recording_release(solver->product);
    for (int i = 0; i < WF_SCALARS; i++)
        weft_vec_release(solver->scalar[i]);
    wf_vector_list own = wf_system_vectors(solver);
    for (int i = 0; i < WF_MOST_SYSTEM_VECTORS; i++)
        weft_vec_release(own.vectors[i]);
    weft_vec_release(solver->state);
    weft_vec_release(solver->uniform);
    weft_vec_release(solver->uniform_inverse);
    weft_vec_release(solver->new_order.start);
    weft_linop_release(solver->new_order.idle_preconditioner);
    weft_linop_release(solver->preconditioner);
    weft_linop_release(solver->hinted);
    weft_linop_release(solver->op);
    wf_text_free(&solver->explanation);
    free(solver->several.results);
    free(solver);
}

/* ---- Before a solve ---- */

bool wf_serves_as_operator(const weft_solver *solver) {
    return solver->owners > 1;
}

weft_status wf_check_idle(const weft_solver *solver) {
    return solver->solving
               ? weft_fail(WEFT_INVALID, "a solver cannot be used from its own callback")
               : WEFT_OK;
}

static weft_status clear_poison(weft_solver *solver) {
    wf_release_methods(solver);
    weft_assign(solver->r, 0);
    weft_assign(solver->y, 0);
    WF_TRY(weft_flush(solver->context));
    WF_TRY(wf_write_scalars(solver->state, solver->seen));
    solver->failed = false;
    return WEFT_OK;
}

void wf_forget_recordings(weft_solver *solver) {
    for (int i = 0; i < WF_MOST_METHODS; i++)
        if (solver->krylov[i])
            wf_krylov_forget_recordings(solver->krylov[i]);
    weft_recording_release(solver->product);
    solver->product = NULL;
}

weft_status wf_prepare(weft_solver *solver) {
    if (wf_serves_as_operator(solver))
        wf_use_given_order(solver);
    if (solver->failed)
        WF_TRY(clear_poison(solver));
    weft_linop_info op = {WEFT_INIT(weft_linop_info)};
    WF_TRY(weft_linop_update(solver->op));
    WF_TRY(weft_linop_describe(solver->op, &op));
    WF_TRY(wf_update_preconditioner(solver));
    uint64_t revisions = op.revision + wf_preconditioner_info(solver).revision;
    if (revisions != solver->revisions)
        wf_forget_recordings(solver);
    solver->revisions = revisions;
    WF_TRY(wf_inspect(solver));
    return wf_check_method(solver);
}

/* ---- The operators ---- */

static weft_status call(weft_linop *op, const char *name, weft_vec *in, weft_vec *out) {
    weft_status status = weft_linop_apply(op, in, out);
    return status == WEFT_OK ? status : weft_fail(status, "the %s failed: %s", name, weft_error());
}

weft_status wf_apply_operator(weft_solver *solver, weft_vec *in, weft_vec *out) {
    if (solver->matrix)
        return weft_assign(out, weft_spmv(solver->matrix, in));
    return call(solver->op, "operator", in, out);
}

weft_status wf_apply_preconditioner(weft_solver *solver, weft_vec *in, weft_vec *out) {
    return call(solver->preconditioner, "preconditioner", in, out);
}

weft_status wf_record(weft_context *context, weft_status (*body)(void *user, int index), void *user,
                      int first, int count, weft_recording **recording) {
    if (*recording)
        return WEFT_OK;
    weft_stream *stream = weft_current_stream(context);
    WF_TRY(weft_record_begin(stream));
    weft_status status = WEFT_OK;
    for (int i = 0; i < count && status == WEFT_OK; i++) {
        status = body(user, first + i);
        /* Steps must not fuse, or their bits would depend on how many share a recording. */
        if (status == WEFT_OK)
            status = weft_flush(context);
    }
    if (status == WEFT_OK) {
        *recording = weft_record_end(stream);
        return *recording ? WEFT_OK : weft_error_status();
    }
    wf_failure failure = wf_failure_set_aside();
    weft_recording_release(weft_record_end(stream));
    wf_failure_put_back(&failure);
    return status;
}

static weft_status multiply(void *user, int index) {
    (void)index;
    weft_solver *solver = user;
    return wf_apply_operator(solver, solver->y, solver->r);
}

weft_status wf_multiply(weft_solver *solver) {
    if (!solver->matrix && solver->op_is_recordable) {
        WF_TRY(wf_record(solver->context, multiply, solver, 0, 1, &solver->product));
        return weft_replay(solver->product, weft_current_stream(solver->context));
    }
    WF_TRY(weft_flush(solver->context));
    WF_TRY(multiply(solver, 0));
    return weft_flush(solver->context);
}
