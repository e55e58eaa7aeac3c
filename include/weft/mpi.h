/* Vectors and matrices that are distributed over the ranks of an MPI communicator. These calls are
 * in the library weft_mpi; weft/space.h says how the other calls treat what they make. See
 * docs/mpi.md.
 *
 * Every call here is collective, and is made on the thread that opened the context.
 *
 * A failure on one rank is final for the context on all. That rank tells the others and returns at
 * once. Each of them gets the status, and the message after "rank N: ", from a call that waits for
 * another rank, at the latest from weft_mpi_agree. Ranks that make different collective calls fail
 * in the same way, with WEFT_INVALID. */
#ifndef WEFT_MPI_H
#define WEFT_MPI_H

#include <mpi.h>

#include <weft/weft.h>

/* weft_open on each rank, after MPI_Init_thread with MPI_THREAD_FUNNELED or more. Ranks on a node
 * take its devices in turn, unless `device` has an index or options. Those that may run on the same
 * cores share them out, which binds the calling thread until the context closes.
 *
 * weft uses a duplicate of the communicator. weft_close is collective for this context, also after
 * a failure, and comes before MPI_Finalize. */
WEFT_API weft_context *weft_mpi_open(MPI_Comm communicator, const char *device);

/* The same for a communicator of Fortran's. */
WEFT_API weft_context *weft_mpi_open_fortran(MPI_Fint communicator, const char *device);

/* Starts this rank's pending work and waits for it. Gives WEFT_OK on every rank, if `status` is
 * that on all and nothing has failed, or else on none. Another `status` goes with the thread's last
 * message. */
WEFT_API weft_status weft_mpi_agree(weft_context *context, weft_status status);

/* For a length or a count that weft is to work out. */
enum { WEFT_MPI_DECIDE = -1 };

/* Splits `length` elements into ranges in the order of the ranks, with `count` on this one. Ranks
 * that leave their count to weft get even shares of the rest. If every rank gives its count,
 * `length` may be WEFT_MPI_DECIDE. */
WEFT_API weft_space *weft_mpi_space(weft_context *context, int64_t length, int64_t count);

/* A halo for vectors of `type` in `space`. This rank's ghosts are the elements with these `count`
 * indices, which count over all ranks from 0 and rise strictly. */
WEFT_API weft_halo *weft_mpi_halo(weft_space *space, weft_type type, int64_t count,
                                  const int64_t *indices);

/* A matrix whose products take x in `cols` and give a vector in `rows`. It is the sum of the
 * entries that all ranks give, with indices that count over all ranks:
 *   WEFT_COO   in any rows; arrays->rows and arrays->cols are the lengths of the spaces
 *   WEFT_CSR   in this rank's rows, of which arrays->rows is the count
 *
 * WEFT_MAX_DIMENSION limits only a rank's own rows, its own columns and its ghosts. The type,
 * whether it is complex, and `values_change`, which updates need, are the same on all ranks. An
 * update takes a value for each entry that this rank gave. */
WEFT_API weft_matrix *weft_mpi_matrix(weft_space *rows, weft_space *cols, const weft_arrays *arrays,
                                      const weft_matrix_options *options);

/* The matrix that weft_csr_load_parts gives, with its rows balanced by entries. Rank 0 alone opens
 * a file, and passes it on piece by piece. weft_matrix_describe gives the spaces. */
WEFT_API weft_matrix *weft_mpi_matrix_load(weft_context *context, const char *source,
                                           const weft_matrix_options *options);

/* weft_read and weft_write for the whole of a distributed vector, with the elements on rank `root`.
 * The other ranks' `host` is not used. */
WEFT_API weft_status weft_mpi_read(weft_vec *vector, int root, void *host);
WEFT_API weft_status weft_mpi_write(weft_vec *vector, int root, const void *host);

/* What this rank has sent since the context was opened. This call is not collective. */
typedef struct weft_mpi_counters {
    size_t size;
    uint64_t all_reduces;
    uint64_t halo_messages, halo_bytes;
    bool staged; /* halos pass through pinned memory, since MPI cannot take the device's */
} weft_mpi_counters;

/* Fills `counters`. Set counters->size first. */
WEFT_API weft_status weft_mpi_context_counters(weft_context *context, weft_mpi_counters *counters);

#endif
