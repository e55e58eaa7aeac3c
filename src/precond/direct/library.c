/* Finding and opening libweft-direct.so. It stays open. */
#include "precond/direct/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/fpenv.h"
#include "base/status.h"
#include "precond/precond.h"

#define QUOTED(name) #name
#define NAME_OF(name) QUOTED(name)

static const wf_direct_library *const *libraries;
static char obstacle[PATH_MAX + 256];

static bool open_module(const char *path) {
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    libraries = module ? dlsym(module, NAME_OF(WF_DIRECT_ENTRY)) : NULL;
    if (!libraries && !*obstacle)
        snprintf(obstacle, sizeof obstacle, "%s", dlerror());
    return libraries;
}

static bool open_in(const char *folder, const char *below) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s/%s", folder, below, WF_DIRECT_MODULE);
    return *folder && access(path, F_OK) == 0 && open_module(path);
}

/* It is installed one folder down, since it is no library to link. */
static bool open_beside_weft(void) {
    char folder[PATH_MAX];
    return wf_own_folder(folder) && (open_in(folder, "") || open_in(folder, "/weft"));
}

static void find_module(void) {
    WF_DEFAULT_FPENV;
    const char *named = secure_getenv("WEFT_DIRECT_MODULE");
    if (named && *named)
        open_module(named);
    else if (!open_beside_weft() && !open_in(WF_DIRECT_BUILT_IN, ""))
        open_module(WF_DIRECT_MODULE);
}

bool wf_direct_is_present(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_module);
    return libraries;
}

const wf_direct_library *wf_open_direct_library(bool is_complex) {
    if (!wf_direct_is_present())
        weft_fail(WEFT_UNSUPPORTED,
                  "the direct method needs weft's module %s (%s). Set WEFT_DIRECT_MODULE to its "
                  "path; or, if weft was built without it, install libmumps-seq-dev, libscotch-dev "
                  "and libopenblas-serial-dev, and build weft again",
                  WF_DIRECT_MODULE, obstacle);
    return libraries ? libraries[is_complex] : NULL;
}
