/* An operator's products with blocks. They run on its plain form, which therefore stays, and have a
 * producer for each type and number of columns. */
#ifndef WEFT_SPARSE_BLOCK_PRODUCT_H
#define WEFT_SPARSE_BLOCK_PRODUCT_H

#include "sparse/matrix.h"

typedef struct wf_block_products wf_block_products;

/* weft_spmv or weft_spmv_transposed, where x has columns. */
weft_vec *wf_block_spmv(weft_matrix *matrix, weft_vec *x, bool transposed);

/* The same for a real matrix, leaving out any split. */
weft_vec *wf_own_block_spmv(weft_matrix *matrix, weft_vec *x, bool transposed);

/* Within a change that has written the plain form's values. */
weft_status wf_block_products_follow(weft_matrix *matrix);

/* NULL is no error. */
void wf_block_products_free(wf_block_products *products);

#endif
