/* What weft_mpi fills in for the core. It is not installed, and may change in any release: the two
 * libraries are always of one version.
 *
 * No hook may wait for ever: after `fail` on any rank, those that wait for it fail on all. */
#ifndef WEFT_PRIVATE_COMMUNICATOR_H
#define WEFT_PRIVATE_COMMUNICATOR_H

#include <stdlib.h>

#include <weft/matrix.h>

/* low = low op high, word by word, where `high` comes from later ranks. */
typedef void (*weft_combiner)(const void *how, uint64_t *low, const uint64_t *high);

/* The most words that are combined at once. */
#define WEFT_ALLREDUCE_WORDS(ranks) (1024 + 2 * (ranks))

/* Items in the order of the ranks that they come from or go to. */
typedef struct wf_rank_items {
    void *items;
    int64_t *starts; /* for each rank, and then the count of all */
} wf_rank_items;

static inline void wf_rank_items_free(wf_rank_items *list) {
    free(list->items);
    free(list->starts);
    *list = (wf_rank_items){0};
}

typedef struct weft_communicator {
    size_t size;
    int32_t rank, ranks;
    int32_t node_ranks; /* those that share this one's host memory */
    void *state;

    /* Leaves on every rank the same combination of all ranks' words. `key` is the same on ranks
     * that are making the same call. */
    weft_status (*combine)(void *state, uint64_t key, uint64_t *words, int count,
                           weft_combiner combiner, const void *how);

    /* Carries the thread's last failure to the other ranks, and keeps it. Does not wait. */
    void (*fail)(void *state);

    /* In weft_close, after the context's work has ended; and when its last reference goes. */
    void (*close)(void *state);
    void (*release)(void *state);

    /* Starts a halo's messages from its boundary buffer to its ghost buffer, or in reverse.
     * `finish` waits for them, and does nothing the second time. */
    weft_status (*start)(void *route, bool reverse);
    weft_status (*finish)(void *route);
    void (*release_route)(void *route);

    /* Gives each rank the items that all have for it. Frees `out`, also after a failure; an array
     * of it that is NULL stands for a lack of memory. Free `in` in any case. */
    weft_status (*exchange)(void *state, wf_rank_items out, size_t size, wf_rank_items *in);

    /* The same where each rank knows what comes to it, so that only neighbours wait for each other.
     * The starts are as in wf_rank_items. With `frees`, it frees `out`, also after a failure.
     * Otherwise that is memory of the context, which after a failure must be left to go with it. */
    weft_status (*swap)(void *state, void *out, bool frees, const int64_t *out_starts, size_t size,
                        void *in, const int64_t *in_starts);

    /* weft_mpi_space, weft_mpi_halo and weft_mpi_matrix, for the preconditioners. */
    weft_space *(*make_space)(weft_context *context, int64_t length, int64_t count);
    weft_halo *(*make_halo)(weft_space *space, weft_type type, int64_t count,
                            const int64_t *indices);
    weft_matrix *(*make_matrix)(weft_space *rows, weft_space *cols, const weft_arrays *arrays,
                                const weft_matrix_options *options);
} weft_communicator;

/* Makes the context one rank of the communicator, for good. After a failure, `state` is still the
 * caller's.
 */
WEFT_API weft_status weft_communicator_attach(weft_context *context, const weft_communicator *comm);

/* The context's communicator, valid as long as the context. A failure when it has none. */
WEFT_API const weft_communicator *weft_communicator_of(weft_context *context);

/* `key` is the same on all ranks, and for all spaces with this split. */
WEFT_API weft_space *weft_space_create(weft_context *context, int64_t length, int64_t first,
                                       int64_t count, uint64_t key);

typedef struct weft_halo_parts {
    size_t size;
    weft_space *space;
    weft_type type;
    int64_t ghost_count;
    int32_t reader_count;         /* the ranks that have ghosts of this one's elements */
    const int64_t *reader_starts; /* reader_count + 1 places in `boundary` */
    const int32_t *boundary;      /* for each reader, the distinct elements of this rank's part */
    void *boundary_buffer, *ghost_buffer; /* the route's memory, with an element for each */
    bool staged;                          /* the buffers are pinned memory, not device memory */
    void *route;
    bool copies_only; /* with `staged`: no kernel is to be given a buffer */
} weft_halo_parts;

/* Copies the arrays. Takes the route over, also when it fails. */
WEFT_API weft_halo *weft_halo_create(const weft_halo_parts *parts);

/* A multiple of the lanes of any device, and of the small dense blocks that layouts look for. */
enum { WEFT_OFFDIAG_ROWS = 96 };

typedef struct weft_split_parts {
    size_t size;
    weft_space *rows, *cols;
    weft_halo *halo;       /* the columns of other ranks that this one's rows name */
    const int64_t *ghosts; /* and their indices */

    /* The off-diagonal block, with the entries in those columns, or NULL for none. Its rows are
     * those of `blocks`: the rising numbers of the runs of WEFT_OFFDIAG_ROWS rows that have such
     * entries. */
    weft_matrix *offdiag;
    const int32_t *blocks;
    int64_t entries, slots, bytes; /* of both matrices, over all ranks */

    /* For updates, else NULL. The ghosts of `values_halo` are the values that other ranks give for
     * this one's rows. The sources are the places of each matrix's values, among this rank's
     * followed by those ghosts. */
    weft_halo *values_halo;
    weft_vec *diag_sources, *offdiag_sources;
    weft_type given_type;
} weft_split_parts;

/* Makes a new matrix, with this rank's rows and its own columns, the diagonal block of a
 * distributed one. Retains the spaces. Takes the halos, `offdiag` and the sources over, also when
 * it fails. */
WEFT_API weft_status weft_matrix_split(weft_matrix *diag, const weft_split_parts *parts);

/* A complex matrix from two new ones with the same pattern, which it takes over, also when it
 * fails. Updates from the host take `given_type`. */
WEFT_API weft_matrix *weft_matrix_join(weft_matrix *real, weft_matrix *imaginary,
                                       weft_type given_type);

#endif
