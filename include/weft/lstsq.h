/* Least squares, for a matrix of any shape and rank. See docs/least-squares.md. */
#ifndef WEFT_LSTSQ_H
#define WEFT_LSTSQ_H

#include <weft/solve.h>

typedef struct weft_lstsq_options {
    size_t size;

    /* With r = b - A x, it ends when |r| <= tolerance |b|, or |A'r| <= tolerance |A| |r| for A with
     * its columns as they were scaled. By default it goes as far as rounding allows. */
    double tolerance;
    int64_t max_iterations; /* of all passes together; the default grows with the matrix */
    double damping;         /* d, to minimise |b - A x|^2 + d^2 |x|^2 */

    /* Called at each multiple of `monitor_every` iterations, by default 1, with the share of its
     * first residual that the present pass has left. Over ranks, all have one or none has. */
    weft_monitor monitor;
    void *monitor_user;
    int64_t monitor_every;
} weft_lstsq_options;

/* Finds the x that minimises |b - A x|, by LSMR, and waits. Where many do, it is the shortest. `b`
 * has an element for each row and may be an expression, and x has one for each column. Both have
 * the precision of A, and x is complex if A or b is. The result's methods stay auto. `options`
 * and `result` may be NULL; otherwise set their sizes first. Over ranks it is collective.
 *
 * b and x may be blocks with as many columns, which are solved for in turn. The result then has the
 * worst of each field, and columns that a stop leaves unbegun are zero.
 *
 * After WEFT_OK, the result's `error` tells how far x can be trusted. Its `reason` is
 * WEFT_REASON_ILL_CONDITIONED where that is not far, and WEFT_REASON_SINGULAR, with an infinite
 * `error`, where x is a minimiser but the shortest could not be found. Both of its residuals are
 * |b - A x| / |b|, which need not be small. After WEFT_NOT_CONVERGED or a monitor's WEFT_STOPPED, x
 * is the best so far. Any other failure leaves x as it was or poisoned; WEFT_BREAKDOWN means that
 * it is out of range. */
WEFT_API weft_status weft_lstsq(weft_matrix *matrix, weft_vec *b, weft_vec *x,
                                const weft_lstsq_options *options, weft_solve_result *result);

#endif
