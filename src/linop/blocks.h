/* What operators and solvers do alike with blocks. */
#ifndef WEFT_LINOP_BLOCKS_H
#define WEFT_LINOP_BLOCKS_H

#include <weft/block.h>
#include <weft/linop.h>

/* Zeros with the rows of a vector or a block, over ranks too. */
weft_vec *wf_zeros_like(weft_vec *like, weft_type type, int columns);

/* A column of this rank's part, which shares its memory. */
weft_vec *wf_column_view(weft_vec *block, int column);

/* Whether these are blocks that the operator must take column by column, or as their real and
 * imaginary parts. The second call then does so. */
bool wf_needs_pieces(const weft_linop_info *op, weft_vec *in, weft_vec *out);
weft_status wf_apply_in_pieces(weft_linop *op, const weft_linop_info *info, weft_vec *in,
                               weft_vec *out);

#endif
