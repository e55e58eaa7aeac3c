/* Multigrid over ranks. A rank holds its rows of each matrix as one CSR matrix, whose columns are
 * its own and then its ghosts, so the kernels and the sparse products of one process serve it too.
 * The host handles only row starts, and the entries that cross between ranks.
 *
 * All that takes a wf_amg and can fail is collective, unless it says otherwise. */
#ifndef WEFT_PRECOND_AMG_RANKS_RANKS_H
#define WEFT_PRECOND_AMG_RANKS_RANKS_H

#include "precond/amg/hierarchy.h"
#include "sparse/distributed/messages.h"

/* ---- messages.c ---- */

/* Sums over the ranks, of up to 64 numbers. In one process these do nothing. */
weft_status wf_amg_sum(const wf_amg *amg, double *numbers, int count);
weft_status wf_amg_total(const wf_amg *amg, int64_t *number);

/* From each rank's count, with no space. Free it also after a failure. */
weft_status wf_amg_lay_out(const wf_amg *amg, int64_t count, wf_amg_layout *layout);
void wf_amg_layout_free(wf_amg_layout *layout);

/* `all` has `width` numbers for each row. Ranks that have rows get those of the others. */
weft_status wf_amg_share(const wf_amg *amg, const wf_amg_layout *rows, double *all, int64_t width);

/* Not collective. Each waits. The first makes an array in *slot, and the second one to be freed. */
weft_status wf_amg_upload(const wf_amg *amg, void *slot, const void *host, int64_t count,
                          size_t size);
weft_status wf_amg_upload_to(const wf_amg *amg, void *device, const void *host, size_t bytes);
void *wf_amg_download(const wf_amg *amg, const void *device, int64_t count, size_t size);

/* The elements of a device array that go to each rank. */
typedef struct wf_amg_route {
    int64_t *starts; /* for each rank, in `places` */
    int64_t *places; /* on the device */
} wf_amg_route;

/* The first is not collective, and takes the starts over. Free the route also after a failure. */
weft_status wf_amg_route_from(const wf_amg *amg, wf_rank_items *places, wf_amg_route *route);
weft_status wf_amg_route_to(const wf_amg *amg, const wf_amg_layout *layout, const int64_t *indices,
                            int64_t count, wf_amg_route *route);
void wf_amg_route_free(const wf_amg *amg, wf_amg_route *route);

/* Not collective. The route's elements of `from`, on the host. Free them. */
void *wf_amg_pick(const wf_amg *amg, const wf_amg_route *route, const void *from, size_t size);

/* Sends such items, and frees them. NULL is a failure. Free `in` in any case. */
weft_status wf_amg_send(const wf_amg *amg, const wf_amg_route *route, void *items, size_t size,
                        wf_rank_items *in);

/* Both, and what arrives goes to the device. */
weft_status wf_amg_carry(const wf_amg *amg, const wf_amg_route *route, const void *from,
                         size_t size, void *to);

/* to = `count` elements from index `first` of the array that each rank has its run of in `from`. */
weft_status wf_amg_fetch_run(const wf_amg *amg, const wf_amg_layout *layout, int64_t first,
                             int64_t count, const void *from, size_t size, void *to);

/* ---- part.c ---- */

/* A rank's own indices, from 0, and then its ghosts. */
typedef struct wf_amg_numbering {
    const wf_amg_layout *layout;
    int64_t ghost_count;
    int64_t *ghosts; /* rising */
} wf_amg_numbering;

static inline int64_t wf_amg_global(const wf_amg_numbering *numbering, int64_t local) {
    const wf_amg_layout *own = numbering->layout;
    return local < own->count ? own->first + local : numbering->ghosts[local - own->count];
}

int32_t wf_amg_local(const wf_amg_numbering *numbering, int64_t global);

/* The same for many indices, `stride` apart. */
void wf_amg_localise(const wf_amg_numbering *numbering, const int64_t *global, int64_t stride,
                     int64_t count, int32_t *local);

/* What a matrix has beyond its arrays, as one rank's part of a distributed one. */
typedef struct wf_amg_part {
    const wf_amg_layout *rows;
    wf_amg_numbering cols;
    wf_amg_route ghost_route; /* made at its first use */

    /* Of a transpose, the transpose of the operand's part. Of a product, its right factor with the
     * rows that other ranks have sent. */
    wf_amg_matrix local;
    int64_t own_entries; /* of a transpose: those in the own rows of `local` */
    int32_t *map;        /* of a product: from the factor's columns to its own, on the device */

    wf_amg_route entry_route;
    wf_device_csr received;
    int64_t *order; /* for each entry of `received`, its place among those that arrive */

    int32_t *aggregates; /* of a prolongator: for each column of A, numbered as its own columns */

    int64_t *diag_start; /* these two are borrowed from the cycle's copy */
    weft_matrix *offdiag;
} wf_amg_part;

/* Not collective. Gives the matrix a part, whose ghosts are those of `indices` that other ranks
 * own. They may repeat, and have any order, which is lost. */
weft_status wf_amg_part_start(const wf_amg *amg, wf_amg_matrix *matrix, const wf_amg_layout *rows,
                              const wf_amg_layout *cols, int64_t *indices, int64_t count);
void wf_amg_part_drop_values(const wf_amg *amg, wf_amg_matrix *matrix);
void wf_amg_part_free(const wf_amg *amg, wf_amg_part *part);

/* Replaces an array that has an element for each own column by a copy that has the ghosts' too. It
 * does nothing in one process, or for NULL. */
weft_status wf_amg_add_ghosts(const wf_amg *amg, const wf_amg_matrix *matrix, wf_scratch *scratch,
                              const void **array, size_t size);

/* ---- algebra.c ---- */

weft_status wf_amg_transpose_parts(const wf_amg *amg, const wf_amg_matrix *a,
                                   wf_amg_matrix *result);

/* Of a transpose, the entries in the rank's own columns. Borrowed. */
wf_device_csr wf_amg_own_columns(const wf_amg_matrix *transposed);

/* Fills product->part->local, with a row of b for each column of a. */
weft_status wf_amg_fetch_factor(const wf_amg *amg, const wf_amg_matrix *a, const wf_amg_matrix *b,
                                wf_amg_matrix *product);

/* Not collective. Each row of `result` is that of `first`, if it has one, and then
 * that of `second`, with `shift` added to its columns. */
weft_status wf_amg_join_rows(const wf_amg *amg, const wf_device_csr *first,
                             const wf_device_csr *second, int64_t shift, wf_device_csr *result);

/* ---- blocks.c ---- */

/* Makes or rewrites the first level's A, from the two blocks of the user's matrix. */
weft_status wf_amg_join_blocks(const wf_amg *amg, const wf_device_csr *diag, wf_amg_level *level);

/* Makes or rewrites the cycle's copy, from the matrix's pattern with these values. */
weft_status wf_amg_split_blocks(const wf_amg *amg, wf_amg_matrix *matrix,
                                const wf_device_csr *whole);

/* ---- gather.c. All but the last also serve one process. ---- */

/* Whether the next level could be on half of this one's ranks, however large it is. */
bool wf_amg_may_gather(const wf_amg *amg, const wf_amg_level *level);

/* Shares the next level's rows out, from the aggregates that each rank has found. */
weft_status wf_amg_lay_out_next(const wf_amg *amg, wf_amg_level *level);

/* Moves the next level's modes to the ranks that have its rows. */
weft_status wf_amg_gather_modes(const wf_amg *amg, wf_amg_level *level);

/* Gives the prolongator for `a` its part, with the aggregates. */
weft_status wf_amg_number_aggregates(const wf_amg *amg, const wf_amg_level *level,
                                     const wf_amg_matrix *a, wf_amg_matrix *p);

#endif
