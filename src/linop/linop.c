/* The life of a linear operator: its phases, and when each has to run. */
#include "linop/linop.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <weft/complex.h>

#include "base/fpenv.h"
#include "base/sized.h"
#include "base/status.h"
#include "base/util.h"
#include "linop/blocks.h"
#include "linop/operands.h"

struct weft_linop {
    atomic_int owners;
    weft_linop_spec spec;
    weft_linop_info info;
    int64_t in_length, out_length;   /* of this rank's parts */
    weft_vec *anchor;                /* empty; it keeps the context alive where no matrix does */
    weft_vec *part_in, *part_out[2]; /* for a real operator's first complex vector on */
    bool is_set_up, is_updated;
    uint64_t matrix_updates; /* at the last numeric phase */
};

/* ---- Making and releasing ---- */

static int64_t local_length(weft_space *space, int64_t length) {
    weft_space_info part = {WEFT_INIT(weft_space_info), .count = length};
    if (space)
        weft_space_describe(space, &part);
    return part.count;
}

static weft_status take_matrix_shape(weft_linop *op, bool is_product) {
    weft_matrix_info matrix = {WEFT_INIT(weft_matrix_info)};
    WF_TRY(weft_matrix_describe(op->spec.matrix, &matrix));
    op->info.context = matrix.context;
    op->info.space = weft_space_retain(matrix.row_space);
    op->info.rows = matrix.rows;
    op->info.cols = matrix.cols;
    op->info.type = matrix.type;
    op->info.matrix = is_product ? op->spec.matrix : NULL;
    op->out_length = local_length(matrix.row_space, matrix.rows);
    op->in_length = local_length(matrix.col_space, matrix.cols);
    if (!is_product && matrix.rows != matrix.cols)
        return weft_fail(WEFT_INVALID,
                         "the matrix is not square: it has %" PRId64 " rows and %" PRId64
                         " columns",
                         matrix.rows, matrix.cols);
    return WEFT_OK;
}

static weft_status take_given_shape(weft_linop *op) {
    const weft_linop_spec *spec = &op->spec;
    weft_space_info whole = {WEFT_INIT(weft_space_info), .context = spec->context,
                             .length = spec->length, .count = spec->length};
    if (spec->space)
        WF_TRY(weft_space_describe(spec->space, &whole));
    if (!whole.context)
        return wf_fail_null("the context");
    if (weft_type_real(spec->type) != WEFT_F64 && weft_type_real(spec->type) != WEFT_F32)
        return weft_fail(WEFT_INVALID, "an operator works in double or float, not in %s",
                         weft_type_name(spec->type));
    if (whole.length < 0)
        return weft_fail(WEFT_INVALID, "the operator's length is negative");
    op->info.context = whole.context;
    op->info.space = weft_space_retain(spec->space);
    op->info.rows = op->info.cols = whole.length;
    op->info.type = spec->type;
    op->in_length = op->out_length = whole.count;
    op->anchor = weft_vec_zeros(whole.context, spec->type, 0);
    return op->anchor ? WEFT_OK : weft_error_status();
}

static weft_status check_vector(const weft_linop *op, weft_vec *vector, int64_t length,
                                weft_type type, const char *name) {
    if (!vector)
        return wf_fail_null(name);
    WF_TRY(wf_check_stored(vector, name));
    if (weft_vec_context(vector) != op->info.context)
        return weft_fail(WEFT_INVALID, "%s belongs to another context than the operator", name);
    if (weft_vec_type(vector) != type || weft_vec_rows(vector) != length)
        return weft_fail(WEFT_INVALID,
                         "%s has %" PRId64 " elements of %s, but the operator needs %" PRId64
                         " of %s",
                         name, weft_vec_rows(vector), weft_type_name(weft_vec_type(vector)), length,
                         weft_type_name(type));
    return WEFT_OK;
}

static weft_status complete(weft_linop *op, bool is_product) {
    if (!op->spec.apply)
        return weft_fail(WEFT_INVALID, "the operator has no `apply` function");
    WF_TRY(op->spec.matrix ? take_matrix_shape(op, is_product) : take_given_shape(op));
    op->info.recordable = op->spec.recordable;
    op->info.takes_blocks = op->spec.takes_blocks;
    op->info.divisor = op->spec.divisor;
    return op->spec.divisor
               ? check_vector(op, op->spec.divisor, op->out_length, op->info.type, "the divisor")
               : WEFT_OK;
}

static void release_user(const weft_linop_spec *spec) {
    WF_PROGRAM_FPENV;
    if (spec->release)
        spec->release(spec->user);
}

static weft_linop *create(const weft_linop_spec *spec, bool is_product) {
    weft_linop *op = wf_calloc(1, sizeof *op);
    if (!op) {
        release_user(spec);
        return NULL;
    }
    op->owners = 1;
    op->spec = *spec;
    weft_matrix_retain(spec->matrix);
    if (complete(op, is_product) == WEFT_OK)
        return op;
    weft_linop_release(op);
    return NULL;
}

weft_linop *weft_linop_create(const weft_linop_spec *spec) {
    weft_linop_spec own;
    if (wf_sized_read(&own, sizeof own, spec, "weft_linop_spec") != WEFT_OK)
        return NULL;
    return create(&own, false);
}

static weft_status multiply(void *matrix, weft_vec *in, weft_vec *out) {
    return weft_assign(out, weft_spmv(matrix, in));
}

weft_linop *weft_linop_from_matrix(weft_matrix *matrix) {
    if (!matrix) {
        wf_fail_null("the matrix");
        return NULL;
    }
    weft_linop_spec spec = {WEFT_INIT(weft_linop_spec), .matrix = matrix,
                            .recordable = true,         .user = matrix,
                            .apply = multiply,          .takes_blocks = true};
    weft_linop *op = create(&spec, true);
    if (op)
        op->is_set_up = op->is_updated = true;
    return op;
}

weft_linop *weft_linop_retain(weft_linop *op) {
    if (op)
        atomic_fetch_add(&op->owners, 1);
    return op;
}

void weft_linop_release(weft_linop *op) {
    if (!op || atomic_fetch_sub(&op->owners, 1) != 1)
        return;
    release_user(&op->spec);
    weft_matrix_release(op->spec.matrix);
    weft_space_release(op->info.space);
    weft_vec_release(op->anchor);
    weft_vec_release(op->part_in);
    weft_vec_release(op->part_out[0]);
    weft_vec_release(op->part_out[1]);
    free(op);
}

weft_status weft_linop_describe(weft_linop *op, weft_linop_info *info) {
    if (!op)
        return wf_fail_null("the operator");
    return wf_sized_write(info, &op->info, sizeof op->info, "weft_linop_info");
}

void *wf_linop_state(const weft_linop *op, weft_status (*apply)(void *, weft_vec *, weft_vec *)) {
    return op && op->spec.apply == apply ? op->spec.user : NULL;
}

/* ---- The phases ---- */

/* Gives a callback's failure a message, if it left none, and tells the other ranks. */
static weft_status outcome(const weft_linop *op, weft_status status) {
    if (status == WEFT_OK)
        return WEFT_OK;
    if (weft_error_status() != status)
        weft_fail(status, "%s", weft_status_name(status));
    return weft_space_fail(op->info.space);
}

static weft_status matrix_updates(const weft_linop *op, uint64_t *updates) {
    weft_matrix_info matrix = {WEFT_INIT(weft_matrix_info)};
    WF_TRY(op->spec.matrix ? weft_matrix_describe(op->spec.matrix, &matrix) : WEFT_OK);
    *updates = matrix.updates;
    return WEFT_OK;
}

/* A clock that stands still while kernels compile, which the context counts by itself. */
static double working_seconds(const weft_linop *op) {
    weft_counters counters = {WEFT_INIT(weft_counters)};
    weft_context_counters(op->info.context, &counters);
    return wf_seconds() - counters.compile_seconds;
}

static weft_status call_phases(weft_linop *op) {
    WF_PROGRAM_FPENV;
    const weft_linop_spec *spec = &op->spec;
    if (!op->is_set_up) {
        op->info.revision++;
        WF_TRY(spec->setup ? spec->setup(spec->user) : WEFT_OK);
        op->is_set_up = true;
    }
    bool rebuilt = false;
    weft_status status = spec->update ? spec->update(spec->user, &rebuilt) : WEFT_OK;
    op->info.updates++;
    op->info.revision += rebuilt;
    if (status == WEFT_OK && spec->summarise)
        spec->summarise(spec->user, &op->info.summary);
    return status;
}

static weft_status run_phases(weft_linop *op, uint64_t updates) {
    WF_DEFAULT_FPENV;
    const weft_linop_spec *spec = &op->spec;
    weft_stream *stream = weft_current_stream(op->info.context);
    if (weft_stream_is_recording(stream) && (spec->setup || spec->update))
        return weft_fail(WEFT_INVALID, "an operator's set-up cannot be recorded: call "
                                       "weft_linop_update before weft_record_begin");
    double start = working_seconds(op);
    op->is_updated = false;
    op->info.summary = (weft_linop_summary){0};
    weft_status status = call_phases(op);
    op->is_updated = status == WEFT_OK;
    op->matrix_updates = updates;
    op->info.setup_seconds = fmax(working_seconds(op) - start, 0);
    return status;
}

static weft_status update(weft_linop *op, bool even_if_current) {
    uint64_t updates = 0;
    WF_TRY(matrix_updates(op, &updates));
    if (op->is_updated && op->matrix_updates == updates && !even_if_current)
        return WEFT_OK;
    return run_phases(op, updates);
}

weft_status weft_linop_update(weft_linop *op) {
    if (!op)
        return wf_fail_null("the operator");
    return outcome(op, update(op, !op->spec.matrix || op->spec.always_updates));
}

weft_status weft_linop_setup(weft_linop *op) {
    if (op)
        op->is_set_up = op->is_updated = false;
    return weft_linop_update(op);
}

static weft_status reserve_part(const weft_linop *op, weft_vec **part) {
    const weft_linop_info *info = &op->info;
    if (!*part)
        *part = info->space ? weft_vec_zeros_in(info->space, info->type)
                            : weft_vec_zeros(info->context, info->type, info->rows);
    return *part ? WEFT_OK : weft_error_status();
}

/* A real operator on a complex vector. The flushes leave it the kernels that it has for real ones.
 */
static weft_status apply_to_parts(weft_linop *op, weft_vec *in, weft_vec *out) {
    WF_TRY(reserve_part(op, &op->part_in));
    for (int k = 0; k < 2; k++) {
        WF_TRY(reserve_part(op, &op->part_out[k]));
        WF_TRY(weft_assign(op->part_in, k ? weft_imag(in) : weft_real(in)));
        WF_TRY(weft_flush(op->info.context));
        WF_TRY(op->spec.apply(op->spec.user, op->part_in, op->part_out[k]));
        WF_TRY(weft_flush(op->info.context));
    }
    return weft_assign(out, weft_complex(op->part_out[0], op->part_out[1]));
}

static weft_status apply(weft_linop *op, weft_vec *in, weft_vec *out) {
    weft_type type = op->info.type;
    if (in && weft_vec_length(in) >= 0 && weft_vec_type(in) == weft_type_complex(type))
        type = weft_type_complex(type);
    WF_TRY(check_vector(op, in, op->in_length, type, "the operator's input"));
    WF_TRY(check_vector(op, out, op->out_length, type, "the operator's output"));
    if (in == out)
        return weft_fail(WEFT_INVALID, "an operator's input and output must be two vectors");
    if (weft_vec_columns(in) != weft_vec_columns(out))
        return weft_fail(WEFT_INVALID, "the operator's input has %d columns, but its output has %d",
                         weft_vec_columns(in), weft_vec_columns(out));
    WF_TRY(update(op, false));
    WF_PROGRAM_FPENV;
    bool takes_type = type == op->info.type || op->info.matrix;
    return takes_type ? op->spec.apply(op->spec.user, in, out) : apply_to_parts(op, in, out);
}

weft_status weft_linop_apply(weft_linop *op, weft_vec *in, weft_vec *out) {
    weft_status status = WEFT_OK;
    if (op && wf_needs_pieces(&op->info, in, out))
        status = outcome(op, wf_apply_in_pieces(op, &op->info, in, out));
    else
        status = op ? outcome(op, apply(op, in, out)) : wf_fail_null("the operator");
    if (status != WEFT_OK)
        weft_assign(out, (weft_vec *)NULL); /* poisons it with this failure */
    return status;
}
