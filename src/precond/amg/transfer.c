/* Smoothed aggregation: P is the modes on each aggregate, after one step of Jacobi. R is the
 * transpose of the same for the transpose of A, so that with convection it looks downstream. */
#include "precond/amg/ranks/ranks.h"

/* Of the step: on the strong links, of those with convection, and of the smoother's own. */
static const double DAMPING = 0.75, UNSYMMETRIC_DAMPING = 0.65, DAMPING_OF_SMOOTHER = 0.9;

/* Terms of the Galerkin product for each entry of A. Meshes have 10 to 30. A graph with no locality
 * has hundreds, and smoothing would make its next level dense. A coarse level of a mesh may have
 * more too, but few beside those of the first level. */
enum { MOST_TERMS = 64 };

/* They are counted in a sample of the rows. */
enum { LEAST_SAMPLES = 4096, MOST_SPACING = 16 };

/* The making of a prolongator for A, or for its transpose. */
typedef struct transfer {
    const wf_amg *amg;
    wf_amg_level *level;
    const wf_device_csr *a;
    wf_device_csr *p;
    const void *aggregates, *modes; /* for each column of A */
    int32_t *lists;                 /* NULL in the numeric phase */
} transfer;

static weft_status run(const transfer *t, const char *kernel) {
    const wf_amg *amg = t->amg;
    const wf_amg_level *level = t->level;
    bool filters = amg->modes == WF_AMG_CONSTANT;
    double damping = !filters                   ? DAMPING_OF_SMOOTHER
                     : amg->survey.is_symmetric ? DAMPING
                                                : UNSYMMETRIC_DAMPING;
    weft_arg args[] = {weft_arg_i64(t->a->rows),        WF_AMG_CSR(t->a),
                       weft_arg_pointer(level->scale),  weft_arg_pointer(level->kinds),
                       weft_arg_pointer(t->aggregates), weft_arg_pointer(t->modes),
                       weft_arg_i32(amg->mode_count),   weft_arg_i32(level->is_smoothed),
                       weft_arg_i32(filters),           weft_arg_i32(amg->survey.has_flipped_signs),
                       weft_arg_f32((float)damping),    WF_AMG_CSR(t->p),
                       weft_arg_pointer(t->lists)};
    return wf_amg_run(amg, kernel, args, (int)WF_COUNT(args) - !t->lists);
}

static weft_status count_entries(const transfer *t) {
    WF_TRY(run(t, "list_aggregates"));
    return wf_lengths_to_starts(wf_amg_stream(t->amg), t->p->row_start, t->p->rows, &t->p->entries);
}

static weft_status would_fill_in(const transfer *t, wf_scratch *scratch, bool *fills) {
    const wf_device_csr *a = t->a, *p = t->p;
    int64_t width = t->amg->mode_count, entries = t->level->entries, total = 0;
    int64_t coarse = t->level[1].rows.length;
    if (coarse <= entries / coarse) /* even a dense level would be no larger */
        return WEFT_OK;
    int64_t spacing = wf_min(a->rows / LEAST_SAMPLES + 1, MOST_SPACING);
    int64_t samples = wf_ceil_div(a->rows, spacing);
    int64_t *terms = wf_scratch_take(scratch, samples + 1, sizeof *terms);
    WF_TRY(scratch->status);
    WF_TRY(wf_amg_run(t->amg, "count_terms",
                      WF_ARGS(weft_arg_i64(samples), WF_AMG_CSR(a), weft_arg_pointer(p->row_start),
                              weft_arg_pointer(terms), weft_arg_i64(a->rows),
                              weft_arg_i32((int32_t)spacing))));
    WF_TRY(wf_lengths_to_starts(scratch->stream, terms, samples, &total));
    WF_TRY(wf_amg_total(t->amg, &total));
    *fills = total / (width * width) > MOST_TERMS * wf_max(entries, t->amg->levels->entries / 2);
    return WEFT_OK;
}

static weft_status find_pattern(transfer t, int64_t cols, wf_scratch *scratch) {
    const wf_amg *amg = t.amg;
    *t.p = (wf_device_csr){amg->context, amg->type, t.a->rows, .cols = cols};
    t.lists = wf_scratch_take(scratch, t.a->entries, sizeof *t.lists);
    WF_TRY(scratch->status);
    WF_TRY(wf_amg_reserve(amg, &t.p->row_start, t.p->rows + 1, sizeof *t.p->row_start));
    bool decides = t.p == &t.level->p.csr, fills = false;
    t.level->is_smoothed |= decides;
    WF_TRY(count_entries(&t));
    WF_TRY(decides ? would_fill_in(&t, scratch, &fills) : WEFT_OK);
    if (fills) {
        t.level->is_smoothed = false;
        WF_TRY(count_entries(&t));
    }
    WF_TRY(wf_allocate_entries(t.p, t.p->entries));
    return run(&t, "write_aggregates");
}

static weft_status smooth(const wf_amg *amg, wf_amg_level *level, const wf_amg_matrix *a,
                          wf_amg_matrix *p, wf_scratch *scratch) {
    transfer t = {amg, level, &a->csr, &p->csr, level->aggregates, level->modes, NULL};
    int64_t cols = level[1].rows.count;
    if (amg->comm) {
        WF_TRY(p->part && p->part->aggregates ? WEFT_OK
                                              : wf_amg_number_aggregates(amg, level, a, p));
        t.aggregates = p->part->aggregates;
        cols += p->part->cols.ghost_count;
        WF_TRY(wf_amg_add_ghosts(amg, a->part, scratch, &t.modes,
                                 (size_t)amg->mode_count * weft_type_size(amg->type)));
    }
    WF_TRY(p->csr.col ? wf_device_csr_allocate(&p->csr) : find_pattern(t, cols, scratch));
    return run(&t, amg->modes == WF_AMG_CONSTANT ? "smooth_filtered" : "smooth_whole");
}

static weft_status make_prolongator(const wf_amg *amg, wf_amg_level *level, const wf_amg_matrix *a,
                                    wf_amg_matrix *p) {
    wf_scratch scratch = {.stream = wf_amg_stream(amg)};
    return wf_scratch_finish(&scratch, smooth(amg, level, a, p, &scratch));
}

static wf_amg_matrix *transpose_of_r(const wf_amg *amg, wf_amg_level *level) {
    return amg->survey.is_symmetric ? &level->p : &level->r_transposed;
}

/* Over ranks, it has this one's terms of the rows. */
static weft_status make_restriction(const wf_amg *amg, wf_amg_level *level) {
    if (!amg->survey.is_symmetric)
        WF_TRY(make_prolongator(amg, level, &level->a_transposed, &level->r_transposed));
    return wf_amg_operate(amg, &wf_transpose_operation, &transpose_of_r(amg, level)->csr, NULL,
                          &level->r);
}

static weft_status restrict_product(const wf_amg *amg, wf_amg_level *level) {
    if (!amg->comm)
        return wf_amg_multiply(amg, &level->r, &level->ap, &level[1].a);
    WF_TRY(wf_amg_multiply(amg, &level->r, &level->ap, &level->coarse_sum.terms));
    return wf_amg_add_terms(amg, &level->coarse_sum, &transpose_of_r(amg, level)->part->cols,
                            &level->ap.part->cols, &level[1].a);
}

static weft_status sum_masses(const wf_amg *amg, const wf_device_csr *r, const void *from,
                              void *to) {
    return wf_amg_run(amg, "restrict_mass",
                      WF_ARGS(weft_arg_i64(r->rows), WF_AMG_CSR(r), weft_arg_pointer(from),
                              weft_arg_pointer(to)));
}

static weft_status restrict_mass(const wf_amg *amg, wf_amg_level *level, wf_scratch *scratch) {
    const wf_amg_matrix *ones = &level->coarse_sum.ones;
    size_t real = weft_type_size(amg->type);
    WF_TRY(wf_amg_reserve(amg, &level[1].mass, level[1].rows.count, real));
    if (!amg->comm)
        return sum_masses(amg, &level->r.csr, level->mass, level[1].mass);
    void *terms = wf_scratch_take(scratch, ones->csr.cols, real);
    WF_TRY(scratch->status);
    WF_TRY(sum_masses(amg, &level->r.csr, level->mass, terms));
    WF_TRY(wf_amg_fill_ghosts(amg, ones->part, terms, real));
    return sum_masses(amg, &ones->csr, terms, level[1].mass);
}

void wf_amg_drop_prolongator(const wf_amg *amg, wf_amg_level *level) {
    wf_amg_matrix *p = transpose_of_r(amg, level);
    if (!p->narrow)
        wf_device_csr_free(&p->csr);
}

/* New values would give other strong links, so the pattern comes back from R's. */
static weft_status recover_prolongator(const wf_amg *amg, wf_amg_level *level) {
    wf_device_csr *p = &transpose_of_r(amg, level)->csr;
    return level->r.narrow && !p->row_start ? wf_amg_transpose_pattern(amg, &level->r.csr, p)
                                            : WEFT_OK;
}

weft_status wf_amg_coarsen(const wf_amg *amg, wf_amg_level *level) {
    WF_TRY(recover_prolongator(amg, level));
    WF_TRY(make_prolongator(amg, level, &level->a, &level->p));
    WF_TRY(make_restriction(amg, level));
    WF_TRY(wf_amg_multiply(amg, &level->a, &level->p, &level->ap));
    WF_TRY(restrict_product(amg, level));
    wf_scratch scratch = {.stream = wf_amg_stream(amg)};
    return wf_scratch_finish(&scratch, restrict_mass(amg, level, &scratch));
}

/* G P does the work of P and then G in one product. It has fewer bytes than the two, unless the
 * user's matrix is a stencil whose rows repeat. It takes more memory than P, so it must save
 * half of G's bytes. */
static weft_status merges_smoother(const wf_amg *amg, const wf_amg_level *level, bool *merges) {
    enum { ENTRY_BYTES = 8, ROW_BYTES = 16 };
    weft_matrix_info g = {WEFT_INIT(weft_matrix_info)};
    WF_TRY(weft_matrix_describe(level->a.narrow, &g));
    int64_t added = level->ap.csr.entries - level->p.csr.entries;
    WF_TRY(wf_amg_total(amg, &added));
    *merges = level != amg->levels || level->ap.narrow ||
              (!level->p.narrow && ENTRY_BYTES * added < g.bytes / 2 + ROW_BYTES * g.rows);
    return WEFT_OK;
}

static weft_status narrow_restriction(const wf_amg *amg, wf_amg_level *level, const void *coarse,
                                      wf_scratch *scratch) {
    wf_amg_narrowing r = {amg, "narrow_restriction", &level->r, coarse, level->scale, NULL};
    wf_amg_narrowing ones = {amg, "narrow_ones", .matrix = &level->coarse_sum.ones};
    WF_TRY(wf_amg_add_ghosts(amg, transpose_of_r(amg, level)->part, scratch, &r.row_scale,
                             weft_type_size(amg->type)));
    WF_TRY(wf_amg_narrow(&r));
    return amg->comm && !ones.matrix->narrow ? wf_amg_narrow(&ones) : WEFT_OK;
}

static weft_status narrow_transfers(const wf_amg *amg, wf_amg_level *level, wf_scratch *scratch) {
    const void *fine = level->scale, *coarse = NULL;
    WF_TRY(wf_amg_outer_scale(amg, level + 1, scratch, &coarse));
    wf_amg_narrowing p = {amg, "narrow_prolongation", &level->p, fine, coarse, NULL};
    wf_amg_narrowing gp = {amg,          "narrow_smoothed_prolongation", &level->ap, fine, coarse,
                           &level->p.csr};
    bool merges = false;
    WF_TRY(merges_smoother(amg, level, &merges));
    WF_TRY(narrow_restriction(amg, level, coarse, scratch));
    return wf_amg_narrow(merges ? &gp : &p);
}

weft_status wf_amg_make_transfers(const wf_amg *amg, wf_amg_level *level) {
    wf_scratch scratch = {.stream = wf_amg_stream(amg)};
    return wf_scratch_finish(&scratch, narrow_transfers(amg, level, &scratch));
}
