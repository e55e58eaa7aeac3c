/* What spmv, solve, lstsq, eig, info and algebra share: the device, the matrix and the vectors. */
#ifndef WEFT_CLI_PROBLEM_H
#define WEFT_CLI_PROBLEM_H

#include "options.h"

/* Returns from the calling function when `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        weft_status tried = (call);                                                                \
        if (tried != WEFT_OK)                                                                      \
            return tried;                                                                          \
    } while (0)

typedef struct problem {
    const options *options;
    FILE *report;
    bool wrong_call; /* the failure came from a malformed name on the command line */
    int ranks;       /* that the matrix is distributed over */
    weft_context *context;
    weft_csr *csr;       /* only info keeps it; for algebra, this and the next are the result */
    weft_csr *imaginary; /* its other part, if it is complex */
    weft_matrix *matrix;
    weft_matrix_info info;
    struct channels_report *channels; /* once analysed */
    double read_seconds;
    weft_type type; /* of the vectors: complex if the matrix or the given one is */
    double *numbers, *imaginary_numbers; /* of --x or --rhs; the second may be NULL */
    int64_t number_count;                /* in each column */
    int32_t columns; /* of those, and of the vectors; more than 1 only for solve */
    double *points;  /* of --coordinates */
    int64_t point_count;
    int32_t dimensions;
    double *fields;           /* of --fields, one for each row */
    weft_vec *given, *result; /* `given` is NULL without --x or --rhs; info has neither */
    weft_vec *lost; /* what underflow took from `given`, times LOST_SCALE; NULL if nothing */
} problem;

/* Fails as early as it can, before the long steps. Close the problem also when this fails. */
weft_status open_problem(problem *p);
void close_problem(problem *p);

/* Two of its steps. A small file is read before the device is opened. */
bool is_small_file(const char *path);
weft_status open_context(problem *p);

/* Reads a matrix as the problem's own was read, for the caller to release. */
weft_status load_another_matrix(problem *p, const char *source, weft_matrix **matrix);

/* A vector of ones, with an element for each row or for each column. */
weft_vec *new_ones(const problem *p, bool by_row);

/* The expression A x, or with --transpose that of the transpose. */
weft_vec *product_with(const problem *p, weft_vec *x);

/* Makes p->given as A times ones. */
weft_status make_default_rhs(problem *p);

/* Writes a table that is held by rows, with any complex parts side by side. It overwrites them. */
weft_status write_values(const char *path, double *values, bool is_complex, int64_t rows,
                         int64_t columns);

/* Writes p->result if -o asks for it. Unless `norm` is NULL, it receives the 2-norm. */
weft_status save_result(const problem *p, double *norm);

/* The same for a result that holds a table, row after row. */
weft_status save_columns(const problem *p, int64_t columns);

double compile_seconds(const problem *p);

/* The commands. */
void run_devices(const options *chosen);
weft_status run_compile(const options *chosen);
weft_status run_spmv(problem *p);
weft_status run_solve(problem *p);
weft_status run_lstsq(problem *p);
weft_status run_eig(problem *p);
weft_status run_info(problem *p);
weft_status run_algebra(problem *p); /* opens the problem itself */

#endif
