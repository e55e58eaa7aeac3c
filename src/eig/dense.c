/* A matrix that is hardly larger than the basis would be is solved whole, on the host. Its entries
 * come from products with the identity, and every rank gets all of them. */
#include <inttypes.h>
#include <math.h>

#include "dense/loans.h"
#include "eig/eig.h"

enum { ROOM = 11 };

/* Moves this rank's rows of `columns`, which has those of all, to the block or from it. */
static weft_status move(const wf_eig *self, wf_room room, wf_small columns, weft_vec *block,
                        weft_access access) {
    wf_small own = wf_part(columns, self->first, 0, self->shape.rows, self->width);
    int64_t count = own.rows * own.cols * wf_tall_parts(&self->shape);
    double *numbers = wf_room_take(&room, count);
    wf_small_store(own, numbers);
    wf_loans loans = {0};
    void *memory = wf_borrow(&loans, block, access);
    if (loans.status == WEFT_OK && count > 0)
        loans.status =
            access == WEFT_READ
                ? wf_download_reals(self->shape.stream, self->real_type, numbers, memory, count)
                : wf_upload_reals(self->shape.stream, self->real_type, memory, numbers, count);
    wf_small_load(own, numbers);
    return wf_give_back(&loans);
}

/* `whole` has room for a last block of full width. */
static weft_status fetch(const wf_eig *self, wf_room *room, weft_matrix *matrix, double sign,
                         wf_small *whole) {
    int64_t n = self->length, padded = wf_round_up(n, self->width);
    *whole = wf_small_zeros(room, n, padded);
    wf_room spare = *room;
    wf_small identity = wf_small_identity(&spare, n, padded);
    for (int64_t first = 0; first < n; first += self->width) {
        WF_TRY(move(self, spare, wf_part(identity, 0, first, n, self->width), self->w, WEFT_WRITE));
        WF_TRY(wf_eig_set(self, self->aw, weft_spmv(matrix, self->w)));
        WF_TRY(move(self, spare, wf_part(*whole, 0, first, n, self->width), self->aw, WEFT_READ));
    }
    WF_TRY(wf_sum_over_ranks(self->shape.space, whole->re, n * padded));
    WF_TRY(whole->im ? wf_sum_over_ranks(self->shape.space, whole->im, n * padded) : WEFT_OK);
    whole->cols = n;
    for (int64_t i = 0; i < n; i++)
        wf_row_scale(wf_row(*whole, i), sign);
    return WEFT_OK;
}

static weft_status lock_batch(wf_eig *self, wf_room room, wf_small v, const double *thetas) {
    int64_t first = self->found.count;
    self->wanted = (int32_t)wf_min(self->count - first, self->batch);
    wf_small x = wf_small_zeros(&room, self->length, self->width);
    for (int32_t j = 0; j < self->wanted; j++) {
        self->pairs[j].theta = thetas[first + j];
        for (int64_t i = 0; i < self->length; i++)
            wf_put(x, i, j, conj(wf_at(v, first + j, i)));
    }
    WF_TRY(move(self, room, x, self->x, WEFT_WRITE));
    WF_TRY(wf_eig_measure(self, false));
    return wf_eig_lock(self);
}

static weft_status solve(wf_eig *self, wf_room room) {
    wf_small h, m, v;
    double *thetas = wf_room_take(&room, self->length);
    WF_TRY(fetch(self, &room, self->a, self->sign, &h));
    if (self->b) {
        WF_TRY(fetch(self, &room, self->b, 1, &m));
        v = wf_eig_solve_pencil(self, &room, h, m, thetas);
    } else {
        v = wf_small_eigenpairs(&room, h, wf_eig_is_graded(self), thetas);
    }
    if (v.rows < self->length)
        return wf_eig_refuse_indefinite_b();
    while (self->found.count < self->count)
        WF_TRY(lock_batch(self, room, v, thetas));
    bool is_sound = self->found.error <= cbrt(self->epsilon);
    self->reason = is_sound ? WEFT_REASON_TOLERANCE : WEFT_REASON_STAGNATION;
    return WEFT_OK;
}

weft_status wf_eig_solve_dense(wf_eig *self) {
    wf_room room;
    int64_t side = wf_round_up(self->length, self->width);
    double bytes = 16.0 * ROOM * (double)side * (double)side;
    if (!wf_direct_fits((int64_t)fmin(bytes, 1e18)))
        return weft_fail(WEFT_NO_MEMORY,
                         "%" PRId64 " of %" PRId64 " eigenvalues are so many that the matrix would "
                         "be taken as dense, in %.0f MB of the host's memory: ask for fewer",
                         self->count, self->length, bytes / 1e6);
    WF_TRY(wf_room_open(&room, side, ROOM, self->room.is_complex));
    weft_status status = solve(self, room);
    wf_room_close(&room);
    return status;
}
