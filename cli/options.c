#include "options.h"

#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { OPERAND = 1, FIRST_FLAG = 256, MOST_REPEATS = 10000000, MOST_RESTART = 1000 };
enum { DEFAULT_TIMEOUT = 120, MOST_TIMEOUT = 1000000 };

/* Sets of commands. */
enum {
    IN_SPMV = 1 << SPMV,
    IN_SOLVE = 1 << SOLVE,
    IN_LSTSQ = 1 << LSTSQ,
    IN_EIG = 1 << EIG,
    IN_INFO = 1 << INFO,
    IN_ALGEBRA = 1 << ALGEBRA,
    IN_COMPILE = 1 << COMPILE,
    IN_CHECK = 1 << CHECK,
    WITH_MATRIX = IN_SPMV | IN_SOLVE | IN_LSTSQ | IN_EIG | IN_INFO,
    ANYWHERE = (1 << COMMANDS) - 1
};

typedef enum flag {
    HELP,
    VERSION,
    JSON,
    DEVICE,
    LAYOUT,
    TYPE,
    OUTPUT,
    PLOT,
    X,
    TRANSPOSE,
    REPEAT,
    RHS,
    METHOD,
    PRECOND,
    COORDINATES,
    FIELDS,
    TOL,
    MAX_ITERS,
    RESTART,
    DAMP,
    COUNT,
    MASS,
    LARGEST,
    CHANNELS, /* from here to CLOCK, only with --layout channels */
    WORD_VALUES,
    LATENCY,
    TILE_ROWS,
    TILE_COLS,
    PIPE_DEPTH,
    CLOCK,
    ALPHA,
    BETA,
    ONLY,
    LIST,
    TIMEOUT,
    FLAGS
} flag;

static const struct {
    const char *name;
    bool has_value;
    int commands;
} flags[FLAGS] = {
    [HELP] = {"help", false, ANYWHERE},
    [VERSION] = {"version", false, ANYWHERE},
    [JSON] = {"json", false, ANYWHERE & ~IN_COMPILE},
    [DEVICE] = {"device", true, WITH_MATRIX | IN_ALGEBRA | IN_COMPILE | IN_CHECK},
    [LAYOUT] = {"layout", true, WITH_MATRIX},
    [TYPE] = {"type", true, WITH_MATRIX},
    [OUTPUT] = {"output", true, IN_SPMV | IN_SOLVE | IN_LSTSQ | IN_EIG | IN_ALGEBRA | IN_COMPILE},
    [PLOT] = {"plot", true, IN_SOLVE | IN_INFO},
    [X] = {"x", true, IN_SPMV},
    [TRANSPOSE] = {"transpose", false, IN_SPMV},
    [REPEAT] = {"repeat", true, IN_SPMV},
    [RHS] = {"rhs", true, IN_SOLVE | IN_LSTSQ},
    [METHOD] = {"method", true, IN_SOLVE},
    [PRECOND] = {"precond", true, IN_SOLVE | IN_EIG},
    [COORDINATES] = {"coordinates", true, IN_SOLVE | IN_EIG},
    [FIELDS] = {"fields", true, IN_SOLVE},
    [TOL] = {"tol", true, IN_SOLVE | IN_LSTSQ | IN_EIG},
    [MAX_ITERS] = {"max-iters", true, IN_SOLVE | IN_LSTSQ | IN_EIG},
    [RESTART] = {"restart", true, IN_SOLVE},
    [DAMP] = {"damp", true, IN_LSTSQ},
    [COUNT] = {"count", true, IN_EIG},
    [MASS] = {"mass", true, IN_EIG},
    [LARGEST] = {"largest", false, IN_EIG},
    [CHANNELS] = {"channels", true, WITH_MATRIX},
    [WORD_VALUES] = {"word-values", true, WITH_MATRIX},
    [LATENCY] = {"latency", true, WITH_MATRIX},
    [TILE_ROWS] = {"tile-rows", true, WITH_MATRIX},
    [TILE_COLS] = {"tile-cols", true, WITH_MATRIX},
    [PIPE_DEPTH] = {"pipe-depth", true, WITH_MATRIX},
    [CLOCK] = {"clock", true, IN_SPMV | IN_INFO},
    [ALPHA] = {"alpha", true, IN_ALGEBRA},
    [BETA] = {"beta", true, IN_ALGEBRA},
    [ONLY] = {"only", true, IN_CHECK},
    [LIST] = {"list", false, IN_CHECK},
    [TIMEOUT] = {"timeout", true, IN_CHECK},
};

const char *command_name(command which) {
    static const char *const names[] = {"",    "devices", "spmv",    "solve",   "lstsq",
                                        "eig", "info",    "algebra", "compile", "check"};
    return names[which];
}

static const struct {
    const char *name, *operands;
    int count;
} operations[OPERATIONS] = {[ADD] = {"add", "A and B", 2},
                            [MULTIPLY] = {"multiply", "A and B", 2},
                            [GALERKIN] = {"galerkin", "R, A and P", 3},
                            [TRANSPOSITION] = {"transpose", "A", 1}};

const char *operation_name(operation which) {
    return operations[which].name;
}

/* ---- Values ---- */

static const char *command_choice(int index) {
    return index + 1 < COMMANDS ? command_name(index + 1) : NULL;
}

static const char *operation_choice(int index) {
    return index + 1 < OPERATIONS ? operation_name(index + 1) : NULL;
}

static const char *method_choice(int index) {
    return weft_method_name(index);
}

static const char *precond_choice(int index) {
    return weft_precond_name(index);
}

static const char *type_choice(int index) {
    return index == WEFT_F64 ? "f64" : index == WEFT_F32 ? "f32" : NULL;
}

/* The index of `text` among the choices; 0 when it is NULL or none of them. */
static int choose(const char *what, const char *text, const char *(*choice)(int)) {
    char list[512] = "";
    const char *name = choice(0);
    for (int k = 0; text && name; name = choice(++k)) {
        if (strcmp(text, name) == 0)
            return k;
        size_t used = strlen(list);
        const char *joint = choice(k + 1) ? ", " : " or ";
        snprintf(list + used, sizeof list - used, "%s%s", k ? joint : "", name);
    }
    if (text)
        weft_fail(WEFT_INVALID, "%s is %s, not \"%s\"", what, list, text);
    return 0;
}

static int64_t count_of(flag which, const char *text, int64_t most, int64_t otherwise) {
    if (!text)
        return otherwise;
    char *end = NULL;
    double count = strtod(text, &end);
    if (!*end && count >= 1 && count <= (double)most && count == floor(count))
        return (int64_t)count;
    weft_fail(WEFT_INVALID, "--%s takes a whole number from 1 to %" PRId64 ", not \"%s\"",
              flags[which].name, most, text);
    return otherwise;
}

static double size_of(flag which, const char *text, double otherwise) {
    if (!text)
        return otherwise;
    char *end = NULL;
    double size = strtod(text, &end);
    if (end == text || *end || !isfinite(size) || size < 0)
        weft_fail(WEFT_INVALID, "--%s takes a number such as 1e-8, not \"%s\"", flags[which].name,
                  text);
    return size;
}

static double factor_of(flag which, const char *text, operation chosen) {
    if (!text)
        return 1;
    char *end = NULL;
    double factor = strtod(text, &end);
    if (*end || !isfinite(factor))
        weft_fail(WEFT_INVALID, "--%s takes a number, not \"%s\"", flags[which].name, text);
    if (chosen != ADD)
        weft_fail(WEFT_INVALID, "only add takes --%s", flags[which].name);
    return factor;
}

static double clock_of(const char *text) {
    if (!text)
        return 256;
    char *end = NULL;
    double mhz = strtod(text, &end);
    if (*end || !(mhz >= 1e-3 && mhz <= 1e6))
        weft_fail(WEFT_INVALID, "--clock takes MHz from 0.001 to 1000000, not \"%s\"", text);
    return mhz;
}

static void convert_channels(const char *const given[FLAGS], options *o) {
    o->has_channels = given[LAYOUT] && strcmp(given[LAYOUT], "channels") == 0;
    for (flag k = CHANNELS; k <= CLOCK; k++)
        if (given[k] && !o->has_channels)
            weft_fail(WEFT_INVALID, "--%s needs --layout channels", flags[k].name);
    o->channels = (weft_channel_options){
        WEFT_INIT(weft_channel_options),
        .channels = (int32_t)count_of(CHANNELS, given[CHANNELS], WEFT_MAX_CHANNELS, 0),
        .word_values = (int32_t)count_of(WORD_VALUES, given[WORD_VALUES], WEFT_MAX_WORD_VALUES, 0),
        .latency = (int32_t)count_of(LATENCY, given[LATENCY], WEFT_MAX_LATENCY, 0),
        .tile_rows = (int32_t)count_of(TILE_ROWS, given[TILE_ROWS], WEFT_MAX_TILE_ROWS, 0),
        .tile_cols = (int32_t)count_of(TILE_COLS, given[TILE_COLS], WEFT_MAX_TILE_COLS, 0),
        .pipe_depth = (int32_t)count_of(PIPE_DEPTH, given[PIPE_DEPTH], WEFT_MAX_PIPE_DEPTH, 0)};
    o->clock_mhz = clock_of(given[CLOCK]);
}

static weft_status convert_values(const char *const given[FLAGS], options *o) {
    weft_error_clear();
    convert_channels(given, o);
    o->json = given[JSON];
    o->transpose = given[TRANSPOSE];
    o->device = given[DEVICE];
    o->vector = given[X] ? given[X] : given[RHS];
    o->output = given[OUTPUT];
    o->plot = given[PLOT];
    o->layout = weft_layout_name(choose("--layout", given[LAYOUT], weft_layout_name));
    o->type = choose("--type", given[TYPE], type_choice);
    o->method = choose("--method", given[METHOD], method_choice);
    o->precond = choose("--precond", given[PRECOND], precond_choice);
    o->coordinates = given[COORDINATES];
    o->fields = given[FIELDS];
    bool may_be_schur = o->precond == WEFT_PRECOND_AUTO || o->precond == WEFT_PRECOND_SCHUR;
    if (o->coordinates && !may_be_schur && o->precond != WEFT_PRECOND_AMG)
        weft_fail(WEFT_INVALID,
                  "only multigrid uses --coordinates, so --precond is amg, schur or auto");
    if (o->fields && !may_be_schur)
        weft_fail(WEFT_INVALID, "only schur uses --fields, so --precond is schur or auto");
    o->has_tolerance = given[TOL] != NULL;
    o->tolerance = size_of(TOL, given[TOL], o->type == WEFT_F64 ? 1e-8 : 1e-4);
    o->damping = size_of(DAMP, given[DAMP], 0);
    o->count = count_of(COUNT, given[COUNT], WEFT_MAX_DIMENSION, 0);
    o->mass = given[MASS];
    o->largest = given[LARGEST];
    o->repeat = count_of(REPEAT, given[REPEAT], MOST_REPEATS, 9);
    o->max_iterations = count_of(MAX_ITERS, given[MAX_ITERS], 1000000000000000, 0);
    o->restart = count_of(RESTART, given[RESTART], MOST_RESTART, 0);
    o->alpha = factor_of(ALPHA, given[ALPHA], o->operation);
    o->beta = factor_of(BETA, given[BETA], o->operation);
    o->only = given[ONLY];
    o->list = given[LIST];
    o->timeout = count_of(TIMEOUT, given[TIMEOUT], MOST_TIMEOUT, DEFAULT_TIMEOUT);
    return weft_error_status();
}

/* ---- The call as a whole ---- */

static bool have_one_inode(const char *a, const char *b, mode_t type) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && (first.st_mode & S_IFMT) == type &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* For an input FILE:NAME, which is a part of a file. */
static bool overwrites_holder(const char *output, const char *input) {
    const char *colon = output && input ? strrchr(input, ':') : NULL;
    struct stat about;
    if (!colon || weft_csr_names_generator(input) || stat(input, &about) == 0)
        return false;
    char holder[PATH_MAX];
    snprintf(holder, sizeof holder, "%.*s", (int)(colon - input), input);
    return have_one_inode(output, holder, S_IFREG);
}

static bool overwrites(const char *output, const char *input) {
    return output && input &&
           (have_one_inode(output, strcmp(input, "-") == 0 ? "/dev/stdin" : input, S_IFREG) ||
            overwrites_holder(output, input));
}

/* Cuts the path into a name, which it returns, and a folder. */
static const char *split_path(const char *path, char folder[PATH_MAX]) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    snprintf(folder, PATH_MAX, "%.*s.", (int)(name - path), path);
    return name;
}

/* Neither need exist yet. */
static bool are_one_output(const char *a, const char *b) {
    char folders[2][PATH_MAX];
    bool share_a_name = strcmp(split_path(a, folders[0]), split_path(b, folders[1])) == 0;
    return strcmp(a, b) == 0 || have_one_inode(a, b, S_IFREG) ||
           (share_a_name && have_one_inode(folders[0], folders[1], S_IFDIR));
}

static bool is_standard(const char *path) {
    return path && strcmp(path, "-") == 0;
}

static weft_status check_fields_path(const options *o) {
    if (is_standard(o->fields) &&
        (is_standard(o->matrix) || is_standard(o->vector) || is_standard(o->coordinates)))
        return weft_fail(WEFT_INVALID, "the fields and another file cannot both be standard input");
    if (overwrites(o->output, o->fields) || overwrites(o->plot, o->fields))
        return weft_fail(WEFT_INVALID, "the output would overwrite the fields, %s", o->fields);
    return WEFT_OK;
}

static weft_status check_mass_path(const options *o) {
    if (is_standard(o->mass) && (is_standard(o->matrix) || is_standard(o->coordinates)))
        return weft_fail(WEFT_INVALID, "--mass and another file cannot both be standard input");
    if (overwrites(o->output, o->mass))
        return weft_fail(WEFT_INVALID, "the output would overwrite the mass matrix, %s", o->mass);
    return WEFT_OK;
}

static weft_status check_paths(const options *o) {
    if (check_fields_path(o) != WEFT_OK || check_mass_path(o) != WEFT_OK)
        return weft_error_status();
    if (is_standard(o->coordinates) && (is_standard(o->matrix) || is_standard(o->vector)))
        return weft_fail(WEFT_INVALID, "the coordinates and the %s cannot both be standard input",
                         is_standard(o->matrix) ? "matrix" : "vector");
    if (overwrites(o->output, o->coordinates) || overwrites(o->plot, o->coordinates))
        return weft_fail(WEFT_INVALID, "the output would overwrite the coordinates, %s",
                         o->coordinates);
    if (is_standard(o->vector) && is_standard(o->matrix))
        return weft_fail(WEFT_INVALID, "the matrix and the vector cannot both be standard input");
    if (overwrites(o->output, o->matrix) || overwrites(o->plot, o->matrix))
        return weft_fail(WEFT_INVALID, "the output would overwrite the matrix, %s", o->matrix);
    if (overwrites(o->plot, o->vector))
        return weft_fail(WEFT_INVALID, "the plot would overwrite the vector, %s", o->vector);
    /* A product may take its vector's place. A solve writes x even when it does not converge. */
    if (finds_x(o) && overwrites(o->output, o->vector))
        return weft_fail(WEFT_INVALID, "the output would overwrite the right-hand side, %s",
                         o->vector);
    if (overwrites_holder(o->output, o->vector))
        return weft_fail(WEFT_INVALID, "the output would overwrite the file that holds %s",
                         o->vector);
    if (o->output && o->plot && are_one_output(o->output, o->plot))
        return weft_fail(WEFT_INVALID, "-o and --plot name the same file, %s", o->plot);
    return WEFT_OK;
}

static weft_status check_compile(const options *o) {
    if (!o->source || !*o->source || !o->output)
        return weft_fail(WEFT_INVALID, "compile needs a source file, and -o FILE for the module");
    if (overwrites(o->output, o->source))
        return weft_fail(WEFT_INVALID, "the module would overwrite the source, %s", o->source);
    return WEFT_OK;
}

static weft_status check_algebra(const options *o) {
    if (o->operation == NO_OPERATION)
        return weft_fail(WEFT_INVALID, "name an operation: add, multiply, galerkin or transpose");
    for (int k = 0; k < operations[o->operation].count; k++) {
        if (!o->operands[k] || !*o->operands[k])
            return weft_fail(WEFT_INVALID, "%s needs %s: files, or names such as poisson7:100",
                             operation_name(o->operation), operations[o->operation].operands);
        if (overwrites(o->output, o->operands[k]))
            return weft_fail(WEFT_INVALID, "the output would overwrite the matrix, %s",
                             o->operands[k]);
    }
    return WEFT_OK;
}

static weft_status take_operand(options *o, const char *text) {
    if (o->command == NO_COMMAND && strcmp(text, "help") == 0) {
        o->help = true;
    } else if (o->command == NO_COMMAND) {
        weft_error_clear();
        int index = choose("the command", text, command_choice);
        o->command = weft_error_status() == WEFT_OK ? index + 1 : NO_COMMAND;
        return weft_error_status();
    } else if (o->command == ALGEBRA && o->operation == NO_OPERATION) {
        weft_error_clear();
        o->operation = choose("the operation", text, operation_choice) + 1;
        return weft_error_status();
    } else if (o->operand_count < operations[o->operation].count) {
        o->operands[o->operand_count++] = text;
    } else if (o->command == COMPILE && !o->source) {
        o->source = text;
    } else if (WITH_MATRIX >> o->command & 1 && !o->matrix) {
        o->matrix = text;
    } else {
        return weft_fail(WEFT_INVALID, "\"%s\" is an argument too many", text);
    }
    return WEFT_OK;
}

static weft_status refuse_flag(int found, const char *word) {
    if (found == ':')
        return weft_fail(WEFT_INVALID, "%s needs a value", word);
    if (optopt >= FIRST_FLAG)
        return weft_fail(WEFT_INVALID, "--%s takes no value", flags[optopt - FIRST_FLAG].name);
    return weft_fail(WEFT_INVALID, "there is no option %s", word);
}

/* Sorts the words into operands and the value of each flag. */
static weft_status scan_words(int argc, char **argv, const char *given[FLAGS], options *o) {
    struct option table[FLAGS + 1] = {0};
    for (int k = 0; k < FLAGS; k++)
        table[k] = (struct option){flags[k].name, flags[k].has_value, NULL, FIRST_FLAG + k};
    weft_status status = WEFT_OK;
    while (status == WEFT_OK) {
        const char *word = argv[optind];
        int found = getopt_long(argc, argv, "-:ho:", table, NULL);
        if (found == -1)
            break;
        if (found == OPERAND)
            status = take_operand(o, optarg);
        else if (found == '?' || found == ':')
            status = refuse_flag(found, word);
        else
            given[found == 'h'   ? HELP
                  : found == 'o' ? OUTPUT
                                 : found - FIRST_FLAG] = optarg ? optarg : word;
    }
    for (int k = optind; status == WEFT_OK && k < argc; k++)
        status = take_operand(o, argv[k]);
    return status;
}

weft_status parse_options(int argc, char **argv, options *chosen) {
    const char *given[FLAGS] = {0};
    *chosen = (options){0};
    if (scan_words(argc, argv, given, chosen) != WEFT_OK)
        return WEFT_INVALID;
    chosen->help |= given[HELP] != NULL;
    chosen->version = given[VERSION];
    if (chosen->help || chosen->version)
        return WEFT_OK;
    if (chosen->command == NO_COMMAND)
        return weft_fail(
            WEFT_INVALID,
            "name a command: devices, spmv, solve, lstsq, eig, info, algebra, compile or check");
    const char *name = command_name(chosen->command);
    for (int k = 0; k < FLAGS; k++) {
        if (given[k] && !(flags[k].commands >> chosen->command & 1))
            return weft_fail(WEFT_INVALID, "%s does not take --%s", name, flags[k].name);
        if (given[k] && !*given[k])
            return weft_fail(WEFT_INVALID, "--%s needs a value", flags[k].name);
    }
    if (convert_values(given, chosen) != WEFT_OK)
        return WEFT_INVALID;
    if (chosen->command == DEVICES || chosen->command == CHECK)
        return WEFT_OK;
    if (chosen->command == COMPILE)
        return check_compile(chosen);
    if (chosen->command == ALGEBRA)
        return check_algebra(chosen);
    if (!chosen->matrix || !*chosen->matrix)
        return weft_fail(WEFT_INVALID, "%s needs a matrix: a file, or a name such as poisson7:100",
                         name);
    return check_paths(chosen);
}
