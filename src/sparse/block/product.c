#include "sparse/block/product.h"

#include <stdlib.h>

#include <weft/block.h>
#include <weft/complex.h>

#include "base/fpenv.h"
#include "base/types.h"
#include "sparse/block/loop.h"
#include "sparse/distributed/split.h"

typedef struct block_product {
    wf_producer producer; /* first, so that the vector layer's pointer is ours */
    wf_block_products *all;
    struct block_product *next;
} block_product;

struct wf_block_products {
    weft_matrix *owner;
    const wf_plain *plain; /* the operator's, or the next field */
    wf_plain transpose;    /* of a matrix whose transposed operator has no plain form */
    wf_block_survey survey;
    block_product *first;
};

/* ---- Producers ---- */

static void retain_owner(wf_producer *producer) {
    weft_matrix_retain(((block_product *)producer)->all->owner);
}

static void release_owner(wf_producer *producer) {
    weft_matrix_release(((block_product *)producer)->all->owner);
}

static weft_status sum_pieces(const wf_producer *producer, weft_stream *stream, const void *x,
                              void *scratch) {
    const wf_block_products *all = ((const block_product *)producer)->all;
    int width = producer->loop.columns * (wf_type_is_complex(producer->type) ? 2 : 1);
    return wf_block_sum_pieces(&all->survey, &all->plain->csr, stream, wf_real_type(producer->type),
                               width, x, scratch);
}

static void free_product(block_product *product) {
    wf_text_free(&product->producer.loop.source);
    free(product);
}

static wf_producer *producer_for(wf_block_products *all, weft_type type, int columns) {
    for (block_product *known = all->first; known; known = known->next)
        if (known->producer.type == type && known->producer.loop.columns == columns)
            return &known->producer;
    block_product *product = wf_malloc(1, sizeof *product);
    if (!product)
        return NULL;
    const wf_device_csr *csr = &all->plain->csr;
    *product = (block_product){{.context = csr->context,
                                .type = type,
                                .rows = csr->rows,
                                .cols = csr->cols,
                                .leader = all->owner->forward.producer.leader,
                                .sources = {&all->owner->forward.producer},
                                .retain = retain_owner,
                                .release = release_owner},
                               all,
                               all->first};
    if (wf_block_loop_make(csr, &all->survey, type, columns, &product->producer.loop) != WEFT_OK) {
        free_product(product);
        return NULL;
    }
    product->producer.loop.precede = all->survey.in_long_row ? sum_pieces : NULL;
    all->first = product;
    return &product->producer;
}

/* ---- Making and freeing ---- */

void wf_block_products_free(wf_block_products *products) {
    if (!products)
        return;
    while (products->first) {
        block_product *product = products->first;
        products->first = product->next;
        free_product(product);
    }
    wf_block_survey_free(&products->survey, products->owner->context);
    wf_plain_free(&products->transpose);
    free(products);
}

static weft_status keep_plain(weft_matrix *matrix) {
    wf_device_csr csr;
    bool never_packs = matrix->type != matrix->product_type;
    return never_packs ? wf_matrix_follow_updates(matrix) : wf_own_borrow_csr(matrix, &csr);
}

static weft_status start(wf_block_products *all, bool transposed) {
    weft_matrix *matrix = all->owner;
    WF_TRY(wf_matrix_check_live(matrix, "a matrix's first product with a block"));
    WF_TRY(keep_plain(matrix));
    all->plain = &matrix->forward.plain;
    if (transposed && matrix->transposed && matrix->transposed->plain.csr.values) {
        all->plain = &matrix->transposed->plain;
    } else if (transposed) {
        WF_TRY(wf_plain_start(&all->transpose, matrix->context, matrix->type));
        WF_TRY(wf_plain_transpose(&all->transpose, &all->plain->csr));
        all->plain = &all->transpose;
    }
    return wf_block_survey_make(&all->survey, all->plain);
}

static wf_block_products *products_of(weft_matrix *matrix, bool transposed) {
    if (matrix->block_products[transposed])
        return matrix->block_products[transposed];
    WF_DEFAULT_FPENV;
    wf_block_products *all = wf_calloc(1, sizeof *all);
    if (!all)
        return NULL;
    all->owner = matrix;
    if (start(all, transposed) != WEFT_OK) {
        wf_block_products_free(all);
        return NULL;
    }
    return matrix->block_products[transposed] = all;
}

weft_vec *wf_own_block_spmv(weft_matrix *matrix, weft_vec *x, bool transposed) {
    weft_type type = matrix->product_type;
    if (wf_type_is_complex(weft_vec_type(x)))
        type = weft_type_complex(type);
    int columns = weft_vec_columns(x);
    if (columns < 0 || wf_matrix_lock(matrix) != WEFT_OK)
        return wf_produce(NULL, x);
    bool is_sound = wf_producer_check(&matrix->forward.producer) == WEFT_OK;
    wf_block_products *all = is_sound ? products_of(matrix, transposed) : NULL;
    wf_producer *producer = all ? producer_for(all, type, columns) : NULL;
    pthread_mutex_unlock(&matrix->lock);
    return wf_produce(producer, x);
}

static weft_vec *real_product(weft_matrix *matrix, weft_vec *x, bool transposed) {
    return (matrix->split ? wf_split_block_spmv : wf_own_block_spmv)(matrix, x, transposed);
}

static weft_vec *times_i(weft_vec *a) {
    weft_vec *held = wf_vec_hold(a);
    weft_vec *turned = weft_complex(weft_neg(weft_imag(held)), weft_real(held));
    weft_vec_release(held);
    return turned;
}

weft_vec *wf_block_spmv(weft_matrix *matrix, weft_vec *x, bool transposed) {
    if (!matrix->parts)
        return real_product(matrix, x, transposed);
    bool is_complex = wf_vec_is_complex(x);
    weft_vec *held = wf_vec_hold(x);
    weft_vec *re = real_product(weft_matrix_real(matrix), held, transposed);
    weft_vec *im = real_product(weft_matrix_imag(matrix), held, transposed);
    weft_vec_release(held);
    return is_complex ? weft_add(re, times_i(im)) : weft_complex(re, im);
}

/* ---- Updates ---- */

weft_status wf_block_products_follow(weft_matrix *matrix) {
    for (size_t k = 0; k < WF_COUNT(matrix->block_products); k++) {
        wf_block_products *all = matrix->block_products[k];
        if (!all)
            continue;
        if (all->plain == &all->transpose)
            WF_TRY(wf_plain_gather(all->plain, matrix->forward.plain.csr.values, matrix->type));
        WF_TRY(wf_runs_follow_values(&all->survey.runs, all->plain));
    }
    return WEFT_OK;
}
