/* Which preconditioner to take, and for which shift. The best shift lies a little below the first
 * eigenvalue, so it follows the Ritz values. A change is made once the iterations since the last
 * have cost as much as it will, by a model: the choices are the same on every run. */
#include <inttypes.h>
#include <math.h>

#include "base/log.h"
#include "eig/eig.h"

/* ---- The model, in seconds ---- */

/* An iteration on a CPU, for each entry and column, each row and pair of columns, and the cube of
 * the columns. A GPU does the first two this much faster, and waits. */
static const double ENTRY = 0.25e-9, ROW = 0.4e-9, CUBE = 1e-7, GPU_SPEED = 50, GPU_WAITS = 5e-4;

/* The iterations that multigrid and factors take, and multigrid's set-up in those terms. */
enum { MULTIGRID_STEPS = 45, FACTORED_STEPS = 18, SETUP_STEPS = 4 };

/* Factors are sure of their steps, so they may cost this much more. */
static const double CERTAINTY = 1.5;

/* The share of a budget, and of the time so far, that an ordering may take to replace the guess at
 * the factors. On a large solid it takes ten times its forecast. */
static const double ANALYSIS_SHARE = 0.1;

/* Each further column adds this share to a solve with factors. */
static const double COLUMN_SHARE = 0.2;

/* Complex numbers take four times the arithmetic, and the factors of their real form more. */
static double for_type(const wf_eig *self, double seconds, double factor_if_complex) {
    return self->room.is_complex ? factor_if_complex * seconds : seconds;
}

static double step_seconds(const wf_eig *self) {
    double m = self->width;
    double device = (ENTRY * (double)self->entries + ROW * (double)self->length * m) * m;
    device = for_type(self, device, 4) / self->ranks;
    bool is_gpu = wf_stream_is_simt(self->shape.stream);
    return (is_gpu ? device / GPU_SPEED + GPU_WAITS : device) + for_type(self, CUBE * m * m * m, 4);
}

static double factor_seconds(const wf_eig *self) {
    const wf_direct_forecast *forecast = &self->policy.forecast;
    return for_type(self, forecast->analysis_seconds + forecast->factor_seconds, 6);
}

static double factored_step_seconds(const wf_eig *self) {
    double solve = (1 + COLUMN_SHARE * self->width) * self->policy.forecast.solve_seconds;
    return step_seconds(self) + for_type(self, solve, 4);
}

static double factored_seconds(const wf_eig *self) {
    return factor_seconds(self) + FACTORED_STEPS * factored_step_seconds(self);
}

static bool holds_on_all(const wf_eig *self, bool holds) {
    double least = holds;
    return (!self->shape.space ||
            weft_space_range(self->shape.space, least, &least, NULL) == WEFT_OK) &&
           least > 0;
}

static weft_status analyse(wf_eig *self) {
    wf_direct *factors = NULL;
    weft_linop *op = wf_direct_create(weft_matrix_real(self->a), &factors);
    double ordering = self->policy.forecast.analysis_seconds;
    if (op)
        wf_direct_want_inertia(factors);
    weft_status status =
        op ? wf_direct_analyse(factors, &self->policy.forecast) : weft_error_status();
    weft_linop_release(op);
    self->policy.forecast.analysis_seconds = ordering;
    self->policy.is_analysed = true;
    return status;
}

static bool forecast_fits(const wf_eig *self) {
    int64_t bytes = self->policy.forecast.bytes * (self->room.is_complex ? 4 : 1);
    return holds_on_all(self, self->rank > 0 || wf_direct_fits(bytes));
}

/* A guess can be far too high, and over ranks it is too low. An ordering settles it. */
static weft_status make_forecast(wf_eig *self, double budget) {
    wf_eig_policy *policy = &self->policy;
    if (budget > 2 * policy->guessed_for) {
        policy->guessed_for = budget;
        WF_TRY(wf_direct_guess(weft_matrix_real(self->a), true, 2 * budget, &policy->forecast));
    }
    bool is_doubted = self->shape.space || factored_seconds(self) > budget;
    double spent = (double)self->iterations * step_seconds(self);
    bool is_cheap = policy->forecast.analysis_seconds < ANALYSIS_SHARE * fmin(budget, spent);
    return is_doubted && is_cheap && forecast_fits(self) ? analyse(self) : WEFT_OK;
}

/* Where they fail, even in the forecast, the others remain. */
static bool factors_fit(wf_eig *self, double budget) {
    wf_eig_policy *policy = &self->policy;
    if (!policy->shuns_factors && !policy->is_analysed) {
        wf_failure earlier = wf_failure_set_aside();
        policy->shuns_factors = make_forecast(self, budget) != WEFT_OK;
        wf_failure_put_back(&earlier);
    }
    return !policy->shuns_factors && (policy->is_analysed || !self->shape.space) &&
           factored_seconds(self) <= budget && forecast_fits(self);
}

/* ---- Making a change ---- */

enum { MOST_RETREATS = 12, MOST_CHANGES = 40 };

static bool is_auto(const wf_eig *self) {
    return self->options.precond == WEFT_PRECOND_AUTO;
}

/* Auto goes on with Jacobi where its choice cannot be made. Over ranks, a failure is the end. */
static weft_status make(wf_eig *self, wf_eig_kind kind, double shift, bool *is_definite) {
    if (!is_auto(self) || kind == WF_EIG_JACOBI || self->shape.space ||
        (kind == WF_EIG_OPERATOR && self->options.hints))
        return wf_eig_make_preconditioner(self, kind, shift, is_definite);
    wf_failure earlier = wf_failure_set_aside();
    weft_status status = wf_eig_make_preconditioner(self, kind, shift, is_definite);
    wf_failure_put_back(&earlier);
    if (status == WEFT_OK)
        return WEFT_OK;
    *(kind == WF_EIG_FACTORS ? &self->policy.shuns_factors : &self->policy.shuns_multigrid) = true;
    return wf_eig_make_preconditioner(self, WF_EIG_JACOBI, shift, is_definite);
}

/* Tries the shift, and then up to `retreats` lower ones, in steps that grow ever faster. */
static weft_status change(wf_eig *self, wf_eig_kind kind, double shift, double step, int retreats) {
    bool is_definite = false;
    for (int tries = 0; !is_definite && tries <= retreats; tries++) {
        WF_TRY(make(self, kind, shift, &is_definite));
        wf_log(WF_LOG_CHOICES, "eigenvalues, at iteration %" PRId64 ": %s for the shift %.17g%s",
               self->iterations, wf_eig_preconditioner_name(self), self->sign * shift + 0.0,
               is_definite ? "" : ", which lies inside the spectrum");
        if (!is_definite) {
            self->policy.ceiling = shift;
            self->policy.known_below_ceiling = wf_eig_count_known_below(self, shift);
        }
        shift -= step;
        step = ldexp(step, 2 + 2 * tries);
    }
    self->policy.changed_at = self->iterations;
    self->policy.changes++;
    wf_eig_reset_progress(self);
    return WEFT_OK;
}

/* ---- The first choice ---- */

/* The operator that the user has named, or multigrid. */
static bool may_take_operator(const wf_eig *self) {
    weft_precond given = self->options.precond;
    return given != WEFT_PRECOND_NONE && given != WEFT_PRECOND_JACOBI &&
           !self->policy.shuns_multigrid;
}

static weft_status find_limits(wf_eig *self) {
    const char *obstacle = NULL;
    self->policy.shuns_factors = !is_auto(self) || !holds_on_all(self, wf_direct_is_present());
    if (is_auto(self) && self->shape.space)
        WF_TRY(wf_amg_find_obstacle(weft_matrix_real(self->a), true, &obstacle));
    self->policy.shuns_multigrid = obstacle != NULL;
    return WEFT_OK;
}

/* A matrix that looks definite starts with no shift, or if it is singular with one that is little
 * more than rounding. Any other needs some Ritz values first. */
weft_status wf_eig_choose_first(wf_eig *self) {
    const wf_eig_traits *traits = &self->traits;
    self->policy.ceiling = INFINITY;
    if (self->options.preconditioner_linop)
        return change(self, WF_EIG_OPERATOR, 0, 0, 0);
    WF_TRY(find_limits(self));
    if (!traits->may_be_definite)
        return change(self, WF_EIG_JACOBI, traits->least_quotient - traits->least_size, 0, 0);
    double slight = pow(self->epsilon, 0.7) * traits->least_size;
    double shift = traits->least_quotient > 0 ? 0 : -slight;
    double batches = (double)wf_ceil_div(self->count, self->batch);
    if (factors_fit(self, CERTAINTY * MULTIGRID_STEPS * step_seconds(self) * sqrt(batches)))
        return change(self, WF_EIG_FACTORS, shift, slight, 1);
    if (may_take_operator(self))
        return change(self, WF_EIG_OPERATOR, shift, 0, 0);
    return change(self, WF_EIG_JACOBI, 0, 0, 0);
}

/* ---- Later ones ---- */

/* The margin below the first Ritz value covers its error, and is at least this share of the range
 * of those wanted. A shift is poor when it lies this many margins off. */
static const double RANGE_SHARE = 0.1, FAR = 5;

/* One that is this share of a margin off magnifies a null vector beyond multigrid's precision. */
static const double NEAR = 1e-2;

/* Where the whole block is one eigenvalue, Rayleigh-Ritz cannot tell its vectors apart. A near
 * shift fills W with more of them, and rounding trades good ones for those. A damping of so many
 * roots of epsilon ends both. */
static const double DAMPING = 100;

/* A forecast of the steps that are left is believed up to this many times those taken. */
static const double TRUST = 3;

enum { LEAST_STEPS = 5, FEW_STEPS = 12 };

typedef struct aim {
    double first; /* a bound from above on the first eigenvalue that counts */
    double margin, range, noise;
} aim;

/* Factors may have a shift above the pairs that are found or settled. The others must be definite
 * on all vectors. */
static aim aim_of(const wf_eig *self, wf_eig_kind kind) {
    int32_t passed = kind == WF_EIG_FACTORS ? self->progress.settled : 0;
    const wf_eig_pair *pair = self->pairs + passed;
    double range = self->pairs[self->wanted].theta - pair->theta,
           noise = 1e3 * self->epsilon * pair->size;
    double first = pair->theta, error = fmin(pair->residual, pair->error * pair->size);
    if (self->found.count + passed == 0) {
        first = fmin(first, self->traits.least_quotient);
    } else if (kind != WF_EIG_FACTORS) {
        first = fmin(first, self->found.thetas[0]);
        range += pair->theta - first;
        error = 0;
    }
    const wf_eig_policy *policy = &self->policy;
    if (policy->ceiling < first &&
        policy->known_below_ceiling == wf_eig_count_known_below(self, policy->ceiling)) {
        error = fmax(error, first - policy->ceiling);
        first = policy->ceiling;
    }
    double least = fmax(noise, self->policy.damping);
    return (aim){first, fmax(fmax(error, RANGE_SHARE * range), least), range, noise};
}

static weft_status reaim(wf_eig *self, wf_eig_kind kind) {
    aim best = aim_of(self, kind);
    double shift = best.first - best.margin;
    if (self->traits.may_be_definite && best.first > best.margin / 2)
        shift = fmax(shift, 0);
    return change(self, kind, shift, 3 * best.margin, MOST_RETREATS);
}

static bool is_poorly_aimed(const wf_eig *self) {
    wf_eig_kind kind = self->preconditioner.kind;
    aim best = aim_of(self, kind);
    double spread = self->pairs[self->width - 1].theta - best.first; /* the rate goes by this */
    double distance = best.first - self->preconditioner.shift;
    return (distance > FAR * best.margin && distance > spread) || distance < -best.range ||
           (kind == WF_EIG_OPERATOR && distance < NEAR * RANGE_SHARE * best.range &&
            self->preconditioner.shift > -NEAR * best.margin);
}

/* In iterations of the present kind. */
static double cost_of_change(const wf_eig *self) {
    if (self->preconditioner.kind == WF_EIG_FACTORS)
        return factor_seconds(self) / factored_step_seconds(self);
    return self->preconditioner.kind == WF_EIG_OPERATOR ? SETUP_STEPS : 0;
}

static weft_status improve(wf_eig *self) {
    wf_eig_kind kind = self->preconditioner.kind;
    double since = (double)(self->iterations - self->policy.changed_at);
    double left = wf_eig_steps_left(self);
    if (since < LEAST_STEPS + cost_of_change(self) || left < FEW_STEPS)
        return WEFT_OK;
    double expected = fmin(left, fmax(TRUST * (double)self->iterations, MULTIGRID_STEPS));
    if (kind != WF_EIG_FACTORS && factors_fit(self, CERTAINTY * expected * step_seconds(self)))
        return reaim(self, WF_EIG_FACTORS);
    if (kind == WF_EIG_JACOBI && may_take_operator(self) &&
        (left > MULTIGRID_STEPS || !is_auto(self)))
        return reaim(self, WF_EIG_OPERATOR);
    return is_poorly_aimed(self) ? reaim(self, kind) : WEFT_OK;
}

static bool is_stuck_on_one_value(const wf_eig *self) {
    return self->preconditioner.kind != WF_EIG_JACOBI && self->policy.damping == 0 &&
           self->iterations - self->progress.gained_at >= LEAST_STEPS &&
           wf_eig_is_flat(self, self->progress.settled);
}

weft_status wf_eig_reconsider(wf_eig *self, weft_reason *reason) {
    wf_eig_kind kind = self->preconditioner.kind;
    if (self->options.preconditioner_linop || self->options.precond == WEFT_PRECOND_NONE ||
        self->policy.changes >= MOST_CHANGES)
        return WEFT_OK;
    aim best = aim_of(self, kind);
    if (kind != WF_EIG_FACTORS && best.first < self->preconditioner.shift - best.noise) {
        self->traits.may_be_definite = false;
        *reason = WEFT_REASON_NONE;
        return reaim(self, WF_EIG_JACOBI);
    }
    if (*reason == WEFT_REASON_NONE && is_stuck_on_one_value(self)) {
        self->policy.damping =
            DAMPING * sqrt(self->epsilon) * self->pairs[self->progress.settled].size;
        return reaim(self, kind);
    }
    if (*reason == WEFT_REASON_STAGNATION && kind == WF_EIG_OPERATOR && is_auto(self)) {
        self->policy.shuns_multigrid = true;
        *reason = WEFT_REASON_NONE;
        return reaim(self, WF_EIG_JACOBI);
    }
    return *reason == WEFT_REASON_NONE ? improve(self) : WEFT_OK;
}
