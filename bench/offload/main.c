/* weft-bench-offload: what maps, pinned copies and streams cost. */
#include <stdlib.h>
#include <string.h>

#include "offload/parts.h"

extern const char offload_tasks[];

static const char usage[] =
    "usage: weft-bench-offload [--device D] [--json FILE] [--no-peers] [PART]...\n"
    "PART is map, transfer or overlap. The default is all of them.\n";

static const struct {
    const char *name;
    void (*time)(session *run, weft_module *tasks);
} parts[] = {{"map", time_maps}, {"transfer", time_transfers}, {"overlap", time_overlap}};

weft_status poison_on_device(weft_context *context, double *values, int64_t count) {
    TRY(weft_memset(weft_current_stream(context), values, 0xff, doubles(count)));
    return weft_synchronize(context);
}

weft_status expect_on_device(weft_context *context, const expectation *expected,
                             const double *got) {
    size_t bytes = doubles(expected->count);
    double *values = host_alloc(bytes);
    weft_status status = weft_download(weft_current_stream(context), values, got, bytes);
    if (status == WEFT_OK)
        status = weft_synchronize(context);
    if (status == WEFT_OK)
        status = expect(expected, values);
    free(values);
    return status;
}

/* A bit for the part of that name, or 0. */
static unsigned part_bit(const char *name) {
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strcmp(name, parts[i].name) == 0)
            return 1U << i;
    fprintf(stderr, "there is no part called %s\n", name);
    return 0;
}

static void time_parts(session *run, unsigned chosen) {
    weft_module *tasks = weft_module_compile(run->context, offload_tasks, "tasks.kernel");
    if (!session_succeeds(run, "compile", status_of(tasks)))
        return;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (chosen == 0 || chosen >> i & 1) {
            putchar('\n');
            parts[i].time(run, tasks);
        }
    }
    weft_module_release(tasks);
}

int main(int argc, char **argv) {
    session run = {0};
    session_read_options(&run, argc, argv, usage);
    unsigned chosen = 0;
    for (int i = optind; i < argc; i++) {
        unsigned bit = part_bit(argv[i]);
        if (!bit)
            return session_usage(usage, '?');
        chosen |= bit;
    }
    if (session_succeeds(&run, "start", session_open(&run)))
        time_parts(&run, chosen);
    return session_close(&run);
}
