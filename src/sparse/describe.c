/* What the planner chose, in numbers and in words. */
#include <string.h>

#include "base/fpenv.h"
#include "base/sized.h"
#include "base/status.h"
#include "sparse/complex/matrix.h"
#include "sparse/distributed/split.h"
#include "sparse/matrix.h"
#include "sparse/packed/loop.h"
#include "sparse/packed/values.h"

static void explain_part(const wf_part *part, wf_text *text) {
    wf_text_printf(text, "%s: %lld rows, %lld entries", part->variant->name, (long long)part->rows,
                   (long long)part->entries);
    if (part->entries)
        wf_text_printf(text, ", %.2f bytes an entry",
                       (double)wf_part_bytes(part) / (double)part->entries);
    wf_text_append(text, "\n  ");
    part->variant->layout->explain(part, text);
    wf_text_append(text, "\n  ");
    wf_values_explain(part, text);
    wf_text_append(text, "\n");
    if (part->runner_up && part->cost > 0)
        wf_text_printf(text, "  before value codings, %s is estimated at %.2f times the cost\n",
                       part->runner_up->name, part->runner_up_cost / part->cost);
}

/* The part with the most entries that is not yet in the set `listed`. */
static int largest_part(const wf_packed *packed, unsigned listed) {
    int largest = -1;
    for (int p = 0; p < packed->part_count; p++)
        if (!(listed >> p & 1) &&
            (largest < 0 || packed->parts[p].entries > packed->parts[largest].entries))
            largest = p;
    return largest;
}

static weft_status write_words(weft_matrix *matrix) {
    const wf_packed *packed = &matrix->forward;
    wf_text_free(&matrix->layout);
    wf_text_free(&matrix->explanation);
    if (packed->part_count == 0) {
        wf_text_append(&matrix->layout, "empty");
        wf_text_append(&matrix->explanation, "the matrix has no rows\n");
    } else if (matrix->request.variant) {
        wf_text_printf(&matrix->explanation, "%s was asked for, and holds all rows that fit it\n",
                       matrix->request.variant->name);
    }
    unsigned listed = 0;
    for (int p = largest_part(packed, 0); p >= 0; p = largest_part(packed, listed)) {
        wf_text_printf(&matrix->layout, "%s%s", listed ? "+" : "", packed->parts[p].variant->name);
        explain_part(&packed->parts[p], &matrix->explanation);
        listed |= 1U << p;
    }
    matrix->explanation.failed |= matrix->layout.failed;
    return wf_text_status(&matrix->explanation);
}

static weft_status write_plain_words(weft_matrix *matrix) {
    const wf_packed *packed = &matrix->forward;
    wf_text *text = &matrix->plain_explanation;
    wf_text_free(text);
    wf_text_printf(text,
                   "csr: %lld rows, %lld entries\n"
                   "  not packed: plain arrays, on a kernel that serves any matrix\n",
                   (long long)packed->producer.rows, (long long)packed->entries);
    const wf_runs *runs = &packed->tiling.runs;
    if (runs->ahead)
        wf_text_printf(text, "  most rows repeat the columns%s of the row before\n",
                       runs->values_share > 0 ? " and the values" : "");
    if (matrix->type != matrix->product_type)
        wf_text_append(text, "  values are stored as float, and multiplied in double\n");
    if (matrix->break_even > 0)
        wf_text_printf(text, "  packing is estimated to pay after %lld products\n",
                       (long long)matrix->break_even);
    return wf_text_status(text);
}

static weft_status describe_locked(weft_matrix *matrix, weft_matrix_info *info) {
    const wf_packed *packed = &matrix->forward;
    const wf_text *words = packed->packer ? &matrix->explanation : &matrix->plain_explanation;
    if (!words->data || words->failed)
        WF_TRY((packed->packer ? write_words : write_plain_words)(matrix));
    weft_matrix_info ours = {.context = matrix->context,
                             .type = matrix->product_type,
                             .stored_type = matrix->type,
                             .rows = packed->producer.rows,
                             .cols = packed->producer.cols,
                             .entries = packed->entries,
                             .bytes = wf_array_bytes(&packed->steps),
                             .updates = matrix->updates,
                             .plan_seconds = matrix->plan_seconds,
                             .layout = packed->packer ? matrix->layout.data : "csr",
                             .explanation = words->data};
    if (!packed->packer) {
        ours.slots = packed->entries;
        ours.bytes = wf_plain_bytes(&packed->plain.csr, &packed->tiling);
    }
    for (int p = 0; p < packed->part_count; p++) {
        ours.slots += packed->parts[p].slots;
        ours.bytes += wf_part_bytes(&packed->parts[p]);
    }
    if (matrix->renumbering.is_serving)
        ours.renumbered = matrix->renumbering.to.matrix;
    if (matrix->split)
        wf_split_describe(matrix->split, &ours);
    return wf_sized_write(info, &ours, sizeof ours, "weft_matrix_info");
}

weft_status weft_matrix_describe(weft_matrix *matrix, weft_matrix_info *info) {
    WF_DEFAULT_FPENV;
    if (!matrix)
        return wf_fail_null("the matrix");
    if (matrix->parts)
        return wf_complex_describe(matrix, info);
    WF_TRY(wf_matrix_lock(matrix));
    weft_status status = describe_locked(matrix, info);
    pthread_mutex_unlock(&matrix->lock);
    return status;
}
