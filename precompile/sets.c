#include "sets.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"
#include "base/status.h"
#include "base/util.h"
#include "runtime/module/module.h"
#include "weft_cuda_target.h"
#include "weft_host_target.h"

/* For a machine that has a toolkit and no GPU. */
static const char usual_gpu[] = "sm_90";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* ---- The list ---- */

static weft_status add_set(set_list *sets, const kernel_set *set) {
    for (size_t i = 0; i < sets->count; i++)
        if (strcmp(sets->items[i].name, set->name) == 0)
            return WEFT_OK;
    WF_TRY(WF_LIST_RESERVE(*sets, 1));
    sets->items[sets->count++] = *set;
    return WEFT_OK;
}

static weft_status add_cpus(set_list *sets, bool only_own) {
    wf_isa own;
    WF_TRY(wf_host_isa(&own));
    const wf_isa *isa = NULL;
    for (int i = 0; (isa = wf_portable_isa(i)); i++) {
        if (only_own && isa != wf_portable_isa_for(&own))
            continue;
        kernel_set set = {&wf_host_target, .isa = isa,
                          .device = {.device_class = WEFT_SIMD, .vector_bytes = isa->vector_bytes}};
        snprintf(set.name, sizeof set.name, "%s", isa->name);
        WF_TRY(add_set(sets, &set));
    }
    return WEFT_OK;
}

/* `name` ends at a space. A cubin runs on the later GPUs of its generation too, so one for the
 * first, such as sm_80, is offered to them all. */
static weft_status add_gpu(set_list *sets, const char *name) {
    int length = (int)strcspn(name, " ");
    bool is_first = length > 0 && name[length - 1] == '0';
    kernel_set set = {&wf_cuda_target, .device.device_class = WEFT_SIMT};
    snprintf(set.name, sizeof set.name, "%.*s", length, name);
    snprintf(set.architecture, sizeof set.architecture, "%.*s%s", length - is_first, name,
             is_first ? "" : " ");
    return add_set(sets, &set);
}

static weft_status add_own_gpus(set_list *sets) {
    int count = 0;
    if (wf_cuda_target.runtime->count_devices(&count) != WEFT_OK || count == 0)
        return add_gpu(sets, usual_gpu);
    for (int i = 0; i < count; i++) {
        char architecture[256];
        WF_TRY(wf_cuda_target.compiler->architecture(i, architecture, sizeof architecture));
        WF_TRY(add_gpu(sets, architecture));
    }
    return WEFT_OK;
}

static bool has_compiler(const char *gpu) {
    char compiler[WF_COMPILER_NAME_BYTES];
    setenv("WEFT_CUDA_ARCH", gpu, 1);
    weft_status status = wf_cuda_target.compiler->identity(compiler, sizeof compiler);
    unsetenv("WEFT_CUDA_ARCH");
    if (status != WEFT_OK)
        printf("weft: no kernels are precompiled for cuda: %s\n", weft_error());
    return status == WEFT_OK;
}

weft_status add_sets(set_list *sets, const char *word) {
    bool is_own_cpu = strcmp(word, "host-native") == 0;
    if (is_own_cpu || strcmp(word, "host-all") == 0)
        return add_cpus(sets, is_own_cpu);
    bool is_native = strcmp(word, "native") == 0;
    if (!wf_cuda_target.compiler || (!is_native && strncmp(word, "sm_", 3) != 0))
        return weft_fail(WEFT_INVALID, "cannot compile for '%s': name a GPU as in sm_90", word);

    /* The driver comes first, since it decides which NVRTC is opened. */
    size_t kept = sets->count;
    WF_TRY(is_native ? add_own_gpus(sets) : add_gpu(sets, word));
    for (size_t i = kept; i < sets->count; i++)
        if (has_compiler(sets->items[i].name))
            sets->items[kept++] = sets->items[i];
    sets->count = kept;
    return WEFT_OK;
}

void free_sets(set_list *sets) {
    for (kernel_set *set = sets->items; set && set < sets->items + sets->count; set++) {
        for (size_t i = 0; i < set->kernels.count; i++) {
            free(set->kernels.items[i].input);
            free(set->kernels.items[i].binary);
        }
        free(set->kernels.items);
    }
    free(sets->items);
}

static weft_status add_kernel_locked(kernel_set *set, const char *source, const char *name) {
    wf_digest digest = wf_digest_of(source, strlen(source));
    for (size_t i = 0; i < set->kernels.count; i++)
        if (wf_digests_equal(set->kernels.items[i].digest, digest))
            return WEFT_OK;
    WF_TRY(WF_LIST_RESERVE(set->kernels, 1));
    wf_text input = {0};
    weft_status status = wf_compiler_input(&input, set->target, source, name);
    set->kernels.items[set->kernels.count++] = (compilation){digest, .input = input.data};
    return status;
}

weft_status add_kernel(kernel_set *set, const char *source, const char *name) {
    pthread_mutex_lock(&lock);
    weft_status status = add_kernel_locked(set, source, name);
    pthread_mutex_unlock(&lock);
    return status;
}

/* ---- Jobs ---- */

typedef struct job_list {
    weft_status (*job)(void *state, int64_t index);
    void *state;
    wf_failure failure;
} job_list;

static void run_job(void *state, int64_t index, int64_t end) {
    (void)end;
    job_list *jobs = state;
    if (jobs->job(jobs->state, index) == WEFT_OK)
        return;
    pthread_mutex_lock(&lock);
    wf_failure_capture(&jobs->failure);
    pthread_mutex_unlock(&lock);
}

weft_status run_jobs(int64_t count, weft_status (*job)(void *state, int64_t index), void *state) {
    job_list jobs = {job, .state = state};
    wf_parallel_for(count, 1, run_job, &jobs);
    weft_status status = wf_failure_raise(&jobs.failure);
    wf_failure_clear(&jobs.failure);
    return status;
}

/* ---- Compiling ---- */

/* The target's own architecture stands for the options that all instruction sets share. */
static weft_status key_for(const weft_target *target, const wf_isa *isa, const char *input,
                           wf_digest *key) {
    char architecture[4096];
    WF_TRY(target->compiler->architecture(0, architecture, sizeof architecture));
    wf_text text = {0};
    wf_text_printf(&text, "precompiled %s %s\n%s", architecture, isa ? isa->options : "", input);
    *key = wf_digest_of(text.data, text.length);
    weft_status status = wf_text_status(&text);
    wf_text_free(&text);
    return status;
}

weft_status compile_cached(const weft_target *target, const wf_isa *isa, const char *input,
                           void **binary, size_t *bytes) {
    /* Workloads ask for the same kernels at the same time, and one of them should compile each.
     * All zeros is an unlocked mutex. */
    static pthread_mutex_t turns[256];
    char compiler[WF_COMPILER_NAME_BYTES];
    wf_digest key = {0};
    WF_TRY(target->compiler->identity(compiler, sizeof compiler));
    WF_TRY(key_for(target, isa, input, &key));
    pthread_mutex_t *turn = &turns[key.low % WF_COUNT(turns)];
    pthread_mutex_lock(turn);
    weft_status status = WEFT_OK;
    if (!(*binary = wf_cache_read(key, compiler, bytes))) {
        status = isa ? wf_host_compile_for(isa, input, binary, bytes)
                     : target->compiler->compile(0, input, binary, bytes);
        if (status == WEFT_OK)
            wf_cache_write(key, compiler, *binary, *bytes);
    }
    pthread_mutex_unlock(turn);
    return status;
}

static weft_status compile_kernel(void *state, int64_t index) {
    const kernel_set *set = state;
    compilation *one = &set->kernels.items[index];
    return compile_cached(set->target, set->isa, one->input, &one->binary, &one->bytes);
}

static int compare_digests(const void *left, const void *right) {
    return memcmp(&((const compilation *)left)->digest, &((const compilation *)right)->digest,
                  sizeof(wf_digest));
}

weft_status compile_set(kernel_set *set) {
    if (!set->isa)
        setenv("WEFT_CUDA_ARCH", set->name, 1);
    qsort(set->kernels.items, set->kernels.count, sizeof(compilation), compare_digests);
    return run_jobs((int64_t)set->kernels.count, compile_kernel, set);
}
