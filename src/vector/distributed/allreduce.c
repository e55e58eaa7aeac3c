#include "vector/distributed/allreduce.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/fpenv.h"
#include "base/status.h"
#include "base/util.h"
#include "runtime/layer.h"
#include "vector/api/number.h"

int wf_term_words(const wf_allreduce *allreduce, wf_op op, weft_type type, int columns) {
    if (wf_op_is_users(op))
        return (int)wf_ceil_div(allreduce->hooks->ranks * (int64_t)weft_type_size(type), 8);
    int words = (int)wf_ceil_div(columns * (int64_t)weft_type_size(type), 8);
    return wf_op_has(op, WF_RANKS) ? words + columns : words;
}

/* Whether the later term wins a minimum or a maximum. NaN beats any number, and a tie goes to the
 * earlier one. */
static bool later_wins(const wf_term *term, const uint64_t *earlier, const uint64_t *later) {
    bool least = term->op == WF_MIN || term->op == WF_ARGMIN;
    wf_number a = wf_number_decode(earlier, term->type), b = wf_number_decode(later, term->type);
    if (a.type == WEFT_F64)
        return !isnan(a.f64) && (isnan(b.f64) || (least ? b.f64 < a.f64 : b.f64 > a.f64));
    if (a.type == WEFT_I64)
        return least ? b.i64 < a.i64 : b.i64 > a.i64;
    return least ? b.u64 < a.u64 : b.u64 > a.u64;
}

static void combine_term(const wf_term *term, uint64_t *low, const uint64_t *high) {
    if (wf_op_is_users(term->op)) {
        for (int k = 0; k < term->words; k++)
            low[k] |= high[k];
    } else if (wf_op_has(term->op, WF_RANKS)) {
        bool low_is_empty = (int64_t)low[1] < 0, high_is_empty = (int64_t)high[1] < 0;
        if (!high_is_empty && (low_is_empty || later_wins(term, low, high)))
            memcpy(low, high, 2 * sizeof *low);
    } else if (wf_ops[term->op].combiner != WF_ADD) {
        *low = later_wins(term, low, high) ? *high : *low;
    } else if (term->type == WEFT_F64) {
        double sum = wf_number_decode(low, WEFT_F64).f64 + wf_number_decode(high, WEFT_F64).f64;
        memcpy(low, &sum, sizeof sum);
    } else if (term->type == WEFT_F32) {
        float sum =
            (float)(wf_number_decode(low, WEFT_F32).f64 + wf_number_decode(high, WEFT_F32).f64);
        memcpy(low, &sum, sizeof sum);
    } else {
        *low += *high;
    }
}

/* Each column as a term of its own. `low` and `high` are all the words. */
static void combine_columns(const wf_term *term, uint64_t *low, const uint64_t *high) {
    size_t size = weft_type_size(term->type);
    for (int column = 0; column < term->columns; column++) {
        int index = wf_term_index_word(term) + column;
        bool ranks = wf_op_has(term->op, WF_RANKS);
        uint64_t own[2] = {0, ranks ? low[index] : 0}, other[2] = {0, ranks ? high[index] : 0};
        char *element = (char *)(low + term->word) + column * size;
        memcpy(own, element, size);
        memcpy(other, (const char *)(high + term->word) + column * size, size);
        combine_term(term, own, other);
        memcpy(element, own, size);
        if (ranks)
            low[index] = own[1];
    }
}

static void combine_terms(const void *how, uint64_t *low, const uint64_t *high) {
    WF_DEFAULT_FPENV;
    const wf_allreduce *allreduce = how;
    for (const wf_term *term = allreduce->terms; term < allreduce->terms + allreduce->count;
         term++) {
        if (term->columns > 1)
            combine_columns(term, low, high);
        else
            combine_term(term, low + term->word, high + term->word);
    }
}

/* Turns what a kernel left into this rank's contribution. */
static void prepare_term(const wf_term *term, int rank, uint64_t *words) {
    if (wf_op_is_users(term->op)) {
        size_t size = weft_type_size(term->type), own = (size_t)rank * size;
        memset(words, 0, own);
        memset((char *)words + own + size, 0, (size_t)term->words * sizeof *words - own - size);
    } else if (wf_op_has(term->op, WF_RANKS)) {
        for (int k = term->words - term->columns; k < term->words; k++)
            words[k] += (int64_t)words[k] >= 0 ? (uint64_t)term->first : 0;
    }
}

static weft_status perform(void *state, weft_stream *stream) {
    const wf_allreduce *allreduce = state;
    const weft_communicator *comm = allreduce->hooks;
    size_t bytes = (size_t)allreduce->words * sizeof *allreduce->on_host;
    bool staged = allreduce->on_host != allreduce->on_device;
    if (staged)
        WF_TRY(wf_download(stream, allreduce->on_host, allreduce->on_device, bytes));
    WF_TRY(wf_wait(stream));
    for (const wf_term *term = allreduce->terms; term < allreduce->terms + allreduce->count; term++)
        prepare_term(term, comm->rank, allreduce->on_host + term->word);
    WF_TRY(comm->combine(comm->state, allreduce->key, allreduce->on_host, allreduce->words,
                         combine_terms, allreduce));
    return staged ? wf_upload(stream, allreduce->on_device, allreduce->on_host, bytes) : WEFT_OK;
}

weft_status wf_allreduce_run(const wf_allreduce *allreduce, weft_stream *stream) {
    if (!weft_stream_is_recording(stream))
        return perform((void *)allreduce, stream);
    wf_allreduce *copy = wf_malloc(1, sizeof *copy);
    if (!copy)
        return WEFT_NO_MEMORY;
    *copy = *allreduce;
    return wf_record_host_step(stream, perform, free, copy);
}
