/* A matrix never shows a mix of old and new values: not after an update that a fault has struck,
 * and not to a thread that races one. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "fault.h"
#include "faulty.h"
#include "support/check.h"

/* Row i has v on the diagonal, as two halves that add, and v in the next column round. */
enum { MOST_ROWS = 1 << 14, MIXED = -1, REFUSED = -2 };

typedef struct ring {
    weft_context *context;
    weft_matrix *matrix;
    int rows;
    weft_vec *ones, *complex_ones, *block_of_ones;
} ring;

/* The products and the diagonal, directly and from recordings, and the unpacked matrix. */
enum {
    PRODUCT,
    TRANSPOSED,
    COMPLEX,
    BLOCK,
    DIAGONAL,
    DIRECT_WAYS,
    UNPACKED = 2 * DIRECT_WAYS,
    WAYS
};

typedef struct viewer {
    const ring *ring;
    weft_vec *out;
    weft_recording *recordings[DIRECT_WAYS];
    double got[MOST_ROWS];
} viewer;

static const double *values_for(int rows, double v) {
    static double values[3 * MOST_ROWS];
    for (int e = 0; e < 3 * rows; e++)
        values[e] = e % 3 == 1 ? v : v / 2;
    return values;
}

static ring ring_new(const char *device, int rows) {
    static int32_t row[3 * MOST_ROWS], col[3 * MOST_ROWS];
    for (int e = 0; e < 3 * rows; e++) {
        row[e] = e / 3;
        col[e] = (e / 3 + (e % 3 == 1)) % rows;
    }
    ring r = {.context = weft_open(device), .rows = rows};
    weft_arrays arrays = {WEFT_INIT(weft_arrays),
                          WEFT_COO,
                          rows,
                          rows,
                          3 * rows,
                          row,
                          col,
                          values_for(rows, 1),
                          WEFT_I32,
                          .col_type = WEFT_I32};
    r.matrix = weft_matrix_create(
        r.context, &arrays,
        &(weft_matrix_options){WEFT_INIT(weft_matrix_options), .layout = "packed"});
    r.ones = weft_vec_full(r.context, WEFT_F64, rows, 1);
    r.complex_ones = weft_vec_full(r.context, WEFT_C128, rows, 1);
    r.block_of_ones = weft_block_zeros(r.context, WEFT_F64, rows, 2);
    assert_ok(weft_assign(r.block_of_ones, 1));
    assert_made(r.matrix);
    assert_ok(weft_read(weft_spmv_transposed(r.matrix, r.ones), (double[MOST_ROWS]){0}));
    assert_ok(weft_get(weft_real(weft_spmv(r.matrix, r.complex_ones)), 0, &(double){0}));
    assert_ok(weft_get(weft_spmv(r.matrix, r.block_of_ones), 0, &(double){0}));
    return r;
}

static void ring_free(const ring *r) {
    weft_vec_release(r->ones);
    weft_vec_release(r->complex_ones);
    weft_vec_release(r->block_of_ones);
    weft_matrix_release(r->matrix);
    weft_close(r->context);
}

/* Each element is v. */
static weft_vec *expression(const ring *r, int way) {
    if (way == COMPLEX)
        return weft_div(weft_real(weft_spmv(r->matrix, r->complex_ones)), 2);
    if (way == BLOCK)
        return weft_div(weft_sum_across(weft_spmv(r->matrix, r->block_of_ones)), 4);
    if (way == DIAGONAL)
        return weft_diagonal(r->matrix);
    return weft_div((way == PRODUCT ? weft_spmv : weft_spmv_transposed)(r->matrix, r->ones), 2);
}

static void viewer_start(viewer *v, const ring *r) {
    v->ring = r;
    v->out = weft_vec_zeros(r->context, WEFT_F64, r->rows);
    weft_stream *stream = weft_current_stream(r->context);
    for (int way = 0; way < DIRECT_WAYS; way++) {
        assert_ok(weft_record_begin(stream));
        assert_ok(weft_assign(v->out, expression(r, way)));
        assert_made(v->recordings[way] = weft_record_end(stream));
    }
}

static void viewer_end(const viewer *v) {
    for (int way = 0; way < DIRECT_WAYS; way++)
        weft_recording_release(v->recordings[way]);
    weft_vec_release(v->out);
}

static int common_value(const double *values, int64_t count) {
    for (int64_t k = 1; k < count; k++)
        if (values[k] != values[0])
            return MIXED;
    return (int)values[0];
}

/* The v that shows in this way, MIXED or REFUSED. */
static int look(viewer *v, int way) {
    const ring *r = v->ring;
    if (way == UNPACKED) {
        weft_csr *csr = weft_matrix_to_csr(r->matrix);
        int seen = csr ? common_value(csr->values, csr->entries) : REFUSED;
        weft_csr_release(csr);
        return seen;
    }
    if (way < DIRECT_WAYS)
        weft_assign(v->out, expression(r, way));
    else
        weft_replay(v->recordings[way - DIRECT_WAYS], weft_current_stream(r->context));
    return weft_read(v->out, v->got) == WEFT_OK ? common_value(v->got, r->rows) : REFUSED;
}

static int look_all_ways(viewer *v) {
    int seen = look(v, 0);
    for (int way = 1; way < WAYS; way++) {
        assert_int_equal(look(v, way), seen);
        assert_true(seen != REFUSED || strstr(weft_error(), "poisoned"));
    }
    return seen;
}

/* Gives the v that shows after the fault. A first update converts the matrix too. */
static int strike_an_update(fault planted, int64_t nth, bool is_first, bool *struck) {
    static viewer v;
    ring r = ring_new("faulty", 8);
    viewer_start(&v, &r);
    if (!is_first)
        assert_ok(weft_matrix_update_from(r.matrix, values_for(r.rows, 1)));
    assert_ok(weft_synchronize(r.context));
    fault_plant(planted, nth);
    weft_status status = weft_matrix_update_from(r.matrix, values_for(r.rows, 2));
    *struck = fault_has_struck();
    fault_lift();
    weft_synchronize(r.context);
    int seen = look_all_ways(&v);
    assert_true(status == WEFT_OK ? seen == 2 : seen == 1 || seen == REFUSED);
    assert_ok(weft_matrix_update_from(r.matrix, values_for(r.rows, 3)));
    assert_int_equal(look_all_ways(&v), 3);
    viewer_end(&v);
    ring_free(&r);
    return seen;
}

static void a_failed_update_leaves_the_old_values_or_poison(void **state) {
    (void)state;
    setenv("WEFT_THREADS", "1", 1);
    int kept = 0, poisoned = 0;
    for (int k = 0; k < 2 * FAULTS; k++) {
        bool struck = all_faults[k / 2].status != WEFT_DEVICE_LOST;
        for (int64_t nth = 1; struck; nth++) {
            int seen = strike_an_update(all_faults[k / 2], nth, k % 2, &struck);
            kept += seen == 1;
            poisoned += seen == REFUSED;
        }
    }
    assert_true(kept > 0 && poisoned > 0);
}

/* ---- Threads ---- */

enum { RACERS = 2, UPDATES = 150 };

typedef struct racer {
    viewer viewer;
    weft_stream *stream;
    pthread_t thread;
    int faults;
} racer;

static atomic_int looks, finished_update;

/* v only grows, so no way may show less than was seen before, or than an update has finished. */
static void *keep_looking(void *state) {
    racer *own = state;
    own->faults += weft_use_stream(own->viewer.ring->context, own->stream) != WEFT_OK;
    for (int turn = 0, least = 1; least < UPDATES && !own->faults; turn++) {
        least = (int)wf_max(least, finished_update);
        int seen = look(&own->viewer, turn % WAYS);
        own->faults += seen < least;
        least = seen;
        looks++;
    }
    looks += UPDATES;
    return NULL;
}

static const char *device = "host";

static void an_update_is_ordered_with_other_threads(void **state) {
    (void)state;
    static racer racers[RACERS];
    setenv("WEFT_THREADS", "2", 1);
    ring r = ring_new(device, MOST_ROWS);
    for (racer *own = racers; own < racers + RACERS; own++) {
        viewer_start(&own->viewer, &r);
        own->stream = weft_stream_create(r.context, NULL);
    }
    for (racer *own = racers; own < racers + RACERS; own++)
        assert_int_equal(pthread_create(&own->thread, NULL, keep_looking, own), 0);
    for (int v = 2; v <= UPDATES; v++) {
        while (looks < v)
            sched_yield();
        assert_ok(weft_matrix_update_from(r.matrix, values_for(r.rows, v)));
        finished_update = v;
    }
    for (racer *own = racers; own < racers + RACERS; own++) {
        pthread_join(own->thread, NULL);
        assert_int_equal(own->faults, 0);
        viewer_end(&own->viewer);
        weft_stream_release(own->stream);
    }
    ring_free(&r);
}

int main(int argc, char **argv) {
    device = argc > 1 ? argv[1] : device;
    weft_context *probe = weft_open(device);
    if (!probe)
        return report_unopened(weft_error_status());
    weft_close(probe);
    const struct CMUnitTest on_host[] = {
        cmocka_unit_test(a_failed_update_leaves_the_old_values_or_poison)};
    const struct CMUnitTest anywhere[] = {
        cmocka_unit_test(an_update_is_ordered_with_other_threads)};
    int failed = run_group(device, anywhere, WF_COUNT(anywhere));
    if (strcmp(device, "host") == 0)
        failed += faulty_register(weft_target_find(device)) != WEFT_OK ||
                  run_group(device, on_host, WF_COUNT(on_host));
    return failed != 0;
}
