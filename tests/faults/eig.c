/* Eigenvalues, by a search that starts with Jacobi and goes on with a shifted matrix. */
#include <math.h>

#include "scene.h"

/* The Laplacian of a cube has a simple largest eigenvalue, and then a triple one. */
weft_status find_largest_eigenvalues(scene *s) {
    weft_eig_options options = {WEFT_INIT(weft_eig_options), .largest = true, .tolerance = 1e-5,
                                .precond = WEFT_PRECOND_AMG};
    double values[4], top = 2 + 2 * cos(M_PI / 6), next = 2 + 2 * cos(2 * M_PI / 6);
    HAVE(s->csr, weft_csr_generate("poisson7:5"));
    HAVE(s->matrix, weft_matrix_from_csr(s->context, s->csr, NULL));
    HAVE(s->x, weft_block_zeros(s->context, WEFT_F64, s->csr->rows, 4));
    WF_TRY(weft_eigsh(s->matrix, values, 4, s->x, &options, NULL));
    WF_TRY(expect_near(values[0], 2 * top + next, 1e-7));
    return expect_near(values[3], 3 * top, 1e-7);
}
