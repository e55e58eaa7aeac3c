/* The command line. */
#ifndef WEFT_CLI_OPTIONS_H
#define WEFT_CLI_OPTIONS_H

#include <stdio.h>

#include <weft/weft.h>

typedef enum command {
    NO_COMMAND,
    DEVICES,
    SPMV,
    SOLVE,
    LSTSQ,
    EIG,
    INFO,
    ALGEBRA,
    COMPILE,
    CHECK,
    COMMANDS
} command;

typedef enum operation {
    NO_OPERATION,
    ADD,
    MULTIPLY,
    GALERKIN,
    TRANSPOSITION,
    OPERATIONS
} operation;

enum { MOST_OPERANDS = 3 };

typedef struct options {
    command command;
    bool help, version, json, transpose, list;
    const char *matrix, *source, *device, *layout;
    const char *vector; /* --x or --rhs */
    const char *coordinates, *fields, *output, *plot;
    const char *only; /* a pattern for the names of rules */
    weft_type type;
    weft_method method;
    weft_precond precond;
    double tolerance, damping;
    bool has_tolerance; /* without one, an x that is down to rounding is a solution too */
    int64_t repeat, max_iterations, restart, timeout;
    const char *mass; /* of eig, as are the next two */
    int64_t count;    /* 0 without --count */
    bool largest;
    bool has_channels; /* the layout is channels */
    weft_channel_options channels;
    double clock_mhz;
    operation operation; /* of algebra, as is the rest */
    int operand_count;
    const char *operands[MOST_OPERANDS];
    double alpha, beta;
} options;

/* A failure is a wrong call. */
weft_status parse_options(int argc, char **argv, options *chosen);

/* Whether the command finds an x from A and b. */
static inline bool finds_x(const options *o) {
    return o->command == SOLVE || o->command == LSTSQ;
}

static inline bool iterates(const options *o) {
    return finds_x(o) || o->command == EIG;
}

const char *command_name(command which);
const char *operation_name(operation which);

/* The help of one command, or of the program for NO_COMMAND. */
void print_usage(FILE *to, command which);

#endif
