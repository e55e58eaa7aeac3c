#include "rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "base/text.h"
#include "base/util.h"
#include "support/simt.h"

test_rig rig;

weft_status rig_compile(const weft_target *target, const char *source, void **binary,
                        size_t *bytes) {
    wf_text text = {0};
    wf_text_printf(&text, "%s\n#line 1 \"test.kernel\"\n%s", target->compiler->prelude(), source);
    weft_status status = target->compiler->compile(0, wf_text_string(&text), binary, bytes);
    wf_text_free(&text);
    return status;
}

weft_status rig_open(const weft_target *target, const char *source) {
    rig = (test_rig){.target = target, .calls = target->runtime, .info.size = sizeof rig.info};
    int count = 0;
    WF_TRY(rig.calls->count_devices(&count));
    WF_TRY(rig.calls->describe(0, &rig.info));
    WF_TRY(rig.calls->open(0, &rig.device));
    WF_TRY(rig.calls->stream_create(rig.device, &(weft_stream_traits){.may_run_inline = true},
                                    &rig.stream));
    void *binary = NULL;
    size_t bytes = 0;
    WF_TRY(rig_compile(target, source, &binary, &bytes));
    weft_status status = rig.calls->module_load(rig.device, binary, bytes, &rig.module);
    free(binary);
    return status;
}

void rig_close(void) {
    rig.calls->stream_wait(rig.stream);
    for (int i = 0; i < rig.block_count; i++)
        rig.calls->free(rig.device, rig.blocks[i].memory, rig.blocks[i].bytes);
    rig.calls->module_unload(rig.module);
    rig.calls->stream_destroy(rig.stream);
    rig.calls->close(rig.device);
}

int run_tests_on_rig(int argc, char **argv, const char *source, const struct CMUnitTest *tests,
                     size_t count) {
    const weft_target *targets[] = {&wf_host_target, simt_target(), &wf_cuda_target,
                                    weft_target_find("opencl")};
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    weft_status status = weft_fail(WEFT_INVALID, "name a device: host, simt, cuda or opencl");
    for (size_t i = 0; argc > 1 && i < WF_COUNT(targets); i++)
        if (strcmp(argv[1], targets[i]->name) == 0)
            status = rig_open(targets[i], source);
    if (status != WEFT_OK)
        return report_unopened(status);
    int failed = run_group(argv[1], tests, count);
    rig_close();
    return failed;
}

void *rig_memory(const void *contents, size_t bytes) {
    assert_true((size_t)rig.block_count < WF_COUNT(rig.blocks));
    void *memory = NULL;
    assert_ok(rig.calls->alloc(rig.device, bytes, &memory));
    rig.blocks[rig.block_count].memory = memory;
    rig.blocks[rig.block_count++].bytes = bytes;
    rig_submit((weft_command){contents ? WEFT_COMMAND_UPLOAD : WEFT_COMMAND_MEMSET, .to = memory,
                              .from = contents, .bytes = bytes});
    assert_ok(rig.calls->stream_wait(rig.stream));
    return memory;
}

void rig_read(void *host, const void *from, size_t bytes) {
    rig_submit((weft_command){WEFT_COMMAND_DOWNLOAD, .to = host, .from = from, .bytes = bytes});
    assert_ok(rig.calls->stream_wait(rig.stream));
}

int64_t rig_read_i64(const void *from) {
    int64_t value = 0;
    rig_read(&value, from, sizeof value);
    return value;
}

weft_command rig_kernel(const char *name, uint32_t groups, uint32_t lanes, const weft_arg *args,
                        int arg_count) {
    weft_command command = {
        WEFT_COMMAND_KERNEL,
        .kernel = {.groups = groups, .lanes = lanes, .args = args, .arg_count = arg_count}};
    assert_ok(rig.calls->function_find(rig.module, name, &command.kernel.function));
    return command;
}

weft_command rig_task(const char *name, const weft_arg *args, int arg_count) {
    /* A command's arguments last until this many more have been made. */
    enum { COMMANDS = 16, MOST_ARGS = 32, MOST_GROUPS = 301 };
    static weft_arg kept[COMMANDS][MOST_ARGS];
    static unsigned made;
    weft_arg *words = kept[made++ % COMMANDS];

    /* Few groups, so that each takes several tasks. */
    bool is_simt = rig.info.device_class == WEFT_SIMT;
    int64_t lanes = is_simt ? 256 : 1;
    int64_t batch = is_simt ? 1 : wf_ceil_div(args[0].as.i64, MOST_GROUPS);
    int64_t groups = wf_min(wf_ceil_div(args[0].as.i64, lanes * batch), MOST_GROUPS);
    words[WEFT_TASK_COUNT] = args[0];
    words[WEFT_TASK_BATCH] = weft_arg_i64(batch);
    words[WEFT_TASK_WIDTH] = weft_arg_i64(lanes);
    words[WEFT_TASK_TALLY] = weft_arg_pointer(NULL);
    memcpy(words + WEFT_TASK_ARGS, args + 1, (size_t)(arg_count - 1) * sizeof *args);
    return rig_kernel(name, (uint32_t)groups, (uint32_t)lanes, words,
                      WEFT_TASK_ARGS + arg_count - 1);
}

void rig_submit_on(weft_target_stream *stream, weft_command command) {
    assert_ok(rig.calls->submit(stream, &command));
}

void rig_submit(weft_command command) {
    rig_submit_on(rig.stream, command);
}
