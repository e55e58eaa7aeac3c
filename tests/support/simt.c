#include "support/simt.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/status.h"
#include "base/text.h"
#include "base/util.h"
#include "cuda/compiler.h"
#include "cuda/respell.h"
#include "host/compile/cc.h"
#include "host/host.h"
#include "host/threads/pool.h"
#include "support/simt_lanes.h"
#include "weft_cuda_target.h"

extern const char simt_prelude[];

enum { POISON_BYTES = 4 << 20 };

/* Optimising these kernels would take longer than running them. char is as on a GPU with
 * an Arm host. */
static const char options[] =
    "-std=gnu++17 -O0 -ffp-contract=off -fwrapv -fno-strict-aliasing -funsigned-char"
    " -fno-exceptions -fno-rtti -fvisibility=hidden -ftemplate-depth=2000 -Werror=return-type"
    " -Wno-narrowing";

static weft_status describe(int index, weft_device_info *info) {
    WF_TRY(wf_host_target.runtime->describe(index, info));
    *info = (weft_device_info){
        WEFT_INIT(weft_device_info),
        .name = "simt",
        .model = "lanes as fibers on the host",
        .device_class = WEFT_SIMT,
        .capabilities = WEFT_CAN_FP64 | WEFT_CAN_COMPILE,
        .memory_bytes = info->memory_bytes,
        .cache_bytes = info->cache_bytes,
        .subs = 1,
        .clusters = 2,
        .cores = 512,
        .subgroup_lanes = 32,
        .speed_rank = -1,
        .local_bytes = 48 << 10,
    };
    return WEFT_OK;
}

static _Atomic int64_t device_bytes, device_limit = INT64_MAX;

void simt_limit_memory(int64_t free_bytes) {
    device_limit = free_bytes < 0 ? INT64_MAX : device_bytes + free_bytes;
}

/* New memory does not start as zeros. */
static weft_status alloc_poisoned(weft_target_device *device, size_t bytes, void **memory) {
    WF_TRY(wf_host_alloc(device, bytes, memory));
    memset(*memory, 0xff, (size_t)wf_min((int64_t)bytes, POISON_BYTES));
    return WEFT_OK;
}

static weft_status alloc(weft_target_device *device, size_t bytes, void **memory) {
    if ((int64_t)bytes > device_limit - device_bytes)
        return weft_fail(WEFT_NO_MEMORY, "simt is out of memory");
    WF_TRY(alloc_poisoned(device, bytes, memory));
    device_bytes += (int64_t)bytes;
    return WEFT_OK;
}

static void free_memory(weft_target_device *device, void *memory, size_t bytes) {
    device_bytes -= (int64_t)bytes;
    wf_host_free(device, memory, bytes);
}

static weft_status alloc_kind(weft_target_device *device, weft_memory_kind kind, size_t bytes,
                              void **memory) {
    return kind == WEFT_MEMORY_PINNED ? alloc_poisoned(device, bytes, memory)
                                      : weft_fail(WEFT_UNSUPPORTED, "simt has no shared memory");
}

static void free_kind(weft_target_device *device, weft_memory_kind kind, void *memory,
                      size_t bytes) {
    (void)kind;
    wf_host_free(device, memory, bytes);
}

/* Work is always queued, as on a GPU, so that a missing wait shows. */
static weft_status stream_create(weft_target_device *device, const weft_stream_traits *traits,
                                 weft_target_stream **stream) {
    (void)traits;
    return wf_host_stream_create(device, &(weft_stream_traits){0}, stream);
}

/* A GPU would run such a launch on garbage. */
static weft_status check_launch(const weft_kernel_command *kernel) {
    simt_greeting declared = {.services = &simt_fiber_services};
    ((wf_span_kernel)kernel->function)((const uint64_t *)&declared, 0, 0, 0);
    int words = 0;
    for (int i = 0; i < declared.arg_count; words += (declared.arg_bytes[i++] + 7) / 8)
        if (words < kernel->arg_count &&
            kernel->args[words].bytes < wf_min(declared.arg_bytes[i], 8))
            return weft_fail(WEFT_INVALID,
                             "simt: argument %d has %u bytes, but its parameter has %d", i,
                             kernel->args[words].bytes, declared.arg_bytes[i]);
    if (kernel->lanes != declared.lanes || kernel->arg_count != words)
        return weft_fail(WEFT_INVALID,
                         "simt: a kernel of %u lanes and %d arguments was launched with %u and %d",
                         declared.lanes, words, kernel->lanes, kernel->arg_count);
    return WEFT_OK;
}

static weft_status submit(weft_target_stream *stream, const weft_command *command) {
    weft_command spread = *command;
    if (command->kind == WEFT_COMMAND_KERNEL)
        WF_TRY(check_launch(&command->kernel));
    spread.kernel.work = 0;
    spread.kernel.kind = WEFT_KERNEL_GROUPS; /* its lanes keep their own tally */
    return wf_host_submit(stream, &spread);
}

static const char *prelude(void) {
    return simt_prelude;
}

static bool checks_with_nvrtc(void) {
    const char *setting = getenv("WEFT_TEST_NVRTC");
    return setting && strcmp(setting, "1") == 0;
}

/* What NVRTC has passed is cached apart, and only for the cuda prelude that it saw. */
static weft_status architecture(int index, char *text, size_t capacity) {
    (void)index;
    const char *checked =
        checks_with_nvrtc() && wf_cuda_target.compiler ? wf_cuda_target.compiler->prelude() : "";
    snprintf(text, capacity, "simt %llx %d %llx",
             (unsigned long long)wf_hash(options, sizeof options, 0), checks_with_nvrtc(),
             (unsigned long long)wf_hash(checked, strlen(checked), 0));
    return WEFT_OK;
}

static weft_status check_with_nvrtc(const char *source) {
    const weft_compiler_table *cuda = wf_cuda_target.compiler;
    if (!cuda)
        return weft_fail(WEFT_UNSUPPORTED, "WEFT_TEST_NVRTC needs a build with the CUDA headers");
    wf_text text = {0};
    wf_text_printf(&text, "%s%s", cuda->prelude(), source + strlen(simt_prelude));
    WF_TRY(wf_text_status(&text));
    weft_status status = wf_cuda_try_source(wf_text_string(&text));
    wf_text_free(&text);
    return status;
}

static weft_status compile(int index, const char *source, void **binary, size_t *bytes) {
    (void)index;
    if (checks_with_nvrtc())
        WF_TRY(check_with_nvrtc(source));
    wf_text text = {0};
    wf_text_append(&text, simt_prelude);
    weft_status status = wf_cuda_respell(&text, source + strlen(simt_prelude), true);
    if (status == WEFT_OK)
        status = wf_cc_build("c++", options, text.data, binary, bytes);
    wf_text_free(&text);
    return status;
}

static weft_runtime_table runtime;

static void fill_runtime(void) {
    if (checks_with_nvrtc())
        setenv("WEFT_CUDA_ARCH", "sm_90", 0);
    runtime = *wf_host_target.runtime;
    runtime.describe = describe;
    runtime.alloc = alloc;
    runtime.free = free_memory;
    runtime.alloc_kind = alloc_kind;
    runtime.free_kind = free_kind;
    runtime.stream_create = stream_create;
    runtime.submit = submit;
    runtime.graph_create = NULL;
    runtime.graph_destroy = NULL;
    runtime.graph_launch = NULL;
}

const weft_target *simt_target(void) {
    static const weft_compiler_table compiler = {WEFT_TABLE(weft_compiler_table), prelude,
                                                 architecture, wf_cc_identity, .compile = compile};
    static const weft_target target = {WEFT_TARGET_VERSION, "simt", &runtime, &compiler};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_runtime);
    return &target;
}
