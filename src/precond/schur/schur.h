/* What the parts of the block preconditioner share. docs/saddle-points.md describes the method.
 *
 * In the order of its fields, the matrix is K = [A U; V C], and S = C - V inverse(A) U is the Schur
 * complement. Each row has a pivot: its diagonal entry in A, or that of C - V inverse(diag(A)) U,
 * which with its rows made positive is the sparse complement L. */
#ifndef WEFT_PRECOND_SCHUR_SCHUR_H
#define WEFT_PRECOND_SCHUR_SCHUR_H

#include "base/status.h"
#include "base/text.h"
#include "precond/hints.h"
#include "precond/precond.h"
#include "sparse/csr/device.h"
#include "sparse/distributed/messages.h"

/* The third has the constraints that meet no unknown of the first, such as one on the mean
 * pressure. */
enum { WF_FIRST_FIELD, WF_SECOND_FIELD, WF_THIRD_FIELD, WF_FIELDS };

/* The marks that rows.kernel gives a row: by its entries, and then by its pivot. */
enum {
    WF_ROW_POSITIVE = 1,
    WF_ROW_NEGATIVE = 2,
    WF_ROW_LONE = 4,
    WF_ROW_SMALL = 8,
    WF_ROW_SKEW = 16
};
enum { WF_ROW_NO_PIVOT = 1, WF_ROW_UNSYMMETRIC = 2, WF_ROW_INDEFINITE = 4, WF_ROW_CONVECTIVE = 8 };

typedef enum wf_schur_source {
    WF_FIELDS_BY_DIAGONAL,
    WF_FIELDS_BY_SKEW,
    WF_FIELDS_GIVEN
} wf_schur_source;

/* The rows that the blocks are formed from: a rank's own, and then others near them. In one process
 * it is the user's matrix, borrowed, with no communicator. */
typedef struct wf_schur_overlap {
    weft_matrix *matrix; /* plain */
    int64_t own, rows;
    const weft_communicator *comm;
    int64_t *starts; /* of each rank's rows */
    int64_t *others; /* rising */
    wf_rank_items asked;
} wf_schur_overlap;

/* What the fields and the pivots show, over all ranks. */
typedef struct wf_schur_survey {
    uint8_t *fields; /* of each row of the overlap, on the host */
    wf_schur_source source;
    int64_t count[WF_FIELDS];
    int64_t indefinite[WF_FIELDS]; /* rows with that mark */
    bool is_symmetric;
    bool is_convective; /* A is not symmetric, even without its lone rows */

    /* The rows of A that a constraint meets, and the terms of U V and of V U. */
    int64_t constrained;
    double terms[2];
} wf_schur_survey;

/* A vector, field by field. Views of one would need other kernels than multigrid has. */
typedef weft_vec *wf_schur_vector[WF_FIELDS];

/* The matrices, each of which keeps its symbolic phase. */
enum {
    WF_BLOCK_A,
    WF_BLOCK_U,
    WF_BLOCK_V,
    WF_BLOCK_C,
    WF_SCALED_U, /* from here, the steps to A + U inverse(pivots) V */
    WF_PRODUCT_UV,
    WF_AUGMENTED_A,
    WF_SCALED_V, /* from here, those to L */
    WF_SCALED_C,
    WF_PRODUCT_VU,
    WF_SPARSE_COMPLEMENT,
    WF_TRANSPOSED_A,
    WF_SKEW_A,
    WF_SCHUR_MATRICES
};

typedef struct wf_schur {
    weft_matrix *matrix;
    weft_context *context;
    weft_type type;
    int64_t rows, length; /* this rank's, and those of all */
    weft_space *space;    /* NULL in one process */
    wf_schur_form form;
    wf_schur_overlap overlap;

    /* Over ranks, what forms the blocks for all rows of the overlap. It has no cycles. */
    struct wf_schur *wide;

    uint8_t *given_fields; /* NULL unless the user has named them */
    weft_hints hints;      /* its vectors are copies, in the matrix's type */
    int near_count;        /* of near_nullspace's vectors */
    wf_null_space null;

    /* The symbolic phase's. */
    wf_schur_survey survey;
    int64_t sizes[WF_FIELDS];      /* this rank's rows in each field */
    weft_space *spaces[WF_FIELDS]; /* NULL in one process */
    int64_t *numbers[WF_FIELDS];   /* the index in those of each of wide's rows */
    wf_schur_vector order;         /* each field's rows */
    weft_vec *place;               /* of each row, among the fields one after another */
    bool is_augmented;
    weft_matrix *matrices[WF_SCHUR_MATRICES];
    weft_linop *cycle_a, *cycle_l; /* multigrid; the second may be NULL */
    wf_schur_vector r, z, smooth;

    /* The numeric phase's; cycle.c has their formula. */
    wf_schur_vector pivots, signs, weights, scales;
    weft_vec *gain;
    bool is_triangular, uses_l, uses_skew;

    int64_t own_bytes, bytes; /* on this rank, and on all */
    wf_text explanation;
} wf_schur;

/* Without any, all that is left is multigrid. */
static inline bool wf_schur_has_constraints(const wf_schur *self) {
    return self->survey.count[WF_SECOND_FIELD] > 0;
}

/* ---- fields.c ---- */

/* Finds the fields, unless they are `given`, and fills `pivots`, in the overlap's order. `last`
 * is the survey for the values before, or zeros. Free survey->fields also after a failure. */
weft_status wf_schur_take_survey(const wf_schur_overlap *overlap, const uint8_t *given,
                                 const wf_schur_survey *last, wf_schur_survey *survey,
                                 weft_vec *pivots);

/* ---- overlap.c. All but the second are collective. ---- */

/* Fills a zeroed overlap from a distributed matrix, or gives it the present values. Free it also
 * after a failure. */
weft_status wf_schur_overlap_update(wf_schur_overlap *overlap, weft_matrix *whole);
void wf_schur_overlap_free(wf_schur_overlap *overlap);

/* Fills the other rows' elements of a host array with those that their owners have. */
weft_status wf_schur_overlap_share(const wf_schur_overlap *overlap, void *by_row, size_t size);

/* Fills `numbers`, once the spaces are there. */
weft_status wf_schur_number_fields(wf_schur *self);

/* Makes or updates one of the matrices from wide's. In one process it does nothing. */
weft_status wf_schur_distribute(wf_schur *self, int block, int row_field, int col_field);

/* ---- skew.c ---- */

/* Splits the rows so that the entries between the two fields are the negatives of their mirrors,
 * where that can be done. Else it leaves `fields` as they are. */
weft_status wf_schur_split_by_skew(const wf_device_csr *k, const uint8_t *marks, uint8_t *fields,
                                   bool *is_split);

/* ---- hints.c ---- */

/* Checks the hints, and copies them. Call wf_schur_drop_hints also after a failure. */
weft_status wf_schur_take_hints(wf_schur *self, const weft_hints *hints);
void wf_schur_drop_hints(wf_schur *self);

/* Multigrid for the first block, with the hints that concern it. */
weft_linop *wf_schur_hinted_cycle(const wf_schur *self, weft_matrix *block);

/* Once the weights are found: gives the null space its gain. */
weft_status wf_schur_weigh_null(wf_schur *self);

/* ---- blocks.c ---- */

/* Gives the fields, the pivots, the matrices and multigrid the matrix's present values. Where
 * there are none, or the fields have changed, it makes them and sets *is_new. */
weft_status wf_schur_build(wf_schur *self, bool *is_new);
void wf_schur_drop_blocks(wf_schur *self);

/* ---- gains.c ---- */

/* Sets the signs, weights, scales and gain, and clears uses_l and uses_skew where they would not
 * pay. */
weft_status wf_schur_find_gains(wf_schur *self);

/* ---- cycle.c. Statements go unchecked: a failure poisons what follows. ---- */

/* to = value, in a kernel of its own, which any other such statement of the same form shares. */
weft_status wf_schur_assign(const wf_schur *self, weft_vec *to, weft_vec *value);
weft_status wf_schur_fill(const wf_schur *self, weft_vec *to, double value);

/* weft_gather for indices that need no check. */
weft_vec *wf_schur_pick(weft_vec *from, weft_vec *indices);

/* Replaces smooth2 by the commutator's term for it. It overwrites smooth1, z1 and r2. */
weft_status wf_schur_commute(const wf_schur *self);

weft_status wf_schur_apply(const wf_schur *self, weft_vec *in, weft_vec *out);

#endif
