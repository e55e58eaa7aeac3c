/* Applying an operator to a block that it cannot take whole. */
#include "linop/blocks.h"

#include <weft/complex.h>

#include "linop/operands.h"

weft_vec *wf_zeros_like(weft_vec *like, weft_type type, int columns) {
    weft_space *space = weft_vec_space(like);
    return space ? weft_block_zeros_in(space, type, columns)
                 : weft_block_zeros(weft_vec_context(like), type, weft_vec_rows(like), columns);
}

weft_vec *wf_column_view(weft_vec *block, int column) {
    int64_t rows = weft_vec_rows(block);
    weft_vec *all = weft_vec_reshape(block, 1);
    weft_vec *view = weft_vec_slice(all, rows > 0 ? column : 0, rows, weft_vec_columns(block));
    weft_vec_release(all);
    return view;
}

/* The flushes leave the operator the kernels that it has for any vector. */
static weft_status apply_to_column(weft_linop *op, weft_vec *in, weft_vec *out, int column,
                                   weft_vec *const one[2]) {
    weft_context *context = weft_vec_context(in);
    WF_TRY(weft_assign(one[0], weft_columns(in, column, 1)));
    WF_TRY(weft_flush(context));
    WF_TRY(weft_linop_apply(op, one[0], one[1]));
    WF_TRY(weft_flush(context));
    weft_vec *place = wf_column_view(out, column);
    weft_status status = weft_assign(place, one[1]);
    weft_vec_release(place);
    return status == WEFT_OK ? weft_flush(context) : status;
}

static weft_status apply_by_columns(weft_linop *op, weft_vec *in, weft_vec *out) {
    weft_vec *one[] = {wf_zeros_like(in, weft_vec_type(in), 1),
                       wf_zeros_like(out, weft_vec_type(out), 1)};
    weft_status status = one[0] && one[1] ? WEFT_OK : weft_error_status();
    for (int j = 0; j < weft_vec_columns(in) && status == WEFT_OK; j++)
        status = apply_to_column(op, in, out, j, one);
    weft_vec_release(one[0]);
    weft_vec_release(one[1]);
    return status;
}

static weft_status apply_by_parts(weft_linop *op, weft_vec *in, weft_vec *out) {
    weft_vec *parts[2] = {NULL, NULL};
    weft_status status = WEFT_OK;
    for (int k = 0; k < 2 && status == WEFT_OK; k++) {
        weft_vec *part = weft_vec_copy(k ? weft_imag(in) : weft_real(in));
        parts[k] = wf_zeros_like(out, weft_type_real(weft_vec_type(out)), weft_vec_columns(out));
        status = weft_linop_apply(op, part, parts[k]);
        weft_vec_release(part);
    }
    if (status == WEFT_OK)
        status = weft_assign(out, weft_complex(parts[0], parts[1]));
    weft_vec_release(parts[0]);
    weft_vec_release(parts[1]);
    return status;
}

bool wf_needs_pieces(const weft_linop_info *op, weft_vec *in, weft_vec *out) {
    int columns = in && out && in != out ? weft_vec_columns(in) : 1;
    if (columns <= 1 || columns != weft_vec_columns(out))
        return false;
    weft_type type = weft_vec_type(in);
    return !op->takes_blocks ||
           (type != op->type && type == weft_type_complex(op->type) && !op->matrix);
}

weft_status wf_apply_in_pieces(weft_linop *op, const weft_linop_info *info, weft_vec *in,
                               weft_vec *out) {
    WF_TRY(wf_check_stored(in, "the operator's input"));
    WF_TRY(wf_check_stored(out, "the operator's output"));
    return (info->takes_blocks ? apply_by_parts : apply_by_columns)(op, in, out);
}
