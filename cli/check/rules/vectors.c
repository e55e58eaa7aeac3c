/* weft's own kernels, which use the prelude's names for a class of device: groups, barriers, local
 * memory, shuffles and tickets. */
#include <math.h>

#include "vectors.h"

static const size_t lengths[] = {1, 7, 64, 257, 4099, 70001};

weft_type widest_real(const fixture *t) {
    return can(t, WEFT_CAN_FP64) ? WEFT_F64 : WEFT_F32;
}

buffer *new_numbers(fixture *t, const char *name, weft_type type, size_t count, int bound,
                    double unit) {
    buffer *b = new_array(t, name, ON_DEVICE, type, count);
    for (size_t i = 0; i < count; i++)
        model_set(b, i, (double)(1 + pick_below(t, (uint64_t)bound)) * unit);
    store(t, b);
    return b;
}

weft_vec *wrap(fixture *t, const buffer *b) {
    return made(weft_vec_wrap(t->context, b->type, (int64_t)b->count, b->data));
}

void release_all(weft_vec *const *vectors, size_t count) {
    for (size_t i = 0; i < count; i++)
        weft_vec_release(vectors[i]);
}

static void check_fused(fixture *t, weft_type type) {
    for (size_t k = 0; k < COUNT(lengths); k++) {
        size_t n = lengths[k];
        in_case("in z = x * y - z of length %zu", n);
        buffer *x = new_numbers(t, "x", type, n, 1 << 30, 1e-9);
        buffer *y = new_numbers(t, "y", type, n, 1 << 30, 1e-9);
        buffer *z = new_numbers(t, "z", type, n, 1 << 30, 1e-9);
        weft_vec *v[] = {wrap(t, x), wrap(t, y), wrap(t, z)};
        must(weft_assign(v[2], weft_sub(weft_mul(v[0], v[1]), v[2])));
        release_all(v, COUNT(v));
        for (size_t i = 0; i < n; i++) {
            double product = model_get(x, i) * model_get(y, i);
            model_set(z, i, (type == WEFT_F32 ? (float)product : product) - model_get(z, i));
        }
        check_buffers(t);
    }
}

static void fused_float(fixture *t) {
    check_fused(t, WEFT_F32);
}

static void fused_double(fixture *t) {
    check_fused(t, WEFT_F64);
}

typedef struct reduced {
    double sum, argmax;
} reduced;

static reduced reduce(fixture *t, const buffer *x) {
    weft_vec *v[] = {wrap(t, x), NULL, NULL};
    v[1] = made(weft_keep(weft_sum(v[0])));
    v[2] = made(weft_keep(weft_argmax(v[0])));
    reduced result;
    must(weft_get(v[1], 0, &result.sum));
    must(weft_get(v[2], 0, &result.argmax));
    release_all(v, COUNT(v));
    return result;
}

/* Small whole numbers add up exactly in any order, and have many ties. */
static void reductions(fixture *t) {
    for (size_t k = 0; k < COUNT(lengths); k++) {
        in_case("at length %zu", lengths[k]);
        buffer *x = new_numbers(t, "x", widest_real(t), lengths[k], 200, 1);
        double sum = 0;
        size_t argmax = 0;
        for (size_t i = 0; i < x->count; i++) {
            sum += model_get(x, i);
            argmax = model_get(x, i) > model_get(x, argmax) ? i : argmax;
        }
        reduced got = reduce(t, x);
        require(got.sum == sum, "the sum is %.17g, and should be %.17g", got.sum, sum);
        require(got.argmax == (double)argmax, "argmax is %.0f, and should be %zu", got.argmax,
                argmax);
    }
}

static void same_bits(fixture *t) {
    buffer *x = new_numbers(t, "x", widest_real(t), 70001, 1 << 30, 1e-9);
    double first = reduce(t, x).sum;
    for (int run = 1; run < 8; run++) {
        double sum = reduce(t, x).sum;
        require(sum == first, "one sum was %a, and then %a", first, sum);
    }
}

static void scans(fixture *t) {
    for (size_t k = 0; k < COUNT(lengths); k++) {
        in_case("at length %zu", lengths[k]);
        buffer *x = new_numbers(t, "x", WEFT_I32, lengths[k], 1 << 30, 1);
        buffer *sums = new_array(t, "the prefix sums", ON_DEVICE, WEFT_I64, lengths[k]);
        weft_vec *v[] = {wrap(t, x), wrap(t, sums)};
        must(weft_assign(v[1], weft_prefix_sum(v[0])));
        release_all(v, COUNT(v));
        for (size_t i = 0; i < x->count; i++)
            model_set(sums, i, model_get(x, i) + (i ? model_get(sums, i - 1) : 0));
        check_buffers(t);
    }
}

static void gathers(fixture *t) {
    enum { TABLE = 500, LENGTH = 4099 };
    buffer *table = new_numbers(t, "the table", WEFT_I32, TABLE, 1 << 30, 1);
    buffer *indices = new_numbers(t, "the indices", WEFT_I32, LENGTH, TABLE - 1, 1);
    buffer *out = new_array(t, "the gathered elements", ON_DEVICE, WEFT_I32, LENGTH);
    weft_vec *v[] = {wrap(t, table), wrap(t, indices), wrap(t, out)};
    must(weft_assign(v[2], weft_gather(v[0], v[1])));
    must(weft_synchronize(t->context));
    for (size_t i = 0; i < LENGTH; i++)
        model_set(out, i, model_get(table, (size_t)model_get(indices, i)));
    expect_now(t, out);
    must(weft_set(v[1], LENGTH - 2, TABLE));
    model_set(indices, LENGTH - 2, TABLE);
    must(weft_assign(v[2], weft_gather(v[0], v[1])));
    require(weft_synchronize(t->context) != WEFT_OK, "an index past the end went unnoticed");
    release_all(v, COUNT(v));
    fetch(t, out);
}

const rule vector_rules[] = {
    {"vectors.float", fused_float, WEFT_CAN_COMPILE,
     "A fused statement in float gives each element the bits that C gives, at any length."},
    {"vectors.double", fused_double, WEFT_CAN_COMPILE | WEFT_CAN_FP64,
     "A fused statement in double gives each element the bits that C gives, at any length."},
    {"vectors.gather", gathers, WEFT_CAN_COMPILE,
     "A gather takes the elements that it names, and an index out of range fails the next wait."},
    {"reductions.values", reductions, WEFT_CAN_COMPILE,
     "A reduction takes each element once, and a tie goes to the lowest index."},
    {"reductions.bits", same_bits, WEFT_CAN_COMPILE, "A sum has the same bits on every run."},
    {"reductions.scan", scans, WEFT_CAN_COMPILE,
     "A prefix sum carries from each group to the next, in 64 bits."},
    {0}};
