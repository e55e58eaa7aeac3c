/* From source to machine code by NVRTC, or to PTX for a GPU that is newer than NVRTC. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/status.h"
#include "base/util.h"
#include "objects.h"
#include "respell.h"
#include "toolchain.h"

extern const char wf_cuda_prelude[];

/* C++20 has C's designated initialisers. */
static const char *const options[] = {"--std=c++20", "--fmad=false",
                                      "--device-as-default-execution-space", "--disable-warnings"};

/* Native source means what it does to NVIDIA's own tools, and may include the toolkit's headers. */
static const char *const native_options[] = {"--std=c++17", "-I" WEFT_CUDA_TOOLKIT "/include"};

typedef enum purpose { FOR_PORTABLE, FOR_NATIVE, FOR_TRIAL } purpose;

static const char *prelude(void) {
    return wf_cuda_prelude;
}

static weft_status architecture(int index, char *text, size_t capacity) {
    wf_cuda_model model;
    WF_TRY(wf_cuda_model_of(index, &model));
    uint64_t hash = 0;
    for (size_t i = 0; i < WF_COUNT(options); i++)
        hash = wf_hash(options[i], strlen(options[i]), hash);
    snprintf(text, capacity, "%s options %" PRIx64, model.name, hash);
    return WEFT_OK;
}

static weft_status check(const wf_nvrtc *nvrtc, nvrtcResult result) {
    if (result == NVRTC_SUCCESS)
        return WEFT_OK;
    return weft_fail(result == NVRTC_ERROR_OUT_OF_MEMORY ? WEFT_NO_MEMORY : WEFT_COMPILE_ERROR,
                     "NVRTC failed with %s", nvrtc->nvrtcGetErrorString(result));
}

static weft_status toolchain_of(int index, wf_toolchain *toolchain) {
    wf_cuda_model model;
    WF_TRY(wf_cuda_model_of(index, &model));
    return wf_cuda_toolchain_for(&model, toolchain);
}

bool wf_cuda_can_compile(int index) {
    wf_toolchain toolchain;
    wf_failure earlier = wf_failure_set_aside();
    weft_status status = toolchain_of(index, &toolchain);
    wf_failure_put_back(&earlier);
    return status == WEFT_OK;
}

/* GPUs of several ages may each have their own NVRTC, and then all are named. */
static weft_status identity(char *text, size_t capacity) {
    wf_failure earlier = wf_failure_set_aside();
    const char *setting = getenv("WEFT_CUDA_ARCH");
    int models = setting && *setting;
    if (!models)
        wf_cuda_target.runtime->count_devices(&models);
    weft_status status = WEFT_OK;
    text[0] = '\0';
    for (int index = 0; index < wf_max(models, 1); index++) {
        wf_toolchain toolchain;
        char name[32];
        status = models ? toolchain_of(index, &toolchain) : wf_cuda_toolchain_for(NULL, &toolchain);
        if (status != WEFT_OK)
            continue;
        snprintf(name, sizeof name, "NVRTC %d.%d", toolchain.nvrtc->major, toolchain.nvrtc->minor);
        if (!strstr(text, name))
            snprintf(text + strlen(text), capacity - strlen(text), "%s%s", *text ? ", " : "", name);
    }
    (*text ? wf_failure_put_back : wf_failure_clear)(&earlier);
    return *text ? WEFT_OK : status;
}

/* NVRTC starts a message with file(line). Editors, and the other targets, have file:line. */
static void respell_places(char *log) {
    for (char *open = strchr(log, '('); open; open = strchr(open + 1, '(')) {
        char *close = open + 1 + strspn(open + 1, "0123456789");
        if (close > open + 1 && strncmp(close, "): ", 3) == 0) {
            *open = ':';
            memmove(close, close + 1, strlen(close));
        }
    }
}

static weft_status fail_with_log(const wf_nvrtc *nvrtc, nvrtcProgram program, nvrtcResult result) {
    size_t bytes = 0;
    WF_TRY(check(nvrtc, nvrtc->nvrtcGetProgramLogSize(program, &bytes)));
    char *log = wf_calloc(bytes + 1, 1);
    if (!log)
        return WEFT_NO_MEMORY;
    nvrtc->nvrtcGetProgramLog(program, log);
    respell_places(log);
    weft_status status = check(nvrtc, result);
    weft_fail(status, "%s:\n%s", weft_error(), log);
    free(log);
    return status;
}

/* The driver reads PTX up to its closing zero. A portable module's cubin follows that, since the
 * runtime looks for the bytes of the tasks' signatures, which PTX spells as numbers. */
static weft_status fetch_code(const wf_toolchain *toolchain, nvrtcProgram program, bool is_native,
                              void **binary, size_t *bytes) {
    const wf_nvrtc *nvrtc = toolchain->nvrtc;
    size_t ptx_bytes = 0;
    size_t cubin_bytes = 0;
    if (toolchain->gives_ptx)
        WF_TRY(check(nvrtc, nvrtc->nvrtcGetPTXSize(program, &ptx_bytes)));
    if (!toolchain->gives_ptx || !is_native)
        WF_TRY(check(nvrtc, nvrtc->nvrtcGetCUBINSize(program, &cubin_bytes)));
    char *code = wf_malloc(ptx_bytes + cubin_bytes, 1);
    if (!code)
        return WEFT_NO_MEMORY;
    nvrtcResult result = ptx_bytes ? nvrtc->nvrtcGetPTX(program, code) : NVRTC_SUCCESS;
    if (result == NVRTC_SUCCESS && cubin_bytes)
        result = nvrtc->nvrtcGetCUBIN(program, code + ptx_bytes);
    if (result != NVRTC_SUCCESS) {
        free(code);
        return check(nvrtc, result);
    }
    *binary = code;
    *bytes = ptx_bytes + cubin_bytes;
    return WEFT_OK;
}

static weft_status build(const wf_toolchain *toolchain, nvrtcProgram program, purpose use) {
    bool is_native = use == FOR_NATIVE;
    char target[64];
    snprintf(target, sizeof target, "--gpu-architecture=%s", toolchain->architecture);
    const char *words[WF_COUNT(options) + 2] = {target};
    size_t count = is_native ? WF_COUNT(native_options) : WF_COUNT(options);
    memcpy(words + 1, is_native ? native_options : options, count * sizeof *words);
    if (use == FOR_TRIAL && toolchain->nvrtc->major >= 13)
        words[++count] = "--Ofast-compile=max";
    nvrtcResult result = toolchain->nvrtc->nvrtcCompileProgram(program, (int)count + 1, words);
    return result == NVRTC_SUCCESS ? WEFT_OK : fail_with_log(toolchain->nvrtc, program, result);
}

static weft_status run_nvrtc(int index, const char *source, purpose use, void **binary,
                             size_t *bytes) {
    wf_toolchain toolchain;
    nvrtcProgram program = NULL;
    WF_TRY(toolchain_of(index, &toolchain));
    const wf_nvrtc *nvrtc = toolchain.nvrtc;
    WF_TRY(check(nvrtc, nvrtc->nvrtcCreateProgram(&program, source, "prelude", 0, NULL, NULL)));
    weft_status status = build(&toolchain, program, use);
    if (status == WEFT_OK)
        status = fetch_code(&toolchain, program, use == FOR_NATIVE, binary, bytes);
    nvrtc->nvrtcDestroyProgram(&program);
    return status;
}

static weft_status compile_portable(int index, const char *source, purpose use, void **binary,
                                    size_t *bytes) {
    size_t prelude_bytes = strnlen(source, strlen(wf_cuda_prelude));
    wf_text text = {0};
    wf_text_append_bytes(&text, source, prelude_bytes);
    /* NVRTC gives char the sign that it has on the host, and has no option for it. */
    weft_status status = wf_cuda_respell(&text, source + prelude_bytes, CHAR_MIN == 0);
    if (status == WEFT_OK)
        status = run_nvrtc(index, text.data, use, binary, bytes);
    wf_text_free(&text);
    return status;
}

static weft_status compile(int index, const char *source, void **binary, size_t *bytes) {
    return compile_portable(index, source, FOR_PORTABLE, binary, bytes);
}

weft_status wf_cuda_try_source(const char *source) {
    void *binary = NULL;
    size_t bytes = 0;
    weft_status status = compile_portable(0, source, FOR_TRIAL, &binary, &bytes);
    free(binary);
    return status;
}

static weft_status compile_native(int index, const char *source, void **code, size_t *bytes) {
    return run_nvrtc(index, source, FOR_NATIVE, code, bytes);
}

const weft_compiler_table wf_cuda_compiler = {
    WEFT_TABLE(weft_compiler_table),
    .prelude = prelude,
    .architecture = architecture,
    .identity = identity,
    .compile = compile,
    .compile_native = compile_native,
};
