/* The order of the suite. Later rules rely on earlier ones, so the first to break says the most. */
#include "rule.h"

static const rule *const lists[] = {
    device_rules,    copy_rules,   memory_rules,  large_rules,  stream_rules, event_rules,
    query_rules,     kernel_rules, prelude_rules, atomic_rules, map_rules,    job_rules,
    recording_rules, pipe_rules,   builtin_rules, vector_rules, matrix_rules, closing_rules};

const rule *rule_at(int index) {
    for (size_t list = 0; list < COUNT(lists); list++)
        for (const rule *r = lists[list]; r->name; r++)
            if (index-- == 0)
                return r;
    return NULL;
}
