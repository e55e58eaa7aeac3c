/* The list of methods, and the choice among them and of their form. */
#include <inttypes.h>
#include <math.h>

#include "base/status.h"
#include "base/util.h"
#include "solve/krylov.h"

extern const wf_method wf_cg_fused, wf_cg_flexible, wf_bicgstab, wf_gmres, wf_minres, wf_cocg,
    wf_direct_method;

static bool is_matrix_and_division(const weft_solver *solver) {
    return solver->matrix && !solver->traits.calls_preconditioner;
}

/* The first with the name that suits the system is taken. */
static const struct {
    const wf_method *method;
    bool (*suits)(const weft_solver *solver); /* NULL for any */
} methods[] = {
    {&wf_cg_fused, is_matrix_and_division},
    {&wf_cg_flexible, NULL},
    {&wf_bicgstab, NULL},
    {&wf_gmres, NULL},
    {&wf_minres, NULL},
    {&wf_cocg, NULL},
    {&wf_direct_method, NULL},
};

_Static_assert(WF_COUNT(methods) <= WF_MOST_METHODS, "a solver has a slot for each method");

const char *weft_method_name(weft_method method) {
    static const char *const names[] = {
        [WEFT_METHOD_AUTO] = "auto",         [WEFT_METHOD_CG] = "cg",
        [WEFT_METHOD_BICGSTAB] = "bicgstab", [WEFT_METHOD_GMRES] = "gmres",
        [WEFT_METHOD_MINRES] = "minres",     [WEFT_METHOD_DIRECT] = "direct",
        [WEFT_METHOD_COCG] = "cocg"};
    return (size_t)method < WF_COUNT(names) ? names[method] : NULL;
}

/* CG, COCG or MINRES that was asked for by name puts up with this much, such as a file's rounded
 * digits leave. */
static const double CG_MOST_ASYMMETRY = 1e-5;

weft_status wf_check_method(weft_solver *solver) {
    const char *kind = weft_type_is_complex(solver->matrix_type) ? "Hermitian" : "symmetric";
    if (solver->options.method == WEFT_METHOD_COCG && solver->matrix &&
        solver->traits.plain_asymmetry > CG_MOST_ASYMMETRY)
        return weft_fail(WEFT_INVALID,
                         "the matrix does not equal its transpose, and COCG needs one that does: "
                         "use WEFT_METHOD_AUTO, WEFT_METHOD_BICGSTAB or WEFT_METHOD_GMRES");
    if (solver->options.method == WEFT_METHOD_MINRES && solver->matrix &&
        solver->traits.asymmetry > CG_MOST_ASYMMETRY)
        return weft_fail(WEFT_INVALID,
                         "the matrix is not %s, and MINRES needs one that is: "
                         "use WEFT_METHOD_AUTO, WEFT_METHOD_BICGSTAB or WEFT_METHOD_GMRES",
                         kind);
    if (solver->options.method != WEFT_METHOD_CG || !solver->matrix)
        return WEFT_OK;
    if (solver->traits.asymmetry > CG_MOST_ASYMMETRY)
        return weft_fail(WEFT_INVALID,
                         "the matrix is not %s, and CG needs one that is %s and positive definite: "
                         "use WEFT_METHOD_AUTO, WEFT_METHOD_BICGSTAB or WEFT_METHOD_GMRES",
                         kind, kind);
    if (solver->traits.least_diagonal >= 0)
        return WEFT_OK;
    int64_t row = 0;
    WF_TRY(weft_get_int(weft_argmin(weft_real(weft_diagonal(solver->matrix))), 0, &row));
    return weft_fail(WEFT_INVALID,
                     "the diagonal is negative in row %" PRId64 " (counting from 1): the matrix is "
                     "not positive definite, which CG needs; use WEFT_METHOD_AUTO",
                     row + 1);
}

/* MINRES divides by the size of the diagonal. With a preconditioner of the user's, or one that the
 * user has named, nothing says that it would be definite. */
static weft_method method_for_indefinite(const weft_solver *solver) {
    bool suits_minres =
        solver->choice.is_open && solver->precond == WEFT_PRECOND_JACOBI && wf_is_hermitian(solver);
    return suits_minres ? WEFT_METHOD_MINRES : WEFT_METHOD_BICGSTAB;
}

/* Of the preconditioners that are applied, only these two are known to be symmetric. */
static bool suits_cocg(const weft_solver *solver) {
    return wf_is_complex_symmetric(solver) &&
           (!solver->traits.calls_preconditioner || solver->precond == WEFT_PRECOND_AMG ||
            solver->precond == WEFT_PRECOND_IC);
}

weft_method wf_first_method(const weft_solver *solver) {
    if (solver->options.method != WEFT_METHOD_AUTO)
        return solver->options.method;
    if (solver->precond == WEFT_PRECOND_SCHUR)
        return wf_is_hermitian(solver) ? WEFT_METHOD_MINRES : WEFT_METHOD_GMRES;
    if (solver->precond == WF_PRECOND_FACTORS)
        return WEFT_METHOD_DIRECT;
    if (suits_cocg(solver))
        return WEFT_METHOD_COCG;
    bool suits_cg = (wf_may_be_definite(solver) && !solver->traits.preconditioner_is_unsymmetric) ||
                    solver->traits.scaled_symmetry == WF_SYMMETRY_PROVEN;
    return suits_cg || solver->length == 0 ? WEFT_METHOD_CG : method_for_indefinite(solver);
}

/* Each asks less of the system than the one before. GMRES mends factors that refinement cannot. */
weft_method wf_next_method(const weft_solver *solver, weft_method failed) {
    if (failed == WEFT_METHOD_DIRECT)
        return WEFT_METHOD_GMRES;
    if (solver->options.method != WEFT_METHOD_AUTO || failed == WEFT_METHOD_GMRES)
        return WEFT_METHOD_AUTO;
    if (failed == WEFT_METHOD_CG)
        return method_for_indefinite(solver);
    return failed == WEFT_METHOD_BICGSTAB ? WEFT_METHOD_GMRES : WEFT_METHOD_BICGSTAB;
}

/* With Jacobi, no step in the equilibrated norm depends on the scales of the rows. Where they are
 * well scaled, the plain norm serves two cases better: sizes that scatter with their noise, and a
 * method that knows only the norm that it minimises, as a monitor gets the plain one. */
static bool prefers_equilibrated(const wf_traits *traits, const wf_method *method) {
    if (method->minimises_error)
        return false;
    if (traits->is_badly_scaled)
        return !traits->columns_are_scaled;
    return traits->row_scale && traits->divisor && traits->scale_is_diagonal &&
           !method->minimises_residual;
}

/* Jacobi, whatever the preconditioner, as the weight belongs to that. */
static wf_form symmetrised_form(const weft_solver *solver) {
    return (wf_form){.divisor = solver->diagonal,
                     .row_scale = solver->traits.row_scale,
                     .weight = solver->symmetric_weight,
                     .sign = 1,
                     .rounding = solver->traits.rounding};
}

/* Without a preconditioner, a method divides by W where it could not otherwise cope with the rows'
 * scales. One that minimises the error copes until they leave it half of the digits. */
static wf_form form_for(const weft_solver *solver, const wf_method *method) {
    const wf_traits *traits = &solver->traits;
    if (method->minimises_error && traits->scaled_symmetry >= WF_SYMMETRY_FOUND)
        return symmetrised_form(solver);
    bool is_named = solver->options.method != WEFT_METHOD_AUTO;
    wf_form form = {.divisor = traits->divisor,
                    .row_scale = traits->row_scale,
                    .calls_preconditioner = traits->calls_preconditioner,
                    .is_equilibrated = prefers_equilibrated(traits, method),
                    .sign = traits->sign < 0 && !is_named ? -1 : 1,
                    .rounding = traits->rounding};
    bool needs_scaling = method->minimises_error ? traits->spread > 1 / sqrt(solver->epsilon)
                                                 : traits->is_badly_scaled;
    if (needs_scaling && !solver->preconditioner)
        form.divisor = traits->row_scale;
    return form;
}

void wf_change_norm(wf_krylov *krylov) {
    wf_form form = krylov->form;
    form.is_equilibrated = !form.is_equilibrated;
    if (!krylov->solver->preconditioner)
        form.divisor = form.is_equilibrated ? form.row_scale : NULL;
    wf_krylov_set_form(krylov, form);
}

weft_status wf_choose(weft_solver *solver, weft_method name, wf_krylov **chosen) {
    size_t i = 0;
    while (methods[i].method->name != name || (methods[i].suits && !methods[i].suits(solver)))
        i++;
    const wf_method *method = methods[i].method;
    wf_form form = form_for(solver, method);
    if (!solver->krylov[i])
        solver->krylov[i] = wf_krylov_create(solver, method, form);
    if (!(*chosen = solver->krylov[i]))
        return weft_error_status();
    wf_krylov_set_form(*chosen, form);
    (*chosen)->is_safe = method->starts_safe && method->starts_safe(solver);
    return WEFT_OK;
}
