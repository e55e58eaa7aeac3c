#include "runtime/record/command_list.h"

#include <stdlib.h>

#include "runtime/device/context.h"
#include "runtime/pipes/stages.h"
#include "runtime/tasks/task_log.h"

static void pin(weft_context *context, wf_command_list *list, const void *pointer) {
    wf_block *block = pointer ? wf_memory_pin(&context->pool, pointer) : NULL;
    if (block)
        list->pins.items[list->pins.count++] = block;
}

static weft_status keep_kernel(weft_context *context, wf_command_list *list,
                               weft_kernel_command *kernel, weft_module *module) {
    WF_TRY(WF_LIST_RESERVE(list->modules, 1));
    weft_arg *args = wf_malloc((size_t)kernel->arg_count, sizeof *args);
    if (!args)
        return WEFT_NO_MEMORY;
    for (int i = 0; i < kernel->arg_count; i++) {
        args[i] = kernel->args[i];
        if (args[i].is_pointer)
            pin(context, list, args[i].as.pointer);
    }
    kernel->args = args;
    wf_network_retain(kernel->network);
    wf_module_retain(module);
    list->modules.items[list->modules.count++] = module;
    list->kernels++;
    return WEFT_OK;
}

weft_status wf_command_list_append(weft_context *context, wf_command_list *list,
                                   const weft_command *command, weft_module *module) {
    WF_TRY(WF_LIST_RESERVE(list->commands, 1));
    WF_TRY(WF_LIST_RESERVE(list->pins, 2 + (size_t)command->kernel.arg_count));
    weft_command *kept = &list->commands.items[list->commands.count];
    *kept = *command;
    if (command->kind == WEFT_COMMAND_KERNEL)
        WF_TRY(keep_kernel(context, list, &kept->kernel, module));
    pin(context, list, command->to);
    pin(context, list, command->from);
    list->commands.count++;
    return WEFT_OK;
}

void wf_command_list_release(weft_context *context, wf_command_list *list) {
    wf_memory_unpin(context, list->pins.items, list->pins.count);
    for (size_t i = 0; i < list->modules.count; i++)
        weft_module_release(list->modules.items[i]);
    for (size_t i = 0; i < list->commands.count; i++) {
        free((void *)list->commands.items[i].kernel.args);
        wf_network_release(list->commands.items[i].kernel.network);
    }
    wf_task_log_release(list->log);
    free(list->commands.items);
    free(list->pins.items);
    free(list->modules.items);
    *list = (wf_command_list){0};
}
