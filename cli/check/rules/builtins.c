/* Built-in kernels and extensions. Of those that weft does not define, only the listing is known.
 */
#include <math.h>
#include <stdlib.h>

#include "../buffer.h"

/* What a parameter takes in a launch of no tasks. */
static weft_arg idle_argument(const weft_parameter *parameter, weft_ndarray *array) {
    static const uint64_t zero;
    require(parameter->name && *parameter->name && weft_type_size(parameter->type) > 0 &&
                parameter->kind <= WEFT_PARAMETER_NDARRAY,
            "a parameter lacks a name, a type or a kind");
    *array = (weft_ndarray){.type = parameter->type, .rank = 1};
    return parameter->kind == WEFT_PARAMETER_NDARRAY ? weft_arg_ndarray(array)
           : parameter->kind == WEFT_PARAMETER_POINTER
               ? weft_arg_pointer(NULL)
               : weft_arg_constant(&zero, weft_type_size(parameter->type));
}

static void check_builtin(fixture *t, weft_module *module, const weft_builtin *builtin) {
    enum { MOST_PARAMETERS = 16 };
    weft_ndarray arrays[MOST_PARAMETERS];
    weft_arg args[MOST_PARAMETERS];
    int count = builtin->parameter_count;
    require(builtin->summary && *builtin->summary, "it has no summary");
    require(builtin->parameters && count >= 1 && count <= MOST_PARAMETERS,
            "it has no parameters, or too many");
    for (int i = 0; i < count; i++)
        args[i] = idle_argument(&builtin->parameters[i], &arrays[i]);
    must(weft_launch(t->stream, made(weft_module_function(module, builtin->name)), 0, args, count));
}

static void lists_builtins(fixture *t) {
    weft_module *module = made(weft_module_builtins(t->context));
    const weft_builtin *builtin = weft_builtin_describe(t->context, 0);
    require(builtin, "the list is empty");
    for (int i = 0; builtin; builtin = weft_builtin_describe(t->context, ++i)) {
        require(builtin->name && *builtin->name, "kernel %d has no name", i);
        in_case("with %s", builtin->name);
        for (int k = 0; k < i; k++)
            require(strcmp(weft_builtin_describe(t->context, k)->name, builtin->name) != 0,
                    "it is listed twice");
        check_builtin(t, module, builtin);
    }
    weft_module_release(module);
}

static bool has_builtin(fixture *t, const char *name) {
    const weft_builtin *builtin = weft_builtin_describe(t->context, 0);
    for (int i = 1; builtin && strcmp(builtin->name, name) != 0; i++)
        builtin = weft_builtin_describe(t->context, i);
    return builtin;
}

/* Each row is made in order, and shuffled. */
static void sorts(fixture *t) {
    enum { ROWS = 5, LENGTH = 1001, ZERO = 400 };
    if (!has_builtin(t, "sort")) {
        lacks("a built-in kernel named sort");
        return;
    }
    buffer *rows = new_array(t, "the rows", ON_DEVICE, WEFT_F64, ROWS * LENGTH);
    double *sorted = zeros(rows->count, sizeof *sorted);
    for (size_t row = 0; row < ROWS; row++) {
        double *values = sorted + row * LENGTH;
        double *shuffled = (double *)rows->model + row * LENGTH;
        for (int i = 0; i < LENGTH; i++)
            values[i] = trunc((i - ZERO - 0.5) / 3) * (double)(row + 1) / 7;
        values[0] = -INFINITY;
        values[LENGTH - 1] = NAN;
        for (size_t i = 0; i < LENGTH; i++) {
            size_t other = pick_below(t, i + 1);
            shuffled[i] = shuffled[other];
            shuffled[other] = values[i];
        }
    }
    store(t, rows);
    weft_module *module = made(weft_module_builtins(t->context));
    weft_arg arg = weft_arg_ndarray(&(weft_ndarray){rows->data, WEFT_F64, 2, {ROWS, LENGTH}});
    must(weft_launch(t->stream, made(weft_module_function(module, "sort")), ROWS, &arg, 1));
    weft_module_release(module);
    memcpy(rows->model, sorted, rows->bytes);
    free(sorted);
}

static void lists_extensions(fixture *t) {
    const char *name = weft_extension_name(t->context, 0);
    require(name, "the list is empty");
    for (int i = 0; name; name = weft_extension_name(t->context, ++i)) {
        in_case("with \"%s\"", name);
        require(strchr(name, '.'), "the name has no dot");
        for (int k = 0; k < i; k++)
            require(strcmp(weft_extension_name(t->context, k), name) != 0, "it is listed twice");
        const size_t *size = weft_extension(t->context, name);
        require(size && *size >= sizeof *size, "it has no table that starts with its size");
    }
}

const rule builtin_rules[] = {
    {"builtins.list", lists_builtins, WEFT_CAN_BUILTINS,
     "Each built-in kernel is described, listed once, and can be created by its name."},
    {"builtins.sort", sorts, WEFT_CAN_BUILTINS,
     "The built-in kernel `sort` puts each slice in rising order, with -0 before +0 and NaNs "
     "last."},
    {"extensions.list", lists_extensions, WEFT_CAN_EXTEND,
     "Each extension is listed once, as target.name, and its table starts with its size."},
    {0}};
