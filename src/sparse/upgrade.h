/* Counting a plain matrix's products, and packing it once that pays. */
#ifndef WEFT_SPARSE_UPGRADE_H
#define WEFT_SPARSE_UPGRADE_H

#include "sparse/matrix.h"

/* For a new plain matrix whose layout was left to weft. */
void wf_upgrade_start(weft_matrix *matrix);

/* The same, as if it had these sizes. */
void wf_upgrade_start_as(weft_matrix *matrix, int64_t rows, int64_t entries, int64_t plain_bytes);

/* Counts products that are about to be queued, and may pack the matrix first, so the caller holds
 * no lock. It fails only as a wait would: a matrix that cannot be packed stays plain. */
weft_status wf_upgrade_before(weft_matrix *matrix, int64_t products);

/* The same for one product. One that is being recorded counts when it is replayed. */
weft_status wf_upgrade_before_statement(weft_matrix *matrix);

#endif
