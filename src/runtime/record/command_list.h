/* A run of recorded commands, which keeps the memory and the modules that they use. */
#ifndef WEFT_RUNTIME_RECORD_COMMAND_LIST_H
#define WEFT_RUNTIME_RECORD_COMMAND_LIST_H

#include <weft/target.h>

#include "base/list.h"
#include "runtime/memory/pool.h"

/* All zeros is an empty list. */
typedef struct wf_command_list {
    WF_LIST(weft_command) commands;
    WF_LIST(wf_block *) pins;
    WF_LIST(weft_module *) modules;
    struct wf_task_log *log; /* NULL unless one of its tasks prints or asserts */
    int kernels;
} wf_command_list;

/* Copies the command. `module` holds its kernel, and is NULL for other commands. */
weft_status wf_command_list_append(weft_context *context, wf_command_list *list,
                                   const weft_command *command, weft_module *module);

/* Work that was queued from the list may still be running. */
void wf_command_list_release(weft_context *context, wf_command_list *list);

#endif
