/* GMRES's small least-squares problem, on the host. */
#ifndef WEFT_SOLVE_HESSENBERG_H
#define WEFT_SOLVE_HESSENBERG_H

#include <complex.h>
#include <stdint.h>

/* Finds the c that makes |first e1 - H c| least. Column j of H starts at h[j * stride] and has
 * j + 2 elements; H is overwritten. `c` has room for columns + 1. From the first column that
 * depends on those before it to within `epsilon`, the elements of c are 0. Returns
 * about the reciprocal of the least singular value of the columns that it used. */
double wf_hessenberg_solve(double complex *h, int64_t stride, int columns, double first,
                           double epsilon, double complex *c);

#endif
