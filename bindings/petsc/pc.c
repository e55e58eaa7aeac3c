/* PC weft: one of weft's preconditioners, built from Pmat. */
#include <math.h>
#include <petsc/private/pcimpl.h>
#include <string.h>

#include "plugin.h"

/* For Pmat, or for its transpose. */
typedef struct inverse {
    wf_mat_copy copy;
    bool is_current; /* since the last PCSetUp */
    weft_linop *op;

    /* What `op` was made from. It keeps the matrix alive. */
    const weft_matrix *matrix;
    weft_precond precond;
    wf_hint_key hints;
    weft_vec *diagonal; /* its size when multigrid found its aggregates */
} inverse;

typedef struct pc_state {
    wf_pc_settings settings;
    wf_comm *comm;
    wf_vectors vectors;
    inverse inverses[2];
} pc_state;

/* ---- Setting up ---- */

static PetscErrorCode drop_operators(pc_state *self) {
    for (int i = 0; i < 2; i++) {
        weft_linop_release(self->inverses[i].op);
        weft_matrix_release(self->inverses[i].copy.matrix);
        weft_vec_release(self->inverses[i].diagonal);
        self->inverses[i] = (inverse){0};
    }
    wf_vectors_release(&self->vectors);
    wf_comm_release(&self->comm);
    return PETSC_SUCCESS;
}

/* PETSc's method sees no solve to weigh, so auto goes by the diagonal. */
static weft_precond choose(const pc_state *self, const wf_mat_copy *copy) {
    if (self->settings.is_direct || self->settings.precond != WEFT_PRECOND_AUTO)
        return self->settings.precond;
    return wf_suits_multigrid(copy) ? WEFT_PRECOND_AMG : WEFT_PRECOND_ILU;
}

static weft_linop *make_operator(const pc_state *self, const inverse *m, const weft_hints *hints) {
    weft_matrix *matrix = m->copy.matrix;
    if (self->settings.is_direct)
        return weft_linop_direct(matrix);
    return m->precond == WEFT_PRECOND_AMG     ? weft_linop_amg(matrix, hints)
           : m->precond == WEFT_PRECOND_SCHUR ? weft_linop_schur(matrix, hints)
                                              : weft_linop_preconditioner(matrix, m->precond);
}

/* New values keep multigrid's aggregates, though those of a first, short time step suit no later
 * one. A PC sees no iterations by which to tell, so it goes by how far the diagonal has moved. */
static weft_status update(inverse *m) {
    static const double FACTOR = 2, MOST_ROWS_MOVED = 0.01;
    if (m->precond != WEFT_PRECOND_AMG && m->precond != WEFT_PRECOND_SCHUR)
        return weft_linop_update(m->op);
    weft_vec *now = weft_vec_copy(weft_abs(weft_diagonal(m->copy.matrix))), *then = m->diagonal;
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    weft_status status = weft_matrix_describe(m->copy.matrix, &info);
    double moved = INFINITY;
    if (status == WEFT_OK && then) {
        weft_vec *least = weft_mul(weft_minimum(now, then), FACTOR);
        status = weft_get(weft_sum(weft_gt(weft_maximum(now, then), least)), 0, &moved);
    }
    bool starts_anew = moved > MOST_ROWS_MOVED * (double)info.rows;
    m->diagonal = starts_anew ? now : then;
    weft_vec_release(starts_anew ? then : now);
    if (status != WEFT_OK)
        return status;
    return starts_anew ? weft_linop_setup(m->op) : weft_linop_update(m->op);
}

static PetscErrorCode build(PC pc, bool transposed) {
    pc_state *self = pc->data;
    inverse *m = &self->inverses[transposed];
    weft_precond precond = choose(self, &m->copy);
    wf_hint_sources sources;
    PetscCall(
        wf_hints_find(pc->pmat, transposed, &m->copy, &self->settings.points, precond, &sources));
    if (!m->op || m->matrix != m->copy.matrix || m->precond != precond ||
        !wf_hint_keys_equal(m->hints, sources.key)) {
        weft_hints hints;
        PetscCall(wf_hints_make(self->comm, &sources, &hints));
        /* PETSc's GMRES takes a PC to be linear, and would stop at float's error unawares. */
        hints.full_precision = true;
        weft_linop_release(m->op);
        weft_vec_release(m->diagonal);
        m->diagonal = NULL;
        m->matrix = m->copy.matrix;
        m->precond = precond;
        m->hints = sources.key;
        m->op = make_operator(self, m, &hints);
        wf_hints_release(&hints);
    }
    return wf_comm_check(self->comm, m->op ? update(m) : weft_error_status());
}

static PetscErrorCode bring_up_to_date(PC pc, bool transposed) {
    pc_state *self = pc->data;
    inverse *m = &self->inverses[transposed];
    bool has_entries = false;
    PetscCall(wf_mat_has_entries(pc->pmat, &has_entries));
    PetscCheck(has_entries, PetscObjectComm((PetscObject)pc), PETSC_ERR_SUP,
               "PC weft is built from the entries of Pmat, and one of type %s has none to read. "
               "Give an assembled Pmat, or choose another PC",
               ((PetscObject)pc->pmat)->type_name);
    if (!self->comm)
        PetscCall(wf_comm_take((PetscObject)pc, &self->comm));
    PetscCall(wf_vectors_make(self->comm, pc->pmat, &self->vectors));
    PetscCall(wf_mat_copy_update(self->comm, self->vectors.space, pc->pmat, transposed, &m->copy));
    PetscCheck(m->copy.is_finite || !pc->erroriffailure, self->comm->comm, PETSC_ERR_FP,
               "weft: Pmat holds a NaN or an Inf");
    if (m->copy.is_finite)
        PetscCall(build(pc, transposed));
    pc->failedreason = m->copy.is_finite ? PC_NOERROR : PC_FACTOR_OTHER;
    m->is_current = true;
    return PETSC_SUCCESS;
}

PetscErrorCode wf_pc_operator(PC pc, bool transposed, weft_linop **op) {
    pc_state *self = pc->data;
    const inverse *m = &self->inverses[transposed];
    if (self->comm && self->comm->has_failed)
        PetscCall(drop_operators(self));
    if (!m->is_current)
        PetscCall(bring_up_to_date(pc, transposed));
    *op = m->copy.is_finite ? m->op : NULL;
    return PETSC_SUCCESS;
}

static PetscErrorCode set_up(PC pc) {
    pc_state *self = pc->data;
    weft_linop *op = NULL;
    self->inverses[0].is_current = self->inverses[1].is_current = false;
    pc->failedreason = PC_NOERROR;
    return self->settings.is_deferred ? PETSC_SUCCESS : wf_pc_operator(pc, false, &op);
}

/* ---- Applying ---- */

/* That is how a PC that has failed tells the KSP. */
static PetscErrorCode fill_with_infinity(Vec vector) {
    PetscInt count = 0;
    PetscScalar *elements = NULL;
    PetscCall(VecGetLocalSize(vector, &count));
    PetscCall(VecGetArrayWrite(vector, &elements));
    for (PetscInt k = 0; k < count; k++)
        elements[k] = INFINITY;
    return VecRestoreArrayWrite(vector, &elements);
}

static PetscErrorCode apply_either(PC pc, bool transposed, Vec in, Vec out) {
    pc_state *self = pc->data;
    weft_linop *op = NULL;
    PetscCall(wf_pc_operator(pc, transposed, &op));
    if (!op)
        return fill_with_infinity(out);
    weft_status status = WEFT_OK;
    PetscCall(wf_vec_to_weft(in, self->vectors.in, &status));
    if (status == WEFT_OK)
        status = weft_linop_apply(op, self->vectors.in, self->vectors.out);
    PetscCall(wf_vec_from_weft(self->vectors.out, out, &status));
    return wf_comm_check(self->comm, status);
}

static PetscErrorCode apply(PC pc, Vec in, Vec out) {
    return apply_either(pc, false, in, out);
}

static PetscErrorCode apply_transposed(PC pc, Vec in, Vec out) {
    return apply_either(pc, true, in, out);
}

/* |z'(M y) - y'(M^T z)| over the size of its terms, for random y and z. */
static PetscErrorCode measure_mismatch(PC pc, Vec like, PetscReal *mismatch) {
    Vec *work = NULL;
    PetscRandom random = NULL;
    PetscScalar products[2] = {0};
    PetscReal size = 0;
    PetscCall(VecDuplicateVecs(like, 3, &work));
    PetscCall(PetscRandomCreate(PetscObjectComm((PetscObject)pc), &random));
    PetscCall(PetscRandomSetInterval(random, -1, 1));
    PetscCall(VecSetRandom(work[0], random));
    PetscCall(VecSetRandom(work[1], random));
    for (int transposed = 0; transposed < 2; transposed++) {
        PetscReal norm = 0;
        PetscCall(apply_either(pc, transposed, work[transposed], work[2]));
        PetscCall(VecDotNorm2(work[!transposed], work[2], &products[transposed], &norm));
        size += sqrt(norm);
    }
    *mismatch = fabs(products[0] - products[1]) / size;
    PetscCall(PetscRandomDestroy(&random));
    return VecDestroyVecs(3, &work);
}

/* The transpose has a preconditioner of its own, which serves a transposed solve. A method that
 * applies both in one solve needs each to be the other's transpose, or it diverges. */
static PetscErrorCode check_method(PC pc, KSP ksp, Vec b, Vec x) {
    static const PetscReal MOST_MISMATCH = 1e-6;
    (void)x;
    PetscBool applies_both = PETSC_FALSE;
    PetscCall(
        PetscObjectTypeCompareAny((PetscObject)ksp, &applies_both, KSPBICG, KSPCGNE, KSPIBCGS, ""));
    if (!applies_both || ((pc_state *)pc->data)->settings.is_direct)
        return PETSC_SUCCESS;
    PetscReal mismatch = 0; /* a NaN where the PC has failed, which the method reports */
    PetscCall(measure_mismatch(pc, b, &mismatch));
    PetscCheck(!(mismatch > MOST_MISMATCH), PetscObjectComm((PetscObject)pc), PETSC_ERR_SUP,
               "KSP %s needs the exact transpose of the PC, which PC weft lacks for this matrix. "
               "Use -ksp_type bcgs, gmres or weft, or -pc_weft_type jacobi or direct",
               ((PetscObject)ksp)->type_name);
    return PETSC_SUCCESS;
}

/* ---- Settings ---- */

wf_pc_settings *wf_pc_settings_of(PC pc) {
    return pc->ops->setup == set_up ? &((pc_state *)pc->data)->settings : NULL;
}

static PetscErrorCode set_coordinates(PC pc, PetscInt dimensions, PetscInt count,
                                      PetscReal *coordinates) {
    wf_points *points = &((pc_state *)pc->data)->settings.points;
    size_t length = (size_t)dimensions * (size_t)count;
    PetscCall(PetscFree(points->coordinates));
    PetscCall(PetscMalloc1(length, &points->coordinates));
    points->dimensions = dimensions;
    points->count = count;
    points->revision++;
    return PetscArraycpy(points->coordinates, coordinates, length);
}

static PetscErrorCode set_from_options(PC pc, wf_option_items PetscOptionsObject) {
    enum { MOST_NAMES = 32 };
    pc_state *self = pc->data;
    const char *names[MOST_NAMES];
    PetscInt direct = 0;
    PetscFunctionBegin;
    while ((names[direct] = weft_precond_name((weft_precond)direct)))
        direct++;
    names[direct] = weft_method_name(WEFT_METHOD_DIRECT);
    PetscInt was = self->settings.is_direct ? direct : (PetscInt)self->settings.precond, now = was;
    PetscOptionsHeadBegin(PetscOptionsObject, "weft's options");
    PetscCall(PetscOptionsEList("-pc_weft_type", "The preconditioner", NULL, names, direct + 1,
                                names[was], &now, NULL));
    if (now != was) {
        self->settings.is_direct = now == direct;
        self->settings.precond = now == direct ? WEFT_PRECOND_NONE : (weft_precond)now;
        PetscCall(drop_operators(self));
    }
    PetscOptionsHeadEnd();
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode wf_view_lines(PetscViewer viewer, const char *text) {
    while (text && *text) {
        int length = (int)strcspn(text, "\n");
        PetscCall(PetscViewerASCIIPrintf(viewer, "  %.*s\n", length, text));
        text += length + (text[length] != '\0');
    }
    return PETSC_SUCCESS;
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
    const pc_state *self = pc->data;
    PetscBool is_text = PETSC_FALSE;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
    if (!is_text)
        return PETSC_SUCCESS;
    const inverse *m = &self->inverses[!self->inverses[0].op];
    const char *name = self->settings.is_direct
                           ? weft_method_name(WEFT_METHOD_DIRECT)
                           : weft_precond_name(m->op ? m->precond : self->settings.precond);
    weft_linop_info info = {WEFT_INIT(weft_linop_info)};
    if (!m->op || weft_linop_describe(m->op, &info) != WEFT_OK)
        return PetscViewerASCIIPrintf(viewer, "  %s%s\n", name,
                                      self->settings.is_deferred ? ", as part of KSP weft" : "");
    PetscCall(PetscViewerASCIIPrintf(viewer, "  %s on %s; set-ups and updates: %llu\n", name,
                                     weft_context_device(info.context)->name,
                                     (unsigned long long)info.updates));
    return wf_view_lines(viewer, info.summary.explanation);
}

/* ---- Making and destroying ---- */

static PetscErrorCode reset(PC pc) {
    pc_state *self = pc->data;
    PetscCall(PetscFree(self->settings.points.coordinates));
    self->settings.points = (wf_points){0};
    return drop_operators(self);
}

static PetscErrorCode destroy(PC pc) {
    PetscCall(reset(pc));
    PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", NULL));
    return PetscFree(pc->data);
}

PetscErrorCode wf_pc_create(PC pc) {
    pc_state *self = NULL;
    PetscCall(PetscNew(&self));
    pc->data = self;
    pc->ops->setup = set_up;
    pc->ops->apply = apply;
    pc->ops->applytranspose = apply_transposed;
    pc->ops->presolve = check_method;
    pc->ops->setfromoptions = set_from_options;
    pc->ops->view = view;
    pc->ops->reset = reset;
    pc->ops->destroy = destroy;
    return PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", set_coordinates);
}
