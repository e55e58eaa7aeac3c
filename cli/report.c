#include "report.h"

#include <inttypes.h>
#include <stdarg.h>

#include "escape.h"
#include "progress.h"

static const char *type_word(const problem *p) {
    if (weft_type_is_complex(p->type))
        return p->type == WEFT_C128 ? "c128" : "c64";
    return p->info.type == WEFT_F64 ? "f64" : "f32";
}

static double bytes_per_entry(const problem *p) {
    return p->info.entries > 0 ? (double)p->info.bytes / (double)p->info.entries : 0;
}

json start_json_report(const problem *p) {
    progress_end();
    json out = {.to = p->report};
    json_open(&out, NULL, '{');
    json_text(&out, "matrix", p->options->matrix);
    json_count(&out, "rows", p->info.rows);
    json_count(&out, "cols", p->info.cols);
    json_count(&out, "entries", p->info.entries);
    json_text(&out, "device", weft_context_device(p->context)->name);
    json_count(&out, "ranks", p->ranks);
    json_text(&out, "type", type_word(p));
    json_text(&out, "layout", p->info.layout);
    json_count(&out, "slots", p->info.slots);
    json_number(&out, "bytes_per_entry", bytes_per_entry(p));
    json_number(&out, "read_seconds", p->read_seconds);
    json_number(&out, "plan_seconds", p->info.plan_seconds);
    json_number(&out, "compile_seconds", compile_seconds(p));
    return out;
}

void report_device(const problem *p) {
    const weft_device_info *device = weft_context_device(p->context);
    fprintf(p->report, "%-*s", LABEL_WIDTH, "device");
    put_plain(p->report, device->name);
    fputs(" (", p->report);
    put_plain(p->report, device->model);
    fputs(")\n", p->report);
}

void start_report(const problem *p) {
    progress_end();
    fprintf(p->report, "%-*s", LABEL_WIDTH, "matrix");
    put_plain(p->report, p->options->matrix);
    fprintf(p->report, ": %s x %s, %s entries, %s\n", count_phrase(p->info.rows).text,
            count_phrase(p->info.cols).text, count_phrase(p->info.entries).text, type_word(p));
    report_device(p);
    if (p->ranks > 1)
        report_line(p, "ranks", "%d; the device, the set-up and the layout are those of rank 0",
                    p->ranks);
    report_line(p, "set-up", "read %s, plan %s, compile %s", time_phrase(p->read_seconds).text,
                time_phrase(p->info.plan_seconds).text, time_phrase(compile_seconds(p)).text);
    report_line(p, "layout", "%s, %.2f bytes an entry, %s slots", p->info.layout,
                bytes_per_entry(p), count_phrase(p->info.slots).text);
}

void report_line(const problem *p, const char *label, const char *format, ...) {
    fprintf(p->report, "%-*s", LABEL_WIDTH, label);
    va_list args;
    va_start(args, format);
    vfprintf(p->report, format, args);
    va_end(args);
    fputc('\n', p->report);
}

phrase count_phrase(int64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    phrase result = {""};
    for (int k = 0, used = 0; k < length; k++) {
        if (k > 0 && (length - k) % 3 == 0)
            result.text[used++] = ',';
        result.text[used++] = digits[k];
    }
    return result;
}

phrase time_phrase(double seconds) {
    static const char *const units[] = {"s", "ms", "us"};
    int unit = 0;
    for (; unit < 2 && seconds > 0 && seconds < 0.9995; unit++)
        seconds *= 1000;
    phrase result;
    snprintf(result.text, sizeof result.text, seconds < 100 ? "%.3g %s" : "%.0f %s", seconds,
             units[unit]);
    return result;
}
