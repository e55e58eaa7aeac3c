/* Every call from the runtime to a target.
 *
 * Generated from api/target.xml by the build target api-generate. */
#ifndef WEFT_RUNTIME_DEVICE_DISPATCH_H
#define WEFT_RUNTIME_DEVICE_DISPATCH_H

#include <weft/target.h>

#include "base/fpenv.h"
#include "runtime/device/slot.h"

extern const weft_service_table wf_services;

/* The name of a function that the table needs and leaves NULL, or NULL. */
const char *wf_runtime_table_missing(const weft_runtime_table *slots);
const char *wf_compiler_table_missing(const weft_compiler_table *slots);

/* The capabilities for which the table has no functions. */
uint32_t wf_runtime_table_lacks(const weft_runtime_table *slots);
uint32_t wf_compiler_table_lacks(const weft_compiler_table *slots);

static inline weft_status wf_target_count_devices(const weft_runtime_table *slots, int *count) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("count_devices");
    return wf_slot_ended("count_devices", slots->count_devices(count));
}

static inline weft_status wf_target_describe(const weft_runtime_table *slots, int index,
                                             weft_device_info *info) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("describe");
    return wf_slot_ended("describe", slots->describe(index, info));
}

static inline weft_status wf_target_open(const weft_runtime_table *slots, int index,
                                         weft_target_device **device) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("open");
    return wf_slot_ended("open", slots->open(index, device));
}

static inline void wf_target_close(const weft_runtime_table *slots, weft_target_device *device) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("close");
    slots->close(device);
}

static inline weft_status wf_target_alloc(const weft_runtime_table *slots,
                                          weft_target_device *device, size_t bytes, void **memory) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("alloc");
    return wf_slot_ended("alloc", slots->alloc(device, bytes, memory));
}

static inline void wf_target_free(const weft_runtime_table *slots, weft_target_device *device,
                                  void *memory, size_t bytes) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("free");
    slots->free(device, memory, bytes);
}

static inline weft_status wf_target_stream_create(const weft_runtime_table *slots,
                                                  weft_target_device *device,
                                                  const weft_stream_traits *traits,
                                                  weft_target_stream **stream) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("stream_create");
    return wf_slot_ended("stream_create", slots->stream_create(device, traits, stream));
}

static inline void wf_target_stream_destroy(const weft_runtime_table *slots,
                                            weft_target_stream *stream) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("stream_destroy");
    slots->stream_destroy(stream);
}

static inline weft_status wf_target_submit(const weft_runtime_table *slots,
                                           weft_target_stream *stream,
                                           const weft_command *command) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("submit");
    return wf_slot_ended("submit", slots->submit(stream, command));
}

static inline weft_status wf_target_stream_wait(const weft_runtime_table *slots,
                                                weft_target_stream *stream) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("stream_wait");
    return wf_slot_ended("stream_wait", slots->stream_wait(stream));
}

static inline weft_status wf_target_stream_after(const weft_runtime_table *slots,
                                                 weft_target_stream *stream,
                                                 weft_target_event *event) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("stream_after");
    return wf_slot_ended("stream_after", slots->stream_after(stream, event));
}

static inline weft_status wf_target_event_create(const weft_runtime_table *slots,
                                                 weft_target_device *device, bool timed,
                                                 weft_target_event **event) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("event_create");
    return wf_slot_ended("event_create", slots->event_create(device, timed, event));
}

static inline void wf_target_event_destroy(const weft_runtime_table *slots,
                                           weft_target_event *event) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("event_destroy");
    slots->event_destroy(event);
}

static inline weft_status wf_target_event_record(const weft_runtime_table *slots,
                                                 weft_target_event *event,
                                                 weft_target_stream *stream) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("event_record");
    return wf_slot_ended("event_record", slots->event_record(event, stream));
}

static inline weft_status wf_target_event_query(const weft_runtime_table *slots,
                                                weft_target_event *event, bool *complete) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("event_query");
    return wf_slot_ended("event_query", slots->event_query(event, complete));
}

static inline weft_status wf_target_event_wait(const weft_runtime_table *slots,
                                               weft_target_event *event) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("event_wait");
    return wf_slot_ended("event_wait", slots->event_wait(event));
}

static inline weft_status wf_target_event_elapsed(const weft_runtime_table *slots,
                                                  weft_target_event *start, weft_target_event *end,
                                                  double *seconds) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("event_elapsed");
    return wf_slot_ended("event_elapsed", slots->event_elapsed(start, end, seconds));
}

static inline weft_status wf_target_module_load(const weft_runtime_table *slots,
                                                weft_target_device *device, const void *binary,
                                                size_t bytes, weft_target_module **module) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("module_load");
    return wf_slot_ended("module_load", slots->module_load(device, binary, bytes, module));
}

static inline void wf_target_module_unload(const weft_runtime_table *slots,
                                           weft_target_module *module) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("module_unload");
    slots->module_unload(module);
}

static inline weft_status wf_target_function_find(const weft_runtime_table *slots,
                                                  weft_target_module *module, const char *name,
                                                  weft_target_function **function) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("function_find");
    return wf_slot_ended("function_find", slots->function_find(module, name, function));
}

static inline weft_status wf_target_graph_create(const weft_runtime_table *slots,
                                                 weft_target_device *device,
                                                 const weft_command *commands, int count,
                                                 weft_target_graph **graph) {
    if (!slots->graph_create)
        return wf_slot_absent("graph_create");
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("graph_create");
    return wf_slot_ended("graph_create", slots->graph_create(device, commands, count, graph));
}

static inline void wf_target_graph_destroy(const weft_runtime_table *slots,
                                           weft_target_graph *graph) {
    if (!slots->graph_destroy)
        return;
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("graph_destroy");
    slots->graph_destroy(graph);
}

static inline weft_status wf_target_graph_launch(const weft_runtime_table *slots,
                                                 weft_target_graph *graph,
                                                 weft_target_stream *stream,
                                                 const weft_loop *loop) {
    if (!slots->graph_launch)
        return wf_slot_absent("graph_launch");
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("graph_launch");
    return wf_slot_ended("graph_launch", slots->graph_launch(graph, stream, loop));
}

static inline weft_status wf_target_open_with(const weft_runtime_table *slots, int index,
                                              const char *options, weft_device_info *info,
                                              weft_target_device **device) {
    if (!slots->open_with)
        return wf_slot_absent("open_with");
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("open_with");
    return wf_slot_ended("open_with", slots->open_with(index, options, info, device));
}

static inline weft_status wf_target_alloc_kind(const weft_runtime_table *slots,
                                               weft_target_device *device, weft_memory_kind kind,
                                               size_t bytes, void **memory) {
    if (!slots->alloc_kind)
        return wf_slot_absent("alloc_kind");
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("alloc_kind");
    return wf_slot_ended("alloc_kind", slots->alloc_kind(device, kind, bytes, memory));
}

static inline void wf_target_free_kind(const weft_runtime_table *slots, weft_target_device *device,
                                       weft_memory_kind kind, void *memory, size_t bytes) {
    if (!slots->free_kind)
        return;
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("free_kind");
    slots->free_kind(device, kind, memory, bytes);
}

static inline weft_status wf_target_memory_available(const weft_runtime_table *slots,
                                                     weft_target_device *device, uint64_t *bytes) {
    if (!slots->memory_available)
        return wf_slot_absent("memory_available");
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("memory_available");
    return wf_slot_ended("memory_available", slots->memory_available(device, bytes));
}

static inline weft_status wf_target_stream_move(const weft_runtime_table *slots,
                                                weft_target_stream *stream, uint64_t subs) {
    if (!slots->stream_move)
        return WEFT_OK;
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("stream_move");
    return wf_slot_ended("stream_move", slots->stream_move(stream, subs));
}

static inline weft_status wf_target_native_load(const weft_runtime_table *slots,
                                                weft_target_device *device, const void *code,
                                                size_t bytes, weft_target_module **module) {
    if (!slots->native_load)
        return wf_slot_absent("native_load");
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("native_load");
    return wf_slot_ended("native_load", slots->native_load(device, code, bytes, module));
}

static inline weft_status wf_target_native_check(const weft_runtime_table *slots,
                                                 weft_target_device *device,
                                                 const weft_kernel_command *kernel) {
    if (!slots->native_check)
        return wf_slot_absent("native_check");
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("native_check");
    return wf_slot_ended("native_check", slots->native_check(device, kernel));
}

static inline const weft_builtin *
wf_target_builtin_describe(const weft_runtime_table *slots, weft_target_device *device, int index) {
    if (!slots->builtin_describe)
        return 0;
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("builtin_describe");
    return slots->builtin_describe(device, index);
}

static inline weft_status wf_target_builtin_create(const weft_runtime_table *slots,
                                                   weft_target_device *device, int index,
                                                   weft_target_function **function) {
    if (!slots->builtin_create)
        return wf_slot_absent("builtin_create");
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("builtin_create");
    return wf_slot_ended("builtin_create", slots->builtin_create(device, index, function));
}

static inline const char *wf_target_extension(const weft_runtime_table *slots,
                                              weft_target_device *device, int index,
                                              const void **table) {
    if (!slots->extension)
        return 0;
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("extension");
    return slots->extension(device, index, table);
}

static inline weft_status wf_target_counters_create(const weft_runtime_table *slots,
                                                    weft_target_device *device,
                                                    const char *const *names, int count,
                                                    int samples, weft_target_counters **counters) {
    if (!slots->counters_create)
        return wf_slot_absent("counters_create");
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("counters_create");
    return wf_slot_ended("counters_create",
                         slots->counters_create(device, names, count, samples, counters));
}

static inline void wf_target_counters_destroy(const weft_runtime_table *slots,
                                              weft_target_counters *counters) {
    if (!slots->counters_destroy)
        return;
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("counters_destroy");
    slots->counters_destroy(counters);
}

static inline weft_status wf_target_counters_sample(const weft_runtime_table *slots,
                                                    weft_target_counters *counters,
                                                    weft_target_stream *stream, int sample) {
    if (!slots->counters_sample)
        return wf_slot_absent("counters_sample");
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("counters_sample");
    return wf_slot_ended("counters_sample", slots->counters_sample(counters, stream, sample));
}

static inline weft_status wf_target_counters_read(const weft_runtime_table *slots,
                                                  weft_target_counters *counters, int sample,
                                                  int64_t *values) {
    if (!slots->counters_read)
        return wf_slot_absent("counters_read");
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("counters_read");
    return wf_slot_ended("counters_read", slots->counters_read(counters, sample, values));
}

static inline weft_status wf_target_device_find(const weft_runtime_table *slots,
                                                const char *options, int *index) {
    if (!slots->device_find)
        return WEFT_OK;
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("device_find");
    return wf_slot_ended("device_find", slots->device_find(options, index));
}

static inline int32_t wf_target_highest_rank(const weft_runtime_table *slots) {
    if (!slots->highest_rank)
        return INT32_MAX;
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("highest_rank");
    return slots->highest_rank();
}

static inline weft_status wf_target_stream_call(const weft_runtime_table *slots,
                                                weft_target_stream *stream, weft_callback callback,
                                                void *user) {
    if (!slots->stream_call)
        return wf_slot_absent("stream_call");
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("stream_call");
    return wf_slot_ended("stream_call", slots->stream_call(stream, callback, user));
}

static inline weft_status wf_target_function_parameter(const weft_runtime_table *slots,
                                                       weft_target_function *function,
                                                       const char *name, int first_arg,
                                                       int arg_count) {
    if (!slots->function_parameter)
        return WEFT_OK;
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("function_parameter");
    return wf_slot_ended("function_parameter",
                         slots->function_parameter(function, name, first_arg, arg_count));
}

static inline const char *wf_target_prelude(const weft_compiler_table *slots) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("prelude");
    return slots->prelude();
}

static inline weft_status wf_target_architecture(const weft_compiler_table *slots, int index,
                                                 char *text, size_t capacity) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("architecture");
    return wf_slot_ended("architecture", slots->architecture(index, text, capacity));
}

static inline weft_status wf_target_identity(const weft_compiler_table *slots, char *text,
                                             size_t capacity) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("identity");
    return wf_slot_ended("identity", slots->identity(text, capacity));
}

static inline weft_status wf_target_compile(const weft_compiler_table *slots, int index,
                                            const char *source, void **binary, size_t *bytes) {
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("compile");
    return wf_slot_ended("compile", slots->compile(index, source, binary, bytes));
}

static inline weft_status wf_target_compile_native(const weft_compiler_table *slots, int index,
                                                   const char *source, void **code, size_t *bytes) {
    if (!slots->compile_native)
        return wf_slot_absent("compile_native");
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("compile_native");
    return wf_slot_ended("compile_native", slots->compile_native(index, source, code, bytes));
}

static inline weft_status wf_target_signatures(const weft_compiler_table *slots, int index,
                                               const char *source, const void *binary, size_t bytes,
                                               void **clear, size_t *clear_bytes) {
    if (!slots->signatures)
        return wf_slot_absent("signatures");
    WF_DEFAULT_FPENV;
    WF_IN_SLOT("signatures");
    return wf_slot_ended("signatures",
                         slots->signatures(index, source, binary, bytes, clear, clear_bytes));
}

#endif
