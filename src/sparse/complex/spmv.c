/* Products where the matrix or x is complex: in one pass, or else from products of the parts. */
#include <weft/complex.h>

#include "base/fpenv.h"
#include "base/types.h"
#include "sparse/complex/matrix.h"
#include "sparse/complex/product.h"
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
    return !real->split && (!forced || forced->layout->takes_complex) &&
           (!transposed || real->is_plain_first) &&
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

/* Leaves *found NULL where the product must go by parts. Making one cannot be recorded. */
static weft_status find_locked(weft_matrix *real, weft_matrix *imaginary, bool transposed,
                               wf_complex_product **found) {
    if (!allows_one_pass(real, transposed))
        return WEFT_OK;
    const wf_packed *known = operator_of(real, transposed);
    *found = known ? known->complex_products[imaginary != NULL] : NULL;
    if (*found || weft_stream_is_recording(weft_current_stream(real->context)))
        return WEFT_OK;
    WF_DEFAULT_FPENV;
    WF_TRY(keep_plain(real, transposed));
    WF_TRY(imaginary ? keep_plain(imaginary, transposed) : WEFT_OK);
    *found =
        wf_complex_product_of(operator_of(real, transposed), operator_of(imaginary, transposed));
    return *found ? WEFT_OK : weft_error_status();
}

static weft_status find_product(weft_matrix *matrix, bool transposed, wf_complex_product **found) {
    weft_matrix *real = weft_matrix_real(matrix), *imaginary = weft_matrix_imag(matrix);
    WF_TRY(wf_context_check(real->context));
    WF_TRY(wf_matrix_lock(real));
    if (imaginary)
        pthread_mutex_lock(&imaginary->lock);
    weft_status status = find_locked(real, imaginary, transposed, found);
    if (imaginary)
        pthread_mutex_unlock(&imaginary->lock);
    pthread_mutex_unlock(&real->lock);
    if (status != WEFT_OK || !*found)
        return status;
    WF_TRY(wf_upgrade_before_statement(real));
    return imaginary ? wf_upgrade_before_statement(imaginary) : WEFT_OK;
}

weft_vec *wf_complex_spmv(weft_matrix *matrix, weft_vec *x, bool transposed) {
    wf_complex_product *product = NULL;
    if (!x || find_product(matrix, transposed, &product) != WEFT_OK)
        return wf_produce(NULL, x);
    if (!product)
        return by_parts(matrix, x, transposed);
    weft_type type = product->producer.type;
    bool widens = !wf_vec_is_complex(x) && weft_vec_type(x) == wf_real_type(type);
    return wf_produce(&product->producer, widens ? weft_cast(x, type) : x);
}

weft_vec *weft_spmv_adjoint(weft_matrix *matrix, weft_vec *x) {
    if (!wf_matrix_is_complex(matrix))
        return weft_spmv_transposed(matrix, x);
    return weft_conj(weft_spmv_transposed(matrix, weft_conj(x)));
}
