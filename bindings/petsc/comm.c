/* One context for all objects on a communicator. It is an attribute of that communicator, so it
 * outlives a KSP that a program makes anew at each step. */
#include <stdlib.h>

#include "plugin.h"

static int attribute = MPI_KEYVAL_INVALID;

/* Those that are attributes, oldest first. That order is the same on all ranks that share two. */
static wf_comm *attached;

void wf_comm_release(wf_comm **comm) {
    if (*comm && --(*comm)->owners == 0) {
        weft_close((*comm)->context);
        free(*comm);
    }
    *comm = NULL;
}

static int detach(MPI_Comm communicator, int key, void *value, void *unused) {
    (void)communicator, (void)key, (void)unused;
    wf_comm *comm = value, **link = &attached;
    while (*link != comm)
        link = &(*link)->next;
    *link = comm->next;
    wf_comm_release(&comm);
    return MPI_SUCCESS;
}

/* Objects that the program never destroyed must not keep a context open past MPI_Finalize. */
static PetscErrorCode close_all(void) {
    while (attached) {
        weft_close(attached->context);
        attached->context = NULL;
        PetscCallMPI(MPI_Comm_delete_attr(attached->comm, attribute));
    }
    PetscCallMPI(MPI_Comm_free_keyval(&attribute));
    return PETSC_SUCCESS;
}

/* A plain context has what a distributed one lacks: precompiled kernels, and factors for small
 * systems. */
static weft_context *open_context(MPI_Comm communicator, int ranks) {
    int all_ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &all_ranks);
    /* weft divides the cores among the ranks that it sees, and here others need them too. */
    if (ranks < all_ranks)
        setenv("WEFT_THREADS", "1", 0);
    return ranks > 1 ? weft_mpi_open(communicator, "auto") : weft_open("auto");
}

static PetscErrorCode attach(MPI_Comm communicator, wf_comm **made) {
    int ranks = 0;
    PetscCallMPI(MPI_Comm_size(communicator, &ranks));
    weft_context *context = open_context(communicator, ranks);
    PetscCheck(context, communicator, PETSC_ERR_LIB, "weft: %s", weft_error());
    wf_comm **link = &attached;
    while (*link)
        link = &(*link)->next;
    *made = *link = malloc(sizeof **made);
    PetscCheck(*made, PETSC_COMM_SELF, PETSC_ERR_MEM, "weft: out of host memory");
    **made = (wf_comm){communicator, context, .is_distributed = ranks > 1, .owners = 1};
    PetscCallMPI(MPI_Comm_set_attr(communicator, attribute, *made));
    return PETSC_SUCCESS;
}

PetscErrorCode wf_comm_take(PetscObject object, wf_comm **comm) {
    if (attribute == MPI_KEYVAL_INVALID) {
        PetscCallMPI(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, detach, &attribute, NULL));
        PetscCall(PetscRegisterFinalize(close_all));
    }
    int found = 0;
    PetscCallMPI(MPI_Comm_get_attr(PetscObjectComm(object), attribute, comm, &found));
    if (!found)
        PetscCall(attach(PetscObjectComm(object), comm));
    (*comm)->owners++;
    return PETSC_SUCCESS;
}

/* Over ranks a failure ends the context's use, though a program may handle the error and go on. */
bool wf_comm_succeeds(wf_comm *comm, weft_status status) {
    if (!comm->is_distributed)
        return status == WEFT_OK;
    if (weft_mpi_agree(comm->context, status) == WEFT_OK)
        return true;
    if (!comm->has_failed) {
        comm->has_failed = true;
        MPI_Comm_delete_attr(comm->comm, attribute);
    }
    return false;
}

PetscErrorCode wf_comm_check(wf_comm *comm, weft_status status) {
    PetscCheck(wf_comm_succeeds(comm, status), comm->comm,
               weft_error_status() == WEFT_UNSUPPORTED ? PETSC_ERR_SUP : PETSC_ERR_LIB, "weft: %s",
               weft_error());
    return PETSC_SUCCESS;
}
