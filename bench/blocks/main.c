/* weft-bench-blocks: products with blocks beside the peers, and several right-hand sides. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "blocks/peers.h"
#include "common/threads.h"

static const char usage[] =
    "usage: weft-bench-blocks [--device D] [--json FILE] [--no-peers] [--only products|solves]\n"
    "                         [--columns K] [MATRIX]...\n"
    "No MATRIX takes five systems. Products have 4, 8, 16 and 32 columns, and solves 8.\n";

static const char *const on_host[] = {"poisson:80", "reservoir:80", "transport:80", "heat:1",
                                      "elastic:0"};
static const char *const on_gpu[] = {"poisson:128", "reservoir:128", "transport:128", "heat:2",
                                     "elastic:1"};

typedef struct contest {
    session run;
    const char *only;
    int columns; /* 0 for the usual ones */
    double log_ratios;
    int ratios;
} contest;

typedef struct weft_spmm {
    weft_context *context;
    const expectation *expected;
    weft_matrix *matrix;
    weft_vec *x, *y;
} weft_spmm;

static weft_status run_weft(void *state, int64_t count) {
    const weft_spmm *self = state;
    for (int64_t i = 0; i < count; i++) {
        TRY(weft_assign(self->y, weft_spmv(self->matrix, self->x)));
        TRY(weft_flush(self->context));
    }
    return weft_stream_wait(weft_current_stream(self->context));
}

static weft_status check_weft(void *state) {
    const weft_spmm *self = state;
    TRY(poison_vec(self->y));
    TRY(run_weft(state, 1));
    return expect_vec(self->expected, self->y);
}

static void release_weft(void *state) {
    weft_spmm *self = state;
    weft_matrix_release(self->matrix);
    weft_vec_release(self->x);
    weft_vec_release(self->y);
}

static contender *enter_weft(race *field, const session *run, const char *name,
                             const block_problem *task, const char *layout) {
    static const contender_calls calls = {run_weft, check_weft, release_weft};
    const weft_csr *a = task->matrix->csr;
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .layout = layout};
    threads_to_weft();
    weft_spmm state = {run->context, &task->product,
                       weft_matrix_from_csr(run->context, a, &options),
                       weft_block_from(run->context, WEFT_F64, a->cols, task->columns, task->x),
                       weft_block_zeros(run->context, WEFT_F64, a->rows, task->columns)};
    contender *entry = race_add(field, SIDE_WEFT, name, &calls, &state, sizeof state);
    entry->bytes =
        problem_csr_bytes(task->matrix) + (double)doubles((a->rows + a->cols) * task->columns);
    contender_survives(entry, run_weft(entry->state, 1));
    return entry;
}

/* One column is timed at weft's best, with a packed matrix. Gives weft's seconds. */
static double bench_product(contest *all, const problem *matrix, int columns, double single) {
    session *run = &all->run;
    block_problem task;
    block_problem_make(&task, matrix, columns);
    race field = {.on_host = run->on_host, .brief = true};
    const contender *own = enter_weft(&field, run, "weft", &task, columns > 1 ? NULL : "packed");
    if (columns > 1)
        enter_rival_spmms(&field, run, &task);
    race_run(&field);
    char kind[32];
    snprintf(kind, sizeof kind, "product with %d", columns);
    session_publish(run, kind, matrix->name, &field);
    double seconds = own->status == WEFT_OK ? own->seconds : NAN;
    const contender *rival = race_rival(&field);
    if (rival) {
        all->log_ratios += log(rival->seconds / seconds);
        all->ratios++;
    }
    if (columns > 1)
        printf("  as long as %.1f single products\n", seconds / single);
    race_release(&field);
    block_problem_release(&task);
    return seconds;
}

static void bench_products(contest *all, const problem *task) {
    double single = bench_product(all, task, 1, 0);
    if (all->columns)
        bench_product(all, task, all->columns, single);
    for (int columns = 4; columns <= 32 && !all->columns; columns *= 2)
        bench_product(all, task, columns, single);
}

static bool takes(const contest *all, const char *part) {
    return !all->only || strcmp(all->only, part) == 0;
}

static void bench_matrix(contest *all, const char *source) {
    problem task;
    if (session_succeeds(&all->run, source, problem_load(&task, source))) {
        printf("\n%s: %" PRId64 " rows, %" PRId64 " entries\n", task.name, task.csr->rows,
               task.csr->entries);
        if (takes(all, "products"))
            bench_products(all, &task);
        if (takes(all, "solves"))
            bench_solves(&all->run, &task, all->columns ? all->columns : 8);
    }
    problem_release(&task);
}

int main(int argc, char **argv) {
    static const struct option options[] = {SESSION_OPTIONS,
                                            {"only", required_argument, NULL, 'o'},
                                            {"columns", required_argument, NULL, 'c'},
                                            {0}};
    contest all = {0};
    for (int option; (option = session_next_option(&all.run, argc, argv, options, usage)) != -1;) {
        if (option == 'o')
            all.only = optarg;
        else
            all.columns = (int)strtol(optarg, NULL, 10);
    }
    if (all.columns < 0 || all.columns > WEFT_MAX_COLUMNS ||
        !(takes(&all, "products") || takes(&all, "solves")))
        return session_usage(usage, '?');
    if (session_succeeds(&all.run, "start", session_open(&all.run))) {
#ifndef BENCH_MKL
        if (all.run.on_host && all.run.peers)
            session_absent(&all.run, "MKL", "not in this build");
#endif
        for (size_t i = 0; i < COUNT_OF(on_host) && optind == argc; i++)
            bench_matrix(&all, all.run.on_host ? on_host[i] : on_gpu[i]);
        for (int i = optind; i < argc; i++)
            bench_matrix(&all, argv[i]);
    }
    if (all.ratios > 0)
        printf("\nproducts, the best peer's time over weft's: %.2f, as a geometric mean\n",
               exp(all.log_ratios / all.ratios));
    return session_close(&all.run);
}
