/* Multigrid over ranks. A rank holds its rows of each matrix as one CSR matrix, whose columns are
 * its own and then its ghosts. So the kernels, the sparse products and the cycle's matrices of one
 * process serve it too. The host handles only what crosses between ranks.
 *
 * Fine rows stay where they are. A rank transposes just its own rows of P, and so gets *terms* of
 * the coarse rows that those name, whoever owns them: in the Galerkin product, and in each
 * restriction. A distributed matrix of ones then adds each row's terms up at its owner.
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

/* From each rank's count. Free it also after a failure. */
weft_status wf_amg_lay_out(const wf_amg *amg, int64_t count, wf_amg_layout *layout);
void wf_amg_layout_free(wf_amg_layout *layout);

/* `all` has `width` numbers for each row. Ranks that have rows get those of the others. */
weft_status wf_amg_share(const wf_amg *amg, const wf_amg_layout *rows, double *all, int64_t width);

/* Not collective. Each waits. The first makes an array in *slot, and the second one to be freed. */
weft_status wf_amg_upload(const wf_amg *amg, void *slot, const void *host, int64_t count,
                          size_t size);
weft_status wf_amg_upload_to(const wf_amg *amg, void *device, const void *host, size_t bytes);
void *wf_amg_download(const wf_amg *amg, const void *device, int64_t count, size_t size);

/* The elements of a device array that go to each rank, and how many come from each. */
typedef struct wf_amg_route {
    int64_t *starts, *arrivals; /* a start for each rank, and then the count of all */
    int64_t *places;            /* on the device */
} wf_amg_route;

/* By which this rank gets the elements with these rising indices. Free it also after a failure. */
weft_status wf_amg_route_to(const wf_amg *amg, const wf_amg_layout *layout, const int64_t *indices,
                            int64_t count, wf_amg_route *route);
void wf_amg_route_free(const wf_amg *amg, wf_amg_route *route);

/* Not collective. The route's elements on the host, to be freed: those of `from`, or those that
 * have been `picked` into a device array, which it frees. Here and below, NULL passes a failure on.
 */
void *wf_amg_pick(const wf_amg *amg, const wf_amg_route *route, const void *from, size_t size);
void *wf_amg_take_out(const wf_amg *amg, const wf_amg_route *route, void *picked, size_t size);

/* Sends such items, and frees them. Gives those that arrive, to be freed. */
void *wf_amg_send(const wf_amg *amg, const wf_amg_route *route, void *items, size_t size);

/* The same two ways, from the device to the device. */
weft_status wf_amg_pass(const wf_amg *amg, const wf_amg_route *route, void *picked, size_t size,
                        void *to);
weft_status wf_amg_carry(const wf_amg *amg, const wf_amg_route *route, const void *from,
                         size_t size, void *to);

/* to = `count` elements from index `first` of the array that each rank has its run of in `from`. */
weft_status wf_amg_fetch_run(const wf_amg *amg, const wf_amg_layout *layout, int64_t first,
                             int64_t count, const void *from, size_t size, void *to);

/* ---- part.c ---- */

static inline int64_t wf_amg_global(const wf_amg_numbering *numbering, int64_t local) {
    const wf_amg_layout *own = numbering->layout;
    return local < own->count ? own->first + local : numbering->ghosts[local - own->count];
}

static inline int64_t wf_amg_extent(const wf_amg_numbering *numbering) {
    return numbering->layout->count + numbering->ghost_count;
}

/* The reverse, for many indices. A negative one gives -1. */
void wf_amg_localise(const wf_amg_numbering *numbering, const int64_t *global, int64_t count,
                     int32_t *local);

/* Not collective. Its ghosts are those of `indices` that other ranks own. They may repeat, have any
 * order, and be negative for none. Free the ghosts also after a failure. */
weft_status wf_amg_number(const wf_amg_layout *layout, const int64_t *indices, int64_t count,
                          wf_amg_numbering *numbering);

/* Not collective. Fails where 32 bits cannot count them. */
weft_status wf_amg_check_extent(const wf_amg_numbering *numbering);

/* What a matrix has beyond its arrays, as one rank's part of a distributed one. */
typedef struct wf_amg_part {
    wf_amg_numbering cols;
    wf_amg_layout own_layout; /* of the columns, where no level has that */
    wf_amg_route ghost_route; /* made at its first use */

    /* The plan of a product: its right factor with the rows that other ranks send, and the way
     * that their entries take. The places of that route are where each row starts among them. */
    wf_device_csr factor;
    wf_amg_route entry_route;

    int32_t *aggregates; /* of a prolongator: for each column of A, numbered as its own columns */

    struct wf_amg_operand *operands; /* of the cycle's copy; NULL where that needs none */
} wf_amg_part;

/* Not collective. Gives the matrix a part, if it has none. NULL after a failure. */
wf_amg_part *wf_amg_part_of(wf_amg_matrix *matrix);

void wf_amg_part_drop_plan(const wf_amg *amg, wf_amg_part *part);
void wf_amg_part_free(const wf_amg *amg, wf_amg_part *part);

/* Borrowed; NULL after a failure. */
const wf_amg_route *wf_amg_ghost_route(const wf_amg *amg, wf_amg_part *part);

/* These do nothing with no part, or for NULL. The first fills the ghosts' elements in an array that
 * has one for each column. The second replaces an array that has only the own by such a copy. */
weft_status wf_amg_fill_ghosts(const wf_amg *amg, wf_amg_part *part, void *array, size_t size);
weft_status wf_amg_add_ghosts(const wf_amg *amg, wf_amg_part *part, wf_scratch *scratch,
                              const void **array, size_t size);

/* ---- factor.c ---- */

/* Gives the product its part, with the factor: a row of b for each column of a, though only the
 * first `named` of its own have entries. */
weft_status wf_amg_fetch_factor(const wf_amg *amg, wf_amg_part *a, int64_t named,
                                const wf_device_csr *b, const wf_amg_numbering *b_cols,
                                wf_amg_matrix *product);

/* ---- algebra.c ---- */

/* Adds up sum->terms, whose rows and columns have these numberings. */
weft_status wf_amg_add_terms(const wf_amg *amg, wf_amg_summation *sum, const wf_amg_numbering *rows,
                             const wf_amg_numbering *cols, wf_amg_matrix *result);

/* a + b. In one process too. */
weft_status wf_amg_add(const wf_amg *amg, const wf_amg_matrix *a, const wf_amg_matrix *b,
                       wf_amg_matrix *result);

/* Not collective. Makes or rewrites the first level's A, from the user's matrix's two blocks. */
weft_status wf_amg_join_blocks(const wf_amg *amg, const wf_device_csr *diag, wf_amg_level *level);

/* ---- first.c ---- */

/* Gives the first level's G its off-diagonal block, or rewrites that. `scale` has the ghosts'. */
weft_status wf_amg_narrow_ghost_block(const wf_amg *amg, weft_matrix *g, const void *scale);

/* ---- operand.c; hierarchy.h has wf_amg_with_ghosts ---- */

/* For a matrix that has just got its copy for the cycle, which multiplies vectors of this type. */
weft_status wf_amg_start_operands(const wf_amg *amg, wf_amg_part *part, weft_type type);
void wf_amg_operands_free(struct wf_amg_operand *operands);

/* ---- labels.c: aggregates that cross ranks. A label is as in aggregate.kernel. ---- */

/* An aggregate whose root another rank has is labelled as if one of its ghosts here was that. */
typedef struct wf_amg_labels {
    wf_amg_part *part;   /* of the graph */
    uint32_t *of_ghosts; /* so far */
    int64_t *roots;      /* for which each ghost stands, counted over all ranks */
    int32_t *slots;      /* a hash table of the ghosts that label an aggregate, by their roots */
    int slot_bits;
} wf_amg_labels;

/* Gives the ghosts their owners' labels. A label that a vertex has got never changes. */
weft_status wf_amg_share_labels(const wf_amg *amg, wf_amg_labels *state, uint32_t *labels);

/* From the `numbers` of the own roots, fills level->known, and the numbers of the ghosts. */
weft_status wf_amg_number_labels(const wf_amg *amg, const wf_amg_labels *state, int32_t *numbers,
                                 wf_amg_level *level);
void wf_amg_labels_free(wf_amg_labels *state);

/* Gives the graph of the level's nodes its part. For each ghost of A, `places` has its node's
 * number among the graph's ghosts times the block size, plus its component. `rows` has the column
 * at each place, or -1. */
weft_status wf_amg_number_nodes(const wf_amg *amg, const wf_amg_level *level, wf_scratch *scratch,
                                wf_amg_matrix *graph, int32_t **places, int32_t **rows);

/* ---- guests.c: rows in aggregates that other ranks have found. All serve one process too. ---- */

/* A rank's own rows, and then those of others in its aggregates. */
typedef struct wf_amg_members {
    int64_t count;
    int32_t *aggregates;
    void *modes;
    wf_amg_route route;
} wf_amg_members;

/* Free the route also after a failure. */
weft_status wf_amg_invite_guests(const wf_amg *amg, const wf_amg_level *level, wf_scratch *scratch,
                                 wf_amg_members *members);

/* Gives each row of the level the modes that it has as a member. */
weft_status wf_amg_return_guests(const wf_amg *amg, const wf_amg_level *level, wf_scratch *scratch,
                                 const wf_amg_members *members);

/* ---- gather.c. All but the last also serve one process. ---- */

/* Shares the next level's rows out, from the aggregates that each rank has found. */
weft_status wf_amg_lay_out_next(const wf_amg *amg, wf_amg_level *level);

/* Moves the next level's modes to the ranks that have its rows. */
weft_status wf_amg_gather_modes(const wf_amg *amg, wf_amg_level *level);

/* Gives the prolongator for `a` its part, with the aggregates. */
weft_status wf_amg_number_aggregates(const wf_amg *amg, const wf_amg_level *level,
                                     const wf_amg_matrix *a, wf_amg_matrix *p);

#endif
