/* weft-bench-vector: fused vector statements, beside hand-written kernels. */
#include <string.h>

#include "vector/contest.h"

static const char usage[] =
    "usage: weft-bench-vector [--device D] [--json FILE] [--no-peers] [WORK]...\n"
    "WORK is axpy, dot, map-reduce, ten-maps, relu-sum, normalise, black-scholes, short-axpy or\n"
    "short-dot. The default is all of them.\n";

enum { OPTION_COUNT = 1 << 25, SHORT_LENGTH = 1024, MOST_CONTESTS = 6 };

/* Contests that share their inputs. */
typedef struct series {
    int length; /* 0 for one well past the device's caches */
    range ranges[MOST_INPUTS];
    contest contests[MOST_CONTESTS];
} series;

static const series all_series[] = {
    {0,
     {{-1, 1}, {-1, 1}},
     {{"axpy", WORK_AXPY, 3},
      {"dot", WORK_DOT, 2},
      {"map-reduce", WORK_MAP_REDUCE, 2},
      {"ten-maps", WORK_TEN_MAPS, 2},
      {"relu-sum", WORK_RELU_SUM, 1},
      {"normalise", WORK_NORMALISE, 3}}},
    {OPTION_COUNT, {{5, 30}, {1, 100}, {0.25, 10}}, {{"black-scholes", WORK_BLACK_SCHOLES, 4}}},
    {SHORT_LENGTH,
     {{-1, 1}, {-1, 1}},
     {{"short-axpy", WORK_SHORT_AXPY, 0}, {"short-dot", WORK_SHORT_DOT, 0}}}};

/* `names` ends with NULL. An empty list asks for everything. */
static bool is_asked_for(const contest *about, char *const *names) {
    if (!about->name)
        return false;
    bool found = !names[0];
    for (; *names; names++)
        found |= strcmp(*names, about->name) == 0;
    return found;
}

static bool any_asked_for(const series *group, char *const *names) {
    bool found = false;
    for (int i = 0; i < MOST_CONTESTS; i++)
        found |= is_asked_for(&group->contests[i], names);
    return found;
}

static bool is_work(char *name) {
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(all_series); i++)
        found |= any_asked_for(&all_series[i], (char *[]){name, NULL});
    if (!found)
        fprintf(stderr, "there is no work called %s\n", name);
    return found;
}

static void run_series(session *run, const series *group, char *const *names) {
    int length = group->length ? group->length : (int)session_long_length(run);
    printf("\n%d doubles\n", length);
    inputs in;
    if (session_succeeds(run, "inputs", inputs_make(&in, run, length, group->ranges)))
        for (int i = 0; i < MOST_CONTESTS; i++)
            if (is_asked_for(&group->contests[i], names))
                contest_run(&group->contests[i], run, &in);
    inputs_release(&in, run);
}

int main(int argc, char **argv) {
    session run = {0};
    session_read_options(&run, argc, argv, usage);
    for (int i = optind; i < argc; i++)
        if (!is_work(argv[i]))
            return session_usage(usage, '?');
    if (session_succeeds(&run, "start", session_open(&run)))
        for (size_t i = 0; i < COUNT_OF(all_series); i++)
            if (any_asked_for(&all_series[i], argv + optind))
                run_series(&run, &all_series[i], argv + optind);
    return session_close(&run);
}
