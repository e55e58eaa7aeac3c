/* Solving with the matrix's renumbered copy. The solver's matrix, its preconditioner and all its
 * vectors are then in the new order, so no other file knows of it. Only b and x are permuted, on
 * their way in and out. */
#include "base/status.h"
#include "precond/precond.h"
#include "solve/run.h"

/* A solver that is an operator, and a preconditioner of the user's, work on vectors in the user's
 * order. Hints are in that order too. */
static bool may_renumber(const weft_solver *solver) {
    return solver->matrix && !solver->space && !wf_serves_as_operator(solver) &&
           !solver->options.preconditioner_linop && !solver->options.preconditioner.apply &&
           !solver->hinted;
}

/* Much of a CPU's set-up waits for branches, which no order helps. */
int64_t wf_multigrid_products(const weft_solver *solver) {
    return weft_context_device(solver->context)->device_class == WEFT_SIMD ? 120 : 300;
}

static weft_status find_copy(const weft_solver *solver, int64_t products, weft_renumbered *copy) {
    *copy = (weft_renumbered){WEFT_INIT(weft_renumbered)};
    return may_renumber(solver) ? weft_matrix_renumber(solver->given_matrix, products, copy)
                                : WEFT_OK;
}

/* The wait checks the indices. Until then, statements on the result would need other kernels. */
static weft_status gather(weft_solver *solver, weft_vec *to, weft_vec *from, weft_vec *indices) {
    WF_TRY(weft_assign(to, weft_gather(from, indices)));
    return weft_stream_wait(weft_current_stream(solver->context));
}

/* ---- Changing the order ---- */

/* All that the new order allocates, so that a failure can leave the solver as it was. */
static weft_status equip(weft_solver *solver, weft_matrix *copy) {
    wf_new_order *self = &solver->new_order;
    WF_TRY(wf_reserve_vector(solver, &self->start));
    if (!solver->preconditioner || self->idle_preconditioner)
        return WEFT_OK;
    self->idle_preconditioner = wf_make_preconditioner(solver, copy, solver->precond);
    return self->idle_preconditioner ? WEFT_OK : weft_error_status();
}

static bool is_equipped(weft_solver *solver, weft_matrix *copy) {
    wf_failure earlier = wf_failure_set_aside();
    weft_status status = equip(solver, copy);
    wf_failure_put_back(&earlier);
    return status == WEFT_OK;
}

/* To the copy, or for NULL back to the given matrix. The vectors stay as they are. */
static void change_system(weft_solver *solver, const weft_renumbered *copy) {
    wf_new_order *self = &solver->new_order;
    solver->matrix = copy ? copy->matrix : solver->given_matrix;
    self->order = copy ? copy->order : NULL;
    self->place = copy ? copy->place : NULL;
    weft_linop *idle = self->idle_preconditioner;
    self->idle_preconditioner = solver->preconditioner;
    solver->preconditioner = idle;
    solver->traits.known = false;
    wf_forget_recordings(solver);
}

void wf_use_given_order(weft_solver *solver) {
    if (solver->new_order.order)
        change_system(solver, NULL);
}

/* ---- The start and the end of a solve ---- */

/* A refusal may name a row, so the given matrix words it again. */
static weft_status refuse_in_given_order(weft_solver *solver, weft_status status) {
    wf_failure first = wf_failure_set_aside();
    wf_use_given_order(solver);
    solver->failed = true;
    if (wf_prepare(solver) == status)
        wf_failure_clear(&first);
    else
        wf_failure_put_back(&first);
    return status;
}

weft_status wf_prepare_in_best_order(weft_solver *solver) {
    weft_renumbered copy = {0};
    bool is_multigrid = solver->precond == WEFT_PRECOND_AMG;
    bool sets_up = is_multigrid && wf_preconditioner_info(solver).updates == 0;
    /* Factors and levels would have to be made again, which another order does not repay. */
    bool is_built = solver->precond == WF_PRECOND_FACTORS || (is_multigrid && !sets_up);
    if (!is_built || solver->new_order.order)
        WF_TRY(find_copy(solver, sets_up ? wf_multigrid_products(solver) : 0, &copy));
    if (!copy.matrix)
        wf_use_given_order(solver);
    else if (solver->matrix != copy.matrix && is_equipped(solver, copy.matrix))
        change_system(solver, &copy);
    WF_TRY(weft_flush(solver->context));
    weft_status status = wf_prepare(solver);
    if (!solver->new_order.order)
        return status;
    if (status != WEFT_OK)
        return status == WEFT_INVALID ? refuse_in_given_order(solver, status) : status;
    WF_TRY(gather(solver, solver->r, solver->b, solver->new_order.order));
    return wf_copy_vector(solver, solver->b, solver->r);
}

weft_status wf_take_start(weft_solver *solver, weft_vec **x) {
    wf_new_order *self = &solver->new_order;
    if (!self->order)
        return WEFT_OK;
    WF_TRY(wf_reserve_vector(solver, &self->start));
    WF_TRY(gather(solver, self->start, *x, self->order));
    *x = self->start;
    return WEFT_OK;
}

weft_vec *wf_in_given_order(const weft_solver *solver, weft_vec *x) {
    return solver->new_order.place ? weft_gather(x, solver->new_order.place) : x;
}

/* ---- In the middle of a cycle, which goes on as if it had begun in the new order ---- */

static weft_status permute(weft_solver *solver, weft_vec *const *vectors, int count) {
    const wf_new_order *self = &solver->new_order;
    for (int i = 0; i < count; i++) {
        if (!vectors[i])
            continue;
        WF_TRY(gather(solver, self->start, vectors[i], self->order));
        WF_TRY(wf_copy_vector(solver, vectors[i], self->start));
    }
    return WEFT_OK;
}

static weft_vec *divisor_of(weft_linop *preconditioner) {
    weft_linop_info info = {WEFT_INIT(weft_linop_info)};
    if (preconditioner)
        weft_linop_describe(preconditioner, &info);
    return info.divisor;
}

static void replace(weft_vec **slot, weft_vec *old, weft_vec *fresh) {
    if (*slot == old)
        *slot = fresh;
}

static weft_status move_state(weft_solver *solver) {
    WF_TRY(solver->preconditioner ? weft_linop_update(solver->preconditioner) : WEFT_OK);
    WF_TRY(weft_flush(solver->context));
    weft_vec *old = divisor_of(solver->new_order.idle_preconditioner);
    weft_vec *fresh = divisor_of(solver->preconditioner);
    replace(&solver->traits.divisor, old, fresh);
    replace(&solver->traits.row_scale, old, fresh);
    for (int i = 0; i < WF_MOST_METHODS; i++) {
        wf_krylov *krylov = solver->krylov[i];
        if (!krylov)
            continue;
        replace(&krylov->form.divisor, old, fresh);
        replace(&krylov->form.row_scale, old, fresh);
        WF_TRY(permute(solver, krylov->vector, krylov->vector_count));
    }
    wf_vector_list own = wf_system_vectors(solver);
    return permute(solver, own.vectors, WF_MOST_SYSTEM_VECTORS);
}

/* The start is the caller's x, which must stay as it is. */
static weft_status move_start(wf_run *run, wf_cycle *cycle) {
    weft_vec *given = run->start.x;
    if (!given)
        return WEFT_OK;
    WF_TRY(wf_take_start(run->solver, &run->start.x));
    replace(&run->current.x, given, run->start.x);
    replace(&run->best.x, given, run->start.x);
    replace(&cycle->from.x, given, run->start.x);
    return WEFT_OK;
}

weft_status wf_renumber_midway(wf_run *run, wf_cycle *cycle, int64_t products, bool *renumbered) {
    weft_solver *solver = run->solver;
    weft_renumbered copy = {0};
    /* Incomplete factors of the copy would be another operator, and cost a second set-up. And the
     * vectors move through one of their own type. */
    bool stays = solver->new_order.order || solver->precond == WF_PRECOND_FACTORS ||
                 wf_incomplete_facts_of(solver->preconditioner) ||
                 solver->type != solver->matrix_type;
    WF_TRY(stays ? WEFT_OK : find_copy(solver, products, &copy));
    *renumbered = copy.matrix && is_equipped(solver, copy.matrix);
    if (!*renumbered)
        return WEFT_OK;
    change_system(solver, &copy);
    WF_TRY(move_state(solver));
    WF_TRY(move_start(run, cycle));
    /* From here the steps count for the copy alone, which a product makes known to the loop. */
    weft_steps_end(0);
    weft_steps_begin();
    weft_vec *product = weft_spmv(solver->matrix, solver->r);
    weft_vec_release(product);
    return product ? WEFT_OK : weft_error_status();
}
