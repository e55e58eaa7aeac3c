#include "sparse/product.h"

#include <stdio.h>
#include <string.h>

#include "common/threads.h"

weft_status run_weft_products(void *product, int64_t count) {
    weft_product *self = product;
    for (int64_t i = 0; i < count; i++) {
        TRY(weft_assign(self->y, weft_spmv(self->matrix, self->x)));
        TRY(weft_flush(self->context));
    }
    return weft_stream_wait(weft_current_stream(self->context));
}

weft_status check_weft_product(weft_product *product, const expectation *expected) {
    TRY(poison_vec(product->y));
    TRY(run_weft_products(product, 1));
    return expect_vec(expected, product->y);
}

static weft_status check_product(void *state) {
    weft_product *self = state;
    return check_weft_product(self, &self->task->product);
}

static void release_product(void *state) {
    weft_product *self = state;
    weft_matrix_release(self->matrix);
    weft_vec_release(self->x);
    weft_vec_release(self->y);
}

static const contender_calls product_calls = {run_weft_products, check_product, release_product};

void describe_weft_product(contender *entry, const weft_matrix_info *info) {
    snprintf(entry->layout, sizeof entry->layout, "%s", info->layout);
    entry->bytes_per_entry = (double)info->bytes / (double)info->entries;
    entry->bytes = (double)info->bytes +
                   (double)(info->rows + info->cols) * (double)weft_type_size(info->type);
}

static weft_status plan(contender *entry, bool values_change) {
    weft_product *self = entry->state;
    const weft_csr *csr = self->task->csr;
    /* Warm products are those of a matrix that has been packed. */
    const char *layout = strcmp(self->layout, "auto") == 0 ? "packed" : self->layout;
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .layout = layout,
                                   .values_change = values_change};
    threads_to_weft();
    double start = seconds_now();
    self->matrix = weft_matrix_from_parts(self->context, csr, self->task->imaginary, &options);
    TRY(status_of(self->matrix));
    TRY(weft_synchronize(self->context));
    entry->prepare_seconds = seconds_now() - start;

    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    TRY(weft_matrix_describe(self->matrix, &info));
    describe_weft_product(entry, &info);

    self->x = weft_vec_from(self->context, info.type, csr->cols, self->task->x);
    self->y = weft_vec_zeros(self->context, info.type, csr->rows);
    return status_of(self->x ? self->y : NULL);
}

contender *enter_weft_product(race *field, weft_context *context, const problem *task,
                              const char *layout, bool values_change) {
    char name[64];
    snprintf(name, sizeof name, "weft %s", layout);
    weft_product state = {.context = context, .task = task, .layout = layout};
    contender *entry = race_add(field, SIDE_WEFT, name, &product_calls, &state, sizeof state);
    contender_survives(entry, plan(entry, values_change));
    return entry;
}
