/* One run of a benchmark program: its device, its peers' platform and where results go. */
#ifndef WEFT_BENCH_SESSION_H
#define WEFT_BENCH_SESSION_H

#include <getopt.h>
#include <stdio.h>

#include "common/platform.h"
#include "common/race.h"

typedef struct session {
    /* From the command line. */
    const char *device_name;
    const char *json_path;
    bool no_peers;

    weft_context *context;
    const weft_device_info *device;
    bool on_host;
    const platform *peers; /* NULL when weft runs alone */
    double copy_bandwidth; /* bytes read and written in a second */
    FILE *json;
    int failures;
    double start;
} session;

/* The getopt_long options that every program has. */
// clang-format off
#define SESSION_OPTIONS                       \
    {"device", required_argument, NULL, 'd'}, \
    {"json", required_argument, NULL, 'j'},   \
    {"no-peers", no_argument, NULL, 'n'},     \
    {"help", no_argument, NULL, 'h'}
// clang-format on

/* False for --help, and for an option that is not one of these. */
bool session_take_option(session *run, int option, const char *argument);

/* Gives the next of `options` that is the program's own, or -1. It exits after --help, or one that
 * is not among them. */
int session_next_option(session *run, int argc, char **argv, const struct option *options,
                        const char *usage);

/* The same for a program with none of its own. */
void session_read_options(session *run, int argc, char **argv, const char *usage);

/* Prints the usage after an option that was not taken, and returns the exit status. */
int session_usage(const char *usage, int option);

/* Opens the device and measures its copy bandwidth. Close the session whatever this returns. */
weft_status session_open(session *run);

/* Returns the program's exit status. */
int session_close(session *run);

/* The length of a vector of doubles well past the device's caches. */
int64_t session_long_length(const session *run);

/* Reports a failure of the work called `name`, unless `status` is WEFT_OK. Says whether it is. */
bool session_succeeds(session *run, const char *name, weft_status status);

/* Says that a peer is not there, and why. */
void session_absent(session *run, const char *peer, const char *reason);

/* Prints and records a race that has been run, and counts its failures. */
void session_publish(session *run, const char *kind, const char *name, const race *field);

#endif
