/* A solver in its own words. */
#include <inttypes.h>
#include <math.h>

#include "base/fpenv.h"
#include "base/sized.h"
#include "base/status.h"
#include "solve/krylov.h"

static const char *long_name(weft_precond precond) {
    if (precond == WF_PRECOND_FACTORS)
        return "the direct method";
    return precond == WEFT_PRECOND_JACOBI ? "Jacobi"
           : precond == WEFT_PRECOND_AMG  ? "multigrid"
                                          : weft_precond_name(precond);
}

/* Why the solver has the preconditioner or the factors that it has. */
static void explain_choice(const wf_choice *choice, wf_text *text) {
    if (choice->why)
        wf_text_printf(text, ", %s", choice->why);
    else if (choice->cause == WF_SMALL)
        wf_text_append(text, ", since the system is small");
    else if (choice->cause == WF_NO_DIAGONAL)
        wf_text_append(text, ", since the diagonal has zeros or negligible entries");
    else if (choice->is_open)
        wf_text_printf(text, ", since %s %s", long_name(choice->left),
                       choice->cause == WF_FAILED ? "did not converge" : "would have taken longer");
}

static void explain_method(const weft_solver *solver, wf_text *text) {
    weft_method method = solver->last.method;
    const char *why = "";
    bool is_complex = weft_type_is_complex(solver->matrix_type);
    if (method == WEFT_METHOD_DIRECT)
        why = "";
    else if (solver->precond == WF_PRECOND_FACTORS && method != WEFT_METHOD_AUTO)
        why = ", since refinement with the direct method's factors did not converge";
    else if (solver->options.method != WEFT_METHOD_AUTO)
        why = ", as asked";
    else if (solver->traits.preconditioner_is_unsymmetric && wf_may_be_definite(solver))
        why = ", since the preconditioner is not symmetric";
    else if (method != WEFT_METHOD_AUTO && method != wf_first_method(solver))
        why = ", since the first one did not converge";
    else if (method == WEFT_METHOD_MINRES)
        why = is_complex ? ", since A is Hermitian, and may be indefinite"
                         : ", since A is symmetric, and may be indefinite";
    else if (method == WEFT_METHOD_CG)
        why = is_complex ? ", since A is Hermitian with a diagonal of one sign"
                         : ", since A is symmetric with a diagonal of one sign";
    else if (method == WEFT_METHOD_COCG)
        why = ", since A is complex symmetric";
    else if (method != WEFT_METHOD_AUTO && is_complex)
        why = ", since A or the preconditioner does not suit a symmetric method";
    else if (method != WEFT_METHOD_AUTO)
        why = ", since A is not symmetric, or its diagonal has both signs";
    wf_text_printf(text, "method: %s%s", weft_method_name(method), why);
    if (method == WEFT_METHOD_DIRECT)
        explain_choice(&solver->choice, text);
    wf_text_append(text, "\n");
}

static void explain(const weft_solver *solver, const weft_solver_info *info, wf_text *text) {
    const weft_linop_summary *summary = &info->summary;
    explain_method(solver, text);
    wf_text_printf(text, "preconditioner: %s", info->preconditioner);
    if (solver->precond != WF_PRECOND_FACTORS)
        explain_choice(&solver->choice, text);
    wf_text_append(text, "\n");
    if (summary->explanation)
        wf_text_append(text, summary->explanation);
    if (summary->levels > 0)
        wf_text_printf(text, "operator complexity %.2f, in %.1f MB\n", summary->operator_complexity,
                       (double)summary->bytes / 1e6);
    if (solver->last.reason != WEFT_REASON_NONE)
        wf_text_printf(text,
                       "last solve: %.3g s of set-up, and %.3g s for %" PRId64 " iterations\n",
                       info->setup_seconds, info->solve_seconds, solver->last.iterations);
}

weft_status weft_solver_describe(weft_solver *solver, weft_solver_info *info) {
    WF_DEFAULT_FPENV;
    if (!solver)
        return wf_fail_null("the solver");
    bool is_own = wf_has_users_preconditioner(solver);
    weft_precond named =
        solver->precond == WF_PRECOND_FACTORS ? WEFT_PRECOND_NONE : solver->precond;
    weft_solver_info ours = {.method = solver->last.method,
                             .preconditioner = is_own ? "own" : weft_precond_name(named),
                             .setup_seconds = solver->setup_seconds,
                             .solve_seconds = fmax(solver->last.seconds - solver->setup_seconds, 0),
                             .summary = wf_preconditioner_info(solver).summary};
    wf_text_free(&solver->explanation);
    explain(solver, &ours, &solver->explanation);
    WF_TRY(wf_text_status(&solver->explanation));
    ours.explanation = solver->explanation.data;
    return wf_sized_write(info, &ours, sizeof ours, "weft_solver_info");
}
