/* The planner: which rows go into which layout. */
#ifndef WEFT_SPARSE_PLAN_PLAN_H
#define WEFT_SPARSE_PLAN_PLAN_H

#include <weft/channels.h>

#include "sparse/layout.h"

/* In one matrix, however many layouts there are: each part takes some of its kernel's arguments. */
enum { WF_MOST_PARTS = 9 };

/* What the user asked for: "LAYOUT[:CODING]". */
typedef struct wf_request {
    const wf_variant *variant; /* NULL leaves the choice to the planner */
    bool is_plain;             /* the layout "csr", which needs no plan */
    bool is_auto;              /* plain at first, and planned once that pays */
    bool values_change;
    bool is_for_complex; /* the planner keeps to the layouts that take complex values */
    bool forces_coding;
    wf_coding coding;
    bool may_not_fit;              /* a forced layout that holds no rows is no error */
    weft_channel_options channels; /* checked, and with the defaults */
} wf_request;

weft_status wf_request_read(const weft_matrix_options *options, wf_request *request);

/* Values that change must each have a slot. */
static inline wf_request wf_request_for_updates(wf_request request) {
    request.values_change = request.forces_coding = true;
    request.coding = WF_PLAIN;
    return request;
}

/* Gives each row to one of *count parts, whose windows are numbered and ready to pack. The caller
 * frees those parts, also after a failure. */
weft_status wf_plan_layouts(wf_source *source, const wf_tuning *tuning, const wf_request *request,
                            wf_part parts[WF_MOST_PARTS], int *count);

#endif
