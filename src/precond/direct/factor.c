/* How to order, when to match, and what to do when a factorisation does not go as foreseen. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/quota.h"
#include "base/status.h"
#include "precond/direct/direct.h"

enum {
    SPARE_PERCENT = 30,
    WEAK_SPARE_PERCENT = 100, /* where the diagonal is weak. Untouched pages cost nothing */
    AMPLE_SPARE_PERCENT = 1500,
    MOST_SPARE_PERCENT = 1 << 28,
    ORDERING_ENTRY_BYTES = 64, /* at the most */
    ORDERING_ROW_BYTES = 300,
    UNCHECKED_BYTES = 16 << 20 /* asking the system takes longer than factoring so little */
};

/* The flops for each row that pay for a further ordering. Minimum fill takes as long as minimum
 * degree did, and saves a third of them on a solid. Nested dissection takes ten times as long, and
 * saves a third to two thirds. */
static const double WORTH_MINIMUM_FILL = 1e5, WORTH_DISSECTION = 7e5;

/* No scaling improves on one that leaves all entries between this and 1. */
static const double LEAST_ALIKE = 0.01;

static int64_t available_bytes(void) {
    return (int64_t)wf_memory_available();
}

bool wf_direct_fits(int64_t bytes) {
    return bytes <= UNCHECKED_BYTES || bytes <= available_bytes();
}

weft_status wf_direct_status(const wf_direct *self, wf_verdict verdict) {
    const wf_factors *factors = &self->factors;
    double free_megabytes = verdict == WF_DONE ? 0 : (double)available_bytes() / 1e6;
    if (verdict == WF_NEEDS_MEMORY && factors->bytes > 0)
        return weft_fail(WEFT_NO_MEMORY,
                         "the direct method needs %.0f MB of the host's memory for factors with "
                         "%.3g entries, and workspace beside them, but only %.0f MB are available",
                         (double)factors->bytes / 1e6, factors->entries, free_megabytes);
    if (verdict == WF_NEEDS_MEMORY)
        return weft_fail(WEFT_NO_MEMORY,
                         "the direct method cannot order a matrix of %" PRId64
                         " rows in the %.0f MB of the host's memory that are available",
                         self->rows, free_megabytes);
    if (verdict != WF_DONE)
        return weft_fail(WEFT_BREAKDOWN, "the direct method failed: %s reports the error %d",
                         self->library->name, factors->code);
    return WEFT_OK;
}

/* The last pivot of a singular matrix gathers the rounding of all rows. That mostly cancels, but on
 * a regular grid each row may round the same way. */
static double usual_noise(const wf_direct *self) {
    return 8 * DBL_EPSILON * sqrt((double)self->rows);
}

static double most_noise(const wf_direct *self) {
    return 8 * DBL_EPSILON * (double)self->rows;
}

/* ---- The analysis ---- */

void wf_direct_drop_analysis(wf_direct *self) {
    if (self->factors.state)
        self->library->release(&self->factors);
    self->factors = (wf_factors){0};
    wf_cudss_release(self->on_gpu);
    self->on_gpu = NULL;
    self->has_gpu_failed = false;
    self->is_analysed = self->is_analysis_new = false;
}

static wf_verdict order(const wf_direct *self, wf_ordering ordering, bool is_matched,
                        wf_factors *factors) {
    *factors = (wf_factors){.matrix = &self->system.triplets,
                            .ordering = ordering,
                            .is_matched = is_matched,
                            .spare_percent = self->system.has_strong_diagonal ? SPARE_PERCENT
                                                                              : WEAK_SPARE_PERCENT,
                            .null_threshold = usual_noise(self)};
    if (!wf_direct_fits(ORDERING_ENTRY_BYTES * factors->matrix->entries +
                        ORDERING_ROW_BYTES * self->rows))
        return WF_NEEDS_MEMORY;
    wf_verdict verdict = self->library->analyse(factors, available_bytes);
    if (verdict != WF_STRUCTURALLY_SINGULAR || !is_matched)
        return verdict;
    self->library->release(factors);
    return order(self, ordering, false, factors);
}

static void try_ordering(wf_direct *self, wf_ordering ordering) {
    wf_factors other;
    if (order(self, ordering, self->factors.is_matched, &other) == WF_DONE &&
        other.flops < self->factors.flops) {
        wf_factors first = self->factors;
        self->factors = other;
        other = first;
    }
    self->library->release(&other);
}

static weft_status analyse(wf_direct *self, bool is_matched) {
    wf_direct_drop_analysis(self);
    self->library = wf_open_direct_library(self->parts == 2);
    WF_TRY(wf_direct_status(self, order(self, WF_MINIMUM_DEGREE, is_matched, &self->factors)));
    double rows = (double)self->rows, flops = self->factors.flops;
    if (flops > WORTH_MINIMUM_FILL * rows && flops < 3 * WORTH_DISSECTION * rows &&
        !self->system.has_dense_rows)
        try_ordering(self, WF_MINIMUM_FILL);
    if (self->factors.flops > WORTH_DISSECTION * rows)
        try_ordering(self, WF_NESTED_DISSECTION);
    self->is_analysed = self->is_analysis_new = true;
    self->analyses++;
    return WEFT_OK;
}

static bool takes_substitution(wf_direct *self) {
    wf_direct_drop_analysis(self);
    self->library = &wf_substitution;
    self->factors =
        (wf_factors){.matrix = &self->system.triplets, .null_threshold = most_noise(self)};
    self->is_analysed = self->is_analysis_new =
        self->library->analyse(&self->factors, available_bytes) == WF_DONE;
    self->analyses += self->is_analysed;
    return self->is_analysed;
}

static weft_status read_values(wf_direct *self) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    WF_TRY(weft_matrix_describe(self->matrix, &info));
    if (self->system.row_scale && info.updates == self->system_updates)
        return WEFT_OK;
    wf_triplets before = self->system.triplets;
    wf_scaled_system_free(&self->system);
    weft_status status =
        self->comm ? WEFT_OK
                   : wf_host_matrix_read(&self->gathered, self->matrix, weft_matrix_to_csr);
    if (status == WEFT_OK)
        status = wf_scaled_system_read(&self->system, &self->gathered);
    wf_host_matrix_free(&self->gathered);
    if (status != WEFT_OK)
        wf_scaled_system_free(&self->system);
    const wf_triplets *now = &self->system.triplets;
    if (now->entries != before.entries || now->is_symmetric != before.is_symmetric)
        wf_direct_drop_analysis(self);
    self->system_updates = info.updates;
    self->is_analysis_new = false;
    return status;
}

weft_status wf_direct_ensure_analysis(wf_direct *self) {
    if (!wf_open_direct_library(self->parts == 2))
        return weft_error_status();
    WF_TRY(read_values(self));
    if (self->is_analysed || (!self->wants_inertia && takes_substitution(self)))
        return WEFT_OK;
    return analyse(self, self->system.needs_matching);
}

/* ---- The factors ---- */

static bool entries_are_alike(const wf_triplets *matrix) {
    for (int64_t e = 0; e < matrix->entries; e++) {
        const double *value = matrix->values + e * matrix->parts;
        double size = fmax(fabs(value[0]), fabs(value[matrix->parts - 1]));
        if (size != 0 && size < LEAST_ALIKE)
            return false;
    }
    return true;
}

static bool has_new_nulls(const wf_direct *self, wf_verdict verdict) {
    return verdict == WF_DONE && self->factors.null_pivots > self->nulls_verified;
}

/* Many delayed pivots, or null ones, may be the fault of the scaling and the order of the columns.
 * Only those that a matching of these very values leaves are the matrix's own. A symmetric matrix
 * gets only a scaling from it. */
static bool may_gain_by_matching(const wf_direct *self, wf_verdict verdict) {
    const wf_factors *factors = &self->factors;
    if (!factors->is_matched && self->system.has_strong_diagonal)
        return false;
    if (!has_new_nulls(self, verdict))
        return verdict == WF_NEEDS_WORKSPACE;
    return factors->is_matched || !factors->matrix->is_symmetric ||
           !entries_are_alike(factors->matrix);
}

/* A pivot between the two noises may also be a sound one, as of a good conductor in an insulator. A
 * step of inverse iteration tells, by the least eigenvalue. */
static bool has_missed_a_null_pivot(wf_direct *self) {
    wf_factors *factors = &self->factors;
    if (factors->least_pivot > most_noise(self) || factors->null_threshold >= most_noise(self))
        return false;
    int parts = self->parts;
    double *x = self->vector, *b = x + self->rows * parts, along[2] = {0, 0}, square = 0;
    memset(x, 0, (size_t)(self->rows * parts) * sizeof *x);
    for (int64_t i = 0; i < self->rows; i++)
        x[i * parts] = b[i] = (double)((uint32_t)(i + 1) * 2654435769U) / UINT32_MAX;
    if (self->library->solve(factors, x, 1) != WF_DONE)
        return false;
    for (int64_t i = 0; i < self->rows * parts; i++) {
        along[i % parts] += x[i] * b[i / parts];
        square += x[i] * x[i];
    }
    return hypot(along[0], along[1]) <= 4 * DBL_EPSILON * square;
}

static wf_verdict factor_if_it_fits(wf_direct *self) {
    bool holds_memory = !self->is_analysis_new; /* which the library frees first */
    if (!holds_memory && !wf_direct_fits(self->factors.bytes))
        return WF_NEEDS_MEMORY;
    return self->library->factor(&self->factors);
}

/* Factors again until the workspace suffices and no null pivot is missed. */
static wf_verdict complete(wf_direct *self, wf_verdict verdict) {
    wf_factors *factors = &self->factors;
    self->is_analysis_new = false;
    while (verdict == WF_NEEDS_WORKSPACE && factors->spare_percent < MOST_SPARE_PERCENT) {
        factors->spare_percent = 2 * factors->spare_percent + 100;
        verdict = self->library->factor(factors);
    }
    if (verdict == WF_DONE && has_missed_a_null_pivot(self)) {
        factors->null_threshold = most_noise(self);
        verdict = self->library->factor(factors);
    }
    return verdict;
}

/* A matching's scaling makes pivots of the tiny diagonal entries of an interior-point method's
 * system, whose small eigenvalues then round to null. Delaying those pivots keeps them, with many
 * times the fill. */
static weft_status try_without_matching(wf_direct *self, wf_verdict *verdict) {
    WF_TRY(analyse(self, false));
    self->factors.spare_percent = AMPLE_SPARE_PERCENT;
    *verdict = factor_if_it_fits(self);
    if (*verdict != WF_DONE) {
        WF_TRY(analyse(self, true));
        *verdict = factor_if_it_fits(self);
    }
    *verdict = complete(self, *verdict);
    return WEFT_OK;
}

static bool factor_on_gpu(wf_direct *self) {
    if (!self->on_gpu && !wf_direct_suits_gpu(self))
        return false;
    wf_cudss_factor(&self->on_gpu, self->context, &self->system.triplets);
    self->has_gpu_failed = !self->on_gpu;
    if (self->on_gpu) {
        self->factors.null_pivots = 0;
        self->is_analysis_new = false;
    }
    return self->on_gpu;
}

static weft_status factor(wf_direct *self) {
    wf_factors *factors = &self->factors;
    WF_TRY(wf_direct_ensure_analysis(self));
    if (self->library == &wf_substitution) {
        self->is_analysis_new = false;
        if (self->library->factor(factors) == WF_DONE)
            return WEFT_OK;
        WF_TRY(analyse(self, self->system.needs_matching));
    }
    if (factor_on_gpu(self))
        return WEFT_OK;
    if (self->is_analysis_new)
        self->nulls_verified = 0;
    wf_verdict verdict = factor_if_it_fits(self);
    bool was_done_unmatched = verdict == WF_DONE && !factors->is_matched;
    if (may_gain_by_matching(self, verdict)) {
        WF_TRY(analyse(self, true));
        verdict = factor_if_it_fits(self);
    }
    verdict = complete(self, verdict);
    if (has_new_nulls(self, verdict) && factors->is_matched && !was_done_unmatched &&
        !self->system.is_shuffled)
        WF_TRY(try_without_matching(self, &verdict));
    if (factors->null_pivots == 0)
        factors->null_threshold = usual_noise(self);
    self->nulls_verified = factors->null_pivots;
    return wf_direct_status(self, verdict);
}

weft_status wf_direct_factor(wf_direct *self) {
    weft_status status = factor(self);
    if (status != WEFT_OK)
        wf_direct_drop_analysis(self);
    return status;
}
