/* The preludes' WEFT_SIGNATURE leaves a constant in the binary, whatever its format: a heading
 * and the task's name; for each parameter a letter, a size of two bytes and a name; a zero.
 * WEFT_STAGE leaves the same under its own heading. A pipe's size is that of its element. Those
 * that are kept beside a binary have this form too. */
#include "runtime/module/signature.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "base/types.h"
#include "runtime/module/portable.h"
#include "runtime/module/reports.h"

/* A pipe's letter is one of these, plus the weft_type of its elements or else STRUCTS. */
enum { READS = 128, WRITES = 144, STRUCTS = 15 };

enum { CODE_BYTES = 3, NDARRAY_BYTES = (2 + WEFT_MAX_RANK) * WF_WORD_BYTES };

/* Just past the zero that ends a string, or NULL. */
static const char *after_string(const char *string, const char *end) {
    const char *zero = string < end ? memchr(string, 0, (size_t)(end - string)) : NULL;
    return zero ? zero + 1 : NULL;
}

static bool decode_pipe(uint8_t letter, wf_parameter *parameter) {
    parameter->kind = WEFT_ARG_PIPE;
    parameter->writes = letter >= WRITES;
    parameter->element = (weft_type)(letter & STRUCTS);
    parameter->holds_structs = (letter & STRUCTS) == STRUCTS;
    return letter <= WRITES + STRUCTS && parameter->bytes > 0 &&
           (parameter->holds_structs || parameter->bytes == weft_type_size(parameter->element));
}

static bool decode(const char *code, bool in_stage, wf_parameter *parameter) {
    char letter = code[0];
    parameter->bytes = (uint8_t)code[1] + 256U * (uint8_t)code[2];
    parameter->is_pointer = letter == 'p';
    snprintf(parameter->name, sizeof parameter->name, "%s", code + CODE_BYTES);
    wf_portable_restore_names(parameter->name);
    if ((uint8_t)letter >= READS)
        return in_stage && decode_pipe((uint8_t)letter, parameter);
    if (letter >= 'A' && letter < 'A' + (int)wf_type_count) {
        parameter->kind = WEFT_ARG_NDARRAY;
        parameter->element = (weft_type)(letter - 'A');
        return parameter->bytes == NDARRAY_BYTES;
    }
    parameter->kind = letter == 'i'   ? WEFT_ARG_INTEGER
                      : letter == 'r' ? WEFT_ARG_REAL
                                      : WEFT_ARG_BYTES;
    if (parameter->is_pointer)
        return parameter->bytes == sizeof(uint32_t) || parameter->bytes == sizeof(uint64_t);
    return parameter->bytes > 0 && strchr("irs", letter);
}

/* Gives the signature's end, or NULL when the bytes are none after all. */
static const char *read_parameters(const char *at, const char *end, wf_signature *signature) {
    signature->words = signature->is_stage ? 0 : WEFT_TASK_ARGS;
    while (end - at > CODE_BYTES && *at && signature->count <= WF_MOST_PARAMETERS) {
        const char *next = after_string(at + CODE_BYTES, end);
        wf_parameter *parameter = &signature->parameters[signature->count++];
        if (!next || !decode(at, signature->is_stage, parameter))
            return NULL;
        parameter->word = signature->words;
        signature->words += parameter->kind == WEFT_ARG_PIPE ? 1 : wf_words_for(parameter->bytes);
        signature->has_log = parameter->is_pointer && !strcmp(parameter->name, WF_LOG_PARAMETER);
        at = next;
    }
    signature->count -= signature->has_log;
    return at < end && !*at && signature->count <= WF_MOST_PARAMETERS ? at + 1 : NULL;
}

/* Also appends each one's bytes to `copy`, unless that is NULL. */
static weft_status read_all(const void *binary, size_t bytes, bool stages, wf_signature **list,
                            wf_text *copy) {
    const char *heading = stages ? "\1weft stage\1" : "\1weft task\1";
    const char *end = (const char *)binary + bytes;
    const char *at = binary;
    while ((at = memmem(at, (size_t)(end - at), heading, strlen(heading)))) {
        const char *start = at;
        const char *name = at + strlen(heading);
        at = after_string(name, end);
        if (!at)
            break;
        wf_signature *signature = wf_calloc(1, sizeof *signature + (size_t)(at - name));
        if (!signature)
            return WEFT_NO_MEMORY;
        memcpy(signature->name, name, (size_t)(at - name));
        wf_portable_restore_names(signature->name);
        signature->is_stage = stages;
        signature->next = *list;
        const char *after = read_parameters(at, end, signature);
        if (after && copy)
            wf_text_append_bytes(copy, start, (size_t)(after - start));
        if (after)
            *list = signature;
        else
            free(signature);
    }
    return WEFT_OK;
}

weft_status wf_signatures_read(const void *binary, size_t bytes, wf_signature **list) {
    WF_TRY(read_all(binary, bytes, false, list, NULL));
    return read_all(binary, bytes, true, list, NULL);
}

weft_status wf_signatures_extract(const void *clear, size_t bytes, wf_text *to) {
    wf_signature *list = NULL;
    weft_status status = read_all(clear, bytes, false, &list, to);
    if (status == WEFT_OK)
        status = read_all(clear, bytes, true, &list, to);
    wf_signatures_free(&list);
    return status == WEFT_OK ? wf_text_status(to) : status;
}

static wf_parameter declared_as(const weft_parameter *declared) {
    bool is_real = wf_type_is_real(declared->type);
    wf_parameter parameter = {.kind = is_real ? WEFT_ARG_REAL : WEFT_ARG_INTEGER,
                              .bytes = (uint32_t)weft_type_size(declared->type)};
    if (declared->kind == WEFT_PARAMETER_POINTER)
        parameter = (wf_parameter){.is_pointer = true, .bytes = sizeof(void *)};
    if (declared->kind == WEFT_PARAMETER_NDARRAY)
        parameter = (wf_parameter){
            .kind = WEFT_ARG_NDARRAY, .element = declared->type, .bytes = NDARRAY_BYTES};
    snprintf(parameter.name, sizeof parameter.name, "%s", declared->name);
    return parameter;
}

weft_status wf_signature_declare(const weft_builtin *builtin, wf_signature **list) {
    if (builtin->parameter_count < 1 || builtin->parameter_count > WF_MOST_PARAMETERS)
        return weft_fail(WEFT_DEVICE_ERROR, "%s declares %d parameters, and a task has 1 to %d",
                         builtin->name, builtin->parameter_count, WF_MOST_PARAMETERS);
    size_t name_bytes = strlen(builtin->name) + 1;
    wf_signature *signature = wf_calloc(1, sizeof *signature + name_bytes);
    if (!signature)
        return WEFT_NO_MEMORY;
    *signature = (wf_signature){*list, .count = builtin->parameter_count, .words = WEFT_TASK_ARGS};
    memcpy(signature->name, builtin->name, name_bytes);
    for (int i = 0; i < signature->count; i++) {
        signature->parameters[i] = declared_as(&builtin->parameters[i]);
        signature->parameters[i].word = signature->words;
        signature->words += wf_words_for(signature->parameters[i].bytes);
    }
    *list = signature;
    return WEFT_OK;
}

void wf_signatures_free(wf_signature **list) {
    while (*list) {
        wf_signature *signature = *list;
        *list = signature->next;
        free(signature);
    }
}

const wf_signature *wf_signature_find(const wf_signature *list, const char *name) {
    while (list && strcmp(list->name, name) != 0)
        list = list->next;
    return list;
}
