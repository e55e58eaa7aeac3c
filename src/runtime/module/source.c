/* Modules from source text, from files, and from the output of weft_compile. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "runtime/device/context.h"
#include "runtime/module/cache.h"
#include "runtime/module/portable.h"
#include "runtime/module/reports.h"

/* ---- Source ---- */

/* All that decides a binary. */
typedef struct composition {
    bool is_verbatim; /* the source follows the prelude as it is */
    wf_text text;
} composition;

extern const char wf_complex_source[], wf_atomics_source[], wf_reports_source[];

/* Only a source that names a complex type pays for compiling their arithmetic. */
static bool uses_complex(const char *source) {
    return strstr(source, "weft_c128") || strstr(source, "weft_c64") ||
           strstr(source, "weft_cmake");
}

static weft_status append_portable(wf_text *text, const char *source, const char *name) {
    wf_text threaded = {0};
    weft_status status = wf_reports_thread(&threaded, source);
    wf_text_append(text, strstr(source, "weft_atomic_") ? wf_atomics_source : "");
    wf_text_append(text, threaded.data ? wf_reports_source : "");
    if (status == WEFT_OK)
        status = wf_portable_append(text, threaded.data ? threaded.data : source, name);
    wf_text_free(&threaded);
    return status;
}

/* Writes the text, and points the recipe at that. */
static weft_status compose(composition *input, const weft_target *target, const char *architecture,
                           const char *source, wf_recipe *recipe) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (!source)
        return weft_fail(WEFT_INVALID, "the source is NULL");
    wf_text *text = &input->text;
    const char *form = recipe->is_native              ? ":native"
                       : target->compiler->signatures ? ":packed"
                                                      : "";
    wf_text_printf(text, "%s%s%c%s%c", target->name, form, '\0', architecture, '\0');
    size_t start = text->length;
    wf_text_append(text, recipe->is_native ? "" : wf_target_prelude(target->compiler));
    wf_text_append(text, "\n");
    if (!recipe->is_native && uses_complex(source))
        wf_text_append(text, wf_complex_source);
    if (strncmp(source, byte_order_mark, strlen(byte_order_mark)) == 0)
        source += strlen(byte_order_mark);
    if (input->is_verbatim) {
        wf_text_append_position(text, recipe->name, 1);
        wf_text_append(text, source);
    } else {
        WF_TRY(append_portable(text, source, recipe->name));
    }
    wf_text_append(text, "\n");
    WF_TRY(wf_text_status(text));
    recipe->input = text->data + start;
    recipe->source = source;
    recipe->key = wf_digest_of(text->data, text->length);
    return WEFT_OK;
}

static weft_status fail_without_compiler(const weft_target *target) {
    return weft_fail(WEFT_UNSUPPORTED,
                     "%s has no compiler, and runs only modules that were compiled ahead of time",
                     target->name);
}

weft_status wf_check_compiler(weft_context *context) {
    const weft_target *target = context->device.target;
    char name[WF_COMPILER_NAME_BYTES];
    return target->compiler ? wf_target_identity(target->compiler, name, sizeof name)
                            : fail_without_compiler(target);
}

/* Only the target can tell whether the code suits it. */
static weft_module *from_code_alone(weft_context *context, wf_recipe recipe) {
    if (!recipe.code.binary) {
        fail_without_compiler(context->device.target);
        return NULL;
    }
    /* Its source may include files. */
    wf_digest parts[] = {wf_digest_of(recipe.code.binary, recipe.code.bytes),
                         wf_digest_of(recipe.code.signatures, recipe.code.signature_bytes)};
    recipe.key = wf_digest_of(parts, sizeof parts);
    return wf_module_make(context, &recipe);
}

/* The recipe may come with code, which is used if it came with the right key too. */
static weft_module *from_text(weft_context *context, const char *source, wf_recipe recipe,
                              bool is_verbatim) {
    const char *architecture = wf_module_architecture(context);
    wf_digest code_key = recipe.key;
    composition input = {.is_verbatim = is_verbatim};
    weft_module *module = NULL;
    if (architecture &&
        compose(&input, context->device.target, architecture, source, &recipe) == WEFT_OK) {
        if (recipe.code.binary && !wf_digests_equal(code_key, recipe.key)) {
            wf_log(WF_LOG_CHOICES, "%s was compiled for another device or version", recipe.name);
            recipe.code = (wf_code){0};
        }
        module = wf_module_make(context, &recipe);
        if (!module && !is_verbatim && weft_error_status() == WEFT_COMPILE_ERROR)
            wf_portable_explain();
    }
    wf_text_free(&input.text);
    return module;
}

static weft_module *from_source(weft_context *context, const char *source, wf_recipe recipe) {
    if (!context->device.target->compiler)
        return from_code_alone(context, recipe);
    if (!recipe.code.binary)
        return from_text(context, source, recipe, recipe.is_native);
    /* A stored module always opens on its device, even if it holds what only that one takes. */
    wf_failure earlier = wf_failure_set_aside();
    weft_module *module = from_text(context, source, recipe, false);
    if (!module && weft_error_status() == WEFT_COMPILE_ERROR)
        module = from_text(context, source, recipe, true);
    if (module)
        wf_failure_put_back(&earlier);
    else
        wf_failure_clear(&earlier);
    return module;
}

static const char *name_or_default(const char *name) {
    return name && *name ? name : "source";
}

/* NULL, with no failure, where the source has to go the usual way. A driver that is older than the
 * build's toolkit may refuse the binary. */
static weft_module *from_precompiled(weft_context *context, wf_digest source, const char *name) {
    wf_recipe recipe = {source, .name = name};
    if (!(recipe.precompiled = wf_precompiled_find(context->modules.precompiled, recipe.key)))
        return NULL;
    wf_failure earlier = wf_failure_set_aside();
    weft_module *module = wf_module_make(context, &recipe);
    if (!module)
        wf_log(WF_LOG_CHOICES, "the precompiled binary of %s does not load: %s", name,
               weft_error());
    wf_failure_put_back(&earlier);
    return module;
}

weft_module *weft_module_compile(weft_context *context, const char *source, const char *name) {
    if (wf_context_check(context) != WEFT_OK)
        return NULL;
    name = name_or_default(name);
    if (source && context->modules.observer)
        context->modules.observer(source, name);
    if (!source || !context->device.target->compiler)
        return from_source(context, source, (wf_recipe){.name = name});
    if (!wf_module_architecture(context))
        return NULL;
    wf_digest parts[] = {wf_digest_of(source, strlen(source)), wf_digest_of(name, strlen(name))};
    wf_digest request = wf_digest_of(parts, sizeof parts);
    weft_module *module = from_precompiled(context, parts[0], name);
    module = module ? module : wf_module_find_requested(context, request);
    return module ? module
                  : from_source(context, source, (wf_recipe){.name = name, .request = &request});
}

weft_status wf_compiler_input(wf_text *input, const weft_target *target, const char *source,
                              const char *name) {
    composition whole = {0};
    wf_recipe recipe = {.name = name};
    weft_status status = compose(&whole, target, "", source, &recipe);
    if (status == WEFT_OK)
        wf_text_append(input, recipe.input);
    wf_text_free(&whole.text);
    return status == WEFT_OK ? wf_text_status(input) : status;
}

/* ---- Compiling ahead of time ---- */

/* The last character is the version of the format. */
static const char magic[8] = {'\177', 'w', 'e', 'f', 't', 'm', 'd', '2'};

/* The name and the source follow, each with its closing zero, and then the code in packed
 * form. Format 1 has a bare binary there, with its signatures in the clear. */
typedef struct compiled_header {
    char magic[sizeof magic];
    uint64_t checksum; /* of all that follows */
    wf_digest key;
} compiled_header;

static uint64_t checksum(const char *compiled, size_t bytes) {
    size_t start = offsetof(compiled_header, key);
    return wf_hash(compiled + start, bytes - start, 0);
}

static weft_status pack(wf_text *packed, const wf_device *device, const wf_recipe *recipe,
                        const char *source) {
    compiled_header header = {.key = recipe->key};
    memcpy(header.magic, magic, sizeof magic);
    wf_text_append_bytes(packed, &header, sizeof header);
    wf_text_append_bytes(packed, recipe->name, strlen(recipe->name) + 1);
    wf_text_append_bytes(packed, source, strlen(source) + 1);
    WF_TRY(wf_code_compile(device, recipe->input, packed));
    header.checksum = checksum(packed->data, packed->length);
    memcpy(packed->data, &header, sizeof header);
    return WEFT_OK;
}

static weft_status compile_and_pack(const wf_device *device, const char *source, const char *name,
                                    wf_text *packed) {
    const weft_target *target = device->target;
    char architecture[sizeof((wf_module_table *)NULL)->architecture];
    int count = 0;
    if (!target->runtime->describe) /* it was left out of the build, and says so here */
        WF_TRY(wf_target_count_devices(target->runtime, &count));
    if (!target->compiler)
        return fail_without_compiler(target);
    WF_TRY(
        wf_target_architecture(target->compiler, device->index, architecture, sizeof architecture));
    composition input = {0};
    wf_recipe recipe = {.name = name};
    weft_status status = compose(&input, target, architecture, source, &recipe);
    if (status == WEFT_OK)
        status = pack(packed, device, &recipe, source);
    if (status == WEFT_COMPILE_ERROR)
        wf_portable_explain();
    wf_text_free(&input.text);
    return status;
}

weft_status weft_compile(const char *device, const char *source, const char *name, void **compiled,
                         size_t *bytes) {
    if (!source || !compiled || !bytes)
        return weft_fail(WEFT_INVALID, "the %s is NULL", source ? "result to fill" : "source");
    wf_device chosen;
    WF_TRY(wf_device_choose(device, &chosen));
    wf_text packed = {0};
    weft_status status = compile_and_pack(&chosen, source, name_or_default(name), &packed);
    if (status != WEFT_OK)
        wf_text_free(&packed);
    *compiled = packed.data;
    *bytes = packed.length;
    return status;
}

void weft_compiled_release(void *compiled) {
    free(compiled);
}

/* ---- Contents of any format. A zero follows their bytes. ---- */

static bool looks_compiled(const char *contents, size_t bytes) {
    return bytes >= sizeof magic && memcmp(contents, magic, sizeof magic - 1) == 0;
}

static weft_status unpack(const char *contents, size_t bytes, const char *name, wf_recipe *recipe,
                          const char **source) {
    if (!looks_compiled(contents, bytes))
        return weft_fail(WEFT_BAD_FILE, "%s is not a module that weft compiled", name);
    char format = contents[sizeof magic - 1];
    if (format < '1' || format > magic[sizeof magic - 1])
        return weft_fail(WEFT_BAD_FILE,
                         "%s has the format of another version of weft: compile it again", name);
    compiled_header header = {0};
    size_t offset = sizeof header;
    if (bytes > offset) {
        memcpy(&header, contents, sizeof header);
        recipe->name = contents + offset;
        offset += strlen(recipe->name) + 1;
    }
    if (bytes > offset) {
        *source = contents + offset;
        offset += strlen(*source) + 1;
    }
    if (bytes > offset)
        recipe->code =
            (format == '1' ? wf_code_in_clear : wf_code_unpack)(contents + offset, bytes - offset);
    if (!recipe->code.binary || header.checksum != checksum(contents, bytes))
        return weft_fail(WEFT_BAD_FILE, "%s is damaged or cut short: compile it again", name);
    recipe->key = header.key;
    return WEFT_OK;
}

static weft_status check_format(const weft_context *context, weft_module_format format,
                                const char *contents, size_t bytes, const char *name) {
    bool is_text = format == WEFT_MODULE_SOURCE || format == WEFT_MODULE_NATIVE_SOURCE;
    bool is_native = format == WEFT_MODULE_NATIVE_SOURCE || format == WEFT_MODULE_NATIVE_CODE;
    if (!is_text && !is_native && format != WEFT_MODULE_COMPILED)
        return weft_fail(WEFT_INVALID, "%d is not a weft_module_format", format);
    if (is_native && !wf_context_can(context, WEFT_CAN_NATIVE))
        return weft_fail(WEFT_UNSUPPORTED,
                         "%s holds native kernels, and %s runs only portable source", name,
                         context->device.info.name);
    if (is_text && strlen(contents) + 1 < bytes)
        return weft_fail(WEFT_BAD_FILE,
                         "%s is not source text: it holds a zero byte, as a binary or UTF-16 does",
                         name);
    return WEFT_OK;
}

static weft_module *from_contents(weft_context *context, weft_module_format format,
                                  const wf_text *text, const char *name) {
    const char *contents = wf_text_string(text);
    if (wf_text_status(text) != WEFT_OK ||
        check_format(context, format, contents, text->length, name) != WEFT_OK)
        return NULL;
    wf_recipe recipe = {.name = name, .is_native = format == WEFT_MODULE_NATIVE_SOURCE};
    if (format == WEFT_MODULE_NATIVE_CODE) {
        recipe = (wf_recipe){wf_digest_of(contents, text->length), name, .is_native = true,
                             .code = {.binary = contents, .bytes = text->length}};
        return wf_module_make(context, &recipe);
    }
    const char *source = contents;
    if (format == WEFT_MODULE_COMPILED &&
        unpack(contents, text->length, name, &recipe, &source) != WEFT_OK)
        return NULL;
    return from_source(context, source, recipe);
}

weft_module *weft_module_create(weft_context *context, weft_module_format format,
                                const void *contents, size_t bytes, const char *name) {
    if (wf_context_check(context) != WEFT_OK)
        return NULL;
    if (!contents) {
        wf_fail_null("the module's contents");
        return NULL;
    }
    wf_text text = {0};
    wf_text_append_bytes(&text, contents, bytes);
    weft_module *module = from_contents(context, format, &text, name_or_default(name));
    wf_text_free(&text);
    return module;
}

/* ---- Files ---- */

static weft_module_format format_of(const char *path, const wf_text *text) {
    const char *dot = strrchr(path, '.');
    const char *ending = dot ? dot : "";
    if (looks_compiled(wf_text_string(text), text->length))
        return WEFT_MODULE_COMPILED;
    if (strcasecmp(ending, ".ptx") == 0 || strcasecmp(ending, ".cubin") == 0)
        return WEFT_MODULE_NATIVE_CODE;
    bool is_native = strcasecmp(ending, ".cu") == 0 || strcasecmp(ending, ".cl") == 0;
    return is_native ? WEFT_MODULE_NATIVE_SOURCE : WEFT_MODULE_SOURCE;
}

weft_module *weft_module_load(weft_context *context, const char *path) {
    wf_text text = {0};
    weft_module *module = NULL;
    if (wf_context_check(context) == WEFT_OK && wf_read_module_file(path, &text) == WEFT_OK)
        module = from_contents(context, format_of(path, &text), &text, path);
    wf_text_free(&text);
    return module;
}
