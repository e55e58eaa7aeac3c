/* Where weft's side has its system: in one_process.c, or in over_ranks.c. */
#ifndef WEFT_BENCH_MULTIGRID_PLACEMENT_H
#define WEFT_BENCH_MULTIGRID_PLACEMENT_H

#include "systems/systems.h"

typedef struct placement {
    weft_context *context;
    int rank, ranks;
    int64_t first, count; /* this rank's rows */
    bool values_change;
    weft_arrays arrays; /* of those */
    weft_space *space;
    weft_vec *held[3]; /* what the arrays lie in */
    int64_t *row_start;
} placement;

/* Opens the device, and makes the system. Close it after a failure too. */
weft_status placement_open(placement *p, const char *device, linear_system *system,
                           const char *name);
void placement_close(placement *p);

/* Over ranks, only a matrix that was made for it takes new values. */
weft_matrix *placement_matrix(const placement *p);

/* `all` has an element for each row of the system, on every rank. */
weft_vec *placement_vector(const placement *p, const double *all);
weft_status placement_read(const placement *p, weft_vec *vector, double *all);

/* The time once every rank has come here. */
double placement_seconds(void);

#endif
