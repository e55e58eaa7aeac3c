/* The system in the slabs that hypre's ranks have, as CSR arrays on the host. */
#include <stdlib.h>
#include <weft/mpi.h>

#include "common/race.h"
#include "multigrid/partition.h"
#include "multigrid/placement.h"

static void take_own_rows(placement *p, const weft_csr *a) {
    int64_t start = a->row_start[p->first];
    p->row_start = host_alloc((size_t)(p->count + 1) * sizeof *p->row_start);
    for (int64_t i = 0; i <= p->count; i++)
        p->row_start[i] = a->row_start[p->first + i] - start;
    p->arrays = (weft_arrays){WEFT_INIT(weft_arrays),
                              .format = WEFT_CSR,
                              .rows = p->count,
                              .cols = a->cols,
                              .entries = p->row_start[p->count],
                              .row = p->row_start,
                              .row_type = WEFT_I64,
                              .col = a->col + start,
                              .col_type = WEFT_I32,
                              .values = a->values + start,
                              .value_type = WEFT_F64};
}

weft_status placement_open(placement *p, const char *device, linear_system *system,
                           const char *name) {
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &p->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &p->ranks);
    TRY(status_of(p->context = weft_mpi_open(MPI_COMM_WORLD, device)));
    TRY(system_make(system, name));
    cut_into_slabs(system, p->ranks);
    p->first = first_row_of(system, p->rank, p->ranks);
    p->count = first_row_of(system, p->rank + 1, p->ranks) - p->first;
    take_own_rows(p, &system->a);
    return status_of(p->space = weft_mpi_space(p->context, system->a.rows, p->count));
}

void placement_close(placement *p) {
    free(p->row_start);
    weft_space_release(p->space);
    weft_close(p->context);
    MPI_Finalize();
}

weft_matrix *placement_matrix(const placement *p) {
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options),
                                   .values_change = p->values_change};
    return weft_mpi_matrix(p->space, p->space, &p->arrays, &options);
}

weft_vec *placement_vector(const placement *p, const double *all) {
    weft_vec *vector = weft_vec_zeros_in(p->space, WEFT_F64);
    weft_write(vector, all + p->first);
    return vector;
}

weft_status placement_read(const placement *p, weft_vec *vector, double *all) {
    TRY(weft_mpi_read(vector, 0, all));
    MPI_Bcast(all, (int)p->arrays.cols, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return WEFT_OK;
}

double placement_seconds(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    return seconds_now();
}
