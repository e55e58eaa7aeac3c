#include "toolchain.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "base/util.h"
#include "objects.h"

enum { NEWEST_MAJOR = 13, OLDEST_MAJOR = 12, MOST_CANDIDATES = 32 };

/* Opening one takes some milliseconds, so that waits until those before it will not do. */
typedef struct candidate {
    char *path;
    bool is_tried;
    void *library; /* NULL unless it has all the calls */
    wf_nvrtc nvrtc;
} candidate;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static candidate candidates[MOST_CANDIDATES];
static int candidate_count;

/* ---- Where to look ---- */

static void add_candidate(const char *path, size_t length) {
    char *copy = length > 0 && candidate_count < MOST_CANDIDATES ? strndup(path, length) : NULL;
    if (copy)
        candidates[candidate_count++].path = copy;
}

/* `folder` is plain text, which may be NULL, and `pattern` a shell's. */
static void add_matches(const char *folder, const char *pattern, int major) {
    if (!folder || !*folder)
        return;
    wf_text whole = {0};
    for (const char *at = folder; *at; at++)
        wf_text_printf(&whole, "%s%c", strchr("*?[{\\", *at) ? "\\" : "", *at);
    wf_text_printf(&whole, "/%s/libnvrtc.so.%d", pattern, major);
    glob_t found = {0};
    if (!whole.failed && glob(whole.data, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            add_candidate(found.gl_pathv[i], strlen(found.gl_pathv[i]));
    globfree(&found);
    wf_text_free(&whole);
}

/* pip has NVRTC 12 in nvidia/cuda_nvrtc, and 13 in nvidia/cu13. The library of weft's own Python
 * package is in a folder beside `nvidia`. */
static void add_python_packages(int major) {
    static const char in_environment[] = "lib/python3*/site-packages/nvidia/cu*/lib";
    char folder[PATH_MAX];
    if (wf_own_folder(folder))
        add_matches(folder, "../nvidia/cu*/lib", major);
    add_matches(secure_getenv("VIRTUAL_ENV"), in_environment, major);
    add_matches(secure_getenv("CONDA_PREFIX"), in_environment, major);
}

static void add_usual_places(int major) {
    const char *const toolkits[] = {secure_getenv("CUDA_HOME"), secure_getenv("CUDA_PATH"),
                                    WEFT_CUDA_TOOLKIT, secure_getenv("CONDA_PREFIX")};
    char name[32];
    add_candidate(name, (size_t)snprintf(name, sizeof name, "libnvrtc.so.%d", major));
    for (size_t i = 0; i < WF_COUNT(toolkits); i++)
        add_matches(toolkits[i], "{lib64,lib}", major);
    add_matches("/usr/local", "cuda*/{lib64,lib}", major);
    add_python_packages(major);
}

static void list_candidates(void) {
    const char *named = secure_getenv("WEFT_NVRTC");
    if (!named || !*named) {
        for (int major = (int)wf_max(NEWEST_MAJOR, wf_cuda.version / 1000); major >= OLDEST_MAJOR;
             major--)
            add_usual_places(major);
        return;
    }
    while (*named) {
        size_t length = strcspn(named, ":");
        add_candidate(named, length);
        named += length + (named[length] == ':');
    }
}

/* ---- Opening ---- */

#define RESOLVE(name) complete &= (*(void **)&nvrtc->name = dlsym(library, #name)) != NULL;

static bool read_nvrtc(void *library, wf_nvrtc *nvrtc) {
    bool complete = true;
    WF_NVRTC_CALLS(RESOLVE)
    return complete && nvrtc->nvrtcVersion(&nvrtc->major, &nvrtc->minor) == NVRTC_SUCCESS &&
           nvrtc->major >= OLDEST_MAJOR &&
           nvrtc->nvrtcGetNumSupportedArchs(&nvrtc->architecture_count) == NVRTC_SUCCESS &&
           nvrtc->architecture_count > 0 && nvrtc->architecture_count <= WF_MOST_ARCHITECTURES &&
           nvrtc->nvrtcGetSupportedArchs(nvrtc->architectures) == NVRTC_SUCCESS;
}

/* NVRTC asks the loader for these by name at its first compilation, and not every release has a
 * run path that leads to its own folder. */
static void open_builtins(const candidate *one) {
    const char *slash = strrchr(one->path, '/');
    if (!slash)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d", (int)(slash - one->path),
             one->path, one->nvrtc.major, one->nvrtc.minor);
    dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

/* Several paths may lead to one file. */
static bool is_open(const void *library) {
    for (int i = 0; i < candidate_count; i++)
        if (candidates[i].library == library)
            return true;
    return false;
}

static const wf_nvrtc *open_candidate(candidate *one) {
    void *library = one->is_tried ? NULL : dlopen(one->path, RTLD_LAZY | RTLD_LOCAL);
    one->is_tried = true;
    if (library && !is_open(library) && read_nvrtc(library, &one->nvrtc)) {
        one->library = library;
        open_builtins(one);
        wf_log(WF_LOG_CHOICES, "found NVRTC %d.%d as %s", one->nvrtc.major, one->nvrtc.minor,
               one->path);
    } else if (library) {
        dlclose(library);
    }
    return one->library ? &one->nvrtc : NULL;
}

/* ---- Choosing ---- */

weft_status wf_cuda_model_of(int index, wf_cuda_model *model) {
    const char *setting = getenv("WEFT_CUDA_ARCH");
    *model = (wf_cuda_model){0};
    if (!setting || !*setting) {
        WF_TRY(wf_cuda_capability(index, &model->capability));
        snprintf(model->name, sizeof model->name, "sm_%d", model->capability);
        return WEFT_OK;
    }
    model->is_virtual = strncmp(setting, "compute_", strlen("compute_")) == 0;
    const char *number =
        model->is_virtual || strncmp(setting, "sm_", 3) == 0 ? strchr(setting, '_') + 1 : "";
    size_t digits = strspn(number, "0123456789");
    if (digits < 2 || digits > 3 || strlen(number) > digits + 1)
        return weft_fail(WEFT_INVALID, "WEFT_CUDA_ARCH is '%s', not a name such as sm_90", setting);
    snprintf(model->name, sizeof model->name, "%s", setting);
    model->capability = (int)strtol(number, NULL, 10);
    return WEFT_OK;
}

/* A driver loads the machine code of its own major release, and PTX only up to its own minor. */
static bool driver_loads(const wf_nvrtc *nvrtc, bool ptx) {
    return !wf_cuda.version ||
           1000 * nvrtc->major + (ptx ? 10 * nvrtc->minor : 0) <= wf_cuda.version;
}

/* The newest architecture of this NVRTC whose code reaches the model's GPUs, or 0. */
static int nearest_architecture(const wf_nvrtc *nvrtc, const wf_cuda_model *model) {
    int nearest = 0;
    for (int i = 0; i < nvrtc->architecture_count; i++)
        if (nvrtc->architectures[i] <= model->capability)
            nearest = nvrtc->architectures[i];
    return driver_loads(nvrtc, model->is_virtual || nearest < model->capability) ? nearest : 0;
}

static weft_status fail_with_findings(const wf_cuda_model *model) {
    wf_text found = {0};
    for (int i = 0; i < candidate_count; i++) {
        const wf_nvrtc *nvrtc = &candidates[i].nvrtc;
        if (candidates[i].library)
            wf_text_printf(&found, "NVRTC %d.%d is for sm_%d to sm_%d%s; ", nvrtc->major,
                           nvrtc->minor, nvrtc->architectures[0],
                           nvrtc->architectures[nvrtc->architecture_count - 1],
                           driver_loads(nvrtc, true) ? "" : ", and newer than the driver");
    }
    /* CUDA 13 dropped the GPUs before sm_75. */
    bool needs_12 = (model && model->capability < 75) || wf_cuda.version / 1000 == 12;
    const char *named = secure_getenv("WEFT_NVRTC");
    weft_fail(WEFT_UNSUPPORTED, "no CUDA compiler%s%s: %s%s", model ? " for " : "",
              model ? model->name : "",
              found.length ? wf_text_string(&found) : "libnvrtc was not found; ",
              named && *named ? "name another in WEFT_NVRTC"
              : needs_12 ? "install pip's nvidia-cuda-nvrtc-cu12, or name a toolkit of CUDA 12 "
                           "in CUDA_HOME"
                         : "install pip's nvidia-cuda-nvrtc, or name a toolkit in CUDA_HOME");
    wf_text_free(&found);
    return WEFT_UNSUPPORTED;
}

static weft_status choose_any(wf_toolchain *toolchain) {
    for (int i = 0; i < candidate_count; i++)
        if ((toolchain->nvrtc = open_candidate(&candidates[i])) &&
            driver_loads(toolchain->nvrtc, false))
            return WEFT_OK;
    return fail_with_findings(NULL);
}

static weft_status choose(const wf_cuda_model *model, wf_toolchain *toolchain) {
    int best = 0;
    for (int i = 0; i < candidate_count && best < model->capability; i++) {
        const wf_nvrtc *nvrtc = open_candidate(&candidates[i]);
        int nearest = nvrtc ? nearest_architecture(nvrtc, model) : 0;
        if (nearest > best) {
            best = nearest;
            toolchain->nvrtc = nvrtc;
        }
    }
    if (best == 0)
        return fail_with_findings(model);
    toolchain->gives_ptx = model->is_virtual || best < model->capability;
    if (best == model->capability) /* with any letter after the number */
        snprintf(toolchain->architecture, sizeof toolchain->architecture, "sm%s",
                 strchr(model->name, '_'));
    else
        snprintf(toolchain->architecture, sizeof toolchain->architecture, "sm_%d", best);
    return WEFT_OK;
}

weft_status wf_cuda_toolchain_for(const wf_cuda_model *model, wf_toolchain *toolchain) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_candidates);
    *toolchain = (wf_toolchain){0};
    pthread_mutex_lock(&lock);
    weft_status status = model ? choose(model, toolchain) : choose_any(toolchain);
    pthread_mutex_unlock(&lock);
    return status;
}
