/* The product with a complex x in one pass, over a real operator or over the two parts of a complex
 * one. It has no values of its own. It runs on the operators' packed parts where those are alike
 * and their layouts take complex numbers, and else on their plain forms, which therefore stay. */
#ifndef WEFT_SPARSE_COMPLEX_PRODUCT_H
#define WEFT_SPARSE_COMPLEX_PRODUCT_H

#include "sparse/packed/packed.h"

typedef struct wf_complex_product {
    wf_producer producer;        /* first, so that the vector layer's pointer is ours */
    wf_packed *real, *imaginary; /* the second may be NULL */
    wf_tiling tiling;
    wf_producer_loop plain_loop;
    bool is_packed; /* the producer's loop is not that one */
} wf_complex_product;

/* Makes the product of these operators, which have plain forms, unless they have it. It is `real`'s
 * to free. The caller holds their matrices' locks. Waits. */
wf_complex_product *wf_complex_product_of(wf_packed *real, wf_packed *imaginary);
void wf_complex_products_free(wf_packed *packed);

/* Within a change that has replaced the operator's loop. */
void wf_complex_products_follow(const wf_packed *packed);

#endif
