/* A matrix as it is handed to the library: S = R A C, scaled so that no entry is much above 1. */
#ifndef WEFT_PRECOND_DIRECT_SYSTEM_H
#define WEFT_PRECOND_DIRECT_SYSTEM_H

#include "precond/direct/library.h"
#include "precond/host_matrix.h"

typedef struct wf_scaled_system {
    wf_triplets triplets;
    double *row_scale, *col_scale;

    /* Each diagonal entry is about the largest of its row and column, so a matching would find
     * neither better pivots nor a better scaling. */
    bool has_strong_diagonal;
    bool needs_matching; /* pivoting within the fronts would not do */
    bool is_shuffled;    /* and that at any scale: many rows have no entry with a mirror */
    bool has_dense_rows; /* or columns */
} wf_scaled_system;

/* Fills a zeroed system. Free it also after a failure. */
weft_status wf_scaled_system_read(wf_scaled_system *system, const wf_host_matrix *host);
void wf_scaled_system_free(wf_scaled_system *system);

#endif
