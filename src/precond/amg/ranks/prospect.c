/* Whether multigrid is safe to try on a distributed matrix. A set-up that fails on one rank ends
 * the use of all, so there is no going back to Jacobi after it. */
#include "base/status.h"
#include "precond/precond.h"
#include "sparse/distributed/split.h"
#include "sparse/matrix.h"

/* The set-up's peak for each entry of a symmetric matrix. One in a ghost's column
 * takes more: it brings a row of P, and terms of other ranks' coarse rows. */
static const double OWN_BYTES = 160, GHOST_BYTES = 800;

/* With a larger share of its entries in those columns, a rank's rows are hardly tied together. */
static const double MOST_GHOST_SHARE = 0.4;

weft_status wf_amg_find_obstacle(weft_matrix *matrix, bool is_symmetric, const char **obstacle) {
    const weft_split_parts *parts = wf_split_parts(matrix->split);
    const weft_communicator *comm = weft_communicator_of(matrix->context);
    double own = (double)matrix->forward.entries;
    double ghost = parts->offdiag ? (double)parts->offdiag->forward.entries : 0;
    double needed = (is_symmetric ? 1 : 2) * (OWN_BYTES * own + GHOST_BYTES * ghost);
    if (weft_context_device(matrix->context)->device_class != WEFT_SIMT)
        needed *= comm->node_ranks;
    uint64_t available = 0;
    WF_TRY(weft_memory_available(matrix->context, &available));
    double spare = 0, most_ghost = 0;
    WF_TRY(weft_space_range(parts->rows, (double)available - needed, &spare, NULL));
    WF_TRY(weft_space_range(parts->rows, ghost, NULL, &most_ghost));
    bool is_scattered = most_ghost * comm->ranks > MOST_GHOST_SHARE * (double)parts->entries;
    *obstacle = is_scattered ? "since too many entries lie between ranks for multigrid"
                : spare < 0  ? "since a rank has too little memory for multigrid"
                             : NULL;
    return WEFT_OK;
}
