/* Products where the matrix or x is complex: in one pass, or else from products of the parts. */
#include <weft/complex.h>

#include "base/fpenv.h"
#include "base/types.h"
#include "sparse/complex/matrix.h"
#include "sparse/complex/product.h"
#include "sparse/distributed/split.h"
#include "sparse/upgrade.h"

bool wf_is_complex_product(const weft_matrix *matrix, weft_vec *x) {
    return wf_matrix_is_complex(matrix) || (matrix && wf_vec_is_complex(x));
}

/* ---- From the parts ---- */

static weft_vec *by_parts(weft_matrix *matrix, weft_vec *x, bool transposed) {
    weft_vec *(*times)(weft_matrix *, weft_vec *) = transposed ? weft_spmv_transposed : weft_spmv;
    weft_matrix *a = weft_matrix_real(matrix), *b = weft_matrix_imag(matrix);
    weft_vec *held = wf_vec_hold(x);
    weft_vec *u = weft_keep(weft_real(held)), *v = weft_keep(weft_imag(held));
    weft_vec_release(held);
    weft_vec *re = times(a, u); /* all ranks must send in one order */
    weft_vec *im = times(a, v);
    if (b) {
        re = weft_sub(re, times(b, v));
        im = weft_add(im, times(b, u));
    }
    weft_vec_release(u);
    weft_vec_release(v);
    return weft_complex(re, im);
}

/* ---- In one pass ---- */

static bool allows_one_pass(const weft_matrix *real, bool transposed) {
    const wf_variant *forced = real->request.variant;
    return (!forced || forced->layout->takes_complex) && (!transposed || real->is_plain_first) &&
           wf_plain_fits_complex(weft_context_device(real->context), real->product_type);
}

static weft_status keep_plain(weft_matrix *matrix, bool transposed) {
    wf_device_csr csr;
    WF_TRY(matrix->type == matrix->product_type ? wf_own_borrow_csr(matrix, &csr)
                                                : wf_matrix_follow_updates(matrix));
    return transposed ? wf_matrix_make_transposed(matrix) : WEFT_OK;
}

static wf_packed *operator_of(weft_matrix *matrix, bool transposed) {
    return !matrix ? NULL : transposed ? matrix->transposed : &matrix->forward;
}

static wf_complex_product *known_product(weft_matrix *real, bool has_imaginary, bool transposed) {
    const wf_packed *packed = operator_of(real, transposed);
    return packed ? packed->complex_products[has_imaginary] : NULL;
}

static weft_status make_locked(weft_matrix *real, weft_matrix *imaginary, bool transposed) {
    WF_DEFAULT_FPENV;
    WF_TRY(keep_plain(real, transposed));
    WF_TRY(imaginary ? keep_plain(imaginary, transposed) : WEFT_OK);
    return wf_complex_product_of(operator_of(real, transposed), operator_of(imaginary, transposed))
               ? WEFT_OK
               : weft_error_status();
}

weft_status wf_complex_own_producer(weft_matrix *real, weft_matrix *imaginary, bool transposed,
                                    wf_producer **producer) {
    WF_TRY(wf_matrix_lock(real));
    if (imaginary)
        pthread_mutex_lock(&imaginary->lock);
    weft_status status = WEFT_OK;
    if (!known_product(real, imaginary, transposed) &&
        !weft_stream_is_recording(weft_current_stream(real->context)))
        status = make_locked(real, imaginary, transposed);
    wf_complex_product *product = known_product(real, imaginary, transposed);
    *producer = product ? &product->producer : NULL;
    if (imaginary)
        pthread_mutex_unlock(&imaginary->lock);
    pthread_mutex_unlock(&real->lock);
    return status;
}

/* Leaves *producer NULL where the product must go by parts. */
static weft_status find_producer(weft_matrix *matrix, bool transposed, wf_producer **producer) {
    weft_matrix *real = weft_matrix_real(matrix), *imaginary = weft_matrix_imag(matrix);
    WF_TRY(wf_context_check(real->context));
    if (real->split)
        return transposed ? WEFT_OK : wf_split_complex_producer(real, imaginary, producer);
    WF_TRY(wf_matrix_lock(real));
    weft_status status = allows_one_pass(real, transposed)
                             ? wf_complex_own_producer(real, imaginary, transposed, producer)
                             : WEFT_OK;
    pthread_mutex_unlock(&real->lock);
    if (status != WEFT_OK || !*producer)
        return status;
    WF_TRY(wf_upgrade_before_statement(real));
    return imaginary ? wf_upgrade_before_statement(imaginary) : WEFT_OK;
}

weft_vec *wf_complex_spmv(weft_matrix *matrix, weft_vec *x, bool transposed) {
    wf_producer *producer = NULL;
    if (!x || find_producer(matrix, transposed, &producer) != WEFT_OK)
        return wf_produce(NULL, x);
    if (!producer)
        return by_parts(matrix, x, transposed);
    bool widens = !wf_vec_is_complex(x) && weft_vec_type(x) == wf_real_type(producer->type);
    return wf_produce(producer, widens ? weft_cast(x, producer->type) : x);
}

weft_vec *weft_spmv_adjoint(weft_matrix *matrix, weft_vec *x) {
    if (!wf_matrix_is_complex(matrix))
        return weft_spmv_transposed(matrix, x);
    return weft_conj(weft_spmv_transposed(matrix, weft_conj(x)));
}
