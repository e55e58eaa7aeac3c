/* A solver chooses its statements by the numbers that it sees, so the workloads have to run. They
 * run once, on the host, and each fused kernel is then written again for the other devices. That
 * takes no GPU, and no CPU with the widest instructions. */
#include "gather.h"

#include <stdatomic.h>
#include <string.h>

#include "runtime/device/context.h"
#include "sparse/packed/device.h"
#include "sparse/plain/loop.h"
#include "vector/codegen/emit.h"
#include "weft_host_target.h"
#include "workloads.h"

#define GATHERING_TARGET "gathering"

/* The observers have no state of their own, and cannot fail. */
static set_list *gathered;
static atomic_bool is_incomplete;

static weft_status add_fused(kernel_set *set, wf_emitter emitter) {
    wf_text source = {0};
    wf_producer product = {0};
    weft_status status = WEFT_OK;
    if (emitter.producer) {
        product.type = emitter.producer->type;
        product.loop = emitter.producer->loop;
        product.loop.source = (wf_text){0};
        status = wf_plain_write_loop(&product.loop, product.type, !set->isa);
        emitter.producer = &product;
    }
    emitter.text = &source;
    emitter.device = &set->device;
    if (status == WEFT_OK)
        status = wf_emit_kernel(&emitter);
    if (status == WEFT_OK)
        status = add_kernel(set, source.data, WF_FUSED_MODULE);
    wf_text_free(&product.loop.source);
    wf_text_free(&source);
    return status;
}

static void observe_fused(const wf_emitter *emitter) {
    for (size_t i = 0; i < gathered->count; i++)
        if (add_fused(&gathered->items[i], *emitter) != WEFT_OK)
            is_incomplete = true;
}

/* Any other source is the same on every device. */
static void observe_module(const char *source, const char *name) {
    for (size_t i = 0; i < gathered->count && strcmp(name, WF_FUSED_MODULE) != 0; i++)
        if (add_kernel(&gathered->items[i], source, name) != WEFT_OK)
            is_incomplete = true;
}

static weft_status add_fixed(set_list *sets, const wf_fixed_module *module, bool for_cpus) {
    wf_text source = {0};
    weft_status status = wf_fixed_source(module, &source);
    for (size_t i = 0; i < sets->count && status == WEFT_OK; i++)
        if (for_cpus || !sets->items[i].isa)
            status = add_kernel(&sets->items[i], source.data, module->name);
    wf_text_free(&source);
    return status;
}

/* The host packs without kernels, so no workload asks for those. Nor need one sort long keys. */
static weft_status add_unasked(set_list *sets) {
    WF_TRY(add_fixed(sets, &wf_packing_module, false));
    WF_TRY(add_fixed(sets, wf_sort_module(true, 0), false));
    return add_fixed(sets, wf_sort_module(true, sizeof(int32_t)), true);
}

static weft_status run_observed(void *state, int64_t index) {
    (void)state;
    weft_context *context = weft_open(GATHERING_TARGET);
    wf_layer *layer = context ? wf_layer_of(context) : NULL;
    if (layer) {
        layer->observer = observe_fused;
        context->modules.observer = observe_module;
    }
    weft_status status = layer ? run_workload(context, (int)index) : weft_error_status();
    wf_failure failure = wf_failure_set_aside();
    weft_close(context);
    wf_failure_put_back(&failure);
    return status;
}

/* The workloads run on the very binaries that this CPU's set will hold. */
static weft_status compile_portably(int index, const char *input, void **binary, size_t *bytes) {
    (void)index;
    wf_isa isa;
    WF_TRY(wf_host_isa(&isa));
    return compile_cached(&wf_host_target, wf_portable_isa_for(&isa), input, binary, bytes);
}

weft_status gather(set_list *sets) {
    static weft_compiler_table compiler;
    compiler = *wf_host_target.compiler;
    compiler.compile = compile_portably;
    gathered = sets;
    WF_TRY(weft_target_register(
        &(weft_target){WEFT_TARGET_VERSION, GATHERING_TARGET, wf_host_target.runtime, &compiler}));
    WF_TRY(run_jobs(WORKLOADS, run_observed, NULL));
    WF_TRY(add_unasked(sets));
    return is_incomplete ? weft_fail(WEFT_NO_MEMORY, "out of memory for the sources") : WEFT_OK;
}
