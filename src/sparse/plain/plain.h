/* An operator in its plain form: CSR arrays on the device, and how new values reach them. All work
 * is queued on the context's current stream. */
#ifndef WEFT_SPARSE_PLAIN_PLAIN_H
#define WEFT_SPARSE_PLAIN_PLAIN_H

#include "primitives/fixed.h"
#include "primitives/primitives.h"
#include "sparse/csr/assemble.h"
#include "sparse/csr/device.h"

enum { WF_PLAIN_FLAGS = 3 };

typedef struct wf_plain {
    wf_device_csr csr;
    wf_indices source, start; /* as in wf_origin */
    int32_t *flags;           /* on the device, for kernels to report in */
} wf_plain;

/* Readies zeroed memory, with no arrays yet. Call wf_plain_free also after a failure. */
weft_status wf_plain_start(wf_plain *plain, weft_context *context, weft_type type);
void wf_plain_free(wf_plain *plain);

/* ---- Filling one that was started. These wait. ---- */

/* Checks and assembles on the device. The fields of `arrays` have passed wf_check_fields. */
weft_status wf_plain_assemble(wf_plain *plain, const weft_arrays *arrays);

/* The transpose, whose values are gathered from those of `csr`. */
weft_status wf_plain_transpose(wf_plain *plain, const wf_device_csr *csr);

/* A matrix that was assembled on the host. */
weft_status wf_plain_upload(wf_plain *plain, const weft_csr *csr, const wf_origin *origin);

/* Copies `source` and `start` into an origin that has neither, or leaves it as it is. Waits. */
weft_status wf_plain_fetch_origin(const wf_plain *plain, wf_origin *origin);

/* ---- Values. `given` is on the device, in the order of the arrays that were assembled. ---- */

weft_status wf_plain_gather(const wf_plain *plain, const void *given, weft_type given_type);
weft_status wf_plain_write_diagonal(const wf_plain *plain, void *diagonal, int64_t length);

/* As wf_check_float_rows. Waits. */
weft_status wf_plain_check_float_rows(const wf_plain *plain, const void *given, weft_type type);

/* ---- Kernels ---- */

/* kernels/csr_tasks.kernel */
extern const wf_fixed_module wf_plain_module;

/* The two arguments that pass a wf_indices. */
#define WF_INDICES(indices) weft_arg_pointer((indices).data), weft_arg_i32((indices).is_wide)

static inline weft_stream *wf_plain_stream(const wf_plain *plain) {
    return weft_current_stream(plain->csr.context);
}

weft_status wf_plain_clear_flags(const wf_plain *plain);

/* Copies from the device, and waits. */
weft_status wf_plain_fetch(const wf_plain *plain, void *host, const void *from, size_t bytes);

/* Room for `count` indices. */
weft_status wf_indices_make(wf_indices *indices, weft_context *context, bool is_wide,
                            int64_t count);
void wf_indices_free(wf_indices *indices, weft_context *context);

#endif
