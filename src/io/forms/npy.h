/* NumPy's form of one array: a .npy file, or a member of a .npz file. */
#ifndef WEFT_IO_FORMS_NPY_H
#define WEFT_IO_FORMS_NPY_H

#include "io/forms/binary.h"

enum { WF_NPY_RANK = 3 };

typedef struct wf_npy {
    wf_element type; /* also with NumPy's other kinds and sizes. 'V' is any record */
    bool is_fortran_order;
    int rank;
    int64_t shape[WF_NPY_RANK]; /* the first sides; 1 past the rank */
    int64_t count;              /* of elements */
    int64_t header_bytes;
} wf_npy;

weft_status wf_npy_read_header(wf_source from, wf_npy *array);

/* Refuses by name the elements that wf_read_entries does not take. */
weft_status wf_npy_check_type(const wf_npy *array);

/* Sets the contents' sizes, and whether they are complex, from an array of up to two dimensions. */
weft_status wf_npy_set_size(wf_contents *contents, const wf_npy *array);

#endif
