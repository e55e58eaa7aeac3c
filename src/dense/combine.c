/* Tall blocks times a small matrix, which is first packed: real, scaled, and with each block of the
 * result padded to whole panels. */
#include "base/status.h"
#include "base/types.h"
#include "dense/tall.h"

enum {
    SIMD_ROWS = 512, /* of a group, at least */
    SIMT_ROWS = 128, /* as in simt.kernel */
    SIMT_COLUMNS = 2 * WF_PANEL,
    NARROW = 8 /* up to so many columns on either side, a GPU gives each element a lane */
};

typedef struct product {
    const wf_tall_shape *shape;
    wf_tall from, to; /* with their real columns */
    int32_t padded;   /* the columns of `packed` */
    void *packed;
} product;

static wf_tall as_real(const wf_tall_shape *shape, const wf_tall *tall) {
    wf_tall real = {.count = tall->count};
    for (int i = 0; i < tall->count; i++) {
        real.memory[i] = tall->memory[i];
        real.columns[i] = tall->columns[i] * wf_tall_parts(shape);
    }
    return real;
}

static weft_arg real_arg(const wf_tall_shape *shape, double value) {
    return wf_real_type(shape->type) == WEFT_F64 ? weft_arg_f64(value) : weft_arg_f32((float)value);
}

static weft_status pack(product *self, double alpha, const void *c, wf_scratch *scratch) {
    const wf_tall_shape *shape = self->shape;
    const int32_t *columns = self->to.columns;
    self->padded = (int32_t)(wf_round_up(columns[0], WF_PANEL) + wf_round_up(columns[1], WF_PANEL));
    int64_t count = (int64_t)wf_tall_columns(&self->from) * self->padded;
    self->packed = wf_scratch_take(scratch, count, weft_type_size(wf_real_type(shape->type)));
    WF_TRY(scratch->status);
    return wf_run_each(shape->stream, wf_tall_module(shape), "pack_factor",
                       WF_ARGS(weft_arg_i64(count), weft_arg_i32(wf_tall_parts(shape)),
                               weft_arg_i32(columns[0]), weft_arg_i32(columns[1]),
                               real_arg(shape, alpha), weft_arg_pointer(c),
                               weft_arg_pointer(self->packed)));
}

#define BLOCK_ARGS(tall, i) weft_arg_pointer((tall).memory[i]), weft_arg_i32((tall).columns[i])

static weft_status multiply(const product *self, double beta) {
    const wf_tall_shape *shape = self->shape;
    const wf_fixed_module *module = wf_tall_module(shape);
    int64_t depth = wf_tall_columns(&self->from), width = wf_tall_columns(&self->to);
    bool is_simt = wf_stream_is_simt(shape->stream);
    if (is_simt && self->from.count == 1 && self->to.count == 1 &&
        (depth <= NARROW || width <= NARROW / 2))
        return wf_run_each(shape->stream, module, "combine_narrow",
                           WF_ARGS(weft_arg_i64(shape->rows * width), real_arg(shape, beta),
                                   weft_arg_pointer(self->packed), BLOCK_ARGS(self->from, 0),
                                   BLOCK_ARGS(self->to, 0)));
    int64_t chunk = is_simt ? SIMT_ROWS : wf_chunk_length(shape->stream, shape->rows, SIMD_ROWS);
    int64_t groups =
        wf_ceil_div(shape->rows, chunk) * (is_simt ? wf_ceil_div(self->padded, SIMT_COLUMNS) : 1);
    return wf_run_groups(
        shape->stream, module, "combine", groups, shape->rows * (depth + width) * 8,
        WF_ARGS(weft_arg_i64(shape->rows), weft_arg_i64(chunk), real_arg(shape, beta),
                weft_arg_pointer(self->packed), BLOCK_ARGS(self->from, 0),
                BLOCK_ARGS(self->from, 1), BLOCK_ARGS(self->from, 2), BLOCK_ARGS(self->to, 0),
                BLOCK_ARGS(self->to, 1)));
}

weft_status wf_tall_combine(const wf_tall_shape *shape, double alpha, const wf_tall *from,
                            const void *c, double beta, const wf_tall *to) {
    product self = {.shape = shape, .from = as_real(shape, from), .to = as_real(shape, to)};
    wf_scratch scratch = {.stream = shape->stream};
    weft_status status = pack(&self, alpha, c, &scratch);
    return wf_scratch_finish(&scratch, status == WEFT_OK ? multiply(&self, beta) : status);
}
