/* When a matrix makes a renumbered copy of itself, and keeping that up to date. As with packing,
 * the copy is made once the products have lost as much as it costs, by a model. That is never later
 * than packing would be, so that it is the copy that is packed.
 *
 * The copy belongs to the matrix and not to a solver, so a program that makes a solver for each
 * system pays for it once. */
#include "sparse/renumber/copy.h"

#include <inttypes.h>
#include <math.h>

#include "base/fpenv.h"
#include "base/log.h"
#include "base/sized.h"
#include "sparse/matrix.h"
#include "sparse/renumber/renumber.h"

/* ---- The model ---- */

/* With fewer, x stays in a cache near the cores, and most steps between columns fit 16 bits. */
enum { LEAST_ROWS = 1 << 17 };

typedef struct costs {
    double line_bytes; /* streamed, that take as long as a wasted line of x */
    double hidden;     /* wasted lines an entry that cost a plain product nothing */
    double products;   /* that take as long as making the copy */
} costs;

/* A GPU hides a few wasted lines behind its stream of entries. They still cost once the matrix is
 * packed, since columns that far apart do not fit 16 bits. */
static const costs CPU = {64, 0, 40}, GPU = {28, 0.04, 130};
static const double ENTRY_BYTES = 12;

/* A CPU's lines come sooner while its last cache holds x. */
static const costs CPU_IN_CACHE = {24, 0, 40};
enum { CACHED_BYTES = 4 << 20 };

/* Of entries. A long stretch uses about as much of x as a core's first cache holds. A short one
 * wastes more, and is enough to clear a grid. */
enum { SHORT_STRETCH = 1024, LONG_STRETCH = 16384 };

/* Cuthill-McKee leaves a mesh wasting about a quarter of its lines. A grid wastes none. */
static const double POOR_WASTE = 0.4;

/* Of a product's time: the least that is worth the memory, and the most that is counted on. */
static const double LEAST_SAVING = 0.09, MOST_SAVING = 0.5;

/* The copy must waste under this share of what the matrix does. */
static const double IMPROVED = 0.6;

/* It must leave the program this many times its own size. */
static const double ROOM = 2;

static const costs *costs_of(const weft_matrix *matrix) {
    if (weft_context_device(matrix->context)->device_class == WEFT_SIMT)
        return &GPU;
    int64_t bytes = matrix->forward.plain.csr.cols * (int64_t)weft_type_size(matrix->type);
    return bytes <= CACHED_BYTES ? &CPU_IN_CACHE : &CPU;
}

/* The share of a product's time that so many wasted lines an entry take. */
static double saving_of(const weft_matrix *matrix, double wasted) {
    double lost = fmax(wasted, 0) * costs_of(matrix)->line_bytes;
    return fmin(lost / (ENTRY_BYTES + lost), MOST_SAVING);
}

double wf_renumbering_break_even(const weft_matrix *matrix) {
    const wf_renumbering *self = &matrix->renumbering;
    const costs *device = costs_of(matrix);
    double saving =
        self->wasted > 0 ? saving_of(matrix, self->wasted - device->hidden) : MOST_SAVING;
    return fmin(saving > 0 ? device->products / saving : INFINITY, (double)matrix->break_even);
}

void wf_renumbering_start(weft_matrix *matrix) {
    const wf_device_csr *csr = &matrix->forward.plain.csr;
    matrix->renumbering.may_pay = csr->rows == csr->cols && csr->rows >= LEAST_ROWS;
}

void wf_renumbering_free(wf_renumbering *renumbering) {
    weft_matrix_release(renumbering->to.matrix);
    weft_vec_release(renumbering->to.order);
    weft_vec_release(renumbering->to.place);
    *renumbering = (wf_renumbering){0};
}

/* ---- Making the copy. Each failure is a reason to keep the order. ---- */

typedef struct attempt {
    const wf_device_csr *a;
    double wasted; /* in the given order */
    const int32_t *order;
    wf_permuted permuted;
} attempt;

static weft_status check_room(const wf_device_csr *a) {
    double bytes = (double)a->entries * (double)(2 * sizeof *a->col + weft_type_size(a->type));
    uint64_t available = 0;
    WF_TRY(weft_memory_available(a->context, &available));
    if ((1 + ROOM) * bytes <= (double)available)
        return WEFT_OK;
    return weft_fail(WEFT_NO_MEMORY, "a copy needs %.0f MB, and only %" PRIu64 " MB are free",
                     bytes / 1e6, available / 1000000);
}

static weft_status fill_order(weft_stream *stream, int32_t *order, void *state) {
    attempt *job = state;
    bool is_hopeless = false;
    job->order = order;
    WF_TRY(wf_find_order(stream, job->a, order, &is_hopeless));
    return is_hopeless ? weft_fail(WEFT_UNSUPPORTED, "its graph is no mesh") : WEFT_OK;
}

static weft_status permute(weft_stream *stream, int32_t *place, void *state) {
    attempt *job = state;
    WF_TRY(wf_permute(stream, job->a, job->order, place, &job->permuted));
    wf_locality after;
    WF_TRY(wf_sample_locality(stream, &job->permuted.csr, LONG_STRETCH, &after));
    return after.wasted < IMPROVED * job->wasted
               ? WEFT_OK
               : weft_fail(WEFT_UNSUPPORTED, "the new one is hardly better");
}

/* The copy is as if made from the matrix's own arrays, taken as entries out of order. So an update
 * takes the matrix's values as they are, and packing drops the copy's plain form. */
static weft_status build(weft_matrix *matrix, attempt *job) {
    weft_renumbered *to = &matrix->renumbering.to;
    WF_TRY(check_room(job->a));
    if (!(to->order = wf_filled_indices(matrix->context, job->a->rows, fill_order, job)) ||
        !(to->place = wf_filled_indices(matrix->context, job->a->rows, permute, job)) ||
        !(to->matrix = wf_matrix_adopt_csr(&job->permuted.csr)))
        return weft_error_status();
    weft_matrix *copy = to->matrix;
    copy->forward.plain.source = job->permuted.source;
    job->permuted.source = (wf_indices){0};
    copy->needs_plain = copy->renumbering.may_pay = false;
    copy->values_change = matrix->values_change || matrix->updates > 0;
    return WEFT_OK;
}

static weft_status make_copy(weft_matrix *matrix) {
    double start = wf_seconds();
    attempt job = {.a = &matrix->forward.plain.csr, .wasted = matrix->renumbering.wasted};
    weft_status status = build(matrix, &job);
    wf_device_csr_free(&job.permuted.csr);
    wf_indices_free(&job.permuted.source, matrix->context);
    WF_TRY(status);
    wf_renumbering *self = &matrix->renumbering;
    self->may_pay = false;
    self->is_serving = matrix->needs_plain = true;
    self->updates = matrix->updates;
    /* The products so far count towards packing the copy, which will do the later ones. */
    weft_matrix *copy = self->to.matrix;
    copy->plan_seconds = wf_seconds() - start;
    copy->may_upgrade = true;
    copy->break_even = matrix->break_even;
    copy->products = atomic_exchange(&matrix->products, 0);
    wf_log(WF_LOG_CHOICES, "a matrix of %" PRId64 " entries is renumbered for its solves",
           matrix->forward.entries);
    return WEFT_OK;
}

static weft_status judge_order(weft_matrix *matrix, int64_t stretch) {
    wf_locality locality;
    WF_TRY(wf_sample_locality(weft_current_stream(matrix->context), &matrix->forward.plain.csr,
                              stretch, &locality));
    wf_log(WF_LOG_DETAIL, "in %" PRId64 " entries, each reads %.3f lines of x and wastes %.3f",
           stretch, locality.lines, locality.wasted);
    matrix->renumbering.wasted = locality.wasted;
    matrix->renumbering.may_pay = locality.wasted > POOR_WASTE * locality.lines &&
                                  saving_of(matrix, locality.wasted) >= LEAST_SAVING;
    return WEFT_OK;
}

static weft_status consider_copy(weft_matrix *matrix, double products) {
    const wf_renumbering *self = &matrix->renumbering;
    if (self->wasted == 0) {
        WF_TRY(judge_order(matrix, SHORT_STRETCH));
        WF_TRY(self->may_pay ? judge_order(matrix, LONG_STRETCH) : WEFT_OK);
    }
    return self->may_pay && products > wf_renumbering_break_even(matrix) ? make_copy(matrix)
                                                                         : WEFT_OK;
}

/* ---- Following the matrix ---- */

static weft_status take_values(weft_matrix *matrix) {
    const wf_device_csr *a = &matrix->forward.plain.csr;
    weft_vec *values = weft_vec_wrap(a->context, a->type, a->entries, a->values);
    weft_status status =
        values ? weft_matrix_update(matrix->renumbering.to.matrix, values) : weft_error_status();
    weft_vec_release(values);
    matrix->renumbering.updates = matrix->updates;
    return status;
}

/* A copy that has served stays allocated, since solvers have borrowed it. */
static void give_up(weft_matrix *matrix) {
    wf_renumbering *self = &matrix->renumbering;
    wf_log(WF_LOG_CHOICES, "a matrix of %" PRId64 " entries is solved in its own order: %s",
           matrix->forward.entries, weft_error());
    if (!self->is_serving)
        wf_renumbering_free(self);
    self->is_serving = false;
}

static bool has_work(weft_matrix *matrix, double products) {
    const wf_renumbering *self = &matrix->renumbering;
    if (self->is_serving)
        return self->updates != matrix->updates;
    /* Another stream's work may be waiting for this thread, so waiting for it could hang. */
    return self->may_pay && matrix->may_upgrade && products > wf_renumbering_break_even(matrix) &&
           !wf_producer_is_shared(&matrix->forward.producer);
}

/* The caller hears of a failure of earlier work, and of the device. Any other only leaves the
 * matrix without a copy. */
static weft_status do_work(weft_matrix *matrix, double products) {
    weft_stream *stream = weft_current_stream(matrix->context);
    WF_TRY(weft_flush(matrix->context));
    WF_TRY(wf_matrix_follow_updates(matrix));
    WF_TRY(wf_wait(stream));
    wf_failure earlier = wf_failure_set_aside();
    weft_status status =
        wf_wait_after(stream, matrix->renumbering.is_serving ? take_values(matrix)
                                                             : consider_copy(matrix, products));
    if (status != WEFT_OK)
        give_up(matrix);
    if (status == WEFT_DEVICE_ERROR || status == WEFT_DEVICE_LOST) {
        wf_failure_clear(&earlier);
        return status;
    }
    wf_failure_put_back(&earlier);
    return WEFT_OK;
}

static weft_status renumber_locked(weft_matrix *matrix, int64_t more, weft_renumbered *found) {
    wf_renumbering *self = &matrix->renumbering;
    if (matrix->forward.producer.poison.status != WEFT_OK)
        return WEFT_OK;
    double products = (double)matrix->products + (double)wf_max(more, 0);
    if (has_work(matrix, products))
        WF_TRY(do_work(matrix, products));
    if (!self->is_serving)
        return WEFT_OK;
    /* Once the matrix is packed, solves must not be left with the slower plain products. */
    if (matrix->forward.packer)
        self->to.matrix->products = self->to.matrix->break_even + 1;
    *found = self->to;
    return WEFT_OK;
}

weft_status weft_matrix_renumber(weft_matrix *matrix, int64_t products, weft_renumbered *found) {
    WF_DEFAULT_FPENV;
    weft_renumbered ours = {0};
    WF_TRY(wf_sized_write(found, &ours, sizeof ours, "weft_renumbered"));
    WF_TRY(wf_matrix_check_live(matrix, "renumbering a matrix"));
    WF_TRY(wf_matrix_lock(matrix));
    weft_status status = renumber_locked(matrix, products, &ours);
    pthread_mutex_unlock(&matrix->lock);
    WF_TRY(status);
    return wf_sized_write(found, &ours, sizeof ours, "weft_renumbered");
}
