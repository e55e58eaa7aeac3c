/* The Jacobi preconditioner: z = r / diag(A). */
#include <inttypes.h>
#include <stdlib.h>

#include "base/fpenv.h"
#include "base/status.h"
#include "precond/precond.h"

typedef struct jacobi {
    weft_matrix *matrix;
    weft_vec *diagonal;
} jacobi;

weft_status wf_check_diagonal(weft_matrix *matrix, weft_vec *diagonal, const char *name) {
    double least = 0;
    WF_TRY(weft_get(weft_min(weft_abs(diagonal)), 0, &least));
    if (least != 0)
        return WEFT_OK;
    int64_t row = 0;
    WF_TRY(weft_get_int(weft_argmin(weft_abs(weft_diagonal(matrix))), 0, &row));
    return weft_fail(WEFT_INVALID,
                     "the diagonal is zero in row %" PRId64 " (counting from 1): %s divides by "
                     "it, so choose WEFT_PRECOND_AUTO, WEFT_PRECOND_ILU or WEFT_PRECOND_NONE",
                     row + 1, name);
}

static weft_status update(void *user, bool *rebuilt) {
    WF_DEFAULT_FPENV;
    const jacobi *self = user;
    *rebuilt = false;
    weft_vec *diagonal = weft_store(self->diagonal, weft_diagonal(self->matrix));
    return wf_check_diagonal(self->matrix, diagonal, "Jacobi");
}

static weft_status apply(void *user, weft_vec *in, weft_vec *out) {
    const jacobi *self = user;
    return weft_assign(out, weft_div(in, self->diagonal));
}

static void release(void *user) {
    jacobi *self = user;
    weft_vec_release(self->diagonal);
    free(self);
}

weft_linop *wf_make_jacobi(weft_matrix *matrix) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    jacobi *self =
        weft_matrix_describe(matrix, &info) == WEFT_OK ? wf_malloc(1, sizeof *self) : NULL;
    if (!self)
        return NULL;
    self->matrix = matrix;
    self->diagonal = info.row_space ? weft_vec_zeros_in(info.row_space, info.type)
                                    : weft_vec_zeros(info.context, info.type, info.rows);
    if (!self->diagonal) {
        release(self);
        return NULL;
    }
    return weft_linop_create(&(weft_linop_spec){WEFT_INIT(weft_linop_spec), .matrix = matrix,
                                                .recordable = true, .user = self, .update = update,
                                                .apply = apply, .release = release,
                                                .divisor = self->diagonal, .takes_blocks = true});
}
