/* What weft asks of the library that factors. It is in a module of its own, libweft-direct.so,
 * which is built from mumps/ and opened when it is first needed. */
#ifndef WEFT_PRECOND_DIRECT_LIBRARY_H
#define WEFT_PRECOND_DIRECT_LIBRARY_H

#include <stdbool.h>
#include <stdint.h>

/* The entries of a square matrix in host memory, row by row. Indices count from 1. */
typedef struct wf_triplets {
    int32_t rows;
    int64_t entries;
    int32_t *row, *col;
    double *values;
    int parts;         /* the doubles of each value, and of each element of b: 2 if it is complex */
    bool is_symmetric; /* they are the lower triangle. A Hermitian matrix does not count */
} wf_triplets;

typedef enum wf_ordering {
    WF_MINIMUM_DEGREE, /* which sets dense rows aside */
    WF_MINIMUM_FILL,   /* which takes quadratic time on them */
    WF_NESTED_DISSECTION
} wf_ordering;

typedef enum wf_verdict {
    WF_DONE,
    WF_NEEDS_WORKSPACE, /* delayed pivots have outgrown it */
    WF_NEEDS_MEMORY,
    WF_STRUCTURALLY_SINGULAR, /* so no matching exists */
    WF_LIBRARY_FAILED
} wf_verdict;

/* An analysis, and then the factors. The counts are predicted by the one and found by the other. */
typedef struct wf_factors {
    const wf_triplets *matrix; /* which outlives it */
    wf_ordering ordering;

    /* A weighted matching moves large entries to the diagonal, unless that would break symmetry,
     * and scales the matrix so that none is larger. It costs as much as the ordering, or more. */
    bool is_matched;
    int32_t spare_percent; /* workspace for delayed pivots */
    double null_threshold; /* a pivot's row of no more than this is null */

    double entries, flops;
    int64_t fronts, bytes;
    int64_t null_pivots;
    int64_t negative_pivots; /* of a real symmetric matrix */
    double least_pivot;      /* in size, of those that are not null */
    int code;                /* the library's own, for the last failure */
    void *state;
} wf_factors;

/* The calls take turns, whatever threads make them. */
typedef struct wf_direct_library {
    const char *name;

    /* `available` gives the bytes that the process can still have. `factors` has no state yet, and
     * is released also after a failure. */
    wf_verdict (*analyse)(wf_factors *factors, int64_t (*available)(void));
    wf_verdict (*factor)(wf_factors *factors);
    wf_verdict (*solve)(wf_factors *factors, double *b_then_x, int columns); /* one after another */
    void (*release)(wf_factors *factors);
} wf_direct_library;

/* The module's one exported name: an array of pointers to the real library and the complex one.
 * Raise its number with any change to this file's types. */
#define WF_DIRECT_ENTRY weft_direct_libraries_3

/* NULL, with a failure that says how to get it, where the module cannot be opened. */
const wf_direct_library *wf_open_direct_library(bool is_complex);

#endif
