/* The Gram matrix. Blocks are cut into panels, and a launch multiplies up to three by three of
 * those. Each group leaves the sums of its own rows, which a second kernel adds in their order. */
#include <stdlib.h>

#include <weft/block.h>

#include "base/fpenv.h"
#include "base/status.h"
#include "base/types.h"
#include "dense/tall.h"

enum {
    PANELS = 3,
    SQUARE = PANELS * WF_PANEL * PANELS * WF_PANEL, /* a group's sums */
    MOST_PANELS = WF_MOST_SIDE_BY_SIDE * 2 * WEFT_MAX_COLUMNS / WF_PANEL + PANELS,
    SIMD_ROWS = 2048, /* of a group, at least */
    SIMD_GROUPS = 128,
    SIMT_ROWS = 128,
    SIMT_GROUPS_A_MULTIPROCESSOR = 4
};

typedef struct panel {
    const void *memory;
    int32_t stride, width;
    int32_t place; /* its first column among those of its side */
} panel;

typedef struct side {
    panel panels[MOST_PANELS];
    int count;
    int32_t columns;
} side;

typedef struct gram {
    const wf_tall_shape *shape;
    side left, right;

    /* Narrow blocks fill a panel with so many rows as one, and their Gram matrix is then the sum of
     * the squares on the diagonal. */
    int32_t fold;
    int64_t groups, chunk; /* the second counts folded rows */
    void *partials, *sums;
} gram;

static void cut(const wf_tall_shape *shape, const wf_tall *tall, side *to) {
    size_t size = weft_type_size(wf_real_type(shape->type));
    for (int i = 0; i < tall->count; i++) {
        int32_t stride = tall->columns[i] * wf_tall_parts(shape);
        for (int32_t first = 0; first < stride; first += WF_PANEL)
            to->panels[to->count++] =
                (panel){(const char *)tall->memory[i] + (size_t)first * size, stride,
                        (int32_t)wf_min(stride - first, WF_PANEL), to->columns + first};
        to->columns += stride;
    }
}

/* A CPU's groups depend on the rows alone, and so do the bits. */
static void share_rows(gram *self) {
    weft_stream *stream = self->shape->stream;
    bool is_simt = wf_stream_is_simt(stream);
    int64_t widest = wf_max(self->left.columns, self->right.columns);
    bool is_single = self->left.count == 1 && self->right.count == 1;
    self->fold = is_single ? (int32_t)wf_max((is_simt ? WF_PANEL : WF_PANEL / 2) / widest, 1) : 1;
    int64_t rows = wf_max(wf_ceil_div(self->shape->rows, self->fold), 1);
    int64_t most = is_simt ? SIMT_GROUPS_A_MULTIPROCESSOR * wf_stream_device(stream)->all_clusters
                           : SIMD_GROUPS;
    self->chunk = wf_round_up(wf_ceil_div(rows, wf_max(most, 1)), is_simt ? SIMT_ROWS : SIMD_ROWS);
    self->groups = wf_ceil_div(rows, self->chunk);
}

#define PANEL_ARGS(p)                                                                              \
    weft_arg_pointer((p).memory), weft_arg_i32((p).stride), weft_arg_i32((p).width)

/* Panels past the last have no width. */
static weft_status multiply_panels(const gram *self, const panel *x, const panel *y) {
    const wf_tall_shape *shape = self->shape;
    const wf_fixed_module *module = wf_tall_module(shape);
    int64_t height = x[0].width + x[1].width + x[2].width;
    int64_t width = y[0].width + y[1].width + y[2].width;
    WF_TRY(wf_run_groups(
        shape->stream, module, "gram_partials", self->groups, shape->rows * (height + width) * 8,
        WF_ARGS(weft_arg_i64(shape->rows), weft_arg_i64(self->chunk), weft_arg_i32(self->fold),
                weft_arg_pointer(self->partials), PANEL_ARGS(x[0]), PANEL_ARGS(x[1]),
                PANEL_ARGS(x[2]), PANEL_ARGS(y[0]), PANEL_ARGS(y[1]), PANEL_ARGS(y[2]))));
    size_t first = (size_t)x->place * (size_t)self->right.columns + (size_t)y->place;
    char *corner = (char *)self->sums + first * weft_type_size(wf_tall_sum_type(shape));
    return wf_run_groups(shape->stream, module, "gram_sums", height,
                         height * width * self->groups * 8,
                         WF_ARGS(weft_arg_i64(self->groups), weft_arg_i32(self->fold),
                                 weft_arg_pointer(self->partials), weft_arg_pointer(corner),
                                 weft_arg_i32(self->right.columns), weft_arg_i32(x[0].width),
                                 weft_arg_i32(x[1].width), weft_arg_i32(y[0].width),
                                 weft_arg_i32(y[1].width), weft_arg_i32(y[2].width)));
}

/* This rank's sums, for the real columns. */
static weft_status find_sums(gram *self, const wf_tall *left, const wf_tall *right,
                             wf_scratch *scratch) {
    size_t size = weft_type_size(wf_tall_sum_type(self->shape));
    cut(self->shape, left, &self->left);
    cut(self->shape, right, &self->right);
    share_rows(self);
    self->partials = wf_scratch_take(scratch, self->groups * SQUARE, size);
    self->sums = wf_scratch_take(scratch, (int64_t)self->left.columns * self->right.columns, size);
    WF_TRY(scratch->status);
    for (int i = 0; i < self->left.count; i += PANELS)
        for (int j = 0; j < self->right.count; j += PANELS)
            WF_TRY(multiply_panels(self, self->left.panels + i, self->right.panels + j));
    return WEFT_OK;
}

/* Those of all ranks, in host memory for the caller to free. */
static weft_status fetch_sums(const gram *self, double **sums) {
    const wf_tall_shape *shape = self->shape;
    int64_t count = (int64_t)self->left.columns * self->right.columns;
    if (!(*sums = wf_malloc((size_t)count, sizeof **sums)))
        return WEFT_NO_MEMORY;
    WF_TRY(wf_download_reals(shape->stream, wf_tall_sum_type(shape), *sums, self->sums, count));
    return wf_sum_over_ranks(shape->space, *sums, count);
}

static weft_status deliver(const gram *self, void *result) {
    const wf_tall_shape *shape = self->shape;
    int64_t count = (int64_t)self->left.columns * self->right.columns;
    if (shape->space) {
        double *sums = NULL;
        weft_status status = fetch_sums(self, &sums);
        if (status == WEFT_OK)
            status =
                wf_upload_reals(shape->stream, wf_tall_sum_type(shape), self->sums, sums, count);
        free(sums);
        WF_TRY(status);
    }
    int parts = wf_tall_parts(shape);
    return wf_run_each(shape->stream, wf_tall_module(shape), "gram_result",
                       WF_ARGS(weft_arg_i64(count / parts), weft_arg_i32(parts),
                               weft_arg_i32(self->right.columns), weft_arg_pointer(self->sums),
                               weft_arg_pointer(result)));
}

weft_status wf_tall_gram(const wf_tall_shape *shape, const wf_tall *left, const wf_tall *right,
                         void *result) {
    gram self = {.shape = shape};
    wf_scratch scratch = {.stream = shape->stream};
    weft_status status = find_sums(&self, left, right, &scratch);
    return wf_scratch_finish(&scratch, status == WEFT_OK ? deliver(&self, result) : status);
}

/* As the kernel gram_result. */
static void convert(const gram *self, const double *sums, double *result) {
    int64_t width = self->right.columns, parts = wf_tall_parts(self->shape);
    for (int64_t i = 0; i < self->left.columns / parts; i++) {
        const double *re = sums + i * parts * width, *im = re + width;
        for (int64_t j = 0; j < width; j++)
            *result++ = parts == 1 ? re[j] : j % 2 ? re[j] - im[j - 1] : re[j] + im[j + 1];
    }
}

weft_status wf_tall_gram_to_host(const wf_tall_shape *shape, const wf_tall *left,
                                 const wf_tall *right, double *result) {
    WF_DEFAULT_FPENV;
    gram self = {.shape = shape};
    wf_scratch scratch = {.stream = shape->stream};
    double *sums = NULL;
    weft_status status = find_sums(&self, left, right, &scratch);
    if (status == WEFT_OK && (status = fetch_sums(&self, &sums)) == WEFT_OK)
        convert(&self, sums, result);
    free(sums);
    return wf_scratch_finish(&scratch, status);
}
