/* Giving each rank's context its communicator. */
#include "base/fpenv.h"
#include "base/sized.h"
#include "mpi/collective.h"
#include "mpi/route.h"

static void no_words(const void *how, uint64_t *low, const uint64_t *high) {
    (void)how, (void)low, (void)high;
}

/* Returns once every rank has come here, or one has failed. */
static void meet(wf_group *group, wf_key key) {
    uint64_t none = 0;
    wf_combine(group, key, &none, 0, no_words, NULL);
}

/* A meeting alone could end well on one rank, whose next failure then ends it on another. */
static weft_status agree(wf_group *group, weft_status status) {
    wf_group_result(group, status);
    meet(group, WF_AGREE_KEY);
    return wf_group_agree(group);
}

static weft_status combine(void *group, uint64_t key, uint64_t *words, int count,
                           weft_combiner combiner, const void *how) {
    return wf_combine(group, key, words, count, combiner, how);
}

static weft_status exchange(void *group, wf_rank_items out, size_t size, wf_rank_items *in) {
    return wf_exchange(group, out, size, in);
}

static weft_status swap(void *group, void *out, bool frees, const int64_t *out_starts, size_t size,
                        void *in, const int64_t *in_starts) {
    return wf_swap(group, out, frees, out_starts, size, in, in_starts);
}

static void fail(void *group) {
    wf_group_fail(group);
}

/* The meeting fails a rank that waits for some other call. */
static void close_group(void *state) {
    wf_group *group = state;
    meet(group, WF_CLOSE_KEY);
    wf_group_close(group);
    wf_cuda_scope_close(&group->cuda);
    wf_share_give_back(&group->share);
}

static void release(void *group) {
    wf_group_destroy(group);
}

static weft_status join(wf_group *group, const char *device) {
    if (!(group->context = wf_share_open(&group->share, device)))
        return weft_error_status();
    group->counters.staged = !wf_mpi_takes_memory(weft_context_device(group->context));
    if (!group->counters.staged)
        WF_TRY(wf_cuda_scope_open(&group->cuda, group->context));
    weft_communicator hooks = {WEFT_INIT(weft_communicator),
                               .rank = group->rank,
                               .ranks = group->ranks,
                               .node_ranks = group->share.ranks,
                               .state = group,
                               .combine = combine,
                               .fail = fail,
                               .close = close_group,
                               .release = release,
                               .start = wf_route_start,
                               .finish = wf_route_finish,
                               .release_route = wf_route_release,
                               .exchange = exchange,
                               .swap = swap,
                               .make_space = weft_mpi_space,
                               .make_halo = weft_mpi_halo,
                               .make_matrix = weft_mpi_matrix};
    weft_status status = weft_communicator_attach(group->context, &hooks);
    if (status != WEFT_OK)
        wf_cuda_scope_close(&group->cuda); /* the context goes before the group then */
    return status;
}

static bool mpi_is_running(void) {
    int begun = 0, ended = 0;
    MPI_Initialized(&begun);
    MPI_Finalized(&ended);
    return begun && !ended;
}

static weft_status check_mpi(MPI_Comm communicator) {
    int inter = 0;
    if (!mpi_is_running())
        return weft_fail(WEFT_INVALID, "weft_mpi_open must come between MPI_Init and MPI_Finalize");
    if (communicator == MPI_COMM_NULL || MPI_Comm_test_inter(communicator, &inter) != MPI_SUCCESS ||
        inter)
        return weft_fail(WEFT_INVALID, "weft_mpi_open needs an intracommunicator");
    return WEFT_OK;
}

/* On every rank or on none. Until there is a group, MPI's errors are the caller's to handle. */
static wf_group *create_group(MPI_Comm communicator) {
    MPI_Comm comm;
    if (MPI_Comm_dup(communicator, &comm) != MPI_SUCCESS) {
        weft_fail(WEFT_IO_ERROR, "MPI cannot duplicate the communicator");
        return NULL;
    }
    wf_group *group = wf_group_create(comm);
    int made = group != NULL;
    MPI_Allreduce(MPI_IN_PLACE, &made, 1, MPI_INT, MPI_MIN, comm);
    if (made && group) {
        wf_share_cores(comm, &group->share);
        wf_group_start(group);
        return group;
    }
    if (group)
        wf_group_destroy(group);
    MPI_Comm_free(&comm);
    weft_fail(WEFT_NO_MEMORY, "a rank is out of host memory");
    return NULL;
}

weft_context *weft_mpi_open(MPI_Comm communicator, const char *device) {
    WF_DEFAULT_FPENV;
    wf_group *group = check_mpi(communicator) == WEFT_OK ? create_group(communicator) : NULL;
    if (!group)
        return NULL;
    weft_status joined = join(group, device);
    if (agree(group, joined) == WEFT_OK)
        return group->context;
    weft_close(group->context);
    if (joined != WEFT_OK) {
        close_group(group);
        wf_group_destroy(group);
    }
    return NULL;
}

/* MPI_Comm_f2c may abort when MPI is not running. */
weft_context *weft_mpi_open_fortran(MPI_Fint communicator, const char *device) {
    return weft_mpi_open(mpi_is_running() ? MPI_Comm_f2c(communicator) : MPI_COMM_NULL, device);
}

weft_status weft_mpi_agree(weft_context *context, weft_status status) {
    wf_group *group = wf_group_of(context);
    if (!group)
        return weft_error_status();
    if (status != WEFT_OK && status != weft_error_status())
        weft_fail(status, "%s", weft_status_name(status));
    if (status == WEFT_OK && (status = weft_flush(context)) == WEFT_OK)
        status = weft_synchronize(context);
    return agree(group, status);
}

weft_status weft_mpi_context_counters(weft_context *context, weft_mpi_counters *counters) {
    const wf_group *group = wf_group_of(context);
    if (!group)
        return weft_error_status();
    return wf_sized_write(counters, &group->counters, sizeof group->counters, "weft_mpi_counters");
}
