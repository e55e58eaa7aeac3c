/* A product on SIMD. Each thread takes a run of rows with an equal share of the work, and has
 * arrays as wide as B. It makes each row once, into a draft that is copied when all rows are
 * counted. Only the rows that overflow the draft are done twice. Columns and values come from one
 * pass, unless B compresses so that the columns alone take far less. */
#include "sparse/ops/spgemm.h"

enum {
    LEAST_WORK = 1 << 14, /* that pays for a thread */
    WORK_BYTES = 16,
    LINE_BYTES = 128,
    DRAFTED_AN_ENTRY = 8,   /* of C, for each entry of A and B */
    DRAFT_SHARE = 10,       /* of the device's memory, at the most */
    TERMS_TO_COMPRESS = 8,  /* for each entry of B */
    LEAST_TO_COMPRESS = 64, /* terms in the mean row */
    MAPPED_COLUMNS = 64,    /* as in spgemm_simd.kernel */
    MAPPED_VECTOR_BYTES = 64
};

/* PRODUCT in spgemm_simd.kernel. */
#define THREAD_ARGS(p, plan, count, workspace, stride)                                             \
    weft_arg_i64(count), WF_PRODUCT_ARGS(p), weft_arg_i64((p)->b->entries),                        \
        weft_arg_pointer((plan)->work_before), weft_arg_pointer(workspace), weft_arg_i64(stride)

/* In bytes. Threads share no cache line. */
static int64_t accumulator_stride(const wf_device_csr *c, const wf_simd_schedule *plan) {
    int64_t sums = plan->block ? 4 * c->cols : c->cols; /* three rows, padded */
    return wf_round_up(sums * (int64_t)weft_type_size(c->type), LINE_BYTES);
}

/* ---- The symbolic phase ---- */

/* The rest of SYMBOLIC in symbolic_spgemm_simd.kernel. */
typedef struct search {
    const wf_product *product;
    wf_simd_schedule *plan;
    void *sets;
    int64_t stride;
    int64_t *word_start;
    int32_t *b_words;
    uint64_t *b_bits;
    int32_t *drafts;
    int64_t draft_length;
} search;

static weft_status run(const search *s, const char *kernel, int64_t count, int64_t groups,
                       int64_t work) {
    return wf_run_groups(s->product->stream, &wf_symbolic_module, kernel, groups, WORK_BYTES * work,
                         WF_ARGS(THREAD_ARGS(s->product, s->plan, count, s->sets, s->stride),
                                 weft_arg_pointer(s->word_start), weft_arg_pointer(s->b_words),
                                 weft_arg_pointer(s->b_bits), weft_arg_pointer(s->drafts),
                                 weft_arg_i64(s->draft_length)));
}

static weft_status run_on_rows(const search *s, const char *kernel, const wf_device_csr *m) {
    int64_t chunk = wf_chunk_length(s->product->stream, m->rows, 1);
    return run(s, kernel, m->rows, wf_ceil_div(m->rows, chunk), m->entries);
}

static weft_status run_on_threads(const search *s, const char *kernel) {
    return run(s, kernel, s->product->c->rows, s->plan->threads, s->plan->work);
}

/* A row of C is no shorter than any row of B that goes into it. That bound refuses at once the
 * dense square that a full row and column would make. */
static weft_status share_out(const search *s) {
    const wf_product *p = s->product;
    wf_simd_schedule *plan = s->plan;
    int64_t least = 0;
    WF_TRY(run_on_rows(s, "measure_rows", p->a));
    WF_TRY(wf_lengths_to_starts(p->stream, plan->work_before, p->c->rows, &plan->work));
    if (!wf_surely_fits(p->c, plan->work)) {
        WF_TRY(wf_lengths_to_starts(p->stream, p->c->row_start, p->c->rows, &least));
        WF_TRY(wf_check_room(p->c, least, true));
    }
    /* A thread must do more work than it takes to clear its arrays. */
    const weft_device_info *device = wf_stream_device(p->stream);
    int64_t worthwhile = plan->work / wf_max(p->c->cols, LEAST_WORK);
    plan->threads = wf_max(wf_min(worthwhile, (int64_t)device->all_clusters * device->cores), 1);
    return WEFT_OK;
}

/* That pays if each row of B is read often and shrinks to half, and rows have many terms. */
static weft_status compress(search *s, wf_scratch *scratch) {
    const wf_device_csr *b = s->product->b;
    int64_t words = 0;
    if (s->plan->work / TERMS_TO_COMPRESS < b->entries ||
        (s->plan->work / LEAST_TO_COMPRESS < s->product->c->rows && !s->plan->block))
        return WEFT_OK;
    s->word_start = wf_scratch_take(scratch, b->rows + 1, sizeof *s->word_start);
    WF_TRY(scratch->status);
    WF_TRY(run_on_rows(s, "count_words", b));
    WF_TRY(wf_lengths_to_starts(scratch->stream, s->word_start, b->rows, &words));
    if (words > b->entries / 2)
        return WEFT_OK;
    s->b_words = wf_scratch_take(scratch, words, sizeof *s->b_words);
    s->b_bits = wf_scratch_take(scratch, words, sizeof *s->b_bits);
    WF_TRY(scratch->status);
    return run_on_rows(s, "write_words", b);
}

/* As the nodes of elasticity have, and the rigid-body modes of an aggregate. */
static weft_status find_block(const search *s, wf_scratch *scratch) {
    enum { GROUPS = 16 };
    const wf_device_csr *b = s->product->b;
    for (int32_t width = 6; width >= 3 && !s->plan->block; width /= 2) {
        if (b->entries % width != 0 || s->plan->work < LEAST_WORK)
            continue;
        int32_t found[GROUPS], *is_broken = wf_scratch_take(scratch, GROUPS, sizeof *is_broken);
        WF_TRY(scratch->status);
        WF_TRY(wf_run_groups(scratch->stream, &wf_symbolic_module, "check_blocks", GROUPS,
                             b->entries * (int64_t)sizeof *b->col,
                             WF_ARGS(weft_arg_i64(b->rows), WF_PATTERN_ARGS(b), weft_arg_i32(width),
                                     weft_arg_pointer(is_broken))));
        WF_TRY(wf_fetch(scratch->stream, found, is_broken, sizeof found));
        s->plan->block = width;
        for (int i = 0; i < GROUPS; i++)
            s->plan->block = found[i] ? 0 : s->plan->block;
    }
    return WEFT_OK;
}

/* The kernels' key_set. Keys are read in pairs of whole vectors. */
static int64_t set_bytes(const search *s) {
    const wf_device_csr *c = s->product->c;
    int64_t keys = s->b_words ? c->cols / 64 + 1 : c->cols, words = keys / 64 + 1;
    size_t a_key = sizeof *c->col + (s->b_words ? sizeof *s->b_bits : weft_type_size(c->type));
    return wf_round_up(8 * (words + words / 64 + 1) + keys * (int64_t)a_key + 2 * LINE_BYTES,
                       LINE_BYTES);
}

/* Any values follow all of the columns. */
static void take_drafts(search *s, wf_scratch *scratch) {
    const wf_product *p = s->product;
    size_t size = sizeof *s->drafts + (s->b_words ? 0 : weft_type_size(p->c->type));
    int64_t guess = wf_min(DRAFTED_AN_ENTRY * (p->a->entries + p->b->entries), s->plan->work);
    int64_t most = (int64_t)(wf_stream_device(p->stream)->memory_bytes / DRAFT_SHARE / size);
    int64_t length = wf_round_up(wf_ceil_div(wf_min(guess, most), s->plan->threads), 2);
    s->drafts = wf_scratch_if_spare(scratch, length * s->plan->threads, size);
    s->draft_length = s->drafts ? length : 0;
}

static weft_status run_with_values(const search *s, const char *kernel) {
    const wf_product *p = s->product;
    const wf_simd_schedule *plan = s->plan;
    const int32_t *values = s->drafts ? s->drafts + plan->threads * s->draft_length : NULL;
    return wf_run_groups(
        p->stream, wf_numeric_module(p->c->type), kernel, plan->threads, WORK_BYTES * plan->work,
        WF_ARGS(THREAD_ARGS(p, plan, p->c->rows, s->sets, s->stride), weft_arg_pointer(NULL),
                WF_VALUE_ARGS(p), weft_arg_i32(0), weft_arg_pointer(s->drafts),
                weft_arg_pointer(values), weft_arg_i64(s->draft_length)));
}

static weft_status fill(search *s, wf_scratch *scratch, wf_device_csr *c) {
    const wf_product *p = s->product;
    int64_t entries = 0;
    WF_TRY(s->b_words ? run_on_threads(s, "draft_columns") : run_with_values(s, "draft_rows"));
    WF_TRY(wf_lengths_to_starts(p->stream, c->row_start, c->rows, &entries));
    WF_TRY(wf_allocate_beside_drafts(c, entries, scratch, &s->drafts));
    s->draft_length = s->drafts ? s->draft_length : 0;
    if (!s->b_words)
        return run_with_values(s, "write_rows");
    WF_TRY(run_on_threads(s, "write_columns"));
    wf_scratch_give_back(scratch, s->drafts);
    void *sums = wf_scratch_take(scratch, s->plan->threads * accumulator_stride(c, s->plan), 1);
    WF_TRY(scratch->status);
    return wf_simd_values(p, s->plan, sums);
}

weft_status wf_simd_product(const wf_product *p, wf_simd_schedule *plan, wf_symbolic *kept,
                            wf_scratch *scratch, wf_device_csr *c) {
    search s = {p, .plan = plan};
    plan->work_before = wf_symbolic_keep(kept, c->rows + 1, sizeof *plan->work_before);
    if (!plan->work_before)
        return weft_error_status();
    WF_TRY(share_out(&s));
    WF_TRY(find_block(&s, scratch));
    kept->workspace_bytes =
        wf_max(kept->workspace_bytes, plan->threads * accumulator_stride(c, plan));
    kept->wrote_values = true;
    WF_TRY(compress(&s, scratch));
    s.stride = set_bytes(&s);
    s.sets = wf_scratch_take(scratch, plan->threads * s.stride, 1);
    WF_TRY(scratch->status);
    take_drafts(&s, scratch);
    return fill(&s, scratch, c);
}

/* ---- The numeric phase ---- */

/* Only AVX-512 can use a map, and only for short rows. */
weft_status wf_simd_map_terms(const wf_product *p, wf_simd_schedule *plan, wf_symbolic *kept,
                              void *workspace) {
    if (wf_stream_device(p->stream)->vector_bytes != MAPPED_VECTOR_BYTES || plan->block ||
        p->c->entries > MAPPED_COLUMNS * p->c->rows)
        return WEFT_OK;
    uint64_t *map = wf_symbolic_keep_if_spare(kept, p->a->entries, sizeof *map);
    if (!map)
        return WEFT_OK;
    WF_TRY(wf_run_groups(
        p->stream, &wf_symbolic_module, "map_terms", plan->threads, WORK_BYTES * plan->work,
        WF_ARGS(THREAD_ARGS(p, plan, p->c->rows, workspace, accumulator_stride(p->c, plan)),
                weft_arg_pointer(map))));
    plan->map = map;
    return WEFT_OK;
}

weft_status wf_simd_values(const wf_product *p, const wf_simd_schedule *plan, void *workspace) {
    const char *kernel = plan->block ? "multiply_blocks"
                         : plan->map ? "multiply_by_map"
                                     : "multiply_rows";
    return wf_run_groups(
        p->stream, wf_numeric_module(p->c->type), kernel, plan->threads, WORK_BYTES * plan->work,
        WF_ARGS(THREAD_ARGS(p, plan, p->c->rows, workspace, accumulator_stride(p->c, plan)),
                weft_arg_pointer(plan->map), WF_VALUE_ARGS(p), weft_arg_i32(plan->block)));
}
