/* Modules, launches and their arguments. */
#include <stdlib.h>

#include "../buffer.h"
#include "tasks.h"

static const char tiny_source[] =
    "WEFT_TASK(mark, (WEFT_GLOBAL uint8_t *, to)) { to[weft_task_index] = 42; }";

static void runs_each_task_once(fixture *t) {
    enum { MOST = 1 << 22 };
    int64_t past_all_cores = 3 * (int64_t)t->device->all_clusters * t->device->cores + 77;
    const int64_t counts[] = {1,
                              2,
                              31,
                              33,
                              255,
                              256,
                              257,
                              4096,
                              4097,
                              20011,
                              past_all_cores < MOST ? past_all_cores : MOST};
    for (size_t i = 0; i < COUNT(counts); i++) {
        buffer *sums = new_sums(t, counts[i]);
        weft_arg arg = weft_arg_pointer(sums->data);
        must(weft_launch(t->stream, task(t, "visit"), counts[i], &arg, 1));
        expect_visits(t, sums, 1);
    }
}

static void order(fixture *t) {
    enum { BYTES = 3001, LAUNCHES = 40 };
    buffer *sides[] = {new_bytes(t, "the first buffer", ON_DEVICE, BYTES),
                       new_bytes(t, "the second buffer", ON_DEVICE, BYTES)};
    task(t, "stir"); /* compiles before the stall */
    stall(t, t->stream);
    for (int i = 0; i < LAUNCHES; i++) {
        stir(t, t->stream, sides[i % 2], sides[!(i % 2)], i);
        if (i % 5 == 0)
            fill(t->stream, sides[i % 2], 50 * (size_t)i, (uint8_t)i, 99);
        if (i % 7 == 0)
            copy(t->stream, sides[i % 2], 7, sides[!(i % 2)], 1000, 99);
    }
}

#define CONSTANT(type, value) weft_arg_constant(&(type){value}, sizeof(type))

static void numbers(fixture *t) {
    static const int64_t v[] = {-5,       INT64_MIN + 3, 250,       -11,        -30000,
                                65000,    INT32_MIN,     -2,        4000000000, 1025,
                                INT8_MAX, 1LL << 40,     INT16_MAX, -7,         129};
    buffer *out = new_array(t, "the arguments that arrived", ON_DEVICE, WEFT_I64, COUNT(v));
    weft_arg args[] = {CONSTANT(int8_t, v[0]),        weft_arg_i64(v[1]),
                       CONSTANT(uint8_t, v[2]),       weft_arg_f32((float)v[3] / 4),
                       CONSTANT(int16_t, v[4]),       weft_arg_pointer(out->data),
                       CONSTANT(uint16_t, v[5]),      weft_arg_i32((int32_t)v[6]),
                       CONSTANT(uint64_t, v[7]),      CONSTANT(uint32_t, v[8]),
                       weft_arg_f32((float)v[9] / 4), CONSTANT(int8_t, v[10]),
                       weft_arg_i64(v[11]),           CONSTANT(int16_t, v[12]),
                       weft_arg_i32((int32_t)v[13]),  CONSTANT(uint8_t, v[14])};
    must(weft_launch(t->stream, task(t, "numbers"), 1, args, COUNT(args)));
    memcpy(out->model, v, sizeof v);
}

static void structs(fixture *t) {
    static const struct {
        int8_t a;
        int64_t b;
        int16_t c[3];
        float d;
    } m = {-3, 1LL << 35, {5, -6, 7}, 0x1p20F};
    const uint8_t few[3] = {1, 2, 3};
    uint8_t many[901]; /* with the rest, within the 1,024 bytes that OpenCL promises */
    buffer *out = new_array(t, "the sums of their fields", ON_DEVICE, WEFT_I64, sizeof many);
    for (size_t i = 0; i < sizeof many; i++) {
        many[i] = (uint8_t)pick_below(t, 256);
        ((int64_t *)out->model)[i] =
            few[i % 3] + 256 * many[i] + m.a * m.b + m.c[i % 3] * (int64_t)m.d;
    }
    weft_arg args[] = {weft_arg_constant(few, sizeof few), weft_arg_constant(&m, sizeof m),
                       weft_arg_constant(many, sizeof many), weft_arg_pointer(out->data)};
    must(weft_launch(t->stream, task(t, "structs"), sizeof many, args, COUNT(args)));
}

static void ndarrays(fixture *t) {
    enum { TASKS = 37, FIELDS = 5 };
    size_t slice = 1;
    weft_ndarray array = {.type = WEFT_U8, .shape = {TASKS, 3, 5, 2}};
    for (array.rank = 1; array.rank <= WEFT_MAX_RANK; array.rank++) {
        in_case("at rank %d", array.rank);
        slice *= array.rank > 1 ? (size_t)array.shape[array.rank - 1] : 1;
        buffer *in = new_bytes(t, "the array", ON_DEVICE, TASKS * slice);
        buffer *out = new_array(t, "what the tasks saw", ON_DEVICE, WEFT_I64, TASKS * FIELDS);
        for (size_t i = 0; i < TASKS; i++) {
            int64_t *seen = (int64_t *)out->model + i * FIELDS;
            seen[0] = 0;
            for (size_t k = 0; k < slice; k++)
                seen[0] += (int64_t)(k + 1) * (int64_t)model_get(in, i * slice + k);
            seen[1] = array.rank - 1;
            for (int axis = 1; axis < WEFT_MAX_RANK; axis++)
                seen[1 + axis] = axis < array.rank ? array.shape[axis] : 1;
        }
        array.data = in->data;
        weft_ndarray results = {out->data, WEFT_I64, 2, {TASKS, FIELDS}};
        weft_arg args[] = {weft_arg_ndarray(&array), weft_arg_ndarray(&results)};
        must(weft_launch(t->stream, task(t, "slices"), TASKS, args, COUNT(args)));
        check_buffers(t);
    }
}

static void pointers(fixture *t) {
    enum { BYTES = 777 };
    static const place places[] = {ON_DEVICE, PINNED, SHARED};
    static const char *const names[] = {"device memory", "pinned memory", "shared memory"};
    for (size_t i = 0; i < COUNT(places); i++) {
        if (!has_memory(t, places[i]))
            continue;
        buffer *whole = new_bytes(t, names[i], places[i], 3 + 2 * BYTES);
        buffer from = {.data = whole->data + 3, .model = (uint8_t *)whole->model + 3};
        buffer to = {
            .bytes = BYTES, .data = from.data + BYTES, .model = (uint8_t *)from.model + BYTES};
        stir(t, t->stream, &to, &from, 1);
    }
}

static void signatures(fixture *t) {
    weft_arg args[] = {weft_arg_pointer(NULL), weft_arg_i32(0)};
    refused(weft_launch(t->stream, task(t, "stray"), 0, args, 1), WEFT_INVALID);
    refused(weft_launch(t->stream, task(t, "stray"), 0, args, 2), WEFT_INVALID);
    args[1] = weft_arg_f64(0);
    refused(weft_launch(t->stream, task(t, "stray"), 0, args, 2), WEFT_INVALID);
    error_mentions("culprit");
    require(!weft_module_function(t->tasks, "absent"), "a kernel named \"absent\" was found");
    error_mentions("absent");
}

static void compile_errors(fixture *t) {
    require(!weft_module_compile(t->context, "\n\nint broken = undeclared;", "faulty.kernel"),
            "source with an undeclared name compiled");
    refused(weft_error_status(), WEFT_COMPILE_ERROR);
    error_mentions("faulty.kernel");
    error_mentions("undeclared");
}

static void ahead_of_time(fixture *t) {
    void *compiled = NULL;
    size_t bytes = 0;
    weft_counters before = {WEFT_INIT(weft_counters)};
    weft_counters after = before;
    must(weft_compile(t->device->name, tiny_source, "tiny", &compiled, &bytes));
    must(weft_context_counters(t->context, &before));
    weft_module *module =
        made(weft_module_create(t->context, WEFT_MODULE_COMPILED, compiled, bytes, NULL));
    must(weft_context_counters(t->context, &after));
    weft_compiled_release(compiled);
    require(after.compiles + after.cache_loads == before.compiles + before.cache_loads,
            "the binary was not used");
    buffer *to = new_bytes(t, "the task's output", ON_DEVICE, 10);
    weft_arg arg = weft_arg_pointer(to->data);
    must(weft_launch(t->stream, weft_module_function(module, "mark"), 10, &arg, 1));
    weft_module_release(module);
    memset(to->model, 42, 10);
}

/* One kernel in the language of the device's maker, or NULL. */
static const char *native_source(const char *device) {
    static const char *const sources[][2] = {
        {"cuda", "extern \"C\" __global__ void number(int base, int *to) {"
                 "    int i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;"
                 "    to[i] = base + i; }"},
        {"opencl", "kernel void number(int base, global int *to) {"
                   "    int i = get_global_id(1) * get_global_size(0) + get_global_id(0);"
                   "    to[i] = base + i; }"}};
    size_t length = strcspn(device, ":");
    for (size_t i = 0; i < COUNT(sources); i++)
        if (strlen(sources[i][0]) == length && strncmp(sources[i][0], device, length) == 0)
            return sources[i][1];
    return NULL;
}

static void native(fixture *t) {
    const char *source = native_source(t->device->name);
    if (!source) {
        lacks("the native language of cuda or opencl");
        return;
    }
    weft_grid grid = {.groups = {3, 2}, .lanes = {33}};
    weft_module *module = made(
        weft_module_create(t->context, WEFT_MODULE_NATIVE_SOURCE, source, strlen(source), NULL));
    weft_function *number = made(weft_module_function(module, "number"));
    buffer *to = new_array(t, "the kernel's output", ON_DEVICE, WEFT_I32, 3 * 2 * 33);
    weft_arg args[] = {weft_arg_i32(5), weft_arg_pointer(to->data)};
    require(weft_launch_grid(t->stream, number, &grid, args, 1), "an argument too few was taken");
    must(weft_launch_grid(t->stream, number, &grid, args, 2));
    for (size_t i = 0; i < to->count; i++)
        model_set(to, i, 5 + (double)i);
    weft_module_release(module);
}

static void isolates(fixture *t) {
    weft_event *event = made(weft_event_create(t->context));
    weft_arg args[] = {weft_arg_pointer(NULL), weft_arg_i64(73)};
    must(weft_launch(t->stream, task(t, "stray"), 100, args, COUNT(args)));
    must(weft_event_record(event, t->stream));
    refused(weft_event_wait(event), WEFT_DEVICE_ERROR);
    refused(weft_stream_wait(t->stream), WEFT_DEVICE_ERROR);
    error_mentions("stray");
    error_mentions("73");
    in_case("after the failure was collected");
    must(weft_stream_wait(t->stream));
    bool complete = false;
    refused(weft_event_query(event, &complete), WEFT_DEVICE_ERROR);
    weft_event_release(event);
    buffer *sums = new_sums(t, 100);
    args[0] = weft_arg_pointer(sums->data);
    must(weft_launch(t->stream, task(t, "visit"), 100, args, 1));
    expect_visits(t, sums, 1);
}

const rule kernel_rules[] = {
    {"tasks.once", runs_each_task_once, WEFT_CAN_COMPILE,
     "A launch runs each task exactly once, with its index and the count."},
    {"kernels.order", order, WEFT_CAN_COMPILE,
     "A kernel keeps its own arguments, and sees all that the stream's earlier work wrote."},
    {"kernels.numbers", numbers, WEFT_CAN_COMPILE,
     "A task receives 16 arguments, of every size and in any order."},
    {"kernels.structs", structs, WEFT_CAN_COMPILE,
     "A task receives structs, small and large, laid out as on the host."},
    {"kernels.ndarrays", ndarrays, WEFT_CAN_COMPILE,
     "Each task receives its own slice of an NDArray, with the slice's shape."},
    {"kernels.pointers", pointers, WEFT_CAN_COMPILE,
     "A kernel takes pointers to anywhere in memory of any kind."},
    {"kernels.signatures", signatures, WEFT_CAN_COMPILE,
     "A binary holds its tasks' signatures, so wrong arguments and names are refused."},
    {"kernels.errors", compile_errors, WEFT_CAN_COMPILE,
     "Bad source gives the compiler's log, with the source's name."},
    {"kernels.compiled", ahead_of_time, WEFT_CAN_COMPILE,
     "A module that was compiled ahead of time loads without the compiler."},
    {"kernels.native", native, WEFT_CAN_COMPILE | WEFT_CAN_NATIVE,
     "A native kernel runs over its grid, and arguments that do not suit it are refused."},
    {"kernels.isolate", isolates, WEFT_CAN_COMPILE | WEFT_CAN_ISOLATE,
     "A task that crashes fails one wait and the events behind it, by name. The device lives on."},
    {0}};
