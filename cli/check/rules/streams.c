/* The order of work, and waiting for it. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "../buffer.h"

enum { MIX_BYTES = 40000, RELAY_BYTES = 1000 };

/* Buffers for commands that each depend on many before them. */
typedef struct command_mix {
    fixture random; /* only its seed is used, so that each thread has a sequence of its own */
    weft_stream *stream;
    buffer *source, *device[2], *sink;
    int commands;
} command_mix;

static command_mix new_command_mix(fixture *t, weft_stream *stream, int commands) {
    command_mix k = {
        .random.seed = pick_below(t, UINT64_MAX), .stream = stream, .commands = commands};
    k.source = new_bytes(t, "the uploads' source", VISIBLE, MIX_BYTES);
    k.device[0] = new_bytes(t, "the first device buffer", ON_DEVICE, MIX_BYTES);
    k.device[1] = new_bytes(t, "the second device buffer", ON_DEVICE, MIX_BYTES);
    k.sink = new_bytes(t, "the downloads' destination", VISIBLE, MIX_BYTES);
    return k;
}

/* Ranges shrink from each command to the next, so that later ones leave traces of earlier ones. */
static void *queue_command_mix(void *argument) {
    command_mix *k = argument;
    for (int i = 0; i < k->commands; i++) {
        size_t bytes = 1 + pick_below(&k->random, MIX_BYTES / (1 + i / 4));
        size_t to = pick_below(&k->random, MIX_BYTES - bytes + 1);
        size_t from = pick_below(&k->random, MIX_BYTES - bytes + 1);
        uint64_t side = pick_below(&k->random, 2);
        uint64_t kind = pick_below(&k->random, 6);
        if (kind == 0)
            fill(k->stream, k->device[side], to, (uint8_t)i, bytes);
        else if (kind == 1)
            copy(k->stream, k->device[side], to, k->source, from, bytes);
        else if (kind == 2)
            copy(k->stream, k->sink, to, k->device[side], from, bytes);
        else
            copy(k->stream, k->device[side], to, k->device[!side], from, bytes);
    }
    return NULL;
}

static void check_order(fixture *t, weft_stream *stream) {
    command_mix k = new_command_mix(t, stream, 600);
    stall(t, stream);
    queue_command_mix(&k);
    check_buffers(t);
}

static void waits(fixture *t) {
    for (int race = 0; race < RACES; race++) {
        buffer *late = download_late(t, t->stream);
        must(weft_stream_wait(t->stream));
        expect_now(t, late);
    }
}

static void order(fixture *t) {
    check_order(t, t->stream);
    in_case("on the default stream");
    check_order(t, weft_current_stream(t->context));
}

static void with_options(fixture *t) {
    weft_stream_options options = {WEFT_INIT(weft_stream_options), .priority = 1000,
                                   .queue_length = 3};
    weft_stream *stream = made(weft_stream_create(t->context, &options));
    check_order(t, stream);
    weft_stream_release(stream);
}

static void release_waits(fixture *t) {
    weft_stream *stream = made(weft_stream_create(t->context, NULL));
    buffer *late = download_late(t, stream);
    weft_stream_release(stream);
    expect_now(t, late);
}

typedef struct relay {
    const buffer *from;
    buffer *to;
    int calls;
} relay;

/* It dawdles, so that work which fails to wait for it shows. */
static void pass_on(void *user, weft_status status) {
    relay *k = user;
    size_t bytes = k->to->bytes;
    uint8_t seen[RELAY_BYTES];
    memcpy(seen, k->from->data, bytes);
    usleep(5000);
    memcpy(k->to->data, seen, bytes);
    k->calls += status == WEFT_OK;
}

static void callback_is_work(fixture *t) {
    buffer *source = new_bytes(t, "the first device buffer", ON_DEVICE, RELAY_BYTES);
    buffer *input = new_bytes(t, "the callback's input", VISIBLE, RELAY_BYTES);
    buffer *output = new_bytes(t, "the callback's output", VISIBLE, RELAY_BYTES);
    buffer *sink = new_bytes(t, "the copy behind the callback", ON_DEVICE, RELAY_BYTES);
    relay k = {input, output, 0};
    stall(t, t->stream);
    copy(t->stream, input, 0, source, 0, RELAY_BYTES);
    must(weft_launch_callback(t->stream, pass_on, &k));
    memcpy(output->model, input->model, RELAY_BYTES);
    copy(t->stream, sink, 0, output, 0, RELAY_BYTES);
    check_buffers(t);
    require(k.calls == 1, "the callback had %d calls with a good status, and not one", k.calls);
}

static void *queue_and_wait(void *argument) {
    command_mix *k = argument;
    queue_command_mix(k);
    must(weft_stream_wait(k->stream));
    return NULL;
}

static void from_threads(fixture *t) {
    enum { THREADS = 4 };
    command_mix mixes[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        mixes[i] = new_command_mix(t, made(weft_stream_create(t->context, NULL)), 200);
    for (int i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, queue_and_wait, &mixes[i]) == 0,
                "the suite cannot start a thread");
    for (int i = 0; i < THREADS; i++) {
        must(weft_stream_wait(mixes[i].stream));
        pthread_join(threads[i], NULL);
        weft_stream_release(mixes[i].stream);
    }
}

const rule stream_rules[] = {
    {"streams.wait", waits, 0, "A wait returns only when all of the stream's work has ended."},
    {"streams.order", order, 0, "A stream runs its commands in order, however many are queued."},
    {"streams.options", with_options, 0,
     "Any priority is accepted, and a stream with a short queue keeps its order."},
    {"streams.release", release_waits, 0, "Releasing a stream waits for its work."},
    {"streams.callback", callback_is_work, 0,
     "A launched callback follows the earlier work, and the later work follows it."},
    {"streams.threads", from_threads, 0,
     "Threads use streams side by side, and one may wait while another queues."},
    {0}};
