/* What multigrid and schur share of the user's hints: checked copies, and the null space. */
#ifndef WEFT_PRECOND_HINTS_H
#define WEFT_PRECOND_HINTS_H

#include <weft/linop.h>

enum { WF_MOST_HINTED_VECTORS = 16 };

/* Those of the preconditioner's matrix. */
typedef struct wf_hinted_rows {
    weft_context *context;
    weft_type type;
    int64_t count, length; /* this rank's, and those of all */
    weft_space *space;     /* NULL in one process */
} wf_hinted_rows;

/* The vectors that a preconditioner keeps out of its input and its output. Its levels magnify a
 * null vector, so the little of one that rounding leaves in b would else keep the residual far
 * above it. That part goes round them with a small gain, by which a solver still meets the null
 * vector where b is inconsistent. */
typedef struct wf_null_space {
    wf_hinted_rows rows;
    int count;                                       /* of the given vectors */
    weft_vec *vectors[WF_MOST_HINTED_VECTORS];       /* orthonormal */
    bool is_constant;                                /* it is that alone, and none was given */
    weft_vec *gain, *shares[WF_MOST_HINTED_VECTORS]; /* scalars */
} wf_null_space;

/* ---- hints.c ---- */

/* Refuses what is no stored vector of the matrix's context. */
weft_status wf_check_hint(const wf_hinted_rows *rows, weft_vec *given, const char *name);

/* Collective. Fills a zeroed `own` with all but the fields, where its vectors are plain copies in
 * the matrix's type, and counts those of near_nullspace. Fills a zeroed `null` from its nullspace.
 * Call wf_drop_hints also after a failure. */
weft_status wf_take_hints(const wf_hinted_rows *rows, const weft_hints *given, weft_hints *own,
                          int *near_count, wf_null_space *null);
void wf_drop_hints(weft_hints *own, wf_null_space *null);

/* Collective. Refuses a number in which the ranks differ. If it `is_told` by the rows, a rank that
 * has none takes that of the others. */
weft_status wf_agree_on_hint(const wf_hinted_rows *rows, int *number, bool is_told,
                             const char *name);

/* ---- null_space.c. All but the last are collective. ---- */

/* Makes `count` plain vectors, which lie one after another in `all`, orthonormal in their place. */
weft_status wf_null_space_take(wf_null_space *null, weft_vec *all, int count);

/* Sets the gain, and clears the shares. */
weft_status wf_null_space_weigh(wf_null_space *null, double gain);

/* to = from, less its part in the null space, which goes to `shares`: the null space's own, or rows
 * for a block. */
weft_status wf_null_space_set_aside(const wf_null_space *null, weft_vec *const *shares,
                                    weft_vec *from, weft_vec *to);

/* Replaces the vector's part in the null space with that one, times the gain. */
weft_status wf_null_space_put_back(const wf_null_space *null, weft_vec *const *shares,
                                   weft_vec *vector);

static inline int wf_null_space_dimension(const wf_null_space *null) {
    return null->is_constant ? 1 : null->count;
}

#endif
