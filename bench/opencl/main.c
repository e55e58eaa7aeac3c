/* weft-bench-opencl: the same statements and products by opencl and by cuda, on one GPU. */
#include <stdlib.h>

#include "sparse/product.h"
#include "vector/reference.h"
#include "vector/statements.h"

static const char usage[] =
    "usage: weft-bench-opencl [--device D] [--json FILE] [--beside D]... [MATRIX]...\n"
    "Times weft on each --beside device (by default opencl with buffers and with SVM) against "
    "weft\n"
    "on --device (cuda): the product with each MATRIX, or with none, vector statements.\n";

enum { MOST_DEVICES = 8, SHORT_LENGTH = 1024 };

/* The first device is the session's, which the others are held against. */
typedef struct devices {
    int count;
    const char *names[MOST_DEVICES];
    weft_context *contexts[MOST_DEVICES];
} devices;

static void label(contender *entry, const devices *all, int device) {
    entry->side = device == 0 ? SIDE_PEER : SIDE_WEFT;
    snprintf(entry->name, sizeof entry->name, "%s", all->names[device]);
}

/* ---- Vectors ---- */

typedef struct statement {
    const char *name;
    work_id work;
    int passes;
} statement;

static const statement long_statements[] = {{"axpy", WORK_AXPY, 3},
                                            {"dot", WORK_DOT, 2},
                                            {"map-reduce", WORK_MAP_REDUCE, 2},
                                            {"ten-maps", WORK_TEN_MAPS, 2},
                                            {"relu-sum", WORK_RELU_SUM, 1},
                                            {"normalise", WORK_NORMALISE, 3},
                                            {"black-scholes", WORK_BLACK_SCHOLES, 4},
                                            {0}};
static const statement short_statements[] = {
    {"short-axpy", WORK_SHORT_AXPY, 0}, {"short-dot", WORK_SHORT_DOT, 0}, {0}};

typedef struct entrant {
    work_id work;
    weft_operands v;
    const expectation *expected;
} entrant;

static weft_status run_statement(void *state, int64_t count) {
    entrant *self = state;
    for (int64_t i = 0; i < count; i++)
        TRY(queue_statement(self->work, &self->v));
    return weft_stream_wait(weft_current_stream(self->v.context));
}

static weft_status check_statement(void *state) {
    entrant *self = state;
    bool adds = self->work == WORK_AXPY || self->work == WORK_SHORT_AXPY;
    TRY(adds ? weft_assign(self->v.out, self->v.y) : poison_vec(self->v.out));
    TRY(weft_flush(self->v.context));
    TRY(run_statement(self, 1));
    return self->work == WORK_SHORT_DOT ? expect(self->expected, &self->v.result)
                                        : expect_vec(self->expected, self->v.out);
}

static void release_statement(void *state) {
    weft_vec_release(((entrant *)state)->v.out);
}

static void race_statement(session *run, const devices *all, const statement *about,
                           const peer_operands *host, const weft_operands *on_each) {
    static const contender_calls calls = {run_statement, check_statement, release_statement};
    expectation expected = reference_result(about->work, host);
    race field = {.on_host = false};
    for (int d = 0; d < all->count; d++) {
        entrant state = {about->work, on_each[d], &expected};
        state.v.out = expected.count == 1
                          ? weft_scalar(state.v.context, WEFT_F64, 0)
                          : weft_vec_zeros(state.v.context, WEFT_F64, expected.count);
        contender *entry = race_add(&field, SIDE_WEFT, "", &calls, &state, sizeof state);
        label(entry, all, d);
        entry->bytes = about->passes * (double)doubles(host->n);
        contender_survives(entry, status_of(state.v.out));
    }
    race_run(&field);
    session_publish(run, "vector", about->name, &field);
    race_release(&field);
    expectation_release(&expected);
}

/* From 1 to 3, which suits the prices of options too. */
static double *random_positive(int length, uint64_t seed) {
    double *values = random_doubles(length, seed);
#pragma omp parallel for
    for (int i = 0; i < length; i++)
        values[i] += 2;
    return values;
}

static void race_vectors(session *run, const devices *all, int length, const statement *list) {
    peer_operands host = {length, random_positive(length, 1), random_positive(length, 2),
                          .z = random_positive(length, 3)};
    weft_operands on_each[MOST_DEVICES];
    for (int d = 0; d < all->count; d++) {
        weft_context *context = all->contexts[d];
        on_each[d] = (weft_operands){context, weft_vec_from(context, WEFT_F64, length, host.x),
                                     weft_vec_from(context, WEFT_F64, length, host.y),
                                     .z = weft_vec_from(context, WEFT_F64, length, host.z)};
    }
    printf("\n%d doubles\n", length);
    for (; list->name; list++)
        race_statement(run, all, list, &host, on_each);
    for (int d = 0; d < all->count; d++) {
        weft_vec_release(on_each[d].x);
        weft_vec_release(on_each[d].y);
        weft_vec_release(on_each[d].z);
    }
    free(host.x);
    free(host.y);
    free(host.z);
}

/* ---- Products ---- */

static void race_product(session *run, const devices *all, const char *source) {
    problem task;
    if (session_succeeds(run, source, problem_load(&task, source))) {
        race field = {.on_host = false};
        for (int d = 0; d < all->count; d++)
            label(enter_weft_product(&field, all->contexts[d], &task, "auto", false), all, d);
        race_run(&field);
        session_publish(run, "product", task.name, &field);
        race_release(&field);
    }
    problem_release(&task);
}

static weft_status open_all(session *run, devices *all) {
    TRY(session_open(run));
    all->names[0] = run->device->name;
    all->contexts[0] = run->context;
    for (int d = 1; d < all->count; d++) {
        TRY(status_of(all->contexts[d] = weft_open(all->names[d])));
        printf("beside %s, %s\n", all->names[d], weft_context_device(all->contexts[d])->model);
    }
    return WEFT_OK;
}

int main(int argc, char **argv) {
    static const struct option options[] = {
        SESSION_OPTIONS, {"beside", required_argument, NULL, 'b'}, {0}};
    session run = {.device_name = "cuda", .no_peers = true};
    devices all = {.count = 1};
    while (session_next_option(&run, argc, argv, options, usage) == 'b') {
        if (all.count == MOST_DEVICES)
            return session_usage(usage, '?');
        all.names[all.count++] = optarg;
    }
    if (all.count == 1)
        all = (devices){3, .names = {NULL, "opencl:usm=0", "opencl:usm=2"}};
    if (session_succeeds(&run, "start", open_all(&run, &all))) {
        if (optind == argc) {
            race_vectors(&run, &all, SHORT_LENGTH, short_statements);
            race_vectors(&run, &all, (int)session_long_length(&run), long_statements);
        }
        for (int i = optind; i < argc; i++)
            race_product(&run, &all, argv[i]);
    }
    for (int d = 1; d < all.count; d++)
        weft_close(all.contexts[d]);
    return session_close(&run);
}
