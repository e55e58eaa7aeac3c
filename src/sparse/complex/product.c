#include "sparse/complex/product.h"

#include <stdlib.h>
#include <string.h>

#include <weft/complex.h>

#include "sparse/complex/matrix.h"
#include "sparse/packed/loop.h"

/* ---- The loop ---- */

/* The planner looks only at the pattern, so this fails only where a user has packed one part. */
static bool are_alike(const wf_packed *a, const wf_packed *b) {
    bool alike = a->packer == b->packer && a->part_count == b->part_count;
    for (int p = 0; alike && p < a->part_count; p++) {
        const wf_part *one = &a->parts[p], *other = &b->parts[p];
        alike = one->variant == other->variant && one->slots == other->slots &&
                one->window_count == other->window_count &&
                wf_part_block(one) == wf_part_block(other);
        for (int64_t w = 0; alike && w < one->window_count; w++)
            alike = one->windows[w].first_row == other->windows[w].first_row &&
                    one->windows[w].slots == other->windows[w].slots;
    }
    return alike;
}

static bool runs_packed(const wf_complex_product *product) {
    const wf_packed *real = product->real;
    for (int p = 0; p < real->part_count; p++)
        if (!real->parts[p].variant->layout->takes_complex)
            return false;
    return real->part_count > 0 && (!product->imaginary || are_alike(real, product->imaginary));
}

/* Where there is no room for a packed loop, the plain one serves. */
static void choose_loop(wf_complex_product *product) {
    wf_producer_loop *loop = &product->producer.loop;
    if (product->is_packed)
        wf_text_free(&loop->source);
    wf_failure earlier = wf_failure_set_aside();
    product->is_packed = runs_packed(product) &&
                         wf_complex_loop_make(product->real, product->imaginary, loop) == WEFT_OK;
    wf_failure_put_back(&earlier);
    if (!product->is_packed)
        *loop = product->plain_loop;
}

void wf_complex_products_follow(const wf_packed *packed) {
    for (size_t k = 0; k < WF_COUNT(packed->complex_products); k++) {
        if (packed->complex_products[k]) {
            choose_loop(packed->complex_products[k]);
            packed->complex_products[k]->producer.version++;
        }
    }
}

/* ---- Making and freeing ---- */

static weft_matrix *owner_of(const wf_producer *producer) {
    return ((const wf_complex_product *)producer)->real->owner;
}

static void retain_owner(wf_producer *producer) {
    weft_matrix_retain(owner_of(producer));
}

static void release_owner(wf_producer *producer) {
    weft_matrix_release(owner_of(producer));
}

static weft_status foresee_products(wf_producer *producer, int64_t runs) {
    const wf_complex_product *product = (const wf_complex_product *)producer;
    WF_TRY(product->real->producer.foresee(&product->real->producer, runs));
    wf_packed *imaginary = product->imaginary;
    return imaginary ? imaginary->producer.foresee(&imaginary->producer, runs) : WEFT_OK;
}

static void free_product(wf_complex_product *product) {
    if (product->is_packed)
        wf_text_free(&product->producer.loop.source);
    wf_text_free(&product->plain_loop.source);
    wf_tiling_free(&product->tiling, product->producer.context);
    free(product);
}

static weft_status start(wf_complex_product *product) {
    const wf_producer *real = &product->real->producer;
    wf_packed *imaginary = product->imaginary;
    product->producer = (wf_producer){.context = real->context,
                                      .type = weft_type_complex(real->type),
                                      .rows = real->rows,
                                      .cols = real->cols,
                                      .leader = real->leader,
                                      .sources = {real, imaginary ? &imaginary->producer : NULL},
                                      .retain = retain_owner,
                                      .release = release_owner,
                                      .foresee = foresee_products};
    WF_TRY(wf_producer_check(&product->producer));
    return wf_plain_complex_product(&product->real->plain, imaginary ? &imaginary->plain : NULL,
                                    product->producer.type, &product->tiling, &product->plain_loop);
}

wf_complex_product *wf_complex_product_of(wf_packed *real, wf_packed *imaginary) {
    wf_complex_product **place = &real->complex_products[imaginary != NULL];
    if (*place)
        return *place;
    wf_complex_product *product = wf_calloc(1, sizeof *product);
    if (!product)
        return NULL;
    product->real = real;
    product->imaginary = imaginary;
    if (start(product) != WEFT_OK) {
        free_product(product);
        return NULL;
    }
    choose_loop(product);
    if (imaginary)
        imaginary->complex_products[1] = product;
    return *place = product;
}

/* The two parts of a matrix go together, so neither is used after the other has gone. */
void wf_complex_products_free(wf_packed *packed) {
    for (size_t k = 0; k < WF_COUNT(packed->complex_products); k++) {
        wf_complex_product *product = packed->complex_products[k];
        if (!product)
            continue;
        product->real->complex_products[k] = NULL;
        if (product->imaginary)
            product->imaginary->complex_products[k] = NULL;
        free_product(product);
    }
}
