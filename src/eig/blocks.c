/* The solver's blocks, and the few operations that all work on them is made of. */
#include <weft/random.h>

#include "dense/loans.h"
#include "eig/eig.h"

enum { ROOM = 20 }; /* the small matrices of one step */

static weft_vec *zeros(const wf_eig *self, weft_type type, int32_t columns) {
    return self->shape.space ? weft_block_zeros_in(self->shape.space, type, columns)
                             : weft_block_zeros(self->context, type, self->length, columns);
}

weft_vec *wf_eig_new_block(const wf_eig *self) {
    return zeros(self, self->shape.type, self->width);
}

weft_vec *wf_eig_new_vector(const wf_eig *self) {
    return zeros(self, self->real_type, 1);
}

weft_status wf_eig_equip(wf_eig *self) {
    weft_vec **blocks[] = {&self->x, &self->p, &self->w, &self->aw, &self->r, &self->bw};
    for (size_t i = 0; i < WF_COUNT(blocks) - !self->b; i++)
        if (!(*blocks[i] = wf_eig_new_block(self)))
            return weft_error_status();
    int32_t width = self->width;
    if (!(self->lambdas = weft_row(self->context, self->real_type, width, NULL)) ||
        !(self->roots = weft_row(self->context, self->real_type, width, NULL)) ||
        !(self->norms = weft_block_zeros(self->context, self->real_type, 3, width)) ||
        !(self->traits.a_root = wf_eig_new_vector(self)) ||
        !(self->traits.b_root = wf_eig_new_vector(self)) ||
        !(self->preconditioner.divisor = wf_eig_new_vector(self)))
        return weft_error_status();
    WF_TRY(wf_room_open(&self->room, 3 * (int64_t)width, ROOM, wf_tall_parts(&self->shape) == 2));
    self->pap = wf_small_zeros(&self->room, width, width);
    return weft_flush(self->context);
}

void wf_eig_drop_blocks(wf_eig *self) {
    weft_vec *all[] = {self->x,
                       self->p,
                       self->w,
                       self->aw,
                       self->bw,
                       self->r,
                       self->norms,
                       self->lambdas,
                       self->roots,
                       self->traits.a_root,
                       self->traits.b_root,
                       self->preconditioner.divisor};
    for (size_t i = 0; i < WF_COUNT(all); i++)
        weft_vec_release(all[i]);
    wf_room_close(&self->room);
}

weft_status wf_eig_set(const wf_eig *self, weft_vec *to, weft_vec *value) {
    WF_TRY(weft_assign(to, value));
    return weft_flush(self->context);
}

static weft_vec *noise(wf_eig *self) {
    weft_vec *local = weft_index(self->context, WEFT_I64, self->shape.rows * self->width);
    weft_vec *index = weft_add(local, self->first * self->width);
    return weft_sub(weft_mul(weft_random_uniform(index, self->seed++, self->real_type), 2), 1);
}

weft_status wf_eig_fill_noise(wf_eig *self, weft_vec *block) {
    weft_vec *flat = weft_vec_reshape(block, 1), *value = noise(self);
    if (wf_tall_parts(&self->shape) == 2)
        value = weft_complex(value, noise(self));
    weft_status status = wf_eig_set(self, flat, value);
    weft_vec_release(flat);
    return status;
}

weft_status wf_eig_times_b(const wf_eig *self, weft_vec *block, weft_vec **product) {
    *product = self->b ? self->bw : block;
    return self->b ? wf_eig_set(self, self->bw, weft_spmv(self->b, block)) : WEFT_OK;
}

/* A plain vector stands for a block of `columns`. */
static wf_tall borrow(wf_loans *loans, wf_blocks blocks, weft_access access, int64_t columns) {
    wf_tall tall = {0};
    while (tall.count < WF_MOST_SIDE_BY_SIDE && blocks.of[tall.count])
        tall.count++;
    for (int i = 0; i < tall.count; i++) {
        tall.memory[i] = wf_borrow(loans, blocks.of[i], access);
        tall.columns[i] = (int32_t)(columns / tall.count);
    }
    return tall;
}

static int64_t columns_of(const wf_eig *self, wf_blocks blocks) {
    return (int64_t)self->width * (1 + !!blocks.of[1] + !!blocks.of[2]);
}

weft_status wf_eig_gram(const wf_eig *self, wf_room *room, wf_blocks left, wf_blocks right,
                        wf_small *gram) {
    *gram = wf_small_zeros(room, columns_of(self, left), columns_of(self, right));
    wf_room spare = *room;
    double *numbers = wf_room_take(&spare, gram->rows * gram->cols * wf_tall_parts(&self->shape));
    wf_loans loans = {0};
    wf_tall x = borrow(&loans, left, WEFT_READ, gram->rows);
    wf_tall y = borrow(&loans, right, WEFT_READ, gram->cols);
    if (loans.status == WEFT_OK)
        loans.status = wf_tall_gram_to_host(&self->shape, &x, &y, numbers);
    WF_TRY(wf_give_back(&loans));
    wf_small_load(*gram, numbers);
    if (wf_small_is_finite(*gram))
        return WEFT_OK;
    return weft_fail(WEFT_BREAKDOWN, "the eigensolver broke down: a product has overflowed, or the "
                                     "preconditioner gave a NaN or an Inf");
}

weft_status wf_eig_combine(const wf_eig *self, wf_room room, wf_blocks from, wf_small c,
                           double beta, wf_blocks to) {
    int64_t count = c.rows * c.cols * wf_tall_parts(&self->shape);
    double *numbers = wf_room_take(&room, count);
    wf_small_store(c, numbers);
    wf_scratch scratch = {.stream = self->shape.stream};
    void *factor = wf_scratch_take(&scratch, count, weft_type_size(self->real_type));
    wf_loans loans = {.status = scratch.status};
    wf_tall x = borrow(&loans, from, WEFT_READ, c.rows);
    wf_tall y = borrow(&loans, to, beta == 0 ? WEFT_WRITE : WEFT_READ_WRITE, c.cols);
    if (loans.status == WEFT_OK)
        loans.status = wf_upload_reals(scratch.stream, self->real_type, factor, numbers, count);
    if (loans.status == WEFT_OK)
        loans.status = wf_tall_combine(&self->shape, 1, &x, factor, beta, &y);
    return wf_scratch_finish(&scratch, wf_give_back(&loans));
}
