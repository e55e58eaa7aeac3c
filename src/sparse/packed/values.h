/* A part's values, in the most compact coding that loses nothing. */
#ifndef WEFT_SPARSE_PACKED_VALUES_H
#define WEFT_SPARSE_PACKED_VALUES_H

#include "sparse/plan/plan.h"

const char *wf_coding_name(wf_coding coding);

/* Chooses a coding for a packed part, and makes and fills its values where the source lies. A
 * forced coding is used if it fits, and otherwise the plain one. */
weft_status wf_values_pack(wf_part *part, const wf_source *source, const wf_request *request);

/* The value at a place, from `values`: the part's values, on the host. */
double wf_values_get(const wf_part *part, const void *values, const wf_place *place);

/* Appends the text by which the part's loop loads values. `imaginary` is the like part of a
 * complex matrix's other plane, or NULL. */
void wf_values_emit(const wf_part *part, const wf_part *imaginary, wf_text *source);

/* Appends a few words on the coding. */
void wf_values_explain(const wf_part *part, wf_text *text);

#endif
