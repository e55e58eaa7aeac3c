/* Incomplete factors in host memory: the steps that make them. docs/incomplete.md describes the
 * method. All of it is sequential, so the factors depend on the matrix alone. */
#ifndef WEFT_PRECOND_INCOMPLETE_FACTOR_H
#define WEFT_PRECOND_INCOMPLETE_FACTOR_H

#include "base/list.h"
#include "precond/host_matrix.h"

/* Cholesky's factors are one triangle and its conjugate transpose, with positive pivots. Those of a
 * complex symmetric matrix are one triangle and its plain transpose. */
typedef enum wf_factor_kind { WF_LU, WF_CHOLESKY, WF_COMPLEX_SYMMETRIC } wf_factor_kind;

/* How B is made from A: B(i, j) = row_scale[r] A(r, c) col_scale[c], where r is row_of[i] and c is
 * col_of[j]. */
typedef struct wf_arrangement {
    int32_t *row_of, *col_of;
    double *row_scale, *col_scale;
    int64_t moved; /* rows that the matching has taken off the diagonal */
} wf_arrangement;

/* A strict triangle. Its line k is row k of U, or column k of L. A complex value takes two doubles,
 * here and among the pivots. */
typedef struct wf_triangle {
    int64_t *start;
    WF_LIST(int32_t) index;
    WF_LIST(double) value;
} wf_triangle;

typedef struct wf_crout_rules {
    wf_factor_kind kind;
    double drop;      /* an entry stays if it exceeds this times the root of its pivot */
    double most_fill; /* the factors' entries over B's */
    double shift;     /* by which each pivot moves away from zero */
    double rounding;  /* an entry of no more may be a zero */
    double most_work; /* multiply-adds for each entry of B */
} wf_crout_rules;

typedef enum wf_crout_end { WF_CROUT_DONE, WF_CROUT_NOT_DEFINITE, WF_CROUT_TOO_LONG } wf_crout_end;

/* B, with its columns exchanged, is about L D U, for unit triangles. */
typedef struct wf_ldu {
    wf_crout_rules rules;
    wf_crout_end end; /* the arrays are whole only after WF_CROUT_DONE */
    int32_t rows;
    int parts;                /* as B's */
    wf_triangle upper, lower; /* only LU has a `lower` of its own */
    double *pivots;
    int32_t *pivot_col; /* the column of B that each step took */
    int64_t exchanges, replaced_pivots, work;
} wf_ldu;

static inline const wf_triangle *wf_lower_of(const wf_ldu *ldu) {
    return ldu->rules.kind == WF_LU ? &ldu->lower : &ldu->upper;
}

/* Of both triangles and the diagonal. */
static inline int64_t wf_ldu_entries(const wf_ldu *ldu) {
    return (int64_t)(ldu->upper.index.count + wf_lower_of(ldu)->index.count) + ldu->rows;
}

/* ---- matching.c ---- */

/* For a square matrix of finite values, fills col_of with the column for each row that gives the
 * largest product, and counts the moved rows. The scales make those entries 1 in size and no other
 * larger. They only equilibrate where a row finds no nonzero, or where they would go beyond
 * `most_scale` or its inverse. */
weft_status wf_match(const weft_csr *a, double most_scale, wf_arrangement *arrangement);

/* ---- ordering.c ---- */

/* Fills `order` with an approximate minimum degree order of the graph that joins i and j where
 * A(i, col_of[j]) is an entry. */
weft_status wf_minimum_degree(const weft_csr *a, const int32_t *col_of, int32_t *order);

/* ---- arrange.c ---- */

/* Allocates and fills a zeroed arrangement, all but its order. Free it also after a failure. */
weft_status wf_scale_and_pair(const wf_host_matrix *a, wf_factor_kind kind, weft_type type,
                              wf_arrangement *arrangement);

/* Pairs each row with its own column again, and keeps the scales. */
void wf_pair_on_diagonal(int64_t rows, wf_arrangement *arrangement);

/* Then this gives it the order. It takes that of `earlier`, if that paired the same rows and
 * columns. `earlier` may be all zeros. */
weft_status wf_order_pairs(const weft_csr *a, const wf_arrangement *earlier,
                           wf_arrangement *arrangement);

/* Copies to a zeroed arrangement. Free that also after a failure. */
weft_status wf_arrangement_copy(const wf_arrangement *from, int64_t rows, wf_arrangement *to);
void wf_arrangement_free(wf_arrangement *arrangement);

/* Rewrites the scales, so that B's diagonal is 1 in size, and positive for Cholesky. A's must have
 * no zero, and for Cholesky one sign. */
void wf_scale_by_diagonal(const wf_host_matrix *matrix, wf_factor_kind kind,
                          wf_arrangement *arrangement);

/* Fills a zeroed B, whose rows are not sorted. Free it also after a failure. */
weft_status wf_arrange(const wf_host_matrix *a, const wf_arrangement *arrangement,
                       wf_host_matrix *b);

/* The place of A(row, col) in the arrays, or -1. */
int64_t wf_find_entry(const weft_csr *a, int32_t row, int32_t col);

/* ---- crout.c ---- */

/* Fills an `ldu` that is zeroed but for its rules. Free it also after a failure. Only LU reads
 * B's lower triangle. Unless `like` is NULL, the result has its pivots' places and its
 * pattern. */
weft_status wf_crout_real(const wf_host_matrix *b, const wf_ldu *like, wf_ldu *ldu);
weft_status wf_crout_complex(const wf_host_matrix *b, const wf_ldu *like, wf_ldu *ldu);

/* ---- probe.c ---- */

/* The share of a random error that is left after a few Krylov steps with these factors of B, from 0
 * to 1. It is 2 where the first step overflows. The steps end early at `enough`. */
weft_status wf_probe_real(const wf_host_matrix *b, const wf_ldu *ldu, double enough, double *left);
weft_status wf_probe_complex(const wf_host_matrix *b, const wf_ldu *ldu, double enough,
                             double *left);

/* ---- attempts.c ---- */

typedef struct wf_factors {
    wf_arrangement arrangement;
    wf_ldu ldu;
    double error_left; /* by the probe, when the pattern was chosen */
    int attempts;      /* the factorisations of the last call, */
    int64_t work;      /* and their multiply-adds */
} wf_factors;

/* Replaces `factors`, which are zeroed or of a matrix with the same pattern. *is_like says that the
 * new ones differ in their numbers alone. A has rows, and finite parts that came in `type`. After
 * a failure the factors are as they were. */
weft_status wf_factor(const wf_host_matrix *matrix, weft_type type, wf_factor_kind kind,
                      wf_factors *factors, bool *is_like);
void wf_factors_free(wf_factors *factors);

/* Frees the values of the triangles, which `like` does not need. */
void wf_ldu_drop_values(wf_ldu *ldu);
void wf_ldu_free(wf_ldu *ldu);

#endif
