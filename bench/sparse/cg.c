#include <inttypes.h>
#include <stdlib.h>

#include "common/threads.h"
#include "sparse/cg_calls.h"
#include "sparse/parts.h"

typedef struct weft_cg {
    const cg_reference *reference;
    weft_solver *few, *many;
    weft_vec *b, *x;
} weft_cg;

static weft_status solve(void *state, int64_t steps) {
    weft_cg *self = state;
    weft_solver *solver = steps == self->reference->few_steps ? self->few : self->many;
    weft_solve_result result = {WEFT_INIT(weft_solve_result)};
    weft_status status = weft_solve(solver, self->b, self->x, &result);
    if (status != WEFT_OK && status != WEFT_NOT_CONVERGED)
        return status;
    if (result.iterations != steps)
        return weft_fail(WEFT_INVALID, "took %" PRId64 " steps, not %" PRId64, result.iterations,
                         steps);
    return WEFT_OK;
}

static weft_status check_after(weft_cg *self, int64_t steps, double *x) {
    TRY(poison_vec(self->x));
    TRY(solve(self, steps));
    TRY(weft_read(self->x, x));
    return cg_expect(self->reference, steps, x);
}

static weft_status check(void *state) {
    weft_cg *self = state;
    double *x = host_alloc(doubles(self->reference->n));
    weft_status status = check_after(self, self->reference->few_steps, x);
    if (status == WEFT_OK)
        status = check_after(self, self->reference->many_steps, x);
    free(x);
    return status;
}

static void release(void *state) {
    weft_cg *self = state;
    weft_solver_release(self->few);
    weft_solver_release(self->many);
    weft_vec_release(self->b);
    weft_vec_release(self->x);
}

static const contender_calls calls = {solve, check, release};

static weft_solver *solver_of_steps(weft_matrix *matrix, int64_t steps) {
    weft_solver_options options = {WEFT_INIT(weft_solver_options), .method = WEFT_METHOD_CG,
                                   .precond = WEFT_PRECOND_JACOBI, .tolerance = -1,
                                   .max_iterations = steps};
    return weft_solver_create(matrix, &options);
}

static void enter_weft(race *field, const contender *multiplier, const cg_reference *reference) {
    const weft_product *product = multiplier->state;
    weft_cg state = {.reference = reference,
                     .few = solver_of_steps(product->matrix, reference->few_steps),
                     .many = solver_of_steps(product->matrix, reference->many_steps),
                     .b = weft_vec_from(product->context, WEFT_F64, reference->n, reference->b),
                     .x = weft_vec_zeros(product->context, WEFT_F64, reference->n)};
    contender *entry = race_add(field, SIDE_WEFT, multiplier->name, &calls, &state, sizeof state);
    contender_survives(entry, status_of(state.few && state.many && state.b ? state.x : NULL));
}

static void enter_peers(race *field, const race *products, const cg_reference *reference) {
    const contender *peer = race_best(products, SIDE_PEER);
    const contender *plain = race_best(products, SIDE_PLAIN);
    threads_to_peers();
    if (peer)
        enter_cg_calls(field, peer->state, reference);
    if (plain)
        enter_cg_calls(field, plain->state, reference);
#ifdef BENCH_CUDA
    if (peer && !field->on_host)
        enter_cg_graph(field, peer->state, reference);
#endif
}

void bench_cg(session *run, const problem *task, const race *products) {
    cg_reference reference;
    if (cg_reference_solve(&reference, task, run->on_host ? HOST_STEP_UNIT : GPU_STEP_UNIT)) {
        race field = {.on_host = run->on_host,
                      .few_steps = reference.few_steps,
                      .many_steps = reference.many_steps};
        for (int i = 0; i < products->count; i++) {
            const contender *product = &products->contenders[i];
            if (product->side == SIDE_WEFT && product->status == WEFT_OK)
                enter_weft(&field, product, &reference);
        }
        enter_peers(&field, products, &reference);
        race_run(&field);
        session_publish(run, "cg", task->name, &field);
        race_release(&field);
    }
    cg_reference_release(&reference);
}
