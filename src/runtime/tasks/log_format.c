#include "runtime/tasks/log_format.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/fpenv.h"
#include "base/status.h"
#include "runtime/module/portable.h"

enum { ROOM = (WF_LOG_BYTES - sizeof(wf_log_contents)) / sizeof(uint32_t), MOST_DIGITS = 3 };

static const char digits[] = "0123456789";

static double real_of(const uint32_t *value) {
    union {
        uint32_t words[2];
        int64_t integer;
        double wide;
        float narrow;
    } as = {{value[1], value[2]}};
    return value[0] == 0 ? (double)as.integer : value[0] == sizeof(float) ? as.narrow : as.wide;
}

/* As the type of `bits` bits that the conversion names. */
static long long integer_of(const uint32_t *value, int bits, bool is_signed) {
    uint64_t top = ((uint64_t)value[2] << 32 | value[1]) << (64 - bits);
    return is_signed ? (int64_t)top >> (64 - bits) : (int64_t)(top >> (64 - bits));
}

/* Past the flags, the width and the precision, unless one is absurdly long. */
static const char *skip_layout(const char *at) {
    at += strnlen(at, strspn(at, "-+ #0") % 8);
    at += strspn(at, digits) % (MOST_DIGITS + 1);
    if (*at == '.')
        at += 1 + strspn(at + 1, digits) % (MOST_DIGITS + 1);
    return at;
}

/* Appends the conversion after a %, and gives its end. NULL if it does not suit the value. */
static const char *convert(wf_text *out, const char *start, const uint32_t *value) {
    const char *modifier = skip_layout(start);
    const char *letter = modifier + strspn(modifier, "hljzt");
    bool is_real = *letter && strchr("fFeEgGaA", *letter);
    if (!is_real && (!*letter || !strchr("diouxXc", *letter) || value[0] != 0))
        return NULL;
    char own[32];
    snprintf(own, sizeof own, "%%%.*s%s%c", (int)(modifier - start), start,
             is_real || *letter == 'c' ? "" : "ll", *letter);
    int bits = letter == modifier ? 32 : *modifier != 'h' ? 64 : modifier[1] == 'h' ? 8 : 16;
    if (is_real)
        wf_text_printf(out, own, real_of(value));
    else if (*letter == 'c')
        wf_text_printf(out, own, (int)(uint8_t)value[1]);
    else
        wf_text_printf(out, own, integer_of(value, bits, *letter == 'd' || *letter == 'i'));
    return letter + 1;
}

static weft_status fail_format(const char *format) {
    return weft_fail(WEFT_INVALID,
                     "a task's printf has the format \"%.*s\": each conversion needs a number of "
                     "its kind, and there is no %%s, %%p, %%n or *",
                     (int)strcspn(format, "\n"), format);
}

static weft_status format_line(wf_text *out, const char *format, const uint32_t *values,
                               uint32_t count) {
    const char *at = format;
    for (uint32_t taken = 0; *at;) {
        size_t plain = strcspn(at, "%");
        bool is_escaped = at[plain] && at[plain + 1] == '%';
        wf_text_append_bytes(out, at, plain + is_escaped);
        at += plain + 2 * is_escaped;
        if (!*at || is_escaped)
            continue;
        if (taken == count || !(at = convert(out, at + 1, values + 3 * taken++)))
            return fail_format(format);
    }
    return WEFT_OK;
}

static weft_status format_lines(wf_text *out, uint32_t *lines, uint32_t used) {
    for (uint32_t at = 0; at < used && at < ROOM && lines[at] <= ROOM - at; at += lines[at]) {
        uint32_t *line = lines + at;
        if (line[0] < 3 || line[1] > (line[0] - 3) / 3)
            return weft_fail(WEFT_DEVICE_ERROR, "a task has overwritten the output of printf");
        ((char *)(line + line[0]))[-1] = '\0';
        WF_TRY(format_line(out, (const char *)(line + 2 + 3 * line[1]), line + 2, line[1]));
    }
    if (used > ROOM)
        wf_text_append(out, "[the tasks printed more, which found no room before this wait]\n");
    return wf_text_status(out);
}

weft_status wf_log_format(wf_text *out, wf_log_contents *log) {
    WF_DEFAULT_FPENV;
    weft_status status = format_lines(out, log->lines, log->used);
    if (!log->failures)
        return status;
    log->assertion[sizeof log->assertion - 1] = '\0';
    wf_portable_restore_names(log->assertion);
    return weft_fail(WEFT_DEVICE_ERROR, "task %" PRId64 " failed %s", log->task, log->assertion);
}
