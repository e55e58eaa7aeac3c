#include "precond/host_matrix.h"

#include <math.h>
#include <stdlib.h>
#include <weft/complex.h>

#include "base/status.h"

weft_status wf_host_matrix_read(wf_host_matrix *host, weft_matrix *matrix,
                                weft_csr *(*download)(weft_matrix *part)) {
    weft_matrix *imaginary = weft_matrix_imag(matrix);
    host->parts = imaginary ? 2 : 1;
    host->part[0] = download(weft_matrix_real(matrix));
    host->part[1] = host->part[0] && imaginary ? download(imaginary) : NULL;
    return wf_host_matrix_measure(host);
}

weft_status wf_host_matrix_measure(wf_host_matrix *host) {
    const weft_csr *re = host->part[0], *im = host->part[1];
    if (!re || !host->part[host->parts - 1])
        return weft_error_status();
    host->sizes = *re;
    if (!im)
        return WEFT_OK;
    double *sizes = host->sizes.values = wf_malloc((size_t)re->entries, sizeof *sizes);
    if (!sizes)
        return WEFT_NO_MEMORY;
    for (int64_t e = 0; e < re->entries; e++)
        sizes[e] = im->values[e] == 0 ? fabs(re->values[e]) : hypot(re->values[e], im->values[e]);
    return WEFT_OK;
}

void wf_host_matrix_free(wf_host_matrix *host) {
    if (host->parts == 2)
        free(host->sizes.values);
    weft_csr_release(host->part[0]);
    weft_csr_release(host->part[1]);
    *host = (wf_host_matrix){0};
}
