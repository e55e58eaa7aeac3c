/* When a plain matrix packs itself. This is the ski-rental problem: the matrix stays plain until
 * its products have lost as much time as packing costs, or are expected to. All times come from a
 * model, so a program packs at the same product on every run. */
#include "sparse/upgrade.h"

#include <inttypes.h>
#include <math.h>

#include "base/fpenv.h"
#include "base/log.h"
#include "base/status.h"
#include "base/util.h"

/* ---- The model ---- */

typedef struct speeds {
    double bytes_a_second; /* of a product */
    double launch_seconds; /* under which no product falls */
    double plan_seconds;   /* for each entry */
} speeds;

static const speeds CPU = {30e9, 0.5e-6, 8e-9}, GPU = {3000e9, 3e-6, 0.25e-9};
static const double COMPILE_SECONDS = 0.25;

/* Compiling counts this many times, which keeps it to a quarter of the work that asks for it. */
static const double COMPILE_WEIGHT = 3;

/* Only planning would tell. Stencils keep less than this of their time, and graphs more. */
static const double PACKED_SHARE = 0.5;

/* More products than any matrix needs to break even, and too few for a sum of them to overflow. */
static const int64_t MANY = INT64_C(1) << 32;

void wf_upgrade_start_as(weft_matrix *matrix, int64_t rows, int64_t entries, int64_t plain_bytes) {
    const speeds *device =
        weft_context_device(matrix->context)->device_class == WEFT_SIMT ? &GPU : &CPU;
    int64_t bytes = plain_bytes + 2 * rows * (int64_t)weft_type_size(matrix->type);
    double seconds = (double)bytes / device->bytes_a_second;
    double lost = seconds - fmax(PACKED_SHARE * seconds, device->launch_seconds);
    double price = COMPILE_WEIGHT * COMPILE_SECONDS + (double)entries * device->plan_seconds;
    matrix->may_upgrade = lost * (double)MANY > price;
    matrix->break_even = matrix->may_upgrade ? (int64_t)ceil(price / lost) : 0;
}

void wf_upgrade_start(weft_matrix *matrix) {
    const wf_packed *plain = &matrix->forward;
    wf_upgrade_start_as(matrix, plain->producer.rows, plain->entries,
                        wf_plain_bytes(&plain->plain.csr, &plain->tiling));
}

/* ---- Packing ---- */

static void try_packing(weft_matrix *matrix) {
    wf_failure earlier = wf_failure_set_aside();
    weft_status status = wf_check_compiler(matrix->context);
    if (status == WEFT_OK)
        status = wf_matrix_pack_locked(matrix, NULL);
    matrix->may_upgrade = false;
    bool is_packed = matrix->forward.packer;
    wf_log(WF_LOG_CHOICES, "a matrix of %" PRId64 " entries, after %" PRId64 " products, %s%s",
           matrix->forward.entries, atomic_load(&matrix->products),
           is_packed ? "is packed" : "stays plain: ",
           is_packed || status == WEFT_OK ? "" : weft_error());
    wf_failure_put_back(&earlier);
}

/* A failure of earlier work is the caller's to hear of, unlike one of packing. */
static weft_status upgrade_locked(weft_matrix *matrix) {
    if (!matrix->may_upgrade || matrix->forward.producer.poison.status != WEFT_OK)
        return WEFT_OK;
    /* Another stream's work may be waiting for this thread, so waiting for it could hang. */
    if (wf_producer_is_shared(&matrix->forward.producer)) {
        matrix->may_upgrade = false;
        wf_log(WF_LOG_CHOICES, "a matrix of %" PRId64 " entries stays plain: streams share it",
               matrix->forward.entries);
        return WEFT_OK;
    }
    WF_TRY(wf_matrix_follow_updates(matrix));
    WF_TRY(wf_wait(weft_current_stream(matrix->context)));
    try_packing(matrix);
    return WEFT_OK;
}

static weft_status upgrade(weft_matrix *matrix) {
    WF_DEFAULT_FPENV;
    WF_TRY(wf_context_check(matrix->context));
    if (weft_stream_is_recording(weft_current_stream(matrix->context)))
        return WEFT_OK;
    WF_TRY(wf_matrix_lock(matrix));
    weft_status status = upgrade_locked(matrix);
    pthread_mutex_unlock(&matrix->lock);
    return status;
}

/* Whether the products so far, with these, have paid for packing. */
static bool adds_up(weft_matrix *matrix, int64_t products) {
    int64_t added = wf_min(wf_max(products, 0), MANY);
    return atomic_fetch_add(&matrix->products, added) + added > matrix->break_even;
}

/* ---- Counting by steps ---- */

enum { MOST_WATCHED = 64 };

/* The plain matrices that the thread's open loops have used, the innermost loop's last. */
static _Thread_local struct {
    int depth, count;
    struct {
        weft_matrix *matrix; /* retained */
        int depth;
    } watched[MOST_WATCHED];
} loops;

static int first_of_innermost(void) {
    int first = loops.count;
    while (first > 0 && loops.watched[first - 1].depth == loops.depth)
        first--;
    return first;
}

/* Whether the matrix is new to the innermost loop. */
static bool watch(weft_matrix *matrix) {
    for (int i = first_of_innermost(); i < loops.count; i++)
        if (loops.watched[i].matrix == matrix)
            return false;
    if (loops.count < MOST_WATCHED) {
        loops.watched[loops.count].matrix = weft_matrix_retain(matrix);
        loops.watched[loops.count++].depth = loops.depth;
    }
    return true;
}

void weft_steps_begin(void) {
    loops.depth++;
}

weft_status weft_steps_count(int64_t done, int64_t expected, bool *may_pack) {
    if (loops.depth == 0)
        return weft_fail(WEFT_INVALID, "weft_steps_count needs a weft_steps_begin before it");
    bool any_left = false;
    for (int i = first_of_innermost(); i < loops.count; i++) {
        weft_matrix *matrix = loops.watched[i].matrix;
        if (matrix->may_upgrade && (adds_up(matrix, done) || expected > matrix->break_even))
            WF_TRY(upgrade(matrix));
        any_left |= matrix->may_upgrade;
    }
    if (may_pack)
        *may_pack = any_left;
    return WEFT_OK;
}

void weft_steps_end(int64_t done) {
    for (int first = first_of_innermost(); loops.count > first;) {
        weft_matrix *matrix = loops.watched[--loops.count].matrix;
        adds_up(matrix, done);
        weft_matrix_release(matrix);
    }
    loops.depth -= loops.depth > 0;
}

/* ---- Counting products ---- */

weft_status wf_upgrade_before(weft_matrix *matrix, int64_t products) {
    if (!matrix->may_upgrade || wf_context_inherited(matrix->context))
        return WEFT_OK;
    bool is_due = loops.depth > 0 ? watch(matrix) && adds_up(matrix, 0) : adds_up(matrix, products);
    return is_due ? upgrade(matrix) : WEFT_OK;
}

weft_status wf_upgrade_before_statement(weft_matrix *matrix) {
    if (!matrix->may_upgrade || wf_context_inherited(matrix->context))
        return WEFT_OK;
    WF_TRY(wf_context_check(matrix->context));
    bool records = weft_stream_is_recording(weft_current_stream(matrix->context));
    return records ? WEFT_OK : wf_upgrade_before(matrix, 1);
}
