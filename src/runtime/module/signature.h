/* The parameters that tasks and stages declare, as their compiler gives them. */
#ifndef WEFT_RUNTIME_MODULE_SIGNATURE_H
#define WEFT_RUNTIME_MODULE_SIGNATURE_H

#include <weft/target.h>

#include "base/text.h"

enum { WF_MOST_PARAMETERS = 16, WF_WORD_BYTES = 8 };

typedef struct wf_parameter {
    bool is_pointer;
    weft_arg_kind kind;         /* WEFT_ARG_BYTES for a pointer or a struct */
    weft_type element;          /* of an NDArray or a pipe */
    uint32_t bytes;             /* of a pipe: those of an element */
    bool writes, holds_structs; /* of a pipe */
    int word;                   /* its first, in a kernel command's arguments */
    char name[44];
} wf_parameter;

typedef struct wf_signature {
    struct wf_signature *next;
    bool is_stage;
    bool has_log; /* in its last word, and in no parameter that `count` includes */
    int count;
    int words; /* of a kernel command; a task's include WEFT_TASK_ARGS */
    wf_parameter parameters[WF_MOST_PARAMETERS + 1];
    char name[];
} wf_signature;

static inline int wf_words_for(uint32_t bytes) {
    return (int)(((uint64_t)bytes + WF_WORD_BYTES - 1) / WF_WORD_BYTES);
}

/* Adds all that the binary holds to the list. */
weft_status wf_signatures_read(const void *binary, size_t bytes, wf_signature **list);

/* Appends just those bytes in which wf_signatures_read would find them. */
weft_status wf_signatures_extract(const void *clear, size_t bytes, wf_text *to);

/* Adds that of a built-in kernel. */
weft_status wf_signature_declare(const weft_builtin *builtin, wf_signature **list);
void wf_signatures_free(wf_signature **list);

/* NULL when there is no such task or stage. */
const wf_signature *wf_signature_find(const wf_signature *list, const char *name);

#endif
