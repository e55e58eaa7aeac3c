/* What a product with a block gains from knowing of a matrix's rows. None of it depends on the
 * block's columns, and it uses at most one of the three. */
#ifndef WEFT_SPARSE_BLOCK_SURVEY_H
#define WEFT_SPARSE_BLOCK_SURVEY_H

#include "sparse/plain/runs.h"

enum { WF_BLOCK_PIECE_ENTRIES = 128 };

typedef struct wf_block_survey {
    /* SIMT: the entries are cut into pieces, and those inside a row of more than `longest` are
     * summed beforehand. On the device, with a mark for each; NULL without such rows. */
    uint8_t *in_long_row;
    int64_t longest;

    /* Rows go in bundles of so many, as a node's unknowns do. Where a bundle's rows are `alike` in
     * their columns, they share each load of x. That is on the device, or NULL for a size of 1. */
    int bundle;
    uint8_t *alike;

    wf_runs runs;
} wf_block_survey;

/* Fills a zeroed survey, and waits. Call wf_block_survey_free also after a failure. */
weft_status wf_block_survey_make(wf_block_survey *survey, const wf_plain *plain);
void wf_block_survey_free(wf_block_survey *survey, weft_context *context);

/* Queues the sums of the marked pieces: `width` real numbers of `type` for each, as in a row of x.
 */
weft_status wf_block_sum_pieces(const wf_block_survey *survey, const wf_device_csr *csr,
                                weft_stream *stream, weft_type type, int width, const void *x,
                                void *sums);

#endif
