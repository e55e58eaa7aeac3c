#include "mpi/blocks.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/distinct.h"
#include "base/util.h"

enum { RUN = WEFT_OFFDIAG_ROWS };

/* Whole rows in order are the usual input. They take loops of their own, and stay CSR. */
static bool has_whole_rows(const wf_rank_entries *entries) {
    return entries->given.format == WEFT_CSR && entries->received_count == 0;
}

/* ---- Counting ---- */

static weft_status count_ghost(wf_blocks *b, const wf_rank_entries *entries,
                               const wf_entry *entry) {
    WF_TRY(wf_check_entry(entries, entry));
    WF_TRY(WF_LIST_RESERVE(b->ghosts, 1));
    b->ghosts.items[b->ghosts.count++] = entry->col;
    b->places[(entry->row - entries->rows.first) / RUN] = 1;
    return WEFT_OK;
}

static weft_status count_in_rows(wf_blocks *b, const wf_rank_entries *entries) {
    const weft_arrays a = entries->given; /* copies, which the stores cannot alias */
    const weft_space_info cols = entries->cols;
    for (int64_t e = 0, row = 0; e < a.entries; e++) {
        int64_t col = wf_given_index(&a, a.col, a.col_type, e);
        if (wf_is_own(&cols, col))
            continue;
        while (wf_given_row(&a, row + 1) <= e)
            row++;
        WF_TRY(count_ghost(b, entries, &(wf_entry){entries->rows.first + row, col, .source = e}));
    }
    b->diag.count = a.entries - (int64_t)b->ghosts.count;
    return WEFT_OK;
}

static weft_status count_any(wf_blocks *b, const wf_rank_entries *entries) {
    wf_entry entry;
    for (wf_cursor cursor = {0}; wf_rank_entries_next(entries, &cursor, &entry);)
        if (wf_is_own(&entries->cols, entry.col))
            b->diag.count++;
        else
            WF_TRY(count_ghost(b, entries, &entry));
    return WEFT_OK;
}

static void place_runs(wf_blocks *b) {
    for (int32_t run = 0, place = 0; (int64_t)run * RUN < b->diag.rows; run++)
        if (b->places[run]) {
            b->runs[place] = run;
            b->places[run] = place++;
            b->offdiag.rows += wf_min(RUN, b->diag.rows - (int64_t)run * RUN);
        }
}

static weft_status number_ghosts(wf_blocks *b) {
    size_t count = b->ghosts.count;
    WF_TRY(WF_LIST_RESERVE(b->ghosts, count + 1));
    b->offdiag.count = (int64_t)count;
    b->offdiag.cols = wf_sort_distinct(b->ghosts.items, (int64_t)count, b->ghosts.items + count);
    b->ghosts.count = (size_t)b->offdiag.cols;
    return b->offdiag.cols <= WEFT_MAX_DIMENSION
               ? WEFT_OK
               : weft_fail(WEFT_UNSUPPORTED, "a rank has at most %d ghosts", WEFT_MAX_DIMENSION);
}

/* ---- Filling ---- */

/* Faults on small pages would cost more than the filling does. */
static char *take_memory(wf_block *block, size_t bytes) {
    enum { HUGE_PAGE = 2 << 20 };
    size_t slack = bytes >= HUGE_PAGE / 2 ? HUGE_PAGE : 0;
    char *memory = block->memory = malloc(bytes + 2 * slack + 1);
    if (!memory) {
        weft_fail(WEFT_NO_MEMORY, "out of host memory for %zu bytes of a matrix", bytes);
    } else if (slack) {
        memory += -(uintptr_t)memory % HUGE_PAGE;
        madvise(memory, (size_t)wf_round_up((int64_t)bytes, HUGE_PAGE), MADV_HUGEPAGE);
    }
    return memory;
}

static weft_status reserve(wf_block *block, bool by_rows, bool with_sources) {
    size_t count = (size_t)block->count, starts = by_rows ? (size_t)block->rows + 1 : 0;
    size_t sources = with_sources ? count : 0, narrow = by_rows ? count : 2 * count;
    void *memory =
        take_memory(block, (count + starts + sources) * sizeof(int64_t) + narrow * sizeof(int32_t));
    if (!memory)
        return WEFT_NO_MEMORY;
    int64_t *wide = (void *)((double *)memory + count);
    block->values = memory;
    block->row_start = by_rows ? wide : NULL;
    block->sources = with_sources ? wide + starts : NULL;
    block->col = (void *)(wide + starts + sources);
    block->row = by_rows ? NULL : block->col + count;
    block->count = 0;
    return WEFT_OK;
}

static inline void put(wf_block *block, int64_t col, const wf_entry *entry) {
    block->col[block->count] = (int32_t)col;
    block->values[block->count] = entry->value;
    if (block->sources)
        block->sources[block->count] = entry->source;
    block->count++;
}

static void put_ghost(wf_blocks *b, int64_t row, const wf_entry *entry) {
    wf_block *offdiag = &b->offdiag;
    int64_t guess = offdiag->count > 0 ? offdiag->col[offdiag->count - 1] + 1 : 0;
    offdiag->row[offdiag->count] = b->places[row / RUN] * RUN + (int32_t)(row % RUN);
    put(offdiag, wf_place_among(b->ghosts.items, offdiag->cols, entry->col, guess), entry);
}

static void fill_from_rows(wf_blocks *b, const wf_rank_entries *entries) {
    const weft_arrays a = entries->given;
    const weft_space_info cols = entries->cols;
    wf_block diag = b->diag;
    for (int64_t row = 0, e = 0; row < a.rows; row++) {
        diag.row_start[row] = diag.count;
        for (int64_t end = wf_given_row(&a, row + 1); e < end; e++) {
            int64_t col = wf_given_index(&a, a.col, a.col_type, e);
            if (wf_is_own(&cols, col))
                put(&diag, col - cols.first,
                    &(wf_entry){.value = wf_given_value(&a, e), .source = e});
            else
                put_ghost(b, row, &(wf_entry){0, col, wf_given_value(&a, e), .source = e});
        }
    }
    b->diag.count = diag.row_start[a.rows] = diag.count;
}

static void fill_from_any(wf_blocks *b, const wf_rank_entries *entries) {
    wf_entry entry;
    for (wf_cursor cursor = {0}; wf_rank_entries_next(entries, &cursor, &entry);) {
        int64_t row = entry.row - entries->rows.first;
        if (wf_is_own(&entries->cols, entry.col)) {
            b->diag.row[b->diag.count] = (int32_t)row;
            put(&b->diag, entry.col - entries->cols.first, &entry);
        } else {
            put_ghost(b, row, &entry);
        }
    }
}

weft_status wf_blocks_separate(wf_blocks *blocks, const wf_rank_entries *entries,
                               bool with_sources) {
    bool by_rows = has_whole_rows(entries);
    int64_t runs = wf_ceil_div(entries->rows.count, RUN);
    blocks->diag = (wf_block){entries->rows.count, .cols = entries->cols.count};
    if (!(blocks->places = wf_new_array(runs, sizeof *blocks->places)) ||
        !(blocks->runs = wf_new_array(runs, sizeof *blocks->runs)))
        return WEFT_NO_MEMORY;
    WF_TRY((by_rows ? count_in_rows : count_any)(blocks, entries));
    place_runs(blocks);
    WF_TRY(number_ghosts(blocks));
    WF_TRY(reserve(&blocks->diag, by_rows, with_sources));
    WF_TRY(reserve(&blocks->offdiag, false, with_sources));
    (by_rows ? fill_from_rows : fill_from_any)(blocks, entries);
    return WEFT_OK;
}

void wf_blocks_free(const wf_blocks *blocks) {
    free(blocks->ghosts.items);
    free(blocks->places);
    free(blocks->runs);
    free(blocks->diag.memory);
    free(blocks->offdiag.memory);
}

weft_arrays wf_block_arrays(const wf_block *block) {
    return (weft_arrays){WEFT_INIT(weft_arrays),
                         .format = block->row_start ? WEFT_CSR : WEFT_COO,
                         .rows = block->rows,
                         .cols = block->cols,
                         .entries = block->count,
                         .row = block->row_start ? (const void *)block->row_start : block->row,
                         .row_type = block->row_start ? WEFT_I64 : WEFT_I32,
                         .col = block->col,
                         .col_type = WEFT_I32,
                         .values = block->values,
                         .value_type = WEFT_F64};
}
