/* A distributed matrix times a complex x, in the two phases of a real product. */
#include <weft/complex.h>

#include "sparse/complex/matrix.h"
#include "sparse/distributed/state.h"

static weft_status join_offdiag(wf_complex_split *made, const wf_split *real,
                                const wf_split *imaginary) {
    WF_TRY(wf_complex_own_producer(real->parts.offdiag, imaginary ? imaginary->parts.offdiag : NULL,
                                   false, &made->product.offdiag));
    const wf_producer *offdiag = made->product.offdiag;
    int64_t bytes = WF_PARTIAL_HEADER + offdiag->rows * (int64_t)weft_type_size(offdiag->type);
    weft_vec_release(made->partial_sums); /* of an attempt that failed */
    made->partial_sums = weft_vec_zeros(offdiag->context, WEFT_U8, bytes);
    return wf_vec_materialise(made->partial_sums, (const void **)&made->product.partial_sums);
}

static weft_status settle(wf_complex_split *made, weft_matrix *real, weft_matrix *imaginary) {
    const wf_split *split = real->split;
    double fits = wf_plain_fits_complex(weft_context_device(real->context), real->product_type);
    WF_TRY(weft_space_range(split->parts.rows, fits, &fits, NULL));
    if (fits == 0)
        return WEFT_OK;
    made->product = split->product;
    made->product.halo = wf_split_halo_for(real, weft_type_complex(real->product_type), 1);
    if (!made->product.halo)
        return weft_error_status();
    if (split->parts.offdiag)
        WF_TRY(join_offdiag(made, split, imaginary ? imaginary->split : NULL));
    WF_TRY(wf_complex_own_producer(real, imaginary, false, &made->producer));
    made->producer->distributed = &made->product;
    return WEFT_OK;
}

weft_status wf_split_complex_producer(weft_matrix *real, weft_matrix *imaginary,
                                      wf_producer **producer) {
    wf_complex_split *own = &real->split->complex_products[imaginary != NULL];
    if (!own->is_settled && !weft_stream_is_recording(weft_current_stream(real->context))) {
        if (settle(own, real, imaginary) != WEFT_OK)
            return weft_space_fail(real->split->parts.rows);
        own->is_settled = true;
    }
    *producer = own->producer;
    return WEFT_OK;
}
