#include "base/distinct.h"

#include <string.h>

static const int64_t *end_of_run(const int64_t *at, const int64_t *end) {
    if (at < end)
        for (at++; at < end && at[-1] < *at;)
            at++;
    return at;
}

/* Of the two runs on either side of `middle`. Gives the end of what it wrote. */
static int64_t *merge(const int64_t *a, const int64_t *middle, const int64_t *end, int64_t *to) {
    const int64_t *b = middle;
    while (a < middle && b < end) {
        int64_t least = *to++ = *a < *b ? *a : *b;
        a += *a == least;
        b += *b == least;
    }
    while (a < middle)
        *to++ = *a++;
    while (b < end)
        *to++ = *b++;
    return to;
}

int64_t wf_sort_distinct(int64_t *indices, int64_t count, int64_t *spare) {
    int64_t *from = indices;
    while (end_of_run(from, from + count) < from + count) {
        int64_t *other = from == indices ? spare : indices, *to = other;
        for (const int64_t *at = from, *end = from + count; at < end;) {
            const int64_t *middle = end_of_run(at, end), *next = end_of_run(middle, end);
            to = merge(at, middle, next, to);
            at = next;
        }
        from = other;
        count = to - other;
    }
    if (from != indices)
        memcpy(indices, from, (size_t)count * sizeof *indices);
    return count;
}
