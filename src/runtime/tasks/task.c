#include "runtime/tasks/task.h"

#include <inttypes.h>

#include "base/util.h"
#include "runtime/device/context.h"
#include "runtime/stream/arguments.h"

enum {
    TASK_LANES = 256, /* as the preludes declare */
    SIMT_WAVES = 2,
    DEFAULT_SIMD_BATCHES = 4096,
    MOST_SIMD_BATCHES = INT32_MAX
};

/* Leaves a kernel room to step past the last task without overflow. */
static const int64_t most_tasks = INT64_C(1) << 48;

static int64_t batch_size(const weft_device_info *device, int64_t asked, int64_t tasks) {
    int64_t batch = asked ? asked : device->batch;
    if (device->device_class == WEFT_SIMD)
        batch = batch ? wf_max(batch, wf_ceil_div(tasks, MOST_SIMD_BATCHES))
                      : wf_ceil_div(tasks, DEFAULT_SIMD_BATCHES);
    return wf_max(1, wf_min(batch, tasks));
}

/* Narrow groups reach every cluster when there are too few batches to fill them all. */
static int64_t group_width(const weft_device_info *device, weft_locality locality,
                           int64_t batches) {
    if (locality == WEFT_COMPACT || batches >= (int64_t)TASK_LANES * device->all_clusters)
        return TASK_LANES;
    int64_t share = wf_max(1, wf_ceil_div(batches, device->all_clusters));
    return device->subgroup_lanes && share > device->subgroup_lanes
               ? wf_round_up(share, device->subgroup_lanes)
               : share;
}

/* A short group costs more to start than to run, so past a few waves of groups, lanes take several
 * batches each. Those waves still even out tasks of unequal length. */
static int64_t simt_groups(const weft_device_info *device, int64_t batches, int64_t width) {
    int64_t resident = wf_max(1, (int64_t)device->all_clusters * device->cores / TASK_LANES);
    int64_t needed = wf_ceil_div(batches, width);
    int64_t most = SIMT_WAVES * resident;
    return needed <= most ? needed : wf_ceil_div(needed, wf_ceil_div(needed, most));
}

void wf_task_plan(const weft_device_info *device, const weft_task_map_options *options,
                  weft_arg *words, weft_kernel_command *kernel) {
    int64_t tasks = words[WEFT_TASK_COUNT].as.i64;
    int64_t batch = batch_size(device, options->batch, tasks);
    int64_t batches = wf_ceil_div(tasks, batch);
    bool is_simt = device->device_class == WEFT_SIMT;
    int64_t width = is_simt ? group_width(device, options->locality, batches) : 1;
    words[WEFT_TASK_BATCH] = weft_arg_i64(batch);
    words[WEFT_TASK_WIDTH] = weft_arg_i64(width);
    kernel->groups = (uint32_t)(is_simt ? simt_groups(device, batches, width) : batches);
    kernel->lanes = is_simt ? TASK_LANES : 1;
    kernel->cluster_mask = options->cluster_mask;
    kernel->locality = options->locality;
}

static weft_status check_counts(const weft_function *function, int64_t tasks, int arg_count) {
    const wf_signature *signature = function->signature;
    if (!signature)
        return weft_fail(WEFT_INVALID, "%s is not declared with WEFT_TASK%s", function->name,
                         function->is_native ? ": run it with weft_launch_grid" : "");
    if (signature->is_stage)
        return weft_fail(WEFT_INVALID, "%s is a stage: run it with weft_launch_stages",
                         function->name);
    if (tasks < 0 || tasks > most_tasks)
        return weft_fail(WEFT_INVALID,
                         "cannot run %" PRId64 " tasks of %s: the count is from 0 to 2^48", tasks,
                         function->name);
    if (arg_count != signature->count)
        return weft_fail(WEFT_INVALID, "%s was given %d arguments, and takes %d", function->name,
                         arg_count, signature->count);
    if (signature->words > WEFT_MAX_ARGS)
        return weft_fail(WEFT_UNSUPPORTED, "the parameters of %s take more than %d bytes",
                         function->name, (WEFT_MAX_ARGS - WEFT_TASK_ARGS) * WF_WORD_BYTES);
    return WEFT_OK;
}

weft_status wf_task_bind(const weft_function *function, int64_t tasks, const weft_arg *args,
                         int arg_count, weft_arg words[WEFT_MAX_ARGS],
                         weft_kernel_command *kernel) {
    static const weft_task_map_options defaults;
    WF_TRY(check_counts(function, tasks, arg_count));
    if (arg_count > 0 && !args)
        return weft_fail(WEFT_INVALID, "the arguments of %s are NULL", function->name);
    for (int i = 0; i < arg_count; i++)
        WF_TRY(wf_pack_argument(function, i, tasks, args[i], words));
    if (function->signature->has_log)
        words[function->signature->words - 1] = weft_arg_pointer(NULL);
    words[WEFT_TASK_COUNT] = weft_arg_i64(tasks);
    words[WEFT_TASK_TALLY] = weft_arg_pointer(NULL);
    *kernel =
        (weft_kernel_command){function->handle, .args = words,
                              .arg_count = function->signature->words, .kind = WEFT_KERNEL_TASKS};
    wf_task_plan(&function->context->device.info, &defaults, words, kernel);
    return WEFT_OK;
}
