/* A matrix in host memory, real or complex, for the factorisations. */
#ifndef WEFT_PRECOND_HOST_MATRIX_H
#define WEFT_PRECOND_HOST_MATRIX_H

#include <weft/matrix.h>

typedef struct wf_host_matrix {
    int parts;         /* 1, or 2 for a complex one */
    weft_csr *part[2]; /* the real and the imaginary one, with the same pattern */

    /* For all that looks only at the pattern and at fabs of the values: the real matrix itself, or
     * the moduli of a complex one. */
    weft_csr sizes;
} wf_host_matrix;

/* Fills a zeroed `host` with the parts that `download` gives for the matrix's own. Free it also
 * after a failure. */
weft_status wf_host_matrix_read(wf_host_matrix *host, weft_matrix *matrix,
                                weft_csr *(*download)(weft_matrix *part));

/* Fills in `sizes`, once the parts are there. A NULL part is the failure that made it. */
weft_status wf_host_matrix_measure(wf_host_matrix *host);
void wf_host_matrix_free(wf_host_matrix *host);

#endif
