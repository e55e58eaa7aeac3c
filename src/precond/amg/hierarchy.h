/* What the parts of algebraic multigrid share. docs/multigrid.md describes the method.
 *
 * The set-up works on plain CSR arrays in the matrix's own type, since a Galerkin product cancels
 * nearly all of its terms. The cycle gets copies in float, in variables that are scaled so that the
 * smoother is the identity: with S = diag(sqrt(weight / |diagonal|)), a level holds G = I - S A S.
 *
 * Each step has a symbolic phase and a numeric one. What the first leaves for the second is its
 * plan. Most matrices never get new values, so plans are freed until one does.
 *
 * Over ranks, the steps are the same and all are collective. Each works on the rank's own rows,
 * whose columns are its own and then its ghosts. ranks/ has what crosses between ranks. */
#ifndef WEFT_PRECOND_AMG_HIERARCHY_H
#define WEFT_PRECOND_AMG_HIERARCHY_H

#include <weft/linop.h>

#include "base/text.h"
#include "precond/hints.h"
#include "private/communicator.h"
#include "sparse/ops/operation.h"

enum {
    WF_AMG_MOST_LEVELS = 32,
    WF_AMG_MOST_MODES = WF_MOST_HINTED_VECTORS,
    WF_AMG_DENSE_ROWS = 96 /* a level of no more is inverted */
};

/* A matrix of the set-up. Its values last only while its level is being built. */
typedef struct wf_amg_matrix {
    wf_device_csr csr;
    wf_symbolic *symbolic;    /* NULL, or the plan of the operation that made it */
    weft_matrix *narrow;      /* NULL, or the cycle's copy, which then owns the pattern */
    struct wf_amg_part *part; /* NULL in one process */
} wf_amg_matrix;

/* Unknown c of node n is row n * block + c, or with a stride, row c * stride + n. */
typedef struct wf_amg_nodes {
    int32_t block, stride;
} wf_amg_nodes;

/* How rows are shared among the ranks. */
typedef struct wf_amg_layout {
    int64_t length, first, count; /* of all ranks, and this one's run */
    int64_t *starts;              /* of each rank's run, and the length; NULL in one process */
} wf_amg_layout;

/* A rank's own indices, from 0, and then its ghosts. */
typedef struct wf_amg_numbering {
    const wf_amg_layout *layout;
    int64_t ghost_count;
    int64_t *ghosts; /* rising */
} wf_amg_numbering;

/* Over ranks: this one's terms of a matrix's rows, and the matrix that adds them up. */
typedef struct wf_amg_summation {
    wf_amg_matrix terms, ones;
} wf_amg_summation;

typedef struct wf_amg_level {
    wf_amg_layout rows;
    int64_t entries; /* over all ranks */
    int spacing;     /* of the ranks that may have rows */
    wf_amg_matrix a; /* the first level borrows its arrays */
    bool borrows_values;
    wf_amg_nodes nodes;
    double weight; /* of the smoother; 0 where each row takes its own, from its 1-norm */

    /* An element for each row, while the level is being built. The scale has the diagonal's sign,
     * and is 0 for a coarse unknown that is a null vector. The mass is what the diagonal would be
     * with no cancellation. */
    void *scale, *mass;
    void *units; /* NULL, or the V by which A has become V A V */

    uint8_t *kinds;      /* of the rows, as in common.kernel */
    int32_t *aggregates; /* each row's, as `known` numbers them, or -1 */
    int64_t aggregate_count;
    wf_amg_layout found;    /* the aggregates, by the ranks that found them */
    wf_amg_numbering known; /* over ranks: this one's, and others that its rows may be in */
    void *modes; /* NULL for ones, else a row of them for each row: the tentative prolongator */
    bool is_smoothed; /* the prolongator is */

    wf_amg_matrix p, r, ap;
    wf_amg_matrix a_transposed, r_transposed; /* where A is not symmetric */
    wf_amg_summation coarse_sum, transposed_sum;

    weft_matrix *inverse;       /* of a dense last level */
    wf_amg_matrix inverse_rows; /* over ranks, this one's */
    weft_vec *b, *spare;        /* the cycle's, of this rank's rows; b becomes the solution */
} wf_amg_level;

/* What a sample of the rows shows. */
typedef struct wf_amg_survey {
    bool is_symmetric;
    bool has_flipped_signs; /* its positive off-diagonals are a Laplacian's */
    bool is_near_dominant;  /* so the 1-norms of the rows bound its spectrum well */
    bool is_unbalanced;     /* the sums of its rows have both signs, so its unknowns have units */
    bool is_by_component;   /* also on a rank with no rows, and so no stride */
    wf_amg_nodes nodes;
} wf_amg_survey;

typedef enum wf_amg_modes {
    WF_AMG_CONSTANT,
    WF_AMG_TRANSLATIONS,
    WF_AMG_RIGID_BODY,
    WF_AMG_GIVEN
} wf_amg_modes;

/* What a cycle writes: the levels' own vectors and scalars, or blocks and rows in their place. */
typedef struct wf_amg_work {
    weft_vec *b[WF_AMG_MOST_LEVELS], *spare[WF_AMG_MOST_LEVELS];
    weft_vec *residual, *unit, *null_shares[WF_AMG_MOST_MODES];
} wf_amg_work;

typedef struct wf_amg {
    weft_matrix *matrix;
    weft_context *context;
    weft_type type, cycle_type;
    int64_t rows, length; /* this rank's, and those of all */
    weft_space *space;    /* NULL in one process, as is `comm` */
    const weft_communicator *comm;

    weft_hints hints; /* its vectors are copies, in the matrix's type */
    int near_count;   /* of near_nullspace's vectors */
    wf_null_space null;

    wf_amg_survey survey;
    wf_amg_modes modes;
    int mode_count;
    int null_pivots; /* of the dense level */

    wf_amg_level levels[WF_AMG_MOST_LEVELS];
    int level_count;    /* 0 until it is built */
    int revisited;      /* 0, or the level that a cycle visits twice */
    weft_vec *residual; /* of its first visit */
    bool has_plans;
    weft_vec *scale; /* the first level's */
    weft_vec *unit;  /* by which the cycle's input is divided, to fit float */

    wf_amg_work *block_work; /* NULL, or for the last number of columns */
    bool has_dear_steps;     /* so a CPU elects its roots too, which saves some */
    struct wf_signs *signs;  /* NULL unless they are watched */

    int64_t bytes;
    wf_text explanation;
} wf_amg;

static inline weft_stream *wf_amg_stream(const wf_amg *amg) {
    return weft_current_stream(amg->context);
}

/* ---- matrices.c ---- */

/* Queues one of the EACH_KERNELs in kernels/, or on SIMD a GROUP_KERNEL, whose first argument
 * counts rows. */
weft_status wf_amg_run(const wf_amg *amg, const char *kernel, const weft_arg *args, int arg_count);
weft_status wf_amg_run_groups(const wf_amg *amg, const char *kernel, int64_t groups,
                              const weft_arg *args, int arg_count);

/* The kernels' MATRIX, and their NODES. */
#define WF_AMG_CSR(csr) WF_PATTERN_ARGS(csr), weft_arg_pointer((csr)->values)
#define WF_AMG_NODES(nodes) weft_arg_i32((nodes).block), weft_arg_i32((nodes).stride)

/* Makes a device array in *slot, unless one is there; frees one, if one is there. */
weft_status wf_amg_reserve(const wf_amg *amg, void *slot, int64_t count, size_t element_size);
void wf_amg_free(const wf_amg *amg, void *slot);

/* result = operation(a, b), where `b` may be NULL. */
weft_status wf_amg_operate(const wf_amg *amg, const wf_operation *operation, const wf_device_csr *a,
                           const wf_device_csr *b, wf_amg_matrix *result);

/* The pattern of the transpose, with room for its values, in a `result` that has no arrays. */
weft_status wf_amg_transpose_pattern(const wf_amg *amg, const wf_device_csr *a,
                                     wf_device_csr *result);

/* Of matrices that may be distributed. */
weft_status wf_amg_multiply(const wf_amg *amg, const wf_amg_matrix *a, const wf_amg_matrix *b,
                            wf_amg_matrix *result);

typedef weft_status (*wf_amg_float_writer)(const wf_amg *amg, const void *state, float *to);

/* Has `write` leave `count` floats, and gives them to `to` in the cycle's type. */
weft_status wf_amg_write_for_cycle(const wf_amg *amg, void *to, int64_t count,
                                   wf_amg_float_writer write, const void *state);

typedef struct wf_amg_narrowing {
    const wf_amg *amg;
    const char *kernel; /* of smoother.kernel */
    wf_amg_matrix *matrix;
    const void *row_scale, *col_scale;
    const wf_device_csr *p; /* for the kernel that takes it; else NULL */
} wf_amg_narrowing;

/* Makes or rewrites the cycle's copy of the matrix. */
weft_status wf_amg_narrow(wf_amg_narrowing *job);

/* These free what the next numeric phase makes again; what the next symbolic one does, with a
 * pattern that the cycle does not use; and all. */
void wf_amg_matrix_drop_values(const wf_amg *amg, wf_amg_matrix *matrix);
void wf_amg_matrix_drop_plan(const wf_amg *amg, wf_amg_matrix *matrix);
void wf_amg_matrix_free(const wf_amg *amg, wf_amg_matrix *matrix, bool is_borrowed);

/* ---- hints.c ---- */

/* Checks the hints, and copies them. Call wf_drop_hints also after a failure. */
weft_status wf_amg_take_hints(wf_amg *amg, const weft_hints *hints);

/* ---- survey.c ---- */

weft_status wf_amg_take_survey(wf_amg *amg, const wf_device_csr *a);

/* ---- balance.c ---- */

/* Finds the level's units, and changes its A and its mass to them. */
weft_status wf_amg_balance(const wf_amg *amg, wf_amg_level *level);

/* What takes the level's variables to those that it had before that. */
weft_status wf_amg_outer_scale(const wf_amg *amg, const wf_amg_level *level, wf_scratch *scratch,
                               const void **scale);

/* ---- smoother.c ---- */

/* Fills the level's scale, and the first time its kinds. */
weft_status wf_amg_weigh(const wf_amg *amg, wf_amg_level *level);

/* Makes or rewrites G. It may change the scale. */
weft_status wf_amg_make_smoother(const wf_amg *amg, wf_amg_level *level);

/* These work on the level's b. */
weft_status wf_amg_fill_noise(const wf_amg *amg, wf_amg_level *level);
weft_status wf_amg_norm_of_b(const wf_amg *amg, const wf_amg_level *level, double *norm);

/* ---- aggregate.c ---- */

/* Fills the level's aggregates, their count and their layout, and for flipped signs its modes. */
weft_status wf_amg_aggregate(const wf_amg *amg, wf_amg_level *level);

/* ---- modes.c: the vectors that A nearly maps to zero, which each level must reproduce ---- */

/* Chooses them, and fills the first level's. */
weft_status wf_amg_start_modes(wf_amg *amg);

/* Makes the level's orthonormal on each aggregate, and gives the next level its own. */
weft_status wf_amg_restrict_modes(const wf_amg *amg, wf_amg_level *level);

/* ---- transfer.c ---- */

/* From the aggregates: P and R, and the next level's A and mass. */
weft_status wf_amg_coarsen(const wf_amg *amg, wf_amg_level *level);

/* Makes or rewrites the cycle's P and R, once the next level has its scale. */
weft_status wf_amg_make_transfers(const wf_amg *amg, wf_amg_level *level);

/* Frees the pattern of the prolongator whose transpose is R, unless the cycle uses it. */
void wf_amg_drop_prolongator(const wf_amg *amg, wf_amg_level *level);

/* ---- coarsest.c ---- */

weft_status wf_amg_invert(wf_amg *amg, wf_amg_level *level);

/* ---- hierarchy.c ---- */

/* Builds the levels or, where they are there, gives them the matrix's present values. A failure
 * leaves none. */
weft_status wf_amg_build(wf_amg *amg);
void wf_amg_drop_levels(wf_amg *amg);

/* ---- nullspace.c ---- */

/* Once the levels are built: whether A is symmetric and maps the constant to zero. */
weft_status wf_amg_find_constant_null(const wf_amg *amg, bool *is_null);

/* Then gives the null space its gain. */
weft_status wf_amg_weigh_null(wf_amg *amg);

/* ---- work.c ---- */

/* Borrowed, until the next call of either. */
weft_status wf_amg_find_work(wf_amg *amg, int columns, wf_amg_work *work);
void wf_amg_drop_block_work(wf_amg *amg);

/* ---- cycle.c ---- */

weft_status wf_amg_make_vectors(const wf_amg *amg, wf_amg_level *level, weft_type type);

/* Queues a cycle from a coarse level on, for its b. */
void wf_amg_visit(const wf_amg *amg, const wf_amg_work *work, int i);

weft_status wf_amg_apply(wf_amg *amg, weft_vec *in, weft_vec *out);

/* ---- ranks/operand.c ---- */

/* What the cycle's copy of the matrix multiplies: x itself, or over ranks a copy that has the
 * ghosts' rows after the own. That is borrowed, until the next call for the same matrix. */
weft_vec *wf_amg_with_ghosts(const wf_amg *amg, const wf_amg_matrix *matrix, weft_vec *x);

/* ---- revisit.c, once the levels are built ---- */

/* Has the cycle visit this level twice, or one for which that pays. */
weft_status wf_amg_revisit(wf_amg *amg, int level);
weft_status wf_amg_choose_revisit(wf_amg *amg);

/* Whether the cycle's precision allows it, with the present values. */
weft_status wf_amg_may_revisit(wf_amg *amg, int level, bool *may);

/* ---- signs.c ---- */

/* Of a level that has its scale. */
weft_status wf_amg_note_signs(wf_amg *amg, const wf_amg_level *level);

/* ---- report.c ---- */

weft_status wf_amg_explain(wf_amg *amg);
void wf_amg_summarise(const wf_amg *amg, weft_linop_summary *summary);

#endif
