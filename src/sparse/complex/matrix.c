/* Making, updating and describing complex matrices. */
#include "sparse/complex/matrix.h"

#include <string.h>

#include <weft/complex.h>

#include "base/fpenv.h"
#include "base/planes.h"
#include "base/sized.h"
#include "base/types.h"
#include "private/communicator.h"
#include "sparse/complex/product.h"
#include "sparse/csr/check.h"
#include "sparse/distributed/split.h"
#include "sparse/packed/loop.h"

/* ---- The parts ---- */

bool wf_matrix_is_complex(const weft_matrix *matrix) {
    return matrix && matrix->parts;
}

weft_matrix *weft_matrix_real(weft_matrix *matrix) {
    return wf_matrix_is_complex(matrix) ? matrix->parts->real : matrix;
}

weft_matrix *weft_matrix_imag(weft_matrix *matrix) {
    return wf_matrix_is_complex(matrix) ? matrix->parts->imaginary : NULL;
}

void wf_complex_free(wf_complex_parts *parts) {
    if (!parts)
        return;
    for (int i = 0; i < parts->step_count; i++)
        if (parts->steps[i] != parts->real && parts->steps[i] != parts->imaginary)
            weft_matrix_release(parts->steps[i]);
    weft_matrix *both[] = {parts->imaginary, parts->real};
    for (int k = 0; k < 2; k++) {
        both[k]->whole = NULL;
        weft_matrix_release(both[k]);
    }
    free(parts);
}

/* A product takes about twice a part's time, and gains nothing until both parts are packed. */
static void pack_together(weft_matrix *real, weft_matrix *imaginary) {
    int64_t both = wf_min(real->break_even, imaginary->break_even);
    real->break_even = imaginary->break_even = wf_ceil_div(both, 2);
    real->may_upgrade = imaginary->may_upgrade = real->may_upgrade && imaginary->may_upgrade;
    real->renumbering.may_pay = imaginary->renumbering.may_pay = false;
}

weft_matrix *weft_matrix_join(weft_matrix *real, weft_matrix *imaginary, weft_type given_type) {
    weft_matrix *whole = real && imaginary ? wf_matrix_new(real->context) : NULL;
    if (!whole || !(whole->parts = wf_calloc(1, sizeof *whole->parts))) {
        weft_matrix_release(whole);
        weft_matrix_release(real);
        weft_matrix_release(imaginary);
        return NULL;
    }
    *whole->parts = (wf_complex_parts){.real = real, .imaginary = imaginary};
    real->whole = imaginary->whole = whole;
    real->is_part = imaginary->is_part = true;
    wf_matrix_own(imaginary, &imaginary->forward);
    pack_together(real, imaginary);
    whole->type = weft_type_complex(real->type);
    whole->product_type = weft_type_complex(real->product_type);
    whole->given_type = given_type;
    whole->origin.given = real->origin.given;
    whole->forward.entries = real->forward.entries;
    whole->forward.producer = (wf_producer){.context = real->context,
                                            .type = whole->product_type,
                                            .rows = real->forward.producer.rows,
                                            .cols = real->forward.producer.cols};
    return whole;
}

/* ---- Making ---- */

static weft_vec *plane_of(weft_vec *values, int part) {
    return part == 0 ? weft_real(values) : weft_imag(values);
}

static weft_matrix *part_on_device(weft_context *context, weft_arrays arrays,
                                   const weft_matrix_options *options, int part) {
    weft_vec *given =
        weft_vec_wrap(context, arrays.value_type, arrays.entries, (void *)arrays.values);
    weft_vec *plane = weft_vec_copy(plane_of(given, part));
    arrays.value_type = wf_real_type(arrays.value_type);
    weft_matrix *made = wf_vec_materialise(plane, &arrays.values) == WEFT_OK
                            ? wf_matrix_create_part(context, &arrays, options)
                            : NULL;
    weft_vec_release(plane);
    weft_vec_release(given);
    return made;
}

static weft_matrix *part_on_host(weft_context *context, weft_arrays arrays,
                                 const weft_matrix_options *options, int part) {
    bool narrows = options->type == WEFT_F32 || options->stores_float;
    void *plane = wf_plane_of(arrays.values, arrays.value_type, arrays.entries, part, narrows);
    arrays.values = plane;
    arrays.value_type = wf_real_type(arrays.value_type);
    weft_matrix *made = plane ? wf_matrix_create_part(context, &arrays, options) : NULL;
    free(plane);
    return made;
}

weft_matrix *wf_complex_create(weft_context *context, const weft_arrays *arrays,
                               const weft_matrix_options *options) {
    weft_matrix_options own = *options;
    own.type = wf_real_type(own.type);
    weft_arrays shape = *arrays;
    shape.value_type = wf_real_type(shape.value_type);
    if (wf_check_fields(&shape) != WEFT_OK)
        return NULL;
    weft_matrix *parts[2] = {NULL, NULL};
    for (int k = 0; k < 2 && (k == 0 || parts[0]); k++)
        parts[k] = (arrays->on_device ? part_on_device : part_on_host)(context, *arrays, &own, k);
    return weft_matrix_join(parts[0], parts[1], arrays->value_type);
}

weft_matrix *weft_matrix_from_parts(weft_context *context, const weft_csr *re, const weft_csr *im,
                                    const weft_matrix_options *options) {
    if (!re || !im)
        return weft_matrix_from_csr(context, re, options);
    weft_c128 *values = wf_csr_check_parts(re, im) == WEFT_OK
                            ? wf_malloc((size_t)re->entries, sizeof *values)
                            : NULL;
    if (!values)
        return NULL;
    for (int64_t e = 0; e < re->entries; e++)
        values[e] = (weft_c128){re->values[e], im->values[e]};
    weft_arrays arrays = wf_arrays_of_csr(re);
    arrays.values = values;
    arrays.value_type = WEFT_C128;
    weft_matrix *matrix = weft_matrix_create(context, &arrays, options);
    free(values);
    return matrix;
}

weft_status weft_matrix_to_parts(weft_matrix *matrix, weft_csr **re, weft_csr **im) {
    if (!re || !im)
        return weft_fail(WEFT_INVALID, "weft_matrix_to_parts: a result to fill is NULL");
    *re = *im = NULL;
    WF_TRY(wf_matrix_check_live(matrix, "unpacking a matrix"));
    WF_TRY(wf_matrix_lock(matrix)); /* no update comes between the two */
    weft_matrix *imaginary = weft_matrix_imag(matrix);
    *re = weft_matrix_to_csr(weft_matrix_real(matrix));
    if (*re && imaginary && !(*im = weft_matrix_to_csr(imaginary))) {
        weft_csr_release(*re);
        *re = NULL;
    }
    pthread_mutex_unlock(&matrix->lock);
    return *re ? WEFT_OK : weft_error_status();
}

weft_status wf_complex_pack(weft_matrix *matrix, const char *layout) {
    WF_TRY(weft_matrix_pack(matrix->parts->real, layout));
    return weft_matrix_pack(matrix->parts->imaginary, layout);
}

/* ---- Updates ---- */

/* A rank may have no values, so it cannot tell whether the others' reached them. */
static weft_status poison_both(const wf_complex_parts *parts) {
    weft_matrix *both[] = {parts->real, parts->imaginary};
    for (int k = 0; k < 2; k++) {
        if (wf_matrix_lock(both[k]) == WEFT_OK) {
            wf_matrix_poison(both[k]);
            pthread_mutex_unlock(&both[k]->lock);
        }
    }
    return weft_error_status();
}

static weft_status update_parts(weft_matrix *matrix, weft_vec *re, weft_vec *im) {
    const wf_complex_parts *parts = matrix->parts;
    if (parts->real->split) {
        WF_TRY(wf_split_update(parts->real, re));
        return wf_split_update(parts->imaginary, im) == WEFT_OK ? WEFT_OK : poison_both(parts);
    }
    WF_TRY(wf_matrix_lock(matrix));
    weft_status status = wf_matrix_update_pair((weft_matrix *[]){parts->real, parts->imaginary},
                                               (weft_vec *[]){re, im});
    pthread_mutex_unlock(&matrix->lock);
    return status;
}

weft_status wf_complex_update(weft_matrix *matrix, weft_vec *values) {
    weft_vec *held = wf_vec_hold(values);
    weft_type type = held ? wf_real_type(weft_vec_type(held)) : WEFT_F64;
    if (held && type != wf_real_type(matrix->type) && type != wf_real_type(matrix->product_type)) {
        weft_fail(WEFT_INVALID, "the new values are %s, but the matrix holds %s",
                  weft_type_name(weft_vec_type(held)), weft_type_name(matrix->type));
        weft_vec_release(held);
        held = NULL;
    }
    weft_vec *re = weft_keep(weft_real(held)), *im = weft_keep(weft_imag(held));
    weft_vec_release(held);
    weft_status status = update_parts(matrix, re, im);
    weft_vec_release(re);
    weft_vec_release(im);
    return status;
}

/* The parts check doubles for a matrix of floats themselves, on a device that has them. */
static weft_vec *uploaded_plane(const weft_matrix *matrix, const void *plane, int64_t count) {
    const weft_matrix *real = matrix->parts->real;
    weft_type type = wf_real_type(matrix->given_type);
    if (type == WEFT_F64 && !(weft_context_device(real->context)->capabilities & WEFT_CAN_FP64))
        return wf_rounded_values(real->context, count, plane);
    weft_vec *given = weft_vec_from(real->context, type, count, plane);
    if (type == WEFT_F64 || type == real->type)
        return given;
    weft_vec *wide = weft_vec_copy(weft_cast(given, real->type));
    weft_vec_release(given);
    return wide;
}

static weft_status update_from_planes(weft_matrix *matrix, void *const planes[2], int64_t count) {
    const wf_complex_parts *parts = matrix->parts;
    if (parts->real->split) {
        WF_TRY(wf_split_update_from(parts->real, planes[0]));
        return wf_split_update_from(parts->imaginary, planes[1]) == WEFT_OK ? WEFT_OK
                                                                            : poison_both(parts);
    }
    weft_vec *re = uploaded_plane(matrix, planes[0], count);
    weft_vec *im = uploaded_plane(matrix, planes[1], count);
    weft_status status = update_parts(matrix, re, im);
    weft_vec_release(re);
    weft_vec_release(im);
    return status;
}

weft_status wf_complex_update_from(weft_matrix *matrix, const void *values) {
    weft_matrix *real = matrix->parts->real;
    int64_t count = wf_matrix_given(real);
    if (!values && count > 0) {
        weft_fail(WEFT_INVALID, "the new values are NULL");
        return real->split ? weft_space_fail(wf_split_parts(real->split)->rows) : WEFT_INVALID;
    }
    void *planes[2];
    for (int k = 0; k < 2; k++)
        planes[k] = wf_plane_of(values, matrix->given_type, count, k, real->type == WEFT_F32);
    weft_status status = planes[0] && planes[1] ? update_from_planes(matrix, planes, count)
                         : real->split          ? weft_space_fail(wf_split_parts(real->split)->rows)
                                                : WEFT_NO_MEMORY;
    free(planes[0]);
    free(planes[1]);
    return status;
}

/* ---- Describing ---- */

/* The imaginary part's share of what one pass reads: its values, and none of its indices. */
static int64_t value_bytes(const weft_matrix *matrix) {
    const wf_packed *packed = &matrix->forward;
    int64_t bytes = packed->packer ? 0 : packed->entries * (int64_t)weft_type_size(matrix->type);
    for (int p = 0; p < packed->part_count; p++)
        bytes += wf_part_value_bytes(&packed->parts[p]);
    return bytes;
}

weft_status wf_complex_describe(weft_matrix *matrix, weft_matrix_info *info) {
    weft_matrix *real = matrix->parts->real, *imaginary = matrix->parts->imaginary;
    weft_matrix_info ours = {WEFT_INIT(weft_matrix_info)}, other = ours;
    WF_TRY(weft_matrix_describe(real, &ours));
    WF_TRY(weft_matrix_describe(imaginary, &other));
    ours.type = matrix->product_type;
    ours.stored_type = matrix->type;
    ours.plan_seconds += other.plan_seconds;
    ours.renumbered = NULL;
    WF_TRY(wf_matrix_lock(imaginary));
    if (!real->split && !imaginary->forward.packer)
        ours.bytes = wf_plain_bytes(&real->forward.plain.csr, &(wf_tiling){0});
    ours.bytes += real->split ? other.bytes : value_bytes(imaginary);
    wf_text *words = imaginary->forward.packer ? &matrix->explanation : &matrix->plain_explanation;
    if (!words->data || matrix->updates != ours.updates) {
        wf_text_free(words);
        wf_text_printf(words, "the real part:\n%sthe imaginary part:\n%s", ours.explanation,
                       other.explanation);
    }
    matrix->updates = ours.updates;
    ours.explanation = words->data;
    pthread_mutex_unlock(&imaginary->lock);
    WF_TRY(wf_text_status(words));
    return wf_sized_write(info, &ours, sizeof ours, "weft_matrix_info");
}
