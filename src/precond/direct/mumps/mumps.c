/* Sequential MUMPS, as weft's library for the direct method. mumps_complex.c compiles it again. */
#include <stdlib.h>

#include "precond/direct/mumps/confine.h"

extern const wf_direct_library wf_real_mumps, wf_complex_mumps;

#ifdef WF_COMPLEX
#include <zmumps_c.h>
typedef ZMUMPS_STRUC_C mumps_state;
typedef ZMUMPS_COMPLEX scalar;
#define mumps_call zmumps_c
#define LIBRARY wf_complex_mumps
#else
#include <dmumps_c.h>
typedef DMUMPS_STRUC_C mumps_state;
typedef double scalar;
#define mumps_call dmumps_c
#define LIBRARY wf_real_mumps

__attribute__((visibility("default")))
const wf_direct_library *const WF_DIRECT_ENTRY[] = {&wf_real_mumps, &wf_complex_mumps};
#endif

/* The controls and results, by their numbers in MUMPS's manual. */
#define ICNTL(number) icntl[(number)-1]
#define CNTL(number) cntl[(number)-1]
#define KEEP(number) keep[(number)-1]
#define INFOG(number) infog[(number)-1]
#define RINFOG(number) rinfog[(number)-1]

enum { JOB_END = -2, JOB_START = -1, JOB_ANALYSE = 1, JOB_FACTOR = 2, JOB_SOLVE = 3 };
enum { UNSYMMETRIC = 0, SYMMETRIC_INDEFINITE = 2, COMM_WORLD = -987654 };

typedef struct instance {
    mumps_state mumps;
    int64_t (*available)(void);
    wf_verdict ended; /* why MUMPS must not be called again; else WF_DONE */
} instance;

static wf_verdict verdict_of(int error) {
    switch (error) {
    case -6:
        return WF_STRUCTURALLY_SINGULAR;
    case -5:
    case -7:
    case -13:
    case -19:
        return WF_NEEDS_MEMORY;
    case -8:
    case -9:
    case -11:
    case -14:
    case -17:
    case -20:
        return WF_NEEDS_WORKSPACE;
    default:
        return error < 0 ? WF_LIBRARY_FAILED : WF_DONE;
    }
}

void SCOTCH_randomReset(void);

static void call_mumps(void *argument) {
    instance *self = argument;
    mumps_state *mumps = &self->mumps;
    if (mumps->job == JOB_ANALYSE) /* else an ordering would depend on those before it */
        SCOTCH_randomReset();
    mumps_call(mumps);
    if (mumps->job != JOB_ANALYSE || verdict_of(mumps->INFOG(1)) != WF_STRUCTURALLY_SINGULAR)
        return;
    /* MUMPS leaks on its way out of this error. */
    mumps->job = JOB_END;
    mumps_call(mumps);
    wf_free_leftovers();
    self->ended = WF_STRUCTURALLY_SINGULAR;
}

static wf_verdict run(wf_factors *factors, int job) {
    instance *self = factors->state;
    mumps_state *mumps = &self->mumps;
    const wf_triplets *matrix = factors->matrix;
    mumps->job = job;
    mumps->n = matrix->rows;
    mumps->nnz = matrix->entries;
    mumps->irn = matrix->row;
    mumps->jcn = matrix->col;
    mumps->a = (scalar *)matrix->values;
    /* The orderings go on after some failed allocations, and crash. */
    wf_allowance allowance = {self->available, .takes_refusal = job != JOB_ANALYSE};
    wf_verdict verdict = self->ended;
    if (verdict == WF_DONE && (verdict = wf_run_confined(call_mumps, self, allowance)) != WF_DONE)
        self->ended = verdict;
    factors->code = mumps->INFOG(1);
    return self->ended == WF_DONE ? verdict_of(mumps->INFOG(1)) : self->ended;
}

/* A count that does not fit 32 bits is negative, and in millions. */
static double count_of(int reported) {
    return reported < 0 ? -1e6 * reported : reported;
}

static void configure(mumps_state *mumps, const wf_factors *factors) {
    static const int orderings[] = {
        [WF_MINIMUM_FILL] = 2, [WF_MINIMUM_DEGREE] = 6, [WF_NESTED_DISSECTION] = 3};
    mumps->ICNTL(1) = mumps->ICNTL(2) = mumps->ICNTL(3) = mumps->ICNTL(4) = 0; /* no messages */
    mumps->ICNTL(6) = factors->is_matched ? 5 : 0; /* the largest product on the diagonal */
    mumps->ICNTL(7) = orderings[factors->ordering];
    mumps->ICNTL(8) = factors->is_matched ? -2 : 0; /* and its scaling */
    mumps->ICNTL(12) = 1; /* ordering 2 x 2 pivots as one fills more, and can overrun an array */
    mumps->ICNTL(14) = factors->spare_percent;
    mumps->ICNTL(24) = 1; /* a null pivot becomes 1, and its row 0 */

    /* Tiny fronts are merged, since each costs a microsecond however small it is. The manual lacks
     * this control, which makes a circuit's matrix three times as fast in MUMPS 5.5 and 5.7. */
    mumps->KEEP(197) = 1;
}

static wf_verdict analyse(wf_factors *factors, int64_t (*available)(void)) {
    instance *self = factors->state = calloc(1, sizeof *self);
    if (!self)
        return WF_NEEDS_MEMORY;
    mumps_state *mumps = &self->mumps;
    self->available = available;
    /* Its code for definite matrices is no faster, and cannot pivot when one is not. */
    mumps->sym = factors->matrix->is_symmetric ? SYMMETRIC_INDEFINITE : UNSYMMETRIC;
    mumps->par = 1;
    mumps->comm_fortran = COMM_WORLD;
    wf_verdict verdict = run(factors, JOB_START);
    configure(mumps, factors);
    if (verdict != WF_DONE || (verdict = run(factors, JOB_ANALYSE)) != WF_DONE)
        return verdict;
    factors->entries = count_of(mumps->INFOG(20));
    factors->flops = mumps->RINFOG(1);
    factors->fronts = mumps->INFOG(6);
    factors->bytes = (int64_t)mumps->INFOG(17) * 1000000;
    return WF_DONE;
}

static wf_verdict factor(wf_factors *factors) {
    mumps_state *mumps = &((instance *)factors->state)->mumps;
    mumps->ICNTL(14) = factors->spare_percent;
    mumps->CNTL(3) = -factors->null_threshold; /* negative for an absolute one */
    wf_verdict verdict = wf_prepare_blas();
    if (verdict != WF_DONE || (verdict = run(factors, JOB_FACTOR)) != WF_DONE)
        return verdict;
    factors->entries = count_of(mumps->INFOG(29));
    factors->flops = mumps->RINFOG(3);
    factors->bytes = (int64_t)mumps->INFOG(19) * 1000000;
    factors->least_pivot = mumps->RINFOG(20);
    factors->null_pivots = mumps->INFOG(28);
    factors->negative_pivots = mumps->INFOG(12);
    return WF_DONE;
}

static wf_verdict solve(wf_factors *factors, double *b_then_x, int columns) {
    mumps_state *mumps = &((instance *)factors->state)->mumps;
    mumps->rhs = (scalar *)b_then_x;
    mumps->nrhs = columns;
    mumps->lrhs = mumps->n;
    return run(factors, JOB_SOLVE);
}

static void release_instance(void *self) {
    free(self);
}

static void release(wf_factors *factors) {
    if (!factors->state)
        return;
    run(factors, JOB_END);
    /* In turn, since `free` keeps a shared count. */
    wf_run_confined(release_instance, factors->state, (wf_allowance){0});
    factors->state = NULL;
}

const wf_direct_library LIBRARY = {"MUMPS " MUMPS_VERSION, analyse, factor, solve, release};
