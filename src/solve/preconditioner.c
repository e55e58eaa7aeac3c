/* A solver's preconditioner: making it, bringing it up to date, and putting another in its place.
 */
#include <inttypes.h>

#include "base/sized.h"
#include "base/status.h"
#include "precond/precond.h"
#include "solve/run.h"

/* On a GPU, a turn of the device's loop costs as much as a small kernel, so a small system takes
 * several steps a turn. The price is the idle steps after the halt. */
enum { SMALL_SYSTEM_ENTRIES = 8 << 20, SMALL_SYSTEM_STEPS = 8 };

weft_linop_info wf_preconditioner_info(const weft_solver *solver) {
    weft_linop_info info = {WEFT_INIT(weft_linop_info)};
    if (solver->preconditioner)
        weft_linop_describe(solver->preconditioner, &info);
    return info;
}

static void suit_steps_to_preconditioner(weft_solver *solver) {
    weft_linop_info info = wf_preconditioner_info(solver);
    bool calls = solver->preconditioner && !info.divisor;
    bool is_small = solver->matrix && !solver->space && solver->entries <= SMALL_SYSTEM_ENTRIES &&
                    weft_context_device(solver->context)->device_class == WEFT_SIMT;
    solver->traits.calls_preconditioner = calls;
    solver->is_recordable = solver->op_is_recordable && (!calls || info.recordable);
    solver->round_steps = is_small && !calls ? SMALL_SYSTEM_STEPS : 1;
}

static weft_status check_shape(const weft_solver *solver) {
    weft_linop_info info = {WEFT_INIT(weft_linop_info)};
    WF_TRY(weft_linop_describe(solver->preconditioner, &info));
    if (info.context != solver->context)
        return weft_fail(WEFT_INVALID, "the preconditioner belongs to another context than A");
    if (info.rows != solver->length || info.cols != solver->length ||
        weft_type_real(info.type) != solver->real_type)
        return weft_fail(WEFT_INVALID,
                         "the preconditioner is %" PRId64 " by %" PRId64 " in %s, but A is %" PRId64
                         " by %" PRId64 " in %s",
                         info.rows, info.cols, weft_type_name(info.type), solver->length,
                         solver->length, weft_type_name(solver->matrix_type));
    if ((info.space || solver->space) && !weft_space_matches(info.space, solver->space))
        return weft_fail(WEFT_INVALID,
                         "the preconditioner is not distributed over the ranks as A is");
    return WEFT_OK;
}

static wf_schur_form schur_form_for(weft_method method) {
    if (method == WEFT_METHOD_AUTO)
        return WF_SCHUR_BY_MATRIX;
    return method == WEFT_METHOD_BICGSTAB || method == WEFT_METHOD_GMRES ? WF_SCHUR_TRIANGULAR
                                                                         : WF_SCHUR_DIAGONAL;
}

weft_linop *wf_make_preconditioner(const weft_solver *solver, weft_matrix *matrix,
                                   weft_precond precond) {
    if (precond == solver->hinted_precond && solver->hinted)
        return weft_linop_retain(solver->hinted);
    if (precond == WEFT_PRECOND_JACOBI && solver->options.method == WEFT_METHOD_MINRES)
        return wf_make_definite_jacobi(matrix);
    if (precond == WEFT_PRECOND_JACOBI && solver->choice.is_open &&
        solver->options.method != WEFT_METHOD_CG)
        return wf_make_lenient_jacobi(matrix);
    if (precond == WEFT_PRECOND_SCHUR)
        return wf_make_schur_as(matrix, NULL, schur_form_for(solver->options.method));
    if (precond != WF_PRECOND_FACTORS)
        return weft_linop_preconditioner(matrix, precond);
    return matrix == solver->matrix && solver->choice.analysed
               ? weft_linop_retain(solver->choice.analysed)
               : weft_linop_direct(matrix);
}

bool wf_has_users_preconditioner(const weft_solver *solver) {
    return solver->precond == WEFT_PRECOND_NONE && solver->preconditioner;
}

void wf_drop_analysis(weft_solver *solver) {
    weft_linop_release(solver->choice.analysed);
    solver->choice.analysed = NULL;
}

const char *wf_choice_name(weft_precond precond) {
    return precond == WF_PRECOND_FACTORS ? "direct" : weft_precond_name(precond);
}

weft_status wf_remove_null_constant(weft_solver *solver, weft_vec *v) {
    if (solver->traits.constant_is_null)
        weft_assign(
            v, weft_sub(v, weft_cast(weft_div(weft_sum(v), (double)solver->length), solver->type)));
    return weft_flush(solver->context);
}

weft_status wf_precondition_r(weft_solver *solver) {
    WF_TRY(wf_apply_preconditioner(solver, solver->r, solver->y));
    return wf_remove_null_constant(solver, solver->y);
}

int64_t wf_null_pivots(const weft_solver *solver) {
    return solver->precond == WF_PRECOND_FACTORS
               ? wf_direct_facts_of(wf_direct_state_of(solver->preconditioner)).null_pivots
               : 0;
}

bool wf_factors_are_singular(const weft_solver *solver) {
    return solver->precond == WF_PRECOND_FACTORS &&
           (solver->traits.constant_is_null || wf_null_pivots(solver) > 0);
}

static weft_status take_factors(weft_solver *solver) {
    const weft_solver_options *options = &solver->options;
    if (!solver->matrix)
        return weft_fail(WEFT_INVALID, "WEFT_METHOD_DIRECT needs a matrix, and not an operator");
    if (options->preconditioner_linop || options->preconditioner.apply ||
        (options->precond != WEFT_PRECOND_AUTO && options->precond != WEFT_PRECOND_NONE))
        return weft_fail(WEFT_INVALID, "WEFT_METHOD_DIRECT takes no preconditioner");
    solver->precond = WF_PRECOND_FACTORS;
    solver->choice.why = "as asked";
    solver->preconditioner = weft_linop_direct(solver->matrix);
    return solver->preconditioner ? WEFT_OK : weft_error_status();
}

static weft_status take_schur(weft_solver *solver, const weft_hints *hints) {
    solver->precond = solver->hinted_precond = WEFT_PRECOND_SCHUR;
    solver->choice.why =
        solver->options.precond == WEFT_PRECOND_AUTO ? "since fields were given" : "as asked";
    solver->hinted =
        wf_make_schur_as(solver->matrix, hints, schur_form_for(solver->options.method));
    solver->preconditioner = weft_linop_retain(solver->hinted);
    return check_shape(solver);
}

/* The hints are the caller's only for this call, so multigrid takes them at once. */
static weft_status take_builtin(weft_solver *solver) {
    weft_solver_options *options = &solver->options;
    weft_hints hints;
    WF_TRY(wf_sized_read(&hints, sizeof hints, options->hints, "weft_hints"));
    bool is_auto = options->precond == WEFT_PRECOND_AUTO;
    if (options->precond == WEFT_PRECOND_SCHUR || (is_auto && hints.fields))
        return take_schur(solver, &hints);
    solver->hinted_precond = WEFT_PRECOND_AMG;
    if (options->hints && (is_auto || options->precond == WEFT_PRECOND_AMG) &&
        !(solver->hinted = weft_linop_amg(solver->matrix, &hints)))
        return weft_error_status();
    solver->precond = !is_auto          ? options->precond
                      : hints.nullspace ? WEFT_PRECOND_AMG
                                        : WEFT_PRECOND_JACOBI;
    WF_TRY(is_auto && !hints.nullspace ? wf_open_choice(solver) : WEFT_OK);
    solver->choice.why = !is_auto          ? "as asked"
                         : hints.nullspace ? "since a null space was given"
                                           : "since nothing has promised to be sooner";
    if (solver->precond == WEFT_PRECOND_NONE)
        return WEFT_OK;
    solver->preconditioner = wf_make_preconditioner(solver, solver->matrix, solver->precond);
    return check_shape(solver);
}

weft_status wf_take_preconditioner(weft_solver *solver) {
    weft_solver_options *options = &solver->options;
    const weft_operator *own = &options->preconditioner;
    solver->precond = WEFT_PRECOND_NONE;
    if (options->method == WEFT_METHOD_DIRECT) {
        WF_TRY(take_factors(solver));
    } else if (options->preconditioner_linop || own->apply) {
        solver->preconditioner =
            own->apply
                ? weft_linop_create(&(weft_linop_spec){
                      WEFT_INIT(weft_linop_spec), .context = solver->context,
                      .space = solver->space, .length = solver->length, .type = solver->matrix_type,
                      .recordable = own->recordable, .user = own->user, .apply = own->apply})
                : weft_linop_retain(options->preconditioner_linop);
        WF_TRY(check_shape(solver));
    } else if (solver->matrix) {
        WF_TRY(take_builtin(solver));
    }
    options->hints = NULL;
    suit_steps_to_preconditioner(solver);
    return WEFT_OK;
}

/* Adds the time to the solve's, if the operator had anything to do. */
static weft_status update(weft_solver *solver, weft_linop *op, bool from_scratch) {
    weft_linop_info before = {WEFT_INIT(weft_linop_info)}, after = before;
    WF_TRY(weft_linop_describe(op, &before));
    WF_TRY(from_scratch ? weft_linop_setup(op) : weft_linop_update(op));
    WF_TRY(weft_linop_describe(op, &after));
    if (after.updates == before.updates)
        return WEFT_OK;
    solver->setup_seconds += after.setup_seconds;
    solver->choice.has_new_values = true;
    solver->choice.has_old_structure = after.revision == before.revision;
    if (!solver->choice.has_old_structure)
        solver->choice.steps_a_digit = 0;
    return WEFT_OK;
}

weft_status wf_update_preconditioner(weft_solver *solver) {
    bool from_scratch = solver->choice.has_drifted;
    solver->choice.has_drifted = false;
    if (!solver->preconditioner)
        return WEFT_OK;
    if (!solver->choice.is_open || solver->precond == WEFT_PRECOND_JACOBI)
        return update(solver, solver->preconditioner, from_scratch);
    /* What auto chose may not suit the new values. */
    wf_failure earlier = wf_failure_set_aside();
    weft_status status = update(solver, solver->preconditioner, from_scratch);
    WF_TRY(wf_excuse(solver, status, &earlier));
    if (status == WEFT_OK)
        return WEFT_OK;
    solver->choice.why = "since another choice could not take the new values";
    return wf_replace_preconditioner(solver, WEFT_PRECOND_JACOBI);
}

static void exchange(weft_linop **a, weft_linop **b) {
    weft_linop *first = *a;
    *a = *b;
    *b = first;
}

weft_status wf_replace_preconditioner(weft_solver *solver, weft_precond precond) {
    bool is_renumbered = solver->matrix != solver->given_matrix;
    weft_linop *fresh = wf_make_preconditioner(solver, solver->matrix, precond);
    weft_linop *idle =
        is_renumbered ? wf_make_preconditioner(solver, solver->given_matrix, precond) : NULL;
    weft_status status =
        is_renumbered && !idle ? weft_error_status() : update(solver, fresh, false);
    bool is_applied = precond != WEFT_PRECOND_JACOBI;
    if (status == WEFT_OK && is_applied)
        status = wf_detach_traits(solver);
    if (status == WEFT_OK) {
        wf_release_methods(solver);
        exchange(&solver->preconditioner, &fresh);
        exchange(&solver->new_order.idle_preconditioner, &idle);
        solver->precond = precond;
        solver->traits.known &= is_applied;
        suit_steps_to_preconditioner(solver);
    }
    weft_linop_release(fresh);
    weft_linop_release(idle);
    wf_drop_analysis(solver);
    return status;
}
