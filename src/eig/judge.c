/* The residuals, and when they are small enough. */
#include <math.h>

#include "eig/eig.h"

/* Backward errors, in epsilons: one that is only rounding, and one that is if it stops falling. */
static const double ROUNDING = 4, NEAR_ROUNDING = 400;

/* An eigenvalue is zero where it is this many epsilons of its size. */
static const double ZERO = 16;

/* So are the differences within a block, where its range is. */
static const double FLAT = 1000;

/* The column after the wanted ones would hold the first trace of an eigenvector that they have
 * missed. Its residual must be this share of its distance from them, which bounds that trace. */
static const double GUARD_SHARE = 0.01;

/* Iterations with no gain. A slow iteration also gets a share of those that it has had. */
enum { PATIENCE_AT_ROUNDING = 10, PATIENCE = 60, PATIENCE_SHARE = 3 };

/* ---- Measuring ---- */

static weft_status write_row(const wf_eig *self, weft_vec *row, const double *numbers) {
    float narrow[WF_EIG_MOST_WIDTH];
    for (int32_t j = 0; j < self->width; j++)
        narrow[j] = (float)numbers[j];
    return weft_write(row, wf_eig_is_double(self) ? (const void *)numbers : narrow);
}

static weft_status write_lambdas(const wf_eig *self) {
    double lambdas[WF_EIG_MOST_WIDTH], roots[WF_EIG_MOST_WIDTH];
    for (int32_t j = 0; j < self->width; j++) {
        lambdas[j] = self->sign * self->pairs[j].theta;
        roots[j] = sqrt(fabs(lambdas[j]));
    }
    WF_TRY(write_row(self, self->lambdas, lambdas));
    return write_row(self, self->roots, roots);
}

static void note_norm(const wf_eig *self, int index, weft_vec *of) {
    weft_vec *row = weft_vec_row(self->norms, index);
    weft_assign(row, weft_cast(weft_norm(of), self->real_type));
    weft_vec_release(row);
}

static weft_status read_norms(wf_eig *self) {
    double norms[3 * WF_EIG_MOST_WIDTH] = {0};
    float narrow[3 * WF_EIG_MOST_WIDTH] = {0};
    int32_t width = self->width;
    WF_TRY(weft_read(self->norms, wf_eig_is_double(self) ? (void *)norms : narrow));
    for (int32_t j = 0; j < 3 * width && !wf_eig_is_double(self); j++)
        norms[j] = narrow[j];
    for (int32_t j = 0; j < width; j++) {
        wf_eig_pair *pair = &self->pairs[j];
        double root = norms[width + j];
        pair->residual = norms[j];
        pair->size = root * root;
        pair->error = root > 0 ? norms[2 * width + j] / root : 0;
    }
    return WEFT_OK;
}

weft_status wf_eig_measure(wf_eig *self, bool deflates) {
    const wf_eig_traits *traits = &self->traits;
    weft_vec *bx = NULL;
    WF_TRY(write_lambdas(self));
    WF_TRY(wf_eig_times_b(self, self->x, &bx));
    WF_TRY(
        weft_assign(self->r, weft_sub(weft_spmv(self->a, self->x), weft_mul(bx, self->lambdas))));
    WF_TRY(deflates ? wf_eig_deflate(self, self->r, true) : WEFT_OK);
    /* On a GPU, the norms would take the registers that keep the product's loads in flight. */
    WF_TRY(wf_stream_is_simt(self->shape.stream) ? weft_flush(self->context) : WEFT_OK);
    weft_vec *by_b = weft_mul(self->roots, traits->b_root);
    weft_vec *root = weft_keep(weft_maximum(traits->a_root, by_b));
    note_norm(self, 0, weft_mul(self->r, weft_div(1, traits->b_root)));
    note_norm(self, 1, weft_mul(self->x, root));
    note_norm(self, 2, weft_div(self->r, root));
    weft_vec_release(root);
    return read_norms(self);
}

double wf_eig_worst_error(const wf_eig *self) {
    double worst = 0;
    for (int32_t j = 0; j < self->wanted; j++)
        worst = fmax(worst, self->pairs[j].error);
    return worst;
}

/* ---- Judging ---- */

static bool is_zero(const wf_eig *self, const wf_eig_pair *pair) {
    return fabs(pair->theta) <= ZERO * self->epsilon * pair->size;
}

bool wf_eig_is_flat(const wf_eig *self, int32_t from) {
    const wf_eig_pair *first = self->pairs + from, *last = self->pairs + self->width - 1;
    return last->theta - first->theta < FLAT * self->epsilon * fmax(first->size, last->size);
}

/* What a residual is held against. A zero eigenvalue takes the nearest that is not. Rayleigh-Ritz
 * stirs a cluster that is wider than the block at random, and its residuals never get down to
 * rounding, so no more is asked of values that have stopped moving than their own size does. */
static double scale_of(const wf_eig *self, const wf_eig_pair *pair, bool is_still) {
    const wf_eig_pair *first = self->pairs, *last = first + self->width - 1;
    while (pair < last && is_zero(self, pair))
        pair++;
    if (is_still && is_zero(self, pair))
        return pair->size;
    if (is_still || self->options.tolerance > 0 || wf_eig_is_flat(self, 0))
        return fabs(pair->theta);
    return fmin(fabs(pair->theta), last->theta - first->theta);
}

static double ratio(double value, double bound) {
    return value <= bound ? 1 : value / bound;
}

/* By what factor the pair misses the tolerance; 1 if it does not. */
static double excess_of(const wf_eig *self, int32_t j, bool is_still) {
    const wf_eig_pair *pair = &self->pairs[j];
    double given = self->options.tolerance, scale = scale_of(self, pair, is_still);
    double tolerance = given > 0 ? given : wf_eig_is_double(self) ? 1e-6 : 1e-3;
    double backward = ratio(pair->error, wf_eig_is_double(self) ? 1e-10 : 1e-5);
    if (j < self->wanted)
        return fmax(ratio(pair->residual, tolerance * scale), given > 0 ? 1 : backward);
    double gap = pair->theta - pair[-1].theta;
    return ratio(pair->residual, fmax(GUARD_SHARE * gap, tolerance * scale));
}

void wf_eig_reset_progress(wf_eig *self) {
    wf_eig_progress *progress = &self->progress;
    progress->least_digits_left = progress->least_trace = INFINITY;
    progress->gained_at = self->iterations;
    for (size_t i = 0; i < WF_COUNT(progress->digits_before); i++)
        progress->digits_before[i] = NAN;
}

/* Residuals may rise for long while the eigenvalues fall, so either is a gain. */
static void note_progress(wf_eig *self, double digits_left) {
    wf_eig_progress *progress = &self->progress;
    double trace = 0, noise = 0;
    for (int32_t j = 0; j <= self->wanted; j++) {
        trace += self->pairs[j].theta;
        noise += ZERO * self->epsilon * self->pairs[j].size;
    }
    progress->digits_left = digits_left;
    progress->digits_before[(size_t)self->iterations % WF_COUNT(progress->digits_before)] =
        digits_left;
    if (digits_left < progress->least_digits_left - 0.1) {
        progress->least_digits_left = digits_left;
        progress->gained_at = self->iterations;
    }
    if (trace < progress->least_trace - noise) {
        progress->least_trace = trace;
        progress->gained_at = self->iterations;
    }
}

static bool will_do(const wf_eig *self) {
    for (int32_t j = 0; j <= self->wanted; j++)
        if (excess_of(self, j, true) > 1 && self->pairs[j].error > NEAR_ROUNDING * self->epsilon)
            return false;
    return true;
}

weft_reason wf_eig_judge(wf_eig *self) {
    double digits_left = 0;
    bool needs_rounding = false;
    for (int32_t j = 0; j <= self->wanted; j++) {
        double error = self->pairs[j].error / self->epsilon, excess = excess_of(self, j, false);
        needs_rounding |= excess > 1;
        excess = fmin(excess, ratio(error, ROUNDING));
        self->progress.settled = digits_left == 0 && j < self->wanted ? j : self->progress.settled;
        digits_left += log10(excess);
    }
    note_progress(self, digits_left);
    int64_t idle = self->iterations - self->progress.gained_at;
    if (digits_left == 0)
        return needs_rounding ? WEFT_REASON_ROUNDING : WEFT_REASON_TOLERANCE;
    if (idle >= PATIENCE_AT_ROUNDING && will_do(self))
        return WEFT_REASON_ROUNDING;
    return idle >= PATIENCE + self->iterations / PATIENCE_SHARE ? WEFT_REASON_STAGNATION
                                                                : WEFT_REASON_NONE;
}

double wf_eig_steps_left(const wf_eig *self) {
    const wf_eig_progress *progress = &self->progress;
    int64_t kept = WF_COUNT(progress->digits_before);
    for (int64_t back = wf_min(kept - 1, self->iterations); back > 0; back--) {
        double gain =
            progress->digits_before[(self->iterations - back) % kept] - progress->digits_left;
        if (!isnan(gain))
            return gain > 0 ? progress->digits_left / gain * (double)back : INFINITY;
    }
    return 0;
}
