/* Reading entries on all cores. Each thread takes a block from the file and parses it, then waits
 * for its turn in the file's order to learn its line numbers and where its entries go. So the
 * first fault in the file is the one reported, and reading stops there. */
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"
#include "base/status.h"
#include "base/util.h"
#include "io/market.h"
#include "sparse/csr/storage.h"

/* More threads than this only wait for the file. */
enum { MOST_READERS = 32 };

typedef struct reading {
    wf_input *input;
    const wf_market_header *header;
    pthread_mutex_t file_lock;
    int64_t blocks_taken;
    atomic_bool stop;
    /* The rest belongs to the thread whose turn it is. */
    pthread_mutex_t turn_lock;
    pthread_cond_t turn_changed;
    int64_t turn;
    wf_triplets *all;
    bool only_counts;
    bool is_checked;  /* the rest of the file is known to be sound */
    bool needs_check; /* reading has stopped for that */
    wf_failure failure;
} reading;

/* One thread's block, and what came of it. */
typedef struct chunk {
    int64_t number;
    wf_line_block block;
    wf_triplets own;
    int64_t lines;
    weft_status status;
} chunk;

void wf_triplets_free(wf_triplets *triplets) {
    free(triplets->row);
    free(triplets->col);
    free(triplets->values);
    free(triplets->imag);
    *triplets = (wf_triplets){0};
}

weft_status wf_triplets_reserve(wf_triplets *triplets, int64_t capacity,
                                const wf_market_header *header) {
    triplets->count = 0;
    if (triplets->values && capacity <= triplets->capacity)
        return WEFT_OK;
    wf_triplets_free(triplets);
    triplets->capacity = capacity;
    triplets->values = wf_large_array(capacity, sizeof *triplets->values);
    if (header->field == WF_COMPLEX &&
        !(triplets->imag = wf_large_array(capacity, sizeof *triplets->imag)))
        return WEFT_NO_MEMORY;
    if (header->format == WF_COORDINATE) {
        triplets->row = wf_large_array(capacity, sizeof *triplets->row);
        triplets->col = wf_large_array(capacity, sizeof *triplets->col);
        if (!triplets->row || !triplets->col)
            return WEFT_NO_MEMORY;
    }
    return triplets->values ? WEFT_OK : WEFT_NO_MEMORY;
}

/* An entry takes two bytes at the least. */
weft_status wf_triplets_fit(wf_triplets *triplets, const wf_line_block *block,
                            const wf_market_header *header) {
    return wf_triplets_reserve(triplets, (int64_t)block->capacity / 2, header);
}

/* False at the end of the file, or after a failure. An oversized block keeps the file locked. */
static bool take_block(reading *r, chunk *p) {
    pthread_mutex_lock(&r->file_lock);
    bool taken = !atomic_load(&r->stop);
    if (taken) {
        p->number = r->blocks_taken++;
        p->status = wf_input_next(r->input, &p->block);
        if (p->status != WEFT_OK || r->input->at_end)
            atomic_store(&r->stop, true);
    }
    if (!taken || !wf_line_block_is_oversized(&p->block))
        pthread_mutex_unlock(&r->file_lock);
    return taken;
}

static void empty_chunk(chunk *p) {
    free(p->block.data);
    wf_triplets_free(&p->own);
    *p = (chunk){0};
}

static void parse_block(const reading *r, chunk *p) {
    p->lines = p->own.count = 0;
    if (p->status == WEFT_OK)
        p->status = wf_triplets_fit(&p->own, &p->block, r->header);
    if (p->status == WEFT_OK)
        p->status = wf_market_parse(r->header, &p->block, r->header->entries, &p->own, &p->lines);
}

static void copy_chunk(const wf_triplets *all, int64_t place, const wf_triplets *own) {
    size_t count = (size_t)own->count;
    memcpy(all->values + place, own->values, count * sizeof *own->values);
    if (all->imag && own->imag)
        memcpy(all->imag + place, own->imag, count * sizeof *own->imag);
    if (all->row && own->row) {
        memcpy(all->row + place, own->row, count * sizeof *own->row);
        memcpy(all->col + place, own->col, count * sizeof *own->col);
    }
}

static weft_status check_list_memory(int64_t count) {
    return wf_check_memory("the list", 16 * (double)count);
}

/* A plain list has no stated length. Its array may move, so it is filled within the turn. */
static weft_status extend_list(wf_triplets *all, const wf_triplets *own) {
    int64_t needed = all->count + own->count;
    if (needed > all->capacity) {
        WF_TRY(check_list_memory(needed));
        double *values = reallocarray(all->values, (size_t)needed * 2, sizeof *values);
        if (!values)
            return weft_fail(WEFT_NO_MEMORY, "out of host memory for %" PRId64 " numbers", needed);
        all->values = values;
        all->capacity = needed * 2;
    }
    copy_chunk(all, all->count, own);
    wf_list_shape_add(&all->shape, &own->shape);
    return WEFT_OK;
}

/* Returns the place to which the chunk's entries are still to be copied, or -1. */
static int64_t reserve_place(reading *r, chunk *p) {
    if (r->failure.status != WEFT_OK)
        return -1;
    int64_t place = r->all->count;
    int64_t room = r->header->entries - place;
    bool is_list = r->header->format == WF_PLAIN_LIST;
    if (p->own.count > room) /* again, to find the line of the first entry too many */
        p->status = wf_market_parse(r->header, &p->block, room, &p->own, &p->lines);
    if (p->status == WEFT_OK)
        p->status = wf_line_block_check_yield(&p->block, place + p->own.count,
                                              r->header->format == WF_COORDINATE);
    if (p->status == WEFT_OK && is_list)
        p->status =
            r->only_counts ? check_list_memory(place + p->own.count) : extend_list(r->all, &p->own);
    r->input->lines += p->lines;
    if (p->status != WEFT_OK) {
        wf_input_fail_at(r->input, r->input->lines + 1);
        wf_failure_capture(&r->failure);
        atomic_store(&r->stop, true);
        return -1;
    }
    r->all->count += p->own.count;
    if (!r->only_counts && !r->is_checked &&
        wf_line_block_packs_tightly(&p->block, r->all->count)) {
        r->needs_check = true;
        atomic_store(&r->stop, true);
    }
    return is_list || r->only_counts ? -1 : place;
}

static void read_blocks(void *state, int64_t first, int64_t last) {
    (void)first, (void)last;
    reading *r = state;
    chunk p = {0};
    while (take_block(r, &p)) {
        parse_block(r, &p);
        pthread_mutex_lock(&r->turn_lock);
        while (r->turn != p.number)
            pthread_cond_wait(&r->turn_changed, &r->turn_lock);
        int64_t place = reserve_place(r, &p);
        r->turn++;
        pthread_cond_broadcast(&r->turn_changed);
        pthread_mutex_unlock(&r->turn_lock);
        if (place >= 0)
            copy_chunk(r->all, place, &p.own);
        if (wf_line_block_is_oversized(&p.block)) {
            empty_chunk(&p);
            pthread_mutex_unlock(&r->file_lock);
        }
    }
    empty_chunk(&p);
}

static reading reading_of(wf_input *input, const wf_market_header *header, wf_triplets *all) {
    return (reading){.input = input,
                     .header = header,
                     .all = all,
                     .file_lock = PTHREAD_MUTEX_INITIALIZER,
                     .turn_lock = PTHREAD_MUTEX_INITIALIZER,
                     .turn_changed = PTHREAD_COND_INITIALIZER};
}

static weft_status read_until_stopped(reading *r) {
    atomic_store(&r->stop, false);
    wf_parallel_for(r->input->at_end ? 1 : MOST_READERS, 1, read_blocks, r);
    weft_status status = wf_failure_raise(&r->failure);
    wf_failure_clear(&r->failure);
    return status;
}

static weft_status count_to_end(void *state) {
    reading *r = state;
    WF_TRY(read_until_stopped(r));
    return wf_market_check_count(r->input, r->header, r->all->count);
}

weft_status wf_market_check_rest(wf_input *input, const wf_market_header *header, int64_t entries) {
    wf_triplets counted = {.count = entries};
    reading r = reading_of(input, header, &counted);
    r.only_counts = true;
    return wf_input_look_ahead(input, count_to_end, &r);
}

weft_status wf_market_read_entries(wf_input *input, const wf_market_header *header,
                                   wf_triplets *triplets) {
    bool is_list = header->format == WF_PLAIN_LIST;
    if (wf_triplets_reserve(triplets, is_list ? 0 : header->entries, header) != WEFT_OK)
        return wf_input_fail_at(input, input->lines);
    reading r = reading_of(input, header, triplets);
    WF_TRY(read_until_stopped(&r));
    if (r.needs_check) {
        WF_TRY(wf_market_check_rest(input, header, triplets->count));
        r.is_checked = true;
        WF_TRY(read_until_stopped(&r));
    }
    return wf_market_check_count(input, header, triplets->count);
}

weft_status wf_market_check_count(const wf_input *input, const wf_market_header *header,
                                  int64_t entries) {
    if (entries == header->entries || header->format == WF_PLAIN_LIST)
        return WEFT_OK;
    weft_fail(WEFT_BAD_FILE,
              "too few entries: the file ends after %" PRId64
              ", and the size line promises %" PRId64,
              entries, header->entries);
    return wf_input_fail_at(input, input->lines);
}
