/* A solve with several right-hand sides.
 *
 * One column goes first, by itself, and so settles the method, the preconditioner and the gain. The
 * others then take that method's steps together, each with its own scalars and stopping test. A
 * column that this does not bring to a plain success is solved by itself as well. */
#ifndef WEFT_SOLVE_SEVERAL_H
#define WEFT_SOLVE_SEVERAL_H

#include "solve/solver.h"

/* ---- several.c ---- */

/* weft_solve for blocks that have passed its checks. It leaves the summary in solver->last. */
weft_status wf_solve_several(weft_solver *solver, weft_vec *b, weft_vec *x);

/* The worst of each field. */
weft_solve_result wf_worst_result(const weft_solve_result *results, int count);

/* ---- together.c ---- */

/* Whether the last solve has left the solver ready for the next call, and that would pay. */
bool wf_can_solve_together(weft_solver *solver);

/* Solves for `count` columns from `first`, but for those whose result has a reason. It writes x and
 * the result only for those that succeed, or that the monitor has *stopped. */
weft_status wf_solve_together(weft_solver *solver, weft_vec *b, weft_vec *x, int first, int count,
                              weft_solve_result *results, bool *stopped);

#endif
