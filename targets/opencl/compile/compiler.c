/* From source to the code that weft keeps, by the device's own driver. */
#include "compiler.h"

#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../memory/table.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/setting.h"
#include "base/util.h"
#include "constants.h"
#include "nvidia.h"
#include "program.h"
#include "wide.h"

extern const char wf_opencl_prelude[], wf_opencl_atomics[];

/* One run of the compiler. */
typedef struct job {
    wf_opencl_entry *entry;
    bool is_native;
    wf_text flags, build_flags, source, binary, code;
} job;

static const char *prelude(void) {
    return wf_opencl_prelude;
}

/* ---- Flags ---- */

static void append_device_flags(wf_text *flags, const wf_opencl_facts *facts) {
    static const char *const shuffles[] = {"NONE", "PTX", "AMDGCN", "INTEL"};
    wf_text_printf(flags, "-cl-std=CL%d.%d -DWEFT_CLUSTERS=%d -DWEFT_SHUFFLE_%s -DWEFT_ATOMICS=%d",
                   facts->c_level / 100, facts->c_level / 10 % 10, facts->units,
                   shuffles[facts->shuffle], facts->info.atomic_bits);
    if (facts->ptx_model)
        wf_text_printf(flags, " -DWEFT_PTX=%d", facts->ptx_model);
    if (facts->needs_even_barriers)
        wf_text_append(flags, " -DWEFT_EVEN_BARRIERS=1");
    if (!facts->has_fp64)
        wf_text_append(flags, " -DWEFT_NO_FP64 -cl-single-precision-constant");
}

static void append_flags(wf_text *flags, const wf_opencl_facts *facts, bool is_native) {
    const char *more = secure_getenv("WEFT_OPENCL_OPTIONS");
    append_device_flags(flags, facts);
    wf_text_append(flags, is_native ? " -cl-kernel-arg-info" : " -w");
    if (!is_native && facts->divides_exactly)
        wf_text_append(flags, " -cl-fp32-correctly-rounded-divide-sqrt");
    if (more && *more)
        wf_text_printf(flags, " %s", more);
}

static void append_own_options(wf_text *flags, const char *source) {
    static const char start[] = "\n" WF_OPENCL_OPTIONS_LINE;
    for (const char *at = source; (at = strstr(at, start));) {
        at += strlen(start);
        wf_text_printf(flags, " %.*s", (int)strcspn(at, "\r\n"), at);
    }
}

static bool bounds_registers(const wf_opencl_facts *facts) {
    return facts->ptx_model && wf_setting_is_on("WEFT_OPENCL_BOUNDS", true);
}

/* The driver is the compiler, so its version belongs here. */
static weft_status architecture(int index, char *text, size_t capacity) {
    wf_opencl_entry *entry = NULL;
    WF_TRY(wf_opencl_entry_at(index, &entry));
    const weft_opencl_info *info = &entry->facts.info;
    wf_text all = {0};
    append_flags(&all, &entry->facts, false);
    wf_text_printf(&all, "%d%s", bounds_registers(&entry->facts), wf_opencl_atomics);
    snprintf(text, capacity, "%s; %s; %s; options %" PRIx64, info->platform, info->name,
             info->driver, wf_hash(wf_text_string(&all), all.length, 0));
    weft_status status = wf_text_status(&all);
    wf_text_free(&all);
    return status;
}

static weft_status identity(char *text, size_t capacity) {
    snprintf(text, capacity, "the OpenCL driver");
    return WEFT_OK;
}

/* ---- Compiling ---- */

/* The program lists all devices of its context, and was built for the first. Intel's runtime gives
 * the sub-devices that binary too, and refuses to leave any out. */
static weft_status fetch_binary(job *work, cl_program program) {
    size_t sizes[1 + WF_OPENCL_MOST_SUBS] = {0};
    char *binaries[1 + WF_OPENCL_MOST_SUBS] = {0};
    size_t kernels = 0;
    WF_TRY(
        WF_CL(clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS, sizeof kernels, &kernels, NULL));
    if (kernels == 0)
        return WEFT_OK;
    WF_TRY(WF_CL(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL));
    if (sizes[0] == 0)
        return weft_fail(WEFT_COMPILE_ERROR,
                         "the OpenCL driver gave no binary for a built program");
    size_t all_bytes = 0;
    for (size_t i = 0; i < WF_COUNT(sizes); i++)
        all_bytes += sizes[i];
    if (!(binaries[0] = wf_malloc(all_bytes, 1)))
        return WEFT_NO_MEMORY;
    for (size_t i = 1; i < WF_COUNT(sizes); i++)
        binaries[i] = binaries[i - 1] + sizes[i - 1];
    weft_status status =
        WF_CL(clGetProgramInfo, program, CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL);
    if (status == WEFT_OK && !work->is_native && bounds_registers(&work->entry->facts))
        wf_opencl_bound_registers(&work->binary, binaries[0], sizes[0]);
    else if (status == WEFT_OK)
        wf_text_append_bytes(&work->binary, binaries[0], sizes[0]);
    free(binaries[0]);
    return status == WEFT_OK ? wf_text_status(&work->binary) : status;
}

static weft_status pack(job *work, cl_context context, cl_program program) {
    WF_TRY(fetch_binary(work, program));
    uint64_t bytes = work->binary.length;
    wf_text_append(&work->code, WF_OPENCL_HEADING);
    wf_text_append_bytes(&work->code, work->flags.data, work->flags.length + 1);
    wf_text_append_bytes(&work->code, &bytes, sizeof bytes);
    wf_text_append_bytes(&work->code, wf_text_string(&work->binary), bytes);
    if (bytes > 0 && !work->is_native)
        WF_TRY(
            wf_opencl_append_signatures(context, work->entry->facts.device, program, &work->code));
    return wf_text_status(&work->code);
}

/* PoCL names a folder after the source and the flags, and makes the binary of what lies there. A
 * flag that no other build has keeps other processes from writing there meanwhile. */
static weft_status write_build_flags(job *work) {
    uint64_t mark = 0;
    wf_text_append(&work->build_flags, work->flags.data);
    if (work->entry->facts.builds_apart && getentropy(&mark, sizeof mark) == 0)
        wf_text_printf(&work->build_flags, " -DWEFT_BUILD=0x%" PRIx64, mark);
    return wf_text_status(&work->build_flags);
}

static weft_status run_in(job *work, cl_context context) {
    const char *source = work->source.data;
    cl_program program = NULL;
    WF_TRY(write_build_flags(work));
    WF_TRY(WF_CL_MAKE(program, clCreateProgramWithSource, context, 1, &source, NULL));
    WF_TRY(wf_opencl_build(&program, work->entry->facts.device, source, work->build_flags.data));
    weft_status status = pack(work, context, program);
    wf_cl.clReleaseProgram(program);
    return status;
}

/* A dump that cannot be written costs nothing else. */
static void dump(const job *work, const char *ending, const wf_text *contents) {
    const char *folder = secure_getenv("WEFT_OPENCL_DUMP");
    if (!folder || !*folder || contents->length == 0)
        return;
    char path[PATH_MAX];
    uint64_t name = wf_hash(work->source.data, work->source.length,
                            wf_hash(work->flags.data, work->flags.length, 0));
    snprintf(path, sizeof path, "%s/%016" PRIx64 ".%s", folder, name, ending);
    FILE *file = fopen(path, "wbe");
    bool written = file && fwrite(contents->data, 1, contents->length, file) == contents->length;
    written &= file && fclose(file) == 0;
    wf_log(WF_LOG_CHOICES, "%s %s", written ? "wrote" : "cannot write", path);
}

static weft_status run(job *work, const char *source) {
    const wf_opencl_facts *facts = &work->entry->facts;
    append_flags(&work->flags, facts, work->is_native);
    if (work->is_native) {
        append_own_options(&work->flags, source);
        wf_text_append(&work->source, wf_opencl_atomics);
    }
    if (facts->ptx_model)
        wf_opencl_name_variadics(&work->source, source);
    else
        wf_text_append(&work->source, source);
    WF_TRY(wf_text_status(&work->flags));
    WF_TRY(wf_text_status(&work->source));
    dump(work, "cl", &work->source);
    dump(work, "flags", &work->flags);

    cl_context context = NULL;
    WF_TRY(wf_opencl_context_acquire(work->entry, &context));
    weft_status status = run_in(work, context);
    wf_opencl_context_release(work->entry);
    dump(work, "bin", &work->binary);
    return status;
}

static weft_status compile_as(int index, const char *source, bool is_native, void **code,
                              size_t *bytes) {
    job work = {.is_native = is_native};
    WF_TRY(wf_opencl_entry_at(index, &work.entry));

    pthread_mutex_lock(&wf_opencl_build_lock);
    weft_status status = run(&work, source);
    pthread_mutex_unlock(&wf_opencl_build_lock);
    if (status == WEFT_OK) {
        *code = work.code.data;
        *bytes = work.code.length;
    } else {
        wf_text_free(&work.code);
    }
    wf_text_free(&work.flags);
    wf_text_free(&work.build_flags);
    wf_text_free(&work.source);
    wf_text_free(&work.binary);
    return status;
}

/* The prelude is OpenCL C already, and what follows it is portable source. */
static weft_status translate(wf_text *text, const char *source) {
    size_t prelude_bytes = strnlen(source, strlen(wf_opencl_prelude));
    wf_text_append_bytes(text, source, prelude_bytes);
    if (strstr(source + prelude_bytes, "weft_atomic_"))
        wf_text_append(text, wf_opencl_atomics);
    size_t own_bytes = text->length;
    WF_TRY(wf_opencl_place_constants(text, source + prelude_bytes));
    return wf_opencl_narrow_long_long(text->data + own_bytes);
}

static weft_status compile(int index, const char *source, void **binary, size_t *bytes) {
    wf_text text = {0};
    weft_status status = translate(&text, source);
    if (status == WEFT_OK)
        status = compile_as(index, text.data, false, binary, bytes);
    wf_text_free(&text);
    return status;
}

static weft_status compile_native(int index, const char *source, void **code, size_t *bytes) {
    return compile_as(index, source, true, code, bytes);
}

const weft_compiler_table wf_opencl_compiler = {
    WEFT_TABLE(weft_compiler_table),
    .prelude = prelude,
    .architecture = architecture,
    .identity = identity,
    .compile = compile,
    .compile_native = compile_native,
};
