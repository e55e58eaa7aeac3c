/* The direct method: a sparse factorisation on the host, as an operator. */
#ifndef WEFT_PRECOND_DIRECT_DIRECT_H
#define WEFT_PRECOND_DIRECT_DIRECT_H

#include "base/text.h"
#include "precond/direct/cudss.h"
#include "precond/direct/substitution.h"
#include "precond/direct/system.h"
#include "precond/precond.h"
#include "private/communicator.h"

struct wf_direct {
    weft_matrix *matrix;
    weft_context *context;
    weft_type type;
    int parts;                        /* as in wf_triplets */
    int64_t rows;                     /* of the factors, which over ranks only the first has */
    int64_t own_rows;                 /* of a vector */
    const wf_direct_library *library; /* that of the module, or wf_substitution */

    wf_scaled_system system;
    uint64_t system_updates; /* the matrix's count, when `system` was read */
    wf_factors factors;
    bool wants_inertia; /* which only the module tells */
    bool is_analysed;
    bool is_analysis_new;   /* it has seen the present values, and has not been used yet */
    int64_t analyses;       /* so far */
    int64_t nulls_verified; /* the null pivots that were found when it was new */

    wf_cudss *on_gpu;    /* the factors, if cuDSS has them; `factors` is then only the analysis */
    bool has_gpu_failed; /* since that analysis */

    const weft_communicator *comm; /* NULL unless the matrix is distributed */
    wf_host_matrix gathered;       /* until `system` has been read from it */
    uint64_t gathered_updates;
    bool has_gathered;

    int columns;
    double *vector; /* room for b and x, each of `columns` */
    wf_text explanation;
};

/* Each brings `system` up to date, and leaves an analysis that still holds. */
weft_status wf_direct_ensure_analysis(wf_direct *self);
weft_status wf_direct_factor(wf_direct *self);
void wf_direct_drop_analysis(wf_direct *self);

/* Whether cuDSS is there, and by the analysis would be sooner. */
bool wf_direct_suits_gpu(const wf_direct *self);

/* The failure that a verdict stands for. */
weft_status wf_direct_status(const wf_direct *self, wf_verdict verdict);

/* For `rows` rows of so many columns, by factors that are up to date. */
weft_status wf_direct_solve(wf_direct *self, double *b_then_x, int columns);

/* ---- ranks.c. All but the first are collective. ---- */

weft_status wf_direct_join_ranks(wf_direct *self, const weft_matrix_info *info);

/* Comes before any analysis or factorisation. In one process it does nothing. */
weft_status wf_direct_gather_matrix(wf_direct *self);

/* wf_direct_solve for each rank's own rows. */
weft_status wf_direct_solve_over_ranks(wf_direct *self, double *b_then_x, int columns);

/* Gives any other ranks the first one's numbers. */
weft_status wf_direct_tell_ranks(const wf_direct *self, double *numbers, int count);

#endif
