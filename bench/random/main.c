/* weft-bench-random: Monte Carlo sums, beside cuRAND and Thrust. monte_carlo.py has NumPy's. */
#include <inttypes.h>
#include <math.h>

#include "common/session.h"
#include "random/work.h"

static const char usage[] = "usage: weft-bench-random [--device D] [--json FILE] [--no-peers]\n";

/* A term's exact mean, and a bound on its standard deviation. */
static const struct {
    const char *name;
    double mean, deviation;
} estimates[] = {[ESTIMATE_INTEGRAL] = {"integral", 1.0 / 3, 0.3},
                 [ESTIMATE_PI] = {"pi", M_PI / 4, 0.42},
                 [ESTIMATE_OPTION] = {"option", 0.10986396449700786, 0.16}};

typedef struct sampler {
    weft_context *context; /* NULL for a peer */
    estimate what;
    int64_t samples;
    curand_use use;
    double *numbers;
    double sum;
} sampler;

static weft_vec *square(weft_vec *x) {
    return weft_mul(x, x);
}

static weft_vec *terms(const sampler *s) {
    if (s->what == ESTIMATE_OPTION) {
        weft_vec *z = weft_random_normal(weft_index(s->context, WEFT_I64, s->samples), 1, WEFT_F64);
        return weft_maximum(weft_sub(weft_exp(weft_fma(z, 0.2, 0.03)), 1), 0);
    }
    weft_vec *first = square(weft_random(s->context, WEFT_F64, s->samples, 1));
    if (s->what == ESTIMATE_INTEGRAL)
        return first;
    return weft_lt(weft_add(first, square(weft_random(s->context, WEFT_F64, s->samples, 2))), 1);
}

static weft_status sample_once(sampler *s) {
#ifdef BENCH_CUDA
    if (!s->context)
        return curand_sum(s->use, s->what, s->samples, s->numbers, &s->sum);
#endif
    return weft_get(weft_sum(terms(s)), 0, &s->sum);
}

static weft_status sample(void *state, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        TRY(sample_once(state));
    return WEFT_OK;
}

static weft_status check(void *state) {
    sampler *s = state;
    s->sum = NAN;
    TRY(sample_once(s));
    double mean = s->sum / (double)s->samples;
    if (fabs(mean - estimates[s->what].mean) <
        5 * estimates[s->what].deviation / sqrt((double)s->samples))
        return WEFT_OK;
    return weft_fail(WEFT_INVALID, "the mean is %g, not %g", mean, estimates[s->what].mean);
}

static const contender_calls calls = {sample, check, NULL};

static void add_peers(race *field, sampler peer) {
    static const char *const names[] = {"cuRAND Philox, Thrust", "cuRAND XORWOW, Thrust",
                                        "fused by hand"};
    peer.context = NULL;
    for (peer.use = STORED_PHILOX; peer.use <= FUSED_PHILOX; peer.use++)
        race_add(field, peer.use == FUSED_PHILOX ? SIDE_PLAIN : SIDE_PEER, names[peer.use], &calls,
                 &peer, sizeof peer);
}

static void run_all(session *run) {
    sampler s = {run->context, .samples = session_long_length(run) / 2};
    const platform *gpu = run->on_host ? NULL : run->peers;
    if (gpu &&
        !session_succeeds(run, "memory", status_of(s.numbers = gpu->alloc(doubles(2 * s.samples)))))
        return;
    printf("\n%" PRId64 " samples\n", s.samples);
    for (s.what = ESTIMATE_INTEGRAL; s.what <= ESTIMATE_OPTION; s.what++) {
        race field = {0};
        race_add(&field, SIDE_WEFT, "weft", &calls, &s, sizeof s);
        if (gpu)
            add_peers(&field, s);
        race_run(&field);
        session_publish(run, "random", estimates[s.what].name, &field);
        race_release(&field);
    }
    if (gpu)
        gpu->release(s.numbers);
}

int main(int argc, char **argv) {
    session run = {0};
    session_read_options(&run, argc, argv, usage);
    if (session_succeeds(&run, "start", session_open(&run)))
        run_all(&run);
    return session_close(&run);
}
