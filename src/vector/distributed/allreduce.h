/* Reductions whose totals cross the ranks in one all-reduce. */
#ifndef WEFT_VECTOR_DISTRIBUTED_ALLREDUCE_H
#define WEFT_VECTOR_DISTRIBUTED_ALLREDUCE_H

#include "private/communicator.h"
#include "vector/graph/ops.h"

/* A reduction's words of the reduce buffer. A ranking has two: the winning term and its index. One
 * with a user's operator has an element for each rank, which the device combines afterwards. Any
 * other has one. For a block, each of those is a run of words with an element for each column. */
typedef struct wf_term {
    wf_op op;
    weft_type type; /* of the terms */
    int word, words;
    int columns;
    int64_t first; /* the index over all ranks of this rank's first element */
} wf_term;

enum { WF_MOST_TERMS = 48 };

typedef struct wf_allreduce {
    const weft_communicator *hooks;
    uint64_t *on_device,
        *on_host; /* the reduce buffer; they are equal where the host can address it */
    uint64_t key;
    int count, words;
    wf_term terms[WF_MOST_TERMS];
} wf_allreduce;

static inline bool wf_op_is_users(wf_op op) {
    return op == WF_REDUCE || op == WF_REDUCE_IN_ORDER;
}

/* The words that such a reduction takes. */
int wf_term_words(const wf_allreduce *allreduce, wf_op op, weft_type type, int columns);

/* Where a ranking's indices start. */
static inline int wf_term_index_word(const wf_term *term) {
    return term->word + term->words - term->columns;
}

/* Replaces this rank's totals with those of all ranks once the stream's work has run, or records
 * that. */
weft_status wf_allreduce_run(const wf_allreduce *allreduce, weft_stream *stream);

#endif
