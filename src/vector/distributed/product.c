#include "vector/distributed/product.h"

#include "vector/distributed/halo.h"

extern const char wf_fused_phases[];

static weft_arg pointer_arg(const void *pointer) {
    return (weft_arg){.as.pointer = pointer, .bytes = sizeof pointer, .is_pointer = true};
}

int wf_ranks_of(weft_context *context) {
    const wf_layer *layer = wf_layer_of(context);
    return layer && layer->comm ? layer->comm->hooks.ranks : 1;
}

int wf_phase_args(const wf_producer *producer, wf_phase phase, weft_arg *args) {
    const wf_distributed_product *product = producer->distributed;
    if (phase != WF_ONLY_PHASE) {
        args[0] = pointer_arg(product->partial_sums);
        args[1] = pointer_arg(phase == WF_DIAG_PHASE ? product->places : product->blocks);
    }
    return wf_phase_param_count(phase);
}

wf_digest wf_producer_digest(const wf_producer *producer) {
    if (wf_first_phase(producer) == WF_ONLY_PHASE)
        return producer->loop.digest;
    const wf_digest phases[] = {producer->loop.digest, producer->distributed->offdiag->loop.digest};
    return wf_digest_of(phases, sizeof phases);
}

/* The product of a rank that has no rows, and that may still have had to send. */
static wf_buffer *no_rows(wf_call *call, const wf_producer *producer) {
    wf_buffer *none = wf_call_make(call, WF_LITERAL, producer->type, 0);
    if (none) {
        none->space = weft_space_retain(producer->distributed->rows);
        wf_call_ok(call, wf_halo_finish(producer->distributed->halo, call->window->stream));
    }
    return none;
}

wf_buffer *wf_distributed_produce(wf_call *call, wf_producer *producer, wf_buffer *x) {
    weft_halo *halo = producer->distributed->halo;
    x = wf_call_real(call, x);
    wf_call_send(call, halo, x);
    if (producer->rows == 0)
        return no_rows(call, producer);
    return wf_call_product(call, producer, x, halo->ghosts);
}

void wf_distributed_emit(wf_text *text, const wf_producer *producer, wf_phase phase,
                         int first_param) {
    wf_text_printf(text, "#define WEFT_ADD_PRODUCED(a, b) %s\n",
                   producer->type == WEFT_C128  ? "weft_cadd(a, b)"
                   : producer->type == WEFT_C64 ? "weft_caddf(a, b)"
                                                : "((a) + (b))");
    wf_text_printf(text,
                   "#define WEFT_DIAG_PHASE %d\n#define WEFT_OFFDIAG_ROWS %d\n"
                   "#define WEFT_PARTIAL_HEADER %d\n#define WEFT_PARTIAL f->a%d\n"
                   "#define WEFT_BLOCK_TABLE f->a%d\n%s",
                   phase == WF_DIAG_PHASE, WEFT_OFFDIAG_ROWS, WF_PARTIAL_HEADER, first_param,
                   first_param + 1, wf_fused_phases);
}

/* The ghosts have been on their way since the product was made. */
weft_status wf_distributed_launch(const wf_producer *producer, weft_stream *stream,
                                  weft_status (*queue)(void *state, wf_phase phase), void *state) {
    weft_halo *halo = producer->distributed->halo;
    wf_phase first = wf_first_phase(producer);
    WF_TRY(queue(state, first));
    WF_TRY(wf_halo_finish(halo, stream));
    if (first == WF_ONLY_PHASE)
        return WEFT_OK;
    WF_TRY(wf_halo_land(halo, stream));
    return queue(state, WF_OFFDIAG_PHASE);
}
