/* Weighted Jacobi. The 1-norm of a row gives it a safe weight. That is too timid where rows are far
 * from dominant, as in elasticity, and there a few steps of Lanczos give one weight for all. */
#include <math.h>

#include "precond/amg/ranks/ranks.h"

enum { LANCZOS_STEPS = 10, BISECTIONS = 24, LEAST_HUB = 128, HUB_OVER_MEAN = 16 };

/* The largest eigenvalue of S A S to aim at. Lanczos may miss it by a quarter before it reaches 2.
 */
static const double AIM = 1.55, NEAR_AIM = 0.04, FIRST_WEIGHT = 0.625;

/* Off-diagonals under this share of the diagonal leave a row lone. An unknown of a node needs its
 * coarse correction for the sake of the others. */
static const double LONE_SHARE = 0.2, LONE_SHARE_IN_NODE = 1e-3;

static bool estimates_spectrum(const wf_amg *amg) {
    return amg->survey.is_symmetric && (!amg->survey.is_near_dominant || amg->mode_count > 1);
}

weft_status wf_amg_weigh(const wf_amg *amg, wf_amg_level *level) {
    const wf_device_csr *a = &level->a.csr;
    size_t real = weft_type_size(amg->type);
    bool has_mass = level->mass, has_kinds = level->kinds;
    WF_TRY(wf_amg_reserve(amg, &level->scale, a->rows, real));
    WF_TRY(wf_amg_reserve(amg, &level->mass, a->rows, real));
    WF_TRY(wf_amg_reserve(amg, &level->kinds, a->rows, sizeof *level->kinds));
    if (!has_kinds && estimates_spectrum(amg))
        level->weight = FIRST_WEIGHT;
    double lone_share = level->nodes.block > 1 ? LONE_SHARE_IN_NODE : LONE_SHARE;
    int64_t longest = wf_max(LEAST_HUB, HUB_OVER_MEAN * level->entries / level->rows.length);
    return wf_amg_run(amg, "weigh_rows",
                      WF_ARGS(weft_arg_i64(a->rows), WF_AMG_CSR(a), weft_arg_pointer(level->scale),
                              weft_arg_pointer(level->mass), weft_arg_i32(has_mass),
                              weft_arg_pointer(has_kinds ? NULL : level->kinds),
                              weft_arg_f32((float)level->weight), weft_arg_f32((float)lone_share),
                              weft_arg_i64(longest)));
}

static weft_status narrow(const wf_amg *amg, wf_amg_level *level) {
    wf_amg_narrowing job = {amg, "narrow_smoother", &level->a, level->scale, level->scale, NULL};
    return wf_amg_narrow(&job);
}

/* ---- Lanczos, on G ---- */

typedef struct tridiagonal {
    int rows;
    double diagonal[LANCZOS_STEPS], beside[LANCZOS_STEPS + 1]; /* beside[i] lies before row i */
} tridiagonal;

/* By the signs of the pivots. */
static bool has_eigenvalue_below(const tridiagonal *t, double bound) {
    double pivot = 1;
    for (int i = 0; i < t->rows && pivot > 0; i++)
        pivot = t->diagonal[i] - bound - t->beside[i] * t->beside[i] / pivot;
    return !(pivot > 0);
}

/* At most 0. */
static double least_eigenvalue(const tridiagonal *t) {
    double low = 0, high = 0;
    for (int i = 0; i < t->rows; i++)
        low = fmin(low, t->diagonal[i] - t->beside[i] - t->beside[i + 1]);
    for (int i = 0; i < BISECTIONS; i++)
        *(has_eigenvalue_below(t, (low + high) / 2) ? &high : &low) = (low + high) / 2;
    return low;
}

static weft_status fill_noise(const wf_amg *amg, const void *state, float *noise) {
    const wf_amg_level *level = state;
    return wf_amg_run(amg, "fill_noise",
                      WF_ARGS(weft_arg_i64(level->a.csr.rows), weft_arg_pointer(noise),
                              weft_arg_pointer(level->kinds)));
}

weft_status wf_amg_fill_noise(const wf_amg *amg, wf_amg_level *level) {
    void *noise = NULL;
    WF_TRY(weft_acquire(level->b, WEFT_WRITE, &noise, NULL));
    weft_status status = wf_amg_write_for_cycle(amg, noise, level->a.csr.rows, fill_noise, level);
    weft_status restored = weft_restore(level->b);
    return status == WEFT_OK ? restored : status;
}

weft_status wf_amg_norm_of_b(const wf_amg *amg, const wf_amg_level *level, double *norm) {
    WF_TRY(weft_get(weft_norm(level->b), 0, norm));
    double square = *norm * *norm;
    WF_TRY(wf_amg_sum(amg, &square, 1));
    *norm = sqrt(square);
    return WEFT_OK;
}

static weft_status start_lanczos(const wf_amg *amg, wf_amg_level *level) {
    double norm = 0;
    WF_TRY(wf_amg_fill_noise(amg, level));
    WF_TRY(wf_amg_norm_of_b(amg, level, &norm));
    weft_assign(level->b, weft_mul(level->b, norm > 0 ? 1 / norm : 0));
    weft_assign(level->spare, 0);
    return weft_flush(amg->context);
}

/* Turns `older` into the vector after `newer`. */
static weft_status lanczos_step(const wf_amg *amg, const wf_amg_matrix *g, weft_vec *newer,
                                weft_vec *older, tridiagonal *t) {
    weft_vec *product = weft_spmv(g->narrow, wf_amg_with_ghosts(amg, g, newer));
    weft_assign(older, weft_sub(product, weft_mul(older, t->beside[t->rows])));
    weft_vec *square = weft_keep(weft_dot(older, older));
    double dots[2] = {0};
    weft_status status = weft_get(weft_dot(older, newer), 0, &dots[0]);
    if (status == WEFT_OK)
        status = weft_get(square, 0, &dots[1]);
    weft_vec_release(square);
    WF_TRY(status);
    WF_TRY(wf_amg_sum(amg, dots, 2));
    double alpha = dots[0], total = dots[1];
    double left =
        total - alpha * alpha; /* only rounding, once the vectors span all that they can */
    double beta = left > 1e-5 * total ? sqrt(left) : 0;
    t->diagonal[t->rows++] = alpha;
    t->beside[t->rows] = beta;
    weft_assign(older, weft_mul(weft_sub(older, weft_mul(newer, alpha)), beta > 0 ? 1 / beta : 0));
    return weft_flush(weft_vec_context(older));
}

/* Of S A S, and at least 1. */
static weft_status find_largest_eigenvalue(const wf_amg *amg, wf_amg_level *level,
                                           double *largest) {
    tridiagonal t = {0};
    weft_vec *v[] = {level->b, level->spare};
    WF_TRY(start_lanczos(amg, level));
    do
        WF_TRY(lanczos_step(amg, &level->a, v[t.rows % 2], v[1 - t.rows % 2], &t));
    while (t.rows < LANCZOS_STEPS && t.beside[t.rows] > 0);
    *largest = 1 - least_eigenvalue(&t);
    return WEFT_OK;
}

weft_status wf_amg_make_smoother(const wf_amg *amg, wf_amg_level *level) {
    WF_TRY(narrow(amg, level));
    if (level->weight == 0)
        return WEFT_OK;
    double largest = 0;
    WF_TRY(find_largest_eigenvalue(amg, level, &largest));
    double weight = fmin(level->weight * AIM / largest, 1);
    if (!(weight > 0) || fabs(weight / level->weight - 1) < NEAR_AIM)
        return WEFT_OK;
    level->weight = weight;
    WF_TRY(wf_amg_weigh(amg, level));
    return narrow(amg, level);
}
