/* weft-bench-sorting: sorts, histograms and sums by key, beside CUB. */
#include <stdlib.h>
#include <string.h>

#include "common/session.h"
#include "sorting/work.h"

static const char usage[] =
    "usage: weft-bench-sorting [--device D] [--json FILE] [--no-peers] [WORK]...\n"
    "WORK is the start of a name: sort, by-key, histogram, reduce or scatter-add. The default is\n"
    "all of them. sorting_numpy.py has NumPy as the peer on the host.\n";

static const work all_work[] = {
    {"sort-uint32", WORK_SORT, WEFT_U32, WEFT_U32, 0, false},
    {"sort-double", WORK_SORT, WEFT_F64, WEFT_U32, 0, false},
    {"by-key-uint32-uint32", WORK_SORT_BY_KEY, WEFT_U32, WEFT_U32, 0, false},
    {"by-key-double-int64", WORK_SORT_BY_KEY, WEFT_F64, WEFT_I64, 0, false},
    {"histogram-256", WORK_HISTOGRAM, WEFT_F32, WEFT_I64, 256, false},
    {"histogram-256-map", WORK_HISTOGRAM, WEFT_F32, WEFT_I64, 256, true},
    {"histogram-4096", WORK_HISTOGRAM, WEFT_F32, WEFT_I64, 4096, false},
    {"reduce-16", WORK_REDUCE_BY_KEY, WEFT_I32, WEFT_F64, 16, false},
    {"reduce-16-map", WORK_REDUCE_BY_KEY, WEFT_I32, WEFT_F64, 16, true},
    {"reduce-2", WORK_REDUCE_BY_KEY, WEFT_I32, WEFT_F64, 2, false},
    {"reduce-1000", WORK_REDUCE_BY_KEY, WEFT_I32, WEFT_F64, 1000, false},
    {"scatter-add-256", WORK_SCATTER_ADD, WEFT_I32, WEFT_F64, 256, false},
    {"scatter-add-1M", WORK_SCATTER_ADD, WEFT_I32, WEFT_F64, 1 << 20, false}};

/* The host's arrays. */
typedef struct problem {
    const work *about;
    columns in, out;
} problem;

/* ---- weft ---- */

typedef struct weft_entrant {
    const problem *p;
    weft_context *context;
    weft_vec *keys, *values, *out_keys, *out_values;
} weft_entrant;

static weft_vec *mapped(const work *w, weft_vec *x) {
    return w->has_map ? weft_mul(x, x) : x;
}

static weft_status queue_weft(weft_entrant *e) {
    const work *w = e->p->about;
    weft_vec_release(e->out_keys);
    weft_vec_release(e->out_values);
    e->out_keys = e->out_values = NULL;
    switch (w->kind) {
    case WORK_SORT:
        return status_of(e->out_keys = weft_keep(weft_sort(e->keys, WEFT_ASCENDING)));
    case WORK_SORT_BY_KEY:
        return weft_sort_by_key(e->keys, e->values, WEFT_ASCENDING, &e->out_keys, &e->out_values);
    case WORK_HISTOGRAM:
        e->out_values = weft_keep(weft_histogram(mapped(w, e->keys), w->size, 0, 1));
        return status_of(e->out_values);
    case WORK_REDUCE_BY_KEY:
        return weft_reduce_by_key(e->keys, mapped(w, e->values), WEFT_REDUCE_SUM, &e->out_keys,
                                  &e->out_values);
    default:
        e->out_values = weft_vec_zeros(e->context, WEFT_F64, w->size);
        return weft_scatter_add(e->out_values, e->keys, e->values);
    }
}

static weft_status run_weft(void *state, int64_t count) {
    weft_entrant *e = state;
    for (int64_t i = 0; i < count; i++)
        TRY(queue_weft(e));
    return weft_synchronize(e->context);
}

static weft_status check_weft(void *state) {
    weft_entrant *e = state;
    columns out = e->p->out;
    TRY(run_weft(e, 1));
    out.count = weft_vec_length(e->out_keys ? e->out_keys : e->out_values);
    TRY(e->out_keys ? weft_read(e->out_keys, out.keys) : WEFT_OK);
    TRY(e->out_values ? weft_read(e->out_values, out.values) : WEFT_OK);
    return work_check(e->p->about, e->p->in, out);
}

static void release_weft(void *state) {
    weft_entrant *e = state;
    weft_vec *owned[] = {e->keys, e->values, e->out_keys, e->out_values};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        weft_vec_release(owned[i]);
}

static void enter_weft(race *field, weft_context *context, const problem *p) {
    static const contender_calls calls = {run_weft, check_weft, release_weft};
    weft_entrant e = {p, context,
                      .keys = weft_vec_from(context, p->about->key_type, p->in.count, p->in.keys)};
    if (work_takes_values(p->about))
        e.values = weft_vec_from(context, p->about->value_type, p->in.count, p->in.values);
    race_add(field, SIDE_WEFT, "weft", &calls, &e, sizeof e);
}

/* ---- The GPU's peers ---- */

#ifdef BENCH_CUDA
typedef struct peer_entrant {
    const problem *p;
    const platform *on;
    peer_call call;
} peer_entrant;

static weft_status run_peer(void *state, int64_t count) {
    peer_entrant *e = state;
    for (int64_t i = 0; i < count; i++)
        TRY(cub_queue(&e->call));
    return e->on->wait();
}

static weft_status check_peer(void *state) {
    peer_entrant *e = state;
    const work *w = e->p->about;
    columns out = e->p->out;
    TRY(run_peer(e, 1));
    out.count = e->call.out.count;
    TRY(e->on->copy(out.keys, e->call.out.keys, (size_t)out.count * weft_type_size(w->key_type)));
    TRY(e->on->copy(out.values, e->call.out.values,
                    (size_t)out.count * weft_type_size(w->value_type)));
    TRY(e->on->wait());
    for (int64_t i = out.count - 1; w->kind == WORK_HISTOGRAM && i >= 0; i--) {
        uint32_t narrow;
        memcpy(&narrow, (char *)out.values + i * (int64_t)sizeof narrow, sizeof narrow);
        ((int64_t *)out.values)[i] = narrow;
    }
    return work_check(w, e->p->in, out);
}

static void release_peer(void *state) {
    peer_entrant *e = state;
    const peer_call *c = &e->call;
    void *owned[] = {c->in.keys, c->in.values, c->out.keys, c->out.values, c->spare, c->scratch};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        e->on->release(owned[i]);
}

static weft_status prepare_peer(peer_entrant *e) {
    const work *w = e->p->about;
    peer_call *c = &e->call;
    size_t count = (size_t)e->p->in.count;
    c->in.count = e->p->in.count;
    c->out.count = w->size ? w->size : c->in.count;
    TRY(status_of(c->in.keys =
                      platform_upload(e->on, e->p->in.keys, count * weft_type_size(w->key_type))));
    if (work_takes_values(w))
        TRY(status_of(c->in.values = platform_upload(e->on, e->p->in.values,
                                                     count * weft_type_size(w->value_type))));
    TRY(status_of(c->out.keys = e->on->alloc(doubles(c->in.count))));
    TRY(status_of(c->out.values = e->on->alloc(doubles(c->in.count))));
    TRY(status_of(c->spare = e->on->alloc(doubles(c->in.count + 4))));
    TRY(cub_queue(c));
    return status_of(c->scratch = e->on->alloc(c->scratch_bytes + 1));
}

static void enter_peer(race *field, const platform *on, const problem *p, bool stores_map) {
    static const contender_calls calls = {run_peer, check_peer, release_peer};
    const char *name = p->about->kind == WORK_SCATTER_ADD ? "atomicAdd, in any order"
                       : stores_map                       ? "CUB, after a transform"
                       : p->about->has_map                ? "CUB, with an iterator"
                                                          : "CUB";
    peer_entrant e = {p, on, {.about = p->about, .stores_map = stores_map}};
    contender *entry =
        race_add(field, stores_map ? SIDE_PLAIN : SIDE_PEER, name, &calls, &e, sizeof e);
    contender_survives(entry, prepare_peer(entry->state));
}
#endif

static void run_work(session *run, const work *w) {
    int64_t count = (int64_t)1 << (run->on_host ? 24 : 26);
    problem p = {
        w, work_inputs(w, count), {0, host_alloc(doubles(count)), host_alloc(doubles(count))}};
    race field = {.on_host = run->on_host};
    enter_weft(&field, run->context, &p);
#ifdef BENCH_CUDA
    for (int stores_map = 0; run->peers && !run->on_host && stores_map <= w->has_map; stores_map++)
        enter_peer(&field, run->peers, &p, stores_map);
#endif
    race_run(&field);
    session_publish(run, "sorting", w->name, &field);
    race_release(&field);
    void *owned[] = {p.in.keys, p.in.values, p.out.keys, p.out.values};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
}

/* Marks the work whose name starts so. */
static bool choose(bool *chosen, const char *start) {
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(all_work); i++)
        if (strncmp(all_work[i].name, start, strlen(start)) == 0)
            found = chosen[i] = true;
    if (!found)
        fprintf(stderr, "there is no work called %s\n", start);
    return found;
}

int main(int argc, char **argv) {
    session run = {0};
    session_read_options(&run, argc, argv, usage);
    bool chosen[COUNT_OF(all_work)] = {false};
    for (int i = optind; i < argc; i++)
        if (!choose(chosen, argv[i]))
            return session_usage(usage, '?');
    if (session_succeeds(&run, "start", session_open(&run)))
        for (size_t i = 0; i < COUNT_OF(all_work); i++)
            if (chosen[i] || optind == argc)
                run_work(&run, &all_work[i]);
    return session_close(&run);
}
