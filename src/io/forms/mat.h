/* The two sides of reading a MAT-file: mat.c asks, and mat_child.c answers through matio. */
#ifndef WEFT_IO_FORMS_MAT_H
#define WEFT_IO_FORMS_MAT_H

#include "io/forms/apart.h"
#include "io/forms/libraries.h"

typedef struct wf_mat_request {
    const wf_matio *matio;
    wf_contents *contents;
    const wf_binary *binary;
    int64_t most_elements; /* that one variable can really hold */
} wf_mat_request;

/* After WEFT_OK there follow, if it is sparse, each entry's row and each column's start, and then
 * the values by column: all the real parts, and then any imaginary ones. */
typedef struct wf_mat_answer {
    weft_status status;
    char message[512];
    bool is_sparse, is_complex;
    int64_t rows, cols, entries;
    wf_element index_type, value_type;
} wf_mat_answer;

void wf_mat_answer_request(const wf_apart *apart, void *request);

#endif
