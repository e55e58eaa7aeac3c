/* The source of a fused kernel. What varies is written here; kernels/ holds the rest. */
#ifndef WEFT_VECTOR_CODEGEN_EMIT_H
#define WEFT_VECTOR_CODEGEN_EMIT_H

#include "vector/schedule/kernel.h"

#define WF_KERNEL_NAME "fused"
#define WF_FUSED_MODULE "fused kernel"

typedef struct wf_emitter {
    wf_text *text;
    const wf_schedule *schedule;
    const wf_program *program;
    const wf_kernel *kernel;
    const weft_device_info *device;
    const wf_producer *producer; /* NULL unless the kernel has a product */
    wf_phase phase;              /* of that product; `producer` is this phase's own */
} wf_emitter;

weft_status wf_emit_kernel(const wf_emitter *emitter);

/* The functions that the fixed text calls, and the users' operators that they call in turn. */
void wf_emit_functions(const wf_emitter *emitter);

/* A user's operator as the function weft_operator_<number>. */
void wf_emit_operator(wf_text *text, const wf_operator *user, int number);

/* A step's number within its kernel, so that equal kernels of different programs have equal text.
 */
int wf_emit_number(const wf_emitter *emitter, int step);

enum { WF_NAME_BYTES = 48 };

/* How the loop spells what is in a step's slot `k`. */
void wf_emit_name(const wf_emitter *emitter, int step, int k, char name[static WF_NAME_BYTES]);

/* Random numbers that a CPU draws in batches: the fields for WEFT_UNIFORMS, the text that fills
 * them, and a step's value if it is one of them. */
void wf_emit_batch_fields(const wf_emitter *emitter);
void wf_emit_batches(const wf_emitter *emitter);
bool wf_emit_batched(const wf_emitter *emitter, int step);

/* What the names of a step's results start with. */
static inline char wf_result_letter(int k) {
    return "vwxyzqrs"[k];
}

/* The type of the terms that a reduction or a scan combines. */
weft_type wf_term_type(const wf_program *program, const wf_step *step);

/* Whether the step is a sum in float, as on a device without fp64, that keeps what rounding loses.
 */
bool wf_is_compensated(const wf_program *program, const wf_step *step);

#endif
