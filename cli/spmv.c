/* weft spmv */
#include <stdlib.h>

#include "channels.h"
#include "progress.h"
#include "range.h"
#include "ranks.h"
#include "report.h"

/* Products are queued this many at a time, so that the device need not wait for the host. */
enum { BATCH = 32 };

static weft_status queue_product(const problem *p) {
    TRY(weft_assign(p->result, product_with(p, p->given)));
    return weft_flush(p->context);
}

static weft_status time_products(const problem *p, weft_event *const *marks, double *seconds) {
    weft_stream *stream = weft_current_stream(p->context);
    int64_t repeat = p->options->repeat;
    progress_say("compiling");
    TRY(queue_product(p));
    for (int64_t done = 0; done < repeat; done += BATCH) {
        int64_t count = repeat - done < BATCH ? repeat - done : BATCH;
        progress_say("product %s of %s", count_phrase(done + 1).text, count_phrase(repeat).text);
        TRY(weft_event_record(marks[0], stream));
        for (int k = 0; k < count; k++) {
            TRY(queue_product(p));
            TRY(weft_event_record(marks[k + 1], stream));
        }
        TRY(weft_stream_wait(stream));
        for (int k = 0; k < count; k++)
            TRY(weft_event_elapsed(marks[k], marks[k + 1], &seconds[done + k]));
    }
    return WEFT_OK;
}

static int by_size(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static weft_status median_time(const problem *p, double *median) {
    size_t repeat = (size_t)p->options->repeat;
    double *seconds = calloc(repeat, sizeof *seconds);
    if (!seconds)
        return weft_fail(WEFT_NO_MEMORY, "out of host memory for %zu timings", repeat);
    weft_event *marks[BATCH + 1];
    for (int k = 0; k <= BATCH; k++)
        marks[k] = weft_event_create(p->context);
    weft_status status = time_products(p, marks, seconds);
    for (int k = 0; k <= BATCH; k++)
        weft_event_release(marks[k]);
    qsort(seconds, repeat, sizeof *seconds, by_size);
    *median = (seconds[(repeat - 1) / 2] + seconds[repeat / 2]) / 2;
    free(seconds);
    return status;
}

static double flops_of(const problem *p) {
    int an_entry = weft_type_is_complex(p->info.type) ? 8 : weft_type_is_complex(p->type) ? 4 : 2;
    return an_entry * (double)p->info.entries;
}

weft_status run_spmv(problem *p) {
    const options *o = p->options;
    if (!p->given)
        p->given = new_ones(p, o->transpose);
    double seconds = 0;
    double norm = 0;
    TRY(median_time(p, &seconds));
    TRY(analyse_channels(p));
    TRY(check_product_range(p, p->given, p->result, "the product"));
    if (p->ranks > 1)
        TRY(weft_space_range(p->info.row_space, seconds, NULL, &seconds));
    TRY(save_result(p, &norm));
    if (!ranks_is_first())
        return WEFT_OK;
    if (o->json) {
        json out = start_json_report(p);
        json_flag(&out, "transpose", o->transpose);
        json_count(&out, "repeat", o->repeat);
        json_number(&out, "product_seconds", seconds);
        json_number(&out, "norm", norm);
        channels_as_json(p, &out);
        json_close(&out, '}');
        return WEFT_OK;
    }
    start_report(p);
    report_line(p, "product", "%s, %.1f GFlop/s (median of %s)", time_phrase(seconds).text,
                seconds > 0 ? 1e-9 * flops_of(p) / seconds : 0, count_phrase(o->repeat).text);
    report_line(p, "result", "|y| = %.10g", norm);
    print_channels(p);
    return WEFT_OK;
}
