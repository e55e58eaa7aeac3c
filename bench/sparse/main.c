/* weft-bench-sparse: products, CG steps, solves, updates and waits, beside the peers. */
#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/record.h"
#include "sparse/parts.h"

static const char usage[] =
    "usage: weft-bench-sparse [--device D] [--json FILE] [--only "
    "product|cg|update|ready|solve|waits|complex]...\n"
    "                         [--no-peers] [--layout NAME]... [--large] [MATRIX|FOLDER]...\n"
    "--large, or no MATRIX, takes the six generated matrices at sizes past the device's caches.\n";

enum {
    PART_PRODUCT,
    PART_CG,
    PART_UPDATE,
    PART_READY,
    PART_SOLVE,
    PART_WAITS,
    PART_COMPLEX,
    PART_COUNT
};
static const char *const part_names[PART_COUNT] = {"product", "cg",    "update", "ready",
                                                   "solve",   "waits", "complex"};

static const char *const large_on_host[] = {"poisson7:128", "stencil27:96", "fem3:48",
                                            "mesh:500000",  "uniform:19",   "rmat:19"};
static const char *const large_on_gpu[] = {"poisson7:160", "stencil27:128", "fem3:64",
                                           "mesh:2000000", "uniform:21",    "rmat:21"};

enum { MOST_LAYOUTS = 16 };

typedef struct request {
    session run;
    unsigned parts; /* a bit for each; the real ones build on the product, and time it too */
    bool large;
    int layout_count;
    const char *layouts[MOST_LAYOUTS];
} request;

static bool wants(const request *asked, int part) {
    return asked->parts == 0 || (asked->parts >> part & 1);
}

static void introduce(session *run, const problem *task) {
    const weft_csr *csr = task->csr;
    printf("\n%s: %" PRId64 " x %" PRId64 ", %" PRId64 " entries, %s in %.3f s\n", task->name,
           csr->rows, csr->cols, csr->entries, task->generated ? "made" : "read",
           task->load_seconds);
    record_begin(run->json, "matrix", task->name);
    record_text(run->json, "source", task->generated ? "generator" : "file");
    record_number(run->json, "rows", (double)csr->rows);
    record_number(run->json, "cols", (double)csr->cols);
    record_number(run->json, "entries", (double)csr->entries);
    record_end(run->json);
}

static void run_parts(request *asked, weft_context *context, const problem *task, waits *measured) {
    session *run = &asked->run;
    if (asked->parts >> PART_COMPLEX & 1)
        bench_complex(run, context, task, asked->layouts, asked->layout_count);
    if (asked->parts == 1U << PART_COMPLEX)
        return;
    race products = {.on_host = run->on_host};
    for (int i = 0; i < asked->layout_count; i++) {
        contender *product = enter_weft_product(&products, context, task, asked->layouts[i], false);
        if (measured && i == 0)
            waits_warm_start(measured, product);
    }
    enter_rival_products(&products, run, task);
    race_run(&products);
    session_publish(run, "product", task->name, &products);
    if (wants(asked, PART_CG))
        bench_cg(run, task, &products);
    if (measured)
        waits_publish(measured, run, task, &products);
    race_release(&products);
    if (wants(asked, PART_UPDATE))
        bench_update(run, context, task, asked->layouts[0]);
    if (wants(asked, PART_READY))
        bench_ready(run, context, task);
    /* Many other matrices have no solution, or take too long to show that. */
    if (wants(asked, PART_SOLVE) && (asked->parts != 0 || task->system.b))
        bench_solve(run, context, task);
}

/* Each matrix has a context of its own, so that it inherits no kernels and no pooled memory. */
static void bench_matrix(request *asked, const char *source) {
    session *run = &asked->run;
    problem task;
    if (session_succeeds(run, source, problem_load(&task, source))) {
        introduce(run, &task);
        waits measured = {0};
        bool cold_start =
            wants(asked, PART_WAITS) &&
            session_succeeds(run, source, waits_begin(&measured, run, &task, asked->layouts[0]));
        weft_context *context = weft_open(run->device->name);
        if (session_succeeds(run, source, status_of(context)))
            run_parts(asked, context, &task, cold_start ? &measured : NULL);
        weft_close(context);
        waits_end(&measured);
    }
    problem_release(&task);
}

static int is_matrix_file(const struct dirent *file) {
    return fnmatch("*.mtx", file->d_name, 0) == 0 || fnmatch("*.mtx.gz", file->d_name, 0) == 0;
}

static void bench_source(request *asked, const char *source) {
    struct stat about;
    if (stat(source, &about) != 0 || !S_ISDIR(about.st_mode)) {
        bench_matrix(asked, source);
        return;
    }
    struct dirent **files = NULL;
    int count = scandir(source, &files, is_matrix_file, alphasort);
    if (count <= 0)
        session_succeeds(&asked->run, source,
                         weft_fail(WEFT_IO_ERROR, "no .mtx or .mtx.gz file can be found there"));
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", source, files[i]->d_name);
        bench_matrix(asked, path);
        free(files[i]);
    }
    free(files);
}

static bool add_part(request *asked, const char *name) {
    for (int part = 0; part < PART_COUNT; part++) {
        if (strcmp(name, part_names[part]) == 0) {
            asked->parts |= 1U << part;
            return true;
        }
    }
    fprintf(stderr, "there is no part called %s\n", name);
    return false;
}

static bool add_layout(request *asked, const char *name) {
    if (asked->layout_count == MOST_LAYOUTS) {
        fprintf(stderr, "one run takes at most %d layouts\n", MOST_LAYOUTS);
        return false;
    }
    asked->layouts[asked->layout_count++] = name;
    return true;
}

static bool take_option(request *asked, int option) {
    switch (option) {
    case 'o':
        return add_part(asked, optarg);
    case 'l':
        return add_layout(asked, optarg);
    default:
        return asked->large = true;
    }
}

int main(int argc, char **argv) {
    static const struct option options[] = {SESSION_OPTIONS,
                                            {"only", required_argument, NULL, 'o'},
                                            {"layout", required_argument, NULL, 'l'},
                                            {"large", no_argument, NULL, 'g'},
                                            {0}};
    request asked = {0};
    for (int option; (option = session_next_option(&asked.run, argc, argv, options, usage)) != -1;)
        if (!take_option(&asked, option))
            return session_usage(usage, option);
    if (asked.layout_count == 0)
        add_layout(&asked, "auto");
    /* NVRTC keeps a cache of its own, which would make a cold compile a warm one. */
    if (wants(&asked, PART_WAITS))
        setenv("CUDA_CACHE_DISABLE", "1", 1);

    session *run = &asked.run;
    if (session_succeeds(run, "start", session_open(run))) {
#ifndef BENCH_MKL
        if (run->on_host && run->peers)
            session_absent(run, "MKL", "not in this build");
#endif
        for (size_t i = 0; i < COUNT_OF(large_on_host) && (asked.large || optind == argc); i++)
            bench_matrix(&asked, run->on_host ? large_on_host[i] : large_on_gpu[i]);
        for (int i = optind; i < argc; i++)
            bench_source(&asked, argv[i]);
    }
    return session_close(run);
}
