/* What a weft_matrix is made of. */
#ifndef WEFT_SPARSE_MATRIX_H
#define WEFT_SPARSE_MATRIX_H

#include <pthread.h>

#include "sparse/csr/assemble.h"
#include "sparse/packed/packed.h"
#include "sparse/renumber/copy.h"

/* What updates need beyond each operator's own slots and sources. */
typedef struct wf_updater {
    weft_module *module;
    weft_function *add_duplicates, *fill_slots;
    wf_array sources,
        starts; /* the origin on the device, for duplicates, unless `dropped` has it */
} wf_updater;

struct weft_matrix {
    atomic_int owners;
    weft_context *context;
    weft_type type, given_type; /* of the values, as they are stored and as they came */
    weft_type product_type;     /* of x and the sums; wider than `type` only in a plain matrix */
    wf_request request;
    bool values_change;
    /* It has had its plain form from the start. New values go there, and any packed parts take them
     * from it. Packing ends this, under the lock, unless algebra `needs_plain`. Unless the host
     * assembled the matrix, `origin` has only its count until wf_matrix_fetch_origin. */
    bool is_plain_first, needs_plain;
    weft_matrix *lender; /* NULL, or the owner of the plain form's row starts and columns */
    wf_origin origin;
    weft_vec *diagonal; /* empty where it `only_multiplies` */
    bool only_multiplies;
    double plan_seconds;
    wf_packed forward;
    struct wf_split *split; /* NULL unless this is one rank's part of a matrix */

    /* See complex/matrix.h. A complex matrix has `parts`, and each of them has it as its `whole`.
     */
    struct wf_complex_parts *parts;
    weft_matrix *whole;
    bool is_part;

    /* For upgrade.c: the plain products so far, and how many pay for packing. */
    atomic_bool may_upgrade;
    _Atomic int64_t products;
    int64_t break_even;

    /* For sparse algebra: a number from the first use as an operand, and how a result was made. */
    _Atomic uint64_t serial;
    struct wf_symbolic *symbolic;

    pthread_mutex_t lock; /* recursive; for all below, and for changes to the operators */
    wf_packed *transposed;
    struct wf_block_products *block_products[2]; /* forward and transposed, or NULL */
    wf_updater updater;
    uint64_t updates;
    wf_renumbering renumbering;
    wf_text layout, explanation; /* written when first asked for */
    wf_text plain_explanation; /* apart, since a caller may hold it while the matrix packs itself */
};

/* A matrix with nothing in it. The second call ends its making, which began at the time `start`: it
 * gives the matrix after WEFT_OK, and else releases it. */
weft_matrix *wf_matrix_new(weft_context *context);
weft_matrix *wf_matrix_if_built(weft_matrix *matrix, weft_status status, double start);

/* weft_matrix_create for a part of a complex matrix, which keeps its plain form. */
weft_matrix *wf_matrix_create_part(weft_context *context, const weft_arrays *arrays,
                                   const weft_matrix_options *options);

/* Makes sure of the transposed operator. The caller holds the lock. */
weft_status wf_matrix_make_transposed(weft_matrix *matrix);

/* Makes those who hold the operator's producer hold the matrix. */
void wf_matrix_own(weft_matrix *matrix, wf_packed *packed);

/* The plain forms of a new matrix, and of its transpose, which is allocated and zeroed. */
weft_status wf_matrix_build_plain(weft_matrix *matrix, const weft_arrays *arrays);
weft_status wf_matrix_build_plain_transposed(weft_matrix *matrix, const wf_request *request);

/* A CPU plans and packs with the host's own loops. */
static inline bool wf_packs_on_device(const weft_context *context) {
    return weft_context_device(context)->device_class == WEFT_SIMT;
}

/* Packs an operator, anew if it is packed. A matrix that is not plain first must be one that
 * wf_packed_unpacks_on_device, and its transpose may be new and zeroed. After a failure the
 * operator is as it was. */
weft_status wf_matrix_pack_operator(weft_matrix *matrix, wf_packed *packed,
                                    const wf_request *request);

/* Makes sure of `origin`'s arrays in a matrix that is not plain first. The caller holds the lock.
 */
weft_status wf_matrix_fetch_origin(weft_matrix *matrix);

/* weft_matrix_pack, for a caller who holds the lock. */
weft_status wf_matrix_pack_locked(weft_matrix *matrix, const char *layout);

/* Orders the current stream after the last update, which may be queued on another. */
weft_status wf_matrix_follow_updates(weft_matrix *matrix);

/* Checks the matrix and its context, and that the current stream does not record: `action`, such
 * as "updating a matrix", needs the host. */
weft_status wf_matrix_check_live(weft_matrix *matrix, const char *action);

/* Fails where the values are complex, or stored in another type than products have. */
weft_status wf_matrix_check_one_type(const weft_matrix *matrix);

/* Takes the matrix's lock, or fails after a fork, when its holder may be a thread that is gone. */
weft_status wf_matrix_lock(weft_matrix *matrix);

/* weft_matrix_to_csr, for a caller who holds the lock. */
weft_csr *wf_matrix_unpack(weft_matrix *matrix);

/* weft_spmv_transposed, weft_matrix_update and wf_matrix_borrow_csr, leaving out any split. */
weft_vec *wf_own_spmv_transposed(weft_matrix *matrix, weft_vec *x);
weft_status wf_own_update(weft_matrix *matrix, weft_vec *values);
weft_status wf_own_borrow_csr(weft_matrix *matrix, wf_device_csr *csr);

/* Updates the parts of a complex matrix in one change. It consumes nothing. */
weft_status wf_matrix_update_pair(weft_matrix *const matrices[2], weft_vec *const values[2]);

/* The count of values that an update takes on this rank. */
int64_t wf_matrix_given(const weft_matrix *matrix);

/* Has every use of the values fail with the thread's last failure, until an update succeeds. The
 * caller holds the lock. */
void wf_matrix_poison(weft_matrix *matrix);

/* A vector of floats, rounded on the host, since a device may have no fp64. */
weft_vec *wf_rounded_values(weft_context *context, int64_t count, const double *values);

/* Does now what the first update would do. The caller holds the lock, or is the only owner. */
weft_status wf_matrix_prepare_updates(weft_matrix *matrix);

/* `result` is the operator as packed from `plain`. If it has slots, makes the sources that they
 * need without that plain form. Call wf_array_free on those also after a failure. */
weft_status wf_matrix_redirect_slots(const wf_packed *packed, const wf_packed *result,
                                     const wf_plain *plain, wf_array *sources);

weft_module *wf_updater_compile(const weft_matrix *matrix);
void wf_updater_free(wf_updater *updater);

#endif
