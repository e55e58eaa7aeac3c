/* Finds pi, and an option's price with its standard error, from random numbers that are never
 * stored. */
#include "verdict.h"

enum { SAMPLES = 1 << 22 };

WEFT_OP(in_circle, double, (double x, double y), { return x * x + y * y < 1; })

/* The discounted value at expiry of a call on a share that is worth 100 today. */
WEFT_OP(payoff, double, (double noise, double strike, double rate, double volatility), {
    double share = 100 * exp(rate - volatility * volatility / 2 + volatility * noise);
    return exp(-rate) * fmax(share - strike, 0);
})

static int find_pi(weft_context *device) {
    weft_vec *x = weft_random(device, WEFT_F64, SAMPLES, 1);
    weft_vec *y = weft_random(device, WEFT_F64, SAMPLES, 2);
    const double pi = acos(-1), error = sqrt(pi * (4 - pi) / SAMPLES);
    return verdict("pi", weft_mul(weft_mean(weft_map(in_circle, x, y)), 4), pi, 4 * error);
}

/* The formula of Black and Scholes gives the price exactly. */
static int price_call(weft_context *device) {
    weft_vec *noise = weft_random_normal(weft_index(device, WEFT_I64, SAMPLES), 3, WEFT_F64);
    weft_vec *values = weft_keep(weft_map(payoff, noise, 100, 0.05, 0.2));
    weft_vec *price = weft_mean(values);
    double error = 0;
    weft_get(weft_sqrt(weft_div(weft_variance(values, 1), SAMPLES)), 0, &error);
    weft_vec_release(values);
    printf("standard error of the price: %.2g\n", error);
    return verdict("call at the money", price, 10.4505835722, 4 * error);
}

int main(void) {
    weft_context *device = weft_open("auto");
    int status = find_pi(device) || price_call(device);
    weft_close(device);
    return status;
}
