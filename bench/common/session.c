#include "common/session.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "common/bandwidth.h"
#include "common/record.h"
#include "common/threads.h"

enum { EXIT_WRONG_CALL = 2 };

bool session_take_option(session *run, int option, const char *argument) {
    if (option == 'd')
        run->device_name = argument;
    else if (option == 'j')
        run->json_path = argument;
    else if (option == 'n')
        run->no_peers = true;
    else
        return false;
    return true;
}

int session_usage(const char *usage, int option) {
    fputs(usage, option == 'h' ? stdout : stderr);
    return option == 'h' ? EXIT_SUCCESS : EXIT_WRONG_CALL;
}

int session_next_option(session *run, int argc, char **argv, const struct option *options,
                        const char *usage) {
    int option = 0;
    do
        option = getopt_long(argc, argv, "", options, NULL);
    while (session_take_option(run, option, optarg));
    if (option == 'h' || option == '?')
        exit(session_usage(usage, option));
    return option;
}

void session_read_options(session *run, int argc, char **argv, const char *usage) {
    static const struct option options[] = {SESSION_OPTIONS, {0}};
    session_next_option(run, argc, argv, options, usage);
}

int64_t session_long_length(const session *run) {
    return INT64_C(1) << (run->on_host ? 25 : 27);
}

/* The peers get as many threads as weft's host target has. */
static weft_status describe_machine(session *run) {
    weft_device_info host = {WEFT_INIT(weft_device_info)};
    TRY(weft_device_describe("host", 0, &host));
    int threads = host.subs * host.clusters * host.cores;
    TRY(threads_place(threads));
    printf("weft %s on %s, %s; %d host threads\n", weft_version(), run->device->name,
           run->device->model, threads);
    record_begin(run->json, "run", run->device->name);
    record_text(run->json, "model", run->device->model);
    record_text(run->json, "host_model", host.model);
    record_number(run->json, "threads", threads);
    record_text(run->json, "version", weft_version());
    record_end(run->json);
    return WEFT_OK;
}

weft_status session_open(session *run) {
    setlocale(LC_CTYPE, "C.UTF-8"); /* for the names in the records */
    setvbuf(stdout, NULL, _IOLBF, 0);
    run->start = seconds_now();
    run->context = weft_open(run->device_name);
    TRY(status_of(run->context));
    run->device = weft_context_device(run->context);
    run->on_host = strcmp(run->device->name, "host") == 0;
    if (run->json_path) {
        run->json = fopen(run->json_path, "we");
        if (!run->json)
            return weft_fail(WEFT_IO_ERROR, "%s: %s", run->json_path, strerror(errno));
    }
    TRY(describe_machine(run));
    const platform *native = platform_open(run->device);
    if (!native && weft_error_status() == WEFT_UNSUPPORTED)
        session_absent(run, "GPU libraries", weft_error());
    else
        session_succeeds(run, "peers", status_of(native));
    run->peers = run->no_peers ? NULL : native;
    measure_bandwidth(run, native);
    return WEFT_OK;
}

int session_close(session *run) {
    weft_close(run->context);
    if (run->json && (ferror(run->json) | fclose(run->json))) {
        fprintf(stderr, "%s could not be written\n", run->json_path);
        run->failures++;
    }
    if (run->failures)
        printf("\nFAILED: %d above\n", run->failures);
    else
        printf("\nEvery result was right. %.0f s\n", seconds_now() - run->start);
    return run->failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void record_note(session *run, const char *kind, const char *name, const char *message) {
    record_begin(run->json, kind, name);
    record_text(run->json, "message", message);
    record_end(run->json);
}

bool session_succeeds(session *run, const char *name, weft_status status) {
    if (status == WEFT_OK)
        return true;
    printf("%s FAILED: %s\n", name, weft_error());
    record_note(run, "failure", name, weft_error());
    weft_error_clear();
    run->failures++;
    return false;
}

void session_absent(session *run, const char *peer, const char *reason) {
    printf("absent: %s (%s)\n", peer, reason);
    record_note(run, "absent", peer, reason);
}

static void print_ratios(const race *field, const contender *entry) {
    for (contender_side side = SIDE_PEER; side < SIDE_COUNT; side++) {
        const contender *best = race_best(field, side);
        if (best)
            printf("  %.2fx %s;", best->seconds / entry->seconds, best->name);
    }
}

static void print_contender(const session *run, const race *field, const contender *entry) {
    printf("  %-24s", entry->name);
    if (entry->status != WEFT_OK) {
        printf(" %s: %s\n", contender_failed(entry) ? "FAILED" : "skipped", entry->message);
        return;
    }
    printf(" %11.2f us +-%2.0f%%", entry->seconds * 1e6, entry->spread * 50);
    if (entry->side == SIDE_WEFT)
        print_ratios(field, entry);
    if (entry->layout[0])
        printf("  %s, %.2f B/entry;", entry->layout, entry->bytes_per_entry);
    if (entry->bytes > 0 && run->copy_bandwidth > 0)
        printf("  %.0f%% of copy", 100 * entry->bytes / entry->seconds / run->copy_bandwidth);
    putchar('\n');
}

void session_publish(session *run, const char *kind, const char *name, const race *field) {
    printf("%s %s\n", kind, name);
    for (int i = 0; i < field->count; i++) {
        print_contender(run, field, &field->contenders[i]);
        run->failures += contender_failed(&field->contenders[i]);
    }
    record_begin(run->json, kind, name);
    record_contenders(run->json, field);
    record_end(run->json);
}
