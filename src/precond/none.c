/* No preconditioner: z = r. */
#include "precond/precond.h"

static weft_status copy(void *user, weft_vec *in, weft_vec *out) {
    (void)user;
    return weft_assign(out, in);
}

weft_linop *wf_make_none(weft_matrix *matrix) {
    return weft_linop_create(&(weft_linop_spec){WEFT_INIT(weft_linop_spec), .matrix = matrix,
                                                .recordable = true, .apply = copy,
                                                .takes_blocks = true});
}
