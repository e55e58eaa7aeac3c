/* The eigenvectors that are found. More than a block holds are found batch after batch, each
 * orthogonal to those before. */
#include <math.h>
#include <stdlib.h>

#include "eig/eig.h"

static weft_status reserve(wf_eig *self) {
    wf_eig_found *found = &self->found;
    if (!found->blocks)
        found->blocks =
            wf_calloc((size_t)wf_ceil_div(self->count, self->batch), sizeof(weft_vec *));
    if (!found->thetas)
        found->thetas = wf_calloc((size_t)self->count, sizeof *found->thetas);
    return found->blocks && found->thetas ? WEFT_OK : WEFT_NO_MEMORY;
}

/* The last block takes over the memory of P. */
weft_status wf_eig_lock(wf_eig *self) {
    wf_eig_found *found = &self->found;
    WF_TRY(reserve(self));
    weft_vec **block = &found->blocks[found->block_count++];
    if (found->count + self->wanted == self->count)
        wf_eig_swap(block, &self->p);
    else if (!(*block = wf_eig_new_block(self)))
        return weft_error_status();
    wf_room room = self->room;
    wf_small c = wf_small_zeros(&room, self->width, self->width);
    for (int32_t j = 0; j < self->wanted; j++) {
        wf_put(c, j, j, 1);
        found->thetas[found->count++] = self->pairs[j].theta;
    }
    found->error = fmax(found->error, wf_eig_worst_error(self));
    return wf_eig_combine(self, room, WF_BLOCKS(self->x), c, 0, WF_BLOCKS(*block));
}

void wf_eig_drop_found(wf_eig *self) {
    for (int i = 0; i < self->found.block_count; i++)
        weft_vec_release(self->found.blocks[i]);
    free((void *)self->found.blocks);
    free(self->found.thetas);
}

/* ---- Deflation ---- */

static wf_blocks blocks_from(const wf_eig_found *found, int first) {
    wf_blocks blocks = {0};
    for (int i = 0; i < WF_MOST_SIDE_BY_SIDE && first + i < found->block_count; i++)
        blocks.of[i] = found->blocks[first + i];
    return blocks;
}

/* to = beta to - Q Q^H of */
static weft_status subtract_part(const wf_eig *self, weft_vec *of, double beta, weft_vec *to) {
    for (int i = 0; i < self->found.block_count; i += WF_MOST_SIDE_BY_SIDE) {
        wf_room room = self->room;
        wf_blocks q = blocks_from(&self->found, i);
        wf_small shares;
        WF_TRY(wf_eig_gram(self, &room, q, WF_BLOCKS(of), &shares));
        for (int64_t k = 0; k < shares.rows; k++)
            wf_row_scale(wf_row(shares, k), -1);
        WF_TRY(wf_eig_combine(self, room, q, shares, i == 0 ? beta : 1, WF_BLOCKS(to)));
    }
    return WEFT_OK;
}

weft_status wf_eig_deflate(const wf_eig *self, weft_vec *block, bool is_residual) {
    weft_vec *product = NULL;
    if (self->found.count == 0)
        return WEFT_OK;
    if (!is_residual || !self->b) {
        WF_TRY(wf_eig_times_b(self, block, &product));
        return subtract_part(self, product, 1, block);
    }
    WF_TRY(subtract_part(self, block, 0, self->w));
    return wf_eig_set(self, block, weft_add(block, weft_spmv(self->b, self->w)));
}

/* ---- The answer ---- */

static int64_t count_in(const wf_eig *self, int block) {
    return wf_min(self->found.count - (int64_t)block * self->batch, self->batch);
}

/* Q^H sign A Q and Q^H B Q, for the columns of one block and the rows up to it. */
static weft_status project(const wf_eig *self, int block, wf_small h, wf_small m) {
    weft_vec *q = self->found.blocks[block], *bq = NULL;
    int64_t batch = self->batch;
    WF_TRY(wf_eig_set(self, self->aw, weft_spmv(self->a, q)));
    WF_TRY(wf_eig_times_b(self, q, &bq));
    for (int other = block; other < self->found.block_count; other++) {
        wf_room room = self->room;
        wf_small gram;
        WF_TRY(wf_eig_gram(self, &room, WF_BLOCKS(self->found.blocks[other]),
                           WF_BLOCKS(self->aw, bq), &gram));
        for (int64_t i = 0; i < count_in(self, other); i++)
            for (int64_t j = 0; j < count_in(self, block); j++) {
                int64_t row = other * batch + i, col = block * batch + j;
                wf_put_both(h, row, col, self->sign * wf_at(gram, i, j));
                wf_put_both(m, row, col, wf_at(gram, i, self->width + j));
            }
    }
    return WEFT_OK;
}

/* Deflation has hidden what couples the batches, which Rayleigh-Ritz over all of them removes. */
static weft_status join_batches(wf_eig *self, wf_room *room, wf_small *v) {
    wf_small h = wf_small_zeros(room, self->count, self->count);
    wf_small m = wf_small_zeros(room, self->count, self->count);
    for (int block = 0; block < self->found.block_count; block++)
        WF_TRY(project(self, block, h, m));
    *v = wf_eig_solve_pencil(self, room, h, m, self->found.thetas);
    if (v->rows == self->count)
        return WEFT_OK;
    return weft_fail(WEFT_BREAKDOWN, "the eigensolver broke down: its vectors are not independent");
}

static int64_t place_of(const wf_eig *self, int64_t index) {
    return self->sign > 0 ? index : self->count - 1 - index;
}

/* vectors = Q V^H, in the caller's order. */
static weft_status write_vectors(const wf_eig *self, wf_room room, wf_small v, weft_vec *vectors) {
    wf_small c = wf_small_zeros(&room, self->width, self->count);
    for (int block = 0; block < self->found.block_count; block++) {
        for (int64_t i = 0; i < count_in(self, block); i++)
            for (int64_t j = 0; j < self->count; j++)
                wf_put(c, i, place_of(self, j),
                       conj(wf_at(v, j, (int64_t)block * self->batch + i)));
        WF_TRY(wf_eig_combine(self, room, WF_BLOCKS(self->found.blocks[block]), c, block > 0,
                              WF_BLOCKS(vectors)));
    }
    return weft_stream_wait(self->shape.stream);
}

static weft_status deliver(wf_eig *self, wf_room room, double *values, weft_vec *vectors) {
    wf_small v = wf_small_identity(&room, self->count, self->count);
    if (self->found.block_count > 1 && !self->is_dense)
        WF_TRY(join_batches(self, &room, &v));
    WF_TRY(vectors ? write_vectors(self, room, v, vectors) : WEFT_OK);
    /* This fails if another rank has, however late. */
    WF_TRY(self->shape.space ? weft_space_range(self->shape.space, 0, NULL, NULL) : WEFT_OK);
    for (int64_t j = 0; j < self->count; j++)
        values[place_of(self, j)] = self->sign * self->found.thetas[j] + 0.0;
    return WEFT_OK;
}

weft_status wf_eig_deliver(wf_eig *self, double *values, weft_vec *vectors) {
    enum { ROOM = 12 };
    wf_room room;
    WF_TRY(wf_room_open(&room, wf_max(self->count, self->width), ROOM, self->room.is_complex));
    weft_status status = deliver(self, room, values, vectors);
    wf_room_close(&room);
    return status;
}
