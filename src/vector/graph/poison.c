#include "vector/graph/poison.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "vector/graph/buffer.h"
#include "vector/graph/window.h"

typedef struct wf_poisoned_range {
    struct wf_poisoned_range *next;
    int64_t first, last;
    weft_status status;
    int64_t gap; /* of the view that was poisoned, which overwrites all that it has spoiled */
    char message[];
} wf_poisoned_range;

typedef struct wf_bounds_check {
    int references;
    wf_window *window; /* NULL once it is over */
    wf_buffer **tables;
    int table_count;
    uint64_t faulted;
    int64_t faults[WF_FAULT_ENTRIES][2];
} wf_bounds_check;

static const char prefix[] = "poisoned by an earlier failure: ";

/* Stands for a poisoned range that there was no memory to describe. It covers the root, and ends a
 * list. */
static wf_poisoned_range undescribed = {.last = INT64_MAX, .status = WEFT_NO_MEMORY};

/* ---- Poisoned ranges ---- */

static wf_poisoned_range *range_new(int64_t first, int64_t last, weft_status status,
                                    const char *message, wf_poisoned_range *next) {
    size_t bytes = strlen(message) + 1;
    wf_poisoned_range *range = malloc(sizeof *range + bytes);
    if (range) {
        *range = (wf_poisoned_range){next, first, last, status, 1};
        memcpy(range->message, message, bytes);
    }
    return range;
}

/* An empty buffer counts as one element, so that it can be poisoned too. */
static int64_t end_of(const wf_buffer *buffer) {
    return buffer->first + (buffer->root->length ? wf_buffer_span(buffer) : 1);
}

static bool is_range_of(const wf_poisoned_range *range, const wf_buffer *buffer) {
    return range->first == buffer->first && range->last == end_of(buffer) &&
           range->gap == wf_buffer_gap(buffer);
}

void wf_poison(wf_layer *layer, wf_buffer *buffer) {
    const char *message = weft_error();
    if (strncmp(message, prefix, sizeof prefix - 1) == 0)
        message += sizeof prefix - 1;
    wf_buffer_changed(layer, buffer);
    wf_poisoned_range **link = &buffer->root->poisoned;
    for (; *link; link = &(*link)->next)
        if ((*link)->first <= buffer->first && (*link)->last >= end_of(buffer) &&
            ((*link)->gap <= 1 || is_range_of(*link, buffer)))
            return;
    *link = range_new(buffer->first, end_of(buffer), weft_error_status(), message, NULL);
    if (*link)
        (*link)->gap = wf_buffer_gap(buffer);
    else
        *link = &undescribed;
}

/* Takes [first, last) out of a range that reaches past it on one side or both. */
static void trim(wf_poisoned_range *range, int64_t first, int64_t last) {
    range->gap = 1;
    if (range->first >= first) {
        range->first = last;
        return;
    }
    if (range->last > last) {
        wf_poisoned_range *rest =
            range_new(last, range->last, range->status, range->message, range->next);
        if (!rest)
            return;
        range->next = rest;
    }
    range->last = first;
}

static void check_release(wf_bounds_check *check) {
    if (check && --check->references == 0)
        free(check);
}

static void forget_unchecked(wf_buffer *root) {
    check_release(root->bounds_check);
    root->bounds_check = NULL;
    root->unchecked = 0;
}

static void resolve_unchecked(wf_layer *layer, wf_buffer *root);

void wf_poison_clear(wf_layer *layer, wf_buffer *buffer) {
    wf_buffer *root = buffer->root;
    bool whole = buffer->length == root->length;
    if (whole)
        forget_unchecked(root);
    else if (root->bounds_check && !root->bounds_check->window)
        resolve_unchecked(layer, root);
    int64_t first = buffer->first;
    int64_t last = wf_buffer_gap(buffer) == 1 ? end_of(buffer) : first; /* all overwritten */
    for (wf_poisoned_range **link = &root->poisoned; *link;) {
        wf_poisoned_range *range = *link;
        if (whole || (range->first >= first && range->last <= last) || is_range_of(range, buffer)) {
            *link = range->next;
            if (range != &undescribed)
                free(range);
            continue;
        }
        if (range != &undescribed && first < last && range->first < last && first < range->last)
            trim(range, first, last);
        link = &range->next;
    }
}

/* ---- Results of unchecked gathers ---- */

static weft_status fail_fault(const wf_bounds_check *check, uint64_t entries) {
    const int64_t *fault = check->faults[__builtin_ctzll(entries)];
    return weft_fail(WEFT_INVALID,
                     "a gather or scatter: index %" PRId64 " is out of range for %" PRId64
                     " elements",
                     fault[1], fault[0] - 1);
}

bool wf_is_poisoned(const wf_buffer *buffer) {
    const wf_buffer *root = buffer->root;
    return root->poisoned || (root->bounds_check && root->unchecked & root->bounds_check->faulted);
}

/* Once the root's bounds check is over: poisons it if a gather that it depends on faulted. */
static void resolve_unchecked(wf_layer *layer, wf_buffer *root) {
    uint64_t failed = root->unchecked & root->bounds_check->faulted;
    if (failed) {
        fail_fault(root->bounds_check, failed);
        wf_poison(layer, root);
    }
    forget_unchecked(root);
}

weft_status wf_poison_check(wf_window *window, wf_buffer *buffer) {
    wf_buffer *root = buffer->root;
    if (root->bounds_check && root->bounds_check->window && root->bounds_check->window != window)
        WF_TRY(wf_bounds_check_finish(root->bounds_check->window, window));
    if (root->bounds_check && !root->bounds_check->window)
        resolve_unchecked(window->layer, root);
    for (const wf_poisoned_range *range = root->poisoned; range; range = range->next)
        if (range->first < end_of(buffer) && buffer->first < range->last)
            return weft_fail(range->status, "%s%s", prefix,
                             range == &undescribed ? "out of host memory" : range->message);
    return WEFT_OK;
}

void wf_mark_unchecked(wf_window *window, wf_buffer *buffer, uint64_t entries) {
    wf_buffer *root = buffer->root;
    if (root->bounds_check && root->bounds_check != window->bounds_check) {
        /* A root has room for one bounds check, and the rest of it waits for another. */
        if (root->bounds_check->window &&
            wf_bounds_check_finish(root->bounds_check->window, window) != WEFT_OK) {
            wf_poison(window->layer, root);
            return;
        }
        resolve_unchecked(window->layer, root);
    }
    if (!root->bounds_check) {
        root->bounds_check = window->bounds_check;
        root->bounds_check->references++;
    }
    root->unchecked |= entries;
}

/* ---- Bounds checks ---- */

wf_buffer *wf_fault_table_new(wf_window *window) {
    wf_buffer *table = wf_buffer_new(window->layer, WF_VARIABLE, WEFT_I64, 2 * WF_FAULT_ENTRIES);
    if (table && (wf_buffer_allocate(table, window) != WEFT_OK ||
                  wf_memset_unrecorded(window->stream, table->memory, 0, wf_buffer_bytes(table)))) {
        wf_buffer_release(window->layer, table);
        return NULL;
    }
    return table;
}

weft_status wf_bounds_check_add_table(wf_window *window, wf_buffer *table) {
    if (!window->bounds_check) {
        if (!(window->bounds_check = wf_calloc(1, sizeof *window->bounds_check)))
            return WEFT_NO_MEMORY;
        window->bounds_check->references = 1;
        window->bounds_check->window = window;
    }
    wf_bounds_check *check = window->bounds_check;
    for (int i = 0; i < check->table_count; i++)
        if (check->tables[i] == table)
            return WEFT_OK;
    wf_buffer **tables = reallocarray(check->tables, check->table_count + 1, sizeof *tables);
    if (!tables)
        return weft_fail(WEFT_NO_MEMORY, "out of host memory for a gather's checks");
    check->tables = tables;
    tables[check->table_count++] = wf_buffer_retain(table);
    return WEFT_OK;
}

static weft_status examine(wf_bounds_check *check, wf_buffer *table, wf_window *on) {
    int64_t faults[WF_FAULT_ENTRIES][2];
    WF_TRY(wf_buffer_claim(table, on));
    WF_TRY(wf_download(on->stream, faults, table->memory, sizeof faults));
    WF_TRY(wf_wait(on->stream));
    uint64_t found = 0;
    for (int entry = 0; entry < WF_FAULT_ENTRIES; entry++) {
        if (faults[entry][0]) {
            found |= (uint64_t)1 << entry;
            memcpy(check->faults[entry], faults[entry], sizeof faults[entry]);
        }
    }
    check->faulted |= found;
    return found ? wf_memset(on->stream, table->memory, 0, sizeof faults) : WEFT_OK;
}

weft_status wf_bounds_check_finish(wf_window *window, wf_window *on) {
    wf_bounds_check *check = window->bounds_check;
    if (!check)
        return WEFT_OK;
    wf_window_flush(window);
    for (int i = 0; i < check->table_count; i++)
        WF_TRY(examine(check, check->tables[i], on));
    if (check->faulted) {
        fail_fault(check, check->faulted);
        wf_failure_capture(&window->failure);
    }
    wf_bounds_check_discard(window);
    return WEFT_OK;
}

void wf_bounds_check_discard(wf_window *window) {
    wf_bounds_check *check = window->bounds_check;
    if (!check)
        return;
    for (int i = 0; i < check->table_count; i++)
        wf_buffer_release(window->layer, check->tables[i]);
    free(check->tables);
    check->window = NULL;
    window->bounds_check = NULL;
    check_release(check);
}
