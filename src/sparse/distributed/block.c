/* A distributed matrix times a block. One message to each neighbour carries all columns. */
#include <stdlib.h>

#include <weft/block.h>

#include "sparse/block/product.h"
#include "sparse/distributed/messages.h"
#include "sparse/distributed/state.h"

/* ---- Halos ---- */

void wf_block_halos_free(wf_block_halo *halos) {
    while (halos) {
        wf_block_halo *next = halos->next;
        weft_halo_release(halos->halo);
        free(halos);
        halos = next;
    }
}

static weft_halo *make_halo(const wf_split *split, weft_type type, int columns) {
    weft_space_info cols = wf_space_info(split->parts.cols);
    return wf_ranks_halo(cols.context, cols.length, cols.count, type, columns,
                         wf_halo_ghost_count(split->parts.halo), split->parts.ghosts);
}

weft_halo *wf_split_halo_for(weft_matrix *matrix, weft_type type, int columns) {
    wf_split *split = matrix->split;
    for (const wf_block_halo *known = split->block_halos; known; known = known->next)
        if (known->type == type && known->columns == columns)
            return known->halo;
    if (wf_matrix_check_live(matrix, "a first product with so many columns") != WEFT_OK)
        return NULL;
    weft_halo *halo = make_halo(split, type, columns);
    wf_block_halo *added = halo ? wf_malloc(1, sizeof *added) : NULL;
    if (!added) {
        weft_halo_release(halo);
        return NULL;
    }
    *added = (wf_block_halo){type, columns, halo, split->block_halos};
    split->block_halos = added;
    return halo;
}

/* ---- Products. `part` is this rank's part of x. ---- */

/* Adds the rows of the off-diagonal block's product to those that they stand for. */
static weft_vec *joined(const wf_split *split, weft_vec *own, weft_vec *offdiag) {
    weft_space *rows = split->parts.rows;
    weft_vec *row = weft_keep(weft_sub(weft_index_in(rows, WEFT_I64), wf_space_info(rows).first));
    weft_vec *sum = NULL;
    if (split->parts.offdiag) {
        weft_vec *place = weft_keep(weft_gather(split->places, weft_div(row, WEFT_OFFDIAG_ROWS)));
        weft_vec *other = weft_add(weft_mul(weft_cast(place, WEFT_I64), WEFT_OFFDIAG_ROWS),
                                   weft_mod(row, WEFT_OFFDIAG_ROWS));
        weft_vec *term = weft_gather(offdiag, weft_maximum(other, 0));
        sum = weft_add(own, weft_select(weft_ge(place, 0), term, 0));
        weft_vec_release(place);
    } else {
        sum = weft_select(weft_ge(row, 0), own, 0); /* which puts it in the space */
    }
    weft_vec_release(row);
    return sum;
}

static weft_vec *forward(weft_matrix *matrix, weft_halo *halo, weft_vec *part) {
    const wf_split *split = matrix->split;
    weft_vec *ghosts =
        weft_block_zeros(matrix->context, weft_vec_type(part),
                         wf_halo_ghost_count(split->parts.halo), weft_vec_columns(part));
    weft_vec *from = weft_vec_reshape(part, 1), *to = weft_vec_reshape(ghosts, 1);
    weft_vec *product = NULL;
    if (weft_halo_update(halo, from, to) == WEFT_OK) {
        weft_matrix *offdiag = split->parts.offdiag;
        weft_vec *others = offdiag ? wf_own_block_spmv(offdiag, ghosts, false) : NULL;
        product = joined(split, wf_own_block_spmv(matrix, part, false), others);
    }
    weft_vec_release(from);
    weft_vec_release(to);
    weft_vec_release(ghosts);
    return product;
}

static weft_vec *ghost_sums(const weft_matrix *matrix, weft_vec *part) {
    const wf_split *split = matrix->split;
    if (!split->parts.offdiag)
        return weft_vec_zeros(matrix->context, weft_vec_type(part), 0);
    return weft_vec_copy(
        wf_own_block_spmv(split->parts.offdiag, wf_split_offdiag_rows(split, part), true));
}

static weft_vec *transposed(weft_matrix *matrix, weft_halo *halo, weft_vec *part) {
    weft_type type = weft_vec_type(part);
    weft_vec *sums = weft_block_zeros_in(matrix->split->parts.cols, type, weft_vec_columns(part));
    weft_vec *ghosts = ghost_sums(matrix, part);
    weft_vec *from = weft_vec_reshape(ghosts, 1), *to = weft_vec_reshape(sums, 1);
    bool done = weft_assign(sums, wf_own_block_spmv(matrix, part, true)) == WEFT_OK &&
                weft_halo_add(halo, from, to) == WEFT_OK;
    weft_vec *product = done ? weft_cast(sums, type) : NULL;
    weft_vec *all[] = {from, to, ghosts, sums};
    for (size_t i = 0; i < WF_COUNT(all); i++)
        weft_vec_release(all[i]);
    return product;
}

static weft_status check_part(const weft_space *space, weft_vec *x) {
    if (weft_vec_space(x) && !weft_space_matches(weft_vec_space(x), space))
        return weft_fail(WEFT_INVALID, "the block is distributed over the ranks in another way");
    return WEFT_OK;
}

weft_vec *wf_split_block_spmv(weft_matrix *matrix, weft_vec *x, bool transposes) {
    const weft_split_parts *parts = &matrix->split->parts;
    weft_vec *whole = wf_vec_hold_in_memory(x), *product = NULL;
    weft_vec *part = weft_vec_local(whole);
    if (part && check_part(transposes ? parts->rows : parts->cols, whole) == WEFT_OK) {
        weft_halo *halo = wf_split_halo_for(matrix, weft_vec_type(part), weft_vec_columns(part));
        product = halo ? (transposes ? transposed : forward)(matrix, halo, part) : NULL;
    }
    weft_vec_release(part);
    weft_vec_release(whole);
    if (!product)
        weft_space_fail(parts->rows);
    return product;
}
